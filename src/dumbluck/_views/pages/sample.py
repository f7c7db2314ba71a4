"""A sample's figures, beside the exact ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..._answers.figures import summary
from ..._answers.sample import Sample
from ..._answers.solution import Solution
from ..._base.budget import work_limit
from ..._base.errors import GameError, plural
from ..._base.result import workings
from ..._simulate.engine import undecided_sentence
from .. import words
from ..page import Block, Charts, Page, Sheet, Table, Text, envelope, page_about, page_of, sheet_of
from . import stats

SOLVING_SECONDS = 0.5  # of work, on a laptop

GO_ROUND = "came round to an earlier state with no chance in between, and so can never end"


@page_of.register(Sample)
def page(sample: Sample) -> Page:
    """Return the page of a simulation, with the exact figures beside its own if they are quick to find."""
    game, run = sample.game, workings(sample)
    partial, chosen = sample.games < run.asked, sample.counters != run.simulator.counters
    summaries = {name: summary(sample[name]) for name in sample.counters} if sample.finishes else {}
    # After Ctrl-C there is less than a second to print in.
    exact = _exact(
        run.simulator.solution, sample.counters, SOLVING_SECONDS / 3 if partial else SOLVING_SECONDS
    )
    beside = exact["counters"] if exact else {}
    data = envelope(run.info, "simulated") | {"games": sample.games, "seed": sample.seed, "partial": partial}
    data |= {"unfinished": sample.unfinished, "finishes": sample.finishes, "outcomes": sample.outcomes}
    data |= {"counters": summaries, "exact": exact, "undecided": run.tally.undecided}
    body = [*_notes(sample, exact), *_outcomes(sample, exact)]
    if summaries:
        body += stats.counter_blocks(game, summaries, beside, chosen)

    def charts() -> Charts:
        shown = stats.main_histogram(game, summaries, beside, chosen) if summaries else None
        games = "the games counted" if sample.finishes < 1 else "games"
        return stats.answer_charts(sample, shown, games)

    sheet, frame = _sheet(data, exact), stats.frame(summaries)
    return page_about(run.info, body, data, sheet, charts, frame=frame, played=(sample.games, sample.seed))


def _sheet(data: dict[str, Any], exact: dict[str, Any] | None) -> Sheet:
    known = {row[:3]: row[3] for row in stats.figure_rows(exact)} if exact else {}
    keys = ["games", "seed", "partial", "unfinished", *["undecided"] * bool(data["undecided"])]
    rows = [*(("game", key, None, data[key]) for key in keys), *stats.figure_rows(data)]
    return sheet_of((*stats.LONG_HEADER, "exact"), ((*row, known.get(row[:3])) for row in rows))


def _exact(solution: Solution | None, counters: Sequence[str], seconds: float) -> dict[str, Any] | None:
    """Return as much of the exact figures as the time allows: the means first, and then the distributions."""
    exact = None
    if solution:
        with suppress(GameError), work_limit(seconds):
            means = {name: summary(solution[name], means=True) for name in counters}
            exact = {"finishes": solution.finishes, "outcomes": solution.outcomes, "counters": means}
            if workings(solution).is_stored:
                exact["counters"] = {name: summary(solution[name]) for name in counters}
    return exact


def _notes(sample: Sample, exact: dict[str, Any] | None) -> Iterator[Text]:
    """Yield how many games were played, by whom, and how many of them did not finish."""
    run = workings(sample)
    solution = run.simulator.solution
    if sample.games < run.asked:
        stopped = f"Partial: stopped after {sample.games:,} of {run.asked:,} games (seed {sample.seed})."
        yield Text(stopped, "headline")
    else:
        yield Text(words.seed_sentence(sample.games, sample.seed) + " ± is one standard error.")
    if (seats := run.info.seats).free:
        yield Text(words.best_play(sample.game, seats), "note")
    if undecided := run.tally.undecided:
        counted = "Counters are of the games that finished, so they leave out the longest."
        yield Text(f"{undecided_sentence(undecided, sample.games)} {counted}", "headline")
    if endless := sample.unfinished - undecided:
        why = f"got stuck on {workings(solution).stuck_words}, unfinished" if solution else GO_ROUND
        share = f"{plural(endless, 'game')} ({words.percent(endless / sample.games)})"
        yield Text(f"{share} {why}. Counters are of the games that finished.", "note")
    if not exact:
        yield Text("There are no exact values beside these: solving this game takes too long.", "note")


def _outcomes(sample: Sample, exact: dict[str, Any] | None) -> Iterator[Block]:
    tally = workings(sample).tally
    if stats.tells_something(sample.outcomes, sample.finishes) or (tally.undecided and sample.outcomes):
        rows = [
            [name, f"{tally.outcomes[name]:,}", words.share_of(chance, sample.games, tally.undecided)]
            + ([words.percent(exact["outcomes"][name], 5)] if exact else [])
            for name, chance in sample.outcomes.items()
        ]
        yield Text("How it ends", "heading")
        yield Table(rows, ["", "games", "simulated", "exact"][: len(rows[0])], "lrr" + "r" * bool(exact))
