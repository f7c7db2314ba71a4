import pickle
import sys
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from support import cli, run

import dumbluck as dl
from dumbluck._views.charts import bars as charts
from dumbluck._views.charts.board import CELL, BoardLayout
from dumbluck._views.page import Histogram, Series

CLASSIC = dl.load("chutes-and-ladders")
NASTY = '</text><script>alert(1)</script>"&\x00\uffff'


def parsed(picture):
    return ElementTree.fromstring(picture._repr_svg_())


def texts(picture, kind="text"):
    return ["".join(element.itertext()) for element in parsed(picture).findall(f".//{{*}}{kind}")]


@pytest.mark.parametrize("squares", [1, 2, 25, 30, 97, 100, 400])
def test_squares_snake_up_from_the_bottom_left(squares):
    layout = BoardLayout.of(squares)
    centres = [layout.centre(square) for square in range(squares + 1)]
    assert len(set(centres)) == squares + 1
    assert [abs(b - a) for a, b in pairwise(centres)] == pytest.approx([CELL] * squares)
    assert centres[1].real < CELL and centres[1].imag == max(centre.imag for centre in centres[1:])


@pytest.mark.parametrize("kind", ["snake", "chute"])
def test_the_ways_down_are_drawn_as_they_were_given(kind):
    game = dl.board(**{"snakes": [], f"{kind}s": {17: 4}}, squares=20).replace(die=3)
    assert f"{kind.title()} 17→4" in texts(game.plot(), "title")


@pytest.mark.parametrize("name", ["chutes-and-ladders", "snakes-and-ladders"])
def test_a_board_has_every_number_and_jump(name):
    game = dl.load(name)
    picture = game.plot()
    assert {str(square) for square in range(1, 101)} <= set(texts(picture))
    drawn = {int(group.get("data-origin")) for group in parsed(picture).findall(".//*[@data-origin]")}
    assert drawn == set(game.board.jumps)
    assert f"{name[:5].title()} 87→24" in texts(picture, "title")


def test_a_huge_board_is_summarised():
    picture = dl.board({start: start + 30_000 for start in range(1, 900_000, 999)}, squares=10**6).plot()
    assert len(picture._repr_svg_()) < 150_000
    assert "Of 901 jumps, the 12 longest are drawn." in texts(picture)
    assert any("stands for 10,000 squares" in text for text in texts(picture))


def test_a_board_that_cannot_be_won_is_still_drawn():
    game = dl.board(dict.fromkeys(range(2, 9), 1), squares=9, start=1)
    assert "Finish" in texts(game.plot(), "title")
    with pytest.raises(dl.GameError, match="never finish"):
        game.plot("visits")


def test_bars_are_as_tall_as_their_chances():
    bars = {
        bar.findtext("{*}title"): float(bar.get("height"))
        for bar in parsed(dl.solve(CLASSIC).plot()).findall(".//{*}rect[{*}title]")
    }
    assert max(bars, key=bars.get) == "spins 22: 2.46%"
    assert bars["spins 7: 0.156%"] / bars["spins 22: 2.46%"] == pytest.approx(
        438 / 279936 / 0.024621891, 1e-3
    )


@pytest.mark.parametrize(
    "values",
    [[0], [7], [0, 1], [5, 10**12], range(0, 5000, 50), range(3, 90_000), range(10**6, 10**6 + 9)],
    ids=str,
)
def test_bins_are_few_and_lose_nothing_unsaid(values):
    series = Series("x", list(values), [1 / len(values)] * len(values))
    histogram = Histogram("score", [series])
    bins = charts.bins_of(histogram)
    assert len(bins.starts) <= charts.MOST_BARS + 1
    drawn = bins.shares(series).sum()
    assert drawn >= 0.994
    assert ("go beyond" in charts.distribution(histogram).body) == (drawn < 1 - 1e-6)
    assert "nan" not in charts.cumulative(histogram).body


def test_the_cumulative_chart_marks_the_median_and_the_90th_percentile():
    assert {"51% by 33", "90% by 73", "spins"} <= set(texts(dl.solve(CLASSIC).plot("cumulative")))


RESULTS = {
    "game": lambda: dl.load("drop-dead"),
    "solution": lambda: dl.solve(CLASSIC),
    "given": lambda: dl.solve(CLASSIC).given("chutes == 0"),
    "distribution": lambda: dl.solve(CLASSIC)["ladders"],
    "sample": lambda: dl.simulate(CLASSIC, 500, rng=1),
    "comparison": lambda: dl.compare([CLASSIC, CLASSIC.replace(finish="pass")], workers=1),
    "spinner": lambda: dl.spinner({1: 30, 2: 28, 3: 35, 4: 31, 5: 29, 6: 47}),
    "playthrough": lambda: dl.play(dl.load("drop-dead"), rng=1),
    "odds": lambda: dl.odds(CLASSIC, "chutes == 0"),
    "match": lambda: dl.match(CLASSIC, 2),
    "paths": lambda: dl.paths(CLASSIC),
    "strategy": lambda: dl.strategy(dl.board({2: 9}, squares=12, optional_ladders=True)),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_shows_and_plots_without_the_extra(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    result = RESULTS[kind]()
    assert ElementTree.fromstring(result._repr_html_()).findtext("h3")
    picture = pickle.loads(pickle.dumps(result.plot()))
    assert len(parsed(picture).findtext("{*}desc")) > 15
    with pytest.raises(dl.GameError, match=r"no chart 'pie'.*Choose"):
        result.plot("pie")


def test_a_sample_of_many_counters_is_still_drawn_over_its_exact_curve():
    assert {"simulated", "exact", "ladder_1"} <= set(
        texts(dl.simulate(CLASSIC, 200, counters="ladder_*").plot())
    )


def test_names_stay_text():
    def rule(state, move):
        move.count(NASTY, move.roll(dl.Die(3)))
        return move.end(move.roll(dl.Die([NASTY + "a", NASTY + "b"])))

    solution = dl.solve(dl.Game(rule, start=0, counters=[NASTY], name=NASTY))
    board = dl.board({2: 5}, squares=9, name=NASTY)
    shown = [solution.plot(chart)._repr_svg_() for chart in ("distribution", "cumulative", "outcomes")]
    for markup in [*shown, board.plot()._repr_svg_(), board._repr_html_(), solution._repr_html_()]:
        root = ElementTree.fromstring(markup)
        assert not root.findall(".//{*}script")
        assert "<script>alert(1)</script>" in "".join(root.itertext())


@pytest.mark.parametrize(("suffix", "opening"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_report_writes_one_picture(tmp_path, suffix, opening):
    cli("report", "chutes-and-ladders", "-o", tmp_path / f"one.{suffix}", "--chart", "cumulative")
    assert [file.read_bytes()[:4] for file in tmp_path.iterdir()] == [opening]


def test_simulate_draws_the_sample_over_the_exact_curve(tmp_path):
    printed = cli("simulate", "drop-dead", "-n", 500, "--seed", 1, "--plot", tmp_path / "sample.svg")
    assert printed == cli("simulate", "drop-dead", "-n", 500, "--seed", 1)
    svg = (tmp_path / "sample.svg").read_text()
    assert all(text in svg for text in (">simulated<", ">exact<", "500 games played, with seed 1."))


@pytest.mark.parametrize(("file", "remedy"), [("a.jpg", ".svg, .png or .pdf"), ("no/a.svg", "folder")])
def test_a_bad_file_is_refused_before_any_game_is_played(tmp_path, file, remedy):
    done = run("simulate", "chutes-and-ladders", "-n", "1e14", "--plot", tmp_path / file)
    assert (done.returncode, done.stdout) == (2, "")
    assert remedy in done.stderr


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(dl.GameError, match=r"pip install \"dumbluck\[plot\]"):
        dl.report(CLASSIC, tmp_path / "board.png")


def test_a_test_of_several_dice_draws_each_die_and_the_order_of_spins():
    spins = [1, 2, 3, 4, 5, 6] * 40 + [6, 6, 6, 1, 2, 3, 4, 5] * 30
    test = dl.spinner(spins, dice=["red"] * 240 + ["blue"] * 240)
    assert "Each die by itself" in test.plot()._repr_svg_()
    assert "Biased: blue." in test.plot("each")._repr_svg_()
    assert "What came after each face" in test.plot("order")._repr_svg_()
    assert "How often each face came up" in test.plot("faces")._repr_svg_()


def test_the_effects_of_jumps_draw_their_board():
    effects = dl.solve(dl.board({2: 9, 11: 3}, squares=16)).jumps()
    assert "Ladders: 2 to 9. Chutes: 11 to 3." in effects.plot()._repr_svg_()
