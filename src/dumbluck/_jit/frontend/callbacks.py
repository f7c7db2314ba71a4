"""The Python side of memoized helpers: their answers as words, and the hash table that running code searches.

Code that finds nothing there calls back into Python, and then goes on. So no game depends on what a table held.
"""

import ctypes
import threading
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, Flag
from typing import Any, NamedTuple, TypeAlias

from ..._analysis.introspection import is_cached
from ..._rules.values import identity
from .. import Wrong
from ..ir.lookups import choices
from ..ir.shapes import unite
from ..values import is_object, is_record, parts
from .slots import CHANGEABLE, Many, Misfit, Slot, changeable_parts, decode, encode

Words: TypeAlias = "array[int]"


def slot_for(seen: Sequence[Any], texts: Sequence[str], wrong: Wrong) -> Slot:
    """Return a slot for results like those seen, or raise Misfit unless they are plain values.

    Where any text was seen, each of `texts` is allowed for. With nothing to go by, a result is a whole number.
    """
    (whole := Slot(1)).observe(seen, wrong)
    for slot in whole.walk():
        if not slot.options:
            slot.observe([0], wrong)
        if any(is_object(sort) or sort in CHANGEABLE[1:] for sort in slot.options if sort is not Many):
            raise Misfit
        if list in slot.options:
            slot.options[list][0].loosen()
        if slot.options.get(tuple) == {}:
            slot.loosen()
        if object in slot.options:
            slot.options[object] = unite(
                like for one in choices(slot.options[object]) for like in _like(one, texts)
            )
    return whole


def _like(constant: Any, texts: Sequence[str]) -> list[Any]:
    if not isinstance(constant, Enum) and type(constant) not in (str, type(None)):
        raise Misfit
    kind: Any = type(constant)
    return [constant, *(texts if kind is str else () if isinstance(constant, Flag | None) else kind)]


# Places in the mailbox, an array through which compiled code and Python talk: the callback's address, the slots'
# address, the mask of a slot's number, the empty slot that a probe came to, the entry that Python makes for it, and
# the question's address. A question is a site's arguments, and then its number. An entry is a question and its answer.
CALLBACK, SLOTS, LAST_SLOT, FREE_SLOT, ENTRY, QUESTION = range(6)
FEWEST_SLOTS = 2**16
MOST_ANSWERS = 500_000  # kept from one run to the next

Known = dict[bytes, Words]  # each question's entry


class CallSite(NamedTuple):
    """One call of a helper in a compiled rule."""

    helper: Callable[..., Any]
    keywords: tuple[str, ...]  # of the last arguments
    fixed: tuple[tuple[int, Any], ...]  # the arguments that are constants, each with its place
    arguments: Slot  # for a tuple of the rest
    result: Slot

    def answer(self, question: Sequence[int]) -> list[int]:
        given = list(decode(self.arguments, question, 1))
        for place, constant in self.fixed:
            given.insert(place, constant)
        return encode(self.result, answer(self.helper, self.keywords, *given), False)


def body_of(helper: Any) -> Any:
    """Return a helper without its `functools.cache`, if it has one."""
    return helper.__wrapped__ if is_cached(helper) else helper


def answer(helper: Any, keywords: tuple[str, ...], *given: Any) -> Any:
    """Call a helper and return its result. Raise Misfit if the call does more than that."""
    lists = [part for argument in given for part in changeable_parts(argument)]
    before, unnamed = identity(lists), len(given) - len(keywords)
    args, named = given[:unnamed], dict(zip(keywords, given[unnamed:], strict=True))
    result = helper(*args, **named)
    _check_records(given)
    if lists and (
        identity(lists) != before or any(part is one for part in changeable_parts(result) for one in lists)
    ):
        raise Misfit
    # A cache gives Jailed(1) the result for Free(1) if that came first, and hands out one list again and again.
    if is_cached(helper) and identity(result) != identity(body_of(helper)(*args, **named)):
        raise Misfit
    return result


def _check_records(values: Sequence[Any]) -> None:
    """Raise NotCompilable if a record among these has come to hold more than its fields tell."""
    for value in values:
        if type(value) is not int and (type(value) is list or is_record(type(value))):
            _check_records(parts(value))


class Memo:
    """The helpers' answers. Threads share them, each with its own table. A copy in another process starts empty."""

    def __init__(self, sites: Sequence[CallSite]) -> None:
        self._sites, self._known, self._local = sites, Known(), threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._sites,)

    @contextmanager
    def mailbox(self) -> Iterator[int]:
        """Give the address through which this thread's code may ask, for one run."""
        if len(self._known) > MOST_ANSWERS:
            self._known = {}
        table = getattr(self._local, "table", None)
        if table is None or table.known is not self._known:
            table = self._local.table = MemoTable(self._sites, self._known)
        interruptions: list[BaseException] = []
        next(serving := table.serve(interruptions))
        callback = ctypes.CFUNCTYPE(None)(serving.__next__)
        table.mailbox[CALLBACK] = ctypes.cast(callback, ctypes.c_void_p).value or 0
        yield table.mailbox.buffer_info()[0]
        if interruptions:
            raise interruptions[0]


class MemoTable:
    """A hash table with open addressing. A slot holds an entry's address, or 0."""

    def __init__(self, sites: Sequence[CallSite], known: Known) -> None:
        self.known, self._sites = known, sites
        self.mailbox = array("q", [0]) * (QUESTION + 1)
        self._empty(FEWEST_SLOTS)

    def _empty(self, size: int) -> None:
        self._slots, self._free = array("q", [0]) * size, size // 4
        self.mailbox[SLOTS], self.mailbox[LAST_SLOT] = self._slots.buffer_info()[0], size - 1

    def serve(self, interruptions: list[BaseException]) -> Iterator[None]:
        """Answer one question at each resumption, and keep any Ctrl-C in `interruptions`.

        It is a generator because that resumes inside its `try`. A function would meet a waiting Ctrl-C before it got
        there.
        """
        try:
            while True:
                yield
                self._reply()
        except KeyboardInterrupt as interruption:
            interruptions.append(interruption)
        except (Exception, SystemExit):
            pass  # with no entry the code bails out, and Python plays the move again
        yield

    def _reply(self) -> None:
        mailbox = self.mailbox
        key = ctypes.string_at(
            mailbox[QUESTION], 8 * (ctypes.c_int64.from_address(mailbox[QUESTION]).value + 1)
        )
        entry = self.known.get(key) or self.known.setdefault(key, self._entry(array("q", key)))
        mailbox[ENTRY] = self._slots[mailbox[FREE_SLOT]] = entry.buffer_info()[0]
        self._free -= 1
        if not self._free:
            self._empty(8 * len(self._slots))  # what is still wanted will be asked for again

    def _entry(self, question: Words) -> Words:
        return question + array("q", self._sites[question[-1]].answer(question))
