"""The fields of a state, by name. Those of a plain tuple or a list are named by place, from 1, and a dict's by key."""

import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Set
from enum import Enum
from typing import Any

from .._base.errors import GameError, brief, unknown
from .deck import Deck, left_in
from .values import TABLES, is_hashable

Path = tuple[str, ...]  # to a field, through those that hold it
WHOLE = ("state", "square", "at")  # names for a state that has no fields
ROWS = (tuple, list, deque)
MOST_SHOWN = 16  # entries of a collection, as by `brief`


def fields_of(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {part.name: getattr(value, part.name) for part in dataclasses.fields(value) if part.init}
    if type(value) in ROWS:
        return {str(place): part for place, part in enumerate(value, 1)}
    if type(value) in TABLES:
        return {literal(key): part for key, part in value.items()}
    return dict(zip(getattr(value, "_fields", ()), value, strict=False)) if isinstance(value, tuple) else {}


def with_fields(record: Any, parts: Mapping[Any, Any]) -> Any:
    """Return it with some fields replaced. Those of a dict are given by the keys themselves."""
    if type(record) in TABLES:
        return refilled(record, {**record, **parts})
    if not isinstance(record, ROWS):
        return dataclasses.replace(record, **parts)
    return refilled(record, (fields_of(record) | dict(parts)).values())


def refilled(like: Any, entries: Any) -> Any:
    """Return a collection of the same kind, with these entries in place of its own."""
    kind = type(like)
    if kind is deque:
        return deque(entries, like.maxlen)
    if kind is defaultdict:
        return defaultdict(like.default_factory, entries)
    return getattr(kind, "_make", kind)(entries)


def defaults_of(record: Any) -> dict[str, Any]:
    if not dataclasses.is_dataclass(record):
        return dict(getattr(record, "_field_defaults", {}))
    parts = dataclasses.fields(record)
    return {
        part.name: part.default for part in parts if part.init and part.default is not dataclasses.MISSING
    }


def paths_in(state: Any) -> list[Path]:
    """Return every field at every depth, the outer ones first."""
    found: list[tuple[Path, Any]] = [((name,), part) for name, part in fields_of(state).items()]
    for path, holder in found:
        found += [((*path, name), part) for name, part in fields_of(holder).items()]
    return [path for path, _ in found]


def path_named(name: str, paths: Iterable[Path]) -> Path | None:
    """Return the path that a dotted name means, or None. It may leave out outer fields, and the first to fit wins."""
    wanted = tuple(part.strip().replace("-", "_") for part in name.split("."))
    return next((path for path in paths if path[-len(wanted) :] == wanted), None)


def name_of(path: Path, paths: Iterable[Path] = ()) -> str:
    """Return a path's dotted name, or only its last part if no other of these paths ends so."""
    alone = [other for other in paths if other[-1:] == path[-1:]] == [path] != [()]
    return path[-1] if alone and not path[-1].isdigit() else ".".join(path) or WHOLE[0]


def no_field(name: str, paths: list[Path]) -> GameError:
    names = dict.fromkeys(name_of(path, paths) for path in paths)
    return unknown("field", name, names)


def part_at(state: Any, path: Path) -> Any:
    """Return the field at a path, or None if this state has no such field. A bare square is its own `square`."""
    for name in path:
        missing = state if name in WHOLE and type(state) is int else 0 if type(state) is Counter else None
        state = fields_of(state).get(name, missing)
    return state


def value_at(state: Any, path: Path) -> Any:
    """Return a field as something to group states by: itself, or its text if it cannot be a key."""
    return part if is_hashable(part := part_at(state, path)) else typed(part)


def in_brief(state: Any) -> str:
    """Return a state as Python prints it, with each long collection in it cut short. A dict keeps its order."""
    if is_hashable(state) or not ((fields := fields_of(state)) or isinstance(state, dict | deque)):
        return brief(state)
    if isinstance(state, dict):
        parts, around = [f"{brief(key)}: {in_brief(part)}" for key, part in state.items()], "{{{}}}"
    elif type(state) in ROWS:
        parts, around = list(map(in_brief, state)), "({})" if type(state) is tuple else "[{}]"
    else:
        parts = [f"{name}={in_brief(part)}" for name, part in fields.items()]
        around = f"{type(state).__name__}({{}})"
    return around.format(", ".join([*parts[:MOST_SHOWN], *["..."] * (len(parts) > MOST_SHOWN)]))


def written(value: Any) -> str:
    """Return a face for people, to whom kept dice should not look like a sum: (1, 2) is (1 2)."""
    if not isinstance(value, tuple | list | frozenset):
        return str(value)
    parts = list(map(written, sorted(value) if isinstance(value, frozenset) else value))
    return f"({' '.join(parts)})" if len(parts) > 1 else "".join(parts) or "none"


def typed(value: Any) -> str:
    """Return a state, or one of its fields, as it can be typed back in."""
    return ",".join(_assignments(value, ())) if _has_names(value) else literal(value)


def _has_names(value: Any) -> bool:
    return type(value) not in (*ROWS, *TABLES) and bool(fields_of(value))


def _assignments(record: Any, path: Path) -> Iterator[str]:
    for name, part in fields_of(record).items():
        if _has_names(part):
            yield from _assignments(part, (*path, name))
        else:
            yield f"{name_of((*path, name))}={literal(part)}"


def literal(value: Any) -> str:
    """Return a value as `starting_at` reads it, with no spaces and no class names."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, str):
        return value if value.isidentifier() else repr(value)
    if isinstance(value, Deck | dict):
        table = left_in(value) if isinstance(value, Deck) else value
        return f"{{{','.join(f'{literal(key)}:{literal(part)}' for key, part in table.items())}}}"
    if isinstance(value, list | deque):
        return f"[{','.join(map(literal, value))}]"
    if isinstance(value, Set):
        return f"{{{','.join(sorted(map(literal, value), key=lambda text: (len(text), text)))}}}"
    if isinstance(value, tuple) or fields_of(value):
        parts = [literal(part) for part in fields_of(value).values()]
        return f"({','.join(parts)}{',' * (len(parts) == 1)})"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
