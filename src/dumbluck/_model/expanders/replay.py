"""The Expander that takes any rule: it plays each move in Python, along every sequence of rolls and choices."""

import sys
from array import array
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ..._base.errors import GameError
from ..._graph.chain import effects_table
from ..._rules.game import Game
from ..._rules.move import Ending, Record, State
from ..._rules.policy import Decision
from ..._rules.referee import Branch, RuleError, Situation, mistake, outside_state, replayed
from ..._rules.sight import EVERYTHING
from ..._rules.values import Amount, added, identity
from ..model import CHANCE, SOLO, Observation
from ..search import Batch, Expander, Legend

AT_A_TIME = 1000  # branches
FIRST_SAMPLES, MOST_SAMPLES = 32, 2000
USUAL_CALLS = 25  # of Python functions in one branch, with room to spare
SURE = (1, 1)

Ratio = tuple[int, int]


class Fork:
    """A decision in the move that is being played, with the ways on from each option."""

    __slots__ = ("node", "observed", "options", "owner")
    node: int

    def __init__(self, options: int, seat: int | None, observed: int) -> None:
        self.owner, self.observed = seat or SOLO, observed
        self.options: list[Ways] = [{} for _ in range(options)]


Ways = dict[tuple[int | Fork, int], Ratio]  # the chance of each target and effect


class ReplayExpander(Expander):
    """Equal edges of a move are added up. Each decision becomes an inner node, and equal inner nodes are shared.

    A subclass may stop a move at Situations. Those are inner nodes too, and wait in the queue.
    """

    steps = 8000

    def __init__(self, game: Game) -> None:
        self.game = game
        self._states: list[State] = [game.start]
        self._places = {identity(game.start): 0}
        # The states and situations, each with its number in the edges.
        self._queue, self._numbers = self._states.copy(), array("i", [0])
        # Node ~k is an ending, a situation, or another inner node, which is known by its owner, observation and edges.
        self._others: list[Ending | Situation | bytes] = []
        self._known: dict[Ending | bytes, int] = {}
        self._situations: dict[Hashable, int] = {}  # by key
        self._observations: dict[Hashable, tuple[int, Observation]] = {}
        self._fractions: dict[Ratio, int] = {}
        self._effects: dict[tuple[tuple[str, Amount], ...], int] = {}
        self._edges = array("i")
        self._done = self._branches = self._widest = 0
        self._samples: list[tuple[Record, State | Ending]] = []
        self._stride = 17  # branches between samples

    @property
    def states(self) -> list[State]:
        return self._states

    def batches(self) -> Iterator[Batch]:
        try:
            for at in self._queue:
                yield from self._expand(at)
                self._done += 1
        except RuleError:
            yield self._batch()
            raise
        yield self._batch()

    def _batch(self) -> Batch:
        edges, self._edges = self._edges, array("i")
        columns = list(np.frombuffer(edges, np.int32).reshape(-1, 4).T)
        return Batch(columns, self._done, self._branches, self._widest, len(self._situations))

    def playing(self, done: int) -> int:
        at = self._queue[done]
        return self._places[identity(at.record.state if isinstance(at, Situation) else at)]

    def _expand(self, at: State | Situation) -> Iterator[Batch]:
        """Write the edges of a state or a situation, and of the nodes below it. A wide move yields batches too."""
        effects, began = self._effects, self._branches
        opening: Ways = {}
        forks: dict[tuple[int, ...], Fork] = {}
        for branch, after in self.branches_from(self.game, at):
            ways, weight, total = (
                self._last_stretch(branch, opening, forks)
                if branch.decisions
                else (opening, branch.weight, branch.total)
            )
            try:
                target = self._node(after)
            except GameError as error:  # it is not a state
                raise mistake(self.game, branch.record, str(error)) from None
            edge = target, effects.setdefault(tuple(branch.record.counts.items()), len(effects))
            known = ways.get(edge)
            ways[edge] = _plus(known, weight, total) if known else (weight, total)
            self._branches = played = self._branches + 1
            if played < FIRST_SAMPLES or not played % self._stride:
                self._sample(branch.record, after)
            if not played % AT_A_TIME:
                self._widest = max(self._widest, played - began)
                yield self._batch()
        for fork in reversed(forks.values()):
            fork.node = self._inner(fork.owner, fork.observed, self._options(fork))
        self._write(self._numbers[self._done], self._row(opening))

    def _sample(self, record: Record, after: State | Ending) -> None:
        """Keep a branch for the audit. Thinning them out leaves room for some from the whole search."""
        self._samples.append((record, after))
        if len(self._samples) > MOST_SAMPLES:
            del self._samples[FIRST_SAMPLES::2]
            self._stride = 2 * self._stride + 1

    def _last_stretch(
        self, branch: Branch, ways: Ways, forks: dict[tuple[int, ...], Fork]
    ) -> tuple[Ways, int, int]:
        """Add a branch's decisions to `forks`. Return the ways on from its last one, and its chance from there."""
        weight = total = 1
        for path, options, seat, weight_so_far, total_so_far, blind in branch.decisions:
            if path not in forks:
                forks[path] = Fork(options, seat, self._observed(blind))
                ways[forks[path], self._nothing()] = weight_so_far // weight, total_so_far // total
            ways, weight, total = forks[path].options[branch.path[len(path)]], weight_so_far, total_so_far
        return ways, branch.weight // weight, branch.total // total

    def _observed(self, decision: Decision | None) -> int:
        """Return the number of what the chooser observes, or -1 unless this is a decision with `sees`."""
        if not decision or decision.sees is EVERYTHING:
            return -1
        self.keeps_secrets = True
        seen = Observation(decision.seat, decision.about, decision.options, decision.sees)
        return self._observations.setdefault(identity(seen), (len(self._observations), seen))[0]

    def _nothing(self) -> int:
        """Return the number of the effect that counts nothing."""
        return self._effects.setdefault((), len(self._effects))

    def _node(self, after: State | Ending | Situation) -> int:
        """Return the number of a state, an ending or a new situation. Situations and new states join the queue."""
        if type(after) is Ending:
            return self._known.get(after) or self._known.setdefault(after, self._other(after))
        if isinstance(after, Situation):
            node = self._situations[after.key] = self._other(after)
        elif (node := self._places.setdefault(identity(after), len(self._states))) < len(self._states):
            return node
        else:
            self._states.append(after)
        self._queue.append(after)
        self._numbers.append(node)
        return node

    def _other(self, other: Ending | Situation | bytes) -> int:
        """Return the number of a new node that is no state."""
        self._others.append(other)
        return -len(self._others)

    def _row(self, ways: Ways) -> list[int]:
        """Return the target, odds and effect of each edge, end to end."""
        row: list[int] = []
        for (target, effect), ratio in ways.items():
            odds = self._fractions.setdefault(ratio, len(self._fractions))
            row += target if isinstance(target, int) else target.node, odds, effect
        return row

    def _options(self, fork: Fork) -> list[int]:
        return [entry for ways in fork.options for entry in self._option(ways)]

    def _option(self, ways: Ways) -> list[int]:
        """Return an option's edge. It needs a chance node only if it can go several ways."""
        if len(ways) == 1:
            return self._row(dict.fromkeys(ways, SURE))
        return self._row({(self._inner(CHANCE, -1, self._row(ways)), self._nothing()): SURE})

    def _inner(self, owner: int, observed: int, row: list[int]) -> int:
        """Return the number of the inner node with this owner, observation and edges. Write it if it is new."""
        key = array("i", [owner, observed, *row]).tobytes()
        if key not in self._known:
            self._known[key] = self._other(key)
            self._write(self._known[key], row)
        return self._known[key]

    def _write(self, source: int, row: list[int]) -> None:
        for at in range(0, len(row), 3):
            self._edges.extend((source, row[at], row[at + 1], row[at + 2]))

    def legend(self) -> Legend:
        ends = np.array([isinstance(other, Ending) for other in self._others], bool)
        inner = [self._chooser(other) for other in self._others if not isinstance(other, Ending)]
        return Legend(
            tuple(other.outcome for other in self._others if isinstance(other, Ending)),
            [Fraction(*ratio) for ratio in self._fractions],
            effects_table(self._effects),
            places=np.argsort(np.argsort(ends, kind="stable")),
            owners=[owner for owner, _ in inner],
            observed=[observed for _, observed in inner],
            observations=tuple(seen for _, seen in self._observations.values()),
        )

    def _chooser(self, inner: Situation | bytes) -> Sequence[int]:
        """Return an inner node's owner, and the number of its observation."""
        if isinstance(inner, bytes):
            return array("i", inner[:8])
        return (inner.decision.seat or SOLO if inner.decision else CHANCE), self._observed(inner.decision)

    def heft(self) -> int:
        """Return about how many times longer than most rules this one takes, from the calls in recent branches."""
        calls: list[object] = []
        samples, tracer = self._samples[-20:], sys.gettrace()
        sys.settrace(lambda _, event, __: calls.append(event))
        try:
            for first, _ in samples:
                with suppress(GameError):  # the audit will explain it
                    replayed(self.game, first)
        finally:
            sys.settrace(tracer)
        return max(1, len(calls) // (USUAL_CALLS * len(samples)))

    def audit(self) -> None:
        """Play some moves again: a rule that keeps notes outside its state will have changed its mind."""
        for first, after in reversed(self._samples):
            if not self._plays_alike(first, after, first.counts):
                raise outside_state(self.game, first)

    def _plays_alike(self, record: Record, after: State | Ending, counts: Mapping[str, Amount]) -> bool:
        """Return whether the user's rule, given a move's rolls and choices, leads to `after` and counts the same."""
        with suppress(GameError):
            again, now = replayed(self.game, record)
            return (identity(now), added(again.counts)) == (identity(after), added(counts))
        return False


def _plus(known: Ratio, weight: int, total: int) -> Ratio:
    if known[1] == total:
        return known[0] + weight, total
    return (Fraction(*known) + Fraction(weight, total)).as_integer_ratio()
