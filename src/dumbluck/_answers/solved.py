"""`Solved`, the workings of a Solution: a game's Evaluators under best play, and the checks on their figures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._base.errors import GameError, NeverEnds, advising, brief, listing
from .._base.result import Forgetful, workings
from .._graph import reachability
from .._graph.chain import Chain
from .._graph.end_components import recurrent
from .._model.census import proven, seated
from .._model.model import Model
from .._rules.die import check_fraction
from .._rules.game import Game, caption
from .._rules.move import State
from .._rules.nesting import Ongoing
from .._rules.policy import Strategy
from .._rules.survey import GameInfo, Seats
from .._rules.values import identity
from .._runtime.kernel import Array
from .._solve.absorbing import AbsorbingChain
from .._solve.distribution.totals import TINY, Distribution, Totals, too_small
from .._solve.evaluator import CounterTotals, Evaluator
from .._solve.question import NOT_FINISHED, All, Question, in_parts
from .._solve.truncation import Truncation
from .._solve.whole_moves import whole_moves
from .names import Names, check_objective, check_spelling, known_names

if TYPE_CHECKING:  # a game with no choices and no exploding dice starts sooner without these
    from .secrets import SecretPlay
    from .strategy.best_play import BestPlay
    from .truncation import PastTheCut

BIG = 1_000_000  # edges, from which it pays to solve for several counters side by side


@dataclass(frozen=True, eq=False)
class ExactlyOptimal(Forgetful):
    """The same game under the strategy that is best in true fractions, which is found only if one is asked for."""

    find: "Callable[[], Solved | None]"

    @cached_property
    def solved(self) -> "Solved | None":
        """None if the strategy that was found in floats is that one already."""
        return self.find()

    def then(self, change: "Callable[[Solved], Solved]") -> "ExactlyOptimal":
        """Return the ExactlyOptimal of a game that is made from this one."""
        return ExactlyOptimal(partial(self._changed, change))

    def _changed(self, change: "Callable[[Solved], Solved]") -> "Solved | None":
        return self.solved and change(self.solved)

    def counted(self) -> Evaluator | None:
        return self.solved.counted if self.solved else None


@dataclass(frozen=True, eq=False)
class StoredChain(Forgetful):
    """A Chain that is held in memory, with the game whose states it has."""

    game: Game
    chain: Chain  # the states that cannot finish included
    can_finish: Array  # marks the nodes that can finish

    @cached_property
    def stuck(self) -> tuple[State, ...]:
        """The states of the closed classes, in which a game that cannot finish goes round for ever."""
        if self.can_finish.all():
            return ()
        chain, nodes = self.chain, np.flatnonzero(recurrent(self.chain)).tolist()
        states = [chain.states[node] for node in nodes if node < len(chain.states)]
        # A loop may lie within a move.
        return tuple(states or {identity(state): state for state in map(chain.state_at, nodes)}.values())

    @property
    def stuck_words(self) -> str:
        words = dict.fromkeys(caption(self.game, state) for state in self.stuck[:200])
        return listing(words, 8) + (" and elsewhere" if len(self.stuck) > 200 else "")

    def never_ends(self, chooses: bool = False) -> NeverEnds:
        few = len(self.stuck) <= 8 or self.game.board
        where = f"sticks on {self.stuck_words}" if few else f"goes round {len(self.stuck):,} states"
        return NeverEnds(f"The game can never finish: it {where}. Give it a way to the end.", chooses)


def stored_chain(game: Game, chain: Chain) -> StoredChain:
    return StoredChain(game, chain, reachability.can_end(chain))


@dataclass(frozen=True, eq=False)
class Solved(Forgetful):
    """A game with its choices made. One that is cut off or repeated is solved on the Chain of its base game."""

    is_stored: ClassVar[bool] = True  # whether its edges are, as any distribution needs
    info: GameInfo
    base: StoredChain
    finished: Evaluator  # in which the games that finish count
    counted: Evaluator  # in which only those that also satisfy the conditions do
    shown: tuple[str, ...]  # the counters to show by default
    unroll: Callable[[], Chain] | None = None  # builds the game's own Chain, if `base` is another game's
    conditions: tuple[str, ...] = ()
    strategy: Strategy | None = None  # best play, if there are choices
    borrowed: tuple[str, ...] = ()  # names from other variants of the game, which questions may use
    exactly_optimal: ExactlyOptimal | None = None  # if there are choices

    @classmethod
    def of_chain(cls, info: GameInfo, chain: Chain) -> "Solved":
        """Return the solved game. Raises a GameError if it cannot finish, or if it outlasts its exploding dice."""
        base = stored_chain(info.game, chain)
        if not base.can_finish[0]:
            raise base.never_ends()
        finished = _evaluator(info, chain.with_nodes(base.can_finish))
        solved = cls(info, base, finished, finished, info.shown)
        if solved.truncation:
            solved.truncation.check_game()
        return solved

    @classmethod
    def of_model(cls, game: Game, model: Model, max_states: int | None = None) -> "Solved":
        """Return the game solved under its best strategy, once its names, seats and dice have been checked."""
        check_objective(info := proven(game, model))
        check_spelling(info)
        if any(info.cuts) and not workings(game).die:
            from .truncation import check_waiting

            check_waiting(game, model)
        if model.has_choices and not model.endings:
            raise stored_chain(game, model.under(None)).never_ends(chooses=True)
        seats = (info := seated(info, model)).seats
        if not model.has_choices:
            return cls.of_chain(info, model.under(None))
        from .strategy.peeks import with_peeks

        solved = cls._of_strategy(info, best := _best_play(game, model, seats, max_states))
        if better := best.refined(solved.objective_uses):
            solved = cls._of_strategy(info, best := better)
        info = with_peeks(info, best, solved.base.chain)
        return replace(
            solved, info=info, exactly_optimal=ExactlyOptimal(partial(cls._in_fractions, info, best))
        )

    @classmethod
    def _of_strategy(cls, info: GameInfo, best: "BestPlay | SecretPlay") -> "Solved":
        return replace(cls.of_chain(info, best.chain()), strategy=best)

    @classmethod
    def _in_fractions(cls, info: GameInfo, best: "BestPlay | SecretPlay") -> "Solved | None":
        better = best.in_fractions()
        return cls._of_strategy(info, better) if better else None

    def with_chain(self, exactly_optimal: ExactlyOptimal) -> "Solved":
        """Return it with the Chain of best play, if it lacks that and there is room."""
        return self

    def objective_uses(self) -> Array:
        """Return how often each effect comes up in the games that the objective is taken over."""
        games = self.all_games if self.seats.size else self.finished
        assert isinstance(games, AbsorbingChain)
        return games.effect_uses

    # What the game is

    @property
    def game(self) -> Game:
        return self.info.game

    @property
    def seats(self) -> Seats:
        return self.info.seats

    @property
    def best_play(self) -> bool:
        """Whether the game has choices, which the best strategy makes."""
        return self.strategy is not None

    @property
    def rivals_for_counter(self) -> bool:
        """Whether seats make best choices against each other for a counter, rather than for an outcome."""
        return bool(self.seats.size and getattr(self.strategy, "is_for_counter", False))

    @cached_property
    def names(self) -> Names:
        if not self.borrowed:
            return known_names(self.info)
        return Names({*self.info.counters, *self.borrowed}, (*self.info.outcomes, *self.borrowed))

    @cached_property
    def chain(self) -> Chain:
        """The game's own Chain, with the states that cannot finish. If it is cut off or repeated, that is big."""
        return self.unroll() if self.unroll else self.base.chain

    @property
    def can_finish(self) -> Array:
        """Marks the nodes of `chain` that can finish."""
        return reachability.can_end(self.chain) if self.unroll else self.base.can_finish

    @property
    def states(self) -> Sequence[State]:
        return self.chain.states

    @property
    def size(self) -> int:
        """The number of nodes that were solved."""
        return self.base.chain.size

    @property
    def state_count(self) -> int:
        if self.seats.has_secrets and not self.unroll:  # the Chain has a state once for each thing recalled
            return len(self.info.visited)
        return self.size if self.unroll else len(self.states)

    @cached_property
    def stuck(self) -> tuple[State, ...]:
        """The states in which play goes round for ever; in a series, as its first game meets them."""
        variation, stuck = workings(self.game).variation, self.base.stuck
        return (
            tuple(Ongoing(variation.times, state) for state in stuck) if variation and self.unroll else stuck
        )

    @property
    def stuck_words(self) -> str:
        return self.base.stuck_words

    # Its other Evaluators

    @cached_property
    def absorbing(self) -> AbsorbingChain:
        """The games that count, for figures that are of each state or edge."""
        counted = self.counted
        return counted if isinstance(counted, AbsorbingChain) else AbsorbingChain(counted.chain)

    @cached_property
    def all_games(self) -> Evaluator:
        """The Evaluator in which a game that cannot finish ends once it has come to its last loop."""
        if self.unroll or self.can_finish.all():
            return self.finished
        return AbsorbingChain(replace(self.chain.with_nodes(~recurrent(self.chain)), leaks=False))

    @property
    def exact(self) -> "Solved":
        """What fractions are taken from: this, unless another strategy is better by less than floats can show."""
        check_fraction(self._cuts)
        better = self.exactly_optimal and self.exactly_optimal.solved
        return replace(better, borrowed=self.borrowed) if better else self

    # Exploding dice

    @property
    def _cuts(self) -> frozenset[float]:
        return frozenset() if self.finished.cuts_dice_afresh else self.info.cuts

    @cached_property
    def truncation(self) -> Truncation | None:
        """What the cut in exploding dice may do to the figures of the games that count; None if none are rolled."""
        if not any(self._cuts):
            return None
        return Truncation.of(self._cuts, self.all_games.moves / (self.share if self.conditions else 1))

    @property
    def least_trusted(self) -> float:
        """The smallest chance that can be told from 0, which is 0 unless exploding dice are cut."""
        return self.truncation.least if self.truncation else 0.0

    @cached_property
    def _past_the_cut(self) -> "PastTheCut":
        from .truncation import PastTheCut

        return PastTheCut(self.base.game, self.base.chain.with_nodes(self.base.can_finish), max(self._cuts))

    def _truncation_of(self, counter: str) -> Truncation | None:
        if not self.truncation:
            return None
        amounts = self.finished.effects.in_units(counter)
        own = self._past_the_cut.truncation(self.truncation, counter, amounts, self.finished.moves)
        return own._replace(undercut=None) if self.conditions else own

    def _trusted(self, chance: float | Fraction) -> float | Fraction:
        """Return a share of all games, unless it is too small to be told from the cut."""
        if any(self._cuts):
            Truncation.of(self._cuts, self.all_games.moves).check(float(chance))
        return chance

    # Its figures

    @property
    def sticks(self) -> float:
        """The share of all games that never finish."""
        return self.finished.sticks

    @property
    def share(self) -> float:
        """The share of all games that finish and satisfy the conditions."""
        return self.counted.chance

    @property
    def mean_moves(self) -> float:
        """The mean number of moves until a game finishes or can no longer do so."""
        return self.finished.moves

    @cached_property
    def _totals(self) -> dict[str, Totals]:
        return {}

    def totals(self, counter: str) -> Totals:
        if counter not in self._totals:
            exact = self.exactly_optimal.counted if self.exactly_optimal else None
            truncation = self._truncation_of(counter)
            self._totals[counter] = (
                CounterTotals(counter, self.counted, self._cuts, truncation, exact)
                if self.is_stored
                else UnstoredTotals(counter, self)
            )
        return self._totals[counter]

    def prepare(self, counters: Sequence[str]) -> None:
        """Work out these counters' means and variances side by side, if the game is big enough for it to pay."""
        games = self.counted
        if not isinstance(games, AbsorbingChain) or len(games.chain.source) < BIG:
            return
        from .._runtime.workers import side_by_side

        games.solver, games.absorption, games.cache  # noqa: B018 (every thread needs them)
        distinct = {total.key: total for total in map(games.counter, counters[:8])}
        side_by_side([lambda: games.visits, *(partial(games.variance, total) for total in distinct.values())])

    def mean(self, counter: str) -> float:
        """Return a counter's mean, at a cost that suits asking for 100,000 of them."""
        return self.counted.counter_mean(counter)

    def mean_of_all(self, counter: str) -> float:
        """Return a counter's mean over all games, finished or not. It is infinite if some count for ever."""
        chain = self.chain
        if (for_ever := chain.amounts(counter)[recurrent(chain)[chain.source]]).any():
            return math.copysign(math.inf, for_ever.sum())
        return Distribution(
            CounterTotals(counter, self.all_games, truncation=self._truncation_of(counter))
        ).mean()

    def outcome(self, name: str) -> float:
        whole = self.share if self.conditions else 1.0
        return min(float(self.counted.endings[self.finished.ending_names.index(name)]) / whole, 1.0)

    def outcome_fraction(self, name: str) -> Fraction:
        rational = self.exact.counted.rational
        whole = rational.chance() if self.conditions else 1
        return rational.ending(self.finished.ending_names.index(name)) / whole

    def can_end_in(self, name: str) -> bool:
        return self.counted.can_end_in(name)

    def probability(self, question: str, given: str | None, fraction: bool) -> float | Fraction:
        """Return the chance that a game finishes and satisfies a question, given all the conditions."""
        conditions = self.conditions + (() if given is None else (given,))
        asked, finished = self._parse(question, *conditions), (self.exact if fraction else self).finished
        if asked == All((NOT_FINISHED,)):
            return 1 - finished.rational.chance() if fraction else self._trusted(finished.sticks)
        chance = finished.probability_fraction if fraction else finished.probability
        with advising(lambda: (finished.moves, False)):
            whole = self._trusted(chance(self._parse(*conditions))) if conditions else 1
            if not whole:
                raise _never_holds(conditions)
            ratio = self._trusted(chance(asked)) / whole
        if fraction:
            return ratio
        if 0 < ratio < TINY:
            raise too_small()
        return min(float(ratio), 1.0)

    def given(self, question: str) -> "Solved":
        """Return the same game with one more condition on the games that count."""
        conditions = (*self.conditions, question)
        with advising(lambda: (self.mean_moves, False)):
            found = self.finished.given(self._parse(*conditions))
        self._trusted(found.chance if found else 0.0)
        if found is None:
            raise _never_holds(conditions)
        exactly_optimal = self.exactly_optimal and self.exactly_optimal.then(methodcaller("given", question))
        return replace(self, counted=found, conditions=conditions, exactly_optimal=exactly_optimal)

    def _parse(self, *questions: str) -> Question:
        from .parser import parse

        parsed = All(tuple(parse(question, self.names) for question in questions))
        return in_parts(parsed, self.finished.effects.fractional)

    def transitions(self) -> tuple[Array, Array, Array]:
        """Return the source, target and chance of each move between `states`, in the games that count."""
        chain, place = (
            self._given_chain() if self.conditions else (whole_moves(self.chain), np.arange(len(self.states)))
        )
        inner = chain.target < chain.size
        return place[chain.source[inner]], place[chain.target[inner]], chain.chance[inner]

    def _given_chain(self) -> tuple[Chain, Array]:
        """Return the Chain conditioned on counting (Doob's h-transform), and each of its states' place in `states`."""
        chain, absorption = self.absorbing.chain, self.absorbing.absorption
        if absorption[: chain.size].min() < TINY:
            raise too_small()
        states = list(chain.states)
        if len(set(map(identity, states))) < len(states):
            raise GameError(
                f"Given {listing(map(brief, self.conditions))}, the chances of a move depend on the counters "
                "as well as on the state, so no matrix of states holds them. Take matrix() of the whole game."
            )
        chances, odds = np.unique(
            chain.chance * absorption[chain.target] / absorption[chain.source], return_inverse=True
        )
        places = {identity(state): place for place, state in enumerate(self.states)}
        weighted = whole_moves(replace(chain, odds=odds, fractions=chances.tolist()))
        return weighted, np.array([places[identity(state)] for state in states])


class UnstoredTotals(CounterTotals):
    """A counter that has a mean and a spread, but whose distribution only a simulation of its game can give."""

    def __init__(self, name: str, solved: Solved) -> None:
        super().__init__(name, solved.counted)
        self.solved = solved

    def __reduce__(self) -> tuple[Any, ...]:
        return UnstoredTotals, (self.name, self.solved)


def _best_play(game: Game, model: Model, seats: Seats, max_states: int | None) -> "BestPlay | SecretPlay":
    if model.observations:
        from .secrets import secret_play

        return secret_play(game, model, seats, max_states)
    from .strategy.best_play import best_play

    return best_play(game, model, seats)


def _evaluator(info: GameInfo, chain: Chain) -> Evaluator:
    """Return the Evaluator of a plain game, from a Chain in which every state can finish."""
    if not (die := workings(info.game).die) or len(info.counters) > 1:
        return AbsorbingChain(chain)
    from .._solve.one_die import OneDie

    return OneDie(die, chain)


def _never_holds(conditions: tuple[str, ...]) -> GameError:
    return GameError(
        f"The condition {listing(map(brief, conditions))} can never hold in a finished game. Loosen it."
    )
