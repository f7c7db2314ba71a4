"""Python's operators on any kind of value: arithmetic, comparisons, truth, items and `in`."""

import dataclasses
import operator
from collections import Counter
from collections.abc import ValuesView
from enum import Enum, IntEnum, IntFlag
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np

from ..ir import floats, lookups, shared
from ..ir.builder import RELATIONS, TOO_LARGE, Operator, calculate, compare_with, is_limit
from ..ir.lookups import (
    ABSENT,
    choices,
    find,
    is_findable,
    is_tabular,
    laid_end_to_end,
    pick,
    require_standard,
    tabulate,
)
from ..stdlib import builtins, dicts, lists, numbers, primitives
from ..values import (
    FLAGS,
    MOST_FIXED,
    Either,
    Float,
    Handle,
    Internal,
    List,
    Marker,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    Word,
    flag,
    is_constant,
    is_generated,
    is_number,
    is_record,
    is_sequence,
    member_of,
    number,
    own_operators,
    row,
    type_name,
    types_of,
    word_of,
)
from .context import Context, Generator
from .dispatch import (
    dispatch,
    each_way,
    each_way_at,
    family,
    index_word,
    kind_of,
    listed,
    method_of,
    python_type,
    special,
)
from .sequences import (
    CONSTANT_SETS,
    DICTS,
    adopt,
    as_span,
    contents,
    item_at,
    joined,
    rebuilt,
    set_list_item,
)

_MIRRORED: dict[Operator, Operator] = {operator.lt: operator.gt, operator.le: operator.ge}
_MIRRORED |= {mirrored: op for op, mirrored in _MIRRORED.items()} | {operator.eq: operator.eq}
MOST_ENTRIES = 20_000_000  # in a table that goes into the machine code


def method_name(op: Operator, prefix: str = "") -> str:
    return f"__{prefix}{op.__name__.rstrip('_')}__"


def operate(cx: Context, op: Operator, *operands: Value) -> Value:
    """Return the result of a unary or binary operator."""
    return adopt(cx, dispatch(cx, op, partial(_operate, cx, op), *operands))


def _operate(cx: Context, op: Operator, *operands: Value) -> Value:
    """Return an operator's result on operands that vary: as numbers, as containers, or by their own methods."""
    if op in RELATIONS or not any(isinstance(operand, IntFlag) for operand in operands):
        operands = tuple(map(partial(_as_int, cx), operands))
    if (result := _on_numbers(cx, op, operands)) is not NotImplemented:
        return result
    if len(operands) == 2 and (result := _on_two(cx, op, *operands)) is not NotImplemented:
        return result
    if len(operands) == 1 and (method := method_of(operands[0], method_name(op))):
        return cx.call(method, *operands)
    for at, operand in enumerate(operands):
        if isinstance(operand, OneOf):
            return each_way_at(cx, partial(operate, cx, op), operands, at)
    if any(type(operand) is int and not is_number(operand) for operand in operands):
        raise cx.refusal(TOO_LARGE)
    raise cx.refusal(f"this operation on {' and '.join(map(type_name, operands))}")


def _as_int(cx: Context, value: Value) -> Value:
    kind: Any = kind_of(value) if is_tabular(value) else None
    counts = kind and issubclass(kind, IntEnum | IntFlag) and not own_operators(kind)
    return tabulate(cx, int, value) if counts and (is_constant(value) or issubclass(kind, IntEnum)) else value


def _on_numbers(cx: Context, op: Operator, operands: tuple[Value, ...]) -> Value:
    """Return an operator's result on whole numbers or floats, or else NotImplemented."""
    if op is not operator.truediv and all(map(is_number, operands)):
        return (
            cx.call_library(numbers.whole_power, *operands)
            if op is operator.pow
            else calculate(cx, op, *operands)
        )
    for whole, real, relation in ((0, -1, op), (-1, 0, _MIRRORED.get(op, op))) if op in RELATIONS else ():
        if isinstance(operands[whole], Number) and is_limit(operands[real]):
            return compare_with(cx, relation, operands[whole], operands[real])
    if not all(map(floats.is_real, operands)):
        return NotImplemented
    if op in (operator.floordiv, operator.mod):
        return item(cx, cx.call_library(numbers.divide_floats, *operands), int(op is operator.mod))
    return floats.library(cx, "pow", *operands) if op is operator.pow else floats.calculate(cx, op, *operands)


def _on_two(cx: Context, op: Operator, left: Value, right: Value) -> Value:
    """Return a binary operator's result on operands that are not both numbers, or NotImplemented."""
    if op is operator.ne and not any(
        "__ne__" in own_operators(kind_of(one) or object) for one in (left, right)
    ):
        equal = _on_two(cx, operator.eq, left, right)
        return equal if equal is NotImplemented else negate(cx, equal)
    if family(left) is family(right) is not None:
        if op is operator.add:
            return joined(cx, family(left), contents(cx, left), contents(cx, right))
        if op in RELATIONS:
            return _compared(cx, op, left, right)
    if op is operator.mul and (is_number(left) or is_number(right)):
        return _times(cx, *((right, left) if is_number(left) else (left, right)))
    if op is operator.mod and kind_of(left) is str and isinstance(right, Number):
        return tabulate(cx, op, left, listed(cx, right))
    if not (kind_of(left) and kind_of(right)) and OneOf in (type(left), type(right)):
        return NotImplemented
    if op in RELATIONS and kind_of(left) is kind_of(right) and (both := _fields_for(cx, op, left, right)):
        return _compared(cx, op, *both)
    if (result := _overloaded(cx, op, left, right)) is not NotImplemented:
        return result
    return False if op is operator.eq and _never_equal(left, right) else NotImplemented


def _compared(cx: Context, op: Operator, left: Value, right: Value) -> Value:
    if op is operator.eq:
        return cx.call_library(builtins.same_items, left, right)
    return cx.call_library(builtins.in_order, op, left, right)


def _times(cx: Context, items: Value, times: Value) -> Value:
    if kind_of(items) is str:
        return tabulate(cx, operator.mul, items, listed(cx, times))
    if not (kind := family(items)):
        return _overloaded(cx, operator.mul, items, times) if isinstance(items, Ref) else NotImplemented
    once = contents(cx, items)
    if is_constant(times) and isinstance(once, Row) and isinstance(once.length, int):
        if all(map(is_constant, once.items)):
            return adopt(cx, kind(once.items) * times)
        if once.length * times <= MOST_FIXED:
            return joined(cx, kind, *[once] * times)
    return rebuilt(cx, kind, cx.call_library(lists.repeated, items, number(index_word(cx, times))))


def _overloaded(cx: Context, op: Operator, left: Value, right: Value) -> Value:
    """Return what the operands' own methods make of an operator, in the order that Python asks them."""
    mirrored = method_name(_MIRRORED[op]) if op in _MIRRORED else method_name(op, "r")
    mine, theirs = kind_of(left) or object, kind_of(right) or object
    if mine is not theirs and issubclass(theirs, mine) and isinstance(right, Ref):
        return NotImplemented  # Python would ask the subclass first
    for own, name, other in ((left, method_name(op), right), (right, mirrored, left)):
        method = method_of(own, name, constants=True)
        if method is None and name in own_operators(python_type(own) or object):
            break
        result = cx.call(method, own, other) if method and not is_generated(name, method) else NotImplemented
        if result is not NotImplemented:
            return result
    if (
        op is operator.eq
        and isinstance(left, Ref)
        and isinstance(right, Ref)
        and mine.__eq__ is object.__eq__
    ):
        return is_same(cx, left, right)
    return NotImplemented


def compared_fields(cx: Context, value: Value, method: str = "__eq__") -> Value:
    """Return the tuple of a dataclass's fields that one of its generated methods compares, or else None."""
    kind = kind_of(value)
    if not (kind and dataclasses.is_dataclass(kind) and is_generated(method, member_of(kind, method))):
        return None
    owner = next(base for base in kind_of(value).__mro__ if method in vars(base))
    return row(tuple, [cx.attribute(value, one.name) for one in dataclasses.fields(owner) if one.compare])


def _fields_for(cx: Context, op: Operator, left: Value, right: Value) -> list[Value]:
    both = [compared_fields(cx, side, method_name(op)) for side in (left, right)]
    return [] if both[0] is None else both


def _never_equal(left: Value, right: Value) -> bool:
    sorts = _sort(left), _sort(right)
    with_numpy = "numpy" in sorts and (tuple in sorts or list in sorts)  # NumPy compares with each item
    by_identity = sorts[0] is sorts[1] and isinstance(left, Ref) != isinstance(right, Ref)
    return None not in sorts and not with_numpy and (sorts[0] != sorts[1] or by_identity)


def _sort(value: Value) -> object:
    """Return a key that differs only for values that are never equal, or None if there is none to rely on."""
    if is_number(value) or floats.is_real(value):
        return int if floats.is_real(value) else "numpy"
    kind = kind_of(value)
    if not kind or own_operators(kind) & {"__eq__", "__ne__"} or issubclass(kind, Internal | Handle):
        return None
    by_class = kind.__eq__ is object.__eq__ or is_generated("__eq__", member_of(kind, "__eq__"))
    return family(value) or (kind if by_class or kind in (str, type(None)) else None)


def is_same(cx: Context, left: Value, right: Value) -> Value:
    """Return `left is right`, where one side is None, True, False, a member of an Enum, a class or can be changed."""
    for at, side in enumerate((left, right)):
        if isinstance(side, Either):
            return each_way_at(cx, partial(is_same, cx), (left, right), at)
    if isinstance(left, Marker) or isinstance(right, Marker):
        return left is right
    for one, other in ((left, right), (right, left)):
        if kind_of(one) is bool and is_number(other) and bool in types_of(other):
            if kind_of(other) is not bool:
                raise cx.refusal("`is` on a value that is sometimes a bool and sometimes an int", "Use ==.")
            return operate(cx, operator.eq, one, other)
    for one, other in ((left, right), (right, left)):
        if kind_of(one) is bool or (is_tabular(one) and all(map(_is_singleton, choices(one)))):
            return tabulate(cx, operator.is_, one, other) if is_tabular(one) and is_tabular(other) else False
    mine, theirs = _identity(cx, left), _identity(cx, right)
    if isinstance(mine, Ref) and isinstance(theirs, Ref):
        return flag(cx.compare("eq", mine.word, theirs.word))
    if mine is None and theirs is None:
        raise cx.refusal("`is` on values that cannot be changed", "Use ==.")
    return mine is theirs


def _is_singleton(constant: Any) -> bool:
    return constant is None or constant is NotImplemented or isinstance(constant, Enum | type)


def _identity(cx: Context, value: Value) -> List | Ref | None:
    """Return what a changeable value that the rule made is known by, or None for any other value."""
    if isinstance(value, Row) and issubclass(value.kind, Internal) and hasattr(value.kind, "clear"):
        value = value.items[0]
    held = cx.env[value] if isinstance(value, List) else value
    return held if isinstance(held, Ref) else value if isinstance(value, List) else None


def truth(cx: Context, value: Value) -> Word:
    """Return `bool(value)` as a word."""
    if isinstance(value, Number):
        return value.word if cx.known[value.word].within(cx.FLAG) else cx.compare("ne", value.word, 0)
    if isinstance(value, Either):
        return word_of(each_way(cx, value, lambda option: flag(truth(cx, option))))
    if is_tabular(value):
        return word_of(tabulate(cx, bool, value))
    if floats.is_real(value):
        return word_of(operate(cx, operator.ne, value, 0.0))
    if method := method_of(value, "__bool__"):
        return truth(cx, cx.call(method, value))
    if isinstance(value, Row) and is_record(value.kind) and not is_sequence(value):
        return 1
    if isinstance(value, Handle | Ref) and not family(value) and not method_of(value, "__len__"):
        return 1
    return cx.compare("ne", word_of(length(cx, value)), 0)


def negate(cx: Context, value: Value) -> Value:
    return flag(cx.op("xor", truth(cx, value), 1))


def length(cx: Context, value: Value) -> Value:
    def general(value: Value) -> Value:
        if isinstance(value, shared.Stored):
            return shared.get_field(cx, value, "size")
        return (
            number(contents(cx, value).length)
            if family(value)
            else special(cx, value, "__len__", "the length of")
        )

    return dispatch(cx, len, general, value)


def is_indexed(value: Value) -> bool:
    """Return whether `value[0]`, `value[1]`, ... are its items."""
    return bool(family(value)) or kind_of(value) in (str, bytes, range, np.ndarray, builtins.Range)


def item(cx: Context, container: Value, index: Value) -> Value:
    """Return `container[index]`."""
    return dispatch(cx, _look_up, partial(_item, cx), container, index)


def _look_up(container: Any, index: Any) -> Any:
    """Fold `container[index]`. The compiler tries keys that the rule may never try, so a defaultdict must not grow."""
    if hasattr(container, "__missing__") and type(container) is not Counter and index not in container:
        raise LookupError(index)
    return container[index]


def _item(cx: Context, container: Value, index: Value) -> Value:
    """Return `container[index]` where one of them varies. A constant container becomes a look-up table."""
    kind = kind_of(container)
    if isinstance(container, shared.Stored):
        word = shared.read(cx, container, word_of(index))
        return Float(word) if container.example.dtype == float else Number(word)
    if kind in DICTS:
        place = _find_in(cx, container, index)
        values = [value for table in choices(container) for value in table.values()]
        if kind is Counter:
            return pick(cx, [0, *values], cx.op("add", place, 1))
        error = None if hasattr(kind, "__missing__") else KeyError
        cx.guard(cx.compare("ne", place, ABSENT), "a key that is not in the dict", error)
        return pick(cx, values or [None], cx.clamp(0, place, len(values)))
    if kind is np.ndarray and family(index) is tuple and isinstance(contents(cx, index).length, int):
        for step in contents(cx, index).items:
            if not is_number(step):
                raise cx.refusal("an array index that is not made of whole numbers")
            container = _item(cx, container, step)
        return container
    if kind is np.ndarray and is_number(index) and types_of(index) & FLAGS:
        raise cx.refusal("True or False as an index of an array", "Use int().")
    if kind is range and is_constant(container):
        container = as_span(container)
    if is_tabular(container) and is_indexed(container):
        return _entry(cx, container, index_word(cx, index))
    if family(container):
        return item_at(cx, container, index_word(cx, index))
    if isinstance(container, OneOf):
        return each_way(cx, container, lambda option: item(cx, option, index))
    return special(cx, container, "__getitem__", "an item of", index)


def _entry(cx: Context, table: Value, index: Word) -> Value:
    if sum(map(len, choices(table))) > MOST_ENTRIES:
        raise cx.refusal(f"a table of more than {MOST_ENTRIES:,} entries")
    entries, start, length = laid_end_to_end(cx, table if isinstance(table, OneOf) else OneOf(0, [table]))
    return pick(cx, entries, cx.op("add", start, lookups.position(cx, index, length)))


def _find_in(cx: Context, container: Value, key: Value) -> Word:
    """Return a key's place in a dict or set. If that is one of several, the place is among all of their keys."""
    if kind_of(container) is MappingProxyType:
        require_standard(cx, [container])
    keys = list(choices(container)[0])
    if isinstance(container, OneOf):
        keys = [(at, each) for at, table in enumerate(container.values) for each in table]
        key = Row(tuple, (Number(container.word), key), 2)
    if is_findable(key):
        return find(cx, keys, key)
    return word_of(cx.call_library(dicts.place_among, tuple(keys), key))


def holds(cx: Context, container: Value, sought: Value) -> Value:
    """Return `sought in container`."""
    return dispatch(cx, operator.contains, partial(_holds, cx), container, sought)


def _holds(cx: Context, container: Value, sought: Value) -> Value:
    """Return `sought in container` where one of them varies: by a table, by `__contains__`, or by a loop."""
    kind = kind_of(container)
    if kind is range and is_constant(container):
        container = as_span(container)
    plain = is_tabular(container) and (family(container) or kind is np.ndarray) and isinstance(sought, Number)
    if kind in DICTS + CONSTANT_SETS or (
        plain and all(is_number(one) for each in choices(container) for one in each)
    ):
        return flag(cx.compare("ne", _find_in(cx, container, sought), ABSENT))
    if isinstance(container, OneOf) and not family(container):
        return each_way(cx, container, lambda option: holds(cx, option, sought))
    if method := method_of(container, "__contains__", constants=True):
        return flag(truth(cx, cx.call(method, container, sought)))
    if family(container) or isinstance(container, Generator | ValuesView) or method_of(container, "__iter__"):
        return cx.call_library(builtins.contains, container, sought)
    raise cx.refusal(f"`in` on a value of type {type_name(container)}")


def set_item(cx: Context, container: Value, index: Value, new: Value) -> None:
    """Compile `container[index] = new`."""
    if isinstance(container, Either):
        each_way(cx, container, lambda option: set_item(cx, option, index, new))
    elif isinstance(container, shared.Stored):
        word = (
            floats.as_float(cx, floats.double(cx, new)).word
            if container.example.dtype == float
            else word_of(new)
        )
        shared.write(cx, container, word_of(index), word)
    elif method := method_of(container, "__setitem__"):
        cx.call(method, container, index, new)
    else:
        set_list_item(cx, container, index, new)


def delete_item(cx: Context, container: Value, index: Value) -> None:
    if isinstance(container, Either):
        each_way(cx, container, lambda option: delete_item(cx, option, index))
    else:
        cx.call(method_of(container, "__delitem__") or lists.pop, container, index)


def in_place(cx: Context, op: Operator, old: Value, change: Value) -> Value:
    """Return the result of an augmented assignment, such as `+=`."""
    if isinstance(old, Either):
        return cx.cases(old, lambda option: in_place(cx, op, option, change))
    if kind_of(old) is list and op in (operator.add, operator.mul):
        more = change if op is operator.add else operate(cx, op, old, change)
        cx.call(lists.extend if op is operator.add else primitives.refill, old, more)
        return old
    if method := method_of(old, method_name(op, "i")):
        return cx.call(method, old, change)
    if any(
        hasattr(python_type(one), method_name(op, "i"))
        for one in (choices(old) if is_tabular(old) else [old])
    ):
        raise cx.refusal(
            f"changing a {type_name(old)} in place like this", "Assign a new one, as in a = a + b."
        )
    return operate(cx, op, old, change)
