"""Tags and consumers go when their time is up, and no sooner."""

import json
import os
import sqlite3
import time
from datetime import datetime, timedelta

import pytest

from support import open_table
from support.writing import create, files, numbered, one, rows, run

TABLE = "id INT, 'snapshot.num-retained.min'=1, 'snapshot.num-retained.max'=2"
HOUR = 3600


def overwrite(db, *numbers):
    for number in numbers:
        run(db, f"BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES ({number}); COMMIT")


def backdate(file, seconds):
    os.utime(file, (time.time() - seconds,) * 2)


def age_tag(file, *, stamp, written):
    tag = json.loads(file.read_text())
    tag["tagCreateTime"] = (datetime.now().astimezone() - timedelta(seconds=stamp)).timetuple()[:6]
    file.write_text(json.dumps(tag))
    backdate(file, written)


@pytest.fixture
def tagged(db, tmp_path):
    """Snapshots 2 and 3, and a tag of snapshot 1 that lasts for an hour."""
    path = create(db, tmp_path / "t", f"{TABLE}, 'tag.default-time-retained'='1 h'")
    overwrite(db, 1)
    one(db, "SELECT paimon_create_tag('t', 'a')")
    overwrite(db, 2, 3)
    return path


def test_a_tag_gets_the_default_retention(db, tagged):
    open_table(db, f"{tagged}$tags", "tags")
    age = "abs(unixepoch('now', 'localtime') - unixepoch(create_time))"
    assert db.execute(f"SELECT time_retained, {age} < 600 FROM tags").fetchall() == [("PT1H", 1)]


@pytest.mark.parametrize(
    ("stamp", "written", "enabled", "stays"),
    [(2, 2, True, False), (2, 2, False, True), (0.5, 2, True, True), (9, 0.5, True, True)],
    ids=["aged", "turned off", "young", "made in a zone to the west"],
)
def test_a_commit_removes_an_aged_tag_and_its_files(db, tagged, stamp, written, enabled, stays):
    age_tag(tagged / "tag" / "tag-a", stamp=stamp * HOUR, written=written * HOUR)
    open_table(db, tagged, options={"tag.time-expire-enabled": enabled})
    overwrite(db, 4)
    assert (tagged / "tag" / "tag-a").exists() == stays
    assert len(files(tagged / "bucket-0")) == 2 + stays
    assert json.loads(one(db, "SELECT paimon_remove_orphans('t', '0 s')"))["paths"] == []
    assert (rows(db, "t(3)"), rows(db)) == ([(3,)], [(4,)])


@pytest.mark.parametrize("heir", ["", "paimon_create_tag('t', 'b', 1)", "paimon_create_branch('t', 'b', 'a')"])
def test_an_aged_tag_leaves_what_another_needs_and_a_dry_run_tells(db, tagged, heir):
    one(db, f"SELECT {heir or 1}")
    age_tag(tagged / "tag" / "tag-a", stamp=2 * HOUR, written=2 * HOUR)
    before = files(tagged)
    planned = json.loads(one(db, "SELECT paimon_expire('t', 'dry_run')"))
    assert files(tagged) == before
    assert json.loads(one(db, "SELECT paimon_expire('t')")) == planned | {"dry_run": False}
    assert {tagged / name for name in planned["paths"]} == before - files(tagged)
    assert (planned["snapshots"], planned["paths"][0], planned["files"] == 1) == (0, "tag/tag-a", heir != "")
    if heir:
        open_table(db, tagged, "b", {"tag" if "tag" in heir else "branch": "b"})
        assert rows(db, "b") == [(1,)]


def test_an_aged_tag_of_a_retained_snapshot_leaves_its_files(db, tagged):
    one(db, "SELECT paimon_create_tag('t', 'b', 2)")
    age_tag(tagged / "tag" / "tag-b", stamp=2 * HOUR, written=2 * HOUR)
    assert json.loads(one(db, "SELECT paimon_expire('t')"))["paths"] == ["tag/tag-b"]


def test_a_malformed_retention_stops_expiry(db, tagged):
    file = tagged / "tag" / "tag-a"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"tagTimeRetained": -1}))
    with pytest.raises(sqlite3.Error, match=r"tag 'a'.*malformed"):
        one(db, "SELECT paimon_expire('t', 1)")


@pytest.mark.parametrize(("option", "earliest"), [("", 1), (", 'consumer.expiration-time'='1 h'", 2)])
def test_a_silent_consumer_stops_holding_expiry_back(db, tmp_path, option, earliest):
    path = create(db, tmp_path / "t", TABLE + option)
    overwrite(db, 1, 2)
    run(db, "SELECT paimon_consume('t', 'silent', 1); SELECT paimon_consume('t', 'alive', 2)")
    backdate(path / "consumer" / "consumer-silent", 2 * HOUR)
    backdate(path / "consumer" / "consumer-alive", HOUR / 2)
    overwrite(db, 3, 4, 5)
    assert numbered(path, "snapshot")[0]["id"] == earliest
    assert (path / "consumer" / "consumer-silent").exists() == (earliest == 1)
    assert (path / "consumer" / "consumer-alive").exists()
