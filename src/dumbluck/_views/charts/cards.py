"""A strategy card, laid out as a table, as thresholds, as a coloured grid, or for CSV and JSON.

Neighbouring rows and columns that give the same advice are merged, except for programs.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

from ..._answers.strategy.cards import Card, Cards, Key, in_order
from ..._base.errors import listing
from ..._rules.fields import typed
from ..._rules.game import Game, is_under_way
from ..._rules.policy import names_of
from ..markup import Markup, join, tag
from ..page import Block, Chart, Sheet, Table, Text
from ..words import value_words
from . import INK, LETTER, WIDTH, Drawing, flow, label, round_step, shortened, spaced

MIXED = "mixed"
MOST_COLUMNS, TEXT_WIDTH, TALL = 20, 96, 24  # of a table, in columns, characters and rows
# Tints that differ in lightness as well as in hue, and that dark letters can be read on.
TINTS = ("#cfe6f7", "#ee9a5d", "#5fc2a2", "#f7e98a", "#d49fc3", "#6fa8dc", "#c9b79c", "#b5d46a")
GREY, PLAIN = "#c4c9d0", "#eef1f4"
TALLEST, ROW, LINE = 440, 22, 16  # pixels
MOST_ROWS = 80  # that each have room for words


class Run(NamedTuple):
    """Neighbouring places, both ends included, that hold the same."""

    first: int
    last: int
    held: Any


def runs(values: Iterable[Any]) -> list[Run]:
    groups = (
        (held, [place for place, _ in run]) for held, run in groupby(enumerate(values), lambda pair: pair[1])
    )
    return [Run(places[0], places[-1], held) for held, places in groups]


def _is_number(value: Any) -> bool:
    one = value[0] if type(value) is tuple and len(value) == 1 else value  # a single roll
    return isinstance(one, Real) and not isinstance(one, bool)


def _span(values: Sequence[Any]) -> str:
    if len(values) == 1 or not all(map(_is_number, values)):
        return ", ".join(map(value_words, values))
    first, last = value_words(values[0]), value_words(values[-1])
    return f"{first}{' to ' if first.startswith('-') else '–'}{last}"


class CardTable:
    """A Card with its rows and columns in order, and a word in each cell: "" where there is no such position."""

    def __init__(self, card: Card) -> None:
        self.card, self.rows = card, list(dict.fromkeys(row for row, _ in card.cells))
        self.columns = in_order(column for _, column in card.cells)
        sure = {at: held[0] for at, held in card.cells.items() if len(held) == 1}
        cells = dict.fromkeys(card.cells, MIXED) | dict(zip(sure, names_of(list(sure.values())), strict=True))
        self.words = [[cells.get((row, column), "") for column in self.columns] for row in self.rows]
        self.options = sorted(dict.fromkeys(cells.values()), key=MIXED.__eq__)

    @property
    def title(self) -> str:
        card = self.card
        fixed = listing(f"{name}={typed(value)}" for name, value in card.fixed.items())
        whose = f", for seat {card.seat}" if card.seat else ""
        return f"{card.about or 'The best choice'}{whose}{f', with {fixed}' if fixed else ''}"

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > MOST_COLUMNS

    @cached_property
    def initials(self) -> dict[str, str]:
        """The shortest beginning that tells each option apart."""
        short = {MIXED: "?", "": ""}
        for word in set(self.options) - {MIXED}:
            others = [other.lower() for other in self.options if other not in (word, MIXED)]
            starts = (word[:size] for size in range(1, len(word)) if word[0].isalpha())
            fits = (start for start in starts if not any(other.startswith(start.lower()) for other in others))
            short[word] = next(map(str.capitalize, fits), word)
        return short

    def blocks(self) -> Iterator[Block]:
        yield Text(self.title, "heading")
        if len(self.options) == 1:
            yield Text("Every cell is mixed." if self.options == [MIXED] else f"Always {self.options[0]}.")
        else:
            yield from self._thresholds() if self.is_wide else self._matrix()

    def merged(self, lines: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return each row's labels and words. Neighbours become one row if they agree wherever both have a position."""
        groups: list[tuple[list[Key], list[str]]] = []
        for row, line in zip(self.rows, lines, strict=True):
            rows, words = groups[-1] if groups else ([()], [])
            joins = (
                rows[-1] and rows[-1][:-1] == row[:-1] and _is_number(rows[-1][-1]) and _is_number(row[-1])
            )
            if joins and all(a == b or not (a and b) for a, b in zip(words, line, strict=True)):
                groups[-1] = [*rows, row], [a or b for a, b in zip(words, line, strict=True)]
            else:
                groups.append(([row], list(line)))
        return [
            [*map(value_words, rows[0][:-1]), _span([row[-1] for row in rows]), *words]
            for rows, words in groups
        ]

    def _matrix(self) -> Iterator[Block]:
        """Yield the card as a table. To fit the page, words are cut to initials, and then equal columns are merged."""
        each = [Run(place, place, None) for place in range(len(self.columns))]
        alike = runs(zip(*self.words, strict=True)) if all(map(_is_number, self.columns)) else each
        for columns, short in ((each, False), (each, True), (alike, True)):
            heads = [_span(self.columns[first : last + 1]) for first, last, _ in columns]
            header = [*self.card.rows[:-1], f"{self.card.rows[-1]} \\ {self.card.columns}", *heads]
            lines = [[line[run.first] for run in columns] for line in self.words]
            rows = self.merged([[self.initials[word] if short else word for word in line] for line in lines])
            if _width([header, *rows]) <= TEXT_WIDTH:
                break
        yield Table(rows, header)
        if key := short and [
            f"{self.initials[word]} is {word}" for word in self.options if self.initials[word] != word
        ]:
            yield Text(f"{listing(key, 30)}.", "note")

    def _thresholds(self) -> Iterator[Block]:
        """Yield a wide card as the ranges of columns in which each option is best, such as "21 or more"."""
        stretches, name = list(map(self._stretches, self.words)), self.card.columns
        plain = (
            len(self.options) <= 4 and all(map(_is_number, self.columns)) and max(map(len, stretches)) <= 8
        )
        if not plain:
            rows = [
                [*map(value_words, row), words, word]
                for row, own in zip(self.rows, stretches, strict=True)
                for word, words in own
            ]
            yield Table(rows, [*self.card.rows, name, "best"])
            return
        usual = Counter(own[0][0] for own in stretches if own[0][0] != MIXED).most_common(1)
        told = [word for word in self.options if not usual or word != usual[0][0]]
        lines = [[_where(word, own) for word in told] for own in stretches]
        header = [*self.card.rows, *(f"{word} if {name} is" for word in told)]
        yield _folded(self.merged(lines), header)
        yield from (Text(f"Otherwise {word}.") for word, _ in usual)

    def _stretches(self, line: Sequence[str]) -> list[tuple[str, str]]:
        """Return each word in a row, with the columns that it holds for."""
        columns = [column for column, word in zip(self.columns, line, strict=True) if word]
        found, numbers = runs(filter(None, line)), all(map(_is_number, columns))
        if not numbers:
            return [
                (word, value_words(column)) for column, word in zip(columns, filter(None, line), strict=True)
            ]
        spans = [(word, _span(columns[first : last + 1])) for first, last, word in found]
        last = f"{value_words(columns[found[-1].first])} or more" if len(found) > 1 else "anything"
        return [*spans[:-1], (found[-1].held, last)]


def _where(word: str, stretches: Sequence[tuple[str, str]]) -> str:
    return ", ".join(words for held, words in stretches if held == word) or "never"


def _width(rows: Sequence[Sequence[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True))


def _folded(rows: Sequence[Sequence[str]], header: Sequence[str]) -> Table:
    """Return a tall and narrow table as several parts, side by side."""
    parts = max(min(math.ceil(len(rows) / TALL), TEXT_WIDTH // _width([header, *rows])), 1)
    height = math.ceil(len(rows) / parts)
    padded = [*rows, *[[""] * len(header)] * (height * parts - len(rows))]
    lines = [[cell for row in padded[line::height] for cell in row] for line in range(height)]
    return Table(lines, [*header] * parts)


def card_notes(game: Game, cards: Cards) -> Iterator[str]:
    """Yield the sentences that say what the cards leave out, and how to see it."""
    if any(card.mixed for card in cards.cards):
        yield (
            "In a mixed cell the best option depends on something else too: on the rolls, which can be a side of "
            "--grid, or on a field, which --from can fix."
        )
    if fixed := dict.fromkeys(
        name for card in cards.cards for name in card.fixed if not cards.were_asked_for
    ):
        yield f"For another {listing(fixed, last='or')}, give it with --from."
    if cards.cards and is_under_way(game) and not cards.were_asked_for:
        yield "This speaks only of positions that play can still come to. --grid covers the whole game."
    if cards.leave_out_rolled and cards.cards:
        yield "Some choices depend on more than this, such as the rolls, and have no card here."


def card_sheet(cards: Sequence[Card]) -> Sheet:
    """Return the cards for CSV, one below another, with no rows or columns merged."""
    layouts, rows = list(map(CardTable, cards)), list[dict[str, Any]]()
    for layout in layouts:
        card, heads = (
            layout.card,
            [f"{layout.card.columns}={value_words(column)}" for column in layout.columns],
        )
        whose = {"card": layout.title} if len(layouts) > 1 else {}
        for row, line in zip(layout.rows, layout.words, strict=True):
            labels = {
                name: one if type(one) is int else value_words(one)
                for name, one in zip(card.rows, row, strict=True)
            }
            rows.append(whose | labels | dict(zip(heads, line, strict=True)))
    names = (
        ["card"] * (len(layouts) > 1)
        + [name for card in cards for name in card.rows[:-1]]
        + [cards[0].rows[-1]]
    )
    columns = in_order(column for layout in layouts for column in layout.columns)
    names += [f"{cards[0].columns}={value_words(column)}" for column in columns]
    return {name: [row.get(name, "") for row in rows] for name in names}


def card_data(card: Card, told: Callable[[Any], Any]) -> dict[str, Any]:
    """Return a card for JSON. A cell has its `best` option, or else the several that make it `mixed`."""
    cells = [
        {
            "row": row,
            "column": column,
            "best": told(held[0]) if len(held) == 1 else None,
            "mixed": held[1:] and tuple(map(told, held)),
        }
        for (row, column), held in card.cells.items()
    ]
    return {key: getattr(card, key) for key in ("about", "seat", "fixed", "rows", "columns")} | {
        "cells": cells
    }


def drawn_blocks(cards: Sequence[Card]) -> Iterator[Block]:
    """Yield the cards for a browser: drawn, and in words too if a drawing is too wide to read or has one colour."""
    layouts = list(map(CardTable, cards))
    if varied := [layout for layout in layouts if len(layout.options) > 1]:
        yield Chart(lambda: draw_cards(varied), scrolls=True)
    for layout in layouts:
        if layout.is_wide or layout not in varied:
            yield from layout.blocks()


def draw_cards(layouts: Sequence[CardTable]) -> Drawing:
    """Return the cards one above another, with each option in one colour throughout."""
    options = list(dict.fromkeys(word for layout in layouts for word in layout.options if word != MIXED))
    colours = dict.fromkeys(options, PLAIN) | dict(zip(options, TINTS, strict=False)) | {MIXED: GREY}
    parts, top = list[Markup](), 0.0
    for layout in layouts:
        grid = CardDrawing(layout, colours)
        parts.append(tag("g", grid.parts(), transform=f"translate(0 {top:.0f})"))
        top += grid.bottom + 18
    sides = listing(
        dict.fromkeys(name for layout in layouts for name in (*layout.card.rows, layout.card.columns))
    )
    alt = f"Whether to choose {listing(options, last='or')}, by {sides}."
    return Drawing("The card", alt, join(parts), WIDTH, math.ceil(top - 14))


class CardDrawing:
    """One card as coloured cells, with its title, its key and the names of its rows and columns."""

    def __init__(self, layout: CardTable, colours: Mapping[str, str]) -> None:
        self.layout, self.colours = layout, colours
        merged, names = layout.merged(layout.words), len(layout.card.rows)
        roomy = not layout.is_wide and len(merged) <= MOST_ROWS
        self.rows = [tuple(row[:names]) for row in merged] if roomy else layout.rows
        self.words = [row[names:] for row in merged] if roomy else layout.words
        self.labels = [[shortened(value_words(part), 24) for part in row] for row in self.rows]
        named = zip(layout.card.rows, *self.labels, strict=True)
        self.gutters = [12 * LETTER * max(map(len, column)) + 10 for column in named]
        self.left = min(sum(self.gutters), WIDTH / 2)
        self.across = min((WIDTH - self.left - 8) / len(layout.columns), 72)
        self.down = ROW if roomy else min(TALLEST / len(self.rows), ROW)
        keyed = layout.options[: len(TINTS)] + [MIXED] * (MIXED in layout.options[len(TINTS) :])
        places = flow(12 * LETTER * len(word[:24]) + 34 for word in keyed)
        self.keys = [(word, x, y + 36) for word, (x, y) in zip(keyed, places, strict=True)]
        self.top = self.keys[-1][2] + 52
        self.bottom = self.top + self.down * len(self.rows)

    def parts(self) -> Iterator[Markup]:
        yield label(shortened(self.layout.title, 90), 0, 14, font_size=14, font_weight="bold", fill=INK)
        for word, x, y in self.keys:
            yield tag("rect", x=x, y=y - 11, width=13, height=13, fill=self.colours[word])
            yield label(shortened(word, 24), x + 18, y, fill=INK)
        yield tag("g", self._cells(), shape_rendering="crispEdges")
        yield from self._words()
        yield from self._column_heads()
        yield from self._row_heads()

    def _cells(self) -> Iterator[Markup]:
        """Yield the coloured cells. Big ones stand apart, and small ones run together."""
        apart = min(self.across, self.down) >= LINE
        for place, line in enumerate(self.words):
            for first, last, word in [(at, at, one) for at, one in enumerate(line)] if apart else runs(line):
                size = {"width": (last - first + 1) * self.across - apart, "height": self.down - apart}
                if word:
                    x, y = self.left + first * self.across, self.top + place * self.down
                    yield tag("rect", x=x, y=y, **size, fill=self.colours[word])

    def _words(self) -> Iterator[Markup]:
        """Yield the option in each cell: in full or by its initials, or not at all if even those do not fit."""
        layout, room = self.layout, self.across / (11 * LETTER)
        short = max(map(len, layout.options)) > room
        if (
            min(self.across, self.down) < LINE
            or max(len(layout.initials[word]) for word in layout.options) > room
        ):
            return
        for place, line in enumerate(self.words):
            for at, word in enumerate(line):
                if word:
                    text, y = layout.initials[word] if short else word, self._middle(place)
                    yield label(
                        text, self.left + (at + 0.5) * self.across, y, "middle", font_size=11, fill=INK
                    )

    def _middle(self, place: int) -> float:
        return self.top + (place + 0.5) * self.down + 3.5

    def _column_heads(self) -> Iterator[Markup]:
        columns = self.layout.columns
        heads = [shortened(value_words(column), 14) for column in columns]
        yield label(self.layout.card.columns, self.left, self.top - 24, font_weight="bold")
        for place in _ticks(columns, (12 * LETTER * max(map(len, heads)) + 8) / self.across):
            yield label(heads[place], self.left + (place + 0.5) * self.across, self.top - 7, "middle")

    def _row_heads(self) -> Iterator[Markup]:
        """Yield the names and values of the rows' fields, with a line above each group of rows."""
        rows, names = self.rows, self.layout.card.rows
        ends = [self.left - 8 - sum(self.gutters[place + 1 :]) for place in range(len(names))]
        yield from (
            label(name, x, self.top - 7, "end", font_weight="bold")
            for name, x in zip(names, ends, strict=True)
        )
        for first, last, _ in runs(row[:-1] for row in rows):
            if first:
                y = self.top + first * self.down
                yield tag(
                    "line",
                    x1=0,
                    x2=self.left + self.across * len(self.layout.columns),
                    y1=y,
                    y2=y,
                    stroke=INK,
                )
            yield from (
                label(text, x, self._middle(first), "end")
                for text, x in zip(self.labels[first][:-1], ends, strict=False)
            )
            for place in _ticks([row[-1] for row in rows[first : last + 1]], LINE / self.down):
                yield label(self.labels[first + place][-1], ends[-1], self._middle(first + place), "end")


def _ticks(values: Sequence[object], apart: float) -> Iterator[int]:
    """Return the places to label: at least so far apart, and at round numbers if there are any."""
    places: Sequence[int] = range(len(values))
    if apart > 1 and len(numbers := [value for value in values if type(value) is int]) > 1:
        step = round_step(apart * (numbers[-1] - numbers[0]) / (len(numbers) - 1))
        rounded = [at for at, value in enumerate(values) if type(value) is int and not value % step]
        places = rounded if len(rounded) > 1 else places
    return spaced(places, range(len(values)), apart * 0.8)
