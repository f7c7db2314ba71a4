"""An equilibrium of two rivals' whole game, from those of its subgames, proven by each side's best response.

Subgames are solved from the last to the first, and those that loop together as a `stochastic_game`.
"""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np

from ..._graph.chain import row_starts
from ..._graph.scc import components
from ..._model.model import Model
from ..._model.subgames import fewest_pairs, subgame_roots
from ..linear.rational import NoFraction
from ..optimal.certificate import CANCELLING
from ..optimal.rewards import MORE, Stakes
from .behaviour import Behaviour, Memory, Weights
from .best_response import guarantee
from .linear_program import solve_subgame
from .sequence_form import (
    DICE,
    EMPTY,
    InformationSet,
    Nodes,
    Pair,
    Profile,
    Subgame,
    Treeplex,
    add,
    mean,
)
from .state_elimination import NoEnd, Number, TooMuch, Transitions, WorkMeter
from .stochastic_game import StochasticGame

Group = dict[int, Subgame]  # by root
Profiles = dict[int, Profile]

ACCURACY = 2e-10  # of the value; the rest of the promised 1e-9 is for the best responses
FINEST = 1e-12  # of the gains and losses: what is asked of a value in which they cancel
DISCOUNTS = (0.0, 1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12)
NUDGE = 1e-9  # enough to break a tie
QUICK_IN_FRACTIONS = 50_000  # pairs of a situation and what is known in it
LARGEST_DENOMINATOR, NEAR = 10_000, 1e-11  # of a simple fraction that a weight is taken to be


class WideGap(Exception):
    """The best responses leave the stakes anywhere from `low` to `high`."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high


def proven_equilibrium(model: Model, stakes: Stakes, counter: str, most: int) -> "Equilibrium":
    """Return an equilibrium that is proven to nine digits. Raises NoEnd, TooMuch or WideGap."""
    found, best = Decomposition(model, stakes, counter, most).solved(), int(stakes.prizes.max())
    if best and found.high.bound > (1 - CANCELLING) * best and found.low.bound > best / 2:
        # The other side's chance is slight, and floats keep its digits only if it is counted from 0.
        found = Decomposition(model, stakes.counted_from(best), counter, most).solved()
    game = found.game
    cancels = found.margin < CANCELLING * game.gross and game.meter.done < QUICK_IN_FRACTIONS
    if cancels if found.is_proven else not game.has_loops:
        with suppress(NoFraction):
            return found.exactly_optimal() or found
    if not found.is_proven:
        raise WideGap(found.low.bound + game.stakes.base, found.high.bound + game.stakes.base)
    return found


class Guarantee(NamedTuple):
    """The `bound` that one side's part of the `profiles` holds against the best response."""

    bound: float
    profiles: Profiles


class Decomposition:
    """A Model's subgames in sequence form. `groups` are their SCCs, each leading only to earlier ones.

    Raises NoEnd or TooMuch.
    """

    def __init__(self, model: Model, stakes: Stakes, counter: str, most: int, exact: bool = False) -> None:
        self.model, self.stakes, self.counter, self.meter = model, stakes, counter, WorkMeter(most)
        self.root_of = subgame_roots(model)
        is_root = self.root_of == np.arange(model.nodes)
        sides = np.where(model.decides, stakes.sides(model) != MORE, DICE)
        steps = Transitions(model, stakes.adds, is_root, exact, self.meter)
        self.nodes = Nodes(steps, sides.tolist(), model.observed.tolist())
        if fewest_pairs(model, self.root_of) > most:
            raise TooMuch
        roots = np.flatnonzero(is_root[: model.size]).tolist()
        self.subgames = {root: Subgame(self.nodes, root, self.meter) for root in roots}
        links = np.array([(root, onward) for root in roots for onward in self.subgames[root].exits], np.int32)
        component, order = components(row_starts(links[:, 0], model.size), links[:, 1].copy())
        groups: dict[int, Group] = {}
        for root in order[is_root[order]].tolist():
            groups.setdefault(component[root], {})[root] = self.subgames[root]
        self.groups = list(groups.values())
        looping = [game for group in self.groups if self.loops(group) for game in group.values()]
        self.has_loops = bool(looping)
        for game in looping:
            self._check_restart(game)

    @staticmethod
    def loops(group: Group) -> bool:
        return len(group) > 1 or any(root in game.exits for root, game in group.items())

    def prizes(self) -> list[Number]:
        """Return a value for each node and ending. That of a node is what endless play gets, until it is solved."""
        prizes: list[Number] = [self.stakes.forever] * self.model.size + self.stakes.prizes[:-1].tolist()
        return prizes

    @cached_property
    def gross(self) -> float:
        """The most that one subgame gains and loses in random play, or 0 if nothing is counted."""
        sums = []
        for game in self.subgames.values():
            if game.gains:
                plans = game.plans([side.uniform for side in game.sides])
                sums.append(mean({pair: math.fabs(gain) for pair, gain in game.gains.items()}, plans))
        return float(max(sums, default=0))

    def _check_restart(self, game: Subgame) -> None:
        """Raise NoEnd if a seat cannot always tell a subgame that goes on from one that has begun again.

        That is where it sees what it might see first, after a sequence with which play may have come round unseen.
        """
        for node, table in game.decisions.items():
            side = self.nodes.side[node]
            if game.key(node, EMPTY) not in game.sides[side]:
                continue
            watchers = {side} if self.nodes.observed[node] >= 0 else {0, 1}
            pasts = {tuple(pair[own] for own in watchers) for pair in table} - {(0,) * len(watchers)}
            unseen = [
                target
                for target, pairs in game.exits.items()
                if pasts and any(tuple(pair[own] for own in watchers) in pasts for pair in pairs)
            ]
            met = set(unseen)
            for onward in unseen:
                if onward == game.root:
                    raise NoEnd(node)
                if onward < self.model.size and self.nodes.side[onward] not in watchers:
                    new = {target for step in self.nodes.steps[onward] for target in step.chances} - met
                    unseen += new
                    met |= new

    def solved(self) -> "Equilibrium":
        """Return the nearest to an equilibrium that floats find. Each side keeps its best proven strategy."""
        kept, guess = [Guarantee(-math.inf, {}), Guarantee(math.inf, {})], self.prizes()
        for discount in DISCOUNTS if self.has_loops else DISCOUNTS[:1]:
            profiles, values = self._backward(discount, guess)
            guess = values if discount else guess
            for side, best in enumerate((max, min)):
                new = Guarantee(self._guarantee(profiles, side), profiles)
                kept[side] = best(new, kept[side], key=attrgetter("bound"))
            if (found := Equilibrium(self, *kept)).is_proven:
                return self._finishing(found) if self.has_loops else found
        return found

    def _finishing(self, found: "Equilibrium") -> "Equilibrium":
        """Return an equilibrium that gets stuck from fewer roots, if there is one that the sides lose nothing by."""
        eager, stuck = found, set[int]()
        while eager.stuck and eager.stuck != stuck:
            stuck, profiles = eager.stuck, dict(eager.profiles)
            for root in stuck:
                game = self.subgames[root]
                profiles[root] = [
                    _eager(game, side, found.ahead, stuck, NUDGE * (self.gross or 1)) for side in (0, 1)
                ]
            eager = Equilibrium(self, Guarantee(-math.inf, profiles), Guarantee(math.inf, profiles))
            if not eager.stuck <= stuck:
                return found
        if eager.stuck == found.stuck:
            return found
        eager = Equilibrium(self, *(Guarantee(self._guarantee(profiles, side), profiles) for side in (0, 1)))
        return eager if eager.is_proven else found

    def _backward(self, discount: float, guess: list[Number]) -> tuple[Profiles, list[Number]]:
        """Return the strategies, in fractions, and the values. A loop starts from the values in `guess`."""
        ahead, profiles = list(guess), Profiles()
        for group in self.groups:
            if self.loops(group):
                (loop := StochasticGame(group, ahead, self.stakes.forever, discount)).solve()
                profiles |= loop.profiles
                continue
            ((root, game),) = group.items()
            profiles[root] = solve_subgame(game, payoffs := game.payoffs(ahead))
            ahead[root] = mean(payoffs, game.plans(profiles[root]))
        for root, profile in profiles.items():
            profiles[root] = [*map(_in_fractions, self.subgames[root].sides, profile)]
        return profiles, ahead

    def evaluate(
        self, group: Group, profiles: Profiles, ahead: list[Number], exact: bool = False
    ) -> list[int]:
        """Write the values of a group under these strategies into `ahead`. Return the roots that never get out."""
        if self.loops(group):
            return StochasticGame(group, ahead, self.stakes.forever).evaluate(profiles, exact)
        ((root, game),) = group.items()
        ahead[root] = mean(game.payoffs(ahead), game.plans(profiles[root]))
        return []

    def _guarantee(self, profiles: Profiles, side: int) -> float:
        """Return what a side's strategy gets against the best response to it."""
        plans = {
            root: game.sides[side].plan([*map(float, profiles[root][side])])
            for root, game in self.subgames.items()
        }
        if self.has_loops:
            return guarantee(self.model, self.stakes, self.counter, self.subgames, side, plans)
        ahead = self.prizes()
        for (root,) in self.groups:
            game = self.subgames[root]
            ahead[root] = game.best_response(game.payoffs(ahead), 1 - side, plans[root])[0][0]
        return float(ahead[0])


def _eager(game: Subgame, side: int, ahead: list[Number], stuck: set[int], nudge: float) -> list[Number]:
    """Return the one of a side's best strategies that gives play the most ways out of the `stuck` roots."""
    payoffs = game.payoffs(ahead)
    for target, table in game.exits.items():
        for (one, two), chance in () if target in stuck else table.items():
            add(payoffs, {(0, two) if side else (one, 0): chance}, -nudge if side else nudge)
    return _in_fractions(game.sides[side], solve_subgame(game, payoffs)[side])


def _is_exact(game: Subgame, profile: Profile, ahead: list[Number]) -> bool:
    """Return whether neither side gains anything by its best response in a subgame."""
    payoffs, plans = game.payoffs(ahead), game.plans(profile)
    more, less = (game.best_response(payoffs, side, plans[1 - side])[0][0] for side in (0, 1))
    return more == less


def _make_exact(decomposition: Decomposition, group: Group, profiles: Profiles, ahead: list[Number]) -> None:
    """Write a group's true equilibrium into `profiles`, and its values into `ahead`.

    The weights that floats found are often just right. In a loop nothing else will do, as the true ones may be surds.
    """
    for root, game in () if decomposition.loops(group) else group.items():
        if not _is_exact(game, profiles[root], ahead):
            profiles[root] = solve_subgame(game, game.payoffs(ahead), exact=True)
    decomposition.evaluate(group, profiles, ahead, exact=True)
    if decomposition.loops(group) and not all(
        _is_exact(game, profiles[root], ahead) for root, game in group.items()
    ):
        raise NoFraction(
            "Where rivals mix their choices in a game that loops, its figures need not be fractions."
        )


def _in_fractions(side: Treeplex, weights: Sequence[Number]) -> list[Number]:
    """Return the weights as fractions that add up to just 1 at each information set: simple ones, if they are near."""
    exact = list(weights)
    for _, options in side.values():
        if len(mixed := [sequence for sequence in options if weights[sequence]]) == 1:
            exact[mixed[0]] = 1
            continue
        shares = [Fraction(weights[sequence]) for sequence in mixed]
        simple = [share.limit_denominator(LARGEST_DENOMINATOR) for share in shares]
        if all(math.isclose(*both, rel_tol=NEAR) for both in zip(shares, simple, strict=True)):
            shares = simple
        total = sum(shares)
        for sequence, share in zip(mixed, shares, strict=True):
            exact[sequence] = share / total
    return exact


@dataclass(frozen=True, eq=False)
class Equilibrium(Behaviour):
    """Side 0's strategy, with the least that it gets, and side 1's, with the most that it gives.

    A memory is a root and a Pair.
    """

    game: Decomposition
    low: Guarantee
    high: Guarantee

    @cached_property
    def profiles(self) -> Profiles:
        return {root: [own[0], self.high.profiles[root][1]] for root, own in self.low.profiles.items()}

    @property
    def gap(self) -> float:
        return max(self.high.bound - self.low.bound, 0.0)

    @property
    def margin(self) -> float:
        """How far the value is from 0, or from a sure result. Its digits are counted from there."""
        prizes = self.game.stakes.prizes
        return float(min(abs(self.low.bound - prizes.min()), abs(self.low.bound - prizes.max())))

    @property
    def is_proven(self) -> bool:
        return self.gap <= max(ACCURACY * self.margin, FINEST * self.game.gross) < math.inf

    def exactly_optimal(self) -> "Equilibrium | None":
        """Return an equilibrium in true fractions, or None if this is one. Raises NoFraction if none is found."""
        own = self.game
        try:
            game = Decomposition(own.model, own.stakes, own.counter, own.meter.most, exact=True)
            ahead, profiles = game.prizes(), dict(self.profiles)
            for group in game.groups:
                _make_exact(game, group, profiles, ahead)
        except TooMuch:
            raise NoFraction("This game has too long a loop for a true fraction.") from None
        proven = Guarantee(float(ahead[0]), profiles)
        return None if profiles == self.profiles else Equilibrium(own, proven, proven)

    def arriving(self, memory: Memory, node: int) -> Memory:
        return None if self.game.nodes.steps.stops[node] else memory

    def _locate(self, memory: Memory, node: int) -> tuple[int, Pair, int, InformationSet]:
        """Return a decision's root, pair, side and information set. A memory that does not fit is of a past subgame."""
        game, side = self.game.subgames[root := int(self.game.root_of[node])], self.game.nodes.side[node]
        since, pair = cast(tuple[int, Pair], memory or (root, EMPTY))
        pair = pair if since == root and pair in game.decisions[node] else EMPTY
        return root, pair, side, game.sides[side][game.key(node, pair)]

    def information_set(self, memory: Memory, node: int) -> tuple[int, int, range]:
        root, _, side, known = self._locate(memory, node)
        return root, side, known.options

    def after(self, memory: Memory, node: int, option: int) -> Memory:
        root, pair, side, known = self._locate(memory, node)
        return root, (pair[0], known.options[option]) if side else (known.options[option], pair[1])

    def weights(self, known: Hashable) -> Weights:
        root, side, options = cast(tuple[int, int, range], known)
        return [Fraction(self.profiles[root][side][sequence]) for sequence in options]

    @cached_property
    def _in_floats(self) -> Profiles:
        return {root: [[*map(float, own)] for own in profile] for root, profile in self.profiles.items()}

    @cached_property
    def _evaluated(self) -> tuple[list[Number], set[int]]:
        ahead, game = self.game.prizes(), self.game
        return ahead, {root for group in game.groups for root in game.evaluate(group, self._in_floats, ahead)}

    @property
    def ahead(self) -> list[Number]:
        """The value of each root and ending."""
        return self._evaluated[0]

    @property
    def stuck(self) -> set[int]:
        """The roots from which play never gets out of their loop."""
        return self._evaluated[1]

    def value(self, node: int) -> float | None:
        return float(self.ahead[node]) if self.game.nodes.steps.stops[node] else None

    @cached_property
    def _responses(self) -> dict[tuple[int, int], tuple[list[Number], dict[range, Number]]]:
        return {}

    def option_values(self, known: Hashable) -> Sequence[float | None]:
        """Return each option's counterfactual value, over the chance of coming to its information set.

        The values are None where the rival never lets play come, since nothing then tells what is hidden.
        """
        root, side, options = cast(tuple[int, int, range], known)
        if (root, side) not in self._responses:
            game = self.game.subgames[root]
            other = game.plans(self._in_floats[root])[1 - side]
            reach: dict[range, Number] = {}
            for _, own, chance in game.reaches(side, other):
                reach[own.options] = reach.get(own.options, 0) + chance
            self._responses[root, side] = game.best_response(game.payoffs(self.ahead), side, other)[0], reach
        values, reach = self._responses[root, side]
        return [
            float(values[sequence] / reach[options]) if options in reach else None for sequence in options
        ]
