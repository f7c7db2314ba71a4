"""The Players of a game that is solved: every line-up is a Markov chain, whose figures are exact."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from ..._base.budget import attempt
from ..._base.errors import NeverEnds
from ..._base.result import workings
from ..._graph.chain import Chain
from ..._graph.reachability import reachable
from ..._rules.move import State
from ..._rules.policy import Decision
from ..._rules.values import identity
from ..._runtime.kernel import Array
from ..._runtime.workers import Executor
from ..._solve.absorbing import AbsorbingChain
from ..._solve.distribution.totals import Distribution
from ..figures import solved_moves
from ..match import match
from ..noise import Estimate
from ..solution import Solution
from ..solved import Solved
from ..strategy.advice import Advice
from .goal import Figures, Goal
from .observer import About, Careless, Notes, Observer, mean_of
from .players import Effort, Lineup, Players, Race, average

if TYPE_CHECKING:  # a game with no choices starts sooner without the solvers
    from ..secrets import SecretPlay
    from ..strategy.best_play import BestPlay

MOST_LABELLED, LABELLING_SECONDS = 20_000, 2  # decisions, each of which is replayed to find its kind
DEFAULT_MOVES = 60_000
WATCHING_COST = 5  # of a move with a best choice in it, in bare moves


class ChainForecast:
    """A Forecast from linear solves. A state that a Chain has once for each memory gets their mean, by visits."""

    def __init__(self, games: AbsorbingChain, goal: Goal) -> None:
        chain = games.chain
        self.nodes, self.visits = defaultdict[Hashable, list[int]](list), games.visits
        for node, state in enumerate(chain.states):
            self.nodes[identity(state)].append(node)
        if goal.is_counter and not goal.seats:
            with np.errstate(all="ignore"):
                amounts = chain.amounts(str(goal.objective)) * games.absorption[chain.target]
                self.ahead = np.array([games.ahead(amounts) / games.absorption])
        else:
            winners = np.append(np.zeros(chain.size), [goal.winner(name) or 0 for name in chain.endings])
            winners *= chain.is_finish
            self.ahead = np.array([games.ahead(1.0 * (winners[chain.target] == side)) for side in goal.sides])

    def chances(self, state: State) -> list[float]:
        nodes = self.nodes[identity(state)]
        weights = self.visits[nodes] if nodes[1:] else np.ones(1)
        chances: list[float] = (self.ahead[:, nodes] @ weights / weights.sum()).tolist()
        return chances

    def to_come(self, state: State) -> float:
        return self.chances(state)[0] if identity(state) in self.nodes else math.inf


class Losses:
    """How far each option of a decision falls short of the best, kept by the decision's node."""

    def __init__(self, solution: Solution) -> None:
        self.advice, self.known = Advice(solution), dict[int, list[float]]()

    def __call__(self, decision: Decision) -> list[float]:
        met = self.advice.find(decision)
        if met.edges.start not in self.known:
            self.known[met.edges.start] = self.advice.losses(met)
        return self.known[met.edges.start]


class SolvedPlayers(Players):
    """Best play in every free seat. A line-up is the chain that it induces, with some decisions made at random."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.solved = solution, (solved := workings(solution))
        super().__init__(solved.info, Goal.of(solved.info, solved.seats.size))
        self.name, self.free = "best" if solved.best_play else "none", solved.seats.free
        self.usual_moves = solved.mean_moves
        self.default_moves = DEFAULT_MOVES
        self._figures = {Lineup(): self._figures_of(solved)}
        self._races: dict[int, Race] = {}

    @property
    def _best(self) -> "BestPlay | SecretPlay":
        return cast("BestPlay | SecretPlay", self.solved.strategy)

    def figures(self, lineup: Lineup, effort: Effort) -> Figures:
        if lineup not in self._figures:
            try:
                figures = self._figures_of(Solved.of_chain(self.info, self._chain(self._at_random(lineup))))
            except NeverEnds:
                figures = Figures({}, {})
            self._figures[lineup] = figures
        return self._figures[lineup]

    def _figures_of(self, solved: Solved) -> Figures:
        games, mean = solved.finished, solved.mean_of_all if solved.seats.size else solved.mean
        means = {
            name: mean(name) if name == self.goal.objective else solved.mean(name) for name in self.counters
        }
        return Figures(
            dict(zip(games.ending_names, games.endings.tolist(), strict=False)),
            {name: Estimate(value, 0.0) for name, value in means.items() if math.isfinite(value)},
        )

    def _at_random(self, lineup: Lineup) -> Array:
        """Mark the decision nodes at which a line-up chooses at random."""
        seats = abs(self._best.model.owner)  # a player alone is seat 1
        marks = np.isin(seats, lineup.random)
        if lineup.careless:
            assert self._kinds
            seat, about = lineup.careless
            marks[[node for node in self._kinds[about] if seats[node] == seat]] = True
        return marks

    def _chain(self, at_random: Array) -> Chain:
        """Return the Chain of best play, but for the marked decisions."""
        model = self._best.model
        if not self.solved.seats.has_secrets:
            return reachable(
                model.under(cast("BestPlay", self._best).optimum.taken | at_random[model.source])
            )
        from ..._solve.secrets.behaviour import Memory, Product, Weights

        behaviour = cast("SecretPlay", self._best).behaviour

        def weights_at(memory: Memory, node: int) -> Weights:
            if not at_random[node]:
                return behaviour.weights(behaviour.information_set(memory, node))
            options = int(model.first[node + 1] - model.first[node])
            return [Fraction(1, options)] * options

        return Product(model, behaviour, weights_at).chain()

    @cached_property
    def _kinds(self) -> dict[About, list[int]] | None:
        """The decision nodes of each kind, or None if they are too many to replay. A Model keeps no words."""
        if self.solved.seats.has_secrets:
            return self._labelled()
        few = np.count_nonzero(self._best.model.owner) <= MOST_LABELLED
        return attempt(self._labelled, LABELLING_SECONDS) if few else None

    def _labelled(self) -> dict[About, list[int]]:
        model, kinds = self._best.model, defaultdict[About, list[int]](list)
        for node in np.flatnonzero(model.owner).tolist():
            if model.observations and (seen := model.observed[node]) >= 0:
                kinds[model.observations[seen].about].append(node)
            else:
                kinds[self._best.index.example(node).decision.about].append(node)
        return kinds

    def cost(self, choosers: Sequence[Careless], effort: Effort) -> Estimate | None:
        if self._kinds:
            return super().cost(choosers, effort)
        each = replace(effort, games=math.ceil(effort.games / len(choosers)))
        regrets = [self._seen(replace(self._observer, careless=own), each).regrets for own in choosers]
        return None if any(math.inf in own for own in regrets) else average(list(map(mean_of, regrets)))

    @cached_property
    def _moves(self) -> Distribution:
        return solved_moves(self.solved)

    def moves(self, effort: Effort) -> Distribution:
        return self._moves

    def race(self, racers: int, effort: Effort) -> Race:
        if racers not in self._races:
            found = match(self.solution, racers)
            outcomes: dict[str | None, float] = {f"seat_{at}": won for at, won in enumerate(found.wins, 1)}
            self._races[racers] = Race(Figures(outcomes, {}), found.rounds)
        return self._races[racers]

    @cached_property
    def _observer(self) -> Observer:
        is_open = self.solved.best_play and not self.solved.seats.has_secrets
        losses = Losses(self.solution) if is_open else None
        return Observer(self.game, self.goal, self.usual_moves, self.free, self.solved.strategy, losses)

    @cached_property
    def _forecast(self) -> ChainForecast:
        return ChainForecast(self.solved.absorbing, self.goal)

    def notes(self, racers: int, effort: Effort) -> Notes:
        has_favourite = racers or any(map(self.goal.winner, self.solved.finished.ending_names))
        forecast = self._forecast if has_favourite else None
        return self._seen(replace(self._observer, forecast=forecast, racers=racers), effort)

    def _seen(self, observer: Observer, effort: Effort) -> Notes:
        if self.solved.best_play and self._best.model.merged:  # its decisions mean nothing in another process
            effort = replace(effort, executor=Executor(1))
        return self._watched(observer, effort, self.usual_moves * (WATCHING_COST if self.free else 1))
