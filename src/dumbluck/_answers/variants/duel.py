"""`game.duel`: a race for one as a game for two, in which each seat watches the other and plays to win.

Each seat plays the race's own rule on its own state, and plays its turn out. Then the seat that has counted less
moves, or the earlier if they are level. Finishes rank as in `match`. The duel's rule is all in the compiler's subset.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

from ..._base.errors import DUEL, GameError, TooBig, argument, brief, changed
from ..._base.parsing import whole
from ..._base.result import FrozenDict, workings
from ..._model.census import proven
from ..._model.tabulated import Tabulated
from ..._rules.die import Face
from ..._rules.game import Family, Game, Position, Rule, amended, caption, check_plain, derived, origin_of
from ..._rules.move import Move, State
from ..._rules.nesting import TURN_ENDS, Finish, Lookup, SeatProxy
from ..._rules.policy import Offer, policy_for
from ..._rules.referee import check_randomness
from ..._rules.state import copied
from ..._rules.survey import has_seats, survey
from ..names import check_objective
from .turns import COUNT_EACH, NEVER, Outlooks, TurnBoundary, mid_turn, race_model, still_needs

SEATS = (1, 2)


class Duel(NamedTuple):
    """A position, as the seat that is to move sees it.

    `lead` is how much the mover could count and still be the one to move. It allows for whose seat is the earlier, and
    for a turn under way, so it is always 0 where seats take one turn each.
    """

    seat: int
    mine: Any
    theirs: Any  # `finish_of` the race once the rival has finished, while that can still be beaten
    lead: int


class Side(NamedTuple):
    """What the duel's rule needs of one seat's race."""

    rule: Rule
    outlook: Lookup
    marks: bool  # whether the rule calls `end_turn`


def handed(side: Side, outlook: int, lead: int) -> int:
    """Return the `lead` of a seat as it is given the dice.

    A turn that is under way already, such as a set-up, is free. But one that leads to `end_turn` is the seat's turn.
    """
    return lead if side.marks else lead + mid_turn(outlook)


def finish_of(race: Game) -> Finish | None:
    """Return what stands for the state of a seat that has finished: None, unless the race starts from that."""
    return Finish.FINISHED if origin_of(race) is None else None


def duel_rule(sides: Sequence[Side], counter: str, finish: Finish | None) -> Rule:
    """Return the rule of a duel between these two sides, who race to count the least of `counter`."""

    def rule(position: Duel, move: Move) -> Duel | None:
        seat, mine, theirs, lead = position
        side, proxy = sides[seat - 1], SeatProxy(move, seat, counter, [0, 0, 0])
        lead -= mid_turn(side.outlook(mine))  # before the rule can change `mine`
        after = side.rule(mine, proxy)  # type: ignore[arg-type]
        counted, ended, passes = proxy.notes
        if ended != (after is None):
            raise GameError("The rule must return the next state, or else move.end().")
        lead -= counted
        if after is None:
            if theirs is finish:
                return move.end("seat", key=seat if lead >= 0 else 3 - seat)
            rival = sides[2 - seat].outlook(theirs)
            return chase(3 - seat, theirs, handed(sides[2 - seat], rival, -1 - lead) - mid_turn(rival), move)
        if theirs is finish:
            return chase(seat, after, lead, move)
        return next_to_move(seat, after, theirs, lead, passes)

    def chase(seat: int, state: State, lead: int, move: Move) -> Duel | None:
        """Return the position once the rival has finished, or end the game if this seat can no longer do better."""
        outlook = sides[seat - 1].outlook(state)
        if still_needs(outlook) > lead:
            return move.end("seat", key=3 - seat)
        return Duel(seat, state, finish, lead + mid_turn(outlook))

    def next_to_move(seat: int, mine: State, theirs: State, lead: int, passes: int) -> Duel:
        """Return the position after a seat's move. One that can never finish is passed over, and the lead is 0."""
        side = sides[seat - 1]
        own = side.outlook(mine)
        if passes and side.marks and mid_turn(own):
            raise GameError(f"The next turn can come to move.end_turn() without being counted. {COUNT_EACH}")
        goes_on = 1 - passes if side.marks else mid_turn(own)
        stuck = still_needs(own) == NEVER
        if not stuck and (lead >= 0 or goes_on):
            return Duel(seat, mine, theirs, lead + mid_turn(own))
        rival = sides[2 - seat].outlook(theirs)
        if still_needs(rival) == NEVER:
            return Duel(seat, mine, theirs, 0)
        return Duel(3 - seat, theirs, mine, 0 if stuck else handed(sides[2 - seat], rival, -1 - lead))

    return rule


@dataclass(frozen=True)
class OwnSide:
    """An Offer, as a policy for one player expects it. It reads no more than the policy does, which merging needs."""

    _offer: Offer

    @property
    def state(self) -> Any:
        return self._offer.state.mine

    @property
    def options(self) -> tuple[Any, ...]:
        return self._offer.options

    @property
    def about(self) -> str | None:
        return self._offer.about

    @property
    def seat(self) -> int | None:
        return self._offer.seat

    @property
    def sees(self) -> Any:
        return self._offer.sees

    @property
    def rolls(self) -> tuple[Face, ...]:
        return self._offer.rolls


def _on_own_side(decide: Callable[[Any], Any], offer: Offer) -> Any:
    return decide(OwnSide(offer))


@dataclass(frozen=True, eq=False, kw_only=True)
class Duels(Tabulated):
    """The Family of a duel."""

    race: Game
    names: tuple[str, ...]  # of the race's counters
    outlooks: tuple[Outlooks, ...]  # by seat

    @property
    def solo(self) -> Game:
        return self.race

    def counters(self) -> Iterable[str]:
        return self.names

    def checked(self, state: Duel) -> Duel:
        _check_turns(self.outlooks)  # even with no choices, it matters whether a turn is under way
        own = workings(self.race).checked
        theirs = state.theirs if state.theirs is finish_of(self.race) else own(state.theirs)
        return Duel(whole(state.seat, "The seat", 1, 2), own(state.mine), theirs, state.lead)

    def branches(self) -> float:
        first, second = self.outlooks
        return first.edges * second.states + second.edges * first.states

    def expander(self) -> None:
        # Without a survey, best play might find a way to stall that we have not refused.
        surveyed = all(own.is_small for own in self.outlooks)
        if not surveyed and not all(policy_for(self.policies, seat) for seat in SEATS):
            raise TooBig(f"{self.race.name} is too big for one player, let alone for two.")


def duel(race: Game) -> Game:
    check_plain(race, "A duel is of one whole race.")
    return derived(race, lambda base: _duel(base, {}))


def set_apart(game: Game, seats: Mapping[int, Mapping[str, Any]]) -> Game:
    """Return a duel whose seats have settings of their own."""
    race = workings(game).solo
    assert race
    if (position := workings(game).position) and position.named:
        raise GameError("A duel from a position of its own cannot have " + argument("seats") + " as well.")
    return amended(_duel(race, seats), policies=workings(game).policies, inputs=workings(game).inputs)


def _duel(race: Game, apart: Mapping[int, Mapping[str, Any]]) -> Game:
    """Return the duel of a race, with the settings of any seats that are set `apart`."""
    family, free = workings(race), amended(race, policies=FrozenDict())
    races = [free.replace(**apart.get(seat, {})) for seat in SEATS]
    check_randomness(race)
    surveys = {own: _survey(own, str(race.minimize)) for own in dict.fromkeys(races)}
    outlooks = tuple(surveys[own][0] for own in races)
    if any(own.turns_matter for own in outlooks):
        _check_turns(outlooks)
    sides = {own: Side(own.race.rule, own.lookup(), own.reading is TurnBoundary.MARKED) for own in outlooks}
    first = sides[outlooks[0]]
    policies = {seat: policy.through(_on_own_side) for seat, policy in family.policies.items()}
    own: dict[str, Any] = {
        "describe": partial(_describe, races),
        "policies": FrozenDict(policies),
        "position": family.position
        and Position(Duel(1, family.position.origin, copied(family.position.origin), 0)),
    }
    duels = Duels(
        **{field.name: getattr(family, field.name) for field in fields(Family)} | own,
        race=race,
        names=tuple(name for _, names in surveys.values() for name in names),
        outlooks=outlooks,
    )
    return Game(
        duel_rule(tuple(sides[own] for own in outlooks), str(race.minimize), finish_of(race)),
        start=Duel(1, races[0].start, races[1].start, handed(first, first.outlook(races[0].start), 0)),
        counters=race.counters,
        name=race.name,
        _workings=duels,
    )


def _check_turns(outlooks: Iterable[Outlooks]) -> None:
    for own in outlooks:
        if own.unclear_turns:
            raise own.unclear_turns


def _survey(race: Game, counter: str) -> tuple[Outlooks, Iterable[str]]:
    """Return a race's outlooks and counters, or raise an error if it is not a race for one."""
    if meeting := workings(race).interaction:
        raise GameError(
            f"With {meeting.name} the tokens meet, and a duel is of two who play apart. Use "
            + changed(meeting.removal)
            + "."
        )
    if workings(race).solo or has_seats(race):
        raise _seated(race)
    if race.minimize != counter:
        raise _no_race(race, f"maximizes {race.maximize}" if race.maximize else "has no objective")
    if race.settings.get("players", 2) != 2:
        raise GameError(f"A duel is for two, but {race.name} has players={brief(race.settings['players'])}.")
    model = race_model(race)
    info = replace(proven(race, model), fired=_own(model.effects.names)) if model else survey(race)
    if info.named_seats:
        raise _seated(race)
    if model.observations if model else info.has_secrets:
        raise GameError(
            f"In a duel each seat watches the other, but the choices of {race.name} have `sees`, which cannot show a "
            "rival. Leave out " + DUEL + ", or write the game for two seats."
        )
    check_objective(info)
    if counter not in info.counters and not info.may_count(counter):
        raise _no_race(race, f"minimizes the outcome {counter}")
    return Outlooks(race, model), info.counters


def _own(counters: Iterable[str]) -> list[str]:
    """Return the race's own counters, without the one that marks the ends of turns."""
    return [name for name in counters if name != TURN_ENDS]


def _seated(race: Game) -> GameError:
    return GameError(f"{race.name} has seats of its own, which play to win already. Leave out " + DUEL + ".")


def _no_race(game: Game, reason: str) -> GameError:
    return GameError(
        DUEL + f" needs a race: a game for one that minimizes a counter, such as turns. {game.name} {reason}."
    )


def _describe(races: Sequence[Game], position: Duel) -> str:
    seat, mine, theirs, lead = position
    rival = "a finish" if theirs is finish_of(races[0]) else caption(races[2 - seat], theirs)
    in_hand = f" ({races[0].minimize} in hand: {lead})" if lead else ""
    return f"seat {seat}: {caption(races[seat - 1], mine)}, against {rival}{in_hand}"
