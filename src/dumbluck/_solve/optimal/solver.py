"""Finding the best policy of a Model: which method is used when, and the order of a player's aims.

A policy that never finishes has no mean to compare. So the aims of a player alone are lexicographic, each met among
the options that tie on those before: first finish as often as possible, then serve the objective. To maximize an
outcome, the outcome comes first. Two sides have one aim, the Stakes.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.attractors import buchi_region, first_that_finishes
from ..._graph.chain import Chain
from ..._graph.end_components import end_components, recurrent
from ..._graph.reachability import can_end, led_to
from ..._graph.shortest_paths import bellman_ford
from ..._model.model import Model
from ..._runtime.kernel import Array, compiles
from ..._runtime.platform import has
from ..._runtime.thresholds import WORTH_SWEEPING
from ..linear.rational import NoFraction
from .certificate import ACCURACY, FLOOR, Aim, check_equilibrium, check_optimal, error_scale, prize_chances
from .policy_iteration import (
    SPARE_BITS,
    TIE,
    FixedPolicy,
    InFixedPoint,
    InFloats,
    InFractions,
    OnePlayer,
    TwoSides,
    ZeroSum,
    greedy,
    policy_iteration,
    unsure,
)
from .rewards import Stakes

CHALLENGES = 20  # times that a failed proof may restart policy iteration
MOST_IN_FRACTIONS = 100_000  # edges, for fractions to be tried when a proof fails
GUESSING_SWEEPS, CLOSE_ENOUGH, STEPS_PER_SWEPT_EDGE = 300, 1e-7, 15


class Optimum(NamedTuple):
    """The best policy, and the value of every node under it, even of those that it never comes to."""

    model: Model
    stakes: Stakes
    taken: Array  # marks edges
    ahead: Array  # the value-to-go of each node and ending
    # For a player alone, each node's chance of finishing. A game that does not finish counts as 0 in `ahead`, so the
    # mean of those that do is `ahead / absorption`.
    absorption: Array | None = None


class Unbounded(Exception):
    """The objective is unbounded: in these states of the Chain, a seat collects for ever."""

    def __init__(self, chain: Chain, states: Array, seat: int = 1) -> None:
        self.chain, self.seat = chain.with_nodes(states & recurrent(chain)), seat

    def loop(self, adds: Array) -> list[int]:
        """Return the Model's nodes on a loop that gains each time round, if each effect adds so much."""
        edges = bellman_ford(self.chain, -adds[self.chain.effect], to_stop=0.0).loop
        nodes: list[int] = self.chain.original_nodes[self.chain.source[edges]].tolist()
        return nodes


class Oscillating(Exception):
    """The total rises in some end component and falls in some, perhaps another. `state` is in one where it falls."""

    def __init__(self, state: int) -> None:
        self.state = state


def best_alone(model: Model, stakes: Stakes) -> Optimum:
    """Solve for a player alone. Raise Unbounded, or TooBig where nine digits cannot be proven."""
    return _meet_aims(_Planner(model), stakes)


def best_for_rivals(model: Model, stakes: Stakes) -> Optimum:
    """Solve for two sides, or for one seat against fixed policies, by the first method that gives a proof.

    Those are value iteration, strategy iteration in floats, and the same in fractions.
    The Model must have an ending. Raise Unbounded, Oscillating, or TooBig where nine digits cannot be proven.
    """
    if stakes.adds.min() < 0:
        stakes = _rising_on_loops(model, stakes)
    guess = None
    if is_worth_sweeping(model):
        from .value_iteration import VerifiedValueIteration

        bounds = VerifiedValueIteration(model, stakes)
        if bounds.closes():
            return Optimum(model, bounds.stakes, bounds.taken, bounds.ahead)
        # For a counter, iteration must start from `first`, which keeps every total finite.
        guess = None if stakes.counts else bounds.taken
    game, first, endless = _finite_part(model, stakes)
    if guess is None and not stakes.counts and len(model.target) > WORTH_SWEEPING:
        guess = _guess_by_sweeps(game, first)
    first = first if guess is None else guess
    if not (found := _proven(game, first) or _without_rounding(game, first)):
        raise unsure()
    ahead = np.append(found.ahead[: model.size], found.stakes.prizes[:-1])
    return found._replace(model=model, ahead=np.where(endless, np.inf, ahead))


def exactly_optimal(found: Optimum, bits: int | None = None) -> Optimum:
    """Go on with policy iteration from a policy found in floats: in fractions, or to so many `bits` after the point.

    Floats give the best policy to nine digits of the gains and losses. A fraction needs more, and so does a mean in
    which those cancel. Raise NoFraction if the game is too big.
    """
    arithmetic: type[TwoSides] = InFractions if bits is None else InFixedPoint
    one = 1 if bits is None else 1 << bits + SPARE_BITS
    if found.absorption is not None:
        return _meet_aims(_ExactPlanner(found.model, found.taken, arithmetic, one), found.stakes)
    finite = _finite_part(found.model, found.stakes)[0]
    best = arithmetic(ZeroSum(finite.model, found.stakes.times(one), finite.allowed), found.taken).settled()
    ahead = np.append(_floats(best, one), found.stakes.prizes[:-1])
    taken = found.taken if np.array_equal(best.taken, found.taken) else best.tie_broken()
    return found._replace(taken=taken, ahead=np.where(np.isinf(found.ahead), np.inf, ahead))


def _meet_aims(planner: "_Planner | _ExactPlanner", stakes: Stakes) -> Optimum:
    model, own = planner.model, stakes.for_one()
    if own.prizes.max() > 0:  # an outcome is maximized
        ahead, absorption = planner.meet(own), planner.finish()
    else:
        absorption = planner.finish()
        ahead = planner.meet(own._replace(absorption=absorption))
    ahead = (ahead if stakes.seat == 1 else -ahead)[: model.size] + 0.0  # with no -0.0
    absorption = (absorption / planner.one).astype(float)
    return Optimum(model, stakes, planner.policy(), np.append(ahead, stakes.prizes[:-1]), absorption)


class _Planner:
    """Meets a player's aims one after another, in floating point, and proves each."""

    one = 1  # what stands for a chance of 1

    def __init__(self, model: Model) -> None:
        self.model, self.allowed = model, np.ones(len(model.source), bool)
        self.current = FixedPolicy(model, first_that_finishes(model, self.allowed))
        self.met: list[tuple[Array, Array, Array]] = []  # each aim's reward, least values and policy

    def finish(self) -> Array:
        """Meet the aim of finishing, and return each node's chance of it."""
        absorption = self.meet(Stakes.to_finish(self.model))
        return np.where(np.arange(len(absorption)) < self.model.size, absorption, 1.0)

    def meet(self, stakes: Stakes) -> Array:
        """Return each node's best value, and leave allowed only the options that keep it."""
        model = self.model
        aim = Aim(1.0 * stakes.rewards(model), ceiling=1 if stakes.prizes.max() > 0 else np.inf)
        for _ in range(CHALLENGES):
            values, scale = self._improve(aim.reward)
            magnitude, taken = error_scale(values, scale) + FLOOR, self.current.taken
            proven, better = check_optimal(self.current, aim, values, self.allowed, scale, magnitude)
            if better is not None:
                self.current = FixedPolicy(model, better)
                continue
            if not proven and not (stakes.counts and self._is_best_in_fractions(stakes)):
                break
            tied = aim.reward + values[model.target] >= (values - TIE * scale)[model.source]
            self.allowed &= tied | taken
            self.met.append((aim.reward, values - ACCURACY * magnitude, taken))
            return values
        raise unsure()

    def _improve(self, reward: Array) -> tuple[Array, Array]:
        """Run policy iteration. Return each node's value, and the sum of its gains and losses."""
        model, could_end = self.model, self.current.live
        for found in policy_iteration(OnePlayer(self.current, reward, self.allowed)):
            self.current = found.policy
            # A strict gain that leaves fewer nodes able to finish has closed a loop that pays, or is only rounding.
            if len(found.policy.live) < len(could_end):
                pays, chain = reward[model.target < model.size].max(initial=0) > 0, model.under(found.taken)
                raise Unbounded(chain, np.isin(np.arange(chain.nodes), could_end)) if pays else unsure()
        return found.gains - found.losses, found.gains + found.losses

    def _is_best_in_fractions(self, stakes: Stakes) -> bool:
        """Return whether fractions show that no option gains.

        This is for a fair bet, which can be made for ever, so that no bound on rounding holds.
        """
        model, taken = self.model, self.current.taken
        with suppress(NoFraction):
            if _suits_fractions(model) and len(self.current.live) == model.chain_size:
                game = ZeroSum(model, stakes._replace(absorption=None), np.ones_like(taken))
                return not InFractions(game, taken).better.any()
        return False

    def policy(self) -> Array:
        """Return the first of equal options, unless what is lost in each tie adds up to something over a game."""
        first = first_that_finishes(self.model, self.allowed)
        same = np.array_equal(first, self.current.taken)
        for policy in (self.current,) if same else (FixedPolicy(self.model, first), self.current):
            if all(
                policy.taken is best or (np.subtract(*policy.gains_and_losses(reward)) >= least - FLOOR).all()
                for reward, least, best in self.met
            ):
                return policy.taken
        raise unsure()


class _ExactPlanner:
    """Meets the same aims from a policy that is nearly the best, in an `arithmetic` where `one` stands for 1."""

    def __init__(self, model: Model, taken: Array, arithmetic: type[TwoSides], one: int) -> None:
        self.model, self.arithmetic, self.one = model, arithmetic, one
        self.first, self.taken, self.allowed = taken, taken, np.ones_like(taken)

    def finish(self) -> Array:
        absorption = np.full(self.model.nodes, self.one, object)
        if not can_end(self.model.with_edges(self.taken)).all():
            absorption[: self.model.size] = self._settle(Stakes.to_finish(self.model)).values[
                : self.model.size
            ]
        return absorption

    def meet(self, stakes: Stakes) -> Array:
        return _floats(self._settle(stakes), self.one)

    def _settle(self, stakes: Stakes) -> TwoSides:
        model, could_end = self.model, can_end(self.model.with_edges(self.taken))
        game = ZeroSum(model, stakes.times(self.one), self.allowed)
        for found in policy_iteration(self.arithmetic(game, self.taken)):
            # Only a loop that pays, by too little for floats to see, draws a player into a game with no end.
            if (could_end & ~can_end(model.with_edges(found.taken))).any():
                raise unsure()
        self.taken, self.allowed = found.taken, found.tied
        return found

    def policy(self) -> Array:
        same = np.array_equal(self.taken, self.first)
        return self.first if same else first_that_finishes(self.model, self.allowed)


def _floats(found: TwoSides, one: int) -> Array:
    """Return the nodes' values as floats, with 0 for those that are lost in their own error."""
    values = np.where(np.abs(found.values) > found.error, found.values, 0)
    floats: Array = (values[: found.model.size] / one).astype(float)
    return floats


def is_worth_sweeping(model: Model) -> bool:
    return len(model.target) > WORTH_SWEEPING and compiles()


def _suits_fractions(model: Model) -> bool:
    return len(model.target) <= MOST_IN_FRACTIONS and has("flint")


def _rising_on_loops(model: Model, stakes: Stakes) -> Stakes:
    """Return the stakes as seen by the side for which nothing is taken away inside an end component."""
    inside, component = end_components(model, np.ones(len(model.target), bool))
    amounts = stakes.adds[model.effect] * inside
    if amounts.min() < 0 < amounts.max():
        raise Oscillating(int(np.argmax(component == component[model.source[amounts.argmin()]])))
    return stakes.turned_round() if amounts.min() < 0 else stakes


def _finite_part(model: Model, stakes: Stakes) -> tuple[ZeroSum, Array, Array]:
    """Return the game without the nodes whose total is unbounded, a policy that avoids them, and marks for them."""
    every = np.ones(len(model.target), bool)
    if not stakes.counts:
        return ZeroSum(model, stakes, every), model.first_options(every), np.zeros(model.nodes, bool)
    endless, first = buchi_region(model, stakes.sides(model), stakes.adds[model.effect] > 0)
    if endless[0]:
        chain = model.under(first)
        raise Unbounded(chain, led_to(chain.first, chain.target, chain.nodes), stakes.seat)
    lost = endless[model.source]
    finite = replace(model, target=np.where(lost, np.int32(model.size), model.target))
    return ZeroSum(finite, stakes, np.where(lost, first, ~endless[model.target])), first, endless


def _guess_by_sweeps(game: ZeroSum, first: Array) -> Array:
    """Return the greedy policy after some value iteration in NumPy. It proves nothing, but saves many evaluations."""
    model, values = game.model, np.zeros(game.model.nodes)
    starts, sides, target = model.first[: model.size], game.sides[: model.size], model.target.astype(np.intp)
    weight = np.where(game.side, game.side, model.chance)
    for sweep in range(GUESSING_SWEEPS):
        spend(STEPS_PER_SWEPT_EDGE * len(target))
        tick("Finding the best choices", sweep)
        worth = weight * (game.reward + values.take(target))
        new = np.where(sides, sides * np.maximum.reduceat(worth, starts), np.add.reduceat(worth, starts))
        change, values[: model.size] = np.abs(new - values[: model.size]).max(), new
        if change < CLOSE_ENOUGH:
            break
    return greedy(worth, game.side != 0, first, starts)


def _proven(game: ZeroSum, taken: Array) -> Optimum | None:
    """Return the result of policy iteration in floats, if it can be proven."""
    for _ in range(CHALLENGES):
        settled = InFloats(game, taken).settled()
        if base := prize_chances(settled.policy, game.stakes).shift:
            game, taken = ZeroSum(game.model, game.stakes.counted_from(base), game.allowed), settled.taken
            continue
        # What is lost in a tie may add up to something over a game. Then the options stay as they were found.
        for options in (settled.tie_broken(), settled.secured(settled.taken)):
            found = settled if np.array_equal(options, settled.taken) else settled.switched(options)
            proven, better = check_equilibrium(found)
            if proven:
                return Optimum(game.model, game.stakes, options, found.values)
        if better is None or np.array_equal(better, taken):
            break
        taken = better
    return None


def _without_rounding(game: ZeroSum, taken: Array) -> Optimum | None:
    """Return the result of policy iteration in fractions, if the game is small enough."""
    with suppress(NoFraction):
        if _suits_fractions(game.model):
            best = InFractions(game, taken).settled()
            base = min(game.stakes.prizes.tolist(), key=lambda prize: abs(best.values[0] - prize))
            values = (best.values - base).astype(float)
            return Optimum(game.model, game.stakes.counted_from(base), best.tie_broken(), values)
    return None
