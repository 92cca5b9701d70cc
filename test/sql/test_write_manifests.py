"""The metadata that commits write, read by fastavro."""

import json
import shutil

import fastavro
import pytest

import support


def read(path):
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        return json.loads(reader.metadata["avro.schema"]), list(reader)


def latest_snapshot(table):
    return json.loads((table / "snapshot" / f"snapshot-{(table / 'snapshot' / 'LATEST').read_text()}").read_text())


def manifests_of(table, which):
    return [line["_FILE_NAME"] for line in read(table / "manifest" / latest_snapshot(table)[which])[1]]


def schemas_of(table):
    snapshot = latest_snapshot(table)
    names = [snapshot["deltaManifestList"], manifests_of(table, "deltaManifestList")[0], snapshot["indexManifest"]]
    return [read(table / "manifest" / name)[0] for name in names]


def test_avro_schemas_equal_javas(db, tmp_path):
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{tmp_path}/t', id INT, PRIMARY KEY (id))")
    db.execute("INSERT INTO t VALUES (1)")
    assert schemas_of(tmp_path / "t") == schemas_of(support.fixture_table("bucket_dynamic"))


def test_a_manifest_with_unknown_fields_is_never_merged(db, tmp_path):
    table = tmp_path / "t"
    db.execute(
        f"CREATE VIRTUAL TABLE t USING paimon('{table}', id INT, 'manifest.merge-min-count'=2, 'write-only'=true)"
    )
    db.execute("INSERT INTO t VALUES (0)")
    snapshot = latest_snapshot(table)
    manifest = table / "manifest" / manifests_of(table, "deltaManifestList")[0]
    schema, lines = read(manifest)
    schema["fields"][-1]["type"]["fields"].append({"name": "_FUTURE", "type": ["null", "int"]})
    lines[0]["_FILE"]["_FUTURE"] = None  # A value would make the table unreadable.
    with manifest.open("wb") as file:
        fastavro.writer(file, schema, lines)
    listing = table / "manifest" / snapshot["deltaManifestList"]
    schema, lines = read(listing)
    with listing.open("wb") as file:
        fastavro.writer(file, schema, [lines[0] | {"_FILE_SIZE": manifest.stat().st_size}])
    snapshot["deltaManifestListSize"] = listing.stat().st_size
    (table / "snapshot" / "snapshot-1").write_text(json.dumps(snapshot))

    for number in range(1, 6):
        db.execute("INSERT INTO t VALUES (?)", (number,))
    base = manifests_of(table, "baseManifestList")
    assert base[0] == manifest.name
    assert len(base) < 5
    assert db.execute("SELECT id FROM t").fetchall() == [(number,) for number in range(6)]


@pytest.mark.parametrize("member", [{"watermark": -(2**63) + 1}, {"statistics": "stat-1"}, {"nextRowId": 2**53 + 1}])
def test_a_commit_carries_forward(db, tmp_path, member):
    table = shutil.copytree(support.fixture_table("deletion_vectors_append_32"), tmp_path / "t")
    before = latest_snapshot(table) | member
    (table / "snapshot" / f"snapshot-{before['id']}").write_text(json.dumps(before))
    support.open_table(db, table, options={"write-only": True})
    db.execute("INSERT INTO t SELECT * FROM t LIMIT 1")
    after = latest_snapshot(table)
    assert {key: after[key] for key in [*member, "indexManifest"]} == member | {
        "indexManifest": before["indexManifest"]
    }
    assert after["totalRecordCount"] == before["totalRecordCount"] + 1
