"""Who wins among players who never meet, as order statistics of their own distributions. There is no joint state.

Every formula is a sum of products of chances, with no subtraction, so small answers keep their digits.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._rules.values import LARGEST_COUNT, shown, too_large
from ..._runtime.kernel import Array
from ..evaluator import Evaluator
from ..truncation import Truncation
from .convolution import AdaptivePmf, PartialPmf, plus, summed
from .levels import too_long
from .totals import DEEPEST, TINY, PmfTable, Totals

DEEP = 1e-18  # a tail that no mean or chance here can feel


class Indicator(Totals):
    """An outcome as a total: 1 if it happens, else 0."""

    def __init__(self, games: Evaluator, outcome: str) -> None:
        finished = games.endings[: len(games.endings) - games.stored.leaks]
        hit = np.array([name == outcome for name in games.ending_names[: len(finished)]])
        chances = np.array([finished[~hit].sum(), finished[hit].sum()])
        self.name, self._chances = outcome, chances / chances.sum()

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        return PmfTable(np.arange(2), self._chances, 0.0, math.inf)


@dataclass(frozen=True, eq=False)
class Contestant:
    """One seat's own game: the distribution of its total, and its chances of finishing and of not."""

    total: Totals  # over the games that finish
    finishes: float
    sticks: float
    parts: int = 1  # to the unit, in which its totals are whole numbers

    def table(self, tail: float, upto: float) -> PmfTable:
        deep = self.total.deep if tail >= DEEPEST and upto == math.inf else None
        return deep or self.total.tabulate(max(tail, TINY), upto)


class SeatPmfs:
    """Every player's chances on one range of `values`. The arrays are indexed by (seat, value)."""

    def __init__(self, players: Sequence[Contestant], tail: float, upto: float = math.inf) -> None:
        distinct = list(dict.fromkeys(players))
        tables = [player.table(tail / len(players), upto) for player in distinct]
        ends = [table.upto if table.tail else table.values[-1] for table in tables]
        self.upto = max(ends) if any(table.tail for table in tables) else math.inf
        tables = [
            player.total.tabulate(TINY, self.upto) if table.upto < self.upto else table
            for player, table in zip(distinct, tables, strict=True)
        ]
        values = np.unique(np.concatenate([table.values for table in tables]))
        self.values = values = values[values <= self.upto]
        exactly, beyond = np.zeros((len(distinct), len(values))), np.zeros(len(distinct))
        for row, table in enumerate(tables):
            inside = table.values <= self.upto
            exactly[row, np.searchsorted(values, table.values[inside])] = table.chances[inside]
            beyond[row] = table.tail + table.chances[~inside].sum()
        seats = [distinct.index(player) for player in players]
        self.exactly = exactly[seats]  # these four are chances given that the seat finishes
        self.at_most = np.cumsum(self.exactly, axis=1)
        self.below = np.column_stack([np.zeros(len(seats)), self.at_most[:, :-1]])
        self.at_least = np.cumsum(np.column_stack([self.exactly, beyond[seats]])[:, ::-1], axis=1)[:, ::-1]
        self.finishes = np.array([[player.finishes] for player in players])
        self.sticks = np.array([[player.sticks] for player in players])

    def first(self) -> tuple[Array, float]:
        """Return the chance that each seat wins a race in each round, and that someone wins after the last of them."""
        waiting = self.finishes * self.at_least + self.sticks
        wins = self.finishes * self.exactly * _others(waiting[:, 1:], waiting[:, :-1])
        later = self.finishes * self.at_least[:, -1:] * _others(self.sticks, waiting[:, -1:])
        return wins, float(later.sum())

    def last(self) -> tuple[Array, float]:
        """Return the chance that each seat finishes last in each round, and that someone does later, if all finish."""
        later = self.at_least[:, -1:] * _others(self.at_most[:, -1:], np.ones_like(self.sticks))
        return self.exactly * _others(self.below, self.at_most), float(later.sum())

    def highest(self) -> tuple[Array, float]:
        """Return the chance that each seat alone is highest with each total, and that the highest is shared."""
        level, under = self.finishes * self.exactly, self.finishes * self.below + self.sticks
        none, one, several = np.ones(len(self.values)), np.zeros(len(self.values)), np.zeros(len(self.values))
        # The chances that none, one or several of the seats so far are on each value, with none above it.
        for on, off in zip(level, under, strict=True):
            none, one, several = none * off, one * off + none * on, several * (on + off) + one * on
        return level * _others(under, under), float(several.sum())


def _others(before: Array, after: Array) -> Array:
    """Return, for each seat, the product of `before` over earlier seats and `after` over later ones."""
    ones = np.ones((1, before.shape[1]))
    earlier = np.cumprod(np.vstack([ones, before[:-1]]), axis=0)
    product: Array = earlier * np.cumprod(np.vstack([ones, after[:0:-1]]), axis=0)[::-1]
    return product


def standings(players: Sequence[Contestant], race: bool) -> tuple[list[float], float, float]:
    """Return each seat's chance of winning, that of a tie, and that of nobody finishing."""

    def reckon(tail: float) -> tuple[Array, float]:
        grid = SeatPmfs(players, tail)
        wins, tie = (grid.first()[0], 0.0) if race else grid.highest()
        return wins.sum(axis=1), tie

    wins, tie = reckon(DEEP)
    if wins.min() < DEEP * 1e11:  # a seat whose only hope may lie in the tail
        wins, tie = reckon(wins.min() * 1e-11)
    return np.minimum(wins, 1).tolist(), tie, math.prod(player.sticks for player in players)


class Rounds(Totals):
    """The round in which the first player finishes, or the last."""

    def __init__(self, name: str, players: Sequence[Contestant], last: bool) -> None:
        self.name, self._players, self._last = name, players, last
        self.truncation = Truncation.of_all(player.total.truncation for player in players)

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        grid = SeatPmfs(self._players, tail * min(player.finishes for player in self._players), upto)
        by_seat, later = grid.last() if self._last else grid.first()
        chances = by_seat.sum(axis=0)
        whole = chances.sum() + later  # the chance that such a round exists
        kept = chances > 0
        table = PmfTable(grid.values[kept], chances[kept] / whole, later / whole, grid.upto)
        return table.cut(tail)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The mean and variance, summed from the table. Each player's table is checked against its solved moments."""
        for total in {player.total for player in self._players}:
            values, chances = total.deep[:2]
            if not math.isclose(
                chances @ values.astype(float) ** 2, total.var() + total.mean() ** 2, rel_tol=1e-10
            ):
                raise too_long(self.name)
        values, chances = self.tabulate(DEEP, math.inf)[:2]
        mean = float(chances @ values)
        return mean, float(chances @ (values - mean) ** 2) if len(values) > 1 else 0.0

    def mean(self) -> float:
        return self._moments[0]

    def var(self) -> float:
        return self._moments[1]

    def support(self) -> tuple[float, float]:
        least, most = zip(*(player.total.support() for player in self._players), strict=True)
        if self._last:
            return max(least), max(most)
        sure = [limit for limit, player in zip(most, self._players, strict=True) if not player.sticks]
        return min(least), min(sure) if sure else max(most)


class TotalTurns(Totals):
    """The turns that are taken until everyone has finished: the sum of the players' totals, by convolution."""

    def __init__(self, name: str, players: Sequence[Contestant]) -> None:
        self.name, self._players, self._parts = name, players, math.lcm(*(one.parts for one in players))
        self.truncation = Truncation.of_all(player.total.truncation for player in players)

    def mean(self) -> float:
        return sum(player.total.mean() for player in self._players)

    def var(self) -> float:
        return sum(player.total.var() for player in self._players)

    def support(self) -> tuple[float, float]:
        least, most = self._pmf.support
        return shown(least / self._parts), shown(most / self._parts)

    def tabulate(self, tail: float, upto: float, downto: float = -math.inf) -> PmfTable:
        return self._pmf.table(tail, upto * self._parts + 1, downto * self._parts - 1).in_units(self._parts)

    @cached_property
    def _pmf(self) -> AdaptivePmf:
        least, most = np.rint([np.multiply(one.total.support(), self._parts) for one in self._players]).sum(0)
        if any(LARGEST_COUNT < abs(end) < math.inf for end in (least, most)):
            raise too_large()
        return AdaptivePmf(self.name, (float(least), float(most)), self._work_out)

    def _work_out(self, depth: float) -> PartialPmf:
        depth /= len(self._players)  # each of them loses so much
        total = PartialPmf(np.zeros(1, np.int64), np.ones(1), 0.0)
        for player, seats in Counter(self._players).items():
            table = player.table(depth, math.inf)
            values = np.rint(table.values * self._parts).astype(np.int64)
            alike = summed(
                PartialPmf(values, table.chances, table.tail + table.head), seats, depth / 10, self.name
            )
            total = plus(total, alike, self.name).trimmed(depth / 10)
        return total
