"""A rule that is sent by a link, in Firefox and WebKit, each with its own sandbox. `make test-browsers` runs this."""

import pytest
from in_other_browsers import visitor  # noqa: F401 (a fixture)
from links import link, scoring
from test_sandbox import REACHING, ways_out


@pytest.fixture(scope="module")
def address():
    """on_site.py fills it in."""


def test_it_waits_for_run_and_reaches_nothing(visitor, host):  # noqa: F811
    visitor.visit(link(scoring(7, REACHING.format(url=f"{host.address}way-out/rule"))))
    visitor.find("#held", "has not been run")
    visitor.find(".cm-content", "import js")
    visitor.click("#run")
    visitor.find("#summary", "Score: 7")
    visitor.find("#printed pre", "refused\n" * 5)  # WebKit grants `caches`, but one that is the frame's alone
    visitor.find("body", "Ready to work offline")
    assert len(names := visitor.send("execute/sync", script="return caches.keys()", args=[])) == 1
    assert "planted" not in names
    assert ways_out(host) == set()


def test_cancel_ends_an_endless_rule(visitor):  # noqa: F811
    visitor.visit(
        link(scoring("endless()", "def endless():\n    for _ in iter(int, 1): pass"))
    )  # no limit sees it
    visitor.click("#run")
    visitor.find("#busy", "dumbluck stats mygame.py")
    assert visitor.busy_cores() > 0.5
    visitor.click("#busy button", "Cancel")
    visitor.find("#stale", "Cancelled")
    assert any(visitor.busy_cores() < 0.2 for _ in range(30))
