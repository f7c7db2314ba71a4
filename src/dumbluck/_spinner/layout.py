"""Working out the layout of a log: what its cells hold, where its table is, and what each column is for.

A heading says what a column is for, and failing that its cells do. Where there are two readings, the user is asked.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from itertools import chain, dropwhile, groupby, islice, pairwise, zip_longest
from typing import cast

from .._base.errors import GameError, argument, brief, listing, unknown
from .._base.tables import Row, Sheet
from .wheel import Wheel, plainly

SAMPLE = 200  # rows that show what is usual
WIDEST = 200  # columns
MOST_DERIVED = 9  # columns; of more dice, the highest is nearly always the top face
LONG_TEXT = 100  # characters, which no single entry has
CHOOSE = "Name the column of spins with " + argument("column") + ", by its heading or its number."
_NO_SPINS = "It holds no spins. Write the faces that came up, such as 3 6 1 4, or a table with a spin column."


class CellKind(Enum):
    """What a cell holds."""

    FACE = auto()
    NUMBER = auto()  # that is no face
    STAMP = auto()  # a date, a time or a label such as "Game 2:"
    WORD = auto()
    BLANK = auto()


class Role(Enum):
    """What a column is for."""

    SPINS = auto()
    PLAYERS = auto()
    DICE = auto()  # which die it was
    COUNTS = auto()
    ASIDE = auto()


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_WHEN = re.compile(
    rf"""(?<![\w.:/-])(?:
        \d{{1,4}}(?:[-/]\d{{1,2}}[-/]|\.\d{{1,2}}\.)\d{{2,4}} | \d{{4}}[-/]\d\d[-/]\d | \d{{1,2}}/\d{{1,2}}(?![/\d])
      | {_DAY}[ -]{_MONTH}[ ,-]+\d{{4}} | {_DAY}-{_MONTH}(?:-\d\d)? | {_MONTH}[ ]{_DAY},?[ ]\d{{4}}
      | \d{{1,2}}:\d\d | \d{{1,2}}[ ]?[ap]m\b | (?:mon|tues|wednes|thurs|fri|satur|sun)day\b
    )(?:[T_]\d\d)?(?::\d\d)*(?:\.\d+)?(?:[ ]?[ap]m\b|[ ]?(?:Z|UTC|GMT)\b|[+-]\d\d:?\d\d)?""",
    re.IGNORECASE | re.VERBOSE,
)
_UNIT = r"(?:spin|roll|throw|trial|turn|round|game|move|day|session|set|batch|row)s?"
_ORDINAL = re.compile(rf"(?i)(?:{_UNIT} ?)?#?\d+ ?[:)]|{_UNIT} ?#?\d+|#\d+|{_UNIT}:")
# What may begin a line: "Ann:", "Player 2" or "17)", but no time of day.
_LABEL = re.compile(rf"(?i)([^:,;]*[^:,;\d]\d*|\d+):(?!\d\d)|(player|{_UNIT}) #?\d+(?=\s+\S)|\d+\)")
_NUMBER = re.compile(r"(?i)[-+−]?[.,]?\d[\d.,'’ \xa0\u202f]*(e[-+]?\d+)?")
_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "?"}

# A ruled line or a comment, but no heading, index or spreadsheet error.
SKIPPED = re.compile(r"[-=+|:_*`\s\[\](){}]*$|\s*(?:#(?![,;|\t\d]|[A-Z/0]+[!?]|N/A)|//)")
_FOOTER = re.compile(r"(?i)\W*(grand )?(totals?|sum|average|avg|mean|count)\b")
_TALLY_LINE = re.compile(r"(\w+?)(?:(?<=\d)'?s)?\s*(?:[:=–]|-+>?|→)\s*(\d+)(?: times)?(?: \(.*%\))?")

_NUMBERED = re.compile(r"(?i)(player|child|seat|die|dice|spin(ner)?|roll|throw)s? ?#?\d+")
_LONE_HEADING = re.compile(r"(?i)(spin|roll|throw|result|face|value)s?|dic?e|d\d+")
_DIE = re.compile(r"(?i)\b(die|dice|1?d(?=\d))(\b|[_\d])")
_RESULT = re.compile(r"(?i)\b(face|side|result|outcome|value|pips)s?\b")
_STATISTIC = re.compile(
    r"(?i)%|\b(expected|percent\w*|share|chance|probability|all|both|together|diff\w*|rel\w*|cum\w*|total)\b"
)
# The first that matches a heading stands: "spin time" is a time, and "number spun" is a spin.
_HEADINGS = (
    (Role.ASIDE, r"date|time|timestamp|datetime|when|day|month|year|week|hour|minute|seconds"),
    (Role.ASIDE, r"notes?|comments?|winner|doubles"),
    (Role.COUNTS, r"counts?|tally|times|frequency|freq|observed|occurrences|how many|(number|#) of|num dice"),
    (Role.PLAYERS, r"by|who"),
    (Role.DICE, r"(die|dice) (#|no|nr|num|number|id|name|type|kind|used)|which (die|dice)|colou?r"),
    (Role.SPINS, r"results?|outcomes?|faces?|values?|spun|rolled|landed|pips"),
    (Role.PLAYERS, r"players?|names?|person|child|kid|student|seat|roller"),
    (Role.ASIDE, r"#|no|nr|id|index|idx|order|seq|row|unnamed|(spin|roll|throw) (number|num)"),
    (Role.ASIDE, r"trial|attempt|turn|round|game|move|session|square|position|total|sum|average|mean"),
    (Role.SPINS, r"spins?|rolls?|throws?|die|dice|d"),
)


def role_of(heading: str) -> Role | None:
    """Return the role that the words of a heading name, if any."""
    words = " ".join(re.findall(r"[^\W\d_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading))).casefold()
    if words in ("player", "child", "seat") and re.search(r"\d", heading):
        return None  # "Player 2" is somebody's name
    if re.search(r"(?i)\bdi(c?e)\W*(no|nr|number)?\W*(\d|one|two|three|four|five|six)", heading):
        return Role.SPINS  # "Die #2" is one die, and not a column of their numbers
    return next((role for role, names in _HEADINGS if re.search(rf"(^| )({names})( |$)", words)), None)


class Lexer:
    """Classifies and splits cells, for one die. Logs repeat themselves, so its answers are cached."""

    def __init__(self, wheel: Wheel) -> None:
        self.wheel, self.faces = wheel, len(wheel.die.faces)
        self.kind, self.split, self.places = cache(self._kind), cache(self._split), cache(self._places)

    def _kind(self, cell: str) -> CellKind:
        if len(cell) < LONG_TEXT:
            if self.wheel.place(cell) is not None:
                return CellKind.FACE
            if cell.casefold() in _MISSING:
                return CellKind.BLANK
            if _ORDINAL.fullmatch(cell) or (_WHEN.search(cell) and not _WHEN.sub("", cell).strip(" ,:[]()")):
                return CellKind.STAMP
        return CellKind.NUMBER if _NUMBER.fullmatch(cell) else CellKind.WORD

    def is_filled(self, cell: str) -> bool:
        return self.kind(cell) is not CellKind.BLANK

    def lists_every_face(self, cells: list[str]) -> bool:
        """Return whether these are the die's faces, in their order."""
        return len(cells) == self.faces and list(map(self.wheel.place, cells)) == list(range(self.faces))

    def _places(self, cell: str) -> tuple[int, ...] | None:
        """Return the places on the die of a cell's faces, or None if it holds anything else."""
        parts = self.split(cell.strip())
        known = {part: self.wheel.place(part) for part in set(parts) if self.is_filled(part)}
        places = tuple(known[part] for part in parts if part in known)
        return None if None in known.values() else cast(tuple[int, ...], places)

    def _split(self, text: str) -> tuple[str, ...]:
        """Return the entries of a cell or a line. Words side by side stay one name."""
        if self.kind(text) in (CellKind.FACE, CellKind.BLANK, CellKind.STAMP):
            return (text,)
        words = tuple(re.sub(r",|(?<=\d)-(?=\d)", " ", text).split())
        if all(self.kind(word) is CellKind.FACE for word in set(words)):
            return words
        if len(text) > LONG_TEXT and (label := re.match(r"\D+\d?: ", text)):  # so that the rest is quick
            return (label[0].strip(), *self.split(text[label.end() :]))
        parts: list[str] = []
        for kind, run in groupby(self._tokens(text), self.kind):
            tokens = list(run)
            parts += [" ".join(tokens).rstrip(": ")] if kind is CellKind.WORD else tokens
        return tuple(parts)

    def _tokens(self, text: str) -> Iterator[str]:
        """Yield the dates and times of a text whole, and the labels and words between them."""
        done = 0
        for stamp in [*_WHEN.finditer(text), None]:
            between = text[done : stamp.start() if stamp else None].strip(" :]")
            between = re.sub(r"^(\d+)\.(?=\s+\S)", r"\1)", between)  # a numbered list
            if label := _LABEL.match(between):
                yield label[0]
            for word in re.findall(r"[^\s,;|\[\](){}\"]+", between[label.end() if label else 0 :]):
                yield word.strip("'").removesuffix(".")
            if stamp:
                yield stamp[0]
                done = stamp.end()


def _upright(sheet: Sheet, lexer: Lexer) -> Sheet:
    """Return the sheet, with a row for each face if it is a tally in some other form."""
    if len(sheet.rows) > lexer.faces + SAMPLE:
        return sheet
    rows = [row for row in sheet.rows if re.search(r"\d", row.text)]
    pairs = {row.line: list(found.groups()) for row in rows if (found := _TALLY_LINE.fullmatch(row.text))}
    pairs = {line: pair for line, pair in pairs.items() if not _FOOTER.match(pair[0])}
    if lexer.lists_every_face([face for face, _ in pairs.values()]):
        return Sheet(sheet.name, [row._replace(cells=pairs.get(row.line, [row.text])) for row in rows])
    table = _transposed([row.cells for row in rows], lexer) if rows[1:] else []
    return Sheet(sheet.name, [Row(rows[1].line, each, ",".join(each)) for each in table]) if table else sheet


def _transposed(rows: list[list[str]], lexer: Lexer) -> list[list[str]]:
    """Return the columns as rows, if this is a row of the faces over rows of counts, perhaps with labels."""
    size = lexer.faces
    if rows[0][-1].casefold() in ("total", "sum", "all"):
        rows = [row[: len(rows[0]) - 1] for row in rows]
    if not lexer.lists_every_face(rows[0][-size:]) or any(len(row) not in (size, size + 1) for row in rows):
        return []
    corner, *labels = (row[0].rstrip(":") if len(row) > size else "" for row in rows)
    if not set(map(lexer.kind, (corner, *labels))) <= {CellKind.WORD, CellKind.BLANK}:
        return []
    is_heading = not corner or role_of(corner) or (size > 3 and corner not in labels)
    headings = [["face", *labels]] if is_heading and all(labels) else []
    kinds = [lexer.kind(cell) for row in rows[1:] for cell in row[-size:]]
    if not headings and len(rows) > 2 and 2 * kinds.count(CellKind.NUMBER) <= len(kinds):
        return []
    return [*headings, *map(list, zip(*(row[-size:] for row in rows), strict=True))]


class LogTable:
    """The headings and the rows of a sheet's table, with notes on the lines around it."""

    def __init__(self, sheet: Sheet, lexer: Lexer) -> None:
        sheet = _upright(sheet, lexer)
        self.spaced, self.lexer = sheet.spaced, lexer
        self.rows = self._with_sections([row for row in sheet.rows if not SKIPPED.match(row.text)])
        self._name_numbered_dice()
        first = self._first_spins()
        header = self._header(first) if first < len(self.rows) else None
        self.headings = [] if header is None else self._headings(self.rows[header])
        above, body = (first, first) if header is None else (header, header + 1)
        repeats = {row.text for row in self.rows[above:body]}
        rows = [row for row in self.rows[body:] if row.text not in repeats]
        if self.spaced or not self.headings:  # under headings, cells keep their columns
            rows = [self._split(row) for row in rows]
        footers: list[Row] = []
        while rows and self._is_footer(rows[-1]):
            footers.insert(0, rows.pop())
        lines = [row.line for row in (*self.rows[:above], *footers) if re.search(r"\d", row.text)]
        note = f"Left out line{'s' * (len(lines) > 1)} {listing(lines)}, as a title or a footer."
        self.notes = [note] if lines else []
        self.rows = [_folded(row) for row in rows if self._kinds(row) - {CellKind.STAMP}]

    def _with_sections(self, rows: list[Row]) -> list[Row]:
        """Return the rows. Where they stand in sections under "Ann:" and "Ben:", each begins with that name."""
        names = {row.text for row in rows if row.text.endswith(":") and self._is_label(row.text[:-1])}
        if len(names) < 2:
            return rows
        named, name = [], ""
        for row in rows:
            if row.text in names:
                name = row.text
            else:
                named.append(Row(row.line, [name, *row.cells], f"{name} {row.text}") if name else row)
        return named

    def _name_numbered_dice(self) -> None:
        """Spell out headings such as "Throw,1,2,3" over numbered rows, so that they are not taken for spins."""
        corner, *rest = self.rows[0].cells if self.rows[2:] else [""]
        fits = all(row.cells[0].isdigit() and len(row.cells) == len(rest) + 1 for row in self.rows[1:3])
        if fits and rest[1:] and rest == [str(n + 1) for n in range(len(rest))] and self._is_label(corner):
            cells = [corner, *(f"Die {n}" for n in rest)]
            self.rows[0] = Row(self.rows[0].line, cells, " ".join(cells))

    def _split(self, row: Row) -> Row:
        """Return the row with one entry in each cell."""
        stamps = _WHEN.finditer(row.text) if ", " in row.text else ()
        # The commas of "May 1, 2024" and of "(5, 6)" are not those between columns.
        is_whole = self.spaced or any("," in stamp[0] for stamp in stamps) or re.search(r"\(\d+,", row.text)
        cells = [row.text] if is_whole else _folded(row).cells
        kept = not is_whole and _NUMBERED.fullmatch(cells[0]) is not None
        return _folded(row._replace(cells=list(chain(cells[:kept], *map(self.lexer.split, cells[kept:])))))

    def _kinds(self, row: Row) -> set[CellKind]:
        return set(map(self.lexer.kind, row.cells)) - {CellKind.BLANK}

    def _first_spins(self) -> int:
        """Return the place of the first row that is nearly all numbers, or begins as most rows of spins do."""
        shapes = [
            [] if self._is_labels(row) else [self.lexer.kind(cell) for cell in self._split(row).cells]
            for row in self.rows[:SAMPLE]
        ]
        usual = Counter(_prefix(shape) for shape in reversed(shapes) if CellKind.FACE in shape).most_common(1)
        lone = not any(map(self._is_labels, self.rows[:9]))
        for place, shape in enumerate(shapes):
            if lone and _LONE_HEADING.fullmatch(self.rows[place].text):
                return place + 1
            numbers, words = (
                shape.count(CellKind.FACE) + shape.count(CellKind.NUMBER),
                shape.count(CellKind.WORD),
            )
            alike = not usual or _prefix(shape) == usual[0][0]
            if numbers and (alike or not words or numbers > words + 1):
                return place
        return len(self.rows)

    def _is_label(self, cell: str) -> bool:
        """Return whether a cell is words with no spin among them, such as "Ann" or "Die 2 result"."""
        kinds = set(map(self.lexer.kind, self.lexer.split(_NUMBERED.sub("name", cell[:LONG_TEXT]))))
        return kinds <= {CellKind.WORD, CellKind.BLANK}

    def _is_labels(self, row: Row) -> bool:
        filled = [cell for cell in self._headings(row) if cell]
        return len(filled) > 1 and all(map(self._is_label, filled))

    def _headings(self, row: Row) -> list[str]:
        if not self.spaced:
            return row.cells
        return [found[0] for found in re.finditer(rf"{_NUMBERED.pattern}|\S+( #)?", row.text[:5000])]

    def _header(self, first: int) -> int | None:
        """Return the place of the row above the spins that best names columns, or has a label for each."""
        if first and _LONE_HEADING.fullmatch(self.rows[first - 1].text):
            return first - 1
        sample = [row if not self.spaced else self._split(row) for row in self.rows[first : first + SAMPLE]]
        width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
        labels = [place for place, row in enumerate(self.rows[: first + 6]) if self._is_labels(row)]
        roles = {place: [role_of(cell) for cell in self._headings(self.rows[place])] for place in labels}
        above = roles.get(first - 1, [])
        fits = len(above) >= width
        if self.spaced:  # any title is a row of words too, so it takes more to be a header
            names = set(above) == {None} and all(x[0].isupper() for x in self._headings(self.rows[first - 1]))
            mixed = Role.SPINS in above and self._kinds(sample[-1]) != {CellKind.FACE}
            fits = len(above) == width and (names or mixed)
            roles = {at: found for at, found in roles.items() if Role.SPINS in found and None not in found}
        if earlier := [at for at in roles if at < first and any(roles[at])]:
            return max(earlier, key=lambda at: (Role.SPINS in roles[at], sum(map(bool, roles[at])), at))
        # A line such as "Version, 2" above the headings looks like the first spin.
        later = (place for place in roles if place > first and Role.SPINS in roles[place])
        return first - 1 if fits else next(later, None)

    def _is_footer(self, row: Row) -> bool:
        filled = [cell for cell in row.cells if cell]
        remark = len(filled) == 1 and " " in filled[0] and not re.search(r"^\d|[,;]\s*\d", filled[0])
        return (remark and self._kinds(row) == {CellKind.WORD}) or bool(_FOOTER.match(row.text))


def _folded(row: Row) -> Row:
    """Return a very long row with all of its later spins in one cell."""
    rest = " ".join(islice(row.cells, WIDEST, None))
    return row._replace(cells=[*row.cells[:WIDEST], rest]) if rest else row


def _prefix(shape: list[CellKind]) -> tuple[CellKind, ...]:
    """Return the words and stamps that come before a row's last number."""
    before = dropwhile(lambda kind: kind not in (CellKind.FACE, CellKind.NUMBER), reversed(shape))
    return tuple(kind for kind in before if kind in (CellKind.WORD, CellKind.STAMP))


class Column:
    """A column's cells, and what they show of its role."""

    def __init__(self, place: int, headings: list[str], texts: Sequence[str], lexer: Lexer) -> None:
        self.place, self.heading, self.texts = place, "".join(headings[place : place + 1]), texts
        self.name = self.heading + f" (column {place + 1})" * (headings.count(self.heading) > 1)
        self.values = list(filter(lexer.is_filled, texts))
        self.kinds = Counter(map(lexer.kind, self.values))
        self.several = 2 * sum(len(lexer.places(text) or ()) > 1 for text in self.values) > len(self.values)
        self.named = self.role = role_of(self.heading)
        self.is_total = self.heading.lower() == "total"
        self.numbers: list[float] = []  # the first values, if all of those are numbers
        with suppress(ValueError):
            self.numbers = [float(text.replace(",", ".")) for text in self.values[:SAMPLE]]
        self.steps = [b - a for a, b in pairwise(self.numbers)]
        self.counts_up = set(self.steps) in ({1}, {-1})
        self.is_monotone = bool(self.steps) and (min(self.steps) >= 0 or max(self.steps) <= 0)

    def __str__(self) -> str:
        return brief(self.heading) if self.heading else str(self.place + 1)

    def mostly(self, *kinds: CellKind) -> bool:
        return 2 * sum(self.kinds[kind] for kind in kinds) > len(self.values)

    def is_index(self, columns: int, rows: int) -> bool:
        """Return whether it counts the rows, or outgrows the die in order or without repeats, as a clock does."""
        size, outgrows = len(self.values), CellKind.NUMBER in self.kinds
        # Among ten columns of spins, three rows may well count up by luck; an index stands at the edge.
        if not (self.heading or self.place < 3 or outgrows) or size < min(columns, 3):
            return False
        if self.counts_up and (size > 4 or (size == rows and self.values[0] in ("0", "1"))):
            return True
        in_order = self.is_monotone and (size > 9 or CellKind.FACE not in self.kinds)
        distinct = len(set(self.values)) == size > 12 and self.mostly(CellKind.NUMBER)
        return size > 2 and outgrows and not self.several and (in_order or distinct)

    def is_orderly(self, faces: int, among: int) -> bool:
        """Return whether it is too regular for spins, as round numbers and players' numbers are."""
        values, steps = self.values[:SAMPLE], self.steps
        size, kinds = len(values), len(set(values))
        in_order = size * faces >= 48 and self.is_monotone
        cycles = faces ** (size - kinds) > 10_000 and values[kinds:] == values[:-kinds]
        # An index that starts again with each game, or a date that changes now and then.
        same_step = len(steps) >= 20 and max(steps.count(0), steps.count(1)) > 0.7 * len(steps)
        narrow = among <= 3 and size >= 8 * faces and kinds <= 2 * faces / 3
        return size >= 8 and (in_order or cycles or (faces > 3 and (same_step or narrow)))

    def is_derived(self, others: list["Column"]) -> bool:
        """Return whether it is the sum, the highest or the lowest of the other columns, in every row."""
        rows = list(zip(self.numbers, *(other.numbers for other in others), strict=False))
        if len(others) < 2 or len(rows) < 8 or not any(self.steps) or re.search(r"\d", self.heading):
            return False
        return any(all(own == combine(rest) for own, *rest in rows) for combine in (sum, max, min))


def named(columns: list[Column]) -> str:
    return f"column{'s' * (len(columns) > 1)} {listing(columns, 8)}"


def having(role: Role | None, columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.role is role]


def _assign(role: Role | None, columns: list[Column]) -> None:
    for column in columns:
        column.role = role


def columns_of(grid: LogTable, chosen: Sequence[str]) -> list[Column]:
    """Return the columns that hold anything, each with its role. If any are `chosen`, those are the spins."""
    columns, rows, lexer = _filled(grid), len(grid.rows), grid.lexer
    picked = [_find(name, columns) for name in chosen]
    for column in columns:
        if (
            column.mostly(CellKind.WORD)
            and column.role is not Role.ASIDE
            and all(map(_DIE.search, column.values))
        ):
            column.role = Role.DICE
        numbers_rows = (
            column.role in (None, Role.SPINS) and columns[1:] and column.is_index(len(columns), rows)
        )
        if numbers_rows or column.mostly(CellKind.STAMP):
            column.role = Role.ASIDE
    if counts := _as_tally(columns, lexer.faces):
        _assign(Role.ASIDE, [c for c in counts if c not in picked and set(picked) & set(counts)])
    else:
        # In a line of 1s, a line of 2s and so on, every column counts up.
        is_sorted = columns[2:] and not grid.headings and all(len(set(row.cells)) == 1 for row in grid.rows)
        spins = picked or (columns if is_sorted else _spin_columns(columns, len(grid.headings), lexer))
        _assign(None, having(Role.SPINS, columns) + having(Role.COUNTS, columns))
        _assign(Role.SPINS, spins)
    _assign_words(columns, rows, bool(picked))
    _assign(Role.ASIDE, having(None, columns))
    if not having(Role.SPINS, columns):
        raise GameError(f"{_NO_SPINS} " + CHOOSE)
    return columns


def _filled(grid: LogTable) -> list[Column]:
    headings, table = grid.headings, list(zip_longest(*(row.cells for row in grid.rows), fillvalue=""))
    if not table:
        raise GameError(_NO_SPINS)
    one_more = headings and {len(row.cells) for row in grid.rows} == {len(headings) + 1}
    if one_more and Column(0, [], table[0], grid.lexer).counts_up:
        headings = ["", *headings]  # R gives row numbers no heading
    columns = (Column(at, headings, texts, grid.lexer) for at, texts in enumerate(table))
    return [column for column in columns if column.values]


def _find(name: str, columns: list[Column]) -> Column:
    known = {str(c.place + 1): c for c in columns} | {plainly(c.heading): c for c in reversed(columns)}
    if not name or plainly(name) not in known:
        raise unknown("column", name, (column.heading or str(column.place + 1) for column in columns))
    return known[plainly(name)]


def _as_tally(columns: list[Column], size: int) -> list[Column]:
    """Return the columns of counts if the table has a row for each face, and then give every column its role."""
    numbers = [c for c in columns if c.mostly(CellKind.FACE, CellKind.NUMBER)]
    numbers = [c for c in numbers if not _STATISTIC.search(c.heading) or (numbers[1:] == [c] and c.is_total)]
    said = [c for c in having(Role.COUNTS, numbers) if c.values[0] not in "01" or not c.counts_up]
    before = columns[: columns.index(said[0]) if said else 1]
    headed = [c for c in numbers if _RESULT.search(c.heading) and (said or c.heading.lower() == "face")]
    faces = next((c for c in [*headed, *reversed(before)] if c.mostly(CellKind.FACE) and c not in said), None)
    labels = [c for c in before if c is not faces and len(set(c.values)) < len(c.values)]
    if not faces or len(set(zip(faces.values, *(c.texts for c in labels), strict=False))) < len(faces.values):
        return []
    counts = list({tuple(c.values): c for c in said}.values())  # "Tally" and "Frequency" may be the same
    if counts := counts or _unnamed_counts(faces, [c for c in numbers if c is not faces], size):
        _assign(Role.ASIDE, [column for column in columns if column not in having(Role.PLAYERS, labels)])
        _assign(Role.DICE, having(Role.ASIDE, labels))
        _assign(Role.COUNTS, counts)
        faces.role = Role.SPINS
        if len(faces.values) < min(size, len(counts[0].values)):
            raise GameError(f"A count has no face. Fill in {named([faces])}.")
    return counts


def _unnamed_counts(faces: Column, numbers: list[Column], size: int) -> list[Column]:
    """Return the columns that say how often each face came up, where no heading calls them counts."""
    complete = len(faces.values) == size == faces.kinds[CellKind.FACE]
    if complete and len(numbers) == 1 and numbers[0].mostly(CellKind.NUMBER):
        return numbers
    counts = [c for c in numbers if not c.named or _DIE.search(c.heading) or c.is_total]
    in_order = 2 * len(faces.values) >= size and min(faces.steps, default=0) > 0
    headed = _RESULT.search(faces.heading) and (complete or in_order)
    too_high = complete and all(column.heading and column.mostly(CellKind.NUMBER) for column in counts)
    spun = any(column.named is Role.SPINS for column in numbers if column not in counts)
    return counts if (headed or too_high) and not spun else []


def _spin_columns(columns: list[Column], headings: int, lexer: Lexer) -> list[Column]:
    """Return the columns that hold the spins, or refuse where there are two readings."""
    _check_indexes(columns, lexer)
    numeric = [column for column in columns if column.several or not column.mostly(CellKind.WORD)]
    others = [column for column in numeric if column.role in (None, Role.COUNTS)]
    if said := having(Role.SPINS, numeric) or having(Role.SPINS, columns):
        faces = [column for column in others if column.mostly(CellKind.FACE)]
        overflow = [column for column in faces if column.place >= headings]
        spins = _named_spins(said, [c for c in faces if c not in overflow], lexer.faces) + overflow
    else:
        spins, long = others, [column for column in others if len(column.values) >= 8]
        orderly = [column for column in long if column.is_orderly(lexer.faces, len(others))]
        if 0 < len(orderly) < len(long):
            doubt = "is too orderly to be spins, and may number the rounds or the players"
            raise GameError(f"Column {listing(orderly)} {doubt}. " + CHOOSE)
    for column in spins[::-1] if len(spins) <= MOST_DERIVED else ():
        if column.is_derived([other for other in spins if other is not column]):
            spins.remove(column)
    return spins


def _named_spins(said: list[Column], unnamed: list[Column], size: int) -> list[Column]:
    """Return those that hold the spins, of the columns whose headings say so. Other faces are `unnamed`."""
    first = said[0]
    # Such a column says which die was thrown, and not what came up.
    says_which = first.heading.lower() in ("die", "dice") and first.is_orderly(size, 2)
    if says_which and len(said) == 2:
        said.pop(0).role = Role.DICE
    # Beside "Red die", a column headed "Blue" may be another die.
    elif unnamed and len(said) == 1 and (says_which or re.fullmatch(r"(?i)\S+ die", first.heading)):
        raise GameError(f"The spins may be in any of {named([first, *unnamed])}. " + CHOOSE)
    # A "result", or a cell with all the dice, only repeats the columns that hold a die each.
    alike = defaultdict(list)
    for column in said:
        alike[column.several, bool(_RESULT.search(column.heading))].append(column)
    groups = [group for group in alike.values() if len(group) > 1 or len(said) == 1]
    if len(groups) != 1:
        raise GameError(f"The spins may be in all of {named(said)}, or in one. " + CHOOSE)
    return groups[0]


def _check_indexes(columns: list[Column], lexer: Lexer) -> None:
    """Refuse to leave out faces that count up as row numbers, unless they can be nothing else."""
    first, *others = columns
    numbers = [column for column in others if column.mostly(CellKind.FACE, CellKind.NUMBER)]
    said = first.named is Role.ASIDE or any(column.named is Role.SPINS for column in others)
    if first.role is Role.ASIDE and numbers and not said and lexer.lists_every_face(first.values):
        raise GameError(
            "This may be a tally of each face, or a list of numbered spins. "
            "For a tally, head the columns face and count. For a list: " + CHOOSE
        )
    bare = [column for column in columns if not column.heading and set(column.kinds) == {CellKind.FACE}]
    dropped = having(Role.ASIDE, bare)
    if len(dropped) > 1 or any(column in bare[1:-1] for column in dropped):
        raise GameError(f"Column {listing(dropped)} counts up, and may be spins or row numbers. " + CHOOSE)


def _assign_words(columns: list[Column], rows: int, chosen: bool) -> None:
    """Give roles to columns of words. Before the spins, or beside every one, they are players."""
    spun = [column.place for column in having(Role.SPINS, columns)] or [0]
    for column in (column for column in having(None, columns) if column.mostly(CellKind.WORD)):
        words = set(map(str.lower, column.values))
        amid = spun[0] < column.place < spun[-1] or (rows < 3 and column.place > spun[0])
        repeats = len(words) < len(column.values) or len(spun) > 1 or rows < 3
        beside = len(column.values) == rows or (column.place < spun[0] and not column.heading)
        is_outcome = column.named or words <= {"yes", "no", "y", "n", "true", "false", "hit", "miss"}
        is_constant = column.heading and len(words) == 1
        is_stray = amid or (column.place > spun[0] and not beside and len(spun) > 1)
        if is_stray and not column.heading and not chosen:
            column.role = Role.SPINS  # so that the word is reported as no face, and not passed over
        elif _DIE.search(column.heading):
            column.role = Role.DICE
        elif beside and repeats and not (is_constant or is_outcome or having(Role.PLAYERS, columns)):
            column.role = Role.PLAYERS
