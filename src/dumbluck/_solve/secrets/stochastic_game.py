"""Subgames that lead round to each other: a stochastic game in Shapley's sense, whose values are a fixed point.

That is found by Newton's method (Pollatschek and Avi-Itzhak), or failing that by the strategy iteration of Hoffman
and Karp. Where play can stall, a strategy may keep the value and never collect it. A small discount, which makes
waiting cost something, cures that. None of this proves anything: `best_response.guarantee` does.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from ..._graph.chain import Chain, effects_table
from ..._graph.reachability import can_end
from ..._model.secret_tree import MOST_PAIRS
from ..linear.solver import Solver
from .linear_program import solve_subgame
from .sequence_form import Profile, Subgame, mean
from .state_elimination import Number, Transition, WorkMeter, eliminate

ROUNDS, ROUNDING = 50, 1e-15
OUT = -1  # stands for every exit that leads out of the loop
NO_EFFECTS = effects_table([()])


class StochasticGame:
    """The `subgames` of one SCC, by root. It writes their values into `ahead`, which has those of all their exits.

    After each subgame, play is cut off with the chance `discount`. That is worth `forever`, as is play with no end.
    """

    def __init__(
        self, subgames: Mapping[int, Subgame], ahead: list[Number], forever: int, discount: float = 0
    ) -> None:
        self._subgames, self._ahead, self._forever, self._discount = subgames, ahead, forever, discount
        self.profiles: dict[int, Profile] = {}

    def solve(self) -> None:
        """Find the `profiles`, starting from the values in `ahead`."""
        if not self._settles(self._newton):
            self._settles(self._hoffman_karp)

    def _settles(self, step: Callable[[], object]) -> bool:
        """Take a step until the values stay as they are, or go round. Return whether they stay."""
        seen = [[float(self._ahead[root]) for root in self._subgames]]
        for _ in range(ROUNDS):
            step()
            values = [float(self._ahead[root]) for root in self._subgames]
            if np.allclose(values, seen[-1], 10 * ROUNDING, 0):
                return True
            if values in seen:
                break
            seen.append(values)
        return False

    def _newton(self) -> None:
        for root, game in self._subgames.items():
            payoffs = game.payoffs(self._ahead)
            best = solve_subgame(game, payoffs)
            value = mean(payoffs, game.plans(best))
            # A side changes its strategy only for a gain. Otherwise it could take to stalling, which seems to tie.
            for side, plan in enumerate(game.plans(self.profiles[root]) if root in self.profiles else ()):
                if math.isclose(game.best_response(payoffs, 1 - side, plan)[0][0], value, rel_tol=ROUNDING):
                    best[side] = self.profiles[root][side]
            self.profiles[root], self._ahead[root] = best, value + self._discount * (self._forever - value)
        self.evaluate(self.profiles)

    def _hoffman_karp(self) -> None:
        self._newton()
        self._settles(self._respond)

    def _respond(self) -> None:
        """Take a step of side 1's policy iteration against side 0's strategy."""
        replies = {}
        for root, game in self._subgames.items():
            own = self.profiles[root][0]
            best = game.best_response(game.payoffs(self._ahead), 1, game.sides[0].plan(own))[1]
            replies[root] = [own, game.pure(1, best)]
        self.evaluate(replies)

    def evaluate(self, profiles: Mapping[int, Profile], exact: bool = False) -> list[int]:
        """Write the values under these strategies, by solving a linear system. Return the roots that never get out."""
        steps = {root: self._step(game, profiles[root]) for root, game in self._subgames.items()}
        stuck = [root for root, leaves in zip(steps, can_end(_chain(steps)), strict=False) if not leaves]
        steps |= dict.fromkeys(stuck, Transition({OUT: 1}, self._forever))
        for root, value in zip(steps, (_in_fractions if exact else _in_floats)(steps), strict=True):
            self._ahead[root] = value
        return stuck

    def _step(self, game: Subgame, profile: Profile) -> Transition:
        """Return where a subgame leads. The value of the exits that lead OUT is part of the gain."""
        plans, discount, forever = game.plans(profile), self._discount, self._forever
        chances, gain = dict[int, Number](), mean(game.gains, plans)
        for target, table in game.exits.items():
            if chance := mean(table, plans):
                onward = target if target in self._subgames else OUT
                chances[onward] = chances.get(onward, 0) + chance
                gain += chance * self._ahead[target] if onward == OUT else 0
        if not discount:
            return Transition(chances, gain)
        chances = {target: (1 - discount) * chance for target, chance in chances.items()}
        return Transition(chances | {OUT: chances.get(OUT, 0) + discount}, gain + discount * (forever - gain))


def _chain(steps: Mapping[int, Transition]) -> Chain:
    place = {root: at for at, root in enumerate((*steps, OUT))}
    ways = [(place[root], place[to], chance) for root in steps for to, chance in steps[root].chances.items()]
    source, target, chances = zip(*ways, strict=True)
    source, target, odds, effect = np.array([source, target, range(len(ways)), [0] * len(ways)], np.int32)
    return Chain(range(len(steps)), (None,), source, target, odds, effect, chances, NO_EFFECTS)


def _in_floats(steps: Mapping[int, Transition]) -> list[Number]:
    solver, gains = Solver(_chain(steps)), np.array([step.gain for step in steps.values()], float)
    losses = solver.ahead(-gains.clip(max=0)) if gains.min() < 0 else 0
    values: list[Number] = (solver.ahead(gains.clip(0)) - losses).tolist()
    return values


def _in_fractions(steps: Mapping[int, Transition]) -> list[Number]:
    rows = {root: [step] for root, step in steps.items()}
    eliminate(rows, list(rows), WorkMeter(MOST_PAIRS))
    values: dict[int, Number] = {OUT: 0}
    for root, ((chances, gain),) in reversed(rows.items()):
        values[root] = gain + sum(chance * values[target] for target, chance in chances.items())
    return [values[root] for root in steps]
