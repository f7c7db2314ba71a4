"""Best play as a Strategy: the solver's arrays, joined to the decisions and states of the user's own game."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..._base.errors import GameError, brief
from ..._graph.chain import Chain, spans
from ..._graph.reachability import led_to, reachable
from ..._model.decisions import DecisionIndex, LocatedDecision
from ..._model.model import Model
from ..._rules.game import Game, caption, objective_of
from ..._rules.move import State
from ..._rules.policy import Decision, Strategy
from ..._rules.survey import WIN, Seats, winner
from ..._rules.values import identity
from ..._runtime.kernel import Array
from ..._solve.distribution.totals import TINY
from ..._solve.optimal.certificate import CANCELLING
from ..._solve.optimal.rewards import Stakes
from ..._solve.optimal.solver import (
    Optimum,
    Oscillating,
    Unbounded,
    best_alone,
    best_for_rivals,
    exactly_optimal,
)

if TYPE_CHECKING:
    from ..._solve.values.best import BestValues
    from ..._solve.values.induction import Induction

LONG_LOOP = 12  # states, in a message
MOST_TO_REFINE = 2_000_000  # edges
AT_A_TIME = 20_000  # states
REAL_GAIN = 1e-9  # less may be rounding


class BestPlay(Strategy):
    """The best strategy of a game whose Model is stored. The `index` gives each decision's node in it."""

    def __init__(self, game: Game, optimum: Optimum) -> None:
        self.game, self.optimum, self.model = game, optimum, optimum.model
        self.is_for_counter = optimum.stakes.counts
        self.index = DecisionIndex(game, self.model, optimum.taken)

    def weights(self, decision: Decision) -> Sequence[int]:
        edges = self.index.find(decision).edges
        weights: list[int] = self.optimum.taken[edges.start : edges.stop].tolist()
        return weights

    def value(self, state: State, seat: int = 1) -> float | None:
        """Return the seat's share of a win if the game is played to win, or else the objective still to come.

        It is None for a state that the start does not lead to, and where a counter has no mean. Among three or more
        seats, only the one with choices has a share.
        """
        place = self.index.directory.place(state)
        return None if place is None else self._worth(place, 0, seat, self.is_for_counter)

    def option_values(self, met: LocatedDecision, if_finished: bool) -> list[float | None]:
        """Return each option's value to whoever decides. A player alone may ask for it in the games that finish."""
        model, adds = self.model, self.optimum.stakes.adds
        seat = int(model.owner[model.source[met.edges.start]])
        return [
            self._worth(int(model.target[edge]), float(adds[model.effect[edge]]), seat, if_finished)
            for edge in met.edges
        ]

    def _worth(self, node: int, added: float, seat: int, if_finished: bool) -> float | None:
        """Return, in the user's units, the value of coming to a node by a step that `added` so much."""
        absorption = 1.0 if self.optimum.absorption is None else float(self.optimum.absorption[node])
        return worth(
            self.optimum.stakes, float(self.optimum.ahead[node]), added, seat, absorption, if_finished
        )

    def finishing_chances(self, met: LocatedDecision) -> list[float]:
        """Return each option's chance of finishing, for a player alone."""
        assert self.optimum.absorption is not None
        chances: list[float] = self.optimum.absorption[
            self.model.target[met.edges.start : met.edges.stop]
        ].tolist()
        return chances

    def covers(self, state: State) -> bool:
        return self.index.directory.place(state) is not None

    def chain(self, random_seat: int | None = None) -> Chain:
        """Return the induced chain, as far as the start leads. A `random_seat` takes every option alike."""
        model, weights = self.model, self.optimum.taken
        if random_seat:
            weights = weights | (model.owner == random_seat)[model.source]
        return reachable(model.under(weights))

    def refined(self, uses: Callable[[], Array]) -> "BestPlay | None":
        """Return best play in more bits if the objective's gains and losses cancel, and None if floats will do.

        `uses` gives how often each effect comes up in a game.
        """
        adds = self.optimum.stakes.adds
        if not adds.min() < 0 < adds.max() or len(self.model.target) > MOST_TO_REFINE:
            return None
        often = uses()
        net, gross = abs(often @ adds), often @ np.abs(adds)
        if net > CANCELLING * gross:
            return None
        bits = 100 - int(math.log2(net if net > 1e-9 * gross else TINY))
        return BestPlay(self.game, exactly_optimal(self.optimum, bits))

    def in_fractions(self) -> "BestPlay | None":
        """Return the play that is best in true fractions, or None if it is this one wherever the start leads."""
        best, played = exactly_optimal(self.optimum), self.model.with_edges(self.optimum.taken)
        reached = led_to(played.first, played.target, played.nodes)
        differs = (best.taken != self.optimum.taken)[reached[self.model.source]].any()
        return BestPlay(self.game, best) if differs else None

    def survey(self, places: Array, visits: Array, if_finished: bool) -> tuple[int, Array]:
        """Return how many decisions come up in the moves from these states, which are visited so often.

        Also return for each state the most that one of its decisions gains in a game over a random option, or -1.
        It reads only the Model, since to replay millions of moves would take minutes.
        """
        model, stakes, taken, ahead, absorption = self.optimum
        with np.errstate(all="ignore"):
            ahead = ahead / absorption if absorption is not None and if_finished else ahead
        count, gains, decisions = 0, np.full(len(places), -1.0), model.decides
        for origin in np.array_split(np.arange(len(places)), len(places) // AT_A_TIME + 1):
            node, flow = places[origin], visits[origin]
            while len(node):
                widths, decides = model.first[node + 1] - model.first[node], decisions[node]
                edges, own = spans(model.first[node], widths), np.repeat(np.arange(len(node)), widths)
                target = model.target[edges]
                lead = _leads(stakes.adds[model.effect[edges]] + ahead[target], own, taken[edges])
                np.maximum.at(gains, origin[decides], (flow * lead)[decides])
                count += int(decides.sum())
                on = taken[edges] & (target >= model.chain_size) & (target < model.size)
                origin, node = origin[own[on]], target[on]
                flow = flow[own[on]] * model.floats[model.odds[edges[on]]]
        return count, gains

    def departures(self, most: int) -> tuple[list[LocatedDecision], bool]:
        """Return the decisions at which rivals gain by passing over the first option, and whether that is all of them.

        They are from any state of the game, but only about `most` moves are replayed to find them.
        """
        model, ahead, taken = self.model, self.optimum.ahead, np.flatnonzero(self.optimum.taken)
        best = taken[model.options[taken]]
        nodes, pays = model.source[best], np.zeros(model.size, bool)
        pays[nodes] = abs(ahead[model.target[best]] - ahead[model.target[model.first[nodes]]]) > REAL_GAIN
        before = np.full(model.nodes, -1)  # a node that leads to each, by which to go back to a state
        before[model.target[taken]] = model.source[taken]
        places = np.flatnonzero(pays)
        while (within := places >= model.chain_size).any():
            places[within] = before[places[within]]
        places = np.unique(places[places >= 0])
        moves = map(self.index.move_from, places[:: len(places) // most + 1].tolist())
        return [met for move in moves for met in move if pays[model.source[met.edges.start]]], len(
            places
        ) < most


def _leads(worth: Array, own: Array, taken: Array) -> Array:
    """Return for each node how far its option taken is from the mean of its finite ones. `own` is each edge's node."""
    known = np.isfinite(worth)
    worth = np.where(known, worth, 0)
    mean = np.bincount(own, worth) / np.bincount(own, known).clip(1)
    leads: Array = np.abs(np.bincount(own, worth * taken) - mean)
    return leads


def worth(
    stakes: Stakes, ahead: float, added: float, seat: int, absorption: float = 1.0, if_finished: bool = False
) -> float | None:
    """Return, in the user's units, what a seat gets from a step that `added` so much and has so much `ahead`.

    `absorption` is the chance of finishing from there.
    """
    if stakes.win and seat != stakes.seat:
        return max(stakes.win - stakes.base - ahead, 0.0) * stakes.unit
    to_come = stakes.base + ahead if stakes.counts else max(stakes.base + ahead, 0.0)
    total = added * stakes.unit * absorption + to_come * stakes.unit
    share = absorption if if_finished else 1.0
    return total / share if share and abs(total) < np.inf else None


def stakes_of(game: Game, model: Model, seats: Seats) -> Stakes:
    if seats.size and WIN in seats.aims(game).values():
        return Stakes.to_win(model, seats.free[0], seats.size, list(map(winner, model.endings)))
    return Stakes.of_objective(model, str(objective_of(game)), bool(game.maximize))


def best_play(game: Game, model: Model, seats: Seats) -> BestPlay:
    """Solve a Model that has choices. If no play is the best, raise an error that says why."""
    objective, maximize, stakes = str(objective_of(game)), bool(game.maximize), stakes_of(game, model, seats)
    try:
        return BestPlay(game, (best_for_rivals if seats.size else best_alone)(model, stakes))
    except Unbounded as endless:
        raises = maximize == (endless.seat == 1)
        loop = _loop_in_words(
            game, model.states_on(endless.loop(model.effects.column(objective) * (1 if raises else -1)))
        )
        who, how = (f"seat {endless.seat}", "") if seats.size else ("a player", " and still finish")
        does = f"{'raise' if raises else 'lower'} {brief(objective)}"
        why = f"{who} can {does} for ever{how}, by the loop {loop}"
    except Oscillating as wandering:
        where = caption(game, model.state_at(wandering.state))
        why = f"from {where}, play can go on for ever, and {brief(objective)} may both rise and fall"
    raise GameError(f"There is no best play: {why}. Give the game a limit.")


def _loop_in_words(game: Game, states: Sequence[State]) -> str:
    shown = [caption(game, state) for state in states[:LONG_LOOP]]
    return " → ".join([*shown, *["..."] * (len(states) > LONG_LOOP), shown[0]])


class Lookahead(Strategy):
    """Best play where no edges are stored. A state's move is solved on demand, from the next states' values."""

    def __init__(self, game: Game, best: "BestValues | Induction") -> None:
        self.game, self.best, self.is_for_counter = game, best, best.stakes.counts
        self._last: tuple[object, BestPlay] | None = None

    def move_from(self, state: State) -> BestPlay:
        """Return best play in the move from a state that it `covers`, which is place 0 of its index."""
        if not self._last or self._last[0] != identity(state):
            optimum = self.best.move_from(state)
            assert optimum
            self._last = identity(state), BestPlay(self.game, optimum)
        return self._last[1]

    def weights(self, decision: Decision) -> Sequence[int]:
        return self.move_from(decision.state).weights(decision)

    def value(self, state: State, seat: int = 1) -> float | None:
        ahead = self.best.value(state)
        return None if ahead is None else worth(self.best.stakes, ahead, 0, seat)

    def covers(self, state: State) -> bool:
        return self.best.value(state) is not None
