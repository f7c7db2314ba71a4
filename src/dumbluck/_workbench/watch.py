"""The Watch tab: one game, in which every seat plays by itself."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from .._answers.match import no_match
from .._answers.play import BestChooser, quick_look
from .._answers.variants.turns import may_go_uncounted
from .._base.budget import tick
from .._base.errors import listing, plural
from .._base.parsing import whole
from .._base.result import workings
from .._boards.joint import meet
from .._boards.rule import MidTurn
from .._boards.settings import House
from .._rules import move
from .._rules.board import square_of
from .._rules.game import Game, objective_of
from .._rules.move import Ending, seed_from
from .._rules.nesting import Lookup
from .._rules.playthrough import SOME_MOVES, Step
from .._rules.survey import GameInfo
from .._rules.values import identity
from .._views import words
from .bench import MOST_MOVES, Answer, Bench, State
from .narration import Line, Narrator, game_over, position, spaced

LONGEST = 10 * MOST_MOVES  # moves, after which a watched game is given up


def watch(state: State) -> Answer:
    """Return a line for each move of one game, its ending, and on a board where the `tokens` start."""
    overview = Bench(state).overview
    game, seed = overview.game, seed_from(whole(state["seed"], "seed", 0) if "seed" in state else None)
    ranks = objective_of(game) and game.minimize not in GameInfo(game).outcomes and not no_match(game)
    watched = WatchedGame(game, (overview.players or 1) if overview.has_rivals and ranks else 1, seed)
    tokens, lines = watched.narrator.start, watched.lines()
    moves = list(islice(lines, MOST_MOVES))
    rest = sum(1 for _ in lines)
    ending = f"After {plural(rest, 'more move')}: " * bool(rest) + watched.ending()
    return {"start": tokens[0] if tokens else None, "tokens": tokens, "moves": moves, "ending": ending}


@dataclass(eq=False)
class Racer:
    """One token in a watched game: where it is, and what it has counted."""

    seat: int
    origin: move.State  # where it began, or where a rival last put it
    state: move.State
    counts: Counter[str] = field(default_factory=Counter)
    end: Ending | None = None


class WatchedGame:
    """Each player plays the game's own rule. A race is played turn about, and any other match one after another."""

    def __init__(self, game: Game, players: int, seed: int) -> None:
        self.game, self.stuck = game, quick_look(game)[0]
        self.players = [Racer(seat, game.start, game.start) for seat in range(1, players + 1)]
        self.interacts = players > 1 and bool(workings(game).interaction)
        self.is_race = players > 1 and bool(game.minimize)
        self.is_endless = not game.board and identity(game.start) in self.stuck
        # Whether the rule counts a turn as it begins, rather than as it ends.
        self.counts_first = self.is_race and not game.board and not may_go_uncounted(game, game.start)
        self.uncounted = Lookup(lambda state: may_go_uncounted(game, state), {})
        # Each such game is solved once for all the players.
        from_origin = cache(lambda origin: replace(game, start=origin))
        self._choosers = cache(lambda origin, _: BestChooser(from_origin(origin), seed))
        self.narrator = Narrator(game, players, seed, lambda decision: self._chooser(decision))
        self.narrator.noted = lambda decision, place: self._chooser.note(decision, place)

    @property
    def _chooser(self) -> BestChooser:
        return self._choosers(self.mover.origin, self.mover.seat)

    def _is_stuck(self, player: Racer) -> bool:
        return not (player.end or self.is_endless) and identity(player.state) in self.stuck

    def _turns_done(self, player: Racer) -> float:
        """Return how many turns a player has completed. Whoever has the fewest moves next, or has won if finished.

        A finished player's last turn is left out, so that they win only once the seats before them have had theirs.
        """
        if self._is_stuck(player) and not self.game.board:
            return math.inf
        if not self.is_race:
            return bool(player.end)
        if self.counts_first:
            under_way = player.end or self.uncounted(player.state)
        else:
            under_way = player.end or (isinstance(player.state, MidTurn) and player.state.streak)
        return player.counts[str(self.game.minimize)] - bool(under_way)

    def lines(self) -> Iterator[Line]:
        for done in range(SOME_MOVES if self.is_endless else LONGEST):
            self.mover = min(self.players, key=self._turns_done)
            if self.mover.end or all(map(self._is_stuck, self.players)):
                return
            yield self._move(self.mover)
            tick("Playing", done)

    def _move(self, player: Racer) -> Line:
        step = self.narrator.step(self.game, player.state)
        player.counts.update(step.counts)
        player.state, player.end = step.next, self.narrator.record.ending
        seat = player.seat if len(self.players) > 1 else None
        if self.interacts and self.narrator.house and not player.end:
            return self._meeting(self.narrator.house, player, step)
        return self.narrator.line(step, seat)

    def _meeting(self, house: House, mover: Racer, step: Step) -> Line:
        """Apply any bump or swap that follows a move, and return the line that tells of both."""
        mine = square_of(step.next)
        landed = self.narrator.tokens_with(mover.seat, mine)
        after = meet(house, mover.seat - 1, landed, step)
        swapped = after[mover.seat - 1] != mine
        line = self.narrator.line(step, mover.seat, "" if swapped else ", but nobody is ahead")
        line["frames"] += [after] * (after != landed)
        self.narrator.tokens = after
        for one, was, now in zip(self.players, landed, after, strict=True):
            if was != now:
                one.origin = now
                one.state = one.state._replace(square=now) if isinstance(one.state, MidTurn) else now
            if was != now and one is not mover:
                bump = f"bumps seat {one.seat} back to the start"
                line["text"] += f"; {bump if was == mine else f'swaps with seat {one.seat}, to {was}'}"
        return line

    def ending(self) -> str:
        """Return the sentence that closes the game: who won, or why it stopped."""
        game = self.game
        if self.is_endless:
            return f"The game never ends. These are its first {SOME_MOVES} moves."
        if all(map(self._is_stuck, self.players)):
            places = dict.fromkeys(position(game, player.state).caption for player in self.players)
            return f"The game is stuck: it can never end from {listing(places, last='or')}."
        if not self.mover.end:
            return f"The game was stopped after {LONGEST:,} moves."
        if len(self.players) == 1:
            return game_over(game, self.mover.end, self.mover.counts)
        if self.is_race:
            length = words.amount(self.mover.counts[str(game.minimize)])
            return f"Game over: seat {self.mover.seat} wins, in round {length}."
        return self._contest(str(game.maximize))

    def _contest(self, aim: str) -> str:
        """Return the ending of a match for the highest total, or to be the only one with an outcome."""
        done = [player for player in self.players if player.end]
        scores = {one.seat: one.counts[aim] + (one.end == Ending(aim)) for one in done}
        best = [seat for seat, score in scores.items() if score == max(scores.values())]
        counted = aim in self.game.counters or any(aim in one.counts for one in done)
        results = (
            f"seat {one.seat}: "
            + spaced(
                f"{aim} {words.amount(one.counts[aim])}" if counted else str(one.end and one.end.outcome)
            )
            for one in done
        )
        verdict = f"seat {best[0]} wins" if len(best) == 1 else "a tie"
        return f"Game over: {verdict} ({', '.join(results)})."
