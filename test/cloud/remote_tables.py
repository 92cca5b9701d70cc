"""A table that is large enough for requests and bytes to mean something."""

from contextlib import closing
from pathlib import Path
from typing import Any

from cloud.proxy import Proxy, Request
from support import connect

ROWS = 200_000
LOOKUP = "SELECT * FROM t WHERE id = 100040"
SCAN = "SELECT count(*), sum(a % 1000), sum(b % 1000), sum(length(c)), max(c) FROM t"


def make_keyed(folder: Path, file_format: str) -> dict[str, list[Any]]:
    """One full run and three that change some of its rows. Returns what LOOKUP and SCAN give."""
    with closing(connect()) as db:
        db.execute(f"""CREATE VIRTUAL TABLE t USING paimon('{folder}', id BIGINT, a BIGINT, b BIGINT, c TEXT,
            PRIMARY KEY (id), 'bucket'='1', 'write-only'='true', 'file.format'='{file_format}')""")
        for step in (1, 40, 50, 70):
            db.execute(f"""INSERT OR REPLACE INTO t
                WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + {step} FROM n WHERE i + {step} < {ROWS})
                SELECT i, random(), random(), hex(randomblob(20)) FROM n""")
        return {sql: db.execute(sql).fetchall() for sql in (LOOKUP, SCAN)}


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def data_requests(proxy: Proxy) -> list[Request]:
    return [request for request in proxy.log if "/data-" in request.path]
