"""Sets whose members vary. A set is a list of its members, and a frozenset of small whole numbers is a bit mask.

Python's order through a set depends on how it was built, and for text on the run. So a set can be looped over only
by functions such as `sum` and `sorted`, whose results do not depend on that.
"""

# The fields are private from the rule, not from the rest of the library.
# ruff: noqa: SLF001

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .. import Guess
from ..values import Internal
from .builtins import Range
from .dicts import DictKeys, forget_places, place_in, take_out
from .primitives import in_any_order, mask_of, may_be_masked, members_of, ones, plain, replaces, stands_in

SMALL = 63  # a mask's members are below this, so that it is never negative
SPELLING_ORDER = tuple(sorted(range(SMALL), key=str))
SETS = (set, frozenset, DictKeys.original)
READERS = "copy union intersection difference symmetric_difference issubset issuperset isdisjoint"


def is_small(constant: Any) -> bool:
    """Return whether a constant is a set that a mask can stand for."""
    return type(constant) in (set, frozenset) and all(type(n) is int and 0 <= n < SMALL for n in constant)


def mask_from(members: Any) -> int:
    mask = 0
    for member in members:
        assert 0 <= member < SMALL, Guess.MASKS
        mask |= 1 << member
    return mask


def _as_set(items: Any) -> Any:
    return items if isinstance(items, SETS) else set(items)


def _are_masks(own: Any, other: Any) -> Any:
    return isinstance(own, frozenset) and may_be_masked(own) and may_be_masked(other)


def _like(own: Any, members: list[Any]) -> Any:
    """Return a set that is frozen if `own` is, of members that are known to differ."""
    return FrozenSet(members) if isinstance(own, frozenset) else Set(members)


def _among(own: Any, other: Any, wanted: bool) -> list[Any]:
    return [member for member in members_of(own) if (member in other) is wanted]


@dataclass(frozen=True, eq=False)
class AnySet(Internal):
    """What sets do that changes nothing. `self` may be a constant set."""

    def __or__(self, other: Any) -> Any:
        return AnySet.union(self, other) if isinstance(other, SETS) else NotImplemented

    def __and__(self, other: Any) -> Any:
        return AnySet.intersection(self, other) if isinstance(other, SETS) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return AnySet.difference(self, other) if isinstance(other, SETS) else NotImplemented

    def __xor__(self, other: Any) -> Any:
        return AnySet.symmetric_difference(self, other) if isinstance(other, SETS) else NotImplemented

    def __le__(self, other: Any) -> Any:
        return AnySet.issubset(self, other) if isinstance(other, SETS) else NotImplemented

    def __lt__(self: Any, other: Any) -> Any:
        return len(self) < len(other) and self <= other if isinstance(other, SETS) else NotImplemented

    def __eq__(self: Any, other: Any) -> Any:
        return isinstance(other, SETS) and len(self) == len(other) and AnySet.issubset(self, other)

    def copy(self) -> Any:
        return self if isinstance(self, frozenset) else set(self)  # type: ignore[call-overload]

    def union(self, *others: Any) -> Any:
        for other in map(_as_set, others or ((),)):
            if _are_masks(self, other):
                self = FrozenBits(mask_of(self) | mask_of(other))
            else:
                self = _like(self, [*members_of(self), *_among(other, self, False)])
        return self

    def intersection(self: Any, given: Any, /) -> Any:
        if _are_masks(self, other := _as_set(given)):
            return FrozenBits(mask_of(self) & mask_of(other))
        takes_own = isinstance(given, SETS) and len(other) > len(self)  # which tells 1 from 1.0
        return _like(self, _among(self, other, True) if takes_own else _among(other, self, True))

    def difference(self, other: Any, /) -> Any:
        if _are_masks(self, other := _as_set(other)):
            return FrozenBits(mask_of(self) & ~mask_of(other))
        return _like(self, _among(self, other, False))

    def symmetric_difference(self, other: Any, /) -> Any:
        if _are_masks(self, other := _as_set(other)):
            return FrozenBits(mask_of(self) ^ mask_of(other))
        return _like(self, _among(self, other, False) + _among(other, self, False))

    def issubset(self, other: Any, /) -> Any:
        if isinstance(self, FrozenBits) and _are_masks(self, other := _as_set(other)):
            return not mask_of(self) & ~mask_of(other)
        return not _has_any(self, _as_set(other), False)

    def issuperset(self, other: Any, /) -> Any:
        return not _has_any(_as_set(other), self, False)

    def isdisjoint(self, other: Any, /) -> Any:
        return not _has_any(_as_set(other), self, True)


def _has_any(own: Any, other: Any, wanted: bool) -> bool:
    return any((member in other) is wanted for member in members_of(own))


@stands_in(frozenset, READERS)
@dataclass(frozen=True, eq=False)
class FrozenSet(AnySet):
    """A frozenset, as a list of its members."""

    _members: list[Any]

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, member: Any) -> Any:
        return place_in(self._members, member) >= 0


@stands_in(set, READERS)
@dataclass(frozen=True, eq=False)
class Set(FrozenSet):
    """A set, as a list of its members."""

    def add(self, member: Any, /) -> None:
        if member not in self:
            self._members.append(member)

    def discard(self, member: Any, /) -> None:
        if (place := place_in(self._members, member)) >= 0:
            take_out(self._members, place)

    def remove(self, member: Any, /) -> None:
        if member not in self:
            raise KeyError
        self.discard(member)

    def pop(self) -> Any:
        if not self._members:
            raise KeyError
        assert len(self) == 1, "pop() from a set of several members, whose order is unknown (use min)"
        return take_out(self._members, 0)

    def clear(self) -> None:
        self._become(Set([]))

    def update(self, *others: Any) -> None:
        for other in others:
            for member in in_any_order(other):
                self.add(member)

    def difference_update(self, other: Any, /) -> None:
        self._become(self.difference(other))

    def intersection_update(self, other: Any, /) -> None:
        self._become(self.intersection(other))

    def _become(self, other: Any) -> "Set":
        self._members[:] = other._members
        forget_places(self._members)
        return self

    def __ior__(self, other: Any) -> "Set":
        return self._become(self | other)

    def __iand__(self, other: Any) -> "Set":
        return self._become(self & other)

    def __isub__(self, other: Any) -> "Set":
        return self._become(self - other)

    def __ixor__(self, other: Any) -> "Set":
        return self._become(self ^ other)


@dataclass(frozen=True, eq=False)
class FrozenBits(AnySet):
    """A frozenset of small whole numbers, as a bit mask."""

    original = frozenset
    _mask: int

    def __len__(self) -> Any:
        return ones(self._mask)

    def __contains__(self, member: Any) -> bool:
        if member is None or isinstance(plain(member), str | tuple):
            return False
        at = operator.index(member)
        return 0 <= at < SMALL and self._mask >> at & 1 == 1


@dataclass(frozen=True, eq=False)
class Bag(Internal):
    """A list that was made by a loop over a set, so that its order is unknown."""

    original = list
    _items: list[Any]

    def __len__(self) -> int:
        return len(self._items)

    def __contains__(self, item: Any) -> bool:
        return item in self._items

    def __getitem__(self, place: int) -> Any:
        assert len(self) <= 1, "an item of a list that is in the order of a set (use sorted on the set)"
        return self._items[place]

    def count(self, item: Any, /) -> int:
        return self._items.count(item)


@dataclass(frozen=True, eq=False)
class Rising(Internal):
    """A mask's members from the least up. Each `min` tells range analysis that a set of them is a mask again."""

    mask: int

    def __len__(self) -> Any:
        return ones(self.mask)

    def __iter__(self) -> Iterator[int]:
        rest = self.mask
        while rest:
            yield min(ones(~rest & (rest - 1)), SMALL - 1)
            rest &= rest - 1

    def __getitem__(self, place: int) -> int:
        member = 0
        for step in (32, 16, 8, 4, 2, 1):
            member += step * (ones(self.mask & ~(-1 << member + step)) <= place)
        return min(member, SMALL - 1)


@dataclass(frozen=True, eq=False)
class Spelled(Internal):
    """A mask's members in the order of their text, in which `in_fixed_order` offers them as options."""

    mask: int

    def __len__(self) -> Any:
        return ones(self.mask)

    def __getitem__(self, place: int) -> int:
        for at in Range(0, SMALL, 1):
            place -= self.mask >> SPELLING_ORDER[at] & 1
            if place < 0:
                return SPELLING_ORDER[at]
        raise IndexError


@replaces(set)
def set_of(items: Any = (), /) -> Set:
    if isinstance(items, (*SETS, dict)):
        return Set(list(members_of(items)))
    made = Set([])
    made.update(items)
    return made


@replaces(frozenset)
def frozenset_of(items: Any, /) -> Any:
    if isinstance(items, frozenset):
        return items
    members = list(in_any_order(items))
    return FrozenBits(mask_from(members)) if may_be_masked(members) else FrozenSet(set_of(members)._members)
