"""One way through a move, die by die, with the user's line at each wait and the name that the rule gives its result."""

import ast
import linecache
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from traceback import walk_stack
from types import CodeType
from typing import Any, Literal, NamedTuple

from .._base.budget import spend
from .deck import left_in
from .game import Game
from .move import Interruption, Record, Scripted, Source, State, interrupt
from .policy import Chose, Decision, Pool, Taken
from .referee import play_move
from .source import SourceLine, is_users, parsed

STEPS_PER_WAIT = 15_000
MOST_WAITS = 300

Call = tuple[CodeType, int]  # a function of the user's, and the offset of the instruction that it has come to


class Wait(NamedTuple):
    """A die, a card or a choice. The results of a choice are the places of its options."""

    kind: Literal["roll", "draw", "choice"]
    results: Sequence[Any]
    stack: tuple[Call, ...]  # outermost first
    decision: Decision | None = None  # if it is a choice that no policy makes
    result: Any = None
    taken: Taken | None = None  # if it is a choice, once that is made

    @property
    def place(self) -> SourceLine | None:
        return (self.stack[-1][0].co_filename, _position(self.stack[-1])[0]) if self.stack else None


# Gives the result of the last of these waits, or raises an Interruption.
Picker = Callable[[Sequence[Wait]], Any]


def trace(game: Game, state: State, pick: Picker) -> list[Wait]:
    """Play a move until it ends or `pick` interrupts it, and return its waits."""
    waits: list[Wait] = []

    def wait(kind: Any, results: Sequence[Any], decision: Decision | None = None) -> Any:
        spend(STEPS_PER_WAIT)
        if len(waits) >= MOST_WAITS:
            raise Interruption
        waits.append(Wait(kind, results, _stack(), decision))
        waits[-1] = waits[-1]._replace(result=pick(waits))
        return waits[-1].result

    def heard(taken: Taken) -> None:
        if waits and waits[-1].kind == "choice" and not waits[-1].taken:
            waits[-1] = waits[-1]._replace(taken=taken)

    source = Source(
        face=lambda die: wait("roll", die.faces),
        card=lambda deck: wait("draw", tuple(left_in(deck))),
        option=lambda decision: wait("choice", range(len(decision.options)), decision),
        lot=lambda die: wait("choice", die.faces),
        heard=heard,
    )
    with suppress(Interruption):
        play_move(game, Record(state), Scripted(source))
    return waits


def results_in(history: Iterable[Any]) -> list[Any]:
    """Return the result of each wait in a move's history."""
    steps = (step if isinstance(step, Pool | Chose) else (step,) for step in history)
    return [result for step in steps for result in step]


def along(results: Sequence[Any]) -> Picker:
    """Return the Picker that gives these results, and stops at the next wait."""
    return lambda waits: results[len(waits) - 1] if len(waits) <= len(results) else interrupt()


def _stack() -> tuple[Call, ...]:
    frames = (frame for frame, _ in walk_stack(sys._getframe()))  # noqa: SLF001
    within = takewhile(lambda frame: frame.f_code is not play_move.__code__, frames)
    return tuple((frame.f_code, frame.f_lasti) for frame in within if is_users(frame.f_code.co_filename))[
        ::-1
    ]


def _position(call: Call) -> tuple[int, int]:
    """Return the line and the column at which a call begins."""
    code, offset = call
    line, _, column, _ = next(islice(code.co_positions(), offset // 2, None))
    return line or code.co_firstlineno, column or 0


def variable_of(waits: Sequence[Wait], earlier: int, later: int) -> str | None:
    """Return the variable that holds one wait's result when a later one comes, if the source shows any.

    It is looked for first in the innermost function that both are called from, and then in those that it calls.
    """
    stack, other = waits[earlier].stack, waits[later].stack
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(stack[:-1], other, strict=False))))
    repeats = sum(wait.stack == stack for wait in waits[:earlier])
    for call in stack[shared:]:
        with suppress(SyntaxError, ValueError):  # the file has changed
            tree = parsed("".join(linecache.getlines(call[0].co_filename)))
            if target := _target(list(_around(tree, _position(call))), repeats):
                while isinstance(target, ast.Subscript | ast.Starred):
                    target = target.value
                return None if (name := ast.unparse(target)) == "_" else name
    return None


def _around(node: ast.AST, position: tuple[int, int]) -> Iterator[ast.AST]:
    """Yield the nodes within this one that hold a position, outermost first."""
    for part in ast.iter_child_nodes(node):
        if not isinstance(part, ast.stmt | ast.expr):
            yield from _around(part, position)
        elif (part.lineno, part.col_offset) <= position < (part.end_lineno or 0, part.end_col_offset or 0):
            yield part
            yield from _around(part, position)


def _target(nodes: Sequence[ast.AST], repeats: int) -> ast.expr | None:
    """Return where the innermost of these nodes leaves its value, when it has been run so many times before."""
    for node in reversed(nodes):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
                return next((name for name, value in zip(names, values, strict=True) if value in nodes), None)
            case ast.Assign([ast.Tuple(names)], ast.GeneratorExp() | ast.ListComp()):
                return names[repeats % len(names)]
            case ast.Assign([ast.Tuple([name, *_])]) | ast.Assign([name, *_]):
                return name
            case ast.NamedExpr(target) | ast.AugAssign(target) | ast.AnnAssign(target) | ast.For(target):
                return target
            case ast.Expr(ast.Call(ast.Attribute(owner, "append" | "extend" | "add" | "insert" | "update"))):
                return owner
            case ast.stmt():
                break
    return None
