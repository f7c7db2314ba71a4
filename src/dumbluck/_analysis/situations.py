"""Situations within a move: a Node with the frames that its callers hold, and one way of coming to it.

`Retracer` plays a move from one to the next with every sequence of rolls kept apart, to show them to users.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NoReturn

from .._base.errors import GameError
from .._rules import source
from .._rules.move import Ending, Record, Scripted, Source, State
from .._rules.referee import Branch, EndlessMove, Situation, endless_move, mistake, play_move
from .._rules.values import Amount, added, identity
from .collapse import Rolls, history_of
from .continuations import Continuation
from .refusal import Unmergeable
from .scope import stem
from .stepper import DEEPEST, HEAD, Exit, Failure, Node, RegionCall, Replay, Stepper

UNLIKE = "the rule did not play in steps as it does in whole moves."

# The latest call, what it holds, those before it, and how many.
Callers = tuple[Continuation, Node, "Callers", int] | None


class Visit(Situation):
    """A situation, with the last step of one way to it. At the start of a move there is no `earlier` one."""

    __slots__ = ("callers", "counts", "depth", "earlier", "node", "rolls", "state")

    def __init__(
        self,
        node: Node | RegionCall,
        callers: Callers,
        state: State,
        earlier: "Visit | None" = None,
        rolls: Rolls = (),
        counts: Mapping[str, Amount] = {},
    ) -> None:
        self.node, self.callers, self.state, self.earlier = node, callers, state, earlier
        self.key, self.decision, self.rolls, self.counts = (node, callers), None, rolls, counts
        self.depth: int = earlier.depth + bool(rolls) if earlier else 0  # in steps that roll or choose

    def way(self) -> list["Visit"]:
        way = [self]
        while earlier := way[-1].earlier:
            way.append(earlier)
        return way[::-1]

    def history(self, more: Rolls = ()) -> list[Any]:
        return history_of([*(visit.rolls for visit in self.way()), more])

    @property
    def record(self) -> Record:  # type: ignore[override]
        record = Record(self.state)
        record.history, record.counts = self.history(), dict(self.counts)
        return record

    @property
    def own(self) -> Node:
        """The frames that it has within its region."""
        return self.node.held if isinstance(self.node, RegionCall) else self.node

    @property
    def own_key(self) -> Hashable:
        """Its key within its region, without the sums, which a region that is collapsed keeps out of its keys."""
        node = self.own
        if not node.is_wait:
            return node
        kept = (
            name not in place.sums
            for place, *values in node.frames
            for name in ("", *place.names, *[""] * len(values))[: 1 + len(values)]
        )
        return tuple(compress(node.key[HEAD:], kept))

    @property
    def line(self) -> source.SourceLine | None:
        return next(filter(None, (frame[0].line for frame in reversed(self.own.frames))), None)

    @property
    def variables(self) -> dict[str, Any]:
        """The live values that the user has named, within its region."""
        pairs = (
            pair for place, *values in self.own.frames for pair in zip(place.names, values, strict=False)
        )
        return {name: value for name, value in pairs if name == stem(name)}


def arrival(
    stepper: Stepper, after: Node | RegionCall, callers: Callers
) -> tuple[Node | RegionCall, Callers]:
    """Return the key of the situation that an edge leads to. An Exit leads back to the latest caller."""
    if type(after) is not Exit:
        return after, callers
    assert callers
    return stepper.interned(stepper.resumed(callers[1], after)), callers[2]


def entering(call: RegionCall, callers: Callers) -> tuple[Node, Callers]:
    """Return the key of the situation at the start of a region. Raises Failure if its calls have no end."""
    if (depth := callers[3] + 1 if callers else 1) > DEEPEST:
        raise Failure(EndlessMove(), ())
    return call.entry, (call.place, call.held, callers, depth)


def onward(stepper: Stepper, visit: Visit, after: Any) -> State | Ending | Visit:
    """Return where the Stepper's latest branch leads, with no region collapsed."""
    if not isinstance(after, Node | RegionCall):
        return after
    try:
        key = (
            entering(after, visit.callers)
            if type(after) is RegionCall
            else arrival(stepper, after, visit.callers)
        )
    except Failure as failure:
        explain(stepper, visit, failure)
    return Visit(*key, visit.state, visit, stepper.rolled, stepper.record.counts)


def explain(stepper: Stepper, visit: Visit, failure: Failure) -> NoReturn:
    """Raise the error that the user's own rule gives after the same rolls, or Unmergeable if it gives none."""

    def further(_: object) -> NoReturn:
        raise endless_move() if isinstance(failure.error, EndlessMove) else Unmergeable(UNLIKE)

    record, history = Record(visit.state), visit.history(failure.rolls)
    after = play_move(stepper.game, record, Scripted(Source(further, further, further, further), history))
    try:
        identity(after)
    except GameError as error:
        raise mistake(stepper.game, record, str(error)) from None
    raise Unmergeable(UNLIKE)


class Retracer:
    """The Stepping of a merged Model. `places` has the place of each situation among the inner nodes, by its key."""

    def __init__(self, stepper: Stepper, places: Mapping[Hashable, int] = {}) -> None:
        self._stepper, self._places = stepper, places

    def place(self, situation: Situation) -> int | None:
        """Within a region only a decision has a place, since the Model may pass over the rest by a die."""
        assert isinstance(situation, Visit)
        passed = situation.callers or situation.own.base
        return self._places.get(situation.key) if situation.decision or not passed else None

    def steps(
        self, at: State | Situation, along: Sequence[Any] = ()
    ) -> Iterator[tuple[Branch, State | Ending | Situation]]:
        visit = at if isinstance(at, Visit) else Visit(self._stepper.start(at), None, at)
        stepper, branch = self._stepper, Branch()
        for after in self._branches(visit, along):
            branch.path = stepper.path[len(visit.node.path) if type(visit.node) is Replay else 0 :]
            branch.weight, branch.total = stepper.weight, stepper.total
            branch.record = Record(visit.state)
            yield branch, self._settled(visit, after, branch.record)

    def _branches(self, visit: Visit, along: Sequence[Any] = ()) -> Iterator[Any]:
        stepper = self._stepper
        assert isinstance(visit.node, Node)
        try:
            yield from stepper.branches(visit.node, visit.state, visit.history(), along)
        except Failure as failure:
            explain(stepper, visit, failure)

    def _settled(self, visit: Visit, after: Any, record: Record) -> State | Ending | Visit:
        """Go on from a branch through any steps that have no fork. The record gets all that has happened."""
        stepper = self._stepper
        at: Any = visit
        while True:
            record.history, record.ending = at.history(stepper.rolled), stepper.record.ending
            record.counts = added(record.counts, stepper.record.counts)
            if not isinstance(at := onward(stepper, at, after), Visit):
                return at
            after = next(self._branches(at))
            if stepper.forks:
                found = Visit(at.node, at.callers, at.state, None, record.history, record.counts)
                found.decision = stepper.decision
                return found
