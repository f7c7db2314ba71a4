"""The two classic games, played in bulk and written out move by move.

The simulation engines keep only a game's totals, and these programs print every throw. So the rule is run once for
each state and throw, and both the games and their text are then looked up in NumPy arrays, a batch at a time.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, permutations
from typing import Any, NamedTuple

import numpy as np

from ..._files.load import built_in
from ..._rules.game import Game
from ..._rules.move import Ending, State
from ..._rules.policy import faces_in
from ..._rules.referee import branches
from ..._runtime.kernel import Array

BATCH = 4096  # games; always this many are played, so that a longer run begins as a shorter one does
ENDED = -1

Part = tuple[Array | list[str], Array | int]  # pieces of text, and how many belong to each game


class Throw(NamedTuple):
    """One move, with its dice in the order they fell."""

    state: State
    faces: tuple[int, ...]
    counts: dict[str, Any]
    after: State | Ending


class GameBatch(NamedTuple):
    """Whole games, one after another."""

    numbers: range  # of the games, from 1
    throws: Array  # every move, as a place in `MoveTable.throws`
    lengths: Array  # how many moves each game has

    @property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.lengths) - self.lengths
        return starts

    @property
    def owners(self) -> Array:
        """For each move, its game's place in the batch."""
        return np.repeat(np.arange(len(self.numbers)), self.lengths)


class MoveTable:
    """Every move of a game in which a move is one throw of fair dice."""

    def __init__(self, game: Game) -> None:
        self.throws: list[Throw] = []
        states, firsts = [game.start], [0]
        for state in states:
            for branch, after in branches(game, state):
                orders = sorted(set(permutations(faces_in(branch.record.history))))
                assert len(orders) == branch.weight, "a state's throws must be equally likely"
                self.throws += (Throw(state, faces, branch.record.counts, after) for faces in orders)
                if not isinstance(after, Ending) and after not in states:
                    states.append(after)
            firsts.append(len(self.throws))
        places = {state: place for place, state in enumerate(states)}
        # One draw serves every state, since each state's throws are repeated to fill a row.
        self.width = math.lcm(*np.diff(firsts))
        self.drawn = np.concatenate([np.resize(np.arange(*span), self.width) for span in pairwise(firsts)])
        self.next = np.array([places.get(throw.after, ENDED) for throw in self.throws])

    def play(self, games: int, seed: int | None) -> Iterator[GameBatch]:
        rng = np.random.default_rng(seed)
        for done in range(0, games, BATCH):
            throws, lengths = self._batch(rng)
            numbers = range(done + 1, min(done + BATCH, games) + 1)
            lengths = lengths[: len(numbers)]
            yield GameBatch(numbers, throws[: lengths.sum()], lengths)

    def _batch(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a batch of whole games. They all move together, and each drops out as it ends."""
        playing, states = np.arange(BATCH), np.zeros(BATCH, int)
        rounds, lengths = [], np.zeros(BATCH, int)
        while len(playing):
            thrown = self.drawn[states * self.width + rng.integers(self.width, size=len(playing))]
            rounds.append((playing, thrown))
            lengths[playing] = len(rounds)
            states = self.next[thrown]
            going = np.flatnonzero(states != ENDED)
            playing, states = playing[going], states[going]
        starts, throws = np.cumsum(lengths) - lengths, np.empty(lengths.sum(), int)
        for move, (playing, thrown) in enumerate(rounds):
            throws[starts[playing] + move] = thrown
        return throws, lengths


def interleave(games: int, *parts: Part) -> str:
    """Return one text: the first game's pieces from each part, then the second game's, and so on."""
    sizes = np.array([np.broadcast_to(size, games) for _, size in parts])
    part_of = np.repeat(np.tile(np.arange(len(parts), dtype=np.int8), games), sizes.T.ravel())
    text = np.empty(len(part_of), object)
    for place, (pieces, _) in enumerate(parts):
        text[np.flatnonzero(part_of == place)] = pieces
    return "".join(text.tolist())


def drop_dead_games(games: int, seed: int | None, rolls: Counter[int], scores: Counter[int]) -> Iterator[str]:
    """Yield the text of each batch of games, and count their lengths in `rolls` and their totals in `scores`."""
    moves = MoveTable(built_in("drop-dead", {}))
    lines = np.array([", ".join(map(str, throw.faces)) + "\n" for throw in moves.throws], object)
    points = np.array([throw.counts.get("score", 0) for throw in moves.throws])
    for batch in moves.play(games, seed):
        totals = np.add.reduceat(points[batch.throws], batch.starts)
        rolls.update(dict(enumerate(np.bincount(batch.lengths).tolist())))
        scores.update(dict(enumerate(np.bincount(totals).tolist())))
        headings = [f"Game {number}\n" for number in batch.numbers]
        closes = np.array([f"game total: {total}\n\n" for total in range(totals.max() + 1)], object)
        yield interleave(
            len(totals), (headings, 1), (lines[batch.throws], batch.lengths), (closes[totals], 1)
        )


ACTIONS = {"ladder": "up ladder", "chute": "down chute", "stays": "stay"}


class TallyKey(NamedTuple):
    """An entry in the tally of a game of Chutes and Ladders."""

    name: str
    inner: int = 0  # a face or a square, if the name is a table's

    @property
    def opening(self) -> str:
        return f"          '{self.name}' => "

    @property
    def margin(self) -> str:
        return " " * len(self.opening)


class Tallies:
    """Games of Chutes and Ladders as text, each with a block of counts laid out as Perl's Data::Dumper does."""

    def __init__(self) -> None:
        game = built_in("chutes-and-ladders", {})
        assert game.board
        self.moves = MoveTable(game)
        keys = [
            (TallyKey("move"), TallyKey("spin", throw.faces[0]), _action(throw))
            for throw in self.moves.throws
        ]
        self.keys = sorted({key for three in keys for key in three})
        self.adds_to = np.array([[self.keys.index(key) for key in three] for three in keys])
        self.lines = np.array([_line(throw, game.board.squares) for throw in self.moves.throws], object)
        ends = [*self.keys, None]  # so place -1 is the outside of a block
        self.between = np.array([[_between(last, key) for key in ends] for last in ends], object)

    def text(self, batch: GameBatch, with_moves: bool) -> str:
        """Return what is printed for a batch of games: each one's moves if wanted, its tally and its closing line."""
        numbers = range(batch.lengths.max() + 1)
        blocks = self._blocks(batch, np.array([str(number or "") for number in numbers], object))
        closes = [
            f"Game = {number} , Moves = {moves}\n"
            for number, moves in zip(batch.numbers, batch.lengths.tolist(), strict=True)
        ]
        parts: list[Part] = [blocks, (closes, 1)]
        if with_moves:
            counts = np.array([f"mvcnt={number + 1:4}" for number in numbers], object)
            so_far = np.arange(len(batch.throws)) - batch.starts[batch.owners]
            lines = np.column_stack([counts[so_far], self.lines[batch.throws]]).ravel()
            parts.insert(0, (lines, 2 * batch.lengths))
        return interleave(len(closes), *parts)

    def _blocks(self, batch: GameBatch, numerals: Array) -> Part:
        """Return each game's tally as text: its counts above zero, and what stands between one count and the next."""
        games, width = len(batch.numbers), len(self.keys) + 1
        cells = self.adds_to[batch.throws] + width * batch.owners[:, None]
        counts = np.bincount(cells.ravel(), minlength=games * width).reshape(games, width)
        shown = counts > 0
        shown[:, -1] = True  # the block's end, which has no count
        keys = np.nonzero(shown)[1]
        pieces = np.column_stack([self.between[np.roll(keys, 1), keys], numerals[counts[shown]]])
        return pieces.ravel(), 2 * shown.sum(axis=1)


def _between(last: TallyKey | None, key: TallyKey | None) -> str:
    """Return the text between two counts of a block. None stands for its beginning or its end."""
    if last and key and last.name == key.name:
        return f",\n{key.margin}  '{key.inner}' => "
    close = f"\n{last.margin}}}" if last and last.inner else ""
    if key is None:
        return f"{close}\n        }};\n"
    table = f"{{\n{key.margin}  '{key.inner}' => " if key.inner else ""
    return f"{close}{',' if last else '$VAR1 = {'}\n{key.opening}{table}"


def _action(throw: Throw) -> TallyKey:
    for counter in throw.counts:
        kind, _, square = counter.partition("_")
        if kind in ACTIONS:
            return TallyKey(ACTIONS[kind], int(square or 0))
    return TallyKey("advance")


def _line(throw: Throw, goal: int) -> str:
    end = goal if isinstance(throw.after, Ending) else throw.after
    return f", spin={throw.faces[0]}, start={throw.state:2}, end={end:3} ({_action(throw).name})\n"
