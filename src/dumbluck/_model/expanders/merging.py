"""The Expander for moves with many paths. It plays a step at a time, and each situation is an inner node of the Model.

`_analysis/stepper.py` explains the method. An audit replays a sample of the search by the user's own rule.
"""

import random
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import compress, starmap
from typing import Any, Generic, NoReturn, TypeVar, cast

from ..._analysis.collapse import EdgeRow, Rolls
from ..._analysis.refusal import PolicyReads, ReadsMore, Unmergeable
from ..._analysis.regions import Regions, Work
from ..._analysis.situations import UNLIKE, Retracer, Visit, arrival, entering, explain
from ..._analysis.stepper import Failure, Inseparable, NotInKey, RegionCall, Stepper
from ..._base.errors import GameError
from ..._graph import reachability
from ..._rules.game import Game
from ..._rules.move import Ending, Record, Scripted, State, any_option, at_random
from ..._rules.referee import MOST_ROLLS, Branch, EndlessMove, Situation, play_move, replayed_until
from ..._rules.values import Amount, added, identity
from ..model import Model
from ..search import MAX_STATES, Batch, Legend, Limits, Search
from .replay import SURE, ReplayExpander

T = TypeVar("T")

MOST_KEPT = 300  # of each sort: spread evenly, and the first of their kinds
FIRST_STRIDE = 7
AT_A_TIME = 5000  # edges

# Its source, an example of its rolls, its counts and its target.
Edge = tuple[Visit, Rolls, Mapping[str, Amount], int]


class Sampler(Generic[T]):
    """Keeps items from all through a stream, and also the first of each kind, since a fault may be in a rare line."""

    def __init__(self) -> None:
        self._random, self._kinds = random.Random(0), set[Hashable]()
        self._spread, self._firsts = list[T](), list[T]()
        self._stride, self._wait = FIRST_STRIDE, 1

    def offer(self, item: T, kind: Hashable) -> None:
        if kind not in self._kinds:
            self._kinds.add(kind)
            self._firsts.append(item)
        self._wait -= 1
        if not self._wait:
            self._spread.append(item)
            if len(self._spread) > MOST_KEPT:
                del self._spread[::2]
                self._stride *= 2
            # Even gaps could keep in step with a die, and see only one of its faces.
            self._wait = self._random.randrange(1, 2 * self._stride)

    def take(self) -> list[T]:
        """Return the sample of what was offered since the last time."""
        taken = self._spread + self._random.sample(self._firsts, min(len(self._firsts), MOST_KEPT))
        self._spread, self._firsts = [], []
        return taken


class MergingExpander(ReplayExpander):
    """Explores in steps, in Python. It raises Unmergeable, now or later, if whole moves must be played."""

    steps = 2500  # beside what the Stepper spends

    def __init__(self, game: Game, told: PolicyReads | None = None, most: int = MAX_STATES) -> None:
        """`most` is the limit on situations."""
        super().__init__(game)
        self._stepper = Stepper(game, {} if told is None else told)
        self._regions = Regions(self._stepper, self._node, most)
        # Each effect and its counts, by their packing.
        self._counts: dict[int, tuple[int, Mapping[str, Amount]]] = {}
        self._shared = 0  # edges that were copied from a region's, without playing a branch
        self._merges, self._moves = Sampler[Edge](), Sampler[Edge]()

    def playing(self, done: int) -> int:
        at = self._queue[done]
        return self._places[identity(at.state if type(at) is Visit else at)]

    def branches_from(self, game: Game, at: State | Situation) -> Iterator[tuple[Branch, Any]]:
        self._stepper.exploring = False
        return Retracer(self._stepper).steps(at)

    def _batch(self) -> Batch:
        self._stepper.exploring = False
        self._branches, self._widest = self._regions.branches + self._shared, self._regions.widest
        return super()._batch()

    def _expand(self, at: State | Situation) -> Iterator[Batch]:
        visit = at if type(at) is Visit else Visit(self._stepper.start(at), None, at)
        played, work = self._regions.branches, self._edges_from(visit)
        self._stepper.exploring = True
        for _ in work:
            yield self._batch()
            self._stepper.exploring = True
        if played == self._regions.branches and len(self._edges) > 4 * AT_A_TIME:
            yield self._batch()

    def _edges_from(self, visit: Visit) -> Work[None]:
        """Write a situation's edges."""
        stepper, played = self._stepper, self._regions.branches
        try:
            if visit.depth >= MOST_ROLLS:
                raise Failure(EndlessMove(), ())
            history = visit.history() if stepper.keeps_rolls else None
            row, callers = (yield from self._regions.row(visit.node, visit.state, history)), visit.callers
            if not row:
                entry, callers = entering(cast(RegionCall, visit.node), callers)
                row = EdgeRow([(entry, 0, 1, ())], 1)
        except Failure as failure:
            explain(stepper, visit, failure)
        except (Inseparable, NotInKey) as halt:
            self._begin_again(visit, halt)
        visit.decision = row.decision
        if played == self._regions.branches:
            self._shared += len(row.edges)
        source, fractions, write = self._numbers[self._done], self._fractions, self._edges.extend
        for target, packed, weight, rolls in row.edges:
            effect, counts = self._counts.get(packed) or self._effect(packed)
            if type(target) is int:
                self._moves.offer((visit, rolls, counts, target), (visit.own.frames[-1][0], min(target, 0)))
            else:
                key = arrival(stepper, target, callers)
                if target := self._situations.get(key):
                    self._merges.offer((visit, rolls, counts, target), visit.own.frames[-1][0])
                else:
                    target = self._node(Visit(*key, visit.state, visit, rolls, counts))
            odds = fractions.setdefault(SURE if row.decision else (weight, row.total), len(fractions))
            write((source, target, odds, effect))

    def _effect(self, packed: int) -> tuple[int, Mapping[str, Amount]]:
        counts = self._regions.packing.unpack(packed)
        self._counts[packed] = self._effects.setdefault(tuple(counts.items()), len(self._effects)), counts
        return self._counts[packed]

    def _begin_again(self, visit: Visit, halt: Inseparable | NotInKey) -> NoReturn:
        """Note what the situations on the way here should have kept, and raise ReadsMore."""
        told = self._stepper.told
        if isinstance(halt, NotInKey):
            for label in (earlier.own.label for earlier in visit.way() if earlier.own.root):
                told[label] = told.get(label, frozenset()) | halt.args[0]
        elif visit.callers:
            told[visit.callers[0].label] = frozenset()
        raise ReadsMore("a policy reads what merging would hide.")

    def legend(self) -> Legend:
        # A counter that only ever counts 0 is still one of the game's.
        names = dict.fromkeys(name for name, _ in self._regions.packing.shifts if not name.startswith("·"))
        self._effects.setdefault(tuple((name, 0) for name in names), len(self._effects))
        legend = super().legend()
        assert legend.places is not None
        inner = legend.places.tolist()
        places = {key: inner[~node] for key, node in self._situations.items()} if any(legend.owners) else {}
        return legend._replace(stepping=Retracer(self._stepper, places))

    def finish(self, model: Model) -> Model:
        visits = [other for other in self._others if type(other) is Visit]
        ending = reachability.can_end(model.one_move())[len(model.states) : model.size]
        for visit in compress(visits[::-1], ~ending[::-1]):  # the last found is the furthest into its loop
            explain(self._stepper, visit, Failure(EndlessMove(), ()))
        return model

    @contextmanager
    def minding_caches(self) -> Iterator[None]:
        """Accept no answer, and no error, from a rule that may change what its caches have come to hold."""
        try:
            yield
        except (GameError, Unmergeable):
            self._stepper.check_caches()
            raise
        self._stepper.check_caches()

    def audit(self) -> None:
        """Play the user's own rule, against any fault in its steps. Ways that were merged must go on alike."""
        moves, merges = self._moves.take(), enumerate(self._merges.take())
        if not (all(starmap(self._ends_alike, moves)) and all(starmap(self._go_on_alike, merges))):
            raise Unmergeable(UNLIKE)

    def _ends_alike(self, visit: Visit, rolls: Rolls, counts: Mapping[str, Amount], target: int) -> bool:
        """Return whether a move that ends by this edge comes to the same in one go as it did in steps."""
        record = Record(visit.state)
        record.history = visit.history(rolls)
        after = self._states[target] if target >= 0 else self._others[~target]
        return self._plays_alike(record, after, added(counts, *(earlier.counts for earlier in visit.way())))

    def _go_on_alike(self, seed: int, edge: Edge) -> bool:
        visit, rolls, _, target = edge
        first = cast(Visit, self._others[~target])
        with suppress(GameError):  # the search will come to any mistake, and explain it better
            one = _onward(self.game, visit.state, visit.history(rolls), seed)
            return one == _onward(self.game, first.state, first.history(), seed)
        return True


def _onward(game: Game, state: State, history: list[Any], seed: int) -> tuple[Any, ...]:
    """Play the rule on at random from a history. Return where the move leads, and what it counts from there."""
    whole, (before, _) = Record(state), replayed_until(game, state, history)
    after: State | Ending = play_move(game, whole, Scripted(at_random(seed, any_option(seed)), history))
    return identity(after), added(whole.counts, {name: -amount for name, amount in before.counts.items()})


class OneMove(MergingExpander):
    """Goes no further than the first state. The move must be known to end."""

    def _expand(self, at: State | Situation) -> Iterator[Batch]:
        return super()._expand(at) if isinstance(at, Situation) or not self._done else iter(())

    def finish(self, model: Model) -> Model:
        return model


def one_move(game: Game, state: State) -> Model:
    """Return the Model of the move from a state, which is its first. The states that it leads to have no edges."""
    game = replace(game, start=state)
    search = Search(game, OneMove(game), Limits.of(None))
    search.run()
    return search.model()
