"""Charts and boards as SVG. This file has what they share: colours, type, `Drawing` and `Axes`.

They are drawn here, not by a chart library, because the workbench redraws them all on every edit and one
Vega-Lite chart takes half of the time allowed for that. It also keeps a report free of any library.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..markup import Markup, join, tag
from ..words import amount, number

INK, MUTED, RULE = "#1f2933", "#5a6572", "#e1e5ea"
BLUE, PALE_BLUE, VERMILION = "#0072b2", "#5aa7d8", "#d55e00"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart, less their yellow.
PALETTE = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
HALO = {"stroke": "#fff", "stroke_width": 3, "stroke_linejoin": "round", "paint_order": "stroke"}
LETTER = 0.56  # a generous guess at a letter's width, in ems
WIDTH, HEIGHT = 680, 200  # the height is of the plotted area alone
LEFT, RIGHT = 8.0, 98.0  # its sides, in percent of the width


class Drawing(NamedTuple):
    """A chart as SVG content, before it is put on a page or in a file."""

    title: str
    alt: str  # what it shows, for those who cannot see it
    body: Markup
    width: int
    height: int
    stretches: bool = False  # it is laid out in percentages: it takes any width, and its type keeps its size

    def svg(self, **attributes: Any) -> Markup:
        box = None if self.stretches else f"0 0 {self.width} {self.height}"
        own = {"width": self.width, "height": self.height, "viewBox": box, "font_family": FONT}
        return tag("svg", self.body, role="img", aria_label=f"{self.title}. {self.alt}", **own | attributes)


def label(text: str, x: float | str, y: float, anchor: str | None = None, /, **style: Any) -> Markup:
    return tag("text", text, x=x, y=y, text_anchor=anchor, **{"fill": MUTED, "font_size": 12} | style)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


class Key(NamedTuple):
    """One series' name and look."""

    name: str
    colour: str
    dashes: str | None = None
    filled: bool = False

    @property
    def stroke(self) -> dict[str, Any]:
        return {"stroke": self.colour, "stroke_width": 2, "stroke_dasharray": self.dashes}


def round_step(least: float) -> float:
    """Return the smallest of 1, 2, 5, 10, 20... or 0.1, 0.2, 0.5... that is at least so big."""
    power = 10 ** math.floor(math.log10(least))
    step: float = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * (1 - 1e-9))
    return step


def tick_words(value: float) -> str:
    return amount(round(value, 9)) if abs(value) < 1e15 else number(value, 3)


class Axes:
    """A chart's frame: two labelled axes and a legend. Across is measured in percent, and down in pixels.

    Values run across from `low` to `high`, and up from 0, or a lower `floor`, to at least `peak`.
    No tick across is below `least`, or closer to the next than `finest`.
    """

    def __init__(
        self,
        low: float,
        high: float,
        peak: float,
        keys: Sequence[Key] = (),
        *,
        floor: float = 0,
        least: float = 0,
        finest: float = 1,
    ) -> None:
        self.low, self.high, self.keys = low, high, keys if len(keys) > 1 else ()
        self.rise, self.least, self.finest = round_step((peak - min(floor, 0)) / 5), least, finest
        self.peak = self.rise * math.ceil(peak / self.rise - 1e-9)
        self.floor = self.rise * math.floor(min(floor, 0) / self.rise + 1e-9)
        self.places = list(flow(44 + round(12 * LETTER * len(shortened(key.name, 80))) for key in self.keys))
        self.top = 34 + (self.places[-1][1] + 22 if self.places else 0)
        self.bottom = self.top + HEIGHT

    def across(self, value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (value - self.low) / (self.high - self.low)

    def x(self, value: float) -> str:
        return f"{self.across(value):.2f}%"

    def y(self, value: float) -> float:
        return self.bottom - HEIGHT * (value - self.floor) / (self.peak - self.floor)

    def bar(self, low: float, high: float, height: float, colour: str, tip: str) -> Markup:
        # A shade too wide, or rounding leaves hairlines between bars that should touch.
        width, y = f"{self.across(high) - self.across(low) + 0.02:.2f}%", self.y(height)
        return tag(
            "rect", tag("title", tip), x=self.x(low), y=y, width=width, height=self.bottom - y, fill=colour
        )

    def line(self, points: Iterable[tuple[float, float]], key: Key, area: bool = False) -> Markup:
        """Return a line. Points cannot be in percent, so it lies in a box that stretches while its stroke does not."""
        spots = [f"{self.across(x) * WIDTH / 100:.1f},{self.y(y):.1f}" for x, y in points]
        feet = [f"{spots[end].partition(',')[0]},{self.bottom}" for end in (-1, 0)]
        wash = tag("polygon", points=" ".join(spots + feet), fill=key.colour, opacity=0.12) if area else None
        style = {"fill": "none", "stroke_linejoin": "round", "vector_effect": "non-scaling-stroke"}
        stroke = tag("polyline", tag("title", key.name), points=" ".join(spots), **style, **key.stroke)
        height = self.bottom + 2
        box = {"viewBox": f"0 0 {WIDTH} {height}", "preserveAspectRatio": "none"}
        return tag("svg", wash, stroke, width="100%", height=height, **box)

    def drawing(
        self, title: str, alt: str, marks: Any, across: str, up: str, words: Callable[[float], str]
    ) -> Drawing:
        names = (
            label(shortened(up, 90), 0, self.top - 18, fill=INK),
            label(shortened(across, 90), f"{(LEFT + RIGHT) / 2}%", self.bottom + 38, "middle", fill=INK),
        )
        body = join([self._legend(), self._grid(words), marks, self._ticks(), names])
        return Drawing(title, alt, body, WIDTH, self.bottom + 44, stretches=True)

    def _grid(self, words: Callable[[float], str]) -> Iterator[Markup]:
        for count in range(round(self.floor / self.rise), round(self.peak / self.rise) + 1):
            y = self.y(count * self.rise)
            yield tag("line", x1=0, x2=f"{RIGHT}%", y1=y, y2=y, stroke=RULE)
            yield label(words(count * self.rise), 0, y - 3, font_size=11)

    def _ticks(self) -> Iterator[Markup]:
        # As many ticks as fit on a phone.
        room = min(
            10, 44 // (max(len(f"{end:,.0f}") for end in (self.low, self.high)) + 1 + 2 * (self.finest < 1))
        )
        step, y = round_step(max((self.high - self.low) / max(room, 2), self.finest)), self.bottom
        yield tag("line", x1=f"{LEFT}%", x2=f"{RIGHT}%", y1=y, y2=y, stroke=MUTED)
        for count in range(math.ceil(max(self.low, self.least) / step), math.floor(self.high / step) + 1):
            x, at_edge = self.x(count * step), self.across(count * step) > RIGHT - 2
            yield tag("line", x1=x, x2=x, y1=y, y2=y + 4, stroke=MUTED)
            yield label(tick_words(count * step), x, y + 18, "end" if at_edge else "middle", dx=4 * at_edge)

    def _legend(self) -> Iterator[Markup]:
        for key, (x, y) in zip(self.keys, self.places, strict=True):
            if key.filled:
                yield tag("rect", x=x + 4, y=y + 3, width=18, height=11, fill=key.colour)
            else:
                yield tag("line", x1=x, x2=x + 22, y1=y + 9, y2=y + 9, **key.stroke)
            yield label(shortened(key.name, 80), x + 28, y + 13, fill=INK)


def flow(widths: Iterable[float]) -> Iterator[tuple[float, int]]:
    """Yield the x and y of each entry of a legend, filling row after row."""
    x, y = 0.0, 0
    for width in widths:
        if x and x + width > WIDTH:
            x, y = 0, y + 20
        yield x, y
        x += width


def spaced(places: Iterable[int], spots: Sequence[float], apart: float) -> Iterator[int]:
    """Yield each place whose spot is at least so far beyond that of the last one yielded."""
    last = -math.inf
    for place in places:
        if spots[place] - last >= apart:
            last = spots[place]
            yield place
