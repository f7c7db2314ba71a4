"""The chances of the endings, and the moments of counters, in a StateSpace whose choices have been made.

Each is a sum of amounts that are never negative, so its ValueBounds are good to a share of its own size, however small.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._graph.chain import spans
from ..._model.values.moves import Moves
from ..._model.values.space import StateSpace
from ..._runtime.kernel import Array
from ..optimal.certificate import EPSILON, FLOOR
from ..optimal.rewards import Stakes
from .bounds import BYTES, BatchRows, Proof, ValueBounds, solve_batches, unproven

STEP, ROUGH_STEP = 1e-14, 1e-5
ACCURACY = 6e-10  # what the choice of policy leaves of the promised 1e-9
WHOLE = 1e-12  # a forecast so near to a whole number is taken as that, so that a constant total has no spread at all


class LinearBatch:
    """The linear equations of some Moves that have no decisions. Each entry is one edge."""

    def __init__(self, space: StateSpace, moves: Moves) -> None:
        self.moves, self.rows = moves, BatchRows(space, moves, Stakes.to_finish(moves.tables))
        self.proofs: list[Proof] = []

    @cached_property
    def edges(self) -> Array:
        """The edge of each entry."""
        return spans(self.moves.first[self.rows.nodes], np.diff(self.rows.first))

    @cached_property
    def sources(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.rows.nodes)), np.diff(self.rows.first))

    def chance(self, bounds: ValueBounds, prizes: Array) -> None:
        self.proofs.append(bounds.estimate(self.rows, prizes, (0.0, 1.0))[1])

    def total(self, bounds: ValueBounds, adds: Array) -> Array:
        """Return by row how much is still to come, if each entry `adds` so much."""
        prizes = np.zeros(len(self.moves.tables.endings) + 1)
        values, proof = bounds.estimate(self.rows.paying(adds), prizes, (0.0, math.inf))
        self.proofs.append(proof)
        return values


class Moments(NamedTuple):
    """A sum's mean, and its variance if that was asked for. Either is None if its nine digits were not proven."""

    mean: float | None
    variance: float | None = None


class MomentBounds:
    """Finds the Moments of a sum, to which each effect adds its place in `amounts`; or of the moves, with None.

    Let m be the forecast of what is still to come, and d = r + m(t) - m(s) on each edge. The game's total is m(start)
    plus the sum of its d. If d had a mean of 0 at each node, the variance would be the mean sum of d squared. Its mean
    is a small residual instead. If no state has more than R of those still to come, in size, then their sum has a root
    mean square of at most R times the root of 2. So the root of the squares is within 2.5 R of the standard deviation.
    """

    def __init__(self, size: int, amounts: Array | None, spread: bool) -> None:
        self.amounts = amounts
        signs = [1] if amounts is None else [sign for sign in (1, -1) if (sign * amounts > 0).any()]
        self.sides = {sign: ValueBounds(FLOOR, STEP, size) for sign in signs}  # the gains, and the losses
        self.spread = [ValueBounds(FLOOR, step, size) for step in (STEP, ROUGH_STEP) if spread and signs]

    def estimate(self, batch: LinearBatch) -> None:
        """Solve a batch for the forecast, and then for the squares and the residuals of its surprises."""
        moves, rows = batch.moves, batch.rows
        if self.amounts is None:
            adds = 1.0 * moves.begins_move[rows.nodes][batch.sources]
        else:
            adds = self.amounts.astype(float)[moves.effect[batch.edges]]
        forecast = sum(sign * batch.total(own, (sign * adds).clip(0)) for sign, own in self.sides.items())
        if self.spread:
            whole = np.rint(forecast)
            forecast = np.where(np.abs(forecast - whole) <= WHOLE * np.abs(whole), whole, forecast)
            change = forecast[rows.row] - forecast[batch.sources]
            chance = moves.floats[moves.odds[batch.edges]]
            surprise, starts = adds + change, rows.first[:-1]
            rounding = np.add.reduceat(chance * (np.abs(adds) + np.abs(change)), starts) * EPSILON
            residual = np.abs(np.add.reduceat(chance * surprise, starts)) + rounding * (
                np.diff(rows.first) + 4
            )
            batch.total(self.spread[0], surprise**2)
            batch.total(self.spread[1], residual[batch.sources])

    def moments(self) -> Moments:
        mean = sum(sign * own.start[0] for sign, own in self.sides.items()) + 0.0
        error = sum(own.start[1] for own in self.sides.values())
        variance: float | None = 0.0
        if self.spread and (variance := self.spread[0].start[0]):
            error_bound = self.spread[0].start[1] + 5 * math.sqrt(variance) * self.spread[1].worst(np.add)
            variance = _proven(variance, error_bound)
        return Moments(_proven(mean, error), variance)


def _proven(figure: float, error: float) -> float | None:
    return figure if error <= ACCURACY * (abs(figure) + FLOOR) else None


class PolicyEvaluation:
    """The figures under a fixed policy. Each call makes one pass over the states."""

    def __init__(self, space: StateSpace, taken: Callable[[Moves], Array] | None) -> None:
        """Take an explored `space`. `taken` marks the edges that the policy takes in a batch, if there are choices."""
        self.space, self.taken = space, taken

    def _pass(self, estimates: Iterable[Callable[[LinearBatch], None]]) -> None:
        def estimate(moves: Moves) -> list[Proof]:
            batch = LinearBatch(self.space, moves.under(self.taken(moves)) if self.taken else moves)
            for one in estimates:
                one(batch)
            return batch.proofs

        solve_batches(self.space, estimate)

    @cached_property
    def endings(self) -> Array:
        """The chance of each ending, and last that of never ending."""
        count, sticks = len(self.space.tables.endings), bool(len(self.space.stuck))
        if count == 1 and not sticks:
            return np.array([1.0, 0.0])
        self.space.reserve(BYTES * self.space.size * (count + 1))
        columns = [ValueBounds(FLOOR, STEP, self.space.size) for _ in range(count + sticks)]

        def estimate(batch: LinearBatch) -> None:
            for ending, bounds in enumerate(columns):
                batch.chance(bounds, 1 * (np.arange(count + 1) == ending))

        self._pass([estimate])
        chances = [_proven(*bounds.start) for bounds in columns]
        if None in chances:
            raise unproven()
        return np.array([*chances, 0.0][: count + 1])

    def moments(self, sums: Sequence[Array | None], spreads: bool) -> list[Moments]:
        """Return the Moments of some sums, in which a game stops counting once it comes to a closed class."""
        self.space.reserve(BYTES * self.space.size * len(sums) * (2 + 2 * spreads))
        counts = [MomentBounds(self.space.size, amounts, spreads) for amounts in sums]
        self._pass([count.estimate for count in counts])
        return [count.moments() for count in counts]
