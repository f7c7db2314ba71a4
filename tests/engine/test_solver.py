"""The solvers against slow, obvious ones, on random small games and on hard big ones."""

import math
import random
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given
from slow import close, expected, game_of, moments, results, tables

import dumbluck as dl
from dumbluck._boards.joint import joint_game
from dumbluck._graph import reachability, shortest_paths
from dumbluck._graph.scc import components
from dumbluck._model.explore import explore
from dumbluck._model.search import Limits
from dumbluck._runtime.kernel import compiled
from dumbluck._solve.distribution import levels
from dumbluck._solve.linear import solver as linear
from dumbluck._solve.linear.bicgstab import BiCGSTAB, WideErrorBound
from dumbluck._solve.linear.elimination import Blocks, Elimination
from dumbluck._solve.linear.neumann import Neumann


@given(tables())
def test_moments(table):
    finishes, mean, variance = moments(table)
    if not finishes:
        with pytest.raises(dl.GameError, match="can never finish"):
            dl.solve(game_of(table))
        return
    exact = dl.solve(game_of(table))
    assert exact["a"].mean(fraction=True) == mean
    assert (exact.finishes, exact["a"].mean(), exact["a"].var()) == close((finishes, mean, variance), 1e-11)
    assert exact.outcomes.get("win", 0) == close(
        expected(table, lambda target, a, b: target == "win")[0], 1e-12
    )


@given(tables(4))
def test_distributions(table):
    finishes = moments(table)[0]
    assume(finishes)
    done, playing = results(table)
    slack, a = (playing - (1 - finishes)) / finishes + 1e-9, dl.solve(game_of(table))["a"]
    for value in range(12):
        chance = sum(mass for (total, _, _), mass in done.items() if total == value) / finishes
        assert a.pmf(value) == pytest.approx(chance, abs=slack)
        assert a.cdf(value) + a.sf(value) == pytest.approx(1, abs=1e-11)
    least, most = a.support()
    assert least == min(total for total, _, _ in done)
    assert max(total for total, _, _ in done) == most or (most == math.inf and a.at_least(30) > 0)


@given(tables(6))
def test_every_method_solves_the_same_systems(table):
    assume(moments(table)[0])
    chain = dl.solve(game_of(table))._workings.finished.chain
    b = np.arange(chain.size) % 3 + np.eye(1, chain.size)[0]
    for backward in (True, False):
        dense = linear.Dense(chain).solve(b, backward)
        assert Elimination(chain, patient=False).solve(b, backward) == close(dense, 1e-12)
        with mock.patch("dumbluck._solve.linear.elimination.BLOCK", 2):
            assert Blocks(chain).solve(b, backward) == close(dense, 1e-12)
        assert BiCGSTAB(chain).solve(b, backward) == close(dense, 1e-10)


def wild_board(squares, seed=1):
    """Jumps of any length, which fill a factorisation in."""
    draw = random.Random(seed)
    picked = draw.sample(range(1, squares), squares // 5)
    return dl.board(dict(zip(picked[::2], picked[1::2], strict=True)), squares=squares)


@pytest.mark.parametrize("backward", [True, False])
def test_blocks_agree_with_elimination_on_a_tangled_board(backward):
    chain = dl.solve(wild_board(3000))._workings.finished.chain
    b = np.eye(1, chain.size)[0]
    assert Blocks(chain).solve(b, backward) == close(Elimination(chain, True).solve(b, backward), 1e-12)


@pytest.mark.parametrize("backward", [True, False])
@pytest.mark.parametrize(("squares", "method"), [(0, Neumann), (3000, Blocks)])
def test_without_numba_a_series_serves_unless_the_game_is_long(squares, method, backward):
    game = wild_board(squares) if squares else dl.load("first-orchard").with_policy("random")
    chain = dl.solve(game)._workings.finished.chain
    b = np.eye(1, chain.size, k=chain.size - 1 if backward else 0)[0]
    with mock.patch.object(linear, "compiles", lambda: False):
        solver = linear.Solver(chain)
        found = solver.ahead(b) if backward else solver.visits(b)
    assert type(solver.method) is method
    assert found == close(Elimination(chain, True).solve(b, backward), 1e-12)


def test_without_numba_a_long_chain_too_big_to_eliminate_still_gets_its_series(monkeypatch):
    def rule(square, move):
        return move.end() if square >= 1000 else square + move.roll(dl.Die(2))

    chain = dl.solve(dl.Game(rule, start=0))._workings.chain
    monkeypatch.setattr(linear, "compiles", lambda: False)
    first, b = linear.Solver(chain), np.eye(1, chain.size)[0]
    visits = first.visits(b)
    monkeypatch.setattr("dumbluck._solve.linear.elimination.MOST_IN_BLOCKS", 0)
    second = linear.Solver(chain)
    assert second.visits(b) == close(visits, 1e-12)
    assert (type(first.method), type(second.method)) == (Blocks, Neumann)


def test_a_kernel_agrees_with_its_twin():
    chain, draw = dl.solve(wild_board(300))._workings.chain, np.random.default_rng(1)
    moving = chain.source, chain.target, chain.chance, chain.nodes, draw.random(chain.size)
    assert compiled(levels._move.__wrapped__)(*moving) == close(levels._move_at_once(*moving), 1e-14)


@pytest.mark.parametrize("run", [lambda loop: loop, compiled], ids=["plain", "compiled"])
def test_searches_agree_with_floyd_and_warshall(run):
    draw = np.random.default_rng(1)
    for size in range(1, 60):  # the two nodes after the states are an ending and a leak
        first = np.append(0, np.cumsum(draw.integers(1, 4, size)))
        source = np.repeat(np.arange(size), np.diff(first))
        target, effect = (draw.integers(0, top, len(source), np.int32) for top in (size + 2, 4))
        adds, far = np.array([0, 1, 2, 7]), np.where(np.eye(size + 2), 0, np.inf)
        np.minimum.at(far, (source, target), adds[effect])
        for through in range(size):
            far = np.minimum(far, far[:, [through]] + far[through])
        leads = np.isfinite(far)
        assert np.array_equal(run(reachability.led_to.__wrapped__)(first, target, size + 2), leads[0])
        least = run(shortest_paths._dijkstra.__wrapped__)(first, target, effect, adds, 1)[size]
        assert least == (far[0, size] if leads[0, size] else shortest_paths.NO_WAY)
        component, order = run(components.__wrapped__)(first, target)
        assert np.array_equal(component[:, None] == component, (leads & leads.T)[:size, :size])
        assert (component[:, None] >= component)[leads[:size, :size]].all()
        assert list(order) == sorted(range(size), key=lambda state: (component[state], -state))


@pytest.mark.parametrize("backward", [True, False])
def test_a_race_is_iterated_in_few_sweeps(backward):
    seats = [dl.load("chutes-and-ladders", bump=True)] * 2
    chain = dl.solve(joint_game(seats, limits=Limits.of(None)))._workings.chain
    b, iteration = np.eye(1, chain.size)[0] + backward, BiCGSTAB(chain)
    assert iteration.solve(b, backward) == close(Elimination(chain, True).solve(b, backward), 3e-10)
    assert iteration.sweeps < 60


def test_a_walk_with_a_drift_is_swept_along_it():
    die = dl.Die({1: 99, -1: 1})

    def rule(step, move):
        return max(step + move.roll(die), 0) if step < 400 else move.end()

    chain = explore(dl.Game(rule, start=0)).under(None)
    b, iteration = np.ones(chain.size), BiCGSTAB(chain)
    assert iteration.solve(b, True) == close(linear.Dense(chain).solve(b, True), 3e-10)
    assert iteration.sweeps < 60


@pytest.mark.slow
def test_a_tangled_board_is_iterated_and_agrees_with_elimination():
    exact = dl.solve(wild_board(24_000))
    visits, solver = exact._workings.finished.visits, exact._workings.finished.solver
    assert isinstance(solver.method, BiCGSTAB)
    eliminated = Elimination(exact._workings.finished.chain, patient=True)
    assert visits == close(eliminated.solve(np.eye(1, len(visits))[0], False), 1e-10)
    assert solver.ahead(np.ones(len(visits))) == close(eliminated.solve(np.ones(len(visits)), True), 1e-10)


def cliffs(blocks, squares):
    return dl.board({7 * block + step: 0 for block in range(blocks) for step in range(2, 7)}, squares=squares)


def test_the_ill_conditioned_board():
    spins = dl.solve(cliffs(20, 150))["spins"]
    assert (spins.mean(), spins.std()) == close((1.604099344661e31, 1.604099344661e31))
    assert spins.mean() == close(spins.mean(fraction=True), 1e-13)
    with pytest.raises(dl.GameError, match="would take too long"):
        spins.median()
    with pytest.raises(dl.GameError, match=r"1.6e\+31 moves, far too long to simulate"):
        dl.simulate(cliffs(20, 150), 1)


def test_its_kind_at_a_size_that_needs_sparse_elimination():
    exact = dl.solve(cliffs(60, 1500))
    assert isinstance(exact._workings.finished.solver.method, Elimination)
    assert exact["spins"].mean() == close(exact["spins"].mean(fraction=True), 1e-12)


def test_iteration_never_passes_off_a_wrong_answer():
    chain = explore(cliffs(20, 150)).under(None)
    with np.errstate(all="ignore"), pytest.raises(WideErrorBound):
        BiCGSTAB(chain).solve(np.ones(chain.size), backward=True)
    with mock.patch.object(linear, "DENSE", 0):
        solver = linear.Solver(chain)
    solver.method = BiCGSTAB(chain)
    assert solver.ahead(np.ones(chain.size))[0] == close(1.604099344661e31)


def test_a_mean_beyond_floats_is_an_error():
    with pytest.raises(dl.GameError, match="floating-point"):
        dl.solve(cliffs(300, 2200))["spins"].mean()


def test_a_small_spread_beside_a_huge_mean():
    def rule(step, move):
        move.count("a", 10**9 + move.roll(dl.Die([0, 1])))
        return step + 1 if step < 3 else move.end()

    a = dl.solve(dl.Game(rule, start=0))["a"]
    assert (a.mean(), a.var()) == close((4e9 + 2, 1))
    assert a.pmf(4 * 10**9 + 2) == close(6 / 16)


@pytest.mark.parametrize("constant", [10**6, 10**12, 10**15, 2**53 - 30])
def test_a_constant_leaves_the_variance_alone(constant):
    def rule(step, move):
        move.count("a", move.roll(dl.Die(6)) if step else constant)
        return step + 1 if step < 4 else move.end()

    assert dl.solve(dl.Game(rule, start=0))["a"].var() == close(35 / 3)


@pytest.mark.parametrize(("moves", "counts"), [(2001, 1), (1, 2001)])
def test_totals_too_large_to_hold(moves, counts):
    def rule(step, move):
        for _ in range(counts):
            move.count("a", 2**53)
        return step + 1 if step < moves else move.end()

    for figure in ("support", "median"):
        with pytest.raises(dl.GameError, match="larger units"):
            getattr(dl.solve(dl.Game(rule, start=1))["a"], figure)()


def test_a_slow_fraction_is_solved_in_another_process(monkeypatch):
    monkeypatch.setattr("dumbluck._solve.linear.rational.SLOW", 1000)
    assert dl.solve(cliffs(3, 30))["spins"].mean(fraction=True) == close(
        dl.solve(cliffs(3, 30))["spins"].mean()
    )


def test_percentiles_take_the_smallest_value_that_reaches_the_level():
    def rule(_, move):
        move.count("face", move.roll(dl.Die(10)))
        return move.end()

    face = dl.solve(dl.Game(rule, start=0))["face"]
    assert list(face.ppf(np.arange(1, 11) / 10)) == list(range(1, 11))
    assert (face.ppf(0.31), face.mode(), face.tail(), face.sf(10), face.cdf(10), face.sf(-1)) == (
        4,
        1,
        0,
        0,
        1,
        1,
    )
    assert (face.pmf(2.5), face.at_least(9.5)) == (0, close(0.1))
    with pytest.raises(dl.GameError, match="from 0 to 1"):
        face.ppf(90)


def test_the_far_tail_keeps_its_digits():
    def rule(_, move):
        move.count("rolls")
        return 0 if move.roll(dl.Die(3)) == 1 else move.end()

    exact = dl.solve(dl.Game(rule, start=0))
    rolls, tail = exact["rolls"], exact["rolls"].tail()
    assert (rolls.sf(500), rolls.pmf(200)) == close((3.0**-500, 2 * 3.0**-200))
    assert rolls.ppf(1 - 1e-15) == 32
    assert rolls.tail() == tail
    with pytest.raises(dl.GameError, match="below 1e-300"):
        exact.probability("rolls > 5000")
    assert exact.probability("rolls > 5000", fraction=True) == Fraction(1, 3**5000)


def test_the_big_board():
    """The mean that Storm gives."""
    draw, squares = random.Random(1), 100_000
    starts, jumps = draw.sample(range(51, squares - 50), squares // 10), {}
    taken = set(starts)
    for place, start in enumerate(starts):
        while (end := start + (1 if place % 2 else -1) * draw.randint(1, 50)) in taken:
            pass
        jumps[start] = end
    assert dl.solve(dl.board(jumps, squares=squares))["spins"].mean() == close(33588.386197, 2e-11)
