"""Questions about syntax trees, and shorthand for building them."""

import ast
from collections.abc import Iterable, Iterator
from types import UnionType

Block = list[ast.stmt]
Names = frozenset[str]
NONE: Names = frozenset()

FUNCTIONS = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
SCOPES = FUNCTIONS | COMPREHENSIONS


class Site(ast.Assign):
    """`name = function(...)`, where the call may wait: the only kind of statement at which a move can pause."""

    value: ast.Call

    @property
    def result(self) -> str:
        return self.targets[0].id  # type: ignore[attr-defined, no-any-return]


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (part for node in nodes for part in ast.walk(node))


def has(nodes: Iterable[ast.AST], kind: type | UnionType) -> bool:
    return any(isinstance(part, kind) for part in walk(nodes))


def own_nodes(body: Iterable[ast.AST]) -> list[ast.AST]:
    """Return a function's nodes, without the bodies of inner functions and classes, or comprehensions' variables."""
    nodes = list(body)
    for node in nodes:
        if isinstance(node, ast.comprehension):
            nodes += node.iter, *node.ifs
        elif isinstance(node, FUNCTIONS | ast.AsyncFunctionDef | ast.ClassDef):
            inside = node.body if isinstance(node.body, list) else [node.body]
            nodes += (part for part in ast.iter_child_nodes(node) if part not in inside)
        else:
            nodes += ast.iter_child_nodes(node)
    return nodes


def blocks_in(node: ast.stmt) -> list[Block]:
    """Return the blocks of a compound statement in which a move can pause."""
    if isinstance(node, ast.Match):
        return [case.body for case in node.cases]
    return [node.body, node.orelse] if isinstance(node, ast.If | ast.While | ast.For) else []


def jumps(block: Iterable[ast.AST], kind: type | UnionType = ast.Break | ast.Continue) -> bool:
    """Return whether these statements have a `break` or a `continue` that belongs to a loop around them."""
    return any(
        isinstance(node, kind)
        or jumps(node.orelse if isinstance(node, ast.While | ast.For) else ast.iter_child_nodes(node), kind)
        for node in block
    )


def parameters(arguments: ast.arguments) -> list[str]:
    every = *arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg
    return [one.arg for one in every if one]


def assigned(nodes: Iterable[ast.AST]) -> list[str]:
    """Return the names that these nodes bind or delete in their own scope, once for each time."""
    names = []
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            names.append(node.id)
        elif isinstance(node, ast.alias):
            names.append(node.asname or node.name.partition(".")[0])
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            names.append(name)  # of a def, a class, an `except ... as` or a pattern
    return names


def mentioned(*nodes: ast.AST) -> set[str]:
    return {node.id for node in walk(nodes) if isinstance(node, ast.Name)}


def shared(nodes: Iterable[ast.AST]) -> Names:
    """Return the names that are declared `nonlocal` among these nodes."""
    return frozenset(name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names)


def locals_of(function: ast.FunctionDef | ast.Lambda) -> Names:
    body = body_of(function)
    return frozenset(parameters(function.args) + assigned(body)) - shared(own_nodes(body))


def body_of(function: ast.FunctionDef | ast.Lambda) -> Block:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function.body)]
    return function.body


def read(nodes: Iterable[ast.AST | None]) -> Names:
    """Return the names that these nodes may read from their own scope, or from those around it."""
    names: set[str] = set()
    for node in filter(None, nodes):
        match node:
            case ast.Name(name, ast.Load() | ast.Del()):
                names.add(name)
            case ast.AugAssign(ast.Name(name), _, value):
                names |= {name} | read([value])
            case ast.Nonlocal(declared):
                names.update(declared)
            case ast.FunctionDef() | ast.Lambda():
                heading = node.args, getattr(node, "returns", None), *getattr(node, "decorator_list", ())
                names |= read(heading) | read(body_of(node)) - locals_of(node)
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
                own = assigned(loop.target for loop in node.generators)
                names |= read([node.generators[0].iter]) | read(ast.iter_child_nodes(node)).difference(own)
            case _:
                names |= read(ast.iter_child_nodes(node))
    return frozenset(names)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function, list(arguments), [])


def tuple_of(*items: ast.expr) -> ast.Tuple:
    return ast.Tuple(list(items), ast.Load())


def unpacking(names: Iterable[str], value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Tuple([store(name) for name in names], ast.Store())], value)


def signature(names: Iterable[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def at(written: ast.AST, made: Block) -> Block:
    """Give new statements the position of what they came from, so that errors cite the user's own line."""
    for node in made:
        ast.fix_missing_locations(node if hasattr(node, "lineno") else ast.copy_location(node, written))
    return made
