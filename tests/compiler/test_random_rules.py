"""Rules made up at random. Each goes as it does in Python, unless it holds a line that must be declined."""

import random

import pytest
from support import seeds
from tricky import DECLINED, FOLLOWED, PRELUDE

import dumbluck as dl
from dumbluck._jit import NotCompilable

NUMBERS = [
    "(N + N)", "(N - N)", "(N * N)", "(N // (N or 2))", "(N % (N or -3))", "(N if B else N)", "(N and N)",
    "len(S)", "sum(S)", "(*S, 1, 2)[N % 2 - 1]", "max(S, default=N)", "min(N, N)", "S.count(N)", "int(B)",
    "TABLE.get(N, N)", "ROWS[N % 3][N % 2]", "(TABLE.get(N) or 0)", "sum(k * N for k in S if B)",
    "next((k for k in range(N % 5) if B), N)", "(items.pop(N % len(items)) if items else 0)",
    "halved(N + 0)", "commonest(S)", "triangle(N % 4)", "sum(digits(N + 0))", "len({N % 9, 3} | {N % 4})",
]  # fmt: skip
TESTS = ["N < N", "N == N", "N in S", "S == S", "S < S", "not S", "(B and B)", "(B or B)", "N <= N < N"]
TUPLES = [
    "(N, N)", "()", "S[N:]", "S[:N]", "S[N:N]", "(S + S)[:5]", "(N, *S)[:5]", "tuple(items)[:5]", "S[::-1]",
    "(S if B else S)", "tuple(k for k in S if B)", "ROWS[N % 3]", "tuple(sorted(S))", "(S or S)",
    "subsets(S[:3])[-1]",
]  # fmt: skip
STATEMENTS = [
    "a = N", "b += N", "s = S", "a, b = b, N", "items.append(N)", "items[N:N] = S", "move.count('c', key=N + 0)",
    "a = move.choose([N, N])", "s = move.choose(subsets(S[:2]))", "b += move.roll(dl.Die(N % 2 + 1))",
    "if B:\n>X\nelse:\n>X", "if B:\n>return move.end()", "for k in S:\n>X\n>if B: break",
    "for k in range(N % 3):\n>if B: continue\n>X\nelse:\n>X", "if items:\n>items[N % len(items)] = N",
]  # fmt: skip
LEAVES = {"N": ["a", "b", "face", "0", "1", "-2", "3"], "B": ["a", "face > 1"], "S": ["s", "state", "(1, 2)"]}
FORMS = {"N": NUMBERS, "B": TESTS, "S": TUPLES}


def expression(rng, kind, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(LEAVES[kind])
    return f"({filled(rng, rng.choice(FORMS[kind]), depth - 1)})"


def filled(rng, form, depth):
    def is_alone(at):
        return not (form[at - 1 : at].isalpha() or form[at + 1 : at + 2].isalpha())

    return "".join(
        expression(rng, c, depth) if c in FORMS and is_alone(at) else c for at, c in enumerate(form)
    )


def statement(rng, depth):
    form = rng.choice(STATEMENTS if depth else STATEMENTS[:10])
    for line in form.split("\n"):
        inner = statement(rng, depth - 1) if line == ">X" else [filled(rng, line.lstrip(">"), 2)]
        yield from ("    " * line.startswith(">") + text for text in inner)


def rare_branch(rng, choices):
    yield "if face == 2 and a % 3 == 1:"
    yield from (f"    {line}" for line in rng.choice(choices).split("\n"))


def rule_file(seed, rare=()):
    rng = random.Random(seed)
    lines = ["a, b, _ = s = state", "face, items = move.roll(DIE), list(state)"]
    lines += [line for _ in range(4) for line in statement(rng, 2)]
    if rare:
        lines[2:2] = rare_branch(rng, rare)
    lines += ["move.count('s', key=sum(at * k for at, k in enumerate((*s, *items), 1)))"]
    lines += ["return a % 7 - 3, b % 5 - 2, len(s) + face"]
    return "\n".join(
        [
            PRELUDE,
            "DIE, TABLE, ROWS = dl.Die([-1, 0, 2]), {0: 4, 2: -1, 3: 0}, [(1, 2), (0, 5, 3), (2, 2)]",
            "def rule(state, move):",
            *(f"    {line}" for line in lines),
            "game = dl.Game(rule, start=(1, -2, 0))",
        ]
    )


def random_game(folder, seed, rare=()):
    (path := folder / f"rule_{seed}.py").write_text(rule_file(seed, rare))
    return dl.load(path)


@pytest.mark.parametrize("seed", seeds(6, 24))
def test_random_rules_go_as_they_do_in_python(tmp_path, agrees, seed):
    assert (
        agrees(random_game(tmp_path, seed, FOLLOWED if seed % 2 else ()), 15, 200, bounded=seed % 4 < 2) >= 3
    )


@pytest.mark.parametrize("seed", seeds(3, 12, first=24))
def test_one_rare_line_leaves_a_rule_to_python(tmp_path, agrees, seed):
    with pytest.raises(NotCompilable, match="the compiler does not take"):
        agrees(random_game(tmp_path, seed, DECLINED), 15)
