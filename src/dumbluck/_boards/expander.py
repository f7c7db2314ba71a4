"""Exploring from a table with a row for every possible state, since playing the rule millions of times is slow."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._base.budget import spend
from .._base.errors import TooBig
from .._graph import reachability
from .._graph.chain import Effects, StateList
from .._model.search import Batch, Expander, Legend
from .._rules.move import State
from .._runtime.kernel import Array
from . import rule
from .settings import House
from .transitions import JumpTable, Recorder, SpinTable

MOST_ENTRIES = 100_000_000
AT_A_TIME = 1_000_000  # entries
NO_EDGE = -1  # as `odds`, in a row with fewer edges than columns; its target must be the start
BIG = 1000  # squares; on a smaller board, playing the rule is quick enough


class EdgeTable(NamedTuple):
    """Edges, in a row for each state and a column for each face. The endings are numbered after the last row."""

    target: Array
    odds: Array
    effect: Array
    start: int
    decode: Callable[[int], State]
    legend: Legend


class TableExpander(Expander):
    """Hands the search the rows that play can reach, in the table's order, which should be the order of play."""

    steps = 15

    def __init__(self, entries: int, tabulate: Callable[[], EdgeTable]) -> None:
        self.entries, self.tabulate = entries, tabulate
        self._states: Sequence[State] = ()

    @property
    def states(self) -> Sequence[State]:
        return self._states

    def batches(self) -> Iterator[Batch]:
        """Yield the edges of the rows that the start can reach, with those rows renumbered from 0."""
        spend(self.steps * self.entries)
        table = self.tabulate()
        (size, width), endings = table.target.shape, table.legend.endings
        seen = reached([table.start], [table.target], size + len(endings))
        seen[table.start] = False
        rows, ends = np.append(table.start, np.flatnonzero(seen[:size])), np.flatnonzero(seen[size:])
        self._states = StateList(rows, table.decode)
        self._legend = table.legend._replace(endings=tuple(endings[end] for end in ends))
        node = np.zeros(len(seen), np.int32)
        node[rows], node[size + ends] = np.arange(len(rows)), ~np.arange(len(ends))
        at_a_time, played = AT_A_TIME // width + 1, 0
        for first in range(0, len(rows), at_a_time):
            some = rows[first : first + at_a_time]
            target, odds, effect = (column.take(some, axis=0).ravel() for column in table[:3])
            edges = [np.repeat(node[some], width), node.take(target), odds, effect]
            if not (real := odds != NO_EDGE).all():
                edges = [column[real] for column in edges]
            played += len(edges[0])
            yield Batch([column.astype(np.int32, copy=False) for column in edges], first + len(some), played)

    def legend(self) -> Legend:
        return self._legend

    def audit(self) -> None:
        """Do nothing, since a table is made by our own code, which keeps no notes outside its states."""


def reached(starts: Sequence[int], tables: Sequence[Array], nodes: int) -> Array:
    """Return a mask of the nodes that the starts lead to. Stacked, the tables give each node's successors."""
    tables = [np.array([starts]), *tables]  # the search begins at a node 0 of its own
    widths = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables])
    target = np.concatenate([table.ravel() for table in tables], dtype=np.int32)
    target += 1
    return reachability.led_to(np.append(0, np.cumsum(widths)), target, nodes + 1)[1:]


def board_expander(house: House) -> TableExpander | None:
    """Return the Expander for a big board, if its states are just squares and a spin takes one jump at most."""
    squares, faces = house.board.squares, len(house.die.faces)
    if squares < BIG or house.again_on or house.liner or house.cheat or not house.is_plain:
        return None
    landings = JumpTable(house)
    if landings.option.any() or np.isin(landings.ends[landings.go_on], landings.origins).any():
        return None
    if squares * faces > MOST_ENTRIES:
        raise TooBig(f"{squares:,} squares and {faces} faces are too many to solve.")
    events, spins = _counts(house, landings)
    if _overlap(events, spins):
        return None
    return TableExpander(squares * faces, partial(_table, house, landings, events, spins))


def _counts(house: House, landings: JumpTable) -> tuple[Effects, Effects]:
    """Return what each *event* counts, and each face. The events are each jump, then a stay, then a plain move."""
    events, spins = landings.recorder, Recorder()
    rule.count_stay(events)
    for face in house.die.faces:
        rule.count_spin(0, face, spins)
        spins.row += 1
    return events.effects(events.row + 2), spins.effects(spins.row)


def _overlap(events: Effects, spins: Effects) -> bool:
    """Return whether one move may count the same thing twice, which a table of effects does not add up."""
    entries = np.sort(events.effect.astype(np.int64) * len(events.names) + events.counter)
    return not (np.diff(entries).all() and set(spins.names).isdisjoint(events.names))


def _table(house: House, landings: JumpTable, events: Effects, spins: Effects) -> EdgeTable:
    track, faces = SpinTable(house), np.arange(spins.size, dtype=np.int32)
    resting, ways = track.resting(), len(landings.origins)
    target = track.after_spins(resting, resting[:, landings.steps(track)])
    stayed, landed = np.full_like(resting, ways), np.full_like(resting, ways + 1)
    landed[:, landings.origins] = np.arange(ways)
    effect = track.after_spins(stayed * spins.size, landed * spins.size)
    effect += faces
    legend = Legend((rule.WIN,), house.die.chances, _product(events, spins))
    return EdgeTable(target, np.broadcast_to(faces, target.shape), effect, house.at, int, legend)


def _product(events: Effects, spins: Effects) -> Effects:
    """Return the table in which effect `event * spins.size + spin` counts all that both do."""
    each_event, each_spin = (np.arange(table.size, dtype=np.int32) for table in (events, spins))
    effect = np.append(
        np.add.outer(each_event * spins.size, spins.effect),
        np.add.outer(events.effect * spins.size, each_spin),
    )
    after = len(spins.names) + events.counter
    counter = np.append(np.tile(spins.counter, events.size), np.repeat(after, spins.size))
    amount = np.append(np.tile(spins.amount, events.size), np.repeat(events.amount, spins.size))
    return Effects(events.size * spins.size, (*spins.names, *events.names), effect, counter, amount)
