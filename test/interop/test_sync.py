"""Java commits random changes while a process that syncs is killed at random points.

    pytest test/interop/test_sync.py --sync-rounds 200

After each kill the copy must equal what Java read at the recorded snapshot. Each table lasts ten rounds.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

from interop import java_paimon
from support import ROOT, connect, open_table

ROUNDS_PER_TABLE = 10
KINDS = [
    {},
    {"deletion-vectors.enabled": True},
    {"bucket": -1, "deletion-vectors.enabled": True, "keyless": True},
    {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True},
    {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"},
    {"merge-engine": "first-row", "ignore-delete": True},
    {"changelog-producer": "lookup", "sequence.field": "n"},
    {"changelog-producer": "input", "bucket": -1},
    {"bucket": -1, "keyless": True},
    {"changelog-producer": "full-compaction", "write-only": True},
]

# The trigger makes a sync slow, so that most kills land inside one; the small cache makes it write early.
SYNC_FOREVER = """
import sqlite3, sys, time
from support.extension import connect
db = connect(sys.argv[1])
db.create_function("dawdle", 0, lambda: time.sleep(0.002))
db.executescript("PRAGMA cache_size=1; PRAGMA synchronous=OFF")
db.execute("CREATE TEMP TRIGGER slow AFTER INSERT ON local BEGIN SELECT dawdle(); END")
print(flush=True)
while True:
    try:
        db.execute("SELECT paimon_sync('t', 'local')")
    except sqlite3.OperationalError as error:  # Java may be removing the very files that it reads.
        print(error, file=sys.stderr)
    time.sleep(0.01)
"""


def pytest_generate_tests(metafunc):
    first = metafunc.config.getoption("--first-seed")
    tables = -(-metafunc.config.getoption("--sync-rounds") // ROUNDS_PER_TABLE)
    metafunc.parametrize("seed", range(first, first + tables))


class Lake:
    """`states` has, for each snapshot id, every content that it has had."""

    def __init__(self, java, path, seed):
        self.java, self.path, self.rng = java, path, random.Random(seed)
        self.options = {"bucket": 2, "num-sorted-run.compaction-trigger": 3} | KINDS[seed % len(KINDS)]
        self.keyed = not self.options.pop("keyless", False)
        self.states = {0: [Counter()]}
        self.serial = 0
        self.create()

    def create(self):
        shutil.rmtree(self.path, ignore_errors=True)
        key = ["part", "id"] if self.keyed else []
        columns = "part STRING, id INT, n INT, note STRING"
        self.table = self.java.create(
            self.path, columns, primary_key=key, partitioned_by=["part"], options=self.options
        )
        self.extras = []

    def ids(self):
        return sorted(int(file.name.split("-")[1]) for file in self.path.glob("snapshot/snapshot-*"))

    def write(self, overwrite=None):
        rng = self.rng
        rows = [
            [rng.choice("ab"), rng.randrange(25), rng.randrange(4), rng.choice((None, "x", "y"))]
            + [rng.randrange(3) for _ in self.extras]
            for _ in range(rng.choice((2, 10, 40)))
        ]
        retracts = self.keyed and self.options.get("merge-engine") != "aggregation"
        kinds = rng.choices(("+I", "-D"), (3, 1), k=len(rows)) if retracts else []
        self.table.write(rows, kinds=kinds, overwrite=overwrite)

    def step(self, action):
        ids = self.ids()
        self.serial += 1
        if action == "anew":
            self.create()
            ids = []
        elif action == "rollback" and ids:
            self.table.rollback(self.rng.choice(ids))
            ids = self.ids()
        elif action == "add":
            self.extras.append(f"extra{self.serial}")
            self.table.alter(java_paimon.add_column(self.extras[-1], "INT"))
        elif action == "rename" and self.extras:
            self.table.alter(java_paimon.rename_column(self.extras[0], f"extra{self.serial}"))
            self.extras[0] = f"extra{self.serial}"
        elif action == "compact":
            self.table.compact()
        if action in ("delete", "add") and ids and not self.keyed and "deletion-vectors.enabled" in self.options:
            self.table.delete_rows(("n", "=", self.rng.randrange(4)))
        else:
            self.write({} if action == "overwrite" else None)
        for snapshot in set(self.ids()) - set(ids):
            dump = self.table.dump({"scan.snapshot-id": snapshot})
            self.states.setdefault(snapshot, []).append(content(dump.rows))
        if action == "expire":
            self.table.expire(keep=1)


def content(rows):
    """Columns are only ever added at the end, where NULLs stand for their absence."""
    return Counter((*row, *[None] * (20 - len(row))) for row in rows)


def test_sync_survives_kills(java, tmp_path, seed):
    lake = Lake(java, tmp_path / "table", seed)
    rng = lake.rng
    with closing(connect(tmp_path / "db")) as db:
        open_table(db, lake.path)
        db.execute("SELECT paimon_sync('t', 'local')")
    actions = ["write"] * 3 + [
        "delete",
        "delete",
        "overwrite",
        "compact",
        "add",
        "rename",
        "rollback",
        "expire",
        "anew",
    ]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "test")}
    for _ in range(ROUNDS_PER_TABLE):
        # A change may wait for the process to start, or come while it runs.
        action, early = rng.choice(actions), rng.random() < 0.6
        if early:
            lake.step(action)
        command = [sys.executable, "-c", SYNC_FOREVER, tmp_path / "db"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            try:
                assert process.stdout.readline()
                if not early:
                    lake.step(action)
                time.sleep(rng.random() ** 2 * 0.04)
                assert process.poll() is None
            finally:
                process.kill()
        with closing(connect(tmp_path / "db")) as db:
            [snapshot] = db.execute("SELECT snapshot_id FROM paimon_sync_state").fetchone()
            print(action, "killed at", snapshot, "of", lake.ids()[-1:])
            assert content(db.execute("SELECT * FROM local")) in lake.states[snapshot]
            if rng.random() < 0.6:
                db.execute("SELECT paimon_sync('t', 'local')")
                cursor, expected = db.execute("SELECT * FROM local"), lake.table.dump()
                assert [column[0] for column in cursor.description] == expected.names
                assert content(cursor) == content(expected.rows)
