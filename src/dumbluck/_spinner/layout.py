"""Finding the table in a log: its headings and its rows, among titles, sections and footers."""

import re
from collections import Counter
from itertools import chain, dropwhile, islice

from .._base.errors import listing
from .._base.tables import Row, Sheet
from .cells import LONG_TEXT, WHEN, CellKind, Lexer, Role, role_of

SAMPLE = 200  # rows that show what is usual
WIDEST = 200  # columns

# A ruled line or a comment, but no heading, index or spreadsheet error.
SKIPPED = re.compile(r"[-=+|:_*`\s\[\](){}]*$|\s*(?:#(?![,;|\t\d]|[A-Z/0]+[!?]|N/A)|//)")
_FOOTER = re.compile(r"(?i)\W*(grand )?(totals?|sum|average|avg|mean|count)\b")
_TALLY_LINE = re.compile(r"(\w+?)(?:(?<=\d)'?s)?\s*(?:[:=–]|-+>?|→)\s*(\d+)(?: times)?(?: \(.*%\))?")

_NUMBERED = re.compile(r"(?i)(player|child|seat|die|dice|spin(ner)?|roll|throw)s? ?#?\d+")
_LONE_HEADING = re.compile(r"(?i)(spin|roll|throw|result|face|value)s?|dic?e|d\d+")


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
        stamps = WHEN.finditer(row.text) if ", " in row.text else ()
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
