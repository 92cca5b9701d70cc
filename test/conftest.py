"""Fixtures for every suite."""

import sqlite3
from collections.abc import Iterator

import pytest

import support
from interop import java_paimon


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--random-tables", type=int, default=25, help="how many tables the differential test makes")
    parser.addoption("--first-seed", type=int, default=0, help="the seed of the first of them")
    parser.addoption("--sync-rounds", type=int, default=30, help="how often the test of paimon_sync kills it")
    parser.addoption("--bank-kills", type=int, default=15, help="how many writers the bank test kills in each table")


def pytest_report_header() -> str:
    return f"SQLite {sqlite3.sqlite_version}, {support.EXTENSION}"


@pytest.fixture
def db() -> Iterator[sqlite3.Connection]:
    """An in-memory database with the extension loaded."""
    connection = support.connect()
    yield connection
    connection.close()


@pytest.fixture(scope="session")
def java() -> Iterator[java_paimon.JavaPaimon]:
    """Java Paimon, in UTC. All tests share one JVM."""
    if not java_paimon.available():
        pytest.skip("needs a JDK and Maven")
    with java_paimon.JavaPaimon() as jvm:
        yield jvm


@pytest.fixture(scope="session")
def old_java() -> Iterator[java_paimon.JavaPaimon]:
    """The Java Paimon before the reference, for ORC manifests and the REST test server."""
    if not java_paimon.available():
        pytest.skip("needs a JDK and Maven")
    with java_paimon.JavaPaimon(version=java_paimon.OLD_VERSION) as jvm:
        yield jvm
