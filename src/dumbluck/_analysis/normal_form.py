"""A-normal form for the calls that may wait: each becomes a `Site`, a statement of its own.

Values that Python would hold on its own stack, where nothing can see them, get names: the left side of a sum, what is
left of a loop. A call in any other place (a `try`, a lambda, a generator that is kept) is left as it is.

Everything must happen in the order in which Python does it, since a call may change a list or a `nonlocal` that
another part of the same expression reads. An expression whose order cannot be kept is left as it is too.
"""

import ast
import copy
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Container
from functools import partial

from . import intrinsics
from .scope import WAITS, Scope
from .syntax import COMPREHENSIONS, SCOPES, Block, Site, assigned, at, call, has, load, store, tuple_of, walk

Comprehension = ast.GeneratorExp | ast.ListComp
# The functions that use up a generator at once, and the keywords with which each is rewritten.
_EAGER: dict[object, set[str]] = {sum: {"start"}, sorted: {"key", "reverse"}}
_EAGER |= {pick: {"key", "default"} for pick in (max, min)}
_EAGER |= {kind: set() for kind in (all, any, list, tuple, set, frozenset, Counter)}
_HARMLESS = (abs, int, len, max, min, repr, round, sorted, str, sum)
# The methods that are the same whenever they are looked up.
_METHODS = WAITS | {"end", *dir(dict), *dir(list), *dir(set)}


class Normalizer:
    """The pass that puts one function's statements into normal form."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def block(self, statements: Block) -> Block:
        """Return some statements in normal form. Their trees are changed in place."""
        out: Block = []
        for statement in statements:
            made: Block = []
            self._statement(statement, made)
            out += at(statement, made)
        return out

    def _statement(self, node: ast.stmt, out: Block) -> None:
        """Add a statement to `out` in normal form, after the Sites that its expressions need."""
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(), "say")) as words) if self._only_speaks(words):
                node = ast.Pass()
            case ast.Assign() | ast.AnnAssign() | ast.Expr() | ast.Return() if node.value:
                node.value = self._value(node.value, out)
                if out and _is_absorbed(node, out[-1]):
                    return None
            case ast.AugAssign() if self._waits(node.value):
                return self._augmented(node, out)
            case ast.If():
                node.test = self._value(node.test, out)
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            case ast.While():
                if self._waits(node.test) and not node.orelse:
                    leave = at(node, [ast.If(node.test, [ast.Pass()], [ast.Break()])])
                    node.test, node.body = ast.Constant(True), leave + node.body
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            case ast.For():
                node.iter = self._value(node.iter, out)
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
                if has(node.body, Site):
                    node = self._as_while(node, out)
            case ast.Match():
                node.subject = self._value(node.subject, out)
                for case in node.cases:
                    case.body = self.block(case.body)
        return out.append(node)

    def _only_speaks(self, words: ast.Call) -> bool:
        """Return whether a call of `say` is the move's, and working out its words changes nothing."""
        sources = self.scope.sources
        changing = ast.NamedExpr | (ast.Subscript if sources.proof.has_met(defaultdict) else ast.NamedExpr)
        parts = list(walk([*words.args, *words.keywords]))
        return (
            all(method.__module__.startswith("dumbluck._") for method in sources.methods.get("say", ()))
            and not has(parts, changing)
            and all(
                getattr(part.func, "attr", "") == "join" or self._is(part.func, *_HARMLESS)
                for part in parts
                if isinstance(part, ast.Call)
            )
        )

    def _is(self, node: ast.expr, *values: object) -> bool:
        known = self.scope.constant(node)
        return any(known is value for value in values)

    def _as_while(self, loop: ast.For, out: Block) -> ast.While:
        """Write out a loop so that its progress is plain data. Then "3 more to go" merges, whatever the total was."""
        test: ast.expr
        match loop.iter:
            case ast.Call(maker, [_] | [_, _] as ends, []) if self._is(maker, range) and not has(
                ends, ast.Starred
            ):
                ends = [call(self.scope.intrinsic(operator.index), end) for end in ends]
                here = self._named(ends[0] if ends[1:] else ast.Constant(0), out, "at")
                stop = self._named(ends[-1], out, "stop")
                if self.scope.is_unused(loop.target):
                    left = self._named(ast.BinOp(stop, ast.Sub(), here), out, "left")
                    test, head = ast.Compare(left, [ast.Gt()], [ast.Constant(0)]), [_adding(left, -1)]
                else:
                    test = ast.Compare(here, [ast.Lt()], [stop])
                    head = [ast.Assign([loop.target], here), _adding(here, 1)]
            case ast.Call(counting, [ast.Name() as items], []) if self._is(counting, enumerate):
                place, item = self._named(ast.Constant(0), out, "at"), self.scope.fresh("item")
                numbered = [ast.Assign([loop.target], tuple_of(place, load(item))), _adding(place, 1)]
                plain = ast.For(store(item), items, at(loop, numbered) + loop.body, loop.orelse)
                return self._as_while(ast.copy_location(plain, loop), out)
            case ast.Name(name) as items if self._is_kept(items, loop):
                left = self._named(call(self.scope.intrinsic(intrinsics.cursor), items), out, "rest")
                test = call(self.scope.intrinsic(intrinsics.has_next), items, left)
                targets = ast.Tuple([loop.target, store(left.id)], ast.Store())
                head = [ast.Assign([targets], call(self.scope.intrinsic(intrinsics.take), load(name), left))]
            case items:
                kind = tuple if self._stays(items) else intrinsics.rest
                test = rest = self._named(call(self.scope.intrinsic(kind), items), out, "rest")
                first, others = ast.Constant(0), ast.Slice(ast.Constant(1))
                head = [
                    ast.Assign([loop.target], ast.Subscript(rest, first, ast.Load())),
                    ast.Assign([store(rest.id)], ast.Subscript(rest, others, ast.Load())),
                ]
        return ast.While(test, at(loop, head) + loop.body, loop.orelse)

    def _is_kept(self, items: ast.Name, loop: ast.For) -> bool:
        """Return whether a variable holds the same thing all through a loop over it, and seems to be read again."""
        name, place = items.id, (loop.lineno, loop.col_offset)
        uses = (node for node in ast.walk(self.scope.tree) if isinstance(node, ast.Name) and node.id == name)
        later = [use for use in uses if (use.lineno, use.col_offset) > place]
        rebound = self.scope.volatile.union(assigned([loop]))
        return len(later) > 1 and name not in rebound and self.scope.constant(items) is None

    def _stays(self, items: ast.expr) -> bool:
        """Return whether what a loop goes through cannot change, since it is newly made or a constant."""
        match items:
            case ast.Call(ast.Attribute(table, "items" | "keys" | "values"), []):
                return type(self.scope.constant(table)) is dict
            case ast.Call(function):
                return self._is(function, sorted, list)
        return isinstance(items, ast.List | ast.ListComp) or type(self.scope.constant(items)) in (list, dict)

    def _augmented(self, node: ast.AugAssign, out: Block) -> None:
        """Lower a statement such as `health -= strike()`, in which Python reads `health` before the call."""
        target = node.target
        if isinstance(target, ast.Subscript) and not has([target.slice], ast.Slice):
            target.value = self._held(self._value(target.value, out), out)
            target.slice = self._held(self._value(target.slice, out), out)
        elif isinstance(target, ast.Attribute):
            target.value = self._held(self._value(target.value, out), out)
        elif not isinstance(target, ast.Name):
            return out.append(node)
        elif target.id not in self.scope.volatile:
            node.value = self._value(node.value, out)
            return out.append(node)
        reading = copy.deepcopy(target)
        reading.ctx = ast.Load()
        held = self._named(reading, out)
        change = self._value(node.value, out)
        return out.extend([ast.AugAssign(store(held.id), node.op, change), ast.Assign([target], held)])

    def _waits(self, node: ast.AST) -> bool:
        if self._is_loop(node) or (
            isinstance(node, ast.Call) and (self.scope.may_wait(node.func) or self._gathered(node))
        ):
            return True
        if isinstance(node, COMPREHENSIONS):
            return self._waits(node.generators[0].iter)
        return not isinstance(node, SCOPES) and any(map(self._waits, ast.iter_child_nodes(node)))

    def _is_loop(self, node: ast.AST, kind: type[Comprehension] = ast.ListComp) -> bool:
        """Return whether it is a comprehension that may wait as it goes, and can be written out as a loop."""
        if not isinstance(node, kind):
            return False
        parts = _repeated(node)
        used = {one for part in walk(parts) if isinstance(part, ast.Call) for one in part.args}
        kept = (part for part in walk(parts) if isinstance(part, ast.GeneratorExp) and part not in used)
        return not (has(parts, ast.Lambda | ast.NamedExpr) or any(kept)) and any(map(self._waits, parts))

    def _gathered(self, node: ast.Call) -> Comprehension | None:
        """Return the comprehension in a call such as `sum(... for ...)`, which uses up all of it at once."""
        words = {word.arg for word in node.keywords}
        if not self._is(node.func, *(eager for eager, known in _EAGER.items() if words <= known)):
            return None
        match node.args:
            case [ast.GeneratorExp() as terms] if self._is_loop(terms, ast.GeneratorExp):
                return terms
            case [ast.ListComp() as terms] if self._is(node.func, sum) and not words and self._is_loop(terms):
                return terms  # a running total merges better than a list
        return None

    def _value(self, node: ast.expr, out: Block) -> ast.expr:
        """Return an expression with the same value, once the statements that this adds to `out` have run."""
        if not self._waits(node):
            return node
        match node:
            case ast.Call() if terms := self._gathered(node):
                return self._consumed(node, terms, out)
            case ast.ListComp() if self._is_loop(node):
                return ast.List([ast.Starred(self._items(node, out), ast.Load())], ast.Load())
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
                node.generators[0].iter = self._value(node.generators[0].iter, out)
            case ast.Call():
                return self._called(node, out)
            case ast.NamedExpr(target, value):
                out.append(ast.Assign([target], self._value(value, out)))
                return load(target.id)
            case ast.IfExp(test, body, orelse):
                test, result = self._value(test, out), load(self.scope.fresh("value"))
                out.append(ast.If(test, self._into(result, body), self._into(result, orelse)))
                return result
            case ast.BoolOp(op, [first, *rest]):
                result = self._named(self._value(first, out), out)
                goes_on = result if isinstance(op, ast.And) else ast.UnaryOp(ast.Not(), result)
                others = ast.BoolOp(op, rest) if rest[1:] else rest[0]
                out.append(ast.If(goes_on, self._into(result, others), []))
                return result
            case ast.BinOp(ast.Constant(str()), ast.Mod(), ast.Tuple()):
                pass  # Python may format each item as soon as it has it
            case ast.BinOp():
                node.left, node.right = self._in_order([node.left, node.right], out)
            case ast.Compare(left, _, [right]):
                node.left, *node.comparators = self._in_order([left, right], out)
            case ast.Subscript(_, ast.Slice()) if not self._waits(node.slice):
                node.value = self._value(node.value, out)
            case ast.Subscript() if not has([node.slice], ast.Slice):
                node.value, node.slice = self._in_order([node.value, node.slice], out)
            case ast.Tuple() | ast.List():
                node.elts = self._in_order(node.elts, out)
            case ast.Set() if not has([node], ast.Starred):  # unpacking a copy could change the set's order
                node.elts = self._in_order(node.elts, out)
            case ast.JoinedStr([part]):
                node.values = [self._value(part, out)]
            case ast.JoinedStr(parts):  # each part is formatted as soon as it is worked out
                texts = self._in_order([ast.JoinedStr([part]) for part in parts], out)
                node.values = [ast.FormattedValue(text, -1, None) for text in texts]
            case ast.UnaryOp():
                node.operand = self._value(node.operand, out)
            case ast.Attribute() | ast.Starred() | ast.FormattedValue():
                node.value = self._value(node.value, out)
        return node

    def _in_order(self, parts: list[ast.expr], out: Block, early: Container[ast.expr] = ()) -> list[ast.expr]:
        """Lower some operands. Those before the last wait are given names, to be worked out first as Python would.

        So are those that are wanted `early`.
        """
        named = max(
            (
                place + (part in early)
                for place, part in enumerate(parts)
                if part in early or self._waits(part)
            ),
            default=0,
        )
        return [
            self._held(self._value(part, out), out) if place < named else self._value(part, out)
            for place, part in enumerate(parts)
        ]

    def _narrows(self, operand: ast.expr) -> bool:
        """Return whether a wait's operand, such as `min(3, armies)`, may have fewer values than its inputs."""
        if isinstance(operand, ast.Call) and self._is(operand.func, len, max, min):
            return True
        return not isinstance(operand, ast.GeneratorExp) and self._waits(operand)

    def _held(self, node: ast.expr, out: Block) -> ast.expr:
        """Return an expression that will still have the value that this one has now."""
        match node:
            case ast.Starred(items):
                return ast.Starred(self._named(call(self.scope.intrinsic(tuple), items), out), ast.Load())
            case ast.Name(name) if name not in self.scope.volatile:
                return node
        fixed = isinstance(node, ast.Constant) or self.scope.constant(node) is not None
        return node if fixed else self._named(node, out)

    def _called(self, node: ast.Call, out: Block) -> ast.expr:
        """Return a call with its operands lowered. One that may wait becomes a Site, and this gives its result."""
        if any(keyword.arg is None for keyword in node.keywords) or _unpacks_late(node):
            return node
        function, given, waits = node.func, len(node.args), self.scope.may_wait(node.func)
        operands = [*node.args, *(word.value for word in node.keywords)]
        early = {operand for operand in operands if waits and self._narrows(operand)}
        if isinstance(function, ast.Attribute) and self._is_method(function.attr):
            function.value, *values = self._in_order([function.value, *operands], out, early)
        else:
            node.func, *values = self._in_order([function, *operands], out, early)
        node.args = values[:given]
        for word, value in zip(node.keywords, values[given:], strict=True):
            word.value = value
        if not waits:
            return node
        out += at(node, [Site([store(result := self.scope.fresh("value"))], node)])
        return load(result)

    def _is_method(self, name: str) -> bool:
        """Return whether it is enough to hold the object that has this attribute. A bound method is no plain data."""
        sources = self.scope.sources
        return name in _METHODS and name not in sources.proof.assigned and name not in sources.methods

    def _consumed(self, node: ast.Call, terms: Comprehension, out: Block) -> ast.expr:
        """Write out a call such as `sum(... for ...)` as a loop.

        Python starts the generator's iterator, then reads the keywords, and only then runs the generator's body.
        `sum`, `max` and `min` look at each term before the next is made.
        """
        loop, function = terms.generators[0], self.scope.constant(node.func)
        if not all(isinstance(word.value, ast.Constant) for word in node.keywords):
            loop.iter = self._named(call(self.scope.intrinsic(iter), self._value(loop.iter, out)), out)
        for word in node.keywords:
            word.value = self._named(self._value(word.value, out), out)
        if function is sum:
            start = ast.Call(node.func, [tuple_of()], node.keywords) if node.keywords else ast.Constant(0)
            return self._fold(terms, start, partial(call, self.scope.intrinsic(intrinsics.plus)), out)
        if function is max or function is min:
            key = next((word.value for word in node.keywords if word.arg == "key"), ast.Constant(None))
            step = partial(call, self.scope.intrinsic(intrinsics.best_so_far), node.func, key)
            winner = ast.Subscript(
                self._fold(terms, tuple_of(), step, out), ast.Slice(ast.Constant(1)), ast.Load()
            )
            return ast.Call(node.func, [winner], [word for word in node.keywords if word.arg != "key"])
        if function is any or function is all:
            return self._search(terms, function is any, out)
        return ast.Call(node.func, [self._items(terms, out)], node.keywords)

    def _items(self, terms: Comprehension, out: Block) -> ast.expr:
        """Gather a comprehension's items in a tuple."""
        return self._fold(
            terms, tuple_of(), lambda items, item: ast.BinOp(items, ast.Add(), tuple_of(item)), out
        )

    def _fold(
        self,
        terms: Comprehension,
        start: ast.expr,
        step: Callable[[ast.expr, ast.expr], ast.expr],
        out: Block,
    ) -> ast.expr:
        """Write out a comprehension as a loop, in which each pass does `total = step(total, term)`."""
        total = self._named(start, out)
        self._loop(terms, [ast.Assign([store(total.id)], step(total, terms.elt))], [], out)
        return total

    def _search(self, terms: Comprehension, sought: bool, out: Block) -> ast.expr:
        """Write out `any` or `all`, which stop at the first term whose truth is the one that is sought."""
        result = self._named(ast.Constant(not sought), out)
        found, over = (part if sought else ast.UnaryOp(ast.Not(), part) for part in (terms.elt, result))
        noting = ast.If(found, [ast.Assign([store(result.id)], ast.Constant(sought))], [])
        self._loop(terms, [noting], [ast.If(over, [ast.Break()], [])], out)
        return result

    def _loop(self, terms: Comprehension, body: Block, closing: Block, out: Block) -> None:
        """Write out a comprehension's loops around a body. Each pass of each loop ends with `closing`."""
        # Its names are its own, and must not hide the function's.
        targets = [loop.target for loop in terms.generators]
        own = {name: self.scope.fresh(name) for name in assigned(targets)}
        for name in walk([*targets, *_repeated(terms)]):
            if isinstance(name, ast.Name):
                name.id = own.get(name.id, name.id)
        for loop in reversed(terms.generators):
            for test in reversed(loop.ifs):
                body = [ast.If(test, body, [])]
            body = [ast.For(loop.target, loop.iter, body + copy.deepcopy(closing), [])]
        out += self.block(at(terms, body))

    def _into(self, name: ast.Name, node: ast.expr) -> Block:
        out: Block = []
        self._statement(ast.Assign([store(name.id)], node), out)
        return out

    def _named(self, node: ast.expr, out: Block, name: str = "value") -> ast.Name:
        out.append(ast.Assign([store(name := self.scope.fresh(name))], node))
        return load(name)


def _is_absorbed(node: ast.stmt, last: ast.stmt) -> bool:
    """Return whether a statement only names or drops the last Site's result. If so, the Site now does that."""
    match node:
        case ast.Expr(ast.Name(name)):
            return isinstance(last, Site) and last.result == name
        case ast.Assign([ast.Name()] as targets, ast.Name(name)) if (
            isinstance(last, Site) and last.result == name
        ):
            last.targets = targets
            return True
    return False


def _repeated(terms: Comprehension) -> list[ast.expr]:
    """Return the parts of a comprehension that are worked out as it goes."""
    loops = terms.generators
    return [terms.elt, *(test for loop in loops for test in loop.ifs), *(loop.iter for loop in loops[1:])]


def _adding(name: ast.Name, amount: int) -> ast.stmt:
    return ast.AugAssign(store(name.id), ast.Add(), ast.Constant(amount))


def _unpacks_late(node: ast.Call) -> bool:
    """Return whether a call is like `f(*items, key=items.pop())`, which Python unpacks after the keywords."""
    return len(node.args) == 1 and isinstance(node.args[0], ast.Starred) and has(node.keywords, ast.Call)
