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
     "SELECT * FROM report a, report b",
     ROWS},
    ENGINE_ROWS("whole",
                "'SELECT upper(note), sum(iif(id > ?, 0.5, 0)) FROM t(2) WHERE id IN (1, ''3'') "
                "AND id IN (SELECT id FROM t) GROUP BY 1', 'v1 v2', paimon_parameters(1)"),
    ENGINE_ROWS("partial", "'SELECT note, id FROM t WHERE note LIKE ''o%''', 'partial v1 sum(v2)'"),
    ENGINE_ROWS("plain", "'SELECT note, id + 1 FROM t', 'v1 v2'"),
    ENGINE_ROWS("declined", "'SELECT hex(note), id FROM t', 'v1 v2'"),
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

#endif
