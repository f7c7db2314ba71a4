"""The `Move` that a rule plays with, and `Scripted`, the Move that goes one way: at random, or as it is told.

The Moves that go every way are `Branch` in referee.py, and `Stepper` in `_analysis`.
"""

import math
import numbers
import operator
import random
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn, TypeVar

from .._base.errors import GameError, brief, plural
from .._base.result import workings
from .deck import Card, Deck, Hand, without
from .die import Die, Face, note_cut
from .policy import (
    MOST_SEATS,
    Chooser,
    Chose,
    Decision,
    Offer,
    Picked,
    Policy,
    Pool,
    SeatPolicies,
    Taken,
    offer_of,
    policy_for,
)
from .sight import EVERYTHING, as_seen
from .state import as_offered
from .values import LARGEST_COUNT, Amount, exact, in_fixed_order, spelled

State = Any  # never changed by an engine, and perhaps not hashable: find it by its `identity`
Option = TypeVar("Option")
Nothing = TypeVar("Nothing", bound=None)


class Ending(NamedTuple):
    """What a move leads to in place of a state, when it finishes the game."""

    outcome: str | None


class Record:
    """What has happened in a move so far. The rule never sees it: what a rule reads belongs in its state."""

    __slots__ = ("counts", "ending", "history", "sees", "state")

    def __init__(self, state: State) -> None:
        self.state = state
        self.history: list[Any] = []  # each face, pool, `Chose` and `Picked`
        self.counts: dict[str, Amount] = {}
        self.ending: Ending | None = None
        self.sees: Any = EVERYTHING  # at the latest choice

    def decision(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> Decision:
        return Decision(self.state, tuple(self.history), as_offered(options), about, seat, self.sees)


class Move:
    """One move in progress: the rule's only source of chance, and its only way to keep score."""

    _record: Record
    _policies: SeatPolicies
    _places: list[int]  # of the options taken in this move, if there are policies

    def roll(self, die: Die) -> Face:
        """Throw a die, and return its face."""
        if not isinstance(die, Die):
            raise _not_a_die(die)
        if cut := workings(die).cut:
            note_cut(cut)
        face = self._roll(die)
        self._record.history.append(face)
        return face

    def roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        """Throw `n` like dice, and return their faces, sorted."""
        if not isinstance(die, Die):
            raise _not_a_die(die)
        if type(n) is not int or n < 0:
            n = _whole(n, "The number of dice in a pool")
        if cut := workings(die).cut:
            note_cut(cut, n)
        faces = self._roll_pool(die, n)
        self._record.history.append(Pool(faces))
        return faces

    def draw(self, deck: Deck) -> tuple[Card, Deck]:
        """Take one card at random, and return it with the rest of the deck."""
        (card,), rest = self.deal(deck, 1)
        return card, rest

    def deal(self, deck: Deck, n: int) -> tuple[Hand, Deck]:
        """Take `n` cards at random, and return them sorted, with the rest of the deck."""
        if not isinstance(deck, Deck):
            raise GameError(f"{brief(deck)} is not a deck. Make one first, such as dl.Deck([1, 1, 2]).")
        if type(n) is not int or n < 0:
            n = _whole(n, "The number of cards to deal")
        if n > len(deck):
            raise _too_few(len(deck), n)
        hand = self._deal(deck, n)
        self._record.history.append(Pool(hand))
        return hand, without(deck, hand)

    def shuffle(self, cards: Iterable[Option]) -> tuple[Option, ...]:
        """Return the cards of a Deck or a list in random order, as a tuple. What is given stays as it is."""
        deck, things = _to_shuffle(cards)
        order = self._shuffle(deck)
        self._record.history.append(Pool(order))
        return tuple(things[place - 1] for place in order) if things else order

    def count(self, name: str, amount: Amount | float = 1, *, key: object = None) -> None:
        """Add to a counter. The amount may be negative or fractional.

        `count("ladder", key=28)` names `ladder_28`.
        """
        if key is not None or type(name) is not str:
            name = label(name, key)
        if type(amount) is not int or not -LARGEST_COUNT <= amount <= LARGEST_COUNT:
            amount = exact(amount, name)
        counts = self._record.counts
        counts[name] = counts.get(name, 0) + amount

    def choose(
        self,
        options: Iterable[Option],
        about: str | None = None,
        *,
        seat: int | None = None,
        sees: object = EVERYTHING,
    ) -> Option:
        """Return a player's choice: the best option, unless a policy says otherwise. Rivals need a `seat`, from 1.

        With `sees`, the chooser knows only that value, what it is asked, and what it has seen and chosen before.
        """
        if seat is not None and (type(seat) is not int or not 1 <= seat <= MOST_SEATS):
            seat = _seat(seat)
        offered = in_fixed_order(options)
        if not offered:
            raise GameError("There is nothing to choose from: check for that before calling choose.")
        if len(offered) == 1 and sees is EVERYTHING:  # what is seen at a forced choice is still remembered
            return offered[0]
        self._record.sees = sees if sees is EVERYTHING else as_seen(sees)
        if self._policies and (policy := policy_for(self._policies, seat)):
            place = self._follow(policy, offered, about, seat) if len(offered) > 1 else 0
            self._announce(offered, place, about, seat)
        else:
            place = self._choose(offered, about, seat)
            self._record.history.append(Chose(place))
        if self._policies:
            self._places.append(place)
        return offered[place]

    def end(self, outcome: str | None = None, *, key: object = None) -> Nothing | None:
        """Finish the game: `return move.end("win")`. `end("seat", key=2)` is `seat_2`."""
        # The odd return type lets type checkers accept `return move.end()`.
        if self._record.ending:
            raise GameError("move.end() was called twice in one move. Write `return move.end(...)`.")
        self._record.ending = Ending(None if outcome is None and key is None else label(outcome, key))
        return None

    def end_turn(self) -> None:
        """Say that, in a duel, the dice pass after this move. Anywhere else it means nothing."""

    def say(self, text: object) -> None:
        """Give words for whoever watches or plays. Solving and simulating pass over them."""

    def _roll(self, die: Die) -> Face:
        raise NotImplementedError

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        raise NotImplementedError

    def _deal(self, deck: Deck, n: int) -> Hand:
        raise NotImplementedError

    def _shuffle(self, deck: Deck) -> Hand:
        raise NotImplementedError

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        raise NotImplementedError

    def _follow(self, policy: Policy, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        """Return the place of the option that a policy takes.

        A function's choice is left out of the history: when the move is played again, it is asked again. Only a
        pick at random is kept.
        """
        if policy.looks_ahead:
            taken = policy.plan(self._record.decision(options, about, seat), self._places)
        else:
            taken = (
                self._ask(policy, self._offer(options, about, seat)) if policy.decide else _lots(len(options))
            )
        if isinstance(taken, int):
            return taken
        if cut := workings(taken).cut:
            note_cut(cut)
        place: int = self._pick(taken)
        self._record.history.append(Picked(place))
        return place

    def _announce(self, options: tuple[Any, ...], place: int, about: str | None, seat: int | None) -> int:
        """Pass a choice on to any listener, and return its place."""
        return place

    def _offer(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> Offer:
        record = self._record
        return offer_of(Decision(record.state, tuple(record.history), options, about, seat, record.sees))

    def _ask(self, policy: Policy, offer: Offer) -> int | Die:
        return policy.place(offer)

    def _pick(self, lots: Die) -> Face:
        return self._roll(lots)


def begin(move: Move, record: Record, policies: SeatPolicies) -> None:
    """Start a move, which writes all that happens in it into the record."""
    move._record, move._policies, move._places = record, policies, []  # noqa: SLF001


def reopen(move: Move) -> Ending | None:
    """Take back a move's ending, for a rule of ours that plays on."""
    record = move._record  # noqa: SLF001
    ending, record.ending = record.ending, None
    return ending


@lru_cache(maxsize=256)
def _lots(options: int) -> Die:
    """Return the die by which the policy "random" picks among so many options."""
    return Die(range(options))


def _to_shuffle(cards: Any) -> tuple[Deck, tuple[Any, ...]]:
    """Return the deck to shuffle. Things that no Deck can hold come second, and the deck has their places, from 1."""
    if isinstance(cards, Deck):
        return cards, ()
    if isinstance(cards, Mapping) or not isinstance(cards, Iterable):
        raise GameError(f"{brief(cards)} cannot be shuffled. Give a list or a dl.Deck.")
    things = in_fixed_order(cards)
    try:
        return Deck(things), ()
    except GameError:
        return Deck(range(1, len(things) + 1)), things


def _too_few(left: int, wanted: int) -> GameError:
    problem = f"has only {plural(left, 'card')} left, too few to deal {wanted:,}" if left else "is empty"
    return GameError(f"The deck {problem}. Check len(deck) first, and end the game or take a new deck.")


def _not_a_die(die: object) -> GameError:
    return GameError(f"{brief(die)} is not a die. Make one first, such as dl.Die(6).")


def label(name: object, key: object) -> str:
    """Return the name of a counter or an outcome, with any key joined on."""
    if not isinstance(name, str):
        raise GameError(f"Counters and outcomes are named by text, not by {brief(name)}.")
    if key is None:
        return str(name)
    return f"{name}_{key if type(key) in (int, str) or not isinstance(key, Set) else spelled(key)}"


def _seat(seat: Any) -> int:
    if isinstance(seat, bool) or not hasattr(seat, "__index__") or not 1 <= seat <= MOST_SEATS:
        raise GameError(f"A seat is a whole number from 1 to {MOST_SEATS}, not {brief(seat)}.")
    return operator.index(seat)


def _whole(number: Any, what: str) -> int:
    try:
        whole = operator.index(number) if hasattr(number, "__index__") else math.floor(number)
    except (TypeError, ValueError, OverflowError):
        whole = -1
    if whole != number or whole < 0:
        raise GameError(f"{what} must be a whole number, 0 or more, not {brief(number)}.")
    if whole > LARGEST_COUNT:
        raise GameError(f"{what} must be at most {LARGEST_COUNT:,}.")
    return int(whole)


MOST_RANDOM_ROLLS = 1_000_000


def seed_from(rng: Any) -> int:
    """Return the whole number that repeats a run, from anything that `numpy.random.default_rng` takes (SPEC 7)."""
    if rng is None:
        return random.SystemRandom().randrange(10**12)
    if isinstance(rng, numbers.Integral) and not isinstance(rng, bool) and int(rng) >= 0:
        return int(rng)
    import numpy as np

    try:
        return int(np.random.default_rng(rng).integers(2**53))  # JSON readers hold this much exactly
    except (TypeError, ValueError):
        raise GameError(
            f"A seed is a whole number, 0 or more, or a NumPy generator, not {brief(rng)}."
        ) from None


class Source(NamedTuple):
    """Where a move's faces, cards and free choices come from. Any of these may raise to stop the move."""

    face: Callable[[Die], Face]
    card: Callable[[Deck], Card]
    option: Chooser
    lot: Callable[[Die], Face]  # for a policy that picks at random, whose die shows the places of the options
    pooled: Callable[[Die], Face] | None = None  # for each die of a pool, if that is not `face`
    heard: Callable[[Taken], object] | None = None  # is told of every choice
    said: Callable[[str], object] | None = None  # is told all that the rule says


def _no_chooser(decision: Decision) -> int:
    raise GameError("The best choice is known only in a game small enough to solve.")


def at_random(seed: int, option: Chooser = _no_chooser) -> Source:
    """Return a Source that rolls and draws by a seeded generator, and leaves free choices to `option`."""
    return drawing_by(random.Random(seed).random, option)


def drawing_by(uniform: Callable[[], float], option: Chooser = _no_chooser) -> Source:
    def face(die: Die) -> Face:
        return die.faces[bisect(workings(die).cumulative, uniform())]

    def card(deck: Deck) -> Card:
        kinds, counts, size = workings(deck)
        return kinds.cards[bisect(list(accumulate(counts)), int(uniform() * size))]

    return Source(face, card, option, face)


def any_option(seed: int) -> Chooser:
    """Return a Chooser that takes every option alike, by a seeded generator."""
    below = random.Random(seed).randrange
    return lambda decision: below(len(decision.options))


class Interruption(BaseException):
    """Raised by a Move to stop the rule, past any `except Exception` in it. Not the rule's fault."""


def interrupt(*why: object) -> NoReturn:
    raise Interruption(*why)


def _went_further(wait: object) -> NoReturn:
    raise GameError("The move went further than it did before.")


NOTHING_MORE = Source(_went_further, _went_further, _went_further, _went_further)


class Scripted(Move):
    """The Move that goes one way: as an earlier move's `history` went, and past its end as the `source` says."""

    def __init__(self, source: Source = NOTHING_MORE, history: Iterable[Any] = ()) -> None:
        self._source, self._script = source, deque(history)

    def say(self, text: object) -> None:
        if self._source.said:
            self._source.said(str(text))

    def _roll(self, die: Die) -> Face:
        if len(self._record.history) > MOST_RANDOM_ROLLS:
            raise never_ends("rolled")
        return self._script.popleft() if self._script else self._source.face(die)

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        if self._script:
            return tuple(self._script.popleft())
        if len(self._record.history) > MOST_RANDOM_ROLLS:
            raise never_ends("rolled")
        face = self._source.pooled or self._source.face
        return tuple(sorted([face(die) for _ in range(n)], key=workings(die).rank.__getitem__))

    def _deal(self, deck: Deck, n: int) -> Hand:
        if self._script:
            return tuple(self._script.popleft())
        return tuple(sorted(self._drawn(deck, n), key=workings(deck).kinds.places.__getitem__))

    def _shuffle(self, deck: Deck) -> Hand:
        return tuple(self._script.popleft() if self._script else self._drawn(deck, len(deck)))

    def _drawn(self, deck: Deck, n: int) -> list[Card]:
        if len(self._record.history) > MOST_RANDOM_ROLLS:
            raise never_ends("drawn")
        hand: list[Card] = []
        for _ in range(n):
            deck = without(deck, (hand[-1],)) if hand else deck
            hand.append(self._source.card(deck))
        return hand

    def _pick(self, lots: Die) -> Face:
        return self._script.popleft() if self._script else self._source.lot(lots)

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        if self._script:
            place: int = self._script.popleft().place
        else:
            place = self._source.option(self._record.decision(options, about, seat))
        return self._announce(options, place, about, seat)

    def _announce(self, options: tuple[Any, ...], place: int, about: str | None, seat: int | None) -> int:
        if self._source.heard:
            self._source.heard(Taken(as_offered(options), place, about, seat, self._record.sees))
        return place


def never_ends(did: str) -> GameError:
    return GameError(f"One move has {did} {MOST_RANDOM_ROLLS:,} times: its loop never ends.")
