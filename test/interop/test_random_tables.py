"""Java Paimon writes random tables, and the extension must read what Java reads.

    pytest test/interop/test_random_tables.py --random-tables 500
    pytest test/interop/test_random_tables.py --first-seed 123 --random-tables 1    # one seed again

Every fourth table is written by a JVM in New York. The reference is always Java in UTC. Every eighth has its
manifests in ORC, and so is written and read by the older Java.
"""

import random

import pytest

from interop.java_paimon import JavaPaimon
from interop.random_tables import RandomTable
from support import assert_table_matches, open_table
from support.filters import assert_filters_match_native


def pytest_generate_tests(metafunc):
    first = metafunc.config.getoption("--first-seed")
    metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("--random-tables")))


@pytest.fixture(scope="module")
def java_in_new_york(java):
    with JavaPaimon("America/New_York") as jvm:
        yield jvm


def test_random_table(request, db, tmp_path, seed):
    manifests = "orc" if seed % 8 == 5 else "avro"
    java = request.getfixturevalue("old_java" if manifests == "orc" else "java")
    in_utc = seed % 4 != 3
    writer = java if in_utc else request.getfixturevalue("java_in_new_york")
    made = RandomTable(writer, tmp_path / "table", seed, in_utc, manifests)
    made.live()
    print(made.table.path, *made.log, sep="\n")

    reference = java.table(made.table.path)
    rng = random.Random(seed)
    db.execute("SELECT paimon_config('threads', ?)", [rng.choice((0, 1, 3))])
    snapshots = reference.snapshot_ids()
    older = [{"scan.snapshot-id": number} for number in rng.sample(snapshots, min(len(snapshots), 2))]
    for options in [{}, *older]:
        print("reading with", options)
        expected = reference.dump(options)
        open_table(db, reference.path, options=options | {"decimals": "text"})
        assert_table_matches(db, "t", expected, exact_decimals=True, unordered=made.schema.unordered)

    open_table(db, reference.path, options=reference.dump({}).sql_options)
    assert_filters_match_native(db, rng)
