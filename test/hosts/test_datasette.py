"""`datasette paimon`, over HTTP: the stable Datasette and the 1.0 pre-release."""

import json
import re
import shutil
import subprocess
import time
from urllib.parse import urlencode

import pytest

from hosts.tools import datasette_environment, examples, serving
from support import ROOT, connect
from support.writing import create, files

TABLES = {
    "lines": (
        "a BIGINT, b INT, v STRING, PRIMARY KEY (a, b), bucket=2, 'parquet.page.row.count.limit'=2000",
        "n / 4, n % 4, 'v' || (n % 5)",
        120_000,
    ),
    "codes": ("code STRING, v INT, PRIMARY KEY (code), bucket=1", "printf('%06d', n), n", 120_000),
    "log": ("n BIGINT, v STRING", "n, 'v' || (n % 5)", 120_000),
    "days": (
        'day DATE, "it\'s" STRING, id INT, v INT, PRIMARY KEY (day, "it\'s", id), PARTITIONED BY (day), bucket=3',
        "date('2026-01-01', (n % 3) || ' days'), substr('o''neil', 1, n % 4), n, n % 2",
        50,
    ),
    "events": ("id INT, v INT", "n, n % 2", 50),
    "blobs": ("k BYTES, v INT, PRIMARY KEY (k), bucket=2", "CAST(n AS BLOB), n % 2", 50),
    "private": ("id INT, 'vendor.remark'='hunter2'", "n", 1),
    "broken": ("id INT", "n", 1),
}


def make(path, definition, values, count):
    db = connect()
    create(db, path, definition)
    numbers = f"WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {count})"
    db.execute(f"INSERT INTO t {numbers} SELECT {values} FROM c")
    db.close()


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake") / "warehouse"
    shutil.copytree(ROOT / "sql" / "warehouse", folder)
    for name, recipe in TABLES.items():
        make(folder / "big.db" / name, *recipe)
    (folder / "big.db" / "broken" / "schema" / "schema-0").write_text("{")
    schema = folder / "big.db" / "private" / "schema" / "schema-0"  # As another writer might have left it.
    schema.write_text(schema.read_text().replace("vendor.remark", "vendor.password"))
    for i in range(10):  # More than SQLite can attach.
        (folder / f"empty{i}.db").mkdir()
    make(folder.parent / "outside.db" / "secrets", "word STRING", "'hunter2'", 1)
    return folder


@pytest.fixture(scope="module", params=["requirements.txt", "requirements-next.txt"])
def requirements(request):
    return request.param


@pytest.fixture(scope="module")
def site(warehouse, requirements):
    """With one thread, paimon_stats() tells of the request before."""
    config = warehouse.parent / "datasette.json"
    config.write_text(json.dumps({"plugins": {"sqlite-paimon": {"refresh": 0.5, "settings": {"threads": 0}}}}))
    limits = [("num_sql_threads", 1), ("sql_time_limit_ms", 200_000), ("facet_time_limit_ms", 200_000)]
    limits.append(("facet_suggest_time_limit_ms", 100_000))
    settings = [word for limit in limits for word in ("--setting", *limit)]
    with serving(["paimon", warehouse, "-m", config, *settings], requirements) as running:
        yield running


def query_path(sql, **more):
    return "/big.json?" + urlencode({"sql": sql, "_shape": "array", **more})


def page(site, table, **arguments):
    found = site.json(f"/big/{table}.json?" + urlencode({"_shape": "objects", "_nosuggest": 1, **arguments}))
    return [tuple(row.values()) for row in found["rows"]], found["next"]


def test_every_database_and_table_is_listed(site):
    index = site.text("/")
    assert all(f'href="/{name}"' in index for name in ("shop", "big", "empty9"))
    assert "_memory" not in index
    listing = site.text("/big")
    assert set(re.findall(r'href="/big/(\w+)"', listing)) == set(TABLES)


def test_a_broken_table_fails_alone(site):
    status, body = site.fetch("/big/broken")
    assert status >= 400
    assert "schema-0" in body
    assert len(page(site, "events")[0]) == 50


def test_a_table_and_a_row(site):
    html = site.text("/shop/orders")
    assert "398 rows" in html
    assert "_facet=status" in html
    assert "col-_paimon_version" not in html
    link = re.search(r'href="(/shop/orders/[^"?]+)"', html)[1]
    assert len(site.json(link + ".json")["rows"]) == 1


def test_a_facet_and_a_csv_stream(site):
    assert "24,000" in site.text("/big/lines?_facet=v&_nosuggest=1")
    lines = site.text("/big/lines.csv?a__lt=600&_stream=1&_size=max").splitlines()
    assert lines == ["a,b,v", *(f"{n // 4},{n % 4},v{n % 5}" for n in range(2400))]


def last_stats(site):
    return json.loads(site.json(query_path("select paimon_stats() as s"))[0]["s"])


def test_the_engine_runs_facets_counts_and_visitors_summaries(site):
    found = site.json("/big/lines.json?_facet=v&b=1&_nocount=1&_nosuggest=1&_size=1&_extra=facet_results")
    assert str(found["facet_results"]).count("'count': 6000") == 5
    assert last_stats(site)["engine_runs"] == 1

    found = site.json("/big/lines.json?v__contains=3&_nosuggest=1&_nofacet=1&_size=1")
    if "filtered_table_rows_count" in found:  # Datasette 1.0 counts only the first rows.
        assert found["filtered_table_rows_count"] == 24_000
        assert last_stats(site)["engine_runs"] == 1

    sql = "select v, sum(b) as total from lines where v > :least and a > b group by 1"
    assert site.json(query_path(sql, least="v3")) == [{"v": "v4", "total": 36_000}]
    assert last_stats(site)["engine_runs"] == 1


@pytest.mark.parametrize(
    ("table", "arguments", "first"),
    [
        ("lines", {}, (0, 0, "v0")),
        ("lines", {"_next": "15000,1"}, (15000, 2, "v2")),
        ("lines", {"_next": "25000,1", "v": "v3"}, (25000, 3, "v3")),
        ("lines", {"a": "25000"}, (25000, 0, "v0")),
        ("lines", {"a__gte": "15000"}, (15000, 0, "v0")),
        ("lines", {"_sort": "a", "_next": "15000,15000,1"}, (15000, 2, "v2")),
        ("lines", {"_sort_desc": "a"}, (29999, 0, "v1")),
        ("lines", {"_sort_desc": "a", "_next": "15000,15000,3"}, (14999, 0, "v1")),
        ("codes", {"_next": "060000"}, ("060001", 60001)),
        ("codes", {"_sort_desc": "code", "_next": "060000,060000"}, ("059999", 59999)),
        ("log", {}, (0, 0, "v0")),
        ("log", {"_next": "60000"}, (60001, 60001, "v1")),
        ("log", {"_sort_desc": "rowid", "_next": "60000,60000"}, (59999, 59999, "v4")),
    ],
)
def test_a_page_reads_little_of_the_table(site, table, arguments, first):
    assert page(site, table, _nocount=1, **arguments)[0][0] == first
    assert 100 < last_stats(site)["rows_read"] < 50_000


@pytest.mark.parametrize(
    ("table", "arguments", "order"),
    [
        ("days", {}, 'day, "it\'s", id'),
        ("days", {"v": "1"}, 'day, "it\'s", id'),
        ("days", {"_sort": "day"}, 'day, "it\'s", id'),
        ("days", {"_sort_desc": "day", "v": "1"}, 'day desc, "it\'s", id'),
        ("days", {"_sort": "v"}, 'v, day, "it\'s", id'),
        ("events", {}, "rowid"),
        ("events", {"_sort_desc": "rowid"}, "rowid desc"),
        ("events", {"_sort_desc": "v"}, "v desc, rowid"),
        ("blobs", {}, "rowid"),
    ],
)
def test_paging_gives_each_row_once(site, table, arguments, order):
    rows, token = page(site, table, _size=7, **arguments)
    while token:
        more, token = page(site, table, _size=7, _next=token, **arguments)
        rows += more
    # The unary plus keeps SQLite from leaving the order to the table.
    sql = f"select {'rowid, ' * (table != 'days')} * from {table} where v >= {arguments.get('v', 0)} order by +{order}"
    assert rows == [tuple(row.values()) for row in site.json(query_path(sql))]
    assert len(rows) in (25, 50)


def test_a_long_query_stops_at_the_time_limit(site):
    status, body = site.fetch(
        query_path("select * from lines x, lines y where y.v > x.v || 'z' and y.v < 'v0z'", _timelimit=30)
    )
    assert status == 400
    assert "took too long" in body


def test_a_page_outlives_a_count_and_facets_that_run_out_of_time(warehouse, requirements):
    """Each row costs the filter a long search, so the first ones come in time and the last never would."""
    slow = "(with c(n) as (select 0 union all select n + 1 from c where n < a * 1000) select max(n) from c) >= 0"
    with serving(["paimon", warehouse, "--setting", "sql_time_limit_ms", 4000], requirements) as running:
        html = running.text("/big/lines?" + urlencode({"_where": slow, "_facet": "v", "_size": 3}))
    assert html.count('<td class="col-v') == 3
    assert "facets timed out" in html


def test_new_commits_tables_and_columns_appear(site, warehouse, requirements):
    name = "fresh" + str(len(requirements))
    make(warehouse / "empty0.db" / name, "id INT", "n", 1)
    wait_for(lambda: name in site.text("/empty0"))
    db = connect()
    create(db, warehouse / "empty0.db" / name, "id INT")
    db.execute("SELECT paimon_alter('t', 'ADD COLUMN note STRING')")
    db.execute("INSERT INTO t VALUES (1, 'hello')")
    wait_for(lambda: "hello" in site.text(f"/empty0/{name}"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_visitors_may_read_history_and_system_tables(site):
    sql = "select (select count(*) from events(1)) as n, paimon_count('log') as m, snapshot_id from events$snapshots"
    assert site.json(query_path(sql)) == [{"n": 50, "m": 120_000, "snapshot_id": 1}]


def test_visitors_reach_no_other_function_of_the_extension(site, db):
    functions = db.execute("SELECT DISTINCT name, narg FROM pragma_function_list WHERE name GLOB 'paimon_*'").fetchall()
    refused = set()
    for name, count in functions:
        arguments = ", ".join(["'events'"] * (count if count >= 0 else 1))
        if "not authorized" in site.fetch(query_path(f"select {name.upper()}({arguments})"))[1]:
            refused.add(name)
    harmless = {"paimon_count", "paimon_decimal_sum", "paimon_stats", "paimon_version"}
    assert {name for name, _ in functions} - refused == harmless


@pytest.mark.parametrize(
    "sql",
    [
        "with c as (select 1) delete from events",
        "with c as (select 1) insert into big.events values (1, 1)",
        "with c as (select 1) update sqlite_master set sql = ''",
        "select paimon_attach('{outside}', 'outside')",
        "select * from events('../../../../outside.db/secrets/snapshot/snapshot-1')",
        "select * from paimon('{outside}/outside.db/secrets')",
        "select * from shop.orders",
        "select * from paimon_rows('select count(*) from events')",
        "select load_extension('paimon')",
    ],
)
def test_visitors_neither_write_nor_leave_the_database(site, warehouse, sql):
    before = files(warehouse)
    status, body = site.fetch(query_path(sql.format(outside=warehouse.parent)))
    assert status >= 400
    assert "hunter2" not in body
    assert files(warehouse) == before
    assert len(page(site, "events")[0]) == 50


def test_visitors_see_no_stored_option(site):
    assert {"key": "vendor.password"} in site.json(query_path('select * from "Private$Options"'))
    assert site.json(query_path("select schema_id from private$schemas")) == [{"schema_id": 0}]
    for table, column in (("private$options", "value"), ("private$schemas", "options")):
        for sql in (
            f"select * from {table}",
            f"select {column} from {table}",
            f"select {column} from (select null as {column}) full join {table} using ({column})",
        ):
            assert "hunter2" not in site.fetch(query_path(sql))[1], sql


def run(script, folder, requirements="requirements.txt"):
    (folder / "plugin").mkdir()
    environment = datasette_environment(requirements, folder / "plugin")
    return subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("location", ["missing", "."])
def test_a_folder_that_is_no_warehouse(tmp_path, requirements, location):
    done = run(f"datasette paimon {location} --get /", tmp_path, requirements)
    assert done.returncode == 1
    assert str(tmp_path) in done.stderr
    assert "Traceback" not in done.stderr


def test_the_manual(tmp_path):
    shutil.copytree(ROOT / "sql" / "warehouse", tmp_path / "sql" / "warehouse")
    (tmp_path / "metadata.yml").write_text(examples("datasette.md", "yaml")[0])
    commands = re.findall(r"^datasette .*", "".join(examples("datasette.md", "sh")), re.MULTILINE)
    done = run("\n".join(f"{command} --get /shop/orders" for command in commands), tmp_path)
    assert done.stdout.count("398 rows") >= len(commands) > 1, done.stderr
