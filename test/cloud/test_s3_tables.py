"""What is peculiar to tables on S3: odd keys, paged listings, many writers, and files outside the store."""

import contextlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cloud.proxy import Reply
from cloud.s3_server import configure
from support import assert_table_matches, connect, open_table
from support.writing import allow_paths, commits, create, files, one, point_at, rows


def test_odd_keys(s3_db, s3, db, tmp_path):
    values = sorted(["a b", "a+b", "50%", "é漢", "a&b<c>", "x?y#z", "a/b", "..", "~!$'()*,;@", "tab\there"])
    url = create(s3_db, f"{s3.new_url()}/shop & co+é.db/t", "p STRING, PARTITIONED BY (p)")
    s3_db.execute("INSERT INTO t VALUES " + ", ".join(["(?)"] * len(values)), values)
    s3.put(f"{url}/p=a b/bucket-0/a+b %41&.parquet", b"x")
    assert "a+b %41&.parquet" in one(s3_db, "SELECT paimon_remove_orphans('t', '0 s')")
    assert rows(s3_db) == [(value,) for value in values]
    assert rows(db, open_table(db, s3.download(url, tmp_path), "on_disk")) == rows(s3_db)


def test_listings_are_paged(proxied_db, s3, proxy):
    url = create(proxied_db, s3.new_url(), "x INT")
    proxied_db.execute("INSERT INTO t VALUES (1)")
    proxied_db.execute("SELECT paimon_create_tag('t', 'z')")
    for n in range(5):
        s3.put(f"{url}/tag/other-{n}", b"")

    def small_pages(request):
        if "list-type" not in request.query:
            return None
        return Reply(*s3.request("GET", request.path, request.query | {"max-keys": "2"}))

    proxy.rule = small_pages
    open_table(proxied_db, f"{url}$tags")
    assert one(proxied_db, "SELECT group_concat(tag_name) FROM t") == "z"
    assert any("continuation-token" in request.query for request in proxy.log)


def test_what_is_not_there(s3_db, s3):
    with pytest.raises(sqlite3.Error, match="NoSuchBucket"):
        open_table(s3_db, "s3://no-such-bucket/t")
    with pytest.raises(sqlite3.Error, match=(url := s3.new_url())):
        open_table(s3_db, url)


def test_a_table_made_anew_is_not_served_from_the_cache(s3_db, s3):
    url = s3.new_url()
    for column, value in [("x", 1), ("y", 2)]:
        for name in s3.objects(url):
            s3.delete(f"{url}/{name}")
        create(s3_db, url, f"{column} INT")
        s3_db.execute("INSERT INTO t VALUES (?)", [value])
        assert s3_db.execute(f"SELECT {column} FROM t").fetchall() == [(value,)]
        s3_db.execute("DROP TABLE t")


def test_a_bare_file_that_is_replaced(s3_db, s3, tmp_path):
    url = f"{s3.new_url()}/a.parquet"
    for value in (1, 2):
        pq.write_table(pa.table({"x": [value]}), tmp_path / "a.parquet")
        s3.put(url, (tmp_path / "a.parquet").read_bytes())
        assert rows(s3_db, open_table(s3_db, url)) == [(value,)]


def test_eight_writers_lose_nothing(s3_db, s3, tmp_path):
    url = create(s3_db, s3.new_url(), "writer INT, n INT")

    def write(writer):
        db = configure(connect(), s3.settings())
        open_table(db, url)
        for n in range(2):
            db.execute("INSERT INTO t VALUES (?, ?)", (writer, n))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert sorted(rows(s3_db)) == [(writer, n) for writer in range(8) for n in range(2)]
    assert len(commits(s3.download(url, tmp_path))) == 16
    assert one(s3_db, "SELECT paimon_check('t')") == "[]"


def test_java_reads_what_we_wrote(s3_db, s3, java, tmp_path):
    configure(s3_db, {"s3.multipart.size": "5 mb"})
    url = create(s3_db, s3.new_url(), "id INT, p STRING, b BYTES, PRIMARY KEY (id, p), PARTITIONED BY (p), bucket=1")
    s3_db.execute("INSERT INTO t VALUES (1, 'a b', randomblob(6000000)), (2, 'é', x'01'), (3, 'é', x'02')")
    s3_db.execute("UPDATE t SET b = x'03' WHERE id = 2")
    s3_db.execute("DELETE FROM t WHERE id = 3")
    s3_db.execute("SELECT paimon_compact('t'), paimon_expire('t', 1)")
    dump = java.table(s3.download(url, tmp_path)).dump()
    assert len(dump.rows) == 2
    assert_table_matches(s3_db, "t", dump)


def test_external_paths_on_this_machine_are_neither_read_nor_removed(s3_db, s3, java, tmp_path):
    options = {"data-file.external-paths": f"file://{tmp_path}/far", "data-file.external-paths.strategy": "round-robin"}
    table = java.create(tmp_path / "t", "id INT", options=options)
    table.write([[1]])
    table.truncate()
    table.write([[2]])
    schema = tmp_path / "t/schema/schema-0"
    schema.write_text(json.dumps(json.loads(schema.read_text()) | {"options": {}}))  # Or expiry would not begin.
    open_table(s3_db, s3.upload(tmp_path / "t"))
    with pytest.raises(sqlite3.Error, match="allow_paths"):
        rows(s3_db)
    with contextlib.suppress(sqlite3.Error):
        s3_db.execute("SELECT paimon_expire('t', 1)")
    assert len(list((tmp_path / "far").rglob("*.parquet"))) == 2


def test_blob_descriptors_reach_no_local_files(s3_db, s3, java, tmp_path):
    (tmp_path / "local").write_bytes(b"private")
    options = {"row-tracking.enabled": True, "data-evolution.enabled": True, "blob-descriptor-field": "image"}
    table = java.create(tmp_path / "t", "id INT, image BLOB", options=options)
    table.write([[1, f"{tmp_path}/local|0|-1"]])
    open_table(s3_db, s3.upload(tmp_path / "t"))
    with pytest.raises(sqlite3.Error, match="allow_paths"):
        rows(s3_db)


@pytest.mark.parametrize(
    ("target", "readable"),
    [
        ("{root}/w/pictures/p", True),
        ("{alias}/w/pictures/p", True),
        ("{root}/w2/p", False),
        ("{root}/w/../w2/p", False),
        ("{root}/w/d.db/t//..//..//../w2/p", False),
        ("s3://another-bucket/w/pictures/p", False),
    ],
)
def test_a_table_reads_only_the_objects_of_its_warehouse(s3_db, s3, java, tmp_path, target, readable):
    root = s3.new_url()
    target = target.format(root=root, alias=root.replace("s3:", "s3a:"))
    for key in ("w/pictures/p", "w2/p"):
        s3.put(f"{root}/{key}", b"bytes")
    path = tmp_path / "t"
    with contextlib.closing(connect()) as local:
        point_at(local, path, target)
    for file in files(path):
        s3.put(f"{root}/w/d.db/t/{file.relative_to(path)}", file.read_bytes())
    open_table(s3_db, f"{root}/w/d.db/t")
    if not readable:
        with pytest.raises(sqlite3.Error, match="allow_paths"):
            rows(s3_db)
        allow_paths(s3_db, f"{root}/w2")
    if readable or target == f"{root}/w2/p":
        assert rows(s3_db) == [(1, b"bytes")]
