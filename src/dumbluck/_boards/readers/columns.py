"""Entries from numbers that have names: a row under its header, an object's keys, or a list of every square."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from ..._base.errors import GameError, brief
from ..._rules.board import Board
from ..squares import effect_in, label_in
from . import lexicon as lex
from .draft import ASK_FOR_NAMES, TWO_COLUMNS, Draft, Entry, HeadingScope, Section, Tone, error_at
from .lexicon import EFFECT, EITHER, FROM, LENGTH, MOVE, TO, kind_of, number, role_of, says, words
from .prose import narrows, read_note, speaks_of_play

_INDEX = lex.vocabulary("no n nr num number id index idx row unnamed item")
_NO_JUMP = lex.vocabulary("""grand total totals sum average mean count summe players ages start finish end goal
    size board squares die dice from to""")
_MOVES = lex.vocabulary("move moves moved spaces jump effect")
_AXES = lex.vocabulary("x y row col")
_AMOUNTS = _MOVES | lex.vocabulary("squares far height size forward forwards back up down bonus times")
_ORDERS = lex.vocabulary("effect action special rule instruction instructions event type kind happens says")
_BOARDS = lex.vocabulary("board level edition version game variant")
_TICKS = lex.meanings({"yes": "yes y x true ✓ ✔", "no": "no n false 0"})
_VALUED = re.compile(r"^\W*\d[\d.,]*$|^(?!Unnamed|Column)[^(]*[ =:]\d+\W*$")  # "4" or "start 4", not "start1"
SHORTEST = 10  # squares in a list of every square; fewer in a row are just jumps
ITSELF, BLANK = "itself", "blank"


class Column(NamedTuple):
    """A column's place, the end of a jump that it holds, and the kind of jump if it says."""

    at: int
    role: str | None
    kind: str | None = None


class Schema(NamedTuple):
    """How to read the rows under one header."""

    labels: tuple[str, ...]  # the header; an empty label heads a column that should hold no numbers
    pairs: tuple[tuple[Column, Column], ...]  # each jump's two columns; the second is at -1 if there is none

    def read(self, cells: Sequence[str], place: str, kind: str | None, draft: Draft) -> list[Entry]:
        """Return a row's entries, or none if it does not fit these columns."""
        filled = {at: cell for at, cell in enumerate(cells) if cell.lower() not in lex.BLANKS}
        used = {column.at for pair in self.pairs for column in pair}
        kinds = {at: found for at, cell in filled.items() if at not in used and (found := kind_cell(cell))}
        entries, alone = [], set()
        for first, second in self.pairs:
            one, other = filled.get(first.at, ""), filled.get(second.at, "")
            origin, value = number(one), number(other)
            if origin is None or not (other or first.role == FROM):
                if other or one:
                    return []
            elif not other or (value == origin + 1 and "next" in words(self.label(second.at))):
                alone.add(origin)
            elif value is not None:
                nearest = min(kinds, key=lambda at: (at > first.at, abs(at - first.at)), default=-1)
                own = kinds.get(nearest) or second.kind or first.kind or kind
                said = f"{other} under {brief(self.label(second.at))}" if second.role == MOVE else other
                entries.append(lex.jump({str(first.role): origin, str(second.role): value}, own, place, said))
            elif (end := label_in(other)) and second.role == TO and origin > 1:
                entries.append(lex.effect(origin, f"go to the {end}", place))
            elif noted := read_note(f"{origin} {other}", place, kind) if words(other) else []:
                entries += noted
            else:
                return []
        entries += [Entry(square, None, TO, "jumps", place) for square in alone - {e.origin for e in entries}]
        others = {at: cell for at, cell in filled.items() if at not in used}
        return self._with_others(entries, others, draft) if entries else []

    def for_notes(self) -> tuple[tuple[str, ...], str | None]:
        """Return the roles and kind for a line such as "4-14". If there are other columns, a blank role is added."""
        columns = sorted({column for pair in self.pairs for column in pair if pair[1].at >= 0})
        kinds = {column.kind for column in columns} - {None}
        roles = tuple(str(column.role) for column in columns if column in self.pairs[0])
        return roles + ("",) * (len(self.labels) != len(roles) > 0), kinds.pop() if len(kinds) == 1 else None

    def labels_a_square(self, cells: Sequence[str]) -> bool:
        """Return whether a row only labels a square, as "Start, 1" does under "Effect, Square"."""
        at = self.pairs[0][0].at
        return bool(label_in(cells[0]) and any(cells[at : at + 1]) and says(self.label(at), lex.SQUARE_WORDS))

    def label(self, at: int) -> str:
        return self.labels[at] if 0 <= at < len(self.labels) else ""

    def _with_others(self, entries: list[Entry], others: dict[int, str], draft: Draft) -> list[Entry]:
        """Return the entries with any effects in the row's `others` cells. Refuse a cell that could be a jump."""
        first, more = entries[0], list[Entry]()
        strays = [self.label(self.pairs[0][0].at)] * (first.value is None)
        for at, cell in others.items():
            label, said = self.label(at), set(words(cell))
            unheaded = lex.is_number(cell) and at and not label
            beside = number(others.get(at - 1, "")) if _names_squares(self.label(at - 1)) else None
            if says(label, _BOARDS):
                draft.set(f"The {label}", cell, first.place)  # which refuses a second board
            elif said & lex.DROPPED:
                problem = f"This jump is marked {brief(cell)}."
                raise error_at(first.place, problem, "Take out the row, or the mark.")
            elif (not _is_plain(first) and said and said <= _NO_JUMP) or unheaded:
                return []
            elif beside and (effect_in(cell) or says(label, _ORDERS)):  # a table of effects, to one side
                more.append(lex.effect(beside, cell, first.place))
            elif (told := _told(first, label, cell)) is not None:
                more += told
            elif at + 1 in others and says(label, lex.SQUARE_WORDS) and effect_in(others[at + 1]):
                continue
            elif not kind_cell(cell) and (said or not is_index(label)):
                draft.left_out.append(f"the column {brief(label) if words(label) else at + 1}")
                draft.placed |= says(label, ("column", "col", "x"))
                entries[0] = entries[0]._replace(said=cell) if _is_plain(first) and said else entries[0]
                stray = number(cell) not in (None, 0, -1, first.origin)
                strays += [label] * (stray and not (lex.off_topic(label) or role_of(label)))
        if len(strays) > 1:
            raise unclear(strays[0], strays[1], first.place)
        return entries[_is_plain(first) and any(entry.origin == first.origin for entry in more) :] + more


def _names_squares(label: str) -> bool:
    return says(label, lex.SQUARE_WORDS) and not says(label, {*_AXES, "column"})


def _is_plain(entry: Entry) -> bool:
    return entry.value is None and entry.sense != lex.EFFECT


def _told(entry: Entry, label: str, cell: str) -> list[Entry] | None:
    """Return what a cell adds to the entry in its row, or None if it is about something else."""
    square, end, _, _, place, _ = entry
    if effect_in(label) and cell.lower() in _TICKS:  # a column for one effect
        return [lex.effect(square, label, place)] * (_TICKS[cell.lower()] == "yes")
    said = words(cell)
    if known := effect_in(re.sub(r"(?i:\b(and|then|also)\b|action|tile)|(?<=[a-z])(?=[A-Z])", " ", cell)):
        ends = () if end is None else (end, square + end, square - end)
        restated = known.end(square, Board(end or 0, end or 0, {})) in ends
        return [] if restated else [lex.effect(square, str(known), place)]
    if says(label, ("picture", "image", "icon")):
        return None
    noted = [] if lex.off_topic(label) or not lex.has_digits(cell) else read_note(cell, place)
    noted = noted or (read_note(f"{square} {cell}", place) if said and _is_plain(entry) else [])
    narrowed = end is not None and not noted and narrows(label if _TICKS.get(cell.lower()) == "yes" else cell)
    elsewhere = any(e.origin != square or not (_is_plain(entry) or e.value == end) for e in noted)
    if effect_in(label) or narrowed or elsewhere:
        problem = f"It is not clear what {brief(cell)} under {brief(label)} has to do with square {square}."
        raise error_at(place, problem, 'Give each square a row of its own, as "4,14" or "7,miss a turn".')
    if noted:
        return noted * _is_plain(entry)
    an_order = says(label, _ORDERS) or speaks_of_play(cell, Tone.SENTENCE) or label_in(cell)
    if _is_plain(entry) and said and an_order:
        return [lex.effect(square, cell, place)]
    return None


PAIR = Schema(("#", "#"), ((Column(0, FROM), Column(1, EITHER)),))


def unclear(left: str, right: str, place: str) -> GameError:
    problem = f"It is not clear what {brief(left)} and {brief(right)} hold."
    return error_at(place, problem, ASK_FOR_NAMES, TWO_COLUMNS)


def kind_cell(cell: str) -> str | None:
    return kind_of(cell) if len(words(cell)) <= 2 and not re.search(r"to\W+\d", cell) else None


def is_index(label: str) -> bool:
    return all(word in _INDEX or word in lex.KINDS for word in words(label))


@lru_cache(256)
def from_header(labels: tuple[str, ...], above: tuple[str, ...] = (), ends: bool = True) -> Schema | None:
    """Return the Schema of a header, if it is one. The row `above` may name kinds, as merged cells do."""
    if len(labels) > 200 or any(len(label) > 60 or _VALUED.search(label) for label in labels):
        return None
    columns, carried = [], None
    for at, label in enumerate(labels):
        carried = kind_cell(above[at]) if at < len(above) and above[at] else carried
        carried = lex.KINDS.get(" ".join(words(label)), carried)
        role = None if says(label, _AXES) else role_of(label)
        columns.append(Column(at, role, kind_of(label) or carried))
    pairs = _paired([c for c in columns if c.role in lex.PARTNER]) or _shared_origin(labels, columns)
    return Schema(labels, tuple(pairs)) if pairs and (pairs[0][1].at >= 0 or not ends) else None


def _paired(columns: list[Column]) -> list[tuple[Column, Column]]:
    pairs = []
    while columns:
        first, *columns = columns
        partners = [other for other in columns if other.role == lex.PARTNER[str(first.role)]]
        partners = [other for other in partners if len({other.kind, first.kind} - {None}) < 2]
        partners.sort(key=lambda other: other.kind != first.kind)
        if not partners:
            return []
        columns.remove(partners[0])
        pairs.append((partners[0], first) if first.role == TO else (first, partners[0]))
    return pairs


def _shared_origin(labels: tuple[str, ...], columns: list[Column]) -> list[tuple[Column, Column]]:
    """Pair the columns of a header such as "Square, Goes to", "Square, Ladder, Snake" or "Start, Length"."""
    free = {column: set(words(labels[column.at])) for column in columns if not column.role}
    having = {role: [column for column in columns if column.role == role] for role in (FROM, TO, LENGTH)}
    for column in [c for c, said in free.items() if said - lex.SQUARE_WORDS - _INDEX == {"next"}]:
        having[TO].append(column._replace(role=TO))
        del free[column]
    index = _INDEX - {"row"} if any(says(label, ("column", "col")) for label in labels) else _INDEX
    origins = having[FROM] or [c for c in free if _names_squares(labels[c.at]) and not free[c] & _MOVES]
    origins = origins or [a for a, b in pairwise(columns) if a in free and kind_of(labels[a.at]) and b.role]
    kinds = [c for c in free if lex.KINDS.get(" ".join(free[c]), "jumps") != "jumps" and c not in origins]
    ends = having[TO] or having[LENGTH] or [column._replace(role=EITHER) for column in kinds]
    ends = ends or [column._replace(role=MOVE) for column, said in free.items() if said & _MOVES][:1]
    if not origins:
        origins = [column for column, said in free.items() if said and said <= index][:1]
        ends = [end._replace(role=lex.NUMBERED) for end in ends if end.role in (TO, EITHER)]
    only_squares = all(set(words(labels[c.at])) <= lex.SQUARE_WORDS | _INDEX | {FROM} for c in origins)
    ends = ends or [Column(-1, TO)] * (only_squares and not lex.has_digits(labels))
    if len(free) + sum(map(len, having.values())) < len(columns) or len(origins) not in (1, len(ends)):
        return []
    return [(Column(origin.at, FROM), end) for origin, end in zip(origins * len(ends), ends, strict=False)]


def from_numbers(rows: list[list[str]], above: Sequence[str], place: str, draft: Draft) -> Schema | None:
    """Return the Schema of rows whose header is missing or in unknown words, if their numbers make it plain."""
    shapes = [tuple(at for at, cell in enumerate(row) if lex.is_number(cell)) for row in rows]
    shape = max(counts := Counter(shapes), key=lambda shape: (len(shape) > 1, counts[shape]))
    typical = [row for row, own in zip(rows, shapes, strict=True) if own == shape]
    labels, ends = [*above, *[""] * len(typical[0])], list(shape)
    if len(shape) == 4 and all(kind_of(labels[at]) for at in shape[::2]):  # Ladders,,Snakes,
        pairs = zip(shape[::2], shape[1::2], strict=True)
        return Schema((), tuple((Column(a, FROM, kind_of(labels[a])), Column(b, EITHER)) for a, b in pairs))
    if len(shape) == 3 and typical[1:]:  # one column may count the rows, or give the length
        columns = [[number(row[at]) or 0 for row in typical] for at in shape]
        counting = [[*range(first, first + len(typical))] for first in (0, 1)]
        lengths = all(abs(b - a) == abs(length) for a, b, length in zip(*columns, strict=True))
        ends = ends[1:] if columns[0] in counting else ends[:2] if columns[2] in counting or lengths else []
    between = [cell for row in typical for cell in row[ends[0] + 1 : ends[1]]] if len(ends) == 2 else ["?"]
    if any(cell and not lex.kind_among(words(cell)) for cell in between):
        return None  # "4 up 10" may end on 10 or on 14
    left, right = (labels[at] for at in ends)
    if words(left) and words(right) and not re.search(r"\b\d|Column ?[\dA-Z]", both := f"{left} {right}"):
        # A title's words stand over the columns too, but seldom one to each.
        odd = says(both, _AMOUNTS) or lex.off_topic(right) or (kind_of(left) and not kind_of(right))
        numbering = is_index(left) or is_index(right)
        if numbering or is_known(left, right) or (odd and len(above) == len(typical[0])):
            raise unclear(left, right, place)
        draft.remarks.append(f"The columns {brief(left)} and {brief(right)} are taken as from and to.")
    names = tuple("#" if at in shape else "" for at in range(shape[-1] + 1))
    return Schema(names, ((Column(ends[0], FROM), Column(ends[1], EITHER)),))


def is_known(*labels: str) -> bool:
    """Return whether any label names a square or an end. An unknown label beside it is then not the other end."""
    return any(role_of(label) or says(label, lex.SQUARE_WORDS) for label in labels)


def plain_mark(values: Sequence[tuple[int, int | None]]) -> str | None:
    """Return what at least half of a list's squares hold to say that they lead nowhere, if anything."""
    marks = Counter(ITSELF if value == at else BLANK if value is None else str(value) for at, value in values)
    return next((mark for mark in (ITSELF, BLANK, "0", "-1") if 2 * marks[mark] >= len(values) > 0), None)


def add_section(entries: Sequence[Entry], scope: HeadingScope, draft: Draft, bare: bool = False) -> None:
    """Add entries as a Section. Only a list of every square, as a `bare` one always is, may have empty squares."""
    squares = {entry.origin for entry in entries}
    counting = bool(squares) and squares == set(range(min(squares) > 0, len(squares) + (min(squares) > 0)))
    plain = plain_mark([entry[:2] for entry in entries if entry.sense != EFFECT])
    plain = plain if counting and (bare or len(squares) >= SHORTEST) else None
    senses = {EITHER: role if (role := role_of(scope.name)) in (TO, LENGTH) else EITHER}
    if plain or (not counting and all(entry.sense == lex.NUMBERED for entry in entries)):
        senses[lex.NUMBERED] = TO
    senses |= {EITHER: TO, MOVE: TO} if plain in (ITSELF, "-1") else {}
    senses |= {TO: EITHER} if plain == "0" and any((entry.value or 0) < 0 for entry in entries) else {}
    kept, named = [], kind_of(PurePath(draft.file).stem) or "jumps"  # as in ladders.txt+snakes.txt
    for origin, value, sense, kind, place, said in entries:
        if plain and sense != EFFECT and (value is None or plain in (str(value), value == origin and ITSELF)):
            continue
        if value is None and not said:
            other = f'If it is the size, write "squares: {origin}". If it counts the jumps, they are not all here.'
            raise error_at(place, f"Square {origin} stands alone, with no jump.", other, TWO_COLUMNS)
        if (sense := EFFECT if value is None else senses.get(sense, sense)) == lex.NUMBERED:
            raise error_at(place, "The first number may count the rows, or be a square.", TWO_COLUMNS)
        place = " of ".join(filter(None, (place, draft.file)))
        kept.append(Entry(origin, value, sense, named if kind == "jumps" else kind, place, said))
    if kept:
        floating = bare and 0 in squares and plain != ITSELF
        draft.sections.append(Section(kept, scope, draft.file, max(squares) if plain else 0, floating))


def add_list(rows: Sequence[Sequence[str]], place: str, scope: HeadingScope, draft: Draft) -> bool:
    """Add a row or a column with a value for each square, or the board as it lies, n by n. False if it is not."""
    cells = [cell for up, row in enumerate(reversed(rows)) for cell in (row[::-1] if up % 2 else row)]
    winding = {*map(len, rows)} == {len(rows)} and 2 * cells.count("-1") > len(cells) > 1
    if not winding and (len(cells) < SHORTEST or (rows[1:] and len(cells) > len(rows))):
        return False
    cells = cells if winding else [cell for row in rows for cell in row]
    first = int(winding or plain_mark([*enumerate(map(number, cells), 1)]) == ITSELF)
    each = [PAIR.read((str(at), cell), place, scope.kind, draft) for at, cell in enumerate(cells, first)]
    entries = [entry for found in each for entry in found]
    if not all(each) or not (plain := plain_mark([entry[:2] for entry in entries])):
        return False
    if plain == ITSELF and sum(abs((entry.value or -2) - entry.origin) == 1 for entry in entries) > 2:
        raise error_at(place, "This list of squares is out of step. Is an entry missing, or there twice?")
    draft.remarks += ["The grid is taken to wind up from square 1, at the bottom left."] * winding
    add_section(entries, scope, draft, bare=True)
    return True
