"""A game's rules and settings, and the list of games."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._base.result import workings
from ..._rules.board import drawn_jumps
from ..._rules.game import Game, objective_of
from ..._rules.survey import GameInfo
from .. import words
from ..page import Block, Chart, Page, Table, Text, envelope, page_of, sheet_of
from ..words import typed

if TYPE_CHECKING:
    from ..charts import Drawing


@page_of.register(Game)
def page(game: Game) -> Page:
    """Return the rules and the settings. Charts need the game solved, so they are those of its Overview."""
    info, inner, objective = GameInfo(game), workings(game), objective_of(game)
    rows = [(setting.name, typed(game.settings[setting.name]), setting.help) for setting in inner.form]
    aim = f"The aim is the {'lowest' if game.minimize else 'highest'} {objective}." * bool(objective)
    counters = f"Counters: {', '.join(game.counters)}. " * bool(game.counters)
    blocks: list[Block] = [Text(" ".join(inner.rules)), Text(counters + aim)]
    if game.board:
        blocks.insert(0, Chart(lambda: _drawn_board(game)))
        for kind, rises in (("Ladders", True), ("Chutes", False)):
            jumps = [jump for jump in drawn_jumps(game.board).items() if (jump[1] > jump[0]) == rises]
            shown = [f"{origin}→{end}" for origin, end in jumps[:40]]
            blocks.append(Text(f"{kind}: {', '.join(shown) or 'none'}{', ...' * (len(jumps) > 40)}"))
    if rows:
        short = [(name, value if len(value) <= 14 else f"{value[:9]}...", text) for name, value, text in rows]
        blocks += [Text("Settings (change one with --set KEY=VALUE)", "heading"), Table(short)]
    data = envelope(info) | {"rules": words.rules(info), "counters": game.counters, "form": inner.form}
    data |= {"minimize": game.minimize, "maximize": game.maximize}
    return Page(game.name, blocks, data, sheet_of(("setting", "value", "meaning"), rows), game=game)


def _drawn_board(game: Game) -> "Drawing":
    from ..charts.board import board_charts

    return board_charts(game)["board"]()


def catalogue(games: Sequence[Game]) -> Page:
    """Return the page that lists the built-in games, with their settings."""
    rows, cells, listed = [], [], []
    for game in games:
        inner, rules = workings(game), words.rules(GameInfo(game))
        rows.append((inner.id, game.name, " ".join(inner.rules)))
        cells.append((str(inner.id), game.name, _settings(game)))
        listed.append({"game": inner.id, "name": game.name, "rules": rules, "settings": game.settings})
    hint = Text(
        "`dumbluck list GAME` gives a game's rules. "
        "Every command also takes a board file, a rule file or dice such as 4d6kh3."
    )
    data: dict[str, object] = {"schema": 1, "game": None, "settings": {}, "method": "exact", "notes": []}
    data["games"] = listed
    table = Table(cells, ("game", "name", "settings"))
    return Page("Built-in games", [table, hint], data, sheet_of(("game", "name", "rules"), rows))


def _settings(game: Game) -> str:
    return "all the board settings" if game.board else ", ".join(game.settings)
