"""The Strategy type: its weights and values, and the chain that weights induce."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from slow import close

import dumbluck as dl
from dumbluck._base.result import workings
from dumbluck._model import induced_chain
from dumbluck._model.decisions import DecisionIndex
from dumbluck._model.explore import explore
from dumbluck._rules.move import Ending
from dumbluck._rules.policy import Chose, Decision
from dumbluck._rules.referee import branches

D6, COIN = dl.Die(6), dl.Die({0: 3, 1: 7})


def haggles(state, move):
    """Decisions straight after one another and after dice, with options that come to the same."""
    if (face := move.roll(D6)) > 4:
        return move.end("out", key=face)
    stake = move.choose(range(1, 2 + face))
    if move.choose(["stay", "go", "leave"]) != "stay":
        return move.end("left") if move.choose([stake, 10, 20]) == 10 else state
    move.count("staked", stake)
    step = sum(move.roll_pool(COIN, 2)) * (stake % 2)
    return (state + (move.choose([step, -step]) if step == 2 else step)) % 5


def played_directly(index, weights):
    """The chance of each move, by its state, where it leads and what it counts, from every branch of the rule."""
    moves, asked = Counter(), {}
    for state in index.model.states:
        for branch, after in branches(index.game, state, lambda one: asked.update({one.history: one})):
            chance, history = Fraction(branch.weight, branch.total), tuple(branch.record.history)
            for at, step in enumerate(history):
                if isinstance(step, Chose):
                    own = weights[index.find(asked[history[:at]]).edges].tolist()
                    chance *= Fraction(own[step.place], sum(own))
            moves[state, after, branch.record.counts.get("staked", 0)] += chance
    return +moves


@pytest.mark.parametrize("heaviest", [0, 1, 5])
@pytest.mark.parametrize("at_a_time", [4, 1000])
def test_weights_induce_the_chain_that_the_rule_gives(heaviest, at_a_time, monkeypatch):
    monkeypatch.setattr(induced_chain, "AT_A_TIME", at_a_time)
    model = explore(game := dl.Game(haggles, start=0, counters=["staked"]))
    first = model.first_options(np.ones(len(model.source), bool))
    weights = first + np.random.default_rng(1).integers(0, heaviest + 1, len(first))
    chain, moves = model.under(weights), Counter()
    nodes = [*chain.states, *map(Ending, chain.endings)]
    for source, target, odds, staked in zip(
        chain.source, chain.target, chain.odds, chain.amounts("staked"), strict=True
    ):
        moves[nodes[source], nodes[target], staked] += chain.fractions[odds]
    assert moves == played_directly(DecisionIndex(game, model, first), weights)


def climb(height, move):
    move.count("turns")
    height += move.roll(dl.Die([1, 2, 2, 3] if move.choose(["step", "leap"]) == "step" else [0, 0, 0, 7]))
    return move.end("win") if height >= 10 else height


CLIMB = dl.Game(climb, start=0, counters=["turns"], minimize="turns")


def test_best_play_alone_values_a_state_as_the_game_that_starts_there():
    best = workings(dl.solve(CLIMB)).strategy
    for height in range(10):
        assert best.value(height) == close(dl.solve(CLIMB.starting_at(height))["turns"].mean())
    assert best.value(99) is None


def test_best_play_and_policies_give_weights_alike():
    duel = CLIMB.duel()
    best, behind = workings(dl.solve(duel)).strategy, duel.start._replace(mine=5, theirs=8)
    decision = Decision(behind, (), ("step", "leap"), None, 1)
    assert (best.weights(decision), best(decision)) == ([0, 1], 1)
    assert [best.value(behind, seat) for seat in (1, 2)] == close(dl.match(duel.starting_at(behind)).wins)
    for given, weights in (("random", [1, 1]), (lambda choice: "step", [1, 0])):
        (policy,) = workings(duel.with_policy(given)).policies.values()
        assert list(policy.weights(decision)) == weights
