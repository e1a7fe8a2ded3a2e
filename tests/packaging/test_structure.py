"""What docs/architecture.md says of imports and names."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import asspace

ROOT = Path(asspace.__file__).parent
ORDER = "model rules dialects preprocess ir analysis checks frontends workspace cache driver report api lsp cli"
TREES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in ROOT.rglob("*.py")
}


def imports(node):
    """Those that run: not the ones under `if TYPE_CHECKING`."""
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield inner if (inner := f"{node.module}.{alias.name}") in TREES else node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


GRAPH = {name: {each for each in imports(tree) if each in TREES} - {"asspace"} for name, tree in TREES.items()}


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_a_package_imports_only_those_before_it():
    rank = {package: position for position, package in enumerate(ORDER.split())}

    def level(module):
        return rank.get(module.split(".")[1], len(rank)) if "." in module else len(rank)

    assert [(name, each) for name, used in GRAPH.items() for each in used if level(each) > level(name)] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
