"""Best play with secrets, as a Strategy: weights by what each chooser knows, in the terms of the user's own game."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import GameError, TooBig, brief
from .._base.result import FrozenDict
from .._graph.chain import Chain
from .._graph.reachability import can_end
from .._model.decisions import DecisionIndex
from .._model.explore import explore
from .._model.model import SOLO, Directory, Model
from .._model.secret_tree import most_pairs, no_end, too_big
from .._model.subgames import subgame_roots
from .._rules.game import Game, amended, caption, objective_of, origin_of
from .._rules.move import State
from .._rules.policy import Decision, Policy, Strategy
from .._rules.survey import Seats
from .._runtime.kernel import Array
from .._solve.optimal.rewards import Stakes
from .._solve.secrets.behaviour import Behaviour, Memory, Product, Weights
from .._solve.secrets.beliefs import BeliefPolicy, Beliefs
from .._solve.secrets.equilibrium import Equilibrium, WideGap, proven_equilibrium
from .._solve.secrets.state_elimination import NoEnd, TooMuch, WorkMeter
from .strategy.best_play import BestPlay, best_play, stakes_of, worth


class KnownDecision(NamedTuple):
    """An information set: a decision, with all that its chooser knows."""

    seat: int | None
    about: str | None
    options: tuple[Any, ...]
    sees: Any  # EVERYTHING for a choice with no `sees`
    # One way here: each earlier `about`, `sees` and option taken.
    recalls: tuple[tuple[str | None, Any, Any], ...]
    weights: tuple[Fraction, ...]
    values: tuple[float | None, ...]  # of each option to whoever decides, under best play from there on
    visits: float  # in a game
    example: Callable[[], Decision]
    key: Hashable  # the same for this information set, whoever follows a policy


@dataclass(frozen=True, eq=False)
class SecretPlay(Strategy):
    """The best strategy of a game with secrets, at a point in play where the seats have this `memory`."""

    index: DecisionIndex
    behaviour: Behaviour
    stakes: Stakes
    memory: Memory = None
    # By seat, in place of best play.
    policies: Mapping[int | None, Strategy] = field(default_factory=FrozenDict)

    @property
    def model(self) -> Model:
        return self.index.model

    @property
    def is_for_counter(self) -> bool:
        return self.stakes.counts

    @property
    def gap(self) -> float:
        """The most that two rivals' best replies gain between them, in the user's units."""
        return self.behaviour.gap * self.stakes.unit if isinstance(self.behaviour, Equilibrium) else 0.0

    @property
    def mixes(self) -> bool:
        """Whether play comes to a decision that is left partly to chance."""
        return self._product.mixes

    def weights(self, decision: Decision) -> Sequence[int]:
        weights = self._weights_at(self.memory, self._node(decision))
        whole = lcm(*(weight.denominator for weight in weights))
        return [int(weight * whole) for weight in weights]

    def option_values(self, decision: Decision) -> tuple[float | None, ...]:
        """Return what each option is worth, given only what its chooser knows."""
        node = self._node(decision)
        return self._values_at(self.behaviour.information_set(self.memory, node), node)

    def after(self, decision: Decision, place: int) -> "SecretPlay":
        return replace(self, memory=self.behaviour.after(self.memory, self._node(decision), place))

    def value(self, state: State, seat: int = 1) -> float | None:
        """Return the value of a state, as `BestPlay` does. It is None if the state holds a secret."""
        place = self.index.directory.place(state)
        return None if place is None else self._worth(self.behaviour.value(place), seat)

    def following(self, policy: Strategy, seat: int | None = None) -> "SecretPlay":
        """Return the play in which a seat, or with None every seat, keeps to a policy. Any other plays as before."""
        return replace(self, policies=FrozenDict({**self.policies, seat: policy}))

    def chain(self, random_seat: int | None = None) -> Chain:
        """Return the induced chain, which has a state once for each memory. A `random_seat` plays at random."""
        return (
            self.following(Policy.of("random"), random_seat).chain() if random_seat else self._product.chain()
        )

    def decisions(self) -> list[KnownDecision]:
        """Return the information sets that play comes to, the earliest first."""
        product, places = self._product, dict[Hashable, list[int]]()
        for place, (node, memory) in enumerate(product.pairs):
            if self.model.owner[node]:
                places.setdefault(self.behaviour.information_set(memory, node), []).append(place)
        return [self._known(known, own[0], float(product.visits[own].sum())) for known, own in places.items()]

    def refined(self, uses: Callable[[], Array]) -> "SecretPlay | None":
        """Return best play in more bits, as `BestPlay` does. An equilibrium has had all that it needs."""
        return None

    def in_fractions(self) -> "SecretPlay | None":
        """Return the play that is best in true fractions, or None if it is this one."""
        assert isinstance(self.behaviour, Equilibrium)
        better = self.behaviour.exactly_optimal()
        return replace(self, behaviour=better) if better else None

    @cached_property
    def _product(self) -> Product:
        return Product(self.model, self.behaviour, self._weights_at)

    def _node(self, decision: Decision) -> int:
        return int(self.model.source[self.index.find(decision).edges.start])

    def _example(self, node: int) -> Decision:
        return self.index.example(node).decision

    def _seat(self, node: int) -> int:
        return 1 if self.model.owner[node] == SOLO else int(self.model.owner[node])

    def _weights_at(self, memory: Memory, node: int) -> Weights:
        if not (policy := self.policies.get(self._seat(node)) or self.policies.get(None)):
            return self.behaviour.weights(self.behaviour.information_set(memory, node))
        options = int(self.model.first[node + 1] - self.model.first[node])
        by_chance = options == 1 or (isinstance(policy, Policy) and not policy.decide)
        asked = self._example if isinstance(policy, Policy) and policy.looks_ahead else self._as_asked
        weights = [1] * options if by_chance else policy.weights(asked(node))
        return [Fraction(weight, sum(weights)) for weight in weights]

    def _as_asked(self, node: int) -> Decision:
        """Return a node's decision. With `sees` it has no state or history, which only a replay could find."""
        if (seen := self.model.observed[node]) < 0:
            return self._example(node)
        seat, about, options, sees = self.model.observations[seen]
        return Decision(None, (), options, about, seat, sees)

    def _known(self, known: Hashable, place: int, visits: float) -> KnownDecision:
        """Return an information set in the user's terms, from one `place` among the product's pairs that lies in it."""
        node, memory = self._product.pairs[place]
        asked = self._as_asked(node)
        earlier = [(self._as_asked(at), took) for at, took in self._product.recalls(place)]
        return KnownDecision(
            asked.seat,
            asked.about,
            asked.options,
            asked.sees,
            tuple((past.about, past.sees, past.options[took]) for past, took in earlier),
            tuple(self._weights_at(memory, node)),
            self._values_at(known, node),
            visits,
            partial(self._example, node),
            known,
        )

    def _values_at(self, known: Hashable, node: int) -> tuple[float | None, ...]:
        return tuple(self._worth(ahead, self._seat(node)) for ahead in self.behaviour.option_values(known))

    def _worth(self, ahead: float | None, seat: int) -> float | None:
        return None if ahead is None else worth(self.stakes, ahead, 0.0, seat)


@dataclass(frozen=True, eq=False, kw_only=True)
class BeliefPlay(SecretPlay):
    """The best strategy of one free seat, or of two with nothing to hide, from the `best` play of their `beliefs`."""

    beliefs: Beliefs
    best: BestPlay

    @classmethod
    def of(cls, index: DecisionIndex, beliefs: Beliefs, best: BestPlay) -> "BeliefPlay":
        return cls(
            index, BeliefPolicy(beliefs, best.optimum), best.optimum.stakes, beliefs=beliefs, best=best
        )

    def refined(self, uses: Callable[[], Array]) -> "BeliefPlay | None":
        more = self.best.model.effects.size - self.model.effects.size
        better = self.best.refined(lambda: np.append(uses(), np.zeros(more)))
        return self.of(self.index, self.beliefs, better) if better else None

    def in_fractions(self) -> "BeliefPlay | None":
        better = self.best.in_fractions()
        return self.of(self.index, self.beliefs, better) if better else None


def secret_play(game: Game, model: Model, seats: Seats, max_states: int | None = None) -> SecretPlay:
    """Solve a Model some of whose choices have `sees`. If that cannot be done, raise an error that says why."""
    _check_start(game, model)
    stakes, most = stakes_of(game, model, seats), most_pairs(max_states)
    counter = str(objective_of(game)) if stakes.counts else ""
    index = DecisionIndex(game, model)
    try:
        # If each observation is of one node, nothing is hidden, and even two seats' beliefs are just the nodes.
        if len(seats.free) > 1 and len(model.observations) < np.count_nonzero(model.observed >= 0):
            found = proven_equilibrium(model, stakes, counter, most)
            return SecretPlay(index, found, found.game.stakes)
        beliefs = Beliefs(model, counter, WorkMeter(most))
    except NoEnd as endless:
        raise no_end(game, model, endless.node) from None
    except TooMuch:
        raise too_big(game, model, most) from None
    except WideGap as bounds:
        raise _unproven(stakes, bounds) from None
    best = best_play(game, beliefs.process.model, seats)
    if counter and not seats.size and not can_end(best.chain()).all():
        raise GameError(
            f"There is no best play: some games cannot finish, and only those that do have a total of "
            f"{brief(counter)}. With `sees`, a player cannot tell which those are. Give every game an end."
        )
    return BeliefPlay.of(index, beliefs, best)


def _check_start(game: Game, model: Model) -> None:
    """Refuse a position that holds a secret, since all who choose are taken to know where play starts.

    A position that the usual game never comes to is judged by whether any of that game's states hold one.
    """
    if game.start == origin_of(game):
        return
    usual = explore(amended(replace(game, start=origin_of(game)), position=None), quiet=True)
    states = np.arange(len(usual.states))
    is_open = subgame_roots(usual)[states] == states if usual.observations else states >= 0
    place = Directory(usual.states).place(game.start)
    if not (is_open.all() if place is None else is_open[place]):
        raise GameError(
            f"The players cannot all tell the position {caption(game, game.start)} from what they see, and to start "
            "there would show it to them. Start where nothing is hidden, or give every choice a policy."
        )


def _unproven(stakes: Stakes, bounds: WideGap) -> TooBig:
    low, high = (bound * stakes.unit + 0.0 for bound in (bounds.low, bounds.high))
    whose = f"Seat {stakes.seat}'s share of a win" if stakes.win else "The objective"
    return TooBig(
        f"No equilibrium could be proven to nine digits. {whose} is worth from {low:.13g} to {high:.13g}. Where play "
        "can go on for ever there may be none, as when it always pays to wait a little longer. Give the game a limit."
    )
