"""The shell as someone at a terminal meets it."""

import re
from contextlib import ExitStack, closing

import pytest
from wcwidth import wcswidth

from tests.integration.harness import ROOT, SingleProcess, run_hopgraph, wait_until
from tests.integration.harness.secured import ROOT_PASSWORD
from tests.integration.harness.terminal import Terminal

UP, DOWN, LEFT, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x1b[B", "\x1b[D", "\x03", "\x04", "\x12"
PEOPLE = ROOT / "examples" / "people.ttl"
PROMPT = "hopgraph>"
ENDLESS = "ASK {?a ?b ?c. ?d ?e ?f. ?g ?h ?i. ?j ?k ?l. ?m ?n ?o. ?p ?q ?r. ?s ?t ?u "
ENDLESS += "FILTER(CONCAT(STR(?c),STR(?f),STR(?i),STR(?l),STR(?o),STR(?r),STR(?u)) = '')};"


@pytest.fixture
def open_terminal(tmp_path):
    with ExitStack() as stack:

        def start(*arguments, **variables):
            terminal = Terminal(arguments, {"HOME": str(tmp_path), **variables})
            return stack.enter_context(closing(terminal))

        yield start


@pytest.fixture
def open_shell(server, open_terminal):
    # The predicates that other tests have declared would be completed too.
    run_hopgraph("shell", "--server", server.grpc, stdin='ALTER {"drop_all": true}')
    server.client.add(PEOPLE.read_text())

    def start(*place, **variables):
        shell = open_terminal(*(place or ["--server", server.grpc]), **variables)
        shell.shows(PROMPT)
        shell.enter("\\timing off")
        shell.enter("PREFIX : <http://example.org/>;")
        shell.clear()
        return shell

    return start


@pytest.fixture
def shell(open_shell):
    return open_shell()


def test_a_session_on_a_folder(open_terminal, tmp_path):
    (tmp_path / "db").mkdir()
    shell = open_terminal("--data", tmp_path / "db")
    shell.shows(PROMPT)
    assert "loaded 45 statements" in shell.enter(f"\\load {PEOPLE}")
    shell.clear()
    shell.press((ROOT / "examples" / "sushi.rq").read_text().replace("\n", "\r") + ";\r")
    lines = shell.wait_for(lambda lines: len(lines) > 9 and lines[-1] == PROMPT)
    assert lines[-7:-2] == ["name", "-------", '"Alice"', '"Erin"', "(2 rows)"]
    assert re.fullmatch(r"time: [\d.]+ m?s; calls: hops=1, total=1", lines[-2])
    assert shell.enter("SELECT ?x { :bob :knows ?x };")[2] == ":dan"
    shell.press(CTRL_D)
    assert shell.exit_status() == 0


def test_a_statement_is_edited_and_recalled_as_a_whole(shell, open_shell, tmp_path):
    shell.press("SELECT ?é {\r:bob :age ?é ;\r:name ?n }")
    shell.shows("hopgraph> SELECT ?é {", ":bob :age ?é ;", ":name ?n }")
    shell.press(UP + "\x01" + DOWN + "\x05;\r")
    shell.shows("41", "(1 row)", PROMPT)
    shell.press(UP + UP + LEFT * 7 + "\x17dan\r")
    shell.shows("52", "(1 row)", PROMPT)
    shell.enter(" ASK { ?s ?p 'secret' };")

    later = open_shell()
    later.press(CTRL_R + ":dan")
    later.wait_for(lambda lines: ":dan :age ?é ;" in lines)
    history = tmp_path / ".local/state/hopgraph/history"
    assert history.stat().st_mode & 0o777 == 0o600
    assert "secret" not in history.read_text()


def test_an_unfinished_statement_says_so_and_a_command_does_not_run_it(shell, server):
    shell.press("DELETE WHERE { ?s ?p ?o }\r")
    shell.shows("(go on; end with ';')")
    shell.press("\\q\r")
    shell.shows("\\q", "error: the statement before \\q has not ended, so neither was run", PROMPT)
    assert server.client.count("?s ?p ?o") == 45


def test_a_file_may_be_quoted_or_in_the_home_folder(shell, tmp_path):
    (tmp_path / "my data.nt").write_text("<urn:s> <urn:p> <urn:o> .")
    for typed in "~/my data.nt", '"~/my data.nt"', f"'{tmp_path}/my data.nt'":
        shell.clear()
        shell.press(f"\\load {typed}\r")
        shell.shows("loaded 1 statement", PROMPT)
    shell.press("\\load ~/my\t")
    shell.shows(f"{PROMPT} \\load ~/my data.nt")


def test_tab_completes(shell):
    shell.enter("ALTER nickname: string .;")
    for typed, completed in [
        ("sel", "select"),
        ("SELECT * { ?s :liv", "SELECT * { ?s :livesIn"),
        ("SELECT * { ?s <http://example.org/ea", "SELECT * { ?s <http://example.org/eats>"),
        ("SELECT ?person { ?pe", "SELECT ?person { ?person"),
        ("ASK { ?s xs", "ASK { ?s xsd:"),
        ("ASK { ?s dql:ni", "ASK { ?s dql:nickname"),
        ("ASK { FILTER(STRST", "ASK { FILTER(STRSTARTS"),
        ("{ q(func: has(nick", "{ q(func: has(nickname"),
        ("EXPLAIN { q(func: anyofter", "EXPLAIN { q(func: anyofterms"),
        ("\\form", "\\format"),
        ("\\format js", "\\format json"),
    ]:
        shell.press(typed + "\t")
        shell.shows(f"{PROMPT} {completed}")
        shell.press(CTRL_C)
        shell.shows(PROMPT)
    shell.clear()
    shell.press("ASK { ?s \t")
    lines = shell.wait_for(lambda lines: len(lines) > 2)
    assert {"?s", ":age", ":eats", ":knows", ":livesIn", ":name"} <= set(
        " ".join(lines[1:]).split()
    )
    shell.shows("hopgraph> ASK { ?s")


def test_a_pasted_tab_stays_a_tab(shell):
    assert shell.enter("SELECT (STRLEN('se\tl') AS ?n)\t{};")[2] == "4"


def test_tables_fit_the_terminal_and_lose_nothing(shell, server):
    text = "寿司 and more " * 8
    server.client.update(f"INSERT DATA {{ <urn:a> <urn:text> '{text}' }}")
    shell.resize(40, 24)
    lines = shell.enter("SELECT * {?s <urn:text> ?o};")
    assert max(map(wcswidth, lines)) <= 40
    assert "".join(line[9:].removesuffix("…") for line in lines[2:-1]) == f'"{text}"'
    shell.resize(60, 24)
    lines = shell.enter("SELECT * {?a <urn:text> ?b,?c,?d,?e,?f} LIMIT 1;")
    assert lines[:2] == ["-- 1 --", "a  <urn:a>"]


def test_only_long_output_goes_to_the_pager(open_shell, tmp_path):
    paged = tmp_path / "paged"
    shell = open_shell(PAGER=f"cat > {paged}")
    assert shell.enter("ASK {};") == ["true"]
    assert not paged.exists()
    assert shell.enter("SELECT * { ?s ?p ?o };") == []
    assert paged.read_text().endswith("(45 rows)\n")
    shell.enter("\\pager off")
    shell.press("SELECT * { ?s ?p ?o };\r")
    shell.shows("(45 rows)", PROMPT)
    assert (
        "the pager did not start"
        in open_shell(PAGER="/absent").enter("DESCRIBE ?s {?s ?p ?o};")[-1]
    )


def test_less_gets_the_keyboard_and_gives_it_back(open_shell):
    shell = open_shell(PAGER="less")
    shell.press("SELECT * { ?s ?p ?o };\r")
    shell.wait_for(lambda lines: len(lines) == 24)
    shell.press("G")
    shell.shows("(45 rows)", "(END)")
    shell.press("q")
    shell.shows(PROMPT)
    assert shell.enter("ASK {};") == ["true"]


@pytest.mark.parametrize("embedded", [False, True], ids=["server", "folder"])
def test_ctrl_c_cancels_the_query_and_not_the_shell(open_shell, server, tmp_path, embedded):
    place = ["--data", tmp_path / "db"] if embedded else []
    if embedded:
        run_hopgraph("load", *place, PEOPLE)
    shell = open_shell(*place)

    def running():
        return run_hopgraph("requests", "--server", server.grpc).stdout

    shell.press(ENDLESS + "\r")
    shell.wait_for(lambda _: shell.received.endswith(b"\n") and (embedded or running()))
    shell.press(CTRL_C)
    shell.shows("error: cancelled", PROMPT)
    wait_until(lambda: not running(), "the server to stop the query")
    shell.press("DROP ALL")
    shell.shows("hopgraph> DROP ALL")
    shell.press(CTRL_C)
    shell.shows(PROMPT)
    assert shell.enter("ASK { ?s ?p ?o };") == ["true"]


def test_an_error_has_a_caret(shell):
    lines = shell.enter("ASK { '寿司' nope:x 1 };")
    assert lines[0] == "error: line 1, column 12: the prefix 'nope:' is not declared"
    assert lines[1:] == ["  ASK { '寿司' nope:x 1 }", " " * 15 + "^"]


def test_stored_text_cannot_drive_the_terminal(shell, server):
    server.client.update(
        r"""INSERT DATA { <urn:a\u009Bb> <urn:hopgraph:predicate:t> "\u001B]0;x\u0007\u009B\u202E" ;
                          <urn:p\u009Bq> 1 }"""
    )
    for form in ("table", "csv", "json", "tsv"):
        shell.enter(f"\\format {form}")
        assert "\\u009B" in "".join(shell.enter("SELECT * { ?s dql:t ?o };"))
        assert "\\u202E" in "".join(shell.enter("{ q(func: has(t)) { t } };"))
    assert "urn:p\\u009Bq" in "".join(shell.enter("\\schema urn:p"))
    shell.press("ASK { ?s <urn:p\t" + "> 1 };\r")
    shell.shows(PROMPT)
    for control in ("\x1b]", "\x9b", "\u202e"):
        assert control.encode() not in shell.received


def test_a_transaction_shows_in_the_prompt(shell, server):
    shell.enter("BEGIN;", "hopgraph*>")
    assert shell.enter("DELETE DATA { :bob :age 41 };", "hopgraph*>") == ["done"]
    assert shell.enter("ASK { :bob :age 41 };", "hopgraph*>") == ["false"]
    assert server.client.ask("ASK { ?s ?p 41 }")
    assert shell.enter("COMMIT;") == ["committed"]
    assert not server.client.ask("ASK { ?s ?p 41 }")

    shell.enter("BEGIN;", "hopgraph*>")
    shell.enter("DELETE WHERE { ?s ?p ?o };", "hopgraph*>")
    shell.press("exit\r")
    assert shell.exit_status() == 0
    assert shell.lines()[-1] == "rolled back"
    assert server.client.count("?s ?p ?o") == 44


def test_it_outlives_its_server_but_a_transaction_does_not(launch, open_terminal):
    own = launch(SingleProcess)
    shell = open_terminal("--server", own.grpc)
    shell.shows(PROMPT)
    shell.enter("BEGIN;", "hopgraph*>")
    shell.enter("INSERT DATA { <urn:s> <urn:p> 1 };", "hopgraph*>")
    own.kill()
    own.start()
    for _ in range(2):
        assert "error" in shell.enter("INSERT DATA { <urn:s> <urn:p> 2 };", "hopgraph!>")[0]
    assert "aborted" in shell.enter("COMMIT;")[0]
    assert shell.enter("ASK { ?s ?p ?o };")[0] == "false"


def test_dql_is_indented(shell):
    lines = shell.enter("{ q(func: eq(<http://example.org/age>, 41)) { n: count(uid) } };")
    assert lines == ["{", '  "q": [', '    {"n": 1}', "  ]", "}"]


def test_it_asks_for_a_password(secure, open_terminal):
    site = secure(SingleProcess)
    place = ["--server", site.deployment.grpc, "--tls-ca", site.public.ca, "--user", "groot"]
    shells = {typed: open_terminal(*place) for typed in (ROOT_PASSWORD, "a wrong guess")}
    for typed, shell in shells.items():
        shell.shows("password:")
        shell.press(typed + "\r")
    assert shells["a wrong guess"].exit_status() == 1
    shells[ROOT_PASSWORD].shows(PROMPT)
    assert ROOT_PASSWORD.encode() not in shells[ROOT_PASSWORD].received
