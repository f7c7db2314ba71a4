"""Reading a board from the files that people already have. A file is read whole, or else refused.

1. The file is parsed into rows of cells (`_base.tables`), or into a tree (`parsers`). Our own format skips step 2.
2. `sheets` or `trees` goes through those and fills a Draft. Both use `columns` for numbers under names, and
   `prose` for lines of words. Nothing is left out that could be a jump or a rule.
3. `resolution` answers what the Draft leaves open, such as the size, if only one answer fits the whole file.
"""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from ..._base.errors import GameError, GameWarning, listing, unknown, warn
from ..._base.output import printable
from ..._base.tables import decode, is_workbook, naming, read_workbook, split_text
from ..._rules.game import Game, amended
from ..game import board_from_file, board_of, house_of
from ..reachability import warn_of_idle_jumps
from ..saving import OWN_KEYS, check_format
from ..settings import JUMP_KEYS, contents
from ..squares import JumpError, pairs, read_special
from .draft import ASK_FOR_SQUARES, Draft, Entry, error_at, too_deep
from .lexicon import TO, effect
from .parsers import lines_of, parse_literal, parse_toml, parse_yaml, toml_tree
from .resolution import resolve

__all__ = ["ASK_FOR_SQUARES", "read_board", "read_files"]

_OWN_FORMAT = re.compile(r"^[ \t]*format[ \t]*=[ \t]*\d", re.MULTILINE)
_YAML = re.compile(r"^ *- +[a-z_]+: .*\n +[a-z_]+: |^ *- +- |^ *<<: ", re.MULTILINE | re.IGNORECASE)
_CODE = r"""(?mx)^[ \t]*(\{|\[(?![ \w-]*[^\W\d][ \w-]*\]|[ x]\])|\([ \t]*[(\d'"][^)\n]{0,40}[,>])  # a bare literal
    | [\w\]][ \t]*(:?=|<-)\s{0,20}[\w.:<>, !]{0,60}[\[{(]  # jumps = {
    | \{\s{0,20}['"]?\w+['"]?:  # export default {ladders:
    | \w\[\d+\][ \t]*([-+]?=|<-)  # board[4] = 14
    | \w\(\d+,[ ]?\d  # snakes.put(16, 6)
    """


def read_board(data: bytes, filename: str, settings: Mapping[str, Any]) -> Game:
    """Return the board in a file's bytes, with `settings` over its own. No disk is touched, and nothing is run."""
    return read_files({filename: data}, settings)


def read_files(files: Mapping[str, bytes], settings: Mapping[str, Any]) -> Game:
    """Return the one board in several files. Its notes say what was read, and are also given as warnings."""
    draft = Draft(settings)
    for filename, data in files.items():
        draft.file = filename if len(files) > 1 else ""
        with naming(filename):
            try:
                _read(data, PurePath(filename).suffix.lower(), draft)
            except RecursionError:
                raise too_deep() from None
    with naming(where := "+".join(files)):
        own, assumed = resolve(draft, "+".join(PurePath(file).stem for file in files))
    with warnings.catch_warnings(record=True, action="always", category=GameWarning) as oddities:
        game = _game(own, assumed, draft, where)
    name, remarks = "+".join(PurePath(file).name for file in files), [*dict.fromkeys(draft.remarks)][:20]
    notes = [" ".join([f"Read {name}: {contents(board_of(game), assumed)}.", *remarks])]
    notes += dict.fromkeys(str(oddity.message) for oddity in oddities)
    if draft.left_out:
        notes.append(f"Not read from {name}: {listing(dict.fromkeys(draft.left_out), 20)}.")
    for note in map(printable, notes):
        warn(note)
    return amended(game, notes=tuple(map(printable, notes)))


def _read(data: bytes, suffix: str, draft: Draft) -> None:
    """Add one file to the Draft. Its form is told from its suffix and from how it begins."""
    text = "" if (workbook := is_workbook(data)) else decode(data)
    if text.lstrip().startswith("```"):  # copied from a chat or a web page
        text = re.sub(r"^```\w*[ \t]*$", "", text, flags=re.MULTILINE)
    toml = text and (suffix == ".toml" or (suffix in ("", ".txt") and _OWN_FORMAT.search(text)))
    if "format" in (document := parse_toml(text) if toml else {}):
        return _read_own_format(document, text, draft)
    # Imported here, so that our own format waits for neither of these.
    from .sheets import read_sheets
    from .trees import TreeReader

    text = unicodedata.normalize("NFKC", text)
    head, table = text[:20_000], suffix in (".csv", ".tsv")
    if workbook:
        return read_sheets([sheet for sheet in read_workbook(data, hidden=True) if sheet.rows], draft)
    if toml:
        return TreeReader(draft, strict=True).read(toml_tree(document))
    if suffix in (".yaml", ".yml") or (not table and _YAML.search(head)):
        return TreeReader(draft).read(parse_yaml(text))
    if suffix in (".json", ".jsonl") or re.match(_CODE, head) or (not table and re.search(_CODE, head)):
        return TreeReader(draft).read(parse_literal(text))
    return read_sheets([split_text(text, "\t;|,:~^")], draft)


def _read_own_format(document: dict[str, Any], text: str, draft: Draft) -> None:
    check_format(document.pop("format"))
    draft.toml = text
    for key, value in document.items():
        if key in (*JUMP_KEYS, "special"):
            draft.entries += _own_entries(key, value, draft)
        elif key in OWN_KEYS:
            draft.set(key, value, "".join(lines_of(text, key)[:1]))
        else:
            raise error_at("".join(lines_of(text, key)[:1]), str(unknown("key", key, OWN_KEYS)))


def _own_entries(kind: str, table: Any, draft: Draft) -> Iterator[Entry]:
    """Yield the entries of one table in our own format. An error names its line."""
    for key, value in table.items() if isinstance(table, dict) else [("", table)]:
        if kind != "special" and type(value) is int and key.isdecimal() and len(key) < 20:
            yield Entry(int(key), value, TO, kind, draft.file)
            continue
        given = {key: value} if key else value
        try:
            if key in OWN_KEYS:
                raise GameError(f"{key} stands under [{kind}]. Move it above the first [table].")
            if kind == "special":
                yield from (effect(at, said, draft.file) for at, said in read_special(given).items())
            else:
                yield from (Entry(at, end, TO, kind, draft.file) for at, end in pairs(given, kind).items())
        except GameError as error:
            raise error_at("".join(lines_of(draft.toml, key or kind)[:1]), str(error)) from None


def _game(own: Mapping[str, Any], assumed: bool, draft: Draft, filename: str) -> Game:
    """Make the Game. An error in one of the file's jumps is given the lines that it stands on."""
    try:
        game = board_from_file(own, assumed, draft.given)
    except JumpError as error:
        if not (places := [entry.place for entry in draft.entries if entry.origin in error.origins]):
            raise  # the user added this one
        places = [*dict.fromkeys(filter(None, places))] or lines_of(draft.toml, *error.origins)
        with naming(filename):
            raise error_at(listing(places, 4), error.message) from None
    warn_of_idle_jumps(house_of(game))
    return game
