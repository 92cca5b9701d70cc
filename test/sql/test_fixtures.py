"""Every table that Java Paimon wrote into test/fixtures reads as Java read it."""

import random

import pytest

from support import assert_table_matches, open_table
from support.filters import assert_filters_match_native
from support.fixtures import FIXTURE_NAMES, load_fixture

READS_WITH_OPTIONS = [
    pytest.param(name, read, id=f"{name}-{'-'.join(f'{key}={value}' for key, value in read.options.items())}")
    for name in FIXTURE_NAMES
    for read in load_fixture(name).reads[1:]
]


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_latest_state(db, name):
    fixture = load_fixture(name)
    assert_table_matches(db, open_table(db, fixture.table), fixture.latest, unordered=fixture.unordered)


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_exact_decimals_without_threads(db, name):
    fixture = load_fixture(name)
    db.execute("SELECT paimon_config('threads', 0)")
    open_table(db, fixture.table, options={"decimals": "text"})
    assert_table_matches(db, "t", fixture.latest, exact_decimals=True, unordered=fixture.unordered)


@pytest.mark.parametrize(("name", "read"), READS_WITH_OPTIONS)
def test_history(db, name, read):
    fixture = load_fixture(name)
    open_table(db, fixture.table, options=read.options)
    assert_table_matches(db, "t", read.dump, unordered=fixture.unordered)


@pytest.mark.parametrize("name", FIXTURE_NAMES)
def test_filters_and_projections(db, name):
    fixture = load_fixture(name)
    open_table(db, fixture.table, options=fixture.latest.sql_options)
    assert_filters_match_native(db, random.Random(name))
