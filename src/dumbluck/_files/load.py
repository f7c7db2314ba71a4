"""Finding a game, and any policies for it, by name or by file."""

import ast
import importlib
import inspect
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .._base.errors import GameError, brief, unknown
from .._base.output import as_path, files_read
from .._base.result import workings
from .._base.tables import naming, read_bytes
from .._rules.dice.notation import looks_like_dice
from .._rules.game import Game, amended
from .._rules.nesting import with_arguments
from .._rules.policy import Policy
from .._rules.source import signature
from .rule_file import game_in
from .rule_module import importable, run_file, siblings

_GAMES = Path(__file__).parent.parent / "games"
_BUILT_IN = ["random", "bot"]  # policies
_Name = str | os.PathLike[str]


def built_in_names() -> list[str]:
    return sorted(path.stem.replace("_", "-") for path in _GAMES.glob("[a-z]*.py"))


def built_in(name: str, settings: Mapping[str, Any]) -> Game:
    """Return a built-in game. This never looks at the user's files."""
    if name not in built_in_names():
        raise unknown("game", name, built_in_names())
    return load(name, **settings)


def load(game: _Name | Sequence[_Name], /, **settings: Any) -> Game:
    """Return a built-in game by name, the game in a file, or dice such as "4d6kh3". A `.py` file is run as code.

    A list of files, or "a.txt+b.txt", is one board.
    """
    return load_module(game, settings)[0]


def load_module(game: _Name | Sequence[_Name], settings: Mapping[str, Any]) -> tuple[Game, ModuleType | None]:
    """Return the game that `load` gives, and the module that it is written in if it is in Python."""
    if isinstance(game, list | tuple) and game and all(isinstance(each, str | os.PathLike) for each in game):
        return _from_files(game, settings)
    if not isinstance(game, str | os.PathLike):
        raise GameError(f"Give a built-in game's name or a file's path, not {brief(game)}.")
    name = str(game).lower().replace("_", "-").replace(" ", "-")
    path = _path(game)
    if isinstance(game, str) and name in built_in_names():
        own = importlib.import_module(f"dumbluck.games.{name.replace('-', '_')}")
        return amended(game_in(own, name, settings), id=name), own
    if isinstance(game, str) and looks_like_dice(game) and not os.path.isfile(path):
        from .._answers.throw import throw

        return amended(throw(game).replace(**settings), id=game), None
    if not os.path.exists(path) and not path.suffix and len(path.parts) <= 1 and "+" not in name:
        raise unknown("game", str(game), built_in_names())
    return _from_files(_split(game) if isinstance(game, str) else [game], settings)


def _path(name: _Name) -> Path:
    return Path(os.path.expanduser(as_path(name)))


def _split(text: str) -> list[str]:
    """Return the files that + joins. A + may also be part of a file's or a folder's name."""
    parts = text.split("+")
    if not os.path.exists(_path(text)):
        for cut in range(len(parts) - 1, 0, -1):
            first, rest = "+".join(parts[:cut]), "+".join(parts[cut:])
            if first and rest and os.path.isfile(_path(first)):
                return [first, *_split(rest)]
    return [text]


def _from_files(names: Sequence[_Name], settings: Mapping[str, Any]) -> tuple[Game, ModuleType | None]:
    """Return the game in one rule file, with its module, or in one or more board files. It notes each file read."""
    paths = [_path(name) for name in names]
    for name, path in zip(names, paths, strict=True):
        if not os.path.exists(path):
            raise GameError(f"There is no file {name}. Check its name and folder.")
        if path.suffix.lower() == ".py" and paths[1:]:
            raise GameError(
                f"{name} is a rule file, and only board files can be joined. Save a board as .txt."
            )
    with files_read() as files:
        module = run_file(paths[0]) if paths[0].suffix.lower() == ".py" else None
        found = game_in(module, paths[0].stem, settings) if module else _board_in(paths, settings)
    return amended(found, id="+".join(map(str, names)), inputs=workings(found).inputs | files), module


def _board_in(paths: Sequence[Path], settings: Mapping[str, Any]) -> Game:
    from .._boards.readers import read_files

    files = {}
    for path in paths:
        with naming(str(path)):
            files[str(path)] = read_bytes(path)
    return read_files(files, settings)


_TYPED = re.compile(
    r"\s*(?:(?P<seat>\d+)\s*:)?\s*(?:(?P<file>.+?\.py)\s*:)??\s*(?P<call>\w+\s*(?:\(.*\))?)\s*", re.IGNORECASE
)


def load_with_policies(
    name: str, settings: Mapping[str, Any], typed: Sequence[str], spares: Sequence[str] = ()
) -> tuple[Game, list[tuple[int | None, Policy]]]:
    """Return a game with policies that are typed as NAME, FILE.py:NAME or random, each perhaps after a seat: 2:NAME.

    NAME may be followed by literal arguments, as in stop_at(3).
    The `spares` are typed likewise, and are returned with their seats rather than given to the game.
    No file is run twice, since a second copy of a rule's classes would never equal those in its states.
    """
    if not (typed or spares):
        return load(name, **settings), []
    wanted, found = [_parsed(text) for text in (*typed, *spares)], []
    if len({seat for seat, _, _ in wanted[: len(typed)]}) < len(typed):
        raise GameError(
            "Two policies are for the same choices. Give each its own seat, as in 1:NAME and 2:NAME."
        )
    with ExitStack() as together:
        for path in (_resolved(name), *(file for _, file, _ in wanted if file)):
            if path.suffix.lower() == ".py":
                together.enter_context(siblings(path.parent))
        game, own = load_module(name, settings)
        modules = {None: own, _resolved(name): own}
        with files_read() as files, importable(own):
            for seat, file, call in wanted:
                if file and file not in modules:
                    modules[file] = run_file(file)
                found.append((seat, _policy(call, modules[file], file)))
    for seat, policy in found[: len(typed)]:
        game = game.with_policy(policy, seat)
    return amended(game, inputs=workings(game).inputs | files), found[len(typed) :]


def _resolved(file: str) -> Path:
    return Path(os.path.expanduser(file)).resolve()


def _parsed(text: str) -> tuple[int | None, Path | None, str]:
    """Return the seat, the file and the call in a typed policy."""
    if not (found := _TYPED.fullmatch(text)):
        raise GameError(
            f"A policy is NAME, FILE.py:NAME or random, or 2:NAME for seat 2 alone. It is not {brief(text)}."
        )
    if found["file"] and not os.path.isfile(_resolved(found["file"])):
        raise GameError(f"There is no file {found['file']}. Check its name and folder.")
    return (
        int(found["seat"]) if found["seat"] else None,
        _resolved(found["file"]) if found["file"] else None,
        found["call"].strip(),
    )


def _policy(call: str, module: ModuleType | None, file: Path | None) -> Policy:
    """Return the policy that is typed as NAME, or as NAME(...) with literal arguments to follow the choice."""
    name, bracket, rest = call.partition("(")
    if (found := _named(name.strip(), module, file)) == "bot":
        return Policy.of(call)
    policy = Policy.of(found)
    args, named = _literals(f"policy({rest}", call) if bracket else ((), {})
    try:
        takes = signature(policy.decide or (lambda choice: None))
    except ValueError:  # a built-in has none, and is found out when it is called
        return policy
    try:
        takes.bind(None, *args, **named)
    except TypeError as error:
        if further := list(takes.parameters)[1:]:
            example = f"{name.strip()}({', '.join(further).upper()})"
            raise GameError(f'The policy {call} does not fit: {error}. Write it as "{example}".') from None
        if args or named:
            raise GameError(f"The policy {name.strip()} takes no arguments but the choice.") from None
    if not (policy.decide and (args or named)):
        return policy
    given = [*map(repr, args), *(f"{key}={value!r}" for key, value in named.items())]
    return Policy(f"{policy.name}({', '.join(given)})", partial(with_arguments, policy.decide, args, named))


def _literals(source: str, typed: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the arguments of a call, by place and by name. Nothing in it is run."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        match ast.parse(source, mode="eval").body:
            case ast.Call(ast.Name(), args, keywords) if all(one.arg for one in keywords):
                named = {str(one.arg): ast.literal_eval(one.value) for one in keywords}
                if len(named) == len(keywords):
                    return tuple(map(ast.literal_eval, args)), named
    raise GameError(
        f"The arguments in {brief(typed)} must be plain values, as in stop_at(3), bluff(0.25) or prefer('red')."
    )


def _named(name: str, module: ModuleType | None, file: Path | None) -> Any:
    """Return the module's function of this name, or else the name itself if it is a built-in policy."""
    members = vars(module) if module else {}
    # A file may import the module `random`, or define a policy of that name.
    if callable(found := members.get(name)) and (name not in _BUILT_IN or inspect.isfunction(found)):
        return found
    if name in _BUILT_IN and not file:
        return name
    known = [key for key, member in members.items() if _takes_a_choice(member) and key != "game"]
    error = unknown("policy", name, known + _BUILT_IN * (not file))
    raise error if file else GameError(error.message + " One of your own goes in a file: FILE.py:NAME.")


def _takes_a_choice(member: object) -> bool:
    return inspect.isfunction(member) and member.__code__.co_varnames[:1] == ("choice",)
