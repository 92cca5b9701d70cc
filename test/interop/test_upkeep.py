"""Our upkeep leaves the files that Java's leaves, and Java reads all that remains."""

import json
import os
import shutil
import time

import pytest

from support import open_table

LAYOUTS = {
    "append": ([], {}),
    "input": (["p", "id"], {"bucket": 2, "changelog-producer": "input"}),
    "sidecars": (["p", "id"], {"bucket": 2, "manifest.sidecar.enabled": True}),
    "dynamic": (["p", "id"], {"bucket": -1, "file-index.bloom-filter.columns": "v"}),
    "vectors": (["p", "id"], {"bucket": 1, "deletion-vectors.enabled": True, "changelog-producer": "lookup"}),
}


def files(table):
    """Without our record of commit users, and without the hints, which Java writes only when it must."""
    names = {str(file.relative_to(table.path)) for file in table.path.rglob("*") if file.is_file()}
    return {name for name in names if not name.startswith("expired/") and not name.endswith(("EARLIEST", "LATEST"))}


def readings(table):
    versions = [("scan.snapshot-id", number) for number in table.snapshot_ids()]
    versions += [("scan.tag-name", name) for name in table.dump(system="tags").column("tag_name")]
    versions += [("branch", name) for name in table.dump(system="branches").column("branch_name")]
    return {version: sorted(table.dump(dict([version])).rows) for version in versions}


def call(db, expression):
    return db.execute(f"SELECT {expression}").fetchone()[0]


@pytest.fixture(params=LAYOUTS)
def ours(request, java, db, tmp_path):
    key, options = LAYOUTS[request.param]
    options = {"manifest.merge-min-count": 3, "file-index.in-manifest-threshold": "1 b", **options}
    table = java.create(
        tmp_path / "ours", "p INT, id INT, v INT", primary_key=key, partitioned_by=["p"], options=options
    )
    for step in range(6):
        table.write([[n % 2, n, step] for n in range(step, step + 4)], overwrite={} if step == 3 else None)
        if step in (1, 4):
            table.compact()
    table.analyze(1, 1)
    table.write([[0, 0, 9]])
    open_table(db, table.path)
    return table


def test_each_step_leaves_what_java_leaves(java, db, ours, tmp_path):
    theirs = java.table(shutil.copytree(ours.path, tmp_path / "theirs"))
    last = ours.snapshot_ids()[-1]
    steps = [
        ("paimon_create_tag('t', 'a', 2)", lambda: theirs.create_tag("a", 2)),
        ("paimon_create_tag('t', 'b', 4)", lambda: theirs.create_tag("b", 4)),
        (f"paimon_create_tag('t', 'c', {last})", lambda: theirs.create_tag("c", last)),
        ("paimon_expire('t', 3)", lambda: theirs.expire(3)),
        ("paimon_create_branch('t', 'x', 'a')", lambda: theirs.create_branch("x", "a")),
        ("paimon_create_branch('t', 'y')", lambda: theirs.create_branch("y")),
        ("paimon_delete_tag('t', 'b')", lambda: theirs.delete_tag("b")),
        (f"paimon_rollback('t', {last - 1})", lambda: theirs.rollback(last - 1)),
        ("paimon_expire('t', 1)", lambda: theirs.expire(1)),
        ("paimon_delete_branch('t', 'y')", lambda: theirs.delete_branch("y")),
        ("paimon_rollback('t', 'a')", lambda: theirs.rollback("a")),
    ]
    for number, (expression, javas) in enumerate(steps):
        call(db, expression)
        javas()
        assert files(ours) == files(theirs), expression
        if number in (6, 8, 10):
            assert readings(ours) == readings(theirs), expression
    assert json.loads(call(db, "paimon_remove_orphans('t', '0 s')"))["files"] > 0
    for table in (ours, theirs):
        table.write([[1, 1, 7]])
    assert readings(ours) == readings(theirs)


def test_java_reads_what_only_a_branch_holds(db, ours):
    ours.create_tag("a", 2, retain_seconds=3600)
    call(db, "paimon_create_branch('t', 'x', 'a')")
    branch = ours.with_options({"branch": "x"})
    branch.write([[0, 100, 0]])

    def history():  # Java looks for a branch's tags in main, so only its snapshots can be read.
        return [sorted(branch.dump({"scan.snapshot-id": number}).rows) for number in branch.snapshot_ids()]

    before = history()
    call(db, "paimon_delete_tag('t', 'a')")
    call(db, "paimon_expire('t', 2)")
    assert json.loads(call(db, "paimon_remove_orphans('t', '0 s')"))["dry_run"] is False
    assert history() == before
    assert len(readings(ours)) == 3
    assert call(db, "paimon_check('t')") == "[]"


def test_tags_and_consumers_age_as_in_java(java, db, tmp_path):
    options = {"tag.default-time-retained": "90061500 ms", "consumer.expiration-time": "1 h"}
    ours = java.create(tmp_path / "ours", "id INT", options=options)
    for number in range(4):
        ours.write([[number]], overwrite={})
    open_table(db, ours.path)
    call(db, "paimon_create_tag('t', 'lasting', 1)")
    ours.create_tag("brief", 2, retain_seconds=1)
    tags = ours.dump(system="tags", columns=["tag_name", "time_retained"])
    assert dict(map(tuple, tags.rows)) == {"lasting": "PT25H1M1.5S", "brief": "PT1S"}
    for name, position in (("silent", 1), ("alive", 3)):
        ours.set_consumer(name, position)
    os.utime(ours.path / "consumer" / "consumer-silent", (time.time() - 7200,) * 2)
    theirs = java.table(shutil.copytree(ours.path, tmp_path / "theirs"))
    before = files(ours)
    time.sleep(1.1)
    retention = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
    theirs.with_options(retention).write([[9]])
    open_table(db, ours.path, options=retention)
    db.execute("INSERT INTO t VALUES (9)")
    assert {"tag/tag-brief", "consumer/consumer-silent"} < before - files(ours) == before - files(theirs)
    assert readings(ours) == readings(theirs)
