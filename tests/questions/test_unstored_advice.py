"""`strategy` and `play` for a game that is solved without its edges, against the same game stored."""

import math

import pytest
from support import cli, cli_json

import dumbluck as dl
from dumbluck._answers import play
from dumbluck._answers.solution import Solution
from dumbluck._answers.strategy import result
from dumbluck._answers.unstored import solve_unstored

pytestmark = pytest.mark.slow
FROM = ["--set", "goal=20", "--from", "banked=5,at_stake=8"]


@pytest.fixture
def unstore(monkeypatch):
    def solve(game, max_states=None):
        return Solution(game, solve_unstored(game, max_states))

    def from_now_on():
        monkeypatch.setattr(result, "solve", solve)
        monkeypatch.setattr(play, "solve_for_values", solve)

    return from_now_on


@pytest.mark.parametrize("words", [["pig", *FROM], ["ur"], ["pig", "--set", "goal=12", "--to-win"]])
def test_the_first_move(unstore, words):
    stored = cli_json("strategy", *words)
    unstore()
    found = cli_json("strategy", *words)
    assert found["values"] == pytest.approx(stored["values"])
    assert (found["random_value"], found["gain"], found["complete"]) == (None, None, False)
    for one, other in zip(found["here"], stored.get("here", found["here"]), strict=True):
        assert (one["best"], one["values"]) == (other["best"], pytest.approx(other["values"]))
    assert "too big to list its choices" in " ".join(cli("strategy", *words).split())


def test_any_position_a_policy_and_play(unstore):
    game = dl.load("pig", goal=20)
    timid = game.with_policy(lambda choice: choice.options[choice.state.at_stake > 5])
    positions = [{"banked": banked, "at_stake": 9} for banked in (0, 5, 10)]
    best, (review,), played = dl.strategy(game), dl.strategy(timid).reviews, dl.play(game, rng=3)
    unstore()
    found = dl.strategy(game)
    assert list(map(found.best, positions)) == list(map(best.best, positions))
    assert math.isnan(found.gain)
    assert dl.strategy(timid).reviews[0].loss == pytest.approx(review.loss)
    assert dl.play(game, rng=3).moves == played.moves


def test_a_peek_is_named():
    def rule(turn, move):
        secret = move.roll(dl.Die(2))
        move.count("score", int(move.choose([1, 2]) == secret))
        return move.end() if turn == 5 else turn + 1

    (peek,) = solve_unstored(dl.Game(rule, start=0, maximize="score"), None).seats.peeks
    assert peek.known == ("`secret`",)
