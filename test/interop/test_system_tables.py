"""Every column of every system table, against Java's."""

import json
import re

import pytest

from interop import java_paimon
from support import Dump, assert_table_matches, fixture_table, open_table
from support.fixtures import FIXTURE_NAMES

METADATA = (
    *("snapshots", "schemas", "options", "aggregation_fields", "tags", "branches", "consumers", "statistics"),
    *("manifests", "table_indexes", "partitions", "buckets", "files", "file_key_ranges"),
)
ADDRESS = re.compile(r"\[B@[0-9a-f]+")


def with_our_hex(java_text, our_texts):
    """Java prints the address of a binary key or bound, and we print hex: finds our text that agrees otherwise."""
    pattern = re.compile("[0-9A-F]*".join(map(re.escape, ADDRESS.split(java_text))))
    return next((text for text in our_texts if isinstance(text, str) and pattern.fullmatch(text)), java_text)


def comparable(db, dump):
    for record, row in zip(dump.records(), dump.rows, strict=True):
        for i, (name, cell) in enumerate(record.items()):
            if isinstance(cell, str) and ADDRESS.search(cell):
                ours = db.execute(f"SELECT {name} FROM t WHERE file_path = ?", (record["file_path"],))
                row[i] = with_our_hex(cell, [text for (text,) in ours])
            elif name == "create_time" and cell and "." in cell:
                row[i] = cell[:23].rstrip("0").rstrip(".")  # Java leaves nanoseconds in this TIMESTAMP(3).
    return Dump(dump.type, dump.rows)


def assert_system_table_matches(db, table, name, options=None):
    """Returns the number of rows."""
    expected = table.dump(options, system=name)
    open_table(db, f"{table.path}${name}", options=dict(table.options) | (options or {}))
    hidden = ", writer_version" if "writer_version" in expected.names else ""  # `SELECT *` leaves it out.
    db.execute("DROP VIEW IF EXISTS whole")
    db.execute(f"CREATE TEMP VIEW whole AS SELECT *{hidden} FROM t")
    try:
        assert_table_matches(db, "whole", comparable(db, expected) if name in METADATA else expected)
    except AssertionError as difference:
        difference.add_note(f"in ${name}")
        raise
    return len(expected.rows)


@pytest.mark.parametrize("fixture", FIXTURE_NAMES)
def test_metadata_of_fixtures(request, db, fixture):
    java = request.getfixturevalue("old_java" if fixture == "orc_manifests" else "java")
    for name in METADATA:
        if (fixture, name) != ("partition_names_legacy", "partitions"):
            assert_system_table_matches(db, java.table(fixture_table(fixture)), name)


def test_partitions_with_legacy_timestamp_names(java, db):
    """Java fails to parse its own names here, so its $partitions of the twin table is the reference."""
    open_table(db, f"{fixture_table('partition_names_legacy')}$partitions")
    twin = java.table(fixture_table("partition_names_cast")).dump(system="partitions")
    assert [name for (name,) in db.execute("SELECT partition FROM t")] == twin.column("partition")


@pytest.mark.parametrize("name", ["audit_log", "binlog", "ro"])
@pytest.mark.parametrize(
    "fixture",
    ["deduplicate", "changelog_input", "partial_update", "deletion_vectors_keyed_32", "bucket_append", "history"],
)
def test_tables_of_rows(java, db, fixture, name):
    assert_system_table_matches(db, java.table(fixture_table(fixture)), name)


@pytest.mark.parametrize("fixture", ["row_tracking", "data_evolution"])
def test_row_tracking(java, db, fixture):
    assert assert_system_table_matches(db, java.table(fixture_table(fixture)), "row_tracking") > 0


@pytest.fixture(scope="module")
def eventful(java, tmp_path_factory):
    """A table that has rows in every system table."""
    table = java.create(
        tmp_path_factory.mktemp("system") / "t",
        "day DATE, id INT, n INT, `Ａ` STRING, `😀` DECIMAL(20, 2)",
        primary_key=["day", "id"],
        partitioned_by=["day"],
        options={
            "bucket": 2,
            "merge-engine": "aggregation",
            "fields.n.aggregate-function": "sum",
            "fields.n.ignore-retract": True,
            "deletion-vectors.enabled": True,
            "changelog-producer": "lookup",
        },
    )
    table.write([[f"2026-01-0{1 + n % 2}", n, n, f'"{n}"', "1.50"] for n in range(400)], watermark=7)
    table.create_tag("kept", retain_seconds=90_061)
    table.alter(java_paimon.retype_column("n", "BIGINT"), java_paimon.add_column("note", "STRING"))
    table.write([["2026-01-01", 2, 5, None, None, "new"]])
    table.create_tag("plain")
    branch = table.create_branch("side", tag="kept")
    branch.write([["2026-01-03", 1, 1, "b", None]])
    branch.set_consumer("side-reader", 1)
    table.set_consumer("reader", 2)
    table.analyze(400, 12_345)
    return table


@pytest.mark.parametrize("name", METADATA)
def test_latest_state(db, eventful, name):
    assert assert_system_table_matches(db, eventful, name) > 0


@pytest.mark.parametrize("name", METADATA)
def test_branch(db, eventful, name):
    assert_system_table_matches(db, eventful.with_options({"branch": "side"}), name)


@pytest.mark.parametrize("past", [{"scan.snapshot-id": 2}, {"scan.tag-name": "kept"}])
def test_past(db, eventful, past):
    for name in METADATA:
        if name != "buckets":
            assert_system_table_matches(db, eventful, name, past)
    # Java's $buckets shows the latest state whatever is asked for. Ours travels, like $files.
    open_table(db, f"{eventful.path}$files", "files", past)
    open_table(db, f"{eventful.path}$buckets", "buckets", past)
    sums = "SELECT partition, bucket, sum(record_count), sum(file_size_in_bytes), count(*) FROM files GROUP BY 1, 2"
    assert [row[:5] for row in db.execute("SELECT * FROM buckets")] == db.execute(sums).fetchall()


def test_column_statistics_and_short_retention(java, db, tmp_path):
    table = java.create(tmp_path / "t", "a INT, b STRING")
    table.write([[1, "x"]])
    table.analyze(1, 10)
    table.create_tag("brief", retain_seconds=1000)
    (statistics,) = (table.path / "statistics").iterdir()
    columns = {
        "b": {"colId": 1, "distinctCount": 1, "nullCount": 0, "avgLen": 1, "maxLen": 1},
        "a": {"colId": 0, "distinctCount": 1, "min": "1", "max": "1", "nullCount": 0},
    }
    statistics.write_text(json.dumps(json.loads(statistics.read_text()) | {"colStats": columns}))
    tag = table.path / "tag" / "tag-brief"
    tag.write_text(
        json.dumps(json.loads(tag.read_text()) | {"tagTimeRetained": 0.25, "tagCreateTime": [2026, 1, 2, 3, 4]})
    )
    assert assert_system_table_matches(db, table, "statistics") == 1
    assert assert_system_table_matches(db, table, "tags") == 1


def test_binary_keys_and_bounds_are_hex(java, db, tmp_path):
    table = java.create(tmp_path / "t", "k BYTES", primary_key=["k"], options={"bucket": 1})
    table.write([["00FF"], ["AB"]])
    open_table(db, f"{table.path}$files")
    assert db.execute("SELECT min_key, max_key FROM t").fetchall() == [("[00FF]", "[AB]")]
