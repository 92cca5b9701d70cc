"""All eight tables of TPC-H: as key tables that Java wrote, and as native tables with the same keys."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bench.data import COLUMNS, KEY, Data, fill_native
from support import datatypes

_MONEY = "DECIMAL(15, 2)"
_OTHERS = {
    "region": ("r_regionkey BIGINT, r_name STRING, r_comment STRING", 1),
    "nation": ("n_nationkey BIGINT, n_name STRING, n_regionkey BIGINT, n_comment STRING", 1),
    "supplier": (
        f"""s_suppkey BIGINT, s_name STRING, s_address STRING, s_nationkey BIGINT, s_phone STRING,
        s_acctbal {_MONEY}, s_comment STRING""",
        1,
    ),
    "customer": (
        f"""c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey BIGINT, c_phone STRING,
        c_acctbal {_MONEY}, c_mktsegment STRING, c_comment STRING""",
        1,
    ),
    "part": (
        f"""p_partkey BIGINT, p_name STRING, p_mfgr STRING, p_brand STRING, p_type STRING, p_size INT,
        p_container STRING, p_retailprice {_MONEY}, p_comment STRING""",
        1,
    ),
    "partsupp": (
        f"ps_partkey BIGINT, ps_suppkey BIGINT, ps_availqty INT, ps_supplycost {_MONEY}, ps_comment STRING",
        2,
    ),
    "orders": (
        f"""o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice {_MONEY}, o_orderdate DATE,
        o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING""",
        1,
    ),
}

# For each table its columns, and its key.
TABLES: dict[str, tuple[datatypes.DataType, tuple[str, ...]]] = {"lineitem": (COLUMNS, KEY)}
for _name, (_text, _key_length) in _OTHERS.items():
    _columns = datatypes.parse_columns(_text)
    TABLES[_name] = (_columns, tuple(_columns.names[:_key_length]))

QUERIES = Path(__file__).with_name("tpch.sql").read_text().split("\n\n")[1:]


def key_tables(data: Data) -> Path:
    """A folder with each table in two buckets."""

    def make(path: Path) -> None:
        for name, (columns, key) in TABLES.items():
            data.java().create(path / name, columns, primary_key=key, options={"bucket": 2}).load(data.text(name))

    return data.cached("all.db", make)


def native_tables(data: Data) -> Path:
    def make(path: Path) -> None:
        with closing(sqlite3.connect(path)) as db:
            for name, (columns, key) in TABLES.items():
                fill_native(db, name, columns, data.rows(name), key)
            db.execute("ANALYZE")

    return data.cached("all.sqlite", make)
