"""A board's settings: how they are read, which of them contradict each other, and how they are told in words."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from .._base.errors import GameError, blaming, brief, listing, plural, unknown, warn
from .._base.parsing import Setting, fraction, items, plain, read_setting, whole
from .._base.result import FrozenDict, workings
from .._rules.board import Board, drawn_jumps, has_effect
from .._rules.dice.notation import as_on_a_board
from .._rules.die import Die, cuts_of, weighted
from .._rules.game import Game
from .squares import JumpError, Special, arrows, edited, labels, pairs, placed, read_special, sort_jumps

MOST_SQUARES = 100_000_000
MOST_STEPS = 10**9  # in one spin

FORM = (
    Setting("squares", "whole", 100, "The last square, which wins."),
    Setting("start", "whole", 0, "Where tokens begin. 0 is off the board."),
    Setting("at", "whole", None, "Where the token is now, if not at the start."),
    Setting("ladders", "jumps", FrozenDict(), "Ladders, as from:to."),
    Setting("chutes", "jumps", FrozenDict(), "Chutes (or snakes), as from:to."),
    Setting("add", "jumps", FrozenDict(), "Jumps to add, as from:to."),
    Setting("remove", "list", (), "Squares whose jumps or effects to take away."),
    Setting("die", "text", "d6", "d15, 2d6+1, 3d6kh2 and the like, or a list of faces."),
    Setting("weights", "list", None, "How likely each face is, one number per face."),
    Setting(
        "finish",
        "text",
        "exact",
        "A spin past the end: exact stays put, bounce counts back, pass wins.",
        ("exact", "bounce", "pass"),
    ),
    Setting("follow_jumps", "flag", False, "Whether a jump that ends on another jump goes on."),
    Setting("enter_on", "list", (), "The only faces that move a token off the start."),
    Setting("again_on", "list", (), "Faces that earn another spin in the same turn."),
    Setting("restart_after", "whole", 0, "That many such faces in a row send the token back to the start."),
    Setting("optional_ladders", "flag", False, "Whether the player may decline a ladder."),
    Setting("optional_again", "flag", False, "Whether the player may decline another spin."),
    Setting("liner", "number", 0, "The chance that the arrow stops on a line and is spun again."),
    Setting("line_width", "number", None, "The width of the spinner's lines; with radius, it sets liner."),
    Setting("radius", "number", None, "The length of the arrow from the centre, in the same unit."),
    Setting("cheat", "number", 0, "The chance of a close call, which the player may spin again."),
    Setting("bump", "flag", False, "In a match, landing on an opponent sends them back to the start."),
    Setting("special", "special", FrozenDict(), "Special squares, as 7:miss,12:again,20:wait 6."),
    Setting("win_on", "whole", None, "The square that wins, if not the last. A token may pass it."),
)
DEFAULTS = {setting.name: setting.default for setting in FORM}
KEYS = (*DEFAULTS, "snakes", "jumps")
JUMP_KEYS = ("ladders", "chutes", "snakes", "jumps")
EDITS = ("add", "remove")  # a user's come on top of a file's, not in their place
MOST_TOLD = 12  # special squares
_FINISH = {
    "exact": "A spin past {} is wasted.",
    "bounce": "A spin past {} counts back.",
    "pass": "Reaching or passing {} wins.",
}


@dataclass(frozen=True)
class House:
    """The house rules: settings in the form that the rule plays by."""

    board: Board
    special: Mapping[int, Special]  # those that are not just jumps
    at: int
    die: Die
    finish: str
    follow_jumps: bool
    enter_on: tuple[int, ...]
    again_on: tuple[int, ...]
    restart_after: int
    optional_ladders: bool
    optional_again: bool
    liner: Fraction
    cheat: Fraction
    bump: bool

    @property
    def is_plain(self) -> bool:
        """Whether the board has only jumps on it, and is won on its last square."""
        return not self.special and self.board.win_on == self.board.squares

    def has(self, kind: str) -> bool:
        return has_effect(self.board, kind)


def has_choices(game: Game) -> bool:
    optional = any(game.settings[name] for name in ("optional_ladders", "optional_again", "cheat"))
    return optional or bool(game.board and has_effect(game.board, "shortcut"))


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings with changes made. New `jumps` take the place of both the ladders and the chutes."""
    outdated = {
        "jumps": ("ladders", "chutes", "snakes"),
        "snakes": ("chutes",),
        "chutes": ("snakes",),
        "liner": ("line_width", "radius"),
    }
    dropped = {old for key in changes for old in outdated.get(key, ())}
    return {key: value for key, value in settings.items() if key not in dropped} | dict(changes)


def with_edits_made(own: Mapping[str, Any]) -> dict[str, Any]:
    """Return a file's settings with its `add` and `remove` carried out on its jumps and special squares."""
    ladders, chutes = sort_jumps(own)
    edits = read_settings({key: own[key] for key in EDITS if key in own})
    removed = set(edits["remove"]) - ({square for square, _ in own["special"]} - {*ladders, *chutes})
    jumps = edited({**ladders, **chutes}, edits["add"], sorted(removed)).items()
    return {key: value for key, value in own.items() if key not in (*JUMP_KEYS, *EDITS)} | {
        "ladders": [(foot, top) for foot, top in jumps if top > foot],
        "snakes" if own["snakes"] else "chutes": [(top, foot) for top, foot in jumps if foot <= top],
        "special": [pair for pair in own["special"] if pair[0] not in edits["remove"]],
    }


def read_settings(given: Mapping[str, Any]) -> FrozenDict[str, Any]:
    """Return every setting, in one spelling that JSON and TOML can hold and that reads back the same."""
    for key in given:
        if key not in KEYS:
            raise unknown("setting", key, KEYS)
    settings = dict(DEFAULTS)
    for setting in FORM:
        if setting.name in given and setting.name not in ("ladders", "chutes"):
            with blaming(setting.name):
                settings[setting.name] = _read(setting, given[setting.name])
    settings["ladders"], settings["chutes"] = sort_jumps(given)
    return FrozenDict(settings)


def _read(setting: Setting, value: Any) -> Any:
    """Return one setting's value in its one spelling, from any form that a user may give."""
    name = setting.name
    if name == "die":
        return _read_die(value)
    if name == "weights":
        equal = isinstance(value, str) and value.lower() == "equal"
        return (
            None if equal else tuple(plain(fraction(weight, "A weight")) for weight in items(value)) or None
        )
    if setting.kind == "special":
        return read_special(value)
    if setting.kind == "jumps":
        return FrozenDict(pairs(value, name))
    if setting.kind == "list":
        entries = (
            [] if isinstance(value, str) and value.lower() == "any" and name == "enter_on" else items(value)
        )
        return tuple(sorted({whole(entry, f"Each entry of {name}") for entry in entries}))
    value = read_setting(setting, value)
    return plain(fraction(value, name)) if setting.kind == "number" and value is not None else value


def _read_die(value: Any) -> str | tuple[int, ...]:
    """Return a die as notation, such as "2d6", or as a tuple of its faces."""
    if isinstance(value, Die):
        weights = workings(value).throws.weights
        if sum(weights) > 10_000:
            if text := workings(value).text:
                return text
            raise GameError("Give such an uneven die as a list of faces, with weights.")
        value = [face for face, weight in zip(value.faces, weights, strict=True) for _ in range(weight)]
    if isinstance(value, Mapping):
        raise GameError("Give die as a list of faces, and their chances as weights.")
    if isinstance(value, str) and "d" in value.lower():
        return value.strip().lower()
    if isinstance(value, int | float) or (isinstance(value, str) and value.strip().isdigit()):
        return f"d{whole(value, 'die', 1)}"
    return tuple(
        whole(face, "Each face of the die (such as d6, 2d6 or 1,2,3)", 0, MOST_STEPS) for face in items(value)
    )


def house_rules(settings: Mapping[str, Any]) -> House:
    """Return the House for some settings, once they are checked against each other."""
    squares = _whole(settings, "squares", 1, MOST_SQUARES)
    start = _whole(settings, "start", 0, squares - 1)
    with blaming("die"):
        faces = spinner_faces(settings["die"])
    win_on = squares if settings["win_on"] is None else _whole(settings, "win_on", start + 1, squares)
    board, special = placed(settings, Board(squares, start, {}, {}, win_on), faces)
    with blaming("at"):
        at = start if settings["at"] is None else resting_square(board, settings["at"], "at")
    if at != start and at in board.jumps:
        advice = f"If it has just landed, set at={board.jumps[at]}."
        warn(f"The token is on {at}, and does not take the jump there. {advice}")
    with blaming("weights"):
        die = _weighted(settings["die"], settings["weights"])
    if settings["finish"] == "bounce" and any(cuts_of(die)):
        problem = "With finish=bounce, an exploding die can count back past square 0."
        raise _error("finish", f"{problem} Use another finish.")
    _check_faces(settings, special, faces, squares)
    as_given = {field.name: settings.get(field.name) for field in fields(House)}
    chances = {"liner": _liner(settings, len(faces)), "cheat": _chance(settings, "cheat")}
    return House(**as_given | chances | {"board": board, "special": special, "at": at, "die": die})  # type: ignore[arg-type]


def _whole(settings: Mapping[str, Any], name: str, least: int, most: int) -> int:
    with blaming(name):
        return whole(settings[name], name, least, most)


def _error(setting: str, message: str) -> GameError:
    error = GameError(message)
    error.setting = setting
    return error


def resting_square(board: Board, value: Any, what: str) -> int:
    square = whole(value, what, 0, board.squares - (board.win_on == board.squares))
    if square == board.win_on:
        raise GameError(f"{what} cannot be {square}: a token there has already won.")
    return square


def spinner_faces(die: str | tuple[int, ...]) -> tuple[int, ...]:
    """Return the faces that `weights` go with, in order."""
    if not isinstance(die, str):
        return die
    made = _weighted(die, None)
    faces, cut, text = made.faces, workings(made).cut, workings(made).text
    if (cut.true.least if cut else faces[0]) < 0 or faces[-1] > MOST_STEPS:
        raise GameError(
            f"Each face of a board's die is from 0 to {MOST_STEPS:,}, but {text} can show others."
        )
    return faces


def _weighted(die: str | tuple[int, ...], weights: tuple[Any, ...] | None) -> Die:
    """Return the Die for the settings `die` and `weights`."""
    if weights is None:
        return Die(as_on_a_board(die) if isinstance(die, str) else die)
    if workings(_weighted(die, None)).cut:
        raise GameError(f"{die} has no end of faces, so it cannot take weights.")
    faces = spinner_faces(die)
    if len(weights) != len(faces):
        raise GameError(
            f"weights has {len(weights)} numbers, but the die has {len(faces)} faces ({listing(faces)}). "
            "Give one weight per face."
        )
    for face, weight in zip(faces, weights, strict=True):
        if fraction(weight, "A weight") < 0:
            raise GameError(f"The weight of face {face} is {weight}. Weights are 0 or more.")
    return weighted(faces, weights)


def _check_faces(
    settings: Mapping[str, Any], special: Mapping[int, Special], faces: tuple[int, ...], squares: int
) -> None:
    """Refuse settings that name a face which the die lacks, or that make no sense with its faces."""
    lacking = f"which the die does not have. It shows {listing(faces)}."
    for name in ("enter_on", "again_on"):
        for face in set(settings[name]) - set(faces):
            raise _error(name, f"{name} names {face}, {lacking}")
    for square, effect in special.items():
        for face in set(effect.numbers) - set(faces) if effect.kind == "wait" else ():
            raise JumpError(f"Square {square} waits for a {face}, {lacking}", square)
    _whole(settings, "restart_after", 0, 1000)
    again = any(effect.kind == "again" for effect in special.values())
    for name in ("restart_after",) if again else ("restart_after", "optional_again"):
        if settings[name] and not settings["again_on"]:
            raise _error(name, f"{name} is about extra spins, but no face earns one. Set again_on too.")
    if settings["finish"] == "bounce" and max(faces) > squares + 1:
        problem = f"With finish=bounce, a {max(faces)} can count back past square 0 of {squares}."
        raise _error("finish", f"{problem} Use a smaller die or another finish.")


def _chance(settings: Mapping[str, Any], name: str) -> Fraction:
    chance = fraction(settings[name], name)
    if not 0 <= chance <= 1:
        raise _error(name, f"{name} is a chance, from 0 to 1 (0.1 means 10%), not {brief(settings[name])}.")
    return chance


def _liner(settings: Mapping[str, Any], faces: int) -> Fraction:
    """Return the chance that the arrow stops on a line: as given, or the lines' share of its circle."""
    liner, width, radius = _chance(settings, "liner"), settings["line_width"], settings["radius"]
    if width is not None or radius is not None:
        if liner:
            raise _error("liner", "Give liner, or line_width and radius, but not both.")
        if width is None or radius is None:
            raise _error("line_width", "line_width and radius go together: give both, in the same unit.")
        line, arrow = fraction(width, "line_width"), fraction(radius, "radius")
        if line < 0 or arrow <= 0:
            raise _error("line_width", "line_width must be 0 or more, and radius more than 0.")
        liner = fraction(float(min(line * faces / arrow, Fraction(7))) / math.tau, "liner")
    if liner >= 1:
        problem = "The arrow would always stop on a line."
        raise _error("liner", f"{problem} Make liner less than 1, or the lines thinner.")
    return liner


def _spelled(die: str) -> str:
    """Return a die's spelling, with its meaning here if other tools read it in another way."""
    meant = as_on_a_board(die)
    return die if meant == die else f"{die} (read as {''.join(meant.split())})"


def _jump_counts(board: Board) -> list[str]:
    rising = [end > origin for origin, end in drawn_jumps(board).items()]
    return [plural(sum(rising), "ladder"), plural(rising.count(False), "chute")]


def contents(board: Board, assumed: bool) -> str:
    """Return what a board has, in a few words to check against the real one."""
    special = [plural(len(board.special), "special square")] if board.special else []
    return "; ".join(
        [plural(board.squares, "square") + ", assumed" * assumed, *_jump_counts(board), *special]
    )


def _in_words(die: str) -> str:
    """Return d6 and 2d6 as a parent would say them. Whoever types anything harder knows the notation."""
    if not (plain := re.fullmatch(r"(\d*)d(\d+)", die)):
        return die
    times = int(plain[1] or 1)
    return f"1 to {plain[2]}" + f" {'twice' if times == 2 else f'{times} times'} and add" * (times > 1)


def sentences(house: House, settings: Mapping[str, Any], assumed: bool) -> Iterator[str]:
    """Yield the rules in force, in sentences. `assumed` marks a size that the board's file did not give."""
    board, die = house.board, settings["die"]
    yield f"{plural(board.squares, 'square')}{' (assumed)' * assumed}, {' and '.join(_jump_counts(board))}."
    if settings["remove"]:
        what = "what was on" if settings["special"].keys() & settings["remove"] else "the jump from"
        yield f"Without {what} {listing(settings['remove'])}."
    if settings["add"]:
        yield f"With {arrows(settings['add'].items())} added."
    yield f"Start on square {board.start}." if board.start else "Start off the board."
    if house.at != board.start:
        resting = ", and does not take the jump there" * (house.at in board.jumps)
        yield f"The token is now on square {house.at}{resting}."
    weights = f", weighted {':'.join(map(str, settings['weights']))}" if settings["weights"] else ""
    yield f"Spin {_in_words(_spelled(die)) if isinstance(die, str) else listing(die, last='or')}{weights}."
    if early := board.win_on < board.squares:
        yield f"Only landing on {board.win_on:,} wins, and a token may pass it."
    finish = "A spin past {} stops there." if early and house.finish == "pass" else _FINISH[house.finish]
    yield finish.format(f"{board.squares:,}")
    yield from _house_sentences(house)
    if said := [f"on {square}, {label.lower()}" for square, label in labels(board, MOST_TOLD).items()]:
        more = f"; and {len(board.special) - len(said):,} more" * (len(said) < len(board.special))
        yield f"Special squares: {'; '.join(said)}{more}."


def _house_sentences(house: House) -> Iterator[str]:
    """Yield a sentence for each optional rule that is in force."""
    again = listing(house.again_on, last="or")
    optional = [
        (house.follow_jumps, "A jump that ends on another jump goes on."),
        (house.enter_on, f"Only a {listing(house.enter_on, last='or')} leaves the start."),
        (house.again_on, f"A {again} earns another spin{', which may be declined' * house.optional_again}."),
        (house.optional_again and not house.again_on, "Another spin may be declined."),
        (house.restart_after, f"{house.restart_after} of those in a row send the token back to the start."),
        (house.optional_ladders, "Ladders may be declined."),
        (house.liner, f"{float(house.liner) * 100:.3g}% of spins stop on a line and are spun again."),
        (
            house.cheat,
            f"{float(house.cheat) * 100:.3g}% of spins are close calls, which may be spun once more.",
        ),
        (house.bump, "In a match, landing on an opponent sends them back to the start."),
    ]
    yield from (sentence for in_force, sentence in optional if in_force)
