"""Java and we write and compact one table in turn. A model says what it must hold, since two readers
would agree on a table that a compaction has damaged."""

import random
import shutil
from dataclasses import dataclass, field

import pytest

from support import assert_table_matches, open_table

COLUMNS = "part INT NOT NULL, id INT NOT NULL, name STRING NOT NULL, a BIGINT, b STRING"
KEY = ["part", "id", "name"]
VECTORS = {"deletion-vectors.enabled": True}
WIDE_VECTORS = {**VECTORS, "deletion-vectors.bitmap64": True}
LOOKUP = {"changelog-producer": "lookup"}
FULL = {"changelog-producer": "full-compaction"}
INPUT = {"changelog-producer": "input"}
# Every file counts as large, so files move between levels without a rewrite wherever they may.
LARGE_FILES = {"compaction.small-file-ratio": 0.0000001}


@dataclass(frozen=True)
class Engine:
    options: dict
    merge: object
    deletes: bool = False


def total(old, new):
    return new if old is None else old if new is None else old + new


def latest(old, new):
    return old if new is None else new


ENGINES = {
    "deduplicate": Engine({}, lambda old, new: new, deletes=True),
    "sequenced": Engine({"sequence.field": "a"}, lambda old, new: new if (new[0] or 0) >= (old[0] or 0) else old),
    "first-row": Engine({"merge-engine": "first-row"}, lambda old, new: old),
    "partial-update": Engine({"merge-engine": "partial-update"}, lambda old, new: tuple(map(latest, old, new))),
    "aggregation": Engine(
        {"merge-engine": "aggregation", "fields.a.aggregate-function": "sum"},
        lambda old, new: (total(old[0], new[0]), latest(old[1], new[1])),
    ),
}


@dataclass
class Model:
    engine: Engine
    rng: random.Random
    state: dict = field(default_factory=dict)

    def upserts(self):
        """Rows with distinct keys, from a narrow range at times so that some files overlap no other."""
        low = self.rng.randrange(40)
        ids = range(low, low + 4) if self.rng.random() < 0.4 else range(40)
        keys = {(self.rng.randrange(2), n, f"name {n % 7}") for n in self.rng.choices(ids, k=self.rng.randint(1, 30))}
        rows = []
        for key in sorted(keys):
            value = (self.rng.choice((None, 1, 2, 3, 4)), self.rng.choice((None, "x", "y")))
            self.state[key] = self.engine.merge(self.state[key], value) if key in self.state else value
            rows.append([*key, *value])
        return rows

    def deletions(self):
        keys = self.rng.sample(sorted(self.state), min(len(self.state), 4)) if self.engine.deletes else []
        return [[*key, *self.state.pop(key)] for key in keys]

    def rows(self):
        return sorted([*key, *value] for key, value in self.state.items())


def we_write(db, rows, deletions=()):
    db.execute("BEGIN")
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
    for row in deletions:
        db.execute("DELETE FROM t WHERE part = ? AND id = ?", row[:2])
    db.execute("COMMIT")


def java_writes(table, rows, deletions=()):
    table.write([*rows, *deletions], kinds=["+I"] * len(rows) + ["-D"] * len(deletions))


def we_compact(db):
    return db.execute("SELECT paimon_compact('t')").fetchone()[0]


def assert_holds(db, table, rows):
    dump = table.dump()
    assert sorted(dump.rows) == rows
    assert_table_matches(db, "t", dump)


def replay(changes):
    """The rows that a changelog leaves. Each retraction must name exactly the row that is there."""
    state = {}
    for _, kind, *row in changes.rows:
        key = tuple(row[:3])
        if kind.startswith("-"):
            assert state.pop(key) == row
        else:
            assert key not in state
            state[key] = row
    return sorted(state.values())


def create(java, db, path, options):
    table = java.create(path, COLUMNS, primary_key=KEY, partitioned_by=["part"], options={"bucket": 1, **options})
    open_table(db, path)
    return table


CASES = [
    *((engine, {}) for engine in ENGINES),
    *((engine, LOOKUP) for engine in ENGINES),
    *((engine, FULL) for engine in ENGINES if engine != "first-row"),
    *((engine, VECTORS) for engine in ENGINES if engine != "first-row"),
    ("deduplicate", {**INPUT, **LARGE_FILES, "bucket": 3}),
    ("deduplicate", {**WIDE_VECTORS, **LOOKUP, **LARGE_FILES, "bucket": -1, "dynamic-bucket.target-row-num": 15}),
    ("deduplicate", {**VECTORS, **LARGE_FILES, "file.format": "orc", "index-file-in-data-file-dir": True}),
    ("deduplicate", {**FULL, **LARGE_FILES, "file.format": "avro"}),
    ("deduplicate", {**LOOKUP, **LARGE_FILES, "changelog-producer.row-deduplicate": True}),
    ("first-row", {**LOOKUP, **LARGE_FILES}),
    ("aggregation", {**WIDE_VECTORS, **LOOKUP, **LARGE_FILES}),
    ("aggregation", {"force-lookup": True, "num-levels": 12, "compaction.size-ratio": -90}),
]


def case_name(value):
    return value if isinstance(value, str) else ",".join(f"{k}={v}" for k, v in value.items()) or "plain"


@pytest.mark.parametrize(("engine", "options"), CASES, ids=case_name)
def test_writing_and_compacting_in_turn(java, db, tmp_path, engine, options):
    table = create(java, db, tmp_path / "t", {**ENGINES[engine].options, **options})
    model = Model(ENGINES[engine], random.Random(f"{engine} {options}"))

    def we_write_often(commits):
        for _ in range(commits):
            we_write(db, model.upserts(), model.deletions())
            assert sorted(map(list, db.execute("SELECT * FROM t"))) == model.rows()

    we_write_often(7)
    java_writes(table, model.upserts(), model.deletions())
    we_write_often(3)
    assert_holds(db, table, model.rows())
    java_writes(table.with_options({"write-only": True}), model.upserts(), model.deletions())
    we_compact(db)
    open_table(db, f"{table.path}$files", "files")
    assert db.execute("SELECT DISTINCT level FROM files").fetchall() == [(options.get("num-levels", 6) - 1,)]
    we_write_often(2)
    table.compact()
    we_write_often(6)
    if options.get("changelog-producer") in ("lookup", "full-compaction"):
        assert replay(table.changes()) == model.rows()
    table.expire(keep=1)
    assert_holds(db, table, model.rows())


@pytest.mark.parametrize(
    "options",
    [
        {**LOOKUP, "changelog-producer.row-deduplicate": True},
        {**FULL, "changelog-producer.row-deduplicate": True, "changelog-producer.row-deduplicate-ignore-fields": "b"},
        {**LOOKUP, "merge-engine": "aggregation", "fields.a.aggregate-function": "sum"},
        {**LOOKUP, **VECTORS, "ignore-delete": True},
        {**LOOKUP, "merge-engine": "partial-update", "partial-update.remove-record-on-delete": True},
    ],
    ids=case_name,
)
def test_changelog_is_the_one_that_java_makes(java, db, tmp_path, options):
    ours = create(java, db, tmp_path / "t", {**options, "write-only": True})
    rng = random.Random(1)
    for _ in range(3):
        for _ in range(2):
            rows = [[0, n, "", rng.randrange(2), rng.choice("xy")] for n in rng.sample(range(40), 15)]
            ours.write(rows, kinds=[rng.choice(("+I", "+I", "+U", "-D")) for _ in rows])
        first = ours.snapshot_ids()[-1] + 1
        shutil.rmtree(tmp_path / "twin", ignore_errors=True)
        twin = java.table(shutil.copytree(ours.path, tmp_path / "twin"))
        twin.compact()
        assert we_compact(db) == first
        assert ours.changes(first).rows == twin.changes(first).rows != []
        assert_holds(db, ours, sorted(twin.dump().rows))


@pytest.mark.parametrize(
    ("engine", "options"),
    [
        ("deduplicate", {"postpone.default-bucket-num": 3}),
        ("deduplicate", {**VECTORS, **LOOKUP, "postpone.target-row-num-per-bucket": 10}),
        ("aggregation", {"postpone.default-bucket-num": 3, "bucket-key": "id"}),
        ("first-row", {}),
    ],
    ids=case_name,
)
def test_postponed_rows_reach_the_buckets_where_java_looks(java, db, tmp_path, engine, options):
    table = create(java, db, tmp_path / "t", {**ENGINES[engine].options, **options, "bucket": -2})
    model = Model(ENGINES[engine], random.Random(2))
    for _ in range(3):
        visible = model.rows()
        we_write(db, model.upserts())
        java_writes(table, model.upserts(), model.deletions())
        we_write(db, model.upserts())
        assert_holds(db, table, visible)
        assert we_compact(db) > 0
        assert_holds(db, table, model.rows())
    for row in model.rows()[::5]:
        assert table.dump(where=[(name, "=", value) for name, value in zip(KEY, row, strict=False)]).rows == [row]
    if "changelog-producer" in options:
        assert replay(table.changes()) == model.rows()
    table.expire(keep=1)
    assert_holds(db, table, model.rows())


@pytest.mark.parametrize(
    "options",
    [{}, VECTORS, {"bucket": 1, "bucket-key": "id"}, {"bucket": 1, "bucket-key": "id", **WIDE_VECTORS}],
    ids=case_name,
)
def test_append_tables_keep_their_rows_and_order(java, db, tmp_path, options):
    table = java.create(tmp_path / "t", "id INT, note STRING", options=options)
    open_table(db, table.path)
    rows = []
    for step in range(14):
        new = [[step * 3 + n, f"row {step}"] for n in range(3)]
        rows += new
        if step % 4 == 3:
            table.write(new)
        else:
            we_write(db, new)
        if step % 3 == 2 and "deletion-vectors.enabled" in options:
            db.execute("DELETE FROM t WHERE id = ?", [rows.pop(step)[0]])
    assert len(table.dump(system="files").rows) < 6
    assert_holds(db, table, rows)
    we_compact(db)
    assert table.dump(system="files").column("record_count") == [len(rows)]
    assert table.dump(system="table_indexes").rows == []
    table.expire(keep=1)
    assert_holds(db, table, rows)
    if "bucket" in options:
        assert table.dump().rows == rows


def test_row_ids_and_sequence_numbers_survive(java, db, tmp_path):
    table = java.create(tmp_path / "t", "id INT, note STRING", options={"row-tracking.enabled": True, **VECTORS})
    open_table(db, table.path, options={"write-only": True})
    for start in (0, 10):
        table.write([[start + n, "java"] for n in range(3)])
        we_write(db, [[start + n, "ours"] for n in range(3, 6)])
        table.delete_rows(("id", "=", start + 1))
        before = sorted(table.dump(system="row_tracking").rows)
        assert len({row[2] for row in before}) == len(before)
        assert we_compact(db) > 0
        assert len(table.dump(system="files").rows) == 1
        assert sorted(table.dump(system="row_tracking").rows) == before


def test_reading_counts_a_looked_up_record_once(java, db, tmp_path):
    """Lookup compaction folds a key's older record into the new one, and leaves the older where it is."""
    table = create(java, db, tmp_path / "t", {**ENGINES["aggregation"].options, **LOOKUP})
    table.write([[0, n, f"name {n * 7919}", 1, "x"] for n in range(3000)])
    for _ in range(2):
        table.write([[0, 0, "name 0", 10, None]])
    assert len(set(table.dump(system="files").column("level"))) > 1
    assert db.execute("SELECT a FROM t WHERE id = 0").fetchall() == [(21,)]
    assert_table_matches(db, "t", table.dump())
