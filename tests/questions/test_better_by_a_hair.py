"""Choices whose options differ by less than floating point can show."""

import inspect
import pickle
import random
from fractions import Fraction

import pytest
from minimax import Minimax, random_arena, share
from minimax import game_of as rivals_of
from slow import ENDINGS, close, every_policy, expected, moments, play_edge
from support import cli, cli_json

import dumbluck as dl

N = 10**20
WEIGHTS = (N, N, N + 1, 2 * N + 1)


def hair(state, move):
    better = move.choose(["a", "b"]) == "b"
    move.count("took_b", int(better))
    return move.end("win" if move.roll(dl.Die({1: N + better, 0: N - better})) else "lose")


HAIR = dl.Game(hair, start=0, counters=["took_b"], maximize="win")
BEST = Fraction(N + 1, 2 * N)


def test_every_fraction_is_of_the_best_policy():
    for solution in (dl.solve(HAIR), pickle.loads(pickle.dumps(dl.solve(HAIR)))):
        assert solution.probability("win", fraction=True) == BEST
        assert solution.given("win")["took_b"].mean(fraction=True) == 1
    assert dl.odds(HAIR.stopped_after(3), "win", fraction=True).fraction == BEST
    assert dl.solve(HAIR.repeated(4))["win"].mean(fraction=True) == 4 * BEST


def test_a_decimal_agrees_with_the_fraction_beside_it(tmp_path):
    rule = tmp_path / "hair.py"
    source = f"import dumbluck as dl\nN = {N}\n{inspect.getsource(hair)}"
    rule.write_text(source + "game = dl.Game(hair, start=0, maximize='win')")
    took = cli_json("stats", rule, "--fractions")["counters"]["took_b"]
    assert (took["mean"], Fraction(took["mean_fraction"])) == (1, 1)


def solo_arena(seed, amounts):
    """Each state has two options, with the same moves at nearly the same chances."""
    draw = random.Random(seed)
    size = draw.randint(1, 3)

    def options():
        moves = [
            (draw.choice([*range(size + 1), *ENDINGS, *ENDINGS]), draw.choice(amounts), 0) for _ in range(3)
        ]
        return [[(draw.choice(WEIGHTS), *move) for move in moves] for _ in range(2)]

    return [*(options() for _ in range(size)), [[(1, size if seed % 2 else "lose", 0, 0)]]]


def solo_game(arena, **objective):
    def rule(state, move):
        return play_edge(arena[state][move.choose(range(len(arena[state])))], move)

    return dl.Game(rule, start=0, counters=["a"], **objective)


def wins(table):
    return expected(table, lambda target, a, b: target == "win")[0]


@pytest.mark.parametrize(("verb", "sign"), [("maximize", 1), ("minimize", -1)])
def test_a_player_alone_against_every_policy(verb, sign):
    checked = 0
    for seed in range(40):
        arena = solo_arena(seed, (-2, 0, 1, 3))
        figures = [(*moments(table)[:2], wins(table)) for table in every_policy(arena)]
        if not figures[0][2]:
            continue
        checked += 1
        solution = dl.solve(solo_game(arena, **{verb: "a"}))
        found = solution.probability("finished", fraction=True), sign * solution["a"].mean(fraction=True)
        assert found == max((absorption, sign * mean) for absorption, mean, _ in figures)
        solution = dl.solve(solo_game(arena, **{verb: "win"}))
        absorption, win = (solution.probability(asked, fraction=True) for asked in ("finished", "win"))
        if verb == "maximize":
            assert (win, absorption) == max((win, absorption) for absorption, _, win in figures)
        else:
            assert (absorption, -win) == max((absorption, -win) for absorption, _, win in figures)
    assert checked > 20


def test_rivals_against_minimax():
    draw, checked = random.Random(7), 0
    for arena in (random_arena(draw, weights=WEIGHTS) for _ in range(60)):
        try:
            solution = dl.solve(rivals_of(arena))
        except dl.GameError:
            continue
        if {"seat_1", "seat_2"} <= set(solution.outcomes):
            first, second = (solution.probability(seat, fraction=True) for seat in ("seat_1", "seat_2"))
            assert (1 + first - second) / 2 == Minimax(arena, 1, share(1)).value(0)
            checked += 1
    assert checked > 15


def walk(edge, seat=None, goal=600):
    coins = {"fair": dl.Die([1, -1]), "bent": dl.Die({1: Fraction(1, 2) + edge, -1: Fraction(1, 2) - edge})}

    def rule(purse, move):
        move.count("net", step := move.roll(coins[move.choose(list(coins), seat=seat)]))
        if purse + step not in (0, goal):
            return purse + step
        move.choose(["bow", "wave"], seat=seat and 2)
        return move.end()

    return dl.Game(rule, start=goal // 2, counters=["net"], maximize="net")


@pytest.mark.parametrize("seat", [None, 1])
@pytest.mark.parametrize("edge", [0, Fraction(1, 10**13), Fraction(1, 10**60), Fraction(-1, 10**13)])
@pytest.mark.slow
def test_the_best_mean_of_a_nearly_fair_game(edge, seat):
    best, mean = dl.strategy(walk(edge, seat)), float(edge * 600**2 / 2)
    assert best.value == close(max(mean, 0)) == dl.solve(walk(edge, seat))["net"].mean()
    assert best.random_value == close(mean / 2)
    assert best.best(300) == ("bent" if edge > 0 else "fair")


def test_a_bet_that_pays_by_a_hair_for_ever_has_no_best_play():
    def rule(state, move):
        if state == "desk":
            move.count("net", 2)
        elif move.choose(["leave", "bet"]) == "leave":
            return move.end()
        else:
            move.count("net", -1)
        return "desk" if state == "table" and move.roll(dl.Die({1: N + 1, 0: N})) else "table"

    with pytest.raises(dl.GameError, match="nine digits"):
        dl.solve(dl.Game(rule, start="table", maximize="net"))


RIVALS = """import dumbluck as dl
def game(toll: int = 0):
    def rule(state, move):
        if state == "stuck":
            return state
        if state == "toll":
            move.count("points", toll)
            return state
        if state == "last":
            move.choose(["a", "b"], seat=2)
            return move.end()
        way = move.choose(["safe", "gamble", *["toll"] * bool(toll)], seat=1)
        if way == "gamble" and move.roll(dl.Die(2)) == 1:
            move.count("points", 10)
            return "stuck"
        move.count("points", 3 * (way == "safe"))
        return "toll" if way == "toll" else "last"
    return dl.Game(rule, start="first", counters=["points"], maximize="points")
def gambler(choice):
    return "gamble"
def timid(choice):
    return "safe"
"""


def test_what_rivals_count_in_games_that_never_finish(tmp_path):
    (rule := tmp_path / "rivals.py").write_text(RIVALS)
    best = dl.strategy(game := dl.load(rule))
    assert (best.value, best.random_value, best.gain, dl.solve(game)["points"].mean()) == (5, 4, 1, 0)
    assert "points per game, finished or not, which is 5." in " ".join(cli("stats", rule).split())
    for policy, value in (("gambler", 5), ("timid", 3)):
        review = cli_json("strategy", rule, "--policy", f"1:{policy}")["reviews"][0]
        assert (review["value"], review["loss"]) == (value, 5 - value)
    both = game.with_policy(lambda choice: "gamble", seat=1).with_policy(lambda choice: "a", seat=2)
    assert [review.value for review in dl.strategy(both).reviews] == [5, 5]
    assert dl.strategy(dl.load(rule, toll=-1)).random_value == -float("inf")
