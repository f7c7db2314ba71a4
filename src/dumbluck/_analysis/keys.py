"""Keys for a rule's values, copies of them, and memoization of its helpers by them.

Two keys are equal only if no pure code could tell the values apart. So a key has their types, their order, and which
of the mutable ones are aliases, and a copy keeps all three.
"""

import copy
import gc
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from functools import lru_cache
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from .._base.result import workings
from .._rules.deck import Deck
from .._rules.die import Die, Sides
from .._rules.move import Move
from .._rules.values import TABLES
from .intrinsics import Rest
from .introspection import ATOMS, cached_properties, contents, slots
from .purity import Proof

MOST_REMEMBERED = 200_000  # calls of one helper

_VIEWS: tuple[Any, ...] = (iter, set()), (dict.keys, {}), (dict.values, {}), (dict.items, {})
# How to begin each kind of iterator over a dict or a set.
_TABLE_ITERATORS: dict[type, Callable[[Any], Any]] = {type(iter(view(table))): view for view, table in _VIEWS}
_SEQUENCES: tuple[Any, ...] = (range(0), range(2**70), (), [], "", "é")
_ITERATORS = {type(iter(sequence)) for sequence in _SEQUENCES} | _TABLE_ITERATORS.keys()
_ITERATORS |= {type(reversed([])), enumerate, zip, reversed}
_COPYING = {list, deque, *TABLES}
_CHANGEABLE = {set, Rest, *_COPYING, *_ITERATORS}


# By id, what can change or holds such a thing. Each has a number; itself, so that the id stays its own; and whether a
# shallow copy of it will do.
Mutables = dict[int, tuple[int, object, bool]]


class NoKey(Exception):
    """There is no telling what this value holds, or no way to copy it."""


class SelfKeyed:
    """A value of ours that is its own key."""

    __slots__ = ()


class Keys:
    """Makes hashable keys of values. What it has `met` since it was last cleared counts as an alias."""

    def __init__(self, proof: Proof) -> None:
        self._proof = proof
        self._tuples = {tuple, frozenset}  # and the user's named tuples, once they are known to be no more
        self._records = set[type]()  # the user's dataclasses whose fields are never assigned to
        self._fixed_cards: dict[int, object] = {}
        # The keys of some immutable values that are being kept alive, by id.
        self.known: dict[int, Hashable] = {}
        self.made = 0  # keys so far, as a measure of work
        self.clear()

    def clear(self) -> None:
        self.met: Mutables = {}
        self._meetings = 0
        self.aliased = self.has_move = self.has_rest = False

    def of_each(self, values: Iterable[Any]) -> list[Hashable]:
        known = self.known.get
        keys = [value if type(value) is int else known(id(value)) or self.of(value) for value in values]
        self.made += len(keys)
        return keys

    def of(self, value: Any) -> Hashable:
        """Return a value's key. Raises NoKey if it may hold something that cannot be seen."""
        kind: Any = type(value)
        if kind is int or kind is str or isinstance(value, SelfKeyed):
            return value  # type: ignore[no-any-return]
        if kind in self._tuples:
            return self._holder(value, value)
        if kind is bool or value is None or kind is type:
            return kind, value
        if kind in _CHANGEABLE:
            return ("fixed", id(value)) if id(value) in self._proof.tables else self._changeable(value)
        if kind in self._records:
            return self._holder(value, _attributes(value))
        if isinstance(value, Move):
            self.has_move = True
            return Move
        if kind is range:  # equal ranges may differ in their ends
            return kind, value.start, value.stop, value.step
        return self._chance(value) if kind is Die or kind is Deck else self._other(value)

    def of_fixed(self, values: Iterable[Any]) -> Hashable:
        """Return a key for values that paths may share. Raises NoKey if any of them could be changed."""
        if self.met or self.has_move:
            self.clear()
        key = tuple(self.of_each(values))
        if self.met or self.has_move:
            raise NoKey
        return key

    def _holder(self, value: Any, parts: Iterable[Any]) -> Hashable:
        """Return the key of what cannot change itself. It must still be copied if one of its parts must."""
        meetings = self._meetings
        key = type(value), *self.of_each(parts)
        if self._meetings != meetings:
            self.met.setdefault(id(value), (len(self.met), value, False))
        return key

    def _changeable(self, value: Any) -> Hashable:
        """Return the key of a mutable value, or only the place of its first meeting if this is an alias."""
        self._meetings += 1
        first = len(self.met), value, False
        if (met := self.met.setdefault(id(value), first)) is not first:
            self.aliased = True
            return "met", met[0]
        meetings, key = self._meetings, self._contents(value)
        if self._meetings == meetings and type(value) in _COPYING:
            self.met[id(value)] = first[0], value, True
        return key

    def _contents(self, value: Any) -> Hashable:
        """Return the key of what a list, a table, an iterator or a mutable object holds now."""
        kind: Any = type(value)
        if kind is list or (kind is set and list(set(iter(value))) == list(value)):
            return kind, *self.of_each(value)
        if kind is set:  # a copy would not keep its order
            raise NoKey
        if kind in TABLES:
            return (
                kind,
                self.of(getattr(value, "default_factory", None)),
                *self.of_each((*value, *value.values())),
            )
        if kind is deque:
            return kind, value.maxlen, *self.of_each(value)
        if kind is Rest:
            self.has_rest = True
            return kind, self.of(value.iterator)
        if kind in _ITERATORS:
            try:
                _, over, *position = value.__reduce__()
            except RuntimeError:  # its table has changed size
                raise NoKey from None
            return kind, len(over), *self.of_each((*over, *position, *_table_of(value)))
        return kind, *self.of_each(_attributes(value))

    def _chance(self, value: Die | Deck) -> Hashable:
        """Return the key of a die or a deck. Those are never copied, so their faces and cards must not change."""
        if isinstance(value, Deck):
            kinds = workings(value).kinds
            if id(kinds) not in self._fixed_cards and not self._proof.has_met(value):
                Keys(self._proof).of_fixed(kinds.cards)
                self._fixed_cards[id(kinds)] = kinds
            return Deck, value
        sides: Sides = workings(value)
        if _has_plain_faces(sides) or self._proof.has_met(value):
            return sides.key
        return Die, sides.throws.weights, Keys(self._proof).of_fixed(value.faces)

    def _other(self, value: Any) -> Hashable:
        """Return the key of a value of a rarer kind: an Enum, a number, a method or an object of the user's."""
        kind: Any = type(value)
        proof = self._proof
        if isinstance(value, Enum | type):
            return kind, value
        if kind in ATOMS:
            return kind, repr(value), value
        plain = proof.is_plain(kind)
        if plain and proof.may_change(value):
            return self._changeable(value)
        if plain and kind.__eq__ is not object.__eq__ and not cached_properties(kind):
            if isinstance(value, tuple) and not hasattr(value, "__dict__"):
                self._tuples.add(kind)
            elif hasattr(kind, "__dataclass_fields__"):
                self._records.add(kind)
            return self.of(value) if kind in self._tuples else self._holder(value, _attributes(value))
        if proof.has_met(value):
            return "fixed", id(value)
        if plain:  # it equals only itself, or a cached property may yet give it a list
            return self._changeable(value)
        if kind is MethodType or (kind is BuiltinFunctionType and not isinstance(value.__self__, ModuleType)):
            return getattr(value, "__func__", value.__name__), self._holder(value, [value.__self__])
        raise NoKey


@lru_cache(maxsize=256)
def _has_plain_faces(sides: Sides) -> bool:
    return ATOMS.issuperset(map(type, sides.throws.results))


def _attributes(value: Any) -> tuple[object, ...]:
    """Return the names and values of all that an object of the user's holds."""
    kind: Any = type(value)
    if not slots(kind) and not isinstance(value, tuple | frozenset):
        own = vars(value)
        return *own, *own.values()
    return *getattr(value, "__dict__", ()), *contents(value)


def _table_of(iterator: Any) -> list[Any]:
    """Return the dict or the set that an iterator goes through, if it has one."""
    parts = gc.get_referents(iterator) if type(iterator) in _TABLE_ITERATORS else ()
    return [part for part in parts if isinstance(part, dict | set)]


class Copier:
    """Makes deep copies of values that have a key. `mutable` is what Keys `met` in them."""

    __slots__ = ("_made", "_mutable")

    def __init__(self, mutable: Mutables) -> None:
        self._mutable = mutable
        self._made: dict[int, Any] = {}

    def of_each(self, values: Iterable[Any]) -> list[Any]:
        mutable = self._mutable
        return [self._of(value) if id(value) in mutable else value for value in values]

    def _of(self, value: Any) -> Any:
        """Return a value's copy. One that can change is noted before its parts are copied, as they may lead back."""
        if (key := id(value)) in self._made:
            return self._made[key]
        kind: Any = type(value)
        made: Any
        if self._mutable[key][2]:
            made = value.copy()
        elif kind is list or kind is deque:
            made = self._made[key] = [] if kind is list else deque(maxlen=value.maxlen)
            made += self.of_each(value)
        elif kind in TABLES:
            made = self._made[key] = value.copy()
            made.clear()
            for name, part in zip(self.of_each(value), self.of_each(value.values()), strict=True):
                made[name] = part
        elif kind is set:
            made = self._made[key] = set()
            made.update(self.of_each(value))
        elif kind is Rest:
            made = Rest(self._of(value.iterator))
        elif kind in _ITERATORS:
            made = self._iterator(value)
        elif kind is MethodType:
            made = MethodType(value.__func__, self._of(value.__self__))
        elif kind is BuiltinFunctionType:
            made = getattr(self._of(value.__self__), value.__name__)
        else:
            made = self._object(value)
        return self._made.setdefault(key, made)

    def _iterator(self, value: Any) -> Any:
        maker, over, *position = value.__reduce__()
        if tables := _table_of(value):
            made = iter(_TABLE_ITERATORS[type(value)](*self.of_each(tables)))
            deque(islice(made, len(tables[0]) - len(over[0])), 0)
            return made
        made = maker(*self.of_each(over))
        for state in position:
            made.__setstate__(state)
        return made

    def _object(self, value: Any) -> Any:
        """Return a copy of a tuple or of an object of the user's, made without running its constructor."""
        kind: Any = type(value)
        if isinstance(value, tuple | frozenset):
            base: Any = tuple if isinstance(value, tuple) else frozenset
            made = base.__new__(kind, self.of_each(value))
        else:
            made = object.__new__(kind)
        made = self._made.setdefault(id(value), made)
        if own := getattr(value, "__dict__", None):
            vars(made).update(zip(own, self.of_each(own.values()), strict=True))
        for name in slots(kind):
            if hasattr(value, name):
                object.__setattr__(made, name, *self.of_each([getattr(value, name)]))
        return made


def memoized(helper: FunctionType, proof: Proof) -> Callable[..., Any]:
    """Return a pure helper that remembers its results, where they and its arguments are immutable.

    A result may also be a list of such values, of which each caller gets a copy.
    """
    keys, results = Keys(proof), dict[Hashable, Any]()

    def remembering(*args: Any, **named: Any) -> Any:
        try:
            call = keys.of_fixed((*args, *named.items(), len(args)) if named else args), bool(named)
        except (NoKey, RecursionError):
            return helper(*args, **named)
        if call not in results:
            result = helper(*args, **named)
            try:
                keys.of_fixed(result if type(result) is list else [result])
            except (NoKey, RecursionError):
                return result
            if len(results) >= MOST_REMEMBERED:
                results.clear()
            results[call] = result
        return copy.copy(result) if type(result := results[call]) is list else result

    return remembering
