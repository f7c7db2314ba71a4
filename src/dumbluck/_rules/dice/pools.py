"""The formulas for one kind of die: its faces, how it explodes, and which of a pool are kept or counted."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from . import polynomials
from .formula import (
    MOST_BITS,
    NO_DICE,
    DiceSum,
    DieBounds,
    Formula,
    Given,
    Span,
    mean_of,
    several,
    sum_bounds,
)
from .polynomials import Ways


class FaceRun(NamedTuple):
    """Faces in a row, each with the same weight."""

    least: int
    most: int
    weight: int = 1


@dataclass(eq=False, repr=False)
class Single(Formula):
    """One die. Its faces are held as runs, which may overlap, so that a huge one is refused before it is listed."""

    runs: tuple[FaceRun, ...]

    @classmethod
    def of(cls, *runs: FaceRun) -> "Single":
        return cls(tuple(run for run in runs if run.weight and run.least <= run.most))

    @property
    def total(self) -> int:
        return sum((most - least + 1) * weight for least, most, weight in self.runs)

    @property
    def span(self) -> Span:
        return Span(min(run.least for run in self.runs), max(run.most for run in self.runs))

    def within(self, span: Span) -> "Single":
        return self.of(
            *(FaceRun(max(a, span.least), min(b, span.most), weight) for a, b, weight in self.runs)
        )

    def outside(self, span: Span) -> "Single":
        below, above = Span(-math.inf, span.least - 1), Span(span.most + 1, math.inf)
        return self.of(*self.within(below).runs, *self.within(above).runs)

    def thrown_again_once(self, span: Span) -> "Single":
        shares = (self.outside(span), self.total), (self, self.within(span).total)
        return self.of(*(FaceRun(a, b, weight * times) for die, times in shares for a, b, weight in die.runs))

    def held_to(self, span: Span, face: int) -> "Single":
        """Return the die that shows `face` in place of all that are outside a span."""
        return self.of(*self.within(span).runs, FaceRun(face, face, self.outside(span).total))

    def scored(self, span: Span) -> "Single":
        """Return the die that shows 1 in place of the faces in a span, and 0 in place of the rest."""
        return self.of(FaceRun(0, 0, self.outside(span).total), FaceRun(1, 1, self.within(span).total))

    def bounds(self, left: float) -> DieBounds:
        listed, span = sum(most - least + 1 for least, most, _ in self.runs), self.span
        return DieBounds(min(listed, span.width + 1), math.log2(self.total), span, span, 300 * listed)

    def ways(self, left: float) -> Ways:
        ways = Counter[int]()
        for least, most, weight in self.runs:
            ways.update(dict.fromkeys(range(least, most + 1), weight))
        return dict(sorted(ways.items()) if self.runs[1:] else ways)


@dataclass(eq=False, repr=False)
class Exploding(Formula):
    """The total of `n` dice, where each face in `goes` brings another throw and those in `stops` do not.

    So `n` throws stop, and a negative binomial number go on. A run that is cut shows the least that it could come to.
    """

    stops: Single
    goes: Single  # all above 0
    n: int = 1

    @property
    def total(self) -> int:
        return self.stops.total + self.goes.total

    def chance(self, extra: int) -> Fraction:
        """Return the chance that exactly `extra` throws go on."""
        ways = math.comb(self.n + extra - 1, extra) * self.stops.total**self.n * self.goes.total**extra
        return Fraction(ways, self.total ** (self.n + extra))

    def log_beyond(self, extra: int) -> float:
        """Return the log of the chance that `extra` or more go on: exact for one die, else Chernoff's bound."""
        n, goes = self.n, self.goes.total / self.total
        if n == 1 or extra <= n * self.goes.total / self.stops.total:
            return extra * math.log(goes) * (n == 1)
        return extra * math.log(goes * (n + extra) / extra) + n * math.log((1 - goes) * (n + extra) / n)

    def depth(self, left: float) -> int:
        """Return the fewest further throws whose chance is under `left`, by bisection. There the die is cut."""
        limit = math.log(left) - 1e-9
        return bisect_left(range(10**9), True, key=lambda extra: self.log_beyond(extra) < limit)

    def least(self, extra: int) -> int:
        """Return the least total when `extra` throws go on."""
        return int(self.n * self.stops.span.least + extra * self.goes.span.least)

    def scored(self, span: Span) -> Formula:
        return Success(self, span)

    def bounds(self, left: float) -> DieBounds:
        return self.bounds_to(self.depth(left))

    def bounds_to(self, depth: int) -> DieBounds:
        """Return the bounds of the total when it is cut at so many further throws."""
        counts, goes = Span(0, depth - 1), self.goes.bounds(0).checked()
        extras = (
            DieBounds(depth, 0, counts, counts).repeated(goes)._replace(bits=depth * math.log2(self.total))
        )
        whole, _ = sum_bounds([(self.stops.bounds(0).checked(), self.n), (extras.checked(), 1)])
        return whole._replace(
            faces=whole.faces + 1,
            bits=(self.n + depth - 1) * math.log2(self.total),
            shown=Span(self.least(0), max(whole.shown.most, self.least(depth))),
            true=Span(self.least(0), math.inf),
            exploding=1,
            left=math.exp(self.log_beyond(depth)),
            truncated=Span(self.least(depth), math.inf),
        )

    def ways(self, left: float) -> Ways:
        return self.ways_to(self.depth(left))

    def ways_to(self, depth: int) -> Ways:
        n, total = self.n, self.total
        counts = {k: math.comb(n + k - 1, k) * total ** (depth - 1 - k) for k in range(depth)}
        extras = Given(tuple(polynomials.repeated(counts, self.goes.ways(0)).items()))
        ways = Counter(DiceSum(((self.stops, n), (extras, 1))).ways(0))
        ways[self.least(depth)] += total ** (n + depth - 1) - ways.total()
        return dict(sorted(ways.items()))

    def mean(self) -> Fraction:
        stops, goes = (mean_of(die.ways(0).items()) for die in (self.stops, self.goes))
        return self.n * (stops + goes * self.goes.total / self.stops.total)


def exploding(stops: Single, goes: Single, n: int = 1) -> Formula:
    """Return the total of `n` exploding dice. A throw that adds 0 and goes on might as well not have been made."""
    goes = goes.outside(Span(0, 0))
    return Exploding(stops, goes, n) if goes.runs else several(stops, n)


@dataclass(eq=False, repr=False)
class Success(Formula):
    """1 if an exploding die's total falls within a span, and otherwise 0. It is cut where that is settled."""

    die: Exploding
    wanted: Span

    @property
    def depth(self) -> int:
        furthest = max(filter(math.isfinite, self.wanted))
        return int(max(furthest - self.die.least(0), 0) // self.die.goes.span.least + 1)

    def bounds(self, left: float) -> DieBounds:
        one, (least, most) = self.die.bounds_to(self.depth).checked(), self.wanted
        if least == most:  # a d6 that explodes never comes to 6
            return DieBounds(2, one.bits, span := Span(0, max(self.ways(left))), span, one.steps)
        span = Span(int(most == math.inf and least <= one.true.least), int(most >= one.true.least))
        return DieBounds(2, one.bits, span, span, one.steps)

    def ways(self, left: float) -> Ways:
        least, most = self.wanted
        return polynomials.paired(
            self.die.ways_to(self.depth), {0: 1}, lambda total, _: least <= total <= most
        )


@dataclass(eq=False, repr=False)
class Kept(Formula):
    """The total of the highest, or the lowest, of a pool: a sum of order statistics."""

    die: Formula
    n: int
    kept: int
    highest: bool

    def bounds(self, left: float) -> DieBounds:
        one = self.die.bounds(left).checked()
        cells, bits = 1 + self.kept * one.shown.width, 8 + self.n * max(one.bits, 1)
        each = cells * bits * (0.03 + 2 * math.log2(self.kept)) + self.kept * (2000 + bits**2 / 1000)
        steps = one.steps + one.faces * each if cells * bits <= MOST_BITS else math.inf
        kept, n = NO_DICE.plus(one, self.kept), self.n
        return kept._replace(steps=steps, bits=n * one.bits, exploding=n * one.exploding, left=n * one.left)

    def ways(self, left: float) -> Ways:
        return (polynomials.highest if self.highest else polynomials.lowest)(
            self.die.ways(left), self.n, self.kept
        )


def keeping(die: Formula, n: int, kept: int, highest: bool) -> Formula:
    return Kept(die, n, kept, highest) if 0 < kept < n else several(die, kept)


def _kept_of(pool: Exploding, extra: int, kept: int, highest: bool) -> tuple[Formula, Formula]:
    """Return the totals kept of the dice that stop, and of the `extra` that go on, which are all higher."""
    high = min(extra, kept) if highest else max(kept - pool.n, 0)
    return keeping(pool.stops, pool.n, kept - high, highest), keeping(pool.goes, extra, high, highest)


def _mixture_bounds(parts: Iterator[Formula], bits: float) -> DieBounds:
    """Return the bounds for `polynomials.mixed`, of parts that are not cut. Too many are refused partway."""
    found, least, most = NO_DICE, math.inf, -math.inf
    for part in parts:
        one = part.bounds(0).checked()
        least, most = span = Span(min(least, one.shown.least), max(most, one.shown.most))
        steps = one.steps + one.faces * (300 + bits * one.bits / 500) + bits**2 / 300
        found = DieBounds(span.width + 1, bits, span, span, found.steps + steps).checked()
    return found


@dataclass(eq=False, repr=False)
class GrownKept(Formula):
    """The highest dice of a pool to which each exploding face adds a die, as a mixture over how many explode.

    Once as many explode as are kept, further dice only displace others, so the total has a limit and is not cut.
    """

    pool: Exploding
    kept: int

    def _given(self, extra: int) -> Formula:
        return DiceSum.of(_kept_of(self.pool, extra, self.kept, True))

    def bounds(self, left: float) -> DieBounds:
        goes = self.pool.goes.bounds(0).checked()
        # The chances have a denominator for each face that goes on.
        bits = goes.faces * (self.pool.n + self.kept) * math.log2(self.pool.total) + 1
        whole = _mixture_bounds(map(self._given, range(self.kept + 1)), bits)
        return whole._replace(steps=whole.steps * goes.faces + goes.faces * self.kept**2 * (4000 + 10 * bits))

    def ways(self, left: float) -> Ways:
        few = [(self.pool.chance(extra), self._given(extra).ways(0)) for extra in range(self.kept)]
        return polynomials.mixed([*few, *self._all_exploded()])

    def _all_exploded(self) -> Iterator[tuple[Fraction, Ways]]:
        """Yield the chance and the totals of each case in which every kept die exploded.

        A case is the lowest kept face, and how many dice are above it. Lower faces that explode change nothing
        here, so they are left out of the die.
        """
        stops, goes, n, kept = self.pool.stops, self.pool.goes, self.pool.n, self.kept
        for face in goes.ways(0):
            above, level = goes.within(Span(face + 1, math.inf)), goes.within(Span(face, face))
            for higher in range(kept if above.runs else 1):
                # Each throw that stops or is higher ends a run of this face.
                runs = Exploding(Single((*stops.runs, *above.runs)), level, n + higher)
                enough = 1 - sum(map(runs.chance, range(kept - higher)))
                total = DiceSum.of([several(above, higher), several(level, kept - higher)])
                yield Exploding(stops, above, n).chance(higher) * enough, total.ways(0)


@dataclass(eq=False, repr=False)
class GrownDropped(Formula):
    """All but some dice of a pool to which each exploding face adds a die, as a mixture over how many explode."""

    pool: Exploding
    dropped: int
    highest: bool  # whether those that are left are the highest

    def _given(self, extra: int) -> tuple[Formula, Formula]:
        return _kept_of(self.pool, extra, self.pool.n + extra - self.dropped, self.highest)

    def bounds(self, left: float) -> DieBounds:
        undropped, depth = self.pool.bounds(left).checked(), self.pool.depth(left)
        parts = (DiceSum.of(self._given(extra)) for extra in range(depth + 1))
        whole = _mixture_bounds(parts, undropped.bits + 1)
        true, truncated = Span(whole.shown.least, math.inf), Span(self._least(depth), math.inf)
        return whole._replace(true=true, truncated=truncated, exploding=1, left=undropped.left)

    def _least(self, extra: int) -> int:
        return int(DiceSum.of(self._given(extra)).bounds(0).shown.least)

    def ways(self, left: float) -> Ways:
        depth, known = self.pool.depth(left), cache(lambda part: Given(tuple(part.ways(0).items())))
        parts = [(self.pool.chance(k), DiceSum.of(map(known, self._given(k))).ways(0)) for k in range(depth)]
        rest = Fraction(1) - sum(chance for chance, _ in parts)
        return polynomials.mixed([*parts, (rest, {self._least(depth): 1})])
