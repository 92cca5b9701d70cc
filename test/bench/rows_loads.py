"""Loading lineitem from memory through the write APIs: Java's takes binary rows, and the others Arrow batches."""

import functools
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

import support
from bench.data import COLUMNS, KEY, Data
from bench.harness import OURS, Bench, Contestant, Figures, Row, Sample, Target, Verdict, faster_than, timed
from bench.query import first_row
from bench.readers import JAVA, RUST, rust_batches, rust_table, rust_write

_CHECK = "SELECT count(*), sum(l_partkey), sum(length(l_comment)) FROM t"

# Fills the empty table at a path, and returns the seconds that it took.
Loader: TypeAlias = Callable[[Data, Path], float]


def _ours(data: Data, path: Path) -> float:
    return float(subprocess.check_output([support.EXTENSION.with_name("load"), data.append(), path]))


def _java(data: Data, path: Path) -> float:
    return data.java().table(path).copy(data.append())


def _rust(data: Data, path: Path) -> float:
    nullable = list(rust_batches(data.append()))
    schema = pa.schema(
        field.with_nullable(field.name not in rust_table(path).schema().primary_keys()) for field in nullable[0].schema
    )
    batches = [pa.record_batch(batch.columns, schema=schema) for batch in nullable]
    return timed(lambda: rust_write(path, batches)).figure


def _load(data: Data, loader: Loader, keyed: bool) -> tuple[Sample, Sample]:
    """The seconds, and the MiB of the data files."""
    data.append()
    with tempfile.TemporaryDirectory(dir=data.directory) as folder, closing(support.connect()) as db:
        path = Path(folder) / "load.db" / "t"
        options = {"bucket": 2, "write-only": True} if keyed else {}
        data.java().create(path, COLUMNS, primary_key=KEY if keyed else (), options=options)
        seconds = loader(data, path)
        support.open_table(db, path)
        answer = first_row(db.execute(_CHECK))
        size = sum(file.stat().st_size for file in path.glob("bucket-*/*"))
        return Sample(seconds, answer), Sample(size / 2**20, answer)


# The first load gives the size, and warms Java's compiler for the timed ones.
_first_load = functools.cache(_load)


def _time(loader: Loader, keyed: bool) -> Contestant:
    def measure(bench: Bench) -> Sample:
        _first_load(bench.data, loader, keyed)
        return bench.best(lambda: _load(bench.data, loader, keyed)[0])

    return measure


def _size(loader: Loader, keyed: bool) -> Contestant:
    return lambda bench: _first_load(bench.data, loader, keyed)[1]


def _no_larger(figures: Figures) -> Verdict:
    ratio = figures[OURS] / figures[JAVA]
    return Verdict("at most 5% larger than Java's", f"{ratio:.3f}× the size", ratio <= 1.05)


def rows(_: Data) -> list[Row]:
    return [
        row
        for name, title, keyed in (("append", "append table", False), ("keyed", "key table", True))
        for row in (
            Row(
                f"load-{name}",
                f"Loading through the C API, {title}",
                {OURS: _time(_ours, keyed), JAVA: _time(_java, keyed), RUST: _time(_rust, keyed)},
                [faster_than(JAVA, 3), faster_than(RUST, 1)],
            ),
            Row(
                f"load-size-{name}",
                f"The files of that load, {title}",
                {OURS: _size(_ours, keyed), JAVA: _size(_java, keyed)},
                [Target((OURS, JAVA), _no_larger)],
                "MiB",
            ),
        )
    ]
