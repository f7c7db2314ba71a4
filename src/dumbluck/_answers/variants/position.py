"""`game.starting_at`: the game from any position.

Typed text is parsed, never run. No rule declares the type of its states, so the result is then fitted to examples:
the start and, if that fails, states that were seen in play.
"""

import ast
import numbers
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..._base.errors import GameError, brief, listing, plural, unknown, warn
from ..._base.parsing import flag, fraction, split_at_commas, whole
from ..._base.result import FrozenDict, workings
from ..._model.census import census
from ..._rules.deck import Deck, left_in
from ..._rules.fields import (
    ROWS,
    WHOLE,
    Path,
    defaults_of,
    fields_of,
    literal,
    name_of,
    no_field,
    path_named,
    paths_in,
    refilled,
    typed,
    value_at,
    with_fields,
)
from ..._rules.game import Game, Position, amended, derived
from ..._rules.move import State
from ..._rules.referee import RuleError
from ..._rules.source import written_words
from ..._rules.state import copied
from ..._rules.survey import survey, trial_moves, unrestricted
from ..._rules.values import TABLES, identity, is_hashable
from .wrapper import wrapper_of

_FIELD = re.compile(r"\s*([\w.-]+)\s*=(.*)", re.DOTALL)
_WRAPPED = {"deque", *(kind.__name__ for kind in TABLES)}  # as Python prints them, around a list or a dict
_PIECE = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)


class ConstructorCall(NamedTuple):
    """A record that is written with the name of its class, as in Score(50, at_stake=12)."""

    kind: str
    parts: list[Any]
    named: dict[str, Any]

    def __repr__(self) -> str:
        return f"{self.kind}(...)"


class Named(dict[str, Any]):
    """Some fields, as in `a=1,b=2`. A dict in braces may instead be all that a table holds."""


def parsed(text: str) -> Any:
    """Return `a=1,b=2` as a dict of texts, or a literal in which a bare word is text. Failing those, the text."""
    if _FIELD.match(text):
        return _fields(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(text.strip(), mode="eval").body)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def _fields(text: str) -> dict[str, str]:
    """Return the text of each field, splitting at the commas outside brackets and quotes."""
    fields = Named()
    for entry in split_at_commas(_PIECE.findall(text))[0]:
        if found := _FIELD.fullmatch(entry):
            if (name := found[1]) in fields:
                raise GameError(f"{name} is given twice.")
            fields[name] = found[2].strip()
        else:  # a tuple with no brackets
            fields[name] += f",{entry}"
    return fields


def _value(node: ast.expr) -> Any:
    """Return the value of a literal. Names and sums stay as text, for the field's type to read."""
    match node:
        case ast.Name() | ast.Attribute() | ast.BinOp():
            return ast.unparse(node).replace(" / ", "/")
        case ast.Tuple(parts) | ast.List(parts):
            return tuple(map(_value, parts))
        case ast.Set(parts):
            return frozenset(map(_value, parts))
        case ast.Dict(keys, parts):
            return {str(key and _value(key)): _value(part) for key, part in zip(keys, parts, strict=True)}
        case ast.Call(ast.Name("frozenset" | "set"), parts, []):
            return frozenset(*map(_value, parts))
        case ast.Call(ast.Name(kind), parts, named):
            return ConstructorCall(
                kind, list(map(_value, parts)), {str(one.arg): _value(one.value) for one in named}
            )
    return ast.literal_eval(node)


FEW_WORDS = 12  # a field that is seen to hold more is taken to make its text up as it goes


class Coercion:
    """Converts what a user gives to the types of example values, field by field.

    Each method takes `likes`, the examples seen at a `path` in the state. The first fills in what is left out.
    """

    def __init__(self, words: Collection[str] = (), thorough: bool = False) -> None:
        self.thorough = thorough  # whether the `likes` are all that will be seen
        self.words = words  # those in the rule's source, which a text field may hold though unseen
        self.named: set[Path] = set()  # the fields that were given

    def fit(self, value: Any, likes: Sequence[Any], path: Path = ()) -> Any:
        """Return the value as the first kind of example that it fits. Raises a GameError if it fits none."""
        if type(value) is str and not any(type(like) is str and like == value for like in likes):
            return self._text(value, likes, path)
        if isinstance(value, ConstructorCall) and value.kind in _WRAPPED and value.parts:
            return self.fit(value.parts[-1], likes, path)
        tables = [like for like in likes if type(like) in TABLES]
        if tables and isinstance(value, Mapping) and type(value) is not Named:
            return self._table(value, tables, path)
        if (
            isinstance(value, Mapping)
            and not isinstance(likes[0], Deck)
            and (value or fields_of(likes[0]) or not path)
        ):
            return self._some_fields({str(name): part for name, part in value.items()}, likes, path)
        name = value.kind if isinstance(value, ConstructorCall) else type(value).__name__
        kinds, errors = dict.fromkeys(map(type, likes)), []
        for kind in [kind for kind in kinds if kind.__name__ == name] or kinds:
            try:
                fitted = self._as_kind(value, kind, likes, path)
            except GameError as error:
                errors.append(error)
            else:
                self.named |= set() if isinstance(value, ConstructorCall) else {path}
                return fitted
        raise errors[0]

    def _text(self, text: str, likes: Sequence[Any], path: Path) -> Any:
        """Fit text as whatever it spells or, if that does not fit and the field holds text, as itself."""
        if (value := parsed(text)) != text:
            try:
                return self.fit(value, likes, path)
            except GameError:
                if str not in map(type, likes) or isinstance(value, str):
                    raise
        return self.fit(_Word(text), likes, path)

    def _some_fields(self, given: Mapping[str, Any], likes: Sequence[Any], path: Path) -> Any:
        """Fit fields given by name, perhaps dotted, to the first example that has them all."""
        if not fields_of(likes[0]) and len(given) == 1 and (name := next(iter(given))) in (*WHOLE, "1"):
            return self.fit(given[name], likes, path)
        known: dict[Path, None] = {}
        for like in likes:
            known |= dict.fromkeys(paths := paths_in(like))
            if all(places := [path_named(name, paths) for name in given]):
                break
        else:
            strays = [name for name in given if not path_named(name, known)]
            if not strays:
                raise GameError(f"No state has {listing(given)} together.")
            raise no_field(strays[0], list(known) or [()])
        parts: dict[str, Any] = {}
        for place, value in zip(filter(None, places), given.values(), strict=True):
            if sum(other is not None and other[: len(place)] == place for other in places) > 1:
                raise GameError(f"{name_of((*path, *place))} is given twice.")
            first, *rest = place
            parts[first] = Named(parts.get(first, {}) | {".".join(rest): value}) if rest else value
        if type(like) is type(likes[0]) and type(like) not in ROWS and not is_hashable(like):
            like = likes[0]  # only some dict in it lacks a key
        elif like is not likes[0]:  # the start is of another kind, so it cannot fill in
            like = _filled_in(like, parts)
        return self._record(parts, [like, *(other for other in likes if type(other) is type(like))], path)

    def _record(self, parts: Mapping[str, Any], likes: Sequence[Any], path: Path) -> Any:
        """Return the first example with these of its own fields fitted and replaced."""
        if not parts:
            return copied(likes[0])
        seen = list(map(fields_of, likes))
        fitted = {
            name: self.fit(part, [fields[name] for fields in seen if name in fields], (*path, name))
            for name, part in parts.items()
        }
        keys = {literal(key): key for like in likes if type(like) in TABLES for key in like}
        try:
            return with_fields(
                copied(likes[0]), {keys.get(name, name): part for name, part in fitted.items()}
            )
        except Exception as error:  # the user's class may check its fields
            raise GameError(f"{type(likes[0]).__name__} raised {type(error).__name__}: {error}.") from None

    def _table(self, given: Mapping[Any, Any], likes: Sequence[Any], path: Path) -> Any:
        """Fit a dict: as some fields, if it is seen always to have the same keys, or else as all that it holds."""
        keys = [key for like in likes for key in like]
        table = {self._entry(key, keys, path): part for key, part in given.items()}
        parts = {literal(key): part for key, part in table.items()}
        if not self.thorough and list(table) != list(likes[0]):
            raise GameError(f"{_what(path)} has other keys at the start.")
        if type(likes[0]) is dict and all(list(like) == list(likes[0]) for like in likes) and likes[0]:
            if strays := [key for key in table if key not in likes[0]]:
                raise unknown("field", literal(strays[0]), fields_of(likes[0]))
            return self._record(parts, likes, path)
        self.named.add(path)
        every = [part for like in likes for part in like.values()]
        seen = {key: [like[key] for like in likes if key in like] or every for key in table}
        return refilled(likes[0], {key: self._entry(part, seen[key], path) for key, part in table.items()})

    def _entry(self, value: Any, members: Sequence[Any], path: Path) -> Any:
        """Fit one entry of a collection to those that it is seen to hold."""
        if not (members or self.thorough):
            raise GameError(f"{_what(path)} is empty.")
        return Coercion(self.words, self.thorough).fit(value, members or [value], (*path, ""))

    def _as_kind(self, value: Any, kind: type, seen: Sequence[Any], path: Path) -> Any:
        """Return the value converted to one type, as the examples of that type have it."""
        likes: list[Any] = [like for like in seen if type(like) is kind]
        like, what = likes[0], _what(path)
        value = value.tolist() if type(value).__module__ == "numpy" else value
        if isinstance(like, Deck):
            return _deck(value, likes, path)
        if kind in TABLES:
            raise GameError(f"{what} must be like {typed(like)}, not {brief(value)}.")
        if isinstance(like, frozenset | set) or (kind in ROWS and len(set(map(len, likes))) > 1):
            return self._collection(value, likes, path)
        if kind in ROWS or fields_of(like):
            return self._all_fields(value, likes, path, first=like is seen[0])
        if isinstance(like, Enum):
            return _member(value, type(like), path)
        if isinstance(like, bool):
            return flag(value, what)
        if isinstance(like, numbers.Integral):
            return whole(value, what)
        if isinstance(like, float | Fraction):
            return type(like)(fraction(value, what))
        if type(like) is str and isinstance(value, str):
            return self._word(str(value), list(dict.fromkeys(likes)), path)
        if type(value) is type(like) and not isinstance(value, ConstructorCall):
            return value
        for other in likes:
            if isinstance(value, str) and value.lower() in (str(other).lower(), repr(other).lower()):
                return other
        raise GameError(f"{what} must be like {typed(like)}, not {brief(value)}.")

    def _all_fields(self, value: Any, likes: Sequence[Any], path: Path, first: bool) -> Any:
        """Fit a record written as a tuple or with its class's name. `first` says that it is the start's kind."""
        names, kind = list(fields_of(likes[0])), type(likes[0]).__name__
        if isinstance(value, ConstructorCall) and value.kind == kind and len(value.parts) <= len(names):
            given = dict(zip(names, value.parts, strict=False)) | value.named
            return self._some_fields(
                given, [likes[0] if first else _filled_in(likes[0], given), *likes], path
            )
        if type(value) not in ROWS and type(value).__name__ != kind:
            raise GameError(
                f"{_what(path)} has {plural(len(names), 'field')}, so it cannot be {brief(value)}."
            )
        parts = value if type(value) is list else list(fields_of(value).values())
        if len(parts) != len(names):
            raise GameError(f"{_what(path)} has {plural(len(names), 'field')}, not {len(parts)}.")
        return self._record(dict(zip(names, parts, strict=True)), likes, path)

    def _collection(self, value: Any, likes: Sequence[Any], path: Path) -> Any:
        """Fit a set, or a tuple or list of any length, entry by entry."""
        kind, members = type(likes[0]), list({identity(one): one for like in likes for one in like}.values())
        if isinstance(value, Set) and kind in ROWS:
            raise GameError(f"{_what(path)} is a {kind.__name__}, whose order counts, not a set.")
        if type(value) not in (*ROWS, set, frozenset, range):
            value = () if value in ({}, "none", "") else (value,)
        if len(value) > (getattr(likes[0], "maxlen", None) or len(value)):
            raise GameError(f"{_what(path)} holds at most {likes[0].maxlen}, not {len(value)}.")
        try:
            return refilled(likes[0], [self._entry(one, members, path) for one in value])
        except TypeError:
            raise GameError(f"{_what(path)} must be like {typed(likes[0])}, not {brief(value)}.") from None

    def _word(self, word: str, seen: list[str], path: Path) -> str:
        """Return a word that the field is seen to hold, that the rule spells out, or that is like those it makes up."""
        made_up = len(seen) > FEW_WORDS and not set(seen) <= set(self.words)
        lengths = set(map(len, seen))
        alike = set(word) <= set("".join(seen)) and (len(lengths) > 1 or len(word) in lengths)
        if word in seen or word in self.words or (made_up and alike):
            return word
        raise unknown(name_of(path).strip(".") or WHOLE[0], word, seen)


class _Word(str):
    """Text that has been parsed already, and is to be taken as it is."""

    __slots__ = ()


def _deck(value: Any, likes: Sequence[Deck], path: Path) -> Deck:
    """Return a Deck from {card: how many} or a list. It keeps the start's kinds of card, so that it compiles alike."""
    if isinstance(value, ConstructorCall) and value.kind == "Deck" and len(value.parts) == 1:
        (value,) = value.parts
    if isinstance(value, Deck):
        value = left_in(value)
    elif type(value) in (tuple, list):
        value = Counter(map(str, value))
    if not isinstance(value, Mapping) or any(isinstance(count, str) for count in value.values()):
        raise GameError(f"{_what(path)} is a deck. Give all that is left of it, as in {typed(likes[0])}.")
    cards = dict.fromkeys(card for like in likes for card in workings(like).kinds.cards)
    named = {str(name): card for card in cards for name in (parsed(typed((card,)))[0], card)}
    tally = dict.fromkeys(workings(likes[0]).kinds.cards, 0)
    for name, count in value.items():
        if str(name) not in named:
            raise unknown("card", name, named)
        tally[named[str(name)]] = count
    return Deck(tally)


def _filled_in(like: Any, given: Collection[str]) -> Any:
    """Return an example whose fields that are not given have their defaults. Raises a GameError if one has none."""
    if missing := [name for name in fields_of(like) if name not in (*given, *defaults_of(like))]:
        raise GameError(f"The start has no field {listing(missing, last='or')}, so give that too.")
    return with_fields(like, {name: value for name, value in defaults_of(like).items() if name not in given})


def _what(path: Path) -> str:
    if path[-1:] == ("",):
        return f"Each entry of {name_of(path[:-1]) if path[:-1] else 'the state'}"
    return f"The field {name_of(path)}" if path else "The state"


def _member(value: Any, kind: type[Enum], path: Path) -> Enum:
    """Return the member of an Enum with this name, in any case, or else with this value."""
    name = (value.name if isinstance(value, Enum) else str(value)).removeprefix(f"{kind.__name__}.")
    members = {key.lower(): one for key, one in kind.__members__.items()} | dict(kind.__members__)
    if (found := members.get(name, members.get(name.lower()))) is not None:
        return found
    with suppress(ValueError, TypeError):
        return kind(value)
    raise unknown(name_of(path), name, kind.__members__)


TRIALS = 30  # moves from a position, to see that the rule can play it


def starting_at(game: Game, position: Any) -> Game:
    """Return the game from a position, which is read again whenever a setting is replaced."""
    if workings(game).variation:
        return derived(game, partial(_placed_within, position))
    state, _ = Positions(game).read(position)
    # It is read again at each `replace`, by when the caller may have changed it.
    given = dict(position) if isinstance(position, dict) else position if is_hashable(position) else state
    return workings(game).placed(game, state) or derived(game, partial(_placed, given))


def _placed_within(position: Any, game: Game) -> Game:
    """Place a cut or repeated game: moves count from the position, and every game of a series starts there."""
    family, wrapper = workings(game), wrapper_of(game)
    placed = wrapper.again(starting_at(wrapper.base_of(game), position))
    return amended(placed, id=family.id, inputs=family.inputs)


def _placed(position: Any, game: Game) -> Game:
    positions, before = Positions(game), workings(game).position
    state, named = positions.read(position)
    positions.try_out(state)
    positions.warn_if_far(state)
    where = Position(positions.whole.start, named | (before.named if before else frozenset()))
    return amended(replace(game, start=state), position=where)


class Positions:
    """Reads positions in a game."""

    def __init__(self, game: Game) -> None:
        self.game, self.whole = amended(game, policies=FrozenDict()), unrestricted(game)

    def read(self, position: Any) -> tuple[State, frozenset[Path]]:
        """Return the state, and the fields of it that were given. Most fit the start, which saves playing."""
        for fitting, likes in self._patterns():
            try:
                return workings(self.game).checked(fitting.fit(position, likes)), frozenset(fitting.named)
            except GameError as error:
                misfit = error
        raise self._misfit(position, misfit)

    def _patterns(self) -> Iterator[tuple[Coercion, list[State]]]:
        """Yield ever more example states, each lot slower to find than the one before."""
        yield Coercion(), [self.game.start]
        words = written_words(self.game.rule)
        for find in (survey, census):
            yield Coercion(words, thorough=True), [self.game.start, *find(self.whole).states]

    def try_out(self, state: State) -> None:
        """Play a few moves from the state, and refuse it if the rule fails there."""
        try:
            for _ in islice(trial_moves(replace(self.game, start=state), longest=1), TRIALS):
                pass
        except RuleError as error:
            raise self._misfit(typed(state), error) from None

    def warn_if_far(self, state: State) -> None:
        """Warn of a number outside its range in play. A rule would give square 500 of 100 a plausible figure."""
        if next(_beyond(state, survey(self.whole).states), None) and (info := census(self.whole)).proven:
            for path, least, most in _beyond(state, info.states):
                warn(
                    f"In play from the usual start, {name_of(path)} stays within {least:,} to {most:,}. "
                    f"Check that the rule makes sense of {value_at(state, path):,}."
                )

    def _misfit(self, position: Any, error: GameError) -> GameError:
        example = typed(survey(self.whole).states[:4][-1])
        return GameError(
            f'The position {brief(position)} does not fit {self.game.name}. {error} One that fits is "{example}".'
        )


def _beyond(state: State, others: list[State]) -> Iterator[tuple[Path, int, int]]:
    """Yield each whole number in a state that lies outside its range in the others, with that range."""
    for path in ((), *paths_in(state)):
        if type(own := value_at(state, path)) is int:
            known = [value for other in others if type(value := value_at(other, path)) is int]
            if known and not min(known) <= own <= max(known):
                yield path, min(known), max(known)
