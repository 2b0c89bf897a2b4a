"""Checks that each folder of src/ includes only itself and the folders that its target links, that
those come before it in HOPGRAPH_LAYERS, and that no two files define a type of one name, whose
members the linker would mix up without a word.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_DEFINITION = r"(?:class|struct|enum class) ([\w:]+)(?: final)? [:{]"


def linked(folder: str, *, private: bool = True) -> set[str]:
    """The folder, those that its target links, and those that they pass on as PUBLIC."""
    cmake = (ROOT / "src" / folder / "CMakeLists.txt").read_text()
    names = re.findall(r"hopgraph::(\w+)", cmake if private else cmake.partition("PRIVATE")[0])
    folders = (name for name in names if (ROOT / "src" / name).is_dir())
    return {folder}.union(*(linked(name, private=False) for name in folders))


def violations() -> Iterator[str]:
    cmake = (ROOT / "CMakeLists.txt").read_text()
    layers = re.findall(r"set\(HOPGRAPH_LAYERS([^)]*)\)", cmake)[0].split()
    for folder in sorted((ROOT / "src").iterdir()):
        if folder.name not in layers:
            yield f"src/{folder.name} is not in HOPGRAPH_LAYERS"
            continue
        later = layers[layers.index(folder.name) + 1 :]
        unlinked = set(layers) - linked(folder.name)
        for file in [*folder.rglob("*.h"), *folder.rglob("*.cc")]:
            for included in re.findall(r'#include ["<](?:\.\./)*(\w+)/', file.read_text()):
                if included in later:
                    yield f"{file.relative_to(ROOT)} includes from {included}/, a later layer"
                elif included in unlinked:
                    yield f"{file.relative_to(ROOT)} includes from {included}/, which is not linked"


def shared_types(file: Path) -> Iterator[str]:
    """Qualified names, outside anonymous namespaces. Relies on the layout of clang-format."""
    scopes: list[str] = []
    for line in file.read_text().splitlines():
        if opened := re.match(r"namespace ?([\w:]*) \{", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif all(scopes) and (found := re.match(_DEFINITION, line)):
            yield "::".join([*scopes, found[1]])


def clashes() -> Iterator[str]:
    homes: dict[str, Path] = {}
    for file in sorted([*ROOT.glob("src/*/*.cc"), *ROOT.glob("src/*/*.h")]):
        for name in shared_types(file):
            if (home := homes.setdefault(name, file)) != file:
                yield f"{name} is in both {home.relative_to(ROOT)} and {file.relative_to(ROOT)}"


if __name__ == "__main__":
    sys.exit("\n".join([*violations(), *clashes()]) or 0)
