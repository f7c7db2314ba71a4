"""The rule compiler: a just-in-time compiler from Python to LLVM, for games too big to replay in Python.

It works by partial evaluation. It runs the rule's syntax tree much as Python would, folds whatever depends on
neither the state nor the dice, and writes instructions over 64-bit words for the rest. In the general form, values
are in an arena that is emptied at each move, and their types are inferred by compiling the rule again until they
settle. As an optimization, short tuples and lists live in registers, short loops are unrolled, and calls are inlined.

Wherever Python might raise, or a number outgrow its word, a guard *bails out*: the code stops, and Python plays that
move again. What cannot be compiled exactly is *refused*, with NotCompilable.

Each of these imports only those above it:

    inference       what one pass over the rule learns for the next
    values          abstract values: what is known of a Python value while compiling
    stdlib/         built-in functions and containers, in Python that is compiled with the rule
    ir/             the LLVM builder, range analysis, control flow, and the layout of values in words
    frontend/       from the syntax tree to that builder
    drivers/        the Move that a compiled rule plays with, at random or going every way
    step_functions  a rule that has been lowered to steps, as a function for each place
    program         a rule and its driver, compiled to machine code and run

To add a built-in function, write it in `stdlib` under `@replaces`. To add a container, mark a class `@stands_in`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum
from typing import TypeVar

T = TypeVar("T")


class NotCompilable(Exception):
    """The rule must be played in Python. The text has a line for each obstacle: what it is, and where."""


class Guess(Enum):
    """An assumption that makes the code quicker. Each is guarded, and its value names what would break it."""

    STEADY = "a part of the state that changes the length or the type that it seemed to have"
    MASKS = "a frozenset with members other than the numbers from 0 to 62"
    COUNTS = "decks that began with different kinds of card, in one part of the state"
    ATOMS = "a state that holds a new object of a frozen class with special methods"
    MEMOS = "a helper that cannot be looked up"
    ROOM = "so long a state"


class WrongGuess(NotCompilable):
    """A guess was wrong, so the job is to start again without it. The arguments are the text and the wrong guesses."""

    def __str__(self) -> str:
        return str(self.args[0])


Wrong = tuple[Guess | int, ...]  # a number is the entry of a region that was not worth sharing
WRONG_GUESSES: ContextVar[Wrong] = ContextVar("wrong_guesses", default=())


def with_retries(job: Callable[[], T]) -> T:
    """Do a job that compiles a rule, and do it again in a more general form whenever a guess turns out wrong."""
    try:
        return job()
    except WrongGuess as outgrown:
        token = WRONG_GUESSES.set(outgrown.args[1])
    try:
        return with_retries(job)
    finally:
        WRONG_GUESSES.reset(token)
