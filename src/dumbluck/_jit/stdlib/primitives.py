"""What the library is built on: the means to register a function, and the primitives that `frontend` lowers."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

REPLACEMENTS: dict[Any, Callable[..., Any]] = {}
STAND_INS: dict[type, type] = {}
NOINLINE: set[Callable[..., Any]] = set()


def replaces(*originals: Any) -> Callable[[F], F]:
    """Register a function to be compiled in place of the originals."""

    def register(function: F) -> F:
        REPLACEMENTS.update(dict.fromkeys(originals, function))
        return function

    return register


def stands_in(original: type, readers: str = "") -> Callable[[C], C]:
    """Register a class to take the place of one of Python's. Its operators and `readers` serve for constants too."""

    def register(kind: Any) -> Any:
        kind.original, STAND_INS[original] = original, kind
        REPLACEMENTS.update({getattr(original, name): getattr(kind, name) for name in readers.split()})
        return kind

    return register


def noinline(function: F) -> F:
    """Mark a function that is compiled once and called, rather than inlined. It must change no length of a list."""
    NOINLINE.add(function)
    return function


def unsigned(operation: str, a: int, b: int) -> int:
    """Return LLVM's add, sub, mul, shl, lshr, urem or ult on 64 bits, or for "high" the upper half of a product."""
    raise NotImplementedError


def ones(mask: int) -> Any:
    """Return the population count of a mask."""


def c_library(name: str, *operands: float) -> Any:
    """Return the result of a function of the C library, which must be finite."""


def refuse(construct: str, remedy: str) -> Any:
    """Decline to compile this path."""


def uncaught(function: Callable[[], Any]) -> Any:
    """Return `function()`. An error in it bails out, whatever `try` it is within."""


def without_effects(function: Callable[[], Any]) -> Any:
    """Return `function()`, which Python would work out later or never. Refuse if it changes anything."""


def by_cases(function: Callable[[Any], Any], value: Any) -> Any:
    """Return `function(value)`, compiled apart for each type that the value may have."""


def plain(value: Any, *methods: str) -> Any:
    """Return the value, and refuse if a class in it redefines these special methods (or any, if none is named).

    It is for functions that reach their result by other special methods than Python's own would call.
    """


def whole_numbers(items: Any, numpy: bool = False) -> Any:
    """Return whether each item is sure to be an `int`, or else one of NumPy's integers if `numpy`."""


def unmistakable(faces: Any) -> Any:
    """Return the faces, and refuse if two might be equal and yet differ in type, as 1 and True do."""


def matches(item: Any, other: Any) -> Any:
    """Return whether two items are equal as a container sees it, for which a thing always equals itself."""


def compared_fields(value: Any) -> Any:
    """Return the fields by which a dataclass is compared and hashed, or None for any other value."""


def indexed(items: Any) -> Any:
    """Return something whose items, by index, are those that a loop would give; or else refuse."""


def in_any_order(items: Any, whole: bool = False) -> Any:
    """Return the items for a loop whose result does not depend on their order, so a set will do.

    If `whole`, return them only if their order is unknown, and otherwise None: no such loop may stop early.
    """


def members_of(items: Any) -> Any:
    """Return a set's members in any order, or the items of anything else."""


# Lists. One that is in registers is changed by `refill` alone.


def has_room(items: Any, more: Any = ()) -> Any:
    """Get ready to change a list. Return whether it can stay in registers, with `more`, or else move it to memory."""


def in_registers(items: Any, most: int | None = None) -> Any:
    """Return whether a list is in registers, and if so whether it is sure to have no more than the `most` items."""


def refill(items: Any, contents: Any) -> None:
    """Do `items[:] = contents`."""


def blank(length: int) -> Any:
    """Return an array whose items are yet to be written."""


def view(array: Any, start: int, length: int) -> Any:
    """Return some of an array's items, in place and with no check."""


def at(array: Any, place: int) -> Any:
    """Return an array's item, with no check."""


def put(array: Any, place: int, item: Any) -> None:
    """Write an array's item, with no check."""


def put_all(array: Any, start: int, items: Any) -> None:
    """Write a tuple's or a list's items into an array, with no check."""


# Dicts, sets and decks.


def constant_place(keys: Any, key: Any) -> Any:
    """Return a key's place, or -1, if the keys are all constants; or else None. Refuse what cannot be a key."""


def atom_hash(value: Any) -> Any:
    """Return a number that is the same for equal values that have no parts."""


def may_be_masked(members: Any) -> Any:
    """Return whether a frozenset of these is guessed to fit a mask."""


def mask_of(members: Any) -> Any:
    """Return the mask of a set, or of any other collection of whole numbers."""


def precedes(card: Any, other: Any) -> Any:
    """Return whether a card comes before another in a deck."""


def are_cards(things: Any) -> Any:
    """Return whether a deck could hold these."""


def counted(deck: Any) -> Any:
    """Return a deck as a Pile, or None if it is better kept card by card."""


def is_known(items: Any) -> Any:
    """Return whether a tuple or a list is all constants."""
