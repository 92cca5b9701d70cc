"""Runs a transaction on one copy of a table after another, with a fault at each of its file operations in turn."""

import ctypes
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from support.extension import ROOT, connect, literal, open_table

FAULTS = ("kill", "io-error", "lost-reply", "full-disk")
LAYOUTS = {
    "rewritten-files": "PARTITIONED BY (part)",
    "dynamic-vectors": "PRIMARY KEY (id), 'deletion-vectors.enabled'=true, 'manifest.merge-min-count'=2",
    "partition-vectors": "PRIMARY KEY (part, id), PARTITIONED BY (part), bucket=1, 'deletion-vectors.enabled'=true",
    "changelog": "PRIMARY KEY (id), bucket=1, 'changelog-producer'=input",
}
OLD_ROWS = [(1, 0, "old"), (2, 0, "old"), (3, 0, "old")]
NEW_ROWS = [(1, 0, "new"), (3, 0, "old"), (4, 1, "new")]
_TRANSACTION = """BEGIN; UPDATE t SET note = 'new' WHERE id = 1; DELETE FROM t WHERE id = 2;
    INSERT INTO t VALUES (4, 1, 'new'); COMMIT"""
_COMMITTED, _FAILED, _NO_FAULT, _HIDDEN = 0, 10, 11, 12
_OUTCOMES = {_COMMITTED: "committed", _FAILED: "failed", _HIDDEN: "hidden", -9: "killed"}


@dataclass(frozen=True)
class Run:
    table: Path
    outcome: str  # committed, failed, killed, or hidden if the error says that the rows are committed but not visible


def runs(directory: Path, layout: str, fault: str) -> list[Run]:
    """The copies, each as the fault left it."""
    with closing(connect()) as db:
        definition = f"{literal(directory / 'table')}, id INT, part INT, note STRING, {LAYOUTS[layout]}"
        db.execute(f"CREATE VIRTUAL TABLE t USING paimon({definition})")
        for row in OLD_ROWS[:2], OLD_ROWS[2:]:
            db.execute(f"INSERT INTO t VALUES {', '.join(map(str, row))}")
    return _sweep(directory, fault, "transaction")


def shipping_runs(directory: Path, layout: str, fault: str) -> list[Run]:
    """The same for shipping OLD_ROWS. Each copy is a folder with the database `db` and the Paimon table `lake`."""
    (directory / "table").mkdir()
    with closing(connect(directory / "table" / "db")) as db:
        db.execute(f"CREATE VIRTUAL TABLE lake USING paimon('lake', id INT, part INT, note STRING, {LAYOUTS[layout]})")
        db.execute("CREATE TABLE outbox(id, part, note)")
        db.executemany("INSERT INTO outbox VALUES (?, ?, ?)", OLD_ROWS)
    return _sweep(directory, fault, "shipping")


def _sweep(directory: Path, fault: str, job: str) -> list[Run]:
    shim = directory / "faults.so"
    plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", shim, "-ldl"], check=True, env=plain)
    answer = subprocess.check_output(
        [sys.executable, "-m", "support.faults", directory.resolve(), fault, job],
        cwd=ROOT / "test",
        env=plain | {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {shim}"},
    )
    return [Run(Path(table), outcome) for table, outcome in json.loads(answer)]


def _transact(table: Path, fault: str, job: str, operation: int) -> int:
    shim = ctypes.CDLL(None)
    if job == "shipping":
        db, script = connect(table / "db"), (ROOT / "sql" / "ship.sql").read_text()
    else:
        db, script = connect(), _TRANSACTION
        open_table(db, table)
    shim.faults_arm(bytes(table), FAULTS.index(fault), ctypes.c_long(operation))
    try:
        db.executescript(script)
    except sqlite3.Error as error:
        db.close()
        return _HIDDEN if "is committed, so do not write its rows again" in str(error) else _FAILED
    return _COMMITTED if shim.faults_operations() >= operation else _NO_FAULT


def _main(directory: Path, fault: str, job: str) -> None:
    outcomes = []
    for operation in count(1):
        table = shutil.copytree(directory / "table", directory / f"fault-{operation}")
        if (child := os.fork()) == 0:
            os._exit(_transact(table, fault, job, operation))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == _NO_FAULT:
            break
        outcomes.append((str(table), _OUTCOMES[code]))
    print(json.dumps(outcomes))


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
