"""Abstract values: what the compiler knows of a Python value and of its class.

A constant stands for itself. Anything else is `Dynamic`, and is made of *words*, each a Python int or the name of the
register that holds it. Every word is safe to read even where it does not apply, as with the spare items of a row.

A *record* is a tuple, a named tuple or a frozen dataclass that is no more than its fields. The compiler may take it
apart and keep each field in registers (scalar replacement).
"""

import dataclasses
import struct
import sys
from abc import ABC, ABCMeta
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any, ClassVar, Generic, TypeGuard

import numpy as np

from .._base.result import workings
from .._rules.deck import Deck
from .._rules.die import Die
from . import NotCompilable
from .inference import Layout

# These change nothing that compiled code does with an instance.
_HARMLESS = {"__repr__", "__str__", "__format__", "__getnewargs__", "__getstate__", "__setstate__"}
_HARMLESS |= {"__annotate__", "__annotate_func__", "__replace__", "__setattr__", "__delattr__", "__doc__"}
_HARMLESS |= {"__dict__", "__weakref__", "__reduce_ex__", "__init_subclass__", "__class_getitem__"}
_HARMLESS |= {"__annotations_cache__"}
_MAKING = {"__new__", "__new_member__", "__init__", "__post_init__"}
_STANDARD = {"builtins", "abc", "collections", "enum", "fractions", "numbers", "numpy", "typing"}
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class that is written in C
EQUALITY = frozenset({"__eq__", "__ne__", "__hash__"})


def member_of(kind: Any, name: str) -> Any:
    """Return what a class gives its instances under this name, before any binding, or None."""
    return next((vars(base)[name] for base in getattr(kind, "__mro__", ()) if name in vars(base)), None)


def own_operators(kind: Any) -> frozenset[str]:
    """Return the special methods by which an instance, once made, may differ from its standard bases."""
    return _own_methods(kind) - _MAKING


@lru_cache(maxsize=256)
def _own_methods(kind: Any) -> frozenset[str]:
    return frozenset(
        name
        for base in kind.__mro__
        if not _is_standard(base)
        for name, member in vars(base).items()
        if name[:2] == name[-2:] == "__" and name not in _HARMLESS
        if (member is None or callable(member) or hasattr(member, "__get__"))
        and not is_generated(name, member)
    )


def _is_standard(kind: Any) -> bool:
    listed = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    return kind.__module__ in _STANDARD and bool(listed or kind.__flags__ & _IMMUTABLE_TYPE)


def is_generated(name: str, member: Any) -> bool:
    """Return whether namedtuple, dataclass or Enum wrote this method."""
    function = getattr(member, "__func__", member)
    if (code := getattr(function, "__code__", None)) is None:
        return False
    by_dataclass = code.co_qualname == f"__create_fn__.<locals>.{name}"
    return by_dataclass or "_tuple_new" in code.co_names or function.__module__ == "enum"


def is_record(kind: Any) -> bool:
    """Return whether an instance of this class is no more than its fields."""
    return kind is tuple or _is_record(kind)


@lru_cache(maxsize=256)
def _is_record(kind: Any) -> bool:
    standard = set(filter(_is_standard, kind.__mro__))
    if type(kind) not in (type, ABCMeta) or _own_methods(kind) or standard - {object, tuple, Generic, ABC}:
        return False
    return _is_named_tuple(kind) if issubclass(kind, tuple) else _is_frozen_dataclass(kind)


@lru_cache(maxsize=256)
def is_object(kind: Any) -> bool:
    """Return whether an instance of this class is no more than its attributes, though it is not a record."""
    standard = set(filter(_is_standard, kind.__mro__))
    if type(kind) not in (type, ABCMeta) or kind in standard or standard - {object, Generic, ABC}:
        return False
    params = getattr(kind, "__dataclass_params__", None)
    guarded = member_of(kind, "__setattr__") is not object.__setattr__ and not (params and params.frozen)
    magic = _own_methods(kind) & {"__new__", "__getattr__", "__getattribute__", "__del__"}
    ours = (
        kind.__module__.startswith("dumbluck._")
        or kind.__module__.partition(".")[0] in sys.stdlib_module_names
    )
    return not (is_record(kind) or guarded or magic or ours)


def _is_named_tuple(kind: Any) -> bool:
    """Return whether each field is as namedtuple made it, and is not overridden by a subclass."""
    made = next((base for base in kind.__mro__ if "__new__" in vars(base)), tuple)
    names = ("_fields", "_make", *vars(made).get("_fields", ()))
    return made is not tuple and all(member_of(kind, name) is vars(made).get(name) for name in names)


def _is_frozen_dataclass(kind: Any) -> bool:
    params = vars(kind).get("__dataclass_params__")
    if not (params and params.init and params.frozen and params.eq):
        return False
    return all(
        field.init and field.compare and not _intercepts(member_of(kind, field.name))
        for field in dataclasses.fields(kind)
    )


def _intercepts(member: Any) -> bool:
    """Return whether a class's member stands between an instance and its attribute, as a property does."""
    stands = hasattr(member, "__set__") or hasattr(member, "__delete__")
    return stands and not isinstance(member, MemberDescriptorType)


def field_names(kind: Any) -> tuple[str, ...]:
    return _field_names(kind)


@lru_cache(maxsize=256)
def _field_names(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())


def parts(record: Any) -> tuple[Any, ...]:
    """Return a record's fields or a list's items. A record with other attributes is refused."""
    kind = type(record)
    for name in getattr(record, "__dict__", ()):
        if name not in field_names(kind) and not _is_derived(record, name):
            raise NotCompilable(
                f"the compiler does not take a {kind.__name__} with .{name} beside its fields."
            )
    if isinstance(record, tuple | list):
        return tuple(record)
    return tuple(getattr(record, name) for name in field_names(kind))


def _is_derived(record: Any, name: str) -> bool:
    """Return whether an attribute is a cached property that a fresh copy of the record would equal."""
    member = member_of(type(record), name)
    with suppress(Exception):  # an array, say, has no plain answer to ==
        return isinstance(member, cached_property) and bool(member.func(record) == vars(record)[name])
    return False


def assemble(kind: type[Any], items: Sequence[Any]) -> Any:
    """Return the record or list with these parts."""
    return kind(items) if kind in (tuple, list) else kind(**dict(zip(field_names(kind), items, strict=True)))


Value = Any
Word = int | str

LEAST, MOST = -(2**63), 2**63 - 1
MOST_ITEMS = 256  # in a tuple or list of constants that is kept out of memory
MOST_FIXED, MOST_VARYING = 32, 8  # items in registers, where their number is fixed and where it varies
ITEM = "item"  # the one field of an array's layout
FLAGS = frozenset({bool, np.bool_})
NUMBERS = FLAGS | {int} | {np.dtype(code).type for code in np.typecodes["AllInteger"]}


class Dynamic:
    """A value that depends on the state or the dice."""


@dataclass(frozen=True, eq=False)
class Number(Dynamic):
    """A whole number or a bool, in one word."""

    word: Word
    kinds: frozenset[type] = frozenset({int})  # the types that it might have in Python


@dataclass(frozen=True, eq=False)
class Float(Dynamic):
    """A float other than NaN, as its bits."""

    word: Word


@dataclass(frozen=True, eq=False)
class OneOf(Dynamic):
    """The constant `values[word]`, among constants that are not numbers."""

    word: Word
    values: Sequence[Any]

    @cached_property
    def places(self) -> dict[object, int]:
        return {constant_key(constant): at for at, constant in enumerate(self.values)}


@dataclass(frozen=True, eq=False)
class Row(Dynamic):
    """A tuple, a record or a list's contents: the first `length` of `items`."""

    kind: type[Any]
    items: tuple[Value, ...]
    length: Word


@dataclass(frozen=True, eq=False)
class Array(Dynamic):
    """A tuple or a list's contents in memory: `length` items from the address `word`."""

    word: Word
    length: Word
    layout: Layout


@dataclass(frozen=True, eq=False)
class Ref(Dynamic):
    """A list or an object in memory, at the address `word`."""

    word: Word
    layout: Layout


@dataclass(frozen=True, eq=False)
class Either(Dynamic):
    """A tagged union, such as `int | None`: the value `options[word]`, where the options differ in sort."""

    word: Word
    options: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Handle(Dynamic):
    """An object that has an identity while compiling, and no words. `serial` says when it was made."""

    serial: int


@dataclass(frozen=True, eq=False)
class List(Handle):
    """A list that the rule made. The environment has its contents, or a Ref once it has *escaped* to memory."""

    site: int


class Marker(Handle):
    """A sentinel that stands where there is no value."""


UNBOUND = Marker(0)  # a variable that is not yet assigned
LOST = Marker(0)  # a list or function from an earlier iteration of a loop
MISSING = Marker(0)  # an argument that was left out
UNKNOWN = Marker(0)  # the result of a statement that does not compile


class Internal:
    """The base of the dataclasses in `stdlib` that stand in for ranges, sets and the like."""

    original: ClassVar[Any] = None  # the class in Python, if there is one


def is_constant(value: Value) -> bool:
    return not isinstance(value, Dynamic)


def is_number(value: Value) -> bool:
    return isinstance(value, Number) or (type(value) in NUMBERS and LEAST <= int(value) <= MOST)


def is_float(value: Value) -> bool:
    return isinstance(value, Float) or (type(value) is float and value == value)


def bits_of(real: float) -> int:
    return int(struct.unpack("q", struct.pack("d", real))[0])


def float_of(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def fits_registers(capacity: int, length: Word) -> bool:
    return capacity <= (MOST_FIXED if isinstance(length, int) else MOST_VARYING)


def is_sequence(value: Value) -> TypeGuard[Row]:
    return isinstance(value, Row) and issubclass(value.kind, tuple | list)


def walk(value: Value) -> Iterator[Value]:
    """Yield a value, and every item and option within it."""
    yield value
    for inner in (
        value.items if isinstance(value, Row) else value.options if isinstance(value, Either) else ()
    ):
        yield from walk(inner)


def word_of(number: Value) -> Word:
    return number.word if isinstance(number, Number) else int(number)


def types_of(number: Value) -> frozenset[type]:
    return number.kinds if isinstance(number, Number) else frozenset({type(number)})


def number(word: Word, kinds: Iterable[type] = (int,)) -> Value:
    """Return a Number, or a constant if both its word and its type are known."""
    first, *others = kinds = frozenset(kinds)
    return first(word) if isinstance(word, int) and not others else Number(word, kinds)


def flag(word: Word) -> Value:
    return number(word, [bool])


def row(kind: type[Any], items: Iterable[Value], length: Word | None = None) -> Value:
    """Return a Row, or a real record if all of it is constant."""
    items = tuple(items)[:length] if isinstance(length, int) else tuple(items)
    if isinstance(length, str) and items:
        return Row(kind, items, length)
    if all(map(is_constant, items)) and is_record(kind):
        return assemble(kind, items)
    return Row(kind, items, len(items))


def constant_key(constant: Any) -> object:
    """Return a key that is equal for constants that no rule could tell apart. `==` confuses 1 with True."""
    kind = type(constant)
    if kind in NUMBERS or kind is str:
        return kind, constant
    if kind in (float, range):
        return kind, repr(constant)
    if kind is frozenset or is_record(kind):
        items = constant if kind is frozenset else parts(constant)
        return (kind, tuple(map(constant_key, items))) if len(items) <= MOST_ITEMS else id(constant)
    if kind is np.ndarray:  # each look at a row of an array makes a new view of it
        return kind, constant.ctypes.data, constant.shape, constant.strides, constant.dtype
    if kind is Die:
        return kind, constant_key(constant.faces), workings(constant).throws.weights
    return (kind, workings(constant)) if kind is Deck else id(constant)


def distinct(constants: Iterable[Any]) -> list[Any]:
    """Return the constants without repeats, by `constant_key`."""
    unrepeated = {id(constant): constant for constant in constants}.values()
    return list({constant_key(constant): constant for constant in unrepeated}.values())


def type_name(value: Value) -> str:
    """Return the name of a value's type, for a message."""
    if isinstance(value, Number | Float | Array):
        return "int" if isinstance(value, Number) else "float" if isinstance(value, Float) else "tuple"
    if isinstance(value, OneOf | Either):
        return type_name(value.values[0] if isinstance(value, OneOf) else value.options[0])
    kind = (
        value.kind if isinstance(value, Row) else value.layout.kind if isinstance(value, Ref) else type(value)
    )
    return str(((issubclass(kind, Internal) and kind.original) or kind).__name__.lower())
