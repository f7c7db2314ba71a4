"""The table of weights, and the two loops over its rows: in NumPy, and for compiled code in vector instructions.

A row is a few *lanes* of 32-bit floats. A position has the rows `rows[start:end]`, each with the *strength*
that is beside it in `strengths`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._jit.frontend.calls import lowers
from .._jit.frontend.context import Context
from .._jit.ir import shared
from .._jit.values import Value, Word, word_of

SIZE = 2**20  # floats in a table


def gather(table: Any, rows: Any, strengths: Any, start: int, end: int, sums: Any) -> None:
    """Put the sum of a position's rows, each times its strength, in `sums`. That has an entry for each lane."""
    own = np.asarray(table).reshape(-1, len(sums)).take(rows[start:end], axis=0)
    np.asarray(sums)[:] = (own * np.asarray(strengths[start:end])[:, None]).sum(axis=0)


def scatter(table: Any, rows: Any, strengths: Any, start: int, end: int, step: Any) -> None:
    """Add `step` to each of a position's rows, times its strength."""
    # Rows are hashed, so one may come twice, and `+=` would then add to it only once.
    places = np.add.outer(np.asarray(rows[start:end]) * len(step), np.arange(len(step)))
    np.add.at(
        np.asarray(table), places.ravel(), np.outer(strengths[start:end], step).astype(np.float32).ravel()
    )


def _each_row(cx: Context, position: Sequence[Value], row: str, action: Callable[[str, str], None]) -> None:
    """Compile a loop that gives `action` the address of each row, and its strength in every lane."""
    table, rows, strengths = (shared.entry(cx, array, 0) for array in position[:3])

    def one(at: Word) -> None:
        address = cx.emit(f"getelementptr {row}, ptr {table}, i64 {cx.load(cx.address(rows, 4, at), 4)}")
        wide = cx.emit(f"load <1 x double>, ptr {cx.address(strengths, 8, at)}, align 8")
        own, places = cx.emit(f"fptrunc <1 x double> {wide} to <1 x float>"), row.replace("float", "i32")
        action(
            address, cx.emit(f"shufflevector <1 x float> {own}, <1 x float> poison, {places} zeroinitializer")
        )

    cx.count_up(word_of(position[3]), lambda: word_of(position[4]), one)


def _add_product(cx: Context, row: str, address: str, one: str, other: str) -> None:
    old, product = cx.emit(f"load {row}, ptr {address}, align 4"), cx.emit(f"fmul {row} {one}, {other}")
    cx.write(f"store {row} {cx.emit(f'fadd {row} {old}, {product}')}, ptr {address}, align 4")


@lowers(gather)
def _gather(cx: Context, *arguments: Value) -> None:
    (*position, sums), total = arguments, cx.register()
    row, wide = (f"<{len(sums.example)} x {kind}>" for kind in ("float", "double"))
    cx.prologue[total] = f"alloca {row}"
    cx.write(f"store {row} zeroinitializer, ptr {total}")

    def add(address: str, strength: str) -> None:
        _add_product(cx, row, total, strength, cx.emit(f"load {row}, ptr {address}, align 4"))

    _each_row(cx, position, row, add)
    widened = cx.emit(f"fpext {row} {cx.emit(f'load {row}, ptr {total}')} to {wide}")
    cx.write(f"store {wide} {widened}, ptr {shared.entry(cx, sums, 0)}, align 8")


@lowers(scatter)
def _scatter(cx: Context, *arguments: Value) -> None:
    *position, step = arguments
    row, wide = (f"<{len(step.example)} x {kind}>" for kind in ("float", "double"))
    loaded = cx.emit(f"load {wide}, ptr {shared.entry(cx, step, 0)}, align 8")
    _each_row(
        cx, position, row, partial(_add_product, cx, row, other=cx.emit(f"fptrunc {wide} {loaded} to {row}"))
    )
