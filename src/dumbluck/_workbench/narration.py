"""A game in words, a line for each move, as Watch and Play show it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from .._answers.figures import LENGTHS
from .._base.errors import listing
from .._base.result import workings
from .._boards.game import house_of
from .._boards.rule import RESTART, MidTurn, held, streak_after
from .._boards.settings import House
from .._rules import move
from .._rules.board import square_of
from .._rules.fields import ROWS, fields_of, written
from .._rules.game import Description, Game, description
from .._rules.move import Ending, Interruption, Record
from .._rules.playthrough import Event, MoveRecorder, Step, Thrown, is_named
from .._rules.policy import MOST_SEATS, Chooser, Taken, named, names_of
from .._rules.survey import GameInfo, winner
from .._views import words
from .._views.pages.play import ALONE, event_words

Line = dict[str, Any]  # one move, as the page shows it

SEATS: Mapping[int | None, str] = {seat: f"seat {seat}" for seat in range(1, MOST_SEATS + 1)}
TOLD_AS_EVENTS = ("climb", "respin", "take")  # a board's options that show in what happens next


def labels_of(options: Sequence[Any]) -> list[str]:
    """Return the options as the page names them: (1 3) is "1, 3", and full_house is "full house", unless two clash."""
    names = names_of(options)
    labels = [
        ", ".join(map(named, option)) if type(option) is tuple and name == named(option) and option else name
        for option, name in zip(options, names, strict=True)
    ]
    labels = [label.replace("_", " ") for label in labels]
    return labels if len(set(labels)) == len(set(names)) else names


class Narrator(MoveRecorder):
    """Plays one move at a time, and words it. On a board, it also keeps each seat's square in `tokens`."""

    def __init__(
        self, game: Game, players: int, seed: int, chooser: Chooser, seats: Mapping[int | None, str] = SEATS
    ) -> None:
        """`seats` has the words for each seat that chooses, where a line would not otherwise say who did."""
        super().__init__(seed, chooser)
        self.game, self.seats = game, seats
        self.house = house_of(game) if game.board else None
        self.start = self.tokens = [square_of(game.start)] * players if self.house else []

    def step(self, game: Game, state: move.State) -> Step:
        """Play one move of this game, or of a duel in which each seat plays this game."""
        self.record = Record(state)
        try:
            return self.play(game, self.record)
        except Interruption as stop:
            raise stop.args[0] from None

    def line(self, step: Step, seat: int | None, on_swap: str = ALONE) -> Line:
        """Return the line for the latest move, and move the seat's token. `on_swap` follows a swap square's label.

        On a board, `squares` are those that the token touches, and `frames` has every token's square at each.
        """
        line = self.told(self.events, list(_counts_text(self.game, step))) | {"seat": seat}
        if not self.house:
            after = Description("") if step.next is None else position(self.game, step.next)
            return line | {"after": "" if after.diagram else after.caption, "diagram": after.diagram}
        spin = BoardMove(self.house, step)
        declined = (self._choice_text(taken) for taken in self.taken if taken.option not in TOLD_AS_EVENTS)
        told = [
            *spin.surprises(),
            *declined,
            event_words(self.game, step, on_swap),
            *spin.reasons(),
        ]
        here, squares = square_of(step.state), spin.squares()
        way = f"on {here}" if here == squares[-1] else f"from {here} to {squares[-1]}"
        events = "; ".join(filter(None, told))
        frames = [self.tokens_with(seat or 1, square) for square in squares]
        self.tokens = frames[-1]
        return line | {"text": f"{way}: {events}" if events else way, "squares": squares, "frames": frames}

    def tokens_with(self, seat: int, square: int) -> list[int]:
        """Return every token's square, with this seat's moved to `square`. Seats count from 1."""
        return [*self.tokens[: seat - 1], square, *self.tokens[seat:]]

    def told(self, events: Sequence[Event], counts: Sequence[str] = ()) -> Line:
        """Return the rolls and the text of a move, or of part of one. What the rule has said is not repeated."""
        faces = [event.face for event in events if isinstance(event, Thrown)]
        if self.house:  # its second roll only says whether the spin was a close call
            return {"rolls": " ".join(map(written, faces[:1])), "text": ""}
        said, parts = [event for event in events if isinstance(event, str)], list[str]()
        for event, following in zip_longest(events, events[1:]):
            if isinstance(event, str):
                parts.append(event)
            elif isinstance(event, Taken) and event.options[1:]:
                is_told = isinstance(following, str) and is_named([event.option], [following])
                parts += [self._choice_text(event)] * (not is_told)
        parts += counts
        text = " ".join(map(_sentence, filter(None, parts))) if said else "; ".join(parts)
        return {"rolls": "" if is_named(faces, said) else " ".join(map(written, faces)), "text": text}

    def _choice_text(self, taken: Taken) -> str:
        """Return the option taken, after what was asked unless that names it, as "Roll or hold" does."""
        option, asked = labels_of(taken.options)[taken.place], str(taken.about or "")
        speaks_for_itself = not asked or option.lower() in re.findall("[a-z]+", asked.lower())
        told = option if speaks_for_itself else f"{asked[0].lower()}{asked[1:]}: {option}"
        return f"({self.seats[taken.seat]}) {told}" if taken.seat in self.seats else told


class BoardMove:
    """Explains one move on a board by the house rules."""

    def __init__(self, house: House, step: Step) -> None:
        self.house, self.step, self.here = house, step, square_of(step.state)
        self.spun = "spins" in step.counts  # or else the turn was missed
        self.face: Any = step.rolls[0] if self.spun else None
        streak = step.state.streak if isinstance(step.state, MidTurn) else 0
        self.restarts = self.spun and streak_after(house, streak, step.rolls[0]) == RESTART
        advances = self.spun and not self.restarts
        self.overshoot = max(self.here + int(step.rolls[0]) - house.board.squares, 0) if advances else 0
        self.bounces = self.overshoot > 0 and house.finish == "bounce" and "stays" not in step.counts

    def surprises(self) -> Iterator[str]:
        """Yield why the token did not simply go forward by its spin."""
        if self.restarts:
            yield f"{self.house.restart_after} in a row, so back to the start"
        if self.bounces:
            yield f"{self.overshoot} too many, so it bounces back from {self.house.board.squares}"

    def reasons(self) -> Iterator[str]:
        """Yield why the token stays, or has another spin."""
        house, here, face = self.house, self.here, self.face
        if "stays" in self.step.counts:
            if held(house, here, face):
                yield f"it waits for a {listing(house.special[here].numbers, last='or')}"
            elif house.enter_on and here == house.board.start and face not in house.enter_on:
                yield f"it takes a {listing(sorted(house.enter_on), last='or')} to start"
            elif house.finish == "exact" and self.overshoot:
                yield f"that is {self.overshoot} too many"
        if isinstance(self.step.next, MidTurn) and face in house.again_on:
            yield f"a {face} earns another spin"

    def squares(self) -> list[int]:
        """Return the squares that the token touches, ending with the one that it stops on."""
        board, rests = self.house.board, None if self.step.next is None else square_of(self.step.next)
        counted = (name.partition("_") for name in self.step.counts)
        met = (int(square) for kind, _, square in counted if kind in ("ladder", "chute", "special"))
        passed = [board.squares] * self.bounces + [square for square in met if square != rests]
        return [*passed, board.win_on if rests is None else rests]


def spaced(name: str) -> str:
    return name.replace("_", " ")


def _sentence(text: str) -> str:
    return words.heading(text) + "." * (text[-1] not in ".!?:")


def position(game: Game, state: move.State) -> Description:
    """Return a state in the game's own words, or else as "sides 5, seat 2"."""
    return description(game, state) if workings(game).describe else Description(_fields_text(state))


def _fields_text(state: Any) -> str:
    if type(state) in ROWS or not (fields := fields_of(state)):
        return words.value_words(state)
    return ", ".join(f"{spaced(name)} {_fields_text(part)}" for name, part in fields.items())


def _counts_text(game: Game, step: Step) -> Iterator[str]:
    """Yield what a move added to each counter that is shown, but for those that only count its length."""
    shown = GameInfo(game, tuple(step.counts), proven=True).shown
    for name, amount in step.counts.items():
        if amount and name not in LENGTHS and name in shown:
            yield f"{spaced(name)} {'+' * (amount > 0)}{words.amount(amount)}"


def game_over(game: Game, end: Ending, counts: Mapping[str, float]) -> str:
    """Return the last line of one player's game: how it ended, and its totals."""
    seat = winner(end.outcome)
    how = f"seat {seat} wins" if seat else spaced(end.outcome or "")
    names = (name for name in game.counters or counts if name in counts or not game.board)
    totals = ", ".join(f"{spaced(name)} {words.amount(counts.get(name, 0))}" for name in names)
    return (f"Game over: {how}." if how else "Game over.") + f" Totals: {totals}." * bool(totals)
