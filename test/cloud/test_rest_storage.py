"""Catalog tables on S3, with vended credentials. Paimon's test server keeps its tables on a local disk alone, so
here a mock plays the catalog."""

import json
import sqlite3
import time

import pytest

import sqlite_paimon
import support
from cloud.proxy import Proxy
from cloud.rest_support import answer, attach, one
from cloud.s3_server import configure

pytest_plugins = ["cloud.rest_fixtures"]

OWN_KEYS = {"s3.access-key": "OWNACCESSKEY", "s3.secret-key": "own-secret-that-the-store-rejects"}


class MockCatalog:
    """Has the table shop.t. Each grant is a new set of temporary keys."""

    def __init__(self, s3, folder, endpoint):
        self.s3 = s3
        self.path = s3.upload(folder)
        self.schema = json.loads((folder / "schema/schema-0").read_text())
        self.latest = json.loads((folder / "snapshot/snapshot-1").read_text())
        self.config = {"data-token.enabled": "true"}
        self.keys = s3.temporary_keys
        self.endpoint = endpoint
        self.lifetime = 3600
        self.writes_snapshots = True
        self.grants = []

    def __call__(self, request):
        match request.path.split("/")[2:]:
            case ["config"]:
                return answer({"defaults": self.config})
            case ["databases"]:
                return answer({"databases": ["shop"]})
            case ["databases", "shop", "tables"]:
                return answer({"tables": ["t"]})
            case [*_, "t"]:
                return answer({"id": "1", "path": self.path, "schemaId": 0, "schema": self.schema})
            case [*_, "t", "snapshot"]:
                return answer({"snapshot": {"snapshot": self.latest}})
            case [*_, "t", "token"]:
                self.grants.append(self.keys() | {"s3.endpoint": self.endpoint})
                return answer({"token": self.grants[-1], "expiresAtMillis": int((time.time() + self.lifetime) * 1000)})
            case [*_, "t", "commit"]:
                self.latest = json.loads(request.body)["snapshot"]
                if self.writes_snapshots:
                    self.s3.put(f"{self.path}/snapshot/snapshot-{self.latest['id']}", json.dumps(self.latest).encode())
                    self.s3.put(f"{self.path}/snapshot/LATEST", b"%d" % self.latest["id"])
                return answer({"success": True})
        return answer({}, 404)


@pytest.fixture
def mock(s3, proxy, tmp_path):
    """Its grants lead to the store through `proxy`."""
    db = support.connect()
    db.executescript(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path}/t', n INT); INSERT INTO t VALUES (1)")
    db.close()
    with Proxy(0) as server:
        server.rule = catalog = MockCatalog(s3, tmp_path / "t", proxy.endpoint)
        catalog.url = server.endpoint
        yield catalog


def session_tokens(requests):
    return {request.headers.get("x-amz-security-token") for request in requests}


def test_vended_keys_read_and_write(db, java, s3, proxy, mock, tmp_path):
    attach(configure(db, OWN_KEYS), mock.url)
    db.executescript("INSERT INTO t VALUES (2); SELECT paimon_compact('t'); SELECT paimon_expire('t', 1)")
    assert one(db, "SELECT sum(n) FROM t") == 3
    (grant,) = mock.grants
    assert session_tokens(proxy.log) == {grant["s3.session-token"]}
    assert [request.path for request in proxy.log if request.method == "PUT" and "/snapshot-" in request.path] == []
    assert sorted(java.table(s3.download(mock.path, tmp_path / "copy")).dump().rows) == [[1], [2]]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "copy").rglob("*") if path.is_file())
    assert grant["s3.secret-key"].encode() not in stored


def test_keys_are_renewed_before_they_expire_even_within_a_transaction(db, proxy, mock):
    mock.lifetime = 2
    attach(db, mock.url)
    db.execute("BEGIN")
    db.execute("INSERT INTO t SELECT n + 1 FROM t")
    old = {grant["s3.session-token"] for grant in mock.grants}
    time.sleep(1.5)
    proxy.log.clear()
    db.execute("COMMIT")
    assert proxy.log and not session_tokens(proxy.log) & {*old, None}
    assert one(db, "SELECT sum(n) FROM t") == 3


def test_our_keys_never_go_to_a_vended_endpoint(db, s3, mock, bystander):
    mock.keys, mock.endpoint = dict, bystander.endpoint
    mock.config |= {"s3.endpoint": bystander.endpoint}
    attach(configure(db, OWN_KEYS | {"http.retries": 0}), mock.url)
    with pytest.raises(sqlite3.Error):
        db.execute("SELECT * FROM t")
    configure(db, s3.settings()).execute("SELECT paimon_refresh()")
    assert one(db, "SELECT sum(n) FROM t") == 1
    assert mock.grants and bystander.log == []


def test_keys_in_the_server_s_config(db, s3, proxy, mock):
    mock.config = s3.settings(proxy.endpoint)
    attach(db, mock.url)
    assert (one(db, "SELECT sum(n) FROM t"), mock.grants) == (1, [])


def test_rejected_keys_are_in_no_message(db, s3, mock):
    keys = s3.temporary_keys() | {"s3.secret-key": "vended-but-wrong"}
    mock.keys = lambda: keys
    attach(db, mock.url)
    with pytest.raises(sqlite3.Error, match="403|Signature") as refusal:
        db.execute("SELECT * FROM t")
    assert not any(keys[name] in str(refusal.value) for name in ("s3.secret-key", "s3.session-token"))


def test_a_snapshot_that_only_the_server_has(db, mock):
    mock.writes_snapshots = False
    attach(db, mock.url)
    db.execute("INSERT INTO t VALUES (2)")
    assert one(db, "SELECT sum(n) FROM t") == one(db, "SELECT sum(n) FROM t(2)") == 3
    assert one(db, "SELECT paimon_remove_orphans('t', '0 s') ->> 'files'") == 0


def test_a_warehouse_on_the_store(s3):
    url = s3.new_url()
    warehouse = sqlite_paimon.Catalog(url, s3.settings())
    warehouse.create_database("empty")
    s3.upload(support.ROOT / "sql/warehouse/shop.db", f"{url}/shop.db")
    warehouse.create_table("shop.order", "id INT")
    assert (warehouse.databases(), warehouse.tables("empty")) == (["empty", "shop"], [])
    warehouse.drop_table("shop.order")
    assert warehouse.table("shop.orders").read().count() == 398
    for name in warehouse.tables("shop"):
        warehouse.drop_table(("shop", name))
    warehouse.drop_database("empty")
    assert warehouse.databases() == ["shop"]
    warehouse.create_table("shop.t", "id INT")
    warehouse.drop_database("shop", cascade=True)
    assert s3.objects(url) == {}
