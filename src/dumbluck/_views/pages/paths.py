"""The page of Paths: the quickest wins, the longest games, always rolling the same, and how far play can get."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ..._answers.paths import Longest, Paths, winning_outcome
from ..._base.errors import plural
from ..._base.result import workings
from ..._rules.game import Game, caption
from ..._rules.playthrough import spelling
from ..._rules.survey import info_of
from .. import words
from ..page import Block, Charts, Page, Table, Text, page_about, page_of, sheet_of
from .stats import LONG_HEADER, notes

MOST_ROWS = 20


@page_of.register(Paths)
def page(paths: Paths) -> Page:
    """Return the page of a game's extremes: the quickest, the longest, one face for ever, and what is in reach."""
    game, solution = paths.game, workings(paths)
    (unit, states, _), can_win = words.vocabulary(game), bool(winning_outcome(solution))
    body = [*notes(solution), *_shortest(paths, unit, can_win), *_longest(paths)]
    if paths.constant:
        rows = [(spelling(face), _fate(game, fate, unit, can_win)) for face, fate in paths.constant.items()]
        body += [Text("Always the same face", "heading"), Table(rows, align="r")]
    body += _reach(paths, unit, states)
    keys = ("shortest", "constant", "reach", "reached", "longest", "games")
    data = {key: getattr(paths, key) for key in keys}

    def charts() -> Charts:
        from ..charts.bars import trace

        title = f"The {states} within reach, move by move"
        return {"reach": lambda: trace(title, paths.reach, "moves", states, first=1)} if paths.reach else {}

    whole = page_about(info_of(solution), body, data, sheet_of(LONG_HEADER, _rows(paths)), charts)
    return replace(whole, caption=[whole.rules or ""])  # the notes are about figures that no chart shows


def _rows(paths: Paths) -> Iterator[tuple[Any, ...]]:
    """Yield every figure as a CSV row, under LONG_HEADER."""

    def plain(value: Any) -> Any:
        return " ".join(map(spelling, value)) if isinstance(value, tuple) else value

    shortest = paths.shortest
    yield from (
        ("shortest", key, None, getattr(shortest, key)) for key in ("moves", "sequences", "probability")
    )
    yield from (
        ("shortest", "example", place, plain(rolls)) for place, rolls in enumerate(shortest.examples, 1)
    )
    yield from (("reach", "within", moves, count) for moves, count in enumerate(paths.reach, 1))
    for face, fate in paths.constant.items():
        yield from (("constant", key, spelling(face), plain(value)) for key, value in fate.items())
    for name, longest in paths.longest.items():
        yield from ((name, key, None, plain(value)) for key, value in vars(longest).items())


def _sequences(count: int | None) -> str:
    if count is None:
        return "A move can go on throwing, so any number of sequences of rolls do"
    many = f"{count:,}" if count < 10**18 else f"About {Decimal(count):.3g}"
    return "1 sequence of rolls does" if count == 1 else f"{many} sequences of rolls do"


def _shortest(paths: Paths, unit: str, can_win: bool) -> Iterator[Block]:
    """Yield the length and the chance of the quickest win, and the rolls that give it."""
    wins, chance = paths.shortest, paths.shortest.probability
    odds = f"{words.percent(chance, 4)} ({words.one_in(chance)})" if chance else "less than 1e-300"
    yield Text(f"The quickest {'win' if can_win else 'game'}: {plural(wins.moves, unit)}", "heading")
    yield Text(f"{_sequences(wins.sequences)} it, with a chance in all of {odds}.")
    rivals_mix = (seats := info_of(workings(paths)).seats).has_secrets and seats.free[1:]
    if rivals_mix or any(not policy.decide for policy in workings(paths.game).policies.values()):
        yield Text(
            "The random choices must go the right way too. Each way that they can is a sequence.", "note"
        )
    if any(len(rolls) < wins.moves for rolls in wins.examples):
        yield Text("A move that is only a choice counts too.", "note")
    lines = [f"  {','.join(map(spelling, rolls))}" for rolls in wins.examples]
    more = "  ... (--all lists every one)" if wins.sequences else "  ..."
    if lines:
        yield Text("\n".join(lines + [more] * (len(lines) != wins.sequences)), "verbatim")


def _loop(game: Game, states: Sequence[Any]) -> str:
    shown = [str(state) if game.board else caption(game, state) for state in (*states[:12], states[0])]
    return " → ".join([*shown[:-1], *["..."] * (len(states) > 12), shown[-1]])


def _longest(paths: Paths) -> Iterator[Block]:
    def row(name: str, longest: Longest) -> tuple[str, ...]:
        expected = "unknown" if longest.expected is None else words.amount(longest.expected)
        if longest.loop:
            return name, "no limit", expected, _loop(paths.game, longest.loop)
        return name, words.amount(longest.max or 0), expected, ""

    if paths.longest:
        yield Text("The longest game", "heading")
        header = ("", "most", f"record in {plural(paths.games, 'game')}", "a loop that adds to it")
        yield Table([row(name, longest) for name, longest in paths.longest.items()], header, "lrr")
        yield Text("The record is the one to expect (the median), if you play that many games.", "note")


def _fate(game: Game, fate: Mapping[str, Any], unit: str, can_win: bool) -> str:
    """Return what comes of always rolling one face."""
    if "wins_in" in fate:
        return f"{'wins' if can_win else 'finishes'} in {plural(fate['wins_in'], unit)}"
    if "ends_in" in fate:
        return f"ends in {plural(fate['ends_in'], unit)}: {fate['outcome'] or 'no win'}"
    loop = fate["loop"]
    what = f"stays on {caption(game, loop[0])}" if len(loop) == 1 else f"loops {_loop(game, loop)}"
    return f"after {plural(fate['lead_in'], unit)}, {what}"


def _reach(paths: Paths, unit: str, states: str) -> Iterator[Block]:
    board = paths.game.board
    rows = [
        (str(moves), f"{count:,}", *([words.ranges(paths.reached[moves])] if board else []))
        for moves, count in enumerate(paths.reach[:MOST_ROWS], 1)
    ]
    yield Text("How far a game can get", "heading")
    yield Table(rows, (f"{unit}s", states, *["new ones"] * bool(board)), "rr")
    if len(paths.reach) > MOST_ROWS:
        yield Text(f"All {paths.reach[-1]:,} lie within {plural(len(paths.reach), unit)}.", "note")
