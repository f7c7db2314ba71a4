"""What a rule does with the throws that the cut in its exploding dice leaves out.

Those are too rare to matter, except where play can wait for one, where they pay hugely, or where a figure asks
only what is possible. So some moves are played again, with dice that go on until a float could not hold the chance.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._base.budget import attempt, spend
from .._base.errors import GameError, TooSlow
from .._base.result import Forgetful, workings
from .._graph import reachability
from .._graph.chain import Chain
from .._graph.end_components import end_components
from .._graph.shortest_paths import bellman_ford
from .._model.model import Model
from .._rules.die import Die, Face, worked_out
from .._rules.game import Game, objective_of
from .._rules.move import Ending, State
from .._rules.referee import Branch
from .._rules.values import Amount, identity
from .._runtime.kernel import Array
from .._solve.distribution.totals import TINY
from .._solve.truncation import Truncation, waits_for_the_cut

RARE = 1e-9  # the chance below which a way through a move is taken to be one that play waits for
STEPS_PER_PLAY = 20_000
THOROUGH, BRIEF, GLANCE = 5, 0.1, 0.05  # seconds of work
FEW = 1000  # states


class DeepBranch(Branch):
    """A way through a move whose exploding dice are cut far deeper. Raises TooBig where they cannot be."""

    def __init__(self, most_dice: float = np.inf) -> None:
        """A die that is made of more than `most_dice` is too slow to deepen."""
        super().__init__()
        self.most_dice, self.explodes = most_dice, False

    def play(self, game: Game, state: State) -> State | Ending:
        spend(STEPS_PER_PLAY)
        self.explodes = False
        return super().play(game, state)

    def _roll(self, die: Die) -> Face:
        return super()._roll(self._deepened(die))

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        return super()._roll_pool(self._deepened(die), n)

    def _deepened(self, die: Die) -> Die:
        if not (cut := workings(die).cut) or not cut.left:
            return die
        if not cut.formula or cut.formula.bounds(cut.left).exploding > self.most_dice:
            raise waits_for_the_cut()
        self.explodes = True
        return worked_out(cut.formula, left=TINY)

    def drop_option(self) -> None:
        """Pass over the other ways that follow the last choice."""
        depth = len(self.decisions[-1][0]) + 1 if self.decisions else 0
        del self.path[depth:], self._forks[depth:]

    @property
    def choices(self) -> tuple[int, ...]:
        return tuple(self.path[len(before)] for before, *_ in self.decisions)


def check_waiting(game: Game, model: Model, endless: bool = False) -> None:
    """Refuse a game in which play can stay somewhere until a very rare throw of exploding dice leads out.

    If that is too much work to tell, only a game that would be said to stick is refused, unless it is meant to be
    `endless`.
    """
    reached = reachability.led_to(model.first, model.target, model.nodes)
    cannot_finish = reached & ~reachability.can_end(model)
    places = _waiting_places(game, model, reached, cannot_finish)
    must_tell = cannot_finish.any() and not endless
    escapes = _looking(
        lambda: any(_escapes(game, states) for states in places), THOROUGH if must_tell else BRIEF
    )
    if escapes or (escapes is None and must_tell):
        raise waits_for_the_cut()


def _looking(look: Callable[[], bool], seconds: float) -> bool | None:
    """Return what the look finds, or None if it is too much work or the rule cannot take such high faces."""
    try:
        return attempt(look, seconds)
    except TooSlow:
        raise
    except GameError:
        return None


def _waiting_places(game: Game, model: Model, reached: Array, cannot_finish: Array) -> list[list[State]]:
    """Return the states of each end component, rare edges aside, that a player would not mind staying in or must."""
    usual = model.with_edges((model.floats >= RARE)[model.odds])
    if model.has_choices:
        gain = usual.amounts(str(objective_of(game))) * (1 if game.maximize else -1)
        willing = (gain >= 0) | cannot_finish[usual.source]
    elif not (willing := ~reachability.can_end(usual)[usual.source]).any():
        return []
    inside, stall = end_components(usual, willing & reached[usual.source])
    places = defaultdict[int, list[State]](list)
    for node in np.unique(usual.source[inside]).tolist():
        places[stall[node]] += model.states[node : node + 1]  # an inner node has no state
    return list(places.values())


def _escapes(game: Game, place: list[State]) -> bool:
    """Return whether choices that all but surely keep play among these states can lead out of them for good."""
    queue = place.copy()
    if not queue:  # the loop lies within one move
        raise waits_for_the_cut()
    inside = set(map(identity, queue))
    seen = set(inside)
    while queue:
        strays = _strays(game, queue.pop(), inside)
        if strays is None or any(isinstance(after, Ending) for after in strays):
            return True
        new = {key: after for after in strays if (key := identity(after)) not in seen}
        queue += new.values()
        seen.update(new)
    return False


def _strays(game: Game, state: State, inside: set[Hashable]) -> list[State | Ending] | None:
    """Return where else rare throws lead, under the choices that usually lead `inside`; or None if no choices do."""
    stays, rare = dict[tuple[int, ...], bool](), defaultdict(list)
    for way, after in DeepBranch().each(game, state):
        within = not isinstance(after, Ending) and identity(after) in inside
        if way.weight / way.total >= RARE:
            stays[way.choices] = within and stays.get(way.choices, True)
            if not within:
                way.drop_option()
        elif way.explodes and not within:
            rare[way.choices].append(after)
    if not any(stays.values()):
        return None
    return [after for choices, results in rare.items() if stays.get(choices, True) for after in results]


class Unseen(NamedTuple):
    """A way through a move with no choices that the cut may have left out."""

    node: int
    after: State | Ending
    counts: dict[str, Amount]
    chance: float


@dataclass(frozen=True, eq=False)
class PastTheCut(Forgetful):
    """A quick look past the cut from a Chain's first states. What it finds refutes a figure; it proves none."""

    game: Game
    chain: Chain
    left: float  # the chance of a throw that is cut short

    @cached_property
    def _unseen(self) -> list[Unseen]:
        found = []

        def look() -> bool:
            for node, state in self._states:
                for way, after in DeepBranch(most_dice=1).each(self.game, state):
                    if way.explodes and not way.decisions and (chance := way.weight / way.total) < self.left:
                        found.append(Unseen(node, after, way.record.counts, chance))
            return True

        _looking(look, GLANCE)
        return found

    @cached_property
    def _states(self) -> list[tuple[int, State]]:
        return list(enumerate(self.chain.states[:FEW]))

    def truncation(self, whole: Truncation, counter: str, amounts: Array, moves: float) -> Truncation:
        """Return a counter's Truncation in a game of so many moves, from the game's own. `amounts` is by effect."""
        largest = float(np.abs(amounts).max(initial=0))
        prizes = partial(self._prizes, counter, largest, moves)
        return Truncation(whole.chance, largest, partial(self._undercuts, counter), prizes)

    def _prizes(self, counter: str, largest: float, moves: float, power: int) -> float:
        """Return the most that amounts far above `largest` add to the mean, or mean square, of so many moves.

        A face past the cut is only a few times the last one, and the usual allowance covers that.
        """
        added = defaultdict[int, float](float)
        for node, _, counts, chance in self._unseen:
            if (amount := abs(float(counts.get(counter, 0)))) > 100 * largest:
                added[node] += chance * amount**power
        return moves * max(added.values(), default=0.0)

    def _undercuts(self, counter: str) -> bool:
        """Return whether a throw lowers the least that a counter still gains from some state."""
        least = bellman_ford(self.chain, self.chain.amounts(counter)).totals
        known = {identity(state): least[node] for node, state in self._states}
        for node, after, counts, _ in self._unseen:
            rest = 0 if isinstance(after, Ending) else known.get(identity(after), np.inf)
            if counts.get(counter, 0) + rest < least[node] - 1e-9 * abs(least[node]):
                return True
        return False
