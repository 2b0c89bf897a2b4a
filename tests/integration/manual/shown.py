"""Compares what a page shows with what the program does."""

import re
from typing import Any

from tests.integration.harness import run_hopgraph


def shows(shown: str, actual: str) -> bool:
    """Whether the texts are equal, but for space at their ends. `…` stands for any text."""
    pattern = ".*".join(map(re.escape, re.split(" ?… ?", shown.strip())))
    return re.fullmatch(pattern, actual.strip(), re.DOTALL) is not None


def excerpt(shown: Any, actual: Any) -> Any:
    """`actual` as a page would abridge it to `shown`: lists cut short, and `…` within texts."""
    if isinstance(shown, dict) and isinstance(actual, dict):
        return {key: excerpt(shown.get(key), value) for key, value in actual.items()}
    if isinstance(shown, list) and isinstance(actual, list) and shown:
        return list(map(excerpt, shown, actual))
    if isinstance(shown, str) and isinstance(actual, str) and shows(shown, actual):
        return shown
    return actual


def shape(value: Any, path: str = "") -> set[str]:
    """The path and type of each value in a JSON document, for samples whose figures are made up."""
    if isinstance(value, dict):
        return {each for key in value for each in shape(value[key], f"{path}.{key}")}
    if isinstance(value, list) and value:
        return {each for item in value for each in shape(item, f"{path}[]")}
    return {f"{path}: {type(value).__name__}"}


def check_synopsis(block: str) -> None:
    """A synopsis cannot run, but --help must know each of its subcommands and options."""
    for line in block.splitlines():
        program, command, *rest = line.partition("#")[0].split()
        assert program == "hopgraph", line
        known = run_hopgraph(command, "--help").stdout
        for subcommand in re.findall(r"(?<![\w-])[a-z][a-z-]+", " ".join(rest)):
            assert re.search(rf"\b{subcommand}\b", known), line
            if re.search(rf"^  {subcommand} ", known, re.MULTILINE):
                known += run_hopgraph(command, subcommand, "--help").stdout
        options = set(re.findall(r"--[a-z-]+", " ".join(rest)))
        assert options <= set(re.findall(r"--[a-z-]+", known)), line
