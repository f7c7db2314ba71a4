"""Calls. A call is folded, lowered by the compiler, replaced from `stdlib`, or compiled from its source."""

import dataclasses
import inspect
import math
import operator
import sys
from collections.abc import Callable, Iterator
from enum import EnumType
from fractions import Fraction
from functools import cache, partial
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, Concatenate, ParamSpec, TypeVar, cast, is_typeddict

from ..._rules.deck import Deck, kinds_of
from ..._rules.die import Die
from ..._rules.nesting import Lookup
from ..ir import shared
from ..ir.lookups import choices, is_tabular, tabulate
from ..stdlib.dicts import Dict
from ..stdlib.primitives import REPLACEMENTS, STAND_INS
from ..values import (
    MISSING,
    Either,
    Internal,
    List,
    OneOf,
    Row,
    Value,
    is_constant,
    is_object,
    is_record,
    member_of,
    row,
    type_name,
)
from . import routines
from .callbacks import body_of
from .context import BoundMethod, Context, Function, is_ours
from .dispatch import each_way, each_way_at, kind_of, listed
from .objects import attribute, construct
from .operators import item
from .sequences import adopt

P = ParamSpec("P")
R = TypeVar("R")

# For each function that the compiler implements itself, its lowering: a function of the Context and the arguments.
INTRINSICS: dict[Any, Callable[..., Value]] = {}
# These have no side effects, so a call with constant arguments is folded.
PURE: set[Any] = {abs, all, any, bool, dict, divmod, float, frozenset, int, len, list, max, min, pow, range}
PURE |= {round, set, sorted, str, sum, tuple, Die, Fraction, dict.get, dict.items, dict.keys, dict.values}
PURE |= {Deck, Deck.count, kinds_of, list.count, list.index, *filter(callable, vars(math).values())}
PURE |= {chr, ord, bin, repr, format, operator.itemgetter, operator.attrgetter}
PURE |= {
    member
    for kind in (int, float, str, tuple, frozenset)
    for name, member in vars(kind).items()
    if isinstance(member, MethodDescriptorType) and not name.startswith("_")
}
_PICKERS = (dict.get, max, min, sum)  # whose result may be something that they were given
_LIBRARIES = {*sys.stdlib_module_names, "numpy"} - {"__main__"}
_REMEDIES = {
    "print": "Take it out, or use `describe`.",
    "random": "Use move.roll or move.shuffle.",
    "numpy": "Use lists.",
}


def lowers(*functions: Any) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Register a function as the compiler's own implementation of these."""

    def register(compile_it: Callable[..., Value]) -> Callable[..., Value]:
        INTRINSICS.update(dict.fromkeys(functions, compile_it))
        return compile_it

    return register


def intrinsic(lowering: Callable[Concatenate[Context, P], R]) -> Callable[P, R]:
    """Make a function that only compiled code may call. The compiler runs it, with its Context put first."""
    INTRINSICS[lowering] = lowering
    return cast(Callable[P, R], lowering)


def call(cx: Context, callee: Value, /, *args: Value, **named: Value) -> Value:
    """Compile a call of any value, and return its result."""
    if isinstance(callee, Either | OneOf):
        return each_way(cx, callee, lambda option: call(cx, option, *args, **named))
    if isinstance(callee, Function):
        return routines.run(cx, callee, args, named)
    if isinstance(callee, Row) and callee.kind is BoundMethod:
        return _call_method(cx, callee.items[0], callee.items[1], args, named)
    if isinstance(callee, MethodType):
        return call(cx, callee.__func__, callee.__self__, *args, **named)
    if type(callee) is partial:
        return call(cx, callee.func, *callee.args, *args, **callee.keywords | named)
    if type(callee) in (operator.itemgetter, operator.attrgetter):
        return _got(cx, callee, *args)
    if type(callee) is Lookup and cx.memoizer:
        return cx.memoizer.look_up(cx, callee, *args)
    method = member_of(kind_of(callee), "__call__")
    if isinstance(method, FunctionType) and not isinstance(callee, type):
        return call(cx, method, callee, *args, **named)
    if not is_constant(callee) or not callable(callee):
        raise cx.refusal(f"calling a value of type {type_name(callee)}")
    return _call_constant(cx, callee, args, named)


def _call_method(cx: Context, method: Value, receiver: Value, args: Any, named: dict[str, Value]) -> Value:
    if isinstance(receiver, Either):
        return each_way(cx, receiver, partial(_call_method, cx, method, args=args, named=named))
    if not isinstance(receiver, shared.Stored):
        return call(cx, method, receiver, *args, **named)
    handlers, cx.handlers, cx.oldest_changed = cx.handlers, (), 0  # the move's own errors are not Python's
    try:
        return call(cx, method, receiver, *args, **named)
    finally:
        cx.handlers = handlers


def _got(cx: Context, getter: Any, value: Value) -> Value:
    def one(key: Any) -> Value:
        if type(getter) is operator.itemgetter:
            return item(cx, value, key)
        found = value
        for name in key.split("."):
            found = attribute(cx, found, name)
        return found

    first, *others = results = list(map(one, getter.__reduce__()[1]))
    return row(tuple, results) if others else first


_parameters_of = cache(inspect.signature)


def _call_constant(cx: Context, callee: Any, args: tuple[Value, ...], named: dict[str, Value]) -> Value:
    """Compile a call of a known function or class, in the first of the ways that applies to it."""
    pure = callee in PURE or isinstance(callee, EnumType)
    if pure and (result := _call_now(cx, callee, args, named)) is not MISSING:
        return result
    if getattr(callee, "__name__", "") == "_replace" and callee.__module__ == "collections":
        callee = dataclasses.replace
    if is_typeddict(callee):
        return call(cx, dict, *args, **named)
    if callee in INTRINSICS:
        try:
            _parameters_of(INTRINSICS[callee]).bind(cx, *args, **named)
        except TypeError:
            raise cx.refusal(f"{callee.__name__}() with these arguments") from None
        return INTRINSICS[callee](cx, *args, **named)
    if isinstance(callee, type) and (is_record(callee) or is_object(callee) or issubclass(callee, Internal)):
        return construct(cx, callee, args, named)
    if isinstance(callee, BuiltinFunctionType) and type(callee.__self__) in (dict, list, tuple, str):
        return call(cx, getattr(type(callee.__self__), callee.__name__), callee.__self__, *args, **named)
    function = REPLACEMENTS.get(callee, callee)
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    body = body_of(function)
    if not isinstance(body, FunctionType) or package in _LIBRARIES:
        return _call_through_table(cx, callee, args, named) if pure else _refuse(cx, callee, args, package)

    def compiled() -> Value:
        return routines.run(cx, cx.function_of(body), args, named)

    return (
        cx.memoizer.call(cx, function, args, named, compiled)
        if cx.memoizer and not is_ours(body)
        else compiled()
    )


def _refuse(cx: Context, callee: Any, args: tuple[Value, ...], package: str) -> None:
    name = getattr(callee, "__qualname__", type(callee).__name__)
    if args and is_tabular(args[0]) and hasattr(STAND_INS.get(kind_of(args[0])), name.rpartition(".")[2]):
        raise cx.refusal(
            f"changing a {type_name(args[0])} that the rule did not make",
            "Copy it first, or keep it in the state.",
        )
    raise cx.refusal(f"a call to {name}", _REMEDIES.get(name) or _REMEDIES.get(package, ""))


def _call_through_table(cx: Context, pure: Any, args: tuple[Value, ...], named: dict[str, Value]) -> Value:
    """Return the result of a function that the library lacks, by calling it now for all that its numbers may be."""
    for at, argument in enumerate(args):
        if isinstance(argument, Either):
            return each_way_at(cx, partial(call, cx, pure, **named), args, at)
    result = _call_now(cx, pure, tuple(listed(cx, argument) for argument in args), named)
    if result is MISSING:
        raise cx.refusal(f"{pure.__qualname__}() of values that vary")
    return result


def _call_now(cx: Context, pure: Any, args: tuple[Value, ...], named: dict[str, Value]) -> Value:
    """Return the folded result, or MISSING unless the arguments are constants with no behaviour of their own."""
    if len(args) == 1:  # as in `Die([1, 1, 2])`
        args = (_as_constant(cx, args[0]),)
    given = (*args, *named.values())
    if not all(map(is_tabular, given)):
        return MISSING
    if any(_acts(one) for argument in given for one in choices(argument)):
        return MISSING

    def now(*values: Any) -> Any:
        return pure(*values[: len(args)], **dict(zip(named, values[len(args) :], strict=True)))

    result = tabulate(cx, now, *given)
    return result if pure in _PICKERS else adopt(cx, result)


def _as_constant(cx: Context, value: Value) -> Value:
    """Return a list or a dict that the rule made as a real one, if it holds only constants. Others are unchanged."""
    if isinstance(value, Row) and value.kind is Dict:
        keys, values = (_as_constant(cx, part) for part in value.items)
        return dict(zip(keys, values, strict=True)) if type(keys) is type(values) is list else value
    items = cx.env[value] if isinstance(value, List) else None
    known = isinstance(items, Row) and isinstance(items.length, int) and all(map(is_constant, items.items))
    return list(items.items) if known else value  # type: ignore[union-attr]


def _acts(constant: Any) -> bool:
    """Return whether using a constant may have side effects, as with an iterator or a function."""
    return isinstance(constant, Iterator) or (callable(constant) and not isinstance(constant, EnumType))
