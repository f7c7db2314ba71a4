"""The functions and values that lowered code uses, beside the user's own."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from operator import itemgetter
from typing import Any

from .._rules.deck import Deck
from .refusal import Unmergeable


class Unbound(Enum):
    """What a variable holds before it is first assigned, so that it can be passed from step to step."""

    UNBOUND = "unbound"


def bound(value: Any) -> Any:
    if value is Unbound.UNBOUND:
        raise UnboundLocalError("A variable is read before it is assigned.")
    return value


def plus(total: Any, term: Any) -> Any:
    """Take one more term into a `sum`."""
    if isinstance(term, float) or isinstance(total, float):  # `sum` rounds in a way of its own
        raise Unmergeable("the rule rolls inside a sum of floats.")
    return total + term


def best_so_far(pick: Callable[..., Any], key: Any, best: tuple[Any, ...], term: Any) -> Any:
    """Take one more term into a `max` or `min`. The best so far is (its key, itself), or () at first."""
    entry = term if key is None else key(term), term
    return pick(best, entry, key=itemgetter(0)) if best else entry


def rest(items: Iterable[Any]) -> Any:
    """Return what a loop has still to go through, which it takes apart by `left[0]` and `left[1:]`."""
    kind = type(items)
    if kind is tuple or kind is range:
        return items
    return tuple(items) if kind in (str, frozenset, Deck) else Rest(iter(items))


def cursor(items: Iterable[Any]) -> Any:
    """Begin a loop over a variable that is kept anyway. A list needs only a place, and so gets no second name."""
    return 0 if type(items) is list else rest(items)


def has_next(items: Any, left: Any) -> bool:
    return bool(left < len(items) if type(items) is list else left)


def take(items: Any, left: Any) -> tuple[Any, Any]:
    """Return the next item of a loop that began with `cursor`, and the cursor after it."""
    return (items[left], left + 1) if type(items) is list else (left[0], left[1:])


class Rest:
    """What is left of something that may change while a loop goes through it. Its truth fetches the next item."""

    __slots__ = ("_item", "iterator")

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator = iterator

    def __bool__(self) -> bool:
        self._item = next(self.iterator, self)
        return self._item is not self

    def __getitem__(self, at: int | slice) -> Any:
        return self if isinstance(at, slice) else self._item
