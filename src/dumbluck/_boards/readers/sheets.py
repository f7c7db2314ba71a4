"""Reading a spreadsheet or a page of notes from top to bottom: titles, headings, headers, settings and jumps."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from ..._base.budget import tick
from ..._base.errors import GameError, brief, listing
from ..._base.tables import RECALCULATE, Row, Sheet
from ..settings import DEFAULTS, read_settings
from ..squares import effect_in, in_figures
from . import lexicon as lex
from . import prose
from .columns import Schema, add_list, add_section, from_header, from_numbers, is_known, kind_cell, unclear
from .draft import TWO_COLUMNS, Draft, Entry, HeadingScope, Tone, error_at, unsure
from .lexicon import has_digits, is_number, kind_of, role_of, setting_key, vocabulary, words
from .resolution import USUAL_SIZE

_HEADING = vocabulary("our my list big small long short here now these special").union(lex.KINDS, lex.FILLERS)
_SETTING = r"[\W_]{0,6}([^\W\d][\w ]{0,30}?)[*_\"]{0,2}(?:\s*[:=,;|\t][\s*]*| (?=\w+$|\d\S*$))(.+?)[\s,;|.]*"
_EXTENT = r"(?:squares:? (?:from )?1 ?(?:[-–]|to) ?|start{0}(?P<start>[01])(?:[,;]| and) ?finish{0})"
_EXTENT = _EXTENT.format(":? (?:at |on )?(?:square )?") + r"(?P<squares>\d+)"
_TWO_LABELS = re.compile(r"(?:\w+ \()?([^\W\d]+) ?[,;|\t-] ?([^\W\d]+(?: [^\W\d]+)?)\)?:?")
_LABELLED_LIST = re.compile(r"[^\d:]+: *\d+([ ,;]+\d+)+")  # From: 1, 4, 9
_KINDS = f"(?:{'|'.join(lex.KINDS)})"
_COUNT = re.compile(  # "Ladders (9)", "1. Ladders" or "9 ladders and 10 snakes"
    rf"(?i)^\W*(?:\d+[.)] |number of )?({_KINDS}(?<=[sn]))\W*(\d{{1,6}})?\W*$"
    rf"|(?<![\d.>-])(?<!\d )\b(\d{{1,6}}) ({_KINDS}(?<=[sn])|(?<=\b1 ){_KINDS})\b"
    r"(?![^\w.,]*\d| (?:up|down|to|from|at|on|(?:and|&) ladders)\b)"
)


def read_sheets(sheets: list[Sheet], draft: Draft) -> None:
    """Add sheets to the Draft. One that is hidden or not understood is left out only if it cannot matter."""
    for sheet in sheets:
        sections, rules, name = len(draft.sections), len(draft.rules), brief(sheet.name)
        scope = HeadingScope(kind_of(sheet.name), sheet.name, sheet.name, tone=prose.tone_under(sheet.name))
        try:
            if sheet.hidden:
                problem = f"The sheet {name} is hidden, so it may be part of this board, or be put away."
                raise GameError(f"{problem} Unhide it to play with it, or else delete it.")
            SheetReader(sheet, scope, draft, titled=True).read()
        except GameError:
            if sheets[1:] and not draft.sections[sections:] and _is_an_aside(sheet):
                draft.left_out.append(f"the sheet {name}")
                del draft.rules[rules:]
            elif sheet.unworked:
                cells = f"{listing(sheet.unworked)} of sheet {name}"
                raise GameError(f"No value was ever worked out for {cells}. {RECALCULATE}") from None
            else:
                raise


def _is_an_aside(sheet: Sheet) -> bool:
    top = sheet.rows[0]
    squares = any(re.search(r"\d\D{1,20}\d|^\d+\W+\w+ \w", row.text) for row in sheet.rows)
    rules = any(prose.speaks_of_play(row.text) or setting_key(row.cells[0]) for row in sheet.rows)
    other = lex.off_topic(f"{sheet.name} {top.text}") and not from_header(tuple(top.cells))
    return not kind_of(sheet.name) and (other or not (squares or rules))


class SheetReader:
    """Reads one sheet into a Draft. `titled` holds while rows may be titles: from a file's top to its first jump."""

    def __init__(self, sheet: Sheet, scope: HeadingScope, draft: Draft, titled: bool = False) -> None:
        self.sheet, self.scope, self.draft, self.titled = sheet, scope, draft, titled
        self.schema: Schema | None = None
        self.above = Row(0, [], "")  # the last row of words, which may head the rows below
        self.entries: list[Entry] = []
        self.first_pair: Row | None = None  # the first two numbers, if they may be counts
        self.barrier: Row | None = None  # a heading, such as "Ideas", that no jump may follow
        self.doubtful = False  # under a heading that we do not know, two numbers may be just two squares
        self.headings = set[str]()
        self.kinds: list[tuple[int, str]] = []  # the last named, by column: a merged cell covers later rows
        self.begun = self.fresh = False  # whether there has been an entry at all, and since the last heading
        self.counted = not titled  # whether any counts above the jumps have been taken out
        self.first_header = next((row.line for row in sheet.rows[:50] if self._header(row)), 0)

    def place(self, row: Row) -> str:
        where = f"row {row.line} of sheet {brief(self.sheet.name)}" if self.sheet.name else f"line {row.line}"
        return where if row.line else ""

    def read(self) -> None:
        """Read each run of rows: those with numbers as a table, and the rest as headers, settings or text."""
        for row in self.sheet.rows:
            if len(row.text) > prose.LONGEST_LINE and not all(map(is_number, row.cells[1:] or [""])):
                raise error_at(self.place(row), "This line is too long. Put each jump on a line of its own.")
        rows = [row for row in self.sheet.rows if "|" not in row.text or row.text.strip("|-: ")]  # Markdown
        rows = self._without_counts(rows) if self.titled else rows
        for numeric, block in groupby(_upright(_under_effects(rows)), _holds_a_square):
            if numeric:
                self._read_block([row for row in block if not self._read_setting(row)])
            for row in () if numeric else block:
                if schema := self._header(row):
                    self._close_section()
                    self.schema, self.titled = schema, False
                    self.barrier = row if lex.DROPPED.intersection(words(row.text)[:1]) else self.barrier
                elif not self._read_setting(row):
                    self._read_text(row, self.schema)
        self._close_section()

    def _without_counts(self, rows: list[Row]) -> list[Row]:
        """Return the rows without lone numbers that give the size, or a list's length as in programming contests."""
        lone = [at for at, row in enumerate(rows) if re.fullmatch(r"\d{1,9}[,;]*", row.text)]
        if not 0 < len(lone) < 6 or any(not words(row.text) for row in rows[: lone[0]]):
            return rows
        kept, sizes, lists = rows[: lone[0]], list[tuple[int, Row]](), 0
        for at, end in zip(lone, [*lone[1:], len(rows)], strict=True):
            count, run = int(rows[at].cells[0].rstrip(",;")), rows[at + 1 : end]
            cut = [part for row in run for part in ([row] if words(row.text) else _pairs(row))]
            pairs = sum(not words(row.text) for row in cut)
            if count and not (run or lists) and end < len(rows):
                sizes += [(count, rows[at])] * (count > 1)  # a 1 counts the boards
            elif count in (pairs, len(run)):  # if no row has a number, they are the players' names
                kept += cut * any(has_digits(row.text) for row in run)
            elif pairs and not lone[1:] and _could_be_the_size(count, run):
                kept, sizes = kept + run, [(count, rows[at])]
            else:
                return rows
            lists += bool(pairs)
        if lists > 2 or sizes[1:] or any(size < 4 for size, _ in sizes):
            return rows
        for size, row in sizes:
            self.draft.set("size", size, self.place(row))
            self.draft.remarks.append(f"The {size} on {self.place(row)} is taken as the size.")
        self.counted = True
        return kept

    def _read_block(self, rows: list[Row]) -> None:
        """Read a run of rows that each have a number in a cell of its own."""
        cells, bare = [row.cells for row in rows], rows and not self.schema and "" not in rows[0].cells
        if not rows or (bare and add_list(cells, self.place(rows[0]), self.scope, self.draft)):
            return
        if self.titled and rows[1:] and [*filter(None, cells[0])] in (["0", "1"], ["0", "1", "2"]):
            del rows[0], cells[0]  # pandas numbers the columns that have no names
        schema = self._schema(cells, rows[0])
        for done, row in enumerate(rows, 1):
            merged = [kind for at, kind in self.kinds if not any(row.cells[at : at + 1])]
            kind = merged[0] if merged else self.scope.kind
            entries = schema.read(row.cells, self.place(row), kind, self.draft) if schema else []
            as_words = row.line < self.first_header or (self.sheet.spaced and words(row.text))
            if not schema or not entries or (as_words and entries[0].value is None):
                self._read_text(row, schema)
                continue
            if schema.pairs[0][1].role in (lex.TOP, lex.BOTTOM, lex.LENGTH, lex.MOVE):
                own = [(at, found) for at, cell in enumerate(row.cells) if (found := kind_cell(cell))]
                self.kinds = own or self.kinds * bool(merged)
            self._add(entries, row)
            if not done % 10_000:
                tick("Reading rows", done, len(rows))

    def _schema(self, cells: list[list[str]], first: Row) -> Schema | None:
        if schema := self.schema:  # R and pandas start each row with an index that the header leaves out
            indexed = all(len(row) == len(schema.labels) + 1 and is_number(row[-1]) for row in cells)
            counted = [lex.number(row[0]) for row in cells] in ([*range(n, n + len(cells))] for n in (0, 1))
            return from_header(("#", *schema.labels)) if indexed and counted and cells[1:] else schema
        notes = self.sheet.spaced and not all(is_number(c) or kind_of(c) for row in cells for c in row)
        if notes or (len(cells) == 1 and first.line < self.first_header):
            return None
        title = self.above.text[-1:] in ".!" or (self.sheet.spaced and "and" in words(self.above.text))
        return from_numbers(cells, () if title else self.above.cells, self.place(first), self.draft)

    def _header(self, row: Row) -> Schema | None:
        """Return the Schema of a row that heads columns, whether its labels have cells or only spaces between."""
        sentence = re.search(r"(?i)^\W*(if|when) you .*, \w+ \w+ \w|(\w+,? ){5}\w+\.\W*$", row.text[:200])
        if len(row.text) > 2000 or sentence or _holds_a_square(row) or prose.half_a_jump(row.text):
            return None
        ends = sum(map(bool, row.cells)) < 2 or len(words(row.text)) > 3 * len(row.cells)
        schema = None if self.sheet.spaced else from_header(tuple(row.cells), tuple(self.above.cells), ends)
        others = " ".join(word for word in words(row.text) if word not in _HEADING and not role_of(word))
        rule = prose.speaks_of_play(row.text) or prose.speaks_of_play(others, Tone.SENTENCE)
        if schema or rule or re.search(r"\d|to (the )?(start|finish|end)\b", row.text):
            return schema
        labels = [""]  # no separator divides "Ladder bottom Ladder top" or "(from -> to)"
        for word in ["#"] * bool(re.match(r"\W*#\W*\w+\W+\w+\W+\w", row.text)) + [*words(row.text)]:
            if not (word in lex.SQUARE_WORDS and labels[1:] and role_of(labels[-2])):
                labels[-1] += f" {word}"
                labels += [""] * (word not in lex.KINDS)
        schema = from_header(tuple(filter(None, labels)))
        terse = sum(not role_of(label) for label in labels) <= 4  # a sentence too has "from" and "to"
        return schema if schema and terse and all(role_of(labels[b.at]) for _, b in schema.pairs) else None

    def _read_setting(self, row: Row) -> bool:
        """Read a setting such as "squares, 120", if the row is one. Under a header, "Start 1, finish 38" is not."""
        if len(row.text) > 300 or row.cells[0].isdecimal() or prose.COMMENT.match(row.text):
            return False
        if self.schema and self.schema.labels_a_square(row.cells):
            return False
        extent = re.fullmatch(_EXTENT, row.text.lower().rstrip("."))
        extent = extent if not self.schema and self.scope.kind in (None, "jumps") else None
        settings = {key: value for key, value in extent.groupdict().items() if value} if extent else {}
        if not settings and (found := re.fullmatch(_SETTING, row.text)):
            label, value = found[1], found[2].strip("\"'")
            key = setting_key(label, value) or ""
            an_end = role_of(label) and label.lower() != "finish" and key != "start"
            two_cells = key in ("squares", "goal") and "," in value and row.cells[2:]  # not thousands
            if key and not (an_end or two_cells) and _suits(key, value, self.titled):
                settings = {key: value}
        for key, value in settings.items():
            self.draft.set(key, value, self.place(row))
        return bool(settings)

    def _read_text(self, row: Row, schema: Schema | None) -> None:
        """Read a row that no columns explain: jumps in words, or else a title, a heading or a sentence."""
        place, comment = self.place(row), bool(prose.COMMENT.match(row.text))
        heading = not comment or set(words(row.text)) <= _HEADING
        counts = [(a or d, b or c) for a, b, c, d in _COUNT.findall(in_figures(row.text)) if heading]
        self.draft.counts += [(int(count), word.lower(), place) for word, count in counts if count]
        text = _COUNT.sub(lambda found: found[1] or found[4], row.text)
        roles, kind = schema.for_notes() if schema else ((), None)
        may_hold_jumps = has_digits(text) and not comment
        if may_hold_jumps and (entries := prose.read_note(text, place, kind or self.scope.kind, roles)):
            two, heads = _TWO_LABELS.fullmatch(self.above.text), not re.search(r"\d|\.$", self.above.text)
            labels = two.groups() if two else self.above.cells if heads and entries[1:] else ()
            labels = schema.labels if schema else labels
            if labels[1:] and not (roles or words(text)) and is_known(*labels):
                raise unclear(labels[0], labels[1], place)
            return self._add(entries, row)
        title = 8 if row.line < self.first_header else self.sheet.spaced or not _holds_a_square(row)
        under_rules = self.scope.tone == Tone.RULE and not kind_of(text)
        tone = Tone.RULE if under_rules else prose.tone_of(text, self.titled)
        prose.read_sentences(text, place, self.draft, tone, title if self.titled else -1)
        self.above = row._replace(cells=[cell.lstrip("# ") for cell in row.cells], text=text)
        return self._read_heading(self.above, comment and not row.text.startswith("##"))

    def _read_heading(self, row: Row, comment: bool) -> None:
        """Begin a new Section if the row is a heading. After an unknown one, the jumps may be another board's."""
        said = set(words(row.text)) if not has_digits(row.text) else set()
        kind = kind_of(row.text) if len(words(row.text)) <= 4 else None
        other = self.begun and said & vocabulary("board version level variant old later maybe")
        if said & lex.DROPPED or (said and said <= vocabulary("age ages players score scores")) or other:
            self.barrier = row
        elif not self.begun:
            self.barrier = None
        known = set(words(row.text)) <= _HEADING or (kind and len(said) == 1)
        apart = self.fresh and not comment and (not known or row.text in self.headings)
        if kind or row.text.startswith("##") or apart:
            self._close_section()
            source = self.scope.source + f"/{row.line}" * apart
            self.scope, self.fresh = HeadingScope(kind, row.text.strip("#,;| "), source), False
            self.headings |= {row.text} if kind else set()
            self.doubtful = apart and not kind
            self.titled &= kind in (None, "jumps") or len(said) > 1
        if len(said) < 4:
            self.scope = self.scope._replace(tone=max(self.scope.tone, prose.tone_under(row.text)))

    def _add(self, entries: list[Entry], row: Row) -> None:
        if self.barrier:
            problem = f"The numbers under {brief(self.barrier.text.strip(',;|'))} may not be this board's."
            remedy = "If they are, take out this line; if not, them."
            raise error_at(self.place(self.barrier), problem, remedy)
        if self.titled and not self.counted and re.fullmatch(r"\d+[\s,;]+\d+\W*", row.text):
            self.first_pair = row
        self.entries += entries
        self.titled, self.begun, self.fresh = False, True, True

    def _close_section(self) -> None:
        rising = [(entry.value or 0) > entry.origin for entry in self.entries[1:]]
        counts = {sum(rising), len(rising) - sum(rising)}
        if (first := self.first_pair) and rising[1:] and set(self.entries[0][:2]) == counts:
            problem = f"{brief(first.text)} may be a jump, or count the ladders and chutes that follow."
            remedy = "If it counts them, take it out; if it is a jump, give the columns a header."
            raise error_at(self.place(first), problem, remedy, TWO_COLUMNS)
        if self.doubtful and [entry.sense for entry in self.entries] == [lex.EITHER]:
            raise unsure(self.entries[0].place, self.scope.name)
        add_section(self.entries, self.scope, self.draft)
        self.entries, self.first_pair, self.kinds = [], None, []


def _suits(key: str, value: str, titled: bool) -> bool:
    if key == "name":
        return titled and not role_of(value) and not re.search("[,;|\t]", value)
    if key not in DEFAULTS or key == "squares":
        return bool(re.fullmatch(r"(?i)[\d,.]+|\d* ?[dx×] ?\d+|true|false|yes|no", value))
    try:
        read_settings({key: value})
    except GameError:  # a wrong value is an error later on, but "Start: 4, End: 14" is no setting
        return key not in ("start", "at", "add", "remove") and value.isalnum()
    return key != "die" or bool(re.fullmatch(r"(?i)\d*d\d+|[][\d,; ]+", value))


def _could_be_the_size(number: int, rows: list[Row]) -> bool:
    highest = max(int(square) for row in rows for square in re.findall(r"\d{1,9}", row.text) or "0")
    return highest <= number <= max(2 * highest, USUAL_SIZE)


def _holds_a_square(row: Row) -> bool:
    return any(map(is_number, row.cells)) and not prose.COMMENT.match(row.text)


def _under_effects(rows: list[Row]) -> Iterator[Row]:
    """Yield the rows, with a heading such as "Miss a turn" put before each row of numbers under it."""
    heading = ""
    for row, below in zip_longest(rows, rows[1:]):
        if not words(row.text):
            text = f"{heading}: {row.text}"
            yield Row(row.line, [text], text) if heading else row
        elif below and not words(below.text) and effect_in(row.text):
            heading = row.text.strip("#*:,;| ")
        else:
            heading = ""
            yield row


def _upright(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows, with any table that runs sideways (From, 1, 4, 9 over To, 38, 14, 31) transposed."""

    def cells_of(row: Row) -> list[str]:
        return re.findall(r"^[^:]+|\d+", row.text) if _LABELLED_LIST.fullmatch(row.text) else row.cells

    def is_sideways(row: Row) -> bool:
        label, *rest = [*filter(None, cells_of(row))] or [""]
        other = has_digits(label) or (not rest[1:] and setting_key(label))
        return not other and all(map(is_number if is_known(label) else kind_of, rest or [""]))

    for labelled, group in groupby(rows, is_sideways):
        block = list(group)
        turned = list(zip_longest(*map(cells_of, block), fillvalue="")) if labelled else []
        if len(set(turned)) > 2 and any(from_header(cells) for cells in turned[:2]):
            block = [Row(block[0].line, list(cells), ", ".join(cells)) for cells in turned if any(cells)]
        yield from block


def _pairs(row: Row) -> list[Row]:
    found = re.findall(r"\d+\D+\d+", row.text) if len(re.findall(r"\d+", row.text)) % 2 == 0 else []
    return [Row(row.line, [pair], pair) for pair in found] if found[1:] else [row]
