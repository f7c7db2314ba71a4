"""Each option's worth at a position, as found by playing on."""

from collections.abc import Iterator
from typing import Any

from ..._answers.playtest.rollouts import RolloutChoice, Rollouts
from ..._base.errors import cli_hint, plural
from ..._base.result import workings
from ..._rules.fields import written
from ..._rules.policy import for_programs, named, names_of
from ..page import Block, Page, Text, choice_data, page_about, page_of, sheet_of, table_of
from ..words import estimate

HEADER = ("rolls", "earlier", "seat", "choice", "option", "value", "error", "verdict")
Cells = tuple[Any, ...]


@page_of.register(Rollouts)
def page(found: Rollouts) -> Page:
    """Return the page of a position's options, each with its worth as estimated by playing on from it."""
    info, goal, complete = workings(found)
    measure = f"{found.objective} from here" if goal.is_counter else goal.chance_words
    rows = [row for decision in found.decisions for row in _rows(decision)]
    columns = {name: [str(row[at] or "") for row in rows] for at, name in enumerate(HEADER[:5])}
    for name in HEADER[:4]:  # they are told once for each decision
        firsts = (not place for decision in found.decisions for place in range(len(decision.options)))
        columns[name] = [cell * is_first for cell, is_first in zip(columns[name], firsts, strict=True)]
    columns |= {
        measure: [_worth(row[5], row[6], goal.is_counter) for row in rows],
        "": [row[7] for row in rows],
    }
    body: list[Block] = [
        Text(
            f"Each option was taken, and then played on by the bot, in {plural(found.games, 'game')}. "
            "± is one standard error." + cli_hint(f" Repeat them with --seed {found.seed}.")
        ),
        table_of(columns, right=[measure]),
    ]
    if not all(decision.clear for decision in found.decisions):
        body.append(
            Text("“ahead” is within noise of another option." + cli_hint(" -n plays more games."), "note")
        )
    if not complete:
        body.append(Text("The move has more decisions than these. Make it several shorter moves.", "note"))
    export = for_programs(option for decision in found.decisions for option in decision.options)
    data = {"objective": found.objective, "players": "bot", "games": found.games, "seed": found.seed}
    data |= {
        "decisions": [choice_data(decision, export) for decision in found.decisions],
        "complete": complete,
    }
    return page_about(info, body, data, sheet_of(HEADER, rows), method="simulated")


def _worth(value: float | None, error: float | None, is_counter: bool) -> str:
    if value is None:
        return "may never end"
    return estimate(value, error, 4) if is_counter else f"{estimate(100 * value, error and 100 * error)}%"


def _rows(decision: RolloutChoice) -> Iterator[Cells]:
    where = " ".join(map(written, decision.rolls)), " ".join(map(named, decision.earlier))
    options = zip(decision.options, names_of(decision.options), decision.values, decision.errors, strict=True)
    for option, name, value, error in options:
        verdict = "" if option is not decision.best else "best" if decision.clear else "ahead"
        yield *where, decision.seat, decision.about, name, value, error, verdict
