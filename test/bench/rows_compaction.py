"""A full compaction of a copy of the key table."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import support
from bench.data import Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, faster_than, timed
from bench.query import first_row
from bench.readers import JAVA


def _ours(_: Data, path: Path) -> None:
    with closing(support.connect()) as db:
        support.open_table(db, path)
        db.execute("SELECT paimon_compact('t')").fetchall()


def _java(data: Data, path: Path) -> None:
    data.java().table(path).compact()


def _compacting(compact: Callable[[Data, Path], None], warm_up: bool) -> Contestant:
    def attempt(data: Data) -> Sample:
        source = data.keyed()
        with tempfile.TemporaryDirectory(dir=data.directory) as folder, closing(support.connect()) as db:
            path = shutil.copytree(source, Path(folder) / "t")
            os.sync()
            seconds = timed(lambda: compact(data, path)).figure
            support.open_table(db, f"{path}$ro")
            return Sample(seconds, first_row(db.execute("SELECT count(*), sum(l_partkey) FROM t")))

    def measure(bench: Bench) -> Sample:
        if warm_up:
            attempt(bench.data)
        return bench.best(lambda: attempt(bench.data))

    return measure


def rows(_: Data) -> list[Row]:
    contestants = {OURS: _compacting(_ours, warm_up=False), JAVA: _compacting(_java, warm_up=True)}
    return [Row("compact", "Full compaction of the key table", contestants, [faster_than(JAVA, 3)])]
