"""The Python package on S3: its settings reach the engine, and travel in its own pickles alone."""

import dataclasses
import pickle

import pyarrow as pa
import pytest

import sqlite_paimon as paimon
from cloud.proxy import Fault, Reply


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


def test_the_files_stay_while_a_snapshot_may_be_on_its_way(s3, proxy):
    table = paimon.create_table(s3.new_url(), "id BIGINT", settings=s3.settings(proxy.endpoint))
    delayed = []

    def delay_the_snapshot(request):
        if request.method != "PUT" or not request.path.endswith("/snapshot-1"):
            return None
        delayed.append(dataclasses.replace(request))
        return Fault.UNAVAILABLE if len(delayed) == 1 else Reply(403)

    proxy.rule = delay_the_snapshot
    with pytest.raises(paimon.PaimonError, match="may or may not"):
        table.write(pa.table({"id": [7]}))
    assert proxy.forward(delayed[0]).status == 200
    table.refresh()
    assert pa.table(table)["id"].to_pylist() == [7]
