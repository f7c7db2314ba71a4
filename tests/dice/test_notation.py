"""Dice notation and arithmetic, against icepool and against listing every throw."""

import itertools
import math
import pickle
import random
from collections import Counter
from fractions import Fraction

import icepool
import pytest
from icepool import d

import dumbluck as dl
from dumbluck._base.result import workings
from dumbluck._rules.dice import notation, pools
from dumbluck._rules.dice import polynomials as folding

FUDGE = icepool.Die([-1, 0, 1])


def table(die):
    if isinstance(die, dl.Die):
        return dict(zip(die.faces, die.chances, strict=True))
    return {face: Fraction(weight, die.denominator()) for face, weight in die.items() if weight}


def successes(n, die, test):
    return n @ die.map(lambda face: int(test(face)))


@pytest.mark.parametrize(
    ("text", "theirs"),
    {
        "3d6": lambda: 3 @ d(6),
        "d%": lambda: d(100),
        "4dF": lambda: 4 @ FUDGE,
        "2d6+3": lambda: 2 @ d(6) + 3,
        "3d6-2d8": lambda: 3 @ d(6) - 2 @ d(8),
        "10-d4-d4": lambda: 10 - d(4) - d(4),
        "(d4+1)*10": lambda: (d(4) + 1) * 10,
        "2*d6": lambda: d(6) * 2,
        "1+d6*d6*-2": lambda: 1 - d(6) * d(6) * 2,
        "d6*1000000+2d6": lambda: d(6) * 1000000 + 2 @ d(6),
        "4d6kh3": lambda: d(6).highest(4, 3),
        "4d6k3": lambda: d(6).highest(4, 3),
        "2d20kh": lambda: d(20).highest(2),
        "2d20kl1": lambda: d(20).lowest(2),
        "5d8dl2": lambda: d(8).highest(5, 3),
        "4d6dh1": lambda: d(6).lowest(4, 3),
        "6dFkl4": lambda: FUDGE.lowest(6, 4),
        "20d10kh9": lambda: d(10).highest(20, 9),
        "4d6ro1": lambda: 4 @ d(6).reroll([1], depth=1),
        "4d6rr1": lambda: 4 @ d(6).reroll([1], depth="inf"),
        "2d6ro<=2": lambda: 2 @ d(6).reroll([1, 2], depth=1),
        "2d6rr>4": lambda: 2 @ d(4),
        "3dFro-1": lambda: 3 @ FUDGE.reroll([-1], depth=1),
        "5d6rr3kh2": lambda: d(6).reroll([3], depth="inf").highest(5, 2),
        "4d6kh3ro1": lambda: d(6).reroll([1], depth=1).highest(4, 3),
        "20d10cs>=8": lambda: successes(20, d(10), lambda face: face >= 8),
        "5d6ro1cs<=2": lambda: successes(5, d(6).reroll([1], depth=1), lambda face: face < 3),
        "5d6cs6": lambda: successes(5, d(6), lambda face: face == 6),
        "4d6!!cs>=15": lambda: successes(4, d(6).explode(depth=4), lambda face: face >= 15),
        "4d6!!ro1cs==8": lambda: successes(
            4, d(6).reroll([1], depth=1).explode(depth=3), lambda face: face == 8
        ),
        "3dF!!cs>=2": lambda: successes(3, FUDGE.explode(depth=5), lambda face: face > 1),
        " 4 D 6 K H 3 − 1 ": lambda: d(6).highest(4, 3) - 1,
    }.items(),
)
def test_icepool_agrees(text, theirs):
    die = dl.Die(text)
    assert table(die) == table(theirs())
    assert die.mean() == theirs().mean() and list(die.faces) == sorted(die.faces)
    assert not workings(die).cut


@pytest.mark.parametrize(
    ("text", "theirs"),
    {
        "d6!": lambda: d(6).explode(depth=30),
        "2dF!": lambda: 2 @ FUDGE.explode(depth=50),
        "2d6rr1!+1": lambda: 2 @ d(6).reroll([1], depth="inf").explode(depth=30) + 1,
        "3d4!!kh2": lambda: d(4).explode(depth=35).highest(3, 2),
        "3d4!!kl2": lambda: d(4).explode(depth=35).lowest(3, 2),
        "5-d4!*d2": lambda: 5 - d(4).explode(depth=35) * d(2),
        "d6!-d4!": lambda: d(6).explode(depth=30) - d(4).explode(depth=35),
    }.items(),
)
def test_a_cut_hides_no_more_than_it_says(text, theirs):
    die, deeper = dl.Die(text), theirs()
    ours, true, cut = table(die), table(deeper), workings(die).cut
    wrong = {face for face in true | ours if ours.get(face) != true.get(face)}
    assert sum(die.chances) == 1
    assert 0 < sum(abs(ours.get(face, 0) - true.get(face, 0)) for face in wrong) / 2 <= cut.left < 1e-15
    assert cut.truncated.least <= min(wrong) and max(wrong) <= cut.truncated.most
    assert die.mean() == pytest.approx(float(deeper.mean()), rel=1e-12, abs=1e-12)


def test_means():
    means = {"4d6kh3": "15869/1296", "2d20kl1": "287/40", "4d6ro1kh3": "22283789/1679616", "d6!": "21/5"}
    for text, mean in (means | {"2d6!*d6!-d4": "1639/50"}).items():
        assert dl.Die(text).mean(fraction=True) == Fraction(mean)
    assert dl.Die("100d10kh50").mean() == pytest.approx(397.93197294585, rel=1e-12)
    with pytest.raises(dl.GameError, match="only as a decimal"):
        dl.Die("2d6!!kh1").mean(fraction=True)


def test_the_mean_of_a_mapped_exploding_die_is_right_or_refused():
    assert dl.Die("d6!").map(lambda face: face // 6).mean() == pytest.approx(1 / 5, rel=1e-12)
    for hidden in (lambda face: 2**face, lambda face: face > 200):
        with pytest.raises(dl.GameError, match="so rare"):
            dl.Die("d6!").map(hidden).mean()


@pytest.mark.parametrize(("worth_flint", "few"), [*itertools.product([0, math.inf], repeat=2)])
def test_folding_is_listing(worth_flint, few, monkeypatch):
    monkeypatch.setattr(folding, "FEW", few)
    monkeypatch.setattr(folding, "WORTH_FLINT", worth_flint)
    draw = random.Random(1)
    for _ in range(60):
        die = {face: draw.choice([1, 2, 255, 10**9]) for face in sorted(draw.sample(range(-4, 9), 3))}
        n = draw.randint(2, 5)
        kept, found = draw.randint(1, n - 1), [Counter(), Counter(), Counter()]
        for throw in map(sorted, itertools.product(die, repeat=n)):
            for ways, faces in zip(found, (throw, throw[-kept:], throw[:kept]), strict=True):
                ways[sum(faces)] += math.prod(map(die.get, throw))
        assert [
            folding.added([(die, n)]),
            folding.highest(die, n, kept),
            folding.lowest(die, n, kept),
        ] == found


def test_arithmetic():
    d6, wild = dl.Die(6), dl.Die("d6!")
    assert d6 + d6 == sum([d6, d6]) == dl.Die("2d6") != 2 * d6 == d6 * 2 == dl.Die("2*d6")
    assert 7 - d6 == d6 == -d6 + 7 and d6 - d6 == dl.Die("2d6-7") and d6 * d6 == dl.Die("d6*d6")
    assert wild + wild + 1 == dl.Die("2d6!+1") and (wild * 5 - d6).mean() == Fraction(35, 2)
    assert (dl.Die([0.1, 0.3]) + dl.Die([0, 0.2])).chances == (0.25, 0.5, 0.25)
    assert [repr(face) for face in (dl.Die(2) * 0.5).faces] == ["Fraction(1, 2)", "1"]
    assert d6.map(lambda face: face > 4) + 0 == dl.Die("d6cs>=5")
    assert table(d6.map(lambda face: "hit" if face > 4 else "miss")) == table(dl.Die({"hit": 1, "miss": 2}))
    assert pickle.loads(pickle.dumps(dl.Die(wild))).mean() == Fraction(21, 5)
    for mistake in (
        lambda: dl.Die(["red"]) + 1,
        dl.Die(["red"]).mean,
        lambda: d6.map(3),
        lambda: d6 * math.nan,
    ):
        with pytest.raises(dl.GameError):
            mistake()
    with pytest.raises(TypeError):
        d6 + "d6"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("4d6r1", 4, "once.*write 4d6ro1.*gone.*write 4d6rr1"),
        ("5d10>7", 5, '"total > 7".*write 5d10cs>=7.*write 5d10cs>=8'),
        ("2d6+1>=7", 6, "ask for the odds"),
        ("4d6d1", 4, "4d6dl1"),
        ("4d6 kq3", 6, "may come kh"),
        ("2d6 3", 5, "Expected"),
        ("2d6+", 5, "Expected dice or a number"),
        ("(2d6", 5, r"or \)"),
        ("2d", 3, "sides"),
        ("3d0", 3, "at least one"),
        ("2d6/2", 4, r"floor\(2d6/2\)"),
        ("4d6kh5", 4, "more dice than the 4"),
        ("4d6dl4", 4, "no dice"),
        ("4d6kh3cs>=3", 7, "one rule"),
        ("d6!!!", 5, "one rule"),
        ("d1!", 3, "never stop"),
        ("d6rr6!", 6, "never stays"),
        ("d6rr<7", 3, "for ever"),
        ("__import__('pdb')", 1, "Expected dice"),
        ("(" * 60 + "d6" + ")" * 60, 52, "levels deep"),
        ("d" + "9" * 900, 2, "too large"),
    ],
)
def test_a_typo_is_pointed_at(text, place, words):
    with pytest.raises(dl.GameError, match=rf"{words}.*\(at character {place}\)") as caught:
        dl.Die(text)
    _, shown, caret = str(caught.value).split("\n")
    assert shown[caret.index("^") :][:1] == text[place - 1 : place]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "d1000001",
            "50000d6",
            "999999999999d6kh1",
            "1000d1000kh500",
            "1000d6!",
            "d6!!cs>=99999999",
            "d999999!",
            *(
                "999999999999d6xkh999999",
                "99999999d6xdl1",
                "99999999d6xcs>=5",
                "d1000x>=2",
                "(d9999)d9999",
                "d{1..9999999}",
            ),
        ),
        *("d9999*d9999", "+".join(["1000d6"] * 100), "*".join(["d6"] * 300), "d6+" * 400 + "d6"),
        "+".join(f"d{999999 - n}cs<=1" for n in range(80)),
    ],
)
def test_too_big_is_refused_before_any_work(text, monkeypatch):
    monkeypatch.setattr(pools.Single, "ways", None)
    with pytest.raises(dl.GameError, match=r"too many|beyond|characters"):
        dl.Die(text)


def test_fuzzed_text_is_a_sound_die_or_a_clear_error():
    draw, dice = random.Random(14), 0
    common = [
        "d4",
        "2d3",
        "3dF",
        "+",
        "-",
        "*",
        "1",
        "2",
        "!",
        "kh2",
        "kl1",
        "ro1",
        "rr<2",
        "cs>=2",
        *(
            "x",
            "!!",
            "x>=2",
            "dl1",
            "dh1",
            "min2",
            "max2",
            "d{0,2,2}",
            "max(d4!,",
            "min(3,",
            "floor(",
            "ceil(",
            "/2)",
            "d3)",
            "(d2)d",
        ),
        "(",
        ")",
    ]
    rare = [*"dkhlrcs<>=%f0 ./\n\0é²٣İ−", "dl", "9" * 14, "9" * 30]
    for _ in range(8000):
        pieces = [draw.choice(common if draw.random() < 0.85 else rare) for _ in range(draw.randint(0, 4))]
        text = "".join([draw.choice(["", "d4", "3d3", "2dF"]), *pieces])
        try:
            reading = notation.read(text)
            if (bounds := reading.formula.bounds(1e-15).checked()).steps > 2e6:
                continue
        except dl.GameError:
            continue
        ways, dice = reading.formula.ways(1e-15), dice + 1
        assert len(ways) <= bounds.faces and math.log2(sum(ways.values())) <= bounds.bits + 1e-6, text
        assert bounds.shown.least <= min(ways) and max(ways) <= bounds.shown.most, text
        assert notation.read(reading.text) == reading
    assert dice > 500
