"""What the fixtures hold: some of all that is stored, in regular shapes that compress well.

The functions are in the order in which they run.
"""

import json
from collections.abc import Iterable

from tests.integration.harness import objects
from tests.integration.harness.secured import Secured, User

PREFIXES = """PREFIX : <http://example.org/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""

# Each kind of src/term/term.h at its bounds, and in spellings that must be kept as text.
LITERALS = {
    "boolean": ["true", "false", '"1"^^xsd:boolean'],
    "integer": ["0", "-1", "9223372036854775807", "-9223372036854775808", "007", "1" + "0" * 30],
    "long": ['"-5"^^xsd:long', '"5000000000"^^xsd:long'],
    "int": ['"-2147483648"^^xsd:int', '"42"^^xsd:int'],
    "decimal": ["1.5", "-0.000001", "1.50", "0.1234567"],
    "double": [f'"{text}"^^xsd:double' for text in ("1.5", "-0", "1.0E16", "INF", "NaN", "1e0")],
    "dateTime": [
        f'"{text}"^^xsd:dateTime'
        for text in ("1969-12-31T23:59:59.5Z", "2024-01-31T12:00:00Z", "2024-01-31T12:00:00+02:00")
    ],
    "date": ['"1900-02-28"^^xsd:date', '"2024-02-29"^^xsd:date', '"2024-03-01Z"^^xsd:date'],
    "string": ['""', r'"tab\t, quote\", nul\u0000"', '"é 日本 😀"', f'"{"past a digest " * 6}"'],
    "language": ['"chat"@fr', '"chat"@en-GB', f'"{"längerer Text " * 6}"@de'],
    "typed": ['"P1D"^^xsd:duration', '"x"^^:custom', f'"y"^^:{"long" * 70}'],
    "node": [":iri", "<urn:hopgraph:node:0x1>", "_:blank"],
}

SCHEMA = """
name: string @index(term, exact) @lang .
email: string @index(hash) @unique @upsert .
badge: string @index(sha256) @noconflict .
bio: string @index(fulltext, ngram) @lang .
tags: [string] @index(term) @count .
age: int @index(int) .
height: float @index(float) .
wealth: bigfloat @index(bigfloat) .
active: bool @index(bool) .
born: datetime @index(year) .
joined: datetime @index(month) .
paid: datetime @index(day) .
seen: datetime @index(hour) .
place: geo @index(geo) .
taste: float32vector @index(hnsw(metric: "cosine", efSearch: "50")) .
secret: password .
note: default .
photo: binary .
friend: [uid] @reverse @count .
boss: uid @reverse .
likes: [uid] @index(time(inverse: "liked_by")) .
liked_by: [uid] @index(time(inverse: "likes")) .
type Person { name email age friend <~boss> }
type Former { name }
"""

ANN, BO, CY, DI, SPARSE, POST = 0x1, 0x2, 0x3, 0x4, 0xFFFF_FFFF_FFFF, 0x10
# More than a block holds.
LONG_LIST = 4500
FEED = '<urn:reading:1> <urn:level> "first" .\n<urn:reading:2> <urn:level> "second" .\n'


def _kinds(subject: str) -> str:
    """A predicate for each kind, and one that mixes them all."""
    return "".join(
        f"{subject} :{kind} {term} ; :mixed {term} .\n"
        for kind, terms in LITERALS.items()
        for term in terms
    )


def _members(numbers: Iterable[int]) -> str:
    return "".join(f":hub :member :m{number} .\n" for number in numbers)


def _geometry(kind: str, coordinates: object) -> str:
    return json.dumps(json.dumps({"type": kind, "coordinates": coordinates})) + "^^<geo:geojson>"


def _person(uid: int, name: str, number: int, bio: str) -> list[str]:
    moment = f"199{number}-0{number}-1{number}T0{number}:00:00Z"
    values = {
        "dgraph.type": '"Person"',
        "name": f'"{name} Lee"',
        "email": f'"{name.lower()}@example.org"',
        "badge": f'"badge {number}"',
        "bio": f'"{bio}"',
        "tags": f'"tag{number} shared" (rank={number})',
        "age": f'"{20 + number}"',
        "height": f'"1.{number}5"',
        "wealth": f'"{number}23456789012345678901234.5"',
        "active": f'"{str(number % 2 == 1).lower()}"',
        **dict.fromkeys(
            ("born", "joined", "paid", "seen"),
            f'"{moment}"',
        ),
        "place": _geometry("Point", [number, 48.5]),
        "taste": f'"[{number}, 1, 0.5]"',
        "secret": f'"secret {number}"',
        "note": f'"note {number}"',
        "photo": '"aG9wZ3JhcGg="^^<xs:base64Binary>',
    }
    return [f"<{uid:#x}> <{predicate}> {value}" for predicate, value in values.items()]


def bulk_file() -> str:
    """TriG for the offline loader."""
    return (
        PREFIXES
        + _kinds(":loaded")
        + _members(range(LONG_LIST))
        + f':loaded :large "{"larger than a block " * 4000}" .\n'
        + ":loadedGraph { :loaded :string 'named' ; :member :m1 }\n"
        + ":loaded :part [ :string 'first' ], [ :string 'second' ] .\n"
        + ":droppedGraph { :loaded :member :m2 }\n"
    )


def write_users(site: Secured) -> list[User]:
    """Returns everyone who can log in."""
    reader = site.add_user("reader", "read name http://example.org/string", "write,alter tags")
    anchored = site.add_user("app", "read *")
    site.root.access("anchor", "app", "--fan-out", "500")
    site.add_user("gone", "write *")
    site.root.access("remove-user", "gone")
    site.add_namespace()
    site.root.access("remove-namespace", "1")
    tenant = site.add_namespace()
    tenant.dql.alter("name: string @index(term) .")
    tenant.dql.set('_:tenant <name> "Tenant Lee"')
    tenant.http.add(PREFIXES + ":tenant :string 'apart' . :tenantGraph { :tenant :integer 2 }")
    return [site.root, reader, anchored, tenant]


def write_folded(root: User) -> None:
    """What is to be in blocks."""
    root.http.add(PREFIXES + _kinds(":folded"))
    root.http.update(PREFIXES + "CREATE GRAPH :emptyGraph ; DROP GRAPH :droppedGraph")
    root.dql.alter(SCHEMA)
    square = _geometry("Polygon", [[[10, 10], [11, 10], [11, 11], [10, 11], [10, 10]]])
    root.dql.set(
        *_person(ANN, "Ann", 1, "Her dogs were barking at the quick brown foxes"),
        *_person(BO, "Bo", 2, "He walks a quiet dog"),
        '<0x1> <name> "Анна"@ru',
        '<0x1> <bio> "Die alten Häuser"@de',
        '<0x2> <bio> "東京に住む"@ja',
        '<0x1> <friend> <0x2> (close=true, rank=3, weight=0.25, how="at school",'
        " since=2020-05-06T07:08:09Z)",
        f"<0x1> <friend> <{SPARSE:#x}>",
        f"<{SPARSE:#x}> <place> {square}",
        "<0x2> <boss> <0x1>",
        '<0x1> <inferred> "7"',
        '<0x2> <inferred> "no number"',
        '<0x1> <dropped> "soon"',
    )
    # An index that is built from stored values, and a type that they must be converted to.
    root.dql.alter("name: string @index(term, exact, trigram) @lang .\ninferred: int .")
    root.dql.alter({"drop_attr": "dropped"})
    root.dql.alter({"drop_op": "TYPE", "drop_value": "Former"})
    root.objects().write(
        objects.add(ANN, "likes", POST, 100, via="phone"), objects.add(BO, "likes", POST, 200)
    )


def write_additions(root: User) -> None:
    """So large for a small budget that its fold appends to the long list's blocks."""
    huge = f':added :large "{"over a megabyte " * 70_000}" .\n'
    root.http.update(f"{PREFIXES} INSERT DATA {{ {huge} {_members(range(-5, 0))} }}")


def write_deltas(root: User) -> None:
    """What is to stay in deltas: insertions, erasures and a clear."""
    root.dql.set(
        *_person(CY, "Cy", 3, "Barking dogs seldom bite"),
        '<0x2> <name> "Bo Renamed"',
        "<0x3> <friend> <0x1> (rank=1)",
    )
    root.http.update(
        f"""{PREFIXES} DELETE DATA {{ :hub :member :m7, :m4400 . :loaded :integer 0 }} ;
        INSERT DATA {{ {_kinds(":delta")} GRAPH :deltaGraph {{ :delta :integer 1 }} }}"""
    )
    root.dql.alter({"drop_attr": "badge"})
    root.dql.alter("badge: string @index(sha256) @noconflict .")
    root.dql.set('<0x3> <badge> "new badge"')
    root.objects().write(objects.add(CY, "likes", POST, 150))


def write_staged(root: User) -> None:
    """So large for a small budget that it passes through the log in parts."""
    root.http.add(f'{PREFIXES} :staged :large "{"in parts " * 40_000}" ; :integer 3 .')


def write_increment(root: User) -> None:
    """What only the second backup has."""
    transaction = root.dgraph().txn()
    di = _person(DI, "Di", 4, "A dog barks")
    transaction.mutate(set_nquads="".join(f"{statement} .\n" for statement in di))
    transaction.mutate(del_nquads="<0x2> <tags> * .", set_nquads='_:new <name> "Ed Lee" .')
    transaction.commit()
    root.dql.alter("note: string @index(term) .\ntype Late { note }")
    root.http.update(
        f"""{PREFIXES} DELETE DATA {{ :hub :member :m8 }} ; CREATE GRAPH :lateEmptyGraph ;
        INSERT DATA {{ {_kinds(":logged")} GRAPH :loadedGraph {{ :logged :member :m3 }} }}"""
    )
    root.objects().write(
        objects.remove(BO, "likes", POST), objects.add(DI, "likes", POST, 300, via="web", stars=5)
    )
    root.access("grant", "reader", "read", "age")
    root.run("load", "--follow", "--feed", "readings", "-", stdin=FEED)
