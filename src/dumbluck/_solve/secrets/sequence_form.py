"""The sequence form of a subgame for two (Koller, Megiddo and von Stengel), and best responses in it.

A *sequence* is a side's own choices so far, with what it saw at each. A strategy's *realization plan* gives each
sequence the product of its weights, and the value of the game is bilinear in the two plans. A side's plans form a
polytope, its *treeplex*. Side 0 wants more, and side 1 less.
Everything here works alike in floats and in fractions.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from .state_elimination import Number, Transition, Transitions, WorkMeter

Pair = tuple[int, int]  # a sequence of each side
Table = dict[Pair, Number]
Plan = Sequence[Number]  # by sequence
Profile = list[list[Number]]  # by side and sequence: the weight of its last option
EMPTY = (0, 0)
DICE = -1  # in place of a side


class InformationSet(NamedTuple):
    """The decisions that one side cannot tell apart, as a fork in its sequences."""

    parent: int  # the sequence that leads to it
    options: range  # the sequences that it leads to


class Treeplex(dict[Hashable, InformationSet]):
    """One side's information sets, each after its parent's. Sequence 0 is the empty one."""

    size = 1  # how many sequences there are

    @property
    def firsts(self) -> list[int]:
        """The first option of each information set."""
        return [known.options[0] for known in self.values()]

    @property
    def uniform(self) -> list[Number]:
        """The weights of choosing at random."""
        return [1, *(1 / len(options) for _, options in self.values() for _ in options)]

    def add(self, key: Hashable, parent: int, options: int) -> InformationSet:
        self[key] = InformationSet(parent, range(self.size, self.size + options))
        self.size += options
        return self[key]

    def plan(self, weights: Sequence[Number]) -> list[Number]:
        """Return the plan of a strategy that gives each sequence's last option this weight."""
        plan = list(weights)
        for parent, options in self.values():
            for sequence in options:
                plan[sequence] = plan[parent] and plan[parent] * weights[sequence]
        return plan


class Nodes(NamedTuple):
    """What is the same for all the subgames of a Model. The lists are by node."""

    steps: Transitions  # which stop at the roots
    side: list[int]  # who decides: 0, 1 or DICE
    observed: list[int]


class Subgame:
    """All that lies between a root and the next ones, found by pushing chances forward over (node, pair of sequences).

    Ways that come to one such triple are added up. Each Table holds the dice's share of the chance of a pair: times
    the two plans, it is the chance itself.
    """

    def __init__(self, nodes: Nodes, root: int, meter: WorkMeter) -> None:
        self.root, self._nodes = root, nodes
        self.sides = Treeplex(), Treeplex()
        self.gains: Table = {}  # times the mean of what is counted
        self.exits: dict[int, Table] = {}  # by root or ending
        self.decisions: dict[int, Table] = {}  # by node
        self._reached: dict[int, Table] = {root: {EMPTY: 1}}
        self._waiting = [(0, root)]
        while self._waiting:
            node = heappop(self._waiting)[1]
            table, steps = self._reached.pop(node), nodes.steps[node]
            meter.add(len(table) * len(steps) * len(steps[0].chances))
            if nodes.side[node] == DICE:
                self._push(table, steps[0])
            else:
                self._decide(node, table, steps)

    def key(self, node: int, pair: Pair) -> Hashable:
        """Return what a decision's owner knows: its own sequence and what it sees, or with no `sees` everything.

        The sequence is part of it, so a side has perfect recall, without which the sequence form would not be valid.
        """
        seen = self._nodes.observed[node]
        return (pair[self._nodes.side[node]], seen) if seen >= 0 else (pair, node)

    def _decide(self, node: int, table: Table, steps: list[Transition]) -> None:
        """Push a decision's chances on through each option, with its owner's sequence made longer by that option."""
        self.decisions[node], side = table, self._nodes.side[node]
        own, firsts = self.sides[side], []
        for pair in table:
            known = own.get(key := self.key(node, pair)) or own.add(key, pair[side], len(steps))
            firsts.append(known.options.start)
        for option, step in enumerate(steps):
            pairs = (
                [(pair[0], first + option) for pair, first in zip(table, firsts, strict=True)]
                if side
                else [(first + option, pair[1]) for pair, first in zip(table, firsts, strict=True)]
            )
            self._push(dict(zip(pairs, table.values(), strict=True)), step)

    def _push(self, table: Table, step: Transition) -> None:
        steps = self._nodes.steps
        if step.gain:
            add(self.gains, table, step.gain)
        for target, chance in step.chances.items():
            if not steps.stops[target] and target not in self._reached:
                heappush(self._waiting, (steps.rank[target], target))
            add((self.exits if steps.stops[target] else self._reached).setdefault(target, {}), table, chance)

    def payoffs(self, ahead: Mapping[int, Number] | Sequence[Number]) -> Table:
        """Return the payoff matrix, if each exit is worth so much."""
        payoffs = dict(self.gains)
        for target, table in self.exits.items():
            if ahead[target]:
                add(payoffs, table, ahead[target])
        return payoffs

    def plans(self, profile: Profile) -> list[Plan]:
        return [side.plan(weights) for side, weights in zip(self.sides, profile, strict=True)]

    def reaches(self, side: int, other: Plan) -> Iterator[tuple[int, InformationSet, Number]]:
        """Yield a side's decisions, each with its information set and its chance if that side plays to get there."""
        for node, table in self.decisions.items():
            if self._nodes.side[node] == side:
                for pair, chance in table.items():
                    if weight := other[pair[1 - side]]:
                        yield node, self.sides[side][self.key(node, pair)], chance * weight

    def best_response(self, payoffs: Table, side: int, other: Plan) -> tuple[list[Number], list[int]]:
        """Return each sequence's counterfactual value against the other side's plan, and the best one of each set.

        That of sequence 0 is what the best response gets. Of equal options the first is taken.
        """
        values: list[Number] = [0] * self.sides[side].size
        for pair, payoff in payoffs.items():
            if weight := other[pair[1 - side]]:
                values[pair[side]] += payoff * weight
        best = []
        for parent, options in reversed(self.sides[side].values()):
            best.append((min if side else max)(options, key=values.__getitem__))
            values[parent] += values[best[-1]]
        return values, best[::-1]

    def pure(self, side: int, sequences: Sequence[int]) -> list[Number]:
        """Return the weights of the strategy that takes just these options."""
        weights: list[Number] = [0] * self.sides[side].size
        for sequence in (0, *sequences):
            weights[sequence] = 1
        return weights


def add(total: Table, table: Table, factor: Number) -> None:
    """Add a multiple of one Table to another."""
    for pair, entry in table.items():
        total[pair] = total.get(pair, 0) + entry * factor


def mean(table: Table, plans: Sequence[Plan]) -> Number:
    """Return the sum of a Table's entries, each times both plans."""
    one, two = plans
    return sum(
        entry * one[row] * two[column] for (row, column), entry in table.items() if one[row] and two[column]
    )
