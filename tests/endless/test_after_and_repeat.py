"""Games that are cut off or repeated, against sums in fractions and against their own rules explored in full."""

import math
import pickle
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from slow import ENDINGS, chances, close, fit, game_of, moments, tables
from support import cli, cli_json

import dumbluck as dl
from dumbluck._base.result import workings
from dumbluck._solve import finite_horizon

RULES = Path(__file__).parents[2] / "benchmarks" / "rules"
COIN, D6 = dl.Die([-1, 1]), dl.Die(6)
CHUTES = "chutes-and-ladders"


def after(table, moves):
    """The chance of each (a, b, outcome)."""
    playing, done = {(0, 0, 0): Fraction(1)}, defaultdict(Fraction)
    for _ in range(moves):
        onward = defaultdict(Fraction)
        for (state, a, b), mass in playing.items():
            for chance, target, more_a, more_b in chances(table[state]):
                (done if target in ENDINGS else onward)[target, a + more_a, b + more_b] += mass * chance
        playing = onward
    for (_, a, b), mass in playing.items():
        done["stopped", a, b] += mass
    return {(a, b, outcome): mass for (outcome, a, b), mass in done.items()}


def with_losses(table):
    return [[(weight, target, Fraction(a - 1, 2), b) for weight, target, a, b in edges] for edges in table]


def assert_counter(counter, weights):
    """`weights` are pairs of a value and its chance, or any multiple of that."""
    pmf = Counter()
    for value, weight in weights:
        pmf[value] += weight
    pmf = {value: weight / pmf.total() for value, weight in pmf.items()}
    mean = sum(value * chance for value, chance in pmf.items())
    assert (counter.mean(), counter.mean(fraction=True)) == (close(float(mean)), mean)
    assert counter.var() == close(float(sum((value - mean) ** 2 * chance for value, chance in pmf.items())))
    assert counter.support() == (min(pmf), max(pmf))
    assert counter.pmf(list(map(float, pmf))).tolist() == close(list(map(float, pmf.values())))


@given(tables().map(with_losses), st.integers(1, 6))
def test_small_games_cut_off(table, moves):
    ends, exact = after(table, moves), dl.solve(game_of(table).stopped_after(moves))
    assert exact.outcomes["stopped"] == close(float(sum(p for end, p in ends.items() if end[2] == "stopped")))
    assert_counter(exact["a"], [(a, p) for (a, _, _), p in ends.items()])
    for question, holds in {
        "a >= b": lambda a, b, _: a >= b,
        "a < 0.5 and b != 1 or stopped": lambda a, b, end: (a < 0.5 and b != 1) or end == "stopped",
    }.items():
        met = [(end[0], p) for end, p in ends.items() if holds(*end)]
        chance = sum(p for _, p in met)
        assert exact.probability(question) == close(float(chance))
        assert exact.probability(question, fraction=True) == chance
        if met:
            assert_counter(exact.given(question)["a"], met)


@settings(max_examples=30)
@given(tables().map(with_losses), st.integers(1, 3), st.integers(1, 3))
def test_small_games_cut_off_and_repeated(table, moves, games):
    totals = {(0, 0): Fraction(1)}
    for _ in range(games):
        earlier, totals = totals, defaultdict(Fraction)
        for (a, stops), mass in earlier.items():
            for (more, _, end), chance in after(table, moves).items():
                totals[a + more, stops + (end == "stopped")] += mass * chance
    exact = dl.solve(game_of(table).stopped_after(moves).repeated(games))
    assert_counter(exact["a"], [(a, p) for (a, _), p in totals.items()])
    assert_counter(exact["stopped"], [(stops, p) for (_, stops), p in totals.items()])
    for question, holds in {
        "a > stopped": lambda a, stops: a > stops,
        "a > 0 and stopped < 2": lambda a, stops: a > 0 and stops < 2,
    }.items():
        assert exact.probability(question) == close(float(sum(p for end, p in totals.items() if holds(*end))))


def by_its_rule(game):
    """The same game, solved with no shortcut."""
    return dl.solve(dl.Game(game.rule, start=game.start, counters=game.counters))


def assert_alike(fast, slow, counter):
    assert (fast.finishes, set(fast.states)) == (close(slow.finishes), set(slow.states))
    assert {name: p for name, p in fast.outcomes.items() if p} == close(dict(slow.outcomes))
    ours, theirs = fast[counter], slow[counter]
    assert (ours.mean(), ours.var()) == close((theirs.mean(), theirs.var()))
    assert ours.support() == theirs.support()
    values = theirs.table()["value"]
    assert ours.pmf(values).tolist() == close(theirs.pmf(values).tolist())
    assert ours.sf(values[-1] + 3) == close(theirs.sf(values[-1] + 3))
    assert sum(ours.table()["probability"]) + ours.tail() == close(1, 1e-12)


@settings(max_examples=20)
@given(tables(), st.integers(1, 4))
@pytest.mark.slow
def test_small_games_repeated_may_stick(table, games):
    assume(moments(table)[0])
    game = game_of(table).repeated(games)
    fast, slow = dl.solve(game), by_its_rule(game)
    assert_alike(fast, slow, "a")
    assert fast.probability("not finished") == close(slow.probability("not finished"))
    assert fast.probability("a > b", "a < 9 or a >= 9") == close(slow.probability("a > b", "finished"))


@pytest.mark.parametrize("flag", ["--repeat", "--after"])
def test_a_game_with_choices_has_a_report(flag, tmp_path):
    cli("report", "pig", "--set", "goal=10", flag, 3, "-o", page := tmp_path / "pig.html")
    assert "All the figures" in page.read_text("utf-8")


def test_a_series_can_be_cut_off_too():
    game = dl.load("craps").repeated(3).stopped_after(7)
    assert_alike(dl.solve(game), by_its_rule(game), "win")


def test_the_compiled_steps_are_the_same(monkeypatch):
    monkeypatch.setattr(finite_horizon, "HORIZON_EDGES", 0)
    monkeypatch.setattr(finite_horizon, "HORIZON_CELLS", 0)
    game = dl.load(CHUTES).stopped_after(12)
    assert_alike(dl.solve(game), by_its_rule(game), "chutes")


def test_the_martingale():
    exact = dl.solve(dl.load(RULES / "martingale.py").stopped_after(100))
    assert (exact.outcomes["ruin"], exact["wagered"].mean()) == close((0.14103235338258, 391.30824390), 1e-10)
    assert exact.outcomes["win"] == close((18 / 37) ** 100)


def walk(place, move):
    step = move.roll(COIN)
    move.count("net", step)
    return place + step


def test_a_walk_with_no_walls():
    net = dl.solve(dl.Game(walk, start=0).stopped_after(900), max_states=2000)["net"]
    assert (net.mean(), net.var(), net.support()) == (0, close(900), (-900, 900))
    assert [net.pmf(0), net.cdf(-898), net.sf(899)] == close(
        [math.comb(900, 450) / 2**900, 901 / 2**900, 1 / 2**900]
    )


def test_what_goes_wrong_only_later_does_not_matter():
    def doubling(bet, move):
        move.count("wagered", bet)
        return move.end("win") if move.roll(COIN) > 0 else 2 * bet

    game = dl.Game(doubling, start=1)
    assert dl.solve(game.stopped_after(20))["wagered"].mean() == close(20)
    with pytest.raises(dl.GameError, match="must be at most"):
        dl.solve(game.stopped_after(60))


def volley(place, move):
    """Six dice, one by one: too many paths to play whole."""
    hits = 0
    for _ in range(6):
        if move.roll(D6) == 6:
            hits += 1
            move.count("hits")
    return place + hits


def streak(place, move):
    while move.roll(D6) == 6:
        move.count("hits")
    return place + 1


@pytest.mark.parametrize(("rule", "mean", "variance"), [(volley, 1, 5 / 6), (streak, 1 / 5, 6 / 25)])
def test_merged_moves_count_once_each(rule, mean, variance):
    game = dl.Game(rule, start=0).stopped_after(7)
    exact = dl.solve(game)
    assert workings(exact).chain.inner
    assert (exact["hits"].mean(), exact["hits"].var()) == close((7 * mean, 7 * variance))
    assert exact.probability("hits == 0 and stopped") == close((5 / 6) ** (42 if rule is volley else 7))
    assert exact["hits"].mean(fraction=True) == Fraction(mean).limit_denominator() * 7
    assert fit(dl.simulate(game, 5000, rng=1)["hits"].counts, exact["hits"].pmf) > 1e-4


def test_an_evening_of_craps():
    ahead = sum(math.comb(100, k) * 244**k * 251 ** (100 - k) for k in range(51, 101)) / Fraction(495**100)
    found = cli_json("odds", "craps", "net > 0", "--repeat", 100)
    assert (found["probability"], found["repeat"]) == (close(float(ahead)), 100)
    exact = dl.solve(dl.load("craps").repeated(1000))
    assert exact["net"].mean(fraction=True) == Fraction(-7000, 495)
    assert exact["win"].cdf(100) == close(
        sum(math.comb(1000, k) * 244**k * 251 ** (1000 - k) for k in range(101)) / 495**1000
    )
    assert exact.probability("net > 1000") == exact.probability("net == 1") == 0
    with pytest.raises(dl.GameError, match="below 1e-300"):
        exact.probability("net == 1000")


def test_a_question_on_several_counters():
    def rule(_, move):
        face = move.roll(D6)
        move.count("low", -(face <= 2))
        move.count("six", face == 6)
        return move.end()

    ways = sum(
        math.comb(300, low) * math.comb(300 - low, six) * 2**low * 3 ** (300 - low - six)
        for low in range(90)
        for six in range(60, 301 - low)
    )
    chance = dl.solve(dl.Game(rule, start=0).repeated(300)).probability("low > -90 and six >= 60")
    assert chance == close(ways / 6**300)


def test_scattered_prizes():
    def ticket(_, move):
        move.count("net", move.roll(dl.Die({-1: 989, 9: 10, 10**9: 1})))
        return move.end()

    exact = dl.solve(dl.Game(ticket, start=0).repeated(50))
    assert exact.probability("net > 1000") == close(1 - 0.999**50)


def test_choices_follow_the_policy_of_one_whole_game():
    pig = dl.load("pig", goal=20)
    whole, cut = dl.solve(pig), dl.solve(pig.stopped_after(9))
    assert dl.solve(pig.stopped_after(400))["turns"].mean() == close(whole["turns"].mean())
    assert dl.solve(pig.repeated(3))["turns"].mean() == close(3 * whole["turns"].mean())
    assert "policy of the uncut game" in " ".join(str(cut).split())
    for game in (pig.stopped_after(9), pig.repeated(2)):
        ours, plain = (dl.play(one, rng=4).moves for one in (game, pig))
        assert [step.choices for step in ours[: len(plain)]] == [step.choices for step in plain[: len(ours)]]


def hold_at_8(choice):
    return choice.options[choice.state.at_stake >= 8]


def test_policies_positions_and_settings_go_before_or_after():
    pig = dl.load("pig", goal=30)
    first = pig.replace(goal=20).with_policy(hold_at_8).starting_at("banked=5").stopped_after(6).repeated(2)
    last = pig.stopped_after(6).repeated(2).starting_at("banked=5").with_policy(hold_at_8).replace(goal=20)
    assert str(dl.solve(first)) == str(dl.solve(last)) == str(pickle.loads(pickle.dumps(dl.solve(last))))
    assert str(dl.play(first, rng=2)) == str(dl.play(last, rng=2))


@pytest.mark.parametrize(
    ("game", "games", "engine"),
    [
        (lambda: dl.load(CHUTES).stopped_after(30), 5000, "NumpyEngine"),
        (lambda: dl.load(CHUTES).stopped_after(30), 400_000, "TableEngine"),
        (lambda: dl.Game(walk, start=0).stopped_after(500), 20_000, "CompiledEngine"),
        (lambda: dl.load("craps", odds=1).repeated(30), 5000, "SeriesEngine"),
        (lambda: dl.load("craps").repeated(20_000), 30, "SeriesEngine"),
        (lambda: dl.load(CHUTES, die="2d6").repeated(2), 5000, "SeriesEngine"),
    ],
)
def test_every_engine(game, games, engine):
    exact, sample = dl.solve(game()), dl.simulate(game(), games, rng=3)
    assert type(workings(sample).simulator.engine).__name__ == engine
    assert exact.counters
    for name in exact.counters:
        assert abs(sample[name].mean() - exact[name].mean()) <= 4.5 * sample[name].mean_error() + 1e-9
    for ours, theirs in [
        (sample.finishes, exact.finishes),
        *zip(sample.outcomes.values(), exact.outcomes.values(), strict=True),
    ]:
        assert abs(ours - theirs) < 2 / math.sqrt(games)


def test_a_game_too_big_to_solve_is_played_by_its_rule():
    sample = dl.simulate(dl.load("goose", players=5).stopped_after(12).repeated(3), 200, rng=1)
    assert workings(sample).simulator.solution is None
    assert sample["turns"].support()[1] == 36 and sample["stopped"].mean() > 2.5


def test_matches_that_have_a_winner():
    goose = dl.match(dl.load("left-center-right").stopped_after(10))
    assert goose.nobody == close(dl.solve(goose.game).outcomes["stopped"])
    wins = dl.match(dl.load("craps").repeated(2))
    pmf = [math.comb(2, k) * 244**k * 251 ** (2 - k) / 495**2 for k in range(3)]
    assert wins.tie == close(sum(chance**2 for chance in pmf))
    assert dl.paths(dl.load("craps").repeated(2)).shortest.moves == 2


@pytest.mark.parametrize("flag", ["--after", "--repeat"])
@pytest.mark.parametrize(
    "words",
    [
        ["stats", CHUTES, "--jumps"],
        ["stats", "monopoly", "--long-run"],
        ["strategy", "pig"],
        ["match", CHUTES, "--set", "bump=true"],
        ["match", "pig", "--to-win", "--set", "goal=5", "--players", 3],
        ["export", CHUTES, "-o", "never.toml"],
    ],
    ids=str,
)
def test_nothing_ignores_them(words, flag):
    with pytest.raises(dl.GameError, match=f"Leave out ({flag}|--players)"):
        cli(*words, flag, 5)


@pytest.mark.parametrize("flag", ["--after", "--repeat"])
def test_the_other_commands(flag, tmp_path):
    mean = cli_json("stats", "craps", flag, 3)["counters"]["rolls"]["mean"]
    assert cli_json("compare", "craps", "--vary", "odds=0,1", "--counter", "rolls", flag, 3)["rows"][1][
        "mean"
    ] == close(mean)
    cli("report", CHUTES, flag, 3, "-o", tmp_path / "a.html")
    assert ("after 3 moves" if flag == "--after" else "totals of 3 games") in (tmp_path / "a.html").read_text(
        "utf-8"
    )
    cli("export", "craps", flag, 3, "-o", tmp_path / "a.csv")
    assert ("point 6, 1 to go" if flag == "--after" else "game 3: point 6") in (tmp_path / "a.csv").read_text(
        "utf-8"
    )
    for bad in ("0", "2.5", "1e7"):
        with pytest.raises(dl.GameError, match="must be"):
            cli("stats", "craps", flag, bad)


def test_an_outcome_and_a_counter_of_one_name():
    def rule(_, move):
        move.count("win", 5)
        return move.end("win")

    with pytest.raises(dl.GameError, match="name of a counter too"):
        dl.Game(rule, start=0).repeated(2)
