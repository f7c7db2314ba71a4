"""The edges from each Node, with every region that has no choice in it collapsed into a die.

A region's Nodes are played once, whoever calls it: these are the procedure summaries of a recursive Markov chain. One
that chooses, loops or has too many results stays a graph, whose EdgeRows are kept for all its callers.

The long methods are generators, which yield now and then so that a search can watch their progress.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import add
from typing import Any, NamedTuple, TypeVar

from .._base.errors import GameError
from .._rules.move import State
from .._rules.policy import Decision
from .._rules.referee import MOST_ROLLS
from .collapse import EdgeRow, Packing, Rolls, Summary, TooVaried, as_row, collapse
from .continuations import Continuation, Frame
from .stepper import BorrowingCall, Exit, Failure, Halt, Node, RegionCall, Replay, Stepper, SumProxy

T = TypeVar("T")
Work = Generator[None, None, T]
# A branch: its target, its packed counts, its weight out of a total, its rolls, and any decision that it is from.
Way = tuple[Any, int, int, int, Rolls, Decision | None]

AT_A_TIME = 1000  # branches
MOST_NODES = 200_000  # in a region that is collapsed
DEEPEST = 150  # regions within regions; each takes a few of Python's own frames
FEW_COUNTS = 200
# Collapsing passes along edges, and a pass is that much quicker than a step.
FEW_PASSES, PASSES_PER_BRANCH = 50_000, 8


class RegionDie(NamedTuple):
    """A collapsed region. Each face is its Exit, what it adds to each sum, its counts, its weight and its rolls."""

    faces: list[tuple[Node, Frame, int, int, Rolls]]
    total: int


@dataclass
class CollapseCost:
    """What collapsing one region has cost. Entries whose graphs overlap are each gone through in full."""

    branches: int = 0
    passes: float = 0
    lends: bool = True  # whether every BorrowingCall to it has been collapsed so far
    holders: set[Node] = field(default_factory=set)  # uncollapsed, each would have its own copy of the graph

    @property
    def pays(self) -> bool:
        return self.passes < FEW_PASSES + PASSES_PER_BRANCH * self.branches * len(self.holders)


class Regions:
    """The EdgeRows of one game's Nodes, each worked out when it is first wanted, and the dice of its regions."""

    def __init__(self, stepper: Stepper, number: Callable[[Any], int], most: int) -> None:
        """`number` gives that of a state or an Ending, which is its target in an edge. `most` limits the Nodes."""
        self._stepper, self._number, self._most = stepper, number, min(most, MOST_NODES)
        self.packing = Packing()
        self.branches = self.widest = self._depth = 0
        self._rows: dict[Node | RegionCall, EdgeRow] = {}
        self._summaries: dict[Node | RegionCall, Summary] = {}
        self._dice: dict[
            Node | RegionCall, RegionDie | None
        ] = {}  # None for any Node that leads to an obstacle
        self._resumed = defaultdict[Node, dict[Frame, list[Way]]](dict)  # by what is held, and by the result
        self._split = cache(self._parts)
        self._expenses = defaultdict[Continuation, CollapseCost](CollapseCost)

    def row(
        self, node: Node | RegionCall, state: State, history: list[Any] | None = None
    ) -> Work[EdgeRow | None]:
        """Return the edges from a Node, or None from a RegionCall that is not collapsed. It may raise a Halt."""
        if row := self._rows.get(node):
            return row
        if isinstance(node, RegionCall):
            row = yield from self._across(node.held, node.entry, state)
        elif type(node) is BorrowingCall and (expense := self._expenses[node.frames[-1][0]]).lends:
            row = yield from self._across(*self._stepper.lent(node), state)
            expense.lends = bool(row)
        if not row and isinstance(node, Node):
            row = yield from self._gathered(self._played(node, state, history))
        if row and not (node.held if isinstance(node, RegionCall) else node).root:
            self._rows[node] = row
        return row

    def _across(self, held: Node, entry: Node, state: State) -> Work[EdgeRow | None]:
        """Return the edges that lead through a region and the step after it, or None if it is not collapsed."""
        (entry, before), expense = self._stepper.tallying(entry), self._expenses[entry.frames[-1][0]]
        again = held in expense.holders
        expense.holders.add(held)
        if entry not in self._dice:
            self._dice[entry] = None  # which is what a recursive call with the same arguments finds
            if self._depth < DEEPEST and expense.pays:
                self._depth += 1
                self._dice[entry] = yield from self._collapsed(entry, len(before), expense, state)
                self._depth -= 1
        if not (die := self._dice[entry]):
            return None
        row = yield from self._gathered(self._thrown(held, die, before, state, again))
        # A Replay is known by the step that it is in, so that must be the one by which users' decisions are found.
        return None if any(type(edge[0]) is Replay for edge in row.edges) else row

    def _played(self, node: Node, state: State, history: list[Any] | None = None) -> Iterator[Way]:
        stepper, pack = self._stepper, self.packing.pack
        for after in stepper.branches(node, state, history):
            if not isinstance(after, Node | RegionCall):
                try:
                    after = self._number(after)
                except GameError as error:  # it is not a state
                    raise Failure(error, stepper.rolled) from None
            counts = pack(stepper.record.counts) if stepper.record.counts else 0
            yield after, counts, stepper.weight, stepper.total, stepper.rolled, stepper.decision

    def _thrown(self, held: Node, die: RegionDie, before: Frame, state: State, again: bool) -> Iterator[Way]:
        """Yield the branches after each face of a die. They are kept if the same frames have made a call before."""
        stepper, (faces, total) = self._stepper, die
        known = self._resumed[held] if again else {}
        plain = SumProxy not in map(type, before)
        for result, added, counts, weight, rolls in faces:
            key = (result, *map(add, before, added)) if plain else (result, before, added)
            ways = known.get(key) or self._played(stepper.resumed(held, result, before, added), state)
            try:
                for after, more, share, whole, rolled, _ in ways:
                    if not rolled:  # then it is the step's only branch
                        known[key] = [(after, more, 1, 1, (), None)]
                    yield (
                        after,
                        counts + more,
                        weight * share,
                        total * whole,
                        (rolls, rolled) if rolled else rolls,
                        None,
                    )
            except Failure as failure:
                raise Failure(failure.error, (rolls, failure.rolls)) from None

    def _gathered(self, branches: Iterator[Way]) -> Work[EdgeRow]:
        """Return the EdgeRow of a step's branches. Unless they are options, those that are equal are added up."""
        edges: dict[Any, list[Any]] = {}
        common, began = 0, self.branches
        for after, counts, weight, total, rolls, decision in branches:
            if total != common:
                common, weight = _rescaled(edges, common, weight, total)
            if edge := edges.get(key := len(edges) if decision else (after, counts)):
                edge[2] += weight
            else:
                edges[key] = [after, counts, weight, rolls]
            self.branches += 1
            if not self.branches % AT_A_TIME:
                self.widest = max(self.widest, self.branches - began)
                yield
        return EdgeRow(list(edges.values()), common, decision)

    def _collapsed(
        self, entry: Node, sums: int, expense: CollapseCost, state: State
    ) -> Work[RegionDie | None]:
        """Return a region as one die, or None if it has an obstacle or too many results. Its cost is noted."""
        began = self.branches
        rows = yield from self._graph(entry, state)
        if rows is None:
            return None
        passes = sum(len(row.edges) for row in rows.values() if row)
        expense.branches, expense.passes = expense.branches + self.branches - began, expense.passes + passes
        try:
            collapse(list(rows)[::-1], rows, self._summaries)
            edges, total, _ = as_row(self._summaries[entry])
            faces: Any = [(result, *self._split(packed, sums), *rest) for result, packed, *rest in edges]
            if len({face[2] for face in faces}) > max(FEW_COUNTS, passes):
                raise TooVaried  # counts do better on edges of their own
        except TooVaried:
            expense.passes = math.inf
            return None
        return RegionDie(faces, total)

    def _parts(self, packed: int, sums: int) -> tuple[Frame, int]:
        """Return what a region adds to each of its sums, and its other counts."""
        counts = self.packing.unpack(packed)
        added = {f"·{place}": counts.get(f"·{place}", 0) for place in range(sums)}
        return tuple(added.values()), packed - self.packing.pack(added)

    def _graph(self, entry: Node, state: State) -> Work[dict[Any, Any] | None]:
        """Return a region's EdgeRows in the order in which a depth-first search leaves them, or None at an obstacle.

        That is a choice, a loop or a mistake. The EdgeRow is None for a Node that has a summary already.
        """
        done: dict[Any, EdgeRow | None] = {}
        trail: dict[Any, tuple[EdgeRow, Iterator[Any]]] = {}
        node: Any = entry
        while True:
            if node in self._summaries:
                done[node] = None
            elif node is not None:
                blocked = node in trail or (node is not entry and self._dice.get(node, True) is None)
                big = len(trail) > MOST_ROLLS or len(done) > self._most
                if blocked or big or not (row := (yield from self._chances(node, state))):
                    self._dice |= dict.fromkeys([*trail, node])
                    return None
                trail[node] = row, (edge[0] for edge in row.edges if type(edge[0]) is not Exit)
            if not trail:
                return done
            row, targets = next(reversed(trail.values()))
            if (node := next((target for target in targets if target not in done), None)) is None:
                done[trail.popitem()[0]] = row

    def _chances(self, node: Node | RegionCall, state: State) -> Work[EdgeRow | None]:
        """Return a Node's edges if they are only chance, without any that leads straight back and counts nothing."""
        try:
            row = yield from self.row(node, state)
        except Halt:  # any mistake will be met again, with the move around it
            return None
        if not row or row.decision:
            return None
        edges = [edge for edge in row.edges if edge[0] is not node or edge[1]]
        return EdgeRow(edges, sum(edge[2] for edge in edges)) if edges else None


def _rescaled(edges: dict[Any, list[Any]], common: int, weight: int, total: int) -> tuple[int, int]:
    """Bring some edges and one more weight to a common denominator. Return that, and the weight out of it."""
    if (wider := math.lcm(common or total, total)) != common:
        for edge in edges.values():
            edge[2] *= wider // common
    return wider, weight * (wider // total)
