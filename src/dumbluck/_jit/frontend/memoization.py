"""Memoizing the rule's helper functions, in two ways.

A helper that does not compile is called in Python, once for each distinct argument, and a hash table keeps its
answers. So is one that has much to do and is often asked the same thing. It must be pure, and take and return plain
values. The rule cannot change a list that it returns. A nest of comprehensions counts as a helper too.

A helper that does compile, but has a `while` loop, gets a *shortcut*: a direct-mapped table of its results, which
its own code fills in. A look-up is quicker than branches that are hard to predict.
"""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import islice
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from ..._analysis.introspection import is_cached
from ..._analysis.purity import Proof
from ..._analysis.syntax import read
from ..._rules.game import Game
from ..._rules.nesting import Lookup
from ..._rules.referee import RuleError
from ..._rules.source import SourceLine, codes_in, definition
from ..._rules.survey import chao_estimate, trial_moves
from .. import Guess, NotCompilable, Wrong, WrongGuess
from ..inference import Restart
from ..ir import arena, shared
from ..ir.builder import GOLDEN, Builder, Module
from ..ir.control_flow import FlowBuilder
from ..ir.lookups import choices, tabulate, within
from ..ir.shapes import BLANK, Shape, flatten, unite, widen_field, width
from ..stdlib.chance import Cards, Pile
from ..stdlib.primitives import unsigned
from ..stdlib.sets import FrozenBits
from ..values import (
    ITEM,
    LEAST,
    Array,
    Float,
    Handle,
    Number,
    Ref,
    Row,
    Value,
    Word,
    constant_key,
    is_constant,
    is_number,
    is_record,
    row,
    type_name,
    walk,
    word_of,
)
from . import storage
from .callbacks import (
    CALLBACK,
    ENTRY,
    FREE_SLOT,
    LAST_SLOT,
    QUESTION,
    SLOTS,
    CallSite,
    answer,
    body_of,
    slot_for,
)
from .calls import intrinsic
from .context import Context
from .dispatch import kind_of
from .outlining import outlined
from .routines import LOOPS
from .slots import Misfit, Slot

WORTH_A_LOOK_UP = 1000  # instructions, in a helper that uses memory or recursion
MOST_NOVELTY = 0.3, 0.75  # for a table to pay: in the one, and in the other
FEW_ARGUMENTS = 2000  # Python answers so many in about the time that a rule takes to compile
TRIAL_MOVES = 400
MOST_MOVES, ENOUGH_CALLS = 10 * TRIAL_MOVES, 100  # the trial goes on up to so many moves, for so many calls
PLENTY_OF_CALLS = 4000  # the trial stops early at so many


class TracedCall(NamedTuple):
    """One call of a helper that was seen in trial moves."""

    arguments: tuple[Any, ...]
    result: Any


def calls_to(game: Game, helper: CodeType) -> list[TracedCall]:
    """Return a helper's calls in some trial moves, found by tracing. Its calls to itself are left out."""
    calls: list[TracedCall] = []
    begun: list[tuple[Any, ...]] = []

    def returning(frame: FrameType, event: str, value: Any) -> Any:
        if event == "return":
            call = TracedCall(begun.pop(), value)
            calls.extend([] if begun else [call])
        return returning

    def calling(frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_code is not helper:
            return None
        begun.append(_as_they_are(map(frame.f_locals.get, helper.co_varnames[: helper.co_argcount])))
        frame.f_trace_lines = False
        return returning

    return _traced(game, calling, calls)


def evaluations(game: Game, place: SourceLine, helper: FunctionType) -> list[TracedCall]:
    """Return an outlined helper's calls with the variables that its line had in some trial moves."""
    calls: list[TracedCall] = []
    (file, line), code = place, helper.__code__
    names = code.co_varnames[: code.co_argcount]

    def stepping(before: int, frame: FrameType, event: str, value: Any) -> Any:
        if event == "line" and frame.f_lineno == line != before:
            with suppress(Exception):  # a variable may be unset here, or unfit for the expression
                arguments = _as_they_are(frame.f_locals[name] for name in names)
                calls.append(TracedCall(arguments, helper(*arguments)))
        return partial(stepping, frame.f_lineno if event == "line" else before)

    @cache
    def has_line(code: CodeType) -> bool:
        is_named = code.co_name == "<lambda>" or code.co_name.isidentifier()
        return code.co_filename == file and is_named and any(own == line for _, _, own in code.co_lines())

    return _traced(game, lambda frame, *_: partial(stepping, 0) if has_line(frame.f_code) else None, calls)


def _as_they_are(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return arguments with their lists copied. One list that goes on changing would pass for the same question."""
    return tuple(list(_as_they_are(value)) if type(value) is list else value for value in values)


def _traced(game: Game, trace: Callable[..., Any], calls: list[TracedCall]) -> list[TracedCall]:
    """Play trial moves until a trace function has noted enough calls, and return them."""
    tracer = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(RuleError):  # a mistake is reported only if the games that were asked for meet it
            for moves, _ in enumerate(islice(trial_moves(game), MOST_MOVES)):
                if len(calls) >= (ENOUGH_CALLS if moves >= TRIAL_MOVES else PLENTY_OF_CALLS):
                    break
    finally:
        sys.settrace(tracer)
    return calls


MAILBOX = ("move", "mailbox")


class Uncached(Proof):
    """A proof of purity that also rules out caches, which could hand out a list that an earlier call has changed."""

    def fixed(self, value: Any) -> bool:
        self.failed |= is_cached(value)
        return super().fixed(value)


class Memoizer:
    """Decides which helpers are memoized, and keeps what it learns from one attempt at compiling to the next."""

    def __init__(self, game: Game) -> None:
        self._game, self._calls = game, dict[CodeType, list[TracedCall]]()
        self._outlined: dict[Hashable, FunctionType] = {}
        self._places: dict[
            CodeType, tuple[SourceLine, FunctionType]
        ] = {}  # of the helpers that were outlined
        self._declined: set[Hashable] = set()  # helpers, with sorts of argument for which they do not compile
        self._results: dict[Any, Slot | Misfit] = {}
        self._open: list[Any] = []  # the helpers that are being inlined, outermost first
        self.sites: list[CallSite] = []  # of the present attempt
        self.by_choice = False  # whether a helper is memoized though it compiles
        self._guessing = True  # whether a helper that the trial never called is assumed to return an int

    def stop_guessing(self) -> bool:
        """Stop assuming what uncalled helpers return. Return whether that may be why compiling failed."""
        guessed = self._guessing and not all(map(self._was_called, self._results))
        self._guessing = False
        return guessed

    def _calls_to(self, code: CodeType) -> list[TracedCall]:
        if code not in self._calls:
            outline = self._places.get(code)
            self._calls[code] = evaluations(self._game, *outline) if outline else calls_to(self._game, code)
        return self._calls[code]

    def _was_called(self, helper: Any) -> bool:
        return bool(self._calls_to(body_of(helper).__code__))

    def call(
        self,
        cx: Context,
        helper: Any,
        args: Sequence[Value],
        named: Mapping[str, Value],
        compiled: Callable[[], Value],
    ) -> Value:
        """Compile a call of a helper. If that is refused, or a table would be quicker, start again with one."""
        given = (*args, *named.values())
        use = helper, *map(type_name, given)
        if (is_cached(helper) or use in self._declined) and self._can_memoize(cx, helper, given):
            if all(map(is_constant, given)):
                return tabulate(cx, partial(answer, helper, tuple(named)), *given)
            if not (self._guessing or self._was_called(helper)):
                cx.bail_out(f"{helper.__name__}(), which is too seldom called to tell what it gives")
            return self._look_up(cx, helper, tuple(named), given, self._results[helper])  # type: ignore[arg-type]
        if is_cached(helper):
            raise cx.refusal(
                "a cached function, unless it is pure and it takes and gives plain values",
                "Do without the cache.",
            )
        outermost, began, accesses = helper not in self._open, next(cx.serials), cx.module.accesses
        self._open.append(helper)
        try:
            if _has_loop(helper) and not named and _is_plain(arguments := Row(tuple, given, len(given))):
                result = _call_through_shortcut(cx, arguments, self._calls_to(helper.__code__), compiled)
            else:
                result = compiled()
        except NotCompilable as refusal:
            if outermost and not isinstance(refusal, WrongGuess) and self._can_memoize(cx, helper, given):
                self._declined.add(use)
                raise Restart from None
            raise
        finally:
            self._open.pop()
        recursive = cx.function_of(helper).code in cx.inference.recursive
        if outermost and (recursive or cx.module.accesses > accesses):
            self._consider(cx, helper, given, next(cx.serials) - began, recursive)
        return result

    def nest(self, cx: Context, node: ast.expr, compiled: Callable[[], Value]) -> Value:
        """Compile a nest of comprehensions. If a table would be quicker, start again with one."""
        if cx.inference.trees:  # in steps, it is worked out once for each situation as it is
            return compiled()
        scope = cx.scope
        owners = {name: owner for name in sorted(read([node])) if (owner := scope.owner(name))}
        given = tuple(cx.env[owner, name] for name, owner in owners.items())
        if (node, scope.home) not in self._outlined:
            made = self._outlined[node, scope.home] = outlined(node, scope.home, list(owners))
            self._places[made.__code__] = (scope.home.__code__.co_filename, node.lineno), made
        helper = self._outlined[node, scope.home]
        if (helper, *map(type_name, given)) in self._declined and self._can_memoize(cx, helper, given):
            found = self._look_up(cx, helper, (), given, self._results[helper])  # type: ignore[arg-type]
            return cx.call(list, found) if kind_of(found) is list else found
        began, accesses, result = next(cx.serials), cx.module.accesses, compiled()
        if cx.module.accesses > accesses and not all(map(is_constant, given)):
            self._consider(cx, helper, given, next(cx.serials) - began, False)
        return result

    def _consider(
        self, cx: Context, helper: Any, given: tuple[Value, ...], instructions: int, recursive: bool
    ) -> None:
        """Start again with a table for a helper that has compiled, if it is laborious and is often asked the same."""
        may_choose = instructions > WORTH_A_LOOK_UP and Guess.MEMOS not in cx.inference.wrong
        if may_choose and self._can_memoize(cx, helper, given) and self._often_repeats(helper, recursive):
            self._declined.add((helper, *map(type_name, given)))
            self.by_choice = True
            raise Restart

    def _often_repeats(self, helper: Any, recursive: bool) -> bool:
        """Return whether few of a helper's calls in the trial were new, or it seems to have few arguments in all.

        Their number is estimated from those that were seen once and twice (Chao's estimator).
        """
        calls = self._calls_to(helper.__code__)
        seen = Counter(repr(call.arguments) for call in calls)
        once, twice = (list(seen.values()).count(times) for times in (1, 2))
        few = len(calls) >= ENOUGH_CALLS and chao_estimate(len(seen), once, twice) <= FEW_ARGUMENTS
        return few or len(seen) < MOST_NOVELTY[recursive] * len(calls)

    def look_up(self, cx: Context, lookup: Lookup, state: Value) -> Value:
        """Compile a look-up of a state in a table that Python holds."""
        return self._look_up(cx, lookup, (), (state,), slot_for([0], (), ()))

    def _look_up(
        self, cx: Context, helper: Any, keywords: tuple[str, ...], given: tuple[Value, ...], result: Slot
    ) -> Value:
        """Compile a memoized call."""
        fixed = {at: one for at, one in enumerate(given) if is_constant(one) and not is_number(one)}
        key = cx.site, helper, *((at, constant_key(one)) for at, one in fixed.items())
        slot = cx.inference.slots.setdefault(key, Slot())
        if not any(site.arguments is slot for site in self.sites):
            self.sites.append(CallSite(helper, keywords, tuple(fixed.items()), slot, result))
        pointer, rest = storage.scratch(cx), [one for at, one in enumerate(given) if at not in fixed]
        size = storage.Writer(cx, pointer, storage.SCRATCH_ROOM - 1).write(slot, row(tuple, rest), True)
        if slot.blurs_flags and not isinstance(helper, Lookup):
            raise cx.refusal(
                f"{helper.__name__}() of a value that is sometimes a bool and sometimes an int", "Use int()."
            )
        cx.store(pointer(size), [site.arguments for site in self.sites].index(slot))
        entry = word_of(
            cx.call_library(
                _entry_for, _question(cx, pointer, size), Number(cx.load(shared.cell(cx, MAILBOX)))
            )
        )
        cx.guard(
            cx.compare("ne", entry, 0),
            f"{helper.__name__}(), which did more than give a result like its first ones",
        )
        start = _address(cx, entry, cx.op("add", size, 1))
        return storage.Reader(cx, partial(cx.address, start, 8), borrowed=True).read(result, 0)

    def _can_memoize(self, cx: Context, helper: Any, given: tuple[Value, ...]) -> bool:
        try:
            if not Uncached().holds([body_of(helper), *_ingredients(cx, given)]):
                return False
        except Misfit:
            return False
        if all(map(is_constant, given)):
            return True
        if helper not in self._results:
            self._results[helper] = self._result(helper, cx.inference.wrong)
        return not isinstance(self._results[helper], Misfit)

    def _result(self, helper: Any, wrong: Wrong) -> Slot | Misfit:
        """Return a slot for what a helper returned in the trial, or Misfit if there is none."""
        if is_cached(helper):
            helper.cache_clear()  # or else the trial would not see what it gives
        code = body_of(helper).__code__
        texts = [text for inner in codes_in(code) for text in inner.co_consts if type(text) is str]
        try:
            return slot_for([call.result for call in self._calls_to(code)], texts, wrong)
        except Misfit as misfit:
            return misfit


@lru_cache(maxsize=256)
def _has_loop(helper: Any) -> bool:
    tree = definition(helper)
    return bool(tree and any(isinstance(node, ast.While) for node in ast.walk(tree)))


def _is_plain(value: Value) -> bool:
    """Return whether compiled code can do nothing with a value but read its words, which are whole numbers."""
    return all(
        is_record(one.kind) or one.kind is FrozenBits
        if isinstance(one, Row)
        else not isinstance(one, Handle | Array | Ref | Float)
        for one in walk(value)
    )


def _ingredients(cx: Context, given: Sequence[Value]) -> Iterator[object]:
    """Yield the classes and constants in some arguments. Raise Misfit unless words can tell exactly what they are."""
    for value in within(cx, given):
        kind = kind_of(value)
        if isinstance(value, Row) and kind is Pile:
            yield from (kinds.cards for kinds in choices(value.items[0]))
        elif is_constant(value):
            yield () if type(value).__name__ == "Kinds" else value
        elif not kind or not (kind in (list, Cards) or is_record(kind) or isinstance(value, Number | Float)):
            raise Misfit
        elif kind is not Cards:
            yield kind


def _question(cx: Context, pointer: storage.Pointer, size: Word) -> Value:
    """Return the words of a question, which have been written, as a tuple."""
    if isinstance(size, int):
        return row(tuple, [Number(cx.load(pointer(at))) for at in range(size + 1)])
    widen_field(layout := cx.layout(tuple, QUESTION), ITEM, [Number(BLANK)])
    return Array(arena.address_of(cx, pointer(0)), cx.op("add", size, 1), layout)


def _entry_for(question: tuple[int, ...], mailbox: int) -> Any:
    """Return the address of a question's entry in the MemoTable, by linear probing. On a miss, Python makes it."""
    mixed, scale = 0, 1
    for word in question:
        scale = unsigned("mul", scale, GOLDEN)
        mixed = unsigned("add", mixed, unsigned("mul", word, scale))
    slot = unsigned("lshr", unsigned("mul", mixed ^ unsigned("lshr", mixed, 32), GOLDEN), 32)
    while entry := _peek(_peek(mailbox, SLOTS), slot := slot & _peek(mailbox, LAST_SLOT)):
        if all(_peek(entry, at) == word for at, word in enumerate(question)):  # the first word is the length
            return entry
        slot += 1
    return _ask(mailbox, slot)


@intrinsic
def _ask(cx: Context, mailbox: Value, slot: Value) -> Value:
    """Have Python fill an empty slot, and return the new entry's address, or 0 if it could not."""
    question = cx.emit(f"ptrtoint ptr {storage.scratch(cx)(0)} to i64")
    for at, word in ((FREE_SLOT, word_of(slot)), (ENTRY, 0), (QUESTION, question)):
        cx.store(_address(cx, mailbox.word, at), word)
    callback = cx.load(_address(cx, mailbox.word, CALLBACK))
    cx.write(f"call void {cx.emit(f'inttoptr i64 {callback} to ptr')}() cold")
    return Number(cx.load(_address(cx, mailbox.word, ENTRY)))


@intrinsic
def _peek(cx: Context, address: Value, place: Value) -> Value:
    return Number(cx.load(_address(cx, word_of(address), word_of(place))))


def _address(cx: FlowBuilder, address: Word, place: Word) -> str:
    return cx.address(cx.emit(f"inttoptr i64 {address} to ptr"), 8, place)


SHORTCUT_ROOM = 2**14  # entries, for all of a rule's helpers together
SHORTCUTS = ("move", "shortcuts")


def _bits_for(shape: Shape, calls: Sequence[TracedCall]) -> list[int] | None:
    """Return how many bits each word of the arguments needed, or None unless every result was a number."""
    seen = []
    for arguments, result in calls:
        if not is_number(result):
            return None
        with suppress(Exception):  # it was called from another place, with something else
            seen.append(list(map(int, flatten(Builder(Module()), shape, arguments))))
    return [max(0, *column).bit_length() for column in zip(*seen, strict=True)]


def _call_through_shortcut(
    cx: FlowBuilder, arguments: Row, calls: Sequence[TracedCall], inline: Callable[[], Value]
) -> Value:
    """Compile a look-up of the packed arguments, with `inline` for a miss or for those out of range.

    An entry is the result with its top bit flipped, so that 0 can mean empty.
    """
    shape = unite([arguments])
    bits = _bits_for(shape, calls) if width(shape) else None
    if not bits or cx.module.shortcuts + 2 ** sum(bits) > SHORTCUT_ROOM:
        return inline()
    place: Word = 0
    beyond: Word = 0
    for word, size in zip(flatten(cx, shape, arguments), bits, strict=True):
        place = cx.op("add", cx.op("shl", place, size), word)
        beyond = cx.op("or", beyond, cx.op("lshr", word, size))
    inside = cx.compare("eq", beyond, 0)
    # The last entry stays empty.
    place = cx.select(inside, cx.op("add", place, cx.module.shortcuts), SHORTCUT_ROOM)
    cx.module.shortcuts += 2 ** sum(bits)
    entry = cx.load(_shortcut_entry(cx, place))
    held, empty = cx.fork(cx.compare("ne", entry, 0))
    found = cx.follow(empty, partial(_work_out, cx, place, inside, inline))

    def recall() -> Value:
        if not (found and isinstance(found[0].value, Number)):
            cx.bail_out("an entry that is never made")
        return Number(cx.op("xor", entry, LEAST), found[0].value.kinds)

    return cx.join(found + cx.follow(held, recall))


def _work_out(cx: FlowBuilder, place: Word, inside: Word, inline: Callable[[], Value]) -> Value:
    """Compile the miss. Its loops do not count as work, so that no result depends on what the table holds."""
    before = cx.load(shared.cell(cx, LOOPS))
    cx.store(shared.cell(cx, LOOPS), cx.select(inside, 0, before))
    result = inline()
    cx.store(shared.cell(cx, LOOPS), cx.select(inside, before, cx.load(shared.cell(cx, LOOPS))))
    if isinstance(result, Number):
        cx.store(_shortcut_entry(cx, place), cx.select(inside, cx.op("xor", result.word, LEAST), 0))
    return result


def _shortcut_entry(cx: FlowBuilder, place: Word) -> str:
    return cx.address(cx.emit(f"load ptr, ptr {shared.cell(cx, SHORTCUTS)}"), 8, place)
