"""The page speaks the words of the game table."""

import re

import pytest
from browsing import centre, enter, jumps, settled
from chromium import PHONE
from playwright.sync_api import expect

import dumbluck as dl
from dumbluck._base.errors import changed, in_workbench
from dumbluck._workbench.narration import labels_of


@pytest.mark.parametrize("game", ["risk", "left-center-right", "monopoly", "snakes-and-ladders"])
def test_no_programmers_words_are_shown(visit, game):
    page = settled(visit(f"game={game}"))
    expect(page.locator("#headline .headline")).to_be_visible()
    shown = page.inner_text("#figures") + page.inner_text("#rules")
    assert not re.findall(r"\w_\w|\w=\w|\bd6\b|chute", shown)


def test_a_board_of_snakes_says_snakes_in_its_answers(visit):
    page = settled(visit("game=snakes-and-ladders&tool=design&target=30"))
    page.get_by_role("button", name="Propose a board").click()
    expect(page.locator("#proposal table").first).to_be_visible()
    assert "chute" not in page.inner_text("main")


def test_advice_is_in_the_pages_own_terms_and_stands_apart_from_the_warning(visit):
    page = settled(visit("game=board&set.squares=30&jumps=13:2"))
    enter(page.get_by_role("textbox", name="special"), "13:miss")
    expect(page.locator("#stale")).to_have_text(
        re.compile(r"Keep one of them\. The figures below are out of date\.$")
    )
    assert in_workbench(changed({"bump": False})) == "“bump” unticked"
    assert "Spin 1 to 6 twice and add." in str(dl.board({}, squares=9, die="2d6"))


def test_a_finger_on_a_square_does_not_select_the_ladder_that_crosses_it(visit):
    page = settled(visit("game=board&jumps=1:21", **PHONE))
    page.touchscreen.tap(*centre(page, 20))
    page.locator("#square select").select_option(index=1)
    expect(page.locator("#delete")).to_be_disabled()
    assert jumps(page) == "1:21" and "set.special=20" in page.url


@pytest.mark.served
def test_a_table_whose_distribution_is_slow_still_gets_a_chart(visit):
    page = visit("game=goose&players=3")
    expect(page.locator("#distribution svg")).to_be_visible(timeout=60_000)
    expect(page.locator("#headline")).to_contain_text("simulated")
    page.get_by_role("button", name="Simulate games").click()
    expect(page.locator("#sample")).to_contain_text("The exact mean is")


def test_options_are_named_without_brackets_or_underscores_unless_two_would_clash():
    assert labels_of([(), (1,), (1, 3), "full_house"]) == ["none", "1", "1, 3", "full house"]
    assert labels_of(["a_b", "a b"]) == ["a_b", "a b"]
