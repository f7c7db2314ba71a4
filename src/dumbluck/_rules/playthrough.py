"""One game, move by move, from random or scripted rolls."""

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeGuard

from .._base.errors import STOPPED_AFTER_100, GameError, brief, listing, plural
from .._base.result import FrozenDict, Result, workings
from .deck import Card, Deck, left_in
from .die import Die, Face
from .fields import written
from .game import Game, caption
from .move import Ending, Interruption, Record, Scripted, Source, State, at_random
from .policy import Chooser, Decision, Taken, named, names_of, only_one, place_among
from .referee import RuleError, play_move
from .sight import EVERYTHING
from .state import copied
from .survey import GameInfo
from .values import Amount, identity, shown

MOST_MOVES, SOME_MOVES = 100_000, 20


@dataclass(frozen=True)
class Step:
    """One move: from `state`, these `rolls` and `choices` added `counts` and led to `next` (None at the end).

    `said` is what the rule told `move.say`.
    """

    state: State
    rolls: tuple[Face, ...]
    choices: tuple[Any, ...]
    counts: Mapping[str, float]
    next: State | None
    said: tuple[str, ...] = ()


class Thrown(NamedTuple):
    """A die's face or a card, as it came."""

    face: Face
    is_card: bool


Event = Thrown | Taken | str  # the last is what the rule said


def step_of(
    state: State, events: Sequence[Event], counts: Mapping[str, Amount], onward: State | None
) -> Step:
    rolls = tuple(event.face for event in events if isinstance(event, Thrown))
    choices = tuple(event.option for event in events if isinstance(event, Taken) and event.options[1:])
    said = tuple(event for event in events if isinstance(event, str))
    return Step(state, rolls, choices, _shown(counts), onward, said)


def is_named(faces: Iterable[Face], said: Iterable[str]) -> bool:
    """Return whether what a rule has said names all these faces, as often as they came."""
    words = Counter(re.findall(r"seat \d+|\w+", " ".join(said).lower()))
    return bool(words) and Counter(re.findall(r"\w+", " ".join(map(written, faces)).lower())) <= words


def known_to(seat: int, moves: Sequence[Sequence[Event]]) -> tuple[int, list[list[Event]]]:
    """Return how many moves began in a state that a seat knows, and the events of each move that it knows of.

    With secrets, those are what the rule said, and the seat's own choices with what it saw at them. But at a choice
    without `sees` it knew everything, so all up to the last of those is kept.
    """

    def is_own(event: Event) -> TypeGuard[Taken]:
        return isinstance(event, Taken) and (event.seat or 1) == seat

    timeline = [((move, at), event) for move, own in enumerate(moves) for at, event in enumerate(own)]
    if all(event.sees is EVERYTHING for _, event in timeline if isinstance(event, Taken)):
        return len(moves) + 1, list(map(list, moves))
    known = max(
        (when for when, event in timeline if is_own(event) and event.sees is EVERYTHING), default=(-1, 0)
    )
    kept: list[list[Event]] = [[] for _ in moves]
    for when, event in timeline:
        if when <= known or is_own(event) or isinstance(event, str):
            kept[when[0]].append(event)
    return known[0] + 1, kept


class PlaythroughWorkings(NamedTuple):
    """What the page of a Playthrough needs beside its moves."""

    info: GameInfo  # with the seats whose best policy has made choices
    stopped: str  # why the game is not finished
    events: tuple[tuple[Event, ...], ...] = ()  # of each move, in order

    @property
    def taken(self) -> list[Taken]:
        return [event for move in self.events for event in move if isinstance(event, Taken)]


@dataclass(frozen=True)
class Playthrough(Result[PlaythroughWorkings]):
    """One game. It is not `finished` if the rolls ran out, it got stuck, or it reached the move limit."""

    game: Game
    moves: tuple[Step, ...]
    counters: Mapping[str, float]
    outcome: str | None
    finished: bool
    seed: int | None  # None when the rolls were given
    _workings: PlaythroughWorkings

    def __repr__(self) -> str:
        return f"<Playthrough of {self.game.name!r}: {dict(self.counters)}>"


class MoveRecorder:
    """Plays moves with rolls and choices from scripts where it has them, and notes what happened in the latest."""

    def __init__(
        self, seed: int, chooser: Chooser, rolls: Sequence[Face] | None = None, choices: Sequence[Any] = ()
    ) -> None:
        self.rolls, self.choices = None if rolls is None else deque(rolls), deque(choices)
        self.events: list[Event] = []
        # This is told of each choice that no policy makes.
        self.noted: Callable[[Decision, int], object] | None = None
        self._luck = at_random(seed, chooser)
        source = Source(
            self._face, self._card, self._option, self._luck.lot, None, self.events.append, self.events.append
        )
        self._move = Scripted(source)

    @property
    def fell(self) -> list[Face]:
        """The faces and cards in the order that they came, which a pool forgets."""
        return [event.face for event in self.events if isinstance(event, Thrown)]

    @property
    def taken(self) -> list[Taken]:
        """The choices that had more than one option."""
        return [event for event in self.events if isinstance(event, Taken) and event.options[1:]]

    def play(self, game: Game, record: Record) -> Step:
        """Play one move. Raises an Interruption, with a GameError in it unless the rolls have just run out."""
        self.events.clear()
        after = play_move(game, record, self._move)
        return step_of(record.state, self.events, record.counts, None if record.ending else after)

    def _face(self, die: Die) -> Face:
        face = self._luck.face(die) if self.rolls is None else _thrown(die, self.rolls)
        self.events.append(Thrown(face, is_card=False))
        return face

    def _card(self, deck: Deck) -> Card:
        card = self._luck.card(deck) if self.rolls is None else _turned_up(deck, self.rolls)
        self.events.append(Thrown(card, is_card=True))
        return card

    def _option(self, decision: Decision) -> int:
        place = self._chosen(decision) if decision.options[1:] else 0
        if self.noted:
            self.noted(decision, place)
        return place

    def _chosen(self, decision: Decision) -> int:
        try:
            if not self.choices:
                return self._luck.option(decision)
            if (place := _find(entry := self.choices.popleft(), decision.options)) is None:
                offered = listing(map(brief, decision.options), last="or")
                raise GameError(f"{brief(entry)} is not on offer. Choose {offered}.")
        except GameError as error:
            raise Interruption(error) from None
        return place


def _thrown(die: Die, rolls: deque[Face]) -> Face:
    place = _find(rolls[0], die.faces) if rolls else None
    if place is not None:
        rolls.popleft()
        return die.faces[place]
    if workings(die).usual is not None:
        return workings(die).usual
    if not rolls:
        raise Interruption
    faces = listing(die.faces, last="or")
    raise Interruption(GameError(f"The die has no face {brief(rolls[0])}. It shows {faces}."))


def _turned_up(deck: Deck, rolls: deque[Face]) -> Card:
    if not rolls:
        raise Interruption
    cards = list(left_in(deck))
    if (place := _find(entry := rolls.popleft(), cards)) is None:
        left = listing(map(spelling, cards), 13)
        raise Interruption(GameError(f"There is no {brief(entry)} in the deck. It has {left} left."))
    return cards[place]


def spelling(value: Any) -> str:
    """Return a face or an option as it is typed in a comma-separated list: (1, 2) is 1+2."""
    if isinstance(value, tuple | list | frozenset):
        return "+".join(map(spelling, sorted(value) if isinstance(value, frozenset) else value)) or "none"
    return str(value)


def _find(entry: Any, offered: Sequence[Any]) -> int | None:
    """Return the place of a scripted entry among the faces or options. Text matches any of their spellings."""
    if (place := place_among(entry, offered)) is not None:
        return place
    typed = named(entry).strip()
    forms = [names_of(offered), *(list(map(spell, offered)) for spell in (spelling, named, written, repr))]
    for tidy in (str, _loosely):
        for form in forms:
            if places := [place for place, text in enumerate(form) if tidy(text) == tidy(typed)]:
                return only_one(entry, offered, places)
    return None


def _loosely(text: str) -> str:
    """Return text without case, commas, or brackets round a single entry."""
    words = " ".join(text.lower().replace(",)", ")").replace(",", " ").split())
    return re.sub(r"^\(([^ ()]*)\)$", r"\1", words) or "none"


def play_through(
    game: Game, table: MoveRecorder, seed: int | None, stuck: Callable[[State], bool]
) -> Playthrough:
    """Play one game to its end, or as far as it will go."""
    steps: list[Step] = []
    state: State | Ending = game.start
    stopped, events = "", list[tuple[Event, ...]]()
    totals: dict[str, Amount] = dict.fromkeys(game.counters, 0)
    calm: dict[Hashable, int] = {}  # the moves since the last roll or choice, by the identity of their states
    while not isinstance(state, Ending) and not (
        stopped := _reason_to_stop(game, table, state, steps, stuck, calm)
    ):
        try:
            step = _play_one(game, record := Record(state), table, steps)
        except Interruption:
            stopped = "The rolls ran out before the game ended."
            break
        for name, amount in record.counts.items():
            totals[name] = totals.get(name, 0) + amount
        steps.append(step)
        events.append(tuple(table.events))
        if record.history:
            calm.clear()
        else:
            calm[identity(state)] = len(steps)
        state = record.ending or copied(step.next)
    for script, noun in ((table.rolls, "roll"), (table.choices, "choice")):
        if script and not stopped:
            raise GameError(
                f"The game ended after {plural(len(steps), 'move')}, with {plural(len(script), noun)} "
                f"left over: {listing(script)}. Check the {noun}s and the settings."
            )
    outcome = state.outcome if isinstance(state, Ending) else None
    commentary = PlaythroughWorkings(GameInfo(game), stopped, tuple(events))
    return Playthrough(game, tuple(steps), _shown(totals), outcome, not stopped, seed, commentary)


def _shown(counts: Mapping[str, Amount]) -> Mapping[str, float]:
    return FrozenDict({name: shown(amount) for name, amount in counts.items()})


def _reason_to_stop(
    game: Game,
    table: MoveRecorder,
    state: State,
    steps: list[Step],
    stuck: Callable[[State], bool],
    calm: Mapping[Hashable, int],
) -> str:
    """Return a sentence on why play should not go on from here, or "" if it should."""
    if len(steps) >= MOST_MOVES + len(table.rolls or ()):
        return f"The game was stopped after {len(steps):,} moves."
    if not game.board and stuck(game.start):  # it may be meant to go on for ever
        shown = table.rolls is None and len(steps) >= SOME_MOVES
        more = STOPPED_AFTER_100 + " plays 100."
        return (
            (f"The game can never end, and these are its first {len(steps)} moves. " + more) if shown else ""
        )
    if not table.rolls and stuck(state):
        return f"The game is stuck: it can never end from {caption(game, state)}."
    if calm and (move := calm.get(identity(state))):
        return f"The game can never end: it is back where it was before move {move:,}, with no chance in between."
    return ""


def _play_one(game: Game, record: Record, table: MoveRecorder, steps: list[Step]) -> Step:
    """Play the next move. A mistake in the rule or in a script is raised with its place in the game."""
    try:
        return table.play(game, record)
    except RuleError as error:
        raise error.after([face for step in steps for face in step.rolls]) from None
    except Interruption as interruption:
        if interruption.args:
            raise type(interruption.args[0])(f"Move {len(steps) + 1}: {interruption.args[0]}") from None
        if table.fell:
            raise GameError(
                f"The rolls ran out in the middle of move {len(steps) + 1}, after {listing(table.fell)}. "
                "Give one entry for every die thrown or card drawn."
            ) from None
        raise
