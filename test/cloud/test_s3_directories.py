"""Directories of files on S3: folder markers, tables of other formats, and what opening costs."""

import io
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import open_table


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def test_each_footer_is_fetched_once(proxied_db, proxy, s3):
    url = s3.new_url()
    for n in range(20):
        s3.put(f"{url}/k={n % 2}/{n}.parquet", parquet(x=[n]) if n < 19 else parquet(X=[0.5]))
    open_table(proxied_db, url)
    assert [request.method for request in proxy.log if request.path.endswith(".parquet")] == ["GET"] * 20
    proxy.log.clear()
    assert proxied_db.execute("SELECT x FROM t WHERE k = 2").fetchall() == []
    assert not any(request.path.endswith(".parquet") for request in proxy.log)
    assert proxied_db.execute("SELECT sum(x) FROM t").fetchall() == [(sum(range(19)) + 0.5,)]


def test_a_file_that_is_replaced_is_described_again(s3_db, s3):
    url = s3.new_url()
    for name in "xy":
        s3.put(f"{url}/a.parquet", parquet(**{name: [1]}))
        open_table(s3_db, url)
        assert s3_db.execute(f"SELECT {name} FROM t").fetchall() == [(1,)]


def test_folder_markers_are_passed_over(s3_db, s3):
    url = s3.new_url()
    s3.put(f"{url}/y=1/b.parquet", parquet(x=[7]))
    for marker in "y=1_$folder$", "y=2/", "y=1/a.parquet":
        s3.put(f"{url}/{marker}", b"")
    open_table(s3_db, url)
    assert s3_db.execute("SELECT * FROM t").fetchall() == [(7, 1)]


@pytest.mark.parametrize(
    ("name", "mark", "data"),
    [
        ("Delta Lake", "_delta_log/00000000000000000000.json", "y=1/m=2"),
        ("Hudi", ".hoodie/hoodie.properties", "y=1"),
        ("Iceberg", "metadata/v1.metadata.json", "data/y=1"),
    ],
)
def test_a_table_of_another_format_is_refused_by_name(s3_db, s3, name, mark, data):
    url = s3.new_url()
    s3.put(f"{url}/{mark}", b"{}")
    s3.put(f"{url}/{data}/a.parquet", parquet(x=[1]))
    for folder in url, f"{url}/{data}":
        with pytest.raises(sqlite3.Error, match=f"{name}.* not supported"):
            open_table(s3_db, folder)
