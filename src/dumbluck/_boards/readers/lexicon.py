"""The words that people use for jumps, their ends and a board's settings, and their ways to write a number."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import filterfalse

from ..settings import DEFAULTS, EDITS
from .draft import TWO_COLUMNS, Entry, error_at

FROM, TO, TOP, BOTTOM, HEAD, TAIL, LENGTH = "from", "to", "top", "bottom", "head", "tail", "length"  # roles
PARTNER = {FROM: TO, TO: FROM, TOP: BOTTOM, BOTTOM: TOP, HEAD: TAIL, TAIL: HEAD}
# An Entry's sense is TO, LENGTH, EFFECT or one still in doubt. EITHER is an end unless the file shows that it is a
# length. MOVE needs the file to show which. NUMBERED is an end if the number before it is a square's, not a row's.
EITHER, MOVE, NUMBERED, EFFECT = "either", "move", "numbered", "effect"


def vocabulary(listed: str) -> set[str]:
    return set(listed.split())


def meanings(lists: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, listed in lists.items() for word in listed.split()}


_KINDS = {
    "ladders": "ladder ladders leiter leitern echelle echelles escalera escaleras scala scale escada escadas",
    "snakes": "snake snakes schlange schlangen serpent serpents serpiente serpientes serpente serpenti slang",
    "chutes": "chute chutes slide slides rutsche rutschen toboggan toboggans tobogan toboganes",
    "jumps": "jump jumps portal portals teleport teleports teleporter teleporters warp warps shortcut "
    "shortcuts transition transitions link links edges connections",
}
_ROLES = {
    FROM: "from start starts starting begin begins source src origin entry entrance old before "
    "von anfang de depart debut desde inicio origen da van",
    TO: "to end ends ending destination dest dst target exit finish goto new after "
    "nach bis ziel ende vers arrivee fin hasta destino naar",
    TOP: "top tops high upper oben haut",
    BOTTOM: "bottom bottoms foot feet base low lower unten bas",
    HEAD: "head heads mouth kopf tete cabeza",
    TAIL: "tail tails schwanz queue cola",
    LENGTH: "length lengths distance distances delta deltas offset offsets change shift gain steps difference diff",
}
KINDS, ROLES = meanings(_KINDS), meanings(_ROLES)
_SHORT_KINDS = meanings({"ladders": "l up ups", "snakes": "s", "chutes": "c down downs"})  # as a whole label
SQUARE_WORDS = vocabulary("square squares position pos cell tile space field feld case")
DROPPED = vocabulary("removed deleted unused dropped disabled ignore idea ideas rejected")  # not on the board
BLANKS = {"", *vocabulary("- -- – — na n/a #n/a <na> nan none null nil undef ~ normal plain empty regular")}
BLANKS |= vocabulary("blank nothing ordinary standard default safe")
_TOPICS = vocabulary("""player age score point coin star prize reward money cost penalty colour color rgb x y row
    col column width coord coordinate pixel px screen window font margin padding animation time minute version year
    date min max weight probability chance random randint range slice substring history roll ctx draw question
    answer quiz figure""")
ARROW = r"[-–—=]{0,4}>{1,2}|[→⇒⇨➔➜➝➞➡⟶⟹↦↗↘↑↓⬆⬇]"
NEEDS_TO = vocabulary("up down back move moves go goes climb climbs")  # "16 down 10" may be a length
FILLERS = vocabulary("""a an the and at on of is are it its there s you your if when land
    lands landing going all way take takes lead leads send sends then one has another with type kind no number drops
    brings which that""").union(SQUARE_WORDS, NEEDS_TO)  # what may stand around a jump without changing it
COUNTING = ("num", "number", "n", "total", "count")
GRID = r"(\d{1,4}) ?(?:[x×*]|by) ?(\d{1,4})\b"
SPELLED = r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|hundred"
SPELLED += r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
SQUARE_NOUN = r"[ -]?(?:square|cell|space|tile|field)s?\b"
SIZE = rf"(?i)\b(?:{GRID}|(\d[\d,]{{1,10}}){SQUARE_NOUN})|{SPELLED}(?:[ -]one)?{SQUARE_NOUN}|^board[:=,;] *(\d+)$"
_NAMES = {  # our settings, and loose ones that `resolution` turns into ours
    "name": "name title board_name game_name",
    "squares": "cells tiles spaces fields felder last last_square last_cell final_square max_square max_cell "
    "max_position max_val",
    "goal": "goal target end finish_square end_square win_square winning_square winning_position win_position "
    "winning_cell",
    "size": "size dimension dimensions grid grid_size length",
    "side": "side side_length",
    "rows": "rows height",
    "columns": "columns cols width",
    "start": "start_square start_position starting_square starting_position start_at",
    "die": "spinner die_type dice_type",
    "dice": "dice",
    "sides": "sides faces die_sides dice_sides die_faces dice_faces die_size dice_size dice_max max_roll",
    "dice_count": "dice_count die_count",
    "again_on": "roll_again_on extra_turn_on extra_roll_on",
}
_KEYS = meanings(_NAMES) | {key: key for key in DEFAULTS if key not in ("ladders", "chutes", "special")}
_DECIMAL = re.compile(r"-?\d{1,18}([.,]\d{0,30})?(e[+-]?\d{1,2})?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}((?:[,_'’\xa0\u202f]\d{3}){1,4}|(?:\.\d{3}){2,4})(\.0+)?")


@lru_cache(4096)
def words(label: str) -> tuple[str, ...]:
    """Return the words of `Ladder top`, `ladderTop` or `LADDER_TOP`, without case or accents."""
    plain = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", label)))
    plain = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", plain).lower()
    plain = re.sub(r"(?<=[a-z] )to (?=move|go\b|climb|slide|advance|jump|fall|drop)", "", plain)  # no end
    return tuple(re.findall(r"[^\W\d_]+", plain))


def says(label: str, known: Iterable[str]) -> bool:
    return any(word in known for word in words(label))


def off_topic(label: str) -> bool:
    """Return whether a label says that its numbers are something other than squares."""
    return any(word.removesuffix("s") in _TOPICS for word in words(label))


def has_digits(text: object) -> bool:
    return re.search(r"\d", str(text)) is not None


def number(text: str) -> int | None:
    """Return the whole number in 4, 4.0, 4,0, '4, +4 or 1,000. For 1.000, which has two readings, return None."""
    if text.isdecimal() and len(text) < 19:
        return int(text)
    text = text.strip().removeprefix('="').strip("'\"`*").replace("−", "-").removeprefix("+")
    if grouped := _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text.removesuffix(grouped[2] or "")))
    if not _DECIMAL.fullmatch(text) or re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        return None
    value = Decimal(text.replace(",", "."))
    return int(value) if value == int(value) else None


def is_number(text: str) -> bool:
    return number(text) is not None


@lru_cache(4096)
def kind_of(label: str) -> str | None:
    """Return the kind of jump that a label names. "Snakes and ladders" names jumps of any kind."""
    return _SHORT_KINDS.get(label.lower().strip(" #*:_")) or kind_among(words(label))


def kind_among(said: Iterable[str]) -> str | None:
    named = {KINDS[word] for word in said if word in KINDS}
    kinds = named - {"jumps"}
    return "jumps" if "ladders" in kinds and len(kinds) > 1 else min(kinds or named, default=None)


def role_of(label: str) -> str | None:
    """Return the end of a jump that a label names. In "from top", the more specific word wins."""
    roles = {ROLES.get(word) for word in words(label)}
    found = roles & {LENGTH} or roles & {TOP, BOTTOM, HEAD, TAIL} or roles & {FROM, TO}
    return found.pop() if len(found) == 1 else None


def jump(ends: dict[str, int], kind: str | None, place: str, said: str) -> Entry:
    """Return the Entry for a jump, from its two numbers by role. `said` is how the second was written."""
    kind = kind or "jumps"
    if FROM in ends:
        (sense,) = ends.keys() - {FROM}
        signed = sense == TO and said.startswith("+")
        return Entry(ends[FROM], ends[sense], EITHER if signed else sense, kind, place, said)
    if HEAD in ends:  # either end of a ladder gets called its head
        origin, end = sorted(ends.values()) if kind == "ladders" else (ends[HEAD], ends[TAIL])
    elif kind == "jumps":
        raise error_at(place, "A top and a bottom do not say if it is a ladder or a chute.", TWO_COLUMNS)
    else:
        origin, end = (ends[BOTTOM], ends[TOP]) if kind == "ladders" else (ends[TOP], ends[BOTTOM])
    return Entry(origin, end, TO, kind, place)


def effect(square: int, said: str, place: str) -> Entry:
    return Entry(square, None, EFFECT, "jumps", place, said)


def setting_key(label: str, value: str = "") -> str | None:
    """Return the setting that a label such as `boardSize` or `Number of squares` names, if any."""
    said = [word for word in words(label) if word not in ("board", "of", "the")]
    plain = [word for word in said if word not in COUNTING]
    key = _KEYS.get("_".join(words(label))) or _KEYS.get("_".join(said)) or _KEYS.get("_".join(plain))
    if (key in EDITS and words(label) != (key,)) or (key == "again_on" and has_digits(label)):
        return None  # board.add(...), or roll_again_on_6
    key = "goal" if key == "finish" and is_number(value) else key
    return "dice_count" if key == "dice" and plain != said else key
