"""Somebody who types the manual's commands in a fresh checkout."""

import os
import re
import socket
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tests.integration.harness import ROOT, Client, Process, binary, free_address, wait_until

_ADDRESS = re.compile(r"[\w.]+:(\d{4,5})\b")
_MACHINES_FOLDER = re.compile(r"/(?:var/lib/hopgraph|etc/hopgraph|tmp/sushi)")
_CURL_ELSEWHERE = re.compile(r"curl .*(?<!<)https?://(?!127\.0\.0\.1:)", re.DOTALL)
# What changes the shell, and so holds for the later commands.
_SETTING = re.compile(r"""(export|umask|cd) .*|\w+=("[^"]*"|\S*)""", re.DOTALL)
_SERVER = re.compile(r"(build/)?hopgraph (serve|coordinator) ")
_CLUSTER_MEMBER = re.compile(r"etcd |hopgraph storage ")


def replaced(text: str, old: str, new: object) -> str:
    """Fills in what a page leaves to its reader."""
    assert old in text, f"{old!r} is not in {text!r}"
    return text.replace(old, str(new))


class Reader:
    """Works in `folder`, which is also their home. `build/hopgraph` is there and on the PATH.

    The manual's ports stand for free ones on loopback, whatever host it names, and its absolute
    paths for some in the folder. Any other address is refused.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.http, self.grpc = free_address(), free_address()
        self._ports = {"8080": self.http, "9080": self.grpc}
        self._ports |= {port: free_address() for port in ("2379", "2380", "7080")}
        self.client = Client(self.http)
        self.processes: list[Process] = []
        self._settings = ["set -euo pipefail"]
        self._variables = [f"HOME={folder}", f"PATH={folder}/build:{os.environ['PATH']}"]
        for name in ("examples", "include", "scripts"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").mkdir()
        (folder / "build" / "hopgraph").symlink_to(binary())
        self.write(".curlrc", 'fail\nsilent\nshow-error\nnoproxy = "*"\n')

    def check(self) -> None:
        for process in self.processes:
            process.check()

    def close(self) -> None:
        self.client.close()
        for process in reversed(self.processes):
            process.kill()

    def stop(self) -> None:
        """Ends all that is running, as Ctrl-C would."""
        self.check()
        for process in reversed(self.processes):
            process.terminate()

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def localized(self, text: str) -> str:
        def address(match: re.Match[str]) -> str:
            assert match[1] in self._ports, f"no free port stands for {match[0]}"
            return self._ports[match[1]]

        text = _ADDRESS.sub(address, text)
        assert not _CURL_ELSEWHERE.search(text), f"this would leave the machine: {text}"
        return _MACHINES_FOLDER.sub(lambda match: f"{self.folder}{match[0]}", text)

    def type(self, commands: Iterable[str], stdin: str = "") -> list[str]:
        """Returns the output of each command that ends. A server gets a terminal of its own."""
        outputs = []
        for command in commands:
            if _SETTING.fullmatch(command):
                self._settings.append(self.localized(command))
            elif command.endswith("&") or _CLUSTER_MEMBER.match(command):
                self.start(command.removesuffix("&"))
            elif _SERVER.match(command):
                self.start(command)
                wait_until(self._listening, f"{command} to listen")
            else:
                outputs.append(self.run(command, stdin))
        return outputs

    def run(self, command: str, stdin: str = "") -> str:
        """The standard output of a command that must succeed."""
        result = self._complete(command, stdin)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def refusal(self, command: str, stdin: str = "") -> str:
        """The standard error of a command that must fail."""
        result = self._complete(command, stdin)
        assert result.returncode == 1, f"{command}\n{result.stdout}{result.stderr}"
        return result.stderr

    def start(self, command: str) -> Process:
        """Does not wait."""
        defaults = [f"HOPGRAPH_HTTP={self.http}", f"HOPGRAPH_GRPC={self.grpc}"]
        words = self._shell(f"exec {command}", defaults if _SERVER.match(command) else [])
        self.processes.append(Process(f"terminal-{len(self.processes)}", words, self.folder))
        self.processes[-1].start()
        return self.processes[-1]

    def serve(self, *files: str) -> None:
        """What most pages take for granted: a server that has loaded these files."""
        self.type(["hopgraph serve --data served"])
        if files:
            self.run(f"hopgraph load --server 127.0.0.1:9080 {' '.join(files)}")

    def _shell(self, command: str, variables: Iterable[str] = ()) -> list[str]:
        script = "\n".join([*self._settings, self.localized(command)])
        return ["env", *self._variables, *variables, "bash", "-c", script]

    def _complete(self, command: str, stdin: str) -> subprocess.CompletedProcess[str]:
        # Without a terminal of its own, a command that asks for a password reads `stdin`.
        return subprocess.run(
            self._shell(command),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
            start_new_session=True,
        )

    def _listening(self) -> bool:
        self.check()
        for address in (self.http, self.grpc):
            host, port = address.split(":")
            with socket.socket() as probe:
                if probe.connect_ex((host, int(port))) != 0:
                    return False
        return True
