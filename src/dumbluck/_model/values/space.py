"""A game's states without their edges, and passes over them from the end of the game backwards."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.chain import Chain, StateList
from ..._jit.drivers.stepping import FIRST_CALL
from ..._rules.die import gathering_cuts
from ..._rules.game import Game
from ..._rules.move import State
from ..._runtime.kernel import Array, warm_up
from ..._runtime.platform import spare_memory
from ..._runtime.workers import pipelined
from ..expanders.compiled import AUDITED_STATES, CompiledExpander
from ..expanders.regions import RegionGraph
from ..model import CHANCE, Model
from ..search import EXPLORING, Limits, no_memory
from ..width import shares_choices, steps_if_wide
from .moves import Moves, Tables
from .tarjan import DrawingTarjanSearch, TarjanSearch

MOST_STATES = 2**31 - 2**22  # places are int32, and a run may add millions
BYTES_PER_STATE = 36  # beside its key: slots, rank, value and error
BYTES_PER_EDGE = 40  # at the peak of solving its SCC
MOST_WORK, MOST_WORDS = 400_000, 8_000_000  # in one run of the driver, and in the states that it may find
RUNS_AHEAD = 16  # enough to keep the search busy while Numba loads
NO_RANK = 2**31

Batch = tuple[Array, Array, Array, Tables, Array, int]  # the arguments of `Moves.of`


class StateSpace:
    """Raises NotCompilable when it is built, or later, if a move turns out to need Python.

    A state's *place* is its number in the order of finding, so the start's is 0. What is known of the states, endings
    and effects is all that there is once a pass has been made.
    """

    def __init__(self, game: Game, max_states: int | None = None) -> None:
        with gathering_cuts() as self._cuts:
            steps = steps_if_wide(game)
            self._compiled = CompiledExpander(game, TarjanSearch if steps else DrawingTarjanSearch, steps)
        self.shares_choices = bool(steps and shares_choices(game, steps))  # so some inner nodes may be calls
        self._compiled.regions.keeps_graphs = self.shares_choices
        driver = self._compiled.frontier
        assert isinstance(driver, TarjanSearch)
        self.game, self._driver, self._lock = game, driver, threading.RLock()
        driver.sought[:] = self._compiled.program.start
        # A run makes one batch. It may be longer than a stored search's, since the main thread does not wait for it.
        driver.work = min(8 * driver.work, MOST_WORK, MOST_WORDS // (len(driver.sought) + 1))
        self._limits = Limits.of(max_states)._replace(branches=2**63, words=2**63)
        self._memory = spare_memory()
        self._limits = self._limits._replace(states=MOST_STATES) if max_states is None else self._limits
        self._sizes: list[Array] = []  # of the SCCs in each batch so far
        self._tables: Tables | None = None
        self.is_explored, self._progress, self._searched = False, 0, 0
        self._run()

    @property
    def most(self) -> int:
        """The most states that the user's limit and the memory allow."""
        return int(min(self._limits.states, self._memory / self._state_bytes))

    @property
    def _state_bytes(self) -> int:
        return BYTES_PER_STATE + 8 * self._driver.states.keys.size

    @property
    def size(self) -> int:
        return self._driver.ranked if self.is_explored else self._driver.states.count

    @cached_property
    def mean_branches(self) -> float:
        """The ways that a state's move can go, on average."""
        self.explore()
        return self._searched / self.size

    @property
    def states(self) -> Sequence[State]:
        return _States(self)

    @cached_property
    def stuck(self) -> Array:
        """The places of the states in closed classes, which play can never leave."""
        self.explore()
        if all(sizes.min() > 0 for sizes in self._sizes):
            return np.zeros(0, np.int32)
        sizes = np.concatenate(self._sizes)
        places: Array = self._by_rank[np.repeat(sizes < 0, np.abs(sizes))]
        return places

    @cached_property
    def _by_rank(self) -> Array:
        places = np.empty(self.size, np.int32)
        places[~self._driver.low[: self.size]] = np.arange(self.size, dtype=np.int32)
        return places

    @property
    def cuts(self) -> frozenset[float]:
        return frozenset(self._cuts)

    @property
    def owners(self) -> set[int]:
        """The seats that choose, and SOLO if a choice has no seat."""
        own = self.tables.labels[:, 2]
        return {*own[own < FIRST_CALL].tolist(), *self._compiled.regions.owners} - {CHANCE}

    def new_regions(self) -> Iterator[RegionGraph]:
        """Hand over the regions with choices that have been explored since the last time, in order."""
        while graphs := self._compiled.regions.graphs:
            yield graphs.popleft()

    @property
    def tables(self) -> Tables:
        with self._lock:
            labels = self._driver.labels.rows
            known = self._tables and (len(self._tables.labels), len(self._tables.ending_places))
            if self._tables is None or known != (len(labels), self._driver.endings.count):
                endings, fractions, effects, places, *_ = self._compiled.legend()
                assert places is not None
                ends = places[: 2 * self._driver.endings.count : 2] - self._driver.inner.count
                floats = np.array([float(fraction) for fraction in fractions])
                self._tables = Tables(endings, fractions, floats, effects, labels, ends)
            return self._tables

    def state(self, place: int) -> State:
        with self._lock:
            return self._compiled.program.state(self._driver.states.row(place))

    def place(self, state: State) -> int | None:
        """Return the place of a state in the explored game, or None if the start does not lead to it."""
        with self._lock:
            try:
                self._driver.sought[:] = self._compiled.program.words_of(state)
            except Exception:  # there are as many ways to fail as there are not to fit the slot
                return None
            self._run()
            return self._driver.place if self._driver.place < self.size else None

    def moves(self, places: Array, rng: np.random.Generator | None = None) -> Moves:
        """Return the moves of some states, in which every state that is led to is an exit.

        With an `rng` they serve only for one random `step`, since their opening dice may have been thrown.
        """
        return Moves.of(*self._played(places.astype(np.int32), places[:0], NO_RANK, rng))

    def model(self, moves: Moves) -> tuple[Model, Array]:
        """Return some `moves` as a Model, in which the exits are states with no edges; and each node's number in it."""
        tables, own = moves.tables, len(moves.states)
        places = np.append(moves.states, np.setdiff1d(moves.exits, moves.states))
        order, further = np.argsort(places), moves.size - own + len(tables.endings)
        exits = order[np.searchsorted(places, moves.exits, sorter=order)]
        number = np.concatenate([np.arange(own), len(places) + np.arange(further), exits]).astype(np.int32)
        edges = (
            np.repeat(number[: moves.size], np.diff(moves.first)),
            number[moves.target],
            moves.odds,
            moves.effect,
        )
        owner = np.append(np.zeros(len(places), np.int32), moves.owner[own:])
        states = StateList(places, self.state)
        return Model(states, tables.endings, *edges, tables.fractions, tables.effects, owner), number

    def induced(self, taken: Callable[[Moves], Array], most: int) -> Chain | None:
        """Return the Chain of the states that a policy comes to, breadth first; or None past the `most` of them."""
        node, layers, parts = np.full(self.size, -1, np.int32), [np.zeros(1, np.int32)], []
        node[0], found, chances = 0, 1, dict[Fraction, int]()
        while len(layers[-1]):
            moves = self.moves(layers[-1])
            (source, target, odds, effect), fractions = moves.multiplied_out(taken(moves))
            places = target[target >= 0]
            layers.append(new := np.unique(places[node[places] < 0]))
            node[new], found = found + np.arange(len(new)), found + len(new)
            if found > most:
                return None
            number = np.array([chances.setdefault(chance, len(chances)) for chance in fractions], np.int32)
            parts.append((node[source], target, number[odds], effect))
            tick("Following the best play", found)
        source, target, odds, effect = map(np.concatenate, zip(*parts, strict=True))
        target, tables = np.where(target < 0, found + ~target, node[target.clip(0)]), self.tables
        states = StateList(np.concatenate(layers), self.state)
        return Chain(states, tables.endings, source, target, odds, effect, list(chances), tables.effects)

    def explore(self) -> None:
        """Find all the states, unless that has been done."""
        while not self.is_explored:
            self._search()
            self.report()

    def batches(self) -> Iterator[Moves]:
        """Yield the moves of all the states, in whole SCCs. A batch's exits are states of the batches before it.

        The rule is played on another core meanwhile. The first pass is the search that finds the states.
        """
        is_first = not self._driver.low[0]
        if not is_first:
            self.explore()
        runs = pipelined(self._searches() if is_first else self._replays(), RUNS_AHEAD if is_first else 2)
        self._progress = 0
        for batch in runs:
            warm_up()  # not sooner: the first run may often call Python, and would wait each time for the GIL
            self.report()
            if len(batch[0]):
                self._progress += len(batch[0])
                yield Moves.of(*batch)

    def report(self) -> None:
        """Say how far the present pass has come."""
        if self.is_explored:
            tick("Solving", self._progress, self.size)
        else:
            tick(EXPLORING, self.size)

    def reserve(self, needed: float) -> None:
        """Raise TooBig unless there are so many more bytes of memory."""
        if needed > (spare := spare_memory()):
            raise no_memory(self.size, needed, spare)

    def _searches(self) -> Iterator[Batch]:
        while not self.is_explored:
            yield self._search()

    def _replays(self) -> Iterator[Batch]:
        rank = 0
        for sizes in self._sizes:
            states = self._by_rank[rank : rank + np.abs(sizes).sum()]
            yield self._played(states[::-1].copy(), sizes, rank)
            rank += len(states)

    def _search(self) -> Batch:
        """Go on with the search for a moment, and return the SCCs that it closes, if any."""
        driver = self._driver
        with self._lock:
            driver.searching, rank = 1, driver.ranked
            self._run()
            states, sizes, edges = driver.closed_components()
            if len(states):
                self._sizes.append(sizes)
            if driver.low[0] < 0:
                self._finish()
            return states, sizes, edges, self.tables, driver.low, rank

    def _finish(self) -> None:
        """Let go of the search's memory, and check some moves against Python."""
        self._driver.end_search()
        self._searched = self._driver.branches
        sample = np.arange(0, self.size, math.ceil(self.size / AUDITED_STATES))
        self._compiled.check(self.model(self.moves(sample))[0], len(sample))
        self.is_explored = True

    def _played(
        self, states: Array, sizes: Array, least_rank: int, rng: np.random.Generator | None = None
    ) -> Batch:
        with self._lock:
            assert not self._driver.searching
            self._driver.unplayed = 0
            while self._driver.is_in_mid_move:  # one that was interrupted
                self._run()
            self._driver.begin_list(states, rng)
            while self._driver.unplayed or self._driver.is_in_mid_move:
                self._run()
            return states, sizes, self._driver.hand_over(), self.tables, self._driver.low, least_rank

    def _run(self) -> None:
        """Run the driver for a moment, within the limits."""
        driver, before = self._driver, self._driver.branches
        with gathering_cuts() as cuts:
            self._compiled.run()
        self._cuts |= cuts
        self._limits.check(self.size, widest_move=driver.widest)
        needed = self._state_bytes * self.size + BYTES_PER_EDGE * driver.top
        if driver.searching and needed > self._memory:
            raise no_memory(self.size, needed, self._memory)
        spend((driver.branches - before) * self._compiled.steps)


class _States(Sequence[State]):
    """A StateSpace's states by place, each decoded when it is asked for."""

    def __init__(self, space: StateSpace) -> None:
        self.space = space

    def __len__(self) -> int:
        return self.space.size

    def __getitem__(self, place: Any) -> Any:
        found = range(len(self))[place]
        return (
            self.space.state(found)
            if isinstance(found, int)
            else StateList(np.array(found), self.space.state)
        )
