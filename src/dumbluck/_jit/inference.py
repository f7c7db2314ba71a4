"""What one pass over a rule learns for the next: the types in memory, and how to compile each loop and call.

Types are inferred by Steensgaard's method: objects that may meet in one variable share a `Layout`, by union-find. A
layout only ever widens. If it does so after code has relied on it, that pass is *stale*, and there must be another.

A *site* numbers a place in the source together with the chain of calls that led to it.
"""

import ast
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from . import Wrong


class Restart(Exception):
    """Something has been learnt that spoils the present pass."""


class Inference:
    """All that the passes over one rule have learnt so far."""

    def __init__(self, wrong: Wrong = ()) -> None:
        self.wrong = wrong
        self.passes, self.stale = 0, False
        self.loops: dict[int, dict[Hashable, Any]] = defaultdict(dict)  # the shapes of each loop's variables
        self.rolled: set[int] = set()  # loops that are too long to unroll
        self.growing: set[int] = set()  # where lists are made that go on to grow in a loop
        self.carried: set[Hashable] = set()  # variables that take a new list to the next turn of a loop
        self.recursive: set[object] = set()  # functions
        self.bulky: set[object] = set()  # functions that are too long to inline at each call
        self.changed: set[type] = set()  # the classes whose objects the rule may change
        self.slots: dict[Hashable, Any] = {}  # the formats of values that are copied or looked up
        self.closures: dict[Hashable, Any] = {}  # those that capture nothing
        self.obstacles: dict[ast.stmt | None, str] = {}  # statements that were refused, and are passed over
        self.trees: Mapping[Any, Any] = {}  # the definitions of functions that have no source
        self._sites: dict[Hashable, int] = {}
        self._layouts: dict[Hashable, Layout] = {}

    def begin_pass(self) -> None:
        self.passes, self.stale = self.passes + 1, False

    def site(self, *key: Hashable) -> int:
        return self._sites.setdefault(key, len(self._sites) + 1)

    def layout(self, kind: Any, *key: Hashable) -> "Layout":
        """Return the layout for objects of a class that are made at one place."""
        return self._layouts.setdefault((kind, *key), Layout(kind, self))


class Layout:
    """The shape of each field of some objects in memory. An array has one field, for all of its items."""

    def __init__(self, kind: Any, inference: Inference) -> None:
        self.kind, self.inference = kind, inference
        self.shapes: dict[Hashable, Any] = {}  # good only in a root
        self.parent: Layout | None = None
        self.relied_on = 0  # the last pass to do so

    @property
    def root(self) -> "Layout":
        layout = self
        while layout.parent:
            layout = layout.parent
        return layout

    @property
    def fields(self) -> dict[Hashable, Any]:
        """The shapes, for code that relies on them."""
        root = self.root
        root.relied_on = self.inference.passes
        return root.shapes

    def revise(self, name: Hashable, shape: Any) -> None:
        root = self.root
        root.shapes[name] = shape
        self.inference.stale |= root.relied_on == self.inference.passes

    def link(self, other: "Layout") -> dict[Hashable, Any]:
        """Make another layout one with this, and return the shapes that it had, which this must now hold too."""
        mine, theirs = self.root, other.root
        if mine is theirs:
            return {}
        theirs.parent = mine
        self.inference.stale |= theirs.relied_on == self.inference.passes
        return theirs.shapes
