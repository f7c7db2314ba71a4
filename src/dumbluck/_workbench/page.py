"""The page itself, the files that it loads, and the parts of it that need no solving."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._base.errors import in_workbench
from .._boards.squares import KINDS as EFFECTS
from .._boards.squares import read_effect
from .._rules.board import drawn_jumps
from .._rules.game import amended
from .._rules.survey import GameInfo
from .._views import html, words
from .._views.charts.board import BoardLayout, draw_board
from .._views.markup import ASSETS, Markup, tag
from .._views.page import Block, Text
from .._views.words import typed
from .bench import MOST_FILE_BYTES, MOST_PLAYERS, SET, Answer, Bench, State, jumps_text

STATIC = Path(__file__).parent / "static"
# Named here, since on some systems Python guesses a type for .js that browsers refuse to run.
KINDS = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# `glob` takes a missing folder for an empty one. The static site's Python has no STATIC.
FILES = {file.name: file for folder in (ASSETS, STATIC) for file in folder.glob("*") if file.suffix in KINDS}


def _effect(kind: str, example: str) -> dict[str, str]:
    """Return an entry in the menu for a square, with the number to start from if it takes one."""
    effect = read_effect(0, example)
    number = str(effect.amount) if effect.numbers or kind == "miss" else ""
    return {
        "kind": kind,
        "words": re.sub(r" \d+$", "…", example).replace("a turn", "turns…"),
        "number": number,
    }


def page(first: State, **more: object) -> str:
    """Return the HTML. It opens on `first` unless its address says otherwise. Its scripts are also given `more`."""
    given = {"first": first, "mostFileBytes": MOST_FILE_BYTES, "mostPlayers": MOST_PLAYERS, **more}
    given["effects"] = [_effect(kind, one.example) for kind, one in EFFECTS.items()]
    text = (
        (STATIC / "index.html")
        .read_text("utf-8")
        .replace("<!-- shading -->", html.shading_controls("visits"))
    )
    return text.replace("<!-- given -->", tag("meta", name="given", content=json.dumps(given)))


def as_html(blocks: Iterable[Block]) -> Markup:
    """Return a page's blocks as HTML, with any advice about flags in the workbench's own words."""
    return html.blocks(
        replace(one, text=in_workbench(one.text)) if isinstance(one, Text) else one for one in blocks
    )


def outline(state: State) -> Answer:
    """Return the form, the board and the rules. The page asks for these alone when the figures are slow to come."""
    return outline_of(Bench(state))


def outline_of(bench: Bench) -> Answer:
    return {
        "game": bench.state["game"],
        "name": bench.name,
        "form": _form(bench),
        "board": _board(bench),
        "players": bench.base.settings.get("players", 1),
        "usualName": bench.base.name,
        "rules": _worded(bench),
    }


def _worded(bench: Bench) -> str:
    """Return the rules in words, unless they are invalid. The form has the settings already."""
    rules = words.rules(GameInfo(amended(bench.game, settings={}))) if bench.is_valid else ""
    return re.sub(r"\bchute", "snake", rules) if bench.has_snakes else rules


def _form(bench: Bench) -> list[Answer]:
    def usual(name: str) -> str:
        value = bench.unedited(SET + name).settings[name]
        return "" if value in (None, (), {}) else typed(value)

    described = ("name", "kind", "help", "choices")
    return [
        {key: getattr(one, key) for key in described} | {"usual": usual(one.name)} for one in bench.form()
    ]


def _board(bench: Bench) -> Answer | None:
    """Return the board's picture and what the editor needs to drag things on it, or None if there is no board."""
    if not (board := bench.sketch):
        return None
    layout, drawing = BoardLayout.of(board.squares), draw_board(board, bench.has_snakes)
    centres = map(layout.centre, range(board.squares + 1)) if layout.run == 1 else ()
    own, special = bench.unedited("jumps").board, bench.unedited(SET + "special").board
    return {
        "svg": html.chart(drawing),
        "size": (drawing.width, drawing.height),
        "centres": [(centre.real, centre.imag) for centre in centres],
        "squares": board.squares,
        "start": board.start,
        "jumps": jumps_text(drawn_jumps(own) if own else {}),
        "falls": "snakes" if bench.has_snakes else "chutes",
        "special": board.special,
        "usualSpecial": special.special if special else {},
        "winOn": board.win_on,
        "usualWinOn": bench.unedited(SET + "win_on").settings.get("win_on") or board.squares,
    }
