"""A game as a plain Markov chain, and that chain as CSV, Matrix Market, PRISM's explicit files or Storm's DRN."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .._answers.solution import solve_model, solve_with_edges
from .._base.budget import tick
from .._base.output import cell, printable
from .._base.result import workings
from .._graph import reachability
from .._graph.chain import Chain
from .._model.census import proven, seated
from .._model.explore import explore
from .._rules.game import Game, caption
from .._rules.survey import GameInfo
from .._rules.values import shown
from .._runtime.kernel import Array
from .._solve.whole_moves import per_move, whole_moves


def markov_of(game: Game, max_states: int | None) -> "MarkovChain":
    """Return the chain of a game, under best play if it has choices."""
    if workings(game).variation:
        solved = workings(solve_with_edges(game, max_states))
        return MarkovChain(solved.info, solved.chain)
    model = explore(game, max_states)
    if not model.has_choices:  # with nothing to solve, even a game that never ends can be written
        return MarkovChain(seated(proven(game, model)), model.under(None))
    solved = workings(solve_model(game, model))
    return MarkovChain(solved.info, solved.chain)


def _merged(keys: list[Array], chance: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order, each with the sum of its chances, which rounding may not carry past 1."""
    order = np.lexsort(keys[::-1])
    ordered = np.array([key[order] for key in keys])
    firsts = np.flatnonzero(np.append(True, np.diff(ordered).any(axis=0)))
    return ordered[:, firsts], np.minimum(np.add.reduceat(chance[order], firsts), 1.0)


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """A chain with one step for each move. Its states are `Solution.states`, then an absorbing one per ending."""

    info: GameInfo
    steps: Chain  # as it is solved

    @property
    def game(self) -> Game:
        return self.info.game

    @cached_property
    def chain(self) -> Chain:
        return whole_moves(self.steps)

    @property
    def size(self) -> int:
        return self.chain.nodes

    @cached_property
    def counters(self) -> tuple[str, ...]:
        return self.info.shown

    def descriptions(self) -> Iterator[str]:
        yield from (caption(self.game, state) for state in self.chain.states)
        yield from (f"finished: {outcome}" if outcome else "finished" for outcome in self.chain.endings)

    @cached_property
    def matrix(self) -> tuple[Array, Array, Array]:
        """The row, column and chance of each entry, in order."""
        source, target, chance = _edges(self.chain)
        (row, column), chance = _merged([source, target], chance)
        return row, column, chance

    def table(self) -> tuple[Array, Array, Array, Array]:
        """Return the source, target, chance and counts of each edge. Edges that differ in their counts stay apart."""
        chain = whole_moves(self.steps, counting=True)
        source, target, chance = _edges(chain)
        columns = [chain.effects.column(name) for name in self.counters]
        counts = np.array(columns, np.int64).reshape(len(columns), chain.effects.size).T
        counts, kind = np.unique(
            np.vstack([counts, np.zeros(len(columns), np.int64)]), axis=0, return_inverse=True
        )
        kind = kind.ravel()[np.append(chain.effect, np.full(len(chain.endings), -1))]
        (source, target, kind), chance = _merged([source, target, kind], chance)
        parts = [chain.effects.parts(name) for name in self.counters]
        if max(parts, default=1) > 1:
            counts = np.vectorize(shown, [object])(counts / parts)
        return source, target, chance, counts[kind]

    def reward(self, counter: str) -> Array:
        """Return the mean that one move adds to a counter, indexed by state."""
        return np.append(per_move(self.steps, counter), np.zeros(len(self.steps.endings)))

    @cached_property
    def stuck(self) -> Array:
        """The states from which the game cannot end."""
        return np.flatnonzero(~reachability.can_end(self.chain, self.chain.real_endings))


def _edges(chain: Chain) -> tuple[Array, Array, Array]:
    """Return the source, target and chance of each edge, with a self-loop added at each ending."""
    ends = chain.size + np.arange(len(chain.endings))
    return (
        np.append(chain.source, ends),
        np.append(chain.target, ends),
        np.append(chain.chance, np.ones(len(ends))),
    )


_BATCH = 50_000
_OWN_LABELS = ("init", "deadlock", "finished", "stuck")
_OWN_COLUMNS = ("source", "target", "probability", "source_state", "target_state")
_PRISM_KEYWORDS = re.compile(
    "[ACEFGIPRSUWX]|[PR](min|max){1,2}|(end)?(init|invariant|module|observables|rewards|system)"
    "|bool|clock|const|ctmc|ctmdp|double|dtmc|false|filter|formula|func|global|int|label|lts|max|mdp|min"
    "|nondeterministic|observable|pomdp|popta|prob|probabilistic|pta|rate|stochastic|true"
)
_MEANS_ONLY = "Each reward is a counter's mean gain in one move: means are kept, distributions are not."


def files_of(model: MarkovChain, path: Path) -> dict[Path, Iterator[str]]:
    """Return each file of the format that `path` names, as pieces of text."""
    suffix = path.suffix.lower()
    if suffix != ".tra":
        return {path: {".csv": _table, ".mtx": _matrix_market, ".drn": _drn}[suffix](model)}
    files = {
        path: _prism_transitions(model),
        path.with_suffix(".sta"): _prism_states(model),
        path.with_suffix(".lab"): _prism_labels(model),
    }
    for name, counter in zip(_identifiers(model.counters, prism=True), model.counters, strict=True):
        files[path.with_suffix(f".{name}.srew")] = _prism_rewards(model, name, counter)
    return files


def _records(*columns: Array) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of some arrays as Python numbers, whose repr reads back exactly."""
    for first in range(0, len(columns[0]), _BATCH):
        tick("Writing", first, len(columns[0]))
        yield from zip(*(column[first : first + _BATCH].tolist() for column in columns), strict=True)


def _distinct(names: Iterable[str], taken: Iterable[str]) -> Iterator[str]:
    """Yield each name, with underscores added until it differs from those taken and those before it."""
    used = set(taken)
    for name in names:
        while name.lower() in used:  # some file systems ignore case
            name += "_"
        used.add(name.lower())
        yield name


def _identifiers(names: Iterable[str], taken: Iterable[str] = (), prism: bool = False) -> list[str]:
    """Return the names in a form that a model checker's properties, and file names, can hold."""
    unaccented = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)) for name in names)
    words = (re.sub(r"\W|^(?=\d|$)", "_", name, flags=re.ASCII)[:80] for name in unaccented)
    allowed = (f"{word}_" if prism and _PRISM_KEYWORDS.fullmatch(word) else word for word in words)
    return list(_distinct(allowed, taken))


def _labels(model: MarkovChain, prism: bool = False) -> tuple[list[str], dict[int, list[str]]]:
    """Return every label, and those of each state that has any."""
    endings = model.chain.endings
    outcomes = [outcome for outcome in endings if outcome]
    names = dict(zip(outcomes, _identifiers(outcomes, _OWN_LABELS, prism), strict=True))
    labels = {0: ["init"]}
    for state in model.stuck.tolist():
        labels.setdefault(state, []).append("stuck")
    for state, outcome in enumerate(endings, model.chain.size):
        labels[state] = ["finished", names[outcome]] if outcome else ["finished"]
    return [*_OWN_LABELS, *names.values()], labels


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(map(cell, cells))
    return line.getvalue()


def _table(model: MarkovChain) -> Iterator[str]:
    yield _csv_line([*_OWN_COLUMNS, *_distinct(model.counters, _OWN_COLUMNS)]) + "\n"
    words = [_csv_line([description]) for description in model.descriptions()]
    for source, target, chance, counts in _records(*model.table()):
        amounts = "".join([f",{count}" for count in counts])
        yield f"{source},{target},{chance!r},{words[source]},{words[target]}{amounts}\n"


def _entries(model: MarkovChain, first: int) -> Iterator[str]:
    for row, column, chance in _records(*model.matrix):
        yield f"{row + first} {column + first} {chance!r}\n"


def _comment(text: str) -> str:
    """Return text as one short line of ASCII."""
    return printable(text)[:200].encode("ascii", "backslashreplace").decode()[:900]


def _matrix_market(model: MarkovChain) -> Iterator[str]:
    yield "%%MatrixMarket matrix coordinate real general\n"
    yield f"% {_comment(model.game.name)}: the chance of one move from each row's state to each column's.\n"
    yield from (f"% {row}: {_comment(words)}\n" for row, words in enumerate(model.descriptions(), 1))
    yield f"{model.size} {model.size} {len(model.matrix[0])}\n"
    yield from _entries(model, first=1)


def _prism_transitions(model: MarkovChain) -> Iterator[str]:
    yield f"{model.size} {len(model.matrix[0])}\n"
    yield from _entries(model, first=0)


def _prism_states(model: MarkovChain) -> Iterator[str]:
    yield "(s)\n"
    yield from (f"{state}:({state})\n" for state in range(model.size))


def _prism_labels(model: MarkovChain) -> Iterator[str]:
    names, labels = _labels(model, prism=True)
    places = {name: str(place) for place, name in enumerate(names)}
    yield " ".join(f'{place}="{name}"' for name, place in places.items()) + "\n"
    yield from (f"{state}: {' '.join(places[name] for name in own)}\n" for state, own in labels.items())


def _prism_rewards(model: MarkovChain, name: str, counter: str) -> Iterator[str]:
    reward = model.reward(counter)
    states = np.flatnonzero(reward)
    yield f'# Reward structure "{name}"\n# State rewards\n{model.size} {len(states)}\n'
    yield from (f"{state} {amount!r}\n" for state, amount in _records(states, reward[states]))


def _drn(model: MarkovChain) -> Iterator[str]:
    """Yield the chain in Storm's explicit format, DRN: each state with its rewards, its labels and its edges."""
    yield f"// {_comment(model.game.name)}\n// {_MEANS_ONLY}\n@type: DTMC\n@parameters\n\n"
    if model.counters:
        yield f"@reward_models\n{' '.join(_identifiers(model.counters))}\n"
    yield f"@nr_states\n{model.size}\n@nr_choices\n{model.size}\n@model\n"
    labels, (rows, columns, chances) = _labels(model)[1], model.matrix
    edges = _records(columns, chances)
    states = _records(np.bincount(rows), *map(model.reward, model.counters))
    for state, ((width, *rewards), words) in enumerate(zip(states, model.descriptions(), strict=True)):
        marks = [str(rewards)] * bool(rewards) + labels.get(state, [])
        yield f"{' '.join(['state', str(state), *marks])}\n// {_comment(words)}\n\taction 0\n"
        for _ in range(width):
            yield "\t\t{} : {!r}\n".format(*next(edges))
