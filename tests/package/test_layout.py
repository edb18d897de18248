"""Dependencies run one way."""

import ast
import graphlib
import re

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


def layers():
    """The height of each part in the architecture page's picture, for Python and then for Rust."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for half in page.split("```")[1].removeprefix("text").strip().split("\n\n"):
        rows = [line[16:56].split() for line in half.splitlines()]
        yield {name: height for height, row in enumerate(reversed(rows)) for name in row}


def against_the_layers(uses, heights):
    assert {user for user, _ in uses} <= heights.keys()
    return {(a, b) for a, b in uses if a != b and heights[b] >= heights[a]}


def test_the_package_keeps_its_layers():
    heights, _ = layers()
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    uses = {
        (name.split(".")[1], used.split(".")[1])
        for name, path in paths.items()
        for used in imported(path, paths)
        if name not in ("awale", "awale.__main__") and used in paths and used != "awale"
    }
    assert ("_study", "_runs") in uses
    assert not against_the_layers(uses, heights)


def test_the_crate_keeps_its_layers():
    _, heights = layers()
    root = (ROOT / "src" / "lib.rs").read_text(encoding="utf-8")
    homes = {name: name for name in heights} | {
        name: home
        for home, names in re.findall(r"pub use (\w+)::([^;]+);", root)
        for name in re.findall(r"(\w+)(?!:)\b", names)
        if name not in heights
    }
    uses = set()
    for path in (ROOT / "src").glob("*/**/*.rs"):
        code = re.sub(
            r"//.*", "", path.read_text(encoding="utf-8").split("#[cfg(test)]\nmod tests {")[0]
        )
        named = " ".join(re.findall(r"crate::(\{[^;]*\}|\w+)", code * (path.name != "tests.rs")))
        user = path.relative_to(ROOT / "src").parts[0]
        uses |= {
            (user, homes[name]) for name in re.findall(r"(?<![:\w])\w+", named) if name in homes
        }
    assert ("selfplay", "agents") in uses
    assert not against_the_layers(uses, heights)
