"""Playing a Chain with NumPy alone: no compile to wait for, and no table to outgrow."""

from collections.abc import Sequence

import numpy as np

from .._base.errors import GameError
from .._graph.chain import Chain
from .._model.product import stops_in
from .._rules.nesting import STOPPED
from .._rules.values import LARGEST_COUNT
from .._runtime.kernel import Array
from .engine import UNFINISHED, Engine, Rows

FULL = 2**63 - 2 * LARGEST_COUNT  # one more move might wrap round


def endings_of(chain: Chain, node: Array) -> Array:
    """Return the place of each final node among the chain's endings, or UNFINISHED for a game that is stuck."""
    ending: Array = node - chain.size
    return np.where(ending == len(chain.endings) - 1, UNFINISHED, ending) if chain.leaks else ending


class NumpyEngine(Engine):
    """Advances all games in step, by inverse transform sampling of each one's next edge."""

    chunk, steps = 2**14, 50

    def __init__(self, chain: Chain, limit: int = 0) -> None:
        """Take a Chain, which must be one `with_stops` if there is a `limit` on moves."""
        self.limit, self.stop = limit, chain.size + chain.endings.index(STOPPED) if limit else 0
        self.chain = chain = chain.with_edges(~stops_in(chain)) if limit else chain
        # Running totals within each state, out of 2**63. Whole numbers may wrap round; floats would lose digits.
        running = np.cumsum((chain.chance * 2.0**63).astype(np.uint64))
        self.upto = running - np.append(np.uint64(0), running)[chain.first[chain.source]]
        self.halvings = int(np.diff(chain.first).max() - 1).bit_length()

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        """Take one edge in every game that is still going, until none is."""
        chain, bits = self.chain, np.random.PCG64(seed)
        columns = {name: chain.effects.column(name) for name in counters}
        counts = {name: np.zeros(games, np.int64) for name in counters}
        columns = {name: column for name, column in columns.items() if column.any()}
        node, playing = np.zeros(games, np.int64), np.arange(games)
        made = np.zeros(games, np.int64)
        while len(playing):
            edge = self._edges(node[playing], bits.random_raw(len(playing)) >> np.uint64(1))
            for name, column in columns.items():
                counts[name][playing] = total = counts[name][playing] + column[chain.effect[edge]]
                if max(total.max(), -total.min()) > FULL:
                    raise GameError(f"The counter {name} passed 9e18 in one game. Count in larger units.")
            node[playing] = chain.target[edge]
            playing = playing[node[playing] < chain.size]
            if self.limit:
                playing = self._in_time(playing, node, made)
        return Rows(counts, endings_of(chain, node), chain.endings, chain.effects.fractional)

    def _in_time(self, playing: Array, node: Array, made: Array) -> Array:
        """Count the moves that were just made, stop the games at the limit, and return those still playing."""
        made[playing] = moves = made[playing] + (node[playing] < len(self.chain.states))
        node[playing[moves == self.limit]] = self.stop
        going: Array = playing[moves < self.limit]
        return going

    def _edges(self, state: Array, draw: Array) -> Array:
        """Return the edge that each 63-bit draw picks from its state, by binary search of the running totals."""
        low, high = self.chain.first[state], self.chain.first[state + 1] - 1
        for _ in range(self.halvings):
            middle = (low + high) >> 1
            past = (draw >= self.upto[middle]) & (middle < high)
            low, high = np.where(past, middle + 1, low), np.where(past, high, middle)
        edge: Array = low
        return edge
