"""Pages of the two large tables, over HTTP from `datasette paimon` with its default limits and no cache.

Ours is the request for a page's rows, which fails at Datasette's limit of a second. The whole page adds the count and
the suggested facets, each of which answers or stops at a limit of its own.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import support
from bench.data import KEY, Data
from bench.harness import OURS, Bench, Contestant, Row, Sample, timed, under
from hosts.tools import serving

_Arguments = Callable[[Data], Mapping[str, object]]


def _late_row(data: Data, columns: str) -> str:
    """Of a row nine tenths of the way through the append table, whose keys the key table has too."""
    with closing(support.connect()) as db:
        support.open_table(db, data.append())
        row = db.execute(f"SELECT {columns} FROM t LIMIT 1 OFFSET ?", (data.row_count() * 9 // 10,)).fetchone()
    return ",".join(map(str, row))


def _request(table: Callable[[Data], Path], arguments: _Arguments, whole: bool) -> Contestant:
    def measure(bench: Bench) -> Sample:
        path = table(bench.data)
        extra = {} if whole else {"_nocount": 1, "_nosuggest": 1}
        url = f"/tpch/{path.name}{'' if whole else '.json'}?{urlencode({**arguments(bench.data), **extra})}"

        def fetch() -> None:
            body = site.text(url)
            if '<td class="col-l_comment' not in body if whole else not json.loads(body)["rows"]:
                raise ValueError(f"{url} has no rows")

        with TemporaryDirectory() as folder:
            config = Path(folder, "metadata.json")
            config.write_text(json.dumps({"plugins": {"sqlite-paimon": {"settings": {"cache": 0}}}}))
            with serving(["paimon", path.parents[1], "-m", config]) as site:
                site.text("/-/versions.json")
                return Sample(1000 * bench.best(lambda: timed(fetch)).figure, None)

    return measure


def rows(_: Data) -> list[Row]:
    def key(data: Data) -> Mapping[str, object]:
        return {"l_orderkey": _late_row(data, "l_orderkey")}

    pages: list[tuple[str, str, Callable[[Data], Path], _Arguments]] = [
        ("append", "first page, append table", Data.append, lambda _: {}),
        ("append-filter", "filter on the order, append table", Data.append, key),
        ("append-deep", "page at 90%, append table", Data.append, lambda data: {"_next": _late_row(data, "rowid")}),
        ("keyed", "first page, key table", Data.keyed, lambda _: {}),
        ("keyed-filter", "filter on the key", Data.keyed, key),
        ("keyed-deep", "page at 90%, key table", Data.keyed, lambda data: {"_next": _late_row(data, ", ".join(KEY))}),
        ("keyed-last", "descending by the key", Data.keyed, lambda _: {"_sort_desc": "l_orderkey"}),
        ("keyed-facet", "first page with a facet, key table", Data.keyed, lambda _: {"_facet": "l_shipmode"}),
    ]
    return [
        Row(
            f"datasette-{name}",
            f"Datasette: {title}",
            {OURS: _request(table, arguments, False), "the whole page": _request(table, arguments, True)},
            [under(1000, "ms")],
            "ms",
        )
        for name, title, table, arguments in pages
    ]
