"""The live variables of a rule at a choice, which tell how the move stands: in Python's frames, or the compiler's.

Liveness is judged by lines. That is rough, but a mistake costs only a little of the bot's skill.
"""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from traceback import walk_stack
from typing import Any

from .._jit import NotCompilable, WrongGuess
from .._jit.drivers.move import read_state
from .._jit.frontend.calls import lowers
from .._jit.frontend.context import Context, Scope
from .._jit.frontend.dispatch import each_type
from .._jit.ir.builder import Exhausted
from .._jit.ir.lookups import within
from .._jit.values import Marker, Value
from .._rules.referee import play_move
from .._rules.source import is_of_a_rule

FUNCTIONS = ast.FunctionDef | ast.Lambda


@lru_cache(maxsize=1024)
def _live_at(text: str, line: int) -> tuple[int, frozenset[str]]:
    """Return where the statement on a line begins, and the names that its function may read from there on."""
    around = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or line)
    ]
    function = next((node for node in reversed(around) if isinstance(node, FUNCTIONS)), around[0])
    loops = [node for node in around[around.index(function) :] if isinstance(node, ast.For | ast.While)]
    first, nodes = min(node.lineno for node in (*loops, around[-1])), list(ast.walk(function))
    offered = _names(
        part
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "choose"
        for part in node.args
    )
    later = {name for name in _names([function]) - offered if name.lineno >= first}
    later |= _names(node for node in nodes[1:] if isinstance(node, FUNCTIONS))
    live = {name for name in later if isinstance(name.ctx, ast.Load)}
    live |= _names(node.target for node in nodes if isinstance(node, ast.AugAssign) and node.lineno >= first)
    live |= _names(loop.target for loop in loops if isinstance(loop, ast.For))  # how far a loop has come
    return around[-1].lineno, frozenset(name.id for name in live)


def _names(trees: Iterable[ast.AST]) -> set[ast.Name]:
    return {node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _live(file: str, line: int, variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each live variable of a call, named with its line. With no source to tell by, all are live."""
    lines = linecache.getlines(file)
    line, names = _live_at("".join(lines), line) if len(lines) >= line else (line, frozenset(variables))
    yield str(line), 0
    yield from ((f"{line} {name}", variables[name]) for name in sorted(names & variables.keys()))


def each_variable(action: Callable[[str, Any], None], move: Any) -> None:
    """Call `action(name, value)` for each live variable of the rule, and of each helper on the way to this choice."""
    for frame, line in walk_stack(inspect.currentframe()):
        if (code := frame.f_code) is play_move.__code__:
            return
        if is_of_a_rule(code.co_filename):
            own = {name: value for name, value in frame.f_locals.items() if name not in code.co_freevars}
            for name, value in _live(code.co_filename, line, own):
                action(name, value)


@lowers(each_variable)
def _each_variable(cx: Context, action: Value, move: Value) -> None:
    """Compile the action for each live variable, which it finds in the compiler's own environment."""
    calls: dict[Scope, dict[str, Value]] = {}
    for key, value in cx.env.items():
        if isinstance(key, tuple) and isinstance(key[0], Scope) and not key[0].in_library:
            calls.setdefault(key[0], {})[key[1]] = value
    if cx.depth != 0:  # a helper that is not inlined cannot see its callers' variables
        _if_it_compiles(cx, action, "state", cx.call(read_state, move))
    for scope, own in calls.items():
        node: Any = scope.node
        while isinstance(node, tuple):
            node = node[0]
        line = getattr(node, "lineno", scope.home.__code__.co_firstlineno)
        for name, value in _live(scope.home.__code__.co_filename, line, own):
            _if_it_compiles(cx, action, name, value)


def _if_it_compiles(cx: Context, action: Value, name: str, value: Value) -> None:
    """Compile the action for a variable, wherever it is set. One that the compiler cannot read is passed over."""

    def if_set(one: Value) -> None:
        if not any(isinstance(part, Marker) for part in within(cx, [one])):
            cx.call(action, name, one)

    go_back, env = cx.checkpoint(), dict(cx.env)
    try:
        with cx.about(name):
            each_type(cx, value, if_set)
    except (Exhausted, WrongGuess):
        raise
    except NotCompilable:
        go_back()
        cx.env = env
