"""Java finds the right rows through the file indexes that we write."""

import random

import pytest

from interop.test_writes import Shared
from support.random_values import random_row

INTEGERS = [
    "TINYINT",
    "SMALLINT",
    "INT",
    "BIGINT",
    "DATE",
    "TIME(3)",
    "TIMESTAMP(0)",
    "TIMESTAMP(6)",
    "TIMESTAMP_LTZ(3)",
]
COMMON = [*INTEGERS, "FLOAT", "DOUBLE", "STRING", "CHAR(4)"]
TYPES = {
    "bloom-filter": [*COMMON, "BYTES", "TIMESTAMP(9)"],
    "bitmap": [*COMMON, "BOOLEAN"],
    "range-bitmap": [*COMMON, "BOOLEAN", "DECIMAL(12, 2)"],
    "bsi": [*INTEGERS, "DECIMAL(18, 3)"],
}


def random_rows(rng, table, count, null_share):
    """Values recur. SQLite has no NaN, and Java's own bit-sliced index cannot hold the least BIGINT."""
    pool = [random_row(rng, table.type, null_share) for _ in range(count // 2 + 1)]
    pool = [[{"NaN": -0.0, -(2**63): 0}.get(value, value) for value in row] for row in pool]
    return [[rng.choice(pool)[column] for column in range(len(pool[0]))] for _ in range(count)]


@pytest.mark.parametrize(
    ("kind", "tuning"),
    [
        ("bloom-filter", {"items": 500, "fpp": 0.01}),
        ("bitmap", {}),
        ("bitmap", {"version": 1}),
        ("bitmap", {"index-block-size": "2 kb"}),
        ("range-bitmap", {}),
        ("range-bitmap", {"chunk-size": "40 b"}),
        ("bsi", {}),
    ],
    ids=str,
)
def test_java_filters_through_our_indexes(java, db, tmp_path, kind, tuning):
    rng = random.Random(f"{kind}{tuning}")
    names = [f"c{number}" for number in range(len(TYPES[kind]))]
    options = {f"file-index.{kind}.columns": ",".join(names), "write-only": True, "metadata.stats-mode": "none"}
    options |= {f"file-index.{kind}.{name}.{key}": value for name in names for key, value in tuning.items()}
    table = Shared(db, java, tmp_path, ", ".join(map(" ".join, zip(names, TYPES[kind], strict=True))), options=options)
    written = []
    for count, null_share in [(600, 0.1), (1, 0), (3, 1), (4, 0.3)]:
        rows = random_rows(rng, table, count, null_share)
        table.we_write(rows)
        written += rows[:2]
    for column, name in enumerate(names):
        for value in rng.sample([row[column] for row in written], 2):
            for operator in (
                ["=", "!="] if value is None or kind in ("bloom-filter", "bitmap") else ["=", "!=", "<", ">="]
            ):
                query = {"columns": [name], "where": [(name, operator, value)]}
                ours, javas = (sorted(map(repr, side.dump(**query).rows)) for side in (table.java, table.twin))
                assert ours == javas, query
    assert list(table.path.rglob("*.index"))


@pytest.mark.parametrize("kind", ["bloom-filter", "bsi", "range-bitmap"])
@pytest.mark.parametrize(("definition", "column"), [("`größe😀` INT", "größe😀"), ("m MAP<STRING, INT>", "m[a]")])
def test_an_index_has_javas_bytes(java, db, tmp_path, kind, definition, column):
    options = {f"file-index.{kind}.columns": column, "file-index.in-manifest-threshold": "1 b"}
    table = Shared(db, java, tmp_path, definition, options=options)
    values = [None if number % 7 == 0 else number * number % 101 - 50 for number in range(300)]
    maps = [None if value is None else [["b", 1], ["a", value]][: 1 + (value != 2)] for value in values]
    table.we_write([[value] for value in (maps if "[" in column else values)])
    (ours,), (javas,) = (list(side.path.rglob("*.index")) for side in (table.java, table.twin))
    assert ours.read_bytes() == javas.read_bytes()


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("key", "layout"),
    [
        ([], {"file.format": "avro"}),
        ([], {"deletion-vectors.enabled": True, "row-tracking.enabled": True}),
        (["id"], {"bucket": 1, "deletion-vectors.enabled": True}),
        (["id"], {"bucket": 1, "data-file.thin-mode": True}),
    ],
    ids=["plain", "tracked", "key-vectors", "key-thin"],
)
def test_java_finds_rows_after_edits_new_schemas_and_compaction(java, db, tmp_path, kind, key, layout):
    options = layout | {f"file-index.{kind}.columns": "v,w,id", "metadata.stats-mode": "none"}
    table = Shared(db, java, tmp_path, "gone INT, id INT NOT NULL, v INT, w INT", key, options=options)
    table.we_write([[0, n, n % 5 - 2, n % 3 or None] for n in range(30)])
    for step in [
        "DELETE FROM t WHERE id % 7 = 0",
        "SELECT paimon_alter('t', 'DROP COLUMN gone')",
        "UPDATE t SET v = 9 WHERE w = 1",
        "SELECT paimon_alter('t', 'RENAME COLUMN v TO other')",
        "SELECT paimon_alter('t', 'RENAME COLUMN w TO v')",
        "INSERT INTO t VALUES (40, 1, 9), (41, NULL, -2)",
        "SELECT paimon_compact('t')",
    ]:
        db.execute(step).fetchall()
        everything = table.java.dump().records()
        assert len(everything) >= 25
        for name in everything[0]:
            for value in (None, 1, 9):
                found = table.java.dump(where=[(name, "=", value)]).records() if value is not None else []
                expected = [row for row in everything if value is not None and row[name] == value]
                assert sorted(map(repr, found)) == sorted(map(repr, expected)), (step, name, value)
                ours = db.execute(f"SELECT id FROM t WHERE {name} IS ? ORDER BY id", [value]).fetchall()
                assert ours == sorted((row["id"],) for row in everything if row[name] == value), (step, name, value)


@pytest.mark.parametrize("kind", ["bloom-filter", "bitmap", "range-bitmap"])
def test_our_compaction_indexes_javas_nan_and_zeros(java, db, tmp_path, kind):
    table = Shared(db, java, tmp_path, "f FLOAT, d DOUBLE", options={f"file-index.{kind}.columns": "f,d"})
    values = ["NaN", -0.0, 0.0, "Infinity", "-Infinity", 1.5]
    for _ in range(2):
        table.java_writes([[value, value] for value in [*values, None]])
    table.we_compact()
    for name in "fd":
        for value in values:
            for operator in ["=", "!=", "<", ">="]:
                query = {"where": [(name, operator, value)]}
                ours, javas = (sorted(map(repr, side.dump(**query).rows)) for side in (table.java, table.twin))
                assert ours == javas, query
