"""The commands that test spinners, compare and design games, write files and serve the workbench.

Their docstrings are their help.
"""

import os
import sys
import threading
from functools import partial
from glob import glob
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from .._base.errors import GameError, brief, joined, listing, require
from .._base.output import Kind, check_output, command_line, whole_file
from .._base.result import Result, workings
from . import options as o
from .terminal import say, write

if TYPE_CHECKING:
    from .._rules.game import Game

_STARTERS = {".toml": "board.toml", ".py": "mygame.py.txt"}


def _read_log(log: str) -> bytes:
    from .._base.tables import MOST_BYTES, read_bytes

    return sys.stdin.buffer.read(MOST_BYTES + 1) if log == "-" else read_bytes(Path(log).expanduser())


def spinner(
    *,
    log: Annotated[
        str,
        Argument(
            metavar="LOG", help="A file of spins: a list, or a table with players or dice. - reads a pipe."
        ),
    ],
    game: Annotated[
        str, Option("--game", metavar="GAME", help="The game whose die was spun.")
    ] = "chutes-and-ladders",
    columns: Annotated[
        list[str] | None,
        Option(
            "--column", metavar="NAME", help="The column of spins, by heading or number. Repeat for more."
        ),
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the faces, or each die's: .svg, .png or .pdf.")
    ] = None,
    settings: o.Settings = None,
    output: o.Output,
) -> None:
    """Whether a real spinner or die is fair, and whether it matters."""
    from .._base.tables import naming
    from .._spinner import examine
    from .._spinner.log import read_log
    from .._spinner.wheel import Wheel
    from .._views.pages import spinner as view

    o.check_plot(plot)
    wheel = Wheel(o.Changes(settings).load(game))
    with naming("standard input" if log == "-" else log):
        test = examine(read_log(_read_log(log), wheel, columns or ()), wheel)
    if output.is_csv and test.notes:
        say(joined(["Note:", *test.notes]))
    output.show(view.page(test))
    _save_plot(test, plot)


def _varied(pairs: list[str], settings: list[str] | None) -> dict[str, str]:
    """Return the text of each key's values. A key that is given twice has the values of both."""
    varied: dict[str, str] = {}
    for pair in pairs:
        ((key, values),) = o.settings_from([pair], "--vary").items()
        if key in o.settings_from(settings) and key not in ("add", "remove"):
            raise GameError(f"{brief(key)} is in both --set and --vary. Leave it out of one.")
        varied[key] = f"{varied[key]},{values}" if key in varied else values
    return varied


def _with_policies(
    names: list[str], changes: o.Changes, varied: dict[str, str]
) -> "tuple[list[Game], dict[str, Any]]":
    """Return the games, and what to vary, with any policies found by name. policy=2:a,2:b is policy_2=a,b."""
    from .._answers.plans import POLICY, values_of

    games, found = [changes.load(name) for name in names], dict[str, Any](varied)
    if not (
        texts := {
            key: values_of(key, varied[key])
            for key in varied
            if POLICY.fullmatch(key) and key not in games[0].settings
        }
    ):
        return games, found
    if len(names) > 1:
        raise GameError("A policy belongs to one game. Name one game to vary its policy.")
    game, spares = changes.load_with_spares(names[0], [text for own in texts.values() for text in own])
    rest = iter(spares)
    for key, own in texts.items():
        seats, policies = zip(*islice(rest, len(own)), strict=True)
        if len(set(seats)) > 1 or (seats[0] and (key != "policy" or f"policy_{seats[0]}" in texts)):
            raise GameError("Vary each seat's policy apart, as in --vary policy_1=A,B --vary policy_2=A,B.")
        found[key] = policies
        found = {f"policy_{seats[0]}" if name == key and seats[0] else name: found[name] for name in found}
    return [game], found


def _matching(pattern: str) -> list[str]:
    """Return the files that *.toml stands for, since Windows shells leave that to the program."""
    return [pattern] if os.path.exists(pattern) else sorted(glob(pattern)) or [pattern]


def _save_plot(result: Result[Any], path: str | None) -> None:
    if path is not None:
        result.plot().save(path)
        say(f"Wrote {path}.")


def compare(
    *,
    games: Annotated[
        list[str], Argument(metavar="GAME...", help="Built-in names, board files or rule files.")
    ],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B,C",
            help="Values to try: die=d4,d6 or die=2..20 or cheat=0..0.5:0.1 or policy=bot,random. Repeatable.",
        ),
    ] = None,
    odds: Annotated[
        list[str] | None, Option(metavar="QUESTION", help="Add a column for this chance. Repeatable.")
    ] = None,
    target: Annotated[
        str | None,
        Option(metavar="CHANCE", help="Mark the row whose first --odds is nearest to 0.7, say, or 70%."),
    ] = None,
    changes: o.Changes,
    counter: Annotated[str | None, Option(metavar="NAME", help="Compare this counter instead.")] = None,
    players: o.Players = None,
    seconds_per_turn: o.SecondsPerTurn = None,
    plot: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Draw the rows over each other; with --odds or many rows, the figure by setting: .svg, .png or .pdf.",
        ),
    ] = None,
    count: Annotated[
        str | None, Option("-n", "--games", metavar="GAMES", help="Simulate so many games for each row.")
    ] = None,
    rng: o.Seed = None,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    max_states: o.MaxStates = None,
    output: o.Output,
) -> None:
    """Games, or variants of one, side by side."""
    from .._answers.compare import compare
    from .._views.pages import compare as view

    names = [name for pattern in games for name in _matching(pattern)]
    loaded, varied = _with_policies(names, changes, _varied(vary or [], changes.settings))
    o.check_plot(plot)
    comparison = compare(
        *loaded,
        vary=varied,
        odds=odds,
        target=target,
        counter=counter,
        players=players,
        seconds_per_turn=seconds_per_turn,
        games=count,  # type: ignore[arg-type]
        rng=rng,
        workers=workers,
        cluster=cluster,
        max_states=max_states,
    )
    output.show(view.page(comparison))
    _save_plot(comparison, plot)


def design(
    *,
    game: o.GameName,
    mean: Annotated[str | None, Option(metavar="TURNS", help="The mean length, within 0.1.")] = None,
    std: Annotated[str | None, Option(metavar="TURNS", help="The spread, within 0.1.")] = None,
    median: Annotated[str | None, Option(metavar="TURNS", help="The median, exactly.")] = None,
    p99: Annotated[str | None, Option(metavar="TURNS", help="99% of games are over by then.")] = None,
    minutes: Annotated[
        str | None, Option(metavar="M", help="The mean length at the table. Needs --seconds-per-turn.")
    ] = None,
    players: o.Players = None,
    seconds_per_turn: o.SecondsPerTurn = None,
    keep: Annotated[
        list[str] | None, Option(metavar="28,87", help="Jumps to leave alone, or `ladders` or `chutes`.")
    ] = None,
    path: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Save the board as .toml.")
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the lengths over each other: .svg, .png or .pdf.")
    ] = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
    output: o.Output,
) -> None:
    """Move a board's jumps until the game is as long as you want.

    With --players, the targets are rounds until someone wins. If they are out of reach, this saves the
    nearest board and exits 1.
    """
    from .._boards.design import design
    from .._files.export import KINDS, export
    from .._views.pages import design as view

    loaded = o.Changes(settings).load(game)
    if path is not None:
        if Path(path).suffix.lower() != ".toml":
            raise GameError(f"A board is saved as TOML. End {brief(Path(path).name)} in .toml.")
        check_output(path, workings(loaded).inputs, kind=KINDS[".toml"])
    o.check_plot(plot)
    asked: dict[str, Any] = {"mean": mean, "std": std, "median": median, "p99": p99, "minutes": minutes}
    asked |= {"players": players, "seconds_per_turn": seconds_per_turn, "keep": ",".join(keep or [])}
    found = design(loaded, **asked, rng=seed)
    if path is not None:
        export(found.game, path)
    output.show(view.page(found, path))
    _save_plot(found, plot)
    if path is None:
        again = f"--seed {found.seed} " * (seed is None)
        say(f"Note: Nothing was saved. To save this board, add: {again}-o new.toml")
    if not found.met:
        say("The targets were not met.")
        raise typer.Exit(1)


def playtest(
    *,
    game: o.GameName,
    changes: Annotated[o.ChangesOrDuel, "after", "repeat"],
    games: Annotated[
        str | None,
        Option(
            "-n", "--games", metavar="GAMES", help="How many for each figure. [default: some seconds' worth]"
        ),
    ] = None,
    seed: o.Seed = None,
    players: o.Players = None,
    seconds_per_turn: o.SecondsPerTurn = None,
    path: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Also write it with pictures, to an .html file."),
    ] = None,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    output: o.Output,
) -> None:
    """Whether a game is fair, how long it takes, and how much of it is luck.

    The choices are the best if the game is quick to solve, and otherwise a bot's. --policy bot asks for the bot.
    """
    from .._answers.playtest.result import playtest
    from .._simulate.engine import game_count
    from .._views.pages import playtest as view

    loaded, count = changes.load(game), None if games is None else game_count(games)
    if path is not None:
        from .._views.picture import check_format
        from .._views.report import PAGES, report

        check_format(path, PAGES)
    found = playtest(
        loaded,
        count,
        rng=seed,
        players=players,
        seconds_per_turn=seconds_per_turn,
        workers=workers,
        cluster=cluster,
    )
    output.show(view.page(found))
    if path is not None:
        report(found, path)
        say(f"Wrote {path}.")


def report(
    *,
    game: o.GameName,
    path: Annotated[str, Option("-o", "--output", metavar="FILE", help="An .html, .svg, .png or .pdf file.")],
    changes: o.Changes,
    chart: Annotated[str | None, Option(metavar="NAME", help="Which picture to draw.")] = None,
    counter: Annotated[str | None, Option(metavar="NAME", help="The counter to put in the charts.")] = None,
    players: o.Players = None,
    seconds_per_turn: o.SecondsPerTurn = None,
) -> None:
    """A page to share, or one picture.

    \b
    FILE.html is one page that works offline. FILE.svg, .png or .pdf is one --chart:
      distribution  how the game's length, or score, varies
      cumulative    the chance of being done by then
      outcomes      the chance of each ending
      seats         each seat's chance of winning
      board         the board, to print and play on
      visits        the board, shaded by how often a token rests on each square
      remaining     the board, shaded by the spins left from each square
    """
    from .._views.report import report

    loaded = changes.load(game)
    report(loaded, path, chart=chart, counter=counter, players=players, seconds_per_turn=seconds_per_turn)
    say(f"Wrote {path}.")


def new(
    *,
    file: Annotated[str, Argument(metavar="FILE", help="Such as board.toml or mygame.py.")],
) -> None:
    """Write a starter board or rule file.

    FILE.toml is a snakes-and-ladders board, and FILE.py is any game. A file of your own is never overwritten.
    """
    path = Path(file)
    if (starter := _STARTERS.get(path.suffix.lower())) is None:
        raise GameError(f"End {brief(path.name)} in .toml for a board, or in .py for a game of your own.")
    text = (Path(__file__).parent.parent / "_files" / "starters" / starter).read_bytes()
    with whole_file(path, kind=Kind("the starter file", lambda old: old.read_bytes() == text)) as scratch:
        scratch.write_bytes(text)
    say(f"Wrote {file}. Edit it, then try: dumbluck stats {command_line([file])}")


def export(
    *,
    game: o.GameName,
    path: Annotated[str, Option("-o", "--output", metavar="FILE", help="Its ending chooses the format.")],
    changes: o.Changes,
    max_states: o.MaxStates = None,
) -> None:
    """Write a board, or a model for other tools.

    \b
    .toml  a board with its settings
    .csv   the transition table, with what each move counts
    .mtx   the transition matrix, in Matrix Market
    .tra   PRISM's explicit format, with .sta, .lab and .srew files beside it
    .drn   Storm's DRN
    """
    from .._files.export import export_solved
    from .._views.words import best_play, cut

    loaded = changes.load(game)
    written, info = export_solved(loaded, path, max_states)
    say(f"Wrote {listing(written, 30)}.")
    if info.seats.free:
        say(best_play(loaded, info.seats))
    for sentence in cut(info):
        say(sentence)
    if written[0].suffix.lower() in (".tra", ".drn"):
        say("This format keeps each counter's mean, not its distribution. A .csv keeps both.")


def serve(
    *,
    game: Annotated[str, Argument(metavar="[GAME]", help="The game to open with.")] = "chutes-and-ladders",
    settings: o.Settings = None,
    port: Annotated[
        int, o.number("--port", "The port to listen on; 0 takes any free one.", least=0, most=65535)
    ] = 8642,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """The workbench: edit a game in the browser and watch the odds move."""
    import webbrowser

    from .._files.load import load

    require("starlette", "web")
    require("uvicorn", "web")
    from .._server.app import serve

    def announce(address: str) -> None:
        write(f"The workbench is at {address} (Ctrl-C stops it)\n")
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(partial(load, game, **o.settings_from(settings)), port, announce)
