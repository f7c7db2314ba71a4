"""An engine is chosen without work that cannot be repaid."""

import pytest

import dumbluck as dl
from dumbluck._answers import select_engine
from dumbluck._answers.select_engine import simulator_for
from dumbluck._base.budget import STEPS_A_SECOND, spend
from dumbluck._jit import NotCompilable
from dumbluck._simulate.compiled import CompiledEngine
from dumbluck._simulate.interpreted import PythonEngine


def wander(places, moves, dice=1):
    """A game of so many moves, each to any of so many places, by the last of some dice."""
    die = dl.Die(places)

    def rule(state, move):
        made, _ = state
        for _ in range(dice):
            place = move.roll(die)
        return (made + 1, place) if made + 1 < moves else move.end()

    return dl.Game(rule, start=(0, 0))


def games_for(seconds, moves):
    return round(seconds * STEPS_A_SECOND / PythonEngine.steps / moves)


@pytest.fixture
def looks(monkeypatch):
    """The seconds allowed to each look for a chain, none of which finds one."""
    allowed = []
    monkeypatch.setattr(select_engine, "explore_if_quick", lambda _, seconds, __: allowed.append(seconds))
    return allowed


def test_a_fallback_does_not_look_for_a_chain_again(looks):
    game = wander(1000, 40)
    for may_compile in (True, False):
        simulator_for(game, 10, may_compile)
    assert len(looks) == 1


@pytest.mark.parametrize(
    ("places", "moves", "worth_it"),
    [(1000, 40, True), (100_000, 40, False), (10, 4000, True)],
    ids=["40,000 states", "4 million", "40,000, none met twice"],
)
def test_a_longer_look_is_skipped_only_where_the_trial_shows_too_many_states(looks, places, moves, worth_it):
    simulator_for(wander(places, moves), 10**9, True)
    assert len(looks) == 1 + worth_it


@pytest.mark.parametrize(("dice", "engine"), [(1, PythonEngine), (60, CompiledEngine)])
def test_moves_with_many_dice_are_compiled_for_fewer_games(looks, dice, engine):
    assert type(simulator_for(wander(1000, 4, dice), games_for(0.2, 4), True).engine) is engine


@pytest.mark.parametrize(("seconds", "engine"), [(0.5, PythonEngine), (5, CompiledEngine)])
def test_a_long_rule_is_compiled_only_for_games_that_repay_it(looks, monkeypatch, seconds, engine):
    build = CompiledEngine.__init__
    monkeypatch.setattr(CompiledEngine, "__init__", lambda *args: spend(5 * STEPS_A_SECOND) or build(*args))
    assert type(simulator_for(wander(1000, 4), games_for(seconds, 4), True).engine) is engine


@pytest.mark.parametrize(("reason", "told"), [("one.", " one."), ("one.\ntwo.", "\n  one.\n  two.")])
def test_several_obstacles_are_told_one_to_a_line(reason, told):
    def games(may_compile):
        if may_compile:
            raise NotCompilable(reason)

    with pytest.warns(UserWarning) as notes:
        select_engine.with_python_fallback(games)
    assert str(notes[0].message).endswith("does not compile:" + told)
