"""Best play without stored edges: each state's value, and the options that follow from looking one move ahead."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from ..._graph.chain import Chain, spans
from ..._model.model import SOLO
from ..._model.values.moves import Moves, Tables
from ..._model.values.space import StateSpace
from ..._rules.move import State
from ..._runtime.kernel import Array
from ..optimal.certificate import ACCURACY, PrizeChances
from ..optimal.rewards import Stakes
from ..optimal.solver import Optimum
from ..optimal.value_iteration import ESTIMATES, FINEST_STEP, STEP, choose, scale_and_shift
from .bounds import BatchRows, Proof, ValueBounds, solve_batches, unproven
from .figures import PolicyEvaluation


class BestValues:
    """Solves a StateSpace when it is built, or raises Unproven.

    `stakes_of` is asked for each batch, since endings and counters come to light as the search goes on. The bounds meet
    only if the policies that they prove end the game wherever it can be ended, so a player alone finishes too.
    """

    def __init__(self, space: StateSpace, stakes_of: Callable[[Tables], Stakes], alone: bool = False) -> None:
        assert not space.shares_choices  # those are for `induction`
        self.space, self._stakes_of, self._alone, self._base = space, stakes_of, alone, 0
        # Errors are measured against the start's value, which is the last to be found. So the first pass guesses it.
        least, step = (self.stakes.win or 1) / 4, STEP
        for _ in range(ESTIMATES + 1):
            self.bounds = ValueBounds(least, step)
            solve_batches(space, self._estimate)
            self.figures = PolicyEvaluation(space, self.taken)
            scale, shift = scale_and_shift(self.stakes, self.bounds.start[0], self._prize_chances)
            if (excess := self._excess(scale)) <= 1:
                return
            if shift or scale < least / 4:
                least, self._base = scale, self._base + shift
            elif (step := step / (4 * excess)) < FINEST_STEP:
                break
        raise unproven()

    @property
    def stakes(self) -> Stakes:
        return self._stakes(self.space.tables)

    def _stakes(self, tables: Tables) -> Stakes:
        """Return the stakes, with a counter in whole units: its parts may get finer in a later batch."""
        return self._stakes_of(tables).counted_from(self._base).in_units(self._alone)

    def _excess(self, scale: float) -> float:
        """Return the largest error, as a share of what is allowed."""
        worst = self.bounds.worst(lambda values, errors: errors / np.maximum(np.abs(values), scale))
        return max(worst, self.bounds.start[1] / scale) / ACCURACY

    def _prize_chances(self) -> PrizeChances:
        prizes, endings = self.stakes.prizes, self.figures.endings
        return PrizeChances({prize: float(endings[prizes == prize].sum()) for prize in prizes.tolist()})

    def _estimate(self, moves: Moves) -> Iterator[Proof]:
        """Estimate a batch's values and fix its policy. Yield the job that proves them."""
        stakes = self._stakes(moves.tables)
        rows = BatchRows(self.space, moves, stakes)
        if len(closed := rows.closed):
            entries = spans(rows.first[closed], np.diff(rows.first)[closed])
            # A player alone would put finishing first, and what is counted for ever has no total.
            must_finish = self._alone and (stakes.seat != SOLO or stakes.prizes.max() == stakes.forever)
            if must_finish or (rows.adds is not None and rows.adds[entries].any()):
                raise unproven("some games cannot finish")
        guess = 2 * self.bounds.least if stakes.win and not stakes.base else 0  # at first, an even chance
        low, high = stakes.limits  # if both bounds could rest on them, nothing would show that play ends
        proof = self.bounds.estimate(rows, stakes.prizes, (low, high if low < high else np.inf), guess)[1]
        rows.write(self.taken(moves))
        yield proof

    def _chosen(self, moves: Moves) -> tuple[Array, Array]:
        """Return marks for the edges that are taken, and each node's value. Both follow from the states' values."""
        stakes, values = self._stakes(moves.tables), self.bounds.values
        inner = np.zeros(moves.size - len(moves.states))
        ahead = np.concatenate([values[moves.states], inner, stakes.prizes[:-1], values[moves.exits]])
        return choose(moves, stakes, self.bounds.least, ahead, afresh=True), ahead

    def taken(self, moves: Moves) -> Array:
        return self._chosen(moves)[0]

    def step(self, places: Array, amounts: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Play a move from each state. Return the next state or ~ending, and the sum of its `amounts[effect]`."""
        moves = self.space.moves(places, rng)
        places, effect = moves.step(self.taken(moves), rng)
        return places, amounts[effect]

    def chain(self, most: int) -> Chain | None:
        """Return the Chain of the states that best play comes to, or None if they are more than the `most`."""
        return self.space.induced(self.taken, most)

    def value(self, state: State) -> float | None:
        """Return what is still to come of the `stakes`, or None for a state that the start does not lead to."""
        place = self.space.place(state)
        return None if place is None else float(self.bounds.values[place])

    def move_from(self, state: State) -> Optimum | None:
        """Return best play in a Model of one state's move, or None if the start does not lead to that state."""
        if (place := self.space.place(state)) is None:
            return None
        moves = self.space.moves(np.array([place]))
        (model, number), (taken, values) = self.space.model(moves), self._chosen(moves)
        (ahead := np.empty(model.nodes))[number] = values
        return Optimum(model, self.stakes, taken, ahead, np.ones(model.nodes) if self._alone else None)

    @cached_property
    def endings(self) -> Array:
        """The chance of each ending, and last that of never ending. With two results, the value tells them."""
        stakes, value = self.stakes, self.bounds.start[0]
        if len(stakes.prizes) != 3 or len(self.space.stuck) or stakes.prizes[0] == stakes.prizes[1]:
            return self.figures.endings
        first, second, _ = stakes.prizes.tolist()
        chances: Array = np.abs([value - second, value - first, 0]) / abs(first - second)
        return chances
