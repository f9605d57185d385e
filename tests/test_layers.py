"""Imports run one way, as docs/architecture.md lists the parts."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_part_imports_from_a_later_one():
    rows = re.findall(r"^\| `osmo_fast/(.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    layer = {name: place for place, row in enumerate(rows) for name in re.findall(r"(\w+)(?:\.py|/)`", row)}
    for path in (ROOT / "osmo_fast").rglob("*.py"):
        part = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for used in re.findall(r"from osmo_fast\.(\w+)", path.read_text()) if part[0] != "_" else ():
            assert layer.get(used, -1) <= layer[part], f"{path} imports {used}"
