"""Breadth-first search of a game's states, within limits, into a Model.

An Expander holds the queue of states, and turns them into batches of edges. The Search gathers those.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from .._base.budget import foresee, spend, tick
from .._base.errors import BY_MAX_STATES, GameError, Message, TooBig, TooSlow
from .._base.parsing import whole
from .._graph.chain import Effects
from .._rules.die import Face
from .._rules.game import Game
from .._rules.move import Ending, State
from .._rules.policy import faces_in
from .._rules.referee import Branch, RuleError, Situation, Stepping, TooManyPaths, branches
from .._runtime.kernel import Array
from .._runtime.platform import spare_memory
from .model import Model, Observation

EXPLORING = "Exploring states"
UNSTORABLE = "The game has too many possible moves to keep them all."
MAX_STATES, MAX_COMPILED_STATES = 5_000_000, 10_000_000
MAX_SECRET_STATES, MAX_SECRET_EDGES = 300_000, 3_000_000  # about what `_solve/secrets` takes
# The work and the memory that a limit on states implies, however low that limit is.
BRANCHES_PER_STATE, FEWEST_BRANCHES = 20, 2_000_000
SITUATIONS_PER_STATE, FEWEST_SITUATIONS = 20, 20_000
WORDS_PER_STATE, FEWEST_WORDS = 16, 16 * MAX_STATES
WIDEST_MOVE, WIDEST_COMPILED_MOVE = 2_000_000, 50_000_000
# What solving takes at its peak, beyond the memory that exploring has taken.
BYTES_PER_STATE, BYTES_PER_EDGE = 150, 30
FIRST_NODES = 1000  # of a search in steps explore the regions that the rest share, so they foretell little
SMALL = 50e6  # bytes


class Batch(NamedTuple):
    """Some edges, and how far the Expander has come with them."""

    # int32 columns: source, target, odds and effect. A node that is no state is ~k, for any k. A node's edges
    # come together and in order. So do the states themselves, but inner nodes may come at any time.
    edges: Sequence[Array]
    done: int  # states and situations whose edges are all out
    branches: int  # ways through a move, or a step, that were played
    widest: int = 0  # the most of them from one node
    situations: int = 0  # inner nodes that have joined the queue, as they do where moves are merged


class Legend(NamedTuple):
    """What the numbers in the batches stand for."""

    endings: tuple[str | None, ...]
    fractions: Sequence[Fraction]
    effects: Effects
    places: Array | None = None  # where ~k comes among the inner nodes and then the endings; by default k
    owners: Sequence[int] | Array = ()  # of the inner nodes
    observed: Sequence[int] | Array = ()  # of the inner nodes, if there are `observations`: as in a Model
    observations: Sequence[Observation] = ()
    stepping: Stepping | None = None  # if moves are played in steps


class Expander(Protocol):
    """A way of finding a game's states and the edges from each: by replay, by merging, compiled, or from a table."""

    steps: int  # the work that one branch costs
    words: int = 1  # the numbers in a state
    keeps_secrets: bool = False  # whether it has met a free choice with `sees`
    entries: int = 0  # the branches that it works out before its first batch, where no limit can stop it

    @property
    def states(self) -> Sequence[State]:
        """The states found so far, in the order of the queue, with the start first."""

    def batches(self) -> Iterator[Batch]:
        """Yield every state's edges, in order, a moment's work at a time. Those before a RuleError come first."""

    def legend(self) -> Legend: ...

    def audit(self) -> None:
        """Play a sample of the moves so far in some other way, and raise if they come out differently."""

    def playing(self, done: int) -> int:
        """Return the place of the state whose move is being explored, once so many nodes are done."""
        return done

    def branches_from(
        self, game: Game, at: State | Situation
    ) -> Iterator[tuple[Branch, State | Ending | Situation]]:
        """Yield the branches from one of the states or situations, as played in Python."""
        return branches(game, at)

    def check(self, model: Model, done: int) -> None:
        """Check the first `done` states of a Model whose search was cut off."""
        return

    def finish(self, model: Model) -> Model:
        """Return the whole Model, after any last checks, and perhaps with its states in a better order."""
        return model


class Limits(NamedTuple):
    """The most that a search may come to. All but `moves` and `widest` follow from the user's one limit, on states."""

    states: int
    branches: int
    words: int = FEWEST_WORDS  # in all the states
    moves: int | None = None  # the most that are made, if the states beyond are not wanted
    widest: int = WIDEST_MOVE  # branches in one move
    is_usual: bool = False  # whether the user has set no limit

    @classmethod
    def of(cls, max_states: int | None, compiled: bool = False) -> "Limits":
        widest = WIDEST_COMPILED_MOVE if compiled else WIDEST_MOVE
        if max_states is None:
            most = MAX_COMPILED_STATES if compiled else MAX_STATES
            return cls(most, BRANCHES_PER_STATE * most, widest=widest, is_usual=True)
        most = whole(max_states, "The limit on states", 1, 2**31 - 1000)
        branches = max(BRANCHES_PER_STATE * most, FEWEST_BRANCHES)
        return cls(most, branches, max(WORDS_PER_STATE * most, FEWEST_WORDS), widest=widest)

    @property
    def situations(self) -> int:
        """The most situations within moves. One costs as much as a state in Python, so they have that limit too."""
        return min(max(SITUATIONS_PER_STATE * self.states, FEWEST_SITUATIONS), max(self.states, MAX_STATES))

    def check(self, states: float, branches: int = 0, widest_move: int = 0, words: int = 1) -> None:
        """Raise TooBig if any of these is past its limit. `words` is the size of one state."""
        if states > self.states:
            limit = f"The game has more than {self.states:,} states, the limit for an exact answer"
            raise TooBig(limit + BY_MAX_STATES + ".")
        if states * words > self.words:
            raise TooBig(
                f"The game has more than {states:,} states of {words:,} numbers each, which is as much as the "
                "limit for an exact answer holds" + BY_MAX_STATES + "."
            )
        if widest_move > self.widest:
            raise TooManyPaths(f"One move can go more than {self.widest:,} ways.")
        if branches > self.branches:
            raise TooManyPaths(f"The game has more than {self.branches:,} possible moves: too many to solve.")


def too_many_situations(most: int) -> Message:
    limit = f"The game's moves pass through more than {most:,} situations, the limit for an exact answer"
    return limit + BY_MAX_STATES + "."


def no_memory(states: int, needed: float, spare: float) -> TooBig:
    return TooBig(
        f"There is not enough memory to solve this game. Solving the {states:,} states found so far would take "
        f"about {needed / 1e9:.2g} GB, and {spare / 1e9:.2g} GB is free."
    )


class Search:
    """A search that advances a batch at a time, so that its caller can watch it, or leave it for a faster one."""

    def __init__(self, game: Game, expander: Expander, limits: Limits) -> None:
        self.game, self.expander, self.limits = game, expander, limits
        self.done = self.branches = self.widest = self.situations = 0
        self._granted = SMALL
        self._look_at, self._covered = limits.moves or math.inf, False
        self.horizon = math.inf  # the branches past which another Expander would take over
        self._batches, self._parts, self.edges = expander.batches(), list[Sequence[Array]](), 0

    @property
    def found(self) -> int:
        """How many states and situations have joined the queue."""
        return len(self.expander.states) + self.situations

    @property
    def promise(self) -> float:
        """About how many branches the states found so far have."""
        return self.branches * self.found / (self.done + 1)

    def run(self) -> None:
        while self.advance():
            pass

    def advance(self) -> bool:
        """Take in a batch of edges, and return whether any states are left to explore."""
        try:
            for batch in () if self._covered else self._batches:
                self._keep(batch)
                if self.done >= self._look_at and self._is_far_enough():
                    break
                if self.branches and self.done < self.found:
                    return True
        except (RuleError, TooBig) as error:
            if not isinstance(error, TooSlow) and self._is_far_enough():
                return False
            if isinstance(error, RuleError):
                raise error.after(self._rolls_to(self.expander.playing(self.done))) from None
            raise
        return False

    def _is_far_enough(self) -> bool:
        """Return whether every node within the limit on moves is done, though others are not."""
        if (moves := self.limits.moves) and moves <= self.done < self.found:
            from .product import covers

            model = self._gathered(self._parts.copy())
            # The best choices depend on the whole game.
            self._look_at = math.inf if model.has_choices else 1.5 * self.done
            self._covered = not model.has_choices and covers(model, moves)
        return self._covered

    def _keep(self, batch: Batch) -> None:
        """Take in a batch, check every limit, and report the work."""
        expander, played = self.expander, batch.branches - self.branches
        self._parts.append(batch.edges)
        self.edges += len(batch.edges[0])
        _, self.done, self.branches, self.widest, self.situations = batch
        self.limits.check(len(expander.states), batch.branches, batch.widest, expander.words)
        if batch.situations > self.limits.situations:
            raise TooBig(too_many_situations(self.limits.situations))
        is_large = len(expander.states) > MAX_SECRET_STATES or self.edges > MAX_SECRET_EDGES
        if expander.keeps_secrets and self.limits.is_usual and is_large:
            raise TooBig(
                f"The game has secrets, and more than {MAX_SECRET_STATES:,} states or {MAX_SECRET_EDGES:,} ways "
                "between them: the limit for an exact answer" + BY_MAX_STATES + "."
            )
        self._check_memory()
        spend(played * expander.steps)
        if not self.situations or self.done > FIRST_NODES:
            foresee((min(self.promise, self.horizon) - self.branches) * expander.steps)
        tick(EXPLORING, self.found)

    def _check_memory(self) -> None:
        """Raise TooBig unless there is enough memory to solve the part found so far. It asks again at each 5% more."""
        found = self.found
        needed = BYTES_PER_STATE * found + BYTES_PER_EDGE * (self.edges + found - self.done)
        if needed > self._granted:
            if needed > (spare := spare_memory()):
                raise no_memory(found, needed, spare)
            self._granted = 1.05 * needed

    def model(self) -> Model:
        model = self._gathered(self._parts)
        if self._covered:
            from .product import truncated

            cut = truncated(model)
            self.expander.check(model, len(cut.states))
            return cut
        return self.expander.finish(model)

    def _gathered(self, parts: list[Sequence[Array]]) -> Model:
        """Return the Model so far, in which a node that is not done has no edges. `parts` is emptied."""
        states, legend = self.expander.states, self.expander.legend()
        owner = np.zeros(len(states) + len(legend.owners), np.int8)
        owner[len(states) :] = legend.owners
        observed = np.full(len(owner) if legend.observations else 0, -1, np.int32)
        if legend.observations:
            observed[len(states) :] = legend.observed
        return Model(
            states,
            legend.endings,
            *self._columns(parts, len(states), legend.places),
            legend.fractions,
            legend.effects,
            owner,
            observations=legend.observations,
            observed=observed,
            merged=self.situations > 0,
            stepping=legend.stepping,
        )

    def _columns(
        self, parts: list[Sequence[Array]], states: int, places: Array | None
    ) -> tuple[Array, Array, Array, Array]:
        """Return the source, target, odds and effect of every edge, in order of source.

        The columns are filled from the end, and each batch is let go once it is in, to keep the peak of memory low.
        """
        source, target, odds, effect = columns = [np.empty(self.edges, np.int32) for _ in range(4)]
        later = slice(sum(np.count_nonzero(part[0] >= 0) for part in parts), self.edges)  # from inner nodes
        ends = [later.start, later.stop]
        while parts:
            part = parts.pop()
            inner = part[0] < 0
            kinds = [_picked(part, ~inner), _picked(part, inner)] if inner.any() else [part]
            for kind, some in enumerate(kinds):
                here = slice(ends[kind] - len(some[0]), ends[kind])
                for column, entries in zip(columns, some, strict=True):
                    column[here] = entries
                for nodes in (target[here], source[here])[: 1 + kind]:
                    _number_on(nodes, states, places)
                ends[kind] = here.start
        if (source[later][1:] < source[later][:-1]).any():
            order = np.argsort(source[later], kind="stable")
            for column in columns:
                column[later] = column[later][order]
        return source, target, odds, effect

    def _rolls_to(self, place: int) -> list[Face]:
        """Return the last of the rolls that lead from the start to a state, or none if they cannot be retraced."""
        states, rolls = self.expander.states, list[Face]()
        source, target = (np.concatenate([part[column] for part in self._parts]) for column in (0, 1))
        try:
            while place and len(rolls) < 100:
                goal, place = states[place], int(source[np.argmax(target == place)])
                while place < 0:  # the first edge to a node is the one that found it
                    place = int(source[np.argmax(target == place)])
                rolls[:0] = next(faces for faces, after in self._moves_from(states[place]) if after == goal)
        except (GameError, StopIteration):
            return []
        return rolls

    def _moves_from(self, state: State) -> Iterator[tuple[list[Face], State | Ending]]:
        """Yield the rolls of ways through a state's move, and where each leads. Each situation is passed once."""
        queue, seen = [state], set[Hashable]()
        for at in queue:
            for branch, after in self.expander.branches_from(self.game, at):
                if not isinstance(after, Situation):
                    yield faces_in(branch.record.history), after
                elif after.key not in seen:
                    seen.add(after.key)
                    queue.append(after)


def _picked(columns: Sequence[Array], marked: Array) -> Sequence[Array]:
    places = np.flatnonzero(marked)
    return [column.take(places) for column in columns]


def _number_on(nodes: Array, states: int, places: Array | None) -> None:
    """Give each ~k its number in the Model."""
    others = np.flatnonzero(nodes < 0)
    own = ~nodes.take(others)
    nodes[others] = states + (own if places is None else places.take(own))
