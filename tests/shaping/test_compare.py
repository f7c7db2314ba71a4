"""Games side by side."""

import csv
import io
import pickle

import pytest
from support import cli, cli_json, run

import dumbluck as dl
from dumbluck._answers import compare as study
from dumbluck._answers.plans import values_of
from dumbluck._runtime.workers import Executor
from dumbluck._views.page import Histogram
from dumbluck._views.pages import page_for

CLASSIC = "chutes-and-ladders"
SMALL = dl.board({3: 11, 14: 4}, squares=16)


def words(text):
    return " ".join(text.split())


def test_the_best_spinner_is_d15():
    result = cli_json("compare", "snakes-and-ladders", "--vary", "die=2..20")
    best = result["rows"][result["best"]]
    assert [row["settings"]["die"] for row in result["rows"]] == [f"d{n}" for n in range(2, 21)]
    assert (best["settings"]["die"], round(best["counters"]["spins"]["mean"], 4)) == ("d15", 25.8059)


def test_rows_are_results_of_stats():
    result = cli_json("compare", CLASSIC, "--vary", "finish=exact,bounce", "--vary", "again_on=[],[6]")
    assert {"schema": 1, "game": CLASSIC, "method": "exact"}.items() <= result.items()
    first, again, bounce, _ = result["rows"]
    assert cli_json("stats", CLASSIC, "--set", "finish=bounce").items() <= bounce.items()
    assert (first["median"], first["p90"], first["change"]) == (33, 73, 0)
    assert first["first_seat_value"] == pytest.approx(2 * 0.507802773461 - 1)
    assert again["mean"] == pytest.approx(33.110232076970)
    assert bounce["change"] == pytest.approx(43.739643319678 - 39.598365640208)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("d2, d3", ["d2", "d3"]),
        ("2..4,9", ["2", "3", "4", "9"]),
        ("d6..d4", ["d6", "d5", "d4"]),
        ("2d4..2d5", ["2d4", "2d5"]),
        ("-1..1", ["-1", "0", "1"]),
        ("[6],[5,6],[]", ["[6]", "[5,6]", "[]"]),
        ("0.1,79:81", ["0.1", "79:81"]),
    ],
)
def test_values(text, values):
    assert values_of("key", text) == values


def test_a_variant_that_cannot_finish_is_a_row():
    command = ("compare", CLASSIC, "--vary", "die=[7],d6,2d6")
    never, usual, sticky = cli_json(*command)["rows"]
    assert (never["finishes"], never["mean"], never["counters"]) == (0, None, {})
    assert "square 96" in never["problem"]
    assert usual["change"] is None
    assert sticky["finishes"] == pytest.approx(0.638967800909)
    assert "never finishes" in cli(*command)


def test_a_game_that_gets_stuck_is_never_the_best():
    comparison = dl.compare(dl.load(CLASSIC), vary={"die": ["2d6", "d6", "d4"]})
    assert comparison.best.label == "die=d6"
    assert "Shortest that always finishes: die=d6" in str(comparison)


def test_clashing_and_oversized_variants_are_rows():
    rows = dl.compare(SMALL, vary={"die": ["d4", "d6"], "again_on": [[4], [6]]}).rows
    assert [row.problem is None for row in rows] == [True, False, True, True]
    small, big = dl.compare(SMALL, vary={"squares": [16, 60]}, max_states=30).rows
    assert small.mean and big.problem and big.finishes is None


def test_rounds_and_minutes():
    command = ("compare", CLASSIC, "snakes-and-ladders", "--players", 4, "--seconds-per-turn", 10)
    row = cli_json(*command)["rows"][0]
    assert row["mean"] == row["rounds"]["mean"] == pytest.approx(19.349349982554)
    assert row["minutes"] == pytest.approx(19.349349982554 * 4 * 10 / 60)
    assert row["first_seat_value"] == pytest.approx(4 * 0.259948070650 - 1)
    assert "Rounds are until someone wins" in words(cli(*command))
    tables = dl.compare(dl.load(CLASSIC), vary={"players": [1, 2]}).rows
    assert [row.mean for row in tables] == pytest.approx([39.598365640208, 26.513296088950])


def test_other_games():
    dice = dl.compare(dl.load("drop-dead"), vary={"dice": [1, 2]}, seconds_per_turn=5)
    assert [row.mean for row in dice.rows] == pytest.approx([7, 11.2])
    assert (dice.best.label, dice.rows[0].minutes) == ("dice=2", None)
    rolls = dl.compare(dl.load("drop-dead"), dl.load("craps"), counter="rolls")
    assert rolls.rows[1].change == pytest.approx(557 / 165 - 319551 / 52117)
    mixed = dl.compare(dl.load("drop-dead"), dl.load("craps"))
    assert (mixed.rows[1].change, mixed.best) == (None, None)
    assert mixed.table()["chance_win"] == [None, pytest.approx(244 / 495)]


def test_a_game_with_seats_of_its_own():
    (row,) = dl.compare(dl.load("left-center-right", players=2), players=3, seconds_per_turn=6).rows
    assert (row.counter, row.mean) == ("turns", pytest.approx(18.863028485351))
    assert row.minutes == pytest.approx(1.8863028485351)  # its turns are already everyone's
    assert row.first_seat_value == pytest.approx(3 * 0.306843014247 - 1)


def test_a_game_with_nothing_to_count():
    coin = dl.Game(lambda state, move: move.end(), start=0, name="=coin")
    comparison = dl.compare(coin, coin)
    assert [row.label for row in comparison.rows] == ["=coin (1)", "=coin (2)"]
    assert "=coin (2)" in str(comparison)


def test_varied_edits_add_to_those_already_made():
    rows = cli_json("compare", CLASSIC, "--set", "remove=87", "--vary", "remove=none,56")["rows"]
    assert [row["settings"]["remove"] for row in rows] == [[87], [56, 87]]


def test_twins_are_told_apart_by_their_settings():
    rows = dl.compare(SMALL, SMALL.replace(finish="pass")).rows
    assert [row.label for row in rows] == ["board finish=exact", "board finish=pass"]


def test_csv_pickle_and_picture(tmp_path):
    command = ("compare", CLASSIC, "--vary", "finish=exact,pass")
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--format", "csv", "--plot", tmp_path / "a.svg"))))
    assert float(rows[1]["mean"]) == pytest.approx(36.193070218975)
    assert "finish=pass" in (tmp_path / "a.svg").read_text()
    comparison = pickle.loads(pickle.dumps(dl.compare(SMALL, vary={"die": range(2, 5)})))
    (histogram,) = (block for block in page_for(comparison).blocks if isinstance(block, Histogram))
    assert [series.name for series in histogram.series] == ["die=2", "die=3", "die=4"]


def test_other_processes_are_used_only_when_they_pay(monkeypatch):
    shared, share = [], Executor.map
    monkeypatch.setattr(Executor, "map", lambda *args, **more: shared.append(args[2]) or share(*args, **more))
    monkeypatch.setattr(study, "WORTH_SHARING", 1000)
    here = dl.compare(SMALL, vary={"die": "2..5"}, workers=2)
    assert not shared
    monkeypatch.setattr(study, "WORTH_SHARING", -1000)
    assert dl.compare(SMALL, vary={"die": "2..5"}, workers=2).table() == here.table()
    assert len(shared[0]) == 4


def test_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "n_workers": 1, "dashboard_address": None, "set_as_default": False}
    with distributed.Client(**local) as client:
        there = dl.compare(SMALL, vary={"die": "2..4"}, cluster=client)
    assert there.table() == dl.compare(SMALL, vary={"die": "2..4"}).table()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--vary", "die"], "KEY=VALUE"),
        (["--vary", "die="], "no values"),
        (["--vary", "dye=d4"], "Did you mean 'die'"),
        (["--vary", "finish=exact,bonce"], "Did you mean 'bounce'"),
        (["--vary", "again_on=[5,6"], "brackets"),
        (["--vary", "cheat=0.1..0.5"], "needs a step"),
        (["--vary", "die=1..999999999"], "more than 10,000 variants"),
        (["--vary", "die=d4", "--set", "die=d6"], "both --set and --vary"),
        (["--vary", "players=2,3", "--players", "2"], "not both"),
        (["--players", "0"], "at least 1"),
        (["--seconds-per-turn", "-1"], "more than 0"),
        (["--counter", "spinz"], "Did you mean 'spins'"),
        (["--plot", "a.gif"], "svg"),
    ],
)
def test_bad_input(flags, message):
    with pytest.raises(dl.GameError, match=message):
        cli("compare", CLASSIC, *flags)


def test_bad_input_exits_2():
    done = run("compare", CLASSIC, "--vary", "dye=4")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    for wrong in ((), (CLASSIC,)):
        with pytest.raises(dl.GameError, match="not a Game"):
            dl.compare(*wrong)


def test_tables_of_different_sizes_are_ranked_by_time_at_the_table():
    assert dl.compare(dl.load("chutes-and-ladders"), vary={"players": [4, 1, 2]}).best.players == 1
