"""The stationary distribution of a game that never ends, by renewal-reward.

Play settles in a closed class: states that all lead to each other, and nowhere else. Each return to one of
them, its *home*, starts play afresh. So a state's share is its visits in one lap from home, over the lap's length. That
holds for periodic chains too. One absorbing chain gives it all: it plays the lead-in, and then one lap.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from .._graph.chain import Chain
from .._runtime.kernel import Array
from .absorbing import AbsorbingChain
from .linear.rational import GUARD, Refinement, from_flint, to_nine_digits

ROUNDS = 30  # of play, to find a home that is not rare


def _homes(chain: Chain, class_of: Array) -> Array:
    """Return a much-visited node of each class, since a lap from a rare one may be too long for a float."""
    crowd = np.ones(len(class_of))
    for _ in range(ROUNDS):
        crowd += np.bincount(chain.target, crowd[chain.source] * chain.chance, len(class_of))
    busiest = np.zeros(class_of.max() + 2)
    np.maximum.at(busiest, class_of, crowd)
    found = np.flatnonzero((class_of >= 0) & (crowd == busiest[class_of]))
    homes: Array = found[np.unique(class_of[found], return_index=True)[1]]
    return homes


def _one_lap(chain: Chain, class_of: Array, homes: Array) -> Chain:
    """Return the absorbing Chain that jumps to a class's home on entering the class, and ends on next coming home.

    It has a new start before the old nodes, and a new ending after them.
    """
    source, target = np.append(-1, chain.source), np.append(0, chain.target)
    inside, home = np.append(class_of, -1)[source] >= 0, np.append(homes, -1)[class_of[target]]
    # Within a class, an edge to its home goes to the new ending. From outside, an edge into a class goes to its home.
    target = np.where(
        inside, np.where(target == home, len(class_of), target), np.where(home < 0, target, home)
    )
    return replace(
        chain,
        states=range(chain.size + 1),
        endings=(*chain.endings, None),
        source=(source + 1).astype(np.int32),
        target=(target + 1).astype(np.int32),
        odds=np.append(np.int32(len(chain.fractions)), chain.odds),
        effect=np.append(np.int32(0), chain.effect),
        fractions=[*chain.fractions, Fraction(1)],
        inner=0,
    )


class Stationary:
    """The long run of the games that never end, in floats or else `exactly`.

    `class_of` is each node's closed class, or -1. There must be at least one.
    """

    def __init__(self, chain: Chain, class_of: Array, exactly: bool) -> None:
        self.chain, self.class_of, self.exactly = chain, class_of[: chain.size], exactly
        self.homes = _homes(chain, class_of)
        self.is_state = ~chain.is_inner[: chain.size]
        self.lap = lap = AbsorbingChain(_one_lap(chain, class_of, self.homes))
        if exactly:
            nodes = np.array(list(map(from_flint, lap.rational.visits)), object)
        else:
            nodes = np.append(lap.visits, lap.endings)
        self.visits, self.finishes = nodes[1 : chain.size + 1], nodes[chain.size + 1 : -1].sum()

    @property
    def chances(self) -> Array:
        """The chance of settling in each class. A lap visits its home once, so that is the home's expected visits."""
        chances: Array = self.visits[self.homes]
        return chances

    @cached_property
    def per_move(self) -> Array:
        """The stationary distribution: each node's visits per move, if the game never ends. States' add up to 1."""
        counted = np.flatnonzero((self.class_of >= 0) & (self.visits > 0))
        moves = _sums(self.class_of[counted], (self.visits * self.is_state)[counted], len(self.homes))
        per_move: Array = self.visits * 0
        own = self.class_of[counted]
        per_move[counted] = self.visits[counted] / moves[own] * (self.chances / self.chances.sum())[own]
        return per_move

    def rates(self) -> dict[str, float | Fraction]:
        """Return each counter's mean per move."""
        chain, effects = self.chain, self.chain.effects
        chance = np.array(chain.fractions, object)[chain.odds] if self.exactly else chain.chance
        uses = _sums(chain.effect, self.per_move[chain.source] * chance, effects.size)
        parts = uses[effects.effect] * effects.amount.astype(uses.dtype)
        net, gross = (_sums(effects.counter, terms, len(effects.names)) for terms in (parts, abs(parts)))
        for at in () if self.exactly else np.flatnonzero(abs(net) < gross).tolist():
            name, error = effects.names[at], self.lap.solver.accuracy * gross[at]
            net[at] = to_nine_digits(name, net[at], error, partial(self._scaled_rate, effects.column(name)))
        return {
            name: rate / effects.parts(name) for name, rate in zip(effects.names, net.tolist(), strict=True)
        }

    def _scaled_rate(self, adds: Array, bits: int) -> int:
        """Return a rate times 2**bits, by iterative refinement: each lap's total over its length, by its chance."""
        lap, homes, settles = self.lap.chain, self.homes + 1, float(self.chances.sum())
        refinement = Refinement(lap, self.lap.solver)
        inside = np.append(False, self.class_of >= 0)[lap.source]
        rare = 1 - math.floor(math.log2(settles))
        fine = max(bits, 0) + GUARD + int(np.abs(adds).max()).bit_length()
        totals, lengths = (
            refinement.ahead((per_edge * inside).astype(object), fine)[homes]
            for per_edge in (adds[lap.effect], np.append(0, self.is_state)[lap.source])
        )
        rates = np.zeros(lap.nodes, object)
        rates[homes] = (totals << fine) // lengths
        # Only the lead-in has edges to a home: those of a lap go to its end.
        weighted = refinement.ahead(rates[lap.target], bits + rare - fine)[0]
        return int(weighted / (Fraction(settles) * 2**rare))


def _sums(places: Array, terms: Array, size: int) -> Array:
    """Return the terms added up by place, as `np.bincount` does, but for Fractions too."""
    if terms.dtype != object:
        return np.bincount(places, terms, size)
    sums = np.full(size, Fraction(0), object)
    np.add.at(sums, places, terms)
    return sums
