#include "ext/table/schema_guard.h"

#include "ext/functions/functions.h"
#include "ext/statement/sql_text.h"
#include "ext/table/attach.h"
#include "ext/table/location.h"
#include "paimonlite/paimon_catalog.h"
#include "paimonlite/sys/definition.h"
#include "paimonlite/sys/os.h"

/* The $ makes programs that hide Paimon's system tables, such as t$files, hide this index too. */
#define INDEX_NAME "paimon$guard"

paimon_status schema_guard_exists(bool *out, sqlite3 *db, const char *schema, paimon_error *err) {
  int64_t found;
  TRY(host_integers(&found, 1, db, err,
                    "SELECT 1 FROM \"%w\".sqlite_schema WHERE name = '" INDEX_NAME "'", schema));
  *out = found != 0;
  return PAIMON_OK;
}

/* Creates the index in the empty database `model`. CREATE INDEX refuses sqlite_schema as its table,
 * but SQLite does load such an index. So we create a WITHOUT ROWID table, whose b-tree has the same
 * form, and rewrite its row of sqlite_schema. */
static paimon_status build(sqlite3 *model, sqlite3 *db, const char *schema, paimon_error *err) {
  int64_t encoding[2];
  TRY(host_integers(encoding, 2, db, err,
                    "SELECT CAST('a' AS BLOB) = x'6100', CAST('a' AS BLOB) = x'0061'"));
  sqlite3_db_config(model, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
  return host_run(model, err,
                  "PRAGMA encoding = '%s'; CREATE TABLE t(name PRIMARY KEY) WITHOUT ROWID; "
                  "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET type = 'index', "
                  "name = '" INDEX_NAME
                  "', tbl_name = 'sqlite_master', sql = 'CREATE INDEX " INDEX_NAME
                  " ON sqlite_master(name) WHERE paimon_schema_guard(' || quote(%Q) || "
                  "', name, sql)'",
                  encoding[0] != 0   ? "UTF-16le"
                  : encoding[1] != 0 ? "UTF-16be"
                                     : "UTF-8",
                  schema);
}

/* The index is built in a private database and copied with the backup API. That copy is not part of
 * the open transaction, so the index survives a ROLLBACK, as the attached schema itself does. */
paimon_status schema_guard_add(sqlite3 *db, const char *schema, paimon_error *err) {
  sqlite3 *model = NULL;
  const int code = sqlite3_open_v2(":memory:", &model, SQLITE_OPEN_READWRITE, NULL);
  paimon_status status;
  STEP(host_status(model, code, err));
  STEP(build(model, db, schema, err));
  sqlite3_backup *copy = sqlite3_backup_init(db, schema, model, "main");
  const int stepped = copy == NULL ? sqlite3_errcode(db) : sqlite3_backup_step(copy, -1);
  sqlite3_backup_finish(copy);
  status = host_status(db, stepped, err);

done:
  sqlite3_close(model);
  return status;
}

/* ---- Reading the first words of a statement ---- */

typedef enum change { NO_CHANGE, CREATES, DROPS, ALTERS } change;

/* Finds the kind of schema change that is running, if any. SQLite also evaluates our index for
 * integrity_check, REINDEX and ANALYZE, and only the statement's text tells those from a change. */
static change running_change(sqlite3 *db) {
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    if (sqlite3_sql(s) == NULL) {
      continue;
    }
    const char *sql = sql_skip_blanks(sqlite3_sql(s));
    const change found = sql_take_word(&sql, "CREATE")  ? CREATES
                         : sql_take_word(&sql, "DROP")  ? DROPS
                         : sql_take_word(&sql, "ALTER") ? ALTERS
                                                        : NO_CHANGE;
    if (found != NO_CHANGE) {
      return found;
    }
  }
  return NO_CHANGE;
}

/* Returns the start of the arguments in CREATE VIRTUAL TABLE ... USING paimon(...), or NULL for any
 * other statement. */
static const char *paimon_arguments(const char *sql) {
  if (!sql_take_word(&sql, "CREATE") || !sql_take_word(&sql, "VIRTUAL") ||
      !sql_take_word(&sql, "TABLE")) {
    return NULL;
  }
  sql = sql_next_token(sql); /* Skip the table's name. */
  return sql_take_word(&sql, "USING") && sql_take_word(&sql, "paimon") && *sql == '('
             ? sql_next_token(sql)
             : NULL;
}

/* ---- Allowing or refusing a change ---- */

static bool is_same_folder(const char *a, const char *b) {
  return strcmp(a, b) == 0 ||
         (paimon_os_is_absolute(a) && paimon_os_is_absolute(b) && paimon_os_same_file(a, b));
}

/* Sets `*out` to whether `first`, the first argument of paimon(...), is the path `folder`/`name`.
 * Such a table lasts: it will be listed under the same name when the warehouse is next attached. */
static paimon_status lies_in(bool *out, const char *folder, const char *name, const char *first,
                             paimon_error *err) {
  const size_t quoted = quoted_length(first);
  char *given = unquote(first, quoted > 0 ? quoted : strcspn(first, " \t\r\n,)"));
  ALLOCATED(given);
  char *location;
  const paimon_status status = resolve_location(&location, given, NULL, err);
  sqlite3_free(given);
  TRY(status);
  drop_last_slashes(location);
  char *slash = strrchr(location, '/');
  *out = slash != NULL && sqlite3_stricmp(slash + 1, name) == 0;
  if (*out) {
    *slash = 0;
    *out = is_same_folder(location, folder);
  }
  sqlite3_free(location);
  return PAIMON_OK;
}

/* Allows only a CREATE whose table lies in the warehouse. The message quotes names as SQL, so that
 * the user can run the statement that it suggests. */
static paimon_status check_create(const mount *m, const char *folder, const char *name,
                                  const char *sql, paimon_error *err) {
  const char *first = paimon_arguments(sql);
  bool lasts = false;
  if (first != NULL) {
    TRY(lies_in(&lasts, folder, name, first, err));
  }
  if (lasts) {
    return PAIMON_OK;
  }
  const bool is_view = sql_take_word(&sql, "CREATE") && sql_take_word(&sql, "VIEW");
  char *advice =
      is_view ? sqlite3_mprintf("use CREATE TEMP VIEW, which can read its tables")
              : sqlite3_mprintf(
                    "make a table in the warehouse with CREATE VIRTUAL TABLE \"%w\".\"%w\" USING "
                    "paimon('%q/%q', <columns>) and fill it with INSERT or .import, or create this "
                    "one in main or temp",
                    m->schema, name, folder, name);
  ALLOCATED(advice);
  describe_failure(err, PAIMON_INVALID,
                   "'%s' is an attached warehouse, where '%s' would exist in memory only; %s",
                   m->schema, name, advice);
  sqlite3_free(advice);
  return PAIMON_INVALID;
}

static paimon_status check(const mount *m, change kind, const char *name, const char *sql,
                           paimon_error *err) {
  char *folder = sqlite3_mprintf("%s/%s.db", m->warehouse, m->database);
  ALLOCATED(folder);
  const bool is_server = paimon_is_catalog_url(m->warehouse);
  paimon_status status;
  if (kind == CREATES) {
    status = check_create(m, folder, name, sql, err);
  } else if (kind == DROPS && strchr(name, '$') != NULL) {
    status = fail(err, PAIMON_INVALID,
                  "'%s' is an attached warehouse, and '%s' is part of it; use DETACH to close it",
                  m->schema, name);
  } else if (kind == DROPS) {
    status = fail(err, PAIMON_INVALID,
                  "'%s' is an attached warehouse, and DROP never deletes data, so '%s' would stay "
                  "in it; use DELETE to remove the rows or DETACH to close the warehouse, or %s "
                  "'%s/%s' and run SELECT paimon_refresh()",
                  m->schema, name, is_server ? "have the catalog drop" : "delete the directory",
                  folder, name);
  } else {
    /* A rename rewrites every row of sqlite_schema, so `name` may be another table's. Omit it. */
    status =
        fail(err, PAIMON_INVALID,
             "'%s' is an attached warehouse, where the table would keep its name; %s in '%s' "
             "and run SELECT paimon_refresh(), or give it a second name with CREATE TEMP VIEW",
             m->schema, is_server ? "have the catalog rename it" : "rename its directory", folder);
  }
  sqlite3_free(folder);
  return status;
}

/* paimon_schema_guard(schema, name, sql), where the last two are from a row of sqlite_schema. */
paimon_status schema_guard_function(sql_call *call, paimon_error *err) {
  const connection *c = call->connection;
  sqlite3_result_int(call->context, 0);
  /* SQLite first adds a new table as a row of NULLs, and fills that row later. */
  for (int i = 0; i < call->count; i++) {
    if (sqlite3_value_type(call->arguments[i]) == SQLITE_NULL) {
      return PAIMON_OK;
    }
    ALLOCATED(call_text(call, i));
  }
  const mount *m = find_mount(c, call_text(call, 0));
  /* A CREATE in another schema can run an integrity check, as in CREATE TABLE ... AS SELECT from
   * pragma_integrity_check. Allow it: it has no write transaction on this schema. */
  if (m == NULL || m->is_being_listed || sqlite3_txn_state(c->db, m->schema) != SQLITE_TXN_WRITE) {
    return PAIMON_OK;
  }
  const change kind = running_change(c->db);
  return kind == NO_CHANGE ? PAIMON_OK
                           : check(m, kind, call_text(call, 1), call_text(call, 2), err);
}
