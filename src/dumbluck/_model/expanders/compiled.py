"""The Expander for big games, which runs the compiled rule, and the packed states that it finds."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from ..._analysis.steps import Steps
from ..._graph.chain import StateList, effects_table, hashed, spans
from ..._jit.frontend.slots import Slot, decode, encode, words_for
from ..._jit.program import Program
from ..._rules.fields import Path, value_at
from ..._rules.game import Game
from ..._rules.move import Ending, Record, Scripted, State, any_option, at_random
from ..._rules.policy import Chose
from ..._rules.referee import RuleError, branches, play_move
from ..._rules.values import Amount, identity, is_hashable
from ..._runtime.kernel import Array, warm_up
from ..._runtime.thresholds import SURE_OF_KERNELS
from ..._runtime.workers import meanwhile
from ..model import CHANCE, Directory, Model
from ..search import Batch, Expander, Legend
from .frontier import Frontier
from .regions import CompiledRegions, InternTables

WORK_AT_A_TIME = 250_000  # branches, counts and passes of loops
AUDITED_STATES, AUDITED_BRANCHES = 100, 2500
WIDE_MOVE, RANDOM_MOVES = 5000, 20  # a move with so many branches is audited by so many plays
STATES_AT_A_TIME = 2**13  # in sorting edges, so that the indices stay in the processor's cache


class PackedStates(StateList):
    """States as rows of words, `codes[state, word]`. Each is decoded only when it is asked for."""

    def __init__(self, codes: Array, slot: Slot) -> None:
        super().__init__(codes, partial(decode, slot, at=int(slot.is_ragged)))
        self.slot = slot

    def compact(self) -> "PackedStates":
        """Return the same states with their words in as few bytes as will do."""
        reach = max(-int(self.codes.min(initial=0)), int(self.codes.max(initial=0)) + 1)
        return PackedStates(self.codes.astype(np.min_scalar_type(-reach)), self.slot)


class PackedDirectory(Directory):
    """Finds packed states by their words, without decoding them all."""

    states: PackedStates

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        """The states' hashes in rising order, and the state that has each."""
        hashes = hashed(*self.states.codes.T)
        order = np.argsort(hashes)
        return hashes[order], order

    def place(self, state: State) -> int | None:
        try:
            own = encode(self.states.slot, state, self.states.slot.is_ragged)
            (words := np.zeros((1, self.states.codes.shape[1]), np.int64))[0, : len(own)] = own
        except Exception:  # there are as many ways to fail as there are not to fit the slot
            return None
        (hashes, order), key = self._index, hashed(*words.T)[0]
        alike = order[hashes.searchsorted(key) : hashes.searchsorted(key, "right")]
        return next((place for place in alike.tolist() if self.states[place] == state), None)

    def having(self, places: Array, path: Path, value: Any) -> Array:
        """Return those places whose states have a value in a field, decoding one state for each distinct value."""
        slot, codes = self.states.slot, self.states.codes
        head, ragged = words_for(slot, path, int(slot.is_ragged))
        words = codes[
            places[:, None], np.array(head + list(range(1 + slot.width, codes.shape[1])) * ragged, int)
        ]
        order = np.lexsort([places, *words.T])
        firsts = np.append(True, np.diff(words[order], axis=0).any(axis=1))[: len(places)]
        has = np.array([value_at(self.states[place], path) == value for place in places[order[firsts]]], bool)
        return np.sort(places[order[has[np.cumsum(firsts) - 1]]])


def in_playing_order(model: Model) -> Model:
    """Return the Model with its states sorted, on the guess that a state's numbers rise as a game goes on.

    Where the guess holds, one sweep of an iterative solver covers a whole run of moves, and it reads memory in
    order. Parts with few values, such as whose turn it is, go round rather than up, so they are compared last.
    """
    assert isinstance(model.states, StateList)
    codes = model.states.codes
    parts = [np.ascontiguousarray(part) for part in codes.T]
    key, room = np.zeros(len(codes), np.int64), 2**62
    ranges = [int(part.max()) - int(part.min()) + 1 for part in parts]
    for span, part in sorted(zip(ranges, parts, strict=True), key=lambda pair: -pair[0]):
        if span <= room:
            key, room = key * span + (part - part.min()), room // span
    key[0] = -1  # the start stays first
    order = np.argsort(key)
    node = np.arange(model.size + len(model.endings), dtype=np.int32)
    node[order] = node[: model.size].copy()
    edges: dict[str, Any] = _edges_in_order(model, order, node)
    states = StateList(codes[order], model.states.decode)
    return replace(model, states=states, **edges)


def _edges_in_order(model: Model, order: Array, node: Array) -> dict[str, Array]:
    """Return the columns of the edges, with state `order[i]` as state i. `node` maps old numbers to new ones."""
    first, degree = model.first[order], np.diff(model.first)[order]
    columns = {name: np.empty_like(model.target) for name in ("target", "odds", "effect")}
    done = 0
    for at in range(0, len(order), STATES_AT_A_TIME):
        edges = spans(first[at : at + STATES_AT_A_TIME], degree[at : at + STATES_AT_A_TIME])
        own, done = slice(done, done + len(edges)), done + len(edges)
        columns["target"][own] = node.take(model.target.take(edges))
        columns["odds"][own], columns["effect"][own] = model.odds.take(edges), model.effect.take(edges)
    return columns | {"source": np.repeat(np.arange(len(order), dtype=np.int32), degree)}


class CompiledExpander(Expander):
    """Explores by running the compiled rule. It raises NotCompilable, now or later, if a move needs Python."""

    def __init__(self, game: Game, driver: type[Frontier] = Frontier, steps: Steps | None = None) -> None:
        """Compile the rule's `steps`, or with none its whole moves."""
        self.game, self.program = game, Program(game, driver, steps)
        self.words, self.steps = self.program.width, 100 + 10 * self.program.width
        self.frontier = driver(self.program.width)
        self.frontier.work = WORK_AT_A_TIME // self.program.heft
        self.frontier.move.after[:] = self.program.start
        self.ledger = InternTables(self.program, self.frontier)
        self.regions = CompiledRegions(self.program, self.frontier, self.ledger, self.steps)

    @property
    def states(self) -> PackedStates:
        return PackedStates(self.frontier.states.rows, self.program.slot)

    def batches(self) -> Iterator[Batch]:
        """Yield the edges that each run of the driver finds. Numba is loaded meanwhile, once the game looks big."""
        frontier = self.frontier
        while not frontier.finished:
            before = frontier.branches
            try:
                self.run()
            except RuleError:
                frontier.work = 0
                self.program.run(frontier)
                yield self._batch()
                raise
            if before < SURE_OF_KERNELS <= frontier.branches:
                meanwhile(warm_up)
            yield self._batch()

    def run(self) -> None:
        """Make room in the driver's arrays, and run it for a moment's work."""
        self.regions.run(self.frontier)

    def _batch(self) -> Batch:
        frontier = self.frontier
        return Batch(list(frontier.hand_over().T), frontier.done, frontier.branches, frontier.widest)

    def legend(self) -> Legend:
        """Return what the driver's numbers stand for. In its edges, endings and inner nodes take turns."""
        frontier, labels = self.frontier, self.program.labels
        endings: dict[str | None, int] = {}  # one name may be spelled in several ways
        places = [
            endings.setdefault(labels[label].name(key), len(endings))
            for label, key in frontier.endings.rows.tolist()
        ]
        fractions = self.ledger.fractions().copy()
        effects = effects_table(effect.items() for effect in self._counts())
        inner, order = frontier.inner, np.zeros(2 * max(len(places), frontier.inner.count), np.int32)
        order[: 2 * len(places) : 2] = np.add(places, inner.count)
        order[1 : 2 * inner.count : 2] = np.arange(inner.count)
        return Legend(tuple(endings), fractions, effects, order, frontier.owners[: inner.count])

    def audit(self) -> None:
        """Do nothing: a compiled rule cannot keep notes outside its state, and `finish` checks it against Python."""

    def finish(self, model: Model) -> Model:
        self.check(model, len(model.states))
        if not self.frontier.move.chances.are_plain:
            used, odds = np.unique(model.odds, return_inverse=True)
            model = replace(model, odds=odds.astype(np.int32), fractions=[model.fractions[at] for at in used])
        if model.size == len(model.states):
            return in_playing_order(model)
        # Sorting these spares their solvers no sweeps, and would take a second copy of all the edges.
        return replace(model, states=self.states.compact())

    def _counts(self) -> list[dict[str, Amount]]:
        """Return what each effect adds to each counter."""
        named: list[dict[str, Amount]] = [{} for _ in self.ledger.effects()]
        for counts, own in zip(self.ledger.effects(), named, strict=True):
            for (place, key), amount in counts.items():
                name, parts = str(self.program.labels[place].name(key)), self.program.labels[place].parts
                own[name] = own.get(name, 0) + (Fraction(amount, parts) if parts > 1 else amount)
        return named

    def check(self, model: Model, done: int) -> None:
        """Play some states' moves by the user's own rule too, against any fault in the compiler."""
        counts, left = self._counts(), AUDITED_BRANCHES
        for state in range(done - 1, -1, -math.ceil(done / AUDITED_STATES)):
            ways = (
                []
                if self.program.steps
                else list(islice(_ways_from(self.game, model.states[state]), WIDE_MOVE))
            )
            if 0 < len(ways) < WIDE_MOVE:
                missed: Any = Counter()
                for way, chance in ways:
                    missed[way] += chance
                for taken, after, effect, chance in _ways_on(model, state, (), Fraction(1)):
                    missed[taken, _key(after), frozenset(counts[effect].items())] -= chance
                agrees = not any(missed.values())
            else:
                agrees = _has_random_moves(self.game, model, state)
            if not agrees:
                raise self.program.disagreement()
            if (left := left - (len(ways) or AUDITED_BRANCHES // 4)) < 0:
                return


def _ways_from(game: Game, state: State) -> Iterator[tuple[Hashable, Fraction]]:
    """Yield each branch of a move in Python, as the options taken, where it leads and its counts; and its chance."""
    for branch, after in branches(game, state):
        taken = tuple(step.place for step in branch.record.history if isinstance(step, Chose))
        yield (
            (taken, _key(after), frozenset(branch.record.counts.items())),
            Fraction(branch.weight, branch.total),
        )


def _has_random_moves(game: Game, model: Model, state: int) -> bool:
    """Return whether a state's move that is too wide to list can lead wherever it does in some random plays."""
    seen, front = np.zeros(model.nodes, bool), np.array([state])
    while len(front):
        onward = model.target[spans(model.first[front], model.first[front + 1] - model.first[front])]
        seen[front := np.unique(onward[~seen[onward]])] = True
        front = front[(len(model.states) <= front) & (front < model.size)]
    if len(states := np.flatnonzero(seen[: len(model.states)])) > AUDITED_BRANCHES:
        return True
    ends = {_key(model.states[place]) for place in states.tolist()}
    ends |= {Ending(name) for name, met in zip(model.endings, seen[model.size :], strict=True) if met}
    moves = (Scripted(at_random(seed, any_option(seed))) for seed in range(RANDOM_MOVES))
    return all(_key(play_move(game, Record(model.states[state]), move)) in ends for move in moves)


def _key(after: State | Ending) -> Any:
    """Return a key for where a move leads. Compiled code may have 1 for True, which is equal and so has the same."""
    return after if is_hashable(after) else identity(after)


def _ways_on(model: Model, node: int, taken: tuple[int, ...], chance: Fraction) -> Iterator[tuple[Any, ...]]:
    """Yield each way from a node to the end of its move: the options taken, where it leads, its effect and chance."""
    for place, edge in enumerate(range(*np.searchsorted(model.source, np.array([node, node + 1], np.int32)))):
        target, onward = int(model.target[edge]), chance * model.fractions[model.odds[edge]]
        options = taken if model.owner[node] == CHANCE else (*taken, place)
        if target >= model.size:
            yield options, Ending(model.endings[target - model.size]), model.effect[edge], onward
        elif target < len(model.states):
            yield options, model.states[target], model.effect[edge], onward
        else:
            yield from _ways_on(model, target, options, onward)
