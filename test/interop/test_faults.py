"""What Java reads from a table whose writer met a fault."""

import pytest

from support import faults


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
