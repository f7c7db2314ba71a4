"""Distributions that are worked out by adding chances up, and dropping the faintest on the way.

Nothing is subtracted, so each chance is short of the truth by at most what was dropped. That is kept count of, and the
work is done again with less dropped until it is a ten-billionth of the smallest figure that is given.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..._base.budget import spend, work_limit
from ..._runtime.kernel import Array
from ..absorbing import AbsorbingChain
from ..evaluator import Evaluator, Sum
from ..question import Question, holds_at
from . import levels
from .totals import TINY, PmfTable, too_small

DEPTHS = (1e-25, 1e-50, 1e-110, TINY * 1e-10)  # about what may be dropped, at each try
MOST_PAIRS = 20_000_000
SECONDS = 8
SPARSE = 300  # multiplications in a row of numbers that cost as much as one pair of scattered values


class PartialPmf(NamedTuple):
    """A probability mass function that falls short of the true one by `lost` in all."""

    values: Array  # ascending, in parts
    chances: Array
    lost: float

    def trimmed(self, faint: float) -> "PartialPmf":
        """Return the same without the chances of `faint` or less."""
        kept = self.chances > faint
        return PartialPmf(self.values[kept], self.chances[kept], self.lost + float(self.chances[~kept].sum()))


def summed(one: PartialPmf, times: int, faint: float, name: str) -> PartialPmf:
    """Return the distribution of the total of so many independent draws, by repeated doubling."""
    total = one
    for digit in bin(times)[3:]:
        total = plus(total, total, name).trimmed(faint)
        total = plus(total, one, name).trimmed(faint) if digit == "1" else total
    return total


def plus(a: PartialPmf, b: PartialPmf, name: str) -> PartialPmf:
    """Return the convolution of two distributions: as dense rows, or pair by pair if their values are scattered."""
    offsets = [side.values - side.values[0] for side in (a, b)]
    step, pairs = int(np.gcd.reduce(np.concatenate(offsets))) or 1, len(a.values) * len(b.values)
    cells = math.prod(int(own[-1]) // step + 1 for own in offsets)
    spend(min(cells, SPARSE * pairs) / 5)
    if cells <= SPARSE * pairs:
        chances = np.convolve(
            np.bincount(offsets[0] // step, a.chances), np.bincount(offsets[1] // step, b.chances)
        )
        values = a.values[0] + b.values[0] + step * np.arange(len(chances), dtype=np.int64)
        return PartialPmf(values, chances, a.lost + b.lost)
    if pairs > MOST_PAIRS:
        raise levels.too_long(name)
    values, place = np.unique(np.add.outer(a.values, b.values).ravel(), return_inverse=True)
    return PartialPmf(values, np.bincount(place, np.outer(a.chances, b.chances).ravel()), a.lost + b.lost)


@dataclass(eq=False)
class AdaptivePmf:
    """The distribution of one sum, worked out again with less dropped for as long as an answer needs."""

    name: str
    support: tuple[float, float]
    work_out: Callable[[float], PartialPmf]  # given about how much it may drop
    _spreads: dict[float, PartialPmf] = field(default_factory=dict)

    def spread(self, depth: float) -> PartialPmf:
        least, most = self.support
        if least == most:
            return PartialPmf(np.array([least], np.int64), np.ones(1), 0.0)
        if depth not in self._spreads:
            with work_limit(SECONDS, levels.too_long(self.name)):
                self._spreads[depth] = self.work_out(depth)
        return self._spreads[depth]

    def table(self, tail: float, upto: float, downto: float) -> PmfTable:
        """Return the chance of each value, until less than `tail` is left or `upto` and `downto` are reached."""
        least, most = self.support
        for values, chances, lost in map(self.spread, DEPTHS):
            table = PmfTable(values, chances, 0.0, math.inf).cut(tail / 2, upto)
            # A short table may as well start at the least, if that has kept its digits.
            if table.values[0] > least or len(table.values) > 1000 or lost > 1e-10 * chances[0]:
                table = table.cut_below(tail / 2, downto)
            top = table.chances[-1] if table.values[-1] == most else table.tail
            if lost <= 1e-10 * min(top, table.chances[0] if table.values[0] == least else table.head):
                break
        return table

    def chance(self, question: Question, marks: list[int]) -> float:
        """Return the chance of a question about this sum alone, whose answer changes only at the `marks`."""
        either_side = np.array([end for mark in marks for end in (mark - 1, mark)], float)
        if not holds_at(question, either_side.clip(*self.support)).any():
            return 0.0
        for values, chances, lost in map(self.spread, DEPTHS):
            chance = float(chances @ holds_at(question, values))
            if lost <= 1e-10 * chance:
                break
        far_ends = np.array(self.support).clip(min(marks) - 1, max(marks))
        if chance < TINY and holds_at(question, far_ends).any():
            raise too_small()
        return chance


class CompositeEvaluator(Evaluator):
    """An Evaluator of many moves or games, which works on one of them and builds its `chain` only as a last resort."""

    @abstractmethod
    def spread(self, total: Sum, depth: float) -> PartialPmf:
        """Return a sum's distribution, with about `depth` of it dropped."""

    @cached_property
    def _pmfs(self) -> dict[tuple[str, bytes], AdaptivePmf]:
        return {}

    def adaptive(self, total: Sum) -> AdaptivePmf:
        if (key := (total.name, total.key)) not in self._pmfs:
            self._pmfs[key] = AdaptivePmf(total.name, self.support(total), partial(self.spread, total))
        return self._pmfs[key]

    def pmf(self, total: Sum, tail: float, upto: float, downto: float) -> PmfTable:
        return self.adaptive(total).table(tail, upto, downto)

    def chance_from_pmf(self, question: Question) -> float | None:
        """Return the chance of a question that one sum decides, and otherwise None."""
        if not (found := self.only_sum(question)):
            return None
        total, marks = found
        return self.adaptive(total).chance(question, marks) * self.chance

    def probability_fraction(self, question: Question) -> Fraction:
        return AbsorbingChain(self.chain).probability_fraction(question)
