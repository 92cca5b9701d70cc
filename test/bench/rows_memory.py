"""Peak memory with the cache off: of a whole process that reads every column, and what a large summary adds."""

import json
import os
import subprocess
import sys
from collections.abc import Callable

import support
from bench import readers
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, once, under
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

_SUMMARY_CHILD = r"""
import re, sys, support, sqlite_paimon
def kibibytes(name):
    return int(re.search(name + r":\s*(\d+)", open("/proc/self/status").read())[1])
db = sqlite_paimon.connect(":memory:")
db.execute("SELECT paimon_config('cache', 0), paimon_config('memory', ?)", (sys.argv[3],))
support.open_table(db, sys.argv[1], "lineitem")
before = kibibytes("VmRSS")
db.execute(sys.argv[2]).fetchall()
print(kibibytes("VmHWM") - before)
"""
_SUMMARIES = (
    ("orders", "1.5 million groups", "SELECT l_orderkey, sum(l_quantity), avg(l_tax) FROM lineitem GROUP BY 1"),
    ("comments", "4.6 million groups of text", "SELECT l_comment, count(*) FROM lineitem GROUP BY 1"),
)


def _added_by(sql: str, mebibytes: int) -> Contestant:
    def measure(bench: Bench) -> Sample:
        top = f"{sql} ORDER BY 2 DESC LIMIT 10"
        command = [sys.executable, "-c", _SUMMARY_CHILD, str(bench.data.append()), top, f"{mebibytes} mb"]
        environment = os.environ | {"PYTHONPATH": str(support.ROOT / "ext" / "python")}
        return Sample(int(subprocess.check_output(command, cwd=support.ROOT / "test", env=environment)) / 1024, None)

    return once(measure)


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
    summaries = [
        Row(
            f"memory-summary-{name}-{mebibytes}",
            f"Memory added by {title}, with `memory` at {mebibytes} MB",
            {OURS: _added_by(sql, mebibytes)},
            [under(mebibytes, "MiB")],
            "MiB",
        )
        for name, title, sql in _SUMMARIES
        for mebibytes in (256, 64)
    ]
    return summaries + [
        Row(
            f"memory-{name}",
            f"Peak memory of `SELECT *`, {title}",
            {OURS: peak(table, EVERY_COLUMN, Data.row_count)},
            [under(256, "MiB")],
            "MiB",
        )
        for name, title, table in readers.LINEITEM_TABLES
    ]
