"""Adds the built program's fixtures to those that are kept. See docs/development.md."""

import sys
import tempfile
from pathlib import Path

from .release import KEPT, Release, built_version
from .writer import write_release

release = Release(KEPT / built_version())
if release.folder.exists():
    sys.exit(f"{release.folder} exists, and a release's fixtures never change")
with tempfile.TemporaryDirectory() as scratch:
    write_release(release, Path(scratch))
print(f"wrote {release.folder}")
