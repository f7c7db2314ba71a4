"""The interface of a simulation engine, the chunks in which it plays, and the statistics of its games.

A chunk is seeded by its number, so which worker plays it makes no difference.
"""

from __future__ import annotations  # naming np.random would load it, which an exact answer does without

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._base.budget import tick
from .._base.errors import warn
from .._base.parsing import whole
from .._base.result import FrozenDict
from .._rules.referee import RuleError
from .._rules.values import Amount, shown
from .._runtime.kernel import Array
from .._runtime.workers import Executor
from .._solve.distribution.totals import Distribution, PmfTable, Totals

UNFINISHED = -1
MOVE_LIMIT = 1_000_000  # for games with no Chain, where a stuck game cannot be told from a long one
MOVES = "·moves"  # a counter of every move, which the engines that play the rule itself keep if asked


@dataclass(frozen=True)
class Rows:
    """Played games, one entry each, in an order that has nothing to do with how they went."""

    counts: dict[str, Array]  # int64, one array of parts for each counter asked for
    ending: Array  # a place in `endings`, or UNFINISHED
    endings: tuple[str | None, ...]
    fractional: Mapping[str, int] = field(default_factory=dict)  # parts to the unit, where there are several
    # Marks the games that were stopped at MOVE_LIMIT, rather than proven endless.
    limited: Array | bool = False
    fired: frozenset[str] = frozenset()  # the counters that these games came to, where no Chain lists them

    @property
    def undecided(self) -> Array:
        """For each game, whether it was stopped at the move limit and so might have ended in any way."""
        marks: Array = (self.ending == UNFINISHED) & self.limited
        return marks

    def in_parts(self, name: str, parts: int) -> Array:
        """Return a counter's totals in so many parts to the unit, which must be a multiple of its own."""
        return self.counts[name] * (parts // self.fractional.get(name, 1))


@dataclass
class Tally:
    """Played games, counted. Only finished games are in `counts` and `outcomes`."""

    games: int = 0
    outcomes: Counter[str | None] = field(default_factory=Counter)
    counts: dict[str, Counter[Amount]] = field(default_factory=dict)
    undecided: int = 0  # the unfinished games that were stopped at MOVE_LIMIT
    fired: frozenset[str] = frozenset()  # as for Rows

    def __add__(self, other: Tally) -> Tally:
        """Return a new Tally, so that Ctrl-C never leaves one half added."""
        counts = {name: _sum(self.counts.get(name, Counter()), more) for name, more in other.counts.items()}
        games, undecided = self.games + other.games, self.undecided + other.undecided
        return Tally(games, self.outcomes + other.outcomes, counts, undecided, self.fired | other.fired)


def undecided_sentence(undecided: int, games: int) -> str:
    return (
        f"{undecided:,} of {games:,} games {'was' if undecided == 1 else 'were'} stopped at {MOVE_LIMIT:,} moves, "
        "and might have ended in any way."
    )


def warn_of_undecided(undecided: int, games: int) -> None:
    """Warn whoever reads a share as a bare number that it leaves some games out."""
    if undecided:
        warn(
            f"{undecided_sentence(undecided, games)} A chance may be further off than sampling alone explains."
        )


def _sum(counts: Counter[Amount], more: Counter[Amount]) -> Counter[Amount]:
    total = counts.copy()
    total.update(more)
    return total


def histogram(values: Array, parts: int = 1) -> Counter[Any]:
    """Return how often each value comes. The values are in so many parts to the unit."""
    if parts > 1:
        return Counter({Fraction(value, parts): games for value, games in histogram(values).items()})
    if len(values) and values.min() >= 0 and values.max() < len(values):  # far quicker than sorting
        games = np.bincount(values.astype(np.intp, copy=False))
        games = games[seen := np.flatnonzero(games)]
    else:
        seen, games = np.unique(values, return_counts=True)
    return Counter(dict(zip(seen.tolist(), games.tolist(), strict=True)))


def tally_of(rows: Rows) -> Tally:
    finished = rows.ending != UNFINISHED if UNFINISHED in rows.ending else slice(None)
    outcomes = Counter(
        {rows.endings[place]: games for place, games in histogram(rows.ending[finished]).items()}
    )
    return Tally(
        len(rows.ending),
        outcomes,
        {name: histogram(row[finished], rows.fractional.get(name, 1)) for name, row in rows.counts.items()},
        int(np.count_nonzero(rows.undecided)) if np.any(rows.limited) else 0,
        rows.fired,
    )


class Engine:
    """Plays chunks of games. It must pickle, and be safe to call from several threads.

    The games that a seed gives never depend on which counters are asked for.
    """

    chunk: int  # games at a time, worth some 5 to 100 ms; it depends on the game alone, as results do on it
    steps: float  # what one move costs
    threads = True  # whether it lets go of the GIL; if not, it is run in processes

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        raise NotImplementedError

    def tally(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Tally:
        return tally_of(self.rows(seed, games, counters))


R = TypeVar("R")
Job = Callable[["np.random.SeedSequence", int], R]

MOST_GAMES = 10**15
CHUNKS_PER_TASK = 8  # on a cluster


def game_count(games: object) -> int:
    return whole(games, "The number of games", 1, MOST_GAMES)


def chunks(
    executor: Executor, job: Job[R], engine: Engine, games: int, seed: int, done: int = 0
) -> Iterator[R]:
    """Yield `job(seed, games)` for each chunk of games, in order, but for the first so many that are `done`."""
    size = engine.chunk
    play = partial(_chunk, job, seed, size, games)
    try:
        for result in executor.map(
            play, range(done, -(-games // size)), engine.threads, batch=CHUNKS_PER_TASK
        ):
            yield result
            done += 1
            tick("Playing games", min(done * size, games), games)
    except RuleError:
        # Pickled code forgets its file, so make the mistake again here, where its line can be shown.
        for number in range(done, min(done + CHUNKS_PER_TASK, -(-games // size))):
            play(number)
        raise


def _chunk(job: Job[R], seed: int, size: int, games: int, number: int) -> R:
    return job(np.random.SeedSequence(seed, spawn_key=(number,)), min(size, games - number * size))


Z95 = 1.959963984540054


class PlayedTotals(Totals):
    """A counter's figures from the number of games that had each value."""

    def __init__(self, name: str, counts: Mapping[Amount, int]) -> None:
        self.name, self.counts = name, FrozenDict(sorted(counts.items()))

    def _moment(self, power: int) -> Fraction:
        return Fraction(
            sum(value**power * games for value, games in self.counts.items()), sum(self.counts.values())
        )

    def mean(self) -> float:
        return float(self._moment(1))

    def mean_fraction(self) -> Fraction:
        return self._moment(1)

    def var(self) -> float:
        return float(self._moment(2) - self._moment(1) ** 2)

    def support(self) -> tuple[float, float]:
        return shown(min(self.counts)), shown(max(self.counts))

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        games = np.array(list(self.counts.values()))
        return PmfTable(np.array(list(map(shown, self.counts))), games / games.sum(), 0.0, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class SampledDistribution(Distribution):
    """A counter over played games."""

    _workings: PlayedTotals

    @property
    def counts(self) -> Mapping[float, int]:
        """The number of games with each value."""
        return FrozenDict({shown(value): games for value, games in self._workings.counts.items()})

    def mean_error(self) -> float | None:
        """Return the standard error of the mean, or None after a single game."""
        games = sum(self.counts.values())
        return math.sqrt(self.var() / (games - 1)) if games > 1 else None


def interval(hits: int, games: int) -> tuple[float, float]:
    """Return Wilson's 95% score interval for a chance, which stays honest at 0 hits and at all hits."""
    middle, spread = hits + Z95**2 / 2, Z95 * math.sqrt(hits * (games - hits) / games + Z95**2 / 4)
    low, high = ((middle + sign * spread) / (games + Z95**2) for sign in (-1, 1))
    return low if hits else 0.0, high if hits < games else 1.0
