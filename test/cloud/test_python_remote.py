"""The Python package on S3: its settings reach the engine, and travel in its own pickles alone."""

import pickle

import pyarrow as pa
import pytest

import sqlite_paimon as paimon


def test_a_table_is_written_and_read_with_the_given_credentials(s3):
    url, settings = s3.new_url(), s3.settings()
    table = paimon.create_table(url, "id BIGINT PRIMARY KEY", options={"bucket": 2}, settings=settings)
    job = table.job()
    message = pickle.loads(pickle.dumps(job)).write(pa.table({"id": range(10)}))
    assert job.commit([message]) == 1
    table.refresh()
    read = pickle.loads(pickle.dumps(table.read(where=paimon.col("id") < 3)))
    assert sorted(pa.table(read)["id"].to_pylist()) == [0, 1, 2]

    shown = repr([table, read, job]).encode() + pickle.dumps([message, read.splits()])
    assert settings["s3.secret-key"].encode() not in shown
    with pytest.raises(paimon.StorageError, match="403|Signature"):
        paimon.open_table(url, settings=settings | {"s3.secret-key": "another"})
