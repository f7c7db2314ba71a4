"""Sums over all the edges of a Chain, compiled for a big one.

NumPy is too slow there even in slices that fit the cache: a big board's variance then takes 2.5 times as long.
Each function takes a Chain's rows, the `effect` of each edge, and each node's `absorption`: its chance of finishing.
`adds` is indexed by effect.
"""

import numpy as np

from .._graph.chain import Rows
from .._runtime.kernel import Array, kernel

BIG = 1_000_000  # edges


def _gains_at_once(rows: Rows, effect: Array, absorption: Array, adds: Array) -> Array:
    first, target, odds, floats = rows
    return np.add.reduceat(floats[odds] * adds[effect] * absorption[target], first[:-1])


@kernel(twin=_gains_at_once, worth=BIG)
def gains(rows: Rows, effect: Array, absorption: Array, adds: Array) -> Array:
    """Return what each state's move adds on average, a game that will not finish counting as 0."""
    first, target, odds, floats = rows
    gain = np.empty(len(first) - 1)
    for state in range(len(gain)):
        total = 0.0
        for edge in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            amount = adds[np.uint32(effect[edge])]
            total += floats[np.uint32(odds[edge])] * amount * absorption[np.uint32(target[edge])]
        gain[state] = total
    return gain


def uses(rows: Rows, absorption: Array, visits: Array) -> Array:
    """Return how often each edge is taken, in a game that goes on to finish."""
    first, target, odds, floats = rows
    taken: Array = np.repeat(visits, np.diff(first)) * floats[odds] * absorption[target]
    return taken


def _effect_uses_at_once(rows: Rows, effect: Array, absorption: Array, visits: Array, size: int) -> Array:
    return np.bincount(effect, uses(rows, absorption, visits), size)


@kernel(twin=_effect_uses_at_once, worth=BIG)
def effect_uses(rows: Rows, effect: Array, absorption: Array, visits: Array, size: int) -> Array:
    """Return the `uses` of the edges, added up for each of `size` effects."""
    first, target, odds, floats = rows
    totals = np.zeros(size)
    for state in range(len(visits)):
        for edge in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            taken = visits[state] * floats[np.uint32(odds[edge])] * absorption[np.uint32(target[edge])]
            totals[np.uint32(effect[edge])] += taken
    return totals


def _squares_at_once(
    rows: Rows, effect: Array, absorption: Array, visits: Array, adds: Array, to_come: Array
) -> tuple[float, float]:
    first, target, _, _ = rows
    taken, amount, after = uses(rows, absorption, visits), adds[effect], to_come[target]
    before = np.repeat(to_come[: len(visits)], np.diff(first))
    return taken @ (amount * (amount + 2 * after)), taken @ np.square(after + amount - before)


@kernel(twin=_squares_at_once, worth=BIG)
def squares(
    rows: Rows, effect: Array, absorption: Array, visits: Array, adds: Array, to_come: Array
) -> tuple[float, float]:
    """Return the mean square of a total, and the mean sum of the squares of each move's surprise."""
    first, target, odds, floats = rows
    square = surprises = 0.0
    for state in range(len(visits)):
        own_square = own_surprises = 0.0
        for edge in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            onward, amount = np.uint32(target[edge]), adds[np.uint32(effect[edge])]
            taken = visits[state] * floats[np.uint32(odds[edge])] * absorption[onward]
            own_square += taken * (amount * (amount + 2 * to_come[onward]))
            own_surprises += taken * (to_come[onward] + amount - to_come[state]) ** 2
        square, surprises = square + own_square, surprises + own_surprises
    return square, surprises
