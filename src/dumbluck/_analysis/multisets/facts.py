"""What is known of a game's functions before they run: their constants, side effects and kinds of number."""

import ast
import builtins
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from types import FunctionType
from typing import Any

from ..._rules.die import Die
from ..._rules.game import Game, functions_of
from ..._rules.source import Definition, definition, is_users
from ..._rules.state import fixed_parts
from ..introspection import home, is_library
from ..purity import Proof
from ..scope import Scope, Sources
from ..syntax import body_of, has, read, signature, walk
from .reductions import is_operator
from .views import Term

ITEMS = "items·"  # no name of the user's is likely to have this dot, though Python allows it
_READING = {"copy", "count", "endswith", "get", "index", "items", "keys", "lower", "most_common"}
_READING |= {"startswith", "upper", "values"}
_CHANGING = {name for kind in (dict, list, set, str) for name in dir(kind)} | {"end", "say", "_replace"}
_INEXACT_MODULES = {"decimal", "math", "numpy", "operator", "statistics"}
_TOTAL = {".count", "abs", "len", "max", "min", "range", "set", "sorted", "sum"}
_WHOLE_NUMBERS = {"ceil", "floor", "int", "len"}


class SideEffect(IntEnum):
    """The most that running some code may do."""

    NONE = 0
    CHANGES = 1
    WAITS = 2


class Inventory(Proof):
    """The proof of purity, run again to note the class of each constant that a game can reach, and each callable."""

    def __init__(self, game: Game) -> None:
        super().__init__(in_place=True)
        self.met: list[Any] = []
        self.holds([*functions_of(game), *fixed_parts(game.start)])

    def fixed(self, value: Any) -> bool:
        self.met.append(value if callable(value) else type(value))
        return super().fixed(value)


class Facts:
    """What holds for all the functions of a game. Raises Unmergeable unless they are proven pure."""

    def __init__(self, game: Game) -> None:
        self.sources, self._scopes = Sources(game), dict[FunctionType, EffectScope]()
        self._functions = self.sources.proof.functions
        self.names = {one.__name__ for one in self._functions if is_users(one.__code__.co_filename)}

    def scope(self, function: Any) -> "EffectScope | None":
        """Return the scope of a function that is defined outside the rule, so that its free variables are constants."""
        if not (plain := self.sources.scope(function)):
            return None
        if function not in self._scopes:
            self._scopes[function] = EffectScope(self, function, plain.tree)
        return self._scopes[function]

    @cached_property
    def _met(self) -> set[tuple[str, str]]:
        return {(home(one), getattr(one, "__name__", "")) for one in Inventory(self.sources.game).met}

    def reaches(self, kind: type) -> bool:
        return (home(kind), kind.__name__) in self._met

    @cached_property
    def is_exact(self) -> bool:
        """Whether no float can get into any sum, and no operator is the user's, so that addition commutes."""
        libraries = (name for module, name in self._met if module in _INEXACT_MODULES)
        return not (
            any(name in ("float", "complex", "pow") for _, name in self._met)
            or not _WHOLE_NUMBERS.issuperset(libraries)
            or any(map(is_operator, self.names))
            or any(_makes_floats(tree) for tree in map(definition, self._functions) if tree)
        )


def _makes_floats(node: ast.AST) -> bool:
    """Return whether this code may give a float, other than one that is at once compared, floored or counted."""
    match node:
        case ast.Constant(float() | complex()) | ast.Attribute(attr="mean"):
            return True
        case ast.BinOp(op=ast.Div() | ast.Pow()) | ast.AugAssign(op=ast.Div() | ast.Pow()):
            return True
        case ast.Compare():
            return any(map(_makes_floats, _operands(node)))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in {*_WHOLE_NUMBERS, "count"}:
            return any(map(_makes_floats, _operands(node)))
    return any(map(_makes_floats, ast.iter_child_nodes(node)))


def _operands(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what is below a node, past any arithmetic."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.BinOp | ast.UnaryOp | ast.Constant):
            yield from _operands(child)
        else:
            yield child


def parsed_at(written: ast.AST, text: str) -> ast.FunctionDef:
    """Return the definition in a text, with the position of what the user wrote, so that errors cite that line."""
    (tree,) = ast.parse(text).body
    assert isinstance(tree, ast.FunctionDef)
    for node in ast.walk(tree):
        ast.copy_location(node, written)
    return tree


def is_truth(node: ast.expr) -> bool:
    """Return whether an expression is a small whole number or a truth value, whatever it reads."""
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(int()):
            return True
        case ast.BoolOp(_, parts):
            return all(map(is_truth, parts))
        case ast.IfExp(_, one, other) | ast.BinOp(one, ast.Add() | ast.Sub() | ast.Mult(), other):
            return is_truth(one) and is_truth(other)
    return False


class EffectScope(Scope):
    """One function's names, with what its expressions may do and what kinds of value they give."""

    def __init__(self, facts: Facts, function: FunctionType, tree: Definition) -> None:
        super().__init__(facts.sources, function, tree)
        self.facts = facts
        self._effect: SideEffect | None = None
        self._terms: dict[tuple[str, ...], Term] = {}

    def is_variable(self, name: str) -> bool:
        return name in self._local or name.endswith("·")

    def value(self, node: ast.expr) -> Any:
        return node.value if isinstance(node, ast.Constant) else self.constant(node)

    def called(self, node: ast.AST) -> str:
        """Return the name of the library's function that a call calls, or ".name" for a method that is no user's."""
        if not isinstance(node, ast.Call):
            return ""
        if (value := self.constant(node.func)) is not None:
            return getattr(value, "__name__", "") if is_library(value) else ""
        is_method = isinstance(node.func, ast.Attribute) and node.func.attr not in self.facts.names
        return f".{node.func.attr}" if is_method else ""  # type: ignore[attr-defined]

    def is_lazy(self, node: ast.expr) -> bool:
        """Return whether it may be an iterator or a function, which reading may use up or run."""
        match node:
            case ast.Call(callee):
                return self.constant(callee) is iter or hasattr(self.constant(callee), "__next__")
            case ast.IfExp(_, one, other):
                return self.is_lazy(one) or self.is_lazy(other)
        return isinstance(node, ast.GeneratorExp | ast.Lambda)

    def may_raise(self, node: ast.expr) -> bool:
        """Return whether an expression may raise for one value, and not for another of the same type."""
        calls = (self.called(part) for part in walk([node]) if isinstance(part, ast.Call))
        return has([node], ast.Subscript | ast.Div | ast.FloorDiv | ast.Mod) or not _TOTAL.issuperset(calls)

    def effect(self, *nodes: ast.AST) -> SideEffect:
        return max(
            (self._own_effect(part) for node in nodes for part in ast.walk(node)), default=SideEffect.NONE
        )

    def only_rolls(self, node: ast.expr) -> bool:
        return all(self.called(one) == ".roll" or not self._own_effect(one) for one in ast.walk(node))

    def _own_effect(self, node: ast.AST) -> SideEffect:
        """Return the most that one node may do, leaving aside the nodes below it."""
        match node:
            case ast.Call(ast.Lambda()):
                return SideEffect.NONE
            case ast.Call(callee) if self.constant(callee) is None:
                method = self.called(node)[1:]
                if method not in _READING:
                    return SideEffect.CHANGES if method in _CHANGING else SideEffect.WAITS
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if callable(
                value := self.constant(node)
            ):
                return self._effect_of(value)
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                return SideEffect.CHANGES
            case ast.Subscript() if self.facts.reaches(defaultdict):  # to look up a key may add it
                return SideEffect.CHANGES
            case ast.AugAssign() | ast.NamedExpr():
                return SideEffect.CHANGES
        return SideEffect.NONE

    def _effect_of(self, function: Any) -> SideEffect:
        if inner := self.facts.scope(function):
            return inner.effect_of_call()
        if not is_library(function):
            return SideEffect.CHANGES if isinstance(function, type) else SideEffect.WAITS
        reading = home(function) in ("builtins", "math") and function not in (next, builtins.print)
        known = reading or function in (Counter, Die, Fraction, heapq.nlargest, heapq.nsmallest)
        return SideEffect.NONE if known else SideEffect.CHANGES

    def effect_of_call(self) -> SideEffect:
        if self._effect is None:
            self._effect = SideEffect.WAITS  # for a call that leads back here
            self._effect = self.effect(*body_of(self.tree))
        return self._effect

    def is_plain(self, node: ast.expr, items: Set[str]) -> bool:
        """Return whether an expression is one of these items, an int or a word, so that equal means the same."""
        match node:
            case ast.Name(name):
                return name in items
            case ast.Constant(value):
                return type(value) in (int, str)
            case ast.IfExp(_, one, other):
                return self.is_plain(one, items) and self.is_plain(other, items)
            case ast.BinOp(one, ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv() | ast.Mod(), other):
                return self.is_plain(one, items) and self.is_plain(other, items)
            case ast.Call(_, [die]) if self.called(node) == ".roll":
                if isinstance(die, ast.Call) and self.constant(die.func) is Die and len(die.args) == 1:
                    return type(self.value(die.args[0])) is int
                known = self.constant(die)
                return isinstance(known, Die) and {int, str}.issuperset(map(type, known.faces))
        return self.called(node) in {*_WHOLE_NUMBERS, ".count", ".index"}

    def term(self, text: str, *first: str) -> Term:
        """Compile an expression as a function of the names in `first`, and then of the variables that it reads."""
        if (key := (text, *first)) not in self._terms:
            body = parsed_at(self.tree, f"def term(): return ({text})").body
            names = sorted(filter(self.is_variable, read(body).difference(first)))
            self._terms[key] = Term(self.compiled(signature([*first, *names]), body)[0], tuple(names))
        return self._terms[key]
