"""Tuples and lists, in registers or in memory: making, joining, slicing and changing them, and all looping."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, ItemsView, KeysView, Sequence, ValuesView
from contextlib import suppress
from enum import EnumType
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np

from ..._base.result import FrozenDict
from ..._rules.deck import Deck
from ..ir import lookups, memory
from ..ir.builder import Unreachable
from ..ir.control_flow import Path
from ..ir.lookups import choices, is_tabular, open_record, tabulate
from ..ir.shapes import as_row
from ..stdlib import builtins, lists
from ..stdlib.dicts import Dict
from ..stdlib.lists import Borrowed
from ..stdlib.sets import AnySet, Bag, Set
from ..values import (
    MOST_FIXED,
    MOST_ITEMS,
    Array,
    Either,
    Handle,
    List,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    Word,
    fits_registers,
    is_constant,
    row,
    type_name,
    walk,
)
from .context import UNORDERED, Context, Generator
from .dispatch import dispatch, each_way, family, index_word, kind_of, method_of, special

Contents = Row | Array

DICTS = (dict, FrozenDict, MappingProxyType, OrderedDict, defaultdict, Counter)
CONSTANT_SETS: tuple[type, ...] = (set, frozenset, type({}.keys()))
_ITERABLES = (*DICTS, *CONSTANT_SETS, tuple, list, deque, str, bytes, range, np.ndarray, EnumType, Deck)
_ITERABLES += (ItemsView, KeysView, ValuesView)
MOST_TURNS = 24  # of a loop over constants that is unrolled
# Words, in a loop that is unrolled further, since each may pick out something of another type.
MOST_NAMES = 12
MOST_UNROLLED = 1000  # lines that the rest of a loop may add by being unrolled


def contents(cx: Context, value: Value) -> Any:
    """Return a tuple's or a list's items as a Row or an Array, or a record's fields as a Row, without a copy."""
    if isinstance(value, Either):
        value = each_way(cx, value, partial(converted, cx, tuple))
    if isinstance(value, List):
        value = cx.env[value]
    if isinstance(value, Ref):
        return memory.read_field(cx, value, "_store")
    if isinstance(value, Array):
        return value
    if isinstance(value, Row) and value.kind is Borrowed:
        return contents(cx, value.items[0])
    if is_tabular(value) and kind_of(value) in (tuple, list):
        longest = max(map(len, choices(value)))
        if longest > (MOST_ITEMS if is_constant(value) else MOST_FIXED):
            return memory.as_array(cx, cx.layout(tuple, "constant"), tabulate(cx, tuple, value))
    return open_record(cx, value) if isinstance(value, OneOf) else as_row(value)


def as_array(cx: Context, items: Contents) -> Array:
    if isinstance(items, Array):
        return items
    return memory.as_array(cx, cx.layout(tuple, "row"), cx.storable(Row(tuple, items.items, items.length)))


def fit_together(parts: Sequence[Contents]) -> bool:
    """Return whether some items may be joined in registers."""
    if any(isinstance(part, Array) for part in parts):
        return False
    items = [item for part in parts for item in part.items]  # type: ignore[union-attr]
    varying = next((part.length for part in parts if isinstance(part.length, str)), 0)
    constant = not varying and len(items) <= MOST_ITEMS and all(map(is_constant, items))
    return constant or fits_registers(len(items), varying) or _has_functions(items)


def _has_functions(items: Sequence[Value]) -> bool:
    """Return whether there are closures or generators among some items, which cannot be put in memory."""
    return any(
        isinstance(one, Handle) and one.serial and not isinstance(one, List)
        for item in items
        for one in walk(item)
    )


def joined(cx: Context, kind: Any, *parts: Contents) -> Value:
    """Return a new tuple or list of all these items."""
    if fit_together(parts) and not (kind is list and cx.site in cx.inference.growing):
        whole = Row(tuple, (), 0)
        for part in parts:
            items, length = lookups.concatenate(cx, whole, part)  # type: ignore[arg-type]
            whole = Row(tuple, tuple(items), length)
        made = row(kind, whole.items, whole.length)
        return cx.new_list(made) if kind is list else made
    array = copied(cx, parts, memory.SPARE if kind is list else 0)
    return cx.new_list(memory.new_list(cx, cx.layout(list), array)) if kind is list else array


def copied(cx: Context, parts: Sequence[Contents], spare: int) -> Array:
    """Return a new array of all these items."""
    parts, starts = [cx.storable(part) for part in parts], [0]
    for part in parts:
        starts.append(cx.op("add", starts[-1], part.length))  # type: ignore[arg-type]
    memory.hold_items(layout := cx.layout(tuple), parts)
    array = memory.new_array(cx, layout, starts[-1], spare)
    for start, part in zip(starts, parts, strict=False):
        memory.copy_items(cx, array, start, part)
    return array


def make(cx: Context, kind: Any, items: Any, length: Word | None = None) -> Value:
    """Return a new tuple or list."""
    items = tuple(items)[:length] if isinstance(length, int) else tuple(items)
    if kind is not list:
        return row(tuple, items, length)
    return joined(cx, list, Row(tuple, items, length if isinstance(length, str) else len(items)))


def adopt(cx: Context, fresh: Value) -> Value:
    """Return a list, dict or set that folding has just made as one that the rule may change. Others are unchanged."""
    kind = kind_of(fresh) if is_tabular(fresh) else None
    if kind is list:
        return joined(cx, list, contents(cx, fresh))
    if kind in (dict, set):
        views = (list, lambda table: list(table.values())) if kind is dict else (list,)
        return table(cx, Dict if kind is dict else Set, *(tabulate(cx, view, fresh) for view in views))
    return fresh


def table(cx: Context, kind: type, *columns: Value) -> Value:
    """Return a new dict or set from its keys, which must differ, and any values."""
    made = []
    for at, column in enumerate(columns):
        with cx.about(at):
            made.append(joined(cx, list, contents(cx, column)))
    return row(kind, made)


def item_at(cx: Context, sequence: Value, index: Word) -> Value:
    if isinstance(items := contents(cx, sequence), Array):
        return memory.read_item(cx, items, lookups.position(cx, index, items.length))
    return lookups.row_item(cx, items, index)


def own_list(cx: Context, value: Value) -> Row | Ref:
    """Get ready to change a list that the rule made, and return its contents or its Ref. Refuse any other."""
    if kind_of(value) is not list or not isinstance(value, List | Ref):
        raise cx.refusal(
            f"changing a {type_name(value)} that the rule did not make",
            "Copy it first, or keep it in the state.",
        )
    cx.oldest_changed = min(cx.oldest_changed, getattr(value, "serial", 0))
    held: Row | Ref = cx.env[value] if isinstance(value, List) else value
    return (
        held if isinstance(held, Ref) or fits_registers(len(held.items), held.length) else cx.escaped(value)
    )


def set_list_item(cx: Context, target: Value, index: Value, new: Value) -> None:
    place = index_word(cx, index)
    if isinstance(held := own_list(cx, target), Row):
        cx.env[target] = lookups.with_item(cx, held, place, new)
    else:
        items = contents(cx, held)
        memory.write_item(cx, items, lookups.position(cx, place, items.length), cx.storable(new))


def refill(cx: Context, target: Value, iterable: Value) -> None:
    """Do `target[:] = iterable`."""
    items = collect(cx, iterable)
    if isinstance(own_list(cx, target), Row) and fit_together([items]):
        cx.env[target] = row(list, items.items, items.length)
    else:
        owner, array = cx.escaped(target), copied(cx, [items], memory.SPARE)
        memory.write_field(cx, owner, "_store", array)
        memory.write_field(cx, owner, "_room", Number(cx.op("add", array.length, memory.SPARE)))


def slice_of(cx: Context, container: Value, start: Value, stop: Value, step: Value) -> Value:
    """Return `container[start:stop:step]`."""
    sliced = dispatch(
        cx, lambda whole, *ends: whole[slice(*ends)], partial(_part, cx), container, start, stop, step
    )
    return adopt(cx, sliced)


def _part(cx: Context, container: Value, *given: Value) -> Value:
    """Return a slice that cannot be folded. It stays in registers if it can, and a tuple's is a view in memory."""
    if kind_of(container) is builtins.Remaining:
        return cx.call_library(builtins.Remaining.after, container, given[0])
    if not (kind := family(container)):
        raise cx.refusal(f"a slice that varies, of a {type_name(container)}", "Make a list of it first.")
    ends: tuple[Any, ...]
    start, stop, step = ends = tuple(None if end is None else index_word(cx, end) for end in given)
    whole = contents(cx, container)
    if (
        isinstance(whole, Row)
        and step != 0
        and not any(isinstance(word, str) for word in (*ends, whole.length))
    ):
        return make(cx, kind, whole.items[start:stop:step])
    if step not in (None, 1):
        if ends == (None, None, -1):
            return rebuilt(cx, kind, cx.call_library(lists.turned, container))
        return rebuilt(cx, kind, cx.call_library(lists.stepped, container, *given))
    if isinstance(whole, Row) and (not isinstance(start, str) or fits_registers(len(whole.items), start)):
        items, length = lookups.row_slice(cx, whole, start, stop)
        if fit_together([Row(tuple, tuple(items), length)]):
            return make(cx, kind, items, length)
    part = memory.view(cx, as_array(cx, whole), *lookups.stretch(cx, whole.length, start, stop))
    return part if kind is tuple else joined(cx, list, part)


def rebuilt(cx: Context, kind: Any, fresh: Value) -> Value:
    """Return a list that nothing else has seen as a list or a tuple, without copying it."""
    if kind is list:
        return fresh
    items = contents(cx, fresh)
    return items if isinstance(items, Array) else row(tuple, items.items, items.length)


def as_sequence(cx: Context, iterable: Value) -> Value:
    """Return a tuple or a list that is at hand with the items of an iterable, or else None."""
    if isinstance(iterable, Either):
        return each_way(cx, iterable, partial(converted, cx, tuple))
    if method := method_of(iterable, "_listed"):
        return cx.call_library(method, iterable)
    return iterable if family(iterable) else _constants(cx, iterable) if is_tabular(iterable) else None


def collect(cx: Context, iterable: Value) -> Any:
    """Return all the items of anything that can be looped over, as a Row or an Array. They may be a list's own."""
    sequence = as_sequence(cx, iterable)
    return contents(cx, cx.call_library(builtins.gather, iterable) if sequence is None else sequence)


def converted(cx: Context, kind: Any, iterable: Value = ()) -> Value:
    """Return `tuple(iterable)` or `list(iterable)`."""
    if (sequence := as_sequence(cx, iterable)) is None:
        return rebuilt(cx, kind, cx.call_library(builtins.gather, iterable))
    if kind is tuple and kind_of(sequence) is tuple:
        return sequence
    return joined(cx, kind, contents(cx, sequence))


def _constants(cx: Context, constant: Value) -> Value:
    if not all(isinstance(one, _ITERABLES) for one in choices(constant)):
        raise cx.refusal(
            f"a loop over a value of type {type_name(constant)}", "Make a list of it outside the rule."
        )
    return tabulate(cx, tuple, constant)


def as_span(constant: range) -> Row:
    return Row(builtins.Range, (constant.start, constant.stop, constant.step), 3)


def is_unordered(value: Value) -> bool:
    return isinstance(value, Row) and issubclass(value.kind, AnySet | Bag)


def each(cx: Context, iterable: Value, body: Callable[[Value], object]) -> None:
    """Compile `body` for the items of an iterable: unrolled if they are few, or else as a loop."""
    if isinstance(iterable, Either):
        each_way(cx, iterable, lambda option: each(cx, option, body))
    elif isinstance(iterable, Generator):
        cx.consume(iterable, body)
    elif isinstance(iterable, range) and iterable[MOST_TURNS:]:
        each(cx, as_span(iterable), body)
    elif is_tabular(iterable):
        items = iterable if family(iterable) else _constants(cx, iterable)
        if isinstance(items, OneOf) or len(items) > MOST_TURNS:
            each(cx, cx.call_library(builtins.one_by_one, items), body)
        else:
            _unrolled(cx, items, body)
    elif family(iterable):
        _unrolled(cx, iterable, body)
    elif is_unordered(iterable):
        raise cx.refusal(*UNORDERED)
    else:
        each(cx, special(cx, iterable, "__iter__", "a loop over"), body)


def _unrolled(cx: Context, sequence: Value, body: Callable[[Value], object]) -> None:
    """Compile the body for one item after another. If that grows long, or they are in memory, go on in a loop."""
    done: list[Path] = []
    place, site, rolled = 0, cx.site, cx.inference.rolled
    with suppress(Unreachable):
        # The body may change the sequence, so it is looked at afresh each time.
        while isinstance(now := contents(cx, sequence), Array) or place < len(now.items):
            if isinstance(now, Array) or (
                site in rolled and now.items[place + 1 :] and _are_alike(now.items)
            ):
                _rolled(cx, sequence, place, body)
                break
            more, over = cx.fork(cx.compare("slt", place, now.length))
            done += over
            cx.join(more)
            first = len(cx.blocks), len(cx.block.lines), cx.block
            body(now.items[place])
            place += 1
            lines = sum(len(block.lines) for block in (first[2], *cx.blocks[first[0] :])) - first[1]
            are_names = type(now.items[0]) is str and len(now.items) <= MOST_NAMES
            if cx.is_rule and lines * (len(now.items) - place) > MOST_UNROLLED * (6 if are_names else 1):
                rolled.add(site)
        done.append(cx.leave())
    cx.join(done)


def _are_alike(items: Sequence[Value]) -> bool:
    """Return whether some items can be put in memory with no loss of what is known of their types."""
    forms = {
        tuple(kind_of(one) for one in walk(item) if not (is_tabular(one) or isinstance(one, Number)))
        for item in items
    }
    return len(forms) == 1 and not _has_functions(items)


def _rolled(cx: Context, sequence: Value, start: int, body: Callable[[Value], object]) -> None:
    source = (
        cx.escaped(sequence) if isinstance(sequence, List | Ref) else as_array(cx, contents(cx, sequence))
    )
    cx.count_up(
        start,
        lambda: contents(cx, source).length,
        lambda place: body(memory.read_item(cx, contents(cx, source), place)),
    )
