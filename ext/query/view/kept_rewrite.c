/* Rewrites a SELECT, and tells by the versions of the schemas whether that still holds. */
#include "ext/query/view/kept_rewrite.h"

/* A text that changes with any schema. It is NULL if SQLite will not tell. */
static char *read_schema_versions(sqlite3 *db) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  bool is_known = true;
  bool has_any = false; /* An authorizer that ignores the pragma leaves only zeros. */
  for (int i = 0; is_known && sqlite3_db_name(db, i) != NULL; i++) {
    int64_t version = 0;
    paimon_error ignored;
    is_known = host_integers(&version, 1, db, &ignored, "PRAGMA \"%w\".schema_version",
                             sqlite3_db_name(db, i)) == PAIMON_OK;
    has_any |= version != 0;
    sqlite3_str_appendf(text, "%lld ", (long long)version);
  }
  if (!is_known || !has_any) {
    sqlite3_str_reset(text);
  }
  return sqlite3_str_finish(text);
}

void kept_rewrite_release(kept_rewrite *kept) {
  sqlite3_free(kept->schema_versions);
  sqlite3_free(kept->sql);
  *kept = (kept_rewrite){0};
}

paimon_status kept_rewrite_make(kept_rewrite *kept, char **report, connection *c, const char *sql,
                                int plan, paimon_error *err) {
  char *versions = read_schema_versions(c->db);
  rewritten result;
  const paimon_status status = rewrite_statement(&result, c, sql, err);
  kept_rewrite_release(kept);
  *kept = (kept_rewrite){.plan = plan, .schema_versions = versions, .sql = result.sql};
  kept->keys = result.keys;
  *report = result.report;
  if (status != PAIMON_OK) {
    kept_rewrite_release(kept);
  }
  return status;
}

bool kept_rewrite_holds(const kept_rewrite *kept, connection *c, int plan) {
  if (kept->schema_versions == NULL || kept->plan != plan) {
    return false;
  }
  char *versions = read_schema_versions(c->db);
  const bool is_same = versions != NULL && strcmp(versions, kept->schema_versions) == 0;
  sqlite3_free(versions);
  return is_same;
}
