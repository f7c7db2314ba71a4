"""The patterns of a `match` statement.

Python binds a pattern's names only once all of it has matched. Until then each is in the environment under
`(CAUGHT, name)`.
"""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ..ir.control_flow import Path
from ..ir.lookups import by_sort
from ..values import Either, OneOf, Value
from . import operators
from .context import Context
from .dispatch import python_type
from .sequences import converted, slice_of

CAUGHT = "caught"
_WHOLE = (bool, bytes, dict, float, frozenset, int, list, set, str, tuple)  # as in `case int(n)`


class Matcher:
    """Compiles one pattern. It goes on along the path that matches, and keeps the others in `failed`."""

    def __init__(self, cx: Context, evaluate: Callable[[ast.expr], Value]) -> None:
        self.cx, self.evaluate, self.failed = cx, evaluate, list[Path]()

    def bind(self) -> None:
        for key in [key for key in self.cx.env if isinstance(key, tuple) and key[0] is CAUGHT]:
            self.cx.set_variable(key[1], self.cx.env.pop(key))

    def _require(self, condition: Value) -> None:
        yes, no = self.cx.fork(operators.truth(self.cx, condition))
        self.failed += (path._replace(env=_without_captures(path.env)) for path in no)
        self.cx.join(yes)

    def match(self, pattern: ast.pattern, subject: Value) -> None:
        """Compile the tests of a pattern against a subject, and note the names that it captures."""
        cx = self.cx
        match pattern:
            case ast.MatchValue():
                self._require(operators.operate(cx, operator.eq, subject, self.evaluate(pattern.value)))
            case ast.MatchSingleton():
                self._require(operators.is_same(cx, subject, pattern.value))
            case ast.MatchAs() | ast.MatchStar():
                if inner := getattr(pattern, "pattern", None):
                    self.match(inner, subject)
                if pattern.name:
                    cx.env[CAUGHT, pattern.name] = subject
            case ast.MatchOr():
                self._any(pattern.patterns, subject)
            case _:
                subject = by_sort(cx, subject) if isinstance(subject, OneOf) else subject
                if isinstance(subject, Either):
                    cx.cases(subject, partial(self.match, pattern))
                else:
                    self._structure(pattern, subject)

    def _any(self, patterns: Sequence[ast.pattern], subject: Value) -> None:
        cx, matched, rest = self.cx, list[Path](), [self.cx.leave()]
        earlier = {key: value for key, value in cx.env.items() if key not in _without_captures(cx.env)}
        for pattern in patterns:
            inner = Matcher(cx, self.evaluate)
            rest = [path._replace(env=path.env | earlier) for path in rest]
            matched += cx.follow(rest, partial(inner.match, pattern, subject))
            rest = inner.failed
        self.failed += rest
        cx.join(matched)

    def _structure(self, pattern: ast.pattern, subject: Value) -> None:
        """Compile a sequence, mapping or class pattern, against a subject of one known type."""
        cx, kind = self.cx, python_type(subject) or object
        if isinstance(pattern, ast.MatchSequence):
            self._require(issubclass(kind, Sequence) and not issubclass(kind, str | bytes))
            self._sequence(pattern.patterns, subject)
        elif isinstance(pattern, ast.MatchMapping) and not pattern.rest:
            self._require(issubclass(kind, Mapping))
            for key, inner in zip(map(self.evaluate, pattern.keys), pattern.patterns, strict=True):
                self._require(operators.holds(cx, subject, key))
                self.match(inner, operators.item(cx, subject, key))
        elif isinstance(pattern, ast.MatchClass):
            self._instance(pattern, self.evaluate(pattern.cls), subject)
        else:
            raise cx.refusal("** in a pattern", "Leave it out.")

    def _sequence(self, patterns: Sequence[ast.pattern], subject: Value) -> None:
        cx, count = self.cx, len(patterns)
        star = next((at for at, one in enumerate(patterns) if isinstance(one, ast.MatchStar)), count)
        relation, least = (operator.eq, count) if star == count else (operator.ge, count - 1)
        self._require(operators.operate(cx, relation, operators.length(cx, subject), least))
        for at, pattern in enumerate(patterns):
            if at == star:
                self.match(
                    pattern, slice_of(cx, converted(cx, list, subject), at, at + 1 - count or None, None)
                )
            else:
                self.match(pattern, operators.item(cx, subject, at if at < star else at - count))

    def _instance(self, pattern: ast.MatchClass, kind: Any, subject: Value) -> None:
        cx = self.cx
        self._require(cx.call(isinstance, subject, kind))
        if kind in _WHOLE and len(pattern.patterns) == 1:
            self.match(pattern.patterns[0], subject)
            return
        names = [*getattr(kind, "__match_args__", ())[: len(pattern.patterns)], *pattern.kwd_attrs]
        if len(set(names)) < len(inner := [*pattern.patterns, *pattern.kwd_patterns]):
            cx.bail_out("this pattern")
        for one, value in zip(inner, [cx.attribute(subject, name) for name in names], strict=True):
            self.match(one, value)


def _without_captures(env: dict[Any, Value]) -> dict[Any, Value]:
    return {key: value for key, value in env.items() if not (isinstance(key, tuple) and key[0] is CAUGHT)}
