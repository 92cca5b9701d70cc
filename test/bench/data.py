"""The benchmark's data: TPC-H lineitem in each form that a row needs, made on first use and then kept."""

import functools
import random
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from interop.java_paimon import JavaPaimon, JavaTable
from support import datatypes

COLUMNS = datatypes.parse_columns("""
    l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity DECIMAL(15, 2),
    l_extendedprice DECIMAL(15, 2), l_discount DECIMAL(15, 2), l_tax DECIMAL(15, 2), l_returnflag STRING,
    l_linestatus STRING, l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING,
    l_shipmode STRING, l_comment STRING""")
KEY = ("l_orderkey", "l_linenumber")
UPDATE_RUNS = 4
UPDATED_SHARE = 0.05
_AFFINITIES = {"BIGINT": "INTEGER", "INT": "INTEGER", "DECIMAL": "REAL"}


def fill_native(
    db: sqlite3.Connection, name: str, row: datatypes.DataType, rows: Iterable[Sequence[str]], key: Sequence[str] = ()
) -> None:
    """Makes a table that is stored in the order of its key, if it has one."""
    parts = [
        f"{column} {_AFFINITIES.get(kind.root, 'TEXT')}" for column, kind in zip(row.names, row.children, strict=True)
    ]
    parts += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
    with db:
        db.execute(f"CREATE TABLE {name} ({', '.join(parts)}) {'WITHOUT ROWID' if len(key) > 1 else ''}")
        db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row.names))})", rows)


@functools.cache
def _warm(path: Path) -> None:
    """Brings the files into the operating system's cache."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb", buffering=0) as content:
            while content.read(1 << 20):
                pass


class Data:
    """The forms of the data at one scale. Asking for the path of one makes it if need be."""

    def __init__(self, directory: Path, scale: float) -> None:
        self.directory = directory.absolute() / f"scale-{scale:g}"
        self.scale = scale
        self._java: JavaPaimon | None = None

    def java(self) -> JavaPaimon:
        """The one JVM of a run, started on first use."""
        self._java = self._java or JavaPaimon(optimize=True)
        return self._java

    def close(self) -> None:
        if self._java:
            self._java.close()

    def row_count(self) -> int:
        with closing(sqlite3.connect(self.native())) as db:
            return int(db.execute("SELECT max(rowid) FROM lineitem").fetchone()[0])

    @property
    def last_deleted_supplier(self) -> int:
        """The deletion vectors remove the rows of the suppliers up to this one: a scattered 5%."""
        return round(500 * self.scale)

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """Has `make` fill a path, unless an earlier run finished doing so."""
        path = self.directory / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            staging = self.directory / "unfinished" / name
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir(parents=True)
            make(staging / path.name)
            path.parent.mkdir(exist_ok=True)
            (staging / path.name).rename(path)
            shutil.rmtree(staging)
        _warm(path)
        return path

    def text(self, table: str = "lineitem") -> Path:
        def make(path: Path) -> None:
            generator = Path(sys.executable).with_name("tpchgen-cli")
            options = [f"--scale-factor={self.scale}", f"--tables={table}", f"--output-dir={path.parent}"]
            subprocess.run([generator if generator.exists() else generator.name, *options], check=True)

        return self.cached(f"{table}.tbl", make)

    def rows(self, table: str = "lineitem") -> Iterator[list[str]]:
        with self.text(table).open() as lines:
            for line in lines:
                yield line.split("|")[:-1]

    def append(self, file_format: str = "parquet") -> Path:
        options = {} if file_format == "parquet" else {"file.format": file_format}
        return self.cached(
            f"tpch.db/append_{file_format}",
            lambda path: self.java().create(path, COLUMNS, options=options).load(self.text()),
        )

    def keyed(self) -> Path:
        """One full run, and over it several runs that each change the part of a random few rows."""

        def make(path: Path) -> None:
            table = self.java().create(path, COLUMNS, primary_key=KEY, options={"bucket": 2, "write-only": True})
            table.load(self.text())
            for run in range(UPDATE_RUNS):
                self._update(table, random.Random(run))

        return self.cached("tpch.db/keyed", make)

    def with_deletions(self) -> Path:
        """The very files of the append table, with deletion vectors."""

        def make(path: Path) -> None:
            shutil.copytree(self.append(), path)
            table = self.java().table(path)
            table.set_options({"deletion-vectors.modifiable": True})
            table.set_options({"deletion-vectors.enabled": True})
            table.delete_rows(("l_suppkey", "<=", self.last_deleted_supplier))

        return self.cached("tpch.db/with_deletions", make)

    def native(self) -> Path:
        """A SQLite database with the unindexed table `lineitem`."""

        def make(path: Path) -> None:
            with closing(sqlite3.connect(path)) as db:
                fill_native(db, "lineitem", COLUMNS, self.rows())

        return self.cached("native.sqlite", make)

    def _update(self, table: JavaTable, rng: random.Random) -> None:
        updates = table.path.with_name("updates.tbl")
        with self.text().open() as lines, updates.open("w") as out:
            for line in lines:
                if rng.random() < UPDATED_SHARE:
                    order, _, rest = line.split("|", 2)
                    out.write(f"{order}|{rng.randint(1, round(200_000 * self.scale))}|{rest}")
        table.load(updates)
