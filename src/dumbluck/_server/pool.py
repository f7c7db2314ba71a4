"""The worker processes. The server computes nothing itself, so it always answers, and any job can be stopped."""

import asyncio
import json
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

from .._base.errors import GameError
from .._workbench.bench import MOST_HEAVY, MOST_WORKERS, QUICK, SECONDS, problem

GRACE = 1.5  # seconds for a worker to drop its job, after which it is killed
LONGEST_ANSWER = 2**27
# Threads only slow down matrices this small, and the other workers want the cores.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}


def refusal(message: str) -> bytes:
    return json.dumps(problem(GameError(message))).encode()


class WorkerPool:
    """Workers that are started as needed, and that each do one job at a time."""

    def __init__(self) -> None:
        self.idle: list[Process] = []  # the last one is the warmest
        self.last_did: dict[str, Process] = {}  # by job: that worker may still have the game solved
        self.alive: set[Process] = set()
        self.places, self.heavy_places = asyncio.Semaphore(MOST_WORKERS), asyncio.Semaphore(MOST_HEAVY)
        self.chores: set[asyncio.Task[None]] = set()

    async def hire(self) -> None:
        """Start one more idle worker. In a session of its own, it does not hear the terminal's Ctrl-C."""
        command = (sys.executable, "-P", "-m", "dumbluck._server.worker")
        worker = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            env=ENVIRONMENT | os.environ,
            start_new_session=True,
            limit=LONGEST_ANSWER,
        )
        self.alive.add(worker)
        self.idle.insert(0, worker)

    async def close(self) -> None:
        await asyncio.gather(*map(self._kill, list(self.alive)))

    async def run(self, job: str, state: Mapping[str, str], parcel: bytes) -> bytes:
        """Return a job's answer, in JSON. Cancelling this stops the job."""
        seconds = SECONDS.get(job, QUICK)
        async with AsyncExitStack() as held:
            if seconds > QUICK:
                await held.enter_async_context(self.heavy_places)
            await held.enter_async_context(self.places)
            self.idle.sort(key=lambda worker: worker is self.last_did.get(job))
            worker = self.last_did[job] = await self._take()
            assert worker.stdout
            _tell(worker, pickle.dumps((job, state, parcel)))
            try:
                answer = await asyncio.wait_for(worker.stdout.readline(), seconds)
            except TimeoutError:
                self._later(self._call_off(worker, held.pop_all()))
                return refusal(f"That was stopped after {seconds} seconds. The command line has no limit.")
            except asyncio.CancelledError:
                self._later(self._call_off(worker, held.pop_all()))
                raise
            await self._release(worker, answer)
            return (
                answer
                if answer.endswith(b"\n")
                else refusal("The work stopped short, perhaps for lack of memory.")
            )

    async def _take(self) -> Process:
        while True:
            if not self.idle:
                await asyncio.shield(self.hire())
            elif (worker := self.idle.pop()).returncode is not None:
                self.alive.discard(worker)
            else:
                if not self.idle and len(self.alive) < MOST_WORKERS:
                    self._later(self.hire())  # a spare, since a worker takes a second to start
                return worker

    async def _call_off(self, worker: Process, held: AsyncExitStack) -> None:
        """Ask a worker to drop its job, and kill it if it does not. Its places stay `held` until then."""
        assert worker.stdout
        async with held:
            _tell(worker, pickle.dumps(None))
            answer = b""
            with suppress(TimeoutError):
                answer = await asyncio.wait_for(worker.stdout.readline(), GRACE)
            await self._release(worker, answer)

    async def _release(self, worker: Process, answer: bytes) -> None:
        if answer.endswith(b"\n"):
            self.idle.append(worker)
        else:
            await self._kill(worker)

    async def _kill(self, worker: Process) -> None:
        self.alive.discard(worker)
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                worker.kill()
            elif worker.returncode is None:
                os.killpg(worker.pid, signal.SIGKILL)  # with any processes that it started
        await worker.wait()

    def _later(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self.chores.add(task)  # the loop itself keeps only a weak reference
        task.add_done_callback(self.chores.discard)


def _tell(worker: Process, message: bytes) -> None:
    assert worker.stdin
    worker.stdin.write(message)
