"""The edges of some states' moves, laid out as a Model's are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._graph.chain import Arena, Effects
from ..._runtime.kernel import Array, compiled
from ..induced_chain import Columns, induced_chain

# The driver writes an edge as one word. Its target is a state, ~(2k) for ending k, or ~(2k + 1) for inner node k of the
# same move. A move's inner nodes come first, each after those that it leads to.
BEGINS, OF_STATE = 1, 2  # flags: it is its node's first edge; that node is the state
LABEL, TARGET = 2, 32  # the bits at which these start


class Tables(NamedTuple):
    """What the numbers in the edges stand for. Later tables only add to earlier ones."""

    endings: tuple[str | None, ...]
    fractions: Sequence[Fraction]
    floats: Array
    effects: Effects
    labels: Array  # `labels[label]` is the odds, the effect and the owner of its edges
    ending_places: Array  # for each of the driver's endings


@dataclass(frozen=True, eq=False)
class Moves:
    """The nodes are the `states`, the inner nodes, the endings, and last the `exits`: other states that are led to.

    An inner node leads to no later one. `states` and `exits` hold places in the StateSpace.
    """

    states: Array
    # If they are whole SCCs: how many states each has, from the last state back. It is negated for a closed class.
    sizes: Array
    exits: Array
    tables: Tables
    owner: Array
    first: Array
    target: Array
    odds: Array
    effect: Array

    @classmethod
    def of(
        cls, states: Array, sizes: Array, edges: Array, tables: Tables, low: Array, least_rank: int
    ) -> Moves:
        """Lay out the driver's edges, which are those of the last state first.

        A state of the `least_rank` or more is the node that its rank tells. Any other is an exit.
        """
        first, owner = compiled(_nodes)(edges, tables.labels, len(states))
        target, odds, effect, exits = (np.empty(len(edges), np.int32) for _ in range(4))
        ends = len(owner) + tables.ending_places, len(owner) + len(tables.endings)
        columns, ranks = (first, target, odds, effect), (low, least_rank, len(states))
        count = compiled(_edges)(edges, tables.labels, ranks, ends, columns, exits)
        exits.resize(count, refcheck=False)
        return cls(states, sizes, exits, tables, owner, *columns)

    @property
    def size(self) -> int:
        return len(self.owner)

    @property
    def nodes(self) -> int:
        return self.size + len(self.tables.endings) + len(self.exits)

    @property
    def chain_size(self) -> int:
        return len(self.states)

    @property
    def floats(self) -> Array:
        return self.tables.floats

    @cached_property
    def decides(self) -> Array:
        return self.owner.astype(bool)

    @property
    def begins_move(self) -> Array:
        """Marks the nodes at which a move begins."""
        return np.arange(self.size) < len(self.states)

    def under(self, taken: Array) -> Moves:
        """Return the Moves in which each edge leads straight on through the options that are `taken`."""
        options = np.repeat(self.decides, widths := np.diff(self.first))
        chosen, onward = np.full(self.nodes, -1), np.flatnonzero(~options)
        chosen[np.flatnonzero(self.decides)] = np.flatnonzero(options & taken)
        odds = self.odds[onward]
        while len(through := np.flatnonzero((next_edge := chosen[self.target[onward]]) >= 0)):
            onward[through] = next_edge[through]
        first = np.append(0, np.cumsum(widths * ~self.decides))
        columns = first, self.target[onward], odds, self.effect[onward]
        return Moves(self.states, self.sizes, self.exits, self.tables, np.zeros_like(self.owner), *columns)

    def multiplied_out(self, taken: Array) -> tuple[Columns, Sequence[Fraction]]:
        """Return an edge for each way through the moves under a policy, and the table of their chances.

        An edge leads from a place to a place or ~ending. Every state that is led to must be an exit.
        """
        tables, source = self.tables, np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.first))
        edges = source, self.target, self.odds, self.effect
        arena = Arena((), (), *edges, tables.fractions, tables.effects, self.owner)
        (source, target, *rest), fractions = induced_chain(arena, taken, len(self.states))
        return (self.states[source], self._onward[target - len(self.states)], rest[0], rest[1]), fractions

    @property
    def _onward(self) -> Array:
        """For each node that ends a move, ~ending or the state's place."""
        return np.append(~np.arange(len(self.tables.endings), dtype=np.int32), self.exits)

    def step(self, taken: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Play each state's move once. Return the next state or ~ending of each, and the effect of its last edge.

        Every state that is led to must be an exit.
        """
        node, effect = np.arange(len(self.states)), np.empty(len(self.states), np.int32)
        rows = (self.first, self.odds, self.floats)
        while len(within := np.flatnonzero(node < self.size)):
            edges = compiled(draw_edges)(rows, taken, node[within], rng.random(len(within)))
            node[within], effect[within] = self.target[edges], self.effect[edges]
        return self._onward[node - self.size], effect


def _nodes(edges: Array, labels: Array, states: int) -> tuple[Array, Array]:
    """Return where each node's edges are to start, and its owner."""
    size = 0
    for edge in edges:
        size += edge & BEGINS
    first, owner = np.zeros(size + 1, np.int64), np.empty(size, np.int32)
    node, state, inner = 0, states, states - 1
    for edge in edges:
        own, begins = (edge & OF_STATE) // OF_STATE, edge & BEGINS
        state, inner = state - (begins & own), inner + (begins & ~own)
        node = state if own else inner
        first[node + 1] += 1
        owner[node] = labels[np.uint32(edge) >> LABEL, 2]
    for node in range(size):
        first[node + 1] += first[node]
    return first, owner


def _edges(
    edges: Array,
    labels: Array,
    ranks: tuple[Array, int, int],
    ends: tuple[Array, int],
    columns: tuple[Array, Array, Array, Array],
    exits: Array,
) -> int:
    """Fill in the columns and the exits, and return how many exits there are: one for each edge that leads out.

    `ends` has the node of each of the driver's endings, and the node of the first exit.
    """
    (low, least_rank, states), (endings, first_exit), (first, target, odds, effect) = ranks, ends, columns
    state, inner, opening, count = states, first[states], states, 0
    begun, at = states, 0  # the inner nodes so far; `opening` is the first of the present move's
    for edge in edges:
        if edge & OF_STATE:
            state -= edge & BEGINS
            at = first[state] if edge & BEGINS else at + 1
        else:
            at, inner, begun = inner, inner + 1, begun + (edge & BEGINS)
        onward, label = edge >> TARGET, np.uint32(edge) >> LABEL
        if onward < 0:
            target[at] = opening + (~onward >> 1) if ~onward & 1 else endings[~onward >> 1]
        elif ~low[onward] >= least_rank:
            target[at] = states - 1 - (~low[onward] - least_rank)
        else:
            target[at], exits[count] = first_exit + count, onward
            count += 1
        odds[at], effect[at] = labels[label, 0], labels[label, 1]
        if edge & OF_STATE and at + 1 == first[state + 1]:
            opening = begun
    return count


def draw_edges(rows: tuple[Array, Array, Array], taken: Array | None, nodes: Array, draws: Array) -> Array:
    """Return an edge of each node, by linear search for its draw, which is uniform on [0, 1).

    `rows` is a graph's first, odds and floats. Only edges that are `taken` are drawn, if those are given.
    """
    (first, odds, floats), edges = rows, np.empty(len(nodes), np.int64)
    for at, node in enumerate(nodes):
        left = draws[at]
        for edge in range(first[node], first[node + 1]):
            if taken is None or taken[edge]:
                edges[at], left = edge, left - floats[odds[edge]]
            if left < 0:
                break
    return edges
