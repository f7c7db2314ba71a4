"""The catalogue against its figures, which were computed without dumbluck. Published ones are credited."""

from fractions import Fraction
from functools import cache

import pytest
from support import cli, cli_json

import dumbluck as dl

SOLO = ["hi-ho-cherry-o", "candy-land", "craps", "yahtzee", "pig", "shut-the-box", "first-orchard"]


@cache
def solved(name, **settings):
    return dl.solve(dl.load(name, **settings))


def close(value):
    return pytest.approx(value, rel=1e-11)


def test_hi_ho_cherry_o():
    assert solved("hi-ho-cherry-o")["spins"].mean(fraction=True) == Fraction(494813746, 31313403)
    assert dl.match(dl.load("hi-ho-cherry-o"), players=2).wins[0] == close(0.518720469382)


def test_candy_land():
    turns = solved("candy-land")["turns"]  # Rusin gives 39.2 and 32
    assert (turns.mean(), turns.median()) == (close(39.161086953677), 32)


def test_left_center_right():
    three = solved("left-center-right")
    assert three["turns"].mean() == close(18.863028485351)
    assert dict(three.outcomes) == close(
        {"seat_1": 0.306843014247, "seat_2": 0.328018729743, "seat_3": 0.365138256010}
    )
    assert list(dl.match(three.game, players=3).wins) == close(list(three.outcomes.values()))


def test_left_center_right_for_five():
    assert dl.solve(dl.load("left-center-right", players=5))["turns"].mean() == close(49.934824634720)


def test_craps():
    assert solved("craps").probability("win", fraction=True) == Fraction(244, 495)
    assert solved("craps")["rolls"].mean(fraction=True) == Fraction(557, 165)


def test_yahtzee():
    assert solved("yahtzee")["rolls"].mean(fraction=True) == Fraction(191283, 17248)
    in_three = solved("yahtzee").probability("rolls <= 3", fraction=True)
    assert in_three == Fraction(347897, 7558272)  # OEIS A096256


def test_pig():
    assert solved("pig")["turns"].mean() == close(12.545232351955)
    assert solved("pig", hold_at=20)["turns"].mean() == close(12.636769490453)


def test_shut_the_box():
    chance = solved("shut-the-box").probability("win", fraction=True)
    assert chance == Fraction(466473281, 6530347008)  # Durango Bill gives 7.1432%
    assert solved("shut-the-box").probability("left == 0") == close(float(chance))


@pytest.mark.parametrize(
    ("attackers", "defenders", "chance"),
    [(1, 1, 0.416667), (2, 1, 0.754244), (3, 1, 0.916375), (10, 10, 0.567593)],
)
def test_risk(attackers, defenders, chance):
    assert round(solved("risk", attackers=attackers, defenders=defenders).outcomes["win"], 6) == chance


def test_first_orchard():
    assert solved("first-orchard").outcomes["win"] == close(0.768496932619)
    assert solved("first-orchard", raven=5).outcomes["win"] == close(0.631357306601)


def test_farkle():
    assert solved("farkle")["score"].mean() == close(446.57144034373)


@pytest.mark.parametrize(("pieces", "first"), [(1, 0.530049839525), (2, 0.518572907496)])
def test_ur(pieces, first):
    outcomes = solved("ur", pieces=pieces).outcomes  # with two pieces, RoyalUr.net's table has 0.51858
    assert dict(outcomes) == close({"seat_1": first, "seat_2": 1 - first})


@pytest.mark.parametrize(("hands", "net"), [(1, -0.010867422745406), (2, -0.005703880122736)])
@pytest.mark.slow
def test_blackjack(hands, net):
    assert solved("blackjack", hands=hands)["net"].mean() == close(net)


@pytest.mark.slow
def test_the_familiar_card_of_blackjack():
    card = " ".join(cli("strategy", "blackjack").split())
    assert "hard 12 H H St St St H H H H H" in card
    assert "pair 8" + " Sp" * 10 in card


@pytest.mark.slow
def test_the_rules_of_thumb_are_worse_than_the_best_play_and_better_than_none():
    def farkle(policy):
        return cli_json("stats", "farkle", "--set", "cap=400", "--means", *policy)["counters"]["score"][
            "mean"
        ]

    assert farkle(["--policy", "random"]) < farkle(["--policy", "bank_at_300"]) < farkle([])
    played = cli_json("match", "ur", "--policy", "1:random", "--policy", "2:greedy", "-n", 1000, "--seed", 1)
    assert played["wins"][1] > 0.55


def test_settings_on_games_small_enough_to_work_out():
    assert solved("hi-ho-cherry-o", cherries=1)["spins"].mean() == close(7 / 4)
    assert solved("yahtzee", dice=2)["rolls"].mean() == close(6)
    assert solved("pig", goal=2)["turns"].mean() == close(6 / 5)
    # A 2 leaves tile 1, which two dice cannot make, so only a 3 wins.
    assert solved("shut-the-box", tiles=2).outcomes["win"] == close(2 / 36)


@pytest.mark.parametrize(
    ("name", "rolls", "choices", "outcome", "counters"),
    [
        ("hi-ho-cherry-o", "1,dog,4,spill,4,4,bird,4", None, "win", {"spins": 8}),
        ("candy-land", "picture 104,double red,double red,double red", None, "win", {"turns": 4}),
        ("craps", "4,11,2,7", None, "lose", {"rolls": 4, "net": -1, "staked": 1}),
        ("yahtzee", "2,2,1,3,4, 5,5,5, 5,5", None, "win", {"rolls": 3}),
        ("shut-the-box", "9,2,2", "4+5", "lose", {"rolls": 3, "left": 34}),
        ("farkle", "1,1,1,2,3,5, 1,5, 2,3,3,4,6,6", "1+1+1+5,roll,1+5,roll", "farkle", {"score": 0}),
        ("blackjack", "5,6,6, 10, 10, 10", "double", "win", {"net": 2, "staked": 2}),
        ("blackjack", "10,11,5", None, "win", {"net": 1.5, "staked": 1}),
        ("ur", "4,4,4, 4,4,4, 0, 3", None, "seat_2", {"turns": 4}),
        ("first-orchard", "red,basket" + ",raven" * 6, "blue", "lose", {"rolls": 8}),
        (
            "left-center-right",
            "left,center,center,center,center,center,dot,dot,dot,left",
            None,
            "seat_3",
            {"turns": 5},
        ),
    ],
)
def test_a_game_from_the_table(name, rolls, choices, outcome, counters):
    smaller = {"ur": {"pieces": 1}, "farkle": {"cap": 1500}, "blackjack": {"hands": 1}}
    played = dl.play(dl.load(name, **smaller.get(name, {})), rolls=rolls, choices=choices)
    assert (played.outcome, dict(played.counters)) == (outcome, counters)


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("hi-ho-cherry-o", "cherries", 0),
        ("left-center-right", "players", 1),
        ("yahtzee", "dice", 0),
        ("pig", "goal", 0),
        ("pig", "hold_at", -1),
        ("pig", "hold_at", "soon"),
        ("shut-the-box", "tiles", 13),
        ("ur", "pieces", 0),
        ("blackjack", "hands", 0),
        ("farkle", "cap", 0),
        ("first-orchard", "raven", 0),
        ("first-orchard", "raven", 2.5),
    ],
)
def test_a_bad_setting_is_named(name, setting, value):
    with pytest.raises(dl.GameError, match=f"^{setting} must be"):
        dl.load(name, **{setting: value})


@pytest.mark.parametrize("name", [*SOLO, "left-center-right", "farkle", "ur", "blackjack", "risk"])
def test_rules_and_settings_are_explained(name):
    listed = cli_json("list", name)
    assert len(listed["rules"]) > 80
    assert {setting["name"] for setting in listed["form"] if setting["help"]} == set(dl.load(name).settings)


@pytest.mark.parametrize("name", SOLO)
def test_match_works(name):
    small = {"pig": {"goal": 20}, "shut-the-box": {"tiles": 6}, "first-orchard": {"raven": 2}}
    result = dl.match(dl.load(name, **small.get(name, {})), players=2)
    assert sum(result.wins) + result.tie + result.nobody == close(1)
    assert result.wins[0] >= result.wins[1] - 1e-12 > 0


def test_strategy_is_in_the_words_of_the_game():
    assert "banked" in cli("strategy", "pig", "--set", "goal=50")
    assert "Tiles to shut for a throw of" in cli("strategy", "shut-the-box", "--set", "tiles=5")
