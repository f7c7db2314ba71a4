"""The answers about a game at one table, within a limit on work: solved where that is quick, or else simulated."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar, cast

from .._base.budget import work_limit
from .._base.errors import GameError, NeverEnds, TooBig, TooSlow, joined
from .._base.result import workings
from .._model.census import table_size
from .._model.estimates import seems_bigger
from .._rules.game import Game, check_game, plain
from .._rules.survey import has_seats, survey
from .._solve.distribution.totals import Distribution
from .figures import LENGTHS, Summary, length_counter, stood_in, summary
from .long_run import LongRun, long_run
from .match import Match, match
from .sample import Sample, simulate, simulate_solved
from .seating import Seating, has_own_seats
from .solution import Solution, solve

T = TypeVar("T")

TOO_LONG = "That would take too long here. The command line waits as long as it takes."
TABLE_SIZES = (2, 3, 4)
LONGEST_PLAYED = 1000  # in a game much longer, some that are simulated could meet the limit on moves
# A simulation that stands in for an exact answer plays as many of these games as it can afford.
GAMES, SEED = (100_000, 30_000, 10_000, 3000, 1000, 300), 1
BOT_GAMES = 3000  # a bot thinks slowly, and its own mistakes outweigh what more games would add


@dataclass(frozen=True)
class Patience:
    """The work allowed for solving, in seconds on a laptop, and then for simulating instead. 0 skips that way."""

    solving: float
    simulating: float
    states: float = math.inf  # a game that seems to have more is simulated at once
    policy: str = "bot"  # which makes the choices of a game that is not solved

    def answer(self, solved: Callable[[], T], played: Callable[[int], T]) -> T:
        """Return the solved answer, or else that of so many games."""
        return self.explained(solved, played)[0]

    def explained(self, solved: Callable[[], T], played: Callable[[int], T]) -> tuple[T, str]:
        """Return the answer, and why it was not solved, if that says more than that it was slow."""
        causes, affordable = list[str](), math.inf
        for games in (0, *GAMES):
            if (seconds := self.simulating if games else self.solving) and games <= affordable:
                with work_limit(seconds) as budget:
                    try:
                        return played(games) if games else solved(), causes[0] if causes else ""
                    except TooSlow:
                        affordable = games * seconds / (seconds + budget.lacked) or math.inf
                    except TooBig as error:  # its message may name a slip in the rule
                        causes.append(error.message)
                        affordable = 0 if games else math.inf
        raise TooBig(joined([*causes[:1], TOO_LONG]))


ASKED, UNASKED = Patience(60, 120), Patience(5, 20)  # for what the reader asked for, and for the rest


@dataclass(frozen=True)
class Focus:
    """The counter that the headline is about."""

    name: str
    figures: Summary
    games: str  # those that it is of
    minutes: float | None = None  # for each one counted

    @property
    def is_length(self) -> bool:
        return self.name in LENGTHS


class Overview:
    """The answers about one game at one table, each worked out when first asked for, within a limit on work.

    What is too big to solve is simulated. It holds no words: `_views/pages/overview.py` gives it those.
    """

    def __init__(
        self,
        game: Game,
        players: int | str | None = None,
        seconds_per_turn: float | str | None = None,
        counter: str | None = None,
        patience: tuple[Patience, Patience] = (ASKED, UNASKED),
    ) -> None:
        check_game(game)
        seating = Seating.of(players, seconds_per_turn)
        self.players, self.seconds = seating.players, seating.seconds_per_turn
        resizes = "players" in game.settings
        self.game = game.replace(players=self.players) if resizes and self.players else game
        own = table_size(survey(plain(game))) if not resizes and has_seats(game) else 0
        if own and own != (self.players or own):
            raise has_own_seats(game, own)
        self.has_seats, self.sizes = resizes or own > 0, (own,) if own else TABLE_SIZES
        self.has_rivals = not self.has_seats and (self.players or 1) > 1  # though `answer` is of one alone
        self.counter, (self.patience, self.little_patience) = counter, patience
        self.obstacle = ""  # why `answer` is not exact, if more can be said than that it was slow
        self._matches: dict[int, Match | GameError] = {}
        # The fewest players found to be too many to solve for, and too many to simulate.
        self._unsolved = self._unplayed = math.inf

    @cached_property
    def answer(self) -> Solution | Sample:
        patience = replace(self.patience, solving=0) if self._seems_too_big else self.patience
        found, self.obstacle = patience.explained(partial(solve, self.game), self._simulated)
        answer = cast(Solution | Sample, found)
        if isinstance(answer, Sample) and not answer.finishes:
            none = f"None of {answer.games:,} simulated games finished. Give the game a way to the end."
            raise GameError(joined([*filter(None, [self.obstacle]), none]))
        return answer

    @property
    def _seems_too_big(self) -> bool:
        """A game that may not end is left to the search, which can say what grows."""
        base, most = plain(self.game), self.patience.states
        return most < math.inf and not base.board and survey(base).trial.finishes and seems_bigger(base, most)

    @cached_property
    def _unsolved_game(self) -> Game:
        """The game to simulate if it is not solved. Its free choices need a policy."""
        return self.game.with_policy(self.patience.policy) if survey(self.game).choosers else self.game

    def _capped(self, games: int) -> int:
        has_bot = self._unsolved_game is not self.game and self.patience.policy == "bot"
        return min(games, BOT_GAMES) if has_bot else games

    def _simulated(self, games: int) -> Sample:
        return simulate(self._unsolved_game, self._capped(games), rng=SEED)

    @property
    def policy(self) -> str | None:
        """The policy that stands in for best play, if any does."""
        return None if self.solution or self._unsolved_game is self.game else self.patience.policy

    @property
    def games(self) -> int:
        """How many games were simulated for the answer, or 0 if it is exact."""
        return self.answer.games if isinstance(self.answer, Sample) else 0

    def played(self, counter: str, games: int, seed: int = SEED) -> Distribution | None:
        """Return a counter's totals in so many games, or the rounds of so many races. None if none finish."""
        if (race := self.race) and counter == "rounds":
            return match(self._to_match, race.players, games=games, rng=seed).rounds
        if self.solution:
            sample = simulate_solved(self.solution, games, seed, [counter])
        else:
            sample = simulate(self._unsolved_game, games, rng=seed, counters=[counter])
        return sample[counter] if sample.finishes else None

    @property
    def _to_match(self) -> Game | Solution:
        return self.solution or self._unsolved_game

    @property
    def is_answered(self) -> bool:
        return "answer" in vars(self)

    @property
    def solution(self) -> Solution | None:
        return self.answer if isinstance(self.answer, Solution) else None

    @property
    def undecided(self) -> int:
        """How many simulated games were given up while they might yet have finished."""
        return workings(self.answer).tally.undecided if isinstance(self.answer, Sample) else 0

    @property
    def all_finish(self) -> bool:
        return not (self.answer.stuck if isinstance(self.answer, Solution) else self.answer.unfinished)

    @cached_property
    def long_run(self) -> LongRun | None:
        """The long run of a game that never ends, unless it has a board or options, when that is an error."""
        try:
            self.answer  # noqa: B018
        except NeverEnds as error:
            if error.chooses or self.game.board or self.players or self.seconds or self.counter:
                raise
            with work_limit(self.patience.solving):
                return long_run(self.game)
        return None

    def match(self, players: int) -> Match | GameError:
        """Return the match of so many players, or why there is none. No way is tried that failed for fewer."""
        if players not in self._matches:
            if not self.solution:  # a policy that stands in is used at every table, so that they compare
                self._unsolved = (
                    1 if self.policy else min(self._unsolved, self.game.settings.get("players", 1))
                )
            allowed = self.patience if players == self.players else self.little_patience
            solving = allowed.solving * (players < self._unsolved)
            simulating = allowed.simulating * (players < self._unplayed)
            played = partial(self._played_match, players)
            found: Match | GameError
            try:
                found = Patience(solving, simulating).answer(partial(self._solved_match, players), played)
            except GameError as error:
                found = error
            if isinstance(found, TooBig):
                self._unplayed = min(self._unplayed, players)
            if isinstance(found, TooBig) or (isinstance(found, Match) and found.games):
                self._unsolved = min(self._unsolved, players)
            self._matches[players] = found
        return self._matches[players]

    def _played_match(self, players: int, games: int) -> Match:
        games = games if self.solution else self._capped(games)
        return match(self._to_match, players, seconds_per_turn=self.seconds, games=games, rng=SEED)

    def _solved_match(self, players: int) -> Match:
        found = match(self.solution or self.game, players, seconds_per_turn=self.seconds)
        if length := found.rounds or found.turns:
            length.mean()  # now, while the limit on work holds
        return found

    @property
    def seats_are_quick(self) -> bool:
        """Whether all the usual matches take about as long as solving the game did."""
        game, solution = self.game, self.solution
        meet = self.has_seats or workings(game).interaction
        if meet or not solution or not (game.maximize or game.minimize in solution):
            return False
        solved = workings(solution)
        return solved.size < 200 and solved.mean_moves < 200

    @cached_property
    def race(self) -> Match | None:
        """The match that was asked for, if its rounds are what to speak of."""
        if self.has_seats or self.counter or not self.players:
            return None
        found = self.match(self.players)
        if isinstance(found, GameError):
            raise found
        return found if found.rounds else None

    @cached_property
    def focus(self) -> Focus | None:
        """The rounds of the race; or else the counter asked for; or else the game's main counter, if any."""
        game, answer, race = self.game, self.answer, self.race
        if race and race.rounds:
            games = "games that someone wins" if race.nobody else "games"
            minutes = race.minutes(1) if self.seconds else None
            return Focus("rounds", self._figures(race.rounds), games, minutes)
        length = length_counter(game) if game.board else None
        if (name := self.counter or length or next(iter(answer.counters), None)) is None:
            return None
        if not self.counter and game.minimize in answer and self.seats_are_quick:
            with suppress(TooBig):  # tabulate a small race once, both for its own figures and for its matches
                workings(answer[str(game.minimize)]).begin_deep()
        minutes = self.seconds / 60 if self.seconds and name in ("turns", game.minimize, length) else None
        return self._focus_on(name, minutes)

    def _focus_on(self, name: str, minutes: float | None = None) -> Focus:
        games = "games" if self.all_finish else "games that finish"
        return Focus(name, self._figures(self.answer[name]), games, minutes)

    def _figures(self, counter: Distribution) -> Summary:
        """Return a counter's figures. If its table would take too long, all but the mean and spread are simulated."""
        figures = summary(counter)

        def played(games: int) -> Summary:
            sample = self.played(counter.name, games)
            return stood_in(figures, sample, games, SEED) if sample else figures

        if "missing" in figures and abs(figures["mean"]) + figures["std"] < LONGEST_PLAYED:
            with suppress(GameError):
                return replace(self.little_patience, solving=0).answer(dict, played)
        return figures

    def money(self, focus: Focus) -> Iterator[Focus]:
        """Yield the other counters that can end below 0. A gambler came for those, whatever else is counted."""
        for name in () if self.game.board else self.answer.counters[:4]:
            if name != focus.name and self._may_be_negative(name):
                yield self._focus_on(name)

    def _may_be_negative(self, name: str) -> bool:
        if self.solution and not workings(self.solution).is_stored:
            return bool(summary(self.solution[name])["min"] < 0)
        return workings(self.answer[name]).support()[0] < 0
