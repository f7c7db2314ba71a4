"""What sampling says of a game's size: it refuses what is hopeless, and never what could be solved."""

import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import cli

import dumbluck as dl
from dumbluck._base.budget import listening
from dumbluck._model import monitor
from dumbluck._model.estimates import StateSample, sample_of
from dumbluck._model.search import EXPLORING

FIRST_TRIES = Path(__file__).parents[2] / "benchmarks" / "rules" / "first_tries"
d6, d20 = dl.Die(6), dl.Die(20)


def scattered(rng):
    """100,000 states, each as likely as any other at every move."""
    return lambda places: rng.integers(1, 100_000, len(places))


def dealt(rng):
    """1,000 deals, each of which then plays itself for 100 moves. So games meet seldom, and then stay together."""

    def step(places):
        onward = np.where(places % 100 == 99, -1, places + 1)
        return np.where(places, onward, 100 * rng.integers(1, 1000, len(places)))

    return step


def funnelled(rng):
    """40 moves among 2,000 states each, and then 60 among 100 each: most games end much alike."""

    def step(places):
        move = places // 2000 + 1
        onward = 2000 * move + rng.integers(0, np.where(move <= 40, 2000, 100))
        return np.where(move > 100, -1, onward)

    return step


def test_a_wide_middle_is_not_hidden_by_a_narrow_ending():
    sample = StateSample(funnelled(np.random.default_rng(0)), 4)
    assert sample.exceeds(15_000, math.inf)
    assert sample.sure < 86_000


@pytest.mark.parametrize("game", [scattered, dealt, funnelled])
def test_a_game_at_the_limit_is_never_said_to_be_past_it(game):
    for seed in range(5):
        assert not StateSample(game(np.random.default_rng(seed)), 4).exceeds(100_000, math.inf)


@pytest.mark.parametrize("game", [scattered, dealt])
def test_a_game_far_past_the_limit_is_found_out(game):
    assert StateSample(game(np.random.default_rng(0)), 4).exceeds(5000, math.inf)


@pytest.mark.parametrize("name", ["goose", "left-center-right", "first-orchard", "candy-land"])
def test_the_estimate_is_no_more_than_there_are(name):
    states, sample = len(dl.solve(game := dl.load(name)).states), sample_of(game)
    assert not sample.exceeds(states, 0.1)
    assert states / 20 < sample.likely < 1.2 * states


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("birthday", r"line 5 .*`days` grows with the rolls"),
        ("war", r"more than 10,000,000 states"),
        ("video_poker", r"line 30 .*comes to this line in more than 200,000 ways"),
        ("cant_stop", r"more than 10,000,000 states"),
    ],
)
def test_what_is_hopeless_is_refused_before_it_is_explored(name, words):
    found = [0]
    with (
        listening(lambda task, done, total: found.append(done * (task == EXPLORING))),
        pytest.raises(dl.GameError, match=f"({words}).* it.*: dumbluck simulate") as refusal,
    ):
        cli("stats", FIRST_TRIES / f"{name}.py", "--max-states", "1e7")
    assert max(found) < 500_000
    assert "move.roll_pool" not in str(refusal.value)


SEEN = []


def one_by_one(state, move):
    SEEN.clear()  # so that it can be neither merged nor compiled
    total = sum(move.roll(d20) for _ in range(state[0]))
    return (state[0], state[1] + total) if state[1] < 3000 else move.end()


def in_pools(state, move):
    SEEN.clear()
    total = sum(sum(move.roll_pool(d6, 4)) for _ in range(state[0]))
    return (state[0], state[1] + total) if state[1] < 3000 else move.end()


@pytest.mark.parametrize(("rule", "paths"), [(one_by_one, "26,000,000,000"), (in_pools, r"6e16")])
def test_a_wide_move_is_refused_and_pools_are_advised_only_for_single_dice(rule, paths):
    with pytest.raises(dl.GameError, match=rf"total = .*some {paths} paths.*SEEN.clear") as refusal:
        dl.solve(dl.Game(rule, start=(8, 0)))
    assert ("It may help to throw" in str(refusal.value)) == (rule is one_by_one)


@pytest.mark.parametrize(
    ("done", "words"),
    [
        (1000, "That leaves 17 minutes or more to go."),
        (202, "That leaves 83 minutes or more to go, but a limit is likely to stop it in 50 minutes."),
        (1, "How much is left is not known. A limit would stop it in 50 minutes."),
        (10**6, "How much is left is not known. A limit would stop it in 50 minutes."),
    ],
)
def test_the_time_left_is_told_once_the_work_is_under_way(done, words, monkeypatch):
    clock = iter([0, 10, 20])
    monkeypatch.setattr(monitor.time, "monotonic", lambda: next(clock))
    pace = monitor.RateEstimator()
    assert (pace.look(0), pace.look(10 * done)) == (False, True)
    assert pace.outlook(pace.seconds_to(1_010_000), 3000) == words


def test_a_game_that_is_soon_done_gets_no_note():
    with warnings.catch_warnings(action="error"):
        assert dl.solve(dl.load(FIRST_TRIES / "volleys.py", red=8, blue=8)).finishes == 1
