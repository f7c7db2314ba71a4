"""Values without edges, against the solver that stores them. Runs are made short, so that there are many batches."""

from collections import Counter
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from slow import close

import dumbluck as dl
from dumbluck._answers.strategy.best_play import Lookahead, stakes_of
from dumbluck._base.errors import TooBig
from dumbluck._base.result import workings
from dumbluck._model.values import space as spaces
from dumbluck._model.values.space import StateSpace
from dumbluck._rules.referee import branches
from dumbluck._simulate.best_play import BestPlayEngine
from dumbluck._solve.absorbing import AbsorbingChain
from dumbluck._solve.values.best import BestValues
from dumbluck._solve.values.bounds import Unproven
from dumbluck._solve.values.evaluator import UnstoredEvaluator
from dumbluck._solve.values.induction import best_values

pytestmark = pytest.mark.slow  # each rule is compiled

d2, d6, SEEDS, UNEVEN = dl.Die(2), dl.Die(6), dl.Die(30), dl.Die({0: 1, 1: 2, 2: 4})
THIRD = Fraction(1, 3)


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(spaces, "MOST_WORK", 1500)


def unstored(game, seats):
    space = StateSpace(game)
    best = best_values(space, partial(stakes_of, game, seats=seats), not seats.size) if seats.free else None
    return UnstoredEvaluator(space, best)


def both_ways(game):
    solved = workings(dl.solve(game))
    return solved, unstored(game, solved.seats)


def chances(evaluator):
    return dict(zip(evaluator.ending_names, evaluator.endings.tolist(), strict=True))


def moments(evaluator, counter):
    return evaluator.mean(total := evaluator.counter(counter)), evaluator.variance(total)


def scrambled(number, more):
    number = (number * 31 + more + 7) % 1_000_003
    return (number * number + 12_345) % 999_983


class Spot(NamedTuple):
    seed: int
    level: int
    square: int


def random_games(seats, names=("seat_1", "seat_2"), traps=False, **aim):
    """One of many random games. Each loops within a level, and from any spot a 0 leads down a level."""

    def pick(key, options, move):
        if seats is None:
            return key % options
        return move.choose(range(options), seat=1 + key % seats if seats else None)

    def rule(spot, move):
        seed, level, square = spot
        if not seed:
            return Spot(move.roll(SEEDS), 3, 0)
        if level < 0:
            return Spot(seed, level, move.roll(d2))
        key, face = scrambled(scrambled(seed, level), square), move.roll(UNEVEN)
        key = scrambled(key, face)
        key = scrambled(key, pick(key, 1 + key % 11, move))
        if key % 3 == 0:
            key = scrambled(key, move.roll(d2))
            key = scrambled(key, pick(key, 2, move))
        move.count("a", key % 4)
        move.count("mixed", key % 7 - 2)
        move.count("thirds", THIRD if level < 2 else 1)
        if face:
            return Spot(seed, level, key % (1 + seed % 9) - seed)
        move.count("levels")
        if level or (traps and key % 5 == 0):
            return Spot(seed, level - 1, key % 3)
        return move.end(names[key % len(names)])

    return dl.Game(rule, start=Spot(0, 0, 0), counters=["a", "mixed", "thirds", "levels"], **aim)


GAMES = {
    "nobody chooses": partial(random_games, None, ("win", "lose", "draw")),
    "the most": partial(random_games, 0, ("end",), maximize="mixed"),
    "the least": partial(random_games, 0, ("win", "lose"), minimize="a"),
    "an outcome": partial(random_games, 0, ("win", "lose", "draw"), maximize="win"),
    "rivals": partial(random_games, 2),
    "rivals who may draw": partial(random_games, 2, ("seat_1", "seat_2", "draw")),
    "rivals for a counter": partial(random_games, 2, minimize="a"),
}


@pytest.mark.parametrize("kind", GAMES)
def test_random_games_agree_with_stored_edges(kind):
    solved, found = both_ways(game := GAMES[kind]())
    assert sorted(found.space.states) == sorted(
        solved.strategy.model.states if solved.strategy else solved.states
    )
    assert chances(found) == close(chances(solved.finished))
    assert found.moves == close(solved.mean_moves)
    for counter in "a", "mixed", "thirds":
        assert moments(found, counter) == close(moments(solved.finished, counter))
    assert moments(found, "levels") == (close(4), 0)
    if solved.strategy:
        chain = found.best.chain(10**6)
        assert sorted(chain.states) == sorted(solved.states)
        assert moments(AbsorbingChain(chain), "mixed") == close(moments(solved.finished, "mixed"))
        assert found.best.chain(len(solved.states) - 1) is None
        ahead, decisions = Lookahead(game, found.best), []
        for state in found.space.states[::7]:
            assert ahead.value(state) == pytest.approx(solved.strategy.value(state), rel=1e-9, abs=1e-10)
            for _ in branches(game, state, decisions.append):
                pass
        assert len(decisions) > 100
        assert list(map(ahead, decisions)) == list(map(solved.strategy, decisions))
        assert ahead.value(Spot(31, 0, 0)) is ahead.value("elsewhere") is None


@pytest.mark.parametrize("seats", [None, 2])
def test_endless_play_is_worth_the_same(seats):
    solved, found = both_ways(game := random_games(seats, traps=True))
    assert {spot.level for spot in found.stuck} == {-1}
    if seats:
        assert Lookahead(game, found.best).value(game.start) == close(solved.strategy.value(game.start))
    else:
        assert chances(found) == close(chances(solved.finished))
    with pytest.raises(Unproven, match="never finish"):
        found.mean(found.counter("a"))


def test_a_player_alone_must_put_finishing_first():
    with pytest.raises(Unproven, match="cannot finish"):
        both_ways(random_games(0, ("end",), traps=True, maximize="a"))


def test_stalling_that_ties_is_not_proven():
    def rule(_, move):
        return move.end("seat", key=move.roll(d2)) if move.choose([0, 1], seat=1) else 0

    with pytest.raises(Unproven):
        both_ways(dl.Game(rule, start=0))


@pytest.mark.parametrize("rare", [1, 2])
def test_a_tiny_chance_keeps_its_digits(rare):
    def rule(run, move):
        face = move.roll(d6 if move.choose([0, 1], seat=1 + run % 2) else UNEVEN)
        if face == 2:
            return run
        if face != 1:
            return move.end("seat", key=3 - rare)
        return run + 1 if run < 30 else move.end("seat", key=rare)

    solved, found = both_ways(dl.Game(rule, start=0))
    assert chances(found) == close(chances(solved.finished))
    assert min(found.endings) < 1e-12


def test_keys_of_every_width():
    def rule(state, move):
        left, _, real = state
        if not left:
            return move.end()
        move.count("turns")
        face = move.roll(d2)
        return left - face % 2, (-1) ** left * 2 ** (61 - left), real / 2 if left < 9 and face == 1 else real

    found = UnstoredEvaluator(StateSpace(game := dl.Game(rule, start=(60, 0, -1.5), counters=["turns"])))
    assert sorted(found.space.states) == sorted(dl.solve(game).states)
    assert moments(found, "turns") == close((120, 120))


def test_the_limits_are_the_users_and_memory(monkeypatch):
    game = random_games(None)
    with pytest.raises(TooBig, match="more than 100 states"):
        StateSpace(game, 100).explore()
    monkeypatch.setattr(spaces, "spare_memory", lambda: 10_000)
    with pytest.raises(TooBig, match="not enough memory"):
        StateSpace(game).explore()


def test_simulating_best_play(monkeypatch):
    monkeypatch.undo()
    found, games = both_ways(random_games(2, traps=True))[1], 20_000
    engine = BestPlayEngine(found.best)
    rows = engine.rows(np.random.SeedSequence(1), games, ["levels"])
    played = Counter(rows.ending.tolist())
    for ending, chance in zip([0, 1, -1], found.endings, strict=True):
        assert abs(played[ending] - games * chance) < 4 * (games * chance) ** 0.5
    assert set(rows.counts["levels"].tolist()) == {4}
    assert not rows.undecided.any()
    assert np.array_equal(engine.rows(np.random.SeedSequence(1), games, []).ending, rows.ending)


def test_stalling_is_noticed_before_anything_is_at_stake():
    def rule(square, move):
        if square == 0:
            return 1 if move.roll(d2) == 1 else -1
        if square < 0:
            return square - move.roll(d6) if square > -400 else move.end("win")
        return square if move.choose(["wait", "go"]) == "wait" else move.end("lose")

    with pytest.raises(Unproven):
        both_ways(dl.Game(rule, start=0, maximize="win"))


def test_a_game_with_nothing_in_its_state():
    def rule(_, move):
        move.count("rolls")
        return move.end() if move.roll(d2) == 1 else ()

    assert moments(UnstoredEvaluator(StateSpace(dl.Game(rule, start=()))), "rolls") == close((2, 2))


def test_simulated_moves_that_open_with_dice_pools_and_choices(monkeypatch):
    monkeypatch.undo()

    def rule(turn, move):
        total = move.roll(UNEVEN) + (max(move.roll_pool(d6, 2)) if turn % 2 else 0) + move.roll(d2)
        total += move.roll(d2) + move.roll(d2)
        move.count("score", total if move.choose(["keep", "swap"]) == "keep" else 2 * move.roll(d6))
        return turn + 1 if turn < 3 else move.end()

    solved, found = both_ways(dl.Game(rule, start=0, maximize="score"))
    assert isinstance(found.best, BestValues)
    mean, variance = moments(solved.finished, "score")
    scores = BestPlayEngine(found.best).rows(np.random.SeedSequence(2), 3000, ["score"]).counts["score"]
    assert abs(scores.mean() - mean) < 4 * (variance / len(scores)) ** 0.5
    assert scores.var() == close(variance, rel=0.12)
