"""Spark's REPLACE TABLE, which numbers a table's fields from 0 again."""

import sqlite3

import pytest

from engines.flink import insert
from support.writing import one, run

OLD = "id INT, price INT, qty INT"
SWAPPED = "id INT, qty INT, price INT"
KEYED = "TBLPROPERTIES ('primary-key' = 'id', 'bucket' = '1')"
NAMED = "SELECT id, price, qty FROM {} ORDER BY id"


def named(db, source="t"):
    return db.execute(NAMED.format(source)).fetchall()


def start(db, spark, table, clauses=""):
    spark.sql(f"CREATE TABLE {table} ({OLD}) USING paimon {clauses}", f"INSERT INTO {table} VALUES (1, 100, 1)")
    table.open(db)
    db.execute("SELECT paimon_create_tag('t', 'old')")


@pytest.mark.parametrize(
    ("before", "after"), [pytest.param(KEYED, "", marks=pytest.mark.quick), ("", KEYED), ("", ""), (KEYED, KEYED)]
)
def test_an_open_table_follows_names(db, spark, table, before, after):
    start(db, spark, table, before)
    spark.sql(f"CREATE OR REPLACE TABLE {table} USING paimon {after} AS SELECT 2 AS id, 2 AS qty, 200 AS price")
    assert named(db) == [(2, 200, 2)]
    db.execute("INSERT INTO t VALUES (3, 300, 3)")
    assert named(db) == spark.sql(NAMED.format(table)) == [(2, 200, 2), (3, 300, 3)]
    assert named(db, "t('old')") == [(1, 100, 1)]
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_a_transaction_does_not_commit_into_the_new_table(db, spark, table):
    start(db, spark, table)
    run(db, "BEGIN; INSERT INTO t VALUES (5, 500, 5)")
    spark.sql(f"REPLACE TABLE {table} ({SWAPPED}) USING paimon {KEYED}")
    with pytest.raises(sqlite3.OperationalError, match="has been replaced"):
        db.execute("COMMIT")
    db.execute("INSERT INTO t VALUES (6, 600, 6)")
    assert named(db) == spark.sql(NAMED.format(table)) == [(6, 600, 6)]


def test_one_new_name_is_no_rename(db, spark, table):
    start(db, spark, table)
    spark.sql(f"REPLACE TABLE {table} USING paimon AS SELECT 2 AS id, 7 AS weight, 2 AS qty")
    with pytest.raises(sqlite3.OperationalError, match=r"column 'price' .* paimon_refresh"):
        named(db)
    db.execute("SELECT paimon_refresh()")
    assert db.execute("SELECT id, weight, qty FROM t('old')").fetchall() == [(1, None, 1)]


def test_sparks_renames_are_still_followed_by_id(db, spark, table):
    start(db, spark, table)
    for change in ["price TO spare", "qty TO price", "spare TO qty"]:
        spark.sql(f"ALTER TABLE {table} RENAME COLUMN {change}")
    assert named(db) == spark.sql(f"SELECT id, qty, price FROM {table}") == [(1, 100, 1)]


def test_sync_and_upkeep(db, spark, table):
    start(db, spark, table, KEYED)
    db.execute("SELECT paimon_sync('t', 'copy')")
    spark.sql(f"REPLACE TABLE {table} USING paimon {KEYED} AS SELECT id + 1 AS id, qty, price FROM {table}")
    with pytest.raises(sqlite3.OperationalError, match="before a REPLACE TABLE"):
        db.execute("SELECT paimon_rollback('t', 'old')")
    run(db, "SELECT paimon_expire('t', 1); SELECT paimon_remove_orphans('t', '0 s'); SELECT paimon_sync('t', 'copy')")
    assert named(db, "copy") == spark.sql(NAMED.format(table)) == [(2, 100, 1)]
    assert named(db, "t('old')") == spark.sql(NAMED.format(f"{table} VERSION AS OF 'old'")) == [(1, 100, 1)]


@pytest.mark.parametrize("partitioning", ["PARTITIONED BY (id)", "PARTITIONED BY (qty)", ""])
def test_partitions(db, spark, table, partitioning):
    """With other partition columns, Spark drops the table and makes it anew."""
    start(db, spark, table, "PARTITIONED BY (id)")
    spark.sql(f"REPLACE TABLE {table} USING paimon {partitioning} AS SELECT 2 AS qty, 200 AS price, 1L AS id")
    db.execute("INSERT INTO t VALUES (3, 300, 3)")
    assert named(db) == spark.sql(NAMED.format(table)) == [(1, 200, 2), (3, 300, 3)]
    assert named(db, "t WHERE id = 1") == [(1, 200, 2)]
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_rows_that_a_flink_job_goes_on_writing_are_not_swapped(db, flink, spark, table):
    start(db, spark, table)
    job = flink.ingest(table, OLD, inserts_only=True)
    spark.sql(f"REPLACE TABLE {table} ({SWAPPED}) USING paimon")
    job.commit(insert(5, 500, 5))
    with pytest.raises(sqlite3.OperationalError, match="before a REPLACE TABLE; stop its writer"):
        named(db)
