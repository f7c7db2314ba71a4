"""The names of counters and outcomes: checking them, sorting them, and picking them by pattern."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from .._base.errors import brief, unknown, warn
from .._base.parsing import items
from .._rules.game import objective_of
from .._rules.source import written_names
from .._rules.survey import GameInfo


class Names(NamedTuple):
    """What a question may speak of. Where `outcomes` is None they are not all known, so any is taken."""

    counters: Collection[str]
    outcomes: Collection[str] | None
    may_count: Callable[[str], bool] = lambda name: False  # whether a counter that is not known may exist


def natural(name: str) -> list[object]:
    """Return a sort key under which ladder_9 comes before ladder_21."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,100})", name))]


def known_names(info: GameInfo) -> Names:
    return Names(info.counters, info.outcomes if info.proven else None, info.may_count)


def check_objective(info: GameInfo) -> None:
    """Refuse an objective that is neither a counter nor an outcome. If one may yet come up, that is left open."""
    game, objective = info.game, objective_of(info.game)
    if not objective or objective in (*game.counters, *info.endings) or objective in info.fired:
        return
    if not (objective in info.counters or info.may_count(objective) or info.may_end(objective)):
        raise unknown("objective", objective, [*info.counters, *info.outcomes])


def check_spelling(info: GameInfo) -> None:
    """Warn of a declared counter that never fires while one with nearly the same name does."""
    game, fired = info.game, info.fired
    if game.board:
        return
    undeclared = [name for name in fired[:200] if name not in game.counters]
    for name in game.counters:
        near = name not in fired and difflib.get_close_matches(name, undeclared, n=1, cutoff=0.75)
        if near and (info.proven or name not in written_names(game.rule, "count")):
            warn(
                f"The counter {brief(name)} is always 0, but the rule counts {brief(near[0])}. Is one misspelt?"
            )


def select(patterns: Iterable[str], names: Names) -> tuple[str, ...]:
    """Return the known counters that the patterns name, where `*` is any text. One that can name none is refused."""
    known = names.counters
    chosen: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else map(str, items(patterns)):
        matches = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern)))).fullmatch
        found = [pattern] if pattern in known else sorted(filter(matches, known), key=natural)
        if not (found or names.may_count(pattern)):
            raise unknown("counter", pattern, known)
        chosen += found
    return tuple(dict.fromkeys(chosen))
