/* paimon_config(key [, value]), which reads or changes one of the connection's settings. */
#include "ext/functions/functions.h"
#include "paimonlite/sys/definition.h"

static paimon_status parse_flag(bool *out, const char *key, const char *text, paimon_error *err) {
  static const char *const words[] = {"0", "1", "false", "true", "off", "on", "no", "yes"};
  for (size_t i = 0; i < COUNT(words); i++) {
    if (sqlite3_stricmp(text, words[i]) == 0) {
      *out = i % 2 == 1;
      return PAIMON_OK;
    }
  }
  return fail(err, PAIMON_INVALID, "'%s' must be true or false, not '%s'", key, text);
}

/* SQLite keeps a direct-only function out of views and triggers, but not out of CHECK constraints,
 * which an untrusted database could use to change settings. Constraints run only while a statement
 * writes and in an integrity check, so we refuse a change at those times. */
static paimon_status check_caller(sqlite3 *db, paimon_error *err) {
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    const char *sql = sqlite3_sql(s);
    if (!sqlite3_stmt_readonly(s) ||
        (sql != NULL && (sqlite3_strlike("%pragma%integrity_check%", sql, 0) == 0 ||
                         sqlite3_strlike("%pragma%quick_check%", sql, 0) == 0))) {
      return fail(err, PAIMON_INVALID,
                  "unsafe use of paimon_config(): change a setting with a SELECT of its own");
    }
  }
  return PAIMON_OK;
}

static paimon_status set(connection *c, bool *flag, const char *key, const char *value,
                         paimon_error *err) {
  if (flag == NULL) {
    return paimon_context_set(c->context, key, value, err);
  }
  const bool trusted = c->trust_schema;
  TRY(parse_flag(flag, key, value, err));
  /* trust_schema decides whether views may use a table, and SQLite can be told only in xConnect. */
  return c->trust_schema != trusted ? connection_reconnect(c, err) : PAIMON_OK;
}

static paimon_status get(sql_call *call, const bool *flag, const char *key, paimon_error *err) {
  if (flag != NULL) {
    sqlite3_result_int(call->context, *flag);
    return PAIMON_OK;
  }
  paimon_context *context = call->connection->context;
  char text[4096];
  const paimon_status status = paimon_context_get_text(text, sizeof text, context, key, err);
  if (status != PAIMON_NOT_FOUND) {
    TRY(status);
    sqlite3_result_text(call->context, text[0] == 0 ? NULL : text, -1, SQLITE_TRANSIENT);
    return PAIMON_OK;
  }
  int64_t number;
  if (paimon_context_get(&number, context, key, err) != PAIMON_OK) {
    return fail(err, PAIMON_INVALID,
                "unknown setting '%s'; there are threads, memory, cache, progress, allow_paths, "
                "trust_schema, and those of storage, such as s3.endpoint",
                key);
  }
  sqlite3_result_int64(call->context, number);
  return PAIMON_OK;
}

paimon_status config_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  const char *key = call_text(call, 0);
  const char *value = call_text(call, 1);
  if (key == NULL || (call->count > 1 && value == NULL)) {
    return fail(err, PAIMON_INVALID, "paimon_config does not take NULL");
  }
  bool *flag = strcmp(key, "trust_schema") == 0 ? &c->trust_schema
               : strcmp(key, "progress") == 0   ? &c->progress
                                                : NULL;
  if (value != NULL) {
    TRY(check_caller(c->db, err));
    TRY(get(call, flag, key, err)); /* Refuses an unknown key, and lists the known ones. */
    TRY(set(c, flag, key, value, err));
  }
  return get(call, flag, key, err);
}
