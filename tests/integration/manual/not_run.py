"""The examples that no test runs as they stand, each with its reason."""

# Commands on any page, as patterns of their start.
COMMANDS = {
    r"scripts/(build|demo|package)\.sh|cmake --build build ": "Builds, and installs packages",
    r"scripts/(test|fuzz)\.sh|ctest |\.venv/bin/pytest |(sudo )?\.venv/bin/python -m tests\.": (
        "Runs tests, of which this is one, or adds their fixtures to the checkout"
    ),
    r"build-asan/tests/fuzz/": "Needs a fuzzer's finding",
    r"scripts/bench\.sh|(\S+ )?\.venv/bin/python -m bench\.": "A benchmark, which takes minutes",
    r"\.venv/bin/python clients/python/hatch_build\.py": "The client's tests call its function",
    r"sudo apt install ": "Changes the machine; deploy/test_package.py unpacks the package",
    r"pip install ": "Needs a registry; python_client/test_package.py installs without one",
    r"docker ": "Needs Docker",
    r"helm install ": "Needs a Kubernetes cluster; deploy/test_chart.py has only its API server",
    r"curl ALPHA:": "Needs a running Dgraph",
}

# Whole blocks, by their page and their start.
BLOCKS = {
    ("analytics", "CONSTRUCT { template }"): "A grammar",
    ("architecture", "Dgraph clients"): "A diagram",
    ("install", "[Service]"): "Needs systemd",
    ("install", 'compose="docker'): "Needs Docker; deploy/test_containers.py runs the services",
    ("kubernetes", "tls=/etc/hopgraph"): "Needs a Kubernetes cluster that runs pods",
    ("operations", "rule_files:"): "Needs Prometheus",
    ("operations", "histogram_quantile("): "Needs Prometheus",
}
