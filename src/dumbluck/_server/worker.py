"""A process that does the server's jobs, one at a time.

It reads pickles from its parent: a job with its state and any rule file's game, or None to call the current one off.
Each job is answered with one line of JSON.
"""

import base64
import json
import linecache
import os
import pickle
import queue
import sys
import threading
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, BinaryIO

from .._base.errors import GameError, GameWarning
from .._base.output import files_read
from .._base.result import workings
from .._rules import watchdog
from .._rules.game import Game
from .._workbench import bench, jobs
from .._workbench.bench import LONGEST_LOOP
from .._workbench.jobs import JOBS

Load = Callable[[], Game]
Order = tuple[str, dict[str, str], bytes, threading.Event]


class CalledOff(BaseException):
    """Not an Exception, so that nothing on the way mistakes it for a fault in the game."""


def packed(load: Load, game: Game) -> bytes:
    """Return a "parcel": the pickle of a game, its loader and its source, which errors quote and the compiler reads."""
    texts = {file: linecache.cache[file] for file in workings(game).inputs if file in linecache.cache}
    return pickle.dumps((load, game, texts))


@lru_cache(maxsize=1)
def unpacked(parcel: bytes) -> tuple[Load, Game]:
    load, game, texts = pickle.loads(parcel)
    linecache.cache.update(texts)
    return load, game


def reloaded(parcel: bytes) -> dict[str, Any]:
    """Load the game again. Return a new parcel or a problem, and either way the files to watch."""
    load, _ = unpacked(parcel)
    answer: dict[str, Any]
    with files_read() as files:
        try:
            answer = {"parcel": base64.b64encode(packed(load, load())).decode()}
        except GameError as error:
            answer = bench.problem(error)
    return answer | {"files": list(files)}


def listen(orders: "queue.Queue[Order]", pipe: BinaryIO) -> None:
    """Queue the jobs that come down the pipe. This has a thread of its own, to hear a job being called off."""
    stop = threading.Event()
    try:
        while True:
            if (message := pickle.load(pipe)) is None:
                stop.set()
            else:
                (job, state, parcel), stop = message, threading.Event()
                orders.put((job, state, parcel, stop))
    finally:
        os._exit(0)  # the server has gone, however it went


def do(job: str, state: dict[str, str], parcel: bytes, stop: threading.Event) -> dict[str, Any]:
    def check(task: str, done: float, total: float | None) -> None:
        if stop.is_set():
            raise CalledOff

    if parcel:
        bench.local = lambda _: unpacked(parcel)[1]
    try:
        return jobs.do(lambda: reloaded(parcel) if job == "reload" else JOBS[job](state), check)
    except CalledOff:
        return {}


def main() -> None:
    """Do jobs from standard input for ever, and answer each with a line of JSON on standard output."""
    with os.fdopen(os.dup(0), "rb") as pipe, os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # a rule may print
        # On Windows, loading BLAS waits for ever if a thread is reading the pipe that is standard input.
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        sys.stdin.close()
        warnings.simplefilter("ignore", GameWarning)
        watchdog.stop_after(LONGEST_LOOP)
        orders: queue.Queue[Order] = queue.Queue()
        threading.Thread(target=listen, args=(orders, pipe), daemon=True).start()
        # So that the first real job finds everything imported.
        do("figures", {"game": "board"}, b"", threading.Event())
        while True:
            answer = json.dumps(do(*orders.get()), allow_nan=False, separators=(",", ":"))
            print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main()
