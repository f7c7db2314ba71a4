"""A loop with no roll in it has its line named."""

import math
import time
import warnings

import pytest
from support import cli, run

import dumbluck as dl
from dumbluck._rules import watchdog

STUCK = """import dumbluck as dl
def climb(square):
    while square in (3, 4):
        for _ in range(20):
            pass
        square = 7 - square
    return square
def rule(turn, move):
    move.count("square", climb(move.roll(dl.Die(6))) if turn == 3 else 0)
    return move.end() if turn == 3 else turn + 1
game = dl.Game(rule, start=0, counters=["square"])
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    return tmp_path / "stuck.py"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 0.1)
    monkeypatch.setattr(watchdog, "INTERVAL", 0.02)


@pytest.fixture
def limited(impatient):
    watchdog.stop_after(0.2)
    with warnings.catch_warnings(action="ignore"):
        yield
    watchdog.stop_after(math.inf)


def test_a_long_loop_gets_one_note_and_goes_on(impatient):
    def rule(_, move):
        while not notes:
            pass
        return move.end("done")

    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        assert dl.solve(dl.Game(rule, start=0)).outcomes == {"done": 1}
    assert len(notes) == 1 and "(`while not notes:`): This loop has run" in str(notes[0].message)


@pytest.mark.parametrize(
    "command", [["stats"], ["simulate"], ["odds", "square > 1", "-n", 99], ["play", "-n", 30]]
)
def test_with_a_limit_as_in_the_workbench_it_is_an_error(command, file, limited):
    with pytest.raises(dl.GameError, match=r"stuck.py, line .*The loop at line 3 .*In state 3"):
        cli(command[0], file, *command[1:])


def test_a_loop_that_is_met_only_once_paths_are_merged(limited):
    die = dl.Die(6)

    def rule(_, move):
        total = sum(move.roll(die) for _ in range(12))
        while total == 72:
            move.choose(["wait"])
        return move.end()

    with pytest.raises(dl.GameError, match=r"The loop at line \d+ has run"):
        dl.solve(dl.Game(rule, start=0))


def test_a_loop_while_the_file_loads(tmp_path, limited):
    (tmp_path / "stuck.py").write_text("n = 1\nwhile n:\n    n = -n\n")
    with pytest.raises(dl.GameError, match="The loop at line 2 "):
        dl.load(tmp_path / "stuck.py")


@pytest.mark.slow
def test_a_rule_that_waits_without_working_gets_no_note(impatient, monkeypatch):
    monkeypatch.setattr(watchdog, "IDLE", 0.9)

    def rule(_, move):
        for _ in range(2):
            time.sleep(0.2)
        return move.end()

    with warnings.catch_warnings(action="error"):
        assert dl.play(dl.Game(rule, start=0), rng=1).finished


def test_the_thread_leaves_when_the_work_is_done():
    script = "import dumbluck as dl, threading\ndl.solve(dl.load('craps'))\n"
    script += "for one in threading.enumerate()[1:]: one.join()\nprint('alone')"
    assert run("-c", script, program="python").stdout == "alone\n"
