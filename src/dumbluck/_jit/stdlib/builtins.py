"""Python's built-in functions over iterables, and those of `itertools` and `functools`, for arguments that vary."""

# Ruff's simpler forms would call the very functions that are being defined.
# ruff: noqa: SIM110

import functools
import itertools
import math
import operator
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..values import MISSING, Internal
from .primitives import in_any_order, indexed, matches, plain, refuse, replaces, without_effects

SUMS_IN_ORDER = sys.version_info < (3, 12)  # later versions make up for the rounding of floats


@dataclass(frozen=True, eq=False)
class Range(Internal):
    """A range whose ends vary."""

    original = range
    start: int
    stop: int
    step: int

    def __iter__(self) -> Iterator[int]:
        at = self.start
        while at < self.stop if self.step > 0 else at > self.stop:
            yield at
            at += self.step

    def __len__(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))

    def __getitem__(self, place: int) -> int:
        if not -len(self) <= operator.index(place) < len(self):
            raise IndexError
        return self.start + self.step * (int(place) + (len(self) if place < 0 else 0))

    def __contains__(self, at: int) -> bool:
        inside = self.start <= plain(at) < self.stop if self.step > 0 else self.stop < at <= self.start
        return bool(inside and (at - self.start) % self.step == 0)


@dataclass(frozen=True, eq=False)
class KeyedLabel(Internal):
    """An f-string with one number in it, which names a counter or an outcome."""

    original = str
    before: str
    key: int
    after: str


@dataclass(frozen=True, eq=False)
class Cursor(Internal):
    """An iterator over something that can be indexed."""

    _items: Any
    _place: list[int]  # of the next item, or -1 once it has run out

    def __iter__(self) -> Iterator[Any]:
        while 0 <= (place := self._place[0]) < len(self._items):
            self._place[0] = place + 1
            yield self._items[place]
        self._place[0] = -1


@dataclass(frozen=True, eq=False)
class Remaining(Internal):
    """What is left of a list, in a loop that has been lowered to steps. That takes `left[0]`, and then `left[1:]`."""

    items: list[Any]
    place: int

    def __len__(self) -> int:
        return max(0, len(self.items) - self.place)

    def __getitem__(self, place: int) -> Any:
        return self.items[self.place + place]

    def after(self, skipped: int) -> "Remaining":
        return Remaining(self.items, self.place + skipped)


@replaces(iter)
def iter_(items: Any, /) -> Cursor:
    return items if isinstance(items, Cursor) else Cursor(indexed(items), [0])


@replaces(range)
def range_(first: int, stop: Any = MISSING, step: int = 1, /) -> Range:
    assert step != 0, "a range with a step of 0"
    if stop is MISSING:
        return Range(0, operator.index(first), 1)
    return Range(operator.index(first), operator.index(stop), operator.index(step))


def gather(items: Any) -> list[Any]:
    gathered = []
    for item in items:
        gathered.append(item)
    return gathered


def one_by_one(items: Any) -> Iterator[Any]:
    for place in Range(0, len(items), 1):
        yield items[place]


@replaces(enumerate)
def enumerate_(iterable: Any, start: int = 0) -> Iterator[tuple[int, Any]]:
    place = operator.index(start)
    for item in iterable:
        yield place, item
        place += 1


@replaces(zip)
def zip_(first: Any = (), /, *others: Any, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    done, rest = 0, (*map_one(indexed, others),)
    for item in first:
        if any(done >= len(other) for other in rest):
            assert not strict, "a strict zip of unequal lengths"
            return
        yield item, *[other[done] for other in rest]
        done += 1
    assert not strict or all(len(other) == done for other in rest), "a strict zip of unequal lengths"


def transposed(rows: Any, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    """Do `zip(*rows)`, where the number of rows varies."""
    shortest = min((len(indexed(row)) for row in rows), default=0)
    assert not strict or all(len(row) == shortest for row in rows), "a strict zip of unequal lengths"
    for place in Range(0, shortest, 1):
        yield tuple(indexed(row)[place] for row in rows)


@replaces(list.__getitem__, tuple.__getitem__, dict.__getitem__)
def item_of(container: Any, key: Any, /) -> Any:
    """Return an item, for a bound `__getitem__` such as that in `max(seats, key=scores.__getitem__)`."""
    return container[key]


@replaces(reversed)
def reversed_(items: Any, /) -> Iterator[Any]:
    listed = indexed(items)
    return _backwards(listed, len(listed), isinstance(items, list))


def _backwards(listed: Any, length: int, may_change: bool) -> Iterator[Any]:
    for place in range(length - 1, -1, -1):
        if place >= len(listed) and may_change:
            return
        yield listed[place]
        assert may_change or len(listed) == length, "a dict or a deque that changes during a loop over it"


def map_one(function: Any, items: Any) -> Iterator[Any]:
    return (function(item) for item in items)


@replaces(map)
def map_(function: Any, items: Any, /, *others: Any) -> Iterator[Any]:
    return starmap(function, zip(items, *others, strict=False)) if others else map_one(function, items)


@replaces(filter)
def filter_(test: Any, items: Any, /) -> Iterator[Any]:
    return (item for item in items if (item if test is None else test(item)))


def next_(items: Any, default: Any = MISSING, /) -> Any:
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
    return default


@replaces(sum)
def sum_(items: Any, /, start: Any = 0) -> Any:
    unordered = in_any_order(items, True) is not None
    for item in in_any_order(items):
        start = start + item
        if unordered and not isinstance(start, int | np.integer):
            refuse("sum() over a set, of anything but whole numbers", "Loop over sorted(...) of it.")
        if not SUMS_IN_ORDER and isinstance(start, float):
            refuse("sum() of floats, which Python rounds in its own way", "Add them up in a loop.")
    return start


@replaces(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@replaces(functools.reduce)
def reduce(function: Any, items: Any, result: Any = MISSING, /) -> Any:
    for item in items:
        result = item if result is MISSING else function(result, item)
    assert result is not MISSING, "reduce of nothing"
    return result


@replaces(any)
def any_(items: Any, /) -> bool:
    return _meets(True, items)


@replaces(all)
def all_(items: Any, /) -> bool:
    return not _meets(False, items)


def _meets(truth: bool, items: Any) -> bool:
    met, unordered = False, in_any_order(items, True) is not None
    for item in in_any_order(items):
        if item if truth else not item:
            if not unordered:
                return True
            met = True
    return met


@replaces(min)
def min_(*items: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(operator.lt, items, key, default)


@replaces(max)
def max_(*items: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(operator.gt, items, key, default)


def _best_argument(beats: Any, arguments: Any, key: Any = None) -> Any:
    """Do `min(*arguments)` or `max(*arguments)`, where their number varies."""
    assert len(arguments) > 1, "min or max of a single argument, which may itself hold the items"
    return _best(beats, (arguments,), key, MISSING)


def _best(beats: Any, items: Any, key: Any, default: Any) -> Any:
    """Return the first item that no other beats, as `min` and `max` do. A tie within a set bails out."""
    assert len(items) == 1 or default is MISSING, "a default with several arguments"
    best: Any = MISSING
    among, tied = items[0] if len(items) == 1 else items, False
    unordered = in_any_order(among, True) is not None
    for worth, item in in_any_order((one if key is None else key(one), one) for one in among):
        if best is MISSING or beats(plain(worth, "__lt__") if unordered else worth, best[0]):
            best, tied = (worth, item), False
        elif unordered and key is not None and not beats(best[0], worth):
            tied = True
    assert not tied, "a tie that the order of a set would break (use sorted on the set first)"
    if best is not MISSING:
        return best[1]
    if default is MISSING:
        raise ValueError
    return default


def contains(items: Any, sought: Any) -> bool:
    for item in items:
        if matches(item, sought):
            return True
    return False


def same_items(left: Any, right: Any) -> bool:
    if len(left) != len(right):
        return False
    for place, item in enumerate(left):
        if not matches(item, right[place]):
            return False
    return True


def in_order(relation: Any, left: Any, right: Any) -> Any:
    """Compare two sequences lexicographically."""
    for place, mine in enumerate(left):
        if place >= len(right):
            break
        if not matches(mine, theirs := right[place]):
            return relation(mine, theirs)
    return relation(len(left), len(right))


@replaces(str.join)
def join(between: str, texts: Any, /) -> str:
    return str(reduce(lambda whole, text: whole + between + text, texts)) if (texts := tuple(texts)) else ""


@replaces(itertools.chain)
def chain(*groups: Any) -> Iterator[Any]:
    return chained(groups)


@replaces(itertools.chain.from_iterable)
def chained(groups: Any, /) -> Iterator[Any]:
    return (item for group in groups for item in group)


@replaces(itertools.starmap)
def starmap(function: Any, rows: Any, /) -> Iterator[Any]:
    return (function(*row) for row in rows)


@replaces(itertools.compress)
def compress(data: Any, selectors: Any) -> Iterator[Any]:
    return (item for item, wanted in zip(data, selectors, strict=False) if wanted)


@replaces(itertools.count)
def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


@replaces(itertools.repeat)
def repeat(item: Any, times: Any = MISSING) -> Iterator[Any]:
    return (item for _ in (count() if times is MISSING else range(times)))


@replaces(itertools.cycle)
def cycle(items: Any, /) -> Iterator[Any]:
    saved = []
    for item in items:
        saved.append(item)
        yield item
    while saved:
        yield from saved


@replaces(itertools.islice)
def islice(items: Any, first: Any, stop: Any = MISSING, /) -> Iterator[Any]:
    start, stop = (0, first) if stop is MISSING else (first or 0, stop)
    assert start >= 0 and (stop is None or stop >= start), "islice with these ends"
    if stop != 0:
        for place, item in enumerate(items):
            if place >= start:
                yield item
            if place + 1 == stop:
                return


@replaces(itertools.takewhile)
def takewhile(test: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


@replaces(itertools.dropwhile)
def dropwhile(test: Any, items: Any, /) -> Iterator[Any]:
    dropping = True
    for item in items:
        if not (dropping := dropping and bool(test(item))):
            yield item


@replaces(itertools.accumulate)
def accumulate(items: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    total = MISSING if initial is None else initial
    if total is not MISSING:
        yield total
    for item in items:
        total = item if total is MISSING else total + item if func is None else func(total, item)
        yield total


@replaces(itertools.pairwise)
def pairwise(items: Any, /) -> Iterator[tuple[Any, Any]]:
    last: Any = MISSING
    for item in items:
        if last is not MISSING:
            yield last, item
        last = item


@replaces(itertools.zip_longest)
def zip_longest(*columns: Any, fillvalue: Any = None) -> Iterator[tuple[Any, ...]]:
    lists, place = (*map(indexed, columns),), 0
    while any(place < len(one) for one in lists):
        yield tuple(one[place] if place < len(one) else fillvalue for one in lists)
        place += 1


@replaces(itertools.groupby)
def groupby(items: Any, key: Any = None) -> Iterator[tuple[Any, Cursor]]:
    listed, start = indexed(items), 0
    keys = listed if key is None else without_effects(lambda: [key(item) for item in listed])
    while start < len(listed):
        end = start + 1
        while end < len(listed) and matches(keys[start], keys[end]):
            end += 1
        place = [0]
        yield keys[start], Cursor([listed[at] for at in Range(start, end, 1)], place)
        start, place[0] = end, -1  # a group is gone once the next is asked for


@replaces(itertools.product)
def product(*columns: Any, repeat: int = 1) -> Iterator[tuple[Any, ...]]:
    return product_of((*map(tuple, columns),) * repeat)


def product_of(columns: Any) -> Iterator[tuple[Any, ...]]:
    pools, places = (*map(tuple, columns),), [0] * len(columns)
    for _ in Range(0, math.prod(map(len, pools)), 1):
        yield tuple(pool[places[at]] for at, pool in enumerate(pools))
        carry = 1
        for at in range(len(pools) - 1, -1, -1):
            turned = places[at] + carry
            carry = int(turned == len(pools[at]))
            places[at] = 0 if carry else turned


@replaces(itertools.combinations)
def combinations(iterable: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _rising(tuple(iterable), r, 1)


@replaces(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: Any, r: int) -> Iterator[tuple[Any, ...]]:
    return _rising(tuple(iterable), r, 0)


def _rising(pool: tuple[Any, ...], size: int, gap: int) -> Iterator[tuple[Any, ...]]:
    """Yield each choice of items whose places rise by at least `gap`, in lexicographic order."""
    assert size >= 0, "a negative number of items"
    places = [gap * at for at in range(size)]
    more = not size or gap * (size - 1) < len(pool)
    while more:
        yield tuple(pool[place] for place in places)
        turning = size - 1
        while turning >= 0 and places[turning] == len(pool) - 1 - gap * (size - 1 - turning):
            turning -= 1
        if more := turning >= 0:
            first = places[turning] + 1
            for at in Range(turning, size, 1):
                places[at] = first + gap * (at - turning)


@replaces(itertools.permutations)
def permutations(iterable: Any, r: Any = None) -> Iterator[tuple[Any, ...]]:
    pool = tuple(iterable)
    return _arrangements(pool, len(pool) if r is None else r)


def _arrangements(pool: tuple[Any, ...], size: int) -> Iterator[tuple[Any, ...]]:
    """Yield each arrangement by its rank, whose digits say which of the items that are left comes next."""
    assert size >= 0, "a negative number of items"
    total = math.prod(max(0, len(pool) - at) for at in range(size))
    for rank in Range(0, total, 1):
        left, ways, picked = list(pool), total, []
        for _ in range(size):
            ways //= len(left)
            picked.append(left.pop(rank // ways % len(left)))
        yield tuple(picked)


# What takes the place of `function(*rows)`, where the number of rows varies.
STARRED: dict[Any, Any] = {
    min: partial(_best_argument, operator.lt),
    max: partial(_best_argument, operator.gt),
    zip: transposed,
    itertools.chain: chained,
    itertools.product: product_of,
}
