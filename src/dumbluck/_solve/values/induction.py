"""Best play by backward induction, for a StateSpace whose moves call regions with choices, and which has no loop.

One pass gives each state's value and, in further columns, the figures under that play. Nothing is iterated, so the
only error is rounding, which the longest way through the game bounds.
"""

import math
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._graph.chain import row_starts
from ..._model.expanders.merging import one_move
from ..._model.expanders.regions import bypassed
from ..._model.model import Model
from ..._model.values.moves import Moves, Tables
from ..._model.values.space import StateSpace
from ..._rules.move import State
from ..._runtime.kernel import Array
from ..optimal.certificate import ACCURACY, EPSILON
from ..optimal.rewards import Stakes
from ..optimal.solver import Optimum
from .best import BestValues
from .bounds import unproven
from .figures import Moments
from .nested_graphs import Graphs, Payoffs, Playouts

MOST_UNASKED = 4  # figures that the first pass works out before anyone has asked
STAKES = ()  # the key of the total that is played for
FIRST = np.zeros(1, np.int64)


class Reward(NamedTuple):
    """A total: what each effect adds to it, what one ending does, and what each move does."""

    adds: Array | float = 0
    ending: int = -1
    move: int = 0


# Later tables may give more, which are 0 in the batches before.
Rewards = Callable[[Tables], dict[Hashable, Reward]]


def best_values(
    space: StateSpace, stakes_of: Callable[[Any], Stakes], alone: bool = False
) -> "BestValues | Induction":
    """Return best play in a StateSpace, by the method that suits it, or raise Unproven."""
    return (Induction if space.shares_choices else BestValues)(space, stakes_of, alone)


class Induction:
    """Solves a StateSpace when it is built, or raises Unproven. It serves as a BestValues, and as its Figures."""

    def __init__(self, space: StateSpace, stakes_of: Callable[[Any], Stakes], alone: bool = False) -> None:
        self.space, self._stakes_of, self._alone, self.figures = space, stakes_of, alone, self
        self._graphs, self._lock, self._unasked = Graphs(), threading.Lock(), dict[Hashable, bool]()
        self._heights = np.zeros(0)  # by place: the most roundings from there on
        self._values, self._known = self._pass(self._likely)
        if self._known[STAKES].mean is None:
            raise unproven("gains and losses cancel")

    @property
    def stakes(self) -> Stakes:
        return self._stakes(self.space.tables)

    def _stakes(self, tables: Tables | Model) -> Stakes:
        return self._stakes_of(tables).in_units(self._alone)

    def _likely(self, tables: Tables) -> dict[Hashable, Reward]:
        """Return a few columns that are likely to be wanted, and that do not follow from the others."""
        columns: dict[Hashable, Reward] = {None: Reward(move=1)}
        columns |= {ending: Reward(ending=ending) for ending in range(1, len(tables.endings))}
        columns |= {name: Reward(tables.effects.in_units(name)) for name in tables.effects.names}
        stakes = np.abs(self._stakes(tables).adds)
        for key, column in columns.items():  # one that is passed over stays so, as it has missed a batch
            is_wanted = sum(self._unasked.values()) < MOST_UNASKED and not np.array_equal(
                np.abs(column.adds), stakes
            )
            self._unasked.setdefault(key, is_wanted)
        return {key: columns[key] for key, is_wanted in self._unasked.items() if is_wanted}

    def _pass(self, columns: Rewards) -> tuple[Array, dict[Hashable, Moments]]:
        """Return each state's value, and the Moments from the start of the STAKES and of some other totals."""
        found, wanted = np.zeros((0, 0), complex), dict[Hashable, Reward]()  # `found[total, place]`
        for moves in self.space.batches():
            wanted = columns(moves.tables)
            size, room = int(moves.states.max()) + 1, found.shape[1]
            if size > room or len(wanted) >= len(found):
                found = np.pad(
                    found, [(0, 1 + len(wanted) - len(found)), (0, 2 * size - room if size > room else 0)]
                )
                self._heights = np.pad(self._heights, (0, max(0, found.shape[1] - len(self._heights))))
            heights = np.append(np.zeros(moves.nodes - len(moves.exits)), self._heights[moves.exits])
            with self._swept(moves, found[:, moves.exits], list(wanted.values()), heights) as (values, *_):
                found[:, moves.states] = values[:, : len(moves.states)]
            self._heights[moves.states] = heights[: len(moves.states)]
        return found[0].real.copy(), dict(zip([STAKES, *wanted], map(self._proven, found), strict=True))

    def _proven(self, values: Array) -> Moments:
        """Return the start's Moments, unless rounding may have spoilt them. A sum of one sign keeps all its digits."""
        means, mean, variance = values.real, float(values[0].real), float(values[0].imag)
        error = EPSILON * self._heights[0] * np.abs(means).max()
        is_sure = means.min() >= 0 or means.max() <= 0 or error <= ACCURACY * abs(mean)
        has_spread = not variance or 2 * error <= ACCURACY * math.sqrt(variance)
        return Moments(mean if is_sure else None, variance if has_spread else None)

    @contextmanager
    def _swept(
        self,
        moves: Moves,
        exits: Array,
        columns: Sequence[Reward] = (),
        heights: Array | None = None,
    ) -> Iterator[tuple[Array, Array, Payoffs]]:
        """Give `values[total, node]` for some moves and the edge that each decision takes, while they are a graph."""
        stakes = self._stakes(moves.tables)
        effects = moves.tables.effects.size
        endings = len(moves.tables.endings)
        adds = np.zeros((len(exits), 2 * effects))  # the second half is for the edges that begin a move
        values = np.pad(exits.astype(complex), [(0, 0), (moves.size + endings, 0)])
        values[0, moves.size : moves.size + endings] = stakes.prizes[:-1]
        for total, column in enumerate([Reward(stakes.adds), *columns]):
            adds[total, :effects], adds[total, effects:] = column.adds, column.adds + column.move
            if column.ending >= 0:
                values[total, moves.size + column.ending] = 1
        is_counted = np.append(True, adds[1:, :effects].any(axis=1))
        effect, payoffs = moves.effect.copy(), Payoffs(moves.floats, adds, stakes.seat, is_counted)
        effect[: moves.first[len(moves.states)]] += effects
        with self._lock:
            graphs = self._graphs
            # The effect of no counts.
            idle = np.setdiff1d(np.arange(effects + 1), moves.tables.effects.effect)[0]
            for region, _ in (bypassed(whole, 1, idle) for whole in self.space.new_regions()):
                first = row_starts(region.source, len(region.owner))
                graphs.add(first, region.owner, region[1:4], np.zeros(region.target.max() + 1))
            heights = np.zeros(moves.nodes) if heights is None else heights
            graphs.add(moves.first, moves.owner, (moves.target, moves.odds, effect), heights)
            try:
                yield values, graphs.sweep(FIRST + graphs.count - 1, FIRST, values, payoffs), payoffs
            finally:
                graphs.drop_last()

    def moments(self, sums: Sequence[Array | None], spreads: bool) -> list[Moments]:
        """Return the Moments of some sums of what the effects add, or with None of the moves."""
        known = [self._known_moments(amounts) for amounts in sums]
        columns: dict[Hashable, Reward] = {
            place: Reward(move=1) if amounts is None else Reward(amounts)
            for place, (amounts, own) in enumerate(zip(sums, known, strict=True))
            if own.mean is None or (spreads and own.variance is None)
        }
        found = self._pass(lambda _: columns)[1] if columns else {}
        return [found.get(place, own) for place, own in enumerate(known)]

    def _known_moments(self, amounts: Array | None) -> Moments:
        """Return what the first pass tells of a sum, which is nothing unless it is a multiple of one of its totals."""
        if amounts is None or not amounts.any():
            return self._known[None] if amounts is None else Moments(0.0, 0.0)
        totals = {key: self.space.tables.effects.in_units(key) for key in self._known if isinstance(key, str)}
        largest = np.abs(amounts).argmax()
        for key, adds in [*totals.items(), (STAKES, self.stakes.adds)]:
            times = amounts[largest] / (adds[largest] or 1)
            if np.allclose(amounts, times * adds, rtol=4 * EPSILON, atol=0):
                mean, variance = self._known[key]
                return Moments(mean and float(times * mean), variance and float(times**2 * variance))
        return Moments(None)

    @cached_property
    def endings(self) -> Array:
        """The chance of each ending, and last that of never ending."""
        count = len(self.space.tables.endings)
        others = [self._known[ending].mean or 0.0 for ending in range(1, count) if ending in self._known]
        if len(others) == count - 1 and sum(others) < 0.9:  # so that the first keeps its digits
            return np.array([1 - sum(others), *others, 0.0])
        found = self._pass(lambda _: {ending: Reward(ending=ending) for ending in range(count)})[1]
        return np.array([*(found[ending].mean for ending in range(count)), 0.0])

    def value(self, state: State) -> float | None:
        """Return what is still to come of the `stakes`, or None for a state that the start does not lead to."""
        place = self.space.place(state)
        return None if place is None else float(self._values[place])

    def move_from(self, state: State) -> Optimum | None:
        """Return best play in a Model of one state's move, or None if the start does not lead to that state."""
        if self.space.place(state) is None:
            return None
        model = one_move(self.space.game, state)
        stakes, graphs = self._stakes(model), Graphs()
        # A state with no edges is swept as if it had one, which adds its value and leads to an exit worth nothing.
        later = np.arange(1, len(model.states))
        adds = np.append(stakes.adds, [self.value(model.states[place]) for place in later.tolist()])
        columns = model.source, model.target, model.odds, model.effect
        more: tuple[Any, ...] = later, model.nodes, len(model.fractions), model.effects.size + later - 1
        source, *edges = (
            np.insert(old, model.first[later], new) for old, new in zip(columns, more, strict=True)
        )
        graphs.add(
            row_starts(source, model.size), model.owner.astype(np.int32), edges, np.zeros(model.nodes + 1)
        )
        values = np.zeros((1, model.nodes + 1), complex)
        values[0, model.size : -1] = stakes.prizes[:-1]
        chosen = graphs.sweep(
            FIRST, FIRST, values, Payoffs(np.append(model.floats, 1), adds[None], stakes.seat)
        )
        taken = ~model.options
        taken[chosen[: model.size][model.decides] - len(later)] = True
        return Optimum(
            model, stakes, taken, values[0, :-1].real, np.ones(model.nodes) if self._alone else None
        )

    def step(self, places: Array, amounts: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Play a move from each state. Return the next state or ~ending, and the sum of its `amounts[effect]`."""
        states, nodes = np.unique(places, return_inverse=True)
        moves, totals = self.space.moves(states), np.zeros((len(places), amounts.shape[1]), np.int64)
        with self._swept(moves, self._values[None, moves.exits]) as (values, chosen, payoffs):
            games = Playouts(payoffs, rng, np.tile(amounts, (2, 1)), totals, np.arange(len(places)))
            own = np.full(len(places), self._graphs.count - 1)
            exits = self._graphs.play(games, own, np.zeros_like(own), nodes, values, chosen)
        return np.append(~np.arange(len(moves.tables.endings)), moves.exits)[exits], totals
