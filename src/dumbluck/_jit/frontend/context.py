"""Scopes, closures and generators, and the Context that inlines functions."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property, lru_cache, partial
from inspect import Parameter, Signature
from pathlib import PurePath
from types import FunctionType
from typing import Any, NamedTuple

from ..._analysis.syntax import assigned, mentioned, own_nodes
from ..._rules.source import cite, definition
from .. import NotCompilable
from ..ir.builder import Exhausted, Module
from ..ir.control_flow import Environment, FlowBuilder, Handler, Path
from ..ir.lookups import within
from ..stdlib.dicts import Dict
from ..values import (
    UNBOUND,
    Dynamic,
    Either,
    Handle,
    Internal,
    List,
    Ref,
    Row,
    Value,
    own_operators,
    row,
    walk,
)

Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp

MOST_CALLS, MOST_NESTED = 150, 10  # that are inlined inside one another: in all, and of one function
TOO_DEEP = "the compiler does not take calls this deep."
NEVER = 2**62  # a serial later than any
_HERE = tuple(str(PurePath(__file__).parents[2] / own) for own in ("_jit", "_learn", "_analysis/intrinsics"))


def is_ours(function: FunctionType) -> bool:
    """Return whether a function is part of the compiler's library or drivers, the learner, or lowered steps."""
    return function.__code__.co_filename.startswith(_HERE)


@dataclass(frozen=True, eq=False)
class FunctionCode:
    """The parameters, body and names of a def, a lambda or a comprehension."""

    signature: Signature
    body: list[ast.stmt]
    names: tuple[str, ...]  # its own variables
    yields: bool
    free: tuple[str, ...]  # the other names in it, and in the functions within it
    globals: frozenset[str] = frozenset()  # those that it declares


@dataclass(eq=False)
class Scope:
    """One call of a function. Its variables are in the environment, under `(scope, name)`."""

    code: FunctionCode
    parent: "Scope | None"
    home: FunctionType  # the real function that it is, or is written in
    site: int = 0  # of the call
    serial: int = 0
    node: Hashable = None  # that is being compiled
    captured: bool = False  # whether its variables outlive it
    returns: list[Path] = field(default_factory=list)
    loops: list[tuple[list[Path], list[Path]]] = field(default_factory=list)  # breaks and continues
    consumer: Callable[[Value], object] | None = None  # what `yield` hands its value to
    unordered: bool = False  # whether a comprehension gives its items in no set order, as its consumer allows

    @cached_property
    def in_library(self) -> bool:
        return is_ours(self.home)

    def owner(self, name: str) -> "Scope | None":
        """Return the scope that a name is local to, or None if it comes from outside the compiled code."""
        if name in self.code.names:
            return self
        return None if name in self.code.globals else self.parent and self.parent.owner(name)

    def declares_global(self, name: str) -> bool:
        return name in self.code.globals or bool(self.parent and self.parent.declares_global(name))


@dataclass(frozen=True, eq=False)
class Function(Handle):
    """A closure: a function's code, and the scope in which it was made."""

    code: FunctionCode
    parent: Scope | None
    home: FunctionType
    defaults: Mapping[str, Value]


class Default(NamedTuple):
    """A default argument that varies, which the function's parent scope holds under this name."""

    name: str


@dataclass(frozen=True, eq=False)
class Generator(Handle):
    """A call that is compiled where it is looped over, with the loop's body in place of each `yield`."""

    scope: Scope
    active: list[FunctionCode]  # the calls within which it was made


@dataclass(frozen=True, eq=False)
class BoundMethod(Internal):
    """A method with the value that it was looked up on."""

    method: Value
    receiver: Value


@lru_cache(maxsize=1024)
def code_of(node: ast.FunctionDef | ast.Lambda | Comprehension) -> FunctionCode:
    if isinstance(node, Comprehension):
        return _comprehension(node)
    body: list[ast.stmt] = (
        node.body if isinstance(node, ast.FunctionDef) else [ast.copy_location(ast.Return(node.body), node)]
    )
    signature, own = _signature(node.args), own_nodes(body)
    names = {*signature.parameters, *assigned([*body, *getattr(node, "type_params", ())])}
    names -= {name for inner in own if isinstance(inner, ast.Nonlocal | ast.Global) for name in inner.names}
    yields = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own)
    declared = frozenset(name for inner in own if isinstance(inner, ast.Global) for name in inner.names)
    return FunctionCode(signature, body, tuple(sorted(names)), yields, _free(body, names), declared)


def _free(body: Sequence[ast.stmt], own: set[str]) -> tuple[str, ...]:
    return tuple(sorted(mentioned(*body) - own))


def _comprehension(node: Comprehension) -> FunctionCode:
    """Return a comprehension as a generator function of its first iterable, as Python itself does."""
    item = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
    body: ast.stmt = ast.Expr(ast.Yield(item))
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = ast.If(test, [body], [])
        items = ast.Name("_0_", ast.Load()) if clause is node.generators[0] else clause.iter
        body = ast.For(clause.target, items, [body], [])
    names = {"_0_", *assigned(clause.target for clause in node.generators)}
    signature = Signature([Parameter("_0_", Parameter.POSITIONAL_ONLY)])
    return FunctionCode(signature, [body], tuple(sorted(names)), True, _free([body], names))


def _signature(args: ast.arguments) -> Signature:
    """Return a Signature with every parameter optional. The caller fills in defaults, and finds what is missing."""
    kinds = [
        (args.posonlyargs, Parameter.POSITIONAL_ONLY, None),
        (args.args, Parameter.POSITIONAL_OR_KEYWORD, None),
        ([args.vararg] if args.vararg else [], Parameter.VAR_POSITIONAL, Parameter.empty),
        (args.kwonlyargs, Parameter.KEYWORD_ONLY, None),
        ([args.kwarg] if args.kwarg else [], Parameter.VAR_KEYWORD, Parameter.empty),
    ]
    return Signature(
        [Parameter(arg.arg, kind, default=default) for group, kind, default in kinds for arg in group]
    )


class Context(FlowBuilder, ABC):
    """The state of compiling one LLVM function, into which most Python calls are inlined.

    Operators are partly written in Python, and Python is made of operators. The abstract methods are where
    that recursion closes, so everything from operators to expressions needs only this class.
    """

    def __init__(self, module: Module, memoizer: Any = None) -> None:
        """Begin a function. A rule has a `memoizer` for its helpers, and a driver has none."""
        super().__init__(module)
        self.memoizer, self.is_rule = memoizer, memoizer is not None
        self.scope = Scope(FunctionCode(Signature(), [], (), False, ()), None, is_ours)  # type: ignore[arg-type]
        self.tells_policies = False  # whether a policy's function may read what a choice is about
        self.active: list[FunctionCode] = []  # the calls that are being compiled, outermost first
        self.depth: Value = 0  # of the calls that are under way and were not inlined
        # The serial of the oldest list that has been changed; 0 for any other effect.
        self.oldest_changed = NEVER

    @property
    def site(self) -> int:
        return self.inference.site(self.scope.site, self.scope.node)

    def name_of(self, key: Hashable) -> Hashable:
        return (key[0].site, key[1]) if isinstance(key, tuple) and isinstance(key[0], Scope) else None

    def new_list(self, contents: Value) -> List:
        """Return a new list, whose contents are a Row or a Ref."""
        self.env[made := List(next(self.serials), self.site)] = contents
        return made

    @abstractmethod
    def statements(self, body: Sequence[ast.stmt]) -> None:
        """Compile statements in the present scope."""

    @abstractmethod
    def call(self, callee: Value, /, *args: Value, **named: Value) -> Value:
        """Compile a call of any value, and return its result."""

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value:
        """Return `owner.name`."""

    def under_construction(self) -> Value:
        """Return the object that the present function is setting up, if it is one that does so."""
        code = self.scope.home.__code__
        sets_up = code.co_name in ("__init__", "__post_init__") and not self.scope.parent
        return self.env[self.scope, code.co_varnames[0]] if sets_up else None

    @contextmanager
    def about(self, part: Hashable) -> Iterator[None]:
        """Give a part of the present node a site of its own, so that what is made there has its own layouts."""
        scope, node = self.scope, self.scope.node
        scope.node = node, part
        try:
            yield
        finally:
            scope.node = node

    def set_variable(self, name: str, value: Value) -> None:
        if (owner := self.scope.owner(name)) is None:
            raise self.refusal(f"changing {name}, which is outside the rule", "Keep it in the state.")
        self.env[owner, name] = value
        self.oldest_changed = min(self.oldest_changed, owner.serial)

    def call_library(self, function: Any, *args: Value) -> Value:
        """Inline a function of `stdlib`, and return its result."""
        return self.inline(self.function_of(function), args, {})

    def function_of(self, function: FunctionType) -> Function:
        """Return a real function as a Function, by reading its source."""
        node, code = self.inference.trees.get(function) or definition(function), function.__code__
        if node is None:
            raise NotCompilable(
                f"{cite(self.place)}the compiler cannot read {function.__name__}: "
                "its source is not in a file, or the file has changed since it was loaded."
            )
        defaults = dict(
            zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
        )
        return Function(0, code_of(node), None, function, defaults | (function.__kwdefaults__ or {}))

    def at(self, node: ast.AST) -> None:
        """Note what is being compiled, and the user's line, for messages."""
        self.scope.node = node
        if hasattr(node, "lineno") and self.is_rule and not self.scope.in_library:
            self.place = self.scope.home.__code__.co_filename, node.lineno

    @contextmanager
    def _within(
        self, scope: Scope, handlers: tuple[Handler, ...], active: list[FunctionCode]
    ) -> Iterator[None]:
        outer = self.scope, self.place, self.handlers, self.active, scope.node
        if len(active) > MOST_CALLS:
            raise Exhausted(f"{cite(self.place)}{TOO_DEEP}")
        self.scope, self.handlers, self.active = scope, handlers, active
        try:
            yield
        finally:
            self.scope, self.place, self.handlers, self.active, scope.node = outer

    def inline(self, function: Function, args: Sequence[Value], named: Mapping[str, Value]) -> Value:
        """Compile a call in place, and return its result. A generator's body waits for `consume`."""
        site = self.inference.site(self.site, function.code)
        scope = Scope(function.code, function.parent, function.home, site, next(self.serials))
        return self.enter(scope, self.arguments(function, args, named))

    def enter(self, scope: Scope, arguments: Mapping[str, Value]) -> Value:
        self.env.update({(scope, name): arguments.get(name, UNBOUND) for name in scope.code.names})
        if scope.code.yields:
            generator = Generator(next(self.serials), scope, self.active)
            self.env[generator] = "unused"
            return generator
        result = self._run(scope, self.handlers, self.active)
        if not scope.captured:
            for name in scope.code.names:
                del self.env[scope, name]
        return result

    def arguments(
        self, function: Function, args: Sequence[Value], named: Mapping[str, Value]
    ) -> dict[str, Value]:
        """Return the value of each parameter."""
        signature = function.code.signature
        try:
            given = {**function.defaults, **signature.bind(*args, **named).arguments}
        except TypeError:
            raise self.refusal("a call with these arguments") from None
        for name, parameter in signature.parameters.items():
            if parameter.kind is Parameter.VAR_POSITIONAL:
                given[name] = row(tuple, given.get(name, ()))
            elif parameter.kind is Parameter.VAR_KEYWORD:
                rest = given.get(name, {})
                given[name] = Row(
                    Dict, tuple(self.new_list(row(list, own)) for own in (rest, rest.values())), 2
                )
            elif name not in given:
                raise self.refusal("a call with these arguments")
            elif type(given[name]) is Default:
                given[name] = self.env[function.parent, given[name].name]
        return given

    def _run(self, scope: Scope, handlers: tuple[Handler, ...], active: list[FunctionCode]) -> Value:
        if active.count(scope.code) > (MOST_NESTED if scope.in_library else 2):
            raise self.refusal(
                "a recursive generator, or lists that nest without end", "Return a list instead."
            )
        with self._within(scope, handlers, [*active, scope.code]):
            scope.returns = []
            fell_off = self.follow([self.leave()], partial(self.statements, scope.code.body))
            return self.join(scope.returns + fell_off)

    def consume(self, generator: Generator, body: Callable[[Value], object]) -> None:
        """Compile a loop over a generator, by inlining it with `body` in place of each `yield`."""
        if self.env[generator] != "unused":
            raise self.refusal("a generator that is used more than once", "Make a list of it first.")
        self.env[generator] = "used"
        consumer, scope = (self.scope, self.handlers, self.active), generator.scope
        outside, self.oldest_changed = self.oldest_changed, NEVER

        def hand_over(item: Value) -> None:
            nonlocal outside
            if scope.unordered and any(map(_hides_differences, within(self, [item]))):
                raise self.refusal(*UNORDERED)
            own, self.oldest_changed = self.oldest_changed, outside
            try:
                with self._within(*consumer):
                    body(item)
            finally:
                outside, self.oldest_changed = self.oldest_changed, own

        scope.consumer = hand_over
        uncaught = Handler(BaseException if scope.unordered else StopIteration, None)
        try:
            self._run(scope, (uncaught, *self.handlers), generator.active)
        finally:
            has_effects = self.oldest_changed < scope.serial
            self.oldest_changed = min(outside, self.oldest_changed)
            if scope.unordered and has_effects:
                raise self.refusal(*UNORDERED)

    def sweep(self, before: Environment, since: int) -> None:
        """Drop from the environment what was made since a serial and can no longer be reached, to keep joins quick."""
        young: dict[object, list[Hashable]] = {}
        waiting: list[Value] = []
        for key, value in self.env.items():
            if before.get(key, young) is not value:
                owner = key[0] if isinstance(key, tuple) else key
                if getattr(owner, "serial", 0) > since:
                    young.setdefault(owner, []).append(key)
                else:
                    waiting.append(value)
        for value in waiting if young else ():
            if isinstance(value, Row | Either):
                waiting += (one for one in walk(value) if isinstance(one, Handle))
            elif isinstance(value, List | Generator | Function | Scope):
                waiting += (self.env[key] for key in young.pop(value, ()))
                waiting += filter(None, (getattr(value, "parent", None), getattr(value, "scope", None)))
        for keys in young.values():
            for key in keys:
                del self.env[key]


def _hides_differences(value: Value) -> bool:
    """Return whether two values of this one's class may be equal, and yet not be the same."""
    kind = value.layout.kind if isinstance(value, Ref) else type(value)
    uncompared = (
        is_dataclass(kind) and not issubclass(kind, Dynamic) and not all(one.compare for one in fields(kind))
    )
    return uncompared or (not issubclass(kind, Dynamic) and "__eq__" in own_operators(kind))


UNORDERED = "a loop over a set, whose order is unknown", "Loop over sorted(...) of it."
