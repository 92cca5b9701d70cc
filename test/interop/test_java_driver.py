"""The Java driver is the reference for other tests, so it is checked against answers known beforehand."""

import pytest

from interop.java_paimon import JavaError, add_column, rename_column, retype_column
from support.fixtures import FIXTURE_NAMES, load_fixture


def rows_of(table, *arguments, **keywords):
    return sorted(table.dump(*arguments, **keywords).rows)


def test_values_come_back_as_written(java, tmp_path):
    columns = """b BOOLEAN, f FLOAT, d DOUBLE, n DECIMAL(20, 2), s STRING, x BYTES, day DATE, t TIME(3),
        ts TIMESTAMP(9), z TIMESTAMP(3) WITH LOCAL TIME ZONE, m MAP<INT, ARRAY<STRING>>, r ROW<a INT, b DATE>,
        bag MULTISET<STRING>, v VARIANT, e VECTOR<FLOAT, 2>"""
    row = [True, "NaN", -1e300, "-1.50", "é😀", "00FF", "0001-01-01", "03:04:05.25", "1969-12-31 23:59:58.000000001"]
    row += ["2026-01-02 00:00:00", [[1, ["a", None]]], [1, None], [["a", 2]], '{"a":[1,null]}', [0.5, 2.0]]
    table = java.create(tmp_path, columns)
    table.write([row, [None] * len(row)])
    assert table.dump().rows == [row, [None] * len(row)]


@pytest.mark.parametrize(
    ("key", "bucket"), [(["p", "id"], 3), (["p", "id"], -1), (["id"], -1), (["p", "id"], -2)], ids=str
)
def test_upserts_and_deletes_in_every_bucket_mode(java, tmp_path, key, bucket):
    table = java.create(
        tmp_path, "id INT, p INT, v STRING", primary_key=key, partitioned_by=["p"], options={"bucket": bucket}
    )
    table.write([[1, 1, "a"], [2, 1, "b"], [3, 2, "c"]])
    table.write([[1, 1, "new"], [2, 1, "b"]], kinds=["+U", "-D"])
    table.compact()
    assert rows_of(table) == [[1, 1, "new"], [3, 2, "c"]]
    assert rows_of(table, where=[("id", "=", 3)]) == [[3, 2, "c"]]


@pytest.mark.parametrize("layout", [{}, {"bucket": 2, "bucket-key": "id"}], ids=str)
def test_deletion_vectors_accumulate(java, tmp_path, layout):
    table = java.create(tmp_path, "id INT", options={"deletion-vectors.enabled": True, **layout})
    table.write([[n] for n in range(6)])
    table.delete_rows(("id", "<", 2))
    table.delete_rows(("id", "in", [4]))
    assert rows_of(table) == [[2], [3], [5]]
    table.compact()
    assert rows_of(table) == [[2], [3], [5]]


def test_history(java, tmp_path):
    table = java.create(tmp_path, "id INT")
    for identifier in (1, 2):
        table.write([[identifier]], writer="job", identifier=identifier)
    table.close_writer("job")
    assert table.changes().rows == [[1, "+I", 1], [2, "+I", 2]]
    table.create_tag("first", 1)
    branch = table.create_branch("side", "first")
    branch.write([[9]])
    table.write([[3]], overwrite={})
    assert (rows_of(table), rows_of(branch)) == ([[3]], [[1], [9]])
    table.rollback(2)
    table.analyze(rows=2, size=8)
    table.expire(keep=1)
    table.set_consumer("reader", 3)
    assert table.snapshot_ids() == [3]
    assert rows_of(table, {"scan.tag-name": "first"}) == [[1]]
    assert rows_of(table, system="consumers") == [["reader", 3]]
    assert table.scan(sum_of=["id"]).sum == 3


def test_schema_changes_and_errors(java, tmp_path):
    table = java.create(tmp_path, "a INT")
    table.write([[7]])
    table.alter(retype_column("a", "STRING"), rename_column("a", "b"), add_column("c", "ROW<x INT>"))
    assert table.dump().records() == [{"b": "7", "c": None}]
    with pytest.raises(JavaError, match="already exists"):
        table.alter(add_column("b", "INT"))


@pytest.mark.parametrize("name", [name for name in FIXTURE_NAMES if name != "orc_manifests"])
def test_the_reference_still_reads_what_a_fixture_records(java, name):
    """An earlier release may have recorded the rows, and releases differ in how they cast and merge."""
    fixture = load_fixture(name)
    for read in fixture.reads:
        rows = java.table(fixture.table).dump(read.options).rows
        assert sorted(map(repr, rows)) == sorted(map(repr, read.dump.rows)), read.options
