"""paimon_sync of the keyed table into a database file: the first, one with nothing new, one after a small change."""

import os
import random
import shutil
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import support
from bench.data import Data
from bench.harness import OURS, Figures, Row, Sample, Target, Verdict, timed

_FIRST = "the first sync"
_CHANGED_ROWS = 1000


def _link_or_copy(source: str, target: str) -> None:
    """Only data files are shared: a commit overwrites the snapshot hints in place."""
    (os.link if source.endswith(".parquet") else shutil.copy)(source, target)


def _change_rows(data: Data, table: Path) -> None:
    """Has Java give a new part to rows all over the table."""
    chosen = set(random.Random(0).sample(range(data.row_count()), _CHANGED_ROWS))
    updates = table.with_name("updates.tbl")
    with data.text().open() as lines, updates.open("w") as out:
        for number, line in enumerate(lines):
            if number in chosen:
                order, _, rest = line.split("|", 2)
                out.write(f"{order}|0|{rest}")
    data.java().table(table).load(updates)


@cache
def _syncs(data: Data) -> dict[str, Sample]:
    """Each on a new connection, and timed with its commit."""
    with tempfile.TemporaryDirectory(dir=data.keyed().parents[1]) as folder:
        table = Path(shutil.copytree(data.keyed(), Path(folder, "table"), copy_function=_link_or_copy))

        def sync(expected: int) -> Sample:
            with closing(support.connect(Path(folder, "copy.sqlite"))) as db:
                support.open_table(db, table, "lineitem")
                sample = timed(lambda: tuple(db.execute("SELECT paimon_sync('lineitem', 'copy')").fetchone()))
            if sample.answer != (expected,):
                raise ValueError(f"a sync changed {sample.answer} rows, not {expected}")
            return Sample(sample.figure, None)

        samples = {"first": sync(data.row_count()), "nothing": sync(0)}
        _change_rows(data, table)
        return samples | {"changed": sync(_CHANGED_ROWS)}


def _row(name: str, title: str, percent: int) -> Row:
    def judge(figures: Figures) -> Verdict:
        share = 100 * figures[OURS] / figures[_FIRST]
        return Verdict(f"under {percent}% of {_FIRST}", f"{share:.3f}%", share < percent)

    return Row(
        f"sync-{name}",
        title,
        {OURS: lambda bench: _syncs(bench.data)[name], _FIRST: lambda bench: _syncs(bench.data)["first"]},
        [Target((OURS, _FIRST), judge)],
    )


def rows(_: Data) -> list[Row]:
    return [_row("nothing", "Sync with nothing new", 1), _row("changed", "Sync after 1,000 scattered updates", 5)]
