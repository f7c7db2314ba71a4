"""The Evaluator of a game whose edges are not stored. It has the endings, means and variances, and no more."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from ..._base.errors import TooBig
from ..._graph.chain import Chain, Effects
from ..._model.values.space import StateSpace
from ..._rules.move import State
from ..._runtime.kernel import Array
from ..evaluator import Evaluator, Sum
from .best import BestValues
from .bounds import unproven
from .figures import Moments, PolicyEvaluation
from .induction import Induction

FEW = 201  # stuck states, which is more than any message lists


class UnstoredEvaluator(Evaluator):
    """Each figure takes a pass over all the states, so `prepare` those that will be wanted."""

    def __init__(self, space: StateSpace, best: BestValues | Induction | None = None) -> None:
        space.explore()
        self.space, self.best = space, best
        self._figures = best.figures if best else PolicyEvaluation(space, None)
        self._moments: dict[bytes, tuple[Moments, bool]] = {}  # by key; the flag is for the variance

    @property
    def effects(self) -> Effects:
        return self.space.tables.effects

    @cached_property
    def _results(self) -> Array:
        return self.best.endings if self.best else self._figures.endings

    @property
    def sticks(self) -> float:
        return float(self._results[-1]) if len(self.space.stuck) else 0.0

    @cached_property
    def stuck(self) -> tuple[State, ...]:
        """Some states of closed classes, if play can come to any."""
        return tuple(map(self.space.state, self.space.stuck[:FEW].tolist())) if self.sticks else ()

    @property
    def ending_names(self) -> tuple[str | None, ...]:
        return self.space.tables.endings + (None,) * bool(self.sticks)

    @property
    def endings(self) -> Array:
        return self._results[: len(self.ending_names)]

    @cached_property
    def chance(self) -> float:
        return min(float(self._results[:-1].sum()), 1.0) if self.sticks else 1.0

    def can_end_in(self, name: str) -> bool:
        return bool(self.endings[self.ending_names.index(name)])

    @cached_property
    def moves(self) -> float:
        return _known(self._figures.moments([None], False)[0].mean)

    def prepare(self, totals: Sequence[Sum], spreads: bool) -> None:
        """Work out these sums' means, and their variances if `spreads` are wanted, in one pass."""
        if self.sticks:
            raise unproven("some games never finish")
        for total in filter(self._is_objective, totals):
            assert self.best
            mean = (self.best.value(self.space.game.start) or 0.0) * self.effects.parts(total.name)
            self._moments.setdefault(total.key, (Moments(mean), False))
        wanted = {own.key: own for own in totals if self._moments.get(own.key, (None, -1))[1] < spreads}
        if wanted:
            found = self._figures.moments([total.column for total in wanted.values()], spreads)
            self._moments |= {key: (moments, spreads) for key, moments in zip(wanted, found, strict=True)}

    def _is_objective(self, total: Sum) -> bool:
        """Return whether best play is for this counter, so that its mean is the start's value."""
        stakes = self.best and self.best.stakes
        return bool(
            stakes and stakes.counts and np.array_equal(stakes.adds, self.effects.in_units(total.name))
        )

    def mean(self, total: Sum) -> float:
        self.prepare([total], False)
        return _known(self._moments[total.key][0].mean)

    def variance(self, total: Sum) -> float:
        self.prepare([total], True)
        return _known(self._moments[total.key][0].variance)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TooBig(
            f"That needs all the moves of the game at once, and those of {self.space.size:,} states are too many."
        )

    @property
    def chain(self) -> Chain:  # type: ignore[override]
        self._refuse()

    swing = extremes = pmf = probability = probability_fraction = given = _refuse


def _known(figure: float | None) -> float:
    if figure is None:
        raise unproven("games are very long, or a counter's gains and losses cancel")
    return figure
