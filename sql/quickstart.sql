-- A short tour of the bundled warehouse. Run it from the project's root: make quickstart
.load paimon
.mode box

.print 'Each database of the warehouse becomes a schema. Java Paimon wrote these tables.'
SELECT paimon_attach('sql/warehouse') AS tables;
SELECT * FROM shop.orders WHERE day = '2026-09-28' AND status = 'shipped' LIMIT 3;

.print 'The filter on day left the other partitions unread.'
SELECT key, value FROM json_each(paimon_stats()) WHERE key GLOB '*_skipped' AND value > 0;

.print 'A join of two Paimon tables and a local one.'
CREATE TABLE targets(country TEXT PRIMARY KEY, target REAL);
INSERT INTO targets VALUES ('DE', 5000), ('NO', 3000);
SELECT country, round(sum(amount), 2) AS sold, target
FROM targets
JOIN shop.customers AS c USING (country)
JOIN shop.orders AS o ON o.customer_id = c.id
GROUP BY country;

.print 'The table at a tag and now, and its history.'
SELECT (SELECT count(*) FROM shop.orders('2026-q3')) AS at_tag, paimon_count('shop.orders') AS now;
SELECT snapshot_id, commit_kind, delta_record_count FROM shop.orders$snapshots;
