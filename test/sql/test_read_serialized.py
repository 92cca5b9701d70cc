"""Tables, read builders and splits as bytes."""

import contextlib
import json
import shutil
import struct
import subprocess
import sys
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import FIXTURES, ROOT, fixture_table
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.read_api import (
    CONFLICT,
    CORRUPT,
    EXACT_FILTER,
    INVALID,
    UNSUPPORTED,
    Builder,
    CallError,
    join,
    serialize,
)
from support.writing import create, run

KEYS = fixture_table("pruning_keys")


def sent(builder):
    return serialize("read_builder", builder), [serialize("split", split) for split in builder.plan()]


def received(description, splits):
    task = Builder.restored(description)
    rows = task.read([task.split(split) for split in splits])
    assert task.counter("manifests_read") == 0
    return rows


def content(table):
    """Equal for equal rows, NaN included."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def assert_travels(builder):
    expected = content(builder.read())
    description, splits = sent(builder)
    assert content(received(description, splits)) == expected
    assert sent(Builder.restored(description)) == (description, splits)


def refused(status, words, action, *arguments):
    with pytest.raises(CallError, match=words) as failure:
        action(*arguments)
    assert failure.value.status == status


@pytest.mark.parametrize("case", FIXTURE_NAMES)
def test_every_fixture(case):
    fixture = load_fixture(case)
    for read in fixture.reads:
        b = Builder.of(fixture.table, read.options)
        # Arrow cannot hold every timestamp in nanoseconds.
        assert_travels(b.names(*(field.name for field in b.read_type if "[ns" not in str(field.type))))


@pytest.mark.parametrize("view", ["changes", "audit_log", "binlog", "ro", "snapshots", "files", "partitions"])
@pytest.mark.parametrize("case", ["changelog_input", "deletion_vectors_keyed_32"])
def test_system_tables(case, view):
    assert_travels(Builder.of(f"{fixture_table(case)}${view}"))


def with_everything_set(location):
    b = Builder.of(location, {"source.split.target-size": "1 b"})
    either = join("or", b.test("name", "starts with", "n005"), b.test("name", ">", "n019"), b.test("amount", "null"))
    b.filter(join("and", either, b.test("id", "!=", 505)))
    return b.partition(day="2026-01-02").partition(day="2026-01-05").names("name", "day").buckets(0).limit(150)


def test_all_that_was_set_travels():
    b = with_everything_set(fixture_table("pruning_append"))
    assert len(b.read()) == 150
    assert_travels(b)
    assert_travels(Builder.of(KEYS).ids(3, 0).set("shard", 1, 3))
    assert_travels(Builder.of(fixture_table("pruning_append")).where("id", "=", 7).set("switch", EXACT_FILTER, 0))
    assert_travels(Builder.of(KEYS).filter(join("or")))
    assert_travels(Builder.of(KEYS).schema())


def test_another_process_in_another_directory_reads_bare_files_named_by_a_relative_path(tmp_path, monkeypatch):
    (tmp_path / "files" / "k=7").mkdir(parents=True)
    pq.write_table(pa.table({"x": [0.5, 1.5]}), tmp_path / "files" / "k=7" / "a.parquet")
    monkeypatch.chdir(tmp_path)
    description, (split,) = sent(Builder.of("files").where("x", ">", 1))
    task = f"""from support.read_api import Builder
b = Builder.restored({description!r})
print(b.rows([b.split({split!r})]))"""
    printed = subprocess.run(
        [sys.executable, "-c", task], cwd=ROOT / "test", check=True, capture_output=True, text=True
    )
    assert printed.stdout == "[{'x': 1.5, 'k': 7}]\n"


@pytest.fixture
def table(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, v STRING, bucket=1")
    run(db, "INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (2, 'b')")
    return path


def test_the_snapshot_and_schema_are_pinned(db, table):
    b = Builder.of(table)
    description, splits = sent(b)
    run(db, "DELETE FROM t WHERE id = 1; SELECT paimon_alter('t', 'ADD COLUMN w INT')")
    assert Builder.restored(description).read() == received(description, splits) == b.read()
    refused(INVALID, "another table or schema", Builder.of(table).split, splits[0])
    refused(INVALID, "of snapshot 2.*builder of 1", Builder.of(table, {"scan.snapshot-id": 1}).split, splits[0])
    refused(INVALID, "another view", Builder.of(f"{table}$changes", {"scan.snapshot-id": 2}).split, splits[0])
    refused(INVALID, "another table or schema", Builder.of(KEYS).split, splits[0])


def test_a_table_made_anew_is_noticed(db, table):
    description, _ = sent(Builder.of(table))
    first = table / "snapshot" / "snapshot-1"
    (table / "snapshot" / "snapshot-2").write_text(json.dumps(json.loads(first.read_text()) | {"id": 2}))
    refused(CONFLICT, "rolled back", Builder.restored, description)
    shutil.rmtree(table)
    create(db, table, "id INT PRIMARY KEY, v STRING, bucket=1", "again")
    refused(CONFLICT, "made anew", Builder.restored, description)


def with_overrides(table, keys, value):
    """Only a key that the table stores can be overridden if it is not one of Paimon's."""
    schema = table / "schema" / "schema-0"
    stored = json.loads(schema.read_text())
    stored["options"] |= dict.fromkeys(keys, "old")
    schema.write_text(json.dumps(stored))
    return Builder.of(table, dict.fromkeys(keys, value))


def test_credentials_stay_behind(table):
    keys = ["s3.secret-key", "vendor.token", "fs.azure.account.key.x", "schema.registry.password"]
    keys += ["s3a.secret.key", "s3a.encryption.key", "oss.accessKeyId", "aws_access_key_id", "dlf.security-token"]
    description, _ = sent(with_overrides(table, keys, "hunter2"))
    assert b"hunter2" not in description
    assert Builder.restored(description).count() == 2
    assert b"hunter2" not in sent(with_overrides(table, ["s3a.endpoint"], "https://me:hunter2@host"))[0]


@pytest.mark.parametrize("key", ["http.timeout", "s3a.endpoint", "oss.region", "dlf.region", "aws_region"])
def test_a_harmless_override_travels(table, key):
    b = with_overrides(table, [key], "harmless")
    assert key.encode() in sent(b)[0] and b"harmless" in sent(b)[0]
    assert_travels(b)


def test_the_options_of_a_column_named_like_a_secret_travel(db, tmp_path):
    engine = "merge-engine=aggregation, 'fields.token_count.aggregate-function'=sum"
    path = create(db, tmp_path / "t", f"id INT PRIMARY KEY, token_count INT, bucket=1, {engine}")
    run(db, "INSERT INTO t VALUES (1, 2147483647); INSERT INTO t VALUES (1, 1)")
    overrides = {"fields.token_count.sum.fail-on-overflow": "true", "fields.token_count.map.storage-layout": "default"}
    description, splits = sent(Builder.of(path, overrides))
    assert all(key.encode() in description for key in overrides)
    assert sent(Builder.restored(description)) == (description, splits)
    with pytest.raises((pa.ArrowException, OSError), match="overflow"):
        received(description, splits)


def test_stored_bytes_open_with_an_override_that_is_no_longer_written(table):
    with_overrides(table, ["aws_access_key_id", "s3.region-and-zone"], "x")
    description, _ = sent(with_overrides(table, ["aws_access_xxx_id", "s4.region-and-zone"], "x"))
    assert Builder.restored(sealed(description[:-4].replace(b"_xxx_", b"_key_"))).count() == 2
    refused(CORRUPT, "malformed", Builder.restored, sealed(description[:-4].replace(b"s4.region", b"s3.region")))


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def test_the_envelope():
    b = Builder.of(KEYS)
    description, (split, *_) = sent(b)
    assert sealed(split[:-4]) == split
    refused(CORRUPT, "no serialized split", b.split, b"")
    refused(CORRUPT, "checksum", b.split, split[:-1])
    refused(CORRUPT, "malformed", b.split, sealed(split[:-4] + b"\0"))
    refused(INVALID, "read builder, not a split", b.split, description)
    refused(UNSUPPORTED, "version 99", b.split, sealed(split[:6] + b"\x63" + split[7:-4]))


def damaged(data, kept=range(0)):
    """With a right checksum, so that the payload's own checks are reached."""
    body = data[:-4]
    for at in (at for at in range(8, len(body)) if at not in kept):
        yield sealed(body[:at])
        for byte in {0, 1, 2, 0x7E, 0xFF, body[at] ^ 4} - {body[at]}:
            yield sealed(body[:at] + bytes([byte]) + body[at + 1 :])


def failures(action, inputs):
    count = 0
    for data in inputs:
        count += 1
        with contextlib.suppress(CallError, pa.ArrowException, OSError):
            action(data)
            count -= 1
    return count


@pytest.mark.parametrize("case", ["deduplicate", "deletion_vectors_append_32", "data_evolution"])
def test_a_damaged_split_is_read_or_refused(case):
    b = Builder.of(fixture_table(case))
    split = serialize("split", b.plan()[0])
    assert (
        failures(lambda data: b.count([b.split(data)]) + len(b.read([b.split(data)])), damaged(split, range(400, 9999)))
        > 400
    )


def test_a_damaged_builder_is_read_or_refused():
    location = fixture_table("pruning_append")
    data = serialize("read_builder", with_everything_set(location))
    place = data.index(bytes(location))
    kept = {*range(place, place + len(bytes(location))), *range(data.index(b'{"version"'), data.rindex(b"}"))}
    assert failures(lambda data: Builder.restored(data).read(), damaged(data, kept)) > 300


# Bytes name their table by an absolute path. This one leads to it wherever the checkout is.
KEPT = "/proc/self/cwd/fixtures/serialized/read"


def kept_builders():
    keyed = Builder.of(f"{KEPT}/keyed")
    keyed.filter(
        join("or", keyed.test("name", "starts with", "b"), keyed.test("x", "<", 2.5), keyed.test("id", "in", 4, 9))
    )
    path = pa.field("a", pa.int64(), metadata={"paimon.variant.path": "$.a"})
    some = pa.field("m", pa.map_(pa.string(), pa.int32()), metadata={"paimon.map.selected-keys": "k"})
    return {
        "filtered": keyed.partition(p="one").buckets(0, 1).limit(10).names("name", "id"),
        "nested": Builder.of(f"{KEPT}/keyed").schema(("doc", pa.struct([path])), some),
        "past": Builder.of(f"{KEPT}/keyed", {"scan.snapshot-id": 1}).set("shard", 0, 2).ids(1),
        "changes": Builder.of(f"{KEPT}/keyed$changes").names("_snapshot_id", "_row_kind", "id"),
        "deleted": Builder.of(f"{KEPT}/deleted").set("switch", EXACT_FILTER, 0),
    }


def as_kept(builder):
    description, splits = sent(builder)
    rows = json.loads(json.dumps(builder.rows()))
    return {"builder": description.hex(), "splits": [split.hex() for split in splits], "rows": rows}


def test_the_bytes_of_every_release_are_read(monkeypatch):
    """When the bytes change, raise their version and add a file of `as_kept`; never change an old one."""
    monkeypatch.chdir(ROOT / "test")
    releases = [json.loads(file.read_text()) for file in sorted((FIXTURES / "serialized" / "read").glob("*.json"))]
    for kept in (kept for release in releases for kept in release.values()):
        rows = received(bytes.fromhex(kept["builder"]), map(bytes.fromhex, kept["splits"])).to_pylist()
        assert rows and json.loads(json.dumps(rows)) == kept["rows"]
    assert {name: as_kept(builder) for name, builder in kept_builders().items()} == releases[-1]
