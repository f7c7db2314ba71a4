"""How many play and how long a turn takes, which turn rounds into minutes."""

from dataclasses import dataclass
from typing import Any

from .._base.errors import GameError, argument, brief
from .._base.parsing import fraction, whole
from .._rules.game import Game

MOST_PLAYERS = 100


def has_own_seats(game: Game, seats: int) -> GameError:
    """Return the error for asking a game with so many seats for some other number of players."""
    return GameError(f"{game.name} has {seats} seats of its own. Leave out " + argument("players") + ".")


def positive(value: Any, what: str) -> float:
    number = fraction(value, what)
    if not 1e-9 <= number <= 1e9:
        raise GameError(f"{what} must be more than 0 and at most a billion, not {brief(value)}.")
    return float(number)


@dataclass(frozen=True)
class Seating:
    """The arguments `players` and `seconds_per_turn`, checked."""

    players: int | None  # None for one player alone, who takes turns rather than rounds
    seconds_per_turn: float | None

    @classmethod
    def of(cls, players: Any, seconds_per_turn: Any) -> "Seating":
        return cls(
            None if players is None else whole(players, "The number of players", 1, MOST_PLAYERS),
            None if seconds_per_turn is None else positive(seconds_per_turn, "Seconds per turn"),
        )

    def minutes(self, rounds: float) -> float | None:
        """Return the minutes that so many rounds take, at one turn for each player. None if turns are not timed."""
        return self.seconds_per_turn and rounds * (self.players or 1) * self.seconds_per_turn / 60
