/* Several connections on one table. Writers add ids above ROWS, so the rows up to there stay. */
#include <dirent.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "test/threads/stress.h"

int sqlite3_paimon_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

enum { WRITERS = 2, ROUNDS = 2, ADDED = 6000 };

#define INSERT                                                                                     \
  "INSERT INTO t(id, note) WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT %d) SELECT " \
  "%d + i, printf('%%040d', i %% 5000) FROM s"

int64_t ask(sqlite3 *db, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  sqlite3_stmt *statement;
  require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK, sqlite3_errmsg(db));
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_BUSY) {
    sqlite3_reset(statement);
  }
  require(code == SQLITE_ROW || code == SQLITE_DONE, sqlite3_errmsg(db));
  const int64_t value = sqlite3_column_int64(statement, 0);
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  return value;
}

sqlite3 *connect_to(const char *path, const char *layout) {
  sqlite3 *db;
  require(sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
                  SQLITE_OK &&
              sqlite3_paimon_init(db, NULL, NULL) == SQLITE_OK,
          "a connection opens");
  ask(db, "SELECT paimon_config('threads', 3), paimon_config('memory', '2 mb')");
  if (layout != NULL) {
    ask(db, "CREATE VIRTUAL TABLE t USING paimon(%Q, id BIGINT, note STRING, %s)", path, layout);
  } else {
    ask(db, "CREATE VIRTUAL TABLE t USING paimon(%Q)", path);
  }
  return db;
}

static void write_round(sqlite3 *db, int number, int round) {
  const int base = ROWS + (number * ROUNDS + round) * ADDED;
  ask(db, "BEGIN");
  ask(db, INSERT, ADDED, -ADDED);
  require(ask(db, "SELECT count(*) FROM t WHERE id = 0") == 1, "a writer sees its own rows");
  ask(db, "ROLLBACK");
  ask(db, INSERT, ADDED, base);
  ask(db, number == 0 ? "SELECT paimon_compact('t')" : "UPDATE t SET note = 'new' WHERE id = %d",
      base + 1);
}

typedef struct interrupter {
  sqlite3 *db;
  atomic_bool done;
} interrupter;

static void *keep_interrupting(void *self) {
  interrupter *job = self;
  while (!job->done) {
    usleep(20000);
    sqlite3_interrupt(job->db);
  }
  return NULL;
}

static void read_interrupted(sqlite3 *db) {
  interrupter job = {.db = db};
  pthread_t thread;
  require(pthread_create(&thread, NULL, keep_interrupting, &job) == 0, "a thread starts");
  int code;
  while ((code = sqlite3_exec(db, "SELECT max(note) FROM t", NULL, NULL, NULL)) == SQLITE_OK) {
  }
  job.done = true;
  pthread_join(thread, NULL);
  require(code == SQLITE_INTERRUPT, sqlite3_errmsg(db));
}

/* Each is a statement of its own, so it meets what the writers have committed since. */
static void look_up(sqlite3 *db) {
  for (int id = 1; id <= ROWS; id += ROWS / 20) {
    require(ask(db, "SELECT note + 0 FROM t WHERE id = %d", id) == id % 5000,
            "a lookup finds its row");
  }
}

static void read_round(sqlite3 *db) {
  require(ask(db, "SELECT sum(id) FROM t WHERE id <= %d AND note LIKE '0%%'", ROWS) ==
              (int64_t)ROWS * (ROWS + 1) / 2,
          "a scan gives every row once");
  require(ask(db, "SELECT count(*) FROM (SELECT note FROM t LIMIT %d)", ROWS / 2) == ROWS / 2,
          "a scan stops early");
  require(ask(db, "SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.id <= 50") == 50,
          "a join of a few rows finds them");
  require(
      ask(db,
          "SELECT count(*) FROM t a JOIN t b ON b.note = a.note WHERE a.id <= 5000 AND b.id <= %d",
          ROWS) == ROWS,
      "a join of many rows finds them");
  require(ask(db, "SELECT paimon_stats() ->> 'join_indexes'") > 0, "that join builds an index");
  look_up(db);
  require(ask(db, "SELECT id FROM t WHERE id <= %d ORDER BY id DESC LIMIT 1", ROWS) == ROWS,
          "rows come in order");
  read_interrupted(db);
}

static void take_part(int number, void *path) {
  sqlite3 *db = connect_to(path, NULL);
  for (int round = 0; round < ROUNDS; round++) {
    if (number < WRITERS) {
      write_round(db, number, round);
    } else {
      read_round(db);
    }
  }
  require(sqlite3_close(db) == SQLITE_OK, "a connection closes");
}

static int count_threads(void) {
  DIR *list = opendir("/proc/self/task");
  int count = 0;
  require(list != NULL, "threads can be listed");
  while (readdir(list) != NULL) {
    count++;
  }
  closedir(list);
  return count;
}

/* Without workers there would be little to watch. */
static void require_workers(sqlite3 *db) {
  const int idle = count_threads();
  sqlite3_stmt *scan;
  require(sqlite3_prepare_v2(db, "SELECT note FROM t", -1, &scan, NULL) == SQLITE_OK,
          sqlite3_errmsg(db));
  for (int row = 0; row % 1000 != 0 || count_threads() <= idle; row++) {
    require(sqlite3_step(scan) == SQLITE_ROW, "a scan starts workers");
  }
  sqlite3_finalize(scan);
}

void stress_connections(const char *path, const char *layout) {
  sqlite3 *db = connect_to(path, layout);
  ask(db, INSERT, ROWS, 0);
  /* So that workers must look up the schema of older files. */
  ask(db, "SELECT paimon_alter('t', 'ADD COLUMN more INT')");
  require_workers(db);
  look_up(db);
  require(strstr(layout, "PRIMARY KEY") == NULL ||
              ask(db, "SELECT paimon_stats() ->> 'direct_lookups'") > 0,
          "lookups by key do without a reader");
  run_together(take_part, (void *)path);
  ask(db, "SELECT paimon_compact('t')");
  require(ask(db, "SELECT count(*) FROM t") == ROWS + WRITERS * ROUNDS * ADDED, "no row is lost");
  require(sqlite3_close(db) == SQLITE_OK, "a connection closes");
}
