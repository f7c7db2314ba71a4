"""The search behind `design`: simulated annealing that moves as few jumps as it takes.

Jumps are let loose one at a time, the most useful first, and the loose ones are annealed, until the targets are
met. Then each is put back in turn, for as long as the others can make up for it. Effort is counted in trials and
in the forecast's work, never in seconds, so a seed gives the same board on a slow machine as on a fast one.
"""

import math
import random
from collections.abc import Collection, Container, Sequence
from itertools import chain
from typing import NamedTuple

from .._base.budget import tick
from .._base.errors import GameError, argument
from .._rules.board import Board, drawn_jumps, row_length
from .._rules.game import Game
from .forecast import Figures, Forecast
from .game import board_of, house_of
from .reachability import Reachability
from .squares import Jump, read_effect

# Where the search aims, about each target: a little inside, since its forecasts are not exact.
_WINDOWS = {"mean": (-0.09, 0.09), "std": (-0.09, 0.09), "median": (-0.99, -0.01), "p99": (-math.inf, -0.01)}
_WEIGHTS = {"p99": 0.5}  # a far percentile moves in bigger steps than the other figures
JumpLayout = tuple[Jump, ...]  # each jump keeps its index, which pairs it with the original
MOST_WORK = 3e10  # some tens of seconds
CANDIDATES = 200  # moves tried before one more jump is let loose
QUICK, THOROUGH, LAST = 120, 400, 4000  # trials without progress before annealing stops
TEMPERATURE = 0.05  # a worsening by this share of the distance is taken about a third of the time
FRESH = 5  # to a nudge, moving one more jump is as bad as shifting one by so many squares
RESTORES = 3  # jumps tried, each time that one is to be put back


class PrintRules:
    """What makes a board fit to print: no jump stays inside one row, or shares a square with another or an effect."""

    def __init__(self, board: Board, at: int = 0) -> None:
        self.board, self.at, self.width = board, at, row_length(board.squares)
        drawn = drawn_jumps(board)
        self.no_ends = board.special.keys() - drawn.values()
        # Nor does one start where a special square sends a token, which could close a loop.
        sent_to = (read_effect(square, text).end(square, board) for square, text in board.special.items())
        self.no_origins = {board.win_on, *board.special, *sent_to}
        # One chute from top to bottom is the fewest changes, but no game for children.
        self.longest = max([board.squares // 2, *(abs(end - origin) for origin, end in drawn.items())])

    def in_one_row(self, jump: Jump) -> bool:
        return (jump[0] - 1) // self.width == (jump[1] - 1) // self.width

    def misfits(self, jumps: Sequence[Jump], kept: Collection[int] = ()) -> list[int]:
        """Return the indexes of the jumps that break the rules. Of two on one square, a kept or earlier one stays."""
        taken: set[int] = set()
        found = []
        for place in sorted(range(len(jumps)), key=lambda place: place not in kept):
            misfit = self.in_one_row(jumps[place]) or not taken.isdisjoint(jumps[place])
            if misfit:
                found.append(place)
            if not misfit or place in kept:
                taken.update(jumps[place])
        return sorted(found)

    def fits(self, jump: Jump, rises: bool, taken: Container[int]) -> bool:
        """Return whether a ladder, or else a chute, can be moved here."""
        (origin, end), board = jump, self.board
        return (
            board.start < origin <= board.squares
            and not (origin in self.no_origins or end in self.no_ends)
            and max(board.start, 1) <= end <= board.squares
            and (end > origin) == rises
            and origin != self.at
            and abs(end - origin) <= self.longest
            and not (origin in taken or end in taken or self.in_one_row(jump))
        )

    def moved(self, jump: Jump, taken: Container[int], rng: random.Random) -> Jump | None:
        """Return the jump with one end or both moved at random, more often near than far, or None if none fits."""
        for _ in range(200):
            way = rng.random()
            first, second = self._step(rng), self._step(rng)
            steps = (0, first) if way < 0.4 else (first, 0) if way < 0.7 else (first, second)
            new = (jump[0] + steps[0], jump[1] + steps[1])
            if way > 0.85:
                new = (rng.randint(1, self.board.squares), rng.randint(1, self.board.squares))
            if new != jump and self.fits(new, jump[1] > jump[0], taken):
                return new
        return None

    def _step(self, rng: random.Random) -> int:
        return rng.choice((-1, 1)) * round(math.pow(self.board.squares, rng.random()))


def distance(figures: Figures, targets: Figures) -> float:
    """Return how many turns a forecast's figures are from the targets, which the search minimises. 0 meets all."""
    gaps = []
    for name, target in targets.items():
        (low, high), off = _WINDOWS[name], figures[name] - target
        gaps.append(max(low - off, off - high, 0) * _WEIGHTS.get(name, 1))
    return math.hypot(*gaps)


class ScoredLayout(NamedTuple):
    """A layout that has been tried, with its distance from the targets. The nearest sorts first."""

    distance: float
    layout: JumpLayout


class Annealer:
    """The search over layouts of one board's jumps, judged by a Forecast."""

    def __init__(self, game: Game, players: int, keep: Collection[int], seed: int) -> None:
        self.game, self.board = game, board_of(game)
        self.rng, self.forecast = random.Random(seed), Forecast(game, players)
        self.original: JumpLayout = tuple(drawn_jumps(self.board).items())
        self.print_rules = PrintRules(self.board, self.forecast.house.at)
        kept = {place for place, jump in enumerate(self.original) if jump[0] in keep}
        self.movable = [place for place in range(len(self.original)) if place not in kept]
        self.misfits = [place for place in self.print_rules.misfits(self.original, kept) if place not in kept]
        self.reach = Reachability(house_of(game))
        self.idle = set(self.reach.idle(self.board.jumps))
        self.sticks = self.forecast(self.board.jumps)[1]
        self.targets: Figures = {}
        self.trials, self.allowed = 0, 0.0

    def run(self, targets: Figures) -> ScoredLayout:
        """Return the nearest layout to the targets that the search finds."""
        self.targets, self.allowed = targets, self.forecast.work + MOST_WORK
        best = self._anneal(self._printable(), QUICK)
        nearest = best
        for _ in range(len(self.movable) - len(self._moved(best.layout))):
            if not nearest.distance or self._spent():
                break
            best = self._anneal(self._one_more(best), QUICK)
            nearest = min(nearest, best)
        if nearest.distance:  # only now may jumps be of any length
            self.print_rules.longest = self.board.squares
        nearest = self._anneal(nearest, LAST, self.movable)
        self.allowed += MOST_WORK / 4
        while fewer := self._one_fewer(nearest):
            nearest = fewer
        return self._tidied(nearest)

    def nudge(self, targets: Figures, layout: JumpLayout) -> ScoredLayout:
        """Return the layout with the smallest shift of one jump that meets the targets, or else comes nearest."""
        self.targets, self.allowed = targets, self.forecast.work + MOST_WORK / 10
        best = self._try(layout)

        def shift(other: JumpLayout) -> int:
            ends = zip(chain(*layout), chain(*other), strict=True)
            return sum(abs(was - now) for was, now in ends) + FRESH * len(self._moved(other))

        others = (self._move(layout, self.rng.choice(self.movable)) for _ in range(LAST))
        for other in sorted(dict.fromkeys(filter(None, others)), key=shift):
            if not best.distance or self._spent():
                break
            if (trial := self._try(other)) < best and self._all_fire(other):
                best = trial
        return best

    def _spent(self) -> bool:
        return self.forecast.work > self.allowed

    def _moved(self, layout: JumpLayout) -> list[int]:
        return [place for place in self.movable if layout[place] != self.original[place]]

    def _try(self, layout: JumpLayout) -> ScoredLayout:
        self.trials += 1
        tick("Trying boards", self.trials)
        figures, sticks = self.forecast(dict(layout))
        away = distance(figures, self.targets)
        if sticks > self.sticks * 1.001:  # games that never end must not pass for short ones
            away = (away + 1000) * (1 + sticks)
        return ScoredLayout(away, layout)

    def _all_fire(self, layout: JumpLayout) -> bool:
        """Return whether no jump has become idle. The search must not be rid of one by putting it out of reach."""
        return self.idle.issuperset(self.reach.idle(dict(layout)))

    def _move(self, layout: JumpLayout, place: int, waiting: Collection[int] = ()) -> JumpLayout | None:
        jump = self.print_rules.moved(layout[place], _taken(layout, {place, *waiting}), self.rng)
        may_return = jump == self.original[place] and place not in self.misfits
        return _put(layout, place, jump) if jump and (may_return or jump not in self.original) else None

    def _printable(self) -> ScoredLayout:
        """Return the original, with the jumps that are not fit to print moved."""
        for _ in range(CANDIDATES):
            layout: JumpLayout | None = self.original
            for done, place in enumerate(self.misfits):
                tick("Trying boards", self.trials)
                layout = layout and self._move(layout, place, self.misfits[done:])
            if layout is not None and self._all_fire(layout):
                return self._try(layout)
        problem = f"There is no room to print {len(self.original):,} jumps on {self.board.squares:,} squares"
        problem += ", each between two rows and on squares of its own."
        raise GameError(f"{problem} Remove some, or name them in " + argument("keep") + ".")

    def _one_more(self, trial: ScoredLayout) -> ScoredLayout:
        """Return the best of some random moves of a jump that has not moved yet."""
        still = sorted(set(self.movable) - set(self._moved(trial.layout)))
        layouts = (self._move(trial.layout, self.rng.choice(still)) for _ in range(CANDIDATES))
        trials = sorted(self._try(layout) for layout in layouts if layout and not self._spent())
        return next((found for found in trials if self._all_fire(found.layout)), trial)

    def _anneal(self, best: ScoredLayout, patience: int, loose: Sequence[int] = ()) -> ScoredLayout:
        """Return the best layout met while annealing the `loose` jumps: by default, those that have moved."""
        loose, here, waited, mark = loose or self._moved(best.layout), best, 0, best.distance
        while loose and best.distance and waited < patience and not self._spent():
            waited += 1
            if not (layout := self._move(here.layout, self.rng.choice(loose))):
                continue
            trial = self._try(layout)
            leeway = -TEMPERATURE * min(here.distance, 1) * math.log(1 - self.rng.random())
            if trial.distance <= here.distance + leeway and self._all_fire(layout):
                here, best = trial, trial if trial.distance < best.distance else best
            if best.distance < mark - 0.02 * min(mark, 5):
                waited, mark = 0, best.distance
        return best

    def _one_fewer(self, trial: ScoredLayout) -> ScoredLayout | None:
        """Return a layout that is as near with one jump put back. Others may move only if the targets are met."""
        layouts = (
            _put(trial.layout, place, self.original[place])
            for place in self._moved(trial.layout)
            if place not in self.misfits and _taken(trial.layout, {place}).isdisjoint(self.original[place])
        )
        trials = sorted(self._try(layout) for layout in layouts if not self._spent())
        for fewer in trials[:RESTORES]:
            fewer = self._anneal(fewer, 0 if trial.distance else THOROUGH)
            if fewer.distance <= trial.distance * 1.001 and self._all_fire(fewer.layout):
                return fewer
        return None

    def _tidied(self, trial: ScoredLayout) -> ScoredLayout:
        """Return the layout with single ends put back where that costs nothing."""
        for place in self._moved(trial.layout):
            (origin, end), was = trial.layout[place], self.original[place]
            for jump in ((was[0], end), (origin, was[1])):
                if self.print_rules.fits(jump, end > origin, _taken(trial.layout, {place})):
                    tidier = self._try(_put(trial.layout, place, jump))
                    if tidier.distance <= trial.distance and self._all_fire(tidier.layout):
                        trial = tidier
        return trial


def _put(layout: JumpLayout, place: int, jump: Jump) -> JumpLayout:
    return (*layout[:place], jump, *layout[place + 1 :])


def _taken(layout: JumpLayout, lifted: Collection[int]) -> set[int]:
    return {square for place, jump in enumerate(layout) if place not in lifted for square in jump}
