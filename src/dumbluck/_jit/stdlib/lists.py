"""Lists and deques whose contents vary, with sorting and the functions of `bisect` and `heapq`.

A list in memory has its items in the array `_store`, with `_room` for so many. To take from its front is to move
the array's start, so it serves as a deque too.
"""

# The fields are private from the rule, not from the rest of the library.
# ruff: noqa: SLF001

import bisect
import heapq
import operator
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..values import MOST_VARYING, Internal
from .builtins import Range, same_items
from .primitives import (
    at,
    blank,
    has_room,
    in_any_order,
    in_registers,
    matches,
    noinline,
    plain,
    put,
    put_all,
    refill,
    replaces,
    stands_in,
    uncaught,
    view,
)


@dataclass(frozen=True, eq=False)
class Borrowed(Internal):
    """A list that a memoized helper returned. Python may have it still, so it can only be read."""

    original = list
    _items: tuple[Any, ...]


def _lengthened(items: Any, more: int) -> Any:
    """Return the array of a list in memory, with so many more places at its end."""
    length = len(items) + more
    if length > items._room:
        _make_room(items, 2 * length)
    items._store = store = view(items._store, 0, length)
    return store


@noinline
def _make_room(items: Any, room: int) -> None:
    put_all(larger := blank(room), 0, items._store)
    items._store, items._room = view(larger, 0, len(items)), room


@replaces(list.append)
def append(items: Any, item: Any, /) -> None:
    if has_room(items, (item,)):
        refill(items, (*items, item))
    else:
        store = _lengthened(items, 1)
        put(store, len(store) - 1, item)


@replaces(list.extend)
def extend(items: Any, more: Any, /) -> None:
    if not isinstance(more, tuple | list):
        for item in more:
            items.append(item)
    elif has_room(items, more):
        refill(items, (*items, *more))
    else:
        more, length = tuple(more), len(items)
        put_all(_lengthened(items, len(more)), length, more)


@replaces(list.insert)
def insert(items: Any, place: int, item: Any, /) -> None:
    if has_room(items, (item,)):
        splice(items, place, place, (item,))
    else:
        length = len(items)
        place = max(0, place + length) if place < 0 else min(operator.index(place), length)
        store = _lengthened(items, 1)
        put_all(store, place + 1, view(store, place, length - place))
        put(store, place, item)


def splice(items: Any, start: int | None, stop: int | None, new: Any) -> None:
    """Do `items[start:stop] = new`."""
    new, old = tuple(new), tuple(items)
    kept = 0 if start is None else len(old[:start])
    refill(items, (*old[:kept], *new, *old[kept + len(old[start:stop]) :]))


@replaces(list.pop)
def pop(items: Any, place: int = -1, /) -> Any:
    """Remove an item and return it. In memory, to take the first only moves the array's start."""
    item, last = items[place], len(items) - 1
    place = place + last + 1 if place < 0 else operator.index(place)
    if has_room(items):
        refill(items, [after if at >= place else items[at] for at, after in enumerate(items[1:])])
    elif place:
        store = items._store
        if place < last:
            put_all(store, place, view(store, place + 1, last - place))
        items._store = view(store, 0, last)
    else:
        items._store, items._room = view(items._store, 1, last), items._room - 1
    return item


@replaces(list.remove)
def remove(items: Any, item: Any, /) -> None:
    items.pop(items.index(item))


@replaces(list.reverse)
def reverse(items: Any, /) -> None:
    refill(items, items[::-1])


@replaces(list.clear)
def clear(items: Any, /) -> None:
    refill(items, ())


@replaces(list.copy)
def copy(items: Any, /) -> Any:
    return plain(items, "__getitem__")[:]


@replaces(tuple.count, list.count)
def count(items: Any, sought: Any, /) -> int:
    found = 0
    for item in plain(items, "__iter__"):
        found += bool(matches(item, sought))
    return found


@replaces(tuple.index, list.index)
def index(items: Any, sought: Any, start: int = 0, /) -> int:
    first = start + len(items) if start < 0 else start
    for place, item in enumerate(plain(items, "__iter__")):
        if place >= first and matches(item, sought):
            return place
    raise ValueError


def turned(items: Any) -> list[Any]:
    """Return `items[::-1]`, with no more capacity than the items had."""
    return [items[-1 - place] for place, _ in enumerate(items)]


def stepped(items: Any, start: Any, stop: Any, step: int) -> list[Any]:
    """Return `items[start:stop:step]`."""
    assert step, "a slice with a step of 0"
    least, most = (0, len(items)) if step > 0 else (-1, len(items) - 1)

    def bound(end: Any, otherwise: int) -> int:
        return otherwise if end is None else int(min(max(end + len(items) * (end < 0), least), most))

    first, last = (least, most) if step > 0 else (most, least)
    return [items[place] for place in Range(bound(start, first), bound(stop, last), step)]


def repeated(items: Any, times: int) -> list[Any]:
    return [item for _ in Range(0, times if items else 0, 1) for item in items]


@replaces(sorted)
def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    unordered = in_any_order(items, True) is not None
    row = list(in_any_order(items))
    keys = row if key is None else list(in_any_order(key(item) for item in (items if unordered else row)))
    plain(keys, "__lt__", "__gt__")  # only a total order comes out the same by every way of sorting
    sort_by(keys, None if key is None else row, _follows if reverse else operator.lt)
    if unordered and key is not None:
        assert all(keys[at - 1] != keys[at] for at in Range(1, len(keys), 1)), (
            "a tie that the order of a set would break (use sorted on the set first)"
        )
    return row


def _follows(one: Any, other: Any) -> Any:
    return other < one


def sort_by(keys: Any, row: Any, precedes: Any) -> None:
    """Sort a list of keys, and any `row` along with it, by insertion, which is stable."""
    if not (in_registers(keys, MOST_VARYING) and (row is None or in_registers(row))):
        _sort_in_memory(keys, row, precedes)
        return
    for last, _ in enumerate(keys):
        for place in range(last, 0, -1):
            if precedes(keys[place], keys[place - 1]):
                keys[place - 1], keys[place] = keys[place], keys[place - 1]
                if row is not None:
                    row[place - 1], row[place] = row[place], row[place - 1]


@noinline
def _sort_in_memory(keys: Any, row: Any, precedes: Any) -> None:
    store = keys._store
    for last in Range(1, len(store), 1):
        key, place = at(store, last), last
        while place and precedes(key, at(store, place - 1)):
            put(store, place, at(store, place - 1))
            place -= 1
        put(store, place, key)
        if row is not None and place < last:
            item = at(row._store, last)
            put_all(row._store, place + 1, view(row._store, place, last - place))
            put(row._store, place, item)


@replaces(list.sort)
def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    if key is None:
        refill(items, uncaught(lambda: sorted(items, reverse=reverse)))
        return
    row = list(items)
    items.clear()  # as Python does, so that the key sees an empty list
    row = uncaught(lambda: sorted(row, key=key, reverse=reverse))
    assert not items, "a list that changes while it is sorted"
    refill(items, row)


def _bisect(items: Any, goes_before: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if goes_before(items[middle]) else (middle + 1, high)
    return low


@replaces(bisect.bisect_right)
def bisect_right(items: Any, item: Any, /) -> int:
    return _bisect(items, lambda other: item < other)


@replaces(bisect.bisect_left)
def bisect_left(items: Any, item: Any, /) -> int:
    return _bisect(items, lambda other: not other < item)


@replaces(bisect.insort_right)
def insort(items: Any, item: Any, /) -> None:
    items.insert(bisect_right(items, item), item)


@replaces(heapq.nlargest)
def nlargest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


@replaces(heapq.nsmallest)
def nsmallest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[: max(n, 0)]


@replaces(heapq.heappush)
def heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1, item)


@replaces(heapq.heappop)
def heappop(heap: Any, /) -> Any:
    last = heap.pop()
    if not heap:
        return last
    least, hole = heap[0], 0
    # Python sinks the hole to a leaf, and lets the item rise from there.
    while (child := 2 * hole + 1) < len(heap):
        child += child + 1 < len(heap) and not heap[child] < heap[child + 1]
        heap[hole], hole = heap[child], child
    _rise(heap, hole, last)
    return least


def _rise(heap: Any, hole: int, item: Any) -> None:
    while hole and item < heap[parent := (hole - 1) >> 1]:
        heap[hole], hole = heap[parent], parent
    heap[hole] = item


@stands_in(deque, "copy count index")
@dataclass(frozen=True, eq=False)
class Deque(Internal):
    """A deque, as a list and its limit."""

    _items: list[Any]
    maxlen: int | None

    def _listed(self) -> list[Any]:
        return self._items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        length = len(self)
        for item in self._items:
            yield item
            assert len(self) == length, "a deque that changes during a loop over it"

    def __contains__(self, item: Any) -> bool:
        return item in list(self)

    def __getitem__(self, place: int) -> Any:
        return self._items[place]

    def __setitem__(self, place: int, item: Any) -> None:
        self._items[place] = item

    def __delitem__(self, place: int) -> None:
        self._items.pop(place)

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, deque) and same_items(list(self), list(other))

    def __add__(self, other: Any) -> Any:
        return deque([*self, *other], self.maxlen) if isinstance(other, deque) else NotImplemented

    def __iadd__(self, items: Any) -> "Deque":
        self.extend(items)
        return self

    def _trim(self, end: int) -> None:
        while self.maxlen is not None and len(self) > self.maxlen:
            self._items.pop(end)

    def append(self, item: Any, /) -> None:
        self._items.append(item)
        self._trim(0)

    def appendleft(self, item: Any, /) -> None:
        self._items.insert(0, item)
        self._trim(-1)

    def extend(self, items: Any, /) -> None:
        if isinstance(items, tuple | list | Deque):
            self._items.extend(items._items if isinstance(items, Deque) else items)
            self._trim(0)
        else:
            for item in items:
                self.append(item)

    def extendleft(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, Deque) else items:
            self.appendleft(item)

    def insert(self, place: int, item: Any, /) -> None:
        assert len(self) != self.maxlen, "an insertion into a full deque"
        self._items.insert(place, item)

    def pop(self) -> Any:
        return self._items.pop()

    def popleft(self) -> Any:
        return self._items.pop(0)

    def remove(self, item: Any, /) -> None:
        self._items.remove(item)

    def clear(self) -> None:
        self._items.clear()

    def reverse(self) -> None:
        self._items.reverse()

    def rotate(self, steps: int = 1, /) -> None:
        cut = -steps % max(len(self), 1)
        refill(self._items, self._items[cut:] + self._items[:cut])

    def copy(self) -> Any:
        return deque(self, self.maxlen)

    def count(self, item: Any, /) -> int:
        return list(self).count(item)

    def index(self, item: Any, /) -> int:
        return list(self).index(item)


@replaces(deque)
def deque_of(iterable: Any = (), maxlen: int | None = None) -> Deque:
    assert maxlen is None or maxlen >= 0, "a negative maxlen"
    made = Deque(list(iterable), maxlen)
    made._trim(0)
    return made
