"""The Ask tab: the chance of something, and who is ahead."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from urllib.parse import unquote

from .._answers.figures import LENGTHS
from .._answers.match import match
from .._answers.names import Names
from .._answers.odds import Odds, odds, odds_of
from .._answers.overview import SEED, Overview
from .._answers.parser import parse
from .._answers.solution import Solution, solve
from .._base.errors import GameError, listing, plural
from .._base.parsing import whole
from .._base.result import workings
from .._rules.game import Game
from .._rules.survey import info_of, winner
from .._views import html, words
from .._views.page import Text
from .._views.pages import page_for
from .._views.pages.match import seat_chart
from .bench import MOST_PLAYERS, Answer, Bench, Problem, State, patience
from .narration import spaced
from .page import as_html
from .phrases import is_in_words, readings, translated
from .play import ways_to_play

MOST_EXAMPLES = 6


def offers(overview: Overview) -> Answer:
    """Return what Ask and Play can do with this game. It comes with the figures, so it must be quick."""
    examples = _examples(overview)
    asking = {"example": "".join(examples[:1]), "examples": examples, "counters": _nameable(overview)}
    return asking | {"ways": _ways(overview)}


def _nameable(overview: Overview) -> list[str]:
    return [*overview.answer.counters, *overview.answer.outcomes][:20]


def _ways(overview: Overview) -> list[tuple[str, str]]:
    answer = overview.answer
    return ways_to_play(overview.game, workings(answer).seats if isinstance(answer, Solution) else None)


def _examples(overview: Overview) -> list[str]:
    """Return questions to suggest. Each is parsed first, since a counter's name may not fit a phrase."""
    names, found = _names(overview), dict[str, None]()
    for example in _candidates(overview):
        if len(found) == MOST_EXAMPLES:
            break
        if not _fault(translated(example, names.counters, names.outcomes or ()), names):
            found[example] = None
    return list(found)


def _candidates(overview: Overview) -> Iterator[str]:
    """Yield questions to suggest, made from the game's own outcomes, counters and means."""
    answer, board = overview.answer, overview.game.board
    if board:
        yield from ["no chutes"] * bool(board.chutes)
        yield f"within {plural(max(round(answer['spins'].mean() / 2), 1), 'spin')}"
        yield f"more than {round(2 * answer['spins'].mean())} spins"
        if ladders := board.ladders:
            yield from ("at least 3 ladders", f"ladder {max(ladders, key=lambda foot: ladders[foot] - foot)}")
        return
    if len(answer.outcomes) > 1:
        yield from (spaced(name) + " wins" * bool(winner(name)) for name in list(answer.outcomes)[:2])
    for name in answer.counters[:3]:
        mean = answer[name].mean()
        if name in LENGTHS:
            yield f"within {plural(round(mean), name[:-1])}"
            yield f"more than {plural(round(2 * mean), name[:-1])}"
        else:
            yield f"{spaced(name)} above {round(mean):,}"


def _names(overview: Overview) -> Names:
    info = info_of(overview.answer)
    return Names(info.counters, info.outcomes)


def _fault(question: str, names: Names) -> GameError | None:
    try:
        parse(question, names)
    except GameError as error:
        return error
    return None


def _read(overview: Overview, text: str) -> str:
    """Return a question that the parser accepts, or raise an error in the style that it was written in."""
    names = _names(overview)
    if not (text and _fault(text, names)):
        return text
    question = translated(text, names.counters, names.outcomes or ())
    if not (fault := _fault(question, names)):
        return question
    if not is_in_words(text):
        raise fault
    examples = listing((f"“{example}”" for example in _examples(overview)[:3]), last="or")
    raise GameError(
        f"“{text}” could not be read as a question about this game."
        + f" Try the likes of {examples}." * bool(examples)
        + f" You can name {listing(map(spaced, _nameable(overview)), 20)}."
    )


def _odds(overview: Overview, question: str, given: str | None) -> Odds:
    def played(games: int) -> Odds:
        return odds(overview.answer.game, question, given, games=games, rng=SEED)

    if solution := overview.solution:
        return overview.patience.answer(partial(odds_of, solution, question, given), played)
    return played(overview.games)


def ask(state: State) -> Answer:
    overview, given = Bench(state).overview, state.get("given", "")
    if len(conditions := readings(given)) > 1:
        raise GameError(f"“{given}” has two readings. Write “{conditions[0]}” or “{conditions[1]}”.")
    answers = (_answer(overview, question, given) for question in readings(state.get("question", "")))
    return {"html": as_html(block for answer in answers for block in answer)}


def _answer(overview: Overview, *typed: str) -> list[Text]:
    """Return the answer to a typed question and its condition, with a note if either was read in other words."""
    units = {"round", "minute"} - {name.removesuffix("s") for name in _names(overview).counters}
    if units & {word.removesuffix("s") for word in re.findall(r"\w+", " ".join(typed).lower())}:
        return _of_the_table(overview, *typed)
    question, given = (_read(overview, text) for text in typed)
    found = _odds(overview, question, given or None)
    page = page_for(replace(found, question=typed[0], given=typed[1] or None))
    answer, *notes = (block for block in page.body if isinstance(block, Text))
    if overview.has_rivals:
        answer = Text(f"{answer.text}, for one player alone", answer.tone)
    if (question, given) != typed:
        notes.insert(0, Text(f"Read as `{question}`{f', given `{given}`' * bool(given)}."))
    return [answer, *notes]


def _of_the_table(overview: Overview, text: str, given: str) -> list[Text]:
    """Answer a question on the minutes or the rounds that the whole table takes, from the length in the headline."""
    question, focus = translated(text, ("minutes", "rounds"), ()), overview.focus
    asked = re.fullmatch(r"\s*(minutes|rounds)\s*(<=?|>=?|==)\s*(\d[\d,]*(?:\.\d+)?)\s*", question)
    if given or not asked:
        raise GameError(
            "Rounds and minutes belong to the whole table, so ask about one alone: “within 10 minutes”."
        )
    unit, sign, limit = asked[1], asked[2], Fraction(asked[3].replace(",", ""))
    if unit == "minutes":
        if not overview.seconds:
            raise GameError("For a question in minutes, fill in the seconds per turn.")
        if not (focus and focus.minutes):
            raise GameError("There are no minutes to give, since these figures do not count turns.")
        limit /= Fraction(focus.minutes).limit_denominator(10**9)
    elif not overview.race:
        raise GameError("Rounds are those of a race, with Players above 1. Ask about turns instead.")
    assert focus
    chance, games = _chance_of_length(overview, focus.name, sign, limit)
    figure = (
        words.share_of(chance, games) if games else f"{words.percent(chance, 6)} ({words.one_in(chance)})"
    )
    table = f" for {overview.players} players" * bool(overview.race)
    read = f"Read as `{focus.name} {sign} {words.amount(float(limit))}`{table}."
    return [Text(f"{text}: {figure}", "headline"), Text(read)]


def _chance_of_length(overview: Overview, name: str, sign: str, limit: Fraction) -> tuple[float, int]:
    """Return the chance that the length compares so with the limit, and the games simulated. Stuck ones are longest."""
    race, answer = overview.race, overview.answer
    length = race.rounds if race and race.rounds else answer[name]
    ends = 1 - race.nobody if race else answer.finishes
    games = race.games or 0 if race else overview.games
    below = math.ceil(limit) - 1 if sign in ("<", ">=") else math.floor(limit)
    if sign == "==":
        return ends * float(length.pmf(float(limit))), games
    return ends * float(length.cdf(below)) if "<" in sign else 1 - ends + ends * float(
        length.sf(below)
    ), games


def _resting_square(game: Game, seat: int, text: str) -> int:
    """Return the square that was typed for a token. Raises a Problem if no token can rest there."""
    assert game.board
    board, follows = game.board, game.settings["follow_jumps"]
    try:
        square = whole(
            unquote(text), f"The square of token {seat}", 0, board.squares - (board.win_on == board.squares)
        )
    except GameError as error:
        raise Problem(error.message, "tokens", (seat - 1,)) from None
    forced = board.chutes if game.settings["optional_ladders"] else board.jumps
    if square not in forced or square == board.start or (not follows and square in board.jumps.values()):
        return square
    end = forced[square]
    kind = "jump" if square in board.special else "ladder" if end > square else "chute"
    jump = f"{kind} {square}→{end}"
    while follows and end in forced:
        end = forced[end]
    remedy = "and have won. Choose another square." if end == board.win_on else "instead. Put it there."
    message = (
        f"Token {seat} cannot rest on {square}: it would take the {jump}, so it would be on {end} {remedy}"
    )
    raise Problem(message, "tokens", (seat - 1,))


def ahead(state: State) -> Answer:
    """Return each seat's chance from where the tokens stand, with seat 1 to move."""
    game, tokens = Bench(state).game, state.get("tokens", "").split(",")
    if not game.board:
        raise GameError("Tokens can be placed only on a board.")
    whole(len(tokens), "The number of tokens", 1, MOST_PLAYERS)
    places = {seat: {"at": _resting_square(game, seat, text)} for seat, text in enumerate(tokens, 1)}
    if len(tokens) == 1:
        left = solve(game.replace(**places[1]))
        some = "" if not left.stuck else f", in the {words.percent(left.finishes)} of games that it finishes"
        told = f"Alone, this token needs {words.number(left['spins'].mean(), 4)} more spins on average{some}."
        return {"html": html.blocks([Text(told, "headline")])}
    race = partial(match, game, len(tokens), seats=places)
    found = patience()[1].answer(race, lambda games: race(games=games, rng=SEED))
    best = max(found.wins)
    leaders = [seat for seat, chance in enumerate(found.wins, 1) if chance > best * (1 - 1e-9)]
    verdict = f"Seat {leaders[0]} is ahead." if len(leaders) == 1 else f"Seats {listing(leaders)} are level."
    played = [Text(f"Estimated from {found.games:,} simulated games.", "note")] if found.games else []
    if len(tokens) != (players := Bench(state).seating[0] or len(tokens)):
        played.append(Text(f"This is a race of these {len(tokens)} tokens, not of {players} players."))
    return {"html": html.blocks([Text(verdict, "headline"), *played]) + html.chart(seat_chart([found]))}
