"""`match`: each seat's chance."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from .._base.errors import DUEL, GameError, advising, argument, brief, changed
from .._base.parsing import whole
from .._base.result import FrozenDict, Result, workings
from .._model.census import table_size
from .._model.search import Limits
from .._model.tabulated import structure_of
from .._rules.game import Game, check_game, objective_of, variations
from .._rules.move import seed_from
from .._rules.survey import GameInfo, Seats, alone_in, has_seats, info_of, survey, winner
from .._runtime.workers import Executor
from .._simulate.composite import MatchEngine
from .._simulate.engine import (
    MOVES,
    PlayedTotals,
    SampledDistribution,
    Tally,
    chunks,
    game_count,
    warn_of_undecided,
)
from .._solve.distribution.order_statistics import Contestant, Indicator, Rounds, TotalTurns, standings
from .._solve.distribution.totals import Distribution
from .._solve.truncation import Truncation
from .figures import played_moves, solved_moves
from .sample import Sample, simulate
from .seating import MOST_PLAYERS, Seating, has_own_seats
from .select_engine import (
    STAND_IN_SEED,
    Simulator,
    simulator_for,
    solved_simulator,
    stand_in_games,
    with_python_fallback,
)
from .solution import Solution, solve, solve_for_play, solve_for_values
from .strategy.advice import Preferred, preferred

QUICK = 200_000  # states in a joint game whose rounds until all finish are shown unasked


class UntilAll(NamedTuple):
    """The length of a race that is played on until everyone has finished."""

    rounds: Distribution | None = None
    turns: Distribution | None = None


@dataclass(frozen=True)
class MatchWorkings:
    """How a match was played."""

    info: GameInfo  # with the seats of a game that has its own, and the cuts of every seat's dice
    until_all: Callable[[], UntilAll] = UntilAll
    until_all_is_slow: bool = False
    best_play: bool = False  # whether seats follow their best solo policies
    preferred: Preferred | None = None  # in a duel on a board
    by_outcome: bool = False  # whether the seats are ranked by an outcome rather than a counter
    moves: Callable[[], Distribution] | None = None  # the length of a simulated game that counts no turns
    stands_in: bool = False  # whether games were played unasked, since their edges are not stored


@dataclass(frozen=True)
class Match(Result[MatchWorkings]):
    """`wins` by seat, `tie` and `nobody` add up to 1."""

    game: Game
    wins: tuple[float, ...]
    tie: float
    nobody: float
    rounds: Distribution | None = None  # of a race, until someone wins
    turns: Distribution | None = None  # everyone's, in a game with seats of its own that counts them
    seats: Mapping[int, Mapping[str, Any]] = field(default_factory=FrozenDict)
    seconds_per_turn: float | None = None
    games: int | None = None  # if simulated
    seed: int | None = None
    undecided: int = 0  # simulated matches that the move limit left open, which are part of `nobody`
    _workings: MatchWorkings = field(kw_only=True)

    @property
    def players(self) -> int:
        return len(self.wins)

    @property
    def first_seat_value(self) -> float:
        """What the first seat gains on average, when each player stakes 1 and a game with no winner is void."""
        value = self.players * self.wins[0] + self.tie + self.nobody - 1
        return value if abs(value) > 1e-12 else 0.0

    @cached_property
    def _until_all(self) -> UntilAll:
        return self._workings.until_all()

    @property
    def rounds_until_all_finish(self) -> Distribution | None:
        """Of a race, over the matches in which everyone finishes."""
        return self._until_all.rounds

    @property
    def turns_until_all_finish(self) -> Distribution | None:
        """The turns that are taken in those rounds. A player who has finished takes no more."""
        return self._until_all.turns

    @cached_property
    def moves(self) -> Distribution | None:
        """The length of a simulated game with seats of its own, if it counts no turns."""
        return self._workings.moves() if self._workings.moves else None

    def minutes(self, rounds: float) -> float:
        """Return how long so many rounds take at the table, a round being one turn for each player.

        Rounds get shorter as players finish, so time a race to its very end by `turns_until_all_finish`.
        """
        if self.seconds_per_turn is None:
            raise GameError("Minutes need seconds_per_turn.")
        return rounds * self.players * self.seconds_per_turn / 60

    def __repr__(self) -> str:
        return f"<Match of {self.game.name!r}: wins {', '.join(f'{chance:.4f}' for chance in self.wins)}>"


@dataclass(frozen=True)
class MatchMethod:
    """How the games of a match are answered: solved, or played so many times."""

    games: int | None
    seed: int | None
    executor: Executor
    max_states: int | None
    known: Mapping[Game, Solution]

    def solve(self, game: Game) -> Solution:
        return self.known.get(game) or solve(game, max_states=self.max_states)

    def simulator(self, game: Game, games: int, may_compile: bool) -> Simulator:
        known = self.known.get(game)
        if known and not (workings(game).variation and workings(known).is_stored):
            return solved_simulator(known, games)
        return simulator_for(game, games, may_compile)

    def answer(self, game: Game, length: str) -> Solution | Sample:
        """Return the game solved or simulated. `length` is the counter whose distribution is wanted, if it has one."""
        if self.games is not None:
            return simulate(
                game, self.games, rng=self.seed, workers=self.executor.workers, cluster=self.executor.cluster
            )
        solution = self._solution(game, length)
        if workings(solution).is_stored:
            workings(solution).prepare([length] * (length in solution))
        return solution

    def _solution(self, game: Game, length: str) -> Solution:
        if game in self.known or (workings(game).solo or game).board:
            return self.solve(game)
        if not ((info := GameInfo(game)).may_count(length) or length in info.counters):
            return solve_for_values(game, self.max_states)
        return solve_for_play(game, self.max_states) if survey(game).choosers else self.solve(game)


def match(
    game: Game | Solution,
    players: int | None = None,
    *,
    seats: Mapping[int, Mapping[str, Any]] | None = None,
    seconds_per_turn: float | None = None,
    games: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    cluster: Any = None,
    max_states: int | None = None,
) -> Match:
    """Return each seat's chance: exact, or estimated from so many `games`.

    `seats={2: {"at": 68}}` sets seat 2 apart. Given the game's Solution, it solves nothing again that the Solution
    holds.
    """
    known, game = (game, game.game) if isinstance(game, Solution) else (None, game)
    check_game(game)
    if reason := no_match(game):
        raise GameError(reason)
    if known and workings(known).conditions:
        raise GameError("A match is of all games. Give it the Solution from before `given`.")
    count = whole(game.settings.get("players", 2) if players is None else players, "players", 1, MOST_PLAYERS)
    seconds = Seating.of(None, seconds_per_turn).seconds_per_turn
    games, seed = (None, None) if games is None else (game_count(games), seed_from(rng))
    method = MatchMethod(games, seed, Executor(workers, cluster), max_states, {game: known} if known else {})
    apart = _apart(seats or {}, count)
    own = partial(_own_match, game, None if players is None else count, apart, method)
    result = (
        _duel_match(game, count, apart, method)
        or (own() if _seems_seated(game, known) else None)
        or _seated_match(game, count, apart, method)
        or own()
    )
    assert result
    result = replace(result, seats=apart, seconds_per_turn=seconds)
    return result if games is None else replace(result, games=games, seed=seed)


def no_match(game: Game) -> str:
    """Return why a game that is cut off or repeated has no match, or "" if it has one."""
    return next(filter(None, (variation.no_match() for variation in variations(game))), "")


def _apart(seats: Mapping[int, Mapping[str, Any]], players: int) -> Mapping[int, Mapping[str, Any]]:
    """Return the settings of the seats that are set apart, checked and read-only."""
    if not isinstance(seats, Mapping) or not all(
        isinstance(settings, Mapping) for settings in seats.values()
    ):
        raise GameError(f'seats maps a seat to its settings, as in {{2: {{"at": 68}}}}, not {brief(seats)}.')
    numbered = {whole(seat, "A seat's number", 1): FrozenDict(settings) for seat, settings in seats.items()}
    if max(numbered, default=0) > players:
        raise GameError(
            f"There is no seat {max(numbered)} among {players} players. Raise " + argument("players") + "."
        )
    return FrozenDict(numbered)


def _from_outcomes(terms: MatchWorkings, players: int, outcomes: Mapping[str, float], other: float) -> Match:
    """Return the Match of these outcomes. `other` is the chance of a game that is unfinished or ends with no name."""
    named = dict(outcomes)
    wins = tuple(named.pop(f"seat_{seat}", 0.0) for seat in range(1, players + 1))
    tie = named.pop("draw", 0.0)
    if strays := seats_among(named):
        raise GameError(f"The game ends in {strays[0]}, but its seats are seat_1 to seat_{players}.")
    return Match(terms.info.game, wins, tie, other + sum(named.values()), _workings=terms)


def seats_among(outcomes: Iterable[str]) -> list[str]:
    return [name for name in outcomes if winner(name) is not None]


def _unnamed(answer: Solution | Sample) -> float:
    """Return the share of games that are unfinished, or that end with no outcome."""
    if isinstance(answer, Sample):
        return (answer.unfinished + workings(answer).tally.outcomes[None]) / answer.games
    finished = workings(answer).finished
    return float(sum(p for name, p in zip(finished.ending_names, finished.endings, strict=True) if not name))


def _undecided(answer: Solution | Sample) -> int:
    return workings(answer).tally.undecided if isinstance(answer, Sample) else 0


def _counter(answer: Solution | Sample, name: str) -> Distribution | None:
    return answer[name] if name in answer and answer.finishes else None


def _seems_seated(game: Game, known: Solution | None) -> bool:
    """Return whether the game is likely to have seats of its own, so that such a match is tried first."""
    if "players" in game.settings and not any(workings(game).policies):
        return True
    if known:
        return bool(workings(known).seats.size)
    # With no objective it can have no other match, so only its own answer can show that it has none.
    return has_seats(game) or (not objective_of(game) and GameInfo(game).may_end("seat_1"))


def _duel_match(game: Game, players: int, apart: Mapping[int, Any], method: MatchMethod) -> Match | None:
    """Return the match of a duel, or None for another game. Its turns are the race's counter, over both seats."""
    if not (race := workings(game).solo):
        return None
    if players != 2:
        raise GameError(
            DUEL
            + f" is for two players, not {players}. Among three or more there is no one best play. Leave out "
            + argument("players")
            + ", or else let each play as if alone, without "
            + DUEL
            + "."
        )
    from .variants.duel import set_apart

    answer = method.answer(set_apart(game, apart) if apart else game, str(race.minimize))
    solution = answer if isinstance(answer, Solution) else workings(answer).simulator.solution
    info = replace(
        info_of(answer), game=_as_played(game, answer), seats=info_of(answer).seats._replace(size=2)
    )
    terms = MatchWorkings(info, preferred=preferred(solution) if race.board and solution else None)
    found = _from_outcomes(terms, 2, answer.outcomes, _unnamed(answer))
    return replace(found, turns=_counter(answer, str(race.minimize)), undecided=_undecided(answer))


def _own_match(
    game: Game, players: int | None, apart: Mapping[int, Any], method: MatchMethod
) -> Match | None:
    """Return the match of a game with seats of its own, or None if it has none."""
    if players and game.settings.get("players", players) != players:
        game = game.replace(players=players)
    return _match_of(game, method.answer(game, "turns"), players, apart)


def played_match(sample: Sample, players: int | None) -> Match | None:
    """Return the match that these very games were, if the game has seats of its own."""
    return _match_of(sample.game, sample, players, {})


def _match_of(
    game: Game, answer: Solution | Sample, players: int | None, apart: Mapping[int, Any]
) -> Match | None:
    """Return the Match that a solved or simulated game's outcomes give, or None if it has no seats of its own."""
    seats = (info := info_of(answer)).seats
    if not (size := seats.size if info.proven else table_size(info)):
        return None
    if "players" in game.settings:
        size = whole(game.settings["players"], "players", 1, MOST_PLAYERS)
    if size != (players or size):
        raise has_own_seats(game, size)
    if apart:
        raise GameError(
            f"{game.name} has seats of its own, which share their settings. Use "
            + changed({})
            + ", not "
            + argument("seats")
            + "."
        )
    terms = MatchWorkings(replace(info, game=_as_played(game, answer), seats=seats._replace(size=size)))
    if isinstance(answer, Sample) and answer.finishes and "turns" not in answer:
        terms = replace(terms, moves=partial(_moves, answer))
    found = _from_outcomes(terms, size, _by_seat(answer, size), _unnamed(answer))
    return replace(found, turns=_counter(answer, "turns"), undecided=_undecided(answer))


def _as_played(game: Game, answer: Solution | Sample) -> Game:
    """Return the game with any bot that had to stand in."""
    return (
        game.with_policy("bot") if isinstance(answer, Sample) and workings(answer).simulator.by_bot else game
    )


def _moves(sample: Sample) -> Distribution:
    """Return a game's length in moves. An engine that plays from a Chain does not count them."""
    run = workings(sample)
    if (solution := run.simulator.solution) and workings(solution).is_stored:
        return solved_moves(workings(solution))
    return played_moves(run.counts(MOVES))


def first_seat_error(match: Match, games: int) -> float:
    """Return the standard error of `first_seat_value`, where that is the mean of so many games.

    In each game the first seat gains all the other stakes, or loses its own, or the game is void.
    """
    mean_square = (match.players - 1) ** 2 * match.wins[0] + sum(match.wins[1:])
    return math.sqrt(max(mean_square - match.first_seat_value**2, 0) / games)


def has_winners(answer: Solution | Sample) -> bool:
    """Return whether a game with seats ends in a win for one, rather than being played for a counter alone."""
    return bool(seats_among(answer.outcomes)) or objective_of(answer.game) not in answer


def _by_seat(answer: Solution | Sample, size: int) -> Mapping[str, float]:
    """Return the outcomes, named by the seat that wins.

    Where two play for an outcome, it is a win for the one that wants it, and any other but a draw is a loss.
    """
    game, outcomes = answer.game, answer.outcomes
    if seats_among(outcomes) or not (objective := objective_of(game)):
        return outcomes
    if not has_winners(answer) or size != 2:
        raise GameError(
            f"{game.name} does not say who wins: it has no outcomes seat_1, seat_2 and so on. "
            f"`stats` and `strategy` give its {objective}."
        )
    wanting, other = ("seat_1", "seat_2") if game.maximize else ("seat_2", "seat_1")
    rest = sum(chance for name, chance in outcomes.items() if name not in (objective, "draw"))
    return {"draw": outcomes.get("draw", 0.0), wanting: outcomes.get(objective, 0.0), other: rest}


def _seated_match(
    game: Game, players: int, apart: Mapping[int, Mapping[str, Any]], method: MatchMethod
) -> Match | None:
    """Return the match in which each seat plays a game for one; None if that proves to have seats of its own."""
    if not objective_of(game):
        raise GameError(
            f"{game.name} does not say who wins a match. Give it minimize (a race), maximize (the highest "
            "total), or outcomes seat_1, seat_2 and so on."
        )
    if (last := max(filter(None, workings(game).policies), default=0)) > players:
        raise GameError(
            f"There is a policy for seat {last}, among {players} players. Raise " + argument("players") + "."
        )
    seats = [alone_in(game.replace(**apart.get(seat, {})), seat) for seat in range(1, players + 1)]
    meeting = {(rule := workings(seat).interaction) and rule.name for seat in seats}
    if len(meeting) > 1:
        name, setting = ("bump", {"bump": True}) if "bump" in meeting else ("swap", {"special": "..."})
        raise GameError(
            f"{name} is a rule for the whole table. Use "
            + changed(setting)
            + ", not "
            + argument("seats")
            + "."
        )
    if meeting.pop() and players > 1:
        return _joint_match(game, seats, method)
    if method.games is None:
        return _solved_apart(game, seats, method)
    return with_python_fallback(partial(_played_apart, game, seats, method))


def _shared_info(game: Game, seats: Sequence[GameInfo]) -> GameInfo:
    """Return what is known of a game that each seat plays for itself. One seat alone may have exploding dice."""
    cuts = frozenset[float]().union(*(seat.cuts for seat in seats))
    peeks = tuple(dict.fromkeys(peek for seat in seats for peek in seat.seats.peeks))
    return GameInfo(game, rolled_cuts=cuts, seats=Seats(peeks=peeks))


def _joint_match(game: Game, seats: Sequence[Game], method: MatchMethod) -> Match:
    """Return the match of tokens that meet, from the one game that has them all."""
    limits = Limits.of(method.max_states) if method.games is None else None
    joint = partial(structure_of(seats[0]).joint, seats, limits=limits)
    race, best_play = joint(until_all=False)
    answer = method.answer(race, "rounds")

    def until_all() -> UntilAll:
        played_on = method.answer(joint(until_all=True)[0], "rounds")
        return UntilAll(_counter(played_on, "rounds"), _counter(played_on, "turns"))

    terms = MatchWorkings(
        _shared_info(game, [info_of(answer)]),
        until_all=until_all,
        until_all_is_slow=isinstance(answer, Solution) and workings(answer).size > QUICK,
        best_play=best_play,
    )
    found = _from_outcomes(terms, len(seats), answer.outcomes, _unnamed(answer))
    return replace(found, rounds=_counter(answer, "rounds"), undecided=_undecided(answer))


def _check_race(game: Game, counters: Iterable[str]) -> bool:
    """Return whether the match is a race, and refuse one that has no counter of rounds."""
    if game.minimize and game.minimize not in counters:
        raise GameError(
            f"A race needs a counter of rounds, but {game.name} minimizes the outcome {game.minimize}."
        )
    return bool(game.minimize)


def _player(solution: Solution) -> Contestant:
    solved, objective = workings(solution), str(objective_of(solution.game))
    total = solved.totals(objective) if objective in solution else Indicator(solved.finished, objective)
    return Contestant(total, solution.finishes, solved.sticks, solved.finished.effects.parts(objective))


def _solved_apart(game: Game, seats: Sequence[Game], method: MatchMethod) -> Match | None:
    """Return the match of players who never meet, from their distributions; None if the game has its own seats."""
    solutions = {seat: method.solve(seat) for seat in dict.fromkeys(seats)}
    solved = [workings(solutions[seat]) for seat in seats]
    if any(own.seats.size for own in solved):
        return None
    race = _check_race(game, solved[0].names.counters)
    if not all(own.is_stored for own in solved):
        return _stand_in(game, seats, replace(method, known=solutions))
    distinct = {seat: _player(solution) for seat, solution in solutions.items()}
    players = [distinct[seat] for seat in seats]
    with advising(lambda: (sum(own.mean_moves for own in solved), False)):
        wins, tie, nobody = standings(players, race)
    if truncation := Truncation.of_all(own.truncation for own in solved):
        truncation.check(wins)
    terms = MatchWorkings(
        _shared_info(game, [own.info for own in solved]), best_play=any(own.best_play for own in solved)
    )
    if not race:
        terms = replace(terms, by_outcome=game.maximize not in solutions[seats[0]])
        return Match(game, tuple(wins), tie, nobody, _workings=terms)
    last = Distribution(Rounds("rounds_until_all_finish", players, last=True))
    turns = Distribution(TotalTurns("turns_until_all_finish", players))
    terms = replace(terms, until_all=partial(UntilAll, last, turns))
    return Match(
        game, tuple(wins), tie, nobody, Distribution(Rounds("rounds", players, last=False)), _workings=terms
    )


def _stand_in(game: Game, seats: Sequence[Game], method: MatchMethod) -> Match:
    """Return the simulated match of solved games whose edges are not stored, and so have no distributions."""
    games = stand_in_games(method.known[seat] for seat in seats)
    played = _played_apart(game, seats, replace(method, games=games, seed=STAND_IN_SEED), may_compile=True)
    assert played
    return replace(
        played, games=games, seed=STAND_IN_SEED, _workings=replace(workings(played), stands_in=True)
    )


def _played_apart(game: Game, seats: Sequence[Game], method: MatchMethod, may_compile: bool) -> Match | None:
    """Return the same match as `_solved_apart`, by simulation."""
    assert method.games is not None and method.seed is not None
    games, objective = method.games, str(objective_of(seats[0]))
    simulators = {
        seat: method.simulator(seat, games * len(seats), may_compile) for seat in dict.fromkeys(seats)
    }
    if any(simulator.info.named_seats for simulator in simulators.values()):
        return None
    engines, info = [simulators[seat].engine for seat in seats], simulators[seats[0]].info
    counted = objective in info.counters or (info.may_count(objective) and not info.may_end(objective))
    heats = MatchEngine(engines, objective, counted, _check_race(game, [objective] * counted))
    tally = sum(
        chunks(method.executor, partial(heats.tally, counters=()), heats, games, method.seed), Tally()
    )
    by_bot = any(simulator.by_bot for simulator in simulators.values())
    shares = {str(name): count / games for name, count in tally.outcomes.items()}
    lengths = {
        name: SampledDistribution(PlayedTotals(name, counts))
        for name, counts in tally.counts.items()
        if counts
    }
    terms = MatchWorkings(
        _shared_info(
            game.with_policy("bot") if by_bot else game, [simulator.info for simulator in simulators.values()]
        ),
        until_all=partial(
            UntilAll, lengths.get("rounds_until_all_finish"), lengths.get("turns_until_all_finish")
        ),
        best_play=any(
            simulator.solution and workings(simulator.solution).best_play for simulator in simulators.values()
        ),
        by_outcome=not heats.counted,
    )
    found = _from_outcomes(terms, len(seats), shares, (games - tally.outcomes.total()) / games)
    warn_of_undecided(tally.undecided, games)
    return replace(found, rounds=lengths.get("rounds"), undecided=tally.undecided)
