"""Imports run one way, as docs/architecture.md lists the parts."""

import ast
import re

import pytest

from tests.scenes import ROOT

SOURCES = sorted((ROOT / "osmo_fast").rglob("*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (".".join(filter(None, [getattr(node, "module", ""), alias.name])) for alias in node.names)


def part_of(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py")


def test_no_part_imports_from_a_later_one():
    rows = re.findall(r"^\| `osmo_fast/(.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    layer = {name: place for place, row in enumerate(rows) for name in re.findall(r"(\w+)(?:\.py|/)`", row)}
    layer |= {"_core": -1, "__version__": -1, "__init__": len(rows), "__main__": len(rows)}
    for path in SOURCES:
        for used in (name.split(".")[1] for name in imported(path) if name.startswith("osmo_fast.")):
            assert layer[used] <= layer[part_of(path)], f"{path} imports {used}"


@pytest.mark.parametrize("private", ["llvmlite", "numba.core", "numba.extending", "numba.cpython"])
def test_only_native_knows_numbas_internals(private):
    assert {part_of(path) for path in SOURCES if any(name.startswith(private) for name in imported(path))} <= {"native"}
