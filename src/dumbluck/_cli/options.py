"""The options that commands share, singly and in groups. A command takes a group as one parameter."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .._base.errors import GameError, NeverEnds, TooBig, brief, unknown
from .._base.output import command_line
from .terminal import show

if TYPE_CHECKING:
    from .._rules.game import Game
    from .._rules.policy import Policy
    from .._views.page import Page


def number(flag: str, help: str, metavar: str = "N", least: int = 1, most: int | None = None) -> Any:
    """Return an option that takes a whole number, in spellings that include 1e6 and 1,000,000."""

    def read(text: str) -> int:
        from .._base.parsing import whole

        return whole(text, flag, least, most)

    return Option(flag, metavar=metavar, help=help, parser=read)


GameName = Annotated[
    str, Argument(metavar="GAME", help="A built-in name, a board file, a Python rule file, or dice: 4d6kh3.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Policies = Annotated[
    list[str] | None,
    Option(
        "--policy",
        metavar="NAME",
        help="Fix the choices: NAME or NAME(3) in the rule file, FILE.py:NAME, random or bot. 2:NAME is for seat 2. "
        "Repeatable.",
    ),
]
ToWin = Annotated[
    bool, Option("--to-win", help="Make a race a game for two, who watch each other and play to win.")
]
Position = Annotated[
    str | None,
    Option("--from", metavar="POSITION", help='Start here: "banked=50,at_stake=12", or the whole state.'),
]
After = Annotated[
    int | None, number("--after", "Stop a game that is still going after so many moves.", "MOVES")
]
Repeat = Annotated[int | None, number("--repeat", "Add up so many games in a row.", "GAMES")]
Fractions = Annotated[bool, Option("--fractions", help="Also give true fractions.")]
Counters = Annotated[
    list[str] | None,
    Option("--counter", metavar="NAME", help="Show this counter; * matches any text. Repeatable."),
]
Per = Annotated[
    str | None, Option("--per", metavar="COUNTER", help="Also divide each mean by this counter's mean.")
]
Given = Annotated[
    str | None, Option("--given", metavar="QUESTION", help="Count only the games in which this holds.")
]
Seed = Annotated[int | None, number("--seed", "The seed that repeats a run.", least=0)]
Workers = Annotated[int | None, number("--workers", "How many cores to use. [default: all]")]
Cluster = Annotated[str | None, Option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler.")]
MaxStates = Annotated[
    int | None,
    number(
        "--max-states",
        "Give up past so many states. [default: 5,000,000, or as memory allows if the rule compiles]",
    ),
]
Players = Annotated[int | None, number("--players", "How many people play.")]
SecondsPerTurn = Annotated[  # left as text, which the library reads and checks
    Any,
    Option("--seconds-per-turn", parser=str, metavar="S", help="Give lengths in minutes at the table too."),
]


@dataclass(frozen=True)
class ChangesOrDuel:
    """The options that change the game which is named."""

    settings: Settings = None
    policies: Policies = None
    to_win: ToWin = False
    position: Position = None
    after: After = None
    repeat: Repeat = None

    def load(self, name: str) -> "Game":
        return self.load_with_spares(name, ())[0]

    def load_with_spares(
        self, name: str, policies: Sequence[str]
    ) -> "tuple[Game, list[tuple[int | None, Policy]]]":
        """Return the game, and these further policies with their seats, which it does not follow yet."""
        from .._files.load import load_with_policies

        game, spares = load_with_policies(name, settings_from(self.settings), self.policies or (), policies)
        game = game.duel() if self.to_win else game
        game = game if self.position is None else game.starting_at(self.position)
        game = game.stopped_after(self.after) if self.after else game
        return game.repeated(self.repeat) if self.repeat else game, spares

    def flags(self) -> list[str]:
        """Return these options as they would be typed in another command."""
        return [
            *typed("--set", self.settings),
            *typed("--policy", self.policies),
            *["--to-win"] * self.to_win,
            *typed("--from", self.position),
            *typed("--after", self.after),
            *typed("--repeat", self.repeat),
        ]

    @contextmanager
    def or_endless(self, command: str, name: str, *words: str) -> Iterator[None]:
        """If the game never ends, raise an error that gives the two commands which can answer it."""
        try:
            yield
        except NeverEnds as error:
            fixed = replace(self, policies=[*(self.policies or ()), *["random"] * error.chooses])
            rates = command_line(["stats", name, *replace(fixed, repeat=None).flags(), "--long-run"])
            cut = command_line([command, name, *words, *fixed.flags(), "--after", "100"])
            raise GameError(
                f"{error.fact} If it is meant to go on for ever, try: dumbluck {rates} or: dumbluck {cut}"
            ) from None

    @contextmanager
    def or_simulate(self, *words: str, then: Iterable[str] = ()) -> Iterator[None]:
        """If the exact answer is out of reach but a simulation would end, add its command to the error.

        That command is `words`, these options, and `then`.
        """
        try:
            yield
        except TooBig as error:
            if not error.games:
                raise
            advice, command = "Simulate it instead", command_line([*words, *self.flags(), *then])
            games = f"1e{len(str(error.games)) - 1}"
            if error.needs_policy:
                advice = "So its best choices are unknown. Let a bot make them"
                command, games = f"{command} --policy bot", min(games, "1e4")
            raise GameError(error.message + f" {advice}: dumbluck {command} -n {games}") from None


Changes = Annotated[ChangesOrDuel, "to_win"]  # the same, for the commands that have no --to-win


@dataclass(frozen=True)
class MethodOptions:
    """The options that choose between solving and simulating, named as the library's keywords are."""

    games: Annotated[
        str | None, Option("-n", "--games", metavar="GAMES", help="Simulate so many games instead.")
    ] = None
    rng: Seed = None
    workers: Workers = None
    cluster: Cluster = None
    max_states: MaxStates = None

    def __post_init__(self) -> None:
        if self.games is None and self.cluster is not None:
            raise GameError(
                "--cluster shares out a simulation. Add -n GAMES, or leave it out for the exact answer."
            )


@dataclass(frozen=True)
class Output:
    """The options that choose how a result is printed."""

    style: Annotated[str, Option("--format", metavar="text|json|csv", help="How to print the result.")] = (
        "text"
    )
    as_json: Annotated[bool, Option("--json", help="Short for --format json.")] = False

    def __post_init__(self) -> None:
        if self.style.lower() not in ("text", "json", "csv"):
            raise unknown("format", self.style, ("text", "json", "csv"))
        if self.as_json and self.is_csv:
            raise GameError("Give --json or --format csv, not both.")

    @property
    def is_csv(self) -> bool:
        return self.style.lower() == "csv"

    def show(self, page: "Page") -> None:
        show(page, "json" if self.as_json else self.style.lower())


def settings_from(pairs: Iterable[str] | None, flag: str = "--set") -> dict[str, str]:
    """Return KEY=VALUE pairs as a dict. Repeats of `add` and `remove` add up; otherwise the last value stands."""
    settings: dict[str, str] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key:
            raise GameError(f"{flag} takes KEY=VALUE, such as finish=bounce, not {brief(pair)}.")
        settings[key] = f"{settings[key]},{value}" if key in settings and key in ("add", "remove") else value
    return settings


def typed(flag: str, given: list[str] | str | int | None) -> list[str]:
    """Return the words that give an option this value, or each value in a list."""
    values = given if isinstance(given, list) else [] if given is None else [str(given)]
    return [word for value in values for word in (flag, value)]


def check_plot(path: str | None) -> None:
    """Refuse before the work what saving its picture would refuse after it."""
    if path is not None:
        from .._views.picture import check_format

        check_format(path)
