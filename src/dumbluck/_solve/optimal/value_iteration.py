"""Value iteration for two sides, which estimates the values and then proves a bound on each side of them.

It is quick where games are not very long and stalling never ties. First the values are estimated by Gauss-Seidel
sweeps, one SCC at a time, and each side takes the first option that ties with its best. Then each side is held to
those options while its rival is free, and values are found on which it gains with every move. Such play cannot go
round for ever, so they are bounds on what the side is assured of. The truth lies between the two sides' bounds.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.scc import components
from ..._model.model import Model
from ..._runtime.kernel import Array, compiled
from ..._runtime.workers import side_by_side
from .certificate import ACCURACY, EPSILON, FLOOR, PrizeChances, prize_chances
from .policy_iteration import TIE, FixedPolicy
from .rewards import LESS, MORE, Stakes

if TYPE_CHECKING:
    from ..._model.values.moves import Moves

NARROW = 8  # a decision with more options gets a row, since many rolls may share it
# An entry's code is KINDS times its chance's place in `floats`, plus flags: LOWEST if the minimizer chooses, GOES_ON
# if it is not its term's last entry, and DECLINED if it is an option that is not taken.
LOWEST, GOES_ON, DECLINED, KINDS = 1, 2, 4, 8
MOST_SWEEPS = 1000  # of one SCC
STRIDE = 50_000_000  # entries between two looks at the budget, and at Ctrl-C
WORTH_SHARING = 2_000_000  # entries, for two cores to work on them
STEADY = 0.05  # how far the rate may change before a leap, as a share of what it lacks of 1
NEVER = 1e300  # not infinity, since it may be multiplied by 0
STEP, FINEST_STEP = 3e-13, 1e-15  # sweeps stop when no value moves by this share
ESTIMATES = 4

Columns = tuple[Array, Array, Array, Array]  # a Model's first, target, odds and effect


class BellmanRows:
    """A Model's Bellman equations, laid out for sweeps: a row for each node that needs a value, in order of SCC.

    A row is a sum of terms. Each term is a chance times the best of some entries, and each entry reads another row. So
    a decision that follows a roll needs no row of its own. The entries of row r are `first[r]:first[r + 1]`.
    """

    def __init__(self, model: "Model | Moves", stakes: Stakes) -> None:
        self.model, self.amounts, self.sides = model, stakes.adds.astype(float), stakes.sides(model)
        self.strides = count(1)
        # Rows are always read from the Model in this order, which suits memory, wherever they are written.
        self.listed, widths = compiled(_rows)(model.first, model.target, self.sides, model.chain_size)
        entries = int(widths.sum())
        self.row, self.adds = np.empty(entries, np.uint32), np.empty(entries) if stakes.counts else None
        self.code = np.empty(entries, np.uint8 if KINDS * len(model.floats) <= 256 else np.uint32)
        self.scc_starts = np.append(0, self._sort(widths))  # where each SCC starts among the rows
        self.sizes = np.diff(self.scc_starts)
        self.swept = np.arange(len(self.sizes))  # the SCCs whose values are not given

    def _sort(self, widths: Array) -> Array:
        """Arrange the rows in order of SCC, and return where each SCC ends."""
        self._arrange(self.listed, widths)
        component, order = components(self.first, self.row.view(np.int32))
        self._arrange(self.listed[order], widths[order])
        return np.cumsum(np.bincount(component))

    @property
    def is_big(self) -> bool:
        return len(self.row) > WORTH_SHARING

    def report(self) -> None:
        tick("Finding the best choices", next(self.strides))

    def _arrange(self, nodes: Array, widths: Array) -> None:
        """Give these nodes the rows. The endings, and any exits, come after them."""
        model, self.nodes, self.first = self.model, nodes, np.append(0, np.cumsum(widths))
        self.place = np.empty(model.nodes, np.uint32)  # each node's row
        self.place[nodes] = np.arange(len(nodes))
        self.place[model.size :] = len(nodes) + np.arange(model.nodes - model.size)
        self.write(None)

    def write(self, taken: Array | None) -> None:
        """Fill in the entries, and mark the options that are not `taken`."""
        model, begins = self.model, self.first[self.place[self.listed]]
        columns, entries = (model.first, model.target, model.odds, model.effect), (self.row, self.code)
        nodes = (self.sides, self.place, model.chain_size)
        write = partial(compiled(_write), columns, self.amounts, nodes, taken, entries, self.adds)
        halves = zip(np.array_split(self.listed, 2), np.array_split(begins, 2), strict=True)
        side_by_side((partial(write, *half) for half in halves), self.is_big)
        spend(10 * len(self.row))

    def settle(
        self, values: Array, limits: tuple[float, float], least: float, step: float, held: int = 0
    ) -> bool:
        """Sweep until no value moves by `step` times the sum of itself and `least`. Return whether that happened.

        `values` is indexed by row. With `held` at 1 or -1, that side keeps to the options taken, and each value is
        moved against it by a little more than `step` allows. So in the end the side is sure to gain on the values
        with every move, unless they are at their `limits`.
        """
        rows = self.first, self.row, self.code, self._table(held), self.scc_starts
        sweep = partial(compiled(_sweep), rows, self.adds, values, (*limits, least, step), held, self.swept)
        moves, trend, at, sweeps, settled = np.zeros((self.sizes.max(), 2)), np.zeros(2), 0, 0, True
        # An estimate that has not settled is still a good guess, so it goes on. A bound is worth nothing.
        while at < len(self.swept) and (settled or not held):
            at, sweeps, work = sweep(moves, trend, at, sweeps)
            spend(2 * work)
            self.report()
            if sweeps == MOST_SWEEPS:
                at, sweeps, settled = at + 1, 0, False
        return settled

    def _table(self, held: int) -> Array:
        """Return four numbers for each code. They stand in for branches in `_sweep`, which no processor could predict.

        They are: -1 if the entry's side minimizes, or else 1; -NEVER if the held side declined it, or else 0; the
        signed chance on a term's last entry, or else 0; and -inf on that entry, to reset the running best, or else inf.
        """
        code = np.arange(KINDS * len(self.model.floats))
        sign, ends = np.where(code & LOWEST, -1.0, 1.0), code & GOES_ON == 0
        handicap = np.where((code & DECLINED > 0) & (sign == held), -NEVER, 0.0)
        weight = sign * ends * self.model.floats[code // KINDS]
        return np.stack([sign, handicap, weight, np.where(ends, -np.inf, np.inf)], axis=1)


def _rows(first: Array, target: Array, sides: Array, states: int) -> tuple[Array, Array]:
    """Return the nodes that need rows, and how many entries each has, by depth-first search through each move.

    The first so many `states` ascend, and each has a row. Any other that has one follows the last of them to reach it.
    """
    size = left = len(sides)
    nodes, widths, listed = np.empty(size, np.int32), np.empty(size, np.int32), np.zeros(size, np.bool_)
    trail, edges, inlined = np.empty(size, np.int32), np.empty(size, np.int64), np.zeros(size, np.bool_)
    more = np.empty(size, np.int32)  # for each node on the trail: its entries beyond its own edges
    for state in range(states - 1, -1, -1):
        trail[0], edges[0], more[0], depth = state, first[state], 0, 0
        while depth >= 0:
            node = trail[depth]
            for edge in range(edges[depth], first[node + 1]):
                onward = target[edge]
                if states <= onward < size:
                    narrow = first[onward + 1] - first[onward] <= NARROW
                    inline = narrow and sides[node] == 0 and sides[onward] != 0
                    if inline or not listed[onward]:
                        edges[depth], depth = edge + 1, depth + 1
                        trail[depth], edges[depth] = onward, first[onward]
                        more[depth], inlined[depth] = 0, inline
                        break
            else:
                width = more[depth] + first[node + 1] - first[node]
                if not inlined[depth]:
                    left -= 1
                    nodes[left], widths[left], listed[node] = node, width, True
                else:
                    more[depth - 1] += width - 1
                depth -= 1
    return nodes[left:], widths[left:]


def _write(
    columns: Columns,
    amounts: Array,
    by_node: tuple[Array, Array, int],
    taken: Array | None,
    entries: tuple[Array, Array],
    adds: Array | None,
    nodes: Array,
    begins: Array,
) -> None:
    """Write for each entry of these nodes' rows the row that it reads, its code, and what it `adds`."""
    (first, target, odds, effect), (sides, place, solved), (row, code) = columns, by_node, entries
    for at, node in enumerate(nodes):
        entry = begins[at]
        for term in range(first[node], first[node] + 1 if sides[node] else first[node + 1]):
            among = node if sides[node] else target[term]
            side = sides[among] if among < len(sides) else 0
            if side and (among == node or (among >= solved and first[among + 1] - first[among] <= NARROW)):
                begin, end = first[among], first[among + 1]
            else:
                begin, end = term, term + 1
            for edge in range(begin, end):
                code[entry] = KINDS * odds[term] + GOES_ON * (edge < end - 1) + LOWEST * (side < 0)
                if taken is not None:
                    code[entry] += DECLINED * (not taken[edge])
                else:
                    row[entry] = place[target[edge]]
                    if adds is not None:
                        adds[entry] = amounts[effect[edge]]
                entry += 1


def _sweep(
    rows: tuple[Array, Array, Array, Array, Array],
    adds: Array | None,
    values: Array,
    tolerances: tuple[float, float, float, float],
    held: int,
    listed: Array,
    moves: Array,
    trend: Array,
    at: int,
    sweeps: int,
) -> tuple[int, int, int]:
    """Sweep the `listed` SCCs, from `sweeps` sweeps into the one `at`. Return those two again, and the work done.

    Once the changes shrink steadily, it leaps to where they are heading (Aitken's extrapolation). A change is measured
    over two sweeps, since two seats often take turns to gain. `moves` has each row's last value and change, and
    `trend` has the sum of the squares of those changes, and the rate at which they shrink.
    """
    (first, row, code, table, parts), (low, high, least, step) = rows, tolerances
    work, one = 0, np.uint64(1)
    while at < len(listed) and work < STRIDE and sweeps < MOST_SWEEPS:
        part = listed[at]
        top, bottom, moved = np.uint64(parts[part]), np.uint64(parts[part + 1]), False
        for own in range(top, bottom):
            begin, end = np.uint64(first[own]), np.uint64(first[own + one])
            total, size, best = 0.0, 0.0, -np.inf
            for entry in range(begin, end):
                kind, worth = code[entry], values[row[entry]]
                if adds is not None:
                    worth += adds[entry]
                worth = worth * table[kind, 0] + table[kind, 1]
                best = best if best > worth else worth
                term = best * table[kind, 2]
                total, size = total + term, size + abs(term)
                best = best if best < table[kind, 3] else table[kind, 3]
            margin = (1.1 * step + EPSILON * (end - begin + 4)) * (size + least)
            value, before = min(max(total - held * margin, low), high), values[own]
            moved |= not abs(value - before) <= step * (abs(before) + least)
            values[own] = value
        work += first[bottom] - first[top]
        if moved and sweeps % 2:
            along = length = 0.0
            for own in range(top, bottom):
                move = values[own] - moves[own - top, 0]
                along, length = along + move * moves[own - top, 1], length + move * move
                moves[own - top, 0], moves[own - top, 1] = values[own], move
            rate = along / trend[0] if trend[0] and sweeps > 3 else 0.0
            if 0 < rate < 1 and abs(rate - trend[1]) < STEADY * (1 - rate):
                for own in range(top, bottom):
                    value = values[own] + moves[own - top, 1] * rate / (1 - rate)
                    values[own] = moves[own - top, 0] = min(max(value, low), high)
                length = 0.0
            trend[0], trend[1] = length, rate
        at, sweeps = (at, sweeps + 1) if moved else (at + 1, 0)
    return at, sweeps, work


class VerifiedValueIteration:
    """Estimates the best policy, `taken`, and each node's value, `ahead`, and then tries to prove them."""

    def __init__(self, model: Model, stakes: Stakes) -> None:
        self.model, self.stakes, self.equations = model, stakes, BellmanRows(model, stakes)
        self.start = int(self.equations.place[0])
        self.values = np.append(np.full(len(self.equations.nodes), float(stakes.forever)), stakes.prizes[:-1])
        self.start_scale = (stakes.win or 1) / 4  # errors are measured against this, at first a guess
        self.taken, self.ahead = np.ones(len(model.target), bool), np.empty(model.nodes)

    def closes(self) -> bool:
        """Return whether the bounds meet, to nine digits. If not, `taken` is still a good guess."""
        return self._estimate() and self._prove()

    def _estimate(self) -> bool:
        """Return whether the sweeps settle. They are repeated more finely if a side's chance turns out small."""
        model, equations = self.model, self.equations
        for _ in range(ESTIMATES):
            settled = equations.settle(self.values, self.stakes.limits, self.start_scale, STEP)
            self.ahead[equations.nodes], self.ahead[model.size :] = np.split(
                self.values, [len(equations.nodes)]
            )
            self.taken = choose(model, self.stakes, self.start_scale, self.ahead)
            if not settled:
                return False
            guess, value = self.start_scale, float(self.values[self.start])
            self.start_scale, base = scale_and_shift(self.stakes, value, self._prize_chances)
            if self.start_scale > guess / 4 and not base:
                return True
            self.stakes, self.values = self.stakes.counted_from(base), self.values - base
        return False

    def _prize_chances(self) -> PrizeChances:
        return prize_chances(FixedPolicy(self.model, self.taken, until_recurrent=True), self.stakes)

    def _prove(self) -> bool:
        """Return whether the two sides' bounds come close enough, with ever finer steps."""
        step, bounds = STEP, dict[int, Array]()

        def assure(side: int) -> None:
            if self.equations.settle(
                values := self.values.copy(), self.stakes.limits, self.start_scale, step, side
            ):
                bounds[side] = values

        self.equations.write(self.taken)
        tolerance = ACCURACY * np.maximum(np.abs(self.values), self.start_scale)
        tolerance[self.start] = ACCURACY * self.start_scale
        while step >= FINEST_STEP:
            side_by_side(partial(assure, side) for side in (MORE, LESS))
            if len(bounds) < 2:
                return False
            lower, upper = bounds.pop(MORE), bounds.pop(LESS)
            excess = np.max((np.maximum(upper, self.values) - np.minimum(lower, self.values)) / tolerance)
            if excess <= 1:
                return True
            step /= 4 * excess
        return False


def scale_and_shift(stakes: Stakes, value: float, chances: Callable[[], PrizeChances]) -> tuple[float, int]:
    """Return the magnitude that errors are measured against, and what to take off every prize.

    `value` is the start's. The `chances` are worked out only where that does not tell them.
    """
    if stakes.counts:
        return abs(value) + FLOOR, 0
    low, high = int(stakes.prizes.min()), int(stakes.prizes.max())
    if low < high and set(stakes.prizes[:-1].tolist()) <= {low, high}:
        share = (value - low) / (high - low), (high - value) / (high - low)
        odds = PrizeChances({high: share[0] + FLOOR, low: share[1] + FLOOR})
    else:
        odds = chances()
    return odds.smaller + FLOOR, odds.shift


def choose(model: "Model | Moves", stakes: Stakes, least: float, ahead: Array, afresh: bool = False) -> Array:
    """Return marks for the edges that are taken: at each decision, the first option that ties with the best.

    `ahead` has each node's value, and gains those of the decisions. It gains those of all the inner nodes if they are
    to be worked out `afresh`, for which none may lead to a later one. Then the states' values alone decide.
    """
    columns, taken = (model.first, model.target, model.odds, model.effect), np.ones(len(model.target), bool)
    tables, nodes = (stakes.adds.astype(float), model.floats), (len(model.states), afresh)
    compiled(_choose)(columns, tables, stakes.sides(model), nodes, least, ahead, taken)
    return taken


def _choose(
    columns: Columns,
    tables: tuple[Array, Array],
    sides: Array,
    nodes: tuple[int, bool],
    least: float,
    ahead: Array,
    taken: Array,
) -> None:
    """Fill in `taken` and `ahead` for the inner nodes, in order. This is the loop behind `choose`."""
    (first, target, odds, effect), (adds, floats), (states, afresh) = columns, tables, nodes
    for node in range(states, len(sides)):
        side = sides[node]
        if side:
            best, found = -np.inf, False
            for edge in range(first[node], first[node + 1]):
                best = max(best, side * (adds[effect[edge]] + ahead[target[edge]]))
            for edge in range(first[node], first[node + 1]):
                ties = side * (adds[effect[edge]] + ahead[target[edge]]) >= best - TIE * (abs(best) + least)
                taken[edge], found = ties and not found, found or ties
            ahead[node] = side * best
        elif afresh:
            ahead[node] = 0.0
            for edge in range(first[node], first[node + 1]):
                ahead[node] += floats[odds[edge]] * (adds[effect[edge]] + ahead[target[edge]])
