"""Rules whose values are in memory go every way as in Python, and what cannot be followed exactly is declined."""

import dataclasses
import math
from collections import Counter, defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import dumbluck as dl
from dumbluck._jit import NotCompilable, with_retries
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.search import Limits, Search
from dumbluck._simulate.compiled import CompiledEngine
from dumbluck._simulate.engine import UNFINISHED
from dumbluck._simulate.interpreted import PythonEngine

D2, D3, RARE, SEED = dl.Die(2), dl.Die(3), dl.Die({0: 99_999, 1: 1}), np.random.SeedSequence(5)
FIRST_TRIES = Path(__file__).parents[2] / "benchmarks" / "rules" / "first_tries"
CASES = []


def starting(start):
    def register(rule):
        CASES.append(pytest.param(dl.Game(rule, start=start), id=rule.__name__))
        return rule

    return register


def played(rule, start, games, counters=()):
    return with_retries(lambda: CompiledEngine(dl.Game(rule, start=start)).rows(SEED, games, counters))


@starting(None)
def a_dict_of_several_types(state, move):
    if state is None:
        return {"hand": [1], "word": "a", "score": 0.5, "seen": set()}
    face = move.roll(D3)
    state["hand"] = [*state["hand"][-3:], face]
    state["seen"] ^= {(face, state["word"])}
    return {**state, "word": "abc"[face - 1], "score": state["score"] * face % 4}


@starting((frozenset(), defaultdict(lambda: 5), deque([1, 2], 3)))
def containers_in_a_tuple(state, move):
    words, table, queue = state
    face = move.roll(D3)
    table[face] -= 1
    queue.append(face)
    move.count("choice", len(move.choose(words | {"w" * face})))
    return words ^ {"w" * face}, table, queue


@dataclasses.dataclass(frozen=True)
class Vector:
    x: int
    y: int

    def __post_init__(self):
        object.__setattr__(self, "x", self.x % 5)

    def __add__(self, other):
        return Vector(self.x + other.x, (self.y + other.y) % 3)


@starting(Vector(0, 0))
def a_frozen_class_with_operators(at, move):
    after = at + Vector(move.roll(D3), move.roll(D2))
    return move.end() if after == Vector(4, 2) else after


@dataclasses.dataclass(frozen=True)
class Walk:
    left: int

    def ways(self):
        return 1 if self.left <= 0 else sum(Walk(self.left - step).ways() for step in (1, 2))


def explodes(move, depth):
    face = move.roll(D2)
    return face + (explodes(move, depth - 1) if face == 2 and depth else 0)


@starting(0)
def recursion(state, move):
    move.count("ways", Walk(state).ways())
    return (state + explodes(move, 3)) % 9


@starting(0)
def rounding(state, move):
    real = (state * 3 + move.roll(D3) - 20) * 0.05
    results = [round(real), round(real, 1), round(state * 5, -1), real // 0.3, real % -0.3]
    results += [math.sqrt(abs(real)), 1.5**real]
    for at, result in enumerate(results):
        move.count(f"result_{at}", int(result * 2**40))
    move.count("money", state * 0.25)
    return (state + 1) % 12


@starting(0)
def long_dicts_and_sets(state, move):
    table = Counter(
        (k * k % (29 + move_on), "ab"[k % 2]) for move_on in [move.roll(D3)] for k in range(60 + state)
    )
    for key in [key for key in table if key[0] % 3 == 0]:
        del table[key]
    move.count("order", sum(at * key[0] * table[key] for at, key in enumerate(table)))
    move.count("sets", len({frozenset((k % 7, k % 5 + 70)) for k in range(40 + state)}) + table[1, "b"])
    return (state + 1) % 6


@pytest.mark.parametrize("game", CASES)
def test_the_compiled_rule_goes_every_way_as_python_does(game, agrees):
    assert agrees(game, most_states=30) > 15


def test_every_order_of_a_shuffle_is_explored(agrees):
    def rule(cards, move):
        return move.shuffle(cards)[1:] if len(cards) > 1 else move.shuffle(dl.Deck([3, "b", "b", 1]))

    assert agrees(dl.Game(rule, start=()), in_order=False) > 40


def test_a_shuffle_is_fair():
    def rule(state, move):
        a, b, c, _ = move.shuffle([[1], [2], [3], [4]])
        move.count("order", 16 * a[0] + 4 * b[0] + c[0])
        return move.end()

    seen = Counter(played(rule, 0, 100_000, ["order"]).counts["order"].tolist())
    assert len(seen) == 24 and chisquare(list(seen.values())).pvalue > 0.001


def test_a_ragged_state_is_explored_as_in_python():
    def rule(hand, move):
        hand.append(move.roll(D3))
        move.count("rolls")
        return move.end() if sum(hand) > 9 else sorted(hand)

    game = dl.Game(rule, start=[])
    search = Search(game, CompiledExpander(game), Limits.of(None))
    search.run()
    assert sorted(search.model().states) == sorted(dl.solve(game).states)


def test_a_state_may_outgrow_its_room():
    def rule(pile, move):
        move.count("moves")
        return move.end() if len(pile) > 5000 else pile * 2 + (1,) * move.roll(D2)

    assert set(played(rule, (), 50, ["moves"]).counts["moves"].tolist()) == {13, 14}


def test_a_game_that_comes_round_with_no_chance_is_endless():
    def rule(state, move):
        move.count("moves")
        step, at = state or (move.roll(D2), 0)
        return move.end() if step == 1 else (step, (at + 1) % 3000)

    rows = played(rule, None, 40, ["moves"])
    assert 5 < np.count_nonzero(rows.ending == UNFINISHED) < 35 and not rows.undecided.any()
    assert rows.counts["moves"].max() < 20_000


@pytest.mark.parametrize(
    ("slip", "problem"),
    [
        (lambda rows, one: [rows[0], rows[0]], "in two places"),
        (lambda rows, one: [[int(one * 1e308 * 10 - math.inf)], []], "not a number"),
        (lambda rows, one: [[max({one, 9}, key=bool)], []], "order of a set"),
        (lambda rows, one: [[one] * 10**7, []], "lists and objects"),
    ],
)
def test_what_is_rare_and_cannot_be_followed_is_given_up(slip, problem):
    def rule(rows, move):
        return slip(rows, one) if (one := move.roll(RARE)) else move.end()

    with pytest.raises((NotCompilable, dl.GameError), match=f"{problem}|NaN"):
        played(rule, [[1], [2]], 1_000_000)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["machi", "war", "dominion"])
def test_rules_as_first_written_play_as_in_python(name):
    game = dl.load(FIRST_TRIES / f"{name}.py")
    game = game.with_policy("random") if name == "machi" else game
    rows = CompiledEngine(game).rows(SEED, 500, game.counters)  # which checks 200 moves against Python
    assert UNFINISHED not in rows.ending and rows.counts[game.counters[0]].min() > 3


def test_a_field_that_is_not_compared_does_not_make_a_game_endless():
    @dataclasses.dataclass(frozen=True)
    class Clock:
        hour: int = dataclasses.field(compare=False)

    def rule(state, move):
        move.count("moves")
        return move.end() if state[0].hour == 98 else [Clock(state[0].hour + 1)]

    python = PythonEngine(dl.Game(rule, start=[Clock(0)])).rows(SEED, 1, ["moves"])
    assert (
        python.counts["moves"].tolist()
        == played(rule, [Clock(0)], 1, ["moves"]).counts["moves"].tolist()
        == [99]
    )
