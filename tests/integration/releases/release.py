"""One release's fixtures, as files."""

import json
import lzma
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.integration.harness import run_hopgraph

from .questions import Question

KEPT = Path(__file__).parent / "kept"


def built_version() -> str:
    return run_hopgraph("--version").stdout.split()[-1]


class Release:
    """The folder has these, and the first three hold the same data.

    data.tar.xz     the folder of `hopgraph serve`
    node.tar.xz     that of a cluster's only storage node
    backups/        a full backup and an increment
    answers.json    the users' passwords, and questions with their answers
    lines.json.xz   the exports, and the change stream of `serve`
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.backups = folder / "backups"

    def pack(self, name: str, source: Path) -> None:
        """Leaves out owners, times, and RocksDB's diagnostic log, which has paths."""

        def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
            if Path(entry.name).name.startswith("LOG"):
                return None
            entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
            return entry

        with tarfile.open(self.folder / f"{name}.tar.xz", "w:xz") as archive:
            archive.add(source, ".", filter=anonymous)

    def unpack(self, name: str, target: Path) -> None:
        with tarfile.open(self.folder / f"{name}.tar.xz") as archive:
            archive.extractall(target)

    def keep_answers(
        self, passwords: Mapping[str, str], answers: Sequence[tuple[Question, Any]]
    ) -> None:
        rows = ",\n".join(json.dumps(each, ensure_ascii=False) for each in answers)
        text = f'{{"passwords": {json.dumps(passwords)},\n"answers": [\n{rows}\n]}}\n'
        (self.folder / "answers.json").write_text(text)

    def passwords(self) -> dict[str, str]:
        return dict(json.loads((self.folder / "answers.json").read_bytes())["passwords"])

    def answers(self) -> list[tuple[Question, Any]]:
        kept = json.loads((self.folder / "answers.json").read_bytes())["answers"]
        return [(Question(*question), answer) for question, answer in kept]

    def keep_lines(self, lines: Mapping[str, Sequence[Any]]) -> None:
        (self.folder / "lines.json.xz").write_bytes(lzma.compress(json.dumps(lines).encode()))

    def lines(self) -> dict[str, list[Any]]:
        return dict(json.loads(lzma.decompress((self.folder / "lines.json.xz").read_bytes())))
