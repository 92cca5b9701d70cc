"""The key table on an S3 server, behind a proxy that adds 30 ms to each request."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import support
from bench import readers
from bench.data import COLUMNS, Data
from bench.harness import OURS, Answer, Bench, Contestant, Figures, Row, Sample, Target, Verdict, faster_than, timed
from bench.query import Query, Statement, by_key
from bench.readers import PYPAIMON
from cloud.proxy import Proxy, Request
from cloud.s3_server import BUCKET, configure, running_server

_DELAY = 0.03
_URL = f"s3://{BUCKET}/warehouse/tpch.db/keyed"


@dataclass(frozen=True)
class _Remote:
    proxy: Proxy
    settings: dict[str, str]

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with closing(configure(support.connect(), self.settings)) as db:
            self.proxy.log.clear()
            yield db


@contextmanager
def _served(data: Data) -> Iterator[_Remote]:
    with ExitStack() as stack:
        server = stack.enter_context(running_server(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        server.upload(data.keyed(), _URL)
        proxy = stack.enter_context(Proxy(server.port))
        proxy.delay = _DELAY
        yield _Remote(proxy, server.settings(proxy.endpoint))


def _open_and_ask(db: sqlite3.Connection, question: Query | Statement) -> Answer:
    support.open_table(db, _URL, "lineitem")
    return question.answer(db.execute(question.sql).fetchall())


def _in_sequence(log: list[Request]) -> int:
    """The longest chain of requests in which each began after the one before had ended."""
    length, free_at = 0, 0.0
    for request in sorted(log, key=lambda request: request.ended):
        if request.started >= free_at:
            length, free_at = length + 1, request.ended
    return length


def _traffic(query: Query, figure: Callable[[list[Request]], float], repeat: bool = False) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with _served(bench.data) as remote, remote.connection() as db:
            answer = _open_and_ask(db, query)
            if repeat:
                remote.proxy.log.clear()
                answer = query.answer(db.execute(query.sql).fetchall())
            return Sample(figure(remote.proxy.log), answer)

    return measure


def _ours(question: Statement) -> Contestant:
    def attempt(remote: _Remote) -> Sample:
        with remote.connection() as db:
            return timed(lambda: _open_and_ask(db, question))

    def measure(bench: Bench) -> Sample:
        with _served(bench.data) as remote:
            return bench.best(lambda: attempt(remote))

    return measure


def _pypaimon(query: Query) -> Contestant:
    def measure(bench: Bench) -> Sample:
        with _served(bench.data) as remote:
            options = remote.settings | {"s3.region": "us-east-1", "s3.path-style-access": "true"}
            return readers.run_pypaimon(bench, _URL, query, options)

    return measure


def _at_most(limit: int) -> Target:
    def judge(figures: Figures) -> Verdict:
        return Verdict(f"at most {limit}", f"{figures[OURS]:.0f}", figures[OURS] <= limit)

    return Target((OURS,), judge)


def _under_share(data: Data, percent: float) -> Target:
    def judge(figures: Figures) -> Verdict:
        size = sum(path.stat().st_size for path in data.keyed().rglob("*") if path.is_file())
        share = 100 * figures[OURS] * 1000 / size
        return Verdict(f"under {percent:g}% of the table", f"{share:.2f}%", share < percent)

    return Target((OURS,), judge)


def rows(data: Data) -> list[Row]:
    lookup = by_key(data.scale)
    kilobytes = _traffic(lookup, lambda log: sum(request.reply_bytes for request in log) / 1000)
    # Both sides fetch every value, and both answer with the sum.
    others = " + ".join(f"count({name})" for name in COLUMNS.names)
    scan = Statement(f"SELECT sum(l_partkey) + 0 * ({others}) FROM lineitem")
    return [
        Row("s3-key", "S3: first lookup by key", {OURS: _traffic(lookup, _in_sequence)}, [_at_most(12)], "in sequence"),
        Row("s3-key-bytes", "S3: first lookup by key, bytes", {OURS: kilobytes}, [_under_share(data, 2)], "kB"),
        Row(
            "s3-key-again", "S3: the same lookup again", {OURS: _traffic(lookup, len, True)}, [_at_most(1)], "requests"
        ),
        Row(
            "s3-scan",
            "S3: every column, key table",
            {OURS: _ours(scan), PYPAIMON: _pypaimon(Query(["l_partkey"], whole_rows=True))},
            [faster_than(PYPAIMON, 1)],
        ),
    ]
