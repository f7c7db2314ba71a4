"""Choosing by looking ahead through the rule, as far as the end of the move or the next die: afterstate search.

The bot does not cut a rule into steps. A point within a move is its *script*, the place of each face, card and option
so far, and it is reached by playing the move again. Looking ahead never rolls. A *position* is what gets valued: a
state, or an option together with all that its chooser knows. Its value is linear in its tokens and in each pair of
them.
"""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._jit.drivers.guests import LONGEST_SCRIPT, MIXED
from .._jit.frontend.calls import lowers
from .._jit.ir.shared import Shared
from .._jit.stdlib.primitives import noinline
from .._rules.move import interrupt
from .._rules.nesting import is_counter
from .._rules.sight import EVERYTHING
from .features import MASK, MOST_TOKENS, FeatureReader, FeatureSchema
from .weights import SIZE, gather

Worth = tuple[float, ...]  # for each side

OVER, CHANCE, OPEN, BLIND, READ = range(5)  # why a move stopped. A BLIND choice is one with `sees`
DEEPEST, WIDEST = 3, 64  # choices that are looked through, one after another; and the ways through them
MOST_FACES = 12  # of a die that is averaged over
MOST_PAIRED = 36
MOST_ROWS = MOST_TOKENS + MOST_PAIRED**2 // 2  # of one position
TICKETS = 1000  # the weight of the best option, where a bot mixes
EQUAL = -1  # in place of the side that has won


class Payoffs(NamedTuple):
    """What is played for. A player alone is side 0, and side 1 gains whatever it loses."""

    seats: int  # 0 for a player alone
    counter: str | None = None  # if that is the objective
    sign: int = 1  # -1 if side 0 wants little of the objective
    winners: tuple[tuple[str, int], ...] = ()  # outcomes, each with the side that it is a win for
    otherwise: int = EQUAL  # the side that wins any other game

    @property
    def sides(self) -> int:
        return max(self.seats, 2)

    @property
    def lanes(self) -> int:
        """A row has a lane for each side, and another for each side as counted from the one to move."""
        return 1 << (2 * self.sides - 1).bit_length()


def winner_of(payoffs: Payoffs, outcome: Any, key: Any) -> int:
    side = payoffs.otherwise
    for name, own in payoffs.winners:
        side = own if is_counter(name, outcome, key) else side
    return side


def stop() -> NoReturn:
    """Abandon the move."""
    interrupt()


lowers(stop)(lambda cx: cx.bail_out("a move that a bot has stopped"))


class Probe(Shared):
    """A move that follows the script in `path`. It stops at the first choice beyond it, or die unless it `rolls`."""

    def __init__(self, payoffs: Payoffs, schema: FeatureSchema) -> None:
        self.payoffs, self.reader = payoffs, FeatureReader(schema)
        self.path = np.zeros(LONGEST_SCRIPT + DEEPEST + 1, np.int64)
        self.depth = self.known = 0  # how much of the script has been played, and its length
        self.rolls = self.reads = 0  # the second is whether to stop and read the script's last choice
        self.stopped = self.options = self.side = self.ended = self.winner = self.loops = 0
        self.faces = 0  # of the die at which it has stopped, or 0 for other chance
        self.at_most = np.zeros(1)  # the chance of the latest face, or of any before it on its die
        self.earned = np.zeros(1)  # what the move has added to the objective

    def _stop(self, reason: int) -> NoReturn:
        self.stopped = reason
        stop()

    def _noted(self, place: int) -> int:
        """Return the place of a face or a card: the script's, or else this one, which has been drawn at random."""
        if self.depth == self.known:
            if not self.rolls or self.known >= LONGEST_SCRIPT:
                self._stop(CHANCE)
            self.path[self.known] = place
            self.known += 1
        self.depth += 1
        return int(self.path[self.depth - 1])

    def _decide(self, options: Any, about: str | None, seat: int | None, sees: Any) -> int:
        if len(options) == 1:
            return 0
        if self.depth == self.known:
            self.options, self.side = min(len(options), LONGEST_SCRIPT), (seat or 1) - 1
            self._stop(OPEN if sees is EVERYTHING else BLIND)
        place = int(self.path[self.depth])
        self.depth += 1
        if self.reads and self.depth == self.known:
            self.reader.read_choice(self, options, place, about, seat or 0, sees)
            self._stop(READ)
        return place


class AfterstateSearch(Shared):
    """Values positions, and chooses. A subclass plays the rule, and keeps the state and the one `after` it."""

    def __init__(self, move: Probe, table: Any, room: int) -> None:
        """`room` is for the rows of so many positions of the greatest size."""
        self.move, self.payoffs, self.table = move, move.payoffs, table
        self.sides = range(move.payoffs.sides)
        self.mask = SIZE // move.payoffs.lanes - 1  # of a row's number
        self.offset = 0  # the first row of the table in use
        # The latest position's rows are from `start` to `end`.
        self.rows = np.zeros(room * MOST_ROWS, np.int32)
        self.strengths = np.zeros(len(self.rows))
        self.start = self.end = self.turn = 0
        self.is_guessing = 0  # whether an option has been valued for itself, rather than by where it leads
        self.sums, self.estimate = np.zeros(move.payoffs.lanes), np.zeros(len(self.sides))
        self.worths = np.zeros(LONGEST_SCRIPT)  # of each option to its chooser, at the latest decision
        self.shares = np.zeros(LONGEST_SCRIPT, np.int64)  # and their weights, if it mixes
        self.temperature = np.zeros(1)  # an option that is worse by so much is e times less likely
        self.was_ever_cut_short = 0  # whether any run of choices has yet been too long to look through
        self.work = 0

    def _play(self) -> None:
        """Play the move from the state, until it is over or stops."""
        raise NotImplementedError

    def _read_after(self) -> None:
        """Read the state that the move has led to."""
        raise NotImplementedError

    @noinline
    def replay(self, known: int, rolls: int, reads: int) -> None:
        move = self.move
        move.known, move.rolls, move.reads, move.stopped, move.faces = known, rolls, reads, OVER, 0
        self._play()
        move.side = min(move.side, len(self.sides) - 1)
        self.work += 60 + 8 * (move.depth + move.loops)

    @noinline
    def decide(self) -> tuple[int, Worth]:
        """Return the best option's place and worth, at the choice where the move has stopped. All go in `worths`."""
        known, options, side = self.move.known, self.move.options, self.move.side
        is_blind = self.move.stopped == BLIND
        best, place = self.prize(EQUAL), 0
        for at in range(options):
            self.move.path[known] = at
            worth = (
                self.option_worth(known + 1, side, 0.0)
                if is_blind
                else self._worth(known + 1, side, 1, options)
            )
            self.worths[at] = worth[side]
            if not at or worth[side] > best[side]:
                best, place = worth, at
        return place, best

    def _worth(self, known: int, side: int, depth: int, ways: int) -> Worth:
        """Return the worth of a script that ends with a side's option. It is the last of `depth`, and one of `ways`."""
        move = self.move
        self.replay(known, 0, 0)
        if move.stopped == OVER:
            return self.after_worth(move.earned[0])
        if move.stopped == OPEN:
            if depth < DEEPEST and ways * move.options <= WIDEST:
                options, chooser, best = move.options, move.side, self.prize(EQUAL)
                for at in range(options):
                    move.path[known] = at
                    worth = self._worth(known + 1, chooser, depth + 1, ways * options)
                    best = worth if not at or worth[chooser] > best[chooser] else best
                return best
            self.was_ever_cut_short = 1
        self.expect(known, side)
        return self.estimated()

    @noinline
    def expect(self, known: int, side: int) -> int:
        """Put the worth of the option before a stop in `estimate`. Return 1 if that is a mean over a die's faces.

        It is if the die is small, and the move has no more chance or choice after it. All options are then judged by
        the values of states, whose errors are alike, and so mostly cancel.
        """
        move, below, mean = self.move, 0.0, tuple(0.0 for _ in self.sides)
        earned = move.earned[0]
        for face in range(move.faces if move.faces <= MOST_FACES else 0):
            move.path[known] = face
            self.replay(known + 1, 0, 0)
            if move.stopped != OVER:
                break
            chance, below = move.at_most[0] - below, move.at_most[0]
            worth = self.after_worth(move.earned[0])
            mean = tuple(mean[own] + chance * worth[own] for own in self.sides)
        if below < 1:
            mean = self.option_worth(known, side, earned)
        for own in self.sides:
            self.estimate[own] = mean[own]
        return int(below == 1)

    def after_worth(self, earned: float) -> Worth:
        """Return the worth of the state or the ending that the move has led to."""
        if self.move.ended:
            return self.plus(self.prize(self.move.winner), earned)
        self._value_state()
        return self.plus(self.estimated(), earned)

    def option_worth(self, known: int, side: int, earned: float) -> Worth:
        """Return the learnt worth of the option that a script ends with."""
        self.is_guessing = 1
        self._value_option(known, side)
        return self.plus(self.estimated(), earned)

    @noinline
    def _value_state(self) -> None:
        self._read_after()
        self.move.reader.tokenize()
        self.end, self.turn = self.start, self.move.reader.turn
        self._list_rows()
        self.predict(self.start, self.end, self.turn)

    @noinline
    def _value_option(self, known: int, side: int) -> None:
        self.replay(known, 0, 1)
        self.move.reader.tokenize()
        self.end, self.turn = self.start, side
        self._list_rows()
        self.predict(self.start, self.end, side)

    @noinline
    def _list_rows(self) -> None:
        """Add a row for each token, and for each pair of them, by multiplicative hashing."""
        reader, end, mask, offset = self.move.reader, self.end, self.mask, self.offset
        tokens, rows, paired = reader.tokens, self.rows, min(reader.paired, MOST_PAIRED)
        for at in range(reader.count):
            token, strength = tokens[at] & MASK, reader.strengths[at]
            rows[end], self.strengths[end] = offset + (token >> 4 & mask), strength
            for other in range(at if at < paired else 0):
                end += 1
                rows[end] = offset + (token * (tokens[other] & MASK) >> 24 & mask)
                self.strengths[end] = strength * reader.strengths[other]
            end += 1
        self.end = end
        self.work += 40 + 20 * reader.entries

    @noinline
    def predict(self, start: int, end: int, turn: int) -> None:
        """Put each side's `estimate` of what is to come, from some rows: a sum, or for chances the softmax of sums."""
        gather(self.table, self.rows, self.strengths, start, end, self.sums)
        self.work += 20 + 2 * (end - start)
        sums = tuple(self.sums[side] + self.sums[self.from_turn(side, turn)] for side in self.sides)
        top, total = max(sums), 0.0
        for side in self.sides:
            self.estimate[side] = own = sums[side] if self.payoffs.counter else exp(sums[side] - top)
            total += own
        if not self.payoffs.counter:
            for side in self.sides:
                self.estimate[side] /= total

    def from_turn(self, side: int, turn: int) -> int:
        """Return the lane of a side as counted from the one to move. Many states are written from that one's view."""
        return side - turn + len(self.sides) * (1 + (side < turn))

    def estimated(self) -> Worth:
        return tuple(self.estimate[side] for side in self.sides)

    def prize(self, winner: int) -> Worth:
        if self.payoffs.counter:
            return 0.0, 0.0
        return tuple(1 / len(self.sides) if winner == EQUAL else float(side == winner) for side in self.sides)

    def plus(self, worth: Worth, earned: float) -> Worth:
        gain = self.payoffs.sign * earned
        return (worth[0] + gain, worth[1] - gain) if self.payoffs.counter else worth

    def mixed(self, best: int, options: int) -> int:
        """Return MIXED, with a softmax of `worths` in `shares`; or else the best option, if no other gets a share."""
        others = 0
        for at in range(options):
            self.shares[at] = int(TICKETS * exp((self.worths[at] - self.worths[best]) / self.temperature[0]))
            others += self.shares[at]
        return MIXED if others > TICKETS else best

    def answer(self, known: int) -> int:
        """Return the place of the option to take after a script, or MIXED. Only a rival could exploit a habit."""
        self.replay(known, 0, 0)
        options, mixes = self.move.options, self.move.stopped == BLIND and self.payoffs.seats > 0
        best, _ = self.decide()
        return self.mixed(best, options) if mixes else best


def exp(x: float) -> float:
    """Return nearly e to a power that is 0 or less, by arithmetic that is the same on every machine."""
    power = max(1 + x / 256, 0.5)
    for _ in range(8):
        power *= power
    return power
