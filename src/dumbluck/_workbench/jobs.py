"""What the page can ask for. Each job takes the page's state, with any extras, and returns JSON."""

import base64
import binascii
import re
import tempfile
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from .._answers.figures import summary
from .._answers.seating import Seating, positive
from .._base.budget import listening
from .._base.errors import GameError, GameWarning, in_workbench, plural, unknown
from .._base.parsing import whole
from .._base.result import workings
from .._boards.design import design
from .._boards.readers import ASK_FOR_SQUARES, read_board
from .._boards.saving import board_toml
from .._files.load import built_in, built_in_names
from .._rules.board import drawn_jumps
from .._rules.game import amended
from .._views import html, words
from .._views.charts import bars
from .._views.page import Histogram, Table, Text
from .._views.pages import page_for
from .._views.pages.overview import histogram_of, seat_blocks
from .._views.pages.stats import series
from .._views.report import page as report_page
from .._views.report import report
from .bench import (
    BOARD,
    LOCAL,
    MOST_FILE_BYTES,
    MOST_GAMES,
    Answer,
    Bench,
    Problem,
    State,
    base_game,
    jumps_text,
    problem,
    state_of,
)
from .figures import dice, figures
from .page import as_html, outline
from .play import play, ways
from .questions import ahead, ask
from .watch import watch


def start(state: State) -> Answer:
    """Return the menu of games, each as its key and its name."""
    games = [(name, built_in(name, {}).name) for name in built_in_names()]
    with suppress(GameError):
        games.insert(0, (LOCAL, base_game({**state, "game": LOCAL}).name))
    return {"games": [*games, (BOARD, "Your own board")]}


def pinned(state: State) -> dict[str, str]:
    """Return a plain board's state with itself pinned as "before". Other games compare with their base anyway."""
    rules = {key: text for key, text in state.items() if key != "notes"}
    return {**state, "before": urlencode(rules)} if state["game"] == BOARD else dict(state)


def open_file(state: State) -> Answer:
    """Return the state of the board in a file's contents. Its name serves only to tell its format, and in messages."""
    try:
        data = base64.b64decode(state.get("data", ""), validate=True)
    except (binascii.Error, ValueError):
        raise GameError("The file did not arrive whole. Try again.") from None
    if len(data) > MOST_FILE_BYTES:
        raise GameError(f"The workbench opens files of up to {MOST_FILE_BYTES // 10**6} MB.")
    name = re.split(r"[/\\]", state.get("file", ""))[-1] or "board"
    with warnings.catch_warnings(action="ignore", category=GameWarning):  # the game keeps them as notes
        try:
            game = read_board(data, name, {"squares": state["squares"]} if "squares" in state else {})
        except GameError as error:
            if ASK_FOR_SQUARES.remedies[0] in error.message.remedies:
                raise Problem(in_workbench(error.message), "squares") from None
            code = f" The page never runs code: for a rule file, use dumbluck serve {name}"
            raise GameError(f"{error}{code * name.lower().endswith('.py')}") from None
    return {"state": pinned(state_of(amended(game, id=None))), "note": " ".join(workings(game).notes)}


def seats(state: State) -> Answer:
    """Return each seat's chances by the number of players. With `most`, only up to that many, which come sooner."""
    most = whole(state["most"], "most", 2) if "most" in state else None
    return {"html": html.blocks(seat_blocks(Bench(state).overview, most))}


def simulate_games(state: State) -> Answer:
    """Return a histogram of so many simulated games, drawn over the exact curve."""
    overview = Bench(state).overview
    games = whole(state.get("games"), "The number of games", 1, MOST_GAMES)
    seed = whole(state.get("seed"), "seed", 0)
    if not (focus := overview.focus):
        raise GameError("This game counts nothing, so it has no histogram.")
    if not (counter := overview.played(focus.name, games, seed)):
        return {"html": "", "summary": f"None of {plural(games, 'game')} finished."}
    found, exact = summary(counter), "mean_error" not in focus.figures
    solved = None if "counts" in focus.figures else histogram_of(focus)
    curve = solved.series if solved else []
    drawing = bars.distribution(Histogram(focus.name, [series("simulated", found), *curve]), focus.games)
    mean = words.estimate(found["mean"], found["mean_error"])
    truth = f" The exact mean is {words.number(focus.figures['mean'])}." * exact
    return {"html": html.chart(drawing), "summary": f"{plural(games, 'game')} played: mean {mean}.{truth}"}


def playtest_games(state: State) -> Answer:
    """Return a playtest of so many games, and whether more would change it."""
    from .._answers.playtest.result import playtest  # the page starts sooner without it

    games = whole(state.get("games"), "The number of games", 1, MOST_GAMES)
    seed, overview = whole(state.get("seed"), "seed", 0), Bench(state).overview
    players = None if overview.has_seats else overview.players
    page = page_for(
        playtest(overview.game, games, rng=seed, players=players, seconds_per_turn=overview.seconds)
    )
    return {"html": as_html(page.body), "isExact": page.data["method"] == "exact"}


def propose(state: State) -> Answer:
    """Return the jumps of a board that is designed to last as long as `target`, and an account of it."""
    bench = Bench(state)
    (players, seconds), target = bench.seating, positive(state.get("target") or "", "The length")
    if state.get("unit") == "minutes":
        if not (each := Seating(players, seconds).minutes(1)):
            raise GameError("For a length in minutes, fill in the seconds per turn.")
        target /= each
    if bench.game.board and not drawn_jumps(bench.game.board):
        raise GameError(
            "Design moves ladders and chutes, and this board has none. Add a few, anywhere, and try again."
        )
    found = design(bench.game, mean=target, players=players, seconds_per_turn=seconds)
    assert found.game.board
    told = [
        Table([row[:3] for row in block.rows], block.header[:3], block.align)
        if isinstance(block, Table)
        else block
        for block in page_for(found).body  # less its advice, which is for the command line
        if isinstance(block, Table) or (isinstance(block, Text) and block.tone in ("headline", "heading"))
    ]
    if not found.met:
        told.insert(
            1, Text("Try another length, add a jump or two, or change a rule such as the die.", "note")
        )
    return {
        "html": html.blocks(told),
        "jumps": jumps_text(drawn_jumps(found.game.board)) if found.moves else None,
    }


def download(state: State) -> Answer:
    """Return the name and the contents, in base64, of a board file, a report or a board to print."""
    bench, kind = Bench(state), state.get("kind", "")
    if kind not in ("toml", "html", "pdf"):
        raise unknown("download", kind, ("toml", "html", "pdf"))
    if kind == "toml":
        data = board_toml(bench.game, bench.has_snakes).encode()
    elif kind == "html":
        data = report_page(bench.overview).encode()
    else:
        with tempfile.TemporaryDirectory() as folder:
            data = report(bench.game, Path(folder, "game.pdf")).read_bytes()
    stem = re.sub(r"\W+", "-", bench.name.lower()).strip("-")[:60] or "game"
    return {"file": f"{stem}.{kind}", "data": base64.b64encode(data).decode()}


JOBS: dict[str, Callable[[State], Answer]] = {
    "start": start,
    "outline": outline,
    "figures": figures,
    "open": open_file,
    "seats": seats,
    "ask": ask,
    "ahead": ahead,
    "watch": watch,
    "ways": ways,
    "play": play,
    "dice": dice,
    "simulate": simulate_games,
    "playtest": playtest_games,
    "design": propose,
    "download": download,
}


def do(work: Callable[[], Answer], listener: Callable[[str, float, float | None], None]) -> Answer:
    """Return a job's answer or problem. The listener hears of progress, and stops it by raising a BaseException."""
    try:
        with listening(listener):
            return work()
    except GameError as error:
        return problem(error)
    except MemoryError:
        return problem(GameError("There is not enough memory for this. Make the game smaller."))
    except Exception as error:
        traceback.print_exc()
        details = "The details are in the terminal, or the browser's console."
        return problem(GameError(f"A fault in dumbluck ({error!r}). {details}"))
