"""From a Draft to a board's settings. Each open question gets the one answer that fits the whole file, or an error.

A number may be a jump's end or its length, `size` may count the squares or those along one side, and `dice` may
count the dice or their sides.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..._base.errors import GameError, brief, listing
from ..._base.parsing import whole
from ..._base.tables import naming
from ..settings import DEFAULTS, EDITS, JUMP_KEYS, read_settings
from ..squares import arrows, effect_in, label_in, read_effect
from . import lexicon as lex
from .draft import ASK_FOR_NAMES, ASK_FOR_SQUARES, TWO_COLUMNS, Draft, Entry, Located, Section, error_at
from .lexicon import EFFECT, EITHER, GRID, KINDS, LENGTH, MOVE, TO, is_number, number
from .parsers import lines_of

USUAL_SIZE, USUAL_HIGHEST = 100, 80  # that size is assumed if the highest square named is between the two
_SURE = ("squares", "goal", "side")  # settings that leave no doubt of the size
_UNITS = r"(?:inch(?:es)?|in\b\.?(?! \w)|[cm]?m\b|centimet|met[er]|f[eo]+t\b|ft\b|px\b|pixel|paper|card|[”″])"
_OF_SQUARES = rf"(?i)(\d({lex.SQUARE_NOUN}|[ -]?(grid|board)\b)|\bgrid\W+(is |of )?{GRID})(?! ?{_UNITS})"


def resolve(draft: Draft, name: str) -> tuple[dict[str, Any], bool]:
    """Return the file's own settings as `board` takes them, and whether its size is only assumed."""
    _resolve_entries(draft)
    own = {"name": name, **_file_settings(draft)}
    if draft.rules:
        from .prose import apply_rules  # our own format has none, and need not wait for their patterns

        apply_rules(draft, own)
    _check_counts(draft)
    _size_in_passing(draft)
    own["squares"], assumed = _size_of(draft)
    # A list of where each square leads may well have the last one lead to the finish.
    draft.entries = [e for e in draft.entries if (e.origin, e.said) != (own["squares"], "go to the finish")]
    for kind in JUMP_KEYS:
        own[kind] = [entry[:2] for entry in draft.entries if entry.kind == kind and entry.value is not None]
    own["special"] = [(entry.origin, entry.said) for entry in draft.entries if entry.value is None]
    return own, assumed


def _resolve_entries(draft: Draft) -> None:
    """Fill `draft.entries` from the sections, with each length turned into an end."""
    sections = [_anchored(section, draft) if section.floating else section for section in draft.sections]
    sense = _sense(sections, draft)
    for section in sections:
        lengths = [entry for entry in section.entries if (entry.sense, entry.kind) == (LENGTH, "jumps")]
        if lengths and all(entry.said[:1].isdigit() for entry in lengths):
            problem = "A length does not say which way a jump goes. Mark each ladder or chute."
            raise error_at(lengths[0].place, problem, TWO_COLUMNS)
        ended = [_ended(entry, sense) for entry in section.entries]
        section.entries[:] = [entry for entry in ended if not section.last or entry.value != entry.origin]
        if section.last:
            draft.set("listed", section.last, ended[0].place)
    _check_one_board(sections)
    entries = [entry for section in sections for entry in section.entries]
    kinds = Counter(entry.kind for entry in entries if entry.kind != "jumps")
    for kind, count in kinds.items():  # one name may well stand over both kinds
        wrong = [entry for entry in entries if entry.kind == kind and not _goes_its_way(entry)]
        if len(wrong) > max(1, count / 3 if len(kinds) > 1 else count - 1):
            problem = f"The {kind} {arrows((e.origin, e.value or 0) for e in wrong)} go the wrong way."
            question = "Are their ends swapped, or are these lengths?"
            raise error_at(wrong[0].place, problem, question, TWO_COLUMNS)
    draft.entries += [_understood(entry) if entry.sense == EFFECT else entry for entry in entries]


def _understood(entry: Entry) -> Entry:
    """Refuse an unknown effect, and return "go to 14" as a plain jump."""
    with naming(entry.place):
        known = None if label_in(entry.said) else read_effect(entry.origin, entry.said)
    return entry._replace(value=known.amount) if known and known.kind == "go to" else entry


def _anchored(section: Section, draft: Draft) -> Section:
    """Return a list of every square numbered from 0 or from 1, whichever ends it on the last square."""
    place, firsts = section.entries[0].place, [n for n in (0, 1) if section.last + n in stated_sizes(draft)]
    if not firsts and (_is_round(section.last + 1) or not _is_round(section.last)):
        problem = f"This list of {section.last + 1} squares does not show whether it starts at square 0 or 1."
        raise error_at(place, problem, ASK_FOR_SQUARES)
    if (first := firsts[0] if firsts else 0) and any(entry.value == 0 for entry in section.entries):
        raise error_at(place, "This list has no square 0, but leads to one.", TWO_COLUMNS)
    draft.remarks.append(f"The list is taken as one entry for each square from {first}.")
    entries = [entry._replace(origin=entry.origin + first) for entry in section.entries]
    return section._replace(entries=entries, last=section.last + first)


def _sense(sections: list[Section], draft: Draft) -> str:
    """Return TO or LENGTH: what all the numbers are whose sense is in doubt."""
    senses = {entry.sense for section in sections for entry in section.entries}
    unsure = entries = [e for section in sections for e in section.entries if e.sense in (EITHER, MOVE)]
    last = max((section.last for section in sections), default=0)
    minus = {entry.value for entry in entries if entry.value and entry.value < 0}
    if any(entry.said[0] == "+" for entry in entries):
        unsure = [entry for entry in entries if entry.said[0] not in "+-−" and entry.value]
        fitting = [] if unsure else [LENGTH]
    elif minus:  # -1 may stand for no jump, and the sign in "16 -6" for a dash
        fitting = [] if not last and (minus == {-1} or TO in senses) else [LENGTH]
    elif MOVE in senses:  # without its kind, a length could go either way
        last = last or max(stated_sizes(draft) or [100, *(entry.origin for entry in entries)])
        fitting = _fitting(entries, last) if all(entry.kind != "jumps" for entry in entries) else []
    elif last and entries:  # if they go both ways as ends, then as distances they would leave no chute
        both_ways = len({(entry.value or 0) > entry.origin for entry in entries}) > 1
        fitting = _fitting(entries, last)[: 2 - both_ways] or [TO]
    else:
        return TO
    if len(fitting) != 1:
        problem = f"On square {unsure[0].origin}, {unsure[0].said} may be where it leads, or how far."
        raise error_at(unsure[0].place, problem, ASK_FOR_NAMES, TWO_COLUMNS)
    meaning = "where" if TO in fitting else "how far"
    draft.remarks.append(f"Each square's number is taken as {meaning} it leads.")
    return fitting[0]


def _fitting(entries: list[Entry], last: int) -> list[str]:
    """Return the senses in which every jump stays on the board and goes the way of its kind."""
    jumps = {sense: [_ended(e, sense) for e in entries if e.origin != last] for sense in (TO, LENGTH)}
    return [sense for sense in jumps if all(_fits(jump, last) for jump in jumps[sense])]


def _fits(jump: Entry, last: int) -> bool:
    return 0 <= (jump.value or 0) <= last and jump.value != jump.origin and _goes_its_way(jump)


def _ended(entry: Entry, sense: str) -> Entry:
    if entry.value is None or (sense if entry.sense in (EITHER, MOVE) else entry.sense) != LENGTH:
        return entry
    falls = entry.kind in ("chutes", "snakes")
    return entry._replace(value=entry.origin + (-abs(entry.value) if falls else entry.value))


def _goes_its_way(jump: Entry) -> bool:
    return jump.kind == "jumps" or ((jump.value or 0) > jump.origin) == (jump.kind == "ladders")


def _check_one_board(sections: list[Section]) -> None:
    """Refuse a file in which two sources give different ladders, different chutes or different effects."""
    ways: dict[tuple[str, bool | None], dict[str, dict[tuple[int, int | None], str]]] = {}
    for entries, scope, file, *_ in sections:
        for origin, end, *_, place, _ in entries if entries[1:] or not scope.part else ():
            sources = ways.setdefault((file, None if end is None else end > origin), {})
            name = " on ".join(filter(None, (brief(scope.name) if scope.name else "one", place)))
            sources.setdefault(scope.source, {})[origin, end] = name
    for sources in ways.values():
        if len(boards := {frozenset(jumps): next(iter(jumps.values())) for jumps in sources.values()}) > 1:
            problem = f"There seem to be several boards here: {listing(boards.values(), 5)}."
            remedy = "Keep one in each file, or if they are one board, put its jumps together."
            raise error_at("", problem, remedy)


def _file_settings(draft: Draft) -> dict[str, Any]:
    """Return the file's settings by our names, without its size and its squares."""
    said = {key: value for key, value in draft.settings.items() if key in EDITS or key not in draft.given}
    own = dict[str, Any]()
    for key, (value, place) in said.items():
        with naming(place):
            if key == "name" and isinstance(value, list | dict):
                raise GameError('name must be text, as in name = "Our board".')
            if key == "name" or (key in DEFAULTS and key != "squares"):
                own[key] = str(value) if key == "name" else read_settings({key: value})[key]
    if "die" not in draft.given and said.keys() & {"dice", "sides", "dice_count"}:
        own["die"] = _die(said, own.get("die"))
        draft.remarks.append(f"The die is {own['die']}.")
    return own


def _whole(said: Mapping[str, Located], key: str) -> int:
    value = said[key].value
    grid = re.fullmatch(GRID, "x".join(map(str, value)) if isinstance(value, list) else str(value).lower())
    with naming(said[key].place):
        return int(grid[1]) * int(grid[2]) if grid else whole(value, key, 1)


def _die(said: Mapping[str, Located], die: Any) -> Any:
    """Return the die that `dice`, `sides` and `dice_count` describe, if they have only one reading."""
    count = _whole(said, "dice_count") if "dice_count" in said else 1
    for key in filter(said.__contains__, ("sides", "dice")):
        value = number(str(said[key].value)) if key == "dice" else None
        with naming(said[key].place):
            if value is not None and (die or value == 1):
                count = value
            elif value in (2, 3):
                raise GameError(f"dice = {value} may mean {value}d6 or d{value}. Write which.")
            elif key == "dice" and re.fullmatch(r"\W*1\W+\d+\W*", str(said[key].value)):
                raise GameError("These two numbers may be faces, or a range. Set die, such as d6.")
            elif (other := read_settings({"die": said[key].value})["die"]) != (die := die or other):
                raise GameError(f"The die is given twice, as {die} and {other}. Keep one.")
    if count != 1 and not str(die or "d").startswith("d"):
        raise GameError(f"It is not clear what {count} dice of {die} are. Set die, such as 2d6.")
    return f"{count}{die or 'd6'}" if count != 1 else die or "d6"


def _is_round(size: int) -> bool:
    return size % 10 == 0 or math.isqrt(size) ** 2 == size


def stated_sizes(draft: Draft) -> list[int]:
    """Return the sizes that the settings allow: none, one, or for `size` that number and its square."""
    said = draft.settings
    if "squares" in draft.given:
        return [whole(draft.given["squares"], "squares")]
    for key in filter(said.__contains__, _SURE):
        return [_whole(said, key) ** (1 + (key == "side"))]
    if "rows" in said and "columns" in said:
        return [_whole(said, "rows") * _whole(said, "columns")]
    powers = () if "size" not in said else (1, 2) if is_number(str(said["size"].value)) else (1,)
    return [_whole(said, "size") ** power for power in powers]


def highest_square(entry: Entry) -> int:
    effect = effect_in(entry.said) if entry.value is None else None
    return max(entry.origin, entry.value or (effect and effect.end(entry.origin)) or 0)


def _size_of(draft: Draft) -> tuple[int, bool]:
    """Return the size and whether it is only assumed, by the table "The size" in docs/boards.md."""
    said, given, named = draft.settings, draft.given, [*map(highest_square, draft.entries)]
    effects = [entry for entry in draft.entries if entry.value is None]
    highest, sizes = max(named, default=0), stated_sizes(draft)
    _check_goal(draft, sizes)
    last, place = said.get("array") or said.get("listed") or (0, "")
    if not sizes and any(e.origin == highest >= last and label_in(e.said) == "finish" for e in effects):
        sizes = [highest]
    if "array" in said and last + 1 in sizes and any(0 in entry[:2] for entry in draft.entries):
        problem = f"This array counts its {last + 1} squares from 0, so they end on {last}."
        raise error_at(place, problem, f"Set `squares={last}`, or number the squares from 1.", TWO_COLUMNS)
    if "squares" in given or (last in sizes and last >= highest):
        return sizes[0] if "squares" in given else last, False
    if last and (last + 1 in sizes and "array" in said if sizes else not (_is_round(last) or draft.placed)):
        problem = f"The list of squares runs to {last}, which may not be the last."
        raise error_at(place, problem, ASK_FOR_SQUARES)
    _check_sides(draft, sizes, highest if named else None)
    # One jump beyond the size is a slip of the pen. Most of them beyond it show that it is a side.
    if sizes[1:] and 2 * sum(n > sizes[0] for n in named) > len(named) and sizes[1] / 2 < highest <= sizes[1]:
        draft.remarks.append(f"The size {sizes.pop(0)} is taken as a side, as the jumps show.")
    if not (sizes or named):
        unread = "".join(f" (not read: {what})" for what in draft.left_out[:1])
        raise error_at("", f"No jumps were found{unread}.", TWO_COLUMNS, "For a bare board, set squares.")
    if not (sizes or last or USUAL_HIGHEST <= highest <= USUAL_SIZE):
        entry = draft.entries[named.index(highest)]
        where = "".join(f" ({at})" for at in [entry.place, *lines_of(draft.toml, entry.origin)] if at)
        problem = f"No size is given, and the highest square named is {highest:,}{where}."
        raise error_at("", problem, ASK_FOR_SQUARES)
    return (sizes[0], False) if sizes else (last or USUAL_SIZE, True)


def _check_goal(draft: Draft, sizes: list[int]) -> None:
    """Refuse a file whose goal and size name different last squares."""
    said, given = draft.settings, draft.given
    if {"goal", "squares"} <= said.keys() and "win_on" not in {*said, *given}:
        goal, last = _whole(said, "goal"), _whole(said, "squares")
        if goal not in (last, *sizes):
            problem = f"The last square is given twice, as {goal} and {last}. Keep one."
            raise error_at(said["goal"].place, problem, f"If tokens may pass {goal}, set `win_on={goal}`.")


def _check_sides(draft: Draft, sizes: list[int], highest: int | None) -> None:
    """Refuse rows and columns that do not surely give the size. `highest` is that of the squares named."""
    said = draft.settings
    sides = [said[key].place for key in ("rows", "columns") if key in said]  # they may be inches or pixels
    if sides and not sizes:
        raise error_at(sides[0], "One side alone does not give the size.", ASK_FOR_SQUARES)
    if (
        sides[1:]
        and highest is not None
        and not (said.keys() & {*_SURE} or sizes[0] / 2 < highest <= sizes[0])
    ):
        problem = f"This suggests {sizes[0]:,} squares, but the highest named is {highest}."
        raise error_at(sides[0], problem, ASK_FOR_SQUARES)


def _size_in_passing(draft: Draft) -> None:
    """Take a size from prose, as in "our 12x12 grid", if it plainly counts squares and the jumps fit it."""
    highest = max(map(highest_square, draft.entries), default=0) if draft.sizes else 0
    for text, place in () if stated_sizes(draft) else draft.sizes:
        rows, columns, squares, named = re.findall(lex.SIZE, text)[0]
        size = int(rows) * int(columns) if rows else number(squares or named) or 0
        plain, near = re.search(_OF_SQUARES, text), size * USUAL_HIGHEST / USUAL_SIZE <= highest <= size > 0
        if not plain and re.search(rf"(?i)\d[ -]?(?:square )?{_UNITS}", text):
            draft.leave_out(text, place)
        elif plain and near:
            draft.set("squares", size, place)
            draft.remarks.append(f"The size comes from {place}.")
        elif not (USUAL_HIGHEST <= highest <= USUAL_SIZE and (size == USUAL_SIZE or named == "10")):
            problem = f"{brief(text)} may give the size, or only name the board."
            raise error_at(place, problem, ASK_FOR_SQUARES)


def _check_counts(draft: Draft) -> None:
    jumps = {entry[:2] for entry in draft.entries} if draft.counts else ()
    rising = [end > origin for origin, end in jumps if end is not None]
    for count, word, place in draft.counts:
        found = len(rising) if KINDS[word] == "jumps" else rising.count(KINDS[word] == "ladders")
        if count != found:
            problem = f"This says {count} {word}, but the list has {found}."
            raise error_at(place, problem, "Either the count is wrong or the list is. Mend one of them.")
