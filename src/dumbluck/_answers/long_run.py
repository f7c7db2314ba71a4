"""`long_run`: a game that never ends, move for move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import SOLVE, GameError, random_policy
from .._base.result import FrozenDict, Result, workings
from .._graph.end_components import closed_classes
from .._model.census import proven, seated
from .._model.explore import explore
from .._rules.die import check_fraction
from .._rules.fields import value_at
from .._rules.game import Game, check_game, check_plain
from .._rules.move import State
from .._rules.survey import GameInfo
from .._runtime.kernel import Array
from .._solve.distribution.totals import TINY, too_small
from .._solve.stationary import Stationary
from .._solve.truncation import Truncation
from .names import check_spelling, natural
from .truncation import PastTheCut, check_waiting


class LongRunWorkings(NamedTuple):
    """The workings of a LongRun."""

    info: GameInfo
    states: Sequence[State]
    shares: Array  # of the moves, for each of those
    loops: tuple[tuple[State, float], ...]  # a state in each closed class, and the chance of settling there
    finishes: float
    exactly: bool


@dataclass(frozen=True, eq=False)
class LongRun(Result[LongRunWorkings]):
    """`rates` has each counter's mean per move, over the games that never end."""

    game: Game
    rates: Mapping[str, Any]
    _workings: LongRunWorkings

    @cached_property
    def shares(self) -> Mapping[State, Any]:
        """The share of moves that are made from each state. It is 0 for those that play leaves behind.

        A state that cannot be a key, such as a list, stands as the text that `starting_at` takes.
        """
        settled, shares = self._workings, dict[State, Any]()
        for state, share in zip(settled.states, settled.shares.tolist(), strict=True):
            key = value_at(state, ())
            shares[key] = shares.get(key, 0) + share
        return FrozenDict(shares)

    def __repr__(self) -> str:
        return f"<LongRun of {self.game.name!r}: {len(self._workings.states):,} states>"


def long_run(game: Game, *, fraction: bool = False, max_states: int | None = None) -> LongRun:
    """Return the `rates` and `shares` of a game that never ends, as floats or else as true fractions.

    Where play can settle in several loops, each counts by its chance.
    """
    check_game(game)
    check_plain(game, "The long run is of one game that goes on for ever.")
    model = explore(game, max_states)
    if model.has_choices:
        raise _needs_a_policy(game)
    check_spelling(info := seated(proven(game, model)))
    chain = model.under(None)
    if (loop := closed_classes(chain)).max() < 0:
        raise GameError(
            f"Every game of {game.name} ends, so it has no long run. Ask for " + SOLVE + " instead."
        )
    cuts = info.cuts
    if fraction:
        check_fraction(cuts)
    if any(cuts):
        check_waiting(game, model, endless=True)
    stationary = Stationary(chain, loop, fraction)
    if not fraction and stationary.chances.sum() < TINY:
        raise too_small()
    rates = stationary.rates()
    if any(cuts):
        _check_cut(info, stationary, rates)
    names = (*game.counters, *sorted(info.counters, key=natural))
    homes = map(chain.state_at, stationary.homes.tolist())
    settled = LongRunWorkings(
        info,
        chain.states,
        stationary.per_move[stationary.is_state],
        tuple(zip(homes, map(float, stationary.chances), strict=True)),
        float(stationary.finishes),
        fraction,
    )
    never = Fraction(0) if fraction else 0.0
    return LongRun(game, FrozenDict({name: rates.get(name, never) for name in names}), settled)


def _check_cut(info: GameInfo, stationary: Stationary, rates: Mapping[str, float | Fraction]) -> None:
    """Refuse figures that rest on the cut in exploding dice. One such throw is felt until play is next at home."""
    lap, effects, cuts = stationary.lap, stationary.chain.effects, info.cuts
    Truncation.of(cuts, lap.ahead(np.ones(len(lap.chain.source))).max()).check_game()
    past_the_cut = PastTheCut(info.game, stationary.chain, max(cuts))
    for name in info.shown:
        swing = lap.swing(lap.counter(name)) / effects.parts(name)
        truncation = past_the_cut.truncation(Truncation.of(cuts, 1), name, effects.in_units(name), 1)
        truncation.check_moment(name, float(rates.get(name, 0)), 1, swing)


def _needs_a_policy(game: Game) -> GameError:
    which = "some choices still have none" if workings(game).policies else f"{game.name} has choices"
    return GameError(
        f"The long run needs a policy for every choice, and {which}. Give one, such as "
        + random_policy()
        + "."
    )
