"""The best response to one side's strategy in a game that loops, which is a Markov decision process.

The solver for those knows what endless play is worth, and proves its result. A bound for each subgame alone would not
do: a slip too small to see in one round may be played on for ever.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import cast

from ..._base.errors import TooBig, TooSlow
from ..._model.model import CHANCE, Model
from ..optimal.rewards import Stakes
from ..optimal.solver import Oscillating, Unbounded, best_for_rivals
from .decision_process import DecisionProcess, Lottery, ProcessRow
from .sequence_form import Plan, Subgame
from .state_elimination import Number

BITS = 300  # after the point, when a float becomes a whole number
START = range(1)  # the "options" that lead into a subgame: only its empty sequence


def guarantee(
    model: Model,
    stakes: Stakes,
    counter: str,
    subgames: Mapping[int, Subgame],
    side: int,
    plans: Mapping[int, Plan],
) -> float:
    """Return what a side gets by these plans, one for each root, against the best response. It may be infinite."""
    lotteries = {root: _lotteries(game, 1 - side, plans[root], model.size) for root, game in subgames.items()}
    rival = stakes.seat if side else 3 - stakes.seat

    def row_of(key: Hashable) -> ProcessRow:
        root, options = cast(tuple[int, range], key)
        return ProcessRow(
            root, CHANCE if options == START else rival, [lotteries[root][own] for own in options]
        )

    process = DecisionProcess(model, counter, (0, START), row_of).model
    try:
        found = best_for_rivals(process, stakes._replace(adds=process.effects.column(counter)))
    except TooSlow:
        raise
    except (Unbounded, Oscillating, TooBig):
        return math.inf if side else -math.inf
    return (float(found.ahead[0]) + (found.stakes.base - stakes.base)) * (
        1 if found.stakes.seat == stakes.seat else -1
    )


def _lotteries(game: Subgame, side: int, other: Plan, endings: int) -> dict[int, Lottery]:
    """Return where each sequence of a side leads against the other's plan. Nodes from `endings` on are endings."""
    chances = defaultdict[int, dict[Hashable, Number]](lambda: defaultdict(int))
    gains = defaultdict[int, Number](int)
    for _, known, chance in game.reaches(side, other):
        chances[known.parent][game.root, known.options] += chance
    for target, table in game.exits.items():
        for pair, chance in table.items():
            if weight := other[pair[1 - side]]:
                chances[pair[side]][target if target >= endings else (target, START)] += chance * weight
    for pair, gain in game.gains.items():
        gains[pair[side]] += gain * other[pair[1 - side]]

    def lottery(sequence: int) -> Lottery:
        total = sum(chances[sequence].values())
        weights = {
            key: math.ceil(math.ldexp(chance / total, BITS)) for key, chance in chances[sequence].items()
        }
        whole, (part, of) = sum(weights.values()), (gains[sequence] / total).as_integer_ratio()
        return Lottery(weights, whole * part // of)

    return {sequence: lottery(sequence) for sequence in chances}
