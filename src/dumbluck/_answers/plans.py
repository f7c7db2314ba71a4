"""The variants that `compare` is asked for: each game, with each combination of the varied settings and policies."""

import inspect
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from .._base.errors import GameError, argument, brief
from .._base.parsing import split_at_commas
from .._base.result import FrozenDict, workings
from .._rules.game import Game
from .._rules.policy import Policy
from .seating import Seating

MOST_VARIANTS = 10_000

_NUMBER = r"-?\d{1,12}(?:\.\d{1,12})?"
# 2..20, d2..d20, 2d4..2d6 or 1d6..4d6, and then perhaps a step, and the rest of a call such as stop_at(1..8)
_RANGE = re.compile(
    rf"(?P<before>[^.]*?)(?P<first>{_NUMBER})(?P<after>[^\d\s.][^.]*?|)\s*\.\.\s*"
    rf"(?P=before)?(?P<last>{_NUMBER})(?P=after)(?:\s*:\s*(?P<step>{_NUMBER})%?)?(?P<rest>[,)].*|)"
)
POLICY = re.compile(r"policy(?:_(?P<seat>\d{1,3}))?")  # what may be varied beside a game's settings


class Plan(NamedTuple):
    """A variant to solve. If its settings clash, `problem` says how, and `game` is without them."""

    label: str
    origin: str  # which of several games it is a variant of
    varied: Mapping[str, Any]
    game: Game
    seating: Seating
    problem: str | None = None


def values_of(key: str, given: Any) -> list[Any]:
    """Return the values to try, from a Python iterable or from text such as "d2,d3", "2..20:3" or "[6],[5,6]"."""
    if isinstance(given, str):
        entries, is_paired = split_at_commas(given)
        if not is_paired:
            raise GameError(f"The brackets in {key}={given} do not match. Lists are written like [6],[5,6].")
        values = [value for entry in entries for value in _spread(key, entry.strip())]
    elif isinstance(given, Iterable) and not isinstance(given, Mapping):
        values = list(itertools.islice(given, MOST_VARIANTS + 1))
    else:
        raise GameError(f"Give a list of values to try for {key}, not {brief(given)}.")
    if not values:
        raise GameError(f"There are no values to try for {key}. List them, as in {key}=A,B,C.")
    return values


def _spread(key: str, entry: str) -> list[str]:
    """Return each value of a range such as d4..d12:2, or any other entry alone."""
    if not re.search(r"\d[^\s./\\]*\s*\.\.(?![/\\])", entry):
        return [entry]
    if not (found := len(entry) < 200 and _RANGE.fullmatch(entry)):
        raise GameError(
            f"A range is like 2..20, d4..d12:2 or 0.1..0.9:0.1, not {brief(entry)}. Or list {key}'s values."
        )
    first, last = Decimal(found["first"]), Decimal(found["last"])
    if not found["step"] and (first % 1 or last % 1):
        raise GameError(f"A range that is not of whole numbers needs a step, as in {key}={entry}:0.1.")
    step = Decimal(found["step"] or 1)
    if not step or (step < 0 and first < last):
        raise GameError(f"The step in {key}={entry} must be more than 0.")
    count, step = int(abs(last - first) // abs(step)) + 1, step.copy_sign(last - first)
    numbers = (first + place * step for place in range(min(count, MOST_VARIANTS + 1)))
    return [f"{found['before']}{number.normalize():zf}{found['after']}{found['rest']}" for number in numbers]


def plans(games: Sequence[Game], vary: Mapping[str, Any], seating: Seating) -> list[Plan]:
    """Return a Plan for each game with each combination of the varied settings."""
    options = {key: values_of(key, given) for key, given in vary.items()}
    if len(games) * math.prod(map(len, options.values())) > MOST_VARIANTS:
        raise GameError(f"That makes more than {MOST_VARIANTS:,} variants. Vary fewer values.")
    if "players" in options and seating.players:
        raise GameError("Give " + argument("players") + " or " + argument("vary") + " players, not both.")
    names = _game_labels(games) if len(games) > 1 or not options else [""]
    combinations = [
        FrozenDict(zip(options, row, strict=True)) for row in itertools.product(*options.values())
    ]
    found = [
        _plan(game, name, varied, seating)
        for game, name in zip(games, names, strict=True)
        for varied in combinations
    ]
    _refuse_bad_values(found, options)
    return found


def _refuse_bad_values(found: Sequence[Plan], options: Mapping[str, list[Any]]) -> None:
    """Refuse a value that works in no variant. Settings that merely clash make a row with a problem."""
    working = {(key, id(value)) for plan in found if not plan.problem for key, value in plan.varied.items()}
    for plan in found:
        if plan.problem and (
            not options or any((key, id(v)) not in working for key, v in plan.varied.items())
        ):
            raise GameError(f"{plan.label}: " + plan.problem)


def _game_labels(games: Sequence[Game]) -> list[str]:
    """Return names that tell the games apart: their titles, their files, the settings that differ, or their places."""

    def differing(game: Game) -> dict[str, Any]:
        return {
            key: value
            for key, value in game.settings.items()
            if any(other.settings.get(key, value) != value for other in games)
            and not isinstance(value, Mapping)
        }

    ways = (
        [game.name for game in games],
        [workings(game).id or game.name for game in games],
        [_label(game.name, differing(game)) for game in games],
    )
    numbered = [f"{game.name} ({place})" for place, game in enumerate(games, 1)]
    return next((names for names in ways if len(set(names)) == len(games)), numbered)


def typed_setting(value: Any) -> str:
    """Return a setting's value as `--vary` takes it."""
    if isinstance(value, Policy) or inspect.isfunction(value) or isinstance(value, partial):
        return Policy.of(value).name
    if isinstance(value, Mapping):
        value = [f"{origin}:{end}" for origin, end in value.items()]
    if isinstance(value, list | tuple):
        return f"[{','.join(map(typed_setting, value))}]"
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)


def _label(name: str, settings: Mapping[str, Any]) -> str:
    return " ".join(
        [*filter(None, [name]), *(f"{key}={typed_setting(value)}" for key, value in settings.items())]
    )


def _plan(game: Game, name: str, varied: Mapping[str, Any], seating: Seating) -> Plan:
    """Return the Plan of one combination of settings, players and policies. A clash becomes its `problem`."""
    plan, changes = Plan(_label(name, varied), name, varied, game, seating), dict(varied)
    try:
        if "players" in changes:
            seating = replace(seating, players=Seating.of(changes.pop("players"), None).players)
        if seating.players and "players" in game.settings:
            changes["players"] = seating.players
        seats = {
            key: found["seat"]
            for key in varied
            if (found := POLICY.fullmatch(key)) and key not in game.settings
        }
        policies = [(changes.pop(key), int(seat) if seat else None) for key, seat in seats.items()]
        game = game.replace(**workings(game).on_top(changes))
        for policy, seat in policies:
            game = game.with_policy(policy, seat)
        return plan._replace(game=game, seating=seating)
    except GameError as error:
        return plan._replace(problem=error.message)
