"""The reference pages name every diagnostic code and every builtin."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_each_code_has_a_row():
    codes = re.findall(r'^CODE\(\w+, "(.+)"\)', (ROOT / "ir/support/codes.def").read_text(), re.M)
    rows = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/diagnostics.md").read_text(), re.M)
    assert sorted(rows) == sorted(codes)


def test_each_builtin_is_described():
    tables = "".join(path.read_text() for path in (ROOT / "frontend/builtins").glob("*.c"))
    builtins = set(re.findall(r'\{"(\w+)", "[^"]*", apply_', tables))
    pages = ("builtins", "copies", "language", "programs")
    text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
    assert "dot" in builtins
    assert builtins - set(re.findall(r"`(?:\w+ = )?(\w+)[(`]", text)) == set()
