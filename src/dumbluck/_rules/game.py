"""A game: a start state, and a function that plays one move. Its `Family` holds all else that it declares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from .._base.errors import GameError, Message, argument, brief, unknown
from .._base.output import files_read
from .._base.parsing import Setting, whole
from .._base.result import FrozenDict, Result, workings
from .board import Board
from .die import Die
from .fields import Path, in_brief
from .move import Move, State
from .policy import MOST_SEATS, Policy, SeatPolicies
from .state import copied


class Position(NamedTuple):
    """How a game came to start where it does."""

    origin: State  # the start that it had before
    named: frozenset[Path] = frozenset()  # the fields that were given


class Interaction(NamedTuple):
    """A rule by which the players of a match get in each other's way."""

    name: str  # "bump" or "swap"
    removal: Mapping[str, object]  # the change of settings that takes it away


@dataclass(frozen=True, eq=False)
class Variation(ABC):
    """How a game was made from another: by cutting it off after so many moves, or by repeating it."""

    base: "Game"
    times: int

    key: ClassVar[str]  # in JSON
    method: ClassVar[str]  # of a Game
    remedy: ClassVar[Message]
    sentence: str = ""
    policy_note: ClassVar[str]

    @abstractmethod
    def policy(self, policy: Policy) -> Policy:
        """Return a policy that was written for the base game, wrapped so that it sees that game's state."""

    @abstractmethod
    def counters(self) -> Iterable[str]:
        """Return the counters that are known without playing."""

    @abstractmethod
    def outcomes(self) -> Iterable[str]:
        """Return the outcomes that are known without playing."""

    @abstractmethod
    def no_match(self) -> str:
        """Return why there can be no match of this game, or "" if there can."""


@dataclass(frozen=True, eq=False)
class Family:
    """Where a game came from, and what its kind adds. A kind, such as the boards, overrides the methods.

    A kind that can be explored without playing its rule is a `Tabulated`, in `_model`.
    """

    id: str | None = None  # the built-in name or the path that it was loaded by
    inputs: frozenset[str] = frozenset()  # the files that it was read from, which no output may replace
    rules: tuple[str, ...] = ()  # those in force, in sentences
    notes: tuple[str, ...] = ()  # how its file was read: what was assumed, and what was left out
    finite: bool = False  # whether its states are known to be finitely many
    describe: Callable[[Any], str] | None = None
    settings: Mapping[str, Any] = field(default_factory=FrozenDict)
    policies: SeatPolicies = field(default_factory=FrozenDict)  # the policies that it is played by
    position: Position | None = None
    variation: Variation | None = None
    cuts: frozenset[float] = frozenset()  # those of the dice that it is known to roll: see `GameInfo.cuts`
    form: tuple[Setting, ...] = ()
    rebuild: "Callable[[Game, Mapping[str, Any]], Game] | None" = None  # makes it again with changed settings

    @property
    def board(self) -> Board | None:
        return None

    @property
    def die(self) -> Die | None:
        """The die, if the game is just one throw of it."""
        return None

    @property
    def solo(self) -> "Game | None":
        """The race that each seat plays, if this is a duel."""
        return None

    @property
    def interaction(self) -> Interaction | None:
        """The rule by which the players of a match get in each other's way, if they do."""
        return None

    def counters(self) -> Iterable[str]:
        """Return the counters that exist even if they never fire."""
        return self.variation.counters() if self.variation else ()

    def checked(self, state: Any) -> State:
        """Return a state of the right form as the rule would spell it. Raises a GameError if it cannot occur."""
        spelled: State = state
        return spelled

    def placed(self, game: "Game", state: Any) -> "Game | None":
        """Return the game from this state, if that takes more than changing its `start`."""
        return None

    def on_top(self, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the changes to make so that those which are edits add to the edits already in force."""
        return changes

    def mid_turn(self, state: Any) -> bool:
        """Return whether the next move is known to belong to a turn that has been counted."""
        return False


def not_a_board(name: str) -> GameError:
    return GameError(
        f"{brief(name)} is not a snakes-and-ladders board, so it has no jumps. To see what its settings do, use "
        "compare with " + argument("vary") + "."
    )


Rule = Callable[[Any, Move], Any]


@dataclass(frozen=True, eq=False, init=False)
class Game(Result[Family]):
    """`rule(state, move)` plays one move and returns the next state, or `move.end()`.

    A state that is a list, a dict or a plain dataclass may be changed in place: each move has a copy of its own.

    `counters` are those shown by default. `minimize` or `maximize` names the objective, a counter
    or an outcome: what `move.choose` serves and what `match` ranks by. `describe` words a state.
    """

    rule: Rule
    start: State
    counters: tuple[str, ...]
    minimize: str | None
    maximize: str | None
    name: str
    _workings: Family

    def __init__(
        self,
        rule: Rule,
        *,
        start: State,
        counters: Iterable[str] = (),
        minimize: str | None = None,
        maximize: str | None = None,
        name: str | None = None,
        describe: Callable[[Any], str] | None = None,
        _workings: Family | None = None,
    ) -> None:
        if not callable(rule):
            raise GameError(f"A game's rule is a function of (state, move), not {brief(rule)}.")
        start = copied(start)
        if minimize is not None and maximize is not None:
            raise GameError("A game has one objective: give minimize or maximize, not both.")
        shown = (
            tuple(counters)
            if isinstance(counters, Iterable) and not isinstance(counters, str)
            else (counters,)
        )
        for label in (*shown, minimize or "", maximize or "", name or ""):
            if not isinstance(label, str):
                raise GameError(f"Games, counters and outcomes are named by text, not by {brief(label)}.")
        family = _workings or Family()
        family = family if describe is None else replace(family, describe=describe)
        vars(self).update(rule=rule, start=start, counters=tuple(dict.fromkeys(shown)), name=name or "game")
        vars(self).update(minimize=minimize, maximize=maximize, _workings=family)
        if any(policy.looks_ahead for policy in family.policies.values()):
            policies = FrozenDict({seat: policy.in_game(self) for seat, policy in family.policies.items()})
            vars(self).update(_workings=replace(family, policies=policies))

    if not TYPE_CHECKING:  # to a type checker it is the field above

        @property
        def start(self) -> State:
            """The state in which it starts: a fresh copy, if that can be changed in place."""
            return copied(vars(self)["start"])

    @property
    def settings(self) -> Mapping[str, Any]:
        return self._workings.settings

    @property
    def board(self) -> Board | None:
        """A board's `squares`, `start`, `jumps`, `ladders` and `chutes`; None for any other game."""
        return self._workings.board

    def replace(self, **settings: Any) -> "Game":
        """Return the same game with some settings changed."""
        if not settings:
            return self
        family = self._workings
        if family.rebuild is None:
            raise unknown("setting", next(iter(settings)), ())
        # A game from a file may be made by the user's own function, which may open others.
        with files_read() if family.inputs else nullcontext(set[str]()) as files:
            changed: Game = family.rebuild(self, settings)
        inputs = family.inputs | workings(changed).inputs | files
        policies = {**workings(changed).policies, **family.policies}
        return amended(changed, id=family.id, inputs=inputs, policies=FrozenDict(policies))

    def with_policy(self, policy: Callable[[Any], Any] | str, seat: int | None = None) -> "Game":
        """Return the game with one seat's choices fixed, or else all that are free. Other seats play their best.

        `policy(choice)` returns one of `choice.options`, or `{option: weight}` to mix them. It may read `about` and
        `seat`, and `sees` if the rule gives that, or else `state` and `rolls`. "random" takes every option alike.
        "bot" teaches itself the game, and "bot(effort=4)" practises four times as long.
        """
        own = None if seat is None else whole(seat, "A seat's number", 1, MOST_SEATS)
        given, variation = Policy.of(policy), self._workings.variation
        policies = {**self._workings.policies, own: variation.policy(given) if variation else given}
        return amended(self, policies=FrozenDict(policies))

    def duel(self) -> "Game":
        """Return this race for one as a game for two, in which each seat watches the other and plays to win.

        Its state is `(seat, mine, theirs, lead)`, from the mover's side. Policies given before see only `mine`.
        """
        from .._answers.variants.duel import duel

        return duel(self)

    def starting_at(self, state: Any) -> "Game":
        """Return the game from a position: a state, a mapping of fields, or text such as "banked=50,at_stake=12".

        Fields left out are as at the start. Those of a plain tuple are named by place, from 1.
        """
        from .._answers.variants.position import starting_at

        return starting_at(self, state)

    def stopped_after(self, moves: int) -> "Game":
        """Return a game that is still going after so many moves ends, with the outcome `stopped`.

        Its state is `(left, state)`. Choices follow the policy of the uncut game.
        """
        from .._answers.variants.wrapper import stopped_after

        return stopped_after(self, moves)

    def repeated(self, games: int) -> "Game":
        """Return the totals of so many independent games, in which each outcome is a counter.

        Its state is `(left, state)`. Each game is played by its own best policy.
        """
        from .._answers.variants.wrapper import repeated

        return repeated(self, games)

    def describe(self, state: State) -> str:
        """Return a state in words."""
        if self._workings.describe is None:
            return in_brief(state)
        try:
            return str(self._workings.describe(copied(state)))
        except Exception as error:
            raise GameError(f"describe failed on state {brief(state)}: {error!r}") from error

    def __repr__(self) -> str:
        return f"<Game {self.name!r}>"


def amended(game: Game, **changes: Any) -> Game:
    """Return the game with some fields of its Family changed."""
    return replace(game, _workings=replace(workings(game), **changes))


def derived(base: Game, change: Callable[[Game], Game]) -> Game:
    """Return `change(base)`, such that replacing its settings replaces those of `base` and changes that again."""
    return amended(change(base), rebuild=lambda _, settings: derived(base.replace(**settings), change))


def functions_of(game: Game) -> list[Callable[..., Any]]:
    """Return the user's code that a move may run: the rule, and then any policies."""
    return [game.rule, *(policy.decide for policy in workings(game).policies.values() if policy.decide)]


def objective_of(game: Game) -> str | None:
    return game.minimize or game.maximize


def variations(game: Game) -> list[Variation]:
    """Return each way in which the game was cut off or repeated, in the order that this was done."""
    last = workings(game).variation
    return [*variations(last.base), last] if last else []


def plain(game: Game) -> Game:
    """Return the game as it was before it was cut off or repeated."""
    return next((variation.base for variation in variations(game)), game)


def check_plain(game: Game, reason: str) -> None:
    if variation := workings(game).variation:
        raise GameError(f"{reason} Leave out " + variation.remedy + ".")


def is_under_way(game: Game) -> bool:
    """Return whether it starts from a position, rather than from the beginning."""
    return bool(workings(game).position or (game.board and game.settings["at"] is not None))


def origin_of(game: Game) -> State:
    """Return the state in which it usually starts."""
    position = workings(game).position
    return game.board.start if game.board else position.origin if position else game.start


def check_game(game: object) -> None:
    """Refuse what is no Game. Public functions call this first, since a name in place of a game is an easy slip."""
    if not isinstance(game, Game):
        raise GameError(f"{brief(game)} is not a Game. Use dl.load(...) for a built-in name or a file.")


class Description(NamedTuple):
    """What `describe` gives, in two parts: a caption, and after a blank line a diagram such as a board."""

    caption: str  # on one line
    diagram: str = ""  # lines whose spacing matters
    is_drawn_only: bool = False  # whether the caption is just the diagram, run together

    def __str__(self) -> str:
        return f"{self.caption}\n\n{self.diagram}" if self.diagram else self.caption

    @property
    def heading(self) -> str:
        """The words to show above the diagram."""
        return "" if self.is_drawn_only else self.caption


def description(game: Game, state: State) -> Description:
    """Return a state's description in its parts. A diagram with no caption is its own, with " / " between lines."""
    if "\n" not in (text := game.describe(state).strip("\n")):
        return Description(text)
    first, *rest = re.split(r"\n\s*\n", text, maxsplit=1)
    if rest and "\n" not in first:
        return Description(first, rest[0].rstrip())
    return Description(" / ".join(filter(None, map(str.strip, text.splitlines()))), text.rstrip(), True)


def caption(game: Game, state: State) -> str:
    """Return a state in the game's words on one line, for a sentence or a table."""
    return description(game, state).caption
