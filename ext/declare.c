#include "ext/declare.h"

static void choose(table *t, bool *chosen, size_t position) {
  if (!chosen[position]) {
    chosen[position] = true;
    t->columns[t->column_count++] = position;
  }
}

/* An exact name wins; otherwise the item is a GLOB pattern, or a name in another letter case. */
static paimon_status choose_matching(table *t, bool *chosen, const char *item, paimon_error *err) {
  const paimon_type *row = paimon_table_type(t->declared);
  const size_t width = paimon_type_field_count(row);
  for (size_t i = 0; i < width; i++) {
    if (strcmp(paimon_type_field_name(row, i), item) == 0) {
      choose(t, chosen, i);
      return PAIMON_OK;
    }
  }
  bool found = false;
  for (size_t i = 0; i < width; i++) {
    const char *name = paimon_type_field_name(row, i);
    if (sqlite3_strglob(item, name) == 0 || sqlite3_stricmp(item, name) == 0) {
      choose(t, chosen, i);
      found = true;
    }
  }
  return found ? PAIMON_OK
               : fail(err, PAIMON_NOT_FOUND, "option 'columns': '%s' has no column like '%s'",
                      t->args.location, item);
}

static paimon_status choose_listed(table *t, bool *chosen, paimon_error *err) {
  paimon_status status = PAIMON_OK;
  for (const char *at = t->args.columns;
       status == PAIMON_OK && *(at += strspn(at, ", \t\r\n")) != 0; at += strcspn(at, ",")) {
    size_t size = strcspn(at, ",");
    while (strchr(" \t\r\n", at[size - 1]) != NULL) {
      size--;
    }
    char *item = sqlite3_mprintf("%.*s", (int)size, at);
    status = item == NULL ? no_memory(err) : choose_matching(t, chosen, item, err);
    sqlite3_free(item);
  }
  return status;
}

static paimon_status choose_columns(table *t, paimon_error *err) {
  const size_t width = paimon_type_field_count(paimon_table_type(t->declared));
  ALLOCATED(t->columns = calloc(width + 1, sizeof *t->columns));
  bool *chosen = calloc(width + 1, sizeof *chosen);
  ALLOCATED(chosen);
  for (size_t i = 0; t->args.columns == NULL && i < width; i++) {
    choose(t, chosen, i);
  }
  const paimon_status status = t->args.columns == NULL ? PAIMON_OK : choose_listed(t, chosen, err);
  free(chosen);
  return status;
}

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
                    "'%s' has the columns '%s' and '%s', which SQLite cannot tell apart; name the "
                    "ones that you need with the option columns='...'",
                    t->args.location, names[c - 1], names[c]);
    }
  }
  free(names);
  return status;
}

/* Enough underscores after "_paimon_version" to make it longer than any name that starts so. */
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

paimon_status declare_columns(table *t, paimon_error *err) {
  static const char hidden[] = "_paimon_version";
  sqlite3 *db = t->connection->db;
  TRY(choose_columns(t, err));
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
  for (size_t c = 0; c < t->column_count; c++) {
    sqlite3_str_appendf(text, "\"%w\" %s, ", table_column_name(t, c),
                        form_declaration(table_column_form(t, c)));
  }
  sqlite3_str_appendall(text, hidden);
  sqlite3_str_appendchar(text, hidden_suffix(t, hidden), '_');
  sqlite3_str_appendall(text, " HIDDEN)");
  char *sql = sqlite3_str_finish(text);
  ALLOCATED(sql);
  const paimon_status status = host_status(db, sqlite3_declare_vtab(db, sql), err);
  sqlite3_free(sql);
  return status;
}
