"""The Model of a rule that is compiled in steps: its situations become inner nodes, and its regions are inlined."""

from dataclasses import replace
from itertools import islice

import numpy as np

from ..._analysis.steps import Steps
from ..._base.errors import Unstorable
from ..._graph import reachability
from ..._jit import NotCompilable
from ..._jit.drivers.hash_table import grown
from ..._jit.drivers.stepping import FIRST_CALL
from ..._rules.game import Game
from ..._runtime.kernel import Array
from ..._runtime.thresholds import MOST_STORED
from ..model import CHANCE, SOLO, Model
from ..search import Batch, Legend, Limits
from .compiled import CompiledExpander, PackedStates
from .locator import CompiledStepping, DecisionLocator, InlinedScope
from .regions import ENDLESS, Inlined, RegionGraph, SituationIndex, bypassed, inlined

ENDING, INNER, SITUATION, KINDS = range(4)  # in the batches, the kth node of a kind is ~(KINDS * k + kind)


class CompiledStepsExpander(CompiledExpander):
    """Explores the compiled steps. The Frontier queues states and situations together, and this numbers them apart."""

    def __init__(self, game: Game, steps: Steps, limits: Limits) -> None:
        super().__init__(game, steps=steps)
        self.frontier.move.is_keyed, self.regions.limits, self.regions.keeps_graphs = 1, limits, True
        self._nodes, self._rows = np.zeros(0, np.int32), 0  # each row's node, for so many rows
        self._codes, self._states = np.zeros(0, np.int64), 0  # the words of so many states
        # The edges that a call of each region with choices comes to, after a 0 for other nodes.
        self._sizes = [0]
        self._copied = 0  # the edges that inlining will add

    @property
    def states(self) -> PackedStates:
        width = self.program.width
        return PackedStates(self._codes[: self._states * width].reshape(-1, width), self.program.slot)

    def _number_rows(self) -> None:
        rows = self.frontier.states.rows[self._rows :]
        is_state, words = rows[:, -1] == 0, self._states * self.program.width
        nodes = np.where(
            is_state, self._states + np.cumsum(is_state) - 1, ~(KINDS * (rows[:, -1] - 1) + SITUATION)
        )
        self._nodes = grown(self._nodes, self._rows, len(rows))
        self._nodes[self._rows : self._rows + len(rows)] = nodes
        codes = rows[is_state].ravel()
        self._codes = grown(self._codes, words, len(codes))
        self._codes[words : words + len(codes)] = codes
        self._rows, self._states = self._rows + len(rows), self._states + int(is_state.sum())

    def _batch(self) -> Batch:
        """Return the driver's new edges, renumbered. Raise Unstorable if inlining their regions would add too many."""
        self._number_rows()
        (source, target, *rest), done, branches, widest, _ = super()._batch()
        for region in islice(self.regions.graphs, len(self._sizes) - 1, None):
            self._sizes.append(len(region.source) + self._copies(region.owner))
        self._copied += self._copies(self.frontier.owners[np.unique(~source[source < 0] >> 1)])
        if self._copied > max(MOST_STORED, self.regions.limits.branches // 10):
            raise Unstorable(
                f"The game has more than {self._copied:,} possible steps: too many to keep them all."
            )
        source, target = (
            np.where(
                nodes >= 0, self._nodes.take(nodes, mode="clip"), ~(KINDS * (~nodes >> 1) + (~nodes & 1))
            )
            for nodes in (source, target)
        )
        return Batch(
            [source, target, *rest], done, branches + self._copied, widest, self._rows - self._states
        )

    def _copies(self, owners: Array) -> int:
        return sum(self._sizes[1 + owner - FIRST_CALL] for owner in owners[owners >= FIRST_CALL].tolist())

    def playing(self, done: int) -> int:
        return int(np.count_nonzero(self._nodes[:done] >= 0))

    def legend(self) -> Legend:
        legend, situations = super().legend(), self._rows - self._states
        assert legend.places is not None
        ends, inner = legend.places[: 2 * self.frontier.endings.count : 2], len(legend.owners)
        places = np.zeros((max(len(ends), inner, situations), KINDS), np.int32)
        places[: len(ends), ENDING], places[:inner, INNER] = ends + situations, np.arange(inner)
        places[:situations, SITUATION] = inner + np.arange(situations)
        owners = np.append(
            np.where(np.less(legend.owners, FIRST_CALL), legend.owners, SOLO), [CHANCE] * situations
        )
        return legend._replace(places=places.ravel(), owners=owners, stepping=CompiledStepping(self.game))

    def finish(self, model: Model) -> Model:
        """Return the Model with its regions inlined, and with a way to find its decisions again."""
        frontier, states = self.frontier, len(model.states)
        owner = model.owner.astype(np.int32)
        owner[states : states + frontier.inner.count] = frontier.owners[: frontier.inner.count]
        nothing = next(iter(np.flatnonzero(frontier.effects.rows < 0).tolist()), -1)
        regions: list[Inlined] = []
        for region in (
            *self.regions.graphs,
            RegionGraph(model.source, model.target, model.odds, model.effect, owner),
        ):
            regions.append(inlined(region, regions, nothing))
        (source, target, odds, effect, owner), number = bypassed(regions[-1].graph, states, nothing)
        stepping = CompiledStepping(self.game)
        if owner.any():
            scopes = [
                InlinedScope(keys, 0, *own[1:]) for keys, own in zip(self.regions.keys, regions, strict=False)
            ]
            scopes.append(
                InlinedScope(SituationIndex(frontier), states + frontier.inner.count, *regions[-1][1:])
            )
            stepping.index = DecisionLocator(self.program, scopes, number - states)
        model = replace(
            model, source=source, target=target, odds=odds, effect=effect, owner=owner.astype(np.int8)
        )
        model = replace(model, merged=True, stepping=stepping)
        if not reachability.can_end(model.one_move()).all():
            raise NotCompilable(ENDLESS)
        return super().finish(model)
