"""A value for each state with a proven bound on its error, by value iteration on one batch of SCCs after another.

A batch's values are estimated from those of its exits. Its lower bounds are then found from its exits' lower bounds,
and its upper bounds from their upper ones, just as for a stored Model. So the bounds hold for the whole game.
"""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial

import numpy as np

from ..._base.errors import TooBig
from ..._graph.chain import spans
from ..._jit.drivers.hash_table import grown
from ..._model.values.moves import Moves
from ..._model.values.space import StateSpace
from ..._runtime.kernel import Array
from ..._runtime.workers import pipelined, side_by_side
from ..optimal.rewards import LESS, MORE, Stakes
from ..optimal.value_iteration import BellmanRows

BYTES = 12  # for each state, in one ValueBounds
AT_A_TIME = 2**20  # states

Proof = Callable[[], None]


class Unproven(TooBig):
    """Sweeps cannot prove nine digits. The stored Model's other methods may, if it fits in memory."""


def unproven(why: str = "play can go on for very long, or for ever") -> Unproven:
    return Unproven(f"The game is too big to solve to nine digits, since {why}.")


class BatchRows(BellmanRows):
    """The equations of a batch, whose SCCs the search has found.

    Play never leaves the `closed` rows, so they are not swept, and keep the value of a game that never ends.
    """

    def __init__(self, space: StateSpace, moves: Moves, stakes: Stakes) -> None:
        self.space, self.moves = space, moves
        super().__init__(moves, stakes)
        is_closed = moves.sizes < 0
        self.swept = np.flatnonzero(~is_closed)
        self.closed = spans(self.scc_starts[:-1][is_closed], self.sizes[is_closed])

    def _sort(self, widths: Array) -> Array:
        self._arrange(self.listed[::-1], widths[::-1])
        ends: Array = self.place[len(self.moves.states) - np.cumsum(np.abs(self.moves.sizes))].astype(int) + 1
        return ends

    def report(self) -> None:
        self.space.report()

    def paying(self, adds: Array) -> "BatchRows":
        """Return the same equations with other amounts, which are indexed by entry."""
        rows = copy(self)
        rows.adds = adds
        return rows


class ValueBounds:
    """`values` is indexed by place. Sweeps stop when none moves by `step` times the sum of itself and `least`."""

    def __init__(self, least: float, step: float, states: int = 0) -> None:
        self.least, self.step = least, step
        self.values = np.zeros(states)
        self._errors = np.zeros(states, np.uint32)  # the upper halves of floats, rounded up

    def errors(self, places: Array | slice) -> Array:
        """Return the most by which these states' values can be out."""
        return (self._errors[places].astype(np.uint64) << 32).view(float)

    @property
    def start(self) -> tuple[float, float]:
        """The start's value and error."""
        return float(self.values[0]), float(self.errors(slice(1))[0])

    def worst(self, measure: Callable[[Array, Array], Array]) -> float:
        """Return the most that a function of a state's value and error comes to."""
        size = min(len(self.values), len(self._errors))
        parts = (slice(at, min(at + AT_A_TIME, size)) for at in range(0, size, AT_A_TIME))
        return max(float(measure(self.values[part], self.errors(part)).max()) for part in parts)

    def estimate(
        self, rows: BatchRows, prizes: Array, limits: tuple[float, float], guess: float = 0
    ) -> tuple[Array, Proof]:
        """Settle a batch's values. Return them by row, with the job that proves them once `rows` has the policy.

        `prizes` has what each ending gives, and last what a game that never ends does. A value of 0 keeps
        its digits only if that is the `guess`.
        """
        moves = rows.moves
        values = np.concatenate([np.full(len(rows.nodes), guess), prizes[:-1], self.values[moves.exits]])
        values[rows.closed] = prizes[-1]
        if not rows.settle(values, limits, self.least, self.step):
            raise unproven()
        self.values = _covering(self.values, moves.states)
        self.values[moves.states] = values[rows.place[: len(moves.states)]]
        return values, partial(self._prove, rows, values, limits)

    def _prove(self, rows: BatchRows, values: Array, limits: tuple[float, float]) -> None:
        """Find a lower and an upper bound for a batch's values, and keep for each state the wider gap."""
        states, exits, errors = rows.moves.states, rows.moves.exits, list[Array]()
        own, sizes, given = rows.place[: len(states)], np.abs(values) + self.least, len(values) - len(exits)
        # The sweeps settle sooner if they start as far out as the exits are.
        offsets = np.zeros(len(values))
        offsets[given:] = self.errors(exits)
        offsets[: len(rows.nodes)] = sizes[: len(rows.nodes)] * (offsets.sum() / (sizes[given:].sum() or 1))

        def assure(side: int) -> None:
            bound = np.clip(values - side * offsets, *limits)
            if not rows.settle(bound, limits, self.least, self.step, side):
                raise unproven()
            errors.append(side * (values[own] - bound[own]))

        side_by_side((partial(assure, side) for side in (MORE, LESS)), rows.is_big)
        self._errors = _covering(self._errors, states)
        self._errors[states] = (np.abs(np.maximum(*errors).clip(0)).view(np.uint64) >> 32) + 1


def _covering(array: Array, places: Array) -> Array:
    return grown(array, len(array), int(places.max()) + 1 - len(array))


def solve_batches(space: StateSpace, estimate: Callable[[Moves], Iterable[Proof]]) -> None:
    """Make a pass over all the states. One batch is proven while the next is estimated, and later ones are played."""
    for proofs in pipelined(map(list, map(estimate, space.batches())), 1):
        while proofs:
            proofs.pop()()
