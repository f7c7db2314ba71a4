"""Counters that fall as well as rise, and that go by fractions."""

import csv
import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from support import cli, cli_json

import dumbluck as dl
from dumbluck._answers.solution import solve_model
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.expanders.merging import MergingExpander
from dumbluck._model.search import Limits, Search
from dumbluck._simulate.compiled import CompiledEngine
from dumbluck._simulate.engine import tally_of
from dumbluck._simulate.interpreted import PythonEngine

D4, COIN = dl.Die(4), dl.Die(2)
END, STUCK = -1, -2
SEED = np.random.SeedSequence(5)


def tabled(rows):
    """Each state has an amount and a next state for each face."""

    def rule(state, move):
        if state == STUCK:
            return state
        amount, onward = rows[state][move.roll(D4) - 1]
        move.count("net", amount)
        move.count("moves")
        return move.end() if onward == END else onward

    return dl.Game(rule, start=0, counters=["net"], maximize="net")


def random_rows(seed):
    draw = random.Random(seed)
    size, amounts = (
        draw.randint(1, 4),
        draw.choice([(-2, -1, 0, 1, 3), (-1, 1.5, 0), (0.1, 0.2, 0), (-3, 0), (-1, 1)]),
    )
    rows = []
    for state in range(size):
        onward = [END, END, *range(state + 1 if seed % 4 == 0 else 0, size), *[STUCK] * (seed % 5 == 0)]
        rows.append([(draw.choice(amounts), target) for target in (END, *draw.choices(onward, k=3))])
    return rows


def stepped(rows, moves=170):
    """The chance of each total among the games that finish, move by move, in tenths."""
    playing, totals = {(0, 0): 1.0}, Counter()
    for _ in range(moves):
        playing, before = Counter(), playing
        for (state, total), chance in before.items():
            for amount, onward in rows[state]:
                if onward == END:
                    totals[total + round(10 * amount)] += chance / 4
                elif onward != STUCK and chance > 1e-30:
                    playing[onward, total + round(10 * amount)] += chance / 4
    return {total / 10: chance / totals.total() for total, chance in sorted(totals.items())}, totals.total()


@pytest.mark.parametrize("seed", range(40))
def test_random_bets_agree_with_stepping(seed):
    rows = random_rows(seed)
    (chances, finishes), solution = stepped(rows), dl.solve(tabled(rows))
    net, values, shares = solution["net"], np.array(list(chances)), np.array(list(chances.values()))
    assert net.mean() == pytest.approx(values @ shares, abs=1e-12)
    assert net.mean() == pytest.approx(float(net.mean(fraction=True)), rel=1e-9, abs=0)
    assert net.var() == pytest.approx((values - net.mean()) ** 2 @ shares, abs=1e-12)
    table = net.table()
    assert table["probability"] == pytest.approx([chances[value] for value in table["value"]], rel=1e-7)
    assert sum(table["probability"]) + net.tail() == pytest.approx(1, abs=1e-13) and net.tail() < 1e-12
    for value in (*values[shares > 1e-15][[0, -1]].tolist(), 0, 0.3, -1.25):
        assert net.pmf(value) == pytest.approx(chances.get(value, 0), rel=1e-5, abs=0)
        assert net.cdf(value) == pytest.approx(shares[values <= value].sum(), rel=1e-5, abs=0)
        assert net.at_least(value) == pytest.approx(shares[values >= value].sum(), rel=1e-5, abs=0)
        for sign, holds in ((">", values > value), ("<=", values <= value), ("==", values == value)):
            asked = solution.probability(f"net {sign} {value}")
            assert asked == pytest.approx(finishes * shares[holds].sum(), rel=1e-5, abs=0)
    assert net.median() == values[np.argmax(np.cumsum(shares) >= 0.5 - 1e-12)]
    shorter = list(stepped(rows, 9)[0])
    ends = [(values[0], shorter[0], -math.inf), (values[-1], shorter[-1], math.inf)]
    assert list(net.support()) == [end if end == sooner else endless for end, sooner, endless in ends]


def explored(game, expander):
    search = Search(game, expander(game), Limits.of(None))
    search.run()
    return solve_model(game, search.model())


@pytest.mark.parametrize("seed", [1, 2, 7])
def test_every_engine_counts_alike(seed):
    game = tabled(random_rows(seed))
    net = dl.solve(game)["net"]
    for expander in (CompiledExpander, MergingExpander):
        assert explored(game, expander)["net"].mean(fraction=True) == net.mean(fraction=True)
    tallies = [
        tally_of(engine(game).rows(SEED, 4000, ["net"])).counts["net"]
        for engine in (CompiledEngine, PythonEngine)
    ]
    for counts in (*tallies, *(dl.simulate(game, games, rng=1)["net"].counts for games in (4000, 8_000_000))):
        games = sum(counts.values())
        for value, seen in counts.items():
            expected = games * net.pmf(value)
            assert expected > 0 and abs(seen - expected) < 5 * expected**0.5 + 5


@pytest.mark.parametrize(
    ("odds", "edge"),
    [(0, "7/495"), (1, "7/825"), (2, "1/165"), ("3-4-5", "7/1870")],
)
def test_the_house_edge_of_craps(odds, edge):
    result = cli_json("stats", "craps", "--set", f"odds={odds}", "--per", "staked", "--fractions")
    assert result["per"]["net"] == pytest.approx(-float(Fraction(edge)), rel=1e-12)
    assert result["per_fractions"]["net"] == f"-{edge}"
    assert result["counters"]["net"]["mean_fraction"] == "-7/495"


def test_a_simulated_edge_says_how_far_out_it_may_be():
    words = ("simulate", "craps", "--set", "odds=2", "--per", "staked", "--seed", 1)
    assert cli_json(*words)["per"]["net"] == pytest.approx(-1 / 165, abs=0.01)
    assert "± at most 0.00" in cli(*words) and "net,per,," in cli(*words, "--format", "csv")
    with pytest.raises(dl.GameError, match="mean of 'respins' is 0"):
        cli("stats", "chutes-and-ladders", "--per", "respins")


def test_amounts_are_shown_in_the_users_units(tmp_path):
    words = ("craps", "--set", "odds=1", "--counter", "net")
    net = cli_json("stats", *words)["counters"]["net"]
    assert list(net["pmf"]) == ["-2", "-1", "1", "2.2", "2.5", "3"] and (net["min"], net["max"]) == (-2, 3)
    assert "net,pmf,2.5," in cli("stats", *words, "--format", "csv")
    assert "net +2.2" in cli("play", *words[:3], "--rolls", "6,6")
    game = dl.load("craps", odds=1)
    dl.simulate(game, 1000, rng=1, records=tmp_path / "games.parquet")
    dl.simulate(game, 1000, rng=1, records=tmp_path / "games.csv")
    for frame in (pl.read_parquet(tmp_path / "games.parquet"), pl.read_csv(tmp_path / "games.csv")):
        assert set(frame["net"]) == {-2, -1, 1, 2.2, 2.5, 3} and frame["rolls"].dtype == pl.Int64
    dl.export(game, tmp_path / "moves.csv")
    with open(tmp_path / "moves.csv") as file:
        assert {row["net"] for row in csv.DictReader(file)} == {"-2", "-1", "0", "1", "2.2", "2.5", "3"}


def once(*amounts):
    def rule(state, move):
        for amount in amounts:
            move.count("net", amount)
        return move.end()

    return dl.Game(rule, start=0, counters=["net"])


def test_a_float_means_the_decimal_that_it_prints_as():
    game = once(0.1, np.float64(0.2), Decimal("-0.25"), Fraction(1, 4), np.True_, -1.0)
    assert dl.solve(game)["net"].mean(fraction=True) == Fraction(3, 10)
    assert dl.solve(game).probability("net == 0.3") == 1 == dl.odds(game, "net == 0.3", games=10).probability
    assert dl.play(game).counters["net"] == 0.3


@pytest.mark.parametrize(
    ("amount", "complaint"),
    [
        (0.1 + 0.2, "too many digits"),
        (math.nan, "a number"),
        (-math.inf, "a number"),
        ("1", "a number"),
        (-(2**60), "at most"),
    ],
)
def test_what_cannot_be_counted_exactly_is_refused(amount, complaint):
    with pytest.raises(dl.GameError, match=f"line .*{complaint}"):
        dl.solve(once(amount))


def ruin(purse, move):
    step = 2 * move.roll(COIN) - 3
    move.count("net", step)
    return purse + step if 0 < purse + step < 3000 else move.end()


def test_a_fair_game_is_worth_exactly_nothing():
    net = dl.solve(dl.Game(ruin, start=1000))["net"]
    assert net.mean() == 0 and net.var() == pytest.approx(1000 * 2000, rel=1e-9)
    assert net.support() == (-1000, 2000) and net.pmf(2000) == pytest.approx(1 / 3, rel=1e-9)


BET = """import dumbluck as dl
def game(prize: float = 1):
    def rule(state, move):
        move.count("net", prize if move.roll(dl.Die(2)) == 1 else -1)
        return move.end()
    return dl.Game(rule, start=0, maximize="net")
"""


def test_a_match_ranks_totals_in_different_units(tmp_path):
    (tmp_path / "bet.py").write_text(BET)
    bet = dl.load(tmp_path / "bet.py")
    exact = dl.match(bet, seats={2: {"prize": 1.5}})
    assert (*exact.wins, exact.tie) == (0.25, 0.5, 0.25)
    played = dl.match(bet, seats={2: {"prize": 1.5}}, games=20_000, rng=1)
    assert (*played.wins, played.tie) == pytest.approx((0.25, 0.5, 0.25), abs=0.02)


def test_a_condition_and_a_question_on_two_counters():
    solution = dl.solve(dl.load("craps", odds=1))
    assert solution.given("net > 0")["net"].support() == (1, 3)
    assert solution.probability("net > staked", fraction=True) == Fraction(244, 495) - Fraction(8, 36)
    assert solution.probability("2 * net == 5", fraction=True) == 2 * Fraction(4, 36) * Fraction(4, 10)


def casino(prize):
    """Walk in for 1, and then bet on a coin as often as you like. A win is paid at the desk."""

    def rule(place, move):
        if place == "door":
            move.count("net", -1)
            return "table"
        if place == "desk":
            move.count("net", prize)
            return "table"
        if move.choose(["bet", "leave"]) == "leave":
            return move.end()
        move.count("net", -1)
        return "desk" if move.roll(dl.Die(2)) == 1 else "bar" if place == "table" else "table"

    return dl.Game(rule, start="door", maximize="net", describe=str)


def test_a_loop_that_earns_without_end_is_shown():
    with pytest.raises(dl.GameError, match="raise 'net' for ever") as caught:
        dl.solve(casino(2.5))
    loop = str(caught.value).partition("by the loop ")[2].partition(".")[0].split(" → ")
    assert loop[0] == loop[-1] and {"desk", "table"} <= set(loop) and "door" not in loop


@pytest.mark.parametrize("prize", [2, 1.5])
def test_a_bet_that_is_fair_or_worse_earns_nothing(prize):
    solution = dl.solve(casino(prize))
    assert (solution.finishes, solution["net"].mean()) == (1, pytest.approx(-1))
