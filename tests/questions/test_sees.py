"""`sees` and `say` on the move, policies that mix or take arguments, and what `play` shows of them."""

from collections import Counter
from fractions import Fraction

import pytest
from support import cli, cli_json

import dumbluck as dl

D4 = dl.Die(4)
KUHN = """
import dumbluck as dl


def rule(deck, move):
    one, deck = move.draw(deck)
    two, deck = move.draw(deck)
    showdown = 1 if one > two else -1
    move.say("The cards are dealt.")
    if move.choose(["check", "bet"], "Open", seat=1, sees=one) == "bet":
        net = 2 * showdown if move.choose(["fold", "call"], "Facing a bet", seat=2, sees=two) == "call" else 1
    elif move.choose(["check", "bet"], "After a check", seat=2, sees=two) == "check":
        net = showdown
    else:
        net = 2 * showdown if move.choose(["fold", "call"], "Facing a bet", seat=1, sees=one) == "call" else -1
    move.count("net", net)
    return move.end("seat", key=1 if net > 0 else 2)


def from_card(choice, least):
    return choice.options[choice.sees >= least]


def calls(choice, share):
    if choice.sees == 3:
        return choice.options[1]
    if choice.about == "Facing a bet":
        return {"call": share, "fold": 1 - share} if choice.sees == 2 else "fold"
    return {"bet": 1, "check": 2} if choice.sees == 1 else "check"


game = dl.Game(rule, start=dl.Deck([1, 2, 3]), counters=["net"], maximize="net")
"""


@pytest.fixture
def kuhn(tmp_path):
    (path := tmp_path / "kuhn.py").write_text(KUHN)
    return path


def showing(show):
    def rule(_, move):
        card, hidden = move.roll(D4), move.roll(D4)
        move.count("score", card if move.choose(["keep", "swap"], sees=show(card)) == "keep" else hidden)
        return move.end()

    return dl.Game(rule, start=0, maximize="score")


def mean(game):
    return dl.solve(game)["score"].mean(fraction=True)


@pytest.mark.parametrize("nothing", [None, (), 0, False, ""])
def test_an_empty_sight_is_still_a_sight(nothing):
    assert mean(showing(lambda card: nothing)) == Fraction(5, 2)
    told = []
    dl.play(
        showing(lambda card: nothing).with_policy(lambda choice: told.append(choice.sees) or "keep"), rng=1
    )
    assert told[-1] is nothing


def test_what_was_seen_is_not_changed_afterwards():
    def rule(_, move):
        table = [move.roll(D4)]
        hidden = move.roll(D4)
        keeps = move.choose([True, False], sees=table)
        table.append(hidden)
        move.count("score", table[0] if keeps else hidden)
        return move.end()

    game = dl.Game(rule, start=0, maximize="score")
    assert mean(game) == 3
    assert sorted(choice.sees for choice in dl.strategy(game).decisions) == [[1], [2], [3], [4]]
    assert mean(game.with_policy(lambda choice: choice.sees.pop() > 2)) == 3


def test_the_order_of_a_dict_gives_nothing_away():
    assert mean(showing(lambda card: Counter("ab" if card > 2 else "ba"))) == Fraction(5, 2)


@pytest.mark.parametrize("show", [lambda card: (one for one in [card]), lambda card: [{1: card}.values()]])
def test_a_sight_must_be_a_value(show):
    with pytest.raises(dl.GameError, match="`sees` must be a value"):
        dl.solve(showing(show))


def test_what_is_seen_at_a_forced_choice_is_remembered():
    def rule(_, move):
        card = move.roll(D4)
        move.choose(["look"], sees=card)
        move.count("score", move.choose([1, 2, 3, 4], sees=()) == card)
        return move.end()

    game = dl.Game(rule, start=0, maximize="score")
    assert mean(game) == 1
    assert all(dl.play(game, rng=seed).counters["score"] == 1 for seed in range(8))
    assert dl.play(game, rolls=[2], choices=[3]).moves[0].choices == (3,)


@pytest.mark.parametrize("field", ["state", "rolls"])
@pytest.mark.parametrize("ask", [dl.solve, dl.play, lambda game: dl.simulate(game.repeated(2), 10)])
def test_a_policy_cannot_peek(field, ask):
    with pytest.raises(dl.GameError, match=f"reads choice.{field}, which is peeking"):
        ask(showing(lambda card: card).with_policy(lambda choice: getattr(choice, field)))


def test_a_choice_that_sees_everything_has_no_sees():
    with pytest.raises(dl.GameError, match="has no `sees=`"):
        dl.solve(dl.load("pig", goal=5).with_policy(lambda choice: choice.sees))


def climb(height, move):
    move.count("score")
    rise = move.roll(D4)
    height += rise if move.choose(["take", "one"]) == "take" else 1
    return move.end() if height >= 6 else height


@pytest.mark.parametrize(
    "weights", [(1, 2), (1 / 3, 2 / 3), (Fraction(1, 3), 1 - Fraction(1, 3)), (0.25, 0.5), (True, 2)]
)
def test_a_mixed_policy_is_a_die(weights):
    def rolled(height, move):
        move.count("score")
        rise = move.roll(D4)
        height += rise if move.roll(dl.Die(3)) == 1 else 1
        return move.end() if height >= 6 else height

    mixed = dl.Game(climb, start=0).with_policy(
        lambda choice: dict(zip(choice.options, weights, strict=True))
    )
    assert mean(mixed) == mean(dl.Game(rolled, start=0))


def test_a_mix_that_reads_the_rolls_and_state_of_a_wide_move():
    def rule(turn, move):
        total = 0
        for _ in range(9):
            total += move.roll(D4)
        move.count("score", move.choose([0, 1]) * total)
        return move.end() if turn == 2 else turn + 1

    game = dl.Game(rule, start=1).with_policy(lambda choice: {1: choice.state, 0: 3 - choice.state})
    assert mean(game) == Fraction(45, 2)
    sample = dl.simulate(game, 2000, rng=1)["score"]
    assert abs(sample.mean() - 22.5) < 4 * sample.mean_error()


def test_the_mistakes_of_a_mix_add_up_to_its_loss():
    game = dl.Game(climb, start=0, minimize="score").with_policy(lambda choice: {"take": 3, "one": 1})
    (review,) = dl.strategy(game).reviews
    assert sum(mistake.cost for mistake in review.mistakes) == pytest.approx(review.loss) != 0


@pytest.mark.parametrize(
    ("weights", "problem"),
    [
        ({}, "no option a weight above 0"),
        ({"take": -1, "one": 2}, "the weight -1"),
        ({"take": "often"}, "A weight is a number"),
        ({"take": float("nan")}, "A weight is a number"),
        ({"jump": 1}, "gave a weight to 'jump', which is not on offer"),
    ],
)
def test_bad_weights(weights, problem):
    with pytest.raises(dl.GameError, match=problem):
        dl.solve(dl.Game(climb, start=0).with_policy(lambda choice: weights))


def test_an_option_may_be_a_dict():
    def rule(_, move):
        move.count("score", move.choose([{"gold": 1}, {"gold": 2}])["gold"])
        return move.end()

    assert mean(dl.Game(rule, start=0).with_policy(lambda choice: {"gold": 2})) == 2


def test_a_policy_takes_literal_arguments(kuhn):
    found = cli_json("stats", kuhn, "--policy", "1:from_card(1)", "--policy", f"2:{kuhn}:from_card(least=4)")
    assert found["counters"]["net"]["mean"] == 1
    assert found["policies"] == {"1": "from_card(1)", "2": "from_card(least=4)"}


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("from_card", r'Write it as "from_card\(LEAST\)"'),
        ("from_card(1, 2)", "too many"),
        ("from_card(print(1))", "must be plain values"),
        ("from_card(1)(2)", "must be plain values"),
        ("random(2)", "takes no arguments"),
    ],
)
def test_bad_arguments(kuhn, typed, problem):
    with pytest.raises(dl.GameError, match=problem):
        cli("stats", kuhn, "--policy", typed)


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_play_shows_the_whole_table(kuhn):
    lines = lines_of(cli("play", kuhn, "--rolls", "1,3", "--choices", "check"))
    assert lines[lines.index("1 drawn 1 3") :][1:5] == [
        "The cards are dealt.",
        "1 one=1 Open check",
        "2 two=3 After a check bet",
        "1 one=1 Facing a bet fold",
    ]
    assert dl.play(dl.load(kuhn), rng=1).moves[0].said == ("The cards are dealt.",)


@pytest.mark.parametrize("style", ["text", "json", "csv"])
def test_play_hides_what_a_seat_does_not_see(kuhn, style):
    def seen(rolls):
        return cli("play", kuhn, "--rolls", rolls, "--choices", "bet,call", "--seat", 2, "--format", style)

    assert seen("1,3") == seen("2,3") != seen("1,2")


def test_play_mixes_by_the_weights(kuhn):
    games = cli_json("play", kuhn, "--seed", 1, "-n", 1500)["games"]
    facing = [one for game in games for one in game["moves"][0]["seen"] if one["about"] == "After a check"]
    bluffs = [one["choice"] == "bet" for one in facing if one["sees"] == 1]
    assert sum(bluffs) / len(bluffs) == pytest.approx(1 / 3, abs=0.08)


def test_strategy_speaks_in_what_is_seen(kuhn):
    lines = lines_of(cli("strategy", kuhn))
    assert any(line.startswith("2 two=2 Facing a bet call 1 time in 3, or else fold") for line in lines)
    found = cli_json("strategy", kuhn)
    weights = {(one["seat"], one["about"], one["sees"]): one["weights"] for one in found["decisions"]}
    assert found["value"] == pytest.approx(-1 / 18)
    assert weights[2, "Facing a bet", 2] == pytest.approx([2 / 3, 1 / 3])
    assert weights[2, "After a check", 1] == pytest.approx([2 / 3, 1 / 3])
    assert "sees,earlier,weights" in cli("strategy", kuhn, "--format", "csv").splitlines()[0]


def test_a_mix_of_numbers_keeps_each_apart_from_its_share(tmp_path):
    (file := tmp_path / "stakes.py").write_text(KUHN.replace('"fold"', "0").replace('"call"', "1"))
    assert "2 two=2 Facing a bet 1 (1 time in 3), or else 0" in " ".join(lines_of(cli("strategy", file)))


@pytest.mark.parametrize(("share", "loss"), [(1 / 3, 0), (0, 1 / 6), (1, 1 / 9)])
def test_what_a_habit_loses_to_the_best_reply(kuhn, share, loss):
    found = cli_json("strategy", kuhn, "--policy", f"2:calls({share})")
    assert found["reviews"][0]["loss"] == pytest.approx(loss)
    assert found["value"] == pytest.approx(-1 / 18 + loss)
    assert {one["seat"] for one in found["decisions"]} == {1}


def test_the_mistakes_of_a_player_alone_add_up_to_the_loss():
    (review,) = dl.strategy(showing(lambda card: card).with_policy(lambda choice: "keep")).reviews
    assert [(one.sees, one.best, one.cost) for one in review.mistakes] == [
        (1, "swap", 0.375),
        (2, "swap", 0.125),
    ]
    assert review.loss == 0.5


def test_the_report_has_the_strategy(kuhn, tmp_path):
    assert "bet 1 time in 3, or else check" in dl.report(dl.load(kuhn), tmp_path / "kuhn.html").read_text()


def test_paths_follow_what_is_recalled():
    def rule(card, move):
        if not card:
            move.choose(["look"], sees=(card := move.roll(D4)))
            return card
        return move.end("win" if move.choose([1, 2, 3], sees=()) == card == move.roll(D4) else "loss")

    wins = dl.paths(dl.Game(rule, start=0, maximize="win")).shortest
    assert (wins.moves, wins.examples, wins.probability) == (2, ((1, 1), (2, 2), (3, 3)), 3 / 16)
