"""`strategy`: the best choices, what they are worth, and the best option at any one position."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, cast, overload

from ..._base.errors import GameError, TooBig, TooSlow, brief, changed, remedy
from ..._base.result import FrozenDict, Result, workings
from ..._model.census import check_policies, table_size
from ..._model.decisions import DecisionIndex
from ..._rules.fields import typed
from ..._rules.game import Game, amended, caption, check_game, check_plain, origin_of
from ..._rules.move import Interruption, Record, State
from ..._rules.playthrough import MoveRecorder
from ..._rules.policy import Decision, faces_in, policy_for
from ..._rules.survey import survey
from ..play import script_of
from ..solution import Solution, solve
from ..variants.position import Positions
from .advice import TIE, Advice, Choice, MoveAdvice
from .cards import Cards, grid, unasked
from .reviews import Review, review
from .secrets import SecretAdvice, advice_of

if TYPE_CHECKING:
    from ..playtest.rollouts import Rollouts

PLAY_ON = remedy(
    "`strategy(game.starting_at(...), games=1000)`", "--from POSITION", "`dumbluck strategy --from`"
)
MOST_TRIES = 10_000  # sequences of choices, in the search for a decision


class StrategyWorkings:
    """A game with its policies, and with some of them set aside. Each part is worked out when it is first needed."""

    def __init__(self, game: Game, max_states: int | None) -> None:
        self.game, self.max_states, policies = game, max_states, workings(game).policies
        self.size = table_size(survey(game)) if policies else 0
        seats = range(1, self.size + 1)
        self.policies = {seat: policy for seat in seats if (policy := policy_for(policies, seat))}

    def __getstate__(self) -> dict[str, Any]:
        """Leave out advice whose decisions mean nothing in another process. There the game is solved again."""
        if "advice" in vars(self) and self.advice.is_whole and not self.advice.strategy.model.merged:
            return vars(self)
        return {name: value for name, value in vars(self).items() if name not in ("advice", "_solved")}

    @cached_property
    def _solved(self) -> dict[frozenset[int], Solution]:
        return {}

    def _fixing(self, seats: Iterable[int]) -> Solution:
        """Return the game solved with only these seats' policies in force."""
        if (fixed := frozenset(seats)) not in self._solved:
            policies = FrozenDict({seat: self.policies[seat] for seat in fixed})
            game = amended(self.game, policies=policies) if workings(self.game).policies else self.game
            self._solved[fixed] = solve(game, max_states=self.max_states)
        return self._solved[fixed]

    def _best_for(self, seat: int) -> Solution:
        """Return the Solution that judges a seat: best play for two, or among more its best reply to the rest."""
        return self._fixing(self.policies.keys() - {seat} if self.size > 2 else ())

    @cached_property
    def advice(self) -> Advice | SecretAdvice:
        """Advice for the seats that have no policy or, if that leaves no choices, for the first seat that has one."""
        for solution in self._candidates():
            if workings(solution).strategy:
                return advice_of(solution)
        hint = (
            ("Try " + changed({"optional_ladders": True}) + ", or set optional_again or cheat.")
            if (workings(self.game).solo or self.game).board
            else "It is all luck."
        )
        raise GameError(f"{self.game.name} has no choices to make. {hint}")

    def _candidates(self) -> Iterator[Solution]:
        check_policies(self.game, self.size)
        if len(self.policies) < self.size or not self.size:
            yield self._fixing(self.policies)
        yield from map(self._best_for, self.policies)

    def review(self, everything: bool = False) -> Iterator[Review]:
        if workings(self.game).policies and not self.size:
            yield review(self.advice, solve(self.game, max_states=self.max_states), None, everything)
        for seat in () if self.is_beyond_judging else self.policies:
            if seat in workings(best := self._best_for(seat)).seats.free:
                yield review(
                    advice_of(best),
                    self._fixing(self.policies if self.size > 2 else [seat]),
                    seat,
                    everything,
                )

    @property
    def is_beyond_judging(self) -> bool:
        """Whether freeing a policy's seat would leave two free among three or more, and so no best play."""
        return self.size > 2 and self.advice.seat not in self.policies

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.game)

    @cached_property
    def cards(self) -> Cards:
        return self.advice.cards() if isinstance(self.advice, SecretAdvice) else unasked(self.advice)

    def grid(self, fields: str) -> Cards:
        if isinstance(self.advice, SecretAdvice):
            return self.advice.cards(fields)
        if not self.advice.is_whole:
            raise GameError(f"{self.game.name} is too big for a card. Ask about one position at a time.")
        return grid(self._whole_game(self.advice), fields, self.game)

    def _whole_game(self, own: Advice) -> list[Advice]:
        """Return the Advice that fills a card: from the usual start, and from the position if that is not reached."""
        origin = origin_of(self.game)
        if origin != own.game.start:
            with suppress(TooBig):
                whole = solve(replace(own.game, start=origin), max_states=self.max_states)
                if workings(whole).strategy and workings(whole).is_stored:
                    usual = Advice(whole)
                    return [usual] if usual.strategy.covers(own.game.start) else [usual, own]
        return [own]


@dataclass(frozen=True, eq=False)
class StrategyResult(Result[StrategyWorkings]):
    """The objective's mean, or its chance if it is an outcome: with the best choices, and with random ones.

    Among rivals the figures are those of `seat`, the first whose choices are solved, and `values` has every seat's.
    If they play to win, the objective is "win", and a value is a share of a win, in which a draw is an equal share.
    If they play for a counter, a value is its average over all games, since a game that never ends keeps what it has
    counted. `solve` gives the mean of the games that finish.
    """

    game: Game
    objective: str
    value: float
    values: tuple[float, ...]
    seat: int | None
    _workings: StrategyWorkings

    @cached_property
    def random_value(self) -> float:
        """Among rivals, only `seat` chooses at random. The others play as before.

        It is NaN, as is `gain`, for a game that is too big to store.
        """
        return self._workings.advice.careless[0]

    @property
    def gain(self) -> float:
        """How much better best play does. It can be negative only where random play gets stuck more often."""
        gain = (self.value - self.random_value) * self._workings.advice.sign(self.seat)
        return 0.0 if abs(gain) <= TIE * abs(self.value) else gain

    @property
    def decisions(self) -> tuple[Choice, ...]:
        """Every one that best play meets. They are listed when first asked for, which is slow if there are millions.

        In a game with secrets, each also has `sees` and `weights`. One too big to store has only its first move's.
        """
        return self._workings.advice.decisions

    @cached_property
    def reviews(self) -> tuple[Review, ...]:
        """For each of the game's policies: what it loses against the best play, and its mistakes."""
        return tuple(self._workings.review())

    def best(
        self, state: Any, rolls: Iterable[Any] | None = None, choices: Iterable[Any] | None = None
    ) -> Any:
        """Return the best option at a position, in any form that `starting_at` takes. Nothing is solved again.

        Where the choice comes later in the move, give the `rolls` and any `choices` that lead to it, as for `play`.
        """
        if isinstance(advice := self._workings.advice, SecretAdvice):
            raise GameError(
                "In a game with secrets, the best choice goes by what the chooser sees rather than by the state, and "
                "may be mixed. Read the `sees` and `weights` of `.decisions`."
            )
        index, place = _move_at(advice, self._workings.positions, state)
        decision = _decision_at(index, place, script_of(rolls), script_of(choices))
        return decision.options[index.find(decision).best]

    def __repr__(self) -> str:
        return f"<Strategy for {self.game.name!r}: {self.objective} {self.value:.6g}>"


@overload
def strategy(game: Game, *, max_states: int | None = None) -> StrategyResult: ...
@overload
def strategy(
    game: Game, *, games: int, rng: Any = None, workers: int | None = None, cluster: Any = None
) -> "Rollouts": ...
def strategy(
    game: Game,
    *,
    max_states: int | None = None,
    games: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    cluster: Any = None,
) -> "StrategyResult | Rollouts":
    """Return the best choices, and what they gain over choosing at random and over any policies that the game has.

    With `games` nothing is solved: each option of the first move is played on so many times by a bot.
    """
    check_game(game)
    if games is not None:
        from ..playtest.rollouts import rollouts

        return rollouts(game, games, rng, workers, cluster)
    check_plain(game, "A game that is cut off or repeated has the choices of the plain one.")
    study = StrategyWorkings(game, max_states)
    try:
        advice, size = study.advice, study.advice.seats.size
    except TooBig as error:
        if isinstance(error, TooSlow):
            raise
        raise TooBig(error.message + " " + PLAY_ON + " weighs the options at a position, by a bot.") from None
    values = tuple(advice.value_of(advice.solution, seat) for seat in range(1, max(size, 1) + 1))
    if (truncation := workings(advice.solution).truncation) and not advice.is_mean:
        truncation.check([chance for chance in values if chance])
    return StrategyResult(
        game, advice.objective, values[advice.seat - 1], values, advice.seat if size else None, study
    )


def _move_at(advice: Advice, positions: Positions, position: Any) -> tuple[DecisionIndex, int]:
    """Return an index that has the move from a position, in any form that `starting_at` takes, and its place there."""
    solved = advice.lookahead if isinstance(advice, MoveAdvice) else advice.strategy
    state, is_state = position, False
    with suppress(TypeError, GameError):  # it may be no state, but only spell one
        is_state = solved.covers(position)
    if not is_state and not solved.covers(state := positions.read(position)[0]):
        raise GameError(
            f"No play from the start comes to {caption(advice.game, state)}, so it has not been solved. "
            f'Ask for the strategy of game.starting_at("{typed(state)}").'
        )
    if isinstance(advice, MoveAdvice):
        return advice.lookahead.move_from(state).index, 0
    return advice.index, cast(int, advice.index.directory.place(state))


def _decision_at(index: DecisionIndex, place: int, rolls: Sequence[Any], choices: Sequence[Any]) -> Decision:
    """Return the first decision after these rolls and choices. Other choices are the best that lead there."""
    state, scripts, problems = index.model.states[place], [tuple(choices)], list[str]()
    for script in scripts:
        found = _play(index, state, rolls, script, scripts if len(scripts) < MOST_TRIES else [])
        if isinstance(found, Decision):
            return found
        problems.append(found)
    where, usual = caption(index.game, state), list(islice(index.move_from(place), 100))
    if not usual:
        raise GameError(f"There is no choice to make from {where}.")
    example = next((met for met in usual if faces_in(met.decision.history)), usual[0])
    faces = faces_in(example.decision.history)
    how = f"Give the move's rolls so far, as in rolls={faces}." if faces else "Give only the position."
    raise GameError(f"From {where}: {problems[0]} {how}")


def _play(
    index: DecisionIndex,
    state: State,
    rolls: Sequence[Any],
    script: Sequence[Any],
    others: list[tuple[Any, ...]],
) -> Decision | str:
    """Return the decision that a script leads to, or why there is none. Add its variations to `others`."""

    def choose(decision: Decision) -> int:
        if not table.rolls:
            raise Interruption(decision)
        best = index.find(decision).best
        earlier = [taken.option for taken in table.taken]
        others.extend((*earlier, option) for at, option in enumerate(decision.options) if at != best)
        return best

    table = MoveRecorder(0, choose, rolls, script)
    try:
        table.play(index.game, Record(state))
    except Interruption as stop:
        if stop.args:
            return stop.args[0] if isinstance(stop.args[0], Decision) else str(stop.args[0])
        return f"The move rolls again after {brief(list(rolls))}." if rolls else "The choice follows a roll."
    return f"The move has no choice after {brief([*rolls, *script])}."
