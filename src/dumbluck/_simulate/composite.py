"""Engines made of other engines: a match among players who never meet, and a series of games."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from .._base.errors import GameError
from .._rules.nesting import both_named
from .._runtime.kernel import Array
from .engine import UNFINISHED, Engine, Rows, Tally, histogram

NO_TOTAL = np.iinfo(np.int64).min


class MatchEngine(Engine):
    """Plays each seat's own game, and ranks the totals.

    It tallies the outcomes `seat_N` and `draw`, and for a race the rounds, and the turns that all take to finish.
    """

    def __init__(self, engines: Sequence[Engine], objective: str, counted: bool, race: bool) -> None:
        """Take an engine for each seat.

        The objective is a counter if `counted`, or else an outcome. In a `race`, the lowest total wins.
        """
        self.engines, self.objective, self.counted, self.race = engines, objective, counted, race
        self.chunk = max(min(engine.chunk for engine in self.engines) // len(engines), 100)
        self.threads = all(engine.threads for engine in self.engines)

    def _scores(self, rows: Rows, parts: int) -> Array:
        """Return one seat's totals, in so many parts to the unit, and signed so that higher is better."""
        if self.counted:
            total = rows.in_parts(self.objective, parts)
        else:
            is_objective = np.array([name == self.objective for name in (*rows.endings, None)], np.int64)
            total = is_objective[rows.ending]
        return np.where(rows.ending == UNFINISHED, NO_TOTAL, -total if self.race else total)

    def _might_win(self, rows: Rows, parts: int, best: Array) -> Array:
        """Mark the matches in which this seat was stopped at the move limit, unless it had already lost a race."""
        if not self.race:
            return rows.undecided
        marks: Array = rows.undecided & (-rows.in_parts(self.objective, parts) >= best)
        return marks

    def tally(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Tally:
        """Play each seat's games, and compare their totals match by match. In a race the earlier seat wins a tie."""
        best, worst = np.full(games, NO_TOTAL), np.full(games, ~NO_TOTAL)
        winner, together = np.zeros(games, np.int64), np.zeros(games, np.int64)  # winner 0 is a tie
        seeds = zip(self.engines, seed.spawn(len(self.engines)), strict=True)
        played = [engine.rows(own, games, [self.objective] * self.counted) for engine, own in seeds]
        parts = math.lcm(*(rows.fractional.get(self.objective, 1) for rows in played))
        for seat, rows in enumerate(played, 1):
            score = self._scores(rows, parts)
            winner = np.where(score > best, seat, winner if self.race else winner * (score < best))
            best, worst = np.maximum(best, score), np.minimum(worst, score)
            together += score
        undecided = np.any([self._might_win(rows, parts, best) for rows in played], 0)
        best[undecided] = NO_TOTAL
        won = histogram(winner[best != NO_TOTAL])
        outcomes = Counter[str | None](
            {f"seat_{seat}" if seat else "draw": count for seat, count in won.items()}
        )
        if not self.race:
            return Tally(games, outcomes, {}, int(undecided.sum()))
        all_finish = worst != NO_TOTAL
        lengths = {
            "rounds": best[best != NO_TOTAL],
            "rounds_until_all_finish": worst[all_finish],
            "turns_until_all_finish": together[all_finish],
        }
        counts = {name: histogram(-row, parts) for name, row in lengths.items()}
        return Tally(games, outcomes, counts, int(undecided.sum()))


class SeriesEngine(Engine):
    """Adds up so many games, with each outcome as a counter. A series is unfinished if any of its games is."""

    def __init__(self, one: Engine, games: int) -> None:
        self.one, self.games = one, games
        self.chunk, self.steps, self.threads = max(one.chunk // games, 1), one.steps, one.threads

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        """Play so many series, each as the sum of its own share of the base engine's games."""
        pieces = list(self._pieces(seed, games, counters))
        parts = {name: math.lcm(*(rows.fractional.get(name, 1) for rows in pieces)) for name in counters}
        counts = {
            name: np.sum(
                [self._added(rows, name, parts[name]).reshape(-1, games).sum(0) for rows in pieces], 0
            )
            for name in counters
        }
        unfinished = np.any([(rows.ending == UNFINISHED).reshape(-1, games).any(0) for rows in pieces], 0)
        endless = np.any(
            [(~rows.undecided & (rows.ending == UNFINISHED)).reshape(-1, games).any(0) for rows in pieces], 0
        )
        fractional = {name: own for name, own in parts.items() if own > 1}
        fired = frozenset(name for rows in pieces for name in (*rows.fired, *rows.endings) if name)
        return Rows(counts, np.where(unfinished, UNFINISHED, 0), (None,), fractional, ~endless, fired)

    def _pieces(self, seed: np.random.SeedSequence, series: int, counters: Sequence[str]) -> Iterator[Rows]:
        """Yield a chunk's worth of games at a time, with the same number of them for each series."""
        most = max(self.one.chunk // series, 1)
        for done in range(0, self.games, most):
            own = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, done))
            yield self.one.rows(own, series * min(most, self.games - done), counters)

    def _added(self, rows: Rows, name: str, parts: int) -> Array:
        """Return what each game adds to a counter or to the count of an outcome, in so many parts to the unit."""
        counts, scale = rows.counts[name], parts // rows.fractional.get(name, 1)
        if name in rows.endings:
            if counts.any():
                raise both_named(name)
            counts = rows.ending == rows.endings.index(name)
        elif max(int(counts.max()), -int(counts.min())) * scale * self.games >= 2**63:
            raise GameError(f"The counter {name} may pass 9e18 over these games. Count in larger units.")
        return counts.astype(np.int64) * scale
