"""A pytest plugin: the workbench's browser tests are run against the built site, in place of `dumbluck serve`."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hosting import hosting

pytest.register_assert_rewrite("chromium")
from chromium import launched, watched  # noqa: E402

SITE = Path(os.environ.get("SITE", "build/site")).resolve()
HERE = Path(__file__).parent


def pytest_collection_modifyitems(items):
    def is_for_any_transport(item):
        uses = set(item.fixturenames)
        return "address" in uses and uses & {"browser", "visitor"} and not item.get_closest_marker("served")

    items[:] = [item for item in items if item.path.is_relative_to(HERE) or is_for_any_transport(item)]


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    def address():
        with hosting(SITE) as host:
            yield host.address

    if fixturedef.argname == "address":  # a plugin's own fixture would give way to that of tests/web
        fixturedef.func = address


@pytest.fixture(scope="session")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def host():
    """One that a test may meddle with."""
    with hosting(SITE) as host:
        yield host


@pytest.fixture
def context(browser):
    """For pages that are not watched, since their consoles will rightly complain."""
    with closing(browser.new_context()) as context:
        yield context


@pytest.fixture
def reader(browser, host):
    """Opens the site in a browser that has never seen it."""
    with ExitStack() as pages:

        def reader(fragment="", **options):
            page = pages.enter_context(watched(browser, host.address, **options))
            page.goto(f"{host.address}#{fragment}")
            return page

        yield reader
