"""The server itself: its guard, its limits, and its workers."""

import http.client
import json
import signal
import socket
import sys
import time
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from serving import serving
from support import cli, run

import dumbluck as dl

CLASSIC = {"game": "chutes-and-ladders"}

SLOW = '''
import os, pathlib, time
import dumbluck as dl

def game(mood: str = "quick"):
    """A toss."""
    if mood == "slow":
        pathlib.Path(__file__).with_name("busy").write_text(str(os.getpid()))
        time.sleep(600)
    if mood == "crash":
        os._exit(1)
    print("a rule may print")

    def rule(state, move):
        move.count("score", move.roll(dl.Die(6)))
        return move.end()

    return dl.Game(rule, start=0, counters=["score"])
'''


def send(address, path, method="POST", **options):
    return httpx.request(method, address + path, trust_env=False, timeout=60, **options)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "127.0.0.1.elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_foreign_headers_are_refused(address, headers):
    assert send(address, "", "GET", headers=headers).status_code == 403
    assert send(address, "job/figures", json=CLASSIC, headers=headers).status_code == 403


def test_its_own_page_is_answered(address):
    host = f"localhost:{urlsplit(address).port}"
    answer = send(address, "job/figures", json=CLASSIC, headers={"Host": host, "Origin": f"http://{host}"})
    assert answer.json()["figures"]["summary"] == "Spins: 39.6 on average."
    assert "default-src 'self'" in send(address, "", "GET").headers["content-security-policy"]


def test_bad_requests(address):
    as_json = {"Content-Type": "application/json"}
    assert send(address, "job/figures", content=json.dumps(CLASSIC)).status_code == 415
    assert send(address, "job/figures", content="{", headers=as_json).status_code == 400
    assert send(address, "job/figures", json={"game": 5}).status_code == 400
    assert send(address, "job/open", json={"data": "x" * 3_000_001}).status_code == 413
    assert send(address, "job/nothing", json={}).status_code == 404
    assert send(address, "static/app.py", "GET").status_code == 404
    assert "Unknown game" in send(address, "job/figures", json={}).json()["problem"]["message"]


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(dl.GameError, match=r'pip install "dumbluck\[web\]"'):
        cli("serve", "--no-browser", "--port", 0)


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--no-browser", "--port", port := taken.getsockname()[1])
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Port {port} is in use") and "--port" in done.stderr


@pytest.mark.slow
def test_a_slow_job_holds_nothing_up_and_can_be_stopped(tmp_path):
    (tmp_path / "toss.py").write_text(SLOW)

    def start_slow_job():
        (busy := tmp_path / "busy").write_text("")
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        state = json.dumps({"game": "local", "set.mood": "slow"})
        connection.request("POST", "/job/figures", state, {"Content-Type": "application/json"})
        return connection, psutil.Process(int(eventually(busy.read_text)))

    def figures(**state):
        return send(address, "job/figures", json={"game": "local"} | state).json()

    with serving(tmp_path / "toss.py") as (address, process):
        connection, worker = start_slow_job()
        listening = [
            c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"] and worker.pid != process.pid
        assert figures()["figures"]["summary"] == "Score: 3.5 on average."
        connection.close()
        eventually(lambda: not worker.is_running())

        assert "stopped short" in figures(**{"set.mood": "crash"})["problem"]["message"]
        assert figures()["figures"]

        connection, worker = start_slow_job()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        connection.close()
