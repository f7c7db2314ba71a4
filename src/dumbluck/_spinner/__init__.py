"""Whether a real spinner or die is fair, and whether it matters.

`wheel` knows the game's die. `log` turns a list or a file into arrays, with `cells`, `layout` and `columns` to find
what is where. `examine` runs the tests of `statistics` on those, and allows for their number by Holm's method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from .._base.errors import GameError, plural
from .._base.result import FrozenDict, Result
from .._rules.die import Face
from .._rules.game import Game
from .._runtime.kernel import Array
from . import statistics
from .log import Labels, Log
from .statistics import Evidence, crosstab
from .wheel import LINE, Effect, Wheel

MOST_GROUPS = 100  # players, or dice
Groups = dict[str, Array]  # counts by face


@dataclass(frozen=True)
class Finding:
    """One test. Its verdict goes by `adjusted_p_value`, which allows for the other tests."""

    verdict: Literal["found", "not found", "too few spins"]
    p_value: float
    adjusted_p_value: float
    statistic: float
    degrees: int
    method: str  # "chi-square" or "resampled"
    spins_needed: int  # to catch a face that is twice as common as it should be, four times in five
    groups: Mapping[str, tuple[int, ...]]  # the counts that were compared, by face


@dataclass(frozen=True)
class Caveats:
    """What a log cannot show, for the notes beneath its findings."""

    within_reach: float  # how common the commonest face would have to be for this log to catch it
    thin: Mapping[str, tuple[str, ...]]  # the "players" and the "dice" with too few spins to compare
    entangled: tuple[str, ...]  # "players" and "dice", if they spun at different times
    unsolved: str  # why there is no effect


@dataclass(frozen=True)
class SpinnerTest(Result[Caveats]):
    """What a log says. A Finding is None where it gives nothing to compare."""

    game: Game
    spins: int
    counts: Mapping[Face, int]
    expected: Mapping[Face, float]
    intervals: Mapping[Face, tuple[float, float]]  # 95% for all the faces at once
    bias: Finding
    drift: Finding | None
    players: Finding | None
    dice: Finding | None
    order: Finding | None  # whether a spin depends on the one before
    each: Mapping[str, Finding]  # the bias of each die by itself, or else of each player
    weights: tuple[int, ...]
    liner: float  # the share of all spins that stopped on a line
    effect: Mapping[str, Effect]
    notes: tuple[str, ...]  # how a file was read
    _workings: Caveats

    def __repr__(self) -> str:
        return f"<SpinnerTest of {plural(self.spins, 'spin')}: bias {self.bias.verdict}>"


class _Test(NamedTuple):
    """One test's evidence, with what is needed to reckon its power."""

    evidence: Evidence
    groups: Groups
    degrees: int  # with every face seen
    part: float | None = None  # the share of the spins in which a fault is to be caught, if not in all
    least_chance: float = 0  # that of a class, where faces are merged


def examine(log: Log, wheel: Wheel) -> SpinnerTest:
    """Return the findings of every test that the log allows, and the effect of its counts on the game."""
    faces, chances = wheel.die.faces, np.array(wheel.die.chances, float)
    log, lines = _without_lines(log)
    pooled = _grouped(log, _as_one(log), len(faces))
    if not pooled:
        raise GameError("There are no spins to test. Give the faces that came up, such as 3 6 1 4.")
    groups = _groups(log, len(faces))
    finest = next(reversed(groups), "")
    tests = {"bias": _fit(pooled, chances)} | {kind: _contrast(rows) for kind, rows in groups.items()}
    entangled: tuple[str, ...] = ()
    if log.ordered and len(log.places) > 1:
        periods = _periods(len(log.places), len(faces))
        tests["drift"] = _contrast(_grouped(log, periods, len(faces)))._replace(part=1 / 2)
        tests["order"] = _order(log.places, log.labels[finest] if finest else _as_one(log), faces)
        entangled = tuple(kind for kind in groups if _kept_to_periods(log.labels[kind], periods))
    singly = {name: _fit({name: row}, chances) for name, row in groups.get(finest, {}).items()}
    findings, each = _findings(tests, singly, chances.max())
    counts, total = pooled["all"].tolist(), int(pooled["all"].sum())
    # A weight of 0 would say that a face cannot come up, which no log shows, and could leave a game stuck.
    smoothed = [count + (0 in counts) for count in counts]
    effect, unsolved = _effect(wheel, smoothed, total)
    reach = statistics.within_reach(chances.max(), len(faces) - 1, len(tests) + bool(each), total)
    thin = {kind: _thin(rows, findings[kind].spins_needed) for kind, rows in groups.items()}
    return SpinnerTest(
        game=wheel.game,
        spins=total,
        counts=FrozenDict(zip(faces, counts, strict=True)),
        expected=FrozenDict(zip(faces, chances.tolist(), strict=True)),
        intervals=FrozenDict(zip(faces, statistics.clopper_pearson(counts), strict=True)),
        bias=findings["bias"],
        drift=findings.get("drift"),
        players=findings.get("players"),
        dice=findings.get("dice"),
        order=findings.get("order"),
        each=FrozenDict(each),
        weights=wheel.weights(smoothed),
        liner=lines / (lines + total),
        effect=FrozenDict(effect),
        notes=log.notes,
        _workings=Caveats(reach, thin, entangled, unsolved),
    )


def _as_one(log: Log) -> Labels:
    return Labels(["all"], np.zeros(len(log.places), np.uint8))


def _groups(log: Log, faces: int) -> dict[str, Groups]:
    """Return the counts of the "players" and of the "dice", where there are several to compare."""
    groups = {kind: _grouped(log, labels, faces) for kind, labels in log.labels.items()}
    for kind, rows in groups.items():
        if len(rows) > MOST_GROUPS:
            raise GameError(f"The log names {len(rows):,} {kind}, and {MOST_GROUPS} is the most. Check them.")
    return {kind: groups[kind] for kind in ("players", "dice") if len(groups.get(kind, ())) > 1}


def _effect(wheel: Wheel, weights: list[int], spins: int) -> tuple[Mapping[str, Effect], str]:
    """Return what the weights do to the game's figures, or else nothing and the reason why."""
    try:
        return wheel.effect(weights, spins), ""
    except GameError as error:
        return {}, str(error)


def _without_lines(log: Log) -> tuple[Log, int]:
    """Return the log of the spins that showed a face, and how many others stopped on a line."""
    stood = log.places != LINE
    if stood.all():
        return log, 0
    lines = np.count_nonzero(~stood) if log.counts is None else log.counts[~stood].sum()
    labels = {kind: Labels(names, codes[stood]) for kind, (names, codes) in log.labels.items()}
    counts = None if log.counts is None else log.counts[stood]
    return log._replace(places=log.places[stood], counts=counts, labels=labels), int(lines)


def _grouped(log: Log, labels: Labels, faces: int) -> Groups:
    """Return the counts by face under each label that has any spins."""
    table = crosstab(labels.codes, log.places, (len(labels.names), faces), log.counts)
    return {name: row for name, row in zip(labels.names, table, strict=True) if row.any()}


def _periods(spins: int, faces: int) -> Labels:
    """Return the log in equal stretches. More of them see more kinds of change, but each takes spins to fill."""
    count = min(max(spins // (40 * faces), 2), 5)
    ends = -(-np.arange(count + 1) * spins // count)
    names = [f"spins {first + 1:,}–{last:,}" for first, last in pairwise(ends.tolist())]
    return Labels(names, np.arange(count, dtype=np.uint8).repeat(np.diff(ends)))


def _kept_to_periods(labels: Labels, periods: Labels) -> bool:
    """Return whether the groups spun at different times, so that drift and their differences are confounded."""
    when = crosstab(labels.codes, periods.codes, (len(labels.names), len(periods.names)))
    return statistics.homogeneity(when).p_value < statistics.FALSE_ALARMS / 5


def _fit(group: Groups, chances: Array) -> _Test:
    return _Test(statistics.goodness_of_fit(next(iter(group.values())), chances), group, len(chances) - 1)


def _contrast(groups: Groups) -> _Test:
    table = np.array(list(groups.values()))
    degrees = (table.shape[0] - 1) * (table.shape[1] - 1)
    return _Test(statistics.homogeneity(table), groups, degrees, 1 / len(groups))


def _order(places: Array, labels: Labels, faces: Sequence[Face]) -> _Test:
    evidence, pairs = statistics.serial_dependence(places, labels.codes, len(faces))
    groups = {f"after {face}": row for face, row in zip(faces, pairs, strict=True)}
    classes = min(len(faces), statistics.MOST_CLASSES)
    return _Test(evidence, groups, (classes - 1) ** 2, least_chance=1 / classes)


def _findings(tests: dict[str, _Test], singly: dict[str, _Test], chance: float) -> list[dict[str, Finding]]:
    """Return the findings of the main tests, and of the dice taken `singly`, which share one test's allowance."""
    families, count = (tests, singly), len(tests) + bool(singly)
    p_values = {(at, name): test.evidence.p_value for at in (0, 1) for name, test in families[at].items()}
    adjusted = statistics.holm(p_values, {(1, name): 1 / len(singly) for name in singly})
    return [
        {name: _finding(test, adjusted[at, name], chance, among) for name, test in families[at].items()}
        for at, among in enumerate((count, count * len(singly)))
    ]


def _finding(test: _Test, adjusted: float, chance: float, tests: int) -> Finding:
    needed = statistics.spins_to_catch(max(chance, test.least_chance), test.degrees, tests, test.part)
    lopsided = test.part and len(test.groups) - len(_thin(test.groups, needed)) < 2
    too_few = sum(map(np.sum, test.groups.values())) < needed or lopsided
    return Finding(
        "found" if adjusted <= statistics.FALSE_ALARMS else "too few spins" if too_few else "not found",
        adjusted_p_value=adjusted,
        spins_needed=needed,
        groups=FrozenDict({label: tuple(row.tolist()) for label, row in test.groups.items()}),
        **test.evidence._asdict(),
    )


def _thin(groups: Groups, needed: int) -> tuple[str, ...]:
    """Return the names of the groups that have less than their share of the spins needed."""
    return tuple(name for name, counts in groups.items() if counts.sum() < needed // len(groups))
