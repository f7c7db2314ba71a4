"""`UnstoredSolved`: a game solved without storing its edges. It has best play, the endings, and means and spreads."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._base.budget import attempt
from .._base.result import FrozenDict
from .._jit import NotCompilable, with_retries
from .._jit.machine_code import check_llvm
from .._model.census import seated
from .._model.explore import explore
from .._model.model import SOLO
from .._model.monitor import check_room, watching
from .._model.search import MAX_STATES
from .._model.values.space import BYTES_PER_STATE, MOST_STATES, StateSpace
from .._rules.game import Game
from .._rules.move import State
from .._rules.referee import RuleError, TooManyPaths
from .._rules.survey import GameInfo, Seats, survey
from .._runtime.kernel import Array
from .._runtime.platform import spare_memory
from .._solve.evaluator import CounterTotals, Evaluator, Sum
from .._solve.question import Question, counters_in, holds
from .._solve.values.best import BestValues
from .._solve.values.bounds import Unproven
from .._solve.values.evaluator import UnstoredEvaluator
from .._solve.values.induction import Induction, best_values
from .names import check_objective, check_spelling
from .solved import ExactlyOptimal, Solved, StoredChain
from .strategy.best_play import Lookahead, stakes_of
from .strategy.peeks import with_peeks

T = TypeVar("T")


class Unsuited(Exception):
    """Only the stored Model can give this game's answers."""


class FallbackEvaluator(UnstoredEvaluator):
    """The Evaluator, with the chance of any question that is about outcomes alone.

    A figure that sweeps cannot prove, such as a mean of 0, comes from the stored game if there is room for that.
    """

    def __init__(
        self, space: StateSpace, best: BestValues | Induction | None, max_states: int | None
    ) -> None:
        super().__init__(space, best)
        self._max_states = max_states

    @cached_property
    def _with_edges(self) -> Evaluator | None:
        game, max_states = self.space.game, self._max_states
        return attempt(
            lambda: Solved.of_model(game, explore(game, max_states), max_states).finished, math.inf
        )

    def _either(self, unstored: Callable[[], T], stored: Callable[[Evaluator], T]) -> T:
        try:
            return unstored()
        except Unproven:
            if not self._with_edges:
                raise
            return stored(self._with_edges)

    @cached_property
    def _results(self) -> Array:
        def by_name(games: Evaluator) -> Array:
            finishing = games.ending_names[: -1 if games.stored.leaks else None]
            chances = dict(zip(finishing, games.endings.tolist(), strict=False))
            return np.array([*(chances.get(name, 0.0) for name in self.space.tables.endings), games.sticks])

        return self._either(lambda: super(FallbackEvaluator, self)._results, by_name)

    @cached_property
    def moves(self) -> float:
        return self._either(lambda: super(FallbackEvaluator, self).moves, lambda games: games.moves)

    def mean(self, total: Sum) -> float:
        name, parts = total.name, self.effects.parts(total.name)
        return self._either(partial(super().mean, total), lambda games: games.counter_mean(name) * parts)

    def variance(self, total: Sum) -> float:
        name, parts = total.name, self.effects.parts(total.name)
        return self._either(
            partial(super().variance, total), lambda games: CounterTotals(name, games).var() * parts**2
        )

    def probability(self, question: Question) -> float:  # type: ignore[override]
        if counters_in(question):
            super().probability(question)
        names = self.space.tables.endings
        true = holds(question, np.asarray, lambda outcome: np.array([name == outcome for name in names]))
        return float((self.endings[: len(names)] * true).sum())


class NoChain(StoredChain):
    """Stands where a Chain would. To ask for that raises TooBig."""

    def __init__(self, game: Game, games: UnstoredEvaluator) -> None:
        vars(self).update(game=game, games=games, stuck=games.stuck)

    def __getattr__(self, name: str) -> Any:
        if name in ("chain", "can_finish"):
            return self.games.chain
        raise AttributeError(name)


@dataclass(frozen=True, eq=False)
class UnstoredSolved(Solved):
    """Whatever needs the Chain raises TooBig."""

    is_stored: ClassVar[bool] = False
    finished: FallbackEvaluator

    @property
    def states(self) -> Sequence[State]:
        return self.finished.space.states

    @property
    def size(self) -> int:
        return self.finished.space.size

    def prepare(self, counters: Sequence[str]) -> None:
        """Work out these counters' means and variances, in one pass."""
        with suppress(Unproven):  # each figure has another way, which is tried when it is asked for
            self.finished.prepare(list(map(self.finished.counter, counters)), spreads=True)

    def with_chain(self, exactly_optimal: ExactlyOptimal) -> Solved:
        best = self.finished.best
        if not (chain := best.chain(MAX_STATES) if isinstance(best, BestValues) else None):
            return self
        numbered = replace(chain, states=range(len(chain.states)))  # which pickles, and lets go of the rest
        return replace(
            Solved.of_chain(self.info, numbered), strategy=self.strategy, exactly_optimal=exactly_optimal
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Machine code does not pickle, so the game is solved again."""
        return solve_unstored, (self.game, self.size)


def solve_unstored(game: Game, max_states: int | None) -> UnstoredSolved | None:
    """Return the solved game; or None if its rule does not compile, or its answers need the edges.

    Raises TooBig if there are too many states even so.
    """
    try:
        check_llvm()
        return with_retries(partial(_valued, game, max_states))
    except (NotCompilable, Unproven, Unsuited, RuleError, TooManyPaths):
        return None  # the stored search explains a mistake better, and may pause in a wide move


def _valued(game: Game, max_states: int | None) -> UnstoredSolved:
    """Find the states and their best values, or raise Unsuited on meeting what only a stored Model handles."""
    trial = survey(game)
    if any(trial.cuts) or trial.has_secrets:
        raise Unsuited
    check_room(game, int(min(max_states or MOST_STATES, spare_memory() / BYTES_PER_STATE)))
    space = StateSpace(game, max_states)
    with watching(game, space.states, space.most):
        best = _best_values(space, guessed := seated(trial).seats)
    info = _proven(space)
    if info.seats != guessed:  # trial games missed a seat, or a choice
        best = _best_values(space, info.seats)
    games = FallbackEvaluator(space, best, max_states)
    # Among options that tie, only the stored Model finds the one that finishes most often.
    if any(info.cuts) or not games.chance or (best and games.sticks):
        raise Unsuited
    if strategy := Lookahead(game, best) if best else None:
        info = with_peeks(info, strategy)
    return UnstoredSolved(info, NoChain(game, games), games, games, info.shown, strategy=strategy)


def _best_values(space: StateSpace, seats: Seats) -> BestValues | Induction | None:
    """Find all the states, and their values under best play if any seat has choices."""
    if not seats.free:
        space.explore()
        return None
    return best_values(space, partial(stakes_of, space.game, seats=seats), alone=not seats.size)


def _proven(space: StateSpace) -> GameInfo:
    """Return all that play can come to, with its names and seats checked. Its states are only some examples."""
    tables, known, states = space.tables, survey(space.game).choosers, survey(space.game).states
    seats = (None if owner == SOLO else owner for owner in sorted(space.owners))
    choosers = FrozenDict({seat: known.get(seat) for seat in seats})
    # A choice with no seat is a mistake if there are seats, and it takes an example to explain that.
    if None in choosers and not choosers[None]:
        raise Unsuited
    info = GameInfo(space.game, tables.effects.names, tables.endings, choosers, states, space.cuts)
    check_objective(info := replace(info, proven=True))
    check_spelling(info)
    return seated(info)
