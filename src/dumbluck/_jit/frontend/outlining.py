"""Outlining a nest of comprehensions as a function of the variables that it reads, so that it can be memoized."""

import ast
import linecache
from collections.abc import Sequence
from types import FunctionType

from ..._rules.source import cells_of, codes_in


def is_nest(node: ast.expr) -> bool:
    """Return whether an expression gathers the items of nested loops, as `sorted({... for ... for ...})` does."""
    match node:
        case ast.ListComp() | ast.Call(ast.Name(), [ast.ListComp() | ast.SetComp() | ast.GeneratorExp()]):
            kinds = [type(inner) for inner in ast.walk(node)]
            return kinds.count(ast.comprehension) > 1 and ast.NamedExpr not in kinds
    return False


def outlined(node: ast.expr, home: FunctionType, parameters: Sequence[str]) -> FunctionType:
    """Return a function that works out an expression, with the globals and the cells of the one that it is in."""
    cells = cells_of(home)
    text = (
        f"def outer({', '.join(cells)}):\n"
        f"    def comprehension({', '.join(parameters)}):\n"
        f"        return {ast.unparse(node)}\n"
    )
    file = f"{home.__code__.co_filename}:{node.lineno}:{hash(text)}"
    # This is where its syntax tree is looked for.
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    codes = codes_in(compile(text, file, "exec", dont_inherit=True))
    code = next(code for code in codes if code.co_name == "comprehension")
    return FunctionType(code, home.__globals__, closure=tuple(cells[name] for name in code.co_freevars))
