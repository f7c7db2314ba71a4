"""The Play tab: the user takes one seat's choices, against best play or the bot, and is told what each one cost.

The page sends a seed and its choices so far, and the game is played again from the start.
"""

import random
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

from .._answers.overview import Overview
from .._answers.strategy.sights import Sights
from .._answers.variants.duel import Duel, finish_of
from .._base.budget import tick
from .._base.errors import GameError
from .._base.parsing import whole
from .._base.result import workings
from .._boards.settings import has_choices
from .._model.census import table_size
from .._rules import move
from .._rules.game import Description, Game
from .._rules.move import Ending, Interruption, Scripted
from .._rules.playthrough import Event, Step, known_to
from .._rules.policy import Chose, Decision, Taken, policy_for
from .._rules.referee import play_move
from .._rules.sight import EVERYTHING
from .._rules.survey import GameInfo, Seats, survey, winner
from .._rules.values import identity
from .._views import html, words
from .bench import MOST_MOVES, Answer, Bench, State
from .coaching import BotCoach, Coach, Verdict, coach_of
from .narration import SEATS, Line, Narrator, game_over, labels_of, position

NO_END = "The game can never end: it is back where it was before, with no chance in between."


def ways(state: State) -> Answer:
    """Return the ways to play a game whose figures are slow to come, or cannot be had."""
    return {"ways": ways_to_play(Bench(state).overview.game)}


def ways_to_play(game: Game, seats: Seats | None = None) -> list[tuple[str, str]]:
    """Return each way's key and label. A key is a seat, or "" for alone, and then " bot" if that is the rival.

    Without the proven `seats`, trial games show who chooses.
    """
    if workings(game).variation or not (seats := seats or _sampled_seats(game)).free:
        return []
    if seats.size and not seats.free[1:]:
        return [(str(seat), f"In seat {seat}") for seat in seats.free]
    if seats.size:
        rivals = {"": "best play", " bot": "the bot"} if seats.size == 2 else {" bot": "bots"}
        return [
            (f"{seat}{key}", f"Seat {seat}, against {name}")
            for key, name in rivals.items()
            for seat in seats.free
        ]
    is_race = game.minimize in GameInfo(game).counters and not (
        workings(game).interaction or seats.has_secrets
    )
    duels = [
        (f"{seat}{key}", f"{name}: you go {turn}")
        for key, name in {"": "A duel", " bot": "Against the bot"}.items()
        for seat, turn in ((1, "first"), (2, "second"))
    ]
    return [("", "Alone"), *duels * is_race]


def _sampled_seats(game: Game) -> Seats:
    if game.board and not workings(game).solo:
        return Seats(0, (1,) * has_choices(game))
    if not (info := survey(game)).choosers:
        return Seats()
    size, policies = table_size(info), workings(game).policies
    free = tuple(seat for seat in range(1, max(size, 1) + 1) if not policy_for(policies, seat))
    return Seats(size, free, (), info.has_secrets)


def play(state: State) -> Answer:
    """Return the game as far as the user's next choice, or its end, with a verdict on their last one.

    With a `seat`, a race for one is played as a duel. `picks` are places among the options, from 0. The answer names
    the strategy card for the position, and brings it if asked for the `card`.
    """
    seat = whole(state["seat"], "The seat", 1) if state.get("seat") else None
    coach = _coach(Bench(state).overview, seat is not None, bool(state.get("bot")))
    picks = [whole(text, "A choice", 0) for text in state.get("picks", "").split(",") if text]
    played = PlayedGame(coach, seat, whole(state.get("seed"), "seed", 0), picks)
    answer = played.answer() | {
        "bot": isinstance(coach, BotCoach),
        "cardName": coach.card_name(played.latest),
    }
    return answer | ({"card": coach.card(played.latest, played.seat)} if state.get("card") else {})


@lru_cache(maxsize=2)
def _coach(overview: Overview, has_rival: bool, is_bot: bool) -> Coach:
    game = overview.game.duel() if has_rival and not overview.has_seats else overview.game
    return (not is_bot and coach_of(game)) or BotCoach(game, _sampled_seats(game))


class Waiting(Exception):
    """The next choice is the user's."""

    def __init__(self, decision: Decision) -> None:
        self.decision = decision


class PlayedGame:
    """A game in which one seat's choices are the user's `picks`, and the others' are the coach's."""

    def __init__(self, coach: Coach, seat: int | None, seed: int, picks: list[int]) -> None:
        self.coach, self.seat, self.picks = coach, seat or min(coach.seats.free, default=1), deque(picks)
        if self.seat not in coach.seats.free:
            raise GameError(f"Seat {self.seat} has no choices to make in {coach.game.name}.")
        self.game, self.race, self.strategy = coach.game, workings(coach.game).solo, coach.strategy
        self.own = self.race or self.game  # the game that one move is told of
        players, seats = (2, {}) if self.race else (1, {**SEATS, self.seat: "you"})
        self.narrator = Narrator(self.own, players, seed, self._choose, seats)
        self.narrator.noted = self._note
        self.luck = random.Random(f"choices {seed}")  # apart from the dice, or a bluff would follow the cards
        self.sights = Sights(self.game, in_english=True)
        self.verdicts = list[Verdict]()
        self.counts = Counter[str]()
        self.latest: move.State = self.game.start  # in which the user last had a choice
        self.lines, self.events = list[Line](), list[list[Event]]()  # of each move
        self.calm = set[Hashable]()  # the states since play could last have gone another way

    def _choose(self, decision: Decision) -> int:
        """Return the place of the option taken: by the strategy for a rival, and the user's next pick for the user.

        If the user has made no more picks, the game is interrupted, to wait for one.
        """
        if (decision.seat or 1) != self.seat:
            weights = self.strategy.weights(decision)
            if sum(weights) > max(weights):
                self.calm.clear()
            return self.luck.choices(range(len(weights)), weights)[0]
        self.latest = decision.state
        if not self.picks:
            raise Interruption(Waiting(decision))
        place = whole(self.picks.popleft(), "A choice", 0, len(decision.options) - 1)
        self.verdicts.append(self.coach.verdict(self.strategy, decision, place))
        self.calm.clear()
        return place

    def _note(self, decision: Decision, place: int) -> None:
        self.strategy = self.strategy.after(decision, place)

    def answer(self) -> Answer:
        """Return what the user's seat knows of the game, and nothing else."""
        try:
            now: Answer = {"ending": self._play() + " No choice of yours came up." * (not self.verdicts)}
            known, events = known_to(self.seat, self.events)
        except Waiting as waiting:
            asked = waiting.decision
            pending = Taken(asked.options, 0, asked.about, asked.seat, asked.sees)
            known, events = known_to(self.seat, [*self.events, [*self.narrator.events, pending]])
            now = {"choice": self._choice(asked, events.pop()[:-1])}
        open_to_all = max(known - 1, 0)
        glimpses = map(self._glimpse, self.lines[open_to_all:], events[open_to_all:])
        moves = [*self.lines[:open_to_all], *(line for line in glimpses if line["text"] or line["rolls"])]
        verdict = html.blocks(self.coach.judged(self.verdicts) if self.verdicts else ())
        return now | {"tokens": self.narrator.start, "moves": moves, "verdict": verdict}

    def _play(self) -> str:
        """Play until the game is over, and return how it ended. Raises Waiting when the picks run out."""
        state: move.State = self.game.start
        for done in range(MOST_MOVES):
            if identity(state) in self.calm:
                return NO_END
            self.calm.add(identity(state))
            state = self._move(state).next
            if end := self.narrator.record.ending:
                return self._ending(end)
            if not all(isinstance(step, Chose) for step in self.narrator.record.history):
                self.calm.clear()
            tick("Playing", done)
        return f"The game was stopped after {MOST_MOVES:,} moves."

    def _move(self, state: move.State) -> Step:
        judged = len(self.verdicts)
        step = self.narrator.step(self.game, state)
        line = self.narrator.line(self._own(step), cast(Duel, state).seat if self.race else None)
        if loss := sum(verdict.loss for verdict in self.verdicts[judged:]):
            line["cost"] = self.coach.cost(loss)
        self.counts.update(step.counts)
        self.lines.append(line)
        self.events.append(list(self.narrator.events))
        return step

    def _own(self, step: Step) -> Step:
        """Return a duel's move as one of the mover's race. It is replayed, since a duel that ends has no state."""
        if not self.race:
            return step
        record = move.Record(cast(Duel, step.state).mine)
        after = play_move(self.race, record, Scripted(history=self.narrator.record.history))
        return replace(step, state=record.state, next=None if record.ending else after)

    def _glimpse(self, line: Line, events: Sequence[Event]) -> Line:
        """Return the line of a move of which the user knows only these events."""
        return self._told(events) | {key: line[key] for key in ("seat", "cost") if key in line}

    def _told(self, events: Sequence[Event], shown: str = "") -> Line:
        """Return some events in words, with each new thing that the user sees in them, unless it is `shown` already."""
        told, last = list[Event](), ""
        for event in events:
            is_own = isinstance(event, Taken) and (event.seat or 1) == self.seat
            if is_own and (sight := self._sight(cast(Taken, event))) not in ("", last, shown):
                told.append(last := sight)
            told.append(event)
        return self.narrator.told(told)

    def _sight(self, choice: Taken | Decision) -> str:
        if choice.sees is EVERYTHING or not self.sights.parts(choice.sees, choice.about, choice.seat):
            return ""
        return f"You see: {self.sights.words(choice.sees, choice.about, choice.seat)}"

    def _choice(self, decision: Decision, events: Sequence[Event]) -> Answer:
        """Return a choice: where the user stands, what has happened so far in the move, and the options."""
        if decision.sees is not EVERYTHING:
            here = Description(self._sight(decision))
        else:
            here = position(self.own, cast(Duel, decision.state).mine if self.race else decision.state)
        if self.race:
            theirs = cast(Duel, decision.state).theirs
            rival = "finished" if theirs is finish_of(self.race) else position(self.own, theirs).caption
            places = [f"You: {here.caption}", f"Your rival: {rival}"]
        else:
            places = [f"You are seat {self.seat}"] * bool(self.coach.seats.size)
            places += [words.heading(here.caption)] * (not here.diagram)
        return self._told(events, here.caption) | {
            "places": list(filter(None, places)),
            "diagram": here.diagram,
            "caption": words.heading(here.heading) if here.diagram and not self.race else "",
            "about": str(decision.about or "Choose"),
            "options": labels_of(decision.options),
        }

    def _ending(self, end: Ending) -> str:
        if seat := winner(end.outcome):
            return "You win." if seat == self.seat else f"You lose: seat {seat} wins."
        return game_over(self.game, end, self.counts)
