"""Proving that nothing which can change gets into a game's state from outside, so that one copy serves a whole game.

It is the proof of purity with less to show. The code may use `is`, and NumPy, so long as every list,
dict or object that it reaches from outside is only read.
"""

from typing import Any

from .._rules.game import Game, functions_of
from .._rules.state import fixed_parts
from .._rules.values import is_hashable
from .introspection import cached_results, home
from .purity import Proof


class Containment(Proof):
    minds_identity = False

    def __init__(self, game: Game) -> None:
        super().__init__(in_place=True)
        self.proven = self.holds([*functions_of(game), *fixed_parts(game.start)])

    def _judge(self, value: Any) -> bool:
        return _is_numeric(value) or super()._judge(value)

    def caches_hold(self) -> bool:
        """Whether all that the rule's caches have handed out so far is unchanging. If not, they are emptied."""
        if all(is_hashable(tuple(cached_results(function))) for function in self.caches):
            return True
        for function in self.caches:
            function.cache_clear()
        return False


def _is_numeric(value: Any) -> bool:
    """Whether it is one of NumPy's functions, or an array of numbers, which no state can hold."""
    if callable(value):
        return "numpy" in (home(value), home(type(value)))
    return home(type(value)) == "numpy" and hasattr(value, "dtype") and not value.dtype.hasobject
