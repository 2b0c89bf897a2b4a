"""Generates the package hopgraph._proto from proto/: for a wheel, or as a script in a checkout.

protoc's own modules would register their messages for the whole process, where those of Dgraph's
service collide with pydgraph's, and would tie the wheel to one release of protobuf. So each module
here only names its file in a set of descriptors, and has protoc's type stubs beside it.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
# A source distribution has its own copy of proto/.
ROOT = HERE if (HERE / "PKG-INFO").exists() else HERE.parents[1]
PACKAGE = HERE / "src" / "hopgraph" / "_proto"
NAMES = ["dgraph", "hopgraph", "live", "objects"]
MODULE = """\
from hopgraph._descriptors import definitions

globals().update(definitions("proto/{name}.proto"))
"""


def generate() -> None:
    PACKAGE.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=PACKAGE) as scratch:
        made = Path(scratch)
        outputs = [f"--descriptor_set_out={made / 'descriptors.binpb'}", f"--pyi_out={made}"]
        files = [f"proto/{name}.proto" for name in NAMES]
        if protoc.main(["protoc", f"--proto_path={ROOT}", *outputs, *files]) != 0:
            raise RuntimeError(f"protoc failed on {ROOT / 'proto'}")
        (made / "__init__.py").touch()
        for name in NAMES:
            stubs = (made / "proto" / f"{name}_pb2.pyi").read_text()
            (made / f"{name}_pb2.pyi").write_text(stubs.replace("from proto ", "from . "))
            (made / f"{name}_pb2.py").write_text(MODULE.format(name=name))
        # Whole files at once, as another test run may be importing them.
        for file in made.glob("*.*"):
            file.replace(PACKAGE / file.name)


class GenerateMessages(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()


if __name__ == "__main__":
    generate()
