"""Dice as a game: one throw, with the counter `total`. `OneDie` works out its answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from .._base.errors import GameError, brief
from .._graph.chain import Effects
from .._model.search import Batch, Expander, Legend
from .._model.tabulated import Tabulated
from .._rules.dice.notation import read
from .._rules.die import Die, cuts_of
from .._rules.game import Game
from .._rules.move import Move
from .._rules.values import LARGEST_COUNT
from .._solve.one_die import TOTAL


def throw(text: str) -> Game:
    """Return the game that is one throw of the dice in this notation."""
    reading = read(text)
    return _game(Die(text), reading.text, reading.sentences)


def throw_of(die: Die) -> Game:
    """Return the game that is one throw of a die, whose faces must be numbers."""
    if strange := [face for face in die.faces if not isinstance(face, Real)]:
        raise GameError(
            f"Only a die of numbers has a total, and this shows {brief(strange[0])}. Read die.chances."
        )
    game = _game(die, repr(die), ())
    if all(type(face) is int and abs(face) <= LARGEST_COUNT for face in die.faces):
        return game
    # `OneDie` needs whole numbers.
    return Game(game.rule, start=0, counters=[TOTAL], maximize=TOTAL, name=game.name)


def _game(die: Die, name: str, sentences: tuple[str, ...]) -> Game:
    def rule(state: int, move: Move) -> None:
        move.count(TOTAL, move.roll(die))
        return move.end()

    family = OneThrow(rules=sentences, describe=_describe, cuts=cuts_of(die), thrown=die)
    return Game(rule, start=0, counters=[TOTAL], maximize=TOTAL, name=name, _workings=family)


def _describe(state: int) -> str:
    return "start"


@dataclass(frozen=True, eq=False, kw_only=True)
class OneThrow(Tabulated):
    """The Family of a game that is one throw of a die."""

    thrown: Die

    @property
    def die(self) -> Die:
        return self.thrown

    def expander(self) -> Expander:
        return Faces(self.thrown)


class Faces(Expander):
    """Explores a throw without playing it: one state, with an edge for each face."""

    steps = 1000

    def __init__(self, die: Die) -> None:
        self.die, self.places = die, np.arange(len(die.faces), dtype=np.int32)

    @property
    def states(self) -> list[int]:
        return [0]

    def batches(self) -> Iterator[Batch]:
        start = np.zeros_like(self.places)
        yield Batch([start, ~start, self.places, self.places], 1, len(start))

    def legend(self) -> Legend:
        places, amounts = self.places.astype(np.intp), np.array(self.die.faces, np.int64)
        return Legend((None,), self.die.chances, Effects(len(places), (TOTAL,), places, 0 * places, amounts))

    def audit(self) -> None:
        """There is no rule of the user's to check."""
