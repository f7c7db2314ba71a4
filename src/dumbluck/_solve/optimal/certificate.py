"""A certificate of optimality: a bound on how much better any policy could do than the one found.

Policy iteration stops when no option gains more than a tie, but a small gain a move can be a large one a game.
For any values v, a policy's total is v(start) plus the sum over its steps of r + v(next) - v(here). Take those
terms as the rewards of a second game: its best total is the *regret*, how much more than v any policy can get.
The terms are tiny, so rounding hides next to nothing of them, and each is raised by all that it could hide.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._graph.end_components import end_components
from ..._model.model import Model
from ..._runtime.kernel import Array
from .policy_iteration import TIE, FixedPolicy, InFloats, OnePlayer, policy_iteration
from .rewards import LESS, MORE, Stakes

ACCURACY = 4e-10  # what the choice of policy may cost; the rest of the promised 1e-9 is for evaluating it
MARGIN = 1e-18  # of a node's value, added to each option: more than the second game's own rounding
CANCELLING = 1e-3  # a net value under this share of its gains and losses is known only as well as that share
LIKELY = 0.9
EPSILON = float(np.finfo(float).eps)
FLOOR = 1e-280  # values below this are as good as 0


class Aim(NamedTuple):
    """What one side maximizes."""

    reward: Array  # on each edge; the more, the better
    ceiling: float = np.inf  # the most that any game gives
    forever: float = -np.inf  # what a game that never ends gives, if that is open to the player


class Certificate(NamedTuple):
    """Whether a policy is proven to be the best, to nine digits."""

    proven: bool
    better: Array | None = None  # if it is not, perhaps a policy that may do better


class PrizeChances(NamedTuple):
    """How likely each prize is, which tells the size of the error that can be borne."""

    chances: dict[int, float]  # of each prize, from the start

    @property
    def shift(self) -> int:
        """What to take off every prize so that rare ones keep their digits: the one that is LIKELY, or 0 if none is."""
        return next((prize for prize, chance in self.chances.items() if chance > LIKELY), 0)

    @property
    def smaller(self) -> float:
        """The smaller nonzero chance of the highest and lowest prizes (1 if both are 0), times the gap between them."""
        high, low = max(self.chances), min(self.chances)
        return min(filter(None, (self.chances[high], self.chances[low])), default=1.0) * (high - low)


def prize_chances(policy: FixedPolicy, stakes: Stakes) -> PrizeChances:
    model, chances = policy.model, {}
    for prize in set(stakes.prizes.tolist()):
        gives = np.append(np.zeros(model.size), stakes.prizes == prize)
        chances[prize] = float(policy.ahead(gives[model.target], gives[-1])[0])
    return PrizeChances(chances)


def error_scale(values: Array, scale: Array) -> Array:
    """Return the magnitude that each node's error is measured against: its value, unless that nearly cancels.

    `scale` is the sum of its gains and losses.
    """
    magnitude: Array = np.maximum(np.abs(values), CANCELLING * scale)
    return magnitude


def check_equilibrium(found: InFloats) -> Certificate:
    """Try to prove that neither side can gain in the ninth digit by playing otherwise."""
    game, stakes = found.game, found.game.stakes
    own = error_scale(found.values, found.scale)[0]
    least = own if stakes.counts else prize_chances(found.policy, stakes).smaller  # the scale at the start
    scale = np.maximum(found.scale, least)
    magnitude = np.append(least, scale[1:]) + FLOOR
    for side in (MORE, LESS):
        aim = Aim(1.0 * side * game.reward, stakes.ceiling(side), side * stakes.forever)
        allowed = np.where(game.side == side, game.allowed, found.taken)
        verdict = check_optimal(found.policy, aim, side * found.values, allowed, scale, magnitude)
        if not verdict.proven:
            return verdict
    return Certificate(proven=True)


def check_optimal(
    policy: FixedPolicy, aim: Aim, claimed: Array, allowed: Array, scale: Array, magnitude: Array
) -> Certificate:
    """Try to prove that the `claimed` values are the best, by policy iteration on the regret.

    The regret at each node must be within ACCURACY of its `magnitude`. A value's rounding is in proportion to its
    `scale`. Each option's advantage is raised by MARGIN of that, to cover the second game's own errors: half for the
    gains that its iteration ignores, and a quarter for the linear solve at each end of an edge.
    """
    model, reward, values = policy.model, aim.reward, claimed.copy()
    # No policy beats certainty, however long it goes on. So the second game ends where a win is certain.
    sure = aim.ceiling - values <= TIE * np.minimum(scale, magnitude)
    sure[model.size :] = False
    values[sure], playing = aim.ceiling, ~sure[model.source]
    if not (playing & allowed & model.options).any():
        return Certificate(proven=True)
    if sure.any():
        model = replace(model, target=np.where(playing, model.target, np.int32(model.size)))
    # Going round for free gains nothing, and must not collect margins. So an end component's nodes get one value.
    free, component = end_components(model, allowed & (reward == 0))
    top = np.full(model.size, -np.inf)
    top[component[model.source[free]]] = aim.forever
    np.maximum.at(top, component, values[: model.size])
    values[: model.size] = top[component]
    advantages = (_advantage_bounds(model, reward, values) + MARGIN * scale[model.source] * model.options) * (
        playing & ~free
    )
    regret_budget, scale = ACCURACY * magnitude - (values - claimed), scale + FLOOR
    initial = FixedPolicy(model, policy.taken, policy.until_recurrent) if sure.any() else policy
    for regret in policy_iteration(OnePlayer(initial, advantages, allowed, MARGIN / 2 * scale)):
        if len(regret.policy.live) < len(initial.live):
            return Certificate(proven=False)
        error = (regret.policy.solver.accuracy if regret.policy.solver else 0) * (
            regret.gains + regret.losses
        )
        if not (
            (np.abs(regret.gains - regret.losses) <= regret_budget) & (error <= MARGIN / 4 * scale)
        ).all():
            return Certificate(False, None if np.array_equal(regret.taken, policy.taken) else regret.taken)
    return Certificate(proven=True)


def _advantage_bounds(model: Model, reward: Array, values: Array) -> Array:
    """Return for each edge an upper bound on r + v(next) - v(here). A chance node's edges all get their mean."""
    change = values[model.target] - values[model.source]
    term, size = reward + change, np.abs(reward) + np.abs(change)
    mean, mean_size = (np.add.reduceat(model.chance * part, model.first[:-1]) for part in (term, size))
    mean += EPSILON * (np.diff(model.first) + 2) * mean_size
    return np.where(model.options, term + EPSILON * size, mean[model.source])
