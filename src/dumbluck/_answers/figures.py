"""A counter's and a solved game's figures as plain data: what JSON carries, and what every view is made from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import TooBig, warn
from .._base.parsing import ratio
from .._base.result import workings
from .._graph.chain import effects_table
from .._rules.board import has_effect, jump_counters
from .._rules.game import Game
from .._rules.values import Amount
from .._simulate.engine import PlayedTotals, SampledDistribution
from .._solve.absorbing import AbsorbingChain
from .._solve.distribution.totals import Distribution, Totals
from .._solve.evaluator import CounterTotals
from .._solve.truncation import RestsOnCut
from .names import select
from .solution import Solution
from .solved import Solved, UnstoredTotals

Summary = dict[str, Any]

PERCENTILES = (1, 5, 10, 25, 50, 75, 90, 95, 99)
LENGTHS = ("spins", "turns", "rolls", "rounds", "moves")


def summary(counter: Distribution, *, means: bool = False, fractions: bool = False) -> Summary:
    """Return a counter's figures. Where its table is too long to work out, those are None and `missing` says why.

    Where the game's edges are not stored, all but the mean and the spread are of the games in `simulated`.
    """
    figures: Summary = {"mean": counter.mean(), "std": counter.std()}
    if fractions:
        figures["mean_fraction"] = ratio(counter.mean(fraction=True))
    if means:
        return figures
    if isinstance(totals := workings(counter), UnstoredTotals):
        from .sample import stand_in

        sample = stand_in(totals.solved, counter.name)
        return stood_in(figures, sample[counter.name], sample.games, sample.seed)
    figures |= _ends(totals)
    try:
        table = workings(counter).table
    except TooBig as error:
        return (
            figures
            | dict.fromkeys(("mode", "median", "percentiles", "pmf", "tail"))
            | {"missing": str(error)}
        )
    figures |= {"mode": counter.mode(), "median": counter.median()}
    figures["percentiles"] = {str(level): counter.ppf(level / 100) for level in PERCENTILES}
    figures |= {
        "pmf": table.listed(),
        "tail": counter.tail(),
    }
    if isinstance(counter, SampledDistribution):
        figures |= {"counts": counter.counts, "mean_error": counter.mean_error()}
    return figures


def stood_in(exact: Summary, played: Distribution, games: int, seed: int) -> Summary:
    """Return the figures of simulated games, but with the exact mean and spread."""
    figures = {key: figure for key, figure in summary(played).items() if key != "mean_error"}
    figures |= {key: exact[key] for key in ("mean", "std", "mean_fraction") if key in exact}
    return figures | {"simulated": {"games": games, "seed": seed}}


def _ends(totals: Totals) -> Summary:
    """Return `min` and `max`, each None if it is unlimited or hidden by cut dice. `reaches` bounds a hidden one."""
    ends = list(zip(("min", "max"), totals.support(), totals.sure_ends(), strict=True))
    hidden = {key: end for key, end, sure in ends if not sure}
    known = {key: end if sure and math.isfinite(end) else None for key, end, sure in ends}
    return known | ({"reaches": hidden} if hidden else {})


def running(counter: Distribution) -> Summary:
    """Return the chances of at least and at most each value."""
    table = workings(counter).table
    values = list(table.listed())
    sides = {"at_least": table.above()[:-1], "at_most": table.below()[1:]}
    rest = {"at_least": table.below()[:-1], "at_most": table.above()[1:]}
    return {
        key: dict(zip(values, np.where(side < 0.5, side, 1 - rest[key]).tolist(), strict=True))
        for key, side in sides.items()
    }


def stats(
    solution: Solution, counters: Sequence[str] = (), *, means: bool = False, fractions: bool = False
) -> dict[str, Any]:
    """Return the figures of `dumbluck stats`: of the default counters, or of those that the patterns pick."""
    solved = workings(solution)
    names = select(counters, solved.names) if counters else solution.counters
    solved.prepare(names)
    if solved.truncation and not counters:
        names = _clear_of_the_cut(solution, names)
    result: dict[str, Any] = {"finishes": solution.finishes, "outcomes": solution.outcomes}
    result["counters"] = {name: summary(solution[name], means=means, fractions=fractions) for name in names}
    if workings(solution.game).die and not means:
        result["counters"] = {name: own | running(solution[name]) for name, own in result["counters"].items()}
    if fractions:
        result["outcome_fractions"] = {
            name: ratio(solved.outcome_fraction(name)) for name in solution.outcomes
        }
    if (board := solution.game.board) and not means and not counters:
        result["jumps"] = {name: solved.mean(name) for name in jump_counters(board)}
    result["given"] = condition(solution) or None
    return result | {"stuck": solution.stuck[:100], "best_play": solved.best_play}


def _clear_of_the_cut(solution: Solution, names: Sequence[str]) -> tuple[str, ...]:
    """Return the counters that the cut in exploding dice leaves a mean and a spread. If none, that is an error."""
    refusals = {}
    for name in names:
        try:
            summary(solution[name], means=True)
        except RestsOnCut as refusal:
            refusals[name] = refusal
    for name, reason in refusals.items():
        if len(refusals) == len(names):
            raise reason
        warn(f"{name} is left out. {reason}")
    return tuple(name for name in names if name not in refusals)


def condition(solution: Solution) -> str:
    """Return the conditions on a Solution as one question, or "" if it has none."""
    parts = workings(solution).conditions
    return " and ".join(f"({part})" if len(parts) > 1 else part for part in parts)


def length_counter(game: Game) -> str:
    """Return the counter that a board's length is told in: spins, unless a turn can have more or fewer than one."""
    uneven = game.settings["again_on"] or (game.board and has_effect(game.board, "again", "miss"))
    return "turns" if uneven else "spins"


def solved_moves(solved: Solved) -> Distribution:
    """Return the moves of a finished game, from its Chain with a counter on each edge that ends a move."""
    chain = solved.finished.chain
    ends_move = (~chain.is_inner[chain.target]).astype(np.int32)
    counting = replace(chain, effect=ends_move, effects=effects_table([[], [("moves", 1)]]))
    return Distribution(CounterTotals("moves", AbsorbingChain(counting), solved.info.cuts))


def played_moves(counts: Mapping[Amount, int]) -> SampledDistribution:
    return SampledDistribution(PlayedTotals("moves", counts))
