"""What games and results have in common: they never change, they pickle, and they show themselves."""

import io
import marshal
from collections import ChainMap
from dataclasses import fields
from types import CodeType
from typing import Any, Generic, NoReturn, Self, TypeVar

K = TypeVar("K")
V = TypeVar("V")
W = TypeVar("W", covariant=True)

_CODE_REDUCER = {CodeType: lambda code: (marshal.loads, (marshal.dumps(code),))}


class FrozenDict(dict[K, V]):
    """A read-only dict. Unlike a mapping proxy, it pickles and goes into JSON and pandas."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("This table is read-only: copy it with dict(...).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Forgetful:
    """A dataclass that pickles without what it has cached."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


class Public(Generic[W]):
    """Something that users hold. It never changes, and every name on it is a promise.

    So all that only we may use is in one declared field, which `workings` opens.
    """

    _workings: W

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __copy__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _thaw, (type(self), _pickled(self.__getstate__()))


def workings(public: Public[W]) -> W:
    """Return the private field of a public object."""
    return public._workings  # noqa: SLF001


def _pickled(value: object) -> bytes:
    """Pickle by cloudpickle, since rules are closures, and states may be of classes from a rule file."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        # cloudpickle's own reducer forgets which file code came from. Errors cite that, and the compiler reads it.
        dispatch_table = ChainMap(_CODE_REDUCER, cloudpickle.Pickler.dispatch_table)  # noqa: RUF012

    Pickler(pickled := io.BytesIO()).dump(value)
    return pickled.getvalue()


def _thaw(kind: type[Any], pickled: bytes) -> Any:
    import cloudpickle

    thawed = object.__new__(kind)
    vars(thawed).update(cloudpickle.loads(pickled))
    return thawed


class Result(Forgetful, Public[W]):
    """A frozen dataclass with a table and a picture."""

    def table(self) -> dict[str, list[Any]]:
        """Return the main table as named columns, ready for `pandas.DataFrame` or `polars.DataFrame`."""
        from .._views.pages import table

        return table(self)

    def plot(self, chart: str | None = None) -> Any:
        """Return a picture, which a notebook shows and `.save(path)` writes. Only PNG and PDF need the `plot` extra."""
        from .._views.pages import picture_of

        return picture_of(self, chart)

    def __str__(self) -> str:
        from .._views.pages import text

        return text(self)

    def _repr_html_(self) -> str:
        from .._views.pages import html

        return html(self)
