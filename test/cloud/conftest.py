"""Fixtures for tests against servers, all of them on loopback."""

import os
import shutil
import sqlite3
from collections.abc import Iterator

import pytest

from cloud.proxy import Proxy
from cloud.s3_server import S3Server, configure, free_port, minio_program, running_server


@pytest.fixture(scope="package", autouse=True)
def loopback_only() -> Iterator[None]:
    """Hides the machine's credentials and proxies. A connection that is given no endpoint finds a closed port."""
    minio_program()  # Installing it may need them.
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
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
