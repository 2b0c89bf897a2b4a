"""Files as people save them load like clean ones, and results open safely in a spreadsheet."""

import codecs
import csv
import gzip
import io
import re

import pytest

from tests.integration.harness import ROOT, run_hopgraph

SAMPLES = ROOT / "tests" / "data"
TABLES = {"person.csv": ",", "person_knows_person_0_0.csv": "|", "edges.txt": "\t"}
DOCUMENTS = ["people.nt", "people.nq", "people.ttl", "people.trig", "people.rdf"]


def in_utf16(text, mark, encoding):
    return mark + text.replace('encoding="UTF-8"', 'encoding="UTF-16"').encode(encoding)


WAYS_TO_SAVE = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: text.replace("\n", "\n\n \n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "UTF-16 LE": lambda text: in_utf16(
        text.replace("\n", "\r\n"), codecs.BOM_UTF16_LE, "utf-16-le"
    ),
    "UTF-16 BE": lambda text: in_utf16(text, codecs.BOM_UTF16_BE, "utf-16-be"),
    "gzip under the plain name": lambda text: gzip.compress(text.encode("utf-8-sig")),
}


@pytest.fixture
def load(server, tmp_path):
    """Loads files, given as a mapping of names to bytes, into an empty store."""

    def loaded(files, *options):
        server.client.update("DROP ALL")
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        paths = [tmp_path / name for name in files]
        return run_hopgraph("load", "--server", server.grpc, *options, *paths, check=False)

    return loaded


@pytest.fixture
def statements(server, load):
    """What one file loads as, without the labels of blank nodes."""

    def loaded(name, content):
        result = load({name: content})
        assert result.returncode == 0, result.stderr
        text = server.client.request("GET", "/store").checked().text
        assert text
        return sorted(re.sub(r"_:\S+", "_:", text).splitlines())

    return loaded


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*DOCUMENTS, *TABLES])
def test_encodings_line_ends_and_endings(statements, name):
    text = sample(name)
    clean = statements(name, text.encode())
    for way, save in WAYS_TO_SAVE.items():
        assert statements(name, save(text)) == clean, way
    stem, ending = name.split(".")
    assert statements(f"{stem}.{ending.upper()}.GZ", gzip.compress(text.encode())) == clean


@pytest.mark.parametrize("name", TABLES)
def test_separators_and_quoting(statements, name):
    clean = statements(name, sample(name).encode())
    rows = list(csv.reader(io.StringIO(sample(name)), delimiter=TABLES[name]))
    for separator in ",;|\t":
        for quoting in [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]:
            saved = io.StringIO()
            csv.writer(saved, delimiter=separator, quoting=quoting).writerows(rows)
            assert statements(name, saved.getvalue().encode()) == clean, saved.getvalue()


def test_the_letter_case_of_names_and_keys(server, load):
    files = {"PERSON.CSV": b"ID,name\n1,Ana\n2,Bo\n", "knows.Csv": b"person.ID,Person.Id\n1,2\n"}
    assert load(files).returncode == 0
    query = "SELECT ?name { ?a <urn:data:knows>/<urn:data:name> ?name }"
    assert server.client.values(query) == ["Bo"]


def test_long_utf16_keeps_characters_that_straddle_its_pieces(server, load):
    text = "é\U0001f600" * 50_000
    assert load({"a.nt": f'<urn:s> <urn:p> "{text}" .'.encode("utf-16")}).returncode == 0
    assert server.client.values("SELECT ?o { ?s ?p ?o }") == [text]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,name\n1,Müller\n".encode("cp1252"), "a.csv:2:4: this is not valid UTF-8"),
        ("a.csv", "id,name\n1,Ana\n".encode("utf-16")[:-1], "UTF-16, but is damaged or cut short"),
        ("a.csv", b"Staff in 2024\nid,name\n1,Ana\n", "remove any lines above the header"),
        ("a.csv", b"id;name,age\n1;Ana,34\n", "give the separator"),
        ("a.csv", b"id,name\n1.0,Ana\n", "may or may not mean 1"),
        ("a.rdf", b"@prefix : <urn:> .", "a.rdf:1:1: bad XML"),
        ("a.xlsx", b"PK", "names no format"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(server, load, name, content, cause):
    result = load({name: content})
    assert (result.returncode, server.client.count("?s ?p ?o")) == (1, 0)
    assert cause in result.stderr


@pytest.mark.parametrize("header", [b"source,target\n", b"Person.id,Person.id\n", b""])
def test_tables_that_do_not_meet_are_refused(server, load, header):
    files = {"people.csv": b"id,name\n1,Ana\n2,Bo\n", "edges.csv": header + b"1,2\n"}
    result = load(files)
    assert (result.returncode, server.client.count("?s ?p ?o")) == (1, 0)
    assert re.search("edges.csv.*people.csv.*give them one node type", result.stderr)
    assert load(files, "--node-type", "Person").returncode == 0
    query = "SELECT ?name { ?a <urn:data:edge>/<urn:data:name> ?name }"
    assert server.client.values(query) == ["Bo"]


def test_tables_that_partly_meet_get_a_warning(load):
    files = {"person.csv": b"id\n1\n", "saw.csv": b"Person.id,Film.id\n1,2\n"}
    assert "warning" not in load(files).stderr
    result = load({**files, "films.csv": b"id\n2\n"})
    assert result.returncode == 0
    assert re.search("warning: .*saw.csv.*films.csv", result.stderr)


def test_text_stays_text_in_a_spreadsheet_and_exact_for_programs(server):
    formulas = ["=1+1", "+4930123", "-5", "@SUM(A1)", ' \t=A1&"x"']
    terms = " ".join(f"'{text}'" for text in formulas)
    query = f"SELECT ?v {{ VALUES ?v {{ {terms} '=A1'@en '=A1'^^<urn:t> 'a=b' -5 -1.50 }} }}"
    exact = [*formulas, "=A1", "=A1", "a=b", "-5", "-1.50"]

    def printed(name, text=query):
        return run_hopgraph("query", "--server", server.grpc, "--format", name, text).stdout

    def cells(text):
        return [row[0] for row in csv.reader(io.StringIO(text))][1:]

    assert cells(printed("csv")) == [f"'{text}" for text in exact[:-3]] + exact[-3:]
    assert printed("csv", "SELECT ('a;=1' AS ?v) {}") == 'v\n"a;=1"\n'
    assert cells(printed("exact-csv")) == exact
    assert cells(server.client.query(query, "text/csv").text) == exact
