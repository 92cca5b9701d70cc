#include "ext/sync/retype.h"

#include "ext/statement/sql_text.h"
#include "ext/values/numeric_text.h"
#include "paimonlite/sys/rows.h"

/* Temporary names for the table's rows and for its entries in rename_counters. No copy has them. */
#define SPARE_TABLE "paimon_sync_rows"
#define SPARE_COUNTERS "paimon_sync_counters"

typedef struct job {
  sqlite3 *db;
  const char *schema;
  const char *name;
  const retyped_column *columns;
  size_t count;
  sqlite3_str *definition; /* The new table's CREATE TABLE, from its first parenthesis on. */
  sqlite3_str *dependents; /* CREATE INDEX and CREATE TRIGGER statements, each ended by a NUL. */
  sqlite3_str *names;      /* The names of the stored columns, separated by commas. */
  sqlite3_str *parameters;
  const retyped_column **changes; /* For each of those columns, its change or NULL. */
  sqlite3_stmt *query;
  sqlite3_stmt *insert;
} job;

static const retyped_column *change_of_token(const job *j, const char *token) {
  for (size_t c = 0; c < j->count; c++) {
    if (sql_is_word(token, j->columns[c].name)) {
      return &j->columns[c];
    }
  }
  return NULL;
}

/* Copies CREATE TABLE from its first parenthesis on, with the new types. The old type of a retyped
 * column is one word, perhaps followed by COLLATE paimon_decimal. */
static void redefine(job *j, const char *sql) {
  while (*sql != 0 && *sql != '(') {
    sql = sql_next_token(sql);
  }
  const char *copied = sql;
  for (int depth = 0; *sql != 0;) {
    const char separator = *sql;
    depth += (separator == '(') - (separator == ')');
    sql = sql_next_token(sql);
    const bool starts_item = depth == 1 && (separator == '(' || separator == ',');
    const retyped_column *change = starts_item ? change_of_token(j, sql) : NULL;
    const char *type = change != NULL ? sql_next_token(sql) : "";
    if (sql_is_word(type, "TEXT") || sql_is_word(type, "REAL") || sql_is_word(type, "NUMERIC")) {
      sqlite3_str_appendf(j->definition, "%.*s%s%s", (int)(type - copied), copied,
                          form_declaration(change->shown), form_collation(change->shown));
      copied = type + sql_word_length(type);
      sql = sql_next_token(type);
      if (sql_take_word(&sql, "COLLATE") && sql_is_word(sql, DECIMAL_COLLATION)) {
        copied = sql + sql_word_length(sql);
      }
    }
  }
  sqlite3_str_appendall(j->definition, copied);
}

/* Saves the statement that recreates an index or trigger, adding the schema, which sqlite_schema
 * leaves out after CREATE [UNIQUE] INDEX or CREATE TRIGGER. We add IF NOT EXISTS since a temporary
 * trigger survives our DROP if it is on a table of the same name in another schema. */
static void keep_dependent(job *j, const char *sql, const char *schema) {
  const char *name = sql_next_token(sql);
  sql_take_word(&name, "UNIQUE");
  name = sql_next_token(name);
  sqlite3_str_appendf(j->dependents, "%.*sIF NOT EXISTS \"%w\".%s", (int)(name - sql), sql, schema,
                      name);
  sqlite3_str_appendchar(j->dependents, 1, 0);
}

static paimon_status read_schema(job *j, paimon_error *err) {
  TRY(host_prepare(&j->query, j->db, err,
                   "SELECT type = 'table', sql, %Q FROM \"%w\".sqlite_schema "
                   "WHERE tbl_name = %Q COLLATE NOCASE AND sql NOT NULL UNION ALL "
                   "SELECT 0, sql, 'temp' FROM temp.sqlite_schema WHERE type = 'trigger' "
                   "AND tbl_name = %Q COLLATE NOCASE AND lower(%Q) != 'temp'",
                   j->schema, j->schema, j->name, j->name, j->schema));
  while (sqlite3_step(j->query) == SQLITE_ROW) {
    const char *sql = (const char *)sqlite3_column_text(j->query, 1);
    const char *schema = (const char *)sqlite3_column_text(j->query, 2);
    ALLOCATED(sql);
    ALLOCATED(schema);
    if (sqlite3_column_int(j->query, 0) != 0) {
      redefine(j, sql);
    } else {
      keep_dependent(j, sql, schema);
    }
  }
  return host_status(j->db, sqlite3_reset(j->query), err);
}

static paimon_status restart_query(job *j, paimon_error *err, const char *format) {
  sqlite3_finalize(j->query);
  return host_prepare(&j->query, j->db, err, format, j->schema, j->name);
}

static paimon_status list_columns(job *j, paimon_error *err) {
  const size_t most = (size_t)sqlite3_limit(j->db, SQLITE_LIMIT_COLUMN, -1) + 1;
  ALLOCATED(j->changes = calloc(most, sizeof *j->changes));
  TRY(restart_query(j, err,
                    "WITH t(s, n) AS (VALUES (%Q, %Q)) "
                    "SELECT '_rowid_' FROM t, pragma_table_list(n) WHERE schema = s COLLATE NOCASE "
                    "AND NOT wr UNION ALL SELECT name FROM t, pragma_table_info(n, s)"));
  for (size_t i = 0; i < most && sqlite3_step(j->query) == SQLITE_ROW; i++) {
    const char *name = (const char *)sqlite3_column_text(j->query, 0);
    ALLOCATED(name);
    sqlite3_str_appendf(j->names, "%s\"%w\"", i == 0 ? "" : ", ", name);
    sqlite3_str_appendall(j->parameters, i == 0 ? "?" : ", ?");
    for (size_t c = 0; c < j->count; c++) {
      if (sqlite3_stricmp(name, j->columns[c].name) == 0) {
        j->changes[i] = &j->columns[c];
      }
    }
  }
  return host_status(j->db, sqlite3_reset(j->query), err);
}

/* Binds a value, converted to the new type if `change` is not NULL. SQLite's own conversion would
 * make the row differ from its source: text does not always become the nearest double, and a number
 * does not become text with all the digits of the scale. */
static int bind_converted(sqlite3_stmt *insert, int parameter, sqlite3_value *value,
                          const retyped_column *change) {
  const cell text = {.bytes = change == NULL ? NULL : sqlite3_value_text(value)};
  numeric_text digits;
  bool exact = false;
  const paimon_int128 stored =
      text.bytes != NULL && numeric_text_parse(&digits, text.bytes, strlen(text.bytes))
          ? numeric_text_floor(&exact, &digits, paimon_type_scale(change->type))
          : 0;
  if (!exact) {
    return sqlite3_bind_value(insert, parameter, value);
  }
  if (change->shown == FORM_EXACT_DECIMAL) {
    char spelled[PAIMON_SCALAR_TEXT_SIZE];
    paimon_scalar_text(spelled, change->type, stored);
    return sqlite3_bind_text(insert, parameter, spelled, -1, SQLITE_TRANSIENT);
  }
  const cell number = cell_of_number(paimon_type_scale(change->type), stored);
  return number.type == SQLITE_INTEGER ? sqlite3_bind_int64(insert, parameter, number.integer)
                                       : sqlite3_bind_double(insert, parameter, number.real);
}

static paimon_status copy_back(job *j, paimon_error *err) {
  TRY(restart_query(j, err, "SELECT * FROM \"%w\"." SPARE_TABLE));
  TRY(host_prepare(&j->insert, j->db, err, "INSERT OR ABORT INTO \"%w\".\"%w\"(%s) VALUES (%s)",
                   j->schema, j->name, sqlite3_str_value(j->names),
                   sqlite3_str_value(j->parameters)));
  while (sqlite3_step(j->query) == SQLITE_ROW) {
    for (int i = 0; i < sqlite3_column_count(j->query); i++) {
      TRY(host_status(
          j->db, bind_converted(j->insert, i + 1, sqlite3_column_value(j->query, i), j->changes[i]),
          err));
    }
    sqlite3_step(j->insert);
    TRY(host_status(j->db, sqlite3_reset(j->insert), err));
  }
  return host_status(j->db, sqlite3_reset(j->query), err);
}

/* DROP TABLE deletes the table's rows in sqlite_sequence (AUTOINCREMENT) and sqlite_stat1, so we
 * file them under another name during the rebuild. A database may lack either of those tables. */
static paimon_status rename_counters(const job *j, const char *from, const char *to,
                                     paimon_error *err) {
  static const char *const places[][2] = {{"sqlite_sequence", "name"}, {"sqlite_stat1", "tbl"}};
  for (size_t i = 0; i < COUNT(places); i++) {
    int64_t exists;
    TRY(host_integers(&exists, 1, j->db, err, "SELECT 1 FROM \"%w\".sqlite_schema WHERE name = %Q",
                      j->schema, places[i][0]));
    if (exists != 0) {
      TRY(host_run(j->db, err,
                   "DELETE FROM \"%w\".%s WHERE %s = %Q; "
                   "UPDATE \"%w\".%s SET %s = %Q WHERE %s = %Q",
                   j->schema, places[i][0], places[i][1], to, j->schema, places[i][0], places[i][1],
                   to, places[i][1], from));
    }
  }
  return PAIMON_OK;
}

static paimon_status rebuild(job *j, paimon_error *err) {
  TRY(read_schema(j, err));
  TRY(list_columns(j, err));
  if (sqlite3_str_errcode(j->definition) != SQLITE_OK ||
      sqlite3_str_errcode(j->names) != SQLITE_OK ||
      sqlite3_str_errcode(j->dependents) != SQLITE_OK ||
      sqlite3_str_errcode(j->parameters) != SQLITE_OK) {
    return no_memory(err);
  }
  TRY(rename_counters(j, j->name, SPARE_COUNTERS, err));
  TRY(host_run(j->db, err,
               "CREATE TABLE \"%w\"." SPARE_TABLE " AS SELECT %s FROM \"%w\".\"%w\"; "
               "DROP TABLE \"%w\".\"%w\"; CREATE TABLE \"%w\".\"%w\"%s",
               j->schema, sqlite3_str_value(j->names), j->schema, j->name, j->schema, j->name,
               j->schema, j->name, sqlite3_str_value(j->definition)));
  TRY(copy_back(j, err));
  TRY(host_run(j->db, err, "DROP TABLE \"%w\"." SPARE_TABLE, j->schema));
  const char *dependents = sqlite3_str_value(j->dependents);
  for (int at = 0; at < sqlite3_str_length(j->dependents); at += (int)strlen(dependents + at) + 1) {
    TRY(host_run(j->db, err, "%s", dependents + at));
  }
  return rename_counters(j, SPARE_COUNTERS, j->name, err);
}

paimon_status retype_columns(sqlite3 *db, const char *schema, const char *name,
                             const retyped_column *columns, size_t count, paimon_error *err) {
  job j = {.db = db,
           .schema = schema,
           .name = name,
           .columns = columns,
           .count = count,
           .definition = sqlite3_str_new(db),
           .dependents = sqlite3_str_new(db),
           .names = sqlite3_str_new(db),
           .parameters = sqlite3_str_new(db)};
  /* With foreign keys on, DROP TABLE would delete rows that refer to this table. Unlike the pragma,
   * this switch works inside a transaction. */
  int foreign_keys = 0;
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, -1, &foreign_keys);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
  const paimon_status status = rebuild(&j, err);
  sqlite3_finalize(j.query);
  sqlite3_finalize(j.insert);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FKEY, foreign_keys, NULL);
  sqlite3_free(sqlite3_str_finish(j.definition));
  sqlite3_free(sqlite3_str_finish(j.dependents));
  sqlite3_free(sqlite3_str_finish(j.names));
  sqlite3_free(sqlite3_str_finish(j.parameters));
  free(j.changes);
  return status;
}
