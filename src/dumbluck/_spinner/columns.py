"""What each column of a log is for: spins, players, dice, counts or none of those.

A heading says what a column is for, and failing that its cells do. Where there are two readings, the user is asked.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, zip_longest

from .._base.errors import GameError, argument, brief, listing, unknown
from .cells import CellKind, Lexer, Role, role_of
from .layout import SAMPLE, LogTable
from .wheel import plainly

MOST_DERIVED = 9  # columns; of more dice, the highest is nearly always the top face
CHOOSE = "Name the column of spins with " + argument("column") + ", by its heading or its number."
_NO_SPINS = "It holds no spins. Write the faces that came up, such as 3 6 1 4, or a table with a spin column."
_DIE = re.compile(r"(?i)\b(die|dice|1?d(?=\d))(\b|[_\d])")
_RESULT = re.compile(r"(?i)\b(face|side|result|outcome|value|pips)s?\b")
_STATISTIC = re.compile(
    r"(?i)%|\b(expected|percent\w*|share|chance|probability|all|both|together|diff\w*|rel\w*|cum\w*|total)\b"
)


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
