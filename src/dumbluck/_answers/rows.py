"""One row of a comparison: a Plan's figures, solved or simulated."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from .._base.errors import GameError, NeverEnds, TooBig, argument
from .._base.result import FrozenDict, Public, workings
from .._model.census import table_size
from .._rules.game import Game, objective_of
from .._rules.survey import GameInfo, info_of
from .._runtime.workers import Executor
from .._simulate.engine import SampledDistribution
from .._solve.question import NOT_FINISHED
from .figures import LENGTHS, Summary, stats, summary
from .match import Match, first_seat_error, has_winners, match, no_match, played_match
from .names import Names
from .noise import Difference, counter_errors, share_error
from .odds import estimate
from .parser import names_in, parse
from .plans import Plan
from .sample import Sample, simulate
from .seating import Seating
from .solution import Solution, solution_of
from .solved import Solved

Answer = Solution | Sample

SUGGESTED = 200  # how many of a row's names are kept, to suggest one for a misspelt name


@dataclass(frozen=True)
class RowWorkings:
    """The figures behind a row. They are most of the work, so the worker that solves the row makes them."""

    info: GameInfo
    stats: Mapping[str, Any] = field(default_factory=dict)
    summary: Summary = field(default_factory=dict)  # of the row's counter
    outcome: float | None = None  # the chance of the objective, where that is an outcome
    is_length: bool = False
    of_match: bool = False  # whether the rounds are a match's, rather than a counter of that name
    origin: str = ""  # which of several games it is a variant of
    names: Names | None = None  # to check the questions by
    differences: Mapping[str, Difference] = field(default_factory=dict)  # of a simulated row from the first


class Asked(NamedTuple):
    """What is wanted of every row."""

    counter: str | None = None
    questions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Variant(Public[RowWorkings]):
    """One row. If it has no figures, `problem` says why."""

    label: str
    varied: Mapping[str, Any]
    game: Game
    players: int | None = None
    problem: str | None = None
    finishes: float | None = None
    counter: str | None = None  # what the figures are of: a counter, or "rounds" until someone wins
    mean: float | None = None
    std: float | None = None
    median: float | None = None
    p90: float | None = None
    p99: float | None = None
    minutes: float | None = None  # the mean, at the table
    change: float | None = None  # in the mean, from the first row
    first_seat_value: float | None = None  # as in `match`, for two players unless `players` is given
    odds: Mapping[str, float | None] = field(default_factory=FrozenDict)  # each question's chance
    errors: Mapping[str, Any] | None = None  # of a simulated row: standard errors, shaped as its figures are
    _workings: RowWorkings = field(kw_only=True)

    def __repr__(self) -> str:
        figures = self.problem or (f"mean {self.counter} {self.mean:.6g}" if self.counter else "no counters")
        return f"<Variant {self.label}: {figures}>"


def row_of(asked: Asked, way: Callable[[Variant, Asked, Seating], Variant], plan: Plan) -> Variant:
    """Work out one plan. A game that never ends or is too big gives a row with a problem; other errors are raised."""
    row = Variant(
        plan.label,
        plan.varied,
        plan.game,
        plan.seating.players,
        plan.problem,
        odds=FrozenDict(dict.fromkeys(asked.questions)),
        _workings=RowWorkings(GameInfo(plan.game), origin=plan.origin),
    )
    if plan.problem:
        return row
    try:
        return way(row, asked, plan.seating)
    except NeverEnds as error:
        problem = error.fact if plan.game.board else error.message
        return replace(row, problem=problem, finishes=0.0, odds=chances_if_stuck(asked.questions))
    except TooBig as error:
        return replace(row, problem=error.message + " Simulate it with " + argument("games", "100000") + ".")
    except GameError as error:
        raise GameError(f"{plan.label}: " + error.message) from error


def solved_row(max_states: int | None, row: Variant, asked: Asked, seating: Seating) -> Variant:
    solution = solution_of(row.game, max_states)
    table, solved = _match(solution, seating, max_states), workings(solution)
    row = _with_figures(row, solution, stats(solution), table, asked.counter, seating)
    if not asked.questions:
        return row
    row = replace(row, odds=chances(solved, asked.questions))
    return noting(row, names=vocabulary(solved.names, asked.questions))


def played_row(
    games: int, seed: int, executor: Executor, row: Variant, asked: Asked, seating: Seating
) -> Variant:
    """Return a row with its figures and their standard errors, from so many simulated games."""
    run: dict[str, Any] = {"rng": seed, "workers": executor.workers, "cluster": executor.cluster}
    sample = simulate(row.game, games, **run)
    if not sample.finishes:
        return replace(
            row,
            problem=f"None of {games:,} games finished.",
            finishes=0.0,
            odds=chances_if_stuck(asked.questions),
        )
    if table_size(info_of(sample)):
        table = played_match(sample, seating.players) if has_winners(sample) else None
    else:  # a match of games for one takes more games, so it is played only if asked for
        table = match(row.game, seating.players, games=games, **run) if seating.players else None
    figures = {"games": games, "seed": seed, "finishes": sample.finishes, "outcomes": sample.outcomes}
    figures["counters"] = {name: summary(sample[name]) for name in sample.counters}
    row = _with_figures(row, sample, figures, table, asked.counter, seating)
    row = replace(row, odds=played_chances(sample, asked.questions))
    names = Names(info_of(sample).counters, tuple(sample.outcomes))
    return noting(replace(row, errors=_errors(row, sample, table)), names=vocabulary(names, asked.questions))


def _errors(row: Variant, sample: Sample, table: Match | None) -> dict[str, Any]:
    """Return the standard errors of a simulated row's figures, under the same keys."""
    games, inner = sample.games, workings(row)
    counter = table.rounds if table and inner.of_match else sample[row.counter] if row.counter else None
    errors: dict[str, Any] = dict.fromkeys(
        ("mean", "std", "median", "p90", "p99", "minutes", "change", "first_seat_value")
    )
    if isinstance(counter, SampledDistribution):
        errors |= counter_errors(counter)
    if row.minutes and row.mean and errors["mean"] is not None:
        errors["minutes"] = errors["mean"] * row.minutes / row.mean
    if table:
        errors["first_seat_value"] = first_seat_error(table, games)
    for key, shares in (("odds", row.odds), ("outcomes", inner.stats["outcomes"])):
        errors[key] = {name: share_error(share or 0, games) for name, share in shares.items()}
    errors["counters"] = {name: counter_errors(sample[name]) for name in sample.counters}
    return errors | {"finishes": share_error(sample.finishes, games)}


def _with_figures(
    row: Variant,
    answer: Answer,
    figures: dict[str, Any],
    table: Match | None,
    counter: str | None,
    seating: Seating,
) -> Variant:
    """Return the row with the figures of `counter`, or else of a match's rounds, or else of the main counter."""
    info, objective = info_of(answer), objective_of(row.game) or ""
    outcome = answer.outcomes.get(objective, 0.0 if objective and objective not in answer else None)
    if outcome is not None and isinstance(answer, Sample):  # though no game came to it, it has an error
        figures["outcomes"] = {**answer.outcomes, objective: outcome}
    seats = info.seats._replace(size=table_size(info)) if isinstance(answer, Sample) else info.seats
    small = GameInfo(answer.game, rolled_cuts=info.cuts, seats=seats)  # to be sent between processes
    row = replace(row, finishes=answer.finishes, first_seat_value=table.first_seat_value if table else None)
    row = noting(row, info=small, stats=figures, outcome=outcome)
    if counter is None and seating.players and table and table.rounds:
        row = _with_summary(noting(row, of_match=True), "rounds", summary(table.rounds))
    elif name := counter or _main_counter(answer):
        row = _with_summary(row, name, figures["counters"].get(name) or summary(answer[name]))
    return replace(row, minutes=_minutes(row, answer, seating))


def noting(row: Variant, **changes: Any) -> Variant:
    return replace(row, _workings=replace(workings(row), **changes))


def _with_summary(row: Variant, counter: str, figures: Summary) -> Variant:
    levels = figures["percentiles"] or {}
    row = replace(row, counter=counter, mean=figures["mean"], std=figures["std"], median=figures["median"])
    row = replace(row, p90=levels.get("90"), p99=levels.get("99"))
    return noting(row, summary=figures, is_length=counter in (*LENGTHS, row.game.minimize))


def _minutes(row: Variant, answer: Answer, seating: Seating) -> float | None:
    """Return the row's mean in minutes at the table, if it counts rounds or turns."""
    is_turns = row.counter == _main_counter(answer) and workings(row).is_length
    if row.mean is None or not (is_turns or row.counter == "rounds"):
        return None
    counts_everyone = is_turns and info_of(row).seats.size  # the rule itself seats the players
    return (replace(seating, players=1) if counts_everyone else seating).minutes(row.mean)


def _main_counter(answer: Answer) -> str:
    objective = objective_of(answer.game) or ""
    return objective if objective in answer else next(iter(answer.counters), "")


def _match(solution: Solution, seating: Seating, max_states: int | None) -> Match | None:
    """Return the game's match. It is None if there is none, or if it is too big and the row can do without it."""
    game = solution.game
    if no_match(game) and not seating.players:
        return None
    if info_of(solution).seats.size:
        return match(solution, seating.players, max_states=max_states) if has_winners(solution) else None
    if not objective_of(game) or (game.minimize and game.minimize not in solution):
        return None
    try:
        return match(solution, seating.players or 2, max_states=max_states)
    except TooBig:
        if seating.players and game.minimize:
            raise
        return None


def chances(solved: Solved, questions: Sequence[str]) -> FrozenDict[str, float]:
    """Return each question's chance. A name that only other rows have is a counter of 0, or an outcome never met."""
    own = solved.names
    strange = [
        name
        for name in _names_asked(questions)
        if name not in own.counters and name not in (own.outcomes or ())
    ]
    lenient = replace(solved, borrowed=tuple(strange))
    return FrozenDict({question: float(lenient.probability(question, None, False)) for question in questions})


def chances_if_stuck(questions: Sequence[str]) -> FrozenDict[str, float]:
    """Return each question's chance in a game that can never finish, where only "not finished" holds."""
    names = Names(_names_asked(questions), _names_asked(questions))
    return FrozenDict({question: float(parse(question, names) == NOT_FINISHED) for question in questions})


def played_chances(sample: Sample, questions: Sequence[str]) -> FrozenDict[str, float]:
    """Return each question's share of the games. A strange name is read as it is by `chances`."""
    run, own = workings(sample), (*info_of(sample).counters, *sample.outcomes)
    strange = [name for name in _names_asked(questions) if name not in own]
    info = replace(run.info, fired=(*run.info.fired, *strange), endings=(*run.info.endings, *strange))
    play = partial(estimate, given=None, games=sample.games, seed=sample.seed, executor=run.executor)

    def chance(question: str) -> float:
        if question in sample.outcomes:
            return sample.outcomes[question]
        return play(question, simulator=replace(run.simulator, info=info)).probability

    return FrozenDict({question: chance(question) for question in questions})


def vocabulary(names: Names, questions: Sequence[str]) -> Names:
    """Return enough of a row's names to check the questions by. A board may have 100,000."""
    counters, outcomes = (
        [*itertools.islice(known, SUGGESTED), *(name for name in _names_asked(questions) if name in known)]
        for known in (names.counters, names.outcomes or ())
    )
    return Names(counters, outcomes)


def _names_asked(questions: Sequence[str]) -> list[str]:
    return [name for question in questions for name in names_in(question) if name != "finished"]
