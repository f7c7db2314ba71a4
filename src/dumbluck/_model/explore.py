"""Exploring a game into a Model, with the Expander that suits it.

Two things are to be decided. Moves are played whole, unless they have very many paths: then they are played in steps.
And either is done in Python, until the game promises more work than compiling takes.
"""

import math
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Literal

from .._analysis.refusal import PolicyReads, ReadsMore, Unmergeable
from .._base.budget import attempt, spend, work_limit
from .._base.errors import TooBig, TooSlow, Unstorable, joined
from .._jit import NotCompilable, with_retries
from .._jit.machine_code import check_llvm
from .._rules.die import gathering_cuts
from .._rules.game import Game
from .._rules.referee import TooManyPaths, check_randomness
from .._rules.survey import check_choosers, seat_count, survey
from .._rules.values import identity
from .._runtime.thresholds import (
    BIG,
    COUNTLESS_PATHS,
    FEW_CALLERS,
    MANY_PATHS,
    MOST_STORED,
    QUICK_TO_COMPILE,
    QUICK_TO_MERGE,
    SOME_PATHS,
    SOON_COMPILED,
    WORTH_A_LONG_COMPILE,
)
from .expanders.replay import ReplayExpander
from .model import Model
from .search import UNSTORABLE, Limits, Search
from .tabulated import structure_of
from .width import estimated_width, shares_choices

if TYPE_CHECKING:
    from .._analysis.steps import Steps
    from .monitor import SearchMonitor

# To the caller, a Model's edges are needed; or wanted, though values alone are better than nothing; or unwanted.
Edges = Literal["needed", "wanted", "unwanted"]

COMPILING = 8e8  # steps


def explore(
    game: Game,
    max_states: int | None = None,
    quiet: bool = False,
    moves: int | None = None,
    edges: Edges = "needed",
) -> Model:
    """Return the game's Model, or raise TooBig past the limits.

    A `quiet` search gives no notes, and does not check whose the choices are. With `moves`, the Model may be right
    for no more than so many. Unless its `edges` are needed, raise Unstorable where values alone are the better way.
    """
    expander, limits = structure_of(game).expander(), Limits.of(max_states)
    if expander and expander.entries <= limits.branches:
        search = Search(game, expander, limits)
        search.run()
        return search.model()
    if moves is None:
        limits.check(structure_of(game).fewest_states())
    check_randomness(game)
    with gathering_cuts() as cuts:
        model = Exploration(game, max_states, quiet, moves, edges).model()
    return replace(model, cuts=frozenset(cuts)) if cuts else model


def explore_if_quick(game: Game, seconds: float, max_states: int | None = None) -> Model | None:
    """Return the game's Model, or None if it has more states or takes more than so many seconds of work."""
    return attempt(partial(explore, game, max_states, quiet=True), seconds)


def _worth_trying_in_python(game: Game, steps: "Steps") -> float:
    """Return how many seconds of work to spend on steps in Python, before compiling them."""
    from .._analysis.multisets import MultisetRewriter

    paths, widest = estimated_width(game, survey(game).states)
    # Only Python convolves a sum, or carries a list as its totals, which can save much where paths are countless.
    if paths > COUNTLESS_PATHS or widest > BIG:
        if MultisetRewriter.matter_to(game):
            return math.inf
        if any(steps.sums.values()) and not survey(game).choosers:
            return 4 * QUICK_TO_MERGE
    return 0 if widest > BIG else QUICK_TO_MERGE


class Exploration:
    """One game's way through the Expanders. The replaying Search is kept, to go on with if no other takes the game."""

    def __init__(
        self,
        game: Game,
        max_states: int | None,
        quiet: bool,
        moves: int | None = None,
        edges: Edges = "needed",
    ) -> None:
        self.game, self.max_states, self.edges, self.values_do = game, max_states, edges, edges == "unwanted"
        self.limits = Limits.of(max_states)._replace(moves=moves)
        self.compiled_limits = Limits.of(max_states, compiled=True)._replace(moves=moves)
        self.known_branches = structure_of(game).branches()
        self.replaying = ReplayExpander(game)
        self.replay = Search(game, self.replaying, self.limits)
        self.quiet, self.may_merge, self.has_tried_steps = quiet, True, False
        self.told: PolicyReads = {}
        self.reasons: list[str] = []  # why each faster way was not taken

    def model(self) -> Model:
        try:
            is_wide = estimated_width(self.game, [self.game.start]).paths > 2 * MANY_PATHS
            faster = self._faster(is_wide) if is_wide or self._is_big() else None
            self.replay.horizon = math.inf
            return faster or self._explored(self.replay)
        except TooManyPaths as error:
            if not self.has_tried_steps and (stepped := self._in_steps()):
                return stepped
            error.args = (joined([error.message, *self.reasons]),)
            raise

    def _is_big(self) -> bool:
        """Replay until the game is done, or until the states found so far promise enough work for a faster way."""
        search, heft = self.replay, cache(self.replaying.heft)
        search.horizon = BIG
        while self._advance(search):
            # Where most of the states found are still to do, as many again are likely to follow from them.
            grows = search.found > 2 * search.done and search.branches > BIG / 4
            promise = search.promise * (1 + grows)
            # A first move alone says little of the rest, unless it is very wide.
            telling = search.done > 1 or search.branches > MANY_PATHS
            if (
                telling and max(promise, self.known_branches) * heft() > BIG
            ) or search.widest > 2 * MANY_PATHS:
                search.expander.audit()
                return True
        return False

    def _faster(self, is_wide: bool) -> Model | None:
        """Return the Model by compiling or merging, or None if neither takes the game."""
        seen, paths = survey(self.game), self.replay.branches / max(self.replay.done, 1)
        if self.monitor:  # rather than after a minute of exploring
            check_choosers(self.game, seat_count(self.game, seen.named_seats), seen.choosers)
            self.monitor.check_states(self.replay)
            if seen.has_secrets and len(seen.choosers) > 1:
                from .secret_tree import check_tree

                check_tree(self.game, self.max_states)
        usual = estimated_width(self.game, seen.states).paths
        if is_wide or max(paths, usual) >= MANY_PATHS:
            # Steps take longer to compile, which a few states with no choices may not repay.
            states = len(set(map(identity, seen.states)))
            is_short = not seen.choosers and states <= FEW_CALLERS and states * usual < SOON_COMPILED
            return self._in_steps(is_short) or (None if is_short else self._compiled())
        if self.values_do and len(seen.choosers) > 1:
            raise Unstorable(UNSTORABLE)
        model = self._merged(QUICK_TO_MERGE / 2) if usual >= MANY_PATHS / 10 else None
        return model or self._compiled() or (self._merged() if paths >= SOME_PATHS else None)

    def _in_steps(self, whole_will_do: bool = False) -> Model | None:
        """Return the Model by steps: in Python if that is quick, or else compiled, or else in Python after all."""
        from .._analysis.steps import Steps

        self.has_tried_steps = True
        if not self.may_merge:
            return None
        try:
            steps = Steps(self.game)
        except Unmergeable:
            return self._merged() or (self._compiled() if whole_will_do else None)
        has_many_callers = len(set(map(identity, survey(self.game).states))) > FEW_CALLERS
        if self.values_do and has_many_callers and shares_choices(self.game, steps):
            raise Unstorable(UNSTORABLE)
        seconds = _worth_trying_in_python(self.game, steps)
        model = (self._merged(seconds) if seconds else None) or (self._compiled() if whole_will_do else None)
        return model or (self._compiled(steps) if self.may_merge else None) or self._merged()

    def _compiled(self, steps: "Steps | None" = None) -> Model | None:
        try:
            check_llvm()
            spend(COMPILING)
            return with_retries(partial(self._compiled_steps, steps) if steps else self._compiled_whole)
        except NotCompilable as reason:
            self.reasons += [] if steps else [f"The rule does not compile: {reason}"]
            return None

    def _compiled_steps(self, steps: "Steps") -> Model:
        from .expanders.stepped import CompiledStepsExpander

        if self.monitor:
            self.monitor.check_moves()
        expander = CompiledStepsExpander(self.game, steps, self.compiled_limits)
        return self._explored(Search(self.game, expander, self.compiled_limits), in_python=False)

    def _compiled_whole(self) -> Model:
        from .expanders.compiled import CompiledExpander

        expander = attempt(partial(CompiledExpander, self.game), QUICK_TO_COMPILE)
        if not expander and self._is_soon_replayed():
            return self._explored(self.replay)
        search = Search(self.game, expander or CompiledExpander(self.game), self.compiled_limits)
        return self._explored(search, in_python=False)

    def _is_soon_replayed(self) -> bool:
        """Replay some more, and return whether that finished the game: a long rule can take longer to compile."""
        self.replay.horizon = WORTH_A_LONG_COMPILE
        while self._advance(self.replay):
            if self.replay.promise > WORTH_A_LONG_COMPILE:
                return False
        return True

    def _merged(self, seconds: float = math.inf) -> Model | None:
        """Return the Model by steps in Python, or None if that cannot be done, or not in so many seconds of work."""
        if not self.may_merge:
            return None
        from .expanders.merging import MergingExpander

        self.may_merge, too_slow = False, TooSlow()
        try:
            merging = MergingExpander(self.game, self.told, self.limits.situations)
            with merging.minding_caches(), work_limit(seconds, too_slow):
                return self._explored(Search(self.game, merging, self.limits), is_trial=seconds < math.inf)
        except ReadsMore:
            self.may_merge = True
            return self._merged(seconds)
        except Unmergeable as reason:
            self.reasons.append(f"Paths that come to the same situation are not merged: {reason}")
        except TooSlow as error:
            if error is not too_slow:
                raise
            self.may_merge = True
        return None

    def _explored(self, search: Search, in_python: bool = True, is_trial: bool = False) -> Model:
        """Run a search to its end, with audits along the way. A trial may be given up for a faster one."""
        audit_at = BIG
        while self._advance(search, in_python):
            if self.values_do and search.edges > MOST_STORED and not in_python:
                raise Unstorable(UNSTORABLE)
            if search.branches >= audit_at:
                search.expander.audit()
                audit_at *= 4
            if self.monitor and search.branches > MANY_PATHS:
                self.monitor.follow(search, not in_python, None if is_trial else self.reasons)
        search.expander.audit()
        return search.model()

    def _advance(self, search: Search, in_python: bool = True) -> bool:
        try:
            return search.advance()
        except TooBig as error:
            raise (self.monitor.explained(error, search, not in_python) if self.monitor else error) from None

    @cached_property
    def monitor(self) -> "SearchMonitor | None":
        """What gives notes, and refuses by sampling. A small game starts sooner without it."""
        if self.quiet:
            return None
        from .monitor import SearchMonitor

        return SearchMonitor(self.game, self.max_states, may_go_unstored=self.edges != "needed")
