"""`AbsorbingChain`: the Evaluator of a Markov chain that ends, by linear solves with its fundamental matrix.

For an edge e from s to t, with chance p and amount r, let v(s) be the expected visits to s and h(t) the
chance of finishing from t. Then v(s) p h(t) / h(start) is how often a finished game uses e, and every mean is
a sum over those uses. See docs/internals/mathematics.md.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from .._base.budget import attempt
from .._graph import reachability, shortest_paths
from .._graph.chain import Chain
from .._graph.shortest_paths import bellman_ford
from .._runtime.kernel import Array
from . import edge_sums
from .distribution import levels
from .distribution.totals import TINY, PmfTable, too_small
from .evaluator import Evaluator, Sum, once_per_sum
from .linear.rational import GUARD, NoFraction, Rational, Refinement, to_nine_digits
from .linear.solver import Solver, finite
from .question import Question, holds_at, product_with_automaton
from .truncation import swing

NEGLIGIBLE = 1e-12  # the share of an answer that a question's window may lose


@dataclass(eq=False)
class AbsorbingChain(Evaluator):
    """Every state of `chain` can finish."""

    chain: Chain
    # Where a question keeps a sum to a window: the chance of leaving it, and a way to the same with a wider one.
    escapes: float = 0.0
    widen: "Callable[[], AbsorbingChain] | None" = None

    @cached_property
    def wider(self) -> "AbsorbingChain":
        return self.widen() if self.widen else self

    @property
    def lost(self) -> float:
        """The games that leave the window, and so are missing, as a share of those that count."""
        return self.escapes / self.chance

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.chain)

    @cached_property
    def rational(self) -> Rational:
        if self.widen:
            raise NoFraction(
                "The question compares counters that have no limit, so the answer may be no fraction."
            )
        return Rational(self.chain)

    def ahead(self, per_edge: Array) -> Array:
        """Return each node's expected total of `per_edge` still to come, over all games."""
        chain = self.chain
        totals = self.solver.ahead(np.bincount(chain.source, chain.chance * per_edge, chain.size))
        return np.append(totals, np.zeros(len(chain.endings)))

    @cached_property
    def absorption(self) -> Array:
        """The chance of finishing from each node."""
        chain = self.chain
        if not chain.leaks:
            return np.ones(chain.nodes)
        ends = chain.is_finish.astype(float)
        absorption: Array = np.minimum(self.ahead(ends[chain.target]) + ends, 1.0)
        return absorption

    @cached_property
    def chance(self) -> float:
        if self.absorption[0] < TINY:
            raise too_small()
        return float(self.absorption[0])

    @cached_property
    def visits(self) -> Array:
        """The expected visits to each state, over all games."""
        return self.solver.visits(np.eye(1, self.chain.size)[0])

    @cached_property
    def _favour(self) -> Array:
        """How much likelier a finish is from each node than from the start."""
        return self.absorption / self.chance if self.chain.leaks else self.absorption

    @cached_property
    def uses(self) -> Array:
        """How often a finished game takes each edge."""
        return edge_sums.uses(self.chain.rows, self._favour, self.visits)

    @cached_property
    def effect_uses(self) -> Array:
        """How often a finished game has each effect."""
        chain = self.chain
        return edge_sums.effect_uses(chain.rows, chain.effect, self._favour, self.visits, chain.effects.size)

    @cached_property
    def endings(self) -> Array:
        chain = self.chain
        if len(chain.endings) == 1:
            return np.ones(1)
        last = np.flatnonzero(chain.target >= chain.size)
        flow = self.visits[chain.source[last]] * chain.floats[chain.odds[last]]
        return np.minimum(np.bincount(chain.target[last] - chain.size, flow, len(chain.endings)), 1.0)

    @cached_property
    def moves(self) -> float:
        return float(self.visits.sum())

    # Means

    def counter_mean(self, counter: str) -> float:
        """Return a counter's mean, at a cost that suits asking for 100,000 of them."""
        if counter in self._falling:
            return super().counter_mean(counter)
        place = self.effects.place.get(counter)
        return 0.0 if place is None else float(self._means[place]) / self.effects.parts(counter)

    @cached_property
    def _falling(self) -> set[str]:
        effects = self.effects
        return {effects.names[place] for place in effects.counter[effects.amount < 0].tolist()}

    @cached_property
    def _means(self) -> Array:
        """The mean of every counter in its parts, in the order of the effects' names."""
        effects = self.effects
        terms = self.effect_uses[effects.effect] * effects.amount
        return np.bincount(effects.counter, terms, len(effects.names))

    def _gross(self, total: Sum) -> float:
        """Return the mean of a sum's gains and losses alike, which is the size of what is rounded."""
        return float(self.effect_uses[total.effects] @ np.abs(total.amounts))

    @once_per_sum
    def mean(self, total: Sum) -> float:
        if not total.falls:
            return self._gross(total)
        net = self._net(total)
        if not self.widen or self.lost * self._gross(total) <= 1e-11 * abs(net):
            return net
        # The few games that a question's window loses may hold all that does not cancel.
        wider = self.wider._net(total)  # noqa: SLF001
        return wider if math.isclose(net, wider, rel_tol=1e-10) else self.wider.mean(total)

    def _net(self, total: Sum) -> float:
        """Return the mean of gains less losses on this Chain, refined if they nearly cancel."""
        adds, error = total.column, self.solver.accuracy * self._gross(total)
        return to_nine_digits(
            total.name, float(self.effect_uses @ adds), error, partial(self._scaled_mean, adds)
        )

    def _scaled_mean(self, adds: Array, bits: int) -> int:
        """Return the mean times 2**bits, by iterative refinement."""
        chain = self.chain
        refinement, amount = Refinement(chain, self.solver), adds.astype(object)[chain.effect]
        if not chain.leaks:
            return int(refinement.ahead(amount, bits)[0])
        rare = 1 - math.floor(math.log2(self.chance))
        fine = max(bits, 0) + rare + GUARD + math.ceil(math.log2(self.moves) + math.log2(np.abs(adds).max()))
        ends = chain.is_finish.astype(int).astype(object)
        absorption = refinement.ahead(ends[chain.target], fine) + (ends << fine)
        return int(
            (refinement.ahead(amount * absorption[chain.target], bits + rare - fine)[0] << fine - rare)
            // absorption[0]
        )

    # Variances

    def _to_come(self, effect: Array, adds: Array) -> Array:
        """Return each node's mean still to be added in a game that finishes, if edge e adds `adds[effect[e]]` >= 0."""
        gains = edge_sums.gains(self.chain.rows, effect, self.absorption, adds)
        totals = np.append(self.solver.ahead(gains), np.zeros(len(self.chain.endings)))
        return np.divide(totals, self.absorption, out=totals, where=self.absorption > 0)

    def _forecast(self, total: Sum) -> tuple[Array, float]:
        """Return each node's mean still to come, and the start's mean of gains and losses alike."""
        gains = self._to_come(self.chain.effect, np.maximum(total.column, 0))
        if not total.falls:
            return gains, gains[0]
        losses = self._to_come(self.chain.effect, np.maximum(-total.column, 0))
        return gains - losses, gains[0] + losses[0]

    @once_per_sum
    def swing(self, total: Sum) -> float:
        chain = self.chain
        counts = chain.with_edges(self.absorption[chain.target] > 0) if chain.leaks else chain
        return swing(counts.source, counts.target, total.column[counts.effect], self._forecast(total)[0])

    @once_per_sum
    def variance(self, total: Sum) -> float:
        if not len(total.effects):
            return 0.0
        variance = self._rounded_variance(total)
        is_constant = 0 < variance < 1e-20 * self._gross(total) ** 2 and len(set(self.support(total))) == 1
        return 0.0 if is_constant else variance

    def _rounded_variance(self, total: Sum) -> float:
        """Return the variance by whichever of three formulas does not cancel."""
        chain, (to_come, gross) = self.chain, self._forecast(total)
        with np.errstate(all="ignore"):
            square, surprises = edge_sums.squares(
                chain.rows, chain.effect, self._favour, self.visits, total.column, to_come
            )
            # The mean square less the squared mean suits a spread that is like the mean.
            if (
                gross > 1e3
                and not total.falls
                and (variance := finite(np.array(square - gross**2))) > 1e-2 * gross**2
            ):
                return float(variance)
            # A move's surprise is the change in the forecast. Those are uncorrelated, so their squares add up.
            if finite(np.array(surprises)) >= 1e-10 * gross**2:
                return float(surprises)
            return self._tiny_variance(total.column[self.chain.effect], to_come)

    def _tiny_variance(self, amount: Array, to_come: Array) -> float:
        """Return a variance whose surprises are lost in the rounding of `to_come`. `amount` is indexed by edge.

        Taken exactly (by Knuth's two-sum), the rounded surprises still add up to the total less a constant. So they are
        a small counter with the same variance, and that is solved for.
        """
        source, target, edges = self.chain.source, self.chain.target, np.arange(len(amount))
        before, after = to_come[source], to_come[target]
        change = after - before
        rounded = change - after
        small = (amount + change) + ((after - (change - rounded)) - (before + rounded))
        rest = self._to_come(edges, np.maximum(small, 0)) - self._to_come(edges, np.maximum(-small, 0))
        return float(self.uses @ np.square(small + rest[target] - rest[source]))

    # Distributions

    def extremes(self, total: Sum) -> tuple[float, float]:
        least, most = _extremes(self.chain, total)
        if self.widen and (most < math.inf or total.falls):
            # An end that moves with a question's window is the window's edge, not the counter's.
            lower, higher = _extremes(self.wider.chain, total)
            least = -math.inf if total.falls and lower != least else least
            most = most if higher == most else math.inf
        return least, most

    def pmf(self, total: Sum, tail: float, upto: float, downto: float) -> PmfTable:
        if not (total.falls or self._rises_within_reach(total, upto)):
            return PmfTable(np.zeros(1, np.int64), np.ones(1), 0.0, math.inf)
        games = self
        while True:  # the games that a question's window loses must be few even beside the table's far ends
            lost = games.lost  # this also refuses games that are too rare for a float
            asked = total.name, games.chain, games.absorption, total.column[games.chain.effect], tail, upto
            table = levels.tabulate_signed(*asked, downto) if total.falls else levels.tabulate(*asked)
            if not games.widen or lost <= 1e-10 * self._faintest(total, table):
                return table
            games = games.wider

    def _faintest(self, total: Sum, table: PmfTable) -> float:
        """Return the smallest chance that a table speaks of."""
        least, most = self.support(total)
        top = table.chances[-1] if not table.tail and table.values[-1] == most else table.tail
        return float(max(min(top, table.head if least == -math.inf else 1), TINY))

    def _rises_within_reach(self, total: Sum, upto: float) -> bool:
        """Return False if a sum is always 0. Raises TooBig at once if its table would plainly take too long."""
        column = total.column  # in few bytes, as a big game goes no further than the check
        amount = column.astype(np.min_scalar_type(column.max(initial=0)))[self.chain.effect]
        if not amount.any():
            return False
        allowed = levels.levels_allowed(amount, self.chain.size)
        # A bell curve's table runs 8 spreads past the mean, and a geometric tail's 27.
        mean, std = self._gross(total), math.sqrt(self.variance(total))
        far = mean + std * min(8 + 30 * std / (mean or 1), 27)
        if min(upto, far) / int(amount.max()) > allowed and self.support(total)[1] > allowed:
            raise levels.too_long(total.name)
        return True

    # Questions

    def given(self, question: Question, window: int = 128) -> "AbsorbingChain | None":
        """Return the product with the question's automaton. Its window doubles until a negligible share leaves it."""
        while True:
            paired, possible = product_with_automaton(self.chain, question, window)
            places = np.arange(len(paired.endings))
            found = _ending_in(paired, places < len(self.chain.endings))
            if not possible or not (paired.target == paired.size + places[-1]).any():
                return AbsorbingChain(found) if found else None
            if found and (leaving := _ending_in(paired, places == places[-1])):
                widen = partial(self._widened, question, 2 * window)
                games = AbsorbingChain(found, float(AbsorbingChain(leaving).absorption[0]), widen)
                if games.lost <= NEGLIGIBLE:
                    return games
            window *= 2

    def _widened(self, question: Question, window: int) -> "AbsorbingChain":
        found = self.given(question, window)
        assert found  # a narrower window has some
        return found

    def probability(self, question: Question) -> float:
        if (chance := self._chance_from_pmf(question)) >= TINY:
            return min(chance, 1.0)
        found = self.given(question)
        return found.chance if found else 0.0

    def probability_fraction(self, question: Question) -> Fraction:
        found = self.given(question)
        return found.rational.chance() if found else Fraction(0)

    def _chance_from_pmf(self, question: Question) -> float:
        """Return the chance of a question that one sum with a floor or a ceiling decides, and otherwise 0."""
        if not (found := self.only_sum(question)):
            return 0.0
        total, marks = found
        if total.falls and self.support(total) == (-math.inf, math.inf):
            return 0.0  # a window for the question alone is narrower than one for the whole table
        low, high = min(marks) - 1, max(marks)
        work = partial(self.pmf, total, TINY, high, low - 1)
        if not (table := attempt(work, math.inf) if total.falls else work()):
            return 0.0
        answers = holds_at(question, np.concatenate([[low], table.values, [high]]))
        chance = float(np.concatenate([[table.head], table.chances, [table.tail]]) @ answers) * self.chance
        if chance < TINY and answers[-1] and self.support(total)[1] >= high:
            raise too_small()
        return chance


def _extremes(chain: Chain, total: Sum) -> tuple[float, float]:
    """Return the least and the most that a sum can be in a finished game, as shortest and longest paths."""
    if not total.falls:
        most = shortest_paths.most(chain, total.column)
        return shortest_paths.least(chain, total.column), math.inf if most is None else most
    down, up = (bellman_ford(chain, sign * total.column[chain.effect]) for sign in (1, -1))
    return -math.inf if down.loop else down.totals[0], math.inf if up.loop else -up.totals[0]


def _ending_in(chain: Chain, wanted: Array) -> Chain | None:
    """Return the Chain in which only the `wanted` endings count, or None if the start leads to none of them."""
    can_finish = reachability.can_end(chain, wanted)
    return chain.with_nodes(can_finish) if can_finish[0] else None
