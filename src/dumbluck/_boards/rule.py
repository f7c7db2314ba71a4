"""The rule of every snakes-and-ladders board. One move is one spin.

This is its only statement. The fast forms are made by playing the parts that follow `board_rule`: see transitions.py.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from .._rules.die import Die, usually
from .._rules.game import Rule
from .._rules.move import Move
from .settings import House

Square = int
LINE, CLOSE, CLEAR = "line", "close", "clear"
WIN = "win"
RESTART = -1  # in place of a streak that has grown too long


class MidTurn(NamedTuple):
    """The state within a turn. Between turns it is just the square."""

    square: Square
    streak: int = 0  # faces in a row that earned another spin
    respun: bool = False  # the player has claimed a close call, so the next spin stands


def board_rule(house: House) -> Rule:
    """Return the rule of a board with these house rules."""
    board = house.board
    faces = {
        face: chance * (1 - house.liner)
        for face, chance in zip(house.die.faces, house.die.chances, strict=True)
    }
    spinner = Die({**faces, LINE: house.liner})
    call = usually(Die({CLEAR: 1 - house.cheat, CLOSE: house.cheat}), CLOSE if house.cheat == 1 else CLEAR)

    def rule(state: Square | MidTurn, move: Move) -> Square | MidTurn | None:
        square, streak, respun = state if isinstance(state, MidTurn) else (state, 0, False)
        face = move.roll(spinner)
        if face == LINE:
            move.count("respins")
            return state
        if house.cheat and not respun and move.roll(call) == CLOSE and claims_respin(face, move):
            move.count("respins")
            return MidTurn(square, streak, respun=True)
        count_spin(streak, face, move)
        square, streak = spin(house, square, streak, face, move)
        if square == board.win_on:
            return move.end(WIN)
        return MidTurn(square, streak) if streak and spins_again(house, square, move) else square

    def claims_respin(face: int, move: Move) -> bool:
        return move.choose(("keep", "respin"), f"A close call on a {face}") == "respin"

    return rule


def spin(house: House, square: Square, streak: int, face: int, move: Move) -> tuple[Square, int]:
    """Play a spin that stands, and return the token's square and streak."""
    streak = streak_after(house, streak, face)
    if streak == RESTART:
        return house.board.start, 0
    end, stays = advance(house, square, face)
    if stays or held(house, square, face):
        count_stay(move)
        return square, streak
    return heed(house, land(house, end, move), streak, face, move)


def count_spin(streak: int, face: int, move: Move) -> None:
    move.count("spins")
    if not streak:
        move.count("turns")
    move.count("face", key=face)


def count_stay(move: Move) -> None:
    move.count("stays")


def streak_after(house: House, streak: int, face: int) -> int:
    """Return the next streak, where 0 ends the turn. Faces in a row are counted only for `restart_after`."""
    if face not in house.again_on:
        return 0
    if not house.restart_after:
        return 1
    in_a_row = streak % house.restart_after + 1
    return RESTART if in_a_row == house.restart_after else in_a_row


def fresh_streak(house: House) -> int:
    """Return the streak that marks an extra spin earned by a square. No run of faces gets so long."""
    return house.restart_after or 1


def advance(house: House, square: Any, face: int) -> tuple[Any, Any]:
    """Return the square that a spin takes a token to, and whether that is a stay. `square` may be an array."""
    steps, stays = stride(house, square, face)
    if face == 0:
        stays = True
    elif house.enter_on and face not in house.enter_on:
        stays = stays | (square == house.board.start)
    return square + steps - stays * steps, stays


def stride(house: House, square: Any, face: int) -> tuple[Any, Any]:
    """Return how far the finish rule lets a face take a token, and whether it makes that a stay."""
    past = square + face - house.board.squares
    if house.finish == "exact":
        return face, past > 0
    if house.finish == "bounce":
        return face - (past > 0) * past * 2, False
    return face - (past > 0) * past, past == face


def held(house: House, square: Square, face: int) -> bool:
    """Return whether the square keeps a token from leaving on this face."""
    return (
        square in house.special
        and house.special[square].kind == "wait"
        and face not in house.special[square].numbers
    )


def land(house: House, square: Square, move: Move) -> Square:
    end = obey(house, square, move)
    while house.follow_jumps and end != square:
        square, end = end, obey(house, end, move)
    return end


def marked(house: House) -> Iterable[Square]:
    """Return the squares on which there is a jump to obey."""
    return house.board.jumps


def obey(house: House, square: Square, move: Move) -> Square:
    """Take any jump from a square that a token lands on, and return the square that it is left on."""
    end = house.board.jumps.get(square, square)
    if end > square and climbs(house, square, end, move):
        move.count("ladders")
        move.count("ladder", key=square)
        return end
    if end < square:
        move.count("chutes")
        move.count("chute", key=square)
        return end
    return square


def climbs(house: House, foot: Square, top: Square, move: Move) -> bool:
    return (
        not house.optional_ladders or move.choose(("climb", "decline"), f"The ladder {foot}→{top}") == "climb"
    )


def heed(house: House, square: Square, streak: int, face: int, move: Move) -> tuple[Square, int]:
    """Do what the special squares say, after any jump, and return the token's square and streak."""
    repeated: tuple[Square, ...] = ()
    while square in house.special and square not in repeated:
        effect = house.special[square]
        steps, stays = stride(house, square, face)
        if effect.kind == "repeat" and stays:
            break
        if effect.kind == "shortcut" and not takes_shortcut(square, effect.amount, move):
            break
        move.count("special", key=square)
        if effect.kind == "repeat":
            square, repeated = land(house, square + steps, move), (*repeated, square)
        elif effect.kind == "shortcut":
            square = land(house, effect.amount, move) if house.follow_jumps else effect.amount
        elif effect.kind == "miss":
            move.count("turns", effect.amount)
            move.count("missed", effect.amount)
            return square, 0
        elif effect.kind == "again":
            return square, streak or fresh_streak(house)
        else:  # a wait tells on the next spin, and a swap only in a match
            break
    return square, streak


def takes_shortcut(square: Square, end: Square, move: Move) -> bool:
    return move.choose(("take", "decline"), f"The shortcut {square}→{end}") == "take"


def spins_again(house: House, square: Square, move: Move) -> bool:
    if not house.optional_again:
        return True
    return move.choose(("spin", "stop"), f"Another spin from square {square}") == "spin"


def describe(house: House, state: Square | MidTurn) -> str:
    if not isinstance(state, MidTurn):
        return f"square {state}"
    counted = f" {state.streak}" if house.again_on and state.streak != house.restart_after else ""
    extra = f", extra spin{counted}" if state.streak else ""
    return f"square {state.square}{extra}{', spinning over' if state.respun else ''}"
