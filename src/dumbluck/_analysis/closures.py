"""Inner functions, lambdas and generators, which share variables with the function around them.

Each step has variables of its own, so a closure that outlived its step would go on seeing old ones. A plain inner
function is therefore *hoisted*: defined anew in each step that mentions it. One that waits is *lifted* (Johnsson's
lambda lifting) into a helper that is given the variables it shares, and returns those that it rebinds.
"""

import ast
import copy
import math
from collections import Counter, deque

from .._rules.deck import Deck
from .._rules.die import Die
from .liveness import Inner, needs
from .scope import Scope
from .syntax import (
    Block,
    Names,
    assigned,
    at,
    has,
    load,
    locals_of,
    parameters,
    shared,
    store,
    tuple_of,
    walk,
)

# What uses up an iterable, and calls its `key`, before it returns; and what only wraps an iterable or a function.
_CONSUMERS = (all, any, dict, frozenset, list, max, min, next, set, sorted, sum, tuple)
_CONSUMERS_TOO = (Counter, Deck, Die, deque, math.prod)
_CONSUMING = {"choose", "extend", "join", "shuffle", "sort", "update"}
_WRAPPERS = (enumerate, filter, map, zip)


def hoisted(arguments: ast.arguments, body: Block) -> dict[str, ast.FunctionDef]:
    """Return the inner functions whose names can mean nothing else, and which hold nothing of their own."""
    times = Counter(parameters(arguments) + assigned(body))
    inner = {
        node.name: node
        for node in body
        if isinstance(node, ast.FunctionDef) and not node.decorator_list
        if times[node.name] == 1 and node.name not in shared(walk(body))
        if all(isinstance(one, ast.Constant | None) for one in (*node.args.defaults, *node.args.kw_defaults))
    }
    early, used = set(), set[str]()
    for node in body:
        if node not in inner.values():
            used |= needs([node], inner)
        elif node.name in used:  # type: ignore[attr-defined]
            early.add(node)
    return {name: node for name, node in inner.items() if node not in early}


def may_go_stale(scope: Scope, body: Block, inner: Inner) -> bool:
    """Return whether a hoisted function may be kept, or a closure while a variable that it shares is rebound."""
    nodes = list(walk([*body, *inner.values()]))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    for node in nodes:
        named = isinstance(node, ast.Name) and node.id in inner
        made = (
            isinstance(node, ast.Lambda | ast.GeneratorExp | ast.FunctionDef) and node not in inner.values()
        )
        if (named or made) and not _is_used_up(scope, node, parents):
            captured = needs([node], inner)
            if named or captured & inner.keys() or captured & _unsettled(body, inner, node):
                return True
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in walk(inner.values()))


def _is_used_up(scope: Scope, node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Return whether a closure is of no more use once the expression or the loop that it is written in is done."""
    parent = parents.get(node)
    is_key = isinstance(parent, ast.keyword) and parent.arg == "key"
    match parents[parent] if parent and is_key else parent:
        case ast.Call(function) if function is node:
            return not isinstance(node, ast.Lambda)
        case ast.Call(function, args) as call:
            known, first = scope.constant(function), args[:1] == [node]
            if any(known is wrapper for wrapper in _WRAPPERS):
                return _is_used_up(scope, call, parents)
            method = getattr(function, "attr", "")
            consumes = any(known is consumer for consumer in (*_CONSUMERS, *_CONSUMERS_TOO))
            consumes |= method in _CONSUMING and method not in scope.sources.methods
            return consumes and (is_key or (first and isinstance(node, ast.GeneratorExp | ast.Call)))
        case ast.comprehension() as loop:
            return not isinstance(parents[loop], ast.GeneratorExp) or _is_used_up(
                scope, parents[loop], parents
            )
    return isinstance(parent, ast.Starred | ast.For) or (
        isinstance(parent, ast.Assign) and all(isinstance(one, ast.Tuple) for one in parent.targets)
    )


def _unsettled(body: Block, inner: Inner, closure: ast.AST) -> Names:
    """Return the variables that may be rebound after a closure is made."""
    place = next((place for place, node in enumerate(body) if closure in ast.walk(node)), 0)
    return shared(walk([*body, *inner.values()])).union(assigned(body[place:]))


def lifted(
    function: ast.FunctionDef, inner: Inner, variables: Names
) -> tuple[ast.arguments, Block, list[str], list[str]] | None:
    """Return an inner function as a helper, or None if it cannot be one.

    That is its arguments, its body, the variables that it takes by keyword, and those that it returns before its own
    result.
    """
    needed = needs([function], inner)
    family = [function, *(inner[name] for name in needed & inner.keys())]
    taken, rebound = sorted(needed & variables), sorted(shared(walk(family)) & needed & variables)
    if needed & locals_of(function) or (rebound and has([function], ast.Try | ast.TryStar)):
        return None
    function = copy.deepcopy(function)
    function.args.kwonlyargs += map(ast.arg, taken)
    function.args.kw_defaults += [None] * len(taken)
    function.body += at(function, [ast.Return(None)])
    _Returning(rebound).generic_visit(function)
    return function.args, function.body, taken, rebound


class _Returning(ast.NodeTransformer):
    """Makes a function's own `nonlocal` variables its own, and returns them with its result."""

    def __init__(self, rebound: list[str]) -> None:
        self.rebound = rebound

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node

    def visit_Nonlocal(self, node: ast.Nonlocal) -> Block:
        return at(node, [ast.Pass()])

    def visit_Return(self, node: ast.Return) -> Block:
        if not self.rebound:
            return [node]
        result = ast.Assign([store("result·")], node.value or ast.Constant(None))
        return at(node, [result, ast.Return(tuple_of(*map(load, [*self.rebound, "result·"])))])
