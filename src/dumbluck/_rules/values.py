"""Making a rule's values exact, where Python's own treatment of them is loose.

`identity` tells apart values that Python calls equal: `Free(3) == Jailed(3)` for named tuples, and `True == 1`.
`in_fixed_order` gives a set's members one order, where Python's differs from run to run, so that a seed repeats.
An `Amount` is what a rule counts: an exact number, which may be negative or fractional. Arrays hold each counter in
whole *parts*, so one that goes by halves has 2 parts to the unit.
"""

import dataclasses
import math
import numbers
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, MappingView, Sequence, Set
from fractions import Fraction
from functools import lru_cache
from types import FunctionType
from typing import Any, TypeVar

from .._base.errors import GameError, brief

TABLES = frozenset({dict, Counter, defaultdict, OrderedDict})


def identity(value: Any, every_field: bool = False) -> Hashable:
    """Return a key that two values share only if they are equal and of the same types throughout.

    A state that can be changed in place has one too, made of all that a rule can see in it: a dict's order, and
    `every_field` of its dataclasses, even those with compare=False.
    """
    kind: Any = type(value)
    if kind is int or kind is str:
        return value  # type: ignore[no-any-return]
    if kind is bool or value is None:  # as at the end, but sooner
        return kind, value
    if isinstance(value, tuple) or kind is list:
        every_field = every_field or kind is list
        return kind, *[part if type(part) is int else identity(part, every_field) for part in value]
    if isinstance(value, frozenset) or kind is set:
        return kind, frozenset(identity(part, every_field or kind is set) for part in value)
    if not is_hashable(value):
        return kind, *_contents(value)
    if names := _field_names(kind, every_field):
        parts = [getattr(value, name) for name in names]
        kept = (part for part in parts if every_field or type(part).__hash__ is not None)
        return kind, value, *[identity(part, every_field) for part in kept]
    if kind.__module__ == "numpy" and isinstance(value, numbers.Integral):
        return int(value)  # it comes from a table, and plays as the number does
    return kind, value


def _contents(value: Any) -> Iterable[Hashable]:
    """Return the identities of all that a table, a deque or a dataclass holds, in order."""
    kind = type(value)
    if kind is deque:
        return value.maxlen, identity(list(value))
    if kind not in TABLES and not dataclasses.is_dataclass(kind):
        raise not_a_state(kind)
    table = value if kind in TABLES else attributes(value)
    default = value.default_factory if kind is defaultdict else None
    if isinstance(default, FunctionType) and not (default.__closure__ or default.__defaults__):
        default = default.__code__  # a lambda is a new function each time that its line is run
    return default, identity([*table, *table.values()])


def is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


@lru_cache(maxsize=256)
def _field_names(kind: Any, every_field: bool) -> tuple[str, ...]:
    """Return a dataclass's fields, or only those by which it is compared. Any other class has none."""
    parts = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return tuple(part.name for part in parts if every_field or part.compare)


def attributes(record: Any) -> dict[str, Any]:
    """Return all that a dataclass holds, whether in its fields or not."""
    if not hasattr(record, "__slots__"):
        return vars(record)  # type: ignore[no-any-return]
    names = (part.name for part in dataclasses.fields(record) if hasattr(record, part.name))
    return {name: getattr(record, name) for name in names} | getattr(record, "__dict__", {})


def not_a_state(kind: type) -> GameError:
    return GameError(
        f"A state cannot hold this {kind.__name__}, since a change to it could not be followed. Use numbers, "
        "text, tuples, lists, dicts, sets, deques, or a class with a plain @dataclass above it."
    )


T = TypeVar("T")


def in_fixed_order(members: Iterable[T]) -> tuple[T, ...]:
    """Return the members as they come, or sorted by their text if they are a set with no order of its own."""
    if type(members) is list or type(members) is tuple or not _is_unordered(members):
        return tuple(members)
    return tuple(sorted(members, key=spelled))


def _is_unordered(value: object) -> bool:
    return isinstance(value, Set) and not isinstance(value, Sequence | MappingView)


def spelled(value: object) -> str:
    """Return a value's `repr`, but with the members of every set inside it sorted."""
    if isinstance(value, Set):
        return f"{type(value).__name__}({{{', '.join(sorted(map(spelled, value)))}}})"
    if "{" not in (text := repr(value)):
        return text
    if dataclasses.is_dataclass(value):
        parts = [getattr(value, part.name) for part in dataclasses.fields(value) if part.repr]
    elif isinstance(value, tuple | list):
        parts = list(value)
    else:
        return text
    return f"{type(value).__name__}({', '.join(map(spelled, parts))})"


Amount = int | Fraction

LARGEST_COUNT = 2**53  # whole numbers up to here are exact as floats
MOST_PARTS = 10**12


def exact(amount: Any, name: str = "") -> Amount:
    """Return a count as a whole number or a Fraction. A float means the decimal that it prints as."""
    number = _fraction(amount) if hasattr(amount, "__float__") and is_hashable(amount) else None
    if number is None:
        raise GameError(f"A count for {brief(name)} must be a number, not {brief(amount)}.")
    if abs(number.numerator) > LARGEST_COUNT * number.denominator:
        raise GameError(f"A count for {brief(name)} must be at most {LARGEST_COUNT:,}, either way.")
    if number.denominator > MOST_PARTS:
        raise GameError(
            f"A count is exact, and {amount} for {brief(name)} has too many digits for that. "
            "Round it, as with round(amount, 2), or work in fractions.Fraction."
        )
    return number


@lru_cache(maxsize=4096, typed=True)
def _fraction(amount: Any) -> Amount | None:
    try:
        number = Fraction(
            int(amount) if amount == int(amount) else amount if type(amount) is Fraction else str(amount)
        )
    except (ValueError, OverflowError, TypeError):  # such as infinity
        return None
    return number.numerator if number.denominator == 1 else number


def parts_for(amounts: Iterable[Amount], name: str) -> int:
    """Return the fewest parts to the unit in which all these are whole."""
    if (parts := math.lcm(*{amount.denominator for amount in amounts})) > LARGEST_COUNT:
        raise GameError(
            f"The fractions that {brief(name)} counts have no common unit to add them in. Round them."
        )
    return parts


def shown(amount: Amount | float) -> int | float:
    """Return an amount as users see it: an int if it is whole, or else a float."""
    return int(amount) if math.isfinite(amount) and amount == int(amount) else float(amount)


def added(*counts: Mapping[str, Amount]) -> dict[str, Amount]:
    """Return each counter's total, leaving out those that are 0. A Counter would drop those below 0 as well."""
    totals: dict[str, Amount] = {}
    for some in counts:
        for name, amount in some.items():
            totals[name] = totals.get(name, 0) + amount
    return {name: total for name, total in totals.items() if total}


def too_large() -> GameError:
    return GameError(f"A counter goes past {LARGEST_COUNT:,} of its smallest steps. Count in larger units.")
