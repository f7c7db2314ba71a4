"""A question about a finished game, as a tree; and the automaton that answers it as a Chain is played.

Every comparison is reduced to `AtLeast`. The automaton remembers each sum that is compared, but only until the answer
can no longer depend on it. One that can both rise and fall without limit (chutes - ladders) is kept to a window, and
the games that leave the window get an ending of their own.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np

from .._base.errors import GameError, TooBig
from .._graph import reachability
from .._graph.chain import Chain
from .._graph.shortest_paths import bellman_ford
from .._model.product import MOST_EDGES, product
from .._runtime.kernel import Array

Form = tuple[tuple[str, int], ...]  # a sum of counters, each times a whole number
Truth = bool | np.bool_ | Array  # of one game, or of many at once


@dataclass(frozen=True)
class AtLeast:
    """The sum reaches a level, or else exceeds it if that is `strict`."""

    form: Form
    level: Fraction
    strict: bool = False

    @property
    def bound(self) -> int:
        """The least whole sum for which it holds."""
        return max(-(2**62), min(math.floor(self.level) + 1 if self.strict else math.ceil(self.level), 2**62))


@dataclass(frozen=True)
class Outcome:
    """The game ended with this outcome."""

    name: str


@dataclass(frozen=True)
class Not:
    """The part does not hold."""

    part: "Question"


@dataclass(frozen=True)
class All:
    """Every part holds. With none, that is only that the game finished."""

    parts: tuple["Question", ...]


Fact = AtLeast | Outcome
Question = Fact | Not | All

FINISHED = All(())
NOT_FINISHED = Not(FINISHED)  # asked alone, this one question is about the games that do not finish


def facts(question: Question) -> Iterator[Fact]:
    if isinstance(question, Not):
        yield from facts(question.part)
    elif isinstance(question, All):
        for part in question.parts:
            yield from facts(part)
    else:
        yield question


def in_parts(question: Question, fractional: Mapping[str, int]) -> Question:
    """Return the same question, about counters that are kept in so many parts to the unit."""
    match question:
        case Not(part) if fractional:
            return Not(in_parts(part, fractional))
        case All(parts) if fractional:
            return All(tuple(in_parts(part, fractional) for part in parts))
        case AtLeast(form, level, strict):
            common = math.lcm(*(fractional.get(name, 1) for name, _ in form))
            form = tuple((name, times * common // fractional.get(name, 1)) for name, times in form)
            return AtLeast(form, level * common, strict)
    return question


def bounds(question: Question) -> dict[Form, list[int]]:
    """Return, for each sum that the question looks at, the values at which the answer may change."""
    found: dict[Form, list[int]] = {}
    for fact in facts(question):
        if isinstance(fact, AtLeast):
            found.setdefault(fact.form, []).append(fact.bound)
    return found


def counters_in(question: Question) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for form in bounds(question) for name, _ in form))


def may_hold(question: Question, may_be: Callable[[Fact, bool], Truth], truth: bool = True) -> Array:
    """Return whether the question may have this `truth`, given whether each fact may (three-valued logic)."""
    if isinstance(question, Not):
        return may_hold(question.part, may_be, not truth)
    if isinstance(question, All):
        parts = (may_hold(part, may_be, truth) for part in question.parts)
        return reduce(np.logical_and if truth else np.logical_or, parts, np.array(truth))
    return np.asarray(may_be(question, truth))


def holds(question: Question, total: Callable[[Form], Array], ended: Callable[[str], Truth]) -> Array:
    """Return the answer for finished games, from their totals and whether they ended in a named way."""

    def known(fact: Fact, truth: bool) -> Truth:
        return (total(fact.form) >= fact.bound if isinstance(fact, AtLeast) else ended(fact.name)) == truth

    return may_hold(question, known)


def holds_at(question: Question, values: Array) -> Array:
    """Return the answer at each of these values, for a question about one sum alone."""
    return holds(question, lambda _: values, lambda _: False)


def total_of(form: Form, columns: Mapping[str, Array]) -> Array:
    """Return the weighted sum of the counters' columns, checked not to overflow."""
    if sum(abs(times) * int(np.abs(columns[name]).max(initial=1)) for name, times in form) >= 2**62:
        raise GameError("The numbers in this question are too large. Use smaller multipliers.")
    total: Array = sum(times * columns[name] for name, times in form)  # type: ignore[assignment]
    return total


@dataclass(frozen=True)
class Register:
    """One sum that the automaton remembers, in multiples of `unit` from `low` to `high`."""

    amount: Array  # indexed by edge
    unit: int
    gain: float  # the most that it can still rise, from any state
    drop: float  # and fall
    low: int
    high: int

    @property
    def windowed(self) -> bool:
        return self.gain == self.drop == math.inf

    @property
    def values(self) -> Array:
        """Its values from 0 up and then the negative ones, so that a value's place is itself modulo their number."""
        return np.roll(np.arange(self.low, self.high + 1, dtype=np.int64), self.low)

    def after(self, values: Array) -> Array:
        """Return the sum after each edge, indexed by (value, edge). Once it settles the answer, it stays."""
        moved: Array = values[:, None] + self.amount
        if self.windowed:
            return moved
        settled = ((values == self.high) & (self.high < self.gain)) | (
            (values == self.low) & (-self.low < self.drop)
        )
        return np.where(settled[:, None], values[:, None], np.clip(moved, self.low, self.high))


def _gain(chain: Chain, amount: Array) -> float:
    """Return the most that any stretch of play adds, which is infinite if a loop adds something."""
    if amount.max() <= 0:
        return 0.0
    totals, loop = bellman_ford(chain, -amount, to_stop=0.0)
    return math.inf if loop else float(-totals.min())


def _register(chain: Chain, form: Form, marks: list[int], window: int, steps: float) -> Register:
    """Return the narrowest Register that tells which side of each mark a sum ends on, or else one with a window."""
    amount = total_of(form, {name: chain.effects.column(name) for name, _ in form})[chain.effect]
    unit = int(np.gcd.reduce(amount)) or 1
    amount = amount // unit
    gain, drop = _gain(chain, amount), _gain(chain, -amount)
    if steps < math.inf:
        gain = min(gain, steps * max(int(amount.max()), 0))
        drop = min(drop, steps * max(-int(amount.min()), 0))
    elif window < min(gain, drop) and gain + drop < math.inf and (gain + drop) * len(amount) > MOST_EDGES:
        gain = drop = math.inf  # its limits are too far apart to be of use
    first, last = (-(-mark // unit) for mark in (min(marks), max(marks)))
    if gain == drop == math.inf:
        return Register(amount, unit, gain, drop, min(first, 0) - window, max(last, 0) + window)
    low, high = max(first - 1 - gain, -drop), min(last + drop, gain)
    return Register(amount, unit, gain, drop, int(min(low, 0)), int(max(high, 0)))


def _too_big() -> TooBig:
    return TooBig("This question has too much to keep track of for an exact answer.")


def product_with_automaton(
    chain: Chain, question: Question, window: int, steps: float = math.inf
) -> tuple[Chain, bool]:
    """Return the Chain of (sums, state) for games of at most so many steps, and whether the question can hold at all.

    The old endings are those of games that satisfy the question. Two more follow: the question fails, and a sum
    leaves its window.
    """
    registers = {
        form: _register(chain, form, marks, window, steps) for form, marks in bounds(question).items()
    }
    shape = tuple(register.high - register.low + 1 for register in registers.values())
    if math.prod(shape) * len(chain.endings) > MOST_EDGES or len(shape) > 30:
        raise _too_big()
    # A cell is one value of every register. These three are indexed by cell, and `accepted` then by ending.
    grids = np.meshgrid(*(register.values for register in registers.values()), indexing="ij")
    sums = {form: grid.ravel() for form, grid in zip(registers, grids, strict=True)}
    may_succeed = np.broadcast_to(_may_yet_hold(question, registers, sums), math.prod(shape)).copy()
    may_succeed[0] = True
    cells, names = np.flatnonzero(may_succeed), np.array(chain.endings, object)
    if len(cells) * len(chain.source) > MOST_EDGES:
        raise _too_big()
    answer = holds(
        question, lambda form: sums[form][:, None] * registers[form].unit, lambda name: names == name
    )
    accepted = np.broadcast_to(answer & chain.real_endings, (len(may_succeed), len(names)))

    onward, outside = np.zeros((len(cells), len(chain.source)), np.int64), np.zeros(1, bool)
    for (form, register), width in zip(registers.items(), shape, strict=True):
        after = register.after(sums[form][cells])
        outside = outside | (after < register.low) | (after > register.high)
        onward = onward * width + after % width
    ending, fails = np.maximum(chain.target - chain.size, 0), np.int32(chain.size + len(names))
    goes_on = np.where(chain.target < chain.size, may_succeed[onward], accepted[onward, ending])
    target = np.where(outside, fails + 1, np.where(goes_on, chain.target, fails))
    paired = product(chain, (np.cumsum(may_succeed) - 1)[onward], target, (*chain.endings, None, None))
    return reachability.reachable(paired), bool(accepted.any())


def _may_yet_hold(question: Question, registers: dict[Form, Register], sums: dict[Form, Array]) -> Truth:
    """Return whether a question can still come true from each cell, given how far each sum can rise and fall."""

    def may_be(fact: Fact, truth: bool) -> Truth:
        if not isinstance(fact, AtLeast):
            return True
        register, now = registers[fact.form], sums[fact.form]
        if truth:
            return (now + register.gain) * register.unit >= fact.bound
        return (now - register.drop) * register.unit < fact.bound

    return may_hold(question, may_be)
