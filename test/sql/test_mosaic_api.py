"""The C API for Mosaic files, against the reference package."""

import errno
import io
import math
import os
import random
import struct

import pyarrow as pa
import pytest

from support import mosaic_api as ours
from support.mosaic_samples import reference_reader, reference_write, sample

SEEDS = range(int(os.environ.get("MOSAIC_SEEDS", "120")))


def reference_groups(reader):
    return [
        ours.Group(
            reader.row_group_num_rows(i),
            {n: ours.Statistics(s.null_count, s.min, s.max) for n, s in reader.get_row_group_statistics(i).items()},
        )
        for i in range(reader.num_row_groups)
    ]


def assert_same(table, expected):
    table.validate(full=True)
    assert table.schema.to_string() == expected.schema.to_string()  # With the names of nested fields.
    assert table.equals(expected)


def write(table, writer=ours.write, **options):
    return writer(table.schema, table.to_batches(), **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_we_read_what_the_reference_wrote(seed):
    case = sample(seed)
    rng = random.Random(seed)
    data = reference_write(case.schema, case.batches, case.statistics, **case.options)
    with ours.Reader(data) as reader, reference_reader(data) as reference:
        assert_same(reader.read_all(), case.table)
        assert reader.groups == reference_groups(reference)

        columns = rng.choices(case.schema.names, k=rng.randint(1, 4))
        reader.project(columns)
        first = 0
        for number, group in enumerate(reader.groups):
            cuts = sorted(rng.choices(range(group.rows + 1), k=6))
            for start, end in [*zip(cuts[::2], cuts[1::2], strict=True), (0, group.rows)]:
                part = pa.table(reader.read(number, start, end - start))
                assert_same(part, case.table.select(columns).slice(first + start, end - start))
            first += group.rows


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reference_reads_what_we_wrote(seed):
    case = sample(seed)
    file = io.BytesIO()
    with ours.Writer(file.write, case.schema, case.statistics, **case.options) as writer:
        for batch in case.batches:
            writer.write(batch)
        writer.close()
        assert writer.estimated_size == len(file.getvalue())
        groups = writer.groups
    assert_same(ours.read(file.getvalue()), case.table)
    with reference_reader(file.getvalue()) as reference:
        assert_same(reference.read_all(), case.table)
        assert groups == reference_groups(reference)
    first = 0
    for group in groups:
        rows = case.table.slice(first, group.rows).combine_chunks()
        with reference_reader(write(rows, reference_write, statistics=case.statistics)) as reference:
            assert [group] == reference_groups(reference)
        first += group.rows


def noise(rows, columns):
    """Columns that do not compress, strings and numbers in turn."""
    rng = random.Random(0)
    strings = [[rng.randbytes(8) for _ in range(rows)] for _ in range(columns)]
    return pa.table(
        {
            f"c{i:02}": pa.array(values if i % 2 else [int.from_bytes(v, signed=True) for v in values])
            for i, values in enumerate(strings)
        }
    )


def reads_for(data, columns, table):
    with ours.Reader(data) as reader:
        assert sum(size for _, size in reader.reads) <= 65536
        reader.reads.clear()
        reader.project(columns)
        assert reader.read_all().equals(table.select(columns))
        return reader.reads


@pytest.mark.parametrize("writer", [ours.write, reference_write])
def test_a_projection_reads_only_its_buckets(writer):
    table = noise(3000, 40)
    data = write(table, writer, bucket_count=4)
    buckets = reads_for(data, table.column_names, table)
    assert [size for _, size in buckets] == [pytest.approx(len(data) / 4, rel=0.01)] * 4
    assert reads_for(data, ["c01"], table) == [buckets[0]]
    assert reads_for(data, ["c38", "c15", "c10"], table) == [buckets[1], buckets[3]]
    for name in table.column_names[:10]:  # Each stops the decompressor at another point.
        assert reads_for(data, [name], table) == [buckets[0]]


@pytest.mark.parametrize("writer", [ours.write, reference_write])
def test_a_projection_reads_only_its_pages(writer):
    table = noise(5000, 20)
    data = write(table, writer, bucket_count=2)
    page = len(data) / 20
    directory = 10 * 4
    sizes = [size for _, size in reads_for(data, ["c13"], table)]
    assert sizes == [directory, pytest.approx(page, rel=0.1)]
    sizes = [size for _, size in reads_for(data, ["c08", "c03", "c02"], table)]
    assert sizes == [directory, pytest.approx(2 * page, rel=0.1), pytest.approx(page, rel=0.1)]


def test_an_empty_projection_counts_rows_and_reads_nothing():
    with ours.Reader(write(noise(100, 3))) as reader:
        reader.reads.clear()
        reader.project([])
        batch = reader.read(0, 0, 100)
        assert (batch.num_rows, batch.num_columns, reader.reads) == (100, 0, [])


def test_ascending_parts_of_a_row_group_read_it_once():
    table = noise(1000, 4)
    with ours.Reader(write(table)) as reader:
        reader.reads.clear()
        parts = [reader.read(0, start, 100) for start in range(0, 1000, 100)]
        assert len(reader.reads) == 4
    assert pa.Table.from_batches(parts).equals(table)


def test_threads_change_neither_the_file_nor_the_rows():
    table = noise(4000, 40)
    data = write(table, threads=1, bucket_count=10)
    assert write(table, threads=4, bucket_count=10) == data
    assert ours.read(data, threads=4).equals(table)


@pytest.mark.parametrize("compression", [0, 1])
def test_ten_thousand_long_names_both_ways(compression):
    rng = random.Random(1)
    parts = ("temperature", "pressure", "humidity", "status_code", "rolling_average", "region")
    names = [f"{'.'.join(rng.choices(parts, k=5))}_{i}" for i in range(10_000)]
    table = pa.table({name: [i] for i, name in enumerate(names)})
    data = write(table, compression=compression)
    with reference_reader(data) as reference:
        assert reference.read_all().equals(table)
    assert ours.read(write(table, reference_write, compression=compression)).equals(table)
    schema_offset, index_offset = struct.unpack(">QQ", data[-32:-16])[::-1]
    assert index_offset - schema_offset < sum(map(len, names)) / 5


def test_bounds_leave_out_nan():
    table = pa.table({"some": [math.nan, 2.0, math.nan, -0.0, 0.0], "all": [math.nan] * 5})
    with ours.Reader(write(table, statistics=["some", "all"])) as reader:
        statistics = reader.groups[0].statistics
        assert repr(reader.read_all().to_pydict()) == repr(table.to_pydict())
    assert statistics["some"] == (0, struct.pack(">d", -0.0), struct.pack(">d", 2.0))
    assert math.isnan(struct.unpack(">d", statistics["all"].min)[0])


def test_the_estimate_follows_the_file():
    table = noise(2000, 10)
    file = io.BytesIO()
    with ours.Writer(file.write, table.schema, row_group_bytes=50_000) as writer:
        for batch in table.to_batches(100):
            writer.write(batch)
        estimate = writer.estimated_size
        assert writer.groups == []
        writer.close()
        assert len(writer.groups) == 4
    assert estimate == pytest.approx(len(file.getvalue()), rel=0.02)


@pytest.mark.parametrize(
    ("fields", "statistics", "message"),
    [
        ([], [], "at least one column"),
        ([("a", pa.int32()), ("a", pa.int32())], [], "'a'"),
        ([("a", pa.struct([("b", pa.int32())]))], [], "column 'a': Mosaic files cannot hold ROW"),
        ([("a", pa.list_(pa.timestamp("s")))], [], r"cannot hold TIMESTAMP\(0\)"),
        ([("a", pa.time64("us"))], [], "finer than milliseconds"),
        ([("a", pa.map_(pa.list_(pa.int32()), pa.int32()))], [], "cannot hold MAP"),
        ([("a", pa.int32())], ["b"], "no column 'b'"),
        ([("a", pa.binary())], ["a"], "no statistics of 'a'"),
        ([("a", pa.decimal128(19, 0))], ["a"], "no statistics of 'a'"),
    ],
)
def test_the_writer_refuses_by_name(fields, statistics, message):
    with pytest.raises(ours.MosaicError, match=message):
        ours.write(pa.schema(fields), [], statistics)


def test_a_batch_that_does_not_fit_changes_nothing():
    file = io.BytesIO()
    with ours.Writer(file.write, pa.schema([pa.field("a", pa.int64(), nullable=False)])) as writer:
        for bad in ({"a": [1, None]}, {"a": ["x"]}, {"b": [1]}):
            with pytest.raises(ours.MosaicError) as caught:
                writer.write(pa.record_batch(bad))
            assert caught.value.status == ours.INVALID
        writer.write(pa.record_batch({"a": [7]}))
        writer.close()
        with pytest.raises(ours.MosaicError, match="closed"):
            writer.write(pa.record_batch({"a": [8]}))
    assert ours.read(file.getvalue()).to_pydict() == {"a": [7]}


def test_a_failed_write_never_turns_into_success():
    failures = [OSError(errno.ENOSPC, "")]

    def write_once_full(_):
        if failures:
            raise failures.pop()

    batch = pa.record_batch({"a": [1]})
    with ours.Writer(write_once_full, batch.schema) as writer:
        writer.write(batch)
        for _ in range(2):
            with pytest.raises(ours.MosaicError, match="No space left") as caught:
                writer.close()
            assert caught.value.status == ours.IO


def test_the_reader_survives_refusals():
    table = noise(10, 2)
    with ours.Reader(write(table)) as reader:
        with pytest.raises(ours.MosaicError, match="no column 'c'") as caught:
            reader.project(["c00", "c"])
        assert caught.value.status == ours.NOT_FOUND
        for beyond in ((1, 0, 1), (0, 11, 0), (0, 5, 6)):
            with pytest.raises(ours.MosaicError, match="has no"):
                reader.read(*beyond)
        reader.fails = True
        with pytest.raises(ours.MosaicError, match="cannot read"):
            reader.read_all()
        reader.fails = False
        assert reader.read_all().equals(table)


def test_a_file_cut_anywhere_is_refused():
    data = write(noise(5, 3))
    for size in range(len(data)):
        with pytest.raises(ours.MosaicError) as caught:
            ours.read(data[:size])
        assert caught.value.status == ours.CORRUPT


def test_a_string_that_is_not_utf8_is_refused():
    data = write(pa.table({"a": ["é1", "x"]}), compression=0)
    with pytest.raises(ours.MosaicError, match="column 'a': a string is not UTF-8"):
        ours.read(data.replace("é".encode(), b"\xff\xff"))


@pytest.mark.parametrize("seed", range(30))
def test_damage_gives_an_error_or_well_formed_arrays(seed):
    case = sample(seed)
    rng = random.Random(seed)
    data = ours.write(case.schema, [b.slice(0, 20) for b in case.batches], case.statistics, compression=0)
    refused = 0
    for _ in range(60):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.choice((0, 1, 127, 128, 255))
        try:
            ours.read(bytes(damaged)).validate()
        except ours.MosaicError as error:
            assert error.status in (ours.CORRUPT, ours.UNSUPPORTED)
            refused += 1
    assert refused > 0 or len(data) > 2000
