"""Who plays the other seats in Play, judges the user's choices and draws the strategy card: best play, or the bot."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from .._answers.strategy.advice import Advice, gap, preferred
from .._answers.strategy.cards import Card, CardLayout, cards_by, layout_at, usual_layout
from .._answers.strategy.result import StrategyResult, strategy
from .._answers.strategy.secrets import SLIGHT, SecretAdvice
from .._answers.strategy.sights import Sights
from .._base.budget import attempt
from .._base.errors import listing
from .._base.result import workings
from .._rules import move
from .._rules.game import Game
from .._rules.policy import Decision, Strategy
from .._rules.survey import WIN, Seats
from .._views import html, words
from .._views.charts.cards import drawn_blocks
from .._views.markup import Markup
from .._views.page import Block, Text, table_of
from .._views.pages.strategy import choice_blocks, verdicts
from .._views.words import worth
from .narration import labels_of, spaced
from .page import as_html

if TYPE_CHECKING:
    from .._answers.secrets import SecretPlay

SOLVING_SECONDS, CARD_SECONDS = 20, 20  # of work
WHOSE = {"mine": "your", "theirs": "the rival's"}  # the fields of a duel


class Verdict(NamedTuple):
    """A choice of the user's. `values`, `losses` against the best and the coach's `weights` are by option."""

    options: list[str]
    place: int  # of the option taken
    weights: Sequence[int]
    values: Sequence[float | None] = ()
    losses: Sequence[float] = ()

    @property
    def loss(self) -> float:
        return self.losses[self.place] if self.losses else 0.0

    @property
    def best(self) -> str:
        return self.options[self.weights.index(max(self.weights))]


class Coach(ABC):
    """What plays the other seats in Play, and judges the user's choices."""

    game: Game
    seats: Seats
    strategy: Strategy  # at the start of a game

    def verdict(self, strategy: Strategy, decision: Decision, place: int) -> Verdict:
        """Judge a choice by the `strategy` as it stands then, which with secrets recalls the game so far."""
        return Verdict(labels_of(decision.options), place, strategy.weights(decision))

    def cost(self, loss: float) -> str:
        return words.number(loss, 3)

    @abstractmethod
    def judged(self, verdicts: Sequence[Verdict]) -> Iterator[Block]:
        """Yield the judgement of the last choice, and of them all."""

    def card_name(self, state: move.State) -> str:
        """Return some text that differs between two positions only if their cards do."""
        return ""

    @abstractmethod
    def card(self, state: move.State, seat: int) -> Markup:
        """Return the strategy card for a seat that chooses at this position."""


class BotCoach(Coach):
    """The coach of a game that is too big to solve. It can only say whether the bot agrees."""

    def __init__(self, game: Game, seats: Seats) -> None:
        from .._learn.bot import Bot  # the page starts sooner without it

        self.game, self.seats = game, seats
        self.strategy = self.bot = Bot.of_game(game)

    def judged(self, verdicts: Sequence[Verdict]) -> Iterator[Block]:
        last, alike = verdicts[-1], sum(bool(one.weights[one.place]) for one in verdicts)
        would = "would" if sum(last.weights) == last.weights[last.place] else "might"
        if last.weights[last.place]:
            yield Text(f"The bot {would} have chosen “{last.options[last.place]}” too.", "headline")
        else:
            yield Text(f"You chose “{last.options[last.place]}”. The bot prefers “{last.best}”.", "headline")
        if verdicts[1:]:
            yield Text(f"It agrees with {alike:,} of your {len(verdicts):,} choices.")

    def card(self, state: move.State, seat: int) -> Markup:
        who = "Every other seat" if self.seats.size else "For comparison, your seat"
        return html.blocks([Text(f"{who} {self.bot.wording}. It has no card to show.", "note")])


def coach_of(game: Game) -> "BestCoach | None":
    """Return best play as a coach, unless the game is too big for that."""
    best = attempt(lambda: strategy(game), SOLVING_SECONDS)
    return BestCoach(best) if best and workings(best).advice.is_whole else None


class BestCoach(Coach):
    """The coach of a solved game, which knows what each choice costs against best play."""

    def __init__(self, best: StrategyResult) -> None:
        self.best, self.advice = best, workings(best).advice
        self.game, self.seats, self.strategy = self.advice.game, self.advice.seats, self.advice.strategy
        if isinstance(self.advice, SecretAdvice):
            self.advice.sights = Sights(self.game, in_english=True)
        self._cards: dict[tuple[str, int], Markup] = {}

    def verdict(self, strategy: Strategy, decision: Decision, place: int) -> Verdict:
        verdict, advice = super().verdict(strategy, decision, place), self.advice
        if isinstance(advice, Advice):
            met = advice.find(decision)
            return verdict._replace(values=advice.values(met), losses=advice.losses(met))
        values = cast("SecretPlay", strategy).option_values(decision)
        # Best play never comes here, so there is no telling what the secrets are likely to be.
        if None in values:
            return verdict
        best = max(values, key=lambda value: advice.sign(decision.seat) * (value or 0))
        return verdict._replace(values=values, losses=[gap(best, one, values, SLIGHT) for one in values])

    def cost(self, loss: float) -> str:
        aim = spaced(self.advice.objective)
        if loss == math.inf:
            return "the risk of a game that never ends"
        if self.advice.is_mean:
            return f"{words.number(loss, 3)} {'' if aim.endswith('s') else 'in '}{aim}"
        return f"{words.percent(loss)} {'of a win' if aim == WIN else f'in the chance of {aim}'}"

    def judged(self, verdicts: Sequence[Verdict]) -> Iterator[Block]:
        """Yield what the last choice cost, the worth of each of its options, and the cost of all the choices so far."""
        last = verdicts[-1]
        if not last.values:
            yield Text(f"Best play does not come here, so “{last.options[last.place]}” cannot be judged.")
            return
        mixes = sum(last.weights) > max(last.weights)
        fine = "cost nothing" if mixes or not last.weights[last.place] else "was the best choice"
        judged = f"cost {self.cost(last.loss)}. The best was “{last.best}”" if last.loss else fine
        yield Text(f"“{last.options[last.place]}” {judged}.", "headline")
        ranked = sorted(range(len(last.options)), key=last.losses.__getitem__)
        measure = spaced(self.advice.measure) + " to come" * self.advice.is_mean
        measure += ", for seat 1" * bool(self.seats.size and not self.advice.to_win)
        columns = {
            "option": [last.options[at] for at in ranked],
            measure: [worth(self.advice, last.values[at], 4) for at in ranked],
            "best mix": [words.percent(last.weights[at] / sum(last.weights)) * mixes for at in ranked],
        }
        yield table_of(columns, (measure, "best mix"))
        slips, made = [verdict.loss for verdict in verdicts if verdict.loss], len(verdicts)
        if made > 1:
            cost = f"{len(slips):,} of your {made:,} choices cost something: {self.cost(sum(slips))} in all."
            yield Text(cost if slips else f"You have made {made:,} choices, and none cost anything.")

    @cached_property
    def _layout(self) -> CardLayout | None:
        return usual_layout(self.advice) if isinstance(self.advice, Advice) else None

    def card_name(self, state: move.State) -> str:
        return repr(layout_at(self._layout, state).fixed) if self._layout else ""

    def card(self, state: move.State, seat: int) -> Markup:
        if (key := (self.card_name(state), seat)) not in self._cards:
            drawn = attempt(lambda: as_html(self._card_blocks(state, seat)), CARD_SECONDS)
            self._cards[key] = drawn or html.blocks(
                [Text("This game has too many choices for a card.", "note")]
            )
        return self._cards[key]

    def _card_blocks(self, state: move.State, seat: int) -> Iterator[Block]:
        """Yield what `dumbluck strategy` shows, for this position and in plain words."""
        advice, race = self.advice, workings(self.game).solo
        if race and race.board:
            yield from verdicts(race, preferred(advice.solution))
        if self._layout and isinstance(advice, Advice):
            cards = cards_by(advice, layout_at(self._layout, state))
        else:
            cards = workings(self.best).cards
        yield from drawn_blocks([self._in_words(card) for card in cards.cards if card.seat in (None, seat)])
        if any(card.mixed for card in cards.cards):
            yield Text("In a mixed cell, the best choice depends on something else too.", "note")
        yield from choice_blocks(self.best, cards, everything=False)

    def _in_words(self, card: Card) -> Card:
        """Return a card whose names read as English. What is only yes, no or nothing is left out of its heading."""
        fixed = [
            f"{self._label(name)} at {words.value_words(value)}"
            for name, value in card.fixed.items()
            if not isinstance(value, bool) and value not in (None, ())
        ]
        about = (card.about or "The best choice") + f", with {listing(fixed)}" * bool(fixed)
        rows, columns = tuple(map(self._label, card.rows)), self._label(card.columns)
        return replace(card, about=about, seat=None, fixed={}, rows=rows, columns=columns)

    def _label(self, name: str) -> str:
        first, *rest = name.split(".")
        if workings(self.game).solo and first in WHOSE:
            first, rest = WHOSE[first], rest or ["position"]
        return spaced(" ".join([first, *rest]))
