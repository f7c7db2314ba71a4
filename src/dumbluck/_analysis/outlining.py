"""Finding the runs of statements that leave some live value unread, so that each can become a helper: a *region*.

A region is then worked out once for each distinct tuple of what it does read. Two things count as unread as well: a
field of the state that it does not name, and a *sum*, which is a variable that it only adds to.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from . import intrinsics
from .liveness import Inner, Liveness, needs
from .scope import Scope
from .syntax import NONE, Block, Names, Site, assigned, has, jumps, load, own_nodes, shared, walk


class Fields(NamedTuple):
    """A variable that is never rebound, and its attributes that never change."""

    holder: str = ""
    names: Names = NONE


class Region(NamedTuple):
    """A run of statements that is to become a helper, with the names that go in and come out."""

    statements: Block
    inputs: list[str]
    fields: list[str]  # of the holder, which is then not among the inputs
    outputs: list[str]
    sums: list[str]  # neither among the inputs nor among the outputs


class Outliner:
    """The search for regions in one function, guided by its liveness."""

    def __init__(self, scope: Scope, body: Block, inner: Inner, variables: Names, fields: Fields) -> None:
        self.scope, self.inner, self.variables, self.fields = scope, inner, variables, fields
        self.liveness = Liveness(body, inner)

    def region(self, statements: Block, ignored: Names) -> Region | None:
        """Return the region that begins with the first of these statements, if one is worth having.

        It takes in as many waits as it can while something other than the `ignored` is unread. After the last, it
        ends where it has the fewest results.
        """
        if not has(statements[:1], Site):
            return None
        best = None
        for region in self._candidates(statements, ignored):
            last = region.statements[-1]
            renames = isinstance(last, ast.Assign) and isinstance(last.value, ast.Name)
            if (
                not best
                or has([last], Site)
                or len(region.outputs) + renames <= len(best.outputs + best.sums)
            ):
                best = region
        return best if best and self._pays(best) else None

    def _candidates(self, statements: Block, ignored: Names) -> Iterator[Region]:
        live = self.liveness.before[statements[0]] & self.variables
        for end, last in enumerate(statements, 1):
            if jumps([last]) or any(isinstance(node, ast.Return) for node in own_nodes([last])):
                return
            region = self._region(statements[:end])
            passed = {self.fields.holder} if self.fields.names <= set(region.fields) else set()
            if not live - ignored - passed - set(region.inputs):
                return
            yield region

    def _region(self, run: Block) -> Region:
        needed = needs(run, self.inner)
        family = [*run, *(self.inner[name] for name in needed & self.inner.keys())]
        outputs = shared(walk(family)).union(assigned(run)) & self.liveness.after[run[-1]] & self.variables
        inputs = Liveness(run, self.inner, outputs).at_start & self.variables
        sums = {name for name in inputs & outputs if self._is_sum(name, family, run)}
        fields = self._fields_read(family, run) if self.fields.holder in inputs else []
        inputs -= sums | ({self.fields.holder} if fields else NONE)
        return Region(run, sorted(inputs), fields, sorted(outputs - sums), sorted(sums))

    def _is_sum(self, name: str, family: list[ast.stmt], run: Block) -> bool:
        """Return whether every mention of a variable adds to it, or takes from it."""
        adding = {
            part
            for node in own_nodes(run)
            if (parts := self._added_to(node)) and all(one.id == name for one in parts)
            for part in parts
        }
        mentions = [node for node in walk(family) if isinstance(node, ast.Name) and node.id == name]
        times = sum(isinstance(node.ctx, ast.Store) for node in adding)
        return adding.issuperset(mentions) and assigned(run).count(name) == times

    def _added_to(self, node: ast.AST) -> list[ast.Name]:
        """Return the names that stand for the total, in a statement such as `a += b` or `a = a + b`."""
        match node:
            case ast.AugAssign(ast.Name() as total, ast.Add() | ast.Sub()):
                return [total]
            case ast.Assign([ast.Name() as new], ast.BinOp(ast.Name() as old, ast.Add() | ast.Sub())):
                return [new, old]
            case ast.Assign([ast.Name() as new], ast.Call(plus, [ast.Name() as old, _])):
                return [new, old] if self.scope.constant(plus) is intrinsics.plus else []
        return []

    def _fields_read(self, family: list[ast.stmt], run: Block) -> list[str]:
        """Return the holder's fields that a run reads, or none if it uses the holder in any other way."""
        fields = {
            node.value: node.attr
            for node in walk(run)
            if isinstance(node, ast.Attribute) and node.attr in self.fields.names
        }
        uses = [node for node in walk(family) if isinstance(node, ast.Name) and node.id == self.fields.holder]
        return sorted({fields[use] for use in uses}) if all(use in fields for use in uses) else []

    def _pays(self, region: Region) -> bool:
        """Return whether it is likely to have fewer exits than paths, or enough within it to be worth sharing."""
        first, *later = (node for node in walk(region.statements) if isinstance(node, Site))
        wait = first.value.func.attr if self.scope.is_wait(first.value.func) else None  # type: ignore[attr-defined]
        if any(isinstance(node, ast.While) and has([node], Site) for node in walk(region.statements)):
            return True
        if later or wait == "choose":
            return wait != "choose"
        reduces = wait in ("roll_pool", "deal") or has(region.statements, ast.Compare | ast.Match)
        return reduces and first.result not in region.outputs


class ByField(ast.NodeTransformer):
    """Turns each `holder.field` into a variable, `holder·field`."""

    def __init__(self, holder: str) -> None:
        self.holder = holder

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == self.holder:
            return ast.copy_location(load(f"{self.holder}·{node.attr}"), node)
        return self.generic_visit(node)
