"""The Neumann series b + Q b + Q² b + ..., in NumPy: where there is no Numba, the quick way for games that end soon.

It only adds, so every entry keeps its digits. It stops on a proof. Let x be the sum of the first m terms, and y that of
the next m, so that y = Q^m x. If y <= t x in every entry, then all later terms add up to at most t² / (1 - t) of x.
"""

from collections import deque
from itertools import count

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.chain import Chain
from ..._runtime.kernel import Array
from .bicgstab import WideErrorBound

SETTLED = 1e-7  # t
STRIDE = 4  # terms between two sums that are kept
FAR = 32  # strides, by which the series has come to every state of most games
STEPS_PER_EDGE, STEPS_PER_STATE = 5, 60_000  # for one term; and for elimination by blocks, roughly


class Neumann:
    """It gives up once it has done as much work as elimination would, so at worst it doubles the cost.

    Unless it is `patient`, it also gives up on a long, thin chain, which elimination is quick at. That is one in which
    the series is still coming to new states after many terms.
    """

    accuracy = 1e-12

    def __init__(self, chain: Chain, patient: bool) -> None:
        onward = chain.target < chain.size
        self.ends = chain.source[onward].astype(np.intp), chain.target[onward].astype(np.intp)
        self.chance = chain.chance[onward]
        self.left, self.patient = STEPS_PER_STATE * chain.size, patient

    def solve(self, b: Array, backward: bool) -> Array:
        into, out_of = self.ends if backward else self.ends[::-1]
        term, total, sums = b, np.zeros(len(b)), deque[Array]()
        for strides in count(1):
            self._charge(STRIDE * (10_000 + len(b) + STEPS_PER_EDGE * len(into)), strides)
            for _ in range(STRIDE):
                total = total + term
                term = np.bincount(into, self.chance * term.take(out_of), len(b))
            sums.append(total)
            if not term.any() or (strides % 2 == 0 and (total <= (1 + SETTLED) * sums.popleft()).all()):
                break
            if strides == FAR and not self.patient and term[total == 0].any():
                raise WideErrorBound
        return total

    def _charge(self, steps: int, strides: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise WideErrorBound
        spend(steps)
        tick("Solving", strides)
