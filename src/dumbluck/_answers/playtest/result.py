"""`playtest`, and the Playtest that it gives."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from ..._base.errors import GameError, NeverEnds, argument
from ..._base.result import FrozenDict, Result, workings
from ..._model.tabulated import structure_of
from ..._rules.game import Game, amended, check_game, check_plain
from ..._rules.move import seed_from
from ..._rules.survey import GameInfo, alone_in, once_per_game
from ..._runtime.workers import Executor
from ..._simulate.engine import game_count
from ..._solve.distribution.totals import Distribution
from ..noise import Estimate, share_error
from ..seating import Seating
from ..select_engine import with_python_fallback
from ..solution import if_solvable, solution_of
from .findings import ROUNDING, favoured, is_real, options_of, times_asked
from .goal import Figures, Goal
from .observer import About, Notes, mean_of
from .players import Effort, Lineup, Players, has_bot
from .solved import SolvedPlayers

SOLVING_SECONDS = 5  # of work; a game that needs more gets a bot
FEWEST_GAMES, MOST_GAMES = 200, 20_000  # unless they are given
LONGEST = 50_000  # moves in the mean game
MOST_PRICED = 12  # kinds of choice, since each needs games of its own
SECONDS_PER_TURN = 10
UNNAMED = "unnamed"  # the kind of a choice that has no `about`


class PlaytestWorkings(NamedTuple):
    """What a page needs beside the figures."""

    info: GameInfo
    goal: Goal
    is_exact: bool  # whether the game is solved. What is found by watching it is sampled even so
    free: tuple[int, ...]
    racers: int  # 0 unless it is a race
    unit: str  # what the length is told in: "rounds", "turns" or "moves"
    length: Estimate
    finishes: float
    follows_policies: bool  # whether some choices are made by policies, and so are not judged
    bot: str  # in words, if one has chosen or has named the favourite


@dataclass(frozen=True, eq=False)
class Playtest(Result[PlaytestWorkings]):
    """A game under good play. `errors` has the standard error of each figure, shaped as they are, and 0 if it is exact.

    `skill` has what one `good` player gets among others who choose at random, and what it gets at `random` too: a
    share of a win, or else the objective. `choices` has for each `about` how often it comes up `per_game`, the `cost`
    of making only that choice at random, whether it `matters` beyond noise, and how often each of its `options` was
    `offered` and `taken` in the games that were `watched`, with any `verdict` of "never" or "always".
    """

    game: Game
    players: str  # who made the choices: "best", "bot" or "none"
    wins: tuple[float, ...]  # by seat. A game for one has them only if it is a race
    tie: float
    nobody: float
    favoured: int | None  # the seat that does best, if the seats differ by more than noise
    value: float | None  # the objective's mean or chance
    moves: Distribution  # in a race, one player's to the finish
    rounds: Distribution | None  # of a race, until someone wins
    minutes: float
    seconds_per_turn: float
    skill: Mapping[str, float | None]
    choices: Mapping[str, Mapping[str, Any]]
    comeback: float | None  # the share of games that the favourite at half-way does not win
    errors: Mapping[str, Any]
    games: int
    watched: int
    seed: int
    _workings: PlaytestWorkings = field(kw_only=True)

    def __repr__(self) -> str:
        return f"<Playtest of {self.game.name!r}: {self.games:,} games, seed {self.seed}>"


def playtest(
    game: Game,
    games: int | None = None,
    *,
    rng: Any = None,
    players: int | None = None,
    seconds_per_turn: float | None = None,
    workers: int | None = None,
    cluster: Any = None,
) -> Playtest:
    """Is it fair, how long does it take, and do the choices matter? By best play if that is quick, or else by a bot.

    Each simulated figure gets so many `games`: by default, some seconds' worth. To ask the same Game again, with the
    same `rng` and more games, plays only the further ones. `players` is how many run a race, by default 2.
    """
    check_game(game)
    check_plain(game, "A playtest is of one whole game.")
    seating, asked = Seating.of(players, seconds_per_turn), None if games is None else game_count(games)
    seed, executor = seed_from(rng), Executor(workers, cluster)

    def run(may_compile: bool) -> Playtest:
        testers, plays_best = _players(game, seating.players, may_compile)
        if testers.usual_moves > LONGEST:
            raise GameError(
                f"A game lasts {testers.usual_moves:,.0f} moves or more, which is too long to playtest."
            )
        found = _playtest(testers, seating, Effort(asked or _default_games(testers), seed, executor))
        context = workings(found)
        return replace(
            found, _workings=context._replace(follows_policies=context.follows_policies or plays_best)
        )

    try:
        return with_python_fallback(run)
    except NeverEnds as error:  # whose own remedies do not apply here
        raise GameError(f"{error.fact} A playtest is of a game that ends.") from None


def _default_games(players: Players) -> int:
    """Return the games that fit the players' usual number of moves, rounded down to one digit."""
    games = min(max(players.default_moves / players.usual_moves, FEWEST_GAMES), MOST_GAMES)
    unit = 10 ** int(math.log10(games))
    return int(games // unit * unit)


@once_per_game
def _kept(game: Game) -> dict[Hashable, tuple[Players, bool]]:
    return {}


def _players(game: Game, count: int | None, may_compile: bool) -> tuple[Players, bool]:
    """Return the Players of a game for so many, and whether that game has best choices built into its rule."""
    if (key := (count, may_compile)) not in _kept(game):
        table, plays_best = _at_table(game, count)
        _kept(game)[key] = _new_players(table, may_compile), plays_best
    return _kept(game)[key]


def _at_table(game: Game, count: int | None) -> tuple[Game, bool]:
    """Return the game that so many play. Where a board's tokens meet, that is the one game that has them all."""
    if count and game.settings.get("players", count) != count:
        return game.replace(players=count), False
    if workings(game).interaction and count != 1:
        seats = [alone_in(game, seat) for seat in range(1, (count or 2) + 1)]
        joint, plays_best = structure_of(game).joint(seats, until_all=False, limits=None)
        own = workings(game)
        return amended(joint, id=own.id, rules=own.rules), plays_best or bool(own.policies)
    return game, False


def _new_players(game: Game, may_compile: bool) -> Players:
    """Return best players, if there are such and they are quick to find."""
    if not has_bot(game):
        solution = if_solvable(game, partial(solution_of, game, None, quiet=True), SOLVING_SECONDS)
        if solution and workings(solution).is_stored:
            return SolvedPlayers(solution)
    from .simulated import SimulatedPlayers

    return SimulatedPlayers(game, may_compile)


def _racers(players: Players, count: int | None) -> int:
    if players.is_race:
        return 0 if count == 1 else count or 2
    if count and count != (seats := players.goal.seats or 1):
        has = f"has {seats} seats of its own" if players.goal.seats else "is a game for one, and no race"
        raise GameError(f"{players.game.name} {has}. Leave out " + argument("players") + ".")
    return 0


def _playtest(players: Players, seating: Seating, effort: Effort) -> Playtest:
    """Return the Playtest, by asking the Players for each line-up that some figure needs."""
    goal, racers = players.goal, _racers(players, seating.players)
    moves, good = players.moves(effort), players.figures(Lineup(), effort)
    table, rounds = players.race(racers, effort) if racers else (good, None)
    notes = players.notes(racers, effort)
    unit, length = _length(good, moves, rounds)
    seconds = seating.seconds_per_turn or SECONDS_PER_TURN
    per_unit = seconds * (racers if rounds else 1) / 60
    standings = _standings(Goal(racers, None, False, 1) if racers else goal, table)
    choices, choice_errors = _choices(players, notes, effort)
    figures, errors = _parted(
        {
            **standings,
            "value": (value := goal.value(good)),
            "minutes": Estimate(length.value * per_unit, length.error and length.error * per_unit),
            "skill": _skill(players, effort),
            "comeback": _comeback(notes),
        }
    )
    seat = favoured(figures["wins"], table.games)
    if goal.seats and goal.is_counter:  # the objective decides, rather than who wins most often
        seat = (1 if value.value * goal.sign > 0 else 2) if value and is_real(value) else None
    context = PlaytestWorkings(
        players.info,
        goal,
        not good.games,
        players.free,
        racers,
        unit,
        length,
        sum(good.outcomes.values()),
        bool(workings(players.game).policies),
        players.bot_in_words(judges=bool(notes.favourites)),
    )
    return Playtest(
        game=players.game,
        players=players.name,
        favoured=seat,
        moves=moves,
        rounds=rounds,
        seconds_per_turn=seconds,
        choices=choices,
        errors=FrozenDict(errors | {"choices": choice_errors}),
        games=effort.games,
        watched=notes.games,
        seed=effort.seed,
        _workings=context,
        **figures,
    )


def _parted(estimates: Any) -> tuple[Any, Any]:
    """Return the values and the errors of Estimates that lie in dicts and lists, each in the same shape."""
    if isinstance(estimates, dict):
        parts = {key: _parted(own) for key, own in estimates.items()}
        values, errors = (FrozenDict({key: own[side] for key, own in parts.items()}) for side in (0, 1))
        return values, errors
    if isinstance(estimates, list):
        return tuple(own.value for own in estimates), tuple(own.error for own in estimates)
    return estimates or (None, None)


def _standings(goal: Goal, figures: Figures) -> dict[str, Any]:
    """Return each seat's share of the games, and those of a tie and of no winner, if the game names winners."""
    wins = [goal.wins(figures, seat) for seat in range(1, goal.seats + 1)]
    tie = figures.outcomes.get("draw", 0.0)
    if not goal.seats or not (any(wins) or tie):
        return {"wins": [], "tie": Estimate(0.0, 0.0), "nobody": Estimate(0.0, 0.0)}
    nobody = 1 - sum(wins) - tie
    shares = {"tie": figures.share(tie), "nobody": figures.share(nobody if nobody > ROUNDING else 0.0)}
    return {"wins": list(map(figures.share, wins)), **shares}


def _length(good: Figures, moves: Distribution, rounds: Distribution | None) -> tuple[str, Estimate]:
    """Return what a game's length is best told in, and its mean."""
    if not rounds and (turns := good.means.get("turns")) and turns.value:
        return "turns", turns
    length = rounds or moves
    error = getattr(length, "mean_error", lambda: 0.0)()
    return "rounds" if rounds else "moves", Estimate(length.mean(), error)


def _skill(players: Players, effort: Effort) -> dict[str, Estimate | None]:
    goal, free = players.goal, players.free
    seats = free or range(1, max(goal.seats, 1) + 1)
    random = players.even_worth(Lineup(free), seats, effort)
    lineups = {seat: Lineup(tuple(other for other in free if other != seat)) for seat in free}
    worths = {"good": players.mean_worth(lineups, effort) if free else random, "random": random}
    sign = 1 if goal.seats else goal.sign  # alone, they are the objective's own values
    return {key: worth and worth._replace(value=sign * worth.value + 0.0) for key, worth in worths.items()}


def _choices(players: Players, notes: Notes, effort: Effort) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """Return the figures of each kind of choice, and their errors."""
    kinds = times_asked(notes)
    costs: dict[About, Estimate] = {}
    for about in list(kinds)[:MOST_PRICED]:
        if cost := players.cost(sorted((seat, own) for own, seat in notes.choosers if own == about), effort):
            costs[about] = cost._replace(value=0.0) if abs(cost.value) <= ROUNDING else cost
    matter = {
        about: about in costs and costs[about].value > 0 and is_real(costs[about], len(costs))
        for about in kinds
    }
    options, figures, errors = options_of(notes, matter), {}, {}
    for about, times in kinds.items():
        name = UNNAMED if about is None else str(about)
        own, errors[name] = _parted({"per_game": mean_of(times), "cost": costs.get(about)})
        tallies = FrozenDict({option: FrozenDict(tally) for option, tally in options[about].items()})
        figures[name] = FrozenDict(own | {"matters": matter[about], "options": tallies})
    return FrozenDict(figures), FrozenDict(errors)


def _comeback(notes: Notes) -> Estimate | None:
    if not notes.favourites:
        return None
    share = mean_of(notes.favourites).value
    return Estimate(share, share_error(share, notes.favourites.total()))
