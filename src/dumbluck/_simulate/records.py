"""Streaming one row per game to CSV or Parquet."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, takewhile
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import numpy as np

from .._base.errors import GameError
from .._base.output import Kind, as_path, begins, cell, check_output, whole_file
from .engine import UNFINISHED, Rows

if TYPE_CHECKING:
    from arro3.core import RecordBatch


def _is_parquet_records(path: Path) -> bool:
    """Return whether the footer names our columns and our library, whose reader panics at a damaged file."""
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        file.seek(-8 - int.from_bytes(file.read(4), "little"), os.SEEK_END)
        footer = file.read()
    columns = re.match(rb"(?s).{,20}arrow_schema.{,20}game.*?outcome.{,30}finished", footer)
    return bool(columns) and b"parquet-rs version" in footer


_CSV_START = rb'game_*,(.*,)?outcome_*,finished_*\n1,([^,"]+,)*(".*")?,(true|false)\n'
_KINDS = {
    ".csv": Kind("a file of records", begins(_CSV_START)),
    ".parquet": Kind("a file of records", _is_parquet_records),
}


def check_records(path: str | os.PathLike[str], inputs: frozenset[str]) -> str:
    """Return the file's format, or raise GameError if records cannot be written there."""
    suffix = as_path(path).suffix.lower()
    if suffix not in _KINDS:
        raise GameError(f"Records go to a .csv or a .parquet file, not to {path}.")
    check_output(path, inputs, kind=_KINDS[suffix])
    return suffix


@contextmanager
def recording(
    path: str | os.PathLike[str], inputs: frozenset[str], counters: Sequence[str]
) -> Iterator[Callable[[Rows], None]]:
    """Give a function that appends games: number, counters, outcome, and whether the game finished."""
    suffix = check_records(path, inputs)
    write, spell = (_write_csv, _quoted) if suffix == ".csv" else (_write_parquet, str)
    from arro3.core import Array, DataType, Field, RecordBatch, Schema

    game, outcome, finished = (_unused(name, counters) for name in ("game", "outcome", "finished"))
    headings, written = [game, *counters, outcome, finished], 0
    fractional: set[str] = set()  # as the first rows have it, since a Parquet column has one type

    def append(rows: Rows) -> None:
        nonlocal written
        fractional.update(() if written and write is _write_parquet else rows.fractional)
        if late := set(counters) & rows.fractional.keys() - fractional:
            raise GameError(
                f"{min(late)} turns out to count fractions, but only rarely. Write the records to a .csv."
            )
        names = Array(
            [None if name is None else spell(name) for name in (*rows.endings, None)], DataType.string()
        )
        done = rows.ending != UNFINISHED
        counts = (
            rows.counts[name] / rows.fractional.get(name, 1) if name in fractional else rows.counts[name]
            for name in counters
        )
        numbers = (np.arange(len(done), dtype=np.int64) + written + 1, *counts)
        columns = [Array.from_numpy(np.ascontiguousarray(column)) for column in numbers]
        ended = names.take(Array.from_numpy(np.where(done, rows.ending, len(rows.endings))))
        columns += ended, Array.from_numpy(done)
        schema = Schema([Field(name, column.type) for name, column in zip(headings, columns, strict=True)])
        send(RecordBatch.from_arrays(columns, schema=schema))
        written += len(done)

    with (
        whole_file(path, inputs, kind=_KINDS[suffix]) as scratch,
        scratch.open("wb") as file,
        _feeding(lambda batches: write(file, headings, batches)) as send,
    ):
        yield append


def _unused(name: str, counters: Sequence[str]) -> str:
    return _unused(f"{name}_", counters) if name in counters else name


@contextmanager
def _feeding(write: Callable[[Iterator["RecordBatch"]], None]) -> Iterator[Callable[["RecordBatch"], None]]:
    """Give a function that sends batches to a writer, which waits for each in a thread.

    A writer pulls its batches, and a simulation pushes them. The thread also keeps Ctrl-C away from the writer,
    which would turn it into a Rust panic.
    """
    waiting: Queue[RecordBatch | None] = Queue(1)
    batches = iter(waiting.get, None)
    failures: list[BaseException] = []

    def work() -> None:
        try:
            write(batches)
        except BaseException as failure:
            failures.append(failure)
            for _ in batches:  # or the sender would wait for ever
                pass

    def check() -> None:
        if failures:
            raise failures[0]

    def send(batch: "RecordBatch") -> None:
        check()
        waiting.put(batch)

    writer = Thread(target=work, daemon=True)
    writer.start()
    try:
        yield send
    finally:
        waiting.put(None)
        writer.join()
    check()


class _Sink(io.RawIOBase):
    """Keeps a file's error for later: on a full disk the Parquet writer would print a Rust panic."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            self.file.write(data)
        except OSError as failure:
            self.failure = failure
        return len(data)


def _write_parquet(file: BinaryIO, headings: list[str], batches: Iterator["RecordBatch"]) -> None:
    """Write the batches as one Parquet file. An error of the disk's is raised once the writer has stopped."""
    from arro3.core import RecordBatchReader
    from arro3.io import write_parquet

    if (first := next(batches, None)) is None:
        return
    sink, batches = _Sink(file), chain([first], batches)
    write_parquet(
        RecordBatchReader.from_batches(first.schema, takewhile(lambda _: not sink.failure, batches)),
        cast(BinaryIO, sink),
        compression="snappy",
        column_dictionary_enabled={headings[0]: False},  # a game's number never repeats
        write_batch_size=16_384,
    )
    if sink.failure:
        raise sink.failure


def _write_csv(file: BinaryIO, headings: list[str], batches: Iterator["RecordBatch"]) -> None:
    from arro3.io import write_csv

    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(cell, headings))
    file.write(header.getvalue().encode())
    for batch in batches:
        # Outcomes come quoted, so the library is given a quote mark that no cell holds, which is then dropped.
        write_csv(batch, lines := io.BytesIO(), header=False, quote="\0")
        file.write(lines.getvalue().replace(b"\0", b""))


def _quoted(outcome: str) -> str:
    """Return an outcome in quotes, so that a reader can tell "7" from a number, and "" from none."""
    return '"{}"'.format(str(cell(outcome)).replace('"', '""'))
