"""Playing one step of a move in Python, along each of its branches: from one Node as far as the next.

Two paths that wait at the same place, with the same live values, have the same future. So they are one Node, and the
work follows the distinct situations rather than the paths to them. Chances and counts go on the edges, so paths merge
whatever they have counted. The state that a move began in is in the key only if it is live or a policy reads it, so
different moves share Nodes too. Where the values have no key, the step simply goes on. A step is given a copy of
whatever it could change.

A call whose arguments share nothing mutable with its callers begins a *region*. The Nodes within that hold none of the
callers' frames, so all callers share them.
"""

import operator
from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import chain
from types import MethodType
from typing import Any, NoReturn, cast

from .._base.budget import spend
from .._base.errors import TooBig
from .._base.result import workings
from .._rules import watchdog
from .._rules.die import Die, Throws
from .._rules.game import Game, functions_of
from .._rules.move import Ending, Record, State, begin
from .._rules.policy import Chose, Decision, Offer, Policy, faces_in
from .._rules.referee import Branch, EndlessMove
from .._rules.source import cite
from .._rules.state import Copy, fixed_parts
from .._rules.values import identity, is_hashable
from .collapse import Rolls
from .continuations import Continuation, Continuations, Frame, by_keyword
from .intrinsics import Rest
from .keys import Copier, Keys, Mutables, NoKey, SelfKeyed
from .multisets import MultisetRewriter
from .purity import CacheProof
from .refusal import PolicyReads, Unmergeable
from .routines import Lowering
from .scope import WAITS, Sources, unwrapped

DEEPEST = 1000  # calls within calls
MOST_CALLS = 100_000  # in one step, so that endless recursion by tail calls is an error too
LARGEST_TERM = 2**64
STEPS_PER_BRANCH, STEPS_PER_KEY, STEPS_PER_COPY, STEPS_PER_OPTION = 8000, 400, 8000, 1000

Frames = tuple[Frame, ...]  # outermost first
_IMMUTABLE: Mutables = {}
# A key begins with whether its Node is `root`, its ending, and what it keeps for a policy to read. So in a region:
_APART = False, None, None
HEAD = len(_APART)


class Node:
    """Some frames, of which the last is about to run. They are the move's own if it is `root`, or else a region's."""

    __slots__ = ("base", "ending", "frames", "key", "mutable", "root")

    def __init__(
        self, frames: Frames, key: Any, mutable: Mutables, root: bool = False, ending: Ending | None = None
    ) -> None:
        self.frames, self.key, self.root, self.ending = frames, key, root, ending
        self.mutable = mutable  # what must be copied
        self.base: Node | None = None  # an earlier Node whose frames it has, with the key of their values

    @property
    def is_wait(self) -> bool:
        """Whether it is a pause, and neither the start of a move nor the return from a region."""
        return self.key is not None and self.base is None

    @property
    def label(self) -> Hashable:
        node = self.base or self
        return node.label_of(node.frames)

    @staticmethod
    def label_of(frames: Frames) -> Hashable:
        return tuple(frame[0].label for frame in frames)


class BorrowingCall(Node):
    """A call whose arguments share something mutable with its callers. It is a region if it only reads that."""

    __slots__ = ()

    @staticmethod
    def label_of(frames: Frames) -> Hashable:
        return Node.label_of(frames[:-1])


class BorrowedKey(SelfKeyed):
    """The key of what a BorrowingCall was lent."""

    def __init__(self, key: tuple[Any, Hashable]) -> None:
        self.key = key


class Exit(Node):
    """A region's result, as a frame that only returns it."""

    __slots__ = ()


class Replay(Node):
    """A fork in the middle of a step, which is reached by playing the step again along `path`.

    So a choice is a Node of its own even where the rule cannot pause, as in a lambda or a `try`.
    """

    __slots__ = ("forks", "path", "rolled")
    path: list[int]
    forks: list[int]
    rolled: int  # entries of the history


class RegionCall:
    """A call of a region, at a Continuation, with the frames that are `held` meanwhile."""

    __slots__ = ("entry", "held", "place")

    def __init__(self, place: Continuation, held: Node, entry: Node) -> None:
        self.place, self.held, self.entry = place, held, entry


class Halt(Unmergeable):
    """Ends a step early."""


class Failure(Halt):
    """A step has raised an error, after these rolls."""

    def __init__(self, error: BaseException, rolls: Rolls) -> None:
        self.error, self.rolls = error, rolls


class Inseparable(Halt):
    """A region cannot be played apart from its callers: a policy reads their state, or its result has no key."""


class NotInKey(Halt):
    """A policy reads the "state" or the "rolls", which the present Node's key does not keep."""


class _Cut(Halt):
    """The step has come to a fork that must be a Replay."""


class SumProxy(SelfKeyed):
    """Stands for one of a region's sums. What is added to it is counted instead, and so is in no key."""

    def __init__(self, stepper: "Stepper", name: str) -> None:
        self._stepper, self.name = stepper, name

    def __add__(self, term: Any) -> "SumProxy":
        self._stepper.tally(self.name, term)
        return self

    def __sub__(self, term: Any) -> "SumProxy":
        return self.__add__(-term if type(term) in (int, bool) else term)


class OfferProxy:
    """A proxy for an Offer, which notes whether a policy reads `state` or `rolls`. Unusual access counts as both."""

    def __init__(self, offer: Offer, read: set[str]) -> None:
        self._watching = offer, read

    def __getattribute__(self, name: str) -> Any:
        offer, read = object.__getattribute__(self, "_watching")
        if name not in ("options", "about", "seat"):
            read |= {name} if name in ("state", "rolls") else {"state", "rolls"}
        return getattr(offer, name)

    def __repr__(self) -> str:
        return repr(Offer(**vars(self)))


def _with_sums(results: tuple[Any, ...], before: Frame, added: Frame) -> tuple[Any, ...]:
    return *results[: -len(added)], *map(operator.add, before, added)


def _place_of(entry: Any, results: Sequence[Any]) -> int:
    """Return the place of an entry of a history among the options, or among the results of the latest throw."""
    return entry.place if type(entry) is Chose else results.index(entry) if entry in results else 0


RETURN, RETURN_SUMS = Continuation(lambda: lambda result: result), Continuation(lambda: _with_sums)


class Stepper(Branch):
    """The Move that plays a rule a step at a time. Raises Unmergeable if it must be played in whole moves."""

    def __init__(self, game: Game, told: PolicyReads) -> None:
        super().__init__()
        self.game, self.told, self._summaries = game, told, MultisetRewriter(game)
        sources = Sources(game, self._summaries)
        self._proof, self._keys, self._policies = sources.proof, Keys(sources.proof), workings(game).policies
        if any(policy.looks_ahead for policy in self._policies.values()):
            raise Unmergeable("a policy that looks ahead needs the whole move so far.")
        self._lowering = Lowering(sources, lifting=True)
        self._steps = Continuations(self._lowering, self._can_pause)
        self._beginning, self._giving_back = (
            Continuation(lambda: self._begin),
            Continuation(lambda: self._give_back),
        )
        self._nodes: dict[Hashable, Any] = {}
        self._tallies: list[SumProxy] = []
        self.keeps_rolls = any("rolls" in read for read in told.values())
        self.exploring = False  # whether a step stands for all the ways to its Node, and not just for one
        self._known: Node | None = None  # whose values `_keys` knows
        self._halted: Halt | None = None
        self._results: Sequence[Any] = ()
        self.decision: Decision | None = None  # of the latest step
        if not watchdog.awake:
            watchdog.wake()

    def check_caches(self) -> None:
        """Raise Unmergeable if the rule may have changed something that one of its caches hands to every path."""
        proof = CacheProof(in_place=True)
        if self._proof.caches and not proof.holds([*functions_of(self.game), *fixed_parts(self.game.start)]):
            for function in self._proof.caches:
                function.cache_clear()  # a step that paused may have left its list half changed
            raise Unmergeable(f"{cite(proof.impure_at)}the rule may change a result that a cache shares out.")

    # Nodes that begin a step.

    def start(self, state: State) -> Node:
        return Node(((self._beginning, state),), None, _IMMUTABLE, True)

    def resumed(self, held: Node, result: Node, before: Frame = (), added: Frame = ()) -> Node:
        """Return the Node at which a region has given its result, and has `added` to the sums that it was given."""
        frame = (RETURN_SUMS, result.frames[0][1], before, added) if added else result.frames[0]
        mutable = held.mutable | result.mutable if result.mutable else held.mutable
        node = Node((*held.frames, frame), (held, result, before, added), mutable, held.root, result.ending)
        node.base = held
        return node

    def interned(self, node: Any) -> Any:
        return self._nodes.setdefault(node.key, node)

    def lent(self, loan: Node) -> tuple[Node, Node]:
        """Return the frames that a BorrowingCall holds, and an entry that checks that what it borrows is unchanged."""
        *frames, frame = loan.frames
        held, given = self._keyed(tuple(frames), loan.key[:HEAD]), self._keyed((frame,), _APART).mutable
        shared = tuple(value for key, (_, value, _) in given.items() if key in held.mutable)
        receipt = self.interned(BorrowedKey((BorrowedKey, self._keyed((shared,), ()).key)))
        entry = self._keyed(((self._giving_back, receipt, *shared), frame), _APART)
        return self.interned(held), self.interned(entry)

    def _give_back(self, result: Any, receipt: "BorrowedKey", *shared: Any) -> Any:
        """Return a BorrowingCall's result, if what it was lent is as it was, and is no part of the result."""
        now, own = self._keyed((shared,), ()), self._keyed(((result,),), ())
        if now.key != receipt.key[1] or not now.mutable.keys().isdisjoint(own.mutable):
            self._halt(Inseparable())
        return result

    def tallying(self, entry: Node) -> tuple[Node, Frame]:
        """Return a region's entry with a SumProxy for each sum, and what the sums were, if they are all ints."""
        *frames, frame = entry.frames
        before = frame[len(frame) - (sums := len(frame[0].sums)) :]
        if not (before and all(type(one) is int or type(one) is SumProxy for one in before)):
            return entry, ()
        self._tallies += [SumProxy(self, f"·{place}") for place in range(len(self._tallies), sums)]
        tallies = self._tallies[:sums]
        frames.append((*frame[:-sums], *tallies))
        node = Node(tuple(frames), (*entry.key[:-sums], *tallies), entry.mutable)
        return self.interned(node), before

    def tally(self, name: str, term: Any) -> None:
        if type(term) not in (int, bool) or abs(term) > LARGEST_TERM:
            self._halt(Inseparable())
        counts = self._record.counts
        counts[name] = counts.get(name, 0) + term

    # Playing a step.

    def branches(
        self, node: Node, state: State, history: Sequence[Any] | None = None, along: Sequence[Any] = ()
    ) -> Iterator[Any]:
        """Yield where each branch of a step leads: to a Node, a RegionCall or, from the root, a state or an Ending.

        Each time, `weight` / `total` is its chance, `record.counts` what it counted, and `rolled` what it added to the
        history. Given the move's `history` so far, no roll stands for another, and a policy may read them all. Given a
        longer one to go `along`, the branches before the one that it takes may be left out.
        """
        path, forks, floor, earlier = list[int](), list[int](), -1, history or ()
        if type(node) is Replay:
            path, forks, floor = node.path.copy(), node.forks.copy(), len(node.path)
            earlier = earlier[: len(earlier) - node.rolled]
        decision = None
        while True:
            self._node, self.path, self._forks, self._floor = node, path, forks, floor
            self.decision, self._along, self._summaries.lumping = decision, along, history is None
            after, decision = self._branch(node, state, earlier), self.decision
            yield after
            while len(path) > floor and path and path[-1] + 1 == forks[-1]:
                del path[-1], forks[-1]
            if len(path) <= max(floor, 0):
                return
            path[-1] += 1

    def _branch(self, node: Node, state: State, earlier: Sequence[Any]) -> Any:
        """Play the present path through a step, and return where it leads."""
        record = self.record = Record(state)
        begin(self, record, self._policies)
        record.ending, self._halted, self._decided, self._depth = node.ending, None, False, 0
        self.weight = self.total = 1
        self._began = self._mark = len(earlier)
        record.history += earlier
        if (base := node.base or node) is not self._known:
            self._know(base)
        frames = node.frames
        if node.mutable:
            copier = Copier(node.mutable)
            frames = tuple([tuple(copier.of_each(frame)) for frame in frames])
        try:
            after = self._run(frames)
        except Halt:
            pass
        except (Exception, SystemExit) as error:
            if isinstance(error, TooBig) and not isinstance(error, EndlessMove):
                raise
            self._halted = self._halted or Failure(error, record.history[self._mark :])
        self._charge(node)
        self.rolled = record.history[self._mark :] if self._mark else record.history
        if self._halted is None:
            return after
        if isinstance(self._halted, _Cut):
            return self._replay(node)
        raise self._halted

    def _charge(self, node: Node) -> None:
        """Spend what a branch has cost. Each branch of a decision lists all the options again."""
        listing = STEPS_PER_OPTION * len(self.decision.options) if self.decision else 0
        spend(
            STEPS_PER_BRANCH + STEPS_PER_KEY * self._keys.made + STEPS_PER_COPY * len(node.mutable) + listing
        )
        self._keys.made = 0

    def _know(self, node: Node) -> None:
        """Save working out again the keys of the immutable values that a step only passes on."""
        values = zip(chain(*node.frames), node.key[HEAD:] if node.key else (), strict=False)
        self._known = node
        self._keys.known = {id(one): key for one, key in values if id(one) not in node.mutable}

    def _halt(self, why: Halt) -> NoReturn:
        """End the step. If a bare `except` or a `finally` of the rule's goes on, nothing that it does is kept."""
        self._halted, self._record = self._halted or why, Record(self._record.state)
        raise why

    def _replay(self, node: Node) -> Node:
        key = node.key or identity(node.frames[0][1])
        replay = Replay(node.frames, (Replay, key, *self.path), node.mutable, node.root, node.ending)
        replay.base, replay.path, replay.forks = node.base or node, self.path.copy(), self._forks.copy()
        replay.rolled = len(self.record.history) - self._began
        return cast(Node, self.interned(replay))

    def _begin(self, state: State) -> Any:
        copy = None if is_hashable(state) else Copy(state)
        if copy and copy._shared:  # noqa: SLF001
            after = self.game.rule(copy.state, self)
            copy.check_sharing()  # which needs the whole move
            return after
        entry = self._steps.entry(self._lowering.rule)
        return entry.step(*self._lowering.given, copy.state if copy else state, self)

    def _run(self, frames: Frames) -> Any:
        """Run the last frame, and then whatever comes next, until there is a key."""
        self._stack, frame, calls = frames[:-1], frames[-1], 0
        while True:
            frame = frame[0].step(*frame[1:])
            if type(frame) is not tuple or not frame or type(frame[0]) is not Continuation:
                if not self._stack:
                    return self._result(frame)
                self._stack, frame = self._stack[:-1], (self._stack[-1][0], frame, *self._stack[-1][1:])
            elif not frame[0].is_call:
                if node := self._pause((*self._stack, frame)):
                    return node
            elif type(frame := self._call(frame)) is not tuple:
                return frame
            elif len(self._stack) > DEEPEST or (calls := calls + 1) > MOST_CALLS:
                raise RecursionError

    def _call(self, frame: Frame) -> Any:
        """Return the RegionCall or the Node at which a step ends, or else the frame that is to run next."""
        place, (callee, *args), *held = frame
        frames = self._stack if place.is_last else (*self._stack, (place, *held))
        function, given = unwrapped(callee)
        if type(callee) is MethodType and given[0] is self and callee.__name__ in WAITS:
            self._stack, frame = frames, (self._steps.method(place.keywords), callee, *args)
            return self._pause((*frames, frame)) or frame
        if not (routine := self._lowering.routine(function)):
            return place, by_keyword(callee, place.keywords)(*args), *held
        frame = self._steps.entry(routine, place.keywords), *given, *args
        apart = frames and not (self._record.ending or self.keeps_rolls or place.label in self.told)
        if apart and (call := self._region(place, frames, frame)):
            return call
        self._stack = frames
        return frame

    def _result(self, result: Any) -> Any:
        if self._node.root:
            if (result is None) == (self._record.ending is None):
                raise ValueError("A rule returns either a state or move.end().")
            return self._record.ending or result
        if not (node := self._snapshot(((RETURN, result),), False, Exit)):
            self._halt(Inseparable())
        return self.interned(node)

    # Keys.

    def _pause(self, frames: Frames) -> Any:
        node = self._snapshot(frames, self._node.root)
        if node and (tidied := self._tidied(node)):
            node = self._snapshot(tidied, node.root)
        return node and self._nodes.setdefault(node.key, node)

    def _region(self, place: Continuation, frames: Frames, frame: Frame) -> Any:
        """Return a call as a RegionCall, or as a BorrowingCall if it shares something mutable with the frames."""
        entry, root = self._snapshot((frame,), False), self._node.root
        loops = self._keys.has_rest
        if not (entry and (held := self._snapshot(frames, root))):
            return None
        if entry.mutable and not entry.mutable.keys().isdisjoint(held.mutable):
            loan = frame[0].is_long and self._snapshot((*frames, frame), root, BorrowingCall)
            return loan and self.interned(loan)
        if loops or self._keys.has_rest:
            both = self._snapshot((*frames, frame), False)
            if both and (tidied := self._tidied(both)):
                return self._region(place, tidied[:-1], tidied[-1])
        key = place, self.interned(held), self.interned(entry)
        return self._nodes.get(key) or self._nodes.setdefault(key, RegionCall(*key))

    def _snapshot(self, frames: Frames, root: bool, kind: type[Node] = Node) -> Node | None:
        """Return a new Node of these frames, as the move now stands, or None if they have no key."""
        record, kept = self._record, None
        if root and self.told and (read := self.told.get(kind.label_of(frames))):
            self._check_kept(read)
            state = "state" in read and identity(record.state)
            kept = state, "rolls" in read and identity(faces_in(record.history))
        try:
            return self._keyed(frames, (root, record.ending, kept), kind)
        except (NoKey, RecursionError):
            return None

    def _keyed(self, frames: Frames, head: Frame, kind: type[Node] = Node) -> Node:
        keys = self._keys
        if keys.met:
            keys.clear()
        key = *head, *keys.of_each(chain(*frames) if frames[1:] else frames[0])
        return kind(frames, key, keys.met or _IMMUTABLE, *head[:2])

    def _tidied(self, node: Node) -> Frames | None:
        """Return the latest Node's frames with a tuple for the rest of each loop, if nothing else can change those."""
        if not self._keys.has_rest or self._keys.aliased:
            return None
        copier = Copier(node.mutable)
        return tuple(
            tuple(tuple(copier.of_each([one])[0].iterator) if type(one) is Rest else one for one in frame)
            for frame in node.frames
        )

    def _can_pause(self, *values: Any) -> bool:
        return self._snapshot((*self._stack, values), False) is not None

    def _check_kept(self, read: Set[str]) -> None:
        """Halt unless what a policy reads is the same on every way to the present Node."""
        node = self._node
        if not self.exploring or node.frames[0][0] is self._beginning:
            return
        if not node.root:
            self._halt(Inseparable())
        if read - self.told.get(node.label, frozenset()):
            self._halt(NotInKey(read))

    # Waits.

    def _fork(self, ways: int) -> int:
        """Return which way the present path goes at a fork. A new fork after a choice ends the step, as a Replay."""
        depth = self._depth
        if self._halted:
            raise self._halted
        if depth == self._floor:  # all before this is on an earlier edge
            self.record.counts, self._mark = {}, len(self.record.history)
            self.weight = self.total = 1
        if depth < len(self.path):
            self._depth += 1
            return self.path[depth]
        if self._decided:
            self._halt(_Cut())
        super()._fork(ways)
        if (at := len(self._record.history)) < len(self._along):
            self.path[depth] = _place_of(self._along[at], self._results)
        return self.path[depth]

    def _throw(self, throws: Throws) -> Any:
        self._results = throws.results
        return super()._throw(throws)

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        """Return the place of the option on the present path. A free choice must be its Node's only fork."""
        if self._depth < self._floor:
            return self._fork(len(options))
        if self._depth > max(self._floor, 0) or (self._floor < 0 and not self._node.is_wait):
            self._halt(_Cut())
        self.decision = self.decision or self._record.decision(options, about, seat)
        place, self._decided = self._fork(len(options)), True
        return place

    def _ask(self, policy: Policy, offer: Offer) -> int | Die:
        if type(offer) is not Offer:  # it has `sees`, and shows nothing else
            return policy.place(offer)
        read: set[str] = set()
        try:
            return policy.place(cast(Offer, OfferProxy(offer, read)))
        finally:
            if read:
                self._check_kept(read)
