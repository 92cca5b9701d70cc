"""What reading from S3 costs, in requests and bytes."""

import os
import re
import sqlite3
import threading
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cloud.proxy import Fault
from cloud.remote_tables import LOOKUP, ROWS, SCAN, data_requests, make_keyed, size_of
from cloud.s3_server import configure
from support import connect, fixture_table, open_table


@pytest.fixture(scope="module")
def tables(s3, tmp_path_factory):
    """For a format, a key table of several runs: its folder, its URL, and what LOOKUP and SCAN give from disk."""
    made = {}

    def table(file_format="parquet"):
        if file_format not in made:
            folder = tmp_path_factory.mktemp(file_format) / "t"
            answers = make_keyed(folder, file_format)
            made[file_format] = folder, s3.upload(folder), answers
        return made[file_format]

    return table


def ask(db, sql):
    return db.execute(sql).fetchall()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def threads_of_ours():
    """The proxy's threads are Python's."""
    return len(os.listdir("/proc/self/task")) - threading.active_count()


@pytest.mark.parametrize(("file_format", "times"), [("parquet", 1), ("orc", 1), ("avro", 2), ("mosaic", 2)])
def test_a_repeated_lookup_takes_one_request(proxied_db, proxy, tables, file_format, times):
    """With no index to narrow it, a lookup is a scan, and is kept only the second time."""
    _, url, answers = tables(file_format)
    open_table(proxied_db, url)
    for _ in range(times):
        assert ask(proxied_db, LOOKUP) == answers[LOOKUP]
    for _ in range(2):
        proxy.log.clear()
        assert ask(proxied_db, LOOKUP) == answers[LOOKUP]
        assert [request.query.get("list-type") for request in proxy.log] == ["2"]


def test_a_first_lookup_fetches_a_small_part(proxied_db, proxy, tables):
    folder, url, answers = tables()
    open_table(proxied_db, url)
    assert ask(proxied_db, LOOKUP) == answers[LOOKUP]
    assert all("range" in request.headers for request in data_requests(proxy))
    assert sum(request.reply_bytes for request in proxy.log) < size_of(folder) / 4
    assert len(proxy.log) - len(data_requests(proxy)) == 2 + 2 + 2 + 4  # Listings, JSON files, lists, manifests.


@pytest.mark.parametrize(("kind", "together"), [("/manifest-list-", 2), ("/manifest/manifest-", 4), ("/data-", 4)])
def test_files_of_one_kind_are_fetched_side_by_side(proxied_db, proxy, tables, kind, together):
    """The proxy answers none of them until it has been asked for all."""
    _, url, answers = tables()
    paths, waited_in_vain = set(), []
    everyone = threading.Event()

    def gather(request):
        if kind in request.path and ("list" in kind or "/manifest-list-" not in request.path):
            paths.add(request.path)
            if len(paths) == together:
                everyone.set()
            if not everyone.wait(20):
                waited_in_vain.append(request.path)
                everyone.set()

    proxy.rule = gather
    open_table(proxied_db, url)
    assert ask(proxied_db, LOOKUP) == answers[LOOKUP]
    assert everyone.is_set()
    assert not waited_in_vain


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro", "mosaic"])
def test_a_scan_fetches_each_byte_about_once_in_large_ranges(proxied_db, proxy, tables, file_format):
    folder, url, answers = tables(file_format)
    open_table(proxied_db, url)
    assert ask(proxied_db, SCAN) == answers[SCAN]
    fetched = sum(request.reply_bytes for request in data_requests(proxy))
    assert fetched < size_of(folder) * 1.3
    assert fetched / len(data_requests(proxy)) > 64_000


def test_only_the_wanted_columns_are_fetched(proxied_db, proxy, tables):
    folder, url, _ = tables()
    open_table(proxied_db, url)
    assert ask(proxied_db, "SELECT count(a) FROM t") == [(ROWS,)]
    assert sum(request.reply_bytes for request in proxy.log) < size_of(folder) / 2


def test_a_limit_fetches_little(proxied_db, proxy, tables):
    folder, url, _ = tables()
    open_table(proxied_db, url)
    assert len(ask(proxied_db, "SELECT * FROM t LIMIT 3")) == 3
    assert sum(request.reply_bytes for request in proxy.log) < size_of(folder) / 2


@pytest.mark.parametrize("setting", ["threads", "requests"])
def test_with_no_threads_requests_come_one_by_one_and_rows_are_the_same(proxied_db, proxy, tables, setting):
    _, url, answers = tables()
    configure(proxied_db, {setting: 0} if setting == "threads" else {"requests": 0, "threads": 1})
    open_table(proxied_db, url)
    assert ask(proxied_db, LOOKUP) == answers[LOOKUP]
    assert len({request.connection for request in proxy.log}) == 1
    assert ask(proxied_db, SCAN) == answers[SCAN]


def test_a_small_memory_gives_the_same_rows(proxied_db, tables):
    _, url, answers = tables()
    configure(proxied_db, {"memory": "256kb", "cache": 0})
    open_table(proxied_db, url)
    assert ask(proxied_db, SCAN) == answers[SCAN]


def test_closing_a_cursor_abandons_its_requests_and_ends_its_threads(proxied_db, proxy, s3, tmp_path):
    proxied_db.execute(f"CREATE VIRTUAL TABLE here USING paimon('{tmp_path / 't'}', x INT)")
    proxied_db.execute("INSERT INTO here VALUES (1), (2), (3), (4)")
    (first,) = (tmp_path / "t").rglob("data-*")
    proxied_db.execute("INSERT INTO here VALUES (5)")
    stalled = []

    def stall_the_next_file(request):
        if "/data-" in request.path and first.name not in request.path:
            stalled.append(request)
            return Fault.STALL
        return None

    proxy.rule = stall_the_next_file
    before = threads_of_ours()
    configure(proxied_db, {"http.timeout": "10min"})
    open_table(proxied_db, s3.upload(tmp_path / "t"))
    cursor = proxied_db.execute("SELECT * FROM t")
    assert cursor.fetchone() == (1,)
    wait_until(lambda: stalled)
    cursor.close()
    wait_until(lambda: stalled[0].ended and threads_of_ours() <= before)
    assert len(stalled) == 1


@pytest.mark.parametrize("kind", ["/manifest-", "/data-"])
def test_an_interrupt_ends_the_wait_for_a_stalled_server(proxied_db, proxy, tables, kind):
    _, url, answers = tables()
    configure(proxied_db, {"http.timeout": "10min"})
    open_table(proxied_db, url)

    def stall(request):
        if kind in request.path:
            proxied_db.interrupt()
            return Fault.STALL
        return None

    proxy.rule = stall
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        ask(proxied_db, SCAN)
    wait_until(lambda: all(request.ended for request in proxy.log))
    proxy.rule = lambda request: None
    assert ask(proxied_db, LOOKUP) == answers[LOOKUP]


def make_small(folder, value):
    db = connect()
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{folder}', {value} TEXT)")
    db.execute("INSERT INTO t VALUES (?)", (value,))
    db.close()
    return folder


def test_a_table_made_again_at_its_place_is_not_served_from_a_cache(s3_db, s3, tmp_path):
    configure(s3_db, {"disk-cache.path": str(tmp_path / "cache")})
    url = s3.new_url()
    for value in ("one", "two"):  # So that schema-0 and snapshot-1 keep their sizes too.
        for name in s3.objects(url):
            s3.delete(f"{url}/{name}")
        open_table(s3_db, s3.upload(make_small(tmp_path / value, value), url))
        assert ask(s3_db, f"SELECT {value} FROM t") == [(value,)]


def test_a_bare_file_that_is_replaced_is_not_served_from_a_cache(s3_db, s3, tmp_path):
    configure(s3_db, {"disk-cache.path": str(tmp_path / "cache")})
    url = s3.new_url() + "/f.parquet"
    for value in (1, 2):
        pq.write_table(pa.table({"x": [value]}), tmp_path / "f", compression="none")
        s3.put(url, (tmp_path / "f").read_bytes())
        open_table(s3_db, url)
        assert ask(s3_db, "SELECT x FROM t WHERE x > 0") == [(value,)]


def test_a_file_with_no_page_index_is_fetched_once(proxied_db, proxy, s3, tmp_path):
    values = pa.array(range(500_000), pa.int64())
    pq.write_table(
        pa.table({"x": values}), tmp_path / "f", compression="none", use_dictionary=False, data_page_size=9000
    )
    s3.put(url := s3.new_url() + "/f.parquet", (tmp_path / "f").read_bytes())
    open_table(proxied_db, url)
    proxy.log.clear()
    assert ask(proxied_db, "SELECT sum(x) FROM t") == [(sum(range(500_000)),)]
    assert len(proxy.log) < 15
    assert sum(request.reply_bytes for request in proxy.log) < (tmp_path / "f").stat().st_size * 1.1


def test_a_new_snapshot_and_a_new_schema_are_seen_at_once(s3_db, s3, tmp_path):
    folder = make_small(tmp_path / "t", "one")
    open_table(s3_db, url := s3.upload(folder))
    assert ask(s3_db, "SELECT * FROM t") == [("one",)]
    db = connect()
    open_table(db, folder)
    db.execute("INSERT INTO t VALUES ('more')")
    db.close()
    s3.upload(folder, url)
    assert ask(s3_db, "SELECT * FROM t") == [("one",), ("more",)]
    schema = s3.get(f"{url}/schema/schema-0").decode()
    s3.put(f"{url}/schema/schema-1", schema.replace('"id" : 0', '"id" : 1', 1).replace('"one"', '"renamed"').encode())
    open_table(s3_db, url)
    assert ask(s3_db, "SELECT renamed FROM t") == [("one",), ("more",)]


def test_a_listing_that_is_cut_short_is_not_trusted_or_asked_for_again(proxied_db, proxy, s3):
    expected = ask(proxied_db, f"SELECT * FROM {open_table(proxied_db, fixture_table('history'))}")
    surveys = []

    def cut_short(request):
        if request.query.get("prefix", "").endswith("/s"):
            surveys.append(request)
            reply = proxy.forward(request)
            reply.body, dropped = re.subn(rb"<Contents><Key>[^<]*/snapshot-[2-9].*?</Contents>", b"", reply.body)
            more = b"<IsTruncated>true</IsTruncated><NextContinuationToken>x</NextContinuationToken>"
            reply.body = reply.body.replace(b"<IsTruncated>false</IsTruncated>", more)
            assert dropped
            return reply
        return None

    proxy.rule = cut_short
    open_table(proxied_db, s3.upload(fixture_table("history")))
    assert ask(proxied_db, "SELECT * FROM t") == expected
    assert len(surveys) == 1
