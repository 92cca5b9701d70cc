"""Plan in one process, read and write in others, commit once."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import sqlite_paimon as paimon
import support
from sqlite_paimon import col

ORDERS = support.ROOT / "sql" / "warehouse" / "shop.db" / "orders"
BUCKETS = {"fixed": {"bucket": 5}, "dynamic": {"bucket": -1, "dynamic-bucket.target-row-num": 50}}


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


def batch(ids, note):
    return pa.table({"id": ids, "note": [note] * len(ids)})


def keyed(path, mode):
    return paimon.create_table(path / "t", "id BIGINT PRIMARY KEY, note STRING", options=BUCKETS[mode])


def test_splits_read_elsewhere_make_up_the_read(pool):
    read = paimon.open_table(ORDERS, snapshot=3).read(["amount", "id"], where=col("quantity") > 1)
    splits = read.splits()
    parts = list(pool.map(pa.table, [read.only([split]) for split in splits]))
    assert len(splits) > 4
    assert pa.concat_tables(parts).equals(pa.table(read))
    assert all(split.stored_rows >= len(part) for split, part in zip(splits, parts, strict=True))
    assert pa.table(read.only([])).num_rows == 0


def test_shards_make_up_the_table():
    orders = paimon.open_table(ORDERS)
    shards = [pa.table(orders.read(shard=(i, 3))) for i in range(3)]
    assert all(shard.num_rows for shard in shards)
    assert pa.concat_tables(shards).sort_by("id").equals(pa.table(orders).sort_by("id"))


def test_foreign_and_damaged_splits_are_refused():
    read = paimon.open_table(ORDERS).read()
    with pytest.raises(paimon.InvalidError):
        read.only(paimon.open_table(ORDERS, snapshot=1).read().splits()).count()
    with pytest.raises(paimon.CorruptError):
        read.only([paimon.Split(read.splits()[0].data[:-1], 0)]).count()


@pytest.mark.parametrize("mode", BUCKETS)
def test_routed_writes_in_other_processes_make_one_snapshot(mode, pool, java, tmp_path):
    table = keyed(tmp_path, mode)
    for data, writers in ((batch(range(400), "old"), 3), (batch(range(200, 600), "new"), 4)):
        job = table.job()
        routes = pa.array(pickle.loads(pickle.dumps(job)).route(data, writers))
        shares = [pool.submit(job.write, data.filter(pc.equal(routes, i)), share=(i, writers)) for i in range(writers)]
        assert len(routes.unique()) == writers
        assert job.commit(share.result() for share in shares) is not None
    written = java.table(tmp_path / "t")
    assert sorted(written.dump().rows) == [[i, "old" if i < 200 else "new"] for i in range(600)]
    assert written.dump(system="snapshots").column("commit_kind").count("APPEND") == 2


@pytest.mark.parametrize("mode", BUCKETS)
def test_unrouted_writes_of_one_key_are_refused_and_can_be_aborted(mode, tmp_path):
    job = keyed(tmp_path, mode).job()
    with pytest.raises(paimon.InvalidError):
        job.write(batch(range(100), "not all mine"), share=(0, 2))
    messages = [job.write(batch([1], note)) for note in "ab"]
    with pytest.raises(paimon.InvalidError):
        job.commit(messages)
    assert list(tmp_path.rglob("*.parquet"))
    job.abort(messages)
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_commit_is_neither_repeated_nor_undone(tmp_path):
    table = paimon.create_table(tmp_path / "t", "id BIGINT, note STRING")
    job = table.job()
    assert not job.needs_routing
    assert list(job.route(batch([7, 7, 7], "a"), 2)) == [0, 1, 0]
    messages = [job.write(batch([7], "a"), share=(i, 2)) for i in range(2)]
    again = pickle.loads(pickle.dumps(job))
    assert job.commit(messages) == 1
    with pytest.raises(paimon.ConflictError):
        again.commit(messages)
    again.abort(messages)
    table.refresh()
    assert pa.table(table)["id"].to_pylist() == [7, 7]
