/* The SQL functions that maintain a table outside any transaction, such as paimon_compact and
 * paimon_alter. docs/upkeep.md describes them. */
#include "ext/functions/functions.h"
#include "ext/functions/progress.h"
#include "ext/transaction/pin.h"

/* ---- Opening the table, and watching the work ---- */

typedef struct monitor {
  connection *connection;
  progress_bar bar;
} monitor;

static bool interrupted(void *context) {
  return connection_interrupted(((monitor *)context)->connection);
}

static void show_progress(void *context, const char *stage, size_t done, size_t total) {
  progress_show(&((monitor *)context)->bar, stage, done, total);
}

static paimon_status open_named(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  const int flags = call->function->flags;
  if ((flags & OPENS_TO_CHANGE) &&
      (!sqlite3_get_autocommit(c->db) || transaction_is_pending(&c->transaction))) {
    return fail(err, PAIMON_INVALID,
                "%s cannot be rolled back, so it does not work in a transaction",
                call->function->name);
  }
  table *t;
  TRY(table_find(&t, c, call_text(call, 0), err));
  if ((flags & OPENS_TO_CHANGE) && t->args.readonly) {
    return table_check_writable(t, err);
  }
  return table_open(&call->opened, t, (opening){.despite_damage = flags & DESPITE_DAMAGE}, err);
}

paimon_status call_with_table(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  monitor m = {.connection = c};
  TRY(open_named(call, err));
  call->how.size = sizeof call->how;
  call->how.interrupted = interrupted;
  call->how.progress = c->progress ? show_progress : NULL;
  call->how.context = &m;
  const paimon_status status = call->function->body(call, err);
  progress_erase(&m.bar);
  if (call->function->flags & OPENS_TO_CHANGE) {
    pins_retire(c, call->opened); /* The next statement must see the change. */
  }
  paimon_table_free(call->opened);
  pins_drop_unused(c);
  if (call->report.data != NULL) {
    sqlite3_result_text64(call->context, call->report.data, call->report.size, SQLITE_TRANSIENT,
                          SQLITE_UTF8);
  }
  paimon_text_free(&call->report);
  return status;
}

/* ---- Arguments. Both functions leave `*out` alone if the argument was not given. ---- */

static paimon_status text_at(const char **out, const sql_call *call, int index, paimon_error *err) {
  if (index >= call->count) {
    return PAIMON_OK;
  }
  if (sqlite3_value_type(call->arguments[index]) != SQLITE_TEXT) {
    return call_misuse(call, err);
  }
  ALLOCATED(*out = call_text(call, index));
  return PAIMON_OK;
}

static paimon_status positive_at(int64_t *out, const sql_call *call, int index, paimon_error *err) {
  if (index >= call->count) {
    return PAIMON_OK;
  }
  const bool is_integer = sqlite3_value_type(call->arguments[index]) == SQLITE_INTEGER;
  *out = sqlite3_value_int64(call->arguments[index]);
  return is_integer && *out > 0 ? PAIMON_OK : call_misuse(call, err);
}

paimon_status alter_function(sql_call *call, paimon_error *err) {
  const char *change = call_text(call, 1);
  TRY(paimon_table_alter(call->opened, change != NULL ? change : "", err));
  return connection_reconnect(call->connection, err);
}

paimon_status compact_function(sql_call *call, paimon_error *err) {
  int64_t id;
  TRY(paimon_table_compact(&id, call->opened, &call->how, err));
  sqlite3_result_int64(call->context, id);
  return PAIMON_OK;
}

paimon_status expire_function(sql_call *call, paimon_error *err) {
  int64_t keep = 0;
  TRY(positive_at(&keep, call, 1, err));
  return paimon_table_expire(&call->report, call->opened, keep, &call->how, err);
}

paimon_status remove_orphans_function(sql_call *call, paimon_error *err) {
  const char *age = NULL;
  TRY(text_at(&age, call, 1, err));
  /* The engine would read a bare number as milliseconds, and nobody who types 7 means that. */
  if (age != NULL && age[strspn(age, "0123456789 ")] == 0) {
    return call_misuse(call, err);
  }
  return paimon_table_remove_orphans(&call->report, call->opened, age, &call->how, err);
}

paimon_status create_tag_function(sql_call *call, paimon_error *err) {
  const char *name = NULL;
  int64_t id = 0;
  TRY(text_at(&name, call, 1, err));
  TRY(positive_at(&id, call, 2, err));
  TRY(paimon_table_create_tag(&id, call->opened, name, id, &call->how, err));
  sqlite3_result_int64(call->context, id);
  return PAIMON_OK;
}

paimon_status delete_tag_function(sql_call *call, paimon_error *err) {
  const char *name = NULL;
  TRY(text_at(&name, call, 1, err));
  return paimon_table_delete_tag(&call->report, call->opened, name, &call->how, err);
}

paimon_status create_branch_function(sql_call *call, paimon_error *err) {
  const char *name = NULL;
  const char *tag = NULL;
  TRY(text_at(&name, call, 1, err));
  TRY(text_at(&tag, call, 2, err));
  return paimon_table_create_branch(call->opened, name, tag, &call->how, err);
}

paimon_status delete_branch_function(sql_call *call, paimon_error *err) {
  const char *name = NULL;
  TRY(text_at(&name, call, 1, err));
  return paimon_table_delete_branch(&call->report, call->opened, name, &call->how, err);
}

paimon_status rollback_function(sql_call *call, paimon_error *err) {
  const char *tag = NULL;
  int64_t id = 0;
  if (sqlite3_value_type(call->arguments[1]) == SQLITE_TEXT) {
    TRY(text_at(&tag, call, 1, err));
  } else {
    TRY(positive_at(&id, call, 1, err));
  }
  return paimon_table_rollback(&call->report, call->opened, id, tag, &call->how, err);
}

paimon_status check_function(sql_call *call, paimon_error *err) {
  return paimon_table_check(&call->report, call->opened, &call->how, err);
}
