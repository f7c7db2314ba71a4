"""Following single paths through a move, a step at a time, to judge its size without exploring it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from .._base.result import workings
from .._rules.deck import Deck, Hand, without
from .._rules.die import Die, Face
from .._rules.game import Game
from .._rules.move import State
from .._rules.referee import MOST_ROLLS, EndlessMove
from .situations import Visit, onward
from .stepper import Halt, Stepper


class PathStepper(Stepper):
    """A Stepper that takes one result at each fork. It takes dice and cards one by one, and so lists no pools."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, {})

    def walk(self, state: State, pick: Callable[[int], int]) -> Iterator[Visit]:
        """Yield the situation after each wait on one path through a move."""
        at: Visit | None = Visit(self.start(state), None, state)
        while at and (at := self.step(at, pick)):
            yield at

    def step(self, at: Visit, pick: Callable[[int], int]) -> Visit | None:
        """Return the situation after one more wait, or None if the move ends or a mistake comes first.

        `pick` is given the number of results at each fork, and returns the place of one.
        """
        self._picker, self._forked = pick, 0
        with suppress(Halt):
            while not self._forked:
                after = next(self.branches(at.own, at.state, at.history() if self._policies else ()))
                if not isinstance(found := onward(self, at, after), Visit):
                    return None
                at = found
            return at
        return None

    def _fork(self, ways: int) -> int:
        if self._forked > 20 * MOST_ROLLS:  # no wait has a key
            raise EndlessMove
        self._forked += 1
        return self._picker(ways)

    def _choose(self, options: tuple[Any, ...], about: str | None, seat: int | None) -> int:
        return self._fork(len(options))

    def _roll_pool(self, die: Die, n: int) -> tuple[Face, ...]:
        return tuple(sorted([self._roll(die) for _ in range(n)], key=workings(die).rank.__getitem__))

    def _deal(self, deck: Deck, n: int) -> Hand:
        return tuple(sorted(self._drawn(deck, n), key=workings(deck).kinds.places.__getitem__))

    def _shuffle(self, deck: Deck) -> Hand:
        return self._drawn(deck, len(deck))

    def _drawn(self, deck: Deck, n: int) -> Hand:
        hand: Hand = ()
        for _ in range(n):
            kinds, counts, _ = workings(deck)
            left = [card for card, count in zip(kinds.cards, counts, strict=True) if count]
            hand += (left[self._fork(len(left))],)
            deck = without(deck, hand[-1:])
        return hand
