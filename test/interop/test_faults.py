"""What Java reads from a table whose writer met a fault."""

from contextlib import closing

import pytest

from support import connect, faults


@pytest.mark.parametrize("fault", ["kill", "lost-reply"])
@pytest.mark.parametrize("layout", faults.LAYOUTS)
def test_java_reads_the_old_rows_or_the_new(java, tmp_path, layout, fault):
    states = set()
    for run in faults.runs(tmp_path, layout, fault):
        rows = sorted(map(tuple, java.table(run.table).dump().rows))
        assert rows in (faults.OLD_ROWS, faults.NEW_ROWS), run
        assert run.outcome != "failed" or rows == faults.OLD_ROWS, run
        states.add(rows == faults.NEW_ROWS)
    assert states == {False, True}


@pytest.mark.parametrize("layout", ["rewritten-files", "dynamic-vectors"])
def test_java_reads_each_shipped_row_once_after_a_kill(java, tmp_path, layout):
    runs = faults.shipping_runs(tmp_path, layout, "kill")
    assert len(runs) > 10
    for run in runs:
        with closing(connect(run.table / "db")) as db:
            db.executescript("INSERT INTO outbox VALUES (4, 1, 'new'); SELECT paimon_ship('outbox', 'lake')")
        rows = sorted(map(tuple, java.table(run.table / "lake").dump().rows))
        assert rows == [*faults.OLD_ROWS, (4, 1, "new")], run


def test_shipping_starts_and_goes_on_after_javas_expiry(java, tmp_path):
    with closing(connect(tmp_path / "db")) as db:
        db.executescript("CREATE TABLE outbox(n); CREATE VIRTUAL TABLE lake USING paimon('lake', n INT)")
        table = java.table(tmp_path / "lake")
        for n in 0, 3:
            table.write([[n]])
            table.write([[n + 1]])
            table.expire(1)
            db.executescript(f"INSERT INTO outbox VALUES ({n + 2}); SELECT paimon_ship('outbox', 'lake')")
    assert sorted(n for (n,) in table.dump().rows) == list(range(6))
