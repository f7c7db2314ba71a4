"""Collapsing a graph of chances with no loop into one die: the exact distribution of its exit and its counts.

Chance is pushed forward from the entry, in whole numbers over a common denominator. Where every path passes through one
node, what follows is summarised on its own and convolved with what came before. So the sum of n dice is one die and
the sum of n - 1, and each such sum is found on the way to the longest.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from .._base.budget import spend
from .._rules.policy import Decision
from .._rules.values import Amount

N = TypeVar("N", bound=Hashable)

MOST_COUNTS = 20_000  # different ones, at one node
MOST_BITS = 900  # in a denominator, so that no chance is too small for a float
STEPS_PER_PRODUCT = 200
# Bits for each counter: far more than any sum needs, and such that Python's hash of an int keeps counters apart.
WIDTH = 150

# One example of the rolls along a path: a list of entries of a history, or a tuple of such examples in turn.
Rolls = list[Any] | tuple[Any, ...]


class EdgeRow(NamedTuple):
    """A node's edges: each a target, its packed counts, its weight out of `total`, and an example of its rolls."""

    edges: Sequence[Sequence[Any]]
    total: int
    decision: Decision | None = None  # if the edges are its options


class TooVaried(Exception):
    """The die would be too big."""


class Packing:
    """Packs counts into one whole number, so that to add counts is to add numbers."""

    def __init__(self) -> None:
        self.shifts: dict[tuple[str, int], int] = {}  # by a counter's name, and the denominator of an amount
        self._unpacked: dict[int, dict[str, Amount]] = {}

    def pack(self, counts: Mapping[str, Amount]) -> int:
        shifts, packed = self.shifts, 0
        for name, amount in counts.items():
            packed += amount.numerator << shifts.setdefault((name, amount.denominator), WIDTH * len(shifts))
        return packed

    def unpack(self, packed: int) -> dict[str, Amount]:
        """Return the counts that are not 0. The dict is shared, and must not be changed."""
        if packed not in self._unpacked:
            counts, rest, half = dict[str, Amount](), packed, 1 << WIDTH - 1
            for name, denominator in self.shifts:
                rest, digit = divmod(rest + half, 2 * half)
                if digit != half:
                    amount = counts.get(name, 0) + Fraction(digit - half, denominator)
                    counts[name] = amount.numerator if amount.denominator == 1 else amount
            self._unpacked[packed] = counts
        return self._unpacked[packed]


class Mass:
    """The chance of coming to a node with each packed count, as a weight out of `total`, and an example of each."""

    __slots__ = ("rolls", "total", "weights")

    def __init__(self, total: int, weights: dict[int, int], rolls: dict[int, Rolls]) -> None:
        self.total, self.weights, self.rolls = total, weights, rolls

    def add(self, more: "Mass", counts: int, weight: int, total: int, before: Rolls, after: Rolls) -> None:
        """Take in another Mass, with these counts added to its own, and its chances times weight / total."""
        total *= more.total
        if total != self.total:
            if (common := math.lcm(total, self.total)) != self.total:
                self.weights = {own: share * (common // self.total) for own, share in self.weights.items()}
            self.total, weight = common, weight * (common // total)
        weights, rolls = self.weights, self.rolls
        for own, share in more.weights.items():
            if (both := own + counts) in weights:
                weights[both] += share * weight
            else:
                weights[both], rolls[both] = share * weight, (before, more.rolls[own], after)
        if len(weights) > MOST_COUNTS or self.total.bit_length() > MOST_BITS:
            raise TooVaried


Summary = dict[Any, Mass]  # by exit


def collapse(order: Sequence[N], rows: Mapping[N, EdgeRow], summaries: dict[N, Summary]) -> None:
    """Put into `summaries` that of the first node, and of any others that are found on the way.

    `order` has every node but the exits, each before those that it leads to. Each has a row or a summary already.
    """
    # From one node that every path passes, and the Mass that comes to the next.
    legs: list[tuple[N, Mass]] = []
    start, masses = order[0], {order[0]: _certain()}
    for node in order:
        mass = masses.pop(node)
        if node in summaries:
            _convolve(mass, summaries[node], masses)
            continue
        if not masses and len(mass.weights) > 1:
            legs.append((start, mass))
            start, mass = node, _certain()
        edges, total, _ = rows[node]
        spend(STEPS_PER_PRODUCT * len(edges) * (len(mass.weights) + 4))
        for target, counts, weight, rolls in edges:
            if target not in masses:
                masses[target] = Mass(mass.total * total, {}, {})
            masses[target].add(mass, counts, weight, total, (), rolls)
    summaries[start] = masses
    for start, mass in reversed(legs):
        masses = summaries[start] = _convolve(mass, masses, {})


def _certain() -> Mass:
    return Mass(1, {0: 1}, {0: ()})


def _convolve(first: Mass, then: Summary, into: Summary) -> Summary:
    for target, mass in then.items():
        spend(STEPS_PER_PRODUCT * len(first.weights) * (len(mass.weights) + 4))
        if target not in into:
            into[target] = Mass(first.total * mass.total, {}, {})
        for counts, weight in first.weights.items():
            into[target].add(mass, counts, weight, first.total, first.rolls[counts], ())
    return into


def as_row(summary: Summary) -> EdgeRow:
    """Return a summary as one EdgeRow, in lowest terms."""
    total = math.lcm(*(mass.total for mass in summary.values()))
    edges = [
        (target, counts, weight * (total // mass.total), mass.rolls[counts])
        for target, mass in summary.items()
        for counts, weight in mass.weights.items()
    ]
    if (common := math.gcd(total, *(weight for _, _, weight, _ in edges))) > 1:
        edges = [(target, counts, weight // common, rolls) for target, counts, weight, rolls in edges]
    return EdgeRow(edges, total // common)


def history_of(examples: Iterable[Rolls]) -> list[Any]:
    history, waiting = list[Any](), list(examples)[::-1]
    while waiting:
        if isinstance(rolls := waiting.pop(), list):
            history += rolls
        else:
            waiting += rolls[::-1]
    return history
