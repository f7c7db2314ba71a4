"""Translating statements."""

import ast
import sys
from collections.abc import Sequence
from functools import partial
from types import FunctionType

from ..._analysis.syntax import assigned
from .. import NotCompilable
from ..ir import shared
from ..ir.builder import Unreachable
from ..ir.control_flow import Handler, Path
from ..stdlib import lists
from ..values import UNBOUND, UNKNOWN, Row, Value, is_constant
from . import lowerings, objects, operators, sequences  # noqa: F401  (lowerings registers itself)
from .calls import call
from .context import Context
from .dispatch import each_type
from .expressions import OPERATORS, Unknown, closure, evaluate, fields_only, public, test, test_from
from .patterns import Matcher
from .routines import count_a_turn

_KEYWORDS = {ast.ImportFrom: "import", ast.ClassDef: "class", ast.Delete: "del", ast.TryStar: "try"}
_OUTSIDE = "Move it outside the rule."
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)


class Translator(Context):
    """Compiles one function, with all that it inlines: the rule, a routine, or the loop that drives the rule."""

    def call(self, callee: Value, /, *args: Value, **named: Value) -> Value:
        return call(self, callee, *args, **named)

    def attribute(self, owner: Value, name: str) -> Value:
        return objects.attribute(self, owner, name)

    def statements(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            self.at(statement)
            if self.is_rule and not self.scope.in_library:
                self._users_statement(statement)
            else:
                self._statement(statement)

    def _users_statement(self, node: ast.stmt) -> None:
        """Compile a statement, and say which it was if it is refused. Once one has been, look for more obstacles."""
        obstacles, before, since = self.inference.obstacles, dict(self.env), next(self.serials)
        go_back = self.checkpoint() if obstacles else None
        try:
            if node in obstacles:
                raise Unknown
            self._statement(node)
        except NotCompilable as refusal:
            vars(refusal).setdefault("statement", node)
            raise
        except Unknown:
            assert go_back
            go_back()
            self.env = before
            self._pass_over(node)
        if isinstance(node, _SIMPLE):
            self.sweep(before, since)

    def _pass_over(self, node: ast.stmt) -> None:
        """Go on as if a statement had set its variables to something, and might have run any of its blocks."""
        inner = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
        blocks = [getattr(one, name, []) for one in inner for name in ("body", "orelse", "finalbody")]
        for name in sorted(set(assigned([node])).difference(*map(assigned, blocks))):
            if owner := self.scope.owner(name):
                self.env[owner, name] = UNKNOWN
        if isinstance(node, ast.Return):
            self._jump(self.scope.returns, UNKNOWN)
        for block in () if isinstance(node, ast.FunctionDef | ast.ClassDef) else filter(None, blocks):
            yes, no = self.fork(self.load(shared.cell(self, ("move", "ended"))))
            self.join(self._iteration(yes, block, no) + no)

    def _statement(self, node: ast.stmt) -> None:
        """Compile one statement, by handing each kind to what compiles it."""
        match node:
            case (
                ast.Pass()
                | ast.Nonlocal()
                | ast.Global()
                | ast.AnnAssign(value=None)
                | ast.Expr(ast.Constant())
            ):
                pass
            case ast.Expr(value=ast.Yield() as inner) if self.scope.consumer:
                self.scope.consumer(evaluate(self, inner.value))
            case ast.Expr(value=ast.YieldFrom() as inner) if self.scope.consumer:
                sequences.each(self, evaluate(self, inner.value), self.scope.consumer)
            case ast.Expr():
                evaluate(self, node.value)
            case ast.Assign() | ast.AnnAssign():
                value = evaluate(self, node.value)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign(target, value)
            case ast.AugAssign():
                self._update(node)
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.FunctionDef(decorator_list=[]):
                self.set_variable(node.name, closure(self, node))
            case ast.Import() | ast.ImportFrom(level=0):
                self._import(node)
            case ast.If():
                yes, no = test(self, node.test)
                self.join(self._after(yes, node.body) + self._after(no, node.orelse))
            case ast.While():
                self._while(node)
            case ast.For():
                self._for(node)
            case ast.Match():
                self._match(node)
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.Return():
                value = evaluate(self, node.value)
                self._jump(self.scope.returns, value)
            case ast.Break() | ast.Continue():
                self._jump(self.scope.loops[-1][isinstance(node, ast.Continue)])
            case ast.Assert():
                self._assert(node)
            case ast.Raise():
                self._raise(node)
            case _:
                raise self._refusal_of(node)

    def _refusal_of(self, node: ast.stmt) -> NotCompilable:
        if isinstance(node, ast.FunctionDef):
            return self.refusal("a decorator inside the rule", _OUTSIDE)
        if isinstance(node, ast.Try):
            return self.refusal("`finally`", "Put its lines after the `try` statement.")
        keyword = _KEYWORDS.get(type(node), type(node).__name__.lower())
        return self.refusal(f"this `{keyword}` statement", _OUTSIDE)

    def _assert(self, node: ast.Assert) -> None:
        """Compile an `assert` as a guard. In the library, its text names the construct that is not taken."""
        yes, no = test(self, node.test)
        own = self.scope.in_library and node.msg
        self.follow(no, lambda: self.bail_out(evaluate(self, node.msg) if own else "a failed assert"))
        self.join(yes)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = getattr(node, "module", None) or alias.name
            if "." in alias.name or name not in sys.modules:
                raise self.refusal("this `import` statement", _OUTSIDE)
            module = sys.modules[name]
            found = module if isinstance(node, ast.Import) else self.attribute(module, alias.name)
            self.set_variable(alias.asname or alias.name, found)

    def _match(self, node: ast.Match) -> None:
        subject, done, rest = evaluate(self, node.subject), list[Path](), [self.leave()]
        for case in node.cases:
            self.at(case.pattern)
            matcher = Matcher(self, partial(evaluate, self))
            matched = self.follow(
                self.follow(rest, partial(matcher.match, case.pattern, subject)), matcher.bind
            )
            matched, refused = test_from(self, matched, case.guard) if case.guard else (matched, [])
            done += self._after(matched, case.body)
            rest = matcher.failed + refused
        self.join(done + rest)

    def _try(self, node: ast.Try) -> None:
        """Compile `try`. An error that the compiler does not model bails out, as it does anywhere else."""
        clauses = [
            Handler(evaluate(self, one.type) if one.type else BaseException, []) for one in node.handlers
        ]
        if not all(is_constant(clause.catches) for clause in clauses):
            raise self.refusal("an `except` whose classes vary")
        outer, self.handlers = self.handlers, (*clauses, *self.handlers)
        try:
            done = self._after([self.leave()], node.body)
        finally:
            self.handlers = outer
        done = self._after(done, node.orelse)
        for clause, handler in zip(clauses, node.handlers, strict=True):
            if handler.name and any(
                getattr(inner, "id", None) == handler.name for inner in ast.walk(handler)
            ):
                raise self.refusal("the use of an error that was caught", f"Do without `as {handler.name}`.")
            done += self._after(clause.paths or [], handler.body)
        self.join(done)

    def _raise(self, node: ast.Raise) -> None:
        made = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])  # type: ignore[arg-type]
        kind = evaluate(self, made.func) if isinstance(made.func, ast.Name) and not node.cause else None
        plain = isinstance(kind, type) and issubclass(kind, Exception) and not made.keywords
        if not plain or isinstance(kind.__init__, FunctionType) or self.catching(kind) is None:  # type: ignore[misc]
            self.bail_out("raise")
        for argument in made.args:
            evaluate(self, fields_only(argument))
        self.bail_out("raise", kind)

    def _after(self, paths: list[Path], statements: Sequence[ast.stmt]) -> list[Path]:
        return self.follow(paths, partial(self.statements, statements))

    def _jump(self, target: list[Path], value: Value = None) -> None:
        target.append(self.leave(value))
        raise Unreachable

    def _iteration(self, paths: list[Path], body: Sequence[ast.stmt], breaks: list[Path]) -> list[Path]:
        """Compile a loop's body, and return the paths that go round again."""
        loops, continues = self.scope.loops, list[Path]()
        loops.append((breaks, continues))
        try:
            return self._after(paths, body) + continues
        finally:
            loops.pop()

    def _while(self, node: ast.While) -> None:
        """Compile a `while` loop. The rule's own turns are counted, so that an endless one bails out."""
        finished: list[Path] = []
        breaks: list[Path] = []

        def body() -> list[Path]:
            self.at(node)
            if self.is_rule and (self.scope.code.yields or not self.scope.in_library):
                count_a_turn(self)
            yes, no = test_from(self, [self.leave()], node.test)
            finished.extend(no)
            return self._iteration(yes, node.body, breaks)

        self.loop(body)
        self.join(self._after(finished, node.orelse) + breaks)

    def _for(self, node: ast.For) -> None:
        breaks: list[Path] = []

        def body(item: Value) -> None:
            self.assign(node.target, item)
            self.join(self._iteration([self.leave()], node.body, breaks))

        items = evaluate(self, node.iter)
        finished = self.follow([self.leave()], partial(sequences.each, self, items, body))
        self.join(self._after(finished, node.orelse) + breaks)

    def assign(self, target: ast.expr, value: Value) -> None:
        """Compile the assignment of a value to a name, an item, a slice, an attribute or a tuple of them."""
        match target:
            case ast.Name():
                self.set_variable(target.id, value)
            case ast.Tuple() | ast.List():
                for inner, item in zip(target.elts, self._unpack(target.elts, value), strict=True):
                    self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item)
            case ast.Subscript(slice=ast.Slice(step=None) as ends):
                whole, *rest = (evaluate(self, part) for part in (target.value, ends.lower, ends.upper))
                each_type(self, whole, lambda one: call(self, lists.splice, one, *rest, value))
            case ast.Subscript():
                operators.set_item(self, evaluate(self, target.value), evaluate(self, target.slice), value)
            case ast.Attribute():
                objects.set_attribute(self, evaluate(self, target.value), public(self, target.attr), value)

    def _delete(self, target: ast.expr) -> None:
        match target:
            case ast.Name():
                evaluate(self, target)
                self.set_variable(target.id, UNBOUND)
            case ast.Subscript(slice=ast.Slice()):
                self.assign(target, ())
            case ast.Subscript():
                operators.delete_item(self, evaluate(self, target.value), evaluate(self, target.slice))
            case _:
                raise self.refusal("this `del` statement", "Set it to None.")

    def _unpack(self, targets: Sequence[ast.expr], value: Value) -> Sequence[Value]:
        """Return the value for each target of `a, *b, c = value`."""
        count = len(targets)
        star = next((at for at, target in enumerate(targets) if isinstance(target, ast.Starred)), count)

        def of_one_type(value: Value) -> Row:
            items = sequences.collect(self, value)
            fits = (
                self.compare("eq", items.length, count)
                if star == count
                else self.compare("sge", items.length, count - 1)
            )
            self.guard(fits, "unpacking the wrong number of values")
            whole = Row(tuple, items.items, items.length) if isinstance(items, Row) else items
            parts = (
                sequences.converted(
                    self, list, sequences.slice_of(self, whole, at, at + 1 - count or None, None)
                )
                if at == star
                else sequences.item_at(self, whole, at if at < star else at - count)
                for at in range(count)
            )
            return Row(tuple, tuple(parts), count)

        return sequences.contents(self, each_type(self, value, of_one_type)).items  # type: ignore[no-any-return]

    def _update(self, node: ast.AugAssign) -> None:
        """Compile an augmented assignment, such as `+=`. The parts of its target are worked out only once."""
        target, op = node.target, OPERATORS[type(node.op)]

        def updated(old: Value) -> Value:
            return operators.in_place(self, op, old, evaluate(self, node.value))

        if isinstance(target, ast.Subscript):
            container, index = evaluate(self, target.value), evaluate(self, target.slice)
            operators.set_item(self, container, index, updated(operators.item(self, container, index)))
        elif isinstance(target, ast.Attribute):
            owner, name = evaluate(self, target.value), public(self, target.attr)
            objects.set_attribute(self, owner, name, updated(self.attribute(owner, name)))
        else:
            self.assign(target, updated(evaluate(self, target)))
