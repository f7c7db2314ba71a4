"""The pages of a Solution and of one counter's Distribution. Those of samples and matches use the same parts."""

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from ..._answers.figures import LENGTHS, Summary, condition, length_counter, stats, summary
from ..._answers.solution import Solution
from ..._base.errors import GameError, brief
from ..._base.parsing import ratio
from ..._base.result import workings
from ..._rules.board import Board, jump_counter
from ..._rules.die import round_up
from ..._rules.game import Game, objective_of
from ..._rules.survey import info_of
from ..._rules.values import shown
from ..._solve.distribution.totals import TINY, Distribution
from .. import words
from ..formats import Bin, bar, round_widths
from ..page import (
    Block,
    Charts,
    Histogram,
    Page,
    Series,
    Table,
    Text,
    envelope,
    page_about,
    page_of,
    sheet_of,
)
from ..words import amount, estimate, heading, number, percent

if TYPE_CHECKING:
    from ..._answers.sample import Sample

LONG_HEADER = ("name", "figure", "value", "result")
MOST_JUMPS = 15  # of each kind, in text
FIGURES = ("mean", "mean_fraction", "mean_error", "std", "min", "max", "mode", "median", "tail")
TABLES = {
    "percentiles": "percentile",
    "pmf": "pmf",
    "at_least": "at_least",
    "at_most": "at_most",
    "counts": "count",
}
ALL, SOME = 101, 50  # the most rows of a table of dice: with a total each, as for d%, and with several
RARE = 1e-4  # at either end of a long table, so much is one row
BAR_WIDTH = 30
UNSTORED = "This game is solved, but its moves are too many to store"


@page_of.register(Solution)
def page(
    solution: Solution,
    counters: Sequence[str] = (),
    *,
    means: bool = False,
    fractions: bool = False,
    uses: bool = True,
) -> Page:
    """Return the figures of these counters, or of the usual ones. With `uses`, a board's jumps are listed."""
    game = solution.game
    if fractions:  # so that each decimal is of the same policy as the fraction beside it
        solution = Solution(game, workings(solution).exact)
    data = stats(solution, counters, means=means, fractions=fractions)
    info, summaries, jumps = info_of(solution), data["counters"], data.get("jumps", {})
    body = [*notes(solution), *_outcome_blocks(solution)]
    body += counter_blocks(game, summaries, {}, chosen=bool(counters))
    body += _fraction_blocks(data)
    if uses and jumps and game.board:
        body += _jump_blocks(game.board, jumps)
    data["notes"] = envelope(info)["notes"] + simulated_notes(summaries.values())
    rows = list(figure_rows(envelope(info) | data))
    rows += [(name, "mean", None, mean) for name, mean in jumps.items()]

    def charts() -> Charts:
        from ..charts.shading import shaded_charts

        shown = main_histogram(game, summaries, {}, chosen=bool(counters))
        some = data["given"] or solution.finishes < 1
        return answer_charts(solution, shown, "the games counted" if some else "games") | shaded_charts(
            solution
        )

    return page_about(info, body, data, sheet_of(LONG_HEADER, rows), charts, frame=frame(summaries))


def main_histogram(
    game: Game, summaries: Mapping[str, Summary], exact: Mapping[str, Summary], chosen: bool
) -> Histogram | None:
    """Return the histogram of the first counter that has one, looking first among those that the page features."""
    names = (*featured(game, summaries, chosen), *summaries)
    found = (histogram(name, summaries[name], exact.get(name)) for name in names)
    return next(filter(None, found), None)


def answer_charts(answer: "Solution | Sample", shown: Histogram | None, games: str) -> Charts:
    """Return the charts of a histogram, and that of how the game ends if there is more than one way."""
    from ..charts import bars

    charts, finishes = bars.histogram_charts(shown, games), answer.finishes
    if tells_something(answer.outcomes, finishes):
        rows = list(answer.outcomes.items()) + [("never ends", 1 - finishes)] * (finishes < 1 - 1e-9)
        charts["outcomes"] = partial(bars.chances, "How it ends", rows, "share of games")
    return charts


def notes(solution: Solution) -> Iterator[Text]:
    """Yield what a reader must know to take the figures rightly."""
    solved = workings(solution)
    if solved.best_play:
        yield Text(words.best_play(solution.game, solved.seats), "note")
    if solved.conditions:
        given, share = condition(solution), percent(solved.share)
        yield Text(f"The figures are of the games in which {given}: {share} of all games.", "note")
    elif solution.stuck:
        yield Text(f"{stuck_sentence(solution)} Counters are of the games that finish.", "note")
        # Rivals play for the mean over all games, which is not the mean that the page gives.
        if solved.rivals_for_counter:
            name = str(objective_of(solution.game))
            figure = number(solved.mean_of_all(name))
            yield Text(f"The seats play for {name} per game, finished or not, which is {figure}.", "note")


def simulated_notes(summaries: Iterable[Summary], why: str = UNSTORED) -> list[str]:
    """Return the note that a solved game's distributions are simulated, or no note if they are exact."""
    played = next((figures["simulated"] for figures in summaries if "simulated" in figures), None)
    if not played:
        return []
    return [
        f"{why}. Outcomes, means and spreads are exact. The other figures are simulated, from "
        f"{played['games']:,} games with seed {played['seed']}."
    ]


def stuck_sentence(solution: Solution) -> str:
    solved = workings(solution)
    return f"{percent(solved.sticks)} of games never finish: they get stuck on {solved.stuck_words}."


def figure_rows(data: Mapping[str, Any]) -> Iterator[tuple[str, str, float | None, Any]]:
    """Yield the endings and the counters of a solution or a sample as CSV rows, under LONG_HEADER."""
    yield from (("game", figure, None, data[figure]) for figure in ("finishes", "cut") if figure in data)
    for key, figure in (("outcomes", "outcome"), ("outcome_fractions", "outcome_fraction")):
        yield from ((name, figure, None, chance) for name, chance in data.get(key, {}).items())
    for name, figures in data["counters"].items():
        yield from long_rows(name, figures)


def tells_something(outcomes: Mapping[str, float], finishes: float) -> bool:
    """Return whether the outcomes are worth showing: not if every game that finishes ends the same way."""
    return len(outcomes) > 1 or any(abs(chance - finishes) > 1e-12 * finishes for chance in outcomes.values())


def _outcome_blocks(solution: Solution) -> Iterator[Block]:
    """Yield each outcome's chance. One that is too small to trust or to hold is given as a bound."""
    solved = workings(solution)

    def row(name: str, chance: float) -> tuple[str, ...]:
        if chance < solved.least_trusted:
            return name, f"under {round_up(solved.least_trusted):g}", ""
        if chance < TINY and solved.can_end_in(name):
            return name, "under 1e-300", ""
        return name, percent(chance, 5), words.one_in(chance)

    if tells_something(solution.outcomes, solution.finishes):
        yield Text("How it ends", "heading")
        yield Table([row(*outcome) for outcome in solution.outcomes.items()], align="lr")


def featured(game: Game, summaries: Mapping[str, Summary], chosen: bool) -> list[str]:
    """Return the counters that get a section of their own. `chosen` says that the user named them."""
    if any("min" not in figures for figures in summaries.values()):
        return []
    if chosen or not game.board:
        return list(summaries) if len(summaries) <= 3 else [] if chosen else list(summaries)[:2]
    return [length_counter(game)]


def counter_blocks(
    game: Game, summaries: Mapping[str, Summary], exact: Mapping[str, Summary], chosen: bool
) -> Iterator[Block]:
    """Yield a section for each featured counter, and one table of the rest. `exact` goes beside a sample."""
    main = featured(game, summaries, chosen)
    for name in main:
        if "at_least" in summaries[name]:
            yield from dice_table(name, summaries[name])
        yield Text(_headline(name, summaries[name]), "heading")
        yield from _counter_in_full(name, summaries[name], name in LENGTHS, exact.get(name))
    others = {name: figures for name, figures in summaries.items() if name not in main}
    if game.board and not chosen:  # leave out what these house rules make pointless
        pointless = {"turns": length_counter(game) != "turns", "respins": not others["respins"]["mean"]}
        others = {name: figures for name, figures in others.items() if not pointless.get(name)}
    if others:
        yield Text("Per game", "heading")
        yield counter_table(others, exact)
    yield from (Text(note, "note") for note in simulated_notes(summaries.values()))
    if missing := [name for name, figures in summaries.items() if "missing" in figures]:
        yield Text(
            f"Left out, as they would take too long: the full distributions of {', '.join(missing)}.", "note"
        )


def counter_table(summaries: Mapping[str, Summary], exact: Mapping[str, Summary]) -> Table:
    """Return a row of figures for each counter."""
    rows = [
        {"": name, "mean": estimate(row["mean"], row.get("mean_error"))} for name, row in summaries.items()
    ]
    for row, (name, figures) in zip(rows, summaries.items(), strict=True):
        if exact:
            row["exact"] = number(exact[name]["mean"])
        row["spread"] = number(figures["std"], 4)
        if "min" in figures:
            row["least"] = "no limit" if figures["min"] is None else amount(figures["min"])
            row["median"] = "" if figures["median"] is None else amount(figures["median"])
            most = "no limit" if figures["max"] is None else amount(figures["max"])
            row["most seen" if "counts" in figures else "most"] = most
            row |= {"least" if end == "min" else "most": text for end, text in hidden_ends(figures).items()}
    return Table([list(row.values()) for row in rows], list(rows[0]), "l" + "r" * (len(rows[0]) - 1))


def _fraction_blocks(result: Mapping[str, Any]) -> Iterator[Block]:
    if "outcome_fractions" in result:
        lines = [
            f"  mean {name} = {figures['mean_fraction']}" for name, figures in result["counters"].items()
        ]
        if tells_something(result["outcomes"], 1.0):
            lines += [
                f"  chance of {name} = {chance}" for name, chance in result["outcome_fractions"].items()
            ]
        yield Text("As fractions", "heading")
        yield Text("\n".join(lines), "verbatim")


def _jump_blocks(board: Board, uses: Mapping[str, float]) -> Iterator[Block]:
    columns, crowded = [], False
    for jumps in (board.ladders, board.chutes):
        used = [(origin, end, uses[jump_counter(origin, end)]) for origin, end in jumps.items()]
        if len(used) > MOST_JUMPS:
            used, crowded = sorted(sorted(used, key=lambda jump: -jump[2])[:MOST_JUMPS]), True
        columns.append([(f"{origin}→{end}", number(mean, 3)) for origin, end, mean in used])
    yield Text(f"Uses per game{f' (the {MOST_JUMPS} busiest of each kind)' * crowded}", "heading")
    rows = [(*ladder, "", *chute) for ladder, chute in zip_longest(*columns, fillvalue=("", ""))]
    yield Table(rows, ("ladder", "uses", "", "chute", "uses"), "rllrl")


def series(name: str, figures: Summary) -> Series:
    games = sum(figures["counts"].values()) if "counts" in figures else None
    return Series(name, list(figures["pmf"]), list(figures["pmf"].values()), games)


def histogram(name: str, figures: Summary, exact: Summary | None = None) -> Histogram | None:
    """Return a counter's histogram, with any exact curve over it, unless its distribution is missing."""
    if not figures.get("pmf"):
        return None
    own = series("simulated" if "counts" in figures else "chance", figures)
    overlay = [series("exact", exact)] if exact and exact.get("pmf") else []
    return Histogram(name, [own, *overlay], picture_only="at_least" in figures)


def likeliest(figures: Summary, games: str = "games") -> str:
    """Return the mode, with how often it comes up."""
    chance = figures["pmf"][figures["mode"]]
    return (
        f"{amount(figures['mode'])}, {'but only' if chance < 0.1 else 'in'} {percent(chance, 2)} of {games}"
    )


def _headline(name: str, figures: Summary) -> str:
    text = f"{heading(name)}: {number(figures['mean'], 3)} on average."
    return f"{text} Most likely {likeliest(figures)}." if figures.get("pmf") else text


def facts(figures: Summary, length: bool) -> dict[str, str]:
    """Return a summary in words, by label. `length` says that the counter measures how long a game is."""
    pmf, sampled = figures.get("pmf") or {}, "counts" in figures
    labels = {"min": "shortest" if length else "least", "max": "longest" if length else "most"}

    def with_share(value: float | None) -> str:
        if value is None:
            return "no lower limit"
        return f"{amount(value)} ({percent(pmf[value])} of games)" if value in pmf else amount(value)

    rows = {
        "mean": estimate(figures["mean"], figures.get("mean_error")),
        "spread (std)": number(figures["std"], 4),
    }
    if "min" in figures:
        rows[labels["min"]] = with_share(figures["min"])
    if pmf:
        rows |= {"most likely": with_share(figures["mode"]), "median": amount(figures["median"])}
        for level in ("10", "90", "99"):
            rows[f"{level}th percentile"] = amount(figures["percentiles"][level])
    if "max" in figures:
        most = "no upper limit" if figures["max"] is None else amount(figures["max"]) + " seen" * sampled
        rows[labels["max"]] = most
    return rows | {labels[end]: words for end, words in hidden_ends(figures).items()}


def hidden_ends(figures: Summary) -> dict[str, str]:
    """Return a bound in words for "min" or "max", if the true one lies beyond the cut in exploding dice."""
    further = {"min": "less", "max": "more"}
    return {end: f"{amount(value)} or {further[end]}" for end, value in figures.get("reaches", {}).items()}


def _counter_in_full(
    name: str, figures: Summary, length: bool, exact: Summary | None = None
) -> Iterator[Block]:
    """Yield one counter's table and histogram, with the exact figures beside a sample's."""
    own = facts(figures, length)
    if exact:
        beside = facts(exact, length)
        rows = [(key, text, beside.get(key, "")) for key, text in own.items()]
        yield Table(rows, ("", "simulated", "exact"))
    else:
        yield Table(list(own.items()))
    if bars := histogram(name, figures, exact):
        yield bars


def long_rows(name: str, figures: Summary) -> Iterator[tuple[str, str, float | None, Any]]:
    """Yield one counter's summary as CSV rows, under LONG_HEADER."""
    yield from ((name, figure, None, figures[figure]) for figure in FIGURES if figure in figures)
    yield from (
        (name, f"simulated_{key}", None, value) for key, value in figures.get("simulated", {}).items()
    )
    yield from ((name, f"{end}_reaches", None, value) for end, value in figures.get("reaches", {}).items())
    for key, figure in TABLES.items():
        yield from (
            (name, figure, shown(float(value)), result) for value, result in (figures.get(key) or {}).items()
        )


def frame(summaries: Mapping[str, Summary]) -> dict[str, list[Any]]:
    """Return a row for each counter, for `result.table()`."""
    keys = ("mean", "mean_error", "std", "min", "max", "mode", "median")
    present = [key for key in keys if any(key in figures for figures in summaries.values())]
    return {
        "counter": list(summaries),
        **{key: [row.get(key) for row in summaries.values()] for key in present},
    }


@page_of.register(Distribution)
def distribution_page(counter: Distribution) -> Page:
    """Return the page of one counter, with the chance of each of its values."""
    figures = summary(counter)
    pmf = figures["pmf"] or {}
    cumulative = [
        min(total, 1.0)
        for total in itertools.accumulate(pmf.values(), initial=workings(counter).table.head if pmf else 0)
    ][1:]
    sheet = {"value": list(pmf), "probability": list(pmf.values()), "cumulative": cumulative}
    if "counts" in figures:
        sheet["games"] = list(figures["counts"].values())
    body = list(_counter_in_full(counter.name, figures, length=False))
    body += [Text(figures["missing"], "note")] if "missing" in figures else []
    body += [Text(note, "note") for note in simulated_notes([figures])]

    def charts() -> Charts:
        from ..charts.bars import histogram_charts

        return histogram_charts(histogram(counter.name, figures))

    return Page(_headline(counter.name, figures), body, figures, sheet, charts)


def dice_table(name: str, figures: Summary) -> Iterator[Block]:
    """Yield the table that players look for: the chance of exactly, at least and at most each total."""
    values, chances = list(figures["pmf"]), list(figures["pmf"].values())
    at_least, at_most = list(figures["at_least"].values()), list(figures["at_most"].values())
    least, most = (
        sign * math.inf if figures[end] is None else figures[end] for sign, end in ((-1, "min"), (1, "max"))
    )
    bins = _dice_rows(values, at_least, at_most, whole=(values[0], values[-1]) == (least, most))
    cells = []
    for low, high in bins:
        first, last = bisect_left(values, low), bisect_right(values, high) - 1
        if first <= last:
            rising = _share(at_least[first], certain=low <= least)
            falling = _share(at_most[last], certain=high >= most)
            cells.append((Bin(low, high), sum(chances[first : last + 1]), rising, falling))
    tallest = max(row[1] for row in cells)
    rows = [
        (str(totals), _share(chance, len(cells) == 1), *sides, bar(chance, tallest, BAR_WIDTH))
        for totals, chance, *sides in cells
    ]
    yield Table(rows, (name, "exactly", "at least", "at most", ""), "rrrr")
    if any(math.isfinite(high - low) and high > low for low, high in bins):
        yield Text(
            "In a row of several totals, “at least” is of the first and “at most” of the last. "
            "CSV and JSON have each total by itself.",
            "note",
        )


def _share(chance: float, certain: bool) -> str:
    """Return a chance in words. One that only rounds to 100% is not shown as that."""
    return "100%" if certain else percent(min(chance, 1 - 1e-15), 4)


def _dice_rows(values: list[int], at_least: list[float], at_most: list[float], whole: bool) -> list[Bin]:
    """Return the totals of each row. Unless the list is short and `whole`, its rare ends are a row each."""
    if whole and len(values) <= ALL:
        return [Bin(value, value) for value in values]
    first, last = sum(chance < RARE for chance in at_most), sum(chance >= RARE for chance in at_least) - 1
    low, high = values[first], values[last]
    if last - first < ALL:
        middle = [Bin(value, value) for value in values[first : last + 1]]
    else:
        width = next(width for width in round_widths(1) if high // width - low // width < SOME)
        starts = range(low // width * width, high + 1, width)
        middle = [Bin(max(start, values[0]), min(start + width - 1, values[-1])) for start in starts]
    return [Bin(-math.inf, middle[0].low - 1), *middle, Bin(middle[-1].high + 1, math.inf)]


def added_to(page: Page, answer: "Solution | Sample", counter: str, fractions: bool = False) -> Page:
    """Return the page of `stats` or `simulate` with each mean divided by one counter's, as for a house edge."""
    if not (under := answer[counter].mean()):
        raise GameError(f"The mean of {brief(counter)} is 0, so nothing can be divided by it.")
    per = {name: figures["mean"] / under for name, figures in page.data["counters"].items()}
    data, columns = {"per": per}, {"": [name for name in per if name != counter]}
    columns["mean"] = [_worded(answer, name, counter, per[name]) for name in columns[""]]
    if isinstance(answer, Solution):
        columns["as a share"] = [f"{number(100 * per[name], 4)}%" for name in columns[""]]
    if fractions:
        whole = answer[counter].mean(fraction=True)
        data["per_fractions"] = {name: ratio(answer[name].mean(fraction=True) / whole) for name in per}
        columns["exactly"] = [data["per_fractions"][name] for name in columns[""]]
    rows = [(name, key.removesuffix("s"), None, value) for key in data for name, value in data[key].items()]
    table = Table(list(zip(*columns.values(), strict=True)), list(columns), "lrrl"[: len(columns)])
    return page.extended([Text(f"For each 1 of {counter}", "heading"), table], data, rows)


def _worded(answer: "Solution | Sample", name: str, counter: str, per: float) -> str:
    """Return a ratio of means. A sample keeps no covariances, so its error is the most that it could be."""
    if isinstance(answer, Solution):
        return number(per)
    over, under = (answer[one].mean_error() or 0 for one in (name, counter))
    return estimate(per, (over + abs(per) * under) / abs(answer[counter].mean()), sign="± at most")
