"""What the names in one of the user's functions stand for, and which of its calls may wait.

Whether a call may wait is only a guess. A wait that is missed is part of a bigger step, and goes unmerged.
"""

import __future__

import ast
import warnings
from collections import Counter, deque
from collections.abc import Callable
from functools import cached_property, partial
from itertools import count
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Protocol

from .._rules.game import Game, functions_of
from .._rules.source import Definition, cells_of, cite, codes_in, definition, global_value
from .._rules.state import fixed_parts
from .purity import Proof
from .refusal import Unmergeable
from .syntax import Block, Names, body_of, load, own_nodes, read, shared, walk

WAITS = {"roll", "roll_pool", "draw", "deal", "shuffle", "choose"}
# Methods that never wait, unless the user has one of the same name.
_QUIET = {name for kind in (Counter, deque, int, list, set, str, tuple) for name in dir(kind)}
_QUIET |= {"end", "end_turn", "say", "_replace"}


class Rewriter(Protocol):
    """A pass that runs before lowering."""

    def rewritten(self, function: FunctionType) -> tuple[FunctionType, Definition | None]: ...

    def owns(self, function: FunctionType) -> bool: ...


class Sources:
    """The functions of a game that is proven pure. Raises Unmergeable if it is not."""

    def __init__(self, game: Game, rewriter: Rewriter | None = None) -> None:
        self.game, self._rewriter, self.proof = game, rewriter, Proof(in_place=True)
        if not self.proof.holds([*functions_of(game), *fixed_parts(game.start)]):
            where = cite(self.proof.impure_at)
            raise Unmergeable(f"{where}the rule may use or change something outside its state.")
        self._scopes: dict[FunctionType, Scope | None] = {}
        self._waiting: dict[object, bool] = {}
        self.methods: dict[str, list[FunctionType]] = {}  # of the user's classes, by name
        for function in self.proof.functions:
            if function.__qualname__.rpartition("<locals>.")[2].count("."):
                self.methods.setdefault(function.__name__, []).append(function)

    def scope(self, function: object) -> "Scope | None":
        """Return the Scope of a function of the user's, or None for any that cannot be lowered."""
        if type(function) is not FunctionType:
            return None
        if function not in self._scopes:
            rewriter = self._rewriter
            if not (function in self.proof.functions or (rewriter and rewriter.owns(function))):
                return None
            own, tree = rewriter.rewritten(function) if rewriter else (function, definition(function))
            plain = tree and "__class__" not in own.__code__.co_freevars and not _yields(tree)
            self._scopes[function] = Scope(self, own, tree) if tree and plain else None
        return self._scopes[function]

    def may_wait(self, function: object) -> bool:
        """Return whether a wait can be reached from a function, by a search of the calls that it may make."""
        if function not in self._waiting:
            scope = self.scope(function)
            self._waiting[function] = bool(scope and self.reach_a_wait([(scope, scope.tree)]))
        return self._waiting[function]

    def reach_a_wait(self, bodies: list[tuple["Scope", Definition]]) -> bool:
        for scope, tree in bodies:
            for node in ast.walk(tree):
                if isinstance(node, ast.Call):
                    if (callees := scope.callees(node.func)) is None:
                        return True
                    bodies += [callee for callee in callees if callee not in bodies]
        return False


class Scope:
    """One of the user's functions, with its inner functions, and all that is made from them."""

    def __init__(self, sources: Sources, function: FunctionType, tree: Definition) -> None:
        self.sources, self.function, self.tree = sources, function, tree
        code = function.__code__
        self._local = {name for inner in codes_in(code) for name in inner.co_varnames + inner.co_cellvars}
        self._cells = cells_of(function)
        self._numbers = count()

    @cached_property
    def volatile(self) -> Names:
        """The variables that can be rebound in the middle of an expression."""
        nodes = list(ast.walk(self.tree))
        return shared(nodes).union(node.target.id for node in nodes if isinstance(node, ast.NamedExpr))

    @cached_property
    def _ever_read(self) -> set[str]:
        names = read(node for node in ast.walk(self.tree) if isinstance(node, ast.Name | ast.AugAssign))
        return set(map(stem, names))

    def is_unused(self, target: ast.expr) -> bool:
        return isinstance(target, ast.Name) and stem(target.id) not in self._ever_read

    def fresh(self, name: str) -> str:
        """Return a new name. None of the user's is likely to have this dot, though Python allows it."""
        return f"{name}·{next(self._numbers)}"

    def refer(self, value: object, name: str) -> ast.Name:
        """Return an expression for a value of ours, which becomes a free variable of the lowered code."""
        self._cells[name] = CellType(value)
        return load(name)

    def intrinsic(self, function: Callable[..., Any]) -> ast.Name:
        return self.refer(function, f"{function.__name__}·")

    def constant(self, node: ast.expr) -> Any:
        """Return an expression's value if it is a global, a free variable or in a module. Otherwise None."""
        match node:
            case ast.Name(name) if name not in self._local:
                try:
                    cell = self._cells.get(name)
                    return global_value(self.function, name) if cell is None else cell.cell_contents
                except (NameError, SyntaxError, ValueError):
                    return None
            case ast.Attribute(owner, name) if isinstance(module := self.constant(owner), ModuleType):
                return getattr(module, name, None)
        return None

    def is_wait(self, callee: ast.expr) -> bool:
        """Return whether what is called is taken for one of the move's own waits, and not for a helper."""
        return (
            isinstance(callee, ast.Attribute)
            and callee.attr in WAITS
            and callee.attr not in self.sources.methods
            and self.constant(callee) is None
        )

    def may_wait(self, callee: ast.expr) -> bool:
        callees = self.callees(callee)
        return callees is None or self.sources.reach_a_wait(callees)

    def callees(self, callee: ast.expr) -> list[tuple["Scope", Definition]] | None:
        """Return the user's functions that a call may lead to, or None if it may be a wait, or anything at all."""
        if (known := self.constant(callee)) is not None:
            functions = [unwrapped(known)[0]]
        elif isinstance(callee, ast.Attribute) and callee.attr not in WAITS:
            functions = self.sources.methods.get(callee.attr, [])
            if not functions and callee.attr not in _QUIET:
                return None
        else:
            name = getattr(callee, "id", None)
            inner = (node for node in walk(body_of(self.tree)) if isinstance(node, ast.FunctionDef))
            return [(self, node) for node in inner if node.name == name] or None
        return [(scope, scope.tree) for scope in map(self.sources.scope, functions) if scope]

    def compiled(self, arguments: ast.arguments, body: Block) -> tuple[FunctionType, ast.FunctionDef]:
        """Return a function with the user's globals, free variables and file, and its definition."""
        code = self.function.__code__
        free = sorted(read(body) & self._cells.keys())
        module: Any = ast.parse(f"def around({', '.join(free)}):\n def step·(): pass")
        tree = module.body[0].body[0]
        tree.args, tree.body = arguments, body
        ast.fix_missing_locations(ast.copy_location(tree, body[0]))
        flags = code.co_flags & __future__.annotations.compiler_flag
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it ran the file
            made: CodeType = compile(module, code.co_filename, "exec", flags, dont_inherit=True)
        made = next(inner for inner in codes_in(made) if inner.co_name == tree.name)
        closure = tuple(self._cells[name] for name in made.co_freevars)
        return FunctionType(made, self.function.__globals__, code.co_name, None, closure), tree


def stem(name: str) -> str:
    """Return the name that a fresh one was made from."""
    return name.partition("·")[0]


def unwrapped(function: Any) -> tuple[Any, tuple[Any, ...]]:
    """Return the plain function behind a method or a partial, and the arguments that it has already."""
    if type(function) is MethodType:
        return function.__func__, (function.__self__,)
    if type(function) is partial and not function.keywords:
        return function.func, function.args
    return function, ()


def _yields(tree: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(body_of(tree)))
