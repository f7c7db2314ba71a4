"""What a policy loses against the best play, and where.

Each choice falls short of the best option by something, if play is the best from then on. Over a game played by the
policy, those shortfalls add up to all that it loses (the performance difference lemma).
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..._base.budget import spend, tick
from ..._base.result import workings
from ..._rules.die import Throws
from ..._rules.game import Game
from ..._rules.move import Interruption, Record, State
from ..._rules.policy import Chooser, Chose, Decision, Policy, faces_in, policy_for
from ..._rules.referee import EnumerableMove, play_move
from ..solution import Solution
from .advice import TIE, Advice, Mistake
from .secrets import SLIGHT, SecretAdvice

ALONE, RIVALS, ALL = 200_000, 40_000, 20_000_000  # replays of a move, in a search for mistakes
NEGLIGIBLE = 1e-16  # a chance within a move, which may have a loop

Script = tuple[int, ...]  # the place of each throw's result
Scripts = Iterator[tuple[float, Script]]  # each after minus its frequency


@dataclass(frozen=True)
class Review:
    """A policy's `value` beside the `best_value` in its place, and its `mistakes`, the costliest first.

    Those are `complete` unless the game is so big that only its likeliest moves were looked at.
    """

    seat: int | None
    policy: str
    value: float
    best_value: float
    loss: float
    mistakes: tuple[Mistake, ...]
    complete: bool


def review(best: Advice | SecretAdvice, played: Solution, seat: int | None, everything: bool) -> Review:
    """Return the Review of a seat's policy. `played` is the same game, with the seat's choices made by it."""
    policy = policy_for(workings(played.game).policies, seat)
    assert policy
    value, best_value = (best.value_of(solution, seat or 1) for solution in (played, best.solution))
    loss = (best_value - value) * best.sign(seat)
    if best.finishing_comes_first and played.finishes < best.solution.finishes * (1 - 100 * TIE):
        loss = math.inf
    if isinstance(best, SecretAdvice):
        found, complete = list[Mistake](best.mistakes(policy, seat)), True
    elif not (best.is_whole and workings(played).is_stored):
        found, complete = [], False
    else:
        search, replays = _Search(played, seat), ALL if everything else RIVALS if seat else ALONE
        found = [mistake for made in search.choices(replays) if (mistake := _mistake(best, *made))]
        complete = not search.waiting
    found.sort(key=lambda mistake: (-mistake.cost, -mistake.frequency))
    loss = loss if loss > (SLIGHT if isinstance(best, SecretAdvice) else TIE) * abs(best_value) else 0.0
    return Review(seat, policy.name, value, best_value, loss, tuple(found), complete)


def _mistake(best: Advice, decision: Decision, place: int, frequency: float) -> Mistake | None:
    met = best.find(decision)
    if place == met.best or not (loss := best.losses(met)[place]):
        return None
    where = decision.state, tuple(faces_in(decision.history)), met.earlier, decision.about
    return Mistake(
        *where, decision.options[place], decision.options[met.best], loss, frequency, loss * frequency
    )


class _Search:
    """A best-first search of a game's moves, the likeliest first, since they may be too many or have no end."""

    def __init__(self, played: Solution, seat: int | None) -> None:
        solved = workings(played)
        self.game, self.states = played.game, solved.absorbing.chain.states
        self.visits = solved.absorbing.visits[: len(self.states)]
        self.probe = _Probe(seat, solved.strategy)
        # A heap: -frequency, state, script, and the scripts that differ only in a less likely last throw.
        self.waiting: list[tuple[float, int, Script, Scripts]] = []

    def choices(self, replays: int) -> Iterator[tuple[Decision, int, float]]:
        """Yield each choice of the seat's: the decision, the place of the option taken, and how often that happens."""
        often = np.argsort(-self.visits, kind="stable")[: replays + 1].tolist()
        self.waiting = [(-float(self.visits[at]), at, (), iter(())) for at in often]
        states = dict[int, State]()
        for done in range(replays):
            if not self.waiting:
                return
            unlikely, at, script, others = heapq.heappop(self.waiting)
            self._queue(at, others)
            state = states[at] if script else states.setdefault(at, self.states[at])
            if -unlikely <= NEGLIGIBLE * self.visits[at]:
                continue
            weights = self.probe.play(self.game, state, script)
            yield from ((decision, place, -unlikely) for decision, place in self.probe.made)
            self._queue(at, _longer(script, unlikely, weights))
            spend(20_000)
            tick("Looking for mistakes", done)

    def _queue(self, at: int, scripts: Scripts) -> None:
        """Queue the likeliest of some scripts. The rest wait behind it, since a pool has thousands of results."""
        if first := next(scripts, None):
            heapq.heappush(self.waiting, (first[0], at, first[1], scripts))


def _longer(script: Script, unlikely: float, weights: tuple[int, ...]) -> Scripts:
    """Return a script with each result of one more throw, the likeliest first."""
    return ((unlikely * chance, (*script, place)) for place, chance in _likeliest_first(weights))


@lru_cache(maxsize=256)
def _likeliest_first(weights: tuple[int, ...]) -> list[tuple[int, float]]:
    total = sum(weights)
    return sorted(enumerate(weight / total for weight in weights), key=lambda entry: -entry[1])


class _Probe(EnumerableMove):
    """A move that plays a script of throws and stops at the next. It notes the seat's choices as free decisions."""

    def __init__(self, seat: int | None, rival: Chooser | None) -> None:
        super().__init__()
        self.seat, self.rival = seat, rival

    def play(self, game: Game, state: State, script: Script) -> tuple[int, ...]:
        """Return the weights of the throw after the script, if any. `made` gets the choices since its last throw."""
        self.script, self.made = list(script[::-1]), list[tuple[Decision, int]]()
        self.record, self.free, self.copied = Record(state), list[Any](), 0
        try:
            play_move(game, self.record, self)
        except Interruption as stop:
            throws: Throws = stop.args[0]
            return tuple(throws.weights)
        return ()

    def _throw(self, throws: Throws) -> Any:
        if not self.script:
            raise Interruption(throws)
        return throws.results[self.script.pop()]

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        assert self.rival
        return self.rival(self.record.decision(options, about, seat))

    def _follow(self, policy: Policy, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        if seat != self.seat:
            return super()._follow(policy, options, about, seat)
        self.free += self.record.history[self.copied :]
        place = super()._follow(policy, options, about, seat)
        if not self.script:
            self.made.append(
                (Decision(self.record.state, tuple(self.free), options, about, seat, self.record.sees), place)
            )
        self.free.append(Chose(place))
        self.copied = len(self.record.history)
        return place
