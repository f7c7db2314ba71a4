"""The compiled Move that goes every way, for exploring."""

import numpy as np

from ..._rules.deck import Card, Hand
from ..._rules.referee import MOST_ROLLS
from ..stdlib.builtins import Range
from ..stdlib.primitives import matches
from .chances import CERTAIN, GIVEN, WIDE, Chances, fits, shares_of
from .move import LONGEST_PATH, CompiledMove, DieLayout, unlikely


class EnumeratingMove(CompiledMove):
    """Goes each way that a move can go, by depth-first search, and notes its chance and counts.

    The rule is run from its start for each branch, in the same order as in Python.
    """

    explores = True

    def __init__(self, width: int = 0) -> None:
        super().__init__(width)
        self.ways = np.zeros(MOST_ROLLS, np.int64)  # how many faces or options each fork has
        self.counts = np.zeros(3 * LONGEST_PATH, np.int64)  # a label, a key and an amount for each
        # For each decision: its depth, the weight and total of the rolls since the one before, and its seat.
        self.decisions = np.zeros(4 * MOST_ROLLS, np.int64)
        self.known = 0  # the length of the prefix of `path` that this branch must follow
        self.turned = -1  # the depth of the fork at which it leaves the branch before
        self.counted = self.decided = 0
        # The chance of the rolls since the last decision is weight / total, times that in row `carried` of `chances`.
        self.weight = self.total = self.carried = 0
        self.chances = Chances()

    def begin(self) -> None:
        CompiledMove.begin(self)
        self.counted = self.decided = 0
        self.weight, self.total, self.carried = 1, 1, CERTAIN

    def finish(self) -> None:
        if self.ragged:  # equal states must have equal words
            for word in Range(self.after[0], len(self.after), 1):
                self.after[word] = 0

    def _choose(self, options: int, seat: int) -> int:
        place, at = self._fork(0, options), 4 * self.decided
        self.settle_chance()
        for column, entry in enumerate((self.depth - 1, self.weight, self.total, seat)):
            self.decisions[at + column] = entry
        self.decided, self.weight, self.total = self.decided + 1, 1, 1
        return place

    def _scale(self, weight: int, total: int) -> None:
        """Multiply the chance by a ratio. What would overflow is carried into `chances` first."""
        if total == GIVEN:
            self.carried = self.chances.row(self.carried, weight, total)
            return
        if unlikely(not (fits(self.weight, weight) and fits(self.total, total))):
            self.carried = self.chances.row(self.carried, self.weight, self.total)
            self.weight = self.total = 1
        self.weight *= weight
        self.total *= total

    def _divide(self, divisor: int) -> None:
        """Divide the chance. The weight is a multiple of the divisor, unless some of it has been carried."""
        if unlikely(self.carried != CERTAIN):
            self._scale(1, divisor)
        else:
            self.weight //= divisor

    def settle_chance(self) -> None:
        """Put the whole chance in `weight` and `total`, as a WIDE one if need be."""
        if unlikely(self.carried != CERTAIN):
            self.weight = self.chances.row(self.carried, self.weight, self.total)
            self.total, self.carried = WIDE, CERTAIN

    def backtrack(self) -> bool:
        """Set `path` for the next branch, and return whether there is one."""
        while self.known:
            last = self.known - 1
            self.path[last] += 1
            if self.path[last] < self.ways[last]:
                self.turned = last
                return True
            self.known = last
        self.turned = -1
        return False

    def _fork(self, least: int, ways: int) -> int:
        """Return the place that `path` has at this depth. A new fork starts at `least` and ends before `ways`."""
        depth = self.depth
        if depth == self.known:
            assert depth < MOST_ROLLS, "so many rolls and choices in one move"
            self.path[depth], self.ways[depth], self.known = least, ways, depth + 1
        self.depth = depth + 1
        return int(self.path[depth])

    def _throw(self, die: DieLayout, least: int) -> int:
        place = self._fork(least, len(die.faces))
        weights, total = shares_of(die)
        self._scale(weights[place], total)
        return place

    def _throw_made(self, ways: int, total: int) -> int:
        place = self._fork(0, ways)
        self._scale(1 if total == ways else self.shares[place], total)
        return place

    def _throw_pool(self, die: DieLayout, n: int) -> None:
        # Only sorted pools are gone through, each weighted by the number of orders that it can fall in.
        last = alike = 0
        for thrown in Range(0, n, 1):
            place = self._throw(die, last)
            last, alike = place, alike + 1 if place == last else 1
            self._scale(thrown + 1, 1)
            self._divide(alike)
            self.pool[thrown] = place

    def _deal(self, kinds: int, size: int, n: int) -> None:
        """Go through the sorted hands only, each with its multivariate hypergeometric chance."""
        # As for a pool. `path` has the place in the deck of a kind's last card, so one more is the next kind's first.
        kind = alike = first = 0
        for dealt in Range(0, n, 1):
            depth, place = self.depth, self._fork(first, size - n + 1)  # enough cards must be left after it
            while first + self.shares[kind] <= place:
                kind, alike, first = kind + 1, 0, first + self.shares[kind]
            self.path[depth], alike = first + self.shares[kind] - 1, alike + 1
            self._scale(self.shares[kind], size - dealt)
            self._divide(alike)
            if unlikely(self.carried != CERTAIN):
                self._scale(dealt + 1, 1)
            else:
                self.total //= dealt + 1
            self.shares[kind] -= 1
            self.pool[dealt] = kind

    def _take(self, cards: list[Card], n: int) -> Hand:
        kinds = 0
        for place, card in enumerate(cards):
            if not place or not matches(card, cards[place - 1]):
                assert kinds < LONGEST_PATH, "a deck of so many kinds of card"
                self.shown[kinds], self.shares[kinds], kinds = place, 0, kinds + 1
            self.shares[kinds - 1] += 1
        self._deal(kinds, len(cards), n)
        hand = tuple(cards[self.shown[self.pool[at]]] for at in range(n))
        for card in hand:
            cards.remove(card)
        return hand

    def _count(self, label: int, key: int, amount: int) -> None:
        counts, at = self.counts, 0
        while at < self.counted and (counts[at] != label or counts[at + 1] != key):
            at += 3
        if at == self.counted:
            assert at < len(counts), "so many counters in one move"
            counts[at], counts[at + 1], counts[at + 2], self.counted = label, key, 0, at + 3
        counts[at + 2] += amount
