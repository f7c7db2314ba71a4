"""Running the installed programs as a user would."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONUTF8": "1",
}


def run(*words, program="dumbluck", **options):
    """The program in a process of its own: for exit codes, standard error and signals."""
    command = [program, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=200, **options)
    only_flags(done.stderr)
    return done


def run_line(line):
    """A shell line, with its standard error in `stdout`. It fails if any part of a pipe does."""
    together = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = ["bash", "-o", "pipefail", "-c", line]
    return subprocess.run(command, text=True, env=ENVIRONMENT, timeout=200, **together)


def only_flags(text):
    """A message that passes through an f-string loses its remedies, and would speak Python on the command line."""
    assert not re.search(r"`\w+=N?`|`game\.\w+\(|`(duel|repeated|stopped_after|solve|long_run)\(", text), text
    return text


def cli(*words):
    """What a command prints, run in this process, which is much quicker. Bad input raises GameError."""
    from dumbluck import GameError
    from dumbluck._base.errors import in_flags
    from dumbluck._cli.app import app

    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        try:
            app(list(map(str, words)), standalone_mode=False)
        except GameError as error:
            raise GameError(only_flags(in_flags(error.message))) from error
        return printed.buffer.getvalue().decode()


def cli_json(*words):
    def refuse(constant):
        raise AssertionError(f"{constant} is not valid JSON")

    return json.loads(cli(*words, "--json"), parse_constant=refuse)


BUILT_IN = [listed["game"] for listed in cli_json("list")["games"]]
ENDLESS = {"monopoly"}  # the rest of them finish
# For tests of every game, where the usual settings take seconds. The catalogue's tests solve them whole.
SMALLER = {
    "yahtzee-card": {"boxes": 2},
    "pig": {"goal": 15},
    "shut-the-box": {"tiles": 6},
    "first-orchard": {"raven": 1},
}
SMALLER |= {
    "farkle": {"cap": 200},
    "ur": {"pieces": 1},
    "blackjack": {"hands": 1},
    "liars-dice": {"sides": 3},
    "ludo": {"players": 2, "tokens": 2, "track": 2},
    "cant-stop": {"sides": 2, "shortest": 1},
}


def seeds(quick, in_all, first=0):
    """The seeds of a random test, of which `make test` runs only the first few."""
    return [pytest.param(first + at, marks=[pytest.mark.slow] * (at >= quick)) for at in range(in_all)]


LARGE = {"yahtzee-card", "blackjack", "ur", "farkle", "monopoly", "ludo", "cant-stop"}
EACH_GAME = [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGE)) for name in BUILT_IN]
