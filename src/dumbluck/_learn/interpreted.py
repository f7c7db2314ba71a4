"""The learner on a rule that is played in Python."""

import random
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

import numpy as np

from .._base.result import workings
from .._jit.drivers.guests import MIXED
from .._rules.deck import Card, Deck
from .._rules.die import Die, Face
from .._rules.game import Game
from .._rules.move import Ending, Interruption, Record, Scripted, Source, State, drawing_by
from .._rules.policy import Decision
from .._rules.referee import play_move
from .._runtime.kernel import Array
from .features import FeatureSchema
from .lookahead import Payoffs, Probe, Worth, winner_of
from .td_lambda import Learner


@lru_cache(maxsize=256)
def _cumulative(die: Die, faces: Sequence[Face]) -> list[float]:
    """Return the chance of each face, or of any before it."""
    throws = workings(die).throws
    weights = dict(zip(die.faces, throws.weights, strict=True))
    return [weight / throws.total for weight in accumulate(map(weights.__getitem__, faces))]


class PlainProbe(Probe):
    """The Probe for a rule in Python, which plays through a scripted Move."""

    def __init__(self, payoffs: Payoffs, schema: FeatureSchema) -> None:
        super().__init__(payoffs, schema)
        self.random = random.Random(0)
        self._luck = drawing_by(self.random.random)
        self.scripted = Scripted(Source(self._face, self._card, self._option, self._face, self._pooled))

    def _face(self, die: Die) -> Face:
        return self._one_of(die.faces, die)

    def _pooled(self, die: Die) -> Face:
        return self._one_of(tuple(workings(die).rank), die)

    def _one_of(self, faces: Sequence[Face], die: Die) -> Face:
        self.faces = len(faces)
        place = self._noted(faces.index(self._luck.face(die)) if self.depth == self.known else 0)
        self.faces, self.at_most[0] = 0, _cumulative(die, faces)[place]
        return faces[place]

    def _card(self, deck: Deck) -> Card:
        return next(islice(deck, self._noted(self.random.randrange(len(deck))), None))

    def _option(self, asked: Decision) -> int:
        return self._decide(asked.options, asked.about, asked.seat, asked.sees)


class PlainLearner(Learner):
    """The Learner for a rule in Python."""

    move: PlainProbe

    def __init__(
        self, game: Game, payoffs: Payoffs, schema: FeatureSchema, table: Array, longest: int
    ) -> None:
        super().__init__(PlainProbe(payoffs, schema), table, longest)
        self.game, self.state, self.after = game, game.start, game.start
        # A view gives Python's numbers, which are far quicker.
        for owner in (self, self.move, self.move.reader):
            arrays = {name: own for name, own in vars(owner).items() if isinstance(own, np.ndarray)}
            vars(owner).update({name: own.data for name, own in arrays.items()})

    def _play(self) -> None:
        move, record = self.move, Record(self.state)
        move.depth = move.ended = 0
        with suppress(Interruption):
            self.after = play_move(self.game, record, move.scripted)
            if isinstance(self.after, Ending):
                move.ended, move.winner = 1, winner_of(self.payoffs, self.after.outcome, None)
        move.earned[0] = float(record.counts.get(self.payoffs.counter or "", 0))

    def _read_after(self) -> None:
        self.move.reader.read_state(self.after)

    def _below(self, count: int) -> int:
        return self.move.random.randrange(count)

    def _step_on(self, restarts: bool) -> None:
        self.state = self.after = self.game.start if restarts else self.after

    def ask(self, state: State, script: Sequence[int]) -> int | Any:
        """Return the place of the option to take, or else an array that begins with the weight of each."""
        self.state, np.asarray(self.move.path)[: len(script)] = state, script
        return self.shares if (place := self.answer(len(script))) == MIXED else place

    def appraise(self, state: State) -> Worth:
        self.after, self.move.ended = state, 0
        return self.after_worth(0.0)
