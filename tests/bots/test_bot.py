"""The bot is an ordinary policy, which plays the same in every engine, and knows only what it may."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest

import dumbluck as dl
from dumbluck._answers.solution import solve_model
from dumbluck._base.budget import listening
from dumbluck._files.load import load_with_policies
from dumbluck._learn.bot import Bot
from dumbluck._learn.weights import scatter
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.expanders.replay import ReplayExpander
from dumbluck._model.search import Limits, Search
from dumbluck._rules.policy import Decision
from dumbluck._simulate.compiled import CompiledEngine

RULES = Path(__file__).parents[2] / "benchmarks" / "rules"
BRIEF = "bot(effort=0.05)"
d6, DECK = dl.Die(6), dl.Deck([1, 1, 2, 3, 5])


def loss(game, policy=BRIEF):
    return max(review.loss for review in dl.strategy(game.with_policy(policy)).reviews)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("bot", "bot"), ("2:bot", "bot"), ("bot(effort=4)", "bot(effort=4)"), ("bot(.5)", "bot(effort=0.5)")],
)
def test_it_is_typed_as_any_policy_is(typed, name):
    (policy,) = load_with_policies("ur", {}, [typed])[0]._workings.policies.values()
    assert isinstance(policy, Bot) and policy.name == name


@pytest.mark.parametrize(
    "typed", ["bot(effort=0)", "bot(effort=-1)", "bot(effort='much')", "bot(skill=2)", "bot(effort=5000)"]
)
def test_a_bad_effort_is_refused(typed):
    with pytest.raises(dl.GameError, match="effort"):
        dl.load("pig").with_policy(typed)


def test_a_thread_that_waits_for_the_learning_is_shown_its_progress():
    game, began, shown = dl.load("pig", goal=7).with_policy("bot(effort=0.01)"), Event(), Event()

    def play(listener):
        with listening(lambda task, *_: task == "Learning to play" and listener()):
            return dl.simulate(game, 10, rng=1, workers=1)["turns"].mean()

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(play, lambda: (began.set(), shown.wait(30)))
        assert began.wait(60)
        assert play(shown.set) == first.result() and shown.is_set()


def test_a_rule_files_own_bot_comes_first(tmp_path):
    own = (RULES / "pig_duel.py").read_text() + '\n\ndef bot(choice):\n    return "hold"\n'
    (path := tmp_path / "own.py").write_text(own)
    (policy,) = load_with_policies(str(path), {}, ["bot"])[0]._workings.policies.values()
    assert not isinstance(policy, Bot)


def test_it_needs_something_to_play_for():
    game = dl.Game(lambda state, move: move.end(move.choose(["a", "b"])), start=0)
    with pytest.raises(dl.GameError, match="needs an objective"):
        dl.solve(game.with_policy("bot"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "most"),
    [
        (dl.load("pig", goal=20), 0.02),
        (dl.load(RULES / "pig_duel.py", goal=20), 0.02),
        (dl.load(RULES / "bots/rainbow.py"), 0.02),
        (dl.load(RULES / "bots/no_thanks.py", cards=5, chips=2), 0.05),
        (dl.load("monty-hall"), 0),
    ],
)
def test_it_plays_nearly_as_well_as_can_be(game, most):
    assert loss(game, "bot(effort=0.3)") <= most < loss(game, "random")


@pytest.mark.slow
def test_with_secrets_it_mixes_and_is_hard_to_exploit():
    assert loss(dl.load("kuhn-poker"), "bot") < 0.05  # no policy that never mixes loses less than 0.11


def guess(state, move):
    coin = move.roll(dl.Die(2))
    return move.end("right" if move.choose([1, 2], sees=None) == coin else "wrong")


def foresee(state, move):
    return move.end("right" if move.choose([1, 2]) == move.roll(dl.Die(2)) else "wrong")


@pytest.mark.slow
@pytest.mark.parametrize("rule", [guess, foresee])
def test_it_sees_neither_secrets_nor_the_next_die(rule):
    game = dl.Game(rule, start=0, maximize="right").with_policy(BRIEF)
    assert dl.solve(game).outcomes["right"] == 0.5


def busy(state, move):
    """Choices of three seats in one move, with every kind of chance between them."""
    left, scores = state[0], list(state[1])
    hand, rest = move.deal(DECK, 2)
    scores[0] += move.choose(hand, "Card", seat=1) % 2
    scores[1] += move.choose([0, 1], "Gift", seat=2)
    scores[2] += move.choose([0, 1], "Gift", seat=3)
    low, high = move.roll_pool(dl.Die(3), 2)
    if move.choose(["draw", "keep"], "Risk", seat=1) == "draw":
        scores[0] += move.draw(rest)[0] - 2
    else:
        scores[0] += high - low - scores[1] % 2
    if left:
        return left - 1, tuple(scores)
    return move.end("seat", key=scores.index(max(scores)) + 1)


def generous(choice):
    return choice.state[0] % 2


@pytest.mark.slow
def test_every_engine_has_the_same_choices():
    game = dl.Game(busy, start=(1, (0, 0, 0))).with_policy(BRIEF, 1).with_policy(generous, 2)
    game = game.with_policy("random", 3)
    chances = []
    for expander in (ReplayExpander(game), CompiledExpander(game)):
        (search := Search(game, expander, Limits.of(None))).run()
        chances.append(solve_model(game, search.model()).outcomes)
    assert chances[0] == pytest.approx(chances[1], rel=1e-12)
    CompiledEngine(game)  # which plays hundreds of its moves again in Python, and raises if one differs


@pytest.mark.slow
def test_a_mixed_choice_is_compiled():
    game = dl.load("kuhn-poker").with_policy(BRIEF)
    CompiledEngine(game)
    assert dl.simulate(game, 50_000, rng=1)["net"].mean() == pytest.approx(
        dl.solve(game)["net"].mean(), abs=0.03
    )


@pytest.mark.slow
def test_it_follows_the_game_through_its_variations():
    short, long = (dl.load("pig", goal=goal).with_policy(BRIEF) for goal in (10, 20))
    turns = dl.solve(long)["turns"].mean()
    assert dl.solve(short.replace(goal=20))["turns"].mean() == turns
    assert dl.solve(short.repeated(2).replace(goal=20))["turns"].mean() == pytest.approx(2 * turns)
    CompiledEngine(long.stopped_after(5))
    assert 0.5 < dl.solve(short.duel()).outcomes["seat_1"] < 0.8


@pytest.mark.slow
def test_it_tells_its_hopes_and_can_be_careless():
    game = dl.load(RULES / "pig_duel.py", goal=20)
    bot = Bot.named("bot(effort=0.3)").in_game(game)
    assert bot.value(game.start, 1) == pytest.approx(dl.strategy(game).value, abs=0.03)
    assert bot.value(game.start, 1) + bot.value(game.start, 2) == pytest.approx(1)
    assert bot.weights(Decision(game.start._replace(at_stake=2), (), ("roll", "hold"), None, 1)) == [1, 0]
    careless, random = (game.with_policy(policy, 1) for policy in (bot.careless(None), "random"))
    assert dl.solve(careless).outcomes == pytest.approx(dl.solve(random).outcomes)


def stubborn(total, move):
    for face in {move.roll(d6)}:  # a loop over a set does not compile
        total += face
    if total > 10 or move.choose(["more", "stop"]) == "stop":
        move.count("score", total * (total <= 10))
        return move.end()
    return total


@pytest.mark.slow
def test_a_rule_that_does_not_compile_is_learnt_in_python_and_says_so():
    game = dl.Game(stubborn, start=0, maximize="score")
    assert loss(game, "bot(effort=0.3)") < 0.1 * loss(game, "random")
    assert "less practice" in str(dl.solve(game.with_policy("bot(effort=0.3)")))


@pytest.mark.slow
def test_it_shows_progress_and_stops_early():
    ticks = []
    game = dl.Game(lambda state, move: move.end(move.choose(["lose", "win"])), start=0, maximize="win")
    with listening(lambda *tick: ticks.append(tick)):
        assert dl.solve(game.with_policy("bot")).outcomes["win"] == 1
    totals = [total for task, _, total in ticks if task == "Learning to play"]
    assert totals[-1] < max(totals) / 4


@pytest.mark.slow
def test_it_is_the_same_bot_whether_learnt_kept_or_damaged(tmp_path):
    def output():
        words = ["stats", "pig", "--set", "goal=30", "--policy", BRIEF, "--means"]
        env = os.environ | {"DUMBLUCK_CACHE": str(tmp_path)}
        return subprocess.run(
            [sys.executable, "-m", "dumbluck", *words], env=env, capture_output=True, check=True
        ).stdout

    learnt, files = output(), {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert b"not proven best" in learnt
    assert output() == learnt and files == {path: path.stat().st_ino for path in tmp_path.iterdir()}
    for path in files:
        path.write_bytes(path.read_bytes()[:-9])
    assert output() == learnt


def test_a_row_that_two_features_share_learns_from_both():
    table = np.zeros(6, np.float32)
    scatter(table, np.array([0, 2, 1, 2]), np.array([9.0, 1.0, 2.0, 4.0]), 1, 4, np.array([1.0, -0.5]))
    assert table.tolist() == [0, 0, 2, -1, 5, -2.5]
