"""The one exception that the package raises, and the diagnostics that it carries."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

_HEADLINE = re.compile(
    r"(?:(?P<file>\S.*?):(?P<line>\d+):(?P<column>\d+): |\S.*?: )?"
    r"(?P<severity>error|warning)\[(?P<code>[a-z-]+)\]: (?P<message>.*)"
)
_HELP = re.compile(r"\s*= help: (.*)")


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. `code` is as pkc prints it, such as "out-of-bounds"."""

    code: str
    message: str
    severity: str = "error"
    file: str | None = None
    line: int = 0
    column: int = 0
    help: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        advice = f"\n  = help: {self.help}" if self.help else ""
        return f"{place}{self.severity}[{self.code}]: {self.message}{advice}"


class Error(Exception):
    """A fault in a kernel's source, its arguments or its run."""

    __module__ = "peak"

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


def error(code: str, message: str, advice: str | None = None) -> Error:
    diagnostic = Diagnostic(code, message, help=advice)
    return Error(str(diagnostic), [diagnostic])


def parse_diagnostics(text: str) -> list[Diagnostic]:
    """Picks the diagnostics out of what pkc wrote to standard error."""
    found: list[Diagnostic] = []
    for line in text.splitlines():
        if head := _HEADLINE.fullmatch(line):
            place = head["file"], int(head["line"] or 0), int(head["column"] or 0)
            found.append(Diagnostic(head["code"], head["message"], head["severity"], *place))
        elif found and (advice := _HELP.fullmatch(line)):
            found[-1] = replace(found[-1], help=advice[1])
    return found
