"""Instances of the rule's own classes: making them, and reading and writing attributes.

A record is a Row of its fields. Any other object is in memory, and all those of one class share a layout.
"""

import dataclasses
from dataclasses import dataclass
from functools import cache
from types import FunctionType, MemberDescriptorType, MethodDescriptorType
from typing import Any

from ..._rules.source import signature
from ..ir import memory, shared
from ..ir.lookups import choices, is_tabular, tabulate
from ..values import (
    UNBOUND,
    Either,
    Internal,
    Ref,
    Row,
    Value,
    field_names,
    is_generated,
    is_record,
    member_of,
    own_operators,
    row,
    type_name,
)
from .context import BoundMethod, Context
from .dispatch import each_way, kind_of

_LIST_FIELDS = ("_store", "_room", "_index")


@dataclass(frozen=True, eq=False)
class Super(Internal):
    """What `super()` gives: an instance, and the class after which its methods are looked for."""

    after: type
    instance: Value


def construct(cx: Context, kind: type[Any], args: tuple[Value, ...], named: dict[str, Value]) -> Value:
    """Return `kind(*args, **named)`, for a record, an object or a class of the library."""
    if is_record(kind) or issubclass(kind, Internal):
        fields = _fields(cx, kind, args, named)
        return row(kind, [fields[name] for name in field_names(kind)])
    init = member_of(kind, "__init__")
    if is_generated("__init__", init):
        owner = next(base for base in kind.__mro__ if "__init__" in vars(base))
        if any(type(member_of(kind, name)) is property for name in field_names(kind)):
            raise cx.refusal(
                "a dataclass with a property in place of a field", "Give the property another name."
            )
        made = new_object(cx, kind, _fields(cx, owner, args, named))
        if hasattr(owner, "__post_init__"):
            cx.call(attribute(cx, made, "__post_init__"))
        return made
    if getattr(kind, "__abstractmethods__", None) or (init is object.__init__ and (args or named)):
        cx.bail_out(f"{kind.__name__}() with these arguments")
    made = new_object(cx, kind, {})
    if init is not object.__init__:
        cx.call(init, made, *args, **named)
    return made


def new_object(cx: Context, kind: type, fields: dict[str, Value]) -> Ref:
    stored = {name: cx.storable(value) for name, value in fields.items()}
    return memory.new_object(cx, cx.inference.layout(kind), stored)


def _fields(
    cx: Context, kind: type[Any], args: tuple[Value, ...], named: dict[str, Value]
) -> dict[str, Value]:
    """Return the fields that a named tuple's or a dataclass's generated constructor sets."""
    try:
        bound = signature(kind).bind(*args, **named)
    except TypeError:
        cx.bail_out(f"{kind.__name__}() with these arguments")
    if not dataclasses.is_dataclass(kind):
        bound.apply_defaults()
        return dict(bound.arguments)
    if not bound.signature.parameters.keys() <= set(field_names(kind)):
        raise cx.refusal("a dataclass with an InitVar", "Make it an ordinary field.")
    fields = {}
    for field in dataclasses.fields(kind):
        if field.name in bound.arguments or field.default is not dataclasses.MISSING:
            fields[field.name] = bound.arguments.get(field.name, field.default)
        elif field.default_factory is not dataclasses.MISSING:
            with cx.about(field):
                fields[field.name] = cx.call(field.default_factory)
    return fields


def attribute(cx: Context, owner: Value, name: str) -> Value:
    """Return `owner.name`. A property is called, and a method is bound."""
    if isinstance(owner, Either):
        return each_way(cx, owner, lambda option: attribute(cx, option, name))
    if isinstance(owner, Row) and owner.kind is Super:
        return _inherited(cx, name, *owner.items)
    stored = isinstance(owner, shared.Stored)
    kind = type(owner.example) if stored else kind_of(owner)
    if kind is list and name in _LIST_FIELDS and cx.scope.in_library:
        return memory.read_field(cx, cx.escaped(owner), name)
    member = member_of(kind, name)
    if isinstance(owner, Row) and kind is not list and name in field_names(kind):
        return owner.items[field_names(kind).index(name)]
    if isinstance(owner, Ref) and kind is not list and type(member) is not property:
        held = memory.read_field(cx, owner, name)

        def own_or_else(option: Value) -> Value:
            return _bound(cx, owner, member, name) if option is UNBOUND else option

        unset = isinstance(held, Either) and any(option is UNBOUND for option in held.options)
        return cx.cases(held, own_or_else) if unset else own_or_else(held)
    shadowed = is_tabular(owner) and any(_may_shadow(one, name) for one in choices(owner))
    if isinstance(member, FunctionType | MethodDescriptorType) and not shadowed:
        return Row(BoundMethod, (member, owner), 2)
    if stored:
        return shared.get_field(cx, owner, name)
    return tabulate(cx, getattr, owner, name) if is_tabular(owner) else _bound(cx, owner, member, name)


@cache
def method_named(name: str) -> Any:
    """Return a function that calls its first argument's method, whatever the class."""

    def method(owner: Any, /, *args: Any, **named: Any) -> Any:
        return getattr(owner, name)(*args, **named)

    return method


def _bound(cx: Context, owner: Value, member: Any, name: str) -> Value:
    """Return a member of a class as an instance that varies gives it."""
    if isinstance(member, FunctionType):
        return Row(BoundMethod, (member, owner), 2)
    if type(member) is property:
        return cx.call(member.fget, owner)
    if type(member) in (staticmethod, classmethod):
        return member.__get__(None, kind_of(owner))
    own = isinstance(owner, Ref) or (isinstance(owner, Row) and is_record(owner.kind))
    if own and any(name in vars(base) for base in kind_of(owner).__mro__) and not hasattr(member, "__get__"):
        return member
    if own and (member is None or isinstance(member, MemberDescriptorType)):
        cx.bail_out(f"reading .{name} before it is set", AttributeError)
    raise cx.refusal(f".{name} of a value of type {type_name(owner)}")


def _inherited(cx: Context, name: str, after: type, instance: Value) -> Value:
    bases = kind_of(instance).__mro__
    member = next((vars(base)[name] for base in bases[bases.index(after) + 1 :] if name in vars(base)), None)
    if member is object.__init__:
        return _do_nothing
    if is_generated(name, member):
        raise cx.refusal(f"super().{name} of a dataclass", "Set the fields one by one.")
    return _bound(cx, instance, member, name)


def _do_nothing() -> None:
    pass


def _may_shadow(constant: Any, name: str) -> bool:
    """Return whether the attribute may be other than the method that the constant's class has."""
    intercepted = isinstance(constant, type) or "__getattribute__" in own_operators(type(constant))
    return intercepted or name in getattr(constant, "__dict__", ())


def set_attribute(cx: Context, owner: Value, name: str, value: Value, even_if_frozen: bool = False) -> None:
    if isinstance(owner, Either):
        each_way(cx, owner, lambda option: set_attribute(cx, option, name, value, even_if_frozen))
        return
    if (isinstance(owner, shared.Stored) and cx.scope.in_library) or not cx.is_rule:
        shared.set_field(cx, owner, name, value)
    elif kind_of(owner) is list and cx.scope.in_library:
        memory.write_field(cx, cx.escaped(owner), name, value)
    else:
        _set_field(cx, owner, name, value, even_if_frozen)


def _set_field(cx: Context, owner: Value, name: str, value: Value, even_if_frozen: bool) -> None:
    """Compile `owner.name = value` for an object that the rule made, through any property's setter."""
    if not isinstance(owner, Ref) or (kind := kind_of(owner)) is list:
        raise cx.refusal(
            f"setting an attribute of a {type_name(owner)} that the rule did not make",
            "Copy it first, or keep it in the state.",
        )
    member = member_of(kind, name)
    if member_of(kind, "__setattr__") is not object.__setattr__ and not even_if_frozen:
        cx.bail_out("setting a field of a frozen dataclass")
    if type(member) is property and member.fset:
        cx.call(member.fset, owner, value)
        return
    if not isinstance(member, MemberDescriptorType) and (
        hasattr(member, "__set__") or not kind.__dictoffset__
    ):
        raise cx.refusal(f"setting .{name} of a {type_name(owner)}")
    if owner is not cx.under_construction():
        cx.oldest_changed = 0
        cx.inference.stale |= kind not in cx.inference.changed
        cx.inference.changed.add(kind)
    memory.write_field(cx, owner, name, cx.storable(value))
