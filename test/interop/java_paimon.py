"""Java Paimon, driven from Python through one long-lived JVM.

    with JavaPaimon() as java:
        table = java.create(path, "id INT, note STRING", primary_key=["id"], options={"bucket": 2})
        table.write([[1, "a"], [2, "b"]])
        table.write([[1, None]], kinds=["-D"])
        assert table.dump().rows == [[2, "b"]]

Values are spelled as support/values.py says. It needs JDK 17 or later, and Maven unless PAIMON_CLASSPATH
names the jars of java/pom.xml.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from interop.jvm import QUICK_START, Jvm, resolve_jars
from interop.jvm import JavaError as JavaError
from support import Dump, datatypes
from support.datatypes import DataType

_PROGRAM = Path(__file__).resolve().parent / "java"

# The last release that reads manifests in ORC, and whose test server for REST catalogs is published.
OLD_VERSION = "2.0.0"

Options = Mapping[str, object]
Change = dict[str, Any]
# Column, operator (=, !=, <, <=, >, >=, in) and value. `= None` means IS NULL, and `!= None` IS NOT NULL.
Condition = tuple[str, str, Any]


def available() -> bool:
    return shutil.which("javac") is not None and ("PAIMON_CLASSPATH" in os.environ or shutil.which("mvn") is not None)


class JavaPaimon(Jvm):
    """One JVM. `optimize` trades a slower start for the full JIT compiler: use it to time Java or load much data.

    It runs the reference release, which java/pom.xml names, unless `version` names another.
    """

    def __init__(self, time_zone: str = "UTC", *, optimize: bool = False, version: str | None = None) -> None:
        if version:
            jars = resolve_jars(_PROGRAM, {"paimon.version": version})
        else:
            jars = os.environ.get("PAIMON_CLASSPATH") or resolve_jars(_PROGRAM)
        flags = [*(() if optimize else QUICK_START), f"-Duser.timezone={time_zone}"]
        super().__init__(_PROGRAM, jars, flags, opens=("java.nio", "sun.nio.ch"))

    def create(
        self,
        path: Path,
        columns: str | DataType,
        *,
        primary_key: Sequence[str] = (),
        partitioned_by: Sequence[str] = (),
        options: Options | None = None,
    ) -> "JavaTable":
        """`columns` is a ROW type, or text such as `id INT NOT NULL, tags MAP<STRING, INT>`."""
        return self.table(path).create(columns, primary_key, partitioned_by, options)

    def table(self, path: Path) -> "JavaTable":
        return JavaTable(self, path.absolute())

    def known_options(self) -> list[dict[str, Any]]:
        """The key, fallback keys, type, default and choices of each of CoreOptions, and whether it is immutable."""
        return list(self.call("options"))

    def bitmap(self, members: Sequence[int], bits: int) -> str:
        """A value for the aggregate function rbm32 or rbm64."""
        return str(self.call("bitmap", members=members, bits=bits))


@dataclass(frozen=True)
class Scan:
    rows: int
    sum: float
    seconds: float
    planning: float = 0  # The part of `seconds` until the splits were planned.


@dataclass(frozen=True)
class JavaTable:
    """A table directory. Java opens it afresh for every call, so it sees what others wrote in between."""

    java: JavaPaimon
    path: Path
    options: Options = field(default_factory=dict)
    catalog: str | None = None  # The URL of a JavaCatalog, in which `path` is then `database.table`.

    def call(self, command: str, options: Options | None = None, **arguments: Any) -> Any:
        merged = {**self.options, **(options or {})}
        return self.java.call(command, table=str(self.path), options=merged, catalog=self.catalog, **arguments)

    def create(
        self,
        columns: str | DataType,
        primary_key: Sequence[str] = (),
        partitioned_by: Sequence[str] = (),
        options: Options | None = None,
    ) -> Self:
        row = datatypes.parse_columns(columns) if isinstance(columns, str) else columns
        self.call("create", options, type=row.to_json(), primary_key=primary_key, partitioned_by=partitioned_by)
        return self

    def with_options(self, options: Options) -> "JavaTable":
        """The same table with options overridden for every call, such as `branch` or `write-only`."""
        return JavaTable(self.java, self.path, {**self.options, **options}, self.catalog)

    def write(
        self,
        rows: Sequence[Sequence[Any]],
        *,
        kinds: Sequence[str] = (),
        overwrite: Mapping[str, str] | None = None,
        wait_compaction: bool = True,
        watermark: int | None = None,
        user: str | None = None,
        identifier: int | None = None,
        writer: str | None = None,
    ) -> None:
        """Writes and commits rows, in any bucket mode.

        `kinds` gives each row's +I, -U, +U or -D. `overwrite` is a partition; {} is the table, or with
        `dynamic-partition-overwrite` the partitions that get rows. A named `writer` stays open until
        `close_writer` and keeps its state in memory, like a streaming job: give it rising identifiers.
        """
        self.call(
            "write",
            rows=rows,
            kinds=kinds,
            overwrite=overwrite,
            wait_compaction=wait_compaction,
            watermark=watermark,
            user=user,
            identifier=identifier,
            writer=writer,
        )

    def close_writer(self, writer: str) -> None:
        self.call("close_writer", writer=writer)

    def write_columns(
        self, columns: Sequence[str], rows: Sequence[Sequence[Any]], first_row_id: int | None = None
    ) -> None:
        """Data evolution: some columns of new rows, or of all the rows of the file that starts at `first_row_id`.

        A path such as `r.a` names one field of a ROW, whose values then have only the named fields.
        """
        self.call("write", columns=columns, rows=rows, first_row_id=first_row_id)

    def load(self, file: Path) -> None:
        """Commits a text file with a row on each line and `|` between scalar values."""
        self.call("write", file=str(file.absolute()), wait_compaction=True)

    def copy(self, source: Path) -> float:
        """Commits the rows of another table. Returns the seconds that it took once they were in memory."""
        return float(self.call("copy", source=str(source.absolute())))

    def delete_rows(self, *where: Condition) -> None:
        """Marks the matching rows of an append table in deletion vectors."""
        self.call("delete_rows", where=where)

    def truncate(self) -> None:
        self.call("truncate")

    def compact(self, *, full: bool = True, postpone_buckets: int = 2) -> None:
        """Compacts even a write-only table. On a postpone table it moves waiting rows into that many buckets."""
        self.call("compact", full=full, postpone_buckets=postpone_buckets)

    def compact_manifests(self) -> None:
        self.call("compact_manifests")

    def alter(self, *changes: Change) -> None:
        """Makes one new schema from `add_column`, `drop_column` and the like."""
        self.call("alter", changes=changes)

    def set_options(self, options: Options) -> None:
        """Stores options in a new schema. None removes one."""
        self.alter(*({"action": "option", "key": key, "value": value} for key, value in options.items()))

    def create_tag(self, name: str, snapshot: int | None = None, retain_seconds: int | None = None) -> None:
        self.call("create_tag", name=name, snapshot=snapshot, retain_seconds=retain_seconds)

    def delete_tag(self, name: str) -> None:
        self.call("delete_tag", name=name)

    def create_branch(self, name: str, tag: str | None = None) -> "JavaTable":
        """Returns the branch, which is empty unless it starts from a tag."""
        self.call("create_branch", name=name, tag=tag)
        return self.with_options({"branch": name})

    def delete_branch(self, name: str) -> None:
        self.call("delete_branch", name=name)

    def rollback(self, snapshot_or_tag: int | str) -> None:
        self.call("rollback", to=snapshot_or_tag)

    def expire(self, keep: int) -> None:
        self.call("expire", keep=keep)

    def set_consumer(self, name: str, next_snapshot: int) -> None:
        self.call("set_consumer", name=name, next_snapshot=next_snapshot)

    def analyze(self, rows: int, size: int) -> None:
        """Commits these figures as the table's statistics."""
        self.call("analyze", rows=rows, bytes=size)

    def dump(
        self,
        options: Options | None = None,
        *,
        system: str | None = None,
        columns: Sequence[str] | None = None,
        where: Sequence[Condition] = (),
    ) -> Dump:
        """A batch read of the table, or of a system table such as `files`.

        Java prunes by `where`, so a wrong bucket, statistic or index shows as a missing row. The columns
        that `where` names must be among those read.
        """
        return _dump(self.call("dump", options, system=system, columns=columns, where=where))

    def changes(self, first_snapshot: int | None = 1, options: Options | None = None) -> Dump:
        """What a streaming reader gets from that snapshot on, or from where the options say, as `$changes` has it."""
        stream = _dump(self.call("changes", options, first_snapshot=first_snapshot))
        names = ("_snapshot_id", "_row_kind", *stream.type.names)
        types = (DataType("BIGINT"), DataType("STRING"), *stream.type.children)
        return Dump(DataType("ROW", children=types, names=names), stream.rows)

    def scan(
        self,
        columns: Sequence[str] | None = None,
        where: Sequence[Condition] = (),
        sum_of: Sequence[str] = (),
        threads: int = 1,
    ) -> Scan:
        """Times one read, from opening the table to fetching its last value.

        The result has the sum, over the rows, of the product of the numeric columns in `sum_of`.
        """
        return Scan(**self.call("scan", columns=columns, where=where, sum=sum_of, threads=threads))

    def snapshot_ids(self) -> list[int]:
        return sorted(self.dump(system="snapshots").column("snapshot_id"))


class JavaCatalog:
    """Paimon's own test server for REST catalogs, on loopback over a local warehouse, and Java's client of it."""

    def __init__(self, java: JavaPaimon, folder: Path, warehouse: str, token: str, config: Options) -> None:
        self.java = java
        self.folder = folder
        self.url: str = java.call("serve_catalog", folder=str(folder), warehouse=warehouse, token=token, config=config)

    def call(self, action: str, **arguments: Any) -> Any:
        """Catalogs.java lists the actions."""
        return self.java.call("catalog", catalog=self.url, action=action, **arguments)

    def table(self, name: str) -> JavaTable:
        """`name` is `database.table`. Every call goes through the catalog."""
        return JavaTable(self.java, Path(name), catalog=self.url)

    def close(self) -> None:
        self.call("stop")


def _dump(answer: dict[str, Any]) -> Dump:
    return Dump(datatypes.from_json(json.loads(answer["type"])), answer["rows"])


# In a schema change, a column is a name or a path into nested types, such as ["points", "element", "x"].
Column = str | Sequence[str]


def _change(action: str, column: Column, **details: Any) -> Change:
    return {"action": action, "column": [column] if isinstance(column, str) else column, **details}


def _type_json(kind: str | DataType) -> Any:
    return (datatypes.parse(kind) if isinstance(kind, str) else kind).to_json()


def add_column(column: Column, kind: str | DataType) -> Change:
    return _change("add", column, type=_type_json(kind))


def drop_column(column: Column) -> Change:
    return _change("drop", column)


def rename_column(column: Column, name: str) -> Change:
    return _change("rename", column, name=name)


def retype_column(column: Column, kind: str | DataType) -> Change:
    return _change("retype", column, type=_type_json(kind))


def move_column(column: str, after: str | None = None) -> Change:
    """Moves a column behind another, or to the front."""
    return _change("move", column, after=after)


def set_nullable(column: Column, nullable: bool) -> Change:
    return _change("nullable", column, nullable=nullable)


def set_default(column: Column, value: str) -> Change:
    return _change("default", column, value=value)
