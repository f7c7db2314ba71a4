"""The regions that a compiled rule calls, each explored once for each tuple of arguments (procedure summaries).

A region with no choices becomes a die over its exits and counts. One with choices or a loop stays a graph, and a call
of it is a node with an edge for each exit.
"""

import ast
import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ..._analysis.collapse import EdgeRow, Packing, Summary, TooVaried, as_row, collapse
from ..._analysis.syntax import has
from ..._base.budget import spend
from ..._base.errors import TooBig
from ..._graph.chain import row_starts
from ..._jit import NotCompilable
from ..._jit.drivers.chances import CERTAIN, GIVEN
from ..._jit.drivers.move import LONGEST_PATH
from ..._jit.drivers.stepping import FIRST_CALL, PER_EXIT, PLACE
from ..._jit.program import Program
from ..._jit.values import MOST
from ..._runtime.kernel import Array, compiled, compiles
from ..._runtime.thresholds import KERNEL_ENTRIES
from ..model import CHANCE
from ..search import Limits, too_many_situations
from .frontier import Frontier

FIRST_WORK, MOST_WORK = 20_000, 250_000  # at a time
ENDLESS = "a move can get into a loop with no way out."
FEW_SITUATIONS, FEW_BRANCHES, MOST_SMALL = 4, 100, 1000  # a region that is so small so often is inlined
ROOMY = 2.0**62  # a product that is no more than this as a float is sure to fit in a word
MOST_DEPTH = 200  # of calls within calls

Counts = Mapping[tuple[int, int], int]  # an amount for each label and key


class InternTables:
    """What the numbers of chances and effects stand for. All the Frontiers of one game share those numbers."""

    def __init__(self, program: Program, frontier: Frontier) -> None:
        self._frontier, self.given = frontier, list(program.chances)
        self._fractions, self._counts, self._effects = list[Fraction](), list[Counts](), list[Counts]()

    def fractions(self) -> list[Fraction]:
        self._frontier.move.chances.extend(self._fractions, self.given)
        return self._fractions

    def effects(self) -> list[Counts]:
        counts, effects = self._counts, self._effects
        for earlier, label, key, amount in self._frontier.counts.rows[len(counts) :].tolist():
            counts.append({**(counts[earlier] if earlier >= 0 else {}), (label, key): amount})
        lasts = self._frontier.effects.rows[len(effects) :, 0].tolist()
        effects += (counts[last] if last >= 0 else {} for last in lasts)
        return effects


class RegionGraph(NamedTuple):
    """A graph whose entry is node 0, and whose exit k is node `len(owner) + k`. Its edges are in order of source."""

    source: Array
    target: Array
    odds: Array
    effect: Array
    owner: Array  # by node. From FIRST_CALL on, it is a call


class SituationIndex:
    """The situations of a region or of the rule, by their records."""

    def __init__(self, frontier: Frontier) -> None:
        table = frontier.move.situations
        self._starts = table.starts[: table.count + 1].copy()
        self._words = table.words[: self._starts[-1]].copy()

    @cached_property
    def _numbers(self) -> dict[bytes, int]:
        words, starts = self._words.tobytes(), (8 * self._starts).tolist()
        return {words[start : starts[number + 1]]: number for number, start in enumerate(starts[:-1])}

    def number(self, record: list[int]) -> int | None:
        return self._numbers.get(np.array(record, np.int64).tobytes())


class CompiledRegions:
    """Runs a Frontier, and explores each region that it stops to call, with another Frontier."""

    def __init__(self, program: Program, frontier: Frontier, ledger: InternTables, steps: int) -> None:
        """`steps` is the work that one branch costs."""
        self._program, self._first, self._ledger, self._steps = program, frontier, ledger, steps
        self._frontiers: list[Frontier] = []  # by depth
        self._small = defaultdict[int, float](float)  # by entry: how often it has been, or -inf
        self._collapsed = 0  # edges of regions with no choices; past so many, Numba is worth loading
        self._open: list[int] = []  # the calls that are being explored, outermost first
        # The regions that have choices, each after those that it calls. They may be taken out, but not out of `count`.
        self.graphs, self.count, self.owners = deque[RegionGraph](), 0, set[int]()
        self.keys: list[SituationIndex] = []  # of the same, if decisions are to be found again
        self.keeps_graphs = False  # whether the driver's user can deal with calls
        self._packing: Any = Packing()  # of counters that are known by label and key
        self.limits, self.branches = Limits.of(None, compiled=True), 0

    @cached_property
    def _inner_program(self) -> Program:
        return self._program if type(self._first) is Frontier else self._program.driven_by(Frontier)

    def run(self, frontier: Frontier) -> None:
        """Make room in a driver's arrays, and run it for its `work`."""
        program, work = self._program if frontier is self._first else self._inner_program, frontier.work
        try:
            while True:
                frontier.reserve(frontier.work + LONGEST_PATH)
                if program.steps:
                    frontier.reserve_records(frontier.work + LONGEST_PATH)
                if program.run(frontier):
                    return
                frontier.work = frontier.left
                self._answer(frontier.move.calls.wanted)
        finally:
            frontier.work = work

    def _answer(self, call: int) -> None:
        """Explore the region that a call wants, and tell the driver its exits: as a die if it can be, or as a graph."""
        if call in self._open or len(self._open) == MOST_DEPTH:
            raise NotCompilable("a helper that waits may call itself without end.")
        self._open.append(call)
        try:
            frontier = self._explored(call)
        except BaseException:
            del self._frontiers[len(self._open) - 1 :]  # they have stopped in mid-step
            raise
        finally:
            self._open.pop()
        region, exits = _region_of(frontier), frontier.endings.rows[:, 1]
        if not len(exits):
            raise NotCompilable(ENDLESS)
        if not region.owner.any() and (die := self._small_die_of(region, len(exits)) or self._die_of(region)):
            self._check_worth(frontier, int(frontier.move.calls.records.row(call)[PLACE]))
            frontier.move.calls.answer(call, 0, *self._as_words(die, exits.tolist()))
            return
        if not self.keeps_graphs:
            raise NotCompilable(
                "the compiler does not take a helper that chooses or loops, in so big a game."
            )
        answer = np.zeros((len(exits), PER_EXIT), np.int64)
        answer[:, 0] = exits
        frontier.move.calls.answer(call, FIRST_CALL + self.count, answer, [])
        self.graphs.append(region)
        self.count += 1
        self.owners.update(np.unique(region.owner[region.owner < FIRST_CALL]).tolist())
        self.keys += [SituationIndex(frontier)] if frontier.move.is_keyed else []

    def _check_worth(self, frontier: Frontier, entry: int) -> None:
        """Raise WrongGuess if a region has been small for each of many calls, which all take Python a while.

        Inlined, its paths are no longer merged. So it must have no loop, and must not call itself.
        """
        is_small = frontier.states.count <= FEW_SITUATIONS and frontier.branches <= FEW_BRANCHES
        entries = (frontier.move.calls.records.row(call)[PLACE] for call in self._open)
        self._small[entry] += 1 if is_small and entry not in entries else -math.inf
        if self._small[entry] > MOST_SMALL and (steps := self._program.steps):
            if not has(steps.trees[steps.helpers[entry]].body, ast.While):
                raise self._program.inlining(entry)
            self._small[entry] = -math.inf

    def _explored(self, call: int) -> Frontier:
        """Return a Frontier that has found all of a region."""
        if len(self._frontiers) < len(self._open):
            self._frontiers.append(self._first.for_a_region())
            # A caller plays its branch again once it has its answer, so it keeps nothing in the arena.
            move, outermost = self._frontiers[-1].move, self._frontiers[0].move
            move.arena, move.bottom = outermost.arena, outermost.bottom
        frontier = self._frontiers[len(self._open) - 1]
        frontier.begin_at(frontier.move.calls.records.row(call))
        frontier.work = FIRST_WORK
        while not frontier.finished:
            before = frontier.branches
            self.run(frontier)
            frontier.work = max(FIRST_WORK, min(2 * frontier.work, MOST_WORK // self._program.heft))
            self.branches += frontier.branches - before
            self.limits.check(0, frontier.branches, frontier.widest)
            if frontier.states.count > self.limits.situations:
                raise TooBig(too_many_situations(self.limits.situations))
            spend((frontier.branches - before) * self._steps)
        return frontier

    def _small_die_of(self, region: RegionGraph, exits: int) -> EdgeRow | None:
        """Return what `_die_of` does, far sooner, if the region counts nothing and its chances fit in words."""
        self._collapsed += len(region.source)
        if self._collapsed < KERNEL_ENTRIES or not compiles():
            return None
        if (self._first.effects.rows[region.effect] >= 0).any():
            return None
        size, ratios = len(region.owner), self._first.move.chances.table.rows[region.odds]
        weights, totals = np.zeros((2, size + exits), np.int64)
        if not compiled(_push)(row_starts(region.source, size), region.target, ratios, weights, totals):
            return None
        ends = list(zip(weights[size:].tolist(), totals[size:].tolist(), strict=True))
        common = math.lcm(*(total for _, total in ends))
        return EdgeRow(
            [(at, 0, weight * (common // total)) for at, (weight, total) in enumerate(ends)], common
        )

    def _die_of(self, region: RegionGraph) -> EdgeRow | None:
        """Return a region that has no choices as one EdgeRow over its exits, or None if it loops or is too varied."""
        fractions, effects, size = self._ledger.fractions(), self._ledger.effects(), len(region.owner)
        first = row_starts(region.source, size)
        target, odds, effect = (part.tolist() for part in region[1:4])
        packed = {own: self._packing.pack(effects[own]) for own in set(effect)}
        rows: dict[int, EdgeRow] = {}
        for node, (start, end) in enumerate(pairwise(first.tolist())):
            chances = [fractions[own] for own in odds[start:end]]
            total = math.lcm(*{chance.denominator for chance in chances})
            weights = (chance.numerator * (total // chance.denominator) for chance in chances)
            ways = zip(target[start:end], map(packed.get, effect[start:end]), weights, repeat(()))
            rows[node] = EdgeRow(list(ways), total)
        onward = {node: [edge[0] for edge in row.edges if edge[0] < size] for node, row in rows.items()}
        try:
            collapse(
                list(TopologicalSorter(onward).static_order())[::-1], rows, summaries := dict[int, Summary]()
            )
        except (CycleError, TooVaried):
            return None
        edges, total, _ = as_row(summaries[0])
        return EdgeRow([(node - size, counts, weight) for node, counts, weight, _ in edges], total)

    def _as_words(self, die: EdgeRow, records: list[int]) -> tuple[list[int], list[int]]:
        """Return a die as the exits and the counts of an answer."""
        exits, counts, given = list[int](), list[int](), self._ledger.given
        for exit_, packed, weight in die.edges:
            if die.total <= MOST:
                exits += records[exit_], weight, die.total, len(counts)
            else:
                exits += records[exit_], len(given), GIVEN, len(counts)
                given.append(Fraction(weight, die.total))
            for (label, key), amount in self._packing.unpack(packed).items():
                counts += label, key, amount
            exits.append(len(counts))
        return exits, counts


def _push(first: Array, target: Array, ratios: Array, weights: Array, totals: Array) -> bool:
    """Push chance forward from node 0, in Kahn's order. Return False if there is a loop, or a total outgrows a word.

    `ratios[edge]` is a row of Chances. Each node and exit gets the weight and the total of its chance.
    """
    waiting, ready = np.bincount(target), [0]
    weights[0] = totals[0] = 1
    while ready and not waiting[0]:
        node = ready.pop()
        for edge in range(first[node], first[node + 1]):
            onward, (earlier, weight, total) = target[edge], ratios[edge]
            if earlier != CERTAIN or total == GIVEN or 1.0 * total * totals[node] > ROOMY:
                return False
            weight, total, known = weight * weights[node], total * totals[node], max(totals[onward], 1)
            common = total if known == total else math.gcd(known, total)
            if 1.0 * (known // common) * total > ROOMY:
                return False
            weights[onward] = weights[onward] * (total // common) + weight * (known // common)
            totals[onward], waiting[onward] = known // common * total, waiting[onward] - 1
            if not waiting[onward] and onward < len(first) - 1:
                ready.append(onward)
    return not waiting.any()


def _region_of(frontier: Frontier) -> RegionGraph:
    """Return the graph that a Frontier has found: its situations, and then the inner nodes of their steps."""
    source, target, odds, effect = frontier.hand_over().T
    rows, inner = frontier.states.count, frontier.inner.count
    source = np.where(source >= 0, source, rows + (~source >> 1))
    target = np.where(target >= 0, target, rows + (~target >> 1) + inner * (target & 1))
    order = np.argsort(source, kind="stable")
    owner = np.append(np.zeros(rows, np.int32), frontier.owners[:inner])
    return RegionGraph(source[order], target[order], odds[order], effect[order], owner)


class Inlined(NamedTuple):
    """A graph with no calls left. The nodes that it had keep their numbers, and the copies follow them."""

    graph: RegionGraph
    heads: Array  # by old node: where its first edge led, which for a situation is the decision or call that it is at
    callees: Array  # by old node: the region that it called, or less than 0
    bases: Array  # by old node: where its copy of that region starts


def inlined(graph: RegionGraph, regions: Sequence[Inlined], nothing: int) -> Inlined:
    """Return a graph with its calls inlined. `nothing` is the effect that counts nothing.

    A call comes to have a sure edge to its copy. Each of the copy's exits is a node, with the call's edge for it.
    """
    size, callees = len(graph.owner), graph.owner - FIRST_CALL
    first, calls = row_starts(graph.source, size), np.flatnonzero(callees >= 0)
    sizes = np.array([len(regions[callee].graph.owner) for callee in callees[calls].tolist()], np.int32)
    lengths, bases, copied = sizes + np.diff(first)[calls], np.zeros(size, np.int32), np.zeros(size, np.int32)
    bases[calls], copied[calls], added = size + np.cumsum(lengths) - lengths, sizes, int(lengths.sum())
    owner = np.append(np.where(callees >= 0, CHANCE, graph.owner), np.zeros(added, np.int32))
    exit_nodes = (bases + copied - first[:-1])[graph.source] + np.arange(len(graph.source))
    source = np.where(callees[graph.source] >= 0, exit_nodes, graph.source)
    parts = [
        (source, graph.target + added * (graph.target >= size), graph.odds, graph.effect),
        (calls, bases[calls], graph.odds[first[calls]], np.full(len(calls), nothing)),
    ]
    for callee, base in zip(callees[calls].tolist(), bases[calls].tolist(), strict=True):
        own = regions[callee].graph
        owner[base : base + len(own.owner)] = own.owner
        parts.append((own.source + base, own.target + base, own.odds, own.effect))
    columns = [np.concatenate(column, dtype=np.int32) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    source, target, odds, effect = (column[order] for column in columns)
    return Inlined(RegionGraph(source, target, odds, effect, owner), graph.target[first[:-1]], callees, bases)


def bypassed(graph: RegionGraph, states: int, nothing: int) -> tuple[RegionGraph, Array]:
    """Return a graph without the inner nodes that only lead on to another, and each old node's new number."""
    size = len(graph.owner)
    first = row_starts(graph.source, size)
    idle = (np.diff(first) == 1) & (graph.owner == CHANCE) & (graph.effect[first[:-1]] == nothing)
    idle[:states] = False
    onward = np.arange(max(size, graph.target.max() + 1))
    onward[:size][idle] = graph.target[first[:-1][idle]]
    for _ in range(size.bit_length() + 1):  # pointer jumping
        if not (late := np.flatnonzero(np.append(idle, False).take(onward, mode="clip"))).size:
            break
        onward[late] = onward[onward[late]]
    else:
        raise NotCompilable(ENDLESS)
    number = (np.cumsum(onward == np.arange(len(onward)), dtype=np.int32) - 1)[onward]
    kept = ~idle[graph.source]
    source, target = number[graph.source[kept]], number[graph.target[kept]]
    return RegionGraph(source, target, graph.odds[kept], graph.effect[kept], graph.owner[~idle]), number
