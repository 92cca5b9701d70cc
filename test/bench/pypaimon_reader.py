"""Times pypaimon. Arguments: table, query and catalog options as JSON, repeats, time limit.

Prints [seconds, answer] as JSON. When the first read reaches the limit, it prints the limit and no answer.
"""

import json
import os
import sys
import threading
import time
from datetime import date
from decimal import Decimal
from functools import reduce
from typing import Any

import pyarrow.compute as pc
from pypaimon import CatalogFactory

from bench.data import COLUMNS
from bench.query import Query

_METHODS = {"=": "equal", "<": "less_than", "<=": "less_or_equal", ">": "greater_than", ">=": "greater_or_equal"}
_SECONDS_FOR_REPEATS = 3


def _literal(column: str, value: Any) -> Any:
    root = COLUMNS.children[COLUMNS.names.index(column)].root
    if root == "DECIMAL":
        return Decimal(f"{value:.2f}")
    return date.fromisoformat(value) if root == "DATE" else value


def _read(location: str, query: Query, options: dict[str, str]) -> float:
    warehouse, database, name = location.rsplit("/", 2)
    table = CatalogFactory.create({"warehouse": warehouse, **options}).get_table(
        f"{database.removesuffix('.db')}.{name}"
    )
    builder = table.new_read_builder()
    predicates = builder.new_predicate_builder()
    terms = [getattr(predicates, _METHODS[op])(column, _literal(column, value)) for column, op, value in query.where]
    if terms:
        builder = builder.with_filter(predicates.and_predicates(terms))
    builder = builder.with_projection(query.columns)
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    return float(pc.sum(reduce(pc.multiply, (rows[name] for name in query.factors))).as_py())


def _finish(seconds: float, answer: float | None) -> None:
    print(json.dumps([seconds, answer]), flush=True)
    os._exit(0)  # A read may still be running.


def main() -> None:
    location, query, options = sys.argv[1], Query(**json.loads(sys.argv[2])), json.loads(sys.argv[3])
    repeats, limit = map(int, sys.argv[4:])
    watchdog = threading.Timer(limit, _finish, (limit, None))
    watchdog.start()
    times: list[float] = []
    while len(times) < repeats and sum(times) < _SECONDS_FOR_REPEATS:
        start = time.perf_counter()
        answer = _read(location, query, options)
        times.append(time.perf_counter() - start)
        watchdog.cancel()
    _finish(min(times), answer)


if __name__ == "__main__":
    main()
