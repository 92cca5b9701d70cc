"""pandas and SQLAlchemy on a connection from sqlite_paimon.connect.

They have an environment of their own, because pyarrow gives other Python values once pandas is installed.
"""

import os
import subprocess

from hosts.tools import python_environment
from support import EXTENSION, ROOT

SCRIPT = """
import pandas, sqlalchemy, sqlite_paimon

def connect():
    db = sqlite_paimon.connect(":memory:")
    db.execute("SELECT paimon_attach('sql/warehouse')")
    return db

RUNS = "SELECT paimon_stats() ->> 'engine_runs'"
db = connect()
frame = pandas.read_sql("SELECT status, count(*) AS n FROM orders WHERE quantity > ? GROUP BY 1", db, params=[0])
print(list(frame.columns), frame.n.sum(), db.execute(RUNS).fetchone()[0])

with sqlalchemy.create_engine("sqlite://", creator=connect).connect() as connection:
    orders = sqlalchemy.table("orders", sqlalchemy.column("status"), sqlalchemy.column("quantity"), schema="shop")
    counts = sqlalchemy.select(orders.c.status, sqlalchemy.func.count().label("n"))
    frame = pandas.read_sql(counts.where(orders.c.quantity > 0).group_by(orders.c.status), connection)
    print(list(frame.columns), frame.n.sum(), connection.exec_driver_sql(RUNS).scalar())
"""


def test_pandas_and_sqlalchemy_take_the_fast_path():
    python = python_environment("requirements-frames.txt") / "bin" / "python"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "ext" / "python"), "PAIMON_EXTENSION": str(EXTENSION)}
    printed = subprocess.check_output([python, "-W", "error", "-c", SCRIPT], cwd=ROOT, env=environment, text=True)
    assert printed.splitlines() == ["['status', 'n'] 398 1"] * 2
