"""Each command's --help, and the completion for bash that comes from the same table."""

import re
import shlex
import subprocess
from functools import cache

import pytest

from tests.integration.harness import run_hopgraph


@cache
def helps(*words):
    """The help of a command and of each one under it, by their words."""
    text = run_hopgraph(*words, "--help").stdout
    found = {words: text}
    listed = text.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.M):
        found |= helps(*words, name)
    return found


def test_every_command_and_argument_is_described():
    assert {("shell",), ("cluster", "move"), ("access", "grant")} <= helps().keys()
    for words, text in helps().items():
        assert not text.startswith("Usage"), words
        # A description stands beside its name, or on the next line if the name is long.
        unwrapped = re.sub(r"\n {20,}", "  ", text.partition("Examples:")[0])
        for argument in re.findall(r"^ +(?:-|[A-Z]{3}).*", unwrapped, re.M):
            assert re.search(r" [A-Z]?[a-z]", argument), (words, argument)


def test_the_examples_use_only_options_that_exist():
    examples = set(re.findall(r"^  hopgraph (.*)", "".join(helps().values()), re.M))
    assert len(examples) > 20
    for example in examples:
        words = tuple(shlex.split(example))
        known = helps()[words[:1]] + helps().get(words[:2], "")
        assert all(word in known for word in words if word.startswith("--")), example


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("sh", ["shell"]),
        ("shell --ser", ["--server"]),
        ("shell --data ", ["folder"]),
        ("shell --server ", []),
        ("query --format c", ["csv"]),
        ("serve --log-level ", ["info", "warning", "error"]),
        ("load --data folder ", ["a file.ttl", "folder"]),
        ("cluster --server move re", ["rebalance", "recover"]),
        ("cluster move x --ser", ["--server"]),
        ("cluster recover --ser", []),
        ("access grant --nam", ["--namespace"]),
    ],
)
def test_bash_completes(tmp_path, typed, expected):
    (tmp_path / "folder").mkdir()
    (tmp_path / "a file.ttl").touch()
    program = run_hopgraph("completion").stdout
    program += """COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _hopgraph hopgraph "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        for reply in "${COMPREPLY[@]}"; do echo "$reply"; done"""
    command = ["bash", "-c", program, "-", "hopgraph", *typed.split(" ")]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (sorted(result.stdout.splitlines()), result.stderr) == (sorted(expected), "")
