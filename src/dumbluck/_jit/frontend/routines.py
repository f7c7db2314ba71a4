"""Calling a Python function: by inlining it, or as a *routine*, an LLVM function of its own.

A function is a routine if it is recursive, if it is long and is called from several places, or if the library marks
it `apart`. It is compiled once for each set of constants that it is given. The variables that it captures are passed
as further arguments (lambda lifting), and those that it rebinds come back as further results.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..._analysis import syntax
from ..inference import Layout
from ..ir import shared
from ..ir.control_flow import lists_in
from ..ir.shapes import build, flatten, signature, widen_field, width
from ..stdlib.primitives import NOINLINE
from ..values import (
    ITEM,
    Array,
    Either,
    Number,
    OneOf,
    Ref,
    Row,
    Value,
    constant_key,
    is_constant,
    is_number,
    walk,
    word_of,
)
from .context import Context, Default, Function, FunctionCode, Generator, Scope, is_ours
from .dispatch import kind_of

LOOPS = ("move", "loops")
ROLLS = "rolls"  # the key in the environment of the move's rolls
MOST_LOOPS = 1_000_000  # turns of all loops, and recursive calls, in one move
MOST_DEPTH = 200  # of recursion, which is well within what Python allows
BULKY, BULKY_IN_REGISTERS = 250, 3000  # lines


def count_a_turn(cx: Context) -> None:
    """Count a turn of a loop. One that never ends must not keep Python waiting."""
    loops = cx.op("add", cx.load(shared.cell(cx, LOOPS)), 1)
    cx.store(shared.cell(cx, LOOPS), loops)
    cx.guard(cx.compare("sle", loops, MOST_LOOPS), f"a move that loops {MOST_LOOPS:,} times")


def run(cx: Context, function: Function, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
    """Compile a call of a function whose source is at hand, and return its result."""
    code, inference = function.code, cx.inference
    if function.home in NOINLINE and not function.parent:
        return _call(cx, function, cx.arguments(function, args, named))
    if code.yields or is_ours(function.home) or not cx.is_rule:
        return cx.inline(function, args, named)
    if code in cx.active:
        inference.recursive.add(code)
    if code in cx.module.long_inlined:
        inference.bulky.add(code)
    if code in inference.recursive or (
        code in inference.bulky and _can_pass(cx, function, [*args, *named.values()])
    ):
        return _call(cx, function, cx.arguments(function, args, named))
    lines, accesses = cx.lines, cx.module.accesses
    result = cx.inline(function, args, named)
    is_long = cx.lines - lines > (BULKY if cx.module.accesses > accesses else BULKY_IN_REGISTERS)
    if is_long and not any(isinstance(one, Function | Generator) for one in walk(result)):
        cx.module.long_inlined.add(code)
    return result


def _captured(cx: Context, function: Function, given: Sequence[Value]) -> tuple[list[Hashable], set[str]]:
    """Return the keys of the variables that a call can reach from outside, and the names that it may rebind."""
    keys: dict[Hashable, None] = dict.fromkeys(
        [ROLLS] if ROLLS in cx.env and function.home not in NOINLINE else []
    )
    functions, rebound = [function, *(one for one in given if isinstance(one, Function))], set[str]()
    for one in functions:
        rebound |= _nonlocals(one.code)
        for name in (*one.code.free, *one.parent.code.names) if one.parent else ():
            owner = (
                one.parent.owner(name) if one.parent and (name in one.code.free or name[0] == "=") else None
            )
            if owner and (owner, name) not in keys:
                keys[owner, name] = None
                functions += [value] if isinstance(value := cx.env[owner, name], Function) else []
    return list(keys), rebound


@lru_cache(maxsize=256)
def _nonlocals(code: FunctionCode) -> frozenset[str]:
    return syntax.shared(syntax.walk(code.body))


def _can_pass(cx: Context, function: Function, given: list[Value]) -> bool:
    """Return whether a routine can take these at no great cost. In memory, a list's items would lose their types."""
    values = [*given, *(cx.env[key] for key in _captured(cx, function, given)[0])]
    for value in values:
        held = [cx.env[one] for one in lists_in(value)]
        values += (item for one in held if isinstance(one, Row) for item in one.items if lists_in(item))
        if any(isinstance(one, Row) and len(set(map(kind_of, one.items))) > 1 for one in held):
            return False
        if not isinstance(value, Function) and any(
            isinstance(one, Function | Generator) for one in walk(value)
        ):
            return False
    return not cx.handlers[1:] and all(one.paths is None for one in cx.handlers)


def _outline(value: Value, exactly: bool) -> Any:
    """Return a rough type, by which calls are told apart that should not share a routine."""
    if isinstance(value, Array | Ref):
        return value.layout.root if exactly else value.layout.kind
    if isinstance(value, Row | Either) and exactly:
        return tuple(_outline(one, exactly) for one in walk(value) if isinstance(one, Array | Ref)), type(
            value
        )
    return (
        Number if is_number(value) else OneOf if is_constant(value) else getattr(value, "kind", type(value))
    )


def _known_by(function: Function) -> Hashable:
    """Return all that tells a function from others, apart from the variables that it captures."""
    defaults = (one if type(one) is Default else constant_key(one) for one in function.defaults.values())
    return function.code, function.home, *defaults


def _call(cx: Context, function: Function, arguments: dict[str, Value]) -> Value:
    """Compile a call of a routine, and the routine itself if that has not been done."""
    ours, recursive = is_ours(function.home), function.code in cx.inference.recursive
    keys, rebound = _captured(cx, function, list(arguments.values()))
    outputs: list[Hashable] = [key for key in keys if isinstance(key, tuple) and key[1] in rebound]
    inputs: dict[Hashable, Value] = {**arguments, **{key: cx.env[key] for key in keys}}  # type: ignore[dict-item]
    passed: dict[Hashable, Value] = {}
    identity: list[Hashable] = [_known_by(function)]
    for key, value in inputs.items():
        varies = key in outputs or (recursive and key in arguments) or (ours and is_number(value))
        if isinstance(value, Function) or (is_constant(value) and not varies):
            identity.append(_known_by(value) if isinstance(value, Function) else constant_key(value))
        else:
            passed[key] = cx.storable(value)
            identity.append(None if recursive else _outline(passed[key], ours))
    site = cx.inference.site(*identity)
    frame, returned = cx.inference.layout(Scope, site), cx.inference.layout(Scope, site, ITEM)
    for at, value in enumerate(passed.values()):
        widen_field(frame, at, [value])
    shapes = dict(zip(passed, frame.fields.values(), strict=True))
    words = [word for key, shape in shapes.items() for word in flatten(cx, shape, passed[key])]
    if (version := (site, *map(signature, shapes.values()))) not in cx.module.routines:
        scope = Scope(function.code, function.parent, function.home, site)
        _define(cx, version, scope, inputs, shapes, outputs, returned)
    if recursive:
        count_a_turn(cx)
        cx.guard(cx.compare("slt", word_of(cx.depth), MOST_DEPTH), f"recursion that goes {MOST_DEPTH} deep")
    cx.oldest_changed = cx.oldest_changed if ours else min(cx.oldest_changed, cx.module.routines[version][1])
    result, *rest = _results(cx, cx.module.routines[version][0], words, returned)
    cx.env.update(zip(outputs, rest, strict=True))
    return result


def _results(cx: Context, name: str, words: Sequence[Any], returned: Layout) -> list[Value]:
    """Write the call itself, and return the routine's results."""
    shapes, out = list(returned.fields.values()), cx.register()
    cx.prologue[out] = f"alloca i64, i64 {1 + sum(map(width, shapes))}"
    given = "".join(f", i64 {word}" for word in (cx.op("add", word_of(cx.depth), 1), *words))
    cx.pass_on(cx.emit(f"call i64 @{name}(ptr %shared, ptr {out}{given})"))
    if not shapes:
        cx.bail_out("a function that never returns")
    loaded = iter([cx.load(cx.address(out, 8, at)) for at in range(sum(map(width, shapes)))])
    return [build(shape, loaded) for shape in shapes]


def _define(
    caller: Context,
    version: Hashable,
    scope: Scope,
    inputs: dict[Hashable, Value],
    shapes: dict[Hashable, Value],
    outputs: list[Hashable],
    returned: Layout,
) -> None:
    """Compile a routine for arguments of these shapes. Its results go through the pointer `%out`."""
    module, cx = caller.module, type(caller)(caller.module, caller.memoizer)
    cx.serials, cx.tells_policies, cx.depth = caller.serials, caller.tells_policies, Number("%depth")
    # The library's routines all get one place, so that they are alike, and are shared.
    cx.place = module.place if scope.in_library else caller.place
    registers = [f"%a{at}" for at in range(sum(map(width, shapes.values())))]
    words, name = iter(registers), f"routine{len(module.routines)}"
    values = inputs | {key: build(shape, words) for key, shape in shapes.items()}
    cx.env = {key: value for key, value in values.items() if key not in scope.code.signature.parameters}
    module.routines[version], scope.serial = (name, 0), next(cx.serials)

    def whole() -> None:
        results = [cx.enter(scope, values), *(cx.env[key] for key in outputs)]  # type: ignore[arg-type]
        results = list(map(cx.storable, results))
        for at, result in enumerate(results):
            widen_field(returned, at, [result])
        flat = [word for at, one in enumerate(results) for word in flatten(cx, returned.fields[at], one)]
        for at, word in enumerate(flat):
            cx.store(cx.address("%out", 8, at), word)
        cx.write("ret i64 0")

    try:
        cx.follow([cx.leave()], whole)
    except BaseException:
        del module.routines[version]
        raise
    parameters = "".join(f", i64 {register}" for register in ("%depth", *registers))
    text = cx.text("self", f", ptr noalias %out{parameters}", "")
    name = module.define(text, name, may_share=scope.code not in cx.inference.recursive)
    module.routines[version] = name, 0 if cx.oldest_changed < scope.serial else cx.oldest_changed
