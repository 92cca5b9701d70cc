"""The instructions that a few statements take, counted by valgrind. They repeat however busy the machine is."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import support
from bench import tpch
from bench.data import Data
from bench.query import EVERY_COLUMN, Q6, SUM, by_key
from support.extension import literal

SCALE = 0.02


def _opening(path: Path, name: str = "lineitem") -> str:
    return f"CREATE VIRTUAL TABLE {name} USING paimon({literal(path)});"


def _scripts(data: Data, scratch: Path) -> Iterator[tuple[str, str]]:
    append, keyed = _opening(data.append()), _opening(data.keyed())
    everything = "".join(_opening(tpch.key_tables(data) / name, name) for name in tpch.TABLES)
    copy = _opening(shutil.copytree(data.keyed(), scratch / "copy"))
    yield "Loading the extension", ""
    yield "`sum(l_partkey)`, append table", append + SUM.sql
    yield "TPC-H Q6", append + Q6.sql
    yield "TPC-H Q6, ORC", _opening(data.append("orc")) + Q6.sql
    yield "Every column, append table", append + EVERY_COLUMN.sql
    yield "Every column, key table", keyed + EVERY_COLUMN.sql
    yield "One row by key, key table", keyed + by_key(data.scale).sql
    yield "TPC-H Q3", everything + tpch.QUERIES[2]
    yield "Full compaction", copy + "SELECT paimon_compact('lineitem')"
    yield "`INSERT … SELECT`, key table", copy + _opening(data.append(), "s") + "INSERT INTO lineitem SELECT * FROM s"


def _count(script: str, scratch: Path) -> int:
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={scratch / 'counts'}"]
    shell = ["sqlite3", ":memory:", f".load {support.EXTENSION}", f"SELECT paimon_config('threads', 0); {script}"]
    subprocess.run([*valgrind, *shell], check=True, capture_output=True)
    (total,) = re.findall(r"^summary: (\d+)", (scratch / "counts").read_text(), re.MULTILINE)
    return int(total)


def markdown(data: Data) -> str:
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"| {title} | {_count(script, Path(folder)):,} |" for title, script in _scripts(data, Path(folder))]
    return "\n".join([f"| Work, at scale {data.scale:g} on one thread | Instructions |", "| --- | ---: |", *lines])
