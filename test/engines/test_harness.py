"""The harness itself: the other tests rely on what it reports."""

import ipaddress
import struct
from pathlib import Path

import pytest

from engines.flink import JobFailed, delete, insert, update
from support.writing import rows

pytestmark = pytest.mark.quick

COLUMNS = "id INT, v STRING"


def listening_addresses(pid):
    """The local addresses of the TCP sockets on which a process listens."""
    descriptors = {str(link.resolve()).rpartition("/")[2] for link in Path(f"/proc/{pid}/fd").iterdir()}
    found = []
    for listing in Path(f"/proc/{pid}/net").glob("tcp*"):
        for line in listing.read_text().splitlines()[1:]:
            _, local, _, state, *_, inode = line.split()[:10]
            if state == "0A" and f"socket:[{inode}]" in descriptors:
                # The kernel prints each 32-bit word of the address in the machine's byte order.
                words = struct.iter_unpack(">I", bytes.fromhex(local.partition(":")[0]))
                address = ipaddress.ip_address(b"".join(struct.pack("=I", word) for (word,) in words))
                found.append(getattr(address, "ipv4_mapped", None) or address)
    return found


def assert_listens_only_on_loopback(engine):
    addresses = listening_addresses(engine.pid)
    assert addresses and all(address.is_loopback for address in addresses), addresses


def test_a_flink_job_writes_stops_and_resumes_on_loopback(db, flink, table):
    flink.sql(f"CREATE TABLE {table} ({COLUMNS}, PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket' = '1')")
    job = flink.ingest(table, COLUMNS)
    job.commit(insert(1, "a"), insert(2, "b"))
    watch = flink.watch(f"SELECT * FROM {table}")
    assert watch.changes_until(("+I", 2, "b")) == [("+I", 1, "a"), ("+I", 2, "b")]
    assert_listens_only_on_loopback(flink)
    job.resume(job.stop())
    job.commit(update((1, "a"), (1, "c")), delete(2, "b"))
    table.open(db)
    assert flink.sql(f"SELECT * FROM {table}") == rows(db) == [(1, "c")]
    assert {snapshot["writerVersion"].split("-")[1] for snapshot in table.snapshots()} == {"2.1.0"}
    assert job.restarts == 0


def test_a_restart_is_noticed(flink, table):
    flink.sql(f"CREATE TABLE {table} (id INT, v STRING NOT NULL)")
    job = flink.ingest(table, COLUMNS, inserts_only=True)
    with pytest.raises(JobFailed, match="NOT NULL"):
        job.commit(insert(1, None))
    assert job.restarts > 0


def test_a_spark_stream_writes_on_loopback(db, spark, table):
    spark.sql(f"CREATE TABLE {table} ({COLUMNS})")
    spark.ingest(table, COLUMNS).commit((1, "a"))
    table.open(db)
    assert spark.watch(table, {}).rows() == rows(db) == [(1, "a")]
    assert_listens_only_on_loopback(spark)
