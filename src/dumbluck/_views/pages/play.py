"""Games, move by move."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, cast

from ..._answers.strategy.sights import Sights
from ..._base.errors import GameError, plural
from ..._base.result import workings
from ..._model.census import census, table_size
from ..._rules.board import Board, square_of
from ..._rules.fields import written
from ..._rules.game import Description, Game, caption, description, plain
from ..._rules.playthrough import Event, Playthrough, Step, Thrown, is_named, known_to, spelling, step_of
from ..._rules.policy import Taken, for_programs, name_among, named
from ..._rules.sight import EVERYTHING
from ..._rules.survey import Seats, info_of
from .. import words
from ..page import Block, Charts, Exporter, Page, Text, page_about, page_of, sheet_of, table_of

if TYPE_CHECKING:
    from ..charts import Drawing

ALONE = " (alone, there is nobody to swap with)"
HEADER = ("move", "from", "rolls", "choices", "what happens", "to")
EVENT_HEADER = ("move", "seat", "sees", "choice", "what happens")
WIDE = 80  # characters in a cell of the text; JSON and CSV have it all
EVENTS = {
    "ladder": "up the ladder at {}",
    "chute": "down the chute at {}",
    "special": "",
    "stays": "stays",
    "respins": "spins over",
}


class Hidden(StrEnum):
    """What stands for a state that a seat does not know."""

    HIDDEN = "hidden"


HIDDEN = Hidden.HIDDEN


@page_of.register(Playthrough)
def page(*games: Playthrough, seat: int | None = None) -> Page:
    """Return the games as the whole table saw them, or with only what one `seat` knew."""
    game, seed, info = games[0].game, games[0].seed, info_of(games[-1])
    if seat:
        _check_seat(game, seat)
        games = tuple(_known_to(played, seat) for played in games)
    blocks: list[Block] = list(_notes(game, info.seats, seed, seat))
    taken = [one for played in games for one in workings(played).taken]
    export = for_programs(option for one in taken for option in one.options)
    by_event = any(one.sees is not EVERYTHING for one in taken)
    rows = []
    for place, played in enumerate(games, start=1):
        blocks += [Text(f"Game {place}", "heading")] * (len(games) > 1)
        has_more = by_event or any(
            step.said or step.state is HIDDEN or description(game, step.state).diagram
            for step in played.moves
        )
        blocks += _event_blocks(played) if has_more else _move_blocks(played)
        blocks.append(_ending(played))
        rows += [
            (place, move, *_row(played, move, _for_programs(step, export), spelling)[1:])
            for move, step in enumerate(played.moves, 1)
        ]
    charts: Charts = {"moves": partial(_trace, games[0])}
    data = {"seed": seed, **({"seat": seat} if seat else {}), "games": [_data(one, export) for one in games]}
    sheet = sheet_of(("game", "move", "from", "rolls", "choices", "counts", "to"), rows)
    if by_event:
        sights, moves = Sights(game), (events for played in games for events in workings(played).events)
        sheet["sees"] = [
            "; ".join(sights.words(one.sees, one.about, one.seat) for one in events if isinstance(one, Taken))
            for events in moves
        ]
    return page_about(info, blocks, data, sheet, lambda: charts, method="simulated")


def _notes(game: Game, seats: Seats, seed: int | None, seat: int | None) -> Iterator[Text]:
    if seed is not None:
        yield Text(f"Repeat this with --seed {seed}.")
    if seats.free:
        yield Text(words.best_play(game, seats), "note")
    if seat:
        yield Text(f"This is only what seat {seat} knew as it played, and how the game ended.", "note")


def _check_seat(game: Game, seat: int) -> None:
    if seat > (size := table_size(census(plain(game))) or 1):
        raise GameError(f"{game.name} has {plural(size, 'seat')}, so there is no seat {seat}.")


def _known_to(played: Playthrough, seat: int) -> Playthrough:
    """Return the game with only what the seat knew of it."""
    commentary, moves = workings(played), list(played.moves)
    known, kept = known_to(seat, commentary.events)
    for move in range(max(known - 1, 0), len(moves)):
        step = moves[move]
        state, onward = step.state if move < known else HIDDEN, None if step.next is None else HIDDEN
        moves[move] = step_of(state, kept[move], {}, onward)
    events = tuple(map(tuple, kept))
    return replace(played, moves=tuple(moves), _workings=commentary._replace(events=events))


def _trace(played: Playthrough) -> "Drawing":
    """Return a chart of the token's square, or else of the first counter, move by move."""
    from ..charts.bars import trace

    game, counter = played.game, next(iter(played.counters), None)
    if board := game.board:
        after = [board.win_on if step.next is None else square_of(step.next) for step in played.moves]
        return trace("One game, move by move", [square_of(game.start), *after], "move", "square")
    if counter is None:
        raise GameError("There is nothing to draw: this game counts nothing. Use move.count in its rule.")
    totals = accumulate((step.counts.get(counter, 0) for step in played.moves), initial=0)
    return trace("One game, move by move", list(totals), "move", f"{counter} so far")


def _for_programs(step: Step, export: Exporter) -> Step:
    return replace(step, choices=tuple(map(export, step.choices)))


def _data(played: Playthrough, export: Exporter) -> dict[str, Any]:
    """Return one game for JSON. A move has `said` and `seen` only if there is something in them."""
    moves = []
    for step, events in zip(played.moves, workings(played).events, strict=True):
        seen = [
            {"seat": one.seat, "about": one.about, "sees": one.sees, "choice": export(one.option)}
            for one in events
            if isinstance(one, Taken) and one.sees is not EVERYTHING
        ]
        move = vars(_for_programs(step, export)) | {"seen": seen}
        moves.append({key: part for key, part in move.items() if key not in ("said", "seen") or part})
    return {
        "moves": moves,
        "counters": played.counters,
        "outcome": played.outcome,
        "finished": played.finished,
    }


def _move_blocks(played: Playthrough) -> Iterator[Block]:
    """Yield a table with a row for each move."""
    if moves := [_row(played, move, step) for move, step in enumerate(played.moves, 1)]:
        columns = dict(zip(HEADER, zip(*moves, strict=True), strict=True))
        columns["rolls"] = tuple(map(_few_rolls, columns["rolls"], played.moves))
        # Each move begins where the last led, and only the last column is not padded.
        if max(map(len, columns["from"])) > WIDE and not workings(played.game).solo:
            yield Text(f"Start: {columns.pop('from')[0]}")
        yield table_of(columns, right=["move"])


def _event_blocks(played: Playthrough) -> Iterator[Block]:
    """Yield a table with a row for each throw, each choice and each line that is said or drawn, in their order."""
    game, sights, rows = played.game, Sights(played.game), list[tuple[str, ...]]()
    race = workings(game).solo
    for move, (step, events) in enumerate(zip(played.moves, workings(played).events, strict=True), 1):
        lines = list(_event_rows(events, sights))
        after = Description("") if step.next is None or step.next is HIDDEN else _places(game, step)[1]
        told = f"{event_words(game, step)} {after.heading and '→'} {after.heading}".strip()
        lines += [("", "", "", line) for line in [told] * bool(told) + after.diagram.splitlines()]
        if lines and race and step.state is not HIDDEN:
            lines[0] = (str(cast(Any, step.state).seat), *lines[0][1:])
        rows += [("" if at else str(move), *line) for at, line in enumerate(lines)]
    if played.moves[1:] and played.moves[0].state is not HIDDEN:
        start = description(game, played.moves[0].state)
        yield Text(f"Start: {start.heading}")
        yield from [Text(start.diagram, "verbatim")] * bool(start.diagram)
    if rows:
        yield table_of(dict(zip(EVENT_HEADER, zip(*rows, strict=True), strict=True)), right=["move"])


def _event_rows(events: Sequence[Event], sights: Sights) -> Iterator[tuple[str, str, str, str]]:
    """Yield the seat, what it sees, what it is asked and what happens. Dice that come together share a row."""
    said = [one for one in events if isinstance(one, str)]
    are_told = is_named((one.face for one in events if isinstance(one, Thrown)), said)
    for verb, run in groupby(
        events, lambda one: isinstance(one, Thrown) and ("drawn" if one.is_card else "rolled")
    ):
        if verb:
            faces = " ".join(written(cast(Thrown, one).face) for one in run)
            yield from [("", "", "", f"{verb} {faces}")] * (not are_told)
            continue
        for one in run:
            if isinstance(one, Taken):
                sees = "" if one.sees is EVERYTHING else sights.words(one.sees, one.about, one.seat)
                yield str(one.seat or ""), sees, str(one.about or ""), name_among(one.option, one.options)
            else:
                yield from (("", "", "", line) for line in str(one).splitlines())


def _ending(played: Playthrough) -> Text:
    shown = played.game.counters or played.counters
    totals = ", ".join(f"{name} {words.amount(played.counters[name])}" for name in shown)
    ending = workings(played).stopped or (f"Game over: {played.outcome}." if played.outcome else "Game over.")
    return Text(ending + " " + f"Totals: {totals}." * bool(totals), "headline")


def _few_rolls(text: str, step: Step) -> str:
    if len(text) <= WIDE:
        return text
    return f"{text[: WIDE // 3].rpartition(' ')[0]} ... ({len(step.rolls):,} in all)"


def _row(
    played: Playthrough, move: int, step: Step, spell: Callable[[Any], str] | None = None
) -> tuple[str, ...]:
    game = played.game
    before, after = _places(game, step)
    rolls, choices = " ".join(map(spell or written, step.rolls)), " ".join(map(spell or named, step.choices))
    return (
        str(move),
        before,
        rolls,
        choices,
        event_words(game, step),
        after.caption or played.outcome or "end",
    )


def _places(game: Game, step: Step) -> tuple[str, Description]:
    """Return where a move began, and where it led: nowhere if the game is over. In a duel these are the mover's own."""
    if not (race := workings(game).solo) or step.state is HIDDEN or step.next is HIDDEN:
        led_to = Description("") if step.next is None else _where(game, step.next)
        return _where(game, step.state).caption, led_to
    from ..._answers.variants.duel import finish_of

    before, after = cast(Any, (step.state, step.next))
    began = f"seat {before.seat}: {caption(race, before.mine)}"
    if not after:
        return began, Description("")
    own = after.mine if after.seat == before.seat else after.theirs
    return began, Description("the finish") if own is finish_of(race) else description(race, own)


def _where(game: Game, state: Any) -> Description:
    return Description(str(HIDDEN)) if state is HIDDEN else description(game, state)


def event_words(game: Game, step: Step, on_swap: str = ALONE) -> str:
    """Return what a move counted, or on a board what befell the token. `on_swap` follows a swap square's label."""
    if not (board := words.underlying_board(game)):
        counts = ((name, amount) for name, amount in step.counts.items() if amount)
        return ", ".join(f"{name} {'+' * (amount > 0)}{words.amount(amount)}" for name, amount in counts)
    named = (name.partition("_") for name in step.counts)
    return ", ".join(_event(board, kind, square, on_swap) for kind, _, square in named if kind in EVENTS)


def _event(board: Board, kind: str, square: str, on_swap: str) -> str:
    from ..._boards.squares import read_effect

    if square and (text := board.special.get(int(square))):
        return f"{square} says {read_effect(int(square), text).label.lower()}{on_swap * (text == 'swap')}"
    return EVENTS[kind].format(square)
