/* The SQL functions that affect what is written to a table: paimon_overwrite and paimon_commit_as,
 * which docs/writing.md describes, and paimon_consume, which is in docs/streaming.md. */
#include "ext/functions/functions.h"
#include "ext/transaction/writer.h"
#include "paimonlite/paimon_stream.h"

paimon_status writer_named(writer **out, connection *c, const char *function, sqlite3_value *name,
                           paimon_error *err) {
  if (sqlite3_get_autocommit(c->db)) {
    return fail(err, PAIMON_INVALID, "%s works only between BEGIN and COMMIT", function);
  }
  const char *text = (const char *)sqlite3_value_text(name);
  table *t;
  TRY(table_find(&t, c, text, err));
  if (!t->joined) {
    /* SQLite calls xSync and xCommit only on tables that were written to, so delete no rows. */
    TRY(host_run(c->db, err, "DELETE FROM \"%w\".\"%w\" WHERE 0", t->schema, t->name));
    TRY(table_find(&t, c, text, err));
  }
  return writer_get(out, t, err);
}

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

/* Whether the JSON has an escape for a NUL. SQLite may cut a string short there, and the shorter
 * string would name another partition. */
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
  /* The -> operator gives a number with all its digits. The third column says whether the row is
   * acceptable: the first row must be an object, and the others plain values. */
  static const char sql[] =
      "SELECT key, iif(type IN ('text', 'null'), atom, ?1 -> fullkey), "
      "iif(parent IS NULL, type = 'object', type NOT IN ('object', 'array')) "
      "FROM temp.json_tree(coalesce(?1, 'null'))";
  if (escapes_nul((const char *)sqlite3_value_text(json))) {
    return fail(err, PAIMON_UNSUPPORTED,
                "a partition cannot be named by text with a NUL; use DELETE with a WHERE");
  }
  sqlite3_stmt *members = NULL;
  paimon_error cause;
  paimon_status status;
  STEP(host_prepare(&members, db, &cause, "%s", sql));
  STEP(host_status(db, sqlite3_bind_value(members, 1, json), &cause));
  STEP(read_members(out, db, members, &cause));

done:
  sqlite3_finalize(members);
  return status == PAIMON_OK
             ? PAIMON_OK
             : fail(err, status, "give the partition as JSON, like '{\"day\": \"2026-01-02\"}': %s",
                    cause.message);
}

paimon_status overwrite_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  arguments partition = {0};
  writer *w;
  paimon_status status;
  if (call->count > 1) {
    STEP(parse_partition(&partition, c->db, call->arguments[1], err));
  }
  STEP(writer_named(&w, c, call->function->name, call->arguments[0], err));
  STEP(writer_touch(w, err));
  STEP(writer_flush(w, err));
  if (partition.option_count > 0) {
    w->may_batch = false; /* Rows of other partitions are refused, and must fail at once. */
  }
  STEP(paimon_write_overwrite(w->write, partition.options, partition.option_count, err));
  if (w->overwrite_depth == NOT_YET) {
    w->overwrite_depth = c->transaction.depth;
  }

done:
  arguments_release(&partition);
  return status;
}

paimon_status commit_as_function(sql_call *call, paimon_error *err) {
  connection *c = call->connection;
  sqlite3_value **argv = call->arguments;
  const char *user = call_text(call, 1);
  const bool is_integer = sqlite3_value_numeric_type(argv[2]) == SQLITE_INTEGER;
  const int64_t identifier = sqlite3_value_int64(argv[2]);
  if (user == NULL || user[0] == 0 || !is_integer || identifier < 0 ||
      identifier == PAIMON_BATCH_IDENTIFIER) {
    return fail(err, PAIMON_INVALID,
                "paimon_commit_as takes a table, a user's name, and an integer from 0 to 2^63 - 2");
  }
  writer *w;
  TRY(writer_named(&w, c, call->function->name, argv[0], err));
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
  sqlite3_result_int(call->context, !who->was_committed);
  return PAIMON_OK;
}

paimon_status consume_function(sql_call *call, paimon_error *err) {
  const char *consumer = call_text(call, 1);
  if (consumer == NULL || sqlite3_value_numeric_type(call->arguments[2]) != SQLITE_INTEGER) {
    return fail(err, PAIMON_INVALID,
                "paimon_consume takes a table, a consumer's name, and a snapshot id");
  }
  table *t;
  TRY(table_find(&t, call->connection, call_text(call, 0), err));
  if (t->args.readonly) {
    return fail(err, PAIMON_INVALID,
                "cannot record a consumer of '%s': it was opened with readonly=true", t->name);
  }
  const int64_t snapshot_id = sqlite3_value_int64(call->arguments[2]);
  sqlite3_result_int64(call->context, snapshot_id);
  return paimon_table_consume(t->declared, consumer, snapshot_id, err);
}
