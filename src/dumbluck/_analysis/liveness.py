"""Live-variable analysis: which names may still be read before and after each statement.

It works backwards over the syntax tree, and iterates each loop to a fixed point. Where in doubt, a name is live.
"""

import ast
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .syntax import NONE, Block, Names, assigned, read

Inner = Mapping[str, ast.FunctionDef]  # inner functions that stand for the variables which they mention


def needs(nodes: Iterable[ast.AST | None], inner: Inner) -> Names:
    """Return the names that these nodes read, directly or through an inner function."""
    names = list(read(nodes))
    for name in names:
        names += read([inner.get(name)]).difference(names)
    return frozenset(names)


class Exits(NamedTuple):
    """What is live where `break` and `continue` lead."""

    leaving: Names = NONE
    again: Names = NONE


class Liveness:
    """The names that are live `before` and `after` each statement of a block, and `at_start`."""

    def __init__(self, body: Block, inner: Inner, at_end: Names = NONE) -> None:
        self.before: dict[ast.stmt, Names] = {}
        self.after: dict[ast.stmt, Names] = {}
        self._inner = inner
        self.at_start = self._block(body, at_end, Exits())

    def _reads(self, *nodes: ast.AST | None) -> Names:
        return needs(nodes, self._inner)

    def _block(self, statements: Block, live: Names, exits: Exits) -> Names:
        """Return what is live before some statements, given what is live after them."""
        for statement in reversed(statements):
            self.after[statement] = live
            self.before[statement] = live = self._before(statement, live, exits)
        return live

    def _before(self, node: ast.stmt, live: Names, exits: Exits) -> Names:
        """Return what is live before one statement, given what is live after it: the transfer function."""
        match node:
            case ast.Assign(targets, value):
                return live.difference(*map(_surely_assigned, targets)) | self._reads(value, *targets)
            case ast.AnnAssign(target, _, ast.expr() as value):
                return live - _surely_assigned(target) | self._reads(value, target)
            case ast.FunctionDef(name):
                return live - {name} | self._reads(node)
            case ast.Return() | ast.Raise():
                return self._reads(node)
            case ast.Break():
                return exits.leaving
            case ast.Continue():
                return exits.again
            case ast.If(test, body, orelse):
                return self._reads(test) | self._block(body, live, exits) | self._block(orelse, live, exits)
            case ast.While() | ast.For():
                return self._loop(node, live, exits)
            case ast.Match(subject, cases):
                return live.union(self._reads(subject), *(self._case(case, live, exits) for case in cases))
            case ast.Try() | ast.TryStar() | ast.With():
                return live | self._reads(node) | exits.leaving | exits.again
        return live | self._reads(node)

    def _case(self, case: ast.match_case, live: Names, exits: Exits) -> Names:
        matched = self._reads(case.guard) | self._block(case.body, live, exits)
        return self._reads(case.pattern) | matched.difference(assigned([case.pattern]))

    def _loop(self, node: ast.While | ast.For, live: Names, exits: Exits) -> Names:
        """Return what is live at the top of a loop, by going round until that stops growing."""
        test, target = (node.test, None) if isinstance(node, ast.While) else (node.iter, node.target)
        top = self._reads(test, target)
        if node.orelse or not is_endless(node):
            top |= self._block(node.orelse, live, exits)
        while (
            wider := top | self._block(node.body, top, Exits(live, top)) - _surely_assigned(target)
        ) != top:
            top = wider
        return top


def is_endless(loop: ast.stmt) -> bool:
    return isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and bool(loop.test.value)


def _surely_assigned(target: ast.expr | None) -> Names:
    match target:
        case ast.Name(name):
            return frozenset([name])
        case ast.Tuple(parts) | ast.List(parts):
            return NONE.union(*map(_surely_assigned, parts))
        case ast.Starred(part):
            return _surely_assigned(part)
    return NONE
