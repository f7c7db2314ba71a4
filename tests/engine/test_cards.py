import enum
import pickle
import sys
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import cli, cli_json, run

import dumbluck as dl
from dumbluck._base.errors import TooBig
from dumbluck._rules.fields import typed
from dumbluck._rules.move import Scripted, at_random
from dumbluck._rules.referee import branches
from dumbluck._rules.values import identity
from dumbluck._simulate.interpreted import play_out

RANKS = dl.Deck(dict.fromkeys(range(2, 15), 4))


def one_hand(deck, n):
    def rule(deck, move):
        hand, _ = move.deal(deck, n)
        return move.end("hand", key="".join(map(str, hand)))

    return dl.Game(rule, start=deck)


def first_ace(deck, move):
    card, rest = move.draw(deck)
    move.count("cards")
    return move.end("win") if card == "ace" else rest


@given(st.lists(st.integers(0, 4), max_size=9), st.integers(0, 9))
def test_each_hand_comes_once_with_its_share_of_all_the_ways_to_pick(cards, n):
    n = min(n, len(cards))
    game = dl.Game(lambda deck, move: move.deal(deck, n), start=dl.Deck(cards))
    found = [
        (*after, Fraction(way.weight, way.total), len(way.path)) for way, after in branches(game, game.start)
    ]
    assert found == [
        (hand, dl.Deck(Counter(cards) - Counter(hand)), Fraction(ways, comb(len(cards), n)), 1)
        for hand, ways in sorted(Counter(combinations(sorted(cards), n)).items())
    ]


def test_poker_hands():
    def rule(deck, move):
        hand, _ = move.deal(deck, 5)
        return move.end("like", key="".join(map(str, sorted(map(hand.count, set(hand)), reverse=True))))

    exact = dl.solve(dl.Game(rule, start=RANKS))
    hands = {"41": 624, "32": 3744, "311": 54912, "221": 123552, "2111": 1098240, "11111": 1317888}
    assert {name: exact.probability(f"like_{name}", fraction=True) * comb(52, 5) for name in hands} == hands


def test_finding_one_card_takes_half_the_pack():
    exact = dl.solve(dl.Game(first_ace, start=dl.Deck({"ace": 1, "other": 51})))
    assert (exact["cards"].mean(fraction=True), len(exact.states)) == (Fraction(53, 2), 52)


def test_random_hands_follow_the_exact_chances():
    game, move = one_hand(dl.Deck({"a": 1, "b": 0, "c": 2, "d": 5}), 3), Scripted(at_random(1))
    exact, seen = dl.solve(game).outcomes, Counter(play_out(game, move, 1)[1].outcome for _ in range(5000))
    assert set(seen) == set(exact)
    assert chisquare([seen[name] for name in exact], [5000 * p for p in exact.values()]).pvalue > 0.01


def test_a_deck_is_the_cards_that_are_left():
    deck = dl.Deck({"K": 2, "Q": 0, "A": 1})
    assert (len(deck), list(deck), deck.count("K"), deck.count("J")) == (3, ["A", "K", "K"], 2, 0)
    assert ("A" in deck, "Q" in deck, bool(deck), bool(dl.Deck([]))) == (True, False, True, False)
    alike = [deck, dl.Deck(["K", "A", "K"]), dl.Deck(deck), pickle.loads(pickle.dumps(deck))]
    assert len(set(alike)) == 1
    assert set(map(repr, alike)) == {"Deck({'A': 1, 'K': 2})"}
    assert repr(dl.Deck({3, 1, 2})) == "Deck([1, 2, 3])"
    assert identity(dl.Deck([1])) != identity(dl.Deck([True]))
    assert [type(*dl.Deck([card])) for card in (1, True, 1.0)] == [int, bool, float]
    with pytest.raises(AttributeError, match="cannot be changed"):
        deck.cards = []


def test_cards_sort_alike_whatever_else_is_in_the_deck():
    suit = enum.Enum("Suit", "SPADES HEARTS")
    cards = [2, 10, "A", "K", suit.SPADES, suit.HEARTS, (2, "x"), (10, "x"), ("A", "x"), None]
    assert list(dl.Deck(cards[::-1])) == cards
    assert list(dl.Deck(cards[::-2])) == cards[1::2]


def test_nothing_depends_on_the_hash_seed(tmp_path):
    pickled = tmp_path / "deck"
    hash(deck := dl.Deck({"ant", "bee", "cat", "dog"}))
    pickled.write_bytes(pickle.dumps(deck))
    code = f"""if True:
        import pickle, dumbluck as dl
        deck = dl.Deck({{"ant", "bee", "cat", "dog"}})
        assert pickle.loads({pickled.read_bytes()}) in {{deck}}
        print(dl.play(dl.Game(lambda deck, move: move.draw(deck)[1] or move.end(), start=deck), rng=1).moves)
    """
    said = {
        run(f"PYTHONHASHSEED={seed}", sys.executable, "-c", code, program="env").stdout for seed in (1, 2)
    }
    assert len(said) == 1 and "Deck(['ant', 'bee', 'cat', 'dog'])" in said.pop()


@dataclass(frozen=True)
class Court:
    value: int
    name: str = field(compare=False)


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        (52, "not a deck"),
        ("AKQ", "not a deck"),
        ({"ace": -1}, "cannot hold -1 of 'ace'"),
        ({"ace": 1.5}, "whole number"),
        ([[1, "x"]], "not all hashable"),
        ([1, True], "for equal"),
        ([object()], "cannot be on a card"),
        ([float("nan")], "cannot be on a card"),
        ([Court(10, "K"), Court(10, "Q")], "compare=False"),
        ({"ace": 10**30}, "at most 1,000,000"),
    ],
)
def test_what_is_no_deck(cards, message):
    with pytest.raises(dl.GameError, match=message):
        dl.Deck(cards)


@pytest.mark.parametrize("ask", [dl.solve, dl.play, lambda game: dl.simulate(game, 10)])
def test_running_out_of_cards_names_the_line(ask):
    with pytest.raises(
        dl.GameError, match=r"`card, rest = move.draw\(deck\)`\): The deck is empty.*Deck\(\[\]\)"
    ):
        ask(dl.Game(first_ace, start=dl.Deck(["king"])))
    with pytest.raises(dl.GameError, match=r"move.deal.*only 2 cards left, too few to deal 3"):
        ask(one_hand(dl.Deck([1, 2]), 3))


def test_other_slips():
    with pytest.raises(dl.GameError, match=r"\(1, 2\) is not a deck"):
        dl.solve(one_hand((1, 2), 1))
    with pytest.raises(dl.GameError, match="cards to deal must be a whole number"):
        dl.solve(one_hand(RANKS, -1))
    with pytest.raises(TooBig, match="too many hands"):
        dl.solve(one_hand(dl.Deck(range(52)), 13))


def test_a_policy_sees_the_cards():
    def rule(deck, move):
        (low, _), rest = move.deal(deck, 2)
        swapped = move.choose([False, True])
        move.count("score", move.draw(rest)[0] if swapped else low)
        return move.end()

    game = dl.Game(rule, start=dl.Deck([1, 2, 3, 4]), maximize="score")
    policy = game.with_policy(lambda choice: choice.rolls == (1, 2))
    assert dl.solve(policy)["score"].mean(fraction=True) == Fraction(7, 12) + Fraction(1 + 1 + 2 + 2 + 3, 6)
    best = {choice.rolls: choice.best for choice in dl.strategy(game).decisions}
    assert (best[1, 4], best[3, 4]) == (True, False)


def test_cards_from_a_real_table():
    words = "play", "examples/deck.py", "--set", "aces=2", "--rolls"
    (played,) = cli_json(*words, "other,ACE,ace")["games"]
    assert played["counters"] == {"cards": 3}
    assert played["moves"][1]["next"] == {"ace": 3, "other": 47}
    with pytest.raises(
        dl.GameError, match=r"Move 1: There is no 'joker' in the deck. It has ace and other left"
    ):
        cli(*words, "joker")
    game = one_hand(dl.Deck([1, 2, 3]), 2)
    assert dl.play(game, rolls=[3, 1]).outcome == "hand_13"
    with pytest.raises(dl.GameError, match="no 3 in the deck"):
        dl.play(game, rolls=[3, 3])


def test_shortest_wins_are_sequences_of_cards():
    def rule(deck, move):
        hand, rest = move.deal(deck, 2)
        return move.end("win") if sum(hand) == 4 else rest or move.end("loss")

    game = dl.Game(rule, start=dl.Deck([1, 2, 2, 3]))
    found = dl.paths(game)
    assert set(found.shortest.examples) == {(1, 3), (3, 1), (2, 2)}
    assert (found.shortest.sequences, found.shortest.probability) == (3, pytest.approx(1 / 3))
    assert not found.constant and "1,3" in str(found)


def test_a_spinner_is_tested_in_a_game_with_cards():
    def rule(deck, move):
        card, rest = move.draw(deck)
        move.count("score", card * move.roll(dl.Die(2)))
        return rest or move.end()

    game = dl.Game(rule, start=dl.Deck([1, 2]), counters=["score"])
    assert dl.spinner([1] * 30 + [2] * 10, game=game).effect["score"].measured == pytest.approx(3 * 1.25)


@pytest.mark.parametrize("position", ["{ace:1,other:2}", "Deck({'ace': 1, 'other': 2})", "other,ace,other"])
def test_a_deck_is_a_position(position):
    found = cli_json("stats", "examples/deck.py", "--set", "aces=4", "--from", position)
    assert found["counters"]["cards"]["mean"] == pytest.approx(2)


def test_a_deck_is_typed_as_it_is_shown_and_whole():
    suit = enum.Enum("Suit", "SPADES HEARTS")
    start = dl.Deck([(2, suit.SPADES), (2, suit.HEARTS), (3, suit.HEARTS), "joker"])
    game = dl.Game(
        lambda state, move: (move.draw(state[0])[1], 1) if state[0] else move.end(), start=(start, 0)
    )
    later = dl.Deck([(2, suit.HEARTS), "joker"]), 1
    assert game.starting_at(typed(later)).start == game.starting_at(later).start == later
    with pytest.raises(dl.GameError, match="Give all that is left of it"):
        cli("stats", "examples/deck.py", "--from", "ace=1")
    with pytest.raises(dl.GameError, match="Did you mean 'ace'"):
        cli("stats", "examples/deck.py", "--from", "{aec:1}")


def test_a_duel_with_a_deck_each():
    race = dl.Game(first_ace, start=dl.Deck({"ace": 1, "other": 4}), minimize="cards")
    assert dl.solve(race.duel()).probability("seat_1", fraction=True) == Fraction(3, 5)
