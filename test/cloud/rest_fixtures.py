"""Fixtures for the tests of REST catalogs, which load them as a plugin."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from cloud.proxy import Proxy, Reply
from cloud.rest_support import SETTINGS, TOKEN
from interop.java_paimon import JavaCatalog, JavaPaimon, JavaTable


@pytest.fixture
def catalog(old_java: JavaPaimon, tmp_path: Path) -> Iterator[JavaCatalog]:
    """Paimon's own server, with the empty database `shop`."""
    config = {"prefix": "a lake", "table-default.manifest.merge-min-count": 7}
    served = JavaCatalog(old_java, tmp_path / "warehouse", SETTINGS["warehouse"], TOKEN, config)
    served.call("create_database", database="shop")
    yield served
    served.close()


@pytest.fixture
def orders(catalog: JavaCatalog) -> JavaTable:
    table = catalog.table("shop.orders").create("id INT NOT NULL, note STRING", ["id"], options={"bucket": 2})
    table.write([[1, "a"], [2, "b"]])
    return table


@pytest.fixture
def front(catalog: JavaCatalog) -> Iterator[Proxy]:
    """A proxy in front of that server."""
    with Proxy(int(catalog.url.rpartition(":")[2])) as proxy:
        yield proxy


@pytest.fixture
def bystander() -> Iterator[Proxy]:
    """A server that answers 404 to everything, and so shows in its log what went astray."""
    with Proxy(0) as proxy:
        proxy.rule = lambda _: Reply(404)
        yield proxy
