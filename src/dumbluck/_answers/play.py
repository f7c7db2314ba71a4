"""`play`: one game, with the best policy for any choices that are not given."""

import dataclasses
import random
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from .._base.errors import GameError, TooBig, argument, remedy, warn
from .._base.parsing import items
from .._base.result import workings
from .._graph import reachability
from .._model.explore import explore_if_quick
from .._rules.die import gathering_cuts
from .._rules.game import Game, check_game
from .._rules.move import State, seed_from
from .._rules.playthrough import MoveRecorder, Playthrough, play_through
from .._rules.policy import Decision, Policy, Strategy
from .._rules.survey import ALONE, GameInfo, Seats, once_per_game
from .._rules.values import identity
from .solution import if_solvable, solve_for_values

QUICK_LOOK, MOST_STATES = 0.25, 30_000  # seconds of work
BOT = remedy('`game.with_policy("bot")`', "--policy bot", "A bot")


def play(
    game: Game, *, rng: Any = None, rolls: Iterable[Any] | None = None, choices: Iterable[Any] | None = None
) -> Playthrough:
    """Play one game from a seed, or from `rolls` copied from a real table (n entries for a pool of n)."""
    return next(playthroughs(game, rng, rolls, choices))


def playthroughs(game: Game, rng: Any, rolls: Any = None, choices: Any = None) -> Iterator[Playthrough]:
    """Yield game after game from one seed."""
    check_game(game)
    seed, (stuck, cuts) = seed_from(rng), quick_look(game)
    best = BestOrRandom(dataclasses.replace(game), seed)  # a copy, so that the solution is not kept for ever
    table = MoveRecorder(seed, best, None if rolls is None else script_of(rolls), script_of(choices))
    table.noted = best.note
    while True:
        best.restart()
        with gathering_cuts() as rolled:
            played = play_through(
                game, table, seed if rolls is None else None, lambda state: identity(state) in stuck
            )
        as_played = game.with_policy("random") if best.at_random else game
        info = GameInfo(
            as_played,
            rolled_cuts=(cuts := cuts | rolled),
            seats=best.seats,
        )
        yield dataclasses.replace(played, _workings=workings(played)._replace(info=info))


def script_of(entries: Any) -> list[Any]:
    """Return entries as a list. Typed ones are parted by commas, or else by spaces; brackets hold one together."""
    if not isinstance(entries, str):
        return items(entries)
    bracketed = r"\((?:[^()]|\([^()]*\))*\)"
    if "," not in re.sub(bracketed, "", entries):
        return re.findall(rf"(?:{bracketed}|\S)+", entries)
    return [
        entry.strip()
        for entry in re.findall(rf"(?:{bracketed}|[^,])+", entries.strip("[] "))
        if entry.strip()
    ]


class BestChooser:
    """A Chooser that follows best play through one game, which is solved for only if a choice comes up.

    With secrets it must remember, so it is to be told by `note` of every free choice, whoever made it.
    """

    def __init__(self, game: Game, seed: int) -> None:
        self.game, self.seats = game, ALONE
        # It is kept apart from the dice, or a bluff would follow the cards.
        self._luck = random.Random(f"choices {seed}")
        self.restart()

    def restart(self) -> None:
        self._now: Strategy | None = None
        self._unheard: list[tuple[Decision, int]] = []

    def note(self, decision: Decision, place: int) -> None:
        self._unheard.append((decision, place))

    def __call__(self, decision: Decision) -> int:
        opening, self.seats = self._opening()
        strategy = self._now or opening
        for earlier, place in self._unheard:
            strategy = strategy.after(earlier, place)
        self._now, self._unheard = strategy, []
        return self._luck.choices(range(len(decision.options)), strategy.weights(decision))[0]

    def _opening(self) -> tuple[Strategy, Seats]:
        try:
            return _best_play(self.game)
        except TooBig as error:
            advice = " So the best choice is unknown: give it with " + argument("choices") + ", or a policy."
            raise GameError(error.message + advice) from None


class BestOrRandom(BestChooser):
    """The same, but where best play is unknown it chooses at random, since a bot would first have to learn."""

    at_random = False
    _found: tuple[Strategy, Seats] | None = None

    def _opening(self) -> tuple[Strategy, Seats]:
        if self._found is None:
            self._found = if_solvable(self.game, partial(_best_play, self.game))
        if self._found is None:
            self._found, self.at_random = (Policy.of("random"), ALONE), True
            warn("The best choices are unknown, so any not given are made at random. " + BOT + " plays well.")
        return self._found


@once_per_game
def _best_play(game: Game) -> tuple[Strategy, Seats]:
    solved = workings(solve_for_values(game))
    assert solved.strategy
    return solved.strategy, solved.seats


def quick_look(game: Game) -> tuple[set[State], frozenset[float]]:
    """Return the states from which a small game can no longer end, by identity, and the cuts of its dice.

    Exploring it also brings a rule's mistakes to light. Both sets are empty for a big game.
    """
    if not (model := explore_if_quick(game, QUICK_LOOK, MOST_STATES)):
        return set(), frozenset()
    can_finish = zip(model.states, reachability.can_end(model), strict=False)
    return {identity(state) for state, can_end in can_finish if not can_end}, model.cuts
