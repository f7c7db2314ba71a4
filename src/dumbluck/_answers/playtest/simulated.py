"""The Players of a game that is too big to solve: a bot, whose line-ups are simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..._base.errors import GameError, plural
from ..._base.result import FrozenDict, workings
from ..._jit.machine_code import check_llvm
from ..._learn.bot import Bot
from ..._model.census import check_policies, table_size
from ..._rules.game import Game, amended
from ..._rules.move import State
from ..._rules.policy import Policy, policy_for
from ..._rules.survey import survey
from ..._simulate.compiled import CompiledEngine
from ..._simulate.composite import MatchEngine
from ..._simulate.engine import MOVES, Engine, PlayedTotals, SampledDistribution, Tally
from ..._simulate.interpreted import PythonEngine
from ..._solve.distribution.totals import Distribution
from ..figures import played_moves
from ..names import check_objective, check_spelling
from .goal import Figures, Goal
from .observer import Notes, Observer, mean_of
from .players import Effort, Lineup, Players, Race, has_bot

COMPILED_MOVES, PYTHON_MOVES = 3_000_000, 50_000
MOVES_AT_A_TIME = 40_000
WATCHED_SHARE, FEWEST_WATCHED = 40, 200  # one compiled game in so many is matched by one that is watched
WATCHING_COST = 20  # of a move with a bot's choice in it, in bare moves


@dataclass(frozen=True)
class BotForecast:
    """A Forecast from the values that the bot has learnt."""

    bot: Bot
    goal: Goal

    def chances(self, state: State) -> Sequence[float]:
        if not self.goal.objective:
            return [self.bot.value(state, seat) for seat in self.goal.sides]
        chance = self.bot.value(state)
        return (chance, 1 - chance)[:: self.goal.sign]

    def to_come(self, state: State) -> float:
        return self.bot.value(state)


class SimulatedPlayers(Players):
    """A bot in every free seat. Each line-up has an engine of its own, compiled if the rule allows."""

    def __init__(self, game: Game, compiles: bool) -> None:
        """Raises NotCompilable, now or later, if it is told wrongly that the rule `compiles`."""
        policies = dict(workings(game).policies)
        bot = policies.pop(None) if has_bot(game) else None
        game = amended(game, policies=FrozenDict(policies)) if bot else game
        if (info := survey(game)).trial.mistake:
            raise info.trial.mistake
        check_objective(info)
        check_spelling(info)
        check_policies(game, table_size(info))
        super().__init__(info, Goal.of(info, table_size(info)))
        if compiles:
            check_llvm()
        self.bot = bot.in_game(game) if isinstance(bot, Bot) else Bot.of_game(game)
        self.name, self.compiles = "bot" if info.choosers else "none", compiles
        self.free = tuple(sorted(seat or 1 for seat in info.choosers))
        self.usual_moves, self.default_moves = info.trial.moves, COMPILED_MOVES if compiles else PYTHON_MOVES
        self._engines: dict[Lineup, Engine] = {}
        if not (info.trial.finishes or info.choosers):
            raise GameError(
                f"None of a few trial games of {game.name} ended. A playtest is of games that do."
            )

    def played_by(self, lineup: Lineup) -> Game:
        """Return the game with a policy for every seat."""
        if not self.free:
            return self.game
        own: dict[int, Policy] = dict.fromkeys(lineup.random, Policy.of("random"))
        own |= {lineup.careless[0]: self.bot.careless(lineup.careless[1])} if lineup.careless else {}
        if not self.goal.seats:
            return self.game.with_policy(own.get(1, self.bot))
        return amended(self.game, policies={None: self.bot, **workings(self.game).policies, **own})

    def engine(self, lineup: Lineup) -> Engine:
        if lineup not in self._engines:
            game = self.played_by(lineup)
            engine = CompiledEngine(game) if self.compiles else PythonEngine(game)
            most = MOVES_AT_A_TIME if self.compiles else MOVES_AT_A_TIME / 10
            engine.chunk = min(engine.chunk, max(int(most / self.usual_moves), 1))
            self._engines[lineup] = engine
        return self._engines[lineup]

    def _tally(self, lineup: Lineup, effort: Effort) -> Tally:
        engine = self.engine(lineup)
        job = partial(engine.tally, counters=(MOVES, *self.counters))
        return self._sum(lineup, job, engine, effort, self.usual_moves * WATCHING_COST)

    def figures(self, lineup: Lineup, effort: Effort) -> Figures:
        if len(lineup.random) == len(self.free) > 0 and not self.info.trial.finishes:
            return Figures({}, {})  # the trial was such games, and each might take a million moves
        return _figures_of(self._tally(lineup, effort))

    def moves(self, effort: Effort) -> Distribution:
        if not (tally := self._tally(Lineup(), effort)).outcomes:
            raise GameError(f"None of {plural(tally.games, 'game')} finished, so there is nothing to judge.")
        return played_moves(tally.counts[MOVES])

    def race(self, racers: int, effort: Effort) -> Race:
        heats = MatchEngine([self.engine(Lineup())] * racers, str(self.game.minimize), True, True)
        job, moves = partial(heats.tally, counters=()), racers * self.usual_moves * WATCHING_COST
        tally = self._sum(("race", racers), job, heats, effort, moves)
        rounds = tally.counts["rounds"]
        return Race(
            _figures_of(tally), SampledDistribution(PlayedTotals("rounds", rounds)) if rounds else None
        )

    def bot_in_words(self, judges: bool) -> str:
        return self.bot.wording if self.free or judges else ""

    @cached_property
    def _observer(self) -> Observer:
        policies = workings(self.game).policies
        free = [seat for seat in self.goal.sides if not policy_for(policies, seat)]
        return Observer(self.played_by(Lineup()), self.goal, self.usual_moves, free)

    def notes(self, racers: int, effort: Effort) -> Notes:
        goal, games = self.goal, effort.games
        has_favourite = racers or (not goal.is_counter and (goal.seats or goal.objective))
        forecast = BotForecast(self.bot, goal) if has_favourite else None
        if self.compiles:
            games = min(games, max(games // WATCHED_SHARE, FEWEST_WATCHED * (racers or 1)))
        observer = replace(self._observer, forecast=forecast, racers=racers)
        return self._watched(observer, replace(effort, games=games), self.usual_moves * WATCHING_COST)


def _figures_of(tally: Tally) -> Figures:
    outcomes = {name: games / tally.games for name, games in tally.outcomes.items()}
    return Figures(outcomes, {name: mean_of(own) for name, own in tally.counts.items() if own}, tally.games)
