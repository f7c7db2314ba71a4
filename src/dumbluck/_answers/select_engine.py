"""Choosing the fastest engine to simulate a game, by the figures in `_runtime/thresholds.py`.

The choice rests on the game and the number of games alone, never on timing or on what is tallied, so that a seed
always gives the same result.
"""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from .._base.budget import STEPS_A_SECOND, attempt, foresee, spend
from .._base.errors import STOPPED_AFTER_100, GameError, TooBig, TooSlow, warn
from .._base.result import workings
from .._jit import NotCompilable, with_retries
from .._model.census import seated
from .._model.expanders.replay import ReplayExpander
from .._model.explore import explore_if_quick
from .._rules.game import Game, Variation, check_game
from .._rules.survey import GameInfo, chao_estimate, once_per_game, survey
from .._rules.values import identity
from .._runtime.kernel import compiles
from .._runtime.thresholds import LOOK_SHARE, QUICK_LOOK, TABLE_STATES, WORTH_A_KERNEL, WORTH_COMPILING
from .._simulate.engine import MOVE_LIMIT, Engine
from .._simulate.interpreted import PythonEngine
from .._simulate.inverse_transform import NumpyEngine
from .._simulate.lookup_table import LARGEST_AMOUNT, TableEngine, build_table
from .names import check_objective, check_spelling
from .solution import Solution, if_solvable, solve, solve_model
from .solved import Solved

if TYPE_CHECKING:
    from .strategy.best_play import Lookahead

T = TypeVar("T")

COMPILED_STEPS = 5  # the cost of one compiled move
DRAW_COST = 0.5  # what each die or card adds to the cost of a move, with the rule's work on it
FEW_GAMES = 4
BOT_STEPS, LEARNING_SECONDS = 1500, 30  # what a bot adds to a move, and the most that it takes to learn
STAND_IN_SECONDS, STAND_IN_SEED = 20, 1  # of the games that are played where an answer needs unstored edges
LONGEST = 1e8  # moves; a game whose mean is longer is refused


@dataclass(frozen=True, eq=False)
class Simulator:
    """A game's facts and the engine that was chosen to play it."""

    info: GameInfo
    engine: Engine
    counters: tuple[str, ...]  # those shown by default
    solution: Solution | None = None  # there is none if the game was too big for a Chain
    by_bot: bool = False  # whether a bot was put in every seat that had no policy, as in `info.game`


class Unsolved(Exception):
    """A game has choices whose best options are unknown."""


class Playable(Variation):
    """A Variation that is simulated by its base game's engine, where that is quicker than playing its own rule."""

    @abstractmethod
    def simulator(self, game: Game, games: int, may_compile: bool) -> Simulator:
        """Return the varied game, ready to be played so many times."""


def with_python_fallback(games: Callable[[bool], T]) -> T:
    """Call `games(may_compile)`, and once more without the compiler if it gives up on the way."""
    try:
        return with_retries(partial(games, True))
    except NotCompilable as reason:
        obstacles = str(reason).splitlines()
        gap = "\n  " if len(obstacles) > 1 else " "
        warn(
            gap.join(
                ["The rule runs in Python, which is much slower, since it does not compile:", *obstacles]
            )
        )
        return games(False)


def simulator_for(game: Game, games: int, may_compile: bool) -> Simulator:
    """Return a Simulator that plays from the game's chain if that is quick to find, or else from its rule.

    If its choices cannot be solved, a bot makes them.
    """
    check_game(game)
    try:
        return best_simulator(game, games, may_compile)
    except Unsolved:
        spend(LEARNING_SECONDS * STEPS_A_SECOND)
        return replace(best_simulator(_with_bot(game), games, may_compile), by_bot=True)


@once_per_game
def _with_bot(game: Game) -> Game:
    return game.with_policy("bot")


def best_simulator(game: Game, games: int, may_compile: bool) -> Simulator:
    """Return a Simulator that makes the best choices, or raise Unsolved."""
    if isinstance(variation := workings(game).variation, Playable):
        return variation.simulator(game, games, may_compile)
    return _tabled(game, games, QUICK_LOOK) or big_simulator(game, games, may_compile)


def _tabled(game: Game, games: int, seconds: float, max_states: int | None = None) -> Simulator | None:
    """Return a Simulator for the game's chain, or None if exploring it is more than so many seconds of work."""
    if (seconds, max_states) not in _failed_looks(game):
        if model := explore_if_quick(game, seconds, max_states):
            try:
                solution = solve_model(game, model)
            except TooBig as error:  # such as three seats with choices
                if isinstance(error, TooSlow) or not model.has_choices:
                    raise
                raise Unsolved from None
            return chain_simulator(solution, games)
        _failed_looks(game).add((seconds, max_states))
    return None


@once_per_game
def _failed_looks(game: Game) -> set[tuple[float, int | None]]:
    """Return the limits within which the game has no chain, so that a fallback or a second job does not look again."""
    return set()


def chain_simulator(solution: Solution, games: int) -> Simulator:
    """Return a solved game's Simulator: a lookup table if the games are worth loading Numba, or else NumPy."""
    solved = workings(solution)
    chain, moves = solved.finished.chain, solved.finished.moves
    if moves > LONGEST:
        raise GameError(
            f"The mean game lasts {moves:.3g} moves, far too long to simulate. `stats` solves it exactly."
        )
    fits = abs(chain.effects.amount).max(initial=0) <= LARGEST_AMOUNT
    worth_it = fits and (games + 1000) * moves > WORTH_A_KERNEL
    table = build_table(chain) if worth_it and compiles() else None
    engine = TableEngine(chain, table, moves) if table else NumpyEngine(chain)
    spend(games * moves * engine.steps)
    return Simulator(solved.info, engine, solution.counters, solution)


def solved_simulator(solution: Solution, games: int) -> Simulator:
    """Return a Simulator that makes the best choices: from the chain, or else by looking one move ahead."""
    if (solved := workings(solution)).is_stored:
        return chain_simulator(solution, games)
    engine = _unstored_engine(solved)
    spend(games * survey(solution.game).trial.moves * engine.steps)
    return Simulator(solved.info, engine, solution.counters, solution)


def _unstored_engine(solved: Solved) -> Engine:
    from .._simulate.best_play import BestPlayEngine
    from .._simulate.compiled import CompiledEngine

    best = cast("Lookahead | None", solved.strategy)
    return BestPlayEngine(best.best) if best else CompiledEngine(solved.game)


def stand_in_games(solutions: Iterable[Solution]) -> int:
    """Return how many games of each to play in place of an exact answer: a power of ten, worth some seconds."""
    steps = sum(
        survey(one.game).trial.moves * solved_simulator(one, 0).engine.steps
        for one in solutions
        if workings(one).best_play
    )
    affordable = STAND_IN_SECONDS * STEPS_A_SECOND / max(steps, 1)
    return int(10 ** min(max(math.floor(math.log10(affordable)), 3), 6))


def big_simulator(game: Game, games: int, may_compile: bool) -> Simulator:
    """Return a Simulator for a game with no quick chain.

    A game with open choices must be solved all the same. Otherwise many games earn a longer look for a chain, and
    failing that the rule itself is played, compiled if they are worth it.
    """
    if (info := survey(game)).choosers:
        return solved_simulator(solve_for_choices(game), games)
    if (trial := info.trial).mistake:
        raise trial.mistake
    check_objective(info := seated(info))
    check_spelling(info)
    thinking = BOT_STEPS * any(policy.looks_ahead for policy in workings(game).policies.values())
    foresee(games * trial.moves * thinking)
    length = trial.moves * (1 + DRAW_COST * trial.draws)  # of a game, in bare moves
    in_python = games * length * PythonEngine.steps / STEPS_A_SECOND
    compiling = may_compile and in_python > WORTH_COMPILING
    playing = games * length * COMPILED_STEPS / STEPS_A_SECOND if compiling else in_python
    foresee(playing * STEPS_A_SECOND)
    if simulator := _longer_look(info, games, LOOK_SHARE * playing, compiling):
        return simulator
    if not trial.finishes and not workings(game).variation:
        warn(
            f"None of a few trial games ended, and each game will be played for up to {MOVE_LIMIT:,} moves. If it "
            "is meant to go on for ever, cut it off with " + STOPPED_AFTER_100 + "."
        )
    engine = (compiling and _compiled(game, in_python)) or PythonEngine(game, length)
    spend(games * (trial.moves if trial.finishes else MOVE_LIMIT) * (engine.steps + thinking))
    return Simulator(info, engine, info.shown)


def _longer_look(info: GameInfo, games: int, seconds: float, compiling: bool) -> Simulator | None:
    """Look for a chain again, unless that would mostly repeat the quick look, or the trial shows too many states."""
    most = TABLE_STATES if compiling else seconds * STEPS_A_SECOND / ReplayExpander.steps
    if seconds <= 2 * QUICK_LOOK or _fewest_states(info) > most:
        return None
    return _tabled(info.game, games, seconds, TABLE_STATES if compiling else None)


def _fewest_states(info: GameInfo) -> float:
    """Return a low estimate of the number of states, from those that the trial met once and twice (Chao1).

    It is 0 after only a few games, since one game may never repeat a state however few there are.
    """
    if len(info.visited) < FEW_GAMES * info.trial.moves:
        return 0
    met = Counter(Counter(map(identity, info.visited)).values())  # states, by their number of visits
    return chao_estimate(met.total(), met[1], met[2])


def _compiled(game: Game, in_python: float) -> Engine | None:
    """Return the compiled engine, or None if the rule is too long to be worth so many seconds of play in Python.

    About half of compiling is translating, which is lost on giving up, and is all that a later run has to repeat.
    So it is allowed twice Python's cost: with less, a job that just gave up would outlast a bigger one that did not.
    That cost is itself taken as twice the estimate, since a long rule does more than most with each die.
    """
    from .._jit.machine_code import check_llvm

    check_llvm()  # before any translating
    from .._simulate.compiled import CompiledEngine

    return attempt(partial(CompiledEngine, game), 4 * in_python - WORTH_COMPILING)


def solve_for_choices(game: Game) -> Solution:
    if not (solution := if_solvable(game, partial(solve, game))):
        raise Unsolved
    return solution
