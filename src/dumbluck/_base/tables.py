"""People's files as text, or as rows of cells, whatever program saved them.

openpyxl reads xlsx, since it shows the formulas, and python-calamine reads ods and xls. A formula that was never
worked out must pass for neither 0 nor a blank. Errors name no file: callers add that with `naming`.
"""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from .budget import tick
from .errors import GameError, Message
from .output import printable

MOST_BYTES = 100_000_000
RECALCULATE = "Open the file in a spreadsheet, recalculate it and save it."
SEPARATORS = "\t;|,"  # a tie goes to the earlier one: 4,0;14,0 is two cells
HEAD = 1000  # lines at the start of a long table that are split into Rows
_TAIL = 1000  # and characters at its end
_BATCH = re.compile(rb"(?:.*\n){0,%d}" % HEAD)
_NOT_PLAIN = re.compile(rb"[^\t\n\r -~]")
_DECLARED = re.compile(r'"?sep=(.)"?[ ,;]*', re.IGNORECASE)  # Excel's hint

# By how likely each is, of those that a file can be read in: Unicode, then Windows', then wide text with no mark.
_ENCODINGS = dict.fromkeys(("ascii", "utf_8", "utf_16", "utf_32"), 0) | {"cp1252": 1, "cp1251": 1}
_ENCODINGS |= dict.fromkeys(("utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be", "gb18030", "cp932"), 2)
_NOT_TEXT = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"\x1f\x8b": "compressed",
    b"{\\rtf": "rich text",
}
_SAVE_AS = "Save it as CSV, xlsx or plain text."

MOST_CELLS = 10_000_000  # blank ones too: one cell in the last column makes a row of 16,384
_TOO_WIDE = f"The sheet spans over {MOST_CELLS:,} cells. Copy the table to a new workbook."
_STALE = re.compile(rb'fullCalcOnLoad="[1t]')
_ODS_FORMULA = re.compile(rb"<table:table-cell\s[^<>]*table:formula=[^<>]*>")
# The FORMULA record: its number, length, cell and style, then the 8 bytes of its value, flags and padding.
_XLS_FORMULA = re.compile(rb"\x06\x00[\x17-\xff]\x00.{6}(.{8})[\0-\x03]\0{5}", re.DOTALL)
_XLS_NO_VALUE = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")


class Row(NamedTuple):
    """One line of a text file, or one row of a spreadsheet."""

    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]  # stripped, without blanks at the end; a spreadsheet's 4.0 is "4"
    text: str  # the row as it was written


class Sheet(NamedTuple):
    """One table: a text file, or one sheet of a workbook."""

    name: str  # empty for a text file
    rows: list[Row]  # without the blank ones
    spaced: bool = False  # no separator was found, so the cells are the words of each line
    unworked: tuple[str, ...] = ()  # the cells, such as B3, whose formulas have no value yet
    hidden: bool = False  # a workbook's sheet that its program does not show


def too_large(what: str = "The file is") -> GameError:
    return GameError(f"{what} over {MOST_BYTES // 10**6} MB, which is the limit. Is it the right file?")


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@contextmanager
def naming(where: str) -> Iterator[None]:
    """Put a file's name, or a place in it, in front of any error."""
    try:
        yield
    except GameError as error:
        raise GameError(Message(f"{where}: " if where else "", error.message).mapped(printable)) from None


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise too_large()
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)  # a pipe has no size to ask for
    except OSError as error:
        raise GameError(f"It cannot be read: {error.strerror}. Give a file's name.") from None


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(data: bytes) -> list[Sheet]:
    """Return the visible sheets of a workbook, or the one table in a text file."""
    return read_workbook(data) if is_workbook(data) else [split_text(decode(data))]


def decode(data: bytes) -> str:
    """Return the text of bytes in any encoding, with every line ended by a plain newline."""
    from charset_normalizer import from_bytes

    if len(data) > MOST_BYTES:
        raise too_large()
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise GameError(f"This is {kind}. {_SAVE_AS}")
    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    text = str(min(readings, key=_oddness, default="\x01")).rstrip("\x00\x1a")
    if re.search("[\x00-\x08]", text[:100_000]):
        raise GameError(f"This is not text. {_SAVE_AS}")
    if "\r" in text:
        text = re.sub(r"\r\r?\n?", lambda end: "\n\n" if end[0] == "\r\r" else "\n", text)
    if text.isascii():
        return text
    return re.sub("[\x85\u2028\u2029]", "\n", re.sub("[\ufeff\u200b\u200e\u200f\u2060]", "", text))


def _oddness(reading: Any) -> tuple[Any, ...]:
    """Return a key that sorts the likeliest encoding first. The library ranks by prose, which a board lacks."""
    order = list(_ENCODINGS).index(reading.encoding)
    return "\0" in str(reading).rstrip("\0"), _ENCODINGS[reading.encoding], reading.chaos > 0.7, order


def split_text(text: str, separators: str = SEPARATORS) -> Sheet:
    """Return the rows, split at whichever separator most lines hold, or else at spaces."""
    lines = text.split("\n")
    return _split_lines(lines, _separator(lines, separators))


def split_ends(data: bytes, skip: re.Pattern[str]) -> tuple[Sheet, Iterator[list[list[str]]]]:
    """Return the first and last rows of a long table, and the cells between them, a batch of rows at a time.

    The batches cost far less than Rows. They come after line HEAD, without the lines that `skip` matches.
    """
    if _NOT_PLAIN.search(data) or data.count(b"\r") != data.count(b"\r\n") or len(data) > MOST_BYTES:
        data = decode(data).encode()  # only then, since it takes two more copies of the file
    start, end = next(_BATCH.finditer(data)).end(), data.rfind(b"\n", 0, -_TAIL) + 1
    if start >= end or data.count(b'"', 0, start) % 2 or data.count(b'"', end) % 2:
        return split_text(decode(data)), iter(())
    lines, gap = decode(data[:start] + data[end:]).split("\n"), data.count(b"\n", start, end)
    separator = _separator(lines, SEPARATORS)
    sheet = _split_lines(lines, separator)

    def batches() -> Iterator[list[list[str]]]:
        for batch in _BATCH.finditer(data, start, end):
            kept = filterfalse(skip.match, batch[0].decode().split("\n"))
            try:
                yield list(map(str.split, kept) if sheet.spaced else _reader(kept, separator))
            except csv.Error as error:
                raise GameError(f"Its quotation marks do not pair up: {error}.") from None

    rows = [row._replace(line=row.line + gap) if row.line > HEAD else row for row in sheet.rows]
    return sheet._replace(rows=rows), batches()


def _split_lines(lines: list[str], separator: str) -> Sheet:
    if _DECLARED.fullmatch(lines[0]):
        lines[0] = ""
    if not separator or separator in ' "':
        rows = [Row(place, _words(line), line.strip()) for place, line in enumerate(lines, 1) if line]
        return Sheet("", [row for row in rows if row.cells], spaced=True)
    try:
        return Sheet("", list(_rows(lines, separator, quoted=True)))
    except csv.Error:  # a stray quote mark must not swallow the rows after it
        return Sheet("", list(_rows(lines, separator, quoted=False)))


def _separator(lines: list[str], separators: str) -> str:
    if declared := _DECLARED.fullmatch(lines[0]):
        return declared[1]
    sample = [re.sub(r'"[^"]*"', "0", line[:2000]).strip(" ") for line in lines[:2000]]
    sample = [line for line in sample if line.strip() and not line.startswith(("# ", "//"))]
    sample = [line for line in sample if re.search(r"\d", line)] or sample
    # A tab that only indents or trails a line separates nothing.
    counts = {mark: sum(mark in line.strip() for line in sample) for mark in separators}
    if counts.get("\t"):
        counts["\t"] = sum("\t" in line for line in sample)
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] and counts[best] >= len(sample) / 2 else ""


def _words(line: str) -> list[str]:
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _rows(lines: list[str], separator: str, quoted: bool) -> Iterator[Row]:
    if quoted:
        tidy = (re.sub(f'" +(?={re.escape(separator)}|$)', '"', x) if '" ' in x else x for x in lines)
        reader = _reader((f"{x}\n" for x in tidy), separator)
        records = ((reader.line_num, cells) for cells in reader)
    else:
        records = ((at, [x.strip(' "') for x in line.split(separator)]) for at, line in enumerate(lines, 1))
    done = 0
    for end, cells in records:
        if filled := _trimmed(cells):
            yield Row(done + 1, filled, " ".join(lines[done:end]).strip())
        done = end


def read_workbook(data: bytes, hidden: bool = False) -> list[Sheet]:
    """Return the sheets that a spreadsheet shows, and with `hidden` the others too."""
    import zipfile

    if len(data) > MOST_BYTES:
        raise too_large()
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and merged cells, which are not read
            if not data.startswith(b"PK"):
                return _ods_or_xls(data, None, hidden)
            archive = zipfile.ZipFile(io.BytesIO(data))
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise too_large("The workbook expands to")
            if "content.xml" in (names := archive.namelist()):
                return _ods_or_xls(data, archive.read("content.xml"), hidden)
            stale = "xl/workbook.xml" in names and _STALE.search(archive.read("xl/workbook.xml"))
            return _xlsx(data, bool(stale), hidden)
    except GameError:
        raise
    except Exception:  # a damaged file fails in zipfile, zlib, the XML parser or a reader, each its own way
        problem = "This is not a workbook, or it is damaged or protected by a password."
        raise GameError(f"{problem} Save it as xlsx or CSV.") from None


def _xlsx(data: bytes, stale: bool, hidden: bool) -> list[Sheet]:
    """Return the sheets. A writer that works out no formulas leaves each empty, or stores 0 and says `stale`."""
    import openpyxl

    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )
    sheets = []
    for sheet in values.worksheets:
        if (shown := sheet.sheet_state == "visible") or hidden:
            unworked: list[str] = []
            rows = list(_sheet_rows(_cells(sheet, formulas[sheet.title], stale, unworked)))
            sheets.append(Sheet(sheet.title, rows, unworked=tuple(unworked), hidden=not shown))
    return sheets


def _cells(values: Any, formulas: Any, stale: bool, unworked: list[str]) -> Iterator[list[Any]]:
    values.reset_dimensions()  # some programs record too small a size, which would cut rows off
    formulas.reset_dimensions()
    for cells, written in zip(values.rows, formulas.rows, strict=True):
        row = [cell.value for cell in cells]
        for at, formula in enumerate(written):
            no_value = row[at] is None or (stale and row[at] == 0)
            if formula.data_type == "f" and cells[at].data_type == "n" and no_value:
                row[at] = formula.value
                unworked.append(formula.coordinate)
        yield row


def _ods_or_xls(data: bytes, content: bytes | None, hidden: bool) -> list[Sheet]:
    """Return the sheets by python-calamine. `content` is the XML of an ods file, or None for an xls."""
    try:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        remedy = "Save it as xlsx or CSV, or `pip install python-calamine`."
        raise GameError(f"An ods or xls file needs python-calamine, which is missing. {remedy}") from None
    if _has_unworked_formulas(data, content):
        raise GameError(f"Its formulas were never worked out. {RECALCULATE}")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    shown = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in book.sheets_metadata}
    sheets = [book.get_sheet_by_name(name) for name in shown if shown[name] or hidden]
    if any((sheet.total_height + 1) * (sheet.total_width + 1) > MOST_CELLS for sheet in sheets):
        raise GameError(_TOO_WIDE)
    return [
        Sheet(
            sheet.name,
            list(_sheet_rows(sheet.to_python(skip_empty_area=False))),
            hidden=not shown[sheet.name],
        )
        for sheet in sheets
    ]


def _has_unworked_formulas(data: bytes, content: bytes | None) -> bool:
    """Return whether all formulas are blank or 0, from the raw bytes, since python-calamine shows only values."""
    if content is None:
        unworked = [value in _XLS_NO_VALUE for value in _XLS_FORMULA.findall(data)]
    else:
        cells = _ODS_FORMULA.findall(content)
        unworked = [b'office:value="0"' in cell or b"value-type=" not in cell for cell in cells]
    return bool(unworked) and all(unworked)


def _sheet_rows(table: Iterable[Sequence[Any]]) -> Iterator[Row]:
    seen = 0
    for line, cells in enumerate(table, 1):
        seen += len(cells) + 1
        if seen > MOST_CELLS:
            raise GameError(_TOO_WIDE)
        if not line % 1000:
            tick("Reading rows", line)
        texts = [f"{v:.15g}" if isinstance(v, float) else "" if v is None else str(v) for v in cells]
        if texts := _trimmed(texts):
            yield Row(line, texts, ", ".join(filter(None, texts)))
