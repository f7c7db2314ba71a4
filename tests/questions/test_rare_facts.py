"""Seats, counters and outcomes are facts of the whole game, however rare, and wherever play starts."""

import csv

import pytest

import dumbluck as dl

pytestmark = pytest.mark.filterwarnings("ignore:The rule runs in Python")


def third_seat(odds):
    """Seat 3 can win only in the first move. With three seats a draw is worth 1/3, and the gamble 2/5."""
    early, d10 = dl.Die(odds), dl.Die(10)

    def rule(state, move):
        if state == 0:
            return move.end("seat", key=3) if move.roll(early) == 1 else 1
        if move.choose(["draw", "gamble"], seat=1) == "draw":
            return move.end("draw")
        return move.end("seat", key=1 if move.roll(d10) <= 4 else 2)

    return dl.Game(rule, start=0)


@pytest.mark.parametrize("odds", [10, 5000])
def test_a_position_does_not_hide_a_seat(odds):
    game = third_seat(odds)
    best = dl.strategy(game.starting_at(1))
    assert best.best(1) == dl.strategy(game).best(1) == "gamble"
    assert best.values == pytest.approx((0.4, 0.6, 0))
    assert dl.match(game.starting_at(1)).wins == pytest.approx((0.4, 0.6, 0))


def test_a_policy_does_not_hide_a_seat():
    rare = dl.Die(5000)

    def rule(state, move):
        if state == 0:
            risks = move.choose(["pass", "risk"], seat=2) == "risk"
            return move.end("seat", key=3) if risks and move.roll(rare) == 1 else 1
        return third_seat(10).rule(state, move)

    game = dl.Game(rule, start=0).with_policy(lambda choice: "pass", seat=2)
    assert dl.match(game).wins == pytest.approx((0.4, 0.6, 0))
    assert dl.match(game.with_policy("random", seat=3)).players == 3
    with pytest.raises(dl.GameError, match="has 3 seats"):
        dl.match(game.with_policy("random", seat=4))


def rare_winner(name="seat"):
    die = dl.Die(1000)

    def spelled(state, move):
        face = move.roll(die)
        return move.end("seat", key=face) if face <= 2 else move.end("draw")

    def worked_out(state, move):
        face = move.roll(die)
        return move.end(f"{name}_{face}" if face <= 2 else "draw")

    return [dl.Game(rule, start=0) for rule in (spelled, worked_out)]


@pytest.mark.parametrize("game", rare_winner())
def test_a_rare_winner_makes_a_match(game):
    assert dl.match(game).wins == pytest.approx((0.001, 0.001))
    assert dl.match(game, games=100_000, rng=1).wins == pytest.approx((0.001, 0.001), abs=5e-4)


def test_a_game_that_names_no_winner_has_no_match():
    with pytest.raises(dl.GameError, match="does not say who wins"):
        dl.match(rare_winner("prize")[1])


def prizes(rare, compiles=True):
    """Too big for a table. Each of its three moves wins the rare prize once in 20,000 times."""
    die = dl.Die(100_000)

    def rule(state, move):
        face = move.roll(die)
        move.count("prize", key=rare if face <= 5 else 1)
        return move.end() if state[0] == 2 else (state[0] + 1, face)

    def in_python(state, move):
        try:
            return rule(state, move)
        finally:
            pass

    return dl.Game(rule if compiles else in_python, start=(0, 0))


@pytest.mark.slow
@pytest.mark.parametrize(("rare", "compiles"), [(2, True), (0, True), (-7, True), (2, False)])
def test_a_simulation_finds_a_rare_counter(rare, compiles):
    games, name = 200_000 if compiles else 60_000, f"prize_{rare}"
    sample = dl.simulate(prizes(rare, compiles), games, rng=1, counters="prize_*", workers=1)
    assert set(sample.counters) == {"prize_1", name}
    assert sample[name].mean() + sample["prize_1"].mean() == pytest.approx(3)
    assert 0 < sample[name].mean() < 4e-4


@pytest.mark.slow
def test_a_rare_counter_can_be_asked_for_in_every_way(tmp_path):
    game, path = prizes(2), tmp_path / "games.csv"
    times = round(dl.simulate(game, 200_000, rng=1)["prize_2"].mean() * 200_000)
    assert 10 < times < 60
    assert dl.odds(game, "prize_2 >= 1", games=200_000, rng=1).hits == times
    dl.simulate(game, 200_000, rng=1, counters="prize_2", records=path)
    with path.open() as rows:
        assert sum(int(row["prize_2"]) for row in csv.DictReader(rows)) == times
    assert dl.simulate(game.repeated(2), 100_000, rng=1, counters="prize_*").counters == (
        "prize_1",
        "prize_2",
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["prize_3", "price"])
def test_a_counter_that_never_fires_is_refused(name):
    with pytest.raises(dl.GameError, match=f"Unknown counter '{name}'"):
        dl.simulate(prizes(2), 50_000, rng=1, counters=name)
    with pytest.raises(dl.GameError, match=f"Unknown counter '{name}'"):
        dl.odds(prizes(2), f"{name} >= 1", games=50_000, rng=1)


def test_a_counter_that_the_rule_cannot_name_is_refused_before_any_game():
    with pytest.raises(dl.GameError, match="Unknown counter 'score'"):
        dl.simulate(prizes(2), 10**14, counters="score")


def test_solving_one_game_leaves_another_as_it_was():
    dice = {"safe": dl.Die(6), "wild": dl.Die("d6!")}

    def rule(state, move):
        move.count("score", move.roll(dice[move.choose(["safe", "wild"])]))
        return move.end()

    game = dl.Game(rule, start=0, counters=["score"], maximize="score")
    wild = dl.solve(game)
    for origin in (game, wild.game):
        safe = dl.solve(origin.with_policy(lambda choice: "safe"))
        assert safe["score"].mean(fraction=True) == 3.5 and "cut" not in str(safe)
    assert "Exploding dice are cut" in str(wild)
    with pytest.raises(dl.GameError, match="cut"):
        wild["score"].mean(fraction=True)
