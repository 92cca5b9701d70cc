"""Java writes seeded records for each merge engine, function and option, and both readers must agree."""

import random
import sqlite3
from dataclasses import dataclass, field

import pytest

from interop.java_paimon import JavaError
from support import Dump, assert_same_rows, assert_table_matches, datatypes, open_table, quote
from support.datatypes import DataType
from support.random_values import random_value

KEYS = 120
COMMITS = 6
INSERTS = ("+I", "+U")
CHANGES = ("+I", "+I", "+I", "+U", "+U", "-U", "-D")
PAIRS = "ARRAY<ROW<k INT, s STRING, n INT>>"
INTEGERS = ("TINYINT", "SMALLINT", "INT", "BIGINT")
WORDS = ("a", "b", "a,b", "b,,c", "c; a", " ", "", "\u3000", "\u00a0", ",", "d e", "\uff21", "😀")


def small(rng, kind):
    """Few distinct values, so that they collide, tie and cancel."""
    if kind.nullable and rng.random() < 0.2:
        return None
    if kind.root == "ROW":
        return [small(rng, child) for child in kind.children]
    if kind.root == "ARRAY":
        return [small(rng, kind.children[0]) for _ in range(rng.randrange(4))]
    if kind.root == "MAP":
        keys = dict.fromkeys(small(rng, kind.children[0]) for _ in range(rng.randrange(4)))
        return [[key, small(rng, kind.children[1])] for key in keys if key is not None]
    if kind.root == "STRING":
        return rng.choice(WORDS)
    if kind.root == "BYTES":
        return rng.choice(("", "00", "FF"))
    if kind.root in datatypes.FLOATS:
        return rng.choice((0.0, -0.0, 1.5, "NaN"))
    return rng.randint(-1, 2)


def odd(rng, kind):
    """Integers of any size whose products wrap around, but never to zero."""
    return (random_value(rng, kind) or 0) | 1


def one_of(*values):
    return lambda rng, kind: rng.choice((None, *values))


@dataclass
class Column:
    type: str
    function: str | None = None
    draw: object = random_value
    options: dict = field(default_factory=dict)

    @property
    def unordered(self):
        """Whether Java returns the array in the order of a hash table."""
        return "nested-key" in self.options or (self.function == "collect" and "distinct" in self.options)


def retractable():
    keyed = {"nested-key": "k"}
    return [
        *(Column(kind, "sum", small) for kind in INTEGERS),
        *(Column(kind, "sum") for kind in ("FLOAT", "DOUBLE", "DECIMAL(18, 2)", "DECIMAL(38, 10)", "DECIMAL(20, 0)")),
        *(Column(kind, "sum", options={"sum.fail-on-overflow": False}) for kind in INTEGERS),
        *(Column(kind, "product", odd, {"product.fail-on-overflow": False}) for kind in INTEGERS),
        Column("BIGINT", "product", one_of(1, -1, 2, 7, -30)),
        *(Column(kind, "product") for kind in ("FLOAT", "DOUBLE")),
        Column("DECIMAL(6, 2)", "product", one_of("0.50", "-1.25", "20.00", "0.08", "640.00")),
        Column("DECIMAL(38, 20)", "product", one_of(*(f"{n:.20f}" for n in (0.5, -1.25, 2**-20, 2**30, 625)))),
        *(Column(kind, name) for kind in ("STRING", "ROW<a INT>") for name in ("last_value", "last_non_null_value")),
        Column("TIMESTAMP(9)"),
        *(Column(f"ARRAY<{kind}>", "collect", small) for kind in ("INT", "STRING", "DOUBLE", "BYTES")),
        *(Column(f"ARRAY<{kind}>", "collect", small, {"distinct": True}) for kind in ("INT", "STRING", "DOUBLE")),
        Column("ARRAY<BYTES NOT NULL>", "collect", small, {"distinct": True}),
        *(
            Column(f"ARRAY<{kind}>", "collect", small)
            for kind in ("ROW<a INT, b BYTES>", "ARRAY<INT>", "MAP<INT, INT>")
        ),
        Column("MAP<BYTES, INT>", "merge_map", small),
        Column("ARRAY<ROW<a INT, b DOUBLE> NOT NULL>", "collect", small, {"distinct": True}),
        Column("ARRAY<ARRAY<INT> NOT NULL>", "collect", small, {"distinct": True}),
        Column("ARRAY<MAP<INT, INT> NOT NULL>", "collect", small, {"distinct": True}),
        Column("ARRAY<ROW<a BYTES, b ARRAY<STRING>, c ROW<d FLOAT>>>", "nested_update", small),
        Column("MAP<INT, STRING>", "merge_map", small),
        Column("MAP<STRING, ARRAY<INT>>", "merge_map", small),
        Column("ARRAY<ROW<a INT, b DOUBLE>>", "nested_update", small),
        Column(PAIRS, "nested_update", small, {"count-limit": 3}),
        Column(PAIRS, "nested_update", small, keyed),
        Column(PAIRS, "nested_update", small, {"nested-key": "n, k", "nested-key-null-strategy": "ignore"}),
        Column(PAIRS, "nested_update", small, keyed | {"nested-sequence-field": "n,s"}),
    ]


def unretractable():
    ordered = ("INT", "DOUBLE", "DECIMAL(30, 4)", "STRING", "BYTES", "DATE", "TIMESTAMP(6)")
    firsts = ("first_value", "first_non_null_value", "first_not_null_value")
    return [
        *(Column(kind, name) for kind in ordered for name in ("min", "max")),
        *(Column(kind, name) for kind in ("STRING", "ARRAY<INT>") for name in firsts),
        *(Column("BOOLEAN", name) for name in ("bool_and", "bool_or", "min", "max")),
        *(Column(kind, "product") for kind in ("DECIMAL(10, 8)", "DECIMAL(38, 36)", "DECIMAL(38, 18)")),
        Column("STRING", "listagg", small),
        Column("STRING", "listagg", small, {"list-agg-delimiter": "; "}),
        *(Column("STRING", "listagg", small, {"distinct": True, "list-agg-delimiter": d}) for d in (",", "; ", "")),
        Column("MAP<INT, ROW<v INT, ts STRING>>", "merge_map_with_keytime", small),
        Column("MAP<BYTES, ROW<v INT, ts STRING>>", "merge_map_with_keytime", small),
        Column("MAP<INT, ROW<at STRING, v INT>>", "merge_map_with_keytime", small, {"ts-field": "at"}),
        Column(PAIRS, "nested_partial_update", small, {"nested-key": "k"}),
        Column(PAIRS, "nested_partial_update", small, {"nested-key": "k,n", "nested-key-null-strategy": "ignore"}),
    ]


def ignoring_retractions(columns):
    return [Column(c.type, c.function, c.draw, c.options | {"ignore-retract": True}) for c in columns]


def plain():
    return [Column(kind) for kind in ("INT", "STRING", "DECIMAL(30, 2)", "ARRAY<STRING>", "ROW<a INT, b STRING>")]


def create(java, path, columns, options):
    """A table keyed by `id` whose further columns are c0, c1 and so on."""
    options = {"bucket": 1, "write-only": True, **options}
    for i, column in enumerate(columns):
        own = column.options | ({"aggregate-function": column.function} if column.function else {})
        options |= {f"fields.c{i}.{key}": value for key, value in own.items()}
    text = ", ".join(["id INT", *(f"c{i} {column.type}" for i, column in enumerate(columns))])
    return java.create(path, text, primary_key=["id"], options=options)


def write_random(table, columns, kinds, keys=KEYS):
    """No key comes twice in a commit, so that all merging is left to the readers."""
    rng = random.Random(table.path.parent.name)
    types = [datatypes.parse(column.type) for column in columns]
    for _ in range(COMMITS):
        ids = [key for key in range(keys) if rng.random() < 0.6]
        rows = [[key, *(c.draw(rng, kind) for c, kind in zip(columns, types, strict=True))] for key in ids]
        table.write(rows, kinds=[rng.choice(kinds) for _ in ids])


def assert_reads_agree(db, table, columns):
    """Compares the whole table, then each column read alone, with Java's reading of the whole table."""
    expected = table.dump()
    assert expected.rows
    unordered = [f"c{i}" for i, column in enumerate(columns) if column.unordered]
    open_table(db, table.path, options={"decimals": "text"})
    assert_table_matches(db, "t", expected, exact_decimals=True, unordered=unordered)
    for name, kind in zip(expected.names, expected.type.children, strict=True):
        alone = Dump(DataType("ROW", children=(kind,), names=(name,)), [[value] for value in expected.column(name)])
        assert_same_rows(alone, db.execute(f"SELECT {quote(name)} FROM t"), exact_decimals=True, unordered=unordered)
    assert db.execute("SELECT count(*) FROM t").fetchone() == (len(expected.rows),)


def check(java, db, tmp_path, columns, options, kinds=CHANGES):
    table = create(java, tmp_path / "t", columns, options)
    write_random(table, columns, kinds)
    assert_reads_agree(db, table, columns)


AGGREGATION = {"merge-engine": "aggregation"}
PARTIAL = {"merge-engine": "partial-update"}
SEQUENCE = Column("INT", draw=small)
# Not for sequence groups: when an older record comes late, the keys that Java keeps follow from its hash order.
LIMITED = Column(PAIRS, "nested_update", small, {"nested-key": "k", "count-limit": 2})


@pytest.mark.parametrize(
    ("columns", "options", "kinds"),
    [
        pytest.param(retractable() + unretractable(), {}, INSERTS, id="inserts"),
        pytest.param([LIMITED, *retractable()], {}, CHANGES, id="retractions"),
        pytest.param(ignoring_retractions(retractable() + unretractable()), {}, CHANGES, id="ignore-retract"),
        pytest.param(retractable(), {"aggregation.remove-record-on-delete": True}, CHANGES, id="remove"),
        pytest.param(unretractable(), {"aggregation.remove-record-on-delete": True}, (*INSERTS, "-D"), id="restart"),
        pytest.param([SEQUENCE, *retractable()], {"sequence.field": "c0"}, CHANGES, id="sequence-field"),
        pytest.param(
            [Column("STRING"), Column("INT")], {"fields.default-aggregate-function": "max"}, INSERTS, id="max"
        ),
    ],
)
def test_aggregation(java, db, tmp_path, columns, options, kinds):
    check(java, db, tmp_path, columns, AGGREGATION | options, kinds)


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({}, CHANGES),
        ({"sequence.field": "c0,c1", "sequence.field.sort-order": "descending"}, CHANGES),
        (PARTIAL, INSERTS),
        (PARTIAL | {"sequence.field": "c0"}, INSERTS),
        (PARTIAL | {"partial-update.remove-record-on-delete": True}, CHANGES),
    ],
)
def test_plain_columns(java, db, tmp_path, options, kinds):
    check(java, db, tmp_path, [SEQUENCE, SEQUENCE, *plain()], options, kinds)


def sequence_groups(members):
    """c0 orders the even columns from c4 on, and (c2, c1) the odd ones; c3 is in no group."""
    columns = [SEQUENCE, Column("STRING", draw=small), SEQUENCE, Column("STRING"), *plain(), *members]
    names = [f"c{i}" for i in range(4, len(columns))]
    groups = {"fields.c0.sequence-group": ",".join(names[::2]), "fields.c2,c1.sequence-group": ",".join(names[1::2])}
    return columns, PARTIAL | groups


@pytest.mark.parametrize(
    ("members", "removing", "kinds"),
    [
        pytest.param(retractable() + unretractable(), None, INSERTS, id="inserts"),
        pytest.param(retractable(), None, CHANGES, id="retractions"),
        pytest.param(ignoring_retractions(retractable() + unretractable()), None, CHANGES, id="ignore-retract"),
        pytest.param(retractable(), "c0", CHANGES, id="remove"),
        pytest.param(ignoring_retractions(unretractable()), "c1,c0", CHANGES, id="remove-by-either"),
    ],
)
def test_sequence_groups(java, db, tmp_path, members, removing, kinds):
    columns, options = sequence_groups(members)
    options |= {"partial-update.remove-record-on-sequence-group": removing} if removing else {}
    check(java, db, tmp_path, columns, options, kinds)


@pytest.mark.parametrize("by_group", [False, True])
def test_removed_rows_return_as_in_the_release_that_committed_last(java, old_java, db, tmp_path, by_group):
    columns, options = sequence_groups([])
    options |= {"partial-update.remove-record-on-sequence-group": "c0"}
    options = options if by_group else PARTIAL | {"partial-update.remove-record-on-delete": True}
    old = create(old_java, tmp_path / "t", columns, options)
    write_random(old, columns, CHANGES)
    new = java.table(old.path)
    assert len(old.dump().rows) > len(new.dump().rows)
    assert_reads_agree(db, old, columns)
    db.execute("INSERT INTO t (id) VALUES (-1)")
    assert_reads_agree(db, old, columns)
    new.write([[-2] + [None] * len(columns)])
    assert_reads_agree(db, new, columns)


@pytest.mark.parametrize(
    ("key", "columns", "options"),
    [
        ("ignore-delete", plain(), {}),
        ("deduplicate.ignore-delete", plain(), {}),
        ("partial-update.ignore-delete", plain(), PARTIAL),
        ("ignore-delete", *sequence_groups(unretractable())),
        ("ignore-delete", retractable(), AGGREGATION),
    ],
)
def test_ignore_delete_on_files_that_hold_retractions(java, db, tmp_path, key, columns, options):
    table = create(java, tmp_path / "t", columns, options)
    write_random(table, columns, CHANGES)
    table.set_options({key: True})
    assert_reads_agree(db, table, columns)


def test_first_row(java, db, tmp_path):
    columns = plain()
    table = create(java, tmp_path / "t", columns, {"merge-engine": "first-row", "ignore-delete": True})
    for keys in (KEYS // 2, KEYS):
        write_random(table, columns, CHANGES, keys)
        table.compact(full=False)
    assert_reads_agree(db, table, columns)


@pytest.mark.parametrize("bits", [32, 64])
def test_bitmap_unions_have_javas_bytes(java, db, tmp_path, bits):
    rng = random.Random(bits)
    bases = [0, 1 << 16, 5 << 16, 0x7F000000, -(1 << 16), *([1 << 40, (1 << 40) + (1 << 24), -(1 << 62)] * (bits > 32))]

    def members():
        shapes = (range(0), range(3), range(2, 7), range(40, 5000), range(1, 12000, 2), range(0, 6000, 3))
        scattered = [base + low for base in rng.sample(bases, 3) for low in rng.choice(shapes)]
        return scattered + [high << 16 for high in range(rng.choice((0, 0, 9, 300)))]

    columns = [
        Column("BYTES", f"rbm{bits}", one_of(java.bitmap([], bits), *(java.bitmap(members(), bits) for _ in range(12))))
    ]
    table = create(java, tmp_path / "t", columns, AGGREGATION)
    write_random(table, columns, INSERTS, keys=30)
    assert_reads_agree(db, table, columns)


@pytest.mark.parametrize(
    ("column", "options", "values", "last_kind", "message"),
    [
        (Column("TINYINT", "sum", options={"sum.fail-on-overflow": True}), AGGREGATION, [100, 28], "+I", "overflows"),
        (
            Column("BIGINT", "sum", options={"sum.fail-on-overflow": True}),
            AGGREGATION,
            [None, -(2**63)],
            "-D",
            "overflows",
        ),
        (
            Column("INT", "product", options={"product.fail-on-overflow": True}),
            AGGREGATION,
            [2**16, 2**15],
            "+I",
            "overflows",
        ),
        (Column("INT", "product"), AGGREGATION, [4, 0], "-U", "divides by zero"),
        (Column("DECIMAL(5, 1)", "product"), AGGREGATION, ["1.0", "3.0"], "-U", "endless digits"),
        (Column("INT", "max"), AGGREGATION, [1, 1], "-D", "fields.c0.ignore-retract"),
        (Column("BYTES", "rbm32"), AGGREGATION, ["3A30000001000000", "00"], "+I", "Roaring"),
        (Column("BYTES", "rbm64"), AGGREGATION, ["0101", "00"], "+I", "Roaring"),
        (
            Column(PAIRS, "nested_update", options={"nested-key": "k", "nested-key-null-strategy": "error"}),
            AGGREGATION,
            [[[1, "a", 1]], [[None, "b", 2]]],
            "+I",
            "nested key is NULL",
        ),
        (Column("INT"), PARTIAL, [1, 1], "-D", "ignore-delete"),
    ],
)
def test_fails_where_java_fails(java, db, tmp_path, column, options, values, last_kind, message):
    table = create(java, tmp_path / "t", [column], options)
    table.write([[1, values[0]]])
    table.write([[1, values[1]]], kinds=[last_kind])
    with pytest.raises(JavaError):
        table.dump()
    open_table(db, table.path)
    with pytest.raises(sqlite3.Error, match=message):
        db.execute("SELECT * FROM t").fetchall()


@pytest.mark.parametrize("function", ["hll_sketch", "theta_sketch"])
def test_sketches_are_refused_only_when_two_must_be_united(java, db, tmp_path, function):
    table = create(java, tmp_path / "t", [Column("BYTES", function), Column("INT", "sum")], AGGREGATION)
    table.write([[1, "00", 1]])
    table.write([[1, "00", 2]])
    open_table(db, table.path)
    assert db.execute("SELECT id, c1 FROM t").fetchall() == [(1, 3)]
    with pytest.raises(sqlite3.Error, match=f"{function} is not supported"):
        db.execute("SELECT c0 FROM t").fetchall()
