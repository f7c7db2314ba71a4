"""A board: numbered squares in snaking rows, its ladders, chutes and special squares, and any shading.

A point is a complex number, so a quarter turn is `* 1j`.
"""

import cmath
import heapq
import math
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from ..._base.errors import listing, plural
from ..._boards.game import has_snakes
from ..._boards.squares import labels, read_effect
from ..._rules.board import Board, drawn_jumps, row_length
from ..._rules.game import Game
from ..._runtime.kernel import Array
from ..markup import Markup, join, tag
from ..page import Charts
from ..words import number
from . import HALO, INK, Drawing, label, round_step, shortened

Square = TypeVar("Square", int, Array)

CELL, MARGIN, FOOTER = 60, 2, 54
MOST_CELLS = 900  # beyond this, numbers are too small to read, and each cell stands for a run of squares
SHADE = "#56ade4"  # at full strength, still light enough to read the numbers on
PLAIN = ("#fffdf7", "#f7eed9")
BLANK = "#efece4"  # where the shading has nothing to say
MOST_JUMPS, MOST_IN_SUMMARY = 200, 12
MOST_FIGURES = 150  # cells; on a bigger board a figure in each would be too small to read
KEY_STEPS, KEY_WIDTH, NARROWEST = 12, 144, 3
WOOD, DARK_WOOD = "#e9b65c", "#6b4410"
SLIDE = ("#d9531e", "#7d2b0b", "#ffe0cc")
SNAKES = (("#009e73", "#004d38"), ("#d55e00", "#6e3000"), ("#cc79a7", "#6d2f52"))
# By an effect's first word: setbacks are red, gifts are green, and the rest are violet.
SETBACK, GIFT, TWIST = ("#ffe3dc", "#b3380f"), ("#d9f5e8", "#007a59"), ("#ece2fa", "#6a45a8")
SIGNS = dict.fromkeys(("miss", "wait", "back"), SETBACK) | dict.fromkeys(
    ("again", "forward", "shortcut"), GIFT
)
ROUND = {"fill": "none", "stroke_linecap": "round", "stroke_linejoin": "round"}

_remembered = lru_cache(maxsize=256)


@dataclass(frozen=True)
class BoardLayout:
    """Cells 1, 2, 3... snake upwards from the bottom left. Cell 0, off the board, lies beneath cell 1."""

    squares: int
    run: int  # squares to a cell
    columns: int

    @classmethod
    def of(cls, squares: int) -> "BoardLayout":
        run = 1 if squares <= MOST_CELLS else int(round_step(squares / 100))
        return cls(squares, run, 10 if run > 1 else row_length(squares))

    def cell(self, square: Square) -> Square:
        return -(-square // self.run)

    @property
    def cells(self) -> int:
        return self.cell(self.squares)

    @property
    def rows(self) -> int:
        return -(-self.cells // self.columns)

    def corner(self, cell: int) -> complex:
        row, along = divmod(cell - 1, self.columns) if cell else (-1, self.columns - 1)
        column = self.columns - 1 - along if row % 2 else along
        return complex(MARGIN + CELL * column, MARGIN + CELL * (self.rows - 1 - row))

    def centre(self, square: int) -> complex:
        return self.corner(self.cell(square)) + CELL * (0.5 + 0.52j)

    def name(self, cell: int) -> str:
        if self.run == 1 or not cell:
            return f"Square {cell:,}"
        return f"Squares {(cell - 1) * self.run + 1:,} to {min(cell * self.run, self.squares):,}"


@dataclass(frozen=True, eq=False)
class Shading:
    """A value for each cell: NaN where no token rests, and infinity where one is stuck for ever."""

    title: str
    unit: str
    values: list[float]
    low: float
    high: float
    alt: str

    def strength(self, cell: int) -> float | None:
        """Return how dark the cell is, from 0 to 1, or None if it has no value."""
        share = (self.values[cell] - self.low) / (self.high - self.low or 1)
        return round(share, 2) if math.isfinite(share) else None

    def words(self, cell: int) -> str:
        return figure_words(self.values[cell])

    def range_words(self) -> tuple[str, str]:
        return figure_words(self.low), figure_words(self.high)

    def data(self) -> dict[str, Any]:
        """Return what board.js needs to show this shading."""
        cells = range(len(self.values))
        looks = {"strengths": list(map(self.strength, cells))}
        told = {"figures": list(map(self.words, cells)), "range": self.range_words(), "unit": self.unit}
        return {"caption": f"{self.title}. {self.alt}"} | looks | told


def figure_words(value: float) -> str:
    if not math.isfinite(value):
        return "stuck" if value > 0 else ""
    return f"{value:.2f}" if 0.01 <= value < 1 else number(value, 2 if value < 1 or value >= 1e9 else 3)


class Ends(NamedTuple):
    """How the start and the finish are marked."""

    start: int
    win_on: int
    off_board: bool  # whether square 0 is drawn
    signed: bool  # whether a sign shares a cell with the word "Start"


def board_charts(game: Game) -> Charts:
    """Return the chart of the game's board, if it has one."""
    board = game.board
    return {"board": lambda: draw_board(board, has_snakes(game))} if board else {}


def draw_board(board: Board, snakes: bool, shading: Shading | None = None) -> Drawing:
    """Return the board. Scripts find its parts by their classes, to shade them afresh or to drag a jump."""
    layout = BoardLayout.of(board.squares)
    jumps = _drawn_jumps(board, layout)
    sent_to = (read_effect(square, text).end(square, board) for square, text in board.special.items())
    off_board = 0 in chain([board.start], board.jumps, board.jumps.values(), board.special, sent_to)
    ends = Ends(board.start, board.win_on, off_board, bool({0, board.start} & board.special.keys()))
    ground, numbers = _squares(layout, ends, shading)
    notes = list(_notes(board, layout, len(jumps)))
    width, foot = 2 * MARGIN + CELL * max(layout.columns, NARROWEST), 2 * MARGIN + CELL * layout.rows
    scale = max(layout.columns / 12, min(layout.columns / 9, 1), 0.7)  # keeps the key's type a like size
    footer = round(max(FOOTER * scale, CELL))
    body = [
        ground,
        tag("g", _jumps(jumps, layout, snakes), class_="jumps"),
        tag("g", _signs(board, layout), class_="special") if board.special and layout.run == 1 else "",
        numbers,
        _key(shading, f"translate({width - MARGIN} {foot}) scale({scale:.2f})"),
        (
            label(note, MARGIN, foot + footer + 16 + 18 * line, font_size=13)
            for line, note in enumerate(notes)
        ),
    ]
    title = shading.title if shading else "The board"
    alt = " ".join([_alt(board), *notes, *([shading.alt] if shading else [])])
    return Drawing(title, alt, join(body), width, foot + footer + (18 * len(notes) + 4 if notes else 0))


def _drawn_jumps(board: Board, layout: BoardLayout) -> list[tuple[int, int]]:
    """Return the jumps to draw: all of them, or on a crowded board the longest."""
    apart = (jump for jump in drawn_jumps(board).items() if layout.cell(jump[0]) != layout.cell(jump[1]))
    most = MOST_JUMPS if layout.run == 1 else MOST_IN_SUMMARY
    return heapq.nlargest(most, apart, key=lambda jump: abs(jump[1] - jump[0]))


def _notes(board: Board, layout: BoardLayout, drawn: int) -> Iterator[str]:
    if layout.run > 1:
        yield f"Each cell stands for {layout.run:,} squares, and is numbered by the last of them."
        if board.special:
            yield f"Not marked: {plural(len(board.special), 'special square')}."
    if drawn < (count := len(drawn_jumps(board))):
        jumps = plural(count, "jump")
        yield f"Of {jumps}, the {drawn} longest are drawn." if drawn else f"Too short to draw: {jumps}."


def _alt(board: Board) -> str:
    told = [f"{plural(board.squares, 'square')}."]
    for kind, rises in (("Ladders", True), ("Chutes", False)):
        jumps = (
            f"{origin} to {end}" for origin, end in drawn_jumps(board).items() if (end > origin) == rises
        )
        told.append(f"{kind}: {listing(jumps, 20) or 'none'}.")
    told += [f"Square {square}: {text}." for square, text in labels(board, 20).items()]
    return " ".join(told + [f"Square {board.win_on} wins."] * (board.win_on < board.squares))


@lru_cache(maxsize=4)  # as with the pieces, an edit in the workbench leaves nearly everything as it was
def _squares(layout: BoardLayout, ends: Ends, shading: Shading | None) -> tuple[Markup, Markup]:
    """Return two layers: the cells, which lie beneath the jumps, and their numbers, which lie over them."""
    cells = range(not ends.off_board, layout.cells + 1)
    ground = (_cell(layout, cell, shading) for cell in cells)
    numbers = _numbers(layout, ends, cells, shading)
    return (
        tag("g", ground, stroke="#b9b3a4", data_blank=BLANK),
        tag("g", numbers, pointer_events="none", fill=INK, **HALO, stroke_opacity=0.8),
    )


def _cell(layout: BoardLayout, cell: int, shading: Shading | None) -> Markup:
    """Return one cell's ground and shade, with the data by which the page's script can shade it again."""
    corner, inset = layout.corner(cell), 0 if cell else 5
    box = {"x": corner.real, "y": corner.imag + inset, "width": CELL, "height": CELL - inset}
    box["rx"] = 2 * inset
    strength = shading.strength(cell) if shading else None
    ground = PLAIN[cell % 2] if not shading else BLANK if strength is None else "#fff"
    plain = tag("rect", **box, fill=ground, class_="ground")
    shade = tag("rect", **box, fill=SHADE, fill_opacity=strength or 0, class_="shade")
    figure = shading.words(cell) if shading else ""
    tip = tag("title", layout.name(cell) + f": {figure}" * bool(figure))
    return tag(
        "g", tip, plain, shade, data_cell=cell, data_name=layout.name(cell), data_plain=PLAIN[cell % 2]
    )


def _jumps(jumps: list[tuple[int, int]], layout: BoardLayout, snakes: bool) -> Iterator[Markup]:
    size = 0.6 if len(jumps) > max(layout.cells / 3, 12) else min(0.6 + layout.columns / 28, 1.15)
    for origin, end in sorted(jumps, key=lambda jump: jump[1] < jump[0]):
        ends = layout.centre(origin), layout.centre(end)
        if end > origin:
            kind, piece = "Ladder", ladder(*ends, size)
        elif snakes:
            kind, piece = "Snake", snake(*ends, size, origin)
        else:
            kind, piece = "Chute", chute(*ends, size)
        yield tag("g", tag("title", f"{kind} {origin:,}→{end:,}"), piece, data_origin=origin)


def _signs(board: Board, layout: BoardLayout) -> Iterator[Markup]:
    """Yield the sign of each special square. On the start it sits low, to make room for that word."""
    for square, text in labels(board).items():
        low = square in (0, board.start) or layout.cells > MOST_FIGURES
        sign = signboard(layout.corner(square), text, board.special[square].split()[0], low)
        yield tag("g", tag("title", f"Square {square:,}: {text}"), sign, data_square=square)


def _numbers(layout: BoardLayout, ends: Ends, cells: range, shading: Shading | None) -> Iterator[Markup]:
    """Yield what is written on the cells: their numbers, the start, the finish and any figures."""
    figured = layout.cells <= MOST_FIGURES
    size = min(14 if figured else 21, 92 // len(f"{layout.squares:,}"))
    for cell in cells:
        corner = layout.corner(cell)
        x, y = corner.real, corner.imag
        number = f"{min(cell * layout.run, layout.squares):,}"
        if cell:
            yield tag("text", number, x=x + 4, y=y + size + 1, font_size=size, font_weight="bold")
        if cell == layout.cell(ends.win_on):
            beside_number = figured and len(number) <= 3
            yield star(corner + CELL - 13 + (12j if beside_number else 34j), "Finish")
        elif not cell or cell == layout.cell(ends.start):
            look: dict[str, Any] = {"font_size": 13 if figured else 17, "font_weight": "bold"}
            text = "0" if ends.start and not cell else "Start"
            yield tag("text", text, x=x + CELL / 2, y=y + 38 - 9 * ends.signed, text_anchor="middle", **look)
        if figured:
            look = {"font_size": 10.5, "text_anchor": "end", "stroke_width": 2.4, "data_figure": cell}
            yield tag("text", shading.words(cell) if shading else "", x=x + CELL - 4, y=y + CELL - 5, **look)


def _key(shading: Shading | None, transform: str) -> Markup:
    """Return the scale of the shading, which hangs from the board's bottom right corner."""
    unit, low, high = (shading.unit, *shading.range_words()) if shading else ("", "", "")
    step = KEY_WIDTH / KEY_STEPS
    swatches = (
        tag("rect", x=step * place - KEY_WIDTH, y=24, width=step, height=10, opacity=place / (KEY_STEPS - 1))
        for place in range(KEY_STEPS)
    )
    parts = [
        label(unit, 0, 18, "end", fill=INK, class_="unit"),
        tag("g", swatches, fill=SHADE, shape_rendering="crispEdges"),
        tag("rect", x=-KEY_WIDTH, y=24, width=KEY_WIDTH, height=10, fill="none", stroke="#b9b3a4"),
        label(low, -KEY_WIDTH, 48, class_="low"),
        label(high, 0, 48, "end", class_="high"),
    ]
    return tag("g", parts, transform=transform, class_="key", display=None if shading else "none")


def _spots(points: Iterable[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _dot(centre: complex, radius: float, **style: object) -> Markup:
    return tag("circle", cx=centre.real, cy=centre.imag, r=radius, **style)


def star(centre: complex, title: str) -> Markup:
    corners = (
        centre + cmath.rect(4.4 if turn % 2 else 10, math.tau * (turn / 10 - 0.25)) for turn in range(10)
    )
    return tag(
        "polygon",
        tag("title", title),
        points=_spots(corners),
        fill="#ffd23f",
        stroke=DARK_WOOD,
        stroke_width=1,
    )


@_remembered
def signboard(corner: complex, text: str, word: str, low: bool) -> Markup:
    """Return a special square's words, between its number and any figure beneath, or else `low` in the cell."""
    (paper, rim), lines = SIGNS.get(word, TWIST), textwrap.wrap(text, 10, break_long_words=False)
    if len(lines) > 2:
        lines = [lines[0], shortened(" ".join(lines[1:]), 16)]
    size = min(10.5, 96 / max(map(len, lines)))
    x, y = corner.real, corner.imag + (32 if low else 19)
    box = tag(
        "rect", x=x + 2.5, y=y, width=CELL - 5, height=26, rx=4, fill=paper, stroke=rim, stroke_width=1.2
    )
    first = y + 13 + size * (0.35 - 0.54 * (len(lines) - 1))
    look = {"font_size": round(size, 1), "font_weight": "bold", "fill": INK}
    return join(
        [
            box,
            (
                label(line, x + CELL / 2, first + row * size * 1.08, "middle", **look)
                for row, line in enumerate(lines)
            ),
        ]
    )


@_remembered
def ladder(foot: complex, top: complex, size: float) -> Markup:
    length = abs(top - foot)
    side, rungs = (top - foot) / length * 7.5j * size, max(round(length / (14 * size)), 3)
    rails = " ".join(f"M{_spots([foot + side * sign, top + side * sign])}" for sign in (1, -1))
    middles = (foot + (top - foot) * (rung + 0.5) / rungs for rung in range(rungs))
    steps = " ".join(f"M{_spots([middle - side, middle + side])}" for middle in middles)
    layers = ((steps, DARK_WOOD, 4), (steps, WOOD, 2), (rails, DARK_WOOD, 5), (rails, WOOD, 2.8))
    return join(tag("path", d=d, stroke=ink, stroke_width=width * size, **ROUND) for d, ink, width in layers)


def _winding(
    top: complex, foot: complex, bends: int, sway: float
) -> Callable[[float], tuple[complex, complex]]:
    """Return a sine curve, as a function from how far along it is to the point there and its direction."""
    side = (foot - top) / abs(foot - top) * 1j * sway

    def point(along: float) -> complex:
        return top + (foot - top) * along + side * math.sin(math.pi * bends * along)

    def place(along: float) -> tuple[complex, complex]:
        heading = point(along + 1e-3) - point(along - 1e-3)
        return point(along), heading / abs(heading)

    return place


@_remembered
def chute(top: complex, foot: complex, size: float) -> Markup:
    """Return a slide with raised sides, from a platform at the top to an arrow's point at the foot."""
    length, (colour, rim, bed) = abs(foot - top), SLIDE
    place = _winding(top, foot, 2, min(length / 16, 15))
    neck = 1 - 11 * size / length
    course = _spots(place(neck * step / 24)[0] for step in range(25))
    count = max(round(length / (26 * size)), 2)
    chevrons = " ".join(
        f"M{_spots(point + way * size * corner for corner in (-1.5 + 2.5j, 1.5, -1.5 - 2.5j))}"
        for point, way in (place(neck * (mark + 0.85) / (count + 0.3)) for mark in range(count))
    )
    (lip, out), (_, down) = place(neck), place(0)
    point = _spots(lip + out * size * corner for corner in (-1 + 11j, 14, -1 - 11j))
    platform = _spots(top + down * size * corner for corner in (-7 + 9j, 6 + 9j, 6 - 9j, -7 - 9j))
    planks = " ".join(
        f"M{_spots(top + down * size * (at + side) for side in (6j, -6j))}" for at in (-2.6, 1.6)
    )
    outline = {"fill": colour, "stroke": rim, "stroke_width": 1.2 * size, "stroke_linejoin": "round"}
    layers = ((rim, 15), (colour, 12.8), (bed, 8))
    return join(
        [
            (
                tag("polyline", points=course, fill="none", stroke=ink, stroke_width=w * size)
                for ink, w in layers
            ),
            tag("path", d=chevrons, stroke=colour, stroke_width=1.4 * size, **ROUND),
            tag("polygon", points=point, **outline),
            tag("polygon", points=platform, **outline),
            tag("path", d=planks, stroke=bed, stroke_width=1.4 * size, **ROUND),
        ]
    )


@_remembered
def snake(head: complex, tail: complex, size: float, skin: int) -> Markup:
    """Return a snake that winds from its head to its tail and tapers. Points are complex numbers."""
    length, (colour, dark) = abs(tail - head), SNAKES[skin % len(SNAKES)]
    bends = max(round(length / 65), 2)
    place, steps = _winding(head, tail, bends, min(length / 10, 13) * size), 10 * bends
    course = [(*place(step / steps), size * 6.5 * (1 - (step / steps) ** 4)) for step in range(steps + 1)]
    left, right = ([point + way * side * width for point, way, width in course] for side in (1j, -1j))
    back = _spots(point for point, _, width in course if width > 3 * size)
    ahead = -course[0][1] * size
    tongue = f"M{_spots([head, head + ahead * 16, head + ahead * (20 + 3j)])} "
    tongue += f"M{_spots([head + ahead * 16, head + ahead * (20 - 3j)])}"
    turn = f"rotate({math.degrees(math.atan2(ahead.imag, ahead.real)):.0f} {_spots([head])})"
    outline = {"fill": colour, "stroke": dark, "stroke_width": 1.3 * size, "stroke_linejoin": "round"}
    spots = {"stroke": "#fff3c4", "stroke_width": 4 * size, "stroke_dasharray": f"0.1 {11 * size:.1f}"}
    eyes = [head + ahead * (3 + side) for side in (4j, -4j)]
    return join(
        [
            tag("polygon", points=_spots(left + right[::-1]), **outline),
            tag("polyline", points=back, **spots, **ROUND),
            tag("path", d=tongue, stroke="#b3122a", stroke_width=1.5 * size, **ROUND),
            tag("ellipse", cx=head.real, cy=head.imag, rx=12 * size, ry=9 * size, transform=turn, **outline),
            (_dot(eye, 2.8 * size, fill="#fff") for eye in eyes),
            (_dot(eye + ahead * 0.7, 1.4 * size, fill="#000") for eye in eyes),
        ]
    )
