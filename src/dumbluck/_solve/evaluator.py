"""`Evaluator`: the figures of a game in which nothing is left to choose.

There are four: an `AbsorbingChain`, a `FiniteHorizon`, a `Series` of games, and `OneDie`. Each divides games into those
that *count*, which finish and meet any condition, and the rest, which *leak* to a last, nameless ending. A counter's
figures are of the games that count.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, wraps
from typing import ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from .._base.result import Forgetful
from .._graph.chain import Chain, Effects
from .._rules.die import check_fraction
from .._rules.values import LARGEST_COUNT, shown, too_large
from .._runtime.kernel import Array
from .distribution.totals import DEEPEST, TAIL, TINY, PmfTable, Totals, too_small
from .linear.rational import Rational
from .question import Form, Outcome, Question, bounds, facts, total_of
from .truncation import Truncation

F = TypeVar("F", bound=Callable[..., object])


class Sum(NamedTuple):
    """A counter, or a weighted sum of counters, as the whole number of parts that each effect adds to it.

    It is kept sparse, since a big board has 100,000 counters and as many effects.
    """

    name: str
    size: int  # the number of effects
    effects: Array  # those that add to it
    amounts: Array  # what each of those adds

    @classmethod
    def of(cls, name: str, column: Array) -> "Sum":
        effects = np.flatnonzero(column)
        return cls(name, len(column), effects, column[effects])

    @property
    def column(self) -> Array:
        """What each effect adds, indexed by effect."""
        column = np.zeros(self.size, np.int64)
        column[self.effects] = self.amounts
        return column

    @property
    def falls(self) -> bool:
        return bool(self.amounts.min(initial=0) < 0)

    @property
    def key(self) -> bytes:
        """Equal for sums that are always equal, as spins and turns often are."""
        return self.effects.tobytes() + self.amounts.tobytes()


def once_per_sum(method: F) -> F:
    """Cache an Evaluator's method, so that sums which are always equal share the work."""

    @wraps(method)
    def cached(evaluator: "Evaluator", total: Sum) -> object:
        if (key := (method, total.key)) not in evaluator.cache:
            evaluator.cache[key] = method(evaluator, total)
        return evaluator.cache[key]

    return cast(F, cached)


class Evaluator(Forgetful, ABC):
    """Each figure is worked out when it is first asked for. Those of a `Sum` are in its parts."""

    chain: Chain  # the whole game as a Markov chain, which may be big and built only when it is read
    cuts_dice_afresh: ClassVar[bool] = False  # whether it cuts exploding dice as deep as each answer needs

    @property
    @abstractmethod
    def endings(self) -> Array:
        """The chance of each of `ending_names`, over all games."""

    @property
    @abstractmethod
    def moves(self) -> float:
        """The mean number of moves until a game finishes or leaks."""

    @property
    def stored(self) -> Chain:
        """A Chain with the same effects that takes no building."""
        return self.chain

    @property
    def effects(self) -> Effects:
        return self.stored.effects

    @property
    def ending_names(self) -> tuple[str | None, ...]:
        return self.stored.endings

    @cached_property
    def cache(self) -> dict[Hashable, object]:
        return {}

    @cached_property
    def chance(self) -> float:
        """The share of games that count."""
        chance = float(self.endings[:-1].sum()) if self.stored.leaks else 1.0
        if chance < TINY:
            raise too_small()
        return min(chance, 1.0)

    @property
    def sticks(self) -> float:
        """The share of games that leak. It is a sum of its own, since one minus `chance` would lose its digits."""
        return float(self.endings[-1]) if self.stored.leaks else 0.0

    @cached_property
    def rational(self) -> Rational:
        """The `chain`, solved in true fractions."""
        return Rational(self.chain)

    def can_end_in(self, name: str) -> bool:
        """Return whether a game that counts can have this outcome, even if a float would hold its chance as 0."""
        return bool((self.chain.target == self.chain.size + self.ending_names.index(name)).any())

    @abstractmethod
    def mean(self, total: Sum) -> float:
        """Return a sum's mean, to nine digits however nearly its gains and losses cancel."""

    @abstractmethod
    def variance(self, total: Sum) -> float:
        """Return a sum's variance, which is exactly 0 if it is constant."""

    @abstractmethod
    def swing(self, total: Sum) -> float:
        """Return the most that one move can change the forecast of a sum's final value."""

    @abstractmethod
    def extremes(self, total: Sum) -> tuple[float, float]:
        """Return the least and the most that a sum can be. Either may be infinite."""

    @abstractmethod
    def pmf(self, total: Sum, tail: float, upto: float, downto: float) -> PmfTable:
        """Return the chance of each value, until less than `tail` is left or `upto` and `downto` are reached."""

    @abstractmethod
    def probability(self, question: Question) -> float | Fraction:
        """Return the share of all games that count and satisfy a question, to nine digits."""

    @abstractmethod
    def probability_fraction(self, question: Question) -> Fraction:
        """Return the same share as a true fraction."""

    @abstractmethod
    def given(self, question: Question) -> "Evaluator | None":
        """Return the Evaluator in which only games that satisfy a question count, or None if none do."""

    def mean_fraction(self, total: Sum) -> Fraction:
        return self.rational.mean(total.column[self.chain.effect])

    def counter_mean(self, counter: str) -> float:
        """Return a counter's mean, in its own units."""
        return self.mean(self.counter(counter)) / self.effects.parts(counter)

    @once_per_sum
    def support(self, total: Sum) -> tuple[float, float]:
        """Return the `extremes`, checked to be small enough to count exactly."""
        extremes = self.extremes(total)
        if any(LARGEST_COUNT < abs(end) < math.inf for end in extremes):
            raise too_large()
        return extremes

    @once_per_sum
    def usual_pmf(self, total: Sum) -> PmfTable:
        return self.pmf(total, TAIL, math.inf, -math.inf)

    def deep_pmf(self, total: Sum) -> PmfTable:
        return self.pmf(total, DEEPEST, math.inf, -math.inf)

    def counter(self, name: str) -> Sum:
        return Sum.of(name, self.effects.column(name))

    def weighted(self, form: Form) -> Sum:
        columns = {name: self.effects.column(name) for name, _ in form}
        return Sum.of(" + ".join(columns), total_of(form, columns))

    def only_sum(self, question: Question) -> tuple[Sum, list[int]] | None:
        """Return the one sum that decides a question, and the values at which the answer may change; or None."""
        marks = bounds(question)
        if len(marks) != 1 or any(isinstance(fact, Outcome) for fact in facts(question)):
            return None
        ((form, levels),) = marks.items()
        return self.weighted(form), levels


@dataclass(eq=False)
class CounterTotals(Totals):
    """One counter's figures from an Evaluator, in the units that the user counts in."""

    name: str
    evaluator: Evaluator
    cuts: frozenset[float] = frozenset()  # those of its game: see `GameInfo.cuts`
    truncation: Truncation | None = None
    # Finds the Evaluator that fractions come from, if another strategy is better by less than floats can show.
    exact: Callable[[], Evaluator | None] | None = None

    def __post_init__(self) -> None:
        self._total, self._parts = self.evaluator.counter(self.name), self.evaluator.effects.parts(self.name)

    def mean(self) -> float:
        return self.evaluator.mean(self._total) / self._parts

    def mean_fraction(self) -> Fraction:
        check_fraction(self.cuts)
        evaluator = (self.exact() if self.exact else None) or self.evaluator
        return evaluator.mean_fraction(evaluator.counter(self.name)) / evaluator.effects.parts(self.name)

    def var(self) -> float:
        return self.evaluator.variance(self._total) / self._parts**2

    def swing(self) -> float:
        return self.evaluator.swing(self._total) / self._parts

    def support(self) -> tuple[float, float]:
        least, most = self.evaluator.support(self._total)
        return shown(least / self._parts), shown(most / self._parts)

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        parts = self._parts
        upto, downto = upto * parts + (parts > 1), downto * parts - 1  # a little further, against rounding
        return self.evaluator.pmf(self._total, tail, upto, downto).in_units(parts)

    @cached_property
    def table(self) -> PmfTable:
        return self.evaluator.usual_pmf(self._total).in_units(self._parts)

    @cached_property
    def deep(self) -> PmfTable:
        return self.evaluator.deep_pmf(self._total).in_units(self._parts)
