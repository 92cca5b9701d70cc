"""Fixtures for tests against servers, all of them on loopback."""

import shutil
import sqlite3
from collections.abc import Iterator

import pytest

from cloud.proxy import Proxy
from cloud.s3_server import S3Server, configure, loopback_environment, minio_program, running_server


@pytest.fixture(scope="package", autouse=True)
def loopback_only() -> Iterator[None]:
    minio_program()  # Installing it may need the machine's proxy.
    with loopback_environment():
        yield


@pytest.fixture(scope="session")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3Server]:
    """Tests share one server and one bucket, each under its own `s3.new_url()`."""
    folder = tmp_path_factory.mktemp("minio")
    with running_server(folder) as server:
        yield server
    shutil.rmtree(folder)


@pytest.fixture
def proxy(s3: S3Server) -> Iterator[Proxy]:
    with Proxy(s3.port) as running:
        yield running


@pytest.fixture
def s3_db(db: sqlite3.Connection, s3: S3Server) -> sqlite3.Connection:
    """`db`, set up to reach the server directly."""
    return configure(db, s3.settings())


@pytest.fixture
def proxied_db(db: sqlite3.Connection, s3: S3Server, proxy: Proxy) -> sqlite3.Connection:
    """`db`, set up to reach the server through `proxy`."""
    return configure(db, s3.settings(proxy.endpoint))
