from collections import Counter
from math import comb
from typing import NamedTuple

import cloudpickle
import numpy as np
import pytest
from scipy.stats import chisquare

import dumbluck as dl
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.search import Limits, Search
from dumbluck._simulate.compiled import CompiledEngine

SEED = np.random.SeedSequence(7)
FULL = dl.Deck({1: 3, 2: 1, 3: 0, 5: 2, "joker": 1})


class Table(NamedTuple):
    deck: dl.Deck
    wanted: int


def reshuffles(state, move):
    deck = state.deck if len(state.deck) > state.wanted else FULL
    hand, deck = move.deal(deck, state.wanted)
    card, deck = move.draw(deck)
    move.count("like", deck.count(card) + FULL.count(card) + hand.count(card))
    move.count("left", sum(one for one in deck if one != "joker"))
    return (
        Table(deck, (state.wanted + 1) % 4) if card in FULL and "joker" in deck else move.end("out", key=card)
    )


def discards(state, move):
    deck, red, black = state
    if not deck:
        deck, red, black = dl.Deck({"red": red, "black": black}), 0, 0
    card, deck = move.draw(deck)
    return deck, red + (card == "red"), black + (card == "black")


SUITED = dl.Deck([(1, "H"), (1, "S"), (2, "H")])


def two_packs(state, move):
    """Either pack may be dealt from, and the state has a deck only some of the time."""
    hand, rest = move.deal((FULL, SUITED)[move.roll(dl.Die(2)) - 1], 2)
    move.count("left", len(rest) + rest.count(hand[0]))
    if state == 0:
        return 1, move.draw(SUITED)[1]
    (rank, suit), rest = move.draw(state[1])
    return (rank + (suit == "H"), rest) if rest else 0


def commonest(deck):
    return max(Counter(deck).values())


def asks_python(deck, move):
    move.count("most", commonest(deck))
    return move.draw(deck)[1] or move.end()


def many_kinds(deck, move):
    card, rest = move.draw(deck)
    move.count("cards")
    return move.end() if card == 0 else rest


@pytest.mark.parametrize(
    ("rule", "start"),
    [
        (reshuffles, Table(FULL, 2)),
        (discards, (dl.Deck({"red": 2, "black": 3}), 0, 0)),
        (two_packs, 0),
        (asks_python, FULL),
        (many_kinds, dl.Deck(range(20))),
    ],
)
def test_decks_go_the_same_ways(rule, start, agrees):
    assert agrees(dl.Game(rule, start=start)) > 15


def test_a_duel_lends_its_cards(agrees):
    assert agrees(dl.Game(many_kinds, start=dl.Deck(range(4)), minimize="cards").duel()) > 15


def test_a_bridge_hand_is_explored_in_words():
    def rule(deck, move):
        return move.end("spades", key=move.deal(deck, 13)[0].count("S"))

    game = dl.Game(rule, start=dl.Deck(dict.fromkeys("SHDC", 13)))
    search = Search(game, CompiledExpander(game), Limits.of(None))
    search.run()
    model = search.model()
    chances = {
        model.endings[end - model.size]: model.fractions[at]
        for end, at in zip(model.target, model.odds, strict=True)
    }
    assert chances["spades_4"] * comb(52, 13) == comb(13, 4) * comb(39, 9)


def test_random_deals_follow_the_exact_chances():
    game = dl.Game(reshuffles, start=Table(FULL, 2))
    engine = cloudpickle.loads(cloudpickle.dumps(CompiledEngine(game)))
    seen = np.bincount(np.minimum(engine.rows(SEED, 200_000, ["left"]).counts["left"], 30), minlength=31)
    left = dl.solve(game)["left"]
    exact = np.array([*map(left.pmf, range(30)), left.at_least(30)])
    assert not seen[exact == 0].any()
    assert chisquare(seen[exact > 0], 200_000 * exact[exact > 0]).pvalue > 0.01


def test_a_compiled_policy_sees_the_cards():
    def rule(deck, move):
        hand, _ = move.deal(deck, 2)
        move.count("wrong", move.choose(range(9)) != hand[0] + 2 * hand[1] - len(deck))
        return move.end()

    game = dl.Game(rule, start=dl.Deck([1, 2, 3]))
    game = game.with_policy(lambda choice: choice.rolls[0] + 2 * choice.rolls[1] - len(choice.state))
    assert not CompiledEngine(game).rows(SEED, 100, ["wrong"]).counts["wrong"].any()


def test_an_empty_deck_that_the_trial_missed_is_the_usual_error():
    game = dl.Game(lambda deck, move: move.draw(deck)[1], start=dl.Deck({1: 300, 2: 300}))
    with pytest.raises(dl.GameError, match=r"move.draw.*The deck is empty"):
        CompiledEngine(game).rows(SEED, 1, [])


def test_decks_that_are_made_or_swapped_in_the_move(agrees):
    def puts_back(deck, move):
        (card, _), rest = move.deal(deck, 2)
        return dl.Deck([*rest, card]) + [2] * (card == 1) if rest else rest + {"joker": 2, 1: 1}

    assert agrees(dl.Game(puts_back, start=FULL)) > 50
    other = dl.Deck([7, 8])
    assert agrees(dl.Game(lambda deck, move: move.draw(deck)[1] or other, start=FULL), 200) > 50
