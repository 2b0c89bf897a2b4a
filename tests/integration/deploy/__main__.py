"""usage: python -m tests.integration.deploy (chart | compose) EMPTY_FOLDER

Runs a scenario in namespaces of its own, and leaves each container's log in the folder.
"""

import os
import sys
from pathlib import Path

from tests.faults.__main__ import SKIPPED
from tests.faults.isolation import Unavailable, isolate
from tests.integration.deploy import chart_scenario, compose_scenario
from tests.integration.deploy.engine import Engine


def main(scenario: str, folder: str) -> None:
    isolate()
    os.umask(0o022)
    try:
        engine = Engine(Path(folder).resolve())
    except Unavailable as reason:
        print(reason)
        sys.exit(SKIPPED)
    {"chart": chart_scenario, "compose": compose_scenario}[scenario].run(engine)
    engine.check()


if __name__ == "__main__":
    main(*sys.argv[1:])
