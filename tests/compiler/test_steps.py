"""A rule that is compiled in steps gives all that it does when its whole moves are replayed."""

from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from slow import close

import dumbluck as dl
from dumbluck._analysis.steps import Steps
from dumbluck._answers.solution import solve_model
from dumbluck._answers.strategy.best_play import Lookahead, stakes_of
from dumbluck._base.errors import Unstorable
from dumbluck._base.result import workings
from dumbluck._jit import NotCompilable, with_retries
from dumbluck._model import explore, width
from dumbluck._model.expanders import regions
from dumbluck._model.expanders.stepped import CompiledStepsExpander
from dumbluck._model.search import Limits, Search
from dumbluck._model.values import space as spaces
from dumbluck._model.values.space import StateSpace
from dumbluck._rules.move import Record, Scripted, at_random
from dumbluck._rules.referee import play_move
from dumbluck._simulate.best_play import BestPlayEngine
from dumbluck._solve.values.bounds import Unproven
from dumbluck._solve.values.evaluator import UnstoredEvaluator
from dumbluck._solve.values.induction import Induction, best_values

RULES = Path(__file__).parents[2] / "benchmarks/rules/first_tries"
D3, D4, FINE = dl.Die(3), dl.Die(4), dl.Die({0: 1, 1: 3**25})


def in_compiled_steps(game):
    def job():
        search = Search(game, CompiledStepsExpander(game, Steps(game), Limits.of(None)), Limits.of(None))
        search.run()
        return search.model()

    return with_retries(job)


def observed(game):
    exact = dl.solve(game)
    sure = {name: exact[name].mean(fraction=True) for name in exact.counters}
    sure |= {name: exact.probability(f"'{name}'", fraction=True) for name in exact.outcomes}
    sure["states"] = set(exact.states)
    near = {(name, k): exact[name].pmf(k) for name in exact.counters for k in range(12)}
    for choice in dl.strategy(game).decisions if "best policy" in str(exact) else ():
        where = choice.state, choice.rolls, choice.earlier, choice.about
        sure[where] = choice.options, choice.best
        near |= {(where, at): value for at, value in enumerate((choice.frequency, *choice.values))}
    return sure, near


def hits(move, n):
    """It recurses, and counts."""
    if not n:
        return 0
    if move.roll(D3) == 3:
        move.count("lucky", 0.5)
        return 1 + hits(move, n - 1)
    return hits(move, n - 1)


def volleys(state, move):
    ours, theirs = state
    move.count("rounds")
    theirs -= hits(move, ours)
    if theirs <= 0:
        return move.end("won", key=ours)
    ours -= sum(move.roll(FINE) == 0 or move.roll(D4) == 1 for _ in range(theirs))
    return (ours, theirs) if ours > 0 else move.end("lost")


def keeps_dice(state, move):
    """The throws are a region with choices, within another."""
    boxes, total = state
    dice = move.roll_pool(D3, 2)
    keep = move.choose(sorted({some for n in range(3) for some in combinations(dice, n)}), "Keep")
    dice = keep + move.roll_pool(D3, 2 - len(keep))
    box = move.choose(sorted(boxes), "Box")
    points = box * dice.count(box)
    move.count("score", points)
    if total < 5 <= total + points:
        move.count("score", 10)
    return (boxes - {box}, min(total + points, 5)) if len(boxes) > 1 else move.end()


def gives_up(move, tries):
    """It ends the game, and the caller goes on rolling."""
    if move.roll(D3) < tries and move.choose([False, True], "Stop"):
        move.end("stopped")
        return True
    return False


def ends_early(tries, move):
    over = gives_up(move, tries)
    for bonus in (1, 2):
        move.count("score", bonus * (move.roll(D3) == tries))
    return None if over else move.end("out") if tries == 3 else tries + 1


def pushes_on(move, pile):
    pile.append(move.roll(D3))
    return len(pile)


def changes_a_list(left, move):
    pile = [move.roll(D3)]
    move.count("score", pushes_on(move, pile) + pile[-1])
    for card in sorted(pile):
        move.count("score", card * (move.roll(D4) == 1))
    return left - 1 or move.end()


def adds_to_a_bool(state, move):
    total, times = True, move.roll(D3)
    for _ in range(times - 1):
        total += move.roll(D4) > 4
    move.count("score", times + len(str(total)))
    return move.end()


def test_a_sum_that_starts_as_a_bool_is_not_taken_for_an_int():
    with pytest.raises(NotCompilable, match=r"str\(\) of values that vary"):
        in_compiled_steps(dl.Game(adds_to_a_bool, start=0))


def dealer(move, deck, total):
    while total < 6:
        card, deck = move.draw(deck)
        total += card
    return total


def twenty_one(deck, move):
    (mine, up), deck = move.deal(deck, 2)
    while mine < 6 and move.choose(["hit", "stand"]) == "hit":
        card, deck = move.draw(deck)
        mine += card
    move.count("score", mine <= 6 and (mine >= (theirs := dealer(move, deck, up)) or theirs > 7))
    return move.end()


def goes_deeper(move, deck, seen, gems):
    """Its last act is to call itself, which is a loop."""
    card, deck = move.draw(deck)
    move.count("rooms")
    if card in seen:
        return 0
    if not deck or move.choose(["deeper", "leave"]) == "leave":
        return gems + card
    return goes_deeper(move, deck, seen | {card}, gems + card)


def expedition(deck, move):
    move.count("score", goes_deeper(move, deck, frozenset(), 0))
    return move.end()


def skirmish(state, move):
    """Each loop is over a list that the rule goes on changing."""
    party, foes = map(list, state)
    for strength in party:
        target = move.choose([at for at, left in enumerate(foes) if left])
        foes[target] -= move.roll(D3) <= strength
        if not any(foes):
            move.count("score", sum(party))
            return move.end()
    for at, strength in enumerate(party):
        party[at - 1] = max(0, party[at - 1] - (move.roll(D4) > strength + 1))
    return (tuple(party), tuple(foes)) if any(party) else move.end()


TRAPS = [{"needs": 2, "pays": [1, 3]}, {"needs": 3, "pays": [2, 5]}]


def disarms(left, move):
    """It holds one of its own tables, and then what is left of a list, while it waits."""
    for trap in TRAPS:
        careful = move.choose([0, 1])
        move.count("score", trap["pays"][1 - careful] * (move.roll(D3) + careful >= trap["needs"]))
    prizes = [move.roll(D3), 0]
    for prize in prizes:
        move.count("score", move.choose([prize + 0.5, left]))
    return left - 1 or move.end()


def test_tail_recursion_is_one_region():
    """With a region for each call, inlining them would list every path."""
    model = in_compiled_steps(dl.Game(expedition, start=dl.Deck([*range(10)] * 2), maximize="score"))
    assert len(model.source) < 100_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "start", "objective"),
    [
        (volleys, (2, 3), None),
        (keeps_dice, (frozenset({1, 2, 3}), 0), "score"),
        (ends_early, 1, "score"),
        (changes_a_list, 2, None),
        (skirmish, ((2, 1), (1, 2)), "score"),
        (disarms, 2, "score"),
        (expedition, dl.Deck([1, 2, 3, 4] * 2), "score"),
        (twenty_one, dl.Deck({1: 3, 2: 3, 3: 3}), "score"),
    ],
)
def test_compiled_steps_give_what_whole_moves_do(rule, start, objective, monkeypatch):
    sure, near = observed(dl.Game(rule, start=start, maximize=objective))
    monkeypatch.setattr(regions, "KERNEL_ENTRIES", 0)
    monkeypatch.setattr(regions, "FIRST_WORK", 5)  # so that a region stops in mid-step, and its tables grow
    monkeypatch.setattr(explore.Exploration, "model", lambda self: in_compiled_steps(self.game))
    assert observed(dl.Game(rule, start=start, maximize=objective)) == (sure, close(near))


@pytest.mark.slow
def test_a_small_region_with_many_arguments_is_inlined(monkeypatch):
    def strike(move, bonus):
        return move.roll(D4) + bonus > 4

    def rule(left, move):
        move.count("score", strike(move, move.roll(D3)) * move.choose([left, 2]))
        return left - 1 or move.end()

    game = dl.Game(rule, start=3, maximize="score")
    mean = dl.solve(game)["score"].mean(fraction=True)
    monkeypatch.setattr(regions, "MOST_SMALL", 2)
    model = in_compiled_steps(game)
    assert model.stepping.index._places.inlined
    assert solve_model(game, model)["score"].mean(fraction=True) == mean


def above_one(move):
    while (face := move.roll(D4)) == 1:
        move.count("again")
    return face


@pytest.mark.slow
def test_a_region_may_loop(monkeypatch):
    def rule(left, move):
        move.count("score", left * above_one(move))
        return left - 1 or move.end()

    monkeypatch.setattr(explore.Exploration, "model", lambda self: in_compiled_steps(self.game))
    exact = dl.solve(dl.Game(rule, start=3))
    assert (exact["score"].mean(fraction=True), exact["again"].mean(fraction=True)) == (18, 1)


def rerolls(move):
    return rerolls(move) + 1 if move.roll(D4) == 1 else 0


def spins(move):
    while move.roll(D4) < 5:
        pass


@pytest.mark.slow
@pytest.mark.parametrize("helper", [rerolls, spins])
def test_a_helper_that_may_never_return_is_left_to_python(helper):
    def rule(state, move):
        move.count("score", helper(move) or 0)
        return move.end()

    with pytest.raises(NotCompilable, match=r"without end|no way out"):
        in_compiled_steps(dl.Game(rule, start=0))


def test_a_policy_that_reads_the_state_is_left_to_python():
    game = dl.Game(ends_early, start=1).with_policy(lambda choice: choice.state == 2)
    with pytest.raises(NotCompilable):
        in_compiled_steps(game)


@pytest.mark.slow
def test_a_hand_of_video_poker():
    game = dl.load(RULES / "video_poker.py", hand=["JH", "QH", "KH", "AH", "AS"])
    assert dl.solve(game)["paid"].mean() == pytest.approx(871 / 47, rel=1e-9)


def test_regions_that_many_states_share_are_not_stored_if_values_will_do():
    with pytest.raises(Unstorable):
        explore.explore(dl.load(RULES / "yahtzee.py", upper_only=True), edges="unwanted")


def fills_a_card(state, move):
    """Two seats take turns at one region, and the game can end in two ways."""
    seat, boxes, lead = state
    dice = move.roll_pool(D3, 2)
    if move.choose([False, True], "Again", seat=seat):
        move.count("rerolls")
        dice = move.roll_pool(D3, 2)
    box = move.choose(sorted(boxes), "Box", seat=seat)
    lead += (box * dice.count(box) + (sum(dice) > 4)) * (3 - 2 * seat)
    if len(boxes) == 1:
        return move.end("seat", key=1 if lead > 1 else 2)
    return 3 - seat, boxes - {box}, lead


def by_induction(game, seats):
    space = StateSpace(game)
    best = best_values(space, partial(stakes_of, game, seats=seats), not seats.size)
    assert isinstance(best, Induction)
    return UnstoredEvaluator(space, best)


@pytest.mark.slow
@pytest.mark.parametrize(
    "game",
    [
        dl.Game(keeps_dice, start=(frozenset({1, 2, 3}), 0), maximize="score"),
        dl.Game(keeps_dice, start=(frozenset({1, 2, 3}), 0), minimize="score"),
        dl.Game(fills_a_card, start=(1, frozenset({1, 2, 3}), 0)),
    ],
)
def test_backward_induction_through_regions_gives_what_stored_edges_do(game, monkeypatch):
    solved = workings(exact := dl.solve(game))
    monkeypatch.setattr(width, "MANY_PATHS", 1)
    monkeypatch.setattr(spaces, "MOST_WORK", 50)  # so that there are many batches
    ours = by_induction(game, solved.seats)
    assert dict(zip(ours.ending_names, ours.endings, strict=True)) == close(dict(exact.outcomes) or {None: 1})
    assert ours.moves == 3
    counter = next(iter(exact.counters))
    total = ours.counter(counter)
    assert (ours.mean(total), ours.variance(total)) == close((exact[counter].mean(), exact[counter].var()))
    played = BestPlayEngine(ours.best).rows(np.random.SeedSequence(1), 4000, [counter]).counts[counter]
    assert played.mean() == pytest.approx(exact[counter].mean(), abs=5 * exact[counter].std() / 4000**0.5)
    lookahead = Lookahead(game, ours.best)
    for seed in range(10):
        source = at_random(seed, partial(_as_both_choose, lookahead, solved.strategy))
        play_move(game, Record(exact.states[seed]), Scripted(source))


def _as_both_choose(one, other, decision):
    weights = list(one.weights(decision))
    assert weights == list(other.weights(decision))
    return weights.index(max(weights))


@pytest.mark.slow
def test_backward_induction_refuses_a_loop(monkeypatch):
    def rule(state, move):
        after = keeps_dice(state, move)
        return state if after and move.roll(D4) == 1 else after

    game = dl.Game(rule, start=(frozenset({1, 2}), 0), minimize="score")
    monkeypatch.setattr(width, "MANY_PATHS", 1)
    with pytest.raises(Unproven):
        by_induction(game, workings(dl.solve(game)).seats)
