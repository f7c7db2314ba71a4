"""What the workers answer, asked in this process."""

import base64
import html
import re
from unittest import mock

import pytest
from support import BUILT_IN, ENDLESS, SMALLER

import dumbluck as dl
from dumbluck._answers.overview import Patience
from dumbluck._workbench import bench
from dumbluck._workbench.bench import SECONDS, Bench, state_of
from dumbluck._workbench.jobs import JOBS

CLASSIC = {"game": "chutes-and-ladders"}


def read(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def opened(name, data):
    return JOBS["open"]({"file": name, "data": base64.b64encode(data).decode()})


def test_every_job_has_a_time_limit():
    assert set(JOBS) == set(SECONDS)


@pytest.mark.parametrize("name", sorted(ENDLESS))
def test_a_game_that_never_ends_has_its_long_run(name):
    figures = JOBS["figures"]({"game": name})["figures"]
    assert "in the long run" in figures["headline"] and "<svg" in figures["headline"]
    assert "0.0621951468" in figures["outcomes"]
    assert len(JOBS["watch"]({"game": name})["moves"]) == 20


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in ENDLESS])
@pytest.mark.slow
def test_every_built_in_game_has_figures_and_a_form_that_reads_back(name):
    state = {"game": name} | {f"set.{key}": str(value) for key, value in SMALLER.get(name, {}).items()}
    view = JOBS["figures"](state)
    assert "n average" in view["figures"]["headline"] and "<svg" in view["figures"]["distribution"]
    typed = {f"set.{field['name']}": field["usual"] for field in view["form"] if field["usual"]}
    assert Bench({"game": name} | typed).game.settings == dl.load(name).settings
    assert JOBS["watch"](state)["ending"].startswith("Game over")


@pytest.mark.parametrize(
    ("edit", "words", "field", "rows"),
    [
        ({"jumps": "4:14,9:140"}, "9→140 is off the board", None, (1,)),
        ({"jumps": "4:14,9:31,4:20"}, "Square 4 has two jumps", None, (0, 2)),
        ({"jumps": "4:14,2%2C5:3"}, "must be a whole number, not '2,5'", None, (1,)),
        ({"jumps": "4:14,x:3"}, "must be a whole number", None, (1,)),
        ({"jumps": "4:14,9:31", "set.squares": "20"}, "off the board", "set.squares", (1,)),
        ({"set.finish": "bounce", "set.die": "dx"}, "dx", "set.die", ()),
        ({"set.cheat": "5", "set.liner": "5"}, "is a chance", "set.liner", ()),
        ({"set.squares": "99", "set.special": "q"}, "gives squares their effects", "set.special", ()),
        ({"set.die": "dx", "set.squares": "x"}, "must be a whole number", "set.squares", ()),
        ({"set.restart_after": "3"}, "Set again_on too", "set.restart_after", ()),
        ({"set.squares": "10001"}, "up to 10,000 squares", "set.squares", ()),
        ({"set.die": "0,0"}, "can never finish", None, ()),
        ({"players": "13"}, "at most 12", "players", ()),
        ({"seconds": "-1"}, "more than 0", "seconds", ()),
    ],
    ids=str,
)
def test_an_invalid_edit_names_its_cause_and_the_board_stays(edit, words, field, rows):
    view = JOBS["figures"](CLASSIC | edit)
    assert words in view["problem"]["message"]
    assert (view["problem"]["field"], view["problem"]["rows"]) == (field, rows)
    assert 'data-origin="4"' in view["board"]["svg"] and view["form"]


def test_jobs_share_a_solved_game_and_an_edit_waits_for_no_slow_original():
    state = {"game": "pig", "set.goal": "9"}
    JOBS["figures"](state)
    with mock.patch("dumbluck._answers.solution.explore", side_effect=AssertionError):
        assert "%" in JOBS["ask"](state | {"question": "turns > 2"})["html"]
        assert "300 games" in JOBS["simulate"](state | {"games": "300", "seed": "1"})["summary"]
    assert not JOBS["figures"]({"game": "ludo", "set.players": "2", "set.tokens": "1", "set.track": "4"})[
        "figures"
    ]["pinned"]


@pytest.mark.slow
def test_what_is_too_big_is_refused_with_a_smaller_setting_that_works(monkeypatch):
    monkeypatch.setattr(bench, "SERVED", (Patience(0.5, 0),) * 2)
    state = {"game": "board", "set.squares": "900", "set.bump": "true", "players": "6"}
    assert JOBS["figures"](state)["problem"]["message"].endswith("With “squares” at 300 it can be done.")
    monkeypatch.undo()
    assert "With 6 players" in JOBS["figures"](state | {"set.squares": "300"})["figures"]["headline"]


def test_games_that_get_stuck_are_a_caution():
    view = JOBS["figures"](CLASSIC | {"set.die": "2d6"})
    assert view["caution"].startswith("36.1% of games never finish: they get stuck on square 99.")
    assert view["figures"]["summary"].startswith("Spins: 21.39 on average in games that finish")


def test_before_is_the_game_as_it_came_until_another_is_pinned():
    def summary(**more):
        return JOBS["figures"](CLASSIC | {"set.finish": "pass"} | more)["figures"]["summary"]

    assert summary() == "Spins: 36.19 on average, 3.41 fewer than the 39.6 before."
    assert summary(before="set.finish=bounce").endswith("than the 43.74 before.")
    assert summary(players="4").endswith("than the 19.35 before.")
    assert summary(before="none") == summary(before="set.die=dx") == "Spins: 36.19 on average."


@pytest.mark.parametrize(
    "game",
    [
        dl.load("drop-dead", dice=2),
        dl.load("left-center-right", players=2),
        dl.load("chutes-and-ladders", remove=87, add="79:81", weights="1,1,1,1,1,1/3"),
        dl.board({2: 9}, squares=12, start=1, die=[1, 2, 2], again_on=2, liner=0.1, name="Ours & theirs"),
    ],
    ids=repr,
)
def test_a_state_describes_its_game(game):
    again, counter = Bench(state_of(game)).overview.game, game.counters[0]
    assert (again.name, again.board) == (game.name, game.board)
    assert dl.solve(again)[counter].mean() == pytest.approx(dl.solve(game)[counter].mean(), rel=1e-12)


def test_a_rule_files_own_setting_may_reshape_its_board(tmp_path, monkeypatch):
    (file := tmp_path / "mine.py").write_text(
        "import dumbluck as dl\ndef game(size=25): return dl.board({size - 1: 2}, squares=size)"
    )
    monkeypatch.setattr("dumbluck._workbench.bench.local", lambda _: dl.load(file))
    view = JOBS["figures"]({"game": "local", "set.size": "30"})
    assert (view["board"]["squares"], view["board"]["jumps"]) == (30, "29:2")
    assert [field["usual"] for field in view["form"][:2]] == ["25", "30"]


def test_the_page_is_told_the_jumps_that_undo_goes_back_to():
    assert JOBS["outline"](CLASSIC | {"jumps": "2:9"})["board"]["jumps"].startswith("1:38,4:14,")


def test_a_jump_onto_a_jump_is_a_caution():
    assert "ends on another jump: 4→9" in JOBS["figures"](CLASSIC | {"jumps": "4:9,9:31"})["caution"]


def test_a_downloaded_board_opens_again():
    state = CLASSIC | {"jumps": "3:40,50:7", "set.finish": "bounce", "name": "../Ann's <b>"}
    file = JOBS["download"](state | {"kind": "toml"})
    assert file["file"] == "ann-s-b.toml"
    again = opened(file["file"], base64.b64decode(file["data"]))["state"]
    assert again.pop("notes") == "Read ann-s-b.toml: 100 squares; 1 ladder; 1 chute."
    assert {**again, "before": ""} == state | {"game": "board", "before": ""}


def test_a_path_is_no_game_and_code_is_not_run(tmp_path):
    code = f"import dumbluck as dl\nopen({str(tmp_path / 'ran')!r}, 'w')\ngame = dl.board()\n"
    (tmp_path / "rule.py").write_text(code)
    with pytest.raises(dl.GameError, match="Unknown game"):
        JOBS["figures"]({"game": str(tmp_path / "rule.py")})
    with pytest.raises(dl.GameError, match="never runs code"):
        opened("rule.py", code.encode())
    with pytest.raises(dl.GameError):
        JOBS["ask"](CLASSIC | {"question": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    assert not (tmp_path / "ran").exists()


def test_questions_and_tokens():
    asked = JOBS["ask"](CLASSIC | {"question": "chutes == 0", "given": "spins <= 20"})
    assert "36.4442%" in read(asked["html"])
    stuck = read(JOBS["ask"](CLASSIC | {"question": "win", "set.die": "2d6"})["html"])
    assert "63.8968%" in stuck and "--" not in stuck
    assert "Seat 2 is ahead" in (ahead := read(JOBS["ahead"](CLASSIC | {"tokens": "47,68"})["html"]))
    assert "seat 1 31.65%" in ahead
    with pytest.raises(dl.GameError, match="token 2 must be at most 99"):
        JOBS["ahead"](CLASSIC | {"tokens": "47,100"})


def test_a_watched_token_goes_by_way_of_the_jumps():
    game = JOBS["watch"]({"game": "board", "set.squares": "6", "set.die": "1,1", "jumps": "1:4"})
    assert [move["squares"] for move in game["moves"]] == [[1, 4], [5], [6]]


def test_simulated_games_are_those_of_simulate():
    answer = JOBS["simulate"](CLASSIC | {"games": "300", "seed": "5"})
    mean = dl.simulate(dl.load(CLASSIC["game"]), 300, rng=5)["spins"].mean()
    assert answer["summary"].startswith(f"300 games played: mean {mean:.1f} ±")
    assert "rounds" in JOBS["simulate"](CLASSIC | {"games": "30", "seed": "5", "players": "3"})["html"]
    with pytest.raises(dl.GameError, match="at most 1,000,000"):
        JOBS["simulate"](CLASSIC | {"games": "1e7", "seed": "5"})


def test_at_a_table_a_stuck_token_is_not_a_stuck_game():
    view = JOBS["figures"](CLASSIC | {"set.die": "2d6", "players": "4"})
    told = "36.1% of tokens get stuck on square 99, and in 1.7% of games nobody wins."
    assert view["caution"].startswith(told) and told in view["figures"]["headline"]
    assert "never finish" not in view["caution"] + view["figures"]["headline"]


SMALL = {"game": "board", "set.squares": "20", "jumps": "3:8,8:12,15:20,17:5"}


@pytest.mark.parametrize(
    ("square", "rules", "told"),
    [
        (3, {}, "ladder 3→8, so it would be on 8 instead"),
        (3, {"set.follow_jumps": "true"}, "on 12 instead"),
        (8, {"set.follow_jumps": "true"}, "on 12 instead"),
        (15, {}, "on 20 and have won"),
        (17, {"set.optional_ladders": "true"}, "chute 17→5, so it would be on 5 instead"),
    ],
)
@pytest.mark.filterwarnings("ignore:A jump ends on another", "ignore:The token is on")
def test_a_token_cannot_rest_where_a_jump_would_take_it_away(square, rules, told):
    with pytest.raises(dl.GameError, match=f"Token 2 cannot rest on {square}: .*{told}") as caught:
        JOBS["ahead"](SMALL | rules | {"tokens": f"19,{square}"})
    assert (caught.value.field, caught.value.rows) == ("tokens", (1,))


@pytest.mark.parametrize(
    ("square", "rules"), [(8, {}), (3, {"set.optional_ladders": "true"}), (3, {"set.start": "3"})]
)
@pytest.mark.filterwarnings("ignore:A jump ends on another", "ignore:The token is on")
def test_a_token_may_rest_on_a_jump_that_it_need_not_take(square, rules):
    assert "Seat 1 is ahead" in JOBS["ahead"](SMALL | rules | {"tokens": f"19,{square}"})["html"]


def test_at_a_table_a_question_is_of_one_player():
    asked = CLASSIC | {"question": "chutes == 0"}
    assert "10.4459% (1 in 9.57), for one player alone" in JOBS["ask"](asked | {"players": "4"})["html"]
    assert "alone" not in JOBS["ask"](asked | {"players": "1"})["html"]
    with pytest.raises(dl.GameError, match="belong to the whole table, so ask about one alone"):
        JOBS["ask"](asked | {"given": "Rounds < 20", "players": "4"})


def test_minutes_and_rounds_are_asked_of_the_whole_table():
    def answer(question, **table):
        return read(JOBS["ask"](CLASSIC | table | {"question": question})["html"])

    game = dl.load("chutes-and-ladders")
    rounds, spins = dl.match(game, 4).rounds, dl.solve(game)["spins"]
    assert f"{100 * rounds.cdf(15):.6g}%" in answer("within 10 minutes", players="4", seconds="10")
    assert f"{100 * rounds.cdf(14):.6g}%" in answer("under ten minutes", players="4", seconds="10")
    assert f"{100 * rounds.sf(20):.6g}%" in answer("rounds > 20", players="4")
    assert f"{100 * spins.sf(85):.6g}%" in answer("it takes more than 10 minutes", seconds="7")
    assert "36.1032%" in answer("more than 100,000 minutes", seconds="7", **{"set.die": "2d6"})  # the stuck
    with pytest.raises(dl.GameError, match="fill in the seconds per turn"):
        answer("within 10 minutes")


def test_there_may_be_fewer_tokens_than_players():
    table = CLASSIC | {"players": "4"}
    assert "these 2 tokens, not of 4 players" in read(JOBS["ahead"](table | {"tokens": "47,68"})["html"])
    assert "needs 39.6 more spins" in read(JOBS["ahead"](table | {"tokens": "0"})["html"])


def test_an_answer_names_the_strategy_command_in_full():
    answer = JOBS["ask"]({"game": "shut-the-box", "set.tiles": "4", "question": "win"})
    assert "<code>dumbluck strategy</code>" in answer["html"]


def test_the_seats_of_two_players_can_be_had_first():
    table = read(JOBS["seats"](CLASSIC | {"most": "2", "players": "5"})["html"])
    assert table.startswith("winner 2 players seat 1 50.78%")
