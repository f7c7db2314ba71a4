"""`Page`: a result as blocks for people, data for programs, and its own charts.

Every format is rendered from a Page. Blocks are already in words, and no code reads those words back.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, singledispatch
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .._base.errors import plural
from .._base.parsing import ratio
from .._base.result import workings
from .._rules.deck import Deck, left_in
from .._rules.die import round_up
from .._rules.game import Game, is_under_way, plain, variations
from .._rules.survey import GameInfo
from . import words

if TYPE_CHECKING:
    from .charts import Drawing

Exporter = Callable[[Any], Any]  # gives an option as JSON and CSV are to have it
Sheet = dict[str, list[Any]]  # named columns of plain values
Charts = dict[str, Callable[[], "Drawing"]]  # how to draw each chart, by its name; the first is the default
Method = Literal["exact", "simulated"]


@dataclass(frozen=True)
class Text:
    """A paragraph. A "verbatim" one is never wrapped: a fraction, or a command to copy."""

    text: str
    tone: Literal["plain", "heading", "headline", "note", "verbatim"] = "plain"


@dataclass(frozen=True)
class Table:
    """Cells that are already in words. `align` has a letter per column, l or r."""

    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    align: str = ""


@dataclass(frozen=True)
class Series:
    """The chance of each value. Whatever the chances lack of 1 lies beyond the values."""

    name: str
    values: Sequence[float]
    chances: Sequence[float]
    games: int | None = None  # how many games a sampled series is of

    @cached_property
    def parts(self) -> int:
        """The common denominator of the values: 1 if they are whole, 2 if there are halves."""
        odd = (value for value in self.values if type(value) is float)
        return math.lcm(
            *(Fraction(value).limit_denominator(10**7).denominator for value in islice(odd, 1000))
        )


@dataclass(frozen=True)
class Histogram:
    """The first series is the subject, and any others are drawn over it."""

    label: str
    series: Sequence[Series]
    picture_only: bool = False  # left out of text, whose bars can show only one series


class Tile(NamedTuple):
    """One headline figure, drawn large."""

    label: str
    value: str
    unit: str
    error: str = ""  # the standard error of a sampled value


@dataclass(frozen=True)
class KeyFigures:
    """A few figures in large type. Only HTML shows them."""

    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Chart:
    """A drawing among the blocks. Only HTML shows it."""

    draw: Callable[[], "Drawing"]
    scrolls: bool = False  # on a narrow screen, rather than shrinking


Block = Text | Table | Histogram | KeyFigures | Chart


class Deferred(Mapping[str, Any]):
    """Data or a sheet that is slow to make, and that text does without."""

    def __init__(self, make: Callable[[], Mapping[str, Any]]) -> None:
        self._made = cache(make)

    def __getitem__(self, key: str) -> Any:
        return self._made()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._made())


@dataclass(frozen=True)
class Page:
    """What an answer shows, once, for every format: blocks for text and HTML, data for JSON, a sheet for CSV."""

    title: str
    body: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)  # for JSON
    sheet: Sheet | Deferred = field(default_factory=dict)  # for CSV
    charts: Callable[[], Charts] = dict  # a function, so that text loads none of the code that draws
    frame: Sheet | None = None  # for `result.table()`, where that differs from the sheet
    rules: str | None = None  # those in force, which come before the body
    caption: Sequence[str] = ()  # the small print beneath a chart that stands alone
    game: Game | None = None  # its board is one more chart, and its overview stands in for a page with none

    @property
    def blocks(self) -> Sequence[Block]:
        return self.body if self.rules is None else [Text(self.rules), *self.body]

    def extended(
        self, blocks: Iterable[Block], data: Mapping[str, Any], rows: Sequence[Sequence[Any]]
    ) -> "Page":
        """Return the page with more at the end of every format. A short row leaves its last columns empty."""
        sheet = {
            name: column + [row[at] if at < len(row) else None for row in rows]
            for at, (name, column) in enumerate(self.sheet.items())
        }
        return replace(self, body=[*self.body, *blocks], data={**self.data, **data}, sheet=sheet)


def page_about(
    info: GameInfo,
    body: Sequence[Block],
    data: Mapping[str, Any],
    sheet: Sheet,
    charts: Callable[[], Charts] = dict,
    *,
    method: Method = "exact",
    frame: Sheet | None = None,
    played: tuple[int, int] | None = None,
) -> Page:
    """Return the page of a result about one game, headed by its name and rules.

    `played` is the number of games and the seed, if the charts are of a simulation.
    """
    game, rules = info.game, words.rules(info)
    source = [f"{plural(played[0], 'game')} played, with seed {played[1]}."] if played else []
    caption, data = [rules, *source, *notes_in(body)], {**envelope(info, method), **data}
    return Page(game.name, body, data, sheet, charts, frame, rules, caption, game)


def notes_in(blocks: Iterable[Block]) -> list[str]:
    return [block.text for block in blocks if isinstance(block, Text) and block.tone == "note"]


def table_of(columns: Mapping[str, Sequence[str]], right: Collection[str]) -> Table:
    """Return a table of the columns that are not empty. Those named in `right` are aligned that way."""
    used = {name: cells for name, cells in columns.items() if any(cells)}
    align = "".join("r" if name in right else "l" for name in used)
    return Table(list(zip(*used.values(), strict=True)), list(used), align)


def sheet_of(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Sheet:
    listed = list(rows)
    return {name: [row[place] for row in listed] for place, name in enumerate(header)}


def envelope(info: GameInfo, method: Method = "exact") -> dict[str, Any]:
    """Return the keys that every JSON result starts with."""
    game, inner, first = info.game, workings(info.game), plain(info.game)
    optional = {
        "cut": any(info.cuts) and round_up(max(info.cuts)),
        "policies": {seat or "all": policy.name for seat, policy in inner.policies.items()},
        "choosers": info.seats.aims(game),
        "to_win": bool(inner.solo),
    }
    return {
        "schema": 1,
        "game": inner.id or game.name,
        "name": game.name,
        "settings": game.settings,
        "method": method,
        "notes": [*inner.notes, *words.peeking(info.seats)],
        **({"from": first.start} if is_under_way(first) else {}),
        **{variation.key: variation.times for variation in variations(game)},
    } | {key: value for key, value in optional.items() if value}


def jsonable(value: Any) -> Any:
    """Return any state, face or setting that a rule may use in a form that strict JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): jsonable(part) for key, part in value.items()}
    if isinstance(value, list | tuple | deque | range | set | frozenset):
        return [
            jsonable(part)
            for part in (sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
        ]
    if dataclasses.is_dataclass(value):
        return {part.name: jsonable(getattr(value, part.name)) for part in dataclasses.fields(value)}
    if isinstance(value, Deck):
        return jsonable(left_in(value))
    if isinstance(value, Fraction):
        return ratio(value)
    return jsonable(value.tolist()) if hasattr(value, "tolist") else str(value)


@singledispatch
def page_of(result: object) -> Page:
    """Return the result's page. Each module in `pages` registers the function for its kind of result."""
    raise TypeError(f"A {type(result).__name__} has no page.")


def choice_data(choice: Any, export: Exporter) -> dict[str, Any]:
    """Return the fields of a choice for JSON, with its `earlier`, `options` and `best` exported."""
    earlier, options = (list(map(export, some)) for some in (choice.earlier, choice.options))
    return {**vars(choice), "earlier": earlier, "options": options, "best": export(choice.best)}
