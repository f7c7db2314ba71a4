"""Playing one move of a rule, along one path or along every branch, and explaining mistakes in the user's own lines.

A rule is ordinary Python, which cannot be forked. So the branches of a move are listed by a depth-first search that
plays the rule again from its start for each of them.
"""

import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from traceback import extract_tb, walk_stack
from types import FrameType
from typing import Any, Protocol, Self

from .._base.errors import GameError, TooBig, brief
from .._base.result import workings
from . import source, watchdog
from .deck import Deck, Hand, hands, orders
from .die import Die, Face, Throws, pool
from .fields import in_brief
from .game import Game, Rule, functions_of
from .move import Ending, Interruption, Move, Record, Scripted, Source, State, begin, interrupt
from .policy import Decision, PolicyError, faces_in
from .sight import EVERYTHING
from .source import SourceLine, cite, is_users
from .state import Copy, copied, fixed_parts


class RuleError(GameError):
    """A mistake in a rule."""

    def after(self, faces: Sequence[Face]) -> "RuleError":
        """Return the same error, with the rolls that lead from the start to its state."""
        if not faces:
            return self
        rolls = ",".join(map(str, faces[-60:]))
        return type(self)(f"{self} The game got there by rolling {'...' * (len(faces) > 60)}{rolls}.")


class TooManyPaths(TooBig):
    """It is the ways through its moves that make a game too big, rather than its states."""


class EndlessMove(RuleError, TooManyPaths):
    """A move has no end of paths. It can still be played."""


def play_move(game: Game, record: Record, move: Move, rule: Rule | None = None) -> State | Ending:
    """Play one move from the record's state, and return the next state or the ending.

    `rule` may be a rewritten copy of the game's own. Any mistake in it is raised as a RuleError.
    """
    if not watchdog.awake:
        watchdog.wake()
    begin(move, record, workings(game).policies)
    try:
        hash(state := record.state)
        copy = None
    except TypeError:
        state = (copy := Copy(state)).state
    try:
        after = (rule or game.rule)(state, move)
        if copy:
            copy.check_sharing()
    except EndlessMove as error:
        raise EndlessMove(str(mistake(game, record, str(error), place_of(error)))) from None
    except TooBig:
        raise
    except (Exception, SystemExit) as error:
        problem = str(error) if isinstance(error, GameError) else f"{type(error).__name__}: {error}."
        raise mistake(game, record, problem, place_of(error)) from None
    if after is None:
        if record.ending:
            return record.ending
        even = ", even if it was changed in place" if copy else ""
        raise mistake(game, record, f"The rule returned nothing. Return the next state{even}, or move.end().")
    if record.ending:
        raise mistake(
            game, record, f"The rule called move.end() but returned {brief(after)}. Return move.end()."
        )
    return after


def play_game(game: Game, move: Move) -> Iterator[Record]:
    """Play one game from its start, and yield the record of each move. The last has an `ending`, if the game ends."""
    state: State | Ending = game.start
    while type(state) is not Ending:
        state = play_move(game, record := Record(state), move)
        yield record


def replayed(game: Game, record: Record) -> tuple[Record, State | Ending]:
    """Play a whole move again with the same rolls and choices. Return its new record, and where it leads."""
    again = Record(record.state)
    return again, play_move(game, again, Scripted(history=record.history))


def replayed_until(game: Game, state: State, history: Iterable[Any]) -> tuple[Record, SourceLine | None]:
    """Play the beginning of a move again. Return its record so far, and the line that rolls or chooses next."""
    record = Record(state)
    try:
        play_move(game, record, Scripted(Source(interrupt, interrupt, interrupt, interrupt), history))
    except Interruption as wait:
        return record, place_of(wait)
    return record, None


def mistake(game: Game, record: Record, problem: str, place: SourceLine | None = None) -> RuleError:
    """Return an error that names the line, the state and this move's rolls."""
    faces = faces_in(record.history)
    rolled = (
        f", after rolling {','.join(map(str, faces[:12]))}{' and more' * (len(faces) > 12)}" if faces else ""
    )
    where = cite(place or _last_line(game, record))
    return RuleError(f"{where}{problem} In state {in_brief(record.state)}{rolled}.")


def place_of(error: BaseException) -> SourceLine | None:
    """Return the innermost line of the user's own code in a traceback."""
    if isinstance(error, PolicyError) and error.place:
        return error.place
    frames = extract_tb(error.__traceback__)
    own = [frame for frame in frames if source.is_users(frame.filename)]
    return (own[-1].filename, own[-1].lineno or 0) if own else None


def _last_line(game: Game, record: Record) -> SourceLine | None:
    """Return the line at which the rule returned."""
    begin(replay := Scripted(history=record.history), Record(record.state), workings(game).policies)
    return source.last_return(partial(game.rule, copied(record.state), replay))


def outside_state(game: Game, record: Record) -> RuleError:
    """Return the error for a move that went differently when it was played again."""
    who = "the rule or a policy" if workings(game).policies else "the rule"
    problem = (
        f"The same state and rolls gave two different results, so {who} uses its own randomness or "
        "something outside the state. Roll with move.roll, and keep all that changes in the state."
    )
    if type(record.state).__module__ != "builtins" and not isinstance(record.state, tuple):
        problem += (
            " A class of states must be a NamedTuple, or have @dataclass above it: plain, or frozen=True."
        )
    return mistake(
        game, record, problem, next(filter(None, map(source.outside_write, functions_of(game))), None)
    )


def check_randomness(game: Game) -> None:
    """Refuse a rule that loses a shuffle, or can reach a random generator: replaying would miss a rare draw."""
    if place := source.lost_shuffle(game.rule, dict.fromkeys(fixed_parts(game.start))):
        raise RuleError(
            f"{cite(place)}move.shuffle leaves what it is given as it is, and returns the new order. "
            "Keep that, as in cards = list(move.shuffle(cards))."
        )
    if place := source.random_draw(game.rule):
        raise RuleError(
            f"{cite(place)}The rule uses its own randomness, which cannot be solved or repeated. "
            f"Roll a dl.Die with move.roll instead. (The game starts in state {brief(game.start)}.)"
        )
    for place in filter(None, map(source.random_draw, functions_of(game)[1:])):
        raise RuleError(
            f"{cite(place)}The policy uses its own randomness, which cannot be solved or repeated. "
            'The policy "random" takes every option alike.'
        )


Guide = Callable[[Decision], int | None]  # gives an option's place, or None to try each

MOST_ROLLS = 500
LONG = 50  # items in a list that seems to have grown with so many rolls
_COLLECTIONS = (list, tuple, deque, dict, set, frozenset)


class EnumerableMove(Move):
    """A move that sees every roll, pool and deal alike: as all the results that it could have."""

    def __init__(self) -> None:
        self._deals: dict[int, tuple[Deck, int, Throws]] = {}  # a cache, by the length of the history

    def _throw(self, throws: Throws) -> Any:
        raise NotImplementedError

    def _roll(self, die: Die) -> Face:
        return self._throw(workings(die).throws)

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        faces: tuple[Face, ...] = self._throw(pool(die, n))
        return faces

    def _deal(self, deck: Deck, n: int) -> Hand:
        known = self._deals.get(at := len(self._record.history))
        if not known or known[:2] != (deck, n):
            known = self._deals[at] = deck, n, hands(deck, n)
        hand: Hand = self._throw(known[2])
        return hand

    def _shuffle(self, deck: Deck) -> Hand:
        order: Hand = self._throw(orders(deck))
        return order


class Branch(EnumerableMove):
    """One path through a move's tree of rolls and choices. Like an odometer, it is turned on to the next."""

    def __init__(self, guide: Guide | None = None) -> None:
        super().__init__()
        self._guide = guide
        self.path: list[int] = []  # the result taken at each fork
        self._forks: list[int] = []  # how many results each fork has

    def play(self, game: Game, state: State) -> State | Ending:
        """Play the present path, taking the first result at each fork beyond it."""
        self._rewind(state)
        try:
            after = play_move(game, self.record, self)
        except Interruption:
            raise outside_state(game, self.record) from None
        if self._depth != len(self.path):
            raise outside_state(game, self.record)
        return after

    def each(self, game: Game, state: State) -> Iterator[tuple[Self, State | Ending]]:
        """Play this path and each one after it. Yield itself every time, with where it leads."""
        yield self, self.play(game, state)
        while self.turn():
            yield self, self.play(game, state)

    def _rewind(self, state: State) -> None:
        self._depth, self.record = 0, Record(state)
        self.weight = self.total = 1  # this branch's chance is weight / total
        # For each decision that forks: the path to it, its number of options, its seat, the chance so far, and the
        # Decision itself if it has `sees`.
        self.decisions: tuple[tuple[tuple[int, ...], int, int | None, int, int, Decision | None], ...] = ()

    def _fork(self, ways: int) -> int:
        """Return which of so many results this path takes. A rule that now forks otherwise is interrupted."""
        depth = self._depth
        self._depth += 1
        if depth < len(self.path):
            if self._forks[depth] != ways:
                raise Interruption
            return self.path[depth]
        if depth >= MOST_ROLLS:
            raise endless_move()
        self.path.append(0)
        self._forks.append(ways)
        return 0

    def _throw(self, throws: Throws) -> Any:
        place = self._fork(len(throws.results))
        self.weight *= throws.weights[place]
        self.total *= throws.total
        return throws.results[place]

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        if self._guide and (place := self._guide(self._record.decision(options, about, seat))) is not None:
            return place
        blind = None if self._record.sees is EVERYTHING else self._record.decision(options, about, seat)
        path = tuple(self.path[: self._depth])
        self.decisions += ((path, len(options), seat, self.weight, self.total, blind),)
        return self._fork(len(options))

    @property
    def forks(self) -> Sequence[int]:
        """How many results each fork on the path has."""
        return self._forks

    def turn(self) -> bool:
        """Move on to the next path, and return False if there is none."""
        path, forks = self.path, self._forks
        while path:
            path[-1] += 1
            if path[-1] < forks[-1]:
                return True
            del path[-1], forks[-1]
        return False


def endless_move() -> EndlessMove:
    """Return the error for the move that is being played, naming any collection that has grown with its rolls."""
    frames = (frame for frame, _ in walk_stack(sys._getframe()))  # noqa: SLF001
    size, name = largest_collection(takewhile(lambda frame: frame.f_code is not play_move.__code__, frames))
    remedy = (
        f"By then `{name}` has {size:,} items. Give it a cap, or keep only what you need of it, and count totals"
        if size >= LONG
        else "If the loop adds something up, give that a cap or count it"
    )
    return EndlessMove(
        f"One move can roll or choose more than {MOST_ROLLS} times, so its loop may never end. {remedy} with "
        "move.count. Or make each pass of the loop a move of its own."
    )


def largest_collection(frames: Iterable[FrameType]) -> tuple[int, str]:
    """Return the size and name of the largest list, set or the like among the user's variables in these frames."""
    sizes = [
        (_items_in(value), name)
        for frame in frames
        if is_users((code := frame.f_code).co_filename)
        for name in (*code.co_varnames, *code.co_cellvars)
        if "·" not in name and isinstance(value := frame.f_locals.get(name), (*_COLLECTIONS, str))
    ]
    return max(sizes, default=(0, ""))


def _items_in(collection: Any) -> int:
    if isinstance(collection, Counter):
        return collection.total()
    parts = collection.values() if isinstance(collection, dict) else collection
    return sum(len(part) if isinstance(part, _COLLECTIONS) else 1 for part in parts)


def branches(game: Game, state: State, guide: Guide | None = None) -> Iterator[tuple[Branch, State | Ending]]:
    """Yield each branch of the move from a state, and where it leads. The Branch is reused: copy what you keep."""
    return Branch(guide).each(game, state)


class Situation:
    """A point within a move at which the rule waits. Those with equal keys have the same future, and are one node."""

    __slots__ = ("decision", "key", "record")

    def __init__(self, key: Hashable, record: Record, decision: Decision | None) -> None:
        self.key, self.decision = key, decision  # there is a Decision if it waits for a free choice
        # One way to it. The record has the move's whole history, but only what was counted in the last step.
        self.record = record


class Stepping(Protocol):
    """Plays again the moves of a Model that was explored in steps. Every free choice is a Situation."""

    def steps(
        self, at: State | Situation, along: Sequence[Any] = ()
    ) -> Iterator[tuple[Branch, State | Ending | Situation]]:
        """Yield each branch of one step and where it leads, with every sequence of rolls kept apart.

        The Branch is reused. From a decision, its path begins with the option taken. Given a history of the move
        to go `along`, the branches begin with the one that it takes.
        """

    def place(self, situation: Situation) -> int | None:
        """Return its place among the inner nodes, or None if that is not known. A decision always has one."""
