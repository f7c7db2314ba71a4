"""`GameInfo`: a game's seats, counters, outcomes and states, and the trial games that sample them.

Each fact is known in one of three ways.

- *Declared*: the Game, its settings or the rule's source say so. `GameInfo(game)` has only these.
- *Sampled*: trial games came to it. `survey(game)` adds these. They show what exists, and never what does not, so
  nothing may be refused, and no figure worked out, on the ground that a trial did not meet something.
- *Proven*: a Model of the game has it, and has nothing else. `_model/census.py` adds these.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from .._base.errors import GameError, TooBig, listing, random_policy
from .._base.result import Forgetful, FrozenDict, Public, workings
from .die import gathering_cuts
from .game import Game, amended, objective_of, origin_of, plain
from .move import Record, Scripted, State, any_option, at_random
from .policy import Chooser, Decision, Pool, policy_for
from .referee import RuleError, mistake, play_game, replayed_until
from .sight import EVERYTHING
from .simultaneity import Pair, check_order, pairs_in
from .source import written_names, written_stems
from .state import Cycle
from .values import identity

WIN = "win"


def winner(outcome: str | None) -> int | None:
    """Return the seat that an outcome such as `seat_2` names."""
    named = re.fullmatch(r"seat_(\d{1,9})", outcome or "")
    return int(named[1]) if named else None


class Peek(NamedTuple):
    """A choice whose best option depends on what came earlier in its move."""

    line: int
    known: tuple[str, ...]  # each such thing in words: the rule's name for it, or else its line


class Seats(NamedTuple):
    """Who sits at the table, and whose choices are still to be made."""

    size: int = 0  # 0 for a player alone
    free: tuple[int, ...] = ()  # those whose choices no policy fixes. A player alone is seat 1
    peeks: tuple[Peek, ...] = ()  # known once their best play is
    has_secrets: bool = False  # whether any of them chooses with `sees`

    def aims(self, game: Game) -> dict[int, str]:
        """Return what each free seat plays for: "win", or such as "minimize turns"."""
        if not (objective := objective_of(game)) or self.size > 2:
            return dict.fromkeys(self.free, WIN)
        verbs = ("maximize", "minimize") if game.maximize else ("minimize", "maximize")
        return {seat: f"{verbs[seat - 1]} {objective}" for seat in self.free}


ALONE = Seats()


def alone_in(game: Game, seat: int) -> Game:
    """Return a game for one player, as that seat of a match plays it: by its own policy, if it has one."""
    policies = workings(game).policies
    if not any(policies):
        return game
    return amended(
        game, policies=FrozenDict({None: policy} if (policy := policy_for(policies, seat)) else {})
    )


def seat_count(game: Game, named: Collection[int]) -> int:
    """Return the size of a table that has these seats, and any that the `players` setting adds; 0 if none."""
    players = game.settings.get("players")
    return max(*named, 2, players if type(players) is int else 0) if named else 0


def check_choosers(game: Game, size: int, choosers: Mapping[int | None, Decision | None]) -> None:
    """Refuse free choices that have no best answer at a table of this size."""
    if size and None in choosers:
        raise _seatless(game, choosers[None])
    if size > 2 and len(free := sorted(filter(None, choosers))) > 1:
        raise TooBig(  # so that whatever would simulate a big game does this one
            f"Seats {listing(free)} all have choices to make. Among three or more seats there is no one best play: "
            "a seat that cannot help itself may still decide which of the others wins. Give all seats but one a "
            "policy, as with " + random_policy(free[-1]) + "."
        )
    if size and choosers and is_users_own(game) and not workings(game).solo:
        check_simultaneity(game, list(islice(_trial_pairs(game, FIRST_LOOK), FIRST_PAIRS)))


def is_users_own(game: Game) -> bool:
    """Return whether the rule is a user's, rather than a board's or a built-in game's."""
    base = plain(game)
    base = workings(base).solo or base
    return not base.board and bool(workings(base).inputs or not workings(base).id)


def check_simultaneity(game: Game, pairs: Sequence[Pair]) -> None:
    """Refuse these pairs of choices if they may be meant as made at once, unless a full trial shows otherwise."""
    try:
        check_order(game, pairs)
    except GameError:
        check_order(game, [*pairs, *_trial_pairs(game, TRIAL_MOVES)])


def _trial_pairs(game: Game, moves: int) -> Iterator[Pair]:
    with suppress(RuleError):  # it is left for the real work to meet
        yield from pairs_in(record for record, _ in islice(trial_moves(game), moves))


def _seatless(game: Game, decision: Decision | None) -> GameError:
    """Return the error for a choice with no seat. The move is played again as far as that, to name its line."""
    assert decision
    record, place = replayed_until(game, decision.state, decision.history)
    problem = (
        "This choice has no seat, in a game with seats. Solving it as if the players were partners would be "
        "wrong. Say whose it is: move.choose(options, seat=...), with seats counted from 1."
    )
    return mistake(game, record, problem, place)


T = TypeVar("T")

TRIAL_GAMES, TRIAL_MOVES = 100, 4000  # a survey stops at either
# Moves, and pairs of choices in them, in the search for choices made at once.
FIRST_LOOK, FIRST_PAIRS = 300, 30
LONGEST_TRIAL = 10_000  # moves in one trial game
MOST_SHOWN = 12  # counters, where the Game names none


class Trial(NamedTuple):
    """What only playing shows."""

    moves: float = math.nan  # in the mean game, at the least
    # Whether any game did, or else was proven endless: none need go to the limit on moves.
    finishes: bool = False
    mistake: RuleError | None = None  # if one cut the trial short
    draws: float = 0  # dice, cards and choices in the mean move


@dataclass(frozen=True, eq=False)
class GameInfo(Forgetful):
    """What is known of a game. The fields are what play has come to, and the properties add what is declared."""

    game: Game
    fired: Sequence[str] = ()  # counters
    endings: Sequence[str | None] = ()
    # The seats with choices that no policy fixes, None for a choice with no seat; each with an example, if sampled.
    choosers: Mapping[int | None, Decision | None] = field(default_factory=FrozenDict)
    visited: Sequence[State] = ()  # perhaps more than once each
    rolled_cuts: frozenset[float] = frozenset()
    proven: bool = False  # whether play can come to nothing else
    seats: Seats = ALONE  # known once `census.seated` has checked them
    trial: Trial = field(default_factory=Trial)

    @cached_property
    def counters(self) -> Collection[str]:
        """Every counter that is known to exist, though it may never fire."""
        game = self.game
        declared = (*game.counters, *workings(game).counters())
        return dict.fromkeys((*declared, *self.fired, *written_names(game.rule, "count")))

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        """Every outcome that is known to exist, though these settings may never come to it."""
        variation = workings(self.game).variation
        written = variation.outcomes() if variation else written_names(self.game.rule, "end")
        return tuple(dict.fromkeys(filter(None, (*self.endings, *written))))

    @property
    def cuts(self) -> frozenset[float]:
        """For each exploding die, the chance that a throw is cut short; and 0 for a die with rounded weights."""
        return self.rolled_cuts | workings(self.game).cuts

    @property
    def has_secrets(self) -> bool:
        """Whether some sampled choice was made with `sees`."""
        return any(example and example.sees is not EVERYTHING for example in self.choosers.values())

    @property
    def shown(self) -> tuple[str, ...]:
        """The counters to show unasked: those that the Game names, or else those that have no key."""
        known = self.fired if self.proven else self.counters
        return (
            self.game.counters or tuple(name for name in known if not re.search(r"_\d+$", name))[:MOST_SHOWN]
        )

    @cached_property
    def states(self) -> list[State]:
        """The distinct states that play came to, in the order that it did."""
        return list({identity(state): state for state in self.visited}.values())

    @property
    def named_seats(self) -> set[int]:
        """The seats that play has shown to choose or to win."""
        return {seat for seat in (*self.choosers, *map(winner, self.endings)) if seat is not None}

    def may_count(self, pattern: str) -> bool:
        """Return whether a counter that is not known may yet fit this name, in which `*` stands for any text."""
        head, wild, _ = pattern.partition("*")
        return any(head.startswith(stem) or (wild and stem.startswith(head)) for stem in self._stems)

    def may_end(self, outcome: str) -> bool:
        """Return whether the rule may come to this outcome, though it has not been seen to."""
        stems = () if self.proven else written_stems(plain(self.game).rule, "end")
        return outcome in self.outcomes or outcome.startswith(stems)

    @property
    def declares_seats(self) -> bool:
        """Whether the rule's source has a seat win, as with `move.end("seat", key=seat)`."""
        stems = written_stems(plain(self.game).rule, "end")
        return any(map(winner, self.outcomes)) or any(stem in ("seat", "seat_") for stem in stems)

    @cached_property
    def _stems(self) -> tuple[str, ...]:
        """How the names begin that the rule works out as it goes, such as `prize` for a count with a key."""
        game = plain(self.game)
        game = workings(game).solo or game
        if self.proven or game.board:
            return ()
        stems, declared = written_stems(game.rule, "count"), GameInfo(self.game).counters
        # If reading the source has missed a counter that fired, it may have missed any.
        return stems if all(name in declared or name.startswith(stems) for name in self.fired) else ("",)

    def with_played(self, fired: Iterable[str], endings: Iterable[str | None]) -> "GameInfo":
        """Return the same facts, with the counters and endings that a simulation has come to."""
        if self.proven:
            return self
        counters, ended = (*self.fired, *sorted(fired)), (*self.endings, *sorted(filter(None, endings)))
        return replace(self, fired=tuple(dict.fromkeys(counters)), endings=tuple(dict.fromkeys(ended)))


class _Informed(Protocol):
    """The workings of any result that knows its game's GameInfo."""

    @property
    def info(self) -> GameInfo: ...


def info_of(answer: Public[_Informed]) -> GameInfo:
    """Return what a result knows of its game."""
    return workings(answer).info


def once_per_game(work_out: Callable[[Game], T]) -> Callable[[Game], T]:
    """Keep a function's result on the Game that it is of, which never changes."""

    @wraps(work_out)
    def kept(game: Game) -> T:
        if (key := f"_{work_out.__name__}") not in vars(game):
            vars(game)[key] = work_out(game)
        found: T = vars(game)[key]
        return found

    return kept


@once_per_game
def unrestricted(game: Game) -> Game:
    """Return the game from its usual start, with every choice free. A position or a policy may hide a seat."""
    game = plain(game)
    if not (workings(game).policies or game.start != origin_of(game)):
        return game
    return amended(replace(game, start=origin_of(game)), policies=FrozenDict(), position=None)


def trial_moves(
    game: Game, longest: int = LONGEST_TRIAL, choose: Chooser | None = None
) -> Iterator[tuple[Record, bool]]:
    """Play game after game with free choices made at random, and yield each move with whether it is a game's last.

    They are always the same games. One that reaches `longest` moves is given up, and so is one that goes round with no
    chance in it. `choose` may make the choices.
    """
    move, cycle = Scripted(at_random(0, choose or any_option(0))), Cycle()
    while True:
        calm = 0
        for moves, record in enumerate(islice(play_game(game, move), longest), 1):
            calm = 0 if record.history else calm + 1
            endless = cycle.closes(record.state, calm)
            yield record, bool(record.ending) or moves == longest or endless
            if endless:
                break


def _sampled(game: Game, longest: int) -> GameInfo:
    """Return the facts that trial games show, each game being given up after so many moves."""
    choosers: dict[int | None, Decision | None] = {}
    fired, endings, visited = dict[str, object](), dict[str | None, None](), list[State]()
    games, mistake, at_will = 0, None, any_option(0)
    draws, began, settled = 0, 0, False

    def choose(decision: Decision) -> int:
        choosers.setdefault(decision.seat, decision)
        return at_will(decision)

    try:
        with gathering_cuts() as cuts:
            for record, last in trial_moves(game, longest, choose):
                visited.append(record.state)
                fired |= record.counts
                pools = [len(step) for step in record.history if type(step) is Pool]
                draws += len(record.history) + sum(pools) - len(pools)
                if record.ending:
                    endings[record.ending.outcome] = None
                if last:
                    settled |= bool(record.ending) or len(visited) - began < longest
                    games, began = games + 1, len(visited)
                    if games >= TRIAL_GAMES or len(visited) >= (TRIAL_MOVES if settled else 2 * longest):
                        break
    except RuleError as error:
        mistake = error
    moves = max(len(visited), 1)
    trial = Trial(moves / max(games, 1), settled, mistake, draws / moves)
    states = visited[:TRIAL_MOVES] or [game.start]
    return GameInfo(game, tuple(fired), tuple(endings), choosers, states, frozenset(cuts), trial=trial)


@once_per_game
def survey(game: Game) -> GameInfo:
    """Return what is declared, and what a few trial games come to. A mistake in the rule is kept, not raised."""
    return _sampled(game, LONGEST_TRIAL)


def has_seats(game: Game) -> bool:
    """Return whether the rule's source or trial games show seats. If they do not, a Model or a simulation still may."""
    if (game := plain(game)).board:
        return False
    return GameInfo(game).declares_seats or any(survey(own).named_seats for own in (game, unrestricted(game)))


def simulation_size(game: Game) -> tuple[float, bool]:
    """Return about how many moves a game lasts, or infinity if none may end; and whether it needs a policy."""
    info = survey(game)
    if not (info.trial.finishes or info.choosers):
        info = _sampled(game, 10 * LONGEST_TRIAL)
    moves = info.trial.moves if info.trial.finishes and not info.trial.mistake else math.inf
    return moves, bool(info.choosers)


def chao_estimate(seen: int, once: int, twice: int) -> float:
    """Return Chao's estimate of how many kinds there are, corrected for a small sample.

    Of the kinds that were `seen`, so many were seen just `once`, and so many `twice`.
    """
    return seen + once * (once - 1) / (2 * twice + 2)
