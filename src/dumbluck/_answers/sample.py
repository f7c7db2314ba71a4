"""`simulate`, and the Sample that it gives."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._base.errors import GameError, unknown, warn
from .._base.parsing import items
from .._base.result import FrozenDict, Result, workings
from .._model.census import check_policies, table_size
from .._rules.game import Game, check_game
from .._rules.move import seed_from
from .._rules.survey import GameInfo
from .._rules.values import Amount
from .._runtime.workers import Executor, NoCluster
from .._simulate.engine import (
    Engine,
    PlayedTotals,
    Rows,
    SampledDistribution,
    Tally,
    chunks,
    game_count,
    tally_of,
    warn_of_undecided,
)
from .._simulate.records import check_records, recording
from .names import Names, known_names, natural, select
from .odds import estimate
from .select_engine import (
    STAND_IN_SEED,
    Simulator,
    simulator_for,
    solved_simulator,
    stand_in_games,
    with_python_fallback,
)
from .solution import Solution
from .solved import Solved

MOST_COUNTERS = 500


@dataclass(frozen=True, eq=False)
class SampleWorkings:
    """The workings of a Sample: what was tallied, and all that it takes to play the same games again."""

    simulator: Simulator
    executor: Executor
    tally: Tally
    seed: int
    asked: int  # more than the games played, if the run was interrupted
    later: dict[str, Counter[Amount]] = field(default_factory=dict)  # counters tallied since

    @cached_property
    def info(self) -> GameInfo:
        """What is known of the game, now that these games are played."""
        return self.simulator.info.with_played(self.tally.fired, self.tally.outcomes)

    def counts(self, counter: str) -> Counter[Amount]:
        """Return the number of games with each value of a counter, playing them again if it was not tallied."""
        if counter not in self.tally.counts and counter not in self.later:
            try:
                self._play_again(self.executor, counter)
            except NoCluster as error:  # a sample may well outlive its cluster
                warn(f"Playing the games again on this machine, for {counter}. " + error.message)
                self._play_again(Executor(self.executor.workers), counter)
        return (self.tally.counts | self.later)[counter]

    def _play_again(self, executor: Executor, counter: str) -> None:
        tallies = _tallies(executor, self.simulator.engine, self.tally.games, self.seed, (counter,))
        self.later.update(sum(tallies, Tally()).counts)

    def sample(self) -> "Sample":
        return Sample(self.simulator.info.game, self.tally.games, self.seed, tuple(self.tally.counts), self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"executor": Executor(self.executor.workers)}


@dataclass(frozen=True, eq=False)
class Sample(Result[SampleWorkings]):
    """Played games. `sample["spins"]` is a counter's Distribution over those that finished.

    A counter that was not tallied is worked out by playing the same games again, with the same
    workers or cluster. A pickled Sample leaves its cluster behind.
    """

    game: Game
    games: int
    seed: int  # pass it as `rng`, with the same number of games, to repeat the run
    counters: tuple[str, ...]
    _workings: SampleWorkings

    @property
    def unfinished(self) -> int:
        """The games that got stuck, or that reached the move limit."""
        return self.games - self._workings.tally.outcomes.total()

    @property
    def undecided(self) -> int:
        """The unfinished games that reached the move limit. Any share in `outcomes` may be short by so many games."""
        return self._workings.tally.undecided

    @property
    def finishes(self) -> float:
        return (self.games - self.unfinished) / self.games

    @property
    def outcomes(self) -> Mapping[str, float]:
        """The share of all games that had each named ending."""
        seen = self._workings.tally.outcomes
        names = sorted({*filter(None, (*self._workings.simulator.info.endings, *seen))}, key=natural)
        return FrozenDict({name: seen[name] / self.games for name in names})

    def probability(self, question: str, given: str | None = None) -> float:
        """Return the share of these games that finish and satisfy the question. It plays the same games again."""
        run = self._workings
        simulator = replace(run.simulator, info=run.info)
        return estimate(question, given, self.games, self.seed, run.executor, simulator).probability

    def __getitem__(self, counter: str) -> SampledDistribution:
        if counter not in self:
            raise unknown("counter", counter, self._workings.info.counters)
        if not self.finishes:
            raise GameError(f"None of the {self.games:,} games finished, so {counter} has no figures.")
        return SampledDistribution(PlayedTotals(counter, self._workings.counts(counter)))

    def __contains__(self, counter: object) -> bool:
        return isinstance(counter, str) and counter in self._workings.info.counters

    __iter__ = None  # or Python would try sample[0], sample[1], ...

    def __repr__(self) -> str:
        return f"<Sample of {self.game.name!r}: {self.games:,} games, seed {self.seed}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the chunks that were complete by then."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample


def simulate(
    game: Game,
    games: int = 100_000,
    *,
    rng: Any = None,
    counters: Iterable[str] | None = None,
    records: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    cluster: Any = None,
) -> Sample:
    """Play so many games, on all cores unless `workers` or a Dask `cluster` is given.

    `counters` names those to tally, with `*` for any text. `records` is a .csv or .parquet file
    for one row per game. The same `rng` seed gives the same games, whatever the other arguments.
    """
    asked, seed, executor = game_count(games), seed_from(rng), Executor(workers, cluster)
    patterns = [counters] if isinstance(counters, str) else items(counters)
    check_game(game)
    if records is not None:
        check_records(records, workings(game).inputs)

    def run(may_compile: bool) -> Sample:
        simulator = simulator_for(game, asked, may_compile)
        names = select(patterns, known_names(simulator.info)) if patterns else simulator.counters
        sample = play(simulator, names)
        if (info := workings(sample).info).proven:
            return sample
        check_policies(game, table_size(info))
        # The games may have come to counters that no trial did. The same seed plays them again, with those too.
        wanted = select(patterns, Names(info.counters, None)) if patterns else names
        return sample if wanted == names else play(simulator, wanted)

    def play(simulator: Simulator, names: tuple[str, ...]) -> Sample:
        if len(names) > MOST_COUNTERS:
            raise GameError(
                f"That names {len(names):,} counters. A simulation tallies at most {MOST_COUNTERS}."
            )
        tallies = _tallies if records is None else partial(_recorded, records, workings(game).inputs)
        return _gather(
            simulator, executor, tallies(executor, simulator.engine, asked, seed, names), seed, asked
        )

    return with_python_fallback(run)


def simulate_solved(solution: Solution, games: int, seed: int, counters: Sequence[str]) -> Sample:
    """Simulate a game that is solved, without exploring it or finding its best choices again."""
    if workings(solution.game).variation and workings(solution).is_stored:  # its own engine wraps its base's
        return simulate(solution.game, games, rng=seed, counters=counters)
    simulator, executor = solved_simulator(solution, games), Executor()
    tally = sum(_tallies(executor, simulator.engine, games, seed, counters), Tally())
    return SampleWorkings(simulator, executor, tally, seed, games).sample()


def stand_in(solved: Solved, counter: str) -> Sample:
    """Return the games that stand in for the distributions of a game whose edges are not stored. It keeps them."""
    if "stand_in" not in vars(solved):
        solution = Solution(solved.game, solved)
        counters = tuple(dict.fromkeys((counter, *solution.counters)))
        vars(solved)["stand_in"] = simulate_solved(
            solution, stand_in_games([solution]), STAND_IN_SEED, counters
        )
    sample: Sample = vars(solved)["stand_in"]
    return sample


def _gather(
    simulator: Simulator, executor: Executor, tallies: Iterator[Tally], seed: int, asked: int
) -> Sample:
    """Return the Sample of all the chunks. Ctrl-C raises `Interrupted`, with those that were complete."""
    total = Tally()
    try:
        for tally in tallies:
            total += tally
    except KeyboardInterrupt:
        if not total.games:
            raise
        raise Interrupted(SampleWorkings(simulator, executor, total, seed, asked).sample()) from None
    finally:
        if isinstance(tallies, Generator):
            tallies.close()
    warn_of_undecided(total.undecided, total.games)
    return SampleWorkings(simulator, executor, total, seed, asked).sample()


def _tallies(
    executor: Executor, engine: Engine, games: int, seed: int, counters: Sequence[str]
) -> Iterator[Tally]:
    return chunks(executor, partial(engine.tally, counters=counters), engine, games, seed)


def _recorded(
    path: str | os.PathLike[str],
    inputs: frozenset[str],
    executor: Executor,
    engine: Engine,
    games: int,
    seed: int,
    counters: Sequence[str],
) -> Iterator[Tally]:
    with recording(path, inputs, counters) as append:
        for rows, tally in chunks(executor, partial(_rows_and_tally, engine, counters), engine, games, seed):
            append(rows)
            yield tally


def _rows_and_tally(
    engine: Engine, counters: Sequence[str], seed: np.random.SeedSequence, games: int
) -> tuple[Rows, Tally]:
    rows = engine.rows(seed, games, counters)
    return rows, tally_of(rows)
