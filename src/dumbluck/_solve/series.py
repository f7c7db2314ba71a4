"""`Series`: the Evaluator of the totals of so many independent games, by convolution from those of one."""

import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from .._base.budget import attempt
from .._graph.chain import Chain
from .._model.product import counting_outcomes, in_a_row
from .._runtime.kernel import Array
from .absorbing import AbsorbingChain
from .distribution import levels
from .distribution.convolution import DEPTHS, CompositeEvaluator, PartialPmf, summed
from .distribution.totals import TINY
from .evaluator import Evaluator, Sum
from .finite_horizon import FiniteHorizon
from .question import Question, bounds, facts, holds, holds_at

MOST_JOINT = 10**9  # combinations of sums


@dataclass(eq=False)
class Series(CompositeEvaluator):
    """A series finishes if all its games do. Each outcome of the `base` game becomes a counter."""

    base: Evaluator
    games: int

    @cached_property
    def _flat(self) -> AbsorbingChain:
        """One game that counts its outcome, as a plain Chain."""
        return AbsorbingChain(counting_outcomes(self.base.chain))

    @cached_property
    def _one(self) -> Evaluator:
        """The same game, in the form that is quickest to solve."""
        if isinstance(self.base, FiniteHorizon):
            return FiniteHorizon(counting_outcomes(self.base.steps), self.base.limit)
        return self._flat

    @property
    def stored(self) -> Chain:
        return self._one.stored

    @cached_property
    def chain(self) -> Chain:  # type: ignore[override]
        return in_a_row(self._flat.chain, self.games)

    @property
    def ending_names(self) -> tuple[str | None, ...]:
        return (None,) * (1 + self.stored.leaks)

    @cached_property
    def endings(self) -> Array:
        if not self.stored.leaks:
            return np.ones(1)
        one = self._one
        log = self.games * (math.log1p(-one.sticks) if one.sticks < 0.5 else math.log(one.chance))
        return np.array([math.exp(log), -math.expm1(log)])

    @cached_property
    def moves(self) -> float:
        begun = self.sticks / self._one.sticks if self._one.sticks else self.games
        return self._one.moves * begun

    def mean(self, total: Sum) -> float:
        return self.games * self._one.mean(total)

    def mean_fraction(self, total: Sum) -> Fraction:
        return self.games * self._flat.mean_fraction(total)

    def variance(self, total: Sum) -> float:
        return self.games * self._one.variance(total)

    def swing(self, total: Sum) -> float:
        return self._one.swing(total)

    def extremes(self, total: Sum) -> tuple[float, float]:
        least, most = self._one.support(total)
        return self.games * least, self.games * most

    def spread(self, total: Sum, depth: float) -> PartialPmf:
        depth /= self.games  # what one game loses, they all do
        if isinstance(self._one, CompositeEvaluator):
            one = self._one.adaptive(total).spread(depth)
        else:
            table = self._one.pmf(total, max(depth, TINY), math.inf, -math.inf)
            one = PartialPmf(table.values.astype(np.int64), table.chances, table.tail + table.head)
        return summed(one, self.games, depth / 10, total.name)

    def given(self, question: Question) -> AbsorbingChain | None:
        return AbsorbingChain(self.chain).given(question)

    def probability(self, question: Question) -> float:
        if not any(facts(question)):
            return self.chance if holds_at(question, np.zeros(1)) else 0.0
        if (chance := self.chance_from_pmf(question)) is not None:
            return chance
        if chance := attempt(partial(self._joint_chance, question), math.inf):
            return chance * self.chance
        found = self.given(question)
        return found.chance if found else 0.0

    def _joint_chance(self, question: Question) -> float:
        """Return the chance of a question about several sums, by Kronecker substitution; or 0 if too small to tell.

        The sums are the digits of one number, each in a base as wide as its own distribution. So that number is a
        counter like any other. The few games in which a digit runs over are among those that have been dropped.
        """
        columns = {form: self.weighted(form).column for form in bounds(question)}

        def spread(column: Array, depth: float) -> PartialPmf:
            return self.adaptive(Sum.of("the question", column)).spread(depth)

        for depth in DEPTHS[:-1]:
            own = {form: spread(column, depth) for form, column in columns.items()}
            widths = {form: int(values[-1] - values[0]) + 1 for form, (values, _, _) in own.items()}
            if math.prod(widths.values()) > MOST_JOINT:
                raise levels.too_long("the question")
            worth = dict(zip(widths, accumulate(widths.values(), operator.mul, initial=1), strict=False))
            values, chances, lost = spread(
                np.sum([worth[form] * columns[form] for form in columns], axis=0), depth
            )
            values = values - sum(worth[form] * int(own[form].values[0]) for form in columns)
            digits = {form: values // worth[form] % widths[form] + own[form].values[0] for form in columns}
            chance = float(chances @ holds(question, digits.__getitem__, bool))
            if lost + sum(part.lost for part in own.values()) <= 1e-10 * chance:
                return chance
        return 0.0
