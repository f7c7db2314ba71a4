"""Backward induction through graphs that call one another: a batch of moves, and the regions with choices.

A call's value is that of its region's entry, once the region's exits have the values that follow the call. So each
region is swept again for each call, and none is ever copied.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._graph.chain import spans
from ..._jit.drivers.hash_table import grown
from ..._jit.drivers.stepping import FIRST_CALL
from ..._model.model import SOLO
from ..._model.values.moves import draw_edges
from ..._runtime.kernel import Array, compiled
from ..optimal.policy_iteration import TIE
from .bounds import unproven

FAR = 0.01  # a variance under this share of the squares about a guess has lost digits, so it is summed again
ONE = np.uint64(1)
BY_NODE, BY_EDGE = ("first", "owner", "order"), ("target", "odds", "effect")


class Payoffs(NamedTuple):
    """Totals to be worked out. Total 0 is what `seat` wants and its rivals do not, and it decides every choice."""

    floats: Array  # by odds
    adds: Array  # `adds[total, effect]`
    seat: int
    # By total: whether an edge of a region may add to it. Total 0 must be.
    is_counted: Array = np.ones(1, bool)


class Graphs:
    """Graphs without loops, laid end to end. In each, the entry is node 0, and the exits follow the nodes.

    Graph g has the places from `starts[g]` on in the arrays by node, and one more for where its last edge ends.
    `order` lists its nodes so that each comes after those that it leads to.
    """

    def __init__(self) -> None:
        self.count, self.edges, self.starts = 0, 0, np.zeros(1, np.int64)
        self.first = np.zeros(0, np.int64)
        self.owner = np.zeros(0, np.int32)
        self.order = np.zeros(0, np.int32)
        self.target, self.odds, self.effect = (np.zeros(0, np.uint32) for _ in range(3))
        # By graph: the most roundings on a way through it, and the nodes and exits of the calls that may be open in it.
        self.heights, self.rooms = np.zeros(0), np.zeros(0, np.int64)

    def add(self, first: Array, owner: Array, edges: Sequence[Array], heights: Array) -> None:
        """Add a graph, which may call those before it, or raise Unproven if it has a loop.

        `heights` is indexed by node and exit. It has the roundings that follow each exit, and gains those of the nodes.
        """
        order = np.zeros(len(first), np.int32)
        if not compiled(_post_order)(first, edges[0], owner, self.heights, order, heights):
            raise unproven("its moves are long, and play can come back to where it has been")
        room = len(heights) + self.rooms[owner[owner >= FIRST_CALL] - FIRST_CALL].max(initial=0)
        start, count = self.starts[self.count], self.count
        self._put(BY_NODE, start, first + self.edges, np.append(owner, 0), order)
        self._put(BY_EDGE, self.edges, *edges)
        self._put(("heights", "rooms"), count, heights[:1], [room])
        self._put(("starts",), count + 1, [start + len(first)])
        self.count, self.edges = count + 1, self.edges + len(edges[0])

    def _put(self, names: tuple[str, ...], at: int, *columns: Array | list[int]) -> None:
        for name, column in zip(names, columns, strict=True):
            setattr(self, name, array := grown(getattr(self, name), at, len(column)))
            array[at : at + len(column)] = column

    def drop_last(self) -> None:
        self.count -= 1
        self.edges = int(self.first[self.starts[self.count]])

    @property
    def _columns(self) -> tuple[Array, ...]:
        return self.starts, *(getattr(self, name) for name in BY_NODE + BY_EDGE)

    def sweep(self, graphs: Array, bases: Array, values: Array, payoffs: Payoffs) -> Array:
        """Work out some graphs' nodes from their exits, and return the edge that each decision takes.

        `values[total, bases[i] + node]` is for `graphs[i]`, and what is returned is indexed in the same way. Each is a
        complex number, only so as to keep a mean and a variance together.
        """
        work = np.pad(values, [(0, 0), (0, self.rooms[graphs].max())])
        chosen, frames = np.zeros(work.shape[1], np.int64), np.zeros((self.count, 4), np.int64)
        compiled(_sweep)(self._columns, (graphs, bases, values.shape[1]), payoffs[:], frames, work, chosen)
        values[:] = work[:, : values.shape[1]]
        return chosen

    def play(
        self, games: "Playouts", graphs: Array, bases: Array, nodes: Array, values: Array, chosen: Array
    ) -> Array:
        """Play some games from these nodes of swept graphs, and return the exit that each comes to."""
        sizes = self.starts[graphs + 1] - self.starts[graphs] - 1
        while len(within := np.flatnonzero(nodes < sizes)):
            places = self.starts[graphs[within]] + nodes[within]
            draws, owners = games.rng.random(len(within)), self.owner[places]
            edges = compiled(draw_edges)((self.first, self.odds, games.payoffs.floats), None, places, draws)
            edges = np.where(owners, chosen[bases[within] + nodes[within]], edges)
            if len(calls := np.flatnonzero(owners >= FIRST_CALL)):
                inner = games._replace(rows=games.rows[within[calls]])
                edges[calls] = self._play_calls(inner, places[calls], bases[within[calls]], values)
            games.totals[games.rows[within]] += games.amounts[self.effect[edges]]
            nodes[within] = self.target[edges]
        exits: Array = nodes - sizes
        return exits

    def _play_calls(self, games: "Playouts", places: Array, bases: Array, values: Array) -> Array:
        """Play through the regions that some nodes call, and return the edge by which each goes on."""
        callees, first, widths = (
            self.owner[places] - FIRST_CALL,
            self.first[places],
            self.first[places + 1] - self.first[places],
        )
        callees, edges = callees.astype(np.int64), spans(first, widths)
        sizes = self.starts[callees + 1] - self.starts[callees] - 1
        own = np.zeros((1, (sizes + widths).sum()), complex)
        own_bases = np.cumsum(sizes + widths) - sizes - widths
        onward = values[0, np.repeat(bases, widths) + self.target[edges]]
        own[0, spans(own_bases + sizes, widths)] = games.payoffs.adds[0, self.effect[edges]] + onward
        chosen = self.sweep(callees, own_bases, own, games.payoffs)
        taken: Array = first + self.play(games, callees, own_bases, np.zeros_like(callees), own, chosen)
        return taken


class Playouts(NamedTuple):
    """Games that are played for `payoffs` of one total. Each adds `amounts[effect]` to its row of `totals`."""

    payoffs: Payoffs
    rng: np.random.Generator
    amounts: Array
    totals: Array
    rows: Array


def _post_order(
    first: Array, target: Array, owner: Array, callees: Array, order: Array, heights: Array
) -> bool:
    """Fill in `order` and the nodes' `heights` by depth-first search, and return False on meeting a loop."""
    size, done = len(owner), 0
    cursor, trail, status = first[:-1].copy(), np.empty(size, np.int64), np.zeros(size, np.int8)
    for root in range(size - 1, -1, -1):
        trail[0], depth = root, int(not status[root])
        while depth:
            node = trail[depth - 1]
            status[node] = 1
            if cursor[node] < first[node + 1]:
                onward = target[cursor[node]]
                if onward < size and status[onward] == 1:
                    return False
                if onward < size and not status[onward]:
                    trail[depth], depth = onward, depth + 1
                else:
                    heights[node], cursor[node] = max(heights[node], heights[onward]), cursor[node] + 1
                continue
            width = 0 if owner[node] else first[node + 1] - first[node]
            heights[node] += 3 + (callees[owner[node] - FIRST_CALL] if owner[node] >= FIRST_CALL else width)
            status[node], order[done], done, depth = 2, node, done + 1, depth - 1
    return True


def _sweep(
    graphs: tuple[Array, ...],
    jobs: tuple[Array, Array, int],
    payoffs: tuple[Array, Array, int, Array],
    frames: Array,
    values: Array,
    chosen: Array,
) -> None:
    """`frames` is the stack of open calls: each a graph, its base in `values`, the next place in its order, and a mask
    of the totals that vary in it. A total that only the moves add to does not, if it is the same at every exit.

    `values[total, row]` has the mean as its real part, and the variance as its imaginary one. Unsigned places spare
    the test for negative ones, which would double the time.
    """
    (starts, first, owner, order, target, odds, effect), (floats, adds, seat, is_counted) = graphs, payoffs

    def ahead(total: int, edge: Any, base: Any) -> Any:
        return adds[np.uint64(total), effect[edge]] + values[np.uint64(total), base + target[edge]]

    def average(total: int, start: Any, end: Any, base: Any) -> Any:
        guess = ahead(total, start, base).real
        mean = squares = later = moved = 0.0
        for edge in range(start, end):
            own, chance = ahead(total, edge, base), floats[odds[edge]]
            off = own.real - guess
            mean, later = mean + chance * own.real, later + chance * own.imag
            squares, moved = squares + chance * off * off, moved + abs(off)
        if not moved:  # so that a constant has no spread at all
            mean = guess
        variance = squares - (mean - guess) * (mean - guess)
        if variance < FAR * squares:
            variance = 0.0
            for edge in range(start, end):
                variance += floats[odds[edge]] * (ahead(total, edge, base).real - mean) ** 2
        return complex(mean, variance + later)

    def best_edge(start: Any, end: Any, base: Any, side: int) -> tuple[Any, float]:
        best, edge = -np.inf, start
        for option in range(start, end):
            own = side * ahead(0, option, base).real
            best = own if own > best else best
        while side * ahead(0, edge, base).real < best - TIE * abs(best):
            edge += ONE
        return edge, side * best

    for job in range(len(jobs[0])):
        graph, base, at, depth, free = jobs[0][job], jobs[1][job], 0, 0, jobs[2]
        varying = (1 << len(adds)) - 1
        while at < starts[graph + 1] - starts[graph] - 1 or depth:
            if at == starts[graph + 1] - starts[graph] - 1:
                depth, free = depth - 1, base
                graph, base, at, varying = (
                    frames[depth, 0],
                    frames[depth, 1],
                    frames[depth, 2],
                    frames[depth, 3],
                )
                for total in range(len(adds)):
                    if varying >> total & 1:
                        values[total, base + order[starts[graph] + at - 1]] = values[total, free]
                continue
            node, at = order[starts[graph] + at], at + 1
            own, row, bottom = owner[starts[graph] + node], base + node, np.uint64(base)
            start, end = np.uint64(first[starts[graph] + node]), np.uint64(first[starts[graph] + node + 1])
            if not own:
                for total in range(len(adds)):
                    if varying >> total & 1:
                        values[total, row] = average(total, start, end, bottom)
            elif own < FIRST_CALL:
                edge, best = best_edge(start, end, bottom, 1 if seat in (np.int64(own), SOLO) else -1)
                values[0, row], chosen[row] = complex(best, ahead(0, edge, bottom).imag), edge
                for total in range(1, len(adds)):
                    if varying >> total & 1:
                        values[total, row] = ahead(total, edge, bottom)
            else:
                frames[depth, 0], frames[depth, 1], frames[depth, 2], frames[depth, 3] = (
                    graph,
                    base,
                    at,
                    varying,
                )
                graph, at, depth, width = own - FIRST_CALL, 0, depth + 1, np.int64(end - start)
                exits = free + starts[graph + 1] - starts[graph] - 1
                for total in range(len(adds)):
                    if varying >> total & 1:
                        values[total, free], differs = ahead(total, start, bottom), is_counted[total]
                        for exit_ in range(width):
                            values[total, exits + exit_] = ahead(total, start + np.uint64(exit_), bottom)
                            differs |= values[total, exits + exit_] != values[total, free]
                        varying -= (not differs) << total
                base, free = free, exits + width
