"""The demand of an expression: through which views it sees each variable, given the views of its own value.

Any use that is not known here sees the whole list, and may keep it under another name.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..._rules.deck import Deck
from ..syntax import SCOPES, assigned, call, has, load, mentioned, read, store, walk
from . import reductions
from . import views as v
from .facts import ITEMS, EffectScope, SideEffect, is_truth
from .views import ALL, ANY_USE, KEYED, TRUTH, Order, Stage, Views

Demand = dict[str, Views]
Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp
_PARTIAL = ("any", "all")  # they may not use all of a generator


def joined(*demands: Demand) -> Demand:
    found = defaultdict[str, Views](frozenset)
    for demand in demands:
        for name, views in demand.items():
            found[name] |= views
    return dict(found)


def without(demand: Demand, names: Iterable[str]) -> Demand:
    """Return the demand from before these variables are assigned to."""
    late = set(names)
    return {name: v.without(views, late) for name, views in demand.items() if name not in late}


def for_each(node: Comprehension) -> list[ast.AST]:
    """Return what a comprehension runs for each item."""
    first, *later = node.generators
    return [node.elt, first.target, *first.ifs, *later]


class Expressions:
    """The expressions of one function. A subclass deals with those that wait."""

    def __init__(self, scope: EffectScope, rebound: set[str]) -> None:
        """`rebound` are the variables that may be assigned to more than once."""
        self.scope, self._rebound = scope, rebound
        self.bound = set[str]()  # variables that surely have values at the statement in hand
        self.shared = set[str]()  # variables whose value may have another name too
        self.pinned = set[str]()  # those that may be read or assigned at any time, as by an inner function

    def helper(self, node: ast.Call, views: Views) -> Demand | None:
        raise NotImplementedError

    def built(self, node: Comprehension, views: Views, by: str) -> Demand | None:
        raise NotImplementedError

    def pool(self, node: ast.Call, views: Views) -> Demand:
        raise NotImplementedError

    def is_quiet(self, *nodes: ast.AST) -> bool:
        return self.scope.effect(*nodes) is SideEffect.NONE and self.pinned.isdisjoint(mentioned(*nodes))

    def use(self, node: ast.expr, views: Views) -> Demand:
        """Return the demand that comes of seeing an expression's value through these views."""
        copied = v.of_copy(views)
        match node:
            case ast.Name(name):
                self.shared |= {name} if views >= v.KEPT else set()
                return {name: ANY_USE if name in self.pinned else views}
            case ast.BinOp() if (
                (name := self._summed(node)) and self.scope.facts.is_exact and self.is_quiet(node)
            ):
                function, arguments = self.scope.term(f"[{ast.unparse(node)}]", name)
                view = Stage(function, Order.FREE, arguments), Stage(reductions.total, Order.FREE)
                parts = self.anyhow(node.left, node.right)
                return parts | self.use(load(name), frozenset([view]))
            case ast.BinOp(left, ast.Add(), right):
                return joined(self._addend(left, copied), self.tail(right, views))
            case ast.List(parts) | ast.Tuple(parts):
                lists = [self.tail(part.value, views) for part in parts if isinstance(part, ast.Starred)]
                return joined(*lists, self.anyhow(*(one for one in parts if type(one) is not ast.Starred)))
            case ast.IfExp(test, one, other):
                seen = (self.use(part, ANY_USE if type(part) is ast.Name else views) for part in (one, other))
                return joined(self.use(test, TRUTH), *seen)
            case ast.UnaryOp(ast.Not(), operand):
                return self.use(operand, TRUTH)
            case ast.BoolOp(_, parts) if views == TRUTH:
                return joined(*(self.use(part, TRUTH) for part in parts))
            case ast.Compare(sought, [ast.In() | ast.NotIn()], [items]):
                return self._reduced(items, reductions.contains, Order.FREE, sought)
            case ast.Compare(first, operators, others) if not has(operators, ast.Is | ast.IsNot):
                return joined(*(self.use(part, KEYED) for part in (first, *others)))
            case ast.Subscript(ast.Call() as deal, ast.Constant(0)) if self.scope.called(deal) == ".deal":
                return self.pool(deal, copied)
            case ast.Subscript(items, ast.Slice(None, None, None), ast.Load()):
                return self.use(items, copied)
            case ast.Subscript(items, ast.Slice(lower, upper, None), ast.Load()):
                ends = (end or ast.Constant(None) for end in (lower, upper))
                return self._reduced(items, reductions.part, Order.FIXED, *ends)
            case ast.Subscript(items, ast.Slice() as steps, ast.Load()):
                return joined(self.use(items, ALL), self.unknown(steps))
            case ast.Subscript(items, index, ast.Load()):
                return self._reduced(items, reductions.item, Order.FIXED, index)
            case ast.ListComp():
                return self._comprehension(node, copied, "list")
            case ast.SetComp():
                return self._comprehension(node, v.of_set(copied), "set")
            case ast.Call() if ast.Starred not in map(type, node.args):
                demand = self._call(node, copied) if self.scope.called(node) else self.helper(node, copied)
                if demand is not None:
                    return demand
        return self.unknown(node)

    def _summed(self, node: ast.expr) -> str:
        """Return the list over which an expression is one sum, as `sum(xs) + 2 * xs.count(6)` is, or else ""."""
        match node, self.scope.called(node):
            case ast.BinOp(left, ast.Add() | ast.Sub(), right), _:
                return name if (name := self._summed(left)) == self._summed(right) else ""
            case ast.BinOp(ast.Constant(int()), ast.Mult(), one) | ast.BinOp(
                one, ast.Mult(), ast.Constant(int())
            ), _:
                return self._summed(one)
            case ast.Call(ast.Attribute(ast.Name(name)), [ast.Constant()], []), ".count":
                return name
            case ast.Call(_, [ast.Name(name)], []), "sum" | "len":
                return name
            case ast.Call(_, [ast.GeneratorExp() | ast.ListComp() as terms], []), "sum" | "len":
                name = getattr(terms.generators[0].iter, "id", "")
                return "" if name in mentioned(*for_each(terms)) else name
        return ""

    def tail(self, node: ast.expr, views: Views) -> Demand:
        """Return the demand of a list that is put after other items."""
        return self._addend(node, v.of_tail(views))

    def _addend(self, node: ast.expr, views: Views) -> Demand:
        """Return the demand of one side of a `+`.

        A list that is added to a Deck is sorted in among its cards, which no view in order allows for.
        """
        return self.use(node, ALL if not v.is_unordered(views) and self.scope.facts.reaches(Deck) else views)

    def anyhow(self, *nodes: ast.expr) -> Demand:
        return joined(*(self.use(node, ANY_USE) for node in nodes))

    def unknown(self, node: ast.AST) -> Demand:
        """Return the demand of code that may do anything with the values that it is given."""
        match node:
            case ast.Lambda() | ast.GeneratorExp() | ast.FunctionDef():  # these run later
                names = set(filter(self.scope.is_variable, read([node])))
                self.pinned |= names - (self.bound - self._rebound)
            case ast.NamedExpr(ast.Name(name)):
                self.pinned.add(name)
            case ast.AugAssign(ast.Name(name), _, value):
                return self.anyhow(load(name), value)
            case ast.Name(ctx=ast.Load()):
                return self.anyhow(node)
        if isinstance(node, SCOPES):
            return self._at_once(node)
        parts: list[Any] = list(ast.iter_child_nodes(node))
        values = [part for part in parts if isinstance(part, ast.expr) and not _is_target(part)]
        return joined(self.anyhow(*values), *(self.unknown(part) for part in parts if part not in values))

    def _at_once(self, node: ast.AST) -> Demand:
        """Return the demand of an inner scope that may do anything, but only now."""
        self.pinned |= {part.target.id for part in walk([node]) if isinstance(part, ast.NamedExpr)}
        return self.anyhow(*map(load, read([node])))

    def _end(self, function: Callable[..., Any], order: Order, *arguments: ast.expr) -> Views:
        """Return the one view that applies a reduction to the items, with these further arguments."""
        if self.is_quiet(*arguments):
            return v.only(function, order, *(self.scope.term(ast.unparse(one)) for one in arguments))
        return frozenset([v.cut((Stage(function, order),), 0)])

    def _reduced(self, items: ast.expr, by: Callable[..., Any], order: Order, *more: ast.expr) -> Demand:
        return joined(self.use(items, self._end(by, order, *more)), self.anyhow(*more))

    def _call(self, node: ast.Call, views: Views) -> Demand | None:
        """Return the demand of a call of a function or method that is known not to keep its list, or else None."""
        name, words = self.scope.called(node), node.keywords
        given = [node.func.value, *node.args] if name[0] == "." else node.args  # type: ignore[attr-defined]
        seen: Views | None = None
        match name, given:
            case ".roll_pool", [_, _, _]:
                return self.pool(node, views)
            case "len" | "bool", [_]:
                seen = v.LENGTH if name == "len" else TRUTH
            case "sum", [items] if not words:
                is_exact = is_truth(getattr(items, "elt", items)) or self.scope.facts.is_exact
                seen = v.only(reductions.total, Order.FREE if is_exact else Order.FIXED)
            case "any" | "all", [items]:  # they stop early, so the order may decide whether a term raises
                order = Order.FIXED if self.scope.may_raise(items) else Order.FREE
                seen = v.only(any if name == "any" else all, order)
            case "max" | "min", [_] if self.is_quiet(*words):
                first = self._end(reductions.nth, Order.FIXED, ast.Constant(0))
                seen = self.sorted(first, [word for word in words if word.arg != "default"], name == "max")
            case "nlargest" | "nsmallest", [n, items]:
                head, given = self._end(reductions.part, Order.FIXED, ast.Constant(0), n), [items, n]
                seen = self.sorted(head, words, name == "nlargest")
            case "sorted", [_]:
                seen = self.sorted(views, words)
            case "list" | "tuple" | ".copy", [_]:
                seen = v.of_list(views)
            case "set" | "frozenset", [_]:
                seen = v.of_set(views)
            case "Counter", [_] if not words:
                seen = v.of_counter(views)
            case ".values" | ".keys" | ".items", [_] if v.is_unordered(views):
                seen = KEYED
            case "combinations" | "combinations_with_replacement" | "permutations" | ".index", [_, *_]:
                seen = ALL  # the first three copy their items at once
            case ".count", [_, sought]:
                seen = self._end(reductions.count, Order.FREE, sought)
            case ".get", [_, sought, *_]:
                seen = self._end(reductions.item, Order.FIXED, sought)
        if seen is None:
            return None
        return joined(self._consumed(given[0], seen, name), self.anyhow(*given[1:]), self.words(words))

    def sorted(self, views: Views, words: list[ast.keyword], reverse: bool = False) -> Views | None:
        """Return the views of a list that show these views of it once it is sorted with these keywords."""
        given = {"reverse": str(reverse)} | {word.arg: ast.unparse(word.value) for word in words}
        if not given.keys() <= {"key", "reverse"} or not self.is_quiet(*words):
            return None
        if "key" in given:
            ranked = self.scope.refer(reductions.ranked, "ranked·0")
            text = f"{ranked.id}({ITEMS}, ({given['key']}), ({given['reverse']}))"
            function, arguments = self.scope.term(text, ITEMS)
            return v.of_sorted(views, Stage(function, Order.FIXED, arguments))
        arguments = self.scope.term("None"), self.scope.term(given["reverse"])
        return v.of_sorted(views, Stage(reductions.ranked, Order.TIES, arguments))

    def words(self, words: list[ast.keyword]) -> Demand:
        """Return the demand of the keywords of a built-in function, which does not keep its `key`."""
        keys = [word.value for word in words if word.arg == "key" and isinstance(word.value, ast.Lambda)]
        others = (word.value for word in words if word.value not in keys)
        return joined(*map(self._at_once, keys), self.anyhow(*others))

    def _consumed(self, node: ast.expr, views: Views, by: str) -> Demand:
        """Return the demand of an iterable that the built-in function `by` goes through at once."""
        match node:
            case ast.GeneratorExp() if by not in _PARTIAL or self.is_quiet(*for_each(node)):
                return self._comprehension(node, views, by)
            case ast.GeneratorExp():  # it may be stopped early, or wait in turn with what it feeds
                return self._at_once(node)
            case ast.Call(_, [function, items]) if (name := self.scope.called(node)) in ("map", "filter"):
                one, term = "one·", call(function, load("one·"))
                if isinstance(function, ast.Lambda) and ast.unparse(function.args).isidentifier():
                    one, term = ast.unparse(function.args), function.body  # type: ignore[assignment]
                if self.is_quiet(term) and by not in _PARTIAL:
                    loop = ast.comprehension(store(one), items, [term] if name == "filter" else [], 0)
                    terms = ast.GeneratorExp(load(one) if loop.ifs else term, [loop])
                    return self._comprehension(terms, views, by)
        return self.use(node, views)

    def _comprehension(self, node: Comprehension, views: Views, by: str) -> Demand:
        """Return the demand of a comprehension. One with no side effects becomes a stage of its list's views."""
        if not self.is_quiet(*for_each(node)):
            demand = self.built(node, views, by)
            return self._at_once(node) if demand is None else demand
        first, *later = node.generators
        if by == "sum" and (demand := self._tally_sum(node, views)):
            return demand
        item = ast.unparse(first.target)
        if later or first.ifs or ast.unparse(node.elt) != item:
            loops = [ast.comprehension(first.target, load(ITEMS), first.ifs, 0), *later]
            terms = self.scope.term(ast.unparse(ast.ListComp(node.elt, loops)), ITEMS)
            # Of a Counter's items, one part is an item of the list and the other is a whole number.
            names = (
                mentioned(first.target)
                if self.scope.called(first.iter) == ".items" and _is_flat(first.target)
                else {item}
            )
            views = v.of_comprehension(views, terms, not later and self.scope.is_plain(node.elt, names))
        tests = (self.use(test, TRUTH) for loop in node.generators for test in loop.ifs)
        inside = joined(*tests, *(self.use(loop.iter, ALL) for loop in later), self.anyhow(node.elt))
        own = assigned(loop.target for loop in node.generators)
        # A generator that feeds this one may be run first, if it changes nothing that this one reads.
        feeds = "list" if by not in _PARTIAL and self.scope.only_rolls(first.iter) else "any"
        return joined(self._consumed(first.iter, v.of_list(views), feeds), without(inside, own))

    def _tally_sum(self, node: Comprehension, views: Views) -> Demand | None:
        """Return the demand of `sum(n for face, n in tally.items() if ...)`, which is a sum over what was tallied."""
        match node.generators, node.elt:
            case [
                ast.comprehension(
                    ast.Tuple([key, ast.Name(n)]), ast.Call(ast.Attribute(tally), []) as items, ifs
                )
            ], term:
                each = _factor(term, n)
                if self.scope.called(items) != ".items" or not each or n in mentioned(key, each, *ifs):
                    return None
                if not v.is_unordered(views) or isinstance(node, ast.SetComp):
                    return None
                loop = ast.comprehension(key, load(ITEMS), ifs, 0)
                terms = self.scope.term(ast.unparse(ast.ListComp(each, [loop])), ITEMS)
                seen = v.of_tally(v.of_comprehension(views, terms, is_plain=False))
                return joined(self.use(tally, seen), without(self.anyhow(each, *ifs), assigned([key])))
        return None


def _factor(term: ast.expr, name: str) -> ast.expr | None:
    """Return what a variable is multiplied by in a term, or None if the term is no such product."""
    match term:
        case ast.Name(own) if own == name:
            return ast.Constant(1)
        case ast.BinOp(ast.Name(own), ast.Mult(), other) if own == name:
            return other
        case ast.BinOp(other, ast.Mult(), ast.Name(own)) if own == name:
            return other
    return None


def _is_flat(target: ast.expr) -> bool:
    return isinstance(target, ast.Tuple) and all(isinstance(part, ast.Name) for part in target.elts)


def _is_target(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)
