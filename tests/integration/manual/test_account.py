"""Every block of the manual is either run by its page's test or excused."""

import inspect
import re

import pytest

from . import not_run, test_pages
from .pages import PAGES, Page, blocks_of, commands_of


@pytest.mark.parametrize("name", PAGES)
def test_a_page_with_examples_has_a_test(name):
    if left := Page(PAGES[name]).left:
        test = getattr(test_pages, f"test_{name}", None)
        assert test, f"add test_{name} to test_pages.py, or reasons to not_run.py, for {left}"
        assert "page" in inspect.signature(test).parameters


def test_every_excuse_is_needed():
    blocks = [(path.stem, block) for path in PAGES.values() for block in blocks_of(path)]
    commands = [command for _, block in blocks for command in commands_of(block)]
    for pattern in not_run.COMMANDS:
        assert any(re.match(pattern, command) for command in commands), pattern
    for page, start in not_run.BLOCKS:
        assert sum(name == page and block.startswith(start) for name, block in blocks) == 1, start


def test_a_new_example_is_left_even_beside_an_excused_command(tmp_path):
    path = tmp_path / "new.md"
    path.write_text(
        "```sh\ndocker build .  # excused\n```\n"
        "- In a list:\n  ```\n  docker build .\n"
        "  hopgraph query '#\n  ' \\\n   a#b  # it's new\n  ```\n"
        "~~~json\n{}\n~~~\n"
    )
    page = Page(path)
    assert page.commands("docker") == ["hopgraph query '#\n' \\\n a#b"]
    assert page.left == ["{}\n"]
