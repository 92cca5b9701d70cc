-- Keeps an indexed local copy of a Paimon table, and a total of its items that triggers keep up to date.
-- Run from the project's root, as often as you like: LD_LIBRARY_PATH=build sqlite3 replica.db < sql/replica.sql
.load paimon
CREATE VIRTUAL TABLE temp.lake USING paimon('sql/warehouse/shop.db/orders');

-- The first run computes the total and adds the triggers. One transaction keeps another sync from coming between.
BEGIN;
SELECT paimon_sync('lake', 'orders') || ' rows changed';

CREATE INDEX IF NOT EXISTS orders_by_customer ON orders(customer_id);
CREATE TABLE IF NOT EXISTS sold AS SELECT coalesce(sum(quantity), 0) AS items FROM orders;
CREATE TRIGGER IF NOT EXISTS sold_more AFTER INSERT ON orders
  BEGIN UPDATE sold SET items = items + coalesce(new.quantity, 0); END;
CREATE TRIGGER IF NOT EXISTS sold_other AFTER UPDATE ON orders
  BEGIN UPDATE sold SET items = items + coalesce(new.quantity, 0) - coalesce(old.quantity, 0); END;
CREATE TRIGGER IF NOT EXISTS sold_less AFTER DELETE ON orders
  BEGIN UPDATE sold SET items = items - coalesce(old.quantity, 0); END;
COMMIT;

SELECT items || ' items sold as of snapshot ' || snapshot_id FROM sold, paimon_sync_state WHERE name = 'orders';
