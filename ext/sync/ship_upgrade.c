#include "ext/sync/ship_upgrade.h"

#include "paimonlite/paimon_write.h"

paimon_status ship_upgrade_find(int64_t *last_id, const outbox *o, paimon_error *err) {
  /* The script's state belongs to the table named outbox. If there is none, take it to be `o`. */
  int64_t found[2];
  *last_id = -1;
  TRY(host_integers(
      found, 1, o->db, err,
      "SELECT (SELECT group_concat(name) FROM pragma_table_info('shipment', 'main')) = "
      "'shipper,last_id' AND 'id' IN (SELECT lower(name) FROM pragma_table_info(%Q, %Q)) AND "
      "(lower(%Q) = 'outbox' OR NOT EXISTS (SELECT 1 FROM pragma_table_info('outbox')))",
      o->name, o->schema, o->name));
  if (found[0] != 0) {
    TRY(host_integers(found, 2, o->db, err,
                      "SELECT 1, last_id FROM main.shipment WHERE last_id >= 0"));
    *last_id = found[0] != 0 ? found[1] : -1;
  }
  return PAIMON_OK;
}

typedef enum answer { NO, YES, EXPIRED } answer;

/* Turns the result of a search of the table's snapshots into an answer. */
static paimon_status answer_of(answer *out, paimon_status status, const bool *found) {
  if (status == PAIMON_NOT_FOUND) {
    *out = EXPIRED;
    return PAIMON_OK;
  }
  *out = *found ? YES : NO;
  return status;
}

/* Finds out whether the script has committed this very identifier (`*exactly`), and whether it has
 * committed this or a later one (`*at_least`). */
static paimon_status ask_history(answer *at_least, answer *exactly, sqlite3 *db,
                                 const paimon_table *target, int64_t identifier,
                                 paimon_error *err) {
  sqlite3_stmt *query;
  TRY(host_prepare(&query, db, err, "SELECT shipper FROM main.shipment WHERE last_id >= 0"));
  const int code = sqlite3_step(query);
  char *user = sqlite3_mprintf("%s", code == SQLITE_ROW ? sqlite3_column_text(query, 0) : NULL);
  bool found = false;
  paimon_status status;
  STEP(host_status(db, code, err));
  if (user == NULL) {
    STEP(no_memory(err));
  }
  STEP(answer_of(at_least, paimon_table_was_committed(&found, target, user, identifier, err),
                 &found));
  STEP(answer_of(exactly, paimon_table_has_commit(&found, target, user, identifier, 0, err),
                 &found));

done:
  sqlite3_finalize(query);
  sqlite3_free(user);
  return status;
}

/* Counts the distinct rows of `rows`, among the ids in `batch`, that the target lacked when the
 * transaction began. Both are SQL that can follow FROM. */
static paimon_status count_absent(int64_t *out, const outbox *o, const paimon_table *target,
                                  const char *rows, const char *batch, paimon_error *err) {
  return host_integers(
      out, 1, o->db, err,
      "SELECT count(*) FROM (SELECT %s FROM (SELECT * FROM %s) WHERE id IN (SELECT "
      "id FROM %s) EXCEPT SELECT %s FROM %s(%lld) WHERE id IN (SELECT id FROM %s))",
      o->columns, rows, batch, o->columns, o->target, (long long)paimon_table_snapshot_id(target),
      batch);
}

/* Counts the rows of the batch that the target lacks. The target may store a value in another form.
 * So if rows seem to be missing, the batch is inserted, compared as stored, and rolled back. That
 * does not work if the target keeps only a key's first row, as it would ignore the inserts. */
static paimon_status count_missing(int64_t *out, const outbox *o, const paimon_table *target,
                                   const char *batch, paimon_error *err) {
  TRY(count_absent(out, o, target, batch, batch, err));
  if (*out == 0 || o->keeps_first) {
    return PAIMON_OK;
  }
  TRY(host_run(o->db, err, "SAVEPOINT trial; INSERT INTO %s(%s) SELECT %s FROM %s", o->target,
               o->columns, o->columns, batch));
  TRY(count_absent(out, o, target, o->target, batch, err));
  return host_run(o->db, err, "ROLLBACK TO trial; RELEASE trial");
}

/* Deletes the batch's rows if the target has them. A commit alone is no proof: a copy of the
 * database may have used the same user and identifier. */
static paimon_status delete_if_shipped(int64_t *deleted, const outbox *o,
                                       const paimon_table *target, int64_t last_id,
                                       const char *batch, paimon_error *err) {
  int64_t rows;
  answer at_least;
  answer exactly;
  TRY(host_integers(&rows, 1, o->db, err, "SELECT count(*) FROM %s", batch));
  TRY(ask_history(&at_least, &exactly, o->db, target, last_id, err));
  if (rows == 0 || at_least == NO) {
    return PAIMON_OK;
  }
  int64_t missing;
  TRY(count_missing(&missing, o, target, batch, err));
  if (missing == 0) {
    TRY(outbox_check_references(o, err));
    TRY(host_run(o->db, err, "DELETE FROM %s", batch));
    *deleted = sqlite3_changes64(o->db);
    return PAIMON_OK;
  }
  /* In a table with a key, rows that were shipped may have been replaced or merged since. */
  const size_t *key;
  const bool has_key = paimon_table_key(target, PAIMON_PRIMARY_KEY, &key) > 0;
  if (missing == rows && (!has_key || exactly == NO)) {
    return PAIMON_OK;
  }
  return fail(err, PAIMON_INVALID,
              "an earlier sql/ship.sql was shipping the rows of '%s' up to id %lld, and %lld of "
              "them differ from those in %s; delete from '%s' the rows that have arrived, run "
              "UPDATE shipment SET last_id = NULL, and ship again",
              o->name, (long long)last_id, (long long)missing, o->target, o->name);
}

paimon_status ship_upgrade_finish(int64_t *deleted, const outbox *o, const paimon_table *target,
                                  int64_t last_id, paimon_error *err) {
  char *batch =
      sqlite3_mprintf("\"%w\".\"%w\" WHERE id <= %lld", o->schema, o->name, (long long)last_id);
  ALLOCATED(batch);
  const paimon_status status = delete_if_shipped(deleted, o, target, last_id, batch, err);
  sqlite3_free(batch);
  TRY(status);
  return host_run(o->db, err, "UPDATE main.shipment SET last_id = NULL");
}
