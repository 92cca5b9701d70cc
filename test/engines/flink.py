"""A Flink mini-cluster with Paimon's connector, on loopback.

    flink.sql(f"CREATE TABLE {table} (id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED)")
    job = flink.ingest(table, "id INT, v STRING")
    job.commit(insert(1, "a"), insert(2, "b"))
    savepoint = job.stop()
    job.resume(savepoint)
    job.commit(update((1, "a"), (1, "c")), delete(2, "b"))
    assert flink.sql(f"SELECT * FROM {table}") == [(1, "c")] and job.restarts == 0

A job takes a checkpoint only when the test asks for one. So a test decides what the job holds in memory when we
write: it has a writer open for each bucket that its last commit touched, and closes them after `idle`.
"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engines.warehouse import Options, Row, Table, properties, replace_file, wait_until
from interop.jvm import QUICK_START, JavaError, Jvm, resolve_jars
from support import datatypes

_PROGRAM = Path(__file__).resolve().parent / "java" / "flink"


class JobFailed(Exception):
    """A streaming job ended or restarted while a test waited for it. The message holds Flink's stack trace."""


@dataclass(frozen=True)
class Change:
    """A row before and after, as in an event of Debezium."""

    before: Row | None
    after: Row | None


def insert(*row: Any) -> Change:
    return Change(None, row)


def update(before: Row, after: Row) -> Change:
    return Change(before, after)


def delete(*row: Any) -> Change:
    return Change(row, None)


class Flink(Jvm):
    """Each call gets a new session, whose current catalog is Paimon's on `warehouse`. Jobs use `scratch`."""

    def __init__(self, warehouse: Path, scratch: Path) -> None:
        flags = [*QUICK_START, "-Xmx2g", "-Duser.timezone=UTC"]
        super().__init__(_PROGRAM, resolve_jars(_PROGRAM), flags, opens=("java.util", "java.lang", "java.nio"))
        catalog = {"type": "paimon", "warehouse": warehouse.as_uri(), "cache-enabled": False}
        self._preamble = [f"CREATE CATALOG lake WITH {properties(catalog)}", "USE CATALOG lake"]
        self._job_folders = scratch
        self._jobs: list[str] = []

    def sql(self, *statements: str) -> list[Row]:
        """Runs statements in batch mode, each to its end, and returns the rows of the last."""
        settings = {"execution.runtime-mode": "batch", "table.dml-sync": True}
        return [tuple(row) for row in self._execute("sql", statements, settings)]

    def create(self, table: Table, columns: str, options: Options) -> None:
        self.sql(f"CREATE TABLE {table} ({columns})" + (f" WITH {properties(options)}" if options else ""))

    def ingest(self, table: Table, columns: str, *, inserts_only: bool = False, parallelism: int = 1) -> "Ingestion":
        """Starts a streaming job that writes to `table`. An append table needs `inserts_only`."""
        folder = Path(tempfile.mkdtemp(prefix="job-", dir=self._job_folders))
        return Ingestion(self, table, columns, folder, inserts_only, parallelism)

    def watch(self, query: str) -> "Watch":
        """Starts a streaming query."""
        return Watch(self, self.start([query], {"restart-strategy.type": "none"}, collect=True))

    def start(self, statements: list[str], settings: Options, *, collect: bool = False) -> str:
        """Submits the last statement as a streaming job, and returns the job's id."""
        streaming = {"execution.runtime-mode": "streaming", **settings}
        self._jobs.append(self._execute("start", tuple(statements), streaming, collect=collect))
        return self._jobs[-1]

    def cancel_jobs(self) -> None:
        while self._jobs:
            self.call("cancel", job=self._jobs.pop())

    def _execute(self, command: str, statements: tuple[str, ...], settings: Options, **arguments: Any) -> Any:
        common = {
            "parallelism.default": 1,
            "execution.batch.adaptive.auto-parallelism.enabled": False,
            "table.exec.sink.upsert-materialize": "NONE",  # Paimon's sink requires this.
        }
        return self.call(
            command, statements=[*self._preamble, *statements], settings=common | {**settings}, **arguments
        )


class Job:
    """What all streaming jobs have."""

    def __init__(self, flink: Flink, job_id: str) -> None:
        self._flink = flink
        self._id = job_id

    @property
    def restarts(self) -> int:
        """How often Flink has restarted the job after a failure, since it was started or resumed."""
        return int(self._call("status")["restarts"])

    def cancel(self) -> None:
        self._call("cancel")

    def _call(self, command: str, **arguments: Any) -> Any:
        return self._flink.call(command, job=self._id, **arguments)

    def _wait(self, condition: Callable[[dict[str, Any]], object], what: str) -> None:
        """Waits for a condition on the job's status, but not for a job that fails."""

        def holds() -> object:
            status = self._call("status")
            if status["ended"] or status["restarts"]:
                raise JobFailed(f"the job failed before {what}: {status['failure']}")
            return condition(status)

        wait_until(holds, what)


class Watch(Job):
    """A streaming query. Each of its changes is a row that starts with +I, -U, +U or -D."""

    def changes_until(self, last: Row) -> list[Row]:
        """Waits for that change, and returns all that have come so far."""
        self._wait(lambda _: list(last) in self._call("changes"), f"the query gave {last}")
        return [tuple(change) for change in self._call("changes")]


class Ingestion(Job):
    """A streaming job that copies the JSON files that arrive in a folder to a table."""

    def __init__(
        self, flink: Flink, table: Table, columns: str, folder: Path, inserts_only: bool, parallelism: int
    ) -> None:
        self._table = table
        self._names = datatypes.parse_columns(columns).names
        self._folder = folder
        self._inserts_only = inserts_only
        self._files_fed = 0
        self._records_fed = 0
        (folder / "input").mkdir()
        source = {
            "connector": "filesystem",
            "path": (folder / "input").as_uri(),
            "format": "json" if inserts_only else "debezium-json",
            "source.monitor-interval": "50 ms",
        }
        self._statements = [
            f"CREATE TEMPORARY TABLE input ({columns}) WITH {properties(source)}",
            f"INSERT INTO {table} /*+ OPTIONS('sink.parallelism' = '{parallelism}') */ SELECT * FROM input",
        ]
        self._settings = {
            # Flink takes its first checkpoint at a random time between the pause and the interval.
            "execution.checkpointing.interval": "1 d",
            "execution.checkpointing.min-pause": "1 d",
            "execution.checkpointing.dir": (folder / "checkpoints").as_uri(),
            "restart-strategy.type": "fixed-delay",
            # A restart is counted at once, but never begins: cancelling a job in the middle of one can leave
            # the cluster without slots.
            "restart-strategy.fixed-delay.delay": "1 d",
        }
        super().__init__(flink, flink.start(self._statements, self._settings))
        self._wait_until_running()

    def feed(self, *changes: Change) -> None:
        """Returns once the job has read the changes. Its next checkpoint will commit them."""
        self._files_fed += 1
        lines = "".join(json.dumps(self._event(change)) + "\n" for change in changes)
        replace_file(self._folder / "input" / f"{self._files_fed}.json", lines)
        self._records_fed += sum(2 if change.before and change.after else 1 for change in changes)
        self._wait(lambda status: status["records_read"] >= self._records_fed, "it read its input")

    def commit(self, *changes: Change) -> None:
        """Feeds changes, and returns once the job has committed them and any that were fed earlier."""
        if changes:
            self.feed(*changes)
        known = {(snapshot["commitUser"], snapshot["commitIdentifier"]) for snapshot in self._table.snapshots()}
        checkpoint = self._checkpoint()

        def is_published(_: object) -> bool:
            commits = {(snapshot["commitUser"], snapshot["commitIdentifier"]) for snapshot in self._table.snapshots()}
            return any(identifier == checkpoint for _, identifier in commits - known)

        self._wait(is_published, f"it committed checkpoint {checkpoint}")
        self._wait(lambda _: not self._call("is_committing"), "its commit was over")

    def idle(self, checkpoints: int) -> None:
        """Takes checkpoints without input."""
        for _ in range(checkpoints):
            self._checkpoint()
        self._wait(lambda _: not self._call("is_committing"), "its commit was over")

    def savepoint(self) -> str:
        """Takes a savepoint and goes on running."""
        return str(self._call("savepoint", folder=(self._folder / "savepoints").as_uri()))

    def stop(self) -> str:
        """Stops the job, which commits what it was fed, and returns its savepoint."""
        savepoint = str(self._call("stop", folder=(self._folder / "savepoints").as_uri()))
        wait_until(lambda: self._call("status")["ended"], "the job stopped")
        return savepoint

    def resume(self, savepoint: str, *, records_again: int = 0) -> None:
        """Starts the job again. It reads anew the `records_again` records that were fed after the savepoint."""
        self._id = self._flink.start(self._statements, {**self._settings, "execution.state-recovery.path": savepoint})
        self._records_fed = records_again
        self._wait_until_running()

    def _wait_until_running(self) -> None:
        self._wait(lambda status: status["running"] and status["records_read"] >= self._records_fed, "it was running")

    def _checkpoint(self) -> int:
        self._wait_until_running()
        try:
            return int(self._call("checkpoint"))
        except JavaError:
            # A task that fails takes the checkpoint with it. This raises the task's failure, once Flink knows of it.
            self._wait(lambda _: False, "its checkpoint was done")
            raise

    def _event(self, change: Change) -> object:
        before, after = (row and dict(zip(self._names, row, strict=True)) for row in (change.before, change.after))
        if self._inserts_only:
            assert before is None
            return after
        return {"before": before, "after": after, "op": "c" if before is None else "d" if after is None else "u"}
