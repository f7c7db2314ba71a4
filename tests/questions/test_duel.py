"""Duels made from races, against `match`, against slow solvers and against published figures."""

import random
import re
from collections import defaultdict
from itertools import product

import cloudpickle
import numpy as np
import pytest
from slow import chances, close
from support import cli, cli_json

import dumbluck as dl
from dumbluck._answers.solution import solve_model
from dumbluck._answers.variants import turns as outlook
from dumbluck._model.expanders.compiled import CompiledExpander
from dumbluck._model.search import Limits, Search
from dumbluck._simulate.compiled import CompiledEngine

D6 = dl.Die(6)
PIG_TO_10 = 0.709424322598
SMALL_BOARD = {2: 11, 4: 12, 6: 24, 8: 19, 21: 15, 29: 27}


def first_wins(game, **options):
    return dl.match(game, **options).wins[0]


def race_of(arena, start=0, marked=False):
    """For each state its options, each a list of edges: weight, target (None to finish) and turns."""
    dice = [
        [dl.Die({at: edge[0] for at, edge in enumerate(edges)}) for edges in options] for options in arena
    ]

    def rule(state, move):
        option = move.choose(range(len(arena[state])))
        _, target, turns = arena[state][option][move.roll(dice[state][option])]
        move.count("turns", turns)
        if turns and marked:
            move.end_turn()
        return move.end() if target is None else target

    return dl.Game(rule, start=start, counters=["turns"], minimize="turns")


def random_arena(generator, options, amounts):
    """State 0 can finish. Others are often stuck, with or without counting."""
    size = generator.randint(2, 4)

    def edges():
        targets = generator.choices([*range(size), *range(size), None], k=generator.randint(1, 3))
        return [(generator.randint(1, 3), target, generator.choice(amounts)) for target in targets]

    arena = [[edges() for _ in range(generator.choice(options))] for _ in range(size)]
    arena[0][0].append((1, None, generator.choice(amounts)))
    if generator.random() < 0.4:
        arena[-1] = [[(1, size - 1, generator.choice(amounts))]]
    return arena


@pytest.fixture(params=[True, False], ids=["surveyed", "too big to survey"])
def policy_if_unsurveyed(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(outlook, "PATIENCE", 0)
    return (lambda game: game) if request.param else (lambda game: game.with_policy("random"))


@pytest.mark.slow
def test_with_no_choices_it_is_the_match(policy_if_unsurveyed):
    generator, stuck = random.Random(1), 0
    for _ in range(40):
        race = policy_if_unsurveyed(race_of(random_arena(generator, [1], [0, 0, 1, 1, 2, 5]), marked=True))
        if not dl.solve(race)["turns"].support()[1]:
            continue  # it never comes to the end of a turn
        apart, duel = dl.match(race), dl.match(race.duel())
        assert (*duel.wins, duel.tie, duel.nobody) == pytest.approx((*apart.wins, 0, apart.nobody), abs=1e-11)
        stuck += apart.nobody > 0
    assert stuck > 5


def slow_value(moves, start):
    """Seat 1's share, by sweeping. `moves(position)` is a seat and its options; a float ends the game."""
    found, queue = {}, [start]
    for position in queue:
        if position not in found and not isinstance(position, float):
            found[position] = moves(position)
            queue += [after for option in found[position][1] for _, after in option]
    value, change = defaultdict(lambda: 0.5, {0.0: 0.0, 1.0: 1.0}), 1.0
    while change > 1e-14:
        change = 0.0
        for position, (seat, options) in reversed(found.items()):
            best = (max, min)[seat](sum(float(p) * value[after] for p, after in option) for option in options)
            change, value[position] = max(change, abs(best - value[position])), best
    return value[start]


def test_the_seat_that_has_counted_less_moves():
    def moves(position):
        """Nothing ends before a seat that has finished would be the next to move."""
        states, extra = position  # what seat 1 has counted beyond seat 2
        seat = int(extra > 0)
        if states[seat] is None:
            return seat, [[(1, 1.0 - seat)]]
        return seat, [
            [
                (p, ((states[0], target), extra - turns) if seat else ((target, states[1]), extra + turns))
                for p, target, turns in chances(edges)
            ]
            for edges in arena[states[seat]]
        ]

    generator = random.Random(2)
    for _ in range(40):
        arena = random_arena(generator, [1, 2, 2], [0, 1, 1, 2, 3])
        for edges in (edges for options in arena for edges in options):
            edges.append((1, None, generator.randint(1, 4)))  # so every move can count, and none is mid-turn
        assert first_wins(race_of(arena, marked=True).duel()) == close(slow_value(moves, ((0, 0), 0)))


def random_turns(generator):
    """For each (place, step of the turn), options of edges. Step 0 of any place begins a turn; None finishes."""
    places, steps = range(3), range(3)

    def edges(step):
        targets = [*product(places, [0, *steps[step + 1 :]]), None]
        return [(generator.randint(1, 3), generator.choice(targets)) for _ in range(3)]

    turns = {(place, step): [edges(step), edges(step)] for place, step in product(places, steps)}
    for place, option in product(places, range(2)):
        turns[place, 0][option] += [(1, (place, 1)), (1, (0, 0))]
        turns[place, 1][option].append((1, None))
    return turns


def written_to_count(when, turns, marked):
    def rule(state, move):
        if when == "after a pause" and len(state) == 2 and state[1] == 0:
            return *state, "paused"
        options = turns[state[:2]]
        edges = options[move.choose([0, 1])]
        _, target = edges[move.roll(dl.Die({at: edge[0] for at, edge in enumerate(edges)}))]
        if state[1] == 0 if when == "at the start" else target is None or target[1] == 0:
            move.count("turns")
        if marked and target and target[1] == 0:
            move.end_turn()
        return target or move.end()

    return dl.Game(rule, start=(0, 0), minimize="turns")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_seats_take_whole_turns_wherever_the_rule_counts_them(seed):
    def moves(position):
        seat, mine, theirs = position

        def after(target):
            return (
                1.0 - seat
                if not target
                else (seat, target, theirs)
                if target[1]
                else (1 - seat, theirs, target)
            )

        return seat, [[(p, after(target)) for p, target in chances(edges)] for edges in turns[mine]]

    turns = random_turns(random.Random(seed))
    expected = slow_value(moves, (0, (0, 0), (0, 0)))
    for when in ("at the start", "at the end", "after a pause"):
        assert first_wins(written_to_count(when, turns, marked=True).duel()) == close(expected), when
        try:
            assert first_wins(written_to_count(when, turns, marked=False).duel()) == close(expected), when
        except dl.GameError as refusal:
            assert "cannot tell where a turn" in str(refusal)


def pig_counted_at_the_end(score, move):
    banked, at_stake = score
    if at_stake and move.choose(["roll", "hold"]) == "hold":
        move.count("turns")
        return banked + at_stake, 0
    face = move.roll(D6)
    if face == 1 or banked + at_stake + face >= 10:
        move.count("turns")
        return (banked, 0) if face == 1 else move.end()
    return banked, at_stake + face


OPTIONS = ["roll", "hold"]


def pig_in_whole_turns(banked, move):
    move.count("turns")
    total = 0
    while (face := move.roll(D6)) > 1:
        total += face
        if banked + total >= 10:
            return move.end()
        if move.choose(OPTIONS) == "hold":
            return banked + total
    return banked


@pytest.mark.slow
def test_published_figures():
    assert first_wins(dl.load("pig", goal=10).duel()) == close(PIG_TO_10)
    assert first_wins(dl.load("pig", goal=5).duel().replace(goal=20)) == close(0.615558549805)
    for rule, start in ((pig_counted_at_the_end, (0, 0)), (pig_in_whole_turns, 0)):
        assert first_wins(dl.Game(rule, start=start, minimize="turns").duel()) == close(PIG_TO_10)
    assert first_wins(dl.board(SMALL_BOARD, squares=30, optional_ladders=True).duel()) == close(0.5268311732)


def test_a_move_with_a_loop_is_merged():
    def rule(square, move):
        move.count("turns")
        while move.roll(D6) == 6:
            square = min(square + 2, 3)
        return move.end() if square >= 3 else square + move.choose(range(len(OPTIONS)))

    race = dl.Game(rule, start=0, minimize="turns")
    assert first_wins(race.duel()) == close(first_wins(race))  # a step on is always best


def is_in_turn(step, following):
    """Whether the dice passed on just when a turn of Pig was over."""
    return (step.state.seat != following.state.seat) == (step.rolls == (1,) or step.choices == ("hold",))


def test_play_alternates_and_stops_at_the_finish():
    duel = dl.load("pig", goal=30).with_policy("random").duel()
    for seed in range(20):
        played = dl.play(duel, rng=seed)
        last = played.moves[-1].state
        assert all(map(is_in_turn, played.moves, played.moves[1:]))
        assert played.outcome == f"seat_{last.seat}"
        assert last.mine.banked + last.mine.at_stake + played.moves[-1].rolls[0] >= 30
        assert {step.state.lead for step in played.moves} == {0}


def test_a_rival_plays_on_only_while_it_can_still_win():
    race = race_of([[[(1, None, 4), (1, 1, 1)]], [[(1, None, 1), (1, 1, 1)]]])
    beaten, safe = (dl.play(race.duel(), rolls=rolls) for rolls in ([0, 1, 1, 0], [0, 1, 1, 1]))
    assert (beaten.outcome, safe.outcome) == ("seat_2", "seat_1")
    assert race.duel().describe(safe.moves[1].state) == "seat 2: 0, against a finish (turns in hand: 3)"


def test_a_board_plays_its_extra_spins_and_tells_what_happens():
    settings = ["--set", "again_on=6", "--set", "liner=1/10"]
    printed = cli("play", "chutes-and-ladders", "--to-win", *settings, "--rolls", "6,line,3,4")
    assert re.findall(r"^ *\d+  seat (\d)", printed, re.MULTILINE) == ["1", "1", "1", "2"]
    assert "up the ladder at 9" in printed and "spins over" in printed


def test_play_shows_the_movers_own_side():
    printed = cli("play", "chutes-and-ladders", "--to-win", "--from", "mine=95,theirs=97", "--rolls", "1,3")
    assert re.search(r"seat 1: square 95 +1 +square 96\n +2 +seat 2: square 97 +3 +seat_2", printed)


@pytest.mark.parametrize("command", ["match", "strategy"])
def test_a_board_says_whether_it_pays_to_decline(command, tmp_path):
    def said(jumps, **settings):
        dl.export(dl.board(jumps, **settings), path := tmp_path / "board.toml")
        return " ".join(cli(command, path, "--to-win").split())

    assert "It can pay to decline the ladder 2→11 or 4→12." in said(
        SMALL_BOARD, squares=30, optional_ladders=True
    )
    spins = {"squares": 9, "again_on": [1], "optional_again": True}
    plain = said({2: 8}, **spins, optional_ladders=True, finish="pass")
    assert "never pays to decline a ladder" in plain and "never pays to decline another spin" in plain
    assert "It can pay to decline another spin from square" in said(
        {}, **spins | {"squares": 25}, die=2, restart_after=2
    )


def hold_at_5(choice):
    return "hold" if choice.state.at_stake >= 5 else "roll"


def test_policies_see_their_own_side_unless_given_to_the_duel():
    pig = dl.load("pig", goal=12)
    seen = pig.duel().with_policy(lambda choice: OPTIONS[choice.state.mine.at_stake >= 5], seat=2)
    reply = first_wins(pig.with_policy(hold_at_5, seat=2).duel())
    assert reply == close(first_wins(seen)) == first_wins(pig.duel(), seats={2: {"hold_at": 5}})
    assert reply > first_wins(pig.duel()) + 0.01
    assert first_wins(pig.with_policy(hold_at_5).duel()) == close(first_wins(pig.replace(hold_at=5)))


def test_a_policy_is_told_its_seat_and_rolls():
    def policy(choice):
        assert choice.options == ("roll", "hold") and choice.about is None and type(choice.state) is int
        return OPTIONS[sum(choice.rolls) >= 2 + choice.seat]

    race = dl.Game(pig_in_whole_turns, start=0, minimize="turns")
    apart = race.with_policy(lambda choice: OPTIONS[sum(choice.rolls) >= 3], seat=1)
    apart = apart.with_policy(lambda choice: OPTIONS[sum(choice.rolls) >= 4], seat=2)
    assert first_wins(race.with_policy(policy).duel()) == close(first_wins(apart))


def collecting(held, move):
    """A state of a set, and a turn that is counted under a name with a key."""
    face = move.roll(dl.Die(3))
    move.count("turn", key=1)
    move.count(f"face_{face}")
    if face in held and move.choose(["keep", "clear"], f"A {face} among {len(held)}") == "clear":
        return frozenset()
    return move.end("win") if len(held | {face}) == 3 else held | {face}


@pytest.mark.slow
@pytest.mark.parametrize(
    "race",
    [
        dl.load("pig", goal=12).with_policy(hold_at_5, seat=2),
        dl.board({2: 7, 9: 3}, squares=10, optional_ladders=True, again_on=[6], optional_again=True),
        dl.Game(collecting, start=frozenset(), minimize="turn_1"),
    ],
    ids=["pig", "board", "set"],
)
def test_it_compiles(race):
    duel = race.duel()
    search = Search(duel, CompiledExpander(duel), Limits.of(None))
    search.run()
    assert solve_model(duel, search.model()).outcomes == close(dict(dl.solve(duel).outcomes))


def endless_pig(score, move):
    """Only holding wins, so there is no most that can be at stake."""
    banked, at_stake = score
    if not at_stake:
        move.count("turns")
    elif move.choose(OPTIONS) == "hold":
        move.end_turn()
        return move.end() if banked + at_stake >= 20 else (banked + at_stake, 0)
    if (face := move.roll(D6)) == 1:
        move.end_turn()
    return banked, (at_stake + face) * (face > 1)


def test_a_race_with_no_end_of_states_needs_policies(monkeypatch):
    monkeypatch.setattr(outlook, "PATIENCE", 0.05)
    race = dl.Game(endless_pig, start=(0, 0), minimize="turns")
    with pytest.raises(dl.GameError, match="too big for one player"):
        dl.match(race.duel())
    race = race.with_policy(lambda choice: OPTIONS[choice.state[1] >= 10])
    duel, expected = race.duel(), first_wins(race)
    assert first_wins(duel) == close(expected)
    engine = cloudpickle.loads(cloudpickle.dumps(CompiledEngine(duel)))
    won = engine.tally(np.random.SeedSequence(1), 40_000, []).outcomes["seat_1"]
    assert won / 40_000 == pytest.approx(expected, abs=0.01)


def test_a_duel_too_big_to_solve_is_simulated():
    race = dl.load("pig", goal=40).with_policy(hold_at_5)
    with pytest.raises(dl.GameError, match="states"):
        dl.match(race.duel(), max_states=1000)
    played = dl.match(race.duel(), games=40_000, rng=1, workers=1)
    assert played.wins[0] == pytest.approx(first_wins(race), abs=0.01)


def test_seats_may_have_settings_of_their_own():
    board, seats = dl.board(SMALL_BOARD, squares=30), {2: {"at": 9, "finish": "bounce"}}
    assert dl.match(board.duel(), seats=seats).wins == close(dl.match(board, seats=seats).wins)


@pytest.mark.filterwarnings("ignore:The token is on")
def test_positions_that_the_race_never_comes_to():
    duel = dl.board(SMALL_BOARD, squares=30).duel().starting_at({"seat": 2, "mine": 21, "theirs": 6})
    apart = dl.match(dl.board(SMALL_BOARD, squares=30), seats={1: {"at": 21}, 2: {"at": 6}})
    assert dl.match(duel).wins == close(apart.wins[::-1])


def test_match_says_what_was_built_and_counts_the_turns_of_both():
    words = ["match", "hi-ho-cherry-o", "--seconds-per-turn", 30]
    duel, apart = cli_json(*words, "--to-win"), cli_json(*words)
    assert duel["wins"] == close(apart["wins"]) and duel["to_win"] and "to_win" not in apart
    assert duel["turns"]["mean"] == close(2 * apart["rounds"]["mean"] - apart["wins"][0])
    assert duel["minutes"]["turns"] == close(duel["turns"]["mean"] / 2)
    assert "each seat watches the other and plays to win" in " ".join(cli(*words, "--to-win").split())
    one = cli("match", "pig", "--set", "goal=10", "--policy", "2:random", "--to-win")
    assert "seat 1 watches the other" in " ".join(one.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("hi-ho-cherry-o --players 3", "--to-win is for two players, not 3"),
        ("hi-ho-cherry-o --players 1", "--to-win is for two players, not 1"),
        ("left-center-right", "has seats of its own.*Leave out --to-win"),
        ("drop-dead", "--to-win needs a race.*maximizes"),
        ("chutes-and-ladders --set bump=true", "--set bump=false"),
        ("chutes-and-ladders --seat 2:bump=true", "--set bump=false"),
        ("chutes-and-ladders --max-states 100", "Simulate it instead: dumbluck match .*--to-win.* -n"),
        ("pig --set goal=10 --policy 3:random", "policy for seat 3"),
    ],
)
def test_what_cannot_be_a_duel(words, message):
    with pytest.raises(dl.GameError, match=message):
        cli("match", *words.split(), "--to-win")


def test_races_that_cannot_be_duels():
    def by_chance(state, move):
        return move.end("lose" if move.roll(D6) == 1 else "win")

    with pytest.raises(dl.GameError, match="minimizes the outcome lose"):
        dl.Game(by_chance, start=0, minimize="lose").duel()
    with pytest.raises(dl.GameError, match="seats of its own"):
        dl.load("pig", goal=5).duel().duel()
    with pytest.raises(dl.GameError, match="From 0, a player can choose to go on for ever"):
        race_of([[[(1, 0, 0)], [(1, None, 1), (1, 0, 1)]]]).duel()


@pytest.mark.parametrize("amount", [-1, 0.5])
def test_turns_must_rise_by_whole_numbers(amount, policy_if_unsurveyed):
    with pytest.raises(dl.GameError, match="must rise by whole numbers"):
        dl.match(policy_if_unsurveyed(race_of([[[(1, 0, amount), (1, None, 1)]]], marked=True)).duel())


@pytest.mark.parametrize(
    ("slip", "line"), [("raises", "6 // (3 - square)"), ("forgets", "return None"), ("goes on", "return 0")]
)
def test_mistakes_cite_the_users_line(slip, line, policy_if_unsurveyed):
    def rule(square, move):
        move.count("turns")
        move.end_turn()
        if square < 3:
            return square + move.roll(dl.Die(2)) // 2
        if slip == "raises":
            return 6 // (3 - square)
        if slip == "forgets":
            return None
        move.end()
        return 0

    with pytest.raises(dl.GameError, match=rf"^test_duel.py, line \d+ \(`[^`]*{re.escape(line)}`\)"):
        dl.match(policy_if_unsurveyed(dl.Game(rule, start=0, minimize="turns")).duel())


def test_a_policys_mistake_cites_its_line():
    def policy(choice):
        return "stand"

    with pytest.raises(dl.GameError, match=r'`return "stand"`.*The policy policy returned'):
        dl.match(dl.load("pig", goal=10).with_policy(policy).duel())
