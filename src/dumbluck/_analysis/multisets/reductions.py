"""The functions with which a view ends. Each returns what a use can see of a list, as a key.

Each is a congruence: two lists on which it agrees still agree once the same items are added to both. It raises Unsafe
for values of which that might not be true.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from types import NoneType
from typing import Any

from ..._rules.die import Die
from ..._rules.values import attributes, identity
from ..introspection import is_made_for

Items = Sequence[Any]


class Unsafe(Exception):
    """These values might tell apart two lists that a view takes for the same."""


def is_fixed(value: Any, settled: bool = False) -> bool:
    """Return whether a value can never change, and has no operators of the user's.

    If `settled`, the rule assigns to no attribute, so a dataclass need not be frozen.
    """
    kind: Any = type(value)
    if kind in (int, str, bool, NoneType, float, Fraction, range, Die):
        return True
    return _is_record(kind, settled) and all(is_fixed(part, settled) for part in _parts(value))


@lru_cache(maxsize=256)
def _is_record(kind: Any, settled: bool = False) -> bool:
    declared = getattr(kind, "__dataclass_params__", None)
    frozen = declared and (declared.frozen or (settled and declared.eq))
    own = (base for base in kind.__mro__ if base.__module__ not in ("builtins", "enum", "typing"))
    members = ((base, *member) for base in own for member in vars(base).items())
    return (frozen or kind is frozenset or issubclass(kind, tuple | Enum)) and not any(
        is_operator(name) and not is_made_for(base, name, member) for base, name, member in members
    )


def is_operator(name: str) -> bool:
    return name.startswith("__") and name.strip("_") not in ("init", "post_init", "repr", "str")


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, tuple | frozenset):
        return value
    if isinstance(value, Enum):
        return (value.value,)
    return attributes(value).values()


def _is_ordinal(value: Any) -> bool:
    """Return whether `<` among values like this is a total order, if it is defined at all."""
    if isinstance(value, float | frozenset):
        return False
    kind: Any = type(value)
    return not _is_record(kind) or all(map(_is_ordinal, _parts(value)))


def checked(items: Items, ties: bool = False) -> Items:
    """Return items that are fixed, and equal only where identical. With `ties`, none may tie with a plain number."""
    if not {int, str}.issuperset(map(type, items)):
        distinct = {identity(item, True): item for item in items}.values()
        if not all(map(is_fixed, distinct)) or len(set(distinct)) < len(distinct):
            raise Unsafe
        numbers = (item for item in distinct if isinstance(item, int | Fraction))
        if ties and (any(type(item) is not int for item in numbers) or not all(map(_is_ordinal, distinct))):
            raise Unsafe
    return items


def total(items: Items) -> int | Fraction:
    result: int | Fraction = sum(items)
    if type(result) not in (int, Fraction):  # floats round differently in another order
        raise Unsafe
    return result


def ranked(items: Items, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> Items:
    checked([*map(key, items)] if key else items, ties=True)
    return sorted(items, key=key, reverse=reverse)


def part(items: Items, lower: int | None = None, upper: int | None = None) -> Hashable:
    """Return the shortest head or tail of the items that holds a slice, however many are added."""
    if (lower or 0) >= 0 and upper is not None and upper >= 0:
        return in_order(items[:upper])
    return in_order(items[lower:] if (lower or 0) < 0 and (upper is None or upper < 0) else items)


def nth(items: Items, index: int) -> Hashable:
    return part(items, index, None if index < 0 else index + 1)


def item(items: Items, index: int) -> Hashable:
    """Return what `nth` does. It marks a subscript of what may turn out to be a Counter."""
    return nth(items, index)


def in_order(items: Items) -> Hashable:
    return identity(tuple(checked(items)), True)


def keyed(items: Items) -> Hashable:
    """Return what `in_order` does. It marks a use, such as `==`, that could not see the order of a set or a Counter."""
    return in_order(items)


def multiset(items: Items, ties: bool) -> Hashable:
    return frozenset(Counter(identity(one, True) for one in checked(items, ties)).items())


def distinct(items: Items, ties: bool) -> Hashable:
    return frozenset(identity(one, True) for one in checked(items, ties))


def count(items: Items, value: object) -> int:
    return items.count(value)


def contains(items: Items, value: object) -> bool:
    return value in items


def tallied(items: Items) -> Items:
    """Begins a view of a Counter. A list is none, and the rule will come to that mistake."""
    raise Unsafe


def unseen(items: Items) -> None:
    """Nothing is read, but the stages before this one must not raise."""
