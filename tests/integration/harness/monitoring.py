"""What a process tells its operator: metrics and logs."""

import json
import re
from typing import Any

from .client import Client
from .process import Process, wait_until


class Metrics:
    """One scrape."""

    def __init__(self, client: Client) -> None:
        self.text = client.request("GET", "/metrics").checked().text
        self.names = set(re.findall(r"^# TYPE (\w+)", self.text, re.MULTILINE))
        self._samples = [
            (name, set(re.findall(r'(\w+)="([^"]*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(.*) (\S+)$", self.text, re.MULTILINE)
        ]

    def __call__(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels, of which there must be one."""
        values = [
            value for each, has, value in self._samples if each == name and has >= labels.items()
        ]
        assert values, (name, labels)
        return sum(values)


def events(process: Process) -> list[dict[str, Any]]:
    """The whole lines of a log in JSON."""
    return [json.loads(line) for line in process.log.read_bytes().split(b"\n")[:-1]]


def slow_query(process: Process, mark: str) -> dict[str, Any]:
    """Waits for the entry of the slow-query log whose text holds `mark`."""

    def found() -> list[dict[str, Any]]:
        return [event for event in events(process) if mark in event.get("text", "")]

    wait_until(found, f"a slow query with {mark}", 20)
    return found()[0]
