"""A Model read node by node, in an order in which chances can be pushed forward from one stop to the next.

Loops of dice between stops are summed by state elimination. That keeps the chance of each way out, and the mean of
what is counted, which is all that best play depends on.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.scc import components
from ..._model.model import Model
from ..._runtime.kernel import Array

Number = float | Fraction

TASK = "Working out what each player can know"
STEPS = 2000  # for each pair of a situation and what is known in it


class TooMuch(Exception):
    """There are too many pairs of a situation and what is known in it."""


class NoEnd(Exception):
    """The tree has no end, since play can come back to `node` with something more to recall."""

    def __init__(self, node: int) -> None:
        self.node = node


class WorkMeter:
    """Counts work, in pairs of a situation and what is known in it, and raises TooMuch past the `most`."""

    def __init__(self, most: int) -> None:
        self.most, self.done, self._told = most, 0, 0

    def add(self, work: int) -> None:
        self.done += work
        if self.done > self._told + 10_000:
            spend(STEPS * (self.done - self._told))
            tick(TASK, self.done)
            self._told = self.done
        if self.done > self.most:
            raise TooMuch


class Transition(NamedTuple):
    """A throw of the dice, or one option of a decision."""

    chances: Mapping[int, Number]  # by target
    gain: Number  # the mean of what it adds to the stakes


class Transitions(dict[int, list[Transition]]):
    """Each node's steps, made on demand: one for a chance node, and one for each option of a decision.

    `stops` marks nodes and endings. Any other node is led to only from stops, and from nodes of a lower `rank`.
    Raises NoEnd if a decision that is no stop lies on a loop without one. Every loop must have a way out.
    """

    def __init__(self, model: Model, adds: Array, stops: Array, exact: bool, meter: WorkMeter) -> None:
        super().__init__()
        self._model, self._adds = model, adds.tolist()
        self._chances: Sequence[Number] = model.fractions if exact else model.floats.tolist()
        self.stops: list[bool] = stops.tolist()
        target = np.where(stops[model.target], np.int32(model.size), model.target)
        component, order = components(model.first, target)
        self.rank: list[int] = np.argsort(order[::-1]).tolist()
        looping = model.source[np.append(component, -1)[target] == component[model.source]]
        if len(deciding := looping[model.decides[looping]]):
            raise NoEnd(int(deciding[0]))
        loops: dict[int, list[int]] = {}
        for node in sorted(set(looping.tolist()), key=self.rank.__getitem__):
            loops.setdefault(component[node], []).append(node)
        for nodes in loops.values():
            eliminate(self, nodes, meter)

    def __missing__(self, node: int) -> list[Transition]:
        model = self._model
        edges = slice(*model.first[node : node + 2].tolist())
        targets = model.target[edges].tolist()
        gains = [self._adds[effect] for effect in model.effect[edges].tolist()]
        if model.owner[node]:
            self[node] = [Transition({target: 1}, gain) for target, gain in zip(targets, gains, strict=True)]
            return self[node]
        chances: dict[int, Number] = {}
        mean: Number = 0
        for target, odds, gain in zip(targets, model.odds[edges].tolist(), gains, strict=True):
            chance = self._chances[odds]
            chances[target] = chances[target] + chance if target in chances else chance
            mean += chance * gain if gain else 0
        self[node] = [Transition(chances, mean)]
        return self[node]


def eliminate(steps: dict[int, list[Transition]], nodes: Sequence[int], meter: WorkMeter) -> None:
    """Rewrite the steps of these chance nodes so that none leads to itself or to an earlier one of them.

    The chance of leaving a node is a sum, never 1 less the chance of staying, so no digit is lost.
    """
    place = {node: at for at, node in enumerate(nodes)}
    for at, node in enumerate(nodes):
        chances, gain = dict(steps[node][0].chances), steps[node][0].gain
        while (first := min((place.get(target, at) for target in chances), default=at)) < at:
            share, (onward,) = chances.pop(nodes[first]), steps[nodes[first]]
            gain += share * onward.gain
            for target, chance in onward.chances.items():
                chances[target] = chances.get(target, 0) + share * chance
            meter.add(4 * len(chances))
        chances.pop(node, None)
        leaves = sum(chances.values(), Fraction(0))  # so that whole numbers do not divide to a float
        steps[node] = [
            Transition({target: chance / leaves for target, chance in chances.items()}, gain / leaves)
        ]
