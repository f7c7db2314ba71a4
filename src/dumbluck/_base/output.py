"""Output that does no harm: files written whole and only over their own kind, and users' text kept as text.

That takes knowing which files a game was read from, and tidying up when the process is told to end.
"""

import atexit
import os
import re
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import GameError, brief

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class Terminated(BaseException):
    """Unwinds the stack, as KeyboardInterrupt does."""


@contextmanager
def unwinding_if_terminated() -> Iterator[None]:
    """Let a signal that would end the process do so only once the block's `finally` clauses have run.

    A signal that the program handles or ignores is left to it. Only the main thread can take one over.
    """
    heard: list[int] = []

    def hear(number: int, frame: object) -> None:
        heard.append(number)
        if len(heard) == 1:  # `timeout` sends two, and the second must not cut the tidying short
            raise Terminated

    in_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _SIGNALS if in_main and signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, hear)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if heard:
            atexit._run_exitfuncs()  # noqa: SLF001 (or process pools complain of leaked locks)
            signal.raise_signal(heard[0])


_watchers: ContextVar[tuple[set[str], ...]] = ContextVar("watchers", default=())


@contextmanager
def files_read() -> Iterator[set[str]]:
    """Gather the full paths of the files that Python opens for reading, in this block and this thread."""
    _listen()
    files: set[str] = set()
    before = _watchers.set((*_watchers.get(), files))
    try:
        yield files
    finally:
        _watchers.reset(before)


@cache
def _listen() -> None:
    sys.addaudithook(_heard)  # once, since a hook cannot be taken away


def _heard(event: str, details: tuple[Any, ...]) -> None:
    if event == "open" and (watchers := _watchers.get()):
        with suppress(TypeError, ValueError, OSError):  # a descriptor, or a name that opens nothing
            path, _, flags = details
            if not flags & (os.O_WRONLY | os.O_CREAT):
                for files in watchers:
                    files.add(os.path.realpath(os.fsdecode(path)))


def command_line(words: Iterable[str]) -> str:
    """Return the words as one line, in double quotes where they need any: sh, cmd.exe and PowerShell all take those."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if not re.search(r'["$`]|![^= ]|!$|\\\\|\\$', word):  # which sh acts on even within double quotes
        return f'"{word}"'
    if sys.platform == "win32":
        # A program there reads "" as a quote, and halves the backslashes before one.
        return '"{}"'.format(re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""'))
    return shlex.quote(word)


_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Kind(NamedTuple):
    """A kind of output, and how to tell a file that holds one from the user's own work."""

    name: str  # as in "a report"
    recognises: Callable[[Path], bool]
    hint: str = ""  # for those whose file is something else


def begins(pattern: bytes) -> Callable[[Path], bool]:
    """Return a test of whether a regular expression matches at the start of a file."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(1_000_000)))

    return test


def as_path(path: object) -> Path:
    """Return what the user gave for a file's path, if it is one."""
    with suppress(TypeError, UnicodeError):
        if isinstance(path, str | os.PathLike) and b"\0" not in os.fsencode(path):
            return Path(os.fsdecode(path))
    raise GameError(f"Give a file's path, not {brief(path)}.")


def check_output(path: str | os.PathLike[str], inputs: Iterable[str] = (), *, kind: Kind) -> Path:
    """Return the file that `whole_file` would write. Call this before long work too, so that a slip wastes none."""
    final = Path(os.path.realpath(os.path.expanduser(as_path(path))))
    if any(_same_file(final, source) for source in inputs):
        raise GameError(
            f"Writing {path} would lose the board, rules or data that the game was read from. Choose another name."
        )
    if os.path.lexists(final) and not os.path.isfile(final):
        what = "a folder" if os.path.isdir(final) else "not an ordinary file"
        raise GameError(f"Cannot write {path}: it is {what}. Give a file's name.")
    if not os.path.isdir(final.parent) or not os.access(final.parent, os.W_OK):
        raise GameError(f"Cannot write {path}: its folder is missing or read-only. Check the folder.")
    if final.exists() and not _replaceable(final, kind):
        raise GameError(
            f"{path} already exists and is not {kind.name} as dumbluck writes it, so it was left as it is. "
            f"Choose another name, or delete it first. {kind.hint}".strip()
        )
    return final


def _replaceable(file: Path, kind: Kind) -> bool:
    try:
        return not file.stat().st_size or kind.recognises(file)
    except Exception:  # each library fails in its own way on a file that is not in its format
        return False


def _same_file(one: Path, other: str) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


@contextmanager
def whole_file(path: str | os.PathLike[str], inputs: Collection[str] = (), *, kind: Kind) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` only if the block succeeds.

    A file that is already there must be empty, or an earlier output of this `kind`. Where a game can be read from
    that kind, as from a saved board, `inputs` are the full paths of the game's files, which are never replaced.
    """
    final = check_output(path, inputs, kind=kind)
    scratch = final.with_name(f".{final.stem}.{os.getpid()}.part{final.suffix}")
    try:
        with unwinding_if_terminated():
            try:
                scratch.touch()
                yield scratch
                check_output(path, inputs, kind=kind)  # the work may have taken hours
                if final.exists():
                    shutil.copymode(final, scratch)
                scratch.replace(final)
            finally:
                scratch.unlink(missing_ok=True)
    except OSError as error:
        raise GameError(f"Cannot write {path}: {error.strerror or error}. Check the folder.") from None


def printable(text: str) -> str:
    """Return text with its control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def pointing_at(text: str, place: int) -> str:
    """Return the end of an error's message: the text around a fault, and under it a caret at the fault."""
    before, after = printable(text[:place][-50:]), printable(text[place:][:25])
    return f"(at character {place + 1}):\n  {before}{after}\n  {' ' * len(before)}^"


def cell(value: object) -> object:
    """Return a CSV cell that no spreadsheet will run as a formula."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)
