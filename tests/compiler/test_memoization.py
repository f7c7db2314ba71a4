"""Helpers that do not compile are called in Python, and their answers are kept."""

import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import dumbluck as dl
from dumbluck._jit import NotCompilable
from dumbluck._jit.frontend import callbacks as answers
from dumbluck._jit.frontend import memoization
from dumbluck._rules.referee import RuleError
from dumbluck._simulate.compiled import CompiledEngine

D6, RARE, SEED = dl.Die(6), dl.Die({0: 99_999, 1: 1}), np.random.SeedSequence(3)


def commonest(dice):
    return (max(Counter(dice).values()) / 1).as_integer_ratio()[0]  # which does not compile


def pairs(dice):
    return [pair for pair in combinations(dice, 2) if (sum(pair) / 1).as_integer_ratio() == (7, 1)]


def throws(left, move):
    dice = move.roll_pool(D6, 5)
    move.count("alike", commonest(dice))
    move.count("low", sum(low for low, _ in pairs(dice)))
    return left - 1 or move.end()


def scores(engine, games=20_000):
    counts = engine.rows(SEED, games, ["alike", "low"]).counts
    return counts["alike"].tolist(), counts["low"].tolist()


def test_a_seed_gives_the_same_games_whatever_the_table_holds(monkeypatch):
    engine = CompiledEngine(dl.Game(throws, start=3))
    warm = scores(engine)
    assert np.mean(warm[0]) == pytest.approx(3 * 16_650 / 7776, abs=0.03)
    assert np.mean(warm[1]) == pytest.approx(3 * 10 * 12 / 36, abs=0.15)
    monkeypatch.setattr(answers, "FEWEST_SLOTS", 4)
    monkeypatch.setattr(answers, "MOST_ANSWERS", 10)
    copy = cloudpickle.loads(cloudpickle.dumps(engine))
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(scores, [copy] * 6)) == [warm] * 6


def test_python_is_asked_once_for_each_argument():
    engine, asked = cloudpickle.loads(cloudpickle.dumps(CompiledEngine(dl.Game(throws, start=3)))), []

    def note(frame, event, value):
        if event == "call" and frame.f_code.co_name == "commonest":
            asked.append(frame.f_locals["dice"])

    sys.setprofile(note)
    try:
        scores(engine)
    finally:
        sys.setprofile(None)
    assert len(asked) == len(set(asked)) == 252


def rarely(helper):
    def rule(state, move):
        return move.end("got", key=len(helper(move.roll(RARE))))

    return CompiledEngine(dl.Game(rule, start=0))


@pytest.mark.parametrize(
    "helper",
    [
        lambda rare: [None] * (100 * rare / 1).as_integer_ratio()[0],
        lambda rare: (rare / 1).as_integer_ratio() + (1,) * rare,
        lambda rare: (rare * 2.0**70).as_integer_ratio(),
        lambda rare: (True if (rare / 1).as_integer_ratio()[0] else 0,),
        lambda rare: str(rare / 1),
    ],
)
def test_a_result_unlike_the_first_ones_is_left_to_python(helper):
    with pytest.raises(NotCompilable, match="like its first ones"):
        rarely(helper).rows(SEED, 1_000_000, [])


def test_a_helper_that_the_first_moves_never_call():
    def engine(helper, read):
        def rule(state, move):
            rare = move.roll(RARE)
            return move.end("got", key=read(helper((rare, 6))) if rare else 0)

        return CompiledEngine(dl.Game(rule, start=0))

    assert set(engine(commonest, int).rows(SEED, 1_000_000, []).endings) == {"got_0", "got_1"}
    with pytest.raises(NotCompilable, match=r"pairs\(\), which is too seldom called"):
        engine(pairs, len).rows(SEED, 1_000_000, [])


def test_a_rare_mistake_in_a_helper_gives_the_usual_error():
    with pytest.raises(RuleError, match=r"memoization.py, line \d+ .*ZeroDivisionError.* after rolling 1"):
        rarely(lambda rare: (1 / (1 - rare)).as_integer_ratio()).rows(SEED, 1_000_000, [])


def test_ctrl_c_comes_through_a_helper(monkeypatch):
    engine = cloudpickle.loads(cloudpickle.dumps(CompiledEngine(dl.Game(throws, start=3))))
    monkeypatch.setattr(answers, "encode", lambda *_: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        scores(engine)


def test_a_laborious_helper_with_few_arguments_is_looked_up():
    """Most of its calls in the trial are new, but there are only 462 pools. Compiled, it is 14 times as slow."""
    game = dl.load(Path(__file__).parents[2] / "benchmarks/rules/farkle_turn.py").with_policy("random")
    assert CompiledEngine(game).program._memo


def runs_in(pile):
    return max(n for n in range(1, len(pile) + 1) if len(set(pile[-n:])) == n)


def test_a_list_that_goes_on_changing_is_not_taken_for_one_question(monkeypatch):
    def rule(left, move):
        pile = []
        while len(pile) < 12:
            pile.append(move.roll(dl.Die(1000)))
            move.count("runs", runs_in(pile))
        return left - 1 or move.end()

    monkeypatch.setattr(memoization, "WORTH_A_LOOK_UP", 0)
    assert not CompiledEngine(dl.Game(rule, start=3)).program._memo


def test_a_nest_of_comprehensions_with_few_inputs_is_looked_up(agrees):
    most = 4

    def rule(left, move):
        dice = move.roll_pool(dl.Die(4), 4)
        keeps = sorted({some for n in range(most) for some in combinations(dice, n)})
        keeps.append(dice)  # the list is still the rule's own
        move.count("kept", sum(move.choose(keeps)))
        return left - 1 or move.end()

    game = dl.Game(rule, start=3).with_policy("random")
    assert CompiledEngine(game).program._memo
    assert agrees(game)
