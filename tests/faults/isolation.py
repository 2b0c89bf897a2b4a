"""Gives the program namespaces of its own, which end with it however it ends.

Its links, firewall rules, mounts and child processes are then out of the machine's way, and none of
them can be left behind.
"""

import os
import subprocess
import sys
from pathlib import Path

_OUTER = "HOPGRAPH_OUTER_NAMESPACES"


class Unavailable(Exception):
    """This machine lacks a privilege, a program or a feature of the kernel."""


def system(*command: str | Path, stdin: str = "") -> str:
    """Runs a system tool to its end and returns its output."""
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    except FileNotFoundError as error:
        raise Unavailable(f"{command[0]} is not installed") from error
    if result.returncode != 0:
        raise Unavailable(f"{' '.join(map(str, command))}: {result.stderr.strip()}")
    return result.stdout


def _namespaces() -> list[str]:
    return [str(Path("/proc/self/ns", kind).readlink()) for kind in ("net", "mnt")]


def isolate() -> None:
    """Starts the program again in new namespaces. Returns once in them, or if it cannot."""
    if _OUTER in os.environ:
        require_isolation()
        system("ip", "link", "set", "lo", "up")
        return
    unshare = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
    try:
        system(*unshare, "ip", "link", "set", "lo", "up")
    except Unavailable as reason:
        print(f"no namespaces: {reason}", flush=True)
        return
    environment = os.environ | {_OUTER: " ".join(_namespaces())}
    os.execvpe(unshare[0], [*unshare, sys.executable, *sys.orig_argv[1:]], environment)


def require_isolation() -> None:
    """Comes before every change to links, rules or mounts."""
    if _OUTER not in os.environ or set(os.environ[_OUTER].split()) & set(_namespaces()):
        raise Unavailable("it needs the privilege to make network and mount namespaces")
