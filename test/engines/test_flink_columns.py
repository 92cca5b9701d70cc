"""paimon_alter beside Flink's own ALTER TABLE, on tables with computed columns, metadata columns and a watermark."""

import sqlite3

import pytest

from engines.warehouse import Table
from interop.jvm import JavaError
from support.writing import numbered

COLUMNS = """
    id INT, spare INT, up AS UPPER(v) COMMENT 'loud', v STRING, n INT, twice AS n * 2,
    r ROW<x INT, y INT>, x AS r.x, rs ARRAY<ROW<x INT, y INT>>,
    first_x AS rs[1].x, ts TIMESTAMP(3), later AS ts + INTERVAL '1' HOUR, tail INT, now AS PROCTIME(),
    WATERMARK FOR later AS later - INTERVAL '5' SECOND, PRIMARY KEY (id) NOT ENFORCED"""

# Flink can define and alter a Paimon table with a metadata column, but cannot read it.
WITH_METADATA = f"part STRING METADATA FROM 'partition' VIRTUAL, {COLUMNS}"


def create(flink, table, columns=WITH_METADATA):
    flink.sql(f"CREATE TABLE {table} ({columns}) WITH ('bucket' = '1')")


def alter(db, change):
    db.execute("SELECT paimon_alter('t', ?)", (change,))


def described(flink, table):
    """Each column's name, type, nullability, key, expression and watermark. Flink's ALTER mislays comments."""
    return [row[:6] for row in flink.sql(f"DESCRIBE {table}")]


@pytest.mark.quick
def test_flink_reads_and_writes_after_our_changes(db, flink, table):
    create(flink, table, COLUMNS)
    table.open(db)
    db.execute("""INSERT INTO t(id, v, n, r, ts) VALUES (1, 'a', 2, '{"x":3,"y":4}', '2026-01-02 03:04:05')""")
    for change in ["DROP spare", "DROP tail", "ADD note STRING FIRST", "ALTER n TYPE BIGINT", "DROP r.y"]:
        alter(db, change)
    with pytest.raises(sqlite3.OperationalError, match="computed column 'up'"):
        alter(db, "RENAME v TO w")
    flink.sql(f"INSERT INTO {table} (id, v, n) VALUES (2, 'b', 5)")
    computed = flink.sql(f"SELECT id, up, twice, x, HOUR(later) FROM {table} ORDER BY id")
    assert computed == [(1, "A", 4, 3, 4), (2, "B", 10, None, None)]
    assert {row[0]: row[6] for row in flink.sql(f"DESCRIBE {table}") if row[6]} == {"up": "loud"}


def test_each_change_gives_the_table_that_flink_would(db, flink, table):
    twin = Table(table.warehouse, f"{table}_twin")
    create(flink, table)
    create(flink, twin)
    table.open(db)
    for ours, flinks in [
        ("ADD a INT", "ADD a INT"),
        ("ADD b INT FIRST", "ADD b INT FIRST"),
        ("ADD c INT AFTER spare", "ADD c INT AFTER spare"),
        ("DROP spare", "DROP spare"),
        ("DROP a", "DROP a"),
        ("RENAME tail TO rear", "RENAME tail TO rear"),
        ("ALTER rear FIRST", "MODIFY rear INT FIRST"),
        ("ALTER b AFTER n", "MODIFY b INT AFTER n"),
        ("ALTER v AFTER ts", "MODIFY v STRING AFTER ts"),
        ("ALTER n TYPE DECIMAL(20, 2)", "MODIFY n DECIMAL(20, 2)"),
        ("ALTER v TYPE VARCHAR(9)", "MODIFY v VARCHAR(9)"),
        ("ALTER ts TYPE TIMESTAMP(1)", "MODIFY ts TIMESTAMP(1)"),
        ("DROP r.y", "MODIFY r ROW<x INT>"),
        ("ADD rs.element.z INT", "MODIFY rs ARRAY<ROW<x INT, y INT, z INT>>"),
    ]:
        alter(db, ours)
        flink.sql(f"ALTER TABLE {twin} {flinks}")
        assert described(flink, table) == described(flink, twin), ours


def test_we_refuse_what_flink_refuses(db, flink, table):
    create(flink, table)
    table.open(db)
    for ours, flinks in [
        ("DROP v", "DROP v"),
        ("RENAME v TO w", "RENAME v TO w"),
        ("DROP ts", "DROP ts"),
        ("DROP id", "DROP id"),
        ("ADD up INT", "ADD up INT"),
        ("RENAME spare TO part", "RENAME spare TO part"),
        ("ALTER ts TYPE TIMESTAMP(6)", "MODIFY ts TIMESTAMP(6)"),
        ("ALTER ts TYPE STRING", "MODIFY ts STRING"),
        ("ALTER n TYPE BOOLEAN", "MODIFY n BOOLEAN"),
        ("DROP r.x", "MODIFY r ROW<y INT>"),
        ("DROP rs.element.x", "MODIFY rs ARRAY<ROW<y INT>>"),
    ]:
        with pytest.raises(JavaError, match="ValidationException"):
            flink.sql(f"ALTER TABLE {table} {flinks}")
        with pytest.raises(sqlite3.OperationalError, match=r"Flink|primary-key"):
            alter(db, ours)
    assert len(numbered(table.path, "schema")) == 1
