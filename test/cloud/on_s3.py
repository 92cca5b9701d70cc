"""A pytest plugin that moves the tables of any suite to S3: pytest -p cloud.on_s3 test/sql/test_write_rows.py

A table that a test opens in a temporary folder is opened at the same path in the bucket, so the extension never sees
the folder. That stays as the test's window on the objects: what the test changes there is uploaded before the next
statement, and what a statement changes is downloaded after it.
"""

import contextlib
import functools
import re
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from cloud.s3_server import BUCKET, S3Server, configure, loopback_environment, running_server

# The starts of the names of tests that need links, "..", another process, or a window on a single file.
DISK_ONLY = (
    "test_names_for_one_directory_share_its_writes",
    "test_nothing_outside_the_table_is_deleted[link]",
    "test_metadata_behind_a_link_is_not_deleted",
    "test_a_branch_that_links_to_the_schemas_of_main",
    "test_a_half_made_branch_is_reported_and_can_be_deleted",
    "test_a_data_directory_outside_the_table_is_left_alone",
    "test_a_bare_file_with_repeated_rows",
    "test_shipping_survives_kills_and_expiry",
)
# These damage a manifest that has been read. On S3 the cache would go on serving it whole, with no request.
WITHOUT_CACHE = ("test_unreadable_metadata_stops_deletion",)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--first-cases", action="store_true", help="run each test with its first parameters only")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if not item.name.startswith(DISK_ONLY)]
    if config.getoption("--first-cases"):
        first: dict[str, pytest.Item] = {}
        for item in items:
            first.setdefault(item.nodeid.partition("[")[0], item)
        items[:] = first.values()


class Window:
    def __init__(self, server: S3Server, folder: Path) -> None:
        self.server, self.folder, self.url = server, folder, f"s3://{BUCKET}{folder}"
        self.seen: dict[str, tuple[int, int]] = {}
        self.etags: dict[str, str] = {}

    def _files(self) -> dict[str, tuple[int, int]]:
        found = ((file, file.stat()) for file in self.folder.rglob("*") if file.is_file())
        return {str(file.relative_to(self.folder)): (about.st_ctime_ns, about.st_size) for file, about in found}

    def upload_changes(self) -> None:
        now = self._files()
        for name in self.seen.keys() - now.keys():
            self.server.delete(f"{self.url}/{name}")
            self.etags.pop(name, None)
        for name, _ in now.items() - self.seen.items():
            self.server.put(f"{self.url}/{name}", (self.folder / name).read_bytes())
            self.etags[name] = ""
        self.seen = now

    def download_changes(self) -> None:
        now = {name: stored.etag for name, stored in self.server.objects(self.url).items()}
        for name in self.etags.keys() - now.keys():
            (self.folder / name).unlink()
            with contextlib.suppress(OSError):
                for parent in Path(name).parents:
                    (self.folder / parent).rmdir()
        for name, _ in now.items() - self.etags.items():
            try:
                content = b"" if self.etags.get(name) == "" else self.server.get(f"{self.url}/{name}")
            except FileNotFoundError:  # Another thread's statement has removed it.
                del now[name]
                (self.folder / name).unlink(missing_ok=True)
                continue
            if self.etags.get(name) != "":  # Else it is what we have just uploaded.
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(content)
        self.etags, self.seen = now, self._files()


class Lake:
    def __init__(self, server: S3Server, temporary: Path) -> None:
        self.server = server
        self.table = re.compile(rf"(USING paimon\(')({re.escape(str(temporary))}/[^'$]*)")
        self.windows: dict[Path, Window] = {}
        self.in_use: set[Window] = set()
        self.lock = threading.Lock()
        self.settings = server.settings()

    @contextlib.contextmanager
    def running(self, sql: str) -> Iterator[str]:
        with self.lock:
            for match in self.table.finditer(sql):
                folder = Path(match[2])
                self.in_use.add(self.windows.setdefault(folder, Window(self.server, folder)))
            for window in self.in_use:
                window.upload_changes()
        try:
            yield self.table.sub(rf"\1s3://{BUCKET}\2", sql)
        finally:
            if not re.match(r"\s*(SELECT|PRAGMA|BEGIN)[^;]*$", sql) or re.search(r"paimon_(?!stats|config|check)", sql):
                with self.lock:
                    for window in self.in_use:
                        window.upload_changes()
                        window.download_changes()


class Connection(sqlite3.Connection):
    lake: Lake

    def load_extension(self, name: str, /, **_: Any) -> None:
        super().load_extension(name)
        configure(self, self.lake.settings)

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        with self.lake.running(sql) as moved:
            return super().execute(moved, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:
        with self.lake.running(sql) as moved:
            return super().executemany(moved, parameters)

    def executescript(self, sql: str, /) -> sqlite3.Cursor:
        with self.lake.running(sql) as moved:
            return super().executescript(moved)

    def commit(self) -> None:
        with self.lake.running("COMMIT"):
            super().commit()

    def rollback(self) -> None:
        with self.lake.running("ROLLBACK"):
            super().rollback()

    def close(self) -> None:
        with self.lake.running("CLOSE"):
            super().close()


@pytest.fixture(scope="session", autouse=True)
def lake(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lake]:
    with (
        running_server(tmp_path_factory.mktemp("minio")) as server,
        loopback_environment(),
        pytest.MonkeyPatch.context() as patch,
    ):
        Connection.lake = Lake(server, tmp_path_factory.getbasetemp())
        patch.setattr(sqlite3, "connect", functools.partial(sqlite3.connect, factory=Connection))
        yield Connection.lake
        assert any(window.etags for window in Connection.lake.windows.values()), "no table was on S3"


@pytest.fixture(autouse=True)
def _each_test(lake: Lake, request: pytest.FixtureRequest) -> Iterator[None]:
    lake.settings = lake.server.settings() | ({"cache": "0"} if request.node.name.startswith(WITHOUT_CACHE) else {})
    yield
    lake.in_use.clear()
