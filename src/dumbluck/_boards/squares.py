"""What is on a board's squares: reading its jumps and its special squares, and checking them against each other.

A special square's everyday words, such as "Lose 2 turns", become one spelling, "miss 2". What it does is in rule.py.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from .._base.errors import GameError, brief, cli_hint, listing, plural, warn
from .._base.parsing import items, whole
from .._base.result import FrozenDict
from .._rules.board import Board

Jump = tuple[int, int]


class JumpError(GameError):
    """A fault in the jumps from some squares, which a file's reader can trace to their lines."""

    def __init__(self, message: str, *origins: int) -> None:
        super().__init__(message)
        self.origins = origins


def pairs(value: Any, name: str) -> dict[int, int]:
    """Return the jumps in {4: 14}, [(4, 14)] or "4:14,9:31"."""
    if isinstance(value, str):
        value = re.sub(r"\s*(:|=|->|→)\s*", ":", value)
    if isinstance(value, dict) and {*map(type, value), *map(type, value.values())} <= {int}:
        return dict(value)  # the usual case, and a big board has 100,000
    entries = value.items() if isinstance(value, Mapping) else items(value)
    return _distinct(_pair(entry, name) for entry in entries)


def _pair(entry: Any, name: str) -> Jump:
    ends = entry.split(":") if isinstance(entry, str) else items(entry)
    if len(ends) != 2 or isinstance(entry, Mapping):
        raise GameError(f"Each entry of {name} is a pair of squares, such as 79:81, not {brief(entry)}.")
    origin, end = ends
    return whole(origin, f"A square in {name}"), whole(end, f"A square in {name}")


def _distinct(jumps: Iterable[Jump]) -> dict[int, int]:
    table: dict[int, int] = {}
    for origin, end in jumps:
        if table.setdefault(origin, end) != end:
            raise JumpError(
                f"Square {origin} has two jumps, to {table[origin]} and to {end}. Keep one of them.", origin
            )
    return table


def sort_jumps(given: Mapping[str, Any]) -> tuple[FrozenDict[int, int], FrozenDict[int, int]]:
    """Return the ladders and the chutes among the settings, told apart by the way that they go."""
    listed = {name: pairs(given.get(name), name) for name in ("ladders", "chutes", "snakes", "jumps")}
    for name in ("ladders", "chutes", "snakes"):
        way, really, sign = ("down", "chute", -1) if name == "ladders" else ("up", "ladder", 1)
        if odd := [(origin, end) for origin, end in listed[name].items() if (end - origin) * sign > 0]:
            warn(
                f"A {name[:-1]} goes {way}: {arrows(odd)}. It is played as a {really}; are its ends swapped?"
            )
    jumps = sorted(_distinct(jump for table in listed.values() for jump in table.items()).items())
    ladders = FrozenDict(jump for jump in jumps if jump[1] > jump[0])
    return ladders, FrozenDict(jump for jump in jumps if jump[0] not in ladders)


def edited(jumps: dict[int, int], add: Mapping[int, int], remove: Iterable[int]) -> dict[int, int]:
    """Return the jumps in order of square, with some taken away and then some added."""
    for square in remove:
        if jumps.pop(square, None) is None:
            starts = f"Jumps start on {listing(sorted(jumps), 30)}." if jumps else "The board has none."
            raise GameError(f"There is no jump on square {square} to remove. {starts}")
    for origin, end in add.items():
        if jumps.setdefault(origin, end) != end:
            raise GameError(
                f"Square {origin} already has a jump, to {jumps[origin]}. Set remove={origin} too."
            )
    return {origin: jumps[origin] for origin in sorted(jumps)}


def arrows(jumps: Iterable[Jump], most: int = 5) -> str:
    return listing((f"{origin}→{end}" for origin, end in jumps), most)


def check_jumps(board: Board, follow_jumps: bool) -> None:
    """Refuse a jump that is off the board, starts on the win or goes nowhere. Warn of one that ends on another."""
    last, jumps = board.squares, board.jumps
    for origin, end in jumps.items():
        if not (0 <= origin <= last and 0 <= end <= last):
            raise JumpError(
                f"The jump {origin}→{end} is off the board, which ends at {last}. Fix it, or set squares.",
                origin,
            )
        if origin == board.win_on:
            square, setting = ("the last square", "squares") if origin == last else (origin, "win_on")
            raise JumpError(
                f"The jump {origin}→{end} starts on {square}, which wins. Fix it, or set {setting}.", origin
            )
        if origin == end:
            raise JumpError(f"The jump {origin}→{end} goes nowhere. Remove it.", origin)
    chained = [jump for jump in jumps.items() if jump[1] in jumps]
    if follow_jumps:
        check_cycles(dict(chained), "With follow_jumps")
    elif chained:
        warn(
            f"A jump ends on another jump: {arrows(chained)}. "
            "The token stops there, unless follow_jumps is true."
        )


def check_cycles(jumps: dict[int, int], why: str) -> None:
    """Refuse jumps that lead round in a cycle. The search empties `jumps`."""
    while jumps:
        square, trail = next(reversed(jumps)), dict[int, None]()
        while square in jumps:
            trail[square] = None
            square = jumps.pop(square)
        if square in trail:
            loop = list(trail)[list(trail).index(square) :]
            raise JumpError(
                f"{why}, {'→'.join(map(str, [*loop[:12], square]))} goes round for ever. Remove one of them.",
                *loop[:12],
            )


class SpecialKind(NamedTuple):
    """One kind of special square: the words that ask for it, and those that are printed on it."""

    example: str
    words: str  # a pattern for the tidied text, in which N is a number
    label: str  # as printed on a board


_GO, _TURN = "(go |move |jump |skip |step |slide |climb |run )?", "(turn|go|roll|spin|throw|round)s?"
_THROW, _FACES = "(roll|spin|throw)", r"(N( (or |and )?N)*( \+)?)"
_ON, _STEPS = "(forwards?|ahead|on)", "( (square|space|step|place|field)s?)?"
_TO = f"({_GO}(straight |directly )?(back |forward |ahead |on |up |down )?|return |advance )to"
KINDS = {
    "miss": SpecialKind(
        "miss a turn",
        f"miss( N)?|(miss|lose|skip|sit out)( next)?( N)? {_TURN}|(wait|stay|rest)( here)?( for)?( N)? (turn|round)s?",
        "Miss {turns}",
    ),
    "again": SpecialKind(
        "roll again",
        f"(({_THROW}( die| dice)?|go|play) )?again"
        f"|(take |have |get )?(N )?(another|extra|free|bonus) (turn|go|{_THROW})",
        "Spin again",
    ),
    "wait": SpecialKind(
        "wait for a 6",
        f"(wait( for)?|(wait|stay|stuck)( here)? (until|till) {_THROW}) {_FACES}"
        f"|({_THROW}|need) {_FACES} to (leave|move( on)?|go on|get out|escape)",
        "Wait for a {faces}",
    ),
    "repeat": SpecialKind(
        "repeat", f"repeat( (move|{_THROW}))?|(go|move) same( number| amount)? again", "Repeat move"
    ),
    "shortcut": SpecialKind("shortcut to 20", "(take )?short ?cut( to| →)?( square)? N", "Shortcut to {0}"),
    "swap": SpecialKind(
        "swap places", "swap( with leader)?|(swap|switch|change|trade) places( with leader)?", "Swap places"
    ),
    "back": SpecialKind(
        "go back 3", f"{_GO}back(wards?)?( by)? N{_STEPS}|{_GO}N{_STEPS} back(wards?)?", "Go back {0}"
    ),
    "forward": SpecialKind(
        "go forward 3", f"({_GO}{_ON}|advance)( by)? N{_STEPS}|{_GO}N{_STEPS} {_ON}", "Go forward {0}"
    ),
    "go to": SpecialKind("go to 20", f"({_TO}|goto)( square| space| number)? N", "Go to {0}"),
    "back to start": SpecialKind(
        "back to start", f"{_TO} (start|beginning)|start (again|over)|restart", "Back to start"
    ),
    "go to the finish": SpecialKind(
        "go to the finish", f"{_TO} (finish|end|goal)( line)?", "Go to the finish"
    ),
}
LABELS = {"start": "start|start here|begin", "finish": "finish|end|goal|home|win|winner"}
_UNKNOWN = Board(0, 0, {})  # while a file is still being read
MOST_MISSED = 100  # turns at a time

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_FILLERS = ("a", "an", "the", "you", "your")
_NUMBER_WORD = re.compile(rf"(?i)\b({'|'.join(_COUNTS)})\b")
# Punctuation that changes no meaning, and pictures of things, animals and faces. Any other character is a word.
_SILENT = r"""\s.,!¡:;'"\u2018’“”()\[\]{}*_`|#•\-–—⭐☺☹\ufe0f\U0001f300-\U0001f4a9\U0001f600-\U0001f644"""
_SILENT += r"\U0001f680-\U0001f6a9\U0001f910-\U0001f9ff"
_WORD = re.compile(rf"(?:[-−–*!]|(?<!\w)\+)?\.?\d+(?:[.:]\d+)*|[^\W\d_]+|[^{_SILENT}]")
_SPAN = re.compile(r"(?<![\d.])(\d\d?) ?(?:[-–—−]|to) ?(\d\d?)\b")
_AND_UP = re.compile(r"(?:≥|>=|at least) ?(?:an? )?(\d+)|(\d+) (?:or|and) (?:more|higher|above|over|up)\b")


class Special(NamedTuple):
    """What one square says. `str` gives its one spelling, such as "miss 2"."""

    kind: str
    numbers: tuple[int, ...] = ()
    and_up: bool = False  # a wait for any higher face too, as in "wait 4+"

    def __str__(self) -> str:
        return f"{self.kind} {','.join(map(str, self.numbers))}{'+' * self.and_up}".strip()

    def for_die(self, faces: Iterable[int]) -> "Special":
        """Return it with the faces that "4+" stands for listed. If there are none, the 4 stays, to be refused."""
        if not self.and_up:
            return self
        *lower, least = self.numbers
        return Special(self.kind, (*lower, *(sorted({face for face in faces if face >= least}) or [least])))

    @property
    def amount(self) -> int:
        return self.numbers[0] if self.numbers else 1

    @property
    def label(self) -> str:
        turns = plural(self.amount, "turn") if self.numbers else "a turn"
        faces = listing(self.numbers, last="or") + "+" * self.and_up
        return KINDS[self.kind].label.format(self.amount, turns=turns, faces=faces)

    def end(self, square: int, board: Board = _UNKNOWN) -> int | None:
        """Return the square that it names for a token to go to, if any."""
        ends = {"back": square - self.amount, "forward": square + self.amount, "back to start": board.start}
        ends |= {"go to": self.amount, "shortcut": self.amount, "go to the finish": board.win_on}
        return ends.get(self.kind)


def in_figures(text: str) -> str:
    """Return the text with "six" as 6, and so on up to twelve."""
    return _NUMBER_WORD.sub(lambda word: str(_COUNTS.index(word[0].casefold())), text)


def _tidied(text: object) -> str:
    """Return the words without capitals, punctuation and articles. Any other sign stays, as a word."""
    plain = _SPAN.sub(_listed, in_figures(str(text).casefold()))
    plain = re.sub(r"&|(?<=\d) ?/ ?(?=\d)", " or ", _AND_UP.sub(r"\1\2+", plain))
    return " ".join(word for word in _WORD.findall(plain) if word not in _FILLERS)


def _listed(span: re.Match[str]) -> str:
    """Return 4-6 as "4 or 5 or 6", which only a wait can take."""
    first, last = map(int, span.groups())
    return " or ".join(map(str, range(first, last + 1))) if first < last else f"{first} ? {last}"


@lru_cache(4096)  # a column says the same things again and again
def effect_in(text: str) -> Special | None:
    """Return the effect that some everyday words ask for, or None if they are not known."""
    words = _tidied(text)
    shape, numbers = re.sub(r"\d{1,10}", "N", words), tuple(map(int, re.findall(r"\d{1,10}", words)))
    kind = next((name for name, kind in KINDS.items() if re.fullmatch(kind.words, shape)), None)
    if kind in ("miss", "again") and numbers == (1,):
        numbers = ()
    and_up = "+" in words
    doubtful = len(set(numbers)) < len(numbers) or (and_up and numbers[-1:] != (max(numbers, default=0),))
    if not kind or doubtful or (kind == "again" and numbers):
        return None
    return Special(kind, tuple(sorted(numbers)), and_up)


def label_in(text: object) -> str | None:
    """Return "start" or "finish" for words that only name that end of a board."""
    return next((end for end, words in LABELS.items() if re.fullmatch(words, _tidied(text))), None)


def read_effect(square: int, text: object) -> Special:
    if effect := effect_in(str(text)):
        return effect
    known = listing((f'"{kind.example}"' for kind in KINDS.values()), len(KINDS))
    raise JumpError(
        f"Square {square} says {brief(text)}, which is no effect that we know. We know {known}.", square
    )


def read_special(value: Any) -> FrozenDict[int, str]:
    """Return each square's effect or label, from {7: "Miss a turn"}, its pairs or "7:miss,20:wait 5,6"."""
    table: dict[int, str] = {}
    for key, text in _entries(value):
        square = whole(key, "A square in special")
        effect = label_in(text) or str(read_effect(square, text))
        if table.setdefault(square, effect) != effect:
            raise JumpError(
                f'Square {square} has two effects, "{table[square]}" and "{effect}". Keep one.', square
            )
    return FrozenDict(sorted(table.items()))


def _entries(value: Any) -> list[tuple[Any, Any]]:
    """Return the square and the text of each special square, from a mapping, pairs or text."""
    if isinstance(value, Mapping):
        return list(value.items())
    if value is None or isinstance(value, str):
        before, *parts = re.split(r"""(\d+)["']?\s*[:=]""", value or "")
        if before.strip(" []{}\"'").lower() in ("", "none"):
            return [(key, text.strip(" ,;]}")) for key, text in zip(parts[::2], parts[1::2], strict=True)]
    elif isinstance(value, list | tuple):
        if all(isinstance(entry, str) for entry in value):
            return _entries(",".join(value))
        if all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in value):
            return list(value)
    raise GameError(f"special gives squares their effects, as in 7:miss,20:wait 6, not {brief(value)}.")


def labels(board: Board, most: int | None = None) -> dict[int, str]:
    """Return what is printed on each special square, or on the first few."""
    return {square: read_effect(square, text).label for square, text in islice(board.special.items(), most)}


def unlabelled(settings: Mapping[str, Any]) -> FrozenDict[str, Any]:
    """Return the settings without "Start" and "Finish" as special squares. Away from the ends, those are errors."""
    ends = {"start": (0, 1, settings["start"]), "finish": (settings["squares"], settings["win_on"])}
    for square, text in settings["special"].items():
        if text in ends and square not in ends[text]:
            start = f'Set start={square}, or write "back to start".'
            finish = f'Set squares or win_on to {square}, or write "go to the finish".'
            problem = f'Square {square} says "{text}", but it is not the {text}.'
            raise JumpError(f"{problem} {start if text == 'start' else finish}", square)
    effects = FrozenDict((square, text) for square, text in settings["special"].items() if text not in ends)
    return FrozenDict({**settings, "special": effects})


def placed(
    settings: Mapping[str, Any], bare: Board, faces: tuple[int, ...]
) -> tuple[Board, Mapping[int, Special]]:
    """Return the `bare` Board with everything on it, and those of its special squares that are not just jumps."""
    effects, shortcuts = {}, {}
    jumps, special = _edited(settings, bare)
    for square, text in special.items():
        effect = read_effect(square, text).for_die(faces)
        special[square], end = str(effect), effect.end(square, bare)
        if problem := _problem(square, effect, end, bare.squares, bare.win_on):
            raise JumpError(f'Square {square} says "{text}", but {problem}.', square)
        if square in jumps and (jumps[square] != end or effect.kind == "shortcut"):
            raise JumpError(
                f'Square {square} has both a jump, to {jumps[square]}, and the effect "{text}". '
                + cli_hint(f"Keep one of them, or set remove={square}.", "Keep one of them."),
                square,
            )
        if end is None:
            effects[square] = effect
        elif effect.kind == "shortcut":
            effects[square], shortcuts[square] = effect, end
        else:
            jumps[square] = end
    in_order = sorted(jumps.items()) if special else jumps
    board = replace(bare, jumps=FrozenDict(in_order), special=FrozenDict(special))
    check_jumps(board, settings["follow_jumps"])
    if shortcuts:
        check_cycles(shortcuts | (jumps if settings["follow_jumps"] else {}), "If the shortcuts are taken")
    return board, FrozenDict(effects)


def _edited(settings: Mapping[str, Any], bare: Board) -> tuple[dict[int, int], dict[int, str]]:
    """Return the jumps and effects after `add` and `remove`. Of a square with both, `remove` takes the jump."""
    drawn, special = {**settings["ladders"], **settings["chutes"]}, dict(settings["special"])
    removed = [square for square in settings["remove"] if square in drawn or square not in special]
    for square in special.keys() & settings["remove"]:
        if square not in drawn or drawn[square] == read_effect(square, special[square]).end(square, bare):
            del special[square]
    return edited(drawn, settings["add"], removed), special


def _problem(square: int, effect: Special, end: int | None, squares: int, win_on: int) -> str:
    """Return why a special square cannot be played, as the end of a sentence, or "" if it can."""
    if not 0 <= square <= squares:
        return f"the board ends at {squares}. Fix it, or set squares"
    if square == win_on:
        return "that square wins. Fix it, or set squares"
    if end == square:
        return "that goes nowhere. Remove it"
    if end is not None and not 0 <= end <= squares:
        meant = "back to start" if end < 0 else "go to the finish"
        return f'that leads to {end}, off the board. Fix it, or write "{meant}"'
    if effect.kind == "miss" and not 1 <= effect.amount <= MOST_MISSED:
        return f"from 1 to {MOST_MISSED} turns can be missed"
    return ""
