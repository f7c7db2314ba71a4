"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman): dense, sparse, and by blocks.

The sparse factors are I - Q = (D - L)(I - U), where L and U are 0 or more. States are eliminated from the end of the
game backwards, one SCC at a time, so fill stays inside the loops. It gives up early where jumps of any length would
fill the factors in.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ..._base.budget import spend, tick
from ..._graph.chain import Chain, Rows, spans
from ..._runtime.kernel import Array, compiled

FEW = 48  # states; for so few, halving saves less than its calls cost
STRIDE = 20_000_000  # multiplications between two looks at the budget, and at Ctrl-C
MOST_ENTRIES = 90_000_000  # about 1 GB
BLOCK = 64  # states
MOST_IN_BLOCKS = 60_000_000  # about 500 MB


class Dense:
    """The whole inverse of a small Chain."""

    accuracy = 1e-12

    def __init__(self, chain: Chain) -> None:
        size = chain.size
        cell = chain.source.astype(np.intp) * (size + 1) + np.minimum(chain.target, size)
        chances = np.bincount(cell, chain.chance, size * (size + 1)).reshape(size, size + 1)
        with np.errstate(all="ignore"):
            self.inverse = fundamental(chances[:, :size], chances[:, size])

    def solve(self, b: Array, backward: bool) -> Array:
        spend(5000 + self.inverse.size / 4)
        solved: Array = self.inverse @ b if backward else b @ self.inverse
        return solved


def fundamental(moves: Array, exits: Array) -> Array:
    """Return (I - Q)^-1, by halves (Schur complements). The diagonal of `moves` is implied by the rest."""
    size, half = len(exits), len(exits) // 2
    if size <= FEW:
        return _one_by_one(moves, exits)
    out, back = moves[:half, half:], moves[half:, :half]
    first = fundamental(moves[:half, :half], exits[:half] + out.sum(axis=1))
    detour = back @ first
    second = fundamental(moves[half:, half:] + detour @ out, exits[half:] + detour @ exits[:half])
    inverse = np.empty((size, size))
    inverse[half:, half:] = second
    inverse[half:, :half] = second @ detour
    inverse[:half, half:] = first @ out @ second
    inverse[:half, :half] = first + inverse[:half, half:] @ detour
    return inverse


def _one_by_one(moves: Array, exits: Array) -> Array:
    """Gauss-Jordan elimination: whatever leads to a state is passed on to where that state leads."""
    size = len(exits)
    columns = np.vstack([moves.T, exits, np.eye(size)])
    for state in range(size):
        live = columns[state + 1 : size + state + 2]  # the later states, the way out, and the visits so far
        onward = live[:, state] / live[: size - state, state].sum()
        live += onward[:, None] * columns[state]
        live[:, state] = onward
    return columns[size + 1 :].T


class TooMuchFill(Exception):
    """The factors would take too much work or memory."""


class Elimination:
    """Sparse LU factors, by compiled loops. Unless `patient`, it gives up as soon as iteration looks quicker."""

    accuracy = 1e-12

    def __init__(self, chain: Chain, patient: bool) -> None:
        size = chain.size
        component, self.order = chain.components
        self.loops = bool(component.max() < size - 1)  # if no SCC has two states, U has only the way out
        rank = np.full(size + len(chain.endings), size, np.int32)
        rank[self.order] = np.arange(size)
        # Row k holds L in cuts[2k]:cuts[2k+1], then U up to cuts[2k+2]. Column `size` is the way out.
        self.cuts, self.pivot = np.zeros(2 * size + 1, np.int64), np.empty(size)
        room = min(max(30 * size, 4_000_000), MOST_ENTRIES)  # pages that are never touched cost nothing
        self.column, self.value = np.empty(room, np.int32), np.empty(room)
        done = spent = 0
        while done < size:
            if self.cuts[2 * done] + size + 1 > len(self.column):
                self._grow(self.cuts[2 * done])
            factors = (self.cuts, self.column, self.value, self.pivot)
            done, work = compiled(_eliminate)(chain.rows, self.order, rank, factors, done)
            spent += work
            spend(2 * work)
            if done < size and (spent > 5e10 if patient else spent / done > 2000 + 3e8 / size):
                raise TooMuchFill
            tick("Solving", done, size)

    def _grow(self, used: int) -> None:
        if len(self.column) >= MOST_ENTRIES:
            raise TooMuchFill
        room = min(3 * len(self.column), MOST_ENTRIES)
        column, value = np.empty(room, np.int32), np.empty(room)
        column[:used], value[:used] = self.column[:used], self.value[:used]
        self.column, self.value = column, value

    def solve(self, b: Array, backward: bool) -> Array:
        spend(10_000 + 10 * len(b) + 2 * int(self.cuts[-1]))
        factors, solved = (self.cuts, self.column, self.value, self.pivot), np.empty(len(b))
        compiled(_substitute)(
            factors, self.order, self.loops, backward, np.ascontiguousarray(b, float), solved
        )
        return solved


def _eliminate(
    rows: Rows, order: Array, rank: Array, factors: tuple[Array, Array, Array, Array], row: int
) -> tuple[int, int]:
    """Write the factors from this row on, until a stride of work is done or they are full. Return the row and work."""
    (first, target, odds, floats), (cuts, column, value, pivot) = rows, factors
    size, work = len(order), 0
    weight, seen_in = np.zeros(size + 1), np.zeros(size + 1, np.int32)
    later = np.empty(size + 1, np.int32)
    earlier = [0][:0]
    while row < size and work < STRIDE and cuts[2 * row] + size + 1 <= len(column):
        used, count = cuts[2 * row], 0
        own, scale, start, stop = True, 1.0, first[order[row]], first[order[row] + 1]
        while True:  # add in the state's own edges, then the U row of each eliminated state that it leads to
            for entry in range(start, stop):
                onward = np.uint32(rank[target[entry]] if own else column[np.uint64(entry)])
                weight[onward] += scale * (floats[np.uint32(odds[entry])] if own else value[np.uint64(entry)])
                if seen_in[onward] != row + 1:
                    seen_in[onward] = row + 1
                    if onward < row:
                        heapq.heappush(earlier, int(np.int64(onward)))
                    elif onward > row:
                        later[count] = onward
                        count += 1
            work += stop - start + 4
            if not earlier:
                break
            through = heapq.heappop(earlier)
            own, scale, start, stop = False, weight[through], cuts[2 * through + 1], cuts[2 * through + 2]
            column[used], value[used], weight[through] = through, scale, 0.0
            used += 1
        leaving = weight[row] = 0.0
        for place in range(count):
            leaving += weight[later[place]]
        for place in range(count):
            column[used + place], value[used + place] = later[place], weight[later[place]] / leaving
            weight[later[place]] = 0.0
        cuts[2 * row + 1], cuts[2 * row + 2], pivot[row] = used, used + count, leaving
        row += 1
    return row, work


def _substitute(
    factors: tuple[Array, Array, Array, Array],
    order: Array,
    loops: bool,
    backward: bool,
    b: Array,
    solved: Array,
) -> None:
    """Fill in the answer for the right-hand side b, by forward and back substitution."""
    (cuts, column, value, pivot), size = factors, len(order)
    x = np.zeros(size + 1)
    for row in range(size):
        x[row] = b[np.uint32(order[row])]
    if backward:
        for row in range(size):
            total = x[row]
            for entry in range(np.uint64(cuts[2 * row]), np.uint64(cuts[2 * row + 1])):
                total += value[entry] * x[np.uint32(column[entry])]
            x[row] = total / pivot[row]
        for row in range(size * loops - 1, -1, -1):
            total = x[row]
            for entry in range(np.uint64(cuts[2 * row + 1]), np.uint64(cuts[2 * row + 2])):
                total += value[entry] * x[np.uint32(column[entry])]
            x[row] = total
    else:
        for row in range(size * loops):
            for entry in range(np.uint64(cuts[2 * row + 1]), np.uint64(cuts[2 * row + 2])):
                x[np.uint32(column[entry])] += value[entry] * x[row]
        for row in range(size - 1, -1, -1):
            if x[row]:
                x[row] = visits = x[row] / pivot[row]
                for entry in range(np.uint64(cuts[2 * row]), np.uint64(cuts[2 * row + 1])):
                    x[np.uint32(column[entry])] += value[entry] * visits
    for row in range(size):
        solved[np.uint32(order[row])] = x[row]


class Block(NamedTuple):
    """Some states, once those before them are eliminated."""

    own: slice
    lower: tuple[Array, Array, Array]  # moves to earlier states: their target, source and chance
    inverse: Array  # the visits to its own states before play moves past them
    later: Array  # the last place of all is the way out
    upper: Array  # a row for each `later` state: the chances that play then goes on to it


class Blocks:
    """The same elimination where there is no Numba: in NumPy, a block of states at a time."""

    accuracy = 1e-12

    def __init__(self, chain: Chain) -> None:
        size, self.order = chain.size, chain.components[1]
        rank = np.full(size + len(chain.endings), size)
        rank[self.order] = np.arange(size)
        self.blocks: list[Block] = []
        self.entries = 0
        if size * BLOCK > MOST_IN_BLOCKS:
            raise TooMuchFill
        weight, degree = np.zeros((size + 1, BLOCK)), np.diff(chain.first)
        for start in range(0, size, BLOCK):
            states = self.order[start : start + BLOCK]
            edges = spans(chain.first[states], degree[states])
            onward, origin = rank[chain.target[edges]], np.repeat(np.arange(len(states)), degree[states])
            np.add.at(weight, (onward, origin), chain.chance[edges])
            reached = np.zeros(size + 1, bool)
            reached[onward] = True
            with np.errstate(all="ignore"):
                self._eliminate(slice(start, start + len(states)), weight[:, : len(states)], reached)
            if self.entries > MOST_IN_BLOCKS:
                raise TooMuchFill
            tick("Solving", start, size)

    def _eliminate(self, own: slice, weight: Array, reached: Array) -> None:
        """`weight` has the chances of moving from each of these states to each one `reached`. It is left clear."""
        passed = 0
        while reached[passed : own.start].any():
            block = self.blocks[(passed + int(reached[passed:].argmax())) // BLOCK]
            through = np.flatnonzero(reached[block.own])
            weight[block.later] += block.upper[:, through] @ weight[block.own][through]
            reached[block.later], passed = True, block.own.stop
            spend(20_000 + BLOCK * len(block.later) * (3 + len(through) / 8))
        earlier, later = np.flatnonzero(reached[: own.start]), own.stop + np.flatnonzero(reached[own.stop :])
        inverse = fundamental(weight[own].T, weight[later].sum(axis=0))
        place, origin = np.nonzero(weight[earlier])
        lower = earlier[place], origin, weight[earlier[place], origin]
        self.blocks.append(Block(own, lower, inverse, later, weight[later] @ inverse.T))
        self.entries += 3 * len(place) + BLOCK * (BLOCK + len(later))
        weight[np.flatnonzero(reached)] = 0
        spend(20_000 * BLOCK)

    def solve(self, b: Array, backward: bool) -> Array:
        """Return the answer for the right-hand side b, by block forward and back substitution."""
        spend(4000 * len(self.blocks) + self.entries)
        x = np.append(b[self.order], 0.0)
        looping = [block for block in self.blocks if block.later[0] < len(b)]
        if backward:
            for own, (earlier, origin, chance), inverse, _, _ in self.blocks:
                x[own] = inverse @ (x[own] + np.bincount(origin, chance * x[earlier], len(inverse)))
            for own, _, _, later, upper in reversed(looping):
                x[own] += x[later] @ upper
        else:
            for own, _, _, later, upper in looping:
                x[later] += upper @ x[own]
            for own, (earlier, origin, chance), inverse, _, _ in reversed(self.blocks):
                x[own] = visits = x[own] @ inverse
                np.add.at(x, earlier, chance * visits[origin])
        solved = np.empty(len(b))
        solved[self.order] = x[:-1]
        return solved
