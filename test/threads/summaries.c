/* Summaries and compaction on worker threads: run to the end, left half read, and interrupted. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "test/threads/stress.h"

/* So many that groups, joins, sorts and compaction all find threads worth starting. */
enum { SUMMARY_ROWS = 80000 };

#define FILL                                                                           \
  "INSERT INTO t(id, tag, note) WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s " \
  "LIMIT %d) SELECT i, i %% 50, printf('%%012d', i * 7919 %% 70001) FROM s"
#define CHANGE "UPDATE t SET note = 'new' || (id %% 900) WHERE id %% 100 = 0"

typedef struct query {
  const char *sql; /* It settles the order of its rows. */
  bool is_plain;   /* Whether it runs as written, without paimon_rewrite. */
  bool spills;     /* Whether it is also run with too little memory. */
} query;

static const query queries[] = {
    {.sql = "SELECT id % 7, substr(note, -1), min(note), sum(id) FROM t WHERE note LIKE '%1%' "
            "GROUP BY 1, 2"},
    {.sql = "SELECT note, count(*), max(id) FROM t GROUP BY 1 ORDER BY 3 DESC", .spills = true},
    {.sql = "SELECT id, max(note) FROM t GROUP BY 1 ORDER BY 2, 1 LIMIT 10"},
    {.sql = "SELECT id % 3, count(DISTINCT note) FROM t GROUP BY 1", .spills = true},
    {.sql = "SELECT a.id % 5, count(*), max(c.note) FROM t a JOIN t b ON b.note = a.note "
            "LEFT JOIN t c ON c.id = b.id + 1 GROUP BY 1"},
    {.sql = "SELECT count(*), sum(id) FROM t a WHERE id + 9 IN (SELECT id FROM t WHERE note > '0') "
            "AND id >= (SELECT avg(id) FROM t WHERE note = a.note)"},
    {.sql = "SELECT hex(id % 3), sum(length(note)) FROM t GROUP BY 1"},
    {.sql = "SELECT note FROM t ORDER BY note DESC LIMIT 10", .is_plain = true},
    {.sql = "SELECT note, sum(id) FROM t GROUP BY note", .is_plain = true, .spills = true},
    {.sql = "SELECT tag, sum(id) FROM t GROUP BY tag", .is_plain = true, .spills = true},
};
enum { QUERY_COUNT = sizeof queries / sizeof *queries };

typedef struct outcome {
  int code;
  int64_t rows;
  uint64_t digest;
  int64_t micros;
} outcome;

static int64_t now_in_micros(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Reads up to `most` rows, and resets the statement. */
static outcome read_rows(sqlite3_stmt *statement, int64_t most) {
  const int64_t start = now_in_micros();
  outcome result = {0};
  while (result.rows < most && (result.code = sqlite3_step(statement)) == SQLITE_ROW) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      const unsigned char *text = sqlite3_column_text(statement, i);
      result.digest = XXH64(text, (size_t)sqlite3_column_bytes(statement, i), result.digest);
    }
    result.rows++;
  }
  sqlite3_reset(statement);
  result.micros = now_in_micros() - start;
  return result;
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement;
  require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK, sqlite3_errmsg(db));
  return statement;
}

static sqlite3_stmt *prepare_rewritten(sqlite3 *db, const char *sql) {
  sqlite3_stmt *rewrite = prepare(db, "SELECT paimon_rewrite(?)");
  sqlite3_bind_text(rewrite, 1, sql, -1, SQLITE_STATIC);
  require(sqlite3_step(rewrite) == SQLITE_ROW, sqlite3_errmsg(db));
  sqlite3_stmt *statement = prepare(db, (const char *)sqlite3_column_text(rewrite, 0));
  sqlite3_finalize(rewrite);
  return statement;
}

/* ---- Interrupting ---- */

typedef struct timer {
  sqlite3 *db;
  int64_t micros;
} timer;

static void *interrupt_later(void *self) {
  const timer *t = self;
  usleep((useconds_t)t->micros);
  sqlite3_interrupt(t->db);
  return NULL;
}

/* The interrupt comes at a random moment within `micros`, and so perhaps too late. */
static outcome read_interrupted(sqlite3_stmt *statement, int64_t micros) {
  uint32_t chance;
  sqlite3_randomness(sizeof chance, &chance);
  timer t = {sqlite3_db_handle(statement), chance % (micros + 1)};
  pthread_t thread;
  require(pthread_create(&thread, NULL, interrupt_later, &t) == 0, "a thread starts");
  const outcome result = read_rows(statement, INT64_MAX);
  pthread_join(thread, NULL);
  require(result.code == SQLITE_INTERRUPT || result.code == SQLITE_DONE, sqlite3_errmsg(t.db));
  return result;
}

/* ---- Checking ---- */

static long count_rounds(void) {
  const char *text = getenv("INTERRUPT_ROUNDS");
  return text != NULL ? strtol(text, NULL, 10) : 1;
}

static void check_query(sqlite3 *db, const query *q, outcome wanted) {
  sqlite3_stmt *statement = q->is_plain ? prepare(db, q->sql) : prepare_rewritten(db, q->sql);
  const outcome whole = read_rows(statement, INT64_MAX);
  require(whole.code == SQLITE_DONE, sqlite3_errmsg(db));
  require(whole.digest == wanted.digest, "the rows are those of a native table");
  require(q->is_plain || ask(db,
                             "SELECT paimon_stats() ->> 'engine_runs' > 0 AND "
                             "paimon_stats() ->> 'engine_declines' = 0"),
          "the query engine runs it");
  if (wanted.rows > 1000) {
    require(read_rows(statement, 1000).code == SQLITE_ROW, "a result is left half read");
  }
  for (long round = count_rounds(); round > 0; round--) {
    const outcome cut = read_interrupted(statement, whole.micros);
    require(cut.code == SQLITE_INTERRUPT || cut.digest == wanted.digest,
            "an interrupt gives an error or the right rows");
  }
  sqlite3_finalize(statement);
}

static void fill(sqlite3 *db) {
  ask(db, FILL, SUMMARY_ROWS);
  ask(db, CHANGE);
}

void stress_summaries(const char *path) {
  sqlite3 *native;
  require(sqlite3_open(":memory:", &native) == SQLITE_OK, "a connection opens");
  ask(native, "CREATE TABLE t(id INTEGER PRIMARY KEY, note TEXT, tag INT)");
  ask(native, "CREATE INDEX by_note ON t(note)");
  fill(native);
  sqlite3 *db =
      connect_to(path, "tag INT, PRIMARY KEY (id), 'dynamic-bucket.target-row-num'=20000");
  ask(db, "SELECT paimon_config('memory', '256 mb')");
  fill(db);
  /* A write of one row searches the buckets' indexes. */
  ask(native, "INSERT INTO t VALUES (0, 'first', 1)");
  ask(db, "INSERT INTO t VALUES (0, 'first', 1)");

  for (size_t i = 0; i < QUERY_COUNT; i++) {
    puts(queries[i].sql);
    sqlite3_stmt *statement = prepare(native, queries[i].sql);
    const outcome wanted = read_rows(statement, INT64_MAX);
    sqlite3_finalize(statement);
    check_query(db, &queries[i], wanted);
    if (queries[i].spills) {
      ask(db, "SELECT paimon_config('memory', '1 mb')");
      check_query(db, &queries[i], wanted);
      ask(db, "SELECT paimon_config('memory', '256 mb')");
    }
  }

  puts("compaction");
  sqlite3_stmt *compact = prepare(db, "SELECT paimon_compact('t')");
  for (int64_t micros = 5000; read_interrupted(compact, micros).code != SQLITE_DONE;) {
    micros *= 2;
  }
  sqlite3_finalize(compact);
  const char *total = "SELECT sum(id * length(note)) FROM t";
  require(ask(db, total) == ask(native, total), "compaction keeps the rows");
  require(sqlite3_close(db) == SQLITE_OK && sqlite3_close(native) == SQLITE_OK,
          "the connections close");
}
