"""`Players`: those who make a playtest's choices, and the games that they have played so far."""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np

from ..._base.result import workings
from ..._rules.game import Game
from ..._rules.survey import GameInfo
from ..._runtime.workers import Executor
from ..._simulate.engine import Engine, chunks
from ..._solve.distribution.totals import Distribution
from ..figures import LENGTHS
from ..noise import Estimate
from .goal import Figures, Goal
from .observer import Careless, Notes, Observer

WORTH_PROCESSES = 1_000_000  # bare moves in Python; starting processes takes about half as long


class Summable(Protocol):
    """A result of some games that can be added to that of others."""

    def __add__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=Summable)


class Lineup(NamedTuple):
    """Who plays worse than it could. All the other free seats play well."""

    random: tuple[int, ...] = ()  # the seats that make every choice at random
    careless: Careless | None = None


@dataclass(frozen=True)
class Effort:
    """How many games to simulate for a figure, from which seed, and on which workers."""

    games: int
    seed: int
    executor: Executor


class Race(NamedTuple):
    """How a race goes among several who each play a game for one, and the rounds until someone wins."""

    figures: Figures
    rounds: Distribution | None


class Players(ABC):
    """They keep all that they work out, so that to ask again with the same seed costs only the further games."""

    name: str  # "best", "bot" or "none"
    free: tuple[int, ...]  # the seats whose choices they make. A player alone is seat 1
    usual_moves: float  # about how long a game is
    default_moves: float  # how many moves to play for each figure, unless the games are given

    def __init__(self, info: GameInfo, goal: Goal) -> None:
        self.info, self.goal = info, goal
        wanted = ["turns"] * ("turns" in info.counters) + [str(goal.objective)] * goal.is_counter
        self.counters = tuple(dict.fromkeys(wanted))
        self._played: dict[Hashable, tuple[int, int, Any]] = {}  # the seed, the whole chunks, and their sum

    @property
    def game(self) -> Game:
        return self.info.game

    @property
    def is_race(self) -> bool:
        return not self.goal.seats and self.game.minimize in LENGTHS

    @abstractmethod
    def figures(self, lineup: Lineup, effort: Effort) -> Figures:
        """Return how games go with this line-up."""

    @abstractmethod
    def moves(self, effort: Effort) -> Distribution:
        """Return the length of a finished game under good play."""

    @abstractmethod
    def race(self, racers: int, effort: Effort) -> Race:
        """Return the match among so many, who each play this game for one."""

    @abstractmethod
    def notes(self, racers: int, effort: Effort) -> Notes:
        """Return what is seen in games under good play."""

    def bot_in_words(self, judges: bool) -> str:
        """Return how any bot came by its skill, if it has chosen, or `judges` who is the favourite."""
        return ""

    def cost(self, choosers: Sequence[Careless], effort: Effort) -> Estimate | None:
        """Return what a seat loses by making one kind of choice at random, averaged over the seats that make it."""
        lineups = {seat: Lineup(careless=(seat, about)) for seat, about in choosers}
        good, careless = self.even_worth(Lineup(), [*lineups], effort), self.mean_worth(lineups, effort)
        if not (good and careless):
            return None
        return Estimate(good.value - careless.value, joint_error([good, careless]))

    def mean_worth(self, lineups: dict[int, Lineup], effort: Effort) -> Estimate | None:
        """Return the mean of what each seat gets in its own line-up. They share the games."""
        each = Effort(math.ceil(effort.games / len(set(lineups.values()))), effort.seed, effort.executor)
        return average([self.goal.worth(self.figures(own, each), seat) for seat, own in lineups.items()])

    def even_worth(self, lineup: Lineup, seats: Sequence[int], effort: Effort) -> Estimate | None:
        """Return the mean of what some seats get in one line-up. Over all the seats, that needs no games."""
        if len(seats) == self.goal.seats:
            return Estimate(self.goal.even, 0.0)
        return self.mean_worth(dict.fromkeys(seats, lineup), effort)

    def _watched(self, observer: Observer, effort: Effort, moves: float) -> Notes:
        """Return an Observer's notes. Each game is as much work as so many `moves`."""
        key = "watched", observer.racers, observer.careless
        return self._sum(key, observer.watch, observer, effort, moves)

    def _sum(
        self,
        key: Hashable,
        job: Callable[[np.random.SeedSequence, int], S],
        engine: Engine,
        effort: Effort,
        moves: float,
    ) -> S:
        """Return the sum of a job's chunks. Each key has games of its own, and its whole chunks are kept."""
        games, executor, whole = effort.games, effort.executor, effort.games // engine.chunk
        seed, done, total = self._played.get(key, (None, 0, None))
        if seed != effort.seed or done > whole:
            done, total = 0, None
        is_small = not engine.threads and (games - done * engine.chunk) * moves < WORTH_PROCESSES
        executor = Executor(1) if is_small and executor == Executor() else executor
        own_seed = effort.seed << 32 | zlib.crc32(repr(key).encode())
        for number, part in enumerate(chunks(executor, job, engine, games, own_seed, done), done + 1):
            total = part if total is None else total + part
            if number <= whole:
                self._played[key] = effort.seed, number, total
        return cast(S, total)


def has_bot(game: Game) -> bool:
    """Return whether a bot is asked for by name for every free seat, in place of best play."""
    return bool((policy := workings(game).policies.get(None)) and policy.looks_ahead)


def joint_error(parts: Sequence[Estimate]) -> float | None:
    """Return the standard error of a sum or a difference of independent estimates."""
    errors = [part.error for part in parts if part.error is not None]
    return math.hypot(*errors) if len(errors) == len(parts) else None


def average(parts: Sequence[Estimate | None]) -> Estimate | None:
    """Return the mean of independent estimates, or None if any is missing."""
    if len(known := [part for part in parts if part]) < len(parts):
        return None
    error = joint_error(known)
    return Estimate(sum(part.value for part in known) / len(known), error and error / len(known))
