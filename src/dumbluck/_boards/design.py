"""`design`: a designer's targets for a board's length, and the board that the search finds, solved exactly."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._answers.match import match
from .._answers.seating import Seating, positive
from .._answers.solution import solve
from .._base.errors import GameError, TooBig, TooSlow, argument, brief, changed, listing, remedy
from .._base.parsing import items, whole
from .._base.result import FrozenDict, Result, workings
from .._rules.board import Board, jump_counter
from .._rules.game import Game, check_game
from .._rules.move import seed_from
from .._solve.distribution.totals import Distribution
from .annealing import Annealer, JumpLayout, distance
from .forecast import BEYOND, FIGURES, Figures
from .game import board_of, check_between_turns, house_of, with_jumps
from .squares import Jump
from .transitions import streaks

TOLERANCE = 0.1  # within which a mean or a spread is met
MOST_SQUARES, MOST_EDGES = 2500, 100_000
CORRECTIONS = 12  # boards solved exactly, at most
SLIGHT = 0.005  # an error of the forecast that the search leaves room for
SUFFIX = " (redesigned)"


def read_targets(seating: Seating, minutes: Any, **given: Any) -> dict[str, float]:
    """Return the targets by name, in turns or rounds."""
    targets = {
        name: whole(value, f"The target for {name}", 1, 10**9)
        if name in BEYOND
        else positive(value, f"The target for {name}")
        for name, value in given.items()
        if value is not None
    }
    if minutes is not None:
        if "mean" in targets:
            both = argument("minutes") + " and " + argument("mean")
            raise GameError(both + " both set the mean length. Give one of them.")
        if not (each := seating.minutes(1)):
            problem = argument("minutes") + " needs to know how long a turn takes."
            raise GameError(problem + " Add " + argument("seconds_per_turn") + ".")
        targets = {"mean": positive(minutes, "The target for minutes") / each, **targets}
    if not targets:
        mean, std, median, p99 = map(argument, FIGURES)
        figures = mean + ", " + std + ", " + median + ", " + p99
        raise GameError("Give a target: " + figures + " or " + argument("minutes") + ".")
    return targets


def contradictions(targets: Figures) -> Iterator[str]:
    """Yield the reasons why no game at all could meet these targets."""
    mean, std, median, p99 = (targets.get(name, math.nan) for name in FIGURES)  # nan compares as False
    if mean + TOLERANCE < 1:
        yield "No game is shorter than one turn."
    if p99 < median:
        yield "The 99th percentile cannot be below the median."
    if abs(mean - median) > std + 2 * TOLERANCE:
        yield "The mean and the median of any game are within one spread (std) of each other."
    if mean + TOLERANCE < (median + 1) / 2:
        yield "The mean cannot be less than half of the median."


def figure(length: Distribution, name: str) -> float | None:
    """Return one of the FIGURES, or None if it would take too long to work out."""
    try:
        return float(length.ppf(1 - BEYOND[name]) if name in BEYOND else getattr(length, name)())
    except TooBig:
        return None


def meets(length: Distribution, name: str, target: float) -> bool:
    value = figure(length, name)
    if value is None:
        return False
    return value <= target if name == "p99" else abs(value - target) <= TOLERANCE


def interpolated(length: Distribution, name: str) -> float:
    """Return a figure as a forecast gives it: a percentile is interpolated, and rounds up to the true one."""
    value = figure(length, name)
    if value is None or name not in BEYOND:
        return math.inf if value is None else value
    return value - float((BEYOND[name] - length.sf(value)) / length.pmf(value))


@dataclass(frozen=True, eq=False)
class Design(Result[tuple[float, float]]):
    """`game` is the new board. `before` and `after` are lengths, solved exactly, in the unit of `targets`."""

    game: Game
    original: Game
    targets: Mapping[str, float]  # in turns, or with `players` in rounds until someone wins
    before: Distribution
    after: Distribution
    moves: tuple[tuple[Jump, Jump], ...]  # each jump that moved, as it was and as it is
    kept: tuple[int, ...]
    players: int | None
    seconds_per_turn: float | None
    seed: int
    _workings: tuple[float, float]  # the share of games that end, before and after

    @property
    def missed(self) -> tuple[str, ...]:
        """The targets that the new board does not meet."""
        return _missed(self.after, self.targets)

    @property
    def met(self) -> bool:
        return not self.missed

    def __repr__(self) -> str:
        verdict = "targets met" if self.met else f"missed {listing(self.missed)}"
        return f"<Design of {self.original.name!r}: {len(self.moves)} moved, {verdict}>"


def design(
    game: Game,
    *,
    mean: float | None = None,
    std: float | None = None,
    median: int | None = None,
    p99: int | None = None,
    minutes: float | None = None,
    players: int | None = None,
    seconds_per_turn: float | None = None,
    keep: Iterable[int | str] | str = (),
    rng: Any = None,
) -> Design:
    """Return a board with few jumps moved that meets the targets, or else the nearest found: look at `.met`.

    `mean` and `std` are met within 0.1, `median` exactly and `p99` as a ceiling. `minutes` sets the mean. `keep` names
    jumps to leave alone, by the squares that they start on.
    """
    check_game(game)
    seating, seed, kept = Seating.of(players, seconds_per_turn), seed_from(rng), _kept(board_of(game), keep)
    targets = read_targets(seating, minutes, mean=mean, std=std, median=median, p99=p99)
    _check_size(game)
    check_between_turns(game)
    if workings(game).policies:
        raise GameError("A board is designed for the best play. Leave out the policy.")
    search = Annealer(game, seating.players or 1, kept, seed)
    before = after = _solved(game, seating)
    if search.misfits or (search.movable and _missed(before.length, targets)):
        after = min(_attempts(search, targets, seating), key=lambda attempt: attempt.how_far(targets))
    layout = after.layout or search.original
    return Design(
        game=with_jumps(game, dict(layout), game.name.removesuffix(SUFFIX) + SUFFIX),
        original=game,
        targets=FrozenDict(targets),
        before=before.length,
        after=after.length,
        moves=tuple((was, now) for was, now in zip(search.original, layout, strict=True) if was != now),
        kept=kept,
        players=seating.players,
        seconds_per_turn=seating.seconds_per_turn,
        seed=seed,
        _workings=(before.finishes, after.finishes),
    )


class Candidate(NamedTuple):
    """A layout that has been solved exactly."""

    length: Distribution  # of the games that finish
    finishes: float
    layout: JumpLayout = ()

    def figures(self, targets: Figures) -> Figures:
        return {name: interpolated(self.length, name) for name in targets}

    def how_far(self, targets: Figures) -> float:
        return distance(self.figures(targets), targets) if _missed(self.length, targets) else -1


def _attempts(search: Annealer, targets: Figures, seating: Seating) -> Iterator[Candidate]:
    """Yield the search's boards, solved exactly. A forecast's error, as under `bump`, shifts the next one's targets."""
    layout, tried = search.run(targets).layout, set[JumpLayout]()
    while layout not in tried and len(tried) < CORRECTIONS:
        tried.add(layout)
        yield (solved := _solved(with_jumps(search.game, dict(layout)), seating)._replace(layout=layout))
        forecast, exact = search.forecast(dict(layout))[0], solved.figures(targets)
        errors = {name: forecast[name] - exact[name] for name in targets}
        if not _missed(solved.length, targets) or not SLIGHT < math.hypot(*errors.values()) < math.inf:
            return
        layout = search.nudge({name: targets[name] + errors[name] for name in targets}, layout).layout


def _missed(length: Distribution, targets: Figures) -> tuple[str, ...]:
    return tuple(name for name, target in targets.items() if not meets(length, name, target))


def _solved(game: Game, seating: Seating) -> Candidate:
    """Return a board's exact length: in turns alone, or in rounds of a match for the seating's players."""
    if seating.players is None:
        solution = solve(game)
        return Candidate(solution["turns"], solution.finishes)
    try:
        table = match(game, seating.players)
    except TooBig as error:
        if isinstance(error, TooSlow) or not (meeting := workings(game).interaction):
            raise
        problem = f"With {meeting.name}, {seating.players} players are too many to solve exactly."
        trial = ", then try the board with match and"
        then = remedy(f"{trial} `games=`.", f"{trial} -n.", ".")
        raise TooBig(f"{problem} Design with " + changed(meeting.removal) + then) from None
    assert table.rounds  # every board is a race
    return Candidate(table.rounds, min(sum(table.wins), 1.0) if table.nobody else 1.0)


def _check_size(game: Game) -> None:
    house, squares = house_of(game), board_of(game).squares
    if squares > MOST_SQUARES:
        raise GameError(f"design is for boards to print, of up to {MOST_SQUARES:,} squares, not {squares:,}.")
    if squares * streaks(house) * len(house.die.faces) > MOST_EDGES:
        raise GameError("This board has too many spins to search. Use a smaller die, or lower restart_after.")


def _kept(board: Board, keep: Any) -> tuple[int, ...]:
    """Return the squares named by 28, "28:84", "ladder_28", "ladders" and the like."""
    names = {"ladders": [*board.ladders], "chutes": [*board.chutes], "snakes": [*board.chutes]}
    names |= {str(square): [square] for square in board.special}
    for origin, end in board.jumps.items():
        names |= {name: [origin] for name in (f"{origin}", f"{origin}:{end}", jump_counter(origin, end))}
    kept: set[int] = set()
    for entry in items(keep):
        name = ":".join(map(str, entry)) if isinstance(entry, tuple | list) else str(entry)
        name = re.sub("->|[-→=]", ":", name.lower())
        if name not in names:
            starts = f"Jumps start on {listing(board.jumps, 30)}." if board.jumps else "The board has none."
            raise GameError(f"There is no jump {brief(entry)} to keep. {starts}")
        kept.update(names[name])
    return tuple(sorted(kept - board.special.keys()))  # which stay in any case
