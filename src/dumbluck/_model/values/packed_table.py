"""A hash table of states that keeps each word in as few bits as its range needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._jit.drivers.hash_table import HashTable, grown
from ..._jit.drivers.move import prefetch
from ..._jit.ir.shared import Shared
from ..._jit.stdlib.builtins import Range
from ..._jit.stdlib.primitives import unsigned

FULLEST = 0.7  # the share of the slots that may be taken
WORD = 64


class PackedKeys(Shared):
    """Rows of bit fields, `size` words to a row. Every array but `words` is indexed by column.

    A field holds a number's low bits. With the `least` in its column, those tell the number, so that no row need be
    written again when a range only shifts.
    """

    def __init__(self, bits: Sequence[int], rows: int) -> None:
        self.part, self.shift, self.mask, self.least = (np.zeros(len(bits), np.int64) for _ in range(4))
        self.bits, self.rows, self.size, used = list(bits), rows, 1, 0
        for column, own in enumerate(bits):
            if used + own > WORD:
                self.size, used = self.size + 1, 0
            self.part[column], self.shift[column] = self.size - 1, used % WORD
            self.mask[column], used = -1 if own == WORD else (1 << own) - 1, used + own
        self.words = np.zeros(rows * self.size, np.int64)

    def row(self, number: int) -> list[int]:
        """Return a row's numbers, as `get` does in compiled code."""
        fields = self.words[number * self.size + self.part] >> self.shift
        row: list[int] = (((fields - self.least) & self.mask) + self.least).tolist()
        return row

    # The rest is compiled.

    def get(self, number: int, column: int) -> int:
        field = unsigned("lshr", self.words[number * self.size + self.part[column]], self.shift[column])
        return int(((field - self.least[column]) & self.mask[column]) + self.least[column])

    def put(self, number: int, column: int, word: int) -> None:
        field = unsigned("shl", word & self.mask[column], self.shift[column])
        self.words[number * self.size + self.part[column]] |= field


class PackedTable(HashTable):
    """The first `packed` rows are in `keys`. The newest wait in `words`, until their range is known."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.least, self.most = (np.full(width, end, np.int64) for end in (2**63 - 1, -(2**63)))
        self.keys, self.older = PackedKeys([0] * width, 0), PackedKeys([0] * width, 0)
        self.packed = self.stale = 0  # `stale` rows have yet to be moved from the `older` keys

    def row(self, number: int) -> list[int]:
        if number < self.packed:
            return (self.older if number < self.stale else self.keys).row(number)
        start = (number - self.packed) * len(self.columns)
        row: list[int] = self.words[start : start + len(self.columns)].tolist()
        return row

    def reserve(self, more: int) -> None:
        """Make room for so many more rows. If a column's range has outgrown its bits, begin new keys."""
        if not self.unmoved:
            self.outgrown = np.zeros(0, np.int64)
        if self.count + more > FULLEST * len(self.slots):
            self._resize(int((self.count + more) / FULLEST).bit_length())
        self.words = grown(
            self.words, *(rows * len(self.columns) for rows in (self.count - self.packed, more))
        )
        ranges = zip(self.least.tolist(), self.most.tolist(), strict=True)
        bits = [max(most - least, 0).bit_length() for least, most in ranges]
        if bits != self.keys.bits or self.count > self.keys.rows:
            self.older, self.keys, self.stale = self.keys, PackedKeys(bits, 2 * self.count), self.packed
        elif self.older.rows and not self.stale:
            self.older = PackedKeys(bits, 0)
        self.keys.least[:] = self.least

    # The rest is compiled.

    def rehash(self) -> None:
        """Also pack the rows that are not in `keys` yet."""
        HashTable.rehash(self)
        width = len(self.columns)
        for number in Range(0, self.stale, 1):
            for column in self.columns:
                self.keys.put(number, column, self.older.get(number, column))
        for number in Range(self.packed, self.count, 1):
            for column in self.columns:
                self.keys.put(number, column, self.words[(number - self.packed) * width + column])
        self.packed, self.stale = self.count, 0

    def load(self, number: int, row: Any) -> None:
        if number >= self.packed:
            HashTable.load(self, number - self.packed, row)
        else:
            for column in self.columns:
                row[column] = self.keys.get(number, column)

    def _append(self, words: Any, at: int) -> None:
        for column in self.columns:
            self.words[(self.count - self.packed) * len(self.columns) + column] = word = words[at + column]
            self.least[column], self.most[column] = (
                min(self.least[column], word),
                max(self.most[column], word),
            )

    def _is_at(self, number: int, words: Any, at: int) -> bool:
        if number >= self.packed:
            return HashTable._is_at(self, number - self.packed, words, at)  # noqa: SLF001 (no super)
        differs = 0
        for column in self.columns:
            differs |= self.keys.get(number, column) ^ words[at + column]
        return not differs

    def _prefetch(self, number: int) -> None:
        prefetch(self.keys.words, number * self.keys.size)
