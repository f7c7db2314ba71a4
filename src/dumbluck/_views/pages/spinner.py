"""What a log of spins says about the spinner."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..._base.errors import joined, listing, plural
from ..._base.result import workings
from ..._rules.survey import GameInfo
from ..._spinner import Finding, SpinnerTest
from ..._spinner.statistics import clopper_pearson, gross
from ..._spinner.wheel import Effect
from ..page import Block, Charts, Page, Sheet, Table, Text, page_about, page_of, sheet_of
from ..words import number, percent, signed

QUESTIONS = {
    "bias": "Do some faces come up too often?",
    "drift": "Does it change over time?",
    "order": "Does a spin depend on the last?",
    "players": "Do the players differ?",
    "dice": "Do the dice differ?",
}
ANSWERS = {"found": "yes", "not found": "no sign of it", "too few spins": "too few spins to tell"}
FAULTS = {  # of one spinner, and of several dice
    "bias": ("is biased", "are biased"),
    "drift": ("changes over time", "change over time"),
    "order": ("depends on its last spin", "depend on the spin before"),
    "players": ("differs between players", "differ between players"),
}
KEYS = ("spins", "counts", "expected", "intervals", *QUESTIONS, "each", "weights", "liner", "effect")
MOST_NAMED = 3  # crooked dice whose faces the headline gives
WIDEST = 12  # faces that fit across a table


@page_of.register(SpinnerTest)
def page(test: SpinnerTest) -> Page:
    """Return the page of a spinner's test: the verdicts, the faces, the weights to use and their effect on a game."""
    findings = {name: found for name in QUESTIONS if (found := getattr(test, name))}
    blocks: list[Block] = [Text(joined(test.notes))] if test.notes else []
    blocks += [Text(_headline(test, findings), "headline"), _tests(test, findings)]
    blocks += [Text(" ".join(_cautions(test, findings)), "note"), Text("Faces", "heading"), _faces(test)]
    blocks += _breakdowns(test)
    blocks += [Text("Weights", "heading"), *_weights(test, findings)]
    blocks += [Text(f"Their effect on {test.game.name}", "heading"), *_effect(test)]
    data = {key: getattr(test, key) for key in KEYS} | {"notes": [*workings(test.game).notes, *test.notes]}
    whole = page_about(GameInfo(test.game), blocks, data, _sheet(test), partial(_charts, test))
    # The game's rules go beneath a chart, in place of the notes, which are about figures that no chart shows.
    return replace(
        whole, title=f"A test of {plural(test.spins, 'spin')}", rules=None, caption=[whole.rules or ""]
    )


def _charts(test: SpinnerTest) -> Charts:
    """Return the charts. That of each die comes first, since pooling dice can hide a crooked one."""
    from ..charts.bars import chances, rows_of_bars

    expected = {str(face): chance for face, chance in test.expected.items()}
    shares = [(f"face {face}", count / test.spins) for face, count in test.counts.items()]
    what = "share of spins (the mark is the share expected)"
    charts: Charts = {
        "faces": partial(chances, "How often each face came up", shares, what, [*expected.values()])
    }
    if test.each:
        groups = {name: found.groups[name] for name, found in test.each.items()}
        biased = [name for name, found in test.each.items() if _found(found)]
        each: Charts = {
            "each": partial(rows_of_bars, f"Each {_one(test)} by itself", groups, expected, biased)
        }
        charts = each | charts if test.dice else charts | each
    if test.order:
        charts["order"] = partial(rows_of_bars, "What came after each face", test.order.groups, expected, ())
    return charts


def _sheet(test: SpinnerTest) -> Sheet:
    """Return a row for each face, with further columns for each die or player: its counts, and its test."""
    rows = (
        (face, count, count / test.spins, test.expected[face], *test.intervals[face])
        for face, count in test.counts.items()
    )
    sheet = sheet_of(("face", "count", "share", "expected", "interval_low", "interval_high"), rows)
    for name, found in test.each.items():
        sheet[f"count: {name}"] = list(found.groups[name])
        sheet[f"adjusted_p_value: {name}"] = [found.adjusted_p_value] * len(test.counts)
    return sheet


def _one(test: SpinnerTest) -> str:
    return "die" if test.dice else "player"


def _found(finding: Finding | None) -> bool:
    return finding is not None and finding.verdict == "found"


def _headline(test: SpinnerTest, findings: dict[str, Finding]) -> str:
    if sentences := list(_faults(test, findings)):
        return " ".join(sentences)
    if test.bias.verdict == "too few spins" and not test.dice:
        return f"Too few spins to tell. Record at least {test.bias.spins_needed:,}."
    short = {name: found for name, found in test.each.items() if found.verdict == "too few spins"}
    if short and test.dice:
        which = "each die" if len(short) == len(test.each) else listing(short)
        needed = next(iter(short.values())).spins_needed
        return f"Too few spins to judge {which}. Record at least {needed:,} of each."
    weighted = test.game.board and test.game.settings["weights"]
    return "No sign that the spinner departs from the weights given." if weighted else "No sign of bias."


def _faults(test: SpinnerTest, findings: dict[str, Finding]) -> Iterator[str]:
    """Yield a sentence for each fault found. A crooked die is named, in place of the bias that it causes."""
    crooked = {name: found.groups[name] for name, found in test.each.items() if _found(found)}
    if not test.dice and _found(test.bias) and not _found(test.players):
        crooked = {}  # the players only share the spinner's bias
    for name, counts in list(crooked.items())[:MOST_NAMED]:
        subject = f"Die {name}" if name.isdigit() else f"{name[:1].upper()}{name[1:]}"
        yield f"{subject} is biased." if test.dice else f"The spins of {name} are biased."
        yield from _culprits(test, counts)
    if rest := list(crooked)[MOST_NAMED:]:
        yield f"Also biased: {listing(rest)}."
    faults = [name for name in FAULTS if _found(findings.get(name)) and not (name == "bias" and crooked)]
    if faults and test.dice:
        yield f"Taken together, the dice {listing(FAULTS[name][1] for name in faults)}."
    elif faults:
        yield f"The spinner {listing(FAULTS[name][0] for name in faults)}."
    if "bias" in faults:
        yield from _culprits(test, list(test.counts.values()))
    if _found(test.dice):
        yield "The dice differ."


def _culprits(test: SpinnerTest, counts: Sequence[int]) -> Iterator[str]:
    """Return sentences on the faces whose confidence intervals leave out the share expected."""
    intervals = dict(zip(test.counts, clopper_pearson(counts), strict=True))
    often = [face for face, (low, _) in intervals.items() if low > test.expected[face]]
    seldom = [face for face, (_, high) in intervals.items() if high < test.expected[face]]
    return (f"Too {how}: {listing(faces)}." for how, faces in (("common", often), ("rare", seldom)) if faces)


def _tests(test: SpinnerTest, findings: dict[str, Finding]) -> Table:
    rows = [
        (QUESTIONS[name], ANSWERS[found.verdict], _p(found.adjusted_p_value), f"{found.spins_needed:,}")
        for name, found in findings.items()
    ]
    if test.each:
        worst = min(test.each.values(), key=lambda found: found.adjusted_p_value)
        verdicts = {found.verdict for found in test.each.values()}
        verdict = next(each for each in ("found", "too few spins", "not found") if each in verdicts)
        figures = _p(worst.adjusted_p_value), f"{worst.spins_needed:,} each"
        rows.append((f"Is any one {_one(test)} biased?", ANSWERS[verdict], *figures))
    return Table(rows, ("", "", "p", "spins needed"), "llrr")


def _breakdowns(test: SpinnerTest) -> Iterator[Block]:
    """Yield the counts that were compared. Those of a die with many faces do not fit across the page."""
    narrow = len(test.counts) <= WIDEST
    if test.each:
        counts = _groups(test, {name: found.groups[name] for name, found in test.each.items()})
        verdicts = [(ANSWERS[found.verdict], _p(found.adjusted_p_value)) for found in test.each.values()]
        shown = slice(1 if narrow else -1, None)
        rows = [(row[0], *row[shown], *verdict) for row, verdict in zip(counts.rows, verdicts, strict=True)]
        header = ("face" * narrow, *counts.header[shown], "biased?", "p")
        yield from (Text(f"By {_one(test)}", "heading"), Table(rows, header, f"l{counts.align[shown]}lr"))
    tables = {"By player": test.dice and test.players, "Over time": test.drift}
    for title, found in (
        tables | {"One spin after another": test.order if _found(test.order) else None}
    ).items():
        if found and narrow:
            yield from (Text(title, "heading"), _groups(test, found.groups))


def _p(chance: float) -> str:
    """Return a p-value in words. Rounding never carries it across the line that the verdict goes by."""
    digits = 4 if 0.049 < chance < 0.051 else 2
    return "under 0.001" if chance < 0.001 else number(chance, digits)


def _cautions(test: SpinnerTest, findings: dict[str, Finding]) -> Iterator[str]:
    """Yield what the p-values mean, and what this log has too few spins to show."""
    fair, inner = max(test.expected.values()), workings(test)
    tests = len(findings) + len(test.each)
    allowed = f", allowing for there being {tests} tests" * (tests > 1)
    yield f"p is how often luck alone would look this uneven{allowed}; 0.05 or less is a yes."
    yield (
        f"The spins needed would catch, 4 times in 5, a face that comes up {percent(gross(fair))} of the time "
        f"in place of {percent(fair)}."
    )
    if test.bias.verdict == "not found" and not test.dice:
        yield f"This log would catch {percent(inner.within_reach)}; a smaller bias could be hiding."
    for kind, names in inner.thin.items():
        if names and test.spins >= findings[kind].spins_needed:
            yield f"It takes more spins from {listing(names)} to compare them."
    for kind in inner.entangled:
        if _found(test.drift) or _found(findings[kind]):
            yield (
                f"The {kind} spun at different times, so a change over time and a difference between them "
                "look alike. Take turns to tell them apart."
            )


def _faces(test: SpinnerTest) -> Table:
    def row(face: Any, count: int) -> tuple[str, ...]:
        plausible = " to ".join(map(percent, test.intervals[face]))
        return str(face), f"{count:,}", percent(count / test.spins), percent(test.expected[face]), plausible

    header = ("face", "spins", "share", "expected", "true share (95%)")
    return Table([row(*pair) for pair in test.counts.items()], header, "rrrrr")


def _groups(test: SpinnerTest, groups: Mapping[str, Sequence[int]]) -> Table:
    rows = [(name, *(f"{count:,}" for count in (*counts, sum(counts)))) for name, counts in groups.items()]
    return Table(rows, ("face", *map(str, test.counts), "all"), "l" + "r" * (len(test.counts) + 1))


def _weights(test: SpinnerTest, findings: dict[str, Finding]) -> Iterator[Block]:
    """Yield the fitted weights as they would be typed, and whether there is reason to use them."""
    varies = any(found.verdict == "found" for name, found in findings.items() if name != "bias")
    if varies or (any(map(_found, test.each.values())) and (test.dice or not _found(test.bias))):
        yield Text("No one set of weights fits all of these spins. On average, they give:")
    elif test.bias.verdict == "found":
        yield Text("To play with this spinner, use:")
    else:
        yield Text("This log gives no reason to change the weights. Taken at face value, it says:")
    if test.game.board:
        liner = f" --set liner={test.liner:.3g}" * bool(test.liner)
        yield Text(f"  --set weights={','.join(map(str, test.weights))}{liner}", "verbatim")
    else:
        yield Text(f"  dl.Die({dict(zip(test.counts, test.weights, strict=True))})", "verbatim")
    if unseen := [face for face, count in test.counts.items() if not count]:
        yield Text(
            f"No spin showed {listing(unseen, last='or')}, so every count is raised by 1: a weight of 0 would "
            "rule a face out. If the spinner has no such face, name its die.",
            "note",
        )


def _effect(test: SpinnerTest) -> Iterator[Block]:
    if not test.effect:
        yield Text(f"It is not known. {workings(test).unsolved or 'The game has no counters to compare.'}")
        return
    header = ("", "as it stands", "with these weights", "change", "luck of the log")
    yield Table([_effect_row(name, effect) for name, effect in test.effect.items()], header, "lrrrr")
    if any(effect.margin is not None for effect in test.effect.values()):
        yield Text("A change smaller than the luck of the log may be no change at all.", "note")
    if "finished" in test.effect:
        yield Text("The means are of the games that finish.", "note")


def _effect_row(name: str, effect: Effect) -> tuple[str, ...]:
    scale, unit = (100, "%") if effect.kind == "chance" else (1, "")
    return (
        f"{effect.kind} {'of ' * bool(unit)}{name}",
        *(percent(value, 4) if unit else number(value, 4) for value in (effect.expected, effect.measured)),
        signed(round(scale * (effect.measured - effect.expected), 9), 2) + unit,
        "not worked out"
        if effect.margin is None
        else f"± {number(round(scale * effect.margin, 6), 2)}{unit}",
    )
