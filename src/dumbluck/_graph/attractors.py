"""Attractors, as in games on graphs: where one side can force play to go, whatever its rival does.

`sides` is indexed by node: 1 where that side decides, -1 where its rival does, and 0 for the dice. `taken` is a pure
strategy: it marks one option of each decision, and every edge of a chance node. `allowed` marks edges too.
"""

import heapq
from dataclasses import replace

import numpy as np

from .._runtime.kernel import Array, kernel
from .chain import Arena
from .reachability import can_end


def first_that_finishes(arena: Arena, allowed: Array) -> Array:
    """Return the strategy that takes the first allowed option, except where that would keep the game from finishing.

    Under it, every node from which any allowed strategy can reach an ending has some chance of doing so.
    """
    taken = arena.first_options(allowed)
    can_finish = can_end(arena.with_edges(taken))
    if (allowed & can_finish[arena.target] & ~can_finish[arena.source]).any():
        _attract(arena, allowed, taken, can_finish, np.ones(arena.size, np.int64))
    return taken


def steered(arena: Arena, taken: Array, good: Array) -> Array:
    """Return `taken`, changed to the first `good` option wherever there is one and the option taken is not."""
    some, kept = (np.logical_or.reduceat(marks, arena.first[:-1]) for marks in (good, good & taken))
    return np.where((some & ~kept)[arena.source], arena.first_options(good), taken)


def attractor(arena: Arena, sides: Array, allowed: Array, goal: Array, taken: Array) -> tuple[Array, Array]:
    """Mark the nodes from which the side has some chance of reaching the `goal`, if both keep to `allowed` edges.

    Also return `taken`, changed only where the side must change it to have that chance.
    """
    side = sides[arena.source]
    followed, reached = allowed & (taken | (side < 0)), goal.copy()
    needed = np.where(sides < 0, np.add.reduceat(followed, arena.first[:-1], dtype=np.int64), 1)
    _attract(arena, allowed, followed, reached, needed)
    return reached, np.where((side > 0) & (reached & ~goal)[arena.source], followed, taken)


def buchi_region(arena: Arena, sides: Array, pays: Array) -> tuple[Array, Array]:
    """Mark the nodes from which the side has some chance of taking edges that `pays` marks infinitely often.

    That is a Büchi objective, solved by alternating the two sides' attractors. Also return a strategy with which the
    side achieves it there, and with which its rival prevents it everywhere else.
    """
    every, source, target = np.ones(len(pays), bool), arena.source, arena.target
    ends = np.arange(arena.nodes) >= arena.size
    until_paid = replace(arena, target=np.where(pays, np.int32(arena.size), target))
    endless, safe, taken = np.zeros_like(ends), ends, arena.first_options(every)
    while True:
        safe, taken = attractor(arena, -sides, ~endless[source] & ~endless[target], safe, taken)
        rest = ~safe & ~endless
        if not rest.any():
            return endless, taken
        within = rest[source] & rest[target]
        paid, paying = attractor(until_paid, sides, within, ends, taken)
        if (quiet := rest & ~paid).any():
            safe, taken = safe | quiet, steered(arena, taken, quiet[source] & quiet[target] & ~pays)
        else:
            safe, (endless, taken) = ends, attractor(arena, sides, every, endless | rest, paying)


def _attract(arena: Arena, allowed: Array, taken: Array, reached: Array, needed: Array) -> None:
    """Add to `reached` each node that has `needed` of its `taken` edges lead there, and change `taken` to add more."""
    edges = (arena.first, arena.source, arena.target, *arena.arrivals())
    _spread_back(*edges, arena.with_edges(taken).components[0], allowed, taken, reached, needed)


@kernel
def _spread_back(
    first: Array,
    source: Array,
    target: Array,
    arriving: Array,
    starts: Array,
    component: Array,
    allowed: Array,
    taken: Array,
    reached: Array,
    needed: Array,
) -> None:
    """Search backward. When stuck, change one choice, in the lowest SCC first: that often frees those above it."""
    queue = np.empty(len(reached), np.int64)
    head = tail = 0
    for found in range(len(reached)):
        queue[tail] = found
        tail += int(reached[found])
    exits = [(np.int64(0), np.int64(0))][:0]
    while head < tail or exits:
        if head < tail:
            for edge in arriving[starts[queue[head]] : starts[queue[head] + 1]]:
                node = np.int64(source[edge])
                if taken[edge] and not reached[node]:
                    needed[node] -= 1
                    if not needed[node]:
                        reached[node], queue[tail] = True, node
                        tail += 1
                elif allowed[edge] and not reached[node]:
                    heapq.heappush(exits, (np.int64(component[node]), node))
            head += 1
            continue
        node = heapq.heappop(exits)[1]
        if not reached[node]:
            way_out = first[node]
            while not (allowed[way_out] and reached[target[way_out]]):
                way_out += 1
            taken[first[node] : first[node + 1]] = False
            taken[way_out], reached[node], queue[tail] = True, True, node
            tail += 1
