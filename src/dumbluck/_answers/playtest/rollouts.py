"""What each option at a position is worth where best play is unknown: by rollouts, in which a bot plays on."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..._base.budget import tick
from ..._base.errors import GameError
from ..._base.result import Result, workings
from ..._jit.frontend.slots import Misfit
from ..._rules.die import Face
from ..._rules.game import Game, Position, amended, caption, check_plain
from ..._rules.move import Ending, Record, Scripted, State, at_random, seed_from
from ..._rules.policy import Chose, Decision, Taken, faces_in
from ..._rules.referee import branches, play_move
from ..._rules.sight import EVERYTHING
from ..._rules.survey import GameInfo
from ..._rules.values import identity
from ..._runtime.workers import Executor
from ..._simulate.compiled import CompiledEngine
from ..._simulate.engine import Engine, Tally, chunks, game_count
from ..._simulate.interpreted import PythonEngine
from ..noise import Estimate, difference
from ..select_engine import with_python_fallback
from .goal import Figures, Goal
from .observer import mean_of
from .players import Lineup
from .simulated import SimulatedPlayers

MOST_BRANCHES, MOST_OPTIONS = 20_000, 1000  # of the first move
# The games for each option. Together they get SHARES times the moves of one figure of a playtest.
FEWEST_GAMES, MOST_GAMES, SHARES = 100, 10_000, 3


@dataclass(frozen=True)
class RolloutChoice:
    """One decision of the first move, as a `Choice` has it, with each value's standard error.

    `best` did best in these games. `clear` says whether it beat every other option by more than noise.
    """

    state: State
    rolls: tuple[Face, ...]
    earlier: tuple[Any, ...]
    about: str | None
    seat: int | None
    options: tuple[Any, ...]
    values: tuple[float | None, ...]
    errors: tuple[float | None, ...]
    best: Any
    clear: bool
    frequency: float


class RolloutWorkings(NamedTuple):
    """What the page of some Rollouts needs beside their figures."""

    info: GameInfo  # of the game with its bot
    goal: Goal
    complete: bool  # whether every decision of the first move is there


@dataclass(frozen=True, eq=False)
class Rollouts(Result[RolloutWorkings]):
    """The decisions of a position's first move. Each option was played on so many `games` times, by a bot."""

    game: Game
    objective: str
    decisions: tuple[RolloutChoice, ...]
    games: int
    seed: int
    _workings: RolloutWorkings = field(kw_only=True)

    def __repr__(self) -> str:
        return f"<Rollouts of {self.game.name!r}: {len(self.decisions):,} decisions, seed {self.seed}>"


def rollouts(game: Game, games: int | str | None, rng: Any, workers: int | None, cluster: Any) -> Rollouts:
    check_plain(game, "A game that is cut off or repeated has the choices of the plain one.")
    executor = Executor(workers, cluster)
    asked, seed = None if games is None else game_count(games), seed_from(rng)
    return with_python_fallback(
        lambda may_compile: _RolloutEvaluator(SimulatedPlayers(game, may_compile), seed, executor).rollouts(
            asked
        )
    )


class _RolloutEvaluator:
    """Estimates each option's worth by Monte Carlo rollouts: it takes the option, and the bot plays to the end."""

    def __init__(self, players: SimulatedPlayers, seed: int, executor: Executor) -> None:
        self.players, self.game, self.goal = players, players.game, players.goal
        self.seed, self.executor, self.lots = seed, executor, random.Random(seed)

    def rollouts(self, asked: int | None) -> Rollouts:
        """Return the first move's decisions, each option played on so many times, or as often as can be afforded."""
        decisions, complete = self._opening()
        options = sum(len(decision.options) for decision, _ in decisions)
        affordable = SHARES * self.players.default_moves / self.players.usual_moves / options
        games = asked or int(round(min(max(affordable, FEWEST_GAMES), MOST_GAMES), -2))
        weighed = []
        for done, (decision, chance) in enumerate(decisions):
            tick("Playing on", done, len(decisions))
            weighed.append(self._weighed(decision, chance, games))
        played = self.players.played_by(Lineup())
        objective = str(self.goal.objective) if self.goal.is_counter or not self.goal.seats else "win"
        grounds = RolloutWorkings(replace(self.players.info, game=played), self.goal, complete)
        return Rollouts(self.game, objective, tuple(weighed), games, self.seed, _workings=grounds)

    def _opening(self) -> tuple[list[tuple[Decision, float]], bool]:
        """Return the decisions that the bot meets in the first move, each with its chance, and whether that is all."""
        met: list[Decision] = []
        found: dict[tuple[Any, ...], tuple[Decision, float]] = {}

        def guide(decision: Decision) -> int:
            if decision.sees is not EVERYTHING:
                raise GameError(
                    "A position holds secrets that its chooser cannot see, so it gives no advice."
                )
            met.append(decision)
            return self.players.bot(decision)

        paths = branches(self.game, self.game.start, guide)
        for branch, _ in islice(paths, MOST_BRANCHES):
            for decision in met:
                _, chance = found.get(decision.history, (decision, 0.0))
                found[decision.history] = decision, chance + branch.weight / branch.total
            met.clear()
        if not found:
            raise GameError(
                f"There is no choice to make in the move from {caption(self.game, self.game.start)}."
            )
        widths = np.cumsum([len(decision.options) for decision, _ in found.values()])
        kept = list(found.values())[: max(int((widths <= MOST_OPTIONS).sum()), 1)]
        return kept, len(kept) == len(found) and next(paths, None) is None

    def _weighed(self, decision: Decision, chance: float, games: int) -> RolloutChoice:
        """Return one decision with each option's estimate, and whether the best beats the rest beyond noise."""
        state, history, options, about, seat, _ = decision
        taken: list[Taken] = []
        self._rest_of_move(decision, 0, taken.append)
        worths = [self._worth(decision, place, games) for place in range(len(options))]
        best = max(
            range(len(options)), key=lambda place: worth.value if (worth := worths[place]) else -np.inf
        )
        lead, others = worths[best], [worth for place, worth in enumerate(worths) if place != best and worth]
        is_clear = bool(lead and all(difference(lead, other, len(others)).real for other in others))
        is_share = self.goal.seats and not self.goal.is_counter
        sign = 1 if is_share else -self.goal.sign if seat == 2 else self.goal.sign
        return RolloutChoice(
            state,
            tuple(faces_in(history)),
            tuple(one.option for one in taken[: sum(isinstance(step, Chose) for step in history)]),
            about,
            seat,
            options,
            tuple(worth and sign * worth.value for worth in worths),
            tuple(worth and worth.error for worth in worths),
            options[best],
            is_clear,
            chance,
        )

    def _rest_of_move(
        self, decision: Decision, place: int, heard: Callable[[Taken], object] | None = None
    ) -> tuple[Record, State | Ending]:
        """Take an option, and play the move out at random with the bot's choices."""

        def choose(later: Decision) -> int:
            return self.lots.choices(range(len(later.options)), self.players.bot.weights(later))[0]

        source = at_random(self.lots.getrandbits(64), choose)._replace(heard=heard)
        record = Record(decision.state)
        return record, play_move(self.game, record, Scripted(source, (*decision.history, Chose(place))))

    def _worth(self, decision: Decision, place: int, games: int) -> Estimate | None:
        """Return an option's worth to its chooser. Games whose first moves end alike are played on together."""
        name, ends, times = str(self.goal.objective), dict[Hashable, Any](), Counter[Hashable]()
        while times.total() < games:
            record, after = self._rest_of_move(decision, place)
            counted = record.counts.get(name, 0)
            ends[key := (identity(after), counted)] = after, counted
            rest = record.history[len(decision.history) :]
            is_certain = record.sees is EVERYTHING and all(isinstance(step, Chose) for step in rest)
            times[key] += games if is_certain and not times else 1
        outcomes, totals = Counter[str | None](), Counter[float]()
        for end, (after, counted) in ends.items():
            tally = self._played_on(after, times[end], [name] * self.goal.is_counter)
            outcomes += tally.outcomes
            totals += {counted + total: seen for total, seen in tally.counts.get(name, {}).items()}
        shares = {outcome: seen / games for outcome, seen in outcomes.items()}
        figures = Figures(shares, {name: mean_of(totals)} if totals else {}, games)
        return self.goal.worth(figures, decision.seat or 1)

    def _played_on(self, after: State | Ending, games: int, counters: Sequence[str]) -> Tally:
        if isinstance(after, Ending):
            return Tally(
                games, Counter({after.outcome: games}), {name: Counter({0: games}) for name in counters}
            )
        engine = self._engine_from(after)
        job = partial(engine.tally, counters=counters)
        executor = self.executor if games > engine.chunk else Executor(1)
        return sum(chunks(executor, job, engine, games, self.lots.getrandbits(64)), Tally())

    def _engine_from(self, state: State) -> Engine:
        """Return an engine whose games start from a state. One compiled program serves every state that fits it."""
        engine, game = self.players.engine(Lineup()), self.players.played_by(Lineup())
        if isinstance(engine, CompiledEngine):
            with suppress(Misfit):
                moved = copy(engine)
                moved.program = copy(engine.program)
                moved.program.start = engine.program.words_of(state)
                return moved
        position = workings(game).position or Position(game.start)  # so that the bot is the same one
        return PythonEngine(replace(amended(game, position=position), start=state), self.players.usual_moves)
