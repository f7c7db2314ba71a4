"""A rule's steps in the form that the compiler takes: numbered functions `f(move, *live)`, with their syntax trees.

Just before each wait, a step goes on to another by `return move.pause(place, *live)`. It calls a region, or any helper
that is known beforehand, by `move.call(entry, *arguments)`, which is a wait like a roll. A region is sound only if no
argument can be changed and is also held by the caller. Otherwise `helpers[entry]` must be called instead.
"""

import ast
import copy
from functools import partial
from types import FunctionType

from .._rules.game import Game
from .._rules.source import SourceLine
from .refusal import Unmergeable
from .routines import Lowering, Routine, StepCode
from .scope import Sources
from .syntax import Block, Site, at, call, has, load, parameters, signature


class Steps:
    """Raises Unmergeable if the rule cannot be lowered. Place 0 is `f(move, state)`."""

    def __init__(self, game: Game) -> None:
        self._lowering = Lowering(Sources(game), lifting=False)
        self.functions: dict[int, FunctionType] = {}  # by place, as are the next three
        self.region_of: list[int] = []  # the entry of the region or helper that it is in
        self.names: list[list[str]] = []  # of the live values
        self.lines: list[SourceLine] = []
        self.helpers: dict[int, FunctionType] = {}  # by entry: the whole region, with no pause
        self.sums: dict[int, int] = {}  # by entry: how many of the last arguments are only added to
        self.trees: dict[FunctionType, ast.FunctionDef] = {}
        self._places: dict[tuple[Routine | Site, str], int] = {}  # by the name of the move too
        rule = self._lowering.rule
        names = _plain_parameters(rule)
        if self._lowering.given or len(names) != 2 or not rule.is_steady(names[1]):
            raise Unmergeable("the rule is not a plain function of a state and a move.")
        self._entry(rule, names[1])

    def _entry(self, routine: Routine, move: str) -> int:
        """Return the number of a routine's first step. It is compiled, with all that it leads to, when first met."""
        if (routine, move) not in self._places:
            if routine.may_keep_closure:
                raise Unmergeable("the rule keeps a closure while it waits.")
            names = [name for name in parameters(routine.arguments) if name != move]
            entry = self._place((routine, move), len(self.names), names, routine.line(routine.body[0]))
            self.sums[entry], arguments = routine.sums, signature([move, *names])
            self.functions[entry] = self._kept(
                routine.step(arguments, routine.body, partial(self._pause, routine, move))
            )
            self.helpers[entry] = self._kept(
                routine.step(arguments, routine.body, partial(self._wait, routine, move))
            )
        return self._places[routine, move]

    def _place(self, key: tuple[Routine | Site, str], entry: int, names: list[str], line: SourceLine) -> int:
        self.region_of.append(entry)
        self.names.append(names)
        self.lines.append(line)
        return self._places.setdefault(key, len(self.names) - 1)

    def _kept(self, step: StepCode) -> FunctionType:
        self.trees[step.function] = copy.deepcopy(step.tree)
        return step.function

    def _pause(self, routine: Routine, move: str, site: Site) -> Block:
        """Return the statement that ends a step before a Site, and make the step that begins there."""
        entry = self._places[routine, move]
        known = routine.is_last(site) and self._known_call(routine, move, site)
        if entry and known and known[0] == entry:  # tail recursion is a loop within the region
            return [ast.Return(_ask(move, "pause", entry, *known[1]))]
        names = [name for name in routine.live_before(site) if name != move]
        if (site, move) not in self._places:
            place = self._place((site, move), entry, names, routine.line(site))
            code = at(site, self._wait(routine, move, site)) + routine.after(site)
            self.functions[place] = self._kept(
                routine.step(signature([move, *names]), code, partial(self._pause, routine, move))
            )
        return [ast.Return(_ask(move, "pause", self._places[site, move], *map(load, names)))]

    def _wait(self, routine: Routine, move: str, site: Site) -> Block:
        """Return a Site as a plain statement, which calls through the move if it is known to call a Routine."""
        written, callee = site.value, self._lowering.routine(routine.scope.constant(site.value.func))
        if known := self._known_call(routine, move, site):
            written = _ask(move, "call", known[0], *known[1])
        elif callee and callee is routine.scope.constant(written.func):  # a region that is not given the move
            whole = self._kept(callee.entry(partial(self._wait, callee, "")))
            written = call(routine.scope.refer(whole, routine.scope.fresh("region")), *written.args)
        return [ast.Assign(site.targets, written)]

    def _known_call(self, routine: Routine, move: str, site: Site) -> tuple[int, list[ast.expr]] | None:
        """Return the entry and the other arguments, if a Site plainly calls a Routine and gives it the move."""
        written, callee = site.value, self._lowering.routine(routine.scope.constant(site.value.func))
        names = _plain_parameters(callee) if callee and not callee.may_keep_closure else []
        moves = [place for place, one in enumerate(written.args) if getattr(one, "id", None) == move]
        plain = len(names) == len(written.args) and not (written.keywords or has(written.args, ast.Starred))
        if not (callee and plain and len(moves) == 1 and callee.is_steady(names[moves[0]])):
            return None
        others = [one for place, one in enumerate(written.args) if place not in moves]
        return self._entry(callee, names[moves[0]]), others


def _plain_parameters(routine: Routine) -> list[str]:
    """Return a routine's parameters, or none unless all can be given by place."""
    arguments = routine.arguments
    return [] if arguments.vararg or arguments.kwonlyargs or arguments.kwarg else parameters(arguments)


def _ask(move: str, method: str, place: int, *arguments: ast.expr) -> ast.Call:
    return call(ast.Attribute(load(move), method, ast.Load()), ast.Constant(place), *arguments)
