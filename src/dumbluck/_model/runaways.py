"""Refusing a move that has no end, or too many situations, by following random paths through its steps."""

import math
import random
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set, Sized
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

from .._analysis.multisets import MultisetRewriter
from .._analysis.refusal import Unmergeable
from .._analysis.single_paths import PathStepper
from .._analysis.situations import Visit, explain
from .._analysis.stepper import Failure
from .._rules.deck import Deck
from .._rules.game import Game
from .._rules.move import State
from .._rules.referee import MOST_ROLLS, EndlessMove, TooManyPaths
from .._rules.source import cite
from .._rules.tracing import along, results_in, trace, variable_of
from .estimates import InterningStep, StateSample
from .search import Limits, too_many_situations

SAMPLING = 6  # seconds of work, at the most
WIDE, HOPELESS = 10_000, 10  # the results of a pool or a deal; and a multiple of the limit on branches
EXAMPLES = 100  # situations whose variables are compared
PATTERNS, LONGEST_PATTERN, TRIAL_WAITS = 20, 4, 60  # in looking for rolls that keep a loop growing
STEADY = 0, 0.2, 0.4, 0.6, 0.8, 0.999  # shares of the way through a roll's results: each face of a d6
# A loop is followed far past the limit on rolls, in case the search has a quicker way to a ceiling than the pattern.
LOOP_WAITS = 20 * MOST_ROLLS

Pick = Callable[[int], int]  # is given the number of results at a fork, and returns the place of one


class RandomPaths:
    """Single paths through the move from one state."""

    def __init__(self, walker: PathStepper, state: State) -> None:
        self.walker, self.state, self.lots = walker, state, random.Random(0)

    def one(self, pick: Pick | None = None) -> Iterator[Visit]:
        return self.walker.walk(self.state, pick or self.lots.randrange)

    def after(self, waits: int, pick: Pick | None = None) -> Visit | None:
        """Return the situation after so many waits, or None if the move ends before."""
        return next(islice(self.one(pick), waits, None), None)

    def step(self, visit: Visit) -> tuple[Visit | None, int]:
        """Return the situation after one more wait, and at least how many results that had."""
        forks: list[int] = []

        def pick(ways: int) -> int:
            forks.append(ways)
            return self.lots.randrange(ways)

        # A pool is thrown die by die, but has no order.
        return self.walker.step(visit, pick), math.prod(forks) // math.factorial(len(forks))


def check_move(game: Game, state: State, limits: Limits, forks: Sequence[int]) -> None:
    """Raise TooManyPaths if the move from a state has no end, or is surely too big in steps.

    `forks` are those of a usual path through it, if it is too wide to be played whole.
    """
    with suppress(Unmergeable):  # which the search will come to as well
        paths = RandomPaths(PathStepper(game), state)
        if beyond := _past_the_last_roll(paths):
            explain(paths.walker, beyond, Failure(EndlessMove(), ()))
        most = HOPELESS * limits.branches // WIDE
        # A pool that is carried as its totals has far fewer results.
        is_wide = max(forks, default=0) > WIDE and not MultisetRewriter.matter_to(game)
        if is_wide and (found := _too_many(paths, most, WIDE)):
            raise TooManyPaths(
                f"{cite(found[0].line)}One move comes to this line in more than {most:,} ways, and each goes on in "
                f"more than {WIDE:,}: too many to solve."
            )
        if forks and (found := _too_many(paths, limits.situations)):
            problem = too_many_situations(limits.situations)
            raise TooManyPaths(cite(found[0].line) + problem + _widest_value(game, found))


def _past_the_last_roll(paths: RandomPaths) -> Visit | None:
    """Return a situation past the limit on rolls, in a loop that is still growing long after that; or None.

    Short random patterns of rolls are repeated, and the one under which the values grow fastest is followed on.
    """

    def repeating(pattern: list[float]) -> Pick:
        shares = cycle(pattern)
        return lambda ways: int(next(shares) * ways)

    lots = paths.lots
    patterns = [[lots.random() for _ in range(lots.randint(2, LONGEST_PATTERN))] for _ in range(PATTERNS)]
    patterns += [[share] for share in STEADY]
    fastest = max(patterns, key=lambda pattern: sum(_bulk(paths.after(TRIAL_WAITS, repeating(pattern)))))
    path, waits, bulk, beyond = paths.one(repeating(fastest)), 0, 0, None
    while waits < LOOP_WAITS:
        # The leaps are uneven, or a number that wraps round could seem to rise at every one.
        waits += 1 + (leap := lots.randrange(20, 40 + waits // 2))
        here = next(islice(path, leap, None), None)
        if (now := sum(size := _bulk(here))) <= bulk:
            return None
        bulk, beyond = now, beyond or (here if waits > MOST_ROLLS else None)
        if beyond and size[0] > MOST_ROLLS:  # each further wait would copy a long list
            break
    return beyond


def _bulk(visit: Visit | None) -> tuple[int, int]:
    """Return the number of items in a situation's values, and the total size of its whole numbers. None has none."""
    parts, total = list[Any](visit.variables.values() if visit else ()), 0
    for part in parts:
        if isinstance(part, Mapping):
            parts += part.values()
        elif isinstance(part, tuple | list | Set | deque):
            parts += part
        elif isinstance(part, int | str):
            total += len(part) if isinstance(part, str) else abs(part)
    return len(parts), total


def _too_many(paths: RandomPaths, most: int, width: int = 0) -> list[Visit]:
    """Return some situations at one line, if the move surely has more than `most` that fork over `width` ways."""

    def onward(at: Visit) -> tuple[Visit, Hashable] | None:
        visit = paths.step(at)[0]
        while visit and width and (ahead := paths.step(visit))[1] <= width:
            visit = ahead[0]
        return (visit, (visit.line, visit.own_key)) if visit else None

    steps = InterningStep(Visit(paths.walker.start(paths.state), None, paths.state), onward)
    if not StateSample(steps, games=4).exceeds(most, SAMPLING):
        return []
    line = Counter(visit.line for visit in steps.found).most_common(1)[0][0]
    return [visit for visit in steps.found if visit.line == line][-EXAMPLES:]


def _widest_value(game: Game, examples: Sequence[Visit]) -> str:
    """Return a sentence on the variable that differs most among these situations."""
    values: dict[str, list[Any]] = {}
    for name, value in (pair for visit in examples for pair in visit.variables.items()):
        if not isinstance(value, Deck):  # what is left of one varies only because the cards drawn do
            values.setdefault(name, []).append(value)
    kinds = {name: len(set(map(repr, own))) for name, own in values.items()}
    widest = max(kinds, key=kinds.__getitem__) if max(kinds.values(), default=1) > 1 else None
    if widest and not isinstance(values[widest][0], Sized):
        return f" `{widest}` takes the most values there. Give it a cap, or count it with move.count."
    if not widest:  # it is still being built, as by a comprehension
        waits = trace(game, examples[0].state, along(results_in(examples[0].history())))
        widest = variable_of(waits, -1, -1)
    what = f"`{widest}` grows with the rolls" if widest else "Too much is kept of the rolls"
    return f" {what}. Keep only what the rule needs, such as a total or a count."
