"""Playing a Chain from a lookup table, which has a row for each state and a run of moves in each column.

Where chances are simple fractions, a random byte picks a column outright. Of 256 columns, 216 hold three spins of a
d6, 36 hold two, and 4 hold none and so draw again: exact, with no division and no rejection loop. Other chances use
Walker's alias method on the most likely runs, with 64 random bits for each lookup. The table knows nothing of
counters, so a seed plays the same games whichever are tallied.

Many games advance in step, each in a *lane*, so that no lookup waits for the one before it. A game is one 64-bit
word: its row of the table in the low bits, and a field for each counter above. Adding a table's entry to the word
moves the game and counts for it at once. A finished game idles on its ending's row until the next *sweep*, which
writes it out and starts another in its lane.

The top bit of each field is a guard. Fields are wide enough that they cannot pass it and wrap between two sweeps,
and a game that sets one has its counts moved into full-size integers.

Each lane has its own xoshiro256++ generator (Blackman and Vigna, 2021), in a loop that vectorises.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from .._graph.chain import Chain, row_starts, spans
from .._runtime.kernel import Array, compiled
from .engine import Engine, Rows, Tally, histogram, tally_of
from .inverse_transform import endings_of

ROOMY = 2**20  # cells that a table may take to play several moves at once
MOST_CELLS = 2**24
LONGEST_RUN = 10


class Runs(NamedTuple):
    """Runs of moves, each with its share of its row."""

    origin: Array
    end: Array
    share: Array
    effects: Array  # a row per run, padded with the number after the last effect

    def where(self, index: Array) -> "Runs":
        return Runs(*(column[index] for column in self))


@dataclass(frozen=True, eq=False)
class RunTable:
    """A row of `width` cells for each node. A cell is a run of moves, which one lookup plays."""

    width: int
    runs: Runs  # one per cell, rows of endings included
    threshold: Array | None = None  # for the alias method: draws from here up take `alias` instead
    alias: Array | None = None


def build_table(chain: Chain) -> RunTable | None:
    """Return a chain's lookup table, or None if it would take too much memory."""
    rows, widest = chain.size + len(chain.endings) + 1, int(np.diff(chain.first).max())
    denominator = math.lcm(
        *{chain.fractions[odds].denominator for odds in np.flatnonzero(np.bincount(chain.odds)).tolist()}
    )
    roomy = 1 << max(ROOMY // rows, 1).bit_length() - 1
    width = max(min(roomy, 256), 1 << (denominator - 1).bit_length())
    if width <= 256 and rows * width <= MOST_CELLS:
        return _even_table(chain, rows, width)
    width = max(min(roomy // 4, 1024 if rows <= 16 else 256), 1 << (widest - 1).bit_length(), 2)
    return _alias_table(chain, rows, width) if rows * width <= MOST_CELLS else None


def _empty_runs(rows: int, share: float) -> Runs:
    nodes = np.arange(rows, dtype=np.int32)
    return Runs(nodes, nodes, np.full(rows, share), np.zeros((rows, 0), np.int32))


def _extend(chain: Chain, runs: Runs, given: Array, weight: Array, kept: Array) -> Runs:
    """Play one more move: each run hands `given` times `weight` to each onward edge, and keeps `kept`."""
    growing = np.flatnonzero(given)
    first, degree = chain.first[runs.end[growing]], np.diff(chain.first)[runs.end[growing]]
    parent, edge, staying = np.repeat(growing, degree), spans(first, degree), np.flatnonzero(kept)
    old = np.append(staying, parent)
    effect = np.append(np.full(len(staying), chain.effects.size, np.int32), chain.effect[edge])
    return Runs(
        runs.origin[old],
        np.append(runs.end[staying], chain.target[edge]),
        np.append(kept[staying], given[parent] * weight[edge]),
        np.column_stack([runs.effects[old], effect]),
    )


def _even_table(chain: Chain, rows: int, width: int) -> RunTable:
    """Return a table whose columns are equally likely, with each run in as many as its chance earns."""
    denominators = np.array([min(fraction.denominator, width) for fraction in chain.fractions])
    sides = np.full(rows, width + 1)  # an ending has no move to share its columns among
    sides[: chain.size] = np.lcm.reduceat(denominators[chain.odds], chain.first[:-1])
    ways = np.rint(chain.chance * sides[chain.source]).astype(np.int64)
    runs = _empty_runs(rows, width)
    for _ in range(LONGEST_RUN):
        given, kept = np.divmod(runs.share, sides[runs.end])
        if not given.any():
            break
        runs = _extend(chain, runs, given, ways, kept)
    order = np.argsort(runs.origin, kind="stable")
    return RunTable(width, runs.where(np.repeat(order, runs.share[order])))


def _alias_table(chain: Chain, rows: int, width: int) -> RunTable:
    """Return an alias table, whose runs are made by extending the likeliest for as long as the row has room."""
    extra = np.append(np.diff(chain.first) - 1, np.full(rows - chain.size, width))  # columns that a move adds
    runs = _empty_runs(rows, 1.0)
    for _ in range(LONGEST_RUN):
        runs = runs.where(np.lexsort((-runs.share, runs.origin)))
        first = row_starts(runs.origin, rows)
        room, playing = (width - np.diff(first))[runs.origin], runs.share * (runs.end < chain.size)
        likely = playing > np.maximum.reduceat(playing, first[:-1])[runs.origin] / 3
        cost = np.append(0, np.cumsum(extra[runs.end] * likely))
        grows = likely & (cost[1:] - cost[first[runs.origin]] <= room)
        if not grows.any():
            break
        runs = _extend(chain, runs, runs.share * grows, chain.chance, runs.share * ~grows)
    runs = runs.where(np.argsort(runs.origin, kind="stable"))
    first, column = row_starts(runs.origin, rows), np.arange(width)
    cells = np.minimum(first[:-1, None] + column, first[1:, None] - 1)
    weight = np.where(column < np.diff(first)[:, None], runs.share[cells] * width, 0.0)
    return RunTable(width, runs.where(cells.ravel()), *compiled(_vose)(weight))


def _vose(weight: Array) -> tuple[Array, Array]:
    """Return each cell's threshold and alias, by Vose's method. `weight[row, column]` has a mean of 1 in each row."""
    rows, width = weight.shape
    threshold, alias = np.zeros(rows * width, np.uint64), np.arange(rows * width)
    stack = np.empty(width, np.int64)  # light columns from the bottom, heavy ones from the top
    for row in range(rows):
        light, heavy = 0, width
        for column in range(width):
            if weight[row, column] < 1:
                stack[light] = column
                light += 1
            else:
                heavy -= 1
                stack[heavy] = column
        while light > 0 and heavy < width:
            taker, giver = stack[light - 1], stack[heavy]
            threshold[row * width + taker] = np.uint64(weight[row, taker] * 2.0**64)
            alias[row * width + taker] = row * width + giver
            weight[row, giver] = max(weight[row, giver] + weight[row, taker] - 1, 0.0)
            if weight[row, giver] < 1:
                stack[light - 1] = giver
                heavy += 1
            else:
                light -= 1
    return threshold, alias


LANES = 128
U = np.uint64


def play_lanes(
    table: Array, shape: Array, shifts: Array, masks: Array, seeds: Array, out: Array
) -> tuple[Array, Array]:
    """Fill `out`, but for its last LANES entries, with finished games.

    `shape` is: the row mask, the first ending's row, the idle row, the guards, log2 of the table's width,
    the lookups between sweeps, and whether it is an alias table. Gives the places in `out` of the games that
    outgrew a field, and what to add to each of their fields.
    """
    rows, parked, idle, guards, bits = shape[0], shape[1], shape[2], shape[3], shape[4]
    steps, aliased, games = np.int64(shape[5]), shape[6] != 0, len(out) - LANES
    columns = ((U(1) << min(bits, U(8))) - U(1)) * U(0x0101010101010101) if not aliased else ~U(0)
    state, word = np.empty(5 * LANES, np.uint64), np.zeros(LANES, np.uint64)
    state[: 4 * LANES] = seeds
    draws = state[4 * LANES :]
    draw_bytes = draws.view(np.uint8)
    carry, carrying = np.zeros((LANES, len(shifts)), np.int64), np.zeros(LANES, np.bool_)
    long_places, long_counts = np.empty(games, np.int64), np.empty((games, len(shifts)), np.int64)
    started, finished, carriers, longs, used = min(games, LANES), 0, 0, 0, 8
    word[started:] = idle

    while finished < games:
        for _ in range(steps if aliased else steps // 2):
            if used == 8:
                used = 0
                for lane in range(LANES):
                    a, b, c, d = (
                        state[lane],
                        state[LANES + lane],
                        state[2 * LANES + lane],
                        state[3 * LANES + lane],
                    )
                    state[4 * LANES + lane] = (((a + d) << U(23) | (a + d) >> U(41)) + a) & columns
                    c ^= a
                    d ^= b
                    state[lane], state[LANES + lane] = a ^ d, b ^ c
                    state[2 * LANES + lane], state[3 * LANES + lane] = (
                        c ^ (b << U(17)),
                        d << U(45) | d >> U(19),
                    )
            if aliased:
                for lane in range(LANES):
                    game, draw = word[lane], draws[lane]
                    cell = U(3) * ((game & rows) + (draw >> (U(64) - bits)))
                    word[lane] = game + table[cell + U(1) + U((draw << bits) >= table[cell])]
                used = 8
            else:
                first = U(used * LANES)
                for lane in range(LANES):
                    game = word[lane]
                    game += table[(game & rows) + draw_bytes[first + U(lane)]]
                    word[lane] = game + table[(game & rows) + draw_bytes[first + U(LANES + lane)]]
                used += 2

        seen = U(0)
        if carriers == 0 and started + LANES <= games:
            place = U(finished)
            for lane in range(LANES):  # no branches: which games have ended cannot be predicted
                game = word[lane]
                done = U((game & rows) >= parked)
                out[place] = game
                place += done
                word[lane] = game & (done - U(1))
                seen |= game
            started += int(np.int64(place)) - finished
            finished = int(np.int64(place))
        else:
            for lane in range(LANES):
                game = word[lane]
                seen |= game
                if parked <= (game & rows) < idle:
                    if carrying[lane]:
                        long_places[longs], carrying[lane] = finished, False
                        for field in range(len(shifts)):
                            long_counts[longs, field], carry[lane, field] = carry[lane, field], 0
                        longs, carriers = longs + 1, carriers - 1
                    out[finished], word[lane] = game, U(0) if started < games else idle
                    started, finished = min(started + 1, games), finished + 1

        if seen & guards:
            for lane in range(LANES):
                if word[lane] & guards:
                    for field in range(len(shifts)):
                        carry[lane, field] += np.int64(word[lane] >> shifts[field] & masks[field])
                    carriers += not carrying[lane]
                    word[lane], carrying[lane] = word[lane] & rows, True
    return long_places[:longs].copy(), long_counts[:longs].copy()


def count_field(words: Array, shift: np.uint64, mask: np.uint64) -> Array:
    """Return how many words have each value in one field."""
    # Four tallies take turns, or a run of equal values would each wait for the last one's store.
    tallies = np.zeros(4 * (np.int64(mask) + 1), np.uint32)
    for start in range(len(words) // 4):
        for turn in range(4):
            tallies[U(4) * (words[U(4 * start + turn)] >> shift & mask) + U(turn)] += np.uint32(1)
    for place in range(len(words) // 4 * 4, len(words)):
        tallies[U(4) * (words[place] >> shift & mask)] += np.uint32(1)
    counts = np.empty(np.int64(mask) + 1, np.int64)
    for value in range(len(counts)):
        counts[value] = (
            tallies[4 * value] + tallies[4 * value + 1] + tallies[4 * value + 2] + tallies[4 * value + 3]
        )
    return counts


LARGEST_AMOUNT = 2**24  # what one move may add: sixteen lookups of ten moves must fit beside the row
NARROWEST, WIDEST = 10, 14  # bits in a field, unless it needs more: wide enough, and still quick to tally

Side = tuple[str, int]  # a counter's gains (1) or its losses (-1), since a field can only rise


@dataclass(frozen=True, eq=False)
class WordLayout:
    """As many counters as fit in one word. Counters that are always equal share a field."""

    names: list[list[Side]]
    shifts: Array
    masks: Array
    entries: Array

    def field(self, words: Array, place: int) -> Array:
        values: Array = (words >> self.shifts[place] & self.masks[place]).astype(np.int64)
        return values


class TableEngine(Engine):
    """Plays from a RunTable. Counters that do not fit in one word are tallied by playing the same games again."""

    steps = 1

    def __init__(self, chain: Chain, table: RunTable, moves: float) -> None:
        self.chain, self.table = chain, table
        self.chunk = max(2 ** min(19, int(25 - math.log2(moves))), LANES)
        self.row_bits = (len(table.runs.end) - 1).bit_length()
        # Sweeping often wastes sweeps, and sweeping seldom leaves finished games idle.
        self.lookups = min(max(round(math.sqrt(moves) / 2), 1), 8) * (2 if table.alias is None else 1)
        self.layouts: dict[tuple[str, ...], list[WordLayout]] = {}

    def rows(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Rows:
        # Games come out in the order that they finish, short ones first.
        order = np.random.default_rng(seed).permutation(games)
        counts = dict.fromkeys(counters, np.zeros(games, np.int64))
        for layout in self._layouts(counters):
            words, places, carried = self._play(layout, seed, games)
            for field, names in enumerate(layout.names):
                values = layout.field(words, field)
                values[places] += carried[:, field]
                values = values[order]
                counts |= {name: counts[name] + sign * values for name, sign in names}
        node = (words[order] & np.uint64(2**self.row_bits - 1)).astype(np.int64) // self.table.width
        return Rows(counts, endings_of(self.chain, node), self.chain.endings, self.chain.effects.fractional)

    def tally(self, seed: np.random.SeedSequence, games: int, counters: Sequence[str]) -> Tally:
        """Count the games straight from their words, where every field allows, which spares unpacking them."""
        layouts = self._layouts(counters)
        if self.chain.leaks or not all(map(self._is_plain, layouts)):
            return tally_of(self.rows(seed, games, counters))
        counts = {name: Counter[Any]({0: games}) for name in counters}
        for layout in layouts:
            words, places, carried = self._play(layout, seed, games)
            for field, names in enumerate(layout.names):
                found = _counted(words, layout.shifts[field], layout.masks[field])
                if len(places):
                    rest = layout.field(words[places], field)
                    found = found - histogram(rest) + histogram(rest + carried[:, field])
                counts |= {name: found for name, _ in names}
        return Tally(games, self._outcomes(words), counts)

    def _is_plain(self, layout: WordLayout) -> bool:
        """Return whether each field can be tallied as it stands."""
        sides = (side for names in layout.names for side in names)
        whole = all(sign > 0 and name not in self.chain.effects.fractional for name, sign in sides)
        return whole and bool(layout.masks.max(initial=0) < 2**WIDEST)

    def _outcomes(self, words: Array) -> Counter[str | None]:
        endings, size = self.chain.endings, self.chain.size
        if len(endings) == 1:
            return Counter({endings[0]: len(words)})
        mask = 2 ** len(endings).bit_length() - 1  # these bits of the row tell the endings apart
        mask &= 2**self.row_bits // self.table.width - 1
        found = _counted(words, np.uint64(self.table.width.bit_length() - 1), np.uint64(mask))
        return +Counter({name: found[size + place & mask] for place, name in enumerate(endings)})

    def _play(
        self, layout: WordLayout, seed: np.random.SeedSequence, games: int
    ) -> tuple[Array, Array, Array]:
        """Return the finished games' words, the places of those that outgrew a field, and what those carried."""
        size, width = self.chain.size, self.table.width
        guards = int(np.bitwise_or.reduce((layout.masks // np.uint64(2) + np.uint64(1)) << layout.shifts))
        parked, idle = size * width, (size + len(self.chain.endings)) * width
        aliased = self.table.alias is not None
        shape = [2**self.row_bits - 1, parked, idle, guards, width.bit_length() - 1, self.lookups, aliased]
        seeds, out = seed.generate_state(4 * LANES, np.uint64), np.empty(games + LANES, np.uint64)
        places, carried = compiled(play_lanes)(
            layout.entries, np.array(shape, np.uint64), layout.shifts, layout.masks, seeds, out
        )
        return out[:games], places, carried

    def _layouts(self, counters: Sequence[str]) -> list[WordLayout]:
        key = tuple(counters)
        if key not in self.layouts:
            self.layouts[key] = [self._layout(fields) for fields in self._words(counters)]
        return self.layouts[key]

    def _words(self, counters: Sequence[str]) -> Iterator[list[tuple[list[Side], Array, int]]]:
        """Yield the counters in groups that fit a word: their names, what each cell adds, and the bits needed."""
        alike: dict[bytes, list[Side]] = {}
        for name, sign in product(counters, (1, -1)):
            if (column := np.maximum(sign * self.chain.effects.column(name), 0)).any():
                alike.setdefault(column.tobytes(), []).append((name, sign))
        fields: list[tuple[list[Side], Array, int]] = []
        for key, names in alike.items():
            added = np.append(np.frombuffer(key, np.int64), 0)[self.table.runs.effects].sum(axis=1)
            bits = max((int(added.max()) * self.lookups).bit_length() + 1, NARROWEST)
            if self.row_bits + bits + sum(field[2] for field in fields) > 64:
                yield fields
                fields = []
            fields.append((names, added, bits))
        yield fields

    def _layout(self, fields: list[tuple[list[Side], Array, int]]) -> WordLayout:
        """Return the word that has these fields, widened into any spare bits, and what each cell adds to it."""
        table, needed = self.table, [bits for _, _, bits in fields]
        spare = (64 - self.row_bits - sum(needed)) // max(len(fields), 1)
        widths = np.array([max(bits, min(bits + spare, WIDEST)) for bits in needed], np.uint64)
        shifts = np.cumsum(widths) - widths + np.uint64(self.row_bits)
        entries = ((table.runs.end - table.runs.origin).astype(np.int64) * table.width).view(np.uint64)
        for (_, added, _), shift in zip(fields, shifts, strict=True):
            entries += added.view(np.uint64) << shift
        if table.threshold is not None:
            entries = np.column_stack([table.threshold, entries, entries[table.alias]]).ravel()
        return WordLayout(
            [names for names, _, _ in fields], shifts, (np.uint64(1) << widths) - np.uint64(1), entries
        )


def _counted(words: Array, shift: np.uint64, mask: np.uint64) -> Counter[int]:
    counts = compiled(count_field)(words, shift, mask)
    seen = np.flatnonzero(counts)
    return Counter(dict(zip(seen.tolist(), counts[seen].tolist(), strict=True)))
