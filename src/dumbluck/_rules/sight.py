"""What a chooser sees: the value of `sees=`, kept as it was at the moment of the choice."""

from collections import OrderedDict, deque
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from .._base.errors import GameError, brief
from .state import ATOMS, Copy
from .values import TABLES, attributes, spelled


class Sight(Enum):
    """What stands for `sees` where the rule leaves it out. It cannot be None, which is a thing to see."""

    EVERYTHING = "everything"

    def __str__(self) -> str:
        return "everything"


EVERYTHING = Sight.EVERYTHING


def as_seen(value: Any) -> Any:
    """Return a copy that later changes do not reach, and whose `identity` tells only what the value does."""
    if _is_plain(value):
        return value
    try:
        return _tidied(Copy([value]).state[0])
    except GameError:
        raise GameError(
            f"`sees` must be a value that can be compared and kept, which {brief(value)} is not. Use numbers, "
            "text, tuples, lists, dicts, sets, or a class with a plain @dataclass above it."
        ) from None


def _is_plain(value: Any) -> bool:
    return type(value) in ATOMS or (isinstance(value, tuple) and all(map(_is_plain, value)))


def _tidied(value: Any) -> Any:
    """Sort each dict in a fresh copy by its keys, since the order in which they were added could give a secret away.

    Raises a GameError for what is equal only to itself, such as a generator.
    """
    kind: Any = type(value)
    if kind in TABLES and kind is not OrderedDict:
        keys = sorted(value, key=spelled)
        with suppress(TypeError):
            keys = sorted(keys)
        for key in keys:
            value[key] = _tidied(value.pop(key))
    elif isinstance(value, tuple | list | set | frozenset | deque):
        for part in value:
            _tidied(part)
    elif is_dataclass(kind) and kind.__eq__ is not object.__eq__:
        _tidied(list(attributes(value).values()))
    elif kind.__eq__ is object.__eq__ and not (value is None or isinstance(value, Enum | type)):
        raise GameError("It is equal only to itself.")
    return value
