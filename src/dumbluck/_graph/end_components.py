"""Where play can stay for ever: the closed classes of a Markov chain, and the end components of a decision process."""

import numpy as np

from .._runtime.kernel import Array, kernel
from .chain import Arena, Chain
from .reachability import looping


def closed_classes(chain: Chain) -> Array:
    """Return for each node the number of its closed class, from 0, or -1. That is an SCC that no edge leaves."""
    component = chain.components[0]
    closed = np.ones(component.max() + 1, bool)
    closed[component[chain.source[~looping(chain)]]] = False
    classes = np.where(closed, np.cumsum(closed) - 1, -1)[component]
    return np.append(classes, np.full(len(chain.endings), -1))


def recurrent(chain: Chain) -> Array:
    """Mark the nodes in closed classes: play that comes to one returns to it for ever."""
    return closed_classes(chain) >= 0


def end_components(arena: Arena, usable: Array) -> tuple[Array, Array]:
    """Return the maximal end components on `usable` edges: marks for their edges, and a number for each node.

    The nodes of one share a number, and a player can stay among them for ever and get from any to any other for
    certain. They are found as by de Alfaro: drop the edges that leave an SCC, and repeat until none does.

    All decisions count as one player's. A node that is in no end component has a number to itself, so only the marks
    tell whether it is in one.
    """
    inside, arrivals = usable.copy(), arena.arrivals()
    leaving = ~usable | (arena.target >= arena.size)
    while True:
        _prune(arena.first, arena.source, *arrivals, arena.decides, inside, leaving)
        if not inside.any():
            return inside, np.arange(arena.size)
        component = arena.with_edges(inside).components[0]
        leaving = inside & (component[arena.source] != component[np.where(inside, arena.target, 0)])
        if not leaving.any():
            return inside, component


@kernel
def _prune(
    first: Array, source: Array, arriving: Array, starts: Array, decides: Array, inside: Array, leaving: Array
) -> None:
    """Take out the `leaving` edges, and then every edge to a node from which play cannot be sure to stay."""
    size = len(decides)
    # How many more lost edges would remove each node: all of a decision's, or any one of a chance node's.
    left = np.zeros(size, np.int64)
    for node in range(size):
        for edge in range(first[node], first[node + 1]):
            inside[edge] = inside[edge] and not leaving[edge]
            left[node] += inside[edge]
        if not decides[node]:
            left[node] = left[node] == first[node + 1] - first[node]
    queue = np.empty(size, np.int64)
    head = tail = 0
    for node in range(size):  # `np.flatnonzero` would make Numba import SciPy
        queue[tail] = node
        tail += int(left[node] == 0)
    while head < tail:
        node = queue[head]
        head += 1
        inside[first[node] : first[node + 1]] = False
        for edge in arriving[starts[node] : starts[node + 1]]:
            if inside[edge]:
                inside[edge] = False
                left[source[edge]] -= 1
                if left[source[edge]] == 0:
                    queue[tail] = source[edge]
                    tail += 1
