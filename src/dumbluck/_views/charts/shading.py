"""A figure for every square of a board: its visits, the spins left from it, the tokens on it after n spins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._answers.solution import Solution
from ..._base.budget import spend, tick
from ..._base.result import workings
from ..._boards.game import board_of, has_snakes
from ..._rules.board import square_of
from ..._runtime.kernel import Array
from ..._solve.linear.solver import Solver
from ..page import Charts
from .board import BoardLayout, Shading, board_charts, draw_board, figure_words

MOST_FRAMES, MOST_SPINS, BUDGET = 150, 5000, 3e8  # the budget is in edges crossed


def shaded_charts(solution: Solution) -> Charts:
    """Return the charts of a solved game's board, if it has one: plain, and shaded unless only some games count."""
    game, board = solution.game, solution.game.board
    if not board or workings(solution).conditions:
        return board_charts(game)
    return board_charts(game) | {
        "visits": lambda: draw_board(board, has_snakes(game), Squares(solution).visits),
        "remaining": lambda: draw_board(board, has_snakes(game), Squares(solution).remaining),
    }


class Squares:
    """A solved board's figures, cell by cell. They go by the counter `spins`, which leaves out any that are respun."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.solved = solution, workings(solution)
        assert not self.solved.conditions
        self.layout = BoardLayout.of(board_of(solution.game).squares)
        self.size = self.layout.cells + 1
        states = list(self.solved.chain.states)
        # These three are indexed by state.
        self.cells = self.layout.cell(np.fromiter(map(square_of, states), np.intp))
        self.between_turns = np.fromiter((not isinstance(state, tuple) for state in states), bool)
        self.can_finish = self.solved.can_finish[: len(states)]

    def _by_cell(self, values: Array, states: Array) -> Array:
        """Return the total of `values` in each cell, or NaN. There is a value for each state in the mask `states`."""
        cells = self.cells[states]
        return np.where(np.bincount(cells, None, self.size), np.bincount(cells, values, self.size), np.nan)

    def _shading(self, title: str, unit: str, values: Array, low: float, top: str) -> Shading:
        fullest = int(np.nanargmax(values))
        alt = f"{self.layout.name(fullest)} {top}: {figure_words(values[fullest])}."
        stuck = np.zeros(self.size, bool)
        stuck[self.cells[~self.can_finish]] = True
        marked = np.where(stuck & np.isnan(values), np.inf, values)
        return Shading(title, unit, marked.tolist(), low, float(values[fullest]), alt)

    @cached_property
    def visits(self) -> Shading:
        """How many spins a finished game makes from each square."""
        absorbing = self.solved.absorbing
        chain = absorbing.chain
        spins = np.bincount(chain.source, absorbing.uses * chain.amounts("spins"), chain.size)
        title = "How often a token rests on each square" + ", in games that finish" * chain.leaks
        values = self._by_cell(spins, self.can_finish)
        return self._shading(
            title, "visits per game", values, 0, "has the most" if self.layout.run == 1 else "have the most"
        )

    @cached_property
    def remaining(self) -> Shading:
        """The mean spins still to come at the start of a turn, in games that go on to finish."""
        absorbing = self.solved.absorbing
        chain, absorption = absorbing.chain, absorbing.absorption
        with np.errstate(all="ignore"):
            left = (absorbing.ahead(chain.amounts("spins") * absorption[chain.target]) / absorption)[
                : chain.size
            ]
        known = self.between_turns[self.can_finish] & np.isfinite(left)
        counted = self.can_finish.copy()
        counted[self.can_finish] = known
        values = self._by_cell(left[known], counted) / self._by_cell(np.ones(known.sum()), counted)
        title = "The average spins left from each square" + ", in games that finish" * chain.leaks
        top = f"{'is' if self.layout.run == 1 else 'are'} furthest from winning"
        return self._shading(title, "spins left, on average", values, float(np.nanmin(values)), top)

    def positions(self) -> Iterator[tuple[int, Array, float]]:
        """Yield a number of spins, the share of all tokens in each cell by then, and the share that have finished."""
        chain, spins = self.solved.chain, self.solution["spins"]
        reach = min(spins.mean() + 4 * spins.std(), MOST_SPINS, BUDGET / len(chain.source))
        if self.layout.run > 1 and reach < spins.mean():
            return  # the tokens would hardly have left the first cell
        every, spin = math.ceil(reach / MOST_FRAMES), self._spinner()
        tokens, finished = np.eye(1, chain.size)[0], 0.0
        for count in range(math.ceil(reach) + 1):
            if not count % every:
                yield (
                    count,
                    np.bincount(self.cells, tokens, self.size),
                    min(finished, 1.0) if tokens.any() else 1.0,
                )
            moved = spin(tokens)
            tokens, finished = moved[: chain.size], finished + float(moved[chain.size :].sum())
            spend(10 * len(chain.source))
            tick("Following the tokens", count, reach)

    def _spinner(self) -> Callable[[Array], Array]:
        """Return a function from where tokens are to where one more spin leaves them, after any that do not count."""
        chain = self.solved.chain
        counts, nodes = chain.amounts("spins") > 0, chain.nodes
        source, target, chance = chain.source[counts], chain.target[counts], chain.chance[counts]
        if counts.all():
            return lambda tokens: np.bincount(target, tokens[source] * chance, nodes)
        spread = Solver(replace(chain, target=np.where(counts, np.int32(chain.size), chain.target))).visits
        return lambda tokens: np.bincount(target, spread(tokens)[source] * chance, nodes)

    def data(self) -> dict[str, Any]:
        """Return every shading, for board.js. Shares are in millionths, and only "none" and "all" round to the ends."""
        positions = list(self.positions())
        table = _millionths(np.array([np.append(shares, finished) for _, shares, finished in positions]))
        frames = [
            {"spins": count, "shares": row[:-1], "finished": row[-1]}
            for (count, _, _), row in zip(positions, table, strict=True)
        ]
        return {"visits": self.visits.data(), "remaining": self.remaining.data(), "frames": frames}


def _millionths(shares: Array) -> Any:
    rounded = np.clip(np.rint(shares * 1e6), shares > 0, 1e6 - (shares < 1))
    return rounded.astype(int).tolist()
