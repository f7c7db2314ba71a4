"""Memory that Python and machine code share.

Machine code is handed one array of 64-bit *cells*. Each holds an int or an array's address, and is named by its
*route*: the attributes that lead to it from the driver.
"""

from collections.abc import Sequence
from ctypes import addressof, c_char
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter
from typing import Any

import numpy as np

from ..values import Handle, Number, Value, Word, word_of
from .builder import Builder

Route = tuple[str | int, ...]  # attribute names, and perhaps a place
_NO_BYTES = c_char * 0


class Shared:
    """An object whose methods may be compiled.

    Compiled code can read and write its ints and flat NumPy arrays, with no check of an index. Its other attributes
    are constants.
    """


class Cells(np.ndarray[Any, Any]):
    """A short array that compiled code reads and writes only at constant places, as if each were an int.

    A program that has one keeps all of its cells in registers while it runs, as far as they go.
    """


@dataclass(frozen=True)
class Stored(Handle):
    """A shared object or one of its arrays, as compiled code sees it."""

    route: Route
    example: Any = field(compare=False)


def cell(code: Builder, route: Route) -> str:
    """Return the address of the cell for a route, and allot one if the route is new."""
    cells = code.module.cells
    return code.address("%shared", 8, cells.setdefault(route, len(cells)))


def get_field(code: Builder, owner: Stored, name: str) -> Value:
    """Return an attribute of a shared object: a loaded int, a handle on an array or object, or a constant."""
    route, example = (*owner.route, name), getattr(owner.example, name)
    if isinstance(example, Shared | np.ndarray):
        return Stored(0, route, example)
    return Number(code.load(cell(code, route))) if type(example) is int else example


def set_field(code: Builder, owner: Stored, name: str, value: Value) -> None:
    code.store(cell(code, (*owner.route, name)), word_of(value))


def read(code: Builder, array: Stored, place: Word) -> str:
    return code.load(entry(code, array, place), array.example.itemsize)


def write(code: Builder, array: Stored, place: Word, word: Word) -> None:
    code.store(entry(code, array, place), word, array.example.itemsize)


def swap(code: Builder, one: Stored, other: Stored) -> None:
    """Exchange two arrays, by their addresses."""
    cells = [cell(code, array.route) for array in (one, other)]
    for place, address in zip(cells, [code.emit(f"load ptr, ptr {own}") for own in cells[::-1]], strict=True):
        code.write(f"store ptr {address}, ptr {place}")


def emit_prefetch(code: Builder, array: Stored, place: Word) -> None:
    code.write(f"call void @llvm.prefetch.p0(ptr {entry(code, array, place)}, i32 0, i32 3, i32 1)")


def entry(code: Builder, array: Stored, place: Word) -> str:
    if isinstance(array.example, Cells):
        code.module.in_registers = True
        return cell(code, (*array.route, int(place)))
    return code.address(code.emit(f"load ptr, ptr {cell(code, array.route)}"), array.example.itemsize, place)


def _address(array: Any) -> int:
    """Return where an array's entries start, several times as quickly as `array.ctypes.data` does."""
    return addressof(_NO_BYTES.from_buffer(array))


class Packer:
    """Copies a driver's attributes into an array of cells for a run, and back."""

    def __init__(self, routes: Sequence[Route], example: Shared) -> None:
        self.routes = tuple(routes)
        # One getter for them all is several times as quick, which matters to a driver that often stops.
        self._getter = attrgetter(
            *(".".join(name for name in route if type(name) is str) for route in routes)
        )
        self._arrays = [at for at, value in enumerate(self._getter(example)) if isinstance(value, np.ndarray)]

    def pack(self, root: Shared) -> Any:
        cells = list(self._getter(root))
        for at in self._arrays:
            last, array = self.routes[at][-1], cells[at]
            cells[at] = array[last] if isinstance(last, int) else _address(array)
        return np.array(cells, np.int64)

    def unpack(self, root: Shared, before: Any, after: Any) -> None:
        """Write the cells that a run has changed back to the driver."""
        values = self._getter(root)
        for at in np.flatnonzero(before != after).tolist():
            *way, name = self.routes[at]
            owner: Any = reduce(getattr, way, root)  # type: ignore[arg-type]
            if isinstance(name, int):
                owner[name] = after[at]
            elif at in self._arrays:  # it has been swapped with another
                setattr(owner, name, values[before.tolist().index(after[at])])
            else:
                setattr(owner, name, int(after[at]))
