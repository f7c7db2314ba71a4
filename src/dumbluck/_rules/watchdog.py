"""Naming the line of a loop that keeps a user waiting, by a sampling profiler.

A loop with no roll in it never calls us, so nothing can count its passes. A thread looks at the stacks a few times a
second instead, which costs a rule nothing. A long loop may yet end, so it gets a note and goes on. A browser has no
threads, so there the backward jumps of a rule file are monitored instead.
"""

import _thread
import ast
import dis
import gc
import linecache
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from traceback import walk_stack
from types import CodeType, FrameType
from typing import NamedTuple

from .._base.errors import GameError, GameWarning
from .source import SourceLine, cite, codes_in, is_users, parsed

PATIENCE = 5  # seconds
IDLE = 0.02  # of a processor; time spent waiting for input, or in a debugger, does not count
INTERVAL = 0.2  # seconds between looks
PASSES = 1009  # of loops between looks, where there is no thread

_PACKAGE = str(Path(__file__).parent.parent) + os.sep
_CALLED_BY_RULES = (f"{_PACKAGE}_rules", f"{_PACKAGE}_analysis", f"{_PACKAGE}_base")
_LOOPS = ast.While | ast.For | ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp

_TOOL = 4  # of sys.monitoring's; Python suggests others for debuggers, coverage and profilers

_STOP = signal.SIGABRT  # never really sent; it only names a handler, and every system has it

awake = _threadless = False
_limit = math.inf  # seconds
_verdicts: list[GameError] = []  # for the main thread to raise


class OpenCall(NamedTuple):
    """A call of a user's function that has been under way at every look since `began`."""

    began: float
    lines: set[int]  # at which it has been seen


def stop_after(seconds: float) -> None:
    """Make a loop that holds up the main thread for so long an error, for front ends that cannot show a note."""
    global _limit
    _limit = seconds
    signal.signal(_STOP, _raise_verdict)


def _raise_verdict(*_: object) -> None:
    raise _verdicts.pop()


def wake() -> None:
    """Start the thread, if there can be one. It ends by itself once the package's work is done."""
    global awake, _threadless
    awake = True
    try:
        threading.Thread(target=_watch, name="dumbluck watchdog", daemon=True).start()
    except RuntimeError:
        _threadless = True


def mind(code: CodeType) -> None:
    """Watch a rule file from its first line. With no thread, as in a browser, its `while` loops report in."""
    if not awake:
        wake()
    if _threadless and sys.version_info >= (3, 12):
        monitoring = sys.monitoring
        if not monitoring.get_tool(_TOOL):
            monitoring.use_tool_id(_TOOL, "dumbluck")
            monitoring.register_callback(
                _TOOL, monitoring.events.JUMP, partial(_jumped, ThreadSampler(), count(1))
            )
        for inner in codes_in(code):
            monitoring.set_local_events(_TOOL, inner, monitoring.events.JUMP)


def _jumped(
    watch: "ThreadSampler", passes: Iterator[int], code: CodeType, source: int, target: int
) -> object:
    """Look at the stack now and then, at the backward jump of a `while`. Other jumps stop being monitored."""
    if target > source or code.co_code[target] == dis.opmap["FOR_ITER"]:
        return sys.monitoring.DISABLE  # type: ignore[attr-defined, unused-ignore]
    if not next(passes) % PASSES:
        watch.look([frame for frame, _ in walk_stack(sys._getframe())])  # noqa: SLF001
    return None


def _forget() -> None:
    global awake
    awake = False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def _watch() -> None:
    """Look at every thread that is inside this package, until none is."""
    watches: dict[int, ThreadSampler] = {}
    while stacks := _stacks():
        watches = {thread: watches.get(thread) or ThreadSampler() for thread in stacks}
        for thread, watch in watches.items():
            try:
                watch.look(stacks.pop(thread))
            except GameError as error:
                if thread == threading.main_thread().ident:
                    _verdicts.append(error)
                    _thread.interrupt_main(_STOP)
        time.sleep(INTERVAL)
    _forget()
    if _stacks():  # a move began just as this thread was leaving
        wake()


def _stacks() -> dict[int, list[FrameType]]:
    """Return the frames, innermost first, of each other thread that is inside this package."""
    collecting = gc.isenabled()
    gc.disable()  # before Python 3.11.9, a collection within this call can deadlock
    try:
        stacks = {
            thread: [frame for frame, _ in walk_stack(innermost)]
            for thread, innermost in sys._current_frames().items()  # noqa: SLF001
            if thread != threading.get_ident()
        }
    finally:
        if collecting:
            gc.enable()
    return {
        thread: stack
        for thread, stack in stacks.items()
        if any(frame.f_code.co_filename.startswith(_PACKAGE) for frame in stack)
    }


class ThreadSampler:
    """Follows one thread from look to look."""

    def __init__(self) -> None:
        self._calls: dict[FrameType, OpenCall] = {}
        self._named: set[SourceLine] = set()
        self._clocks, self._busy = (time.monotonic(), time.process_time()), 0.0

    def _busy_seconds(self) -> float:
        """Return how long the process has been at work since this watch began."""
        before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
        passed, worked = (now - then for now, then in zip(self._clocks, before, strict=True))
        self._busy += passed if worked > IDLE * passed else 0
        return self._busy

    def look(self, stack: list[FrameType]) -> None:
        """Warn of a loop that has gone on too long. Raise GameError if it is to be stopped."""
        now = self._busy_seconds()
        self._calls = {frame: self._calls.get(frame) or OpenCall(now, set()) for frame in _users_calls(stack)}
        for frame, call in self._calls.items():
            call.lines.add(frame.f_lineno or frame.f_code.co_firstlineno)
        for frame, (began, lines) in self._calls.items():
            if now - began > min(PATIENCE, _limit) and (place := _loop_around(frame, lines)):
                return self._report(place, now - began, now - began > _limit)
        return None

    def _report(self, place: SourceLine, seconds: float, stop: bool) -> None:
        """Warn of a loop once, or raise a GameError if it is to `stop`."""
        remedy = "Check that something in it changes what it waits for, or rolls again."
        problem = (
            f"The loop at line {place[1]} has run for {seconds:.0f} seconds, and may never end. {remedy}"
        )
        if not stop and place not in self._named:
            self._named.add(place)
            try:
                note = f"{cite(place)}This loop has run for {PATIENCE} seconds, and may never end. {remedy}"
                warnings.warn_explicit(note, GameWarning, *place)
            except GameWarning:  # the user has made warnings errors, which this thread cannot raise for them
                warnings.showwarning(note, GameWarning, *place)
        if stop:
            self._calls = {}
            raise GameError(problem)


def _users_calls(stack: list[FrameType]) -> list[FrameType]:
    """Return the user's frames that lie within the innermost call from an engine or a loader, if there is one."""
    frames = []
    for frame in stack:
        file = frame.f_code.co_filename
        if is_users(file) and "-packages" not in file:
            frames.append(frame)
        elif file.startswith(_PACKAGE) and not file.startswith(_CALLED_BY_RULES):
            return frames
    return []


def _loop_around(frame: FrameType, lines: set[int]) -> SourceLine | None:
    """Return the loop that holds all these lines: the innermost `while`, or else the outermost of any kind."""
    file = frame.f_code.co_filename
    try:
        tree = parsed("".join(linecache.getlines(file, frame.f_globals)))
    except (SyntaxError, ValueError):
        tree = ast.Module([], [])
    if not tree.body:  # with no source, any line is better than none
        return file, min(lines)
    loops = [
        node
        for node in ast.walk(tree)
        if isinstance(node, _LOOPS) and node.lineno <= min(lines) and max(lines) <= (node.end_lineno or 0)
    ]
    loops = [loop for loop in reversed(loops) if isinstance(loop, ast.While)] or loops
    return (file, loops[0].lineno) if loops else None
