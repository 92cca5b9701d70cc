"""Expiry, orphans, tags, branches and rollback delete what they should and no more; paimon_check finds each fault."""

import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing

import pytest

from support import EXTENSION, ROOT, connect, fixture_table, open_table
from support.fixtures import FIXTURE_NAMES
from support.manifests import edit_manifests
from support.writing import allow_paths

KEYED = "id INT NOT NULL, v STRING, PRIMARY KEY (id), bucket=1"
DELETING = [
    "paimon_expire('t', 1{})",
    "paimon_remove_orphans('t', '0 s'{})",
    "paimon_delete_tag('t', 'one'{})",
    "paimon_delete_branch('t', 'b'{})",
    "paimon_rollback('t', 4{})",
]
CREATING = ["paimon_compact('t')", "paimon_create_tag('t', 'new')", "paimon_create_branch('t', 'new')"]


def value(db, expression):
    return db.execute(f"SELECT {expression}").fetchone()[0]


def report(db, expression):
    return json.loads(value(db, expression))


def files(path):
    return {str(file.relative_to(path)) for file in path.rglob("*") if file.is_file()}


def snapshots(path):
    return sorted(int(file.name[9:]) for file in (path / "snapshot").glob("snapshot-*"))


def create(db, path, definition=KEYED):
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{path}', {definition})")
    return path


def overwrite(db, *numbers):
    for number in numbers:
        db.executescript(f"BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES ({number}, 'v'); COMMIT")


def ids(db, source="t"):
    return sorted(number for (number,) in db.execute(f"SELECT id FROM {source}"))


@pytest.fixture
def history(db, tmp_path):
    """Snapshots 3 to 6, where N holds the row N; the tags 'one' and 'five'; the branch 'b' of 2; and an orphan."""
    path = create(db, tmp_path / "t")
    overwrite(db, *range(1, 7))
    for name, snapshot in (("one", 1), ("two", 2), ("five", 5)):
        assert value(db, f"paimon_create_tag('t', '{name}', {snapshot})") == snapshot
    value(db, "paimon_create_branch('t', 'b', 'two')")
    value(db, "paimon_delete_tag('t', 'two')")
    value(db, "paimon_expire('t', 4)")
    (path / "bucket-0" / "data-lost.parquet").write_text("x")
    os.utime(path / "bucket-0" / "data-lost.parquet", (time.time() - 60,) * 2)
    return path


@pytest.mark.parametrize("call", DELETING)
def test_a_dry_run_tells_what_the_call_then_does(db, history, call):
    before = files(history)
    planned = report(db, call.format(", 'dry_run'"))
    assert files(history) == before
    done = report(db, call.format(""))
    assert planned == done | {"dry_run": True}
    assert set(done["paths"]) == {name for name in before - files(history) if not name.startswith("expired/")}
    assert done["files"] == len(done["paths"]) > 0
    assert report(db, "paimon_check('t')") == []


@pytest.mark.parametrize("call", [call.format("") for call in DELETING] + CREATING)
def test_where_changes_are_refused(db, history, call):
    before = files(history)
    db.execute(f"CREATE VIEW v AS SELECT {call}")
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        db.execute("SELECT * FROM v")
    db.execute("BEGIN")
    with pytest.raises(sqlite3.Error, match="transaction"):
        value(db, call)
    db.execute("ROLLBACK")
    for options in ({"readonly": True}, {"tag": "five"}):
        open_table(db, history, options=options)
        with pytest.raises(sqlite3.Error, match=r"read-?only"):
            value(db, call)
    assert files(history) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("paimon_expire()", "usage"),
        ("paimon_expire('t', 0)", "usage"),
        ("paimon_expire('t', NULL)", "usage"),
        ("paimon_expire('t', 1, 'dryrun')", "usage"),
        ("paimon_remove_orphans('t', '7')", "usage"),
        ("paimon_remove_orphans('t', '-1 d')", "age"),
        ("paimon_create_tag('t', 'one')", "exists"),
        ("paimon_create_tag('t', '../x')", "cannot be the name"),
        ("paimon_create_tag('t', 'x', 99)", "99"),
        ("paimon_delete_tag('t', 'x')", "no tag"),
        ("paimon_create_branch('t', 'b')", "exists"),
        ("paimon_create_branch('t', '12')", "number"),
        ("paimon_create_branch('t', 'c', 'x')", "no tag"),
        ("paimon_delete_branch('t', 'main')", "table itself"),
        ("paimon_delete_branch('t', '')", "cannot be the name"),
        ("paimon_delete_branch('t', 'b/../..')", "cannot be the name"),
        ("paimon_rollback('t', 2)", "2"),
    ],
)
def test_bad_arguments_change_nothing(db, history, call, message):
    before = files(history)
    with pytest.raises(sqlite3.Error, match=message):
        value(db, call)
    assert files(history) == before


def test_tags_and_branches_keep_their_files(db, history):
    value(db, "paimon_expire('t', 1)")
    assert report(db, "paimon_remove_orphans('t')")["paths"] == []
    assert report(db, "paimon_remove_orphans('t', '0 s')")["paths"] == ["bucket-0/data-lost.parquet"]
    open_table(db, history, "b", {"branch": "b"})
    assert [ids(db, source) for source in ("t", "t('one')", "t('five')", "b")] == [[6], [1], [5], [2]]
    assert len(files(history / "bucket-0")) == 4


def test_a_branch_keeps_the_files_of_main(db, history):
    open_table(db, history, options={"branch": "b"})
    value(db, "paimon_create_tag('t', 'own')")
    db.execute("INSERT INTO t VALUES (7, 'v')")
    open_table(db, history)
    value(db, "paimon_create_branch('t', 'c', 'five')")
    value(db, "paimon_delete_tag('t', 'five')")
    open_table(db, history, options={"branch": "c"})
    value(db, "paimon_delete_tag('t', 'five')")
    overwrite(db, 8)
    assert report(db, "paimon_expire('t', 1)")["snapshots"] == 1
    value(db, "paimon_remove_orphans('t', '0 s')")
    open_table(db, history)
    open_table(db, history, "b", {"branch": "b"})
    assert (ids(db, "t(5)"), ids(db, "b")) == ([5], [2, 7])


def test_a_half_made_branch_is_reported_and_can_be_deleted(db, history):
    value(db, "paimon_alter('t', 'ADD COLUMN more INT')")
    schema = history / "schema" / "schema-0"
    kept = schema.rename(history.parent / "kept")
    schema.symlink_to("nowhere")
    with pytest.raises(sqlite3.Error, match="'new' may be half made"):
        value(db, "paimon_create_branch('t', 'new')")
    kept.replace(schema)
    value(db, "paimon_delete_branch('t', 'new')")
    value(db, "paimon_create_branch('t', 'new')")
    assert files(history / "branch" / "branch-new") == {"schema/schema-0", "schema/schema-1"}


def test_a_consumer_holds_expiry_back(db, history):
    (history / "consumer").mkdir()
    (history / "consumer" / "consumer-c").write_text('{"nextSnapshot": 4}')
    assert report(db, "paimon_expire('t', 1)")["earliest"] == 4
    (history / "consumer" / "consumer-c").write_text("")
    with pytest.raises(sqlite3.Error, match="consumer/consumer-c'"):
        value(db, "paimon_expire('t', 1)")
    assert snapshots(history) == [4, 5, 6]


def test_rollback_to_the_tag_of_an_expired_snapshot(db, history):
    assert report(db, "paimon_rollback('t', 'one')")["tags"] == ["five"]
    db.execute("INSERT INTO t VALUES (9, 'v')")
    assert (snapshots(history), ids(db)) == ([1, 2], [1, 9])


@pytest.mark.parametrize("call", [call.format("") for call in DELETING[:3]])
@pytest.mark.parametrize("holder", ["tag/tag-five", "branch/branch-b/snapshot/snapshot-2", "snapshot/snapshot-6"])
@pytest.mark.parametrize("damage", ["file", "list", "no list"])
def test_unreadable_metadata_stops_deletion(db, history, call, holder, damage):
    listing = history / "manifest" / json.loads((history / holder).read_text())["deltaManifestList"]
    victim = history / holder if damage == "file" else listing
    victim.unlink()
    if damage != "no list":
        victim.write_text("{")
    before = files(history)
    with pytest.raises(sqlite3.Error):
        value(db, call)
    assert files(history) == before


@pytest.mark.parametrize("way", ["name", "extra file", "external path", "link"])
def test_nothing_outside_the_table_is_deleted(db, tmp_path, way):
    path = create(db, tmp_path / "t")
    overwrite(db, 1, 2)
    outside = tmp_path / "outside"
    shutil.copytree(path / "bucket-0", outside)
    (outside / "precious").write_text("x")
    changes = {
        "name": {"_FILE_NAME": "../../outside/precious"},
        "extra file": {"_EXTRA_FILES": ["../../outside/precious"]},
        "external path": {"_EXTERNAL_PATH": f"file:{outside}/precious"},
    }
    if way == "link":
        shutil.rmtree(path / "bucket-0")
        (path / "bucket-0").symlink_to(outside)
    else:
        first = json.loads((path / "snapshot" / "snapshot-1").read_text())
        edit_manifests(path, lambda entry: entry["_FILE"].update(changes[way] if entry["_KIND"] == 1 else {}))
        latest = json.loads((path / "snapshot" / "snapshot-2").read_text())
        first |= dict.fromkeys(("baseManifestList", "deltaManifestList"), latest["baseManifestList"])
        first |= dict.fromkeys(("baseManifestListSize", "deltaManifestListSize"))
        (path / "snapshot" / "snapshot-1").write_text(json.dumps(first))
    before = files(outside)
    assert report(db, "paimon_expire('t', 1)")["left_outside"] == 1
    value(db, "paimon_remove_orphans('t', '0 s')")
    assert files(outside) == before


@pytest.mark.parametrize("name", ["..", "../snapshot/snapshot-6", "../../precious"])
def test_a_snapshot_cannot_name_other_files_for_deletion(db, history, name):
    (history.parent / "precious").write_text("x")
    (history / "statistics").mkdir()
    for file in (history / "snapshot" / "snapshot-3", history / "tag" / "tag-one"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"statistics": name}))
    for call in ("paimon_expire('t', 1)", "paimon_delete_tag('t', 'one')"):
        assert report(db, call)["left_outside"] == 1
    assert (history.parent / "precious").exists()
    assert ids(db) == [6]


def test_a_data_directory_outside_the_table_is_left_alone(db, tmp_path):
    allow_paths(db, tmp_path)
    create(db, tmp_path / "t", f"{KEYED}, 'data-file.path-directory'='../shared'")
    overwrite(db, 1, 2)
    (tmp_path / "shared" / "bucket-0" / "of-another-table").write_text("x")
    assert report(db, "paimon_expire('t', 1)")["left_outside"] == 1
    assert report(db, "paimon_remove_orphans('t', '0 s')")["left_outside"] == 1
    assert len(files(tmp_path / "shared")) == 3


@pytest.mark.parametrize(
    ("folder", "call"),
    [
        ("snapshot", "paimon_expire('t', 1)"),
        ("expired", "paimon_expire('t', 1)"),
        ("snapshot", "paimon_rollback('t', 4)"),
        ("tag", "paimon_delete_tag('t', 'one')"),
        ("branch/branch-b", "paimon_delete_branch('t', 'b')"),
    ],
)
def test_metadata_behind_a_link_is_not_deleted(db, history, folder, call):
    allow_paths(db, history.parent)
    outside = (history / folder).rename(history.parent / "outside")
    (history / folder).symlink_to(outside)
    before = {file: file.read_bytes() for file in outside.rglob("*") if file.is_file()}
    with pytest.raises(sqlite3.Error, match="link"):
        value(db, call)
    assert {file: file.read_bytes() for file in before} == before


def test_a_branch_that_links_to_the_schemas_of_main_does_not_take_them_along(db, history):
    shutil.rmtree(history / "branch" / "branch-b" / "schema")
    (history / "branch" / "branch-b" / "schema").symlink_to(history / "schema")
    with pytest.raises(sqlite3.Error, match="link"):
        value(db, "paimon_delete_branch('t', 'b')")
    assert ids(db) == [6]


@pytest.mark.parametrize("lost", [[6], [3, 4, 5, 6]])
def test_the_files_of_lost_snapshots_are_no_orphans(db, history, lost):
    for snapshot in lost:
        (history / "snapshot" / f"snapshot-{snapshot}").unlink()
    before = files(history)
    with pytest.raises(sqlite3.Error, match="snapshot 6, which is missing"):
        value(db, "paimon_remove_orphans('t', '0 s')")
    assert files(history) == before


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("'snapshot.num-retained.max'=3", [4, 5, 6]),
        ("'snapshot.time-retained'='1 h'", [1, 2, 3, 4, 5, 6]),
        ("'snapshot.time-retained'='1 ms'", [5, 6]),
        ("'snapshot.num-retained.max'=3, 'write-only'=true", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_commits_expire_by_the_options(db, tmp_path, options, kept):
    path = create(db, tmp_path / "t", f"{KEYED}, 'snapshot.num-retained.min'=2, {options}")
    for number in range(6):
        overwrite(db, number)
        time.sleep(0.005)
    assert snapshots(path) == kept
    assert len(files(path / "bucket-0")) == len(kept)


def test_empty_folders_go_if_asked(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, v STRING, PARTITIONED BY (id), 'snapshot.clean-empty-directories'=true")
    db.executescript("INSERT INTO t VALUES (1, 'v'), (2, 'v'); SELECT paimon_alter('t', 'ADD COLUMN w INT')")
    open_table(db, path, options={"dynamic-partition-overwrite": False})
    db.executescript("BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (2, 'v', 0); COMMIT")
    value(db, "paimon_expire('t', 1)")
    assert [folder.name for folder in path.glob("id=*")] == ["id=2"]


@pytest.mark.parametrize("option", ["changelog.num-retained.max", "changelog.time-retained"])
def test_longer_changelog_retention_is_refused(db, tmp_path, option):
    retention = f"'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=1, '{option}'="
    path = create(db, tmp_path / "t", f"{KEYED}, {retention}" + ("'2 d'" if "time" in option else "9"))
    overwrite(db, 1, 2, 3)
    with pytest.raises(sqlite3.Error, match=option):
        value(db, "paimon_expire('t')")
    assert snapshots(path) == [1, 2, 3]


def test_a_reader_is_told_that_its_snapshot_has_expired(db, tmp_path):
    path = create(db, tmp_path / "t")
    overwrite(db, 1)
    with closing(connect()) as reader:
        open_table(reader, path)
        reader.execute("BEGIN")
        assert value(reader, "count(*) FROM t") == 1
        overwrite(db, 2)
        value(db, "paimon_expire('t', 1)")
        with pytest.raises(sqlite3.Error, match=r"snapshot 1 .*expired"):
            reader.execute("SELECT v FROM t").fetchall()


def commit_as(db, user, identifier):
    db.execute("BEGIN")
    try:
        is_new = value(db, f"paimon_commit_as('t', '{user}', {identifier})")
        db.execute(f"INSERT INTO t VALUES ({identifier}, '{user}')")
        db.execute("COMMIT")
    finally:
        db.rollback()
    return is_new


def test_expiry_keeps_the_evidence_of_commits(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, 'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=1")
    assert commit_as(db, "a", 5) == 1
    overwrite(db, 1, 2, 3)
    assert [commit_as(db, *who) for who in (("a", 5), ("a", 4), ("b", 1), ("a", 6), ("b", 1))] == [0, 0, 1, 1, 0]
    assert len(files(path / "expired")) == 1
    open_table(db, path, options={"write-only": True})
    overwrite(db, 1, 2)
    for snapshot in snapshots(path)[:-1]:  # As another program's expiry would.
        (path / "snapshot" / f"snapshot-{snapshot}").unlink()
    with pytest.raises(sqlite3.Error, match="expired"):
        commit_as(db, "a", 7)


def test_a_late_compaction_does_not_hide_a_later_commit(db, tmp_path):
    path = create(db, tmp_path / "t")
    assert [commit_as(db, "a", 5), commit_as(db, "a", 6)] == [1, 1]
    assert value(db, "paimon_compact('t')") == 3
    file = path / "snapshot" / "snapshot-3"
    # As if the process that committed 5 had been compacting all the while.
    file.write_text(json.dumps(json.loads(file.read_text()) | {"commitUser": "a", "commitIdentifier": 5}))
    assert commit_as(db, "a", 6) == 0
    value(db, "paimon_expire('t', 1)")
    assert [commit_as(db, "a", 6), commit_as(db, "a", 7)] == [0, 1]


def test_an_identity_that_another_commits_and_expires_meanwhile_conflicts(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, v STRING, 'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=1")
    with closing(connect()) as slow:
        open_table(slow, path)
        slow.executescript("BEGIN; SELECT paimon_commit_as('t', 'a', 1); INSERT INTO t VALUES (1, 'a')")
        assert commit_as(db, "a", 1) == 1
        db.execute("INSERT INTO t VALUES (2, 'v')")
        with pytest.raises(sqlite3.Error, match="has committed identifier 1"):
            slow.execute("COMMIT")
    assert ids(db) == [1, 2]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with closing(connect()) as db:
        path = create(db, tmp_path_factory.mktemp("large"), KEYED.replace("bucket=1", "bucket=8"))
        numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)"
        db.execute(f"{numbers} INSERT INTO t SELECT i, i FROM n")
    return path


def test_a_check_can_be_interrupted(db, large):
    open_table(db, large)
    timer = threading.Timer(0.02, db.interrupt)
    timer.start()
    with pytest.raises(sqlite3.OperationalError, match="interrupt"):
        value(db, "paimon_check('t')")
    timer.join()


@pytest.mark.parametrize("wanted", [0, 1])
def test_progress_is_drawn_only_if_asked_for(db, large, capfd, wanted):
    open_table(db, large)
    value(db, f"paimon_config('progress', {wanted})")
    assert report(db, "paimon_check('t')") == []
    assert ("checking" in capfd.readouterr().err) == wanted


@pytest.mark.parametrize("wanted", [0, 1])
def test_a_compaction_draws_its_progress(db, tmp_path, capfd, wanted):
    path = create(db, tmp_path / "t", "id INT, v STRING, 'write-only'=true, 'file.format'=avro")
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 15000)"
    for _ in range(4):
        db.execute(f"{numbers} INSERT INTO t SELECT i, hex(randomblob(40)) FROM n")
    open_table(db, path, options={"file.compression.zstd-level": 19})  # Slow enough for the bar to appear.
    value(db, f"paimon_config('progress', {wanted})")
    assert value(db, "paimon_compact('t')") == 5
    drawn = capfd.readouterr().err
    assert bool(re.fullmatch(r"(\rcompacting +\[#* *\] +\d+%)+\r +\r", drawn)) if wanted else drawn == ""


def test_shipping_survives_kills_and_expiry(tmp_path):
    chance = random.Random(1)
    script = f".load {EXTENSION}\n" + (ROOT / "sql" / "ship.sql").read_text()
    (tmp_path / "script.sql").write_text(script)
    retention = "'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=2"

    def ship(patience):
        with (tmp_path / "script.sql").open() as source:
            child = subprocess.Popen(["sqlite3", "-bail", tmp_path / "db"], stdin=source, stdout=subprocess.DEVNULL)
        start, before = time.monotonic(), snapshots(tmp_path / "lake")
        while child.poll() is None:
            published = snapshots(tmp_path / "lake")[-1:] != before[-1:]
            if published if patience is None else time.monotonic() - start > patience:
                child.kill()
        assert child.returncode in (0, -9)
        return time.monotonic() - start

    with closing(connect(tmp_path / "db")) as db:
        db.execute("CREATE TABLE outbox(id INTEGER PRIMARY KEY AUTOINCREMENT, n INT)")
        db.execute(f"CREATE VIRTUAL TABLE lake USING paimon('lake', id BIGINT, n INT, {retention})")
        db.execute("INSERT INTO outbox(n) VALUES (0)")
        whole = ship(60)
        rounds = 40
        for n in range(1, rounds + 1):
            db.execute("INSERT INTO outbox(n) VALUES (?)", (n,))
            ship(None if n % 3 == 0 else chance.uniform(0, 1.2 * whole))  # None: as soon as it has published.
            for _ in range(chance.choice([0, 3])):
                db.execute("INSERT INTO lake VALUES (NULL, NULL)")
        ship(60)
        ship(60)
        assert [n for (n,) in db.execute("SELECT n FROM lake WHERE n NOT NULL ORDER BY n")] == list(range(rounds + 1))
        assert value(db, "count(*) FROM outbox") == 0
        assert snapshots(tmp_path / "lake")[0] > rounds


def problems(db):
    return {fault["problem"] for fault in report(db, "paimon_check('t')")}


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_what_java_wrote_has_no_faults(db, name):
    open_table(db, fixture_table(name))
    assert problems(db) <= {"waiting_rows"}


@pytest.mark.parametrize(
    ("folder", "damage", "problem"),
    [
        ("bucket-0", None, "missing_file"),
        ("index", None, "missing_file"),
        ("manifest", None, "missing_file"),
        ("bucket-0", lambda data: data + b"x", "wrong_size"),
        ("index", lambda data: data[:-1], "wrong_size"),
        ("bucket-0", lambda data: bytes(len(data)), "unreadable_file"),
    ],
)
def test_check_finds_damaged_files(db, tmp_path, folder, damage, problem):
    path = create(db, tmp_path / "t", "id INT NOT NULL, v STRING, PRIMARY KEY (id), bucket=-1")
    db.execute("INSERT INTO t VALUES (1, 'a')")
    assert problems(db) == set()
    file = min((path / folder).iterdir())
    data = file.read_bytes()
    file.unlink()
    if damage:
        file.write_bytes(damage(data))
    assert [(fault["problem"], fault["file"]) for fault in report(db, "paimon_check('t')")] == [(problem, file.name)]


def test_check_finds_keys_in_the_wrong_bucket(db, tmp_path):
    path = create(db, tmp_path / "t", KEYED.replace("bucket=1", "bucket=2"))
    db.execute("INSERT INTO t VALUES (0, 'a'), (1, 'b')")
    for old, new in (("bucket-0", "spare"), ("bucket-1", "bucket-0"), ("spare", "bucket-1")):
        (path / old).rename(path / new)
    edit_manifests(path, lambda entry: entry.update(_BUCKET=1 - entry["_BUCKET"]))
    assert problems(db) == {"wrong_bucket"}


def test_check_finds_keys_that_the_hash_index_puts_elsewhere(db, tmp_path):
    definition = "id INT NOT NULL, v STRING NOT NULL, PRIMARY KEY (v, id), PARTITIONED BY (v)"
    path = create(db, tmp_path / "t", f"{definition}, 'dynamic-bucket.target-row-num'=1")
    db.execute("INSERT INTO t VALUES (1, 'a'), (2, 'a')")
    assert problems(db) == set()
    first, second = (path / "index").iterdir()
    for old, new in ((first, path / "spare"), (second, first), (path / "spare", second)):
        old.rename(new)
    faults = report(db, "paimon_check('t')")
    assert [(fault["problem"], "hash index" in fault["detail"]) for fault in faults] == [("wrong_bucket", True)] * 2


def test_check_finds_a_key_in_two_buckets(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT NOT NULL, v STRING, PRIMARY KEY (id), bucket=-1")
    db.executescript("INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b')")
    shutil.copytree(path / "bucket-0", path / "bucket-1")
    buckets = iter([0, 1])
    edit_manifests(path, lambda entry: entry.update(_BUCKET=next(buckets)))
    assert "duplicate_keys" in problems(db)


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file["_VALUE_STATS"].update(_MAX_VALUES=file["_VALUE_STATS"]["_MIN_VALUES"]),
        lambda file: file["_VALUE_STATS"].update(_MIN_VALUES=file["_VALUE_STATS"]["_MAX_VALUES"]),
        lambda file: file["_VALUE_STATS"].update(_NULL_COUNTS=[0, 0]),
        lambda file: file["_KEY_STATS"].update(_MAX_VALUES=file["_KEY_STATS"]["_MIN_VALUES"]),
        lambda file: file.update(_MAX_KEY=file["_MIN_KEY"]),
    ],
)
def test_check_finds_statistics_that_hide_rows(db, tmp_path, change):
    path = create(db, tmp_path / "t")
    db.execute("INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')")
    edit_manifests(path, lambda entry: change(entry["_FILE"]))
    assert problems(db) == {"wrong_statistics"}


def test_check_finds_waiting_rows(db, tmp_path):
    create(db, tmp_path / "t", f"{KEYED}, 'deletion-vectors.enabled'=true, 'write-only'=true")
    db.execute("INSERT INTO t VALUES (1, 'a')")
    assert problems(db) == {"waiting_rows"}
    value(db, "paimon_compact('t')")
    assert problems(db) == set()


@pytest.mark.parametrize(("keep", "kept"), [(1, [6]), (3, [5, 6]), (4, [5, 6]), (5, [2, 5, 6])])
def test_expiry_steps_over_a_gap_in_the_ids(db, tmp_path, keep, kept):
    path = create(db, tmp_path / "t")
    overwrite(db, *range(1, 7))
    for lost in (3, 4):
        (path / "snapshot" / f"snapshot-{lost}").unlink()
    done = report(db, f"paimon_expire('t', {keep})")
    assert (snapshots(path), done["snapshots"], done["earliest"]) == (kept, 4 - len(kept), kept[0])
    for number in kept:
        open_table(db, path, "past", options={"snapshot": number})
        assert ids(db, "past") == [number]


def test_a_commit_expires_by_age_across_a_gap(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, 'snapshot.num-retained.min'=1")
    overwrite(db, *range(1, 6))
    (path / "snapshot" / "snapshot-3").unlink()
    for number in (1, 2, 4):
        file = path / "snapshot" / f"snapshot-{number}"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"timeMillis": number}))
    overwrite(db, 6)
    assert (snapshots(path), ids(db)) == ([4, 5, 6], [6])
