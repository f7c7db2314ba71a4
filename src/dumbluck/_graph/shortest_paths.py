"""Shortest and longest paths: by breadth-first search, Dijkstra's algorithm and Bellman-Ford."""

import heapq
from typing import NamedTuple

import numpy as np

from .._base.budget import spend
from .._runtime.kernel import Array, kernel
from .chain import Chain, Graph
from .reachability import longest_by_component, looping

NO_WAY = 2**63 - 1  # as a distance


@kernel
def distances(first: Array, target: Array, nodes: int) -> Array:
    """Return the fewest moves from the start to each node, or -1 if there is no way, by breadth-first search."""
    distance, queue = np.full(nodes, -1, np.int32), np.zeros(nodes, np.int32)
    distance[0], head, tail = 0, 0, 1
    while head < tail:
        state = queue[head]
        head += 1
        if state < len(first) - 1:
            for edge in range(first[state], first[state + 1]):
                if distance[target[edge]] < 0:
                    distance[target[edge]] = distance[state] + 1
                    queue[tail] = target[edge]
                    tail += 1
    return distance


@kernel
def _dijkstra(first: Array, target: Array, effect: Array, adds: Array, endings: int) -> Array:
    """Return each node's distance from the start. It stops early, at the nearest of the first so many endings.

    Most counters rise by 0 or by one amount, and then nodes need no sorting: those at the present total wait in
    `now`, and those that come in order of total wait in `queue`. Only the rest need the heap.
    """
    size = len(first) - 1
    best = np.full(size + endings + 1, NO_WAY)
    now, queue, totals = np.empty(len(best), np.int32), np.empty(len(best), np.int32), np.empty_like(best)
    best[0] = queue[0] = totals[0] = 0
    heap, head, tail = [(np.int64(0), np.int32(0))][:0], 0, 1
    while head < tail or heap:
        if head < tail and (not heap or totals[head] <= heap[0][0]):
            total, now[0], head = totals[head], queue[head], head + 1
        else:
            total, now[0] = heapq.heappop(heap)
        held = 1 if total == best[now[0]] else 0
        while held:
            held -= 1
            state = now[held]
            if state >= size:
                if state < size + endings:
                    return best
                continue
            for edge in range(first[state], first[state + 1]):
                node = target[edge]
                onward = min(total + adds[effect[edge]], np.int64(2**62))  # too large, but no overflow
                if onward < best[node]:
                    best[node] = onward
                    if onward == total:
                        now[held], held = node, held + 1
                    elif onward >= totals[tail - 1]:
                        queue[tail], totals[tail], tail = node, onward, tail + 1
                    else:
                        heapq.heappush(heap, (onward, np.int32(node)))
    return best


def least(chain: Chain, adds: Array) -> int:
    """Return the smallest total of a finished game, or -1 if none finishes. `adds` is by effect, and 0 or more."""
    real = len(chain.endings) - chain.leaks
    totals = _dijkstra(chain.first, chain.target, chain.effect, adds, real)
    nearest = int(totals[chain.size : chain.size + real].min(initial=NO_WAY))
    return -1 if nearest == NO_WAY else nearest


def least_from_start(graph: Graph, amount: Array) -> Array:
    """Return the least total on the way to each node but the endings, or NO_WAY. `amount` is by edge, and 0 or 1."""
    return _dijkstra(graph.first, np.minimum(graph.target, graph.size), amount, np.arange(2), 0)[:-1]


def least_to_finish(graph: Graph, amount: Array) -> Array:
    """Return each node's least total on the way to an ending, or NO_WAY. `amount` is by edge, whole, and 0 or more."""
    # Dijkstra's algorithm runs on the reversed edges, from one more node that leads to every ending.
    (edges, starts), endings = graph.arrivals(), np.arange(graph.size, graph.nodes)
    first, adds = np.append(0, len(endings) + starts), np.append(0 * endings, amount[edges])
    target = np.append(endings, graph.source[edges]).astype(np.int32) + 1
    return _dijkstra(first, target, np.arange(len(adds), dtype=np.int32), adds, 0)[1:-1]


def most(chain: Chain, adds: Array) -> int | None:
    """Return the largest total of a finished game, or None if a loop adds to it. Every state must be able to finish."""
    # In a big game, a few edges usually settle it.
    for some in (slice(None, None, len(chain.effect) // 1000 + 1), slice(None)):
        if adds[chain.effect[some][looping(chain, some)]].any():
            return None
    component, order = chain.components
    goal = chain.real_endings
    return int(
        longest_by_component(chain.first, chain.target, adds[chain.effect], component, order, goal)[
            component[0]
        ]
    )


def route(chain: Chain, origin: int, goal: int) -> list[int]:
    """Return the edges of a shortest way from one state to another, by breadth-first search. There must be one."""
    came_by, queue = {origin: -1}, [origin]
    for state in queue:
        if goal in came_by:
            break
        for edge in range(chain.first[state], chain.first[state + 1]):
            onward = int(chain.target[edge])
            if onward < chain.size and onward not in came_by:
                came_by[onward] = edge
                queue.append(onward)
    edges = []
    while goal != origin:
        edges.append(came_by[goal])
        goal = int(chain.source[edges[-1]])
    return edges[::-1]


class Distances(NamedTuple):
    """What Bellman-Ford finds."""

    totals: Array  # from each node to a finish; inf where there is no way
    loop: list[int]  # the edges of a negative cycle, if there is one. Then the totals mean nothing


def bellman_ford(chain: Chain, amount: Array, to_stop: float = np.inf) -> Distances:
    """Return the least total on the way from each node to a finish, or else a negative cycle.

    `amount` is what each edge adds, and `to_stop` what it adds to stop short of an ending.
    """
    spend(60 * len(amount))
    ends = np.where(chain.real_endings, 0.0, np.inf)
    totals, via = np.append(np.full(chain.size, to_stop), ends), np.full(chain.size, -1)
    edges = chain.first, chain.source, chain.target, *chain.arrivals()
    node = start = _relax(*edges, amount.astype(float), *chain.components, totals, via)
    loop: list[int] = []
    while start >= 0 and (node != start or not loop):
        loop.append(int(via[node]))
        node = chain.target[loop[-1]]
    return Distances(totals, loop)


@kernel(worth=20_000)
def _relax(
    first: Array,
    source: Array,
    target: Array,
    arriving: Array,
    starts: Array,
    amount: Array,
    component: Array,
    order: Array,
    totals: Array,
    via: Array,
) -> int:
    """Lower the `totals` by Bellman-Ford with a queue, one SCC at a time. Return a node on a negative cycle, or -1.

    `via` is each node's best edge so far. Those edges can form a loop only if it is negative.
    """
    size, begin, walks = len(order), 0, 0
    queue, queued, walk = np.empty(size, np.int64), np.zeros(size, np.bool_), np.zeros(size, np.int64)
    while begin < size:
        own, end = component[order[begin]], begin
        while end < size and component[order[end]] == own:
            node = order[end]
            for edge in range(first[node], first[node + 1]):
                if amount[edge] + totals[target[edge]] < totals[node]:
                    totals[node], via[node] = amount[edge] + totals[target[edge]], edge
            queue[end - begin], queued[node] = node, True
            end += 1
        members, head, tail = end - begin, 0, end - begin
        while head < tail:
            node = queue[head % members]
            head, queued[node] = head + 1, False
            for edge in arriving[starts[node] : starts[node + 1]]:
                earlier = source[edge]
                if component[earlier] == own and amount[edge] + totals[node] < totals[earlier]:
                    totals[earlier], via[earlier] = amount[edge] + totals[node], edge
                    if not queued[earlier]:
                        queue[tail % members], queued[earlier], tail = earlier, True, tail + 1
            if head < tail and not head % members:
                before = walks
                for node in order[begin:end]:
                    walks += 1
                    while node < size and component[node] == own and via[node] >= 0 and walk[node] <= before:
                        walk[node], node = walks, target[via[node]]
                    if node < size and walk[node] == walks:
                        return int(node)
        begin = end
    return -1
