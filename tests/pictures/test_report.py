import html
import re

import pytest
from chromium import PHONE, launched, overflows, watched
from support import EACH_GAME, ENDLESS, SMALLER, cli

import dumbluck as dl
from dumbluck._answers.overview import Overview, Patience
from dumbluck._views.pages.overview import headline, seat_blocks, stuck_warning
from dumbluck._views.report import page as report_page

CLASSIC = dl.load("chutes-and-ladders")
HASTY = (Patience(60, 60), Patience(0.3, 0))


def read(markup):
    """The words of a page."""
    bare = re.sub(r"<(script|style).*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", bare)).split())


def words(game, **options):
    return read(report_page(Overview(game, **options)))


def test_the_classic_board(tmp_path):
    cli("report", "chutes-and-ladders", "-o", tmp_path / "report.html")
    text = read((tmp_path / "report.html").read_text("utf-8"))
    for expected in (
        "100 squares, 9 ladders and 10 chutes.",
        "About 40 spins; 9 games in 10 are over within 73.",
        "On average 39.6 spins",
        "seat 1 50.78% 34.29% 25.99%",
        "mean rounds 26.5 21.8 19.3",
        "The chute 56→53 makes the game shorter.",
        "Markov chain of 81 states",
    ):
        assert expected in text


def test_a_table_of_players_gets_rounds_and_minutes(tmp_path):
    cli("report", "chutes-and-ladders", "-o", tmp_path / "a.html", "--players", 4, "--seconds-per-turn", 10)
    text = read((tmp_path / "a.html").read_text("utf-8"))
    assert "With 4 players: about 13 minutes; 9 games in 10 are over within 20." in text
    assert "On average 19.35 rounds, 12.9 minutes" in text


@pytest.mark.parametrize(
    "settings", [{}, {"die": "2d6"}, {"again_on": 6}, {"optional_ladders": True}], ids=str
)
def test_seats_are_those_of_match(settings):
    game = CLASSIC.replace(**settings)
    ours, theirs = Overview(game).match(3), dl.match(game, 3)
    assert (*ours.wins, ours.nobody) == pytest.approx((*theirs.wins, theirs.nobody), rel=1e-12)
    assert ours.rounds.mean() == pytest.approx(theirs.rounds.mean(), rel=1e-12)
    assert ours.rounds.ppf([0.5, 0.99]).tolist() == theirs.rounds.ppf([0.5, 0.99]).tolist()
    assert str(ours) == str(theirs)


@pytest.mark.parametrize("game", [dl.load("drop-dead"), dl.load("shut-the-box", tiles=5)], ids=repr)
def test_so_are_the_seats_of_a_game_that_is_no_race(game):
    ours, theirs = Overview(game).match(2), dl.match(game, 2)
    assert (*ours.wins, ours.tie, ours.rounds) == (*theirs.wins, theirs.tie, None)


@pytest.mark.parametrize("name", EACH_GAME)
def test_every_built_in_game(name):
    game = dl.load(name, **SMALLER.get(name, {}))
    text = words(game, patience=HASTY)
    parts = ("Per move", "share") if name in ENDLESS else ("n average", "Who wins", "The method")
    assert all(part in text for part in (game.name, *parts))


def test_a_game_that_gets_stuck():
    text = words(CLASSIC.replace(die="2d6"))
    assert "36.1% of games never finish: they get stuck on square 99." in text
    assert "On average 21.39 spins" in text and "share of games that finish" in text


@pytest.mark.parametrize(
    ("game", "table", "told"),
    [
        (CLASSIC, (4,), "With 4 players: about 19 rounds; 9 games in 10 are over within 30."),
        (CLASSIC, (None, 1), "About 0.66 minutes; 9 games in 10 are over within 1.3."),  # 73 seconds
        (CLASSIC.replace(die="2d6"), (), "About 21 spins; 9 in 10 games that finish are over within 37."),
        (dl.load("drop-dead"), (), "Score: 16.1 on average; most likely 0, in 20% of games."),
        (
            dl.load("craps"),
            (),
            "How it ends: lose (50.7%) and win (49.3%). About 3.4 rolls; 9 games in 10 are over within 7. "
            "Net: -0.0141 on average; above 0 in 49.3% of games, and below in 50.7%.",
        ),
    ],
)
def test_the_headline(game, table, told):
    assert headline(Overview(game, *table)) == told


def test_a_game_that_counts_nothing():
    text = words(dl.Game(lambda state, move: move.end(move.roll(dl.Die(["heads", "tails"]))), start=0))
    assert "heads (50%) and tails (50%)" in text and "No figures for 2, 3 or 4 players" in text


def test_a_game_too_long_for_a_distribution():
    jumps = {7 * block + step: 0 for block in range(20) for step in range(2, 7)}
    text = words(dl.board(jumps, squares=150), patience=HASTY)
    assert "1.604e31 spins" in text and "would take too long" in text


def test_a_huge_board():
    markup = report_page(Overview(dl.board({70: 29_000, 15_000: 3}, squares=30_000), patience=HASTY))
    assert len(markup) < 400_000 and "Each cell stands for 500 squares" in markup


def test_what_cannot_be_solved_is_simulated_and_says_so():
    text = words(dl.load("craps"), patience=(Patience(0, 60), Patience(0, 0)))
    assert "estimates from 100,000 simulated games" in text and "±" in text
    assert "Markov chain" not in text


@pytest.mark.slow
def test_as_many_games_are_simulated_as_can_be_afforded_and_a_stand_in_is_named():
    hasty = Patience(0, 1.5, policy="random")
    overview = Overview(dl.load("ludo"), patience=(hasty, hasty))
    assert headline(overview).startswith("With every choice made at random: about ")
    assert 300 <= overview.games < 100_000
    same = dl.simulate(overview.game.with_policy("random"), overview.games, rng=1)
    assert overview.focus.figures["mean"] == same["turns"].mean()
    assert f"so {overview.games:,} games were played out" in read(report_page(overview))


@pytest.mark.parametrize(
    ("file", "options", "remedy"),
    [
        ("a.docx", {}, "End its name in .html"),
        ("a.html", {"chart": "board"}, "Leave out `chart=`"),
        ("a.svg", {"chart": "outcomes"}, "Choose distribution"),
        ("a.html", {"players": 0}, "at least 1"),
        ("a.html", {"seconds_per_turn": "soon"}, "must be a number"),
        ("a.html", {"counter": "spinz"}, "Did you mean 'spins'"),
    ],
)
def test_bad_input_leaves_the_old_file(tmp_path, file, options, remedy):
    if file == "a.docx":
        (tmp_path / file).write_text("old")
    else:  # only a file of ours would be replaced at all
        dl.report(dl.board({2: 5}, squares=6), tmp_path / file)
    old = (tmp_path / file).read_bytes()
    with pytest.raises(dl.GameError, match=remedy):
        dl.report(CLASSIC, tmp_path / file, **options)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    named = CLASSIC.replace(name="</title></script><img src=x onerror=alert(1)>")
    return dl.report(named, tmp_path_factory.mktemp("report") / "report.html").as_uri()


def test_the_page_works_offline(browser, address):
    with watched(browser, address, offline=True) as page:
        page.goto(address)
        assert page.inner_text("h1") == "</title></script><img src=x onerror=alert(1)>"
        page.get_by_label("Spins left").check()
        assert page.text_content('[data-figure="0"]') == "39.6"
        page.get_by_label("Spins so far").press("ArrowRight")
        shown = page.locator("[data-figure]").all_text_contents()
        assert {square: text for square, text in enumerate(shown) if text} == dict.fromkeys(
            (2, 3, 5, 6, 14, 38), "16.7%"
        )
        page.get_by_label("Spins so far").fill("7")
        assert page.inner_text("figcaption") == "Where tokens are after 7 spins. 0.2% have finished."
        assert page.get_by_role("img", name=re.compile("at most 33 in half the games")).count() == 2


def test_the_page_fits_a_phone_and_paper(browser, address):
    with watched(browser, address, offline=True, **PHONE) as page:
        page.goto(address)
        assert not overflows(page)
        assert page.locator("svg.chart text").first.bounding_box()["height"] > 11
        page.emulate_media(media="print")
        assert page.get_by_label("Spins so far").is_hidden() and page.locator("svg.board").is_visible()


@pytest.mark.parametrize("die", ["d6", "2d6"])
def test_no_table_is_cut_on_a_phone(browser, tmp_path, die):
    address = dl.report(CLASSIC.replace(die=die), tmp_path / "a.html", players=4).as_uri()
    with watched(browser, address, viewport={"width": 390, "height": 700}) as page:
        page.goto(address)
        hidden = page.locator(".table").evaluate_all(
            "all => all.map(one => one.scrollWidth - one.clientWidth)"
        )
        assert hidden == [0] * 4


def test_the_board_is_shaded_without_scripts(browser, address):
    with watched(browser, address, offline=True, java_script_enabled=False) as page:
        page.goto(address)
        assert page.get_attribute('[data-cell="99"] .shade', "fill-opacity") == "1"
        assert page.get_by_label("Spins so far").is_hidden()


def test_at_a_table_a_stuck_token_is_not_a_stuck_game():
    game = CLASSIC.replace(die="2d6")
    text = words(game, players=4)
    assert "36.1% of tokens get stuck on square 99, and in 1.7% of games nobody wins." in text
    assert "never finish" not in text and "share over by then, of games that someone wins" in text
    assert stuck_warning(Overview(game, 1)) == "36.1% of games never finish: they get stuck on square 99."
    assert stuck_warning(Overview(game, 4, counter="chutes")).startswith(
        "For one player alone, 36.1% of games"
    )


def test_a_game_played_for_an_outcome_explains_its_seats_and_reads_well():
    text = words(dl.load("shut-the-box", tiles=4))
    assert "a whole game of their own, and a seat wins only if it alone gets the outcome “win”" in text
    assert "dumbluck strategy" in text and "`" not in text
    assert "of their own" not in str(seat_blocks(Overview(CLASSIC)))


def test_a_counter_that_is_no_plural_is_no_unit():
    markup = report_page(Overview(dl.load("drop-dead", dice=2), counter="score"))
    assert re.search(r"<dt>Score: on average</dt><dd><b>[\d.]+</b> <span></span>", markup)
