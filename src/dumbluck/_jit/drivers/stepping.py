"""The compiled Move that plays a rule's steps: it can pause at a situation, and call a region.

A situation, a call and an exit are each a *record*: the place, any ending so far, and then the words of the values. An
exit's place is ~entry. In the explorer's table of states, a situation's row has only its last word set, to one more
than the number of its record.
"""

from typing import Any

import numpy as np

from ..frontend.calls import intrinsic
from ..frontend.context import Context
from ..frontend.storage import SCRATCH_ROOM
from ..ir.shared import Shared
from ..stdlib.builtins import Range
from ..stdlib.primitives import noinline
from ..values import Value
from .enumeration import EnumeratingMove
from .hash_table import Records, grown

PLACE, OUTCOME, KEY, HEADER = range(4)  # the first words of a record. OUTCOME is 0, or one more than a label
EXIT = -1  # the label of an ending that is a region's exit. Its key is the number of the exit's record
# An owner past all seats. The call of the nth region that has choices has owner FIRST_CALL + n.
FIRST_CALL = 128
PER_EXIT = 5  # words in an answer


class Calls(Shared):
    """The records of calls and exits, and Python's answer to each call.

    An answer is the owner of the call's node, or 0 if it is a die; how many exits there are; and for each its record,
    the weight and total of its chance, and where its counts start and stop in `words`.
    """

    def __init__(self) -> None:
        self.records, self.words, self.end = Records(), np.zeros(1, np.int64), 1
        self.starts = np.zeros(0, np.int64)  # by record: where its answer is in `words`, or 0
        self.wanted = -1  # the record of the last call that was made

    @property
    def is_waiting(self) -> bool:
        return self.wanted >= 0 and not self.starts[self.wanted]

    def reserve(self, rows: int, words: int) -> None:
        self.records.reserve(rows, words)
        self.starts = grown(self.starts, self.records.count, rows)

    def answer(self, call: int, owner: int, exits: Any, counts: list[int]) -> None:
        """`exits[exit]` is as in an answer, but with its start and stop as places in `counts`."""
        exits = np.reshape(exits, (-1, PER_EXIT))
        exits[:, 3:] += self.end + 2 + exits.size
        words = np.concatenate([[owner, len(exits)], exits.ravel(), np.array(counts, np.int64)])
        self.words = grown(self.words, self.end, len(words))
        self.words[self.end : self.end + len(words)] = words
        self.starts[call], self.end = self.end, self.end + len(words)

    @noinline
    def number(self, words: Any, size: int) -> int:
        return self.records.number_of(words, size)


@intrinsic
def _pause(cx: Context, move: Value, place: int, live: Value) -> None:
    move.example.places.pause(cx, move, place, live)


@intrinsic
def _call(cx: Context, move: Value, entry: int, arguments: Value) -> Value:
    return move.example.places.call(cx, move, entry, arguments)


class SteppingMove(EnumeratingMove):
    """Plays one step, from the state or the situation in `state`. With no `places`, a step is a whole move."""

    pauses = True  # whether the rule itself does, as its regions always do

    def __init__(self, width: int = 0) -> None:
        super().__init__(width)
        # The record that the step has written, and its size.
        self.record, self.size = np.zeros(HEADER + SCRATCH_ROOM, np.int64), 0
        self.situations, self.calls = Records(), Calls()
        # Whether each decision must be the first wait of its step, so that it can be found again.
        self.is_keyed = 0

    # The rest is compiled.

    def pause(self, place: int, /, *live: Any) -> None:
        _pause(self, place, live)

    def call(self, entry: int, /, *arguments: Any) -> Any:
        return _call(self, entry, arguments)

    def begin(self) -> None:
        EnumeratingMove.begin(self)
        if self.places:
            self.size = self.after[len(self.after) - 1] = 0

    def situation(self) -> int:
        """Return where the record of the situation in `state` starts, or -1 if it is a state."""
        own = self.state[len(self.state) - 1]
        return int(self.situations.starts[own - 1]) if own else -1

    def go_on_from(self, words: Any, start: int) -> None:
        """Take over the ending that a record holds, if it has one."""
        if words[start + OUTCOME]:
            assert not self.ended, "ending twice"
            self.ended, self.outcome, self.key = 1, words[start + OUTCOME] - 1, words[start + KEY]

    def wrote(self, place: int, size: int, with_ending: bool) -> None:
        """Put the header on a record whose values have been written."""
        ended = self.ended if with_ending else 0
        self.record[PLACE], self.size = place, HEADER + size
        self.record[OUTCOME], self.record[KEY] = ended * (self.outcome + 1), ended * self.key

    def take_exit(self) -> int:
        """Fork over the exits of the call that has been written, and return where the record of one starts."""
        calls, words = self.calls, self.calls.words
        calls.wanted, self.size = calls.number(self.record, self.size), 0
        start = calls.starts[calls.wanted]
        assert start, "a call of a region that has not been explored"
        if words[start]:
            own = start + 2 + PER_EXIT * self._choose(words[start + 1], words[start])
        else:
            own = start + 2 + PER_EXIT * self._fork(0, words[start + 1])
            self._scale(words[own + 1], words[own + 2])
            for at in Range(words[own + 3], words[own + 4], 3):
                self._count(words[at], words[at + 1], words[at + 2])
        record = int(calls.records.starts[words[own]])
        self.go_on_from(calls.records.words, record)
        return record

    def _choose(self, options: int, seat: int) -> int:
        if self.places:
            assert not (self.is_keyed and self.depth), "a choice at which the move cannot pause"
        return EnumeratingMove._choose(self, options, seat)  # noqa: SLF001

    def file_record(self) -> None:
        """Put the record that a step has ended with in the form of a state, or of an ending."""
        if self.places and self.size:
            self.ended = int(self.record[PLACE] < 0)
            if self.ended:
                self.outcome, self.key = EXIT, self.calls.number(self.record, self.size)
            else:
                for word in Range(0, len(self.after), 1):
                    self.after[word] = 0
                self.after[len(self.after) - 1] = 1 + self.situations.number_of(self.record, self.size)
