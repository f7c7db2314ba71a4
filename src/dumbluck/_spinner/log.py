"""A log of spins as arrays, from a list, a tally or a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import GameError, brief, listing, plural
from .._base.parsing import whole
from .._base.tables import HEAD, Sheet, is_workbook, read_sheets, split_ends
from .._runtime.kernel import Array
from .cells import CellKind, Lexer, Role
from .columns import CHOOSE, Column, columns_of, having, named
from .layout import SAMPLE, SKIPPED, LogTable
from .wheel import Wheel, plainly

MOST_COUNT = 10**12
MOST_UNHEADED = 9  # dice; longer rows of equal length are one list, wrapped
_ONE = {"players": "player", "dice": "die"}


class Labels(NamedTuple):
    """Which player or die each entry of a log belongs to."""

    names: list[str]
    codes: Array  # by entry of the log: its place in `names`


class Log(NamedTuple):
    """The spins of a log, in arrays with an entry for each spin, or for each row of a tally."""

    places: Array  # by entry: the place of its face on the die, or LINE
    counts: Array | None  # by entry, in a tally: how many spins it stands for
    labels: dict[str, Labels]  # "players" and "dice", where the log gives them
    notes: tuple[str, ...] = ()  # how it was read, in sentences
    ordered: bool = True  # whether the entries stand in the order that they were spun


class Roster(dict[str, int]):
    """Numbers players or dice as they appear. Letter case and stray spaces do not make a new one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._known: dict[str, int] = {}

    def __missing__(self, name: str) -> int:
        tidy = name.strip().rstrip(": ")
        self[name] = code = self._known.setdefault(plainly(tidy), len(self.names))
        if code == len(self.names):
            self.names.append(tidy)
        return code

    def codes(self, names: Iterable[str]) -> Array:
        codes = np.fromiter(map(self.__getitem__, names), np.intp)
        return codes.astype(np.min_scalar_type(len(self.names)))


def log_of(spins: Any, labels: Mapping[str, Any], wheel: Wheel) -> Log:
    """Return the Log of a tally, or of a list of spins with a list for each kind of label."""
    if isinstance(spins, Mapping):
        if labels:
            kind = next(iter(labels))
            raise GameError(f"A tally does not say who spun what. Give the spins one by one, or no {kind}.")
        counts = [whole(count, f"The count of {brief(face)}", 0, MOST_COUNT) for face, count in spins.items()]
        return Log(_places(wheel, list(spins), "Entry"), np.array(counts, np.int64), {}, ordered=False)
    places = _places(wheel, _listed(spins, "spins"), "Spin")
    return Log(places, None, {kind: _labels(kind, names, len(places)) for kind, names in labels.items()})


def _listed(entries: Any, what: str) -> list[Any]:
    if isinstance(entries, str):
        return re.findall(r"[^,;\s]+", entries)
    if not isinstance(entries, Iterable):
        raise GameError(f"Give the {what} as a list, not {brief(entries)}.")
    return list(entries)


def _places(wheel: Wheel, entries: list[Any], noun: str) -> Array:
    known = lru_cache(maxsize=None, typed=True)(wheel.place)
    places = [known(entry) if entry.__hash__ else wheel.place(entry) for entry in entries]
    if None in places:
        at = places.index(None)
        raise GameError(f"{noun} {at + 1:,}: " + wheel.not_a_face(entries[at]).message)
    return np.array(places, np.int16)


def _labels(kind: str, given: Any, spins: int) -> Labels:
    names, roster = _listed(given, kind), Roster()
    if len(names) != spins:
        number = f"1 {_ONE[kind]}" if len(names) == 1 else f"{len(names):,} {kind}"
        raise GameError(
            f"There are {plural(spins, 'spin')} and {number}. Give the {_ONE[kind]} of each spin."
        )
    return Labels(roster.names, roster.codes(map(str, names)))


def read_log(data: bytes, wheel: Wheel, chosen: Sequence[str] = ()) -> Log:
    """Return the spins in a file, from the `chosen` columns if any. Of a workbook, the first sheet with faces."""
    lexer = Lexer(wheel)
    if data.count(b"\n") > 2 * HEAD and not is_workbook(data):
        with suppress(GameError):  # a long log is laid out by its ends, unless its middle is unlike them
            return _read(*split_ends(data, SKIPPED), lexer, chosen)
    sheets = read_sheets(data) or [Sheet("", [])]
    first, *others = [sheet for sheet in sheets if _faces_in(sheet, lexer) > 1] or sheets[:1]
    log = _read(first, (), lexer, chosen)
    note = f"Read the sheet {brief(first.name)}, and not {listing(brief(sheet.name) for sheet in others)}."
    return log._replace(notes=(note, *log.notes)) if others else log


def _faces_in(sheet: Sheet, lexer: Lexer) -> int:
    return sum(lexer.kind(cell) is CellKind.FACE for row in sheet.rows[:100] for cell in row.cells)


def _read(sheet: Sheet, middle: Iterable[list[list[str]]], lexer: Lexer, chosen: Sequence[str]) -> Log:
    """Return the spins of a sheet. The batches of rows in `middle` belong after its line HEAD."""
    grid = LogTable(sheet, lexer)
    builder = _LogBuilder(columns_of(grid, chosen), lexer)
    head = [row for row in grid.rows if row.line <= HEAD]
    builder.add([row.cells for row in head], [row.line for row in head])
    for batch in middle:
        builder.add(batch, range(len(batch)))
    tail = grid.rows[len(head) :]
    builder.add([row.cells for row in tail], [row.line for row in tail])
    return builder.log(grid.notes)


class _LogBuilder:
    """Gathers spins row by row, and left to right, a batch of rows at a time."""

    def __init__(self, columns: list[Column], lexer: Lexer) -> None:
        self.lexer, self.known = lexer, {column.place for column in columns}
        self.spins, players, dice, self.counts, aside = (having(role, columns) for role in Role)
        self.aside, self.sources = aside + players[1:], self.counts or self.spins
        self.labels = {kind: found for kind, found in (("players", players[:1]), ("dice", dice)) if found}
        people = len(self.sources) > 1 and not players and not any(column.named for column in self.sources)
        kind = "players" if people else "dice"
        # What the headings over the spins name, if anything.
        self.headed = kind if kind not in self.labels and all(c.heading for c in self.sources) else ""
        self.rosters: dict[str, Roster] = defaultdict(Roster)
        self.arrays: dict[str, list[Array]] = defaultdict(list)  # the parts of each array of the Log
        self.above: dict[int, str] = defaultdict(str)  # by column: its last label
        self.sizes: Counter[int] = Counter()  # rows, by how many spins they hold
        self.carried: Counter[str] = Counter()  # rows that took a player or a die from above

    def add(self, rows: list[list[str]], lines: Sequence[int]) -> None:
        """Add the spins of some rows. It is an error if those do not fit the roles of the columns."""
        table = dict(enumerate(zip_longest(*rows, fillvalue="")))
        if any(any(map(self.lexer.is_filled, table[place])) for place in table.keys() - self.known):
            raise GameError("A column starts late.")
        table = defaultdict(lambda: ("",) * len(rows), table)
        codes = {kind: self._codes(kind, table)[:, None] for kind in self.labels}
        if self.headed:
            codes[self.headed] = self.rosters[self.headed].codes(column.name for column in self.sources)
        # From here on, `texts`, `codes` and `sizes` are indexed by cell of spins, row by row.
        spun = [table[column.place] for column in self.spins * (len(self.counts) or 1)]
        texts, shape = list(chain.from_iterable(zip(*spun, strict=True))), (len(rows), len(spun))
        codes = {kind: np.broadcast_to(found, shape).ravel() for kind, found in codes.items()}
        if others := self.lexer.wheel.other_dice(dice := self.rosters["dice"].names):
            pairs = zip(texts, codes["dice"].tolist(), strict=True)
            texts = ["" if dice[die] in others else text for text, die in pairs]
        faces = self._faces(texts, lines)
        sizes = np.fromiter(map(len, faces), np.intp)
        self.sizes.update(sizes.reshape(shape).sum(axis=1).tolist())
        for kind, found in codes.items():
            if (lost := (found == self.rosters[kind].get("", -1)) & (sizes > 0)).any():
                problem = f"The spin has no {_ONE[kind]}. Fill in {named(self.labels[kind])}."
                raise GameError(f"line {lines[lost.argmax() // len(spun)]}: {problem}")
            self.arrays[kind].append(found.repeat(sizes))
        self.arrays["places"].append(np.fromiter(chain.from_iterable(faces), np.int16))
        for row, at in zip(*sizes.reshape(shape).nonzero(), strict=True) if self.counts else ():
            text, what = table[self.counts[at].place][row], f"The count on line {lines[row]}"
            if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
                raise GameError(f"{what} may be {text[:-4]} or {text[:-4]}000. Write it without the point.")
            count = whole(text or 0, what, 0, MOST_COUNT)
            self.arrays["counts"].append(np.full(sizes[row * len(spun)], count))

    def _codes(self, kind: str, table: dict[int, tuple[str, ...]]) -> Array:
        """Return the number of each row's player or die. A blank cell repeats the one above."""
        parts = []
        for column in self.labels[kind]:
            texts = (self.above[column.place], *table[column.place])
            if not {self.lexer.kind(text) for text in set(texts)} <= {CellKind.BLANK, *column.kinds}:
                raise GameError(f"Column {column} changes its use.")
            if blanks := texts[1:].count(""):
                self.carried[_ONE[kind]] += blanks
                texts = tuple(accumulate(texts, lambda above, text: text or above))
            self.above[column.place] = texts[-1]
            parts.append(texts[1:])
        names = map(str.strip, map(" ".join, zip(*parts, strict=True))) if parts[1:] else parts[0]
        return self.rosters[kind].codes(names)

    def _faces(self, texts: list[str], lines: Sequence[int]) -> list[tuple[int, ...]]:
        """Return for each cell the places of its faces, or name the line of one that holds something else."""
        found, several = {}, any(column.several for column in self.spins)
        for text in dict.fromkeys(texts):
            places = self.lexer.places(text)
            decimal = text.count(",") == 1 and " " not in text and len(places or ()) > 1 and not several
            if places is None or decimal:  # 3,5 among single spins is more likely three and a half
                line = lines[texts.index(text) * len(lines) // len(texts)]
                choose = " " + CHOOSE if len(self.known) > 1 else ""
                raise GameError(f"line {line}: " + self.lexer.wheel.not_a_face(text).message + choose)
            found[text] = places
        return list(map(found.__getitem__, texts))

    def log(self, remarks: list[str]) -> Log:
        arrays = {name: np.concatenate(self.arrays.pop(name)) for name in list(self.arrays)}
        places, counts = arrays.pop("places"), arrays.pop("counts", None)
        labels = {kind: Labels(self.rosters[kind].names, codes) for kind, codes in arrays.items()}
        log = Log(places, counts, labels, (*self._notes(len(places)), *remarks), not self.counts)
        apart = self.headed and self.sources[1:]
        return log if self.counts else _by_rows(log, set() if apart else set(self.sizes) - {0})

    def _notes(self, spins: int) -> Iterator[str]:
        """Yield sentences that say how the table was read. It is an error if all its spins are of other dice."""
        if self.counts:
            yield f"Read a tally, with counts in {named(self.counts)}. It has no order."
        elif any(column.heading for column in self.spins):
            yield f"Read the spins from {named(self.spins)}."
        yield from (f"The {kind} are in {named(columns)}." for kind, columns in self.labels.items())
        if self.headed and self.sources[1:]:
            yield f"Each of those is tested as a {_ONE[self.headed]}."
        for one, rows in self.carried.items():
            yield f"{plural(rows, 'row')} without a {one} went to the one above."
        if others := self.lexer.wheel.other_dice(self.rosters["dice"].names):
            remedy = self.lexer.wheel.remedy(others)
            note = f"The spins of {listing(others)} are of another die. To test them, " + remedy + "."
            if not spins:
                raise GameError(note)
            yield note
        if self.sizes[0]:
            yield f"Skipped {plural(self.sizes[0], 'row')} without a spin."
        if self.aside:
            yield f"Left out {named(self.aside)}."


def _by_rows(log: Log, widths: set[int]) -> Log:
    """Return the log, marked as sorted or as of several dice if its rows show that. They hold `widths` spins."""
    if len(log.places) >= 20 and _is_sorted(log.places[None], 2):
        return log._replace(notes=(*log.notes, "The spins are sorted, so they have no order."), ordered=False)
    width = widths.pop() if len(widths) == 1 else 0
    if not 1 < width <= MOST_UNHEADED or len(log.places) < width**2:
        return log
    period = len(np.unique(log.places[:SAMPLE]))
    if np.array_equal(log.places[period:], log.places[:-period]):
        return log  # one spinner that goes round in order, however its lines are wrapped
    if _is_sorted(log.places.reshape(-1, width), 12):  # as players call a throw: six-four, never four-six
        note = "Each row is sorted, so its dice cannot be told apart."
        return log._replace(notes=(*log.notes, note), ordered=False)
    if "dice" in log.labels and len(log.labels["dice"].names) > 1:
        return log
    codes = np.tile(np.arange(width, dtype=np.uint8), len(log.places) // width)
    dice = Labels([f"die {place + 1}" for place in range(width)], codes)
    note = f"Every row has {width} spins, so each place in the row is tested as a die."
    return log._replace(labels=log.labels | {"dice": dice}, notes=(*log.notes, note))


def _is_sorted(rows: Array, least: int) -> bool:
    """Return whether all rows only rise, or all only fall, and do so at least so many times."""
    steps = np.diff(rows)
    return bool(np.count_nonzero(steps) >= least and (steps.min() >= 0 or steps.max() <= 0))
