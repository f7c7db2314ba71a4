"""The `Move` that a compiled rule plays with, and the intrinsics that it and the drivers use.

The place of each face and each option goes into `path`, so that Python can play the same move again. What a policy's
function chooses does not, since Python asks it too.
"""

import operator
import re
from bisect import bisect_right
from collections.abc import Set
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..._base.errors import GameError
from ..._base.result import workings
from ..._rules.deck import Card, Deck, Hand
from ..._rules.die import Die, Face, note_cut
from ..._rules.move import label
from ..._rules.nesting import is_counter
from ..._rules.policy import MOST_SEATS
from ..._rules.sight import EVERYTHING
from ..._rules.values import LARGEST_COUNT, exact, in_fixed_order, parts_for, spelled
from ..frontend import memoization, storage
from ..frontend.calls import PURE, call, intrinsic
from ..frontend.context import Context
from ..frontend.dispatch import dispatch, each_type, each_way, kind_of, listed
from ..frontend.operators import is_indexed, item, truth
from ..frontend.sequences import contents, is_unordered
from ..frontend.slots import Slot
from ..ir import arena, shared
from ..ir.builder import Label
from ..ir.lookups import choices, is_tabular, pick, tabulate
from ..ir.ranges import Bounds
from ..ir.shapes import options_of
from ..ir.shared import Shared
from ..stdlib.builtins import KeyedLabel, Range
from ..stdlib.chance import Cards, MadeDie, Pile, in_deck_order
from ..stdlib.dicts import DICTS
from ..stdlib.primitives import are_cards, by_cases, counted, members_of, replaces, unsigned
from ..stdlib.sets import Bag, FrozenBits, Spelled
from ..values import (
    FLAGS,
    MOST,
    MOST_FIXED,
    MOST_VARYING,
    Either,
    Float,
    Number,
    Row,
    Value,
    flag,
    row,
    type_name,
    word_of,
)
from .guests import MIXED, Host, careless_of
from .policies import Unavailable, blind_offer, note_rolls, offer, open_rolls, place_of, whole_weights

MILLIONTHS = 10**6  # the parts in which a float that varies is counted
LONGEST_PATH = 4096  # faces and options that are recorded in one move
MOST_TICKETS = 4096  # a die whose weights add up to more is rolled by binary search, not by a table


class DieLayout(NamedTuple):
    """A die as tables. To roll it is to draw one of `tickets`, each of which shows a face."""

    faces: tuple[Face, ...]
    weights: tuple[int, ...]
    total: int
    tickets: int
    uneven: int  # the draws that must be refused, for 2**64 to be shared evenly among the tickets
    ends: tuple[int, ...]  # where each face's tickets end
    places: tuple[int, ...]  # each ticket's face


def layout(die: Die, ranked: bool) -> DieLayout:
    """Return a die's tables, with the faces in the order of a pool if `ranked`."""
    if cut := workings(die).cut:
        note_cut(cut)
    return _layout(id(die), die, ranked)  # dice that are equal may still show 1 and True


@lru_cache(maxsize=256)
def _layout(_: int, die: Die, ranked: bool) -> DieLayout:
    throws = workings(die).throws
    weight, total = dict(zip(die.faces, throws.weights, strict=True)), throws.total
    faces = tuple(workings(die).rank) if ranked else die.faces
    weights, tickets = tuple(weight[face] for face in faces), min(total, MOST)
    ends = tuple(end * tickets // total for end in accumulate(weights))
    places = tuple(bisect_right(ends, ticket) for ticket in range(tickets)) if tickets <= MOST_TICKETS else ()
    return DieLayout(faces, weights, total, tickets, 2**64 % tickets, ends, places)


PURE.add(layout)


@intrinsic
def unlikely(cx: Context, condition: Value) -> Value:
    """Return the condition, with a hint to lay the code out for when it does not hold."""
    word = truth(cx, condition)
    return flag(cx.derive(f"call i64 @llvm.expect.i64(i64 {word}, i64 0)", cx.known[word]))


@intrinsic
def checking_overflow(cx: Context, wanted: bool, function: Value, *arguments: Value) -> None:
    """Call a function with or without guards on overflow. A driver's sums of indices need none."""
    before, cx.checks_overflow = cx.checks_overflow, wanted
    try:
        call(cx, function, *arguments)
    finally:
        cx.checks_overflow = before


@intrinsic
def prefetch(cx: Context, array: Value, place: Value) -> None:
    """Start loading an entry of a shared array into the cache, without waiting for it."""
    shared.emit_prefetch(cx, array, word_of(place))


@intrinsic
def labelled(cx: Context, name: Value, key: Value, parts: int = 1) -> Value:
    """Return a counter's or an outcome's place among the program's labels, and the key that goes in that label."""

    def place(spelled: Label) -> int:
        return cx.module.labels.setdefault(spelled._replace(parts=parts), len(cx.module.labels))

    def plain(name: Any, key: Any) -> tuple[int, int]:
        text = None if name is key is None else label(name, key)
        if text and (split := re.fullmatch(r"(.*_)(0|-?[1-9][0-9]{0,17})", text)):  # "seat_2" has the key 2
            return place(Label(split[1], "")), int(split[2])
        return place(Label(text)), 0

    def keyed(name: Value, key: Value) -> Value:
        if isinstance(name, Row) and name.kind is KeyedLabel and key is None:
            before, key, after = name.items
            return row(tuple, [tabulate(cx, lambda *ends: place(Label(*ends)), before, after), key])
        if is_tabular(name) and isinstance(key, Number) and kind_of(key) in FLAGS:
            return tabulate(cx, plain, name, pick(cx, ["False", "True"], key.word))
        if is_tabular(name) and isinstance(key, Number) and not key.kinds & FLAGS:
            return row(tuple, [tabulate(cx, lambda name: place(Label(label(name, ""), "")), name), key])
        raise cx.refusal("a key that is not a whole number or a constant", "Put its parts in an f-string.")

    return dispatch(cx, plain, keyed, name, key)


@replaces(is_counter)
def _is_counter(counter: str, name: str, key: object) -> bool:
    return bool(labelled(name, key) == labelled(counter, None))


@intrinsic
def in_parts(cx: Context, amount: Value) -> Value:
    """Return an amount in whole parts, and how many of those make a unit, which is a constant."""
    fractions = []
    for one in (one for option in options_of(amount) if is_tabular(option) for one in choices(option)):
        with suppress(GameError):  # a bad amount bails out, but only if it comes up
            fractions.append(exact(one))
    fractions += [Fraction(1, MILLIONTHS)] * any(isinstance(option, Float) for option in options_of(amount))
    parts = parts_for(fractions, "")

    def varying(whole: Value) -> Value:
        if isinstance(whole, Float):
            return call(cx, _in_millionths, whole, parts)
        if not isinstance(whole, Number):
            raise cx.refusal(f"a count of type {type_name(whole)}")
        return whole if parts == 1 else call(cx, _times, whole, parts)

    return row(tuple, [dispatch(cx, lambda one: int(exact(one) * parts), varying, amount), parts])


def _times(whole: int, parts: int) -> int:
    return int(whole) * parts


def _in_millionths(amount: float, parts: int) -> int:
    """Return the decimal that a float prints as, in parts. One of 15 digits or fewer is the only one that gives it."""
    whole = round(amount * MILLIONTHS)
    assert abs(whole) < 10**15 and whole / MILLIONTHS == amount, "a count with more than six decimal places"
    return whole * (parts // MILLIONTHS)


@intrinsic
def room_for(cx: Context, n: Value) -> Value:
    """Return the most that `n` can be, if so many items fit in registers, or else None."""
    most = cx.known[word_of(n)].most
    return max(most, 0) if most <= (MOST_VARYING if isinstance(n, Number) else MOST_FIXED) else None


@intrinsic
def first_of(cx: Context, faces: Value, places: Value, n: Value, most: int) -> Value:
    """Return the faces at the first `n` of some places, as a tuple in registers with room for the `most`."""
    length = word_of(n)
    present = (cx.select(cx.compare("sgt", length, at), shared.read(cx, places, at), 0) for at in range(most))
    return row(tuple, [item(cx, faces, Number(place)) for place in present], length)


@intrinsic
def read_state(cx: Context, move: Value) -> Value:
    """Return a fresh copy of the state in which the move began."""
    pointer, example = partial(shared.entry, cx, shared.get_field(cx, move, "state")), move.example
    return storage.Reader(cx, pointer, example.bounds).read(example.slot, int(example.ragged))


@intrinsic
def copy_words(cx: Context, to: Value, source: Value, count: Value) -> None:
    arena.copy(cx, shared.entry(cx, to, 0), shared.entry(cx, source, 0), word_of(count))


@intrinsic
def swap(cx: Context, one: Value, other: Value) -> None:
    shared.swap(cx, one, other)


@intrinsic
def read_back(cx: Context, array: Value, like: Value) -> Value:
    """Return the first entries of an array, as many as `like` has."""
    old = contents(cx, like)
    return row(tuple, [Number(shared.read(cx, array, at)) for at in range(len(old.items))], old.length)


@intrinsic
def offered(cx: Context, options: Value) -> Value:
    """Return a decision's options in the order that Python offers them, ready to be indexed."""
    if isinstance(options, Either):
        return each_way(cx, options, partial(call, cx, offered))
    if kind_of(options) is FrozenBits:
        return Row(Spelled, options.items, 1)
    if is_unordered(options) and kind_of(options) is not Bag:
        return call(cx, _in_fixed_order, options)
    if is_tabular(options) and any(isinstance(one, Set) for one in choices(options)):
        return tabulate(cx, in_fixed_order, options)
    return options if is_indexed(options) else call(cx, tuple, options)


def _in_fixed_order(members: Any) -> list[Any]:
    return sorted(members_of(members), key=_spelling)


@intrinsic
def _spelling(cx: Context, option: Value) -> Value:
    def of_one_type(option: Value) -> Value:
        if not is_tabular(option := listed(cx, option)):
            raise cx.refusal(
                f"a choice from a set of values of type {type_name(option)}", "Choose from sorted(...) of it."
            )
        return tabulate(cx, spelled, option)

    return each_type(cx, option, of_one_type)


@intrinsic
def play(cx: Context, move: Value) -> None:
    """Run the rule on `move.state`. If it bails out, so does the caller."""
    is_direct = move.example.places and not move.example.pauses  # every step is from a state
    cx.pass_on(cx.emit(f"call i64 @{'step0' if is_direct else 'rule'}(ptr %shared)"))


class CompiledMove(Shared):
    """The rule reads `state`. It writes `after`, or else `ended`, `outcome` and `key`.

    A subclass says which way chance and choices go, by the methods that are left unimplemented here.
    """

    # Each seat that has a policy and its `Policy.decide`. The policy for all seats comes last, under None.
    policies: tuple[tuple[int | None, Any], ...] = ()
    keeps_rolls = False
    decides = True  # False once the rule is seen never to choose
    slot: Slot  # of a state
    ragged = False  # whether that is
    bounds: tuple[Bounds, ...] = ()  # of each of its words
    least_room = 0  # words, for a ragged state
    explores = False
    places: Any = None  # the rule's Places, if it is played in steps

    def __init__(self, width: int = 0) -> None:
        self.state, self.after = np.zeros(width, np.int64), np.zeros(width, np.int64)
        self.path, self.pool = np.zeros(LONGEST_PATH, np.int64), np.zeros(LONGEST_PATH, np.int64)
        # Scratch space: the places and weights of a made die's faces, or a deck's counts.
        self.shown, self.shares = np.zeros(LONGEST_PATH, np.int64), np.zeros(LONGEST_PATH, np.int64)
        self.depth = self.loops = self.ended = self.outcome = self.key = 0
        self.shortcuts = np.zeros(memoization.SHORTCUT_ROOM + 1, np.int64)
        self.mailbox = 0  # the address through which memoized helpers are looked up
        self.arena, self.scratch = np.zeros(0, np.int64), np.zeros(storage.SCRATCH_ROOM, np.int64)
        self.bottom = self.top = self.writings = 0
        self.host = Host()

    def finish(self) -> None:
        """Do what is needed once the next state has been written."""

    def count_memory(self) -> None:
        """Count the memory that a move used as work, and empty the arena."""
        self.loops += unsigned("lshr", self.top - self.bottom, 5)
        self.top = self.bottom

    def begin(self) -> None:
        self.depth = self.loops = self.ended = 0
        if self.host.guests:
            self.host.begin()
        if self.policies:
            open_rolls(self.keeps_rolls)

    def roll(self, die: Die) -> Face:
        face = self._roll(die)
        if self.keeps_rolls:
            note_rolls((face,))
        return face

    def roll_pool(self, die: Die, n: int) -> Any:
        faces = self._roll_pool(die, n)
        if self.keeps_rolls:
            note_rolls(faces)
        return faces

    def draw(self, deck: Deck) -> tuple[Card, Any]:
        hand, rest = self.deal(deck, 1)
        return hand[0], rest

    def deal(self, deck: Deck, n: int) -> Any:
        assert 0 <= operator.index(n) <= min(len(deck), LONGEST_PATH), "a hand of so many cards"
        hand, rest = by_cases(lambda one: self._dealt(one, operator.index(n)), deck)
        if self.keeps_rolls:
            note_rolls(hand)
        return hand, rest

    def _dealt(self, deck: Any, n: int) -> tuple[Hand, Any]:
        if (pile := counted(deck)) is None:
            rest = list(deck)
            return self._take(rest, n), Cards(tuple(rest))
        kinds, counts, size = pile._kinds, pile._counts, pile._size  # noqa: SLF001
        for at, count in enumerate(counts):
            self.shares[at] = count
        self._deal(len(counts), size, n)
        return self._pooled(kinds.cards, n), Pile(kinds, read_back(self.shares, counts), size - n)

    def _pooled(self, faces: Any, n: int) -> Any:
        """Return the faces at the first `n` places in `pool`."""
        if (most := room_for(n)) is None:
            return tuple(faces[self.pool[at]] for at in Range(0, n, 1))
        return first_of(faces, self.pool, n, most)

    def shuffle(self, cards: Any) -> tuple[Any, ...]:
        assert not isinstance(cards, dict), "shuffling this"
        things = tuple(offered(cards))
        if not are_cards(things):
            return tuple(things[place - 1] for place in self.shuffle(range(1, len(things) + 1)))
        rest = list(things) if isinstance(cards, Deck) else in_deck_order(things)
        order = tuple(self._take(rest, 1)[0] for _ in Range(0, len(things), 1))
        if self.keeps_rolls:
            note_rolls(order)
        return order

    def choose(
        self, options: Any, about: str | None = None, *, seat: int | None = None, sees: Any = EVERYTHING
    ) -> Any:
        """Return the option that is taken. Where a guest plays, its place goes into the move's script."""
        options = offered(options)
        assert len(options), "nothing to choose from"
        if seat is not None:
            assert not isinstance(seat, bool) and 1 <= operator.index(seat) <= MOST_SEATS, "this seat"
        if sees is EVERYTHING and len(options) == 1:
            return options[0]
        if self.host.guests and len(options) > 1:
            self.host.catch_up(self.path, self.depth)
        place = self._decide(options, about, seat, sees)
        if self.host.guests and len(options) > 1:
            self.host.note_choice(place, self.depth)
        return options[place]

    def _decide(self, options: Any, about: str | None, seat: int | None, sees: Any) -> int:
        """Return the place of the option that the seat's policy takes, or else that `_choose` does."""
        for own, policy in self.policies:
            if own is None or own == seat:
                if sees is not EVERYTHING and len(options) == 1:
                    return 0
                if policy is None or about in (careless_of(policy) or ()):
                    return self._throw_made(len(options), len(options))
                if careless_of(policy) is not None:
                    place = self.host.ask(policy, read_state(self), len(options), self.pool)
                    return (
                        int(self._roll_made(Range(0, len(options), 1), self.pool))
                        if place == MIXED
                        else place
                    )
                listed = tuple(options)
                if sees is EVERYTHING:
                    picked = policy(
                        offer(listed, Unavailable() if self.places else read_state(self), about, seat)
                    )
                else:
                    picked = policy(blind_offer(listed, sees, about, seat))
                return int(by_cases(lambda one: self._taken(one, listed), picked))  # noqa: B023
        if sees is not EVERYTHING:
            assert not self.explores, "a choice with `sees` and no policy"
            if len(options) == 1:
                return 0
        return self._choose(len(options), seat or 0)

    def _taken(self, picked: Any, options: tuple[Any, ...]) -> int:
        """Return the place of the option that a policy has picked, or of one drawn by the weights that it gave."""
        if not isinstance(picked, DICTS) or isinstance(options[0], DICTS):
            return place_of(picked, options)
        assert len(options) <= LONGEST_PATH, "a mixed choice among so many options"
        for at in Range(0, len(options), 1):
            self.pool[at] = 0
        shares = whole_weights(tuple(picked.values()), self.explores)
        assert any(shares) and min(shares) >= 0, "a policy with these weights"
        for option, share in zip(picked, shares, strict=False):
            if share:
                self.pool[place_of(option, options)] = share
        return int(self._roll_made(Range(0, len(options), 1), self.pool))

    def say(self, text: object) -> None:
        pass

    def _roll(self, die: Die) -> Face:
        if isinstance(die, MadeDie):
            return self._roll_made(*die.sides)
        faces = layout(die, False)
        return faces.faces[self._throw(faces, 0)]

    def _roll_made(self, faces: Any, weights: Any) -> Face:
        if weights is None:
            return faces[self._throw_made(len(faces), len(faces))]
        assert len(faces) <= LONGEST_PATH, "a die of so many faces"
        ways = total = 0
        for at in Range(0, len(faces), 1):
            if weight := weights[at]:
                self.shown[ways], self.shares[ways] = at, weight
                ways, total = ways + 1, total + weight
        return faces[self.shown[self._throw_made(ways, total)]]

    def _roll_pool(self, die: Die, n: int) -> Any:
        return self._one_by_one(die, n)

    def _one_by_one(self, die: Die, n: int) -> Any:
        assert 0 <= operator.index(n) <= LONGEST_PATH, "a pool of so many dice"
        if isinstance(die, MadeDie):
            assert isinstance(die.sides[0], Range) and die.sides[0].step > 0, (
                "a pool of a die whose faces vary"
            )
            return tuple(sorted(self._roll(die) for _ in Range(0, operator.index(n), 1)))
        faces = layout(die, True)
        self._throw_pool(faces, operator.index(n))
        return self._pooled(faces.faces, operator.index(n))

    def count(self, name: str, amount: Any = 1, *, key: object = None) -> None:
        whole, parts = in_parts(amount)
        assert name is not None and -LARGEST_COUNT <= whole <= LARGEST_COUNT, "this count"
        place, own_key = labelled(name, key, parts)
        self._count(place, own_key, int(whole))

    def end(self, outcome: str | None = None, *, key: object = None) -> None:
        assert not self.ended, "ending twice"
        self.ended = 1
        self.outcome, self.key = labelled(outcome, key)

    def end_turn(self) -> None:
        pass

    def _choose(self, options: int, seat: int) -> int:
        """Return the place of one of so many options. A choice with no seat has seat 0."""
        raise NotImplementedError

    def _throw(self, die: DieLayout, least: int) -> int:
        """Return the place of a face. In a sorted pool, none before `least` need be considered."""
        raise NotImplementedError

    def _throw_made(self, ways: int, total: int) -> int:
        """Return the place of one of so many faces. Their weights are in `shares`, unless each is 1."""
        raise NotImplementedError

    def _throw_pool(self, die: DieLayout, n: int) -> None:
        """Leave the places of `n` faces in `pool`, in order."""
        raise NotImplementedError

    def _deal(self, kinds: int, size: int, n: int) -> None:
        """Take `n` of the `size` cards that are counted in `shares`, and leave their kinds in `pool`, in order."""
        raise NotImplementedError

    def _take(self, cards: list[Card], n: int) -> Hand:
        """Take `n` cards out of a sorted list, and return them in order."""
        raise NotImplementedError

    def _count(self, label: int, key: int, amount: int) -> None:
        raise NotImplementedError
