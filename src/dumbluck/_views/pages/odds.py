"""The page of Odds: the chance of one thing."""

from collections.abc import Iterator

from ..._answers.odds import Odds
from ..._base.errors import cli_hint
from ..._base.parsing import ratio
from ..._base.result import workings
from ..._rules.survey import info_of
from ..._simulate.engine import undecided_sentence
from .. import words
from ..page import Charts, Method, Page, Text, envelope, page_about, page_of
from ..words import percent
from .stats import UNSTORED, stuck_sentence

SIMULATED = f"{UNSTORED}. So a question about its counters is simulated."


@page_of.register(Odds)
def page(odds: Odds) -> Page:
    """Return the page of one chance: exact, perhaps as a fraction too, or estimated with its interval."""
    chance, asked = odds.probability, odds.question + (f", given {odds.given}" if odds.given else "")
    figures: dict[str, object] = {"question": odds.question, "given": odds.given, "probability": chance}
    if odds.games and odds.interval and odds.seed is not None:
        played, (low, high) = (odds.games, odds.seed), odds.interval
        body = [Text(f"{asked}: {_estimated(odds, low, high)}", "headline")]
        body.append(Text(f"{_counted(odds, low, high)} " + words.seed_sentence(*played)))
        figures |= {key: getattr(odds, key) for key in ("games", "seed", "hits", "trials", "unfinished")}
        data = {"interval": odds.interval, "undecided": odds.undecided or 0} | figures
        data["notes"] = envelope(info_of(odds))["notes"] + [SIMULATED] * workings(odds).stands_in
        row = figures | {"interval_low": low, "interval_high": high, "undecided": odds.undecided or 0}
    else:
        played, body = None, [Text(f"{asked}: {_exactly(odds)}", "headline")]
        if odds.fraction is not None:
            figures["fraction"] = ratio(odds.fraction)
            body.append(Text(f"Exactly {figures['fraction']}", "verbatim"))
        data = row = figures

    def charts() -> Charts:
        from ..charts.bars import chances

        return {"odds": lambda: chances(asked, [("yes", chance), ("no", 1 - chance)])}

    method: Method = "simulated" if played else "exact"
    sheet = {key: [value] for key, value in row.items()}
    return page_about(
        info_of(odds), [*body, *_notes(odds)], data, sheet, charts, method=method, played=played
    )


def _counted(odds: Odds, low: float, high: float) -> str:
    counted = f"{odds.hits:,} of {odds.trials:,} games"
    if odds.undecided:
        counted += f", and {odds.undecided:,} {'more' if odds.given else 'of the rest'} undecided"
    return f"{counted}; 95% interval {percent(low, 4)} to {percent(high, 4)}."


def _notes(odds: Odds) -> Iterator[Text]:
    """Yield who makes the choices, and how games that do not finish bear on the answer."""
    info, solution, stands_in = workings(odds)
    if stands_in:
        yield Text(SIMULATED, "note")
    if info.seats.free:
        yield Text(words.best_play(odds.game, info.seats), "note")
    stuck = stuck_sentence(solution) if solution and solution.stuck else ""
    if odds.undecided and odds.games:
        covered = "The interval covers all of those ways, so more games will not close it."
        yield Text(f"{undecided_sentence(odds.undecided, odds.games)} {covered}", "note")
    elif not odds.given and (odds.unfinished or stuck):
        fact = stuck or f"{odds.unfinished} games did not finish."
        how = cli_hint(
            "--given finished leaves them out", "put “finished” under “Given that” to leave them out"
        )
        yield Text(f'{fact} Those satisfy no question but "not finished"; ' + how + ".", "note")


def _estimated(odds: Odds, low: float, high: float) -> str:
    """Return the sampled chance: as a range if some games are undecided, since then no one figure is best."""
    chance = odds.probability
    if odds.undecided:
        return f"between {percent(low, 4)} and {percent(high, 4)}"
    return f"about {percent(chance, 4)}" + (f" ({words.one_in(chance)})" if 0 < chance < 1 else "")


def _exactly(odds: Odds) -> str:
    """Return the solved chance. One that only rounds to 0 or 1 is not called never or always."""
    chance = odds.probability
    if chance == 0 and odds.fraction:
        return "less than 1e-300"
    if chance > 1 - 1e-9:
        return "100% (always, or within a billionth of it)"
    return f"{percent(chance, 6)} ({words.one_in(chance)})"
