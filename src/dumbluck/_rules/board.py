"""The shape of a snakes-and-ladders board."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .._base.result import FrozenDict
from .move import State


@dataclass(frozen=True)
class Board:
    """Where the squares and jumps are, after any `add` and `remove`."""

    squares: int
    start: int
    jumps: Mapping[int, int]  # with the special squares that are jumps, such as "back 3"
    special: Mapping[int, str] = field(default_factory=FrozenDict)
    win_on: int = 0  # the last square, unless given

    def __post_init__(self) -> None:
        object.__setattr__(self, "win_on", self.win_on or self.squares)

    @property
    def ladders(self) -> dict[int, int]:
        return {foot: top for foot, top in self.jumps.items() if top > foot}

    @property
    def chutes(self) -> dict[int, int]:
        return {top: foot for top, foot in self.jumps.items() if foot < top}


def jump_counter(origin: int, end: int) -> str:
    """Return the counter that tallies one jump."""
    return f"ladder_{origin}" if end > origin else f"chute_{origin}"


def jump_counters(board: Board) -> Iterator[str]:
    return map(jump_counter, board.jumps, board.jumps.values())


def special_counter(square: int) -> str:
    """Return the counter that tallies one special square, unless that is a jump."""
    return f"special_{square}"


def has_effect(board: Board, *kinds: str) -> bool:
    return any(text.startswith(kinds) for text in board.special.values())


def drawn_jumps(board: Board) -> dict[int, int]:
    """Return the ladders and chutes proper, without the jumps that a square says in words."""
    return {origin: end for origin, end in board.jumps.items() if origin not in board.special}


def square_of(state: State) -> int:
    """Return the square in a board's state: the state itself between turns, and its first field within one."""
    square: int = state[0] if isinstance(state, tuple) else state
    return square


def row_length(squares: int) -> int:
    """Return the width of the squarest grid with full rows, or failing that of the squarest of all."""
    least = math.isqrt(squares - 1) + 1
    return next((width for width in range(least, least * 3 // 2 + 1) if not squares % width), least)
