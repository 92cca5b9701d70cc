#include "ext/functions/upkeep_functions.h"

#include "ext/functions/progress.h"
#include "ext/functions/write_functions.h"
#include "ext/table/create.h"
#include "ext/transaction/pin.h"
#include "paimonlite/paimon_upkeep.h"

/* One call. Its `arguments` are those after the table, without any 'dry_run'. */
typedef struct call {
  const struct function *function;
  connection *connection;
  sqlite3_context *context;
  paimon_table *opened;
  sqlite3_value **arguments;
  int count;
  paimon_upkeep how;
  progress_bar bar;
  paimon_text report;
} call;

typedef struct function {
  const char *name;
  const char *usage;
  int required;
  int optional;
  enum { READS, CREATES, DELETES } effect;
  paimon_status (*run)(call *k, paimon_error *err);
} function;

/* What SQLite holds for each function. */
typedef struct binding {
  const function *function;
  connection *connection;
} binding;

static paimon_status misuse(const call *k, paimon_error *err) {
  return fail(err, PAIMON_INVALID, "usage: %s(%s%s)", k->function->name, k->function->usage,
              k->function->effect == DELETES ? " [, 'dry_run']" : "");
}

/* These two leave `*out` alone if the argument was not given. */
static paimon_status text_at(const char **out, const call *k, int at, paimon_error *err) {
  if (at >= k->count) {
    return PAIMON_OK;
  }
  if (sqlite3_value_type(k->arguments[at]) != SQLITE_TEXT) {
    return misuse(k, err);
  }
  ALLOCATED(*out = (const char *)sqlite3_value_text(k->arguments[at]));
  return PAIMON_OK;
}

static paimon_status positive_at(int64_t *out, const call *k, int at, paimon_error *err) {
  if (at >= k->count) {
    return PAIMON_OK;
  }
  const bool is_integer = sqlite3_value_type(k->arguments[at]) == SQLITE_INTEGER;
  *out = sqlite3_value_int64(k->arguments[at]);
  return is_integer && *out > 0 ? PAIMON_OK : misuse(k, err);
}

static paimon_status compact(call *k, paimon_error *err) {
  int64_t id;
  TRY(paimon_table_compact(&id, k->opened, &k->how, err));
  sqlite3_result_int64(k->context, id);
  return PAIMON_OK;
}

static paimon_status expire(call *k, paimon_error *err) {
  int64_t keep = 0;
  TRY(positive_at(&keep, k, 0, err));
  return paimon_table_expire(&k->report, k->opened, keep, &k->how, err);
}

static paimon_status remove_orphans(call *k, paimon_error *err) {
  const char *age = NULL;
  TRY(text_at(&age, k, 0, err));
  /* A bare number would be milliseconds, which nobody who types 7 means. */
  if (age != NULL && age[strspn(age, "0123456789 ")] == 0) {
    return misuse(k, err);
  }
  return paimon_table_remove_orphans(&k->report, k->opened, age, &k->how, err);
}

static paimon_status create_tag(call *k, paimon_error *err) {
  const char *name = NULL;
  int64_t id = 0;
  TRY(text_at(&name, k, 0, err));
  TRY(positive_at(&id, k, 1, err));
  TRY(paimon_table_create_tag(&id, k->opened, name, id, &k->how, err));
  sqlite3_result_int64(k->context, id);
  return PAIMON_OK;
}

static paimon_status delete_tag(call *k, paimon_error *err) {
  const char *name = NULL;
  TRY(text_at(&name, k, 0, err));
  return paimon_table_delete_tag(&k->report, k->opened, name, &k->how, err);
}

static paimon_status create_branch(call *k, paimon_error *err) {
  const char *name = NULL;
  const char *tag = NULL;
  TRY(text_at(&name, k, 0, err));
  TRY(text_at(&tag, k, 1, err));
  return paimon_table_create_branch(k->opened, name, tag, &k->how, err);
}

static paimon_status delete_branch(call *k, paimon_error *err) {
  const char *name = NULL;
  TRY(text_at(&name, k, 0, err));
  return paimon_table_delete_branch(&k->report, k->opened, name, &k->how, err);
}

static paimon_status rollback(call *k, paimon_error *err) {
  const char *tag = NULL;
  int64_t id = 0;
  TRY(sqlite3_value_type(k->arguments[0]) == SQLITE_TEXT ? text_at(&tag, k, 0, err)
                                                         : positive_at(&id, k, 0, err));
  return paimon_table_rollback(&k->report, k->opened, id, tag, &k->how, err);
}

static paimon_status check(call *k, paimon_error *err) {
  return paimon_table_check(&k->report, k->opened, &k->how, err);
}

static bool interrupted(void *context) {
  return connection_interrupted(((call *)context)->connection);
}

static void show_progress(void *context, const char *stage, size_t done, size_t total) {
  progress_show(&((call *)context)->bar, stage, done, total);
}

static paimon_status run(call *k, int argc, sqlite3_value **argv, paimon_error *err) {
  const function *f = k->function;
  connection *c = k->connection;
  k->arguments = argv + 1;
  k->count = argc - 1;
  if (f->effect == DELETES && k->count > f->required &&
      sqlite3_value_type(argv[argc - 1]) == SQLITE_TEXT) {
    const char *last = (const char *)sqlite3_value_text(argv[argc - 1]);
    ALLOCATED(last);
    k->how.dry_run = strcmp(last, "dry_run") == 0;
    k->count -= k->how.dry_run;
  }
  if (k->count < f->required || k->count > f->required + f->optional) {
    return misuse(k, err);
  }
  if (f->effect != READS) {
    TRY(open_for_upkeep(&k->opened, c, f->name, argv[0], f->run == rollback, err));
  } else {
    table *t;
    TRY(table_find(&t, c, (const char *)sqlite3_value_text(argv[0]), err));
    TRY(open_latest(&k->opened, t, t->args.option_count, true, err));
  }
  return f->run(k, err);
}

static void dispatch(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  const binding *bound = sqlite3_user_data(context);
  call k = {.function = bound->function, .connection = bound->connection, .context = context};
  k.how = (paimon_upkeep){.size = sizeof k.how,
                          .interrupted = interrupted,
                          .progress = k.connection->progress ? show_progress : NULL,
                          .context = &k};
  paimon_error err;
  const paimon_status status = run(&k, argc, argv, &err);
  progress_erase(&k.bar);
  if (k.function->effect == READS) {
    paimon_table_free(k.opened);
    pins_drop_unused(k.connection);
  } else {
    close_after_upkeep(k.opened, k.connection);
  }
  if (k.report.data != NULL) {
    sqlite3_result_text64(context, k.report.data, k.report.size, SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  paimon_text_free(&k.report);
  report_to_function(context, status, &err);
}

static void unbind(void *bound) {
  connection_release(((binding *)bound)->connection);
  free(bound);
}

int upkeep_functions_install(connection *c) {
  static const function functions[] = {
      {"paimon_compact", "table", 0, 0, CREATES, compact},
      {"paimon_expire", "table [, snapshots to keep, from 1]", 0, 1, DELETES, expire},
      {"paimon_remove_orphans", "table [, age such as '12 h']", 0, 1, DELETES, remove_orphans},
      {"paimon_create_tag", "table, 'name' [, snapshot id]", 1, 1, CREATES, create_tag},
      {"paimon_delete_tag", "table, 'name'", 1, 0, DELETES, delete_tag},
      {"paimon_create_branch", "table, 'name' [, 'tag']", 1, 1, CREATES, create_branch},
      {"paimon_delete_branch", "table, 'name'", 1, 0, DELETES, delete_branch},
      {"paimon_rollback", "table, snapshot id or 'tag'", 1, 0, DELETES, rollback},
      {"paimon_check", "table", 0, 0, READS, check},
  };
  int code = SQLITE_OK;
  for (size_t i = 0; code == SQLITE_OK && i < COUNT(functions); i++) {
    binding *bound = malloc(sizeof *bound);
    if (bound == NULL) {
      return SQLITE_NOMEM;
    }
    *bound = (binding){&functions[i], connection_retain(c)};
    code = sqlite3_create_function_v2(c->db, functions[i].name, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                      bound, dispatch, NULL, NULL, unbind);
  }
  return code;
}
