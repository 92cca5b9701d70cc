-- Lists each change to one order, with its time. The filter on the key reads only one bucket of one partition.
-- Run from the project's root: LD_LIBRARY_PATH=build sqlite3 < sql/key_history.sql
.load paimon
CREATE VIRTUAL TABLE temp.changes USING paimon('sql/warehouse/shop.db/orders$changes');
CREATE VIRTUAL TABLE temp.snapshots USING paimon('sql/warehouse/shop.db/orders$snapshots');

SELECT commit_time, _snapshot_id, _row_kind, lag(status) OVER (ORDER BY _snapshot_id) AS was, status
FROM changes JOIN snapshots ON snapshot_id = _snapshot_id
WHERE day = '2026-09-28' AND id = 1002
ORDER BY _snapshot_id;
