"""Every endpoint by every role."""

import json
import re
from collections import Counter
from contextlib import closing
from functools import partial

import grpc
import pydgraph
import pytest

from tests.integration.harness import ROOT, Cluster, RequestError, objects, run_hopgraph
from tests.integration.harness.streams import call

SCHEMA = "name: string @index(exact) .\nsalary: string .\ntype Person { name salary }"
NAME, SALARY = "<urn:hopgraph:predicate:name>", "<urn:hopgraph:predicate:salary>"
SECRET = "top-secret"
EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
INVOKE_ON_EVERYTHING = """SELECT * { CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o }
    INVOKE <urn:hopgraph:graph:k_core> PRODUCING ?vertex }"""
PEOPLE = "{ q(func: uid(1)) { salary } all(func: uid(1)) { expand(Person) } }"
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"

# The rights of the users of namespace 0. "tenant" is the guardian of another namespace.
GRANTS = {
    "idle": [],
    "reader": ["read name"],
    "writer": ["write name"],
    "designer": ["alter name"],
    "auditor": ["read *"],
    "editor": ["write *"],
    "architect": ["alter *"],
}
STRANGERS = {"nobody", "impostor"}
OPERATORS = {"groot"}
GUARDIANS = OPERATORS | {"tenant"}
USERS = GUARDIANS | set(GRANTS)
ANYONE = USERS | STRANGERS
WRITE_ALL, ALTER_ALL = GUARDIANS | {"editor"}, GUARDIANS | {"architect"}
WRITE_NAME, ALTER_NAME = WRITE_ALL | {"writer"}, ALTER_ALL | {"designer"}
SEE_SALARY = OPERATORS | {"auditor", "editor", "architect"}


def http(method, target, body=None, media_type="text/turtle"):
    headers = {"Content-Type": media_type}
    return lambda user: user.http.request(method, target, body, headers).checked().text


def update(text):
    return lambda user: user.http.update(text)


def alter(operation):
    return lambda user: user.dql.alter(operation)


def command(*words):
    """A word such as ".nt:TEXT" stands for a file with that ending and text."""

    def run(user):
        files = (re.fullmatch(r"(\.\w*):(.*)", word, re.DOTALL) for word in words)
        given = zip(words, files, strict=True)
        return user.run(*(user.file_of(f[2], f[1]) if f else word for word, f in given))

    return run


def script(text):
    return command("shell", "--file", f".txt:{text}")


def http_transaction(predicate):
    def run(user):
        mutation = f'{{ set {{ <0x1> <{predicate}> "new" . }} }}'
        txn = user.dql.post("/mutate", mutation, "application/rdf")["extensions"]["txn"]
        return user.dql.commit(txn["start_ts"], hash=txn["hash"])

    return run


def grpc_transaction(predicate):
    def run(user):
        txn = user.dgraph().txn()
        txn.mutate(set_nquads=f'<0x1> <{predicate}> "new" .')
        return txn.commit()

    return run


def first_event(user):
    with closing(user.subscribe(query=EVERYTHING)) as live:
        return live.next()


def first_result(user):
    with user.channel() as channel:
        return next(call(channel, "Live.Subscribe", authorization=user.authorization, dql=PEOPLE))


def changes_of_salaries(user):
    """Each commit sets a salary to what it was."""
    upsert = """upsert { query { q(func: uid(1)) { s as salary } }
        mutation { set { <0x1> <salary> val(s) . } } }"""
    post = partial(user.site.root.dql.post, "/mutate", upsert, "application/rdf")
    first, last = (post(commitNow="true")["extensions"]["txn"]["commit_ts"] for _ in range(2))
    seen = []
    with user.channel() as channel:
        start = {"from": first}
        for change in call(channel, "Hopgraph.Changes", 60, user.authorization, **start):
            seen.append(change)
            if change.position >= last:
                break
    return seen


def restore(user):
    """Whoever may restore gets as far as hearing that the store is not empty."""
    folder = user.file_of("") + "-folder"
    user.site.root.run("backup", "--to", folder)
    try:
        return user.run("restore", "--from", folder)
    except ChildProcessError as error:
        if "the store is not empty" not in str(error):
            raise
        return ""


def http_login(user):
    space, _, name = user.name.rpartition("/")
    body = json.dumps({"userid": name, "password": user.password, "namespace": int(space or 0)})
    return user.site.user("").http.request("POST", "/login", body).checked().text


def grpc_login(user):
    client = user.dgraph()  # Which logs in, if there is a name.
    return user.name or client.login("", user.password)


def raw_call(method):
    def run(user):
        metadata = [("authorization", user.authorization)] if user.authorization else []
        with user.channel() as channel:
            return list(channel.stream_stream(method)(iter([b""]), 60, metadata))

    return run


def salaries_as_vertices(user):
    try:
        return user.run("run", "k_core", "--edges", "salary")
    except ChildProcessError as error:
        if "has no statement with salary" not in str(error):
            raise
        return ""


def read_after_a_guardian(user):
    """The guardian's read fills the cache."""
    user.site.root.objects().read(objects.get(1))
    return user.objects().read(objects.get(1), max_staleness_ms=10_000)


def cluster_status(user):
    reply = user.http.request("GET", "/cluster/status")
    return reply.text if "not part of a cluster" in reply.text else reply.checked().json()


def feed(user):
    return run_hopgraph("load", *user.options(), "--follow", "-", stdin=f'<urn:s> {NAME} "new" .')


def writes(name, allowed):
    iri = f"<urn:hopgraph:predicate:{name}>"
    triple, edge = f'<urn:hopgraph:node:0x1> {iri} "new" .', f'<0x1> <{name}> "new" .'
    many = "".join(f'<urn:s{n}> {iri} "{n}" <urn:many> .\n' for n in range(60_000))
    ways = {
        "INSERT DATA": update(f"INSERT DATA {{ {triple} }}"),
        "INSERT into a graph": update(f"INSERT DATA {{ GRAPH <urn:g> {{ {triple} }} }}"),
        "INSERT by variable": update(f"INSERT {{ <urn:s> ?p 'v' }} WHERE {{ BIND({iri} AS ?p) }}"),
        "POST /store": http("POST", "/store?default", triple),
        "POST /store, staged": http("POST", "/store", many, "application/n-quads"),
        "/mutate": lambda user: user.dql.set(edge[:-1]),
        "/mutate, deleting": lambda user: user.dql.delete(f"<0x1> <{name}> *"),
        "/commit": http_transaction(name),
        "CommitOrAbort": grpc_transaction(name),
        "RunDQL": lambda user: user.dgraph().run_dql(f"{{ set {{ {edge} }} }}"),
        "Sparql": command("query", f"INSERT DATA {{ {triple} }}"),
        "Dql": command("query", f"{{ set {{ {edge} }} }}"),
        "Write": lambda user: user.objects().write(objects.create("", **{name: "new"})),
        "Begin, Sparql, Commit": script(f"BEGIN; INSERT DATA {{ {triple} }}; COMMIT;"),
        "Begin, Dql, Abort": script(f"BEGIN; {{ set {{ {edge} }} }}; ROLLBACK;"),
        "Load": command("load", f".nt:{triple}"),
        "LoadDgraph": command("load", "--format", "dgraph-rdf", f".rdf:{edge}"),
    }
    return {f"{way} ({name})": (action, allowed) for way, action in ways.items()}


def alterations(name, allowed):
    schema = f"{name}: string @index(hash) ."
    ways = {
        "/alter": alter(schema),
        "/alter, dropping": alter({"drop_attr": name}),
        "Dgraph.Alter": lambda user: user.dgraph().alter(pydgraph.Operation(schema=schema)),
        "Hopgraph.Alter": script(f"ALTER {schema};"),
        "LoadDgraph's schema": command("load", "--schema", f".schema:{schema}", ".rdf:"),
    }
    return {f"{way} ({name})": (action, allowed) for way, action in ways.items()}


# These show salaries to those who may read them, and to nobody else.
READS = {
    "/sparql": (lambda user: user.http.query(EVERYTHING).text, USERS),
    "DESCRIBE": (lambda u: u.http.query("DESCRIBE <urn:hopgraph:node:0x1>", "*/*").text, USERS),
    "GET /store": (http("GET", "/store"), USERS),
    "GET /store?graph": (http("GET", "/store?graph=urn:g"), USERS),
    "/query": (lambda user: user.dql.query(PEOPLE), USERS),
    "Query": (lambda user: user.dgraph().txn(read_only=True).query(PEOPLE).json, USERS),
    "RunDQL": (lambda user: user.dgraph().run_dql(PEOPLE).json, USERS),
    "Sparql": (command("query", EVERYTHING), USERS),
    "in a transaction": (script(f"BEGIN READ ONLY; {EVERYTHING}; COMMIT;"), USERS),
    "Run": (salaries_as_vertices, USERS),
    "INVOKE": (lambda user: user.http.query(INVOKE_ON_EVERYTHING).text, USERS),
    "Dql": (command("query", "{ q(func: uid(1)) { salary } }"), USERS),
    "Read": (lambda user: user.objects().read(objects.get(1)), USERS),
    "Read, stale": (read_after_a_guardian, USERS),
    "ReadStream": (lambda u: list(u.objects().stream([{"reads": [objects.get(1)]}])), USERS),
    "/ask": (http("GET", "/ask?q=salary+of+ann"), USERS),
    "Ask": (command("ask", "salary of ann"), USERS),
    "/subscribe": (first_event, USERS),
    "Subscribe": (first_result, USERS),
    "Changes": (changes_of_salaries, USERS),
    "Export": (command("export"), USERS),
    "ExportDgraph": (command("export", "--format", "dgraph-rdf", "--schema", ".s:"), GUARDIANS),
}

OTHERS = {
    "/health": (http("GET", "/health?all"), ANYONE - {"impostor"}),
    "CheckVersion": (lambda user: user.dgraph().check_version(), ANYONE - {"impostor"}),
    "Check": (raw_call("/grpc.health.v1.Health/Check"), ANYONE),
    "ServerReflectionInfo": (raw_call(REFLECTION), USERS),
    "/login": (http_login, USERS),
    "Login": (grpc_login, USERS),
    "the service description": (http("GET", "/sparql"), USERS),
    "/state": (http("GET", "/state"), OPERATORS),
    "/live": (http("GET", "/live"), ANYONE),
    "/metrics": (http("GET", "/metrics"), OPERATORS),
    "/cluster": (http("GET", "/cluster"), OPERATORS),
    "/cluster/status": (cluster_status, OPERATORS),
    "the console": (http("GET", "/"), ANYONE),
    "Administer": (command("cluster", "status"), OPERATORS),
    "Backup": (lambda user: user.run("backup", "--to", user.file_of("") + "-folder"), OPERATORS),
    "Restore": (restore, OPERATORS),
    "Requests": (command("requests"), GUARDIANS),
    "Access, listing": (command("access", "list"), GUARDIANS),
    "Access, in namespace 0": (command("access", "--namespace", "0", "list"), OPERATORS),
    "Access, joining": (command("access", "join", "groot", "guardians"), GUARDIANS),
    "ListNamespaces": (lambda user: user.dgraph().list_namespaces(), OPERATORS),
    "CreateNamespace": (lambda user: user.dgraph().create_namespace(), OPERATORS),
    "DropNamespace": (lambda user: user.dgraph().drop_namespace(1000), OPERATORS),
    "AllocateIDs": (lambda user: user.dgraph().allocate_uids(1), WRITE_NAME | ALTER_NAME),
    **writes("name", WRITE_NAME),
    **writes("salary", WRITE_ALL),
    "a new type of association": (
        lambda u: u.objects().write(objects.add(1, "a", 2, 0)),
        WRITE_ALL,
    ),
    "Advance": (feed, WRITE_ALL),
    "a new predicate": (lambda user: user.dql.set('<0x1> <fresh> "x"'), WRITE_ALL),
    "deleting from an open predicate": (lambda u: u.dql.delete("<0x1> <urn:open> *"), WRITE_ALL),
    "DELETE DATA": (
        update(f'DELETE DATA {{ <urn:hopgraph:node:0x1> {SALARY} "{SECRET}" }}'),
        WRITE_ALL,
    ),
    "CREATE GRAPH": (update("CREATE SILENT GRAPH <urn:new>"), WRITE_NAME),
    "DROP GRAPH": (update("DROP GRAPH <urn:g>"), WRITE_ALL),
    "CLEAR DEFAULT": (update("CLEAR DEFAULT"), WRITE_ALL),
    "CLEAR NAMED": (update("CLEAR NAMED"), WRITE_ALL),
    "MOVE": (update("MOVE DEFAULT TO <urn:moved>"), WRITE_ALL),
    "PUT /store": (http("PUT", "/store?default", ""), WRITE_ALL),
    "DELETE /store": (http("DELETE", "/store"), WRITE_ALL),
    **alterations("name", ALTER_NAME),
    **alterations("salary", ALTER_ALL),
    "a type": (alter("type Person { name }"), ALTER_ALL),
    "dropping a type": (alter({"drop_op": "TYPE", "drop_value": "Person"}), ALTER_ALL),
    "dropping the data": (alter({"drop_op": "DATA"}), ALTER_ALL),
    "dropping all": (alter({"drop_all": True}), ALTER_ALL),
}


@pytest.fixture(scope="module")
def roles(site):
    return {
        **{name: site.add_user(name, *grants) for name, grants in GRANTS.items()},
        "groot": site.root,
        "tenant": site.add_namespace(),
        "nobody": site.user(""),
        "impostor": site.user("groot", "a wrong guess"),
    }


def fill(guardian, salary):
    guardian.http.update("DROP ALL")
    guardian.dql.alter(SCHEMA)
    guardian.dql.set('<0x1> <name> "Ann"', f'<0x1> <salary> "{salary}"')
    guardian.http.add(f'<urn:g> {{ <urn:s> {NAME} "Bo" ; {SALARY} "{salary}" }}')


def contents(guardian):
    lines = guardian.http.request("GET", "/store").checked().text.splitlines()
    return sorted(lines), guardian.dql.query("schema {}")


def attempt(action, user):
    """The kind of refusal, or None, and all that the caller has seen."""
    try:
        return None, str(action(user))
    except RequestError as error:
        return {401: "unknown", 403: "denied"}.get(error.reply.status, error), str(error)
    except grpc.RpcError as error:
        codes = {"UNAUTHENTICATED": "unknown", "PERMISSION_DENIED": "denied"}
        return codes.get(error.code().name, error), str(error)
    except ChildProcessError as error:
        if "not part of a cluster" in str(error):
            return None, ""
        if re.search("may not|only a guardian", str(error)):
            return "denied", str(error)
        return "unknown" if "password" in str(error) else error, str(error)


@pytest.mark.parametrize("name", [*(f"reading {name}" for name in READS), *OTHERS])
def test_each_role(site, roles, name):
    reads = name.startswith("reading ")
    action, allowed = READS[name.removeprefix("reading ")] if reads else OTHERS[name]
    fill(roles["tenant"], "the tenant's own")
    fill(site.root, SECRET)
    before = contents(site.root)
    # Those who may change namespace 0 come last.
    for role in sorted(roles, key=lambda role: (role in allowed - {"tenant"}, role)):
        refusal, seen = attempt(action, roles[role])
        expected = None if role in allowed else "unknown" if role in STRANGERS else "denied"
        assert refusal == expected, role
        assert (SECRET in seen) == (reads and role in allowed & SEE_SALARY), role
        if refusal or role == "tenant":
            assert contents(site.root) == before, role
        elif not reads:
            fill(site.root, SECRET)


@pytest.fixture(scope="module")
def paths(site):
    return set(site.user("").http.request("GET", "/nowhere").text.split(":")[1].split())


@pytest.fixture(scope="module")
def calls(site):
    """What a stranger hears from each method in proto/ that the server has."""
    methods = set()
    for file in (ROOT / "proto").glob("*.proto"):
        text = file.read_text()
        for service, body in re.findall(r"^service (\w+) \{(.*?)^\}", text, re.M | re.S):
            package = re.findall(r"^package (.*);", text, re.M)[0]
            methods |= {f"/{package}.{service}/{name}" for name in re.findall(r"rpc (\w+)\(", body)}
    outcomes = {}
    for method in methods:
        try:
            raw_call(method)(site.user(""))
            outcomes[method] = "OK"
        except grpc.RpcError as error:
            # The calls of etcd and of the storage nodes are not served here.
            if error.details() or error.code() != grpc.StatusCode.UNIMPLEMENTED:
                outcomes[method] = error.code().name
    return outcomes


def test_the_matrix_has_every_endpoint(paths, calls):
    """A row's name names its endpoints, with the service where two have a method of one name."""
    methods = [method.rpartition(".")[2].split("/") for method in calls]
    uses = Counter(name for _, name in methods)
    names = {name if uses[name] == 1 else f"{service}.{name}" for service, name in methods}
    named = set(re.findall(r"[\w/.]+", " ".join([*READS, *OTHERS])))
    assert (paths | names) - named == set()


def test_every_path_asks_who_is_calling(roles, paths):
    assert "/sparql" in paths
    for path in paths - {"/health", "/live", "/login"}:
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"):
            assert roles["nobody"].http.request(method, path).status == 401, (method, path)


def test_every_call_asks_who_is_calling(calls):
    assert calls["/hopgraph.v1.Hopgraph/Sparql"] == "UNAUTHENTICATED"
    answered = {method for method, code in calls.items() if code != "UNAUTHENTICATED"}
    assert answered == {"/api.Dgraph/CheckVersion", "/grpc.health.v1.Health/Check"}


def test_health_tells_a_stranger_nothing_of_the_nodes(site, roles):
    assert len(roles["nobody"].http.request("GET", "/health?all").json()) == 1
    nodes = 3 if isinstance(site.deployment, Cluster) else 1
    assert len(site.root.http.request("GET", "/health?all").json()) == 1 + nodes
