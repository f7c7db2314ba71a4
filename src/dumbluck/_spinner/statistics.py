"""Pearson's tests of fit, of homogeneity and of serial dependence, with their power and exact intervals.

Pearson's statistic is the sum of (seen - expected)^2 / expected. Where every cell expects plenty, its p comes from
the chi-square distribution. Elsewhere that is unreliable, so a Monte Carlo test ranks the statistic among those of
logs dealt at random under the hypothesis, which is valid at any count.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from .._base.budget import tick
from .._runtime.kernel import Array

K = TypeVar("K")

FALSE_ALARMS = 0.05
POWER = 0.8  # a fault counts as within a test's reach if it is caught this often
PLENTY = 10  # spins expected in a cell
DEALS = 19_999
SLICE = 1 << 16  # spins counted at a time, since NumPy widens each to eight bytes
SEED = 0  # so that one log always gets one answer
MOST_CLASSES = 20  # a die with more faces has its neighbours merged, or nearly every pair would be unique
MOST_SHUFFLED = 2000  # spins; in a longer log it no longer matters that the pairs overlap


class Evidence(NamedTuple):
    """A test's statistic and p-value, and how that was found."""

    statistic: float
    degrees: int
    p_value: float
    method: str


def crosstab(rows: Array, columns: Array, shape: tuple[int, int], counts: Array | None = None) -> Array:
    """Return how often each row number stands beside each column number, with each pair taken `counts` times."""
    table = np.zeros(shape[0] * shape[1], np.int64)
    for part in (slice(at, at + SLICE) for at in range(0, len(rows), SLICE)):
        cells = rows[part].astype(np.intp) * shape[1] + columns[part]
        np.add.at(table, cells, 1 if counts is None else counts[part])
    return table.reshape(shape)


def goodness_of_fit(counts: Array, chances: Array) -> Evidence:
    """Return the evidence that the counts do not fit the chances. Both are indexed by face."""
    expected = counts.sum() * chances
    statistic, degrees = float(((counts - expected) ** 2 / expected).sum()), len(counts) - 1
    if expected.min() >= PLENTY:
        return _asymptotic(statistic, degrees)
    dealt = np.random.default_rng(SEED).multinomial(counts.sum(), chances, _deals(len(counts)))
    return _monte_carlo(statistic, degrees, ((dealt - expected) ** 2 / expected).sum(axis=1))


def homogeneity(table: Array) -> Evidence:
    """Return the evidence that the rows of a table, indexed by group and face, do not share one set of chances."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    statistic = float(((table - expected) ** 2 / expected).sum())
    degrees = (table.shape[0] - 1) * (table.shape[1] - 1)
    if degrees and expected.min() >= PLENTY:
        return _asymptotic(statistic, degrees)
    return _monte_carlo(statistic, degrees, _shuffled(table))


def _shuffled(table: Array) -> Array:
    """Return the statistics of many random tables with the same margins, dealt by a hypergeometric draw a cell."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    rng, count, shares = np.random.default_rng(SEED), _deals(table.size), table.sum(axis=0) / table.sum()
    undealt, statistics = np.tile(table.sum(axis=0)[:, None], count), np.zeros(count)
    for row, size in enumerate(table.sum(axis=1)):
        wanted, others = np.full(count, size), undealt.sum(axis=0)
        for left, expected in zip(undealt, size * shares, strict=True):
            others -= left
            dealt = rng.hypergeometric(left, others, wanted)
            left -= dealt
            wanted -= dealt
            statistics += (dealt - expected) ** 2 / expected
        tick("Shuffling the spins", row, len(table))
    return statistics


def _deals(cells: int) -> int:
    return min(max(500_000 // cells, 1999), DEALS)


def _asymptotic(statistic: float, degrees: int) -> Evidence:
    return Evidence(statistic, degrees, chi_square_sf(statistic, degrees), "chi-square")


def _monte_carlo(statistic: float, degrees: int, dealt: Array) -> Evidence:
    """Return the statistic's rank among those `dealt`. It and its ties count as deals, so p is never too small."""
    as_extreme = int(np.count_nonzero(dealt >= statistic - 1e-9 * (1 + statistic)))
    return Evidence(statistic, degrees, (as_extreme + 1) / (len(dealt) + 1), "resampled")


def holm(p_values: Mapping[K, float], weights: Mapping[K, float] | None = None) -> dict[K, float]:
    """Return each p adjusted by Holm's method. Tests share the false alarms by their weights, 1 by default."""
    left = dict.fromkeys(p_values, 1.0) | dict(weights or {})
    adjusted, floor = {}, 0.0
    for name in sorted(p_values, key=lambda name: p_values[name] / left[name]):
        adjusted[name] = floor = min(max(floor, sum(left.values()) / left.pop(name) * p_values[name]), 1.0)
    return adjusted


def clopper_pearson(counts: Sequence[int]) -> list[tuple[float, float]]:
    """Return Clopper and Pearson's interval for each face's chance, widened by Bonferroni to hold for all."""
    spins, tail = int(sum(counts)), FALSE_ALARMS / (2 * len(counts))
    lows = (math.exp(log_least_chance(count, spins - count, tail)) for count in map(int, counts))
    highs = (-math.expm1(log_least_chance(spins - count, count, tail)) for count in map(int, counts))
    return list(zip(lows, highs, strict=True))


def gross(chance: float) -> float:
    """Return the chance that a useful log must tell from this one: twice it, or halfway to 1 if that is less."""
    return min(2 * chance, (1 + chance) / 2)


def spins_to_catch(chance: float, degrees: int, tests: int, part: float | None = None) -> int:
    """Return how many spins give a test the POWER against such a face: in all spins, or only in this `part`."""
    rise = gross(chance) - chance
    pooled = chance + (part or 0) * rise
    spins = noncentrality(degrees, FALSE_ALARMS / tests, POWER) * pooled * (1 - pooled) / rise**2
    return math.ceil(spins / (part * (1 - part)) if part else spins)


def within_reach(chance: float, degrees: int, tests: int, spins: int) -> float:
    """Return how common a face must be for so many spins to catch it with the POWER."""
    signal = noncentrality(degrees, FALSE_ALARMS / tests, POWER)
    return min(chance + math.sqrt(signal * chance * (1 - chance) / spins), 1.0)


def serial_dependence(places: Array, groups: Array, faces: int) -> tuple[Evidence, Array]:
    """Return the evidence that a spin depends on the last, and the count of each pair, by earlier and later face.

    `groups` gives each spin's die or player. Groups that differ would make pairs look related when they are not, so
    each may have chances of its own. The last spin is then taken both in the log and in the group, and the smaller
    p is doubled.
    """
    orders = [(places, groups)]
    if np.count_nonzero(groups[1:] != groups[:-1]) > groups.max():
        by_group = [places[groups == group] for group in range(int(groups.max()) + 1)]
        orders.append((np.concatenate(by_group), np.sort(groups, kind="stable")))
    found = [(_test_of_pairs(_classes(spins, faces), labels), spins) for spins, labels in orders]
    evidence, spins = min(found, key=lambda pair: pair[0].p_value)
    pairs = crosstab(spins[:-1], spins[1:], (faces, faces))
    return evidence._replace(p_value=min(len(orders) * evidence.p_value, 1.0)), pairs


def _classes(places: Array, faces: int) -> Array:
    """Return the spins with the faces that came up numbered from 0, and merged if there are too many."""
    counts = crosstab(np.zeros_like(places), places, (1, faces))[0]
    seen = np.flatnonzero(counts)
    merged = (counts.cumsum() - counts)[seen] * MOST_CLASSES // len(places)
    classes = np.zeros(faces, np.uint8)
    classes[seen] = np.unique(merged if len(seen) > MOST_CLASSES else seen, return_inverse=True)[1]
    return classes[places]


def _test_of_pairs(spins: Array, groups: Array) -> Evidence:
    """Return Pearson's test of independence of each spin and the next, within strata of their groups."""
    size, kinds = int(spins.max()) + 1, int(groups.max()) + 1
    pairs, degrees = crosstab(spins[:-1], spins[1:], (size, size)), (size - 1) ** 2
    # A stratum is the pairs whose spins come from the same two groups. Each has its own margins.
    strata = groups[:-1].astype(np.min_scalar_type(kinds**2)) * kinds + groups[1:]
    earlier, later = (crosstab(strata, side, (kinds**2, size)) for side in (spins[:-1], spins[1:]))
    expected = (earlier / np.maximum(earlier.sum(axis=1, keepdims=True), 1)).T @ later
    statistic = float(((pairs - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())
    if degrees and expected.min() >= PLENTY:
        return _asymptotic(statistic, degrees)
    if len(spins) > MOST_SHUFFLED:
        return _monte_carlo(statistic, degrees, _shuffled(pairs))
    return _permutation_test(spins, groups, size)


def _permutation_test(spins: Array, groups: Array, size: int) -> Evidence:
    """Return the rank of the log among shuffles of each group's spins, which is valid at any length."""
    rng, count = np.random.default_rng(SEED), _deals(max(len(spins), size**2))
    logs = np.tile(spins, (count + 1, 1))
    for group in np.unique(groups):
        logs[1:, groups == group] = rng.permuted(logs[1:, groups == group], axis=1)
    shares = np.bincount(spins) / len(spins)
    expected = (len(spins) - 1) * np.outer(shares, shares).ravel()
    cells = logs[:, :-1].astype(np.uint16) * size + logs[:, 1:]
    rows = np.arange(len(logs), dtype=np.uint16).repeat(cells.shape[1])
    statistics = ((crosstab(rows, cells.ravel(), (len(logs), size**2)) - expected) ** 2 / expected).sum(1)
    return _monte_carlo(float(statistics[0]), (size - 1) ** 2, statistics[1:])


def _poisson(first: float, terms: int, mean: float) -> Array:
    """Return the Poisson chances of `first`, `first + 1` and so on, by a formula that also takes halves."""
    values = first + np.arange(terms)
    chances: Array = np.exp(values * math.log(mean) - mean - [math.lgamma(value + 1) for value in values])
    return chances


def chi_square_sf(statistic: float, degrees: int) -> float:
    """Return the upper tail of the chi-square distribution, as a sum with a Poisson term for every two degrees."""
    if statistic <= 0:
        return 1.0
    odd, half = degrees % 2, statistic / 2
    return min(odd * math.erfc(math.sqrt(half)) + float(_poisson(odd / 2, degrees // 2, half).sum()), 1.0)


@lru_cache
def noncentrality(degrees: int, alarms: float, power: float) -> float:
    """Return the noncentrality at which a chi-square test with this share of false alarms has this power."""
    bar = _bisect(lambda statistic: chi_square_sf(statistic, degrees) < alarms)

    def is_enough(signal: float) -> bool:
        # The noncentral distribution is a central one with a Poisson number of further pairs of degrees.
        terms = int(signal) + 100
        above = alarms + np.cumsum(_poisson(degrees / 2, terms, bar / 2))
        return bool(_poisson(0, terms + 1, signal / 2) @ np.append(alarms, above) > power)

    return _bisect(is_enough)


def _bisect(is_past: Callable[[float], bool]) -> float:
    """Return the least positive number for which a monotone test holds."""
    low, high = 0.0, 1.0
    while not is_past(high):
        low, high = high, 2 * high
    while high - low > 1e-14 * high:
        middle = (low + high) / 2
        low, high = (low, middle) if is_past(middle) else (middle, high)
    return high


@lru_cache
def log_least_chance(hits: int, misses: int, tail: float) -> float:
    """Return the log of the chance at which so many hits or more have the small binomial probability `tail`.

    The log of that probability is concave in the log of the chance, so Newton's method cannot go astray.
    """
    if not hits:
        return -math.inf
    if not misses:
        return math.log(tail) / hits
    tries = hits + misses
    seen = -math.log1p(misses / hits)
    # The log of the probability of just so many hits, at the chance seen. Stirling's large terms cancel.
    peak = _stirling(tries) - _stirling(hits) - _stirling(misses)
    shift = -2 * math.sqrt(misses / tries / hits)
    for _ in range(12):
        rest = -math.expm1(seen + shift)
        exactly = peak + hits * shift + misses * math.log1p(-hits / misses * math.expm1(shift))
        ratio = _tail_ratio(hits, misses, math.exp(seen + shift) / rest)
        step = (exactly + math.log(ratio / tail)) * ratio / hits
        shift -= step
        if abs(step) < 1e-9 * -shift:
            break
    return seen + shift


def _stirling(n: int) -> float:
    """Return log(n!) - n log(n) + n, by Stirling's series where n is large."""
    if n < 100:
        return math.lgamma(n + 1) - n * math.log(n) + n
    return math.log(math.tau * n) / 2 + 1 / (12 * n) - 1 / (360 * n**3)


def _tail_ratio(hits: int, misses: int, odds: float) -> float:
    """Return P(so many hits or more) / P(just so many), by Lentz's method on Gauss's continued fraction."""
    value, above, below = 1.0, 1.0, 0.0
    for place in range(1, 2 * misses + 1):
        half = place // 2
        top = (hits + half) * (half - misses) if place % 2 else half * (hits + misses + half)
        term = odds * top / ((hits + place - 1) * (hits + place))
        above, below = 1 + term / above, 1 / (1 + term * below)
        value *= above * below
        if place % 2 and abs(above * below - 1) < 1e-14:
            break
    return 1 / value
