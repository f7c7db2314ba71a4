"""The main jobs, in Firefox and in WebKit, which is Safari's engine.

`make test-browsers` runs this file, which needs firefox, geckodriver, WebKitWebDriver and xvfb-run on the PATH.
"""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from shutil import which

import httpx
import psutil
import pytest
from browsing import moved

import dumbluck as dl

# No name can be looked up, so it reaches only the workbench, whose address is a number.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
ENTER = "\ue007"


class Visitor:
    """As little of WebDriver as these tests need. Playwright drives only its own builds."""

    def __init__(self, client, address, driver):
        self.client, self.address, self.driver = client, address, driver

    def busy_cores(self):
        """How many the browser keeps at work, over the next second."""
        processes = self.driver.children(recursive=True)
        before = sum(one.cpu_times().user for one in processes)
        time.sleep(1)
        return sum(one.cpu_times().user for one in processes) - before

    def send(self, command, **body):
        answer = self.client.post(command, json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def visit(self, fragment):
        self.send("url", url="about:blank")
        self.send("url", url=f"{self.address}#{fragment}")

    def find(self, selector, text=""):
        """Waits until such an element is shown, with that text in it."""
        script = """const [selector, text] = arguments;
            const shown = [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
            return shown.find((one) => one.textContent.includes(text))"""
        for _ in range(600):
            if found := self.send("execute/sync", script=script, args=[selector, text]):
                return found
            time.sleep(0.1)
        page = self.send("execute/sync", script="return document.body.innerText", args=[])
        raise AssertionError(f"No {selector} with {text!r} in:\n{page}")

    def click(self, selector, text=""):
        self.send("element/{}/click".format(*self.find(selector, text).values()))

    def type(self, selector, text):
        self.send("element/{}/value".format(*self.find(selector).values()), text=text)

    def drag(self, square, to):
        cells = (self.find(f'[data-cell="{one}"] .ground') for one in (square, to))
        start, end = ({"type": "pointerMove", "origin": cell, "x": 0, "y": 0} for cell in cells)
        steps = [
            start,
            {"type": "pointerDown", "button": 0},
            end | {"duration": 100},
            {"type": "pointerUp", "button": 0},
        ]
        self.send("actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


def firefox(port):
    options = {"binary": str(Path(which("firefox")).resolve()), "prefs": OFFLINE}
    options["args"] = ["-headless", "--width=1280", "--height=1000"]
    return ["geckodriver", "--port", port, "--websocket-port", "0"], {"moz:firefoxOptions": options}


def webkit(port):
    return ["xvfb-run", "-a", "-s", "-screen 0 1280x1100x24", "WebKitWebDriver", f"--port={port}"], {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.fixture(scope="module", params=[firefox, webkit])
def visitor(request, address, tmp_path_factory):
    command, wanted = request.param(port := free_port())
    home = {"HOME": str(tmp_path_factory.mktemp("home")), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    patient = httpx.HTTPTransport(retries=8)  # until the driver listens
    with (
        subprocess.Popen(command, env=os.environ | home, start_new_session=True) as driver,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=120, transport=patient, trust_env=False
        ) as client,
    ):
        try:
            visitor = Visitor(client, address, psutil.Process(driver.pid))
            session = visitor.send("session", capabilities={"alwaysMatch": wanted})
            client.base_url = url = f"http://127.0.0.1:{port}/session/{session['sessionId']}"
            visitor.send("window/rect", width=1280, height=1000)
            yield visitor
            client.delete(url)
        finally:
            os.killpg(driver.pid, signal.SIGTERM)


def test_edit_undo_and_open(visitor, tmp_path):
    visitor.visit("game=chutes-and-ladders")
    visitor.find("#headline", "About 40 spins")
    visitor.drag(84, 54)
    visitor.find("#headline b", f"{dl.solve(moved(28, 54))['spins'].mean():.4g}")
    visitor.click("#undo")
    visitor.find("#headline b", "39.6")
    (file := tmp_path / "ours.toml").write_text("squares = 30\n[ladders]\n4 = 14\n")
    chooser = visitor.send("element", using="css selector", value="#file")
    visitor.send("element/{}/value".format(*chooser.values()), text=str(file))
    visitor.find("#headline b", f"{dl.solve(dl.board({4: 14}, squares=30))['spins'].mean():.4g}")


def test_ask_watch_and_dice(visitor):
    visitor.visit("game=chutes-and-ladders&players=2&tool=ask")
    visitor.find("#headline", "With 2 players")
    visitor.type("[name=question]", f"no chutes{ENTER}")
    visitor.find("#answer", "10.4459%")
    visitor.click("[name=tool][value=watch]")
    visitor.click("#play")
    visitor.find(".runner", "2")
    visitor.click("#skip")
    visitor.find(".strip", "Game over: seat")
    visitor.click("[name=tool][value=dice]")
    visitor.type("#dice", "4d6kh3")
    visitor.find("#throws td", "1.62%")


def test_play(visitor):
    visitor.visit("game=board&set.squares=9&jumps=1:5&set.die=1,1&set.optional_ladders=true&tool=play")
    visitor.click("#turn button", "decline")
    visitor.find("#verdict", "“decline” cost 4 turns.")
