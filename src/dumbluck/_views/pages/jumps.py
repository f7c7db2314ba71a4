"""What each ladder, chute and special square does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from ..._answers.figures import length_counter
from ..._base.errors import listing
from ..._boards.game import board_of
from ..._boards.sensitivity import JumpEffect, JumpEffects
from ..._boards.squares import read_effect
from ..._rules.survey import GameInfo
from ..page import Block, Page, Table, Text, page_about, page_of, sheet_of
from ..words import heading, number, percent, signed

MOST_ROWS = 120
HEADER = [*(field.name for field in fields(JumpEffect) if field.name != "effect"), "surprising", "effect"]
LONG_FIGURES = ("met", "finishes_without", "mean_without", "change")


def _data(effects: JumpEffects) -> list[dict[str, Any]]:
    return [asdict(jump) | {"surprising": jump.surprising} for jump in effects]


@page_of.register(JumpEffects)
def page(effects: JumpEffects) -> Page:
    info, rows, body = GameInfo(effects.game), _data(effects), [_title(effects), *blocks(effects)]
    sheet = sheet_of(HEADER, ([row[key] for key in HEADER] for row in rows))
    return replace(page_about(info, body, {"jump_effects": rows}, sheet), rules=None)


def added_to(stats: Page, effects: JumpEffects) -> Page:
    """Return the page of `stats`, with these figures in every format."""
    rows = [(jump.name, key, None, getattr(jump, key)) for jump in effects for key in LONG_FIGURES]
    return stats.extended([_title(effects), *blocks(effects)], {"jump_effects": _data(effects)}, rows)


def _title(effects: JumpEffects) -> Text:
    pieces = "jump and special square" if board_of(effects.game).special else "jump"
    return Text(f"What each {pieces} does", "heading")


def blocks(effects: JumpEffects) -> Iterator[Block]:
    """Yield the surprises in words, and then a row for each jump."""
    if not effects.jumps:
        yield Text("The board has no ladders or chutes.")
        return
    unit = length_counter(effects.game)
    known = [jump for jump in effects if jump.met is not None]
    yield Text(" ".join(_findings(effects, known, unit)))
    shown = sorted(known, key=lambda jump: -jump.uses)[:MOST_ROWS]
    shown.sort(key=lambda jump: (bool(jump.effect), not jump.effect and jump.end < jump.origin, jump.origin))
    sticks = effects.finishes < 1 or any(0 < (jump.finishes_without or 0) < 1 for jump in shown)
    header = ["", "", "uses per game", "met in", f"{unit} without it", "change"]
    header += ["games that finish"] * sticks
    yield Table([_row(jump, sticks) for jump in shown], [*header, ""], "l" + "r" * (len(header) - 1))
    if sticks:
        yield Text("Some games get stuck. Uses, meetings and lengths are of the games that finish.", "note")
    if len(shown) < len(effects):
        rest = (
            "JSON and CSV have them all" if len(known) == len(effects) else f"{len(known):,} were worked out"
        )
        yield Text(f"These are the {len(shown):,} busiest of {len(effects):,} jumps; {rest}.", "note")


def _kind(jump: JumpEffect) -> str:
    if jump.effect:
        return read_effect(jump.origin, jump.effect).label.lower()
    return "ladder" if jump.end > jump.origin else "chute"


def _arrow(jump: JumpEffect) -> str:
    return str(jump.origin) if jump.effect else f"{jump.origin}→{jump.end}"


def _named(jump: JumpEffect) -> str:
    return f"square {jump.origin} ({_kind(jump)})" if jump.effect else f"the {_kind(jump)} {_arrow(jump)}"


def _change(jump: JumpEffect) -> str:
    """Return what the jump does to the mean, with no more digits than are known."""
    assert jump.change is not None and jump.resolution is not None
    if not jump.change:
        return "0" if not jump.uses or jump.effect == "swap" else f"under {number(jump.resolution, 1)}"
    return signed(jump.change, max(min(3, math.floor(math.log10(abs(jump.change) / jump.resolution))), 1))


def _row(jump: JumpEffect, sticks: bool) -> list[str]:
    row = [_kind(jump), _arrow(jump), number(jump.uses, 3), percent(jump.met or 0)]
    row += ["never ends", ""] if jump.mean_without is None else [number(jump.mean_without, 4), _change(jump)]
    surprise = ("lengthens the game" if jump.end > jump.origin else "shortens the game") * jump.surprising
    remark = "only in a match" if jump.effect == "swap" else surprise
    return [*row, *[percent(jump.finishes_without or 0)] * sticks, remark]


def _findings(effects: JumpEffects, known: Sequence[JumpEffect], unit: str) -> Iterator[str]:
    """Yield sentences on the jump that matters most, those that work backwards and those that no game can lack."""
    opening = "As it is" if board_of(effects.game).special else "With every jump"
    yield f"{opening}, a game takes {number(effects.mean, 4)} {unit} on average."
    if changing := [jump for jump in known if jump.change]:
        top = max(changing, key=lambda jump: abs(jump.change or 0))
        among, without = " of these" * (len(known) < len(effects)), number(top.mean_without or 0, 4)
        yield f"{heading(_named(top))} matters most{among}: without it, {without}."
    for kind, length in (("ladder", "longer"), ("chute", "shorter")):
        if odd := [_arrow(jump) for jump in known if jump.surprising and _kind(jump) == kind]:
            many = len(odd) > 1
            yield f"The {kind}{'s' * many} {listing(odd, 6)} make{'s' * (not many)} the game {length}."
    if vital := [(_named if jump.effect else _arrow)(jump) for jump in known if jump.mean_without is None]:
        yield f"No game can finish without {listing(vital, 6, 'or')}."
