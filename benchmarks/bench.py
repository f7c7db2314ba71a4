"""Timing things, and the rows of the report."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent


@dataclass
class Row:
    """`value` must be at least `floor`, or at most `ceiling`. With neither it is only reported."""

    job: str
    measured: str
    value: float
    unit: str
    floor: float | None = None
    ceiling: float | None = None

    @property
    def met(self):
        return (self.floor or 0) <= self.value <= (self.ceiling or math.inf)

    def __str__(self):
        target = (
            f"≥ {self.floor:,g}" if self.floor else f"≤ {round(self.ceiling, 3):,g}" if self.ceiling else ""
        )
        figure = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.2f}"
        return (
            f"| {self.job} | {self.measured} | {figure} {self.unit} | {target}{' MISSED' * (not self.met)} |"
        )


@dataclass
class Run:
    seconds: float
    megabytes: float
    printed: str

    @property
    def json(self):
        return json.loads(self.printed.splitlines()[-1])


def once(command, keep=True, limit=0):
    """A whole run: wall time and peak memory, from start-up to exit. Past a `limit`, the time is infinite."""
    words = [sys.executable, "-S", HERE / "timed.py", str(limit), *map(str, command)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        pieces = [piece for piece in iter(lambda: process.stdout.read(1 << 16), b"") if keep]
        measured = process.stderr.read()
    if process.returncode:
        raise RuntimeError(f"Failed: {' '.join(map(str, command))}")
    return Run(*map(float, measured.split()), b"".join(pieces).decode())


def best(command, times=3, keep=True, limit=0):
    """The quickest of several runs. The first also fills the disk caches of machine code."""
    return min((once(command, keep, limit) for _ in range(times)), key=lambda run: run.seconds)


def dumbluck(*words, times=3):
    return best([BIN / "dumbluck", *words], times)


def unit_seconds():
    """U, the unit of many targets."""
    return dumbluck("stats", "chutes-and-ladders", times=5).seconds


def seconds(job, times=3, clock=time.perf_counter):
    """The quickest of several calls, in this process."""

    def one():
        began = clock()
        job()
        return clock() - began

    return min(one() for _ in range(times))


def check(answer, expected, rel=1e-9):
    """A quick wrong answer does not count."""
    if not math.isclose(answer, expected, rel_tol=rel):
        raise RuntimeError(f"Got {answer}, expected {expected}.")


class Bench:
    """The peers, and a scratch folder."""

    def __init__(self, peers, scratch):
        self.peers, self.scratch = peers, scratch
        self.empty_cache()

    def empty_cache(self):
        """From now on, keep compiled rules in a new folder."""
        os.environ["DUMBLUCK_CACHE"] = tempfile.mkdtemp(dir=self.scratch)

    def peer(self, script, *words, times=3):
        return [once([self.peers, HERE / "peers" / script, *words]) for _ in range(times)]

    def peer_run(self, script, *words, times=3):
        return min(self.peer(script, *words, times=times), key=lambda run: run.seconds)

    def built(self, source):
        """A C program, ready to run."""
        program = self.scratch / source.stem
        if not program.exists():
            subprocess.run(["cc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
        return program

    def c_rate(self, game):
        """Games per second of processor time in hand-written C."""
        baseline = self.built(HERE / "baseline.c")
        return max(float(once([baseline, game, 10_000_000]).printed.split()[0]) for _ in range(3))
