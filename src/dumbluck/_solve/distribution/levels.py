"""A counter's whole distribution on an absorbing chain, by a forward recursion over its values.

Level k holds, for each state, the chance of arriving there with the counter at k. Edges that add nothing keep that
chance on its level, so a linear solve spreads it over them first. The other edges then carry it up. What has not
finished yet is the tail, and is known as a sum of positive terms.

Throughout, `amount` is indexed by edge, and `absorption` is each node's chance of finishing.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from ..._base.budget import STEPS_A_SECOND, spend, tick, work_limit
from ..._base.errors import TooBig
from ..._graph.chain import Chain
from ..._graph.shortest_paths import bellman_ford
from ..._model.product import MOST_EDGES, product
from ..._rules.values import LARGEST_COUNT, too_large
from ..._runtime.kernel import Array, kernel
from ..linear.elimination import Dense
from ..linear.solver import Solver
from .totals import TINY, PmfTable

SECONDS = 4
MOST_CELLS = 30_000_000
AT_A_TIME = 200_000  # steps between two reports, since each costs a tenth of a small level


def too_long(name: str) -> TooBig:
    return TooBig(f"The full distribution of {name} would take too long to work out.")


def _steps_up(amount: Array) -> list[int]:
    """Return the distinct positive amounts, ascending."""
    # Without `return_counts`, np.unique imports numpy.ma, which is slow.
    steps: list[int] = np.unique(amount[amount > 0], return_counts=True)[0].tolist()
    return steps


def _cost(amount: Array, states: int, steps: int) -> int:
    """Return the work of one level, less its solve: Python, the edges, and a row of states for each further step."""
    return 10_000 + len(amount) + (steps - 1) * (200 + 5 * states)


def levels_allowed(amount: Array, states: int) -> float:
    """Return the most levels that can be climbed within the limit on work."""
    cost = _cost(amount, states, len(_steps_up(amount))) + (0 if amount.all() else 3 * len(amount))
    return SECONDS * STEPS_A_SECOND / cost


class LevelQueue(dict[int, int]):
    """The levels still to come, each a row: a chance per state, then that of having finished on the level.

    Rows are handed out as levels are reached, since a counter may go up by 1 or by a million.
    """

    def __init__(self, width: int) -> None:
        super().__init__({0: 0})
        self.chances, self.queue, self.spare = np.zeros((1, width)), [0], list[int]()

    def add(self, levels: list[int], chances: Array) -> None:
        places = list(map(self.__getitem__, levels))
        if len(places) == 1:  # the usual case, which needs no copies
            self.chances[places[0]] += chances[0]
        elif places:
            index = np.array(places)
            self.chances[index] = self.chances.take(index, axis=0) + chances

    def __missing__(self, level: int) -> int:
        if not self.spare:
            self.spare = list(range(len(self.chances), 2 * len(self.chances)))
            self.chances = np.concatenate([self.chances, np.zeros_like(self.chances)])
        heapq.heappush(self.queue, level)
        return self.setdefault(level, self.spare.pop())

    def lowest(self) -> tuple[int, Array]:
        level = heapq.heappop(self.queue)
        self.spare.append(row := self.pop(level))
        chances, self.chances[row] = self.chances[row].copy(), 0
        return level, chances


def tabulate(name: str, chain: Chain, absorption: Array, amount: Array, tail: float, upto: float) -> PmfTable:
    """Return the chances of a total that never falls, until less than `tail` is left or `upto` is passed."""
    with work_limit(SECONDS, too_long(name)):
        return _climb(name, chain, absorption, amount, tail, upto)


def _climb(name: str, chain: Chain, absorption: Array, amount: Array, tail: float, upto: float) -> PmfTable:
    """Return the table, by taking the lowest level that is waiting and carrying its chances to those above."""
    size, steps = chain.size, _steps_up(amount)
    cost = _cost(amount, size, len(steps))
    carry, finishes = _carrier(name, chain, absorption, amount, steps), np.append(absorption[:size], 1.0)
    waiting = LevelQueue(size + 1)
    waiting.chances[0, 0] = 1 / absorption[0]
    values, chances, queue, task = [], [], waiting.queue, f"Working out {name}"
    climbed, at_a_time = 0, 1 + AT_A_TIME // cost
    while waiting.chances.size <= MOST_CELLS:
        if not climbed % at_a_time:
            spend(cost * at_a_time)
            tick(task, queue[0])
        level, here = waiting.lowest()
        if level > LARGEST_COUNT:
            raise too_large()
        finished, carried = carry(here[:size])
        if finished := finished + here[size]:
            values.append(level)
            chances.append(finished)
        reached = carried.dot(finishes).tolist()
        onward = [level + step for step in compress(steps, reached)]
        waiting.add(onward, carried if len(onward) == len(steps) else carried[np.flatnonzero(reached)])
        if finished < tail * 10 or not queue or queue[0] > upto:  # adding up the rest is not worth it earlier
            left = float(waiting.chances.dot(finishes).sum())
            if left < tail or queue[0] > upto:
                last = queue[0] - 1 if left else math.inf
                return PmfTable(np.array(values, np.int64), np.array(chances), left, last)
        climbed += 1
    raise too_long(name)


def _carrier(
    name: str, chain: Chain, absorption: Array, amount: Array, steps: list[int]
) -> Callable[[Array], tuple[float, Array]]:
    """Return a function from one level's arrivals to the chance of finishing there and the arrivals each step up."""
    size = chain.size
    rows = (len(steps) + 1) * (size + 1)
    if rows > MOST_CELLS:
        raise too_long(name)
    free, ends = amount == 0, chain.target >= size
    counted = (~free | ends) & (absorption[chain.target] > 0)
    row = (np.searchsorted([0, *steps], amount) * (size + 1) + np.minimum(chain.target, size))[counted]
    source, chance = chain.source[counted], chain.chance[counted]
    staying = replace(chain, target=np.where(free, chain.target, np.int32(size)))
    solver = Solver(staying) if (free & ~ends).any() else None
    move: Callable[[Array], Array] = partial(_move, source, row.astype(np.int32), chance, rows)
    if rows * size <= 300_000:
        matrix = np.bincount(row * size + source, chance, rows * size).reshape(rows, size)
        if solver and isinstance(solver.method, Dense):
            matrix, solver = matrix @ solver.method.inverse.T, None
        move = matrix.dot

    def carry(arrivals: Array) -> tuple[float, Array]:
        carried = move(solver.visits(arrivals) if solver else arrivals).reshape(-1, size + 1)
        return carried[0, size], carried[1:]

    return carry


def _move_at_once(source: Array, row: Array, chance: Array, rows: int, visits: Array) -> Array:
    return np.bincount(row, chance * visits.take(source), rows)


@kernel(twin=_move_at_once, worth=4000)
def _move(source: Array, row: Array, chance: Array, rows: int, visits: Array) -> Array:
    """Return the chance that flows along the edges into each of so many rows, from the `visits` to each state."""
    carried = np.zeros(rows)
    for edge in range(len(source)):
        carried[np.uint32(row[edge])] += chance[edge] * visits[np.uint32(source[edge])]
    return carried


def tabulate_signed(
    name: str, chain: Chain, absorption: Array, amount: Array, tail: float, upto: float, downto: float
) -> PmfTable:
    """Return the chances of a total that falls as well as rises.

    If it has a floor, let d(s) be the least that is still to come from state s. An edge from s to t that adds r is made
    to add r + d(t) - d(s) instead. That is never negative, and changes every total by d(start) alone (Johnson's
    reweighting, from shortest paths). A total with a ceiling is the same, upside down. For neither, see `_in_a_window`.
    """
    for sign, far in ((1, upto), (-1, -downto)):
        to_come, loop = bellman_ford(chain, sign * amount)
        if not loop:
            floor, rising = int(to_come[0]), sign * amount + to_come[chain.target] - to_come[chain.source]
            rising = np.where(np.isfinite(rising), rising, 0).astype(np.int64)
            table = tabulate(name, chain, absorption, rising, tail, far - floor)
            table = table._replace(values=table.values + floor, upto=table.upto + floor)
            return table if sign > 0 else table.upside_down()
    with work_limit(SECONDS, too_long(name)):
        return _in_a_window(name, chain, absorption, amount, tail, upto, downto)


def _in_a_window(
    name: str, chain: Chain, absorption: Array, amount: Array, tail: float, upto: float, downto: float
) -> PmfTable:
    """Return the chances of a total with neither floor nor ceiling, from a product chain of totals near 0.

    The window widens until the games that leave it are few beside either end of the table.
    """
    step = int(np.gcd.reduce(amount))
    amount, reach = amount // step, np.full(2, 16 * int(np.abs(amount).max()) // step)
    while reach.sum() * len(amount) <= MOST_EDGES:
        values, chances, lost = _within(chain, absorption, amount, *reach.tolist())
        if len(values):
            table = PmfTable(values * np.int64(step), chances, 0.0, math.inf).cut(tail / 2, upto)
            table = table.cut_below(tail / 2, downto)
            if lost.sum() <= max(1e-10 * min(table.head, table.tail), TINY):
                return table
        # Double each side, below and above, that loses at least a thousandth as much as the worse one.
        reach *= 1 + (lost >= lost.max() / 1000)
    raise too_long(name)


def _within(
    chain: Chain, absorption: Array, amount: Array, below: int, above: int
) -> tuple[Array, Array, Array]:
    """Return the totals of the games that stay within a window, their chances, and the share lost at either side."""
    width = below + above + 1
    spend(100 * width * len(amount))
    after, goes_on = np.arange(width)[:, None] + amount, chain.target < chain.size
    target = np.where(goes_on & (after >= 0) & (after < width), chain.target, np.int32(chain.size))
    # With every node as a state, the copies lie one after another.
    window = product(replace(chain, states=range(chain.size), inner=0), after, target, (None,))
    visits = Solver(window).visits(np.eye(1, window.size, below * chain.size)[0] / absorption[0])
    flow = visits.reshape(width, -1)[:, chain.source] * (chain.chance * absorption[chain.target])
    least = int(after.min())
    chances = np.bincount((after[:, ~goes_on] - least).ravel(), flow[:, ~goes_on].ravel())
    lost = np.array([flow[goes_on & outside].sum() for outside in (after < 0, after >= width)])
    return np.flatnonzero(chances) + least - below, chances[chances > 0], lost
