"""The rules of `yahtzee-card`, box by box. The whole game's mean is checked in the benchmarks."""

import pytest
from slow import close
from support import cli_json

import dumbluck as dl

GAME = dl.load("yahtzee-card")


def filled(position):
    """Return each box on offer at a position with no rerolls left, and what it scores."""
    game, offered = GAME.starting_at(f"{position},rerolls=0"), []

    def points(box):
        def take(choice):
            if choice.about != "Box":
                return choice.options[0]
            offered.extend(choice.options * (choice.state == game.start and not offered))
            return box if box in choice.options else choice.options[0]

        return dl.solve(game.with_policy(take).stopped_after(1))["score"].mean()

    first = points(None)
    return {box: points(box) for box in offered} or first


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dice", "scores"),
    [
        (23332, {"threes": 9, "three_alike": 13, "full_house": 25, "chance": 13}),
        (66616, {"three_alike": 25, "four_alike": 25, "chance": 25}),
        (34561, {"threes": 3, "small_straight": 30, "chance": 19}),
        (23456, {"threes": 3, "small_straight": 30, "large_straight": 40, "chance": 20}),
        (12356, {"threes": 3, "chance": 17}),
        (44444, {"three_alike": 20, "four_alike": 20, "yahtzee": 50, "chance": 20}),
    ],
)
def test_what_each_box_scores(dice, scores):
    boxes = "threes,three_alike,four_alike,full_house,small_straight,large_straight,yahtzee,chance"
    assert filled(f"open={{{boxes}}},dice={dice}") == dict.fromkeys(boxes.split(","), 0) | scores


@pytest.mark.parametrize(
    ("position", "scores"),
    [
        ("open={fours,chance},yahtzee=true", 120),  # its own box is forced
        ("open={ones,full_house,large_straight},yahtzee=true", {"full_house": 125, "large_straight": 140}),
        ("open={ones,small_straight,chance}", {"small_straight": 30, "chance": 20}),  # no bonus after a 0
        ("open={ones,twos},yahtzee=true", {"ones": 100, "twos": 100}),
        ("open={fours,yahtzee},upper=43", {"fours": 55, "yahtzee": 50}),
        ("open={fours,yahtzee},upper=42", {"fours": 20, "yahtzee": 50}),
        ("open={fours,yahtzee},upper=63", {"fours": 20, "yahtzee": 50}),
    ],
)
def test_jokers_and_bonuses(position, scores):
    assert filled(f"{position},dice=44444") == scores


@pytest.mark.parametrize("position", ["dice=2346", "dice=23467", "dice=-23466", "dice=123456", "rerolls=3"])
def test_dice_that_cannot_be_are_refused(position):
    with pytest.raises(dl.GameError, match=r"(dice|rerolls) must be"):
        GAME.starting_at(position)


@pytest.mark.slow
def test_advice_for_the_dice_on_the_table():
    advice = cli_json("strategy", "yahtzee-card", "--from", "open={chance},dice=13456,rerolls=1")["here"][0]
    assert (advice["best"], max(advice["values"])) == ([4, 5, 6], close(15 + 2 * 3.5))


@pytest.mark.slow
def test_the_upper_section_alone():
    found = cli_json("stats", "yahtzee-card", "--set", "boxes=6", "--means")
    assert found["counters"]["score"]["mean"] == close(71.951530, 1e-8)
