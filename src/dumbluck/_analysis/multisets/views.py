"""A *view* is what one use of a list can see of it: a pipeline of filters, maps and sorts, and then a reduction.

Most functions here take the views of something made from a list, and return views of the list that show as much.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from enum import IntEnum
from typing import Any, NamedTuple

from .reductions import (
    contains,
    count,
    distinct,
    in_order,
    item,
    keyed,
    multiset,
    nth,
    part,
    tallied,
    total,
    unseen,
)

# In a loop a list may be made from itself, or a variable from another, and the views must not grow for ever.
MOST_STAGES = 5
MOST_NESTING = 2


class Order(IntEnum):
    """What the order of a list's items means to a use."""

    FREE = 0  # nothing
    TIES = 1  # it only breaks ties, as between 1 and True in `max`
    FIXED = 2  # it may matter


class Term(NamedTuple):
    """An expression without side effects: a function of the rule's variables, given by name, and of other Terms."""

    function: Callable[..., Any]
    arguments: tuple["Term | str", ...] = ()


class Stage(NamedTuple):
    """A function of the items, and then of its arguments. The order is that for the rest of the view, from here on."""

    function: Callable[..., Any]
    order: Order
    arguments: tuple[Term | str, ...] = ()


View = tuple[Stage, ...]
Views = frozenset[View]


def only(function: Callable[..., Any], order: Order, *arguments: Term) -> Views:
    return frozenset([(Stage(function, order, arguments),)])


ALL, KEYED = only(in_order, Order.FIXED), only(keyed, Order.FIXED)
TRUTH, LENGTH, UNSEEN = only(bool, Order.FREE), only(len, Order.FREE), only(unseen, Order.FREE)
# Two marks, which are never run: the list itself may go anywhere, or it goes back to the caller.
KEPT, RETURNED = only(id, Order.FIXED), only(hash, Order.FIXED)
ANY_USE = ALL | KEPT
(WHOLE,), (_BY_KEY,) = ALL, KEYED
_TIES = {Order.FREE: Term(lambda: False), Order.TIES: Term(lambda: True)}


def is_partial(views: Views) -> bool:
    return views.isdisjoint(ALL | KEYED)


def are_totals(views: Views) -> bool:
    """Return whether the views show a few numbers or items, however long the list is."""
    return all(view[-1].function not in (in_order, keyed, multiset, distinct) for view in views)


def is_unordered(views: Views) -> bool:
    return all(view[0].order is not Order.FIXED for view in views)


def unordered(order: Order, function: Callable[..., Any] = multiset) -> View:
    """Return the view `multiset` or `distinct`, for uses of this order. If it is fixed, they see the whole list."""
    return WHOLE if order is Order.FIXED else (Stage(function, order, (_TIES[order],)),)


def cut(view: View, at: int) -> View:
    """Return a view that shows all that this one does, without its stages from `at` on."""
    return view[:at] + (_BY_KEY if view[at].function is item else unordered(view[at].order))


# Variables.


def _reads(arguments: Iterable[Term | str]) -> set[str]:
    return {name for one in arguments for name in ([one] if isinstance(one, str) else _reads(one.arguments))}


def variables(views: Iterable[View]) -> list[str]:
    return sorted(_reads(argument for view in views for stage in view for argument in stage.arguments))


def without(views: Views, names: Set[str]) -> Views:
    """Return views that show all that these do, and read none of these variables."""

    def blunted(view: View) -> View:
        late = (at for at, stage in enumerate(view) if _reads(stage.arguments) & names)
        return next((cut(view, at) for at in late), view)

    return frozenset(map(blunted, views))


def substituted(views: Views, values: Mapping[str, Term | str]) -> Views:
    def replaced(arguments: tuple[Term | str, ...]) -> tuple[Term | str, ...]:
        return tuple(
            values.get(one, one) if isinstance(one, str) else Term(one.function, replaced(one.arguments))
            for one in arguments
        )

    return frozenset(
        tuple(stage._replace(arguments=replaced(stage.arguments)) for stage in view) for view in views
    )


def before_assigning(views: Views, name: str, term: Term) -> Views:
    """Put a formula in place of the variable that it is assigned to, in each view that is not deep already."""

    def depth(arguments: Iterable[Term | str]) -> int:
        return max((1 + depth(one.arguments) for one in arguments if isinstance(one, Term)), default=0)

    deep = {view for view in views if any(depth(stage.arguments) > MOST_NESTING for stage in view)}
    return substituted(views - deep, {name: term}) | deep


# What is made from a list.


def of_copy(views: Views) -> Views:
    """Return the views of a list, given those of its copy."""
    return ALL if WHOLE in views else views - RETURNED


def of_list(views: Views) -> Views:
    """Return the views of an iterable, given those of a list of its items.

    A list shows the order even of a set, and its subscripts are no Counter's.
    """
    indexed = ((view[0]._replace(function=nth),) if view[0].function is item else view for view in views)
    return of_copy(frozenset(WHOLE if view == _BY_KEY else view for view in indexed))


def of_tail(views: Views) -> Views:
    """Return the views of a list that has other items put before it.

    Those may be floats, to which these must be added in order.
    """
    inexact = Stage(total, Order.FIXED)
    return frozenset(view[:-1] + WHOLE if view[-1] == inexact else view for view in of_list(views))


def of_comprehension(views: Views, terms: Term, is_plain: bool) -> Views:
    """Return the views of a list, given those of a comprehension over it.

    If the comprehension is plain, its terms tie only where its items do.
    """

    def longer(view: View) -> View:
        order = Order.FIXED if view[0].order is Order.TIES and not is_plain else view[0].order
        again = (at for at, stage in enumerate(view) if stage.function is terms.function or at == MOST_STAGES)
        return Stage(terms.function, order, terms.arguments), *next((cut(view, at) for at in again), view)

    return frozenset(map(longer, of_list(views)))


def of_sorted(views: Views, sort: Stage) -> Views:
    """Return the views of a list, given those of the sorted list.

    A map of it whose order matters is cut off, as it would not show where a new item goes.
    """

    def longer(view: View) -> View:
        if view[0].function in (part, nth):
            return sort, *view
        is_kept = view[0].order is not Order.FIXED and sort not in view and len(view) <= MOST_STAGES
        return sort, *(view if is_kept else WHOLE)

    return frozenset(map(longer, of_list(views)))


def of_set(views: Views) -> Views:
    """Return the views of a list, given those of the set of its items, whose order follows from the list's."""
    is_free = all(view == _BY_KEY or view[0].function in (len, bool, contains) for view in views)
    order = max([Order.TIES, *(view[0].order for view in views - KEYED)])
    return frozenset([unordered(Order.FREE if is_free else order, distinct)])


def of_tally(views: Views) -> Views:
    """Return the views of a Counter, given those of the items that it counts."""
    return frozenset((Stage(tallied, view[0].order), *view) for view in views)


def of_counter(views: Views) -> Views:
    """Return the views of a list, given those of its Counter, whose order is that in which items first appear."""

    def counted(view: View) -> View:
        if view[0].function is tallied:
            return view[1:]
        if view[0].function is item:
            return (Stage(count, Order.FREE, view[0].arguments),)
        return unordered(Order.TIES if view == _BY_KEY else max(view[0].order, Order.TIES))

    return frozenset(map(counted, views))
