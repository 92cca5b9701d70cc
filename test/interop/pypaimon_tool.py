"""pypaimon as a command, since it needs an older pyarrow than the tests use. Rows travel as Arrow IPC streams.

    write TABLE SETTINGS < rows   commits each batch, first creating the table from SETTINGS, a JSON object, if need be
    read TABLE [COLUMN...] > rows

TABLE is WAREHOUSE/DATABASE.db/NAME.
"""

import json
import sys
from pathlib import Path

import pyarrow as pa
from pypaimon import CatalogFactory, Schema


def main(command: str, directory: str, *arguments: str) -> None:
    path = Path(directory)
    catalog = CatalogFactory.create({"warehouse": str(path.parents[1])})
    name = f"{path.parent.stem}.{path.name}"
    if command == "read":
        builder = catalog.get_table(name).new_read_builder()
        if arguments:
            builder = builder.with_projection(list(arguments))
        rows = builder.new_read().to_arrow(builder.new_scan().plan().splits())
        with pa.ipc.new_stream(sys.stdout.buffer, rows.schema) as stream:
            stream.write_table(rows)
        return
    batches = pa.ipc.open_stream(sys.stdin.buffer)
    catalog.create_database(path.parent.stem, True)
    catalog.create_table(name, Schema.from_pyarrow_schema(batches.schema, **json.loads(arguments[0])), True)
    for batch in batches:
        builder = catalog.get_table(name).new_batch_write_builder()
        write = builder.new_write()
        # A copy, since the Mosaic library needs more alignment than a stream gives.
        write.write_arrow_batch(batch.take(list(range(batch.num_rows))))
        builder.new_commit().commit(write.prepare_commit())
        write.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
