"""The standard errors of simulated figures, and which differences between them are more than noise."""

import math
from statistics import NormalDist
from typing import NamedTuple

from .._simulate.engine import SampledDistribution

FALSE_ALARM = 0.05  # the chance that noise alone passes for real in any one of a set of differences


class Estimate(NamedTuple):
    """A figure with its standard error."""

    value: float
    error: float | None  # None after a single game


class Difference(NamedTuple):
    """One Estimate less another. It is `real` if noise alone would seldom give so much."""

    change: float
    error: float | None
    real: bool


def share_error(share: float, games: int) -> float:
    """Return a share's standard error, by Agresti and Caffo's added hit and miss, so that 0 in 10 is not certain."""
    padded = (share * games + 1) / (games + 2)
    return math.sqrt(padded * (1 - padded) / (games + 2))


def counter_errors(counter: SampledDistribution) -> dict[str, float | None]:
    """Return the standard errors of a counter's figures.

    The spread's is by the delta method. A percentile's is half the gap between those one standard error either side.
    """
    games, mean, variance = sum(counter.counts.values()), counter.mean(), counter.var()
    if games == 1:
        return dict.fromkeys(("mean", "std", "median", "p90", "p99"))
    fourth = sum((value - mean) ** 4 * count for value, count in counter.counts.items()) / games
    errors = {"mean": counter.mean_error()}
    errors["std"] = math.sqrt(max(fourth - variance**2, 0) / (4 * games * variance)) if variance else 0.0
    for name, level in (("median", 0.5), ("p90", 0.9), ("p99", 0.99)):
        reach = math.sqrt(level * (1 - level) / games)
        errors[name] = (counter.ppf(min(level + reach, 1)) - counter.ppf(max(level - reach, 1e-12))) / 2
    return errors


def difference(one: Estimate, other: Estimate, tests: int) -> Difference:
    """Return one independent estimate less another. Among so many `tests`, Bonferroni's rule says if it is real."""
    change = one.value - other.value
    if one.error is None or other.error is None:
        return Difference(change, None, False)
    error = math.hypot(one.error, other.error)
    return Difference(
        change, error, abs(change) > error * NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * tests))
    )
