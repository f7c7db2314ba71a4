"""The compiler's own implementations: of some built-in functions, and of the primitives that `stdlib` declares."""

import copy
import dataclasses
import numbers
import operator
from abc import ABCMeta
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from typing import Any, get_args

import numpy as np

from ..._base.errors import GameError
from ..._rules.deck import Deck, card_order
from ..._rules.source import cells_of
from .. import Guess
from ..ir import floats, memory
from ..ir.builder import RELATIONS
from ..ir.lookups import choices, find, is_findable, is_tabular, require_standard, tabulate, within
from ..ir.ranges import ANY, Bounds
from ..ir.shapes import Shape, as_row, options_of, unite
from ..stdlib import builtins, chance, primitives, sets
from ..values import (
    EQUALITY,
    FLAGS,
    Array,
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
    field_names,
    flag,
    is_constant,
    is_number,
    is_object,
    is_record,
    member_of,
    number,
    own_operators,
    type_name,
    types_of,
    word_of,
)
from . import storage
from .calls import INTRINSICS, call, lowers
from .context import NEVER, Context, Generator
from .dispatch import dispatch, each_type, each_way, each_way_at, family, index_word, kind_of, python_type
from .objects import Super, attribute, construct, new_object, set_attribute
from .operators import compared_fields, is_indexed, is_same, length, operate, truth
from .sequences import (
    as_sequence,
    collect,
    contents,
    converted,
    fit_together,
    is_unordered,
    own_list,
    refill,
)


def _by_type(lowering: Callable[..., Value]) -> Callable[..., Value]:
    """Return a lowering that is compiled apart for each type that its first argument may have."""
    return lambda cx, value, /, *rest, **named: each_type(
        cx, value, lambda one: lowering(cx, one, *rest, **named)
    )


def _operator(op: Any) -> Callable[..., Value]:
    return lambda cx, *operands: operate(cx, op, *operands)


_OPERATORS = (
    *RELATIONS,
    operator.add,
    operator.sub,
    operator.mul,
    operator.neg,
    operator.floordiv,
    operator.mod,
)
INTRINSICS |= {
    op: _operator(op) for op in (*_OPERATORS, operator.and_, operator.or_, operator.xor, operator.truediv)
}
INTRINSICS |= {len: length, bool: lambda cx, value, /: flag(truth(cx, value))}
INTRINSICS[tuple] = lambda cx, iterable, /: converted(cx, tuple, iterable)
INTRINSICS[operator.index] = lambda cx, value, /: number(index_word(cx, value))
INTRINSICS[primitives.compared_fields] = compared_fields
INTRINSICS[primitives.refill] = _by_type(refill)


@lowers(primitives.c_library)
def _in_c(cx: Context, name: str, *operands: Value) -> Value:
    for at, operand in enumerate(operands):
        if isinstance(operand, Either):
            return each_way_at(cx, partial(_in_c, cx, name), operands, at)
    if not all(map(floats.is_real, operands)):
        raise cx.refusal(f"this function of {' and '.join(map(type_name, operands))}")
    return floats.library(cx, name, *operands)


@lowers(list)
def _list(cx: Context, iterable: Value, /) -> Value:
    if _in_any_order(cx, iterable, True) is None:
        return converted(cx, list, iterable)
    return Row(sets.Bag, (converted(cx, list, _in_any_order(cx, iterable)),), 1)


@lowers(int)
@_by_type
def _int(cx: Context, value: Value, /) -> Value:
    if is_tabular(value):
        return tabulate(cx, int, value)
    if isinstance(value, Float):
        return number(floats.truncated(cx, value))
    return number(word_of(value) if isinstance(value, Number) else index_word(cx, value))


@lowers(float)
@_by_type
def _float(cx: Context, value: Value, /) -> Value:
    if is_tabular(value):
        return tabulate(cx, float, value)
    if not isinstance(value, Number | Float):
        raise cx.refusal(f"float() of a value of type {type_name(value)}")
    return floats.as_float(cx, floats.double(cx, value))


def _extreme(pick: Any, cx: Context, /, *items: Value, **named: Value) -> Value:
    """Return `min` or `max`. That of plain numbers has known bounds, which the library's branches would lose."""
    if named or len(items) != 2 or not all(is_number(item) and kind_of(item) is int for item in items):
        return call(cx, primitives.REPLACEMENTS[pick], *items, **named)
    a, b = map(word_of, items)
    chosen = cx.emit(
        f"select i1 {cx.bit(cx.compare('slt' if pick is min else 'sgt', b, a))}, i64 {b}, i64 {a}"
    )
    fact = cx.known.table(_ELEMENTWISE[pick], a, b) or Bounds(*map(pick, cx.known[a], cx.known[b]))
    return Number(cx.known.learn(chosen, fact))


_ELEMENTWISE = {min: np.minimum, max: np.maximum}
INTRINSICS |= {pick: partial(_extreme, pick) for pick in _ELEMENTWISE}


@lowers(next)
@_by_type
def _next(cx: Context, items: Value, /, *default: Value) -> Value:
    if kind_of(items) not in (Generator, builtins.Cursor):
        raise cx.refusal(f"next() on a value of type {type_name(items)}", "Keep a place in a list instead.")
    return call(cx, builtins.next_, items, *default)


@lowers(type)
@_by_type
def _type(cx: Context, value: Value, /) -> Value:
    if (kind := python_type(value)) is None or issubclass(kind, Handle):
        raise cx.refusal("type() of this value", "Use isinstance.")
    return kind


@lowers(isinstance)
def _is_instance(cx: Context, value: Value, classes: Value, /) -> Value:
    """Return `isinstance` as a constant for each type that the value may have, or else refuse."""

    def general(value: Value, classes: Value) -> Value:
        ours = cx.scope.in_library
        kinds = value.kinds if isinstance(value, Number) else {python_type(value) or kind_of(value)}
        known = ours or not any(issubclass(kind, Handle | Internal) for kind in kinds)
        if known and is_constant(classes) and _goes_by_class(classes):
            answers = {issubclass(kind, classes) for kind in kinds}
            if ours and not isinstance(value, Number) and issubclass(kind_of(value), classes):
                return True
            if len(answers) == 1:
                return answers.pop()
        raise cx.refusal("isinstance on this value")

    return dispatch(cx, isinstance, general, value, classes)


def _goes_by_class(classes: Any) -> bool:
    """Return whether `isinstance` looks at no more than a value's class."""
    if members := classes if isinstance(classes, tuple) else get_args(classes):
        return all(map(_goes_by_class, members))
    checks = [vars(meta)["__instancecheck__"] for meta in (type, ABCMeta)]
    return member_of(type(classes), "__instancecheck__") in checks


def _named(cx: Context, name: Value, action: Callable[[str], Value]) -> Value:
    if isinstance(name, OneOf | Either):
        return each_way(cx, name, partial(_named, cx, action=action))
    if type(name) is not str or name.startswith("_"):
        raise cx.refusal("an attribute of this name")
    return action(name)


@lowers(getattr)
def _getattr(cx: Context, owner: Value, name: Value, /) -> Value:
    return _named(cx, name, partial(attribute, cx, owner))


@lowers(setattr)
def _setattr(cx: Context, owner: Value, name: Value, value: Value, /) -> Value:
    return _named(cx, name, lambda own: set_attribute(cx, owner, own, value))


@lowers(object.__setattr__)
def _set_anyway(cx: Context, owner: Value, name: Value, value: Value, /) -> Value:
    return _named(cx, name, lambda own: set_attribute(cx, owner, own, value, even_if_frozen=True))


@lowers(super)
def _super(cx: Context) -> Value:
    home = cx.scope.home
    cells = cells_of(home)
    if "__class__" not in cells or cx.scope.parent:
        raise cx.refusal("super() outside a method")
    return Row(Super, (cells["__class__"].cell_contents, cx.env[cx.scope, home.__code__.co_varnames[0]]), 2)


@lowers(dataclasses.replace)
@_by_type
def _replace(cx: Context, record: Value, /, **changes: Value) -> Value:
    kind = kind_of(record)
    if not field_names(kind) or not (is_record(kind) or is_object(kind)):
        raise cx.refusal(f"replacing a field of a value of type {type_name(record)}")
    names = (
        field_names(kind) if is_record(kind) else [one.name for one in dataclasses.fields(kind) if one.init]
    )
    if is_record(kind):
        return construct(cx, kind, (), dict(zip(names, contents(cx, record).items, strict=True)) | changes)
    return construct(cx, kind, (), {name: attribute(cx, record, name) for name in names} | changes)


@lowers(copy.copy)
@_by_type
def _copy(cx: Context, value: Value, /) -> Value:
    kind = python_type(value)
    if is_object(kind) and not own_operators(kind) & storage.COPYING:
        return new_object(cx, kind, storage.attributes_of(cx, value))
    if kind in primitives.STAND_INS.keys() - {Deck} or kind is list:
        return call(cx, attribute(cx, value, "copy"))
    if is_number(value) or is_record(kind):
        return value
    raise cx.refusal(f"a copy of a value of type {type_name(value)}")


INTRINSICS[copy.deepcopy] = storage.deep_copy


# The primitives.


@lowers(primitives.unsigned)
def _unsigned(cx: Context, operation: str, a: Value, b: Value) -> Value:
    a, b = word_of(a), word_of(b)
    if operation == "high":
        wide = cx.emit(f"mul i128 {cx.emit(f'zext i64 {a} to i128')}, {cx.emit(f'zext i64 {b} to i128')}")
        bounds = Bounds(0, cx.known[b].most - 1) if cx.known[b].least > 0 else ANY
        return number(cx.derive(f"trunc i128 {cx.emit(f'lshr i128 {wide}, 64')} to i64", bounds))
    return number(cx.compare(operation, a, b) if operation == "ult" else cx.op(operation, a, b))


@lowers(primitives.ones)
def _ones(cx: Context, mask: Value) -> Value:
    return Number(cx.derive(f"call i64 @llvm.ctpop.i64(i64 {word_of(mask)})", Bounds(0, 64)))


@lowers(primitives.refuse)
def _refuse(cx: Context, construct: str, remedy: str) -> None:
    raise cx.refusal(construct, remedy)


@lowers(primitives.uncaught)
def _uncaught(cx: Context, function: Value) -> Value:
    handlers, cx.handlers = cx.handlers, ()
    try:
        return call(cx, function)
    finally:
        cx.handlers = handlers


@lowers(primitives.without_effects)
def _without_effects(cx: Context, function: Value) -> Value:
    before, since, cx.oldest_changed = cx.oldest_changed, next(cx.serials), NEVER
    result = _uncaught(cx, function)
    if cx.oldest_changed < since:
        raise cx.refusal("a key that rolls or changes something", "Work out the keys first.")
    cx.oldest_changed = before
    return result


@lowers(primitives.by_cases)
def _by_cases(cx: Context, function: Value, value: Value) -> Value:
    return each_type(cx, value, partial(call, cx, function))


@lowers(primitives.plain)
def _plain(cx: Context, value: Value, *methods: str) -> Value:
    require_standard(cx, [value], methods)
    return value


def possible_items(cx: Context, items: Value) -> tuple[Value, ...]:
    """Return the items of a tuple or a list, or for those in memory their shape."""
    held = contents(cx, items)
    return held.items if isinstance(held, Row) else tuple(held.layout.fields.values())


@lowers(primitives.whole_numbers)
def _whole_numbers(cx: Context, items: Value, numpy: bool = False) -> bool:
    return all(
        is_number(item) and (not types_of(item) & FLAGS if numpy else types_of(item) == {int})
        for item in possible_items(cx, items)
    )


@lowers(primitives.unmistakable)
def _unmistakable(cx: Context, faces: Value) -> Value:
    if (items := possible_items(cx, faces)) and not _is_unmistakable(unite(cx.unitable(items))):
        raise cx.refusal(
            "a die or a deck made from values of these types that vary", "Use numbers, text or tuples."
        )
    return faces


def _is_unmistakable(shape: Shape) -> bool:
    """Return whether a shape's values can be hashed, and none equals one of another type, as 1 does True."""
    sorts = [one for option in options_of(shape) for one in choices(option)]
    arrays = [one for one in sorts if isinstance(one, Array)]
    rows = [as_row(one) for one in sorts if is_record(kind_of(one) or object) and not isinstance(one, Array)]
    numbers = [one for one in sorts if is_number(one)]
    inner = [*unite([*rows, rows[0]]).items] if rows and len({one.kind for one in rows}) == 1 else []
    return (
        len(arrays) + len(rows) + len(numbers) + sum(map(_is_word, sorts)) == len(sorts)
        and len({kind for one in numbers for kind in types_of(one)}) <= 1
        and len({one.kind for one in rows}) + len(arrays) <= 1
        and all(
            map(_is_unmistakable, inner + [item for one in arrays for item in one.layout.fields.values()])
        )
    )


def _is_word(value: Any) -> bool:
    """Return whether a constant is None, text, or a member of an Enum."""
    return (
        value is None
        or type(value) is str
        or (isinstance(value, Enum) and not own_operators(type(value)) & EQUALITY)
    )


@lowers(primitives.matches)
def _matches(cx: Context, item: Value, other: Value) -> Value:
    def general(item: Value, other: Value) -> Value:
        if isinstance(item, Ref) and isinstance(other, Ref) and kind_of(item) is kind_of(other) is not list:
            same, apart = cx.fork(word_of(is_same(cx, item, other)))
            equal = partial(operate, cx, operator.eq, item, other)
            return cx.join(cx.follow(same, lambda: True) + cx.follow(apart, equal))
        return operate(cx, operator.eq, item, other)

    return dispatch(cx, lambda a, b: a is b or bool(a == b), general, item, other)


@lowers(primitives.indexed)
@_by_type
def _indexed(cx: Context, items: Value) -> Value:
    if is_indexed(items):
        return items
    if (sequence := as_sequence(cx, items)) is None:
        raise cx.refusal(f"this use of a value of type {type_name(items)}", "Make a list of it first.")
    return sequence


@lowers(primitives.members_of)
@_by_type
def _members_of(cx: Context, items: Value) -> Value:
    if not is_unordered(items):
        return items
    return Row(sets.Rising, items.items, 1) if items.kind is sets.FrozenBits else items.items[0]


@lowers(primitives.in_any_order)
def _in_any_order(cx: Context, items: Value, whole: bool = False) -> Value:
    first = (items.scope, "_0_") if isinstance(items, Generator) else None
    if first in cx.env and _in_any_order(cx, cx.env[first], True) is not None:
        if not whole:
            cx.env[first], items.scope.unordered = _in_any_order(cx, cx.env[first]), True
        return items
    if any(map(is_unordered, options_of(items))):
        return items if whole else _members_of(cx, items)
    return None if whole else items


@lowers(primitives.has_room)
def _has_room(cx: Context, items: Value, more: Value = ()) -> bool:
    if isinstance(held := own_list(cx, items), Row) and fit_together([held, collect(cx, more)]):
        return True
    cx.escaped(items)
    return False


@lowers(primitives.in_registers)
def _in_registers(cx: Context, items: Value, most: int | None = None) -> bool:
    held = cx.env[items] if isinstance(items, List) else None
    return isinstance(held, Row) and (most is None or len(held.items) <= most)


@lowers(primitives.is_known)
def _is_known(cx: Context, items: Value) -> bool:
    held = cx.env[items] if isinstance(items, List) else items
    return is_constant(held) or (
        isinstance(held, Row) and type(held.length) is int and all(map(is_constant, held.items))
    )


INTRINSICS |= {
    primitives.blank: lambda cx, length: memory.new_array(cx, cx.layout(tuple), word_of(length)),
    primitives.view: lambda cx, array, start, length: memory.view(cx, array, word_of(start), word_of(length)),
    primitives.at: lambda cx, array, place: memory.read_item(cx, array, word_of(place)),
    primitives.put: lambda cx, array, place, item: memory.write_item(
        cx, array, word_of(place), cx.storable(item)
    ),
    primitives.put_all: lambda cx, array, start, items: memory.copy_items(
        cx, array, word_of(start), cx.storable(contents(cx, items))
    ),
}


@lowers(primitives.constant_place)
def _constant_place(cx: Context, keys: Value, key: Value) -> Value:
    require_standard(cx, [key], EQUALITY)
    _check_hashable(cx, key)
    for one in within(cx, [key]):
        if getattr(getattr(kind_of(one), "__dataclass_params__", None), "unsafe_hash", False):
            raise cx.refusal("a key whose class has unsafe_hash=True", "Use frozen=True.")
    if not (_is_known(cx, keys) and all(map(is_findable, options_of(key)))):
        return None
    return each_type(cx, key, lambda one: number(find(cx, contents(cx, keys).items, one)))


def _check_hashable(cx: Context, key: Value) -> None:
    if isinstance(key, Row) and is_record(key.kind):
        for part in key.items:
            _check_hashable(cx, part)
    elif (kind := python_type(key)) and kind.__hash__ is None:
        cx.bail_out("a key that cannot be hashed")


@lowers(primitives.atom_hash)
def _atom_hash(cx: Context, value: Value) -> Value:
    def of_constant(constant: Any) -> int:
        if issubclass(type(constant), numbers.Real):
            return int(constant) if abs(constant) < 2**63 else 0
        return 0 if isinstance(constant, Deck) else cx.module.atoms.setdefault(constant, len(cx.module.atoms))

    if is_tabular(value):
        return tabulate(cx, of_constant, value)
    if isinstance(value, Float):
        return _int(cx, value)
    return number(value.word if isinstance(value, Number | Ref) else 0)


@lowers(primitives.may_be_masked)
@_by_type
def _may_be_masked(cx: Context, members: Value) -> bool:
    if Guess.MASKS in cx.inference.wrong or kind_of(members) is sets.FrozenBits:
        return kind_of(members) is sets.FrozenBits
    if is_tabular(members):
        return all(map(sets.is_small, choices(members)))
    listed = _members_of(cx, members)
    if not (family(listed) and _whole_numbers(cx, listed)):
        return False
    bounds = [cx.known[word_of(one)] for one in possible_items(cx, listed)]
    return all(one.within(Bounds(0, sets.SMALL - 1)) or one.size > 2**32 for one in bounds)


@lowers(primitives.mask_of)
@_by_type
def _mask_of(cx: Context, members: Value) -> Value:
    if kind_of(members) is sets.FrozenBits:
        return members.items[0]
    if is_tabular(members):
        return tabulate(cx, sets.mask_from, members)
    return call(cx, sets.mask_from, _members_of(cx, members))


@lowers(primitives.counted)
@_by_type
def _counted(cx: Context, deck: Value) -> Value:
    if python_type(deck) is not Deck:
        cx.bail_out(f"cards from a value of type {type_name(deck)}")
    if is_tabular(deck) and not all(map(chance.is_counted, choices(deck))):
        return None
    return None if kind_of(deck) is chance.Cards else Row(chance.Pile, contents(cx, deck).items, 3)


@lowers(primitives.precedes)
def _precedes(cx: Context, card: Value, other: Value) -> Value:
    """Return whether one card comes before another in `card_order`: by their types, and then by their parts."""

    def sort(value: Value) -> tuple[Any, ...]:
        """Return as much of the value's place in `card_order` as its type tells."""
        if is_tabular(value) and not (family(value) or dataclasses.is_dataclass(kind_of(value))):
            return card_order(choices(value)[0])[:1]
        if isinstance(value, Number | Float) or family(value):
            return (3,) if family(value) else (0,)
        if not is_record(kind_of(value)):
            raise cx.refusal(f"a set or a deck of values of type {type_name(value)}, in a state")
        return 4, kind_of(value).__qualname__

    def general(card: Value, other: Value) -> Value:
        if sort(card) != sort(other):
            return sort(card) < sort(other)
        if sort(card) == (0,):
            return operate(cx, operator.lt, card, other)
        parts = [one if family(one) else compared_fields(cx, one) for one in (card, other)]
        return cx.call_library(builtins.in_order, primitives.precedes, *parts)

    def of_one_type(card: Value, other: Value) -> Value:
        key = cache(card_order)
        return dispatch(cx, lambda a, b: key(a) < key(b), general, card, other)

    if is_tabular(card) and is_tabular(other):
        return of_one_type(card, other)
    return each_type(cx, card, lambda one: each_type(cx, other, partial(of_one_type, one)))


@lowers(primitives.are_cards)
def _are_cards(cx: Context, things: Value) -> bool:
    def is_card(value: Value) -> bool:
        if is_constant(value):
            with suppress(GameError, TypeError):
                return bool(Deck([value]))
            return False
        return isinstance(value, Number | Float | Array) or (isinstance(value, Row) and is_record(value.kind))

    return all(map(is_card, within(cx, possible_items(cx, things))))
