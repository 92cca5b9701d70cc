"""What the tests of REST catalogs share."""

import json
import sqlite3
from typing import Any

from cloud.proxy import Reply
from cloud.s3_server import configure
from interop.java_paimon import JavaTable

TOKEN = "Zq7xK2vW9mTb4LcR8nHs"
SETTINGS = {"token": TOKEN, "warehouse": "the lake"}


def attach(db: sqlite3.Connection, url: str, database: str | None = None) -> int:
    return int(configure(db, SETTINGS).execute("SELECT paimon_attach(?, ?)", (url, database)).fetchone()[0])


def rows(db: sqlite3.Connection, query: str) -> list[list[Any]]:
    return [list(row) for row in db.execute(query)]


def one(db: sqlite3.Connection, query: str) -> Any:
    return db.execute(query).fetchone()[0]


def java_rows(table: JavaTable) -> list[list[Any]]:
    return sorted(table.dump().rows)


def answer(content: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(content).encode())
