"""Dice, spinners and anything else that shows one of several faces by chance.

A die's weights are whole numbers, so its chances are true fractions. Two kinds of die fall short of that, and carry a
Cut that says how: exploding dice, which are truncated, and dice whose weights are rounded floats.
"""

import math
import numbers
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, combinations_with_replacement
from typing import Any, NamedTuple

from .._base.errors import GameError, TooBig, argument, brief
from .._base.parsing import stands_for
from .._base.result import Public, workings
from .dice import formula as tree
from .dice import notation
from .dice.formula import ANYWHERE, LEFT, MOST_FACES, DiceSum, Formula, Given, Span, TooLarge, mean_of
from .values import identity, in_fixed_order

Face = Any

MOST_POOLS = 1_000_000
TRUST = 1e-7  # a figure is refused if the cut may have moved it by a larger share
WHOLES = (1, 100)  # what chances and percentages add up to


class Cut(NamedTuple):
    """How a die falls short of the exploding dice that it stands for."""

    left: float  # the chance, at the most, that a throw is cut short
    truncated: Span = ANYWHERE  # all the faces outside this have their true chances
    true: Span = ANYWHERE  # the faces with no cut
    formula: Formula | None = None


# A die whose weights are rounded floats has every face, and is good for all but fractions. It is noted in the same way.
ROUNDED = Cut(0.0)


class Throws(NamedTuple):
    """Every result of one throw, with chances as whole `weights` out of `total`."""

    results: tuple[Any, ...]
    weights: tuple[int, ...]
    total: int


@dataclass(frozen=True, eq=False)
class Sides:
    """The private tables by which a die is rolled."""

    throws: Throws
    cumulative: tuple[float, ...]  # by face: the chance of it or an earlier one
    rank: dict[Face, int]  # each face's place in a sorted pool
    usual: Face = None  # what a script of rolls means when it skips this die
    cut: Cut | None = None
    text: str = ""  # the notation that it was made from
    pools: dict[int, Throws] = field(default_factory=dict)

    @cached_property
    def key(self) -> Hashable:
        """Return a key for caches. Unlike the die itself, it tells a face of 1 from one of True."""
        return Die, identity(self.throws.results), self.throws.weights


class Die(Public[Sides]):
    """`Die(6)`, `Die("4d6kh3")`, `Die(["red", "red", "blue"])` or `Die({1: 1, 6: 2.5})`.

    A face of `2d6` is its total. A face with weight 0 is left out. In `die + die`, each is thrown on its own.
    """

    faces: tuple[Face, ...]
    chances: tuple[Fraction, ...]

    def __init__(self, faces: "int | str | Iterable[Face] | Mapping[Face, Any] | Die") -> None:
        if type(faces) is int or isinstance(faces, str):
            die = _named(faces)  # cached, since people write dl.Die(6) in a rule that runs millions of times
        elif isinstance(faces, Die):
            die = usually(faces, None)
        elif isinstance(faces, Mapping):
            die = weighted(faces.keys(), list(faces.values()))
        else:
            die = _new_die(_weights(faces))
        vars(self).update(vars(die))

    def map(self, change: Callable[[Face], Face]) -> "Die":
        """Return the die that shows `change(face)` in place of each face."""
        if not callable(change):
            raise GameError(f"map takes a function of a face, not {brief(change)}.")
        shown, sides = [change(face) for face in self.faces], self._workings
        weights = dict.fromkeys(_weights(shown), 0)
        for face, weight in zip(shown, sides.throws.weights, strict=True):
            weights[face] += weight
        in_order = {face: weights[face] for face in _ranks(tuple(weights))}
        return _new_die(in_order, sides.cut and Cut(sides.cut.left))

    def mean(self, *, fraction: bool = False) -> Fraction | float:
        """Return the mean as a true fraction.

        Where the die is rounded or rests on a cut it is a float, and `fraction=True` refuses.
        """
        cut, weights = self._workings.cut, _numbered(self)
        if not cut:
            return mean_of(weights)
        if cut.formula and (mean := cut.formula.mean()) is not None:
            return mean
        if fraction:
            kind = (
                "exploding dice that are kept or mapped"
                if cut.left
                else "a die whose weights are rounded floats"
            )
            raise GameError(f"The mean of {kind} is known only as a decimal.")
        sizes = [(abs(face), weight) for face, weight in weights]
        if not cut.formula and cut.left * (max(sizes)[0] or 1) > 1e-9 * mean_of(sizes):
            raise GameError("This mean depends on throws so rare that the exploding die is cut before them.")
        return float(mean_of(weights))

    def __add__(self, other: "Die | float | Fraction") -> "Die":
        return _combined(operator.add, self, other)

    def __sub__(self, other: "Die | float | Fraction") -> "Die":
        return _combined(operator.sub, self, other)

    def __rsub__(self, other: float | Fraction) -> "Die":
        return _combined(operator.sub, other, self)

    def __mul__(self, other: "Die | float | Fraction") -> "Die":
        return _combined(operator.mul, self, other)

    def __neg__(self) -> "Die":
        return self * -1

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        sides = self._workings
        if sides.throws.total > 2**64 or sides.cut not in (None, ROUNDED):
            return f"Die({sides.text!r})" if sides.text else f"<Die of {brief(list(self.faces))}>"
        if len(set(self.chances)) > 1:
            return f"Die({brief(dict(zip(self.faces, sides.throws.weights, strict=True)))})"
        plain = self.faces == tuple(range(1, len(self.faces) + 1))
        return f"Die({len(self.faces) if plain else brief(list(self.faces))})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Die) and self._workings.throws == workings(other).throws

    def __hash__(self) -> int:
        return hash(self._workings.throws)


def _new_die(weights: Mapping[Face, Fraction | int], cut: Cut | None = None, text: str = "") -> Die:
    """Return the die with these weights, which are brought to the smallest whole numbers."""
    weights = {face: weight for face, weight in weights.items() if weight}
    if not weights:
        raise GameError("A die needs at least one face with a weight above 0.")
    shown, total = tuple(weights), sum(weights.values())
    # A die made in a rule from what is left of a deck has many faces, but few different weights.
    distinct = set(weights.values())
    scale = math.lcm(*(weight.denominator for weight in distinct))
    shared = math.gcd(*(weight.numerator for weight in distinct))
    chance_of = {weight: Fraction(weight, total) for weight in distinct}
    whole_of = {weight: weight.numerator // shared * (scale // weight.denominator) for weight in distinct}
    chances = tuple(map(chance_of.__getitem__, weights.values()))
    whole = tuple(map(whole_of.__getitem__, weights.values()))
    throws = Throws(shown, whole, sum(whole))
    cumulative = tuple(upto / throws.total for upto in accumulate(whole))
    die, sides = object.__new__(Die), Sides(throws, cumulative, _ranks(shown), cut=cut, text=text)
    vars(die).update(faces=shown, chances=chances, _workings=sides)
    return die


def cuts_of(die: Die) -> frozenset[float]:
    """Return what the die's cut leaves out, as `GameInfo.cuts` holds it: a set of one chance, or of none."""
    cut = workings(die).cut
    return frozenset([cut.left] if cut else [])


def usually(die: Die, face: Face) -> Die:
    """Return the same die, which shows this face whenever a script of rolls skips it."""
    marked = object.__new__(Die)
    vars(marked).update(vars(die), _workings=replace(workings(die), usual=face))
    return marked


def pool(die: Die, n: int) -> Throws:
    """Return every multiset of `n` faces, with its multinomial weight."""
    sides = workings(die)
    if n not in sides.pools:
        if math.comb(n + len(die.faces) - 1, n) * max(1, n / 20) > MOST_POOLS:
            raise TooBig(f"A pool of {n:,} of {die!r} falls in too many ways to solve exactly.")
        weight = dict(zip(die.faces, sides.throws.weights, strict=True)).__getitem__
        pools = tuple(combinations_with_replacement(sides.rank, n))
        weights = tuple(orderings(faces) * math.prod(map(weight, faces)) for faces in pools)
        sides.pools[n] = Throws(pools, weights, sides.throws.total**n)
    return sides.pools[n]


@lru_cache(maxsize=64)
def _named(name: int | str) -> Die:
    if isinstance(name, int) and not 0 < name < 10**15:
        raise GameError(f"A die has from 1 to {MOST_FACES:,} sides, not {brief(name)}.")
    reading = notation.read(name if isinstance(name, str) else notation.as_on_a_board(f"d{name}"))
    return worked_out(reading.formula, reading.text)


@lru_cache(maxsize=64)
def worked_out(formula: Formula, text: str = "", left: float = LEFT) -> Die:
    """Return the die of a formula, whose exploding dice are cut where under `left` is left in all."""
    try:
        bounds, each = formula.budgeted(left)
    except TooLarge as problem:
        raise TooLarge(f"{text or 'The die'} {problem}.") from None
    cut = bounds.truncated and Cut(bounds.left, bounds.truncated, bounds.true, formula)
    ways = formula.ways(each)
    if cut and cut.true.width and bounds.exploding:
        # In max(d6!, 200), all that varies lies beyond the usual cut, so it is cut further out.
        varies = 1 - Fraction(max(ways.values()), sum(ways.values()))
        if varies < 1e10 * left and left > 1e-150:
            with suppress(TooLarge):
                return worked_out(formula, text, left**2)
        if not varies:
            raise TooLarge(f"{text or 'The die'} varies only after too long a run of exploding dice.")
    return _new_die(ways, cut, text)


def _combined(operation: Callable[[Any, Any], Any], *parts: Any) -> Die:
    if not all(isinstance(part, Die | numbers.Real | Decimal) for part in parts):
        return NotImplemented  # type: ignore[no-any-return]
    a, b = map(_formula, parts)
    b = tree.negative(b) if operation is operator.sub else b
    die = worked_out(tree.product(a, b) if operation is operator.mul else DiceSum.of((a, b)))
    if any(isinstance(part, Die) and workings(part).cut == ROUNDED for part in parts):
        return _new_die(dict(_numbered(die)), Cut(max(cuts_of(die), default=ROUNDED.left)))
    return die


def _formula(part: Any) -> Formula:
    """Return the formula of a die or a number. Exploding dice keep their own, so that they can be cut afresh."""
    if not isinstance(part, Die):
        return tree.number(_exactly(part))
    cut = workings(part).cut
    return (cut and cut.formula) or Given(_numbered(part), cut.left if cut else 0)


def _numbered(die: Die) -> tuple[tuple[Any, int], ...]:
    """Return the faces as exact numbers in ascending order, each with its weight."""
    if workings(die).text:  # its faces are whole and in order already
        return tuple(zip(die.faces, workings(die).throws.weights, strict=True))
    weights = Counter[int | Fraction]()
    for face, weight in zip(die.faces, workings(die).throws.weights, strict=True):
        weights[face if type(face) is int else _exactly(face)] += weight
    return tuple(sorted(weights.items()))


def _exactly(face: object) -> int | Fraction:
    if not isinstance(face, numbers.Real | Decimal):
        raise GameError(f"The face {brief(face)} is not a number. Turn the faces into numbers with map.")
    exact = Fraction(face) if isinstance(face, bool) else as_fraction(face)
    return exact.numerator if exact.denominator == 1 else exact


def _ranks(faces: tuple[Face, ...]) -> dict[Face, int]:
    """Return each face's place in a sorted pool. Faces that cannot be compared keep the order given."""
    with suppress(TypeError):
        faces = tuple(sorted(faces))
    return {face: place for place, face in enumerate(faces)}


def orderings(pool: tuple[Face, ...]) -> int:
    """Return in how many orders these faces can fall."""
    return math.factorial(len(pool)) // math.prod(map(math.factorial, map(pool.count, set(pool))))


def weighted(faces: Iterable[Face], given: Sequence[Any]) -> Die:
    """Return the die with a weight for each of these faces, which may repeat."""
    weights, rounded = exact_weights(given)
    totals: dict[Face, Fraction] = {}
    for face, weight in zip(faces, weights, strict=True):
        if weight < 0:
            raise GameError(f"Face {brief(face)} has a negative weight. Weights are 0 or more.")
        totals[face] = totals[face] + weight if face in totals else weight
    return _new_die(totals, ROUNDED if rounded else None)


def _weights(faces: object) -> Mapping[Hashable, int]:
    """Return how often each face is listed, in an order that is the same in every run."""
    if isinstance(faces, numbers.Integral) and not isinstance(faces, bool):
        return dict.fromkeys(Die(int(faces)).faces, 1)
    try:
        # Whole numbers hash alike in every run, so these have a fixed order already, which seeds rely on.
        fixed = isinstance(faces, frozenset) and all(type(face) is int for face in faces)
        listed = list(faces if fixed else in_fixed_order(faces))  # type: ignore[call-overload, arg-type]
        weights = Counter(listed)
    except TypeError:
        raise GameError(
            f"{brief(faces)} is not a die. Give a number of sides, a name like '2d6', or hashable faces."
        ) from None
    if len(set(map(identity, listed))) > len(weights):
        raise GameError(
            f"Python takes some of the faces {brief(listed)} for equal. Give each a name of its own."
        )
    return weights


def as_fraction(number: object) -> Fraction:
    """Return a number exactly. A float is what it stands for, or else the decimal that it prints as."""
    if isinstance(number, float) and (meant := stands_for(number)) is not None:
        return meant
    try:
        return Fraction(str(number))
    except (ValueError, ZeroDivisionError):
        raise GameError(f"{brief(number)} is not a number.") from None


def exact_weights(given: Sequence[Any]) -> tuple[list[Fraction], bool]:
    """Return the weights as fractions, and whether any of them is only a rounded float.

    No weight is moved to a neater number nearby, since the difference may be meant. The only rounding that is undone is
    one that can be done again: that of a weight which is what the others leave, as in {win: p, lose: 1 - p}.
    """
    weights = list(map(as_fraction, given))
    if not any(isinstance(weight, float) for weight in given) or len({*given} - {0}) == 1:
        return weights, False  # equal weights are equal, however they are rounded
    rounded = [
        at for at, weight in enumerate(given) if isinstance(weight, float) and stands_for(weight) is None
    ]
    if rounded[1:] or not (whole := _whole_of(weights)):
        return weights, bool(rounded)
    excess = sum(weights, -whole)
    if rounded and _is_rest(given, rounded[0], whole):
        weights[rounded[0]] -= excess
        return weights, False
    return weights, bool(rounded or excess)  # 1 - 1e-20 is 1.0, which only the excess betrays


def _whole_of(weights: list[Fraction]) -> int:
    """Return what the weights add up to within rounding, if they are chances or percentages, and otherwise 0."""
    total = math.fsum(weight.numerator / weight.denominator for weight in weights)
    return next((whole for whole in WHOLES if abs(total - whole) < whole * 1e-15), 0)


def _is_rest(given: Sequence[Any], place: int, whole: int) -> bool:
    """Return whether a weight is just what floating point makes of the whole less the others."""
    others = [float(as_fraction(weight)) for at, weight in enumerate(given) if at != place]
    return given[place] in (whole - sum(others), reduce(operator.sub, others, float(whole)))


_gathering: ContextVar[set[float] | None] = ContextVar("cuts", default=None)


@contextmanager
def gathering_cuts() -> Iterator[set[float]]:
    """Yield a set that gains what is left of each cut throw. A rule may make dice as it goes, so only play tells."""
    token = _gathering.set(cuts := set[float]())
    try:
        yield cuts
    finally:
        _gathering.reset(token)


def note_cut(cut: Cut, dice: int = 1) -> None:
    if dice and (cuts := _gathering.get()) is not None:
        cuts.add(dice * cut.left)


def check_fraction(cuts: frozenset[float]) -> None:
    """Refuse a fraction for a game that rolls dice whose chances are not the true ones in every digit."""
    leave_out = argument("fraction") + " to get the decimal."
    if any(cuts):
        problem = "The game's exploding dice are cut, so a fraction would not be the true one."
        raise GameError(f"{problem} Leave out " + leave_out)
    if cuts:
        raise GameError(
            "A chance in this game is a rounded decimal, such as Python makes of 0.1 + 0.2, so a fraction would "
            "not be the true one. Work it out with fractions.Fraction, or leave out " + leave_out
        )


def round_up(chance: float) -> float:
    """Return a chance rounded up to a power of ten, and to no less than `LEFT`."""
    return max(float(f"1e{math.floor(math.log10(chance)) + 1}"), LEFT)
