#include "ext/functions/functions.h"

#include "ext/cursor/scan.h"
#include "ext/functions/stream_functions.h"
#include "ext/functions/write_functions.h"
#include "ext/sync/ship.h"
#include "ext/table/attach.h"
#include "ext/table/schema_guard.h"
#include "ext/transaction/pin.h"
#include "paimonlite/paimon_fs.h"
#include "paimonlite/sys/definition.h"

static void version_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  (void)argv;
  sqlite3_result_text(context, PAIMON_VERSION, -1, SQLITE_STATIC);
}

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

/* Sets `key` if `value` is not NULL, and gives its value. */
static paimon_status configure(int64_t *out, connection *c, const char *key, const char *value,
                               paimon_error *err) {
  bool *flag = strcmp(key, "trust_schema") == 0 ? &c->trust_schema
               : strcmp(key, "progress") == 0   ? &c->progress
                                                : NULL;
  if (flag != NULL) {
    const bool trusted = c->trust_schema;
    TRY(value == NULL ? PAIMON_OK : parse_flag(flag, key, value, err));
    *out = *flag;
    return c->trust_schema != trusted ? connection_reconnect(c, err) : PAIMON_OK;
  }
  if (paimon_context_get(out, c->context, key, err) != PAIMON_OK) {
    return fail(err, PAIMON_INVALID,
                "unknown setting '%s'; there are threads, memory, cache, progress, allow_paths, "
                "trust_schema, and those of storage, such as s3.endpoint",
                key);
  }
  TRY(value == NULL ? PAIMON_OK : paimon_context_set(c->context, key, value, err));
  return paimon_context_get(out, c->context, key, err);
}

/* The same for a setting whose value is text. PAIMON_NOT_FOUND if `key` is none. */
static paimon_status configure_text(sqlite3_context *context, const char *key, const char *value,
                                    paimon_error *err) {
  const connection *c = sqlite3_user_data(context);
  char text[4096];
  TRY(paimon_context_get_text(text, sizeof text, c->context, key, err));
  TRY(value == NULL ? PAIMON_OK : paimon_context_set(c->context, key, value, err));
  TRY(paimon_context_get_text(text, sizeof text, c->context, key, err));
  sqlite3_result_text(context, text[0] == 0 ? NULL : text, -1, SQLITE_TRANSIENT);
  return PAIMON_OK;
}

/* SQLite keeps a direct-only function out of views and triggers, but not out of CHECK constraints.
 * Those run while a statement writes, and in an integrity check, so nothing may be set then. */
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

static void config_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  const char *key = (const char *)sqlite3_value_text(argv[0]);
  const char *value = argc > 1 ? (const char *)sqlite3_value_text(argv[1]) : NULL;
  paimon_error err;
  paimon_status status = key == NULL || (argc > 1 && value == NULL)
                             ? fail(&err, PAIMON_INVALID, "paimon_config does not take NULL")
                         : value != NULL ? check_caller(sqlite3_context_db_handle(context), &err)
                                         : PAIMON_OK;
  if (status == PAIMON_OK) {
    status = configure_text(context, key, value, &err);
  }
  if (status == PAIMON_NOT_FOUND) {
    int64_t result = 0;
    status = configure(&result, sqlite3_user_data(context), key, value, &err);
    sqlite3_result_int64(context, result);
  }
  report_to_function(context, status, &err);
}

static void stats_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  static const char *const units[] = {"manifests",  "partitions", "buckets", "files",
                                      "row_groups", "pages",      "rows",    "bytes"};
  _Static_assert(2 * COUNT(units) == PAIMON_ROWS_RETURNED,
                 "each unit is counted read, then skipped");
  (void)argc;
  (void)argv;
  const scan_stats *stats = &((connection *)sqlite3_user_data(context))->stats;
  sqlite3_str *json = sqlite3_str_new(NULL);
  sqlite3_str_appendf(json, "{\"scans\":%lld,\"direct_lookups\":%lld", (long long)stats->scans,
                      (long long)stats->direct_lookups);
  for (size_t i = 0; i < 2 * COUNT(units); i++) {
    sqlite3_str_appendf(json, ",\"%s_%s\":%lld", units[i / 2], i % 2 == 0 ? "read" : "skipped",
                        (long long)stats->counters[i]);
  }
  sqlite3_str_appendf(
      json, ",\"rows_returned\":%lld,\"join_indexes\":%lld,\"join_indexes_spilled\":%lld}",
      (long long)stats->counters[PAIMON_ROWS_RETURNED], (long long)stats->join_indexes,
      (long long)stats->spilled_indexes);
  char *text = sqlite3_str_finish(json);
  if (text == NULL) {
    sqlite3_result_error_nomem(context);
  } else {
    sqlite3_result_text(context, text, -1, sqlite3_free);
  }
}

/* A read of no columns opens only the files that must be merged. */
static paimon_status count_rows(int64_t *out, scan *s, connection *c, const char *name,
                                paimon_error *err) {
  table *t;
  pin *pinned;
  TRY(table_find(&t, c, name, err));
  TRY(pin_get(&pinned, t, NULL, err));
  const pushdown request = {
      .table = t, .opened = pinned->opened, .plan = &(plan){.lookup_term = ABSENT}};
  TRY(scan_open(s, &request, &(projection){0}, err));
  while (s->batch != NULL) {
    TRY(scan_next(s, err));
  }
  *out = s->passed;
  return PAIMON_OK;
}

static void count_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  connection *c = sqlite3_user_data(context);
  paimon_error err;
  scan s = {0};
  int64_t count = 0;
  pins_enter(c);
  const paimon_status status =
      count_rows(&count, &s, c, (const char *)sqlite3_value_text(argv[0]), &err);
  scan_close(&s);
  pins_leave(c);
  sqlite3_result_int64(context, count);
  report_to_function(context, status, &err);
}

int functions_install(connection *c) {
  static const struct {
    const char *name;
    int argument_count;
    int flags;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
  } functions[] = {
      {"paimon_version", 0, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, version_function},
      {"paimon_stats", 0, SQLITE_INNOCUOUS, stats_function},
      {"paimon_config", 1, SQLITE_DIRECTONLY, config_function},
      {"paimon_config", 2, SQLITE_DIRECTONLY, config_function},
      {"paimon_count", 1, SQLITE_DIRECTONLY, count_function},
      {"paimon_sync", 2, SQLITE_DIRECTONLY, sync_function},
      {"paimon_consume", 3, SQLITE_DIRECTONLY, consume_function},
      {"paimon_ship", 2, SQLITE_DIRECTONLY, ship_function},
      {"paimon_attach", 1, SQLITE_DIRECTONLY, attach_function},
      {"paimon_attach", 2, SQLITE_DIRECTONLY, attach_function},
      {"paimon_refresh", 0, SQLITE_DIRECTONLY, refresh_function},
      {"paimon_schema_guard", 3, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, schema_guard_function},
      {"paimon_overwrite", 1, SQLITE_DIRECTONLY, overwrite_function},
      {"paimon_overwrite", 2, SQLITE_DIRECTONLY, overwrite_function},
      {"paimon_commit_as", 3, SQLITE_DIRECTONLY, commit_as_function},
      {"paimon_alter", 2, SQLITE_DIRECTONLY, alter_function},
  };
  int code = SQLITE_OK;
  for (size_t i = 0; code == SQLITE_OK && i < COUNT(functions); i++) {
    code = sqlite3_create_function_v2(c->db, functions[i].name, functions[i].argument_count,
                                      SQLITE_UTF8 | functions[i].flags, connection_retain(c),
                                      functions[i].call, NULL, NULL, connection_release);
  }
  return code;
}
