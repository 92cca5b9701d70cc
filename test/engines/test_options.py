"""Options that only a connector reads have the same effect here."""

from support.extension import open_table
from support.writing import rows


def test_scan_partitions_chooses_what_flink_chooses(db, flink, table):
    flink.sql(f"CREATE TABLE {table} (id INT, d INT, city STRING) PARTITIONED BY (d, city)")
    flink.sql(
        f"INSERT INTO {table} VALUES (1, 9, 'a'), (2, 10, 'a'), (3, 10, 'New York'), (4, 9, CAST(NULL AS STRING))"
    )
    for choice in ["d=9,city=a;d=10,city=New York", "d=9", "max_pt()", "max_two_pt()", "d=max_pt()"]:
        open_table(db, table.path, options={"scan.partitions": choice})
        expected = sorted(flink.sql(f"SELECT * FROM {table} /*+ OPTIONS('scan.partitions'='{choice}') */"))
        assert rows(db) == expected, choice
        assert 0 < len(expected) < 4
