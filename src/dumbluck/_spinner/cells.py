"""What one cell of a log holds, and what one heading names."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from itertools import groupby
from typing import cast

from .wheel import Wheel

LONG_TEXT = 100  # characters, which no single entry has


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
WHEN = re.compile(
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
            if _ORDINAL.fullmatch(cell) or (WHEN.search(cell) and not WHEN.sub("", cell).strip(" ,:[]()")):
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
        for stamp in [*WHEN.finditer(text), None]:
            between = text[done : stamp.start() if stamp else None].strip(" :]")
            between = re.sub(r"^(\d+)\.(?=\s+\S)", r"\1)", between)  # a numbered list
            if label := _LABEL.match(between):
                yield label[0]
            for word in re.findall(r"[^\s,;|\[\](){}\"]+", between[label.end() if label else 0 :]):
                yield word.strip("'").removesuffix(".")
            if stamp:
                yield stamp[0]
                done = stamp.end()
