"""Dice and decks whose contents vary.

A deck with few kinds of card is a Pile, of so many of each. Any other is a sorted tuple of Cards.
"""

# The fields are private from the rule, not from the rest of the library.
# ruff: noqa: SLF001

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._base.result import workings
from ..._rules.deck import MOST_CARDS, Card, Deck, Kinds, kinds_of
from ..._rules.dice.formula import MOST_FACES
from ..._rules.die import Die
from ..values import MOST_ITEMS, Internal
from .builtins import Range
from .dicts import DICTS
from .lists import sort_by
from .primitives import (
    counted,
    in_any_order,
    is_known,
    precedes,
    refuse,
    replaces,
    stands_in,
    unmistakable,
    whole_numbers,
)
from .sets import FrozenBits, Rising

FEW_KINDS = 16


def is_counted(deck: Deck) -> bool:
    """Return whether a constant deck is better as a Pile."""
    kinds = len(workings(deck).counts)
    return 0 < kinds <= FEW_KINDS or (kinds <= MOST_ITEMS and len(deck) > 4 * kinds)


@dataclass(frozen=True, eq=False)
class MadeDie(Internal):
    """A die. A face whose weight is 0 is not on it, and with no weights all faces are alike."""

    original = Die
    sides: tuple[Any, Any]  # its faces and their weights


@dataclass(frozen=True, eq=False)
class Repeats(Internal):
    """The weights of listed faces: a face's count at the place where it first comes, and 0 at its repeats."""

    faces: tuple[Any, ...]

    def __getitem__(self, place: int) -> int:
        face = self.faces[place]
        return self.faces.count(face) * (self.faces.index(face) == place)


@replaces(Die)
def die_of(faces: Any) -> MadeDie:
    """Return a die made within the move: from a dict of weights, a number of sides, or its faces."""
    if isinstance(faces, DICTS):
        keys, weights = unmistakable(tuple(faces)), tuple(faces.values())
        if not whole_numbers(weights, True):
            refuse("a die whose weights vary and are not whole numbers", "Scale them up to whole numbers.")
        assert any(weights) and min(weights) >= 0, "a die with these weights"
        return MadeDie((keys, tuple(map(operator.index, weights))))
    if whole_numbers((faces,), True):
        assert 1 <= faces <= MOST_FACES, "a die with this number of sides"
        return MadeDie((Range(1, operator.index(faces) + 1, 1), None))
    listed = faces if isinstance(faces, Range | Rising) else unmistakable(tuple(faces))
    assert len(listed), "a die with no faces"
    return MadeDie((listed, Repeats(listed) if isinstance(listed, tuple) else None))


def die_of_sorted(faces: Any) -> Die:
    """Do `Die(sorted(faces))`, which for a mask needs no list."""
    return Die(Rising(faces._mask) if isinstance(faces, FrozenBits) else sorted(faces))


@replaces(Die.map)
def map_die(die: Die, change: Any) -> None:
    refuse("a die that is mapped within the move", "Map it once, outside the rule.")


def in_deck_order(cards: Any) -> list[Card]:
    listed = list(in_any_order(cards))
    sort_by(listed, None, precedes)
    return listed


@stands_in(Deck, "count")
@dataclass(frozen=True, eq=False)
class Cards(Internal):
    """A deck as its cards, in order."""

    _cards: tuple[Card, ...]

    def _listed(self) -> Any:
        return self._cards

    def __len__(self) -> int:
        return len(self._cards)

    def __iter__(self) -> Any:
        return self._cards

    def count(self, card: Card, /) -> Any:
        pile = counted(self)
        return tuple(self).count(card) if pile is None else pile.count(card)

    def __contains__(self, card: Card) -> Any:
        return self.count(card) > 0

    def __add__(self, cards: Any) -> Any:
        return Deck([*self, *Deck(cards)])

    __radd__ = __add__

    def __eq__(self, other: Any) -> Any:
        return (
            isinstance(other, Deck)
            and len(both := unmistakable((*self, *other))) == 2 * len(self)
            and (both[: len(self)] == both[len(self) :])
        )


@dataclass(frozen=True, eq=False)
class Pile(Internal):
    """It has the same fields as a deck's Stock."""

    original = Deck
    _kinds: Kinds
    _counts: tuple[int, ...]
    _size: int

    def count(self, card: Card, /) -> int:
        return self._counts[self._kinds.places[card]] if card in self._kinds.places else 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Card]:
        for at in Range(0, len(self._counts), 1):
            for _ in Range(0, self._counts[at], 1):
                yield self._kinds.cards[at]

    __contains__, __add__, __radd__, __eq__ = Cards.__contains__, Cards.__add__, Cards.__add__, Cards.__eq__


@replaces(Deck)
def deck_of(cards: Any) -> Any:
    assert not isinstance(cards, str), "a deck made from text"
    if not isinstance(cards, DICTS):
        return Cards(tuple(in_deck_order(unmistakable(tuple(in_any_order(cards))))))
    keys, numbers = tuple(cards), tuple(cards.values())
    assert whole_numbers(numbers, True), "a deck whose counts vary, unless they are whole numbers"
    assert min(numbers, default=0) >= 0 and sum(numbers) <= MOST_CARDS, "a deck with these counts"
    if not (is_known(keys) and 0 < len(keys) <= FEW_KINDS):
        return Deck([card for card, number in cards.items() for _ in range(number)])
    kinds = kinds_of(keys)
    counts = tuple(operator.index(cards[card]) for card in kinds.cards)
    return Pile(kinds, counts, sum(counts))
