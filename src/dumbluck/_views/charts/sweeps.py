"""A figure against the settings that were varied: as lines, or as a heat map."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._base.errors import GameError, listing
from ..._base.parsing import fraction
from ..markup import Markup, join, tag
from ..page import Charts
from ..words import number, percent
from . import (
    HALO,
    INK,
    LEFT,
    LETTER,
    MUTED,
    PALETTE,
    RIGHT,
    VERMILION,
    WIDTH,
    Axes,
    Drawing,
    Key,
    label,
    round_step,
    shortened,
    spaced,
)
from .bars import DASHES, line_keys

MOST_LINES, MOST_DOTS = len(PALETTE) * len(DASHES), 60
MOST_NAMED = 200  # rows of a heat map, which grows so that each can have its name
TALLEST, ROW, KEY = 520, 28, 160
PALEST, DARKEST, BLANK = (0xF4, 0xF9, 0xFD), (0x00, 0x52, 0x8A), "#d9d6ce"


class Scale(NamedTuple):
    """The values of one setting."""

    name: str
    labels: Sequence[str]
    numbers: Sequence[float] | None  # where they lie, if that is on a line
    places: Sequence[int]  # of each row's value

    def told(self, row: int) -> str:
        return f"{self.name}{'=' * bool(self.name)}{self.labels[self.places[row]]}"


class Figure(NamedTuple):
    """One figure that a sweep draws against the settings."""

    name: str
    values: Sequence[float | None]  # in each row


class Sweep(NamedTuple):
    """The rows of a comparison, placed on two scales."""

    across: Scale
    down: Scale  # all else that tells rows apart
    figures: Sequence[Figure]
    are_chances: bool  # or else means
    target: float | None
    nearest: int | None  # a row

    @property
    def what(self) -> str:
        return "chance of" if self.are_chances else "mean"

    def words(self, value: float, digits: int) -> str:
        return percent(value, digits) if self.are_chances else number(value, digits)

    def told(self, row: int, figure: Figure | None = None) -> str:
        value = (figure or self.figures[0]).values[row]
        where = f"{self.down.told(row)} {self.across.told(row)}".strip()
        return f"{where}: {'no figures' if value is None else self.words(value, 4)}"

    def title(self, figures: Sequence[Figure], *scales: Scale) -> str:
        by = listing(scale.name for scale in scales if scale.name)
        return f"The {self.what} {listing(figure.name for figure in figures)}{f', by {by}' * bool(by)}"

    def alt(self) -> str:
        first = self.figures[0]
        known = sorted((value, row) for row, value in enumerate(first.values) if value is not None)
        ends = " to ".join(self.told(row) for _, row in known[:1] + known[1:][-1:])
        return f"The {self.what} {first.name} runs from {ends}. {self.verdict()}".strip()

    def verdict(self) -> str:
        if self.target is None or self.nearest is None:
            return ""
        return f"Nearest to {self.words(self.target, 6)} is {self.told(self.nearest)}."


def sweep_charts(
    varied: Mapping[str, Sequence[str]],
    origins: Sequence[str | None],
    labels: Sequence[str],
    sweep: Callable[[Scale, Scale], Sweep],
) -> Charts:
    """Return the line chart, and before it the heat map if several settings vary.

    `varied` gives each setting's values, `origins` the games and `labels` the names, all indexed by row.
    `sweep` places the figures on a scale across and a scale down.
    """
    settings = [_scale(name, values) for name, values in varied.items() if len(set(values)) > 1]
    names = [origin or ("" if settings else name) for origin, name in zip(origins, labels, strict=True)]
    games = _scale("", names, numbered=False)

    def along(across: Scale) -> Sweep:
        others = [scale for scale in (games, *settings) if scale is not across and len(scale.labels) > 1]
        return sweep(across, others[0] if len(others) == 1 else _combined(others, len(labels)))

    longest = max(settings, key=lambda scale: len(scale.labels), default=games)
    charts: Charts = {"map": lambda: heat_map(along(settings[-1]))} if len(settings) > 1 else {}
    return charts | {"sweep": lambda: lines(along(longest))}


def _scale(name: str, values: Sequence[str], numbered: bool = True) -> Scale:
    places = {label: place for place, label in enumerate(dict.fromkeys(values))}
    return Scale(
        name, list(places), _numbers(list(places)) if numbered else None, [places[one] for one in values]
    )


def _combined(scales: Sequence[Scale], rows: int) -> Scale:
    values = [" ".join(scale.told(row) for scale in scales) for row in range(rows)]
    return _scale("", values, numbered=False)


def _numbers(labels: Sequence[str]) -> list[float] | None:
    """Return where the values lie on a line, if they are numbers or differ in one number alone, as d4 and d12 do."""
    parts = list(zip(*(re.split(r"(\d+)", label) for label in labels), strict=False))
    differing = [column for column in parts if len(set(column)) > 1]
    alike = len(differing) == 1 and len({len(re.findall(r"\d+", label)) for label in labels}) == 1
    for texts in (labels, *differing * alike):
        with suppress(GameError, OverflowError):
            found = [float(fraction(text, "")) for text in texts]
            return found if len(set(found)) == len(found) else None
    return None


def _ticks(scale: Scale, spots: Sequence[float], apart: float) -> Iterator[int]:
    """Return the places to label: at least so far apart, and at round numbers if some must go."""
    places = sorted(range(len(spots)), key=spots.__getitem__)
    if (numbers := scale.numbers) and (room := (max(spots) - min(spots)) / apart) < len(spots) - 1:
        step = round_step((max(numbers) - min(numbers)) / room)
        rounded = [at for at in places if math.isclose(numbers[at] / step, round(numbers[at] / step))]
        places = rounded if len(rounded) > room / 3 else places
    return spaced(places, spots, apart * 0.99)


def _fitted(labels: Sequence[str], room: float) -> tuple[list[str], float]:
    """Return the labels, cut to fit side by side unless they are short anyway, and the width of the widest."""
    cut = [shortened(text, max(12, int(room / len(labels) / (12 * LETTER)) - 2)) for text in labels]
    return cut, 12 * LETTER * max(map(len, cut)) + 6


class _Labelled(Axes):
    """Axes that have a setting's own values across."""

    def __init__(self, scale: Scale, values: Sequence[float], keys: Sequence[Key]) -> None:
        self.scale, self.spots = scale, scale.numbers or range(len(scale.labels))
        self.looks = keys
        low, high = min(self.spots), max(self.spots)
        margin = (high - low) * 0.03 if scale.numbers else 0.5
        peak, floor = max(0, *values), min(0, *values)
        super().__init__(low - margin, high + margin, peak if peak > floor + 1e-300 else 1, keys, floor=floor)

    def _ticks(self) -> Iterator[Markup]:
        y, (texts, width) = self.bottom, _fitted(self.scale.labels, WIDTH * (RIGHT - LEFT) / 100)
        yield tag("line", x1=f"{LEFT}%", x2=f"{RIGHT}%", y1=y, y2=y, stroke=MUTED)
        for place in _ticks(self.scale, [self.across(spot) * WIDTH / 100 for spot in self.spots], width):
            x = self.x(self.spots[place])
            yield tag("line", x1=x, x2=x, y1=y, y2=y + 4, stroke=MUTED)
            yield label(texts[place], x, y + 18, "middle")

    def aside(self, line: int) -> float:
        """Return how far to shift one line's dots, so that those of different lines do not hide each other."""
        return (
            0 if self.scale.numbers else (line - (len(self.looks) - 1) / 2) * min(0.08, 0.8 / len(self.looks))
        )

    def spot(self, row: int) -> float:
        return self.spots[self.scale.places[row]]


def lines(sweep: Sweep) -> Drawing:
    """Return a line for each figure, or else the first figure's line for each value of the other settings."""
    across, down, rows = sweep.across, sweep.down, range(len(sweep.across.places))
    figures = sweep.figures if len(down.labels) == 1 else sweep.figures[:1]
    groups: dict[int, list[int]] = {}
    for row in rows:
        groups.setdefault(down.places[row], []).append(row)
    curves = [(figure, own) for figure in figures for own in groups.values()]
    if len(curves) > MOST_LINES:
        return heat_map(sweep)
    if not across.numbers and len(across.labels) * _fitted(across.labels, WIDTH)[1] > WIDTH * 0.9:
        return heat_map(sweep._replace(across=down, down=across))  # so that each value has its name
    keys = line_keys([down.told(own[0]) or figure.name for figure, own in curves])
    values = [value for figure in figures for value in figure.values if value is not None]
    axes = _Labelled(across, [*values, sweep.target or 0], keys)
    marks = [_curve(axes, sweep, *curve, at) for at, curve in enumerate(curves)]
    up = "chance" if sweep.are_chances else "mean"
    up = f"{sweep.what} {figures[0].name}" if len(figures) == 1 else up
    drawn = [*marks, _target(axes, sweep)]
    title = sweep.title(figures, across)
    return axes.drawing(title, sweep.alt(), drawn, across.name, up, lambda value: sweep.words(value, 3))


def _curve(axes: _Labelled, sweep: Sweep, figure: Figure, rows: list[int], place: int) -> Iterator[Markup]:
    """Yield one line, broken where a row has no figure. Values that are no numbers get dots alone."""
    key, aside = axes.looks[place], axes.aside(place)
    runs: list[list[tuple[int, float]]] = [[]]
    for row in sorted(rows, key=axes.spot):
        if (value := figure.values[row]) is None or not sweep.across.numbers:
            runs.append([])
        runs[-1] += [] if value is None else [(row, value)]
    for run in runs:
        if len(run) > 1:
            yield axes.line([(axes.spot(row), value) for row, value in run], key)
        for row, value in run if len(rows) <= MOST_DOTS or len(run) == 1 else ():
            tip, size = tag("title", sweep.told(row, figure)), 3 if sweep.across.numbers else 5
            yield tag(
                "circle", tip, cx=axes.x(axes.spot(row) + aside), cy=axes.y(value), r=size, fill=key.colour
            )


def _target(axes: _Labelled, sweep: Sweep) -> Iterator[Markup]:
    if sweep.target is None or sweep.nearest is None:
        return
    spot = axes.spot(sweep.nearest) + axes.aside(sweep.down.places[sweep.nearest])
    level = axes.y(sweep.target)
    x, y = axes.x(spot), axes.y(sweep.figures[0].values[sweep.nearest] or 0)
    yield tag("line", x1=f"{LEFT}%", x2=f"{RIGHT}%", y1=level, y2=level, stroke=INK, stroke_dasharray="5 4")
    yield tag("line", x1=x, x2=x, y1=y, y2=axes.bottom, stroke=MUTED, stroke_dasharray="2 3")
    yield tag("circle", cx=x, cy=y, r=7, fill="none", stroke=INK, stroke_width=2)
    text = shortened(sweep.verdict(), 70)
    yield label(text, f"{RIGHT}%", axes.top - 18, "end", fill=INK, font_weight="bold", **HALO)


def heat_map(sweep: Sweep) -> Drawing:
    grid = _Grid(sweep)
    title = sweep.title(sweep.figures[:1], sweep.down, sweep.across)
    return Drawing(title, sweep.alt(), join(grid.parts()), WIDTH, math.ceil(grid.bottom) + grid.feet)


class _Grid:
    """The first figure, laid out as the table is: the last setting across, and the others down."""

    top = 40

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, across, down = sweep, sweep.across, sweep.down
        self.names = [shortened(text, 40) for text in down.labels]
        self.left = 12 * LETTER * max(map(len, [shortened(down.name, 40), *self.names])) + 14
        self.width = min((WIDTH - self.left - 2) / len(across.labels), 120)
        least = 0 if down.numbers or len(down.labels) > MOST_NAMED else 15
        self.height = max(min(TALLEST / len(down.labels), ROW), least)
        self.bottom, self.feet = self.top + self.height * len(down.labels), 46 + 20 * bool(sweep.verdict())
        self.rows = {cell: row for row, cell in enumerate(zip(across.places, down.places, strict=True))}
        self.values = {cell: sweep.figures[0].values[row] for cell, row in self.rows.items()}
        known = [value for value in self.values.values() if value is not None]
        self.low, self.high = min(known), max(known)

    def parts(self) -> Iterator[Markup]:
        yield tag("g", map(self._cell, self.rows), shape_rendering="crispEdges")
        yield from self._heads()
        yield from self._figures()
        yield from self._key()
        yield from self._target()

    def _corner(self, cell: tuple[int, int]) -> tuple[float, float]:
        return self.left + cell[0] * self.width, self.top + cell[1] * self.height

    def _strength(self, value: float) -> float:
        spread = self.high - self.low
        return (value - self.low) / spread if spread > 1e-9 * abs(self.high) else 0.3

    def _cell(self, cell: tuple[int, int]) -> Markup:
        (x, y), value = self._corner(cell), self.values[cell]
        fill = BLANK if value is None else _shade(self._strength(value))
        tip = self.sweep.told(self.rows[cell])
        return tag(
            "rect", tag("title", tip), x=x, y=y, width=self.width + 0.1, height=self.height + 0.1, fill=fill
        )

    def _heads(self) -> Iterator[Markup]:
        across, down = self.sweep.across, self.sweep.down
        texts, width = _fitted(across.labels, self.width * len(across.labels))
        xs = [self.left + (place + 0.5) * self.width for place in range(len(texts))]
        ys = [self.top + (place + 0.5) * self.height + 4 for place in range(len(self.names))]
        yield label(shortened(across.name, 60), (xs[0] + xs[-1]) / 2, 12, "middle", fill=INK)
        yield label(shortened(down.name, 40), self.left - 8, self.top - 7, "end", fill=INK)
        yield from (label(texts[at], xs[at], self.top - 7, "middle") for at in _ticks(across, xs, width))
        yield from (label(self.names[at], self.left - 8, ys[at], "end") for at in _ticks(down, ys, 14))

    def _figures(self) -> Iterator[Markup]:
        """Yield the figure in each cell, with as many digits as fit them all."""
        known = {cell: value for cell, value in self.values.items() if value is not None}
        for texts in self._wordings(list(known.values())) if self.height >= 14 else ():
            if 11 * LETTER * max(map(len, texts)) <= self.width - 2:
                for (cell, value), text in zip(known.items(), texts, strict=True):
                    (x, y), ink = self._corner(cell), "#fff" if self._strength(value) > 0.62 else INK
                    yield label(
                        text, x + self.width / 2, y + self.height / 2 + 4, "middle", fill=ink, font_size=11
                    )
                return

    def _wordings(self, values: list[float]) -> Iterator[list[str]]:
        for digits in (3, 2):
            yield [self.sweep.words(value, digits) for value in values]
        if self.sweep.are_chances and self.high - self.low > 0.1:
            yield ["<1%" if 0 < one < 0.01 else ">99%" if 0.99 < one < 1 else f"{one:.0%}" for one in values]

    def _key(self) -> Iterator[Markup]:
        sweep, y = self.sweep, self.bottom + 14
        for step in range(40):
            box = {"x": self.left + step * KEY / 40, "y": y, "width": KEY / 40 + 0.5, "height": 10}
            yield tag("rect", **box, fill=_shade(step / 39))
        yield label(sweep.words(self.low, 3), self.left, y + 24, font_size=11)
        yield label(sweep.words(self.high, 3), self.left + KEY, y + 24, "end", font_size=11)
        text = f"{sweep.what} {sweep.figures[0].name}" + " (grey: no figures)" * (
            None in self.values.values()
        )
        yield label(shortened(text, 60), self.left + KEY + 10, y + 9, fill=INK)

    def _target(self) -> Iterator[Markup]:
        """Yield a box round the nearest cell, and a line between the cells on either side of the target."""
        sweep = self.sweep
        if sweep.target is None or sweep.nearest is None:
            return
        above = {
            cell: value > sweep.target - 1e-9 for cell, value in self.values.items() if value is not None
        }
        edges = []
        for (column, line), side in above.items():
            for other, stroke in (
                ((column + 1, line), f"v{self.height:.2f}"),
                ((column, line + 1), f"h{self.width:.2f}"),
            ):
                if above.get(other, side) != side:
                    edges.append("M{:.2f} {:.2f}".format(*self._corner(other)) + stroke)
        yield tag(
            "path", d="".join(edges), stroke=VERMILION, stroke_width=2, stroke_linecap="square", fill="none"
        )
        x, y = self._corner((sweep.across.places[sweep.nearest], sweep.down.places[sweep.nearest]))
        yield tag(
            "rect", x=x, y=y, width=self.width, height=self.height, fill="none", stroke=INK, stroke_width=3
        )
        text = sweep.verdict() + " The orange line is where the target is crossed." * bool(edges)
        yield label(shortened(text, 110), 0, self.bottom + 60, fill=INK)


def _shade(strength: float) -> str:
    return (
        "#"
        + bytes(
            round(pale + (dark - pale) * strength) for pale, dark in zip(PALEST, DARKEST, strict=True)
        ).hex()
    )
