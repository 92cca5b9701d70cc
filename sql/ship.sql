-- Ships the rows of the local table `outbox` to the Paimon table `lake` exactly once, then deletes them.
-- Run it as often as you like, one run at a time, with `sqlite3 -bail`; it may be killed at any point.
--
--   CREATE TABLE outbox(id INTEGER PRIMARY KEY AUTOINCREMENT, ...);  -- Only ever inserted into.
--   CREATE VIRTUAL TABLE lake USING paimon(...);                     -- With the same columns.

-- Each database ships under a name of its own.
CREATE TABLE IF NOT EXISTS shipment(shipper TEXT NOT NULL, last_id INTEGER);
INSERT INTO shipment SELECT 'ship-' || hex(randomblob(16)), NULL WHERE NOT EXISTS (SELECT 1 FROM shipment);

-- Fix the batch first, so that a retry ships the same rows under the same identifier.
UPDATE shipment SET last_id = (SELECT max(id) FROM outbox) WHERE last_id IS NULL;

-- If this batch was committed before, the transaction publishes nothing.
BEGIN;
SELECT paimon_commit_as('lake', shipper, last_id) FROM shipment WHERE last_id IS NOT NULL;
INSERT INTO lake SELECT * FROM outbox WHERE id <= (SELECT last_id FROM shipment);
COMMIT;

BEGIN;
DELETE FROM outbox WHERE id <= (SELECT last_id FROM shipment);
UPDATE shipment SET last_id = NULL;
COMMIT;
