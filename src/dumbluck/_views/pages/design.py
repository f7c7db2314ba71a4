"""A designed board: what moved, and the game before and after."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..._answers.figures import Summary, summary
from ..._answers.seating import Seating
from ..._base.errors import listing, plural
from ..._base.result import workings
from ..._boards.annealing import PrintRules
from ..._boards.design import TOLERANCE, Design, contradictions
from ..._boards.forecast import FIGURES
from ..._boards.game import board_of
from ..._boards.settings import has_choices
from ..._boards.squares import arrows
from ..._rules.board import Board, drawn_jumps
from ..._rules.survey import GameInfo, Seats
from .. import words
from ..page import Block, Charts, Histogram, Page, Table, Text, page_about, page_of, sheet_of
from ..words import number, percent
from .stats import series

NAMES = {"mean": "mean", "std": "spread (std)", "median": "median", "p99": "99th percentile"}
HEADER = ("figure", "before", "after", "target", "met")


@page_of.register(Design)
def page(design: Design, saved: str | None = None) -> Page:
    """Return the page of a redesigned board: its figures before and after, beside the targets, and what moved."""
    unit = "rounds" if design.players else "turns"
    sides = {"before": summary(design.before), "after": summary(design.after)}
    figures = {name: [_figure(side, name) for side in sides.values()] for name in FIGURES}
    rows = [(name, *pair, design.targets.get(name), _met(design, name)) for name, pair in figures.items()]
    if design.seconds_per_turn:
        minutes, aim = Seating(design.players, design.seconds_per_turn).minutes, design.targets.get("mean")
        rows.append(("minutes", *map(minutes, figures["mean"]), aim and minutes(aim), _met(design, "mean")))
        for side in sides.values():
            side["mean_minutes"] = minutes(side["mean"])
    for side, finishes in zip(sides.values(), workings(design), strict=True):
        side["finishes"] = finishes
    data = {
        "game": workings(design.original).id or design.original.name,
        **{key: getattr(design, key) for key in ("met", "missed", "targets", "seed", "kept")},
        "unit": unit,
        "players": design.players,
        "seconds_per_turn": design.seconds_per_turn,
        "moves": [{"before": was, "after": now} for was, now in design.moves],
        **sides,
        "saved": saved,
    }
    body: list[Block] = [Text(_verdict(design), "headline"), *(Text(why, "note") for why in _reasons(design))]
    body += [Text(_heading(design), "heading"), _table(design, rows), *_moves(design), *_notes(design, saved)]
    lines = [series(name, side) for name, side in sides.items() if side["pmf"]]
    histogram = Histogram(unit, lines, picture_only=True) if lines else None
    body += [histogram] if histogram else []

    def charts() -> Charts:
        from ..charts.bars import histogram_charts

        return histogram_charts(histogram)

    return page_about(GameInfo(design.game), body, data, sheet_of(HEADER, rows), charts)


def _figure(side: Summary, name: str) -> Any:
    levels: Mapping[str, int] = side["percentiles"] or {}
    return levels.get("99") if name == "p99" else side[name]


def _met(design: Design, name: str) -> bool | None:
    return name not in design.missed if name in design.targets else None


def _verdict(design: Design) -> str:
    if not design.met:
        missed = listing(NAMES[name] for name in design.missed)
        return f"The targets are out of reach. This is the nearest board found: it misses the {missed}."
    if not design.moves:
        return "The board already meets the targets."
    jumps = plural(len(drawn_jumps(board_of(design.game))), "jump")
    return f"The targets are met by moving {len(design.moves)} of {jumps}."


def _reasons(design: Design) -> Iterator[str]:
    if design.met:
        return
    if reasons := list(contradictions(design.targets)):
        yield f"No board could meet them. {' '.join(reasons)}"
    elif len(design.kept) == len(drawn_jumps(board_of(design.game))):
        yield "There is no jump that may be moved. Keep fewer, or add some with --set add=FROM:TO."
    else:
        yield "Loosen a target, try another seed, or change a rule with --set, such as die=d8 or finish=pass."


def _heading(design: Design) -> str:
    return f"Rounds until one of {design.players} wins" if (design.players or 1) > 1 else "Turns"


def _table(design: Design, rows: list[tuple[Any, ...]]) -> Table:
    def worded(name: str, before: Any, after: Any, target: Any, met: bool | None) -> list[str]:
        aim = "" if target is None else number(target, 5)
        aim = {"p99": f"at most {aim}", "median": aim, "minutes": aim}.get(name, f"{aim} ± {TOLERANCE}")
        figures = ["" if value is None else number(value, 5) for value in (before, after)]
        verdict = ["", ""] if met is None else [aim, "met" if met else "missed"]
        return [NAMES.get(name, "mean minutes"), *figures, *verdict]

    cells = [worded(*row) for row in rows]
    if min(finishes := workings(design)) < 1:
        cells.append(["games that finish", *map(percent, finishes), "", ""])
    return Table(cells, ("", "before", "after", "target", ""), "lrrr")


def _moves(design: Design) -> Iterator[Block]:
    """Yield a table of the jumps that moved, and a note on any misfit that was kept as asked."""
    board = board_of(design.original)
    jumps = list(drawn_jumps(board).items())
    kept = {place for place, jump in enumerate(jumps) if jump[0] in design.kept}
    misfits = [jumps[place] for place in PrintRules(board).misfits(jumps, kept)]
    rows = [
        ("ladder" if was[1] > was[0] else "chute", arrows([was]), arrows([now]), _why(was, misfits, board))
        for was, now in design.moves
    ]
    if rows:
        yield Text("What moved", "heading")
        yield Table(rows, ("", "before", "after", ""), "lrr")
    if staying := [jump for jump in misfits if jump[0] in design.kept]:
        yield Text(f"Kept as asked, though inside one row or on a shared square: {arrows(staying)}.", "note")


def _why(jump: tuple[int, int], misfits: list[tuple[int, int]], board: Board) -> str:
    if jump not in misfits:
        return ""
    return "it was inside one row" if PrintRules(board).in_one_row(jump) else "it shared a square"


def _notes(design: Design, saved: str | None) -> Iterator[Text]:
    where = f"Saved as {saved}. " if saved else ""
    sticks = " They are of the games that finish." * (min(workings(design)) < 1)
    yield Text(
        f"{where}Seed {design.seed} repeats it. The figures come from solving both boards exactly.{sticks}"
    )
    if has_choices(design.game):
        yield Text(words.best_play(design.game, Seats(free=(1,))), "note")
