"""Rules made up at random from containers, objects, floats and calls, with aliasing and changes in rare branches.

Every branch from the first states must go as it does in Python, and none of these rules may be declined.
"""

import random
import re

import pytest
from support import seeds

import dumbluck as dl

PRELUDE = """\
import bisect, copy, heapq, itertools as it, math, operator
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple
import dumbluck as dl

DIE, WORDS, PRICES = dl.Die([-1, 0, 2]), ("ox", "cat", "emu"), {"ox": 3, "cat": -1}
PAIRS, Suit = {(1, 2): 5, (0,): 7, (): 2}, Enum("Suit", "RED BLUE GREEN")

class Card(NamedTuple):
    rank: int
    name: str

@dataclass(order=True)
class Pawn:
    square: int
    bag: list = field(default_factory=list)
    def step(self, by):
        self.square = (self.square + by) % 7
        return self
    @property
    def load(self): return sum(self.bag)

class Purse:
    fee = 1
    def __init__(self, coins): self.coins = coins
    def __len__(self): return abs(self.coins)
class Chest(Purse):
    def __init__(self, coins):
        super().__init__(coins + 1)
        if coins > 1: self.fee = 5

@dataclass
class Table:
    items: list
    prices: dict
    seen: set
    queue: deque
    pawns: list
    tally: Counter

def ways(n, coins): return int(n == 0) if n <= 0 or not coins else ways(n - coins[0], coins) + ways(n, coins[1:])
def flood(out, n):
    if n > 0:
        out.append(n)
        flood(out, n - 2)
    return out
def weigh(values): return sum(at * (k + 2) for at, k in enumerate(values, 1))
def sort_of(value):
    match value:
        case 0 | None: return 1
        case int(n) if n < 0: return n
        case [] : return 3
        case Card(rank, "ox" | "emu" as name): return rank + len(name)
        case [x, *rest] if rest: return len(rest)
        case Pawn(square=0): return 6
        case {"ox": price}: return price
        case Suit.RED: return 8
        case _: return 9
"""

FORMS = {
    "N": [  # whole numbers
        "N + N", "N - N", "N * N % 11", "N if B else N", "len(L)", "weigh(L)", "weigh(T)", "max(L, default=N)",
        "L.count(N)", "(L + [N])[N % 2 - 1]", "d.get(W, N)", "len(d)", "weigh(D.values())", "weigh(map(len, D))",
        "d.setdefault(W, N)", "d.pop(W, N)", "c[N]", "sum(Z)", "len(Z)", "min(Z, default=N)", "len(q)",
        "q.popleft() if q else N", "x.pop() if x else N", "y.pop(0) if y else N", "p.square", "P.load",
        "int(F)", "round(F)", "math.floor(F)", "math.ceil(F)", "round(round(F, 1) * 10)", "len(W)",
        "ways(N % 4, (1, 2, N % 3 + 1))", "PRICES.get(W, 0)", "PAIRS.get(T, 0)", "sort_of(A)", "int(B)",
        "weigh(k * n for k, n in Counter(L).most_common(2))", "weigh(Counter(L).elements())",
        "weigh((Counter(L) - Counter(T)).values())", "weigh((c + Counter(T)).keys())",
        "weigh(map(weigh, it.combinations(L[:4], N % 3)))", "weigh(map(weigh, it.permutations(T[:3])))",
        "weigh(map(weigh, it.product(L[:2], T[:2])))", "weigh(len(list(g)) * k for k, g in it.groupby(L))",
        "weigh(map(weigh, zip(*[L, T, *[x] * (N % 2)])))", "next(iter(L), N)", "Chest(N).fee + len(Purse(N))",
        "sum(k * x.count(k) for k in Z)",
        "len({(k % 3, k % 5) for k in range(N % 40)})", "bisect.bisect_left(sorted(L), N)",
        "len({k * 7 % 31: k for k in range(N % 50)})",
        "len([k for k in Z if k > a])", "sum(any(k > 1 for k in Z) for _ in T)",
    ],
    "B": [
        "N < N", "N in L", "L == L", "L < L", "T <= T", "W in D", "N in Z", "Z <= Z", "Z == Z", "D == D", "x is y",
        "P is p", "P == P", "P < P", "not L", "F < N",
        "F >= F", "W < W", "N in q", "Z.isdisjoint(L)", "c == Counter(L)",
    ],
    "L": [  # lists
        "[N, N]", "[]", "L[N:]", "L[:N]", "(L + L)[:9]", "L[::-1]", "L[N::2]", "L[N:N:-2]", "list(T)", "sorted(L)",
        "sorted(L, key=lambda k: k % 3, reverse=B)", "[k + 1 for k in L if B]", "L if B else L", "sorted(Z)", "list(q)",
        "[N] * (N % 12)", "list(D.values())", "P.bag", "flood([], N % 7)", "list(it.accumulate(L))", "L.copy()",
        "list(it.chain(L, T))[:11]", "list(reversed(L))",
        "list(it.islice(it.cycle([N, N]), N % 5))", "list(range(N % 13))",
        "copy.deepcopy([L])[0]", "heapq.nlargest(2, L)", "[[N], L, x][N % 3]",
    ],
    "T": ["(N, N)", "()", "tuple(L)", "T[1:]", "(T + T)[:10]", "(*L, N)", "T if B else T", "tuple(sorted(T))"],
    "D": [  # dicts from words
        "{W: N, W: N}", "dict(zip(WORDS, L))", "{k: n + 1 for k, n in D.items() if B}", "D | D", "{**D, W: N}",
        "dict(D, emu=N)", "dict.fromkeys(WORDS[: N % 3], N)", "dict(PRICES)", "D if B else D",
    ],
    "Z": ["{N, N}", "set(L)", "Z | Z", "Z - Z", "Z & Z", "Z ^ Z", "{k % 3 for k in Z}", "set(frozenset(T) - {N})"],
    "F": [
        "N / 4", "F * 1.1", "F + N", "F - F", "N / (N % 3 + 3)",
        "F % 1.5", "F // -0.7", "abs(F) ** 0.5", "max(F, N)", "-F",
    ],
    "W": ["WORDS[N % 3]", "W if B else W", "min(W, W)", "'x' + str(N % 2)", "f'{w[:1]}{face}'"],
    "P": ["Pawn(N % 3)", "Pawn(N, L)", "P.step(N)", "pawns[N % len(pawns)]", "replace(P, square=N)", "copy.copy(P)"],
    "A": ["N", "L", "T", "D", "P", "None", "Card(N, W)", "list(Suit)[N % 3]", "A if B else A"],  # anything
}  # fmt: skip
LEAVES = {
    "N": ["a", "b", "face", "0", "1", "-2", "3"], "B": ["a > 0", "face > 1"], "L": ["x", "y", "s.items"],
    "T": ["t", "(1, 2)"], "D": ["d", "e"], "Z": ["z", "s.seen"], "F": ["f", "0.25", "face / 2"], "W": ["w", "'ox'"],
    "P": ["p", "pawns[0]"], "A": ["a", "x"],
}  # fmt: skip
SIMPLE = [
    "a = N % 9", "b += N % 5", "x = L", "y = x", "x, y = y, L", "t = T",
    "f = F", "w = W", "p = P", "d = D", "e = d", "z = Z",
    "L.append(N)", "x.extend(T)", "y += L", "x.insert(N, N)",
    "x[N:N] = T", "del y[N:N]", "L.sort()", "L.reverse()", "y.clear()",
    "D[W] = N", "d.update(D)", "e[w] = e.get(w, 0) + 1", "c[N] += 1", "c.update(T)", "c -= Counter(T)", "del c[N]",
    "Z.add(N)", "z.discard(N)", "z |= Z", "z -= Z", "q.append(N)", "q.appendleft(N)", "q.rotate(N)", "q.extend(T)",
    "P.square += 1", "P.bag.append(N)", "p.bag = L", "pawns.append(P)", "pawns.sort(key=operator.attrgetter('square'))",
    "groups[N % 3].append(N)", "groups[N % 2] = L",
    "rows.append(L)", "rows[N % len(rows)].append(N)", "flood(L, N % 5)",
    "a, *y = [N, *L]", "heapq.heappush(x, N)",
    "move.count('n', key=N + 0)", "move.count('f', round(F, 2))", "b += move.choose([N, N])",
]  # fmt: skip
COMPOUND = [
    "if B:\n>X\nelse:\n>X", "for k in L[:3]:\n>X\n>if B: break", "for k in range(N % 3):\n>if B: continue\n>X",
    "k = 0\nwhile k < 2 and B:\n>X\n>k = 2 if k else 1\n>if face: break",
    "if x:\n>x[N % len(x)] = a\n>a = heapq.heappop(x)",
    "try:\n>X\n>a = L[N] + D[W]\nexcept IndexError:\n>X\nexcept KeyError:\n>b += 1",
    "try:\n>y.remove(N)\n>b = 6 // (N % 2)\nexcept (ValueError, ZeroDivisionError):\n>X\nelse:\n>X",
    "def deeper(n):\n>nonlocal b\n>b += n\n>x.append(n)\n>return deeper(n - 1) + 1 if n > 0 else 0\na = deeper(N % 3)",
]  # fmt: skip
OPENING = """\
face = move.roll(DIE)
a, b, f, w, t = len(s.items) - 2, s.pawns[0].square, face / 3, WORDS[face], tuple(s.items[:2])
x, y, d, e, z, q, c = s.items, [a, face], s.prices, {"cat": b}, {a, 1}, s.queue, s.tally
pawns, p, groups, rows = s.pawns, Pawn(face), defaultdict(list), [[b], y]"""
CLOSING = """\
shown = x, y, t, d.values(), map(len, d), e.values(), sorted(z), q, c, c.values(), [a, b, int(f * 64), len(w)]
for at, values in enumerate(map(tuple, shown[:4])):
    move.count(f"shown_{at}", weigh(values))
move.count("rest", weigh([*shown[4], *shown[5], *shown[6], *q, *c, *shown[9], *shown[10], p.square, p.load]))
move.count("nested", weigh(map(weigh, [*rows, *groups.values(), *(one.bag for one in pawns)])) + weigh(groups))
s.items, s.pawns = [k % 5 for k in x[-4:]], [Pawn(one.square % 3, one.bag[:1]) for one in pawns[-2:]]
return s"""
START = "Table([1, 2, 0], {'ox': 1}, {2}, deque([3], 4), [Pawn(1), Pawn(0, [2])], Counter([1, 1]))"


def filled(rng, form, depth):
    def expression(match):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice(LEAVES[match[0]])
        return f"({filled(rng, rng.choice(FORMS[match[0]]), depth - 1)})"

    return re.sub(rf"\b[{''.join(FORMS)}]\b", expression, form)


def statement(rng, depth):
    for line in rng.choice(COMPOUND if depth and rng.random() < 0.4 else SIMPLE).split("\n"):
        inner = statement(rng, depth - 1) if line == ">X" else [filled(rng, line.lstrip(">"), 2)]
        yield from ("    " * line.startswith(">") + text for text in inner)


def rule_file(seed):
    rng = random.Random(seed)
    rare = ["if face == 2 and a % 2:", *(f"    {line}" for _ in range(2) for line in statement(rng, 0))]
    lines = [*OPENING.split("\n"), *rare, *(line for _ in range(5) for line in statement(rng, 1))]
    body = "".join(f"    {line}\n" for line in (*lines, *CLOSING.split("\n")))
    return f"{PRELUDE}\ndef move_of(s, move):\n{body}\n{WRAPPER}\ngame = dl.Game(rule, start=(0, {START}))"


WRAPPER = """\
def rule(state, move):
    after = move_of(state[1], move)
    return (state[0] + 1, after) if state[0] < 3 else move.end()
"""


@pytest.mark.parametrize("seed", seeds(3, 16))
def test_random_rules_go_as_they_do_in_python(tmp_path, agrees, seed):
    (path := tmp_path / f"rule_{seed}.py").write_text(rule_file(seed))
    assert agrees(dl.load(path), 20, 100) >= 12
