"""The terminal: results, warnings, progress, errors, Ctrl-C and closed pipes."""

import atexit
import errno
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from .._base.budget import listening
from .._base.errors import GameError, GameWarning, in_flags
from .._base.output import printable
from .._runtime.platform import has_threads

if TYPE_CHECKING:
    from .._views.page import Page

INTERRUPTED = 130  # the exit code after Ctrl-C
_PLAIN = str.maketrans({"→": "->", "–": "-", "±": "+/-", "█": "#", **dict.fromkeys("▏▎▍▌▋▊▉", "")})


class ProgressBar:
    """Appears on standard error once the work has taken a moment."""

    def __init__(self) -> None:
        self.due = time.monotonic() + 0.7
        self.bar: Any = None
        self.task = ""

    def __call__(self, task: str, done: float, total: float | None) -> None:
        if time.monotonic() < self.due or not sys.stderr.isatty():
            return
        self.due = time.monotonic() + 0.05
        if task != self.task:
            self.close()
            self.task, self.bar = task, self._open(task, total)
        self.bar.update(self.bar.task_ids[0], completed=done, total=total)

    def _open(self, task: str, total: float | None) -> Any:
        """Return a running progress bar on standard error, which vanishes when it is stopped."""
        from rich import console, progress

        clock = progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn()
        label, count = (
            progress.TextColumn(f"{{task.{field}}}", markup=False)
            for field in ("description", "completed:,.0f")
        )
        screen = console.Console(stderr=True)
        bar = progress.Progress(
            label, progress.BarColumn(), count, clock, console=screen, transient=True, redirect_stdout=False
        )
        bar.add_task(printable(task), total=total)
        bar.start()
        return bar

    def close(self) -> None:
        if self.bar:
            self.bar.stop()
        self.bar, self.task = None, ""


_progress = ProgressBar()
_reserved: Any = None


def reserve_output() -> None:
    """Keep standard output for `write`. Whatever else is sent there, by a rule or a worker, goes to standard error."""
    global _reserved
    _reserved = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
    sys.stdout = sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), 1)


def _output() -> Any:
    return _reserved or sys.stdout


def say(message: str) -> None:
    """Print a message on standard error, with its remedies spelled as flags."""
    _progress.close()
    print("\n".join(map(printable, in_flags(message).split("\n"))), file=sys.stderr, flush=True)


def write(text: str) -> None:
    """Print results on standard output, in plainer characters if its encoding lacks ours."""
    _progress.close()
    output = _output()
    try:
        text.encode(output.encoding)
    except UnicodeEncodeError:
        text = text.translate(_PLAIN).encode(output.encoding, "backslashreplace").decode(output.encoding)
    try:
        output.write(text)
        output.flush()
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # a closed pipe; the second is how Windows says so
            os._exit(0)  # the reader has what it wanted; a normal exit would try to flush again, and complain
        say(f"Error: Cannot write the output: {error.strerror}. Send it somewhere else.")
        os._exit(2)


def _columns() -> int:
    """Return the width of the output. `shutil.get_terminal_size` asks only about descriptor 1, which is redirected."""
    asked = os.environ.get("COLUMNS", "")
    with suppress(OSError):
        return (asked.isdecimal() and int(asked)) or os.get_terminal_size(_output().fileno()).columns or 80
    return 80


def show(page: "Page", style: str) -> None:
    from .._views import formats

    if style == "text":
        live = _output().isatty()
        width = min(_columns(), 100) if live else 100
        write(formats.to_text(page, width, bold=live and "NO_COLOR" not in os.environ, spell=in_flags))
    else:
        _output().reconfigure(encoding="utf-8")  # programs read these, whatever the console can show
        write(formats.to_json(page) if style == "json" else formats.to_csv(page))


def _leave(code: int) -> NoReturn:
    """Exit without waiting for worker threads."""
    _progress.close()
    with suppress(OSError):
        _output().flush()
    os._exit(code)


def _watch_for_ctrl_c() -> None:
    """Start a thread that exits soon after Ctrl-C. Python hears it only between bytecodes, and Numba may swallow it."""
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while (number := heard.recv(1)) and number[0] != signal.SIGINT:
            pass
        time.sleep(0.85)
        _leave(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def guarded() -> Iterator[None]:
    """Run a whole program: bad input exits 2 with one line, and Ctrl-C exits 130."""
    if sys.stdout is None:  # it was closed before we began
        raise SystemExit(0)
    told: set[str] = set()
    usual = warnings.showwarning

    def tell(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if not issubclass(category, GameWarning):
            usual(message, category, *where, **more)
        elif str(message) not in told:
            told.add(str(message))
            say("Note: " + (message.args[0] if isinstance(message, Warning) else message))

    warnings.showwarning = tell
    warnings.simplefilter("always", GameWarning)
    sys.set_int_max_str_digits(0)  # a big board has that many shortest wins
    if has_threads():
        _watch_for_ctrl_c()
    try:
        with listening(_progress):
            yield
    except GameError as error:
        say("Error: " + error.message)
        raise SystemExit(2) from None
    except MemoryError:
        say("Error: There is not enough memory for this. Lower --max-states, or simulate with -n.")
        raise SystemExit(2) from None
    except (KeyboardInterrupt, SystemExit) as leaving:
        if getattr(leaving, "code", INTERRUPTED) != INTERRUPTED:
            raise
        atexit._run_exitfuncs()  # noqa: SLF001 (or process pools complain of leaked locks)
        _leave(INTERRUPTED)
    finally:
        _progress.close()
