"""Keeps what this version leaves behind, in a folder named after it, for every later version to open.

    python test/compat/release.py

Run it once for each release, and never change a folder that has been released.
"""

import contextlib
import ctypes as c
import json
import sqlite3
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import connect, read_api
from support.read_api import Builder, Handle, call, serialize
from support.writing import one, run

FOLDER = Path(__file__).resolve().parent
# Serialized handles name their table by an absolute path. This one follows a copy of the folder.
HERE = "/proc/self/cwd"
ANY_BUCKET = -(2**31)

# `orders` changes after its last sync, so that the next one has something to go on from.
SCRIPT = """
PRAGMA page_size = 512;
CREATE VIRTUAL TABLE orders USING paimon('orders', id INT, day DATE, item TEXT, price DECIMAL(20, 2),
  PRIMARY KEY (day, id), PARTITIONED BY (day), 'dynamic-bucket.target-row-num'=100);
BEGIN;
SELECT paimon_commit_as('orders', 'till', 7);
INSERT INTO orders VALUES (1, '2026-01-01', 'tea', '123456789012345678.90'), (2, '2026-01-01', 'café', NULL);
COMMIT;
INSERT INTO orders VALUES (3, '2026-01-02', 'jam', 2.5), (2, '2026-01-01', 'cocoa', 4);
SELECT paimon_expire('orders', 1);
SELECT paimon_create_tag('orders', 'early');
SELECT paimon_consume('orders', 'billing', 2);
SELECT paimon_sync('orders', 'orders_copy');
CREATE INDEX by_item ON orders_copy(item);
SELECT paimon_alter('orders', 'RENAME COLUMN item TO product');
DELETE FROM orders WHERE id = 3;
CREATE VIRTUAL TABLE early USING paimon('orders', tag=early, columns='id, pr* AS exact', decimals=text,
  shard='0/1', readonly=true);

CREATE VIRTUAL TABLE events USING paimon('events', id INT, at TIMESTAMP(6), tags MAP<STRING, INT>,
  file.format=orc, deletion-vectors.enabled=true);
INSERT INTO events VALUES (1, '2026-01-02 03:04:05.000006', '{"a": 1}'), (2, NULL, NULL), (3, '1969-12-31', '{}');
DELETE FROM events WHERE id = 2;
SELECT paimon_sync('events', 'events_copy');

CREATE VIRTUAL TABLE totals USING paimon('totals', id INT PRIMARY KEY, n BIGINT, bucket=1, file.format=avro,
  merge-engine=aggregation, fields.n.aggregate-function=sum, changelog-producer=input);
INSERT INTO totals VALUES (1, 10), (2, 20);
INSERT INTO totals VALUES (1, 5);
CREATE VIRTUAL TABLE changes USING paimon('totals$changes');

CREATE VIRTUAL TABLE sensors USING paimon('sensors', id INT, same TEXT, few TEXT, reading DOUBLE, absent BYTES,
  file.format=mosaic);
INSERT INTO sensors VALUES (1, 's', 'on', 0.5, NULL), (2, 's', 'off', NULL, NULL), (3, 's', 'on', -1e300, NULL);
"""


def answers(db: sqlite3.Connection) -> dict[str, list[dict[str, Any]]]:
    """The rows of each of the database's tables but those of the sync state."""
    found = {}
    for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'paimon_*'"):
        cursor = db.execute(f"SELECT * FROM {name}")
        names = [column[0] for column in cursor.description]
        found[name] = sorted((dict(zip(names, row, strict=True)) for row in cursor), key=repr)
    return found


def pending_write(table: Handle, row: dict[str, Any]) -> dict[str, Any]:
    """Writes a row's files, and leaves the commit to whoever gets the bytes."""
    builder = Handle("write_builder", "write_builder_new_stream", table, b"job")
    write = Handle("write", "write_new", builder)
    batch = pa.RecordBatch.from_pylist([row], Builder.of(table).read_type)
    array, schema = (c.c_void_p * 10)(), (c.c_void_p * 9)()
    batch._export_to_c(c.addressof(array), c.addressof(schema))
    call("write_arrow", write, array, schema, None, ANY_BUCKET)
    pa.RecordBatch._import_from_c(c.addressof(array), c.addressof(schema))  # Releases them.
    message = Handle("commit_message", "write_prepare_commit", write)
    return {
        "write_builder": serialize("write_builder", builder).hex(),
        "commit_message": serialize("commit_message", message).hex(),
        "new_id": row["id"],
    }


def handles(name: str, new_row: dict[str, Any]) -> dict[str, Any]:
    table = read_api.open_table(f"{HERE}/{name}")
    builder = Builder.of(table).where("id", ">", 1).names("id")
    return {
        "table": serialize("table", table).hex(),
        "read_builder": serialize("read_builder", builder).hex(),
        "splits": [serialize("split", split).hex() for split in builder.plan()],
        "rows": builder.rows(),
    } | pending_write(table, new_row)


def main() -> None:
    folder = FOLDER / one(connect(), "SELECT paimon_version()")
    folder.mkdir()
    with contextlib.chdir(folder), contextlib.closing(connect("app.sqlite")) as db:
        run(db, SCRIPT)
        new_rows: dict[str, dict[str, Any]] = {"orders": {"id": 9, "day": 20454}, "events": {"id": 9}}
        kept = {"answers": answers(db), "handles": {name: handles(name, row) for name, row in new_rows.items()}}
        Path("kept.json").write_text(json.dumps(kept, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
