"""How long to try for best play, where a bot or chance could make the choices instead."""

from collections.abc import Callable
from typing import TypeVar

from .._base.budget import attempt
from .._model.search import MAX_COMPILED_STATES
from .._rules.game import Game, plain

T = TypeVar("T")

SOLVING_SECONDS = 120  # of work


def if_solvable(game: Game, solving: Callable[[], T], seconds: float = SOLVING_SECONDS) -> T | None:
    """Return what solving a game gives, or None if it is too big or too slow, or has no one best play.

    A game whose random play suggests far too many states is not tried.
    """
    from .._model.estimates import seems_bigger

    if not (base := plain(game)).board and seems_bigger(base, MAX_COMPILED_STATES):
        return None
    return attempt(solving, seconds)
