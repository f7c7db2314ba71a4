"""The format in which a state, or a helper's argument or result, is kept as words; and Python's side of it.

A Slot says what one place in such a value can hold. If that may be of several *sorts*, a tag comes first, and the
words of the other sorts are 0. So equal values have equal words.

A tuple that is long or varies in length is `Many`: its slot holds where its items start and how many there are, and
they follow the *head* of fixed width. A value that has any is *ragged*, and its first word says how long it is.
"""

import dataclasses
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..._base.result import workings
from ..._rules.deck import Deck, card_order, stocked
from ..._rules.values import attributes, is_hashable
from .. import Guess, Wrong
from ..ir.lookups import choices
from ..ir.shapes import BLANK, Shape, signature, unite, width
from ..stdlib.builtins import Range, Remaining
from ..stdlib.chance import Pile, is_counted
from ..stdlib.sets import SMALL, FrozenBits, is_small, mask_from
from ..values import (
    FLAGS,
    MOST_FIXED,
    MOST_VARYING,
    Float,
    Number,
    OneOf,
    assemble,
    bits_of,
    constant_key,
    field_names,
    float_of,
    is_float,
    is_number,
    is_object,
    is_record,
    parts,
)

TABLES = (dict, Counter, OrderedDict, defaultdict)
CHANGEABLE = (list, deque, set, *TABLES)
SCALARS = (int, float, object)  # the sorts that have no parts. The last is for all other constants


class Many:
    """The sort of a tuple that is not in the head."""


class Misfit(Exception):
    """A value does not fit its slot."""


class Slot:
    """What one place in a stored value can hold, and so how its words are laid out. It only ever widens."""

    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        # For each sort: a scalar's shape, the Slot of the items of Many, or else a Slot for each part by its name.
        self.options: dict[Any, Any] = {}

    def inner(self) -> "Slot":
        return Slot(self.depth + 1)

    def width_of(self, sort: Any) -> int:
        option = self.options[sort]
        return (
            width(option)
            if sort in SCALARS
            else 2
            if sort is Many
            else sum(one.width for one in option.values())
        )

    @property
    def is_tagged(self) -> bool:
        return len(self.options) > 1

    @property
    def width(self) -> int:
        return self.is_tagged + sum(map(self.width_of, self.options))

    def start_of(self, sort: Any) -> int:
        sorts = list(self.options)
        return self.is_tagged + sum(map(self.width_of, sorts[: sorts.index(sort)]))

    def placed(self, sort: Any, start: Any = 0) -> Iterator[tuple[Any, "Slot", int]]:
        """Yield the name, the slot and the place of each part."""
        for name, slot in self.options[sort].items():
            yield name, slot, start
            start += slot.width

    @cached_property
    def plan(self) -> list[tuple[Any, Any, int]]:
        """Each sort, with its option and its start. An option with parts is as `placed`. The slot must have settled."""
        return [
            (
                sort,
                option if sort is Many or sort in SCALARS else list(self.placed(sort)),
                self.start_of(sort),
            )
            for sort, option in self.options.items()
        ]

    def walk(self) -> Iterator["Slot"]:
        """Yield this slot and all those within it."""
        yield self
        for sort, option in self.options.items():
            for inner in () if sort in SCALARS else [option] if sort is Many else option.values():
                yield from inner.walk()

    def signature(self) -> list[object]:
        """Return a key that changes whenever the slot does."""
        return [
            [(sort, sort in SCALARS and signature(one)) for sort, one in slot.options.items()]
            for slot in self.walk()
        ]

    @property
    def is_ragged(self) -> bool:
        return any(Many in slot.options for slot in self.walk())

    @property
    def blurs_flags(self) -> bool:
        """Whether some word stands for True at one time and for 1 at another."""
        kinds = (getattr(slot.options.get(int), "kinds", frozenset[type]()) for slot in self.walk())
        return any(len(own) > 1 and own & FLAGS for own in kinds)

    def loosen(self) -> None:
        """Let the tuple here have any length."""
        items = self.options.setdefault(Many, self.inner())
        for slot in self.options.pop(tuple, {}).values():
            items.absorb(slot)

    def absorb(self, other: "Slot") -> None:
        """Come to hold all that another slot does."""
        for sort, option in other.options.items():
            if sort in SCALARS:
                self.options[sort] = unite([self.options.get(sort, option), option])
            elif sort is Many or (
                sort is tuple and (Many in self.options or len(self.options.get(sort, option)) != len(option))
            ):
                self.loosen()
                for slot in [option] if sort is Many else option.values():
                    self.options[Many].absorb(slot)
            else:
                for name, slot in option.items():
                    self.options.setdefault(sort, {}).setdefault(name, self.inner()).absorb(slot)

    def sort_for(self, kind: type) -> Any:
        """Return the sort under which values of a class are kept here."""
        for general, special in ((tuple, Many), (frozenset, FrozenBits), (Deck, Pile)):
            if kind is general:
                return special if special in self.options else general
        if kind is range and Range in self.options:
            return Range
        has_parts = kind in CHANGEABLE or is_record(kind) or kind in self.options
        return kind if has_parts or (is_object(kind) and kind.__hash__ is None) else object

    def sort_of(self, value: Any) -> Any:
        if is_number(value) or type(value) is float:
            return int if is_number(value) else float if is_float(value) else object
        if type(value) in CHANGEABLE and any(value is one for one in choices(self.options.get(object))):
            return object
        return self.sort_for(type(value))

    def observe(self, values: Sequence[Any], wrong: Wrong, owner: Any = None, name: Any = None) -> None:
        """Come to hold these values. `owner` and `name` say which part of what sort this is."""
        values = list({id(value): value for value in values}.values())  # states share most of their parts
        self._choose_forms(values, wrong, owner)
        groups: dict[Any, list[Any]] = {}
        for value in values:
            groups.setdefault(self.sort_of(value), []).append(value)
        for sort, alike in groups.items():
            if sort is int and not (name == "key" and len(set(map(constant_key, alike))) == 1):
                self.options[sort] = Number(BLANK, frozenset(map(type, alike)))
            elif sort in SCALARS:
                self.options[sort] = Float(BLANK) if sort is float else unite(alike)
            elif sort is Many:
                self.options[sort].observe([item for value in alike for item in value], wrong)
            else:
                rows = [parts_of(value, sort) for value in alike]
                if any(row.keys() != rows[0].keys() for row in rows):
                    raise Misfit(
                        f"objects of the class {sort.__name__} that differ in what attributes they have"
                    )
                self.options[sort] = {part: self.inner() for part in rows[0]}
                for part, slot in self.options[sort].items():
                    role = "key" if owner in TABLES and name == 0 else part
                    slot.observe([row[part] for row in rows], wrong, sort, role)

    def _choose_forms(self, values: Sequence[Any], wrong: Wrong, owner: Any) -> None:
        """Guess from examples which special sorts to use here: Many, a bit mask, or a deck as counts."""

        def all_of(kind: type) -> list[Any]:
            return [value for value in values if type(value) is kind]

        if (tuples := all_of(tuple)) and owner is not Pile and not _is_fixed(tuples, owner):
            self.loosen()
        if (members := all_of(frozenset)) and Guess.MASKS not in wrong and all(map(is_small, members)):
            self.options[FrozenBits] = {}
        decks = all_of(Deck)
        if (
            len({workings(deck).kinds for deck in decks}) == 1
            and Guess.COUNTS not in wrong
            and is_counted(max(decks, key=len))
        ):
            self.options[Pile] = {}
        for kind in dict.fromkeys(map(type, values)) if Guess.ATOMS in wrong or not self.depth else ():
            if dataclasses.is_dataclass(kind) and is_object(kind):
                self.options[kind] = {}


def _is_fixed(tuples: Sequence[tuple[Any, ...]], owner: Any) -> bool:
    """Return whether tuples like these are best kept in the head, from where they are read into registers."""
    first = tuples[0]
    if owner in (set, frozenset, Deck) or len(set(map(len, tuples))) > 1 or len(first) > MOST_FIXED:
        return False
    kind, *others = set(map(type, first)) or {int}
    are_objects = kind in TABLES or (is_object(kind) and kind.__hash__ is None)
    return bool(others) or not (
        are_objects or (len(first) > MOST_VARYING and (kind is list or is_record(kind)))
    )


def parts_of(value: Any, sort: Any) -> dict[Any, Any]:
    """Return a value's parts by name. Those of a container are tuples, in the order of its stand-in's fields."""
    if sort in TABLES:
        found = [
            tuple(value),
            tuple(value.values()),
            *([value.default_factory] if sort is defaultdict else []),
        ]
    elif sort in (set, frozenset):
        found = [tuple(sorted(value, key=card_order))]
    elif sort in (list, deque, Deck):
        found = [tuple(value), *([value.maxlen] if sort is deque else [])]
    elif sort is FrozenBits:
        if not is_small(value):
            raise Misfit
        found = [mask_from(value)]
    elif sort in (Range, Remaining):
        found = [getattr(value, name) for name in field_names(sort)]
    elif sort is Pile or is_record(sort):
        found = list(workings(value) if sort is Pile else parts(value))
    else:
        return dict(attributes(value))
    return dict(enumerate(found))


def _assembled(sort: Any, named: dict[Any, Any]) -> Any:
    """Return the value of a sort that has these parts. It is the inverse of `parts_of`."""
    found = list(named.values())
    if sort in TABLES:
        table = sort(*found[2:])
        for key, value in zip(*found[:2], strict=True):
            table[key] = value
        return table
    if sort in (set, frozenset, list, deque, Deck):
        return sort(*found)
    if sort is FrozenBits:
        return frozenset(member for member in range(SMALL) if found[0] >> member & 1)
    if sort is Pile or is_record(sort):
        return stocked(*found) if sort is Pile else assemble(sort, found)
    made = object.__new__(sort)
    for name, part in named.items():
        object.__setattr__(made, name, part)
    return made


def changeable_parts(value: Any) -> Iterator[Any]:
    """Yield each list, dict, set or plain dataclass in a value, as often as it is there."""
    if not is_hashable(value) and (sort := Slot().sort_of(value)) not in SCALARS:
        yield from () if is_record(sort) else [value]
        for part in parts_of(value, sort).values():
            yield from changeable_parts(part)


def encode(slot: Slot, value: Any, ragged: bool) -> list[int]:
    """Return a value's words, or raise Misfit."""
    words = [0] * (ragged + slot.width)
    _put(slot, value, words, int(ragged))
    return [len(words), *words[1:]] if ragged else words


def _put(slot: Slot, value: Any, words: list[int], at: int) -> None:
    """Write a value's head into `words` at a place, and add any items of a long tuple at their end."""
    if (sort := slot.sort_of(value)) not in slot.options:
        raise Misfit
    if slot.is_tagged:
        words[at] = list(slot.options).index(sort)
    option, at = slot.options[sort], at + slot.start_of(sort)
    if sort is Many:
        start, each = len(words), option.width
        words[at : at + 2] = start, len(value)
        words += [0] * (each * len(value))
        for place, item in enumerate(value):
            _put(option, item, words, start + each * place)
    elif sort in SCALARS:
        words[at : at + width(option)] = _scalar(option, value)
    elif (named := parts_of(value, sort)).keys() != option.keys():
        raise Misfit
    else:
        for name, inner, start in slot.placed(sort, at):
            _put(inner, named[name], words, start)


def _scalar(shape: Shape, value: Any) -> list[int]:
    if isinstance(shape, Float) or (isinstance(shape, Number) and type(value) in shape.kinds):
        return [bits_of(value) if isinstance(shape, Float) else int(value)]
    if isinstance(shape, OneOf) and constant_key(value) in shape.places:
        return [shape.places[constant_key(value)]]
    if constant_key(value) != constant_key(shape):
        raise Misfit
    return []


def decode(slot: Slot, words: Sequence[int], at: int = 0) -> Any:
    """Return the value whose head is at a place in some words. A number that may be 1 or True comes as 1."""
    sort, option, offset = slot.plan[words[at] if len(slot.plan) > 1 else 0]
    at += offset
    if sort is Many:
        start, each = words[at], option.width
        return tuple(decode(option, words, start + each * place) for place in range(words[at + 1]))
    if sort not in SCALARS:
        return _assembled(sort, {name: decode(inner, words, at + start) for name, inner, start in option})
    if isinstance(option, Number):
        return (int if len(option.kinds) > 1 else next(iter(option.kinds)))(words[at])
    if isinstance(option, Float | OneOf):
        return float_of(words[at]) if isinstance(option, Float) else option.values[words[at]]
    return option


def words_for(slot: Slot, path: Sequence[Hashable], at: int) -> tuple[list[int], bool]:
    """Return the places of the words in the head that determine a field, and whether those after it do too."""
    places, ragged = [at] * slot.is_tagged, False
    for sort in slot.options:
        start, names = at + slot.start_of(sort), tuple[str, ...]()
        if sort not in SCALARS and is_record(sort):
            names = field_names(sort) or tuple(str(place + 1) for place in slot.options[sort])
        if path and path[0] in names:
            _, inner, start = list(slot.placed(sort, start))[names.index(path[0])]
            own, more = words_for(inner, path[1:], start)
        else:
            own, more = list(range(start, start + slot.width_of(sort))), slot.is_ragged
        places, ragged = places + own, ragged or more
    return places, ragged


def constants_in(slot: Slot) -> Iterator[Any]:
    return (one for inner in slot.walk() if object in inner.options for one in choices(inner.options[object]))
