"""What becomes of a table option: it is honoured, refused by name, or cannot matter."""

import json
import re
import sqlite3

import pytest

from support.extension import connect, literal, open_table
from support.option_table import BY_KEY, ENGINE, OPTIONS
from support.read_api import Builder, CallError, Handle, call, commit_nothing
from support.read_api import open_table as open_handle
from support.writing import create, files, numbered, rows, run, store_options

UNUSUAL = {"INT": "3", "LONG": "3", "REAL": "0.3", "SIZE": "3 MB", "DURATION": "3 d", "MAP": "0:x", "TEXT": "v"}


def unusual_value(option):
    if option.type == "FLAG":
        return "False" if option.default == "true" else "True"
    return option.words[-1].upper() if option.words else UNUSUAL[option.type]


# ---- The table itself ----


def code_in(*folders):
    found = [file for folder in folders for file in folder.rglob("*.[ch]")]
    return {file: file.read_text() for file in found if file.name != "option_list.h"}


def test_what_is_marked_as_honoured_is_read():
    """Checking a definition does not count, except for the options that are about changing a schema."""
    about_schemas = {
        "primary-key",
        "partition",
        "alter-column-null-to-not-null.disabled",
        "disable-explicit-type-casting",
        "add-column-before-partition",
        "deletion-vectors.modifiable",
    }
    code = code_in(ENGINE)
    anywhere = set(re.findall(r"PM_OPT_(\w+)", "".join(code.values())))
    at_work = set(re.findall(r"PM_OPT_(\w+)", "".join(text for file, text in code.items() if "ddl" not in file.parts)))
    module = "".join(code_in(ENGINE.parent / "ext").values())
    unread = [
        option.key
        for option in OPTIONS
        if (option.fate == "HONOURED" or "PM_CASE_BY_CASE" in option.names)
        and option.id not in (anywhere if option.key in about_schemas or option.id.startswith("FLINK_") else at_work)
        and not (option.id.startswith("SQL_") and f'"{option.key}"' in module)
    ]
    assert unread == []


def test_the_engine_spells_keys_only_in_the_table():
    other_meanings = {"avro.codec", "primary-key"}  # A key in Avro's header, and an aggregate function.
    keys = {key for option in OPTIONS for key in [option.key, *option.old_keys] if re.search("[.-]", key)}
    spelled = {
        (file.name, key)
        for file, text in code_in(ENGINE).items()
        for key in re.findall(r'"([\w.#*%-]+)"', re.sub(r"/\*.*?\*/", "", text, flags=re.S))
        if key.replace("%s", "*") in keys - other_meanings
    }
    assert spelled == set()


def test_the_table_is_consistent():
    assert len(BY_KEY) == len(OPTIONS) > 400
    for option in OPTIONS:
        assert bool(option.words) == (option.type == "WORD"), option.key
        if option.serves:
            assert (BY_KEY.get(option.serves) or BY_KEY[option.serves + "*"]).fate == "REFUSED", option.key


def test_each_refusal_names_its_option_and_spares_reads(db, tmp_path):
    """An option that is ignored stops neither reads nor writes."""
    for number, option in enumerate(OPTIONS):
        if option.fate == "HONOURED" or option.names & {"PM_NEVER_STORED", "PM_CASE_BY_CASE"}:
            continue
        for key in [option.key.replace("*", "v"), *(key for key in option.old_keys if key not in BY_KEY)]:
            path = create(db, tmp_path / f"{number}{key}", "id INT, v STRING", "made")
            run(db, "INSERT INTO made VALUES (1, 'a'); DROP TABLE made")
            store_options(path, {key: "compacted-full" if option.id == "SCAN_MODE" else unusual_value(option)})
            named = pytest.raises(
                sqlite3.OperationalError, match=re.escape(key if option.id != "SCAN_MODE" else option.key)
            )
            if "PM_READING" in option.names:
                with named:
                    open_table(db, path)
                continue
            open_table(db, path)
            if option.id not in (
                "SCAN_BUCKET",
                "SCAN_PARTITIONS",
                "DATA_EVOLUTION_ENABLED",
            ):  # These also change what is read.
                assert rows(db) == [(1, "a")], key
            if "PM_WRITING" in option.names:
                with named:
                    db.execute("INSERT INTO t VALUES (2, 'b')")
            else:
                db.execute("INSERT INTO t VALUES (2, 'b')")
            db.execute("DROP TABLE t")


def test_a_malformed_option_for_writes_spares_reads(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, v STRING, bucket=1")
    run(db, "INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b')")
    writing = re.compile(
        r"(commit|compaction|manifest|snapshot|tag|write|parquet|orc|file-index\.bloom|target-file)[.-]"
    )
    keys = [option.key for option in OPTIONS if writing.match(option.key) and "PM_READING" not in option.names]
    store_options(path, {key.replace("*", "v"): "?" for key in keys})
    other = connect()
    open_table(other, path)
    assert rows(other) == rows(other, "t WHERE id = 1") == [(1, "b")]


@pytest.mark.parametrize(
    "key", ["batch-scan-mode", "table-read.sequence-number.enabled", "write.sequence-number-init-mode"]
)
def test_a_misspelled_choice_is_not_taken_for_another(db, tmp_path, key):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY")
    with pytest.raises(sqlite3.OperationalError, match=f"'{key}' cannot be 'non'"):
        run(db, f"CREATE VIRTUAL TABLE s USING paimon({literal(path)}, '{key}'=non); INSERT INTO s VALUES (1)")


# ---- Encryption ----

ENCRYPTION = [
    ("parquet", "parquet.crypto.factory.class"),
    ("parquet", "PARQUET.crypto.factory.class"),
    ("parquet", "parquet.encryption.footer.key"),
    ("parquet", "parquet.encryption.column.keys"),
    ("orc", "orc.encrypt"),
    ("orc", "Orc.encrypt"),
    ("orc", "orc.mask"),
]


@pytest.mark.parametrize(("file_format", "key"), ENCRYPTION)
def test_nothing_is_written_where_encryption_is_asked_for(db, tmp_path, file_format, key):
    path = create(db, tmp_path / "t", f"id INT, 'file.format'={file_format}")
    run(db, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), (3)")
    store_options(path, {key: "hush"})
    before = files(path)
    db = connect()
    open_table(db, path)
    for sql in ["INSERT INTO t VALUES (4)", "UPDATE t SET id = 5 WHERE id = 2", "SELECT paimon_compact('t')"]:
        with pytest.raises(sqlite3.OperationalError, match=f"encrypting.*{key}") as refusal:
            db.execute(sql).fetchall()
        assert "hush" not in str(refusal.value)
    with pytest.raises(sqlite3.OperationalError, match="cannot be turned off"):
        create(db, path, f"'{key}'=''", "lifted")
    assert rows(db) == [(1,), (2,), (3,)]
    assert files(path) == before


def test_encryption_can_be_asked_for_at_open_or_in_a_definition(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT")
    create(db, path, "'parquet.crypto.factory.class'=x", "asked")
    with pytest.raises(sqlite3.OperationalError, match="encrypting"):
        db.execute("INSERT INTO asked VALUES (1)")
    definition = f"{literal(tmp_path / 'new')}, id INT, 'file.format'=orc, 'orc.encrypt'='k:id'"
    with pytest.raises(sqlite3.OperationalError, match="encrypting"):
        run(db, f"CREATE VIRTUAL TABLE new USING paimon({definition}); INSERT INTO new VALUES (1)")
    assert not list(tmp_path.rglob("data-*"))


def test_encryption_that_is_turned_on_during_a_transaction_stops_it(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT")
    run(db, "BEGIN; INSERT INTO t VALUES (1)")
    (schema,) = numbered(path, "schema")
    (path / "schema/schema-1").write_text(
        json.dumps(schema | {"id": 1, "options": {"parquet.crypto.factory.class": "x"}})
    )
    with pytest.raises(sqlite3.OperationalError, match="encrypting"):
        db.execute("COMMIT")
    assert not list(path.rglob("data-*"))


# ---- Reads ----


@pytest.mark.parametrize(("size", "batches"), [("4", [4, 4, 2]), (" 7 ", [7, 3]), ("100", [10])])
@pytest.mark.parametrize("stored", [False, True])
def test_batches_have_the_size_that_is_asked_for(db, tmp_path, size, batches, stored):
    path = create(db, tmp_path / "t", "id INT")
    run(db, "INSERT INTO t VALUES (1), (2), (3), (4), (5);" * 2)
    option = {"read.batch-size": size}
    store_options(path, option if stored else {})
    assert [batch.num_rows for batch in Builder.of(path, {} if stored else option).stream()] == batches
    open_table(db, path, "sized", options=option)
    assert rows(db, "sized") == rows(db)


@pytest.mark.parametrize("size", ["0", "-1", "many"])
def test_a_bad_batch_size_is_named(db, tmp_path, size):
    path = create(db, tmp_path / "t", "id INT")
    db.execute("INSERT INTO t VALUES (1)")
    with pytest.raises(sqlite3.OperationalError, match=r"read\.batch-size"):
        run(db, f"CREATE VIRTUAL TABLE s USING paimon({literal(path)}, 'read.batch-size'='{size}'); SELECT * FROM s")


def test_partitions_are_sorted_if_asked(db, tmp_path):
    create(db, tmp_path / "t", "id INT, p INT, PARTITIONED BY (p), 'scan.plan-sort-partition'=TRUE")
    for partition in [10, -1, None, 9]:
        db.execute("INSERT INTO t VALUES (1, ?)", [partition])
    assert db.execute("SELECT p FROM t").fetchall() == [(None,), (-1,), (9,), (10,)]


# ---- Commits ----


def test_the_commit_user_has_the_prefix(db, tmp_path):
    path = create(db, tmp_path / "t", """id INT PRIMARY KEY, bucket=1, 'commit.user-prefix'='my "job"'""")
    run(db, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); SELECT paimon_compact('t')")
    users = [snapshot["commitUser"] for snapshot in numbered(path, "snapshot")]
    assert len(set(users)) == 3
    assert all(re.fullmatch(r'my "job"_[0-9a-f-]{36}', user) for user in users)


@pytest.mark.parametrize(
    ("option", "users"),
    [("", []), (", 'snapshot.ignore-empty-commit'=False", [None]), (", 'commit.force-create-snapshot'=true", ["job"])],
)
@pytest.mark.parametrize("user", [None, "job"])
def test_an_empty_commit_makes_a_snapshot_only_if_asked(db, tmp_path, option, users, user):
    path = create(db, tmp_path / "t", f"id INT{option}")
    db.execute("INSERT INTO t VALUES (1)")
    commit_nothing(path, user=user)
    assert [snapshot["totalRecordCount"] for snapshot in numbered(path, "snapshot")] == [1] * (1 + (user in users))
    assert rows(db) == [(1,)]


@pytest.mark.parametrize(
    ("options", "gives_up"),
    [
        ({"commit.max-retries": 0}, True),
        ({"commit.timeout": "0 s"}, True),
        ({"commit.max-retries": 1, "commit.timeout": "1 H"}, False),
        ({"commit.min-retry-wait": "1 h", "commit.max-retry-wait": "0 ms"}, False),
    ],
)
def test_the_options_say_whether_a_lost_race_is_tried_again(db, tmp_path, options, gives_up):
    path = create(db, tmp_path / "t", "id INT, 'snapshot.ignore-empty-commit'=false")
    builder = Handle("write_builder", "write_builder_new_batch", open_handle(path, options))
    commit = Handle("commit", "commit_new", builder)
    call("commit_stage", commit, 1, None, 0)
    db.execute("INSERT INTO t VALUES (1)")
    if gives_up:
        with pytest.raises(CallError, match=f"came first.*{next(iter(options))}"):
            call("commit_publish", commit)
    else:
        call("commit_publish", commit)
    assert len(numbered(path, "snapshot")) == 2 - gives_up


@pytest.mark.parametrize(
    "key", ["commit.timeout", "commit.min-retry-wait", "commit.max-retry-wait", "commit.max-retries"]
)
def test_a_malformed_retry_option_is_named_before_any_race(db, tmp_path, key):
    path = create(db, tmp_path / "t", "id INT")
    with pytest.raises(sqlite3.OperationalError, match=key):
        run(db, f"CREATE VIRTUAL TABLE s USING paimon({literal(path)}, '{key}'=soon); INSERT INTO s VALUES (1)")
    assert rows(db) == []


@pytest.mark.parametrize(
    ("skips", "write_only", "merged"), [(True, True, False), (True, False, True), (False, True, True)]
)
def test_a_write_only_table_can_leave_manifests_unmerged(db, tmp_path, skips, write_only, merged):
    options = f"'manifest.merge.skip-on-write-only'={skips}, 'write.compaction-skip'={write_only}"
    create(db, tmp_path / "t", f"id INT, 'manifest.merge-min-count'=2, {options}")
    run(db, "INSERT INTO t VALUES (1);" * 4)
    open_table(db, f"{tmp_path}/t$manifests", "manifests")
    assert (len(rows(db, "manifests")) < 4) == merged


@pytest.mark.parametrize(
    "options",
    [
        "'partition.end-input-to-done'=true",
        "'partition.timestamp-format.strict'=true, 'partition.timestamp-formatter'=yyyyMMdd",
        "'end-input.check-partition-expire'=true, 'partition.expiration-time'='1 d'",
        "'partition.expiration-check-interval'='0 s', 'partition.expiration-time'='1 d'",
        "'visibility-callback.enabled'=true, PRIMARY KEY (id, p), bucket=-2",
    ],
)
def test_what_java_would_also_do_at_a_commit_is_refused(db, tmp_path, options):
    definition = f"{literal(tmp_path / 't')}, id INT, p STRING, PARTITIONED BY (p), {options}"
    with pytest.raises(sqlite3.OperationalError, match=options.split("'")[1]):
        run(db, f"CREATE VIRTUAL TABLE t USING paimon({definition}); INSERT INTO t VALUES (1, 'a')")


def test_a_tag_is_not_made_without_its_success_file(db, tmp_path):
    create(db, tmp_path / "t", "id INT, 'tag.create-success-file'=true")
    db.execute("INSERT INTO t VALUES (1)")
    with pytest.raises(sqlite3.OperationalError, match=r"tag\.create-success-file"):
        db.execute("SELECT paimon_create_tag('t', 'x')")


@pytest.mark.parametrize(
    ("options", "buckets"),
    [
        ("", 1),
        (", 'postpone.target-size-per-bucket'='1 kb'", None),
        (", 'postpone.target-row-num-per-bucket'=500", 4),
        (", 'postpone.target-row-num-per-bucket'=500, 'postpone.default-bucket-num'=3", 3),
    ],
)
def test_a_postponed_partition_gets_the_buckets_that_are_asked_for(db, tmp_path, options, buckets):
    path = create(db, tmp_path / "t", f"id INT PRIMARY KEY, bucket=-2{options}")
    db.execute("INSERT INTO t WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 2000) SELECT i FROM n")
    size = sum(file.stat().st_size for file in files(path / "bucket-postpone"))
    db.execute("SELECT paimon_compact('t')").fetchall()
    assert len(list(path.glob("bucket-[0-9]*"))) == (buckets or -(-size // 1024))


def test_force_write_is_never_stored(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, 'force-write'=true, 'file.format'=avro")
    db.execute("INSERT INTO t VALUES (1)")
    assert rows(db) == [(1,)]
    with pytest.raises(sqlite3.OperationalError, match="'force-write' is for opening a table"):
        db.execute("SELECT paimon_alter('t', 'SET force-write=true')")
    assert [schema["options"] for schema in numbered(path, "schema")] == [{"file.format": "avro"}]
    with pytest.raises(sqlite3.OperationalError, match="'force-write' must be true or false"):
        create(db, path, "'force-write'=please", "other")
