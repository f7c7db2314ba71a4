"""`strategy`: positions, policies, rivals and cards."""

import csv
import io
import math
import pickle
from typing import NamedTuple

import pytest
from slow import close
from support import cli, cli_json

import dumbluck as dl
from dumbluck._answers.strategy import advice as choices
from dumbluck._answers.strategy import reviews
from dumbluck._base.result import workings
from dumbluck._model import explore
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.expanders.merging import MergingExpander
from dumbluck._model.expanders.replay import ReplayExpander
from dumbluck._model.search import Search
from dumbluck.games.pig import hold_at_20

pytestmark = pytest.mark.filterwarnings("ignore:In play from")
D3, D6 = dl.Die(3), dl.Die(6)


@pytest.fixture(params=[ReplayExpander, MergingExpander, CompiledExpander])
def any_expander(request, monkeypatch):
    def model(self):
        if request.param is MergingExpander:  # which begins again if a policy reads the state
            return self._merged()
        search = Search(self.game, request.param(self.game), self.limits)
        search.run()
        return search.model()

    monkeypatch.setattr(explore.Exploration, "model", model)


def flat(text):
    return " ".join(str(text).split())


class Turn(NamedTuple):
    throws: int = 3
    points: int = 0


def keeping(turn, move):
    """Stop or go on; then keep the dice, or throw the lower again; then take their sum or double the lower."""
    if turn.points and move.choose(("go", "stop"), "Go on") == "stop":
        move.count("score", turn.points)
        return move.end()
    low, high = move.roll_pool(D3, 2)
    if move.choose(((low, high), (high,)), "Keep") == (high,):
        low = move.roll(D3)
    if low == high == 1 or turn.throws == 0:
        return move.end()
    gained = low + high if move.choose(("sum", "double"), "Score") == "sum" else 2 * low + 1
    return Turn(turn.throws - 1, turn.points + gained)


KEEPING = dl.Game(keeping, start=Turn(), counters=["score"], maximize="score")


def timid(choice):
    return "stop" if "stop" in choice.options and choice.state.points > 5 else choice.options[0]


class Table(NamedTuple):
    seat: int = 1
    mine: int = 0
    theirs: int = 0
    at_stake: int = 0


def pig_for_two(table, move):
    seat, mine, theirs, at_stake = table
    if at_stake and move.choose(["roll", "hold"], seat=seat) == "hold":
        return Table(3 - seat, theirs, mine + at_stake)
    face = move.roll(D3)
    if face == 1:
        return Table(3 - seat, theirs, mine)
    return (
        move.end("seat", key=seat)
        if mine + at_stake + face >= 12
        else Table(seat, mine, theirs, at_stake + face)
    )


DUEL = dl.Game(pig_for_two, start=Table())


def hold_at_once(choice):
    return "hold"


def test_best_looks_up_what_solving_from_there_gives(any_expander):
    best = dl.strategy(KEEPING)
    decisions = list(dl.strategy(KEEPING.starting_at((2, 4))).decisions)
    assert decisions
    for choice in decisions:
        assert best.best(choice.state, choice.rolls, choice.earlier) == choice.best
    forms = ("throws=0,points=12", (0, 12), {"throws": 0, "points": 12})
    assert [best.best(form) for form in forms] == ["stop"] * 3
    assert best.best((0, 12), rolls="2,1") == (1, 2)  # though best play would have stopped
    assert pickle.loads(pickle.dumps(best)).best((2, 4)) == "go"


@pytest.mark.parametrize(
    ("position", "rolls", "problem"),
    [
        ((3, 0), None, r"follows a roll.* rolls=\[1, 1\]"),
        ((3, 0), [1], r"rolls again after \[1\]"),
        ((3, 0), [1, 7], "no face 7"),
        ((3, 0), [1, 2, 3, 3], "no choice after"),
        ((2, 99), None, "No play from the start .*starting_at"),
        ("point=3", None, "Did you mean 'points'.* One that fits"),
    ],
)
def test_best_says_how_to_ask(position, rolls, problem):
    with pytest.raises(dl.GameError, match=problem):
        dl.strategy(KEEPING).best(position, rolls)


def test_a_position_with_no_choice():
    with pytest.raises(dl.GameError, match="no choice to make from 0 banked"):
        dl.strategy(dl.load("pig", goal=10)).best((0, 0))
    assert "no choice to make" in cli("strategy", "pig", "--set", "goal=10", "--from", "banked=2")


def test_from_leads_with_each_options_worth():
    words = ("strategy", "pig", "--set", "goal=30", "--from", "banked=4,at_stake=12")
    (here,), game = cli_json(*words)["here"], dl.load("pig", goal=30)
    holding = dl.solve(game.starting_at("banked=16"))["turns"].mean()
    assert (here["options"], here["values"][1]) == (["roll", "hold"], close(holding))
    assert f"hold {holding:.6g}" in flat(cli(*words).partition("Mean turns")[0])


def test_what_holding_at_20_loses():
    (review,) = dl.strategy(dl.load("pig").with_policy(hold_at_20)).reviews
    assert (review.value, review.best_value) == close((12.636769490453, 12.545232351955))
    assert sum(mistake.cost for mistake in review.mistakes) == close(review.loss) == close(0.091537138498)
    assert [one.cost for one in review.mistakes] == sorted(
        (one.cost for one in review.mistakes), reverse=True
    )


@pytest.mark.parametrize("any_expander", [ReplayExpander, MergingExpander], indirect=True)
@pytest.mark.parametrize("policy", [timid, "random"])
def test_mistakes_add_up_to_the_loss(any_expander, policy):
    best = dl.strategy(KEEPING.with_policy(policy))
    (review,) = best.reviews
    assert review.complete and review.loss == close(best.value - dl.solve(best.game)["score"].mean())
    assert sum(one.loss * one.frequency for one in review.mistakes) == close(review.loss)
    assert {one.about for one in review.mistakes} == {"Go on", "Keep", "Score"}
    assert all(
        best.best(one.state, one.rolls, one.earlier) == one.best != one.chosen for one in review.mistakes
    )


def test_mistakes_in_a_game_of_cards(any_expander):
    def rule(deck, move):
        card, deck = move.draw(deck)
        if move.choose(["keep", "swap"], f"A {card}") == "swap":
            card, deck = move.draw(deck)
        move.count("score", card)
        return move.end()

    game = dl.Game(rule, start=dl.Deck([1, 2, 6]), maximize="score")
    (review,) = dl.strategy(game.with_policy(lambda choice: "keep")).reviews
    # Swapping the 1 is worth 4, and swapping the 2 is worth 3.5.
    assert {one.about: one.loss for one in review.mistakes} == {"A 1": close(3), "A 2": close(1.5)}
    assert review.complete and review.loss == close(1.5)


def test_mistakes_in_a_move_that_loops():
    def rule(_, move):
        face = move.roll(D3)
        while move.choose(["again", "take"], f"A {face}") == "again":
            move.count("cost")
            face = move.roll(D3)
        move.count("cost", 4 * (3 - face))
        return move.end()

    game = dl.Game(rule, start=0, minimize="cost")
    (review,) = dl.strategy(
        game.with_policy(lambda choice: "again" if choice.about == "A 1" else "take")
    ).reviews
    assert sum(one.cost for one in review.mistakes) == close(review.loss) == close(0.5)


def test_a_mistake_that_risks_the_finish():
    def rule(stuck, move):
        if stuck:
            return True
        move.count("cost", 1 if (short := move.choose(["long", "short"]) == "short") else 9)
        return True if short and move.roll(D6) == 1 else move.end()

    best = dl.strategy(dl.Game(rule, start=False, minimize="cost").with_policy(lambda choice: "short"))
    assert best.reviews[0].loss == best.reviews[0].mistakes[0].loss == math.inf
    assert "loss may never end" in flat(best)


def test_rivals():
    best, wins = dl.strategy(DUEL), dl.match(DUEL).wins
    assert (best.objective, best.seat, best.value, *best.values) == (
        "win",
        1,
        close(wins[0]),
        *map(close, wins),
    )
    careless = DUEL.with_policy("random", 1).with_policy(lambda choice: best.best(choice.state), 2)
    assert best.random_value == close(dl.match(careless).wins[0]) and best.gain == close(
        best.value - best.random_value
    )
    choice = next(choice for choice in best.decisions if choice.state == (2, 0, 0, 5))
    assert (choice.seat, choice.values[1]) == (2, close(dl.match(DUEL.starting_at("theirs=5")).wins[1]))


def test_each_policy_is_judged_against_the_best_reply():
    wins = dl.match(DUEL).wins
    reviews = dl.strategy(DUEL.with_policy(hold_at_once)).reviews
    assert [review.seat for review in reviews] == [1, 2]
    for review in reviews:
        value = dl.match(DUEL.with_policy(hold_at_once, review.seat)).wins[review.seat - 1]
        assert (review.value, review.loss) == close((value, wins[review.seat - 1] - value))
        assert {one.state.seat for one in review.mistakes} == {review.seat}
        assert sum(one.cost for one in review.mistakes) >= review.loss > 0
    reply = dl.strategy(DUEL.with_policy(hold_at_once, 1))
    assert (reply.seat, reply.value, len(reply.reviews)) == (2, close(1 - reply.reviews[0].value), 1)
    assert {choice.seat for choice in reply.decisions} == {2}


def test_one_of_three_is_judged_against_its_own_best_reply():
    def rule(bids, move):
        if len(bids) == 3:
            return move.end("seat", key=bids.index(max(bids)) + 1)
        face = move.roll(D3)
        return (*bids, face if move.choose(["keep", "swap"], seat=len(bids) + 1) == "keep" else move.roll(D3))

    game = dl.Game(rule, start=())
    found = dl.strategy(game.with_policy("random")).reviews
    assert [review.seat for review in found] == [1, 2, 3]
    free = game.with_policy("random", 1).with_policy("random", 3)
    assert found[1].best_value == close(dl.match(free).wins[1])
    assert [sum(one.cost for one in review.mistakes) for review in found] == close(
        [one.loss for one in found]
    )
    assert dl.strategy(free).reviews == () and "give every seat one" in flat(dl.strategy(free))


@pytest.mark.parametrize("any_expander", [ReplayExpander, MergingExpander], indirect=True)
def test_long_lists_are_cut_to_the_weightiest_and_say_so(any_expander, monkeypatch):
    def weight(choice):
        return choice.gain * choice.frequency

    heaviest = sorted(map(weight, dl.strategy(DUEL).decisions), reverse=True)[:10]
    monkeypatch.setattr(choices, "FEW", 10)
    best = dl.strategy(DUEL)
    assert list(map(weight, workings(best).advice.weightiest(10))) == close(heaviest)
    assert "that matter most" in str(best) and "decisions" not in vars(workings(best).advice)
    with pytest.warns(UserWarning, match="that matter most"):
        assert set(best.table()["seat"]) == {1, 2}


def test_a_search_for_mistakes_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr(reviews, "RIVALS", 50)
    assert "Only its likeliest moves" in str(dl.strategy(DUEL.with_policy("random", 1)))


def test_pig_says_where_to_hold():
    told = flat(cli("strategy", "pig"))
    assert "banked hold if at_stake is" in told and "9–12 21 or more" in told and "71–97 never" in told
    assert "Otherwise roll." in told and "matter most" not in told


def cells(cards):
    return {(*cell["row"], cell["column"]): cell["best"] for card in cards for cell in card["cells"]}


def test_a_card_covers_every_position(tmp_path):
    words, best = (
        ("strategy", "pig", "--set", "goal=40", "--grid", "banked,at_stake"),
        dl.strategy(dl.load("pig", goal=40)),
    )
    found = cells(cli_json(*words, "--from", "banked=30")["cards"])
    assert len(found) > len(best.decisions) and set(found.values()) == {"roll", "hold"}
    assert found == {state: best.best(state) for state in found}
    rows = list(csv.DictReader(io.StringIO(cli(*words, "--format", "csv", "--plot", tmp_path / "card.svg"))))
    assert (rows[0]["banked"], rows[0]["at_stake=2"], rows[-1]["at_stake=39"]) == ("0", "roll", "")
    assert (tmp_path / "card.svg").read_text("utf-8") == best.plot()._repr_svg_()
    assert "Whether to choose roll or hold" in dl.report(best.game, tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize("any_expander", [ReplayExpander, CompiledExpander], indirect=True)
def test_other_fields_are_fixed_or_else_cells_are_mixed(any_expander):
    best = dl.strategy(DUEL)
    (card,) = workings(dl.strategy(DUEL.starting_at("theirs=4,mine=6"))).grid("mine,at_stake").cards
    assert (card.fixed, card.mixed) == ({"theirs": 4}, 0)
    assert card.cells[(0,), 5] == (best.best("theirs=4,at_stake=5"),)
    (card,) = workings(best).grid("mine,at_stake").cards
    for ((mine,), at_stake), options in card.cells.items():
        picks = {best.best(Table(1, mine, theirs, at_stake)) for theirs in (0, *range(2, 12))}
        assert set(options) <= picks and (len(picks) > 1 or len(options) == 1)
    assert card.mixed
    (card,) = workings(best).cards.cards
    assert (card.rows, card.columns, card.fixed) == (("mine",), "at_stake", {"theirs": 0})


@pytest.mark.parametrize("any_expander", [ReplayExpander, MergingExpander], indirect=True)
def test_each_kind_of_decision_has_a_card_and_rolls_get_rows(any_expander):
    cards = {card.about: card for card in workings(dl.strategy(KEEPING)).grid("throws,points").cards}
    assert {about: card.rows for about, card in cards.items()}.items() >= {
        "Go on": ("throws",),
        "Keep": ("rolls", "throws"),
    }.items()
    assert cards["Keep"].cells[((1, 3), 3), 0] == ((3,),)


def test_flags_get_rows_of_their_own():
    class Hand(NamedTuple):
        dealer: int = 0
        total: int = 0
        soft: bool = False
        lucky: bool = False

    def rule(hand, move):
        if not hand.dealer:
            return Hand(move.roll(D3), move.roll(D6), move.roll(D3) == 1, move.roll(D3) == 1)
        stands = move.choose(["hit", "stand", "split"]) == "stand"
        move.count("score", 2 * hand.total if stands else 2 * hand.dealer + 1 + 4 * hand.soft)
        return move.end()

    told = flat(dl.strategy(dl.Game(rule, start=Hand(), maximize="score")))
    assert (
        "soft total \\ dealer 1 2 3 no 1 hit hit hit no 2 stand hit hit no 3 stand stand hit no 4–6 stand"
        in told
    )


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("banked", 'two fields.* "banked,at_stake"'),
        ("banked,stake", "Did you mean 'at_stake'"),
        ("banked,banked", "different"),
    ],
)
def test_a_grid_needs_two_fields(fields, problem):
    with pytest.raises(dl.GameError, match=problem):
        cli("strategy", "pig", "--set", "goal=10", "--grid", fields)


@pytest.mark.parametrize("typed", ["1+2", "(1 2)", "(1, 2)", "(1,2) (7)", "1+2,7", "(1 2), 7"])
def test_kept_dice_can_be_typed_back(typed):
    told = cli("play", "shut-the-box", "--rolls", "3,7", "--choices", typed)
    assert "(1 2)" in told and "1+2" not in told


def test_kept_dice_are_no_sum_and_every_column_has_a_head():
    told = cli("strategy", "shut-the-box", "--set", "tiles=4", "--all")
    assert "from choice best gain times a game" in flat(told) and "(1 4)" in told and "+" not in told


def test_rivals_over_a_counter_each_serve_their_own_end():
    def rule(seat, move):
        move.count("net", move.choose([-0.5, 1, 3], seat=seat) * move.roll(D3))
        return 2 if seat == 1 else move.end()

    game = dl.Game(rule, start=1, maximize="net")
    best = dl.strategy(game.with_policy(lambda choice: 1))
    assert (best.value, best.gain, best.best(1), best.best(2)) == (close(5), close(6 - 7 / 3), 3, -0.5)
    assert [(one.value, one.loss, one.mistakes[0].cost) for one in best.reviews] == [
        close((1, 4, 4)),
        close((8, 3, 3)),
    ]
