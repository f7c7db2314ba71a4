"""An equilibrium of one subgame, by the linear program of its sequence form.

Side 0 has a realization plan x, and side 1 has y. With A the payoff matrix, side 0 gets x'Ay. The constraints E x = e
and F y = f say that the empty sequence has 1, and that the options of each information set add up to its parent.
Taking the dual of side 1's best response leaves one program:

    maximize v[0], where E x = e, x >= 0 and F'v <= A'x.

v has an entry for the start and for each of side 1's information sets. The multipliers of the inequalities are y.

A small program goes to our own simplex method, which is done before SciPy could be imported. A big one goes to HiGHS.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ..._base.budget import spend, tick
from ..._base.errors import TooBig
from ..._runtime.kernel import Array
from ..._runtime.platform import has
from ..linear.rational import NoFraction
from .sequence_form import Plan, Profile, Subgame, Table, Treeplex
from .simplex import TASK, saddle_point
from .state_elimination import Number

QUICK, LARGEST = 250_000, 2_500_000  # entries in a dense tableau
NOISE = 1e-14  # a smaller share of a plan is rounding
CLOSE = 1e-12  # of the sum of the payoffs' sizes


def solve_subgame(game: Subgame, payoffs: Table, exact: bool = False) -> Profile:
    """Return each side's weights in an equilibrium.

    In floats they are the best that were found, and are still to be proven. If `exact`, neither side can gain anything
    by another strategy, or else this raises NoFraction.
    """
    # No program is needed if one side has nothing to choose, or nothing is at stake.
    if not all(len(side) + 1 < side.size for side in game.sides) or not any(payoffs.values()):
        plans = game.plans([game.pure(side, own.firsts) for side, own in enumerate(game.sides)])
        return [game.pure(side, game.best_response(payoffs, side, plans[1 - side])[1]) for side in (0, 1)]
    close, found = CLOSE * sum(map(math.fabs, payoffs.values())), list[tuple[float, Profile]]()
    for plans in _attempts(game, payoffs, exact):
        (more, best), (less, reply) = (game.best_response(payoffs, side, plans[1 - side]) for side in (0, 1))
        if exact and more[0] != less[0]:
            raise NoFraction("The best mix of its choices could not be found in true fractions.")
        gap = math.fabs(more[0] - less[0])
        found.append((gap, [_weights(game, 0, plans[0], best), _weights(game, 1, plans[1], reply)]))
        if gap <= close:
            break
    return min(found)[1]


def _attempts(game: Subgame, payoffs: Table, exact: bool) -> Iterator[list[Plan]]:
    """Yield the plans that each method finds, the quickest first."""
    one, two = game.sides
    entries = (one.size - len(one) + len(two)) * (two.size - len(two) + len(one))
    if exact and entries > QUICK:
        raise NoFraction(
            f"Its players have {one.size + two.size:,} ways to play, too many for a true fraction."
        )
    if entries > LARGEST and not has("scipy.optimize"):
        raise TooBig(
            "The best mix of so many choices cannot be found without SciPy, which this Python lacks."
        )
    if entries <= QUICK or not has("scipy.optimize"):
        yield _by_simplex(game, payoffs, exact)
    if has("scipy.optimize"):
        yield _by_highs(game, payoffs)


def _weights(game: Subgame, side: int, plan: Plan, best: list[int]) -> list[Number]:
    """Return the weights of a side's plan. Where that never comes, they are those of its `best` response."""
    weights = game.pure(side, best)
    plan = [0 if isinstance(share, float) and share < NOISE else share for share in plan]
    for _, options in game.sides[side].values():
        if total := sum(plan[options.start : options.stop]):
            for sequence in options:
                weights[sequence] = plan[sequence] and plan[sequence] / total
    return weights


def _by_simplex(game: Subgame, payoffs: Table, exact: bool) -> list[Plan]:
    """Return the plans, by the simplex method on a tableau that has no equations left in it.

    One sequence of each information set is eliminated, as its parent less its siblings. It must not be negative, which
    adds a column for each of side 0's sets and a row for each of side 1's. The sequences chosen are side 0's first
    options and side 1's best response to them, so that the origin is feasible and no first phase is needed.
    """
    one, two = game.sides
    firsts = one.firsts
    replies = game.best_response(payoffs, 1, one.plan(game.pure(0, firsts)))[1]
    unit: Number = Fraction(1) if exact else 1.0
    tableau = np.full((one.size + len(two), two.size + len(one)), 0 * unit)
    scale = max(max(payoffs.values()), -min(payoffs.values()))
    tableau[tuple(np.array(list(payoffs)).T)] = [unit * payoff / scale for payoff in payoffs.values()]
    tableau[firsts, two.size + np.arange(len(one))] = unit
    tableau[one.size + np.arange(len(two)), replies] = -unit
    tableau = _substituted(_substituted(tableau, one, firsts).T, two, replies).T
    x, y = saddle_point(tableau)
    return [_restored(x, one, firsts, unit), _restored(y, two, replies, unit)]


def _substituted(rows: Array, side: Treeplex, eliminated: list[int]) -> Array:
    """Return the rows without those of the `eliminated` sequences, each of which is its parent less its siblings."""
    for (parent, options), sequence in zip(reversed(side.values()), reversed(eliminated), strict=True):
        row = rows[sequence].copy()
        rows[parent] += row
        rows[options.start : options.stop] -= row
    return np.delete(rows, eliminated, axis=0)


def _restored(solution: Array, side: Treeplex, eliminated: list[int], unit: Number) -> Plan:
    """Return a side's whole plan, from its solution without the `eliminated` sequences."""
    free, dropped = iter(solution.tolist()), set(eliminated)
    plan: list[Number] = [0 if sequence in dropped else unit * next(free) for sequence in range(side.size)]
    for (parent, options), sequence in zip(side.values(), eliminated, strict=True):
        plan[sequence] = plan[parent] - sum(plan[options.start : options.stop])
    return plan


def _by_highs(game: Subgame, payoffs: Table) -> list[Plan]:
    """Return the plans, as the solution of the module's linear program and its multipliers."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array, hstack

    def flow(side: Treeplex) -> coo_array:
        """Return E or F: a row for the start, and for each information set its options less its parent."""
        entries = [(0, 0, 1)]
        for row, (parent, options) in enumerate(side.values(), 1):
            entries += [(row, parent, -1), *((row, sequence, 1) for sequence in options)]
        rows, columns, signs = np.array(entries).T
        return coo_array((signs, (rows, columns)), (len(side) + 1, side.size))

    one, two = game.sides
    spend(10_000 * len(payoffs))
    tick(TASK, 0)
    amounts, (rows, columns) = np.array(list(payoffs.values())), np.array(list(payoffs)).T
    matrix = coo_array((amounts / abs(amounts).max(), (columns, rows)), (two.size, one.size))
    variables = np.arange(one.size + len(two) + 1)
    result = linprog(
        -1.0 * (variables == one.size),
        hstack([-matrix, flow(two).T]),
        np.zeros(two.size),
        hstack([flow(one), coo_array((len(one) + 1, len(two) + 1))]),
        1.0 * (np.arange(len(one) + 1) == 0),
        np.column_stack([np.where(variables < one.size, 0, -np.inf), np.full(len(variables), np.inf)]),
        method="highs-ds",
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not result.success:
        raise TooBig(f"The best mix of choices could not be found. HiGHS says: {result.message}")
    return [result.x[: one.size].tolist(), (-result.ineqlin.marginals).tolist()]
