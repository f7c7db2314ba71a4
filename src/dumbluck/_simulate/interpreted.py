"""Playing the rule itself, in Python: for games that have no Chain and do not compile."""

import math
import random
from bisect import bisect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np

from .._analysis.purity import Containment
from .._base.errors import GameError
from .._base.result import workings
from .._rules import watchdog
from .._rules.deck import Card, Deck, stocked
from .._rules.die import Die, Face
from .._rules.game import Game
from .._rules.move import (
    MOST_RANDOM_ROLLS,
    Ending,
    Interruption,
    Move,
    Option,
    Record,
    Scripted,
    begin,
    drawing_by,
    interrupt,
    never_ends,
)
from .._rules.policy import Offer, Picked, Policy, Pool, faces_in
from .._rules.referee import play_move
from .._rules.sight import EVERYTHING
from .._rules.state import Cycle, as_offered
from .._rules.values import Amount, is_hashable, parts_for
from .engine import MOVE_LIMIT, MOVES, UNFINISHED, Engine, Rows

AT_A_TIME = 100_000  # moves; fewer are not worth starting another process for


class LiveOffer:
    """An Offer in a move that changes the game's only copy of its state. It interrupts where that would show."""

    __slots__ = ("_record", "about", "options", "seat")

    def __init__(self, options: tuple[Any, ...], about: str | None, seat: int | None, record: Record) -> None:
        self.options, self.about, self.seat, self._record = options, about, seat, record

    @property
    def state(self) -> Any:
        return state if is_hashable(state := self._record.state) else interrupt()

    @property
    def rolls(self) -> tuple[Face, ...]:
        return tuple(faces_in(self._record.history))

    def __repr__(self) -> str:
        interrupt()


class FastRandomMove(Scripted):
    """The Move that goes at random, with a short way through the commonest calls. All else is left to `Scripted`."""

    def __init__(self, seed: int, trusted: bool = False) -> None:
        """`trusted` is as for `play_out`."""
        self._random, self._trusted = random.Random(seed), trusted
        self._uniform = self._random.random
        super().__init__(drawing_by(self._uniform))

    def roll(self, die: Die) -> Face:
        history = self._record.history
        if type(die) is not Die or (sides := die._workings).cut or len(history) > MOST_RANDOM_ROLLS:  # noqa: SLF001
            return super().roll(die)
        history.append(face := die.faces[bisect(sides.cumulative, self._uniform())])
        return face

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        if len(self._record.history) > MOST_RANDOM_ROLLS:
            raise never_ends("rolled")
        faces, sides, uniform = die.faces, workings(die), self._uniform
        thrown = [faces[bisect(sides.cumulative, uniform())] for _ in range(n)]
        thrown.sort(key=sides.rank.__getitem__)
        return tuple(thrown)

    def draw(self, deck: Deck) -> tuple[Card, Deck]:
        history = self._record.history
        if type(deck) is not Deck or not (stock := deck._workings).size or len(history) > MOST_RANDOM_ROLLS:  # noqa: SLF001
            return super().draw(deck)
        kinds, (*left,), size = stock
        left[place := bisect([*accumulate(left)], int(self._uniform() * size))] -= 1
        history.append(Pool((card := kinds.cards[place],)))
        return card, stocked(kinds, tuple(left), size - 1)

    def shuffle(self, cards: Iterable[Option]) -> tuple[Option, ...]:
        if type(cards) not in (list, tuple) or self._is_watched:
            return super().shuffle(cards)
        self._record.history.append(Pool(order := self._shuffle(cards)))
        return order

    def _shuffle(self, deck: Iterable[Option]) -> tuple[Option, ...]:
        if len(self._record.history) > MOST_RANDOM_ROLLS:
            raise never_ends("shuffled")
        self._random.shuffle(order := list(deck))
        return tuple(order)

    @cached_property
    def _is_watched(self) -> bool:
        """Whether a policy may read the history, which must then be just what every other Move would write."""
        return any(policy.decide for policy in self._policies.values())

    def _offer(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> Offer:
        if self._trusted and self._record.sees is EVERYTHING:
            return cast(Offer, LiveOffer(as_offered(options), about, seat, self._record))
        return super()._offer(options, about, seat)

    def _follow(self, policy: Policy, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        if policy.decide:
            return super()._follow(policy, options, about, seat)
        self._record.history.append(Picked(place := int(self._uniform() * len(options))))
        return place


class Played(NamedTuple):
    """One game's totals, and how it ended."""

    counts: dict[str, Amount]
    ending: Ending | None  # None if the game is unfinished
    limited: bool = False  # whether it was stopped at the limit on moves, rather than proven endless
    moves: int = 0  # if it is finished


def play_out(game: Game, move: Move, limit: int, trusted: bool = False) -> Played:
    """Play one game, until it ends, comes round to an earlier state with no chance in between, or reaches the limit.

    A `trusted` rule is called directly, and keeps one copy of the state for the whole game. Its mistakes are raised as
    they come, unexplained.
    """
    record, rule, cycle = Record(state := game.start), game.rule, Cycle()
    if not watchdog.awake:
        watchdog.wake()
    begin(move, record, workings(game).policies)
    history, calm = record.history, 0
    for moves in range(1, limit + 1):
        record.state = state
        state = rule(state, move) if trusted else play_move(game, record, move)
        if record.ending or state is None:
            if trusted and not (record.ending and state is None):
                raise GameError("The rule must return the next state, or else move.end().")
            return Played(record.counts, record.ending, False, moves)
        if history:
            history.clear()
            calm = 0
        elif cycle.closes(state, calm := calm + 1):
            return Played(record.counts, None)
    return Played(record.counts, None, limited=True)


class PythonEngine(Engine):
    """Plays the user's own function, in worker processes."""

    steps = 2500
    threads = False

    def __init__(self, game: Game, moves: float = 400) -> None:
        """`moves` is about how long a game is."""
        self.game, self.chunk = game, math.ceil(AT_A_TIME / moves)

    def _play(self, seed: int, games: int) -> list[Played]:
        """Return so many games. If trusting the rule goes wrong, the same games are played again with every check."""
        if (proof := Containment(self.game)).proven:
            move, played = FastRandomMove(seed, trusted=True), None
            with suppress(Exception, SystemExit, Interruption):
                played = [play_out(self.game, move, MOVE_LIMIT, trusted=True) for _ in range(games)]
            if proof.caches_hold() and played:
                return played
        move = FastRandomMove(seed)
        return [play_out(self.game, move, MOVE_LIMIT) for _ in range(games)]

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        """Play the games one by one, and turn their totals into columns of whole parts."""
        totals, ends, limited, moves = zip(
            *self._play(int.from_bytes(seed.generate_state(4).tobytes()), games), strict=True
        )
        endings: dict[Any, int] = {}
        ending = [endings.setdefault(end.outcome, len(endings)) if end else UNFINISHED for end in ends]
        columns = {name: [total.get(name, 0) for total in totals] for name in counters}
        columns |= {MOVES: list(moves)} if MOVES in counters else {}
        parts = {name: parts_for(column, name) for name, column in columns.items()}
        try:
            counts = {
                name: np.array([int(total * parts[name]) for total in columns[name]], np.int64)
                for name in parts
            }
        except OverflowError:
            raise GameError("A counter passed 9e18 in one game. Count in larger units.") from None
        fractional = {name: own for name, own in parts.items() if own > 1}
        fired = frozenset[str]().union(*totals)
        return Rows(counts, np.array(ending), tuple(endings), fractional, np.array(limited), fired)
