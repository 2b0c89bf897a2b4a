import pytest

from tests.integration.deploy.kubernetes import TOOLS


@pytest.fixture(scope="session")
def kubernetes_tools():
    if not TOOLS.exists():
        pytest.skip("scripts/test.sh installs helm and kube-apiserver only if micromamba is there")
