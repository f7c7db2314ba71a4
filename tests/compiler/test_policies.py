"""Games with decisions, played by a compiled policy, against the same policy in Python."""

import pickle
from collections import Counter
from statistics import median

import cloudpickle
import numpy as np
import pytest

import dumbluck as dl
from dumbluck._answers.solution import solve_model
from dumbluck._jit import NotCompilable
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.search import Limits, Search
from dumbluck._rules.move import Scripted, at_random
from dumbluck._simulate.compiled import CompiledEngine
from dumbluck._simulate.interpreted import play_out

SEED = np.random.SeedSequence(3)
D4 = dl.Die(4)


def draft(state, move):
    turn, held = state
    pool = move.roll_pool(D4, 3)
    kept = move.choose(sorted(set(pool)), "keep")
    bonus = move.roll(D4)
    gain = kept + bonus if move.choose(["add", "swap"], about="use") == "add" else 2 * bonus
    move.count("score", gain * (1 + (kept == held)))
    return move.end() if turn == 3 else (turn + 1, kept)


def volley(left, move):
    hits = 0
    for _ in range(40):
        hits += move.roll(D4) == 1
    move.count("score", move.choose([hits, 10]))
    return left - 1 or move.end()


DRAFT, VOLLEY = dl.Game(draft, start=(0, 0)), dl.Game(volley, start=2)


def the_last(choice):
    return choice.options[-1]


def by_state(choice):
    turn, held = choice.state
    if choice.about == "use":
        return choice.options[turn % 2]
    return held if held in choice.options else choice.options[-1]


def by_rolls(choice):
    if choice.about == "keep":
        return choice.rolls[1]
    return "swap" if choice.rolls[-1] > 2 and len(choice.rolls) == 4 else "add"


def middling(faces):
    return int(median(Counter(faces).elements()))


def by_a_helper_in_python(choice):
    return middling(choice.options[:1] * 3) if choice.about == "keep" else "swap"


def outside_the_subset(choice):
    return choice.options[int(len(choice.options) / 2.5 + choice.state[0] / 4) % 2]


def the_greatest(choice):
    return max(choice.options)


POLICIES = (the_last, by_state, by_rolls, by_a_helper_in_python, outside_the_subset, "random")


@pytest.mark.parametrize("game", [*map(DRAFT.with_policy, POLICIES), VOLLEY.with_policy(the_greatest)])
def test_a_policy_scores_as_it_does_in_python(game):
    engine = CompiledEngine(game)
    ours = engine.rows(SEED, 50_000, ["score"]).counts["score"]
    move = Scripted(at_random(1))
    python = np.array([play_out(game, move, 10)[0]["score"] for _ in range(3000)])
    assert ours.mean() == pytest.approx(python.mean(), abs=4 * python.std() / len(python) ** 0.5)
    sent = pickle.loads(cloudpickle.dumps(engine))
    assert sent.rows(SEED, 100, ["score"]).counts["score"].tolist() == ours[:100].tolist()


@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_is_explored_as_it_is_in_python(policy):
    game = DRAFT.with_policy(policy)
    search = Search(game, CompiledExpander(game), Limits.of(None))
    search.run()
    ours = solve_model(game, search.model())["score"].mean(fraction=True)
    assert ours == dl.solve(game)["score"].mean(fraction=True)


@pytest.mark.parametrize(
    ("careless", "complaint"),
    [
        (lambda choice: (1, 2)[choice.state], "choice.state.*raised IndexError"),
        (lambda choice: choice.state + 1, "choice.state.*returned 3, which is not on offer"),
    ],
)
def test_a_policys_rare_mistake_is_shown_with_its_line(careless, complaint):
    def rule(state, move):
        move.choose([1, 2])
        return move.end() if state else 2 * (move.roll(dl.Die(5000)) == 1)

    with pytest.raises(dl.GameError, match=rf"line \d+ .*{complaint}.* In state 2"):
        CompiledEngine(dl.Game(rule, start=0).with_policy(careless)).rows(SEED, 10, ())


def test_what_cannot_be_followed_is_left_to_python():
    notes = [0]
    with pytest.raises(NotCompilable, match="the compiler does not take changing a list"):
        CompiledEngine(VOLLEY.with_policy(lambda choice: notes.reverse() or choice.options[0]))
