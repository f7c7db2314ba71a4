"""Proven facts about a game, read off its Model; and its seats, checked to have a best play."""

from dataclasses import replace

import numpy as np

from .._base.errors import GameError
from .._base.result import workings
from .._rules.game import Game, objective_of
from .._rules.referee import RuleError
from .._rules.survey import GameInfo, Seats, check_choosers, once_per_game, seat_count, survey, unrestricted
from .explore import explore_if_quick
from .model import CHANCE, SOLO, Model

CENSUS_SECONDS, CENSUS_STATES = 0.5, 30_000


def proven(game: Game, model: Model) -> GameInfo:
    """Return all that play can come to, with the seats not yet checked."""
    owners = np.flatnonzero(np.bincount(model.owner[len(model.states) :] - SOLO)) + SOLO
    choosers = dict.fromkeys(None if seat == SOLO else seat for seat in owners.tolist() if seat != CHANCE)
    return GameInfo(game, model.effects.names, model.endings, choosers, model.states, model.cuts, proven=True)


@once_per_game
def census(game: Game) -> GameInfo:
    """Return the proven facts if the game is quick to explore, or else the sampled ones."""
    try:
        model = explore_if_quick(game, CENSUS_SECONDS, CENSUS_STATES)
    except RuleError:  # it is left for the real work to meet
        model = None
    return proven(game, model) if model else survey(game)


def table_size(info: GameInfo) -> int:
    """Return how many seats the game has, or 0 if it is for one player.

    That is a fact of the whole game, so seats that a position or a policy hides are counted too.
    """
    game, named = info.game, info.named_seats
    if workings(game).solo:
        return 2
    if not (named or info.proven) and info.declares_seats:
        named = {1}
    if not game.board and (whole := unrestricted(game)) is not game:
        named |= survey(whole).named_seats
        if (named and "players" not in game.settings) or any(workings(game).policies):
            named |= census(whole).named_seats
    return seat_count(game, named)


def seated(info: GameInfo, model: Model | None = None) -> GameInfo:
    """Return the same facts with their `seats`. Raises a GameError unless the free choices have a best answer."""
    game, size = info.game, table_size(info)
    if info.proven:
        check_policies(game, size)
    if model and size and None in info.choosers:
        from .decisions import DecisionIndex

        unseated = DecisionIndex(game, model).example(int(np.argmax(model.owner == SOLO)))
        info = replace(info, choosers={**info.choosers, None: unseated.decision})
    check_choosers(game, size, info.choosers)
    if info.choosers and not size and not objective_of(game):
        raise GameError(
            "The rule calls move.choose, so the Game needs an objective: set minimize or maximize."
        )
    return replace(info, seats=Seats(size, tuple(sorted(seat or 1 for seat in info.choosers))))


def check_policies(game: Game, size: int) -> None:
    """Refuse a policy for a seat that is not among so many."""
    for seat in filter(None, workings(game).policies):
        if not size:
            raise GameError(
                f"There is a policy for seat {seat}, but {game.name} is a game for one player, whose choices have no "
                "seat. Give the policy no seat, or use it in a match."
            )
        if seat > size:
            raise GameError(f"There is a policy for seat {seat}, but {game.name} has {size} seats.")
