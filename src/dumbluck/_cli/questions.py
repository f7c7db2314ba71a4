"""The commands that answer a question about one game. Their docstrings are their help."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .._base.errors import GameError, brief
from .._base.result import workings
from . import options as o
from .terminal import say

if TYPE_CHECKING:
    from .._views.page import Page


def list_(
    *,
    game: Annotated[str | None, Argument(metavar="[GAME]", help="A game to explain.")] = None,
    settings: o.Settings = None,
    output: o.Output,
) -> None:
    """Which games there are, or one game's rules and settings."""
    from .._files.load import built_in, built_in_names
    from .._views.pages import game as view

    if game is not None:
        output.show(view.page(o.Changes(settings).load(game)))
    elif settings:
        raise GameError("--set needs a game: dumbluck list GAME --set KEY=VALUE.")
    else:
        output.show(view.catalogue([built_in(name, {}) for name in built_in_names()]))


def stats(
    *,
    game: o.GameName,
    changes: o.Changes,
    counters: o.Counters = None,
    given: o.Given = None,
    per: o.Per = None,
    means: Annotated[bool, Option("--means", help="Only the mean and the spread, which is quicker.")] = False,
    jumps: Annotated[bool, Option("--jumps", help="What each ladder and chute does to the game.")] = False,
    endless: Annotated[
        bool, Option("--long-run", help="Each counter's mean per move, in a game that never ends.")
    ] = False,
    fractions: o.Fractions = False,
    max_states: o.MaxStates = None,
    output: o.Output,
) -> None:
    """Exact figures and histograms."""
    from .._answers.solution import solve, solve_for_values
    from .._views.pages import stats as view

    if endless:
        if given is not None or jumps:
            raise GameError(
                "--given and --jumps are about games that finish. Leave out --long-run, or else those."
            )
        from .._answers.long_run import long_run
        from .._views.pages import long_run as rates_view

        rates = long_run(changes.load(game), fraction=fractions, max_states=max_states)
        output.show(rates_view.page(rates, counters or [], per))
        return
    chosen = o.typed("--counter", counters)
    with changes.or_simulate("simulate", game, then=chosen), changes.or_endless("stats", game, *chosen):
        solver = solve_for_values if means and given is None and not (fractions or jumps) else solve
        solution = solver(changes.load(game), max_states=max_states)
    if given is not None:
        example = next(
            (f"{name} > {round(solution[name].mean())}" for name in solution.counters if name.isidentifier()),
            "finished",
        )
        with changes.or_simulate("odds", game, example, "--given", given):
            solution = solution.given(given)
    page = view.page(solution, counters or (), means=means, fractions=fractions, uses=not jumps)
    page = _per(page, solution, per, fractions)
    if jumps:
        from .._views.pages.jumps import added_to

        page = added_to(page, solution.jumps())
    output.show(page)


def _per(page: "Page", answer: Any, counter: str | None, fractions: bool = False) -> "Page":
    """Return the page, with the figures of --per if that was given."""
    if counter is None:
        return page
    from .._views.pages.stats import added_to

    return added_to(page, answer, counter, fractions)


def simulate(
    *,
    game: o.GameName,
    games: Annotated[
        str, Option("-n", "--games", metavar="GAMES", help="How many: 1e9 or 1,000,000.")
    ] = "100000",
    changes: o.Changes,
    seed: o.Seed = None,
    counters: o.Counters = None,
    per: o.Per = None,
    records: Annotated[
        str | None, Option(metavar="FILE", help="Write a row per game to .csv or .parquet.")
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the sample over the exact curve: .svg, .png or .pdf.")
    ] = None,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    output: o.Output,
) -> None:
    """Figures from played games, beside the exact ones."""
    from .._answers.sample import Interrupted, simulate
    from .._simulate.engine import game_count
    from .._views.pages import sample as view

    loaded = changes.load(game)
    o.check_plot(plot)
    try:
        with changes.or_endless("simulate", game, "-n", games):
            sample = simulate(
                loaded,
                game_count(games),
                rng=seed,
                counters=counters,
                records=records,
                workers=workers,
                cluster=cluster,
            )
    except Interrupted as stopped:
        output.show(view.page(stopped.sample))
        for file in filter(None, (records, plot)):
            say(f"Note: {file} was not written, since the run was stopped.")
        raise
    output.show(_per(view.page(sample), sample, per))
    if plot is not None:
        sample.plot().save(plot)


def play(
    *,
    game: o.GameName,
    changes: o.ChangesOrDuel,
    seed: o.Seed = None,
    rolls: Annotated[
        str | None, Option(metavar="4,3,6", help="Rolls from a real table, one per die.")
    ] = None,
    choices: Annotated[
        str | None, Option(metavar="A,B", help="The first choices; the rest are the best.")
    ] = None,
    games: Annotated[str, Option("-n", "--games", metavar="GAMES", help="How many games to show.")] = "1",
    seat: Annotated[
        int | None, o.number("--seat", "Show only what this seat knows, in a game with secrets.")
    ] = None,
    output: o.Output,
) -> None:
    """Games move by move."""
    from .._answers.play import playthroughs
    from .._base.parsing import whole
    from .._views.pages import play as view

    count = whole(games, "The number of games to show", 1, 10_000)
    if count > 1 and (rolls is not None or choices is not None):
        raise GameError("--rolls and --choices describe one game. Leave out -n.")
    played = playthroughs(changes.load(game), seed, rolls, choices)
    output.show(view.page(*islice(played, count), seat=seat))


def odds(
    *,
    game: o.GameName,
    question: Annotated[
        str, Argument(metavar="QUESTION", help='Such as "chutes == 0 and spins <= 20", in quotes.')
    ],
    given: o.Given = None,
    changes: o.Changes,
    fractions: o.Fractions = False,
    method: o.MethodOptions,
    output: o.Output,
) -> None:
    """The chance of something happening in a game."""
    from .._answers.odds import odds
    from .._views.pages import odds as view

    asked = question, *o.typed("--given", given)
    with changes.or_simulate("odds", game, *asked), changes.or_endless("odds", game, *asked):
        answer = odds(changes.load(game), question, given, fraction=fractions, **vars(method))
    output.show(view.page(answer))


def _seats(entries: list[str]) -> dict[int, dict[str, str]]:
    """Return each seat's own settings, from entries of the form SEAT:KEY=VALUE."""
    pairs: dict[int, list[str]] = {}
    for entry in entries:
        seat, _, pair = entry.partition(":")
        if not seat.strip().isdecimal() or "=" not in pair:
            raise GameError(f"--seat takes SEAT:KEY=VALUE, such as 2:at=68, not {brief(entry)}.")
        pairs.setdefault(int(seat), []).append(pair)
    return {seat: o.settings_from(own, "--seat") for seat, own in pairs.items()}


def match(
    *,
    game: o.GameName,
    players: o.Players = None,
    seats: Annotated[
        list[str] | None, Option("--seat", metavar="2:KEY=VALUE", help="A setting for one seat. Repeatable.")
    ] = None,
    seconds_per_turn: o.SecondsPerTurn = None,
    changes: o.ChangesOrDuel,
    method: o.MethodOptions,
    output: o.Output,
) -> None:
    """Each seat's chance, and how long a match takes."""
    from .._answers.match import match
    from .._views.pages import match as view

    table = {"seats": _seats(seats or []), "seconds_per_turn": seconds_per_turn}
    words = [*o.typed("--players", players), *o.typed("--seat", seats)]
    with changes.or_simulate("match", game, *words, *o.typed("--seconds-per-turn", seconds_per_turn)):
        output.show(view.page(match(changes.load(game), players, **table, **vars(method))))


def paths(
    *,
    game: o.GameName,
    changes: o.Changes,
    examples: Annotated[int, o.number("--examples", "How many shortest wins to list.", least=0)] = 5,
    everything: Annotated[bool, Option("--all", help="List every shortest win.")] = False,
    games: Annotated[
        str, Option("-n", "--games", metavar="GAMES", help="Give the longest of so many.")
    ] = "1e6",
    counters: o.Counters = None,
    max_states: o.MaxStates = None,
    output: o.Output,
) -> None:
    """Shortest wins, longest games, loops and reach."""
    from .._answers.paths import paths
    from .._simulate.engine import game_count
    from .._views.pages import paths as view

    found = paths(
        changes.load(game),
        examples=None if everything else examples,
        games=game_count(games),
        counters=counters,
        max_states=max_states,
    )
    output.show(view.page(found))


def strategy(
    *,
    game: o.GameName,
    changes: o.ChangesOrDuel,
    grid: Annotated[
        str | None,
        Option(
            metavar="FIELD,FIELD", help="A card of the best choices, by two fields of the state or by rolls."
        ),
    ] = None,
    plot: Annotated[str | None, Option(metavar="FILE", help="Draw the card: .svg, .png or .pdf.")] = None,
    everything: Annotated[bool, Option("--all", help="List every decision and mistake.")] = False,
    method: o.MethodOptions,
    output: o.Output,
) -> None:
    """The best choices, and what they are worth.

    --from gives each option's worth at a position, and --policy what a rule of thumb loses. In a game that
    cannot be solved, or with -n, each option at the position is played on by a bot.
    """
    from .._answers.solution import if_solvable
    from .._answers.strategy.result import strategy
    from .._views.pages import strategy as view

    loaded = changes.load(game)
    o.check_plot(plot)
    solving = partial(strategy, loaded, max_states=method.max_states)
    best = None if method.games else solving() if changes.position is None else if_solvable(loaded, solving)
    if not best:
        if grid is not None or plot is not None:
            raise GameError("A card needs a game that is solved. Leave out --grid and --plot.")
        from .._answers.playtest.rollouts import rollouts
        from .._views.pages import rollouts as played_view

        output.show(
            played_view.page(rollouts(loaded, method.games, method.rng, method.workers, method.cluster))
        )
        return
    cards = None if grid is None else workings(best).grid(grid)
    if plot is not None and not (cards or workings(best).cards).cards:
        raise GameError(
            f"{loaded.name} has no card of its own to draw. Choose its fields with --grid FIELD,FIELD."
        )
    output.show(view.page(best, everything, cards))
    if plot is not None:
        view.card_picture(loaded, cards or workings(best).cards).save(plot)
        say(f"Wrote {plot}.")
