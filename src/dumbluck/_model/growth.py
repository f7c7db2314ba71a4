"""Guessing which part of a state grows without end, by hill climbing. A guess is for notes, and stops nothing."""

import dataclasses
import numbers
from collections.abc import Iterator, Sequence, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

from .._base.errors import GameError
from .._base.result import workings
from .._rules.fields import ROWS, in_brief
from .._rules.game import Game
from .._rules.move import Ending, State
from .._rules.referee import branches
from .._rules.source import cite
from .._rules.values import identity

MOST_MOVES, MOST_BRANCHES = 5000, 30_000  # in following a state that grows
PATIENCE = 30  # moves without a rise

Path = tuple[int | str, ...]


def growth_hint(game: Game, states: Sequence[State]) -> str:
    """Return a sentence that names a part of the state which seems to have no bound, or "" if none does."""
    if workings(game).finite:
        return ""
    recent = states[:: max(1, len(states) // 500)]
    for path in _paths(states[-1]):
        varied = len({_size(_at(state, path)) for state in recent}) > 2
        if varied and _keeps_growing(game, states[-1], path):
            part = "state" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
            code = getattr((workings(game).solo or game).rule, "__code__", None)
            remedy = (
                "The rule reads it or takes from it, so it needs a cap: end the game, or stop adding, at some ceiling."
                if _is_read(game, states[:2000], path)
                else "If the rule only adds to it, make it a counter (move.count). If it reads it, give it a cap."
            )
            return (
                f"{cite(code and (code.co_filename, code.co_firstlineno))}The {'part ' * bool(path)}{part} may "
                f"grow without end, as in {in_brief(states[-1])}. {remedy}"
            )
    return ""


def _is_read(game: Game, states: Sequence[State], path: Path) -> bool:
    """Return whether two states that differ in this part alone are seen to move differently."""

    def rest(state: Any) -> tuple[Any, ...]:
        others = (other for other in _paths(state) if other[: len(path)] != path[: len(other)])
        return tuple(identity(_at(state, other)) for other in others)

    def moves(state: State) -> list[Any]:
        return [
            (
                branch.record.counts,
                after
                if isinstance(after, Ending)
                else (rest(after), _size(_at(after, path)) - _size(_at(state, path))),
            )
            for branch, after in islice(branches(game, state), 100)
        ]

    firsts: dict[tuple[Any, ...], State] = {}
    pairs = [
        (firsts[rest(state)], state) for state in states if firsts.setdefault(rest(state), state) is not state
    ]
    with suppress(GameError):
        return any(moves(one) != moves(other) for one, other in pairs[:: len(pairs) // 100 + 1])
    return False


def _paths(value: Any, path: Path = ()) -> Iterator[Path]:
    """Yield the way to each part of a state, inner parts first."""
    names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else None
    keys = [key for key in value if isinstance(key, int | str)] if isinstance(value, dict) else ()
    steps = (
        names or getattr(value, "_fields", None) or (range(len(value)) if isinstance(value, ROWS) else keys)
    )
    for step in islice(steps, 16):
        yield from _paths(_at(value, (step,)), (*path, step))
    yield path


def _at(value: Any, path: Path) -> Any:
    """Return the part of a state at a path, or None if this state has no such part."""
    try:
        for step in path:
            value = (
                value.get(step)
                if isinstance(value, dict)
                else value[step]
                if isinstance(step, int)
                else getattr(value, step)
            )
    except (LookupError, AttributeError, TypeError):
        return None
    return value


def _size(value: Any) -> Any:
    return abs(value) if isinstance(value, numbers.Real) else len(value) if isinstance(value, Sized) else 0


def _keeps_growing(game: Game, state: State, path: Path) -> bool:
    """Return whether this part goes on rising under hill climbing: each move is the one that raises it most."""
    record, since, played = _size(_at(state, path)), 0, 0
    for _ in range(MOST_MOVES):
        try:
            ways = list(islice(branches(game, state), 300))
        except GameError:  # exploring will come to this mistake, and explain it better
            return False
        onward = [after for _, after in ways if not isinstance(after, Ending)]
        played += len(ways)
        if not onward or since > PATIENCE:
            return False
        state = max(onward, key=lambda after: _size(_at(after, path)))
        size = _size(_at(state, path))
        record, since = (size, 0) if size > record else (record, since + 1)
        if played > MOST_BRANCHES:
            break
    return True
