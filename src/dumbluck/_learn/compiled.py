"""The learner on a compiled rule. One program learns, and then answers both Python and other compiled programs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .._jit.drivers.guests import ANSWER, CELLS, CODE, LENGTH, MIXED, SCRIPT, SHARES, STATE
from .._jit.drivers.move import CompiledMove, DieLayout, in_parts
from .._jit.drivers.random_play import RandomMove
from .._jit.frontend import storage
from .._jit.frontend.calls import intrinsic
from .._jit.frontend.context import Context
from .._jit.frontend.slots import Misfit, encode
from .._jit.ir import shared
from .._jit.program import Program
from .._jit.stdlib.builtins import Range
from .._jit.stdlib.primitives import noinline, unsigned
from .._jit.values import Value, word_of
from .._rules.die import Die
from .._rules.move import State
from .._rules.nesting import is_counter
from .._runtime.kernel import Array
from .features import FeatureSchema
from .lookahead import READ, Payoffs, Probe, Worth, winner_of
from .td_lambda import Learner

ANSWERING, APPRAISING, PRACTISING = range(3)
MEMORY = 2**12  # answers. An explorer asks the same again for each way that the rest of the move can go


@intrinsic
def _state_after(cx: Context, move: Value) -> Value:
    pointer = partial(shared.entry, cx, shared.get_field(cx, move, "after"))
    return storage.Reader(cx, pointer).read(move.example.slot, int(move.example.ragged))


@intrinsic
def _play_until_stopped(cx: Context, move: Value) -> None:
    """Run the rule. A bailout is passed on, unless the move has stopped itself."""
    bailout = cx.emit("call i64 @rule(ptr %shared)")
    has_stopped = cx.compare("ne", word_of(shared.get_field(cx, move, "stopped")), 0)
    cx.pass_on(str(cx.select(has_stopped, 0, bailout)))


class CompiledProbe(Probe, RandomMove):
    """The Probe that a compiled rule plays with."""

    def __init__(self, payoffs: Payoffs, schema: FeatureSchema, width: int) -> None:
        RandomMove.__init__(self, width)
        Probe.__init__(self, payoffs, schema)
        self.state, self.after = np.zeros(width, np.int64), np.zeros(width, np.int64)  # never in registers
        self.reads_after = 0

    def begin(self) -> None:
        if self.reads_after:  # it is done here, since only the rule's passes can settle the types in a state
            self.reader.read_state(_state_after(self))
            self._stop(READ)
        CompiledMove.begin(self)
        self.earned[0] = 0.0

    def _throw(self, die: DieLayout, least: int) -> int:
        self.faces = len(die.ends)
        place = RandomMove._throw(self, die, least)  # noqa: SLF001 (no super)
        self.faces, self.at_most[0] = 0, die.ends[place] / die.tickets
        return place

    def _roll_pool(self, die: Die, n: int) -> Any:
        return self._one_by_one(die, n)

    def count(self, name: str, amount: Any = 1, *, key: object = None) -> None:
        if self.payoffs.counter and is_counter(self.payoffs.counter, name, key):
            whole, parts = in_parts(amount)
            self.earned[0] += whole / parts

    def end(self, outcome: str | None = None, *, key: object = None) -> None:
        self.ended, self.winner = 1, winner_of(self.payoffs, outcome, key)


class CompiledLearner(Learner):
    """The Learner as the driver of a compiled rule. `task` says what its next run is to do."""

    move: CompiledProbe
    program: Program

    def __init__(
        self, payoffs: Payoffs, schema: FeatureSchema, table: Array, longest: int, width: int
    ) -> None:
        super().__init__(CompiledProbe(payoffs, schema, width), table, longest)
        self.task, self.opening = ANSWERING, np.zeros(width, np.int64)
        self.mail = np.zeros(STATE + width, np.int64)
        self.questions, self.answers = np.zeros(MEMORY, np.int64), np.zeros(MEMORY, np.int64)

    def do(self, task: int) -> None:
        self.task = task
        self.program.run(self)

    def ask(self, state: State, script: Sequence[int]) -> int | Any:
        """Return the place of the option to take, or else an array that begins with the weight of each."""
        if len(words := encode(self.program.slot, state, self.program.slot.is_ragged)) > self.program.width:
            raise Misfit
        self.mail[STATE : STATE + len(words)], self.mail[SCRIPT : SCRIPT + len(script)] = words, script
        self.mail[LENGTH] = len(script)
        self.do(ANSWERING)
        return self.shares if self.mail[ANSWER] == MIXED else int(self.mail[ANSWER])

    def appraise(self, state: State) -> Worth:
        self.move.after[:] = self.program.words_of(state)
        self.do(APPRAISING)
        return tuple(self.estimate.tolist())

    @contextmanager
    def lodged(self) -> Iterator[Array]:
        self.task = ANSWERING
        with self.program.ready(self) as (code, cells):
            self.mail[CODE], self.mail[CELLS] = code.address, cells.ctypes.data
            yield self.mail

    # The rest is compiled.

    def run(self) -> None:
        if self.task == PRACTISING:
            self.practise()
        elif self.task == APPRAISING:
            self._value_state()
        else:
            self._answer_mail()

    def _answer_mail(self) -> None:
        """Answer the choice that is in the mail. A direct-mapped cache keeps the answers that are no mix."""
        move, mail, question = self.move, self.mail, 1
        for at in Range(0, mail[STATE] if move.ragged else len(move.words), 1):
            move.state[at], question = mail[STATE + at], _hashed(question, mail[STATE + at])
        for at in Range(0, mail[LENGTH], 1):
            move.path[at], question = mail[SCRIPT + at], _hashed(question, mail[SCRIPT + at])
        slot = question & (MEMORY - 1)
        if self.questions[slot] != question or self.answers[slot] == MIXED:
            self.answers[slot] = self.answer(mail[LENGTH])
            self.questions[slot] = question
        mail[ANSWER] = self.answers[slot]
        for at in Range(0, move.options if mail[ANSWER] == MIXED else 0, 1):
            mail[SHARES + at] = self.shares[at]

    def _play(self) -> None:
        self._enter(0)

    def _read_after(self) -> None:
        self._enter(1)

    @noinline
    def _enter(self, reads_after: int) -> None:
        move = self.move
        move.top, move.reads_after = move.bottom, reads_after
        _play_until_stopped(move)

    def _below(self, count: int) -> int:
        return self.move._one_of(count)  # noqa: SLF001

    def _step_on(self, restarts: bool) -> None:
        if restarts:
            self.move.copy(self.move.after, self.opening)
        self.move.copy(self.move.state, self.move.after)


def _hashed(earlier: int, word: int) -> int:
    mixed = unsigned("mul", unsigned("add", earlier, word) ^ 0x2545F4914F6CDD1D, 0x1E3779B97F4A7C15)
    return mixed ^ unsigned("lshr", mixed, 29)
