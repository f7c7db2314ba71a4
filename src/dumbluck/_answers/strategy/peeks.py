"""Finding the choices whose best option depends on something rolled, drawn or chosen earlier in the same move.

The Model shows at little cost where that may be so: a move in which one seat, after the same choices of its own, meets
decisions that have no best option in common. But it keeps no words, and those decisions may ask different things. So
some such moves are played again with one die, card or choice changed at a time, which also shows what is depended on.
"""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..._base.budget import attempt
from ..._graph.chain import Chain, hashed, spans
from ..._rules.game import Game
from ..._rules.move import State, interrupt
from ..._rules.policy import Decision, Strategy
from ..._rules.sight import EVERYTHING
from ..._rules.simultaneity import Pair, question_of
from ..._rules.survey import GameInfo, Peek, Seats, check_simultaneity, is_users_own, survey
from ..._rules.tracing import Wait, trace, variable_of
from ..._rules.values import identity
from ..._runtime.kernel import Array
from .best_play import BestPlay, Lookahead

if TYPE_CHECKING:
    from ..secrets import SecretPlay

# Options so close, for their size, are as good as each other: values are proven only to nine digits.
TIE = 1e-7
LEAST_ROWS, ROWS_PER_EDGE = 50_000, 0.02  # that are followed through the Model
LEAST_SECONDS, SECONDS_PER_EDGE, MOST_SECONDS = 0.04, 5e-8, 0.25  # of playing moves again
MOST_MOVES, MOST_LEVELS, MOST_KNOWN = 4, 60, 2000
TRIAL_STATES, SOME_WAYS = 40, 12
MOST_OTHERS = 120  # results to try at one wait
QUIET_WAYS = 10  # in a row that show nothing new, once something explains what the Model showed

Good = Callable[[Decision], set[int]]  # gives the places of the options that are as good as any


def with_peeks(info: GameInfo, best: Strategy, chain: Chain | None = None) -> GameInfo:
    """Return the facts with what the choosers know under best play, whose chain is given if it is stored.

    Built-in games mean their choosers to know what they do, and get no peeks.
    """
    game, seats = info.game, info.seats._replace(has_secrets=not isinstance(best, BestPlay | Lookahead))
    if not is_users_own(game):
        found: tuple[Peek, ...] = ()
    elif isinstance(best, BestPlay):
        found = _peeks(best, seats, chain)
    elif isinstance(best, Lookahead):
        found = _in_trial_games(best, seats)
    else:
        found = _among_secrets(game, cast("SecretPlay", best))
    return replace(info, seats=seats._replace(peeks=found))


def _peeks(best: BestPlay, seats: Seats, chain: Chain | None) -> tuple[Peek, ...]:
    model = best.model
    # Between rivals, a peek in a position that is avoided may be the reason to avoid it.
    places = np.arange(len(model.states))
    if chain and not seats.free[1:]:
        places = chain.original_nodes[: len(chain.states)]
    suspects = [model.states[place] for place in islice(_suspects(best, seats, places), MOST_MOVES)]
    seconds = min(LEAST_SECONDS + SECONDS_PER_EDGE * len(model.target), MOST_SECONDS)
    return perturbed_peeks(best.game, suspects, partial(_good_options, best), seconds)


def _in_trial_games(best: Lookahead, seats: Seats) -> tuple[Peek, ...]:
    """Return the peeks of a game whose edges are not stored, from some of the states that trial games come to."""
    # A move with shared regions takes a while to make, and its choices are much the same from any state.
    states, most = survey(best.game).states, 1 if best.best.space.shares_choices else TRIAL_STATES
    some = random.Random(0).sample(states, min(len(states), most))
    suspects = (
        one for one in some if any(at == 0 for at in _suspects(best.move_from(one), seats, np.zeros(1, int)))
    )

    def good_at(decision: Decision) -> set[int]:
        return _good_options(best.move_from(decision.state), decision)

    return perturbed_peeks(best.game, list(islice(suspects, MOST_MOVES)), good_at, MOST_SECONDS)


def _among_secrets(game: Game, play: "SecretPlay") -> tuple[Peek, ...]:
    """Return the peeks of the choices that have no `sees`, in a game in which others have."""
    model, good = play.model, dict[int, set[int]]()  # by a decision's first edge
    if (model.observed[model.decides] >= 0).all():
        return ()
    common: dict[Hashable, set[int]] = {}
    suspects: dict[Hashable, State] = {}
    for known in islice((one for one in play.decisions() if one.sees is EVERYTHING), MOST_KNOWN):
        decision, taken = known.example(), known.values[known.weights.index(max(known.weights))]
        size = max(abs(value or 0) for value in known.values)
        own = {at for at, value in enumerate(known.values) if _are_close(value, taken, size)}
        good[play.index.find(decision).edges.start] = own
        alike = question_of(decision), identity(decision.state), repr([past[2] for past in known.recalls])
        common[alike] = common.get(alike, own) & own
        if not common[alike]:
            suspects[identity(decision.state)] = decision.state

    def good_at(decision: Decision) -> set[int]:
        return good.get(play.index.find(decision).edges.start) or set(range(len(decision.options)))

    return perturbed_peeks(game, list(suspects.values())[:MOST_MOVES], good_at, MOST_SECONDS)


def _are_close(one: float | None, other: float | None, size: float) -> bool:
    return one is other if one is None or other is None else abs(one - other) <= TIE * size


def _good_options(best: BestPlay, decision: Decision) -> set[int]:
    edges = best.index.find(decision).edges
    good = _are_good(best, np.arange(edges.start, edges.stop), np.zeros(len(edges), np.intp))
    return set(np.flatnonzero(good).tolist())


def _are_good(best: BestPlay, edges: Array, own: Array) -> Array:
    """Mark the edges that are worth as much as the one taken at their decision. `own` numbers each edge's decision."""
    model, stakes, taken, ahead, absorption = best.optimum
    target = model.target[edges]
    absorptions = np.ones(len(edges)) if absorption is None else absorption[target]
    good, chosen = np.ones(len(edges), bool), np.flatnonzero(taken[edges])[own]
    with np.errstate(invalid="ignore"):
        adds = stakes.adds[model.effect[edges]] * absorptions
        for worth, size in (
            (adds + ahead[target], abs(adds) + abs(ahead[target])),
            (absorptions, absorptions),
        ):
            good &= (worth == worth[chosen]) | (abs(worth - worth[chosen]) <= TIE * size[chosen])
    return good


def _suspects(best: BestPlay, seats: Seats, places: Array) -> Iterator[int]:
    """Yield those of the states whose move may have such a choice, from ever larger samples while the work allows."""
    rows = LEAST_ROWS + ROWS_PER_EDGE * len(best.model.target)
    stride = next(step for step in count(int(0.618 * len(places)) + 1) if np.gcd(step, len(places)) == 1)
    start, size = 0, 64
    while start < len(places) and rows > 0:
        sample = places[np.arange(start, min(start + size, len(places))) * stride % len(places)]
        found, used = _conflicts(best, len(seats.free), seats.free[0], sample, rows)
        yield from found.tolist()
        rows -= used
        start, size = start + size, max(min(8 * size, int(rows * size / used)), 1)


def _conflicts(best: BestPlay, choosers: int, first: int, origin: Array, most: float) -> tuple[Array, int]:
    """Return the states whose moves have like decisions with no good option in common, and the rows that were followed.

    A row is a state, a node of its move, and for each chooser a hash of its own choices so far, or 0 after a bad one.
    """
    model, node, used = best.model, origin, 0
    recall = np.ones((len(origin), choosers), np.int64)
    # Of decisions: the state, a key for what is alike, and the good options.
    met: list[tuple[Array, Array, Array]] = []
    for _ in range(MOST_LEVELS):
        widths = model.first[node + 1] - model.first[node]
        if not len(node) or (used := used + int(widths.sum())) > 4 * most:
            break
        edges, own = spans(model.first[node], widths), np.repeat(np.arange(len(node)), widths)
        side, onward = (model.owner[node] > first).astype(np.intp), recall[own]
        if len(deciding := np.flatnonzero(model.decides[node])):
            options, few = np.flatnonzero(model.decides[node][own]), widths[deciding]
            which, known = np.repeat(np.arange(len(few)), few), recall[deciding, side[deciding]]
            place, alive = edges[options] - model.first[node[deciding]][which], known != 0
            good = _are_good(best, edges[options], which).astype(np.int64) << place % 64
            masks = np.bitwise_or.reduceat(good, np.cumsum(few) - few)
            keys = hashed(origin[deciding], side[deciding], few, known)
            met.append((origin[deciding][alive], keys[alive], masks[alive]))
            follows = best.optimum.taken[edges[options]] & alive[which]
            onward[options, side[deciding][which]] = hashed(known[which], place + 1) * follows
        origin, node = origin[own], model.target[edges]
        on = np.flatnonzero((node >= len(model.states)) & (node < model.size) & onward.any(axis=1))
        on = on[np.unique(hashed(origin[on], node[on], *onward[on].T), return_index=True)[1]]
        origin, node, recall = origin[on], node[on], onward[on]
    return _without_common_option(*map(np.concatenate, zip(*met, strict=True))) if met else origin[:0], used


def _without_common_option(origin: Array, keys: Array, masks: Array) -> Array:
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    common = np.full(len(firsts), -1)
    np.bitwise_and.at(common, group, masks)
    found: Array = np.unique(origin[firsts[common == 0]])
    return found


def perturbed_peeks(game: Game, suspects: Sequence[State], good: Good, seconds: float) -> tuple[Peek, ...]:
    """Return what the choices depend on in the moves from these states, as far as so many seconds' work shows.

    If it shows nothing, and yet the decisions all ask the same, the Model is right: then all that they know is named.
    """
    if not suspects:
        return ()
    inquiry = _Perturbation(game, good)
    attempt(partial(inquiry.run, suspects), seconds)
    if not inquiry.found and not inquiry.questions_vary:
        inquiry.note_all(suspects[0])
    check_simultaneity(game, inquiry.pairs)  # which may be too rare for trial games to have met
    lines: dict[int, dict[str, None]] = {}
    for (line, _, _), known in sorted(inquiry.found.items(), key=lambda entry: entry[0][:2]):
        lines.setdefault(line, {})[known] = None
    return tuple(Peek(line, tuple(known)) for line, known in lines.items())


def _links(waits: Sequence[Wait]) -> list[tuple[int, int]]:
    """Return each pair of a wait and a later open choice, unless that wait is the same seat's own choice."""
    return [
        (earlier, later)
        for later, wait in enumerate(waits)
        if wait.stack and wait.decision and wait.decision.sees is EVERYTHING
        for earlier, before in enumerate(waits[:later])
        if before.results[1:] and not (before.taken and before.taken.seat == wait.decision.seat)
    ]


def _link_key(waits: Sequence[Wait], earlier: int, later: int) -> tuple[int, int, Any]:
    choice, cause = waits[later].place, waits[earlier].place
    return choice[1] if choice else 0, cause[1] if cause else 0, waits[earlier].stack


class _Perturbation:
    """Plays moves by best play, and then again with one result changed, to see if the good options change."""

    def __init__(self, game: Game, good: Good) -> None:
        self.game, self.good, self.luck = game, good, random.Random(0)
        # What is known, by the lines of the choice and of that.
        self.found: dict[tuple[int, int, Any], str] = {}
        self.questions_vary = False
        self.pairs: list[Pair] = []  # where a choice depends on the one just before

    def run(self, suspects: Sequence[State]) -> None:
        quiet = 0
        for turn in count():
            before, state = len(self.found), suspects[turn % len(suspects)]
            self._vary(state, trace(self.game, state, self._as_best))
            quiet = quiet + 1 if len(self.found) == before and (before or self.questions_vary) else 0
            if quiet >= QUIET_WAYS:
                return

    def note(self, waits: Sequence[Wait], earlier: int, later: int) -> None:
        key, name = _link_key(waits, earlier, later), variable_of(waits, earlier, later)
        self.found[key] = f"`{name}`" if name else f"the {waits[earlier].kind} at line {key[1]}"
        if waits[earlier].taken and later == earlier + 1 and (decision := waits[later].decision):
            self.pairs.append((decision.state, [wait.result for wait in waits[:later]]))

    def note_all(self, state: State) -> None:
        """Note all that comes before each choice in a move, unless some ways through it ask different things there."""
        ways = [
            trace(self.game, state, lambda waits: self.luck.choice(waits[-1].results))
            for _ in range(SOME_WAYS)
        ]
        asked = {(wait.stack, question_of(wait.decision)) for way in ways for wait in way}
        questions = Counter(stack for stack, _ in asked)
        waits = max(ways, key=lambda way: len(_links(way)))
        for earlier, later in _links(waits):
            if questions[waits[later].stack] == 1:
                self.note(waits, earlier, later)

    def _as_best(self, waits: Sequence[Wait]) -> Any:
        """Take a good option, and any face or card alike, since a rare one may be the one that matters."""
        wait = waits[-1]
        return self.luck.choice(sorted(self.good(wait.decision)) if wait.decision else wait.results)

    def _vary(self, state: State, waits: Sequence[Wait]) -> None:
        """Change each wait's result in turn, and note the later choices that are left with no good option in common."""
        unknown: dict[int, list[int]] = {}  # the choices after each wait
        for earlier, later in _links(waits):
            if _link_key(waits, earlier, later) not in self.found:
                unknown.setdefault(earlier, []).append(later)
        for earlier, choices in unknown.items():
            common = {later: self.good(decision) for later in choices if (decision := waits[later].decision)}
            others = [result for result in waits[earlier].results if result != waits[earlier].result]
            for result in self.luck.sample(others, min(len(others), MOST_OTHERS)):
                for later, good in self._changed(state, waits[: choices[-1] + 1], earlier, result):
                    if common.get(later):
                        common[later] = common[later] & good
                        if not common[later]:
                            self.note(waits, earlier, later)
                if not any(common.values()):
                    break

    def _changed(
        self, state: State, waits: Sequence[Wait], at: int, result: Any
    ) -> list[tuple[int, set[int]]]:
        """Play the move with another result at one wait. Return the good options of each choice that is as before."""
        choices = [later for later in range(at + 1, len(waits)) if waits[later].decision]
        rolls = [wait.result for wait in waits[at + 1 :] if not wait.decision]
        found: list[tuple[int, set[int]]] = []
        # The seats that can tell the two ways apart, or would have chosen otherwise.
        apart: set[int | None] = set()

        def pick(so_far: Sequence[Wait]) -> Any:
            wait, now = so_far[-1], len(so_far) - 1
            if now <= at:
                return result if now == at else waits[now].result
            if not wait.decision:
                same = rolls.pop(0) if rolls else None
                return same if same in wait.results else self.luck.choice(wait.results)
            before = waits[later := choices.pop(0)]
            if question_of(wait.decision) != question_of(before.decision):
                self.questions_vary = True
                interrupt()
            if wait.decision.seat not in apart:
                found.append((later, good := self.good(wait.decision)))
                apart.update([wait.decision.seat] * (before.result not in good))
            return before.result if choices else interrupt()

        trace(self.game, state, pick)
        return found
