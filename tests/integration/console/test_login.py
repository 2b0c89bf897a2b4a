"""The console of a server that has users."""

import pytest
from playwright.sync_api import expect

from tests.integration.harness import SingleProcess

EVERYTHING = "SELECT ?o { ?s ?p ?o } ORDER BY ?o"


@pytest.fixture
def office(secure):
    office = secure(SingleProcess)
    office.root.http.add('<urn:a> <urn:name> "Ann" ; <urn:salary> "secret" .')
    return office


@pytest.fixture
def console(office, visit):
    return visit(f"https://{office.deployment.http}", ignore_https_errors=True)


def log_in(console, name, password):
    if name:
        console.page.get_by_label("User").fill(name)
    console.page.get_by_label("Password").fill(password)
    console.page.get_by_label("Password").press("Enter")


def enter_as(console, user):
    log_in(console, user.name, user.password)
    expect(console.page.get_by_role("banner")).to_contain_text(user.name)


def test_each_user_sees_what_their_rights_allow(office, console):
    reader = office.add_user("reader", "read urn:name")
    log_in(console, "reader", "a wrong guess")
    expect(console.alert).to_contain_text("password")
    enter_as(console, reader)
    console.run(EVERYTHING)
    console.expect_rows(["Ann"])
    console.follow("Cluster")
    expect(console.alert).to_contain_text("guardian")

    console.press("Log out")
    enter_as(console, office.add_namespace())
    assert EVERYTHING not in console.page.content() + console.text()
    console.run(EVERYTHING)
    console.expect_text("0 rows")


def test_tokens_are_renewed_unseen_until_the_password_changes(office, console):
    reader = office.add_user("reader", "read *")
    enter_as(console, reader)
    console.page.evaluate(
        """sessionStorage.session = JSON.stringify(
             {...JSON.parse(sessionStorage.session), accessJWT: "expired"})"""
    )
    console.run(EVERYTHING)
    console.expect_rows(["Ann"], ["secret"])

    new_password = office.file_of("another secret")
    office.root.access("set-password", "reader", "--new-password-file", new_password)
    console.run(f"{EVERYTHING} LIMIT 1")
    console.expect_text("Log in again")
    log_in(console, None, "another secret")
    console.expect_rows(["Ann"])


def test_a_script_is_not_offered_the_browsers_own_dialog(office):
    def challenges(headers):
        reply = office.user("").http.request("GET", "/sparql", None, headers)
        return [challenge.split()[0] for challenge in reply.headers.get_all("WWW-Authenticate")]

    assert challenges({}) == ["Basic", "Bearer"]
    assert challenges({"X-Requested-With": "console"}) == ["Bearer"]
