/* The benchmark's floor: a virtual table that serves one integer column from an array.
 *
 *   CREATE VIRTUAL TABLE t USING floor(SELECT l_partkey FROM lineitem);
 *
 * It runs the query once, when it is connected. A scan then costs only what SQLite spends on any
 * virtual table, so no reader that hands over every row can be faster. */
#include <sqlite3ext.h>
#include <stddef.h>
SQLITE_EXTENSION_INIT1

typedef struct {
  sqlite3_vtab base;
  sqlite3_int64 *values;
  size_t count;
} floor_table;

typedef struct {
  sqlite3_vtab_cursor base;
  const sqlite3_int64 *next;
  const sqlite3_int64 *end;
} floor_cursor;

enum { FIRST_ARGUMENT = 3, FIRST_CAPACITY = 1024 };

static int floor_disconnect(sqlite3_vtab *vtab) {
  sqlite3_free(((floor_table *)vtab)->values);
  sqlite3_free(vtab);
  return SQLITE_OK;
}

static int load_values(floor_table *table, sqlite3_stmt *query) {
  size_t capacity = 0;
  for (;;) {
    if (table->count == capacity) {
      capacity = capacity * 2 + FIRST_CAPACITY;
      sqlite3_int64 *grown = sqlite3_realloc64(table->values, capacity * sizeof *grown);
      if (!grown) {
        return SQLITE_NOMEM;
      }
      table->values = grown;
    }
    const int rc = sqlite3_step(query);
    if (rc != SQLITE_ROW) {
      return rc == SQLITE_DONE ? SQLITE_OK : rc;
    }
    table->values[table->count++] = sqlite3_column_int64(query, 0);
  }
}

static int declare_column(sqlite3 *db, sqlite3_stmt *query) {
  char *sql = sqlite3_mprintf("CREATE TABLE x(\"%w\" INTEGER)", sqlite3_column_name(query, 0));
  const int rc = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return rc;
}

static int floor_connect(sqlite3 *db, void *unused, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message) {
  (void)unused;
  if (argc != FIRST_ARGUMENT + 1) {
    *message = sqlite3_mprintf("floor takes one argument, a query");
    return SQLITE_ERROR;
  }
  floor_table *table = sqlite3_malloc(sizeof *table);
  if (!table) {
    return SQLITE_NOMEM;
  }
  *table = (floor_table){0};
  sqlite3_stmt *query = NULL;
  int rc = sqlite3_prepare_v2(db, argv[FIRST_ARGUMENT], -1, &query, NULL);
  if (rc == SQLITE_OK) {
    rc = load_values(table, query);
  }
  if (rc == SQLITE_OK) {
    rc = declare_column(db, query);
  }
  if (rc == SQLITE_OK) {
    *out = &table->base;
  } else {
    *message = sqlite3_mprintf("%s", sqlite3_errmsg(db));
    floor_disconnect(&table->base);
  }
  sqlite3_finalize(query);
  return rc;
}

static int floor_best_index(sqlite3_vtab *vtab, sqlite3_index_info *plan) {
  plan->estimatedRows = (sqlite3_int64)((floor_table *)vtab)->count;
  plan->estimatedCost = (double)plan->estimatedRows;
  return SQLITE_OK;
}

static int floor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  (void)vtab;
  floor_cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor) {
    return SQLITE_NOMEM;
  }
  *cursor = (floor_cursor){0};
  *out = &cursor->base;
  return SQLITE_OK;
}

static int floor_close(sqlite3_vtab_cursor *base) {
  sqlite3_free(base);
  return SQLITE_OK;
}

static int floor_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv) {
  (void)plan, (void)plan_text, (void)argc, (void)argv;
  const floor_table *table = (floor_table *)base->pVtab;
  floor_cursor *cursor = (floor_cursor *)base;
  cursor->next = table->values;
  cursor->end = table->values + table->count;
  return SQLITE_OK;
}

static int floor_next(sqlite3_vtab_cursor *base) {
  ((floor_cursor *)base)->next++;
  return SQLITE_OK;
}

static int floor_eof(sqlite3_vtab_cursor *base) {
  const floor_cursor *cursor = (floor_cursor *)base;
  return cursor->next == cursor->end;
}

static int floor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  (void)column;
  sqlite3_result_int64(result, *((floor_cursor *)base)->next);
  return SQLITE_OK;
}

static int floor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = ((floor_cursor *)base)->next - ((floor_table *)base->pVtab)->values;
  return SQLITE_OK;
}

static const sqlite3_module floor_module = {
    .xCreate = floor_connect,
    .xConnect = floor_connect,
    .xBestIndex = floor_best_index,
    .xDisconnect = floor_disconnect,
    .xDestroy = floor_disconnect,
    .xOpen = floor_open,
    .xClose = floor_close,
    .xFilter = floor_filter,
    .xNext = floor_next,
    .xEof = floor_eof,
    .xColumn = floor_column,
    .xRowid = floor_rowid,
};

__attribute__((visibility("default"))) int sqlite3_floor_init(sqlite3 *db, char **message,
                                                              const sqlite3_api_routines *api);

int sqlite3_floor_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  (void)message;
  SQLITE_EXTENSION_INIT2(api);
  return sqlite3_create_module(db, "floor", &floor_module, NULL);
}
