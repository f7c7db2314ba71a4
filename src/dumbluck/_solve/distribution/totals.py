"""The distribution of one counter, whether solved or sampled."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from ..._base.errors import GameError, TooBig, brief
from ..._base.result import Result
from ..._rules.values import shown
from ..._runtime.kernel import Array
from ..truncation import Truncation

TAIL = 1e-12
DEEPEST = 1e-20
TINY = 1e-300  # floats lose their digits not far below this
FUZZ = 1e-11  # chances this close are equal but for rounding, as when a cumulative chance is exactly a half


def too_small() -> GameError:
    return GameError(
        "That can happen, but its chance is below 1e-300: too small for a floating-point number."
    )


class PmfTable(NamedTuple):
    """The values that occur, ascending, with their chances and the chance of anything above `upto`.

    A counter with no floor has a `head` too: the chance of anything below `downto`.
    """

    values: Array
    chances: Array
    tail: float
    upto: float
    head: float = 0.0
    downto: float = -math.inf

    def above(self) -> Array:
        """Return an array whose entry i is the chance of `values[i]` or more: a sum, never one minus a sum."""
        above: Array = np.minimum(np.cumsum(np.append(self.chances, self.tail)[::-1])[::-1], 1.0)
        return above

    def below(self) -> Array:
        """Return an array whose entry i is the chance of less than `values[i]`."""
        return self.upside_down().above()[::-1]

    def upside_down(self) -> "PmfTable":
        """Return the table of minus the counter."""
        return PmfTable(
            -self.values[::-1], self.chances[::-1], self.head, -self.downto, self.tail, -self.upto
        )

    def cut(self, tail: float, upto: float = math.inf) -> "PmfTable":
        """Return the table without its highest values: those past `upto`, or that hold less than `tail` in all."""
        above = self.above()
        end = max(min(int(np.sum(above >= tail)), int(np.searchsorted(self.values, upto)) + 1), 1)
        if end >= len(self.values):
            return self
        values, chances = self.values[:end], self.chances[:end]
        return PmfTable(values, chances, float(above[end]), values[-1].item(), self.head, self.downto)

    def cut_below(self, head: float, downto: float = -math.inf) -> "PmfTable":
        """Return the table without its lowest values, as `cut` does for the highest."""
        return self.upside_down().cut(head, -downto).upside_down()

    def in_units(self, parts: int) -> "PmfTable":
        """Return the table with its values divided by the number of `parts` to the unit."""
        if parts == 1:
            return self
        return self._replace(values=self.values / parts, upto=self.upto / parts, downto=self.downto / parts)

    def listed(self) -> dict[float, float]:
        values = self.values.tolist()
        whole = self.values.dtype.kind == "i"
        return dict(zip(values if whole else map(shown, values), self.chances.tolist(), strict=True))


class Totals:
    """The figures of one counter, by whatever method, before any check of truncation. A Distribution shows them."""

    name: str
    truncation: Truncation | None = None  # if exploding dice are rolled
    _longest: PmfTable | None = None

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        """Return the chance of each value, until less than `tail` is left or `upto` and `downto` are reached."""
        raise NotImplementedError

    def mean(self) -> float:
        raise NotImplementedError

    def mean_fraction(self) -> Fraction:
        raise GameError(f"The mean of {self.name} is not available as a fraction.")

    def var(self) -> float:
        raise NotImplementedError

    def support(self) -> tuple[float, float]:
        raise NotImplementedError

    def swing(self) -> float:
        """Return the most that one move can change the mean that is expected in the end, as far as that is known."""
        return 0.0

    def sure_ends(self) -> tuple[bool, bool]:
        """Return whether each end of the `support` would be the same if exploding dice were not cut."""
        least, most = self.support()
        if not self.truncation:
            return True, True
        try:  # a least that ordinary throws reach is not one that the cut has made
            is_ordinary = self.table.values[0] == least and self.table.chances[0] >= self.truncation.least
        except TooBig:
            is_ordinary = False
        if least and is_ordinary and self.truncation.undercut:
            is_ordinary = not self.truncation.undercut()
        return least in (0, -math.inf) or bool(is_ordinary), most == math.inf

    @cached_property
    def table(self) -> PmfTable:
        return self.tabulate(TAIL, math.inf)

    @cached_property
    def deep(self) -> PmfTable:
        """A table with so small a tail that it serves the matches of any number of players."""
        return self.tabulate(DEEPEST, math.inf)

    def begin_deep(self) -> None:
        """Work out the `deep` table now and cut the usual one from it, which is quicker where both are wanted."""
        self.table = self.deep.cut(TAIL)

    def reaching(self, points: Array) -> PmfTable:
        """Return a table that covers these points, unless the chances out there are too small for a float."""
        table, finite = self._longest or self.table, points[np.isfinite(points)]
        high, low = float(finite.max(initial=-math.inf)), float(finite.min(initial=math.inf))
        if (high > table.upto and table.tail > TINY) or (low < table.downto and table.head > TINY):
            upto, downto = max(high + abs(high) / 4, table.upto), min(low - abs(low) / 4, table.downto)
            table = self._longest = self.tabulate(TINY, upto, downto)
        return table

    def exceeded_by(self, chance: float) -> float:
        """Return the smallest value that at most this share of games goes beyond."""
        table = self.table if self.table.tail <= chance else self.tabulate(chance, math.inf)
        return shown(table.values[np.argmax(table.above()[1:] <= chance * (1 + FUZZ))].item())

    def reached_by(self, chance: float) -> float:
        """Return the smallest value that at least this share of games stays within."""
        table = self.table if self.table.head < chance else self.tabulate(chance, math.inf)
        return shown(table.values[np.argmax(table.below()[1:] >= chance * (1 - FUZZ))].item())


@dataclass(frozen=True, eq=False)
class Distribution(Result[Totals]):
    """How one counter falls over the games that finish. Its methods are named as in `scipy.stats`."""

    _workings: Totals

    @property
    def name(self) -> str:
        return self._workings.name

    def var(self) -> float:
        return self._moment(self._workings.var(), 2)

    def _moment(self, moment: float, power: int) -> float:
        if truncation := self._workings.truncation:
            truncation.check_moment(self.name, moment, power, self._workings.swing())
        return moment

    def _trusted(self, chances: Array) -> Any:
        if truncation := self._workings.truncation:
            truncation.check(chances)
        return _plain(chances)

    def support(self) -> tuple[float, float]:
        """Return the least and the most that the counter can be, or that was seen. Either may be infinite."""
        return self._end(0), self._end(1)

    def _end(self, place: int) -> float:
        end = self._workings.support()[place]
        if not self._workings.sure_ends()[place]:
            which, further = (("least", "less"), ("most", "more"))[place]
            raise GameError(
                f"The {which} that {self.name} can be is unknown, since the game's exploding dice are cut: "
                f"it is {end:,} or {further}."
            )
        return end

    @overload
    def mean(self, *, fraction: Literal[False] = False) -> float: ...
    @overload
    def mean(self, *, fraction: Literal[True]) -> Fraction: ...
    def mean(self, *, fraction: bool = False) -> float | Fraction:
        return self._workings.mean_fraction() if fraction else self._moment(self._workings.mean(), 1)

    def std(self) -> float:
        return math.sqrt(self.var())

    def pmf(self, k: ArrayLike) -> Any:
        """Return the chance of exactly `k`."""
        points = _numbers(k)
        if self._workings.truncation:  # these refuse a value that is too far out
            self.at_least(points), self.cdf(points[points < 0])
        table = self._workings.reaching(points)
        place = np.searchsorted(table.values, points)
        return _plain(
            np.append(table.chances, 0)[place] * (np.append(table.values, math.nan)[place] == points)
        )

    def cdf(self, k: ArrayLike) -> Any:
        """Return the chance of `k` or less."""
        points = _numbers(k)
        table = self._workings.table
        if (points < table.downto).any():
            table = self._workings.reaching(np.minimum(points, table.downto))
        certain = (points > table.upto) | ((points >= table.values[-1]) & (table.tail == 0))
        below = table.below()[np.searchsorted(table.values, points, "right")] * (points >= table.downto)
        return self._trusted(np.where(certain, 1.0, below))

    def sf(self, k: ArrayLike) -> Any:
        """Return the chance of more than `k`, to full relative precision however far out."""
        return self._beyond(_numbers(k), "right")

    def at_least(self, k: ArrayLike) -> Any:
        """Return the chance of `k` or more."""
        return self._beyond(_numbers(k), "left")

    def _beyond(self, points: Array, side: Literal["left", "right"]) -> Any:
        table = self._workings.reaching(np.maximum(points, self._workings.table.values[0]))
        place = np.searchsorted(table.values, points, side)
        return self._trusted(np.where(points > table.upto, 0.0, np.where(place, table.above()[place], 1.0)))

    def ppf(self, q: ArrayLike) -> Any:
        """Return the smallest value whose cumulative chance reaches `q`."""
        levels = _numbers(q)
        found = [self._percentile(level) for level in levels.ravel().tolist()]
        return np.reshape(found, levels.shape) if levels.ndim else found[0]

    def median(self) -> float:
        return self._percentile(0.5)

    def mode(self) -> float:
        """Return the most likely value; the smallest, if several are."""
        values, chances = self._workings.table[:2]
        return shown(values[np.argmax(chances >= chances.max() * (1 - FUZZ))].item())

    def tail(self) -> float:
        """Return the chance of a value beyond the ends of `table()`: below 1e-12, and never spread over the rest."""
        return self._workings.table.tail + self._workings.table.head

    def _percentile(self, q: float) -> float:
        if not 0 <= q <= 1:
            raise GameError(f"ppf takes a chance from 0 to 1 (0.9 for the 90th percentile), not {q}.")
        if q in (0, 1):
            return self._end(int(q))
        self._trusted(np.array(min(q, 1 - q)))
        if q > 0.5:
            return self._workings.exceeded_by(float(1 - Fraction(str(q))))
        return self._workings.reached_by(q)

    def __repr__(self) -> str:
        return f"<Distribution of {self.name}: mean {self.mean():.6g}>"


def _numbers(k: ArrayLike) -> Array:
    try:
        points = np.asarray(k, float)
    except (TypeError, ValueError, OverflowError):
        points = np.array(math.nan)
    if np.isnan(points).any():
        raise GameError(f"Expected a number or a list of numbers, not {brief(k)}.")
    return points


def _plain(answers: Array) -> Any:
    return answers if np.ndim(answers) else float(answers)
