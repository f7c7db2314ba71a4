"""`chutes_n_ladders`: each game's tally, as a block that Perl can `eval`."""

import sys

from ..._base.errors import GameError, brief
from ..terminal import guarded, write
from . import read_flags, refuse

USAGE = "Usage: chutes_n_ladders [-games N] [-moves] [-seed N] [-help]"
MANUAL = f"""NAME
    chutes_n_ladders - play Chutes and Ladders alone, and tally each game

SYNOPSIS
    {USAGE}

OPTIONS
    -games N    Play N games. The default is one.
    -moves      Print a line for every spin.
    -seed N     Repeat a run.
    -help       Print this manual.

    Options take one dash or two, any letter case and any prefix: -g 1000 -m

DESCRIPTION
    Each game's tally is a Perl hash, followed by the game's number and length.
    Its keys are move, advance, stay, spin (by face), and up ladder and
    down chute (by starting square). A key that would be zero is left out.

    For the exact figures, run: dumbluck stats chutes-and-ladders
"""


def main() -> None:
    """Run the `chutes-n-ladders` command: read its flags, play the games and print a tally of each."""
    with guarded():
        try:
            given, others = read_flags(sys.argv[1:], {"games": int, "moves": bool, "seed": int, "help": bool})
        except GameError as error:
            refuse(error, USAGE)
        if "help" in given:
            write(MANUAL)
            raise SystemExit(1)
        if others:
            refuse(f"Unexpected argument {brief(others[0])}. Give a number of games as -games N.", USAGE, 1)
        from .transcripts import Tallies

        tallies = Tallies()
        for batch in tallies.moves.play(given.get("games") or 1, given.get("seed")):
            write(tallies.text(batch, with_moves="moves" in given))
