"""Paimon's REST server behind a proxy that loses, spoils and rewrites what passes."""

import itertools
import json
import sqlite3
from dataclasses import replace

import pytest

import sqlite_paimon
import support
from cloud.proxy import Fault, Reply
from cloud.rest_support import SETTINGS, TOKEN, answer, attach, java_rows, one, rows
from cloud.s3_server import configure

pytest_plugins = ["cloud.rest_fixtures"]


def is_commit(request):
    return request.path.endswith("/commit")


def at_first_commit(action):
    """A rule that leaves all but the first commit alone."""
    commits = itertools.count()
    return lambda request: action(request) if is_commit(request) and next(commits) == 0 else None


def rewriting(front, ending, change):
    """A rule that lets `change` edit the JSON of the replies to one path."""

    def rule(request):
        if not request.path.endswith(ending):
            return None
        content = json.loads(front.forward(request).body)
        change(content)
        return answer(content)

    return rule


@pytest.fixture
def log(db, catalog, front):
    """A table with no key, in which a doubled commit would show."""
    table = catalog.table("shop.log").create("n INT", options={"write-only": True})
    attach(db, front.endpoint)
    return table


def test_no_fault_doubles_or_loses_a_commit(db, catalog, front, log):
    def repeat(request):
        front.forward(request)

    def overtake(request):
        front.forward(request)
        log.write([[-1]])
        return Fault.DROP

    def race(_):
        log.write([[-2]])
        return Fault.DROP

    def garble(request):
        front.forward(request)
        return Reply(200, b"<html>")

    def fail_in_server(_):
        catalog.call("fail_after_next_commit")

    faults = [Fault.DROP, Fault.UNAVAILABLE, Fault.LOSE_REPLY, Fault.TRUNCATE, Fault.FAIL_AFTER]
    actions = [*(lambda _, fault=fault: fault for fault in faults), repeat, overtake, race, garble, fail_in_server]
    for n, action in enumerate(actions):
        front.rule = at_first_commit(action)
        db.execute("INSERT INTO log VALUES (?)", (n,))
    assert java_rows(log) == [[n] for n in range(-2, len(actions))]
    assert one(db, "SELECT paimon_check('log')") == "[]"


def test_a_commit_that_arrives_after_we_have_looked(db, front, log):
    held = []

    def rule(request):
        if is_commit(request) and not held:
            held.append(replace(request))
            return Fault.DROP
        if is_commit(request):
            assert json.loads(front.forward(held[0]).body) == {"success": True}
        return None

    front.rule = rule
    db.execute("INSERT INTO log VALUES (1)")
    assert (java_rows(log), log.snapshot_ids()) == ([[1]], [1])


def test_an_outcome_that_stays_unknown_keeps_the_files(db, front, log):
    held = []

    def rule(request):
        if is_commit(request):
            held.append(replace(request))
        return Fault.DROP if held else None

    configure(db, {"http.retries": 1})
    front.rule = rule
    with pytest.raises(sqlite3.Error, match="snapshot 1 may or may not have been published"):
        db.execute("INSERT INTO log VALUES (1)")
    assert java_rows(log) == []
    front.forward(held[0])
    assert java_rows(log) == [[1]]


def test_a_refused_commit_leaves_no_files(db, catalog, front, log):
    front.rule = at_first_commit(lambda _: answer({"message": "you may only read"}, 403))
    with pytest.raises(sqlite3.Error, match="403: you may only read"):
        db.execute("INSERT INTO log VALUES (1)")
    assert [path.name for path in (catalog.folder / "shop.db/log").rglob("*") if path.is_file()] == ["schema-0"]


def test_reads_outlast_faults_and_changes_are_not_repeated(db, front, orders):
    faults = itertools.cycle([Fault.DROP, None, Fault.UNAVAILABLE, None, Fault.TRUNCATE, None])
    front.rule = lambda _: next(faults)
    attach(db, front.endpoint)
    assert rows(db, "SELECT * FROM orders ORDER BY id") == [[1, "a"], [2, "b"]]
    front.rule = lambda request: Fault.LOSE_REPLY if request.method == "POST" else None
    with pytest.raises(sqlite3.Error, match="may have been made all the same"):
        db.execute("SELECT paimon_alter('orders', 'ADD COLUMN extra INT')")
    assert [request.method for request in front.log].count("POST") == 1


def test_a_repeated_query_takes_two_requests(db, front, orders):
    attach(db, front.endpoint)
    for _ in range(2):
        front.log.clear()
        assert one(db, "SELECT note FROM orders WHERE id = 2") == "b"
    assert [request.path.rpartition("/")[2] for request in front.log] == ["orders", "snapshot"]


def test_pages_that_never_end(db, front):
    fresh = itertools.count()
    for page in (
        lambda: {"databases": ["shop"], "nextPageToken": "again"},
        lambda: {"databases": ["shop"], "nextPageToken": str(next(fresh) % 3)},
        lambda: {"databases": [], "nextPageToken": str(next(fresh))},
    ):
        front.rule = lambda request, page=page: answer(page()) if request.path.endswith("/databases") else None
        with pytest.raises(sqlite3.Error, match="the pages do not end"):
            attach(db, front.endpoint)


def test_replies_that_make_no_sense(db, front, orders):
    front.rule = rewriting(front, "/tables", lambda page: page["tables"].extend(["..", "a/b", "", "orders"]))
    assert attach(db, front.endpoint) == 1
    assert one(db, "SELECT count(*) FROM orders") == 2
    for ending, change, words in [
        ("/orders", lambda table: table.clear(), "no absolute path"),
        ("/orders", lambda table: table.update(path="relative"), "no absolute path"),
        ("/orders", lambda table: table.update(path=front.endpoint), "'http' is not supported"),
        ("/orders", lambda table: table.update(schemaId="x"), "schemaId"),
        ("/orders", lambda table: table.update(schema=[]), "fields"),
        ("/orders", lambda table: table["schema"].update(primaryKeys=[]), "not those of"),
        ("/orders", lambda table: table["schema"]["fields"][1].update(id=7), "not those of"),
        ("/orders", lambda table: table["schema"]["options"].update(type="lance-table"), "type=lance-table"),
        ("/orders", lambda table: table["schema"]["options"].update({"query-auth.enabled": True}), "row filters"),
        ("/snapshot", lambda reply: reply.clear(), "has no snapshot"),
        ("/snapshot", lambda reply: reply["snapshot"]["snapshot"].update(id=2**63 - 1), "out of range"),
    ]:
        front.rule = rewriting(front, ending, change)
        with pytest.raises(sqlite3.Error, match=words):
            db.execute("SELECT * FROM orders")
    for reply in (Reply(200), Reply(200, b"[" * 10**5), Reply(200, b"[]"), Reply(404)):
        front.rule = lambda request, reply=reply: reply if request.path.endswith("/snapshot") else None
        with pytest.raises(sqlite3.Error, match="the latest snapshot of"):
            db.execute("SELECT * FROM orders")


def test_a_server_that_leaves_the_latest_snapshot_to_the_files(db, front, orders):
    front.rule = lambda request: Reply(501) if request.path.endswith("/snapshot") else None
    attach(db, front.endpoint)
    db.execute("INSERT INTO orders SELECT id + 2, note FROM orders")
    assert len(java_rows(orders)) == 4


def test_the_server_cannot_send_the_token_elsewhere(db, front, orders, bystander):
    overrides = {"uri": bystander.endpoint, "token": "theirs", "header.Host": "x", "header.X-Tenant": "7"}
    overrides |= {"header.Authorization": "theirs", "header.X-Two": "a\r\nX-Three: b"}
    front.rule = rewriting(front, "/config", lambda config: config.update(overrides=overrides))
    attach(db, front.endpoint)
    assert one(db, "SELECT count(*) FROM orders") == 2
    headers = front.log[-1].headers
    assert (headers["x-tenant"], headers["host"]) == ("7", f"127.0.0.1:{front.port}")
    assert "x-two" not in headers and "x-three" not in headers
    front.rule = lambda request: Reply(307, headers={"location": bystander.endpoint + request.target})
    with pytest.raises(sqlite3.Error, match="redirects are not followed"):
        db.execute("SELECT * FROM orders")
    assert bystander.log == []


def test_a_database_file_cannot_send_the_token_elsewhere(catalog, front, orders, tmp_path):
    stranger = support.connect(tmp_path / "gift.db")
    attach(stranger, front.endpoint)
    support.open_table(stranger, f"{front.endpoint}/shop.db/orders")
    stranger.close()
    front.log.clear()

    db = configure(support.connect(tmp_path / "gift.db"), SETTINGS | {"trust_schema": 1})
    with pytest.raises(sqlite3.Error, match="is not configured"):
        db.execute("SELECT * FROM t")
    attach(db, catalog.url)
    for statement in (
        "SELECT * FROM t",
        f"SELECT paimon_attach('{front.endpoint}')",
        f"CREATE VIRTUAL TABLE u USING paimon('{catalog.url}/else/shop.db/orders')",
    ):
        with pytest.raises(sqlite3.Error, match="is not (the )?configured"):
            db.execute(statement)
    with pytest.raises(sqlite3.Error, match="option"):
        support.open_table(db, f"{catalog.url}/shop.db/orders", "u", {"uri": front.endpoint})
    assert front.log == []
    db.close()


def test_the_token_is_in_no_file_and_no_message(catalog, front, tmp_path):
    db = support.connect(tmp_path / "local.db")
    attach(db, front.endpoint)
    location = f"{front.endpoint}/shop.db/t"
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{location}', id INT)")
    db.executescript("INSERT INTO t VALUES (1); SELECT paimon_sync('t', 'copy'); SELECT paimon_refresh()")
    said = [*rows(db, "SELECT * FROM shop.sqlite_schema"), *rows(db, "SELECT paimon_config('token'), paimon_stats()")]
    front.rule = lambda request: answer({"message": "no " + request.headers["authorization"]}, 403)
    for statement in (
        "SELECT * FROM t",
        "SELECT paimon_refresh()",
        f"CREATE VIRTUAL TABLE u USING paimon('{location}', token='{TOKEN}')",
        f"CREATE VIRTUAL TABLE u USING paimon('http://me:{TOKEN}@127.0.0.1:{front.port}/shop.db/u', id INT)",
        f"SELECT paimon_attach('http://me:{TOKEN}@127.0.0.1:{front.port}')",
        f"SELECT paimon_attach('{front.endpoint}?token={TOKEN}')",
    ):
        with pytest.raises(sqlite3.Error) as refusal:
            db.execute(statement)
        said.append(str(refusal.value))
    db.close()
    assert "403: no Bearer" in str(said) and TOKEN not in str(said)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"local.db", "schema-0", "snapshot-1"} < {path.name for path in files}
    assert [path for path in files if TOKEN.encode() in path.read_bytes()] == []


def test_the_404_of_a_gateway_says_nothing_of_a_table(front, orders):
    ours = sqlite_paimon.Catalog(front.endpoint, SETTINGS)
    front.rule = lambda _: Reply(404, b"404 page not found")
    with pytest.raises(sqlite_paimon.StorageError, match="answered 404"):
        ours.drop_table("shop.orders", missing_ok=True)
