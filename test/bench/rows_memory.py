"""Peak memory while every column is read, with the cache off. The figure is the whole process, Python included."""

import json
import subprocess
import sys
from collections.abc import Callable

import support
from bench import readers
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, under
from bench.query import EVERY_COLUMN, Statement, first_row

# VmHWM starts afresh at exec, whereas getrusage would report the peak of the process that forked.
_CHILD = r"""
import json, re, sys, support
db = support.connect()
db.execute("SELECT paimon_config('cache', 0)")
for statement in sys.argv[3:]:
    db.execute(statement)
support.open_table(db, sys.argv[1], "lineitem")
rows = db.execute(sys.argv[2]).fetchall()
print(json.dumps([int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]), rows]))
"""


def peak(table: readers.Table, counts: Statement, row_count: Callable[[Data], int]) -> Contestant:
    """`counts` counts each column, none of which has a NULL."""

    def measure(bench: Bench) -> Sample:
        command = [sys.executable, "-c", _CHILD, str(table(bench.data)), counts.sql, *counts.setup]
        kibibytes, result = json.loads(subprocess.check_output(command, cwd=support.ROOT / "test"))
        if set(answer := first_row(result)) != {row_count(bench.data)}:
            raise ValueError(f"counted {answer} in {row_count(bench.data)} rows")
        return Sample(kibibytes / 1024, answer)

    return measure


def rows(_: Data) -> list[Row]:
    return [
        Row(
            f"memory-{name}",
            f"Peak memory of `SELECT *`, {title}",
            {OURS: peak(table, EVERY_COLUMN, Data.row_count)},
            [under(256, "MiB")],
            "MiB",
        )
        for name, title, table in (("append", "append table", Data.append), ("keyed", "key table", Data.keyed))
    ]
