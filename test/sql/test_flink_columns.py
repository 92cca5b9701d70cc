"""paimon_alter on tables with Flink's computed columns and watermarks. test/engines has Flink open the results."""

import json
import re
import sqlite3

import pytest

from support import open_table
from support.writing import create, numbered

STORED = "id INT, a INT, v STRING, ts TIMESTAMP(3), r ROW<x INT, y INT>, rs ARRAY<ROW<x INT, y INT>>"


def computed(position, name, expression):
    parts = {"name": name, "expr": expression, "data-type": "INT"}
    return {f"schema.{position}.{part}": value for part, value in parts.items()}


def metadata(position, name):
    parts = {"name": name, "metadata": "offset", "data-type": "BIGINT", "virtual": "true", "comment": "a note"}
    return {f"schema.{position}.{part}": value for part, value in parts.items()}


def watermark(column, expression):
    parts = {"rowtime": column, "strategy.expr": expression, "strategy.data-type": "TIMESTAMP(3)"}
    return {f"schema.watermark.0.{part}": value for part, value in parts.items()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t"


def make(db, path, options, definition=STORED):
    [schema] = numbered(create(db, path, definition), "schema")
    (path / "schema/schema-0").unlink()
    (path / "schema/schema-0").write_text(json.dumps({**schema, "options": options}))
    open_table(db, path)


def alter(db, path, change):
    """Gives the options after the change."""
    db.execute("SELECT paimon_alter('t', ?)", (change,))
    return numbered(path, "schema")[-1]["options"]


def assert_refused(db, path, change, message):
    before = numbered(path, "schema")
    with pytest.raises(sqlite3.OperationalError, match=re.escape(message)):
        alter(db, path, change)
    assert numbered(path, "schema") == before


@pytest.mark.parametrize(
    ("change", "order"),
    [
        ("ADD n INT", "a C b M c E n"),
        ("ADD n INT FIRST", "n a C b M c E"),
        ("ADD n INT AFTER a", "a n C b M c E"),
        ("ADD n INT AFTER c", "a C b M c n E"),
        ("DROP a", "C b M c E"),
        ("DROP c", "a C b M E"),
        ("RENAME a TO z", "z C b M c E"),
        ("ALTER c FIRST", "c a C b M E"),
        ("ALTER a FIRST", "a C b M c E"),
        ("ALTER a AFTER b", "C b a M c E"),
        ("ALTER b AFTER a", "a b C M c E"),
        ("ALTER b AFTER c", "a C M c b E"),
        ("ALTER a TYPE STRING", "a C b M c E"),
        ("ALTER b COMMENT 'used'", "a C b M c E"),
        ("SET (write-only = true)", "a C b M c E"),
    ],
)
def test_positions_follow(db, path, change, order):
    def options_for(names):
        at = names.split().index
        return computed(at("C"), "C", "`b` + 1") | metadata(at("M"), "M") | computed(at("E"), "E", "PROCTIME()")

    make(db, path, options_for("a C b M c E"), "a INT, b INT, c INT")
    options = alter(db, path, change)
    options.pop("write-only", None)
    assert options == options_for(order)
    assert [field["name"] for field in numbered(path, "schema")[-1]["fields"]] == re.findall("[a-z]", order)


@pytest.mark.parametrize(
    ("expression", "change"),
    [
        ("UPPER(`v`)", "DROP v"),
        ("UPPER(`v`)", "RENAME v TO w"),
        ("UPPER(`v`)", "ALTER v TYPE INT"),
        ("upper(v)", "DROP v"),
        ("'it''s' || `v`", "DROP v"),
        ("CASE WHEN `id` > 1.5 THEN `v` END", "DROP v"),
        ("`cat`.`db`.`f`(`a`)", "ALTER a TYPE BIGINT"),
        ("`a` + 1", "ALTER a TYPE STRING"),
        ("`ts` + `a` * INTERVAL '1' DAY", "ALTER a TYPE DOUBLE"),
        ("`r`.`x`", "DROP r"),
        ("`r`.`x`", "DROP r.x"),
        ("`r`.`x`", "RENAME r.x TO z"),
        ("ABS(`r`.`x`)", "ALTER r.x TYPE STRING"),
        ("CAST(`r` AS ROW< `p` INTEGER, `q` INTEGER >)", "ADD r.z INT"),
        ("`rs`[1].`x`", "DROP rs.element.x"),
        ("`rs`[`a`].`x`", "DROP a"),
        ("`rs`[`a`].`x`", "RENAME rs.element.x TO z"),
    ],
)
def test_what_an_expression_uses_stays(db, path, expression, change):
    make(db, path, computed(6, "c", expression))
    assert_refused(db, path, change, "which Flink's computed column 'c' uses")


@pytest.mark.parametrize(
    ("expression", "change"),
    [
        ("'`v`' || 'v'", "DROP v"),
        ("`v`(`a`)", "DROP v"),
        ("`r`.`a`", "DROP a"),
        ("`V` || `vv` || `v``v`", "DROP v"),
        ("`ts` + INTERVAL '1' a", "DROP a"),
        ("UPPER(`v`)", "ALTER v TYPE VARCHAR(10)"),
        ("(`a` + 1) * `id`", "ALTER a TYPE DECIMAL(20, 2)"),
        ("YEAR(`ts`)", "ALTER ts TYPE TIMESTAMP(6)"),
        ("`r`.`x`", "DROP r.y"),
        ("`r`.`x`", "ADD r.z INT FIRST"),
        ("`rs`[1].`x`", "RENAME rs.element.y TO z"),
    ],
)
def test_what_it_does_not_use_may_change(db, path, expression, change):
    make(db, path, computed(0, "c", expression))
    assert alter(db, path, change) == computed(0, "c", expression)


def test_a_name_with_a_backquote(db, path):
    make(
        db,
        path,
        computed(2, "c", "`a``b` + 1") | watermark("t`s", "SOURCE_WATERMARK()"),
        '"a`b" INT, "t`s" TIMESTAMP(3)',
    )
    assert_refused(db, path, 'DROP "a`b"', "cannot drop 'a`b'")
    assert_refused(db, path, 'DROP "t`s"', "cannot drop 't`s'")


@pytest.mark.parametrize("change", ["DROP ts", "RENAME ts TO t2", "ALTER ts TYPE TIMESTAMP(6)", "ALTER ts TYPE STRING"])
@pytest.mark.parametrize(
    "options",
    [
        watermark("ts", "`ts` - INTERVAL '5' SECOND"),
        watermark("ts", "SOURCE_WATERMARK()"),
        watermark("c", "`c`") | computed(0, "c", "`ts` + INTERVAL '1' HOUR"),
    ],
)
def test_what_a_watermark_uses_stays(db, path, options, change):
    make(db, path, options)
    assert_refused(db, path, change, "'ts', which Flink's")
    assert alter(db, path, "ALTER ts TYPE TIMESTAMP(0)") == alter(db, path, "DROP v") == options


@pytest.mark.parametrize("change", ["ADD {} INT", "RENAME a TO {}"])
def test_flinks_names_are_taken(db, path, change):
    make(db, path, computed(6, "c", "1") | metadata(7, "m"))
    assert_refused(db, path, change.format("c"), "Flink has a computed column 'c' already")
    assert_refused(db, path, change.format("m"), "Flink has a metadata column 'm' already")
    assert alter(db, path, "ADD r.c INT") == computed(6, "c", "1") | metadata(7, "m")


def test_the_earliest_connectors_listed_every_column(db, path):
    def listed(key, *names):
        options = {"schema.primary-key.name": "PK_id", "schema.primary-key.columns": key}
        for position, name in enumerate(names):
            if name is not None:
                options |= {f"schema.{position}.name": name, f"schema.{position}.data-type": "INT"}
        return options | computed(names.index("c"), "c", "1")

    make(db, path, listed("id", "id", "a", "c", "b"), "id INT, a INT, b INT, PRIMARY KEY (id)")
    assert alter(db, path, "RENAME id TO k") == listed("k", "k", "a", "c", "b")
    assert alter(db, path, "DROP a") == listed("k", "k", "c", "b")
    assert alter(db, path, "ALTER b FIRST") == listed("k", "b", "k", "c")
    assert alter(db, path, "ALTER b TYPE BIGINT") == listed("k", None, "k", "c")


def test_a_comment_that_flink_left_behind_does_not_pass_to_another_column(db, path):
    others = {"schema.1.owner": "me", "schema.registry": "url"}
    make(db, path, computed(6, "c", "1") | {"schema.5.comment": "stale"} | others)
    assert alter(db, path, "DROP a") == computed(5, "c", "1") | others


def test_a_gap_that_an_earlier_drop_left_is_closed(db, path):
    make(db, path, computed(7, "c", "1") | computed(8, "d", "2"))
    assert alter(db, path, "ALTER id COMMENT ''") == computed(6, "c", "1") | computed(7, "d", "2")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("RESET ('schema.6.expr')", "its column 'c' would have no definition"),
        ("RESET ('schema.6.name', 'schema.6.expr')", "its column 'd' would be number 7 of 7"),
        ("RESET ('schema.7.name', 'schema.7.expr')", "there would be no column 'd' for its watermark"),
        ("RESET ('schema.watermark.0.rowtime')", "its watermark would lack a column or an expression"),
    ],
)
def test_options_stay_whole(db, path, change, message):
    columns = computed(6, "c", "1") | computed(7, "d", "`ts`")
    make(db, path, columns | watermark("d", "`d`"))
    assert_refused(db, path, change, f"Flink could no longer open the table: {message}")
    assert alter(db, path, f"RESET {tuple(watermark('', ''))}") == columns


def test_a_materialized_table_keeps_its_columns(db, path):
    make(db, path, {"type": "materialized-table"})
    assert_refused(db, path, "ADD n INT", "materialized table")


@pytest.mark.parametrize("expression", ["`v", "'v", "", "[[[", ". .", "INTERVAL", "`rs`[", "`r`.", "`rs`['"])
def test_a_malformed_expression_gives_an_error_or_is_kept(db, path, expression):
    options = computed(0, "c", expression) | {"schema.99999999999999999999.name": "far"}
    make(db, path, options)
    if expression.count("`") % 2 or expression.count("'") % 2:
        assert_refused(db, path, "DROP a", "a quote is not closed")
    else:
        assert alter(db, path, "DROP a") == options
