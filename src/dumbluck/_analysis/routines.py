"""Lowering a function to a `Routine`: its normal form, with its regions outlined, ready to be cut into steps.

A *wait* is a point at which a rule asks for a die, a card or a choice. Each call that may wait becomes a statement of
its own, a `Site`. A *step* is the code from one Site to the next, as a function of the variables that are live there:
a continuation. This rule has the two steps beside it, where `here` names the second.

    def rule(square, move):                   def first(square, move):
        start = square + 1                        start = square + 1
        return start + move.roll(D6)              return here, move, start

                                              def second(move, start):
                                                  value = move.roll(D6)
                                                  return start + value

The passes are these:

    purity         proves that the rule has no side effects, without which none of this is sound
    normal_form    gives a name to every value that is in use during a wait
    closures       deals with inner functions
    liveness       finds which names are still needed
    outlining      finds the regions
    continuations  cuts Routines into steps for Python, and `steps` cuts them for the compiler

In Python, `stepper` plays the steps and merges those with equal `keys`, `regions` collapses calls into dice, and
`situations` finds the way back to a user's decision.
"""

import ast
import copy
import dataclasses
from collections.abc import Callable, Iterable
from functools import cached_property
from types import FunctionType
from typing import Any

from .._rules.source import SourceLine
from . import intrinsics
from .closures import hoisted, lifted, may_go_stale
from .liveness import Inner, Liveness, is_endless, needs
from .normal_form import Normalizer
from .outlining import ByField, Fields, Outliner, Region
from .refusal import Unmergeable
from .scope import Scope, Sources, unwrapped
from .syntax import (
    Block,
    Names,
    Site,
    assigned,
    at,
    blocks_in,
    body_of,
    call,
    has,
    jumps,
    load,
    parameters,
    read,
    shared,
    signature,
    store,
    tuple_of,
    unpacking,
    walk,
)

Emitter = Callable[[Site], Block]  # gives the statements that stand for a Site


@dataclasses.dataclass
class StepCode:
    """One compiled step, with the syntax tree that it was compiled from."""

    function: FunctionType
    tree: ast.FunctionDef


class Routine:
    """A function in normal form. Its last `sums` arguments are only added to, and are the last of its results."""

    def __init__(
        self, scope: Scope, arguments: ast.arguments, body: Block, inner: Inner, sums: int = 0
    ) -> None:
        self.scope, self.arguments, self.body, self.inner, self.sums = scope, arguments, body, inner, sums
        self.defaults: tuple[Any, Any] = None, None  # as a function has them: by place, and by keyword
        # Whether a closure may outlive a step. If so, the move pauses only where no live value holds one.
        self.may_keep_closure = may_go_stale(scope, body, inner)

    @property
    def variables(self) -> Names:
        return frozenset(parameters(self.arguments) + assigned(self.body))

    @property
    def sum_names(self) -> list[str]:
        return parameters(self.arguments)[-self.sums :] if self.sums else []

    @property
    def is_long(self) -> bool:
        """Whether it may wait more than once, as far as its own code shows."""
        sites = [node for node in walk(self.body) if isinstance(node, Site)]
        outlined = any(isinstance(self.scope.constant(site.value.func), Routine) for site in sites)
        return len(sites) > 1 or outlined or has(self.body, ast.While)

    @cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.body, self.inner)

    def live_before(self, site: Site) -> list[str]:
        return sorted(self._liveness.before[site] & self.variables)

    def held(self, site: Site) -> list[str]:
        """Return the variables that are kept during a Site's call."""
        return sorted(self._liveness.after[site] & self.variables - {site.result})

    def is_steady(self, name: str) -> bool:
        """Return whether a variable is a parameter that is never rebound."""
        rebound = shared(walk([*self.body, *self.inner.values()])).union(assigned(self.body))
        return name in parameters(self.arguments) and name not in rebound

    def is_call(self, site: Site) -> bool:
        """Return whether a Site calls what may be a helper, in a way that lets the move pause within that."""
        closures = has([site], ast.Lambda | ast.GeneratorExp) or read([site]) & self.inner.keys()
        inner = isinstance(site.value.func, ast.Name) and site.value.func.id in self.inner
        return not (self.scope.is_wait(site.value.func) or inner or (self.may_keep_closure and closures))

    def is_last(self, site: Site) -> bool:
        """Return whether a Site is a tail call."""
        match self.after(site):
            case [ast.Return(ast.Name(name)), *_]:
                return name == site.result
        return False

    def line(self, node: ast.stmt) -> SourceLine:
        return self.scope.function.__code__.co_filename, node.lineno

    def after(self, site: Site) -> Block:
        """Return the code that runs after a Site: its continuation."""
        return _after(self.body, site) or at(site, [ast.Pass()])

    def step(self, arguments: ast.arguments, code: Block, emit: Emitter) -> StepCode:
        """Compile some of the code, with each Site replaced, and what can then no longer be reached left out."""
        code = _cut(code, emit)
        used = needs(code, self.inner)
        code = [*(node for name, node in self.inner.items() if name in used), *code]
        return StepCode(*self.scope.compiled(arguments, code))

    def entry(self, emit: Emitter) -> StepCode:
        """Compile the first step, which is called as the function itself is."""
        step = self.step(self.arguments, self.body, emit)
        step.function.__defaults__, step.function.__kwdefaults__ = self.defaults
        return step


def _after(block: Block, site: Site) -> Block | None:
    """Return the code that follows a Site, as far as the end of a block; or None if the Site is not in that."""
    for place, node in enumerate(block):
        if node is site:
            return block[place + 1 :]
        for inner in blocks_in(node):
            if (rest := _after(inner, site)) is not None:
                if isinstance(node, ast.While) and inner is node.body:
                    # To resume in mid-loop, the rest of the body becomes `for _ in (0,): ... else: <the loop>`. Then
                    # `continue` goes on with the loop, and `break` skips it.
                    once = ast.For(store("once·"), tuple_of(ast.Constant(0)), rest, [node])
                    rest = at(node, [once]) if jumps(rest) else [*rest, node]
                return [*rest, *block[place + 1 :]]
    return None


def _cut(block: Block, emit: Emitter) -> Block:
    """Return a copy of a block with each Site replaced by what `emit` gives, and unreachable code dropped."""
    out: Block = []
    for node in block:
        if isinstance(node, Site):
            out += at(node, emit(node))
        elif isinstance(node, ast.Match):
            cases = [ast.match_case(one.pattern, one.guard, _cut(one.body, emit)) for one in node.cases]
            out += at(node, [ast.Match(node.subject, cases)])
        elif isinstance(node, ast.If | ast.While | ast.For):
            out.append(node := copy.copy(node))
            node.body, node.orelse = _cut(node.body, emit), _cut(node.orelse, emit)
        else:
            out.append(node)
        if not _goes_on(out):
            break
    return out


def _goes_on(block: Block) -> bool:
    """Return whether the end of a block may be reached."""
    match block[-1:]:
        case [ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]:
            return False
        case [ast.If(_, body, orelse)]:
            return _goes_on(body) or _goes_on(orelse)
        case [ast.While() as loop] if is_endless(loop):
            return jumps(loop.body, ast.Break)
    return True


class Lowering:
    """The Routines of one game. With `lifting`, a move can also pause within inner functions."""

    def __init__(self, sources: Sources, lifting: bool) -> None:
        self.sources, self._lifting = sources, lifting
        self._routines: dict[object, Routine] = {}  # by the Scope, or by the inner function's definition
        self._function, self.given = unwrapped(sources.game.rule)
        if not (scope := sources.scope(self._function)):
            raise Unmergeable("the rule is not a plain function.")
        self.rule = self._of(scope)

    def routine(self, callee: object) -> Routine | None:
        """Return the Routine of what a Site calls, or None if that never waits or cannot be lowered."""
        if isinstance(callee, Routine):
            return callee
        scope = self.sources.scope(callee)
        return self._of(scope) if scope and self.sources.may_wait(callee) else None

    def _of(self, scope: Scope) -> Routine:
        if scope not in self._routines:
            tree = copy.deepcopy(scope.tree)
            fields = self._fields(tree) if scope is self.sources.scope(self._function) else Fields()
            self._lower(scope, scope, tree.args, body_of(tree), {}, fields)
            self._routines[scope].defaults = scope.function.__defaults__, scope.function.__kwdefaults__
        return self._routines[scope]

    def _lower(
        self, key: object, scope: Scope, arguments: ast.arguments, body: Block, inner: Inner, fields: Fields
    ) -> None:
        own = hoisted(arguments, body)
        normal = Normalizer(scope).block([node for node in body if node not in own.values()])
        normal = normal or at(body[0], [ast.Pass()])
        self._routines[key] = routine = Routine(scope, arguments, normal, {**inner, **own})
        _guard_unbound(routine, own.values())
        if not routine.may_keep_closure:
            if self._lifting:
                _replace_runs(routine.body, lambda statements: self._lifted_call(routine, statements[0]))
            _outline(routine, fields)

    def _fields(self, tree: ast.FunctionDef | ast.Lambda) -> Fields:
        """Return the rule's name for its state, if that is a record, and the fields that nothing assigns to."""
        start, names = self.sources.game.start, [one.arg for one in (*tree.args.posonlyargs, *tree.args.args)]
        holder = "".join(names[len(self.given) :][:1])
        bindings = [node for node in ast.walk(tree) if getattr(node, "arg", None) == holder]
        bindings += [one for one in walk([tree]) if holder in assigned([one]) and one is not tree]
        declared = dataclasses.fields(start) if dataclasses.is_dataclass(start) else ()
        fields = {one.name for one in declared} or set(getattr(start, "_fields", ()))
        fields -= self.sources.proof.assigned | self.sources.methods.keys()
        return Fields(holder, frozenset(fields)) if fields and len(bindings) == 1 else Fields()

    def _lifted_call(self, routine: Routine, site: ast.stmt) -> tuple[int, Block] | None:
        """Return the statements that stand for a Site which calls an inner function."""
        function = routine.inner.get(getattr(site.value.func, "id", "")) if isinstance(site, Site) else None
        if not (isinstance(site, Site) and function):
            return None
        if not (made := lifted(function, routine.inner, routine.variables)):
            return None
        arguments, body, taken, rebound = made
        if function not in self._routines:
            needed = needs([function], routine.inner)
            family = {name: one for name, one in routine.inner.items() if name in needed}
            self._lower(function, routine.scope, arguments, body, family, Fields())
            self._routines[function].defaults = _constant_defaults(arguments)
        scope = routine.scope
        site.value.func = scope.refer(self._routines[function], scope.fresh(function.name))
        site.value.keywords += [ast.keyword(name, load(name)) for name in taken]
        if not rebound:
            return 1, [site]
        result, site.targets = site.result, [store(results := scope.fresh("value"))]
        return 1, [site, unpacking([*rebound, result], load(results))]


def _constant_defaults(arguments: ast.arguments) -> tuple[Any, Any]:
    named = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    by_keyword = {one.arg: ast.literal_eval(value) for one, value in named if value}
    return tuple(map(ast.literal_eval, arguments.defaults)), by_keyword


def _replace_runs(block: Block, replacement: Callable[[Block], tuple[int, Block] | None]) -> None:
    """Replace statements in place. Given those from one place on, `replacement` says how many, and by what."""
    place = 0
    while place < len(block):
        if found := replacement(block[place:]):
            block[place : place + found[0]] = at(block[place], found[1])
        else:
            for inner in blocks_in(block[place]):
                _replace_runs(inner, replacement)
        place += len(found[1]) if found else 1


def _outline(routine: Routine, fields: Fields) -> None:
    """Turn each region of a routine into a call of a Routine of its own."""
    scope = routine.scope
    outliner = Outliner(scope, routine.body, routine.inner, routine.variables, fields)
    own_sums = frozenset(routine.sum_names)

    def replacement(statements: Block) -> tuple[int, Block] | None:
        if not (region := outliner.region(statements, own_sums)):
            return None
        helper = scope.refer(_routine_of(region, routine, fields.holder), scope.fresh("region"))
        given = [ast.Attribute(load(fields.holder), name, ast.Load()) for name in region.fields]
        arguments = *map(load, region.inputs), *given, *map(load, region.sums)
        site = Site([store(scope.fresh("value"))], call(helper, *arguments))
        return len(region.statements), [site, unpacking(region.outputs + region.sums, load(site.result))]

    _replace_runs(routine.body, replacement)


def _routine_of(region: Region, caller: Routine, holder: str) -> Routine:
    body = [ByField(holder).visit(node) if region.fields else node for node in region.statements]
    body += at(body[-1], [ast.Return(tuple_of(*map(load, region.outputs + region.sums)))])
    names = [*region.inputs, *(f"{holder}·{name}" for name in region.fields), *region.sums]
    used = needs(body, caller.inner)
    inner = {name: node for name, node in caller.inner.items() if name in used}
    routine = Routine(caller.scope, signature(names), body, inner, len(region.sums))
    _outline(routine, Fields())
    return routine


def _guard_unbound(routine: Routine, inner: Iterable[ast.FunctionDef]) -> None:
    """Give a value to each variable that may be read before it is assigned, and check wherever it is read."""
    live = Liveness(routine.body, routine.inner).at_start & routine.variables
    if names := live.difference(parameters(routine.arguments)):
        guard = _Guard(names, routine.scope.intrinsic(intrinsics.bound))
        unbound = routine.scope.refer(intrinsics.Unbound.UNBOUND, "unbound·")
        first = at(routine.body[0], [ast.Assign([store(name) for name in sorted(names)], unbound)])
        routine.body[:] = first + guard.visit(ast.Module(routine.body[:], [])).body
        for function in inner:
            guard.visit(function)


class _Guard(ast.NodeTransformer):
    """Wraps each reading of some variables in a check that they have been assigned."""

    def __init__(self, names: Names, bound: ast.Name) -> None:
        self.names, self.bound = names, bound

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name(name, ast.Load()) if name in self.names:
                return ast.fix_missing_locations(ast.copy_location(call(self.bound, load(name)), node))
            case ast.AugAssign(ast.Name(name)) if name in self.names:
                self.generic_visit(node)
                return at(node, [ast.Expr(call(self.bound, load(name))), node])
        return node if isinstance(node, ast.pattern) else self.generic_visit(node)
