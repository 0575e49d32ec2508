"""Keeps the tables that a run prints, and puts them in the place of the docs' older ones."""

import io
import re
import sys
from pathlib import Path

_TABLE = re.compile(r"^(\|.*\n)\|[-:|]+\n(?:\|.*\n)*", re.MULTILINE)


class Transcript(io.StringIO):
    """Stands in for standard output, and passes everything on to it."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = sys.stdout

    def write(self, text: str) -> int:
        print(text, end="", file=self._shown, flush=True)
        return super().write(text)


def read_table(page: Path, name: str) -> list[list[str]]:
    """The cells below the heading row whose first cell is `name`."""
    tables = _TABLE.finditer(page.read_text(encoding="utf-8"))
    table = next(table[0] for table in tables if table[1].startswith(f"| {name} |"))
    return [[cell.strip(" *") for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]


def replace_tables(printed: str, docs: Path) -> None:
    """A table is known by its heading row."""
    tables = {table[1]: table[0] for table in _TABLE.finditer(printed)}
    for page in sorted(docs.glob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = _TABLE.sub(lambda table: tables.get(table[1], table[0]), old)
        if new != old:
            page.write_text(new, encoding="utf-8")
            print(f"wrote {page}", file=sys.stderr)
