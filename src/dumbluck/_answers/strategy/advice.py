"""Advice from a solved game: its decisions, what each option is worth, and which decisions matter most."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from ..._base.result import workings
from ..._graph.end_components import end_components
from ..._graph.reachability import reachable
from ..._model.decisions import LocatedDecision
from ..._rules.die import Face
from ..._rules.game import objective_of
from ..._rules.move import State
from ..._rules.policy import Decision, faces_in
from ..._rules.state import copied
from ..._rules.survey import WIN, Seats, winner
from ..._runtime.kernel import Array
from ..solution import Solution
from ..solved import Solved

if TYPE_CHECKING:  # a game with no choices starts sooner without the solver
    from .best_play import BestPlay, Lookahead

TIE = 1e-11  # values so close, for their size, are equal but for rounding
FEW = 20_000  # decisions, which are all put into words at once
MOST_MOVES = 3000  # that are played again, to find the options that rivals prefer
Values = tuple[float | None, ...]


@dataclass(frozen=True)
class Choice:
    """One decision that comes up under best play.

    `values` is, for each option, the objective still to come from the start of this move, with best play
    afterwards, or the deciding seat's share of a win. It is None where the game could no longer finish. `gain` is
    the best value's lead over a random option's, and `frequency` is how often the decision comes up in a game.
    """

    state: State
    rolls: tuple[Face, ...]
    earlier: tuple[Any, ...]  # the options already taken in this move
    about: str | None
    options: tuple[Any, ...]
    values: tuple[float | None, ...]
    best: Any
    gain: float
    frequency: float
    seat: int | None = None


@dataclass(frozen=True)
class Mistake:
    """A choice that is not the best. It gives up `loss`, and is made `frequency` times in a game of the policy's.

    The loss is infinite if the choice makes the game less sure to finish.
    """

    state: State
    rolls: tuple[Face, ...]
    earlier: tuple[Any, ...]
    about: str | None
    chosen: Any
    best: Any
    loss: float
    frequency: float
    cost: float  # loss times frequency


def weightiest_first(choice: Choice) -> float:
    return -choice.gain * choice.frequency


class Objective:
    """What the choosers of a Solution play for, and how that is measured."""

    is_whole = True  # whether there is advice on the whole game, and not only on its first move

    def __init__(self, solution: Solution) -> None:
        solved = workings(solution)
        self.solution, self.game, self.strategy = solution, solution.game, cast("BestPlay", solved.strategy)
        self.seats: Seats = solved.seats
        self.seat = self.seats.free[0]  # whose value is the game's
        self.to_win = WIN in self.seats.aims(self.game).values() and bool(self.seats.size)
        self.objective = WIN if self.to_win else str(objective_of(self.game))
        self.is_mean = not self.to_win and self.objective in solution
        # Between rivals, what is counted in a game that never ends counts too.
        self.counts_unfinished = self.is_mean and bool(self.seats.size)
        self.finishing_comes_first = not self.seats.size and (self.is_mean or bool(self.game.minimize))

    @cached_property
    def measure(self) -> str:
        """What the values are, in words. A "mean" is always that of the games that finish, as in `stats`."""
        model = self.strategy.model
        if (
            self.counts_unfinished
            and self.is_whole
            and end_components(model, np.ones(len(model.target), bool))[0].any()
        ):
            return f"{self.objective} per game, finished or not"
        return (
            "chance of winning"
            if self.to_win
            else f"{'mean' if self.is_mean else 'chance of'} {self.objective}"
        )

    def sign(self, seat: int | None) -> int:
        """Return 1 if the seat wants its values high, and -1 if low."""
        return 1 if self.to_win or bool(self.game.maximize) != (seat == 2) else -1

    def value_of(self, solution: Solution, seat: int) -> float:
        """Return what the same game is worth to a seat, however it is played in that Solution."""
        solved = workings(solution)
        if self.to_win:
            shares = {None: 1 / self.seats.size, seat: 1.0}
            endings = zip(solved.finished.ending_names, solved.finished.endings.tolist(), strict=True)
            return min(sum(chance * shares.get(winner(name), 0.0) for name, chance in endings), 1.0)
        if self.counts_unfinished and solved.is_stored:
            return solved.mean_of_all(self.objective)
        return solution[self.objective].mean() if self.is_mean else solution.outcomes.get(self.objective, 0.0)

    @cached_property
    def careless(self) -> tuple[float, bool]:
        """The value if `seat` chooses at random while a rival plays as before, and whether games may then stick."""
        chain = (
            self.strategy.chain(self.seat) if self.seats.size else reachable(self.strategy.model.under(None))
        )
        solution = Solution(self.game, Solved.of_chain(workings(self.solution).info, chain))
        return self.value_of(solution, self.seat), not workings(solution).can_finish.all()


class Advice(Objective):
    """A Solution with choices that see everything, as advice to those who make them."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution)
        self.index = self.strategy.index

    def find(self, decision: Decision) -> LocatedDecision:
        return self.index.find(decision)

    def values(self, met: LocatedDecision) -> Values:
        """Return each option's value, as in a Choice."""
        counted = met.counted.get(self.objective, 0) if self.is_mean else 0
        ahead = self.strategy.option_values(met, if_finished=self.is_mean)
        return tuple(None if value is None else counted + value for value in ahead)

    def losses(self, met: LocatedDecision) -> list[float]:
        """Return how far each option falls short of the best. It is infinite for one that puts the finish at risk."""
        values, best = self.values(met), met.best
        absorptions = (
            self.strategy.finishing_chances(met) if self.finishing_comes_first else [1.0] * len(values)
        )
        return [
            np.inf if absorption < absorptions[best] * (1 - TIE) else gap(values[best], value, values)
            for value, absorption in zip(values, absorptions, strict=True)
        ]

    def choice(self, met: LocatedDecision) -> Choice:
        """Return a decision as users see it, with each option's value."""
        state, history, options, about, seat = met.decision[:5]
        values, best = self.values(met), met.best
        rolls, gain = tuple(faces_in(history)), lead(values[best], values)
        return Choice(
            copied(state),
            rolls,
            met.earlier,
            about,
            options,
            values,
            options[best],
            gain,
            met.frequency,
            seat,
        )

    @cached_property
    def _visited(self) -> tuple[Array, Array]:
        """The nodes that best play comes to, and its mean visits to each."""
        live = workings(self.solution).absorbing
        return live.chain.original_nodes, live.visits

    @cached_property
    def decisions(self) -> tuple[Choice, ...]:
        places, visits = self._visited
        return tuple(map(self.choice, self.index.decisions(places.tolist(), visits.tolist())))

    @cached_property
    def _survey(self) -> tuple[int, Array]:
        return self.strategy.survey(*self._visited, if_finished=self.is_mean)

    @property
    def are_few(self) -> bool:
        """Whether the decisions are few enough to list unasked."""
        return self._survey[0] <= (FEW // 10 if self.strategy.model.merged else FEW)

    @property
    def count(self) -> int | None:
        """How many `decisions` there are, unless they would have to be listed to tell."""
        if self.are_few or "decisions" in vars(self):
            return len(self.decisions)
        return None if self.strategy.model.merged else self._survey[0]

    def weightiest(self, most: int, after_rolls: bool = False) -> list[Choice]:
        """Return the decisions with the most gain times frequency. Of many, those that were merged count as one."""
        choices = self.decisions if self.are_few else self._of_heaviest_states(most)
        return heapq.nsmallest(
            most, (one for one in choices if one.rolls or not after_rolls), key=weightiest_first
        )

    def _of_heaviest_states(self, most: int) -> Iterator[Choice]:
        (places, visits), heaviest = self._visited, self._survey[1]
        for at in np.argsort(-heaviest, kind="stable")[:most].tolist():
            if heaviest[at] >= 0:
                yield from map(self.choice, self.index.move_from(int(places[at]), float(visits[at])))

    def opening(self, everything: bool) -> list[Choice]:
        """Return the decisions of the first move, each with its chance."""
        return list(map(self.choice, islice(self.index.move_from(0), None if everything else FEW)))


class MoveAdvice(Advice):
    """Advice on the first move alone, for a game that is so big that it was solved without storing its edges."""

    is_whole = False

    def __init__(self, solution: Solution) -> None:
        Objective.__init__(self, solution)
        self.lookahead = cast("Lookahead", self.strategy)
        self.strategy = self.lookahead.move_from(self.game.start)
        self.index = self.strategy.index

    def value_of(self, solution: Solution, seat: int) -> float:
        if solution is self.solution and not self.to_win:  # which saves a pass over the states
            return cast(float, self.lookahead.value(self.game.start))
        return super().value_of(solution, seat)

    @cached_property
    def careless(self) -> tuple[float, bool]:
        return np.nan, False

    @cached_property
    def decisions(self) -> tuple[Choice, ...]:
        return tuple(self.opening(everything=False))


def gap(best: float | None, value: float | None, values: Values, tie: float = TIE) -> float:
    """Return the distance between two of a decision's values, or 0 if it may be only rounding."""
    if best is None or value is None:
        return 0.0 if best is value else np.inf
    size = max(abs(one) for one in values if one is not None) if min(best, value) <= 0 else best
    return abs(best - value) if abs(best - value) > tie * size else 0.0


def lead(best: float | None, values: Values, tie: float = TIE) -> float:
    """Return how far the best value is from that of a random option."""
    known = [value for value in values if value is not None]
    return gap(best, sum(known) / len(known), values, tie) if best is not None else 0.0


class Preferred(NamedTuple):
    """The options that best play takes in place of the first one offered. Some may be missing, unless `complete`."""

    found: frozenset[tuple[Any, str | None]]  # each better option, and what its decision is about
    complete: bool


def preferred(solution: Solution) -> Preferred | None:
    """Return where it pays rivals to pass over the first option, as to decline a ladder. None if none were solved."""
    if (
        not (workings(solution).strategy and workings(solution).is_stored)
        or workings(solution.game).variation
    ):
        return None
    found, complete = Advice(solution).strategy.departures(MOST_MOVES)
    return Preferred(
        frozenset((met.decision.options[met.best], met.decision.about) for met in found), complete
    )
