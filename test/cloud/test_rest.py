"""REST catalogs, against Paimon's own test server and beside Java's client."""

import ctypes
import json
import pickle
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlite_paimon
import support
from cloud.rest_support import SETTINGS, attach, java_rows, one, rows
from cloud.s3_server import configure
from interop.java_paimon import add_column
from sqlite_paimon import _native
from sqlite_paimon._context import context_for

pytest_plugins = ["cloud.rest_fixtures"]


def test_we_read_what_java_commits_and_java_reads_what_we_do(db, catalog, orders):
    assert attach(db, catalog.url + "/") == 1
    assert rows(db, "SELECT * FROM shop.orders ORDER BY id") == [[1, "a"], [2, "b"]]
    db.executescript("INSERT INTO orders VALUES (3, 'c'); UPDATE orders SET note = 'B' WHERE id = 2")
    db.execute("DELETE FROM orders WHERE id = 1")
    assert java_rows(orders) == [[2, "B"], [3, "c"]]
    orders.write([[4, "d"]])
    assert rows(db, "SELECT * FROM orders ORDER BY id") == [[2, "B"], [3, "c"], [4, "d"]]


def test_system_tables_time_travel_and_sync(db, catalog, orders):
    orders.create_tag("first")
    orders.write([[3, "c"]])
    attach(db, catalog.url)
    assert rows(db, "SELECT snapshot_id FROM orders$snapshots") == [[1], [2]]
    assert [one(db, f"SELECT count(*) FROM orders({version})") for version in (1, "'first'", 2)] == [2, 2, 3]
    assert rows(db, "SELECT _row_kind, id FROM orders$changes WHERE _snapshot_id > 1") == [["+I", 3]]
    assert one(db, "SELECT paimon_sync('shop.orders', 'copy')") == one(db, "SELECT paimon_count('orders')") == 3
    orders.write([[4, "d"]])
    assert one(db, "SELECT paimon_sync('shop.orders', 'copy')") == 1


def test_listing_takes_every_page(db, catalog):
    names = [f"t {i}+é" for i in range(103)]
    for name in names:
        catalog.table(f"shop.{name}").create("id INT")
    assert attach(db, catalog.url) == 103
    assert one(db, 'SELECT count(*) FROM shop."t 99+é"') == 0


def test_creating_goes_through_the_server_and_can_be_rolled_back(db, catalog):
    attach(db, catalog.url)
    create = f"""CREATE VIRTUAL TABLE t USING paimon('{catalog.url}/shop.db/t',
        id INT, day DATE, tags MAP<STRING, ROW<a INT>>, PRIMARY KEY (id, day), PARTITIONED BY (day), bucket=1)"""
    db.executescript(f"BEGIN; {create}; INSERT INTO t VALUES (1, '2026-01-02', NULL)")
    assert catalog.call("tables", database="shop") == ["t"]
    db.execute("ROLLBACK")
    assert catalog.call("tables", database="shop") == []
    db.executescript(f"{create}; INSERT INTO t VALUES (1, '2026-01-02', NULL)")
    assert java_rows(catalog.table("shop.t")) == [[1, "2026-01-02", None]]
    options = catalog.call("options", table="shop.t")
    assert (options["bucket"], options["manifest.merge-min-count"]) == ("1", "7")  # The server's default.


def test_an_attached_catalog_takes_only_tables_that_the_server_keeps(db, catalog, orders):
    attach(db, catalog.url)
    for statement, advice in {
        "CREATE TABLE shop.t(id)": f"USING paimon\\('{catalog.url}/shop.db/t'",
        f"CREATE VIRTUAL TABLE shop.t USING paimon('{catalog.url}/shop.db/u', id INT)": "in memory only",
        "DROP TABLE shop.orders": "have the catalog drop",
        "ALTER TABLE shop.orders RENAME TO t": "have the catalog rename",
    }.items():
        with pytest.raises(sqlite3.Error, match=advice):
            db.execute(statement)
    db.execute(f"CREATE VIRTUAL TABLE shop.t USING paimon('{catalog.url}/shop.db/t', id INT)")
    assert sorted(catalog.call("tables", database="shop")) == ["orders", "t"]


def test_the_server_learns_of_partitions_from_commits(db, catalog):
    options = {"metastore.partitioned-table": True}
    catalog.table("shop.t").create("id INT, place STRING", partitioned_by=["place"], options=options)
    attach(db, catalog.url)
    db.execute("INSERT INTO t VALUES (1, 'a/b'), (2, 'a/b'), (3, NULL), (4, 'gone')")
    db.execute("DELETE FROM t WHERE place = 'gone'")
    sizes = dict(rows(db, "SELECT record_count, file_size_in_bytes FROM t$partitions"))
    assert sorted(catalog.call("partitions", table="shop.t"), key=lambda partition: partition[1]) == [
        [{"place": "__DEFAULT_PARTITION__"}, 1, 1, sizes[1]],
        [{"place": "a/b"}, 2, 1, sizes[2]],
    ]


def test_commits_compact_and_expire(db, catalog):
    options = {"bucket": 1, "snapshot.num-retained.min": 2, "snapshot.num-retained.max": 2}
    table = catalog.table("shop.t").create("id INT NOT NULL", ["id"], options=options)
    attach(db, catalog.url)
    for i in range(8):
        db.execute("INSERT INTO t VALUES (?)", (i,))
    assert one(db, "SELECT max(snapshot_id) FROM t$snapshots") > 8
    assert len(table.snapshot_ids()) == 2
    db.executescript("SELECT paimon_compact('t'); SELECT paimon_expire('t', 1); SELECT paimon_remove_orphans('t')")
    assert java_rows(table) == [[i] for i in range(8)]
    assert len(list((catalog.folder / "shop.db/t/bucket-0").iterdir())) == 1
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_concurrent_writers_lose_nothing(catalog):
    table = catalog.table("shop.t").create("writer INT, n INT", options={"write-only": True})

    def write(writer):
        db = support.connect()
        attach(db, catalog.url)
        for n in range(5):
            db.execute("INSERT INTO t VALUES (?, ?)", (writer, n))
        db.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert java_rows(table) == [[writer, n] for writer in range(4) for n in range(5)]


def test_a_snapshot_that_the_server_lacks_is_not_believed(db, catalog, orders):
    support.open_table(db, catalog.folder / "shop.db/orders", "behind")
    db.execute("INSERT INTO behind VALUES (9, 'rogue')")
    attach(db, catalog.url)
    assert one(db, "SELECT count(*) FROM orders") == one(db, "SELECT count(*) FROM orders$changes") == 2
    assert rows(db, "SELECT snapshot_id FROM orders$snapshots") == [[1]]
    with pytest.raises(sqlite3.Error, match="snapshot 2 of .* does not exist"):
        db.execute("SELECT * FROM orders(2)")
    db.execute("SELECT paimon_expire('orders', 1)")
    with pytest.raises(sqlite3.Error, match="snapshot 2"):
        db.execute("SELECT paimon_remove_orphans('orders')")
    with pytest.raises(sqlite3.Error, match="snapshot 2 that its catalog does not know"):
        db.execute("INSERT INTO orders VALUES (3, 'c')")
    assert (one(db, "SELECT count(*) FROM behind"), len(java_rows(orders))) == (3, 2)


CHANGES = [
    "ADD COLUMN extra BIGINT DEFAULT 5 COMMENT 'more' AFTER id",
    "ADD COLUMN items.element.size ROW<w INT, h INT>",
    "RENAME COLUMN note TO remark",
    "RENAME COLUMN items.element.price TO cost",
    "ALTER COLUMN items.element.cost TYPE BIGINT",
    "ALTER COLUMN remark TYPE VARCHAR(20)",
    "ALTER COLUMN numbers TYPE ARRAY<BIGINT>",
    "ALTER COLUMN must DROP NOT NULL",
    "ALTER COLUMN must COMMENT 'need not'",
    "ALTER COLUMN extra DROP DEFAULT",
    "ALTER COLUMN numbers FIRST",
    "ALTER COLUMN id AFTER must",
    "DROP COLUMN items.element.name",
    "DROP COLUMN must",
    "SET ('snapshot.time-retained' = '2 h', 'write-only' = true)",
    "RESET ('write-only')",
    "COMMENT 'a table'",
]


def test_the_server_makes_of_each_change_the_schema_that_we_would(db, catalog, tmp_path):
    columns = "id INT NOT NULL, note VARCHAR(9), must INT NOT NULL, numbers ARRAY<INT>"
    columns += ", items ARRAY<ROW<name STRING, price INT>>"
    # The server knows nothing of Flink's computed column, whose position must follow the others.
    computed = {"schema.5.name": "twice", "schema.5.expr": "`id` * 2", "schema.5.data-type": "INT NOT NULL"}
    catalog.table("shop.t").create(columns, ["id"], options={"bucket": 1, "sequence.field": "note", **computed})
    attach(db, catalog.url)
    support.open_table(db, shutil.copytree(catalog.folder / "shop.db/t", tmp_path / "twin"), "twin")
    for number, change in enumerate(CHANGES, 1):
        schemas = []
        for name, folder in (("shop.t", catalog.folder / "shop.db/t"), ("twin", tmp_path / "twin")):
            db.execute("SELECT paimon_alter(?, ?)", (name, change))
            schemas.append(json.loads((folder / f"schema/schema-{number}").read_text()) | {"timeMillis": 0})
        assert schemas[0] == schemas[1], change
    db.execute("INSERT INTO shop.t (id, remark) VALUES (1, 'r')")
    assert catalog.table("shop.t").dump(columns=["id", "remark"]).rows == [[1, "r"]]
    with pytest.raises(sqlite3.Error, match="cannot move a nested field"):
        db.execute("SELECT paimon_alter('shop.t', 'ALTER COLUMN items.element.size FIRST')")


def test_a_change_by_java_during_our_transaction(db, catalog, orders):
    attach(db, catalog.url)
    db.executescript("BEGIN; INSERT INTO orders VALUES (3, 'c')")
    orders.alter(add_column("extra", "INT"))
    db.execute("COMMIT")
    db.execute("SELECT paimon_refresh()")
    assert rows(db, "SELECT * FROM orders WHERE id = 3") == [[3, "c", None]] == java_rows(orders)[2:]


def test_a_table_made_anew_gets_none_of_the_old_one_s_rows(db, catalog, orders):
    attach(db, catalog.url)
    db.executescript("BEGIN; INSERT INTO orders VALUES (3, 'c')")
    catalog.call("drop_table", table="shop.orders")
    orders.create("id INT NOT NULL, note STRING", ["id"], options={"bucket": 2})
    with pytest.raises(sqlite3.Error, match="made anew"):
        db.execute("COMMIT")
    assert java_rows(orders) == rows(db, "SELECT * FROM orders") == []


def test_tags_branches_rollback_and_consumers(db, catalog, orders):
    attach(db, catalog.url)
    db.executescript("SELECT paimon_create_tag('orders', 'v1'); SELECT paimon_create_branch('orders', 'b', 'v1')")
    assert catalog.call("branches", table="shop.orders") == ["b"]
    support.open_table(db, f"{catalog.url}/shop.db/orders", "b", {"branch": "b"})
    db.executescript("INSERT INTO b VALUES (7, 'branch'); INSERT INTO orders VALUES (3, 'c')")
    assert [row[0] for row in java_rows(catalog.table("shop.orders$branch_b"))] == [1, 2, 7]
    db.executescript("INSERT INTO orders VALUES (4, 'd'); SELECT paimon_consume('orders', 'job', 2)")
    assert orders.dump(system="consumers").rows == [["job", 2]]

    assert one(db, "SELECT paimon_rollback('orders', 1, 'dry_run') ->> 'snapshots'") == 2
    assert one(db, "SELECT paimon_rollback('orders', 2) ->> 'snapshots'") == 1
    assert [row[0] for row in java_rows(orders)] == [1, 2, 3]
    db.executescript("SELECT paimon_rollback('orders', 'v1'); INSERT INTO orders VALUES (5, 'e')")
    assert [row[0] for row in java_rows(orders)] == [1, 2, 5]

    db.executescript("SELECT paimon_delete_branch('orders', 'b'); SELECT paimon_delete_tag('orders', 'v1')")
    assert catalog.call("branches", table="shop.orders") == orders.dump(system="tags").rows == []
    with pytest.raises(sqlite3.Error, match="404"):
        db.execute("SELECT * FROM b")


def test_an_external_table_commits_to_its_files(db, java, catalog, tmp_path):
    direct = java.create(tmp_path / "outside", "id INT", options={"manifest.merge-min-count": 7})
    direct.write([[1]])
    table = catalog.table("shop.t").create("id INT", options={"path": f"file:{tmp_path}/outside"})
    attach(db, catalog.url)
    db.execute("INSERT INTO t SELECT id + 1 FROM t")
    assert java_rows(table) == java_rows(direct) == [[1], [2]]


def test_format_tables(db, catalog):
    options = {"type": "format-table", "file.format": "parquet"}
    catalog.table("shop.t").create("id INT, note STRING, day DATE", partitioned_by=["day"], options=options)
    catalog.table("shop.text").create("id INT", options=options | {"file.format": "csv"})
    attach(db, catalog.url)
    assert rows(db, "SELECT * FROM t") == []
    folder = catalog.folder / "shop.db/t/day=2026-01-02"
    folder.mkdir()
    pq.write_table(pa.table({"note": ["a", "b"], "id": pa.array([1, 2], pa.int32())}), folder / "part.parquet")
    assert rows(db, "SELECT * FROM t") == [[1, "a", "2026-01-02"], [2, "b", "2026-01-02"]]
    for statement, words in [
        ("INSERT INTO t VALUES (3, 'c', '2026-01-02')", "read-only"),
        ("SELECT * FROM text", "csv"),
        (f"CREATE VIRTUAL TABLE b USING paimon('{catalog.url}/shop.db/t', branch=b)", "branch"),
    ]:
        with pytest.raises(sqlite3.Error, match=words):
            db.execute(statement)


class TableSettings(ctypes.Structure):
    """paimon_table_settings, which the Python package has no use for."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("options", ctypes.c_void_p),
        ("option_count", ctypes.c_size_t),
        ("branch", ctypes.c_char_p),
        ("schema", ctypes.c_char_p),
        ("context", ctypes.c_void_p),
    )


def test_a_format_table_refuses_what_the_catalog_has_settled(catalog):
    catalog.table("shop.t").create("id INT", options={"type": "format-table", "file.format": "parquet"})
    table = sqlite_paimon.Catalog(catalog.url, SETTINGS).table("shop.t")
    library = ctypes.CDLL(str(support.EXTENSION.with_name("libpaimonlite.so")))

    def reopen(**given):
        settings = TableSettings(size=ctypes.sizeof(TableSettings), **given)
        _native.make(library.paimon_table_reopen, _native.lib.paimon_table_free, table._handle, ctypes.byref(settings))

    reopen()
    other = context_for({})
    for given, words in [
        ({"schema": b"{}"}, "a given schema"),
        ({"branch": b"b"}, "a branch"),
        ({"context": other.value}, "another file system"),
    ]:
        with pytest.raises(sqlite_paimon.InvalidError, match=f"refuses {words}"):
            reopen(**given)


def test_a_table_that_gains_row_filters_is_refused_by_every_route(db, catalog, orders):
    orders.create_tag("before")
    orders.create_branch("b", "before")
    attach(db, catalog.url)
    assert one(db, "SELECT count(*) FROM orders") == 2
    orders.set_options({"query-auth.enabled": True})
    location = f"{catalog.url}/shop.db/orders"
    names = [name for (name,) in db.execute("SELECT name FROM shop.sqlite_schema WHERE type = 'table'")]
    assert {"orders", "orders$files", "orders$partitions", "orders$statistics"} < set(names)
    for statement in [
        *(f"SELECT count(*) FROM shop.{name}" for name in names),
        "SELECT * FROM orders(1)",
        "SELECT * FROM orders('before')",
        "SELECT paimon_count('orders')",
        "SELECT paimon_check('orders')",
        "SELECT paimon_sync('orders', 'copy')",
        "SELECT paimon_alter('orders', 'RESET (query-auth.enabled)')",
        "DELETE FROM orders WHERE note = 'a'",
        f"CREATE VIRTUAL TABLE x USING paimon('{location}', 'query-auth.enabled'=false)",
        f"CREATE VIRTUAL TABLE x USING paimon('{location}$branch_b')",
    ]:
        with pytest.raises(sqlite3.Error, match="row filters or column masks"):
            db.execute(statement).fetchall()


def test_the_catalog_api(catalog):
    ours = sqlite_paimon.Catalog(catalog.url, SETTINGS)
    ours.create_database("a b")
    ours.create_database("a b", exist_ok=True)
    table = ours.create_table(("a b", "t"), "id INT")
    ours.create_table(("a b", "t"), "id INT", exist_ok=True)
    assert ours.databases() == catalog.call("databases") == ["a b", "shop"]
    assert ours.tables("a b") == ["t"]
    table.write(pa.table({"id": [1]}))
    assert java_rows(catalog.table("a b.t")) == [[1]]
    with pytest.raises(sqlite_paimon.InvalidError, match="not empty"):
        ours.drop_database("a b")
    ours.drop_table(("a b", "t"))
    ours.drop_table(("a b", "t"), missing_ok=True)
    ours.drop_database("a b")
    assert catalog.call("databases") == ["shop"]


def test_serialized_builders_go_through_the_catalog(catalog, orders):
    """A pickled read or job holds the builder's bytes."""
    table = sqlite_paimon.Catalog(catalog.url, SETTINGS | {"uri": catalog.url}).table("shop.orders")
    read, job = pickle.dumps(table.read()), pickle.dumps(table.job())
    message = pickle.loads(job).write(pa.table({"id": [3], "note": ["c"]}))
    pickle.loads(job).commit([pickle.loads(pickle.dumps(message))])
    assert java_rows(orders) == [[1, "a"], [2, "b"], [3, "c"]]
    assert pa.table(pickle.loads(read)).num_rows == 2
    orders.set_options({"query-auth.enabled": True})
    for pickled in (read, job):
        with pytest.raises(sqlite_paimon.UnsupportedError, match="row filters or column masks"):
            pickle.loads(pickled)


def test_row_filters_on_a_branch_alone_reach_its_serialized_builders(catalog, orders):
    orders.create_tag("before")
    orders.create_branch("b", "before")
    table = sqlite_paimon.Catalog(catalog.url, SETTINGS | {"uri": catalog.url}).table("shop.orders", branch="b")
    pickled = [pickle.dumps(handle) for handle in (table, table.read(), table.job())]
    catalog.table("shop.orders$branch_b").set_options({"query-auth.enabled": True})
    for data in pickled:
        with pytest.raises(sqlite_paimon.UnsupportedError, match="row filters or column masks"):
            pickle.loads(data)


def test_a_transaction_cannot_mix_the_catalog_with_the_table_s_own_path(db, catalog, orders):
    attach(db, catalog.url)
    support.open_table(db, catalog.folder / "shop.db/orders", "behind")
    db.executescript("BEGIN; INSERT INTO behind VALUES (3, 'c')")
    with pytest.raises(sqlite3.Error, match="this transaction has written to"):
        db.execute("INSERT INTO orders VALUES (4, 'd')")


def test_the_manual(db, catalog, orders):
    (script,) = re.findall(r"```sqlite\n(.*?)```", (support.ROOT / "docs/catalogs.md").read_text(), re.DOTALL)
    script = script.replace("my-token", SETTINGS["token"]).replace("my-warehouse", SETTINGS["warehouse"])
    db.executescript(script.replace("https://catalog.example.com", catalog.url))
    assert java_rows(catalog.table("shop.notes")) == [[1, "committed by the server"]]


def test_mistakes(db, catalog, orders):
    configure(db, {"warehouse": SETTINGS["warehouse"]})
    with pytest.raises(sqlite3.Error, match="401: it wants the setting 'token'"):
        db.execute("SELECT paimon_attach(?)", (catalog.url,))
    configure(db, {"token": "wrong"})
    with pytest.raises(sqlite3.Error, match="401: it does not accept the token"):
        db.execute("SELECT paimon_attach(?)", (catalog.url,))
    with pytest.raises(sqlite3.Error, match="has no database none"):
        attach(db, catalog.url, "none")
    attach(db, catalog.url)
    for location, words in [("shop.db/none", "404.*none"), ("shop/orders", "must name a table"), ("...db/t", "name")]:
        with pytest.raises(sqlite3.Error, match=words):
            support.open_table(db, f"{catalog.url}/{location}")
    assert one(db, "SELECT count(*) FROM orders") == 2
    configure(db, {"catalog.local-files": "false"})
    with pytest.raises(sqlite3.Error, match="names the local directory"):
        db.execute("SELECT * FROM orders")
    catalog.call("forbid", table="shop.orders")
    with pytest.raises(sqlite3.Error, match="403"):
        db.execute("SELECT * FROM orders")
    configure(db, {"token.provider": "dlf"})
    with pytest.raises(sqlite3.Error, match="'dlf' is not supported"):
        db.execute("SELECT * FROM orders")


def test_a_catalogs_table_cannot_read_the_files_of_its_neighbours(db, catalog):
    """The server grants access table by table, so the warehouse is no boundary there."""
    options = {"row-tracking.enabled": True, "data-evolution.enabled": True, "blob-descriptor-field": "image"}
    table = catalog.table("shop.t").create("id INT, image BLOB", options=options)
    neighbour = catalog.folder / "shop.db/private"
    neighbour.write_bytes(b"private")
    table.write([[1, f"{neighbour}|0|-1"]])
    attach(db, catalog.url)
    with pytest.raises(sqlite3.Error, match="allow_paths"):
        rows(db, "SELECT image FROM t")
    db.execute("SELECT paimon_config('allow_paths', ?)", (str(neighbour),))
    assert rows(db, "SELECT image FROM t") == [[b"private"]]
