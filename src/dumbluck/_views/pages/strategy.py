"""The page of a Strategy: the best choices, what they are worth, and what policies lose."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ..._answers.names import natural
from ..._answers.strategy.advice import (
    FEW,
    Advice,
    Choice,
    Mistake,
    Objective,
    Preferred,
    preferred,
    weightiest_first,
)
from ..._answers.strategy.cards import Cards
from ..._answers.strategy.result import StrategyResult
from ..._answers.strategy.reviews import Review
from ..._answers.strategy.secrets import SecretAdvice, SecretChoice, SecretMistake
from ..._answers.strategy.sights import Sights
from ..._base.errors import cli_hint, listing, plural, warn
from ..._base.result import workings
from ..._boards.game import house_of
from ..._boards.settings import has_choices
from ..._boards.transitions import optional_moves
from ..._model.census import census
from ..._rules.board import square_of
from ..._rules.fields import written
from ..._rules.game import Game, caption, is_under_way
from ..._rules.playthrough import spelling
from ..._rules.policy import for_programs, name_among, named, names_of, place_among
from ..._rules.sight import EVERYTHING
from ..._rules.survey import GameInfo, info_of, winner
from ..._rules.values import identity
from .. import words
from ..charts.cards import CardTable, card_data, card_notes, card_sheet, draw_cards
from ..page import (
    Block,
    Deferred,
    Exporter,
    Page,
    Sheet,
    Table,
    Text,
    choice_data,
    envelope,
    page_of,
    sheet_of,
    table_of,
)
from ..words import GAIN, number, worth
from . import secrets
from .stats import stuck_sentence

if TYPE_CHECKING:
    from ..picture import Picture

MOST_LISTED = 1000  # decisions or mistakes of rivals, in JSON and CSV
MOST_ROWS, MOST_MISTAKES, MOST_OPTIONS = 30, 10, 80
# For each kind of move that may be declined: the words for any one, and those before a list of some.
DECLINED = {
    "ladder": ("a ladder", "the ladder"),
    "shortcut": ("a shortcut", "the shortcut"),
    "spin": ("another spin", "another spin from square"),
}
HEADER = ("state", "rolls", "about", "best", "value", "gain", "frequency", "options")
MISTAKES = ("seat", "policy", "state", "rolls", "about", "chosen", "best", "loss", "frequency", "cost")


@page_of.register(StrategyResult)
def page(strategy: StrategyResult, everything: bool = False, grid: Cards | None = None) -> Page:
    """Return the page of best play: the choices at hand, any policy's review, what play is worth, and the cards."""
    game, study = strategy.game, workings(strategy)
    advice, cards = study.advice, grid or study.cards
    reviews = tuple(study.review(everything=True)) if everything else strategy.reviews
    blocks: list[Block] = []
    opening: Sequence[Choice] | None = (
        advice.opening(everything) if is_under_way(game) or not advice.is_whole else None
    )
    if opening is not None:
        blocks += _opening_blocks(advice, opening, everything)
    for review in reviews:
        blocks += _review_blocks(advice, review, everything)
    blocks += [*_value_blocks(strategy, advice), *_notes(strategy)]
    if (race := workings(game).solo) and race.board:
        blocks += verdicts(race, preferred(advice.solution))
    blocks += [block for card in cards.cards for block in CardTable(card).blocks()]
    blocks += [Text(note, "note") for note in card_notes(game, cards)]
    if advice.is_whole and (everything or not grid):
        blocks += choice_blocks(strategy, cards, everything)
    data = Deferred(partial(_data, strategy, opening, cards, reviews, everything))
    sheet = Deferred(partial(_sheet, strategy, grid, reviews, everything))
    return Page(game.name, blocks, data, sheet, rules=words.rules(_info(strategy)))


def picture(strategy: StrategyResult, chart: str | None) -> "Picture | None":
    """Return its own card, or the card of two fields as in "total,dealer". Any other chart is the game's."""
    study = workings(strategy)
    if "," in str(chart):
        return card_picture(strategy.game, study.grid(str(chart)))
    return card_picture(strategy.game, study.cards) if chart is None and study.cards.cards else None


def card_picture(game: Game, cards: Cards) -> "Picture":
    from ..picture import Picture

    notes = [words.rules(census(game)), *card_notes(game, cards)]
    return Picture(draw_cards(list(map(CardTable, cards.cards))), game.name, notes)


def _info(strategy: StrategyResult) -> GameInfo:
    """Return what is known of the game that was given. Its solution may be of the game with a policy lifted."""
    return replace(info_of(workings(strategy).advice.solution), game=strategy.game)


def _value_blocks(strategy: StrategyResult, advice: Objective) -> Iterator[Block]:
    """Yield what best play is worth to each seat, beside choosing at random."""
    seat = strategy.seat
    rows, who = {"with the best choices": strategy.value}, f"seat {seat}, " if seat else ""
    if advice.to_win:
        how = dict.fromkeys(advice.seats.free, "with the best choices")
        rows = {
            f"seat {one}, {how.get(one, 'against that')}": value
            for one, value in enumerate(strategy.values, 1)
        }
    if advice.is_whole:
        rows |= {f"{who}choosing at random": strategy.random_value, f"{who}gain": strategy.gain}
    yield Text(words.heading(advice.measure), "heading")
    yield Table([(label, worth(advice, value, 6)) for label, value in rows.items()], align="lr")


def _notes(strategy: StrategyResult) -> Iterator[Block]:
    """Yield what best play means in this game, and where its figures need care."""
    study = workings(strategy)
    advice = study.advice
    notes = [words.best_play(advice.game, advice.seats, refer=False)]
    if not advice.is_whole:
        notes.append(
            "The game is too big to list its choices." + cli_hint(" --from gives those at any position.")
        )
    elif len(advice.seats.free) > 1:
        notes.append(
            f"When seat {advice.seat} chooses at random, its rival still plays as if against the best."
        )
        if advice.seats.has_secrets:
            notes.append("One who knew of it might take more.")
    won = sum(chance for name, chance in advice.solution.outcomes.items() if winner(name))
    if advice.to_win and won < 1 - 1e-9:
        notes.append("A game with no winner counts as an equal share of a win.")
    if study.policies and study.is_beyond_judging:
        notes.append("To see what the policies lose, give every seat one.")
    yield Text(" ".join(notes), "note")
    if advice.solution.stuck:
        yield Text(stuck_sentence(advice.solution), "note")
    if advice.finishing_comes_first and advice.careless[1]:
        yield Text(
            "Some choices risk a game that never ends. Avoiding that comes before the objective.", "note"
        )


def choice_blocks(strategy: StrategyResult, cards: Cards, everything: bool) -> Iterator[Block]:
    """Yield the decisions to list: all, or a digest of those that the cards do not already settle."""
    advice = workings(strategy).advice
    if isinstance(advice, SecretAdvice):
        yield from secrets.choice_blocks(advice, everything) if everything or not cards.cards else ()
        return
    partial_card = any(card.fixed or card.mixed for card in cards.cards)
    if everything:
        yield from _decision_blocks(advice, strategy.decisions)
    elif not cards.cards or (advice.count or MOST_ROWS + 1) <= MOST_ROWS:
        yield from _digest(advice)
    elif cards.leave_out_rolled and (rolled := advice.weightiest(MOST_ROWS // 3, after_rolls=True)):
        yield from _decision_blocks(advice, rolled, "Some choices that follow rolls")
    elif partial_card:
        yield from _digest(advice, MOST_ROWS // 3)
    else:
        yield Text(cli_hint("--all lists each decision that best play meets, with what it gains."), "note")


def _listed(strategy: StrategyResult, everything: bool) -> tuple[Sequence[Choice], bool]:
    """Return the decisions for JSON and CSV, and whether they are all. Those of a player alone always are."""
    advice = workings(strategy).advice
    if (
        everything
        or not (strategy.seat and advice.is_whole)
        or isinstance(advice, SecretAdvice)
        or advice.are_few
    ):
        return strategy.decisions, advice.is_whole
    return advice.weightiest(MOST_LISTED), False


def _shortened(review: Review, everything: bool) -> Review:
    if everything or not review.seat or review.complete:
        return review
    return replace(review, mistakes=review.mistakes[:MOST_LISTED])


def _exporter(choices: Iterable[Choice], reviews: Iterable[Review], cards: Cards) -> Exporter:
    options = [option for choice in choices for option in choice.options]
    options += [option for review in reviews for one in review.mistakes for option in (one.chosen, one.best)]
    options += [option for card in cards.cards for held in card.cells.values() for option in held]
    return for_programs(options)


def _review_data(review: Review, export: Exporter) -> Review:
    mistakes = (
        replace(
            one, earlier=tuple(map(export, one.earlier)), chosen=export(one.chosen), best=export(one.best)
        )
        for one in review.mistakes
    )
    return replace(review, mistakes=tuple(mistakes))


def _data(
    strategy: StrategyResult,
    opening: Sequence[Choice] | None,
    cards: Cards,
    reviews: Sequence[Review],
    everything: bool,
) -> dict[str, Any]:
    """Return the strategy for JSON: its values, its cards, its decisions and any reviews of policies."""
    decisions, complete = _listed(strategy, everything)
    data = envelope(_info(strategy))
    data |= {
        key: getattr(strategy, key)
        for key in ("objective", "value", "random_value", "gain", "seat", "values")
    }
    export = _exporter([*decisions, *(opening or ())], reviews, cards)
    if opening is not None:
        data["here"] = [choice_data(choice, export) for choice in opening]
    if workings(strategy.game).policies:
        data["reviews"] = [_review_data(_shortened(review, everything), export) for review in reviews]
    return data | {
        "cards": [card_data(card, export) for card in cards.cards],
        "decisions": [choice_data(choice, export) for choice in decisions],
        "complete": complete,
    }


def _sheet(
    strategy: StrategyResult, grid: Cards | None, reviews: Sequence[Review], everything: bool
) -> Sheet:
    """Return the strategy for CSV: the grid if one was asked for, or a policy's mistakes, or else the decisions."""
    game = strategy.game
    if grid:
        return card_sheet(grid.cards)
    if reviews:
        if not all(review.complete for review in reviews):
            warn(
                "These are only the costliest mistakes that were found. On the command line, --all looks further."
            )
        export = _exporter((), reviews, Cards())
        listed = [_review_data(_shortened(review, everything), export) for review in reviews]
        sheet = sheet_of(MISTAKES, (row for review in listed for row in _mistakes(game, review)))
        return sheet | _secret_columns(
            game, [(one, review.seat) for review in listed for one in review.mistakes]
        )
    decisions, complete = _listed(strategy, everything)
    if not workings(strategy).advice.is_whole:
        warn("The game is too big to list its choices. These are only those of its first move.")
    elif not complete:
        warn(
            f"These are the {len(decisions):,} choices that matter most. All are in `.decisions`, or come with --all."
        )
    export = _exporter(decisions, (), Cards())
    sheet = sheet_of(HEADER, (_row(game, choice, export) for choice in decisions))
    sheet |= {"seat": [choice.seat for choice in decisions]} if strategy.seat else {}
    return sheet | _secret_columns(game, [(choice, choice.seat) for choice in decisions])


def _secret_columns(game: Game, rows: Sequence[tuple[Choice | Mistake, int | None]]) -> Sheet:
    """Return what a game with secrets adds to a sheet, for each choice or mistake and its seat."""
    sights, columns = Sights(game), defaultdict[str, list[Any]](list)
    for one, seat in rows:
        if isinstance(one, SecretChoice | SecretMistake):
            columns["sees"].append(sights.words(one.sees, one.about, seat))
            columns["earlier"].append(" ".join(map(spelling, one.earlier)))
        if isinstance(one, SecretChoice):
            columns["weights"].append(" ".join(map(repr, one.weights)))
    return dict(columns)


def _where(game: Game, one: Choice | Mistake) -> str:
    """Return the state in words, unless the chooser does not know it."""
    is_blind = isinstance(one, SecretChoice | SecretMistake) and one.sees is not EVERYTHING
    return "" if is_blind else caption(game, one.state)


def _row(game: Game, choice: Choice, export: Exporter) -> tuple[object, ...]:
    rolls, options = (
        " ".join(map(spelling, entries)) for entries in (choice.rolls, map(export, choice.options))
    )
    figures = choice.values[place_among(choice.best, choice.options) or 0], choice.gain, choice.frequency
    return _where(game, choice), rolls, choice.about, spelling(export(choice.best)), *figures, options


def _mistakes(game: Game, review: Review) -> Iterator[tuple[object, ...]]:
    for one in review.mistakes:
        where = _where(game, one), " ".join(map(spelling, one.rolls)), one.about
        taken = spelling(one.chosen), spelling(one.best)
        yield review.seat, review.policy, *where, *taken, one.loss, one.frequency, one.cost


def _moments(choices: Sequence[Choice | Mistake], rolls: bool = True) -> dict[str, list[str]]:
    """Return the columns that say where in its move each decision stands."""
    return {
        "choice": [str(one.about or "") for one in choices],
        "rolls": [" ".join(map(written, one.rolls)) * (rolls or not one.about) for one in choices],
        "after": [" ".join(map(named, one.earlier)) * (rolls or not one.about) for one in choices],
    }


def _opening_blocks(
    advice: Advice | SecretAdvice, choices: Sequence[Choice], everything: bool
) -> Iterator[Block]:
    """Yield each option's worth in the first move, the best first."""
    yield Text(f"From {words.state(advice.game, advice.game.start)}", "heading")
    if not choices:
        yield Text("The next move has no choice to make.")
        return
    if isinstance(advice, SecretAdvice):
        yield from secrets.opening_blocks(advice, cast(Sequence[SecretChoice], choices))
        return
    if len(choices) == FEW and not everything:
        yield Text(
            f"Only the first {FEW:,} choices were looked at." + cli_hint(" --all takes them all."), "note"
        )
    shown = choices if everything else _likeliest(choices)
    lines = [(choice, rank, at) for choice in shown for rank, at in enumerate(_ranked(advice, choice))]
    firsts = {"seat": [str(choice.seat or "") for choice, _, _ in lines]} | _moments(
        [choice for choice, _, _ in lines]
    )
    columns = {
        name: [cell * (not rank) for cell, (_, rank, _) in zip(cells, lines, strict=True)]
        for name, cells in firsts.items()
    }
    names = {id(choice): names_of(choice.options) for choice in shown}
    columns["option"] = [names[id(choice)][at] for choice, _, at in lines]
    columns[advice.measure] = [worth(advice, choice.values[at], 6) for choice, _, at in lines]
    columns["best"] = ["" if rank else "best" for _, rank, _ in lines]
    yield table_of(columns, [advice.measure])
    if advice.to_win:
        yield Text("Each chance is that of the seat that chooses.", "note")
    if len(shown) < len(choices):
        yield Text(
            f"These are the likeliest {len(shown)} of this move's choices." + cli_hint(" --all lists more."),
            "note",
        )


def _likeliest(choices: Sequence[Choice]) -> list[Choice]:
    """Return the choices that come up most often, as many as there is room for, in their own order."""
    kept, room = set[int](), MOST_OPTIONS
    for place in sorted(range(len(choices)), key=lambda place: -choices[place].frequency):
        if (room := room - len(choices[place].options)) < 0 and kept:
            break
        kept.add(place)
    return [choices[place] for place in sorted(kept)]


def _ranked(advice: Advice, choice: Choice) -> list[int]:
    """Return the places of a choice's options, from the best to the worst."""

    def rank(at: int) -> tuple[bool, float]:
        value = choice.values[at]
        return choice.options[at] is not choice.best, math.inf if value is None else -advice.sign(
            choice.seat
        ) * value

    return sorted(range(len(choice.options)), key=rank)


def _digest(advice: Advice, most: int = MOST_ROWS) -> Iterator[Block]:
    """Yield a short table of the decisions. Those with the same subject and answer form a group.

    On a board each group is one row, with its squares. Otherwise the decisions that matter most are listed.
    """
    by_square = advice.game.board and (advice.count or math.inf) <= 200_000
    ranked = (
        sorted(advice.decisions, key=weightiest_first)
        if by_square or advice.are_few
        else advice.weightiest(most)
    )
    groups: dict[tuple[str, str], list[Choice]] = {}
    for choice in ranked:
        groups.setdefault((str(choice.about or ""), named(choice.best)), []).append(choice)
    if by_square and len(groups) <= 2 * MOST_ROWS:
        yield from _by_square(advice, groups)
    elif advice.are_few and len(ranked) <= MOST_ROWS:
        yield from _decision_blocks(advice, advice.decisions)
    elif advice.are_few and len(groups) <= most // 3:
        some = [choice for group in groups.values() for choice in group[: most // len(groups)]]
        yield from _decision_blocks(
            advice, sorted(some, key=lambda choice: natural(caption(advice.game, choice.state)))
        )
    else:
        yield from _decision_blocks(advice, ranked[:most])


def _by_square(advice: Advice, groups: dict[tuple[str, str], list[Choice]]) -> Iterator[Block]:
    rows = []
    for (about, best), choices in sorted(groups.items(), key=lambda group: natural(" ".join(group[0]))):
        frequency = sum(choice.frequency for choice in choices)
        gain = sum(choice.gain * choice.frequency for choice in choices) / (frequency or 1)
        squares = words.ranges(sorted({square_of(choice.state) for choice in choices}), most=6)
        rows.append((about, best, worth(advice, gain, 3), number(frequency, 3), squares))
    yield Text("The choices", "heading")
    yield Table(rows, ("choice", "best", "gain", "times a game", "from squares"), "llrr")
    yield Text(
        GAIN + cli_hint(f" --all lists each of the {plural(len(advice.decisions), 'decision')}."), "note"
    )


def _decision_blocks(advice: Advice, choices: Sequence[Choice], heading: str = "") -> Iterator[Block]:
    """Yield a table with a row for each of these decisions."""
    are_all = not heading and len(choices) == advice.count
    # Where the rule's own words do not tell two decisions apart, the rolls must.
    known = choices if are_all else advice.decisions if advice.are_few else None
    alike = known is None or len({(identity(one.state), one.about) for one in known}) < len(known)
    places = [words.state(advice.game, choice.state) for choice in choices]
    said = workings(advice.game).solo  # a duel's positions open with the seat that is to move
    columns = {
        "seat": [] if said else [str(choice.seat or "") for choice in choices],
        "from": places,
        **_moments(choices, alike),
        "best": [name_among(choice.best, choice.options) for choice in choices],
        "gain": [worth(advice, choice.gain, 3) for choice in choices],
        "times a game": [number(choice.frequency, 3) for choice in choices],
        "options, for that seat": [_worths(advice, choice) if choice.seat else "" for choice in choices],
    }
    yield Text(
        heading or ("The choices" if are_all else f"The {len(choices)} choices that matter most"), "heading"
    )
    yield table_of(columns, ("gain", "times a game"))
    count = f"all {advice.count:,}" if advice.count else "them all"
    yield Text(GAIN + ("" if are_all else cli_hint(f" --all lists {count}.")), "note")


def _worths(advice: Advice, choice: Choice) -> str:
    ranked, names = _ranked(advice, choice), names_of(choice.options)
    return ", ".join(f"{names[at]}: {worth(advice, choice.values[at], 4)}" for at in ranked)


def _review_blocks(advice: Objective, review: Review, everything: bool) -> Iterator[Block]:
    """Yield what a policy loses against best play, and its costliest mistakes."""
    policy = "Choosing at random" if review.policy == "random" else f"The policy {review.policy}"
    rival = "a rival who replies best" if advice.seats.size == 2 else "the others' policies"
    yield Text(policy + (f" in seat {review.seat}, against {rival}" if review.seat else ""), "heading")
    figures = {"this way": review.value, "the best way": review.best_value, "loss": review.loss}
    rows = [(label, worth(advice, value, 6)) for label, value in figures.items()]
    yield Table(rows, ("playing", advice.measure), "lr")
    if not advice.is_whole:
        return
    mistakes = review.mistakes[: None if everything else MOST_MISTAKES]
    if not mistakes and review.loss and advice.seats.has_secrets:
        yield Text(
            "Each option that it takes can be right, but not so often or so seldom. The best reply profits by that."
        )
    elif not mistakes:
        yield Text("No choice of its own is a mistake." if review.complete else "No mistake was found.")
    else:
        yield from _mistake_blocks(advice, review, mistakes)
    if not review.complete:
        yield Text(
            "Only its likeliest moves were looked at."
            + cli_hint("" if everything else " --all looks further."),
            "note",
        )


def _mistake_blocks(advice: Objective, review: Review, mistakes: Sequence[Mistake]) -> Iterator[Block]:
    """Yield a table of a policy's mistakes, and a note on how their costs are reckoned."""
    blind, sights = [one for one in mistakes if isinstance(one, SecretMistake)], Sights(advice.game)
    some = len(mistakes) < len(review.mistakes)
    names = [names_of((one.chosen, one.best)) for one in mistakes]
    columns = {
        "from": [words.state(advice.game, one.state) for one in mistakes if not blind],
        "sees": [secrets.seen(advice.game, sights, one, review.seat) for one in blind],
        **_moments(mistakes),
        "it takes": [chosen for chosen, _ in names],
        "best": [best for _, best in names],
        "loss": [worth(advice, one.loss, 3) for one in mistakes],
        "times a game": [number(one.frequency, 3) for one in mistakes],
        "cost": [worth(advice, one.cost, 3) for one in mistakes],
    }
    yield Text(f"Its {len(mistakes)} costliest mistakes" if some else "Its mistakes", "heading")
    yield table_of(columns, ("loss", "times a game", "cost"))
    note = "A mistake's cost is its loss, with the best play afterwards, times how often it is made."
    if advice.seats.size == 2 and blind:
        note += " The costs are against a rival's best play. One who knows the habit may take more."
    elif advice.seats.size == 2:
        note += " The costs may add up to more than is lost, since the rival takes risks to profit by them."
    if some and review.complete:
        note += cli_hint(f" --all lists all {len(review.mistakes):,}.")
    yield Text(note, "note")


def verdicts(game: Game, preferred: Preferred | None) -> Iterator[Text]:
    """Yield whether it ever pays, in a duel on this board, to decline a ladder, a shortcut or a spin."""
    if not has_choices(game):
        yield Text("There is nothing to choose. Try --set optional_ladders=true.", "note")
    if not preferred:
        return
    declined = {about for best, about in preferred.found if best in ("decline", "stop")}
    for kind, names in optional_moves(house_of(game)).items():
        anything, each = DECLINED[kind]
        which = sorted((name for about, name in names.items() if about in declined), key=natural)
        if which:
            others = "" if preferred.complete else ", and perhaps others"
            yield Text(f"It can pay to decline {each} {listing(which, last='or')}{others}.", "headline")
        elif preferred.complete:
            yield Text(f"It never pays to decline {anything}, wherever the rival stands.", "headline")
