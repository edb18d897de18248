"""Dependencies run one way."""

import ast
import graphlib

from support import ROOT

PACKAGE = ROOT / "python" / "awale"


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def imported(path, modules):
    """Imports inside functions and under `TYPE_CHECKING` count too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                child = f"{node.module}.{alias.name}"
                yield child if child in modules else node.module


def test_the_package_has_no_import_cycle():
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    modules = {*paths, "awale._core"}
    graph = {name: set(imported(path, modules)) & modules for name, path in paths.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("awale._games.columns") < order.index("awale._games.games")


def test_the_crate_imports_nothing_from_the_package():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.rs")]
    assert not [text for text in sources if 'import("awale' in text]
