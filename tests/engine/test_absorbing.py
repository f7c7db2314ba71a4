"""The sums over a chain's edges."""

import numpy as np
import pytest
from slow import close

import dumbluck as dl
from dumbluck._base.result import workings
from dumbluck._runtime.kernel import compiled
from dumbluck._solve import edge_sums


@pytest.mark.parametrize("name", ["gains", "effect_uses", "squares"])
def test_sums_over_edges_agree_with_their_twins(name):
    chain, draw = workings(dl.solve(dl.load("chutes-and-ladders"))).chain, np.random.default_rng(1)
    absorption, to_come = draw.random((2, chain.nodes))
    visits, adds = draw.random(chain.size), draw.integers(0, 9, chain.effects.size)
    rest = {"gains": [adds], "effect_uses": [visits, len(adds)], "squares": [visits, adds, to_come]}[name]
    loop, twin = compiled(getattr(edge_sums, name).__wrapped__), getattr(edge_sums, f"_{name}_at_once")
    given = (chain.rows, chain.effect, absorption, *rest)
    assert loop(*given) == close(twin(*given), 1e-13)
