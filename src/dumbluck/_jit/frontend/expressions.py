"""Translating expressions, and the conditions that statements branch on."""

import ast
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from ..._rules.die import Die
from ..._rules.move import Move
from ..._rules.nesting import SeatProxy
from ..._rules.source import cells_of, global_value, signature
from ..inference import Restart
from ..ir.control_flow import Path
from ..ir.lookups import is_tabular, tabulate
from ..ir.shapes import options_of
from ..ir.shared import Stored
from ..stdlib import builtins, chance
from ..stdlib.dicts import Dict
from ..values import (
    FLAGS,
    LOST,
    UNBOUND,
    UNKNOWN,
    Array,
    Either,
    Number,
    Row,
    Value,
    is_constant,
    is_record,
    row,
)
from . import objects, operators, sequences
from .calls import call
from .context import BoundMethod, Comprehension, Context, Default, Function, Scope, code_of
from .dispatch import each_type, family, kind_of, listed, python_type
from .outlining import is_nest


class Unknown(Exception):
    """A statement needs the result of one that does not compile."""


Paths = tuple[list[Path], list[Path]]  # those on which a test holds, and those on which it does not

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(cx: Context, node: ast.expr | None) -> Value:
    """Compile an expression, and return its value."""
    if node is None or isinstance(node, ast.Constant):
        return node and node.value
    scope, outer = cx.scope, cx.scope.node
    scope.node = node
    try:
        if cx.is_rule and not (scope.code.yields or scope.in_library) and is_nest(node):
            value = cx.memoizer.nest(cx, node, partial(_evaluate, cx, node))
        else:
            value = _evaluate(cx, node)
    finally:
        scope.node = outer
    if cx.inference.obstacles and any(option is UNKNOWN for option in options_of(value)):
        raise Unknown
    return value


def public(cx: Context, name: str) -> str:
    if name.startswith("__") and not name.endswith("__"):
        raise cx.refusal(
            f"a private name ({name}), which a class would rename", "Begin it with one underscore."
        )
    return name


def _evaluate(cx: Context, node: ast.expr) -> Value:
    """Return an expression's value, by handing each kind of node to what compiles it."""
    value = partial(evaluate, cx)
    match node:
        case ast.Name():
            return _variable(cx, public(cx, node.id))
        case ast.Attribute():
            return _attribute(cx, value(node.value), public(cx, node.attr))
        case ast.Call():
            return _call(cx, node)
        case ast.NamedExpr():
            cx.set_variable(node.target.id, result := value(node.value))
            return result
        case ast.UnaryOp(op=ast.Not()):
            return operators.negate(cx, value(node.operand))
        case ast.UnaryOp():
            return operators.operate(cx, OPERATORS[type(node.op)], value(node.operand))
        case ast.BinOp():
            return operators.operate(cx, OPERATORS[type(node.op)], value(node.left), value(node.right))
        case ast.BoolOp():
            return _short_circuit(
                cx, isinstance(node.op, ast.Or), [partial(value, one) for one in node.values]
            )
        case ast.Compare():
            return _comparisons(cx, node)
        case ast.IfExp():
            yes, no = test(cx, node.test)
            return cx.join(
                cx.follow(yes, partial(value, node.body)) + cx.follow(no, partial(value, node.orelse))
            )
        case ast.Tuple() | ast.List():
            return _spread(cx, list if isinstance(node, ast.List) else tuple, node.elts)
        case ast.Set():
            return call(cx, set, _spread(cx, tuple, node.elts))
        case ast.Dict():
            return _dict(cx, node)
        case ast.Subscript(slice=ast.Slice() as ends):
            return sequences.slice_of(
                cx, value(node.value), value(ends.lower), value(ends.upper), value(ends.step)
            )
        case ast.Subscript():
            return operators.item(cx, value(node.value), value(node.slice))
        case ast.Lambda():
            return closure(cx, node)
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
            items = call(cx, closure(cx, node), value(node.generators[0].iter))
            return items if isinstance(node, ast.GeneratorExp) else call(cx, _GATHERERS[type(node)], items)
        case ast.JoinedStr():
            return _text(cx, node)
    raise cx.refusal(f"`{ast.unparse(node)[:40]}`")


_GATHERERS = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}


def _variable(cx: Context, name: str) -> Value:
    """Return a name's value. Where it may not have been set, the code bails out."""
    owner = cx.scope.owner(name)
    if owner is None:
        return _outer(cx, name)
    value = cx.env[owner, name]
    if any(option is LOST for option in options_of(value)):
        if (carried := cx.name_of((owner, name))) not in cx.inference.carried:
            cx.inference.carried.add(carried)
            raise Restart
        raise cx.refusal(
            f"a function ({name}) that one turn of a loop makes for the next", "Define it before the loop."
        )

    def bound(option: Value) -> Value:
        return cx.bail_out(f"reading {name} before it is set") if option is UNBOUND else option

    if isinstance(value, Either) and any(option is UNBOUND for option in value.options):
        value = cx.cases(value, bound)
        cx.env[owner, name] = value
    return bound(value)


def _outer(cx: Context, name: str) -> Value:
    """Return a closed-over, global or built-in name's present value, which goes into the code as a constant."""
    home = cx.scope.home
    cells = cells_of(home)
    try:
        closed_over = name in cells and not cx.scope.declares_global(name)
        value = cells[name].cell_contents if closed_over else global_value(home, name)
    except (NameError, ValueError):
        cx.bail_out(f"the unknown name {name}")
    if isinstance(value, Iterator):
        raise cx.refusal(f"an iterator from outside the rule ({name})", "Keep a place in the state.")
    return value


def _attribute(cx: Context, owner: Value, name: str) -> Value:
    if isinstance(owner, Stored) and cx.is_rule and not cx.scope.in_library:
        cx.module.decides |= name == "choose"
        is_of_steps = name in ("pause", "call") and cx.scope.home in cx.inference.trees
        if name.startswith("_") or not (hasattr(Move, name) or is_of_steps):
            cx.bail_out(f"move.{name}")
    return objects.attribute(cx, owner, name)


def closure(cx: Context, node: ast.FunctionDef | ast.Lambda | Comprehension) -> Function:
    """Return an inner function, a lambda or a comprehension as a Function that captures the present scope."""
    defaults, scope, code = {}, cx.scope, code_of(node)
    if not isinstance(node, Comprehension):
        args = node.args
        given = [*zip((args.posonlyargs + args.args)[::-1], args.defaults[::-1], strict=False)][::-1]
        given += [(arg, one) for arg, one in zip(args.kwonlyargs, args.kw_defaults, strict=True) if one]
        defaults = {arg.arg: evaluate(cx, default) for arg, default in given}
    if (
        isinstance(node, ast.Lambda)
        and not defaults
        and not any(scope.owner(name) or scope.declares_global(name) for name in code.free)
    ):
        return cx.inference.closures.setdefault((code, scope.home), Function(0, code, None, scope.home, {}))  # type: ignore[no-any-return]
    scope.captured = True
    if varying := {f"={name}": value for name, value in defaults.items() if not is_constant(value)}:
        holder = replace(code, names=tuple(varying), globals=frozenset())
        scope = Scope(holder, scope, scope.home, cx.site, next(cx.serials))
        cx.env |= {(scope, name): value for name, value in varying.items()}
        defaults |= {name[1:]: Default(name) for name in varying}
    return Function(next(cx.serials), code, scope, scope.home, defaults)


def _spread(cx: Context, kind: type, nodes: Sequence[ast.expr]) -> Value:
    """Return the tuple or list `a, *b, c`."""
    if not any(isinstance(node, ast.Starred) for node in nodes):
        return sequences.make(cx, kind, [evaluate(cx, node) for node in nodes])
    parts = []
    for at, node in enumerate(nodes):
        if not isinstance(node, ast.Starred):
            parts.append(Row(tuple, (evaluate(cx, node),), 1))
            continue
        items = evaluate(cx, node.value)
        with cx.about(node):  # a list is copied at once if what comes after it might change it
            settled = all(_is_inert(cx, later) for later in nodes[at + 1 :])
            parts.append(sequences.collect(cx, items if settled else sequences.converted(cx, tuple, items)))
    return sequences.joined(cx, kind, *parts)


def _is_inert(cx: Context, node: ast.expr) -> bool:
    """Return whether an item of a tuple or a list is sure to change nothing."""
    if isinstance(node, ast.Starred) and isinstance(node.value, ast.Name):
        return bool(family(cx.env.get((cx.scope.owner(node.value.id), node.value.id))))
    return isinstance(node, ast.Name | ast.Constant)


def _dict(cx: Context, node: ast.Dict) -> Value:
    """Return a dict display. With constant keys it is laid out at once, and otherwise built entry by entry."""
    written = list(zip(node.keys, node.values, strict=True))
    pairs: Any = ((evaluate(cx, key), evaluate(cx, value)) for key, value in written)
    if None not in node.keys:  # Python works out all the entries first, but merges each ** as it comes
        pairs = list(pairs)
    if None not in node.keys and all(is_constant(key) for key, _ in pairs):
        entries = dict(pairs)
        return sequences.table(cx, Dict, tuple(entries), row(tuple, entries.values()))
    made = call(cx, dict)
    for (is_entry, part), (key, value) in zip(written, pairs, strict=True):
        with cx.about(part):
            operators.set_item(cx, made, key, value) if is_entry else call(cx, Dict.update, made, value)
    return made


def _call(cx: Context, node: ast.Call) -> Value:
    if not isinstance(node.func, ast.Attribute):
        return _called(cx, evaluate(cx, node.func), node)
    owner, name = evaluate(cx, node.func.value), public(cx, node.func.attr)
    # The methods of several containers are not worth a union: the one that is meant is found by its name.
    if isinstance(owner, Either) and all(map(_is_container, owner.options)):
        return _called(cx, Row(BoundMethod, (objects.method_named(name), owner), 2), node)
    return _called(cx, _attribute(cx, owner, name), node)


def _is_container(value: Value) -> bool:
    return kind_of(value) in (list, tuple, type(None)) or (
        isinstance(value, Row) and not is_record(value.kind)
    )


def _called(cx: Context, callee: Value, node: ast.Call) -> Value:
    """Return a call's result, once its arguments are worked out. Text that nobody will read is not built."""
    method, nodes, keywords = _method_of_a_move(callee), node.args, node.keywords
    if method == "say" and not any(_may_change(cx, part) for words in nodes for part in ast.walk(words)):
        nodes = [ast.Constant("")] * len(nodes)
    if method == "say" or (method == "choose" and not cx.tells_policies):  # only a policy would read the text
        nodes = [*nodes[: method == "choose"], *map(fields_only, nodes[method == "choose" :])]
        keywords = [
            ast.keyword(one.arg, fields_only(one.value)) if one.arg == "about" else one for one in keywords
        ]
    match nodes:
        case [ast.JoinedStr() as name, *rest] if method in ("count", "end") and not keywords:
            first = Row(tuple, (_text(cx, name, is_label=True),), 1)
            args = sequences.joined(cx, tuple, first, sequences.contents(cx, _spread(cx, tuple, rest)))
        case [ast.Call(ast.Name() as inner, [_], []) as made] if (
            callee is Die and evaluate(cx, inner) is sorted
        ):
            callee, args = chance.die_of_sorted, _spread(cx, tuple, made.args)
        case _:
            args = _spread(cx, tuple, nodes)
    named = {name: value for keyword in keywords for name, value in _keywords(cx, keyword)}
    cx.at(node)
    given = sequences.contents(cx, args)
    if isinstance(given, Array) or isinstance(given.length, str):
        if is_constant(callee) and callee in builtins.STARRED:
            return call(cx, builtins.STARRED[callee], args, **named)
        given = _as_many_as_wanted(cx, callee, args, named)
    return call(cx, callee, *given.items, **named)


def _may_change(cx: Context, part: ast.AST) -> bool:
    """Return whether working out a part of an expression could change something, as reading a defaultdict does."""
    if isinstance(part, ast.Subscript) and isinstance(part.value, ast.Name):
        owner = cx.scope.owner(name := part.value.id)
        held = cx.env[owner, name] if owner else None  # what is outside the rule, it cannot change
        return any(python_type(option) is defaultdict for option in options_of(held))
    return isinstance(part, ast.Call | ast.NamedExpr | ast.Subscript)


def _keywords(cx: Context, keyword: ast.keyword) -> list[tuple[str, Value]]:
    value = evaluate(cx, keyword.value)
    if keyword.arg:
        return [(keyword.arg, value)]
    names = sequences.converted(cx, tuple, value)
    if not is_constant(names):
        raise cx.refusal("a call with ** whose names vary", "Pass the dict itself.")
    return [(name, operators.item(cx, value, name)) for name in names]


def _as_many_as_wanted(cx: Context, callee: Value, args: Value, named: dict[str, Value]) -> Row:
    """Return the arguments of `callee(*args)`, guarding that there is one for each parameter that needs it."""
    if not isinstance(callee, FunctionType | type) or callee.__module__ == "builtins":
        raise cx.refusal("a call with a number of arguments that varies", "Pass the tuple itself.")
    count = sum(
        one.default is one.empty and name not in named for name, one in signature(callee).parameters.items()
    )
    cx.guard(cx.compare("eq", sequences.contents(cx, args).length, count), "a call with so many arguments")
    return Row(tuple, tuple(sequences.item_at(cx, args, at) for at in range(count)), count)


def _method_of_a_move(callee: Value) -> str | None:
    """Return the name of a method of the compiled Move, or of one lent to an inner rule; or else None."""
    method, receiver = (
        callee.items if isinstance(callee, Row) and callee.kind is BoundMethod else (None, None)
    )
    own = isinstance(receiver, Stored) or issubclass(kind_of(receiver) or object, SeatProxy)
    return method.__name__ if own and isinstance(method, FunctionType) else None


def fields_only(text: ast.expr) -> ast.expr:
    """Return an f-string whose text nobody reads as a tuple of its fields, which is far more likely to compile."""
    if not isinstance(text, ast.JoinedStr):
        return text
    return ast.Tuple([part.value for part in text.values if isinstance(part, ast.FormattedValue)])


def _short_circuit(cx: Context, stop_on: bool, steps: Sequence[Callable[[], Value]]) -> Value:
    """Return `a or b or c` if `stop_on` is True, or else `a and b and c`."""
    done: list[Path] = []
    onward = [cx.leave()]
    for step in steps[:-1]:
        arrived, onward = cx.follow(onward, step), []
        for path in arrived:
            value = cx.join([path])
            for way in _ways(cx, value):
                option = cx.join([way])
                yes, no = cx.fork(operators.truth(cx, option))
                done += [stopped._replace(value=option) for stopped in (yes if stop_on else no)]
                onward += no if stop_on else yes
    return cx.join(done + cx.follow(onward, steps[-1]))


def _ways(cx: Context, value: Value) -> list[Path]:
    """Return a path for each sort that a value might be, bringing it as that sort."""
    return (
        cx.split(value.word, value.options, lambda one: one)
        if isinstance(value, Either)
        else [cx.leave(value)]
    )


def _comparisons(cx: Context, node: ast.Compare) -> Value:
    """Return a chain such as `a < b < c`, with each operand worked out once, and only if it is needed."""
    sides = [evaluate(cx, node.left)]

    def compare(op: ast.cmpop, right: ast.expr) -> Value:
        sides.append(evaluate(cx, right))
        left, right = sides[-2:]
        if isinstance(op, ast.In | ast.NotIn):
            result = operators.holds(cx, right, left)
        elif isinstance(op, ast.Is | ast.IsNot):
            result = operators.is_same(cx, left, right)
        else:
            return operators.operate(cx, OPERATORS[type(op)], left, right)
        return operators.negate(cx, result) if isinstance(op, ast.NotIn | ast.IsNot) else result

    return _short_circuit(
        cx, False, [partial(compare, *pair) for pair in zip(node.ops, node.comparators, strict=True)]
    )


def test(cx: Context, node: ast.expr) -> Paths:
    """Branch on a condition, and narrow unions: after `if end is not None`, each path knows which sort `end` is."""
    match node:
        case ast.UnaryOp(op=ast.Not()):
            return test(cx, node.operand)[::-1]
        case ast.BoolOp():
            stop_on = isinstance(node.op, ast.Or)
            onward, done = [cx.leave()], []
            for operand in node.values:
                yes, no = test_from(cx, onward, operand)
                done += yes if stop_on else no
                onward = no if stop_on else yes
            return (done, onward) if stop_on else (onward, done)
        case ast.NamedExpr():
            evaluate(cx, node)
            return test(cx, ast.Name(node.target.id))
        case ast.Compare(left=ast.NamedExpr() as named):
            evaluate(cx, named)
            return test(cx, ast.Compare(ast.Name(named.target.id), node.ops, node.comparators))
        case ast.Name(name) | ast.Compare(left=ast.Name(name)) | ast.Call(args=[ast.Name(name), _]):
            key = cx.scope.owner(name), name
            if isinstance(value := cx.env.get(key), Either):
                ways = cx.split(value.word, value.options, lambda option: cx.env.update({key: option}))
                tests = [test_from(cx, [way], node, lenient=True) for way in ways]
                return [path for yes, _ in tests for path in yes], [path for _, no in tests for path in no]
    return cx.fork(operators.truth(cx, evaluate(cx, node)))


def test_from(cx: Context, paths: list[Path], node: ast.expr, lenient: bool = False) -> Paths:
    """Join some paths and `test`. If `lenient`, a condition that does not compile bails out."""
    act = partial(test, cx, node)
    found = cx.follow(paths, partial(cx.attempt, act, []) if lenient else act)
    return found[0].value if found else ([], [])


def _text(cx: Context, node: ast.JoinedStr, is_label: bool = False) -> Value:
    """Return an f-string as one of the constants that it may be. One that `is_label` may hold any one number."""
    before: Value = ""
    key = after = None
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value, spec = evaluate(cx, part.value), evaluate(cx, part.format_spec) or ""
            plain = is_label and part.conversion == -1 and spec == ""
            if isinstance(value, Number) and plain and key is None and not value.kinds & FLAGS:
                key, after = value, ""
                continue
            text = each_type(cx, value, partial(_formatted, cx, _CONVERSIONS[part.conversion], spec))
        else:
            text = evaluate(cx, part)
        if key is None:
            before = tabulate(cx, operator.add, before, text)
        else:
            after = tabulate(cx, operator.add, after, text)
    return before if key is None else Row(builtins.KeyedLabel, (before, key, after), 3)


_CONVERSIONS: dict[int, Any] = {-1: lambda value: value, ord("s"): str, ord("r"): repr, ord("a"): ascii}


def _formatted(cx: Context, convert: Callable[[Any], Any], spec: Value, value: Value) -> Value:
    if not (is_tabular(value := listed(cx, value)) and is_tabular(spec)):
        raise cx.refusal("this f-string", "Use a tuple of its parts, or name a counter with key=.")
    return tabulate(cx, lambda one, own: format(convert(one), own), value, spec)
