"""How many states a game has, from how seldom random games come to the same ones.

Of the states that independent games visit, let f1 be those that just one game visits, and f2 those that two do. Then
at least f1² / 2 f2 more were never visited, however unevenly states come up (Chao, 1987). That holds for any part of
the games too, so their openings and their endings, which are more alike, can be left out. The situations of one move
are counted in the same way.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import combinations
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .._base.budget import attempt, spend
from .._base.errors import GameError, TooBig
from .._rules.game import Game
from .._rules.move import Ending, Record, Scripted, State, any_option, at_random
from .._rules.referee import play_move
from .._rules.survey import chao_estimate, once_per_game, survey
from .._rules.values import identity
from .._runtime.kernel import Array

T = TypeVar("T")

# Makes a random move from each of some states, given by their places, and gives the next places. 0 is the start, and a
# negative one ends the game.
Step = Callable[[Array], Array]

GLANCE = 0.3  # seconds of work
LONGEST = 200  # moves of a game that are looked at
SETTLED = 20  # states that two games visit, for an estimate to be worth telling
# A Poisson count is less than half of (its mean - 21) under once in a million times.
SLACK = 21
FEW = 50  # visits; and games, for each new state
RARE = 10  # visits for each new state; with more, no sample that is quick to take could show a big game
TWINS = 16  # pairs of games, to see how long two keep together
STEPS_PER_MOVE, STEPS_PER_WAIT = 10_000, 3000


class DepthRange(NamedTuple):
    """The states that the games visit between two depths."""

    first: int
    last: int
    states: int
    once: int  # of those states, how many just one game visits
    twice: int

    @property
    def estimate(self) -> float:
        return chao_estimate(self.states, self.once, self.twice)

    def bound(self, run_length: float = 1) -> float:
        """Return Chao's bound for the most repeats that could be expected, if they come in runs of this length."""
        return self.once**2 / (2 * (2 * self.twice + SLACK * run_length))


class StateSample:
    """The states of some random games. It grows as far as each question needs."""

    def __init__(self, step: Step, games: int) -> None:
        """It begins with so many games."""
        self._step, self._games = step, games
        self._places, self._depths = np.zeros((2, 0), np.int64)  # of each game's first visits
        self._widest = self._surest = DepthRange(0, 0, 0, 0, 0)  # by their estimates, and by their bounds
        self.likely = 1.0  # an estimate, which is more often too low than too high
        self.sure = 1.0  # a lower bound, which is wrong less than once in a million times

    def exceeds(self, most: float, seconds: float) -> bool:
        """Return whether there are surely more states than so many, by at most so many seconds of work."""
        attempt(partial(self._sample_against, most), seconds)
        return self.sure > most

    def refine(self, seconds: float) -> None:
        """Play more games for so many seconds of work. Where states come up unevenly, `likely` then rises."""

        def play() -> None:
            while self._finds_more:
                self._play_more()

        attempt(play, seconds)

    @property
    def _finds_more(self) -> bool:
        """Whether games still come to new states often enough, or there have been too few to tell."""
        return len(self._places) < FEW or FEW * self._widest.once > self._games

    def _sample_against(self, most: float) -> None:
        while self._finds_more and self.sure <= most and self._may_exceed(most):
            self._play_more()
            if self._surest.bound() > most:
                self.sure = self._surest.bound(self._run_length(self._surest))

    def _may_exceed(self, most: float) -> bool:
        """Return whether more games might show so many states. The more repeats, the less the estimate can rise."""
        if RARE * self._widest.once < len(self._places):
            return False
        twice = self._widest.twice
        return twice < SETTLED or self.likely > most * min(twice / (10 * SETTLED), 2)

    def _play_more(self) -> None:
        """Double the sample, and estimate from whichever stretch of it gives the most."""
        _, places, depths = self._visits(np.zeros(self._games, np.int64))
        self._games *= 2 if len(self._places) else 1
        self._places, self._depths = np.append(self._places, places), np.append(self._depths, depths)
        stretches = list(self._stretches())
        self._widest = max(stretches, key=lambda stretch: stretch.estimate)
        self._surest, self.likely = max(stretches, key=DepthRange.bound), self._widest.estimate

    def _stretches(self) -> Iterator[DepthRange]:
        """Yield each run of one or more quarters of the visits, in order of depth."""
        quartiles = np.quantile(self._depths, (0, 0.25, 0.5, 0.75, 1), method="lower").tolist()
        for first, last in combinations(quartiles, 2):
            visits = np.bincount(self._between(first, last))
            yield DepthRange(
                first, last, *(int(some.sum()) for some in (visits > 0, visits == 1, visits == 2))
            )

    def _between(self, first: int, last: int) -> Array:
        places: Array = self._places[(first <= self._depths) & (self._depths <= last)]
        return places

    def _visits(self, places: Array) -> tuple[Array, Array, Array]:
        """Play a game from each place. Return the game, the place and the depth of each game's first visits."""
        games, rows = np.arange(len(places)), []
        for depth in range(LONGEST):
            rows.append(np.stack([games, places, np.full(len(games), depth)]))
            places = self._step(places)
            if not len(games := games[places >= 0]):
                break
            places = places[places >= 0]
        games, places, depths = np.concatenate(rows, axis=1)
        first = np.unique(games << 32 | places, return_index=True)[1]
        return games[first], places[first], depths[first]

    def _run_length(self, stretch: DepthRange) -> float:
        """Return how many states two games share once they have met. Such repeats are not independent."""
        met = self._between(stretch.first, stretch.last)
        games, places, _ = self._visits(np.repeat(np.random.default_rng(0).choice(met, TWINS), 2))
        return (len(places) - len(np.unique(games // 2 << 32 | places))) / TWINS


class InterningStep(Generic[T]):
    """The Step of anything that Python can go on from at random. `onward` gives the next and its key, or None."""

    def __init__(self, start: T, onward: Callable[[T], tuple[T, Hashable] | None]) -> None:
        self.found, self._onward, self._places = [start], onward, dict[Hashable, int]()

    def __call__(self, places: Array) -> Array:
        return np.array([self._next(place) for place in places.tolist()], np.int64)

    def _next(self, place: int) -> int:
        if not (after := self._onward(self.found[place])):
            return -1
        if (place := self._places.setdefault(after[1], len(self.found))) == len(self.found):
            self.found.append(after[0])
        return place


@once_per_game
def sample_of(game: Game) -> StateSample:
    """Return the sample that the rule itself plays, with any free choices made at random."""
    move = Scripted(at_random(1, any_option(1)))

    def onward(state: State) -> tuple[State, Hashable] | None:
        try:
            if mistake := survey(game).trial.mistake:  # it may take a million rolls to meet again
                raise mistake
            after = play_move(game, record := Record(state), move)
            key = identity(after)
        except GameError as error:  # this ends the sampling. The search will explain it better
            raise TooBig(error.message) from None
        spend(STEPS_PER_MOVE + STEPS_PER_WAIT * len(record.history))
        return None if type(after) is Ending else (after, key)

    return StateSample(InterningStep(game.start, onward), games=4)


def seems_bigger(game: Game, states: float) -> bool:
    """Return whether a moment's random play suggests that a game has more than so many states. It proves nothing."""
    (sample := sample_of(game)).exceeds(states, GLANCE)
    return sample.likely > states
