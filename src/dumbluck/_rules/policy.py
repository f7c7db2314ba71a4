"""Choices: a `Decision`, the `Strategy` that answers it, and finding and naming one option among the others.

Options take care, because Python may call different ones equal: `Buy(3) == Sell(3)` for named tuples, and `True == 1`.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from numbers import Number, Real
from typing import Any, ClassVar, NamedTuple, cast

from .._base.errors import GameError, brief, listing
from .._base.result import workings
from .die import Die, Face, weighted
from .sight import EVERYTHING, as_seen
from .source import last_return
from .state import as_offered, copied

MOST_SEATS = 100


class Chose(NamedTuple):
    """A decision, as it stands among the faces in a move's history."""

    place: int


class Picked(int):
    """The place of an option that was taken at random, as it stands among the faces in a move's history."""

    __slots__ = ()


class Taken(NamedTuple):
    """A choice that was made, whether freely or by a policy."""

    options: tuple[Any, ...]
    place: int  # of the option taken
    about: str | None
    seat: int | None
    sees: Any = EVERYTHING

    @property
    def option(self) -> Any:
        return self.options[self.place]


class Decision(NamedTuple):
    """A moment of choice that no policy has fixed."""

    state: Hashable
    history: tuple[Any, ...]  # the move so far
    options: tuple[Any, ...]
    about: str | None
    seat: int | None
    sees: Any = EVERYTHING


Chooser = Callable[[Decision], int]  # gives an option's place


class Pool(tuple[Face, ...]):
    """Faces thrown or cards dealt together, told apart from a single face that happens to be a tuple."""

    __slots__ = ()


def throws_in(history: Iterable[Any]) -> tuple[tuple[Face, ...], ...]:
    """Return the faces of each throw in a history."""
    rolls = (step for step in history if not isinstance(step, Chose | Picked))
    return tuple(step if isinstance(step, Pool) else (step,) for step in rolls)


def faces_in(history: Iterable[Any]) -> list[Face]:
    """Return the faces of a history, as `play` takes them."""
    return [face for throw in throws_in(history) for face in throw]


class _NotKnown(GameError):
    """A policy has asked for what its choice does not tell it. The message follows the policy's name."""


@dataclass(frozen=True)
class Offer:
    """All that a policy is told of a choice."""

    options: tuple[Any, ...]
    state: Any
    about: str | None
    seat: int | None
    rolls: tuple[Face, ...]  # in this move so far

    @property
    def sees(self) -> Any:
        raise _NotKnown(
            "reads choice.sees, but this choice has no `sees=`. Read choice.state or choice.rolls."
        )


@dataclass(frozen=True)
class BlindOffer:
    """All that a policy is told of a choice that has `sees`."""

    options: tuple[Any, ...]
    sees: Any
    about: str | None
    seat: int | None

    @property
    def state(self) -> Any:
        raise _NotKnown("reads choice.state, which is peeking, as this choice has `sees=`. Read choice.sees.")

    @property
    def rolls(self) -> Any:
        raise _NotKnown("reads choice.rolls, which is peeking, as this choice has `sees=`. Read choice.sees.")


def offer_of(decision: Decision) -> Offer:
    """Return what a policy is told of a decision, in copies that it may change."""
    state, history, options, about, seat, sees = decision
    if sees is not EVERYTHING:
        return cast(Offer, BlindOffer(as_offered(options), as_seen(sees), about, seat))
    return Offer(as_offered(options), copied(state), about, seat, tuple(faces_in(history)))


class Strategy(ABC):
    """A way of making a game's choices: best play, a user's policy, or choosing at random."""

    @abstractmethod
    def weights(self, decision: Decision) -> Sequence[int]:
        """Return a whole number for each option, in proportion to the chance that it is taken."""

    def value(self, state: Hashable, seat: int = 1) -> float | None:
        """Return what the game is worth to a seat from a state, if the strategy knows."""
        return None

    def after(self, decision: Decision, place: int) -> "Strategy":
        """Return the strategy for the rest of the game, once this option is taken. Only with secrets does it differ."""
        return self

    def __call__(self, decision: Decision) -> int:
        """Return the place of the likeliest option, so that a strategy that never mixes is a `Chooser`."""
        weights = self.weights(decision)
        return weights.index(max(weights))


@dataclass(frozen=True)
class Policy(Strategy):
    """A policy as the user gave it: a function, "random", or a bot."""

    name: str
    decide: Callable[[Offer], Any] | None  # None chooses at random
    looks_ahead: ClassVar[bool] = False  # if so, `plan` is asked in place of `decide`

    @classmethod
    def of(cls, policy: object) -> "Policy":
        if isinstance(policy, Policy):
            return policy
        if isinstance(policy, str) and policy == "random":
            return cls(policy, None)
        if isinstance(policy, str) and policy.partition("(")[0].strip() == "bot":
            from .._learn.bot import Bot

            return Bot.named(policy)
        if not callable(policy):
            raise GameError(f'A policy is a function of one choice, "random" or "bot", not {brief(policy)}.')
        return cls(getattr(getattr(policy, "func", policy), "__name__", type(policy).__name__), policy)

    @property
    def wording(self) -> str:
        """What follows a seat's name, in a sentence on how it plays."""
        return f"follows the policy {self.name}" if self.decide else "chooses at random"

    def in_game(self, game: Any) -> "Policy":
        """Return the policy as it plays a Game. Only a bot differs from one to the next."""
        return self

    def through(self, ask: Callable[..., Any]) -> "Policy":
        """Return the policy for a game that wraps its own, where it is asked by `ask(decide, offer)`."""
        return self if self.looks_ahead else Policy(self.name, self.decide and partial(ask, self.decide))

    def plan(self, decision: Decision, taken: Sequence[int]) -> int | Die:
        """Return what `place` does, from the decision and the place of each option `taken` earlier in its move."""
        return self.place(offer_of(decision))

    def weights(self, decision: Decision) -> Sequence[int]:
        if not self.decide:
            return [1] * len(decision.options)
        earlier = (step for step in decision.history if isinstance(step, Chose | Picked))
        taken = self.plan(decision, [step.place if isinstance(step, Chose) else step for step in earlier])
        shares = {taken: 1} if isinstance(taken, int) else dict(zip(*workings(taken).throws[:2], strict=True))
        return [shares.get(place, 0) for place in range(len(decision.options))]

    def place(self, offer: Offer) -> int | Die:
        """Ask the user's function. Return its choice's place among the options, or a die of places if it mixes."""
        assert self.decide
        try:
            picked = self.decide(offer)
        except Exception as error:
            if isinstance(error, TypeError) and not (error.__traceback__ and error.__traceback__.tb_next):
                raise self._mistake("must take one argument, the choice", offer) from None
            problem = f"The policy {self.name} raised {type(error).__name__}: {error}."
            if isinstance(error, _NotKnown):
                problem = f"The policy {self.name} {error}"
            raise GameError(problem).with_traceback(error.__traceback__) from None
        if isinstance(picked, Mapping) and not any(isinstance(one, Mapping) for one in offer.options):
            return self._mixture(picked, offer)
        return self._place_of(picked, offer, "returned")

    def _place_of(self, picked: Any, offer: Offer, did: str) -> int:
        try:
            place = place_among(picked, offer.options)
        except GameError as error:
            raise self._mistake(
                f"must return one of the options themselves: {error}".rstrip("."), offer
            ) from None
        if place is None:
            options = listing(map(brief, offer.options), last="or")
            raise self._mistake(f"{did} {brief(picked)}, which is not on offer. Return {options}", offer)
        return place

    def _mixture(self, weights: Mapping[Any, Any], offer: Offer) -> Die:
        """Return the die that shows each option's place as often as its weight says. A weight of 0 names nothing."""
        shares: list[tuple[int, Any]] = []
        for option, weight in weights.items():
            if not (isinstance(weight, Real | Decimal) and math.isfinite(weight) and not weight < 0):
                problem = f"gave {brief(option)} the weight {brief(weight)}. A weight is a number, 0 or more"
                raise self._mistake(problem, offer)
            if weight:
                shares.append((self._place_of(option, offer, "gave a weight to"), +weight))
        if not shares:
            raise self._mistake("gave no option a weight above 0", offer)
        return lots(tuple(sorted(shares)))

    def _mistake(self, problem: str, offer: Offer) -> GameError:
        assert self.decide
        code = getattr(self.decide, "__code__", None)
        place = last_return(partial(self.decide, offer)) or (code and (code.co_filename, code.co_firstlineno))
        return PolicyError(f"The policy {self.name} {problem}.", place)


@lru_cache(maxsize=4096)
def lots(shares: tuple[tuple[int, Any], ...]) -> Die:
    """Return the die by which a policy picks at random, from the place and the weight of each option."""
    return weighted([place for place, _ in shares], [weight for _, weight in shares])


SeatPolicies = Mapping[int | None, Policy]  # by seat. That of None is for every choice that is left


class PolicyError(GameError):
    """A mistake at a line that no traceback shows, as the policy has already returned."""

    def __init__(self, problem: str, place: tuple[str, int] | None) -> None:
        super().__init__(problem)
        self.place = place


def policy_for(policies: SeatPolicies, seat: int | None) -> Policy | None:
    return policies.get(seat) or policies.get(None)


Kinds = dict[tuple[Hashable, ...], set[type]]  # the types met at each place within some values


def place_among(given: Any, options: Sequence[Any]) -> int | None:
    """Return a value's place among the options. A plain tuple or number may stand for the one that it equals."""
    for place, option in enumerate(options):
        if option is given:
            return place
    equal = [place for place, option in enumerate(options) if option == given]
    for place in equal:
        if _alike(options[place], given, _same_type):
            return place
    return only_one(
        given, options, [place for place in equal if _alike(options[place], given, _may_stand_for)]
    )


def only_one(given: Any, options: Sequence[Any], places: Sequence[int]) -> int | None:
    """Return the first of the places that `given` may mean, or an error if they hold different options."""
    if not all(is_same(options[place], options[places[0]]) for place in places[1:]):
        names = names_of(options)
        readings = listing(dict.fromkeys(names[place] for place in places), last="or")
        raise GameError(f"{brief(given)} could mean {readings}. Say which.")
    return places[0] if places else None


def is_same(one: Any, other: Any) -> bool:
    """Return whether two values are equal, and of the same types throughout."""
    return one is other or (bool(one == other) and _alike(one, other, _same_type))


def is_plain(kind: type) -> bool:
    """Return whether a type is one of Python's own, which says nothing of what an option means."""
    return kind.__module__ in ("builtins", "numpy", "fractions", "decimal")


def _same_type(one: type, other: type) -> bool:
    return one is other


def _may_stand_for(one: type, other: type) -> bool:
    """Return whether two types may be one. Names are compared, as a policy's file may import the rule's again."""
    return is_plain(one) or is_plain(other) or one.__qualname__ == other.__qualname__


def _alike(one: Any, other: Any, fit: Callable[[type, type], bool]) -> bool:
    """Return whether the types of two equal values fit, at every depth."""
    if not fit(type(one), type(other)):
        return False
    if isinstance(one, Set | Mapping):  # equal members may come in another order
        return all(any(a == b and _alike(a, b, fit) for b in _parts(other)) for a in _parts(one))
    return all(_alike(a, b, fit) for a, b in zip(_parts(one), _parts(other), strict=False))


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, tuple | list | Set):
        return value
    if isinstance(value, Mapping):
        return value.items()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, part.name) for part in dataclasses.fields(value)]
    return ()


def kinds_in(values: Iterable[Any], place: tuple[Hashable, ...] = ()) -> Kinds:
    """Return the types at each place within the values, grouped apart where none could be taken for another."""
    kinds: Kinds = defaultdict(set)
    waiting = [(place, value) for value in {id(value): value for value in values}.values()]
    for where, value in waiting:
        kinds[*where, sort_of(type(value))].add(type(value))
        if type(value) not in (int, str):
            waiting += _placed(where, value)
    return kinds


def _placed(where: tuple[Hashable, ...], value: Any) -> Iterator[tuple[tuple[Hashable, ...], Any]]:
    in_order = not isinstance(value, Set | Mapping)
    return (((*where, at * in_order), part) for at, part in enumerate(_parts(value)))


def sort_of(kind: type) -> Hashable:
    """Return the group of types whose values could equal this type's, or look the same in JSON: all numbers, say."""
    sorts = (sort for sort in (Number, str, tuple, list, Set, Mapping) if issubclass(kind, sort))
    return next(sorts, "record" if dataclasses.is_dataclass(kind) else kind)


def names_of(options: Sequence[Any]) -> list[str]:
    """Return the options as people read and type them, each spelled out in full if it would look like another."""
    names = list(map(named, options))
    if len(set(names)) == len(names):
        return names
    full = [named(option, fully=True) for option in options]
    readings = Counter(name for name, _ in set(zip(names, full, strict=True)))
    return [own if readings[name] > 1 else name for name, own in zip(names, full, strict=True)]


def name_among(option: Any, options: Sequence[Any]) -> str:
    return names_of(options)[place_among(option, options) or 0]


def named(option: Any, fully: bool = False) -> str:
    """Return an option as people read it: (1, 2) is (1 2), and Sell(3) keeps its class. `fully` leaves nothing out."""
    if isinstance(option, tuple | list | frozenset):
        parts = [named(part, fully) for part in (sorted(option) if isinstance(option, frozenset) else option)]
        if type(option) not in (tuple, list, frozenset):
            return f"{type(option).__name__}({' '.join(parts)})"
        return f"({' '.join(parts)})" if len(parts) > 1 or fully else "".join(parts) or "none"
    if isinstance(option, Enum) and (fully or (isinstance(option, int) and str(option) == str(option.value))):
        return Enum.__str__(option)
    return repr(option) if fully else str(option)


def for_programs(options: Iterable[Any]) -> Callable[[Any], Any]:
    """Return a function that gives an option for JSON or CSV: itself, or its name if only its class tells it apart."""
    if all(len(kinds) == 1 or all(map(is_plain, kinds)) for kinds in kinds_in(options).values()):
        return lambda option: option

    def told_apart(option: Any) -> Any:
        plain = all(is_plain(kind) for kinds in kinds_in([option]).values() for kind in kinds)
        return option if plain else named(option, fully=isinstance(option, Enum))

    return told_apart
