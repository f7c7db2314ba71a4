"""Strategy cards: the best options laid out by two fields of the state, as on a blackjack player's card.

There is a card for each kind of decision. Its cells are first kept apart by seat, wording and rolls, and then joined
wherever that makes no cell mixed. The two fields are those asked for, or else are chosen from a sample of the states.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations
from numbers import Real
from typing import Any, NamedTuple

from ..._base.budget import spend, tick
from ..._base.errors import GameError, brief
from ..._base.result import workings
from ..._model.decisions import LocatedDecision
from ..._rules.fields import (
    WHOLE,
    Path,
    fields_of,
    name_of,
    no_field,
    part_at,
    path_named,
    paths_in,
    typed,
    value_at,
)
from ..._rules.game import Game, origin_of
from ..._rules.policy import Decision, faces_in, names_of
from ..._runtime.kernel import Array
from ..names import natural
from .advice import Advice

ROLLS = ("the rolls",)  # of the move so far, as if they were a field
MOST_APART = 12  # wordings, or rolls, that each get rows of their own
MOST_KINDS = 8
KIND, SEAT, ABOUT, ROLLED, SPLITS = range(5)  # places in a key, which ends with a row and a column
ANY = "…"
SAMPLE, PROBES = 1500, 12  # states
MANY_WAYS = 40  # to the decisions of one move: too many for a card that is not laid out by the rolls
MOST_UNASKED = 60_000  # decisions
FEW_VALUES, SHORT = 4, 30  # values of a field: few enough for rows of their own; for a card's short side

Key = tuple[Any, ...]


class CardLayout(NamedTuple):
    """Which fields of the state give a card's rows and columns, and which are held fixed."""

    rows: Path
    columns: Path
    splits: tuple[Path, ...]  # fields whose values get rows of their own, if they matter
    fixed: Mapping[Path, Any]
    names: Mapping[Path, str]
    after_rolls: bool  # whether the choices that follow rolls are on the card


@dataclass(frozen=True)
class Card:
    """A cell is found by its values for the `rows` and for `columns`. It is mixed if it holds several options."""

    about: str | None
    seat: int | None  # None if the card is for all who choose
    fixed: Mapping[str, Any]
    rows: tuple[str, ...]
    columns: str
    cells: Mapping[tuple[Key, Any], tuple[Any, ...]]

    @property
    def mixed(self) -> int:
        return sum(len(options) > 1 for options in self.cells.values())


class Cards(NamedTuple):
    """All the cards of one game."""

    cards: tuple[Card, ...] = ()
    leave_out_rolled: bool = False  # whether choices that follow rolls are missing
    were_asked_for: bool = False


class CellOptions(NamedTuple):
    """The options, by name, that are best in the decisions of one cell."""

    picks: Mapping[str, Any]  # those taken
    good: frozenset[str]  # those that are among the best in every one

    def __or__(self, other: "CellOptions") -> "CellOptions":
        return CellOptions({**self.picks, **other.picks}, self.good & other.good)

    @property
    def options(self) -> tuple[Any, ...]:
        always = [option for name, option in self.picks.items() if name in self.good]
        return tuple(always[:1] or self.picks.values())


def within(advice: Advice, fixed: Mapping[Path, Any]) -> Array:
    """Return the places of the deciding states with these fields, whether or not best play comes to them."""
    places = advice.index.deciders()
    for path, value in fixed.items():
        places = advice.index.directory.having(places, path, value)
    return places


def cards_of(advices: Sequence[Advice], layout: CardLayout) -> tuple[Card, ...]:
    verdicts = _verdicts(advices, layout)
    if len({key[KIND] for key in verdicts}) > MOST_KINDS:
        verdicts = _joined(verdicts, lambda key: (None, *key[1:]))
    kinds = _grouped(verdicts, KIND)
    return tuple(card for own in kinds.values() for card in _cards(own, layout))


def _verdicts(advices: Sequence[Advice], layout: CardLayout) -> dict[Key, CellOptions]:
    """Return a CellOptions for each key: a kind, seat, wording and rolls, any splitting fields, a row and a column."""
    verdicts, seen = dict[Key, CellOptions](), dict[Key, set[Any]]()
    for advice in advices:
        for met in _decisions(advice, layout):
            decision, key = met.decision, list[Any]()
            rolls, kind = tuple(faces_in(decision.history)), _kind(met)
            for place, value in ((ABOUT, decision.about), (ROLLED, rolls)):
                if len(known := seen.setdefault((kind, place), set())) <= MOST_APART:
                    known.add(value)
                key.append(value if value in known else ANY)
            paths = (*layout.splits, layout.rows, layout.columns)
            cell = (kind, decision.seat, *key, *(_field(decision, path) for path in paths))
            verdict = _verdict(advice, met)
            verdicts[cell] = verdicts[cell] | verdict if cell in verdicts else verdict
    return verdicts


def _decisions(advice: Advice, layout: CardLayout) -> Iterator[LocatedDecision]:
    index, places = advice.index, within(advice, layout.fixed).tolist()
    for done, place in enumerate(places):
        yield from index.move_from(place) if layout.after_rolls else index.before_rolling(place)
        spend(100_000)
        tick("Filling in the card", done, len(places))


def _kind(met: LocatedDecision) -> str | None:
    """Return a decision's wording without its numbers, so that one card serves for all of them."""
    if met.decision.about is not None:
        return re.sub(r"\d+(?:[ ,]+\d+)*", ANY, str(met.decision.about))
    return f"Choice {len(met.earlier) + 1} of the move" if met.earlier else None


def _field(decision: Decision, path: Path) -> Any:
    return tuple(faces_in(decision.history)) if path == ROLLS else value_at(decision.state, path)


def _verdict(advice: Advice, met: LocatedDecision) -> CellOptions:
    options, best = met.decision.options, met.best
    names = names_of(options)
    good = (name for name, loss in zip(names, advice.losses(met), strict=True) if not loss)
    return CellOptions({names[best]: options[best]}, frozenset(good))


def _joined(verdicts: Mapping[Key, CellOptions], rekey: Callable[[Key], Key]) -> dict[Key, CellOptions]:
    joined: dict[Key, CellOptions] = {}
    for old, verdict in verdicts.items():
        key = rekey(old)
        joined[key] = joined[key] | verdict if key in joined else verdict
    return joined


def _grouped(verdicts: Mapping[Key, CellOptions], place: int) -> dict[Any, dict[Key, CellOptions]]:
    groups: dict[Any, dict[Key, CellOptions]] = {}
    for key, verdict in verdicts.items():
        groups.setdefault(key[place], {})[key] = verdict
    return groups


def _without(verdicts: dict[Key, CellOptions], place: int) -> dict[Key, CellOptions]:
    """Return the cells joined across one place in their keys, unless that would make a clear cell mixed."""
    values = {key[place] for key in verdicts}
    if len(values) == 1:
        return verdicts

    def blank(key: Key) -> Key:
        return (*key[:place], ANY, *key[place + 1 :])

    joined = _joined(verdicts, blank)
    spoilt = (len(own.options) == 1 < len(joined[blank(key)].options) for key, own in verdicts.items())
    too_many = place in (ABOUT, ROLLED) and len(values) > MOST_APART
    return joined if too_many or not any(spoilt) else verdicts


def _cards(verdicts: dict[Key, CellOptions], layout: CardLayout) -> Iterator[Card]:
    """Yield the cards of one kind of decision: one for each seat, or one for all if they agree."""
    splits = {place: layout.names[path] for place, path in enumerate(layout.splits, SPLITS)}
    for place in (ROLLED, ABOUT, *reversed(splits), SEAT):
        verdicts = _without(verdicts, place)
    for seat, own in sorted(_grouped(verdicts, SEAT).items()):
        labels, some = {ABOUT: "choice", ROLLED: "rolls", **splits}, next(iter(own))
        apart = [place for place in labels if len({key[place] for key in own}) > 1]
        fixed = {layout.names[path]: value for path, value in layout.fixed.items()}
        fixed |= {labels[place]: some[place] for place in splits if place not in apart and some[place] != ANY}
        cells = {
            ((*(key[at] for at in apart), key[-2]), key[-1]): verdict.options for key, verdict in own.items()
        }
        yield Card(
            some[KIND] if ABOUT in apart or some[ABOUT] in (ANY, None) else str(some[ABOUT]),
            None if seat == ANY else seat,
            fixed,
            (*(labels[place] for place in apart), layout.names[layout.rows]),
            layout.names[layout.columns],
            {cell: cells[cell] for cell in in_order(cells)},
        )


def in_order(values: Iterable[Any]) -> list[Any]:
    return sorted(set(values), key=_rank)


def _rank(value: Any) -> Any:
    if isinstance(value, Real):
        return 0, value
    if isinstance(value, tuple | frozenset):
        return 1, list(map(_rank, value if isinstance(value, tuple) else in_order(value)))
    return 2, natural(str(value))


class DecisionSample:
    """A sample of the states in which someone decides, from which to choose a layout."""

    def __init__(self, advice: Advice) -> None:
        self.advice, self.index, places = advice, advice.index, advice.index.deciders()
        self.places = places[random.Random(0).sample(range(len(places)), min(SAMPLE, len(places)))].tolist()
        self.states = [self.index.model.states[place] for place in self.places]
        self.paths = list(dict.fromkeys(path for state in self.states for path in paths_in(state)))
        self.names = {path: _label(path, self.paths) for path in ((), *self.paths)} | {ROLLS: "rolls"}

    def leaves(self, path: Path = ()) -> Iterator[tuple[Path, list[Any]]]:
        """Yield the innermost fields that vary, with their values. A tuple whose length varies is one field."""
        parts = (part_at(state, path) for state in self.states)
        kinds = {tuple(fields_of(part)) for part in parts if part is not None}
        if len(kinds) == 1 and (names := kinds.pop()):
            for name in names:
                yield from self.leaves((*path, name))
        elif len(set(values := [value_at(state, path) for state in self.states]) - {None}) > 1:
            yield path, values

    @cached_property
    def _probes(self) -> list[list[LocatedDecision]]:
        return [list(islice(self.index.move_from(place), MANY_WAYS + 1)) for place in self.places[:PROBES]]

    @property
    def ways(self) -> int:
        """The most decisions seen in one move."""
        return max(map(len, self._probes))

    @property
    def rolls_first(self) -> bool:
        """Whether no choice is seen to come before a roll."""
        return all(faces_in(met.decision.history) for probe in self._probes for met in probe)

    def tells_whose_turn(self, values: Sequence[Any]) -> bool:
        if len(self.advice.seats.free) < 2 or len(set(values)) > 2:
            return False
        firsts = (next(self.index.move_from(place), None) for place in self.places[: SAMPLE // 10])
        pairs = {(value, met.decision.seat) for value, met in zip(values, firsts, strict=False) if met}
        return len(pairs) == len({seat for _, seat in pairs}) == len({value for value, _ in pairs})


def grid(advices: Sequence[Advice], fields: str, game: Game) -> Cards:
    """Return the cards by two fields, as in "total,dealer". Others are fixed if the game's position names them."""
    sample = DecisionSample(advices[0])
    if len(names := [name.strip() for name in fields.split(",")]) != 2:
        raise GameError(f"A card is laid out by two fields, not {brief(fields)}. {_example(sample)}")
    rows, columns = (_path(sample, name) for name in names)
    if rows == columns:
        raise GameError(f"A card is laid out by two different fields. {_example(sample)}")
    fixed = dict(_named(game, (rows, columns)))
    after_rolls = ROLLS in (rows, columns) or sample.ways <= MANY_WAYS or sample.rolls_first
    known = {path: _label(path, []) for path in fixed} | sample.names
    known |= {path: name for name, path in zip(names, (rows, columns), strict=True) if not path}
    if not (cards := cards_of(advices, CardLayout(rows, columns, (), fixed, known, after_rolls))):
        where = ",".join(f"{known[path]}={typed(value)}" for path, value in fixed.items())
        raise GameError(f"There is no choice to make in {game.name} with {where}, so there is no card.")
    return Cards(cards, not after_rolls, were_asked_for=True)


def _label(path: Path, paths: list[Path]) -> str:
    name = name_of(path, paths)
    return f"field {name}" if name[0].isdigit() else name


def _path(sample: DecisionSample, name: str) -> Path:
    if path := path_named(name, sample.paths):
        return path
    if name == "rolls" or name in WHOLE or (name == "1" and not sample.paths):
        return ROLLS if name == "rolls" else ()
    raise no_field(name, [*(sample.paths or [()]), ("rolls",)])


def _example(sample: DecisionSample) -> str:
    names = [name_of(path, sample.paths) for path, _ in sample.leaves()] or [WHOLE[0]]
    return f'Give two such as "{",".join([*names, "rolls"][:2])}".'


def _named(game: Game, axes: Sequence[Path]) -> Iterator[tuple[Path, Any]]:
    """Yield the fields that were given for the position, and their values, except any part on the axes."""
    position = workings(game).position
    waiting = sorted(position.named) if position else []
    for path in waiting:
        if any(path[: len(axis)] == axis for axis in axes):
            continue
        if any(axis[: len(path)] == path for axis in axes) or not path:
            waiting += [(*path, name) for name in fields_of(part_at(game.start, path))]
        else:
            yield path, value_at(game.start, path)


def unasked(advice: Advice) -> Cards:
    """Return cards if the state has two or three numbers, beside whose turn it is and any with few values."""
    return cards_by(advice, layout) if (layout := usual_layout(advice)) else Cards()


def usual_layout(advice: Advice) -> CardLayout | None:
    return None if advice.game.board or not advice.is_whole else _layout(DecisionSample(advice))


def layout_at(layout: CardLayout, state: Any) -> CardLayout:
    """Return the layout with its fixed fields as they are in this state."""
    return layout._replace(fixed={path: value_at(state, path) for path in layout.fixed})


def cards_by(advice: Advice, layout: CardLayout) -> Cards:
    """Return the cards of a layout, but for any that is mostly mixed."""
    cards = cards_of([advice], layout)
    telling = tuple(card for card in cards if 2 * card.mixed <= len(card.cells))
    return Cards(telling, not layout.after_rolls or len(telling) < len(cards))


def _layout(sample: DecisionSample) -> CardLayout | None:
    """Return a layout by the state's two main numbers, or None if no card would be both telling and small."""
    fields = {path: values for path, values in sample.leaves() if not sample.tells_whose_turn(values)}
    numbers = {path: values for path, values in fields.items() if all(map(_is_number, values))}
    while len(numbers) > 2 and (minor := _minor(numbers)):
        del numbers[minor]
    after_rolls = sample.ways <= MANY_WAYS
    if len(numbers) not in (2, 3) or (sample.rolls_first and not after_rolls):
        return None
    rows, columns, *third = _axes(sample, numbers)
    others = [path for path in fields if path not in (rows, columns)]
    wide = [
        path
        for path in others
        if not all(map(_is_number, fields[path])) and len(set(fields[path])) > FEW_VALUES
    ]
    fixed: dict[Path, Any] = {}
    for path in (*third, *wide):
        fixed[path] = _usual(sample, fixed, path)
    if len(within(sample.advice, fixed)) * (sample.ways if after_rolls else 1) > MOST_UNASKED:
        return None
    splits = tuple(path for path in others if path not in fixed)
    return CardLayout(rows, columns, splits, fixed, sample.names, after_rolls)


def _is_number(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and not isinstance(value, bool))


def _minor(numbers: Mapping[Path, list[Any]]) -> Path | None:
    """Return a field that only splits another's values a few ways, as being a pair splits a hand's total."""
    ways = {
        (one, other): len(set(zip(numbers[one], numbers[other], strict=True))) / len(set(numbers[other]))
        for one, other in permutations(numbers, 2)
        if 2 * len(set(numbers[one])) <= len(set(numbers[other])) + FEW_VALUES
    }
    least = min(ways, key=ways.__getitem__, default=None)
    return least[0] if least and ways[least] <= FEW_VALUES else None


def _axes(sample: DecisionSample, numbers: Mapping[Path, list[Any]]) -> list[Path]:
    """Return the fields for rows and columns, then any third: the last that can keep its starting value."""
    paths, sizes = list(numbers), {path: len(set(values)) for path, values in numbers.items()}
    if len(paths) == 3:
        origin = origin_of(sample.advice.game)
        at_start = [path for path in paths if value_at(origin, path) in numbers[path]]
        paths.append(paths.pop(paths.index((at_start or paths)[-1])))
    if 1.5 * sizes[paths[0]] <= sizes[paths[1]] <= SHORT:
        paths[:2] = paths[1], paths[0]
    return paths


def _usual(sample: DecisionSample, fixed: Mapping[Path, Any], path: Path) -> Any:
    """Return the value at which to fix a field: that at the start if anyone decides there, or the commonest."""
    own = value_at(sample.advice.game.start, path)
    if len(within(sample.advice, {**fixed, path: own})):
        return own
    states = (sample.index.model.states[place] for place in within(sample.advice, fixed)[:SAMPLE].tolist())
    return Counter(value_at(state, path) for state in states).most_common(1)[0][0]
