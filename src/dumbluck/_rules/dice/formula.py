"""A dice expression as a tree, in which every die is thrown on its own.

A tree is gone over twice. `bounds` uses interval arithmetic to find its size and its cost at once, so that one too
big is refused before any work. `ways` then counts the ways to throw each total. Both take `left`: an exploding die
is truncated, or cut, where the chance of going on falls below that.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import add, mul
from typing import Any, NamedTuple

from ..._base.errors import GameError
from . import polynomials
from .polynomials import Ways

LEFT = 1e-15  # the chance that the cuts in a whole expression may leave out
MOST_FACES = 1_000_000
MOST_BITS = 4e8  # in all the weights of a die
MOST_STEPS = 8e9  # each is about a nanosecond
LARGEST_FACE = 2**53

Operation = Callable[[Any, Any], Any]  # on totals, which are whole numbers, fractions or infinite


class TooLarge(GameError):
    """Its message lacks a subject, which the one who asked for the die supplies."""


class Span(NamedTuple):
    """An interval of totals. Both ends are in it, unless they are infinite."""

    least: Any
    most: Any

    @property
    def width(self) -> Any:
        return self.most - self.least

    def combined(self, operation: Operation, other: "Span") -> "Span":
        """Return the interval of an operation's results, which must be monotone in each argument."""
        corners = [operation(a, b) for a in self for b in other]
        corners = [corner if corner == corner else 0 for corner in corners]  # 0 times infinity is 0 here
        return Span(min(corners), max(corners))

    def times(self, n: int) -> "Span":
        return self.combined(mul, Span(n, n))


ANYWHERE = Span(-math.inf, math.inf)


def hull(spans: Iterable[Span | None]) -> Span | None:
    """Return the smallest interval that holds all of these, if there are any."""
    ends = [end for span in spans if span for end in span]
    return Span(min(ends), max(ends)) if ends else None


def divide(a: Any, b: Any) -> Any:
    return a / Fraction(b)


def floor_divide(a: Any, b: Any) -> Any:
    return a if isinstance(a, float) else a // b  # only infinity is a float


def ceil_divide(a: Any, b: Any) -> Any:
    return -floor_divide(-a, b)


class DieBounds(NamedTuple):
    """What is known of a die before it is worked out."""

    faces: int  # how many, at the most
    bits: float  # in the sum of the weights
    shown: Span  # the faces, as they are cut
    true: Span  # and as they would be with no cut
    steps: float = 0  # the work
    whole: bool = True  # whether all the faces are whole numbers
    exploding: int = 0  # how many of its dice are cut
    left: float = 0  # the chance, at the most, that a throw is cut short
    truncated: Span | None = None  # where the total of such a throw lies, both as it is and as it should be

    def checked(self) -> "DieBounds":
        if max(map(abs, self.shown)) > LARGEST_FACE:
            raise TooLarge(f"has totals beyond {LARGEST_FACE:,}")
        if self.faces > MOST_FACES:
            raise TooLarge(f"has too many faces: up to {self.faces:,}, where the limit is {MOST_FACES:,}")
        reducing = self.faces * self.bits**2 / 300  # each chance to its lowest terms
        if self.faces * self.bits > MOST_BITS or self.steps + reducing > MOST_STEPS:
            raise TooLarge("is too many dice to add up. Throw fewer at a time, or ones with fewer sides")
        return self

    def combined(self, operation: Operation, other: "DieBounds", faces: int, steps: float = 0) -> "DieBounds":
        """Return the bounds of an operation on two dice, given the most faces that it makes and its own work."""
        a, b = self, other
        shown, true = a.shown.combined(operation, b.shown), a.true.combined(operation, b.true)
        whole = operation in (floor_divide, ceil_divide) or (a.whole and b.whole and operation is not divide)
        truncations = (
            a.truncated and a.truncated.combined(operation, b.true),
            b.truncated and a.true.combined(operation, b.truncated),
        )
        # A span of no width is no doubt: min(d6!, 10) is 10, however far it goes.
        truncated = hull(span for span in truncations if span and span.width)
        faces, steps = min(faces, shown.width + 1) if whole else faces, steps + a.steps + b.steps
        exploding, left = a.exploding + b.exploding, a.left + b.left
        return DieBounds(faces, a.bits + b.bits, shown, true, steps, whole, exploding, left, truncated)

    def plus(self, one: "DieBounds", n: int) -> "DieBounds":
        """Return the bounds of this total with `n` more dice, less the work of adding them."""
        if not n:
            return self
        multisets = math.comb(n + one.faces - 1, n) if min(n, one.faces) < 50 else 10**18
        truncated = one.truncated and one.truncated.combined(add, one.true.times(n - 1))
        more = one._replace(
            bits=n * one.bits, shown=one.shown.times(n), true=one.true.times(n), truncated=truncated
        )
        more = more._replace(exploding=n * one.exploding, left=n * one.left)
        return self.combined(add, more, self.faces * multisets)

    def repeated(self, die: "DieBounds") -> "DieBounds":
        """Return the bounds of the total of as many dice as this one shows, by `polynomials.repeated`."""
        most, others = self.shown.most, Span(max(self.true.least - 1, 0), max(self.true.most - 1, 0))
        truncated = die.truncated and die.truncated.combined(add, others.combined(mul, die.true))
        found = self.combined(mul, die._replace(truncated=None), self.faces if die.faces == 1 else 10**18)
        bits = self.bits + most * die.bits
        each = 300 + bits if die.faces == 1 else 1000 + 16 * (8 + bits) * math.log2(2 + most)
        cells = (
            self.faces if die.faces == 1 else 1 + most * (max(die.shown.most, 0) - min(die.shown.least, 0))
        )
        return found._replace(
            bits=bits,
            steps=found.steps + cells * each * (1 + most / 16 * (die.shown.least < 0)),
            # A count that explodes is cut further out, once it shares `left` with its dice.
            exploding=self.exploding + most * die.exploding * (2 if self.exploding else 1),
            left=self.left + most * die.left,
            truncated=hull([found.truncated, truncated]),
        )


NO_DICE = DieBounds(1, 0, Span(0, 0), Span(0, 0))


def _pairing_steps(a: DieBounds, b: DieBounds, divides: bool = False) -> float:
    """Return the work of `polynomials.paired`."""
    return (
        a.faces * b.faces * ((250 if a.whole and b.whole and not divides else 4000) + a.bits * b.bits / 500)
    )


def sum_bounds(terms: Sequence[tuple[DieBounds, int]]) -> tuple[DieBounds, bool]:
    """Return the bounds of so many of each die, and whether `polynomials.added` is less work than pairing faces.

    It is, unless the faces are far apart or not whole.
    """
    *before, total = accumulate(terms, lambda so_far, term: so_far.plus(*term), initial=NO_DICE)
    pairing = sum(
        n * _pairing_steps(so_far.plus(one, n - 1), one)
        for so_far, (one, n) in zip(before, terms, strict=True)
    )
    cells, bits = 1 + total.shown.width, 8 + total.bits
    fits = total.whole and cells * bits <= MOST_BITS
    packing = cells * (1000 + 8 * bits * math.log2(1 + len(terms))) if fits else math.inf
    return total._replace(steps=total.steps + min(packing, pairing)), packing < pairing


class Formula:
    """A node of the tree. It never changes."""

    # Dataclasses would compile these two for each subclass, at every start.
    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def bounds(self, left: float) -> DieBounds:
        """Return the bounds, quickly whatever the size. Raises TooLarge if a part is."""
        raise NotImplementedError

    def ways(self, left: float) -> Ways:
        raise NotImplementedError

    def mean(self) -> Fraction | None:
        """Return the true mean, as if nothing were cut, where that is known."""
        return None if self.bounds(LEFT).left else mean_of(self.ways(LEFT).items())

    def budgeted(self, left: float) -> tuple[DieBounds, float]:
        """Return the checked bounds when all the cuts together may leave out `left`, and each cut's share."""
        each = left / max(self.bounds(left).checked().exploding, 1)
        return self.bounds(each).checked(), each


def mean_of(ways: Iterable[tuple[Any, int]]) -> Fraction:
    listed = list(ways)
    return Fraction(sum(face * weight for face, weight in listed), sum(weight for _, weight in listed))


@dataclass(eq=False, repr=False)
class Given(Formula):
    """A number, or a die that is worked out already."""

    weights: tuple[tuple[Any, int], ...]  # by face, ascending
    left: float = 0  # if it was cut, and then mapped

    def bounds(self, left: float) -> DieBounds:
        ways, truncated = self.ways(left), ANYWHERE if self.left else None
        shown, whole = Span(min(ways), max(ways)), all(type(face) is int for face in ways)
        bits = math.log2(sum(ways.values()))
        return DieBounds(
            len(ways), bits, shown, truncated or shown, whole=whole, left=self.left, truncated=truncated
        )

    def ways(self, left: float) -> Ways:
        return dict(self.weights)


@dataclass(eq=False, repr=False)
class DiceSum(Formula):
    """The total of several independent formulas."""

    terms: tuple[tuple[Formula, int], ...]  # so many of each

    @classmethod
    def of(cls, parts: Iterable[Formula]) -> "DiceSum":
        """Return the sum of these, with like terms collected."""
        terms = Counter[Formula]()
        for part in parts:
            terms.update(dict(part.terms) if isinstance(part, DiceSum) else [part])
        return cls(tuple(terms.items()))

    def _plan(self, left: float) -> tuple[DieBounds, bool]:
        return sum_bounds([(term.bounds(left).checked(), n) for term, n in self.terms])

    def bounds(self, left: float) -> DieBounds:
        return self._plan(left)[0]

    def ways(self, left: float) -> Ways:
        dice = [(term.ways(left), n) for term, n in self.terms]
        if self._plan(left)[1]:
            return polynomials.added(dice)
        each = (die for die, n in dice for _ in range(n))
        return reduce(lambda a, b: polynomials.paired(a, b, add), each)

    def mean(self) -> Fraction | None:
        means = [n * mean for term, n in self.terms if (mean := term.mean()) is not None]
        return sum(means, Fraction()) if len(means) == len(self.terms) else None


@dataclass(eq=False, repr=False)
class Reduction(Formula):
    """Totals that are combined from left to right: by `max`, `min`, a product or one of the divisions."""

    operation: Operation
    parts: tuple[Formula, ...]

    def bounds(self, left: float) -> DieBounds:
        return reduce(self._step, (part.bounds(left).checked() for part in self.parts))

    def _step(self, a: DieBounds, b: DieBounds) -> DieBounds:
        faces, steps = a.faces * b.faces, _pairing_steps(a, b, self.operation is divide)
        if self.operation in (max, min):
            faces, steps = a.faces + b.faces, (a.faces + b.faces) * (1000 + a.bits * b.bits / 500)
        return a.combined(self.operation, b, faces, steps).checked()

    def ways(self, left: float) -> Ways:
        dice = [part.ways(left) for part in self.parts]
        if self.operation in (max, min):
            return polynomials.extreme(dice, highest=self.operation is max)
        return reduce(lambda a, b: polynomials.paired(a, b, self.operation), dice)

    def mean(self) -> Fraction | None:
        if self.operation is not mul:
            return super().mean()
        means = [mean for part in self.parts if (mean := part.mean()) is not None]
        return math.prod(means, start=Fraction(1)) if len(means) == len(self.parts) else None


@dataclass(eq=False, repr=False)
class Repeated(Formula):
    """The total of a thrown number of dice: a compound distribution."""

    count: Formula
    die: Formula

    def bounds(self, left: float) -> DieBounds:
        return self.count.bounds(left).checked().repeated(self.die.bounds(left).checked())

    def ways(self, left: float) -> Ways:
        counts, die = self.count.ways(left), self.die.ways(left)
        total, most = sum(die.values()), max(counts)
        return polynomials.repeated({n: weight * total ** (most - n) for n, weight in counts.items()}, die)

    def mean(self) -> Fraction | None:
        return product(self.count, self.die).mean()


def number(value: int | Fraction) -> Given:
    return Given(((value, 1),))


def product(*factors: Formula) -> Formula:
    return Reduction(mul, factors) if factors[1:] else factors[0]


def negative(formula: Formula) -> Formula:
    return product(number(-1), formula)


def several(die: Formula, n: int) -> Formula:
    """Return the total of `n` such dice."""
    return DiceSum(((die, n),)) if n > 1 else die if n else number(0)
