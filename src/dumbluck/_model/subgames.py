"""Cutting a Model into the smallest subgames: parts that have one way in, and that share no observation.

Whoever chooses within a subgame can tell from what it sees which one it is in, and nothing before the root bears on
what follows. So each is a small game of its own, played for the values of the roots that it leads to.
"""

import numpy as np

from .._graph.scc import components
from .._graph.shortest_paths import distances
from .._runtime.kernel import Array
from .model import Model


def subgame_roots(model: Model) -> Array:
    """Return for each node and ending the root of its subgame, by union-find.

    Nodes with one observation are joined. Of two roots the deeper gives way, since it cannot be the only way to the
    other, and then all that leads to it is joined as well.
    """
    root, depth = list(range(model.nodes)), distances(model.first, model.target, model.nodes).tolist()
    edges, starts = model.arrivals()
    sources, blind = model.source[edges], np.flatnonzero(model.observed >= 0)
    example = dict(zip(model.observed[blind].tolist(), blind.tolist(), strict=True))
    alike = [
        (node, example[seen])
        for node, seen in zip(blind.tolist(), model.observed[blind].tolist(), strict=True)
    ]

    def find(node: int) -> int:
        while root[node] != node:
            root[node] = node = root[root[node]]
        return node

    while alike:
        kept, other = sorted(map(find, alike.pop()), key=depth.__getitem__)
        if kept != other:
            root[other] = kept
            alike += [(source, kept) for source in sources[starts[other] : starts[other + 1]].tolist()]
    return np.array([find(node) for node in range(model.nodes)])


def fewest_pairs(model: Model, root_of: Array) -> float:
    """Return a lower bound on the size of the biggest subgame's tree: the most ways to choose in it for fixed dice.

    It takes one pass over the nodes, so a tree that is far too big is refused before any of it is built.
    """
    root = int(np.bincount(root_of).argmax())
    inside = (root_of == root) & (np.arange(model.nodes) != root)
    target = np.where(inside[model.target], model.target, np.int32(model.size))
    order = components(model.first, target)[1]
    ways, first, targets = [1.0] * (model.size + 1), model.first.tolist(), target.tolist()
    for node in (*order[inside[order]].tolist(), root):
        onward = [ways[each] for each in targets[first[node] : first[node + 1]]]
        ways[node] = sum(onward) if model.owner[node] else max(onward, default=1.0)
    return ways[root]
