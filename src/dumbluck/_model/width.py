"""How many ways a move can go, and so whether it is played in steps.

The number is Knuth's estimate: the mean product of the forks' sizes along a few random paths.
"""

import ast
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from .._analysis.refusal import Unmergeable
from .._base.errors import GameError
from .._rules.deck import Deck, Hand, left_in
from .._rules.die import Die, Face
from .._rules.game import Game
from .._rules.move import Interruption, Record, Scripted, State, any_option, at_random
from .._rules.referee import play_move
from .._rules.survey import survey
from .._runtime.thresholds import MANY_PATHS

if TYPE_CHECKING:
    from .._analysis.steps import Steps

PLAYS = 8
MOST_FORKS = 200  # in one play: enough to show a wide move, which may also be an endless one
COUNTLESS = 10**18


class Width(NamedTuple):
    """How many ways a move can go."""

    paths: int  # through a move
    widest: int  # the most results of any one roll, pool or deal


class KnuthProbe(Scripted):
    """Plays at random, and notes how many ways each wait could have gone."""

    def __init__(self) -> None:
        super().__init__(at_random(0, any_option(0)))
        self.forks: list[int] = []

    def _note(self, ways: int) -> None:
        self.forks.append(ways)
        if len(self.forks) >= MOST_FORKS:
            raise Interruption

    def _roll(self, die: Die) -> Face:
        self._note(len(die.faces))
        return super()._roll(die)

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        self._note(math.comb(len(die.faces) + n - 1, n))
        return super()._roll_pool(die, n)

    def _deal(self, deck: Deck, n: int) -> Hand:
        self._note(min(math.comb(len(deck), n), math.comb(max(len(left_in(deck)) + n - 1, 0), n)))
        return super()._deal(deck, n)

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        self._note(len(options))
        return super()._choose(options, about, seat)


def random_paths(game: Game, states: Sequence[State], plays: int) -> Iterator[tuple[Record, list[int]]]:
    """Yield so many random moves, spread over these states, each with the number of results at each of its waits.

    A mistake in the rule only cuts a move short. It is left for the search to explain.
    """
    move = KnuthProbe()
    for play in range(plays if len(states) else 0):
        record, move.forks = Record(states[play * len(states) // plays]), []
        with suppress(GameError, Interruption):
            play_move(game, record, move)
        yield record, move.forks


def estimated_width(game: Game, states: Sequence[State]) -> Width:
    """Return the Width of the moves from these states, by Knuth's estimate."""
    paths = [forks for _, forks in random_paths(game, states, PLAYS)]
    mean = sum(min(math.prod(forks), COUNTLESS) for forks in paths) // PLAYS
    return Width(mean, max((ways for forks in paths for ways in forks), default=0))


def steps_if_wide(game: Game) -> "Steps | None":
    """Return the rule's steps for the compiler, if its moves have very many paths and it can be lowered."""
    from .._analysis.steps import Steps

    with suppress(Unmergeable):
        return Steps(game) if estimated_width(game, survey(game).states).paths >= MANY_PATHS else None
    return None


def shares_choices(game: Game, steps: "Steps") -> bool:
    """Return whether a free choice lies within a region, which many states may then share."""
    within = (steps.trees[function] for place, function in steps.functions.items() if steps.region_of[place])
    chooses = any(getattr(node, "attr", None) == "choose" for tree in within for node in ast.walk(tree))
    return chooses and bool(survey(game).choosers)
