#include "ext/functions/write_functions.h"

#include "ext/table/create.h"
#include "ext/transaction/writer.h"

static const char *text_of(sqlite3_value *value) {
  return (const char *)sqlite3_value_text(value);
}

/* ---- Within a transaction ---- */

paimon_status writer_named(writer **out, connection *c, const char *function, sqlite3_value *name,
                           paimon_error *err) {
  if (sqlite3_get_autocommit(c->db)) {
    return fail(err, PAIMON_INVALID, "%s works only between BEGIN and COMMIT", function);
  }
  table *t;
  TRY(table_find(&t, c, text_of(name), err));
  if (!t->joined) {
    /* Only a statement that writes makes SQLite tell a table of the transaction's end. */
    TRY(host_run(c->db, err, "DELETE FROM \"%w\".\"%w\" WHERE 0", t->schema, t->name));
    TRY(table_find(&t, c, text_of(name), err));
  }
  return writer_get(out, t, err);
}

/* Runs `members` to its end, taking a key and a value from each row into `out->options`. */
static paimon_status read_members(arguments *out, sqlite3 *db, sqlite3_stmt *members,
                                  paimon_error *err) {
  int code;
  while ((code = sqlite3_step(members)) == SQLITE_ROW) {
    if (sqlite3_column_int(members, 2) == 0) {
      return fail(err, PAIMON_INVALID, "not an object of plain values");
    }
    if (sqlite3_column_type(members, 0) == SQLITE_NULL) {
      continue;
    }
    paimon_option *options = realloc(out->options, (out->option_count + 1) * sizeof *options);
    ALLOCATED(options);
    out->options = options;
    paimon_option *member = &options[out->option_count++];
    *member = (paimon_option){sqlite3_mprintf("%s", sqlite3_column_text(members, 0)), NULL};
    ALLOCATED(member->key);
    if (sqlite3_column_type(members, 1) != SQLITE_NULL) {
      ALLOCATED(member->value = sqlite3_mprintf("%s", sqlite3_column_text(members, 1)));
    }
  }
  return host_status(db, code, err);
}

/* SQLite's JSON may cut a string there, which would name another partition. */
static bool escapes_nul(const char *json) {
  for (const char *at = json; at != NULL && (at = strchr(at, '\\')) != NULL && at[1] != 0;
       at += 2) {
    if (strncmp(at + 1, "u0000", 5) == 0 || strncmp(at + 1, "x00", 3) == 0 || at[1] == '0') {
      return true;
    }
  }
  return false;
}

static paimon_status parse_partition(arguments *out, sqlite3 *db, sqlite3_value *json,
                                     paimon_error *err) {
  /* The arrow gives a number with all its digits. The first row is the object itself. */
  static const char sql[] =
      "SELECT key, iif(type IN ('text', 'null'), atom, ?1 -> fullkey), "
      "iif(parent IS NULL, type = 'object', type NOT IN ('object', 'array')) "
      "FROM temp.json_tree(coalesce(?1, 'null'))";
  if (escapes_nul(text_of(json))) {
    return fail(err, PAIMON_UNSUPPORTED,
                "a partition cannot be named by text with a NUL; use DELETE with a WHERE");
  }
  sqlite3_stmt *members = NULL;
  paimon_error cause;
  paimon_status status = host_status(db, sqlite3_prepare_v2(db, sql, -1, &members, NULL), &cause);
  if (status == PAIMON_OK) {
    status = host_status(db, sqlite3_bind_value(members, 1, json), &cause);
  }
  status = status != PAIMON_OK ? status : read_members(out, db, members, &cause);
  sqlite3_finalize(members);
  return status == PAIMON_OK
             ? PAIMON_OK
             : fail(err, status, "give the partition as JSON, like '{\"day\": \"2026-01-02\"}': %s",
                    cause.message);
}

static paimon_status overwrite(connection *c, sqlite3_value *name, const arguments *partition,
                               paimon_error *err) {
  writer *w;
  TRY(writer_named(&w, c, "paimon_overwrite", name, err));
  TRY(writer_touch(w, err));
  TRY(writer_flush(w, err));
  w->may_batch &= partition->option_count == 0;
  TRY(paimon_write_overwrite(w->write, partition->options, partition->option_count, err));
  w->overwrite_depth = w->overwrite_depth == NOT_YET ? c->transaction.depth : w->overwrite_depth;
  return PAIMON_OK;
}

void overwrite_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  connection *c = sqlite3_user_data(context);
  paimon_error err;
  arguments partition = {0};
  paimon_status status = argc > 1 ? parse_partition(&partition, c->db, argv[1], &err) : PAIMON_OK;
  status = status != PAIMON_OK ? status : overwrite(c, argv[0], &partition, &err);
  arguments_release(&partition);
  report_to_function(context, status, &err);
}

static paimon_status commit_as(bool *is_new, connection *c, sqlite3_value **argv,
                               paimon_error *err) {
  const char *user = text_of(argv[1]);
  const bool is_integer = sqlite3_value_numeric_type(argv[2]) == SQLITE_INTEGER;
  const int64_t identifier = sqlite3_value_int64(argv[2]);
  if (user == NULL || user[0] == 0 || !is_integer || identifier < 0 ||
      identifier == PAIMON_BATCH_IDENTIFIER) {
    return fail(err, PAIMON_INVALID,
                "paimon_commit_as takes a table, a user's name, and an integer from 0 to 2^63 - 2");
  }
  writer *w;
  TRY(writer_named(&w, c, "paimon_commit_as", argv[0], err));
  identity *who = &w->identity;
  if (who->user == NULL) {
    bool was_committed;
    TRY(paimon_table_was_committed(&was_committed, w->base, user, identifier, err));
    char *copy = sqlite3_mprintf("%s", user);
    ALLOCATED(copy);
    *who = (identity){copy, identifier, was_committed, c->transaction.depth};
  } else if (strcmp(who->user, user) != 0 || who->identifier != identifier) {
    return fail(err, PAIMON_INVALID, "this transaction already commits to '%s' as '%s', %lld",
                w->directory, who->user, (long long)who->identifier);
  }
  *is_new = !who->was_committed;
  return PAIMON_OK;
}

void commit_as_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  paimon_error err;
  bool is_new = false;
  const paimon_status status = commit_as(&is_new, sqlite3_user_data(context), argv, &err);
  sqlite3_result_int(context, is_new);
  report_to_function(context, status, &err);
}

/* ---- Apart from any transaction ---- */

paimon_status open_for_upkeep(paimon_table **out, connection *c, const char *function,
                              sqlite3_value *name, bool despite_damage, paimon_error *err) {
  *out = NULL;
  if (!sqlite3_get_autocommit(c->db) || transaction_is_pending(&c->transaction)) {
    return fail(err, PAIMON_INVALID,
                "%s cannot be rolled back, so it does not work in a transaction", function);
  }
  table *t;
  TRY(table_find(&t, c, text_of(name), err));
  if (t->args.readonly) {
    return table_check_writable(t, err);
  }
  return open_latest(out, t, t->args.option_count, despite_damage, err);
}

void close_after_upkeep(paimon_table *opened, connection *c) {
  if (opened != NULL) {
    pins_retire(c, opened);
    paimon_table_free(opened);
    pins_drop_unused(c);
  }
}

void alter_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  if (refuse_nul(context, argc, argv)) {
    return;
  }
  connection *c = sqlite3_user_data(context);
  const char *change = text_of(argv[1]);
  paimon_error err;
  paimon_table *opened;
  paimon_status status = open_for_upkeep(&opened, c, "paimon_alter", argv[0], false, &err);
  if (status == PAIMON_OK) {
    status = paimon_table_alter(opened, change != NULL ? change : "", &err);
  }
  close_after_upkeep(opened, c);
  status = status != PAIMON_OK ? status : connection_reconnect(c, &err);
  report_to_function(context, status, &err);
}
