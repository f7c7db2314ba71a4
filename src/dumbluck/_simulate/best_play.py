"""Simulating best play where no edges are stored: many games in step, each looking one move ahead."""

from collections.abc import Sequence

import numpy as np

from .._solve.values.best import BestValues
from .._solve.values.induction import Induction
from .engine import MOVE_LIMIT, MOVES, UNFINISHED, Engine, Rows

BRANCHES_AT_A_TIME = 80_000  # in one move of all the games of a chunk
CALLS = 100_000  # steps of work in a move that calls regions with choices


class BestPlayEngine(Engine):
    """The compiled rule gives the edges of the games' states, and the states' values tell which options are taken."""

    def __init__(self, best: BestValues | Induction) -> None:
        self.best, width = best, best.space.mean_branches
        self.chunk = max(1, int(BRANCHES_AT_A_TIME / width))
        self.steps = 150 * width + CALLS * best.space.shares_choices

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        """Play all the games a move at a time, dropping each as it ends or sticks."""
        space, rng = self.best.space, np.random.default_rng(seed)
        effects = space.tables.effects
        amounts = np.array([effects.column(name) for name in counters], np.int64).reshape(-1, effects.size).T
        is_moves = np.array([name == MOVES for name in counters], np.int64)
        totals = np.zeros((games, len(counters)), np.int64)
        ending, limited = np.full(games, UNFINISHED), np.zeros(games, bool)
        playing, places = np.arange(games), np.zeros(games, np.int32)
        for _ in range(MOVE_LIMIT):
            if not len(playing):
                break
            places, added = self.best.step(places, amounts, rng)
            totals[playing] += added + is_moves
            ending[playing[places < 0]] = ~places[places < 0]
            goes_on = (places >= 0) & ~np.isin(places, space.stuck)
            playing, places = playing[goes_on], places[goes_on]
        limited[playing] = True
        counts = dict(zip(counters, totals.T.copy(), strict=True))
        fractional = {name: parts for name, parts in effects.fractional.items() if name in counts}
        return Rows(counts, ending, space.tables.endings, fractional, limited, frozenset(effects.names))
