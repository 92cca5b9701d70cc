"""Money moves between accounts while writers are killed at random. Every read must see the same total."""

import json
import random
import select
import subprocess
import sys
import threading
import time

import pytest

import support
from support.writing import create, one, rows

ACCOUNTS, OPENING_BALANCE = 12, 100
TOTAL = (ACCOUNTS, ACCOUNTS * OPENING_BALANCE)
KEY = "PRIMARY KEY (branch, id)"
BUCKET_MODES = {
    "fixed": f"{KEY}, bucket=3",
    "dynamic": f"{KEY}, 'dynamic-bucket.target-row-num'=2",
    "postponed": f"{KEY}, bucket=-2",
    "unaware": "bucket=-1",
    "append-buckets": "bucket=3, 'bucket-key'=id",
}

# Prints a line after each transfer. It moves money by UPDATE, by an upsert from a query, or by an upsert of numbers
# that it has read before. Postponed rows wait for a compaction, and until then a transfer is refused.
WRITER = """
import random, sqlite3, sys, support
path, mode, accounts = sys.argv[1], sys.argv[2], int(sys.argv[3])
db = support.connect()
support.open_table(db, path)

def by_update(account, amount):
    db.execute("UPDATE t SET balance = balance + ? WHERE id = ?", (amount, account))

def by_query(account, amount):
    db.execute("INSERT INTO t SELECT branch, id, balance + ? FROM t WHERE id = ?", (amount, account))

def by_reading(account, amount):
    ((branch, balance),) = db.execute("SELECT branch, balance FROM t WHERE id = ?", (account,))
    db.execute("INSERT INTO t VALUES (?, ?, ?)", (branch, account, balance + amount))

while True:
    move = random.choice([by_update] if mode in ("unaware", "append-buckets") else [by_update, by_query, by_reading])
    (payer, payee), amount = random.sample(range(accounts), 2), random.randint(1, 9)
    try:
        if mode == "postponed" or random.random() < 0.05:
            db.execute("SELECT paimon_compact('t')")
        db.execute("BEGIN")
        move(payer, -amount)
        move(payee, amount)
        db.execute("COMMIT")
        print(flush=True)
    except sqlite3.OperationalError as error:
        db.rollback()
        waits = mode == "postponed" and "hidden until a compaction" in str(error)
        if error.sqlite_errorname != "SQLITE_BUSY_SNAPSHOT" and not waits:
            raise
"""


def total(db, source="t"):
    return db.execute(f"SELECT count(*), sum(balance) FROM {source}").fetchone()


def total_by_keys(db):
    db.execute("BEGIN")
    balances = [one(db, "SELECT balance FROM t WHERE branch = ? AND id = ?", i % 2, i) for i in range(ACCOUNTS)]
    db.execute("COMMIT")
    return len(balances), sum(balances)


def total_of_copy(db):
    db.execute("SELECT paimon_sync('t', 'copy')")
    return total(db, "copy")


class Reader(threading.Thread):
    """Collects each different outcome of a read, errors too."""

    def __init__(self, path, read):
        super().__init__(daemon=True)
        self.db, self.read, self.seen, self.stop = support.connect(), read, set(), threading.Event()
        support.open_table(self.db, path)
        self.start()

    def run(self):
        while not self.stop.wait(0.002):
            try:
                self.seen.add(self.read(self.db))
            except Exception as error:  # noqa: BLE001
                self.seen.add(repr(error))


def transfer_and_kill(path, mode, kills):
    """Each time that a transfer has ended, kills one of three writers soon after, and starts another."""

    def start():
        command = [sys.executable, "-c", WRITER, path, mode, str(ACCOUNTS)]
        return subprocess.Popen(command, cwd=support.ROOT / "test", stdout=subprocess.PIPE, bufsize=0)

    def kill(writer):
        writer.kill()
        writer.communicate()
        return writer.returncode

    writers = [start() for _ in range(3)]
    try:
        for _ in range(kills):
            ready, _, _ = select.select([writer.stdout for writer in writers], [], [], 120)
            assert ready, "no transfer succeeds"
            assert all(output.read(4096) for output in ready), "a writer has failed"
            time.sleep(random.uniform(0, 0.15))
            victim = random.randrange(3)
            assert kill(writers[victim]) == -9
            writers[victim] = start()
    finally:
        ends = [kill(writer) for writer in writers]
    assert ends == [-9] * 3


@pytest.mark.parametrize("vectors", ["false", "true"])
@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_every_read_sees_the_same_total(db, tmp_path, request, mode, vectors):
    definition = f"branch INT, id INT, balance INT, PARTITIONED BY (branch), {BUCKET_MODES[mode]}"
    path = create(db, tmp_path / "t", f"{definition}, 'deletion-vectors.enabled'={vectors}")
    opening = [(i % 2, i, OPENING_BALANCE) for i in range(ACCOUNTS)]
    db.execute(f"INSERT INTO t VALUES {', '.join(map(str, opening))}")
    db.execute("SELECT paimon_compact('t')")
    first = one(db, "SELECT max(_paimon_version) FROM t")

    readers = [Reader(path, read) for read in (total, total_by_keys, total_of_copy)]
    try:
        transfer_and_kill(path, mode, request.config.getoption("--bank-kills"))
    finally:
        for reader in readers:
            reader.stop.set()
            reader.join()

    assert [reader.seen for reader in readers] == [{TOTAL}] * 3
    db.execute("SELECT paimon_compact('t')")
    last = one(db, "SELECT max(_paimon_version) FROM t")
    assert {total(db, f"t({snapshot})") for snapshot in range(first, last + 1)} == {TOTAL}
    assert sorted(rows(db)) != sorted(opening)
    assert total_of_copy(readers[2].db) == TOTAL
    assert sorted(rows(readers[2].db, "copy")) == sorted(rows(db))
    assert json.loads(one(db, "SELECT paimon_check('t')")) == []
