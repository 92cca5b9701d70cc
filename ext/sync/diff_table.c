#include "ext/sync/diff_table.h"

#include "ext/temp_db.h"

enum { ADD, COUNT_OF, ATTACH, WALK, STATEMENTS };

struct diff_table {
  temp_db temp;
  sqlite3_stmt *statements[STATEMENTS];
};

paimon_status diff_table_new(diff_table **out, paimon_error *err) {
  enum { CACHE_MIB = 32 };
  static const char *const texts[] = {
      "INSERT INTO diff(k, n) VALUES (?1, ?2) ON CONFLICT (k) DO UPDATE SET n = n + ?2",
      "SELECT n FROM diff WHERE k = ?1", "UPDATE diff SET r = ?2 WHERE k = ?1",
      "SELECT k, n, r FROM diff"};
  diff_table *d = *out = calloc(1, sizeof *d);
  ALLOCATED(d);
  paimon_status status;
  STEP(temp_db_open(&d->temp, "paimon_sync", CACHE_MIB,
                    "CREATE TABLE diff(k BLOB UNIQUE, n INTEGER, r BLOB)", err));
  for (size_t i = 0; i < STATEMENTS; i++) {
    STEP(temp_db_prepare(&d->statements[i], &d->temp, texts[i], err));
  }
  return PAIMON_OK;

done:
  diff_table_free(d);
  *out = NULL;
  return status;
}

void diff_table_free(diff_table *d) {
  if (d != NULL) {
    for (size_t i = 0; i < STATEMENTS; i++) {
      sqlite3_finalize(d->statements[i]);
    }
    temp_db_close(&d->temp);
    free(d);
  }
}

/* Runs a statement with `key` as its first parameter. `*out` is its first value, or 0. */
static paimon_status run(int64_t *out, diff_table *d, sqlite3_stmt *statement, packed key,
                         paimon_error *err) {
  TRY(temp_db_status(&d->temp, sqlite3_bind_blob64(statement, 1, key.data, key.size, SQLITE_STATIC),
                     err));
  *out = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  return temp_db_status(&d->temp, sqlite3_reset(statement), err);
}

paimon_status diff_table_add(diff_table *d, packed key, int64_t amount, paimon_error *err) {
  sqlite3_bind_int64(d->statements[ADD], 2, amount);
  return run(&amount, d, d->statements[ADD], key, err);
}

size_t diff_table_size(const diff_table *d) {
  return (size_t)sqlite3_last_insert_rowid(d->temp.db);
}

paimon_status diff_table_count(int64_t *out, diff_table *d, packed key, paimon_error *err) {
  return run(out, d, d->statements[COUNT_OF], key, err);
}

paimon_status diff_table_attach(diff_table *d, packed key, packed row, paimon_error *err) {
  sqlite3_stmt *statement = d->statements[ATTACH];
  int64_t unused;
  TRY(temp_db_status(&d->temp, sqlite3_bind_blob64(statement, 2, row.data, row.size, SQLITE_STATIC),
                     err));
  return run(&unused, d, statement, key, err);
}

static paimon_status column_bytes(packed *out, sqlite3_stmt *statement, int column,
                                  paimon_error *err) {
  if (sqlite3_column_type(statement, column) != SQLITE_NULL) {
    ALLOCATED(out->data = sqlite3_column_blob(statement, column));
    out->size = (size_t)sqlite3_column_bytes(statement, column);
  }
  return PAIMON_OK;
}

paimon_status diff_table_next(diff_table_entry *out, diff_table *d, paimon_error *err) {
  sqlite3_stmt *statement = d->statements[WALK];
  *out = (diff_table_entry){0};
  if (sqlite3_step(statement) != SQLITE_ROW) {
    return temp_db_status(&d->temp, sqlite3_reset(statement), err);
  }
  out->count = sqlite3_column_int64(statement, 1);
  TRY(column_bytes(&out->key, statement, 0, err));
  return column_bytes(&out->row, statement, 2, err);
}
