"""Looking inside values and classes without running the user's code, and telling which are a library's."""

import gc
import inspect
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

from .._base.errors import GameError
from .._base.result import FrozenDict, workings
from .._rules.deck import Deck
from .._rules.die import Die
from .._rules.move import Move
from .._rules.source import is_users

ATOMS = {NoneType, bool, int, float, complex, str, bytes, range, Fraction, Decimal, re.Pattern, type(...)}

# Modules whose functions depend on their arguments alone.
_LIBRARIES = {"abc", "bisect", "builtins", "collections", "copy", "dataclasses", "decimal", "enum"}
_LIBRARIES |= {"fractions", "functools", "heapq", "itertools", "math", "numbers", "operator", "re"}
_LIBRARIES |= {"statistics", "string", "types", "typing"}
_IMPURE = {"breakpoint", "compile", "delattr", "dir", "eval", "exec", "globals", "id", "input", "locals"}
_IMPURE |= {"open", "setattr", "vars", "__import__", "getcontext", "setcontext", "localcontext"}
HOLDERS = {object, tuple, frozenset}
MISSING = object()


def home(value: object) -> str:
    """Return the top-level module that a value was defined in, with `_operator` as `operator`."""
    return str(getattr(value, "__module__", None)).partition(".")[0].lstrip("_")


def is_library(value: Any) -> bool:
    """Return whether a function or a class is one of Python's or ours that is known to be pure."""
    if value is Die or value is Deck or value is Move or value is GameError:
        return True
    if isinstance(value, FunctionType) and is_users(value.__code__.co_filename):
        return False
    return home(value) in _LIBRARIES and getattr(value, "__name__", "") not in _IMPURE


def library_bases(kind: Any) -> list[type]:
    return [base for base in kind.__mro__ if is_library(base) and home(base) not in ("abc", "enum", "typing")]


@lru_cache(maxsize=256)
def slots(kind: Any) -> list[str]:
    return [
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if inspect.ismemberdescriptor(member)
    ]


def wrapped(value: Any) -> Iterable[object] | None:
    """Return what is inside a die, a deck, a partial, a bound method or the like; None for any other value."""
    kind = type(value)
    if kind is Die:
        faces: tuple[object, ...] = value.faces
        return faces
    if kind is Deck:
        cards: tuple[object, ...] = workings(value).kinds.cards
        return cards
    if kind is FrozenDict:
        return (*value, *value.values())
    if kind is partial:
        return (value.func, *value.args, *value.keywords.values())
    if kind is MethodType:
        return value.__func__, value.__self__
    if kind is BuiltinFunctionType and not isinstance(value.__self__, ModuleType | NoneType):
        return (value.__self__,)
    if kind is property:
        return value.fget, value.fset, value.fdel
    if kind is cached_property:
        return (value.func,)
    if kind in (staticmethod, classmethod) or is_cached(value):
        return (value.__wrapped__,)
    return None


def is_cached(function: object) -> bool:
    return type(function).__name__ == "_lru_cache_wrapper"


def cached_results(function: Any) -> list[object]:
    """Return what a `functools` cache holds now. Only the garbage collector shows that, among the cache's own parts."""
    own = function.__wrapped__, vars(function)
    parts = [
        part
        for part in gc.get_referents(function)
        if not (part is own[0] or part is own[1] or type(part) is object or isinstance(part, type))
    ]
    if function.cache_parameters()["maxsize"] is None:
        return [result for part in parts if type(part) is dict for result in part.values()]
    return [part for part in parts if not _is_index(part)]  # with the arguments, which are hashable


def _is_index(part: object) -> bool:
    return type(part) is dict and type(next(iter(part.values()), None)).__name__ == "_lru_list_elem"


@lru_cache(maxsize=256)
def cached_properties(kind: type) -> tuple[str, ...]:
    """Return the attributes that an object of this class gains when they are first read, even if it is frozen."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    return tuple(name for name, member in members.items() if isinstance(member, cached_property))


def contents(value: Any) -> Iterator[object]:
    """Yield the items and attributes of a tuple, a frozenset or an object of the user's."""
    if isinstance(value, tuple | frozenset):
        yield from value
    yield from getattr(value, "__dict__", {}).values()
    kind: Any = type(value)
    yield from (getattr(value, name, None) for name in slots(kind))


def attribute(holder: object, name: str) -> object:
    """Data that an object holds, if getting it runs none of the user's code."""
    kind = type(holder)
    if isinstance(holder, type) or "__getattribute__" in {
        own for base in kind.__mro__ if not is_library(base) for own in vars(base)
    }:
        return MISSING
    found = inspect.getattr_static(holder, name, MISSING)
    if inspect.ismemberdescriptor(found) or type(found).__name__ == "_tuplegetter":
        return getattr(holder, name, MISSING)
    return MISSING if hasattr(found, "__get__") else found


def is_made_for(kind: type, name: str, member: Any) -> bool:
    """Return whether Python, NamedTuple, dataclass or Enum put this in a class."""
    function = getattr(member, "__func__", member)
    if isinstance(function, FunctionType):
        code = inspect.unwrap(function).__code__ if name == "__repr__" else function.__code__
        generated = code.co_qualname.startswith("__create_fn__.") or "_tuple_new" in code.co_names
        return generated or name.startswith("__annotate") or is_library(function)
    if (
        inspect.ismemberdescriptor(member)
        or inspect.isgetsetdescriptor(member)
        or home(type(member)) == "enum"
    ):
        return True
    if type(member).__name__ == "_tuplegetter" or name in ("_field_defaults", "_abc_impl"):
        return True
    notes = name[:2] == name[-2:] == "__" or (issubclass(kind, Enum) and name[0] == name[-1] == "_")
    return notes and not callable(member) and not isinstance(member, property | classmethod | staticmethod)
