"""The layout of values in words, so that they can meet at a join, go round a loop or be put in memory.

A *shape* is the compiler's type: a value whose words are left blank. Shapes form a lattice, with `unite` as its
join. To unite values that are in memory is to merge their layouts.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..._base.errors import GameError
from ..._base.result import workings
from ..._rules.deck import Deck, card_order
from .. import NotCompilable
from ..inference import Layout
from ..stdlib.chance import Pile
from ..stdlib.sets import FrozenBits, is_small, mask_from
from ..values import (
    ITEM,
    Array,
    Dynamic,
    Either,
    Float,
    Handle,
    Internal,
    List,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    Word,
    bits_of,
    constant_key,
    distinct,
    float_of,
    is_float,
    is_number,
    is_record,
    number,
    parts,
    row,
    types_of,
    walk,
    word_of,
)
from . import arena
from .builder import Builder

Shape = Value
BLANK = "?"


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def row_kind(value: Value) -> type[Any]:
    """Return the kind of Row that a value is, or would be among others of its sort."""
    if type(value) is frozenset and is_small(value):
        return FrozenBits
    if type(value) is Deck:
        return Pile
    return value.kind if isinstance(value, Row) else tuple if isinstance(value, Array) else type(value)


def as_row(record: Any) -> Row:
    """Return a Row, a constant record, a small frozenset or a deck as a Row."""
    assert isinstance(record, Row) or not isinstance(
        record, Dynamic
    )  # whose own fields are no part of the rule
    if type(record) is frozenset:
        return Row(FrozenBits, (mask_from(record),), 1)
    if type(record) is Deck:
        return Row(Pile, tuple(workings(record)), 3)
    return record if isinstance(record, Row) else Row(type(record), parts(record), len(parts(record)))


def _shape_of(constant: Any) -> Shape:
    """Return the shape of a constant and of others like it."""
    if is_number(constant) or is_float(constant):
        return Number(BLANK, types_of(constant)) if is_number(constant) else Float(BLANK)
    if is_record(type(constant)) or row_kind(constant) in (FrozenBits, Pile):
        record = as_row(constant)
        return replace(record, items=tuple(map(_shape_of, record.items)))
    return constant


def unite(values: Iterable[Value]) -> Shape:
    """Return the narrowest shape that holds each of these values or shapes."""
    options = [option for value in values for option in options_of(value)]
    live = [option for option in options if isinstance(option, Dynamic) and not isinstance(option, OneOf)]
    constants = distinct(
        constant
        for option in options
        for constant in (
            option.values if isinstance(option, OneOf) else () if isinstance(option, Dynamic) else [option]
        )
    )
    if not live and len(constants) == 1:
        return constants[0]
    groups: dict[object, list[Value]] = {}
    for option in (*live, *filter(is_number, constants)):
        groups.setdefault(_sort_of(option), []).append(option)
    others: list[Any] = []
    for constant in constants:
        groups.get(_sort_of(constant), others).append(constant)
    sorts = [_unite_alike(sort, alike) for sort, alike in groups.items()]
    if others:
        sorts.append(OneOf(BLANK, _in_order(others)) if len(others) > 1 else others[0])
    return Either(BLANK, tuple(sorts)) if len(sorts) > 1 else sorts[0]


def _in_order(constants: list[Any]) -> list[Any]:
    """Return constants in a fixed order if they have one, so that shapes of the same ones have the same words."""
    try:
        return sorted(constants, key=card_order)
    except GameError:
        return constants


def _sort_of(value: Value) -> object:
    """Return a key that is equal for values that can share their words."""
    if is_number(value) or is_float(value):
        return Number if is_number(value) else Float
    if isinstance(value, Handle | Ref):
        return value if isinstance(value, Handle) else (Ref, value.layout.kind)
    if (
        isinstance(value, Row)
        and issubclass(value.kind, Internal)
        and isinstance(next(iter(value.items), None), List)
    ):
        return value.kind, value.items[0]  # a dict in registers is a sort of its own, as a list is
    return row_kind(value)


def _unite_alike(sort: object, values: Sequence[Value]) -> Shape:
    """Return the one shape for values of one sort. Rows are united item by item, and layouts are merged."""
    if sort in (Number, Float):
        return Number(BLANK, frozenset().union(*map(types_of, values))) if sort is Number else Float(BLANK)
    if isinstance(sort, Handle):
        return sort
    if layouts := [value.layout for value in values if isinstance(value, Array | Ref)]:
        for layout in layouts[1:]:
            merge(layouts[0], layout)
        return _array_for(layouts[0], values) if sort is tuple else Ref(BLANK, layouts[0])
    rows = list(map(as_row, values))
    capacity, lengths = max(len(one.items) for one in rows), {one.length for one in rows}
    items = tuple(unite(one.items[at] for one in rows if at < len(one.items)) for at in range(capacity))
    return Row(rows[0].kind, items, capacity if lengths == {capacity} else BLANK)


def _array_for(layout: Layout, tuples: Sequence[Value]) -> Array:
    widen_field(
        layout, ITEM, [item for one in tuples if not isinstance(one, Array) for item in as_row(one).items]
    )
    return Array(BLANK, BLANK, layout)


def merge(layout: Layout, other: Layout) -> None:
    for name, shape in list(layout.link(other).items()):
        widen_field(layout, name, [shape])


def widen_field(layout: Layout, name: Hashable, values: Sequence[Value]) -> None:
    """Widen a field of a layout until it holds these values."""
    values = [Number(BLANK, types_of(value)) if is_number(value) else value for value in values]
    if any(isinstance(one, Handle) and one.serial for value in values for one in walk(value)):
        raise NotCompilable("the compiler does not take a tuple of functions that grows.")
    while values:  # once more if, meanwhile, the layout was merged with one that its own field leads to
        root = layout.root
        known = [root.shapes[name]] if name in root.shapes else []
        new = widen(known[0], values, lambda: Layout(tuple, layout.inference)) if known else unite(values)
        if layout.root is not root or any(old is not root.shapes[name] for old in known):
            continue
        if not known or signature(new) != signature(known[0]):
            layout.revise(name, new)
        return


def item_width(layout: Layout) -> int:
    return width(layout.fields.get(ITEM))


def widen(shape: Shape, values: Iterable[Value], fresh: Callable[[], Layout]) -> Shape:
    """Return a shape as `unite` does, but one that settles when repeated.

    A tuple that grows becomes an array, with a `fresh` layout. Constants that multiply become any of their like.
    Only text and nesting can grow for ever, and a loop refuses those after some attempts.
    """
    return _settled(unite([shape, *values]), shape, fresh)


def _settled(new: Shape, old: Shape, fresh: Callable[[], Layout]) -> Shape:
    """Return a shape with whatever has grown since the `old` one made general."""
    if isinstance(new, Either):
        return unite(_settled(option, old, fresh) for option in new.options)
    if isinstance(new, OneOf):
        grew = any(isinstance(one, OneOf) and len(one.values) < len(new.values) for one in options_of(old))
        return unite(map(_shape_of, new.values)) if grew else new
    known = [one for one in options_of(old) if isinstance(new, Row) and row_kind(one) is new.kind]
    if not known:
        return new
    before = as_row(known[0]).items
    if len(new.items) > len(before) and new.kind is tuple:
        return _array_for(fresh(), [new])
    items = [_settled(item, like, fresh) for item, like in zip(new.items, before, strict=False)]
    return Row(new.kind, (*items, *new.items[len(items) :]), new.length)


def signature(shape: Shape) -> object:
    """Return a key that is equal for equal shapes."""
    if isinstance(shape, Number | Float):
        return type(shape), getattr(shape, "kinds", None)
    if isinstance(shape, OneOf):
        return OneOf, tuple(map(constant_key, shape.values))
    if isinstance(shape, Row):
        return Row, shape.kind, shape.length, tuple(map(signature, shape.items))
    if isinstance(shape, Either):
        return Either, frozenset(map(signature, shape.options))
    if isinstance(shape, Array | Ref):
        return shape.layout.root
    return shape if isinstance(shape, Handle) else constant_key(shape)


def width(shape: Shape) -> int:
    """Return the number of words in a shape."""
    if isinstance(shape, Row):
        return isinstance(shape.length, str) + sum(map(width, shape.items))
    if isinstance(shape, Either):
        return 1 + sum(map(width, shape.options))
    return 2 if isinstance(shape, Array) else int(isinstance(shape, Number | Float | OneOf | Ref))


def flatten(code: Builder, shape: Shape, value: Value) -> list[Word]:
    """Return a value's words in a shape that holds it. This takes no branch, and may put a tuple in memory."""
    if isinstance(shape, Number) and not isinstance(value, Either | OneOf):
        return [word_of(value)]
    if not width(shape):
        return []
    if isinstance(value, Either):
        ways = [flatten(code, shape, option) for option in value.options]
        return [code.select_at(value.word, column) for column in zip(*ways, strict=True)]
    if isinstance(shape, OneOf):
        if isinstance(value, OneOf) and value.values is shape.values:
            return [value.word]
        if isinstance(value, OneOf):
            places = [shape.places[constant_key(constant)] for constant in value.values]
            return [value.word if places == list(range(len(places))) else code.look_up(places, value.word)]
        return [shape.places[constant_key(value)]]
    if isinstance(value, OneOf):
        tables: list[Any] = [flatten(code, shape, constant) for constant in value.values]
        return [code.look_up(column, value.word) for column in zip(*tables, strict=True)]
    if isinstance(shape, Float | Ref):
        return [value.word if isinstance(value, Dynamic) else bits_of(value)]  # type: ignore[attr-defined]
    if isinstance(shape, Array):
        return [value.word, value.length] if isinstance(value, Array) else _spill(code, shape, as_row(value))
    if isinstance(shape, Row):
        value = as_row(value)
        words = [value.length] * isinstance(shape.length, str)
        for at, inner in enumerate(shape.items):
            words += flatten(code, inner, value.items[at]) if at < len(value.items) else [0] * width(inner)
        return words
    sorts = [_sort_of(option) if isinstance(option, Dynamic) else None for option in shape.options]
    chosen = (
        sorts.index(_sort_of(value)) if _sort_of(value) in sorts else len(sorts) - 1
    )  # constants come last
    words = [chosen]
    for at, option in enumerate(shape.options):
        words += flatten(code, option, value) if at == chosen else [0] * width(option)
    return words


def _spill(code: Builder, shape: Array, value: Row) -> list[Word]:
    """Put a row's items in memory, and return their address and how many there are."""
    if not value.items:
        return [0, 0]
    widen_field(shape.layout, ITEM, value.items)
    words: list[Any] = [
        word for item in value.items for word in flatten(code, shape.layout.fields[ITEM], item)
    ]
    if all(isinstance(word, int) for word in words):
        return [arena.constant(code, words), value.length]
    arena.write(code, address := arena.allocate(code, len(words)), words)
    return [address, value.length]


def build(shape: Shape, words: Iterator[Word]) -> Value:
    """Return the value that these words make in a shape. It is the inverse of `flatten`."""
    if isinstance(shape, Number):
        return number(next(words), shape.kinds)
    if isinstance(shape, OneOf):
        word = next(words)
        return shape.values[word] if isinstance(word, int) else OneOf(word, shape.values)
    if isinstance(shape, Row):
        length = next(words) if isinstance(shape.length, str) else shape.length
        return row(shape.kind, [build(item, words) for item in shape.items], length)
    if isinstance(shape, Either):
        word, options = next(words), tuple([build(option, words) for option in shape.options])
        return options[word] if isinstance(word, int) else Either(word, options)
    if isinstance(shape, Float):
        word = next(words)
        return float_of(word) if isinstance(word, int) else Float(word)
    if isinstance(shape, Array):
        return Array(next(words), next(words), shape.layout)
    return Ref(next(words), shape.layout) if isinstance(shape, Ref) else shape


def select_among(code: Builder, values: Sequence[Value], places: Iterable[Word]) -> list[Value]:
    """Return `values[place]` for each place, without a branch. A place out of range gives the first value."""
    shape = unite(values)
    columns = list(zip(*(flatten(code, shape, value) for value in values), strict=True))
    return [build(shape, iter([code.select_at(place, column) for column in columns])) for place in places]
