"""A board's figures in a fraction of a millisecond, good enough to steer `design`. None of them is ever shown.

Every house rule is followed but `bump` and `swap`. The distribution of the token is pushed forward turn by turn
until nearly all games are over, and the rest are given a geometric tail.
"""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from .._base.budget import spend
from .._rules.game import Game
from .._runtime.kernel import Array, kernel
from . import rule
from .game import house_of
from .settings import has_choices
from .squares import Jump
from .transitions import Jumps, JumpTable, Recorder, SpecialSpins, SpinTable, followed, on_jumps

Figures = Mapping[str, float]

FIGURES = ("mean", "std", "median", "p99")
BEYOND = {"median": 0.5, "p99": 0.01}  # the share of games that go on for longer than each percentile
SETTLED = 1e-3  # value iteration stops once the values grow so steadily
STRIDE = 12  # sweeps of value iteration before the choices are made afresh
STUCK = 1e5  # the turns that a stuck token is charged, so that choices avoid it
NEARLY_OVER = 1e-4  # the share of games still going on when a forecast stops
OVERHEAD = 100_000  # the work of a forecast besides its turns
EACH_SWEEP, EACH_EDGE, EACH_SPECIAL = 6000, 3, 8000  # the work of a sweep, an edge in it, and a special spin


class ChoiceTable:
    """Where each spin can lead, if the player may decline another spin, a ladder or a shortcut."""

    def __init__(self, track: SpinTable, landings: JumpTable) -> None:
        self.track, self.resting = track, track.resting()
        self.stops = followed(track.house, landings.steps(track))
        self.special = SpecialSpins(track, landings) if track.house.special else None
        others = np.flatnonzero(landings.option)
        self.origins, ends = landings.origins[others], landings.ends[others]
        self.ends = np.where(landings.go_on[others], self.stops[ends], ends)

    def targets(self, cost: Array) -> Array:
        """Return the next node, by node and face, for a player who goes to the node of least `cost`."""
        resting = self.resting
        if self.track.house.optional_again:
            resting = np.where(cost[resting[0]] < cost[resting], resting[0], resting)
        landed = resting.take(self.stops, axis=1)
        if len(self.origins):
            first, other = landed.take(self.origins, axis=1), resting.take(self.ends, axis=1)
            landed[:, self.origins] = np.where(cost[other] < cost[first], other, first)
        targets = self.track.after_spins(resting, landed)
        if self.special:
            self.special.correct(targets, resting, cost)
        return targets


def good_play(options: ChoiceTable, die: Array, most: int) -> tuple[Array, Array, int]:
    """Return the target and the chance by node and face under good play, and the sweeps made, about `most` at most.

    This is modified policy iteration with no proof that the result is best, which would take ten times as long.
    """
    track, cheat, sweeps = options.track, float(options.track.house.cheat), 0
    stuck = np.arange(track.win + 1) < track.win
    while ((still := stuck[options.targets(stuck)].all(axis=1)) < stuck[:-1]).any():
        stuck[:-1], sweeps = still, sweeps + 1
    ahead, begins_turn = STUCK * stuck, 1.0 * (np.arange(track.win) < track.squares)
    settled, before = False, None
    while True:
        onward = ahead[targets := options.targets(ahead).astype(np.intp)]
        # A spin that is worse than the average is spun over, if the call is close.
        spun_over = cheat * die * (onward > (onward @ die)[:, None]) if cheat else np.zeros((1, len(die)))
        chances = die * (1 + spun_over.sum(axis=1, keepdims=True)) - spun_over
        if (settled and (targets == before).all()) or sweeps >= most:
            return targets.astype(np.int32), np.resize(chances, targets.shape), sweeps
        turns, before = [], targets
        for _ in range(STRIDE):
            onward = ahead.take(targets)
            turns.append(np.einsum("ij,ij->i", onward, chances) if cheat else onward.dot(die))
            np.add(turns[-1], begins_turn, out=ahead[:-1])
        settled, sweeps = np.abs(turns[-1] - 2 * turns[-2] + turns[-3]).max() < SETTLED, sweeps + STRIDE


class Forecast:
    """Estimates the figures of one board under any placing of its jumps, and counts the `work` that takes."""

    def __init__(self, game: Game, players: int) -> None:
        self.track, self.players, self.chooses = SpinTable(house_of(game)), players, has_choices(game)
        self.house, self.resting = self.track.house, self.track.resting()
        self.chances = np.tile(np.array(self.house.die.chances, float), (self.track.win, 1))
        # One layout differs little from the last, so what each jump does is played once.
        self.bare, self.step = JumpTable(on_jumps(self.house, {})).steps(self.track), cache(self._step)
        self.work = 0  # in edges crossed: a clock that runs the same on every machine

    def _step(self, jump: Jump) -> int:
        return rule.obey(on_jumps(self.house, dict([jump])), jump[0], Recorder())

    def __call__(self, jumps: Jumps) -> tuple[dict[str, float], float]:
        """Return the figures of the games that someone wins, and the chance that a token gets stuck."""
        track = self.track
        won, sweeps, special, chances = np.zeros(20 * track.squares + 200), 0, 0, self.chances
        if self.chooses or self.house.special:
            options = ChoiceTable(track, JumpTable(on_jumps(self.house, jumps)))
            special = options.special.spots.size if options.special else 0
            if self.chooses:
                targets, chances, sweeps = good_play(options, self.chances[0], len(won))
            else:
                targets = options.targets(np.zeros(track.win + 1))
        else:
            steps = self.bare.copy()
            steps[list(jumps)] = list(map(self.step, jumps.items()))
            landed = self.resting.take(followed(self.house, steps), axis=1)
            targets = track.after_spins(self.resting, landed)
        turns, stuck, left, work = _play(targets, chances, track.squares, self.house.at, won)
        work += OVERHEAD + special * EACH_SPECIAL + sweeps * (EACH_SWEEP + EACH_EDGE * targets.size)
        self.work += work
        spend(work)
        won = won[:turns]
        if not won.any():
            return dict.fromkeys(FIGURES, math.inf), 1.0
        lost = left * stuck / (stuck + won.sum())
        playing = np.append(won, left - lost)[::-1].cumsum()[::-1]  # after 0, 1, 2... turns
        stuck += lost
        going_on = (playing + stuck) ** self.players - stuck**self.players
        return _figures(going_on / max(going_on[0], 1e-300)), stuck


def _figures(going_on: Array) -> dict[str, float]:
    """Return the figures from the chance that a game goes on after 0, 1, 2... turns. Percentiles are interpolated."""
    last, span = len(going_on) - 1, min(len(going_on) - 1, 6)
    left = float(going_on[last])
    rate = min((left / float(going_on[last - span])) ** (1 / span), 1 - 1e-12) if left > 0 else 0.0
    later = rate / (1 - rate)
    mean = float(going_on.sum()) + left * later
    square = float((going_on * np.arange(1, 2 * last + 2, 2)).sum())
    square += left * later * (2 * last + 1 + 2 / (1 - rate))
    figures = {"mean": mean, "std": math.sqrt(max(square - mean**2, 0))}
    for name, share in BEYOND.items():
        if left > share:
            figures[name] = last + math.log(share / left) / math.log(rate)
        else:
            turn = max(int(np.argmax(going_on <= share)), 1)
            before, after = going_on[turn - 1 : turn + 1].tolist()
            figures[name] = turn - (share - after) / max(before - after, 1e-300)
    return figures


def _play_in_numpy(
    targets: Array, chances: Array, squares: int, at: int, won: Array
) -> tuple[int, float, float, int]:
    """Do what `_play` does, where there is no compiler."""
    win, faces = targets.shape
    can_finish, possible = np.arange(win + 1) == win, chances > 0
    while ((leads := (can_finish[targets] & possible).any(axis=1)) > can_finish[:win]).any():
        can_finish[:win] = leads
    # One more node follows the win, and gathers the stuck.
    nodes = np.arange(win + 1)
    onward = np.where(can_finish, nodes, win + 1)[targets].ravel()
    here = np.zeros(win + 2)
    here[at], left, stuck, turn, work = 1.0, 1.0, 0.0, 0, 0
    while left > NEARLY_OVER * (0.01 if stuck else 1) and turn < len(won):
        spinning, here = here[:win], np.zeros(win + 2)
        for _ in range(500):
            work += faces * int(np.count_nonzero(spinning > 1e-30))
            here += np.bincount(onward, (spinning[:, None] * chances).ravel(), win + 2)
            if win == squares:
                break
            spinning = here[:win] * (nodes[:win] >= squares)
            here[squares:win] = 0
            if spinning.sum() < 1e-3 * NEARLY_OVER * left:
                break
        won[turn], stuck, left = here[win], stuck + here[win + 1], float(here[:squares].sum())
        turn += 1
    return turn, stuck, left, work + turn * win


@kernel(twin=_play_in_numpy, worth=0)
def _play(targets: Array, chances: Array, squares: int, at: int, won: Array) -> tuple[int, float, float, int]:
    """Fill `won` with the chance of winning on each turn. Return the turns, the shares stuck and left, and the work."""
    win, faces = targets.shape
    can_finish, spreading = np.zeros(win + 1, np.bool_), True
    can_finish[win] = True
    while spreading:
        spreading = False
        for node in range(win - 1, -1, -1):
            for face in range(faces):
                if not can_finish[node] and can_finish[targets[node, face]] and chances[node, face] > 0:
                    can_finish[node] = spreading = True
    here, onward = np.zeros(win + 1), np.zeros(win + 1)
    here[at], left, stuck, turn, work = 1.0, 1.0, 0.0, 0, 0
    # Where tokens get stuck, how many of those left will do so is a guess, so fewer are left.
    while left > NEARLY_OVER * (0.01 if stuck else 1) and turn < len(won):
        first, stop = 0, squares
        for _ in range(500):  # the turn's first spin, then its extra ones
            for node in range(first, stop):
                chance, here[node] = here[node], 0.0
                if not can_finish[node]:
                    stuck += chance
                elif chance > 1e-30:
                    work += faces
                    for face in range(faces):
                        onward[np.uint32(targets[node, face])] += chance * chances[node, face]
            first, stop, extra = squares, win, 0.0
            for node in range(first, stop):
                here[node], onward[node] = onward[node], 0.0
                extra += here[node]
            if extra < 1e-3 * NEARLY_OVER * left:
                break
        won[turn], onward[win], left = onward[win], 0.0, 0.0
        for node in range(squares):
            here[node], onward[node] = onward[node], 0.0
            if not can_finish[node]:
                stuck, here[node] = stuck + here[node], 0.0
            left += here[node]
        turn += 1
    return turn, stuck, left, work + turn * win
