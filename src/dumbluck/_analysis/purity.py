"""Proving that code is pure: it changes only its arguments and what it makes, and reads nothing else that can change.

The proof follows every global and free variable. What it finds must be *fixed*: immutable, or a plain list, dict or
set that never escapes from the expression that reads it. Whatever is in doubt is impure.
"""

import ast
import builtins
import dataclasses
import dis
import inspect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from enum import Enum
from functools import cached_property
from itertools import takewhile
from types import BuiltinFunctionType, FunctionType, GenericAlias, ModuleType, UnionType
from typing import Any

from .._base.result import FrozenDict
from .._rules.game import Game, functions_of
from .._rules.nesting import Lookup, is_counter, uneven
from .._rules.source import (
    Definition,
    SourceLine,
    cells_of,
    codes_in,
    definition,
    global_value,
    is_of_a_rule,
    is_users,
)
from .._rules.state import fixed_parts, is_state
from .._rules.values import is_hashable
from .introspection import (
    ATOMS,
    HOLDERS,
    MISSING,
    attribute,
    cached_properties,
    cached_results,
    contents,
    home,
    is_cached,
    is_library,
    is_made_for,
    library_bases,
    wrapped,
)

# What reads a container and does not hand the container itself on.
_READERS = {"all", "any", "dict", "enumerate", "filter", "frozenset", "isinstance", "len", "list", "map"}
_READERS |= {"reversed", "set", "sorted", "tuple", "zip", "Counter", "Die", "bisect_left", "bisect_right"}
_READERS |= {"chain", "combinations", "combinations_with_replacement", "permutations", "product", "Deck"}
_READERS |= {"accumulate", "deque", "islice", "zip_longest"}
_READERS_OF_ONE = {"max", "min", "prod", "sum"}
_READING = {"copy", "count", "difference", "index", "intersection", "isdisjoint", "issubset", "issuperset"}
_READING |= {"elements", "items", "keys", "most_common", "total", "union", "values"}
_LISTERS = enumerate, frozenset, list, set, sorted, tuple  # which see only the keys of a dict


class Proof:
    """A depth-first search through all that some code can reach, with the verdict on each value kept."""

    minds_identity = True  # whether the code must not tell equal objects apart by `is`

    def __init__(self, in_place: bool = False) -> None:
        """Begin a proof. With `in_place`, code may assign to the fields of dataclasses that it is given or makes."""
        self.in_place, self.assigned = in_place, set[str]()  # the attributes that it does assign to
        self._verdicts: dict[int, tuple[object, bool]] = {}  # the value is kept so that its id stays its own
        self.functions: set[FunctionType] = set()  # the user's, as met
        self.trusted: set[str] = set()  # methods that were taken for a move's or a string's, by their name
        self.caches: list[Any] = []  # the cached functions, as met
        self.following: set[tuple[FunctionType, str, int]] = set()  # variables, each with a table's id
        self.tables: dict[int, object] = {}  # by id, the lists and dicts from outside that variables may hold
        self.failed = False
        self.impure_at: SourceLine | None = None  # the first line that could not be vouched for

    def holds(self, roots: Iterable[object]) -> bool:
        """Return whether these functions and values, and all that they can reach, are fixed.

        It speaks for this code only: other code that runs in between must be known not to change what this reads.
        """
        try:
            fixed = all(map(self.fixed, roots))
            names = (own.__name__ for own in self.functions if is_users(own.__code__.co_filename))
            return fixed and not self.failed and self.trusted.isdisjoint(names) and self._assigns_within()
        except RecursionError:
            return False

    def _assigns_within(self) -> bool:
        """Return whether only dataclasses' fields are assigned to, and nothing that was taken for fixed has one."""
        met = [value for value, fixed in self._verdicts.values() if fixed and self.assigned]
        kinds: list[Any] = [one for one in met if isinstance(one, type) and dataclasses.is_dataclass(one)]
        fields = {field.name for kind in kinds for field in dataclasses.fields(kind)}
        others = (value for value in met if not any(value is kind for kind in kinds))
        return self.assigned <= fields and not any(map(self.may_change, others))

    def may_change(self, value: Any) -> bool:
        """Return whether an object or a class of the user's has, or may gain, an attribute that the code assigns to."""
        kind: Any = value if isinstance(value, type) else type(value)
        if not self.assigned or not self.is_plain(kind) or issubclass(kind, tuple | Enum):
            return False
        if declared := getattr(kind, "__dataclass_params__", None):
            return not declared.frozen and any(
                field.name in self.assigned for field in dataclasses.fields(kind)
            )
        return any(inspect.getattr_static(value, name, MISSING) is not MISSING for name in self.assigned)

    def fixed(self, value: Any) -> bool:
        """Return whether a value is fixed. One that leads back to itself is assumed to be, until shown otherwise."""
        if type(value) in ATOMS:
            return True
        if id(value) not in self._verdicts:
            self._verdicts[id(value)] = value, True  # for what leads back here
            verdict = self._judge(value)
            self._verdicts[id(value)] = value, verdict
            # Other verdicts may rest on that assumption, so one bad function or class spoils the whole proof.
            self.failed |= not verdict and isinstance(value, FunctionType | type)
        return self._verdicts[id(value)][1]

    def _judge(self, value: Any) -> bool:
        """Return whether a value that has no verdict yet is fixed, by judging its code or its parts."""
        kind: Any = type(value)
        if isinstance(value, type):
            return self._class(value)
        if kind is Lookup or value is is_counter or value is uneven:
            return True
        if kind is FunctionType and is_of_a_rule(value.__code__.co_filename):
            return self._function(value)
        self.caches += [value] * is_cached(value)
        if (parts := wrapped(value)) is not None:
            return all(map(self.fixed, parts))
        if kind in (FunctionType, BuiltinFunctionType):
            return is_library(value)
        if kind in (GenericAlias, UnionType) or home(kind) == "typing":  # in annotations
            return True
        if kind.__name__ in ("method_descriptor", "wrapper_descriptor"):
            return is_library(value.__objclass__)
        if kind.__module__ == "numpy":
            return hasattr(value, "item") and kind.__name__ not in ("ndarray", "matrix", "void", "record")
        plain = value is not MISSING and (ATOMS | HOLDERS).issuperset(library_bases(kind))
        if not (plain and self.fixed(kind)):
            return False
        for name in cached_properties(kind):  # so that `contents` has all that it will ever hold
            with suppress(Exception):
                getattr(value, name)
        return all(map(self.fixed, contents(value)))

    def shared_results(self, function: object) -> list[object]:
        """Return the values that calling this may hand to one caller after another, as far as this proof looks."""
        return []

    def has_met(self, value: object) -> bool:
        """Return whether this very object is one of the fixed things that the code can reach."""
        return self._verdicts.get(id(value), (None, False))[1]

    def is_plain(self, kind: type) -> bool:
        """Return whether this is a class of the user's whose objects are no more than their `contents`."""
        return self.has_met(kind) and HOLDERS.issuperset(library_bases(kind))

    def _class(self, kind: Any) -> bool:
        """Return whether a class is a pure library's, or has only fixed methods, defaults and bases."""
        if is_library(kind):
            return True
        members = [member for name, member in vars(kind).items() if not is_made_for(kind, name, member)]
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        members += [
            field.default_factory for field in fields if field.default_factory is not dataclasses.MISSING
        ]
        members += vars(kind).get("_field_defaults", {}).values()
        # Only `__init__` may set attributes, so it must have no other name to be called again by.
        if sum(member is kind.__init__ for member in vars(kind).values()) > ("__init__" in vars(kind)):
            return False
        return all(map(self.fixed, (type(kind), *kind.__bases__, *members)))

    def _function(self, function: FunctionType) -> bool:
        self.functions.add(function)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        tree = definition(function)
        return bool(
            tree
            and all(map(self.fixed, (*defaults, *vars(function).values())))
            and _EscapeAnalysis(self, function, tree).is_pure()
        )


class CacheProof(Proof):
    """A proof for code that has been run: the lists and the like that its caches now hold must only be read."""

    def shared_results(self, function: object) -> list[object]:
        return cached_results(function) if is_cached(function) else []

    def _judge(self, value: Any) -> bool:
        return super()._judge(value) and all(map(self.fixed, self.shared_results(value)))


class _EscapeAnalysis:
    """One function's source, with the values of the names that it fetches from outside."""

    def __init__(self, proof: Proof, function: FunctionType, tree: Definition) -> None:
        self.proof, self.function, self._tree, self.outside = proof, function, tree, dict(_outside(function))
        body = tree.body if isinstance(tree.body, list) else [tree.body]
        self.nodes = [node for statement in body for node in ast.walk(statement)]
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    def is_pure(self) -> bool:
        doubtful: Any = next((node for node in self.nodes if not self._allowed(node)), None)
        if doubtful and not self.proof.impure_at:
            self.proof.impure_at = self.function.__code__.co_filename, doubtful.lineno
        return not doubtful

    def _allowed(self, node: ast.AST) -> bool:
        """Return whether one node of the syntax tree keeps the function pure."""
        code = self.function.__code__
        match node:
            case ast.Name(name, ast.Load()) if name in self.outside:
                return self._only_read(node, self.outside[name])
            case ast.Name(name):
                return not name.startswith("__") or name == "__name__"
            case ast.Constant("__dict__" | "__setattr__" | "__delattr__" | "__init__"):  # as for getattr
                return False
            case ast.Attribute(owner, name, ast.Store() | ast.Del()):
                if code.co_name == "__init__" and self._is_self(owner):
                    return True
                self.proof.assigned.add(name)
                return self.proof.in_place and self._is_local(owner)
            case ast.Attribute(_, name):
                return (
                    not name.startswith("__") or name == "__name__" or ast.unparse(node) == "super().__init__"
                )
            case ast.Nonlocal(names):
                return not set(names) & set(code.co_freevars)
            case ast.Compare(left, ops, others) if self.proof.minds_identity:
                pairs = zip(ops, (left, *others), others, strict=False)
                return all(
                    any(map(self._is_unique, two)) for op, *two in pairs if isinstance(op, ast.Is | ast.IsNot)
                )
        return not isinstance(
            node, ast.Global | ast.Import | ast.ImportFrom | ast.ClassDef | ast.AsyncFunctionDef
        )

    def _is_local(self, node: ast.expr) -> bool:
        """Return whether an expression is a local variable or a call's result, or leads down from one."""
        if isinstance(node, ast.Call):
            return self._constant(node.func) is not type
        if isinstance(node, ast.Attribute | ast.Subscript):
            return self._is_local(node.value)
        return isinstance(node, ast.Name) and node.id not in self.outside and node.id != "cls"

    def _is_self(self, node: ast.expr) -> bool:
        name = self.function.__code__.co_varnames[0]
        rebound = any(
            isinstance(other, ast.Name) and other.id == name and not isinstance(other.ctx, ast.Load)
            for other in self.nodes
        )
        return isinstance(node, ast.Name) and node.id == name and not rebound

    def _is_unique(self, node: ast.expr) -> bool:
        """Return whether `is` can mean only what `==` and the type mean."""
        value = self._constant(node)
        return value is None or isinstance(value, bool | Enum | type)

    def _constant(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self._bound:
                return self.outside.get(name, MISSING)
            case ast.Attribute(owner, name) if isinstance(holder := self._constant(owner), type | ModuleType):
                return getattr(holder, name, MISSING)
        return MISSING

    @cached_property
    def _bound(self) -> set[str]:
        """Names that are local in some scope, where they may hide those from outside."""
        return {
            name for code in codes_in(self.function.__code__) for name in code.co_varnames + code.co_cellvars
        }

    def _only_read(self, node: ast.expr, value: Any) -> bool:
        """Return whether an expression's value is fixed, or is used in a way that cannot let it be changed."""
        if self.proof.fixed(value):
            return True
        parent = self.parents.get(node)
        if isinstance(parent, ast.Call) and parent.args == [node] and self._constant(parent.func) is deepcopy:
            return is_state(value) and all(map(self.proof.fixed, fixed_parts(value)))
        if isinstance(parent, ast.Call) and parent.func is node and is_cached(value):
            results = self.proof.shared_results(value)
            return self.proof.fixed(value.__wrapped__) and all(
                self._result_read(parent, one) for one in results
            )
        if type(value) in (list, dict, set, tuple, Counter, FrozenDict):
            return self._container_read(node, value) or self._read_further_on(node, value)
        if not isinstance(parent, ast.Attribute) or value is MISSING:
            return False
        if isinstance(value, ModuleType):
            return self._only_read(parent, getattr(value, parent.attr, None))
        held = attribute(value, parent.attr)
        return held is not MISSING and self._only_read(parent, held)

    def _read_further_on(self, node: ast.expr, table: object) -> bool:
        """Return whether a table goes to a variable or a parameter that is only read wherever it appears."""
        parent = self.parents.get(node)
        match self.parents[parent] if isinstance(parent, ast.keyword) else parent:
            case ast.IfExp() as either:
                return self._only_read(either, table)
            case ast.Assign([ast.Name(name)]):
                return self.name_is_read(name, table)
            case ast.Call(callee) as call if type(helper := self._constant(callee)) is FunctionType:
                is_known = self.proof.fixed(helper) and helper in self.proof.functions
                if (tree := is_known and definition(helper)) and (given := _parameter(tree, call, node)):
                    return _EscapeAnalysis(self.proof, helper, tree).name_is_read(given, table)
            case ast.Call(ast.Name(name)) as call if inner := self._inner_function(name):
                return bool((given := _parameter(inner, call, node)) and self.name_is_read(given, table))
        return False

    def _inner_function(self, name: str) -> ast.FunctionDef | None:
        """Return the function that is defined within this one, if a name can stand for nothing else."""
        match [node for node in ast.walk(self._tree) if name in _names_bound_by(node)]:
            case [ast.FunctionDef(decorator_list=[]) as inner] if inner is not self._tree:
                return None if name in self.outside else inner
        return None

    def name_is_read(self, name: str, table: object) -> bool:
        """Return whether a variable that may hold a table only reads it. One that is being checked is assumed to."""
        if (key := (self.function, name, id(table))) in self.proof.following:
            return True
        self.proof.following.add(key)
        self.proof.tables[id(table)] = table
        verdict = all(self._only_read(use, table) for use in self._uses[name])
        self.proof.following.remove(key)
        return verdict

    def _result_read(self, call: ast.expr, result: object) -> bool:
        """Return whether a call's or a lookup's result is only read: on the spot, or under the name it is given."""
        match self.parents.get(call):
            case ast.Assign([ast.Name(name)]) | ast.NamedExpr(ast.Name(name)) as naming:
                handed_on = [naming] if isinstance(naming, ast.NamedExpr) else []
                return all(self._only_read(use, result) for use in (*handed_on, *self._uses[name]))
        return self._only_read(call, result)

    @cached_property
    def _uses(self) -> dict[str, list[ast.Name]]:
        """Where each name's value is fetched, as it is for `+=` too."""
        uses = defaultdict[str, list[ast.Name]](list)
        for node in self.nodes:
            if isinstance(node, ast.Name) and (
                isinstance(node.ctx, ast.Load) or isinstance(self.parents[node], ast.AugAssign)
            ):
                uses[node.id].append(node)
        return uses

    def _container_read(self, node: ast.expr, container: Any) -> bool:
        """Return whether a mutable container is used here in a way that neither changes it nor lets it escape."""
        parent = self.parents.get(node)
        items = container.values() if isinstance(container, dict) else container
        if isinstance(container, dict) and not all(map(self.proof.fixed, container)):
            return False
        call = self.parents.get(parent) if isinstance(parent, ast.Attribute) else None
        method = getattr(parent, "attr", "") if getattr(call, "func", call) is parent else ""
        if (
            isinstance(parent, ast.Subscript)
            and parent.value is node
            and not isinstance(parent.slice, ast.Slice)
        ):
            if isinstance(parent.slice, ast.Constant) and isinstance(container, dict):
                items = [item for key, item in container.items() if key == parent.slice.value]
            return isinstance(parent.ctx, ast.Load) and all(self._result_read(parent, item) for item in items)
        if isinstance(call, ast.Call) and method == "get":
            return all(self._result_read(call, item) for item in items)
        if isinstance(parent, ast.Call) and parent.args == [node]:
            reader = self._constant(parent.func)
            if reader is len or (isinstance(container, dict) and any(reader is one for one in _LISTERS)):
                return True
        if self._loop_reads(call if method else node, method, container):
            return True
        return (method in _READING or self._is_copied(node, parent)) and all(map(self.proof.fixed, items))

    def _loop_reads(self, node: Any, method: str, container: Any) -> bool:
        """Return whether this is a test for a key, or a loop over a container that only reads its items."""
        parent, is_table = self.parents.get(node), isinstance(container, dict)
        looping = isinstance(parent, ast.For | ast.comprehension) and parent.iter is node
        if is_table and method in ("", "keys"):
            return looping or isinstance(parent, ast.Compare)
        match method, getattr(parent, "target", None) if looping else None:
            case ("" | "values", ast.Name(name)) | ("items", ast.Tuple([ast.Name(), ast.Name(name)])):
                items = container.values() if is_table else container
                return all(self._only_read(use, item) for use in self._uses[name] for item in items)
        return False

    def _is_copied(self, node: ast.expr, parent: ast.AST | None) -> bool:
        """Return whether all that goes on from here is a container's items."""
        match parent:
            case (
                ast.Compare() | ast.BinOp() | ast.UnaryOp() | ast.Starred() | ast.For() | ast.comprehension()
            ):
                return True
            case ast.Subscript(ctx=ast.Load()) | ast.Assign([ast.Tuple()]) | ast.keyword(None):
                return True
            case ast.If(test) | ast.While(test) | ast.IfExp(test):
                return test is node
            case ast.Call(ast.Attribute(_, "choose" | "shuffle" | "join" as method), [first, *_]) if (
                first is node
            ):
                self.proof.trusted.add(method)
                return True
            case ast.Call(callee, args) if node in args and is_library(reader := self._constant(callee)):
                name = getattr(reader, "__name__", "")
                return name in _READERS or (name in _READERS_OF_ONE and len(args) == 1)
        return False


def _parameter(tree: Definition, call: ast.Call, argument: ast.expr) -> str | None:
    """Return the parameter that an argument of a call is given to, if it has one of its own."""
    for keyword in call.keywords:
        if keyword.value is argument:
            return None if tree.args.kwarg else keyword.arg
    by_place = [one.arg for one in tree.args.posonlyargs + tree.args.args]
    placed = takewhile(lambda one: type(one) is not ast.Starred, call.args)
    return dict(zip(placed, by_place, strict=False)).get(argument)


def _names_bound_by(node: ast.AST) -> list[object]:
    """Return what a node may bind, as an assignment, a parameter, a definition, a pattern or an `except` does."""
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    return [getattr(node, field, None) for field in ("name", "arg", "rest")]


def _outside(function: FunctionType) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each global and free variable that a function reads."""
    code = function.__code__
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    for name in {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}:
        try:
            # A rule file has a `print` of ours. What is printed changes no game.
            value = global_value(function, name)
            yield name, builtins.print if name == "print" and home(value) == "dumbluck" else value
        except Exception:
            yield name, MISSING
    for name, cell in cells_of(function).items():
        try:
            yield name, cell.cell_contents
        except ValueError:
            yield name, MISSING


class Containment(Proof):
    """The proof that nothing which can change gets into a game's state from outside. `proven` is its verdict.

    One copy of the state then serves a whole game. It has less to show than purity: the code may use `is`, and NumPy,
    so long as every list, dict or object that it reaches from outside is only read.
    """

    minds_identity = False

    def __init__(self, game: Game) -> None:
        super().__init__(in_place=True)
        self.proven = self.holds([*functions_of(game), *fixed_parts(game.start)])

    def _judge(self, value: Any) -> bool:
        return _is_numeric(value) or super()._judge(value)

    def caches_hold(self) -> bool:
        """Return whether all that the rule's caches have handed out so far is unchanging. If not, they are emptied."""
        if all(is_hashable(tuple(cached_results(function))) for function in self.caches):
            return True
        for function in self.caches:
            function.cache_clear()
        return False


def _is_numeric(value: Any) -> bool:
    """Return whether it is one of NumPy's functions, or an array of numbers, which no state can hold."""
    if callable(value):
        return "numpy" in (home(value), home(type(value)))
    return home(type(value)) == "numpy" and hasattr(value, "dtype") and not value.dtype.hasobject
