"""A playtest, as answers to a designer's questions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..._answers.figures import Summary, summary
from ..._answers.playtest.result import UNNAMED, Playtest
from ..._base.errors import TooBig, cli_hint, listing, plural
from ..._base.result import workings
from .. import words
from ..page import Block, Chart, Charts, Method, Page, Table, Text, page_about, page_of, sheet_of
from ..words import estimate, estimated_percent, number, percent
from . import stats

if TYPE_CHECKING:
    from ..charts import Drawing

HEADER = ("section", "figure", "option", "value", "error")
KEYS = ("players", "wins", "tie", "nobody", "favoured", "value", "skill", "choices", "comeback", "errors")
KEYS_OF_THE_RUN = ("minutes", "seconds_per_turn", "games", "watched", "seed")
MOST_KINDS, MOST_OPTIONS = 12, 6  # in words; JSON and CSV have them all
SLIGHT = 0.02  # between the best seat's share and the worst's

Row = tuple[str, str, float, float | None]  # of a chart: a name, a figure in words, the figure and its error


@page_of.register(Playtest)
def page(test: Playtest) -> Page:
    """Return the page of a playtest: a section for each of a designer's questions that has an answer."""
    context, moves = workings(test), summary(test.moves)
    rounds = summary(test.rounds) if test.rounds else None
    data = {key: getattr(test, key) for key in (*KEYS, *KEYS_OF_THE_RUN)} | {"moves": moves, "rounds": rounds}
    drawn = _charts(test)
    sections = {
        "Is it fair?": [*_fairness(test), *_shown(drawn, "seats")],
        "How long does it take?": list(_length(test, rounds or moves)),
        "Skill or luck?": [*_skill(test), *_shown(drawn, "skill")],
        "Do the choices matter?": [*_choices(test), *_shown(drawn, "choices")],
        "Is any option dead?": list(_options(test)),
        "Is it over by half-way?": list(_comeback(test)),
    }
    body: list[Block] = list(_notes(test))
    for title, blocks in sections.items():
        body += [Text(title, "heading"), *blocks] if blocks else []

    def charts() -> Charts:
        from ..charts.bars import histogram_charts

        return drawn | histogram_charts(stats.histogram("rounds" if rounds else "moves", rounds or moves))

    method: Method = "exact" if context.is_exact and not (test.choices or test.comeback) else "simulated"
    sheet = sheet_of(HEADER, _rows(test, moves))
    return page_about(context.info, body, data, sheet, charts, method=method, played=(test.games, test.seed))


def _worth(test: Playtest, value: float, error: float | None) -> str:
    """Return a figure of the kind that `skill` has, in words."""
    return estimate(value, error, 4) if workings(test).goal.is_counter else estimated_percent(value, error)


def _cost(test: Playtest, value: float, error: float | None) -> str:
    goal = workings(test).goal
    if goal.is_counter:
        return f"{estimate(value, error, 3)} {goal.objective}"
    return f"{estimate(100 * value, error and 100 * error, 3)} points"


def _notes(test: Playtest) -> Iterator[Text]:
    """Yield who played, which figures are estimates, and a warning if some games do not finish."""
    context = workings(test)
    if test.players == "best":
        yield Text(words.best_play(test.game, context.info.seats, refer=False), "note")
    elif test.players == "bot":
        who = (
            "Every other seat"
            if context.follows_policies
            else "Every seat"
            if context.goal.seats
            else "The game"
        )
        yield Text(f"{who} {context.bot}.", "note")
    repeat = cli_hint(f" Repeat them with --seed {test.seed}.")
    if not context.is_exact:
        watched = f", and {test.watched:,} were watched move by move" * (test.watched < test.games)
        yield Text(
            f"± is one standard error. Each figure had {plural(test.games, 'game')}{watched}." + repeat
        )
    elif test.choices or test.comeback is not None:
        yield Text(
            f"Figures are exact, but those with ±, one standard error, are of {plural(test.games, 'game')}."
            + repeat
        )
    if context.finishes < 1 - 1e-9:
        share = percent(1 - context.finishes)
        yield Text(f"{share} of games do not finish. Lengths are of those that do.", "headline")


def _fairness(test: Playtest) -> Iterator[Block]:
    """Yield which seat has the edge, if any, and each seat's share of the wins."""
    context, errors = workings(test), test.errors
    if context.racers:
        yield Text(f"As a race among {context.racers} who take turns, and each play as if alone:")
    if context.goal.seats and context.goal.is_counter and test.value is not None:
        verdict = f"Seat {test.favoured} has the edge" if test.favoured else _no_edge(test)
        mean = _worth(test, test.value, errors["value"])
        yield Text(f"{verdict}. Seat 1 wants {_wish(test)}, which averages {mean}.", "headline")
    elif test.favoured:
        best, worst = max(test.wins), min(test.wins)
        size = "a slight" if best - worst < SLIGHT else "the"
        last = f"seat {test.wins.index(worst) + 1} wins {percent(worst)}"
        beyond = "" if context.is_exact else " That is more than noise."
        yield Text(
            f"Seat {test.favoured} has {size} edge: it wins {percent(best)}, and {last}.{beyond}", "headline"
        )
    elif test.wins:
        yield Text(f"{_no_edge(test)}.", "headline")
    if test.favoured and test.players == "bot":
        yield Text(
            "A gap of a point or two may be the bot's own, since it may learn one seat better than another.",
            "note",
        )
    if rows := _seat_rows(test):
        yield Table([row[:2] for row in rows], align="lr")


def _no_edge(test: Playtest) -> str:
    return (
        "No seat has any edge"
        if workings(test).is_exact
        else "These games show no edge that is more than noise"
    )


def _wish(test: Playtest) -> str:
    goal = workings(test).goal
    return f"{goal.objective} {'high' if goal.sign > 0 else 'low'}"


def _seat_rows(test: Playtest) -> list[Row]:
    errors = test.errors
    shares = [(f"seat {at}", *own) for at, own in enumerate(zip(test.wins, errors["wins"], strict=True), 1)]
    others = [("a tie", test.tie, errors["tie"]), ("nobody", test.nobody, errors["nobody"])]
    shares += [other for other in others if other[1]]
    return [(name, estimated_percent(share, error), share, error) for name, share, error in shares]


def _length(test: Playtest, figures: Summary) -> Iterator[Block]:
    """Yield a game's mean length in its own unit and in minutes, and the range of eight games in ten."""
    context, unit = workings(test), "rounds" if test.rounds else "moves"
    each = f"{number(test.seconds_per_turn)} seconds a {'move' if context.unit == 'moves' else 'turn'}"
    length, minutes = estimate(*context.length, 3), estimate(test.minutes, test.errors["minutes"], 3)
    units = context.unit.removesuffix("s" * (length == "1"))
    yield Text(
        f"A game takes {length} {units} on average: {minutes} minutes, at {each}.",
        "headline",
    )
    with suppress(TooBig):
        low, high = ((test.rounds or test.moves).ppf(level) for level in (0.1, 0.9))
        if low < high:
            about = "" if context.is_exact else "about "
            mean = estimate(figures["mean"], figures.get("mean_error"), 3)
            lead = f"That is {mean} moves. " * (context.unit == "turns")
            yield Text(f"{lead}Eight games in ten take from {about}{low:,} to {high:,} {unit}.")
    if (bars := stats.histogram(unit, figures)) and figures["std"]:
        yield replace(bars, picture_only=True)


def _skill(test: Playtest) -> Iterator[Block]:
    """Yield what a good player gets, beside what choices at random get."""
    context, (good, random) = workings(test), (test.skill["good"], test.skill["random"])
    goal, told = context.goal, {name: text for name, text, _, _ in _skill_rows(test)}
    of_objective = f"{goal.objective} averages" if goal.is_counter else f"the chance of {goal.objective} is"
    if test.players == "none":
        if context.follows_policies:
            yield Text("Every choice is made by a policy, so none is left to judge.", "headline")
        else:
            yield Text("It is all luck: nobody ever has a choice to make.", "headline")
        if not goal.seats and not context.racers and test.value is not None:
            yield Text(f"Alone, {of_objective} {_worth(test, test.value, test.errors['value'])}.")
    elif good is None:
        yield Text("Too many games never end to tell, when the others choose at random.")
    elif not goal.seats:
        careless = "the game does not end" if random is None else f"it is {told['choices at random']}"
        yield Text(f"With good play, {of_objective} {told['good play']}. At random, {careless}.", "headline")
    else:
        rivals = len(context.free) - 1
        among = f" against {rivals} who {'choose' if rivals > 1 else 'chooses'} at random" * bool(rivals)
        gets = (
            f"gains {told['good play']} {goal.objective}"
            if goal.is_counter
            else f"wins {told['good play']} of games"
        )
        luck = "" if random is None else f" Luck alone gives {told['choices at random']}."
        yield Text(f"A good player {gets}{among}.{luck}", "headline")
        if not goal.is_counter and test.tie + test.nobody:
            yield Text("A game with no winner counts as an equal share of a win.")


def _skill_rows(test: Playtest) -> list[Row]:
    names, errors = {"good": "good play", "random": "choices at random"}, test.errors["skill"]
    known = {key: value for key, value in test.skill.items() if value is not None and test.players != "none"}
    return [
        (names[key], _worth(test, value, errors[key]), value, errors[key]) for key, value in known.items()
    ]


def _kind(about: str) -> str:
    return "the choice with no name" if about == UNNAMED else f"“{about}”"


def _choices(test: Playtest) -> Iterator[Block]:
    """Yield a verdict on each kind of choice, and a table of how often it comes and what it is worth."""
    if not test.choices:
        return
    kinds = list(test.choices.items())[:MOST_KINDS]
    costs = {name: text for name, text, _, _ in _cost_rows(test)}
    for about, own in kinds:
        yield Text(words.heading(_verdict(test, about)), "plain" if own["matters"] else "headline")
    rows = [
        (about, estimate(own["per_game"], test.errors["choices"][about]["per_game"], 3), costs.get(about, ""))
        for about, own in kinds
    ]
    yield Table(rows, ("choice", "times a game", "worth"), "lrr")
    goal = workings(test).goal
    among = ", among others who play well" * bool(goal.seats)
    points = "" if goal.is_counter else " Points are of its percentage."
    more = len(test.choices) - len(kinds)
    yield Text(
        f"A choice's worth is what a good player loses by making only that choice at random{among}.{points}"
        + f" {plural(more, 'rarer kind')} of choice went unmeasured." * bool(more),
        "note",
    )


def _verdict(test: Playtest, about: str) -> str:
    """Return a sentence on whether one kind of choice matters. An error of 0 means that its cost is exact."""
    context, kind = workings(test), _kind(about)
    cost, error = test.choices[about]["cost"], test.errors["choices"][about]["cost"]
    if test.choices[about]["matters"]:
        return f"{kind} matters."
    if cost is None:
        return f"{kind} could not be measured: made at random, it may keep the game from ending."
    if error == 0 and cost < 0:
        return f"{kind} decides whether the game ends: made at random, fewer games do."
    if error == 0 and context.goal.seats and context.info.seats.has_secrets:
        return f"{kind} costs nothing at random, against good players. Against others it may."
    if error == 0:
        return f"{kind} changes nothing: any option does as well as the best."
    if error is None:
        return f"{kind} needs more games to judge."
    most = _cost(test, float(f"{max(cost, 0) + 3 * error:.2g}"), None)
    return f"{kind} shows no effect that is more than noise. If it has one, that is under {most}."


def _cost_rows(test: Playtest) -> list[Row]:
    costs = [
        (about, own["cost"], test.errors["choices"][about]["cost"]) for about, own in test.choices.items()
    ]
    return [
        (about, _cost(test, cost, error), cost, error) for about, cost, error in costs if cost is not None
    ]


def _options(test: Playtest) -> Iterator[Block]:
    """Yield the options that were always or never taken, and a table of offers where options are few."""
    kinds = {about: own["options"] for about, own in list(test.choices.items())[:MOST_KINDS]}
    found = [sentence for about, options in kinds.items() for sentence in _extremes(test, about, options)]
    yield from (Text(sentence, "headline") for sentence in found)
    if not found and kinds:
        yield Text(
            "None was found: no option that came up often, in a choice that matters, was always or never taken."
        )
    rows = [
        ("" if at else about, name, f"{own['offered']:,}", f"{own['taken']:,}")
        for about, options in kinds.items()
        if len(options) <= MOST_OPTIONS
        for at, (name, own) in enumerate(options.items())
    ]
    if rows:
        yield Table(rows, (f"in {plural(test.watched, 'game')}", "option", "offered", "taken"), "llrr")


def _extremes(test: Playtest, about: str, options: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    who = "the bot" if test.players == "bot" else "best play"
    for verdict in ("never", "always"):
        found = [
            f"{name} ({plural(own['offered'], 'offer')})"
            for name, own in options.items()
            if own["verdict"] == verdict
        ]
        if found:
            last = "or" if verdict == "never" else "and"
            yield f"In {_kind(about)}, {who} {verdict} took {listing(found, MOST_OPTIONS, last=last)}."


def _comeback(test: Playtest) -> Iterator[Block]:
    """Yield how often the favourite at half-way loses, and what is meant by the favourite."""
    if test.comeback is None:
        return
    context, share = workings(test), estimated_percent(test.comeback, test.errors["comeback"])
    if test.wins:
        yield Text(f"The favourite at half-way does not go on to win in {share} of games.", "headline")
    else:
        yield Text(f"What looks likelier at half-way turns out wrong in {share} of games.", "headline")
    if context.racers:
        yield Text("The favourite is whoever can expect to finish soonest.", "note")
    elif context.info.seats.has_secrets:
        yield Text("The favourite is as an onlooker would judge, who sees the whole state.", "note")
    if context.bot:
        yield Text("A bot judges who that is, and may be wrong.", "note")


def _charts(test: Playtest) -> Charts:
    """Return the charts of seats, skill and choices, each only if it has a bar."""
    goal, due = workings(test).goal, sum(test.wins) / (len(test.wins) or 1)
    measure = f"mean {goal.objective}" if goal.is_counter else goal.chance_words
    charts = {
        "seats": ("Who wins", _seat_rows(test), "share of games; the red line is an even share", due),
        "skill": ("Skill against luck", _skill_rows(test), measure, None),
        "choices": (
            "What each choice is worth",
            _cost_rows(test),
            "what is lost by making it at random",
            None,
        ),
    }
    return {name: partial(_draw, *parts) for name, parts in charts.items() if parts[1]}


def _draw(title: str, rows: list[Row], what: str, due: float | None) -> "Drawing":
    from ..charts.bars import Bar, estimates

    return estimates(title, [Bar(*row) for row in rows], what, due)


def _shown(charts: Mapping[str, Callable[[], "Drawing"]], name: str) -> list[Block]:
    return [Chart(charts[name])] if name in charts else []


def _rows(test: Playtest, moves: Summary) -> Iterator[tuple[Any, ...]]:
    """Yield every figure as a CSV row, under HEADER."""
    errors = test.errors
    yield from (
        ("run", key, None, getattr(test, key), None) for key in ("players", "games", "watched", "seed")
    )
    for seat, share in enumerate(test.wins, 1):
        yield "game", "wins", seat, share, errors["wins"][seat - 1]
    for key in ("tie", "nobody", "value", "minutes", "comeback"):
        yield "game", key, None, getattr(test, key), errors[key]
    yield "game", "moves", None, moves["mean"], moves.get("mean_error", 0.0)
    if test.rounds:
        yield "game", "rounds", None, *workings(test).length
    yield from (("skill", key, None, value, errors["skill"][key]) for key, value in test.skill.items())
    for about, own in test.choices.items():
        yield from ((about, key, None, own[key], error) for key, error in errors["choices"][about].items())
        for name, option in own["options"].items():
            yield from ((about, key, name, option[key], None) for key in ("offered", "taken"))
