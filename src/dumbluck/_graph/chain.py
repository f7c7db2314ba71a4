"""A game as a table of edges, in compressed sparse rows: a Graph, a Markov Chain, and an Arena with choices.

Nodes `0 .. size-1` have edges. The user's states come first, from the start at 0, and any others are *inner* nodes,
which lie within a move. Node `size + k` is `endings[k]`. An edge ends a move unless it leads to an inner node.

Edges are sorted by source. Each has a chance and an effect (what it adds to each counter), both kept as places in a
table of the distinct ones: that keeps chances exact and counters sparse. To "mark" nodes or edges is to give a flag
for each.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from .._rules.move import State
from .._rules.referee import Stepping
from .._rules.values import LARGEST_COUNT, Amount, parts_for, too_large
from .._runtime.kernel import Array, kernel
from .scc import components

Rows = tuple[Array, Array, Array, Array]  # for kernels: a Graph's first, target, odds and floats


class StateList(Sequence[State]):
    """States made on demand from an array of codes, since a million tuples are slow to build."""

    def __init__(self, codes: Array, decode: Callable[[Any], State]) -> None:
        self.codes, self.decode = codes, decode

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, place: int) -> State: ...
    @overload
    def __getitem__(self, place: slice) -> "StateList": ...
    def __getitem__(self, place: int | slice) -> "State | StateList":
        if isinstance(place, slice):
            return StateList(self.codes[place], self.decode)
        return self.decode(self.codes[place].tolist())


@dataclass(frozen=True, eq=False)
class Effects:
    """A sparse table: entry i says that `effect[i]` adds `amount[i]` parts to `names[counter[i]]`."""

    size: int
    names: Sequence[str]
    effect: Array
    counter: Array
    amount: Array
    fractional: Mapping[str, int] = field(default_factory=dict)  # parts to the unit, where there are several

    @cached_property
    def place(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def parts(self, name: str) -> int:
        return self.fractional.get(name, 1)

    def unit(self, name: str) -> Fraction:
        """Return what one part is worth."""
        return Fraction(1, self.parts(name))

    def in_units(self, name: str) -> Array:
        """Return what each effect adds to one counter, as the user counts."""
        return self.column(name) / self.fractional[name] if name in self.fractional else self.column(name)

    def column(self, name: str) -> Array:
        """Return how many parts each effect adds to one counter."""
        entries = self.counter == self.place.get(name, -1)
        column = np.zeros(self.size, np.int64)
        column[self.effect[entries]] = self.amount[entries]
        return column


def effects_table(effects: Iterable[Iterable[tuple[str, Amount]]]) -> Effects:
    """Return the sparse table of effects, from each one's counter names and amounts."""
    names: dict[str, int] = {}
    listed = list(effects)
    entries = [(effect, name, amount) for effect, counts in enumerate(listed) for name, amount in counts]
    fractional = _parts(entries)
    rows = [
        (effect, names.setdefault(name, len(names)), int(amount * fractional.get(name, 1)))
        for effect, name, amount in entries
    ]
    if max((abs(amount) for _, _, amount in rows), default=0) > LARGEST_COUNT:
        raise too_large()
    effect, counter, amount = np.array(rows, np.int64).reshape(-1, 3).T.copy()
    return Effects(
        len(listed), tuple(names), effect.astype(np.intp), counter.astype(np.intp), amount, fractional
    )


def _parts(entries: Iterable[tuple[int, str, Amount]]) -> dict[str, int]:
    fractions: dict[str, list[Amount]] = {}
    for _, name, amount in entries:
        if amount.denominator > 1:
            fractions.setdefault(name, []).append(amount)
    return {name: parts_for(amounts, name) for name, amounts in fractions.items()}


@dataclass(frozen=True, eq=False)
class Graph:
    """The edges and their tables. `source`, `target`, `odds` and `effect` are indexed by edge."""

    states: Sequence[State]
    endings: tuple[str | None, ...]
    source: Array  # int32, as are the other columns
    target: Array
    odds: Array  # places in `fractions`
    effect: Array  # places in `effects`
    fractions: Sequence[Fraction]
    effects: Effects
    stepping: Stepping | None = field(default=None, kw_only=True)  # if its moves were explored in steps

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the `stepping`, whose keys mean something only in the process that made them."""
        return vars(self) | {"stepping": None}

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def nodes(self) -> int:
        """How many nodes there are, the endings included."""
        return self.size + len(self.endings)

    @cached_property
    def is_inner(self) -> Array:
        """Marks the nodes that lie within a move."""
        return np.repeat(
            [False, True, False], [len(self.states), self.size - len(self.states), len(self.endings)]
        )

    @cached_property
    def first(self) -> Array:
        """The edges of node s are `first[s]:first[s + 1]`."""
        return row_starts(self.source, self.size)

    @cached_property
    def floats(self) -> Array:
        """The `fractions`, rounded."""
        return np.array([float(fraction) for fraction in self.fractions])

    @cached_property
    def chance(self) -> Array:
        chance: Array = self.floats[self.odds]
        return chance

    @property
    def rows(self) -> Rows:
        return self.first, self.target, self.odds, self.floats

    @cached_property
    def components(self) -> tuple[Array, Array]:
        return components(self.first, self.target)

    def arrivals(self) -> tuple[Array, Array]:
        """Return the edges in order of target, and where those that arrive at each node start among them."""
        edges = np.argsort(self.target, kind="stable")
        return edges, row_starts(self.target[edges], self.nodes)

    def amounts(self, counter: str) -> Array:
        """Return what each edge adds to a counter."""
        return self.effects.in_units(counter)[self.effect]

    def with_edges(self, kept: Array) -> Self:
        return replace(
            self, **{name: getattr(self, name)[kept] for name in ("source", "target", "odds", "effect")}
        )

    def one_move(self) -> Self:
        """Return the graph in which play ends as soon as a move does."""
        target = np.where(self.is_inner[self.target], self.target, np.int32(self.size))
        return replace(self, endings=(None,), target=target)

    def heights(self) -> Array:
        """Return for each inner node the most steps that its move may still take, and else 0. No move may loop."""
        inner, starts = slice(len(self.states), self.size), self.first[len(self.states) : -1]
        height, onward = np.zeros(self.nodes, np.int32), self.target[self.first[inner.start] :]
        while (
            (higher := 1 + np.maximum.reduceat(height[onward], starts - starts[:1])) > height[inner]
        ).any():
            height[inner] = higher
        return height

    @cached_property
    def _found_by(self) -> Array:
        return _search_moves(self.first, self.target, len(self.states))

    def way_to(self, node: int) -> list[int]:
        """Return the edges of a shortest way to a node from the beginning of a move. A state needs none."""
        edges: list[int] = []
        while node >= len(self.states):
            edges.append(int(self._found_by[node]))
            node = int(self.source[edges[-1]])
        return edges[::-1]

    def state_at(self, node: int) -> State:
        """Return a node's state or, for an inner node, one whose move comes to it."""
        return self.states[int(self.source[way[0]]) if (way := self.way_to(node)) else node]

    def states_on(self, loop: Sequence[int]) -> list[State]:
        """Return the states among the nodes of a loop. One that lies within a move is shown by that move's state."""
        return [self.states[node] for node in loop if node < len(self.states)] or [self.state_at(loop[0])]


@kernel
def _search_moves(first: Array, target: Array, states: int) -> Array:
    """Return for each inner node the edge by which a breadth-first search from all the states at once comes to it."""
    size = len(first) - 1
    found_by, queue, head, tail = np.full(size, -1, np.int64), np.arange(size), 0, states
    while head < tail:
        for edge in range(first[queue[head]], first[queue[head] + 1]):
            onward = target[edge]
            if states <= onward < size and found_by[onward] < 0:
                found_by[onward], queue[tail] = edge, onward
                tail += 1
        head += 1
    return found_by


@dataclass(frozen=True, eq=False)
class Chain(Graph):
    """A Markov chain. Without inner nodes, each edge is a whole move."""

    # Whether the last ending stands for games that do not count: they cannot finish, or they fail a condition.
    leaks: bool = False
    inner: int = 0  # how many inner nodes there are
    cut_from: Array | None = None  # each node's number before `with_nodes` left some out

    @property
    def size(self) -> int:
        return len(self.states) + self.inner

    @property
    def real_endings(self) -> Array:
        """Marks the endings that finish the game, as against one that stands for games that were cut off."""
        return np.arange(len(self.endings)) < len(self.endings) - self.leaks

    @property
    def is_finish(self) -> Array:
        """Marks the nodes that are real endings."""
        return np.append(np.zeros(self.size, bool), self.real_endings)

    @property
    def original_nodes(self) -> Array:
        """Each node's number in the Chain that this was cut down from, and so in the Model that induced that."""
        return np.arange(self.size) if self.cut_from is None else self.cut_from

    def with_nodes(self, kept: Array) -> "Chain":
        """Return the Chain of the nodes marked in `kept`. Edges to any others go to one extra ending."""
        if kept.all():
            return self
        places, states = np.flatnonzero(kept[: self.size]), int(np.count_nonzero(kept[: len(self.states)]))
        count = len(self.endings) - self.leaks
        renumbered = np.full(len(kept), len(places) + count, np.int32)
        renumbered[places] = np.arange(len(places))
        ends = np.flatnonzero(kept[self.size : self.size + count])
        renumbered[self.size + ends] = len(places) + ends
        chain = self.with_edges(kept[self.source])
        target = renumbered[chain.target]
        leaks = bool((target == len(places) + count).any())
        return replace(
            chain,
            states=StateList(places[:states], self.states.__getitem__),
            inner=len(places) - states,
            cut_from=places if self.cut_from is None else self.cut_from[places],
            endings=self.endings[:count] + (None,) * leaks,
            source=renumbered[chain.source],
            target=target,
            leaks=leaks,
        )


@dataclass(frozen=True, eq=False)
class Arena(Graph):
    """A graph in which a player picks the edge at some nodes, as in a Markov decision process."""

    owner: Array  # for each node: who decides there, or 0 where the dice do

    @property
    def size(self) -> int:
        return len(self.owner)

    @property
    def decides(self) -> Array:
        """Marks the decision nodes."""
        return self.owner.astype(bool)

    @cached_property
    def options(self) -> Array:
        """Marks the edges that a player picks among."""
        return self.decides.take(self.source)

    def first_options(self, allowed: Array) -> Array:
        """Mark the first `allowed` option of each decision, and every edge of a chance node."""
        before = np.cumsum(allowed) - allowed
        taken: Array = ~self.options | (allowed & (before == before[self.first[self.source]]))
        return taken


def row_starts(rows: Array, size: int) -> Array:
    """Return where each of `size` rows starts in a sorted column of row numbers, and where the last one ends."""
    return np.searchsorted(rows, np.arange(size + 1, dtype=rows.dtype))


def hashed(*columns: Array) -> Array:
    """Return a 64-bit multiplicative hash of each row of these columns. A row of zeros does not give 0."""
    hashes = np.ones(len(columns[0]), np.int64)
    for column in columns:
        hashes *= 0x1E3779B97F4A7C15
        hashes ^= hashes >> 29
        hashes += column
    return hashes


def spans(starts: Array, lengths: Array) -> Array:
    """Return the ranges `starts[i] : starts[i] + lengths[i]`, end to end."""
    ranges: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return ranges
