"""Times pyarrow on a table's Parquet files. Arguments: the table, the column to add up, and repeats.

Prints [seconds, answer] as JSON. It runs in the tests' environment, since pypaimon holds the benchmark's to an old
pyarrow.
"""

import json
import sys
import time
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.dataset


def _read(table: Path, summed: str) -> tuple[float, float]:
    start = time.perf_counter()
    batches = pyarrow.dataset.dataset([str(file) for file in table.glob("bucket-*/*.parquet")]).to_batches()
    answer = sum(pc.sum(batch[summed]).as_py() for batch in batches)
    return time.perf_counter() - start, float(answer)


if __name__ == "__main__":
    print(json.dumps(min(_read(Path(sys.argv[1]), sys.argv[2]) for _ in range(int(sys.argv[3])))))
