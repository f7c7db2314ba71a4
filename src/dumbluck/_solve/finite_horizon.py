"""`FiniteHorizon`: the Evaluator of a game that is stopped after so many moves, on the Chain of the uncut game.

Chances are pushed forward from the start, a move at a time. Means, variances and extremes come by backward induction
from the last move. A move that has inner nodes takes several `Stage`s.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._base.budget import attempt, foresee, spend, tick
from .._base.errors import TooBig
from .._graph import reachability
from .._graph.chain import Chain, row_starts, spans
from .._model.product import stops_in, timed
from .._runtime.kernel import Array, compiled, compiles
from .._runtime.thresholds import HORIZON_CELLS, HORIZON_EDGES
from .distribution.convolution import CompositeEvaluator, PartialPmf
from .evaluator import Sum, once_per_sum
from .linear.rational import STEPS_PER_EDGE, NoFraction, Rational, to_nine_digits, whole_chances
from .question import Question, product_with_automaton
from .truncation import swing

GONE = 1e-305  # a chance that is as good as 0. Below it, floats are slow as well as inexact
MOST_CELLS = 30_000_000
FAR = 2**62  # beyond any total
MOST_WORK = 5e10  # edges times moves
MOST_DIGITS = 2e10  # of work on fractions: edges, times moves, times the bits in a chance at the end


class Stage(NamedTuple):
    """One step of play, as a table with at least one edge for every node, the endings included.

    A node that does not move in this step has an edge to itself that is certain and adds nothing. `of` leaves
    `chance` and `amount` as places in the Chain's tables, with -1 for such an edge. `weighing` and `adding`
    look them up.
    """

    first: Array
    source: Array
    target: Array
    chance: Array
    amount: Array

    @classmethod
    def of(cls, chain: Chain, edges: Array) -> "Stage":
        """Return the Stage in which only the marked `edges` are taken."""
        nodes, own = chain.nodes, chain.with_edges(edges)
        idle = np.flatnonzero(np.bincount(own.source, minlength=nodes) == 0)
        at = np.searchsorted(own.source, idle)
        columns = (own.source, idle), (own.target, idle), (own.odds, -1), (own.effect, -1)
        source, target, odds, effect = (
            np.insert(column.astype(np.intp), at, extra) for column, extra in columns
        )
        return cls(row_starts(source, nodes), source, target, odds, effect)

    def weighing(self, chances: Array, sure: float) -> "Stage":
        return self._replace(chance=np.append(chances, np.array(sure, chances.dtype))[self.chance])

    def adding(self, column: Array) -> "Stage":
        return self._replace(amount=np.append(column, np.zeros(1, column.dtype))[self.amount])


def _stages_of(chain: Chain) -> list[Stage]:
    """Return the Stages of one move, in order, and then the Stage that stops the game.

    The states move first. Inner nodes follow, the highest first.
    """
    height = chain.heights()
    own = np.where(stops_in(chain), -1, height[chain.source])
    return [Stage.of(chain, own == level) for level in (0, *range(height.max(), 0, -1), -1)]


def _onward(first: Array, source: Array, target: Array, chance: Array, amount: Array, here: Array) -> Array:
    """Return the chance of being at each node after a Stage, given the chances `here` before it."""
    after = np.zeros(len(here))
    for node in range(len(here)):
        if here[node] > GONE:
            for edge in range(np.uint64(first[node]), np.uint64(first[node + 1])):
                after[np.uint64(target[edge])] += here[node] * chance[edge]
    return after


def _onward_at_once(
    _: Array, source: Array, target: Array, chance: Array, amount: Array, here: Array
) -> Array:
    return np.bincount(target, (here * (here > GONE))[source] * chance, len(here))


def _moments(first: Array, source: Array, target: Array, chance: Array, amount: Array, later: Array) -> Array:
    """Return three rows of figures for each node before a Stage, given the same figures after it.

    They are the chance that the game will count, and the mean and variance still to come in the games that do.
    """
    now = np.zeros(later.shape)
    for node in range(len(first) - 1):
        edges, absorption, total, squares = (
            range(np.uint64(first[node]), np.uint64(first[node + 1])),
            0.0,
            0.0,
            0.0,
        )
        for edge in edges:
            weight = chance[edge] * later[0, np.uint64(target[edge])]
            absorption = absorption + weight
            total = total + weight * (amount[edge] + later[1, np.uint64(target[edge])])
        if absorption > GONE:
            mean = total / absorption
            for edge in edges:
                onward = np.uint64(target[edge])
                surprise = amount[edge] + later[1, onward] - mean
                squares += chance[edge] * later[0, onward] * (later[2, onward] + surprise * surprise)
            now[0, node], now[1, node], now[2, node] = absorption, mean, squares / absorption
    return now


def _moments_at_once(
    _: Array, source: Array, target: Array, chance: Array, amount: Array, later: Array
) -> Array:
    weight, total = chance * later[0][target], amount + later[1][target]
    absorption = np.bincount(source, weight)
    whole = np.where(absorption > GONE, absorption, np.inf)
    mean = np.bincount(source, weight * total) / whole
    total -= mean[source]
    variance = np.bincount(source, weight * (later[2][target] + total * total)) / whole
    return np.array([absorption * (absorption > GONE), mean, variance])


def _least(first: Array, source: Array, target: Array, chance: Array, amount: Array, later: Array) -> Array:
    """Return the least total still to come from each node before a Stage, given the same after it."""
    now = np.empty(len(later))
    for node in range(len(later)):
        least = np.inf
        for edge in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            least = min(least, amount[edge] + later[np.uint64(target[edge])])
        now[node] = least
    return now


def _least_at_once(
    first: Array, _: Array, target: Array, chance: Array, amount: Array, later: Array
) -> Array:
    return np.minimum.reduceat(amount + later[target], first[:-1])


def _back_in_whole_numbers(stage: Stage, whole: int, absorption: Array, total: Array) -> tuple[Array, Array]:
    """Return each node's chance of counting, and its total times that, a step earlier. Chances are out of `whole`."""
    onward = absorption[stage.target]
    absorption, total = (
        np.add.reduceat(stage.chance * later, stage.first[:-1])
        for later in (onward, stage.amount * onward + total[stage.target])
    )
    return absorption // whole, total // whole


class Kernels(NamedTuple):
    """The three loops over a Stage's edges: compiled for a long job, or else their twins in NumPy."""

    onward: Callable[..., Array]
    moments: Callable[..., Array]
    least: Callable[..., Array]
    cost: float  # the work for each edge in `onward` and `least`

    @classmethod
    def for_so_many(cls, edges: float) -> "Kernels":
        if edges > HORIZON_EDGES and compiles():
            return cls(compiled(_onward), compiled(_moments), compiled(_least), 1.5)
        return cls(_onward_at_once, _moments_at_once, _least_at_once, 6)


class Bands(NamedTuple):
    """The joint distribution of node and total. Each node has a band: a run of totals, each with its chance."""

    low: Array  # each node's first total
    width: Array  # how many totals each node has
    start: Array  # where each node's band begins in `chances`
    chances: Array
    lost: float  # the chance that has been dropped
    fast: bool = False  # whether the loop has been compiled

    @classmethod
    def at_the_start(cls, nodes: int) -> "Bands":
        zeros = np.zeros(nodes, np.int64)
        return cls(zeros, np.eye(1, nodes, dtype=np.int64)[0], zeros, np.ones(1), 0.0)

    def after(self, stage: Stage, steps_left: int) -> "Bands":
        """Return the Bands one Stage later: each edge shifts its source's band by its amount, into its target's."""
        _, source, target, chance, amount = stage
        if not (live := self.width[source] > 0).all():
            source, target, amount, chance = source[live], target[live], amount[live], chance[live]
        first, widths = self.low[source] + amount, self.width[source]
        low, high = np.full(len(self.low), FAR), np.full(len(self.low), -FAR + 1)
        np.minimum.at(low, target, first)
        np.maximum.at(high, target, first + widths)
        width = np.maximum(high - low, 0)
        if width.sum(dtype=float) > MOST_CELLS:
            raise TooBig("This counter has too many values for its full distribution to be worked out.")
        start, moved = np.cumsum(width) - width, int(widths.sum())
        fast = self.fast or (moved * steps_left > HORIZON_CELLS and compiles())
        spend(
            cost := 40_000
            + 2 * len(live)
            + 20 * len(source)
            + moved * (0.3 if fast else 10)
            + 2 * width.sum()
        )
        foresee(cost * steps_left / 2)  # bands seldom narrow until the end is near
        chances, into = np.zeros(width.sum()), (start - low)[target] + first
        (compiled(_shift) if fast else _shift_at_once)(
            self.chances, self.start[source], into, widths, chance, chances
        )
        return Bands(low, width, start, chances, self.lost, fast)

    def trimmed(self, faint: float, nodes: int) -> "Bands":
        """Return the Bands without the faint chances at either end of those of the first so many nodes."""
        start, stop = self.start[:nodes], (self.start + self.width)[:nodes]
        strong = np.concatenate([[-1], np.flatnonzero(self.chances > faint), [len(self.chances)]])
        begin = np.minimum(strong[np.searchsorted(strong, start)], stop)
        end = np.maximum(strong[np.searchsorted(strong, stop) - 1] + 1, begin)
        dropped = spans(np.append(start, end), np.append(begin - start, stop - end))
        spend(3 * len(self.chances))
        return Bands(
            np.append(self.low[:nodes] + begin - start, self.low[nodes:]),
            np.append(end - begin, self.width[nodes:]),
            np.append(begin, self.start[nodes:]),
            self.chances,
            self.lost + float(self.chances[dropped].sum()),
            self.fast,
        )

    def of(self, nodes: Array) -> tuple[Array, Array]:
        """Return the totals at the marked nodes, and their chances."""
        width = self.width[nodes]
        chances = self.chances[spans(self.start[nodes], width)]
        values, place = np.unique(spans(self.low[nodes], width)[chances > 0], return_inverse=True)
        return values, np.bincount(place, chances[chances > 0])


def _shift_at_once(
    chances: Array, start: Array, into: Array, width: Array, chance: Array, out: Array
) -> None:
    taken = spans(start, width)
    np.add.at(out, taken + np.repeat(into - start, width), chances[taken] * np.repeat(chance, width))


def _shift(chances: Array, start: Array, into: Array, width: Array, chance: Array, out: Array) -> None:
    """Add each edge's run of `chances`, times the edge's own chance, to `out`."""
    for edge in range(len(start)):
        own, onward, share = chances[start[edge] :], out[into[edge] :], chance[edge]
        for cell in range(np.uint64(width[edge])):
            onward[cell] += share * own[cell]


def can_step(chain: Chain) -> bool:
    """Return whether every move takes a bounded number of Stages, which a move with a loop in it does not."""
    return not chain.inner or not reachability.looping(chain.one_move()).any()


class RoundedMoments(NamedTuple):
    """A sum's moments as floating point gives them."""

    mean: float
    error: float = 0.0  # of the mean
    variance: float = 0.0
    swing: float = 0.0


@dataclass(eq=False)
class FiniteHorizon(CompositeEvaluator):
    """A game that is played on `steps`, a Chain `with_stops`, for at most `limit` moves."""

    steps: Chain
    limit: int

    @property
    def stored(self) -> Chain:
        return self.steps

    @cached_property
    def chain(self) -> Chain:  # type: ignore[override]
        return timed(self.steps, self.limit)

    @cached_property
    def _stages(self) -> list[Stage]:
        return [stage.weighing(self.steps.floats, 1.0) for stage in _stages_of(self.steps)]

    @cached_property
    def _edges(self) -> int:
        """The edges in one move, with an allowance for Python's overhead."""
        return sum(1000 + len(stage.source) for stage in self._stages[:-1])

    @property
    def most_steps(self) -> int:
        return self.limit * (len(self._stages) - 1) + 1

    @cached_property
    def real(self) -> Array:
        """Marks the nodes at which a game that counts has ended."""
        return self.steps.is_finish

    @cached_property
    def rational(self) -> Rational:
        bits = max(fraction.denominator for fraction in self.steps.fractions).bit_length()
        if len(self.steps.source) * self.limit**2 * bits > MOST_DIGITS:
            raise NoFraction(f"After {self.limit:,} moves the fractions are too long to work out.")
        return Rational(self.chain)

    def _counted_out(self, moves: int, cost: float) -> Iterator[int]:
        """Yield so many moves, charging the budget `cost` for each edge.

        Most loops end early, so one that would be too long is refused only once it has run for a while.
        """
        edges = self._edges
        for move in range(moves):
            if not move % (batch := 1 + 1_000_000 // edges):
                if move * edges > MOST_WORK / 20 and moves * edges > MOST_WORK:
                    raise TooBig(f"Stepping through {moves:,} moves of this game would take too long.")
                spend(cost * edges * min(batch, moves - move))
                tick("Stepping", move, moves)
            yield move

    @cached_property
    def _forward(self) -> tuple[Array, Array]:
        """The chance of each ending, and that of making each move, for as long as a float can hold it."""
        (*move, stop), size = self._stages, self.steps.size
        here, playing = np.eye(1, len(self.real))[0], []
        kernels = Kernels.for_so_many(self.limit * self._edges)
        for _ in self._counted_out(self.limit, kernels.cost):
            if not (left := here[:size].sum()):
                break
            playing.append(left)
            for stage in move:
                here = kernels.onward(*stage, here)
        here = kernels.onward(*stop, here)
        return here[size:] / here.sum(), np.array(playing)

    def _lasts(self, but_for: float) -> int:
        """Return the number of moves in which all games are over, but for this share of those that count."""
        return int(np.count_nonzero(self._forward[1] > but_for * self.chance))

    @cached_property
    def endings(self) -> Array:
        return self._forward[0]

    @cached_property
    def moves(self) -> float:
        return float(self._forward[1].sum())

    @once_per_sum
    def mean(self, total: Sum) -> float:
        found = self._moments(total)
        return to_nine_digits(total.name, found.mean, found.error, partial(self._scaled_mean, total.column))

    def variance(self, total: Sum) -> float:
        return self._moments(total).variance

    def swing(self, total: Sum) -> float:
        return self._moments(total).swing

    @once_per_sum
    def _moments(self, total: Sum) -> RoundedMoments:
        """Return a sum's moments, which are exact if it is constant."""
        if not len(total.effects):
            return RoundedMoments(0.0)
        found = self._rounded_moments(total.column)
        if found.variance < (100 * found.error) ** 2 and len(set(self.support(total))) == 1:
            return RoundedMoments(self.support(total)[0])
        return found if total.falls else found._replace(error=0.0)

    def _rounded_moments(self, column: Array) -> RoundedMoments:
        """Return a sum's moments by backward induction. The variance is a sum of squares, so nothing cancels."""
        *move, stop = (stage.adding(column.astype(float)) for stage in self._stages)
        kernels = Kernels.for_so_many(4 * (lasts := self._lasts(0)) * self._edges)
        figures = kernels.moments(*stop, np.outer([1.0, 0, 0], self.real))
        largest = peak = float(np.abs(column).max())
        for done in self._counted_out(lasts, 4 * kernels.cost):
            for stage in reversed(move):
                figures = kernels.moments(*stage, figures)
            if not done % 16:
                peak = max(peak, np.abs(figures[1]).max() + 16 * largest)
        _, mean, variance = figures[:, 0].tolist()
        # A chance is rounded the same way in every move, so what that does to each move's mean adds up.
        error = 1e-15 * (math.sqrt(lasts) * peak + lasts * largest)
        first = move[0]
        counts = (figures[0, first.source] > 0) & (figures[0, first.target] > 0)
        jump = swing(first.source[counts], first.target[counts], first.amount[counts], figures[1])
        return RoundedMoments(mean, error, variance, jump)

    def _scaled_mean(self, column: Array, bits: int) -> int:
        """Return the mean times 2**bits, by the same steps in fixed point."""
        weights, whole = whole_chances(self.steps.fractions)
        *move, stop = (
            stage.weighing(weights, whole).adding(column.astype(object)) for stage in _stages_of(self.steps)
        )
        slack = self.most_steps**2 * int(np.abs(column).max())  # what rounding each step down may add up to
        fine = max(bits, 0) + slack.bit_length() + 1 - math.floor(math.log2(self.chance))
        ends = self.real.astype(int).astype(object) << fine
        figures = _back_in_whole_numbers(stop, whole, ends, 0 * ends)
        for _ in self._counted_out(self.limit, 15):
            spend(len(self.steps.source) * (2 * STEPS_PER_EDGE + fine / 2))
            before = figures
            for stage in reversed(move):
                figures = _back_in_whole_numbers(stage, whole, *figures)
            if all(map(np.array_equal, figures, before)):
                break
        return int(Fraction(figures[1][0], figures[0][0]) * Fraction(2) ** bits)

    def extremes(self, total: Sum) -> tuple[float, float]:
        return self._least_total(total.column), -self._least_total(-total.column)

    def _least_total(self, column: Array, ends: Array | None = None) -> float:
        """Return the smallest total of a game that comes to one of the nodes `ends`; infinite if none does."""
        *move, stop = (stage.adding(column.astype(float)) for stage in self._stages)
        kernels = Kernels.for_so_many(self.limit * self._edges)
        least = kernels.least(*stop, np.where(self.real if ends is None else ends, 0, np.inf))
        for done in self._counted_out(self.limit, kernels.cost):
            before = least
            for stage in reversed(move):
                least = kernels.least(*stage, least)
            if not done % 16 and np.array_equal(least, before):
                break
        return float(least[0])

    def can_end_in(self, name: str) -> bool:
        return self._can_reach(np.array(self.ending_names, object) == name)

    def _can_reach(self, endings: Array) -> bool:
        """Return whether play can come to one of the marked endings, even with a chance too small for a float."""
        marked = np.append(np.zeros(self.steps.size, bool), endings)
        return (
            bool(self.endings[endings].any()) or self._least_total(np.zeros(self.effects.size), marked) == 0
        )

    def spread(self, total: Sum, depth: float) -> PartialPmf:
        """Push the joint distribution of node and total forward move by move, dropping its faint ends."""
        column = total.column
        step, lasts, size = int(np.gcd.reduce(column)) or 1, self._lasts(depth / 10), self.steps.size
        *move, stop = (stage.adding(column // step) for stage in self._stages)
        bands, faint = Bands.at_the_start(len(self.real)), max(depth * self.chance / (lasts * size), GONE)
        for done in self._counted_out(lasts, 0):
            for stage in move:
                bands = bands.after(stage, lasts - done)
            if done % 4 == 3:
                bands = bands.trimmed(faint, size)
        # Games that were still going are dropped, unless it is their time that is up.
        bands = bands.after(stop, 1) if lasts == self.limit else bands.trimmed(math.inf, size)
        values, chances = bands.of(self.real)
        return PartialPmf(values * np.int64(step), chances / self.chance, bands.lost / self.chance)

    def given(self, question: Question) -> "FiniteHorizon | None":
        # With a limit on moves no sum needs a window, so the last ending is that of games that fail the question.
        paired, _ = product_with_automaton(self.steps, question, 0, self.most_steps)
        found = FiniteHorizon(replace(paired, endings=paired.endings[:-1], leaks=True), self.limit)
        return found if found._can_reach(found.real[paired.size :]) else None

    def probability(self, question: Question) -> float:
        # If the distribution is too big, the question may still need fewer values than that has.
        if (chance := attempt(partial(self.chance_from_pmf, question), math.inf)) is not None:
            return chance
        found = self.given(question)
        return found.chance if found else 0.0
