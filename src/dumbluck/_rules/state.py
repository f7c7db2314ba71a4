"""States that can be changed in place: lists, dicts, sets, deques and plain dataclasses, nested in any way.

Engines hold such a state as it is, and never change it. The user's code is given a copy, and `identity` gives a key to
find it by. A state that can be hashed cannot be changed, so it is its own copy.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import is_dataclass
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar

from .._base.errors import GameError, brief
from .source import is_users
from .values import TABLES, attributes, identity, is_hashable, not_a_state, spelled

T = TypeVar("T")

FIRST_MARK = 16  # moves; a power of two
ATOMS = frozenset({int, str, bool, float, type(None)})


def copied(state: T) -> T:
    """Return a state that the user's code may change without changing this one."""
    return state if is_hashable(state) else Copy(state).state


def is_state(value: object) -> bool:
    try:
        copied(value)
    except GameError:
        return False
    return True


def as_offered(options: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return options that stay as they are now, though they be parts of the state that the move goes on to change."""
    try:
        return copied(options)
    except GameError:  # anything at all may be an option
        return options


class Copy:
    """A deep copy of a state. A part that the state holds in two places is one part in the copy too."""

    __slots__ = ("_made", "_shared", "state")

    def __init__(self, original: Any) -> None:
        self._made: dict[int, Any] = {}  # each part's copy, by the part's id
        self._shared: dict[int, Any] = {}  # the parts that were met twice
        try:
            self.state = self._of(original)
        except RecursionError:
            raise GameError("A state cannot hold itself. Refer to a part by its number or name.") from None

    def check_sharing(self) -> None:
        """Refuse a change to a part that is in two places, since it may have been meant for one or for both."""
        for key, part in self._shared.items():
            if identity(part) != identity(self._made[key]):
                raise GameError(
                    f"The state holds the very same {type(part).__name__}, {brief(part)}, in two places, and the "
                    "rule changed it. If they are meant to be separate, make each on its own, as in "
                    "[[0] * 3 for _ in range(2)]. If they are meant to be one, keep it in one place, and refer to "
                    "it by its number or name."
                )

    def _of(self, value: Any) -> Any:
        """Return a part's copy. One that cannot change is its own copy, and one that was met before has one already."""
        kind: Any = type(value)
        if kind.__hash__ is not None and is_hashable(value):
            _check_frozen(kind)
            return value
        if (key := id(value)) in self._made:
            self._shared[key] = value
            return self._made[key]
        if kind is list:
            made: Any = self._each(value)
        elif kind in TABLES:
            made = self._filled(value.copy())
        elif kind is set:
            made = value.copy()
        elif kind is deque:
            made = deque(self._each(value), value.maxlen)
        else:
            made = tuple.__new__(kind, self._each(value)) if isinstance(value, tuple) else self._record(value)
        self._made[key] = made
        return made

    def _each(self, parts: Any) -> list[Any]:
        """Return the parts, each copied. A pile of cards is passed whole, without a call for each."""
        if (kinds := set(map(type, parts))) <= ATOMS:
            return list(parts)
        if is_hashable(tuple(parts)):
            for kind in kinds:
                _check_frozen(kind)
            return list(parts)
        return [part if type(part) in ATOMS else self._of(part) for part in parts]

    def _filled(self, table: dict[Any, Any]) -> dict[Any, Any]:
        """Replace the values of a shallow copy by copies of their own."""
        for key, part in table.items():
            if type(part) not in ATOMS:
                table[key] = self._of(part)
        return table

    def _record(self, value: Any) -> Any:
        kind: Any = type(value)
        if not _is_record(kind):
            raise not_a_state(kind)
        made, parts = object.__new__(kind), self._filled(attributes(value).copy())
        if hasattr(kind, "__slots__"):
            for name, part in parts.items():
                object.__setattr__(made, name, part)
        else:
            vars(made).update(parts)
        return made


@lru_cache(maxsize=256)
def _is_record(kind: Any) -> bool:
    return not issubclass(kind, list | dict | set | deque) and is_dataclass(kind)


@lru_cache(maxsize=256)
def _check_frozen(kind: Any) -> None:
    """Refuse a class whose objects can be hashed, and yet have attributes that could change unseen."""
    if declared := getattr(kind, "__dataclass_params__", None):
        frozen = declared.frozen
    else:
        code = getattr(kind.__init__, "__code__", None)
        frozen = issubclass(kind, Enum) or not (code and is_users(code.co_filename))
    if not frozen:
        raise not_a_state(kind)


class Cycle:
    """Brent's test for a cycle, in a run of moves with no chance in them. It keeps only one earlier state."""

    _earlier: Any = None

    def closes(self, state: Any, moves: int) -> bool:
        """Return whether the state, which comes after so many such moves in a row, is known to have come before."""
        if moves > FIRST_MARK and state == self._earlier and identity(state) == identity(self._earlier):
            return spelled(state) == spelled(self._earlier)  # which shows fields with compare=False too
        if moves >= FIRST_MARK and not moves & (moves - 1):
            self._earlier = copied(state)
        return False


def fixed_parts(state: Any) -> Iterator[object]:
    """Yield all that copies of a state have in common: its classes, and the parts that cannot be changed."""
    if is_hashable(state):
        yield state
        return
    yield from (type(state), getattr(state, "default_factory", None))
    held = attributes(state).values() if is_dataclass(state) else state
    for part in (*held, *(state.values() if type(state) in TABLES else ())):
        yield from fixed_parts(part)
