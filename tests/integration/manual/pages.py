"""The fenced blocks of a page, and the account of those that a test has yet to take."""

import re
import textwrap
from pathlib import Path

from tests.integration.harness import ROOT

from . import not_run

# By the name of the page's test, less "test_".
PAGES = {
    path.stem.lower().replace("-", "_"): path
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}

_FENCED = re.compile(r"^ *(```+|~~~+)[^\n]*\n(.*?)^ *\1 *$", re.DOTALL | re.MULTILINE)
# A command goes on past a line end that is escaped or quoted.
_COMMAND_AND_COMMENT = re.compile(
    r"""((?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=\S)#|[^\n#])*)(?:#[^\n]*)?""", re.DOTALL
)


def blocks_of(page: Path) -> list[str]:
    return [textwrap.dedent(match[2]) for match in _FENCED.finditer(page.read_text())]


def commands_of(block: str) -> list[str]:
    """Reads a block as a shell script, and leaves out its comments."""
    return [each.strip() for each in _COMMAND_AND_COMMENT.findall(block) if each.strip()]


def _runnable(block: str) -> list[str]:
    return [
        command
        for command in commands_of(block)
        if not any(re.match(pattern, command) for pattern in not_run.COMMANDS)
    ]


class Page:
    """`left` has the blocks that have been neither taken nor excused."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        excused = tuple(start for page, start in not_run.BLOCKS if page == path.stem)
        self.left = [
            block
            for block in blocks_of(path)
            if not block.startswith(excused) and (_runnable(block) or not commands_of(block))
        ]

    def take(self, start: str) -> str:
        """The first block left that starts so."""
        for block in self.left:
            if block.startswith(start):
                self.left.remove(block)
                return block
        raise LookupError(f"{self._name} has no further block that starts with {start!r}")

    def commands(self, start: str) -> list[str]:
        """Takes a block of commands, and returns those that are not excused."""
        return _runnable(self.take(start))
