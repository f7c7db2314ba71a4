"""The errors and warnings that users see, with remedies as data that each front end spells in its own way.

Build a message with `+`, as in `"Raise " + argument("players") + "."`. It reads as Python's spelling. An f-string or
`str.join` makes plain text of it, and loses the remedies.
"""

import difflib
import importlib
import math
import reprlib
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import takewhile
from traceback import walk_stack
from types import ModuleType
from typing import NamedTuple, Self

_FLAGS = {"games": "-n", "fraction": "--fractions", "seats": "--seat"}  # the rest are named as in Python


class Remedy(NamedTuple):
    """Something that the user can give, or leave out."""

    python: str
    flag: str  # on the command line
    workbench: str | None = None  # in the workbench, if that differs from Python's


class Message(str):
    """Text that remembers the parts that it was made of."""

    parts: tuple[str | Remedy, ...]

    def __new__(cls, *parts: str | Remedy) -> Self:
        flat = tuple(own for part in parts for own in (part.parts if isinstance(part, Message) else [part]))
        message = super().__new__(
            cls, "".join(part.python if isinstance(part, Remedy) else part for part in flat)
        )
        message.parts = flat
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def mapped(self, change: Callable[[str], str]) -> "Message":
        """Return the message with its plain parts changed."""
        return Message(*(part if isinstance(part, Remedy) else change(part) for part in self.parts))

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        return tuple(part for part in self.parts if isinstance(part, Remedy))


def joined(sentences: Iterable[str]) -> Message:
    """Return the sentences with spaces between, as `" ".join` would, but with their remedies."""
    return Message(*[part for sentence in sentences for part in (" ", sentence)][1:])


def in_flags(text: str) -> str:
    """Return the text with any remedies as the command line spells them."""
    return "".join(part.flag if isinstance(part, Remedy) else part for part in Message(text).parts)


def in_workbench(text: str) -> str:
    """Return the text with any remedies as the workbench words them."""
    return "".join(
        (part.python if part.workbench is None else part.workbench) if isinstance(part, Remedy) else part
        for part in Message(text).parts
    )


def remedy(python: str, flag: str, workbench: str | None = None) -> Message:
    return Message(Remedy(python, flag, workbench))


def cli_hint(text: str, workbench: str = "") -> Message:
    """Return advice about flags, which the workbench leaves out or words in its own way."""
    return remedy(text, text, workbench)


def argument(name: str, value: str = "") -> Message:
    """Return an argument of a public function, such as `max_states=`."""
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    return remedy(f"`{name}={value}`", f"{flag} {value}".strip())


def changed(settings: Mapping[str, object]) -> Message:
    """Return a change of a game's settings. With none, it stands for any change."""
    python = (
        f'{key}="{value}"' if isinstance(value, str) else f"{key}={value}" for key, value in settings.items()
    )
    typed = (f" {key}={str(value).lower()}" for key, value in settings.items())
    told = " and ".join(_in_a_form(key, value) for key, value in settings.items())
    return remedy(f"`game.replace({', '.join(python)})`", "--set" + " --set".join(typed), told or "the Rules")


def _in_a_form(setting: str, value: object) -> str:
    if setting == "remove":  # the workbench has no such field: things are deleted on its board
        return f"nothing on square {value}"
    state = f"set to {value}" if not isinstance(value, bool) else "ticked" if value else "unticked"
    return f"“{setting.replace('_', ' ')}” {state}"


def random_policy(seat: int | None = None) -> Message:
    if seat is None:
        return remedy('`game.with_policy("random")`', "--policy random")
    return remedy(f'`game.with_policy("random", seat={seat})`', f"--policy {seat}:random")


BY_MAX_STATES = remedy(" (`max_states=`)", " (--max-states)", "")  # follows the words for a limit
DUEL = remedy("`duel()`", "--to-win")
REPEATED = remedy("`repeated()`", "--repeat")
STOPPED_AFTER = remedy("`stopped_after()`", "--after")
STOPPED_AFTER_100 = remedy("`game.stopped_after(100)`", "--after 100")
LONG_RUN = remedy("`long_run(game)`", "stats --long-run")
SOLVE = remedy("`solve(game)`", "stats without --long-run")


class GameError(Exception):
    """Something is wrong with a game, a setting, a file or a question. The message names the remedy."""

    setting: str | None = None  # the setting at fault, if that is known

    @property
    def message(self) -> Message:
        """Its text, with the remedies that it names. Build on this, rather than on `str`, to keep them."""
        return Message(self.args[0] if self.args and isinstance(self.args[0], Message) else str(self))


@contextmanager
def blaming(setting: str) -> Iterator[None]:
    """Mark any GameError raised inside as this setting's fault, unless it names one already."""
    try:
        yield
    except GameError as error:
        error.setting = error.setting or setting
        raise


class TooBig(GameError):
    """An exact answer is out of reach, though a simulation may not be."""

    games = 0  # how many games to simulate instead, once that is known to work
    needs_policy = False  # whether that takes a policy, for choices that are still open


class Unstorable(TooBig):
    """The game is better solved by its values alone, without storing its edges."""


class TooSlow(TooBig):
    """The work went past a limit that its caller set."""


class NeverEnds(GameError):
    """No game finishes, whether by a slip or because it is meant to go on for ever."""

    def __init__(self, fact: str, chooses: bool = False) -> None:
        super().__init__(fact, chooses)
        self.fact, self.chooses = fact, chooses

    @property
    def message(self) -> Message:
        policy = " give its choices a policy, such as " + random_policy() + ", and" if self.chooses else ""
        opening = self.fact + " If it is meant to go on for ever," + policy
        return opening + " ask for " + LONG_RUN + ", or cut it off with " + STOPPED_AFTER_100 + "."

    def __str__(self) -> str:
        return self.message


@contextmanager
def advising(size: Callable[[], tuple[float, bool]]) -> Iterator[None]:
    """If the work is too big, advise a simulation, but only one that would end.

    `size` gives the moves in a game, and whether its choices need a policy.
    """
    try:
        yield
    except TooBig as error:
        with suppress(TooBig):
            length, needs_policy = (math.inf, False) if error.games or isinstance(error, TooSlow) else size()
            if length <= 1e7:
                error.games, error.needs_policy = 10 ** min(6, int(9 - math.log10(length))), needs_policy
                game = 'game.with_policy("random")' if needs_policy else "game"
                error.add_note(
                    f"dl.simulate({game}, {error.games:_}) estimates instead, as does `games=` in dl.odds and dl.match."
                )
        raise


class GameWarning(UserWarning):
    """Something that the user should know, though the work goes on."""


def warn(message: str) -> None:
    """Give a GameWarning, charged to the caller's own line rather than to one of ours."""
    ours = (
        frame.f_globals.get("__name__", "").startswith("dumbluck.")
        for frame, _ in walk_stack(sys._getframe())  # noqa: SLF001
    )
    warnings.warn(message, GameWarning, stacklevel=1 + len(list(takewhile(bool, ours))))


_short = reprlib.Repr()
_short.maxstring, _short.maxother = 80, 160  # a state with a deck in it is long
_short.maxtuple = _short.maxlist = _short.maxset = 16


def brief(value: object) -> str:
    """Return a value as it would be typed, cut short if it is long."""
    return _short.repr(value)


def listing(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Return "a, b and c", with only a count of the items beyond the `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(kind: str, name: object, known: Iterable[str]) -> GameError:
    """Return the error for a name that is not among `known`, with the nearest that is."""
    names = list(known)
    typed = str(name).lower()
    meant = typed.replace("snake", "chute") if "chutes" in names else typed
    nearest = difflib.get_close_matches(meant, names[:5000], n=1)
    if nearest:
        remedy = f"Did you mean {brief(nearest[0])}?"
    else:
        remedy = f"Choose from {listing(names, 20, 'or')}." if names else "There are none."
    return GameError(f"Unknown {kind} {brief(name)}. {remedy}")


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the package's extras."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GameError(
            f"This needs the '{extra}' extra ({module} is missing). Install it with: "
            f'pip install "dumbluck[{extra}]" (in a clone: pip install ".[{extra}]")'
        ) from error
