"""`board`: making a Game from a board's settings, and what the rest of the library may ask of such a game."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._base.errors import GameError, GameWarning
from .._base.parsing import is_rounded, whole
from .._base.result import workings
from .._graph.chain import Chain
from .._model.search import Expander, Limits
from .._model.tabulated import PathView, Tabulated
from .._rules.board import Board, jump_counters, special_counter, square_of
from .._rules.die import ROUNDED, Face, cuts_of
from .._rules.game import Game, Interaction, Position, amended, check_plain, derived, not_a_board
from .._rules.move import Record, State
from .._runtime.kernel import Array
from .expander import board_expander
from .rule import MidTurn, board_rule, describe
from .settings import (
    DEFAULTS,
    EDITS,
    FORM,
    JUMP_KEYS,
    House,
    has_choices,
    house_rules,
    merged,
    read_settings,
    resting_square,
    sentences,
    spinner_faces,
    with_edits_made,
)
from .squares import unlabelled
from .transitions import streaks

MOST_LANDMARKS = 200
COUNTERS = ("spins", "turns", "ladders", "chutes", "stays", "respins")


def board(
    jumps: Mapping[int, int] | Iterable[tuple[int, int]] | None = None,
    *,
    name: str | None = None,
    **settings: Any,
) -> Game:
    """Any snakes-and-ladders board: `board({4: 14, 16: 6}, squares=30)`. docs/boards.md lists the settings."""
    return _board({**settings, "name": name} | ({} if jumps is None else {"jumps": jumps}))


def _board(settings: dict[str, Any], assumed: bool = False) -> Game:
    """Return the Game for a board's settings, which are read and checked here."""
    name = settings.pop("name")
    in_force = unlabelled(read_settings(settings))
    house = house_rules(in_force)
    family = Boards(
        rules=tuple(sentences(house, in_force, assumed)),
        settings=in_force,
        finite=True,
        form=FORM,
        rebuild=_rebuild,
        cuts=cuts_of(house.die) | {ROUNDED.left for odds in (house.liner, house.cheat) if is_rounded(odds)},
        house=house,
        snakes=True if isinstance(snakes := settings.get("snakes"), Sized) and len(snakes) else None,
    )
    return Game(
        board_rule(house),
        start=house.at,
        counters=(*COUNTERS, "missed") if house.has("miss") else COUNTERS,
        minimize="turns",
        name=name or "board",
        describe=partial(describe, house),
        _workings=family,
    )


def _rebuild(game: Game, changes: Mapping[str, Any]) -> Game:
    changed = board(**merged({**game.settings, "name": game.name}, changes))
    return amended(changed, snakes=_family(changed).snakes or _family(game).snakes)


def board_from_file(own: Mapping[str, Any], assumed: bool, changes: Mapping[str, Any]) -> Game:
    """Return the board with a file's `own` settings and a user's `changes`. Its size may be only `assumed`.

    `replace` starts again from the file's settings, so that it gives what loading with the same changes would.
    """
    settings = with_edits_made(own) if changes.keys() & {*JUMP_KEYS, *EDITS} else own
    game = _board(merged(settings, changes), assumed and "squares" not in changes)
    return amended(game, rebuild=partial(_rebuild_from_file, own, assumed, changes))


def _rebuild_from_file(
    own: Mapping[str, Any], assumed: bool, earlier: Mapping[str, Any], game: Game, changes: Mapping[str, Any]
) -> Game:
    changed = board_from_file(own, assumed, merged({**earlier, "name": game.name}, changes))
    return amended(changed, notes=workings(game).notes)


def has_snakes(game: Game) -> bool:
    """Return whether a board's chutes are drawn as snakes: as they were given, or else as its name suggests."""
    snakes = _family(game).snakes
    return "snake" in game.name.lower() if snakes is None else snakes


def _family(game: Game) -> "Boards":
    if not isinstance(family := workings(game), Boards):
        check_plain(game, "Boards are studied one whole game at a time.")
        raise not_a_board(game.name)
    return family


def house_of(game: Game) -> House:
    return _family(game).house


def board_of(game: Game) -> Board:
    return house_of(game).board


def check_between_turns(game: Game) -> None:
    """Refuse a game that starts within a turn, which its settings alone cannot express."""
    if isinstance(game.start, MidTurn):
        raise GameError(
            "This cannot be done from the middle of a turn. Give just the square as the position."
        )


def _mid_turn(streak: int, respun: bool, game: Game) -> Game:
    start = workings(game).checked(MidTurn(square_of(game.start), streak, respun))
    position = Position(board_of(game).start, frozenset({("streak",), ("respun",)}))
    return amended(replace(game, start=start), position=position)


def with_jumps(
    game: Game, jumps: Mapping[int, int], name: str | None = None, *, without: int | None = None
) -> Game:
    """Return the game with other ladders and chutes, and with no special square on the square `without`."""
    edits = ("ladders", "chutes", "add", "remove")
    rules = {key: game.settings[key] for key in DEFAULTS if key not in edits}
    rules |= {"squares": board_of(game).squares, "start": board_of(game).start}
    rules["special"] = {square: text for square, text in board_of(game).special.items() if square != without}
    rules["optional_again"] &= bool(rules["again_on"]) or "again" in rules["special"].values()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GameWarning)  # the user has heard them, about the game itself
        changed, was = board(jumps, name=name or game.name, **rules), _family(game)
    return amended(changed, inputs=was.inputs, notes=was.notes, policies=was.policies, snakes=was.snakes)


class BoardCourse(PathView):
    """How `paths` tells of a board's game: by squares, and by the spins that stand."""

    def __init__(self, house: House, chain: Chain) -> None:
        self.house, (self.chain, self.chance) = house, _without_respins(chain)

    def stands(self, record: Record) -> bool:
        return "respins" not in record.counts

    def can_stand(self, face: Face) -> bool:
        return isinstance(face, int)  # as against the line

    def faces(self, edges: Array) -> list[Face]:
        effects = self.chain.effects
        names = (name for name in effects.names if name.startswith("face_"))
        shown = sum(int(name.removeprefix("face_")) * effects.column(name) for name in names)
        faces: list[Face] = np.take(shown, self.chain.effect[edges]).tolist()
        return faces

    def place(self, state: State) -> int:
        return square_of(state)

    def places(self) -> Sequence[State]:
        return [*map(square_of, self.chain.states), *[self.house.board.win_on] * len(self.chain.endings)]

    def in_order(self, places: Iterable[State]) -> tuple[State, ...]:
        return tuple(sorted(places, key=square_of))

    def landmarks(self) -> list[str]:
        jumps, special = self.house.board.jumps, self.house.special
        if len(jumps) + len(special) > MOST_LANDMARKS:
            return []
        return [*jump_counters(self.house.board), *map(special_counter, special)]


def _without_respins(chain: Chain) -> tuple[Chain, Array]:
    """Return the Chain and its edges' chances with respins eliminated, so that every edge is a spin that stands."""
    again = chain.amounts("respins") > 0
    if not again.any():
        return chain, chain.chance
    liner = again & (chain.source == chain.target)
    stands = 1 - np.bincount(chain.source[liner], chain.chance[liner], chain.size)
    chance = chain.chance / stands[chain.source]
    claim = again & ~liner  # these lead to a twin of their state, from which the next spin stands
    claimed = np.bincount(chain.target[claim], chance[claim], chain.size)
    owner = np.arange(chain.size, dtype=np.int32)
    owner[chain.target[claim]] = chain.source[claim]
    chance *= np.where(claimed > 0, claimed, 1)[chain.source]
    kept = np.flatnonzero(~again)
    kept = kept[np.argsort(owner[chain.source[kept]], kind="stable")]
    return replace(chain, source=owner[chain.source]).with_edges(kept), chance[kept]


@dataclass(frozen=True, eq=False, kw_only=True)
class Boards(Tabulated):
    """The workings of a board's Game: its house rules, and the quick forms of it that the solvers may ask for."""

    house: House
    snakes: bool | None = None

    @property
    def board(self) -> Board:
        return self.house.board

    def counters(self) -> Iterator[str]:
        yield from (f"face_{face}" for face in spinner_faces(self.settings["die"]))
        yield from jump_counters(self.board)
        yield from map(special_counter, self.house.special)

    def checked(self, state: int | MidTurn) -> int | MidTurn:
        house, (square, streak, respun) = self.house, state if isinstance(state, MidTurn) else MidTurn(state)
        resting_square(self.board, square, "The square")
        whole(streak, "The streak", 0, streaks(house) - 1)
        if respun and not house.cheat:
            raise GameError("No spin is made over, since there are no close calls.")
        return state if streak or respun else square

    def placed(self, game: Game, state: int | MidTurn) -> Game:
        _, streak, respun = state if isinstance(state, MidTurn) else MidTurn(state)
        moved = game.replace(at=square_of(state))
        return moved if moved.start == state else derived(moved, partial(_mid_turn, streak, respun))

    def fewest_states(self) -> int:
        """Return a lower bound: the squares that the smallest face steps on, if it takes every ladder."""
        house, step = self.house, min(filter(None, self.house.die.faces), default=0)
        climbs = sum(end - origin for origin, end in self.board.jumps.items() if end > origin)
        marked = len(self.board.jumps) + len(house.special)
        return step and (self.board.win_on - house.at - climbs) // step - marked

    def expander(self) -> Expander | None:
        return board_expander(self.house)

    def course(self, chain: Chain) -> BoardCourse:
        return BoardCourse(self.house, chain)

    def on_top(self, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        edits = read_settings({key: changes[key] for key in ("add", "remove") if key in changes})
        both = {
            "add": {**self.settings["add"], **edits["add"]},
            "remove": self.settings["remove"] + edits["remove"],
        }
        return {key: both.get(key, value) for key, value in changes.items()}

    @property
    def interaction(self) -> Interaction | None:
        if self.house.bump:
            return Interaction("bump", {"bump": False})
        if not self.house.has("swap"):
            return None
        swaps = [square for square, text in self.board.special.items() if text == "swap"]
        return Interaction("swap", {"remove": ",".join(map(str, [*self.settings["remove"], *swaps]))})

    def mid_turn(self, state: int | MidTurn) -> bool:
        return isinstance(state, MidTurn) and state.streak > 0

    def joint(self, seats: Sequence[Game], until_all: bool, limits: Limits | None) -> tuple[Game, bool]:
        from .joint import joint_game

        plays_best = any(has_choices(seat) and not workings(seat).policies for seat in seats)
        return joint_game(seats, until_all, limits), plays_best
