"""Learning in self-play by TD(λ), with Watkins's cut: Sutton and Barto, *Reinforcement Learning*, chapter 12.

It is the forward view, with no eligibility traces. The positions of a game are kept in a *trail*. When the game ends
or the trail is full, each is moved towards its λ-return, the last first.

A choice with `sees` is valued over all that its chooser cannot see, so no other position may learn from that value: it
passes the return on as it is. Rivals make such choices by a softmax, which tends to a smoothed equilibrium (Leslie and
Collins, 2005).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.budget import tick
from .._jit.drivers.guests import LONGEST_SCRIPT, MIXED
from .._jit.stdlib.primitives import noinline
from .lookahead import BLIND, CHANCE, OPEN, OVER, AfterstateSearch, Probe, Worth
from .weights import SIZE, scatter

LEARNING = "Learning to play"
LAMBDA = 0.75  # at the start, or more in a long game. It falls as the values come to be worth learning from
TEMPERATURE = 0.15, 0.05  # at the start and at the end, in standard deviations of a game's result
RATE, DAMPING = 0.1, 200  # a step is the rate over the damping plus the position's squared length
EXPLORATION = 8, 25  # choices in a hundred that are made at random: usually, and if the player `is_guessing`
PLATEAU = 0.001  # a gain in a game, in standard deviations, that is not worth going on for
TRAIL = 256  # positions that are kept before they are learnt from
SLICES = 512  # of a budget, between which the schedule moves on
LEAST_STEPS, MOST_STEPS, STEPS = 2e9, 6e10, 2e6  # of a budget: see `_budget`
CUT = 0.0  # the λ of an exploratory choice, so that the positions before it learn the greedy value
HIDDEN = 1.0  # the λ of a choice with `sees`
# In place of λ, where a choice with `sees` was explored: what came of it says nothing of the play before.
UNKNOWN = -1.0
# In place of λ, before a die that was averaged over. What its face added to the mean is taken out of the return, as a
# control variate.
LUCK = 2.0


class Learner(AfterstateSearch):
    """A player that also learns, from a trail of the positions in each game that it plays against itself."""

    def __init__(self, move: Probe, table: Any, longest: int) -> None:
        """Make a learner that gives up a game after the `longest` number of moves."""
        super().__init__(move, table, TRAIL + 1)
        self.longest, self.moves, self.games, self.until = longest, 0, 0, 0
        # For each position of the trail: where its rows end, whose turn it is, its λ, what had been earned in the game
        # by then, and each side's worth with that included.
        self.ends, self.turns = np.zeros((2, TRAIL), np.int64)
        self.lambdas, self.before = np.zeros((2, TRAIL))
        self.stored_estimates, self.kept = np.zeros(TRAIL * len(self.sides)), 0
        # A float that is shared with compiled code is an array of one. `banked` is what earlier moves have earned.
        self.rate, self.mixing_rate, self.damping, self.usual_lambda, self.banked = np.zeros((5, 1))
        self.step = np.zeros(len(self.sums))
        # Sums over a slice: of the games' results, of their squares, and if it `compares`, of what its choices gain.
        self.results, self.squares, self.gain = np.zeros((3, 1))
        self.compares = self.has_mixed = 0
        # The exploration where it mixes. That dwindles, as rivals would learn to count on the bluffs.
        self.mixing_exploration = 0

    def _below(self, count: int) -> int:
        """Return a random whole number below a count."""
        raise NotImplementedError

    def _step_on(self, restarts: bool) -> None:
        """Make the state that the move led to, or else the start, both the state and the one after."""
        raise NotImplementedError

    def practise(self) -> None:
        """Play and learn until the work comes to `until`."""
        move = self.move
        while self.work < self.until:
            self._step_on(not self.moves)
            move.ended, self.moves = 0, self.moves + 1
            self._keep(self.after_worth(self.banked[0]), self.banked[0], self.usual_lambda[0])
            self.replay(0, 1, 0)
            while move.stopped in (OPEN, BLIND) and move.known < LONGEST_SCRIPT:
                self._take_a_choice()
            self.banked[0] += move.earned[0]
            if move.stopped != OVER or move.ended or self.moves >= self.longest:
                self._finish(move.winner if move.stopped == OVER and move.ended else self.payoffs.otherwise)

    def _take_a_choice(self) -> None:
        """Take an option, keep its position if that is one that gets valued, and play on."""
        move = self.move
        known, side, is_blind, earned = move.known, move.side, move.stopped == BLIND, move.earned[0]
        move.path[known] = self._select_option(known, is_blind)
        if not is_blind:
            self.replay(known + 1, 0, 0)
            earned = move.earned[0]
        if is_blind or move.stopped in (CHANCE, BLIND) or (move.stopped == OPEN and self.was_ever_cut_short):
            own_lambda = HIDDEN if is_blind else self.usual_lambda[0]
            if self.expect(known + 1, side):
                self.end, own_lambda = self.start, LUCK
            self._keep(self.plus(self.estimated(), self.banked[0]), earned + self.banked[0], own_lambda)
            self.replay(known + 1, 1, 0)

    def _select_option(self, known: int, is_blind: bool) -> int:
        """Return the option to take: the best, or one by the softmax, or now and then any."""
        options, earlier = self.move.options, 0
        if self.compares:
            self.offset = self.mask + 1
            earlier, _ = self.decide()
            self.offset = 0
            self.replay(known, 0, 0)
        self.is_guessing = 0
        place, best = self.decide()
        self.gain[0] += (self.worths[place] - self.worths[earlier]) * self.compares
        mixes = is_blind and self.payoffs.seats > 0
        self.has_mixed |= mixes
        exploring = self.mixing_exploration if mixes else EXPLORATION[self.is_guessing]
        if self._below(100) < exploring and (other := self._below(options)) != place:
            self.end = (
                self.start
            )  # Watkins's cut: an entry with no features, which holds only the greedy value
            self._keep(self.plus(best, self.banked[0]), 0.0, UNKNOWN if is_blind else CUT)
            return other
        if mixes and self.mixed(place, options) == MIXED:
            place, ticket = 0, self._below(sum(self.shares[at] for at in range(options)))
            while ticket >= self.shares[place]:
                place, ticket = place + 1, ticket - self.shares[place]
        return place

    def _keep(self, worth: Worth, before: float, own_lambda: float) -> None:
        """Add the latest position to the trail."""
        at = self.kept
        self.ends[at], self.turns[at] = self.end, self.turn
        self.lambdas[at], self.before[at] = own_lambda, before
        for side in self.sides:
            self.stored_estimates[at * len(self.sides) + side] = worth[side]
        self.start, self.kept = self.end, at + 1
        if self.kept == TRAIL:
            self._learn(0, 0)

    def _finish(self, winner: int) -> None:
        """Learn from a game that is over. One that is given up counts as endless play does, with no more earned."""
        result = self.plus(self.prize(winner), self.banked[0])[0]
        self.results[0] += result
        self.squares[0] += result * result
        self._learn(1, winner)
        self.banked[0], self.moves, self.games = 0.0, 0, self.games + 1

    @noinline
    def _learn(self, is_known: int, winner: int) -> None:
        """Move each position of the trail towards its λ-return, and empty it.

        With V a position's stored estimate and G the return after it, the return before it is V + λ (G - V). Before a
        die that was averaged over, it is V + G - V', where V' is the estimate for the face that came up. G `is_known`
        once the game is over, and again from any position that may be bootstrapped from.
        """
        target = later = self.plus(self.prize(winner), self.banked[0])
        while self.kept:
            self.kept = at = self.kept - 1
            start, end, own = self.ends[at - 1] if at else 0, self.ends[at], self.lambdas[at]
            if is_known and end > start:
                rate = self.mixing_rate[0] if own == HIDDEN and self.payoffs.seats else self.rate[0]
                self._correct(start, end, self.turns[at], self.plus(target, -self.before[at]), rate)
            stored = tuple(self.stored_estimates[at * len(self.sides) + side] for side in self.sides)
            if own == LUCK:
                target = tuple(stored[side] + is_known * (target[side] - later[side]) for side in self.sides)
                is_known = 1
            elif own != HIDDEN:
                share, is_known = own * is_known, int(own != UNKNOWN)
                target = tuple(stored[side] + share * (target[side] - stored[side]) for side in self.sides)
            later = stored
        self.start = 0

    def _correct(self, start: int, end: int, turn: int, target: Worth, rate: float) -> None:
        """Take a step down the gradient of the squared error, or for chances of the cross-entropy."""
        self.predict(start, end, turn)
        length = self.damping[0]
        for at in range(start, end):
            length += self.strengths[at] * self.strengths[at]
        rate *= (2 if self.payoffs.counter else 4) / length  # a softmax is flatter than a sum
        for side in self.sides:
            change = rate * (target[side] - self.estimate[side])
            self.step[side] = self.step[self.from_turn(side, turn)] = change
        scatter(self.table, self.rows, self.strengths, start, end, self.step)
        self.work += 20 + end - start


def _budget(learner: Learner) -> float:
    """Return the steps for an effort of 1.

    A game that takes eight times the steps gets four times the budget. So does one with four times the sides, since
    its result says that much less of each one's play.
    """
    each: float = learner.work / (learner.games + 1)
    return min(max(STEPS * math.cbrt(each * each) * len(learner.sides) / 2, LEAST_STEPS), MOST_STEPS)


def train(learner: Learner, practise: Callable[[], object], effort: float) -> None:
    """Have a learner practise until its budget is spent, while its rate of learning falls to nothing.

    Each time that the work has doubled, it judges the choices that it would have made before by what it knows now.
    If they lose next to nothing, it has stopped gaining, and the budget is cut to what it needs to settle. That test
    says nothing of a mix, in which all options are worth the same.
    """
    table, spread, checks = np.asarray(learner.table), 1.0, 0
    budget, first = effort * LEAST_STEPS, max(LAMBDA, 1 - 200 / learner.longest)
    learner.damping[0] = DAMPING * math.sqrt(effort)  # with less time, it must take longer steps
    while (done := learner.work / budget) < 1:
        tick(LEARNING, learner.work, budget)
        learner.rate[0], learner.usual_lambda[0] = (
            RATE * (1 - done),
            np.interp(done, (0, 1), (first, first**5 / 2)),
        )
        # A mix settles only if each option's worth is a long average, or else the rivals chase each other round.
        learner.mixing_rate[0] = learner.rate[0] / (1 + math.sqrt(learner.games) / 10)
        learner.mixing_exploration = math.ceil(EXPLORATION[1] * (1 - done) ** 4)
        learner.temperature[0] = spread * TEMPERATURE[0] * (TEMPERATURE[1] / TEMPERATURE[0]) ** done
        learner.compares = int(2**checks / 32 <= done < 0.5)
        before, learner.until = learner.games, learner.work + math.ceil(budget / SLICES)
        learner.results[0] = learner.squares[0] = learner.gain[0] = 0
        practise()
        if games := learner.games - before:
            variance = learner.squares[0] / games - (learner.results[0] / games) ** 2
            spread += 0.2 * (math.sqrt(variance) - spread) if variance > 1e-12 * spread**2 else 0
        if learner.compares:
            if checks and games > 10 and not learner.has_mixed and learner.gain[0] < PLATEAU * spread * games:
                budget = 2 * learner.work
            table[SIZE:], checks = table[:SIZE], checks + 1
        elif not checks:
            budget = effort * _budget(learner)
