"""Compiling a rule's steps (`_analysis/steps.py`): a function for each place, and a Slot for its live values.

The slots start empty, and widen to hold what the steps write. A place that nothing writes to is never compiled.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, cast

from .._analysis import intrinsics
from .._analysis.steps import Steps
from . import Wrong
from .drivers.stepping import HEADER, PLACE
from .frontend import routines
from .frontend.calls import lowers
from .frontend.context import Context, Function, Generator
from .frontend.dispatch import kind_of
from .frontend.operators import operate
from .frontend.sequences import contents, converted
from .frontend.slots import CHANGEABLE, Slot, encode
from .frontend.storage import SCRATCH_ROOM, Reader, Writer
from .inference import Restart
from .ir import shared
from .ir.builder import Unreachable
from .ir.lookups import within
from .stdlib.builtins import Remaining
from .values import List, Number, Ref, Row, Value, Word, is_object, row, word_of

Playing = Callable[[Context, Value], None]  # compiles a part of a move, given the Move


class StepFunctions:
    """What is learnt of the places from one pass to the next."""

    def __init__(self, steps: Steps, wrong: Wrong) -> None:
        self.steps = steps
        self.slots: dict[int, Slot] = defaultdict(Slot)  # by place, and for a region's exits by ~entry
        # The regions that are not worth sharing, or are given something that they might change.
        self.inlined = {entry for entry in wrong if isinstance(entry, int)}
        self.unsummed: set[int] = set()  # the regions whose sums are given as they are
        self.texts: dict[int, str] = {}  # of the present pass: each place's function

    def record_of(self, place: int, live: Sequence[Any]) -> list[int]:
        """Return the words of a situation in a move that has not ended, or raise Misfit."""
        slots = self.slots[place].options.get(tuple, {}).values()
        return [place, 0, 0, *encode(self.slots[place], tuple(map(_as_compiled, live, slots)), False)]

    def begin_pass(self, compiled: Callable[[str, Playing], str], finish: Callable[..., None]) -> None:
        """`compiled` returns the text of a function of some name. `finish` is given what the rule returns."""
        self._compiled, self._finish, self.texts = compiled, finish, {}

    def compile(self, entry: int) -> None:
        """Compile each place of a region, or of the rule, that has been written to and is not yet compiled."""
        while waiting := [
            place
            for place in self.slots
            if place > 0 and place not in self.texts and self.steps.region_of[place] == entry
        ]:
            self.texts[place := min(waiting)] = ""  # a region may call itself
            self.texts[place] = self._compiled(f"step{place}", partial(self._step, place))

    def open(self, cx: Context, move: Value, state: Value) -> Value:
        """Compile the step from a state, and return what the rule returns if it does not pause."""
        first = self.steps.functions[0] if move.example.pauses else self.steps.helpers[0]
        return cx.inline(cx.function_of(first), [move, state], {})

    def dispatch(self, cx: Context, move: Value) -> None:
        """Compile a call of the function for the place that the move is at."""
        start, words = word_of(cx.call(type(move.example).situation, move)), self._words(cx, move)
        state, situation = cx.fork(cx.compare("slt", start, 0))
        cx.follow(state, partial(_jump, cx, 0))
        cx.join(situation)
        place = shared.read(cx, words, cx.op("add", start, PLACE))
        for own in self.texts:
            here, elsewhere = cx.fork(cx.compare("eq", place, own))
            cx.follow(here, partial(_jump, cx, own))
            cx.join(elsewhere)
        cx.bail_out("a place that no step leads to")

    def _words(self, cx: Context, move: Value) -> Any:
        return cx.attribute(cx.attribute(move, "situations"), "words")

    def _step(self, place: int, cx: Context, move: Value) -> None:
        cx.call(type(move.example).begin, move)
        start, words = cx.call(type(move.example).situation, move), self._words(cx, move)
        cx.call(type(move.example).go_on_from, move, words, start)
        live = contents(cx, self._read(cx, place, words, word_of(start)))
        result = cx.inline(cx.function_of(self.steps.functions[place]), [move, *live.items], {})
        if entry := self.steps.region_of[place]:
            self._write(cx, move, ~entry, result, True)
        else:
            self._finish(cx, move, result)
        _end_step(cx, move)

    def _read(self, cx: Context, place: int, words: shared.Stored, start: Word) -> Value:
        pointer = partial(cx.address, shared.entry(cx, words, cx.op("add", start, HEADER)), 8)
        with cx.about(place):
            return Reader(cx, pointer).read(self.slots[place], 0)

    def _write(self, cx: Context, move: Value, place: int, value: Value, with_ending: bool) -> None:
        pointer = partial(cx.address, shared.entry(cx, cx.attribute(move, "record"), HEADER), 8)
        size = Writer(cx, pointer, SCRATCH_ROOM, is_state=False).write(self.slots[place], value, False)
        cx.call(type(move.example).wrote, move, place, Number(size), with_ending)

    def pause(self, cx: Context, move: Value, place: int, live: Value) -> None:
        """Compile the end of a step."""
        self._write(cx, move, place, live, True)
        _end_step(cx, move)

    def call(self, cx: Context, move: Value, entry: int, arguments: Value) -> Value:
        """Compile a call of a region, and return the value of its exit."""
        given = contents(cx, arguments).items
        if entry in self.inlined:
            return routines.run(cx, cx.function_of(self.steps.helpers[entry]), [move, *given], {})
        # A sum that the region only adds to starts from 0, so that one exploration serves for all its values.
        sums = given[len(given) - self.steps.sums[entry] :]
        if entry in self.unsummed:
            sums = ()
        elif any(kind_of(one) is not int for one in sums):  # a bool would come back as an int
            self.unsummed.add(entry)
            raise Restart
        self._write(cx, move, entry, row(tuple, given[: len(given) - len(sums)] + (0,) * len(sums)), False)
        if any(
            sort in CHANGEABLE or is_object(sort) for one in self.slots[entry].walk() for sort in one.options
        ):
            self.inlined.add(entry)
            del self.slots[entry]
            raise Restart
        self.compile(self.steps.region_of[entry])
        start = word_of(cx.call(type(move.example).take_exit, move))
        words = cx.attribute(cx.attribute(cx.attribute(move, "calls"), "records"), "words")
        result = self._read(cx, ~entry, words, start)
        return _added(cx, result, sums) if sums else result


def _as_compiled(value: Any, slot: Slot) -> Any:
    """Return a live value, and what a loop has left as compiled code keeps it: as a tuple, unless that may change."""
    if isinstance(value, intrinsics.Rest):
        if Remaining not in slot.options:
            return tuple(copy(value.iterator))
        _, (items,), place = cast(Any, value.iterator).__reduce__()
        return Remaining(items, place)
    return tuple(value) if type(value) is range and slot.sort_for(tuple) in slot.options else value


@lowers(intrinsics.rest)
def _rest(cx: Context, items: Value) -> Value:
    """Return what a loop has to go through. A list is followed as it changes, and of all else a tuple is made."""
    if isinstance(items, List | Ref) and kind_of(items) is list:
        return Row(Remaining, (items, 0), 2)
    scope = items.scope if isinstance(items, Generator) else None
    sources = [cx.env[scope, name] for name in scope.code.names] if scope and scope.in_library else [items]
    if any(isinstance(one, List | Ref | Function | Generator) for one in within(cx, sources)):
        raise cx.refusal("a loop that waits, over something that may change")
    return converted(cx, tuple, items)


def _end_step(cx: Context, move: Value) -> None:
    cx.call(type(move.example).count_memory, move)
    cx.write("ret i64 0")
    raise Unreachable


def _jump(cx: Context, place: int) -> None:
    cx.write(f"ret i64 {cx.emit(f'call i64 @step{place}(ptr %shared)')}")
    raise Unreachable


def _added(cx: Context, results: Value, sums: Sequence[Value]) -> Value:
    """Return a region's results, with the last few added to the sums that they began from."""
    items = list(contents(cx, results).items)
    items[-len(sums) :] = (
        operate(cx, operator.add, *pair) for pair in zip(sums, items[-len(sums) :], strict=True)
    )
    return row(tuple, items)
