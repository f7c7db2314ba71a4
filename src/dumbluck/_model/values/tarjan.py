"""The compiled driver that finds a game's SCCs as it finds its states, by Tarjan's depth-first search.

An SCC is whole only once all that it leads to is, so they come out last first, in the order for solving. The only
edges in memory are those of the states whose SCC is still open.
"""

import numpy as np

from ..._jit.drivers.drawing import DRAWS, DrawingMove
from ..._jit.drivers.hash_table import HashTable, RaggedHashTable, grown
from ..._jit.drivers.move import prefetch
from ..._jit.stdlib.builtins import Range
from ..._jit.stdlib.primitives import unsigned
from ..._runtime.kernel import Array
from ..expanders.frontier import Frontier
from ..model import CHANCE
from .moves import BEGINS, LABEL, OF_STATE, TARGET
from .packed_table import PackedTable

RECENT_BITS = 12
BIG = 2_000_000  # edges
BY_WAITING = ("waiting", "starts", "trail", "cursor", "left_behind")  # no longer than `waiting`


class MoveTable(RaggedHashTable):
    """Numbers the inner nodes of one move. To forget them is to set `count` to 0.

    A row is compared with just the last one that had its slot, since to miss a repeat only costs a node.
    """

    def __init__(self) -> None:
        super().__init__()
        self.recent = np.zeros(2**RECENT_BITS, np.int32)

    def reserve(self, rows: int, words: int) -> None:
        self.starts, self.words = grown(self.starts, self.count + 1, rows), grown(self.words, self.end, words)

    def number(self) -> int:
        slot = unsigned("lshr", self.hash, 64 - RECENT_BITS)
        if self.recent[slot] >= self.count or not self._repeats(self.recent[slot], self.start):
            self.recent[slot], self.starts[self.count + 1] = self.count, self.end
            self.count += 1
        return int(self.recent[slot])


class TarjanSearch(Frontier):
    """Plays the states that are `listed`, or else goes on with the search. Edges are words, as in `moves`.

    A state's *rank* is its place in the order in which the states come out. Within an SCC, that is the order in which
    the search leaves them, so that most edges lead to a lower rank.
    """

    states: PackedTable

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.states, self.inner = PackedTable(width), MoveTable()
        self.move.pauses = False  # so every row is a state, though a move may call regions
        self.labels = HashTable(3)  # a row is the odds, the effect and the owner that some edges share
        self.sought, self.place = np.zeros(width, np.int64), 0  # each run looks up these words
        self.stack, self.top, self.source, self.until = np.zeros(0, np.int64), 0, 0, 0
        self.listed, self.unplayed, self.searching = np.zeros(0, np.int32), 0, 0
        # By state: 0 until it is entered, then the lowest place in `waiting` that it leads to, and at last ~rank.
        self.low = np.zeros(0, np.int32)
        # The states whose SCC is open, from place 1 on, and where the edges of each start in `stack`.
        self.waiting, self.starts, self.held = np.zeros(2, np.int32), np.zeros(2, np.int64), 0
        # The search's path, as places in `waiting`, and the next edge to try from each.
        self.trail, self.cursor, self.depth = np.zeros(2, np.int32), np.zeros(2, np.int64), 0
        self.left_behind = np.zeros(2, np.int32)  # the other places in `waiting`, in the order they were left
        self.sealed = 0  # no edge out of the open SCCs has been met since the state at this place was entered
        # The SCCs that this run has closed: their edges, their states, and their sizes as `Moves` has them.
        self.out = np.zeros(0, np.int64)
        self.closed, self.sizes = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.emitted = self.ranked = self.handed = self.components = 0

    def tables(self) -> tuple[HashTable, ...]:
        return *Frontier.tables(self), self.labels

    def reserve(self, more: int) -> None:
        super().reserve(more)
        edges = self.tree.size + more
        self.labels.reserve(edges)
        self.stack, self.low = grown(self.stack, self.top, edges), grown(self.low, self.states.count, more)
        if self.searching:
            for name in BY_WAITING:
                setattr(self, name, grown(getattr(self, name), self.held + 2, more))
            self.out = grown(self.out, self.emitted, self.top + edges)
            self.closed = grown(self.closed, self.ranked - self.handed, self.held + more)
            self.sizes = grown(self.sizes, self.components, self.held + more)

    def closed_components(self) -> tuple[Array, Array, Array]:
        """Return the SCCs that have been closed since the last time: their states, sizes and edges, as for `Moves`."""
        states = self.closed[: self.ranked - self.handed][::-1].copy()
        sizes, edges = self.sizes[: self.components].copy(), self.out[: self.emitted]
        if self.emitted > BIG:  # it is not worth keeping so much memory
            self.out = np.zeros(0, np.int64)
        else:
            edges = edges.copy()
        self.emitted, self.components, self.handed = 0, 0, self.ranked
        return states, sizes, edges

    def begin_list(self, states: Array, rng: "np.random.Generator | None" = None) -> None:
        """Have the next runs play these states, from the last. With an `rng`, they may throw dice by it."""
        self.listed, self.unplayed, self.top = states, len(states), 0

    def hand_over(self) -> Array:
        """Return the edges of the `listed` states."""
        edges, self.top = self.stack[: self.top].copy(), 0
        return edges

    def end_search(self) -> None:
        """Let go of the memory that only the search needs."""
        self.searching = 0
        for name in (*BY_WAITING, "stack", "out", "closed", "sizes"):
            setattr(self, name, getattr(self, name)[:0].copy())

    @property
    def is_in_mid_move(self) -> bool:
        return self.done < self.until

    # The rest is compiled.

    def _search(self) -> None:
        self.place = self.states.number(self.sought)
        while self.left > 0 and (self.done < self.until or self._begins_a_move()):
            self._play()

    def _until(self) -> int:
        return self.until

    def _begins_a_move(self) -> bool:
        """Set up the next move, and return whether there is one."""
        if self.searching:
            state = self._descend()
        else:
            state = self.listed[self.unplayed - 1] if self.unplayed else -1
            self.unplayed -= state >= 0
        self.playing = self.done = state
        self.until, self.inner.count, self.source = state + (state >= 0), 0, -1
        return state >= 0

    def _write(self, *edge: int) -> None:
        source, target, odds, effect = edge
        owner = CHANCE if source >= 0 else self.owners[~source >> 1]
        flags = BEGINS * (source != self.source) + OF_STATE * (source >= 0)
        label = self.labels.number((odds, effect, owner))
        self.stack[self.top] = unsigned("shl", target, TARGET) | unsigned("shl", label, LABEL) | flags
        self.top, self.source = self.top + 1, source
        prefetch(self.low, max(target, 0))

    def _descend(self) -> int:
        """Go on with the search as far as a state that has not been played, and return it; or -1 at the end."""
        self.starts[self.held + 1] = self.top
        # It is a field, since a loop that changes a local is compiled twice.
        self.playing = -1 if self.low[0] else 0
        while self.depth and not self._finds_a_successor():
            self._leave()
        if (state := self.playing) >= 0:
            self.held, self.depth = self.held + 1, self.depth + 1
            self.waiting[self.held], self.low[state] = state, self.held
            self.trail[self.depth], self.cursor[self.depth] = self.held, self.top
        return state

    def _finds_a_successor(self) -> bool:
        """Go through the edges of the last state on the path, and return whether one leads to a new state."""
        own = self.trail[self.depth]
        state = self.waiting[own]
        for edge in Range(self.cursor[self.depth], self.starts[own + 1], 1):
            target = self.stack[edge] >> TARGET
            # A negative target is an ending, or an inner node.
            low = self.low[target] if target >= 0 else -1 if target & 1 else own
            if not low:
                self.cursor[self.depth], self.playing = edge, target
                return True
            if low < 0:
                self.sealed = self.held + 1
            elif low < self.low[state]:
                self.low[state] = low
        return False

    def _leave(self) -> None:
        """Take the last state off the path. If it leads to no earlier one that is waiting, close its SCC."""
        own = self.trail[self.depth]
        self.left_behind[self.held - self.depth] = own
        self.depth -= 1
        if self.low[self.waiting[own]] == own:
            for at in Range(own - 1 - self.depth, self.held - self.depth, 1):
                self._emit(self.left_behind[at])
            self.sizes[self.components] = (self.held - own + 1) * (-1 if self.sealed <= own else 1)
            self.components += 1
            self.held, self.top = own - 1, self.starts[own]

    def _emit(self, own: int) -> None:
        state, start, count = self.waiting[own], self.starts[own], self.starts[own + 1] - self.starts[own]
        for edge in Range(0, count, 1):
            self.out[self.emitted + edge] = self.stack[start + edge]
        self.low[state], self.closed[self.ranked - self.handed] = ~self.ranked, state
        self.emitted, self.ranked = self.emitted + count, self.ranked + 1


class DrawingTarjanSearch(TarjanSearch):
    """For whole moves, whose opening dice can be drawn. A region's driver would have no draws."""

    move: DrawingMove

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.move = DrawingMove(width)

    def begin_list(self, states: Array, rng: "np.random.Generator | None" = None) -> None:
        super().begin_list(states)
        self.move.most_drawn = DRAWS if rng else 0
        if rng:
            self.move.draws = rng.bit_generator.random_raw(DRAWS * len(states)).view(np.int64)

    def _play(self) -> None:
        self.move.first_draw = DRAWS * self.unplayed
        TarjanSearch._play(self)  # noqa: SLF001 (no super)
