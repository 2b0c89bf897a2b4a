"""A test for each page that has examples. It supplies what the page takes for granted."""

import gzip
import itertools
import json
import re
import shlex
import shutil
import sys
from contextlib import closing
from urllib.parse import urlencode

import pytest
import rdflib
import yaml
from rdflib.compare import isomorphic

from clients.python.hatch_build import generate
from tests.integration.deploy.kubernetes import TOOLS, Tools, of_kind
from tests.integration.harness import (
    ROOT,
    Client,
    DqlClient,
    RequestError,
    binary,
    free_port_run,
    objects,
    wait_until,
)
from tests.integration.harness.commands import sanitized
from tests.integration.harness.reflection import Curl
from tests.integration.harness.secured import Authority, basic
from tests.integration.harness.streams import open_channel
from tests.integration.harness.terminal import Terminal

from .reader import replaced
from .shown import check_synopsis, excerpt, shape, shows

EXAMPLE = "PREFIX : <http://example.org/>\n"
PEOPLE = "examples/people.ttl"
PEOPLE_STATEMENTS = 45
SERVER = "--server 127.0.0.1:9080"
PLACE = '<urn:paris> <urn:name> "Paris" .\n'


def statements(reader, place):
    return sorted(reader.run(f"hopgraph export {place}").splitlines())


def copy_people(reader, name="people.ttl"):
    shutil.copy(ROOT / PEOPLE, reader.folder / name)


def issue_certificate(reader, certificate, key):
    """Returns the authority, whose own certificate is ca.pem."""
    authority = Authority(reader.folder, "issued")
    files = {authority.ca: "ca.pem", authority.cert: certificate, authority.key: key}
    for source, name in files.items():
        shutil.copy(source, reader.folder / name)
    return authority


def wait_for_health(reader):
    def healthy():
        reader.check()
        return reader.client.request("GET", "/health").status == 200

    wait_until(healthy, "the cluster")


def wait_for_output(process, text):
    wait_until(lambda: process.check() or text in process.log.read_text(), repr(text))
    return process.log.read_text()


def port_run(reader, length):
    """The first of some free ports that are not the reader's, which nothing may have bound yet."""
    while True:
        first = free_port_run(length)
        if not {reader.http, reader.grpc} & {f"127.0.0.1:{first + n}" for n in range(length)}:
            return first


def etcd_peer_options():
    """Keeps etcd off its default port for peers, and spares a lone member its election."""
    peer = "http://127.0.0.1:2380"
    return (
        f"--listen-peer-urls {peer} --initial-advertise-peer-urls {peer}"
        f" --initial-cluster default={peer} --heartbeat-interval 20 --election-timeout 100"
    )


def test_readme(page, reader):
    _, answer = reader.type(page.commands("build/hopgraph load"))
    assert answer.split() == ["name", "Alice", "Erin"]


def test_analytics(page, reader):
    check_synopsis(page.take("hopgraph run ALGORITHM"))
    reader.type(page.commands("mkdir -p plugins"))
    ages = {"Ann": 40, "Bo": 44, "Cy": 50, "Di": 41, "Ed": 45, "Flo": 49, "Gus": 39, "Hal": 51}
    circles = [("Ann", "Bo", "Cy", "Gus"), ("Di", "Ed", "Flo", "Hal"), ("Cy", "Di")]
    friends = [pair for circle in circles for pair in itertools.permutations(circle, 2)]
    reader.client.add(
        EXAMPLE
        + "".join(f':{name} :name "{name}" ; :age {age} .\n' for name, age in ages.items())
        + "".join(f":{a} :friend :{b} .\n" for a, b in friends)
    )
    communities = [
        [name.strip('"') for _, name in members]
        for _, members in itertools.groupby(reader.client.rows(page.take("PREFIX")), lambda r: r[0])
    ]
    assert communities == [["Ann", "Bo", "Cy"], ["Di", "Ed", "Flo"]]

    dql = DqlClient(reader.client)
    dql.set("<0x1> <follows> <0x3>", "<0x2> <follows> <0x3>")
    assert reader.type(page.commands("hopgraph run pagerank")) == [""]
    ranks = [each["rank"][0] for each in dql.query("{ q(func: has(rank)) { rank } }")["q"]]
    assert ranks == pytest.approx([1 / 4.8, 1 / 4.8, 2.8 / 4.8], abs=1e-5)
    adopted = reader.run(
        f"hopgraph run adoption {SERVER} --edges follows --source 0x3 --format csv"
    )
    assert sorted(line[-5:] for line in adopted.split()[1:]) == ["0x1,1", "0x2,1", "0x3,0"]


def test_anchored(page, reader):
    check_synopsis(page.take("hopgraph serve"))
    reader.type(["hopgraph serve --data data --anchored"])
    reader.client.update('INSERT DATA { <urn:ann> <urn:name> "Ann" }')
    with pytest.raises(RequestError) as error:
        reader.client.query('SELECT * { ?x <urn:name> "Ann" }')
    assert shows(page.take("anchored mode refuses"), error.value.reply.text)


def test_ask(page, reader):
    session = page.take("$ hopgraph load")
    outputs = reader.type(re.findall(r"^\$ (.*)", session, re.MULTILINE))
    shown = session.split('"tom hanks movies"\n')[1]
    assert shows(shown, outputs[-1]), outputs[-1]

    def ask(**parameters):
        query = urlencode({"q": "presidents", **parameters})
        return reader.client.request("GET", f"/ask?{query}").checked().json()

    reader.type(["hopgraph serve --data db"])
    offered = ask()["selection"]
    democrats, height = offered["facets"][0]["values"][0]["step"], offered["sorts"][0]["sort"]
    shown = json.loads(page.take("{"))
    assert excerpt(shown, ask(step=democrats, sort=height, order="desc")) == shown


def test_backup(page, reader):
    check_synopsis(page.take("hopgraph backup ("))
    check_synopsis(page.take("hopgraph restore ("))
    reader.serve(PEOPLE)
    reader.type(page.commands("hopgraph backup"))
    restored = statements(reader, "--data restored")
    assert (len(restored), restored) == (PEOPLE_STATEMENTS, statements(reader, SERVER))


def test_changes(page, reader):
    check_synopsis(page.take("hopgraph changes"))
    check_synopsis(page.take("hopgraph load"))
    reader.serve()
    reader.client.update('INSERT DATA { <urn:ann> <urn:name> "Ann" }')
    stream = wait_for_output(reader.start(f"hopgraph changes {SERVER} --from 0"), "}\n")
    shown, change = map(json.loads, (page.take('{"position"'), stream.splitlines()[-1]))
    assert shown | {"position": int(change["position"])} == change

    reader.client.update("INSERT DATA { <urn:ann> <urn:knows> <urn:bo> }")
    (subscribe,) = page.commands("curl -N")
    events = wait_for_output(reader.start(subscribe), "\n\n")
    assert shows(replaced(page.take("id:"), "12288", "…"), events), events

    reader.run(f"hopgraph load {SERVER} --follow --feed places -", PLACE)
    (feed,) = reader.client.values(page.take("SELECT"))
    assert feed.endswith("places")


def test_cli(page, reader, split_cluster):
    check_synopsis(page.take("hopgraph serve"))
    copy_people(reader)
    reader.run("zstd -o places.nq.zst", PLACE)
    reader.run("gzip > dump.nt.gz", PLACE)
    reader.serve()
    load, download = page.commands("hopgraph load --data db people.ttl")
    reader.type([load, replaced(download, "https://example.org", reader.folder.as_uri())])
    assert len(statements(reader, "--data db")) == PEOPLE_STATEMENTS + 1
    reader.type(page.commands("hopgraph export --server"))
    assert reader.run("zstd -dc dataset.nq.zst") == PLACE

    reader.run("rm -r db && mkdir export")
    reader.run("gzip > export/g01.schema.gz", "[0x0] <name>:string @index(exact) .\n")
    for group, name in enumerate(["Ann", "Bo"], 1):
        reader.run(f"gzip > export/g0{group}.rdf.gz", f'<0x{group}> <name> "{name}" <0x0> .\n')
    reader.type(page.commands("hopgraph load --data db --schema"))
    assert reader.type(page.commands("hopgraph query")) == ['{"q":[{"uid":"0x1"}]}\n']
    reader.type(page.commands("hopgraph export --data"))
    reader.run("hopgraph load --data again --schema out.schema.gz out.rdf.gz")
    again = statements(reader, "--data again")
    assert (len(again), again) == (2, statements(reader, "--data db"))

    admin = split_cluster.admin
    assert shape(json.loads(page.take('{"replicas"'))) <= shape(admin.status())
    assert shape(json.loads(page.take('{"equal"'))) <= shape(admin.verify())


def test_cluster(page, reader):
    start, load, status, stop = page.commands("scripts/local-cluster.sh")
    copy_people(reader, "data.ttl")
    ports = f"--http 127.0.0.1:8080 --grpc 127.0.0.1:9080 --base-port {port_run(reader, 5)}"
    try:
        *_, table = reader.type([f"{start} {ports}", load, status])
        assert reader.client.count("?s ?p ?o") == PEOPLE_STATEMENTS
    finally:
        reader.run(stop)
    assert "http://example.org/knows" in table
    assert (reader.folder / "build/local-cluster/storage-3").is_dir()

    issue_certificate(reader, "node.pem", "node.key")
    etcd, tls, *nodes = page.commands("etcd ")
    url = "https://e1:2379"
    etcd = replaced(
        etcd,
        "…",
        f"--listen-client-urls {url} --advertise-client-urls {url} {etcd_peer_options()}"
        " --cert-file node.pem --key-file node.key --client-cert-auth --trusted-ca-file ca.pem",
    )
    reader.type([etcd, tls, *nodes])
    wait_for_health(reader)
    reader.client.add(PLACE)
    reader.stop()
    reader.run("rm -r default.etcd")
    reader.type([etcd, *page.commands("# With every storage node stopped"), *nodes])
    wait_for_health(reader)
    assert statements(reader, SERVER) == PLACE.splitlines()


def test_cpp(page, reader):
    commands = page.commands("scripts/build.sh")
    includes, _, query = page.take("#include").partition("\n\n")
    transaction, linking = page.take("db.Transact"), page.take("find_package")
    if sanitized():
        pytest.skip("only a release build is installed")
    commands[0] = replaced(commands[0], "--install build", f"--install {binary().parent}")
    assert reader.type(commands)[-1] == "Alice\nErin\n"

    given = 'struct SoldOut {};\nconst auto item = hg::Value::Iri("urn:rice");'
    program = f"{includes}\nint main() {{\n{query}\n{given}\n{transaction}}}\n"
    reader.write("app/app.cc", reader.localized(program))
    project = "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nadd_executable(app app.cc)\n"
    reader.write("app/CMakeLists.txt", project + linking)
    reader.run("cmake -S app -B app -DCMAKE_PREFIX_PATH=~/.local && cmake --build app")
    reader.serve()
    reader.client.add('<urn:a> <urn:eats> "sushi" ; <urn:name> "Ann" . <urn:rice> <urn:stock> 3 .')
    assert reader.run("app/app") == "Ann\n"
    assert reader.client.values("SELECT ?n { ?item <urn:stock> ?n }") == ["2"]


def test_dgraph(page, reader):
    reader.type(page.commands("hopgraph serve"))
    mutation = """client.txn().mutate(set_obj={"name": "Ann"}, commit_now=True)"""
    program = "import pydgraph\n" + page.take("client = ") + mutation
    reader.run(sys.executable, reader.localized(program))
    reader.stop()
    reader.type(page.commands("hopgraph export"))
    reader.run("rm -r data")
    reader.type(page.commands("curl ALPHA"))
    ann = '<urn:hopgraph:node:0x1> <urn:hopgraph:predicate:name> "Ann" .'
    assert statements(reader, "--data data") == [ann]


def test_dgraph_clients(page, reader):
    example, installed = ROOT / "examples/javascript", ROOT / "tests/integration/dgraph_js"
    wanted, had = (json.loads((at / "package.json").read_text()) for at in (example, installed))
    assert wanted["dependencies"] == had["dependencies"]
    reader.serve()
    answer = reader.run(
        f"NODE_PATH={installed}/node_modules node {example}/sushi.js localhost:9080"
    )
    assert json.loads(answer) == json.loads(page.take('{"diners"'))


def test_dql(page, reader):
    reader.serve()
    dql = DqlClient(reader.client)
    dql.alter("name: string @index(term) .\nborn: int .\npages: int .")
    books = [{"title": f"Book {pages}", "pages": pages} for pages in (100, 400, 200, 300)]
    ada = {"name": "Ada", "born": 1900, "dgraph.type": "Author", "wrote": books}
    ben = {"name": "Ben", "born": 1800, "dgraph.type": "Author", "knows": [ada]}
    dql.mutate({"set": [ben, {"name": "Ben Reader", "born": 1700}]})
    longest = [{"title": f"Book {pages}"} for pages in (400, 300, 200)]
    assert dql.query(page.take("{"))["people"] == [
        {"name": "Ben", "count(knows)": 1},
        {"name": "Ada", "wrote": longest, "count(knows)": 0},
    ]


def test_formats(page, reader):
    reader.write("people.ttl", "PREFIX : <urn:>\n\n:ann :knows :bo <urn:cy> .\n")
    error = reader.refusal("hopgraph load --data broken people.ttl")
    assert error == "hopgraph: " + page.take("people.ttl:")

    tables = list(zip(*map(str.split, page.take("person.csv").splitlines()), strict=True))
    for name, *rows in tables:
        reader.write(name, "\n".join(rows) + "\n")
    reader.run(f"hopgraph load --data db {' '.join(name for name, *_ in tables)}")
    loaded = reader.run("hopgraph export --data db --format nt")
    graphs = [rdflib.Graph().parse(data=text, format="ttl") for text in (page.take("@"), loaded)]
    assert isomorphic(*graphs), loaded


def test_http(page, reader, split_cluster):
    reader.serve()
    copy_people(reader)
    (reader.folder / "places.nt.gz").write_bytes(gzip.compress(PLACE.encode()))
    reader.type(page.commands("curl 'http://127.0.0.1:8080/store"))
    reader.write("update.ru", "INSERT DATA { <urn:a> <urn:p> 1 }")
    rows, _ = reader.type(page.commands("curl http://127.0.0.1:8080/sparql"))
    assert (rows.splitlines()[0], len(rows.splitlines())) == ("s,p,o", 4)
    assert reader.client.count("?s ?p ?o") == PEOPLE_STATEMENTS + 2
    *_, found = map(json.loads, reader.type(page.commands("curl http://127.0.0.1:8080/alter")))
    assert found["data"] == {"q": [{"uid": "0x1", "name": "Ann"}]}

    (health,) = json.loads(page.take('[{"instance"'))
    # Without the last three, which are there only while an index is being built.
    idle = dict(list(health.items())[:-3])
    assert shape([idle]) == shape(reader.client.request("GET", "/health").json())
    servers = split_cluster.client.request("GET", "/cluster").json()
    assert shape(json.loads(page.take('{"servers"'))) <= shape(servers)

    # Debian has no grpcurl, so a client that also goes by reflection stands in for it.
    listing, call = (shlex.split(reader.localized(each)) for each in page.commands("grpcurl"))
    assert listing == ["grpcurl", "-plaintext", reader.grpc, "list"]
    service, method = call[-1].split("/")
    with open_channel(call[-2]) as channel:
        curl = Curl(channel)
        assert service in curl.database.get_services()
        replies = curl.call(method, service, **json.loads(call[call.index("-d") + 1]))
    assert replies[0] == {"boolean": True}


def test_install(page, reader):
    reader.serve()
    enter, *commands = page.commands("scripts/package.sh")
    *_, table = reader.type([replaced(enter, "/usr/share/doc/hopgraph/", ""), *commands])
    assert re.findall(r'"(\w+)"', table) == ["Alice", "Erin"]


def test_kubernetes(page, tmp_path):
    sizes, monitoring = (yaml.safe_load(page.take(start)) for start in ("storage:", "monitoring:"))
    if not TOOLS.exists():
        pytest.skip("scripts/test.sh installs helm only if micromamba is there")
    helm = Tools(tmp_path)
    assert {each["spec"]["replicas"] for each in of_kind(helm.render(sizes), "StatefulSet")} == {
        3,
        5,
    }
    assert {"PodMonitor", "PrometheusRule"} <= {each["kind"] for each in helm.render(monitoring)}


def test_objects(page, reader):
    reader.serve()
    DqlClient(reader.client).alter(page.take("likes:"))
    with closing(objects.ObjectsClient(reader.grpc)) as client:
        client.write(objects.add(1, "likes", 2, 100), objects.add(1, "friend", 3, 100))
    inverses = "{ q(func: uid(0x2, 0x3)) { liked_by { uid } friend { uid } } }"
    first = [{"uid": "0x1"}]
    assert DqlClient(reader.client).query(inverses)["q"] == [{"liked_by": first}, {"friend": first}]


def test_operations(page, reader):
    def timeless(text):
        return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", "TIME", text).splitlines()

    samples = timeless(reader.localized(page.take("2026-")))
    for log_format, sample in zip(["text", "json"], samples, strict=True):
        reader.type([f"hopgraph serve --data db --log-format {log_format}"])
        assert sample in timeless(wait_for_output(reader.processes[-1], "serving HTTP"))
        reader.stop()

    settings = page.take("# hopgraph serve")
    reader.write("etc/hopgraph/serve.toml", reader.localized(settings))
    for name in ("access.key", "root.password", "metrics.token"):
        reader.write(f"etc/hopgraph/{name}", name * 4)
    authority = issue_certificate(reader, "etc/hopgraph/server.pem", "etc/hopgraph/server.key")
    reader.type([settings.splitlines()[0].removeprefix("# ") + " --slow-query 0.000001"])
    login = basic("groot", "root.password" * 4)
    with closing(Client(reader.http, tls=authority.trust(), headers=login)) as client:
        client.add(PLACE)
        assert client.ask("ASK { ?s <urn:name> ?o }")
    log = wait_for_output(reader.processes[-1], "ASK {")
    reader.write("hopgraph.log", log)
    (slow,) = reader.type(page.commands("jq"))
    assert re.search(r"^ASK \{ \?s <urn:name> \?o \}\n(?!null)\S", slow, re.MULTILINE), slow


def test_python(page, reader):
    generate()
    reader.serve(PEOPLE)
    program = "\n".join(page.take("") for _ in list(page.left))
    printed = reader.run(
        f"PYTHONPATH={ROOT}/clients/python/src {sys.executable}", reader.localized(program)
    )
    promised = re.findall(r"^ *# → (.*)", program, re.MULTILINE)
    assert promised
    assert printed.splitlines() == promised


def test_search(page, reader):
    reader.serve()
    (altered,) = reader.type(page.commands("curl"))
    assert "errors" not in json.loads(altered)
    reader.client.add(
        EXAMPLE
        + ':dogs :plot "A dog barks" . :cats :plot "A cat barks" .\n'
        + "".join(f':film{n} :plot "Plot {n}" .\n' for n in range(100))
    )
    search = page.take("PREFIX hg")
    assert reader.client.values(search) == ["http://example.org/dogs"]
    plan = reader.client.query(search, explain="plan").text
    assert shows("…" + page.take("match by"), plan), plan

    # Enough for the index to serve. Its graph is built in the background, and scans are exact.
    vectors = "".join(f':v{n} :embedding "[{n}, 0.7, 0.2]" .\n' for n in range(1, 1100))
    reader.client.add(EXAMPLE + vectors + ':near :embedding "[0.2, 1.4, 0.4]" .')
    nearest = page.take("PREFIX hg")
    assert "by hnsw index" in reader.client.query(nearest, explain="plan").text
    assert reader.client.values(nearest)[:2] == [f"http://example.org/{n}" for n in ("near", "v1")]


def test_security(page, reader):
    issue_certificate(reader, "server.pem", "server.key")
    # So the certificate counts as that of a public authority.
    reader.type(["export GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=$PWD/ca.pem CURL_CA_BUNDLE=$PWD/ca.pem"])
    reader.type(page.commands("umask"))
    *setup, query = page.commands("export HOPGRAPH_USER")
    reader.type(setup)
    both = '{ set { _:a <name> "Ann" . _:a <salary> "1" . } }'
    reader.run(f"hopgraph query {SERVER} --tls '{both}'")
    password = (reader.folder / "ann.password").read_text()
    seen = json.loads(reader.run(query, password))["results"]["bindings"]
    assert [row["o"]["value"] for row in seen] == ["Ann"]

    log_in, shown, refresh = page.take("curl https").splitlines()
    tokens = reader.run(replaced(log_in, "…", password.strip()))
    assert shows(shown.removeprefix("# "), tokens), tokens
    renewed = reader.run(replaced(refresh, "…", json.loads(tokens)["data"]["refreshJWT"]))
    assert shows(shown.removeprefix("# "), renewed), renewed
    reader.stop()

    reader.run("rm -r data ca.pem")
    reader.type(["export HOPGRAPH_USER= HOPGRAPH_PASSWORD="])
    *certificates, issue, etcd, storage = page.commands("new=")
    issue = replaced(issue, "DNS:node1", "IP:127.0.0.1")
    tls = re.search(r"--node-cert.*", storage)[0]
    coordinator = f"hopgraph coordinator --etcd node1:2379 {tls}"
    reader.type([*certificates, issue, replaced(etcd, "…", etcd_peer_options())])
    reader.type([storage, coordinator])
    wait_for_health(reader)
    reader.client.add(PLACE)
    assert reader.client.count("?s ?p ?o") == 1


def test_shell(page, reader):
    reader.serve(PEOPLE)
    command, session = reader.localized(page.take("$ hopgraph shell")).split("\n", 1)
    arguments = shlex.split(command)[3:]
    with closing(Terminal(arguments, {"HOME": str(reader.folder)})) as terminal:
        typed = re.findall(r"^hopgraph> (.*?;)$", session, re.DOTALL | re.MULTILINE)
        for prompts, statement in enumerate([*typed, ""], 1):
            screen = terminal.wait_for(
                lambda lines, count=prompts: "\n".join(lines).count("hopgraph>") == count
            )
            terminal.press(statement.replace("\n", "\r") + "\r")
    assert shows(session + "hopgraph>", "\n".join(screen)), "\n".join(screen)

    reader.run(f"hopgraph load --data db {PEOPLE}")
    shutil.copy(ROOT / "examples/sushi.rq", reader.folder / "report.txt")
    (script,) = page.commands("hopgraph shell")
    reader.run(script)
    assert (reader.folder / "report.csv").read_text().split() == ["name", "Alice", "Erin"]
    reader.write("report.txt", "ASK {};\n\nASK { ?s ?p }")
    assert reader.refusal(script) == page.take("hopgraph: line")


def test_sparql(page, reader):
    reader.serve(PEOPLE)
    assert sorted(reader.client.values(page.take("PREFIX"))) == ["Alice", "Erin"]
    with pytest.raises(RequestError) as error:
        reader.client.query("SELECT *\nWHERE { ?s ?p }")
    assert shows(page.take("line 2"), error.value.reply.text)

    values = ", ".join(map(str, range(15_000)))
    reader.client.add(f"<urn:g> {{ <urn:s> <urn:p> {values} }}")
    emptying = page.take("DELETE")
    for left in (5000, 0):
        reader.client.update(emptying)
        assert reader.client.count("GRAPH <urn:g> { ?s ?p ?o }") == left
