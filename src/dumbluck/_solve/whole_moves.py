"""A Chain in whole moves, for what speaks of states: the matrix, exports, and the shortest wins.

The solver never needs this. It is bigger than the Chain with its inner nodes, often by far.
"""

from dataclasses import replace

import numpy as np

from .._base.budget import tick
from .._base.errors import GameError, TooBig
from .._graph import reachability
from .._graph.chain import Chain, effects_table, spans
from .._rules.values import Amount, added
from .._runtime.kernel import Array
from .linear.solver import Solver

MOST_EDGES = 30_000_000


class MoveSolver:
    """Linear solves on the Chain in which play stops as soon as a move ends."""

    def __init__(self, chain: Chain) -> None:
        stopped = replace(chain.one_move(), leaks=False)
        # A player who cannot finish anyway may stall within a move. That chance is simply missing.
        self.nodes = np.flatnonzero((live := reachability.can_end(stopped))[: chain.size])
        self.solver, self.size = Solver(stopped.with_nodes(live)), chain.size

    def solve(self, b: Array, backward: bool) -> Array:
        solved = np.zeros(self.size)
        solved[self.nodes] = (self.solver.ahead if backward else self.solver.visits)(b[self.nodes])
        return solved


def per_move(chain: Chain, counter: str) -> Array:
    """Return the mean that one whole move from each state adds to a counter."""
    # Dividing by the row's own rounded total makes a sure 1 come out as 1.0.
    gain: Array = np.bincount(chain.source, chain.chance * chain.amounts(counter)) / np.bincount(
        chain.source, chain.chance
    )
    if not chain.inner:
        return gain
    return MoveSolver(chain).solve(gain, backward=True)[: len(chain.states)]


def whole_moves(chain: Chain, counting: bool = False) -> Chain:
    """Return the Chain with its inner nodes eliminated, by one linear solve for each state.

    Its chances are floats. Unless it is `counting`, its edges count nothing.
    """
    if not chain.inner:
        return chain
    chain = (
        _counting_last(chain)
        if counting
        else replace(chain, effect=np.zeros_like(chain.effect), effects=effects_table([()]))
    )
    within, states, last = MoveSolver(chain), len(chain.states), np.flatnonzero(~chain.is_inner[chain.target])
    onward = (np.cumsum(~chain.is_inner) - 1)[chain.target[last]]
    results, result = np.unique(onward * chain.effects.size + chain.effect[last], return_inverse=True)
    source, chance, rows, edges = chain.source[last], chain.chance[last], list[tuple[Array, Array]](), 0
    for state in range(states):
        visits = within.solve(np.eye(1, chain.size, state)[0], backward=False)
        flow = np.bincount(result, visits[source] * chance, len(results))
        rows.append((results[reached := np.flatnonzero(flow)], flow[reached]))
        if (edges := edges + len(reached)) > MOST_EDGES:
            raise TooBig(f"Written out in whole moves, the game has more than {MOST_EDGES:,} of them.")
        tick("Putting moves together", state, states)
    if not all(len(row) for row, _ in rows):
        raise GameError("A move of this game never ends, so it cannot be written out in whole moves.")
    target, effect = (
        part.astype(np.int32)
        for part in np.divmod(np.concatenate([row for row, _ in rows]), chain.effects.size)
    )
    chances, odds = np.unique(np.concatenate([flow for _, flow in rows]), return_inverse=True)
    return replace(
        chain,
        source=np.repeat(np.arange(states, dtype=np.int32), [len(row) for row, _ in rows]),
        target=target,
        odds=odds.astype(np.int32),
        effect=effect,
        fractions=chances.tolist(),
        inner=0,
    )


def _counting_last(chain: Chain) -> Chain:
    """Return the same game with each inner node remembering its move's counts, so that the last edge has them all."""
    inner, effects = chain.is_inner, chain.effects
    adds = [dict[str, Amount]() for _ in range(effects.size)]
    for effect, counter, amount in zip(
        effects.effect.tolist(), effects.counter.tolist(), effects.amount.tolist(), strict=True
    ):
        name = effects.names[counter]
        adds[effect] = added(adds[effect], {name: amount * effects.unit(name)})
    inside = chain.with_edges(inner[chain.target])
    if any(adds[effect] for effect in np.unique(inside.effect[reachability.looping(inside)]).tolist()):
        raise GameError(
            "A loop within a move counts as it goes round, so a table of moves would have no end."
        )
    totals: dict[frozenset[tuple[str, Amount]], int] = {frozenset(): 0}
    nodes = [(state, frozenset[tuple[str, Amount]]()) for state in range(len(chain.states))]
    places, rows = {node: place for place, node in enumerate(nodes)}, []
    for node, so_far in nodes:
        tick("Putting moves together", len(places))
        edges = slice(*chain.first[node : node + 2])
        for target, effect in zip(chain.target[edges].tolist(), chain.effect[edges].tolist(), strict=True):
            total = frozenset(added(dict(so_far), adds[effect]).items()) if adds[effect] else so_far
            onward = (target, total if inner[target] else frozenset())
            if target < chain.size and places.setdefault(onward, len(nodes)) == len(nodes):
                nodes.append(onward)
            rows.append(
                (
                    places.get(onward, ~(target - chain.size)),
                    0 if inner[target] else totals.setdefault(total, len(totals)),
                )
            )
        if len(rows) > MOST_EDGES // 10:
            raise TooBig("A move of this game can count in too many ways to write out.")
    old, (target, effect) = np.array([node for node, _ in nodes]), np.array(rows, np.int32).T
    widths = np.diff(chain.first)[old]
    return replace(
        chain,
        inner=len(old) - len(chain.states),
        source=np.repeat(np.arange(len(old), dtype=np.int32), widths),
        target=np.where(target < 0, len(old) + ~target, target),
        odds=chain.odds[spans(chain.first[old], widths)],
        effect=effect,
        effects=effects_table(totals),
    )
