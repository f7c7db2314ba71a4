"""The compiled explorer's driver: a breadth-first search that plays every branch of every state, and writes the
edges.
"""

from collections.abc import Iterator

import numpy as np

from ..._jit.drivers.chances import Chances
from ..._jit.drivers.hash_table import HashTable, RaggedHashTable, grown
from ..._jit.drivers.move import checking_overflow, play
from ..._jit.drivers.stepping import SteppingMove
from ..._jit.ir.builder import GOLDEN
from ..._jit.ir.shared import Shared
from ..._jit.stdlib.primitives import unsigned
from ..._rules.referee import MOST_ROLLS
from ..._runtime.kernel import Array
from ..model import CHANCE, SOLO

BUCKET_BITS = 16
OPENING = 1  # the root of a move's tree
AHEAD = 64  # branches that are played before their states are looked up
WORDS_A_BRANCH = 8  # of records, that count as that much work
SLAB = 2**24  # words for edges; memory comes cheaper in big pieces, and goes back to the system


class MoveTree(Shared):
    """The game tree of the present move, as far as it is known. Its parts are numbered from 1, as they are met.

    Under the opening, and under each option, are the different *ways* that the dice go on from there. A way ends the
    move, or else it is a decision and has options under it. A decision's `target` is its owner until it is resolved.
    Every array but `buckets` is indexed by part: `first`, `last` and `next` link a part's children.
    """

    COLUMNS = ("target", "effect", "weight", "total", "parent", "first", "last", "next", "chained", "is_way")

    def __init__(self) -> None:
        self.size, self.buckets = OPENING, np.zeros(2**BUCKET_BITS, np.int32)
        self.weight, self.total = (np.zeros(OPENING + 1, np.int64) for _ in range(2))
        self.target, self.effect, self.is_way = (np.zeros(OPENING + 1, np.int32) for _ in range(3))
        self.parent, self.first, self.last, self.next = (np.zeros(OPENING + 1, np.int32) for _ in range(4))
        self.chained = np.zeros(OPENING + 1, np.int32)  # to another way in the same bucket

    def reserve(self, more: int) -> None:
        for name in self.COLUMNS:
            setattr(self, name, grown(getattr(self, name), self.size + 1, more))

    # The rest is compiled.

    def add(self, parent: int, weight: int = 1, total: int = 1) -> int:
        self.size = part = self.size + 1
        self.parent[part], self.first[part], self.next[part] = parent, 0, 0
        self.weight[part], self.total[part], self.is_way[part] = weight, total, 1 - self.is_way[parent]
        if self.first[parent]:
            self.next[self.last[parent]] = part
        else:
            self.first[parent] = part
        self.last[parent] = part
        return part

    def under(self, parent: int) -> Iterator[int]:
        part = self.first[parent]
        while part:
            yield part
            part = self.next[part]

    def merge(self, parent: int, target: int, effect: int, weight: int, total: int, chances: Chances) -> None:
        """Add a branch's chance to that of any earlier one with the same target and effect."""
        bucket = _bucket(parent, target, effect)
        way = self.buckets[bucket]
        while way and (
            self.target[way] != target or self.effect[way] != effect or self.parent[way] != parent
        ):
            way = self.chained[way]
        if not way:
            way = self.add(parent, weight, total)
            self.target[way], self.effect[way] = target, effect
            self.chained[way], self.buckets[bucket] = self.buckets[bucket], way
        else:
            self.weight[way], self.total[way] = chances.plus(self.weight[way], self.total[way], weight, total)

    def clear(self) -> None:
        for part in range(OPENING + 1, self.size + 1):
            self.buckets[_bucket(self.parent[part], self.target[part], self.effect[part])] = 0
        self.size, self.first[OPENING] = OPENING, 0


def _bucket(parent: int, target: int, effect: int) -> int:
    spread = unsigned("mul", unsigned("add", unsigned("shl", parent, 20), effect), GOLDEN)
    return unsigned("add", target, unsigned("lshr", spread, 64 - BUCKET_BITS)) & ~(-1 << BUCKET_BITS)


class PendingBranches(Shared):
    """Branches whose next states have yet to be looked up.

    In a big game each look-up misses the cache twice, which takes longer than playing the branch. So a batch of them
    is prefetched together.
    """

    def __init__(self, width: int) -> None:
        self.count = self.added = 0
        self.after = np.zeros(AHEAD * width, np.int64)
        self.hash, self.ending, self.effect = (np.zeros(AHEAD, np.int64) for _ in range(3))
        self.weight, self.total, self.turned, self.is_last = (np.zeros(AHEAD, np.int64) for _ in range(4))
        # Each branch's decisions, as the move noted them, and where they start.
        self.decisions = np.zeros(AHEAD * 4 * MOST_ROLLS, np.int64)
        self.starts = np.zeros(AHEAD + 1, np.int64)


class Frontier(Shared):
    """The states found so far, and the situations too if the rule is played in steps. A step is then a "move" here.

    `run` is compiled, and goes on from where it stopped, even in mid-move.
    In an edge, ending k is ~(2k) and inner node k is ~(2k + 1).
    """

    def __init__(self, width: int) -> None:
        self.move, self.played, self.tree = SteppingMove(width), PendingBranches(width), MoveTree()
        self.states, self.endings = HashTable(width), HashTable(2)
        # A move's counts are a linked list. A row is the count before it (or -1), a label, a key and an amount.
        self.counts = HashTable(4)
        self.effects = HashTable(1)  # a row is the last count of a move, or -1
        self.inner = RaggedHashTable()  # a row is an owner, and then the target, odds and effect of each edge
        self.owners = np.zeros(0, np.int32)  # of the inner nodes
        self.taken = np.zeros(MOST_ROLLS, np.int64)  # the tree's option at each decision of the last branch
        self.work = self.left = self.playing = self.done = self.finished = 0
        self.branches = self.widest = self.began = 0
        self.edges, self.found = np.zeros(0, np.int32), 0

    def tables(self) -> tuple[HashTable, ...]:
        move = self.move
        records = (move.situations.hashes, move.calls.records.hashes) if move.places else ()
        return (
            self.states,
            self.endings,
            move.chances.table,
            self.counts,
            self.effects,
            self.inner.hashes,
            *records,
        )

    def for_a_region(self) -> "Frontier":
        """Return a Frontier that numbers chances, counts and calls as this one does."""
        other = Frontier(len(self.states.columns))
        other.counts, other.effects = self.counts, self.effects
        other.move.chances = self.move.chances
        other.move.calls = self.move.calls
        other.move.is_keyed = self.move.is_keyed
        return other

    def begin_at(self, record: Array) -> None:
        """Forget all that has been found, and start again from a situation."""
        for table in self.states, self.endings, self.inner, self.move.situations:
            table.clear()
        self.playing = self.done = self.finished = self.branches = self.began = 0
        self.move.record[: len(record)], self.move.size = record, len(record)

    def reserve(self, more: int) -> None:
        """Make room for a run that does so much work."""
        self.tree.reserve(more)
        parts = self.tree.size + more
        for table in self.states, self.endings, self.counts, self.effects:
            table.reserve(more)
        self.move.chances.table.reserve(4 * parts)  # a sum may take three rows
        self.inner.reserve(parts, 4 * parts)
        self.owners = grown(self.owners, self.inner.count, parts)
        if len(self.edges) < 4 * (self.found + parts):
            slab = np.empty(4 * (self.found + parts) + min(64 * parts, SLAB), np.int32)
            slab[: 4 * self.found], self.edges = self.edges[: 4 * self.found], slab

    def reserve_records(self, more: int) -> None:
        for table in self.move.situations, self.move.calls:
            table.reserve(more, WORDS_A_BRANCH * more + 2 * len(self.move.record))

    def hand_over(self) -> Array:
        """Return the edges found since the last time, each a row of source, target, odds and effect."""
        found, self.edges, self.found = self.edges[: 4 * self.found], self.edges[4 * self.found :], 0
        return found.reshape(-1, 4)

    def run(self) -> None:
        """Explore for so much `work`. With none, only add the branches that were played before a bailout."""
        checking_overflow(False, self._explore)

    def _explore(self) -> None:
        for table in self.tables():
            table.rehash()
        if not self.states.count:
            self.move.file_record()
            self.states.number(self.move.after)
        self.left = self.work
        self._search()

    def _search(self) -> None:
        self._play()
        self.finished = self.done == self.states.count

    def _until(self) -> int:
        """Return the first row that is not to be played yet."""
        return self.states.count

    def _play(self) -> None:
        """Play rows, from `playing` on, while work is `left`."""
        # A loop that changes a local variable is compiled twice, with all that is in it, so these change fields.
        played = self.played
        while True:
            while self.left > 0 and self.playing < self._until() and played.count < AHEAD:
                self._play_branch(played.count)
            if not played.count:
                break
            self._prefetch_rows()
            while played.added < played.count:
                self._add_branch(played.added)
                played.added += 1
            played.count = played.added = 0

    def _prefetch_rows(self) -> None:
        for branch in range(self.played.count):
            self.states.prefetch_row(self.played.hash[branch])

    def _play_branch(self, at: int) -> None:
        """Play the move's next branch, and note in `played` where it leads, its chance and its decisions."""
        move, states, played = self.move, self.states, self.played
        if not move.known:
            states.load(self.playing, move.state)
        played.turned[at] = move.turned
        rows = move.chances.table.count
        play(move)
        move.settle_chance()
        move.file_record()
        self.left -= move.size // WORDS_A_BRANCH if move.places else 0
        assert move.decides or not move.decided, "a choice that is made in a roundabout way"
        played.ending[at] = ~(2 * self.endings.number((move.outcome, move.key))) if move.ended else 0
        played.hash[at] = mixed = states.hashed(move.after)
        states.prefetch_slot(mixed)
        for column in states.columns:
            played.after[at * len(states.columns) + column] = move.after[column]
        played.effect[at], played.weight[at], played.total[at] = self._effect(), move.weight, move.total
        if move.decides:
            played.starts[at + 1] = played.starts[at] + 4 * move.decided
            for word in range(4 * move.decided):
                played.decisions[played.starts[at] + word] = move.decisions[word]
            for word in range(0, 4 * move.decided, 4):  # the work must be no less than the tree will grow
                self.left -= 2 * (move.decisions[word] >= played.turned[at])
        self.left -= 1 + move.loops + move.counted // 3 + move.chances.table.count - rows
        played.is_last[at] = is_last = not move.backtrack()
        played.count, self.playing = at + 1, self.playing + is_last

    def _add_branch(self, at: int) -> None:
        states, played = self.states, self.played
        option = self._last_option(at) if self.move.decides else OPENING
        after = played.ending[at] or states.number_at(played.after, at * len(states.columns), played.hash[at])
        self.tree.merge(
            option, after, played.effect[at], played.weight[at], played.total[at], self.move.chances
        )
        self.branches += 1
        self.widest = max(self.widest, self.branches - self.began)
        if played.is_last[at]:
            self._finish_move()

    def _last_option(self, branch: int) -> int:
        """Add a branch's decisions to the tree, and return the last option that it took.

        It went as the branch before it did, up to the fork at depth `turned`.
        """
        tree, played, option = self.tree, self.played, OPENING
        decisions, turned, start = played.decisions, played.turned[branch], played.starts[branch]
        for at in range((played.starts[branch + 1] - start) >> 2):
            own = start + 4 * at
            if decisions[own] > turned:
                way = tree.add(option, decisions[own + 1], decisions[own + 2])
                tree.target[way], self.taken[at] = decisions[own + 3] or SOLO, tree.add(way)
            elif decisions[own] == turned:
                self.taken[at] = tree.add(tree.parent[self.taken[at]])
            option = self.taken[at]
        return option

    def _effect(self) -> int:
        """Return the number of the last branch's counts."""
        move, last = self.move, -1
        for at in range(0, move.counted, 3):
            last = self.counts.number((last, move.counts[at], move.counts[at + 1], move.counts[at + 2]))
        return self.effects.number((last,))

    def _finish_move(self) -> None:
        tree = self.tree
        if self.move.decides:  # a constant: a rule with no choices is spared compiling this
            for part in range(tree.size, OPENING, -1):
                self._resolve(part)
        for way in tree.under(OPENING):
            self._write(self.done, tree.target[way], self._odds(way), tree.effect[way])
        tree.clear()
        self.done, self.began = self.done + 1, self.branches

    def _resolve(self, part: int) -> None:
        """Give a part its target, once those below it have theirs."""
        tree = self.tree
        if below := tree.first[part]:
            if not tree.is_way[part] and not tree.next[below]:
                tree.target[part], tree.effect[part] = tree.target[below], tree.effect[below]
            else:
                tree.target[part], tree.effect[part] = self._inner(part), self.effects.number((-1,))

    def _inner(self, part: int) -> int:
        """Write a decision's node, or the chance node of an option that can go several ways, and return it."""
        tree, inner, known = self.tree, self.inner, self.inner.count
        self.owners[known] = tree.target[part] if tree.is_way[part] else CHANCE
        inner.begin()
        inner.add(self.owners[known])
        for below in tree.under(part):
            for word in tree.target[below], self._odds(below), tree.effect[below]:
                inner.add(word)
        node = ~(2 * inner.number() + 1)
        if inner.count > known:
            for at in range(inner.start + 1, inner.end, 3):
                self._write(node, inner.words[at], inner.words[at + 1], inner.words[at + 2])
        return node

    def _odds(self, part: int) -> int:
        return self.move.chances.number(self.tree.weight[part], self.tree.total[part])

    def _write(self, *edge: int) -> None:
        for column, entry in enumerate(edge):
            self.edges[4 * self.found + column] = entry
        self.found += 1
