"""Games with secrets whose figures are known, the edges of what a chooser knows, and what is refused."""

import itertools
import json
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from slow import close
from support import ENVIRONMENT, cli_json

import dumbluck as dl
from dumbluck._model.secret_tree import check_tree
from dumbluck._solve.secrets import linear_program
from dumbluck.games.kuhn_poker import honest
from dumbluck.games.monty_hall import stay

TESTS = Path(__file__).parents[1]
RULES = TESTS.parent / "benchmarks" / "rules" / "secrets"
COIN, SIDES = dl.Die(2), (1, 2)
slow = pytest.mark.slow


def rules(name, **settings):
    return dl.load(RULES / f"{name}.py", **settings)


def figure(game, name, fraction=False):
    solution = dl.solve(game)
    return (
        solution[name].mean(fraction=fraction)
        if name in solution
        else solution.probability(name, fraction=fraction)
    )


@pytest.mark.parametrize(
    ("name", "settings", "asked", "expected"),
    [
        ("monty", {}, "car", Fraction(2, 3)),
        ("secretary", {"n": 7}, "best", Fraction(29, 70)),
        ("kuhn", {}, "net", Fraction(-1, 18)),
        ("leduc", {}, "net", -0.0856064240780),
        ("stances", {}, "seat_1", 0.6214510273289),
        ("stances", {"second": 8}, "seat_1", 0.5),
        pytest.param("secretary", {}, "best", 0.398690476190, marks=slow),
        pytest.param("hole_card", {}, "net", -0.010867422745406, marks=slow),
        pytest.param("leduc", {"ranks": 8}, "net", -0.0990992619578, marks=slow),
        pytest.param("liars_dice", {}, "seat_1", Fraction(251, 516), marks=slow),
    ],
)
def test_figures_worked_out_without_dumbluck(name, settings, asked, expected):
    game = rules(name, **settings)
    assert figure(game, asked) == close(float(expected), 1e-11)
    if isinstance(expected, Fraction):
        assert figure(game, asked, fraction=True) == expected


@pytest.mark.parametrize(
    ("name", "settings", "policy", "asked", "expected"),
    [
        ("monty-hall", {}, None, "car", Fraction(2, 3)),
        ("monty-hall", {"doors": 10}, None, "car", Fraction(9, 10)),
        ("monty-hall", {}, (stay,), "car", Fraction(1, 3)),
        ("kuhn-poker", {}, None, "net", Fraction(-1, 18)),
        ("kuhn-poker", {}, (honest, 2), "net", Fraction(1, 6)),
        ("liars-dice", {"sides": 4}, None, "seat_1", Fraction(17, 32)),
        pytest.param("liars-dice", {}, None, "seat_1", Fraction(251, 516), marks=slow),
        pytest.param("liars-dice", {"wild": False}, None, "seat_1", Fraction(4, 9), marks=slow),
        pytest.param("liars-dice", {"dice": 2, "sides": 3}, None, "seat_1", Fraction(43, 81), marks=slow),
    ],
)
def test_the_built_in_games(name, settings, policy, asked, expected):
    game = dl.load(name, **settings)
    assert figure(game.with_policy(*policy) if policy else game, asked, fraction=True) == expected


@slow
def test_a_fraction_whose_weights_are_not_simple():
    assert float(figure(rules("leduc"), "net", fraction=True)) == close(-0.0856064240780007, 1e-14)


def test_a_mix_too_fine_for_floats():
    big = 10**14

    def rule(_, move):
        row, column = (move.choose(SIDES, seat=seat, sees=()) for seat in SIDES)
        move.count("net", (row == column) * (big + 1 if row == 1 else 3))
        return move.end()

    game = dl.Game(rule, start=0, maximize="net")
    assert figure(game, "net", fraction=True) == Fraction(3 * (big + 1), big + 4)
    assert figure(game, "net") == close(3)


@slow
def test_small_games_need_only_numpy():
    def bare(*words):
        command = [sys.executable, TESTS / "bare.py", *map(str, words), "--json"]
        return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)

    for words in (("stats", RULES / "leduc.py"), ("match", RULES / "stances.py"), ("stats", "monty-hall")):
        assert json.loads(bare(*words).stdout) == cli_json(*words)
    assert "without SciPy" in bare("match", "liars-dice").stderr


# What a chooser knows


def guessing(tell):
    """A coin is tossed, `tell(coin, move)` may give it away, and the player guesses it."""

    def rule(_, move):
        tell(coin := move.roll(COIN), move)
        return move.end("right" if move.choose(SIDES, "Guess", sees=()) == coin else "wrong")

    return dl.Game(rule, start=0, maximize="right")


@pytest.mark.parametrize(
    ("tell", "chance"),
    [
        (lambda coin, move: move.choose("ab", sees=coin), 1),
        (lambda coin, move: move.choose("ab", f"After {coin}", sees=()), 1),
        (lambda coin, move: move.choose([0, coin], sees=()), 1),
        (lambda coin, move: move.choose(["look"], sees=coin), 1),
        (lambda coin, move: [move.choose("ab", sees=()) for _ in range(coin)], 1),
        (lambda coin, move: move.choose("ab"), 1),
        (lambda coin, move: move.choose([coin]), 0.5),
        (lambda coin, move: [move.roll(COIN) for _ in range(coin)], 0.5),
        (lambda coin, move: move.count("rolls", coin), 0.5),
        (lambda coin, move: move.say(f"It is {coin}."), 0.5),
    ],
)
def test_a_chooser_recalls_what_it_was_shown_and_asked_and_no_more(tell, chance):
    assert figure(guessing(tell), "right") == close(chance)


@pytest.mark.parametrize("rival", [False, True])
def test_the_number_of_moves_so_far_is_not_known(rival):
    def rule(state, move):
        if state is None:
            coin = move.choose(SIDES, seat=2, sees=()) if rival else move.roll(COIN)
            return coin, coin
        coin, waits = state
        if waits:
            return coin, waits - 1
        return move.end(
            "right" if move.choose(SIDES, seat=1 if rival else None, sees=()) == coin else "wrong"
        )

    assert figure(dl.Game(rule, start=None, maximize="right"), "right") == close(0.5)


@pytest.mark.parametrize("rival", [False, True])
def test_dice_may_loop_while_a_secret_is_kept(rival):
    def rule(state, move):
        if state is None:
            return move.choose(SIDES, seat=2, sees=()) if rival else move.roll(COIN), 1
        coin, place = state
        if (face := move.roll(dl.Die(3))) < 3:
            move.count("net", coin)
            return coin, face
        move.count("net", 6 * (move.choose(SIDES, seat=1 if rival else None, sees=place) == coin))
        return move.end()

    # The wait pays 2 for a 1, and 4 for a 2. Against a rival, 2 + 6p = 4 + 6(1 - p).
    assert figure(dl.Game(rule, start=None, maximize="net"), "net", fraction=True) == 6


def test_a_seat_without_sees_knows_the_other_seats_secret_choice():
    def rule(_, move):
        hidden = move.choose(SIDES, seat=1, sees=())
        return move.end("seat", key=2 if move.choose(SIDES, seat=2) == hidden else 1)

    assert dl.match(dl.Game(rule, start=0)).wins == (0, 1)


def test_a_round_that_may_begin_again_unseen_is_not_taken_for_a_new_one():
    """Seat 1 is asked once or twice in a round, and is not told which time it is."""

    def rule(_, move):
        hidden = move.choose(SIDES, seat=2, sees=())
        first = move.choose(SIDES, seat=1, sees=())
        if move.roll(COIN) == 1:
            return 0
        return move.end("seat", key=1 if first == hidden != move.choose(SIDES, seat=1, sees=()) else 2)

    with pytest.raises(dl.GameError, match="has no end"):
        dl.solve(dl.Game(rule, start=0))


# Games that loop


def rock_paper_scissors(options=(0, 1, 2)):
    """A tie is played again. "rest" beats nothing and loses to nothing, and only two who do not rest can finish."""

    def rule(_, move):
        move.count("rounds")
        one, two = (move.choose(options, seat=seat, sees=()) for seat in SIDES)
        return 0 if one == two or "rest" in (one, two) else move.end("seat", key=(one - two) % 3)

    return dl.Game(rule, start=0)


def test_a_loop_has_fractions_where_its_weights_are_simple():
    assert figure(rock_paper_scissors(), "rounds", fraction=True) == Fraction(3, 2)
    with pytest.raises(dl.GameError, match="need not be fractions"):
        figure(rules("stances"), "seat_1", fraction=True)


def test_of_equal_equilibria_one_that_finishes_is_taken():
    assert dl.match(rock_paper_scissors(("rest", 0, 1, 2))).wins == close((0.5, 0.5))


def test_a_seat_that_would_lose_plays_for_ever():
    def rule(state, move):
        if state == "start":
            return move.end("seat", key=1) if move.roll(COIN) == 1 else "behind"
        one, two = (move.choose(["rest", 1, 2], seat=seat, sees=state) for seat in SIDES)
        return state if one == "rest" else move.end("seat", key=1 if one == two == move.roll(COIN) else 2)

    match = dl.match(dl.Game(rule, start="start"))
    assert (*match.wins, match.nobody) == close((0.5, 0, 0.5))


def test_a_game_with_no_equilibrium_is_refused_with_its_bounds():
    """The less often the runner risks it in each round, the better it does, but never to run is to lose."""

    def rule(_, move):
        runs, throws = (move.choose([False, True], seat=seat, sees=()) for seat in SIDES)
        return move.end("wet" if runs and throws else "home") if runs or throws else 0

    with pytest.raises(dl.GameError, match=r"No equilibrium .* from 0\.9999\d* to 1\."):
        dl.solve(dl.Game(rule, start=0, maximize="home"))


def test_rivals_play_for_a_counter_in_a_loop():
    def rule(_, move):
        move.count("rounds")
        one, two = (move.choose(SIDES, seat=seat, sees=()) for seat in SIDES)
        return move.end() if one == two and move.roll(dl.Die(one)) == 1 else 0

    assert figure(dl.Game(rule, start=0, minimize="rounds"), "rounds", fraction=True) == 3


def test_a_tree_with_no_end_names_two_states_that_look_alike():
    def rule(health, move):
        one, two = (move.choose(SIDES, seat=seat, sees=()) for seat in SIDES)
        if one == two == 1:
            return health
        return health - 1 if health > 1 and one != two else move.end("seat", key=one)

    with pytest.raises(dl.GameError, match=r"has no end\. Seat . sees \(\) both at 3 and at [12]\. .*`sees`"):
        dl.solve(dl.Game(rule, start=3))


@slow
def test_beliefs_with_no_end_are_refused():
    def rule(state, move):
        tiger, heard = state or (move.roll(COIN), 0)
        if door := move.choose([0, *SIDES], sees=heard):
            return move.end("eaten" if door == tiger else "safe")
        return tiger, move.roll(dl.Die({tiger: 17, 3 - tiger: 3}))

    with pytest.raises(dl.GameError, match="has no end"):
        dl.solve(dl.Game(rule, start=None, maximize="safe"))


@slow
def test_a_tree_that_is_too_big_is_refused_with_a_way_to_simulate():
    with pytest.raises(dl.GameError, match="pairs of a situation") as refusal:
        dl.solve(dl.load("liars-dice", sides=12))
    assert 'with_policy("random")' in refusal.value.__notes__[0]


@pytest.mark.parametrize("settings", [{"dice": 2}, {"dice": 5}, {"sides": 12}])
def test_a_few_deals_show_that_a_tree_is_too_big(settings):
    with pytest.raises(dl.GameError, match="pairs of a situation"):
        check_tree(dl.load("liars-dice", **settings), None)


def test_many_small_subgames_in_a_row_are_not_one_big_tree():
    def rule(hands, move):
        card = move.roll(COIN)
        bet = move.choose(SIDES, seat=1, sees=(hands, card))
        move.count("net", card if move.choose(SIDES, seat=2, sees=(hands, bet)) != card else 0)
        return hands - 1 or move.end()

    game = dl.Game(rule, start=40, maximize="net")
    check_tree(game, None)
    assert dl.solve(game)["net"].mean() == pytest.approx(40 / 2)


# Other kinds of game


def test_mastermind_may_repeat_a_guess():
    codes = list(itertools.product(range(3), repeat=2))

    def rule(state, move):
        code, told = state or (move.roll(dl.Die(codes)), None)
        guess = move.choose(codes, sees=told)
        move.count("guesses")
        black = sum(a == b for a, b in zip(guess, code, strict=True))
        either = sum(min(guess.count(peg), code.count(peg)) for peg in range(3))
        return move.end() if guess == code else (code, (black, either))

    assert figure(dl.Game(rule, start=None, minimize="guesses"), "guesses", fraction=True) == Fraction(21, 9)


def test_a_symmetric_blotto_is_worth_just_nothing():
    splits = [split for split in itertools.product(range(8), repeat=3) if sum(split) == 7]

    def rule(_, move):
        one, two = (move.choose(splits, seat=seat, sees=()) for seat in SIDES)
        move.count("net", sum((a > b) - (a < b) for a, b in zip(one, two, strict=True)))
        return move.end()

    assert figure(dl.Game(rule, start=0, maximize="net"), "net") == 0


def test_a_big_subgame_with_nothing_at_stake(monkeypatch):
    def rule(state, move):
        if state == 0:
            return move.end("seat_1") if move.roll(dl.Die(2)) == 1 else 1
        one, two = (move.choose(range(3), seat=seat, sees=()) for seat in (1, 2))
        move.count("same", int(one == two))
        return move.end("seat_2")

    monkeypatch.setattr(linear_program, "QUICK", 0)  # so that it counts as big
    assert dl.solve(dl.Game(rule, start=0)).outcomes == {"seat_1": 0.5, "seat_2": 0.5}


def test_no_fraction_is_given_for_a_mix_that_is_not_quite_an_equilibrium(monkeypatch):
    def slightly_off(tableau):
        x, y = saddle_point(tableau)
        x[1] += Fraction(1, 10**15) if tableau.dtype == object else 1e-15
        return x, y

    def rule(state, move):
        one, two = (move.choose((0, 1), seat=seat, sees=()) for seat in (1, 2))
        move.count("points", (1_000_003, 700_001)[one] * (one == two))
        return move.end()

    game, saddle_point = dl.Game(rule, start=0, maximize="points"), linear_program.saddle_point
    assert dl.solve(game)["points"].mean(fraction=True) == Fraction(1_000_003 * 700_001, 1_700_004)
    monkeypatch.setattr(linear_program, "saddle_point", slightly_off)
    with pytest.raises(dl.GameError, match="could not be found in true fractions"):
        dl.solve(game)["points"].mean(fraction=True)


def test_among_three_the_free_seat_replies_without_peeking():
    def rule(_, move):
        picks = [move.choose(SIDES, seat=seat, sees=()) for seat in (1, 2, 3)]
        odd = [seat for seat, pick in enumerate(picks, 1) if picks.count(pick) == 1]
        return move.end("seat", key=odd[0]) if odd else move.end("draw")

    game = dl.Game(rule, start=0).with_policy(lambda _: {1: 3, 2: 1}, 1)
    with pytest.raises(dl.GameError, match="three or more"):
        dl.solve(game)
    assert figure(game.with_policy(lambda _: {1: 3, 2: 1}, 2), "seat_3", fraction=True) == Fraction(9, 16)


# Other questions


def test_a_position_may_hold_no_secret():
    fight = rules("stances", first=3, second=2)
    assert dl.match(fight.starting_at((2, 2))).wins == close((0.5, 0.5))
    with pytest.warns(UserWarning):
        assert dl.match(fight.starting_at((4, 4))).wins == close((0.5, 0.5))
    shown = dl.load("liars-dice", sides=3).starting_at("cups=((1,),(2,))")
    with pytest.raises(dl.GameError, match="would show it to them"):
        dl.solve(shown)
    assert dl.solve(shown.with_policy("random")).finishes == close(1)


def test_games_in_a_row_and_cut_off():
    assert figure(rules("kuhn").repeated(9), "net", fraction=True) == Fraction(-1, 2)
    assert figure(rock_paper_scissors().stopped_after(2), "stopped", fraction=True) == Fraction(1, 9)
    series = dl.play(rules("monty").repeated(60), rng=1)
    assert sum(move.counts.get("car", 0) for move in series.moves) > 30


def test_what_cannot_keep_a_secret_is_refused():
    def rule(_, move):
        move.count("turns")
        return move.end() if move.roll(COIN) == move.choose(SIDES, sees=()) else 0

    race = dl.Game(rule, start=0, minimize="turns")
    assert figure(race, "turns") == close(2)
    for ask, words in ((race.duel, "watches the other"), (lambda: dl.long_run(race), "needs a policy")):
        with pytest.raises(dl.GameError, match=words):
            ask()


def test_the_matrix_has_a_state_once_for_each_thing_recalled():
    def rule(state, move):
        if state is None:
            return move.roll(COIN), move.choose(["go"], sees=move.roll(COIN))
        return move.end("right" if move.choose(SIDES, sees=()) == state[0] else "wrong")

    solution = dl.solve(dl.Game(rule, start=None, maximize="right"))
    assert set(solution.states) == {None, (1, "go"), (2, "go")}
    assert solution.matrix().sum(axis=1).tolist() == close([1] + [0] * (len(solution.states) - 1))


def test_a_solution_pickles_and_simulates():
    solution = pickle.loads(pickle.dumps(dl.solve(dl.load("kuhn-poker"))))
    assert solution["net"].mean(fraction=True) == Fraction(-1, 18)
    assert dl.simulate(solution.game, 200_000, rng=1)["net"].mean() == pytest.approx(-1 / 18, abs=0.011)


@slow
def test_a_slight_chance_keeps_its_digits_for_either_seat():
    behind, ahead = (rules("stances", first=first, second=second) for first, second in ((1, 90), (90, 1)))
    assert 0 < figure(behind, "seat_1") < 1e-10
    assert figure(ahead, "seat_2") == pytest.approx(figure(behind, "seat_1"), rel=1e-9, abs=0)
