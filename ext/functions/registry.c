/* The table of all SQL functions, and the dispatcher through which SQLite calls them. */
#include "ext/functions/functions.h"

enum { UPKEEP = SHOWS_USAGE | OPENS_TO_CHANGE, DELETING_UPKEEP = UPKEEP | TAKES_DRY_RUN };

static const sql_function functions[] = {
    {"paimon_version", "", 0, 0, HARMLESS | DETERMINISTIC, .body = version_function},
    {"paimon_stats", "", 0, 0, HARMLESS, .body = stats_function},
    {"paimon_config", "'key' [, value]", 1, 2, 0, .body = config_function},
    {"paimon_count", "table", 1, 1, 0, .body = count_function},
    {"paimon_rewrite", "'SELECT ...' [, 'why']", 1, 2, 0, .body = rewrite_function},
    {"paimon_decimal_sum", "decimal", 1, 1, HARMLESS | DETERMINISTIC, .aggregate = &decimal_sum},

    {"paimon_attach", "'warehouse' [, 'database']", 1, 2, 0, .body = attach_function},
    {"paimon_refresh", "", 0, 0, 0, .body = refresh_function},
    {"paimon_schema_guard", "schema, name, sql", 3, 3, HARMLESS | DETERMINISTIC,
     .body = schema_guard_function},

    {"paimon_overwrite", "table [, partition as JSON]", 1, 2, 0, .body = overwrite_function},
    {"paimon_commit_as", "table, 'user', identifier", 3, 3, 0, .body = commit_as_function},
    {"paimon_consume", "table, 'consumer', snapshot id", 3, 3, 0, .body = consume_function},
    {"paimon_sync", "table, local table", 2, 2, 0, .body = sync_function},
    {"paimon_ship", "local table, table", 2, 2, 0, .body = ship_function},

    {"paimon_alter", "table, 'change'", 2, 2, OPENS_TO_CHANGE, .body = alter_function},
    {"paimon_compact", "table", 1, 1, UPKEEP, .body = compact_function},
    {"paimon_expire", "table [, snapshots to keep, from 1]", 1, 2, DELETING_UPKEEP,
     .body = expire_function},
    {"paimon_remove_orphans", "table [, age such as '12 h']", 1, 2, DELETING_UPKEEP,
     .body = remove_orphans_function},
    {"paimon_create_tag", "table, 'name' [, snapshot id]", 2, 3, UPKEEP,
     .body = create_tag_function},
    {"paimon_delete_tag", "table, 'name'", 2, 2, DELETING_UPKEEP, .body = delete_tag_function},
    {"paimon_create_branch", "table, 'name' [, 'tag']", 2, 3, UPKEEP,
     .body = create_branch_function},
    {"paimon_delete_branch", "table, 'name'", 2, 2, DELETING_UPKEEP,
     .body = delete_branch_function},
    {"paimon_rollback", "table, snapshot id or 'tag'", 2, 2, DELETING_UPKEEP | DESPITE_DAMAGE,
     .body = rollback_function},
    {"paimon_check", "table", 1, 1, SHOWS_USAGE | OPENS_TO_READ | DESPITE_DAMAGE,
     .body = check_function},
};

/* The user data that SQLite keeps with each registered function. */
typedef struct binding {
  const sql_function *function;
  connection *connection;
} binding;

paimon_status call_misuse(const sql_call *call, paimon_error *err) {
  const sql_function *f = call->function;
  return fail(err, PAIMON_INVALID, "usage: %s(%s%s)", f->name, f->usage,
              f->flags & TAKES_DRY_RUN ? " [, 'dry_run']" : "");
}

/* A name or a path would be cut short at a NUL, and could then mean something else. */
static paimon_status refuse_nul(const sql_call *call, paimon_error *err) {
  for (int i = 0; i < call->count; i++) {
    const int type = sqlite3_value_type(call->arguments[i]);
    const char *text = type == SQLITE_TEXT || type == SQLITE_BLOB ? call_text(call, i) : NULL;
    if (text != NULL && strlen(text) < (size_t)sqlite3_value_bytes(call->arguments[i])) {
      return fail(err, PAIMON_INVALID, "argument %d holds a NUL after '%s'", i + 1, text);
    }
  }
  return PAIMON_OK;
}

static paimon_status run(sql_call *call, paimon_error *err) {
  const sql_function *f = call->function;
  TRY(refuse_nul(call, err));
  if ((f->flags & TAKES_DRY_RUN) && call->count > f->fewest_arguments &&
      sqlite3_value_type(call->arguments[call->count - 1]) == SQLITE_TEXT) {
    const char *last = call_text(call, call->count - 1);
    ALLOCATED(last);
    if (strcmp(last, "dry_run") == 0) {
      call->how.dry_run = true;
      call->count--;
    }
  }
  if (call->count < f->fewest_arguments || call->count > f->most_arguments) {
    return call_misuse(call, err);
  }
  return f->flags & (OPENS_TO_READ | OPENS_TO_CHANGE) ? call_with_table(call, err)
                                                      : f->body(call, err);
}

static void dispatch(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const binding *bound = sqlite3_user_data(context);
  sql_call call = {.function = bound->function,
                   .context = context,
                   .connection = bound->connection,
                   .arguments = argv,
                   .count = argc};
  paimon_error err;
  report_to_function(context, run(&call, &err), &err);
  if (call.locked_out) {
    sqlite3_result_error_code(context, SQLITE_BUSY);
  }
}

static void unbind(void *bound) {
  connection_release(((binding *)bound)->connection);
  free(bound);
}

/* Registers `f` for one number of arguments, or with -1 for any number. */
static int install(connection *c, const sql_function *f, int argument_count) {
  const int flags = SQLITE_UTF8 | (f->flags & HARMLESS ? SQLITE_INNOCUOUS : SQLITE_DIRECTONLY) |
                    (f->flags & DETERMINISTIC ? SQLITE_DETERMINISTIC : 0);
  const sql_aggregate *a = f->aggregate;
  if (a != NULL) {
    return sqlite3_create_window_function(c->db, f->name, argument_count, flags, NULL, a->step,
                                          a->value, a->value, a->inverse, NULL);
  }
  binding *bound = malloc(sizeof *bound);
  if (bound == NULL) {
    return SQLITE_NOMEM;
  }
  *bound = (binding){f, connection_retain(c)};
  return sqlite3_create_function_v2(c->db, f->name, argument_count, flags, bound, dispatch, NULL,
                                    NULL, unbind);
}

int functions_install(connection *c) {
  for (const sql_function *f = functions; f < functions + COUNT(functions); f++) {
    const int fewest = f->flags & SHOWS_USAGE ? -1 : f->fewest_arguments;
    const int most = f->flags & SHOWS_USAGE ? -1 : f->most_arguments;
    for (int count = fewest; count <= most; count++) {
      TRY_SQLITE(install(c, f, count));
    }
  }
  return SQLITE_OK;
}
