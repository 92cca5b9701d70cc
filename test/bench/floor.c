/* The benchmark's floor: a virtual table that serves a few columns from arrays.
 *
 *   CREATE VIRTUAL TABLE t USING floor(SELECT * FROM (SELECT l_partkey, l_shipmode FROM lineitem));
 *
 * It runs the query once, when it is connected. A scan then costs only what SQLite spends on any
 * virtual table, so no reader that hands over every row can be faster. */
#include <sqlite3ext.h>
#include <stddef.h>
SQLITE_EXTENSION_INIT1

enum { FIRST_ARGUMENT = 3, FIRST_CAPACITY = 1024, MOST_COLUMNS = 8 };

typedef union {
  sqlite3_int64 integer;
  double real;
  char *text;
} value;

typedef struct {
  sqlite3_vtab base;
  int width;
  int types[MOST_COLUMNS]; /* Those of the first row. */
  value *columns[MOST_COLUMNS];
  size_t count;
} floor_table;

typedef struct {
  sqlite3_vtab_cursor base;
  size_t row;
  size_t end;
} floor_cursor;

static int floor_disconnect(sqlite3_vtab *vtab) {
  floor_table *table = (floor_table *)vtab;
  for (int c = 0; c < table->width; c++) {
    for (size_t row = 0; table->types[c] == SQLITE_TEXT && row < table->count; row++) {
      sqlite3_free(table->columns[c][row].text);
    }
    sqlite3_free(table->columns[c]);
  }
  sqlite3_free(table);
  return SQLITE_OK;
}

static void keep_row(floor_table *table, sqlite3_stmt *query) {
  for (int c = 0; c < table->width; c++) {
    value *to = &table->columns[c][table->count];
    table->types[c] = table->count == 0 ? sqlite3_column_type(query, c) : table->types[c];
    if (table->types[c] == SQLITE_INTEGER) {
      to->integer = sqlite3_column_int64(query, c);
    } else if (table->types[c] == SQLITE_TEXT) {
      to->text = sqlite3_mprintf("%s", sqlite3_column_text(query, c));
    } else {
      to->real = sqlite3_column_double(query, c);
    }
  }
  table->count++;
}

static int load_values(floor_table *table, sqlite3_stmt *query) {
  size_t capacity = 0;
  int rc;
  while ((rc = sqlite3_step(query)) == SQLITE_ROW) {
    if (table->count == capacity) {
      capacity = capacity * 2 + FIRST_CAPACITY;
      for (int c = 0; c < table->width; c++) {
        value *grown = sqlite3_realloc64(table->columns[c], capacity * sizeof *grown);
        if (!grown) {
          return SQLITE_NOMEM;
        }
        table->columns[c] = grown;
      }
    }
    keep_row(table, query);
  }
  return rc == SQLITE_DONE ? SQLITE_OK : rc;
}

static int declare_columns(sqlite3 *db, int width, sqlite3_stmt *query) {
  sqlite3_str *text = sqlite3_str_new(db);
  for (int c = 0; c < width; c++) {
    sqlite3_str_appendf(text, "%s\"%w\"", c == 0 ? "CREATE TABLE x(" : ", ",
                        sqlite3_column_name(query, c));
  }
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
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
    const int width = sqlite3_column_count(query);
    table->width = width < MOST_COLUMNS ? width : MOST_COLUMNS;
    rc = load_values(table, query);
  }
  if (rc == SQLITE_OK) {
    rc = declare_columns(db, table->width, query);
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
  cursor->row = 0;
  cursor->end = table->count;
  return SQLITE_OK;
}

static int floor_next(sqlite3_vtab_cursor *base) {
  ((floor_cursor *)base)->row++;
  return SQLITE_OK;
}

static int floor_eof(sqlite3_vtab_cursor *base) {
  const floor_cursor *cursor = (floor_cursor *)base;
  return cursor->row == cursor->end;
}

static int floor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const floor_table *table = (floor_table *)base->pVtab;
  const value stored = table->columns[column][((floor_cursor *)base)->row];
  if (table->types[column] == SQLITE_INTEGER) {
    sqlite3_result_int64(result, stored.integer);
  } else if (table->types[column] == SQLITE_TEXT) {
    sqlite3_result_text(result, stored.text, -1, SQLITE_STATIC);
  } else {
    sqlite3_result_double(result, stored.real);
  }
  return SQLITE_OK;
}

static int floor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = (sqlite3_int64)((floor_cursor *)base)->row;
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
