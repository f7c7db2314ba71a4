"""The best policy, against trying every policy."""

from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from slow import close, every_policy, expected, moments, play_edge, tables

import dumbluck as dl


@st.composite
def arenas(draw):
    """For each state, two tables of edges to choose between."""
    first = draw(tables(4))
    second = draw(tables(4).filter(lambda table: len(table) <= len(first)))
    return [(edges, second[state % len(second)]) for state, edges in enumerate(first)]


def game_of(arena, **objective):
    return dl.Game(
        lambda state, move: play_edge(arena[state][move.choose([0, 1])], move), start=0, **objective
    )


@given(arenas())
def test_the_lowest_mean_among_the_policies_that_finish_most(arena):
    finishes, mean = max(
        (absorption, -(mean or 0)) for absorption, mean, _ in map(moments, every_policy(arena))
    )
    assume(finishes)
    exact = dl.solve(game_of(arena, minimize="a"))
    assert (exact.finishes, exact["a"].mean(fraction=True)) == (close(finishes), -mean)


@settings(max_examples=40)
@given(arenas())
def test_the_highest_mean_of_a_counter_that_also_falls(arena):
    arena = [
        [
            [(weight, target, a - 1, b) for weight, target, a, b in (*edges, (1, "win", 1, 0))]
            for edges in both
        ]
        for both in arena
    ]
    mean = max(moments(table)[1] for table in every_policy(arena))
    best = dl.strategy(game_of(arena, counters=["a"], maximize="a"))
    assert (best.value, max(best.decisions[0].values)) == pytest.approx((mean, mean), abs=1e-12)


@given(arenas())
def test_the_best_chance_of_an_outcome(arena):
    best = max(
        (expected(table, lambda target, a, b: target == "win")[0], moments(table)[0])
        for table in every_policy(arena)
    )
    assume(best[0])
    exact = dl.solve(game_of(arena, maximize="win"))
    assert (exact.outcomes["win"], exact.finishes) == close(best)


@st.composite
def close_calls(draw):
    """Arenas in which play can last for ages, and options differ by a hair."""
    size = draw(st.integers(1, 3))
    weight = st.sampled_from([1, 1, 2, 10**4, 10**6, 10**6 + 1, 10**7, 10**13, 10**13 + 1])
    edge = st.tuples(
        weight, st.sampled_from([*range(size), *range(size), "win", "lose"]), st.integers(0, 1), st.just(0)
    )
    edges = st.lists(edge, min_size=1, max_size=3)
    return [(draw(edges), draw(edges)) for _ in range(size)]


@pytest.mark.slow
def test_close_calls_get_nine_digits_or_a_refusal():
    answered = []

    @settings(max_examples=250)
    @given(close_calls())
    def check(arena):
        best = max(expected(table, lambda target, a, b: target == "win")[0] for table in every_policy(arena))
        assume(best)
        try:
            found = dl.solve(game_of(arena, maximize="win")).outcomes["win"]
        except dl.GameError as error:
            assert "nine digits" in str(error)
            found = None
        assert found is None or found == close(best)
        answered.append(found is not None)

    check()
    assert sum(answered) > 0.9 * len(answered) > 100


def patient(sixes, prize="win"):
    def rule(run, move):
        if run == 0 and move.choose(["bet", "wait"]) == "bet":
            return move.end("win" if move.roll(dl.Die(6)) > 3 else "lose")
        run = run + 1 if move.roll(dl.Die(6)) == 6 else 0
        if run < sixes:
            return run
        return move.end(prize if prize == "win" or move.roll(dl.Die(4)) == 1 else "win")

    return dl.Game(rule, start=0, maximize="win")


@pytest.mark.parametrize("sixes", [3, 12, 17, 60])
def test_a_gain_too_small_to_see_in_one_move(sixes):
    assert dl.odds(patient(sixes), "win").probability == close(1)


def test_where_such_a_gain_cannot_be_measured_it_says_so():
    assert dl.solve(patient(5, "lose")).outcomes["win"] == close(0.75)
    with pytest.raises(dl.GameError, match="cannot be told to nine digits"):
        dl.solve(patient(30, "lose"))


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_near_tie_adds_up_over_a_long_game(order):
    worse = Fraction(1, 10**5)
    better = worse * (1 + Fraction(5, 10**8))
    dice = [dl.Die({1: chance, 0: 1 - chance}) for chance in (worse, better)]

    def rule(_, move):
        move.count("n")
        return move.end() if move.roll(dice[move.choose(order)]) else 0

    assert dl.solve(dl.Game(rule, start=0, minimize="n"))["n"].mean(fraction=True) == 1 / better


def test_wandering_for_free_is_no_reason_to_refuse():
    def rule(room, move):
        door = move.choose(["stay", "next", "drift", "dig"])
        if door == "dig":
            return move.end("win" if move.roll(dl.Die(31)) <= room * 7 % 30 else "lose")
        return (room + {"stay": 0, "next": 1, "drift": move.roll(dl.Die(3))}[door]) % 30

    exact = dl.solve(dl.Game(rule, start=0, maximize="win"))
    assert (exact.finishes, exact.outcomes["win"]) == close((1, 29 / 31))


def test_an_ending_that_only_looks_like_a_seat():
    game = dl.Game(lambda _, move: move.end(move.choose(["seat_taken", "win"])), start=0, maximize="win")
    assert dl.solve(game).outcomes["win"] == 1


def test_of_equal_options_the_first_that_finishes_is_taken():
    def rule(_, move):
        choice = move.choose(["wait", "left", "right"])
        return 0 if choice == "wait" else move.end(choice)

    assert dl.solve(dl.Game(rule, start=0, counters=["cost"], minimize="cost")).outcomes == {
        "left": 1,
        "right": 0,
    }


def test_choices_within_choices():
    def rule(_, move):
        face = move.roll(dl.Die(6))
        for _ in range(2):
            if move.choose(["keep", "reroll"], f"A {face}") == "keep":
                break
            face = move.roll(dl.Die(6))
        move.count("score", face)
        return move.end()

    best = dl.strategy(dl.Game(rule, start=0, maximize="score"))
    assert (best.value, best.random_value, best.gain) == close((14 / 3, 3.5, 7 / 6))
    first = {choice.rolls[0]: choice for choice in best.decisions if not choice.earlier}
    assert [choice.best for choice in first.values()] == ["reroll"] * 4 + ["keep"] * 2
    assert (*first[4].values, first[4].frequency) == close((4, 4.25, 1 / 6))
    assert {choice.rolls[0] for choice in best.decisions if choice.earlier} == {1, 2, 3, 4}


def test_decisions_with_one_wording_are_told_apart_by_their_rolls():
    def rule(_, move):
        face = move.roll(dl.Die(2))
        move.count("score", face if move.choose(["keep", "swap"], "Swap?") == "keep" else 3 - face)
        return move.end()

    told = " ".join(str(dl.strategy(dl.Game(rule, start=0, maximize="score"))).split())
    assert "Swap? 1 swap" in told and "Swap? 2 keep" in told


def milks_it(_, move):
    move.count("score")
    return 0 if move.choose(["stop", "more"]) == "more" else move.end()


def seated(_, move):
    return move.end("seat", key=move.choose([1, 2]))


@pytest.mark.parametrize(
    ("rule", "objective", "message"),
    [
        (milks_it, {"maximize": "score"}, "raise 'score' for ever and still finish, by the loop 0 → 0"),
        (milks_it, {}, "needs an objective"),
        (milks_it, {"minimize": "scor"}, "Did you mean 'score'"),
        (seated, {"maximize": "seat_1"}, "line .* has no seat"),
    ],
)
def test_games_with_no_best_play(rule, objective, message):
    with pytest.raises(dl.GameError, match=message):
        dl.solve(dl.Game(rule, start=0, **objective))


def test_strategy_names_the_ladder_to_decline():
    game = dl.board({21: 40, 34: 94, 35: 95, 36: 96, 37: 97, 38: 98, 39: 99}, start=1, optional_ladders=True)
    assert {choice.about for choice in dl.strategy(game).decisions if choice.best == "decline"} == {
        "The ladder 21→40"
    }
    with pytest.raises(dl.GameError, match="no choices"):
        dl.strategy(game.replace(optional_ladders=False))
