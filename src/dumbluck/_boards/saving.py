"""Our own board format, which is TOML: its version, its keys, and how a board is written in it."""

import re

import tomli_w

from .._base.errors import GameError, brief
from .._base.parsing import whole
from .._base.result import workings
from .._rules.board import drawn_jumps
from .._rules.game import Game, check_plain
from .game import check_between_turns
from .settings import DEFAULTS, KEYS, read_settings

FORMAT = 2  # the newest version of our own TOML format
OWN_KEYS = ("format", "name", *KEYS)
_ALWAYS = ("squares", "die", "finish")
_IN_GEOMETRY = ("ladders", "chutes", "special", "win_on", "add", "remove")
# TOML allows these as they are, but reading a file drops some, and others would steer an editor or a terminal.
_UNSEEN = re.compile("[\x80-\x9f\u2000-\u206f\ufeff\ud800-\udfff]")


def check_format(number: object) -> None:
    if whole(number, "format", 1) > FORMAT:
        problem = f"This board is in format {number}, and this dumbluck reads up to format {FORMAT}."
        raise GameError(f"{problem} Upgrade dumbluck to open it.")


def board_toml(game: Game, snakes: bool = False) -> str:
    """Return the board as TOML, as it is played: any `add` and `remove` are already made."""
    check_plain(game, "A board file holds one whole game. Only .csv, .mtx, .tra and .drn can hold this one.")
    board = game.board
    if board is None:
        raise GameError(
            f"{brief(game.name)} is not a snakes-and-ladders board, so it has no TOML form. "
            "Export it as .csv, .mtx, .tra or .drn."
        )
    if workings(game).policies:
        raise GameError(
            "A board file holds no policy. Leave that out, or export as .csv, .mtx, .tra or .drn."
        )
    check_between_turns(game)
    given = {key: game.settings[key] for key in DEFAULTS if key not in _IN_GEOMETRY}
    settings = read_settings(given | {"squares": board.squares, "start": board.start})
    newer: dict[str, object] = {"win_on": board.win_on} if board.win_on < board.squares else {}
    newer |= (
        {"special": {str(square): text for square, text in board.special.items()}} if board.special else {}
    )
    # The oldest format that can hold the board, so that the most versions can open it.
    document: dict[str, object] = {"format": 2 if newer else 1, "name": game.name}
    document |= {key: value for key, value in settings.items() if key in _ALWAYS or value != DEFAULTS[key]}
    for name, rises in (("ladders", True), ("snakes" if snakes else "chutes", False)):
        document[name] = {str(at): end for at, end in drawn_jumps(board).items() if (end > at) == rises}
    return _UNSEEN.sub(_escaped, tomli_w.dumps(document | newer))


def _escaped(unseen: re.Match[str]) -> str:
    """Half a surrogate pair has no spelling in TOML."""
    return "\ufffd" if "\ud800" <= unseen[0] <= "\udfff" else f"\\u{ord(unseen[0]):04x}"
