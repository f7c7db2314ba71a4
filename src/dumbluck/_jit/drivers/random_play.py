"""The compiled Move that plays at random, for simulating."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from ..._rules.deck import Card, Hand
from ..._rules.die import Die
from ..frontend.calls import intrinsic
from ..frontend.context import Context
from ..ir.lookups import choices, tabulate
from ..ir.shared import Cells
from ..stdlib.builtins import Range
from ..stdlib.chance import in_deck_order
from ..stdlib.primitives import unsigned
from ..values import Value
from .move import LONGEST_PATH, MOST_TICKETS, CompiledMove, DieLayout, copy_words, layout, swap, unlikely

NARROW = 24  # words in a state, for a loop over them to be unrolled
MOST_SHARED = 100_000  # tickets, of all the dice that one roll may be of
LARGEST_POOL = 12  # that is thrown with one draw; even coins have too many tickets beyond it


@intrinsic
def tickets_of(cx: Context, dice: Value) -> Value:
    """Return a die's `tickets`, `uneven` and `places`.

    Where the die varies, all are given as many tickets, so that the draw need not wait to know which it is.
    """
    common = math.lcm(*(die.tickets for die in choices(dice)))
    alike = common <= min(MOST_TICKETS, MOST_SHARED // len(choices(dice)))

    def spread(die: DieLayout) -> tuple[int, int, tuple[int, ...]]:
        times = common // die.tickets if alike else 1
        tickets = times * die.tickets
        return tickets, 2**64 % tickets, tuple(place for place in die.places for _ in range(times))

    return tabulate(cx, spread, dice)


@intrinsic
def pools_of(cx: Context, die: Value, n: Value) -> Value:
    """Return the sorted places of `n` dice for each way that their tickets can fall, or () if those are many."""
    if not (isinstance(die, Die) and type(n) is int and 0 < n <= LARGEST_POOL):
        return ()
    faces = layout(die, True)
    ways = product(faces.places, repeat=n) if faces.tickets**n <= MOST_TICKETS else ()
    return tuple(tuple(sorted(way)) for way in ways)


@intrinsic
def seats(cx: Context) -> Value:
    """Return the Seats for which the loop is specialized, or None."""
    return cx.module.seats


MET_SLOTS, MET_PROBES = 4096, 16


class RandomMove(CompiledMove):
    """Rolls at random, and keeps the totals of the counters that it is told to watch.

    The generator is Chris Doty-Humphrey's SFC64, the same as NumPy's. A draw becomes a ticket without bias
    by Daniel Lemire's method: multiply, and refuse the few draws that would make some tickets likelier.
    """

    least_room = 2**11

    def __init__(self, width: int = 0) -> None:
        super().__init__(width)
        if width <= NARROW:
            self.state, self.after = self.state.view(Cells), self.after.view(Cells)
        self.words = range(width)
        self.a = self.b = self.c = self.draws = 0
        # Most counts have the key 0, and go straight to their label's place in `totals`. For other keys, label n
        # has the places from `watch[n]` up to `watch[n + 1]`, and `keys` says which is which.
        self.watch, self.keys, self.totals = (np.zeros(0, np.int64) for _ in range(3))
        # A hash set of the labels and keys that were counted, so that a rare counter is found. No key in it is 0.
        self.met_labels, self.met_keys = np.zeros(MET_SLOTS, np.int64), np.zeros(MET_SLOTS, np.int64)

    def seed(self, seed: np.random.SeedSequence) -> None:
        self.a, self.b, self.c, self.draws = (
            np.random.SFC64(seed).state["state"]["state"].view(np.int64).tolist()
        )

    def turns(self) -> Iterator[None]:
        """Yield for ever. If players take turns, the loop's body is compiled once for each seat, as a constant."""
        word, values = seats() or (None, (None,))
        while True:
            for seat in values:
                if seat is None:
                    yield
                elif self.state[word] == seat:
                    self.state[word] = self.after[word] = seat
                    yield

    def step_on(self) -> None:
        """Begin from the state that the last move led to. What `after` then holds is unknown."""
        if len(self.words) > NARROW:
            swap(self.state, self.after)
        else:
            self.copy(self.state, self.after)

    def used(self, state: Any) -> Any:
        """Return the places of a state's words."""
        return Range(0, state[0], 1) if self.ragged else self.words

    def copy(self, to: Any, state: Any) -> None:
        if len(self.words) > NARROW:
            copy_words(to, state, len(self.used(state)))
        else:
            for word in self.words:
                to[word] = state[word]

    def _draw(self) -> int:
        b, c = self.b, self.c
        draw = unsigned("add", unsigned("add", self.a, b), self.draws)
        self.draws = unsigned("add", self.draws, 1)
        self.a = b ^ unsigned("lshr", b, 11)
        self.b = unsigned("add", c, unsigned("shl", c, 3))
        self.c = unsigned("add", unsigned("shl", c, 24) | unsigned("lshr", c, 40), draw)
        return draw

    def _ticket(self, tickets: int, uneven: int) -> int:
        """Return a uniform number below `tickets`. `uneven` is 2**64 modulo that."""
        draw = self._draw()
        if unlikely(unsigned("ult", unsigned("mul", draw, tickets), uneven)):
            while unsigned("ult", unsigned("mul", draw := self._draw(), tickets), uneven):
                pass
        return unsigned("high", draw, tickets)

    def _roll_pool(self, die: Die, n: int) -> Any:
        if not (pools := pools_of(die, n)):
            return self._one_by_one(die, n)
        pool = pools[self._ticket(len(pools), 2**64 % len(pools))]
        return tuple(layout(die, True).faces[self._noted(pool[at])] for at in range(n))

    def _choose(self, options: int, seat: int) -> int:
        assert not options, "decisions (move.choose) in games that are played with no policy"
        return 0

    def _throw(self, die: DieLayout, least: int) -> int:
        tickets, uneven, places = tickets_of(die)
        ticket = self._ticket(tickets, uneven)
        return self._noted(places[ticket] if tickets <= MOST_TICKETS else bisect_right(die.ends, ticket))

    def _one_of(self, total: int) -> int:
        """Return a uniform number below `total`, where that varies."""
        while True:
            draw = self._draw()
            low = unsigned("mul", draw, total)  # it is seldom low enough for the division to be needed
            if not (unsigned("ult", low, total) and unsigned("ult", low, unsigned("urem", -total, total))):
                return unsigned("high", draw, total)

    def _throw_made(self, ways: int, total: int) -> int:
        ticket = self._one_of(total)
        if total == ways:
            return self._noted(ticket)
        return self._noted(self._holder(ticket))

    def _holder(self, ticket: int) -> int:
        """Return the place in `shares` that holds a ticket, by linear search."""
        place = 0
        while ticket >= self.shares[place]:
            ticket, place = ticket - self.shares[place], place + 1
        return place

    def _noted(self, place: int) -> int:
        """Record a place in `path`, and return it."""
        if self.depth < LONGEST_PATH:
            self.path[self.depth] = place
            self.depth += 1
        return place

    def _throw_pool(self, die: DieLayout, n: int) -> None:
        for thrown in Range(0, n, 1):
            self._sort_in(self._throw(die, 0), thrown)

    def _deal(self, kinds: int, size: int, n: int) -> None:
        for dealt in Range(0, n, 1):
            kind = self._holder(self._noted(self._one_of(size - dealt)))
            self.shares[kind] -= 1
            self._sort_in(kind, dealt)

    def _take(self, cards: list[Card], n: int) -> Hand:
        hand = [cards.pop(self._noted(self._one_of(len(cards)))) for _ in range(n)]
        return tuple(hand if n == 1 else in_deck_order(hand))

    def _sort_in(self, place: int, held: int) -> None:
        """Insert a place into the sorted `pool`, which has `held` so far, without a branch."""
        for at in Range(0, held, 1):
            other = self.pool[at]
            self.pool[at], place = min(other, place), max(other, place)
        self.pool[held] = place

    def _count(self, label: int, key: int, amount: int) -> None:
        if not key:
            self.totals[label] += amount
            return
        self._meet(label, key)
        for at in Range(self.watch[label], self.watch[label + 1], 1):
            if self.keys[at] == key:
                self.totals[at] += amount

    def _meet(self, label: int, key: int) -> None:
        """Add a label and key to the hash set, by linear probing. If it is that full, they are too many to tally."""
        first = unsigned("lshr", unsigned("mul", key ^ (label << 32), 0x1E3779B97F4A7C15), 40)
        for probe in Range(0, MET_PROBES, 1):
            slot = (first + probe) & (MET_SLOTS - 1)
            if self.met_keys[slot] == key and self.met_labels[slot] == label:
                return
            if not self.met_keys[slot]:
                self.met_labels[slot], self.met_keys[slot] = label, key
                return
