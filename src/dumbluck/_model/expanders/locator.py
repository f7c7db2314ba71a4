"""Finding a decision in a Model that was compiled in steps, by playing the same steps in Python along its history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import Any, NamedTuple

from ..._analysis.situations import Retracer
from ..._analysis.stepper import Stepper
from ..._jit.program import Program
from ..._jit.step_functions import StepFunctions
from ..._rules.game import Game
from ..._rules.move import Ending, Record, Scripted, State
from ..._rules.referee import Branch, Situation, play_move
from ..._runtime.kernel import Array
from .regions import SituationIndex


class Pause(NamedTuple):
    """Where a step ends: the next place in the code, and the values that are live there."""

    place: int
    live: tuple[Any, ...]


class Arrived(BaseException):
    """The history has run out at a decision."""


class Follower(Scripted):
    """Plays steps along a history. `frames` has the last pause in the rule, and in each region that is open."""

    def __init__(self, places: StepFunctions, history: Sequence[Any]) -> None:
        super().__init__(history=history)
        self._compiled, self._left, self.frames = places, len(history), list[list[int]]()

    def run(self, place: int, *live: Any) -> Any:
        """Play the rule or a region from its entry, and return what it does."""
        self.frames.append([])
        while type(after := self._compiled.steps.functions[place](self, *live)) is Pause:
            place, live = after
            self.frames[-1] = self._compiled.record_of(place, live)
        self.frames.pop()
        return after

    def pause(self, place: int, /, *live: Any) -> Pause:
        return Pause(place, live)

    def call(self, entry: int, /, *given: Any) -> Any:
        """Call a region as the compiled code does."""
        steps = self._compiled.steps
        if entry in self._compiled.inlined:
            return steps.helpers[entry](self, *given)
        sums = given[len(given) - steps.sums[entry] :]
        if not sums or entry in self._compiled.unsummed:
            return self.run(entry, *given)
        results = self.run(entry, *given[: -len(sums)], *[0] * len(sums))
        return *results[: -len(sums)], *map(add, sums, results[-len(sums) :])

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        if len(self._record.history) == self._left:
            raise Arrived
        return super()._choose(options, about, seat)


class InlinedScope(NamedTuple):
    """Where the situations of a region, or of the rule, lie in it once it is `Inlined`."""

    keys: SituationIndex
    first: int  # the node of its first situation
    heads: Array
    callees: Array
    bases: Array


class DecisionLocator:
    """Finds the node of a decision from its history, through the call stack of situations that leads to it."""

    def __init__(self, program: Program, scopes: Sequence[InlinedScope], inner: Array) -> None:
        """Take the regions' `scopes`, the rule's own last. `inner` maps its nodes to the Model's inner nodes."""
        assert program.places
        self._game, self._places, self._scopes, self._inner = program.game, program.places, scopes, inner

    def place(self, record: Record) -> int | None:
        """Return the place among the inner nodes of the decision that a move has come to."""
        follower = Follower(self._places, record.history)
        try:
            play_move(self._game, Record(record.state), follower, lambda state, _: follower.run(0, state))
        except Arrived:
            return self._node(follower.frames)
        return None

    def _node(self, frames: list[list[int]]) -> int | None:
        scope, base = self._scopes[-1], 0
        for depth, frame in enumerate(frames, 1):
            if (number := scope.keys.number(frame)) is None:
                return None
            head = scope.heads[scope.first + number]
            if depth < len(frames):
                base, scope = base + scope.bases[head], self._scopes[scope.callees[head]]
        return int(self._inner[base + head])


@dataclass
class CompiledStepping:
    """The Stepping of a compiled Model. It has an `index` if there are decisions."""

    game: Game
    index: DecisionLocator | None = None

    @cached_property
    def _retracer(self) -> Retracer:
        return Retracer(Stepper(self.game, {}))

    def steps(
        self, at: State | Situation, along: Sequence[Any] = ()
    ) -> Iterator[tuple[Branch, State | Ending | Situation]]:
        return self._retracer.steps(at, along)

    def place(self, situation: Situation) -> int | None:
        return self.index.place(situation.record) if self.index and situation.decision else None
