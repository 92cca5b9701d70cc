#include "ext/sync/diff_table.h"

enum { ADD, COUNT_OF, ATTACH, WALK, STATEMENTS };

struct diff_table {
  sqlite3 *db;
  sqlite3_stmt *statements[STATEMENTS];
};

static paimon_status check(const diff_table *l, int code, paimon_error *err) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) {
    return PAIMON_OK;
  }
  return code == SQLITE_NOMEM
             ? no_memory(err)
             : fail(err, PAIMON_IO, "the temporary file of paimon_sync: %s", sqlite3_errmsg(l->db));
}

paimon_status diff_table_new(diff_table **out, paimon_error *err) {
  static const char set_up[] =
      "PRAGMA journal_mode=OFF; PRAGMA cache_size=-32768; BEGIN; "
      "CREATE TABLE l(k BLOB UNIQUE, n INTEGER, r BLOB)";
  static const char *const texts[] = {
      "INSERT INTO l(k, n) VALUES (?1, ?2) ON CONFLICT (k) DO UPDATE SET n = n + ?2",
      "SELECT n FROM l WHERE k = ?1", "UPDATE l SET r = ?2 WHERE k = ?1", "SELECT k, n, r FROM l"};
  diff_table *l = *out = calloc(1, sizeof *l);
  ALLOCATED(l);
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  TRY(check(l, sqlite3_open_v2("", &l->db, flags, NULL), err));
  TRY(check(l, sqlite3_exec(l->db, set_up, NULL, NULL, NULL), err));
  for (size_t i = 0; i < STATEMENTS; i++) {
    TRY(check(l, sqlite3_prepare_v2(l->db, texts[i], -1, &l->statements[i], NULL), err));
  }
  return PAIMON_OK;
}

void diff_table_free(diff_table *l) {
  if (l != NULL) {
    for (size_t i = 0; i < STATEMENTS; i++) {
      sqlite3_finalize(l->statements[i]);
    }
    sqlite3_close(l->db);
    free(l);
  }
}

static paimon_status run(int64_t *out, diff_table *l, sqlite3_stmt *statement, packed key,
                         paimon_error *err) {
  TRY(check(l, sqlite3_bind_blob64(statement, 1, key.data, key.size, SQLITE_STATIC), err));
  *out = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  return check(l, sqlite3_reset(statement), err);
}

paimon_status diff_table_add(diff_table *l, packed key, int64_t amount, paimon_error *err) {
  sqlite3_bind_int64(l->statements[ADD], 2, amount);
  return run(&amount, l, l->statements[ADD], key, err);
}

size_t diff_table_size(const diff_table *l) {
  return (size_t)sqlite3_last_insert_rowid(l->db);
}

paimon_status diff_table_count(int64_t *out, diff_table *l, packed key, paimon_error *err) {
  return run(out, l, l->statements[COUNT_OF], key, err);
}

paimon_status diff_table_attach(diff_table *l, packed key, packed row, paimon_error *err) {
  sqlite3_stmt *statement = l->statements[ATTACH];
  int64_t unused;
  TRY(check(l, sqlite3_bind_blob64(statement, 2, row.data, row.size, SQLITE_STATIC), err));
  return run(&unused, l, statement, key, err);
}

static paimon_status column_bytes(packed *out, sqlite3_stmt *statement, int column,
                                  paimon_error *err) {
  if (sqlite3_column_type(statement, column) != SQLITE_NULL) {
    ALLOCATED(out->data = sqlite3_column_blob(statement, column));
    out->size = (size_t)sqlite3_column_bytes(statement, column);
  }
  return PAIMON_OK;
}

paimon_status diff_table_next(diff_table_entry *out, diff_table *l, paimon_error *err) {
  sqlite3_stmt *statement = l->statements[WALK];
  *out = (diff_table_entry){0};
  if (sqlite3_step(statement) != SQLITE_ROW) {
    return check(l, sqlite3_reset(statement), err);
  }
  out->count = sqlite3_column_int64(statement, 1);
  TRY(column_bytes(&out->key, statement, 0, err));
  return column_bytes(&out->row, statement, 2, err);
}
