"""The linear systems without rounding: in true fractions, or in whole numbers to as many bits as are asked for.

Floating point knows a mean only as well as its gains and losses, which in a nearly fair game is not at all. Such
a mean is sharpened by iterative refinement.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._base.budget import spend, tick, work_limit
from ..._base.errors import GameError, TooBig, argument
from ..._graph.chain import Chain
from ..._runtime.kernel import Array
from ..._runtime.workers import apart
from ..distribution.totals import TINY
from .solver import Solver

LARGEST_SCC = 2000
MOST_EDGES = 3_000_000
SLOW = 4e9  # states in a loop, cubed, times the bits in a chance: up to about a second
TASK = "Working out fractions"
ACCURACY = 1e-9
FINEST = TINY * ACCURACY / 10  # an error that leaves nine digits of any mean that a float can hold
GUARD = 64  # bits
STEPS_PER_EDGE = 150  # for arithmetic on long integers
SECONDS = 60

Link = tuple[int, int, Any]  # x[a] gets x[b] times a chance


class NoFraction(GameError):
    """A true fraction is out of reach, though the decimal may not be."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} Leave out " + argument("fraction") + " to get the decimal.")


class Rational:
    """A Chain solved in FLINT's fractions. FLINT has dense matrices only, so each SCC is solved alone."""

    def __init__(self, chain: Chain) -> None:
        import flint

        component, order = chain.components
        largest = int(np.bincount(component).max())
        if largest > LARGEST_SCC or len(chain.source) > MOST_EDGES:
            raise NoFraction(
                f"Fractions take at most {LARGEST_SCC:,} states in one loop and {MOST_EDGES:,} moves; "
                f"this has {largest:,} and {len(chain.source):,}."
            )
        self.flint, self.chain = flint, chain
        self.bits = max(fraction.denominator for fraction in chain.fractions).bit_length()
        odds = [flint.fmpq(*fraction.as_integer_ratio()) for fraction in chain.fractions]
        chances = [odds[place] for place in chain.odds.tolist()]
        self.edges: list[Link] = list(zip(chain.source.tolist(), chain.target.tolist(), chances, strict=True))
        self.groups = [group.tolist() for group in np.split(order, np.cumsum(np.bincount(component))[:-1])]

    def _zeros(self, size: int) -> list[Any]:
        return [self.flint.fmpq()] * size

    @cached_property
    def absorption(self) -> list[Any]:
        """The chance of finishing from each node."""
        ends = [self.flint.fmpq(int(real)) for real in self.chain.real_endings]
        if not self.chain.leaks:
            return ends[:1] * self.chain.size + ends
        return self._solve(self.edges, self.groups, self._zeros(self.chain.size) + ends)

    @cached_property
    def visits(self) -> list[Any]:
        """The expected visits to each node, which for an ending is its chance."""
        size, nodes = self.chain.size, self.chain.nodes
        groups = self.groups[::-1] + [[ending] for ending in range(size, nodes)]
        links = [(target, source, chance) for source, target, chance in self.edges]
        return self._solve(links, groups, [self.flint.fmpq(1), *self._zeros(nodes - 1)])

    def chance(self) -> Fraction:
        return from_flint(self.absorption[0])

    def ending(self, place: int) -> Fraction:
        return from_flint(self.visits[self.chain.size + place])

    def mean(self, amount: Array) -> Fraction:
        per_visit = self._zeros(self.chain.size)
        for edge in np.flatnonzero(amount).tolist():
            source, target, chance = self.edges[edge]
            per_visit[source] += chance * int(amount[edge]) * self.absorption[target]
        return from_flint(
            sum(a * b for a, b in zip(per_visit, self.visits, strict=False)) / self.absorption[0]
        )

    def ahead(self, amount: Array, trapped: Array, forever: int) -> list[Any]:
        """Return each state's mean total of what the edges add, until it ends or is `trapped` and gets `forever`."""
        x = [self.flint.fmpq(forever * stuck) for stuck in trapped.tolist()]
        for (source, _, chance), own in zip(self.edges, amount.tolist(), strict=True):
            if own and not trapped[source]:
                x[source] += chance * own
        return self._solve([link for link in self.edges if not trapped[link[0]]], self.groups, x)[
            : self.chain.size
        ]

    def _solve(self, links: list[Link], groups: list[list[int]], x: list[Any]) -> list[Any]:
        """Solve x = b + links(x), with b given in x. A group draws only on itself and earlier groups."""
        rows: list[list[Link]] = [[] for _ in x]
        for link in links:
            rows[link[0]].append(link)
        for done, group in enumerate(groups):
            tick(TASK, done, len(groups))
            place = {node: index for index, node in enumerate(group)}
            inside = []
            for node, row in place.items():
                for _, other, chance in rows[node]:
                    if other in place:
                        inside.append((row, place[other], chance))
                    else:
                        x[node] += chance * x[other]
            slow = len(group) ** 3 * self.bits > SLOW
            solve = partial(_dense, inside, [x[node] for node in group])
            solved = apart(TASK, solve) if slow else solve()
            for node, value in zip(group, solved, strict=True):
                x[node] = value
        return x


def _dense(links: list[Link], b: list[Any]) -> list[Any]:
    import flint

    matrix = flint.fmpq_mat(len(b), len(b))
    for row in range(len(b)):
        matrix[row, row] = 1
    for row, column, chance in links:
        matrix[row, column] -= chance
    return list(matrix.solve(flint.fmpq_mat(len(b), 1, b)).entries())


def from_flint(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def cancels(name: str) -> TooBig:
    return TooBig(
        f"The gains and losses of {name} cancel so nearly that its mean cannot be worked out to nine digits "
        "in a game of this size. Count them apart, or shorten the game."
    )


def to_nine_digits(name: str, mean: float, error: float, scaled: Callable[[int], int]) -> float:
    """Return `mean` if its `error` leaves nine digits, or else a sharper one. One under 1e-300 is 0.

    `scaled(bits)` is the true mean times 2**bits, to within 8.
    """
    with work_limit(SECONDS, cancels(name)):
        # A mean that is still lost in an error 1e20 times smaller is most likely 0, so go all the way.
        for blind in (error * 1e-20, FINEST, FINEST):
            if error <= ACCURACY * abs(mean) or error <= FINEST:
                break
            error = max((abs(mean) - error) * ACCURACY / 2 if abs(mean) > 2 * error else blind, FINEST)
            bits = 3 - math.floor(math.log2(error))
            try:
                mean = float(scaled(bits) / Fraction(2) ** bits)
            except NoFraction:
                raise cancels(name) from None
    return mean if abs(mean) >= TINY else 0.0


def whole_chances(fractions: Sequence[Fraction]) -> tuple[Array, int]:
    """Return the chances as whole numbers, and their common denominator."""
    whole = math.lcm(*(fraction.denominator for fraction in fractions))
    return np.array([one.numerator * (whole // one.denominator) for one in fractions], object), whole


class Refinement:
    """Wilkinson's iterative refinement: the `solver` corrects an answer again and again from its exact residual."""

    def __init__(self, chain: Chain, solver: Solver) -> None:
        weights, self.whole = whole_chances(chain.fractions)
        self.chain, self.solver, self.weight = chain, solver, weights[chain.odds]

    def ahead(self, per_edge: Array, bits: int) -> Array:
        """Return 2**bits times the expected total of whole numbers still to come from each node, to within 2."""
        chain, scale = self.chain, max(bits, 0) + GUARD
        total, ends = np.zeros(chain.size, object), np.zeros(len(chain.endings), object)
        residual, before = self._row_sums(per_edge) << scale, math.inf
        while residual.any():
            step, shift, missing = self._correction(residual)
            total += step << shift
            if missing + math.log2(self.solver.accuracy) < scale - bits:
                break
            if missing > before - 4:  # play lasts so long that rounding grows faster than it is corrected
                return np.append(self._in_fractions(per_edge, bits), ends)
            residual += (self._row_sums(np.append(step, ends)[chain.target]) - step * self.whole) << shift
            before = missing
        return np.append(total >> (scale - bits), ends)

    def _row_sums(self, per_edge: Array) -> Array:
        spend(len(per_edge) * (STEPS_PER_EDGE + self.whole.bit_length() / 10))
        tick("Telling gains from losses", 0)
        return np.add.reduceat(self.weight * per_edge, self.chain.first[:-1])

    def _correction(self, residual: Array) -> tuple[Array, int, float]:
        """Return whole numbers and a shift that correct the answer, and the log2 of the most that it was out by.

        Gains and losses are solved apart, since the solver keeps the digits only of sums of positive terms.
        """
        power = max(np.abs(residual).max().bit_length() - self.whole.bit_length(), 0)
        floats = (residual / (self.whole << power)).astype(float)
        up, down = (self.solver.ahead(np.maximum(sign * floats, 0)) for sign in (1, -1))
        missing = power + math.log2(max((up + down).max(), TINY))
        shift = max(math.ceil(missing) - 62, 0)
        return np.ldexp(up - down, power - shift).astype(np.int64).astype(object), shift, missing

    def _in_fractions(self, per_edge: Array, bits: int) -> Array:
        nowhere = np.zeros(self.chain.nodes, bool)
        exact = Rational(self.chain).ahead(per_edge, nowhere, 0)
        return np.array([(int(x.p) << max(bits, 0)) // (int(x.q) << max(-bits, 0)) for x in exact], object)
