"""The simplex method on a dense tableau, in floats or in fractions. It needs only NumPy.

The tableau T is a game in which one side picks x >= 0, the other y >= 0, and the first gets [1, x] T [1, y]. So the
first maximizes column 0 of [1, x] T while it keeps every other column at 0 or more, and y is the dual solution.
"""

import numpy as np

from ..._base.budget import spend, tick
from ..._runtime.kernel import Array
from ..linear.rational import from_flint

TASK = "Finding the best mix of choices"
ROUNDING = 1e-15  # for each row, in a tableau whose entries are about 1
PIVOTS = 30  # for each row and column, after which it is taken to be going round
FRACTION_STEPS = 3000


def saddle_point(tableau: Array) -> tuple[Array, Array]:
    """Return [1, x] and [1, y] at a vertex. Row 0 of the tableau must be 0 or more, but for its first entry.

    In floats they may be wrong, so the caller must prove them. In fractions, the basis that floats find is tried first.
    """
    found = _vertex(tableau, *_optimal_basis(tableau.astype(float)))
    if tableau.dtype == object and not _is_optimal(tableau, *found):
        return _vertex(tableau, *_optimal_basis(tableau))
    return found


def _optimal_basis(tableau: Array) -> tuple[list[int], list[int]]:
    """Return the rows whose variables are basic, and the columns that are tight, by steepest-edge pivots.

    Games are highly degenerate. So ties are broken by one more row, which stands for a tiny change in row 0: the
    perturbation method. Its entries need only differ from column to column, and be the same in every run.
    """
    rows, columns = tableau.shape
    exact, nudges = tableau.dtype == object, 1000 + np.arange(columns) * 7919 % 1009
    noise = 0 if exact else ROUNDING * (rows + columns)
    table = np.vstack([tableau, nudges.astype(tableau.dtype)])
    on_row, on_column = list(range(rows)), [~column for column in range(columns)]
    for pivots in range(PIVOTS * (rows + columns)):
        if not len(gaining := 1 + np.flatnonzero(table[1:-1, 0] > noise)):
            break
        edges = table[gaining].astype(float, copy=False)
        row = gaining[np.argmax(edges[:, 0] / np.sqrt(1 + np.einsum("ij,ij->i", edges[:, 1:], edges[:, 1:])))]
        if not len(falling := 1 + np.flatnonzero(table[row, 1:] < -100 * noise)):
            table[row, 0] = 0  # a game's value is bounded, so the gain is rounding
            continue
        slack, rate = np.maximum(table[0, falling], 0), -table[row, falling]
        tied = slack / rate <= ((slack + noise) / rate).min()
        column = falling[tied][np.argmin(table[-1, falling[tied]] / rate[tied])]
        spend(_pivot(table, row, column, noise) * (FRACTION_STEPS if exact else 5))
        tick(TASK, pivots)
        on_row[row], on_column[column] = on_column[column], on_row[row]
    return [row for row in on_column if row > 0], [~column for column in on_row if column < 0]


def _pivot(table: Array, row: int, column: int, noise: float) -> int:
    """Exchange a row's variable with a column's. Return how many entries that changed."""
    across, down = table[row].copy(), table[:, column] / -table[row, column]
    down[row], across[column] = 1 / across[column], 1
    table[row], table[:, column] = 0, 0
    changed = np.flatnonzero(abs(down) > noise / 1000)
    table[changed] += np.outer(down[changed], across)
    return len(changed) * len(across)


def _vertex(tableau: Array, rows: list[int], columns: list[int]) -> tuple[Array, Array]:
    """Return the two solutions of a basis, from the tableau as it first was, so that no rounding has built up."""
    x, y = (np.zeros(size, tableau.dtype) for size in tableau.shape)
    x[0] = y[0] = 1
    if rows:
        basis = tableau[np.ix_(rows, columns)]
        x[rows], y[columns] = _solved(basis.T, -tableau[0, columns]), _solved(basis, -tableau[rows, 0])
    return x, y


def _solved(matrix: Array, b: Array) -> Array:
    """Return the solution of a linear system, or zeros if it has no one solution."""
    try:
        if matrix.dtype != object:
            return np.linalg.solve(matrix, b)
        import flint

        left, right = (
            flint.fmpq_mat([[flint.fmpq(*entry.as_integer_ratio()) for entry in row] for row in part])
            for part in (matrix, b[:, None])
        )
        return np.array([from_flint(entry) for entry in left.solve(right).entries()])
    except (np.linalg.LinAlgError, ZeroDivisionError):
        return np.zeros_like(b)


def _is_optimal(tableau: Array, x: Array, y: Array) -> bool:
    across, down = x[x != 0] @ tableau[x != 0], tableau[:, y != 0] @ y[y != 0]
    return bool(min(*x, *y, *across[1:], *-down[1:]) >= 0 and across[0] == down[0])
