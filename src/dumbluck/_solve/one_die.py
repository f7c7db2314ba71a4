"""`OneDie`: the Evaluator of a single throw, which reads its answers straight from the die's weights.

Exploding dice are cut deeper and deeper, until what is left cannot matter to the answer.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress

import numpy as np

from .._base.errors import GameError
from .._base.result import workings
from .._graph.chain import Chain
from .._rules.dice.formula import ANYWHERE, Span, TooLarge, mean_of
from .._rules.die import Die, worked_out
from .._runtime.kernel import Array
from .distribution.totals import DEEPEST, TINY, PmfTable, too_small
from .evaluator import Evaluator, Sum
from .linear.rational import NoFraction
from .question import FINISHED, All, AtLeast, Form, Question, facts, holds, total_of

TOTAL = "total"
DEEPER = (1e-24, 1e-40, 1e-80, 1e-160, TINY)
NEGLIGIBLE = 1e-10  # beside a chance


def deepening(die: Die) -> Iterator[Die]:
    """Yield the die, and then the same die cut ever deeper, for as long as it is not too big."""
    yield die
    if (cut := workings(die).cut) and cut.formula:
        with suppress(TooLarge):
            yield from (worked_out(cut.formula, left=left) for left in DEEPER if left < cut.left)


def chance_of(die: Die, question: Question, fraction: bool = False) -> Fraction:
    """Return the chance of a question: the very fraction if that is asked for, and otherwise good to ten digits."""
    for deep in deepening(die):
        cut, throws = workings(deep).cut, workings(deep).throws
        chance = Fraction(sum(compress(throws.weights, _holds(question, deep.faces))), throws.total)
        if (
            not cut
            or _is_settled(question, cut.truncated)
            or (not fraction and cut.left <= NEGLIGIBLE * chance)
        ):
            return chance
        if fraction and cut.truncated == ANYWHERE:
            break
    raise _no_fraction() if fraction else _too_far()


def _times(form: Form) -> int:
    """Return the multiple of the total that a sum holds."""
    return dict(form).get(TOTAL, 0)


def _holds(question: Question, totals: Sequence[float]) -> list[bool]:
    values = np.array(totals, np.int64)
    answers = holds(
        question, lambda form: total_of(((TOTAL, _times(form)),), {TOTAL: values}), lambda _: False
    )
    each: list[bool] = np.broadcast_to(answers, len(values)).tolist()
    return each


def _is_settled(question: Question, span: Span) -> bool:
    """Return whether a question has the same answer for all these totals."""
    comparisons = (fact for fact in facts(question) if isinstance(fact, AtLeast) and _times(fact.form))
    return all(len({_times(fact.form) * end >= fact.bound for end in span}) == 1 for fact in comparisons)


def _no_fraction() -> NoFraction:
    return NoFraction("Exploding dice are cut, and this fraction depends on what lies beyond the cut.")


def _too_far() -> GameError:
    return GameError("That takes so long a run of exploding dice that its chance is too small to work out.")


@dataclass(eq=False)
class OneDie(Evaluator):
    """The throws that count are those that meet `condition`, as some do. The only sum is the die's total."""

    die: Die
    chain: Chain  # with an edge for each face, whatever the condition
    condition: Question = FINISHED

    cuts_dice_afresh = True

    @cached_property
    def _share(self) -> Fraction:
        return chance_of(self.die, self.condition)

    @cached_property
    def _known(self) -> dict[int, list[tuple[int, int]]]:
        return {}

    @cached_property
    def chance(self) -> float:
        return float(self._share)

    @cached_property
    def endings(self) -> Array:
        return np.array([self.chance])

    @property
    def moves(self) -> float:
        return 1.0

    def probability(self, question: Question) -> Fraction:
        return chance_of(self.die, All((self.condition, question)))

    def probability_fraction(self, question: Question) -> Fraction:
        return chance_of(self.die, All((self.condition, question)), fraction=True)

    def given(self, question: Question) -> "OneDie | None":
        if 0 < (chance := self.probability(question)) < TINY:
            raise too_small()
        return OneDie(self.die, self.chain, All((self.condition, question))) if chance else None

    def _ways(self, die: Die) -> list[tuple[int, int]]:
        """Return the faces of one cut of the die that meet the condition, each with its weight."""
        if (depth := workings(die).throws.total) not in self._known:
            ways = zip(die.faces, workings(die).throws.weights, strict=True)
            self._known[depth] = list(compress(ways, _holds(self.condition, die.faces)))
        return self._known[depth]

    def _left(self, die: Die) -> float:
        """Return what one cut of the die leaves out, as a share of the throws that count."""
        if not (cut := workings(die).cut):
            return 0.0
        inside = next(filter(math.isfinite, cut.truncated), 0)
        if _is_settled(self.condition, cut.truncated) and not _holds(self.condition, [inside])[0]:
            return 0.0
        return cut.left / float(self._share)

    @cached_property
    def _enough(self) -> Die:
        """The die, cut deep enough for the mean, the spread and the ends."""
        for die in deepening(self.die):
            if not self._left(die) or (self._left(die) < 1e-13 and self._spans_the_condition(die)):
                return die
        raise _too_far()

    def _spans_the_condition(self, die: Die) -> bool:
        """Return whether the condition has one answer for all totals below the die's faces, and one for all above."""
        true = self._true_span
        beyond = Span(true.least, die.faces[0]), Span(die.faces[-1], true.most)
        return all(_is_settled(self.condition, span) for span in beyond)

    @property
    def _true_span(self) -> Span:
        cut = workings(self.die).cut
        return cut.true if cut else Span(self.die.faces[0], self.die.faces[-1])

    @cached_property
    def _mean(self) -> Fraction | float:
        return self.die.mean() if not any(facts(self.condition)) else mean_of(self._ways(self._enough))

    def mean(self, total: Sum) -> float:
        return float(self._mean)

    def mean_fraction(self, total: Sum) -> Fraction:
        if not any(facts(self.condition)):
            if isinstance(self._mean, Fraction):
                return self._mean
            raise _no_fraction()
        for die in deepening(self._enough):
            if not self._left(die):
                return mean_of(self._ways(die))
            if math.inf in map(abs, self._support):
                break
        raise _no_fraction()

    def variance(self, total: Sum) -> float:
        ways = self._ways(self._enough)
        return float(mean_of((face**2, weight) for face, weight in ways) - mean_of(ways) ** 2)

    def swing(self, total: Sum) -> float:
        return float(max(abs(end - self.mean(total)) for end in self._support))

    def extremes(self, total: Sum) -> tuple[float, float]:
        return self._support

    @cached_property
    def _support(self) -> Span:
        faces, ways, true = self._enough.faces, self._ways(self._enough), self._true_span
        (least, _), (most, _) = ways[0], ways[-1]
        return Span(true.least if least == faces[0] else least, true.most if most == faces[-1] else most)

    def pmf(self, total: Sum, tail: float, upto: float, downto: float) -> PmfTable:
        """Return the table of the shallowest cut that leaves its faintest chance ten digits."""
        for die in deepening(self._enough):
            table, cut = self._table(die, tail, upto, downto), workings(die).cut
            if not (cut and self._left(die)):
                return table
            apart = table.values[-1] < cut.truncated.least or table.values[0] > cut.truncated.most
            ends = zip((table.head, table.tail), self._support, strict=True)
            faintest = min((beyond for beyond, end in ends if math.isinf(end)), default=table.chances.min())
            is_exact = apart and _is_settled(self.condition, cut.truncated)
            if is_exact or self._left(die) <= NEGLIGIBLE * faintest:
                return table
        if self._left(die) > tail and (upto < math.inf or downto > -math.inf):
            raise _too_far()
        return table  # good to within the cut, which the output states

    def deep_pmf(self, total: Sum) -> PmfTable:
        """Return a table for matches. It needs no deeper cut: all throw the same dice, so no seat's chance is small."""
        return self._table(self._enough, DEEPEST, math.inf, -math.inf)

    def _table(self, die: Die, tail: float, upto: float, downto: float) -> PmfTable:
        """Return the table of one cut of the die. An end that has a limit is given in full, as far as floats go."""
        faces, weights = zip(*self._ways(die), strict=True)
        whole, (floorless, topless) = sum(weights), map(math.isinf, self._support)
        table = PmfTable(np.array(faces), np.array([weight / whole for weight in weights]), 0.0, math.inf)
        tail /= 1 + (floorless and topless)
        table = table.cut(tail, upto) if topless else table.cut(TINY)
        return table.cut_below(tail, downto) if floorless else table.cut_below(TINY)
