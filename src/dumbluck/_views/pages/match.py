"""Each seat's chance, and how long a match takes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..._answers.figures import Summary, summary
from ..._answers.match import Match, first_seat_error
from ..._base.errors import TooBig, plural
from ..._base.result import workings
from ..._rules.survey import info_of
from ..._simulate.engine import undecided_sentence
from ..._solve.distribution.totals import Distribution
from .. import words
from ..page import (
    Block,
    Charts,
    Method,
    Page,
    Table,
    Text,
    envelope,
    page_about,
    page_of,
    sheet_of,
)
from ..words import number, percent, typed
from . import stats
from .stats import LONG_HEADER

if TYPE_CHECKING:
    from ..charts import Drawing

NOBODY = "nobody"
SIMULATED = f"{stats.UNSTORED}. So its matches are simulated."
TITLES = {
    "rounds": "until someone wins",
    "rounds_until_all_finish": "until everyone finishes",
    "turns": "until the game ends",
    "moves": "until the game ends",
}


@page_of.register(Match)
def page(match: Match) -> Page:
    """Return the page of a match: each seat's chance, and how long it takes."""
    info, lengths = info_of(match), {name: summary(length) for name, length in _lengths(match).items()}
    played = (match.games, match.seed) if match.games and match.seed is not None else None
    figures = {"tie": match.tie, "nobody": match.nobody, "first_seat_value": match.first_seat_value}
    figures |= {key: getattr(match, key) for key in ("games", "seed", "undecided") if played}
    data = {"players": match.players, "seats": match.seats, "wins": match.wins, **figures, **lengths}
    data["best_play"] = workings(match).best_play or bool(info.seats.free)
    simulated = [SIMULATED] if workings(match).stands_in else stats.simulated_notes(lengths.values())
    data["notes"] = envelope(info)["notes"] + simulated
    if match.rounds:
        data.setdefault("rounds_until_all_finish", None)
    minutes = {name: _minutes(match, name) for name in lengths if match.seconds_per_turn}
    means = {name: spans["mean"] for name, spans in minutes.items()}
    if match.seconds_per_turn:
        data |= {"seconds_per_turn": match.seconds_per_turn, "minutes": means}
    body = [*_notes(match), *_who_wins(match), *_verdicts(match), *_length_blocks(match, lengths, minutes)]
    seats = list(enumerate(match.wins, 1))
    rows: list[tuple[Any, ...]] = [("match", "wins", seat, chance) for seat, chance in seats]
    rows += [("match", figure, None, value) for figure, value in figures.items()]
    rows += [(name, "mean_minutes", None, mean) for name, mean in means.items()]
    rows += [row for name, length in lengths.items() for row in stats.long_rows(name, length)]

    def charts() -> Charts:
        from ..charts.bars import histogram_charts

        shown = stats.histogram(*next(iter(lengths.items()))) if lengths else None
        of_length = histogram_charts(shown, "the games counted" if match.nobody else "games")
        return {"seats": lambda: seat_chart([match])} | of_length

    method: Method = "simulated" if played else "exact"
    sheet, frame = sheet_of(LONG_HEADER, rows), sheet_of(("seat", "wins"), seats)
    whole = page_about(info, body, data, sheet, charts, method=method, frame=frame, played=played)
    return replace(whole, title=f"{match.game.name}, {plural(match.players, 'player')}")


def standings(matches: Sequence[Match]) -> dict[str, list[float | None]]:
    """Return each seat's chance in each match, and those of a tie and of no winner if any match has them."""
    chances: dict[str, list[float | None]] = {
        f"seat {seat + 1}": [one.wins[seat] if seat < one.players else None for one in matches]
        for seat in range(max(one.players for one in matches))
    }
    others = {"a tie": [one.tie for one in matches], NOBODY: [one.nobody for one in matches]}
    return chances | {name: [*row] for name, row in others.items() if any(row)}


def seat_rows(matches: Sequence[Match], digits: int) -> list[list[str]]:
    """Return the standings in words, a column for each match. Undecided games make each share a range."""

    def share(name: str, one: Match, chance: float | None) -> str:
        if chance is None or not one.games:
            return "" if chance is None else percent(chance, digits)
        if name == NOBODY:  # which includes the undecided games
            chance = (round(chance * one.games) - one.undecided) / one.games
        return words.share_of(chance, one.games, one.undecided)

    return [[name, *map(partial(share, name), matches, row)] for name, row in standings(matches).items()]


def seat_chart(matches: Sequence[Match]) -> "Drawing":
    from ..charts.bars import chances

    rows = [
        (f"{one.players} players: " * (len(matches) > 1) + name, chance or 0)
        for one in matches
        for name, (chance,) in standings([one]).items()
    ]
    return chances("Who wins", rows, "share of games")


def _lengths(match: Match) -> dict[str, Distribution]:
    until_all = None if workings(match).until_all_is_slow else match.rounds_until_all_finish
    lengths = {"rounds": match.rounds, "rounds_until_all_finish": until_all, "turns": match.turns}
    lengths["moves"] = match.moves
    return {name: length for name, length in lengths.items() if length}


def _minutes(match: Match, name: str) -> dict[str, float]:
    """Return the mean of one of the lengths in minutes, and its 90th percentile if that can be worked out."""
    if name == "rounds":
        length, each = match.rounds, match.minutes(1)
    else:
        length = match.turns or match.moves or match.turns_until_all_finish
        each = match.minutes(1 / match.players)
    assert length
    spans = {"mean": each * length.mean()}
    with suppress(TooBig):
        spans["90th percentile"] = each * length.ppf(0.9)
    return spans


def _notes(match: Match) -> Iterator[Text]:
    """Yield how the figures were got: the seats' own settings, any simulation, and who makes the choices."""
    game, inner = match.game, workings(match)
    for seat, settings in match.seats.items():
        listed = ", ".join(f"{key}={typed(value)}" for key, value in settings.items())
        yield Text(f"Seat {seat} plays with {listed}.")
    if match.games and match.seed is not None:
        yield Text(words.seed_sentence(match.games, match.seed) + " ± is one standard error.")
    if inner.stands_in:
        yield Text(SIMULATED, "note")
    if inner.by_outcome:
        yield Text(words.separate_games(str(game.maximize)), "note")
    if inner.best_play:
        yield Text(f"{words.solo_policies(game)} (see `dumbluck strategy`).", "note")
        yield from (Text(note, "note") for note in words.peeking(inner.info.seats))
    if inner.info.seats.free:
        yield Text(words.best_play(game, inner.info.seats), "note")


def _who_wins(match: Match) -> Iterator[Block]:
    yield Text("Who wins", "heading")
    yield Table(seat_rows([match], 5), align="lr")
    if match.undecided and match.games:
        yield Text(undecided_sentence(match.undecided, match.games), "headline")
    elif match.players > 1:
        value = 100 * match.first_seat_value
        error = 100 * first_seat_error(match, match.games) if match.games else None
        cents = words.estimate(value, error) if match.games else number(value, 3)
        yield Text(f"If each player stakes a dollar, the first seat is worth {cents} cents.", "headline")


def _verdicts(match: Match) -> Iterator[Block]:
    """Yield whether it pays to decline a move, in a duel on a board where both seats have the same settings."""
    if (race := workings(match.game).solo) and race.board and not match.seats:
        from .strategy import verdicts

        yield from verdicts(race, workings(match).preferred)


def _length_blocks(
    match: Match, lengths: dict[str, Summary], minutes: dict[str, dict[str, float]]
) -> Iterator[Block]:
    """Yield a table with a column for each way of measuring a match's length, and a histogram of the first."""
    if not lengths:
        if match.seconds_per_turn:
            yield Text("There are no minutes to give: this game is no race, and counts no turns.", "note")
        return
    columns = {name: stats.facts(figures, length=True) for name, figures in lengths.items()}
    for name, spans in minutes.items():
        columns[name] |= {f"minutes, {label}": number(span, 3) for label, span in spans.items()}
    labels = dict.fromkeys(
        label for column in sorted(columns.values(), key=len, reverse=True) for label in column
    )
    name, main = next(iter(lengths.items()))
    yield Text(f"How many {name}", "heading")
    rows = [(label, *(column.get(label, "") for column in columns.values())) for label in labels]
    yield Table(rows, ("", *map(TITLES.__getitem__, columns)))
    yield stats.histogram(name, main) or Text(main["missing"], "note")
    yield from (Text(note, "note") for note in stats.simulated_notes([main]))
    if "moves" in minutes:
        yield Text("This game counts no turns, so each move is timed as one.", "note")
    if match.nobody:
        yield Text("Each length is of the matches that get that far.", "note")
    if workings(match).until_all_is_slow:
        yield Text("Playing on until everyone finishes is a second game this size. -n estimates it.", "note")
