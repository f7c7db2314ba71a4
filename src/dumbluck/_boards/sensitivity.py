"""What each jump does to a board: its length with that one left out, for many jumps from one factorisation.

The chain is censored to its *forks*: the moments at which a token has landed on one of the jumps and has yet to
take it. A row of P holds the chance that the next thing seen is each fork, a win, or a stuck token. The same row
of R holds those chances times the turns on the way. Each fork has two rows: one takes the jump, and one stays
put, as if it were not there. Leaving a jump out swaps those rows, a change of low rank.

The usual formula for such a change (Woodbury's) subtracts, and loses every digit on a board that is hard to
finish. So forks are eliminated without subtraction, as in the GTH algorithm, by divide and conquer: eliminate half
of the jumps, work on the other half, and then the other way round. Each jump is left with a chain of its own forks.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._answers.solution import Solution, solve_model
from .._base.budget import tick
from .._base.errors import GameError, TooBig, argument
from .._base.parsing import whole
from .._base.result import Result, workings
from .._graph import reachability
from .._graph.chain import Chain, effects_table
from .._model.explore import explore
from .._rules.board import drawn_jumps, jump_counter, special_counter
from .._rules.game import Game
from .._runtime.kernel import Array
from .._runtime.thresholds import DENSE
from .._solve.absorbing import AbsorbingChain
from .._solve.linear.bicgstab import BiCGSTAB
from .game import board_of, check_between_turns, house_of, with_jumps
from .settings import has_choices
from .transitions import JumpTable, SpinTable, followed, streaks

WIN, STUCK = -2, -1  # the columns after the forks
TASK = "Taking jumps away"
BUDGET = 3e8  # edges, times the jumps worked out: some seconds
SLOWER = 100  # what a jump costs more where there is no factorisation to use again
FEWEST = 10  # jumps worked out, however big the board
FORKS = 120  # at a time, since their cost grows with the cube
LONGEST_STREAK = 20  # with a longer one, each jump has too many forks


@dataclass(frozen=True)
class JumpEffect:
    """One jump or special square. Lengths are in turns, and all but `finishes_without` are of the games that finish.

    The figures after `uses` are None for a jump that was not worked out. `mean_without` and `change` are also
    None if no game can finish without the jump. `change` is rounded to a multiple of `resolution`.
    A special square has its `effect`, and unless that is a jump, it ends where it starts.
    """

    name: str  # of its counter
    origin: int
    end: int
    uses: float
    met: float | None = None  # the chance of taking it at least once
    finishes_without: float | None = None
    mean_without: float | None = None
    change: float | None = None  # in the mean, when the jump is taken away
    resolution: float | None = None
    effect: str | None = None

    @property
    def surprising(self) -> bool:
        """A ladder that lengthens the game, or a chute that shortens it."""
        return (self.change or 0) * (self.end - self.origin) < 0


@dataclass(frozen=True, eq=False)
class JumpEffects(Result[None]):
    """Every jump's `JumpEffect`, in order of square. `effects[28]` is that of the jump from square 28."""

    game: Game
    mean: float
    finishes: float
    jumps: tuple[JumpEffect, ...]

    def __getitem__(self, square: int) -> JumpEffect:
        for jump in self.jumps:
            if jump.origin == square:
                return jump
        raise GameError(f"No jump starts on square {square}. `.jumps` has them all.")

    def __iter__(self) -> Iterator[JumpEffect]:
        return iter(self.jumps)

    def __len__(self) -> int:
        return len(self.jumps)

    def __repr__(self) -> str:
        return f"<JumpEffects of {self.game.name!r}: {len(self):,} jumps>"


class LeaveOneOut(NamedTuple):
    """What one jump does. Means are of the games that finish."""

    met: float
    mean: float
    mean_without: float | None
    finishes_without: float


def jump_effects(solution: Solution, most: int | None) -> JumpEffects:
    """Return what each jump does. Only the `most` busiest are left out in turn: by default all, but on a huge board."""
    game = solution.game
    house, board = house_of(game), board_of(game)
    check_between_turns(game)
    if workings(solution).conditions:
        raise GameError("What a jump does is worked out over all games. Leave out " + argument("given") + ".")
    effects = {}
    for at in sorted({*board.jumps, *board.special}):
        end = board.jumps.get(at, at)
        name = jump_counter(at, end) if at in board.jumps else special_counter(at)
        effects[at] = JumpEffect(name, at, end, workings(solution).mean(name), effect=board.special.get(at))
    # Where the player chooses, the best choices change with the board, and no update is exact.
    afresh = has_choices(game) or not house.is_plain or streaks(house) > LONGEST_STREAK
    slow = afresh or isinstance(workings(solution).absorbing.solver.method, BiCGSTAB)
    cost = len(workings(solution).chain.source) * streaks(house) * (SLOWER if slow else 1)
    most = max(int(BUDGET / cost), FEWEST) if most is None else whole(most, "most", 0)
    busiest = sorted(sorted(effects, key=lambda origin: -effects[origin].uses)[:most])
    accuracy = 1e-12 if workings(solution).chain.size <= DENSE and not afresh else 1e-9
    with np.errstate(over="ignore", invalid="ignore"):
        chosen = [effects[origin] for origin in busiest]
        found = _solved_again(solution, chosen) if afresh else _leave_each_out(SpinTable(house), busiest)
        for origin, left in zip(busiest, found, strict=True):
            effects[origin] = _with_change(effects[origin], left, accuracy)
    return JumpEffects(game, solution["turns"].mean(), solution.finishes, tuple(effects.values()))


def _with_change(effect: JumpEffect, left: LeaveOneOut, accuracy: float) -> JumpEffect:
    effect = replace(effect, met=left.met, finishes_without=left.finishes_without)
    if left.mean_without is None:
        return effect
    if not math.isfinite(left.mean_without):
        raise TooBig(f"Without {effect.name}, the game's length does not fit in a floating-point number.")
    # A difference has only the digits that both of its terms have.
    power = math.ceil(math.log10(accuracy * max(left.mean, left.mean_without)))
    change = round(left.mean_without - left.mean, -power) + 0.0
    return replace(effect, mean_without=left.mean_without, change=change, resolution=10.0**power)


def _solved_again(solution: Solution, effects: Sequence[JumpEffect]) -> Iterator[LeaveOneOut]:
    """Yield what each jump does, by solving the board afresh without it."""
    jumps, mean = drawn_jumps(board_of(solution.game)), solution["turns"].mean()
    for done, effect in enumerate(effects):
        tick(TASK, done, len(effects))
        met = solution.probability(f"{effect.name} >= 1") / solution.finishes
        others = {at: end for at, end in jumps.items() if at != effect.origin}
        without = with_jumps(solution.game, others, without=effect.origin)
        yield LeaveOneOut(min(met, 1.0), mean, *_length(without))


def _length(game: Game) -> tuple[float | None, float]:
    """Return the mean length of the games that finish, and their share."""
    explored = explore(game)
    if not (explored.target >= explored.size).any():
        return None, 0.0
    solution = solve_model(game, explored)
    return solution["turns"].mean(), solution.finishes


class CensoredChain(NamedTuple):
    """P and R, with a column for each fork. Row 0 is the start; rows 2f + 1 and 2f + 2 take and skip jump f."""

    chance: Array
    turns: Array

    @property
    def size(self) -> int:
        return len(self.chance) // 2

    def only(self, first: int, stop: int, skipping: bool = False) -> "CensoredChain":
        """Return the chain with all other forks eliminated. Their jumps are taken, or with `skipping` are not."""
        order = np.r_[:first, stop : self.size, first:stop]
        rows = np.append(0, np.column_stack([2 * order + 1, 2 * order + 2]))
        chance, turns = (table[np.ix_(rows, np.r_[order, WIN, STUCK])] for table in self)
        for _ in range(self.size - (stop - first)):
            onward, taking = _leaving(chance[1 + skipping], turns[1 + skipping])
            chance[2], turns[2] = chance[0], turns[0]  # the start moves down, over the eliminated rows
            chance, turns = chance[2:], turns[2:]
            turns = turns[:, 1:] + turns[:, :1] * onward + chance[:, :1] * taking
            chance = chance[:, 1:] + chance[:, :1] * onward
        return CensoredChain(chance, turns)

    def wins(self, skipping: bool = False) -> tuple[float, float | None]:
        """Return the chance of finishing, and the mean length of the games that do."""
        chance, turns = (table[0] for table in self.only(0, 0, skipping))
        mean = float(turns[WIN] / chance[WIN]) if chance[WIN] else None
        return float(chance[WIN] / chance.sum()), mean

    def met(self) -> float:
        """Return the share of finished games that come to a fork."""
        chance = self.chance.copy()
        chance[0, WIN] = 0
        meeting = CensoredChain(chance, self.turns).only(0, 0).chance[0, WIN]
        return float(meeting / (meeting + self.chance[0, WIN]))


def _leaving(chance: Array, turns: Array) -> tuple[Array, Array]:
    """Return the first fork's rows of P and R with its loop to itself eliminated."""
    leaving, onward = chance[1:].sum(), np.zeros(len(chance) - 1)
    if not leaving:
        onward[STUCK] = 1
        return onward, np.zeros(len(onward))
    onward = chance[1:] / leaving
    return onward, (turns[1:] + onward * turns[0]) / leaving


def _leave_each_out(track: SpinTable, origins: Sequence[int]) -> Iterator[LeaveOneOut]:
    """Yield what each of the jumps from these squares does. The board must be plain, and offer no choices."""
    landings, size = JumpTable(track.house), FORKS // track.streaks
    for first in range(0, len(origins), size):
        for own in _each(_censored_chain(track, landings, origins[first : first + size]), track.streaks):
            finishes, without = own.wins(skipping=True)
            yield LeaveOneOut(own.met(), own.wins()[1] or 0.0, without, finishes)


def _each(forks: CensoredChain, per_jump: int) -> Iterator[CensoredChain]:
    """Yield each jump's own chain, by halving. A jump has `per_jump` forks, one for each streak."""
    if half := forks.size // per_jump // 2 * per_jump:
        yield from _each(forks.only(0, half), per_jump)
        yield from _each(forks.only(half, forks.size), per_jump)
    else:
        yield forks


def _censored_chain(track: SpinTable, landings: JumpTable, watched: Sequence[int]) -> CensoredChain:
    """Return the chain censored to the forks of the `watched` jumps, by making each of those an ending."""
    count, squares = len(watched) * track.streaks, list(watched)
    # In the Chain, each fork is an ending, and the win comes after them.
    resting = track.resting()
    resting[:, -1] += count
    forks, steps = resting.copy(), landings.steps(track)
    forks[:, squares] = track.win + np.arange(count).reshape(-1, track.streaks).T
    ends, steps[squares] = steps[squares], squares
    # Only where jumps are followed does a jump that ends on a watched square come to its fork.
    landed = (forks if track.house.follow_jumps else resting)[:, followed(track.house, steps)]
    landed[:, squares] = forks[:, squares]
    taken = (landed if track.house.follow_jumps else resting)[:, ends]
    rows = np.append(track.house.at, np.stack([taken, resting[:, squares]]).T)
    return _absorption(_chain(track, track.after_spins(resting, landed), count + 1), track.squares, rows)


def _chain(track: SpinTable, targets: Array, endings: int) -> Chain:
    source, face = np.divmod(np.arange(targets.size, dtype=np.int32), targets.shape[1])
    edges = (source, targets.astype(np.int32).ravel(), face, np.zeros_like(face))
    return Chain(range(track.win), (None,) * endings, *edges, track.house.die.chances, effects_table([()]))


def _absorption(chain: Chain, turn_starts: int, rows: Array) -> CensoredChain:
    """Return P and R from each node in `rows`, by two linear solves for each ending."""
    columns = len(chain.endings) + 1
    can_finish = reachability.can_end(chain, chain.real_endings)
    begins_turn = np.flatnonzero(can_finish[: chain.size]) < turn_starts
    live = chain.with_nodes(can_finish)
    rows = np.where(can_finish[rows], np.cumsum(can_finish)[rows] - 1, live.size + columns - 1)
    solver, last = AbsorbingChain(live).solver, np.flatnonzero(live.target >= live.size)
    forks = CensoredChain(np.zeros((len(rows), columns)), np.zeros((len(rows), columns)))
    for column in range(columns):
        edges = last[live.target[last] == live.size + column]
        chance = solver.ahead(np.bincount(live.source[edges], live.chance[edges], live.size).astype(float))
        forks.chance[:, column] = np.append(chance, np.eye(1, columns, column))[rows]
        forks.turns[:, column] = np.append(solver.ahead(chance * begins_turn), np.zeros(columns))[rows]
        tick(TASK, column, columns)
    return forks
