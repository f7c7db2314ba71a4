"""One chooser's game as a Markov decision process whose states are its beliefs.

A belief is the chance of each node, given all that the chooser has seen and chosen. Nothing else of its past bears on
the future, so histories with equal beliefs are one state, and the game may loop. Beliefs are kept in whole numbers
with no common factor, which makes equality exact.
"""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from typing import NamedTuple, cast

import numpy as np

from ..._graph.reachability import looping, reached_from
from ..._model.model import Model
from ..optimal.solver import Optimum
from .behaviour import Behaviour, Memory, Weights
from .decision_process import DecisionProcess, Lottery, ProcessRow
from .state_elimination import NoEnd, TooMuch, Transition, Transitions, WorkMeter

Belief = tuple[tuple[int, int], ...]  # nodes in order, each with its weight
OPTION_WORK, WORD = 4, 256  # what an option costs beyond its nodes; the bits in a weight that double its cost
ENDLESS = 24  # bits in a weight: beliefs that have no end can only differ by ever finer shades


class IntegerTransition(NamedTuple):
    """A Transition in whole numbers, over the denominator `total`."""

    weights: list[tuple[int, int]]  # each target with its weight
    gain: int
    total: int


def _throw(step: Transition) -> IntegerTransition:
    ratios = [number.as_integer_ratio() for number in (step.gain, *step.chances.values())]
    total = math.lcm(*(whole for _, whole in ratios))
    gain, *weights = (part * (total // whole) for part, whole in ratios)
    return IntegerTransition(list(zip(step.chances, weights, strict=True)), gain, total)


class Beliefs:
    """The `process` over all the beliefs that the chooser can come to. Raises TooMuch, or NoEnd.

    A node is `plain` if no choice with `sees` can follow. The chooser may as well be shown such a node, so it is a
    belief of its own, and what follows it is solved once however it was reached.
    """

    def __init__(self, model: Model, counter: str, meter: WorkMeter) -> None:
        self.model, self._meter = model, meter
        blind = np.append(model.observed >= 0, np.zeros(len(model.endings), bool))
        self.plain = ~reached_from(blind, model.target, model.source)
        stops = self.plain | np.append(model.decides, np.ones(len(model.endings), bool))
        self._steps = steps = Transitions(model, model.effects.column(counter), stops, True, meter)
        self._observed: list[int] = model.observed.tolist() + [-1] * len(model.endings)
        self._throws: dict[int, IntegerTransition] = {}
        # For each node: a weight that divides exactly along every way to the next stop.
        self._unit = [1] * model.nodes
        for node in sorted(np.flatnonzero(~stops).tolist(), key=steps.rank.__getitem__, reverse=True):
            throw = self._throws[node] = _throw(steps[node][0])
            self._unit[node] = throw.total * math.lcm(*(self._unit[target] for target, _ in throw.weights))
        self._longest = 0  # the most bits in a belief's weight
        try:
            self.process = DecisionProcess(model, counter, ((0, 1),), self._row)
        except TooMuch:
            loops = model.source[looping(model) & (model.observed >= 0)[model.source]]
            if len(loops) and self._longest > ENDLESS:
                raise NoEnd(int(loops[0])) from None
            raise

    def _row(self, key: Hashable) -> ProcessRow:
        """Return the row of a belief: for each option, the beliefs that it leads to."""
        belief = cast(Belief, key)
        node, steps = belief[0][0], self._steps
        if not (owner := int(self.model.owner[node])):
            throw = _throw(steps[node][0])
            return ProcessRow(node, owner, [self._lottery(dict(throw.weights), throw.gain)])
        lotteries, self._longest = [], max(self._longest, belief[0][1].bit_length())
        for options in zip(*(steps[node] for node, _ in belief), strict=True):
            weights, gain = dict[int, int](), 0
            for (_, weight), ((target,), added) in zip(belief, options, strict=True):
                weights[target] = weights.get(target, 0) + weight
                gain += weight * int(added)
            lotteries.append(self._lottery(weights, gain))
        return ProcessRow(node, owner, lotteries)

    def _lottery(self, weights: dict[int, int], gain: int) -> Lottery:
        """Push weights on to the next stops, and split them there by what is seen: that is Bayes's rule."""
        stops, rank, work = self._steps.stops, self._steps.rank, OPTION_WORK + len(weights)
        if (unit := math.lcm(*(self._unit[node] for node in weights))) > 1:
            weights, gain = {node: weight * unit for node, weight in weights.items()}, gain * unit
        heapify(waiting := [(rank[node], node) for node in weights if not stops[node]])
        while waiting:
            node = heappop(waiting)[1]
            throw = self._throws[node]
            share = weights.pop(node) // throw.total
            gain, work = gain + share * throw.gain, work + 1 + len(throw.weights) // 4
            for target, weight in throw.weights:
                if target not in weights and not stops[target]:
                    heappush(waiting, (rank[target], target))
                weights[target] = weights.get(target, 0) + share * weight
        self._meter.add(work * (1 + max(weights.values()).bit_length() // WORD))
        return Lottery(self._split(weights), gain)

    def _split(self, weights: dict[int, int]) -> dict[Hashable, int]:
        """Return the weight of each belief and ending that these stops come to."""
        alike: dict[int, list[int]] = {}
        for node in sorted(weights):
            alike.setdefault(seen if (seen := self._observed[node]) >= 0 else ~node, []).append(node)
        beliefs: dict[Hashable, int] = {}
        for nodes in alike.values():
            own = [weights[node] for node in nodes]
            factor, is_ending = math.gcd(*own), nodes[0] >= self.model.size
            belief = tuple(zip(nodes, [weight // factor for weight in own], strict=True))
            beliefs[nodes[0] if is_ending else belief] = sum(own)
        return beliefs


class BeliefPolicy(Behaviour):
    """The `optimum` of the process over beliefs. A memory is a node of it: a belief, or a throw on the way to one."""

    def __init__(self, beliefs: Beliefs, optimum: Optimum) -> None:
        self.optimum, self._process, self._observed = optimum, beliefs.process, beliefs.model.observed
        self._plain, self._decides = beliefs.plain.tolist(), beliefs.model.decides.tolist()
        self._next: dict[Memory, dict[int, int]] = {}  # beliefs, by memory and observation

    def arriving(self, memory: Memory, node: int) -> Memory:
        if self._plain[node]:
            return None
        return self.information_set(memory, node) if self._decides[node] else memory

    def information_set(self, memory: Memory, node: int) -> int:
        process, model = self._process, self._process.model
        if memory and cast(int, memory) < len(process.keys):
            return cast(int, memory)
        if (seen := int(self._observed[node])) < 0:
            return process.places[((node, 1),)]
        if memory not in self._next:
            throw = cast(int, memory or 0)
            onward = model.target[model.first[throw] : model.first[throw + 1]].tolist()
            beliefs = {place: cast(Belief, process.keys[place]) for place in onward if place < model.size}
            self._next[memory] = {int(self._observed[own[0][0]]): place for place, own in beliefs.items()}
        return self._next[memory][seen]

    def after(self, memory: Memory, node: int, option: int) -> Memory:
        edges = self._process.decision(self.information_set(memory, node))
        return int(self._process.model.target[edges[option]])

    def weights(self, known: Hashable) -> Weights:
        return [Fraction(int(self.optimum.taken[edge])) for edge in self._process.decision(cast(int, known))]

    def option_values(self, known: Hashable) -> Sequence[float | None]:
        throws = self._process.model.target[self._process.decision(cast(int, known))]
        return [self._ahead(throw) for throw in throws.tolist()]

    def value(self, node: int) -> float | None:
        place = self._process.places.get(((node, 1),))
        return None if place is None else self._ahead(place)

    def _ahead(self, node: int) -> float | None:
        """Return a node's value in the process. A player alone has a counter's mean over the games that finish."""
        _, stakes, _, ahead, absorption = self.optimum
        share = absorption[node] if absorption is not None and stakes.counts else 1
        return float(ahead[node] / share) if share else None
