"""Exact chances of any size, for code that has only 64-bit words.

A chance is two words: a weight and a total. Where they would overflow, the sum or product is written down as a row of
a table instead, for Python to work out. The total is then WIDE, and the weight is the row's number.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from ..frontend.calls import intrinsic
from ..frontend.context import Context
from ..ir.lookups import tabulate
from ..ir.shared import Shared
from ..stdlib.primitives import noinline
from ..values import MOST, Value, flag, word_of
from .hash_table import HashTable
from .move import DieLayout, unlikely

CERTAIN = -1  # stands for a row whose chance is 1
# In place of a total. With GIVEN, the weight is a place among the chances that Python has given.
WIDE, GIVEN, SUM = 0, -1, -2


@intrinsic
def fits(cx: Context, a: Value, b: Value) -> Value:
    """Return whether a product fits in a word."""
    pair = cx.emit(f"call {{i64, i1}} @llvm.smul.with.overflow.i64(i64 {word_of(a)}, i64 {word_of(b)})")
    return flag(
        cx.derive(f"select i1 {cx.emit(f'extractvalue {{i64, i1}} {pair}, 1')}, i64 0, i64 1", cx.FLAG)
    )


@intrinsic
def shares_of(cx: Context, dice: Value) -> Value:
    """Return a die's weights and their total. If that is too large, its chances are GIVEN."""

    def shares(die: DieLayout) -> tuple[tuple[int, ...], int]:
        if die.total <= MOST:
            return die.weights, die.total
        given = cx.module.chances
        return tuple(
            given.setdefault(Fraction(weight, die.total), len(given)) for weight in die.weights
        ), GIVEN

    return tabulate(cx, shares, dice)


class Chances(Shared):
    """Numbers chances. A row is an earlier row, and a weight and a total to multiply it by; or two rows and SUM."""

    def __init__(self) -> None:
        self.table = HashTable(3)

    @property
    def are_plain(self) -> bool:
        """Whether every row is a ratio. If not, some may be only parts of chances."""
        return bool((self.table.rows[:, 0] == CERTAIN).all())

    def extend(self, fractions: list[Fraction], given: Sequence[Fraction]) -> None:
        """Add the chance of each new row to those of the rows before."""
        for earlier, weight, total in self.table.rows[len(fractions) :].tolist():
            if total == SUM:
                fractions.append(fractions[earlier] + fractions[weight])
            else:
                factor = given[weight] if total == GIVEN else Fraction(weight, total)
                fractions.append(factor if earlier == CERTAIN else fractions[earlier] * factor)

    # The rest is compiled.

    @noinline
    def row(self, earlier: int, weight: int, total: int) -> int:
        return self.table.number((earlier, weight, total))

    def number(self, weight: int, total: int) -> int:
        """Return the row that has a chance."""
        return weight if total == WIDE else self.row(CERTAIN, weight, total)

    def plus(self, weight: int, total: int, other_weight: int, other_total: int) -> tuple[int, int]:
        """Return the sum of two chances, which must be no more than 1."""
        if total == other_total != WIDE:
            return weight + other_weight, total
        if not unlikely(WIDE in (total, other_total)):
            common = math.gcd(total, other_total)
            if fits(own := total // common, other_total):
                return weight * (other_total // common) + other_weight * own, own * other_total
        return self.row(self.number(weight, total), self.number(other_weight, other_total), SUM), WIDE
