"""Batch statements of Flink and Spark, and Spark's streaming batches, take turns with our commits."""

import json

import pytest

from engines.checks import assert_both_read
from engines.warehouse import Table, properties, values
from support import open_table
from support.writing import one, run

COLUMNS = "id INT, v STRING"
KEYED = {"primary-key": "id", "bucket": 2}
LAYOUTS = {
    "fixed": KEYED,
    "dynamic": KEYED | {"bucket": -1, "dynamic-bucket.target-row-num": 4},
    "vectors": KEYED | {"deletion-vectors.enabled": True},
    "first-row": KEYED | {"merge-engine": "first-row", "changelog-producer": "lookup"},
    "lookup": KEYED | {"changelog-producer": "lookup"},
    "append": {},
    "append-vectors": {"deletion-vectors.enabled": True},
}
quick = pytest.mark.quick


@pytest.fixture(params=["flink", "spark"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("layout", [pytest.param("vectors", marks=quick), "first-row", "lookup"])
def test_an_engine_reads_our_commits_and_writes_on(db, engine, table, layout):
    engine.create(table, COLUMNS, LAYOUTS[layout])
    table.open(db)
    expected = {}
    for turn in range(4):
        written = dict.fromkeys(range(3 * turn, 3 * turn + 8), f"turn {turn}")
        expected = written | expected if layout == "first-row" else expected | written
        if turn % 2 == 0:
            engine.sql(f"INSERT INTO {table} {values(written.items())}")
            continue
        run(db, f"BEGIN; INSERT INTO t {values(written.items())}")
        if layout != "first-row":
            db.execute("DELETE FROM t WHERE id IN (?, 7)", (turn,))
            expected = {n: value for n, value in expected.items() if n not in (turn, 7)}
        db.execute("COMMIT")
        assert_both_read(db, engine, table, expected.items())
    engine.sql(f"INSERT INTO {table} VALUES (100, 'last')")
    assert_both_read(db, engine, table, [*expected.items(), (100, "last")])


@pytest.mark.parametrize("layout", ["lookup", "first-row"])
def test_a_flink_query_streams_the_changelog_of_our_commits(db, flink, table, layout):
    flink.create(table, COLUMNS, LAYOUTS[layout] | {"bucket": 1, "continuous.discovery-interval": "50 ms"})
    flink.sql(f"INSERT INTO {table} VALUES (1, 'a'), (2, 'b')")
    watch = flink.watch(f"SELECT * FROM {table}")
    first = watch.changes_until(("+I", 2, "b"))
    table.open(db)
    db.execute("INSERT INTO t VALUES (1, 'c'), (3, 'd')")
    if layout == "lookup":
        db.execute("DELETE FROM t WHERE id = 2")
    flink.sql(f"INSERT INTO {table} VALUES (4, 'e')")
    ours = [("-U", 1, "a"), ("+U", 1, "c"), ("+I", 3, "d"), ("-D", 2, "b")] if layout == "lookup" else [("+I", 3, "d")]
    assert watch.changes_until(("+I", 4, "e")) == [*first, *ours, ("+I", 4, "e")]


@pytest.mark.parametrize(
    "layout", [pytest.param("fixed", marks=quick), "dynamic", "vectors", "append", "append-vectors"]
)
def test_we_edit_between_the_batches_of_a_spark_stream(db, spark, table, layout):
    spark.create(table, COLUMNS, LAYOUTS[layout])
    stream = spark.ingest(table, COLUMNS)
    stream.commit(*((n, "first") for n in range(30)))
    table.open(db)
    run(db, "UPDATE t SET v = 'ours' WHERE id >= 9; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (40, 'ours');")
    expected = {n: "ours" if n >= 9 else "first" for n in [*range(30), 40] if n != 1}
    later = dict.fromkeys([50] if layout.startswith("append") else [50, 40, 29], "later")
    stream.commit(*later.items())
    db.execute("SELECT paimon_compact('t')")
    stream.commit((51, "last"))
    assert_both_read(db, spark, table, (expected | later | {51: "last"}).items())


@pytest.mark.parametrize(
    ("options", "partition", "spark_mode", "left"),
    [
        pytest.param({}, {"p": 1, "q": 2}, "static", [1, 3], marks=quick),
        ({}, {"p": 1, "q": 9}, "static", [1, 2, 3]),
        ({"primary-key": "id,p,q", "deletion-vectors.enabled": True}, {"p": 1, "q": 2}, "static", [1, 3]),
        # With a column left open, our option decides what Spark's partitionOverwriteMode does.
        ({"dynamic-partition-overwrite": False}, {"p": 1}, "static", [3]),
        ({}, {"p": 1}, "dynamic", [1, 2, 3]),
    ],
    ids=["whole", "absent", "vectors", "prefix-static", "prefix-dynamic"],
)
def test_overwriting_a_named_partition_with_no_rows_does_what_spark_does(
    db, spark, table, options, partition, spark_mode, left
):
    theirs = Table(table.warehouse, f"{table}_twin")
    filled = [(1, 1, 1), (2, 1, 2), (3, 2, 2)]
    definition = f"(id INT, p INT, q INT) PARTITIONED BY (p, q) TBLPROPERTIES {properties(options | {'bucket': -1})}"
    for each in (table, theirs):
        spark.sql(f"CREATE TABLE {each} {definition}", f"INSERT INTO {each} {values(filled)}")
    named = ", ".join(f"{column} = {value}" for column, value in partition.items())
    others = "1" if "q" in partition else "1, 1"
    spark.sql(
        f"SET spark.sql.sources.partitionOverwriteMode = {spark_mode}",
        f"INSERT OVERWRITE {theirs} PARTITION ({named}) SELECT {others} WHERE false",
        "RESET spark.sql.sources.partitionOverwriteMode",
    )
    table.open(db)
    run(db, f"BEGIN; SELECT paimon_overwrite('t', '{json.dumps(partition)}'); COMMIT")
    for each in (theirs, table):
        assert_both_read(db, spark, each, [row for row in filled if row[0] in left])


@pytest.mark.parametrize("layout", [pytest.param("fixed", marks=quick), "append"])
def test_spark_reads_our_writer_and_operations_as_it_reads_its_own(db, spark, table, layout):
    theirs = Table(table.warehouse, f"{table}_twin")
    for each in (table, theirs):
        spark.create(each, COLUMNS, LAYOUTS[layout])
    table.open(db)
    for statement in (
        "INSERT INTO {} VALUES (1, 'a'), (2, 'b')",
        "UPDATE {} SET v = 'c' WHERE id = 1",
        "DELETE FROM {} WHERE id = 2",
    ):
        spark.sql(statement.format(theirs))
        db.execute(statement.format("t"))
    spark.sql(f"INSERT OVERWRITE {theirs} VALUES (3, 'd')")
    run(db, "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (3, 'd'); COMMIT")

    query = "SELECT operation, writer_version FROM `{}$snapshots` ORDER BY snapshot_id"
    stamps = {each: spark.sql(query.format(each)) for each in (table, theirs)}
    for each, read_by_spark in stamps.items():
        assert [operation for operation, _ in read_by_spark] == ["WRITE", "UPDATE", "DELETE", "OVERWRITE"]
        open_table(db, f"{each.path}$snapshots", "history")
        assert (
            db.execute("SELECT operation, writer_version FROM history ORDER BY snapshot_id").fetchall() == read_by_spark
        )
    assert {writer for _, writer in stamps[table]} == {"sqlite-paimon-" + one(db, "SELECT paimon_version()")}
