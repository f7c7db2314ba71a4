"""The page's state, the game that it describes, and the limits on what it may ask for.

The state is a flat table of text, the same that the page keeps in its address. It names a built-in game, a
plain board, or the game that the server was started with: never a file, and never code.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from .._answers.overview import Overview, Patience
from .._answers.seating import positive
from .._base.errors import GameError, NeverEnds, TooBig, blaming, in_workbench
from .._base.parsing import Setting, whole
from .._base.result import workings
from .._boards.game import board, has_snakes
from .._boards.settings import FORM
from .._boards.squares import JumpError, effect_in, read_special
from .._files.load import built_in, built_in_names
from .._rules.board import Board, drawn_jumps
from .._rules.game import Game, amended
from .._runtime.platform import has_threads
from .._views.words import typed

# docs/workbench.md states these limits.
MOST_FILE_BYTES = 2_000_000
MOST_REQUEST_BYTES = 3_000_000  # room for a file in base64
MOST_SQUARES = 10_000
MOST_JUMPS = 1_000
MOST_PLAYERS = 12
MOST_GAMES = 1_000_000  # in a simulation
MOST_MOVES = 2_000  # shown of a game that is watched or played
MOST_DICE = 8  # expressions side by side

# The seconds that each job may take. Those with more than QUICK are heavy, and may not use every worker.
QUICK, HEAVY = 90, 180
SECONDS = dict.fromkeys(
    ("start", "outline", "figures", "open", "ask", "ahead", "watch", "ways", "dice"), QUICK
)
SECONDS |= dict.fromkeys(("seats", "simulate", "design", "download", "play", "playtest"), HEAVY)
LONGEST_LOOP = 10  # seconds in one loop of a rule, since a page shows no note until its job is done
MOST_WORKERS, MOST_HEAVY = 5, 3


State = Mapping[str, str]
Answer = dict[str, Any]  # a job's result, which is sent as JSON

BOARD, LOCAL = "board", "local"  # the `game` for a plain board, and for the user's own rule file
SET = "set."  # before the name of a setting, to make its key
GEOMETRY = ("ladders", "chutes", "add", "remove")  # the state has `jumps` in place of these settings
OF_THE_GAME = ("game", "rule", "name", "jumps", "falls", "notes", "players", "seconds")  # and the settings
# The patience for what was asked, and for the rest. A browser is slower, and in it a bot learns little.
SERVED = (Patience(10, 20, 3_000_000), Patience(5, 20))
IN_A_BROWSER = (Patience(8, 3, 100_000, "random"), Patience(4, 3))
MOST_KEPT = 2  # solved games


def patience() -> tuple[Patience, Patience]:
    return SERVED if has_threads() else IN_A_BROWSER


def _no_rule_file(state: State) -> Game:
    raise GameError("This address is for a rule file. Start the workbench with it: dumbluck serve FILE.py")


local: Callable[[State], Game] = _no_rule_file  # a transport that has a rule of the user's own replaces this
kept: dict[Hashable, Overview] = {}  # the latest last


class Problem(GameError):
    """An error with its cause: a key of the state, or rows of the table of jumps, or both."""

    def __init__(self, message: str, field: str | None = None, rows: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.field, self.rows = field, rows


def problem(error: GameError) -> Answer:
    """Return the answer that shows an error in the page, with the field or rows to mark."""
    # The advice in a NeverEnds is not for the page.
    message = error.fact if isinstance(error, NeverEnds) else in_workbench(error.message)
    cause = {"field": getattr(error, "field", None), "rows": getattr(error, "rows", ())}
    return {"problem": {"message": message, **cause, "tooBig": isinstance(error, TooBig)}}


def base_game(state: State) -> Game:
    """Return the game that a state names, before any of its edits."""
    key = state.get("game", "")
    return local(state) if key == LOCAL else board(name="My board") if key == BOARD else built_in(key, {})


def jumps_text(jumps: Mapping[int, int]) -> str:
    return ",".join(f"{origin}:{end}" for origin, end in jumps.items())


def check_size(squares: int, jumps: int) -> None:
    if squares > MOST_SQUARES or jumps > MOST_JUMPS:
        raise GameError(
            f"The workbench takes boards of up to {MOST_SQUARES:,} squares and {MOST_JUMPS:,} jumps. "
            "For a bigger one, use dumbluck report or dumbluck stats."
        )


def state_of(game: Game) -> dict[str, str]:
    """Return the state that describes a game. One written in Python stays in its file, where it may be edited."""
    family = workings(game)
    if game.board:
        check_size(game.board.squares, len(game.board.jumps))
    in_python = (family.id or "").lower().endswith(".py") or family.variation
    key = family.id if family.id in built_in_names() else BOARD
    if in_python or (key == BOARD and family.form != FORM):
        return {"game": LOCAL}
    base, state = base_game({"game": key}), {"game": key}
    played = {"special": game.board.special} if game.board else {}  # less any that `remove` took away
    for name, value in {**game.settings, **played}.items():
        if value != base.settings[name] and not (game.board and name in GEOMETRY):
            state[name if name == "players" else SET + name] = typed(value)
    if game.board and (game.board != base.board or key == BOARD):
        state |= {"name": game.name, "jumps": jumps_text(drawn_jumps(game.board))}
        state |= {"falls": "snakes"} if has_snakes(game) else {}
        state |= {"notes": "\n".join(notes)} if (notes := family.notes) else {}
    return state


class Bench:
    """A state of the page, read as a game. Whatever can be shown of it is there even when the rest is invalid."""

    def __init__(self, state: State) -> None:
        self.state, self.base = state, base_game(state)
        self.settings = {key.removeprefix(SET): text for key, text in state.items() if key.startswith(SET)}
        own = jumps_text(drawn_jumps(self.base.board)) if self.base.board else ""
        jumps = state.get("jumps", own) if self.base.board else ""
        self.rows = [row.partition(":")[::2] for row in jumps.split(",") if row]
        self.name = (self.base.board and state.get("name", "")[:200]) or self.base.name
        usual = self.base.board and (has_snakes(self.base) or "snake" in self.name.lower())
        self.has_snakes = bool(self.base.board and state.get("falls", usual and "snakes") == "snakes")

    def form(self) -> Iterator[Setting]:
        """Return the settings for the Rules form, which lacks those that have controls of their own."""
        elsewhere = ("players", *(GEOMETRY if self.base.board else ()))
        return (setting for setting in workings(self.base).form if setting.name not in elsewhere)

    def _jump(self, row: int) -> tuple[int, int]:
        try:
            origin, end = (whole(unquote(text), "A square", 0, 10**9) for text in self.rows[row])
        except GameError as error:
            raise Problem(error.message, rows=(row,)) from None
        return origin, end

    def _built(self, settings: Mapping[str, Any]) -> Game:
        """Return the base game with these settings, and a board with the state's jumps, name and notes too."""
        if not self.base.board:
            return self.base.replace(**settings)
        with blaming("squares"):
            check_size(whole(settings.get("squares", 1), "squares"), len(self.rows))
        if "jumps" in self.state:
            jumps = list(map(self._jump, range(len(self.rows))))
            gone = {*self.base.settings["special"]} - {*self.base.board.special}  # what its `remove` took
            removed = () if "special" in settings else sorted(gone)
            settings = {**settings, "jumps": jumps, "add": (), "remove": removed}
        game = self.base.replace(**settings)
        assert game.board
        check_size(game.board.squares, len(game.board.jumps))
        notes = tuple(self.state.get("notes", "").splitlines()) or workings(game).notes
        return amended(replace(game, name=self.name), snakes=self.has_snakes, notes=notes)

    def _builds_without(self, name: str) -> bool:
        with suppress(GameError):
            return bool(self._built({key: text for key, text in self.settings.items() if key != name}))
        return False

    def _setting_at_fault(self, error: GameError) -> str | None:
        """Return an edited setting whose undoing mends the game, or else the one that the error blames."""
        blamed = error.setting if error.setting in self.settings else None
        suspects = filter(None, [blamed, *list(self.settings)[:40]])
        return next(filter(self._builds_without, suspects), blamed)

    @cached_property
    def game(self) -> Game:
        """The game with all the edits. Raises a Problem that points at the edit to mend."""
        try:
            return self._built(self.settings)
        except Problem:
            raise
        except GameError as error:
            cause = self._setting_at_fault(error)
            origins = error.origins if isinstance(error, JumpError) else ()
            rows = tuple(row for row in range(len(self.rows)) if origins and self._jump(row)[0] in origins)
            raise Problem(error.message, cause and SET + cause, rows) from None

    @cached_property
    def is_valid(self) -> bool:
        with suppress(GameError):
            return bool(self.game)
        return False

    @property
    def nearest(self) -> Game:
        """The game, or if it is invalid, the game as it came. A rule file's own settings may change any other."""
        return self.game if self.is_valid else self.base

    def unedited(self, key: str) -> Game:
        """Return the game whose value for this key is the one that undoing its edit would give."""
        return self.base if key in self.state else self.nearest

    @cached_property
    def sketch(self) -> Board | None:
        """The board to draw. If the game is invalid, it has whichever edits can be read on their own."""
        usual: Board | None = self.nearest.board
        if not usual or self.is_valid:
            return usual
        squares, start, jumps = usual.squares, usual.start, dict[int, int]()
        with suppress(GameError):
            squares = whole(self.settings.get("squares", squares), "squares", 1, MOST_SQUARES)
        with suppress(GameError):
            start = whole(self.settings.get("start", start), "start", 0, squares - 1)
        for row in range(min(len(self.rows), MOST_JUMPS)):
            with suppress(GameError):
                origin, end = self._jump(row)
                jumps |= {origin: end} if max(origin, end) <= squares and origin != end else {}
        special, win_on = {} if "special" in self.settings else dict(usual.special), 0
        for entry in re.split(r",(?=\s*\d+\s*:)", self.settings.get("special", ""))[:MOST_JUMPS]:
            with suppress(GameError):
                special |= {square: text for square, text in read_special(entry).items() if effect_in(text)}
        with suppress(GameError):
            win_on = whole(self.settings.get("win_on", self.base.settings["win_on"]), "win_on", 1, squares)
        special = {
            square: text for square, text in special.items() if 0 <= square <= squares and square not in jumps
        }
        return Board(squares, start, jumps, special, win_on)

    @cached_property
    def seating(self) -> tuple[int | None, float | None]:
        """The players, or None for one alone, and the seconds that a turn takes."""
        players, seconds, field = self.state.get("players"), self.state.get("seconds"), "players"
        try:
            count = whole(players, "The number of players", 1, MOST_PLAYERS) if players else None
            if count and "players" in self.base.settings:
                self.base.replace(players=count)
            field = "seconds"
            return None if count == 1 else count, positive(seconds, "Seconds per turn") if seconds else None
        except GameError as error:
            raise Problem(error.message, field) from None

    @cached_property
    def key(self) -> Hashable:
        """What tells this game and its table from others. An edit to a rule file gives another base."""
        rules = frozenset(
            pair for pair in self.state.items() if pair[0] in OF_THE_GAME or pair[0].startswith(SET)
        )
        return rules, self.base if self.state.get("game") == LOCAL else None

    @property
    def overview(self) -> Overview:
        """The one that an earlier job made, if it is still kept, so that the game is solved once."""
        return kept.get(self.key) or self.afresh()

    def afresh(self) -> Overview:
        overview = Overview(self.game, *self.seating, patience=patience())
        kept.pop(self.key, None)
        kept[self.key] = overview
        for key in list(kept)[:-MOST_KEPT]:
            del kept[key]
        return overview

    def before(self) -> State | None:
        """Return the pinned game's state, with today's players. By default it is the game as it came, unless blank."""
        pinned = self.state.get("before")
        if pinned == "none" or (not pinned and self.state["game"] == BOARD):
            return None
        rule = {"rule": self.state["rule"]} if "rule" in self.state else {}
        table = {key: self.state[key] for key in ("game", "players", "seconds") if key in self.state}
        return {**rule, **dict(parse_qsl(pinned or "", keep_blank_values=True)), **table}
