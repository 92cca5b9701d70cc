"""A local Spark session with Paimon's connector, on loopback.

    spark.sql(f"CREATE TABLE {table} (id INT, v STRING) TBLPROPERTIES ('primary-key' = 'id')")
    stream = spark.ingest(table, "id INT, v STRING")
    stream.commit((1, "a"), (2, "b"))
    assert spark.sql(f"SELECT v FROM {table} WHERE id = 2") == [("b",)]

Spark's jars are those of the PySpark in requirements.txt, which `make test-engines` installs.
"""

import json
import os
import tempfile
from pathlib import Path

from engines.warehouse import Options, Row, Table, properties, replace_file
from interop.jvm import QUICK_START, Jvm, resolve_jars
from support import ROOT, datatypes

_PROGRAM = Path(__file__).resolve().parent / "java" / "spark"
_OPENS = ("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar")


class Spark(Jvm):
    """One session, whose current catalog is Paimon's on `warehouse`. Streaming queries use `scratch`."""

    def __init__(self, warehouse: Path, scratch: Path) -> None:
        settings = {
            "spark.master": "local[1]",
            "spark.app.name": "tests",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": scratch / "spark-warehouse",
            "spark.sql.extensions": "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
            "spark.sql.catalog.lake": "org.apache.paimon.spark.SparkCatalog",
            "spark.sql.catalog.lake.warehouse": warehouse.as_uri(),
            "spark.sql.catalog.lake.cache-enabled": "false",
            "spark.sql.defaultCatalog": "lake",
            "user.timezone": "UTC",
        }
        flags = [*QUICK_START, "-Xmx2g", *(f"-D{name}={value}" for name, value in settings.items())]
        super().__init__(_PROGRAM, os.pathsep.join([*_spark_jars(), resolve_jars(_PROGRAM)]), flags, _OPENS)
        self._query_folders = scratch
        self._queries: list[str] = []

    def sql(self, *statements: str) -> list[Row]:
        """Runs statements, and returns the rows of the last."""
        results = [self.call("sql", statement=statement) for statement in statements]
        return [tuple(row) for row in results[-1]]

    def create(self, table: Table, columns: str, options: Options) -> None:
        self.sql(f"CREATE TABLE {table} ({columns})" + (f" TBLPROPERTIES {properties(options)}" if options else ""))

    def ingest(self, table: Table, columns: str) -> "Ingestion":
        """Starts a streaming query that writes to `table`."""
        folder = self._new_folder()
        (folder / "input").mkdir()
        query = self._start(folder, "json", {"path": folder / "input"}, "paimon", {"path": table.path}, columns)
        return Ingestion(self, query, folder / "input", datatypes.parse_columns(columns).names)

    def watch(self, table: Table, options: Options) -> "Watch":
        """Starts a streaming query that reads `table`."""
        folder = self._new_folder()
        return Watch(self, self._start(folder, "paimon", {"path": table.path, **options}, "memory", {}), folder.name)

    def stop_queries(self) -> None:
        while self._queries:
            self.call("stop", query=self._queries.pop())

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="query_", dir=self._query_folders))

    def _start(
        self, folder: Path, source: str, reading: Options, sink: str, writing: Options, columns: str | None = None
    ) -> str:
        writing = {**writing, "checkpointLocation": folder / "checkpoints"}
        query: str = self.call(
            "start",
            name=folder.name,
            source=source,
            source_options={key: str(value) for key, value in reading.items()},
            columns=columns,
            sink=sink,
            sink_options={key: str(value) for key, value in writing.items()},
        )
        self._queries.append(query)
        return query


class Ingestion:
    """A streaming query that copies the JSON files that arrive in a folder to a table."""

    def __init__(self, spark: Spark, query: str, folder: Path, names: tuple[str, ...]) -> None:
        self._spark = spark
        self._query = query
        self._folder = folder
        self._names = names
        self._files_fed = 0

    def commit(self, *rows: Row) -> None:
        """Returns once the query has committed the rows, as one batch."""
        self._files_fed += 1
        lines = "".join(json.dumps(dict(zip(self._names, row, strict=True))) + "\n" for row in rows)
        replace_file(self._folder / f"{self._files_fed}.json", lines)
        _catch_up(self._spark, self._query)


class Watch:
    """A streaming query that collects what it reads in a view."""

    def __init__(self, spark: Spark, query: str, view: str) -> None:
        self._spark = spark
        self._query = query
        self._view = view

    def rows(self) -> list[Row]:
        """Waits until the query has read every commit, and returns all that it has read."""
        _catch_up(self._spark, self._query)
        return self._spark.sql(f"SELECT * FROM {self._view}")


def _catch_up(spark: Spark, query: str) -> None:
    # The first call can be ended by a search for input that began before the input was there.
    for _ in range(2):
        spark.call("catch_up", query=query)


def _spark_jars() -> list[str]:
    environment = Path(os.environ.get("ENGINES_VENV", ROOT / "build" / "engines-venv"))
    jars = sorted(map(str, environment.glob("lib/python*/site-packages/pyspark/jars/*.jar")))
    if not jars:
        raise FileNotFoundError(f"Spark is not in {environment}: `make test-engines` installs it")
    return jars
