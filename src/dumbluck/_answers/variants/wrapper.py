"""`game.stopped_after` and `game.repeated`: a game that is cut off after so many moves, or played so many times.

Each is a Game in its own right, whose rule plays that of a `base` game and counts down in an `Ongoing` state. That rule
is always right, and serves for playing. Answers come faster from the base game's own Chain, by a `FiniteHorizon` or a
`Series`, and choices follow the base game's strategy.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ..._base.budget import attempt, spend
from ..._base.errors import REPEATED, STOPPED_AFTER, GameError, NeverEnds, plural, random_policy
from ..._base.parsing import whole
from ..._base.result import FrozenDict, workings
from ..._graph.chain import Chain
from ..._jit import NotCompilable
from ..._model.census import proven, seated
from ..._model.explore import explore
from ..._model.model import Model
from ..._model.product import counting_outcomes, in_a_row, timed, with_stops
from ..._rules.game import Family, Game, Rule, amended, derived, description, objective_of
from ..._rules.move import Move, State, reopen
from ..._rules.nesting import STOPPED, Ongoing, both_named
from ..._rules.policy import Decision, Offer, Policy, Strategy
from ..._rules.survey import GameInfo, has_seats, survey
from ..._runtime.thresholds import QUICK_LOOK, TABLE_STATES, WORTH_A_KERNEL
from ..._simulate.composite import SeriesEngine
from ..._simulate.engine import Engine
from ..._simulate.inverse_transform import NumpyEngine
from ..._solve.finite_horizon import FiniteHorizon, can_step
from ..._solve.series import Series
from ..names import check_spelling, natural
from ..select_engine import (
    Playable,
    Simulator,
    best_simulator,
    big_simulator,
    chain_simulator,
    solve_for_choices,
)
from ..solution import Solution, Solvable, solution_of
from ..solved import Solved, StoredChain
from .duel import OwnSide

MOST = 1_000_000  # moves, or games


class Wrapper(Solvable, Playable):
    """A Variation whose rule plays the base game's, with the state `(left, state)`."""

    def game(self, rule: Rule, describe: Callable[[Any], str], counters: tuple[str, ...]) -> Game:
        """Return the varied Game, which keeps the base game's settings and policies."""
        base, family = self.base, workings(self.base)
        policies = FrozenDict({seat: _inside(policy) for seat, policy in family.policies.items()})
        kept = {field.name: getattr(family, field.name) for field in fields(Family)}
        own = replace(Family(**kept), describe=describe, policies=policies, variation=self)
        return replace(
            base, rule=rule, start=Ongoing(self.times, base.start), counters=counters, _workings=own
        )

    def policy(self, policy: Policy) -> Policy:
        """Return a policy that was written for the base game, wrapped so that it sees that game's state."""
        inner = workings(self.base).variation
        return _inside(inner.policy(policy) if inner else policy)

    def base_of(self, game: Game) -> Game:
        """Return the base game, with any policies that the varied game has been given since it was made."""
        policies = {seat: _outside(policy) for seat, policy in workings(game).policies.items()}
        return amended(self.base, policies=FrozenDict(policies))

    def again(self, base: Game) -> Game:
        game: Game = getattr(base, self.method)(self.times)
        return game

    def counters(self) -> Iterable[str]:
        """Return the counters that are known without playing."""
        return GameInfo(self.base).counters

    def outcomes(self) -> Iterable[str]:
        return ()


def wrapper_of(game: Game) -> Wrapper:
    wrapper = workings(game).variation
    assert isinstance(wrapper, Wrapper)
    return wrapper


@dataclass(frozen=True)
class Inside(OwnSide):
    """An Offer, as a policy for the base game expects it."""

    @property
    def state(self) -> Any:
        return self._offer.state.state


def _ask_inside(decide: Callable[[Any], Any], offer: Offer) -> Any:
    return decide(Inside(offer))


def _inside(policy: Policy) -> Policy:
    return policy.through(_ask_inside)


def _outside(policy: Policy) -> Policy:
    return Policy(policy.name, policy.decide.args[0]) if isinstance(policy.decide, partial) else policy


@dataclass(frozen=True)
class Following(Strategy):
    """The base game's strategy, making the choices of the varied game."""

    base: Strategy
    # In a series, what each game starts from: no secret is recalled from the last.
    fresh: Strategy | None = None
    left: int = 0  # as it was at the latest decision

    def weights(self, decision: Decision) -> Sequence[int]:
        return self._now(decision).weights(_in_base_game(decision))

    def after(self, decision: Decision, place: int) -> "Following":
        base = self._now(decision).after(_in_base_game(decision), place)
        return Following(base, self.fresh, cast(Ongoing, decision.state).left)

    def _now(self, decision: Decision) -> Strategy:
        return self.fresh if self.fresh and cast(Ongoing, decision.state).left != self.left else self.base


def _in_base_game(decision: Decision) -> Decision:
    return decision._replace(state=cast(Ongoing, decision.state).state)


def stopped_after(game: Game, moves: int) -> Game:
    return derived(game, partial(_stopped, whole(moves, "The number of moves to stop after", 1, MOST)))


def _stopped(moves: int, base: Game) -> Game:
    cut = StoppedAfter(base, moves, f"A game that is still going after {plural(moves, 'move')} is stopped.")
    return cut.game(stopping_rule(base.rule), partial(_describe_cut, base), base.counters)


def stopping_rule(play: Rule) -> Rule:
    def rule(ongoing: Ongoing, move: Move) -> Ongoing | None:
        after = play(ongoing.state, move)
        if after is None:
            return None
        return Ongoing(ongoing.left - 1, after) if ongoing.left > 1 else move.end(STOPPED)

    return rule


def _describe_cut(base: Game, ongoing: Ongoing) -> str:
    own = description(base, ongoing.state)
    return str(own._replace(caption=f"{own.caption}, {ongoing.left:,} to go"))


class StoppedAfter(Wrapper):
    """The base game, ended with the outcome `stopped` if it is still going after so many moves."""

    key, method, remedy = "after", "stopped_after", STOPPED_AFTER
    policy_note = "That is the policy of the uncut game: it does not know that play will be stopped."

    def outcomes(self) -> Iterable[str]:
        return *GameInfo(self.base).outcomes, STOPPED

    def solved(self, game: Game, max_states: int | None, quiet: bool) -> Solved:
        base = self.base_of(game)
        if workings(base).variation:
            return self._following(game, workings(solution_of(base, max_states, quiet)))
        model = explore(base, max_states, quiet=True, moves=self.times)
        if model.has_choices:
            return self._following(game, _best_uncut(base, model))
        check_spelling(info := seated(proven(base, model)))
        return self._cut_off(game, info, model.under(None))

    def _following(self, game: Game, uncut: Solved) -> Solved:
        """Return the cut game, in which any choices are made as in the solved uncut one."""
        return replace(
            self._cut_off(game, uncut.info, uncut.chain),
            strategy=uncut.strategy and Following(uncut.strategy),
            exactly_optimal=uncut.exactly_optimal
            and uncut.exactly_optimal.then(partial(self._following, game)),
        )

    def _cut_off(self, game: Game, uncut: GameInfo, chain: Chain) -> Solved:
        """Return the cut game, from the uncut game's Chain, which need not be able to finish."""
        steps = with_stops(chain)
        info = replace(uncut, game=game, endings=steps.endings)
        if not can_step(steps):
            return Solved.of_chain(info, timed(steps, self.times))
        horizon = FiniteHorizon(steps, self.times)
        base = StoredChain(uncut.game, steps, np.ones(steps.nodes, bool))
        return Solved(info, base, horizon, horizon, info.shown, unroll=lambda: horizon.chain)

    def simulator(self, game: Game, games: int, may_compile: bool) -> Simulator:
        """Choose among a table of the timed chain, the compiled rule, and NumPy on the uncut chain."""
        solution = attempt(partial(solution_of, game, None, True), QUICK_LOOK)
        if not solution and not survey(game).choosers:
            return big_simulator(game, games, may_compile)
        solved = workings(solution := solution or solve_for_choices(game))
        if not isinstance(horizon := solved.finished, FiniteHorizon):
            return chain_simulator(solution, games)
        moves = attempt(lambda: horizon.moves, QUICK_LOOK) or self.times
        many = (games + 1000) * moves > WORTH_A_KERNEL
        if many and self.times * solved.size <= TABLE_STATES and attempt(lambda: solved.chain.size > 0, 1):
            return chain_simulator(solution, games)
        compiled = many and may_compile and not solved.best_play and _compiled(game)
        engine = compiled or NumpyEngine(horizon.steps, self.times)
        spend(games * moves * engine.steps)
        return Simulator(solved.info, engine, solution.counters, solution)

    def no_match(self) -> str:
        base = self.base
        if base.minimize or workings(base).interaction or (base.maximize and has_seats(base)):
            return (
                "This match is won by finishing, which a stopped player never does. Leave out "
                + STOPPED_AFTER
                + "."
            )
        return ""


def _best_uncut(game: Game, model: Model) -> Solved:
    """Return the uncut game under its best strategy. To have one, it must be able to finish."""
    try:
        return Solved.of_model(game, model)
    except NeverEnds:
        raise GameError(
            f"Choices follow the best policy of the uncut game, but {game.name} never ends, so it has none. Give "
            "one, such as " + random_policy() + "."
        ) from None


def _compiled(game: Game) -> Engine | None:
    from ..._simulate.compiled import CompiledEngine

    try:
        return CompiledEngine(game)
    except NotCompilable:
        return None


MOST_SHOWN = 12  # outcomes


def repeated(game: Game, games: int) -> Game:
    return derived(game, partial(_repeated, whole(games, "The number of games to repeat", 1, MOST)))


def _repeated(games: int, base: Game) -> Game:
    inner = workings(base).variation
    if isinstance(inner, Repeat):
        return _repeated(
            whole(games * inner.times, "The number of games in all", 1, MOST), inner.base_of(base)
        )
    _check_names(one := GameInfo(base))
    repeat = Repeat(base, games, f"Figures are the totals of {plural(games, 'game')} in a row.")
    counters = _shown(base, base.counters, one.outcomes) if base.counters else ()
    return repeat.game(
        repeating_rule(base.rule, base.start), partial(_describe_series, base, games), counters
    )


def _shown(base: Game, counters: Iterable[str], outcomes: Sequence[str]) -> tuple[str, ...]:
    """Return the counters to show for a series: these, and its outcomes unless there is only one or very many."""
    tell = 1 < len(outcomes) <= MOST_SHOWN or objective_of(base) in outcomes
    return *counters, *(sorted(outcomes, key=natural) if tell else ())


def repeating_rule(play: Rule, start: State) -> Rule:
    def rule(ongoing: Ongoing, move: Move) -> Ongoing | None:
        after = play(ongoing.state, move)
        if after is not None:
            return Ongoing(ongoing.left, after)
        if not (ending := reopen(move)):
            return None
        if ending.outcome:
            move.count(ending.outcome)
        return Ongoing(ongoing.left - 1, start) if ongoing.left > 1 else move.end()

    return rule


def _describe_series(base: Game, games: int, ongoing: Ongoing) -> str:
    own = description(base, ongoing.state)
    return str(own._replace(caption=f"game {games - ongoing.left + 1:,}: {own.caption}"))


def _check_names(one: GameInfo) -> None:
    if clash := next((name for name in one.outcomes if name in one.counters), None):
        raise both_named(clash)


def _series_info(game: Game, one: GameInfo) -> GameInfo:
    """Return what is known of a series, from what is known of one game: its outcomes have become counters."""
    _check_names(one)
    return replace(one, game=game, fired=(*one.fired, *filter(None, one.endings)), endings=(None,))


class Repeat(Wrapper):
    """So many independent games in a row, each of whose outcomes becomes a counter."""

    key, method, remedy = "repeat", "repeated", REPEATED
    policy_note = "Each game is played on its own, whatever the totals so far."

    def counters(self) -> Iterable[str]:
        return *super().counters(), *GameInfo(self.base).outcomes

    def solved(self, game: Game, max_states: int | None, quiet: bool) -> Solved:
        return self._in_series(game, workings(solution_of(self.base_of(game), max_states, quiet)))

    def _in_series(self, game: Game, one: Solved) -> Solved:
        series = Series(one.finished, self.times)
        return Solved(
            _series_info(game, one.info),
            one.base,
            finished=series,
            counted=series,
            shown=_shown(one.game, one.shown, tuple(filter(None, one.finished.ending_names))),
            unroll=lambda: in_a_row(counting_outcomes(one.chain), self.times),
            strategy=one.strategy and Following(one.strategy, one.strategy),
            exactly_optimal=one.exactly_optimal and one.exactly_optimal.then(partial(self._in_series, game)),
        )

    def simulator(self, game: Game, games: int, may_compile: bool) -> Simulator:
        base = self.base_of(game)
        one = best_simulator(base, games * self.times, may_compile)
        solution = one.solution and Solution(game, self._in_series(game, workings(one.solution)))
        shown = _shown(base, one.counters, tuple(filter(None, one.info.endings)))
        return Simulator(_series_info(game, one.info), SeriesEngine(one.engine, self.times), shown, solution)

    def no_match(self) -> str:
        base = self.base
        if has_seats(base) or "players" in base.settings:
            return (
                "Leave out "
                + REPEATED
                + " for a match, or ask for the odds of seat_1 > seat_2, which count the wins."
            )
        if workings(base).interaction or (base.minimize and base.minimize not in GameInfo(base).counters):
            return "This game has no match over several games. Leave out " + REPEATED + "."
        return ""
