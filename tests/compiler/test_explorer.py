import pickle

import numpy as np
import pytest

import dumbluck as dl
from dumbluck._answers.select_engine import QUICK_LOOK
from dumbluck._base.budget import attempt, listening
from dumbluck._base.errors import TooBig
from dumbluck._boards.joint import joint_game
from dumbluck._graph.chain import StateList
from dumbluck._jit.drivers import hash_table
from dumbluck._model.expanders import compiled, regions
from dumbluck._model.expanders.replay import ReplayExpander
from dumbluck._model.explore import explore
from dumbluck._model.search import Limits, Search
from dumbluck._rules.referee import RuleError

D6, COIN = dl.Die(6), dl.Die({0: 0.3, 1: 0.7})
LIMITS = Limits(10**6, 10**8)


def searched(game, expander):
    search = Search(game, expander(game), LIMITS)
    search.run()
    return search.model()


def described(game, expander):
    chain = searched(game, expander)
    columns = {name: chain.amounts(name).tolist() for name in chain.effects.names}
    chances = [chain.fractions[odds] for odds in chain.odds]
    assert {column.dtype for column in (chain.source, chain.target, chain.odds, chain.effect)} == {
        np.dtype("i4")
    }
    rows = chain.source.tolist(), chain.target.tolist(), chain.owner.tolist()
    return list(chain.states), chain.endings, *rows, chances, columns


def uneven(state, move):
    """Its branches have different denominators, and spell the same names in two ways."""
    step = move.roll(D6) if move.roll(COIN) else sum(move.roll_pool(COIN, 3))
    move.count("step", key=step % 2)
    move.count("step_0", state % 2)
    return state + step if state < 20 else move.end("far", key=step) if step > 1 else move.end("far_2")


def haggles(state, move):
    """Decisions straight after one another, after dice, with one option, and with options that come to the same."""
    if (face := move.roll(D6)) > 4:
        return move.end("out", key=face)
    stake = move.choose(range(1, 1 + face))
    if move.choose(["stay", "go", "leave"], f"A stake of {stake} on {(face, state)}") != "stay":
        return move.end() if move.choose({stake, 10, 2}) == 10 else state
    move.count("staked", stake)
    step = sum(move.roll_pool(COIN, 2)) * (stake % 2)
    return (state + (move.choose([step, -step]) if step == 2 else step)) % 5


@pytest.mark.parametrize(
    "game",
    [
        lambda: dl.load("drop-dead"),
        lambda: joint_game(
            [dl.board({3: 9, 11: 2}, squares=12, again_on=[6], liner=0.1)] * 2, until_all=True
        ),
        lambda: dl.Game(uneven, start=0),
        lambda: dl.Game(haggles, start=0),
        lambda: dl.load("pig", goal=20),
        lambda: dl.load("shut-the-box", tiles=7),
    ],
)
def test_it_gives_the_same_model_as_python(game, monkeypatch):
    monkeypatch.setattr(compiled, "WORK_AT_A_TIME", 50)  # so that it stops in mid-move, and its tables grow
    monkeypatch.setattr(regions, "LONGEST_PATH", 10)
    monkeypatch.setattr(compiled, "in_playing_order", lambda model: model)
    game = game()
    assert described(game, compiled.CompiledExpander) == described(game, ReplayExpander)


def grid(side, slip=lambda x, y: 0):
    def rule(state, move):
        x, y = state
        face = move.roll(D6) + slip(x, y)
        x, y = (x + 1, y) if face > 3 else (x, y + 1)
        return move.end() if max(x, y) >= side else (x, y)

    return dl.Game(rule, start=(0, 0))


def test_a_big_game_is_compiled_and_reports_progress():
    ticks = []
    with listening(lambda task, done, total: ticks.append(done)):
        chain = explore(grid(600))
    assert isinstance(chain.states, StateList) and chain.size == 600**2
    assert pickle.loads(pickle.dumps(chain.states[-2:]))[1] == (599, 599)
    assert sum(done > 50_000 for done in ticks) > 5


@pytest.mark.filterwarnings("error")
def test_a_big_game_with_decisions_is_compiled():
    model = explore(dl.load("pig", goal=250))
    assert isinstance(model.states, StateList) and model.has_choices


def test_rows_that_hash_alike_are_told_apart(monkeypatch):
    game = dl.Game(haggles, start=0)
    monkeypatch.setattr(compiled, "WORK_AT_A_TIME", 5000)
    monkeypatch.setattr(hash_table, "GOLDEN", 2**62)
    assert described(game, compiled.CompiledExpander) == described(game, ReplayExpander)


FINE = [dl.Die({0: 1, 1: total - 1}) for total in (2**40, 3**25, 7**30)]
SHOE = dl.Deck({1: 90, 2: 80, 3: 70})


def sums_fine_chances(state, move):
    return move.end("out", key=move.roll(FINE[move.roll(dl.Die([0, 1, 2]))]))


def throws_a_big_pool(state, move):
    ones = sum(move.roll_pool(COIN, 50))
    if move.choose([False, True]):
        ones += move.roll(FINE[0]) + move.roll(FINE[1])
    return move.end("out", key=ones % 3)


def deals_a_big_hand(state, move):
    return move.end("out", key=sum(move.deal(SHOE, 30)[0]) % 7)


@pytest.mark.parametrize("rule", [sums_fine_chances, throws_a_big_pool, deals_a_big_hand])
def test_chances_may_outgrow_a_word(rule):
    game = dl.Game(rule, start=0)
    assert described(game, compiled.CompiledExpander) == described(game, ReplayExpander)


def test_inner_nodes_that_seldom_repeat_are_not_kept_for_sharing(monkeypatch):
    game = dl.Game(haggles, start=0)
    monkeypatch.setattr(compiled, "WORK_AT_A_TIME", 50)
    monkeypatch.setattr(hash_table, "TRIAL", 3)
    monkeypatch.setattr(hash_table, "WORTH_KEEPING", 100)
    unshared, shared = (searched(game, expander) for expander in (compiled.CompiledExpander, ReplayExpander))
    assert unshared.size > shared.size
    assert moves(unshared.under(None)) == moves(shared.under(None))


def moves(chain):
    chances = [chain.fractions[odds] for odds in chain.odds]
    return chain.source.tolist(), chain.target.tolist(), chances, chain.amounts("staked").tolist()


def test_small_games_and_quick_looks_are_never_compiled(monkeypatch):
    monkeypatch.delattr(compiled, "CompiledExpander")
    assert explore(joint_game([dl.load("chutes-and-ladders", bump=True)] * 2)).size > 10_000
    assert attempt(lambda: explore(grid(600)), QUICK_LOOK) is None


def test_it_stops_soon_after_the_limit_on_states():
    ticks = []
    with (
        listening(lambda task, done, total: ticks.append(done)),
        pytest.raises(TooBig, match="200,000 states"),
    ):
        explore(grid(10**6), max_states=200_000)
    assert 100_000 < max(ticks) <= 200_000


def test_a_mistake_deep_in_a_game_names_the_way_there():
    with pytest.raises(
        RuleError, match=r"ZeroDivisionError.* state \(500, 0\).* got there by rolling \.\.\.4,4,4"
    ):
        explore(grid(600, lambda x, y: 0 // (x - 500)))


def test_a_bailout_that_is_no_mistake_leaves_the_game_to_python():
    chain = explore(grid(140, lambda x, y: 0 * (min(x + y, 300) // 250 * 2**62 * 4)))
    assert isinstance(chain.states, list) and chain.size == 140**2


def half(n):
    return n // 2


@pytest.mark.parametrize(("calls", "compiles"), [(1, False), (250, True)])
def test_a_rule_that_makes_many_calls_is_compiled_sooner(calls, compiles):
    def rule(at, move):
        for _ in range(calls):
            at = half(2 * at)
        return move.end() if at > 800 else at + move.roll(dl.Die(20))

    assert isinstance(explore(dl.Game(rule, start=0)).states, StateList) == compiles
