"""`solve`, and the Solution that it gives."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from .._base.budget import attempt
from .._base.errors import GameError, Unstorable, advising, unknown
from .._base.result import FrozenDict, Result, workings
from .._model.explore import Edges, explore
from .._model.model import Model
from .._model.search import MAX_COMPILED_STATES
from .._rules.die import Die
from .._rules.game import Game, Variation, check_game, check_plain, plain
from .._rules.move import State
from .._rules.state import copied
from .._rules.survey import simulation_size
from .._runtime.platform import has
from .._solve.distribution.totals import Distribution
from .names import natural
from .solved import ExactlyOptimal, Solved
from .throw import throw_of

if TYPE_CHECKING:
    from .._boards.sensitivity import JumpEffects


class Solvable(Variation):
    """A Variation that is solved from its base game's Solution, rather than by exploring its own rule."""

    @abstractmethod
    def solved(self, game: Game, max_states: int | None, quiet: bool) -> Solved:
        """Return the workings of the varied game's Solution, made from those of its base."""


def solve(game: Game | Die, *, max_states: int | None = None) -> "Solution":
    """Return exact answers, under the best policy if the game has choices.

    A game whose moves are too many to store has its outcomes, means and spreads, but no distributions.
    A die is the game of one throw, with the counter `total`.
    """
    return _solve(throw_of(game) if isinstance(game, Die) else game, max_states, "wanted")


def solve_with_edges(game: Game, max_states: int | None = None) -> "Solution":
    """Return the Solution for one who needs its Chain, and so would gain nothing from values alone."""
    return _solve(game, max_states, "needed")


def solve_for_values(game: Game, max_states: int | None = None) -> "Solution":
    """Return the Solution for one who wants no distribution, and so without its edges if that is quicker."""
    return _solve(game, max_states, "unwanted")


def solve_for_play(game: Game, max_states: int | None = None) -> "Solution":
    """Return the Solution for one who wants distributions but no advice, and so only the edges of best play."""
    solved = workings(solve_for_values(game, max_states))
    return Solution(game, solved.with_chain(ExactlyOptimal(partial(_in_fractions, game, max_states))))


def _in_fractions(game: Game, max_states: int | None) -> Solved:
    return workings(solution_of(game, max_states)).exact


def _solve(game: Game, max_states: int | None, edges: Edges) -> "Solution":
    """Solve by a stored Model or, where its `edges` are too many and are not needed, by values alone."""
    check_game(game)
    with advising(partial(simulation_size, game)):
        if workings(game).variation or edges == "needed":
            return solution_of(game, max_states)
        try:
            return solve_model(game, explore(game, max_states, edges=edges), max_states)
        except Unstorable as error:
            refusal = type(error)(*error.args)  # without its traceback, which holds on to the edges
        from .._model.monitor import TooBigToStore
        from .unstored import solve_unstored

        if solved := solve_unstored(game, max_states):
            return Solution(game, solved)
        if isinstance(refusal, TooBigToStore):
            raise refusal
        return solution_of(game, max_states)


def solution_of(game: Game, max_states: int | None, quiet: bool = False) -> "Solution":
    """Return the Solution, with no advice on what to do if the game is too big. If `quiet`, it gives no notes."""
    if isinstance(variation := workings(game).variation, Solvable):
        return Solution(game, variation.solved(game, max_states, quiet))
    return solve_model(game, explore(game, max_states, quiet), max_states)


def solve_model(game: Game, model: Model, max_states: int | None = None) -> "Solution":
    """Return the Solution of a game that has been explored already."""
    if workings(game).variation and model.has_choices:  # its choices follow the base game's strategy
        return solve(game)
    return Solution(game, Solved.of_model(game, model, max_states))


@dataclass(frozen=True, eq=False)
class Solution(Result[Solved]):
    """A solved game. `solution["spins"]` is a counter's Distribution over the games that finish."""

    game: Game
    _workings: Solved

    @property
    def counters(self) -> tuple[str, ...]:
        """The counters shown by default. Others, such as `ladder_28`, can be asked for by name."""
        return self._workings.shown

    @property
    def finishes(self) -> float:
        """The share of games that end."""
        return 1.0 if self._workings.conditions else self._workings.finished.chance

    @cached_property
    def outcomes(self) -> Mapping[str, float]:
        """The chance of each named ending, as a share of all games."""
        named = sorted(filter(None, self._workings.finished.ending_names), key=natural)
        return FrozenDict({name: self._workings.outcome(name) for name in named})

    @property
    def stuck(self) -> tuple[State, ...]:
        """The states in which games that can no longer finish go round for ever."""
        return tuple(map(copied, self._workings.stuck))

    def __getitem__(self, counter: str) -> Distribution:
        if counter not in self:
            raise unknown("counter", counter, self._workings.names.counters)
        return Distribution(self._workings.totals(counter))

    def __contains__(self, counter: object) -> bool:
        return isinstance(counter, str) and (
            counter in self.game.counters or counter in self._workings.names.counters
        )

    __iter__ = None  # or Python would try solution[0], solution[1], ...

    @overload
    def probability(
        self, question: str, given: str | None = None, *, fraction: Literal[False] = False
    ) -> float: ...
    @overload
    def probability(
        self, question: str, given: str | None = None, *, fraction: Literal[True]
    ) -> Fraction: ...
    def probability(
        self, question: str, given: str | None = None, *, fraction: bool = False
    ) -> float | Fraction:
        """Return the chance that a game finishes and satisfies the question, such as "chutes == 0".

        Only "not finished", asked alone, is about the other games.
        """
        return self._workings.probability(question, given, fraction)

    def given(self, question: str) -> "Solution":
        """Return the same game, counting only the games that finish and satisfy the question."""
        return Solution(self.game, self._workings.given(question))

    def jumps(self, most: int | None = None) -> "JumpEffects":
        """Return what each ladder and chute of a board does; with `most`, only so many of the busiest."""
        from .._boards.sensitivity import jump_effects

        check_plain(self.game, "Jumps are studied one whole game at a time.")
        return jump_effects(self, most)

    @cached_property
    def states(self) -> Sequence[State]:
        """The states that play can reach, in the order of the rows of `matrix()`. The start comes first."""
        return tuple(map(copied, self._workings.states))

    def matrix(self) -> Any:
        """Return the chances of one move between `states`, as a SciPy CSR array. What a row lacks of 1 ends the game.

        After `given`, they are the chances in the games that count, and a state that those never see has no entries.
        """
        if not has("scipy.sparse"):
            raise GameError(
                "matrix() needs SciPy, which this Python lacks. dl.export writes the same chances."
            )
        from scipy.sparse import csr_array

        (source, target, chance), size = self._workings.transitions(), len(self._workings.states)
        return csr_array((chance, (source, target)), (size, size))

    def __repr__(self) -> str:
        return f"<Solution of {self.game.name!r}: {self._workings.state_count:,} states>"


T = TypeVar("T")

SOLVING_SECONDS = 120  # of work


def if_solvable(game: Game, solving: Callable[[], T], seconds: float = SOLVING_SECONDS) -> T | None:
    """Return what solving a game gives, or None if it is too big or too slow, or has no one best play.

    A game whose random play suggests far too many states is not tried.
    """
    from .._model.estimates import seems_bigger

    if not (base := plain(game)).board and seems_bigger(base, MAX_COMPILED_STATES):
        return None
    return attempt(solving, seconds)
