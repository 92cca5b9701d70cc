-- Moves the rows of the local table `outbox` to the Paimon table `lake`, and prints their number.
-- Run it as often as you like; it may be killed at any point. docs/shipping.md has the details.
--
--   CREATE TABLE outbox(...);
--   CREATE VIRTUAL TABLE lake USING paimon(...);  -- With the same column names.

SELECT paimon_ship('outbox', 'lake');
