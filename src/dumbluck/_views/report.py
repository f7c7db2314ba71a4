"""`report`: one HTML page that needs nothing else, or one picture."""

import base64
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .._answers.figures import length_counter, running, summary
from .._answers.overview import SEED, Overview
from .._answers.solution import Solution
from .._answers.strategy.cards import unasked
from .._answers.strategy.secrets import SecretAdvice, advice_of
from .._base.budget import attempt, work_limit
from .._base.errors import GameError, TooBig, argument, plural
from .._base.output import Kind, as_path, begins, whole_file
from .._base.result import workings
from .._boards.game import has_snakes
from .._rules.game import Game
from . import html, words
from .charts.board import draw_board
from .charts.cards import card_notes, drawn_blocks
from .charts.shading import Squares
from .markup import Markup, asset, join, tag
from .page import Block, Page, Table, Text
from .pages import jumps, long_run, secrets, stats
from .pages import stats as dice
from .pages import stats as distribution
from .pages.overview import page as overview_page
from .pages.overview import picture, seat_blocks
from .picture import FORMATS, Picture, check_format

if TYPE_CHECKING:
    from .._answers.playtest.result import Playtest

_PAGE_START = rb'<!doctype html>\s+<html lang="en"><head>.*'
_PAGE_START += rb'<link rel="icon" href="data:,"><title>[^<]*: the odds</title>'
REPORT = Kind("a report", begins(_PAGE_START))
PAGES = {".html": REPORT, ".htm": REPORT}
SECONDS = 10  # for each section that a report can do without


def report(
    game: "Game | Playtest",
    path: str | os.PathLike[str],
    *,
    chart: str | None = None,
    counter: str | None = None,
    players: int | None = None,
    seconds_per_turn: float | None = None,
) -> Path:
    """Write a page (.html) or one `chart` (.svg, .png or .pdf), and return its path.

    With `players` it speaks of rounds until someone wins, and with `seconds_per_turn` of minutes too.
    `counter` puts another counter in the headline and the charts. Given a playtest, it writes that.
    """
    if not isinstance(game, Game) and (test := _as_playtest(game)):
        if (counter, players, seconds_per_turn) != (None, None, None):
            raise GameError(
                "A playtest is written as it stands. Give the players and the seconds to `playtest`."
            )
        return _written(path, chart, partial(_playtest_page, test), partial(test.plot, chart))
    overview = Overview(cast(Game, game), players, seconds_per_turn, counter)
    about_figures = (players, seconds_per_turn, counter) != (None, None, None)
    drawn = partial(picture, overview, chart or ("distribution" if about_figures else None))
    return _written(path, chart, partial(page, overview), drawn)


def _as_playtest(given: object) -> "Playtest | None":
    from .._answers.playtest.result import Playtest

    return given if isinstance(given, Playtest) else None


def _written(
    path: str | os.PathLike[str], chart: str | None, page: Callable[[], str], picture: Callable[[], Picture]
) -> Path:
    """Write a page or a picture, as the file's ending says, and return its path."""
    if check_format(path, PAGES | FORMATS) not in PAGES:
        picture().save(path)
    elif chart is not None:
        raise GameError(
            "A page has every chart. Leave out "
            + argument("chart")
            + ", or write an .svg, .png or .pdf file."
        )
    else:
        text = page()
        with whole_file(path, kind=REPORT) as scratch:
            scratch.write_text(text, "utf-8")
    return as_path(path)


def page(overview: Overview) -> str:
    """Return the whole HTML document: the overview's page, and then a section for each chart and table."""
    glance, game, script = overview_page(overview), overview.game, Markup()
    header = tag("header", tag("h1", game.name), tag("p", html.prose(glance.rules or ""), class_="rules"))
    if overview.long_run:
        rest = html.blocks(long_run.page(overview.long_run).body)
    else:
        board, script = _board(overview)
        sections = _sections(overview, glance, board).items()
        rest = join(tag("section", tag("h2", title), body) for title, body in sections if body)
    return _document(game.name, tag("main", header, html.blocks(glance.body), rest), script)


def _playtest_page(test: "Playtest") -> str:
    from .pages import playtest

    shown, name = playtest.page(test), test.game.name
    header = tag(
        "header", tag("h1", f"{name}: a playtest"), tag("p", html.prose(shown.rules or ""), class_="rules")
    )
    return _document(name, tag("main", header, html.blocks(shown.body, "h2")), Markup())


def _sections(overview: Overview, glance: Page, board: Markup) -> dict[str, Markup]:
    """Return each section by its title. One that does not apply to this game is empty."""
    focus = overview.focus
    if focus and focus.is_length:
        spread, running_total = "How long a game takes", "The chance of being done by then"
    else:
        spread, running_total = f"The distribution of {focus and focus.name}", "The chance of that or less"
    return {
        "How it ends": html.named_chart(glance, "outcomes"),
        spread: html.named_chart(glance, "distribution"),
        running_total: html.named_chart(glance, "cumulative"),
        "The board": board,
        "The best choices": html.blocks(_cards(overview.solution)),
        "Who wins, seat by seat": html.blocks(seat_blocks(overview)),
        "What each jump does": html.blocks(_optional(_jumps(overview))),
        "All the figures": html.blocks(_optional(_figures(overview))),
        "The method": html.blocks(map(Text, _method(overview))),
    }


def _document(title: str, main: Markup, script: Markup) -> str:
    """Return a whole HTML file. Its security policy lets it load nothing, and run only the script given."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{title}: the odds"),
        tag("style", asset("report.css")),
    )
    body = tag("body", main, script and tag("script", script, type="module"), class_="report")
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _board(overview: Overview) -> tuple[Markup, Markup]:
    """Return the board, already shaded for readers without scripts, and the script that shades it afresh."""
    game, board = overview.game, overview.game.board
    if not board:
        return Markup(), Markup()
    if not overview.solution:
        return html.chart(draw_board(board, has_snakes(game))), Markup()
    squares = Squares(overview.solution)
    data = squares.data()
    figure = tag(
        "figure",
        html.shading_controls("visits"),
        tag("div", html.chart(draw_board(board, has_snakes(game), squares.visits)), class_="scroll"),
        tag("figcaption", data["visits"]["caption"]),
        id="board",
    )
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    start = Markup(f'shader(document.getElementById("board")).show({packed});')
    return figure, join([asset("board.js"), start])


def _cards(answer: Solution | None) -> Iterator[Block]:
    if not (answer and workings(answer).best_play) or workings(answer.game).variation:
        return
    advice = advice_of(answer)
    cards = attempt(advice.cards if isinstance(advice, SecretAdvice) else partial(unasked, advice), SECONDS)
    if cards and cards.cards:
        yield from drawn_blocks(cards.cards)
        yield from (Text(note, "note") for note in card_notes(answer.game, cards))
    elif isinstance(advice, SecretAdvice):
        yield from _optional(secrets.choice_blocks(advice, everything=False))


def _optional(blocks: Iterator[Block]) -> list[Block]:
    """Return the blocks, or a note in their place if they take too much work."""
    try:
        with work_limit(SECONDS):
            return list(blocks)
    except TooBig as error:
        return [Text(f"Left out. {error}", "note")]


def _jumps(overview: Overview) -> Iterator[Block]:
    board = overview.game.board
    between_turns = isinstance(overview.game.start, int)
    if board and (board.jumps or board.special) and between_turns and overview.solution:
        yield from [Text("These figures are for one token, playing alone.")] * bool(overview.race)
        yield from jumps.blocks(overview.solution.jumps())


def _figures(overview: Overview) -> Iterator[Block]:
    """Yield tables of the main counter's distribution and of the other counters."""
    answer, focus, game = overview.answer, overview.focus, overview.game
    if focus:
        yield Table(list(distribution.facts(focus.figures, focus.is_length).items()), ("", focus.name))
    if focus and workings(game).die and isinstance(answer, Solution):
        yield from dice.dice_table(focus.name, focus.figures | running(answer[focus.name]))
    names = [name for name in answer.counters[:12] if not focus or name != focus.name]
    if game.board:  # leave out what these house rules make pointless
        names = [
            name
            for name in names
            if answer[name].mean() and (name != "turns" or length_counter(game) == "turns")
        ]
    if names:
        yield Text("Per game, for one token alone" if overview.race else "Per game", "heading")
        large = isinstance(answer, Solution) and workings(answer).size > 20_000
        yield stats.counter_table({name: summary(answer[name], means=large) for name in names}, {})


def _method(overview: Overview) -> Iterator[str]:
    """Yield the sentences that end a report, on how its figures were found."""
    if overview.solution:
        states = plural(workings(overview.solution).state_count, "state")
        yield (
            f"The rules were worked out into a Markov chain of {states}, which was "
            "then solved. Nothing is sampled unless it says so: the figures are exact but for their rounding."
        )
    else:
        yield (
            f"This game is too big to solve, so {overview.games:,} games were played out, move by move, "
            f"from seed {SEED}. The figures are estimates."
        )
    yield (
        "Any ± is one standard error. A percentile is the smallest value that so large a share of games stays within. "
        "In a race, a round is one turn for each player, and the earlier seat wins a level finish."
    )
    if overview.seconds:
        yield f"Minutes allow {words.number(overview.seconds)} seconds for each turn."
    yield f"Made with dumbluck {version('dumbluck')}."
