"""Reading a rule's code without running it.

The first half finds the syntax tree that a function was compiled from, and cites its lines. The second scans the
bytecode of all that a rule may call, for random generators, writes to globals, and names of counters and outcomes.
That scan can miss things; `_analysis/purity.py` has the sound one.
"""

import __future__

import ast
import dis
import inspect
import linecache
import random
import sys
import sysconfig
import tokenize
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .values import spelled

Definition = ast.FunctionDef | ast.Lambda


def definition(function: FunctionType) -> Definition | None:
    """Return a function's syntax tree, or None if there is no source, or the file has changed since it was run."""
    code = function.__code__
    if node := _find(code, "".join(linecache.getlines(code.co_filename, function.__globals__))):
        return node
    # A module that was edited and reloaded is newer than the lines that Python remembers.
    with suppress(OSError, SyntaxError, ValueError), tokenize.open(code.co_filename) as file:
        return _find(code, file.read())
    return None


def signature(function: Callable[..., Any], follow_wrapped: bool = True) -> inspect.Signature:
    """Return the signature with annotations unevaluated, since one may name what only a type checker imports."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        options["annotation_format"] = Format.FORWARDREF
    return inspect.signature(function, follow_wrapped=follow_wrapped, **options)


def cells_of(function: FunctionType) -> dict[str, CellType]:
    """Return the cell of each of a function's free variables."""
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def global_value(function: FunctionType, name: str) -> Any:
    """Return a global or built-in as the function would find it. Only evaluating it completes a lazy import."""
    return eval(_expression(name), function.__globals__)


@lru_cache(maxsize=1024)
def _expression(text: str) -> CodeType:
    return compile(text, "", "eval")


@lru_cache(maxsize=1024)
def _find(code: CodeType, text: str) -> Definition | None:
    """Return the definition in this text that compiles to this very code, if there is one."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        tree = parsed(text)
        for statement in tree.body:
            if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
                # A notebook compiles each statement alone, which can give other bytecode than the whole does.
                matches = code in _codes(tree, flags) or code in _codes(ast.Module([statement], []), flags)
                if matches and (node := _node_of(code, statement)):
                    return node
    except (SyntaxError, ValueError):
        pass
    return None


@lru_cache(maxsize=32)
def parsed(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Python gave them when it ran the file
        return ast.parse(text)


@lru_cache(maxsize=32)
def _codes(tree: ast.Module, flags: int) -> list[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return codes_in(compile(tree, "", "exec", flags, dont_inherit=True))


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


@lru_cache(maxsize=256)
def _definitions_in(statement: ast.stmt) -> list[Definition]:
    return [node for node in ast.walk(statement) if isinstance(node, Definition)]


def _node_of(code: CodeType, statement: ast.stmt) -> Definition | None:
    nodes = [
        node
        for node in _definitions_in(statement)
        if (_first_line(node), getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)
    ]
    if len(nodes) > 1:  # lambdas on one line
        spans = set(code.co_positions())
        nodes = [node for node in nodes if _span(node.body) in spans]
    return nodes[0] if len(nodes) == 1 else None


def _span(body: ast.expr | list[ast.stmt]) -> tuple[int | None, ...]:
    return (
        () if isinstance(body, list) else (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset)
    )


SourceLine = tuple[str, int]  # a file and a line

_PACKAGE = Path(__file__).parent.parent
_STANDARD = Path(dis.__file__).parent  # in a browser it is a zip file, which sysconfig does not know of
_LIBRARIES = (str(_PACKAGE), str(_STANDARD), sysconfig.get_path("purelib"), "<frozen")
_NESTING = tuple(str(_PACKAGE / own) for own in ("_rules/nesting", "_rules/sight", "_answers/variants"))
_MOVE_METHODS = {"roll", "roll_pool", "draw", "deal", "shuffle", "choose", "count", "end", "end_turn", "say"}


def is_users(filename: str) -> bool:
    """Return whether a file is neither ours nor a library's. The built-in games count as users' code."""
    return filename.startswith(str(_PACKAGE / "games")) or not filename.startswith(_LIBRARIES)


def is_of_a_rule(filename: str) -> bool:
    """Return whether a file is a user's, or one of ours that wraps a user's rule. Both are read and rewritten alike."""
    return is_users(filename) or filename.startswith(_NESTING)


def cite(place: SourceLine | None) -> str:
    """Return such text as "mygame.py, line 7 (`return left`): ", to go before a message."""
    if place is None:
        return ""
    source = linecache.getline(*place).strip()[:100]
    return f"{Path(place[0]).name}, line {place[1]}{f' (`{source}`)' if source else ''}: "


def codes_in(code: CodeType) -> list[CodeType]:
    """Return a code object, and those of all the functions and comprehensions nested in it."""
    codes = [code]
    for outer in codes:
        codes += [inner for inner in outer.co_consts if isinstance(inner, CodeType)]
    return codes


def last_return(call: Callable[[], object]) -> SourceLine | None:
    """Return the line at which the user's code last returns, found by making the call under a tracer."""
    places: list[SourceLine] = []

    def watch(frame: FrameType, event: str, value: object) -> Any:
        if event == "return" and is_users(frame.f_code.co_filename):
            places.append((frame.f_code.co_filename, frame.f_lineno))
        return watch

    tracer = sys.gettrace()
    sys.settrace(watch)
    try:
        with suppress(Exception):
            call()
    finally:
        sys.settrace(tracer)
    return places[-1] if places else None


class Use(NamedTuple):
    """One instruction that a rule may run."""

    function: FunctionType
    instruction: dis.Instruction
    place: SourceLine
    values: list[object]  # what it may fetch from outside the rule


def outside_write(rule: Callable[..., Any]) -> SourceLine | None:
    """Return where the rule assigns to a global or a closed-over variable."""
    for function, instruction, place, _ in _instructions(rule):
        shared = instruction.opname == "STORE_DEREF" and instruction.argval in function.__code__.co_freevars
        if shared or instruction.opname == "STORE_GLOBAL":
            return place
    return None


def random_draw(rule: Callable[..., Any]) -> SourceLine | None:
    """Return where the rule reaches for a random generator."""
    return next((use.place for use in _instructions(rule) if any(map(_is_random, use.values))), None)


def lost_shuffle(rule: Callable[..., Any], held: Iterable[object]) -> SourceLine | None:
    """Return where the rule calls `move.shuffle` as it might `random.shuffle`, and so throws the order away.

    The methods of any classes that its state `held` are read too.
    """
    members = (one for kind in held if isinstance(kind, type) for one in vars(kind).values())
    roots: list[Callable[..., Any]] = [rule, *(one for one in members if isinstance(one, FunctionType))]
    reached: Iterator[Any] = (use.function for root in roots for use in _instructions(root))
    for at, function in enumerate(dict.fromkeys(reached)):
        code, tree = function.__code__, definition(function)
        moves = {"move", *(() if at else code.co_varnames[: code.co_argcount][-1:])}
        for node in ast.walk(tree) if tree else ():
            match node:
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), "shuffle"))) if owner in moves:
                    return code.co_filename, node.lineno
    return None


def written_names(rule: Callable[..., Any], method: str) -> tuple[str, ...]:
    """Return the names that the rule's source spells out in calls such as `move.end("draw")`, reached or not."""
    return tuple(dict.fromkeys(text for text, is_whole in _labels(rule, method) if is_whole))


def written_stems(rule: Callable[..., Any], method: str) -> tuple[str, ...]:
    """Return how the other names in such calls begin: `seat` for `move.end("seat", key=n)`, or "" for any."""
    return tuple(dict.fromkeys(text for text, is_whole in _labels(rule, method) if not is_whole))


def _labels(rule: Callable[..., Any], method: str) -> Iterator[tuple[str, bool]]:
    """Yield for each name that a method of the move may be given how it begins, and whether that is all of it."""
    functions = dict.fromkeys(function for function, _, _, _ in _instructions(rule))
    telling = _MOVE_METHODS - {function.__name__ for function in functions}  # a user's class may share some
    passed = {(id(rule), 1)}  # who is given the move, and as which argument
    for function in functions:
        if (tree := definition(function)) is None:
            yield "", False
            continue
        code = function.__code__
        moves = _moves_in(tree, code.co_freevars, telling)
        parameters = enumerate(code.co_varnames[: code.co_argcount])
        moves |= {given for at, given in parameters if (id(function), at) in passed}
        for call in ast.walk(tree):
            match call:
                case ast.Call(ast.Name(called), args) if called in function.__globals__:
                    helper = id(function.__globals__[called])
                    passed |= {(helper, at) for at, arg in enumerate(args) if ast.unparse(arg) in moves}
                case ast.Call(ast.Attribute(owner, called), args, keywords) if called == method:
                    named = {keyword.arg: keyword.value for keyword in keywords}
                    if ast.unparse(owner) in moves:
                        name = args[0] if args else named.get("name", named.get("outcome"))
                        yield from _beginnings(name, keyed="key" in named)


def written_sights(rule: Callable[..., Any], about: str | None, seat: int | None) -> list[ast.expr]:
    """Return what the rule's source gives as `sees`, in each call that could be a choice with this wording and seat."""

    def may_be(given: ast.expr | None, value: object) -> bool:
        return given.value == value if isinstance(given, ast.Constant) else given is not None or value is None

    return [
        named["sees"]
        for args, named in _calls_with_sees(rule)
        if may_be(args[1] if args[1:] else named.get("about"), about) and may_be(named.get("seat"), seat)
    ]


def _calls_with_sees(rule: Callable[..., Any]) -> Iterator[tuple[list[ast.expr], dict[str | None, ast.expr]]]:
    functions = dict.fromkeys(function for function, _, _, _ in _instructions(rule))
    for tree in filter(None, map(definition, functions)):
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and "sees" in (
                named := {one.arg: one.value for one in call.keywords}
            ):
                yield call.args, named


def fingerprint(rule: Callable[..., Any]) -> list[object]:
    """Return a rule's bytecode and the plain values that it fetches, with those of all that it may call."""
    found: list[object] = []
    for _, step, _, values in _instructions(rule):
        held = (spelled(value) for value in (step.argval, *values))
        found += [step.opname, *(text for text in held if " at 0x" not in text)]
    return found


def written_words(rule: Callable[..., Any]) -> set[str]:
    """Return the texts that the rule holds or can reach, but for the names of its counters and outcomes."""
    found: list[object] = []
    for _, instruction, _, values in _instructions(rule):
        found += [instruction.argval] if instruction.opcode in dis.hasconst else values
    found += [
        one for held in found if isinstance(held, tuple | list | set | frozenset | dict) for one in held
    ]
    labels = {*written_names(rule, "count"), *written_names(rule, "end")}
    return {word for word in found if type(word) is str} - labels


def _moves_in(tree: Definition, closed_over: tuple[str, ...], telling: set[str]) -> set[str]:
    """Return what a function calls its move: something that it is handed, and treats as only a move is treated.

    A list's `count` and a match's `end` are called for a number, and a move's are not.
    """
    handed, moves = set(closed_over), {"move"}
    for node in ast.walk(tree):
        match node:
            case ast.arg(name):
                handed.add(name)
            case ast.Assign([target], value):
                pairs = zip(getattr(target, "elts", [target]), getattr(value, "elts", [value]), strict=False)
                handed |= {ast.unparse(alias) for alias, old in pairs if ast.unparse(old) in handed}
    for node in ast.walk(tree):
        for owner, method in _uses(node):
            if method in telling and owner.partition(".")[0] in handed:
                moves.add(owner)
    return moves


def _uses(node: ast.AST) -> list[tuple[str, str]]:
    """Return the owner and the name of each method that is called here in the way that a move's would be."""
    match node:
        case ast.Expr(value):
            return _last_calls(value)
        case ast.Return(ast.expr() as value) | ast.Lambda(body=value):
            return [(owner, method) for owner, method in _last_calls(value) if method != "count"]
        case ast.Call():
            return [(owner, method) for owner, method in _last_calls(node) if method not in ("count", "end")]
    return []


def _last_calls(node: ast.expr) -> list[tuple[str, str]]:
    """Return the method calls whose result may be the expression's own."""
    match node:
        case ast.IfExp():
            return _last_calls(node.body) + _last_calls(node.orelse)
        case ast.BoolOp():
            return _last_calls(node.values[-1])
        case ast.Call(ast.Attribute(owner, method)):
            return [(ast.unparse(owner), method)]
    return []


def _beginnings(name: ast.expr | None, keyed: bool) -> list[tuple[str, bool]]:
    match name:
        case ast.IfExp():
            return _beginnings(name.body, keyed) + _beginnings(name.orelse, keyed)
        case ast.Constant(str(text)):
            return [(text, not keyed)]  # a key may be None, and then adds nothing
        case ast.JoinedStr([ast.Constant(str(text)), *_]):
            return [(text, False)]
    return [("", False)]


def _is_random(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in ("random", "secrets", "numpy.random")
    owner = getattr(value, "__self__", value) if callable(value) else value
    return isinstance(owner, random.Random) or type(owner).__module__.startswith("numpy.random")


def _loaded(function: FunctionType, instruction: dis.Instruction) -> object:
    """Return the module, global, closed-over value or default argument that an instruction fetches, if any."""
    name, code = instruction.argval, function.__code__
    if instruction.opname == "IMPORT_NAME":
        return sys.modules.get(name)
    if instruction.opname == "LOAD_GLOBAL":
        with suppress(Exception):  # playing the rule will report it, if the line is ever reached
            return global_value(function, name)
    if instruction.opname == "LOAD_DEREF" and function.__closure__ and name in code.co_freevars:
        with suppress(ValueError):  # a variable that was never assigned
            return function.__closure__[code.co_freevars.index(name)].cell_contents
    if "LOAD_FAST" in instruction.opname and (function.__defaults__ or function.__kwdefaults__):
        last = reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ())
        defaults = dict(zip(*last, strict=False)) | (function.__kwdefaults__ or {})
        return defaults.get(name) if isinstance(name, str) else [defaults.get(each) for each in name]
    return None


def _within(value: object) -> list[object]:
    """Return a value, and what it holds or wraps."""
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values(), *_within(value.func)]
    if isinstance(value, MethodType):
        return [value, value.__func__, value.__self__]
    if isinstance(value, list | tuple | dict):
        return [value, *islice(value.values() if isinstance(value, dict) else value, 20)]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if not callable(value) or isinstance(value, type):
        return [value]
    return [value, getattr(value, "__wrapped__", None), inspect.getattr_static(value, "__call__", None)]


@lru_cache(maxsize=256)
def _disassembled(code: CodeType) -> tuple[dis.Instruction, ...]:
    """Return a code object's instructions. Several checks read each, and disassembling is most of their time."""
    return tuple(dis.get_instructions(code))


def _instructions(rule: Callable[..., Any]) -> Iterator[Use]:
    """Yield the bytecode of a user's rule, and of the user's functions and methods that it may call."""
    functions: list[FunctionType] = []
    owners: dict[int, object] = {}  # the objects met so far: any attribute that is read may be one of theirs

    def meet(values: list[object]) -> list[object]:
        met = [inner for value in values if value is not None for inner in _within(value)]
        for value in met:
            if isinstance(value, FunctionType):
                if value not in functions and is_users(value.__code__.co_filename):
                    functions.append(value)
            elif type(value).__module__.partition(".")[0] not in ("builtins", "numpy", "dumbluck"):
                owners[id(value)] = value
        return met

    bound, values = meet([rule]), list[object]()
    for function in functions:
        for code in codes_in(function.__code__):
            for instruction in _disassembled(code):
                if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                    holders = [*owners.values(), *(v for v in values[:1] if isinstance(v, ModuleType | type))]
                    values = meet([_attribute(holder, instruction.argval) for holder in holders])
                else:
                    values = meet([_loaded(function, instruction)])
                line = instruction.positions and instruction.positions.lineno
                yield Use(
                    function, instruction, (code.co_filename, line or code.co_firstlineno), values + bound
                )
                bound = []


def _attribute(holder: object, name: str) -> object:
    if isinstance(holder, ModuleType):
        return getattr(holder, name, None)
    found = inspect.getattr_static(holder, name, None)  # which runs none of the user's code
    return found.fget if isinstance(found, property) else found
