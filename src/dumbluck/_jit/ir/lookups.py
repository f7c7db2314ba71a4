"""Indexing and searching at a place that varies.

The rule's constant lists, arrays, dicts and sets become tables in the machine code. Its own tuples and lists are in
registers, where an index picks among the items without a branch.
"""

import gc
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import accumulate, product
from types import MappingProxyType
from typing import Any

from ..._base.errors import TooSlow
from ..stdlib.sets import AnySet
from ..values import (
    EQUALITY,
    LEAST,
    MOST,
    NUMBERS,
    Array,
    Dynamic,
    Either,
    List,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    Word,
    is_constant,
    is_number,
    is_record,
    number,
    own_operators,
    parts,
)
from .builder import Builder
from .control_flow import FlowBuilder
from .shapes import as_row, build, flatten, select_among, unite

MOST_COMBINATIONS = 100_000
ABSENT = -1
OUT_OF_RANGE = "an index out of range"
CAUGHT = (KeyError, IndexError, ValueError, ZeroDivisionError)  # errors that a `try` in the rule can be given
_IRREGULAR: dict[type, set[str]] = {set: {"__lt__"}, frozenset: {"__lt__"}, complex: {"__eq__"}}


def pick(code: Builder, constants: Sequence[Any], place: Word) -> Value:
    """Return `constants[place]`, which must be in range."""
    if isinstance(place, int) or all(constant is constants[0] for constant in constants):
        return constants[place if isinstance(place, int) else 0]
    kinds = set(map(type, constants))
    if kinds <= NUMBERS and int(min(constants)) >= LEAST and int(max(constants)) <= MOST:
        return number(code.look_up(constants, place), kinds)
    if not any(map(is_number, constants)):
        return OneOf(place, constants)
    shape = unite(constants)
    return build(shape, iter(flatten(code, shape, OneOf(place, constants))))


def is_tabular(value: Value) -> bool:
    """Return whether a value is a constant or one of several, so that `tabulate` takes it."""
    return is_constant(value) or isinstance(value, OneOf)


def choices(value: Value) -> Sequence[Any]:
    """Return the constants that a tabular value might be."""
    return value.values if isinstance(value, OneOf) else [value]


def tabulate(code: Builder, function: Callable[..., Any], *operands: Value) -> Value:
    """Return a pure function's result, by calling it now on each combination of constants that it may be given.

    The code bails out on any combination for which the function raised.
    """
    sizes = [len(choices(operand)) for operand in operands]
    if math.prod(sizes) > max([MOST_COMBINATIONS, *sizes]):
        raise code.refusal("an operation on so many combinations of values")
    place: Word = 0
    for operand in operands:
        if isinstance(operand, OneOf):
            place = code.op("add", code.op("mul", place, len(operand.values)), operand.word)
    results, errors = {}, {}
    combinations = list(product(*map(choices, operands)))
    for at, combination in enumerate(combinations):
        try:
            results[at] = function(*combination)
        except TooSlow:
            raise
        except Exception as error:
            errors[at] = type(error)
    for kind in dict.fromkeys(errors.values()):
        passes = code.look_up([errors.get(at) is not kind for at in range(len(combinations))], place)
        code.guard(passes, f"a line that raises {kind.__name__}", kind if kind in CAUGHT else None)
    if not results:
        code.bail_out("a line that raises")
    filler = next(iter(results.values()))
    return pick(code, [results.get(at, filler) for at in range(len(combinations))], place)


def by_sort(code: Builder, value: OneOf, sort: Callable[[Any], object] = type) -> Value:
    """Return one of several constants as a union with an option for each sort, if there is more than one."""
    groups: dict[object, dict[int, Any]] = {}
    for at, constant in enumerate(value.values):
        groups.setdefault(sort(constant), {})[at] = constant
    if len(groups) == 1:
        return value
    places = {at: (tag, own) for tag, group in enumerate(groups.values()) for own, at in enumerate(group)}
    tags, options = [places[at][0] for at in range(len(places))], []
    for tag, group in enumerate(groups.values()):
        own = [places[at][1] * (tags[at] == tag) for at in range(len(places))]
        options.append(pick(code, list(group.values()), code.look_up(own, value.word)))
    return Either(code.look_up(tags, value.word), tuple(options))


def laid_end_to_end(code: Builder, sequences: OneOf) -> tuple[list[Any], Word, Word]:
    """Return the items of several sequences as one list, where the chosen one starts in it, and its length."""
    lengths = [len(sequence) for sequence in sequences.values]
    start = code.look_up([0, *accumulate(lengths[:-1])], sequences.word)
    items = [item for sequence in sequences.values for item in sequence]
    return items, start, code.look_up(lengths, sequences.word)


def open_record(code: Builder, records: OneOf) -> Row:
    """Return one of several tuples, lists or records of one kind as a Row, with a look-up for each item."""
    rows = [as_row(record) for record in records.values]
    spare = max(rows, key=lambda row: len(row.items)).items
    columns = zip(*(row.items + spare[len(row.items) :] for row in rows), strict=True)
    items = tuple(pick(code, column, records.word) for column in columns)
    return Row(rows[0].kind, items, code.look_up([len(row.items) for row in rows], records.word))


def within(code: FlowBuilder, values: Iterable[Value]) -> Iterator[Value]:
    """Yield these values and all that they may hold, in registers or in memory. What is in memory is only a shape."""
    waiting, seen = list(values), set[object]()
    for value in waiting:
        if isinstance(value, Row | Either | OneOf):
            waiting += value.items if isinstance(value, Row) else getattr(value, "options", choices(value))
        elif isinstance(value, List) and value not in seen:
            seen.add(value)
            waiting.append(code.env[value])
        elif isinstance(value, Array | Ref) and value.layout.root not in seen:
            seen.add(value.layout.root)
            waiting += value.layout.fields.values()
        if not isinstance(value, Either | OneOf):
            yield value


def require_standard(code: FlowBuilder, values: Iterable[Value], methods: Collection[str] = ()) -> None:
    """Refuse unless these special methods, or all if none is named, are standard throughout the values."""
    for value in within(code, values):
        kind = value.layout.kind if isinstance(value, Ref) else type(value)
        if isinstance(value, Row) and issubclass(value.kind, AnySet):
            kind = frozenset
        if kind in NUMBERS or kind is str or issubclass(kind, Dynamic):
            continue
        for method in sorted(own_operators(kind) | _IRREGULAR.get(kind, set())):
            if not methods or method in methods:
                raise code.refusal(
                    f"this use of a {kind.__name__}, which has its own {method}",
                    "Use the numbers or the text that it holds, as with key=.",
                )
        if kind is MappingProxyType:  # which has no other way to show what it wraps
            require_standard(code, gc.get_referents(value), methods)
        elif isinstance(value, tuple | list) or (is_constant(value) and is_record(kind)):
            require_standard(code, parts(value), methods)


def is_findable(sought: Value) -> bool:
    """Return whether `find` takes a value."""
    if isinstance(sought, Row):
        fixed = is_record(sought.kind) and isinstance(sought.length, int)
        return fixed and len(sought.items) <= 8 and all(map(is_findable, sought.items))
    return is_tabular(sought) or isinstance(sought, Number)


def find(code: FlowBuilder, keys: Sequence[Any], sought: Value) -> Word:
    """Return where a value stands among distinct keys, or ABSENT."""
    if is_tabular(sought):
        places = {key: at for at, key in enumerate(keys)}
        found = tabulate(code, lambda key: places.get(key, ABSENT), sought)
        return found.word if isinstance(found, Number) else int(found)
    require_standard(code, keys, {*EQUALITY, "__int__", "__iter__"})
    if isinstance(sought, Number):
        return _find_number(
            code, {int(key): at for at, key in enumerate(keys) if _is_whole(key)}, sought.word
        )
    return _find_row(code, keys, sought)


def _is_whole(key: Any) -> bool:
    try:
        return bool(key == int(key) and LEAST <= int(key) <= MOST)
    except (TypeError, ValueError, OverflowError):
        return False


def _find_number(code: Builder, places: dict[int, int], word: Word) -> Word:
    """Return `places.get(word, ABSENT)`, by a dense table or else by binary search."""
    if not places:
        return ABSENT
    least, most = min(places), max(places)
    if most - least < 16 * len(places) + 4096:
        table = [places.get(key, ABSENT) for key in range(least, most + 1)]
        offset = code.select(code.between(least, word, most), code.op("sub", word, least), len(table))
        return code.look_up([*table, ABSENT], offset)
    # Keys that lie far apart get a binary search, which takes the same steps whatever is sought.
    steps = (len(places) - 1).bit_length()
    keys = sorted(places) + [most] * (2**steps - len(places))
    at: Word = 0
    for step in reversed(range(steps)):
        further = code.op("add", at, 2**step)
        at = code.select(code.compare("sle", code.look_up(keys, further), word), further, at)
    hit = code.compare("eq", code.look_up(keys, at), word)
    return code.select(hit, code.look_up([places[key] for key in keys], at), ABSENT)


def _find_row(code: FlowBuilder, keys: Sequence[Any], sought: Row) -> Word:
    """Find a record by a mixed-radix number, in which each item's place among those of its column is a digit."""
    tuples = issubclass(sought.kind, tuple)
    alike = {
        at: parts(key)
        for at, key in enumerate(keys)
        if (isinstance(key, tuple) if tuples else type(key) is sought.kind)
        and len(parts(key)) == sought.length
    }
    numerals, scale = dict.fromkeys(alike, 0), 1
    numeral: Word = 0
    for column, item in enumerate(sought.items):
        seen = dict.fromkeys(key[column] for key in alike.values())
        digits = {part: digit for digit, part in enumerate(seen, start=1)}
        if scale * (len(digits) + 1) > MOST:
            raise code.refusal("looking up so long a tuple")
        digit = code.op("add", find(code, list(digits), item), 1)
        numeral = code.op("add", numeral, code.op("mul", digit, scale))
        numerals = {at: numerals[at] + digits[key[column]] * scale for at, key in alike.items()}
        scale *= len(digits) + 1
    return _find_number(code, {value: at for at, value in numerals.items()}, numeral)


def position(code: Builder, index: Word, length: Word) -> Word:
    """Return an index as Python reads it, with a guard on its range. A negative one counts from the end."""
    place = _from_the_start(code, index, length)
    inside = code.both(code.compare("sge", place, 0), code.compare("slt", place, length))
    if inside == 0 or length == 0:
        code.bail_out(OUT_OF_RANGE, IndexError)
    code.guard(inside, OUT_OF_RANGE, IndexError)
    return place


def row_item(code: FlowBuilder, row: Row, index: Word) -> Value:
    place = position(code, index, row.length)
    if isinstance(place, int) and place >= len(row.items):
        code.bail_out(OUT_OF_RANGE, IndexError)
    return _gather(code, row, [place])[0]


def _gather(code: FlowBuilder, row: Row, places: list[Word]) -> list[Value]:
    last = len(row.items) - 1
    if all(isinstance(place, int) for place in places):
        return [row.items[min(int(place), last)] for place in places]
    if all(map(is_constant, row.items)):
        return [pick(code, row.items, code.clamp(0, place, last)) for place in places]
    return select_among(code, code.unitable(row.items), places)


def with_item(code: FlowBuilder, row: Row, index: Word, new: Value) -> Row:
    """Return the row after `row[index] = new`."""
    place = position(code, index, row.length)
    items = [_either(code, code.compare("eq", place, at), new, old) for at, old in enumerate(row.items)]
    return Row(row.kind, tuple(items), row.length)


def _either(code: FlowBuilder, condition: Word, yes: Value, no: Value) -> Value:
    if isinstance(condition, int):
        return yes if condition else no
    return select_among(code, code.unitable([no, yes]), [condition])[0]


def row_slice(code: FlowBuilder, row: Row, start: Word | None, stop: Word | None) -> tuple[list[Value], Word]:
    """Return the items and the length of `row[start:stop]`."""
    first, length = stretch(code, row.length, start, stop)
    reach = len(row.items)
    if isinstance(stop, int):
        reach = len(range(reach)[:stop])
    if isinstance(start, int):
        if start >= 0:
            return list(row.items[start:reach]), length
        reach = min(reach, -start)
    places = [code.op("add", first, at) for at in range(length if isinstance(length, int) else reach)]
    return _gather(code, row, places), length


def stretch(code: Builder, length: Word, start: Word | None, stop: Word | None) -> tuple[Word, Word]:
    """Return where the slice `[start:stop]` of so many items begins, and its length."""
    first = 0 if start is None else _bound(code, start, length)
    end = length if stop is None else _bound(code, stop, length)
    return first, code.select(code.compare("sgt", end, first), code.op("sub", end, first), 0)


def _from_the_start(code: Builder, index: Word, length: Word) -> Word:
    negative = code.compare("slt", index, 0)
    return code.select(negative, code.op("add", index, length), index) if negative else index


def _bound(code: Builder, bound: Word, length: Word) -> Word:
    return code.clamp(0, _from_the_start(code, bound, length), length)


def concatenate(code: FlowBuilder, left: Row, right: Row) -> tuple[list[Value], Word]:
    """Return the items and the length of `left + right`."""
    capacity, length = len(left.items) + len(right.items), code.op("add", left.length, right.length)
    if isinstance(left.length, int) or not right.items:
        return [*left.items, *right.items], length
    items = []
    for at in range(capacity):
        # It is one of right's items if left is short enough to put that one here. If not, it is left's own.
        nearest = max(0, at - len(left.items))
        candidates = [*left.items[at : at + 1], *right.items[nearest : at + 1]]
        place = code.op("sub", at - nearest + (at < len(left.items)), left.length)
        items += select_among(code, code.unitable(candidates), [place])
    return items, length
