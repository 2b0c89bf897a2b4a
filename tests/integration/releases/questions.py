"""What a new release asks of its fixtures. It keeps the questions with their answers."""

import json
import subprocess
from typing import Any, Literal, NamedTuple

from tests.integration.harness import RequestError, binary, objects
from tests.integration.harness.secured import User

from .contents import ANN, LITERALS, POST, PREFIXES


class Question(NamedTuple):
    kind: Literal["dql", "sparql", "objects", "command"]
    request: Any
    user: str = "groot"


def answer(user: User, question: Question) -> Any:
    """As JSON holds it, and without any order that a later release is free to change."""
    try:
        match question.kind:
            case "dql":
                return user.dql.query(question.request)
            case "sparql":
                rows = user.http.rows(PREFIXES + question.request)
                return sorted(" ".join(map(str, row)) for row in rows)
            case "objects":
                return " ".join(str(user.objects().read(question.request).results[0]).split())
            case "command":
                return sorted(user.run(*question.request.split()).splitlines())
    except RequestError as error:
        return {"refused": error.reply.status}


def exports(root: User) -> dict[str, list[str]]:
    """The sorted lines of N-Quads, and of Dgraph's format, which adds facets and passwords."""
    dgraph = ["--schema", root.file_of(""), "--format", "dgraph-rdf"]
    return {
        "nquads": sorted(root.run("export").splitlines()),
        "dgraph": sorted(root.run("export", *dgraph).splitlines()),
    }


def changes(root: User, through: int) -> list[Any]:
    """The change stream from the store's first commit to the position `through`."""
    command = ["timeout", "120", str(binary()), "changes", *root.options(), "--from", "0"]
    commits: list[Any] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        for line in process.stdout:
            commits.append(json.loads(line))
            if commits[-1]["position"] >= through:
                break
        process.terminate()
    return commits


_ROOT_FUNCTIONS = [
    'anyofterms(name, "lee")',
    'allofterms(name, "renamed bo")',
    'eq(name@ru, "Анна")',
    'ge(name, "C")',
    "regexp(name, /Lee$/)",
    'match(name, "Bo Renamd", 1)',
    'eq(email, "cy@example.org")',
    'eq(badge, "new badge")',
    'alloftext(bio, "dog barked")',
    'anyoftext(bio@de, "Haus")',
    'anyoftext(bio@ja, "東京")',
    'ngram(bio, "quick brown fox")',
    'anyofterms(tags, "shared")',
    'anyofterms(note, "2 4")',
    "between(age, 22, 23)",
    "gt(height, 1.3)",
    'ge(wealth, "223456789012345678901234.5")',
    "eq(active, true)",
    *(f'lt({moment}, "1993-01-01")' for moment in ("born", "joined", "paid", "seen")),
    "near(place, [2.5, 48.5], 50000)",
    "contains(place, [10.5, 10.5])",
    'similar_to(taste, 2, "[4, 1, 0.5]")',
    "eq(count(friend), 2)",
    "type(Person)",
]
_EDGES = """{ q(func: uid(0x1)) {
  name@* inferred tags @facets checkpwd(secret, "secret 1") count(friend)
  friend @facets { uid } ~friend @facets { uid } ~boss { uid } } }"""
_EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
_NAMES = '{ q(func: anyofterms(name, "lee")) { uid name age email } }'

QUESTIONS = [
    Question("dql", "schema {}"),
    *(Question("dql", f"{{ q(func: {each}) {{ uid }} }}") for each in _ROOT_FUNCTIONS),
    Question("dql", _EDGES),
    # The value index, by each kind and by digest.
    *(
        Question("sparql", f"SELECT ?s {{ ?s :{kind} {terms[0]} ; :mixed {terms[1]} }}")
        for kind, terms in LITERALS.items()
    ),
    Question("sparql", f"SELECT ?s {{ ?s :string {LITERALS['string'][-1]} }}"),
    Question("sparql", f"SELECT ?s {{ ?s :language {LITERALS['language'][-1]} }}"),
    Question("sparql", "SELECT * { ?s :mixed ?o FILTER (?o > 1 && ?o < 100) }"),
    Question("sparql", "SELECT ?s (SHA256(?o) AS ?hash) { ?s :large ?o }"),
    # The long list from both ends, and the dictionary by name.
    Question("sparql", "SELECT (COUNT(*) AS ?members) { :hub :member ?member }"),
    Question("sparql", "SELECT * { VALUES ?o { :m-5 :m0 :m7 :m8 :m999 :m4499 } ?s :member ?o }"),
    # The predicate index, and the families of named graphs.
    Question("sparql", "SELECT DISTINCT ?p { :delta ?p ?o }"),
    Question("sparql", "SELECT * { ?s ?p :iri }"),
    Question("sparql", "SELECT ?g { GRAPH ?g {} }"),
    Question("sparql", "SELECT * { GRAPH :loadedGraph { ?s ?p ?o } }"),
    Question("sparql", "SELECT * { GRAPH ?g { :delta :integer ?o } }"),
    Question("sparql", "SELECT * { GRAPH ?g { ?s :member :m3 } }"),
    Question("objects", objects.newest(POST, "liked_by")),
    Question("objects", objects.between(POST, "liked_by", high=200, low=120)),
    Question("objects", objects.count(POST, "liked_by")),
    Question("objects", objects.newest(ANN, "likes")),
    Question("command", "access list"),
    Question("command", "access namespaces"),
    Question("dql", _NAMES, "reader"),
    Question("sparql", "SELECT DISTINCT ?p { ?s ?p ?o }", "reader"),
    Question("sparql", "SELECT * { :loaded :boolean ?o }", "app"),
    Question("sparql", _EVERYTHING, "app"),
    Question("sparql", _EVERYTHING, "2/groot"),
    Question("dql", _NAMES, "2/groot"),
    Question("dql", "schema {}", "2/groot"),
    Question("command", "access list", "2/groot"),
]
