/* The SQL functions that only report: paimon_version, paimon_stats and paimon_count. */
#include <cjson/cJSON.h>

#include "ext/cursor/scan.h"
#include "ext/functions/functions.h"
#include "ext/transaction/pin.h"

paimon_status version_function(sql_call *call, paimon_error *err) {
  (void)err;
  sqlite3_result_text(call->context, PAIMON_VERSION, -1, SQLITE_STATIC);
  return PAIMON_OK;
}

/* cJSON keeps numbers as doubles, so a 64-bit count goes in as raw text. */
static bool add_count(cJSON *object, const char *name, int64_t count) {
  char digits[24];
  sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)count);
  return cJSON_AddRawToObject(object, name, digits) != NULL;
}

paimon_status stats_function(sql_call *call, paimon_error *err) {
  static const char *const names[] = {"manifests_read",     "manifests_skipped", "partitions_read",
                                      "partitions_skipped", "buckets_read",      "buckets_skipped",
                                      "files_read",         "files_skipped",     "row_groups_read",
                                      "row_groups_skipped", "pages_read",        "pages_skipped",
                                      "rows_read",          "rows_skipped",      "bytes_read",
                                      "bytes_skipped",      "rows_returned"};
  _Static_assert(COUNT(names) == PAIMON_ROWS_RETURNED + 1, "the names follow paimon_counter");
  const scan_stats *stats = &call->connection->stats;
  cJSON *object = cJSON_CreateObject();
  bool built = add_count(object, "scans", stats->scans) &&
               add_count(object, "direct_lookups", stats->direct_lookups) &&
               add_count(object, "sorts", stats->sorts);
  for (size_t i = 0; i < COUNT(names); i++) {
    built = built && add_count(object, names[i], stats->counters[i]);
  }
  built = built && add_count(object, "join_indexes", stats->join_indexes) &&
          add_count(object, "join_indexes_spilled", stats->spilled_indexes) &&
          add_count(object, "engine_runs", stats->engine_runs) &&
          add_count(object, "engine_declines", stats->engine_declines);
  if (built && stats->engine_declines > 0) {
    built = cJSON_AddStringToObject(object, "decline_reason", stats->decline_reason) != NULL;
  }
  char *text = built ? cJSON_PrintUnformatted(object) : NULL;
  cJSON_Delete(object);
  ALLOCATED(text);
  sqlite3_result_text(call->context, text, -1, cJSON_free);
  return PAIMON_OK;
}

paimon_status count_function(sql_call *call, paimon_error *err) {
  table *t;
  pin *pinned;
  int64_t count;
  paimon_status status;
  pins_enter(call->connection);
  STEP(table_find(&t, call->connection, call_text(call, 0), err));
  STEP(pin_get(&pinned, t, NULL, err));
  const plan unfiltered = {.lookup_term = ABSENT};
  STEP(scan_count(&count, &(pushdown){.table = t, .opened = pinned->opened, .plan = &unfiltered},
                  err));
  sqlite3_result_int64(call->context, count);

done:
  pins_leave(call->connection);
  return status;
}
