"""Lines of a rule that are easy to misread. Each sets `a` from the whole numbers `a`, `b` and `face`."""

PRELUDE = """\
import collections, dataclasses, enum, functools, itertools, types
from typing import NamedTuple, TypedDict
import dumbluck as dl

prize, STOCK = 100, collections.defaultdict(int, a=5)
frozen = dataclasses.dataclass(frozen=True)

class Card(NamedTuple):
    value: int
    suit: int = 7
    def worth(self): return self.value
class Purse(TypedDict):
    coins: int
class Trump(Card):
    bonus = 1
    def worth(self): return 50
    def count(self, item): return 60
class Golden(Card):
    value = property(lambda self: 100)
class Fixed(Card):
    value = 100
class Swapped(Card):
    value = Card.suit
class Doubled(Card):
    def __new__(cls, value): return super().__new__(cls, 2 * value + 1)
class Remade(Card):
    _make = classmethod(lambda cls, items: Card(*[item + 1 for item in items]))
class Backwards(Card):
    __lt__ = tuple.__gt__
class Empty(Card):
    __bool__ = functools.partialmethod(lambda self: False)
class Sly(Card):
    def __getattribute__(self, name): return 100
class Hidden(Card):
    __secret, _Hidden__other = 1, 2
    def peek(self): return self.__secret
setattr(Hidden, "__secret", 9)
MARKED = Trump(1)
MARKED.bonus = 30

@frozen
class Token:
    square: int
@frozen
class Nudged(Token):
    def __post_init__(self): object.__setattr__(self, "square", self.square + 1)
@frozen
class Stuck(Token):
    square = property(lambda self: 100, lambda self, value: None)
@frozen
class Zero(int):
    square: int
@dataclasses.dataclass(frozen=True, order=True)
class Ranked:
    rank: int
    suit: int = dataclasses.field(compare=False)
@dataclasses.dataclass(unsafe_hash=True)
class Loose:
    square: int
class Tripling(type):
    def __call__(cls, square): return super().__call__(3 * square + 1)
    def __instancecheck__(cls, value): return True
@frozen
class Tripled(metaclass=Tripling):
    square: int

class Wild(enum.IntEnum):
    ONE = 1
    def __radd__(self, other): return 100
class Contrary(enum.Enum):
    ONE = 1
    def __ne__(self, other): return False
class Odd(int):
    def __int__(self): return 0
    def __abs__(self): return 100
class Joker(str):
    def __eq__(self, other): return other == 1
    def __hash__(self): return 1
class Unequal:
    def __eq__(self, other): return False
    __hash__ = object.__hash__
class Huge(float):
    def __gt__(self, other): return True
class Generous(dict):
    def __getitem__(self, key): return 100
class Sparse(dict):
    def __missing__(self, key): return 100
class Hollow(tuple):
    def __iter__(self): return iter([2, 2])
    def __len__(self): return 0
    def __contains__(self, item): return True
class Proxy:
    def __getattr__(self, name): return len(name)
class Switch:
    def one(self): return 1
    def two(self): return 2
    def __getattribute__(self, name): return object.__getattribute__(self, "two" if name == "one" else name)
class Base:
    @staticmethod
    def mro(): return 100
class Derived(Base): pass

def shadowing(prize):
    def outer():
        def inner():
            global prize
            return prize
        return prize + inner()
    return outer

class Free(NamedTuple):
    square: int
class Jailed(NamedTuple):
    square: int
class Fickle(NamedTuple):
    square: int
    def worth(self): return NOTES.append(0) or self.square
NOTES, SHARED = [], [1, 2]

# Those that take a float's ratio do not compile, and are looked up if they can be.
def halved(n, by=2): return int(n / by) * (n / 1).as_integer_ratio()[1]
def commonest(items): return max(collections.Counter(items).values(), default=0)
def subsets(items): return sorted({some for n in range(3) for some in itertools.combinations(items, n)})
def digits(n): return [int(digit) for digit in str(abs((n / 1).as_integer_ratio()[0]))]
def verdict(n): return None if n % 3 == 0 else "odd" if (n / 2).as_integer_ratio()[1] > 1 else Card(n, len(str(n)))
def triangle(n): return n + triangle(n - 1) if n > 0 else 0
def noted(n):
    NOTES[:] = [n]
    return (n / 2).as_integer_ratio()[0]
def counted(n): return (n / 2).as_integer_ratio()[0] + len(NOTES)
def appraised(token): return (token.worth() / 1).as_integer_ratio()[0]
def shared(n): return SHARED if (n / 2).as_integer_ratio()[0] < 99 else []
def emptied(items): return (items.pop() / 1).as_integer_ratio()[0]
def itself(items): return items if (items[0] / 2).as_integer_ratio()[0] < 99 else []
def first_of(members): return int(next(iter(members)) / 1)
def spelled(n): return len(f"{n!r}")
@functools.cache
def fine(token): return 5 if isinstance(token, Jailed) else 1
@functools.cache
def hand(n): return [n]
@functools.cache
def thrown(move): return move.roll(dl.Die(2))
def borrowed(n):
    hand(n % 2).append(0)
    return int(len(hand(n % 2)) / 10**9)

ODD, UNEQUAL, HUGE, GENEROUS, SPARSE = Odd(1), Unequal(), Huge(0.5), Generous(k=1), Sparse({1: 5})
HOLLOW, PROXY, SWITCH, SHADOWED, JOKERS = Hollow([1]), Proxy(), Switch(), shadowing(3), {Joker(): 100}
VIEW, HANDS = types.MappingProxyType(Generous({0: 1, 1: 1, 2: 1})), [frozenset(s) for s in ("ab", "c", "a")]
"""

FOLLOWED = [
    "prize = a\ndef f():\n    global prize\n    return prize\na = f() + prize",
    "prize = a\ndef f():\n    global prize\n    return sum(prize for _ in (1, 2))\na = f() + prize",
    "a += SHADOWED()",
    "purse = Purse(coins=a)\npurse['coins'] += 3\na = purse['coins']",
    "def f():\n    nonlocal a\n    a += 5\nf()",
    "def f():\n    g = lambda x=(a := 5): x\n    return g()\na = f() + a",
    "a = sum([a for a in (a, 5)]) + a",
    "b = sum([(a := k + a) for k in (1, 2)])",
    "a = sum(f() for f in [lambda: k for k in (a, 5)])",
    "def f(min, abs=max):\n    return abs(min, 1)\na = f(a)",
    "a = Trump(a).worth() + Trump(a).count(0) + Trump(a).bonus + Card(a).worth()",
    "a += PROXY.four + SWITCH.one() + Derived.mro()",
    "a += [a, 5][ODD]",
    "a = halved(7 * a, by=3) + halved(9) + triangle(a % 4) + commonest([a, 1, face])",
    "a = sum(digits(a * 77)) + len(subsets((a, 1, 2))) + ((1, 2) in subsets((1, a)))",
    "found = verdict(face)\na = 0 if found is None else 1 if found == 'odd' else found.value",
    "a = fine(Jailed(a + 100)) + hand(a + 100)[0]",
    "a += (a, UNEQUAL) == (b, UNEQUAL)",
    "a += sum(HOLLOW) + len(HOLLOW) + (7 in HOLLOW) + sum(k * a for k in HOLLOW)",
    "a = Nudged(a).square",
    "c = d = {a % 2} | {3}\nc -= {3}\na = len(d)",
    "c = a\ndel c",
    "h = [a, 0, 1, 1, 3]\nh.sort(key=lambda c: (h.count(c), c))\na = h[0] + 4 * h[2]",
    "c = list(range(a + 40))\na = (*c, (5, 6)[c.pop(1)])[1]",
    "q = collections.deque([1, 2], 2)\nq.extend(q[0] + k for k in range(a))\na = q[1]",
    "c = [1, 2, a]\nfor k in reversed(c):\n    del c[-2:]\n    a += k",
    "a = int(isinstance(max({1.0, 2.0} & {a}, default=0), float))",
    "def f(k, g):\n    return f(k - 1, g) if k else g()\na = sum(f(a, lambda j=j: j) for j in (1, 20))",
    "d = {a: 1}\na = len({**d, 9: d.pop(a)})",
    "a = sum(k * len(list(g)) for k, g in itertools.groupby((a, 1, 3), lambda k: k % 2))",
]

DECLINED = [
    "a = Golden(a).value",
    "a = Fixed(a).value",
    "a = Swapped(a).value",
    "a = Doubled(a).value",
    "a = Remade(a)._replace(suit=1).value",
    "a = int(Backwards(a) < Backwards(1))",
    "a = int(bool(Empty(a)))",
    "a = Sly(a).value",
    "a = Hidden(a).peek()",
    "a = (MARKED if face else Trump(a)).bonus",
    "a = Stuck(a).square",
    "a = int(bool(Zero(a)))",
    "a = Tripled(a).square",
    "a = int(isinstance(a, Tripled))",
    "a = int(isinstance(move, dl.Move))",
    "a = a + Wild.ONE",
    "a = int(a != Contrary.ONE)",
    "a = abs(ODD if face else a)",
    "a = JOKERS.get(a, 0)",
    "a = int(a < HUGE)",
    "a = GENEROUS.get('k', a)",
    "a = VIEW[a % 3]",
    "a = SPARSE[a]",
    "a = HOLLOW.count(a)",
    "a = int(a in HOLLOW)",
    "a = len(sorted([HANDS[a % 3], HANDS[1], HANDS[2]])[0])",
    "class Inner:\n    a = 5\na = Inner.a",
    "a = int(10 * sum({0.1 * a, 0.7, 0.2}))",
    "a = next(iter(frozenset((a % 2, 8, 16))))",
    "a = max(frozenset((a % 2 + 8, 0, 16)), key=lambda k: k % 2)",
    "a = len(sorted([frozenset((a % 3, 5)), frozenset((a % 2,)), frozenset((4,))])[0])",
    "a = move.roll(dl.Die(frozenset((a % 2, 8, 16))))",
    "a = move.roll(dl.Die([a + 5, a > 9]))",
    "a = noted(a)",
    "a = counted(a)\nNOTES.append(a)",
    "a = appraised(Fickle(a))",
    "a = shared(a)[0]",
    "c = digits(a)\nc.append(1)\na = len(c) + len(digits(a))",
    "c = [1, a]\na = emptied(c) + len(c)",
    "c = [a, 1]\nd = itself(c)\nc.append(2)\na = len(d)",
    "a = first_of(frozenset((a % 2, 8, 16)))",
    "a = spelled(a > 0 if face else a)",
    "a = fine(Free(a)) + fine(Jailed(a))",
    "a = fine(Free(0)) + fine(Jailed(0))",
    "hand(a).append(1)",
    "c = Loose(a)\nd = {c: 1}\nc.square = 7\na = int(c in d)",
    "c = []\na = next(k for k, _ in itertools.groupby((a, 1), lambda k: c.append(k) or k)) + len(c)",
    "a = sum(([k] for k in {a + 1, 0}), [])[0]",
    "a = ({a: 1} | collections.defaultdict(int))[3]",
    "a = sorted(Ranked(k // 2, k) for k in {a + 1, 0})[0].suit",
    "try:\n    a = sum((1, 2)[k] // k for k in {3, a * 0})\nexcept (IndexError, ZeroDivisionError):\n    a = 5",
    "a = borrowed(a)",
    "a = thrown(move) if face > 1 else a",
    "def f():\n    global prize\n    prize = 100\nf()",
]
