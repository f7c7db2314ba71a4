"""A rule's steps in the form that Python runs. Each returns a *frame*: a Continuation, and its live values.

    return place, a, b                      goes on by `place.step(a, b)`, which begins with a wait
    return place, (helper, x, y), a, b      goes on by `place.step(helper(x, y), a, b)`

Anything else that a step returns is its function's own result.
"""

import ast
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from types import FunctionType
from typing import Any

from .._rules import source
from .keys import SelfKeyed, memoized
from .routines import Lowering, Routine
from .syntax import COMPREHENSIONS, Block, Site, at, call, has, load, parameters, signature, tuple_of, walk

Frame = tuple[Any, ...]


class Continuation(SelfKeyed):
    """A point in a rule from which it can go on. Its step is compiled when it is first needed."""

    is_call = is_last = False  # a call that is last needs no frame to return to
    is_long = False  # of an entry: whether its routine may wait more than once
    keywords: tuple[str, ...] = ()  # of a call's last arguments
    sums: Sequence[str] = ()  # of its routine

    def __init__(
        self,
        make: Callable[[], Callable[..., Any]],
        names: Sequence[str] = (),
        line: source.SourceLine | None = None,
    ) -> None:
        self._make, self.names, self.line = make, names, line
        self.label: Hashable = line  # which stays the same when the rule is lowered again

    @cached_property
    def step(self) -> Callable[..., Any]:
        return self._make()


class Continuations:
    """Those of one game. `can_pause` is given live values, and says whether they leave no closure behind."""

    def __init__(self, lowering: Lowering, can_pause: Callable[..., bool]) -> None:
        self.lowering, self._can_pause = lowering, can_pause
        self._places: dict[Hashable, Continuation] = {}
        self._memoized: dict[FunctionType, Callable[..., Any]] = {}

    def entry(self, routine: Routine, keywords: tuple[str, ...] = ()) -> Continuation:
        """Return the Continuation whose step is given a routine's arguments, the last of which go by these keywords."""
        if (routine, keywords) not in self._places:
            self._memoize_helpers(routine)
            step = by_keyword(routine.entry(partial(self._pause, routine)).function, keywords)
            place = Continuation(lambda: step, parameters(routine.arguments), routine.line(routine.body[0]))
            self._places[routine, keywords], place.sums = place, routine.sum_names
            place.is_long = routine.is_long
        return self._places[routine, keywords]

    def method(self, keywords: tuple[str, ...]) -> Continuation:
        """Return the Continuation whose step is given one of the move's own methods, and calls it with the rest."""
        if keywords not in self._places:
            self._places[keywords] = Continuation(
                lambda: lambda method, *args: by_keyword(method, keywords)(*args)
            )
        return self._places[keywords]

    def _pause(self, routine: Routine, site: Site) -> Block:
        """Return the statements that end a step at a Site."""
        scope, place, written = routine.scope, self._place(routine, site), site.value
        parts: list[ast.expr] = [scope.refer(place, scope.fresh("place")), *map(load, place.names)]
        if place.is_call:  # its arguments come first, as they may rebind what is held
            parts.insert(1, tuple_of(written.func, *written.args, *(word.value for word in written.keywords)))
        pause: Block = [ast.Return(tuple_of(*parts))]
        if not routine.may_keep_closure:
            return pause
        test = call(scope.refer(self._can_pause, "can_pause·"), *map(load, routine.live_before(site)))
        return [ast.If(test, pause, []), ast.Assign(site.targets, written)]

    def _place(self, routine: Routine, site: Site) -> Continuation:
        if site not in self._places:
            calls = routine.is_call(site)
            names = routine.held(site) if calls else routine.live_before(site)
            place = Continuation(partial(self._step, routine, site, calls, names), names, routine.line(site))
            self._places[site], place.label = place, (place.line, site.col_offset, site.end_col_offset)
            place.sums = routine.sum_names
            if calls:
                place.is_call, place.is_last = True, routine.is_last(site)
                place.keywords = tuple(word.arg or "" for word in site.value.keywords)
        return self._places[site]

    def _step(self, routine: Routine, site: Site, calls: bool, names: list[str]) -> FunctionType:
        code = at(site, [] if calls else [ast.Assign(site.targets, site.value)]) + routine.after(site)
        arguments = signature([site.result, *names] if calls else names)
        return routine.step(arguments, code, partial(self._pause, routine)).function

    def _memoize_helpers(self, routine: Routine) -> None:
        """Have a routine remember the results of the helpers that never wait, if they are worth a look-up."""
        scope, sources = routine.scope, self.lowering.sources
        for node in walk([*routine.body, *routine.inner.values()]):
            if isinstance(node, ast.Call) and (own := sources.scope(helper := scope.constant(node.func))):
                calls = sum(isinstance(part, ast.Call) for part in ast.walk(own.tree))
                laborious = calls > 2 or has([own.tree], ast.For | ast.While | COMPREHENSIONS)
                if laborious and not sources.may_wait(helper):
                    if helper not in self._memoized:
                        self._memoized[helper] = memoized(helper, sources.proof)
                    known = scope.refer(self._memoized[helper], scope.fresh("helper"))
                    node.func = ast.copy_location(known, node.func)


def by_keyword(function: Callable[..., Any], keywords: tuple[str, ...]) -> Callable[..., Any]:
    """Return a function that passes its last arguments on by these keywords."""
    if not keywords:
        return function
    cut = -len(keywords)
    return lambda *values: function(*values[:cut], **dict(zip(keywords, values[cut:], strict=True)))
