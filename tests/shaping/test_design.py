"""Designing boards. Every claim is checked on the board itself, by a solve of the test's own."""

import json
import pickle

import pytest
from support import cli, cli_json, run

import dumbluck as dl
from dumbluck._base.budget import listening, work_limit
from dumbluck._base.errors import TooSlow
from dumbluck._boards import annealing as search
from dumbluck._boards.design import contradictions, figure, interpolated
from dumbluck._boards.forecast import FIGURES, Forecast
from dumbluck._boards.game import house_of
from dumbluck._boards.reachability import idle_jumps
from dumbluck._rules.board import row_length
from dumbluck._views.charts.board import BoardLayout

pytestmark = pytest.mark.filterwarnings("ignore::dumbluck._base.errors.GameWarning")

CLASSIC = dl.load("chutes-and-ladders")
SMALL = dl.board({3: 11, 8: 17, 15: 22, 14: 4, 19: 7, 24: 16}, squares=25)
HOUSE_RULES = [
    {},
    {"finish": "bounce", "start": 1, "at": 6},
    {"finish": "pass", "weights": [1, 1, 1, 1, 1, 3], "liner": 0.2},
    {"enter_on": [6], "follow_jumps": True, "add": {11: 18}},
    {"again_on": [5, 6]},
    {"again_on": [6], "restart_after": 2},
    {"again_on": [5, 6], "restart_after": 2, "optional_again": True},
    {"optional_ladders": True, "add": {2: 13}},
    {"cheat": 0.5},
    {"die": "2d3", "remove": [24]},
    {"die": "2d3", "remove": [24], "cheat": 0.5},
]


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(search, "MOST_WORK", 1e8)


def check_printable(new, old, width):
    jumps, board = new.board.jumps, old.board
    ends = [*jumps, *jumps.values()]
    assert len(set(ends)) == len(ends)
    assert all(1 <= square <= board.squares for square in ends)
    assert all((origin - 1) // width != (end - 1) // width for origin, end in jumps.items())
    assert (len(new.board.ladders), len(new.board.chutes)) == (len(board.ladders), len(board.chutes))
    assert set(idle_jumps(house_of(new))) <= set(idle_jumps(house_of(old)))


@pytest.mark.parametrize("players", [1, 3])
@pytest.mark.parametrize("rules", HOUSE_RULES, ids=str)
def test_forecasts_follow_every_house_rule(rules, players):
    game = SMALL.replace(**rules)
    figures, sticks = Forecast(game, players)(game.board.jumps)
    rounds = dl.match(game, players).rounds
    assert figures == pytest.approx({name: interpolated(rounds, name) for name in FIGURES}, abs=0.005)
    assert sticks == pytest.approx(1 - dl.solve(game).finishes, abs=1e-4)


@pytest.mark.parametrize("rules", HOUSE_RULES, ids=str)
def test_targets_are_met_under_every_house_rule(rules):
    game = SMALL.replace(**rules)
    before = dl.solve(game)
    target = before["turns"].mean() * 1.15
    new = dl.design(game, mean=target, rng=1).game
    assert dl.solve(new)["turns"].mean() == pytest.approx(target, abs=0.1)
    assert dl.solve(new).finishes >= before.finishes - 0.001
    assert all(new.settings[key] == game.settings[key] for key in rules.keys() - {"add", "remove"})
    check_printable(new, game, 5)


def test_the_classic_board_from_the_command_line(tmp_path):
    path = tmp_path / "new.toml"
    result = cli_json("design", "chutes-and-ladders", "--mean", 25, "--p99", 60, "--seed", 1, "-o", path)
    new = dl.load(path)
    turns = dl.solve(new)["turns"]
    assert abs(turns.mean() - 25) <= 0.1 and turns.ppf(0.99) <= 60
    assert result["met"] and result["after"]["mean"] == pytest.approx(turns.mean(), rel=1e-12)
    assert result["before"]["mean"] == pytest.approx(39.598365640208)
    assert len(new.board.jumps.items() - CLASSIC.board.jumps.items()) == len(result["moves"]) <= 7
    check_printable(new, CLASSIC, 10)


def test_several_targets_and_kept_jumps():
    found = dl.design(CLASSIC, mean=30, std=15, median=27, keep=[56, "chute_87", (28, 84)], rng=2)
    turns = dl.solve(found.game)["turns"]
    assert (turns.mean(), turns.std()) == pytest.approx((30, 15), abs=0.1)
    assert turns.median() == 27
    assert {56: 53, 87: 24, 28: 84}.items() <= found.game.board.jumps.items()
    assert "Kept as asked" in str(found)
    assert dl.design(SMALL, mean=11, keep="ladders", rng=1).game.board.ladders == SMALL.board.ladders


def test_fifteen_minutes_for_four_children(tmp_path):
    flags = ("--players", 4, "--seconds-per-turn", 10, "--minutes", 15, "--seed", 1)
    assert "mean minutes" in cli("design", "chutes-and-ladders", *flags, "-o", tmp_path / "a.toml")
    table = dl.match(dl.load(tmp_path / "a.toml"), 4, seconds_per_turn=10)
    assert table.minutes(table.rounds.mean()) == pytest.approx(15, abs=table.minutes(0.1))


def test_bumping_is_allowed_for():
    game = SMALL.replace(bump=True, die="d3")
    found = dl.design(game, mean=14, players=2, rng=1)
    assert dl.match(found.game, 2).rounds.mean() == pytest.approx(14, abs=0.1)
    assert dl.match(found.game.replace(bump=False), 2).rounds.mean() < 13.8


def test_a_seed_repeats_it_however_slowly_the_clock_runs(monkeypatch):
    first = dl.design(CLASSIC, mean=35, rng=5)
    for clock in ("monotonic", "perf_counter", "process_time", "time"):
        monkeypatch.setattr(f"time.{clock}", iter(range(0, 10**12, 1000)).__next__)
    assert dl.design(CLASSIC, mean=35, rng=5).moves == first.moves
    monkeypatch.undo()
    assert dl.design(CLASSIC, mean=35, rng=6).moves != first.moves
    assert pickle.loads(pickle.dumps(first)).table() == first.table()


def test_a_board_that_is_right_already_is_left_alone():
    found = dl.design(SMALL, mean=dl.solve(SMALL)["turns"].mean() + 0.099)
    assert (found.met, found.moves, found.game.board) == (True, (), SMALL.board)
    # The classic board needs one change all the same, since 56→53 lies inside one row.
    assert [was for was, _ in dl.design(CLASSIC, p99=200, rng=1).moves] == [(56, 53)]


def test_out_of_reach_saves_the_nearest_and_exits_1(tmp_path):
    dl.export(SMALL, tmp_path / "old.toml")
    done = run("design", "old.toml", "--mean", 2, "--seed", 1, "-o", "new.toml", "--json", cwd=tmp_path)
    result, new = json.loads(done.stdout), dl.load(tmp_path / "new.toml")
    assert (done.returncode, result["met"], result["missed"]) == (1, False, ["mean"])
    assert "not met" in done.stderr
    assert dl.solve(new)["turns"].mean() == pytest.approx(result["after"]["mean"])
    assert result["after"]["mean"] < 0.7 * result["before"]["mean"]
    check_printable(new, SMALL, 5)


def test_it_says_why_targets_are_out_of_reach(hasty):
    assert "cannot be below the median" in str(dl.design(SMALL, median=20, p99=10, rng=1))
    assert "no jump that may be moved" in str(dl.design(SMALL, mean=5, keep="ladders,chutes"))
    assert "no jump that may be moved" in str(dl.design(dl.board(squares=20), mean=5))
    assert list(contradictions({"mean": 30, "median": 20, "std": 5}))


def test_real_games_are_never_called_contradictory():
    for game in (SMALL, CLASSIC, dl.board(squares=1, finish="pass"), dl.board(squares=2, die="d2")):
        turns = dl.solve(game)["turns"]
        assert not list(contradictions({name: figure(turns, name) for name in FIGURES}))


def test_a_long_game_is_never_made_by_trapping_tokens(hasty):
    found = dl.design(SMALL.replace(die="d2"), mean=3000, rng=1)
    assert dl.solve(found.game).finishes == 1


def test_it_reports_progress_and_can_be_stopped():
    ticks = []
    with listening(lambda task, *_: ticks.append(task)):
        dl.design(SMALL, mean=9, rng=1)
    assert ticks.count("Trying boards") > 100
    with pytest.raises(TooSlow), work_limit(0.05):
        dl.design(CLASSIC, mean=2, rng=1)


def test_rows_are_those_that_are_drawn():
    assert all(row_length(squares) == BoardLayout.of(squares).columns for squares in range(1, 901))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give a target"),
        (["--mean", "0"], "more than 0"),
        (["--mean", "nan"], "must be a number"),
        (["--median", "20.5"], "whole number"),
        (["--minutes", "15"], "--seconds-per-turn"),
        (["--minutes", "15", "--mean", "20", "--seconds-per-turn", "5"], "Give one of them"),
        (["--mean", "25", "--keep", "29"], "no jump '29' to keep"),
        (["--mean", "25", "-o", "new.csv"], r"\.toml"),
        (["--mean", "25", "-o", "nowhere/new.toml"], "folder"),
        (["--mean", "25", "--set", "squares=5000"], "boards to print"),
        (["--mean", "25", "--set", "die=d5000"], "smaller die"),
    ],
)
def test_bad_input(flags, message):
    with pytest.raises(dl.GameError, match=message):
        cli("design", "chutes-and-ladders", *flags)


def test_boards_that_cannot_be_designed(tmp_path):
    with pytest.raises(dl.GameError, match="has no jumps"):
        dl.design(dl.load("drop-dead"), mean=5)
    with pytest.raises(dl.GameError, match="no room"):
        dl.design(dl.board({2: 1, 3: 1, 4: 1, 5: 1, 6: 1}, squares=9), mean=5)
    (path,) = dl.export(SMALL, tmp_path / "mine.toml")
    with pytest.raises(dl.GameError, match="would lose the board"):
        cli("design", path, "--mean", 9, "-o", path)


@pytest.mark.parametrize("seed", range(4))
def test_no_jump_grows_beyond_the_longest_without_need(seed):
    found = dl.design(CLASSIC, minutes=15, players=4, seconds_per_turn=10, rng=seed)
    assert found.met
    assert max(abs(end - origin) for origin, end in found.game.board.jumps.items()) <= 87 - 24
