"""Bare Mosaic files that the reference package wrote, through SQL."""

import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import support
from support.mosaic_samples import reference_write, sample


def open_file(db, path, table, batch_rows=None, statistics=(), columns=None, **options):
    path.write_bytes(reference_write(table.schema, table.to_batches(batch_rows), statistics, **options))
    support.open_table(db, path, options={"decimals": "text"} | ({"columns": columns} if columns else {}))


@pytest.mark.parametrize("seed", range(40))
def test_a_file_reads_as_the_same_rows_in_parquet_do(db, tmp_path, seed):
    case = sample(seed)
    table = case.table.rename_columns([f"{name}_{i}" for i, name in enumerate(case.schema.names)])
    statistics = [new for old, new in zip(case.schema.names, table.column_names, strict=True) if old in case.statistics]
    open_file(db, tmp_path / "rows.mosaic", table, statistics=statistics, **case.options)
    pq.write_table(table, tmp_path / "rows.parquet")
    support.open_table(db, tmp_path / "rows.parquet", "parquet", {"decimals": "text"})
    assert db.execute("SELECT * FROM t").fetchall() == db.execute("SELECT * FROM parquet").fetchall()

    support.native_copy(db)
    for name in map(support.quote, statistics[:5]):
        values = db.execute(f"SELECT {name} FROM native ORDER BY rowid % 7 LIMIT 2").fetchall()
        for operator in ("IS", "<", ">="):
            for value in [*values, (None,)]:
                ours, native = (
                    db.execute(f"SELECT * FROM {source} WHERE {name} {operator} ?", value).fetchall()
                    for source in ("t", "native")
                )
                assert ours == native


def test_statistics_skip_row_groups(db, tmp_path):
    table = pa.table({"id": range(1000), "name": [f"n{i:03}" for i in range(1000)], "other": range(1000)})
    open_file(db, tmp_path / "a.mosaic", table, 100, ["id", "name"], row_group_bytes=1)
    for condition, groups in (("id = 250", 1), ("name = 'n250'", 1), ("other = 250", 10)):
        assert db.execute(f"SELECT * FROM t WHERE {condition}").fetchall() == [(250, "n250", 250)]
        assert support.scan_stats(db)["row_groups_read"] == groups


def test_columns_opens_a_file_wider_than_sqlite_allows(db, tmp_path):
    table = pa.table({f"c{i:05}": [i * 7919, None, -i] for i in range(10_000)})
    path = tmp_path / "wide.mosaic"
    with pytest.raises(sqlite3.Error, match="columns="):
        open_file(db, path, table)
    support.open_table(db, path, options={"columns": "c09999, c0001*"})
    assert db.execute("SELECT c09999, c00012 FROM t").fetchall() == [
        (9999 * 7919, 12 * 7919),
        (None, None),
        (-9999, -12),
    ]
    assert 0 < support.scan_stats(db)["bytes_read"] < path.stat().st_size / 25
