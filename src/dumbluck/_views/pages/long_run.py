"""The long run of a game that never ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._answers.long_run import LongRun
from ..._answers.names import Names, select
from ..._base.errors import GameError, brief, listing, unknown
from ..._base.parsing import ratio
from ..._base.result import workings
from ..._rules.game import caption
from ..page import Block, Charts, Page, Table, Text, page_about, page_of, sheet_of
from ..words import number, percent
from .stats import LONG_HEADER

Places = list[tuple[str, float]]  # descriptions, each with its share of the moves, the busiest first

MOST_ROWS, SOME_ROWS = 60, 10  # in text: a table with more than the most has only some
MOST_LISTED = 10_000  # states, in JSON and CSV


@page_of.register(LongRun)
def page(run: LongRun, counters: Sequence[str] = (), per: str | None = None) -> Page:
    """Return the page of an endless game: its counters' rates per move, or `per` another, and its busiest places."""
    game, settled = run.game, workings(run)
    rates = {name: run.rates[name] for name in select(counters, Names(run.rates, ())) or run.rates}
    shares = _busiest(run, MOST_LISTED)
    data: dict[str, Any] = {"finishes": settled.finishes, "loops": len(settled.loops)}
    data["rates"] = {name: float(rate) for name, rate in rates.items()}
    data["shares"] = [{"state": state, "share": float(share)} for state, share in shares]
    columns = {"rate": data["rates"]}
    if per is not None:
        data["per"] = columns[f"for each 1 of {per}"] = _per(run, rates, per)
    places = _places(run, shares)
    tables = [[*_shares(run, places)], [*_rates(columns)]]
    if counters or per or not workings(game).describe:  # the places lead only if they have names
        tables.reverse()
    blocks = [*_notes(run), *tables[0], *tables[1]]
    rows: list[tuple[Any, ...]] = [("game", "finishes", None, settled.finishes)]
    rows += [(name, "rate", None, rate) for name, rate in data["rates"].items()]
    rows += [(name, "per", None, rate) for name, rate in data.get("per", {}).items()]
    if settled.exactly:
        data["rate_fractions"] = exact = {name: ratio(rate) for name, rate in rates.items()}
        lines = (f"  {name} per move = {rate}" for name, rate in exact.items())
        blocks += [Text("As fractions", "heading"), Text("\n".join(lines), "verbatim")] * bool(exact)
        rows += [(name, "rate_fraction", None, rate) for name, rate in exact.items()]
    rows += [(place, "share", None, share) for place, share in places[:MOST_LISTED]]
    frame = sheet_of(("counter", "rate"), data["rates"].items())
    charts = partial(_charts, data["rates"], places)
    return page_about(settled.info, blocks, data, sheet_of(LONG_HEADER, rows), charts, frame=frame)


def _charts(rates: Mapping[str, float], places: Places) -> Charts:
    from ..charts import bars

    rows = places[: bars.MOST_ROWS]
    charts: Charts = {"rates": partial(bars.rates, rates)} if rates else {}
    charts["shares"] = partial(bars.chances, "The busiest places, in the long run", rows, "share of moves")
    return charts


def _busiest(run: LongRun, most: int | None) -> list[tuple[Any, Any]]:
    """Return the busiest states with their shares. Those that are level but for rounding keep their order."""
    settled = workings(run)
    order = np.argsort(-settled.shares.astype(np.float32), kind="stable")[:most].tolist()
    return [(settled.states[at], settled.shares[at]) for at in order if settled.shares[at]]


def _places(run: LongRun, busiest: Sequence[tuple[Any, Any]]) -> Places:
    """Return the shares by description. States that the game describes alike are one place, so all must be added."""
    shares = defaultdict[str, float](float)
    for state, share in _busiest(run, None) if workings(run.game).describe else busiest:
        shares[caption(run.game, state)] += float(share)
    return sorted(shares.items(), key=lambda place: -np.float32(place[1]))


def _notes(run: LongRun) -> Iterator[Text]:
    """Yield a caution if some games do finish, or if play settles in more than one closed class."""
    settled = workings(run)
    if settled.finishes:
        endless = percent(sum(chance for _, chance in settled.loops))
        yield Text(f"Only {endless} of games go on for ever, and the figures are of those.", "note")
    if len(settled.loops) > 1:
        likeliest = sorted(settled.loops, key=lambda loop: -loop[1])
        some = [f"{caption(run.game, state)} ({percent(chance)} of games)" for state, chance in likeliest[:4]]
        yield Text(
            f"Play settles in one of {len(likeliest):,} separate loops, {'such as ' * (len(likeliest) > 4)}those "
            f"through {listing(some)}. The figures weigh each loop by its chance, so no one game need show them.",
            "note",
        )


def _per(run: LongRun, names: Iterable[str], counter: str) -> dict[str, float]:
    if counter not in run.rates:
        raise unknown("counter", counter, run.rates)
    if not run.rates[counter]:
        raise GameError(f"The rate of {brief(counter)} is 0, so nothing can be divided by it.")
    return {name: float(run.rates[name] / run.rates[counter]) for name in names}


def _rates(columns: Mapping[str, Mapping[str, float]]) -> Iterator[Block]:
    if not (rates := columns["rate"]):
        return
    largest = sorted(rates, key=lambda name: -abs(np.float32(rates[name])))[:MOST_ROWS]
    some = f" (the {MOST_ROWS} largest of {len(rates):,})" * (len(rates) > MOST_ROWS)
    yield Text(f"Per move, in the long run{some}", "heading")
    rows = [(name, *(number(own[name], 9) for own in columns.values())) for name in largest]
    yield Table(rows, ("", *columns))


def _shares(run: LongRun, places: Places) -> Iterator[Block]:
    count = len(places) if workings(run.game).describe else int(np.count_nonzero(workings(run).shares))
    shown = places[:SOME_ROWS] if count > MOST_ROWS else places
    some = f" (the {len(shown)} busiest of {count:,})" * (count > len(shown))
    yield Text(f"Where moves are made from{some}", "heading")
    yield Table([(place, percent(share, 6)) for place, share in shown], ("", "share"))
