"""What a duel must know of each state of a race, its *outlook*: how soon it can finish, and whether a turn is on.

A rule may say where its turns end, with `move.end_turn()`. Otherwise its counter is the only evidence. That is enough
where the Model shows that every turn must be counted in its first move, or every turn in its last, since no other way
to cut the game into turns would fit.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..._base.budget import attempt
from ..._base.errors import DUEL, GameError, brief
from ..._base.result import workings
from ..._graph.end_components import end_components
from ..._graph.reachability import reached_from
from ..._graph.shortest_paths import least_to_finish
from ..._model.explore import explore
from ..._model.model import Model
from ..._rules.game import Game, caption, origin_of
from ..._rules.move import Ending, State
from ..._rules.nesting import TURN_ENDS, Lookup, marking, uneven
from ..._rules.referee import RuleError, branches
from ..._rules.survey import survey
from ..._rules.values import identity
from ..._runtime.kernel import Array

WHERE_TO_CALL = (
    "Call move.end_turn() in each move after which the dice pass to the other player, before it returns."
)
COUNT_EACH = "Count every turn after which the dice pass. For a free turn, leave out the call before it."
NEVER = 2**60
MOST_STATES, PATIENCE = 200_000, 20  # in a race that is surveyed whole; and seconds of work
NEARBY = 1000  # branches


class TurnBoundary(Enum):
    """How the end of a turn is known."""

    MARKED = auto()  # by `move.end_turn()`
    BOARD = auto()  # by the state
    FIRST = auto()  # each turn is counted in its first move
    LAST = auto()  # or in its last
    UNKNOWN = auto()


class TurnAnalysis:
    """Reads the turns of a race from its Model, in which calls of `end_turn` are counted as TURN_ENDS.

    Each array marks nodes, unless it says edges. An edge is "free" if it does not add to the race's counter.
    """

    def __init__(self, race: Game, model: Model) -> None:
        self.race, self.model, self.counter = race, model, str(race.minimize)
        self._amounts, within = model.amounts(self.counter), model.is_inner
        self._states = np.arange(len(within)) < len(model.states)
        self._start = np.arange(len(within)) == 0
        self._free, self._inner = self._amounts == 0, within[model.target]  # edges

    @cached_property
    def reading(self) -> TurnBoundary:
        """The reading that the Model proves, if it is of the game from its very beginning."""
        if self._marks.any():
            return TurnBoundary.MARKED
        if self.fits(TurnBoundary.FIRST) and not (self._after(self._start, self._free) & self._loose).any():
            return TurnBoundary.FIRST
        # An opening move that always counts could begin a turn, and any later count be a turn that is lost.
        opening = self._next_to_vary(self._start)
        if self.fits(TurnBoundary.LAST) and (self._loose & self._may_count)[opening].all():
            return TurnBoundary.LAST
        return TurnBoundary.UNKNOWN

    @property
    def matter(self) -> bool:
        """Whether any figure of a duel could depend on the reading: by a choice, or by who begins a last turn."""
        return self.model.has_choices or bool((self._loose & self._may_count & self._finishes_free).any())

    def fits(self, reading: TurnBoundary) -> bool:
        """Return whether, in this reading, each move that may go uncounted can belong to only one turn."""
        if reading is TurnBoundary.FIRST:  # if it may end the game, no later count is for it
            return bool((self._finishes_free & ~self._may_count)[self._loose].all())
        if reading is TurnBoundary.LAST:  # if it may count, no earlier count is for it
            firsts = self._next_to_vary(self._targets(~self._free))
            return not (self._loose & (self._finishes_free | (firsts & ~self._may_count))).any()
        return True

    def under_way(self, reading: TurnBoundary) -> Array:
        """Mark the states from which the next move belongs to a turn that has been counted."""
        if reading is TurnBoundary.MARKED:
            return self._ends_turn_free
        if reading is TurnBoundary.LAST:
            return np.zeros_like(self._states)
        return ~self._may_count

    def unproven(self) -> GameError:
        """Return the error for a race whose turns cannot be read."""
        unclear = self._loose & ~(self._finishes_free & ~self._may_count)
        where = self._describe(unclear if unclear.any() else self._loose)
        return GameError(
            DUEL
            + f" cannot tell where a turn of {self.race.name} ends. The move from {where} does not always count "
            f"{brief(self.counter)}, so it may belong to the turn that was counted before it, or to the next. "
            f"{WHERE_TO_CALL}"
        )

    def check_marks(self, from_the_beginning: bool) -> None:
        """Refuse calls of `end_turn` that the counter contradicts."""
        counts, goes_on = ~self._free, ~self._marks
        firsts = self._targets(self._marks) & self._states
        # A set-up may be a turn of its own, if it never counts.
        if from_the_beginning and self._ends_turn_free[0]:
            firsts |= self._start & self._before(counts, goes_on)
        if (free := firsts & self._ends_turn_free).any():
            raise GameError(
                f"The turn from {self._describe(free)} can come to move.end_turn() without counting "
                f"{brief(self.counter)}. {COUNT_EACH}"
            )
        counted = self._after(self._targets(counts & goes_on), goes_on)
        if (
            not is_in_turns(self.counter)
            and ((self._amounts > 1) | counts & counted[self.model.source]).any()
        ):
            raise not_in_turns(self.counter)
        keeps_dice = goes_on & self._states[self.model.target]  # edges
        keeps_dice |= self._inner & self._in_move(keeps_dice)[self.model.target]
        if (again := counted & self._states & self._in_move(counts & keeps_dice)).any():
            raise GameError(
                f"The move from {self._describe(again)} counts {brief(self.counter)} again, though no turn has "
                f"ended since the last count. {WHERE_TO_CALL} Count a lost turn in such a move."
            )

    @cached_property
    def _marks(self) -> Array:
        """The edges that close a move which has called `end_turn`."""
        marks: Array = self.model.amounts(TURN_ENDS) > 0
        return marks

    @cached_property
    def _ends_turn_free(self) -> Array:
        """The nodes that can come to `end_turn` without counting."""
        return self._before(self._marks & self._free, ~self._marks & self._free)

    @cached_property
    def _may_count(self) -> Array:
        """The nodes that may count before their move is over."""
        return self._in_move(~self._free)

    @cached_property
    def _varies(self) -> Array:
        """Where the move can go more than one way."""
        return self._in_move(np.diff(self.model.first)[self.model.source] > 1)

    @cached_property
    def _loose(self) -> Array:
        """The states whose move may go uncounted, can go more than one way, and can lead to a finish."""
        uncounted = self._before(self._free & ~self._inner, self._free & self._inner)
        can_finish = self._before(self.model.target >= self.model.size, np.ones_like(self._free))
        loose: Array = self._states & uncounted & self._varies & can_finish
        return loose

    @cached_property
    def _finishes_free(self) -> Array:
        """The nodes that can come to an ending without counting."""
        return self._before(self._free & (self.model.target >= self.model.size), self._free)

    def _next_to_vary(self, nodes: Array) -> Array:
        """Mark the first states from these nodes on whose move may count or can go more than one way."""
        passed = ~self._states | ~(self._varies | self._may_count)
        found: Array = self._after(nodes, passed[self.model.source]) & ~passed
        return found

    def _targets(self, edges: Array) -> Array:
        return np.bincount(self.model.target[edges], minlength=len(self._states)) > 0

    def _after(self, nodes: Array, through: Array) -> Array:
        """Mark these nodes, and all that they lead to `through` such edges."""
        return reached_from(nodes, self.model.source[through], self.model.target[through])

    def _before(self, edges: Array, through: Array) -> Array:
        """Mark the nodes that can come to one of these edges `through` such others."""
        nodes = np.bincount(self.model.source[edges], minlength=len(self._states)) > 0
        return reached_from(nodes, self.model.target[through], self.model.source[through])

    def _in_move(self, edges: Array) -> Array:
        """Mark the nodes that can come to one of these edges before their move is over."""
        return self._before(edges, self._inner)

    def _describe(self, states: Array) -> str:
        return caption(self.race, self.model.state_at(int(states.argmax())))


def is_in_turns(counter: str) -> bool:
    """Return whether the counter's name says that to count more within a turn is to lose turns."""
    return bool({"turn", "turns", "round", "rounds"} & set(counter.lower().replace("_", " ").split()))


def not_in_turns(counter: str) -> GameError:
    return GameError(
        f"One turn may count {brief(counter)} more than once, and "
        + DUEL
        + ' cannot tell whether that costs the player turns. Minimize a counter named "turns": count it once a '
        "turn, and once more for each turn lost."
    )


# An outlook is one number, so that compiled code reads one word.
def still_needs(outlook: int) -> int:
    """Return the least that must yet be counted in order to finish, or NEVER."""
    return outlook >> 1


def mid_turn(outlook: int) -> int:
    """Return 1 if the next move belongs to a turn that has been counted already, and otherwise 0."""
    return outlook & 1


def race_model(race: Game) -> Model | None:
    """Return the race's Model, unless it is too big. Its moves also count TURN_ENDS."""
    return attempt(partial(explore, marked(race), MOST_STATES, quiet=True), PATIENCE)


def marked(race: Game) -> Game:
    return race if race.board else replace(race, rule=marking(race.rule))


def may_go_uncounted(race: Game, state: State) -> bool:
    """Return whether the move from a state is seen to have a branch that does not count."""
    return any(not way.amount for way in _ways(race, state) or ())


class Outlooks:
    """The outlook of each state of a race. `unclear_turns` is why the ends of its turns are unknown, if they are."""

    def __init__(self, race: Game, model: Model | None) -> None:
        self.race, self.counter, self.is_small = race, str(race.minimize), model is not None
        self.states, self.edges = (len(model.states), len(model.source)) if model else (0, 0)
        turns = model and TurnAnalysis(race, model)
        self.turns_matter = not turns or turns.matter
        # A position may be in the middle of a turn, so turns are read from the usual start.
        origin = race.start if race.board else origin_of(race)
        whole = turns if identity(origin) == identity(race.start) else self._from(origin)
        self.reading = TurnBoundary.BOARD if race.board else whole.reading if whole else self._sampled(origin)
        if self.reading is TurnBoundary.MARKED and whole:
            whole.check_marks(from_the_beginning=True)
        self.unclear_turns = (
            (whole.unproven() if whole else self._too_big()) if self.reading is TurnBoundary.UNKNOWN else None
        )
        self.known: dict[Hashable, int] = dict(self._all_in(turns, turns is whole)) if turns else {}

    def lookup(self) -> Lookup:
        return Lookup(self.outlook, self.known)

    def outlook(self, state: State) -> int:
        """Return the outlook of a state that the start does not lead to, or of any in a race that is too big."""
        with suppress(RuleError):  # it is for the duel itself to meet
            if self.is_small and (turns := self._from(state)):
                self.known.update(self._all_in(turns, False))
                return self.known[identity(state)]
        if self.reading is TurnBoundary.MARKED:
            under_way = any(
                way.ends_turn and not way.amount for way in self._free_ways(state, past_turns=False)
            )
        else:
            under_way = workings(self.race).mid_turn(state)
        return self._least_nearby(state) << 1 | under_way

    def _from(self, state: State) -> TurnAnalysis | None:
        race = workings(self.race).placed(self.race, state) or replace(self.race, start=state)
        return TurnAnalysis(race, model) if (model := race_model(race)) else None

    def _sampled(self, origin: State) -> TurnBoundary:
        """Return the reading of a race that is too big to explore. Only a call of `end_turn` can settle it."""
        if TURN_ENDS not in survey(marked(replace(self.race, start=origin))).fired:
            return TurnBoundary.UNKNOWN
        if not is_in_turns(self.counter):
            raise not_in_turns(self.counter)
        return TurnBoundary.MARKED

    def _too_big(self) -> GameError:
        return GameError(
            f"{self.race.name} is too big for " + DUEL + f" to see where every turn ends. {WHERE_TO_CALL}"
        )

    def _all_in(self, turns: TurnAnalysis, is_checked: bool) -> Iterator[tuple[Hashable, int]]:
        """Yield each state of a Model with its outlook, after checking its turns unless that has been done."""
        model, amounts = turns.model, turns.model.amounts(self.counter)
        if (amounts < 0).any() or (amounts % 1).any():
            raise uneven(self.counter)
        needs = np.minimum(least_to_finish(model, amounts.astype(np.int64)), NEVER)
        self._refuse_stalling(model, needs < NEVER)
        if not is_checked and not turns.fits(self.reading):
            raise turns.unproven()
        if not is_checked and self.reading is TurnBoundary.MARKED:
            turns.check_marks(from_the_beginning=False)
        if self.reading is TurnBoundary.BOARD:
            under_way = list(map(workings(self.race).mid_turn, model.states))
        else:
            under_way = turns.under_way(self.reading).tolist()
        for state, least, counted in zip(model.states, needs.tolist(), under_way, strict=False):
            yield identity(state), least << 1 | counted

    def _refuse_stalling(self, model: Model, can_finish: Array) -> None:
        """Refuse a race in which a seat that was losing could keep the dice for ever, and so get a draw."""
        if not model.has_choices:
            return
        inside, _ = end_components(model, (model.amounts(self.counter) == 0) & can_finish[model.source])
        if inside.any():
            where = caption(self.race, model.state_at(int(model.source[inside][0])))
            raise GameError(
                f"From {where}, a player can choose to go on for ever without counting {brief(self.counter)}, "
                "and so could keep a rival from moving. Count something on the way round, or limit it."
            )

    def _least_nearby(self, state: State) -> int:
        """Return a lower bound on what is still needed, from one move; or NEVER if play is seen to idle for ever."""
        if (ways := _ways(self.race, state)) is None:
            return 0
        idles = not any(way.amount or way.after is None for way in self._free_ways(state, past_turns=True))
        return NEVER if idles else int(min(way.amount for way in ways))

    def _free_ways(self, state: State, past_turns: bool) -> Iterator["MoveResult"]:
        """Yield the branches of each move that the state leads to with no count. UNSEEN stands for any left out."""
        queue, seen = [state], {identity(state)}
        for here in islice(queue, NEARBY):
            for way in _ways(marked(self.race), here) or [UNSEEN]:
                yield way
                onward = way.after is not None and not way.amount and (past_turns or not way.ends_turn)
                if onward and identity(way.after) not in seen:
                    seen.add(identity(way.after))
                    queue.append(way.after)
        yield from [UNSEEN] * (len(queue) > NEARBY)


class MoveResult(NamedTuple):
    """A branch of a move."""

    amount: Any  # that it counts
    ends_turn: bool
    after: State | None


UNSEEN = MoveResult(0, False, None)


def _ways(race: Game, state: State) -> list[MoveResult] | None:
    """Return the branches of a state's move, or None if they are many or the rule fails there."""
    with suppress(RuleError):
        ways = [
            MoveResult(
                branch.record.counts.get(str(race.minimize), 0),
                TURN_ENDS in branch.record.counts,
                None if isinstance(after, Ending) else after,
            )
            for branch, after in islice(branches(race, state), NEARBY)
        ]
        return ways if len(ways) < NEARBY else None
    return None
