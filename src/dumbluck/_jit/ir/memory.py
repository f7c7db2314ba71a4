"""Arrays and objects in the arena: reading and writing values there, as their layouts say.

An object's first word is a mark, by which it can be found to be in a state twice. Its fields follow. A list is an
object whose `_store` is an array of its items, with `_room` for so many in all.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping

from ..inference import Layout
from ..values import ITEM, UNBOUND, Array, Number, Ref, Row, Value, Word, is_constant
from . import arena
from .builder import Builder
from .shapes import BLANK, Shape, build, flatten, item_width, merge, widen_field, width

SPARE = 12  # items, in a new list
NO_ITEM = "an item of a list that is always empty"


def new_array(code: Builder, layout: Layout, length: Word, spare: int = 0) -> Array:
    """Return an array whose items are yet to be written."""
    return Array(arena.allocate(code, code.op("add", length, spare), item_width(layout)), length, layout)


def as_array(code: Builder, layout: Layout, items: Value) -> Array:
    """Return a tuple as an array. It may be a constant one, so it must not be written to."""
    if isinstance(items, Array):
        merge(layout, items.layout)
        return items
    return Array(*flatten(code, Array(BLANK, BLANK, layout), items), layout)  # type: ignore[call-arg, arg-type]


def view(code: Builder, array: Array, start: Word, length: Word) -> Array:
    """Return some of an array's items, without copying them."""
    address = code.op("add", array.word, code.op("mul", start, item_width(array.layout)))
    return Array(address, length, array.layout)


def read_item(code: Builder, array: Array, place: Word) -> Value:
    if ITEM not in array.layout.fields:
        code.bail_out(NO_ITEM)
    return _read(code, array.layout.fields[ITEM], view(code, array, place, 1).word)


def write_item(code: Builder, array: Array, place: Word, value: Value) -> None:
    widen_field(array.layout, ITEM, [value])
    words = flatten(code, array.layout.fields[ITEM], value)
    arena.write(code, view(code, array, place, 1).word, words)


def hold_items(layout: Layout, parts: Iterable[Row | Array]) -> None:
    """Widen a layout for some items before any code relies on it, which may spare a pass."""
    for part in parts:
        merge(layout, part.layout) if isinstance(part, Array) else widen_field(layout, ITEM, part.items)


def copy_items(code: Builder, to: Array, start: Word, items: Row | Array) -> None:
    """Write items into an array, from a place on. They may be in that same array."""
    if isinstance(items, Row):
        if isinstance(items.length, int) and (items.length <= 4 or not all(map(is_constant, items.items))):
            for at, item in enumerate(items.items):
                write_item(code, to, code.op("add", start, at), item)
            return
        items = Row(tuple, items.items, items.length)
    source = as_array(code, to.layout, items)
    ends = (arena.pointer(code, array.word) for array in (view(code, to, start, 0), source))
    arena.copy(code, *ends, code.op("mul", source.length, item_width(to.layout)))  # type: ignore[call-arg]


def new_object(code: Builder, layout: Layout, fields: Mapping[str, Value]) -> Ref:
    """Return an object with these fields. Any others that its layout has are unset."""
    given = dict.fromkeys(layout.root.shapes, _unset(layout)) | dict(fields)
    for name, value in given.items():
        widen_field(layout, name, [value])
    words: list[Word] = [0]
    for name, shape in list(layout.fields.items()):
        words += flatten(code, shape, given[name]) if name in given else []
    arena.write(code, address := arena.allocate(code, len(words)), words)
    return Ref(address, layout)


def new_list(code: Builder, layout: Layout, array: Array) -> Ref:
    """Return a list that takes over an array, which was made with SPARE items to spare."""
    return new_object(code, layout, {"_store": array, "_room": Number(code.op("add", array.length, SPARE))})


def read_field(code: Builder, owner: Ref, name: str) -> Value:
    if name not in owner.layout.fields:
        return _unset(owner.layout)
    return _read(code, owner.layout.fields[name], _field(code, owner, name))


def write_field(code: Builder, owner: Ref, name: str, value: Value) -> None:
    widen_field(owner.layout, name, [value])
    arena.write(code, _field(code, owner, name), flatten(code, owner.layout.fields[name], value))


def _unset(layout: Layout) -> Value:
    return () if layout.kind is list else UNBOUND


def _field(code: Builder, owner: Ref, name: Hashable) -> Word:
    shapes = owner.layout.fields
    return code.op("add", owner.word, 1 + sum(map(width, list(shapes.values())[: list(shapes).index(name)])))


def _read(code: Builder, shape: Shape, address: Word) -> Value:
    def words() -> Iterator[Word]:
        yield code.load(start := arena.pointer(code, address))
        yield from (code.load(code.address(start, 8, at)) for at in range(1, width(shape)))

    value = build(shape, words())
    if isinstance(value, Array):
        code.known.learn(str(value.length), arena.LENGTHS)
    return value
