"""Dicts whose contents vary, and the search of a list of distinct keys that they share with sets.

A dict is a list of keys and a list of values, in Python's order. A long list of keys gets a hash table, `_index`,
when it is first searched. Its first word says how many of the keys it has, and the rest are their places, plus one.
"""

# The fields are private from the rule, not from the rest of the library.
# ruff: noqa: SLF001

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

from ..values import MISSING, Internal
from .builtins import Range
from .primitives import (
    at,
    atom_hash,
    blank,
    by_cases,
    compared_fields,
    constant_place,
    in_registers,
    matches,
    members_of,
    noinline,
    plain,
    put,
    replaces,
    stands_in,
    unsigned,
)

FEW_KEYS = 12  # are quicker to go through than to hash
MIXER = 0x1E3779B97F4A7C15
DICTS = (dict, MappingProxyType)


def hash_of(value: Any) -> Any:
    """Return a number that is the same for equal values. It is not Python's, which no rule can rely on."""
    return by_cases(_hash_of_one_type, value)


def _hash_of_one_type(value: Any) -> Any:
    mixed = 0
    if isinstance(value, frozenset):
        for member in members_of(value):
            mixed ^= unsigned("mul", hash_of(member), MIXER)
        return mixed
    if (parts := value if isinstance(value, tuple) else compared_fields(value)) is None:
        return atom_hash(value)
    for part in parts:
        mixed = unsigned("add", unsigned("mul", mixed, MIXER), unsigned("add", hash_of(part), 1))
    return mixed


def place_in(keys: Any, key: Any) -> Any:
    """Return a key's place in a list of distinct keys, or -1."""
    if (place := constant_place(keys, key)) is not None:
        return place
    return _scan(keys, key) if in_registers(keys) else _search(keys, key)


def _scan(keys: Any, key: Any) -> Any:
    """Compare every key, since a loop that stopped at the right one would be hard for the processor to predict."""
    found = -1
    for place, other in enumerate(keys):
        if matches(other, key):
            found = place
    return found


def place_among(keys: tuple[Any, ...], key: Any) -> Any:
    """Return a key's place among constants, or -1, for a key that no table can be made for."""
    return next((place for place, other in enumerate(plain(keys, "__eq__")) if matches(other, key)), -1)


@noinline
def _search(keys: Any, key: Any) -> Any:
    store = keys._store
    if len(store) <= FEW_KEYS:
        return _scan(store, key)
    index = _brought_up_to_date(keys)
    slot = _first_slot(index, key)
    while (held := at(index, slot)) and not matches(at(store, held - 1), key):
        slot = (slot & (len(index) - 2)) + 1
    return held - 1


def _first_slot(index: Any, key: Any) -> Any:
    return unsigned("high", unsigned("mul", hash_of(key), MIXER), len(index) - 1) + 1


def _brought_up_to_date(keys: Any) -> Any:
    """Return the hash table of a list of keys, with all of them in it, by linear probing."""
    if len(keys._index) < 2 * len(keys):
        keys._index = fresh = blank(1 + (4 << len(keys).bit_length()))
        for slot in Range(0, len(fresh), 1):
            put(fresh, slot, 0)
    index = keys._index
    for place in Range(at(index, 0), len(keys), 1):
        slot = _first_slot(index, at(keys._store, place))
        while at(index, slot):
            slot = (slot & (len(index) - 2)) + 1
        put(index, slot, place + 1)
    put(index, 0, len(keys))
    return index


def take_out(keys: Any, place: int) -> Any:
    """Remove a key and return it."""
    key = keys.pop(place)
    forget_places(keys)
    return key


def forget_places(keys: Any) -> None:
    if not in_registers(keys):
        keys._index = ()


@stands_in(dict, "copy")
@dataclass(frozen=True, eq=False)
class Dict(Internal):
    """A dict, as a list of its keys and a list of their values."""

    _keys: list[Any]
    _values: list[Any]

    def _listed(self) -> list[Any]:
        return self._keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Any]:
        return (key for _, key in self._entries())

    def _entries(self) -> Iterator[tuple[int, Any]]:
        length = len(self._keys)
        for place, key in enumerate(self._keys):
            yield place, key
            unchanged = len(self._keys) == length and matches(self._keys[place], key)
            assert unchanged, "a dict that changes size during a loop over it"

    def __contains__(self, key: Any) -> Any:
        return place_in(self._keys, key) >= 0

    def __getitem__(self, key: Any) -> Any:
        place = place_in(self._keys, key)
        return self._values[place] if place >= 0 else self.__missing__(key)

    def __missing__(self, key: Any) -> Any:
        raise KeyError

    def __setitem__(self, key: Any, value: Any) -> None:
        if (place := place_in(self._keys, key)) >= 0:
            self._values[place] = value
        else:
            self._add(key, value)

    def _add(self, key: Any, value: Any) -> Any:
        self._keys.append(key)
        self._values.append(value)
        return value

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, DICTS):
            return False
        assert not (isinstance(self, OrderedDict) and isinstance(other, OrderedDict)), "== on OrderedDicts"
        return len(self) == len(other) and all(
            key in other and matches(one, other[key]) for key, one in self.items()
        )

    def __or__(self, other: Any) -> Any:
        assert type(other) is dict or type(other) is type(self), "| on dicts of different classes"
        return self.copy().__ior__(other) if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> "Dict":
        self.update(other)
        return self

    def get(self, key: Any, default: Any = None, /) -> Any:
        place = place_in(self._keys, key)
        return self._values[place] if place >= 0 else default

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        place = place_in(self._keys, key)
        return self._values[place] if place >= 0 else self._add(key, default)

    def pop(self, key: Any, default: Any = MISSING, /) -> Any:
        if (place := place_in(self._keys, key)) >= 0:
            take_out(self._keys, place)
            return self._values.pop(place)
        if default is MISSING:
            raise KeyError
        return default

    def popitem(self) -> tuple[Any, Any]:
        if not self._keys:
            raise KeyError
        return take_out(self._keys, -1), self._values.pop()

    def update(self, other: Any = (), /, **named: Any) -> None:
        for entries in (other.items() if isinstance(other, DICTS) else other, named.items()):
            for key, value in entries:
                self[key] = value

    def clear(self) -> None:
        self._values.clear()
        self._keys.clear()
        forget_places(self._keys)

    def copy(self) -> Any:
        return Dict(list(self), list(self.values()))

    def keys(self) -> "DictKeys":
        return DictKeys(self)

    def values(self) -> "DictValues":
        return DictValues(self)

    def items(self) -> "DictItems":
        return DictItems(self)


@dataclass(frozen=True, eq=False)
class DictView(Internal):
    """What `keys`, `values` and `items` give, which follows its dict as that changes."""

    _table: Dict

    def __len__(self) -> int:
        return len(self._table)


@dataclass(frozen=True, eq=False)
class DictKeys(DictView):
    """The view of a dict's keys."""

    original: ClassVar[Any] = type({}.keys())

    def _listed(self) -> list[Any]:
        return self._table._keys

    def __iter__(self) -> Iterator[Any]:
        return self._table.__iter__()

    def __contains__(self, key: Any) -> bool:
        return key in self._table


@dataclass(frozen=True, eq=False)
class DictValues(DictView):
    """The view of a dict's values."""

    original: ClassVar[Any] = type({}.values())

    def _listed(self) -> list[Any]:
        return self._table._values

    def __iter__(self) -> Iterator[Any]:
        return (self._table._values[place] for place, _ in self._table._entries())

    def __contains__(self, value: Any) -> bool:
        return value in self._table._values


@dataclass(frozen=True, eq=False)
class DictItems(DictView):
    """The view of a dict's items."""

    original: ClassVar[Any] = type({}.items())

    def __iter__(self) -> Iterator[Any]:
        return ((key, self._table._values[place]) for place, key in self._table._entries())


@replaces(dict)
def dict_of(other: Any = (), /, **named: Any) -> Any:
    return _filled(Dict([], []), other, named)


def _filled(table: Any, other: Any, named: Any) -> Any:
    if isinstance(other, DICTS):  # whose keys are known to differ
        table._keys.extend(list(other))
        table._values.extend(list(other.values()))
        other = ()
    Dict.update(table, other, **named)
    return table


@replaces(dict.fromkeys)
def fromkeys(keys: Any, value: Any = None, /) -> Any:
    return dict_of((key, value) for key in keys)


@replaces(dict.get, MappingProxyType.get)
def get(table: Any, key: Any, default: Any = None, /) -> Any:
    return table[key] if key in plain(table, "__getitem__", "__contains__") else default


@stands_in(OrderedDict)
@dataclass(frozen=True, eq=False)
class Ordered(Dict):
    """An OrderedDict."""

    def copy(self) -> Any:
        return OrderedDict(self)


@replaces(OrderedDict)
def ordered_of(other: Any = (), /, **named: Any) -> Any:
    return _filled(Ordered([], []), other, named)


@stands_in(defaultdict, "copy")
@dataclass(frozen=True, eq=False)
class DefaultDict(Dict):
    """A defaultdict."""

    default_factory: Any

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError
        self[key] = value = self.default_factory()
        return value

    def copy(self) -> Any:
        return defaultdict(self.default_factory, self)


@replaces(defaultdict)
def defaultdict_of(factory: Any = None, other: Any = (), /, **named: Any) -> Any:
    return _filled(DefaultDict([], [], factory), other, named)


@stands_in(Counter, "copy most_common elements total")
@dataclass(frozen=True, eq=False)
class CounterDict(Dict):
    """A Counter."""

    def __missing__(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def _raise_by(self, key: Any, amount: Any) -> None:
        if (place := place_in(self._keys, key)) >= 0:
            self._values[place] += amount
        else:
            self._add(key, amount)

    def update(self, other: Any = None, /, **named: Any) -> None:
        for key, amount in _amounts(other, named):
            self._raise_by(key, amount)

    def subtract(self, other: Any = None, /, **named: Any) -> None:
        for key, amount in _amounts(other, named):
            self._raise_by(key, 0 - amount)

    def copy(self) -> Any:
        return CounterDict(list(self), list(self.values()))

    def total(self) -> Any:
        return sum(self.values())

    def elements(self) -> Iterator[Any]:
        return (key for key, amount in self.items() for _ in range(amount))

    def most_common(self, n: int | None = None) -> list[Any]:
        ranked = sorted(self.items(), key=_amount, reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def _combined(self, other: Any, combine: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        result = CounterDict([], [])
        for key in [*self, *(key for key in other if key not in self)]:
            if (amount := combine(self[key], other[key])) > 0:
                result._add(key, amount)
        return result

    def _become(self, other: Any) -> Any:
        assert other is not NotImplemented, "changing a Counter in place by something else"
        self.clear()
        return _filled(self, other, {})

    def __add__(self, other: Any) -> Any:
        return CounterDict._combined(self, other, lambda mine, theirs: mine + theirs)

    def __sub__(self, other: Any) -> Any:
        return CounterDict._combined(self, other, lambda mine, theirs: mine - theirs)

    def __or__(self, other: Any) -> Any:
        return CounterDict._combined(self, other, max)

    def __and__(self, other: Any) -> Any:
        return CounterDict._combined(self, other, min)

    def __pos__(self) -> Any:
        return self + CounterDict([], [])

    def __iadd__(self, other: Any) -> Any:
        return self._become(self + other)

    def __isub__(self, other: Any) -> Any:
        return self._become(self - other)

    def __ior__(self, other: Any) -> Any:
        return self._become(self | other)

    def __iand__(self, other: Any) -> Any:
        return self._become(self & other)

    def __eq__(self: Any, other: Any) -> Any:
        return self <= other <= self if isinstance(other, Counter) else Dict.__eq__(self, other)

    def __le__(self, other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        return all(self[key] <= other[key] for key in [*self, *other])


def _amount(entry: tuple[Any, Any]) -> Any:
    return entry[1]


def _amounts(other: Any, named: Any) -> Iterator[tuple[Any, Any]]:
    if other is not None:
        yield from other.items() if isinstance(other, DICTS) else ((key, 1) for key in other)
    yield from named.items()


@replaces(Counter)
def counter_of(other: Any = None, /, **named: Any) -> CounterDict:
    made = CounterDict([], [])
    made.update(other, **named)
    return made
