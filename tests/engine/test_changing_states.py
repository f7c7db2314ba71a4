"""States that a rule changes in place, `start=None`, shuffles, and games that go round with no chance in them."""

import json
import pickle
import warnings
from collections import Counter, defaultdict, deque
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pytest

import dumbluck as dl
from dumbluck._analysis.purity import Containment
from dumbluck._model.expanders.merging import MergingExpander
from dumbluck._simulate.engine import MOVE_LIMIT
from dumbluck._simulate.interpreted import PythonEngine
from dumbluck._views.formats import to_json
from dumbluck._views.pages import page_for

D2, D3, D6 = dl.Die(2), dl.Die(3), dl.Die(6)
SHOP = {"farm": {"cost": 1, "on": {1}}, "mine": {"cost": 2, "on": {2, 3}}}


@dataclass
class Town:
    coins: int = 1
    cards: Counter = field(default_factory=lambda: Counter(farm=1))

    def collect(self, roll):
        self.coins += sum(owned for name, owned in self.cards.items() if roll in SHOP[name]["on"])


def build(town, move):
    move.count("turns")
    town.collect(move.roll(D3))
    if town.coins >= 6:
        return move.end("win")
    offered = [name for name, card in SHOP.items() if card["cost"] <= town.coins and town.cards[name] < 2]
    if name := move.choose([None, *offered], "Buy"):
        town.coins -= SHOP[name]["cost"]
        town.cards[name] += 1
    return town


def build_frozen(state, move):
    coins, farms, mines = state
    move.count("turns")
    coins += farms if move.roll(D3) == 1 else mines
    if coins >= 6:
        return move.end("win")
    name = move.choose([None, *["farm"] * (coins >= 1 and farms < 2), *["mine"] * (coins >= 2 and mines < 2)])
    return coins - {None: 0, "farm": 1, "mine": 2}[name], farms + (name == "farm"), mines + (name == "mine")


TOWN = dl.Game(build, start=Town(), counters=["turns"], minimize="turns")
FROZEN = dl.Game(build_frozen, start=(1, 1, 0), counters=["turns"], minimize="turns")


def turns(game):
    return dl.solve(game)["turns"].mean()


def in_python(game, games=3000, counters=()):
    return PythonEngine(game).tally(np.random.SeedSequence(1), games, counters)


def mean_in_python(game, counter):
    counts = in_python(game, counters=[counter]).counts[counter]
    return sum(value * games for value, games in counts.items()) / counts.total()


@pytest.mark.parametrize(
    "ask",
    [
        turns,
        lambda game: turns(game.with_policy("random")),
        lambda game: dl.strategy(game).random_value,
        lambda game: dl.strategy(game.with_policy(lambda choice: choice.options[-1])).reviews[0].value,
        lambda game: dl.solve(game.duel()).outcomes["seat_1"],
        lambda game: dl.solve(game.stopped_after(7)).outcomes["win"],
        lambda game: dl.solve(game.repeated(3))["turns"].var(),
        lambda game: dl.match(game, 3).wins[0],
        lambda game: dl.play(game.repeated(3), rng=1).counters["turns"],
        lambda game: dl.play(game.duel(), rng=1).counters["turns"],
        lambda game: turns(pickle.loads(pickle.dumps(game))),
    ],
)
def test_a_state_changed_in_place_plays_as_its_frozen_twin(ask):
    assert ask(TOWN) == pytest.approx(ask(FROZEN), rel=1e-9)
    assert TOWN.start == Town()


@pytest.mark.parametrize("policy", ["random", lambda choice: choice.options[-(choice.state.coins > 1)]])
def test_simulation_agrees_with_the_solution(policy):
    exact = dl.solve(game := TOWN.with_policy(policy))["turns"]
    assert Containment(game).proven
    assert abs(mean_in_python(game, "turns") - exact.mean()) < 4 * exact.std() / 3000**0.5


class Pair(NamedTuple):
    row: list


@dataclass(slots=True)
class Slotted:
    row: list = field(compare=False)


@dataclass(frozen=True)
class Sealed:
    row: list


@pytest.mark.parametrize(
    ("start", "row_of"),
    [
        ([], lambda state: state),
        (deque(), lambda state: state),
        ({"a": [[]]}, lambda state: state["a"][0]),
        (defaultdict(list), lambda state: state["a"]),
        ((0, Pair([])), lambda state: state[1].row),
        (Slotted([]), lambda state: state.row),
        (deque([Sealed([])], 1), lambda state: state[0].row),
    ],
)
def test_every_kind_of_state_is_copied_and_told_apart(start, row_of):
    def rule(state, move):
        (row := row_of(state)).append(move.roll(D2))
        return state if len(row) < 3 else move.end("same" if len(set(row)) == 1 else "mixed")

    solution = dl.solve(game := dl.Game(rule, start=start))
    assert (len(solution.states), solution.outcomes["same"]) == (7, 0.25)
    assert abs(in_python(game).outcomes["same"] - 750) < 100
    assert json.loads(to_json(page_for(dl.play(game, rolls=[1, 2, 1]))))["games"][0]["outcome"] == "mixed"


def test_the_order_of_a_dict_is_part_of_the_state():
    def rule(seen, move):
        if len(seen) == 2:
            return move.end("first", key=next(iter(seen)))
        seen[move.roll(dl.Die({"a": 3, "b": 1}))] = True
        return seen

    assert dl.solve(dl.Game(rule, start={})).outcomes["first_a"] == pytest.approx(0.75)


def fill(grid, move):
    grid[move.roll(D2) - 1][0] += 1
    return move.end() if grid[0][0] + grid[1][0] > 3 else grid


@pytest.mark.parametrize("ask", [dl.solve, dl.play, dl.simulate])
def test_a_change_to_a_part_in_two_places_gets_both_readings(ask):
    with pytest.raises(dl.GameError, match=r"very same list.*meant to be separate.*meant to be one"):
        ask(dl.Game(fill, start=[[0] * 3] * 2))


@dataclass
class Coin:
    worth: int


def test_a_part_in_two_places_may_be_moved_and_shuffled():
    def rule(purse, move):
        purse[:] = move.shuffle(purse)
        move.count("spent", purse.pop().worth)
        return purse if len(purse) > 1 else move.end()

    game = dl.Game(rule, start=[Coin(1)] * 2 + [Coin(4)])
    assert dl.solve(game)["spent"].mean(fraction=True) == 4
    assert dl.play(game, rolls=[1, 2, 3, 2, 1]).counters["spent"] == 5
    assert abs(mean_in_python(game, "spent") - 4) < 0.15


FRESH = [0]


@pytest.mark.parametrize("fresh", [lambda: FRESH, cache(lambda: [0]), lambda: deepcopy(FRESH)])
def test_a_constant_that_gets_into_the_state_is_not_changed(fresh):
    def rule(state, move):
        if state is None:
            return fresh()
        state[0] += move.roll(D2)
        move.count("rolls")
        return move.end() if state[0] >= 2 else state

    assert abs(mean_in_python(dl.Game(rule, start=None), "rolls") - 1.5) < 0.05
    assert fresh() == [0]


class Unfollowed:
    def __init__(self):
        self.coins = 0


def test_what_cannot_be_copied_is_refused():
    with pytest.raises(dl.GameError, match=r"cannot hold this Unfollowed.*@dataclass"):
        dl.Game(fill, start=[Unfollowed()])
    (ring := []).append(ring)
    with pytest.raises(dl.GameError, match="cannot hold itself"):
        dl.Game(fill, start=ring)


def test_a_rule_that_forgets_to_return_is_told_so():
    def rule(state, move):  # noqa: RET503
        if state is None:
            return []
        state.append(move.roll(D2))

    for ask in (dl.solve, dl.play, in_python):
        with pytest.raises(dl.GameError, match=r"state\.append.*returned nothing.*changed in place"):
            ask(dl.Game(rule, start=None))


def test_nobody_else_can_change_a_state():
    def vandal(choice):
        choice.state.coins, choice.state.cards["mine"] = 99, 99
        return choice.options[-1]

    def describe(town):
        return str(town.cards.clear())

    game = dl.Game(build, start=Town(), minimize="turns", describe=describe)
    assert turns(game.with_policy(vandal)) == turns(TOWN.with_policy(lambda choice: choice.options[-1]))
    advice, solution, played = dl.strategy(game), dl.solve(game), dl.play(game, rng=1)
    assert str(advice) and str(played)
    for state in (
        game.start,
        *solution.states,
        played.moves[0].next,
        *(one.state for one in advice.decisions),
    ):
        state.coins = 99
    assert game.start == played.moves[0].state == Town()
    assert played.moves[1].state.coins < 99 and advice.best(Town(), rolls=[1]) == "mine"


def test_a_policy_sees_the_state_and_the_options_as_they_were():
    def rule(foes, move):
        foes.append([9])
        move.choose(foes[:2]).pop()
        return move.end("first" if foes[1] else "second")

    game = dl.Game(rule, start=[[1], [1]]).with_policy(lambda choice: choice.options[len(choice.state) - 1])
    assert (played := dl.play(game)).outcome == "second" and played.moves[0].choices == ([1],)
    assert in_python(game, 5).outcomes == {"second": 5}


@dataclass
class Army:
    hits: int = 0
    wounds: list = field(default_factory=list)


def strike(army, move):
    army.hits += move.roll(D6) > 4


def test_paths_merge_in_a_rule_that_assigns_to_fields():
    def rule(army, move):
        for _ in range(30):
            strike(army, move)
        army.wounds.append(army.hits)
        move.count("hits", army.hits)
        return move.end()

    assert dl.solve(dl.Game(rule, start=Army()))["hits"].mean(fraction=True) == 10


def test_a_rule_that_assigns_to_something_outside_is_not_trusted():
    outside = Army()

    def directly(army, move):
        outside.hits += 1

    def by_a_helper(army, move):
        strike(outside, move)

    def in_its_class(army, move):
        Army.hits = 1

    def by_its_type(army, move):
        type(army).hits = 1

    def in_a_loop(army, move):
        for card in SHOP.values():
            card["cost"] += 1

    def by_a_name(army, move):
        card = SHOP["farm"]
        card["on"].add(2)

    for rule in (directly, by_a_helper, in_its_class, by_its_type, in_a_loop, by_a_name):
        assert not Containment(dl.Game(rule, start=Army())).proven
        with pytest.raises(BaseException, match="outside its state"):
            MergingExpander(dl.Game(rule, start=Army()))


def stock(state, move):
    state["scores"][move.roll(D2) - 1] += 1
    state["log"].append(face := move.roll(D2))
    state["seen"].add(face)
    state["runs"][face] = state["runs"].get(face, 0) + 1
    return state if len(state["log"]) < 4 else move.end()


STOCK = dl.Game(stock, start={"scores": [0, 0], "log": deque(maxlen=4), "seen": set(), "runs": {}})


@pytest.mark.parametrize(
    ("game", "position", "state"),
    [
        (TOWN, "coins=3", Town(3)),
        (TOWN, "cards.mine=1", Town(1, Counter(farm=1, mine=1))),
        (TOWN, "coins=2,cards={mine:2}", Town(2, Counter(mine=2))),
        (TOWN, repr(Town(2, Counter(farm=2, mine=1))), Town(2, Counter(farm=2, mine=1))),
        (TOWN, Town(4, Counter(mine=1)), Town(4, Counter(mine=1))),
        (
            STOCK,
            "scores=[1,2],log=[1,2],seen={1}",
            STOCK.start | {"scores": [1, 2], "log": deque([1, 2]), "seen": {1}},
        ),
        (STOCK, "scores.2=1,runs.2=1", STOCK.start | {"scores": [0, 1], "runs": {2: 1}}),
        (STOCK, {"runs": {2: 1}}, STOCK.start | {"runs": {2: 1}}),
    ],
)
def test_positions(game, position, state):
    assert (start := game.starting_at(position).start) == state
    assert game.starting_at(game.describe(start)).start == state


@pytest.mark.parametrize(
    ("game", "position", "said"),
    [
        (TOWN, "cards={mien:1}", "mien"),
        (TOWN, "cards=3", "must be like"),
        (STOCK, "scores=[1,2,3]", "2 fields, not 3"),
        (STOCK, "log=[1,1,1,1,1]", "at most 4"),
        (STOCK, "{score:[1,2]}", "scores"),
    ],
)
def test_positions_that_do_not_fit(game, position, said):
    with pytest.raises(dl.GameError, match=said):
        game.starting_at(position)


def test_json_and_the_long_run():
    def rule(last, move):
        last.append(move.roll(D2))
        return last

    game = dl.Game(rule, start=deque([1], maxlen=1))
    assert dl.long_run(game, fraction=True).shares == {"[1]": Fraction(1, 2), "[2]": Fraction(1, 2)}
    assert json.loads(to_json(page_for(dl.long_run(game))))["shares"][0]["state"] == [1]
    placed = json.loads(to_json(page_for(dl.strategy(TOWN.starting_at("coins=2")))))
    assert placed["from"] == {"coins": 2, "cards": {"farm": 1}}


def test_a_race_may_start_from_none():
    def race(start):
        def rule(place, move):
            move.count("turns")
            place = (place or 0) + move.roll(D3)
            return move.end() if place >= 3 else place

        return dl.Game(rule, start=start, minimize="turns")

    assert dl.solve(race(None).duel()).outcomes == pytest.approx(dl.solve(race(0).duel()).outcomes)
    assert turns(race(None).repeated(2).stopped_after(3)) == turns(race(0).repeated(2).stopped_after(3))
    assert turns(race(None).starting_at("2")) == 1
    assert "the finish" not in str(dl.play(race(None).duel(), rolls=[1, 1]))
    assert "against None" in (duel := race(None).duel()).describe(duel.start)


def shuffling(cards):
    return dl.Game(lambda _, move: move.end("".join(move.shuffle(cards))), start=0)


@pytest.mark.parametrize("cards", [list("aabbc"), dl.Deck(list("abb")), {"a", "b", "c"}, ("a",), "abb"])
def test_a_shuffle_gives_each_distinct_order_its_chance(cards):
    orders = Counter(map("".join, permutations(cards)))
    chances = {order: ways / orders.total() for order, ways in orders.items()}
    assert dl.solve(shuffling(cards)).outcomes == pytest.approx(chances)
    seen = in_python(shuffling(cards)).outcomes
    assert {order: games / 3000 for order, games in seen.items()} == pytest.approx(chances, abs=0.04)


def test_a_shuffle_is_scripted_card_by_card():
    assert dl.play(shuffling(list("abb")), rolls="b,a,b").outcome == "bab"
    with pytest.raises(dl.GameError, match="no 'a' in the deck"):
        dl.play(shuffling(list("abb")), rolls="a,a,b")


def test_play_stays_narrow_with_a_whole_pack():
    game = dl.Game(lambda pile, move: move.end() if pile else list(move.shuffle(range(100, 152))), start=None)
    *_, header, dealt, last, _, _ = str(dl.play(game, rolls=range(100, 152))).splitlines()
    assert "from" not in header and "... (52 in all)" in dealt and "115, ...]" in dealt
    assert len(last) < 80


def test_shuffles_merge():
    def rule(_, move):
        ahead = 0
        for _ in range(12):
            ahead += move.shuffle(reversed([0, 0, min(ahead + 1, 2)]))[0]
        move.count("ahead", ahead)
        return move.end()

    assert dl.solve(dl.Game(rule, start=0))["ahead"].mean(fraction=True) == 7 + Fraction(2, 3) ** 12


def test_shuffles_that_are_refused():
    def lost(cards, move):
        move.shuffle(cards)
        return move.end("top", key=cards[0])

    with pytest.raises(dl.GameError, match="too many orders"):
        dl.solve(shuffling(list("abcdefghijklm") * 4))
    for ask in (dl.solve, dl.play, dl.simulate):
        with pytest.raises(dl.GameError, match="returns the new order"):
            ask(dl.Game(lost, start=[1, 2]))


def test_cards_are_added_to_a_deck():
    deck = dl.Deck([1, 2])
    for cards in ([2, 3], (3, 2), dl.Deck([3, 2]), {2: 1, 3: 1}):
        assert deck + cards == cards + deck == dl.Deck([1, 2, 2, 3])
    assert len(deck) == 2
    for cards in ("ace", 3, [True]):
        with pytest.raises(dl.GameError):
            deck + cards


def wander(state, move):
    """Half of all games come to a loop of 100 moves, and the rest end after 300 moves with no chance in them."""
    move.count("moves")
    if state is None:
        return {"loops": move.roll(D2) == 1, "cards": move.shuffle(range(20)), "at": 0}
    state["at"] = state["at"] % 100 + 1 if state["loops"] else state["at"] + 1
    return move.end("out") if state["at"] == 300 else state


def test_a_loop_with_no_chance_in_it_is_endless():
    game = dl.Game(wander, start=None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The rule runs in Python")
        sample, series = dl.simulate(game, 60, rng=1), dl.simulate(game.repeated(2), 20, rng=1)
    assert 15 < sample.unfinished < 45 and sample.undecided == series.undecided == 0 < series.unfinished
    assert sample["moves"].support() == (301, 301)
    assert "can never end" in str(sample) and f"{MOVE_LIMIT:,}" not in str(sample)
    played = dl.play(game, rolls=[1, *range(20)])
    assert (played.finished, len(played.moves)) == (False, 102)
    assert "back where it was before move 3" in str(played)


def test_a_state_that_comes_round_by_chance_is_not_endless():
    def rule(at, move):
        return at + 1 if at < 40 else 0 if move.roll(D6) > 1 else move.end("out")

    assert in_python(dl.Game(rule, start=0), 50).outcomes == {"out": 50}


@pytest.mark.parametrize("holder", [lambda card: [card], lambda card: {0: card}])
def test_a_field_that_is_not_compared_is_part_of_a_changing_state(holder):
    @dataclass(frozen=True)
    class Card:
        rank: int
        wear: int = field(compare=False)

    def rule(hand, move):
        move.count("moves")
        hand[0] = Card(1, hand[0].wear + 1)
        return move.end() if hand[0].wear == 99 else hand

    game = dl.Game(rule, start=holder(Card(1, 0)), counters=["moves"])
    assert dl.solve(game)["moves"].mean() == dl.simulate(game, 10, rng=1)["moves"].mean() == 99
