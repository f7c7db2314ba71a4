"""Charts of bars and lines: a distribution, its running total, named chances, a trace, rates, and counts of spins."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._answers.figures import LENGTHS
from ..._base.errors import listing
from ..._runtime.kernel import Array
from ..._solve.distribution.totals import FUZZ
from ..markup import Markup, join, tag
from ..page import Charts, Histogram, Series
from ..words import amount, number, percent, span
from . import (
    BLUE,
    HALO,
    INK,
    MUTED,
    PALE_BLUE,
    PALETTE,
    RULE,
    VERMILION,
    WIDTH,
    Axes,
    Drawing,
    Key,
    label,
    round_step,
    shortened,
    tick_words,
)

MOST_BARS, MOST_ROWS, MOST_POINTS = 240, 24, 1000
COVER = 0.995  # of the games, before the axis stops
FEWEST_KEYS = 8  # of one counter, for it to get an axis of its own
# In a chart of spins: the names' width, a row's height, and that of the tallest bar.
LEFT, ROW, TALL = 130, 58, 44
LEVEL_ROW = 42  # the height of a level bar with its name
MOST_NUMBERED = 25  # faces that have room for their names
DASHES = (None, "7 3", "2 3", "9 3 2 3")


def histogram_charts(histogram: Histogram | None, games: str = "games") -> Charts:
    """Return the two charts of a histogram, if there is one. `games` says which games it is of."""
    if histogram is None:
        return {}
    return {
        "distribution": lambda: distribution(histogram, games),
        "cumulative": lambda: cumulative(histogram, games, histogram.label in LENGTHS),
    }


class Bins(NamedTuple):
    """Bin i holds the values from `starts[i]` to `starts[i] + width - 1`, in so many `parts` to the unit."""

    starts: list[int]
    width: int
    stride: int  # from one start to the next: more than the width, if all values are multiples of it
    parts: int

    def last(self, start: int) -> float:
        return (start + self.width - 1) / self.parts

    def words(self, start: int) -> str:
        return span(start / self.parts, self.last(start))

    def middle(self, start: int) -> float:
        return (start + (self.width - 1) / 2) / self.parts

    def shares(self, series: Series) -> Array:
        values = np.rint(np.multiply(series.values, self.parts)).astype(np.int64)
        places = (values - self.starts[0]) // self.stride
        inside = (places >= 0) & (places < len(self.starts))
        return np.bincount(places[inside], np.asarray(series.chances)[inside], len(self.starts))

    def axes(self, peak: float, keys: Sequence[Key]) -> Axes:
        low, high = (self.middle(self.starts[end]) for end in (0, -1))
        margin = self.stride * max(0.7, (6 - len(self.starts)) / 2) / self.parts
        return Axes(low - margin, high + margin, peak, keys, least=min(low, 0), finest=1 / self.parts)


def reaching(series: Series, share: float) -> float:
    """Return the quantile: the smallest value whose cumulative chance reaches this share."""
    place = int(np.searchsorted(np.cumsum(series.chances), share * (1 - FUZZ)))
    return series.values[min(place, len(series.values) - 1)]


def bins_of(histogram: Histogram) -> Bins:
    """Return bins for nearly all the games. A sample takes those of its exact curve, which stay put as it grows."""
    ruling = [series for series in histogram.series if not series.games] or histogram.series
    cover = COVER if len(ruling) <= 2 else 0.98  # or the longest of many would squash all the rest
    parts = math.lcm(*(series.parts for series in histogram.series))
    lows = (
        reaching(one, 1 - cover if one.values[0] < 0 and len(one.values) > 20 else 1e-6) for one in ruling
    )
    low = round(min(lows) * parts)
    high = round(max(reaching(series, cover if len(series.values) > 20 else 1) for series in ruling) * parts)
    low = 0 if 0 < low < high / 4 and high > 20 else low
    common = max(math.gcd(*(round(value * parts) for series in ruling for value in series.values[:1000])), 1)
    common = common if any(len(series.values) > 1 for series in ruling) else 1
    count = (high - low) // common + 1
    stride = common * (1 if count <= MOST_BARS else int(round_step(count / MOST_BARS)))
    starts = list(range(low // stride * stride, high + 1, stride))
    return Bins(starts, 1 if stride == common else stride, stride, parts)


def _keys(histogram: Histogram, filled: bool) -> list[Key]:
    names = [series.name for series in histogram.series]
    if filled:
        return [Key(names[0], PALE_BLUE, filled=True), *(Key(name, VERMILION) for name in names[1:])]
    return line_keys(names)


def line_keys(names: Sequence[str]) -> list[Key]:
    # With few lines each has its own dashes too, for the sake of a black-and-white printer.
    every = 1 if len(names) <= len(DASHES) else len(PALETTE)
    return [
        Key(name, PALETTE[place % len(PALETTE)], DASHES[place // every % len(DASHES)])
        for place, name in enumerate(names)
    ]


def _has_subject(histogram: Histogram) -> bool:
    return len(histogram.series) == 1 or (len(histogram.series) == 2 and bool(histogram.series[0].games))


def _alt(histogram: Histogram) -> str:
    def told(series: Series) -> str:
        half, most = (amount(reaching(series, share)) for share in (0.5, 0.9))
        name = f"{series.name}: " if len(histogram.series) > 1 else ""
        return f"{name}{histogram.label} is at most {half} in half the games, and {most} in nine of ten."

    return " ".join(map(told, histogram.series[:8]))


def distribution(histogram: Histogram, games: str = "games", filled: bool | None = None) -> Drawing:
    """Return the chance of each value. If `filled`, the first series is bars; all others are lines.

    By default it is filled if it is alone, or is a sample with its exact curve.
    """
    filled = _has_subject(histogram) if filled is None else filled
    bins, keys = bins_of(histogram), _keys(histogram, filled)
    shares = [bins.shares(series) for series in histogram.series]
    axes = bins.axes(max(row.max() for row in shares) or 1, keys)
    middles = list(map(bins.middle, bins.starts))
    marks: list[Markup] = []
    for key, row in zip(keys, shares, strict=True):
        points = list(zip(middles, row.tolist(), strict=True))
        if key.filled:
            marks += _bars(axes, bins, row, key, histogram.label)
            continue
        marks.append(axes.line(points, key))
        if len(points) <= 40:
            marks += (tag("circle", cx=axes.x(x), cy=axes.y(y), r=2.5, fill=key.colour) for x, y in points)
    up = f"share of {games}" + f", in bins of {amount(bins.width / bins.parts)}" * (bins.width > 1)
    title = f"The distribution of {histogram.label}"
    return axes.drawing(
        title, _alt(histogram), marks, histogram.label + _unseen(histogram, bins), up, percent
    )


def _unseen(histogram: Histogram, bins: Bins) -> str:
    """Return a remark on the games that lie off the chart, if any do."""
    first, last, told = bins.starts[0] / bins.parts, bins.last(bins.starts[-1]), []
    for word, end, past in (("below", first, np.less), ("beyond", last, np.greater)):
        share = max(float(np.dot(past(one.values, end), one.chances)) for one in histogram.series)
        if share > 1e-6:
            most = "up to " * (len(histogram.series) > 1)
            told.append(f"{most}{percent(share, 2)} go {word} {amount(end)}")
    return f" ({', '.join(told)})" if told else ""


def _bars(axes: Axes, bins: Bins, shares: Array, key: Key, name: str) -> Iterator[Markup]:
    half = bins.stride * (0.42 if len(shares) <= 60 else 0.5) / bins.parts
    bars = (
        axes.bar(x - half, x + half, share, key.colour, f"{name} {bins.words(start)}: {percent(share)}")
        for start, x, share in zip(bins.starts, map(bins.middle, bins.starts), shares.tolist(), strict=True)
        if share
    )
    yield tag("g", bars, shape_rendering="crispEdges")


def cumulative(histogram: Histogram, games: str = "games", length: bool = False) -> Drawing:
    """Return the chance of each value or less. Of a `length`, that is the chance of being done by then."""
    bins, keys = bins_of(histogram), _keys(histogram, filled=False)
    axes = bins.axes(1, keys)
    ends = [bins.last(start) for start in (bins.starts[0] - bins.stride, *bins.starts)]
    marks = []
    for key, series in zip(keys, histogram.series, strict=True):
        totals = np.append(0, np.cumsum(series.chances))[np.searchsorted(series.values, ends, "right")]
        points = list(zip(np.clip(ends, axes.low, axes.high).tolist(), totals.tolist(), strict=True))
        marks.append(
            axes.line(_steps(points, axes.high) if len(points) <= 60 else points, key, len(keys) == 1)
        )
    if len(keys) == 1:
        marks += _landmarks(axes, histogram.series[0], "by" if length else "at most")
    which = "over by then" if length else "with that or less"
    up = f"share of games {which}" if games == "games" else f"share {which}, of {games}"
    title = "The chance of being done by then" if length else f"The cumulative chance of {histogram.label}"
    return axes.drawing(title, _alt(histogram), marks, histogram.label, up, percent)


def _steps(points: list[tuple[float, float]], end: float) -> Iterator[tuple[float, float]]:
    for (x, y), (following, _) in zip(points, [*points[1:], (end, 0)], strict=True):
        yield from ((x, y), (following, y))


def _landmarks(axes: Axes, series: Series, word: str) -> Iterator[Markup]:
    """Yield marks at the median and the 90th percentile."""
    for value in dict.fromkeys(reaching(series, share) for share in (0.5, 0.9)):
        share = min(float(np.dot(np.asarray(series.values) <= value, series.chances)), 1.0)
        x, y, on_left = axes.x(value), axes.y(share), axes.across(value) > 72
        text = f"{percent(share if share < 1 - 1e-12 else 1, 2)} {word} {amount(value)}"
        yield tag("line", x1=x, x2=x, y1=y, y2=axes.bottom, stroke=MUTED, stroke_dasharray="2 3")
        yield tag("circle", cx=x, cy=y, r=4, fill=BLUE, stroke="#fff", stroke_width=1.5)
        place = {"dx": -8, "dy": -6} if on_left else {"dx": 8, "dy": 14}
        yield label(text, x, y, "end" if on_left else None, fill=INK, **place, **HALO)


def chances(
    title: str, rows: Sequence[tuple[str, float]], what: str = "chance", due: Sequence[float] = ()
) -> Drawing:
    """Return a bar for each named chance, with a mark across it at what was `due`."""
    if len(rows) > MOST_ROWS and not due:
        ranked = sorted(rows, key=lambda row: -row[1])
        rest = ranked[MOST_ROWS - 1 :]
        rows = [*ranked[: MOST_ROWS - 1], (f"{len(rest):,} others", sum(chance for _, chance in rest))]
    peak = max([*(chance for _, chance in rows), *due]) or 1
    step, marks = round_step(peak / 5), []
    count, bottom = math.ceil(peak / step - 1e-9), LEVEL_ROW * len(rows) + 4
    for tick in range(count + 1):
        x, anchor = f"{0.2 + 99.6 * tick / count:.2f}%", {0: "start", count: "end"}.get(tick, "middle")
        marks.append(tag("line", x1=x, x2=x, y1=0, y2=bottom, stroke=RULE))
        marks.append(label(percent(tick * step), x, bottom + 16, anchor, font_size=11))
    for place, (name, chance) in enumerate(rows):
        top, width = LEVEL_ROW * place + 20, f"{99.6 * chance / (step * count):.2f}%"
        marks.append(_bar_name(shortened(name, 70), percent(chance, 4), 4, top))
        marks.append(tag("rect", x="0.2%", y=top, width=width, height=16, fill=PALE_BLUE))
    for place, chance in enumerate(due):
        x, y = f"{0.2 + 99.6 * chance / (step * count):.2f}%", LEVEL_ROW * place + 17
        marks.append(tag("line", x1=x, x2=x, y1=y, y2=y + 22, stroke=VERMILION, stroke_width=2.5))
    marks.append(label(what, "50%", bottom + 34, "middle", fill=INK))
    alt = ", ".join(f"{name} {percent(chance, 4)}" for name, chance in rows)
    return Drawing(title, f"{alt}.", join(marks), WIDTH, bottom + 40, stretches=True)


def _bar_name(name: str, figure: str, indent: int, top: int) -> Markup:
    """Return a name and its figure in bold, to stand above a level bar."""
    text = join([name, tag("tspan", figure, dx=8, font_weight="bold")])
    return label(text, indent, top - 6, fill=INK, **HALO)


def trace(title: str, values: Sequence[float], across: str, up: str, first: int = 0) -> Drawing:
    """Return a line of one figure, move by move."""
    every = math.ceil(len(values) / MOST_POINTS)
    points = list(enumerate(values, first))
    points = [*points[:-1:every], points[-1]]
    axes, key = Axes(first, max(points[-1][0], first + 1), max(*values, 5), floor=min(values)), Key(up, BLUE)
    dots = [tag("circle", cx=axes.x(x), cy=axes.y(y), r=3, fill=BLUE) for x, y in points if len(points) <= 80]
    alt = f"The {up} goes from {number(values[0])} to {number(values[-1])} by {across} {points[-1][0]:,}."
    return axes.drawing(title, alt, [axes.line(points, key), dots], across, up, tick_words)


def rates(found: Mapping[str, float]) -> Drawing:
    """Return a long run's rates. Counters such as square_0 to square_39 share an axis; others have a row each."""
    families: dict[str, dict[int, float]] = {}
    for name, rate in found.items():
        if keyed := re.fullmatch(r"(.+)_(\d{1,9})", name):
            families.setdefault(keyed[1], {})[int(keyed[2])] = rate
    for name, keys in sorted(families.items(), key=lambda family: -len(family[1])):
        if len(keys) >= FEWEST_KEYS and max(keys) - min(keys) < 10 * MOST_BARS and min(keys.values()) >= 0:
            return _by_key(name, keys)
    return _by_name(found)


def _by_key(name: str, found: Mapping[int, float]) -> Drawing:
    axes = Axes(min(found) - 0.7, max(found) + 0.7, max(found.values()) or 1)
    bars = [
        axes.bar(key - 0.42, key + 0.42, rate, PALE_BLUE, f"{name}_{key}: {number(rate, 4)}")
        for key, rate in found.items()
    ]
    top = max(found, key=found.__getitem__)
    alt = f"The highest rate is that of {name}_{top}: {number(found[top], 4)} per move."
    return axes.drawing(f"Each {name}, in the long run", alt, bars, name, "mean per move", number)


def _by_name(found: Mapping[str, float]) -> Drawing:
    """Return a level bar for each of the largest rates."""
    rows = sorted(found.items(), key=lambda row: -abs(row[1]))[:MOST_ROWS]
    some = f" (the {len(rows)} largest of {len(found):,})" * (len(found) > len(rows))
    bars = [Bar(name, number(rate, 4), rate, None) for name, rate in rows]
    return estimates("Per move, in the long run", bars, f"mean per move{some}")


def rows_of_bars(
    title: str, groups: Mapping[str, Sequence[int]], expected: Mapping[str, float], marked: Collection[str]
) -> Drawing:
    """Return each group's shares of the faces as a row of bars, all to one scale, with `marked` rows in red."""
    shares = {name: [n / sum(counts) for n in counts] for name, counts in groups.items() if any(counts)}
    scale = TALL / max(*expected.values(), *map(max, shares.values()))
    step, marks = (WIDTH - LEFT) / len(expected), []
    for place, face in list(enumerate(expected))[:: len(expected) // MOST_NUMBERED + 1]:
        marks.append(label(shortened(face, max(int(step / 7), 4)), LEFT + (place + 0.5) * step, 12, "middle"))
    for line, (name, row) in enumerate(shares.items(), 1):
        base, fill = 14 + ROW * line, VERMILION if name in marked else PALE_BLUE
        marks.append(label(shortened(name, 18), 0, base - 20, fill=INK, font_weight="bold"))
        marks.append(label(f"{sum(groups[name]):,} spins" + ", biased" * (name in marked), 0, base - 4))
        marks.append(tag("line", x1=0, x2=WIDTH, y1=base, y2=base, stroke=RULE))
        for place, (share, (face, due)) in enumerate(zip(row, expected.items(), strict=True)):
            left, level = LEFT + place * step, base - due * scale
            size = {"width": 0.7 * step, "height": share * scale}
            hint = tag("title", f"{name}, face {face}: {percent(share)}")
            marks.append(tag("rect", hint, x=left + 0.15 * step, y=base - share * scale, fill=fill, **size))
            marks.append(
                tag("line", x1=left + 0.05 * step, x2=left + 0.95 * step, y1=level, y2=level, stroke=INK)
            )
    bottom = 36 + ROW * len(shares)
    marks.append(
        label("share of spins, by face (the line is the share expected)", WIDTH / 2, bottom, "middle")
    )
    alt = f"Biased: {listing(marked)}." if marked else f"The share of each face: {listing(shares)}."
    return Drawing(title, alt, join(marks), WIDTH, bottom + 6)


class Bar(NamedTuple):
    """One level bar in a chart of estimates."""

    name: str
    words: str  # its value
    value: float
    error: float | None


def estimates(title: str, bars: Sequence[Bar], what: str, due: float | None = None) -> Drawing:
    """Return level bars, each with a whisker of two standard errors either way, and a line at what was `due`."""
    reaches = [bar.value + side * 2 * (bar.error or 0) for bar in bars for side in (-1, 1)]
    low, high = min(0, *reaches), max(0, due or 0, *reaches)
    scale, bottom = 99 / (high - low or 1), LEVEL_ROW * len(bars) + 4

    def x(value: float) -> str:
        return f"{0.5 + (value - low) * scale:.2f}%"

    marks: list[Markup] = [tag("line", x1=x(0), x2=x(0), y1=0, y2=bottom, stroke=MUTED)]
    for row, (name, words, value, error) in enumerate(bars):
        top, width = LEVEL_ROW * row + 20, f"{abs(value) * scale:.2f}%"
        marks.append(tag("rect", x=x(min(value, 0)), y=top, width=width, height=16, fill=PALE_BLUE))
        if due is not None:
            marks.append(
                tag("line", x1=x(due), x2=x(due), y1=top - 3, y2=top + 19, stroke=VERMILION, stroke_width=2)
            )
        if error:
            ends = {"x1": x(value - 2 * error), "x2": x(value + 2 * error)}
            marks.append(tag("line", **ends, y1=top + 8, y2=top + 8, stroke=INK, stroke_width=2))
        marks.append(_bar_name(shortened(name, 50), words, 8, top))
    captions = [what, *["black lines are two standard errors either way"] * any(bar.error for bar in bars)]
    marks += [label(caption, "50%", bottom + 16 * line, "middle") for line, caption in enumerate(captions, 1)]
    alt = ", ".join(f"{bar.name} {bar.words}" for bar in bars)
    return Drawing(title, f"{alt}.", join(marks), WIDTH, bottom + 16 * len(captions) + 6, stretches=True)
