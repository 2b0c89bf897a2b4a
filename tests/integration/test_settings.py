"""The servers' options from arguments, the environment and a file."""

import re

import pytest

from tests.integration.harness import Cluster, SingleProcess, run_hopgraph
from tests.integration.harness.monitoring import Metrics, events


def refusal(*arguments):
    result = run_hopgraph(*arguments, check=False, timeout=20)
    assert result.returncode == 2, result.stderr
    return result.stderr


def test_arguments_beat_the_environment_which_beats_the_file(launch, tmp_path, monkeypatch):
    file = tmp_path / "serve.toml"
    file.write_text('memory = "100M"\nmax-requests = 10\nlog-format = "json"\n')
    monkeypatch.setenv("HOPGRAPH_CONFIG", str(file))
    monkeypatch.setenv("HOPGRAPH_MEMORY", "200M")
    monkeypatch.setenv("HOPGRAPH_MAX_REQUESTS", "20")
    # Another command's, and other programs'.
    for name in "HOPGRAPH_REPLICAS", "HOPGRAPH_PORT", "HOPGRAPH_HTTP_PORT", "HOPGRAPH_HOME":
        monkeypatch.setenv(name, "tcp://hopgraph:8080")
    server = launch(SingleProcess, ["--max-requests", "30"])
    metrics = Metrics(server.client)
    assert metrics("hopgraph_max_requests") == 30
    assert metrics("hopgraph_memory_budget_bytes") == 200 << 20
    assert events(server.server)


def test_a_cluster_runs_from_files_as_people_save_them(tmp_path):
    cluster = Cluster(tmp_path, nodes=1)
    data = tmp_path / "é #1, or so"
    origins = ["https://a.example.org", "https://b.example.org"]
    files = {
        cluster.storage[0]: f"""data = "{data}"  # The volume.
            etcd = [
              "{cluster.etcd_address}",  # The only one.
            ]
            listen = '{cluster.storage_addresses[0]}'
            drop-after = 1.5
            insecure = false
            zone = "a" """,
        cluster.server: f"""etcd = "{cluster.etcd_address}"

            http = "{cluster.http}"
            grpc = "{cluster.grpc}"
            cors-origin = {origins}""",
    }
    for process, text in files.items():
        file = tmp_path / f"{process.name}.toml"
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
        process.command[2:] = ["--config", file]
    with cluster:
        assert [node["zone"] for node in cluster.admin.status()["nodes"]] == ["a"]
        for origin in origins:
            cluster.client.request("GET", "/health", headers={"Origin": origin}).checked()
    assert (data / "store").is_dir()


@pytest.mark.parametrize("command", ["serve", "coordinator", "storage"])
def test_every_option_is_a_variable_and_a_key(command, tmp_path, monkeypatch):
    keys = set(re.findall(r"^  --([\w-]+)", run_hopgraph(command, "--help").stdout, re.MULTILINE))
    assert keys > {"config", "http", "memory", "insecure", "log-level"}
    file = tmp_path / "settings.toml"
    for key in keys - {"config"}:
        file.write_text(f'{key} = ""')
        assert f"{file}, line 1: the value is empty" in refusal(command, "--config", file)
    for key in keys:
        variable = "HOPGRAPH_" + key.upper().replace("-", "_")
        with monkeypatch.context() as patch:
            patch.setenv(variable, "")
            assert f"{variable}: the value is empty" in refusal(command)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('memroy = "1G"', "'hopgraph serve' has no setting 'memroy'; did you mean 'memory'?"),
        ('log_level = "error"', "did you mean 'log-level'?"),
        ("replicas = 3", "has no setting 'replicas'\n"),
        ('config = "other.toml"', "has no setting 'config'"),
        ("memory = 1G", "text needs quotes"),
        ('memory = "lots"', "'lots' is not a size"),
        ('log-level = "loud"', "loud not in {info,warning,error}"),
        ('insecure = "no"', "--insecure is true or false"),
        ('http = ["a:1", "b:1"]', "--http: At Most 1"),
        ("timeout = 2", "redefine"),
        ("drain-time = 12:00:00", "a value is text in quotes"),
        ("[serve]", "no sections"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, line, message):
    file = tmp_path / "serve.toml"
    file.write_text(f"# Settings\ntimeout = 1\n{line}\n")
    error = refusal("serve", "--config", file)
    assert error.startswith(f"{file}, line 3: ")
    assert message in error


def test_a_wrong_file_is_named(tmp_path):
    wide, partial = tmp_path / "wide.toml", tmp_path / "partial.toml"
    wide.write_text("timeout = 1", encoding="utf-16")
    partial.write_text(f'data = "{tmp_path}"\ntls-key = "key.pem"')
    assert f"{wide}: the file is not in UTF-8" in refusal("serve", "--config", wide)
    assert "missing: No such file" in refusal("serve", "--config", tmp_path / "missing")
    assert "Is a directory" in refusal("serve", "--config", tmp_path)
    assert "--config: the value is empty" in refusal("serve", "--config", "")
    assert "--tls-key requires --tls-cert" in refusal("serve", "--config", partial)
    assert "--data" in run_hopgraph("serve", "--config", wide, "--help").stdout


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        (
            "HOPGRAPH_ACCESS_KEY_FLIE",
            "key",
            "no such setting; did you mean HOPGRAPH_ACCESS_KEY_FILE",
        ),
        ("HOPGRAPH_memory", "1G", "no such setting; did you mean HOPGRAPH_MEMORY"),
        ("HOPGRAPH_MAX_REQUESTS", "many", "--max-requests: "),
        ("HOPGRAPH_INSECURE", "nope", "--insecure is true or false"),
    ],
)
def test_a_wrong_variable_stops_only_servers(tmp_path, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    assert f"{variable}: {message}" in refusal("serve")
    run_hopgraph("query", "--data", tmp_path, "ASK {}")


@pytest.mark.parametrize(("value", "options"), [("false", []), ("1", ["--insecure=false"])])
def test_a_switch_can_be_turned_off_again(tmp_path, monkeypatch, value, options):
    file = tmp_path / "serve.toml"
    file.write_text(f'data = "{tmp_path}/data"\nhttp = "0.0.0.0:0"\ninsecure = true')
    monkeypatch.setenv("HOPGRAPH_INSECURE", value)
    result = run_hopgraph("serve", "--config", file, *options, check=False, timeout=20)
    assert "not a loopback address" in result.stderr
