"""Advice in a game with secrets, where a decision is all that its chooser knows (an information set), and may mix."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from ..._base.errors import GameError, brief, listing, unknown
from ..._base.result import workings
from ..._rules.fields import ROWS, fields_of, value_at
from ..._rules.policy import Policy, faces_in, name_among, names_of
from ..._rules.sight import EVERYTHING
from ..._rules.state import copied
from ..._rules.values import identity
from ..solution import Solution
from .advice import Advice, Choice, Mistake, MoveAdvice, Objective, gap, lead
from .cards import MOST_KINDS, SHORT, Card, Cards, Key, in_order
from .sights import Sights

if TYPE_CHECKING:
    from ..secrets import KnownDecision, SecretPlay

# A share of a decision's values. A smaller loss may be only what the proof of an equilibrium leaves open.
SLIGHT = 1e-7
MOST_OPENING = 500  # decisions, among which those of the first move are looked for
MOST_ROWS = 120  # of a card that was not asked for


@dataclass(frozen=True, kw_only=True)
class SecretChoice(Choice):
    """A decision in a game with secrets. Each option is taken as often as its `weights` say; `best` is the likeliest.

    `values` are given what the chooser knows: what it `sees` now, and what it has `seen` at its `earlier` choices.
    Where several histories leave it knowing the same, those are one of them.

    `state` is None and `rolls` is empty, unless the choice has no `sees`, which is then "everything".
    """

    sees: Any
    seen: tuple[Any, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class SecretMistake(Mistake):
    """A mistake in a game with secrets, given what its chooser `sees`, and against a rival's best play."""

    sees: Any


class SecretAdvice(Objective):
    """A Solution with secrets, as advice to those who choose in it."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution)
        self.play, self.sights = cast("SecretPlay", workings(solution).strategy), Sights(self.game)

    @cached_property
    def _known(self) -> list["KnownDecision"]:
        return self._met(self.play, self.seats.free)

    def _met(self, play: "SecretPlay", seats: Sequence[int]) -> list["KnownDecision"]:
        """Return these seats' decisions: those that the play meets, and then those that a rival could bring about."""
        met = {known.key: known for known in play.decisions() if (known.seat or 1) in seats}
        for seat in seats if self.seats.free[1:] else ():
            for known in play.following(Policy.of("random"), 3 - seat).decisions():
                if known.seat == seat:
                    met.setdefault(known.key, known._replace(visits=0.0))
        return [known for known in met.values() if known.options[1:]]

    @cached_property
    def decisions(self) -> tuple[SecretChoice, ...]:
        return tuple(map(_choice, self._known))

    def opening(self, everything: bool) -> list[SecretChoice]:
        """Return the decisions of the first move."""
        start, early = identity(self.game.start), self._known[: None if everything else MOST_OPENING]
        return [_choice(known) for known in early if identity(known.example().state) == start]

    def mistakes(self, policy: Policy, seat: int | None) -> Iterator[SecretMistake]:
        """Yield each option that a seat's policy takes, and that is worth less than the best."""
        for known in self._met(self.play.following(policy, seat), [seat or 1]):
            one, sign = _choice(known), self.sign(seat)
            best = max(one.values, key=lambda value: -math.inf if value is None else sign * value)
            where = one.state, one.rolls, one.earlier, one.about
            for option, weight, value in zip(one.options, one.weights, one.values, strict=True):
                if weight and value is not None and (loss := gap(best, value, one.values, SLIGHT)):
                    better, often = one.options[one.values.index(best)], one.frequency * weight
                    yield SecretMistake(*where, option, better, loss, often, loss * often, sees=one.sees)

    def cards(self, fields: str | None = None) -> Cards:
        """Return a card for each question, by two parts of what is seen. Unasked, they must tell all."""
        kinds: dict[Hashable, list[SecretChoice]] = {}
        for choice in self.decisions:
            kinds.setdefault((choice.seat, str(choice.about), *names_of(choice.options)), []).append(choice)
        if fields is not None:
            return Cards(self._asked_for(list(kinds.values()), fields), were_asked_for=True)
        mixes = any(max(choice.weights) < 1 for choice in self.decisions)
        cards = [] if mixes or len(kinds) > MOST_KINDS else [self._card(own, None) for own in kinds.values()]
        return Cards(tuple(filter(None, cards))) if all(map(_is_telling, cards)) else Cards()

    def _fields(self, choice: SecretChoice) -> dict[str, Any]:
        """Return what is seen by name. A lone tuple is taken apart, and parts with no name go by their place."""
        if choice.sees is EVERYTHING:
            return {}
        parts = self.sights.parts(choice.sees, choice.about, choice.seat)
        if len(parts) == 1 and type(whole := parts[0][1]) in ROWS:
            parts = [
                (parts[0][0] and f"{parts[0][0]}.{place}", part) for place, part in fields_of(whole).items()
            ]
        return {name or str(place): value_at(part, ()) for place, (name, part) in enumerate(parts, 1)}

    def _asked_for(self, kinds: Sequence[list[SecretChoice]], fields: str) -> tuple[Card, ...]:
        """Return a card for each kind of choice that sees both of the two `fields`, as in "card,bid"."""
        known = list(dict.fromkeys(name for own in kinds for name in self._fields(own[0])))
        if len(known) < 2:
            raise GameError(
                "A card is laid out by two parts of what a chooser sees, and here there are not two."
            )
        if len(set(names := [name.strip() for name in fields.split(",")])) != 2 or names[2:]:
            example = ",".join(known[:2])
            raise GameError(
                f'A card is laid out by two fields, not {brief(fields)}. Give two such as "{example}".'
            )
        for name in names:
            if name not in known:
                raise unknown("field", name, known)
        if not (cards := tuple(filter(None, (self._card(own, names) for own in kinds)))):
            raise GameError(f"No choice sees both {listing(names)}, so there is no card.")
        return cards

    def _card(self, choices: Sequence[SecretChoice], axes: Sequence[str] | None) -> Card | None:
        """Return the card of one question. Its columns are the last of the `axes`, and any other field has rows too."""
        seen, first = [self._fields(choice) for choice in choices], choices[0]
        names = [*(name for name in seen[0] if name not in (axes or ())), *(axes or ())]
        if len(names) < 2 or any(own.keys() != set(names) for own in seen):
            return None
        cells: dict[tuple[Key, Any], dict[str, Any]] = {}
        for choice, own in zip(choices, seen, strict=True):
            *row, column = (own[name] for name in names)
            held = choice.best if max(choice.weights) == 1 else shares_of(choice)
            cells.setdefault((tuple(row), column), {})[repr(held)] = held
        title = f"{first.about or 'The best choice'}: {listing(names_of(first.options), last='or')}"
        ordered = {cell: tuple(cells[cell].values()) for cell in in_order(cells)}
        return Card(title, first.seat, {}, tuple(names[:-1]), names[-1], ordered)


def advice_of(solution: Solution) -> Advice | SecretAdvice:
    if workings(solution).seats.has_secrets:
        return SecretAdvice(solution)
    return Advice(solution) if workings(solution).is_stored else MoveAdvice(solution)


def _choice(known: "KnownDecision") -> SecretChoice:
    """Return an information set as users see it."""
    place, state, rolls = known.weights.index(max(known.weights)), None, list[Any]()
    if known.sees is EVERYTHING:
        state, rolls = copied((example := known.example()).state), faces_in(example.history)
    return SecretChoice(
        state,
        tuple(rolls),
        tuple(option for _, _, option in known.recalls),
        known.about,
        known.options,
        known.values,
        known.options[place],
        lead(known.values[place], known.values, SLIGHT),
        known.visits,
        known.seat,
        sees=copied(known.sees),
        seen=tuple(copied(sees) for _, sees, _ in known.recalls),
        weights=tuple(map(float, known.weights)),
    )


def shares_of(choice: SecretChoice) -> str:
    """Return a mixed choice in few words, such as "call 33%, fold 67%"."""
    shares = zip(choice.options, choice.weights, strict=True)
    return ", ".join(
        f"{name_among(one, choice.options)} {100 * share:.3g}%" for one, share in shares if share
    )


def _is_telling(card: Card | None) -> bool:
    if not card or card.mixed:
        return False
    rows, columns = (set(side) for side in zip(*card.cells, strict=True))
    return len(rows) <= MOST_ROWS and 1 < len(columns) <= SHORT
