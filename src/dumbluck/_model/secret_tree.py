"""Refusing a game with secrets whose tree, of all that its choosers may recall, is too big or has no end."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .._base.budget import attempt
from .._base.errors import BY_MAX_STATES, GameError, TooBig, brief
from .._rules.die import Throws
from .._rules.game import Game, caption
from .._rules.move import Ending, State
from .._rules.referee import Branch
from .._rules.survey import is_users_own
from .._rules.values import identity
from .expanders.replay import ReplayExpander
from .model import Model
from .search import Limits, Search
from .subgames import fewest_pairs, subgame_roots

MOST_PAIRS = 3_000_000  # of a situation and what is known in it: some seconds' worth
PROBING = 0.3  # seconds of work


def most_pairs(max_states: int | None) -> int:
    return max(MOST_PAIRS, max_states or 0)


def check_tree(game: Game, max_states: int | None) -> None:
    """Raise TooBig if two rivals' tree is too big even with only a few results of the dice.

    Part of a game has no bigger subgames than the whole, and can be explored in a moment.
    """
    search = Search(game, _FewDeals(game), Limits.of(None))
    part, most = attempt(partial(_explored, search), PROBING), most_pairs(max_states)
    if part and part.observations and fewest_pairs(part, subgame_roots(part)) > most:
        raise too_big(game, part, most)


def _explored(search: Search) -> Model | None:
    with suppress(GameError):  # the whole search will come to this mistake, and explain it better
        search.run()
        return search.model()
    return None


class _NearlyFixed(Branch):
    """Each throw has its first result, but for any one in the move, which may have its second."""

    def _rewind(self, state: State) -> None:
        super()._rewind(state)
        self._has_strayed = False

    def _throw(self, throws: Throws) -> Any:
        place = self._fork(1 if self._has_strayed else min(2, len(throws.results)))
        self._has_strayed |= place > 0
        return throws.results[place]


class _FewDeals(ReplayExpander):
    """Takes every option, but few results of the dice. Its chances mean nothing."""

    def branches_from(self, game: Game, at: State) -> Iterator[tuple[Branch, State | Ending]]:
        return _NearlyFixed().each(game, at)


def no_end(game: Game, model: Model, node: int) -> TooBig:
    cause = _likely_cause(game, model) or " If the players know when a round begins, let `sees` show that."
    return TooBig(
        f"Play can come round to {caption(game, model.state_at(node))} again and again, and a chooser recalls every "
        f"round, so the tree of what it may know has no end.{cause} Otherwise give the game a limit."
    )


def too_big(game: Game, model: Model, most: int) -> TooBig:
    return TooBig(
        f"The game has more than {most:,} pairs of a situation and what is known in it, the limit for an exact "
        "answer" + BY_MAX_STATES + f".{_likely_cause(game, model)}"
    )


def _likely_cause(game: Game, model: Model) -> str:
    """Return sentences that name two states which some chooser cannot tell apart, if a user wrote the rule."""
    first: dict[int, State] = {}
    for node in np.flatnonzero(model.observed >= 0).tolist() if is_users_own(game) else ():
        state = model.state_at(node)
        if identity(other := first.setdefault(model.observed[node], state)) != identity(state):
            seat, _, _, sees = model.observations[model.observed[node]]
            return (
                f" {f'Seat {seat}' if seat else 'The player'} sees {brief(sees)} both at {caption(game, other)} and "
                f"at {caption(game, state)}. If the state is no secret, add it to every `sees`: then each move is "
                "solved as a game of its own."
            )
    return ""
