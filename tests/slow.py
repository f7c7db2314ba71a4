"""Slow, obvious ways to the same answers. They share no code with the explorer or the solvers."""

import itertools
import random
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.special import chdtrc

import dumbluck as dl

ENDINGS = ("win", "lose")


def close(expected, rel=1e-9):
    """pytest.approx with no absolute slack, which would let any tiny chance pass."""
    return pytest.approx(expected, rel=rel, abs=0)


@st.composite
def tables(draw, most=5):
    """A random small game: for each state, edges of (weight, target, amount of a, amount of b)."""
    size = draw(st.integers(1, most))
    target = st.sampled_from([*range(size), *range(size), *ENDINGS])
    edge = st.tuples(st.integers(1, 5), target, st.integers(0, 3), st.integers(0, 1))
    return [draw(st.lists(edge, min_size=1, max_size=4)) for _ in range(size)]


def play_edge(edges, move):
    _, target, a, b = edges[move.roll(dl.Die({place: edge[0] for place, edge in enumerate(edges)}))]
    move.count("a", a)
    move.count("b", b)
    return move.end(target) if target in ENDINGS else target


def game_of(table, **options):
    return dl.Game(lambda state, move: play_edge(table[state], move), start=0, counters=["a", "b"], **options)


def chances(edges):
    return [(Fraction(weight, sum(edge[0] for edge in edges)), *rest) for weight, *rest in edges]


def expected(table, reward):
    """From each state, the expected total of reward(target, a, b), by Gauss-Jordan in fractions."""
    live = set(ENDINGS)
    for _ in table:
        live |= {state for state, edges in enumerate(table) if any(edge[1] in live for edge in edges)}
    size = len(table)
    rows = [[Fraction(row == column) for column in range(size + 1)] for row in range(size)]
    for state in live - set(ENDINGS):
        for chance, target, a, b in chances(table[state]):
            rows[state][size] += chance * reward(target, a, b)
            if target not in ENDINGS:
                rows[state][target] -= chance
    for pivot in range(size):
        rows[pivot] = [entry / rows[pivot][pivot] for entry in rows[pivot]]
        for row in set(range(size)) - {pivot}:
            rows[row] = [
                own - rows[row][pivot] * other for own, other in zip(rows[row], rows[pivot], strict=True)
            ]
    return {state: rows[state][size] for state in range(size)} | dict.fromkeys(ENDINGS, 0)


def moments(table):
    """The chance of finishing, and the mean and variance of `a` over the games that do."""
    absorption = expected(table, lambda target, a, b: target in ENDINGS) | dict.fromkeys(ENDINGS, 1)
    if not absorption[0]:
        return 0, None, None
    first = expected(table, lambda target, a, b: a * absorption[target])
    second = expected(table, lambda target, a, b: a * a * absorption[target] + 2 * a * first[target])
    return (
        absorption[0],
        first[0] / absorption[0],
        second[0] / absorption[0] - (first[0] / absorption[0]) ** 2,
    )


def results(table, moves=60):
    """The chance of each (a, b, ending) within so many moves, and the chance of still playing."""
    playing, done = {(0, 0, 0): 1.0}, defaultdict(float)
    edges = [[(float(chance), *rest) for chance, *rest in chances(row)] for row in table]
    for _ in range(moves):
        onward = defaultdict(float)
        for (state, a, b), mass in playing.items():
            for chance, target, more_a, more_b in edges[state]:
                if target in ENDINGS:
                    done[a + more_a, b + more_b, target] += mass * chance
                elif mass > 1e-13:
                    onward[target, a + more_a, b + more_b] += mass * chance
        playing = onward
    return done, 1 - sum(done.values())


class Direct:
    """A move of our own, with Python's generator, and choices looked up in a strategy's decisions."""

    def __init__(self, generator, state, advice):
        self.generator, self.state, self.advice = generator, state, advice
        self.rolls, self.chosen, self.counts, self.outcome = (), (), Counter(), None

    def _face(self, die):
        return self.generator.choices(die.faces, weights_of(die))[0]

    def roll(self, die):
        self.rolls += (self._face(die),)
        return self.rolls[-1]

    def roll_pool(self, die, n):
        pool = tuple(sorted(self._face(die) for _ in range(n)))
        self.rolls += pool
        return pool

    def choose(self, options, about=None, seat=None):
        if len(options) == 1:
            return options[0]
        self.chosen += (self.advice[self.state, self.rolls, self.chosen],)
        return self.chosen[-1]

    def say(self, text):
        """Nobody is watching."""

    def end_turn(self):
        """It means nothing outside a duel."""

    def count(self, name, amount=1, *, key=None):
        self.counts[name if key is None else f"{name}_{key}"] += amount

    def end(self, outcome=None, *, key=None):
        self.outcome = outcome if key is None else f"{outcome}_{key}"


@cache
def weights_of(die):
    return [float(chance) for chance in die.chances]


def play_directly(game, games, decisions=(), seed=1):
    """Each game's counters and outcome."""
    generator = random.Random(seed)
    advice = {(choice.state, choice.rolls, choice.earlier): choice.best for choice in decisions}
    for _ in range(games):
        state, totals = game.start, Counter()
        while state is not None:
            state = game.rule(state, move := Direct(generator, state, advice))
            totals.update(move.counts)
        yield totals, move.outcome


def fit(counts, chance_of):
    """The p-value of a chi-square test. Values are pooled until each bin expects 10; the rest share one bin."""
    games, bins, seen, due = sum(counts.values()), [], 0, 0.0
    values = range(max(counts) + 1) if all(isinstance(value, int) for value in counts) else list(counts)
    for value, chance in zip(values, chance_of(list(values)), strict=True):
        if counts.get(value) and not chance:
            return 0.0
        seen, due = seen + counts.get(value, 0), due + games * chance
        if due >= 10:
            bins, seen, due = [*bins, [seen, due]], 0, 0.0
    rest = [games - sum(row[0] for row in bins), games - sum(row[1] for row in bins)]
    table = np.array([*bins, rest] if rest[1] >= 10 else [*bins[:-1], np.add(bins[-1], rest)])
    return (
        chdtrc(len(table) - 1, ((table[:, 0] - table[:, 1]) ** 2 / table[:, 1]).sum())
        if len(table) > 1
        else 1.0
    )


def every_policy(arena):
    """Each way of fixing one table of edges per state."""
    return map(list, itertools.product(*arena))
