"""The read builder's filters, limit and counting, and the ways to open its table."""

import ctypes as c
import json
import shutil
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import fixture_table
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.read_api import (
    EXACT_FILTER,
    INVALID,
    NOT_FOUND,
    UNSUPPORTED,
    Builder,
    CallError,
    Handle,
    ask,
    call,
    context,
    join,
    open_table,
    serialize,
    settings,
)
from support.writing import create, run

APPEND, KEYS = fixture_table("pruning_append"), fixture_table("pruning_keys")


def ids(builder):
    return sorted(row["id"] for row in builder.rows())


def refused(status, words, action, *arguments, **named):
    with pytest.raises(CallError, match=words) as failure:
        action(*arguments, **named)
    assert failure.value.status == status


def test_a_table_is_named_by_its_database_branch_and_view(tmp_path):
    path = shutil.copytree(fixture_table("branches"), tmp_path / "shop.db" / "orders")
    branch = next((path / "branch").iterdir()).name.removeprefix("branch-")
    assert Builder.of(path).name == "shop.orders"
    assert Builder.of(f"{path}$files", {"branch": branch}).name == f"shop.orders$branch_{branch}$files"
    assert Builder.of(KEYS).name == "table"


def test_predicates_from_text():
    b = Builder.of(APPEND)
    early = join("and", b.test("day", "<=", "2026-01-01"), b.test("amount", "null"), b.test("id", ">", 350))
    b.filter(join("or", early, b.test("name", "starts with", "n0239"), b.test("id", "in", 1000, 1001)))
    assert ids(b) == [360, 370, 380, 390, 1000, 1001, *range(2390, 2400)]


def test_a_literal_that_would_be_rounded_is_refused(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, d DECIMAL(5, 1), ts TIMESTAMP(0), t TIME, s VARCHAR(2), a ARRAY<INT>")
    db.execute("INSERT INTO t VALUES (1, 1.5, '2026-01-02 03:04:05', '01:02:03', 'ab', '[]')")
    b = Builder.of(path)
    for test in (("d", "=", "1.50"), ("ts", "=", "2026-01-02T03:04:05.000"), ("t", "=", "01:02:03"), ("s", "<", "abc")):
        assert ids(b.where(*test)) == [1]
    for column, value in (("d", "1.54"), ("ts", "2026-01-02 03:04:05.5"), ("t", "01:02:03.0004"), ("id", " ")):
        refused(INVALID, f"column '{column}'.*exactly", b.test, column, "<", value)
    refused(INVALID, "whole number", b.test, "id", "<", "1.5")
    refused(INVALID, "PAIMON_IS_NULL", b.test, "id", "=", None)
    refused(INVALID, "nested", b.test, "a", "null")
    refused(NOT_FOUND, "no column 'x'", b.test, "x", "null")


def test_a_filter_that_only_prunes_gives_whole_pages():
    exact, loose = (Builder.of(APPEND).where("name", "=", "n00130") for _ in range(2))
    loose.set("switch", EXACT_FILTER, 0)
    assert ids(exact) == [130]
    assert {130} < set(ids(loose)) < set(range(100, 160))
    assert loose.counter("files_skipped") == exact.counter("files_skipped") == 11
    assert loose.count() == 1
    assert ids(loose.limit(5)) == [130]
    refused(INVALID, "PAIMON_EXACT_FILTER is from 0 to 1", loose.set, "switch", EXACT_FILTER, 2)
    refused(INVALID, "no read switch 99", loose.set, "switch", 99, 0)


def test_a_filter_that_only_prunes_uncovers_no_old_row(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, v INT, bucket=1, write-only=true")
    run(db, "INSERT INTO t VALUES (1, 0), (5, 0), (9, 0); REPLACE INTO t VALUES (5, 1); DELETE FROM t WHERE id = 9")
    for test in (("id", "=", 1), ("v", "=", 0)):
        rows = Builder.of(path).where(*test).set("switch", EXACT_FILTER, 0).rows()
        assert rows in ([{"id": 1, "v": 0}], [{"id": 1, "v": 0}, {"id": 5, "v": 1}])


def test_partitions():
    b = Builder.of(APPEND).partition(day="2026-01-02")
    assert ids(b) == list(range(400, 800))
    assert (b.counter("partitions_read"), b.counter("manifests_skipped"), b.counter("files_read")) == (1, 4, 2)
    assert ids(b.partition(day="2026-01-06").where("amount", "null")) == [*range(400, 800, 10), *range(2000, 2400, 10)]
    assert ids(Builder.of(APPEND).partition(day=None)) == []
    assert len(Builder.of(f"{APPEND}$audit_log").partition(day="2026-01-02").read()) == 400
    refused(INVALID, "no partition column 'id'", b.partition, id=1)
    refused(INVALID, "column 'day', value 'soon'", b.partition, day="soon")


def test_buckets():
    found = []
    for bucket in range(5):
        b = Builder.of(KEYS).buckets(bucket)
        found += ids(b)
        assert (b.counter("buckets_read"), b.counter("buckets_skipped")) == (1, 4)
        assert ids(b) == ids(Builder.of(KEYS, {"scan.bucket": bucket}))
    assert sorted(found) == ids(Builder.of(KEYS)) == ids(Builder.of(KEYS).buckets(1).buckets())
    two = Builder.of(KEYS).buckets(4, 0, 17)
    assert 0 < two.count() < len(found) and two.counter("buckets_read") == 2


def test_a_shard_reads_its_own_files_and_excludes_buckets():
    whole, shard = Builder.of(KEYS), Builder.of(KEYS).set("shard", 1, 5)
    whole.read(), shard.read()
    assert shard.counter("files_read") * 5 == whole.counter("files_read")
    refused(INVALID, "together", shard.buckets, 1)
    refused(INVALID, "together", whole.buckets(1).set, "shard", 0, 2)
    refused(INVALID, "no bucket -1", whole.buckets, -1)
    refused(INVALID, "has no buckets", Builder.of(f"{KEYS}$files").buckets, 0)


@pytest.mark.parametrize(("limit", "splits", "files"), [(0, 0, 0), (1, 1, 1), (400, 1, 2), (401, 2, 3), (9999, 6, 12)])
def test_a_limit_plans_and_opens_only_what_it_needs(limit, splits, files):
    b = Builder.of(open_table(APPEND, within=context(threads=0))).limit(limit)
    plan = b.plan()
    assert b.read(plan) == Builder.of(APPEND).read().slice(0, limit)
    assert (len(plan), b.counter("files_read"), b.counter("files_skipped")) == (splits, files, 12 - 2 * splits)
    assert b.count(plan) == min(limit, 2400)


def test_a_limit_trusts_no_count_that_a_filter_or_a_merge_may_lower():
    assert len(Builder.of(APPEND).where("amount", "null").limit(100).read()) == 100
    assert len(Builder.of(KEYS).limit(1985).read()) == 1985
    assert len(Builder.of(APPEND).where("day", ">", "2026-01-03").limit(5).plan()) == 1


@pytest.mark.parametrize("case", FIXTURE_NAMES)
def test_counts_and_limits_agree_with_java(case):
    fixture = load_fixture(case)
    for read in fixture.reads:
        rows = len(read.dump.rows)
        b = Builder.of(fixture.table, read.options | {"source.split.target-size": "1 b"})
        assert b.count() == rows
        assert b.limit(rows // 2).count() == len(b.names().read()) == rows // 2


def test_counting_opens_only_what_it_must():
    for case in ("pruning_append", "deletion_vectors_append_32", "deletion_vectors_keyed_64"):
        b = Builder.of(fixture_table(case))
        assert b.count() > 0 == b.counter("bytes_read") == b.counter("rows_read")
    by_day = Builder.of(APPEND).where("day", "=", "2026-01-02")
    assert (by_day.count(), by_day.counter("files_read")) == (400, 0)
    merged, whole = Builder.of(KEYS), Builder.of(KEYS)
    assert merged.count() == len(whole.read())
    assert 0 < merged.counter("bytes_read") < whole.counter("bytes_read")
    refused(INVALID, "another paimon_table", merged.count, whole.plan())


def test_a_branch_and_option_overrides():
    fixture = load_fixture("branches")
    main, on_branch = Builder.of(fixture.table), next(read for read in fixture.reads if "branch" in read.options)
    name = on_branch.options["branch"]
    expected = Builder.of(fixture.table, {"branch": name}).read()
    assert expected != main.read()
    assert Builder.of(open_table(fixture.table, branch=name)).read() == expected
    call("read_builder_reopen", main, settings(branch=name))
    assert main.read() == expected
    call("read_builder_reopen", main, settings({"branch": None}))
    assert main.read() == Builder.of(fixture.table).read()
    refused(INVALID, "both the branch", open_table, fixture.table, {"branch": "main"}, branch=name)
    refused(INVALID, "both the branch", open_table, f"{fixture.table}$branch_{name}", branch="main")

    b = Builder.of(APPEND, {"scan.snapshot-id": 2}).names("id")
    assert len(b.plan()) == 2
    call("read_builder_reopen", b, settings({"source.split.target-size": "1 b"}))
    assert len(b.plan()) == 4 and ids(b) == list(range(800))


def test_reopening_keeps_a_projection_from_other_columns():
    b = Builder.of(fixture_table("evolution_columns_orc")).names("name")
    refused(INVALID, "other columns", call, "read_builder_reopen", b, settings({"scan.snapshot-id": 1}))
    assert b.read().column_names == ["name"]


def test_a_given_schema_is_not_read(tmp_path):
    path = shutil.copytree(KEYS, tmp_path / "t")
    text = (path / "schema" / "schema-0").read_text()
    shutil.rmtree(path / "schema")
    b = Builder.of(open_table(path, schema=text))
    assert b.read() == Builder.restored(serialize("read_builder", b)).read() == Builder.of(KEYS).read()
    refused(INVALID, "the schema given for", open_table, path, schema="{")
    evolved = fixture_table("evolution_columns_avro")
    refused(INVALID, "has the id 0", open_table, evolved, schema=(evolved / "schema" / "schema-0").read_text())


def test_settings_need_their_size_and_tolerate_unused_growth():
    within, grown = context(), (c.c_size_t * 8)(64)
    Handle("table", "table_open_with", within, bytes(KEYS), grown)
    grown[7] = 1
    refused(UNSUPPORTED, "later release", Handle, "table", "table_open_with", within, bytes(KEYS), grown)
    refused(INVALID, "size", Handle, "table", "table_open_with", within, bytes(KEYS), (c.c_size_t * 8)())


def format_schema(**options):
    columns = {"id": "BIGINT", "day": "DATE", "note": "STRING"}
    fields = [{"id": i, "name": name, "type": kind} for i, (name, kind) in enumerate(columns.items())]
    keys = {"partitionKeys": ["day"], "primaryKeys": [], "options": {"type": "format-table"} | options}
    return json.dumps({"version": 3, "id": 4, "highestFieldId": 2, "fields": fields} | keys)


@pytest.fixture
def files(tmp_path):
    contents = {
        "2026-01-01": {"note": ["a", "b"], "id": pa.array([1, 2], pa.int32()), "extra": [0, 0]},
        "__DEFAULT_PARTITION__": {"id": [3]},
    }
    for day, columns in contents.items():
        (tmp_path / "t" / f"day={day}").mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "t" / f"day={day}" / "part-0")
    return tmp_path / "t"


@pytest.mark.parametrize("stored", [False, True])
def test_a_format_table(files, stored):
    if stored:
        (files / "schema").mkdir()
        (files / "schema" / "schema-4").write_text(format_schema())
    table = open_table(files, schema=None if stored else format_schema())
    day = date(2026, 1, 1)
    rows = [
        {"id": 1, "day": day, "note": "a"},
        {"id": 2, "day": day, "note": "b"},
        {"id": 3, "day": None, "note": None},
    ]
    b = Builder.of(table)
    task = Builder.restored(serialize("read_builder", b))
    assert b.rows() == task.rows([task.split(serialize("split", split)) for split in b.plan()]) == rows
    one = Builder.of(table).partition(day=None)
    assert (one.rows(), one.counter("partitions_skipped"), one.counter("files_read")) == (rows[2:], 1, 1)
    assert ask("table_snapshot_id", c.c_int64, table) == 0
    with pytest.raises(CallError):
        call("table_check_writable", table)


def test_what_a_format_table_refuses(files):
    assert Builder.of(open_table(files / "absent", schema=format_schema())).rows() == []
    for key, value in (("file.format", "csv"), ("format-table.partition-path-only-value", "true")):
        refused(UNSUPPORTED, f"{key}|'{value}'", open_table, files, schema=format_schema(**{key: value}))
    refused(INVALID, "no history", open_table, files, schema=format_schema(), branch="b")
    refused(INVALID, r"no \$files", open_table, f"{files}$files", schema=format_schema())
    for folder, words in (
        ("day=soon", "partition column 'day'"),
        ("hour=1", "not the table's partition"),
        ("x", "is not a partition"),
    ):
        shutil.copytree(files / "day=2026-01-01", files / folder)
        refused(INVALID, words, open_table, files, schema=format_schema())
        shutil.rmtree(files / folder)
