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
from bench.readers import JAVA, RUST, rust_batches, rust_write


def _ours(_: Data, path: Path) -> None:
    with closing(support.connect()) as db:
        support.open_table(db, path)
        db.execute("SELECT paimon_compact('t')").fetchall()


def _java(data: Data, path: Path) -> None:
    data.java().table(path).compact()


def _rust(_: Data, path: Path) -> None:
    """It cannot compact, so it does the same work by overwriting the table with its merged rows."""
    rust_write(path, rust_batches(path), overwrite=True)


def _compacting(compact: Callable[[Data, Path], None], warm_up: bool) -> Contestant:
    def attempt(data: Data) -> Sample:
        source = data.keyed()
        with tempfile.TemporaryDirectory(dir=data.directory) as folder, closing(support.connect()) as db:
            path = shutil.copytree(source, Path(folder) / "compact.db" / "t")
            os.sync()
            seconds = timed(lambda: compact(data, path)).figure
            support.open_table(db, path if compact is _rust else f"{path}$ro")
            return Sample(seconds, first_row(db.execute("SELECT count(*), sum(l_partkey) FROM t")))

    def measure(bench: Bench) -> Sample:
        if warm_up:
            attempt(bench.data)
        return bench.best(lambda: attempt(bench.data))

    return measure


def rows(_: Data) -> list[Row]:
    contestants = {
        OURS: _compacting(_ours, warm_up=False),
        JAVA: _compacting(_java, warm_up=True),
        RUST: _compacting(_rust, warm_up=False),
    }
    return [
        Row("compact", "Full compaction of the key table", contestants, [faster_than(JAVA, 3), faster_than(RUST, 1)])
    ]
