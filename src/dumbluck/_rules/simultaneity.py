"""Refusing a rule in which two seats may be meant to choose at the same time, though nothing in it says so.

That is so where one seat's choice is followed at once by another's, who is asked the same whatever the first chose. If
the same two lines anywhere ask the second something else, or nothing, then it sees the first's choice, and all is well.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from .._base.errors import GameError
from .._base.result import workings
from .game import Game, plain
from .move import Record, State
from .policy import Chose, Decision, Picked
from .sight import EVERYTHING
from .source import cite, signature
from .tracing import Wait, along, results_in, trace, variable_of
from .values import identity

# A state, and the results of its move's waits as far as the first of two choices.
Pair = tuple[State, list[Any]]


def pairs_in(records: Iterable[Record]) -> Iterator[Pair]:
    """Yield each distinct place in these moves where a free choice directly follows another, or a pick at random."""
    seen: set[Hashable] = set()
    for record in records:
        history = record.history
        for at in range(1, len(history)):
            if type(history[at]) is Chose and type(history[at - 1]) in (Chose, Picked):
                results = results_in(history[:at])
                if (key := identity((record.state, results))) not in seen:
                    seen.add(key)
                    yield record.state, results


def check_order(game: Game, pairs: Iterable[Pair]) -> None:
    """Raise a GameError if two lines, in all of these pairs that they make, could be read as choosing at once."""
    suspects: dict[Hashable, list[Wait] | None] = {}  # by the two lines; None once they are cleared
    for state, results in pairs:
        *_, first, second = waits = trace(game, state, along(results))
        key = first.place, second.place, first.taken and first.taken.seat
        if suspects.get(key, True) and first.results[1:] and _are_rivals(first, second):
            others = (trace(game, state, along([*results[:-1], place]))[-1] for place in first.results)
            alike = all(question_of(other.decision) == question_of(second.decision) for other in others)
            suspects[key] = suspects.get(key, waits) if alike else None
    for waits in filter(None, suspects.values()):
        raise _two_readings(game, waits)


def question_of(decision: Decision | None) -> Hashable:
    """Return a key for who is asked, and what."""
    if decision is None:
        return None
    try:
        return identity((decision.seat, decision.about, decision.options))
    except GameError:  # anything at all may be an option
        return repr((decision.seat, decision.about, decision.options))


def _are_rivals(first: Wait, second: Wait) -> bool:
    """Return whether these are choices of different seats, neither of which says what it sees."""
    one, two = first.taken, second.decision
    return bool(one and two and one.seat != two.seat and one.sees is two.sees is EVERYTHING)


def _two_readings(game: Game, waits: Sequence[Wait]) -> GameError:
    """Return the error that gives the `sees=` for each reading, in the rule's own names for its values."""
    *_, first, second = waits
    assert first.taken and second.decision
    one, two, last = first.taken.seat, second.decision.seat, len(waits) - 1
    rolled = (variable_of(waits, at, last) for at in range(last - 1))
    known = list(dict.fromkeys(filter(None, [_state_name(game), *rolled])))
    chosen = variable_of(waits, last - 1, last)
    told = _spelled([*(name for name in known if name != chosen), chosen or "first"])
    where = "" if chosen else f", where `first` is what seat {one} chose"
    if first.place == second.place:
        where += ", in a call of its own"
    return GameError(
        f"{cite(second.place)}Seat {two} chooses straight after seat {one}, and is asked the same whatever seat {one} "
        f"chose, so the rule has two readings. If they choose at the same time, give both choices "
        f"`sees={_spelled([name for name in known if name != chosen])}`. If seat {two} sees that choice first, give "
        f"its own `sees={told}`{where}."
    )


def _state_name(game: Game) -> str | None:
    """Return what the rule calls its state, unless it makes no use of it."""
    base = plain(game)
    with suppress(ValueError, StopIteration):
        name = next(iter(signature((workings(base).solo or base).rule).parameters))
        return None if name == "_" else name
    return "state"


def _spelled(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"
