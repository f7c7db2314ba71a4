"""A game at a glance, alone or at a table: the page that a report and the workbench both open with."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..._answers.long_run import LongRun
from ..._answers.match import Match
from ..._answers.overview import Focus, Overview
from ..._answers.solution import Solution
from ..._base.errors import GameError, listing, plural
from ..._base.result import workings
from ..._boards.game import has_snakes
from ..._rules.game import Game
from ..._rules.survey import GameInfo, info_of, is_users_own
from ..._simulate.engine import undecided_sentence
from .. import words
from ..charts import Drawing, bars
from ..charts.board import draw_board
from ..charts.shading import shaded_charts
from ..page import Block, Chart, Charts, Histogram, KeyFigures, Page, Series, Table, Text, Tile
from ..picture import Picture, chosen_chart
from ..words import number, percent
from . import stats
from .long_run import page as long_run_page
from .match import seat_chart, seat_rows

CHOOSING = {"bot": "With a bot making every choice", "random": "With every choice made at random"}
STANDING_IN = {
    "bot": "The bot has taught itself the game. It is good, but not proven best.",
    "random": "Good play would give other figures, perhaps very different ones.",
}


def page(overview: Overview) -> Page:
    """Return the headline, the notes and the key figures, with every chart of the game."""
    if overview.long_run:
        return endless_page(overview.long_run)
    game, focus, players = overview.game, overview.focus, overview.players
    rules, notes = words.rules(info_of(overview.answer)), list(_notes(overview))
    body: list[Block] = [Text(headline(overview), "headline"), *(Text(note, "note") for note in notes)]
    body += [*_how_it_was_read(game), KeyFigures(list(_tiles(focus)) if focus else [])]
    title = game.name + (f", {plural(players, 'player')}" if players else "")
    charts = partial(_charts, overview)
    return Page(title, body, charts=charts, rules=rules, caption=[rules, *notes], game=game)


def endless_page(run: LongRun) -> Page:
    """Return the long run's page with a headline and its first chart in place of its tables."""
    whole = long_run_page(run)
    told = Text("This game never ends, so these are its figures in the long run.", "headline")
    return replace(whole, body=[told, *_how_it_was_read(run.game), Chart(partial(chosen_chart, whole, None))])


def picture(overview: Overview, chart: str | None) -> Picture:
    """Return one chart of the game: by default its board, or else its distribution."""
    game = overview.game
    if game.board and (chart or "board") == "board":  # this needs no solving, and is for playing on
        drawing = draw_board(game.board, has_snakes(game))._replace(title="")
        return Picture(drawing, game.name, [words.rules(GameInfo(game))])
    whole = page(overview)
    drawing = chosen_chart(whole, chart)
    more = (
        [block.text for block in seat_blocks(overview) if isinstance(block, Text)] if chart == "seats" else []
    )
    return Picture(drawing, whole.title, [*whole.caption, *more])


def histogram_of(focus: Focus) -> Histogram | None:
    kind = "simulated" if "counts" in focus.figures else "exact"
    return Histogram(focus.name, [stats.series(kind, focus.figures)]) if focus.figures["pmf"] else None


def chart_of(focus: Focus, before: Series | None = None) -> list[Chart]:
    """Return the block that draws its distribution, if it has one, with any earlier one as a line over it."""
    if not (histogram := histogram_of(focus)):
        return []
    now = replace(histogram.series[0], name="now", games=None)
    both = Histogram(focus.name, [now, before] if before else [now])
    return [Chart(partial(bars.distribution, both, focus.games, filled=True))]


def _charts(overview: Overview) -> Charts:
    """Return every chart of the game by name. Matches are solved only if the chart of the seats is drawn."""

    def seats() -> Drawing:
        found = [
            overview.match(size) for size in ([overview.players] if overview.players else overview.sizes)
        ]
        if isinstance(found[0], GameError):
            raise found[0]
        return seat_chart([one for one in found if isinstance(one, Match)])

    focus, solution = overview.focus, overview.solution
    charts = stats.answer_charts(
        overview.answer, histogram_of(focus) if focus else None, focus.games if focus else ""
    )
    return charts | {"seats": seats} | (shaded_charts(solution) if solution else {})


def _how_it_was_read(game: Game) -> list[Text]:
    return [Text(note, "note") for note in workings(game).notes]


def headline(overview: Overview) -> str:
    """Return the game in a few sentences. Its length leads, unless it is played for an outcome and is not timed."""
    answer, race, sentences = overview.answer, overview.race, list[str]()
    if stats.tells_something(answer.outcomes, answer.finishes):
        ranked = sorted(answer.outcomes.items(), key=lambda outcome: -outcome[1])
        about = "at least " if overview.undecided else "" if overview.solution else "about "
        endings = [f"{name.replace('_', ' ')} ({about}{percent(chance)})" for name, chance in ranked]
        sentences.append(f"How it ends: {listing(endings, 4)}.")
    if focus := overview.focus:
        table = f"With {plural(race.players, 'player')}: " if race else ""
        told = _length(focus) if focus.is_length or focus.minutes else _result(focus)
        leads = focus.minutes or overview.game.maximize not in answer.outcomes
        sentences.insert(0 if leads else len(sentences), words.heading(table + told))
        sentences += (words.heading(_result(money)) for money in overview.money(focus))
    told = " ".join(sentences) or "Every game ends, and nothing is counted."
    return f"{CHOOSING[overview.policy]}: {told[0].lower()}{told[1:]}" if overview.policy else told


def _length(focus: Focus) -> str:
    """Return how long the game takes: the mean, and the length that nine games in ten stay within."""
    figures, each = focus.figures, focus.minutes or 1
    mean, unit = number(figures["mean"] * each, 2), "minutes" if focus.minutes else focus.name
    about = f"about {mean} {unit.removesuffix('s') if mean == '1' else unit}"
    if not figures["pmf"]:
        return f"{about} on average."
    most = figures["percentiles"]["90"] * each
    parts = 1 if most >= 10 else 10
    within = words.amount(math.ceil(round(most * parts, 9)) / parts)  # rounded up, or it would not be true
    nine = "9 games in 10" if focus.games == "games" else f"9 in 10 {focus.games}"
    return f"{about}; {nine} are over within {within}."


def _result(focus: Focus) -> str:
    """Return a counter's mean and mode; or, if it can go either way as money does, how often it ends up ahead."""
    figures, pmf = focus.figures, focus.figures["pmf"]
    mean = f"{focus.name.replace('_', ' ')}: {number(figures['mean'], 3)} on average"
    if not pmf:
        return f"{mean}."
    if min(pmf) < 0 < max(pmf):
        ahead, behind = (sum(pmf[value] for value in pmf if value * sign > 0) for sign in (1, -1))
        return f"{mean}; above 0 in {percent(ahead)} of {focus.games}, and below in {percent(behind)}."
    return f"{mean}; most likely {stats.likeliest(figures, focus.games)}."


def _tiles(focus: Focus) -> Iterator[Tile]:
    """Yield the mean and three percentiles, or the spread if the distribution is missing."""
    figures = focus.figures

    def tile(label: str, value: float, text: str, error: str = "") -> Tile:
        minutes = [f"{number(value * focus.minutes, 3)}\u00a0minutes"] if focus.minutes else []
        if focus.name.endswith("s"):  # a plural reads as a unit, as in "39.6 spins", but "16 score" does not
            return Tile(label, text, ", ".join([focus.name, *minutes]), error)
        return Tile(f"{words.heading(focus.name)}: {label.lower()}", text, "".join(minutes), error)

    yield tile(
        "On average", figures["mean"], *words.with_error(figures["mean"], figures.get("mean_error"), 4)
    )
    if not figures["pmf"]:
        yield tile("Spread (std)", figures["std"], number(figures["std"], 4))
        return
    for share, level in (("Half", "50"), ("9 in 10", "90"), ("99 in 100", "99")):
        value = figures["percentiles"][level]
        yield tile(f"{share} {'within' if focus.is_length else 'get at most'}", value, words.amount(value))


def stuck_warning(overview: Overview) -> str | None:
    """Return the warning that play may never end, if so. At a table, one stuck token does not stop the game."""
    game, answer, race = overview.game, overview.answer, overview.race
    if overview.all_finish:
        return None
    if overview.undecided:
        return undecided_sentence(overview.undecided, overview.games)
    if isinstance(answer, Solution):
        solved, alone = workings(answer), stats.stuck_sentence(answer)
        share, fate = percent(solved.sticks), f"get stuck on {solved.stuck_words}"
    else:
        share, fate = percent(1 - answer.finishes), "do not finish"
        alone = f"{share} of games did not finish."
    if not (overview.has_rivals and race):
        return f"For one player alone, {alone}" if overview.has_rivals else alone
    who = words.vocabulary(game).players
    if workings(game).interaction:
        who += " that play alone"  # a rival may knock one free
    nobody = "about " * bool(race.games) + percent(race.nobody, 2)
    return f"{share} of {who} {fate}, and in {nobody} of games nobody wins."


def _notes(overview: Overview) -> Iterator[str]:
    """Yield what a reader must know to trust the figures: who chooses, what is estimated and what is left out."""
    solution, focus, race = overview.solution, overview.focus, overview.race
    if solution and (solved := workings(solution)).best_play:
        yield words.best_play(overview.game, solved.seats)
    if stuck := stuck_warning(overview):
        counted = "Rounds are of the games that someone wins." if overview.has_rivals and race else ""
        yield f"{stuck} {counted or 'Counters are of the games that finish.'}"
    if games := race.games if race else overview.games:
        yield f"Too big to solve: these figures are estimates from {games:,} simulated games."
    if overview.policy:
        yield STANDING_IN[overview.policy]
    elif overview.obstacle and is_users_own(overview.game):
        yield overview.obstacle
    why = (
        "The exact distribution would take too long"
        if solution and workings(solution).is_stored
        else stats.UNSTORED
    )
    yield from stats.simulated_notes([focus.figures] if focus else [], why)
    if focus and "missing" in focus.figures:
        yield focus.figures["missing"]
    if overview.seconds and not (focus and focus.minutes):
        yield "There are no minutes to give, since these figures do not count turns."


def seat_blocks(overview: Overview, most: int | None = None) -> list[Block]:
    """Return who wins at each size of table, up to `most` players, with notes."""
    sizes = sorted({*overview.sizes, overview.players or 1} - {1})
    found = {size: overview.match(size) for size in sizes if size <= (most or size)}
    matches, aim = [one for one in found.values() if isinstance(one, Match)], overview.game.maximize
    blocks: list[Block] = [_seat_table(matches)] if matches else []
    if matches and aim and aim in overview.answer.outcomes and not overview.has_seats:
        blocks.insert(0, Text(words.separate_games(aim)))
    reasons = {size: str(one) for size, one in found.items() if isinstance(one, GameError)}
    for reason in dict.fromkeys(reasons.values()):
        some = listing((size for size in reasons if reasons[size] == reason), last="or")
        blocks.append(Text(f"No figures for {some} players. {reason}", "note"))
    if matches and overview.policy:
        blocks.insert(0, Text(f"{CHOOSING[overview.policy]}:"))
    return blocks + [Text(note, "note") for note in _seat_notes(overview.game, matches)]


def _seat_notes(game: Game, matches: list[Match]) -> Iterator[str]:
    for games in dict.fromkeys(one.games for one in matches if one.games):
        played = listing(one.players for one in matches if one.games == games)
        yield f"For {played} players these are estimates from {games:,} simulated games."
    for one in matches:
        if one.undecided:
            yield f"With {one.players} players, {undecided_sentence(one.undecided, one.games or 0)}"
    if any(workings(one).best_play for one in matches):
        yield f"{words.solo_policies(game)}."
    if any(one.nobody and one.rounds for one in matches):
        yield "Lengths are of the games that someone wins."


def _seat_table(matches: list[Match]) -> Table:
    """Return a column for each size of table, which fits a phone better than a row would."""
    rows, lengths = seat_rows(matches, 4), [one.rounds or one.turns for one in matches]
    if means := [length.mean() for length in lengths if length and all(lengths)]:
        race = bool(matches[0].rounds)
        rows.append([f"mean {'rounds' if race else 'turns'}", *(number(mean, 3) for mean in means)])
        if matches[0].seconds_per_turn:
            pairs = zip(matches, means, strict=True)
            minutes = (one.minutes(mean if race else mean / one.players) for one, mean in pairs)
            rows.append(["mean minutes", *(number(span, 3) for span in minutes)])
    return Table(rows, ["winner", *(f"{one.players} players" for one in matches)], "l" + "r" * len(matches))
