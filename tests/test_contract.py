"""What every built-in game must do. A new file in games/ is tested here, and needs only its playthrough."""

import ast
import json
import pickle
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from slow import close, fit, play_directly
from support import EACH_GAME, ENDLESS, SMALLER, cli, cli_json

import dumbluck as dl
from dumbluck._answers.play import playthroughs
from dumbluck._answers.secrets import SecretPlay
from dumbluck._base.result import workings

pytestmark = pytest.mark.parametrize("name", EACH_GAME, scope="module")
PLAYTHROUGHS = Path(__file__).parent / "playthroughs"
PLAYED_WITH = {"liars-dice": ("--set", "sides=3")}  # of the usual game's equilibria, HiGHS may find any
PLAYED_WITH |= {  # the usual games cannot be solved
    name: [word for key, value in SMALLER[name].items() for word in ("--set", f"{key}={value}")]
    for name in ("ludo", "cant-stop")
}
PLAYED_WITH["yahtzee-card"] = ("--set", "boxes=2")  # the whole card takes long to solve


@cache
def solved(name):
    """A game that never ends is cut off."""
    game = dl.load(name, **SMALLER.get(name, {}))
    return dl.solve(game.stopped_after(40) if name in ENDLESS else game)


def keeps_secrets(name):
    return isinstance(workings(solved(name)).strategy, SecretPlay)


def assert_fits(exact, counts, outcomes):
    for counter in exact.counters:
        assert fit(counts[counter], exact[counter].pmf) > 1e-4, counter
    if len(exact.outcomes) > 1:
        assert fit(outcomes, lambda names: [exact.outcomes[name] for name in names]) > 1e-4


def test_the_rule_played_directly_agrees_with_the_solver(name):
    exact = solved(name)
    # With secrets a choice depends on the earlier ones, and in Yahtzee the ways to each are too many to list.
    if keeps_secrets(name) or name == "yahtzee-card":
        games = islice(playthroughs(exact.game, 1), 1200)
        played = [(Counter(game.counters), game.outcome) for game in games]
    else:
        chooses = workings(exact).best_play
        played = list(play_directly(exact.game, 1200, dl.strategy(exact.game).decisions if chooses else ()))
    counts = {counter: Counter(totals[counter] for totals, _ in played) for counter in exact.counters}
    assert_fits(exact, counts, Counter(outcome for _, outcome in played))


@pytest.mark.parametrize("games", [20_000, 3_000_000])  # one for NumPy, and one for the kernel
def test_both_engines_agree_with_the_solver(name, games):
    exact = solved(name)
    sample = dl.simulate(exact.game, games, rng=7)
    outcomes = {outcome: round(share * games) for outcome, share in sample.outcomes.items()}
    assert_fits(exact, {counter: sample[counter].counts for counter in exact.counters}, outcomes)


def test_tables_agree_with_the_linear_solves(name):
    exact = solved(name)
    assert exact.counters
    for counter in map(exact.__getitem__, exact.counters):
        table = counter.table()
        assert 0 <= counter.tail() < 1e-12
        assert sum(table["probability"]) + counter.tail() == close(1, 1e-12)
        pairs = list(zip(table["value"], table["probability"], strict=True))
        assert sum(value * chance for value, chance in pairs) == close(counter.mean())
        variance = sum((value - counter.mean()) ** 2 * chance for value, chance in pairs)
        assert variance == pytest.approx(counter.var(), rel=1e-7, abs=1e-30)  # a constant's mean is rounded


def test_results_pickle(name):
    exact = solved(name)
    again = pickle.loads(pickle.dumps(exact))
    assert (again.outcomes, again[exact.counters[0]].mean()) == (
        exact.outcomes,
        exact[exact.counters[0]].mean(),
    )


def test_the_committed_playthrough(name):
    """For a new game, or to accept a change: dumbluck play NAME --seed 1 > tests/playthroughs/NAME.txt"""
    play = ("play", name, *PLAYED_WITH.get(name, ()))
    assert cli(*play, "--seed", 1) == (PLAYTHROUGHS / f"{name}.txt").read_text(encoding="utf-8")
    (played,) = cli_json(*play, "--seed", 1)["games"]
    rolls = ",".join(str(face) for move in played["moves"] for face in move["rolls"])
    mixed = ("--seed", 1) if keeps_secrets(name) else ()
    assert json.dumps(cli_json(*play, "--rolls", rolls, *mixed)["games"]) == json.dumps([played])


def test_matches_and_paths(name):
    game = solved(name).game
    if name not in ENDLESS:  # which nobody wins
        match = dl.match(game)
        assert sum(match.wins) + match.tie + match.nobody == close(1, 1e-11)
    if keeps_secrets(name):  # the rolls do not say how such a game goes, unless policies make its choices
        game = game.with_policy(lambda choice: choice.options[-1])
    wins = dl.paths(game, examples=1).shortest
    played = dl.play(game, rolls=wins.examples[0])
    assert played.finished
    assert len(played.moves) == wins.moves


def test_it_uses_public_names_only(name):
    source = (Path(dl.__file__).parent / "games" / f"{name.replace('-', '_')}.py").read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    assert {node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr[0] == "_"} <= {
        "_replace"
    }
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [line for line in imports if "dumbluck" in line or "from ." in line] == ["import dumbluck as dl"]
