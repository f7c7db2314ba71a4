"""Telling the user how long a search will take, and ending it early where it is sure to be too big.

A search meets its limits only after minutes and gigabytes, so the game is sampled first. What refuses a game is counted
in steps, and is sure by a wide margin. The clock decides only when there is a note, and what it says.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from statistics import median_low
from typing import NamedTuple

from .._base.budget import listening
from .._base.errors import BY_MAX_STATES, TooBig, TooSlow, Unstorable, listing, warn
from .._rules.game import Game
from .._rules.move import Record, State
from .._rules.policy import Chose, Picked, Pool
from .._rules.referee import RuleError, TooManyPaths, replayed_until
from .._rules.source import SourceLine, cite
from .._rules.survey import survey
from .._runtime.thresholds import BIG
from .estimates import sample_of
from .expanders.replay import ReplayExpander
from .growth import growth_hint
from .search import EXPLORING, UNSTORABLE, Limits, Search
from .width import random_paths

# Seconds of work, at the most: to rule out a Model, to rule out values alone, and to tell of a game's size.
SAMPLING, LAST_SAMPLING, REFINING = 1.5, 12, 0.3
PATIENCE = 10  # seconds; a longer wait deserves a note
UNDER_WAY = 0.002  # of some work, for its pace to say how long the rest will take
GROWING = 4 * BIG  # branches; a game that gets this far may be growing without end
COMPILED_SPEED = 10  # times that of Python, at the least
WIDE = 200  # paths, for a move to be worth a word
# Knuth's estimate is ten times too high at most once in ten, so the median of 41 is less than once in a billion.
SOUNDINGS, MARGIN = 41, 10
TELLING = 100  # nodes, for their mean size to say what is to come


class TooBigToStore(Unstorable):
    """Only its values may still solve the game. The message says which limit it is past."""


class RateEstimator:
    """How fast some counts rise, at the best between two looks: the first work is often done once for all."""

    def __init__(self) -> None:
        self._began, self._due, self._told = time.monotonic(), 1.0, PATIENCE / 2
        self._seconds, self._counts, self._rates = 0.0, list[float](), list[float]()

    @property
    def is_due(self) -> bool:
        """Whether it is time for a look. They come at ever longer intervals."""
        return time.monotonic() - self._began >= self._due

    def look(self, *counts: float) -> bool:
        """Note the counts, and return whether it is time to think of a note: not until the last is outlived."""
        seconds = time.monotonic() - self._began
        rises = [
            (now - was) / (seconds - self._seconds) for now, was in zip(counts, self._counts, strict=False)
        ]
        self._rates = list(map(max, rises, self._rates or rises))
        self._due, self._seconds, self._counts = 1 + 1.25 * seconds, seconds, list(counts)
        return bool(rises) and seconds > self._told

    def seconds_to(self, *targets: float) -> float:
        """Return how long it is until any count comes to its target, of those that have come far enough to tell."""
        rises = zip(self._counts, self._rates, targets, strict=True)
        return min(
            ((end - at) / rate for at, rate, end in rises if rate > 0 and at >= UNDER_WAY * end),
            default=math.inf,
        )

    def is_slow(self, left: float) -> bool:
        return PATIENCE < left < math.inf or self._seconds > PATIENCE

    def outlook(self, left: float, to_limit: float) -> str:
        """Return the time to go in words, from the seconds that are surely `left` and those until a limit is met."""
        known, limit = self._seconds / 2 < left < math.inf, _duration(to_limit)
        self._told = 5 * (self._seconds + min(left, to_limit) * known)
        if not known:
            stopped = f" A limit would stop it in {limit}." if to_limit < math.inf else ""
            return "How much is left is not known." + stopped
        stopped = f", but a limit is likely to stop it in {limit}" if left > to_limit else ""
        return f"That leaves {_duration(left)} or more to go{stopped}."


def _progress(states: float, likely: float) -> str:
    """Return so many states in words, out of an estimate unless they have passed it."""
    total = f" of some {_some(likely)}" if likely > 1.1 * states else ""
    return f"{states:,.0f}{total} states are"


def _duration(seconds: float) -> str:
    units = ("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)
    return next(
        (f"{_some(seconds / size)} {unit}" for unit, size in units if math.inf > seconds >= 2 * size),
        "a second",
    )


def _some(number: float) -> str:
    """Return an estimate to two digits."""
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if rounded < 1e15 else f"{rounded:.0e}".replace("+", "")


class SearchMonitor:
    """Follows one game's searches for a Model. With `may_go_unstored`, values alone would be better than a refusal."""

    def __init__(self, game: Game, max_states: int | None, may_go_unstored: bool) -> None:
        self.game, self.max_states, self.may_go_unstored = game, max_states, may_go_unstored
        self._search: Search | None = None
        self._may_grow: bool | None = None  # until that has been looked into

    def check_states(self, search: Search) -> None:
        """Raise TooBig if random games show more states than any Model may have."""
        limits, sample = Limits.of(self.max_states, compiled=True), sample_of(self.game)
        if sample.exceeds(limits.states, SAMPLING):
            try:
                limits.check(sample.sure)
            except TooBig as error:
                if self.max_states:  # which binds values alone too
                    raise self.explained(error, search, is_compiled=False) from None
                self.check_moves()
                raise TooBigToStore(error.message) from None

    def check_moves(self) -> None:
        """Raise TooManyPaths if a move has no end, or is too wide to be played either whole or in steps."""
        if self._runaway:
            raise self._runaway

    @cached_property
    def _runaway(self) -> TooManyPaths | None:
        """The error for an endless or hopelessly wide move, looked for from the start and from one later state."""
        from .runaways import check_move

        limits, states = Limits.of(self.max_states, compiled=True), survey(self.game).states
        try:
            for state in (states[place] for place in sorted({0, len(states) // 2})):
                move = _usual_move(self.game, [state])
                check_move(
                    self.game, state, limits, move.forks if move.paths > MARGIN * limits.widest else ()
                )
        except TooManyPaths as error:
            return error
        return None

    def follow(self, search: Search, is_compiled: bool, reasons: Sequence[str] | None) -> None:
        """Look at a search after a batch. `reasons` are why no faster Expander took the game; None if one yet may."""
        if search is not self._search:
            self._search, self._pace, self._sounded = search, RateEstimator(), 0
        if type(search.expander) is ReplayExpander and search.branches > 4 * self._sounded:
            self._sounded = search.branches
            self._check_paths(search)
        elif not is_compiled and reasons is not None and type(search.expander) is not ReplayExpander:
            self.check_moves()
        size = max(search.branches, search.edges)
        promise = size * search.found / search.done if search.done > TELLING else 0
        if is_compiled and self.may_go_unstored and promise > 2 * search.limits.branches:
            raise Unstorable(UNSTORABLE)
        if self._may_grow is None and search.branches >= GROWING * (COMPILED_SPEED if is_compiled else 1):
            self._may_grow = bool(hint := growth_hint(self.game, search.expander.states))
            if hint:
                warn(hint)
        if reasons is not None and not self._may_grow and self._pace.is_due:
            done = search.expander.playing(search.done)
            if self._pace.look(done, search.branches, len(search.expander.states), search.situations):
                self._tell(search, done, reasons)

    def _check_paths(self, search: Search) -> None:
        """Raise TooManyPaths if the moves that are still to be played whole surely have more than the limit."""
        waiting = search.expander.states[search.done :]
        move = _usual_move(self.game, waiting)
        try:
            paths = move.paths // MARGIN
            search.limits.check(0, search.branches * (search.done > 0) + paths * (len(waiting) - 1), paths)
        except TooManyPaths as error:
            raise TooManyPaths(error.message + move.explanation) from None

    def _tell(self, search: Search, done: int, reasons: Sequence[str]) -> None:
        """Give a note if a search that has `done` so many states has long to go."""
        states, sample, limits, pace = search.expander.states, sample_of(self.game), search.limits, self._pace
        whole, move = type(search.expander) is ReplayExpander, _usual_move(self.game, states[done:])

        def seconds_left() -> float:
            if done or not whole:
                return pace.seconds_to(max(sample.likely, len(states)), *[math.inf] * 3)
            return pace.seconds_to(math.inf, move.paths * max(sample.likely, len(states)), math.inf, math.inf)

        if not pace.is_slow(seconds_left()):
            return
        sample.refine(REFINING)
        size = max(sample.likely, len(states))
        to_limit = pace.seconds_to(math.inf, limits.branches, limits.states, limits.situations)
        outlook = pace.outlook(seconds_left(), to_limit)
        remedies = ["mend one of those" if reasons[1:] else "mend that"] * bool(reasons)
        remedies += [move.remedy] * bool(whole and move.remedy) + ["keep less in the state"] * (size > BIG)
        progress = f"{_progress(done, size)} done" if done else "the first move is not yet done"
        lines = [
            f"This is slow: {progress}. {outlook}",
            *[move.sentence] * (whole and move.paths > WIDE),
            *reasons,
            *[f"To make it quick, {listing(remedies, last='or')}."] * bool(remedies),
            "A simulation would be quicker.",
        ]
        warn("\n  ".join(lines))

    def explained(self, error: TooBig, search: Search, is_compiled: bool) -> TooBig:
        """Return a search's error with any part of the state that may grow, or as one that values alone may mend."""
        if isinstance(error, TooSlow | Unstorable):
            return error
        if hint := growth_hint(self.game, search.expander.states):
            error.args = (error.message + f" {hint}",)
            return error
        states = search.expander.states
        if search.widest > search.limits.widest:
            move = _usual_move(
                self.game, [states[min(search.expander.playing(search.done), len(states) - 1)]]
            )
            return TooManyPaths(error.message + move.explanation)
        if not is_compiled or len(states) > (self.max_states or math.inf) or isinstance(error, RuleError):
            return error
        return TooBigToStore(error.message)


class SampledMove(NamedTuple):
    """One random way through a move."""

    paths: int  # the product of its forks, which is Knuth's estimate of how many ways there are
    game: Game
    record: Record
    forks: Sequence[int]  # how many results each roll and free choice has

    @property
    def _widest(self) -> tuple[SourceLine | None, int]:
        """The line whose forks multiply to the most ways, and how many single dice or cards it takes."""
        ways, singles, history = (
            Counter[SourceLine | None](),
            Counter[SourceLine | None](),
            self.record.history,
        )
        depths = (depth for depth, step in enumerate(history[:100]) if type(step) is not Picked)
        for depth, results in zip(depths, self.forks, strict=False):
            place = replayed_until(self.game, self.record.state, history[:depth])[1]
            ways[place] = (ways[place] or 1) * results
            singles[place] += type(history[depth]) not in (Pool, Chose)
        place = max(ways, key=ways.__getitem__, default=None)
        return place, singles[place]

    @property
    def sentence(self) -> str:
        place = self._widest[0]
        return (
            f"{cite(place)}One move has some {_some(self.paths)} paths."
            + " Most part at this line." * bool(place)
        )

    @property
    def remedy(self) -> str:
        """Advice for a move that is played whole, or "" if none applies."""
        applies = self.paths > WIDE and self._widest[1] > 2
        return "throw that line's like dice together, with move.roll_pool" if applies else ""

    @property
    def explanation(self) -> str:
        """What to add to an error."""
        return f" {self.sentence}" + (f" It may help to {remedy}." if (remedy := self.remedy) else "")


def _usual_move(game: Game, states: Sequence[State]) -> SampledMove:
    """Return the median of some random ways through the moves of these states."""
    found = [SampledMove(1, game, Record(game.start), ())]
    for record, forks in random_paths(game, states, SOUNDINGS):
        found.append(SampledMove(math.prod(forks[:100]), game, record, forks))
    usual = median_low(one.paths for one in found)
    return next(one for one in found if one.paths == usual)


@contextmanager
def watching(game: Game, states: Sequence[State], most: int) -> Iterator[None]:
    """Give a note if a search without edges, which finds `states` up to the `most`, is slow."""
    sample, pace = sample_of(game), RateEstimator()
    hints: list[str] = []

    def listen(task: str, found: float, _: float | None) -> None:
        if task != EXPLORING or hints or not (pace.is_due and pace.look(found)):
            return
        if not pace.is_slow(pace.seconds_to(sample.likely)):
            return
        if found > MARGIN * sample.likely and (hint := growth_hint(game, states)):
            hints.append(hint)
            warn(hint)
            return
        if found < sample.likely:
            sample.refine(REFINING)
        outlook = pace.outlook(pace.seconds_to(sample.likely), pace.seconds_to(most))
        warn(f"This is slow: {_progress(found, sample.likely)} found. {outlook}")

    try:
        with listening(listen):
            yield
    except TooBig as error:
        error.args = (error.message + "".join(f" {hint}" for hint in hints), *error.args[1:])
        raise


def check_room(game: Game, most: int) -> None:
    """Raise TooBig if random games show more states than the `most` that can be given a value."""
    if (sample := sample_of(game)).exceeds(most, LAST_SAMPLING):
        raise TooBig(
            f"Random games show that this game has more than {_some(0.95 * sample.sure)} states. The limit for an "
            "exact answer" + BY_MAX_STATES + f", within the memory that is free, is {_some(most)}."
        )
