"""What a game is played for, and what a way of playing it is worth to each seat."""

from collections.abc import Mapping
from typing import NamedTuple

from ..._rules.game import objective_of
from ..._rules.survey import GameInfo, winner
from ..noise import Estimate, share_error


class Figures(NamedTuple):
    """How games go, exactly or in a sample."""

    outcomes: Mapping[str | None, float]  # shares of all games, which leave out the unfinished
    means: Mapping[str, Estimate]  # of some counters, if any game finishes
    games: int = 0  # if simulated

    def share(self, value: float) -> Estimate:
        return Estimate(value, share_error(value, self.games) if self.games else 0.0)


class Goal(NamedTuple):
    """What the seats play for: to win, or the objective. It turns a line-up's Figures into each seat's worth."""

    seats: int  # 0 for a player alone
    objective: str | None
    is_counter: bool  # whether the objective is, rather than an outcome
    sign: int  # -1 if seat 1 wants little of the objective

    @classmethod
    def of(cls, info: GameInfo, seats: int) -> "Goal":
        objective = objective_of(info.game) if seats <= 2 else None
        is_counter = bool(objective and (objective in info.counters or not info.may_end(objective)))
        return cls(seats, objective, is_counter, -1 if info.game.minimize else 1)

    @property
    def sides(self) -> range:
        """The seats. A player alone is seat 1, and seat 2 gains whatever it loses."""
        return range(1, max(self.seats, 2) + 1)

    @property
    def even(self) -> float:
        """The mean of all the seats' worths, however they play."""
        return 0.0 if self.is_counter else 1 / self.seats

    @property
    def chance_words(self) -> str:
        """What a seat's worth is called, where the objective is no counter."""
        return "share of a win" if self.seats else f"chance of {self.objective}"

    def winner(self, outcome: str | None) -> int | None:
        """Return the side that an outcome is a win for. An objective is one for the side that wants it."""
        if self.seats and (seat := winner(outcome)):
            return seat
        if not self.objective or self.is_counter or (self.seats and outcome in ("draw", None)):
            return None
        return 1 if (outcome == self.objective) == (self.sign > 0) else 2

    def wins(self, figures: Figures, seat: int | None) -> float:
        return sum(share for outcome, share in figures.outcomes.items() if self.winner(outcome) == seat)

    def value(self, figures: Figures) -> Estimate | None:
        """Return the objective's mean or chance, if it has one."""
        if self.is_counter:
            return figures.means.get(str(self.objective))
        return figures.share(figures.outcomes.get(self.objective, 0.0)) if self.objective else None

    def worth(self, figures: Figures, seat: int) -> Estimate | None:
        """Return what a seat gets, signed so that more is better. A game with no winner is an equal share of a win."""
        if self.seats and not self.is_counter:
            unwon = 1 - sum(self.wins(figures, side) for side in self.sides)
            return figures.share(self.wins(figures, seat) + unwon / self.seats)
        value = self.value(figures)
        return value and value._replace(value=value.value * (self.sign if seat == 1 else -self.sign))
