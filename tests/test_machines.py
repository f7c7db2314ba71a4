"""Being told to end, a compiler that will not load, and other systems. Windows and macOS are only imitated here."""

import re
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from support import ENVIRONMENT, cli, run_line

import dumbluck as dl

# Neither a table nor the compiler takes this rule, so it is played by worker processes.
SLOW = """import multiprocessing, os, pathlib, time, dumbluck as dl
def rule(seen, move):
    if multiprocessing.current_process().name != "MainProcess":
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(300)
    move.count("rolls")
    face = move.roll(dl.Die(30))
    return move.end() if face in seen else seen | {face}
game = dl.Game(rule, start=frozenset(), counters=["rolls"])
"""
SIMULATE = "import dumbluck as dl; dl.simulate(dl.load('slow.py'), 20_000, workers=2)"
PROGRAMS = {
    "command": ["-m", "dumbluck", "simulate", "slow.py", "-n", "2e4", "--workers", "2", "--records", "r.csv"],
    "library": ["-c", SIMULATE],
}


def python(script, *words, **options):
    command = [sys.executable, "-c", script, *words]
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=200, **options)


def until(condition):
    for _ in range(400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "ending"), [("command", "SIGTERM"), ("library", "SIGHUP"), ("library", "SIGKILL")]
)
def test_nothing_outlives_a_simulation(program, ending, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    command = ["env", "--default-signal", sys.executable, *PROGRAMS[program]]
    parent, children = psutil.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE), []
    try:
        until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        children = parent.children(recursive=True)
        parent.send_signal(signal.Signals[ending])
        said = parent.communicate(timeout=10)[1]
        until(lambda: not any(map(is_running, children)))
    finally:
        for process in filter(is_running, [parent, *children]):
            process.kill()
    assert parent.returncode == -signal.Signals[ending]
    assert ending == "SIGKILL" or not re.search(b"Error|Traceback|leaked", said)
    assert not list(tmp_path.glob("*.csv")) + list(tmp_path.glob(".*"))


def test_a_programs_own_handler_is_left_alone(tmp_path):
    def own(number, frame):
        pass

    for handler in (own, signal.SIG_DFL):
        before = signal.signal(signal.SIGTERM, handler)
        dl.simulate(dl.load("craps"), 10, records=tmp_path / "r.csv")
        assert signal.signal(signal.SIGTERM, before) is handler


@pytest.mark.slow
def test_a_compiler_that_cannot_be_loaded_is_done_without():
    script = """import ctypes, sys, warnings
def refuse(name, *more, load=ctypes.CDLL, **options):
    if "llvmlite" in str(name):
        print("refused", file=sys.stderr)
        raise OSError("wrong ELF class")
    return load(name, *more, **options)
ctypes.CDLL = refuse
warnings.filterwarnings("ignore", ".*does not compile")
import dumbluck as dl
print(dl.simulate(dl.load("drop-dead"), 10**6, rng=1)["score"].mean())
print(dl.solve(dl.board(squares=20_000, finish="pass"))["spins"].mean())
print(dl.match(dl.load("goose"), 3, games=3000, rng=1, workers=1).games)"""
    done = python(script)
    assert set(done.stderr.split()) == {"refused"}
    assert list(map(float, done.stdout.split())) == pytest.approx(
        [837242 / 52117, 20_000 / 3.5, 3000], rel=0.01
    )


def test_free_memory_is_known_without_linux(tmp_path, monkeypatch):
    monkeypatch.setattr("dumbluck._runtime.platform.ROOT", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64e9, available=40e6))
    with pytest.raises(dl.GameError, match=r"not enough memory.* 0.04 GB is free"):
        dl.solve(dl.load("goose", players=3))


@pytest.mark.parametrize(("error", "code"), [("EINVAL", 0), ("ENOSPC", 2)])
def test_a_closed_pipe_as_windows_reports_it(error, code):
    script = f"""import errno, os
class Closed:
    encoding = "utf-8"
    def isatty(self): return False
    def write(self, text): raise OSError(errno.{error}, "No.")
os.fdopen = lambda *_, **__: Closed()
from dumbluck._cli import main
main()"""
    done = python(script, "list")
    assert (done.returncode, bool(done.stderr)) == (code, bool(code))


def suggested(*words):
    with pytest.raises(dl.GameError) as refusal:
        cli(*words, "--max-states", 5)
    return re.search("dumbluck .*", str(refusal.value))[0]


def test_a_suggested_command_has_quotes_that_every_shell_takes():
    line = suggested("odds", "chutes-and-ladders", "chutes != 2 and spins > 9", "--set", "add=3:9,5:7")
    assert ' "chutes != 2 and spins > 9" ' in line and ' "add=3:9,5:7" ' in line


@pytest.mark.parametrize(
    "name", ["Ann's b", "a&b", "$HOME", "a`id`", 'a "b"', "a\\b", "a\\\\b", "a!b", "~a", "a*", "é", "50%"]
)
def test_a_suggested_command_runs_as_it_is_printed(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dl.export(dl.board(squares=9), tmp_path / f"{name}.toml")
    line = suggested("stats", f"{name}.toml")
    assert run_line(f"set -H -o history\nprintf '%s\\n' {line}").stdout.split("\n")[2] == f"{name}.toml"


@pytest.mark.parametrize(
    ("name", "typed"),
    [(r"C:\my games\b", r'"C:\my games\b.toml"'), (r"\\pc\b$", r'"\\pc\b$.toml"'), ('a"&b', '"a""&b.toml"')],
)
def test_a_suggested_command_on_windows(name, typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dumbluck._base.output.sys", SimpleNamespace(platform="win32"))
    dl.export(dl.board(squares=9), f"{name}.toml")
    assert f" {typed} " in suggested("stats", f"{name}.toml")
