"""What a rewritten rule calls as it runs, to swap a list for another on which all its views agree.

The views are congruences, so the lists fall into classes, as in the Myhill-Nerode theorem, and any member of a class
can stand for the rest. If a view raises, the list is left alone: the rule will come to that mistake itself, or never.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..._base.budget import spend
from ..._base.result import workings
from ..._rules.deck import Deck, left_in
from ..._rules.die import Die
from ..._rules.policy import Pool
from ..._rules.values import identity
from .reductions import Items, Unsafe, checked, is_fixed
from .views import ALL, Stage, Term, Views, variables, without

FEW_POOLS = 1000  # so many are quicker to list than to sort into classes
MOST_CLASSES = 50_000
STEPS_PER_KEY = 10_000


def _value(argument: Term | str, known: Mapping[str, Any]) -> Any:
    """Return the value of a Term, or of a variable. Those that are `known` are fixed."""
    if isinstance(argument, str):
        return known[argument]
    if not is_fixed(value := argument.function(*_values(argument.arguments, known))):
        raise Unsafe  # it might change before the list is used
    return value


def _values(arguments: Iterable[Term | str], known: Mapping[str, Any]) -> list[Any]:
    return [_value(argument, known) for argument in arguments]


class Classes:
    """The classes of lists under some views, for given values of the variables that the views read."""

    def __init__(self, views: Views, known: Mapping[str, Any]) -> None:
        self._views = [[(one.function, _values(one.arguments, known)) for one in view] for view in views]
        self._first: dict[Hashable, tuple[Any, ...]] = {}
        self._lumps: dict[Hashable, Die | None] = {}

    def key(self, items: Items) -> Hashable:
        seen: list[Any] = [frozenset(map(type, checked(items)))]  # to compare two types may be an error
        for view in self._views:
            result: Any = items
            for function, arguments in view:
                result = function(result, *arguments)
            seen.append(result)
        return tuple(seen)

    def first(self, items: Items) -> tuple[Any, ...]:
        """Return the first list met that is in the same class as this one."""
        return self._first.setdefault(self.key(items), tuple(items))

    def lumped(self, source: Die | Deck, n: int) -> Die | None:
        """Return a die with one pool or hand of `n` for each class, and that class's chance. None if it is no help."""
        key = workings(source).key if isinstance(source, Die) else source, n
        if key not in self._lumps:
            self._lumps[key] = None
            if not is_small(source, n):
                self._lumps[key] = Die({Pool(pool): ways for pool, ways in self._pools(source, n)})
        return self._lumps[key]

    def _pools(self, source: Die | Deck, n: int) -> Iterator[tuple[tuple[Any, ...], int]]:
        """Yield a sorted pool of each class, and its weight, by dynamic programming over the faces in order."""
        is_die, after = isinstance(source, Die), dict[tuple[Hashable, int], Hashable]()
        found: dict[tuple[int, Hashable], tuple[tuple[Any, ...], int]] = {(0, self.key(())): ((), 1)}
        for place, (face, weight) in enumerate(_weights(source).items()):
            for (size, key), (pool, ways) in list(found.items()):
                for more in range(1, (n - size if is_die else min(weight, n - size)) + 1):
                    pool += (face,)
                    if (key, place) not in after:
                        spend(STEPS_PER_KEY)
                        after[key, place] = self.key(pool)
                    key = after[key, place]
                    factor = (
                        math.comb(size + more, more) * weight**more if is_die else math.comb(weight, more)
                    )
                    first, others = found.get((size + more, key), (pool, 0))
                    found[size + more, key] = first, others + ways * factor
                if len(found) > MOST_CLASSES:
                    raise Unsafe
        return (entry for (size, _), entry in found.items() if size == n)


def _weights(source: Die | Deck) -> dict[Any, int]:
    """Return the weight of each face, or the number of each card, in the order of a pool."""
    if isinstance(source, Deck):
        return left_in(source)
    weights = dict(zip(source.faces, workings(source).throws.weights, strict=True))
    return {face: weights[face] for face in workings(source).rank}


def is_small(source: object, n: object) -> bool:
    """Return whether a die and a number surely make few pools, or a deck and a number few hands."""
    if not isinstance(source, Die | Deck) or type(n) is not int:
        return False
    if n <= 0 or (isinstance(source, Deck) and math.comb(len(source), n) <= FEW_POOLS):
        return True
    return math.comb(n + len(_weights(source)) - 1, n) <= FEW_POOLS


class Canonicalizer:
    """Called with a list and the values of `variables(views)`, it returns a list that the views cannot tell from it.

    Subclasses are the other things that a rewritten rule asks of its views. None waits, or changes an argument.
    """

    def __init__(self, views: Views, settled: bool) -> None:
        """Keep the views. A `settled` rule assigns to no attribute, so its views may read any dataclass."""
        self._views, self._names, self._settled = views, variables(views), settled
        self._classes: dict[Hashable, Classes] = {}

    def __call__(self, items: Any, *values: Any) -> Any:
        if type(items) is list or type(items) is tuple:
            try:
                return type(items)(self.classes(values).first(items))
            except Exception:  # `suppress` would take a tenth of the time
                pass
        return items

    def classes(self, values: tuple[Any, ...]) -> Classes:
        """Return the classes for these values of the variables. Views are cut short of those that are not fixed."""
        known = {
            name: value
            for name, value in zip(self._names, values, strict=True)
            if is_fixed(value, self._settled)
        }
        key = (*known, identity(tuple(known.values()), True)) if known else ()
        if key not in self._classes:
            try:
                self._classes[key] = Classes(without(self._views, {*self._names} - {*known}), known)
            except Exception:
                self._classes[key] = Classes(ALL, {})
        return self._classes[key]


class Lumping(Canonicalizer):
    """Called with a die or a deck and a number, it returns the die of `Classes.lumped`, or None."""

    def __init__(self, summary: Canonicalizer, allowed: Callable[[], bool]) -> None:
        self._summary, self._allowed = summary, allowed

    def __call__(self, source: Any, *values: Any) -> Any:
        n, is_exact = values[0], type(source) is Deck or (type(source) is Die and not workings(source).cut)
        if is_exact and type(n) is int and self._allowed():
            with suppress(Unsafe, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                return self._summary.classes(values[1:]).lumped(source, n)
        return None


class Partition(Canonicalizer):
    """Called with the list that a loop is over, it puts last the items that its stage keeps, in their own order.

    Those are the items for which the loop may wait. The rest are then added up at once, so fewer situations differ.
    """

    def __init__(self, stage: Stage, names: list[str]) -> None:
        self._stage, self._names = stage, names

    def __call__(self, items: Any, *values: Any) -> Any:
        if (type(items) is list or type(items) is tuple) and all(map(is_fixed, values)):
            with suppress(Exception):
                arguments = _values(self._stage.arguments, dict(zip(self._names, values, strict=True)))
                checked(items, ties=True)
                return tuple(sorted(items, key=lambda one: bool(self._stage.function([one], *arguments))))
        return items
