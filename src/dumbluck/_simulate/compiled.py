"""Playing the rule itself, compiled: for games that are too big for a Chain."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from .._jit.drivers.move import play, unlikely
from .._jit.drivers.random_play import RandomMove
from .._jit.ir.shared import Shared
from .._jit.program import Program
from .._jit.stdlib.primitives import unsigned
from .._rules.game import Game
from .._rules.values import identity
from .._runtime.kernel import Array
from .engine import MOVE_LIMIT, MOVES, UNFINISHED, Engine, Rows

# Work is counted in moves and passes of loops. It stands in for time, which results must not depend on.
WORK_AT_A_TIME = 2_000_000
LARGEST_CHUNK = 100_000
TRIALS = 4  # a chunk is so many times the games of a trial
AUDITED_MOVES = 200
STRETCH = 1000  # work. After so much with no chance, a game is watched at each move for coming round
ENDLESS = UNFINISHED - 1  # the outcome of a game that has come round to a state, with no chance in between


class CompiledEngine(Engine):
    """Plays the compiled rule. It raises NotCompilable, now or later, if a move turns out to need Python."""

    def __init__(self, game: Game) -> None:
        self.program = Program(game, GameLoop)
        self._audit(sorted(self._audit(())))
        trial, _ = self._games(np.random.SeedSequence(0), LARGEST_CHUNK // TRIALS, ())
        trial.work, trial.lengths = trial.work // TRIALS, np.zeros(trial.games, np.int64)
        self.program.run(trial)
        # A long rule makes each move longer, but not each turn of a loop.
        heft, moves = self.program.heft, int(trial.lengths.sum())
        share = (trial.work + (heft - 1) * moves) / WORK_AT_A_TIME
        self.chunk, self.steps = min(max(1, int(trial.played / share)), LARGEST_CHUNK), 20 * heft

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        """Run the driver until all the games are played, and add up the labels that name each counter."""
        batch, names = self._games(seed, games, counters)
        batch.lengths = np.zeros(games * (MOVES in counters), np.int64)
        while batch.played < games:
            self.program.run(batch)
        counts, parts = {MOVES: batch.lengths}, dict.fromkeys(counters, 1)
        for name, own in names:
            parts[name] = math.lcm(parts[name], own)
        for total, (name, own) in zip(batch.totals.reshape(len(names), games), names, strict=True):
            # A counter with several labels is a sum, which may overflow though none of its terms did.
            if name in counts or own < parts[name]:
                if (abs(total).max() + 1.0) * parts[name] / own * len(names) > 2**63:
                    raise self.program.disagreement()
                total = total * (parts[name] // own) + counts.get(name, 0)
            counts[name] = total
        counts = {name: counts[name] if name in counts else np.zeros(games, np.int64) for name in counters}
        fractional = {name: own for name, own in parts.items() if own > 1}
        limited = batch.outcomes != ENDLESS if batch.endless else True
        endings = self._endings(np.maximum(batch.outcomes, UNFINISHED, out=batch.outcomes), batch.keys)
        return Rows(counts, *endings, fractional, limited=limited, fired=self._fired(batch))

    def _fired(self, batch: "GameLoop") -> frozenset[str]:
        """Return the counters that a batch of games counted."""
        labels, move = self.program.labels, batch.move
        taken = move.met_keys != 0
        met = [*zip(move.met_labels[taken].tolist(), move.met_keys[taken].tolist(), strict=True)]
        met += [(label, 0) for label in np.flatnonzero(batch.nonzero[: len(labels)]).tolist()]
        return frozenset(str(labels[label].name(key)) for label, key in met)

    def _games(
        self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]
    ) -> tuple["GameLoop", list[tuple[str, int]]]:
        """Return games ready to play, and for each column of their totals its counter and parts to the unit."""
        watched = [
            (place, key, name)
            for place, label in enumerate(self.program.labels)
            for name in dict.fromkeys(counters)
            if (key := label.key_in(name)) is not None
        ]
        keyed, labels = [(place, key) for place, key, _ in watched if key], len(self.program.labels)
        batch = GameLoop(self.program.width, games, len(watched))
        batch.work, move = WORK_AT_A_TIME // self.program.heft, batch.move
        batch.start[:] = move.after[:] = self.program.start
        batch.sources[:] = [labels + keyed.index((place, key)) if key else place for place, key, _ in watched]
        move.seed(seed)
        move.watch = labels + np.searchsorted([place for place, _ in keyed], np.arange(labels + 1))
        move.keys = np.array([0] * labels + [key for _, key in keyed], np.int64)
        move.totals, batch.nonzero = np.zeros_like(move.keys), np.zeros_like(move.keys)
        return batch, [(name, self.program.labels[place].parts) for place, _, name in watched]

    def _endings(self, outcomes: Array, keys: Array) -> tuple[Array, tuple[str | None, ...]]:
        """Return `ending` and `endings` for Rows, from each game's label and key.

        Both arrays are overwritten, as fresh memory takes longer than the sums.
        """
        seen, which = _numbered(keys)
        outcomes -= UNFINISHED
        outcomes *= len(seen)
        outcomes += which
        possible, which = _numbered(outcomes)
        ending, places = np.full(len(possible), UNFINISHED), dict[str | None, int]()
        for at in np.flatnonzero((np.bincount(which) > 0) & (possible >= len(seen))):
            outcome, key = divmod(possible[at], len(seen))
            name = self.program.labels[outcome + UNFINISHED].name(int(seen[key]))
            ending[at] = places.setdefault(name, len(places))
        return ending.take(which, out=keys, mode="clip"), tuple(places)

    def _audit(self, counters: Sequence[str]) -> set[str]:
        """Play some moves in Python too, against any fault in the compiler. Return the counters that fired."""
        program, fired = self.program, set[str]()
        batch, names = self._games(np.random.SeedSequence(0), AUDITED_MOVES, counters)
        batch.work, move = 1, batch.move
        for _ in range(AUDITED_MOVES):
            before, game = move.after.copy(), batch.played
            move.totals[:] = 0
            program.run(batch)
            move.state[:] = before
            after, counts = program.replay(move)
            fired.update(counts)
            missed = {name: counts.get(name, 0) for name in counters}
            totals = batch.totals[game::AUDITED_MOVES] + move.totals[batch.sources]  # one of the two is 0
            for (name, parts), amount in zip(names, totals.tolist(), strict=True):
                missed[name] -= Fraction(amount, parts)
            is_endless = batch.played > game and not move.ended  # so the next game has been set up
            if not (is_endless or _alike(after, program.result(move))) or any(missed.values()):
                raise program.disagreement()
        return fired


def _alike(python: object, compiled: object) -> bool:
    """Return whether two states are equal, even if their classes have no `==` of their own."""
    return bool(python == compiled) or identity(python) == identity(compiled)


def _numbered(values: Array) -> tuple[Array, Array]:
    """Return a sorted superset of the values, and the place of each value in it."""
    if values.min() >= 0 and (most := values.max()) < len(values):  # far quicker than sorting
        return np.arange(most + 1), values
    return np.unique(values, return_inverse=True)


class GameLoop(Shared):
    """The driver that plays games one after another. `run` is compiled, and goes on from wherever it last stopped."""

    def __init__(self, width: int, games: int = 0, watched: int = 0) -> None:
        self.move = RandomMove(width)
        self.start = np.zeros(width, np.int64)
        self.games, self.work, self.move_limit = games, 0, MOVE_LIMIT
        self.played, self.moves_left = 0, MOVE_LIMIT
        self.outcomes, self.keys = np.zeros(games, np.int64), np.zeros(games, np.int64)
        self.sources = np.zeros(watched, np.int64)  # where each watched total is in the move's
        self.totals = np.zeros(watched * games, np.int64)
        self.lengths = np.zeros(0, np.int64)  # of each game in moves, if they are wanted
        self.nonzero = np.zeros(0, np.int64)  # for each of the move's totals, whether any game added to it
        # Brent's method, over moves with no chance: a state, the draws made so far, and how many looks found no more.
        self.saved, self.draws, self.quiet, self.endless = np.zeros(width, np.int64), -1, 0, 0

    def run(self) -> None:
        move, work = self.move, self.work
        while work > 0 and self.played < self.games:
            work -= self._play(min(work, self.moves_left, 1 if self.quiet else STRETCH))
            if not move.ended and self._has_come_round():
                self.moves_left = -1
            if move.ended or self.moves_left <= 0:
                self._record()

    def _play(self, allowed: int) -> int:
        """Go on with a game, and return the work done. Little is kept from move to move, as registers are few."""
        move, left, loops = self.move, allowed, 0
        move.step_on()
        for _ in move.turns():
            play(move)
            left = unsigned("sub", left, unsigned("add", move.loops, 1))
            loops = unsigned("add", loops, move.loops)
            if unlikely(move.ended or left <= 0):
                break
            move.step_on()
        self.moves_left -= allowed - left - loops
        return allowed - left

    def _has_come_round(self) -> bool:
        """Return whether play with no chance has led back to the saved state, which is renewed at each power of 2."""
        move = self.move
        self.quiet = quiet = self.quiet + 1 if self.draws == move.draws else 0
        self.draws = move.draws
        if quiet > 1 and all(self.saved[word] == move.after[word] for word in move.used(move.after)):
            return True
        if quiet and not quiet & (quiet - 1):
            move.copy(self.saved, move.after)
        return False

    def _record(self) -> None:
        """Write down the game that is over, and set up the next."""
        move, game = self.move, self.played
        self.outcomes[game] = move.outcome if move.ended else ENDLESS if self.moves_left < 0 else UNFINISHED
        self.keys[game], self.endless = move.key, self.endless + (self.moves_left < 0)
        self.draws, self.quiet = -1, 0
        if len(self.lengths):
            self.lengths[game] = self.move_limit - self.moves_left
        for column in range(len(self.sources)):
            self.totals[column * self.games + game] = move.totals[self.sources[column]]
        for place in range(len(move.totals)):
            self.nonzero[place] |= move.totals[place]
            move.totals[place] = 0
        move.copy(move.after, self.start)
        self.played, self.moves_left = game + 1, self.move_limit
