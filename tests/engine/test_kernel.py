"""The kernel draws without bias, never overflows, and gives one result per seed."""

import dataclasses
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from slow import close, fit, game_of, moments, tables

import dumbluck as dl
from dumbluck._answers.select_engine import simulator_for
from dumbluck._runtime.kernel import compiled
from dumbluck._simulate import interpreted, lookup_table
from dumbluck._simulate.engine import tally_of
from dumbluck._simulate.inverse_transform import NumpyEngine
from dumbluck._simulate.lookup_table import TableEngine, build_table

CHUTES = dl.load("chutes-and-ladders")
MANY = 1_200_000


def seed():
    return np.random.SeedSequence(1)


def packed(chain, moves=40):
    return TableEngine(chain, build_table(chain), moves)


@pytest.mark.parametrize("weights", [None, (1, 1, 1, 1, 1, 1.001)], ids=["bytes", "alias"])
@pytest.mark.parametrize("engine", [packed, NumpyEngine])
@pytest.mark.slow
def test_the_fit_passes_a_fair_engine_and_fails_a_planted_bias(engine, weights):
    exact = dl.solve(CHUTES.replace(weights=weights))
    planted = dl.solve(CHUTES.replace(weights=(20, 20, 20, 20, 20, 21)))

    def p_value(solution):
        return fit(
            engine(solution._workings.chain).tally(seed(), 300_000, ["face_6"]).counts["face_6"],
            exact["face_6"].pmf,
        )

    assert p_value(exact) > 0.001
    assert p_value(planted) < 1e-9


def test_the_generator_is_xoshiro256_plus_plus():
    """Its first outputs from the state 1, 2, 3, 4, read back through games that last one byte and count it."""
    outputs = [41943041, 58720359, 3588806011781223, 3591011842654386]
    table = np.zeros(1024, np.uint64)
    table[:256] = 256 + (np.arange(256) << 10)
    shape = np.array([1023, 256, 512, 0, 8, 2, 0], np.uint64)
    seeds, out = (
        np.repeat(np.arange(1, 5, dtype=np.uint64), lookup_table.LANES),
        np.zeros(17 * lookup_table.LANES, np.uint64),
    )
    compiled(lookup_table.play_lanes)(
        table, shape, np.zeros(0, np.uint64), np.zeros(0, np.uint64), seeds, out
    )
    drawn = (out[: 16 * lookup_table.LANES] >> np.uint64(10)).astype(np.uint8).view(np.uint64)
    assert list(dict.fromkeys(drawn.tolist())) == outputs


@settings(max_examples=25)
@given(tables())
def test_random_games(table):
    assume(moments(table)[0] > 0.05)
    exact = dl.solve(game_of(table))
    chain = exact._workings.finished.chain
    awkward = dataclasses.replace(chain, fractions=[p + Fraction(1, 10**30) for p in chain.fractions])
    for engine in (packed(chain, 4), packed(awkward, 4), NumpyEngine(chain)):
        tally = engine.tally(seed(), 8000, ["a", "b"])
        assert fit(tally.counts["a"], exact["a"].pmf) > 1e-5
        assert tally.outcomes["win"] / 8000 == pytest.approx(exact.outcomes.get("win", 0), abs=0.03)
        assert tally == tally_of(engine.rows(seed(), 8000, ["a", "b"]))


@pytest.mark.parametrize("name", ["chutes-and-ladders", "drop-dead"])
def test_a_table_holds_each_first_move_with_its_exact_chance(name):
    chain = dl.solve(dl.load(name))._workings.chain
    table = build_table(chain)
    own = np.ones(len(table.runs.end)) if table.alias is None else table.threshold / 2.0**64
    share = own if table.alias is None else own + np.bincount(table.alias, 1 - own, len(own))
    effects = table.runs.effects
    first = effects[np.arange(len(own)), np.argmax(effects < chain.effects.size, axis=1)]
    for state in range(chain.size):
        cells = (table.runs.origin == state) & (first < chain.effects.size)
        drawn = np.bincount(first[cells], share[cells], chain.effects.size) / share[cells].sum()
        edges = chain.source == state
        assert drawn == close(
            np.bincount(chain.effect[edges], chain.chance[edges], chain.effects.size), 1e-11
        )


@pytest.mark.parametrize("amount", [1, 1000, 2**24, 2**40])
def test_long_games_do_not_overflow(amount):
    def rule(_, move):
        move.count("moves")
        move.count("big", amount)
        for bonus in range(2, 6):
            move.count("times", bonus, key=bonus)
        return 0 if move.roll(die) else move.end()

    die = dl.Die({1: 4999, 0: 1} if amount < 2**40 else {1: 9, 0: 1})
    game = dl.Game(rule, start=0)
    sample = dl.simulate(game, 3000, rng=1, counters=["*"])
    moves = sample["moves"].counts
    assert isinstance(sample._workings.simulator.engine, TableEngine if amount < 2**40 else NumpyEngine)
    assert sample["moves"].mean() == close(1 / float(die.chances[1]), 0.08)
    for name, times in {"big": amount, "times_2": 2, "times_5": 5}.items():
        assert sample[name].counts == {value * times: games for value, games in moves.items()}


@pytest.mark.parametrize("games", [1, 127, 129, 5000])
def test_every_game_that_is_started_is_finished(games):
    engine = packed(dl.solve(CHUTES)._workings.chain)
    assert engine.tally(seed(), games, ["spins"]).counts["spins"].total() == games


def test_small_chunks_do_not_favour_short_games():
    engine = packed(dl.solve(CHUTES)._workings.chain)
    seeds = np.random.SeedSequence(2).spawn(400)
    counts = sum((engine.tally(own, 130, ["spins"]).counts["spins"] for own in seeds), Counter())
    assert fit(counts, dl.solve(CHUTES)["spins"].pmf) > 0.001


@pytest.mark.parametrize("games", [40_000, MANY])
def test_one_seed_gives_one_result(games, tmp_path):
    plain = dl.simulate(CHUTES, games, rng=5, workers=1)
    variants = [
        {"workers": 3},
        {"counters": ["spins", "ladder_*", "chute_*"]},
        {"records": tmp_path / "a.parquet"},
    ]
    for options in variants:
        assert dl.simulate(CHUTES, games, rng=5, **options)["spins"].counts == plain["spins"].counts
    assert (
        plain["ladder_28"].counts
        == dl.simulate(CHUTES, games, rng=5, counters="ladder_28")["ladder_28"].counts
    )
    assert dl.simulate(CHUTES, games, rng=6)["spins"].counts != plain["spins"].counts


def test_seeds_follow_spec_7():
    first, second = (dl.simulate(CHUTES, 100, rng=np.random.default_rng(3)) for _ in range(2))
    assert (
        first["spins"].counts
        == second["spins"].counts
        == dl.simulate(CHUTES, 100, rng=first.seed)["spins"].counts
    )
    assert dl.simulate(CHUTES, 1).seed != dl.simulate(CHUTES, 1).seed
    with pytest.raises(dl.GameError, match="A seed is"):
        dl.simulate(CHUTES, 1, rng=-1)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_records(suffix, tmp_path):
    import polars as pl

    path, counters = tmp_path / f"games.{suffix}", ["spins", "face_*"]
    sample = dl.simulate(CHUTES.replace(die="2d6"), 600_000, rng=1, records=path, counters=counters)
    rows = getattr(pl, f"read_{suffix}")(path)
    assert rows["game"].to_list() == list(range(1, 600_001))
    assert Counter(rows.filter("finished")["spins"]) == sample["spins"].counts
    assert rows["outcome"].null_count() == sample.unfinished == pytest.approx(600_000 * 0.361, rel=0.01)
    assert (sum(rows[f"face_{face}"] for face in range(2, 13)) == rows["spins"]).all()
    # Not the shortest first.
    assert rows["spins"][:500].mean() == pytest.approx(rows["spins"].mean(), rel=0.12)
    assert list(tmp_path.iterdir()) == [path]


def test_the_interpreted_rule_on_several_processes(monkeypatch):
    def rule(seen, move):
        move.count("rolls")
        face = move.roll(die)
        return move.end("repeat") if face in seen else seen | {face}

    monkeypatch.setattr("dumbluck._answers.select_engine.QUICK_LOOK", 0)
    die = dl.Die(40)
    game = dl.Game(rule, start=frozenset())
    assert isinstance(simulator_for(game, 2000, True).engine, interpreted.PythonEngine)
    one, two = (dl.simulate(game, 2000, rng=1, workers=workers) for workers in (1, 2))
    assert one["rolls"].counts == two["rolls"].counts
    birthday = 1 + sum(np.cumprod(np.arange(40, 0, -1) / 40))
    assert one["rolls"].mean() == pytest.approx(birthday, abs=4 * one["rolls"].mean_error())


@pytest.mark.slow
def test_games_that_reach_the_move_limit_are_unfinished(monkeypatch):
    def rule(purse, move):
        move.count("bets")
        return purse + move.roll(die) or move.end("ruin")

    monkeypatch.setattr("dumbluck._answers.select_engine.QUICK_LOOK", 0)
    monkeypatch.setattr("dumbluck._answers.select_engine.WORTH_COMPILING", 1e9)
    monkeypatch.setattr(interpreted, "MOVE_LIMIT", 200)
    die = dl.Die([-1, 1, 1, 1])
    sample = dl.simulate(dl.Game(rule, start=1), 250, rng=1, workers=1)  # others would not see the limit
    assert sample.unfinished == pytest.approx(250 * 2 / 3, abs=30)
    assert sample.outcomes["ruin"] == sample.finishes


@pytest.mark.parametrize(("games", "engine"), [(20_000, NumpyEngine), (3_000_000, TableEngine)])
def test_the_kernel_plays_only_runs_that_pay_for_loading_it(games, engine):
    assert isinstance(simulator_for(dl.load("craps"), games, may_compile=True).engine, engine)
