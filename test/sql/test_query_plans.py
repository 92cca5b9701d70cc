"""The engine's planner: joins and subqueries give a native table's rows, and read no more than they need.

The three tables differ in size by factors of twenty, so that each way of ordering and narrowing a join is taken.
"""

import os
import random

import pytest

import support
from support.engine import assert_same_rows
from support.extension import literal, native_copy, scan_stats

SIZES = {"tiny": 30, "small": 600, "large": 12_000}
COLUMNS = "id BIGINT, k INT, few SMALLINT, s STRING, day DATE, price DECIMAL(9, 2), r DOUBLE, f FLOAT"


def random_row(rng, number):
    values = [
        rng.randrange(600),
        rng.randrange(4),
        f"s{rng.randrange(300)}",
        f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        rng.randrange(-300, 300) / 100,
        rng.randrange(200) / 4,
        rng.randrange(30) / 10,
    ]
    return [number, *(None if rng.random() < 0.05 else value for value in values)]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Two connections with the same three tables: as Paimon tables, and as indexed native ones."""
    folder = tmp_path_factory.mktemp("plans")
    db, native = support.connect(), support.connect()
    rng = random.Random(0)
    extras = {"tiny": "", "small": ", PRIMARY KEY (id), bucket=2", "large": ", PARTITIONED BY (few)"}
    for name, size in SIZES.items():
        db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon({literal(folder / name)}, {COLUMNS}{extras[name]})")
        rows = [random_row(rng, number) for number in range(size)]
        for start in range(0, size, size // 3):
            db.execute("BEGIN")
            db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows[start : start + size // 3])
            db.execute("COMMIT")
    db.execute("UPDATE small SET k = k + 1 WHERE id % 7 = 0")
    for name in SIZES:
        support.open_table(native, folder / name, f"{name}_lake")
        native_copy(native, f"{name}_lake", name)
        for column in ("id", "k", "s", "day", "price"):
            native.execute(f"CREATE INDEX {name}_{column} ON {name}({column})")
    yield db, native
    db.close()
    native.close()


def run(lake, sql):
    """Asserts that the rewritten query gives the native rows, and returns its counters."""
    db, native = lake
    (rewritten,) = db.execute("SELECT paimon_rewrite(?)", [sql]).fetchone()
    found = db.execute(rewritten).fetchall()
    stats = scan_stats(db)
    assert_same_rows(found, native.execute(sql).fetchall(), sql)
    return stats


def run_in_engine(lake, sql):
    stats = run(lake, sql)
    assert (stats["engine_runs"], stats["engine_declines"]) == (1, 0), (sql, stats.get("decline_reason"))
    return stats


CONSTANTS = {
    "k": ["7", "7.0", "7.5", "-1", "599", "1e30", "NULL"],
    "price": ["0.1", "1", "-2.995", "0.30000000000000004", "1e300", "0"],
    "r": ["2.25", "3", "-0.0", "9007199254740993"],
    "f": ["0.1", "0.5", "1", "0.10000000149011612"],
    "s": ["'s1'", "'s'", "''"],
    "day": ["'2026-03-04'", "'2026-03'", "'2026-03-04 10:00:00'"],
}


@pytest.mark.parametrize("column", CONSTANTS)
def test_conditions_that_become_predicates(lake, column):
    constants = CONSTANTS[column]
    conditions = [f"{column} IS NULL", f"{column} IN ({', '.join(constants[:2])})"]
    for constant in constants:
        for op in ("=", "<>", "<", "<=", ">", ">=", "IS"):
            conditions += [f"{column} {op} {constant}", f"{constant} {op} {column}"]
    runs = 0
    for condition in conditions:
        for written in (condition, f"NOT ({condition})", f"NOT ({condition} OR few = 1)"):
            runs += run(lake, f"SELECT count(*), sum(id) FROM small WHERE {written}")["engine_runs"]
    assert runs > 2 * len(conditions)


def test_a_small_side_narrows_the_large_scan(lake):
    joined = run_in_engine(lake, "SELECT count(*) FROM large JOIN tiny ON large.few = tiny.id WHERE tiny.id = 2")
    assert joined["rows_read"] < SIZES["large"] / 3


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM tiny WHERE id = 2 AND EXISTS (SELECT 1 FROM large WHERE large.few = tiny.id)",
        "SELECT count(*) FROM tiny WHERE id = 2 AND k < (SELECT sum(k) FROM large WHERE large.few = tiny.id)",
        "SELECT count(*) FROM tiny WHERE id = 2 AND id IN (SELECT few FROM large GROUP BY 1 HAVING count(*) > 9)",
        "SELECT count(large.k) FROM tiny LEFT JOIN large ON large.few = tiny.id WHERE tiny.id = 2",
        "SELECT sum(n) FROM (SELECT few, k, count(*) AS n FROM large GROUP BY 1, 2) WHERE few = 2",
    ],
)
def test_few_outer_rows_narrow_the_inner_scan(lake, sql):
    assert run_in_engine(lake, sql)["rows_read"] < SIZES["large"] / 3


def test_an_or_over_two_tables_joins_and_filters_both(lake):
    stats = run_in_engine(
        lake,
        """SELECT count(*) FROM large AS a, small AS b
        WHERE (a.k = b.k AND a.few = 1 AND b.r < 20) OR (a.k = b.k AND a.few = 2 AND b.r > 30)""",
    )
    assert stats["rows_read"] < SIZES["large"] * 2 / 3


@pytest.mark.parametrize("where", ["", "WHERE few IN (1, 3)", "WHERE few IS NULL", "WHERE few = 9"])
def test_counts_and_extremes_come_from_manifests(lake, where):
    stats = run_in_engine(lake, f"SELECT count(*), min(k), max(price), max(day), min(few) FROM large {where}")
    assert stats["rows_read"] == 0


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*), max(k) FROM large WHERE k < 100",
        "SELECT count(*), max(k), min(k) FROM small",
        "SELECT count(*), max(k + 1) FROM large",
    ],
)
def test_manifests_do_not_answer_for_filtered_merged_or_computed_values(lake, sql):
    assert run_in_engine(lake, sql)["rows_read"] > 0


class Generator:
    """Makes random summaries of joins. Each table has an alias of its own, t1, t2 and so on."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.aliases = 0

    def alias(self):
        self.aliases += 1
        return f"t{self.aliases}"

    def source(self):
        table = self.rng.choice(list(SIZES))
        return self.rng.choice(
            [
                *[table] * 4,
                f"(SELECT * FROM {table} ORDER BY id DESC LIMIT 200)",
                f"""(SELECT k, max(id) AS id, min(few) AS few, min(s) AS s, max(price) AS price, count(*) + 0.5 AS r
                FROM {table} GROUP BY k)""",
            ]
        )

    def equality(self, a, b):
        pairs = [("id", "k"), ("k", "id"), ("id", "id"), ("k + 1", "id"), ("k", "k"), ("price", "price")]
        left, right = self.rng.choice(pairs)
        more = self.rng.choice(["", "", "", f" AND {a}.few = {b}.few", f" AND {a}.r < {b}.r"])
        return f"{a}.{left} = {b}.{right}{more}"

    def condition(self, a):
        choices = [f"{a}.few = 1", f"{a}.k < 40", f"{a}.s LIKE 's1%'", f"{a}.r IS NULL", f"{a}.id % 3 = 0", "1"]
        return self.rng.choice(choices)

    def subquery(self, outer, depth=0):
        inner = self.alias()
        table = f"{self.rng.choice(list(SIZES))} AS {inner}"
        own = self.subquery(inner, 1) if depth == 0 and self.rng.random() < 0.2 else self.condition(inner)
        correlated = f"FROM {table} WHERE {self.equality(inner, outer)} AND {own}"
        negation = self.rng.choice(["", "NOT "])
        return self.rng.choice(
            [
                f"{negation}EXISTS (SELECT 1 {correlated})",
                f"{outer}.k {negation}IN (SELECT {inner}.{self.rng.choice(['k', 'id'])} FROM {table} WHERE {own})",
                f"{outer}.s {negation}IN (SELECT {inner}.s FROM {table} WHERE {own} GROUP BY 1 HAVING count(*) > 1)",
                f"{outer}.few >= (SELECT count(*) {correlated})",
                f"{outer}.r < (SELECT avg({inner}.r) {correlated})",
                f"{outer}.k > (SELECT min({inner}.k) + 50 FROM {table} WHERE {own})",
            ]
        )

    def query(self):
        aliases = [self.alias()]
        joined = f"{self.source()} AS {aliases[0]}"
        for _ in range(self.rng.choice([0, 1, 1, 2])):
            alias = self.alias()
            on = self.equality(alias, self.rng.choice(aliases))
            on += f" AND {self.condition(self.rng.choice([alias, *aliases]))}"
            joined += f" {self.rng.choice(['JOIN', 'JOIN', 'LEFT JOIN'])} {self.source()} AS {alias} ON {on}"
            aliases.append(alias)

        def pick():
            return self.rng.choice(aliases)

        tests = [
            self.condition(pick()),
            self.subquery(pick()),
            f"({self.condition(pick())} OR {self.subquery(pick())})",
        ]
        tests.append(f"({self.condition(pick())} AND {self.condition(pick())} OR {self.condition(pick())})")
        where = " AND ".join([f"{aliases[0]}.id % 4 = 1", *self.rng.sample(tests, self.rng.randint(0, 2))])
        summed = self.rng.choice([f"{pick()}.id", f"{pick()}.id", self.subquery(pick())])
        return f"SELECT {pick()}.few, count(*), sum({summed}), min({pick()}.s) FROM {joined} WHERE {where} GROUP BY 1"


def test_random_joins_and_subqueries(lake):
    count = int(os.environ.get("RANDOM_JOINS", "150"))
    runs = sum(run(lake, Generator(seed).query())["engine_runs"] > 0 for seed in range(count))
    assert runs > count * 0.7
