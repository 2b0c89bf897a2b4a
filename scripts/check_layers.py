"""Checks that each folder of src/ includes only itself and those before it in HOPGRAPH_LAYERS."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def violations() -> Iterator[str]:
    cmake = (ROOT / "CMakeLists.txt").read_text()
    layers = re.findall(r"set\(HOPGRAPH_LAYERS([^)]*)\)", cmake)[0].split()
    for folder in sorted((ROOT / "src").iterdir()):
        if folder.name not in layers:
            yield f"src/{folder.name} is not in HOPGRAPH_LAYERS"
            continue
        later = layers[layers.index(folder.name) + 1 :]
        for file in [*folder.rglob("*.h"), *folder.rglob("*.cc")]:
            for included in re.findall(r'#include ["<](?:\.\./)*(\w+)/', file.read_text()):
                if included in later:
                    yield f"{file.relative_to(ROOT)} includes from {included}/, a later layer"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
