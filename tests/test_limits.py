"""Limits on work hold, and the advice that comes with them works."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from slow import close
from support import cli, cli_json, run

import dumbluck as dl
from dumbluck._answers.solution import solution_of
from dumbluck._base.budget import listening, work_limit
from dumbluck._base.errors import TooSlow
from dumbluck._model import search
from dumbluck._runtime import platform as memory

MARTINGALE = """
import dumbluck as dl

wheel = dl.Die({"red": 18, "other": 19})

def rule(state, move):
    cash, bet = state
    bet = min(bet, cash)
    move.count("wagered", bet)
    cash, bet = (cash + bet, 1) if move.roll(wheel) == "red" else (cash - bet, 2 * bet)
    return move.end() if cash in (0, 355) else (cash, bet)

game = dl.Game(rule, start=(255, 1))
"""
CLASSIC = dl.load("chutes-and-ladders")


def test_a_counter_with_many_amounts_gets_its_mean_and_spread(tmp_path):
    (tmp_path / "martingale.py").write_text(MARTINGALE)
    levels = []
    with listening(lambda task, *_: levels.append(task == "Working out wagered")):
        figures = cli_json("stats", tmp_path / "martingale.py", "--counter", "wagered")["counters"]["wagered"]
    assert figures["mean"] == close(875.4063495, 1e-9) and "too long" in figures["missing"]
    assert sum(levels) < 5000  # each takes a millisecond


@pytest.mark.parametrize("players", [4, 40, 100])
@pytest.mark.slow
def test_a_match_that_is_plainly_too_big_is_not_explored(players):
    states = [0]
    with (
        listening(lambda task, done, total: states.append(done)),
        pytest.raises(dl.GameError, match="more than 5,000,000 states"),
    ):
        dl.match(CLASSIC.replace(bump=True), players)
    assert max(states) < 1000


def test_many_players_who_move_in_step_are_few_states():
    assert dl.match(dl.board(squares=30, die=[1], bump=True, enter_on=[1], at=29), 40).wins[0] == 1


@pytest.mark.slow
def test_wide_states_count_towards_the_limit(monkeypatch):
    def rule(state, move):
        square = state[0] + move.roll(dl.Die(6))
        return move.end() if square >= 150_000 else (square,) * 40

    monkeypatch.setattr(search, "FEWEST_WORDS", 0)
    with pytest.raises(dl.GameError, match=r"states of 4\d numbers each"):
        dl.paths(dl.Game(rule, start=(0,) * 40), max_states=200_000)


def test_work_is_counted_and_not_timed():
    def reached():
        ticks = []
        with listening(lambda *tick: ticks.append(tick)), pytest.raises(TooSlow), work_limit(0.1):
            dl.solve(dl.load("pig"))
        return ticks

    assert reached() == reached() != []


def refusal(*words):
    with pytest.raises(dl.GameError) as caught:
        cli(*words)
    return str(caught.value)


@pytest.mark.parametrize(
    "line",
    [
        "stats chutes-and-ladders --max-states 10 --counter 'ladder_*' --set die=d8",
        "stats chutes-and-ladders --given 'chutes - ladders > 0 and spins - stays > 3000 and face_1 > face_2'",
        "stats chutes-and-ladders --set squares=9000 --max-states 100",
        "odds goose seat_1 --given 'turns < 50' --max-states 100 --fractions",
        "odds pig 'turns > 9000 and rolls > 9000' --set goal=20",
        "match chutes-and-ladders --players 5 --set bump=true --set cheat=0.1 --seat 2:at=50",
    ],
)
def test_each_suggested_command_runs(line):
    suggested = re.search(r"Simulate it instead: dumbluck (.*) -n 1e\d$", refusal(*shlex.split(line)))
    # The rare condition is there to be too big, and no few games would meet it.
    words = [word.replace("> 3000", "> 3") for word in shlex.split(suggested[1])]
    assert cli_json(*words, "-n", 200, "--seed", 1)["method"] == "simulated"


@pytest.mark.parametrize(
    "line",
    [
        "stats chutes-and-ladders --set squares=50000000",  # no game would finish
        "match chutes-and-ladders --set squares=30 --set jumps="
        + ",".join(f"{n}:0" for n in range(1, 29) if n % 4)
        + " --set die=4 --set weights=999,999,999,1",
    ],
)
def test_a_simulation_that_would_not_work_is_not_suggested(line):
    assert "imulate it" not in refusal(*shlex.split(line))


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", ["odds pig win", "match ur --set pieces=7 --policy 2:greedy", "match pig --to-win"]
)
def test_a_game_with_open_choices_is_simulated_with_a_policy(line):
    said = refusal(*shlex.split(line), "--max-states", 100)
    suggested = re.search(r"best choices are unknown.*: dumbluck (.* --policy )bot -n 1e\d$", said)
    assert (
        cli_json(*shlex.split(suggested[1]), "bot(effort=0.001)", "-n", 20, "--seed", 1)["method"]
        == "simulated"
    )


@pytest.mark.slow
def test_a_rule_that_compiles_has_a_higher_limit(monkeypatch):
    monkeypatch.setattr(search, "MAX_STATES", 30_000)
    monkeypatch.setattr(search, "MAX_COMPILED_STATES", 60_000)
    with pytest.raises(dl.GameError, match="more than 60,000 states"):
        solution_of(dl.load("goose", players=3), None)
    assert dl.solve(dl.load("goose", players=3)).outcomes["seat_1"] == close(0.345959804736)  # without edges
    with pytest.raises(dl.GameError, match="more than 30,000 states"):
        dl.solve(dl.load("goose", players=3), max_states=30_000)


MACHINE = {"proc/meminfo": "MemTotal: 9000000 kB\nMemAvailable: 8000000 kB\nSwapFree: 0 kB\n"}


def lay_out(root, files, monkeypatch):
    monkeypatch.setattr(memory, "ROOT", root)
    for name, text in (MACHINE | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("files", "spare"),
    [
        ({}, 8_192_000_000),
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, 8_192_000_000),
        (
            {
                "proc/self/cgroup": "0::/pod/box\n",
                "sys/fs/cgroup/pod/box/memory.max": "max\n",
                "sys/fs/cgroup/pod/memory.max": "1000\n",
                "sys/fs/cgroup/pod/memory.current": "700\n",
                "sys/fs/cgroup/pod/memory.stat": "anon 500\nfile 200\n",
            },
            500,
        ),
        (
            {
                "proc/self/cgroup": "5:cpu:/\n4:memory:/as/the/host/knows/it\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
                "sys/fs/cgroup/memory/memory.usage_in_bytes": "700\n",
                "sys/fs/cgroup/memory/memory.stat": "total_cache 100\n",
            },
            400,
        ),
    ],
)
def test_spare_memory_is_within_a_containers_limit(files, spare, tmp_path, monkeypatch):
    lay_out(tmp_path, files, monkeypatch)
    assert memory.spare_memory() == spare


@pytest.mark.slow
def test_a_game_that_memory_will_not_hold_is_refused_early(tmp_path, monkeypatch):
    lay_out(tmp_path, {"proc/meminfo": "MemAvailable: 60000 kB\nSwapFree: 0 kB\n"}, monkeypatch)
    states = []
    with listening(lambda task, done, total: states.append(done)):
        said = refusal("match", "goose", "--players", 5, "--max-states", "1e9")
    assert re.search(r"the memory that is free, is 1,\d00,000\. .*Simulate it instead", said)
    assert max(states) < 500_000
    with pytest.raises(dl.GameError, match=r"not enough memory.* 0.061 GB is free\."):
        solution_of(dl.load("goose", players=5), 10**9)


def without_remedies(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "remedy":
            node.args = []
    return ast.unparse(tree)


def test_the_library_speaks_of_arguments_and_the_command_line_of_flags():
    with pytest.raises(dl.GameError, match=r"\(`max_states=`\)\."):
        dl.solve(CLASSIC, max_states=10)
    assert "answer (--max-states). Simulate" in run("stats", "craps", "--max-states", 2).stderr
    assert (
        "Use --set bump=true, not --seat."
        in run("match", "chutes-and-ladders", "--seat", "2:bump=true").stderr
    )
    sources = [*Path(dl.__file__).parent.glob("_*/**/*.py")]
    below = [path for path in sources if not {"_cli", "_views", "_workbench", "_server"} & {*path.parts}]
    assert len(below) > 50
    # A flag stands only in a Remedy, beside its spelling in Python, or in a command for Dask.
    with_flags = {
        path.stem
        for path in below
        if re.search(r"""[ ("']--(?!host|dashboard)[a-z]""", without_remedies(path.read_text("utf-8")))
    }
    assert with_flags == {"errors"}
