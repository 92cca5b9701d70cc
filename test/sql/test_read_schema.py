"""Projection by names, ids and Arrow schemas. What is selected must equal the same parts of a whole read."""

import json
import random
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from support import fixture_table
from support import open_table as open_in_sql
from support.fixtures import FIXTURE_NAMES, load_fixture
from support.read_api import INVALID, NOT_FOUND, UNSUPPORTED, Builder, CallError, serialize
from support.writing import create, run

KEYS = "paimon.map.selected-keys"
VARIANT = pa.struct([("value", pa.binary()), ("metadata", pa.binary())])


def builder(case, options=None):
    return Builder.of(fixture_table(case), options)


def test_names_ids_and_schema_rise_in_priority_whatever_the_order():
    b = builder("pruning_keys")
    assert b.read_type.names == ["id", "name", "amount", "version"]
    assert b.names("version", "id").read().column_names == ["version", "id"]
    assert b.ids(2).names("name").read().column_names == ["amount"]
    assert b.schema(("name", pa.string())).ids(3, 0).read().column_names == ["name"]
    assert b.set("read_schema", None).read().column_names == ["version", "id"]


def test_ids_follow_a_renamed_column_and_not_a_dropped_one():
    b = builder("evolution_columns_parquet")
    assert b.ids(1).read() == builder("evolution_columns_parquet").read().select(["name"])
    for attempt, words in ((lambda: b.ids(2), "the id 2"), (lambda: b.names("a"), "'a'")):
        with pytest.raises(CallError, match=words) as failure:
            attempt()
        assert failure.value.status == NOT_FOUND
    assert b.read_type.names == ["name"]


def test_columns_that_are_left_out_are_not_read():
    whole, by_name, by_id = (builder("pruning_append") for _ in range(3))
    whole.read(), by_name.names("amount").read(), by_id.ids(3).read()
    assert 0 < by_name.counter("bytes_read") == by_id.counter("bytes_read") < whole.counter("bytes_read") / 2


def is_variant(kind):
    return pa.types.is_struct(kind) and kind.names == VARIANT.names


def prune(kind, rng):
    if pa.types.is_struct(kind) and not is_variant(kind):
        kept = rng.sample(list(kind), rng.randint(1, kind.num_fields))
        return pa.struct([field.with_type(prune(field.type, rng)) for field in kept])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_field, kind.item_field.with_type(prune(kind.item_type, rng)))
    return pa.list_(kind.value_field.with_type(prune(kind.value_type, rng))) if pa.types.is_list(kind) else kind


def parts_of(value, kind):
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: parts_of(value[field.name], field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(key, parts_of(item, kind.item_type)) for key, item in value]
    return [parts_of(item, kind.value_type) for item in value] if pa.types.is_list(kind) else value


def comparable(kind):
    """Python's dates cannot hold every value, and NaN does not equal itself."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(comparable(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(comparable(kind.key_type), comparable(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(comparable(kind.value_type))
    return {32: pa.int32(), 64: pa.int64()}[kind.bit_width] if pa.types.is_temporal(kind) else kind


def plain_rows(table):
    return table.cast(pa.schema(list(comparable(pa.struct(table.schema))))).to_pylist()


def assert_selects_rightly(location, options=None):
    whole = Builder.of(location, options).read()
    rows, rng = plain_rows(whole), random.Random(1)
    for _ in range(25):
        wanted = prune(pa.struct(whole.schema), rng)
        got = Builder.of(location, options).schema(*wanted).read()
        assert pa.struct(got.schema) == wanted
        assert repr(plain_rows(got)) == repr([parts_of(row, wanted) for row in rows])


NESTED = [name for name in FIXTURE_NAMES if name.startswith(("nested", "evolution_col", "evolution_all"))]


@pytest.mark.parametrize("case", [*NESTED, "aggregation_collections"])
def test_random_nested_fields_of_tables_that_java_wrote(case):
    for read in load_fixture(case).reads:
        assert_selects_rightly(fixture_table(case), read.options)


@pytest.mark.parametrize("view", ["$audit_log", "$binlog", "$changes", "$files"])
def test_nested_fields_of_system_tables(view):
    assert_selects_rightly(f"{fixture_table('evolution_columns_parquet')}{view}")


def test_a_difference_compares_whole_values(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, r ROW<a INT, b INT>, bucket=1")
    run(db, """INSERT INTO t VALUES (1, '{"a":1,"b":1}'); REPLACE INTO t VALUES (1, '{"a":1,"b":2}')""")
    options = {"incremental-between": "1,2", "incremental-between-scan-mode": "diff"}
    assert Builder.of(path, options).schema(("r", pa.struct([("a", pa.int32())]))).rows() == [{"r": {"a": 1}}]


def wide_table(db, path, options):
    """Two overlapping runs in which `r.big` is nearly all of the bytes."""
    create(db, path, f"id INT PRIMARY KEY, r ROW<small INT, big STRING>, bucket=1, write-only=true, {options}")
    for step in (1, 2):
        db.execute(
            """WITH n(i) AS (SELECT 0 UNION ALL SELECT i + ?1 FROM n WHERE i < 400)
            REPLACE INTO t SELECT i, iif(i % 7 = ?1, NULL, json_object('small', i * ?1, 'big', hex(randomblob(200))))
            FROM n""",
            [step],
        )
    return path


@pytest.mark.parametrize(
    "options",
    [
        "file.format=parquet",
        "file.format=orc",
        "merge-engine=partial-update",
        "merge-engine=aggregation, fields.r.aggregate-function=first_non_null_value",
    ],
)
def test_pruned_fields_are_not_read_under_a_merge(db, tmp_path, options):
    path = wide_table(db, tmp_path / "t", options)
    whole, pruned = Builder.of(path), Builder.of(path).schema(("r", pa.struct([("small", pa.int32())])))
    assert pruned.rows() == [{"r": row["r"] and {"small": row["r"]["small"]}} for row in whole.rows()]
    assert pruned.counter("bytes_read") < whole.counter("bytes_read") / 10


def keyed(name, kind, keys):
    return pa.field(name, kind, metadata={KEYS: ",".join(keys)})


@pytest.mark.parametrize("case", ["shared_shredding_map_parquet", "shared_shredding_map_orc"])
def test_each_key_of_a_shredded_map(case):
    whole = builder(case)
    maps = [None if row["metrics"] is None else dict(row["metrics"]) for row in whole.names("metrics").rows()]
    keys = sorted({key for entries in maps for key in entries or () if not {",", "\0"} & set(key)})
    assert len(keys) > 5
    costs = []
    for wanted in [*([key] for key in keys), [keys[3], "absent", keys[1]], ["absent"]]:
        as_map = builder(case).schema(keyed("metrics", pa.map_(pa.string(), pa.int64()), wanted))
        expected = [None if m is None else [(key, m[key]) for key in wanted if key in m] for m in maps]
        assert [row["metrics"] for row in as_map.rows()] == expected
        children = pa.struct([(str(i), pa.int64()) for i in range(len(wanted))])
        as_struct = builder(case).schema(keyed("metrics", children, wanted))
        expected = [None if m is None else {str(i): m.get(key) for i, key in enumerate(wanted)} for m in maps]
        assert [row["metrics"] for row in as_struct.rows()] == expected
        costs.append(as_struct.counter("bytes_read"))
    assert costs[-1] <= min(costs[:-2]) < whole.counter("bytes_read")


def test_keys_of_a_plain_map_within_a_row_after_an_aggregate(db, tmp_path):
    columns = "id INT PRIMARY KEY, m MAP<STRING, ROW<a INT, b INT>>, r ROW<m MAP<STRING, INT>>"
    path = create(
        db, tmp_path / "t", f"{columns}, bucket=1, merge-engine=aggregation, fields.m.aggregate-function=merge_map"
    )
    db.execute("""INSERT INTO t VALUES (1, '{"x":{"a":1,"b":2},"y":{"a":3,"b":4}}', '{"m":{"":5,"k":6}}')""")
    db.execute("""REPLACE INTO t VALUES (1, '{"z":{"a":7,"b":8},"x":null}', NULL)""")
    m = keyed("m", pa.map_(pa.string(), pa.struct([("b", pa.int32())])), ["z", "x", "y"])
    r = pa.field("r", pa.struct([keyed("m", pa.map_(pa.string(), pa.int32()), [""])]))
    assert Builder.of(path).schema(m, r).rows() == [
        {"m": [("z", {"b": 8}), ("x", None), ("y", {"b": 4})], "r": {"m": [("", 5)]}}
    ]


def paths(*wanted, lenient=False):
    flag = {"paimon.variant.fail-on-error": "false"} if lenient else {}
    children = [
        pa.field(str(i), kind, metadata={"paimon.variant.path": path} | flag) for i, (path, kind) in enumerate(wanted)
    ]
    return pa.field("doc", pa.struct(children))


def walk(value, steps):
    for step in steps:
        inside = isinstance(value, list) and step < len(value) if isinstance(step, int) else isinstance(value, dict)
        value = (value[step] if isinstance(step, int) else value.get(step)) if inside else None
    return value


@pytest.mark.parametrize("layout", ["plain", "shredded", "inferred"])
def test_variant_paths_equal_those_of_the_whole_value(db, layout):
    open_in_sql(db, fixture_table(f"variant_{layout}"))
    documents = [text and json.loads(text) for (text,) in db.execute("SELECT doc FROM t")]
    routes = {
        "$": [],
        "$.user": ["user"],
        "$['city']": ["city"],
        "$.rate": ["rate"],
        "$.tags": ["tags"],
        "$.tags[1]": ["tags", 1],
        "$.tags.x": ["tags", "x"],
        '$.geo["ok"]': ["geo", "ok"],
        "$.geo.lat": ["geo", "lat"],
        "$.user.x": ["user", "x"],
        "$[0]": [0],
        "$.absent": ["absent"],
    }
    for chosen in [*([path] for path in routes), ["$.user", "$.geo.lat", "$.tags[1]"], list(routes)]:
        rows = builder(f"variant_{layout}").schema(paths(*((path, pa.string()) for path in chosen))).rows()
        for row, document in zip(rows, documents, strict=True):
            for i, path in enumerate(chosen):
                expected, text = walk(document, routes[path]), row["doc"] and row["doc"][str(i)]
                assert (text if text is None or isinstance(expected, str) else json.loads(text)) == expected


def test_only_the_shredded_columns_of_a_path_are_read():
    whole, ok, leftover = (builder("variant_shredded") for _ in range(3))
    whole.names("doc").read()
    ok.schema(paths(("$.geo.ok", pa.bool_()))).read()
    leftover.schema(paths(("$.rate", pa.float64()))).read()
    assert 0 < ok.counter("bytes_read") < whole.counter("bytes_read") / 2
    assert leftover.counter("bytes_read") < whole.counter("bytes_read")


def test_variant_casts(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, doc VARIANT")
    document = {"n": 12, "text": "34", "d": 1.50, "day": "2026-01-02", "list": [1, "x", None], "o": {"a": 1, "b": 2}}
    db.execute("INSERT INTO t VALUES (1, ?), (2, NULL), (3, '7')", [json.dumps(document)])
    cases = [
        ("$.n", pa.int8(), 12),
        ("$.n", pa.float64(), 12.0),
        ("$.text", pa.int64(), 34),
        ("$.d", pa.decimal128(5, 2), Decimal("1.50")),
        ("$.day", pa.date32(), date(2026, 1, 2)),
        ("$.o", pa.string(), '{"a":1,"b":2}'),
        ("$.o", pa.struct([("b", pa.int32()), ("c", pa.int32())]), {"b": 2, "c": None}),
        ("$.o", pa.map_(pa.string(), pa.int64()), [("a", 1), ("b", 2)]),
        ("$.n", VARIANT, {"value": b"\x0c\x0c", "metadata": b"\x01\x00\x00"}),
        ("$.list", pa.list_(pa.int32()), [1, None, None]),
        ("$.o", pa.int32(), None),
    ]
    b = Builder.of(path).schema(paths(*(case[:2] for case in cases), lenient=True))
    for reader in (b, Builder.restored(serialize("read_builder", b))):
        first, null, scalar = (row["doc"] for row in reader.rows())
        assert list(first.values()) == [case[2] for case in cases]
        assert null is None and set(scalar.values()) == {None}
    with pytest.raises(pa.ArrowInvalid, match=r"""column 'doc': "x", within \$.list, cannot be cast to INT"""):
        Builder.of(path).schema(paths(("$.list", pa.list_(pa.int32())))).read()
    as_in_java = pa.field("0", pa.int32(), metadata={"paimon.description": "__VARIANT_METADATA$.o;false;UTC"})
    assert Builder.of(path).schema(("doc", pa.struct([as_in_java]))).rows()[0] == {"doc": {"0": None}}


STRINGS = pa.map_(pa.string(), pa.binary())
IN_PARIS = pa.field("0", pa.int32(), metadata={"paimon.description": "__VARIANT_METADATA$.a;true;Europe/Paris"})


@pytest.mark.parametrize(
    ("case", "field", "status", "words"),
    [
        ("nested_orc", ("point", pa.struct([("y", pa.int32())])), NOT_FOUND, "'point': there is no field 'y'"),
        ("nested_orc", ("point", pa.struct([])), INVALID, "at least one field"),
        ("nested_orc", ("point", pa.int32()), INVALID, "cannot be read as INT"),
        ("nested_orc", ("labels", pa.list_(pa.string())), INVALID, "cannot be read as ARRAY"),
        ("nested_orc", keyed("labels", STRINGS, "aa"), INVALID, "'a' twice"),
        ("nested_orc", keyed("by_day", STRINGS, "a"), INVALID, "string keys"),
        ("nested_orc", keyed("labels", pa.struct([("0", pa.binary())]), "ab"), INVALID, "2 keys for 1 fields"),
        ("variant_plain", paths(("user", pa.int32())), INVALID, "no variant path"),
        ("variant_plain", paths(("$.a[", pa.int32())), INVALID, "no variant path"),
        ("variant_plain", ("doc", pa.struct([("user", pa.int32())])), INVALID, "needs paimon.variant.path"),
        ("variant_plain", ("doc", pa.struct([IN_PARIS])), UNSUPPORTED, "Europe/Paris"),
    ],
)
def test_a_schema_that_does_not_fit_is_refused(case, field, status, words):
    b = builder(case).names("id")
    with pytest.raises(CallError, match=words) as failure:
        b.schema(field)
    assert failure.value.status == status
    assert b.read_type.names == ["id"]
