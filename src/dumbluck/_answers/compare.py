"""`compare`: games and their variants, side by side.

Each Plan is solved, here or by a worker, or else simulated, into a Variant, which is one row of the Comparison.
"""

import linecache
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .._analysis.purity import Proof
from .._base.budget import listening, tick
from .._base.errors import GameError, argument, brief
from .._base.parsing import fraction, whole
from .._base.result import Result, workings
from .._rules.game import Game, check_game, functions_of, objective_of
from .._rules.move import seed_from
from .._runtime.workers import Executor
from .._simulate.engine import game_count
from .names import Names
from .noise import Estimate, difference
from .parser import check_syntax, parse
from .plans import Plan, plans
from .rows import Asked, Variant, noting, played_row, row_of, solved_row
from .seating import Seating


def questions_from(odds: Any) -> tuple[str, ...]:
    listed = (
        [] if odds is None else [odds] if isinstance(odds, str) or not isinstance(odds, Iterable) else [*odds]
    )
    for question in listed:
        check_syntax(question)
    return tuple(dict.fromkeys(listed))


def target_from(target: Any, questions: Sequence[str]) -> float | None:
    """Return the `target` argument as a chance, once it is checked to have a question to apply to."""
    if target is None:
        return None
    try:
        chance = fraction(target, "The target")
    except GameError:
        raise GameError(argument("target") + f" must be a number, not {brief(target)}.") from None
    if not 0 <= chance <= 1:
        raise GameError(
            argument("target") + f" is a chance from 0 to 1, such as 0.7 or 70%, not {brief(target)}."
        )
    if not questions:
        raise GameError(
            argument("target") + " is the chance to aim for. Say of what, with " + argument("odds") + "."
        )
    return float(chance)


def _refuse_unknown_names(questions: Sequence[str], rows: Iterable[tuple[str, Names]]) -> None:
    """Refuse a question with an outcome that no row has, or with a counter that some game lacks in all its rows.

    Otherwise `spins < 9` would always hold in craps.
    """
    counters, outcomes = defaultdict[str, dict[str, None]](dict), dict[str, None]()
    for game, names in rows:
        counters[game] |= dict.fromkeys(names.counters)
        outcomes |= dict.fromkeys(names.outcomes or ())
    for game, own in counters.items():
        try:
            for question in questions:
                parse(question, Names(own, outcomes))
        except GameError as error:
            raise GameError((f"{game}: " + error.message) if len(counters) > 1 else error.message) from None


WORTH_SHARING = 4.0  # seconds of work still to do; starting processes costs a second or two
TASK = "Comparing"
MEAN = "mean"  # among a row's differences


@dataclass(frozen=True, eq=False)
class Comparison(Result[Asked]):
    """`rows` has a Variant for each game and each combination of settings, in the order given."""

    rows: tuple[Variant, ...]
    seconds_per_turn: float | None = None
    target: float | None = None
    games: int | None = None  # for each row, if simulated
    seed: int | None = None
    _workings: Asked = field(default_factory=Asked)

    @property
    def nearest(self) -> Variant | None:
        """The row whose first `odds` is nearest to the `target`; of several, the first."""
        if (target := self.target) is None:
            return None
        question = self._workings.questions[0]
        rows = (row for row in self.rows if not row.problem)
        return min(rows, key=lambda row: _distance(row.odds[question] or 0, target), default=None)

    @property
    def best(self) -> Variant | None:
        """The row that does best by the games' objective, of those that always finish. None if they differ."""
        rows = [row for row in self.rows if row.finishes == 1]
        scores = [_score(row) for row in rows]
        if not rows or None in scores or len({score[0] for score in scores if score}) > 1:
            return None
        return rows[scores.index(min(filter(None, scores)))]

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.rows):,} variants>"


def _distance(chance: float, target: float) -> float:
    """Return the gap to nine digits, so that rounding errors break no tie."""
    return float(f"{abs(chance - target):.9g}")


def _score(row: Variant) -> tuple[str, float] | None:
    """Return what a row is judged by, and a figure that is better when it is lower."""
    game, sign = row.game, -1 if row.game.maximize else 1
    if (outcome := workings(row).outcome) is not None:
        return f"{sign} {objective_of(game)}", sign * outcome
    if row.mean is not None and game.minimize and row.counter in ("rounds", game.minimize):
        return "race", row.mean * (row.players or 1)  # a round takes longer at a bigger table
    if row.mean is not None and row.counter == objective_of(game):
        return f"{sign} {row.counter}", sign * row.mean
    return None


def compare(
    *compared: Game,
    vary: Mapping[str, Any] | None = None,
    odds: Iterable[str] | str | None = None,
    target: float | str | None = None,
    counter: str | None = None,
    players: int | None = None,
    seconds_per_turn: float | None = None,
    games: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    cluster: Any = None,
    max_states: int | None = None,
) -> Comparison:
    """Figures for each game, under every combination in `vary={"die": ["d4", "d6"]}`: exact, or from so many `games`.

    The figures are of `counter`: by default the game's objective, or with `players` the rounds until someone wins.
    Each question in `odds` adds its chance, and `target` picks the row that is `nearest` by the first.
    Beside the settings, `policy` may be varied, or `policy_2` for seat 2.
    """
    if len(compared) == 1 and isinstance(compared[0], list | tuple):
        compared = tuple(compared[0])
    for game in compared or [None]:
        check_game(game)
    if not isinstance(vary or {}, Mapping) or not all(isinstance(key, str) for key in vary or {}):
        raise GameError(
            f'vary maps a setting to its values, as in {{"die": ["d4", "d6"]}}, not {brief(vary)}.'
        )
    seating = Seating.of(players, seconds_per_turn)
    asked = Asked(counter, questions_from(odds))
    aim = target_from(target, asked.questions)
    executor = Executor(
        None if workers is None else whole(workers, "The number of workers", 1, 1024), cluster
    )
    planned, rows = plans(compared, vary or {}, seating), list[Variant]()
    count, seed = (None, None) if games is None else (game_count(games), seed_from(rng))
    if count is None or seed is None:
        found = _solve_all(partial(row_of, asked, partial(solved_row, max_states)), planned, executor)
    else:  # each row has a seed of its own, so that their errors are independent
        ways = (partial(played_row, count, seed + place, executor) for place in range(len(planned)))
        found = map(partial(row_of, asked), ways, planned)
    for row in found:
        rows.append(replace(row, change=_change(row, rows[0] if rows else row)))
        tick(TASK, len(rows), len(planned))
    named = ((row.game.name, names) for row in rows if (names := workings(row).names))
    _refuse_unknown_names(asked.questions, named)
    return Comparison(
        tuple(_with_differences(rows) if count else rows), seating.seconds_per_turn, aim, count, seed, asked
    )


def _change(row: Variant, first: Variant) -> float | None:
    """Return how far a row's mean is from the first row's, if the two measure the same thing."""
    alike = row.counter == first.counter or all(one.counter == one.game.minimize for one in (row, first))
    if row.mean is None or first.mean is None or not alike:
        return None
    change = row.mean - first.mean
    return change if abs(change) > 1e-9 * abs(first.mean) else 0.0  # a smaller one may be all rounding


def estimates(row: Variant) -> dict[str, Estimate]:
    """Return the figures that a simulated row is judged by: its questions, its outcomes and its mean, by name."""
    if not row.errors:
        return {}
    chances = {**row.odds, **workings(row).stats["outcomes"]}
    errors = {**row.errors["odds"], **row.errors["outcomes"]}
    found = {name: Estimate(chance or 0, errors[name]) for name, chance in chances.items()}
    return found | ({} if row.mean is None else {MEAN: Estimate(row.mean, row.errors["mean"])})


def _with_differences(rows: Sequence[Variant]) -> Iterator[Variant]:
    """Yield the simulated rows, each with its differences from the first, in the figures that both have."""
    first = estimates(rows[0])
    shared = [
        {
            name: own
            for name, own in estimates(row).items()
            if name in first and (name != MEAN or row.change is not None)
        }
        for row in rows[1:]
    ]
    tests = sum(map(len, shared))
    yield rows[0]
    for row, figures in zip(rows[1:], shared, strict=True):
        found = {name: difference(own, first[name], tests) for name, own in figures.items()}
        errors = row.errors and {**row.errors, "change": found[MEAN].error if MEAN in found else None}
        yield noting(replace(row, errors=errors), differences=found)


def contenders(comparison: Comparison) -> list[Variant]:
    """Return the simulated rows that cannot be told from the best. It was picked from all, so every pair is a test."""
    if not (comparison.games and (best := comparison.best)):
        return []
    others = [row for row in comparison.rows if row.finishes == 1 and row is not best]
    tests = math.comb(len(others) + 1, 2)
    return [row for row in others if not difference(_judged(row), _judged(best), tests).real]


def _judged(row: Variant) -> Estimate:
    """Return a simulated row's score with its error."""
    kind, score = _score(row) or ("", 0.0)
    error = estimates(row)[MEAN if workings(row).outcome is None else str(objective_of(row.game))].error
    return Estimate(score, error and error * ((row.players or 1) if kind == "race" else 1))


class _WorthSharing(Exception):
    """Interrupts a row, once the rest would be done sooner by worker processes."""


def _solve_all(job: "partial[Variant]", planned: Sequence[Plan], executor: Executor) -> Iterator[Variant]:
    """Yield each plan's row. They are solved in this process until the rest would pay for starting workers."""
    began, done = time.monotonic(), 0

    def check(*_: object) -> None:
        left, spent = len(planned) - done, time.monotonic() - began
        # The first second goes on imports, and says nothing about the rest.
        if left > 1 and executor.workers != 1 and (spent - 1) / (done + 1) * left > WORTH_SHARING:
            raise _WorthSharing

    with suppress(_WorthSharing):
        while executor.cluster is None and done < len(planned):
            with listening(check):
                check()
                row = job(planned[done])
            done += 1
            yield row
    if done < len(planned):
        yield from executor.map(partial(_elsewhere, _sources(planned), job), planned[done:], threads=False)


def _sources(planned: Sequence[Plan]) -> dict[str, list[str]]:
    """Return the text of the rules, by file. Without it a worker could neither compile nor merge them."""
    proof = Proof()
    for plan in {plan.origin: plan for plan in planned}.values():
        proof.holds(functions_of(plan.game))
    files = {function.__code__.co_filename for function in proof.functions}
    return {file: linecache.getlines(file) for file in files}


def _elsewhere(sources: Mapping[str, list[str]], job: "partial[Variant]", plan: Plan) -> Variant:
    linecache.cache.update({file: (0, None, lines, file) for file, lines in sources.items()})
    return job(plan)
