"""The disk cache."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from cloud.remote_tables import LOOKUP, SCAN, data_requests, make_keyed, size_of
from cloud.s3_server import configure
from support import ROOT, connect, open_table

MB = 1 << 20


@pytest.fixture(scope="module")
def table(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cached") / "t"
    answers = make_keyed(folder, "parquet")
    assert size_of(folder) > 5 * MB
    return s3.upload(folder), answers


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def fetched(s3, proxy, table, cache):
    """Checks a query in a new connection, and returns how many bytes of data files it fetched."""

    def run(sql, **settings):
        url, answers = table
        with closing(connect()) as db:
            configure(db, s3.settings(proxy.endpoint) | {"disk-cache.path": str(cache)} | settings)
            proxy.log.clear()
            open_table(db, url)
            assert db.execute(sql).fetchall() == answers[sql]
        return sum(request.reply_bytes for request in data_requests(proxy))

    return run


def entries(cache):
    return sorted(cache.glob("*.block"))


def space(cache):
    return sum(path.stat().st_size for path in entries(cache))


def test_another_connection_and_another_query_fetch_no_data_or_manifests(fetched, proxy):
    assert fetched(SCAN) > 5 * MB
    for sql in (SCAN, LOOKUP):
        assert fetched(sql) == 0
        assert not [request.path for request in proxy.log if "/manifest/" in request.path]


def test_other_credentials_share_nothing(fetched, s3):
    assert fetched(LOOKUP) > 0
    assert fetched(LOOKUP, **s3.temporary_keys()) > 0


def test_it_is_private(fetched, cache):
    before = os.umask(0)
    try:
        fetched(LOOKUP)
    finally:
        os.umask(before)
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.iterdir()} == {0o600}


def test_a_directory_that_others_can_write_to_is_refused(db, cache):
    cache.mkdir()
    cache.chmod(0o777)
    with pytest.raises(sqlite3.OperationalError, match="other users can write"):
        configure(db, {"disk-cache.path": str(cache)})
    assert db.execute("SELECT paimon_config('disk-cache.path')").fetchone()[0] in ("", None)


@pytest.mark.parametrize("damage", ["flipped", "cut", "emptied", "swapped"])
def test_damage_is_a_miss_and_is_mended(fetched, cache, damage):
    fetched(SCAN)
    contents = [path.read_bytes() for path in entries(cache)]
    for path, content, other in zip(entries(cache), contents, contents[1:] + contents[:1], strict=True):
        flipped = content[:100] + bytes([content[100] ^ 1]) + content[101:]
        path.write_bytes({"flipped": flipped, "cut": content[:-1], "emptied": b"", "swapped": other}[damage])
    (cache / "paimon-ledger").write_bytes(b"nonsense" * 2)
    assert fetched(SCAN) > 5 * MB
    assert fetched(SCAN) == 0


def test_a_lower_limit_evicts_what_was_used_least_recently_and_only_entries(fetched, cache, db):
    fetched(SCAN)
    (cache / "notes.txt").write_text("mine")
    for path in cache.iterdir():
        os.utime(path, (1, 1))
    fetched(LOOKUP)
    configure(db, {"disk-cache.path": str(cache), "disk-cache.size": "5mb"})
    assert 3 * MB < space(cache) <= 5 * MB
    assert fetched(LOOKUP) == 0
    assert (cache / "notes.txt").read_text() == "mine"


def test_a_directory_that_vanishes_costs_only_requests(s3_db, table, cache):
    url, answers = table
    configure(s3_db, {"disk-cache.path": str(cache)})
    cache.rmdir()
    open_table(s3_db, url)
    assert s3_db.execute(SCAN).fetchall() == answers[SCAN]


SCANNER = """
import sys
from cloud.s3_server import configure
from support import connect, open_table
for _ in range(2):
    db = configure(connect(), dict(pair.split("=", 1) for pair in sys.argv[3:]))
    open_table(db, sys.argv[1])
    print(db.execute(sys.argv[2]).fetchall())
    db.close()
"""


def test_processes_that_share_a_small_cache_read_right_and_keep_to_its_limit(s3, table, cache):
    url, answers = table
    settings = s3.settings() | {"disk-cache.size": "2mb", "disk-cache.path": cache}
    command = [sys.executable, "-c", SCANNER, url, SCAN, *(f"{key}={value}" for key, value in settings.items())]
    children = [subprocess.Popen(command, cwd=ROOT / "test", stdout=subprocess.PIPE, text=True) for _ in range(3)]
    outputs = [child.communicate()[0].splitlines() for child in children]
    assert outputs == [[str(answers[SCAN])] * 2] * 3
    assert MB < space(cache) <= 2 * MB
    assert [path.name for path in cache.iterdir() if path.suffix != ".block"] == ["paimon-ledger"]
