"""Watching games move by move, in Python: which options are taken, and who is the favourite at half-way."""

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from itertools import accumulate, islice
from typing import Any, Protocol

import numpy as np

from ..._rules.game import Game
from ..._rules.move import Record, Scripted, State, at_random
from ..._rules.policy import Decision, Strategy, Taken, names_of
from ..._rules.referee import play_game
from ..._simulate.engine import Engine
from ..noise import Estimate
from .goal import Goal

About = str | None  # a kind of choice
Option = tuple[About, str]
Careless = tuple[int, About]  # a seat, and the kind of choice that it makes at random

MOVES_AT_A_TIME = 5000
LEVEL = 1e-9  # chances so close are equal but for rounding


class Forecast(Protocol):
    """What good play leads to from a state."""

    def chances(self, state: State) -> Sequence[float]:
        """Return each side's chance of winning."""

    def to_come(self, state: State) -> float:
        """Return the mean of what the objective has still to count."""


@dataclass
class Notes:
    """Watched games, counted."""

    games: int = 0
    asked: Counter[tuple[About, int]] = field(default_factory=Counter)  # games with so many such choices
    choosers: Counter[tuple[About, int]] = field(default_factory=Counter)  # by seat
    offered: Counter[Option] = field(default_factory=Counter)
    taken: Counter[Option] = field(default_factory=Counter)
    among_best: Counter[Option] = field(default_factory=Counter)  # taken, or known to be just as good
    only_best: Counter[Option] = field(default_factory=Counter)
    due: Counter[tuple[Option, int]] = field(default_factory=Counter)  # games first offering it among so many
    favourites: Counter[float] = field(default_factory=Counter)  # games, by the favourite's share of a loss
    regrets: Counter[float] = field(default_factory=Counter)  # games, by what careless choices gave up

    def __add__(self, other: "Notes") -> "Notes":
        return Notes(*(getattr(self, one.name) + getattr(other, one.name) for one in fields(self)))


def mean_of(counts: Counter[Any]) -> Estimate:
    """Return the mean of values that each came so many times."""
    games = counts.total()
    mean = math.fsum(value * times for value, times in counts.items()) / games
    squares = math.fsum((value - mean) ** 2 * times for value, times in counts.items())
    return Estimate(mean, math.sqrt(squares / games / (games - 1)) if games > 1 else None)


@dataclass
class Observer(Engine):
    """Plays a game by its policies, and by a `strategy` where it has none. It notes the choices of the `free` seats.

    `losses` gives how far each option falls short of the best. Summed over the choices that a `careless` seat makes at
    random, their mean is all that it loses (Kakade and Langford's performance difference), with little noise.
    """

    game: Game
    goal: Goal
    moves: float  # in a usual game
    free: Collection[int]
    strategy: Strategy | None = None
    losses: Callable[[Decision], Sequence[float]] | None = None
    forecast: Forecast | None = None
    racers: int = 0  # if so many games at a time are a race
    careless: Careless | None = None

    threads = False

    def __post_init__(self) -> None:
        self.chunk = math.ceil(MOVES_AT_A_TIME / self.moves / (self.racers or 1)) * (self.racers or 1)

    def watch(self, seed: np.random.SeedSequence, games: int) -> Notes:
        """Play one chunk of games in Python, and return the Notes on their choices and their upsets."""
        dice, lots = seed.generate_state(2, np.uint64).tolist()
        notes, heat = Notes(games), list[list[Record]]()
        scribe = _ChoiceRecorder(self, notes, random.Random(lots))
        move = Scripted(at_random(dice, scribe.choose)._replace(heard=scribe.hear))
        for _ in range(games):
            heat.append(list(islice(play_game(self.game, move), int(1000 + 50 * self.moves))))
            scribe.close_game()
            if len(heat) >= self.racers:
                if self.forecast and (lost := self._upset(self.forecast, heat)) is not None:
                    notes.favourites[lost] += 1
                heat.clear()
        return notes

    def _upset(self, forecast: Forecast, heat: list[list[Record]]) -> float | None:
        """Return 1 if the favourite at half-way did not win, 0 if it did, and None if there was no half-way.

        Level favourites take equal shares.
        """
        if self.racers:
            return _race_upset(forecast, heat, str(self.goal.objective))
        (records,) = heat
        if not (ending := records[-1].ending) or len(records) < 2:
            return None
        chances = forecast.chances(records[len(records) // 2].state)
        favourites = [side for side, chance in enumerate(chances, 1) if chance >= max(chances) - LEVEL]
        return 1 - (self.goal.winner(ending.outcome) in favourites) / len(favourites)


def _race_upset(forecast: Forecast, heat: list[list[Record]], counter: str) -> float | None:
    """Return the same for a race, whose favourite expects the lowest total. The earlier seat wins a level finish."""
    counted = [[0, *accumulate(record.counts.get(counter, 0) for record in records)] for records in heat]
    totals = [own[-1] if records[-1].ending else math.inf for own, records in zip(counted, heat, strict=True)]
    if not 2 <= (rounds := min(totals)) < math.inf:
        return None
    expected = []
    for own, records in zip(counted, heat, strict=True):
        half = max(move for move in range(len(records)) if own[move] <= rounds // 2)
        expected.append(own[half] + forecast.to_come(records[half].state))
    return float(expected.index(min(expected)) != totals.index(rounds))


class _ChoiceRecorder:
    """Makes the choices that no policy does, and writes down those of the free seats."""

    def __init__(self, observer: Observer, notes: Notes, lots: random.Random) -> None:
        self.observer, self.notes, self.lots = observer, notes, lots
        self._open_game()

    def _open_game(self) -> None:
        self.strategy, self.regret = self.observer.strategy, 0.0
        self.asked, self.met = Counter[About](), set[Option]()
        self.best: list[int] = []  # the places of the best options at the latest choice, if they are known

    def close_game(self) -> None:
        self.notes.asked.update(self.asked.items())
        self.notes.regrets[self.regret] += 1
        self._open_game()

    def choose(self, decision: Decision) -> int:
        assert self.strategy
        observer, places = self.observer, range(len(decision.options))
        losses = observer.losses(decision) if observer.losses else ()
        self.best = [place for place, loss in enumerate(losses) if not loss]
        if observer.careless == (decision.seat or 1, decision.about):
            place = self.lots.choice(places)
            self.regret += sum(losses) / len(places)
        else:
            (place,) = self.lots.choices(places, self.strategy.weights(decision))
        self.strategy = self.strategy.after(decision, place)
        return place

    def hear(self, taken: Taken) -> None:
        """Count a free seat's choice: which options were offered, which was taken, and which were among the best."""
        notes, about, seat = self.notes, taken.about, taken.seat or 1
        if len(taken.options) < 2 or seat not in self.observer.free:
            return
        options = [(about, name) for name in names_of(taken.options)]
        offered, best = dict.fromkeys(options), {options[place] for place in self.best or [taken.place]}
        self.asked[about] += 1
        notes.choosers[about, seat] += 1
        notes.taken[options[taken.place]] += 1
        for option in offered:
            notes.offered[option] += 1
            if option in best:
                notes.among_best[option] += 1
                notes.only_best[option] += len(best) == 1
            if option not in self.met:
                self.met.add(option)
                notes.due[option, len(options)] += 1
