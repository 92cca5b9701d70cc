"""Past each limit in docs/reliability.md, the refusal is quick and clear, in a process that may have 1 GiB."""

import os
import resource
import struct
import subprocess

import pytest

from support import EXTENSION, bombs
from support.bombs import MIB
from support.parquet_bytes import (
    BYTE_ARRAY,
    OPTIONAL,
    REPEATED,
    REQUIRED,
    Chunk,
    Page,
    group,
    leaf,
    parquet_file,
    varint,
)
from support.writing import create

GIB = 1 << 30
CPU_SECONDS = 60  # Only to catch a hang.

pytestmark = pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="ASan maps terabytes")


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(path, statement):
    script = [f".load {EXTENSION}", f"CREATE VIRTUAL TABLE t USING paimon('{path}')", statement]
    return subprocess.run(["sqlite3", ":memory:", *script], preexec_fn=cap, capture_output=True, text=True, check=False)


def refusal(path, statement="SELECT length(v) FROM t"):
    done = capped(path, statement)
    assert done.returncode > 0, done
    return done.stderr


@pytest.fixture
def refuses(tmp_path):
    def check(extension, data, cause):
        file = tmp_path / f"bomb.{extension}"
        file.write_bytes(data)
        message = refusal(file)
        file.unlink()
        assert cause in message
        assert file.name in message

    return check


# ---- Nesting ----


def nested(wrap, innermost, depth):
    for _ in range(depth):
        innermost = wrap(innermost)
    return innermost


def test_nesting_in_data_files(refuses):
    groups = [group("v", OPTIONAL, 1)] * 5000
    refuses("parquet", parquet_file([*groups, leaf("v", OPTIONAL)], 0), "nested more than 100 deep")
    refuses("orc", bombs.orc_file("zstd", [bombs.ORC_LIST] * 5000 + [bombs.ORC_BINARY], []), "nested too deeply")
    arrays = nested(lambda item: {"type": "array", "items": item}, "int", 150)
    refuses("avro", bombs.avro_file(arrays, "null", b"\0"), "nest too deeply")
    refuses(
        "mosaic", bombs.mosaic_file(nested(bombs.mosaic_list, bombs.MOSAIC_BYTES, 5000), b"", 0), "nests too deeply"
    )


@pytest.mark.parametrize(("depth", "cause"), [(150, "a type is nested more than 100"), (10**6, "JSON is nested more")])
def test_nesting_in_a_schema(db, tmp_path, depth, cause):
    file = create(db, tmp_path / "t", "v INT") / "schema/schema-0"
    file.write_text(file.read_text().replace('"INT"', '{"type":"ARRAY","element":' * depth + '"INT"' + "}" * depth))
    message = refusal(tmp_path / "t")
    assert cause in message
    assert "schema-0" in message


def test_nesting_in_sql(db, tmp_path):
    path = create(db, tmp_path / "t", "v VARIANT")
    assert "nested more than" in refusal(path, "INSERT INTO t VALUES (printf('%.1000000c', '['))")
    deep = "'ADD COLUMN w ' || replace(printf('%.100000c', 'x'), 'x', 'ARRAY<')"
    assert "nested more than 100 deep" in refusal(path, f"SELECT paimon_alter('t', {deep})")


# ---- Metadata ----


@pytest.mark.parametrize("name", ["schema/schema-0", "snapshot/snapshot-1"])
def test_the_size_of_a_schema_or_snapshot(db, tmp_path, name):
    path = create(db, tmp_path / "t", "v INT")
    db.execute("INSERT INTO t VALUES (1)")
    os.truncate(path / name, 2 * GIB)
    message = refusal(path)
    assert "exceeds the limit of" in message
    assert name in message


@pytest.mark.parametrize(
    ("name", "tail"),
    [
        ("t.parquet", struct.pack("<I4s", GIB, b"PAR1")),
        ("t.mosaic", struct.pack(">QQIIBBxx4s", 8, 0, 1, 1, 1, 1, b"MOSA")),
    ],
    ids=["parquet", "mosaic"],
)
def test_the_size_of_a_footer(tmp_path, name, tail):
    with (tmp_path / name).open("wb") as sparse:
        sparse.seek(2 * GIB)
        sparse.write(tail)
    assert "exceeds the limit of 256 MiB" in refusal(tmp_path / name)


@pytest.mark.parametrize("codec", bombs.ORC_CODECS[1:])
def test_an_orc_footer_that_inflates(refuses, codec):
    refuses("orc", bombs.orc_with_footer(codec, b"", bombs.orc_zeros(codec, 300 * MIB)), "exceeds the limit of 256 MiB")


def test_a_mosaic_schema_that_claims_too_much(refuses):
    refuses("mosaic", bombs.mosaic_file(bombs.MOSAIC_BYTES, b"", 0, 2 * GIB), "exceeds the limit of 256 MiB")


# ---- Blocks and values ----


def parquet_page(page, compression=0, repetition=REQUIRED):
    return parquet_file([leaf("v", repetition, BYTE_ARRAY)], 1, Chunk([page], BYTE_ARRAY, {4: compression}))


@pytest.mark.parametrize("compression", [0, 1, 2, 3, 5, 6, 7])
def test_a_parquet_page_that_claims_too_much(refuses, compression):
    refuses("parquet", parquet_page(Page(1, b"x", plain_size=GIB + 1), compression), "exceeds the limit of 1024 MiB")


def test_a_parquet_page_within_the_limit_that_memory_cannot_hold(refuses):
    page = Page(1, bombs.zeros("zstd", GIB), plain_size=GIB)
    refuses("parquet", parquet_page(page, 6), f"out of memory for a page of {GIB} bytes")


def test_parquet_strings_that_repeat_a_long_prefix(refuses):
    def deltas(first, step, count):
        return (
            varint(128)
            + varint(4)
            + varint(count)
            + varint(first << 1)
            + (varint(step << 1) + bytes(4)) * (count // 128)
        )

    # Each string is the one before, and one byte more.
    count = 1 << 16
    page = Page(count, deltas(0, 1, count) + deltas(1, 0, count) + bytes(count), encoding=7)
    data = parquet_file([leaf("v", REQUIRED, BYTE_ARRAY)], count, Chunk([page], BYTE_ARRAY))
    refuses("parquet", data, "exceeds the limit of 1024 MiB")


@pytest.mark.parametrize("codec", ["zstd", "deflate", "bzip2", "xz"])
def test_an_avro_block_that_inflates(refuses, codec):
    """Such a block does not say how large it is, so memory ends before the limit is reached."""
    data = bombs.avro_file("bytes", codec.replace("zstd", "zstandard"), bombs.zeros(codec, 2 * GIB))
    refuses("avro", data, f"out of memory for a {codec} block of more than")


@pytest.mark.parametrize(
    ("codec", "block"),
    [("snappy", varint(2 * GIB) + bytes(8)), ("zstandard", b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", 2 * GIB))],
    ids=["snappy", "zstd"],
)
def test_an_avro_block_that_claims_too_much(refuses, codec, block):
    refuses("avro", bombs.avro_file("bytes", codec, block), "exceeds the limit of 1024 MiB")


@pytest.mark.parametrize("size", [GIB + 1, 1 << 40])
def test_an_orc_value(refuses, size):
    streams = [(bombs.ORC_DATA, bombs.orc_zeros("zstd", 2 * GIB)), (bombs.ORC_LENGTH, bombs.orc_length(size))]
    cause = "exceeds the limit of 1024 MiB" if size < 2 * GIB else "a length is out of range"
    refuses("orc", bombs.orc_file("zstd", [bombs.ORC_BINARY], streams), cause)


def test_a_mosaic_bucket_that_inflates(refuses):
    data = bombs.mosaic_file(bombs.MOSAIC_BYTES, bombs.zeros("zstd", 2 * GIB), 2 * GIB)
    refuses("mosaic", data, "exceeds the limit of 512 MiB")


def test_the_count_of_values(refuses):
    refuses("parquet", parquet_page(Page(1 << 30, b"x"), repetition=REPEATED), "more than 67108864 values")
    lists = bombs.orc_file("zstd", [bombs.ORC_LIST, bombs.ORC_BINARY], [(bombs.ORC_LENGTH, bombs.orc_length(1 << 30))])
    refuses("orc", lists, "more than 67108864 nested values")
    nulls = bombs.avro_file({"type": "array", "items": "null"}, "null", varint(1 << 31) + b"\0")
    refuses("avro", nulls, "items that take no bytes")


# ---- Within the limits ----


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro", "mosaic"])
def test_a_large_value_and_a_deep_type_pass(db, tmp_path, file_format):
    depth, size = 40, 64 * MIB
    column = nested(lambda item: f"ARRAY<{item}>", "INT", depth)
    path = create(db, tmp_path / "t", f"v BYTES, deep {column}, 'file.format'={file_format}")
    deep = "[" * depth + "1" + "]" * depth
    db.execute("INSERT INTO t VALUES (zeroblob(?), ?)", (size, deep))
    done = capped(path, "SELECT length(v), deep FROM t")
    assert (done.stdout, done.stderr) == (f"{size}|{deep}\n", "")
