"""The IR builder, which writes LLVM as text and folds constants as it goes.

Every value is an i64, and a condition is 0 or 1. Arithmetic gives what Python would, or else bails out.
"""

import math
import operator
import re
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, product
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..._base.budget import spend, tick
from ..._rules.source import SourceLine, cite
from .. import Guess, NotCompilable
from ..inference import Inference
from ..values import FLAGS, LEAST, MOST, NUMBERS, Value, Word, flag, number, own_operators, types_of, word_of
from .ranges import ANY, OPERATIONS, Bounds, RangeAnalysis, ValueTable, hull, operation, verdict

MOST_INSTRUCTIONS = 400_000  # counting those that are thrown away; some seconds of work
USUAL_INSTRUCTIONS, STEPS = 10_000, 100_000  # callers allow for so many; each one more is so much work

GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # the multiplier of Fibonacci hashing: 2**64 over the golden ratio

Operator = Callable[..., Any]

RELATIONS: dict[Operator, str] = {
    operator.eq: "eq",
    operator.ne: "ne",
    operator.lt: "slt",
    operator.le: "sle",
    operator.gt: "sgt",
    operator.ge: "sge",
}
_COMPARISONS = {name: relation for relation, name in RELATIONS.items()}
_FOLDED = {"add", "sub", "mul", "and", "or", "xor"}  # their results for constants wrap round as LLVM's do


class Unreachable(Exception):
    """No path goes on from here: each has returned, left a loop or bailed out."""


class Exhausted(NotCompilable):
    """The rule as a whole is too much, whichever line was being compiled."""


@dataclass(eq=False)
class Block:
    """A basic block."""

    label: str
    lines: list[str] = field(default_factory=list)
    discarded: bool = False


class Label(NamedTuple):
    """The name of a counter or an outcome. If it has an `after`, a key goes between the two."""

    before: str | None
    after: str | None = None
    parts: int = 1  # to the unit, in what is counted under it

    def name(self, key: int) -> str | None:
        return self.before if self.after is None else f"{self.before}{key}{self.after}"

    def key_in(self, name: str) -> int | None:
        """Return the key that gives this name, or None if none does."""
        digits = name.removeprefix(self.before or "").removesuffix(self.after or "")
        key = int(digits) if re.fullmatch(r"-?[0-9]{1,19}", digits) else 0
        return key if self.name(key) == name and LEAST <= key <= MOST else None


class TurnWord(NamedTuple):
    """The word that says whose turn it is, and all that it can be."""

    word: int
    values: range


class Module:
    """What the functions of one program share."""

    def __init__(self, inference: Inference | None = None) -> None:
        self.inference = inference or Inference()
        # Constant tables are laid end to end in one array, so that one register addresses them all.
        self.tables: dict[bytes, int] = {}  # where each starts
        self.size = 0  # of that array
        self.bailouts: dict[str, int] = {}  # a function returns 0, or one of these
        self.cells: dict[tuple[str | int, ...], int] = {}  # where each shared attribute is kept
        self.in_registers = False  # whether the cells are; that is quicker to run, and slower to compile
        self.shortcuts = 0  # entries taken in the table of shortcuts
        self.seats: TurnWord | None = None
        self.labels: dict[Label, int] = {}  # of counters and outcomes
        self.chances: dict[Fraction, int] = {}  # a number for each that is too fine for a word
        self.guesses: dict[int, Guess] = {}  # the bailouts that show one to be wrong
        self.constants: list[int] = [0] * 8  # the words at the bottom of the arena
        self.addresses: dict[Hashable, int] = {}  # of some of those
        self.accesses = 0  # of the arena, in all that has been compiled
        self.atoms: dict[Hashable, int] = {}  # a number for each constant that is hashed
        self.declarations = {"declare double @llvm.fabs.f64(double)": None}  # of functions from outside
        self.functions: dict[str, str] = {}  # the name of each function that is not inlined, by its text
        # By what each was compiled for: its name, and effects.
        self.routines: dict[Hashable, tuple[str, int]] = {}
        self.long_inlined: set[object] = set()  # functions that came to many lines
        self.place: SourceLine | None = None  # of the rule
        self.decides = False  # whether the rule has been seen to use `move.choose`

    def copy(self) -> "Module":
        """Return a Module that has all that this does so far, and goes on apart from it."""
        other = copy(self)
        vars(other).update({name: copy(part) for name, part in vars(self).items() if name != "inference"})
        return other

    def define(self, text: str, name: str, may_share: bool) -> str:
        """Add a function whose text calls it `self`. Return its name, which is another's if they are just alike."""
        return self.functions.setdefault(text if may_share else f"{text} ; {name}", name)

    def start_of(self, table: bytes) -> int:
        """Return a constant table's offset in `@tables`, and add it there if it is new."""
        table += bytes(-len(table) % 8)
        if table not in self.tables:
            self.tables[table], self.size = self.size, self.size + len(table)
        return self.tables[table]

    def text(self, *functions: str) -> str:
        """Return the whole LLVM module: its tables, declarations, routines, these functions, and `run`."""
        tables = [
            f'@tables = private constant [{self.size} x i8] c"{_escaped(b"".join(self.tables))}", align 8'
        ]
        checked = [
            f"declare {{i64, i1}} @llvm.s{op}.with.overflow.i64(i64, i64)" for op in ("add", "sub", "mul")
        ]
        checked += [
            *self.declarations,
            *(text.replace("@self(", f"@{name}(") for text, name in self.functions.items()),
            "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)",
            "declare i64 @llvm.ctpop.i64(i64)",
            "declare i64 @llvm.expect.i64(i64, i64)",
            "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)",
            "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
        ]
        return "\n".join(
            [*tables, *checked, *functions, self._entrance(), '!0 = !{!"branch_weights", i32 100000, i32 1}']
        )

    def _entrance(self) -> str:
        """Return `run`, which calls `drive`. LLVM keeps cells in registers only if they are a private copy."""
        lines = ["%bailout = call i64 @drive(ptr %cells)"]
        if self.in_registers:
            size = len(self.cells)
            copy = f"call void @llvm.memcpy.p0.p0.i64(ptr align 8 %{{}}, ptr align 8 %{{}}, i64 {8 * size}, i1 0)"
            lines = [f"%own = alloca [{size} x i64]", copy.format("own", "cells")]
            lines += ["%bailout = call i64 @drive(ptr %own)", copy.format("cells", "own")]
        return "\n".join(["define i64 @run(ptr noalias %cells) nounwind {", *lines, "ret i64 %bailout", "}"])


def _escaped(data: bytes) -> str:
    return "\\" * bool(data) + data.hex("\\")


class Builder:
    """Writes the instructions of one function. `known` has the range of each word."""

    FLAG = Bounds(0, 1)

    def __init__(self, module: Module) -> None:
        self.module, self.inference = module, module.inference
        self.prologue: dict[str, str] = {}  # registers that are set before all else
        self.place: SourceLine | None = None  # the user's line that is being compiled
        self.serials = count(1)
        self.blocks: list[Block] = []
        self.block = self.new_block()
        self.known, self.checks_overflow = RangeAnalysis(), True
        self._exits: set[int] = set()
        self._bits: dict[Word, str] = {}  # the i1 that a comparison's word came from

    def text(self, name: str, parameters: str = "", attribute: str = "alwaysinline") -> str:
        prologue = [f"{register} = {instruction}" for register, instruction in self.prologue.items()]
        blocks = [f"{block.label}:\n" + "\n".join(block.lines) for block in self.blocks]
        exits = [f"bailout{code}:\nret i64 {code}" for code in sorted(self._exits)]
        heading = f"define internal i64 @{name}(ptr noalias %shared{parameters}) {attribute} nounwind {{"
        return "\n".join([heading, *prologue, f"br label %{self.blocks[0].label}", *blocks, *exits, "}"])

    @property
    def lines(self) -> int:
        return sum(len(block.lines) for block in self.blocks)

    def new_block(self) -> Block:
        self.blocks.append(Block(f"b{next(self.serials)}"))
        return self.blocks[-1]

    def register(self) -> str:
        serial = next(self.serials)
        if serial > MOST_INSTRUCTIONS:
            raise Exhausted(f"{cite(self.place)}the rule is too long to compile.")
        if serial > USUAL_INSTRUCTIONS:
            spend(STEPS)
            if not serial % 1000:
                tick("Compiling the rule", serial)
        return f"%v{serial}"

    def write(self, line: str) -> None:
        self.block.lines.append(line)

    def emit(self, instruction: str) -> str:
        """Write an instruction, and return the register that holds its result."""
        result = self.register()
        self.write(f"{result} = {instruction}")
        return result

    def derive(self, instruction: str, fact: Bounds | ValueTable) -> Word:
        """Emit an instruction whose result obeys a fact. Return a constant instead, if the fact leaves only one."""
        least, most = fact.bounds if isinstance(fact, ValueTable) else fact
        return least if least == most else self.known.learn(self.emit(instruction), fact)

    def op(self, name: str, a: Word, b: Word) -> Word:
        """Return the result of an operation that wraps round, with no check for overflow."""
        if isinstance(a, int) and isinstance(b, int) and name in _FOLDED:
            return int((OPERATIONS[name](a, b) - LEAST) % 2**64 + LEAST)
        if (name, b) in (("add", 0), ("sub", 0), ("mul", 1)):
            return a
        if not (exact := operation(name, self.known[a], self.known[b])):
            return self.emit(f"{name} i64 {a}, {b}")
        return self.derive(f"{name} i64 {a}, {b}", self.known.table(exact[0], a, b) or exact[1])

    def compare(self, relation: str, a: Word, b: Word) -> Word:
        fact: Bounds | ValueTable = self.FLAG
        if holds := _COMPARISONS.get(relation):
            fact = self.known.table(holds, a, b) or verdict(holds, self.known[a], self.known[b])
            least, most = fact.bounds if isinstance(fact, ValueTable) else fact
            if least == most:
                return least
        bit = self.emit(f"icmp {relation} i64 {a}, {b}")
        word = self.derive(f"zext i1 {bit} to i64", fact)
        self._bits[word] = bit
        return word

    def between(self, least: Word, word: Word, most: Word) -> Word:
        return self.both(self.compare("sge", word, least), self.compare("sle", word, most))

    def both(self, a: Word, b: Word) -> Word:
        return 0 if 0 in (a, b) else b if a == 1 else a if b == 1 else self.op("and", a, b)

    def bit(self, condition: Word) -> str:
        """Return a condition as an i1."""
        return self._bits.get(condition) or self.emit(f"icmp ne i64 {condition}, 0")

    def select(self, condition: Word, yes: Word, no: Word) -> Word:
        if isinstance(condition, int) or yes == no:
            return yes if condition else no
        fact = self.known.table(np.where, condition, yes, no) or hull([self.known[yes], self.known[no]])
        return self.derive(f"select i1 {self.bit(condition)}, i64 {yes}, i64 {no}", fact)

    def select_at(self, place: Word, words: Sequence[Word]) -> Word:
        """Return `words[place]` without a branch, or the first word if `place` is out of range."""
        chosen = words[0]
        for at, word in enumerate(words):
            if word != words[0]:
                chosen = self.select(self.compare("eq", place, at), word, chosen)
        return chosen

    def clamp(self, least: Word, word: Word, most: Word) -> Word:
        word = self.select(self.compare("slt", word, least), least, word)
        return self.select(self.compare("sgt", word, most), most, word)

    def look_up(self, table: Sequence[int], place: Word) -> Word:
        """Return `table[place]`, which must be in range. If `place` is tabulated, the two tables are composed."""
        if isinstance(place, int):
            return int(table[place])
        entries = np.array(table, np.int64)
        if not (fact := self.known.table(lambda places: entries.take(places, mode="clip"), place)):
            return self._entry(entries, place, Bounds(int(entries.min()), int(entries.max())))
        place = 0
        for source in fact.sources:
            bounds = self.known[source]
            place = self.op("add", self.op("mul", place, bounds.size), self.op("sub", source, bounds.least))
        return self._entry(fact.values.ravel(), place, fact)

    def _entry(self, entries: Any, place: Word, fact: Bounds | ValueTable) -> Word:
        """Load `entries[place]` from a constant table of the narrowest integers that will do."""
        least, most = int(entries.min()), int(entries.max())
        if least == most:
            return least
        size = next(size for size in (1, 2, 4, 8) if max(most, ~least) <= MOST >> (64 - 8 * size))
        table = self.address("@tables", 1, self.module.start_of(entries.astype(f"i{size}").tobytes()))
        return self.known.learn(self.load(self.address(table, size, place), size), fact)

    def address(self, array: str, size: int, place: Word) -> str:
        return self.emit(f"getelementptr inbounds i{8 * size}, ptr {array}, i64 {place}")

    def load(self, address: str, size: int = 8) -> str:
        word = self.emit(f"load i{8 * size}, ptr {address}")
        return word if size == 8 else self.emit(f"sext i{8 * size} {word} to i64")

    def store(self, address: str, word: Word, size: int = 8) -> None:
        narrow = word if size == 8 else self.emit(f"trunc i64 {word} to i{8 * size}")
        self.write(f"store i{8 * size} {narrow}, ptr {address}")

    def refusal(self, construct: str, remedy: str = "") -> NotCompilable:
        """Return the error that says that a construct on the present line does not compile, and what to do."""
        return NotCompilable(f"{self.saying(construct)} {remedy or IN_A_HELPER}")

    def saying(self, construct: str | Guess) -> str:
        named = construct.value if isinstance(construct, Guess) else construct
        return f"{cite(self.place)}the compiler does not take {named}."

    def guard(
        self, condition: Word, construct: str | Guess, error: type[BaseException] | None = None
    ) -> None:
        """Make the running code bail out unless the condition holds. Python would raise `error`, if that is given."""
        if condition != 1:
            bit, onward = self.bit(condition), self.new_block()
            way_out = self._exit(self.saying(construct), construct)
            self.write(f"br i1 {bit}, label %{onward.label}, label {way_out}, !prof !0")
            self.block = onward

    def bail_out(self, construct: str | Guess, error: type[BaseException] | None = None) -> NoReturn:
        """Make the running code bail out if it ever gets here. This ends the present path."""
        self.write(f"br label {self._exit(self.saying(construct), construct)}")
        raise Unreachable

    def bail_out_with(self, message: str) -> NoReturn:
        self.write(f"br label {self._exit(message)}")
        raise Unreachable

    def pass_on(self, bailout: str) -> None:
        """Bail out if a function that was called did."""
        failed, fine = self.new_block(), self.new_block()
        bit = self.emit(f"icmp eq i64 {bailout}, 0")
        self.write(f"br i1 {bit}, label %{fine.label}, label %{failed.label}, !prof !0")
        failed.lines.append(f"ret i64 {bailout}")
        self.block = fine

    def _exit(self, message: str, cause: object = None) -> str:
        code = self.module.bailouts.setdefault(message, len(self.module.bailouts) + 1)
        if isinstance(cause, Guess):
            self.module.guesses[code] = cause
        self._exits.add(code)
        return f"%bailout{code}"


IN_A_HELPER = (
    "Do without it, or move it to a function outside the rule that only takes values and returns one."
)
TOO_LARGE = "a number too large for 64 bits"


def checked(code: Builder, name: str, a: Word, b: Word) -> Word:
    """Return the result of add, sub or mul, with a guard against overflow unless ranges rule that out."""
    if not code.checks_overflow or operation(name, code.known[a], code.known[b]):
        return code.op(name, a, b)
    pair = code.emit(f"call {{i64, i1}} @llvm.s{name}.with.overflow.i64(i64 {a}, i64 {b})")
    overflowed = code.emit(f"extractvalue {{i64, i1}} {pair}, 1")
    code.guard(code.emit(f"select i1 {overflowed}, i64 0, i64 1"), TOO_LARGE)
    return code.emit(f"extractvalue {{i64, i1}} {pair}, 0")


def _divide(code: Builder, a: Word, b: Word) -> tuple[Word, Word]:
    """Return Python's quotient and remainder. The processor rounds towards zero, and Python rounds down."""
    if code.known[a].least >= 0 and code.known[b].least > 0:
        return code.op("udiv", a, b), code.op("urem", a, b)
    code.guard(code.compare("ne", b, 0), "division by zero", ZeroDivisionError)
    code.guard(code.select(code.compare("eq", b, -1), code.compare("ne", a, LEAST), 1), TOO_LARGE)
    quotient, rest = code.op("sdiv", a, b), code.op("srem", a, b)
    over = code.both(code.compare("ne", rest, 0), code.compare("slt", code.op("xor", rest, b), 0))
    bounds = Bounds(0, code.known[b].most - 1) if code.known[b].least > 0 else ANY
    return code.op("sub", quotient, over), code.derive(f"add i64 {rest}, {code.select(over, b, 0)}", bounds)


def _shift_right(code: Builder, a: Word, b: Word) -> Word:
    code.guard(code.compare("sge", b, 0), "a negative shift")
    return code.op("ashr", a, code.clamp(0, b, 63))


def _shift_left(code: Builder, a: Word, b: Word) -> Word:
    code.guard(code.between(0, b, 63), TOO_LARGE)
    shifted = code.op("shl", a, b)
    code.guard(code.compare("eq", code.op("ashr", shifted, b), a), TOO_LARGE)
    return shifted


_ARITHMETIC: dict[Operator, Callable[..., Word]] = {
    operator.add: lambda code, a, b: checked(code, "add", a, b),
    operator.sub: lambda code, a, b: checked(code, "sub", a, b),
    operator.mul: lambda code, a, b: checked(code, "mul", a, b),
    operator.floordiv: lambda code, a, b: _divide(code, a, b)[0],
    operator.mod: lambda code, a, b: _divide(code, a, b)[1],
    operator.lshift: _shift_left,
    operator.rshift: _shift_right,
    operator.and_: lambda code, a, b: code.op("and", a, b),
    operator.or_: lambda code, a, b: code.op("or", a, b),
    operator.xor: lambda code, a, b: code.op("xor", a, b),
    operator.neg: lambda code, a: checked(code, "sub", 0, a),
    operator.pos: lambda code, a: a,
    operator.invert: lambda code, a: code.op("xor", a, -1),
}


def calculate(code: Builder, op: Operator, *operands: Value) -> Value:
    """Return the result of one of Python's operators on whole numbers, with the type that Python gives it."""
    words = [word_of(operand) for operand in operands]
    if op in RELATIONS:
        return number(code.compare(RELATIONS[op], *words), _result_kinds(code, op, operands))
    if op not in _ARITHMETIC:
        raise code.refusal("this operation on whole numbers")
    kinds = _result_kinds(code, op, operands)
    result = _ARITHMETIC[op](code, *words)
    # A small NumPy integer wraps round, and refuses an operand that it could not hold.
    for kind in kinds - {int, bool, np.int64}:
        least, most = (0, 1) if kind in FLAGS else (np.iinfo(kind).min, min(np.iinfo(kind).max, MOST))
        for word in (*words, result):
            code.guard(code.between(least, word, most), f"a number that does not fit NumPy's {kind.__name__}")
    return number(result, kinds)


def _result_kinds(code: Builder, op: Operator, operands: tuple[Value, ...]) -> set[type]:
    """Return the types that Python would give, found by trying the operation on ones."""
    if op is operator.invert and types_of(operands[0]) & FLAGS:
        raise code.refusal("~ on True or False", "Use `not`.")
    try:
        kinds = {type(op(*(kind(1) for kind in mix))) for mix in product(*map(types_of, operands))}
    except TypeError:
        kinds = {object}
    if not kinds <= NUMBERS:
        raise code.refusal("arithmetic on this mix of NumPy types", "Turn them into Python's with int().")
    return kinds


def is_limit(value: Value) -> bool:
    """Return whether `compare_with` takes this constant. Between 2**53 and infinity, NumPy would round."""
    plain = isinstance(value, float | Fraction) and not own_operators(type(value))
    return plain and (-(2**53) < value < 2**53 or value in (math.inf, -math.inf))


def compare_with(code: Builder, op: Operator, whole: Value, real: Any) -> Value:
    """Compare a whole number with a constant such as 2.5 or infinity, by rounding the constant."""
    if abs(real) == math.inf or (op in (operator.eq, operator.ne) and real != math.floor(real)):
        return flag(int(op(0, real)))
    rounded = math.ceil(real) if op in (operator.lt, operator.ge) else math.floor(real)
    return calculate(code, op, whole, int(rounded))
