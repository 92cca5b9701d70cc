"""Fills a folder with starting inputs for each fuzz target: python -m fuzz.seeds FOLDER, from test/."""

import ctypes
import hashlib
import io
import json
import shutil
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

from support import FIXTURES, ROOT, read_api
from support.mosaic_samples import reference_write, sample

Seeds = Iterator[bytes]

LARGEST = 16384  # The -max_len of fuzz.mk.
REACHABLE = "/proc/self/cwd/fixtures"  # FUZZ_FIXTURES of fuzz.h.
SCALARS = {
    "BOOLEAN": "true",
    "SMALLINT": "-12",
    "BIGINT": "9223372036854775807",
    "FLOAT": "1.5e10",
    "DECIMAL(10, 2)": "12.345",
    "DECIMAL(38, 10)": "-1e20",
    "CHAR(3)": "äb",
    "BYTES": "00ff",
    "DATE": "2026-01-02",
    "TIME(3)": "03:04:05.678",
    "TIMESTAMP(9)": "2026-01-02T03:04:05.123456789",
    "TIMESTAMP(3) WITH LOCAL TIME ZONE": "2026-01-02 03:04:05+08:00",
}


def fixtures(pattern: str) -> Seeds:
    return (file.read_bytes() for file in sorted(FIXTURES.glob(pattern)) if file.is_file())


def small_tables() -> Iterator[pa.Table]:
    tables = (sample(seed).table for seed in range(60))
    return (table.select(range(min(table.num_columns, 4))).slice(0, 60) for table in tables if table.num_rows)


def uncompressed_avro(data: bytes) -> bytes:
    """Hardly any change to a compressed block survives decompression."""
    reader = fastavro.reader(io.BytesIO(data))
    file = io.BytesIO()
    try:
        fastavro.writer(file, reader.writer_schema, reader)
    except (ValueError, OverflowError, TypeError):  # A codec or a date that Python lacks.
        return data
    return file.getvalue()


def parquet() -> Seeds:
    yield from fixtures("[gnpsv]*/table/*/*.parquet")
    deltas = {"int32": "DELTA_BINARY_PACKED", "int64": "DELTA_BINARY_PACKED", "double": "BYTE_STREAM_SPLIT"}
    deltas |= {"string": "DELTA_BYTE_ARRAY", "binary": "DELTA_LENGTH_BYTE_ARRAY"}
    for number, table in enumerate(small_tables()):
        file = io.BytesIO()
        encodings = {field.name: deltas[str(field.type)] for field in table.schema if str(field.type) in deltas}
        pyarrow.parquet.write_table(
            table,
            file,
            compression="none",
            store_schema=number % 5 == 0,
            data_page_version=("1.0", "2.0")[number % 2],
            use_dictionary=number % 3 == 0,
            column_encoding=encodings if number % 3 == 1 else None,
            write_page_index=True,
            data_page_size=64,
            write_batch_size=16,
        )
        yield file.getvalue()


def orc() -> Seeds:
    yield from fixtures("*/table/*/*.orc")
    for number, table in enumerate(small_tables()):
        file = io.BytesIO()
        try:
            pyarrow.orc.write_table(
                table,
                file,
                file_version=("0.11", "0.12")[number % 2],
                dictionary_key_size_threshold=float(number % 3 == 0),
                row_index_stride=16,
                bloom_filter_columns=[1] if number % 4 == 0 else None,
            )
        except pa.ArrowException:  # ORC has no TIME.
            continue
        yield file.getvalue()


def avro() -> Seeds:
    for data in fixtures("*/table/*/*.avro"):
        yield from (data, uncompressed_avro(data))


def mosaic() -> Seeds:
    for number, table in enumerate(small_tables()):
        statistics = [field.name for field in table.schema if pa.types.is_integer(field.type)]
        options = {"compression": number % 3 // 2, "page_threshold_bytes": (1, 1 << 20)[number % 2]}
        yield reference_write(table.schema, table.to_batches(), statistics, **options)


def manifest() -> Seeds:
    for case in ("deletion_vectors_keyed_32", "data_evolution", "file_index_bitmap"):
        yield from map(uncompressed_avro, fixtures(f"{case}/table/manifest/*"))
    yield from fixtures("orc_manifests/table/manifest/*")
    for data in fixtures("data_evolution/table/manifest/*"):
        yield uncompressed_avro(data).replace(b"_WRITE_COLS", b"_OTHER_COLS")  # Fields that we do not know.


def file_index() -> Seeds:
    return (data[:LARGEST] for data in fixtures("indexed_types_*/table/*/*.index"))


def deletions() -> Seeds:
    for data in fixtures("deletion_vectors_*/table/index/*"):
        yield data[5 : 5 + int.from_bytes(data[1:5], "big")]
    magic = bytes.fromhex("5e43f2d0")
    yield magic + struct.pack("<IIHHI", 12346, 1, 0, 32767, 16) + b"\x55" * 8192  # A bit set.
    yield magic + struct.pack("<IBHHHHHHH", 12347, 1, 1, 19, 2, 0, 9, 100, 9)  # Runs.


def binary_row() -> Seeds:
    for kind in (*SCALARS, "STRING"):
        for slot in (struct.pack("<II", 16, 24), b"abc\0\0\0\0\x83"):
            yield f"ROW<a {kind}, b INT>\n".encode() + struct.pack(">I", 2) + bytes(8) + slot + bytes(range(24))


def variant() -> Seeds:
    for file in FIXTURES.glob("variant_plain/table/*/*.parquet"):
        for row in pyarrow.parquet.read_table(file).to_pylist():
            for item in row.values():
                if isinstance(item, dict) and "metadata" in item:
                    for path in (b"$", b"$.a", b"$['b'][0]"):
                        yield path + b"\n" + item["metadata"] + b"||" + item["value"]


def value() -> Seeds:
    for kind, text in SCALARS.items():
        yield f"{kind}\n{text}".encode()
        yield f'ROW<a ARRAY<{kind}>, m MAP<STRING, {kind}>>\n{{"a":["{text}",null],"m":{{"k":"{text}"}}}}'.encode()
    yield b'VARIANT\n{"a":[1,2.5,1e400,"\\ud83d\\ude00",true,null],"b":{"c":123456789012345678901234567890}}'
    yield b"VECTOR<FLOAT, 2>\n[1,2]"
    yield b'MULTISET<INT>\n{"1":2}'


def metadata() -> Seeds:
    yield from fixtures("*/table/schema/schema-0")
    yield from fixtures("h*/table/snapshot/snapshot-*")


def definition() -> Seeds:
    changes = (
        "ADD COLUMN r.z DECIMAL(5, 2) DEFAULT 1.5 COMMENT 'it''s' AFTER a",
        "DROP COLUMN r.a",
        "RENAME COLUMN v TO `w x`",
        "ALTER COLUMN m.value.element SET DATA TYPE BIGINT",
        "ALTER COLUMN v DROP NOT NULL",
        "SET ('bucket' = 2, file.format = orc)",
        "RESET (bucket)",
    )
    options = ("bucket=1\nsequence.field=v", "merge-engine=aggregation\nfields.v.aggregate-function=max", "")
    for number, (kind, text) in enumerate(SCALARS.items()):
        columns = f"id INT NOT NULL, p TEXT, v {kind} DEFAULT '{text}', r ROW<a INT, b DATE>, m MAP<INT, ARRAY<INT>>"
        keys = "PRIMARY KEY (id, p), PARTITIONED BY (p)"
        yield f"{columns}, {keys}\n{changes[number % len(changes)]}\n{options[number % len(options)]}".encode()


def written_columns() -> Seeds:
    for data in fixtures("nested_field_evolution_parquet/table/schema/schema-0"):
        schema = json.loads(data)
        schema["fields"].sort(key=lambda field: field["name"] != "r")
        for files in ("r.a,id\nr.b,r.inner\nr", "r.inner.x\nr.inner.y,_ROW_ID\nid.a"):
            yield f"{json.dumps(schema)}\n{files}".encode()


def arguments() -> Seeds:
    yield b"'warehouse/shop.db/t'\nid INT\nPRIMARY KEY (id)\nbucket=1\n'file.format' = 'orc'"
    yield b"\"~/t$files\"\nsnapshot=3\nshard='1/4'\ncolumns='a, b'\nreadonly=true\ndecimals=text"
    yield b"'s3://bucket/t'\ntag=one\ntimestamp='2026-01-02'"


def sql() -> Seeds:
    yield from (ROOT / "test/bench/tpch.sql").read_bytes().split(b"\n\n")
    yield b"EXPLAIN QUERY PLAN SELECT DISTINCT *, t.*, rowid, \"x\", true, x'00', .5e-3, ?, ?7, :p FROM main.t(3);"
    yield b"SELECT a k, count(*) FILTER (WHERE b IS NOT TRUE) n FROM v GROUP BY k HAVING n ORDER BY 2 DESC LIMIT 1, 2"
    yield b"SELECT CASE a WHEN 1 THEN -b ELSE CAST(c AS DECIMAL(5, 2)) END, a NOT LIKE b ESCAPE '!' -- c\nFROM t"
    yield b"SELECT sum(a) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t WINDOW w AS (ORDER BY b NULLS LAST)"
    yield b"WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r) SELECT n FROM r, r s USING (n)"
    yield b"SELECT a FROM t NATURAL LEFT JOIN [u] WHERE (a, b) IN (SELECT a, c ->> 'x' FROM `v` w WHERE w.b = t.b)"
    yield b"SELECT a FROM t NOT INDEXED EXCEPT SELECT b FROM (SELECT b /* c */ FROM u) ORDER BY a COLLATE nocase"


def commit_message(case: str) -> bytes:
    """It is made on a copy: a message knows its table by the schema, not by the path."""
    source = read_api.Builder.of(FIXTURES / case / "table")
    with tempfile.TemporaryDirectory() as folder:
        copy = read_api.open_table(shutil.copytree(FIXTURES / case / "table", Path(folder) / "t"))
        write = read_api.Handle("write", "write_new", read_api.Handle("write_builder", "write_builder_new_batch", copy))
        schema, array = ctypes.create_string_buffer(256), ctypes.create_string_buffer(256)
        source.read().to_batches()[0]._export_to_c(ctypes.addressof(array), ctypes.addressof(schema))
        read_api.call("write_arrow", write, array, schema, None, -(2**31))
        return read_api.serialize("commit_message", read_api.Handle("commit_message", "write_prepare_commit", write))


def serialized() -> Seeds:
    def joined(first: bytes, second: bytes) -> bytes:
        return first[:-4] + b"||||" + second[:-4]

    for release in fixtures("serialized/read/*.json"):
        for kept in json.loads(release).values():
            yield joined(bytes.fromhex(kept["builder"]), bytes.fromhex(kept["splits"][0]))
    evolving = ("data_evolution", "nested_field_evolution_parquet")
    for case in ("deduplicate", "bucket_dynamic", "deletion_vectors_keyed_32", "partial_update", *evolving):
        table = read_api.open_table(f"{REACHABLE}/{case}/table")
        builder = read_api.Builder.of(table)
        yield read_api.serialize("table", table)[:-4]
        yield joined(read_api.serialize("read_builder", builder), read_api.serialize("split", builder.plan()[0]))
        if case in ("deduplicate", "bucket_dynamic"):
            writing = read_api.Handle("write_builder", "write_builder_new_batch", table)
            yield joined(read_api.serialize("write_builder", writing), commit_message(case))


def replies(*each: str) -> bytes:
    return "\n----\n".join(each).encode()


def s3() -> Seeds:
    page = (
        "200\n\n<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>{}</IsTruncated>"
        "<NextContinuationToken>a&amp;&#x41;&#66;</NextContinuationToken><Contents><Key>t/s%20x</Key><Size>3</Size>"
        "<ETag>&quot;e&quot;</ETag><LastModified>2009-10-12T17:50:30.000Z</LastModified></Contents>"
        "<CommonPrefixes><Prefix>t/sub/</Prefix></CommonPrefixes></ListBucketResult>"
    )
    found = '206\nContent-Range: bytes 0-2/3\nContent-Length: 3\nETag: "e"\n'
    found += "Last-Modified: Mon, 12 Oct 2009 17:50:30 GMT\n\nabc"
    error = "{}\nx-amz-bucket-region: there\n\n<Error><Code>{}</Code><Message>m</Message><Region>r</Region></Error>"
    yield replies(page.format("true"), page.format("false"))
    for code, name in ((301, "PermanentRedirect"), (404, "NoSuchKey"), (412, "PreconditionFailed"), (500, "SlowDown")):
        yield replies(error.format(code, name), found, found)
        yield replies(found, error.format(code, name), found, found)


def rest() -> Seeds:
    def ok(**members: object) -> str:
        return f"200\n\n{json.dumps(members)}"

    config = ok(defaults={"prefix": "p", "header.x": "y"}, overrides={"data-token.enabled": "true"})
    token = ok(token={"s3.access-key": "a", "s3.secret-key": "b"}, expiresAtMillis=1 << 50)
    yield replies(config, ok(tables=["a", "b"], nextPageToken="n"), ok(tables=[]))
    yield replies(config, '404\n\n{"resourceType":"TABLE","message":"m"}')
    for case in ("deduplicate", "partial_update"):
        schema = json.loads(next(fixtures(f"{case}/table/schema/schema-0")))
        latest = ok(snapshot={"snapshot": json.loads(next(fixtures(f"{case}/table/snapshot/snapshot-1")))})
        for path in (f"{REACHABLE}/{case}/table", "s3://bucket/t"):
            table = ok(id="i", path=path, isExternal=False, schemaId=0, schema=schema)
            yield replies(ok(), table, latest, table)
            yield replies(config, table, token, latest, table)


TARGETS: tuple[Callable[[], Seeds], ...] = (
    *(parquet, orc, avro, mosaic, manifest, file_index, deletions, binary_row),
    *(variant, value, metadata, definition, written_columns, arguments, sql, serialized, s3, rest),
)

if __name__ == "__main__":
    for target in TARGETS:
        directory = Path(sys.argv[1], target.__name__)
        directory.mkdir(parents=True, exist_ok=True)
        seeds = {seed for seed in target() if len(seed) <= LARGEST}
        assert seeds, f"{target.__name__} has no seeds"
        for seed in seeds:
            (directory / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
