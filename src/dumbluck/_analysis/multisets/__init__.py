"""Carrying a list through a move as no more than its later uses can see: its totals, its best few, or its multiset.

Twenty dice in a list fall in 6^20 ways, of which `sum(face >= 3 for face in rolls)` tells 21 apart. So before each wait
the list is swapped for the first one met that its uses cannot tell from it, and those paths then merge. No roll is
moved and no use is rewritten, so each sequence of rolls gives just what it gives in the user's own rule.

    views, reductions          say what one use can see of a list
    facts                      finds a function's constants and side effects, and whether the game's sums are exact
    expressions, loops, uses   find the views through which each list is still seen
    canonical                  swaps the lists as the rule runs
"""

import ast
from types import FunctionType

from ..._rules.game import Game
from ..._rules.source import Definition, definition
from ..syntax import Block, at, call, load, mentioned, store
from .canonical import Canonicalizer, Lumping, Partition
from .facts import EffectScope, Facts, parsed_at
from .uses import Analyses, Uses, prepend
from .views import ALL, Views, are_totals, variables

__all__ = ["Canonicalizer", "MultisetRewriter"]

_POOL = """
def pool·(move, source, n{more}):
    lumped = {lumping}(source, n{more})
    return {summary}((*move.roll(lumped),) if lumped is not None else {call}{more}){rest}
"""


class MultisetRewriter:
    """The rewritten functions of one game. They share their stand-in lists, so only they can find its nodes again."""

    def __init__(self, game: Game) -> None:
        self.lumping = True  # whether one pool may stand for others, so that some pools are in no history
        self.changed = False
        self.saves_much = False  # whether a list grows in a loop, or a pool comes to no more than its totals
        self._facts, self._analyses = Facts(game), Analyses()
        self._made: dict[Uses, FunctionType] = {}
        self._trees: dict[FunctionType, ast.FunctionDef] = {}
        self._summaries: dict[Views, Canonicalizer] = {}

    def rewritten(self, function: FunctionType) -> tuple[FunctionType, Definition | None]:
        """Return a function that does the same but merges its lists, or else the function itself, with its tree."""
        scope = self._facts.scope(function)
        if scope and (uses := self._analyses.of(scope, scope.tree, ALL)) and uses.changes:
            function, self.changed = self.made(uses), True
        return function, self._trees.get(function) or definition(function)

    @classmethod
    def matter_to(cls, game: Game) -> bool:
        """Return whether this pass may make a game's steps so much fewer that Python beats compiling them."""
        summaries = cls(game)
        for function in summaries._facts.sources.proof.functions:
            summaries.rewritten(function)
        return summaries.saves_much

    def owns(self, function: object) -> bool:
        """Return whether this is a rewritten function, which is as pure as the user's own."""
        return isinstance(function, FunctionType) and function in self._trees

    def summary(self, views: Views) -> Canonicalizer:
        return self._summaries.setdefault(views, Canonicalizer(views, not self._facts.sources.proof.assigned))

    def made(self, uses: Uses) -> FunctionType:
        """Return the function that an analysis calls for. It first takes the variables that its result's views read."""
        if uses not in self._made:
            arguments, written = uses.tree.args, uses.scope.function
            prepend(arguments, variables(uses.result))
            _Rewriting(self, uses).generic_visit(module := ast.Module(uses.body, []))
            self._made[uses] = made = self.compiled(uses.scope, arguments, module.body)
            if arguments.defaults or arguments.kw_defaults:
                made.__defaults__, made.__kwdefaults__ = written.__defaults__, written.__kwdefaults__
        return self._made[uses]

    def compiled(self, scope: EffectScope, arguments: ast.arguments, body: Block) -> FunctionType:
        function, self._trees[function] = scope.compiled(arguments, body)
        return function


def _made_afresh(body: Block) -> set[str]:
    """Return the names that each round of a loop assigns without reading them, so that they do not grow."""
    return {
        target.id
        for one in body
        if isinstance(one, ast.Assign)
        for target in one.targets
        if isinstance(target, ast.Name) and target.id not in mentioned(one.value)
    }


class _Rewriting(ast.NodeTransformer):
    """Makes the changes that an analysis calls for, in its own copy of the tree."""

    def __init__(self, summaries: MultisetRewriter, uses: Uses) -> None:
        self._summaries, self._uses = summaries, uses

    def visit(self, node: ast.AST) -> ast.AST | Block:
        """Return a node with its changes made: lists swapped, pools lumped, helpers replaced, loops reordered."""
        changes = self._uses.changes
        if isinstance(node, ast.expr) and node in changes.calls:
            helper, how = changes.calls[node]
            how.func = self._name(self._summaries.made(helper))
            return ast.copy_location(self.generic_visit(how), node)
        self.generic_visit(node)
        if isinstance(node, ast.Call) and node in changes.pools:
            return self._pool(node, changes.pools[node])
        if isinstance(node, ast.Return) and node.value and node in changes.returns:
            node.value = self._swapped(node.value, self._uses.result)
        if isinstance(node, ast.For) and node in changes.loops:
            stage, names = changes.loops[node]
            node.iter = call(self._name(Partition(stage, names)), node.iter, *map(load, names))
        if isinstance(node, ast.For | ast.While):
            swapped = {name for one in node.body for name in changes.before.get(one, ())}
            self._summaries.saves_much |= bool(swapped - _made_afresh(node.body))
        if not isinstance(node, ast.stmt):
            return node
        lists = changes.before.get(node, {}).items()
        swaps = (ast.Assign([store(name)], self._swapped(load(name), views)) for name, views in lists)
        return at(node, [*swaps, node])

    def _name(self, value: object) -> ast.Name:
        return self._uses.scope.refer(value, self._uses.scope.fresh("multisets"))

    def _swapped(self, items: ast.expr, views: Views) -> ast.Call:
        return call(self._name(self._summaries.summary(views)), items, *map(load, variables(views)))

    def _pool(self, node: ast.Call, views: Views) -> ast.expr:
        """Return a call of a helper that throws a pool or deals a hand as one die, whose faces are the classes."""
        assert isinstance(node.func, ast.Attribute)
        summary, names, is_deal = self._summaries.summary(views), variables(views), node.func.attr == "deal"
        self._summaries.saves_much |= are_totals(views)
        text = _POOL.format(
            lumping=self._name(Lumping(summary, lambda: self._summaries.lumping)).id,
            summary=self._name(summary).id,
            more="".join(f", value{at}" for at in range(len(names))),
            call="move.deal(source, n)[0]" if is_deal else "move.roll_pool(source, n)",
            rest=", None" * is_deal,  # nothing reads the rest of the deck
        )
        tree = parsed_at(node, text)
        helper = self._summaries.compiled(self._uses.scope, tree.args, tree.body)
        return ast.copy_location(
            call(self._name(helper), node.func.value, *node.args, *map(load, names)), node
        )
