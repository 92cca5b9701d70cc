-- Moves the rows of the local table `outbox` to the Paimon table `lake`, and prints their number.
-- Run it as often as you like. It is safe to kill at any point; see docs/shipping.md. It expects these tables:
--
--   CREATE TABLE outbox(...);
--   CREATE VIRTUAL TABLE lake USING paimon(...);  -- With the same column names.

SELECT paimon_ship('outbox', 'lake');
