"""Fixtures for tests beside Flink and Spark. Each engine starts once, when the first test needs it."""

import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from engines.flink import Flink
from engines.spark import Spark
from engines.warehouse import Table


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture
def table(warehouse: Path) -> Table:
    """A table that does not exist yet."""
    return Table(warehouse, f"t_{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def flink_cluster(warehouse: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Flink]:
    with Flink(warehouse, tmp_path_factory.mktemp("flink")) as cluster:
        yield cluster


@pytest.fixture
def flink(flink_cluster: Flink) -> Iterator[Flink]:
    """Flink, whose jobs are cancelled when the test ends."""
    yield flink_cluster
    flink_cluster.cancel_jobs()


@pytest.fixture(scope="session")
def spark_session(warehouse: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Spark]:
    with Spark(warehouse, tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def spark(spark_session: Spark) -> Iterator[Spark]:
    """Spark, whose streaming queries are stopped when the test ends."""
    yield spark_session
    spark_session.stop_queries()
