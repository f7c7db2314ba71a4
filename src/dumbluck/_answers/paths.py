"""`paths`: the quickest wins, how far a game can get, the loops that make it endless, and always rolling the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._base.budget import tick
from .._base.errors import GameError, TooBig, argument
from .._base.parsing import whole
from .._base.result import FrozenDict, Result, workings
from .._graph import reachability, shortest_paths
from .._graph.chain import Chain
from .._graph.shortest_paths import bellman_ford
from .._model.tabulated import PathView, structure_of
from .._rules.die import Die, Face, orderings
from .._rules.game import Game, check_plain
from .._rules.move import Ending, Interruption, Record, Scripted, Source, State, interrupt
from .._rules.policy import Chose, Decision, Strategy, throws_in
from .._rules.referee import Branch, RuleError, Situation, branches, play_move
from .._rules.values import identity
from .._runtime.kernel import Array
from .._simulate.engine import game_count
from .._solve.whole_moves import whole_moves
from .names import select
from .solution import Solution, solve_with_edges

if TYPE_CHECKING:
    from .secrets import SecretPlay

Throws = tuple[tuple[Face, ...], ...]  # a move's throws, each a pool that may fall in any order
# For each node (a state's number, or a situation's key and the moves before it), its ordered set of
# (throws, next node). Under a random policy, the same throws may lead to several nodes.
Ways = dict[Hashable, dict[tuple[Throws, Hashable], None]]


def winning_outcome(solution: Solution) -> str | None:
    """Return the outcome that counts as a win, or None if any ending does."""
    return next(
        (name for name in (solution.game.maximize, "win") if name and solution.outcomes.get(name)), None
    )


# The last is what the seats then recall.
Onward = Iterator[tuple[Branch, State | Ending, "SecretPlay | None"]]


def _branches_of(solution: Solution) -> Callable[[State], Iterator[tuple[Branch, State | Ending]]]:
    """Return a function that yields the branches from a state or a situation, as a game with no secrets is played."""
    solved = workings(solution)
    if not solved.chain.stepping or workings(solution.game).variation:
        return partial(branches, solution.game, guide=solved.strategy)
    from .strategy.best_play import BestPlay

    return (
        solved.strategy.index.steps if isinstance(solved.strategy, BestPlay) else solved.chain.stepping.steps
    )


def _secret_branches(game: Game, at: State, play: "SecretPlay") -> Onward:
    """Yield the branches from a state or a situation whose choices all have some weight, given what is recalled."""
    met: list[Decision] = []
    stepping, before = play.model.stepping, len(at.record.history) if isinstance(at, Situation) else 0
    for branch, after in stepping.steps(at) if stepping else branches(game, at, met.append):
        decisions = [at.decision] if isinstance(at, Situation) and at.decision else met
        places, now = (step.place for step in branch.record.history[before:] if isinstance(step, Chose)), play
        for decision, place in zip(decisions, places, strict=True):
            if not now.weights(decision)[place]:
                break
            now = now.after(decision, place)
        else:
            yield branch, after, now
        met.clear()


class Shortest:
    """The shortest wins, by breadth-first search. `edges` are those that lie on one, nearest the start first."""

    def __init__(self, solution: Solution) -> None:
        self.goal, self._branches, self._endless = winning_outcome(solution), _branches_of(solution), False
        self.game, has_secrets = solution.game, workings(solution).seats.has_secrets
        self._play = cast("SecretPlay", workings(solution).strategy) if has_secrets else None
        solved = whole_moves(workings(solution).chain)
        self.course = structure_of(solution.game).course(solved)
        self.chain = chain = self.course.chain
        self.distance = shortest_paths.distances(chain.first, chain.target, chain.nodes)
        ends = [chain.size + place for place, name in enumerate(chain.endings) if self.goal in (None, name)]
        self.moves = int(min(self.distance[end] for end in ends if self.distance[end] >= 0))
        onward = self.distance[chain.target] == self.distance[chain.source] + 1
        goals = np.isin(np.arange(len(chain.endings)) + chain.size, ends)
        goals &= self.distance[chain.size :] == self.moves
        useful = reachability.can_end(chain.with_edges(onward), goals)
        edges = np.flatnonzero(onward & useful[chain.target] & (self.distance[chain.source] >= 0))
        self.edges = edges[np.argsort(self.distance[chain.source[edges]], kind="stable")]

    def probability(self) -> float:
        """Return the chance of winning in the fewest moves."""
        chain, arriving = self.chain, {0: 1.0}
        columns = (column[self.edges].tolist() for column in (chain.source, chain.target, self.course.chance))
        for source, target, chance in zip(*columns, strict=True):
            node = min(target, chain.size)
            arriving[node] = arriving.get(node, 0.0) + arriving[source] * chance
        return arriving[chain.size] if arriving[chain.size] > 1e-300 else 0.0

    @cached_property
    def ways(self) -> Ways:
        """For each state on a shortest win, nearest first: the throws that stay on one, and where they lead."""
        pairs = zip(
            self.chain.source[self.edges].tolist(), self.chain.target[self.edges].tolist(), strict=True
        )
        if (faces := self.course.faces(self.edges)) is None:
            return self._replayed(pairs)
        ways = Ways()
        for (source, target), face in zip(pairs, faces, strict=True):
            ways.setdefault(source, {})[((face,),), target] = None
        return {source: dict.fromkeys(sorted(throws)) for source, throws in ways.items()}

    def _replayed(self, pairs: Iterable[tuple[int, int]]) -> Ways:
        """Return the Ways along these (source, target) pairs by playing the moves again, as a Chain holds no rolls."""
        chain, distance = self.chain, self.distance.tolist()
        sources, targets = map(dict.fromkeys, zip(*pairs, strict=True))
        wanted = {
            (
                distance[node],
                identity(
                    chain.states[node] if node < chain.size else Ending(chain.endings[node - chain.size])
                ),
            ): node
            for node in targets
        }
        # With secrets, a state is a node for each thing that may be recalled in it, so they are found from the start.
        starts = [0] if self._play else sources
        waiting: list[tuple[Hashable, State, int, SecretPlay | None]] = [
            (node, chain.states[node], distance[node], self._play) for node in starts
        ]
        ways: Ways = {node: {} for node in starts}
        for done, (node, state, moves, play) in enumerate(waiting):
            tick("Counting the shortest wins", done, len(waiting))
            before = len(state.record.history) if isinstance(state, Situation) else 0
            for branch, after, then in self._onward(state, play):
                within = isinstance(after, Situation)
                key = (moves, after.key) if isinstance(after, Situation) else (moves + 1, identity(after))
                onward: Hashable = key if within else wanted.get(key)
                if onward is None:
                    continue
                is_followed = within or (then and not isinstance(after, Ending))
                if is_followed and (onward := (key, then and then.memory)) not in ways:
                    ways[onward] = {}
                    waiting.append((onward, after, key[0], then))
                ways[node][throws_in(branch.record.history[before:]), onward] = None
        return self._tidied(ways) if len(ways) > len(starts) else ways

    def _onward(self, at: State, play: "SecretPlay | None") -> Onward:
        return _secret_branches(self.game, at, play) if play else ((*way, None) for way in self._branches(at))

    def _tidied(self, ways: Ways) -> Ways:
        """Return the Ways in topological order, without the situations that lead to no shortest win.

        If situations can loop, only the ways that come nearer to a win are kept.
        """
        into: dict[Hashable, list[Hashable]] = defaultdict(list)
        for node, throws in ways.items():
            for _, target in throws:
                into[target].append(node)
        left = {node: 0 for node in into if node not in ways}  # the fewest steps to a win
        for node in (queue := list(left)):
            for earlier in into[node]:
                if earlier not in left:
                    left[earlier] = left[node] + 1
                    queue.append(earlier)
        try:
            order = list(TopologicalSorter({node: into[node] for node in left}).static_order())
        except CycleError:
            self._endless, order = True, queue[::-1]
        return {
            node: {
                (pools, to): None
                for pools, to in ways[node]
                if to in left and not (self._endless and left[to] >= left[node])
            }
            for node in order
            if node in ways
        }

    def sequences(self) -> int | None:
        """Return how many sequences of rolls win this fast, counted without listing them; None if there is no limit."""
        count, ways = Counter[Hashable]({0: 1}), self.ways
        if self._endless:
            return None
        for source, throws in ways.items():
            here = count.pop(source)
            for pools, target in throws:
                count[target] += here * math.prod(map(orderings, pools))
        return count.total()

    def examples(self) -> Iterator[tuple[Face, ...]]:
        """Yield every such sequence, as `play` takes it, by depth-first search."""
        trail: list[tuple[Face, ...]] = []
        stack = [self._steps(0)]
        while stack:
            step = next(stack[-1], None)
            del trail[len(stack) - 1 :]
            if step is None:
                stack.pop()
            elif step[1] in self.ways:
                trail.append(step[0])
                stack.append(self._steps(step[1]))
            else:
                yield tuple(face for faces in (*trail, step[0]) for face in faces)

    def _steps(self, state: Hashable) -> Iterator[tuple[tuple[Face, ...], Hashable]]:
        for pools, target in self.ways[state]:
            for faces in _in_every_order(pools):
                yield faces, target

    def reached(self) -> list[tuple[State, ...]]:
        """Return the places that are first reached after 0, 1, 2, ... moves."""
        places = self.course.places()
        levels: list[list[State]] = [[] for _ in range(self.distance.max() + 1)]
        seen: set[State] = set()
        distance = self.distance[: len(places)].tolist()
        for node in np.argsort(distance, kind="stable").tolist():
            if distance[node] >= 0 and identity(place := places[node]) not in seen:
                seen.add(identity(place))
                levels[distance[node]].append(place)
        while len(levels) > 2 and not levels[-1]:
            levels.pop()
        return list(map(self.course.in_order, levels))


def _in_every_order(pools: Throws) -> Iterator[tuple[Face, ...]]:
    """Yield the faces of the pools end to end, in each distinct order within each pool."""
    if not pools:
        yield ()
    elif not pools[0]:
        yield from _in_every_order(pools[1:])
    else:
        for face in dict.fromkeys(pools[0]):
            place = pools[0].index(face)
            rest = pools[0][:place] + pools[0][place + 1 :]
            yield from ((face, *others) for others in _in_every_order((rest, *pools[1:])))


MOST_LISTED = 10_000_000  # rolls, over all the examples
MOST_FACES = 100


@dataclass(frozen=True)
class ShortestWins:
    """The wins that take the fewest `moves`: how many `sequences` of rolls give one, and their chance in all."""

    moves: int
    sequences: int | None  # None if a loop within a move gives them no limit
    probability: float
    examples: tuple[tuple[Face, ...], ...]


@dataclass(frozen=True)
class Longest:
    """One counter's largest value, or else a `loop` of states that adds to it each time round."""

    max: float | None
    loop: tuple[State, ...] | None
    expected: float | None  # the median of the largest value in so many games; None if out of reach


@dataclass(frozen=True)
class Paths(Result[Solution]):
    """On a board, moves are the spins that stand, and states are given as squares."""

    game: Game
    shortest: ShortestWins
    constant: Mapping[Face, Mapping[str, Any]]  # {wins_in}, {ends_in, outcome} or {lead_in, loop}
    reach: tuple[int, ...]  # how many states lie within 1, 2, ... moves
    reached: tuple[tuple[State, ...], ...]  # which are first reached after 0, 1, 2, ... moves
    longest: Mapping[str, Longest]
    games: int
    _workings: Solution

    def __repr__(self) -> str:
        return f"<Paths of {self.game.name!r}: shortest {self.shortest.moves} moves>"


def paths(
    game: Game,
    *,
    examples: int | None = 5,
    games: int = 1_000_000,
    counters: Iterable[str] | None = None,
    max_states: int | None = None,
) -> Paths:
    """Return a game's shortest wins, its longest games, and what always rolling one face does.

    `examples=None` lists every shortest win. `games` is how many games the longest is among.
    """
    plays = game_count(games)
    listed = None if examples is None else whole(examples, "The number of examples", 0)
    solution = solve_with_edges(game, max_states)
    if any(workings(solution).info.cuts):
        raise GameError(
            "The quickest and the longest games take the rarest throws, and this game's exploding dice are cut "
            "before those. `stats` gives the rest."
        )
    if workings(solution).seats.has_secrets:
        check_plain(game, "The paths of a game with secrets are listed one whole game at a time.")
    if workings(solution).base.chain.inner:
        check_plain(
            game, "This game's moves go too many ways to list its paths once it is cut off or repeated."
        )
    search = Shortest(solution)
    reached, course = search.reached(), search.course
    names = select(counters, workings(solution).names) if counters else _worth_bounding(solution, course)
    return Paths(
        game,
        _shortest_wins(search, listed),
        FrozenDict(_constant(solution, course, search.goal)),
        tuple(accumulate(map(len, reached)))[1:],
        tuple(reached),
        FrozenDict({name: _longest(solution, course, name, plays) for name in names}),
        plays,
        solution,
    )


def _shortest_wins(search: Shortest, listed: int | None) -> ShortestWins:
    sequences = search.sequences()
    wanted = min(math.inf if count is None else count for count in (listed, sequences))
    if wanted * search.moves > MOST_LISTED:
        raise GameError(
            "That is too many sequences to list. Ask for fewer, with " + argument("examples", "N") + "."
        )
    return ShortestWins(
        search.moves, sequences, search.probability(), tuple(islice(search.examples(), int(wanted)))
    )


def _worth_bounding(solution: Solution, course: PathView) -> list[str]:
    """Return the default counters that fire, and any landmarks that can be passed only so often."""
    chain = workings(solution).counted.chain
    names = [
        name for name in solution.counters if workings(solution).mean(name) or workings(solution[name]).var()
    ]
    if landmarks := course.landmarks():
        looping = np.isin(chain.effects.effect, chain.effect[reachability.looping(chain)])
        endless = {chain.effects.names[counter] for counter in set(chain.effects.counter[looping].tolist())}
        names += [name for name in landmarks if name not in endless]
    return names


def _longest(solution: Solution, course: PathView, name: str, games: int) -> Longest:
    chain, counter = workings(solution).counted.chain, solution[name]
    expected = None
    with suppress(TooBig):  # the largest of n is at most k with chance cdf(k) ** n
        expected = workings(counter).exceeded_by(-math.expm1(-math.log(2) / games / solution.finishes))
    if not (loop := _rising_loop(chain, chain.effects.column(name)[chain.effect])):
        return Longest(counter.support()[1], None, expected)
    states = chain.states_on(chain.source[loop].tolist())
    return Longest(None, tuple(map(course.place, states)), expected)


def _rising_loop(chain: Chain, amount: Array) -> list[int]:
    """Return the edges of a short loop that adds something each time round, or none if no loop does."""
    if amount.min() < 0:
        return bellman_ford(chain, -amount).loop
    edges = np.flatnonzero(reachability.looping(chain) & (amount > 0))
    # Steps back are tried first, since they tend to close short loops.
    edges = edges[np.argsort(chain.target[edges] >= chain.source[edges], kind="stable")]
    tries = edges[: 1 + 20_000 // len(chain.source)].tolist()
    loops = (
        [edge, *shortest_paths.route(chain, int(chain.target[edge]), int(chain.source[edge]))]
        for edge in tries
    )
    return min(loops, key=len, default=[])


def _always(face: Face, strategy: Strategy | None) -> Source:
    """Return a Source whose every die shows this face. A die that lacks it, a deck or a random choice interrupts."""

    def roll(die: Die) -> Face:
        if (usual := workings(die).usual) is not None:
            return usual
        return face if face in workings(die).rank else interrupt(die)

    def choose(decision: Decision) -> int:
        nonlocal strategy
        assert strategy
        place, *others = (place for place, weight in enumerate(strategy.weights(decision)) if weight)
        strategy = interrupt() if others else strategy.after(decision, place)
        return place

    return Source(roll, lambda deck: interrupt(), choose, interrupt)


def _constant(
    solution: Solution, course: PathView, goal: str | None
) -> Iterable[tuple[Face, Mapping[str, Any]]]:
    """Yield each face of the first die thrown, with what happens if every die shows it.

    A face is left out if a later die lacks it, or if it keeps one move going for ever.
    """
    game, strategy = solution.game, workings(solution).strategy
    try:
        _follow(game, course, Scripted(_always(object(), strategy)), goal)
    except Interruption as first_throw:
        for face in first_throw.args[0].faces[:MOST_FACES] if first_throw.args else ():
            if course.can_stand(face):
                # The rule has been explored, so its only mistake can be a loop that this face never leaves.
                with suppress(Interruption, RuleError):
                    yield face, FrozenDict(_follow(game, course, Scripted(_always(face, strategy)), goal))


def _follow(game: Game, course: PathView, move: Scripted, goal: str | None) -> dict[str, Any]:
    """Return how a game goes when every move is the same: when it ends, or the loop that it comes to."""
    trail: dict[Hashable, State] = {}
    state: State | Ending = game.start
    while identity(state) not in trail:
        trail[identity(state)] = state
        state = play_move(game, record := Record(state), move)
        while not course.stands(record):
            state = play_move(game, record := Record(state), move)
        if isinstance(state, Ending):
            won = goal in (None, state.outcome)
            return {"wins_in": len(trail)} if won else {"ends_in": len(trail), "outcome": state.outcome}
        tick("Following one face", len(trail))
    lead_in = list(trail).index(identity(state))
    return {"lead_in": lead_in, "loop": tuple(course.place(step) for step in list(trail.values())[lead_in:])}
