"""The figures that the page shows: a game's after every edit, and those of the Dice tab."""

import json
import re
import warnings
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from .._answers.figures import Summary, running, summary
from .._answers.long_run import LongRun
from .._answers.overview import Focus, Overview, Patience
from .._answers.solution import solve
from .._answers.throw import throw
from .._base.budget import work_limit
from .._base.errors import GameError, GameWarning, TooBig, brief
from .._base.result import workings
from .._boards.game import house_of
from .._boards.reachability import warn_of_idle_jumps
from .._rules.dice.notation import looks_like_dice
from .._views import html, words
from .._views.charts import bars
from .._views.charts.shading import Squares
from .._views.formats import round_widths
from .._views.markup import Markup, join
from .._views.page import Block, Histogram, Table, Text
from .._views.pages import overview as glance
from .._views.pages import page_for, stats
from .._views.pages.stats import ALL, RARE, SOME, series
from .._views.words import amount, percent
from .bench import MOST_DICE, SET, Answer, Bench, State, kept, patience, problem
from .narration import spaced
from .page import as_html, outline_of
from .questions import offers

HASTY = Patience(0, 2, policy="random")  # for a smaller game to suggest
UNASKED = Patience(1, 0)  # for the unedited game, where it is only there to compare with


def figures(state: State) -> Answer:
    """Return the outline with the figures and any cautions, or with the problem that there is instead."""
    bench = Bench(state)
    with warnings.catch_warnings(record=True, action="always", category=GameWarning) as told:
        view = outline_of(bench)
        try:
            bench.afresh()  # so that its cautions are given again
            view["figures"] = _figures(bench)
        except TooBig as error:
            return view | problem(TooBig(error.message + _smaller(bench)))
        except GameError as error:
            return view | problem(error)
    cautions = [str(warning.message) for warning in told if warning.category is GameWarning]
    stuck = None if bench.overview.long_run else glance.stuck_warning(bench.overview)
    return view | {"caution": " ".join(dict.fromkeys(filter(None, [stuck, *cautions])))}


def _smaller(bench: Bench) -> str:
    """Return a sentence on one setting that, made smaller, is seen to give figures at once. Or else ""."""
    numbers = {SET + name: value for name, value in bench.game.settings.items() if type(value) is int}
    numbers = {key: value for key, value in numbers.items() if key != SET + "players"}
    if players := bench.seating[0]:
        numbers["players"] = players
    edited_first = sorted(numbers, key=lambda key: (key not in bench.state, -numbers[key]))
    smaller = [(key, numbers[key] // share) for share in (3, 10, 100) for key in edited_first[:2]]
    with warnings.catch_warnings(action="ignore"):
        for key, value in smaller:
            if value > (key == "players") and _is_quick(Bench({**bench.state, key: str(value)})):
                return f" With “{spaced(key.removeprefix(SET))}” at {value:,} it can be done."
    return ""


def _is_quick(bench: Bench) -> bool:
    with suppress(GameError):
        return bool(Overview(bench.game, *bench.seating, patience=(HASTY, HASTY)).focus)
    return False


def _figures(bench: Bench) -> Answer:
    """Return what the workbench shows after each edit: the rules, the headline, the charts and the board's shading."""
    overview = bench.overview
    page, game = glance.page(overview), overview.game
    top = {"rules": html.blocks([Text(page.rules or "")]), "headline": as_html(page.body)}
    if overview.long_run:
        return top | _endless(overview.long_run)
    focus, solution = overview.focus, overview.solution
    if game.board:
        warn_of_idle_jumps(house_of(game))
    before = _before(bench, focus) if focus else None
    curve = earlier.series[0] if before and (earlier := glance.histogram_of(before)) else None
    outcomes = Markup() if overview.has_seats else html.named_chart(page, "outcomes")
    return top | {
        "summary": (summary := _summary(overview, before)),
        "glance": glance.headline(overview) if focus and focus.minutes else summary,
        "untimed": bool(game.board and not overview.seconds),
        "endless": False,
        "distribution": html.blocks(
            glance.chart_of(focus, curve and replace(curve, name="before", games=None)) if focus else ()
        ),
        "outcomes": join([html.blocks(_money(overview)), outcomes]),
        # Slow seats are asked for apart, so that they do not hold up the rest.
        "seats": html.blocks(glance.seat_blocks(overview)) if overview.seats_are_quick else None,
        "shading": Squares(solution).data() if game.board and solution else None,
        **offers(overview),
        "alone": overview.has_rivals,
        "estimated": bool(overview.race.games) if overview.race else not solution,
        "pinned": before is not None,
    }


def _money(overview: Overview) -> Iterator[Block]:
    """Yield the spread and chart of each counter that can end below 0. Bets with one mean can swing differently."""
    for money in overview.money(overview.focus) if overview.focus else ():
        mean = words.estimate(money.figures["mean"], money.figures.get("mean_error"), 4)
        yield Text(words.heading(money.name), "heading")
        yield Text(f"{mean} on average, with a spread (std) of {words.number(money.figures['std'], 4)}.")
        yield from glance.chart_of(money)


def _endless(run: LongRun) -> Answer:
    """Return the figures of a game that never ends, which has nothing to pin, to simulate or to ask about."""
    return {
        "summary": "It never ends.",
        "endless": True,
        "distribution": "",
        "outcomes": html.blocks(page_for(run).body),
        "seats": html.blocks([Text("Nobody wins a game that never ends.", "note")]),
        "shading": None,
        "counters": [],
        "example": "",
        "alone": False,
        "pinned": False,
    }


def _summary(overview: Overview, before: Focus | None) -> str:
    """Return one sentence on the mean, and on how it differs from the pinned game's."""
    if not (focus := overview.focus):
        return glance.headline(overview)
    mean = focus.figures["mean"]
    now = f"{words.heading(focus.name)}: {words.number(mean, 4)} on average"
    now += f" in {focus.games}" * (focus.games != "games")
    if not before:
        return f"{now}."
    was = before.figures["mean"]
    sampled = "counts" in focus.figures or "counts" in before.figures
    if sampled or abs(mean - was) <= 1e-7 * abs(was):
        return f"{now}, {'against ' + words.number(was, 4) if sampled else 'as'} before."
    less = "fewer" if focus.name.endswith("s") else "less"
    change = f"{words.number(abs(mean - was), 3)} {'more' if mean > was else less}"
    return f"{now}, {change} than the {words.number(was, 4)} before."


def _before(bench: Bench, focus: Focus) -> Focus | None:
    """Return the pinned game's figures, unless it is this very game or has none to compare."""
    if state := bench.before():
        with suppress(GameError), warnings.catch_warnings(action="ignore"):  # its faults may have been mended
            pinned = Bench(state)
            if _edits(pinned) != _edits(bench):
                counter = None if bench.overview.race else focus.name
                found, policy = _pinned_focus(json.dumps(state), pinned.key, counter, "before" in bench.state)
                return found if policy == bench.overview.policy else None
    return None


def _edits(bench: Bench) -> object:
    return bench.state.get("rule"), bench.settings, sorted(bench.rows)


@lru_cache(maxsize=8)
def _pinned_focus(
    state: str, key: Hashable, counter: str | None, is_asked: bool
) -> tuple[Focus | None, str | None]:
    """Return the figures and any policy that stands in. Unless they were asked for, slow ones are not waited for."""
    bench, overview = Bench(json.loads(state)), kept.get(key)
    if not (overview and overview.is_answered and overview.focus and counter in (None, overview.focus.name)):
        allowed = patience() if is_asked else (UNASKED, UNASKED)
        overview = Overview(bench.game, *bench.seating, counter, allowed)
    with suppress(TooBig):
        return overview.focus, overview.policy
    return None, None


DICE_SECONDS = 4  # of work, for each expression


def dice(state: State) -> dict[str, Any]:
    """Return a chart and a table of several dice expressions. One with a mistake does not hide the others."""
    texts = list(dict.fromkeys(filter(None, map(str.strip, _expressions(state.get("dice", ""))))))
    throws, problems = dict[str, Summary](), list[str]()
    for text in texts[:MOST_DICE]:
        try:
            name, throws[name] = _throw_figures(text)
        except TooBig:
            problems.append(f"{brief(text)} is too much to work out as you type. Try `dumbluck stats` on it.")
        except GameError as error:
            problems.append(str(error))
    if texts[MOST_DICE:]:
        problems.append(f"Only the first {MOST_DICE} are shown.")
    return {"problems": problems, "html": _dice_html(throws) if throws else ""}


def _expressions(typed: str) -> Iterator[str]:
    """Split at lines, "vs", and those commas outside brackets that dice follow: not in "4d6, drop lowest"."""
    for line in re.split(r"[\n;]|\bv(?:s\.?|ersus)(?=\s)", typed, flags=re.IGNORECASE):
        first, *rest = re.split(r",(?!\d{3}\b)", line)
        for piece in rest:
            is_open = sum(map(first.count, "([{")) > sum(map(first.count, ")]}"))
            if is_open or (re.match(r"\s*[a-zA-Z]{3}", piece) and not looks_like_dice(piece)):
                first += f",{piece}"
            else:
                yield first
                first = piece
        yield first


@lru_cache(maxsize=2 * MOST_DICE)  # all but one are the same as at the last key
def _throw_figures(text: str) -> tuple[str, Summary]:
    with work_limit(DICE_SECONDS):
        game = throw(text)
        total = solve(game)["total"]
        return game.name, summary(total) | running(total) | {"meaning": workings(game).rules}


def _dice_html(throws: Mapping[str, Summary]) -> str:
    """Return a chart of the throws' totals, their figures, and the chance of at least each total."""
    chart = bars.distribution(
        Histogram("total", [series(name, one) for name, one in throws.items()]), "throws"
    )
    totals = _totals(throws)
    rows = list(zip(map(amount, totals), *(_at_least(one, totals) for one in throws.values()), strict=True))
    meanings = dict.fromkeys(sentence for one in throws.values() for sentence in one["meaning"])
    blocks: tuple[Block, ...] = (
        stats.counter_table(throws, {}),
        *map(Text, meanings),
        Text("The chance of at least each total", "heading"),
        Table(rows, ("at least", *throws), "r" * (1 + len(throws))),
    )
    return join([html.chart(chart), html.blocks(blocks)])


def _listed(figures: Summary) -> Iterator[int]:
    """Return every total, but for the far ends of a long list."""
    rare = RARE * (len(figures["pmf"]) > ALL or figures["max"] is None or figures["min"] is None)
    sides = figures["at_least"], figures["at_most"]
    return (total for total in figures["pmf"] if min(side[total] for side in sides) >= rare)


def _totals(throws: Mapping[str, Summary]) -> list[int]:
    """Return the totals that get a row: all that are listed or, if those are too many, round ones."""
    totals = sorted({total for one in throws.values() for total in _listed(one)})
    if len(totals) <= ALL:
        return totals
    low, high = totals[0], totals[-1]
    step = next(step for step in round_widths(1) if (high - low) // step < SOME)
    return [low, *range(low // step * step + step, high + 1, step)]


def _at_least(figures: Summary, totals: list[int]) -> Iterator[str]:
    """Yield the chance of at least each total. Only what is certain is 100%, and only what is impossible is 0%."""
    values, chances = list(figures["at_least"]), [*figures["at_least"].values(), 0.0]
    for total in totals:
        chance = chances[bisect_left(values, total)]
        if figures["min"] is not None and total <= figures["min"]:
            yield "100%"
        elif figures["max"] is not None and total > figures["max"]:
            yield "0%"
        else:
            yield "<0.0001%" if chance < 1e-6 else ">99.9999%" if chance > 1 - 1e-6 else percent(chance, 4)
