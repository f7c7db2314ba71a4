"""Compiled code's side of `slots`: writing a value as words, and reading a fresh copy back.

Writing widens a slot that does not hold the value, which makes the pass stale.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..._rules.deck import Deck
from ..._rules.values import attributes
from .. import Guess, WrongGuess
from ..ir import arena, memory, shared
from ..ir.lookups import by_sort, choices, is_tabular, tabulate
from ..ir.ranges import Bounds
from ..ir.shapes import BLANK, build, flatten, options_of, signature, unite, widen_field, width
from ..stdlib import builtins, chance, lists, sets
from ..stdlib.primitives import STAND_INS
from ..values import (
    ITEM,
    MOST_FIXED,
    UNBOUND,
    Array,
    Either,
    Float,
    List,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    Word,
    is_constant,
    is_object,
    is_record,
    own_operators,
    row,
    type_name,
    types_of,
    word_of,
)
from .context import Context
from .dispatch import family, kind_of, python_type
from .objects import new_object
from .sequences import as_array, contents, converted, joined, rebuilt
from .slots import CHANGEABLE, SCALARS, Many, Slot, parts_of

Pointer = Callable[[Word], str]  # from the place of a word

CURSOR = "cursor"  # the key in the environment of the first word that is not yet written
WRITINGS, SCRATCH, SCRATCH_ROOM = ("move", "writings"), ("move", "scratch"), 2**14
MOST_DEPTH = 12
LOOPING = (builtins.Range, builtins.Remaining)  # may be live within a move, though no state can hold them
COPYING = frozenset({"__copy__", "__deepcopy__", "__reduce__"})
SHARING = (
    "a list, dict or object that is in two places of a state (keep it in one, and refer to it by number)"
)


def attributes_of(cx: Context, value: Value) -> dict[Any, Value]:
    """Return all that an object may hold. What it has not been given is UNBOUND."""
    if isinstance(value, Ref):
        return {name: memory.read_field(cx, value, str(name)) for name in list(value.layout.fields)}
    return {name: tabulate(cx, getattr, value, name) for name in attributes(choices(value)[0])}


class Writer:
    """Writes one value. `note` is told of each word that goes at a constant place."""

    def __init__(
        self,
        cx: Context,
        pointer: Pointer,
        room: int,
        note: Callable[[int, Word], object] | None = None,
        is_state: bool = True,
    ):
        """Unless it `is_state`, no trial has shown its slot, and only compiled code will read it."""
        self.cx, self.pointer, self.room, self.note = cx, pointer, room, note
        self.is_state, self.is_steady = is_state, is_state and Guess.STEADY not in cx.inference.wrong
        self._writing: Word | None = None

    def write(self, slot: Slot, value: Value, ragged: bool) -> Word:
        """Write a value from the first word on, and return how many words that took."""
        cx = self.cx
        flags = [("written", key) for key in cx.env if isinstance(key, List)]
        cx.env |= dict.fromkeys(flags, False) | {CURSOR: ragged + slot.width}
        if any(sort in CHANGEABLE or is_object(sort) for inner in slot.walk() for sort in inner.options):
            self._writing = cx.op("add", cx.load(shared.cell(cx, WRITINGS)), 1)
            cx.store(shared.cell(cx, WRITINGS), self._writing)
        self._write(slot, value, int(ragged), False)
        size = word_of(cx.env[CURSOR])
        for key in (*flags, CURSOR):
            del cx.env[key]
        if ragged:
            self._put(0, [size])
        return size

    def _put(self, at: Word, words: Sequence[Word]) -> None:
        for offset, word in enumerate(words):
            self.cx.store(self.pointer(place := self.cx.op("add", at, offset)), word)
            if self.note and isinstance(place, int):
                self.note(place, word)

    def _widened(self) -> None:
        self.cx.inference.stale = True

    def _write(self, slot: Slot, value: Value, at: Word, loaded: bool) -> None:
        """Write a value's head at a place. One that was `loaded` from memory may have types that it never takes."""
        cx = self.cx
        if isinstance(value, OneOf):
            value = by_sort(cx, value, slot.sort_of)
        if isinstance(value, Either):
            cx.cases(value, lambda option: self._write(slot, option, at, loaded))
            return
        sort = self._sort(slot, value)
        if sort not in slot.options:
            if loaded and slot.options and sort not in SCALARS and self.is_steady:
                cx.bail_out(Guess.STEADY)
            if slot.depth > MOST_DEPTH:
                raise cx.refusal("a state that nests ever deeper", "Keep its parts in one flat list.")
            self._widened()
        if sort is tuple:
            sort, value = self._as_tuple(slot, value, loaded)
        if sort in SCALARS:
            self._scalar(slot, sort, value, at)
        elif sort is Many:
            self._many(slot, contents(cx, value), at, loaded)
        else:
            self._parts(slot, sort, value, at, loaded)
        if slot.is_tagged:
            first, end = slot.start_of(sort), slot.start_of(sort) + slot.width_of(sort)
            self._put(at, [list(slot.options).index(sort)] + [0] * (first - 1))
            self._put(cx.op("add", at, end), [0] * (slot.width - end))

    def _sort(self, slot: Slot, value: Value) -> Any:
        """Return the sort under which a value goes in a slot. Raises WrongGuess if it breaks a guess about that."""
        cx, wrong = self.cx, self.cx.inference.wrong
        if isinstance(value, Number | Float):
            return int if isinstance(value, Number) else float
        if not self.is_state and isinstance(value, Row) and value.kind in LOOPING:
            return value.kind
        kind = python_type(choices(value)[0] if is_tabular(value) else value)
        if kind is frozenset and frozenset not in slot.options and Guess.MASKS not in wrong:
            return self._guessed(slot, sets.FrozenBits, _is_mask(value), Guess.MASKS) or kind
        if kind is Deck and Deck not in slot.options and Guess.COUNTS not in wrong:
            return self._guessed(slot, chance.Pile, self._is_usual_pile(slot, value), Guess.COUNTS) or kind
        if is_tabular(value):  # within a move, a table from outside the rule stays the constant that it is
            return object if kind in CHANGEABLE and not self.is_state else slot.sort_of(choices(value)[0])
        if isinstance(value, Ref) and kind is not list:
            fits = slot.sort_for(kind) is kind or Guess.ATOMS in wrong or not _has(slot, kind)
            self._guessed(slot, object, fits, Guess.ATOMS)
            return kind
        if kind is None or is_unknown_order(value) or slot.sort_for(kind) is object:
            raise cx.refusal(
                f"a state that holds this {type_name(value)}", "Make a tuple of it, or use sorted()."
            )
        return slot.sort_for(kind)

    def _is_usual_pile(self, slot: Slot, deck: Value) -> bool:
        """Return whether a deck is kept as counts, of the same kinds of card as any that the slot has held."""
        kinds = None if kind_of(deck) is chance.Cards else contents(self.cx, deck).items[0]
        known = slot.options.get(chance.Pile, {0: Slot()})[0].options.get(object, kinds)
        return bool(is_constant(kinds) and kinds and kinds is known)

    def _guessed(self, slot: Slot, sort: Any, holds: object, guess: Guess) -> Any:
        """Return a special sort if the value is of it. If it is not, the slot must not have been counting on that."""
        if not holds and sort in slot.options:
            raise WrongGuess(self.cx.saying(guess), (*self.cx.inference.wrong, guess))
        return sort if holds else None

    def _as_tuple(self, slot: Slot, value: Value, loaded: bool) -> tuple[Any, Value]:
        """Return the sort for a tuple, and the tuple with the fixed length that it is guessed to keep, if it is."""
        cx, items = self.cx, contents(self.cx, value)
        size = len(slot.options[tuple]) if tuple in slot.options else None
        if size is None and isinstance(items, Row) and items.length in range(MOST_FIXED + 1):
            size = len(items.items)
        may_fit = (
            size and isinstance(items.length, str) and (isinstance(items, Array) or len(items.items) >= size)
        )
        if size and may_fit and not is_tabular(value) and self.is_steady:
            cx.guard(cx.compare("eq", items.length, size), Guess.STEADY)
        elif size is None or items.length != size:
            slot.loosen()
            self._widened()
            return Many, value
        if isinstance(items, Array):
            return tuple, Row(tuple, tuple(memory.read_item(cx, items, at) for at in range(size)), size)
        return tuple, Row(tuple, items.items[:size], size)

    def _scalar(self, slot: Slot, sort: Any, value: Value, at: Word) -> None:
        self._admit(slot, sort, value)
        self._put(self.cx.op("add", at, slot.start_of(sort)), flatten(self.cx, slot.options[sort], value))

    def _admit(self, slot: Slot, sort: Any, value: Value) -> None:
        if sort is object and any(
            type(one) in (int, float) or (self.is_state and type(one).__hash__ is None)
            for one in choices(value)
        ):
            raise self.cx.refusal(f"a state that holds this {type_name(value)}")
        like = Float(BLANK) if sort is float else Number(BLANK, types_of(value)) if sort is int else value
        new = unite([slot.options[sort], value]) if sort in slot.options else unite([like])
        if sort not in slot.options or signature(new) != signature(slot.options[sort]):
            slot.options[sort] = new
            self._widened()

    def _many(self, slot: Slot, items: Row | Array, at: Word, loaded: bool) -> None:
        """Write a long tuple's items at the cursor, and their start and number in the head."""
        cx, inner, array = self.cx, slot.options[Many], as_array(self.cx, items)
        start, each = word_of(cx.env[CURSOR]), inner.width
        end = cx.op("add", start, cx.op("mul", array.length, each))
        cx.guard(cx.compare("ule", end, self.room), Guess.ROOM)
        cx.env[CURSOR] = Number(end)
        self._put(cx.op("add", at, slot.start_of(Many)), [start, array.length])
        if _is_flat(inner, array):
            arena.copy(cx, self.pointer(start), arena.pointer(cx, array.word), cx.op("sub", end, start))
            return

        def write_one(place: Word) -> None:
            item = memory.read_item(cx, array, place)
            self._write(inner, item, cx.op("add", start, cx.op("mul", place, each)), True)

        with cx.about(slot):
            cx.count_up(0, lambda: array.length, write_one)

    def _parts(self, slot: Slot, sort: Any, value: Value, at: Word, loaded: bool) -> None:
        """Write each part of a container, a record or an object in its own slot."""
        cx = self.cx
        with cx.about(slot):
            named = self._taken_apart(sort, value)
        if sort in CHANGEABLE or sort in cx.inference.changed:
            self._mark(value)
        slots = slot.options.setdefault(sort, {name: slot.inner() for name in named})
        for name in named.keys() - slots.keys() if sort in slot.options else ():
            if not any(option is UNBOUND for option in options_of(named[name])):
                cx.bail_out(_NEW_ATTRIBUTE)
        for name in (name for name in named if name not in slots and isinstance(named[name], Either)):
            unset = [option is UNBOUND for option in named[name].options].index(True)
            cx.guard(cx.compare("eq", named[name].word, unset), _NEW_ATTRIBUTE)
        loaded |= isinstance(value, Ref) or any(isinstance(part, Array) for part in named.values())
        for name, inner, start in slot.placed(sort, slot.start_of(sort)):
            self._write(inner, named.get(name, UNBOUND), cx.op("add", at, start), loaded)

    def _taken_apart(self, sort: Any, value: Value) -> dict[Any, Value]:
        """Return a value's parts by name, as `parts_of` does for a constant."""
        cx = self.cx
        if is_object(sort):
            return attributes_of(cx, value)
        if sort in (sets.FrozenBits, chance.Pile, builtins.Remaining) or is_record(sort):
            return dict(enumerate(contents(cx, value).items))
        if is_tabular(value):
            names = parts_of(choices(value)[0], sort)
            return {
                name: tabulate(cx, lambda one, own: parts_of(one, sort)[own], value, name) for name in names
            }
        if sort in (set, frozenset):
            return {0: rebuilt(cx, tuple, cx.call_library(chance.in_deck_order, value))}
        if sort is Deck:
            return {0: converted(cx, tuple, value)}
        fields = [value] if sort is list else value.items
        return {at: rebuilt(cx, tuple, part) if family(part) else part for at, part in enumerate(fields)}

    def _mark(self, value: Value) -> None:
        """Bail out if something that can be changed has been written already. Python would keep it as one thing."""
        cx = self.cx
        value = value.items[0] if isinstance(value, Row) else value
        if isinstance(value, List) and isinstance(cx.env[value], Row):
            cx.guard(cx.op("xor", word_of(cx.env["written", value]), 1), SHARING)
            cx.env["written", value] = True
        elif self._writing and (
            isinstance(value, List | Ref) or (is_tabular(value) and family(value) is not tuple)
        ):
            if is_tabular(value):
                address = word_of(tabulate(cx, lambda one: arena.constant(cx, [0], id(one)), value))
            else:
                address = cx.escaped(value).word
            mark = arena.pointer(cx, address)
            cx.guard(cx.compare("ne", cx.load(mark), self._writing), SHARING)
            cx.store(mark, self._writing)


_NEW_ATTRIBUTE = "an object in the state that gains an attribute (make it a field)"


def is_unknown_order(value: Value) -> bool:
    return kind_of(value) is sets.Bag


def _is_mask(members: Value) -> bool:
    if is_tabular(members):
        return all(map(sets.is_small, choices(members)))
    return kind_of(members) is sets.FrozenBits


def _has(slot: Slot, kind: type) -> bool:
    return any(type(one) is kind for one in choices(slot.options.get(object)))


def _is_flat(slot: Slot, array: Array) -> bool:
    """Return whether items have the same words in a slot as in an array."""
    sorts, shapes = list(slot.options), list(array.layout.fields.values())
    return (
        len(sorts) == len(shapes) == 1
        and sorts[0] in SCALARS
        and signature(shapes[0]) == signature(slot.options[sorts[0]])
    )


class Reader:
    """Reads one value. Its lists are the rule's own, unless they are `borrowed`. Its tuples may stay where they are."""

    def __init__(self, cx: Context, pointer: Pointer, bounds: Sequence[Bounds] = (), borrowed: bool = False):
        self.cx, self.pointer, self.bounds, self.borrowed = cx, pointer, bounds, borrowed
        self.in_place = True

    def _word(self, at: Word) -> Word:
        word = self.cx.load(self.pointer(at))
        return (
            self.cx.known.learn(word, self.bounds[at])
            if isinstance(at, int) and at < len(self.bounds)
            else word
        )

    def read(self, slot: Slot, at: Word) -> Value:
        """Return the value whose head is at a place. The sorts that it is not of are read too, from their zeros."""
        if not slot.options:
            self.cx.bail_out(memory.NO_ITEM)
        with self.cx.about(slot):
            options = [
                self._option(slot, sort, self.cx.op("add", at, slot.start_of(sort))) for sort in slot.options
            ]
        return Either(self._word(at), tuple(options)) if slot.is_tagged else options[0]

    def _option(self, slot: Slot, sort: Any, at: Word) -> Value:
        """Return the value of one sort, built from the words at a place."""
        cx = self.cx
        if sort in SCALARS:
            return build(slot.options[sort], iter([self._word(at)] if width(slot.options[sort]) else []))
        if sort is Many:
            return self._many(slot.options[Many], self._word(at), self._word(cx.op("add", at, 1)))
        named = {name: self.read(inner, cx.op("add", at, start)) for name, inner, start in slot.placed(sort)}
        found = list(named.values())
        if is_object(sort):
            return new_object(cx, sort, named)
        if sort is list and self.borrowed:
            return row(lists.Borrowed, found)
        if sort in (sets.FrozenBits, chance.Pile, Deck, *LOOPING) or is_record(sort):
            return row(STAND_INS.get(sort, sort), found)
        for place in range(1 if sort is deque else min(2, len(found))):
            with cx.about(place):
                found[place] = joined(cx, list, contents(cx, found[place]))
        return found[0] if sort is list else row(STAND_INS[sort], found)

    def _many(self, inner: Slot, start: Word, length: Word) -> Value:
        """Return a long tuple: in place if its words are an array's already, or else copied item by item."""
        cx, layout, each = self.cx, self.cx.layout(tuple, Many), inner.width
        if not inner.options:
            return ()
        cx.known.learn(str(length), arena.LENGTHS)
        if not inner.is_tagged and (sort := next(iter(inner.options))) in SCALARS:
            widen_field(layout, ITEM, [inner.options[sort]])
            if self.in_place and _is_flat(inner, array := Array(0, length, layout)):
                return Array(arena.address_of(cx, self.pointer(start)), length, layout)
        array = memory.new_array(cx, layout, length)

        def read_one(place: Word) -> None:
            item = self.read(inner, cx.op("add", start, cx.op("mul", place, each)))
            memory.write_item(cx, array, place, cx.storable(item))

        cx.count_up(0, lambda: length, read_one)
        return array


def scratch(cx: Context) -> Pointer:
    """Return the words in which a value is written that is only to be copied or looked up."""
    return partial(cx.address, cx.emit(f"load ptr, ptr {shared.cell(cx, SCRATCH)}"), 8)


def deep_copy(cx: Context, value: Value, /) -> Value:
    slot = cx.inference.slots.setdefault(cx.site, Slot())
    Writer(cx, pointer := scratch(cx), SCRATCH_ROOM).write(slot, value, False)
    for inner in slot.walk():
        kinds = [*inner.options, *map(type, choices(inner.options.get(object)))]
        if any(own_operators(kind) & COPYING for kind in kinds) or any(
            map(is_object, kinds[len(inner.options) :])
        ):
            raise cx.refusal("a deep copy of this object", "Make its class a plain dataclass.")
    reader = Reader(cx, pointer)
    reader.in_place = False
    return reader.read(slot, 0)
