"""Reading a `for` loop as views of the list that it is over.

Each path through the body adds to some totals, and may then do something else, such as roll. What is added to one total
is a comprehension over the list. So is the rest: the items that come to it, in order, cut down to what it reads.
"""

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..syntax import SCOPES, Block, assigned, has, mentioned, walk
from .facts import ITEMS, EffectScope, SideEffect, is_truth
from .reductions import total
from .views import ALL, LENGTH, Order, Stage, Views, is_unordered, of_comprehension, only, unordered

MOST_BRANCHES = 7
_MAKERS = ast.List | ast.Set | ast.Dict | SCOPES  # of what a later statement might change or call


class Addition(NamedTuple):
    """A statement that adds a term to a number, a list or one of the move's counters."""

    kind: str  # "number", "list", "counter", or "counters" if the term also says which
    name: str
    term: ast.expr


class Loop:
    """`views` are those of the list. `waiting` keeps the items for which the loop may wait, if they can come last."""

    def __init__(
        self,
        scope: EffectScope,
        function: Block,
        loop: ast.For,
        live: dict[str, Views],
        is_own: Callable[[str], bool],
    ) -> None:
        """`live` has the views of each variable at the top of the loop, and `is_own` says if a list has one name."""
        self._scope, self._function, self._loop = scope, function, loop
        self._live, self._is_own = live, is_own
        self._item, self._stored = mentioned(loop.target), set(assigned(loop.body))
        # For each total, and for the rest, a comprehension for each path: what one item gives it on that path.
        self._added = defaultdict[tuple[str, str], list[str]](list)
        self._rest: list[str] = []
        self._is_anonymous = True  # the rest is the same for every item
        self._is_unconditional = True  # every item comes to it
        self.views = ALL
        self.waiting: Stage | None = None
        branches = sum(isinstance(node, ast.If | ast.IfExp) for node in walk(loop.body))
        is_simple = not has([loop.target], ast.Subscript | ast.Attribute | ast.Starred) and not loop.orelse
        if is_simple and branches <= MOST_BRANCHES and self._item.isdisjoint(live):
            self._follow(loop.body, "", self._item)
            self._conclude()

    def _follow(self, body: Block, clauses: str, known: set[str]) -> None:
        """Follow each path through some statements. `clauses` lead here, and `known` names follow from the item."""
        match body:
            case [] | [ast.Continue(), *_]:
                return None
            case [ast.Pass(), *rest]:
                return self._follow(rest, clauses, known)
            case [ast.If(test, yes, no), *rest] if self._is_steady(test, known):
                self._follow(yes + rest, f"{clauses} if ({ast.unparse(test)})", known)
                return self._follow(no + rest, f"{clauses} if not ({ast.unparse(test)})", known)
            case [ast.Assign([ast.Name(name)], value), *rest] if (
                self._is_steady(value, known) and name not in self._live and not has([value], _MAKERS)
            ):
                return self._follow(rest, f"{clauses} for {name} in [{ast.unparse(value)}]", known | {name})
            case [first, *rest] if (addition := self._addition(first)) and self._is_steady(
                addition.term, known
            ):
                self._added[addition[:2]].append(self._path(ast.unparse(addition.term), clauses))
                return self._follow(rest, clauses, known)
            case [ast.Expr(ast.Call(method, [ast.IfExp(test, one, other)], [])), *rest] if self._addition(
                body[0]
            ):
                if self._is_steady(test, known):
                    either = [ast.Expr(ast.Call(method, [term], [])) for term in (one, other)]
                    return self._follow([ast.If(test, [either[0]], [either[1]]), *rest], clauses, known)
        read = mentioned(*body) & known
        if isinstance(body[0], ast.Assign) and all(isinstance(name, ast.Name) for name in body[0].targets):
            read -= mentioned(*body[0].targets) - mentioned(body[0].value)
        self._is_anonymous &= not read and not self._rest
        self._is_unconditional &= not clauses
        return self._rest.append(self._path(f"({len(self._rest)}, {', '.join(sorted(read))})", clauses))

    def _path(self, term: str, clauses: str) -> str:
        return f"[({term}) for ({ast.unparse(self._loop.target)}) in [one·]{clauses}]"

    def _is_steady(self, node: ast.expr, known: set[str]) -> bool:
        """Return whether an expression has no side effects, and reads nothing that earlier items may have set."""
        return self._scope.effect(node) is SideEffect.NONE and self._stored.isdisjoint(
            mentioned(node) - known
        )

    def _addition(self, node: ast.AST) -> Addition | None:
        """Return what a statement adds, if the loop does nothing with that total but add to it."""
        found = self._written(node)
        if not found or found.kind in ("counter", "counters"):
            return found
        mentions = sum(isinstance(node, ast.Name) and node.id == found.name for node in walk(self._loop.body))
        additions = self._additions_to(found.kind, found.name)
        is_safe = self._is_own(found.name) if found.kind == "list" else self._adds_exactly(found.name)
        return found if is_safe and mentions == len(additions) and found.name not in self._item else None

    def _written(self, node: ast.AST) -> Addition | None:
        """Return the Addition that a statement has the form of, whatever else the loop does with its total."""
        match node:
            case ast.AugAssign(ast.Name(name), ast.Add(), ast.List([term])) if not isinstance(
                term, ast.Starred
            ):
                return Addition("list", name, term)
            case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() as op, term):
                return Addition(
                    "number", name, term if isinstance(op, ast.Add) else ast.UnaryOp(ast.USub(), term)
                )
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)), terms, words) as how):
                method = self._scope.called(how)
                if any(isinstance(term, ast.Starred) for term in terms):
                    return None
                if method == ".append" and len(terms) == 1:
                    return Addition("list", name, terms[0])
                if method == ".count" and not words and terms and isinstance(terms[0], ast.Constant):
                    return Addition("counter", repr(terms[0].value), [*terms, ast.Constant(1)][1])
                if method == ".count":
                    given = [*terms, *(word.value for word in words)]
                    return Addition("counters", ast.unparse(node), ast.Tuple(given, ast.Load()))
        return None

    def _additions_to(self, kind: str, name: str) -> list[ast.expr]:
        return [
            one.term for one in map(self._written, walk(self._loop.body)) if one and one[:2] == (kind, name)
        ]

    def _changes(self, name: str) -> list[ast.expr | None]:
        """Return all that the function assigns or adds to a variable, with None for each value that is not written."""
        nodes = list(walk(self._function))
        written = {
            target: node.value
            for node in nodes
            if isinstance(node, ast.Assign) or (isinstance(node, ast.AugAssign) and self._written(node))
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        }
        stores = (node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        given = name in {node.arg for node in ast.walk(self._scope.tree) if isinstance(node, ast.arg)}
        return [written.get(node) for node in stores if node.id == name] + [None] * given

    def _adds_exactly(self, name: str) -> bool:
        return self._scope.facts.is_exact or all(one and is_truth(one) for one in self._changes(name))

    def _is_number(self, name: str) -> bool:
        """Return whether a total is surely no text or tuple, to which it would matter what is added first."""
        changes, terms = self._changes(name), self._additions_to("number", name)
        begun = [one for one in changes if not any(one is term for term in terms)]
        return (
            any(map(is_truth, terms))
            or all(isinstance(term, ast.UnaryOp) for term in terms)
            or (bool(begun) and all(one and is_truth(one) for one in begun))
        )

    def _conclude(self) -> None:
        """Find the views, unless the order of the additions among the rest may matter."""
        views = frozenset(view for key, paths in self._added.items() for view in self._of_total(*key, paths))
        if not self._rest:
            self.views = views or LENGTH
            return
        leaves = has(self._loop.body, ast.Break | ast.Return | ast.Raise)
        if (
            (views and leaves)
            or not is_unordered(views)
            or (self._is_unconditional and not self._is_anonymous)
        ):
            return
        (rest,) = self._through(self._rest, LENGTH if self._is_anonymous else ALL, is_plain=False)
        if not self._is_unconditional and self._scope.effect(*self._loop.body) is SideEffect.WAITS:
            self.waiting = rest[0]
        self.views = views | {rest}
        # The rest may change what a test reads. Only a Summary sees that it cannot, so such a test must not be cut.
        if any(view[0].arguments for view in self.views):
            self.views = frozenset((view[0]._replace(order=Order.FIXED), *view[1:]) for view in self.views)

    def _of_total(self, kind: str, name: str, paths: list[str]) -> Views:
        if kind == "list":
            items, terms = self._item - self._stored, self._additions_to(kind, name)
            is_plain = all(self._scope.is_plain(term, items) for term in terms)
            return self._through(paths, self._live.get(name, ALL), is_plain)
        order = Order.FIXED if kind == "number" and not self._is_number(name) else Order.FREE
        views = frozenset([unordered(Order.FREE)]) if kind == "counters" else only(total, order)
        return self._through(paths, views, is_plain=False)

    def _through(self, paths: list[str], views: Views, is_plain: bool) -> Views:
        text = f"[term· for one· in {ITEMS} for term· in {' + '.join(paths)}]"
        return of_comprehension(views, self._scope.term(text, ITEMS), is_plain)
