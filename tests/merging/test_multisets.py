"""A list is swapped only for one that the rule cannot tell from it. Each rule here is compared with plain replay."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import count, islice

import pytest

import dumbluck as dl
from dumbluck._analysis.multisets import MultisetRewriter, canonical
from dumbluck._analysis.refusal import ReadsMore
from dumbluck._model.expanders.merging import MergingExpander
from dumbluck._model.expanders.replay import ReplayExpander
from dumbluck._rules.referee import Branch, RuleError, play_move

HEAD = """
import heapq
from collections import Counter
import dumbluck as dl

die, coin = dl.Die({faces}), dl.Die(2)
DECK = dl.Deck([*die.faces, *die.faces[:2]])
LOW, HIGH = die.faces[0], die.faces[-1]

def throw(move, n):
    return [move.roll(die) for _ in range(n)]

def gather(n, move):
    got = []
    while len(got) < n:
        got += [move.roll(die)]
    return got

def again(move, dice, bad=LOW):
    return [move.roll(die) if d == bad else d for d in dice]

def hits(dice, needs):
    return sum(d >= needs for d in dice)

def same(dice):
    return dice

def spoil(dice):
    dice.reverse()
    return 0

def tally(move, dice):
    n = 0
    for d in dice:
        n += 2 if d == HIGH else move.roll(coin)
    return n

def rule(_, move):
    seen, k, n, ys = [], HIGH, 1, [LOW]
"""
FACES = [
    *["3"] * 5,
    "[1, 9, 17]",  # these collide in a set, which then shows their order
    "[0, 1, 2]",
    "[0.1, 1, 2]",
    "[0.1, 0.2, 0.3]",
    "[False, True, 2]",
    "['a', 'b', 'c']",
    "[(1, 'a'), (1, 'b'), (2, 'a')]",
    "[frozenset([1]), frozenset([2]), frozenset([1, 2])]",
]
MAKING = [
    "A = [move.roll(die) for _ in range(3)]",
    "A = throw(move, 3)",
    "A = gather(3, move)",
    "A = list(move.roll_pool(die, 3))",
    "A = [d for d in move.roll_pool(die, 4) if d != LOW]",
    "hand, _ = move.deal(DECK, 3)\nA = list(hand)",
    "hand, rest = move.deal(DECK, 2)\nA = [*hand, move.draw(rest)[0]]",
    "A = []\nfor _ in range(3):\n    A.append(move.roll(die))",
    "A = []\nB = A\nfor _ in range(3):\n    A.append(move.roll(die))",
    "A = sorted(move.roll(die) for _ in range(3))",
    "def some(n):\n    return [move.roll(die) for _ in range(n)]\nA = some(3)",
    "A = list(DECK + throw(move, 3))",
    "A = [d for d in (move.roll(die) for _ in range(3)) if d != k]",
    "A = [w for _ in range(3) if (w := move.roll(die)) != LOW]",
    "A = list(map(lambda d: d == k, (move.roll(die) for _ in range(3))))",
    "A = [0.1] + throw(move, 3)",
    "A = throw(move, 2) + [True] + throw(move, 1)",
]
CHANGING = [
    "A = again(move, A)",
    "A = again(move, A, k)",
    "A = [move.roll(coin) if d == HIGH else d for d in A]",
    "A = [d + move.roll(coin) if d != LOW else d for d in A]",
    "A = [move.choose([d, LOW]) if d == HIGH else d for d in A]",
    "A = [1 if d == HIGH else d for d in A]",
    "A = [d for d in A if d != k]",
    "A = [d for d in A if d != LOW] + throw(move, A.count(LOW))",
    "A.extend(gather(1, move))",
    "A += B",
    "B = A",
    "B = same(A)",
    "B = A[:2]",
    "B = list(filter(lambda d: d != k, A))",
    "A.sort()",
    "A.sort(reverse=True)",
    "A.sort(key=lambda d: d == k)",
    "n = spoil(A)",
    "A.remove(min(A))",
    "A.sort()\nA.pop(0)",
    "def above(dice):\n    return sum(d > k for d in dice)\nk = move.roll(die)\nn = above(A)",
    "k = move.roll(die)",
    "k = max(B, default=LOW)",
    "n = move.roll(coin) - 2",
    "n = n + 1",
    "n = 0.1",
    "n = ''",
    "if move.roll(coin) == 1:\n    A.append(move.roll(die))",
    "for _ in range(2):\n    A = [d for d in A if d != k]\n    k = move.roll(die)",
    "later = lambda: A[0]\nA = throw(move, 2)\nseen.append(later())",
    "lazy = (d for d in A if d == k)\nk = move.roll(die)\nseen.append(len(list(lazy)))",
    "def bump():\n    nonlocal k\n    k = move.roll(die)\nbump()",
    "for d in A:\n    n += d",
    "for d in A:\n    n -= d == k",
    "for d in A:\n    n += 1\n    if d == HIGH:\n        break",
    "for d in A:\n    if d == LOW:\n        continue\n    n += n",
    "for d in A:\n    if d == LOW:\n        d = move.roll(die)\n    if d == k:\n        n += 1",
    "for d in A:\n    if d == k:\n        n += 1\n    else:\n        k = move.roll(die)",
    "B = B[:]\nfor d in A:\n    if d == HIGH:\n        B.append(move.roll(coin))\n    else:\n        B.append(d)",
    "for d in A:\n    if d == HIGH and len(A) < 4:\n        A.append(move.roll(die))",
    "for d in A:\n    if d == B[0]:\n        n += 1\n    elif d == HIGH:\n        spoil(B)",
    "for d in A:\n    move.count('a', d == k)",
    "for d in A:\n    e = d == k\n    move.count('b', key=e)",
    "for k in A:\n    n += 1",
    "for d in set(A):\n    B.append(d)",
]
SEEING = """sum(A); len(A); A.count(k); max(A); min(A, default=None); k in A; bool(A); A[0]; A[-1]; A[n]; A[:n]; A[-n:]
A[1:]; sorted(A); sorted(A)[-2:]; sorted(A)[1]; sum(sorted(A, reverse=True)[:2]); sorted(A, key=lambda d: d == k)[:2]
max(A, key=A.count); max(A, key=lambda d: d != LOW); len(set(A)); list(set(A)); list(set(A))[0]; set(A) == {LOW, HIGH}
list(set(A)) == [LOW, HIGH]; max(set(A)); Counter(A)[k]; Counter(A).most_common(1); max(Counter(A).values())
list(Counter(A))[0]; list(Counter(A).values()); sorted(Counter(A).items()); any(d == k for d in A)
all(6 // (d - k) < 0 for d in A); any(A.count(d) > 1 for d in A); max(A.count(d) for d in A); hits(A, k)
sum(B + A); sum(d * 0.1 for d in A); sum(d for d in A if d != k); sum(d > max(B, default=LOW) for d in A)
max(True if d == k else d for d in A); sum(move.roll(coin) for d in A if d == k); heapq.nlargest(2, A); sum(map(abs, A))
[d == k for d in sorted(A)]; len([6 // d for d in A]); any(move.roll(coin) == d for d in A); list(zip(A, B))
A == B; A == sorted(A); hits(B + A, HIGH); tally(move, A)
any(e == k for e in (move.roll(die) for d in A))
max((move.roll(coin) for d in A if d == k), default=move.roll(die))
sum(d != k for d in A) - 2 * A.count(1); sum(A) + len(A); sum(A) + sum(B); len(set(A)) + len(A)
max(d for d, m in Counter(A).items() if m > n); sum(m for d, m in Counter(A).items() if d != k)
sum(d * m for d, m in Counter(A).items()); sum(m for d, m in Counter(A).items() if m > 1)
sum(m * m for d, m in Counter(A).items()); sum(m for d, m in (Counter(A) + Counter(B)).items() if d == k)
len({d == k for d in A}); sum(i * d for i, d in enumerate(A))""".replace("\n", "; ").split("; ")


def random_rule(seed):
    rng = random.Random(seed)
    lines = [rng.choice(MAKING).replace("A", "xs").replace("B", "ys")]
    for kind in rng.choices("ccs", k=rng.randrange(4)) + ["s"] * rng.choice([1, 1, 2]):
        line = rng.choice(CHANGING) if kind == "c" else f"seen.append({rng.choice(SEEING)})"
        one, other = ("xs", "ys") if rng.random() < 0.8 else ("ys", "xs")
        lines.append(line.replace("A", one).replace("B", other))
    return rule_file(rng.choice(FACES), "\n".join(lines))


def rule_file(faces, body):
    body = f"{body}\nreturn move.end(repr((seen, n)))".replace("\n", "\n    ")
    return f"{HEAD.format(faces=faces)}    {body}\n\ngame = dl.Game(rule, start=0)\n"


def every_way(game, rule):
    """Yield each history of the first move, with its chance and all that comes of it."""
    branch = Branch()
    while True:
        branch._rewind(game.start)
        try:
            after = play_move(game, branch.record, branch, rule)
            result = repr((after, sorted(item for item in branch.record.counts.items() if item[1])))
        except RuleError:
            result = "a mistake"
        yield repr(branch.record.history), Fraction(branch.weight, branch.total), result
        if not branch.turn():
            return


def chances(ways):
    found = Counter()
    for _, chance, result in ways:
        found[result] += chance
    return found


def plays_alike(game):
    """Check that each history gives what it gives in the user's rule, and each result has its chance."""
    plain = list(islice(every_way(game, game.rule), 1500))
    summaries = MultisetRewriter(game)
    rule, _ = summaries.rewritten(game.rule)
    if len(plain) == 1500 or not summaries.changed:
        return False
    ours = list(every_way(game, rule))
    # A mistake may be met sooner or later in a loop, and so after other rolls.
    results = {history: result for history, _, result in plain}
    assert all(results.get(history) == result for history, _, result in ours if result != "a mistake")
    assert [item for item in sorted(chances(ours).items()) if item[0] != "a mistake"] == [
        item for item in sorted(chances(plain).items()) if item[0] != "a mistake"
    ]
    assert ("a mistake" in chances(ours)) == ("a mistake" in chances(plain))
    return True


def loaded(folder, text, name="rule"):
    (path := folder / f"{name}.py").write_text(text)
    return dl.load(path)


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 250), marks=pytest.mark.slow)])
def test_random_rules_give_the_same_for_each_history(seeds, tmp_path, monkeypatch):
    monkeypatch.setattr(canonical, "FEW_POOLS", 0)
    changed = [plays_alike(loaded(tmp_path, random_rule(seed), f"rule{seed}")) for seed in seeds]
    assert sum(changed) > len(seeds) / 4


def scored(text):
    """Make a random rule score what it has seen, after a choice that depends on it."""
    score = "sum(at * ord(c) for at, c in enumerate(repr((seen, n)))) % 7"
    end = f"move.count('score', move.choose([{score}, 3.5]))\n    return move.end()"
    return text.replace("return move.end(repr((seen, n)))", end).replace(
        "start=0", "start=0, maximize='score'"
    )


def by_rolls(choice):
    return choice.options[-(choice.rolls[:1] == choice.rolls[1:2])]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_users_see_the_same_figures_and_rolls(seed, tmp_path, monkeypatch, merges_alike, exploring_by):
    """The figures are exact fractions, and the rolls are those of `strategy`, `paths` and `play`."""
    monkeypatch.setattr(canonical, "FEW_POOLS", 0)
    for attempt in count(1000 * seed):
        game = loaded(tmp_path, scored(random_rule(attempt)), f"rule{attempt}")
        results = [result for _, _, result in islice(every_way(game, game.rule), 150)]
        if len(results) < 150 and "a mistake" not in results and MultisetRewriter.matter_to(game):
            break
    merges_alike(game)
    game, merging = game.with_policy(by_rolls), partial(MergingExpander, told={})
    with exploring_by(ReplayExpander):
        mean = dl.solve(game)["score"].mean(fraction=True)
    with exploring_by(merging):
        for _ in range(20):  # it begins again whenever it learns that the policy reads more
            with suppress(ReadsMore):
                assert dl.solve(game)["score"].mean(fraction=True) == mean
                return
    pytest.fail("The paths were never merged.")


# Each follows `xs = throw(move, 3)`, and shows the order of the list in a way that is easy to miss.
TRAPS = {
    "floats": ("[0.1, 0.2, 0.3]", "n = sum(xs)"),
    "late floats": ("[1, 2, 3]", "k = move.roll(coin)\nn = sum(d * 0.1 for d in xs if k)"),
    "a float first": ("[1, 2, 7]", "n = sum([1e16] + xs)"),
    "a float so far": ("[1, 2, 7]", "n = 1e16\nfor d in xs:\n    n += d"),
    "text so far": (
        "['a', 'b', 'c']",
        "n = ''\nk = move.roll(die)\nfor d in xs:\n    if d != k:\n        n += d",
    ),
    "true and one": ("3", "k = move.roll(die)\nn = max(True if d == k else d for d in xs)"),
    "ties by key": ("3", "n = max(xs, key=lambda d: d > 1)"),
    "most common": ("3", "n = Counter(xs).most_common(1)"),
    "a counter's keys": ("3", "n = list(Counter(xs))[0]"),
    "a set's order": ("[1, 9, 17]", "n = list(set(xs)) == [LOW, HIGH]"),
    "subsets": ("[frozenset([1]), frozenset([2]), frozenset([3])]", "n = max(xs)"),
    "an early stop": ("[0, 1, 2]", "k = move.roll(coin) - 1\nn = any(2 // (d * k or d) > 1 for d in xs)"),
    "a break": ("3", "for d in xs:\n    n += 1\n    if d == HIGH:\n        break"),
    "a second name": ("3", "ys = same(xs)\nxs.sort()\nmove.roll(coin)\nxs.append(1)\nn = len(ys)"),
    "a hidden name": (
        "3",
        "def one():\n    return n + len(throw(move, 1))\ndef two(n):\n    return one() + n\nn = two(5)",
    ),
    "among cards": ("3", "n = [d > 1 for d in dl.Deck([2]) + [4 - d for d in xs]][:2]"),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_list_keeps_its_order_where_that_matters(name, tmp_path):
    faces, body = TRAPS[name]
    # The last line is surely rewritten, so the rest is played as the pass leaves it.
    body = f"xs = throw(move, 3)\n{body}\nseen.append(len(throw(move, 1)))"
    assert plays_alike(loaded(tmp_path, rule_file(faces, body)))


# Each of these has more paths than could ever be listed.

d6 = dl.Die(6)
CARDS = dl.Deck([rank + suit for rank in "23456789TJQKA" for suit in "CDHS"])


def throw(move, n):
    return [move.roll(d6) for _ in range(n)]


def successes(dice, needs):
    return len([face for face in dice if face >= needs])


def counted(_, move):
    move.count("score", successes(throw(move, 20), 5))
    return move.end()


def rerolled(_, move):
    rolls = [move.roll(d6) if face == 1 else face for face in throw(move, 12)]
    move.count("score", sum(face >= 3 for face in rolls) + rolls.count(6))
    return move.end()


def highest(_, move):
    dice = []
    for _ in range(15):
        dice.append(move.roll(d6))
    dice.sort()
    move.count("score", dice[-1])
    return move.end()


def pooled(_, move):
    move.count("score", move.roll_pool(d6, 100).count(1))
    return move.end()


def dealt(_, move):
    hand, _ = move.deal(CARDS, 13)
    move.count("score", sum(card[0] == "A" for card in hand))
    return move.end()


def nested(_, move):
    def passes(n, needs):
        return len([face for face in move.roll_pool(d6, n) if face >= needs])

    def strike(n):
        return passes(passes(n, 4), 3)

    move.count("score", strike(60) + strike(30))
    return move.end()


@dataclass
class Weapon:
    attacks: int = 60
    needs: int = 5


def at_least(tally, needs):
    return sum(n for face, n in tally.items() if face >= needs)


def attack(move, weapon):
    tally = Counter(move.roll_pool(d6, weapon.attacks))
    return tally[6] + at_least(tally, weapon.needs)


def tallied(_, move):
    move.count("score", attack(move, Weapon()))
    return move.end()


def sharpened(_, move):
    weapon = Weapon(attacks=5)
    dice = throw(move, weapon.attacks)
    weapon.needs -= move.roll(d6) > 3
    move.count("score", successes(dice, weapon.needs))
    return move.end()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "mean"),
    [
        (tallied, 30),
        (sharpened, Fraction(25, 12)),
        (nested, 30),
        (counted, Fraction(20, 3)),
        (rerolled, 12 * Fraction(7, 6) * Fraction(5, 6)),
        (highest, sum(1 - Fraction(face, 6) ** 15 for face in range(6))),
        (pooled, Fraction(100, 6)),
        (dealt, 1),
    ],
)
def test_many_dice_are_solved_exactly(rule, mean):
    assert dl.solve(dl.Game(rule, start=0, counters=["score"]))["score"].mean(fraction=True) == mean
