"""A board's transitions as arrays, made by playing the parts of its rule. Every fast form of a board starts here.

A spin has two halves: the SpinTable takes a token to a square, and the JumpTable says what that square does. The
first knows nothing of jumps, so it serves for every placing of them. SpecialSpins holds the few spins that a special
square has a say in, which are played whole.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._graph.chain import Effects
from .._rules.move import Move, Option, label
from .._runtime.kernel import Array
from . import rule
from .rule import Square
from .settings import House
from .squares import arrows

Jumps = Mapping[int, int]
Result = TypeVar("Result")


class Recorder(Move):
    """The Move that plays a part of the rule outside any game. It notes each count under the current `row`."""

    def __init__(self) -> None:
        self.counts: list[Any] = []  # row, name, key and amount, again and again
        self.choices: tuple[int, ...] = ()  # the places of the options to take, of which so many are `made`
        self.untried: list[tuple[int, ...]] = []
        self.row, self.made, self.about = 0, 0, ""  # `about` is that of the last choice

    def each_way(self, part: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        """Yield the part's result for each way to make its choices, by depth-first search. Each gets a new row."""
        self.untried = [()]
        while self.untried:
            self.choices, self.made = self.untried.pop(), 0
            yield part(*arguments, self)
            self.row += 1

    def count(self, name: str, amount: Any = 1, *, key: object = None) -> None:
        self.counts += self.row, name, key, amount

    def choose(
        self,
        options: Iterable[Option],
        about: str | None = None,
        *,
        seat: int | None = None,
        sees: object = None,
    ) -> Option:
        offered, self.made, self.about = tuple(options), self.made + 1, about or ""
        if self.made > len(self.choices):
            self.untried += [(*self.choices, other) for other in range(1, len(offered))]
            self.choices += (0,)
        return offered[self.choices[self.made - 1]]

    def effects(self, rows: int) -> Effects:
        """Return what was counted, as a table with so many rows."""
        effect, names, keys, amount = (self.counts[part::4] for part in range(4))
        places: dict[str, int] = {}
        counter = [places.setdefault(name, len(places)) for name in map(label, names, keys)]
        columns = np.array(effect, np.int32), np.array(counter, np.int32), np.array(amount, np.int64)
        return Effects(rows, tuple(places), *columns)


class SpinOutcome(NamedTuple):
    """Where one way through a spin leaves a token."""

    square: Square
    streak: int
    missed: int  # the turns that the player must then sit out
    keys: list[Square | None]  # of what was counted: the squares whose jumps or effects were obeyed


def outcomes(part: Callable[..., tuple[Square, int]], *arguments: object) -> Iterator[SpinOutcome]:
    """Yield each way in which `rule.spin`, or its last step `rule.heed`, can go."""
    move = Recorder()
    for square, streak in move.each_way(part, *arguments):
        counts, move.counts = move.counts, []
        missed = counts[counts.index("missed") + 2] if "missed" in counts else 0
        yield SpinOutcome(square, streak, missed, counts[2::4])


def optional_moves(house: House) -> dict[str, dict[str, str]]:
    """Return, for each kind of move that may be declined, a short name for the `about` of each such choice."""

    def about(part: Callable[..., bool], *arguments: object) -> str:
        part(*arguments, move := Recorder())
        return move.about

    kinds, board = {}, house.board
    if house.optional_ladders:
        kinds["ladder"] = {about(rule.climbs, house, *j): arrows([j]) for j in board.ladders.items()}
    if house.has("shortcut"):
        shortcuts = [(at, effect.amount) for at, effect in house.special.items() if effect.kind == "shortcut"]
        kinds["shortcut"] = {about(rule.takes_shortcut, *jump): arrows([jump]) for jump in shortcuts}
    if house.optional_again:
        kinds["spin"] = {about(rule.spins_again, house, at): str(at) for at in range(board.squares + 1)}
    return kinds


def streaks(house: House) -> int:
    """Return how many values a streak of extra spins can have."""
    if house.has("again"):
        return rule.fresh_streak(house) + 1
    return house.restart_after or 1 + bool(house.again_on)


def on_jumps(house: House, jumps: Jumps) -> House:
    """Return the House with other ladders and chutes. The jumps that special squares make stay."""
    board = house.board
    said = {square: board.jumps[square] for square in board.special if square in board.jumps}
    return replace(house, board=replace(board, jumps={**said, **jumps} if said else jumps))


class SpinTable:
    """Where each spin leaves a token, before its square does anything. Respins change no turn, and are left out.

    A *node* is a token about to spin, numbered `streak * squares + square`. Those with no streak begin a turn, and
    the one after the last is the `win`. A *spot* is a token that has just spun: a place in a table with a column for
    each square, and a row for each streak, first of tokens that stayed and then of tokens that landed.

    Unless the board is plain, `squares` includes the last one, and then a *bench* for each turn that can be missed:
    a made-up square on which a token spends that turn.
    """

    def __init__(self, house: House) -> None:
        self.house, self.streaks, self.benches = house, streaks(house), _benches(house)
        self.squares = house.board.squares + (not house.is_plain) + len(self.benches)
        self.win, row = self.squares * self.streaks, self.squares + 1
        squares = np.arange(self.squares, dtype=np.int32)
        squares[house.board.squares + 1 :] = 0  # the benches are filled in below
        spots = np.empty((self.streaks, self.squares, len(house.die.faces)), np.int32)
        for column, face in enumerate(house.die.faces):
            square, stays = rule.advance(house, squares, face)
            spot = np.where(stays, square, self.streaks * row + square)
            for streak in range(self.streaks):
                after = rule.streak_after(house, streak, face)
                spots[streak, :, column] = house.board.start if after == rule.RESTART else after * row + spot
        for (rests_on, turns), bench in self.benches.items():
            spots[:, bench] = self.benches.get((rests_on, turns - 1), rests_on)
        self.spots = spots.reshape(self.win, -1)  # in a row per node and a column per face

    def resting(self) -> Array:
        """Return the node of a token at rest, in a row per streak and a column per square."""
        nodes = np.arange(self.win, dtype=np.int32).reshape(self.streaks, self.squares)
        resting = np.column_stack([nodes, np.full(self.streaks, self.win, np.int32)])
        resting[:, self.house.board.win_on] = self.win
        return resting

    def after_spins(self, resting: Array, landed: Array) -> Array:
        """Return a value by node and face, from those by streak and square for staying and for landing."""
        return np.concatenate([resting, landed]).ravel()[self.spots]


def _benches(house: House) -> dict[tuple[int, int], int]:
    """Return the bench for each square and number of turns still to miss there."""
    ends = (end for at in house.special for end in outcomes(rule.heed, house, at, 0, house.die.faces[-1]))
    owing = sorted({(end.square, turns + 1) for end in ends for turns in range(end.missed)})
    return {token: place for place, token in enumerate(owing, house.board.squares + 1)}


class JumpTable:
    """What landing on each jump does. `origins`, `ends` and `option` have a row for each way to choose there."""

    def __init__(self, house: House) -> None:
        self.house, self.recorder = house, Recorder()
        move, found = self.recorder, list[int]()
        for square in rule.marked(house):
            for end in move.each_way(rule.obey, house, square):
                found += square, end, sum(move.choices)  # a landing has one choice at most
        self.origins, self.ends, self.option = np.array(found, np.int32).reshape(-1, 3).T
        # Whether the jump's end counts as a new landing.
        self.go_on = house.follow_jumps & (self.ends != self.origins)

    def steps(self, track: SpinTable) -> Array:
        """Return the square that each square sends a token to, if the player takes every first option."""
        steps, first = np.arange(track.squares + 1, dtype=np.int32), self.option == 0
        steps[self.origins[first]] = self.ends[first]
        return steps


def followed(house: House, steps: Array) -> Array:
    """Return where such steps leave a token in the end, by pointer doubling if jumps are followed."""
    for _ in range(house.board.squares.bit_length() * house.follow_jumps):
        steps = steps[steps]  # twice as many at a time
    return steps


class SpecialSpins:
    """The `spins` that leave or can reach a special square, by flat index, and the `spots` that each can end in."""

    def __init__(self, track: SpinTable, landings: JumpTable) -> None:
        house, row, faces = landings.house, track.squares + 1, track.house.die.faces
        special = np.zeros(row, bool)
        special[list(house.special)] = True
        lands = _leading_to(special, landings)[track.spots % row] & (track.spots >= track.streaks * row)
        self.spins = np.flatnonzero(lands | np.tile(special[:-1], track.streaks)[:, None])
        rows = []
        for spin in self.spins.tolist():
            streak, square = divmod(spin // len(faces), track.squares)
            ends = outcomes(rule.spin, house, square, streak, faces[spin % len(faces)])
            rows.append([then * row + track.benches.get((at, missed), at) for at, then, missed, _ in ends])
        width = max(map(len, rows))
        self.spots = np.array([(spots * width)[:width] for spots in rows])

    def correct(self, targets: Array, resting: Array, cost: Array) -> None:
        """Overwrite these spins in `targets`, for a player who goes to the node of least `cost`."""
        ends = resting.take(self.spots)
        targets.put(self.spins, ends[np.arange(len(ends)), cost[ends].argmin(axis=1)])


def _leading_to(squares: Array, landings: JumpTable) -> Array:
    """Return a mask of those squares, and of the others from which jumps can take a token to one."""
    leads = squares.copy()
    onward = leads if landings.house.follow_jumps else squares
    while not leads[origins := landings.origins[onward[landings.ends]]].all():
        leads[origins] = True
    return leads
