"""BiCGSTAB preconditioned by Gauss-Seidel sweeps, for games too tangled to eliminate. Each answer is proven.

All that one sweep takes from the last is at the *cut*: the states that a move leads back to. They are often a
small share of all, and BiCGSTAB works on them alone.

A small residual proves nothing about an ill-conditioned game. But A = I - Q has an inverse with no negative
entry, so any pair with A z >= u >= 0 bounds the error of an answer whose residual is r:
|error| <= max(|r| / u) z, entry by entry. Residuals are summed in double-double arithmetic, so that the bound
is not lost in their own rounding.

The kernels index by unsigned numbers, which spares Numba a test for counting from the end.
"""

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.chain import Chain, Rows
from ..._runtime.kernel import Array, compiled

ACCURACY = 3e-10
FLOOR = 1e-280  # entries below this are as good as 0
ROUNDS, STEPS = 8, 200
NEIGHBOURHOODS = 64  # within which states are sorted. Wider ones take in whole loops, and cut them badly
ZEROS = np.zeros(0)


class WideErrorBound(Exception):
    """The error bound does not give nine digits."""


class BiCGSTAB:
    """The iterative Method. It holds the reordered rows, which every System shares."""

    accuracy = ACCURACY

    def __init__(self, chain: Chain) -> None:
        self.order, self.rows, self.leaving, self.cut = _arranged(chain)
        self.nodes = chain.nodes
        self.stay = 1 / self.leaving  # the mean number of moves before leaving
        self.sweeps = 0

    def solve(self, b: Array, backward: bool) -> Array:
        x = System(self, backward).solve(b.take(self.order).astype(float, copy=False))
        solved = np.empty(len(b))
        solved[self.order] = x
        return solved


class System:
    """A x = b if `backward`, or else x A = b, with the room that one thread needs to solve it."""

    def __init__(self, shared: BiCGSTAB, backward: bool) -> None:
        self.shared, self.backward, self.room = shared, backward, np.zeros(shared.nodes)

    def solve(self, b: Array) -> Array:
        """Return x, by iterative refinement until the residual proves it. Raise WideErrorBound if it never does."""
        leaving, cut = self.shared.leaving, self.shared.cut
        x, scale, step = (np.empty(len(b)) for _ in range(3))
        carried = self._sweep(np.zeros(len(cut)), b, x)
        if not carried.any():
            return x
        carried = self._krylov(carried, np.full(len(cut), x.max()), gain=1e-6)
        for _ in range(ROUNDS):
            # Sweeps only add, so they mend the small entries. Scaled by them, small count as much as large.
            carried = self._sweep(self._sweep(np.maximum(carried, 0), b, x), b, x)
            np.add(x, FLOOR, out=scale)
            allowed = leaving * scale
            goal = self._allowance(allowed, scale, step)
            allowed *= goal
            residual = self._residual(b, x)
            carried += self._approach(residual, scale, step, gain=1e-11, goal=0.8 * goal)
            left = self._residual(residual, step)
            if (np.abs(left, out=left) < allowed).all() and (np.abs(step, out=left) <= scale / 2).all():
                x += step
                return np.maximum(x, 0, out=x)
        raise WideErrorBound

    def _allowance(self, u: Array, scale: Array, z: Array) -> float:
        """Return the residual, over u, under which an answer within half of `scale` is proven; or 0 if none is."""
        self._approach(u, scale, z, goal=0.45)
        proves = (self._residual(u, z) <= u / 2).all()  # so A (2 z) >= u
        return float(ACCURACY / 4 / np.max(z / scale)) if proves else 0.0

    def _approach(self, b: Array, scale: Array, x: Array, gain: float = 0, goal: float = 0) -> Array:
        """Put a rough answer in x, and return its part at the cut."""
        cut = self.shared.cut
        carried = self._krylov(self._sweep(np.zeros(len(cut)), b, x), scale[cut], gain, goal)
        return self._sweep(carried, b, x)

    def _sweep(self, carried: Array, b: Array = ZEROS, x: Array = ZEROS) -> Array:
        """Bring `carried` one sweep on, in place. Given b, put every state's value in x."""
        shared = self.shared
        known = (shared.rows, shared.stay, shared.cut, carried, b)
        if self.backward:
            compiled(_pull)(*known, self.room)
            x[:] = self.room[: len(x)]
        else:
            compiled(_push)(*known, x, self.room)
        shared.sweeps += 1
        spend(10_000 + 2 * len(shared.rows[1]))
        tick("Solving", shared.sweeps)
        return carried

    def _residual(self, b: Array, x: Array) -> Array:
        high, low = b.copy(), np.zeros(len(b))
        compiled(_residual)(self.shared.rows, x, high, low, self.backward)
        high += low
        return high

    def _krylov(self, r: Array, scale: Array, gain: float = 0, goal: float = 0) -> Array:
        """Return the answer's part at the cut, if the first sweep carries r, by van der Vorst's BiCGSTAB.

        It stops when the residual over `scale` shrinks by `gain` or falls to `goal`. SciPy's has no weighted norm.
        """
        difference, advance, steer = compiled(_difference), compiled(_advance), compiled(_steer)
        x, weight = np.zeros(len(r)), 1 / scale
        shadow, p, v, t = (r.copy() for _ in range(4))
        rho, largest = advance(x, r, p, v, 0.0, shadow, weight, t)
        goal = max(goal, gain * largest)
        for _ in range(STEPS):
            if not largest > goal:
                break
            across = difference(p, self._sweep(v), shadow, weight)[0]
            if not across * rho:
                break
            alpha = rho / across
            if advance(x, r, p, v, alpha, shadow, weight, t)[1] <= goal:
                break
            along, length = difference(r, self._sweep(t), r, weight)
            if not along * length:
                break
            before, (rho, largest) = rho, advance(x, r, r, t, along / length, shadow, weight, t)
            steer(p, r, v, rho / before * alpha * length / along, along / length)
        if not np.isfinite(x).all():
            raise WideErrorBound
        return x


def _arranged(chain: Chain) -> tuple[Array, Rows, Array, Array]:
    """Return an order of states that suits sweeps, and in it: the rows, each state's chance of leaving, and the cut.

    A sweep follows any run of moves forward, and stops at a move back. States come roughly in the order of play, but
    with several tokens that is the order of one of them, and another's setback is a short step back that closes no
    loop. Sorting each neighbourhood so that such moves go forward about halves the sweeps. Where short steps back do
    close loops, as in a random walk, sorting may turn the likelier moves backward, and then the order is left alone.
    """
    size, edges = chain.size, len(chain.target)
    order = compiled(_order)(chain.first, chain.target, size // NEIGHBOURHOODS)
    unsorted = np.arange(size + len(chain.endings), dtype=np.uint32)
    node = unsorted.copy()
    node[order] = unsorted[:size]
    if compiled(_turned_forward)(chain.rows, node) <= 0:
        order, node = np.arange(size, dtype=np.int32), unsorted
    odds = np.empty(edges, np.uint8 if len(chain.floats) <= 256 else np.uint32)
    rows = np.zeros(size + 1, np.uint64), np.empty(edges, np.uint32), odds
    leaving, cut = np.empty(size), np.zeros(size, bool)
    compiled(_copy)(chain.rows, order, node, rows, leaving, cut)
    return order, (*rows, chain.floats), leaving, np.flatnonzero(cut).astype(np.uint32)


def _order(first: Array, target: Array, reach: int) -> Array:
    """Return a topological order by depth-first search, blind to states more than `reach` behind each root."""
    left = len(first) - 1
    seen, order = np.zeros(left, np.bool_), np.empty(left, np.int32)
    trail, edge = np.empty(reach + 1, np.int32), np.empty(reach + 1, np.int64)
    for root in range(left - 1, -1, -1):
        trail[0], edge[0], depth = root, first[root], -1 if seen[root] else 0
        while depth >= 0:
            for place in range(edge[depth], first[trail[depth] + 1]):
                onward = target[place]
                if root - reach <= onward < root and not seen[onward]:
                    edge[depth], depth = place + 1, depth + 1
                    trail[depth], edge[depth], seen[onward] = onward, first[onward], True
                    break
            else:
                left -= 1
                order[left], depth = trail[depth], depth - 1
    return order


def _turned_forward(rows: Rows, node: Array) -> float:
    """Return the chances of the moves that go back now, less those that do when states are numbered by `node`."""
    first, target, odds, floats = rows
    total = 0.0
    for state in range(len(first) - 1):
        for edge in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            onward = np.uint32(target[edge])
            if (onward < state) != (node[onward] < node[state]):
                total += floats[odds[edge]] if onward < state else -floats[odds[edge]]
    return total


def _copy(
    rows: Rows, order: Array, node: Array, new: tuple[Array, Array, Array], leaving: Array, cut: Array
) -> None:
    """Write the rows in a new order, without moves that stay. Fill in `leaving`, and mark the `cut`."""
    (first, target, odds, floats), (new_first, new_target, new_odds), kept = rows, new, 0
    for place, state in enumerate(order):
        total = 0.0
        for edge in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            onward = node[np.uint32(target[edge])]
            if onward != place:
                new_target[kept], new_odds[kept], kept = onward, odds[edge], kept + 1
                total += floats[np.uint32(odds[edge])]
            if onward < place:
                cut[onward] = True
        new_first[place + 1], leaving[place] = kept, total


def _pull(rows: Rows, stay: Array, cut: Array, carried: Array, b: Array, x: Array) -> None:
    """Make a Gauss-Seidel sweep from the last state to the first. It carries the values of the `cut`.

    `x` has a 0 for each ending, and gets the values of all states. An empty `b` stands for zeros.
    """
    first, target, odds, floats = rows
    for place in range(len(cut)):
        x[cut[place]] = carried[place]
    for step in range(len(stay)):
        state = np.uint64(len(stay) - 1 - step)
        total = b[state] if len(b) else 0.0
        for edge in range(first[state], first[state + np.uint64(1)]):
            total += floats[odds[edge]] * x[target[edge]]
        x[state] = total * stay[state]
    for place in range(len(cut)):
        carried[place] = x[cut[place]]


def _push(rows: Rows, stay: Array, cut: Array, carried: Array, b: Array, x: Array, arriving: Array) -> None:
    """Make a sweep from the first state to the last. It carries the visits that moves back bring to the `cut`.

    `arriving` is 0 for every state, before and after. An empty `b` stands for zeros, and leaves `x` alone.
    """
    first, target, odds, floats = rows
    for place in range(len(cut)):
        arriving[cut[place]] = carried[place] / stay[cut[place]]
    for state in range(len(stay)):
        visits = (arriving[state] + b[state] if len(b) else arriving[state]) * stay[state]
        for edge in range(first[state], first[state + 1]):
            arriving[target[edge]] += floats[odds[edge]] * visits
        arriving[state] = 0.0
        if len(b):
            x[state] = visits
    for place in range(len(cut)):
        carried[place], arriving[cut[place]] = arriving[cut[place]] * stay[cut[place]], 0.0


def _difference(y: Array, swept: Array, u: Array, weight: Array) -> tuple[float, float]:
    """Turn `swept` into y - swept. Return its weighted products with `u` and with itself."""
    with_u = with_itself = 0.0
    for state in range(len(y)):
        swept[state] = y[state] - swept[state]
        entry = swept[state] * weight[state]
        with_u += entry * (u[state] * weight[state])
        with_itself += entry * entry
    return with_u, with_itself


def _advance(
    x: Array, r: Array, y: Array, image: Array, length: float, shadow: Array, weight: Array, copy: Array
) -> tuple[float, float]:
    """Step x along y, and the residual along y's image. Return its product with `shadow`, and its largest entry."""
    product = largest = 0.0
    for state in range(len(x)):
        x[state] += length * y[state]
        r[state] = copy[state] = r[state] - length * image[state]
        entry = r[state] * weight[state]
        product += entry * (shadow[state] * weight[state])
        largest = max(largest, abs(entry))
    return product, largest


def _steer(p: Array, r: Array, image: Array, beta: float, omega: float) -> None:
    """Make p the next search direction, and copy it over its old image."""
    for state in range(len(p)):
        p[state] = image[state] = r[state] + beta * (p[state] - omega * image[state])


def _residual(rows: Rows, x: Array, high: Array, low: Array, backward: bool) -> None:
    """Take A x from high + low, as a balance of flows. Rounding a flow only nudges an edge's chance, harmlessly."""

    def add(high: float, low: float, flow: float) -> tuple[float, float]:
        total = high + flow  # Knuth's two-sum keeps what the addition rounds away
        part = total - high
        return total, low + ((high - (total - part)) + (flow - part))

    (first, target, odds, floats), size = rows, len(x)
    for state in range(size):
        own = high[state], low[state]
        for edge in range(first[state], first[state + 1]):
            onward, chance = target[edge], floats[odds[edge]]
            if backward:
                own = add(own[0], own[1], chance * ((x[onward] if onward < size else 0.0) - x[state]))
            else:
                own = add(own[0], own[1], -(chance * x[state]))
                if onward < size:
                    high[onward], low[onward] = add(high[onward], low[onward], chance * x[state])
        high[state], low[state] = own
