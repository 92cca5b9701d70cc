"""Our table of options has what Java's jar declares, and options have the effect that they have in Java."""

import re

import pytest

from support import assert_same_rows, open_table
from support.option_table import BY_KEY
from support.read_api import commit_nothing
from support.writing import create, numbered

TYPES = {
    "String": "TEXT",
    "Enum": "WORD",
    "Boolean": "FLAG",
    "Integer": "INT",
    "Long": "LONG",
    "Double": "REAL",
    "Float": "REAL",
    "MemorySize": "SIZE",
    "Duration": "DURATION",
    "Map": "MAP",
}
DICTIONARY = "parquet.enable.dictionary"
UNITS = {"bytes": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000}


def default_of(option):
    if option.default is None or option.type in ("TEXT", "WORD"):
        return option.default
    if option.type in ("SIZE", "DURATION"):
        number, unit = option.default.split()
        return int(number) * UNITS[unit]
    return {"FLAG": "true".__eq__, "REAL": float}.get(option.type, int)(option.default)


def test_the_table_has_each_of_javas_options(java):
    known = java.known_options()
    assert len(known) > 300
    differences = []
    for theirs in known:
        key = re.sub("#[^.]*", "*", theirs["key"])  # Java puts # where a name goes.
        if key not in BY_KEY:
            # Java keeps a constant for a key that has become another option's fallback.
            differences += [] if any(key in other["fallbacks"] for other in known) else [(key, "missing")]
            continue
        ours = BY_KEY[key]
        default = theirs["default"].lower() if theirs["type"] == "Enum" and theirs["default"] else theirs["default"]
        default = None if default == "" else default
        facts = {
            "type": (ours.type, TYPES[theirs["type"]]),
            "default": (default_of(ours), default),
            "fallback keys": (ours.old_keys, theirs["fallbacks"]),
            "choices": (sorted(ours.words), sorted(word.lower() for word in theirs.get("choices", []))),
            "immutable": (theirs["immutable"] and "PM_IMMUTABLE" in ours.names, theirs["immutable"]),
        }
        differences += [(key, fact, *values) for fact, values in facts.items() if values[0] != values[1]]
    # Java declares this flag as an integer, but never reads it so: it hands the text on to Parquet.
    differences = [item for item in differences if item[:2] not in [(DICTIONARY, "type"), (DICTIONARY, "default")]]
    assert not differences, "\n".join(map(str, differences))


@pytest.mark.parametrize("producer", ["lookup", "full-compaction"])
@pytest.mark.parametrize("omitted", ["update-before", "delete"])
def test_a_changelog_leaves_out_what_javas_does(java, db, tmp_path, producer, omitted):
    options = {"bucket": 1, "changelog-producer": producer, f"changelog-producer.ignore-{omitted}": "True"}
    twin, shared = (java.create(tmp_path / name, "id INT, n INT", primary_key=["id"], options=options) for name in "ab")
    open_table(db, shared.path)
    for sql, rows, kinds in [
        ("INSERT INTO t VALUES (1, 1), (2, 2)", [[1, 1], [2, 2]], ["+I", "+I"]),
        ("INSERT INTO t VALUES (1, 5)", [[1, 5]], ["+I"]),
        ("DELETE FROM t WHERE id = 2", [[2, 2]], ["-D"]),
    ]:
        db.execute(sql)
        db.execute("SELECT paimon_compact('t')").fetchall()
        twin.write(rows, kinds=kinds)
        twin.compact()
    changes = [row[1:] for row in shared.changes().rows]
    assert changes == [row[1:] for row in twin.changes().rows]
    assert {row[0] for row in changes} == {"+I", "+U", "-U" if omitted == "delete" else "-D"}


def test_sorted_partitions_come_in_javas_order(java, db, tmp_path):
    table = java.create(tmp_path / "t", "id INT, p INT", partitioned_by=["p"])
    for number, partition in enumerate([10, -1, 9, None, 100]):
        table.write([[number, partition]])
    options = {"scan.plan-sort-partition": True}
    open_table(db, table.path, options=options)
    assert [list(row) for row in db.execute("SELECT * FROM t")] == table.dump(options).rows


def test_java_goes_on_after_our_empty_snapshot(java, db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, 'snapshot.ignore-empty-commit'=false")
    commit_nothing(path)
    java.table(path).write([[1]])
    commit_nothing(path)
    assert len(numbered(path, "snapshot")) == 3
    assert java.table(path).dump().rows == [[1]]
    assert_same_rows(java.table(path).dump(), db.execute("SELECT * FROM t").fetchall())
