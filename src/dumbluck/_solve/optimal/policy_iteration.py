"""Policy iteration (Howard), for one player, and for two sides as strategy iteration (Hoffman and Karp).

A policy here is pure: an array `taken`, indexed by edge, marks one option of each decision and every edge of a chance
node. Each policy is evaluated by a linear solve.

For one player, start at `solver.best_alone`. Its first policy, `attractors.first_that_finishes`, can reach an ending
from every node where any policy can. A choice changes only for a strict gain, so any closed class that a later policy
makes has a positive mean reward. So no policy stops finishing unless a loop pays, and then there is no best one.

Between two sides, the one that wants more finds its best reply, the other improves on that, and so on. That alone can
stop short, since going round in a circle never looks like a gain. So a side that would rather the game never ended
also looks for nodes where it can keep play for ever, on options that tie.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from ..._base.budget import spend, tick
from ..._base.errors import TooBig
from ..._graph.attractors import attractor, first_that_finishes, steered
from ..._graph.end_components import end_components, recurrent
from ..._graph.reachability import can_end
from ..._model.model import SOLO, Model
from ..._runtime.kernel import Array
from ..linear.rational import Rational, Refinement, whole_chances
from ..linear.solver import Solver
from .rewards import LESS, MORE, Stakes

TIE = 1e-12  # options this close are equal but for rounding
STEPS_PER_EDGE, STEPS_PER_FRACTION = 300, 20_000  # the cost of evaluating a policy, for each edge
SPARE_BITS = 128  # for rounding in fixed point, which adds up over a game


def unsure() -> TooBig:
    return TooBig(
        "The best choices cannot be told to nine digits: play can go on for so long that a gain "
        "too small to see in one move could add up. Shorten the game, or write a way of choosing into the rule."
    )


class Iterate(ABC):
    """A policy that has been evaluated."""

    taken: Array

    @abstractmethod
    def improvements(self) -> Iterator[Array]:
        """Yield policies that may be better, the most pressing first."""

    @abstractmethod
    def switched(self, taken: Array) -> Self:
        """Evaluate another policy in the same way."""

    def settled(self) -> Self:
        """Return the policy at which policy iteration from this one stops."""
        return deque(policy_iteration(self), maxlen=1)[0]


T = TypeVar("T", bound=Iterate)


def policy_iteration(current: T) -> Iterator[T]:
    """Yield this policy and then each better one. None is tried twice, so rounding cannot make it cycle."""
    tried = set[bytes]()
    while True:
        yield current
        tried.add(np.packbits(current.taken).tobytes())
        untried = (new for new in current.improvements() if np.packbits(new).tobytes() not in tried)
        if (better := next(untried, None)) is None:
            return
        tick("Finding the best choices", len(tried))
        current = current.switched(better)


class FixedPolicy:
    """The linear system of a policy's induced chain, which evaluates any reward in floating point.

    Rewards stop counting once the game cannot finish. With `until_recurrent` they count until it is in a closed class.
    """

    def __init__(self, model: Model, taken: Array, until_recurrent: bool = False) -> None:
        spend(STEPS_PER_EDGE * len(model.source))
        self.model, self.taken, self.until_recurrent = model, taken, until_recurrent
        chain = model.under(taken)
        live = ~recurrent(chain) if until_recurrent else can_end(chain)
        self.live = np.flatnonzero(live[: chain.size])  # the states in which rewards count
        self.solver = Solver(chain.with_nodes(live)) if len(self.live) else None

    def ahead(self, reward: Array, forever: float = 0) -> Array:
        """Return each node's expected total of a reward of 0 or more on each edge. It is `forever` where not live."""
        model, values = self.model, np.zeros(self.model.nodes)
        values[: model.chain_size] = forever
        values[self.live] = 0
        if not (reward.any() or values.any()):
            return values
        _back_up(model, self.taken, model.floats, reward, values)
        if self.solver:
            own = slice(model.first[model.chain_size])
            worth = model.chance[own] * self.taken[own] * (reward[own] + values[model.target[own]])
            values[self.live] = self.solver.ahead(np.bincount(model.source[own], worth)[self.live])
            _back_up(model, self.taken, model.floats, reward, values)
        return values

    def gains_and_losses(self, reward: Array, forever: float = 0) -> tuple[Array, Array]:
        """Return the totals of a reward's positive and negative parts: only sums of one sign keep their digits."""
        gains, losses = (
            self.ahead(np.maximum(sign * reward, 0) * self.taken, max(sign * forever, 0)) for sign in (1, -1)
        )
        return gains, losses


def _back_up(
    model: Model, taken: Array, chances: Array, reward: Array, values: Array, whole: int = 1
) -> None:
    """Fill in the `values` that an induced chain leaves out. `chances` has the Model's fractions, times `whole`."""
    for nodes, edges, starts, _ in model.layers:
        worth = chances[model.odds[edges]] * (reward[edges] + values[model.target[edges]])
        total = np.add.reduceat(np.where(taken[edges], worth, 0), starts)
        values[nodes] = total if whole == 1 else total // whole


def greedy(worth: Array, better: Array, taken: Array, starts: Array) -> Array:
    """Return `taken`, switched at each node that has `better` edges to the first of those that is worth the most.

    The arrays are indexed by edge, and `starts` has where each node's edges begin.
    """
    if not better.any():
        return taken
    edges, widths = np.arange(len(worth)), np.diff(starts, append=len(worth))
    top = np.repeat(np.maximum.reduceat(np.where(better, worth, worth[better].min()), starts), widths)
    best = np.repeat(
        np.minimum.reduceat(np.where(better & (worth == top), edges, len(edges)), starts), widths
    )
    return np.where(best < len(edges), edges == best, taken)


@dataclass(eq=False)
class OnePlayer(Iterate):
    """A policy of a player who wants the most of a `reward` on the `allowed` edges, evaluated in floating point."""

    policy: FixedPolicy
    reward: Array
    allowed: Array
    slack: Array | float = 0  # for each node: a gain no larger is ignored

    def __post_init__(self) -> None:
        self.taken = self.policy.taken
        self.gains, self.losses = self.policy.gains_and_losses(self.reward)

    def switched(self, taken: Array) -> Self:
        return replace(self, policy=FixedPolicy(self.policy.model, taken, self.policy.until_recurrent))

    def improvements(self) -> Iterator[Array]:
        """Yield the greedy policy. A move's last decisions change first, so that earlier ones see what that gains."""
        model, allowed, taken = self.policy.model, self.allowed, self.taken.copy()
        values, slack = self.gains - self.losses, self.slack + 2 * TIE * np.minimum(self.gains, self.losses)
        for nodes, edges, starts, decides in model.layers_to_improve:
            worth = self.reward[edges] + values[model.target[edges]]
            if decides:
                widths = np.diff(starts, append=len(edges))
                advantage = worth - np.repeat(worth[taken[edges]], widths)
                better = allowed[edges] & (advantage > TIE * np.abs(worth) + np.repeat(slack[nodes], widths))
                taken[edges] = greedy(worth, better, taken[edges], starts)
            values[nodes] = np.add.reduceat(model.chance[edges] * taken[edges] * worth, starts)
        yield taken


class ZeroSum:
    """A zero-sum game: a Model, what its two sides play for, and the edges that they may take."""

    def __init__(self, model: Model, stakes: Stakes, allowed: Array) -> None:
        self.model, self.stakes, self.allowed = model, stakes, allowed
        self.sides, self.reward = stakes.sides(model), stakes.rewards(model)
        self.side = self.sides[model.source]  # of each edge

    @cached_property
    def can_stall(self) -> bool:
        """Whether a side could keep play going for ever. A player alone never would, as finishing is one aim."""
        return self.stakes.seat != SOLO and bool(end_components(self.model, self.allowed)[0].any())


class TwoSides(Iterate):
    """The policies of both sides of a ZeroSum, evaluated in the arithmetic of a subclass.

    In floats a player alone has OnePlayer. In fractions or fixed point it is this, with no choices for LESS.

    Policy iteration must start where the side that wants less keeps the total of every reply finite.
    """

    def __init__(self, game: ZeroSum, taken: Array) -> None:
        self.game, self.model, self.taken = game, game.model, taken
        self.values, self.error = self._evaluate()
        source, target = self.model.source, self.model.target
        # For each edge: its advantage to whoever decides, whether that is surely positive, and whether it may be 0.
        self.advantage = (game.reward + self.values[target] - self.values[source]) * game.side
        tie = self.error[target] + self.error[source]
        self.better = game.allowed & (self.advantage > tie)
        self.tied = game.allowed & (self.advantage >= -tie) | taken

    @abstractmethod
    def _evaluate(self) -> tuple[Array, Array]:
        """Return each node's value, and how far rounding may have moved it."""

    def switched(self, taken: Array) -> Self:
        return type(self)(self.game, taken)

    def improvements(self) -> Iterator[Array]:
        """Yield for each side in turn its greedy policy, and then one that stalls where it would rather not finish."""
        model, game = self.model, self.game
        for side in (MORE, LESS):
            own = game.side == side
            yield greedy(self.advantage, own & self.better, self.taken, model.first[:-1])
            if game.can_stall:
                # MORE replies to LESS's present policy, but LESS must stall against any tied option of MORE's.
                usable = self.tied & (own | self.taken) if side == MORE else self.tied
                kept = ~self._escape(-side, usable, self.taken)[0]
                yield steered(model, self.taken, own & usable & kept[model.source] & kept[model.target])

    def _escape(self, side: int, usable: Array, taken: Array) -> tuple[Array, Array]:
        """Mark the nodes from which `side` may reach an ending, or a node where endless play costs it nothing.

        Also return `taken`, changed to get there.
        """
        safe = side * (self.values - self.game.stakes.forever) <= self.error
        safe[self.model.size :] = True
        return attractor(self.model, side * self.game.sides, usable, safe, taken)

    def secured(self, taken: Array) -> Array:
        """Return a policy of tied options, changed where it would let the side that is behind stall for ever."""
        for side in (MORE, LESS) if self.game.can_stall else ():
            taken = self._escape(side, self.tied, taken)[1]
        return taken

    def tie_broken(self) -> Array:
        """Return the policy that takes, of equal options, those that finish most often, and then the first."""
        model, tied = self.model, self.tied
        if not self.game.can_stall:
            return model.first_options(tied)
        first, ends = FixedPolicy(model, first_that_finishes(model, tied)), 1.0 * (model.target >= model.size)
        return self.secured(OnePlayer(first, ends, tied).settled().taken)


class InFloats(TwoSides):
    """Evaluated in floating point, with gains and losses solved apart."""

    def _evaluate(self) -> tuple[Array, Array]:
        game, model = self.game, self.model
        self.policy = FixedPolicy(model, self.taken, until_recurrent=True)
        gains, losses = self.policy.gains_and_losses(game.reward, game.stakes.forever)
        self.scale = gains + losses  # a value's rounding is in proportion to this
        if game.stakes.counts:
            stuck = np.arange(model.size) < model.chain_size
            stuck[self.policy.live] = False
            # Only rounding leads to a policy that pays for ever, and then its values are wrong.
            if (np.abs(game.reward) + self.scale[model.target])[stuck[model.source] & self.taken].any():
                raise unsure()
        return gains - losses, TIE / 2 * self.scale


class InFractions(TwoSides):
    """Evaluated with no rounding. It raises NoFraction if the game is too big."""

    def _evaluate(self) -> tuple[Array, Array]:
        model, stakes, chain = self.model, self.game.stakes, self.model.under(self.taken)
        rational, values = Rational(chain), np.zeros(model.nodes, object)
        spend(STEPS_PER_FRACTION * len(self.taken))
        values[: chain.size] = rational.ahead(stakes.rewards(chain), recurrent(chain), stakes.forever)
        chances = [rational.flint.fmpq(*chance.as_integer_ratio()) for chance in model.fractions]
        _back_up(model, self.taken, np.array(chances, object), self.game.reward, values)
        return values, np.zeros(model.nodes, int)


class InFixedPoint(TwoSides):
    """Evaluated in whole numbers, by iterative refinement. The stakes must be a counter's, or those of finishing."""

    def _evaluate(self) -> tuple[Array, Array]:
        model, chain = self.model, self.model.under(self.taken)
        values, moving = np.zeros(model.nodes, object), ~recurrent(chain)
        rewards, live = self.game.stakes.rewards(chain)[moving[chain.source]], chain.with_nodes(moving)
        if live.size:
            ahead = Refinement(live, Solver(live)).ahead(rewards, 0)
            values[np.flatnonzero(moving[: chain.size])] = ahead[: live.size]
        chances, whole = whole_chances(model.fractions)
        _back_up(model, self.taken, chances, self.game.reward, values, whole)
        return values, np.full(model.nodes, 1 << SPARE_BITS, object)
