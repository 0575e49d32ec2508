"""Each ```pk block of the README and the docs is a whole file that pkc accepts or refuses."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^( *)```pk\b([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def blocks():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            marks = dict(word.split("=") for word in block[2].split())
            yield pytest.param(block[3], marks, id=f"{page.relative_to(ROOT)}:{line}")


@pytest.mark.parametrize(("source", "marks"), list(blocks()))
def test_block(pkc, tmp_path, source, marks):
    """`error=CODE` after the fence expects that error, and `target=NAME` picks the target."""
    assert set(marks) <= {"error", "target"}
    (tmp_path / "block.pk").write_text(source, encoding="utf-8")
    target = marks.get("target", "host")
    done = pkc("check", "block.pk", "--target", target, "--format", "json", status=None)
    errors = [d for d in json.loads(done.stdout)["diagnostics"] if d["severity"] == "error"]
    assert {e["code"] for e in errors} == ({marks["error"]} if "error" in marks else set()), errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
