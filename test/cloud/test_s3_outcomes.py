"""What a reply from the store proves, and what it does not."""

import itertools
import json
import sqlite3
from dataclasses import replace

import pytest

import sqlite_paimon
from cloud.proxy import Fault, Reply
from cloud.s3_server import configure
from cloud.test_s3_faults import elsewhere, publishes
from support import connect, open_table
from support.writing import create, one, rows


@pytest.fixture
def url(proxied_db, s3):
    made = create(proxied_db, s3.new_url(), "x INT")
    proxied_db.execute("INSERT INTO t VALUES (1)")
    return made


@pytest.mark.parametrize("resender", ["libcurl", "a proxy"])
def test_a_refusal_may_be_of_the_second_copy_of_a_commit(db, s3, proxy, url, resender):
    copies = itertools.count()

    def rule(request):
        if not publishes(request):
            return None
        if resender == "a proxy":
            proxy.forward(request)
        elif next(copies) == 0:
            return Fault.LOSE_REPLY
        return Reply(403, b"<Error><Code>ExpiredToken</Code></Error>")

    proxy.rule = rule
    db.execute("INSERT INTO t VALUES (2)")
    assert rows(elsewhere(s3, url)) == [(1,), (2,)]


def test_a_commit_that_is_on_its_way_outlasts_a_refusal_of_its_copy(db, s3, proxy, url):
    held = []

    def rule(request):
        if not publishes(request):
            return None
        held.append(replace(request))
        return Fault.DROP if len(held) == 1 else Reply(403)

    proxy.rule = rule
    with pytest.raises(sqlite3.Error, match="snapshot 2 may or may not"):
        db.execute("INSERT INTO t VALUES (2)")
    proxy.forward(held[0])
    assert rows(elsewhere(s3, url)) == [(1,), (2,)]


def test_a_refused_commit_leaves_no_files(db, s3, proxy, url):
    before = s3.objects(url)
    proxy.rule = lambda request: Reply(403) if publishes(request) else None
    with pytest.raises(sqlite3.Error, match="HTTP 403"):
        db.execute("INSERT INTO t VALUES (2)")
    assert s3.objects(url) == before


def overtaking(proxy, s3, url, keep, lands):
    """While a snapshot is on its way, or else its reply, others commit three times and expire."""
    copies = itertools.count()

    def rule(request):
        if not publishes(request) or next(copies) > 0:
            return None
        reply = proxy.forward(request) if lands else None
        elsewhere(s3, url).executescript(f"{'INSERT INTO t VALUES (9);' * 3} SELECT paimon_expire('t', {keep})")
        return reply

    proxy.rule = rule


@pytest.mark.parametrize(("before", "keep"), [(1, 1), (1, 2), (0, 1)])
def test_a_commit_that_takes_the_id_of_an_expired_snapshot_is_no_success(proxied_db, s3, proxy, before, keep):
    url = create(proxied_db, s3.new_url(), "x INT")
    proxied_db.executescript("INSERT INTO t VALUES (1);" * before)
    overtaking(proxy, s3, url, keep, lands=False)
    with pytest.raises(sqlite3.Error, match=f"snapshot {before + 1} may or may not"):
        proxied_db.execute("INSERT INTO t VALUES (2)")
    assert f"snapshot-{before + 1}" not in s3.objects(f"{url}/snapshot")
    assert s3.get(f"{url}/snapshot/LATEST") == b"%d" % (before + 3)
    proxied_db.execute("INSERT INTO t VALUES (3)")
    proxied_db.execute("SELECT paimon_expire('t', 1)")
    assert rows(proxied_db) == [(1,)] * before + [(3,), (9,), (9,), (9,)]
    assert one(proxied_db, "SELECT paimon_check('t')") == "[]"


@pytest.mark.parametrize(("keep", "merge_at"), [(1, 30), (4, 2)])
def test_a_commit_that_others_have_built_on_is_a_success(proxied_db, s3, proxy, keep, merge_at):
    options = f"'manifest.merge-min-count'={merge_at}, 'compaction.min.file-num'=50"
    url = create(proxied_db, s3.new_url(), f"x INT, {options}")
    proxied_db.execute("INSERT INTO t VALUES (1)")
    overtaking(proxy, s3, url, keep, lands=True)
    proxied_db.execute("INSERT INTO t VALUES (2)")
    assert rows(proxied_db) == [(1,), (2,), (9,), (9,), (9,)]


def test_the_404_of_a_gateway_makes_no_orphans(proxied_db, s3, proxy):
    url = create(proxied_db, s3.new_url(), "x INT PRIMARY KEY, bucket=1, 'changelog-producer'='input'")
    proxied_db.execute("INSERT INTO t VALUES (1)")
    before = s3.objects(url)
    changes = json.loads(s3.get(f"{url}/snapshot/snapshot-1"))["changelogManifestList"]
    lost = Reply(404, b"404 page not found")
    proxy.rule = lambda request: lost if request.method == "GET" and request.path.endswith(changes) else None
    db = configure(connect(), s3.settings(proxy.endpoint))
    open_table(db, url)
    with pytest.raises(sqlite3.Error, match="HTTP 404"):
        db.execute("SELECT paimon_remove_orphans('t', '0 s')")
    assert s3.objects(url) == before


def mark_folders(s3, url, *folders):
    """As Hadoop's mkdirs does."""
    for folder in folders:
        s3.put(f"{url}/{folder}/", b"")


def test_dropping_removes_the_markers_of_folders(s3):
    url = s3.new_url()
    warehouse = sqlite_paimon.Catalog(url, s3.settings())
    mark_folders(s3, url, "empty.db", "shop.db")
    warehouse.create_table("shop.t", "id INT")
    mark_folders(s3, url, "shop.db/t", "shop.db/t/bucket-0")
    warehouse.drop_database("empty")
    assert warehouse.databases() == ["shop"]
    warehouse.drop_table("shop.t")
    warehouse.create_table("shop.t", "id INT")
    warehouse.drop_database("shop", cascade=True)
    assert s3.objects(url) == {}


def test_deleting_a_branch_removes_the_markers_of_folders(db, s3, url):
    db.execute("SELECT paimon_create_branch('t', 'b')")
    mark_folders(s3, url, "branch/branch-b", "branch/branch-b/snapshot")
    db.execute("SELECT paimon_delete_branch('t', 'b')")
    assert s3.objects(f"{url}/branch") == {}
