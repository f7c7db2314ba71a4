"""Random rules that change their state in place give the same figures in every Python engine as in plain Python."""

import copy
import random
import textwrap
from collections import Counter
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from support import seeds

import dumbluck as dl
from dumbluck._model.expanders.merging import MergingExpander
from dumbluck._model.expanders.replay import ReplayExpander
from dumbluck._simulate.interpreted import PythonEngine

FILE = """
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import dumbluck as dl

d2 = dl.Die(2)


@dataclass
class Hero:
    health: int = 1

    def heal(self, move):
        self.health += move.roll(d2)
        return self.health


@dataclass
class Party:
    heroes: list = field(default_factory=lambda: [Hero(1), Hero(2)])
    pile: deque = field(default_factory=lambda: deque([1, 2], 3))
    tally: Counter = field(default_factory=Counter)
    bags: dict = field(default_factory=lambda: defaultdict(list))
    seen: set = field(default_factory=set)
    moves: int = 0


def hurt(hero, by):
    hero.health -= by


def recruit(move):
    return Hero(move.roll(d2))


def swap(party, move):
    party.heroes.reverse()
    return move.roll(d2)


def rule(s, move):
    mine, spare = s.heroes[0], Hero(1)
{body}
    heroes = sum(place * hero.health for place, hero in enumerate([*s.heroes, mine, spare], 1))
    tables = sum(place * key for place, key in enumerate([*s.tally, *s.bags], 1)) + s.tally[1] + len(s.bags[2])
    move.count("score", heroes + tables + s.pile[0] + sum(s.seen))
    s.moves += 1
    return s if s.moves < 2 else move.end()


game = dl.Game(rule, start=Party())
"""
STATEMENTS = [
    "mine.health += move.roll(d2)",
    "mine.health += mine.heal(move)",
    "s.heroes[0].health *= swap(s, move)",
    "s.heroes[move.roll(d2) - 1].health = move.roll(d2)",
    "mine = s.heroes[move.roll(d2) - 1]",
    "mine = spare if move.roll(d2) == 1 else Hero(spare.health)",
    "spare = recruit(move)",
    "s.heroes[1] = recruit(move)",
    "hurt(mine, 1)",
    "hurt(spare, move.roll(d2))",
    "s.heroes[:] = move.shuffle(s.heroes)",
    "s.pile.append(move.roll(d2))",
    "s.pile.rotate(move.shuffle([0, 1, 1])[0])",
    "s.tally[move.roll(d2)] += 1",
    "s.bags[move.roll(d2)].append(1)",
    "s.seen ^= {move.roll(d2)}",
    "move.choose(s.heroes).health += 1",
]


class Fork(BaseException):
    pass


class Path:
    """A Move that follows a list of places, and forks past its end."""

    def __init__(self, places):
        self.places, self.score = iter(places), 0

    def choose(self, options):
        if (place := next(self.places, None)) is None:
            raise Fork(len(options))
        return options[place]

    def roll(self, die):
        return self.choose(die.faces)

    def shuffle(self, cards):
        return self.choose(list(permutations(cards)))

    def count(self, name, amount):
        self.score += amount

    def end(self):
        return None


def plainly(game):
    """The chance of each score, from whole games on one state that is never copied."""
    chances, waiting = Counter(), [((), Fraction(1))]
    for places, chance in waiting:
        state, move = copy.deepcopy(game.start), Path(places)
        try:
            while state := game.rule(state, move):
                pass
            chances[move.score] += chance
        except Fork as fork:
            waiting += [((*places, place), chance / fork.args[0]) for place in range(fork.args[0])]
    return chances


@pytest.mark.parametrize("seed", seeds(10, 40))
def test_every_engine_agrees_with_plain_python(seed, tmp_path, exploring_by):
    body = "\n".join(random.Random(seed).sample(STATEMENTS, 4))
    (path := tmp_path / "party.py").write_text(FILE.format(body=textwrap.indent(body, "    ")))
    chances, game = plainly(dl.load(path)), dl.load(path).with_policy("random")
    for expander in (MergingExpander, ReplayExpander):
        with exploring_by(expander):
            solved = dl.solve(game)["score"].pmf(list(chances))
        assert solved == pytest.approx(list(map(float, chances.values()))), body
    played = PythonEngine(game).tally(np.random.SeedSequence(seed), 500, ["score"]).counts["score"]
    assert played.keys() <= chances.keys()
    assert max(abs(played[score] / 500 - chance) for score, chance in chances.items()) < 0.1
