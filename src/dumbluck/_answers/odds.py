"""`odds`: the chance of something, solved or estimated."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import GameError, argument, brief, unknown
from .._base.result import Result, workings
from .._rules.game import Game
from .._rules.move import seed_from
from .._rules.survey import GameInfo, info_of
from .._runtime.workers import Executor
from .._simulate.engine import (
    UNFINISHED,
    Engine,
    chunks,
    game_count,
    interval,
    undecided_sentence,
    warn_of_undecided,
)
from .._solve.question import (
    FINISHED,
    NOT_FINISHED,
    All,
    Outcome,
    Question,
    Truth,
    counters_in,
    facts,
    holds,
    in_parts,
    total_of,
)
from .names import Names, known_names
from .parser import check_syntax, parse
from .select_engine import (
    STAND_IN_SEED,
    Simulator,
    simulator_for,
    solved_simulator,
    stand_in_games,
    with_python_fallback,
)
from .solution import Solution, solve, solve_for_values


class OddsWorkings(NamedTuple):
    """What the page of an Odds needs beside its figures."""

    info: GameInfo
    solution: Solution | None  # there is none if the game was too big to solve
    stands_in: bool = False  # whether games were played unasked, since its edges are not stored


@dataclass(frozen=True)
class Odds(Result[OddsWorkings]):
    """A chance. A simulated one is `hits` out of `trials`, with a 95% `interval`.

    `undecided` games were stopped at the move limit. None of them is a hit, but the interval covers every way in
    which they might have ended.
    """

    game: Game
    question: str
    given: str | None
    probability: float
    fraction: Fraction | None = None
    interval: tuple[float, float] | None = None
    games: int | None = None
    seed: int | None = None
    hits: int | None = None
    trials: int | None = None  # the games that met the condition, or all of them
    unfinished: int | None = None
    undecided: int | None = None  # of the unfinished games
    _workings: OddsWorkings = field(kw_only=True)

    def __float__(self) -> float:
        return self.probability

    def __repr__(self) -> str:
        if self.undecided and self.interval:
            return f"<Odds of {self.question!r}: between {self.interval[0]:.4g} and {self.interval[1]:.4g}>"
        return f"<Odds of {self.question!r}: {self.probability:.6g}>"


def odds(
    game: Game,
    question: str,
    given: str | None = None,
    *,
    fraction: bool = False,
    games: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    cluster: Any = None,
    max_states: int | None = None,
) -> Odds:
    """Return the chance that a game finishes and satisfies the question: exact, or estimated from so many `games`.

    A question about counters is estimated unasked where the game's moves are too many to store.
    """
    for text in (question,) if given is None else (question, given):
        check_syntax(text)
    if games is not None:
        if fraction:
            raise GameError(
                "A fraction needs an exact answer. Leave out either "
                + argument("fraction")
                + " or "
                + argument("games")
                + "."
            )
        count, seed = game_count(games), seed_from(rng)
        played_by = partial(estimate, question, given, count, seed, Executor(workers, cluster))
        return with_python_fallback(lambda may_compile: played_by(simulator_for(game, count, may_compile)))
    of_outcomes = not fraction and all(map(_is_of_outcomes, filter(None, (question, given))))
    solution = solve_for_values(game, max_states) if of_outcomes else solve(game, max_states=max_states)
    if of_outcomes or fraction or workings(solution).is_stored:
        return odds_of(solution, question, given, fraction)
    count, seed = stand_in_games([solution]), STAND_IN_SEED if rng is None else seed_from(rng)
    played = estimate(question, given, count, seed, Executor(workers), solved_simulator(solution, count))
    return replace(played, _workings=workings(played)._replace(stands_in=True))


def _is_of_outcomes(question: str) -> bool:
    """Return whether a question, whose syntax is sound, speaks of no counter."""
    try:
        parse(question, Names((), None))
    except GameError:
        return False
    return True


def odds_of(solution: Solution, question: str, given: str | None = None, fraction: bool = False) -> Odds:
    """Return the exact Odds in a game that is solved already."""
    exactly = solution.probability(question, given, fraction=True) if fraction else None
    chance = solution.probability(question, given) if exactly is None else float(exactly)
    return Odds(
        solution.game, question, given, chance, exactly, _workings=OddsWorkings(info_of(solution), solution)
    )


def estimate(
    question: str, given: str | None, games: int, seed: int, executor: Executor, simulator: Simulator
) -> Odds:
    """Return the Odds from so many simulated games, with Wilson's interval."""
    names = known_names(info := simulator.info)
    condition = FINISHED if given is None else parse(given, names)
    asked = All((parse(question, names), condition))
    totals, fired, ended = np.zeros(4, np.int64), set[str](), set[str | None]()
    for counts, counters, endings in chunks(
        executor, partial(_count, simulator.engine, asked, condition), simulator.engine, games, seed
    ):
        totals += counts
        fired.update(counters)
        ended.update(endings)
    _refuse_slips(asked, info.with_played(fired, ended))
    hits, met, unfinished, undecided = totals.tolist()
    if given is None and asked.parts[0] == NOT_FINISHED:
        hits = unfinished - undecided
    trials = games if given is None else met
    if not trials and undecided:
        raise GameError(
            f"The condition {brief(given)} held in no game that finished. {undecided_sentence(undecided, games)}"
        )
    if not trials:
        raise GameError(
            f"The condition {brief(given)} held in none of {games:,} games. Play more, or loosen it."
        )
    warn_of_undecided(undecided, games)
    # At the extremes every undecided game meets the condition, and all are misses or all are hits.
    most = games if given is None else met + undecided
    bounds = interval(hits, most)[0], interval(hits + undecided, most)[1]
    counted = games, seed, hits, trials, unfinished, undecided
    return Odds(
        info.game,
        question,
        given,
        hits / trials,
        None,
        bounds,
        *counted,
        _workings=OddsWorkings(info, simulator.solution),
    )


def _refuse_slips(asked: Question, info: GameInfo) -> None:
    """Refuse a name that no game came to, since a slip of the pen must not pass for "never"."""
    for fact in facts(asked):
        if isinstance(fact, Outcome) and fact.name not in info.outcomes:
            raise GameError(f"No game ended that way. {unknown('outcome', fact.name, sorted(info.outcomes))}")
    for name in counters_in(asked):
        if name not in info.counters:
            raise GameError(f"No game counted that. {unknown('counter', name, info.counters)}")


def _count(
    engine: Engine, asked: Question, condition: Question, seed: np.random.SeedSequence, games: int
) -> tuple[list[int], frozenset[str], tuple[str | None, ...]]:
    """Play one chunk of games, and return four counts with the counters and the endings that came up.

    The counts are of games that satisfy the question, that meet the condition, unfinished, and undecided.
    """
    rows = engine.rows(seed, games, counters_in(asked))
    finished = rows.ending != UNFINISHED

    def ended(name: str) -> Truth:
        return name in rows.endings and rows.ending == rows.endings.index(name)

    answers = (
        holds(in_parts(part, rows.fractional), lambda form: total_of(form, rows.counts), ended) & finished
        for part in (asked, condition)
    )
    counts = [int(np.count_nonzero(marks)) for marks in (*answers, ~finished, rows.undecided)]
    return counts, rows.fired, rows.endings
