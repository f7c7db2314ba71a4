"""Writing one chooser's problem down as an ordinary Model, for the solvers of `_solve/optimal`."""

from array import array
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..._graph.chain import Effects, StateList
from ..._model.model import CHANCE, Model
from ..._runtime.kernel import Array

Edge = tuple[int, int, int]  # target, odds and effect


class Lottery(NamedTuple):
    """Where a throw or an option leads, in whole numbers that are all to be divided by the sum of the weights."""

    weights: Mapping[Hashable, int]  # by the key of a state. An int is an ending of the game's own Model
    gain: int


class ProcessRow(NamedTuple):
    """One state of the process: who moves there, and where each option leads."""

    node: int  # one of the game's own Model that it stands for
    owner: int
    lotteries: Sequence[Lottery]  # one for each option, or one in all if the owner is CHANCE


class DecisionProcess:
    """The Model with a state for each key that `start` leads to. Its move is the one throw or choice of its ProcessRow.

    Its endings are those of the game's `own` Model, and its effects add to that one's. A mean gain that is no whole
    number of the `counter`'s parts becomes a toss between the two nearest, which keeps both its mean and its sign.
    """

    def __init__(
        self, own: Model, counter: str, start: Hashable, row_of: Callable[[Hashable], ProcessRow]
    ) -> None:
        self._own, self.keys, self.places = own, [start], {start: 0}
        # Until the states are all found, ending k is ~k, and the inner nodes are numbered on from the endings.
        self._inner: dict[tuple[int, tuple[Edge, ...]], int] = {}
        self._odds, self._amounts = {(1, 1): 0}, {0: own.effects.size}
        rows, nodes = list[tuple[Edge, ...]](), list[int]()
        for key in self.keys:
            node, owner, lotteries = row_of(key)
            throws = [self._edges(lottery) for lottery in lotteries]
            options = tuple(self._through(CHANCE, edges) for edges in throws) if owner else ()
            rows.append((self._through(owner, options),) if owner else throws[0])
            nodes.append(node)
        self.model = self._model(rows, np.array(nodes), counter)

    def decision(self, state: int) -> range:
        """Return the edges of the options in a state's move."""
        node = self.model.target[self.model.first[state]]
        return range(*self.model.first[node : node + 2].tolist())

    def _edges(self, lottery: Lottery) -> tuple[Edge, ...]:
        """Return a lottery's edges: one for each target, or two where its mean gain is not a whole number."""
        total, odds, amounts = sum(lottery.weights.values()), self._odds, self._amounts
        low, over = divmod(lottery.gain, total)
        tosses = ((low, total - over, total), (low + 1, over, total)) if over else ((low, 1, 1),)
        return tuple(
            (
                self._place(key),
                odds.setdefault((weight * part, total * whole), len(odds)),
                amounts.setdefault(amount, amounts[0] + len(amounts)),
            )
            for key, weight in lottery.weights.items()
            for amount, part, whole in tosses
        )

    def _place(self, key: Hashable) -> int:
        if isinstance(key, int):
            return ~(key - self._own.size)
        if (place := self.places.setdefault(key, len(self.keys))) == len(self.keys):
            self.keys.append(key)
        return place

    def _through(self, owner: int, edges: tuple[Edge, ...]) -> Edge:
        """Return a sure edge to the inner node with this owner and these edges."""
        place = self._inner.setdefault((owner, edges), len(self._inner))
        return ~(len(self._own.endings) + place), 0, self._amounts[0]

    def _model(self, rows: list[tuple[Edge, ...]], nodes: Array, counter: str) -> Model:
        """Return the Model whose states have these rows, with the inner nodes and endings given their numbers."""
        own, states = self._own, len(rows)
        rows += [edges for _, edges in self._inner]
        entries = array("i", (entry for edges in rows for edge in edges for entry in edge))
        target, odds, effect = np.frombuffer(entries, np.int32).reshape(-1, 3).T.copy()
        others = np.append(len(rows) + np.arange(len(own.endings)), np.arange(states, len(rows)))
        target[target < 0] = others[~target[target < 0]]
        return Model(
            StateList(nodes, own.state_at),
            own.endings,
            np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows))),
            target,
            odds,
            effect,
            [Fraction(*ratio) for ratio in self._odds],
            _with_amounts(own.effects, counter, list(self._amounts)),
            np.array([CHANCE] * states + [owner for owner, _ in self._inner], np.int8),
        )


def _with_amounts(effects: Effects, counter: str, amounts: list[int]) -> Effects:
    """Return the table with one more effect for each amount of the counter. The first amount is 0."""
    new = np.arange(1, len(amounts))
    return replace(
        effects,
        size=effects.size + len(amounts),
        effect=np.append(effects.effect, effects.size + new),
        counter=np.append(effects.counter, np.full_like(new, effects.place.get(counter, 0))),
        amount=np.append(effects.amount, np.array(amounts[1:], np.int64)),
    )
