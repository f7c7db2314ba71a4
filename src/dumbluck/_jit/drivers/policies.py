"""What a compiled policy is shown of a choice, which option it has picked, and the weights by which it mixes them."""

import operator
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._base.errors import GameError
from ..._base.result import workings
from ..._rules.policy import BlindOffer, Kinds, Offer, is_plain, is_same, kinds_in, lots, sort_of
from ..._rules.sight import as_seen
from ..frontend.calls import call, intrinsic
from ..frontend.context import Context
from ..frontend.dispatch import each_way, family, kind_of, python_type
from ..frontend.lowerings import possible_items
from ..frontend.operators import compared_fields
from ..frontend.routines import ROLLS
from ..ir.lookups import choices, is_tabular, tabulate
from ..ir.shapes import options_of
from ..stdlib.primitives import by_cases, matches, refuse, whole_numbers
from ..values import MOST, Either, Internal, Number, OneOf, Row, Value, is_number, is_record, row

FINEST = 2**52  # the tickets among which weights that are only floats are shared out


@intrinsic
def blind_offer(cx: Context, options: Value, sees: Value, about: Value, seat: Value) -> Value:
    return row(BlindOffer, (options, call(cx, _as_seen, sees), about, seat))


@intrinsic
def _as_seen(cx: Context, value: Value) -> Value:
    """Return a copy that a policy may change, as `sight.as_seen` does."""
    if isinstance(value, Either):
        return each_way(cx, value, partial(call, cx, _as_seen))
    if isinstance(value, Row) and is_record(value.kind):
        return row(value.kind, [call(cx, _as_seen, item) for item in value.items], value.length)
    return value if is_number(value) else call(cx, by_cases, _copy_of, value)


def _copy_of(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_seen(part) for part in value]
    if isinstance(value, dict):
        made = value.copy()
        made.clear()
        for key in sorted(value):
            made[key] = _as_seen(value[key])
        return made
    if isinstance(value, set):
        return value.copy()
    return _fixed(value)


@intrinsic
def _fixed(cx: Context, value: Value) -> Value:
    """Return a value that needs no copy, and refuse any other."""
    if is_tabular(value):
        return tabulate(cx, _checked, value)
    if isinstance(value, Row) or family(value) is tuple or issubclass(kind_of(value) or object, frozenset):
        return value
    raise cx.refusal("a `sees` of this type", "Make it of numbers, text, tuples, lists and dicts.")


def _checked(value: Any) -> Any:
    as_seen(value)
    return value


def whole_weights(weights: tuple[Any, ...], exactly: bool) -> Any:
    """Return whole numbers in proportion to a policy's weights. Floats that vary are rounded, unless `exactly`."""
    if whole_numbers(weights, True):
        return tuple(map(operator.index, weights))
    if (known := _of_constants(weights, exactly)) is not None:
        return known
    if exactly:
        refuse("a policy whose weights vary and are not whole numbers", "Scale them up to whole numbers.")
    assert min(weights) >= 0, "a policy with these weights"
    total = sum(weights)
    return tuple(max(round(weight / total * FINEST), 1) if weight else 0 for weight in weights)


@intrinsic
def _of_constants(cx: Context, weights: Value, exactly: bool) -> Value:
    """Return the whole weights by a table if each is one of a few constants, or else None."""
    if is_tabular(weights):
        return tabulate(cx, partial(_whole, exactly), weights)
    if isinstance(weights, Row) and type(weights.length) is int and all(map(is_tabular, weights.items)):
        return tabulate(cx, lambda *own: _whole(exactly, own), *weights.items)
    return None


def _whole(exactly: bool, weights: Sequence[Any]) -> tuple[int, ...]:
    """Return the weights of the die that Python would roll. If those are too fine, round them or raise."""
    sides = workings(lots(tuple((place, +weight) for place, weight in enumerate(weights) if weight)))
    places, whole, total = sides.throws
    if exactly and (sides.cut or total > MOST):
        raise GameError("The weights are not simple fractions.")
    shares = {
        place: own if total <= FINEST or exactly else max(own * FINEST // total, 1)
        for place, own in zip(places, whole, strict=True)
    }
    return tuple(shares.get(place, 0) for place in range(len(weights)))


@dataclass(frozen=True, eq=False)
class Unavailable(Internal):
    """Stands for the rolls where they are not kept, and for the state in a step. A policy that reads it is refused."""


@intrinsic
def open_rolls(cx: Context, kept: bool) -> None:
    """Start the move's record of its rolls. That takes time, so it is `kept` only for a policy that reads it."""
    cx.env[ROLLS] = cx.new_list(row(list, ())) if kept else Row(Unavailable, (), 0)


@intrinsic
def note_rolls(cx: Context, faces: Value) -> None:
    """Add faces to the move's record of its rolls."""
    call(cx, list.extend, cx.env[ROLLS], faces)


@intrinsic
def offer(cx: Context, options: Value, state: Value, about: Value, seat: Value) -> Value:
    """Return what a policy's function is given."""
    rolls = cx.env[ROLLS]
    return row(Offer, (options, state, about, seat, call(cx, tuple, rolls) if family(rolls) else rolls))


def place_of(picked: Any, options: tuple[Any, ...]) -> int:
    """Return which option a policy picked, as `place_among` does. Bail out if that takes more than matching types."""
    if equal_is_enough(picked, options):
        return options.index(picked)
    return next(
        at for at, option in enumerate(options) if matches(option, picked) and same_types(option, picked)
    )


@intrinsic
def equal_is_enough(cx: Context, picked: Value, options: Value) -> bool:
    """Return whether no two options can be equal yet differ in type, nor the pick be of a class that none has."""
    offered, given = _kinds(cx, [options], ()), _kinds(cx, [picked], ())
    places: Kinds = defaultdict(set)
    for where, kinds in offered.items():
        if len(where) > 1:  # within an option, whichever it is
            places[where[1:]] |= kinds
    if any(len(kinds) > 1 for kinds in places.values()):
        return False
    return all(is_plain(kind) or kind in places[where] for where, kinds in given.items() for kind in kinds)


def _kinds(cx: Context, values: list[Value], place: tuple[Hashable, ...]) -> Kinds:
    """Return the types at each place within all that these values might be, as `kinds_in` does for constants."""
    kinds: Kinds = defaultdict(set)
    for value in (option for one in values for option in options_of(one)):
        found: list[Kinds] = []
        if isinstance(value, Number):
            found = [{(*place, sort_of(int)): set(value.kinds)}]
        elif is_tabular(value):
            found = [kinds_in(choices(value), place)]
        elif kind := python_type(value):
            found = [{(*place, sort_of(kind)): {kind}}]
            if (family(value) or is_record(kind_of(value))) and len(place) < 8:
                found += [
                    _kinds(cx, [item], (*place, at)) for at, item in enumerate(possible_items(cx, value))
                ]
        for where, own in (entry for one in found for entry in one.items()):
            kinds[where] |= own
    return kinds


@intrinsic
def same_types(cx: Context, one: Value, other: Value) -> Value:
    """Return whether two equal values are of the same types throughout."""
    if is_tabular(one) and is_tabular(other):
        return tabulate(cx, is_same, one, other)
    for this, that in ((one, other), (other, one)):
        if isinstance(this, Either) or (isinstance(this, OneOf) and not kind_of(this)):
            return each_way(cx, this, partial(call, cx, same_types, that))
    kinds = kind_of(one), kind_of(other)
    if not all(kinds):
        cx.bail_out(
            "a policy's choice among numbers that are of one type at one time and another at the next"
        )
    if any(issubclass(kind, Internal) for kind in kinds):  # such as a set of small numbers, all plain
        return True
    if kinds[0] is not kinds[1] or is_number(one) or not (family(one) or is_record(kinds[0])):
        return kinds[0] is kinds[1]
    return call(
        cx, _items_of_same_types, *(own if family(own) else compared_fields(cx, own) for own in (one, other))
    )


def _items_of_same_types(mine: tuple[Any, ...], theirs: tuple[Any, ...]) -> bool:
    return all(same_types(a, b) for a, b in zip(mine, theirs, strict=False))
