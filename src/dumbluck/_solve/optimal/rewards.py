"""What is played for, as whole-number rewards on a Model's edges. Whatever one side gains, the other loses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..._graph.chain import Graph
from ..._model.model import SOLO, Model
from ..._runtime.kernel import Array

if TYPE_CHECKING:
    from ..._model.values.moves import Moves, Tables

MORE, LESS = 1, -1  # the two sides, by what they want


class Stakes(NamedTuple):
    """`seat` wants as much as it can get, and any other seat that has choices wants it to get little.

    These are the rewards of the decision process. An objective is seat 1's if it is to be maximized, and seat 2's if
    it is to be minimized, even for a player alone. If `seat` is SOLO, every choice is its own.
    """

    seat: int
    prizes: Array  # whole numbers: for each ending, and last for a game that never ends
    adds: Array  # for each effect
    unit: float  # what 1 of those is to the user
    win: int = 0  # the prize for a win, if the game is played to win
    base: int = 0  # what has been taken off every prize
    absorption: Array | None = None  # for each node, the chance of finishing, if only games that finish count

    @classmethod
    def to_win(
        cls, model: "Model | Tables", seat: int, seats: int, winners: Sequence[int | None]
    ) -> "Stakes":
        """Return the stakes of a match. `winners` has each ending's seat; any other result is an equal share."""
        prizes = [1 if winner is None else seats * (winner == seat) for winner in (*winners, None)]
        return cls(seat, np.array(prizes), np.zeros(model.effects.size, np.int64), 1 / seats, seats)

    @classmethod
    def of_objective(cls, model: "Model | Tables", objective: str, maximize: bool) -> "Stakes":
        """Return the stakes of a counter or an outcome, which seat 1 serves and seat 2 opposes."""
        is_outcome = objective not in model.effects.place
        prizes = [int(is_outcome and ending == objective) for ending in (*model.endings, None)]
        adds, unit = model.effects.column(objective), 1 / model.effects.parts(objective)
        return cls(1 if maximize else 2, np.array(prizes), adds, unit)

    @classmethod
    def to_finish(cls, model: "Model | Tables") -> "Stakes":
        return cls(SOLO, np.array([1] * len(model.endings) + [0]), np.zeros(model.effects.size, np.int64), 1)

    @property
    def forever(self) -> int:
        return int(self.prizes[-1])

    @property
    def counts(self) -> bool:
        """Whether the stakes are a counter's, as against prizes at the end."""
        return bool(self.adds.any())

    def ceiling(self, side: int) -> float:
        """Return the most that a game can give, as one side sees it."""
        return np.inf if (side * self.adds).max() > 0 else float((side * self.prizes).max())

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a game can give."""
        return -self.ceiling(LESS), self.ceiling(MORE)

    def sides(self, model: "Model | Moves") -> Array:
        """Return for each node MORE where `seat` decides, LESS where its rival does, and 0 for the dice."""
        decides = model.decides
        sides: Array = (
            2 * (decides if self.seat == SOLO else model.owner == self.seat).astype(np.int8) - decides
        )
        return sides

    def rewards(self, model: Graph) -> Array:
        """Return what each edge gives, in a Model or in a Chain that it induces."""
        prizes = np.append(np.zeros(model.size, np.int64), self.prizes)
        adds = self.adds[model.effect]
        if self.absorption is not None:
            adds = adds * self.absorption[np.where(model.target < model.size, model.target, -1)]
        rewards: Array = adds + prizes[model.target]
        return rewards

    def counted_from(self, prize: int) -> "Stakes":
        """Return the stakes less a constant. With the likeliest prize as 0, the others' chances keep their digits."""
        return self._replace(prizes=self.prizes - prize, base=self.base + prize)

    def in_units(self, alone: bool) -> "Stakes":
        """Return the stakes with a counter in whole units, and with the seat of a player `alone` on every choice."""
        stakes = self._replace(seat=SOLO) if alone and self.seat == 1 else self
        return stakes if self.win else stakes._replace(adds=self.adds * self.unit, unit=1)

    def for_one(self) -> "Stakes":
        """Return an objective as a player alone sees it, negated if it is to be minimized."""
        sign = 1 if self.seat == 1 else -1
        return self._replace(seat=SOLO, prizes=sign * self.prizes, adds=sign * self.adds)

    def times(self, factor: int) -> "Stakes":
        """Return the stakes scaled up, in Python integers, which cannot overflow. `absorption` is scaled already."""
        adds = self.adds.astype(object) * factor if self.absorption is None else self.adds
        return self._replace(prizes=self.prizes.astype(object) * factor, adds=adds)

    def turned_round(self) -> "Stakes":
        """Return the stakes of a counter as the other of two seats sees them."""
        return self._replace(seat=3 - self.seat, adds=-self.adds, unit=-self.unit)
