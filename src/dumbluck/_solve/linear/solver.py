"""The two linear systems behind every exact answer.

With Q the chances of moving between states that can all finish, and N = (I - Q)^-1 (Kemeny and Snell's
fundamental matrix), `ahead(b)` is N b: the expected total of b still to come from each state. `visits(b)`
is b N: the expected visits to each state, given b starts on each.

The diagonal of I - Q is never formed as 1 - Q[s, s]. It is the sum of the chances of leaving s, so
elimination adds and multiplies positive numbers and never subtracts. That is the idea of Grassmann, Taksar
and Heyman, and it makes every entry of the answer accurate however ill-conditioned the game.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Protocol

import numpy as np

from ..._base.errors import TooBig
from ..._graph.chain import Chain
from ..._runtime.kernel import Array, compiles
from ..._runtime.thresholds import DENSE
from .bicgstab import BiCGSTAB, WideErrorBound
from .elimination import Blocks, Dense, Elimination, TooMuchFill
from .neumann import Neumann


class Method(Protocol):
    """A way to solve (I - Q) x = b, which is `backward`, or else x (I - Q) = b."""

    accuracy: float  # of each entry of an answer, relative to it

    def solve(self, b: Array, backward: bool) -> Array: ...


class Solver:
    """Picks a method from the Chain's structure. Every state must be able to leave, and b must be 0 or more."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._untried = chain, _methods_for(chain)
        self.method = self._next_method()

    @property
    def accuracy(self) -> float:
        return self.method.accuracy

    def ahead(self, b: Array) -> Array:
        return self._solve(b, backward=True)

    def visits(self, b: Array) -> Array:
        return self._solve(b, backward=False)

    def _solve(self, b: Array, backward: bool) -> Array:
        """Solve by the present method. If iteration cannot prove its answer, turn to the next method for good."""
        while True:
            with suppress(WideErrorBound), np.errstate(all="ignore"):
                return finite(self.method.solve(b, backward))
            self.method = self._next_method()

    def _next_method(self) -> Method:
        """Return the first untried method that takes the Chain, or raise TooBig."""
        for place, method in enumerate(self._untried, 1):
            with suppress(TooMuchFill):
                made = method(self._chain)
                del self._untried[:place]
                return made
        raise _too_tangled()


def _methods_for(chain: Chain) -> list[Callable[[Chain], Method]]:
    """Return the methods to try, in order. The first gives up early on a Chain that does not suit it."""
    if chain.size <= DENSE:
        return [Dense]
    if compiles():
        return [partial(Elimination, patient=False), BiCGSTAB, partial(Elimination, patient=True)]
    return [partial(Neumann, patient=False), Blocks, partial(Neumann, patient=True)]


def _too_tangled() -> TooBig:
    if not compiles():
        return TooBig("This game is too big and tangled to solve without Numba, which this Python lacks.")
    return TooBig(
        "This game cannot be solved to nine digits: it is too ill-conditioned to iterate on, "
        "and too big and tangled to eliminate."
    )


def finite(values: Array) -> Array:
    """Return the values, or raise an error if any has overflowed."""
    if not np.isfinite(values).all():
        raise TooBig("This game lasts so long that its figures do not fit in a floating-point number.")
    return values
