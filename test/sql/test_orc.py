"""ORC files that pyarrow wrote, opened as bare files."""

import json
import random
import sqlite3
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc

from support import native_copy, open_table, scan_stats
from support.filters import assert_filters_match_native, assert_same_answer

EPOCH = datetime(1970, 1, 1)


@pytest.fixture
def bare(db, tmp_path):
    """Writes columns to a new file and opens it as `t`."""

    def write(columns, **settings):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.orc"
        orc.write_table(pa.table(columns), path, **settings)
        open_table(db, path)
        return path

    return write


def column(db, name="v"):
    return [value for (value,) in db.execute(f"SELECT {name} FROM t")]


def timestamp_text(nanos):
    seconds, fraction = divmod(nanos, 10**9)
    return f"{EPOCH + timedelta(seconds=seconds)}" + f".{fraction:09}".rstrip("0").rstrip(".")


def mixed_columns(count):
    """Columns with NULLs, and the rows that SQL should give for them."""
    rng = random.Random(count)

    def some(make):
        return [None if rng.random() < 0.2 else make(n) for n in range(count)]

    plain = {
        "id": (pa.int64(), list(range(count))),
        "tiny": (pa.int8(), some(lambda n: rng.randint(-128, 127))),
        "small": (pa.int16(), some(lambda n: n // 7 - 300)),
        "int": (pa.int32(), some(lambda n: rng.randint(-(2**31), 2**31 - 1))),
        "float": (pa.float32(), some(lambda n: n / 4)),
        "double": (pa.float64(), some(lambda n: rng.uniform(-1e9, 1e9))),
        "word": (pa.string(), some(lambda n: rng.choice(["", "a", "naïve", "日本語"]))),
        "text": (pa.string(), some(lambda n: f"row {n:06}")),
        "bytes": (pa.binary(), some(lambda n: rng.randbytes(n % 9))),
    }
    converted = {
        "flag": (pa.bool_(), some(lambda n: rng.random() < 0.5), int),
        "price": (pa.decimal128(12, 2), some(lambda n: Decimal(n * 25 - 9000).scaleb(-2)), float),
        "day": (pa.date32(), some(lambda n: date(1950, 1, 1) + timedelta(days=n)), str),
        "at": (pa.timestamp("ns"), some(lambda n: n * 10**12 + n % 5 * 10 ** (n % 9)), timestamp_text),
        "list": (
            pa.list_(pa.struct([("a", pa.string()), ("b", pa.list_(pa.bool_()))])),
            some(lambda n: [{"a": f"{n % 3}", "b": [True, None, False][: n % 4]}, None][: n % 3]),
            lambda value: json.dumps(value, separators=(",", ":")),
        ),
    }
    arrays = {name: pa.array(values, kind) for name, (kind, values, *_) in (plain | converted).items()}
    shown = [values for _, values in plain.values()]
    shown += [[None if value is None else show(value) for value in values] for _, values, show in converted.values()]
    return arrays, list(zip(*shown, strict=True))


@pytest.mark.parametrize("version", ["0.11", "0.12"])
@pytest.mark.parametrize("codec", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
def test_every_codec_and_encoding(db, bare, codec, version):
    arrays, rows = mixed_columns(9000)
    bare(arrays, compression=codec, file_version=version, dictionary_key_size_threshold=0.5, row_index_stride=1001)
    # These come first so that they seek in the file, not in the cache.
    for wanted in ([8999], [1001, 2001, 7500], [0, 3002, 3003]):
        found = db.execute(f"SELECT * FROM t WHERE id IN ({', '.join(map(str, wanted))})").fetchall()
        assert found == [rows[n] for n in wanted]
    assert db.execute("SELECT * FROM t").fetchall() == rows


@pytest.mark.parametrize("threads", [0, 3])
def test_streams_of_many_chunks_in_many_stripes(db, bare, threads):
    rng = random.Random(1)
    values = [(n, rng.getrandbits(62), f"{rng.getrandbits(40):x}") for n in range(150_000)]
    path = bare(dict(zip("abc", zip(*values, strict=True), strict=True)), compression="zstd", stripe_size=1 << 20)
    assert orc.ORCFile(path).nstripes > 1
    db.execute("SELECT paimon_config('threads', ?)", (threads,))
    assert db.execute("SELECT * FROM t WHERE a BETWEEN 54321 AND 98765").fetchall() == values[54321:98766]
    assert db.execute("SELECT * FROM t").fetchall() == values


@pytest.mark.parametrize("strategy", ["speed", "compression"])
def test_integer_runs_of_every_form_and_width(db, bare, strategy):
    rng = random.Random(2)
    values = [-(2**63), 2**63 - 1]
    for bits in range(1, 63):
        values += [rng.getrandbits(bits) - 2 ** (bits - 1) for _ in range(530)]
        values += [rng.getrandbits(bits)] * rng.randint(3, 12)
        values += sorted((rng.getrandbits(bits) for _ in range(530)), reverse=bits % 2 == 0)
        values += [rng.getrandbits(bits if n % 290 == 0 else 4) - 5 for n in range(1030)]
        values += range(bits, bits - 20 * bits, -bits)
    bare({"v": pa.array(values, pa.int64())}, compression_strategy=strategy)
    assert column(db) == values


@pytest.mark.parametrize(("precision", "scale"), [(5, 2), (18, 0), (18, 18), (19, 1), (38, 10)])
def test_decimals_keep_every_digit(db, bare, precision, scale):
    rng = random.Random(precision)
    digits = [10**precision - 1, *[7] * 200, *(rng.randrange(10 ** rng.randint(1, precision)) for _ in range(3000))]
    values = [Decimal(f"{rng.choice((-1, 1)) * number}e-{scale}") for number in digits]
    open_table(db, bare({"v": pa.array(values, pa.decimal128(precision, scale))}), options={"decimals": "text"})
    assert column(db) == [f"{value:f}" for value in values]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_timestamps_around_1970(db, bare, zone):
    nanos = [base + step for base in (-(10**18), -2 * 10**9, -(10**9), 0) for step in (0, 1, 10**6, 10**9 - 1)]
    path = bare({"v": pa.array(nanos, pa.timestamp("ns", zone))})
    expected = [timestamp_text(value) for value in orc.read_table(path)["v"].cast(pa.int64()).to_pylist()]
    assert column(db) == expected
    for text in expected:
        assert db.execute("SELECT count(*) FROM t WHERE v = ?", (text,)).fetchone() == (expected.count(text),)


def with_writer_zone(path, zone):
    """pyarrow always writes GMT, so put another name of three letters in its place."""
    content = path.read_bytes()
    assert content.count(b"\x1a\x03GMT") == 1
    changed = path.with_name(f"zoned-{path.name}")
    changed.write_bytes(content.replace(b"\x1a\x03GMT", b"\x1a\x03" + zone))
    return changed


def test_timestamps_are_on_the_writers_clock(db, bare):
    moments = [datetime(2026, 1, 15, 12), datetime(2026, 7, 15, 12), datetime(2200, 7, 15, 12)]
    open_table(db, with_writer_zone(bare({"v": moments}), b"PST"))
    assert column(db) == ["2026-01-15 12:00:00", "2026-07-15 13:00:00", "2200-07-15 13:00:00"]


@pytest.mark.parametrize("zone", ["XYZ", "../"])
def test_an_unknown_zone_is_refused_by_name(db, bare, zone):
    open_table(db, with_writer_zone(bare({"id": [1], "v": [EPOCH]}), zone.encode()))
    assert column(db, "id") == [1]
    with pytest.raises(sqlite3.Error, match=f"time zone '{zone}'"):
        column(db)


def test_nested_values_with_nulls_at_every_level(db, bare):
    kind = pa.struct([("m", pa.map_(pa.string(), pa.list_(pa.int32()))), ("s", pa.struct([("x", pa.string())]))])
    values = [None, {"m": None, "s": None}, {"m": {}, "s": {"x": None}}, {"m": {"a": None, "b": [1, None]}, "s": None}]
    bare({"v": pa.array(values * 1500, kind)})
    assert [text and json.loads(text) for text in column(db)] == values * 1500


def test_columns_of_nulls_and_files_of_no_rows(db, bare):
    bare({"v": pa.array([None] * 5000, pa.string())}, dictionary_key_size_threshold=1.0)
    assert column(db) == [None] * 5000
    bare({"v": pa.array([], pa.int32())})
    assert column(db) == []


def test_a_union_is_refused_by_name(bare):
    union = pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])])
    with pytest.raises(sqlite3.Error, match="column 'v'.*uniontype"):
        bare({"v": union})


@pytest.mark.parametrize(
    "condition",
    ["id = 4500", "text = 'row 004500'", "float = 1125", "price = 1035", "day = '1962-04-28'", "small = 342"],
)
def test_row_indexes_skip_pages(db, bare, condition):
    bare(mixed_columns(9000)[0], row_index_stride=1000)
    native_copy(db)
    assert_same_answer(db, f"SELECT id FROM {{}} WHERE {condition}")
    stats = scan_stats(db)
    assert (stats["pages_read"], stats["pages_skipped"]) == (1, 8)


def test_statistics_skip_stripes(db, bare):
    rng = random.Random(3)
    path = bare({"id": range(50_000), "v": [rng.random() for _ in range(50_000)]}, stripe_size=64 << 10)
    stripes = orc.ORCFile(path).nstripes
    assert stripes > 2
    assert db.execute("SELECT id FROM t WHERE id = 25000").fetchall() == [(25000,)]
    stats = scan_stats(db)
    assert (stats["row_groups_read"], stats["row_groups_skipped"]) == (1, stripes - 1)


def test_filters_change_no_answer(db, bare):
    bare(mixed_columns(5000)[0], row_index_stride=1000, stripe_size=64 << 10)
    assert_filters_match_native(db, random.Random(4))


def test_misleading_statistics_are_not_used(db, bare):
    nan = float("nan")
    bare({"v": [1.0] * 1000 + [nan, 7.0] * 500, "s": ["a\0m"] * 1998 + ["a\0a", "a\0z"]}, row_index_stride=1000)
    native_copy(db)
    assert_same_answer(db, "SELECT count(*) FROM {} WHERE v = 7")
    assert_same_answer(db, "SELECT count(*) FROM {} WHERE v IS NULL")
    for text in ("a\0a", "a\0z"):
        assert_same_answer(db, "SELECT count(*) FROM {} WHERE s = ?", [text])


@pytest.mark.parametrize("codec", ["uncompressed", "zstd"])
def test_damage_gives_an_error_that_names_the_file(db, bare, codec):
    path = bare(mixed_columns(300)[0], compression=codec, dictionary_key_size_threshold=0.5)
    content = path.read_bytes()
    rng = random.Random(5)
    db.text_factory = bytes

    def error_of(name, damaged):
        path.with_name(name).write_bytes(damaged)
        try:
            open_table(db, path.with_name(name))
            db.execute("SELECT * FROM t").fetchall()
        except sqlite3.Error as error:
            assert name in str(error)
            return True
        except UnicodeDecodeError:  # Python cannot show a damaged column name.
            return True
        return False

    assert all(error_of(f"cut{size}.orc", content[:size]) for size in (0, 3, 100, len(content) // 2, len(content) - 1))
    places = rng.sample(range(len(content)), 200)
    errors = [error_of(f"at{at}.orc", content[:at] + rng.randbytes(4) + content[at + 4 :]) for at in places]
    assert sum(errors) > 5
