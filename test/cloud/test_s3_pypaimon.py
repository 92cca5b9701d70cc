"""pypaimon's partition folders on S3, where a file proves absent only when it is read."""

import sqlite3
import zipfile

import pytest

from support import FIXTURES, open_table
from support.writing import one, rows


@pytest.fixture
def uploaded(s3_db, s3, tmp_path):
    def open_upload(release, name, without=None):
        with zipfile.ZipFile(FIXTURES / "pypaimon" / f"{release}.zip") as archive:
            archive.extractall(tmp_path, [item for item in archive.namelist() if item.startswith(f"{name}/")])
        for file in (tmp_path / name).glob(without) if without else ():
            file.unlink()
        open_table(s3_db, s3.upload(tmp_path / name))

    return open_upload


@pytest.mark.parametrize("release", ["1.3.1", "2.0.0"])
def test_reads_compaction_and_expiry(s3_db, uploaded, release):
    uploaded(release, "by_date")
    wanted = list(enumerate(["1970-01-02", "0987-01-01", None, "1970-01-02"]))
    assert rows(s3_db) == wanted
    assert "missing_file" not in one(s3_db, "SELECT paimon_check('t')")
    s3_db.execute("SELECT paimon_compact('t')")
    assert one(s3_db, "SELECT paimon_expire('t', 1)").count("p=1970-01-02/") == 2
    assert rows(s3_db) == wanted


def test_a_partition_in_the_short_form(s3_db, uploaded):
    uploaded("1.4.1", "by_micros")
    assert s3_db.execute("SELECT id FROM t WHERE p > '2026-01-02 01:00:00'").fetchall() == [(1,)]


def test_a_file_in_neither_folder_is_missed_in_javas(s3_db, uploaded):
    uploaded("2.0.0", "by_date", without="p=1970-01-02/*/*")
    with pytest.raises(sqlite3.OperationalError, match="p=1/bucket-0/data-"):
        rows(s3_db)
