"""Feature hashing: any value that a rule may hold, as a few *tokens*.

A value is read into *entries*, each a whole number in a *column*, which is a hash of where in the value it is. A word
has a column of its own. A set, a deck, or a sequence that is sorted or varies in length has a column for each member,
which holds how many there are of it. A token is a hash with a strength. Each entry gives one for its exact value. A
number also gives one whose strength is its size, and a wide one two more, which interpolate between points of a grid.
"""

import dataclasses
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from functools import lru_cache, partial
from itertools import islice, pairwise
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._jit.frontend.calls import lowers
from .._jit.frontend.context import Context
from .._jit.frontend.dispatch import each_type, python_type
from .._jit.ir.lookups import is_tabular, tabulate
from .._jit.ir.shared import Shared
from .._jit.stdlib.primitives import members_of, noinline
from .._jit.values import MOST_FIXED, Handle, List, Row, Value, field_names, is_number
from .._rules.deck import Deck
from .._rules.die import Die
from .._rules.game import Game
from .._rules.policy import Decision
from .._rules.sight import EVERYTHING
from .._rules.survey import trial_moves
from .variables import each_variable

T = TypeVar("T")

MASK = 2**31 - 1  # of a hash, so that the product of two fits in a word
TRAIT_MASK = 2**16 - 1
MOST_ENTRIES, DEEPEST = 128, 5
MOST_TOKENS = 4 * MOST_ENTRIES + 3
FEW_TOKENS = 14  # in the average state, for slopes and grid points to be paired too
LONE = 3.0  # the strength of a token that is not paired, among many that are
FEW_OPTIONS = 8  # of a kind of choice, for each to be learnt apart
TRIAL_MOVES, FEWEST_SAMPLES = 1500, 20
WIDE = 4  # bits in a number's range, past which it gets a grid
VAST = 7  # and past which it gets no exact token
FAINT = 0.1  # the strength of a wide number's exact token
ON_THE_GRID = 0.5  # and of its two grid points together

NOTHING, NUMBER, REAL, WORD, RECORD, SEQUENCE, BAG, TABLE = range(8)  # the forms of a value
_FORMS: dict[Any, int] = {Die: NOTHING, Enum | str | None: WORD, Integral | np.bool_: NUMBER, float: REAL}
_FORMS |= {set | frozenset | Deck: BAG, dict: TABLE}
# The parts of a position, and of a collection.
STATE, OPTION, OPTIONS, SEEN, SIZE, TOTAL, FIRST, LAST, ORDER, GRID, SLOPE = range(MASK - 11, MASK)


def mix(one: int, other: int) -> int:
    """Return a hash of a hash and a whole number."""
    mixed = (one * 0x5BD1E995 + (other & MASK) + 1) & MASK
    mixed = (mixed ^ mixed >> 15) * 0x6C8E9CF5 & MASK
    return mixed ^ mixed >> 16


@lru_cache(maxsize=4096, typed=True)
def code_of(word: Hashable) -> int:
    """Return a hash of a word that is the same in every run."""
    return zlib.crc32(ascii(word.name if isinstance(word, Enum) else word).encode()) & MASK


@lru_cache(maxsize=256)
def _form_of_type(kind: type) -> int:
    if forms := [form for kinds, form in _FORMS.items() if issubclass(kind, kinds)]:
        return forms[0]
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        return RECORD
    return SEQUENCE if kind in (tuple, list, deque) else NOTHING


def form_of(value: Any) -> int:
    kind: Any = type(value)
    return _form_of_type(kind)


def parts_of(value: Any) -> Any:
    """Return a record's fields, or the items of a collection."""
    return (
        tuple(getattr(value, name) for name in field_names(type(value)))
        if form_of(value) == RECORD
        else value
    )


def by_type(function: Callable[[Any], T], value: Any) -> T:
    """Return `function(value)`, which is compiled apart for each type that the value may have."""
    return function(value)


lowers(code_of)(lambda cx, word: tabulate(cx, code_of, word))
lowers(by_type)(lambda cx, function, value: each_type(cx, value, partial(cx.call, function)))


@lowers(form_of)
def _form_of(cx: Context, value: Value) -> int:
    if is_number(value):
        return NUMBER
    if (isinstance(value, Handle) and not isinstance(value, List)) or not (kind := python_type(value)):
        return NOTHING
    form = _form_of_type(kind)
    return NOTHING if form in (WORD, NUMBER) and not is_tabular(value) else form


@lowers(parts_of)
def _parts_of(cx: Context, value: Value) -> Value:
    if _form_of(cx, value) != RECORD:
        return cx.call(members_of, value)
    fields = tuple(cx.attribute(value, name) for name in field_names(python_type(value)))
    return Row(tuple, fields, len(fields))


class FeatureSchema(NamedTuple):
    """What trial games show of a game's columns."""

    ordered: tuple[int, ...] = ()  # sequences in which each place means something of its own
    piled: tuple[int, ...] = ()  # other sequences that are not sorted, so that their ends may matter
    dull: tuple[int, ...] = ()  # tokens that are always there
    # Each column, the bits that its range takes, and its middle.
    ranges: tuple[tuple[int, int, int], ...] = ()
    pairs_all: bool = False  # whether there are so few tokens that all are paired
    few: tuple[int, ...] = ()  # the kinds of choice that have few options in all
    turns: tuple[int, ...] = ()  # for each seat, a token that says that it is to move


class FeatureReader(Shared):
    """Reads a position into `tokens`, of which the first `paired` are also taken two at a time."""

    def __init__(self, schema: FeatureSchema) -> None:
        self.ordered, self.piled, self.turns = schema.ordered, schema.piled, schema.turns
        self.pairs_all, self.few = schema.pairs_all, schema.few
        self.columns, self.numbers = np.zeros(MOST_ENTRIES, np.int64), np.zeros(MOST_ENTRIES, np.int64)
        self.tokens, self.strengths = np.zeros(MOST_TOKENS, np.int64), np.zeros(MOST_TOKENS)
        self.entries = self.count = self.paired = self.turn = 0
        self.root = self.option = 0  # hashes of the kind of position, and of the option taken there
        self.dull, self.bits = np.zeros(TRAIT_MASK + 1, np.int8), np.zeros(TRAIT_MASK + 1, np.int8)
        self.dull[[token & TRAIT_MASK for token in schema.dull]] = 1
        self.middles = np.zeros(TRAIT_MASK + 1, np.int32)
        for column, bits, middle in schema.ranges:
            self.bits[column & TRAIT_MASK], self.middles[column & TRAIT_MASK] = bits, middle

    def read_state(self, state: Any) -> None:
        self.entries, self.root, self.option = 0, STATE, 0
        self._read(STATE, state, 0)

    def read_choice(self, move: Any, options: Any, place: int, about: Any, seat: int, sees: Any) -> None:
        """Read an option, and what its chooser knows: with `sees`, only that and what it is asked."""
        root = code_of(about)
        self.entries, self.root = 0, root if sees is EVERYTHING else mix(root, seat)
        option = options[place]
        self.option = self._count(mix(root, OPTION), option, DEEPEST - 3)
        if root in self.few:
            self.entries, self.root = 0, mix(self.root, self.option)
        else:
            self._read(mix(root, OPTION), option, DEEPEST - 2)
        if sees is EVERYTHING:
            each_variable(lambda name, value: self._read(mix(root, code_of(name)), value, 0), move)
        else:
            self._read(mix(root, SEEN), sees, 0)
            self._note(mix(root, OPTIONS), len(options))

    def _read(self, column: int, value: Any, depth: int) -> None:
        if depth <= DEEPEST:
            by_type(lambda one: self._read_one(column, one, depth + 1), value)

    def _read_one(self, column: int, value: Any, depth: int) -> None:
        """Read a value of one known type into entries, by its form: as a number, a word, by place, or as a bag."""
        form = form_of(value)
        if form in (NUMBER, REAL):
            self._note(column, _whole(value))
        elif form == WORD:
            self._note(mix(column, code_of(value)), 0)
        elif form == TABLE:
            for key, part in value.items():
                self._read(mix(column, self._count(column, key, depth)), part, depth)
        elif form == RECORD or (form == SEQUENCE and self._is_ordered(column, value)):
            for at, part in enumerate(parts_of(value)):
                self._read(mix(column, at), part, depth)
        elif form != NOTHING:
            order = self._read_bag(column, value, depth)
            if form == SEQUENCE and column in self.piled and len(value):
                self._note(mix(mix(column, ORDER), order), 0)
                self._read(mix(column, FIRST), value[0], depth)
                self._read(mix(column, LAST), value[-1], depth)

    def _is_ordered(self, column: int, items: Sequence[Any]) -> bool:
        return column in self.ordered

    def _read_bag(self, column: int, members: Any, depth: int) -> int:
        """Read how many there are of each member, and their number and total. Return a hash of their order."""
        order = total = 0
        for member in parts_of(members):
            order = mix(order, self._count(column, member, depth))
            total += by_type(_whole, member)
        self._note(mix(column, SIZE), len(members))
        self._note(mix(column, TOTAL), total)
        return order

    def _count(self, column: int, member: Any, depth: int) -> int:
        """Count a member, and each of its parts, in columns of their own. Return its hash."""

        def hashed(one: Any) -> int:
            form, code = form_of(one), 0
            if form in (NUMBER, REAL):
                return _whole(one) & MASK
            if form == WORD:
                return code_of(one)
            if form == SEQUENCE and depth < DEEPEST and _is_tally(one):
                self._note(
                    mix(column, key := self._count(mix(column, 0), one[0], depth + 1)),
                    size := by_type(_whole, one[1]),
                )
                return mix(key, size)
            if form != NOTHING and depth < DEEPEST:
                for at, part in enumerate(parts_of(one)):
                    own = self._count(mix(column, 0 if form == BAG else at), part, depth + 1)
                    code = (code + mix(own, 0)) & MASK if form == BAG else mix(code, own)
            return code

        code = by_type(hashed, member)
        if not by_type(_is_tally, member):
            self._tally(mix(mix(column, SIZE), code))
        return code

    @noinline
    def _note(self, column: int, number: int) -> None:
        if self.entries < MOST_ENTRIES:
            self.columns[self.entries], self.numbers[self.entries] = column, number
            self.entries += 1

    @noinline
    def _tally(self, column: int) -> None:
        at = self.entries - 1
        while at >= 0 and self.columns[at] != column:
            at -= 1
        if at < 0:
            self._note(column, 1)
        else:
            self.numbers[at] += 1

    @noinline
    def tokenize(self) -> None:
        """Make the entries' tokens, then one for the whole position, and one that every such position has."""
        self.count = self.turn = 0
        whole, widest = self.root, 0
        for at in range(self.entries):
            token, bits = mix(self.columns[at], self.numbers[at]), self.bits[self.columns[at] & TRAIT_MASK]
            whole, widest = whole + token, max(widest, bits)
            if bits <= (WIDE if self.pairs_all else VAST) and not self.dull[token & TRAIT_MASK]:
                self._add(token, 1.0)
            for seat, sign in enumerate(self.turns):
                self.turn = seat if token == sign else self.turn
        self.paired = self.count
        for at in range(self.entries):
            self._add_smooth(self.columns[at], self.numbers[at])
        self.paired = self.count if self.pairs_all else self.paired
        for at in range(self.entries if self.pairs_all else 0):
            if self.bits[self.columns[at] & TRAIT_MASK] > WIDE:
                self._add(mix(self.columns[at], self.numbers[at]), FAINT)
        self._add(whole & MASK, FAINT if widest > WIDE else 2.0)
        self._add(0, 1.0 if self.pairs_all else LONE)

    def _add_smooth(self, column: int, number: int) -> None:
        """Add the tokens by which a number shares what it learns with those near it, and those beyond any met."""
        if (bits := self.bits[column & TRAIT_MASK]) > 1:
            strength = 1.0 if self.pairs_all else LONE if bits > WIDE else FAINT * LONE
            slope = (number - self.middles[column & TRAIT_MASK]) / (1 << bits - 1)
            self._add(mix(column ^ SLOPE, 0), strength * max(-4.0, min(slope, 4.0)))
        if bits > WIDE:
            shift = max(bits - 3, 3)
            point, part = number >> shift, (number & (1 << shift) - 1) / (1 << shift)
            self._add(mix(column ^ GRID, point), ON_THE_GRID * (1 - part))
            self._add(mix(column ^ GRID, point + 1), ON_THE_GRID * part)

    def _add(self, token: int, strength: float) -> None:
        self.tokens[self.count], self.strengths[self.count] = mix(self.root, token) | 1, strength
        self.count += 1


def _is_tally(member: Any) -> bool:
    """Return whether a member is a pair that ends with a number, which is read as an item of a dict is."""
    return form_of(member) == SEQUENCE and len(member) == 2 and by_type(form_of, member[1]) == NUMBER


def _whole(value: Any) -> int:
    """Return a whole number as it is and a float in sixteenths, within what a hash can hold; or 0 for all else."""
    if (form := form_of(value)) not in (NUMBER, REAL):
        return 0
    return int(max(-MASK, min(16 * value if form == REAL else value, MASK)))


class _Observer(FeatureReader):
    """Reads every sequence by place, and notes which vary in length, and which are not sorted."""

    def __init__(self) -> None:
        super().__init__(FeatureSchema())
        self.lengths, self.unsorted = defaultdict[int, set[int]](set), set[int]()
        self.taken = defaultdict[int, set[int]](set)

    def read_choice(self, move: Any, options: Any, place: int, about: Any, seat: int, sees: Any) -> None:
        super().read_choice(move, options, place, about, seat, sees)
        self.taken[code_of(about)].add(self.option)

    def _is_ordered(self, column: int, items: Sequence[Any]) -> bool:
        self.lengths[column].add(len(items))
        with suppress(TypeError, ValueError):
            if all(one <= other for one, other in pairwise(items)):
                return len(items) <= MOST_FIXED
        self.unsorted.add(column)
        return len(items) <= MOST_FIXED

    def schema(self) -> FeatureSchema:
        fixed = {column: max(own) for column, own in self.lengths.items() if len(own) == 1}
        ordered = {
            column
            for column, length in fixed.items()
            if length <= 2 or (column in self.unsorted and length <= MOST_FIXED)
        }
        few = tuple(root for root, own in self.taken.items() if len(own) <= FEW_OPTIONS)
        return FeatureSchema(tuple(sorted(ordered)), tuple(sorted(self.unsorted - ordered)), few=few)


Entries = list[tuple[int, int]]


def _trial(game: Game, reader: FeatureReader) -> tuple[dict[int, list[Entries]], dict[int, list[Entries]]]:
    """Return the entries of positions in games at random, by their root; and those of states, by who chooses there."""
    by_root, by_seat = defaultdict[int, list[Entries]](list), defaultdict[int, list[Entries]](list)
    seats, lots = list[int](), np.random.default_rng(0)

    def kept() -> Entries:
        columns, numbers = (own[: reader.entries].tolist() for own in (reader.columns, reader.numbers))
        by_root[reader.root].append(entries := list(zip(columns, numbers, strict=True)))
        return entries

    def choose(asked: Decision) -> int:
        seats.append(asked.seat or 0)
        place = int(lots.integers(len(asked.options)))
        reader.read_choice(None, asked.options, place, asked.about, asked.seat or 0, asked.sees)
        kept()
        return place

    for record, _ in islice(trial_moves(game, choose=choose), TRIAL_MOVES):
        reader.read_state(record.state)
        by_seat[seats[0] if seats else 0].append(kept())
        seats.clear()
        if sum(map(len, by_root.values())) > 2 * TRIAL_MOVES:
            break
    return by_root, by_seat


def _shares(positions: Sequence[Entries]) -> Counter[int]:
    """Return the percentage of some positions that has each token, rounded down."""
    met = Counter(entry for entries in positions for entry in set(entries))
    return Counter({mix(*entry): 100 * times // len(positions) for entry, times in met.items()})


def _turns(by_seat: dict[int, list[Entries]], seats: int) -> Iterable[int]:
    """Yield for each seat a token that nearly always comes with its choices, and seldom with another's; or -1."""
    for seat in range(1, seats + 1):
        others = [entries for other, own in by_seat.items() if other not in (0, seat) for entries in own]
        leads = (_shares(by_seat[seat]) - _shares(others)).most_common(1) if others else []
        yield leads[0][0] if leads and leads[0][1] > 80 else -1


def schema_of(game: Game, seats: int) -> FeatureSchema:
    """Return a game's FeatureSchema, by reading the same trial games twice: for their sequences, then their numbers."""
    _trial(game, observer := _Observer())
    by_root, by_seat = _trial(game, FeatureReader(observer.schema()))
    common = [own for own in by_root.values() if len(own) >= FEWEST_SAMPLES]
    dull = {token for own in common for token, share in _shares(own).items() if share == 100}
    seen = defaultdict[int, set[int]](set)
    for column, number in {entry for own in by_root.values() for entries in own for entry in entries}:
        seen[column].add(number)
    bits = {column: (max(own) - min(own)).bit_length() for column, own in seen.items()}
    widths = [bits[entry[0]] for entries in by_root[STATE] for entry in entries if mix(*entry) not in dull]
    tokens = sum(1 + (own > 1) + 2 * (own > WIDE) for own in widths) / len(by_root[STATE])
    return observer.schema()._replace(
        dull=tuple(sorted(dull)),
        ranges=tuple(
            (column, bits[column], (min(own) + max(own)) // 2) for column, own in sorted(seen.items())
        ),
        pairs_all=tokens <= FEW_TOKENS,
        turns=tuple(_turns(by_seat, seats)),
    )
