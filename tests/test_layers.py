"""Imports run one way: at the top of a file, inside a function, for type checkers, or by a string."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "dumbluck"
# The table in the docs is the rule. Packages that share a row may import those before them in it.
LAYERS = [
    name
    for row in re.findall(
        r"^\| (`_.*?) \|", (ROOT / "docs/internals/architecture.md").read_text(), re.MULTILINE
    )
    for name in re.findall(r"_\w+", row)
]
PLATFORM = {"numba", "llvmlite", "loky", "distributed", "dask", "concurrent", "multiprocessing", "ctypes"}
# Importing by a name that is worked out hides where it leads, so only these may: for extras, and for games.
LOADERS = {"_base.errors", "_files.load", "_files.rule_module", "_runtime.platform"}
# Public methods that lead upward, such as `game.duel()` and `result.plot()`. Each imports what it calls, when called.
UPWARD = {
    "_base.result": {"_views.pages"},
    "_rules.game": {f"_answers.variants.{name}" for name in ("duel", "position", "wrapper")},
    "_rules.policy": {"_learn.bot"},
    "_answers.solution": {"_boards.sensitivity"},
}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {name_of(path): path for path in PACKAGE.glob("_*/**/*.py")}


def imports(name, text, is_package=False):
    """Every dotted name that the text imports or spells out. Our own modules lose their `dumbluck.`."""
    package = ["dumbluck", *name.split(".")[: None if is_package else -1]]
    found = set()
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Import(names):
                found |= {alias.name for alias in names}
            case ast.ImportFrom(module, names, level):
                base = ".".join(
                    [*package[: len(package) - level + 1 if level else 0], *filter(None, [module])]
                )
                found |= {f"{base}.{alias.name}" for alias in names}
            case ast.Constant(str(spelled)) if re.fullmatch(r"dumbluck\._[\w.]+", spelled):
                found.add(spelled)
    return found


def own(dotted):
    """The module of ours that a name is in; "" for the package itself, and None for another's."""
    if dotted.split(".")[0] != "dumbluck":
        return None
    parts = dotted.split(".")[1:]
    prefixes = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((prefix for prefix in prefixes if prefix in SOURCES), "")


def wrong_way(name, found):
    layer = LAYERS.index(name.split(".")[0])
    ours = {module for module in map(own, found) if module is not None}
    return {module for module in ours if not module or LAYERS.index(module.split(".")[0]) > layer}


IMPORTS = {
    name: imports(name, path.read_text("utf-8"), path.name == "__init__.py") for name, path in SOURCES.items()
}


def test_the_docs_list_every_package():
    assert set(LAYERS) == {name.split(".")[0] for name in SOURCES}


def test_no_import_points_the_wrong_way():
    assert {name: wrong for name, found in IMPORTS.items() if (wrong := wrong_way(name, found))} == UPWARD


@pytest.mark.parametrize(
    "text",
    [
        "from .._views import page",
        "def later():\n    from .._answers.match import match",
        "if TYPE_CHECKING:\n    from .._cli.app import app",
        "import_module('dumbluck._views.pages')",
        "import dumbluck",
        "from .. import solve",
        "from ..games import pig",
    ],
)
def test_the_check_sees_every_kind_of_import(text):
    assert wrong_way("_solve.linear", imports("_solve.linear", text))


def test_no_files_import_each_other_in_a_circle():
    graph = {
        name: {module for module in map(own, found) if module and module != name} - UPWARD.get(name, set())
        for name, found in IMPORTS.items()
    }
    TopologicalSorter(graph).prepare()


def test_no_import_is_worked_out():
    hiding = {
        name
        for name, path in SOURCES.items()
        if re.search(r"import_module\(|__import__\(", path.read_text("utf-8"))
    }
    assert hiding <= LOADERS


def test_the_solver_never_sees_a_game():
    reached = {
        own(dotted) for name, found in IMPORTS.items() if name.startswith("_solve") for dotted in found
    }
    assert not reached & {"_rules.game", "_model.explore", "_model.decisions"}


def test_only_one_package_asks_what_the_platform_has():
    askers = {
        name for name, found in IMPORTS.items() if PLATFORM & {dotted.split(".")[0] for dotted in found}
    }
    assert {name.split(".")[0] for name in askers} <= {"_runtime", "_jit", "_server"}


def test_the_index_of_algorithms_leads_to_each():
    page = (ROOT / "docs/internals/architecture.md").read_text()
    rows = re.findall(r"^\| [^`|]+ \| `(_\S+\.py)` \| `(\w+)` \|$", page, re.MULTILINE)
    assert len(rows) > 20
    for file, name in rows:
        assert re.search(rf"^(def|class) {name}\b", (PACKAGE / file).read_text(), re.MULTILINE), file
