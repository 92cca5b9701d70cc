"""Behind a proxy that drops, stalls, truncates and refuses, results are right or the error is clear."""

import itertools
import os
import random
import re
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cloud.proxy import Fault, Reply
from cloud.s3_server import configure
from support import connect, open_table
from support.writing import commits, create, one, rows

PASSING = [fault for fault in Fault if fault is not Fault.STALL]
FOREVER = "1 h"


def first(count, wanted, verdict):
    """A rule for the first `count` requests that are `wanted`."""
    seen = itertools.count()
    return lambda request: verdict if wanted(request) and next(seen) < count else None


def publishes(request):
    return request.method == "PUT" and "/snapshot/snapshot-" in request.path


def reads_data(request):
    return request.method == "GET" and "/bucket-" in request.path


def elsewhere(s3, url):
    """Another connection, with no proxy in its way."""
    db = configure(connect(), s3.settings())
    open_table(db, url)
    return db


def insert_large(db):
    configure(db, {"s3.multipart.size": "5 mb"})
    blobs = [(random.Random(n).randbytes(1 << 20),) for n in range(11)]
    db.execute("BEGIN")
    db.executemany("INSERT INTO t VALUES (?)", blobs)
    db.execute("COMMIT")
    return sorted(blobs)


@pytest.fixture
def url(proxied_db, s3):
    made = create(proxied_db, s3.new_url(), "x INT")
    proxied_db.execute("INSERT INTO t VALUES (1)")
    return made


@pytest.mark.parametrize("fault", Fault)
def test_a_commit_survives_a_fault_once(db, s3, proxy, url, tmp_path, fault):
    configure(db, {"http.timeout": "2 s"})
    proxy.rule = first(1, publishes, fault)
    proxy.log.clear()
    db.execute("INSERT INTO t VALUES (2)")
    assert sum(map(publishes, proxy.log)) >= 2
    assert rows(db) == [(1,), (2,)]
    assert len(commits(s3.download(url, tmp_path))) == 2


def test_a_commit_whose_every_reply_is_lost_is_found_by_looking(db, s3, proxy, url):
    configure(db, {"http.retries": 1})
    proxy.rule = lambda request: Fault.LOSE_REPLY if publishes(request) else None
    db.execute("INSERT INTO t VALUES (2)")
    assert rows(elsewhere(s3, url)) == [(1,), (2,)]


def test_without_marks_the_content_tells_whose_commit_it_is(db, s3, proxy, url):
    lose = first(1, publishes, Fault.LOSE_REPLY)

    def rule(request):
        if request.method != "HEAD":
            return lose(request)
        reply = proxy.forward(request)
        reply.headers.pop("x-amz-meta-paimon-writer", None)
        return reply

    proxy.rule = rule
    db.execute("INSERT INTO t VALUES (2)")
    assert rows(db) == [(1,), (2,)]


def test_a_retry_that_meets_another_commit_goes_after_it(db, s3, proxy, url):
    drop = first(1, publishes, Fault.DROP)

    def rule(request):
        if verdict := drop(request):
            elsewhere(s3, url).execute("INSERT INTO t VALUES (3)")
        return verdict

    proxy.rule = rule
    db.execute("INSERT INTO t VALUES (2)")
    assert rows(db) == [(1,), (2,), (3,)]


@pytest.mark.parametrize(("fault", "expected"), [(Fault.LOSE_REPLY, [(1,), (2,)]), (Fault.DROP, [(1,)])])
def test_an_unknown_outcome_is_reported_and_keeps_its_files(db, s3, proxy, url, fault, expected):
    configure(db, {"http.retries": 1})
    gone = threading.Event()

    def rule(request):
        if publishes(request):
            gone.set()
            return fault
        return Fault.DROP if gone.is_set() and request.method != "DELETE" else None

    proxy.rule = rule
    with pytest.raises(sqlite3.Error, match="snapshot 2 may or may not have been published"):
        db.execute("INSERT INTO t VALUES (2)")
    assert len(s3.objects(f"{url}/bucket-0")) == 2
    assert rows(elsewhere(s3, url)) == expected


@pytest.mark.parametrize("seed", range(2))
def test_random_faults_double_no_commit(proxied_db, s3, proxy, tmp_path, seed):
    chance = random.Random(seed)
    configure(proxied_db, {"http.retries": 20})
    proxy.rule = lambda request: chance.choice(PASSING) if chance.random() < 0.2 else None
    url = create(proxied_db, s3.new_url(), "x INT")
    for n in range(6):
        proxied_db.execute("INSERT INTO t VALUES (?)", [n])
        assert rows(proxied_db) == [(x,) for x in range(n + 1)]
    assert len(commits(s3.download(url, tmp_path))) == 6
    assert not list(tmp_path.rglob(".probe*"))


@pytest.mark.parametrize(
    ("verdict", "message"),
    [
        (Fault.UNAVAILABLE, "HTTP 503 SlowDown .* raise http.retries"),
        (Fault.TRUNCATE, "after 2 attempts.*bytes remaining"),
        (Fault.DROP, "after 2 attempts"),
        (Fault.STALL, r"timed out after 1000 ms \(http.timeout\)"),
        (Reply(206, b"short", {"content-range": "bytes 0-4/99999"}), "did not send the"),
        (Reply(206, b"x" * (1 << 20), {"content-range": "bytes 0-1048575/1048576"}), "longer than"),
        (Reply(416), "but the table records"),
    ],
)
def test_a_read_that_keeps_failing_names_the_file(db, proxy, url, verdict, message):
    configure(db, {"http.retries": 1, "http.timeout": "1 s" if verdict is Fault.STALL else FOREVER})
    proxy.rule = lambda request: verdict if reads_data(request) else None
    with pytest.raises(sqlite3.Error, match=rf"{url}/bucket-0/data-.*{message}"):
        rows(db)
    proxy.rule = lambda request: None
    assert rows(db) == [(1,)]


def test_an_object_that_changes_while_it_is_read(db, s3, proxy, url):
    schema = s3.get(f"{url}/schema/schema-0")
    s3.put(f"{url}/schema/schema-0", schema + b" " * 100_000)

    def rule(request):
        if request.path.endswith("schema-0"):
            reply = proxy.forward(request)
            reply.headers["etag"] = f'"{request.started}"'
            return reply
        return None

    proxy.rule = rule
    with pytest.raises(sqlite3.Error, match="schema-0.*changed while it was being read"):
        open_table(db, url, "again")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (b"<html>Welcome</html>", "no S3 listing"),
        (b"<ListBucketResult><IsTruncated>false</IsTruncated><Contents>", "no S3 listing"),
        (b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "ListObjectsV2"),
        (
            b"<ListBucketResult><IsTruncated>true</IsTruncated>"
            b"<NextContinuationToken>again</NextContinuationToken></ListBucketResult>",
            "does not end",
        ),
    ],
)
def test_a_listing_that_may_be_incomplete_is_an_error(db, proxy, url, page, message):
    proxy.rule = lambda request: Reply(200, page) if "list-type" in request.query else None
    with pytest.raises(sqlite3.Error, match=message):
        open_table(db, url, "again")


@pytest.mark.parametrize("fault", ["ignores", "does not implement"])
def test_a_store_without_conditional_puts_gets_no_commit(s3, proxy, url, fault):
    def rule(request):
        if "if-none-match" not in request.headers:
            return None
        if fault != "ignores":
            return Reply(501, b"<Error><Code>NotImplemented</Code></Error>")
        s3.put(f"s3:/{request.path}", request.body)
        return Reply(200)

    before = s3.objects(url)
    proxy.rule = rule
    db = configure(connect(), s3.settings(proxy.endpoint))
    open_table(db, url)
    with pytest.raises(sqlite3.Error, match=f"the store {fault} If-None-Match"):
        db.execute("INSERT INTO t VALUES (2)")
    assert s3.objects(url) == before
    assert rows(db) == [(1,)]


def test_a_multipart_upload_survives_a_fault_at_each_step(proxied_db, s3, proxy):
    url = create(proxied_db, s3.new_url(), "b BYTES")
    completes = lambda request: request.method == "POST" and "uploadId" in request.query  # noqa: E731
    rules = [
        first(1, lambda request: request.method == "POST" and "uploads" in request.query, Fault.FAIL_AFTER),
        first(1, lambda request: request.query.get("partNumber") == "2", Fault.DROP),
        first(1, completes, Reply(200, b"<Error><Code>InternalError</Code></Error>")),
        first(1, completes, Fault.LOSE_REPLY),
    ]
    proxy.rule = lambda request: next(filter(None, (rule(request) for rule in rules)), None)
    blobs = insert_large(proxied_db)
    assert {request.query.get("partNumber") for request in proxy.log} == {None, "1", "2", "3"}
    assert rows(elsewhere(s3, url)) == blobs
    assert s3.unfinished_uploads(url) == []


def test_a_failed_multipart_upload_is_aborted(proxied_db, s3, proxy):
    url = create(proxied_db, s3.new_url(), "b BYTES")
    open_uploads = []

    def rule(request):
        if request.query.get("partNumber") != "2":
            return None
        open_uploads.extend(s3.unfinished_uploads(url))
        return Reply(400, b"<Error><Code>QuotaExceeded</Code></Error>")

    proxy.rule = rule
    with pytest.raises(sqlite3.Error, match=r"cannot write .*QuotaExceeded"):
        insert_large(proxied_db)
    assert len(open_uploads) == 1
    assert s3.unfinished_uploads(url) == []
    assert list(s3.objects(url)) == ["schema/schema-0"]


@pytest.mark.parametrize(
    ("sql", "stalled"),
    [
        ("SELECT * FROM t", "GET .*/bucket-0/"),
        ("SELECT * FROM t", ""),
        ("CREATE VIRTUAL TABLE again USING paimon('{url}')", ""),
        ("INSERT INTO t VALUES (2)", "PUT .*/bucket-0/"),
        ("INSERT INTO t VALUES (2)", "PUT .*/manifest/"),
    ],
)
@pytest.mark.parametrize("blocked", [(), signal.valid_signals()], ids=["signals", "no signals"])
def test_an_interrupt_reaches_a_stalled_request(db, proxy, url, sql, stalled, blocked):
    configure(db, {"http.timeout": FOREVER})

    def rule(request):
        if re.match(stalled, f"{request.method} {request.path}"):
            db.interrupt()
            return Fault.STALL
        return None

    proxy.rule = rule
    with ThreadPoolExecutor(1, initializer=signal.pthread_sigmask, initargs=(signal.SIG_BLOCK, blocked)) as pool:
        running = pool.submit(lambda: db.execute(sql.format(url=url)).fetchall())
        try:
            with pytest.raises(sqlite3.Error, match="interrupted"):
                running.result(timeout=60)
        finally:
            proxy.rule = lambda request: None
            proxy.cut()
    assert rows(db) == [(1,)]


def test_closing_a_reader_does_not_wait_for_a_stalled_server(proxied_db, s3, proxy):
    create(proxied_db, s3.new_url(), "p INT, PARTITIONED BY (p)")
    proxied_db.execute("INSERT INTO t VALUES (0), (0), (0), (1), (2), (3)")
    configure(proxied_db, {"http.timeout": FOREVER, "threads": 2})
    proxy.rule = lambda request: Fault.STALL if reads_data(request) and "p=0" not in request.path else None
    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(one, proxied_db, "SELECT p FROM t LIMIT 1").result(timeout=60) == 0
        finally:
            proxy.rule = lambda request: None
            proxy.cut()


def test_a_child_of_fork_makes_connections_of_its_own(db, proxy, url):
    parents = {request.connection for request in proxy.log}
    assert len(parents) < len(proxy.log) / 2  # They are used again and again.
    proxy.log.clear()
    if (child := os.fork()) == 0:
        try:
            os._exit(rows(db) != [(1,)])
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert proxy.log and not parents & {request.connection for request in proxy.log}
    assert rows(db) == [(1,)]
