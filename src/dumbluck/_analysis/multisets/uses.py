"""Use analysis: for each variable, at each statement, the views through which its list may still be seen.

It is liveness analysis with a set of views in place of "live", and runs backwards likewise. A helper is analysed
afresh for each set of views of its result. A comprehension that waits is taken for a helper that builds it in a loop.
"""

import ast
import copy
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._rules.source import Definition
from ..syntax import (
    FUNCTIONS,
    Block,
    assigned,
    blocks_in,
    body_of,
    call,
    has,
    load,
    mentioned,
    parameters,
    read,
    shared,
    walk,
)
from . import views as v
from .canonical import is_small
from .expressions import Comprehension, Demand, Expressions, joined, without
from .facts import EffectScope, SideEffect, parsed_at
from .loops import Loop
from .reductions import in_order, keyed, multiset, ranked
from .views import ALL, ANY_USE, TRUTH, UNSEEN, Order, Stage, Term, Views

OUTER = "·outer"  # ends a helper's name for a variable of its caller's, which the views of the result read
_UNREAD = ast.Try | ast.TryStar | ast.With | ast.Delete | ast.Yield | ast.YieldFrom | ast.ClassDef


class Exits(NamedTuple):
    """The demand where `break` and `continue` lead."""

    leaving: Demand
    again: Demand


@dataclass
class Changes:
    """What is to be rewritten in a function."""

    before: dict[ast.stmt, Demand] = field(default_factory=dict)  # the lists to swap before a wait
    returns: set[ast.Return] = field(default_factory=set)  # those whose lists are swapped
    pools: dict[ast.Call, Views] = field(default_factory=dict)  # each `roll_pool` or `deal` to lump
    calls: dict[ast.expr, tuple["Uses", ast.Call]] = field(default_factory=dict)  # of rewritten helpers
    loops: dict[ast.For, tuple[Stage, list[str]]] = field(default_factory=dict)  # for a Partition

    def __bool__(self) -> bool:
        return any((*self.before.values(), self.returns, self.pools, self.calls, self.loops))

    def forget(self, body: Block) -> None:
        """Drop what was noted of these statements, under a demand that has since grown."""
        for node in walk(body):
            for noted in (self.pools, self.calls, self.loops):
                noted.pop(node, None)  # type: ignore[call-overload]


class Analyses:
    """The analyses made so far."""

    def __init__(self) -> None:
        self._known: dict[tuple[EffectScope, Definition, Views, frozenset[str]], Uses] = {}
        self._busy: set[Definition] = set()

    def of(
        self, scope: EffectScope, tree: Definition, result: Views, own: Set[str] = frozenset()
    ) -> "Uses | None":
        """Return the Uses of a function, or None if it cannot be read or calls itself."""
        if tree in self._busy or has([tree], _UNREAD):
            return None
        if (key := (scope, tree, result, frozenset(own))) not in self._known:
            self._busy.add(tree)
            self._known[key] = Uses(self, scope, copy.deepcopy(tree), result, own)
            self._busy.remove(tree)
        return self._known[key]


class Uses(Expressions):
    """The analysis of one function, given the views of its result and the parameters whose lists have no other name."""

    def __init__(
        self, known: Analyses, scope: EffectScope, tree: Definition, result: Views, own: Set[str]
    ) -> None:
        self._known, self.tree, self.result, self.body = known, tree, result, body_of(tree)
        _rename_earlier(self.body, parameters(tree.args))
        self._given, self._assigned = set(parameters(tree.args)), assigned(self.body)
        loops = (node for node in walk(self.body) if isinstance(node, ast.For | ast.While))
        twice = (name for name, n in Counter([*self._given, *self._assigned]).items() if n > 1)
        super().__init__(scope, {*twice, *assigned(loops), *shared(walk(self.body))})
        self._bound_at = _bound_before(self.body, self._given | set(v.variables(result)))
        self._lifted: dict[ast.AST, ast.FunctionDef] = {}
        self._inner_lifted: dict[tuple[ast.AST, ...], tuple[ast.FunctionDef, list[str]]] = {}
        self._lists = set(own)  # variables that are assigned a new list or tuple
        # These sets grow on the way. What was done with a list is not understood until it is known to be one.
        found = -1, 0, 0
        while found != (now := (len(self._lists), len(self.shared), len(self.pinned))):
            if now[0] > found[0]:
                self.shared, self.pinned = self._given - own, set()
            found = len(self._lists), len(self.shared), len(self.pinned)
            self.changes, self.gives_new_list = Changes(), True
            self.demand = self._block(self.body, {}, Exits({}, {}))

    # Statements.

    def _block(self, body: Block, after: Demand, exits: Exits) -> Demand:
        """Return the demand before some statements, and note which lists to swap before each that waits."""
        # To swap any other list here would make this block read it, which could then not be shared among its values.
        names = sorted(mentioned(*body))
        for statement in reversed(body):
            self.bound = self._bound_at[statement]
            after = self._before(statement, after, exits)
            if self.scope.effect(statement) is SideEffect.WAITS and not isinstance(
                statement, ast.FunctionDef
            ):
                self.bound = self._bound_at[statement]
                lists = (
                    name for name in names if name in after and name in self.bound and self._is_own(name)
                )
                seen = ((name, self._now(after[name])) for name in lists)
                self.changes.before[statement] = {name: views for name, views in seen if v.is_partial(views)}
        return after

    def _before(self, node: ast.stmt, after: Demand, exits: Exits) -> Demand:
        """Return the demand before one statement, given that after it: the transfer function."""
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._assign(target, value, after)
            case ast.AugAssign(ast.Name(name), ast.Add(), more) if self._may_change(name):
                return self._change(name, "extend", call(more, more), after)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method)) as how) if self._may_change(name):
                return self._change(name, method, how, after)
            case ast.Return(ast.expr() as value):
                return self._return(node, value)
            case ast.Break():
                return exits.leaving
            case ast.Continue():
                return exits.again
            case ast.For() | ast.While():
                return self._loop(node, after, exits)
            case ast.If(test):
                demand = self.use(test, TRUTH)
            case ast.Match(subject, cases):
                tests = [part for case in cases for part in (case.pattern, case.guard) if part]
                self.pinned.update(assigned(tests))
                demand = joined(after, self.anyhow(subject), *map(self.unknown, tests))
            case _:
                self.shared.update(stored := assigned([node]))
                self.pinned.update(stored if isinstance(node, ast.FunctionDef) else ())
                return joined({name: v.without(after[name], {*stored}) for name in after}, self.unknown(node))
        return joined(demand, *(self._block(block, after, exits) for block in blocks_in(node)))

    def _assign(self, target: ast.expr, value: ast.expr, after: Demand) -> Demand:
        """Return the demand before an assignment. What was wanted of the target is now wanted of the value."""
        pairs = [(target, value)]
        match target, value:
            case ast.Tuple(names), ast.Tuple(values) if len(names) == len(values):
                if ast.Starred not in map(type, names + values):
                    pairs = list(zip(names, values, strict=True))
            case ast.Tuple([hand, ast.Name(rest)]), _ if self.scope.called(value) == ".deal":
                if rest not in {*after, *self.pinned, *mentioned(hand)}:
                    pairs = [(hand, ast.Subscript(value, ast.Constant(0), ast.Load()))]
            case ast.Name(name), _ if self._is_formula(value) and name not in mentioned(value):
                term = self.scope.term(ast.unparse(value))
                after = {key: v.before_assigning(views, name, term) for key, views in after.items()}
        demands = [without(after, stored := assigned([target]))]
        for one, source in pairs:
            self.pinned.update(assigned([one]) if self.scope.is_lazy(source) else ())
            if isinstance(one, ast.Name) and not isinstance(source, ast.Name) and one.id not in self.pinned:
                (self._lists if self._is_new_list(source) else self.shared).add(one.id)
                demands.append(self.use(source, v.without(after.get(one.id, UNSEEN), {*stored})))
            else:
                self.shared.update(assigned([one]))
                demands += [self.unknown(one), self.anyhow(source)]
        return joined(*demands)

    def _change(self, name: str, method: str, how: ast.Call, after: Demand) -> Demand:
        """Return the demand before a statement that calls a method of a list with no other name."""
        views = after.get(name, UNSEEN)
        match method, how.args:
            case "extend", [more]:
                return joined(after | {name: views}, self.tail(more, views))
            case "remove", [_] if v.is_unordered(views):
                views = frozenset([v.unordered(Order.TIES)])
            case "sort", []:
                views = self.sorted(views, how.keywords) or ALL
            case _ if method != "append":
                views = ALL
        return joined(after | {name: views}, self.anyhow(*how.args), self.words(how.keywords))

    def _return(self, node: ast.Return, value: ast.expr) -> Demand:
        is_new = self._may_change(value.id) if isinstance(value, ast.Name) else self._is_new_list(value)
        self.gives_new_list &= is_new
        if is_new and v.is_partial(self.result) and self.scope.effect(*self.body) is SideEffect.WAITS:
            self.changes.returns.add(node)
        return self.use(value, self.result | v.RETURNED if isinstance(value, ast.Name) else self.result)

    def _loop(self, node: ast.For | ast.While, after: Demand, exits: Exits) -> Demand:
        """Return the demand before a loop, by iterating that at its top to a fixed point."""
        if isinstance(node, ast.While):
            wider, stored = self.use(node.test, TRUTH), []
        else:
            wider, stored = self.unknown(node.target), assigned([node.target])
            self.shared |= {*stored} | (mentioned(node.iter) & _changed_in(node.body))
        top, wider = None, joined(wider, self._block(node.orelse, after, exits))
        while wider != top:
            top = wider
            self.changes.forget(node.body)
            wider = joined(top, without(self._block(node.body, top, Exits(after, top)), stored))
        if isinstance(node, ast.While):
            return wider
        self.bound = self._bound_at[node]
        self.changes.loops.pop(node, None)
        if self.scope.called(node.iter) == "range" or self.pinned & mentioned(node):
            return joined(wider, self.use(node.iter, ALL))
        loop = Loop(self.scope, self.body, node, joined(wider, after), self._may_change)
        names = v.variables(view[:1] for view in loop.views)
        if loop.waiting and self._is_alone(node.iter) and self.bound.issuperset(names):
            self.changes.loops[node] = loop.waiting, names
        return joined(wider, self.use(node.iter, loop.views))

    # Expressions that may wait.

    def pool(self, node: ast.Call, views: Views) -> Demand:
        """Note a `roll_pool` or a `deal` that may be big, unless its views tell all its results apart."""
        self.changes.pools.pop(node, None)
        views = self._now(views)
        whole = any(
            all(one.function in (ranked, multiset, in_order, keyed) for one in view) for view in views
        )
        is_plain = len(node.args) == 2 and ast.Starred not in map(type, node.args) and not node.keywords
        if is_plain and not whole and not is_small(*map(self.scope.value, node.args)):
            self.changes.pools[node] = views
        return self.unknown(node)

    def built(self, node: Comprehension, views: Views, by: str) -> Demand | None:
        """Return the demand of a comprehension that waits, which the built-in function `by` may take."""
        inside = set(ast.walk(node))
        own = {part.target.id for part in inside if isinstance(part, ast.NamedExpr)}
        outside = (part.id for part in walk(self.body) if isinstance(part, ast.Name) and part not in inside)
        if isinstance(node, ast.SetComp) or has([node], ast.Lambda) or own & {*outside, *self._given}:
            return None
        names = sorted(filter(self.scope.is_variable, read([node]) - own))
        if node not in self._lifted:
            self._lifted[node] = _builder(node, names)
        demand = self._enter(
            node, call(node, *map(load, names)), self.scope, self._lifted[node], views, names
        )
        # The lowering makes a running total of these, which needs no list at all.
        if (
            by in ("sum", "max", "min")
            and (found := self.changes.calls.get(node))
            and not found[0].changes.loops
        ):
            del self.changes.calls[node]
        return demand

    def helper(self, node: ast.Call, views: Views) -> Demand | None:
        if not (found := self._callee(node)):
            return None
        scope, tree, names = found
        written = ast.Call(node.func, [*map(load, names), *node.args], node.keywords)
        return self._enter(node, written, scope, tree, views, names)

    def _callee(self, node: ast.Call) -> tuple[EffectScope, Definition, list[str]] | None:
        """Return the helper that a call calls. An inner function takes the variables that it reads as arguments."""
        if scope := self.scope.facts.scope(self.scope.constant(node.func)):
            return scope, scope.tree, []
        if not (inner := self._inner(getattr(node.func, "id", ""))):
            return None
        siblings = self._siblings(inner)
        if (key := (inner, *siblings)) not in self._inner_lifted:
            lifted = copy.deepcopy(inner)
            lifted.body[:0] = copy.deepcopy(siblings)
            prepend(lifted.args, names := sorted(filter(self.scope.is_variable, read([lifted]))))
            self._inner_lifted[key] = lifted, names
        return self.scope, *self._inner_lifted[key]

    def _inner(self, name: str) -> ast.FunctionDef | None:
        """Return the inner function that a name surely stands for, if all that it does to variables is to read them."""
        match [one for one in self.body if isinstance(one, ast.FunctionDef) and one.name == name]:
            case [
                ast.FunctionDef(args=ast.arguments(defaults=[], kw_defaults=[]), decorator_list=[]) as inner
            ]:
                is_sure = self._assigned.count(name) == 1 and name in self.bound - self._given
                return inner if is_sure and not has([inner], ast.Nonlocal) else None
        return None

    def _siblings(self, inner: ast.FunctionDef) -> list[ast.FunctionDef]:
        """Return the other inner functions that one reaches, and that mean the same if they are defined within it."""
        hidden, found = {inner.name, *parameters(inner.args), *assigned(inner.body)}, [inner]
        for one in found:
            others = filter(None, map(self._inner, sorted(read([one]))))
            found += [other for other in others if other not in found and hidden.isdisjoint(read([other]))]
        return found[1:]

    def _enter(
        self,
        node: ast.expr,
        how: ast.Call,
        scope: EffectScope,
        tree: Definition,
        views: Views,
        lifted: list[str],
    ) -> Demand | None:
        """Return the demand of a call, from the analysis of the helper under the views of its result."""
        self.changes.calls.pop(node, None)
        given = _arguments(tree.args, how)
        if given is None or not self.bound.issuperset(lifted) or any(map(self._is_live, given.values())):
            return None
        views = self._now(views)
        views = views if v.is_partial(views) else ALL
        outer = v.variables(views)
        result = v.substituted(views, {name: name + OUTER for name in outer})
        own = {name for name, value in given.items() if self._is_alone(value)}
        if not (helper := self._known.of(scope, tree, result, own)):
            return None
        if helper.changes:
            first = (load(name.removesuffix(OUTER)) for name in v.variables(result))
            self.changes.calls[node] = helper, ast.Call(how.func, [*first, *how.args], how.keywords)
        values: dict[str, Term | str] = {name + OUTER: name for name in outer}
        values |= {
            name: self.scope.term(ast.unparse(one)) for name, one in given.items() if self._is_formula(one)
        }
        demands = []
        for name, value in given.items():
            seen = helper.demand.get(name, UNSEEN)
            seen = v.substituted(v.without(seen, {*v.variables(seen)} - {*values}), values)
            demands.append(self.use(value, ANY_USE if name in helper.pinned or seen >= v.RETURNED else seen))
        return joined(*demands)

    # What is known of variables and expressions.

    def _now(self, views: Views) -> Views:
        """Return views that can be worked out at the statement in hand."""
        return v.without(v.of_copy(views), {*v.variables(views)} - self.bound | self._lists | self.pinned)

    def _is_own(self, name: str) -> bool:
        return name in self._lists and name not in self.shared and name not in self.pinned

    def _may_change(self, name: str) -> bool:
        return self._is_own(name) and name not in self._given

    def _is_alone(self, node: ast.expr) -> bool:
        return self._is_own(node.id) if isinstance(node, ast.Name) else self._is_new_list(node)

    def _is_live(self, node: ast.expr) -> bool:
        """Return whether what an argument gives may depend on when it is read."""
        return node.id in self.pinned if isinstance(node, ast.Name) else self.scope.is_lazy(node)

    def _is_formula(self, node: ast.expr) -> bool:
        return self.is_quiet(node) and not self._is_new_list(node) and not self.scope.is_lazy(node)

    def _is_new_list(self, node: ast.expr) -> bool:
        """Return whether it is a tuple, or a list that nothing else holds."""
        match node:
            case ast.List() | ast.ListComp() | ast.Tuple([] | [ast.Starred(), *_]):
                return True
            case ast.BinOp(left, ast.Add(), right):
                return self._is_list(left) or self._is_list(right)
            case ast.IfExp(_, one, other):
                return self._is_new_list(one) and self._is_new_list(other)
            case ast.Subscript(items, index):
                return self._is_list(items) if type(index) is ast.Slice else self._is_hand(node)
            case ast.Call() if found := self._callee(node):
                helper = self._known.of(*found[:2], ALL)
                return bool(helper and helper.gives_new_list)
        return self.scope.called(node) in ("list", "sorted", "tuple", ".roll_pool")

    def _is_list(self, node: ast.expr) -> bool:
        return node.id in self._lists if isinstance(node, ast.Name) else self._is_new_list(node)

    def _is_hand(self, node: ast.Subscript) -> bool:
        return self.scope.called(node.value) == ".deal" and ast.unparse(node.slice) == "0"


def prepend(arguments: ast.arguments, names: list[str]) -> None:
    (arguments.posonlyargs or arguments.args)[:0] = map(ast.arg, names)


def _arguments(takes: ast.arguments, how: ast.Call) -> dict[str, ast.expr] | None:
    """Return what a call gives for each parameter, or None if that is not plain."""
    given = dict(zip((one.arg for one in takes.posonlyargs + takes.args), how.args, strict=False))
    given |= {word.arg: word.value for word in how.keywords if word.arg}
    return None if takes.vararg or takes.kwarg or len(given) < len(how.args + how.keywords) else given


def _builder(node: Comprehension, names: list[str]) -> ast.FunctionDef:
    """Return a function of these variables that builds the comprehension's list in a loop."""
    clauses = []
    for loop in node.generators:
        clauses.append(f"for {ast.unparse(loop.target)} in ({ast.unparse(loop.iter)}):")
        clauses += [f"if ({ast.unparse(test)}):" for test in loop.ifs]
    clauses.append(f"built·.append(({ast.unparse(node.elt)}))")
    loops = "".join(f"{' ' * depth}{clause}\n" for depth, clause in enumerate(clauses, 1))
    return parsed_at(node, f"def build·({', '.join(names)}):\n built· = []\n{loops} return built·")


def _changed_in(body: Block) -> set[str]:
    """Return the variables whose lists some statements may change in place."""
    receivers = (
        node.value for node in walk(body) if isinstance(node, ast.Attribute) and node.attr != "count"
    )
    return mentioned(*receivers, *(node.target for node in walk(body) if isinstance(node, ast.AugAssign)))


def _rename_earlier(body: Block, given: list[str]) -> None:
    """Give another name to a variable as it was before a line such as `dice = list(dice)`.

    What is known of a list is known by its name, so the old value's aliases would otherwise count against the new.
    """
    for place, node in enumerate(body):
        match node:
            case ast.Assign([ast.Name(name)], ast.Call() as value) if name not in given:
                earlier = list(walk([*body[:place], value]))
                uses = [one for one in earlier if isinstance(one, ast.Name) and one.id == name]
                stores = sum(not isinstance(one.ctx, ast.Load) for one in uses)
                closures = [one for one in earlier if isinstance(one, FUNCTIONS | ast.GeneratorExp)]
                if 0 < stores == assigned([*body[:place], value]).count(name) and name not in read(closures):
                    for one in uses:
                        one.id = f"{name}·was{place}"


def _bound_before(body: Block, bound: set[str]) -> dict[ast.stmt, set[str]]:
    """Return the variables that surely have values before each statement."""
    found = {}
    for node in body:
        found[node] = bound
        for block in blocks_in(node):
            is_pass = isinstance(node, ast.For) and block is node.body
            found |= _bound_before(block, bound.union(assigned([node.target])) if is_pass else bound)  # type: ignore[attr-defined]
        bound = bound | _surely_assigned([node])
    return found


def _surely_assigned(body: Block) -> set[str]:
    names = set()
    for node in body:
        match node:
            case ast.If(_, one, other):
                names |= _surely_assigned(one) & _surely_assigned(other)
            case ast.Assign(targets):
                names.update(assigned(targets))
            case ast.AnnAssign(ast.Name(name), _, ast.expr()) | ast.FunctionDef(name):
                names.add(name)
    return names
