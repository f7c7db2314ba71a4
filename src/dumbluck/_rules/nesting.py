"""The parts from which a duel, a series or a cut-off game wraps a user's rule, or a policy, in one of ours.

They are written in plain Python, and are read as the user's code is, so that the whole still compiles and merges.
"""

from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any, NamedTuple

from .._base.errors import DUEL, GameError, brief
from .deck import Card, Deck, Hand
from .die import Die, Face
from .move import Move, State, label
from .sight import EVERYTHING
from .values import identity

STOPPED = "stopped"
TURN_ENDS = "(turn ends)"  # a counter that only `marking` adds to


class Ongoing(NamedTuple):
    """The state of a game that is cut off, or repeated."""

    left: int  # moves, or games, with this one
    state: Any


class Finish(Enum):
    """What stands in a duel for the state of a rival who has finished, where None is the state at the start."""

    FINISHED = "finished"


def both_named(name: str) -> GameError:
    return GameError(
        f"Over several games each outcome is counted, but {brief(name)} is the name of a counter too. Rename one."
    )


class SeatProxy(NamedTuple):
    """A proxy for a Move, given to a rule for one player. It gives its choices a seat, and only notes its end."""

    move: Move
    seat: int
    counter: str
    notes: list[int]  # what it has added to that counter, how often it has ended, and 1 if its turn has

    def roll(self, die: Die) -> Face:
        return self.move.roll(die)

    def roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        return self.move.roll_pool(die, n)

    def draw(self, deck: Deck) -> tuple[Card, Deck]:
        return self.move.draw(deck)

    def deal(self, deck: Deck, n: int) -> tuple[Hand, Deck]:
        return self.move.deal(deck, n)

    def shuffle(self, cards: Any) -> Any:
        return self.move.shuffle(cards)

    def choose(
        self, options: Any, about: str | None = None, *, seat: int | None = None, sees: Any = EVERYTHING
    ) -> Any:
        return self.move.choose(options, about, seat=self.seat, sees=sees)

    def say(self, text: object) -> None:
        self.move.say(text)

    def count(self, name: str, amount: int = 1, *, key: object = None) -> None:  # type: ignore[override]
        self.move.count(name, amount, key=key)
        if is_counter(self.counter, name, key):
            if amount < 0 or amount != int(amount):
                raise uneven(self.counter)
            self.notes[0] += int(amount)

    def end(self, outcome: str | None = None, *, key: object = None) -> None:
        self.notes[1] += 1

    def end_turn(self) -> None:
        self.notes[2] = 1


class TurnEndProxy(SeatProxy):
    """A proxy that passes everything on to the Move, and only notes the end of a turn."""

    def choose(
        self, options: Any, about: str | None = None, *, seat: int | None = None, sees: Any = EVERYTHING
    ) -> Any:
        return self.move.choose(options, about, seat=seat, sees=sees)

    def count(self, name: str, amount: int = 1, *, key: object = None) -> None:  # type: ignore[override]
        self.move.count(name, amount, key=key)

    def end(self, outcome: str | None = None, *, key: object = None) -> None:
        self.move.end(outcome, key=key)


def marking(rule: Callable[[Any, Any], Any]) -> Callable[[State, Move], Any]:
    """Return the same rule, which also counts TURN_ENDS as the last act of each move that calls `end_turn`."""

    def marked(state: State, move: Move) -> Any:
        proxy = TurnEndProxy(move, 0, "", [0, 0, 0])
        after = rule(state, proxy)
        if proxy.notes[2]:
            move.count(TURN_ENDS)
        return after

    return marked


def with_arguments(
    policy: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any], choice: Any
) -> Any:
    """Ask a policy that takes further arguments after the choice."""
    return policy(choice, *args, **named)


def uneven(counter: str) -> GameError:
    return GameError(
        DUEL + f" takes turns by {brief(counter)}, so that must rise by whole numbers, 0 or more."
    )


def is_counter(counter: str, name: str, key: object) -> bool:
    return counter == (name if key is None else label(name, key))


class Lookup:
    """A memoized function from a state to a whole number, which the analysis of purity takes on trust."""

    def __init__(self, work_out: Callable[[State], int], known: dict[Hashable, int]) -> None:
        self.work_out, self.known, self.__name__ = work_out, known, work_out.__name__

    def __call__(self, state: State) -> int:
        if (found := self.known.get(key := identity(state))) is None:
            found = self.known[key] = self.work_out(state)
        return found
