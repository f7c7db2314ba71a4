"""`starting_at` and `--from`."""

import enum
import pickle
import re
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import pytest
from slow import close
from support import EACH_GAME, cli, cli_json

import dumbluck as dl

pytestmark = pytest.mark.filterwarnings("ignore:In play from|Read ")
COIN = dl.Die(2)


class Sky(enum.Enum):
    SUN = 1
    RAIN = 2


class Purse(NamedTuple):
    coins: int = 0
    debt: int = 0


@dataclass(frozen=True)
class Trip:
    day: int = 0
    sky: Sky = Sky.SUN
    phase: str = "walk"
    lost: bool = False
    seen: frozenset = frozenset()
    mine: Purse = Purse()  # noqa: RUF009
    theirs: Purse = Purse()  # noqa: RUF009
    pair: tuple = (0, 0)
    guide: int | None = None


def travel(trip, move):
    move.count("days")
    if trip.day >= 3 or trip.phase == "flying":
        return move.end()
    face = move.roll(COIN)
    return Trip(trip.day + 1, Sky(face), ("walk", "rest")[face - 1], seen=trip.seen | {face}, guide=face)


TRIP = dl.Game(travel, start=Trip(), counters=["days"])


@pytest.mark.parametrize(
    ("position", "state"),
    [
        ("day=2, sky=rain, lost=yes", Trip(2, Sky.RAIN, lost=True)),
        ("sky=Sky.RAIN,phase=rest", Trip(sky=Sky.RAIN, phase="rest")),
        ("phase='flying'", Trip(phase="flying")),
        ("seen={1,2},pair=(3, 4)", Trip(seen=frozenset({1, 2}), pair=(3, 4))),
        ("seen=1,2,pair.2=7", Trip(seen=frozenset({1, 2}), pair=(0, 7))),
        ("seen={}", Trip()),
        ("coins=1,theirs.coins=2,theirs.debt=-3", Trip(mine=Purse(1), theirs=Purse(2, -3))),
        ("theirs=(4,5),guide=2", Trip(theirs=Purse(4, 5), guide=2)),
        ("Trip(1, RAIN, theirs=Purse(debt=2))", Trip(1, Sky.RAIN, theirs=Purse(0, 2))),
        ({"sky": 2, "theirs": {"debt": 1}, "guide": None}, Trip(sky=Sky.RAIN, theirs=Purse(0, 1))),
        (Trip(9, seen=frozenset({5})), Trip(9, seen=frozenset({5}))),
    ],
)
def test_the_forms_of_a_position(position, state):
    assert repr(TRIP.starting_at(position).start) == repr(state)


@pytest.mark.parametrize(
    ("position", "problem"),
    [
        ("dya=2", "Unknown field 'dya'. Did you mean 'day'"),
        ("day=two", "day must be a whole number"),
        ("day=1.5", "day must be a whole number"),
        ({"day": True}, "day must be a whole number"),
        ("phase=rset", "Did you mean 'rest'"),
        ("sky=snow", "Unknown sky 'snow'"),
        ("lost=maybe", "true or false"),
        ("seen={a}", "Each entry of seen must be a whole number"),
        ("pair=(1,2,3)", "has 2 fields, not 3"),
        ("day=1,day=2", "given twice"),
        ("coins=1,mine=(2,3)", "given twice"),
        ((1, 2), "has 9 fields, not 2"),
        ("print(1)", "has 9 fields"),
        (None, "has 9 fields"),
        ("", "has 9 fields"),
    ],
)
def test_a_misfit_is_shown_one_that_fits(position, problem):
    with pytest.raises(dl.GameError, match=problem) as refusal:
        TRIP.starting_at(position)
    assert TRIP.starting_at(example_in(refusal)).start.day


def example_in(refusal):
    return re.search(r'One that fits is "(.*)"\.$', str(refusal.value))[1]


@pytest.mark.parametrize("name", EACH_GAME)
def test_every_game_takes_back_its_own_example(name):
    game = dl.load(name)
    with pytest.raises(dl.GameError, match="does not fit") as refusal:
        game.starting_at("no_such_field=1")
    state = game.starting_at(example_in(refusal)).start
    assert state == game.starting_at(state).start == game.starting_at(repr(state)).start


def test_a_tuple_may_change_its_length_if_it_does_in_play():
    box = dl.load("shut-the-box")
    assert dl.solve(box.starting_at("7")).outcomes["win"] == close(1 / 6)
    assert box.starting_at("1,2").start == box.starting_at([1, 2]).start == (1, 2)


def test_a_position_on_which_the_rule_fails():
    game = dl.Game(lambda at, move: (1, 2, None)[at] or move.end(), start=0)
    with pytest.raises(dl.GameError, match=r"does not fit .*IndexError.* One that fits"):
        game.starting_at(7)


def test_a_number_that_play_never_comes_near_gets_a_note():
    with pytest.warns(UserWarning, match="state stays within 0 to 9. Check that the rule makes sense of 50"):
        assert dl.load("hi-ho-cherry-o").starting_at(50).start == 50
    with warnings.catch_warnings(action="error"):
        assert dl.load("pig", goal=60).starting_at("banked=1,at_stake=57").start == (1, 57)


def test_the_position_outlasts_a_change_of_settings():
    late = dl.load("pig", goal=30).starting_at({"banked": 18})
    assert dl.solve(late.replace(goal=20))["turns"].mean() == close(6 / 5)
    assert pickle.loads(pickle.dumps(late.starting_at("at_stake=3"))).replace(goal=25).start == (18, 3)
    rows = cli_json("compare", "pig", "--from", "banked=18", "--vary", "goal=19,20")["rows"]
    assert [(row["from"], row["mean"]) for row in rows] == [([18, 0], close(6 / 5))] * 2


@pytest.mark.parametrize(
    "command", ["stats", "simulate -n 100", "play", "odds win", "match", "paths", "strategy", "compare"]
)
def test_commands_say_where_play_starts(command):
    name, *rest = command.split()
    words = (name, "pig", *rest, "--set", "goal=20", "--from", "banked=10,at_stake=2")
    assert "Play starts from 10 banked with 2 at stake." in " ".join(cli(*words).split())
    assert cli_json(*words)["from"] == [10, 2]


def test_on_a_board_a_square_is_the_setting_at(tmp_path):
    board = dl.load("chutes-and-ladders")
    assert {board.starting_at(one).settings["at"] for one in (68, "68", "square=68", "at=68")} == {68}
    assert dl.load(dl.export(board.starting_at(68), tmp_path / "late.toml")[0]).start == 68
    given = cli_json("match", "chutes-and-ladders", "--from", "50", "--seat", "2:at=68")
    assert given["wins"] == close(list(dl.match(board, seats={1: {"at": 50}, 2: {"at": 68}}).wins))
    assert dl.solve(dl.board(squares=2000).starting_at(1999))["spins"].mean() == close(6)
    for square in (100, -1):
        with pytest.raises(dl.GameError, match=r"The square must be .* One that fits"):
            board.starting_at(square)


def test_the_middle_of_a_turn_is_never_ignored(tmp_path):
    board = dl.board({2: 4}, squares=6, die=2, again_on=2, restart_after=2)
    game = board.starting_at("square=4,streak=1")
    assert dl.play(game, rolls=[2]).moves[0].next == 0
    assert (game.replace(at=3).start, game.starting_at(3).start) == ((3, 1, False), 3)
    for asking in (
        dl.solve(game).jumps,
        lambda: dl.design(game, mean=3),
        lambda: dl.export(game, tmp_path / "a.toml"),
    ):
        with pytest.raises(dl.GameError, match="middle of a turn"):
            asking()
    assert dl.match(game.replace(bump=True)).wins != close(dl.match(board.replace(at=4, bump=True)).wins)
    assert "extra spin 1" in dl.report(game, tmp_path / "a.html").read_text("utf-8")
    for position, problem in (("square=4,streak=2", "at most 1"), ("streak=1", "no field square")):
        with pytest.raises(dl.GameError, match=problem):
            board.starting_at(position)


def test_positions_in_a_duel():
    pig = dl.load("pig", goal=12, hold_at=6)
    assert pig.duel().starting_at("banked=4,theirs.banked=6").start == (1, (4, 0), (6, 0), 0)
    both = pig.starting_at("at_stake=3")
    assert dl.match(both.duel()).wins == close(dl.match(both).wins)
    assert both.duel().starting_at("seat=2").start[:3] == (2, (0, 3), (0, 3))
    with pytest.raises(dl.GameError, match="The square must be at most 9"):
        dl.board(squares=10).duel().starting_at("theirs=10")
