"""Rules as people write them, through public names. The figures were computed independently of the product."""

import csv
import math
import pickle
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from slow import close
from support import cli

import dumbluck as dl

RULES = Path(__file__).parent.parent.parent / "benchmarks" / "rules"
d6, d20 = dl.Die(6), dl.Die(20)


def test_a_fight():
    exact = dl.solve(dl.load(RULES / "fight.py"), max_states=2200)
    assert exact.outcomes["win"] == close(0.9691388537341)
    assert len(exact.states) == 2106 and {type(state) for state in exact.states} == {tuple}


def test_a_turn_of_yahtzee():
    assert dl.solve(dl.load(RULES / "yahtzee_turn.py"))["score"].mean() == close(28.463477220627)


def test_a_turn_of_farkle():
    assert dl.solve(dl.load(RULES / "farkle_turn.py"))["score"].mean() == close(446.57144034373)


@pytest.mark.slow
def test_a_small_fight_in_the_users_terms(tmp_path):
    game = dl.load(RULES / "fight.py", fighter=20, ogre=25)
    exact = pickle.loads(pickle.dumps(dl.solve(game)))
    moves = exact.matrix().toarray()
    assert np.linalg.solve(np.eye(len(moves)) - moves, np.ones(len(moves)))[0] == close(
        exact["rounds"].mean()
    )
    wins = dl.paths(game, examples=3).shortest
    assert (wins.moves, wins.probability) == (1, close(exact.probability("win and rounds == 1")))
    assert [dl.play(game, rolls=rolls).outcome for rolls in wins.examples] == ["win"] * 3
    with dl.export(game, tmp_path / "fight.csv")[0].open() as table:
        rows = [row for row in csv.DictReader(table) if row["source"] == "0"]
    assert sum(float(row["probability"]) for row in rows) == close(1) and {row["rounds"] for row in rows} == {
        "1"
    }
    assert dl.simulate(game, 20_000, rng=1).outcomes["win"] == pytest.approx(exact.outcomes["win"], abs=0.01)


def volley(left, move):
    hits = 0
    for _ in range(20):
        if move.roll(d20) >= 15:
            hits += 1
    move.count("volleys")
    return left - hits if hits < left else move.end("win")


def test_twenty_arrows_one_by_one():
    game = dl.Game(volley, start=12, counters=["volleys"])
    ways = sum(math.comb(20, hits) * 6**hits * 14 ** (20 - hits) for hits in range(12, 21))
    assert dl.solve(game).probability("volleys == 1", fraction=True) == Fraction(ways, 20**20)
    assert dl.paths(game, examples=1).shortest.sequences == ways


def until_a_six(state, move):
    while move.roll(d6) != 6:
        move.count("misses")
    return state + 1 if state < 2 else move.end("win")


@pytest.mark.slow
def test_a_loop_within_a_move(tmp_path):
    game = dl.Game(until_a_six, start=0, counters=["misses"])
    exact = dl.solve(game)
    assert (exact["misses"].mean(fraction=True), exact["misses"].support()) == (15, (0, math.inf))
    assert exact.states == (0, 1, 2) and exact.matrix().toarray() == pytest.approx(np.eye(3, k=1))
    found = dl.paths(game)
    assert (found.shortest.moves, found.shortest.sequences, found.shortest.examples) == (
        3,
        None,
        ((6, 6, 6),),
    )
    assert found.longest["misses"].loop in [(0,), (1,), (2,)] and set(found.constant) == {6}
    assert "any number of sequences" in str(found)
    rewards = dl.export(game, tmp_path / "sixes.tra")[-1].read_text().splitlines()[-3:]
    assert [float(line.split()[1]) for line in rewards] == close([5] * 3)
    with pytest.raises(dl.GameError, match="counts as it goes round"):
        dl.export(game, tmp_path / "sixes.csv")


def test_a_choice_within_such_a_loop():
    def rule(_, move):
        while move.choose(["keep", "again"], f"A {(face := move.roll(d6))}") == "again":
            move.count("cost", 1)
        move.count("cost", 6 - face)
        return move.end()

    game = dl.Game(rule, start=0, counters=["cost"], minimize="cost")
    best = dl.strategy(game)
    assert best.value == close(2)
    assert {choice.about for choice in best.decisions if choice.best == "keep"} == {
        "A 3",
        "A 4",
        "A 5",
        "A 6",
    }
    assert [choice.frequency for choice in best.decisions] == close([1 / 4] * 6)
    assert dl.play(game, rolls=[1, 2, 1, 5]).moves[0].choices == ("again", "again", "again", "keep")


def explodes(_, move):
    total = 0
    while (face := move.roll(d6)) == 6:
        total += 6
    move.count("total", total + face)
    return move.end()


def test_a_loop_that_carries_ever_more_is_refused_and_can_be_simulated():
    game = dl.Game(explodes, start=0, counters=["total"])
    with pytest.raises(dl.GameError, match=r"move.roll\(d6\).*may never end.*a cap"):
        dl.solve(game)
    assert dl.simulate(game, 5000, rng=1)["total"].mean() == pytest.approx(4.2, abs=0.2)


def test_a_mistake_deep_in_a_move_names_its_line_and_the_rolls():
    def rule(state, move):
        total = sum(move.roll(d6) for _ in range(12))
        return move.end() if state else 10 // (total - 72) or 1

    with pytest.raises(
        dl.GameError, match=r"10 // \(total - 72\).*ZeroDivision.*0, after rolling 6(,6){11}\."
    ):
        dl.solve(dl.Game(rule, start=0))


def rule_calls(job):
    """How often the rule of an enormous game is run in Python."""
    calls = []

    def rule(deck, move):
        calls.append(None)
        card = move.roll(dl.Die(sorted(deck)))
        return move.end() if card == 0 else deck - {card}

    job(dl.Game(rule, start=frozenset(range(52))))
    return len(calls)


def test_playing_starts_at_once():
    assert rule_calls(lambda game: dl.play(game, rng=1)) < 2000
    assert rule_calls(lambda game: dl.simulate(game, 100, rng=1)) < 20_000


SEEN = []


@pytest.mark.slow
def test_a_slow_game_says_early_what_is_slow():
    def rule(state, move):
        SEEN.clear()
        bonus = move.roll(d6)
        total = sum(move.roll(d20) for _ in range(3))
        return state + total + bonus if state < 3000 else move.end()

    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning) as note:
        dl.solve(dl.Game(rule, start=0))
    for part in [
        "or more to go",
        "move.roll(d20)",
        "some 48,000 paths",
        "not merged",
        "SEEN.clear()",
    ]:
        assert part in str(note.value)


@pytest.mark.parametrize(
    ("line", "remedy"), [("move.count('n', score)", "needs a cap"), ("pass", "make it a counter")]
)
def test_a_score_that_grows_without_end(line, remedy, tmp_path):
    (tmp_path / "growing.py").write_text(f"""import dumbluck as dl
def rule(score, move):
    if move.roll(dl.Die(6)) == 1:
        {line}
        return move.end()
    return score + move.roll(dl.Die(2))
game = dl.Game(rule, start=0)
""")
    with pytest.raises(dl.GameError, match=f"may grow without end.*{remedy}"):
        cli("stats", tmp_path / "growing.py", "--max-states", 3000)
