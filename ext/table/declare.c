/* Declares a virtual table's columns to SQLite. */
#include "ext/table/column_list.h"

static int by_name(const void *a, const void *b) {
  return sqlite3_stricmp(*(const char *const *)a, *(const char *const *)b);
}

static paimon_status check_names(const table *t, paimon_error *err) {
  const char **names = calloc(t->column_count, sizeof *names);
  ALLOCATED(names);
  for (size_t c = 0; c < t->column_count; c++) {
    names[c] = table_column_name(t, c);
  }
  qsort(names, t->column_count, sizeof *names, by_name);
  paimon_status status = PAIMON_OK;
  for (size_t c = 1; status == PAIMON_OK && c < t->column_count; c++) {
    if (sqlite3_stricmp(names[c - 1], names[c]) == 0) {
      status = fail(err, PAIMON_UNSUPPORTED,
                    "'%s' has the columns '%s' and '%s', which SQLite cannot tell apart; open it "
                    "with another name for one, as in columns='*, \"%s\" AS other'",
                    t->args.location, names[c - 1], names[c], names[c]);
    }
  }
  free(names);
  return status;
}

/* How many underscores to append to `stem` so that the name differs from every column's. */
static int hidden_suffix(const table *t, const char *stem) {
  size_t suffix = 0;
  for (size_t c = 0; c < t->column_count; c++) {
    const char *name = table_column_name(t, c);
    if (sqlite3_strnicmp(name, stem, (int)strlen(stem)) == 0 &&
        strlen(name) - strlen(stem) >= suffix) {
      suffix = strlen(name) - strlen(stem) + 1;
    }
  }
  return (int)suffix;
}

/* Java Paimon 2.1 added writer_version to $snapshots. We hide it, so that `SELECT *` keeps giving
 * the columns of 2.0, which programs rely on. */
static bool is_hidden(const table *t, size_t column) {
  return t->args.columns == NULL && strcmp(table_column_name(t, column), "writer_version") == 0 &&
         table_is_system(t, "$snapshots");
}

static void declare_hidden(sqlite3_str *text, const table *t, const char *name) {
  sqlite3_str_appendall(text, name);
  sqlite3_str_appendchar(text, hidden_suffix(t, name), '_');
  sqlite3_str_appendall(text, " HIDDEN");
}

paimon_status declare_columns(table *t, paimon_error *err) {
  sqlite3 *db = t->connection->db;
  TRY(column_list_choose(t, err));
  const size_t most = (size_t)sqlite3_limit(db, SQLITE_LIMIT_COLUMN, -1) - 1;
  if (t->column_count == 0) {
    return fail(err, PAIMON_INVALID, "there is no column to show of '%s'", t->args.location);
  }
  if (t->column_count > most) {
    return fail(err, PAIMON_UNSUPPORTED,
                "'%s' has %zu columns to show, and SQLite allows %zu; name the ones that you need, "
                "as in columns='%s, prefix*'",
                t->args.location, t->column_count, most, table_column_name(t, 0));
  }
  TRY(check_names(t, err));
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  t->hides_last_column = is_hidden(t, t->column_count - 1);
  const size_t visible = t->hides_last_column ? t->column_count - 1 : t->column_count;
  for (size_t c = 0; c < visible; c++) {
    const form shown = table_column_form(t, c);
    t->has_decimals |= form_is_decimal(shown);
    sqlite3_str_appendf(text, "\"%w\" %s%s, ", table_column_name(t, c), form_declaration(shown),
                        form_collation(shown));
  }
  t->version_column = t->column_count;
  if (t->column_count < most) {
    t->version_column++;
    declare_hidden(text, t, "_paimon_argument");
    sqlite3_str_appendall(text, ", ");
  }
  declare_hidden(text, t, "_paimon_version");
  sqlite3_str_appendall(text, t->hides_last_column ? ", writer_version TEXT HIDDEN)" : ")");
  char *sql = sqlite3_str_finish(text);
  ALLOCATED(sql);
  const paimon_status status = host_status(db, sqlite3_declare_vtab(db, sql), err);
  sqlite3_free(sql);
  return status;
}
