"""The Draft, which holds what a file says whatever its form, and the errors that every reader gives."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from ..._base.errors import GameError, brief, joined, remedy

DEEPEST = 50
TWO_COLUMNS = 'Two columns always work: "From,To" on one line, then a jump on each, as "4,14".'
ASK_FOR_NAMES = "Call them From and To if both are squares, or From and Length if one is how far a jump goes."
SKIP = 'To play without it, put # before it, or in JSON move it under "comment".'
_ASK = "Give the last square as squares, in the file or with {}.".format
ASK_FOR_SQUARES = remedy(
    _ASK("the setting `squares=N`"), _ASK("--set squares=N"), "Which is the last square?"
)
Tone = IntEnum("Tone", "TITLE LABEL SENTENCE RULE")  # sorts of text, from least to most likely to be a rule


class Entry(NamedTuple):
    """What a file has for one square: a jump, an effect, or nothing."""

    origin: int
    value: int | None
    sense: str  # what the value is, such as an end or a length: see `lexicon`
    kind: str  # the setting that it is listed under: "ladders", "chutes", "snakes" or "jumps"
    place: str  # such as "line 4"
    said: str = ""  # the value as it was written, or the words in its place


class HeadingScope(NamedTuple):
    """What the names and headings over some entries say of them."""

    kind: str | None = None  # of jump, as in Entry
    name: str = ""  # the nearest heading or key
    source: str = ""  # a path of the unknown headings and keys: entries with another may be another board's
    part: bool = False  # whether that name, if it stands over a single jump, is only that jump's own
    tone: Tone = Tone.SENTENCE  # of any text here


class Section(NamedTuple):
    """Some entries that stand together in a file, and are resolved alike."""

    entries: list[Entry]  # those under one heading or key
    scope: HeadingScope
    file: str
    last: int  # its last square if it lists every square, or else 0
    floating: bool  # whether its squares were numbered from 0 for want of numbers, and may really start at 1


class Located(NamedTuple):
    """A value, with where in the file it was found."""

    value: Any
    place: str


class Draft:
    """All that has been read of a board so far, before its open questions are settled."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given  # the user's settings, which answer what a file leaves open
        self.file = self.toml = ""  # its name if there are several, and its text if it is in our format
        self.sections: list[Section] = []
        self.entries: list[Entry] = []  # those that are resolved: each has its end, or else its effect
        self.settings: dict[str, Located] = {}  # by `lexicon.setting_key`, with values as written
        self.sizes: list[Located] = []  # sentences that may give the size in passing
        self.rules: list[Located] = []  # sentences and keys that speak of a house rule
        self.counts: list[tuple[int, str, str]] = []  # how many of a kind there are said to be, and where
        self.remarks: list[str] = []  # how doubtful things were taken
        self.left_out: list[str] = []  # what could be neither jumps nor rules, and was not read
        self.placed = False  # whether squares give their row and column, which shows that none is missing

    def leave_out(self, text: str, place: str) -> None:
        self.left_out.append(f"{place} ({brief(text)})" if place else brief(text))

    def set(self, key: str, value: Any, place: str) -> None:
        earlier = self.settings.setdefault(key, Located(value, place)).value
        if str(earlier) != str(value) and key not in ("name", *self.given.keys() - {"add", "remove"}):
            raise error_at(place, f"{key} is given twice, as {brief(earlier)} and {brief(value)}. Keep one.")


def error_at(place: str, *sentences: str) -> GameError:
    return GameError(f"{place}: " * bool(place) + joined(sentences))


def not_understood(place: str, text: object) -> GameError:
    return error_at(place, f"{brief(text)} holds numbers, but is not a jump or a setting.", TWO_COLUMNS, SKIP)


def unsure(place: str, text: object) -> GameError:
    problem = f"It is not clear whether {brief(text)} holds squares of this board."
    return error_at(place, problem, 'If so, call it "jumps" or "special"; if not, take it out.', TWO_COLUMNS)


def too_deep() -> GameError:
    return GameError(f"It is nested over {DEEPEST} deep, which no board needs. Is it the right file?")
