"""A game as arrays, with every choice still open: a Markov decision process, or a turn-based stochastic game.

A node is a place where the rule waits. Each state is a chance node, and its move goes on through inner nodes: decision
nodes, whose edges are the options in the order offered, and further chance nodes. Moves may share inner nodes, and
loop among them, and any edge may count.

The kinds of node are OpenSpiel's, and the rows are QuantEcon's state-action layout.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._graph.chain import Arena, Chain, spans
from .._rules.fields import Path, value_at
from .._rules.move import State
from .._rules.values import identity
from .._runtime.kernel import Array
from .induced_chain import induced_chain

CHANCE, SOLO = 0, -1  # owners beside the seats: the dice, and whoever makes a choice that has no seat


class Observation(NamedTuple):
    """What a chooser is told at a choice with `sees`. Two are the same if they have the same `identity`."""

    seat: int | None
    about: str | None
    options: tuple[Any, ...]
    sees: Any


class Layer(NamedTuple):
    """Inner nodes that all decide, or all roll, and can be worked on together."""

    nodes: Array
    edges: Array
    starts: Array  # where each node's edges start among `edges`
    decides: bool


@dataclass(frozen=True, eq=False)
class Model(Arena):
    """The states come first, then the inner nodes. An option has a chance of 1."""

    cuts: frozenset[float] = frozenset()  # of the dice that its moves roll: see `GameInfo.cuts`
    observations: Sequence[Observation] = ()
    # If there are any: each node's place among them, or -1 for the dice and for a chooser who sees everything.
    observed: Array = field(default_factory=lambda: np.zeros(0, np.int32))

    # Whether the inner nodes stay in an induced Chain. They need not if no move loops, only a move's last edge counts,
    # and its paths are few enough to be multiplied out.
    merged: bool = False

    @cached_property
    def has_choices(self) -> bool:
        return bool(self.owner[len(self.states) :].any())

    @property
    def chain_size(self) -> int:
        """How many nodes, from the first, are also those of a Chain that it induces."""
        return self.size if self.merged else len(self.states)

    @cached_property
    def layers(self) -> list[Layer]:
        """The nodes that an induced Chain leaves out, by their height above the end of the move, the lowest first."""
        if self.merged:
            return []
        inner = np.arange(len(self.states), self.size)
        level = 2 * self.heights()[inner] + self.decides[inner]
        return [self._layer(inner[level == own]) for own in np.flatnonzero(np.bincount(level))]

    @cached_property
    def layers_to_improve(self) -> list[Layer]:
        """Layers that hold every decision, in an order in which each may be chosen afresh."""
        return [self._layer(np.flatnonzero(self.owner))] if self.merged else self.layers

    def _layer(self, nodes: Array) -> Layer:
        widths = np.diff(self.first)[nodes]
        edges = spans(self.first[nodes], widths)
        return Layer(nodes, edges, np.cumsum(widths) - widths, bool(self.owner[nodes[0]] != CHANCE))

    def under(self, weights: Array | None) -> Chain:
        """Return the Markov chain that a strategy induces. With None, every option is as likely.

        `weights` is indexed by edge. Each option is taken in proportion to its weight, a whole number or a flag.
        The edges of chance nodes must not have a weight of 0.
        """
        columns, fractions = (self.source, self.target, self.odds, self.effect), self.fractions
        if self.has_choices or self.chain_size < self.size:
            weights = np.ones_like(self.options) if weights is None else weights
            columns, fractions = induced_chain(self, weights, self.chain_size)
        inner = self.chain_size - len(self.states)
        return Chain(
            self.states, self.endings, *columns, fractions, self.effects, inner=inner, stepping=self.stepping
        )


class Directory:
    """Finds states among a Model's, of which there may be millions. A state's place is its node."""

    def __init__(self, states: Sequence[State]) -> None:
        self.states = states

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {identity(state): place for place, state in enumerate(self.states)}

    def place(self, state: State) -> int | None:
        return self._places.get(identity(state))

    def having(self, places: Array, path: Path, value: Any) -> Array:
        """Return those of the places whose states have this value in a field."""
        kept: Array = places[[value_at(self.states[place], path) == value for place in places.tolist()]]
        return kept
