"""Decisions in the user's own terms (a state, the rolls so far, the options), and their nodes in a Model.

A Model keeps no words, and one node may stand for many decisions. So a move is played again, a step at a time, with the
Model beside it to tell which steps are worth taking. If the move was explored in steps, a situation's key tells its
node. If it was explored whole, a step runs from one decision to the next, and each way to a decision has its own edge.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple, cast

import numpy as np

from .._base.budget import spend, tick
from .._graph import reachability
from .._rules.game import Game
from .._rules.move import Ending, Record, State
from .._rules.policy import Chose, Decision, throws_in
from .._rules.referee import Branch, Situation
from .._rules.values import Amount, added, identity
from .._runtime.kernel import Array
from .model import CHANCE, Directory, Model

History = tuple[Any, ...]
LISTING = "Listing the decisions"
MOST_WAYS = 300_000  # to the situations of a whole game whose moves are merged
STEPS_PER_BRANCH = 8000
MOST_KEPT = 200_000  # Ways that `find` remembers


class LocatedDecision(NamedTuple):
    """A decision, and where it stands in the Model."""

    decision: Decision
    edges: range  # of its options
    best: int  # the place of the option that is taken most often
    frequency: float  # how often it comes up in a game
    earlier: tuple[Any, ...]  # the options already taken in the move
    counted: Mapping[str, Amount]  # in the move so far, if that is not on the edges still to come


class PartialPath(NamedTuple):
    """A path from a state to a situation within its move, or to the state itself. See `LocatedDecision`."""

    at: State | Situation
    node: int | None  # None if the Model has none for it
    frequency: float
    earlier: tuple[Any, ...] = ()
    counted: Mapping[str, Amount] = {}
    loops: bool = False  # whether it has been in this situation before

    @property
    def decision(self) -> Decision | None:
        return self.at.decision if isinstance(self.at, Situation) else None

    @property
    def history(self) -> History:
        return tuple(self.at.record.history) if isinstance(self.at, Situation) else ()

    @property
    def key(self) -> Hashable:
        return self.at.key if isinstance(self.at, Situation) else None


class DecisionIndex:
    """Finds and lists the decisions of a Model under a strategy, which takes each option in proportion to its weight.

    `weights` is indexed by edge. With None, every option is as likely.
    """

    def __init__(self, game: Game, model: Model, weights: Array | None = None) -> None:
        self.game, self.model = game, model
        self.weights = np.ones(len(model.target), bool) if weights is None else weights
        # By the state's identity and the history.
        self._known: dict[tuple[Hashable, History], PartialPath] = {}
        # For situations that have no node, by key: whether they may lead to a decision.
        self._leading: dict[Hashable, bool] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}, "_leading": {}}

    @cached_property
    def directory(self) -> Directory:
        if not hasattr(self.model.states, "slot"):  # asked so, since a small game does not load the compiler
            return Directory(self.model.states)
        from .expanders.compiled import PackedDirectory

        return PackedDirectory(self.model.states)

    def find(self, decision: Decision) -> LocatedDecision:
        """Return any decision of the game, even one that follows options which the strategy does not take."""
        state, history, known = identity(decision.state), decision.history, self._known
        if not (way := known.get((state, history))) and len(known) > MOST_KEPT:
            known.clear()
        while not (way and way.decision):
            passed = (known.get((state, history[:cut])) for cut in range(len(history), -1, -1))
            last = next(filter(None, passed), None) or self._start(self.directory.place(decision.state), 1.0)
            option, count = history[len(last.history)].place if last.decision else None, len(known)
            known |= {(state, onward.history): onward for onward in self._after(last, option, along=history)}
            assert len(known) > count, "the Model has no such decision"
            way = known.get((state, history))
        return self._met(way)

    def example(self, node: int) -> LocatedDecision:
        """Return one of the decisions that a decision node stands for, with the fewest steps before it."""
        model, edges = self.model, self.model.way_to(node)
        nodes = set(model.target[edges].tolist())

        def onward(way: PartialPath) -> Iterator[PartialPath]:
            offered = self._edges(way) if way.decision else None
            option = next(offered.index(edge) for edge in edges if edge in offered) if offered else None
            return (after for after in self._after(way, option) if after.node is None or after.node in nodes)

        start = self._start(int(model.source[edges[0]]), 1.0)
        return self._met(next(way for way in _breadth_first([start], onward) if way.node == node))

    def deciders(self) -> Array:
        """Return the places of the states whose move may have a decision."""
        model, states = self.model, len(self.model.states)
        if model.merged:
            return np.flatnonzero(self._may_decide[:states])
        own = slice(model.first[states])
        return np.flatnonzero(np.bincount(model.source[own][model.is_inner[model.target[own]]]))

    def decisions(self, nodes: Sequence[int], visits: Sequence[float]) -> Iterator[LocatedDecision]:
        """Yield each way to each decision that the strategy meets, given the nodes of its Chain and their visits.

        Where merged moves have too many ways, or loop, yield one for each decision, with the frequency of them all.
        """
        often = dict(zip(nodes, visits, strict=True))
        starts = [self._start(node, often[node]) for node in nodes if node < len(self.model.states)]
        ways = self._every_way(starts)
        if (listed := _all_of(ways) if self.model.merged else ways) is not None:
            return self._decisions_on(listed)
        ways = _breadth_first(starts, self._onward)
        return self._decisions_on(way._replace(frequency=often.get(way.node or 0, 0.0)) for way in ways)

    def move_from(self, node: int, visits: float = 1.0) -> Iterator[LocatedDecision]:
        """Yield the decisions that the strategy meets in a state's move, going once round any loop.

        From a decision node, yield just one that it stands for.
        """
        if node >= len(self.model.states):
            return iter([self.example(node)._replace(frequency=visits)])
        return self._decisions_on(self._depth_first(self._start(node, visits)))

    def before_rolling(self, place: int) -> Iterator[LocatedDecision]:
        """Yield those decisions of a state's move that come before its first roll."""
        ways = self._depth_first(self._start(place, 1.0), lambda way: not any(throws_in(way.history)))
        return self._decisions_on(ways)

    def steps(self, at: State | Situation) -> Iterator[tuple[Branch, State | Ending | Situation]]:
        """Yield the branches of one step of a merged move, under the strategy."""
        assert self.model.stepping
        if not (isinstance(at, Situation) and at.decision):
            return self.model.stepping.steps(at)
        return (self._option(at, option) for option in self._shares(PartialPath(at, self._node(at), 1.0)))

    def _option(self, at: Situation, option: int) -> tuple[Branch, State | Ending | Situation]:
        """Return the one branch of a merged move by which a decision takes an option."""
        assert self.model.stepping
        return next(self.model.stepping.steps(at, (*at.record.history, Chose(option))))

    def _start(self, place: int | None, visits: float) -> PartialPath:
        assert place is not None
        return PartialPath(self.model.states[place], place, visits)

    def _node(self, situation: Situation) -> int | None:
        assert self.model.stepping
        place = self.model.stepping.place(situation)
        return None if place is None else len(self.model.states) + place

    def _edges(self, way: PartialPath) -> range:
        assert way.node is not None
        return range(*self.model.first[way.node : way.node + 2].tolist())

    def _met(self, way: PartialPath) -> LocatedDecision:
        assert way.decision
        edges = self._edges(way)
        best = int(self.weights[edges.start : edges.stop].argmax())
        return LocatedDecision(way.decision, edges, best, way.frequency, way.earlier, way.counted)

    def _decisions_on(self, ways: Iterable[PartialPath]) -> Iterator[LocatedDecision]:
        return (self._met(way) for way in ways if way.decision and not way.loops)

    def _shares(self, way: PartialPath) -> dict[int, float]:
        """Return the chance of each option that the strategy may take at a decision, by its place."""
        edges = self._edges(way)
        weights = self.weights[edges.start : edges.stop].tolist()
        whole = sum(weights)
        return {option: weight / whole for option, weight in enumerate(weights) if weight}

    def _after(
        self, way: PartialPath, option: int | None, share: float = 1.0, along: History = ()
    ) -> Iterator[PartialPath]:
        """Yield the paths that are one step longer, or at least the one `along` a history.

        From a decision, they begin with this option.
        """
        earlier = (*way.earlier, way.decision.options[option or 0]) if way.decision else way.earlier
        found = self._merged_step(way, option, along) if self.model.merged else self._whole_step(way, option)
        for node, (situation, chance) in found:
            counts = situation.record.counts
            counted = added(way.counted, counts) if counts else way.counted
            yield PartialPath(situation, node, way.frequency * share * chance, earlier, counted)

    def _merged_step(
        self, way: PartialPath, option: int | None, along: History
    ) -> list[tuple[int | None, tuple[Situation, float]]]:
        assert self.model.stepping
        found, at = [], cast(Situation, way.at)
        steps = self.model.stepping.steps(at, along) if option is None else [self._option(at, option)]
        for branch, after in steps:
            if isinstance(after, Situation):
                found.append((self._node(after), (after, branch.weight / branch.total)))
                if along and tuple(history := after.record.history) == along[: len(history)]:
                    break
        return found

    def _whole_step(
        self, way: PartialPath, option: int | None
    ) -> Iterator[tuple[int, tuple[Situation, float]]]:
        """Pair the decision nodes that come next with their situations. Nothing is played after the last of them."""
        model, states, size = self.model, len(self.model.states), self.model.size
        nodes = [way.node or 0] if option is None else [int(model.target[self._edges(way)[option]])]
        if option is None or (states <= nodes[0] < size and model.owner[nodes[0]] == CHANCE):
            nodes = model.target[model.first[nodes[0]] : model.first[nodes[0] + 1]].tolist()
        inner = [node for node in nodes if states <= node < size]
        return zip(inner, _Resumed.next_decisions(self.game, way.at, option), strict=False)

    def _onward(
        self, way: PartialPath, goes_on: Callable[[PartialPath], bool] | None = None
    ) -> Iterator[PartialPath]:
        """Yield the next paths from which the strategy may meet a decision, for as long as each option `goes_on`."""
        shares: Mapping[Any, float] = self._shares(way) if way.decision else {None: 1.0}
        for option, share in shares.items():
            if self._may_lead_on(way, option):
                ways = self._after(way, option, share)
                yield from filter(self._may_lead_on, takewhile(goes_on, ways) if goes_on else ways)

    def _may_lead_on(self, way: PartialPath, option: int | None = None) -> bool:
        """Return whether the strategy may meet a decision from the end of a path on, or after an option there."""
        if not self.model.merged:
            return True  # `_whole_step` plays nothing in vain
        if option is not None:
            node = self.model.target[self._edges(way)[option]]
            return bool(self.model.is_inner[node] and self._may_decide[node])
        if way.node is None and way.key not in self._leading:
            self._look_ahead(way)
        return self._leading[way.key] if way.node is None else bool(self._may_decide[way.node])

    @cached_property
    def _may_decide(self) -> Array:
        """Marks the nodes from which the strategy may meet a decision before the move ends."""
        played = self.model.with_edges(self.weights > 0).one_move()
        return reachability.reached_from(np.append(played.decides, False), played.target, played.source)

    def _look_ahead(self, start: PartialPath) -> None:
        """Work out the same for a situation that has no node, and for all such that follow it, by playing them."""
        queue, leading, earlier, leads = [start], {start.key: False}, defaultdict(list), []
        for way in queue:
            for after in self._after(way, None):
                earlier[after.key].append(way.key)
                if after.node is not None or after.key in self._leading:
                    leads += [way.key] * self._may_lead_on(after)
                elif after.key not in leading:
                    leading[after.key] = False
                    queue.append(after)
        for key in leads:
            leading[key] = True
            leads += earlier.pop(key, ())
        self._leading |= leading

    def _every_way(self, starts: list[PartialPath]) -> Iterator[PartialPath]:
        for done, start in enumerate(starts):
            for way in self._depth_first(start):
                tick(LISTING, done, len(starts))
                yield way

    def _depth_first(
        self, start: PartialPath, goes_on: Callable[[PartialPath], bool] | None = None
    ) -> Iterator[PartialPath]:
        """Yield every PartialPath through a move, each until it `loops`."""
        trail = {start.key: self._onward(start, goes_on)}
        while trail:
            if (way := next(next(reversed(trail.values())), None)) is None:
                trail.popitem()
            elif way.key in trail:
                yield way._replace(loops=True)
            else:
                yield way
                trail[way.key] = self._onward(way, goes_on)


def _all_of(ways: Iterable[PartialPath]) -> list[PartialPath] | None:
    """Return the PartialPaths, or None if they are too many or one loops."""
    found: list[PartialPath] = []
    for way in ways:
        if way.loops or len(found) == MOST_WAYS:
            return None
        found.append(way)
    return found


def _breadth_first(
    starts: list[PartialPath], onward: Callable[[PartialPath], Iterable[PartialPath]]
) -> Iterator[PartialPath]:
    """Yield one of the shortest PartialPaths to each situation that the starts lead to."""
    queue, seen = starts.copy(), set[Hashable]()
    for way in queue:
        for after in onward(way):
            if after.key not in seen:
                seen.add(after.key)
                queue.append(after)
                yield after
        tick(LISTING, len(seen))


class _Resumed(Branch):
    """A Branch that takes up a whole move at a decision. That Situation's key is the path to it, and its forks."""

    @classmethod
    def next_decisions(
        cls, game: Game, at: State | Situation, option: int | None
    ) -> Iterator[tuple[Situation, float]]:
        """Yield the decisions that come next after a state, or after an option, each with its chance from there."""
        met: list[Decision] = []
        branch, state = cls(met.append), at
        if isinstance(at, Situation):
            path, forks = cast(tuple[tuple[int, ...], tuple[int, ...]], at.key)
            branch.path, branch._forks, state = [*path, option or 0], list(forks), at.record.state
        begun = branch.path.copy()
        while branch.path[: len(begun)] == begun:
            spend(STEPS_PER_BRANCH)
            met.clear()
            branch.play(game, state)
            weight = total = 1
            for decision, (path, _, _, weight_so_far, total_so_far, _) in zip(
                met, branch.decisions, strict=True
            ):
                if len(path) >= len(begun):
                    record, forks = Record(state), tuple(branch._forks[: len(path) + 1])
                    record.history = list(decision.history)
                    chance = (weight_so_far // weight) / (total_so_far // total)
                    yield Situation((path, forks), record, decision), chance
                    del branch.path[len(path) :], branch._forks[len(path) :]
                    break
                weight, total = weight_so_far, total_so_far
            if not branch.turn():
                return
