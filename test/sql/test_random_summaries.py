"""Seeded random summaries give the same answer as plain SQL, through paimon_rewrite and through paimon_query.

RANDOM_SUMMARIES chooses how many queries are tried, and RANDOM_SUMMARY_SEED the first seed. Each seed makes its own
tables. `make test-summaries` tries 100,000 on the system's SQLite and on the newest.
"""

import os
import random
from dataclasses import replace

import pytest

from summaries.answers import answer, difference, plain_answers, rewritten, through_view
from summaries.queries import random_query
from summaries.tables import make_tables
from support import scan_stats

QUERIES_PER_SEED = 250
FIRST_SEED = int(os.environ.get("RANDOM_SUMMARY_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("RANDOM_SUMMARIES", "3000")) // QUERIES_PER_SEED)


def difference_from_plain(db, query, found, sql, parameters=(), may_rename=False):
    for expected in plain_answers(db, sql, parameters):
        if may_rename and len({name.lower() for name in expected.names}) < len(expected.names):
            found = replace(found, names=expected.names)
        if not (what := difference(db, query, expected, found)):
            break
    return what


def differences(db, query, tries_view):
    """How the fast answers differ from the plain one, and whether the engine computed any of the rewritten one."""
    faster = rewritten(db, query.sql)
    found = {}
    ran_in_engine = False
    if faster != query.sql:
        fast = answer(db, faster, query.parameters)
        ran_in_engine = scan_stats(db)["engine_runs"] > 0
        found["paimon_rewrite"] = difference_from_plain(db, query, fast, query.sql, query.parameters)
    if tries_view:
        viewed = through_view(db, query.literal_sql)
        found["paimon_query"] = difference_from_plain(db, query, viewed, query.literal_sql, may_rename=True)
    return [f"{way} gave {what}" for way, what in found.items() if what], ran_in_engine


def check_queries(db, folder, seed, count, is_large):
    rng = random.Random(seed)
    tables = make_tables(rng, db, folder, is_large)
    settings = {"threads": rng.choice([1, 3] if is_large else [0, 1, 3]), "memory": rng.choice(["256 mb"] * 3 + [1])}
    for setting in settings.items():
        db.execute("SELECT paimon_config(?, ?)", setting)
    db.text_factory = lambda text: text.decode(errors="surrogateescape")

    failures = []
    engine_runs = 0
    for number in range(count):
        query = random_query(rng, is_large)
        found, ran_in_engine = differences(db, query, tries_view=number % 5 == 0)
        engine_runs += ran_in_engine
        failures += [f"{query.sql}\n  with {query.parameters}\n  {what}" for what in found]
    shortest = "\n".join(sorted(failures, key=len)[:5])
    assert not failures, f"{len(failures)} differences on {tables}; {settings}. The shortest:\n{shortest}"
    assert engine_runs > count / 3


@pytest.mark.parametrize("seed", SEEDS)
def test_small_tables(db, tmp_path, seed):
    check_queries(db, tmp_path, seed, QUERIES_PER_SEED, is_large=False)


@pytest.mark.parametrize("seed", SEEDS[::12])
def test_tables_large_enough_for_threads_and_spills(db, tmp_path, seed):
    check_queries(db, tmp_path, seed, 50, is_large=True)
