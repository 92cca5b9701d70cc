/* What sweep.c runs. In a setup, @ stands for the location of a table that it may make. */
#ifndef PAIMON_TEST_FAULTS_SCENARIOS_H
#define PAIMON_TEST_FAULTS_SCENARIOS_H

#include <stddef.h>

typedef struct scenario {
  const char *name;
  const char *setup;
  const char *action; /* It takes effect wholly or not at all. */
  const char *state;  /* Shows whether it has; NULL if it only reads. */
} scenario;

#define READ(fixture, query)                                                        \
  {                                                                                 \
    "read-" fixture, "",                                                            \
        "CREATE VIRTUAL TABLE IF NOT EXISTS t USING paimon('test/fixtures/" fixture \
        "/table'); " query,                                                         \
        NULL                                                                        \
  }

#define TABLE(more)                                                                            \
  "CREATE VIRTUAL TABLE t USING paimon('@', id INT, note STRING, list ARRAY<INT>, " more       \
  ");"                                                                                         \
  "INSERT INTO t VALUES (1, 'old', '[1]'), (2, 'old', NULL); INSERT INTO t VALUES (3, 'old', " \
  "'[]');"
#define KEYED "PRIMARY KEY (id), bucket=1"
#define CHANGES                                                               \
  "UPDATE t SET note = note || '!' WHERE id = 1; DELETE FROM t WHERE id = 2;" \
  "INSERT INTO t VALUES (4, 'new', '[4, null]');"
#define ROWS "SELECT * FROM t ORDER BY id; SELECT paimon_check('t');"
#define WRITE(name, more) \
  { "write-" name, TABLE(more), "BEGIN;" CHANGES "COMMIT", ROWS }
#define LOOK_UP(id) "SELECT * FROM t WHERE id = " #id ";"
#define JOIN(name, memory)                                                                         \
  {                                                                                                \
    "join-" name, TABLE("'file.format'=parquet") "SELECT paimon_config('memory', '" memory "');",  \
        "WITH l(v) AS (VALUES (1), (2), (3), (1), (2), (9)) SELECT * FROM l CROSS JOIN t ON t.id " \
        "= l.v",                                                                                   \
        ROWS                                                                                       \
  }
#define ENGINE_ROWS(name, call)                                                                  \
  {                                                                                              \
    "rows-" name, TABLE(KEYED),                                                                  \
        "SELECT v1, sum(v2) FROM (VALUES (1), (2)) CROSS JOIN paimon_rows(" call ") GROUP BY 1", \
        ROWS                                                                                     \
  }
/* The ids from 1 to `rows`. Each has a note of its own, and one of seven kinds. */
#define LARGE_TABLE(rows, more)                                                     \
  "CREATE VIRTUAL TABLE t USING paimon('@', id INT, kind INT, note STRING, " more   \
  ");"                                                                              \
  "INSERT INTO t WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT " #rows \
  ") "                                                                              \
  "SELECT i, i % 7, printf('%020d', i * 7919 % 1000003) FROM s;"
#define SETTINGS(threads, memory) \
  "SELECT paimon_config('threads', " #threads "), paimon_config('memory', '" memory "');"
#define TOTALS "SELECT count(*), sum(id), sum(kind) FROM t;"
#define SYNC "SELECT paimon_sync('t', 'copy');"

static const scenario scenarios[] = {
    READ("nested_parquet", "SELECT * FROM t"),
    READ("nested_orc", "SELECT * FROM t"),
    READ("nested_avro", "SELECT * FROM t"),
    READ("partial_update", "SELECT * FROM t ORDER BY 1 DESC"),
    READ("aggregation_collections", "SELECT * FROM t"),
    READ("variant_shredded", "SELECT * FROM t"),
    READ("deletion_vectors_keyed_32",
         "SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.id < 9"),
    READ("indexed_types_range_bitmap", "SELECT id FROM t WHERE big > 5 OR text IN ('a', 'b')"),
    /* From the second on, these are answered without a reader. */
    {"lookup", TABLE(KEYED) CHANGES, LOOK_UP(1) LOOK_UP(1) LOOK_UP(2) LOOK_UP(4), ROWS},
    JOIN("index", "256 mb"),
    JOIN("spill", "1"),
    {"query-table", TABLE(KEYED) "CREATE TEMP VIEW v AS SELECT *, id % 2 AS odd FROM t;",
     "CREATE VIRTUAL TABLE IF NOT EXISTS report USING paimon_query('"
     "WITH n AS (SELECT odd, count(*) AS c FROM v JOIN t USING (id) GROUP BY 1) "
     "SELECT * FROM n WHERE odd UNION ALL SELECT hex(note), avg(id) FROM t GROUP BY 1');"
     "SELECT * FROM report a LEFT JOIN report b USING (c)",
     ROWS},
    ENGINE_ROWS("whole",
                "'SELECT upper(note), sum(iif(id > ?, 0.5, 0)) FROM t(2) WHERE id IN (1, ''3'') "
                "AND id IN (SELECT id FROM t) GROUP BY 1', 'v1 v2', paimon_parameters(1)"),
    ENGINE_ROWS("partial", "'SELECT note, id FROM t WHERE note LIKE ''o%''', 'partial v1 sum(v2)'"),
    ENGINE_ROWS("plain", "'SELECT note, id + 1 FROM t', 'v1 v2'"),
    ENGINE_ROWS("declined", "'SELECT hex(note), id FROM t', 'v1 v2'"),
    {"plain-top", LARGE_TABLE(20000, "'target-file-row-num'=5000") SETTINGS(2, "256 mb"),
     "SELECT * FROM t WHERE note GLOB '*[1-5]' ORDER BY note DESC LIMIT 3", TOTALS},
    {"plain-groups", LARGE_TABLE(20000, "'target-file-row-num'=5000") SETTINGS(2, "1"),
     "SELECT kind, max(note) FROM t GROUP BY kind", TOTALS},
    /* Its index is large enough to be searched, and not loaded. */
    {"insert-dynamic", LARGE_TABLE(10000, "PRIMARY KEY (id), 'dynamic-bucket.target-row-num'=6000"),
     "BEGIN; INSERT INTO t VALUES (0, 1, 'new'); REPLACE INTO t VALUES (7, 1, 'new'); COMMIT",
     TOTALS},
    {"compact-threads",
     LARGE_TABLE(
         34000,
         "PRIMARY KEY (id), bucket=2") "UPDATE t SET kind = 9 WHERE id < 9;" SETTINGS(3, "256 mb"),
     "SELECT paimon_compact('t') IS -1", TOTALS},
    /* A failed compaction does not fail the commit, and leaves its rows waiting for the next. */
    {"write-vectors", TABLE("PRIMARY KEY (id), 'deletion-vectors.enabled'=true"),
     "BEGIN;" CHANGES "COMMIT", "SELECT paimon_compact('t') IS -1;" ROWS},
    WRITE("orc", "'file.format'=orc, PARTITIONED BY (note)"),
    WRITE("mosaic", KEYED ", 'file.format'=mosaic, 'changelog-producer'=input"),
    {"alter", TABLE(KEYED), "SELECT paimon_alter('t', 'ALTER list TYPE ARRAY<TINYINT>')", ROWS},
    {"compact", TABLE(KEYED) CHANGES, "SELECT paimon_compact('t') IS -1", ROWS},
    {"expire", TABLE(KEYED) CHANGES "SELECT paimon_compact('t');",
     "SELECT paimon_expire('t', 1) > ''", ROWS},
    {"tag", TABLE(KEYED) "CREATE VIRTUAL TABLE tags USING paimon('@$tags')",
     "SELECT paimon_create_tag('t', 'kept')", "SELECT tag_name FROM tags"},
    {"sync-first", TABLE(KEYED), SYNC, "SELECT count(*) FROM sqlite_schema WHERE name = 'copy'"},
    {"sync-keyed", TABLE(KEYED) SYNC CHANGES, SYNC, "SELECT * FROM copy ORDER BY id"},
    {"sync-unkeyed", TABLE("'file.format'=avro") SYNC CHANGES, SYNC,
     "SELECT * FROM copy ORDER BY id"},
    /* A failure leaves each row in one of the tables or in both, and a second try ships it once. */
    {"ship", TABLE("'file.format'=avro") "CREATE TABLE outbox AS SELECT 4 AS id UNION SELECT 5",
     "SELECT paimon_ship('outbox', 't') IS -1; SELECT id FROM t ORDER BY id; SELECT * FROM outbox",
     "SELECT id FROM t UNION SELECT id FROM outbox ORDER BY id"},
};

#define SUMMARY(name, setup, query)                                                       \
  {                                                                                       \
    "engine-" name, setup "CREATE VIRTUAL TABLE report USING paimon_query('" query "');", \
        "SELECT * FROM report", "SELECT count(*) FROM t"                                  \
  }
#define FEW_ROWS LARGE_TABLE(50, "'file.format'=parquet")
#define MANY_ROWS LARGE_TABLE(40000, "'target-file-row-num'=10000") SETTINGS(2, "256 mb")
#define TOO_MANY_ROWS LARGE_TABLE(9000, "'file.format'=parquet") SETTINGS(0, "1")

/* With no fault, the query engine must run the last statement of each of these actions. */
static const scenario engine_scenarios[] = {
    /* Short of memory, paimon_rewrite may return the text as written. So only the scenarios after
     * this one, which run the text, can judge it. */
    {"engine-rewrite", FEW_ROWS,
     "SELECT paimon_rewrite('SELECT kind, avg(id) FROM t WHERE id > ? GROUP BY 1 ORDER BY 2') > '';"
     "SELECT v1 FROM paimon_rows('SELECT sum(id) FROM t WHERE note > ?', 'v1', "
     "paimon_parameters('0'))",
     TOTALS},
    SUMMARY("groups", FEW_ROWS,
            "SELECT kind, substr(note, -1), count(DISTINCT note), min(note), avg(id), "
            "sum(id) FILTER (WHERE id > 9) FROM t GROUP BY 1, 2 HAVING count(*) < 9"),
    SUMMARY("expressions", FEW_ROWS,
            "SELECT CASE WHEN kind IN (1, 2) THEN upper(note) || id ELSE trim(note) END, "
            "max(date(id * 86400, ''unixepoch'')), sum(round(id / 4.0)) FROM t "
            "WHERE note LIKE ''%1%'' OR note IN (''a'', ''b'') GROUP BY 1"),
    SUMMARY("partial", FEW_ROWS, "SELECT hex(kind), avg(id) FROM t GROUP BY 1"),
    SUMMARY("joins", FEW_ROWS,
            "SELECT a.kind, count(*), max(c.note) FROM t a JOIN t b ON b.kind = a.id "
            "LEFT JOIN t c ON c.note = b.note AND c.id > a.id WHERE a.id < 9 GROUP BY 1"),
    SUMMARY("subqueries", FEW_ROWS,
            "SELECT count(*) FROM t a WHERE id > (SELECT avg(id) FROM t WHERE kind = a.kind) "
            "AND EXISTS (SELECT 1 FROM t WHERE kind = a.kind AND id <> a.id) "
            "AND id NOT IN (SELECT kind FROM t) AND id < (SELECT max(id) FROM t)"),
    SUMMARY("threads", MANY_ROWS,
            "SELECT a.note, count(*) FROM t a JOIN t b USING (id) GROUP BY 1 "
            "ORDER BY sum(b.kind), 1 LIMIT 5"),
    SUMMARY("spills", TOO_MANY_ROWS, "SELECT note, sum(id) FROM t GROUP BY 1 ORDER BY 2 DESC"),
};

#endif
