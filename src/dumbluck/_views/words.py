"""Numbers, rules and positions in words. Rounding never turns "almost" into "always" or "never"."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.errors import cli_hint, listing, plural
from .._base.result import workings
from .._rules import fields
from .._rules.board import Board
from .._rules.die import round_up
from .._rules.game import Game, caption, objective_of, plain, variations
from .._rules.policy import policy_for
from .._rules.survey import WIN, GameInfo, Seats, is_users_own

if TYPE_CHECKING:
    from .._answers.strategy.advice import Objective

GAIN = "A choice's gain is over a random option, each time that it comes up."


class Vocabulary(NamedTuple):
    """What the people at the table call things."""

    move: str
    states: str
    players: str


def vocabulary(game: Game) -> Vocabulary:
    return Vocabulary("spin", "squares", "tokens") if game.board else Vocabulary("move", "states", "players")


def underlying_board(game: Game) -> Board | None:
    """Return the board that is played on, even if the game is a duel, a series or a cut-short game on it."""
    first = plain(game)
    return (workings(first).solo or first).board


def number(value: float, digits: int = 6) -> str:
    """Return the value to so many significant digits, or with all its whole digits if it has up to nine."""
    size = abs(value)
    if size and not 1e-4 <= size < 1e9:
        mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
        return f"{mantissa.rstrip('0').rstrip('.')}e{int(power)}"
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0) if size else 0
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def amount(value: float) -> str:
    """Return a counter's value in full, unless its decimals go on, as those of a third do."""
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,}" if value == round(value, 9) else number(value)


def span(low: float, high: float) -> str:
    return amount(low) if low == high else f"{amount(low)}{' to ' if low < 0 else '–'}{amount(high)}"


def signed(value: float, digits: int = 4) -> str:
    return f"{'+' * (value > 0)}{number(value, digits)}"


def percent(chance: float, digits: int = 3) -> str:
    while chance < 1 and number(100 * chance, digits) == "100":
        if digits >= 9:
            return "over 99.999999%"
        digits += 1
    return f"{number(100 * chance, digits)}%"


def worth(terms: "Objective", value: float | None, digits: int) -> str:
    """Return a value of the objective in words: a mean or a chance."""
    if value is None or abs(value) == math.inf:
        return "may never end"
    return number(value, digits) if terms.is_mean else percent(value, digits)


def one_in(chance: float) -> str:
    if chance in (0, 1):
        return "always" if chance else "never"
    if chance > 0.99:
        return f"all but 1 in {number(1 / (1 - chance), 3)}" if chance < 1 - 1e-5 else "all but certain"
    return f"1 in {number(1 / chance, 3)}"


def with_error(value: float, error: float | None, digits: int = 6) -> tuple[str, str]:
    """Return a figure and its standard error, rounded at the error's second digit. An exact one has `digits`."""
    if not error:
        return number(value, digits), ""
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:,.{decimals}f}", f"{error:,.{decimals}f}"


def estimate(value: float, error: float | None, digits: int = 6, sign: str = "±") -> str:
    return f" {sign} ".join(filter(None, with_error(value, error, digits)))


def estimated_percent(chance: float, error: float | None, digits: int = 3) -> str:
    """Return a chance as a percentage: with its standard error, or to so many `digits` if it has none."""
    return f"{estimate(100 * chance, 100 * error)}%" if error else percent(chance, digits)


def heading(name: str) -> str:
    return name[:1].upper() + name[1:]


def typed(value: Any) -> str:
    """Return a setting's value as `--set` takes it."""
    if isinstance(value, Mapping):
        return ",".join(f"{origin}:{end}" for origin, end in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ",".join(map(str, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def value_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        value
        if isinstance(value, str)
        else fields.written(value)
        if type(value) is tuple
        else fields.typed(value)
    )


def rules(info: GameInfo) -> str:
    """Return the rules in force, as one paragraph. A board's sentences already give its settings."""
    game = info.game
    settings = (
        () if underlying_board(game) else [f"{key}={typed(value)}" for key, value in game.settings.items()]
    )
    sentences = [*workings(game).rules, *([f"Settings: {', '.join(settings)}."] if settings else [])]
    return " ".join([*sentences, *duel(game), *policies(game), *position(game), *cut(info)])


def cut(info: GameInfo) -> Iterator[str]:
    if any(cuts := info.cuts):
        lost = "" if workings(info.game).die else ", so whatever takes a longer run is left out"
        yield f"Exploding dice are cut where under {round_up(max(cuts)):g} is left{lost}."


def duel(game: Game) -> Iterator[str]:
    if workings(plain(game)).solo:
        free = [seat for seat in (1, 2) if not policy_for(workings(game).policies, seat)]
        who = "each seat" if len(free) == 2 else f"seat {free[0]}" if free else ""
        yield f"As a duel, {who} watches the other and plays to win." if who else "It is played as a duel."


def position(game: Game) -> Iterator[str]:
    """Yield sentences on where play starts and ends, if not as usual."""
    if workings(first := plain(game)).position:
        yield f"Play starts from {state(first, first.start)}."
    yield from (variation.sentence for variation in variations(game))


def state(game: Game, state: Any) -> str:
    """Return a state in the game's own words if it has any, or else as it can be typed."""
    return caption(game, state) if workings(game).describe else fields.typed(state)


def policies(game: Game) -> Iterator[str]:
    policies = workings(game).policies
    for seat in sorted(policies, key=lambda seat: seat or math.inf):
        who = f"Seat {seat}" if seat else "Every other seat" if len(policies) > 1 else "Every player"
        yield f"{who} {policies[seat].wording}."


def separate_games(outcome: str) -> str:
    """Return the explanation of a match for an outcome, which is needed since the game may be cooperative."""
    return (
        "This is a contest, not one game played together: each player plays a whole game of their own, "
        f"and a seat wins only if it alone gets the outcome “{outcome}”. If several do, or none, it is a tie."
    )


def seed_sentence(games: int, seed: int) -> str:
    return f"{plural(games, 'game')} played." + cli_hint(f" Repeat them with --seed {seed}.")


def best_play(game: Game, seats: Seats, refer: bool = True) -> str:
    """Return whose choices were solved, to what end, and knowing what. With `refer`, it points to `strategy`."""
    return " ".join([_whose_choices(game, seats, refer), *peeking(seats)])


def peeking(seats: Seats) -> list[str]:
    """Return the note on choices that know what came earlier in their move, or no note if there are none."""
    if not (peeks := seats.peeks):
        return []
    said = [f"The choice at line {line} is made knowing {listing(known, 8)}." for line, known in peeks]
    which = "that" if len({thing for peek in peeks for thing in peek.known}) == 1 else "any of that"
    return [" ".join([*said, f"If {which} is a secret, give `sees=`."])]


def _whose_choices(game: Game, seats: Seats, refer: bool) -> str:
    """Return the sentences that say who makes the best choices, and to what end."""
    inner = workings(game)
    if inner.variation:
        return f"{_whose_choices(inner.variation.base, seats, refer)} {inner.variation.policy_note}"
    see = f" (see `dumbluck strategy{' --to-win' * bool(inner.solo)}`)." if refer else "."
    if seats.has_secrets:
        see = f", knowing only what {'each' if seats.free[1:] else 'it'} has seen{see}"
    if not seats.size:
        said = f"Every choice is one player's, and follows the best policy, which {_aim(game)}{see}"
        return said + " A choice that is a rival's needs seat= in move.choose." * is_users_own(game)
    if len(aims := seats.aims(game)) == 2:
        each = "each to win" if aims[1] == WIN else f"seat 1 to {aims[1]} and seat 2 to {aims[2]}"
        return f"Seats 1 and 2 make their best choices against each other, {each}{see}"
    ((seat, aim),) = aims.items()
    return f"Seat {seat} makes its best choices, to {aim}{see}"


def _aim(game: Game) -> str:
    return f"{'minimizes' if game.minimize else 'maximizes'} {objective_of(game)}"


def solo_policies(game: Game) -> str:
    who = "Each seat with no policy of its own" if workings(game).policies else "Each seat"
    return f"{who} follows its best solo policy, which {_aim(game)} whatever the others do"


def share_of(chance: float, games: int, undecided: int = 0) -> str:
    """Return a sampled chance with its standard error: as a range, if `undecided` games might add to it."""
    if undecided:
        return f"{share_of(chance, games)} to {share_of(min(chance + undecided / games, 1), games)}"
    return f"{estimate(100 * chance, 100 * math.sqrt(chance * (1 - chance) / games))}%"


def ranges(squares: Sequence[Any], most: int = 12) -> str:
    """Return ascending squares as "2–3, 5, 14"."""
    runs = [
        [square for _, square in run]
        for _, run in groupby(enumerate(squares), lambda pair: pair[1] - pair[0])
    ]
    spans = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(spans[:most]) + ", ..." * (len(spans) > most)
