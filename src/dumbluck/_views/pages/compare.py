"""Games and their variants, side by side."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..._answers.compare import MEAN, Comparison, contenders
from ..._answers.names import natural
from ..._answers.plans import typed_setting
from ..._answers.rows import Variant
from ..._base.errors import argument, listing, plural
from ..._base.result import workings
from ..._rules.game import objective_of
from ..._rules.survey import ALONE, info_of
from .. import words
from ..page import Block, Charts, Histogram, Page, Table, Text, envelope, notes_in, page_of
from ..words import amount, number, percent, signed
from .stats import series, tells_something

FIGURES = ("mean", "std", "median", "p90", "p99", "minutes", "change", "first_seat_value")
KEYS = ("players", "finishes", "counter", *FIGURES, "problem")
MANY_ROWS = 8  # distributions over each other are a tangle beyond this
MOST_OUTCOMES, MOST_PROBLEMS = 6, 10  # that text and pictures show

Chances = dict[str, list[float | None]]  # each outcome's, in each row


@page_of.register(Comparison)
def page(comparison: Comparison) -> Page:
    """Return the page of a comparison: the best row, a table of them all, and what the table cannot show."""
    rows, best, nearest = comparison.rows, comparison.best, comparison.nearest
    played = {"games": comparison.games, "seed": comparison.seed} if comparison.games else {}
    data = envelope(replace(info_of(rows[0]), seats=ALONE), "simulated" if played else "exact") | {
        **played,
        "notes": [*dict.fromkeys(note for row in rows for note in workings(row.game).notes)],
        "seconds_per_turn": comparison.seconds_per_turn,
        "best": rows.index(best) if best else None,
        "target": comparison.target,
        "nearest": rows.index(nearest) if nearest else None,
        "rows": list(map(_data, rows)),
    }
    title, outcomes = listing(dict.fromkeys(row.game.name for row in rows), 4), _outcomes_in(rows)
    shared, histogram = _shared_rules(rows), _histogram(rows)
    body: list[Block] = list(_nearest(comparison) if nearest else _headline(comparison))
    body += [_table(rows, outcomes, nearest), *_verdicts(comparison, outcomes), *_notes(comparison, outcomes)]
    body += [histogram] if histogram else []
    sheet = {key: [getattr(row, key) for row in rows] for key in ("label", *KEYS)}
    sheet |= {f"chance_{name}": chances for name, chances in outcomes.items()}
    sheet |= {f"odds_{question}": [row.odds[question] for row in rows] for question in rows[0].odds}
    sheet |= {"nearest": [row is nearest for row in rows]} if comparison.target is not None else {}
    sheet |= {key: [_setting(row, key) for row in rows] for key in rows[0].varied if key not in sheet}
    sheet |= _error_columns(rows, outcomes) if played else {}
    charts = partial(_charts, comparison, outcomes, histogram)
    return Page(title, body, data, sheet, charts, rules=shared or None, caption=[shared, *notes_in(body)])


def _setting(row: Variant, key: str) -> Any:
    """Return a varied value for a table: a number or a flag as the game has it, and all else as it is typed."""
    value = row.varied[key] if row.problem else row.game.settings.get(key)
    return value if isinstance(value, int | float) else typed_setting(row.varied[key])


def _error(row: Variant, key: str, name: str | None = None) -> float | None:
    """Return the standard error of a figure, or of one of a row's `odds` or `outcomes`."""
    found = row.errors[key] if row.errors else None
    return found.get(name) if name and found is not None else found


def _error_columns(rows: Sequence[Variant], outcomes: Chances) -> dict[str, list[Any]]:
    columns = {f"{key}_error": [_error(row, key) for row in rows] for key in ("finishes", *FIGURES)}
    for key, prefix, names in (("outcomes", "chance", outcomes), ("odds", "odds", rows[0].odds)):
        columns |= {f"{prefix}_{name}_error": [_error(row, key, name) for row in rows] for name in names}
    return columns


def _charts(comparison: Comparison, outcomes: Chances, histogram: Histogram | None) -> Charts:
    """Return the rows' distributions, and a figure against the settings. That comes first if it says more."""
    from ..charts.bars import histogram_charts
    from ..charts.sweeps import Figure, Sweep, sweep_charts

    rows, distributions = comparison.rows, histogram_charts(histogram)
    swept, are_chances = _swept(comparison, outcomes)
    if all(value is None for values in swept.values() for value in values):
        return distributions
    figures = [Figure(name, values) for name, values in swept.items()]
    nearest = rows.index(comparison.nearest) if comparison.nearest else None
    sweeps = sweep_charts(
        {key: [typed_setting(row.varied[key]) for row in rows] for key in rows[0].varied},
        [workings(row).origin for row in rows],
        [row.label for row in rows],
        lambda across, down: Sweep(across, down, figures, are_chances, comparison.target, nearest),
    )
    leads = workings(comparison).questions or len(rows) > MANY_ROWS
    return sweeps | distributions if leads else distributions | sweeps


def _swept(comparison: Comparison, outcomes: Chances) -> tuple[dict[str, list[float | None]], bool]:
    """Return the figures to draw against the settings, each indexed by row, and whether they are chances.

    They are what was asked for; or else the objective; or else how the games end; or else the mean.
    """
    rows, asked = comparison.rows, workings(comparison)
    if asked.questions:
        return {name: [row.odds[name] for row in rows] for name in asked.questions}, True
    aims = {objective_of(row.game) for row in rows}
    names = [name for name in _shown_outcomes(outcomes) if aims in ({name}, {None})]
    if names and not asked.counter:
        return {name: outcomes[name] for name in names}, True
    return {listing(_counters(rows), 4, "or"): [row.mean for row in rows]}, False


def _data(row: Variant) -> dict[str, Any]:
    """Return one row for JSON: what `stats` gives for its game, with the comparison's own figures."""
    inner = workings(row)
    stats = envelope(inner.info, "simulated" if row.errors else "exact") | dict(
        inner.stats or {"outcomes": {}, "counters": {}}
    )
    varied = {
        key: value if key in row.game.settings or key == "players" else typed_setting(value)
        for key, value in row.varied.items()
    }
    own = {"label": row.label, "varied": varied, **{key: getattr(row, key) for key in (*KEYS, "odds")}}
    if row.errors:
        own |= {
            "errors": row.errors,
            "differences": {name: one._asdict() for name, one in inner.differences.items()},
        }
    return {**stats, **own, **({"rounds": inner.summary or None} if row.counter == "rounds" else {})}


def _outcomes_in(rows: Sequence[Variant]) -> Chances:
    """Return the outcomes worth showing, the objectives first. One that only other variants reach is 0."""
    own = [_outcomes(row) for row in rows]
    games: dict[str, set[str]] = defaultdict(set)
    for row, outcomes in zip(rows, own, strict=True):
        games[row.game.name] |= set(outcomes)
    telling = {
        name
        for row, outcomes in zip(rows, own, strict=True)
        if len(games[row.game.name]) > 1 or tells_something(outcomes, row.finishes or 0)
        for name in outcomes
    }
    aims = (str(objective_of(row.game)) for row in rows if workings(row).outcome is not None)
    return {
        name: [
            outcomes.get(name, 0.0) if row.finishes is not None and name in games[row.game.name] else None
            for row, outcomes in zip(rows, own, strict=True)
        ]
        for name in (*dict.fromkeys(aims), *sorted(telling, key=lambda name: (name != "win", natural(name))))
    }


def _outcomes(row: Variant) -> dict[str, float]:
    inner = workings(row)
    aim = {} if inner.outcome is None else {str(objective_of(row.game)): inner.outcome}
    return {**inner.stats.get("outcomes", {}), **aim}


def _shown_outcomes(outcomes: Chances) -> list[str]:
    """Return the outcomes that there is room for: the first, and the likeliest of the rest."""
    rest = sorted(list(outcomes)[1:], key=lambda name: -max(chance or 0 for chance in outcomes[name]))
    return [name for name in outcomes if name not in rest[MOST_OUTCOMES - 1 :]]


def _counters(rows: Sequence[Variant]) -> list[str]:
    return list(dict.fromkeys(row.counter for row in rows if row.counter))


def _seated(rows: Sequence[Variant]) -> bool:
    """Return whether going first may matter. It cannot where each plays alone for a score or an outcome."""
    return any(
        row.first_seat_value is not None and (row.game.minimize or info_of(row).seats.size) for row in rows
    )


def _of_match(rows: Sequence[Variant]) -> bool:
    return any(workings(row).of_match for row in rows)


def _sticks(rows: Sequence[Variant]) -> bool:
    return any(0 < (row.finishes or 0) < 1 for row in rows)


def _shared_rules(rows: Sequence[Variant]) -> str:
    """Return the sentences and the settings that hold for every row."""
    games = [row.game for row in rows if row.finishes is not None] or [rows[0].game]
    first, *others = ([*workings(game).rules, *words.policies(game), *words.position(game)] for game in games)
    shared = [line for line in first if all(line in own for own in others)]
    shared += dict.fromkeys(line for row in rows for line in words.cut(info_of(row)))
    spelled = [
        {key: words.typed(value) for key, value in game.settings.items()} for game in games if not game.board
    ]
    settings = [
        f"{key}={value}"
        for key, value in (spelled[0].items() if len(spelled) == len(games) else ())
        if key not in rows[0].varied and all(own.get(key) == value for own in spelled)
    ]
    return " ".join(shared + [f"Settings: {', '.join(settings)}."] * bool(settings))


def _nearest(comparison: Comparison) -> Iterator[Text]:
    row, target, question = comparison.nearest, comparison.target or 0, workings(comparison).questions[0]
    assert row
    chances = [other.odds[question] or 0 for other in comparison.rows if not other.problem]
    beyond = "below" if max(chances) < target - 1e-9 else "above" if min(chances) > target + 1e-9 else ""
    found = f"Nearest to {percent(target, 6)}: {row.label}, {question} {percent(row.odds[question] or 0, 4)}."
    yield Text(found + f" Every row is {beyond} the target." * bool(beyond), "headline")


def _figure(row: Variant) -> str:
    return f"{row.label}, {number(row.mean or 0, 4)} {row.counter} on average"


def _headline(comparison: Comparison) -> Iterator[Text]:
    """Yield which row is best, unless all that finish are alike, with those that noise cannot tell from it."""
    rows, best = [row for row in comparison.rows if row.finishes == 1], comparison.best
    if not best or len({(f"{row.mean or 0:.9g}", f"{workings(row).outcome or 0:.9g}") for row in rows}) < 2:
        return
    among = " that always finishes" * _sticks(comparison.rows)
    close = listing((row.label for row in contenders(comparison)), 6, "or")
    doubt = f" These games cannot tell it from {close}." * bool(close)
    if (chance := (inner := workings(best)).outcome) is not None:
        yield Text(
            f"Best{among}: {best.label}, {objective_of(best.game)} {percent(chance, 4)}.{doubt}",
            "headline",
        )
    else:
        word = "Highest" if best.game.maximize else "Shortest" if inner.is_length else "Lowest"
        word += " at the table" * (word == "Shortest" and len({row.players for row in rows}) > 1)
        yield Text(f"{word}{among}: {_figure(best)}.{doubt}", "headline")


def _change(change: float, row: Variant) -> str:
    """Return a change in the mean. A small difference of large means has few true digits, so it gets one."""
    if error := _error(row, "change"):
        return "+" * (change > 0) + words.estimate(change, error)
    return signed(change, 3 if abs(change) > 1e-6 * abs(row.mean or 0) else 1)


def _column(rows: Sequence[Variant], key: str, worded: Callable[[Any], str], scale: int = 0) -> list[str]:
    """Return one figure of each row in words. With a `scale`, a simulated one is multiplied and shows its error."""

    def cell(row: Variant) -> str:
        value, error = getattr(row, key), _error(row, key) if scale else None
        if error and value is not None:
            return words.estimate(scale * value, scale * error) + "%" * (scale == 100)
        return "" if value is None else worded(value)

    return list(map(cell, rows))


def _percents(rows: Sequence[Variant], key: str, name: str, chances: Iterable[float | None]) -> list[str]:
    return [
        "" if chance is None else words.estimated_percent(chance, _error(row, key, name), 4)
        for row, chance in zip(rows, chances, strict=True)
    ]


def _columns(rows: Sequence[Variant], outcomes: Chances) -> Iterator[tuple[str, list[str]]]:
    """Yield the title and the cells of every column that the table might have. Some are empty."""
    column, counters, questions = partial(_column, rows), _counters(rows), rows[0].odds
    yield "", [row.label for row in rows]
    for question in questions:
        yield question, _percents(rows, "odds", question, (row.odds[question] for row in rows))
    if len(counters) > 1:
        yield "of", column("counter", str)
    title = f"mean {counters[0]}" if len(counters) == 1 else "mean"
    yield title, column("mean", partial(number, digits=5), 1)
    yield "change", ["", *("" if row.change is None else _change(row.change, row) for row in rows[1:])]
    yield "minutes", column("minutes", partial(number, digits=3))
    yield "spread", column("std", partial(number, digits=4))
    for title, key in (("median", "median"), ("90%", "p90"), ("99%", "p99")):
        yield title, column(key, amount)
    for name in _shown_outcomes(outcomes):
        if name not in questions:
            yield name, _percents(rows, "outcomes", name, outcomes[name])
    if _seated(rows):
        yield "first seat", column("first_seat_value", lambda value: f"{signed(100 * value, 3)}%", 100)
    if _sticks(rows):
        yield "finishes", column("finishes", percent)


def _remark(row: Variant, nearest: Variant | None) -> str:
    if row.problem:
        return "never finishes" if row.finishes == 0 else "no figures"
    return "← nearest" * (row is nearest)


def _table(rows: Sequence[Variant], outcomes: Chances, nearest: Variant | None) -> Table:
    """Return a table with a row for each variant, and the columns that have something in them."""
    filled = ((title, cells) for title, cells in _columns(rows, outcomes) if any(cells))
    header, cells = zip(*filled, strict=True)
    align = "l" + "r" * (len(header) - 1)
    if any(remarks := [_remark(row, nearest) for row in rows]):
        header, cells = (*header, ""), (*cells, remarks)
    return Table(list(zip(*cells, strict=True)), header, align)


def _verdicts(comparison: Comparison, outcomes: Chances) -> Iterator[Text]:
    """Yield which of the simulated rows really differ from the first, and in what."""
    if not (comparison.games and comparison.seed is not None):
        return
    first, *others = comparison.rows
    shown, real, level = {MEAN, *first.odds, *_shown_outcomes(outcomes)}, [], []
    for row in filter(lambda row: workings(row).differences, others):
        found = [
            f"mean {row.counter} {_change(one.change, row)}"
            if name == MEAN
            else f"{name} {'+' * (one.change > 0)}{words.estimated_percent(one.change, one.error, 4)}"
            for name, one in workings(row).differences.items()
            if one.real and name in shown
        ]
        real += [f"  {row.label}: {', '.join(found)}"] * bool(found)
        level += [row.label] * (not found)
    if real:
        yield Text(f"Real differences from {first.label}, too big to be noise", "heading")
        yield Text("\n".join(real), "verbatim")
    if level:
        yield Text(
            f"No more than noise sets {listing(level, 8)} apart from {first.label}. More games may tell."
        )
    yield Text(
        "For each row, "
        + words.seed_sentence(comparison.games, comparison.seed)
        + " Each ± is one standard error."
    )


def _notes(comparison: Comparison, outcomes: Chances) -> Iterator[Block]:
    """Yield the sentences beneath the table: what its columns mean, and why any row has no figures."""
    rows = comparison.rows
    problems = [(f"{row.label}: " + row.problem) for row in rows if row.problem]
    if (more := len(problems) - MOST_PROBLEMS) > 1:
        problems[MOST_PROBLEMS:] = [f"{more:,} more rows have no figures. JSON and CSV say why."]
    yield from (Text(problem, "note") for problem in problems)
    if key := " ".join(_key(comparison)):
        yield Text(key)
    if (more := len(outcomes) - MOST_OUTCOMES) > 0:
        yield Text(f"JSON and CSV have {plural(more, 'more outcome')}.")
    if _sticks(rows):
        alone = " The chance of finishing is that of one player alone." * _of_match(rows)
        chances = " Chances are shares of all games." * bool(outcomes or rows[0].odds)
        yield Text(f"The figures are of the games that finish.{chances}{alone}", "note")
    if (
        "policy" in rows[0].varied
        and info_of(rows[0]).seats.size
        and set(workings(rows[0].game).policies) == {None}
    ):
        apart = argument("vary", "policy_1=A,B") + " and " + argument("vary", "policy_2=A,B")
        yield Text(
            "Every seat follows its row's policy. To set them against each other, give " + apart + ".", "note"
        )
    solved = (words.best_play(row.game, info_of(row).seats) for row in rows if info_of(row).seats.free)
    yield from (Text(sentence, "note") for sentence in dict.fromkeys(solved))


def _key(comparison: Comparison) -> Iterator[str]:
    """Yield the sentences that explain the table's columns."""
    rows = [row for row in comparison.rows if not row.problem]
    seated = [row for row in rows if row.first_seat_value is not None]
    sizes = {row.game.settings.get("players", info_of(row).seats.size or row.players or 2) for row in seated}
    table = f" among {plural(sizes.pop(), 'player')}" if len(sizes) == 1 else ""
    if _of_match(rows):
        yield f"Rounds are until someone wins{table}."
    if _of_match(rows) and (workings(comparison).questions or _outcomes_in(rows)):
        yield "Chances are those of one player's game."
    if any(row.minutes for row in rows):
        alone = not any(
            row.players or "players" in row.game.settings or info_of(row).seats.size for row in rows
        )
        yield f"Minutes are the mean{' for one player' * alone}, at {comparison.seconds_per_turn:g} seconds a turn."
    elif comparison.seconds_per_turn and rows:
        yield "There are no minutes to give, since these figures are not turns or rounds."
    if _seated(rows):
        yield f"First seat: what going first{table} gains on average, as a share of the stake."
    if missing := [row.label for row in rows if "missing" in workings(row).summary]:
        yield f"Percentiles would take too long to work out for {listing(missing, 5)}."


def _histogram(rows: Sequence[Variant]) -> Histogram | None:
    drawn = [row for row in rows if workings(row).summary.get("pmf")]
    lines = [series(row.label, workings(row).summary) for row in drawn]
    return Histogram(listing(_counters(drawn), last="or"), lines, picture_only=True) if lines else None
