/* paimon_rewrite(sql) gives a statement that has the same answer and is faster, or the same text.
 * paimon_rewrite(sql, 'why') says what the engine would take over, or why it would take nothing. */
#include "ext/functions/functions.h"
#include "ext/query/rewrite/rewrite.h"

paimon_status rewrite_function(sql_call *call, paimon_error *err) {
  const bool wants_report = call->count > 1;
  if (wants_report && (call_text(call, 1) == NULL || strcmp(call_text(call, 1), "why") != 0)) {
    return call_misuse(call, err);
  }
  if (sqlite3_value_type(call->arguments[0]) == SQLITE_NULL) {
    return PAIMON_OK;
  }
  const char *sql = call_text(call, 0);
  ALLOCATED(sql);
  rewritten result;
  const paimon_status status = rewrite_statement(&result, call->connection, sql, err);
  if (status == PAIMON_OK) {
    const char *text = wants_report ? result.report : result.sql;
    sqlite3_result_text(call->context, text != NULL ? text : sql, -1, SQLITE_TRANSIENT);
  }
  rewritten_release(&result);
  return status;
}
