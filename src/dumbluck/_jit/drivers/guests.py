"""Policies that are compiled programs of their own, which a compiled rule calls with its state and its move so far.

The two talk through the guest's *mail*, an array of words.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from ..._base.result import workings
from ..._rules.game import Game
from ..frontend.calls import intrinsic
from ..frontend.context import Context
from ..frontend.slots import Slot
from ..frontend.storage import Writer
from ..ir import shared
from ..ir.shared import Shared
from ..stdlib.builtins import Range
from ..values import Value

LONGEST_SCRIPT = 4000  # faces, cards and options in one move

# Places in the mail: the addresses of the guest's code and cells; the script's length; the place of the option that
# the guest takes, or MIXED; the script; a weight for each option, if it mixes; and the state.
CODE, CELLS, LENGTH, ANSWER, SCRIPT = range(5)
SHARES, STATE = SCRIPT + LONGEST_SCRIPT, SCRIPT + 2 * LONGEST_SCRIPT
MIXED = -1


class Guest(ABC):
    """A policy with machine code of its own, such as the bot."""

    wrappers: int  # how many times the state is wrapped as `(left, state)`, which the guest knows nothing of
    careless: tuple[str | None, ...]  # the kinds of choice that it leaves to chance

    @abstractmethod
    def format(self) -> tuple[Slot, int]:
        """Return the slot in which it takes a state, and the most words. Raises NotCompilable if it has no code."""

    @abstractmethod
    def lodged(self) -> AbstractContextManager[Any]:
        """Give the mail by which this thread may call it, for one run."""


def guests_of(game: Game) -> tuple[Guest, ...]:
    deciders: list[object] = [policy.decide for policy in workings(game).policies.values()]
    return tuple(decide for decide in deciders if isinstance(decide, Guest))


class Host(Shared):
    """Keeps a move's *script*: the place of each face, card and option so far, whoever chose it, and no other draw."""

    def __init__(self) -> None:
        self._guests: Sequence[Guest] = ()
        self.script = np.zeros(LONGEST_SCRIPT, np.int64)
        self.length = self.copied = 0  # of the script; and of the move's `path`, as far as that has been read

    @property
    def guests(self) -> Sequence[Guest]:
        return self._guests

    @guests.setter
    def guests(self, guests: Sequence[Guest]) -> None:
        self._guests = guests
        vars(self).update({f"mail{number}": np.zeros(0, np.int64) for number in range(len(guests))})

    @contextmanager
    def hosting(self, guests: Sequence[Guest]) -> Iterator[None]:
        with ExitStack() as stack:
            for number, guest in enumerate(guests):
                setattr(self, f"mail{number}", stack.enter_context(guest.lodged()))
            yield

    # The rest is compiled.

    def begin(self) -> None:
        self.length = self.copied = 0

    def catch_up(self, path: Any, depth: int) -> None:
        """Add the faces and cards since the last choice to the script."""
        assert self.length + depth - self.copied < LONGEST_SCRIPT, "so long a move, where a bot plays"
        for at in Range(self.copied, depth, 1):
            self.script[self.length] = path[at]
            self.length += 1

    def note_choice(self, place: int, depth: int) -> None:
        self.script[self.length] = place
        self.length, self.copied = self.length + 1, depth

    def ask(self, guest: Guest, state: Any, options: int, shares: Any) -> int:
        """Return the place of the option that a guest takes, or MIXED with its weights in `shares`."""
        mail = _mail_with(self, guest, state)
        mail[LENGTH] = self.length
        for at in Range(0, self.length, 1):
            mail[SCRIPT + at] = self.script[at]
        _call(mail)
        if mail[ANSWER] == MIXED:
            for at in Range(0, options, 1):
                shares[at] = mail[SHARES + at]
        return int(mail[ANSWER])


@intrinsic
def careless_of(cx: Context, policy: Value) -> Value:
    """Return the kinds of choice that a guest leaves to chance, or None if the policy is not a guest."""
    return policy.careless if isinstance(policy, Guest) else None


@intrinsic
def _mail_with(cx: Context, host: Value, guest: Guest, state: Value) -> Value:
    """Write a state into a guest's mail, and return that. The guest is compiled already, so its slot cannot widen."""
    (slot, room), number = guest.format(), host.example.guests.index(guest)
    mail = shared.get_field(cx, host, f"mail{number}")
    for _ in range(guest.wrappers):
        state = cx.attribute(state, "state")
    (own := Slot()).absorb(slot)
    was_stale, start = cx.inference.stale, shared.entry(cx, mail, STATE)
    Writer(cx, partial(cx.address, start, 8), room).write(own, state, slot.is_ragged)
    if own.signature() != slot.signature():
        cx.inference.stale = was_stale
        raise cx.refusal(
            "a bot in a game whose states are unlike those that it learnt from", "Start as usual."
        )
    return mail


@intrinsic
def _call(cx: Context, mail: Value) -> None:
    code, cells = (cx.emit(f"inttoptr i64 {shared.read(cx, mail, at)} to ptr") for at in (CODE, CELLS))
    cx.guard(cx.compare("eq", cx.emit(f"call i64 {code}(ptr {cells})"), 0), "this choice of a bot's")
