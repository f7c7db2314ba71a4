"""A match in which tokens bump each other or swap places, as one game: the product of the seats' own games.

Each seat plays as it would alone, so its spins are read off its own game into a TokenTable. The joint rule then
needs only whole numbers and tuples, and compiles whatever the house rules are. To be solved, the same rule is
played on arrays, for every placing of the tokens at once.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from .._answers.solution import solve
from .._answers.strategy.best_play import BestPlay
from .._base.errors import GameError, NeverEnds, advising, argument, listing
from .._base.result import workings
from .._graph.chain import effects_table
from .._model.search import Legend, Limits
from .._model.tabulated import Tabulated
from .._rules.board import special_counter
from .._rules.die import Die
from .._rules.game import Game
from .._rules.move import Move, State
from .._rules.playthrough import Step
from .._rules.referee import Guide, branches
from .._rules.survey import simulation_size
from .expander import MOST_ENTRIES, NO_EDGE, EdgeTable, TableExpander
from .rule import MidTurn
from .settings import House, has_choices

HOME = -1  # a token that has finished
NOWHERE = -2  # no token's square
MARGIN = 4  # a match is refused at once if its estimated states are so many times the limit
LARGEST_GRID = 8_000_000  # states


class TokenState(NamedTuple):
    """One token's state. Alone, missed turns are counted at once; among others they are `owed`, and sat out."""

    square: int
    streak: int = 0
    respun: bool = False
    owed: int = 0

    @classmethod
    def of(cls, state: Any, owed: int = 0) -> "TokenState":
        square, streak, respun = state if isinstance(state, MidTurn) else MidTurn(state)
        return cls(square, streak, respun, owed)

    @property
    def state(self) -> int | MidTurn:
        return MidTurn(self.square, self.streak, self.respun) if self.streak or self.respun else self.square


class Spin(NamedTuple):
    """What one spin does in a match."""

    token: Any  # where it leaves the token: a TokenState, or None for a win, until those are numbered
    ends_turn: bool
    hits: int = NOWHERE  # the square from which it bumps
    swaps: bool = False


def spin_of(house: House, counts: Mapping[str, Any], after: Any) -> Spin:
    """Return what a move of the solo rule, other than the winning one, does in a match."""
    token, spun = TokenState.of(after, int(counts.get("missed", 0))), "spins" in counts
    bumps = house.bump and spun and "stays" not in counts
    swaps = house.board.special.get(token.square) == "swap" and special_counter(token.square) in counts
    return Spin(token, spun and not token.streak, token.square if bumps else NOWHERE, swaps)


class SeatSpins:
    """The chance of each Spin, from each state that one seat's token can come to."""

    def __init__(self, game: Game) -> None:
        self.game, self.policies = game, list[BestPlay]()
        self.house: House = cast(Any, workings(game)).house
        self.spins: dict[TokenState, dict[Spin, Fraction]] = {}

    def play_from(self, origin: TokenState) -> None:
        if origin in self.spins:
            return
        waiting, policy = [origin], self._policy(origin.state)
        while waiting:
            if (here := waiting.pop()) not in self.spins:
                self.spins[here] = self._spins(here, policy)
                waiting += [spin.token for spin in self.spins[here] if spin.token]

    def bumped(self, token: TokenState) -> TokenState:
        return TokenState(self.house.board.start, owed=token.owed) if self.house.bump else token

    def _policy(self, state: int | MidTurn) -> Guide | None:
        """Return best solo play from a state. A bump or a swap may lead to one that no earlier policy covers."""
        policy = next((known for known in self.policies if known.covers(state)), None)
        if policy or not has_choices(self.game):
            return policy
        try:
            policy = cast(BestPlay | None, workings(solve(replace(self.game, start=state))).strategy)
        except NeverEnds:
            return lambda _: 0
        self.policies += filter(None, [policy])
        return policy

    def _spins(self, here: TokenState, policy: Guide | None) -> dict[Spin, Fraction]:
        if here.owed:
            return {Spin(here._replace(owed=here.owed - 1), True): Fraction(1)}
        chances: dict[Spin, Fraction] = {}
        for branch, after in branches(self.game, here.state, policy):
            record = branch.record
            spin = Spin(None, True) if record.ending else spin_of(self.house, record.counts, after)
            chances[spin] = chances.get(spin, 0) + Fraction(branch.weight, branch.total)
        return chances


class TokenLookups(NamedTuple):
    """Tables by token, with a last entry for HOME. Put on another square, a token is `at[rows[token] + square]`."""

    squares: Any
    bumped: Any
    rows: Any
    at: Any


class TokenTable:
    """Every seat's TokenStates under one numbering, which indexes `spins`, `dice` and `squares`.

    They are numbered up the board, which is the order that a big game is solved fastest in. By seat, `at` has the
    token at the start, and `own` the range of its tokens.
    """

    def __init__(self, games: Sequence[Game]) -> None:
        seats = {game: SeatSpins(game) for game in dict.fromkeys(games)}
        self.swapping = any(seat.house.has("swap") for seat in seats.values())
        sizes = {(seat.house.board.squares, seat.house.board.win_on) for seat in seats.values()}
        if self.swapping and len(sizes) > 1:
            problem = "Seats that swap places must share their squares and win_on."
            raise GameError(f"{problem} Leave those out of " + argument("seats") + ".")
        _explore_seats(list(seats.values()), self.swapping)
        known = [(seat, token) for seat in seats.values() for token in sorted(seat.spins)]
        number = {token: place for place, token in enumerate(known)}
        self.at = tuple(number[seats[game], TokenState.of(game.start)] for game in games)
        firsts = [number[seats[game], min(seats[game].spins)] for game in games]
        self.own = [range(at, at + len(seats[game].spins)) for at, game in zip(firsts, games, strict=True)]
        self.spins = [
            tuple(spin._replace(token=number.get((seat, spin.token), HOME)) for spin in seat.spins[token])
            for seat, token in known
        ]
        # The faces of a token's die are places in its spins.
        self.dice = [Die(dict(enumerate(seat.spins[token].values()))) for seat, token in known]
        self.squares = [*(token.square for _, token in known), HOME]
        bumped = [*(number[seat, seat.bumped(token)] for seat, token in known), HOME]
        self.places = TokenLookups(
            self.squares, bumped, *(_swap_tables(number) if self.swapping else ([0], [0]))
        )

    def estimated_states(self) -> int:
        """Return roughly the fewest states that the match has: the ways to put the tokens on different squares."""
        spreads = sorted(map(self._spread, self.at))
        return len(spreads) * math.prod(max(spread - others, 1) for others, spread in enumerate(spreads))

    def _spread(self, token: int) -> int:
        """Return the most squares that a token may be on after any one number of spins, up to 30."""
        here, most = {token}, 1
        for _ in range(30):
            here = {spin.token for token in here for spin in self.spins[token]} - {HOME}
            most = max(most, len({self.squares[token] for token in here}))
        return most


def _explore_seats(seats: Sequence[SeatSpins], swapping: bool) -> None:
    """Fill in each seat's spins, from where its token begins and from wherever a bump or a swap may put it."""
    origins = [(seat, TokenState.of(seat.game.start)) for seat in seats]
    while origins:
        for seat, origin in origins:
            seat.play_from(origin)
        squares = sorted({token.square for seat in seats for token in seat.spins}) if swapping else []
        moved = [(seat, seat.bumped(token)) for seat in seats for token in seat.spins]
        for seat in seats:
            kinds = sorted({token._replace(square=0) for token in seat.spins})
            moved += [(seat, kind._replace(square=square)) for kind in kinds for square in squares]
        origins = [(seat, token) for seat, token in moved if token not in seat.spins]


def _swap_tables(number: dict[tuple[SeatSpins, TokenState], int]) -> tuple[list[int], list[int]]:
    """Return the `rows` and `at` of TokenLookups. A row has one seat's tokens that differ only in their square."""
    width, kinds = max(token.square for _, token in number) + 1, dict[Any, int]()
    rows = [kinds.setdefault((seat, token[1:]), len(kinds)) * width for seat, token in number]
    at = [HOME] * len(kinds) * width
    for place, (_, token) in enumerate(number):
        at[rows[place] + token.square] = place
    return [*rows, 0], at


def play(
    seat: int, before: Any, spin: Spin, places: TokenLookups, swapping: bool, until_all: bool, where: Any
) -> tuple[Any, ...]:
    """Play one seat's spin. Return the tokens, the next seat, whether a round ends, and whether the game does.

    It has no branch that depends on a token or on the spin, so that both may be arrays, with NumPy's `where`.
    """
    players, tokens = len(before), list(before)
    for other in range(players):
        token = before[other]
        tokens[other] = where(places.squares[token] == spin.hits, places.bumped[token], token)
    tokens[seat] = spin.token
    if swapping:
        mine = places.squares[spin.token]
        leader, furthest = seat, mine
        for later in range(1, players):
            square = places.squares[tokens[(seat + later) % players]]
            ahead = spin.swaps & (square > furthest)
            leader, furthest = where(ahead, (seat + later) % players, leader), where(ahead, square, furthest)
        for other in range(players):
            swapped = places.at[places.rows[tokens[other]] + mine]
            tokens[other] = where(leader == other, swapped, tokens[other])
        tokens[seat] = where(leader == seat, spin.token, places.at[places.rows[spin.token] + furthest])
    over, passing = spin.token == HOME, spin.ends_turn
    turn = seat + passing
    if until_all:
        for later in range(1, players):
            home = tokens[(seat + later) % players] == HOME
            over, passing = over & home, passing & home
            turn = turn + passing
    return tokens, turn % players, (turn >= players) | over, over


def _where(condition: bool, yes: int, no: int) -> int:
    return yes if condition else no


def meet(house: House, seat: int, squares: Sequence[int], step: Step) -> list[int]:
    """Return everyone's square after any bump or swap, from their `squares` after a solo step by `seat` (from 0)."""
    if step.next is None:
        return list(squares)
    spin, each = spin_of(house, step.counts, step.next), range(house.board.squares + 1)
    places = TokenLookups(each, [house.board.start] * len(each), [0] * len(each), each)
    return list(play(seat, squares, spin._replace(token=squares[seat]), places, True, False, _where)[0])


class ProductGrid:
    """Every state of the match, on an axis for each seat's tokens (and then HOME) and one for the seat to spin."""

    def __init__(self, tokens: TokenTable, until_all: bool) -> None:
        self.tokens, self.until_all = tokens, until_all
        self.axes = [[*own, HOME] for own in tokens.own]
        self.shape, self.width = (*map(len, self.axes), len(self.axes)), max(map(len, tokens.spins))
        self.size = math.prod(self.shape)

    def table(self) -> EdgeTable:
        """Return the edges of every state, by playing each seat's spins on whole arrays of tokens."""
        tokens, players = self.tokens, len(self.axes)
        spins, odds_of, fractions = self._spins()
        target, odds = (np.empty((*self.shape, self.width), np.int32) for _ in range(2))
        effect, start = np.empty_like(target, np.int8), int(self._row(tokens.at, 0))
        before = [axis[..., None].astype(np.int32) for axis in np.ix_(*self.axes)]
        places = TokenLookups(*(np.array(table, np.int32) for table in tokens.places))
        for seat, own in enumerate(np.ix_(*self.axes)):
            spin, odds[..., seat, :] = Spin(*(part[own] for part in spins)), odds_of[own]
            after, turn, closes, over = play(
                seat, before, spin, places, tokens.swapping, self.until_all, np.where
            )
            effect[..., seat, :] = closes + 2 * spin.ends_turn if self.until_all else closes
            target[..., seat, :] = self._row(after, turn)
            np.copyto(target[..., seat, :], self.size + seat, where=over)
            np.copyto(target[..., seat, :], start, where=odds_of[own] == NO_EDGE)
        endings = tuple(f"seat_{seat + 1}" for seat in range(players))
        counts = [[], [("rounds", 1)], [("turns", 1)], [("rounds", 1), ("turns", 1)]]
        legend = Legend(endings, fractions, effects_table(counts if self.until_all else counts[:2]))
        targets, chances, effects = (part.reshape(self.size, self.width) for part in (target, odds, effect))
        return EdgeTable(targets, chances, effects, start, self._state, legend)

    def _spins(self) -> tuple[list[Any], Any, list[Fraction]]:
        """Return each field of Spin by token and face, the index of each one's chance, and those chances."""
        fractions: dict[Fraction, int] = {}
        table = np.full((len(self.tokens.squares), self.width, 5), (HOME, 0, NOWHERE, 0, NO_EDGE), np.int32)
        for row, spins, die in zip(table, self.tokens.spins, self.tokens.dice, strict=False):
            odds = [fractions.setdefault(chance, len(fractions)) for chance in die.chances]
            row[: len(spins)] = np.column_stack([spins, odds])
        parts = [table[..., 0], table[..., 1] > 0, table[..., 2], table[..., 3] > 0]
        return parts, table[..., 4], list(fractions)

    def _row(self, tokens: Sequence[Any], seat: Any) -> Any:
        row: Any = 0
        for token, own in zip(tokens, self.tokens.own, strict=True):
            row = row * (len(own) + 1) + np.where(token == HOME, np.int32(len(own)), token - own.start)
        return row * len(tokens) + np.int32(seat)

    def _state(self, row: int) -> State:
        *places, seat = map(int, np.unravel_index(row, self.shape))
        return seat, tuple(axis[place] for axis, place in zip(self.axes, places, strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class PlayedFamily(Tabulated):
    """A match that is to be simulated. Its size spares a vain search for its Chain."""

    fewest: int

    def fewest_states(self) -> int:
        return self.fewest


@dataclass(frozen=True, eq=False, kw_only=True)
class GridFamily(Tabulated):
    """A match that is to be solved, from a table of all its states if that fits."""

    grid: ProductGrid

    def expander(self) -> TableExpander | None:
        entries = self.grid.size * self.grid.width
        fits = self.grid.size <= LARGEST_GRID and entries <= MOST_ENTRIES
        return TableExpander(entries, self.grid.table) if fits else None


def joint_game(seats: Sequence[Game], until_all: bool = False, limits: Limits | None = None) -> Game:
    """Return the match as one game, with outcomes `seat_N`.

    `until_all` plays on until the last token is home, and counts the `turns` as well as the `rounds`. `limits` are
    given if the game is to be solved. A simulation is quicker without its whole Chain.
    """
    table = TokenTable(seats)
    players, squares, spins, dice = len(seats), table.squares, table.spins, table.dice
    places, swapping = table.places, table.swapping

    def rule(state: tuple[int, tuple[int, ...]], move: Move) -> tuple[int, tuple[int, ...]] | None:
        seat, before = state
        token = before[seat]
        spin = spins[token][move.roll(dice[token])]
        tokens, turn, closes, over = play(seat, before, spin, places, swapping, until_all, _where)
        if closes:
            move.count("rounds")
        if until_all and spin.ends_turn:
            move.count("turns")
        return move.end("seat", key=seat + 1) if over else (turn, tuple(tokens))

    def describe(state: tuple[int, tuple[int, ...]]) -> str:
        seat, tokens = state
        told = listing(("home" if token == HOME else squares[token] for token in tokens), most=players)
        return f"squares {told} with seat {seat + 1} to spin"

    counters = ["rounds", "turns"] if until_all else ["rounds"]
    game = Game(rule, start=(0, table.at), counters=counters, name=seats[0].name, describe=describe)
    cuts = frozenset().union(*(workings(seat).cuts for seat in seats))
    fewest = table.estimated_states() // MARGIN
    if not limits:
        return replace(game, _workings=PlayedFamily(describe=describe, cuts=cuts, fewest=fewest))
    with advising(partial(simulation_size, game)):
        limits.check(fewest)
    return replace(
        game,
        _workings=GridFamily(finite=True, describe=describe, cuts=cuts, grid=ProductGrid(table, until_all)),
    )
