"""Cards that are drawn without replacement. Like cards are one kind, so a deck is how many of each are left."""

import dataclasses
import math
import numbers
import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache
from itertools import accumulate, chain, combinations, compress, islice, repeat
from typing import Any, NamedTuple

from .._base.errors import GameError, TooBig, brief
from .._base.result import Public, workings
from .die import Throws
from .values import identity

Card = Any
Hand = tuple[Card, ...]

MOST_CARDS = 1_000_000
MOST_HANDS = 1_000_000


class Kinds:
    """The different cards that a deck began with, in order. All the decks that are drawn from it share them."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = tuple(sorted(cards, key=card_order))
        self.identities = tuple(map(identity, self.cards))
        self.places = {card: place for place, card in enumerate(self.cards)}

    def __reduce__(self) -> tuple[Any, ...]:
        return kinds_of, (self.cards,)


class Stock(NamedTuple):
    """The workings of a Deck."""

    kinds: Kinds
    counts: tuple[int, ...]  # of each kind, some of which may have run out
    size: int


class Deck(Public[Stock]):
    """`Deck(["A", "A", "K"])` or `Deck({"ace": 4, "other": 48})`: shuffled cards, which live in the state.

    It has a `len`, and a loop over it gives the cards that are left, sorted. `deck + cards` has more in it.
    """

    def __init__(self, cards: Iterable[Card] | Mapping[Card, int]) -> None:
        tally = _tally(cards)
        if (size := sum(tally.values())) > MOST_CARDS:
            raise GameError(f"A deck has at most {MOST_CARDS:,} cards.")
        kinds = kinds_of(tuple(tally))
        vars(self).update(_workings=Stock(kinds, tuple(map(tally.__getitem__, kinds.cards)), size))

    def count(self, card: Card, /) -> int:
        """Return how many of this card are left."""
        kinds, counts, _ = self._workings
        return counts[kinds.places[card]] if card in kinds.places else 0

    def __add__(self, cards: Iterable[Card] | Mapping[Card, int]) -> "Deck":
        kinds, counts, _ = self._workings
        more = cards if isinstance(cards, Deck) else Deck(cards)
        _tally([*kinds.cards, *workings(more).kinds.cards])  # refuses a card that Python takes for another
        # The kinds that have run out are kept, so that every such deck compiles alike.
        tally = dict(zip(kinds.cards, counts, strict=True))
        return Deck(tally | {card: tally.get(card, 0) + count for card, count in left_in(more).items()})

    __radd__ = __add__

    def __len__(self) -> int:
        return self._workings.size

    def __contains__(self, card: Card) -> bool:
        return self.count(card) > 0

    def __iter__(self) -> Iterator[Card]:
        return chain.from_iterable(map(repeat, self._workings.kinds.cards, self._workings.counts))

    def __repr__(self) -> str:
        tally = left_in(self)
        return f"Deck({list(tally) if len(tally) == len(self) else tally})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Deck):
            return NotImplemented
        mine, theirs = self._workings, workings(other)
        return mine.counts == theirs.counts if mine.kinds is theirs.kinds else _key(self) == _key(other)

    @cached_property
    def _hash(self) -> int:
        return hash(_key(self))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return stocked, tuple(self._workings)  # without its hash, which differs from run to run


def stocked(kinds: Kinds, counts: tuple[int, ...], size: int) -> Deck:
    deck = object.__new__(Deck)
    vars(deck)["_workings"] = tuple.__new__(Stock, (kinds, counts, size))  # twice as quick as Stock(...)
    return deck


def kinds_of(cards: tuple[Card, ...]) -> Kinds:
    """Return the very same object for the same cards, so that their decks compare quickly and compile alike."""
    return _kinds(frozenset((identity(card), type(card), card) for card in cards))


@lru_cache(maxsize=256)
def _kinds(cards: frozenset[tuple[Hashable, type, Card]]) -> Kinds:
    return Kinds(card for _, _, card in cards)


def left_in(deck: Deck) -> dict[Card, int]:
    kinds, counts, _ = workings(deck)
    return dict(compress(zip(kinds.cards, counts, strict=True), counts))


def without(deck: Deck, hand: Hand) -> Deck:
    kinds, counts, size = workings(deck)
    left = list(counts)
    for card in hand:
        left[kinds.places[card]] -= 1
    return stocked(kinds, tuple(left), size - len(hand))


def hands(deck: Deck, n: int) -> Throws:
    """Return every multiset of `n` cards, in order, weighted by the number of ways to pick it."""
    tally = left_in(deck)
    if n > 1 and _number_of_hands(tally.values(), min(n, len(deck) - n)) * max(1, n / 20) > MOST_HANDS:
        raise TooBig(
            f"{n:,} cards of {len(tally):,} kinds make too many hands to solve exactly. "
            "Cards that the rules treat alike can be one kind: leave out the suits, say."
        )
    cards, counts = list(tally), list(tally.values())
    onward = [len(deck) - before for before in accumulate(counts, initial=0)]  # the cards from each kind on
    found: list[tuple[Hand, int]] = []
    begun: list[tuple[Hand, int, int]] = [((), 1, 0)]  # with its weight, and the first kind that it may add
    while begun:
        hand, weight, first = begun.pop()
        if not (wanted := n - len(hand)):
            found.append((hand, weight))
            continue
        begun += [
            (hand + (cards[at],) * taken, weight * math.comb(counts[at], taken), at + 1)
            for at in reversed(range(first, len(cards)))
            for taken in range(max(1, wanted - onward[at + 1]), min(wanted, counts[at]) + 1)
        ]
    results, weights = zip(*found, strict=True)
    return Throws(results, weights, math.comb(len(deck), n))


@lru_cache(maxsize=16)
def orders(deck: Deck) -> Throws:
    """Return every distinct order of the cards. All are equally likely."""
    ways, placed = 1, 0
    for count in left_in(deck).values():
        placed += count
        ways *= math.comb(placed, count)
        if ways * max(1, len(deck) // 20) > MOST_HANDS:
            raise TooBig(
                f"{len(deck):,} cards can be shuffled into too many orders to solve exactly. "
                "If the order matters only as they are turned up, keep them in a dl.Deck and use move.draw."
            )
    found: list[Hand] = [()]
    for card, count in left_in(deck).items():
        found = [
            _among(order, card, places)
            for order in found
            for places in combinations(range(len(order) + count), count)
        ]
    return Throws(tuple(found), (1,) * ways, ways)


def _among(order: Hand, card: Card, places: Iterable[int]) -> Hand:
    """Return the order with a card put in at each of these places, which ascend."""
    longer = list(order)
    for place in places:
        longer.insert(place, card)
    return tuple(longer)


def _number_of_hands(counts: Iterable[int], n: int) -> int:
    """Return how many multisets of `n` cards there are, by dynamic programming; or any number past the limit."""
    ways = [1] + [0] * n  # of each size, from the kinds so far
    for count in counts:
        upto = [0, *accumulate(ways)]
        ways = [upto[size + 1] - upto[max(size - count, 0)] for size in range(n + 1)]
        if max(ways) > MOST_HANDS:  # up to half of the deck, a bigger hand comes in no fewer ways
            return max(ways)
    return ways[n]


def _key(deck: Deck) -> Hashable:
    """Return what equal decks share. It leaves out kinds that have run out, and tells a card of 1 from True."""
    kinds, counts, _ = workings(deck)
    return tuple(compress(kinds.identities, counts)), tuple(filter(None, counts))


def _tally(cards: Any) -> Mapping[Card, int]:
    """Return how many there are of each card, from a list or a mapping, once they are checked."""
    if isinstance(cards, Mapping):
        for card, count in cards.items():
            if not isinstance(count, numbers.Integral) or count < 0:
                raise GameError(
                    f"A deck cannot hold {brief(count)} of {brief(card)}. Give a whole number, 0 or more."
                )
        return {card: operator.index(count) for card, count in cards.items()}
    if isinstance(cards, str) or not isinstance(cards, Iterable):
        raise GameError(f"{brief(cards)} is not a deck. Give a list of cards, or {{card: how many}}.")
    listed = list(islice(cards, MOST_CARDS + 1))
    try:
        tally = Counter(listed)
    except TypeError:
        raise GameError(f"The cards {brief(listed)} are not all hashable. Use a tuple for a list.") from None
    if not {int, str}.issuperset(map(type, listed)) and len(set(map(identity, listed))) > len(tally):
        raise GameError(
            f"Python takes some of the cards {brief(listed)} for equal. Give each a name of its own."
        )
    return tally


def card_order(card: Card) -> tuple[Any, ...]:
    """Return a sort key for any card, in Python's own order where it has one, so that equal decks sort alike."""
    kind: Any = type(card)
    if isinstance(card, numbers.Real | Decimal) and card == card:
        return 0, card
    if isinstance(card, str):
        return 1, card
    if isinstance(card, Enum):
        members = list(kind)
        return 2, kind.__qualname__, members.index(card) if card in members else len(members), repr(card)
    if isinstance(card, tuple):
        return 3, tuple(map(card_order, card))
    if dataclasses.is_dataclass(card) and kind.__eq__ is not object.__eq__:
        if not all(part.compare for part in dataclasses.fields(card)):
            raise GameError(f"Equal cards are one kind, so no field of {brief(card)} may have compare=False.")
        return (
            4,
            kind.__qualname__,
            [card_order(getattr(card, part.name)) for part in dataclasses.fields(card)],
        )
    if isinstance(card, frozenset):
        return 5, sorted(map(card_order, card))
    if card is None:
        return (6,)
    raise GameError(
        f"{brief(card)} cannot be on a card. Use numbers, text, enum members, or tuples or frozen dataclasses of those."
    )
