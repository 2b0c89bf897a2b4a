"""The example of a Dgraph client whose library the tests have."""

import json
import os
import subprocess

from tests.integration.harness import ROOT, SingleProcess

EXAMPLE = ROOT / "examples" / "javascript"
INSTALLED = ROOT / "tests" / "integration" / "dgraph_js"


def test_javascript(launch):
    wanted, installed = (
        json.loads((at / "package.json").read_text()) for at in (EXAMPLE, INSTALLED)
    )
    assert wanted["dependencies"] == installed["dependencies"]
    command = ["node", EXAMPLE / "sushi.js", launch(SingleProcess).grpc]
    environment = os.environ | {"NODE_PATH": str(INSTALLED / "node_modules")}
    answer = json.loads(subprocess.check_output(command, env=environment, timeout=120))
    assert answer == {"diners": [{"name": "Alice"}, {"name": "Erin"}]}
