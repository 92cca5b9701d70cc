/* Brings the rows of a copy up to date. First, what may differ is collected in a diff_table: from
 * the files that have changed since the last paimon_sync, or failing that from all rows. Then the
 * copy is written. Deletions come first, so that new rows do not collide with old ones in the
 * user's unique indexes. Rows that are already right are not touched.
 *
 * A row costs more in the diff table than in the copy. So where most rows are likely to be the
 * same, as after a compaction, a first pass with row_sums.h rules those out. */
#include "ext/sync/apply_job.h"
#include "paimonlite/sys/planner.h"
#include "paimonlite/sys/rows.h"

enum {
  KEYS_PER_LOOKUP = 1 << 17,
  FEW_CHANGES = 4096, /* This many changed records are never worth another way of comparing. */
  /* A changed record of a key costs about as much as this many rows of a full comparison. */
  CHANGE_COST = 4,
};

static packed source_key(const apply_job *j) {
  return (packed){j->source_row.data, j->key_size};
}

/* ---- Reading and writing the copy ---- */

/* Appends `format` for each column from `from` up to `to`. The format's arguments are the column's
 * name and its parameter number, and it need not use the number. */
static void append_columns(sqlite3_str *sql, const replica *r, size_t from, size_t to,
                           const char *format, const char *separator) {
  for (size_t c = from; c < to; c++) {
    sqlite3_str_appendall(sql, c == from ? "" : separator);
    sqlite3_str_appendf(sql, format, r->columns[c].name, (int)c + 1);
  }
}

static void write_statement(sqlite3_str *sql, const replica *r, int statement) {
  const size_t compared = statement == SCAN_KEYS ? r->key_count : r->count;
  const bool scans = statement == SCAN || statement == SCAN_KEYS;
  if (statement == FIND || scans) {
    sqlite3_str_appendall(sql, "SELECT ");
    append_columns(sql, r, 0, compared, "l.\"%w\"", ", ");
    sqlite3_str_appendall(sql, r->key_count == 0 ? ", _rowid_ FROM" : " FROM");
  } else {
    sqlite3_str_appendall(sql, statement == INSERT   ? "INSERT INTO"
                               : statement == UPDATE ? "UPDATE"
                                                     : "DELETE FROM");
  }
  sqlite3_str_appendf(sql, " \"%w\".\"%w\" AS l ", r->schema, r->name);
  if (statement == INSERT) {
    sqlite3_str_appendall(sql, "(");
    append_columns(sql, r, 0, r->count, "\"%w\"", ", ");
    sqlite3_str_appendall(sql, ") VALUES (");
    append_columns(sql, r, 0, r->count, "%.0s?%d", ", ");
    sqlite3_str_appendall(sql, ")");
  } else if (statement == DELETE_BY_ROWID) {
    sqlite3_str_appendall(sql, "WHERE _rowid_ = ?1");
  } else if (!scans) {
    sqlite3_str_appendall(sql, statement == UPDATE ? "SET " : "");
    append_columns(sql, r, r->key_count, statement == UPDATE ? r->count : 0, "\"%w\" = ?%d", ", ");
    sqlite3_str_appendall(sql, " WHERE ");
    for (size_t k = 0; k < r->key_count; k++) {
      const bool is_text_decimal = r->columns[k].shown == FORM_EXACT_DECIMAL;
      sqlite3_str_appendf(sql, "%sl.\"%w\" = ?%d%s", k == 0 ? "" : " AND ", r->columns[k].name,
                          (int)k + 1, is_text_decimal ? "" : " COLLATE BINARY");
    }
  }
}

/* Gives a statement, prepared on first use, with the first `count` of `values` bound. */
static paimon_status bind_statement(sqlite3_stmt **out, apply_job *j, int statement, packed values,
                                    size_t count) {
  sqlite3 *db = j->replica->db;
  paimon_error *err = j->err;
  if (j->statements[statement] == NULL) {
    sqlite3_str *text = sqlite3_str_new(db);
    write_statement(text, j->replica, statement);
    char *sql = sqlite3_str_finish(text);
    ALLOCATED(sql);
    const paimon_status status = host_prepare(&j->statements[statement], db, err, "%s", sql);
    sqlite3_free(sql);
    TRY(status);
  }
  *out = j->statements[statement];
  return host_status(db, packed_bind(*out, values, count), err);
}

static paimon_status run_change(apply_job *j, int statement, packed values, size_t count) {
  sqlite3_stmt *prepared;
  TRY(bind_statement(&prepared, j, statement, values, count));
  sqlite3_step(prepared);
  TRY(host_status(j->replica->db, sqlite3_reset(prepared), j->err));
  j->changed += sqlite3_changes(j->replica->db);
  return PAIMON_OK;
}

/* Inserts or updates a row, unless the copy has it already. We avoid UPSERT, which would fire the
 * BEFORE INSERT triggers even for rows that exist. */
static paimon_status put_row(apply_job *j, packed row) {
  const replica *r = j->replica;
  sqlite3_stmt *find;
  TRY(bind_statement(&find, j, FIND, row, r->key_count));
  const bool exists = sqlite3_step(find) == SQLITE_ROW;
  if (exists) {
    TRY(record_of_row(&j->copy_row, find, r->count, j->err));
  }
  TRY(host_status(r->db, sqlite3_reset(find), j->err));
  const bool same =
      exists && j->copy_row.size == row.size && memcmp(j->copy_row.data, row.data, row.size) == 0;
  return same ? PAIMON_OK : run_change(j, exists ? UPDATE : INSERT, row, r->count);
}

static paimon_status insert_source_row(apply_job *j) {
  return run_change(j, INSERT, record_bytes(&j->source_row), j->replica->count);
}

static paimon_status put_source_row(apply_job *j) {
  return row_sums_may_differ(j->sums, source_key(j)) ? put_row(j, record_bytes(&j->source_row))
                                                     : PAIMON_OK;
}

/* Calls `visit` for each row of the copy, with its values in `j->copy_row`. `statement` is SCAN,
 * or SCAN_KEYS for only the key's. */
static paimon_status visit_copy(apply_job *j, int statement, row_visitor visit) {
  const replica *r = j->replica;
  sqlite3_stmt *query;
  TRY(bind_statement(&query, j, statement, (packed){0}, 0));
  begin_stage(j, "reading the copy", paimon_table_stored_rows(r->source));
  while (sqlite3_step(query) == SQLITE_ROW) {
    count_progress(j);
    TRY(record_of_row(&j->copy_row, query, statement == SCAN_KEYS ? r->key_count : r->count,
                      j->err));
    TRY(visit(j));
  }
  return host_status(r->db, sqlite3_reset(query), j->err);
}

static void begin_applying(apply_job *j, const char *stage) {
  begin_stage(j, stage, (int64_t)diff_table_size(j->diff_table));
}

/* The size of the key that `row` starts with. Without a key, that is the whole row. */
static size_t key_size_of(const replica *r, packed row) {
  const uint8_t *end = row.data;
  for (size_t k = 0; k < r->key_count; k++) {
    cell skipped;
    end = packed_read(&skipped, end);
  }
  return r->key_count > 0 ? (size_t)(end - row.data) : row.size;
}

static paimon_status sum_source_row(apply_job *j) {
  const packed row = record_bytes(&j->source_row);
  row_sums_add(j->sums, row, j->replica->key_count > 0 ? j->key_size : row.size, j->sign);
  return PAIMON_OK;
}

static paimon_status sum_copy_row(apply_job *j) {
  const packed row = record_bytes(&j->copy_row);
  row_sums_add(j->sums, row, key_size_of(j->replica, row), -1);
  return PAIMON_OK;
}

/* In a table with a key, the read has only the key's columns. */
static paimon_status count_source_row(apply_job *j) {
  if (!row_sums_may_differ(j->sums, record_bytes(&j->source_row))) {
    return PAIMON_OK;
  }
  j->has_surplus |= j->sign < 0;
  return diff_table_add(j->diff_table, record_bytes(&j->source_row), j->sign, j->err);
}

/* ---- Without a key: count how often each row is in the source, less how often in the copy ---- */

static paimon_status count_copy_row(apply_job *j) {
  if (!row_sums_may_differ(j->sums, record_bytes(&j->copy_row))) {
    return PAIMON_OK;
  }
  j->has_surplus = true;
  return diff_table_add(j->diff_table, record_bytes(&j->copy_row), -1, j->err);
}

static paimon_status delete_if_surplus(apply_job *j) {
  if (!row_sums_may_differ(j->sums, record_bytes(&j->copy_row))) {
    return PAIMON_OK;
  }
  int64_t lacking;
  TRY(diff_table_count(&lacking, j->diff_table, record_bytes(&j->copy_row), j->err));
  if (lacking >= 0) {
    return PAIMON_OK;
  }
  TRY(diff_table_add(j->diff_table, record_bytes(&j->copy_row), 1, j->err));
  const cell rowid = {.type = SQLITE_INTEGER,
                      .integer = sqlite3_column_int64(j->statements[SCAN], (int)j->replica->count)};
  j->copy_row.size = 0;
  TRY(record_append(&j->copy_row, &rowid, j->err));
  return run_change(j, DELETE_BY_ROWID, record_bytes(&j->copy_row), 1);
}

static paimon_status apply_counts(apply_job *j) {
  diff_table_entry entry;
  bool must_delete = false;
  for (bool more = j->has_surplus; more; more = entry.key.data != NULL) {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    must_delete |= entry.count < 0;
  }
  if (must_delete) {
    TRY(visit_copy(j, SCAN, delete_if_surplus));
  }
  begin_applying(j, "applying changes");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    count_progress(j);
    for (int64_t i = 0; i < entry.count; i++) {
      TRY(run_change(j, INSERT, entry.key, j->replica->count));
    }
  } while (entry.key.data != NULL);
  return PAIMON_OK;
}

/* ---- With a key: the diff table has each key that may differ, and its current row if any ---- */

/* Makes an IN predicate from the values in `j->keys[k]`, and empties that builder. */
static paimon_status any_of(paimon_predicate **out, const apply_job *j, size_t k) {
  const paimon_view view = paimon_vector_view(paimon_builder_vector(j->keys[k]));
  paimon_error *err = j->err;
  paimon_literal *literals = calloc(view.length + 1, sizeof *literals);
  ALLOCATED(literals);
  for (size_t i = 0; i < view.length; i++) {
    literals[i] = view_literal(&view, i);
  }
  const paimon_status status =
      paimon_predicate_new(out, j->replica->source, j->replica->columns[k].position, PAIMON_IN,
                           literals, view.length, err);
  free(literals);
  paimon_builder_truncate(j->keys[k], 0);
  return status;
}

static paimon_status attach_source_row(apply_job *j) {
  return diff_table_attach(j->diff_table, source_key(j), record_bytes(&j->source_row), j->err);
}

/* Reads the current rows of the keys in `j->keys`, with one IN list for each key column. That also
 * finds keys which mix values of different ones, and diff_table_attach ignores those. */
static paimon_status look_up(apply_job *j) {
  const replica *r = j->replica;
  paimon_error *err = j->err;
  paimon_predicate **parts = calloc(r->key_count + 1, sizeof *parts);
  ALLOCATED(parts);
  paimon_predicate **all = &parts[r->key_count];
  paimon_status status;
  for (size_t k = 0; k < r->key_count; k++) {
    STEP(any_of(&parts[k], j, k));
  }
  STEP(paimon_predicate_and(all, parts, r->key_count, err));
  STEP(source_visit(j, NULL, r->count, *all, attach_source_row));

done:
  for (size_t k = 0; k <= r->key_count; k++) {
    paimon_predicate_free(parts[k]);
  }
  free(parts);
  return status;
}

static paimon_status note_key(apply_job *j) {
  const size_t known = diff_table_size(j->diff_table);
  TRY(diff_table_add(j->diff_table, source_key(j), 1, j->err));
  for (size_t k = 0; k < j->replica->key_count && diff_table_size(j->diff_table) > known; k++) {
    TRY(paimon_builder_append_row(j->keys[k], j->values[k].vector, j->row, j->err));
  }
  return paimon_builder_length(j->keys[0]) < KEYS_PER_LOOKUP ? PAIMON_OK : look_up(j);
}

static paimon_status note_keys(apply_job *j, source_read *read) {
  const replica *r = j->replica;
  paimon_error *err = j->err;
  ALLOCATED(j->keys = calloc(r->key_count, sizeof *j->keys));
  for (size_t k = 0; k < r->key_count; k++) {
    const paimon_type *type =
        paimon_type_field_type(paimon_table_type(r->source), r->columns[k].position);
    TRY(paimon_builder_new(&j->keys[k], type, err));
  }
  TRY(source_visit_planned(j, read, note_key));
  return paimon_builder_length(j->keys[0]) == 0 ? PAIMON_OK : look_up(j);
}

static paimon_status apply_keys(apply_job *j) {
  diff_table_entry entry;
  begin_applying(j, "deleting rows");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    count_progress(j);
    if (entry.key.data != NULL && entry.row.data == NULL) {
      TRY(run_change(j, DELETE_BY_KEY, entry.key, j->replica->key_count));
    }
  } while (entry.key.data != NULL);
  begin_applying(j, "applying changes");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    count_progress(j);
    if (entry.row.data != NULL) {
      TRY(put_row(j, entry.row));
    }
  } while (entry.key.data != NULL);
  return PAIMON_OK;
}

static paimon_status delete_if_unknown(apply_job *j) {
  if (!row_sums_may_differ(j->sums, record_bytes(&j->copy_row))) {
    return PAIMON_OK;
  }
  int64_t count;
  TRY(diff_table_count(&count, j->diff_table, record_bytes(&j->copy_row), j->err));
  return count > 0
             ? PAIMON_OK
             : run_change(j, DELETE_BY_KEY, record_bytes(&j->copy_row), j->replica->key_count);
}

/* ---- Choosing between the changes and a full comparison ---- */

/* Empties the diff table, and makes new sums for about this many rows. */
static paimon_status start_summing(apply_job *j, int64_t rows) {
  diff_table_free(j->diff_table);
  TRY(diff_table_new(&j->diff_table, j->err));
  row_sums_free(j->sums);
  j->stops = false;
  return row_sums_new(&j->sums, rows, j->err);
}

static paimon_status compare_all(apply_job *j) {
  const replica *r = j->replica;
  TRY(start_summing(j, paimon_table_stored_rows(r->source)));
  TRY(source_visit(j, "reading rows", r->count, NULL, sum_source_row));
  TRY(visit_copy(j, SCAN, sum_copy_row));
  if (row_sums_all_agree(j->sums)) {
    return PAIMON_OK;
  }
  if (r->key_count == 0) {
    TRY(source_visit(j, "reading rows", r->count, NULL, count_source_row));
    TRY(visit_copy(j, SCAN, count_copy_row));
    return apply_counts(j);
  }
  TRY(source_visit(j, "reading keys", r->key_count, NULL, count_source_row));
  TRY(visit_copy(j, SCAN_KEYS, delete_if_unknown));
  return source_visit(j, "comparing rows", r->count, NULL, put_source_row);
}

static paimon_status count_until_removal(apply_job *j) {
  j->stops = j->sign < 0;
  return j->stops ? PAIMON_OK : count_source_row(j);
}

static paimon_status read_again(apply_job *j, source_read *read, row_visitor visit) {
  scan_close(&read->scan);
  read->scan = (scan){0};
  TRY(source_plan(read, j));
  return source_visit_planned(j, read, visit);
}

/* Counts the `rows` changes of a table with no key. Added rows are read once. But a removed row,
 * which comes first, suggests a rewritten file, most of whose rows are added again. */
static paimon_status count_changes(apply_job *j, source_read *read, int64_t rows) {
  TRY(source_visit_planned(j, read, rows > FEW_CHANGES ? count_until_removal : count_source_row));
  if (!j->stops) {
    return PAIMON_OK;
  }
  TRY(start_summing(j, rows));
  TRY(read_again(j, read, sum_source_row));
  return row_sums_all_agree(j->sums) ? PAIMON_OK : read_again(j, read, count_source_row);
}

/* Fills the diff table from the changed files and sets `*noted`, unless so much has changed that
 * comparing all rows is cheaper. */
static paimon_status note_difference(bool *noted, apply_job *j, source_read *read) {
  TRY(source_plan(read, j));
  const int64_t rows = paimon_scan_stored_rows(read->scan.planned);
  if (j->replica->key_count > 0 && rows > FEW_CHANGES &&
      rows > paimon_table_stored_rows(j->replica->source) / CHANGE_COST) {
    return PAIMON_OK;
  }
  TRY(diff_table_new(&j->diff_table, j->err));
  TRY(j->replica->key_count > 0 ? note_keys(j, read) : count_changes(j, read, rows));
  *noted = true;
  return PAIMON_OK;
}

static paimon_status run(apply_job *j) {
  const replica *r = j->replica;
  if (r->is_empty) {
    return source_visit(j, "copying rows", r->count, NULL, insert_source_row);
  }
  const size_t *key;
  paimon_table *difference = NULL;
  if (!r->must_compare && r->key_count == paimon_table_key(r->source, PAIMON_PRIMARY_KEY, &key)) {
    TRY(paimon_table_difference(&difference, r->source, &r->stored, j->err));
  }
  bool noted = false;
  if (difference != NULL) {
    source_read read = {.table = difference,
                        .count = r->key_count > 0 ? r->key_count : r->count,
                        .stage = "reading changes"};
    const paimon_status status = note_difference(&noted, j, &read);
    scan_close(&read.scan);
    paimon_table_free(difference);
    /* The last synced snapshot may be expiring, and have lost its files. Then compare all rows. */
    if (status != PAIMON_NOT_FOUND) {
      TRY(status);
    }
  }
  if (!noted) {
    return compare_all(j);
  }
  return r->key_count > 0 ? apply_keys(j) : apply_counts(j);
}

paimon_status replica_apply(int64_t *changed, const replica *r, paimon_error *err) {
  for (size_t c = 0; r->key_count == 0 && c < r->count; c++) {
    if (sqlite3_stricmp(r->columns[c].name, "_rowid_") == 0) {
      return fail(err, PAIMON_UNSUPPORTED,
                  "a table with no key cannot be synced with a column named _rowid_");
    }
  }
  apply_job j = {.replica = r, .err = err};
  const paimon_status status = run(&j);
  progress_erase(&j.bar);
  *changed = j.changed;
  for (size_t i = 0; i < STATEMENTS; i++) {
    sqlite3_finalize(j.statements[i]);
  }
  for (size_t k = 0; j.keys != NULL && k < r->key_count; k++) {
    paimon_builder_free(j.keys[k]);
  }
  free(j.keys);
  diff_table_free(j.diff_table);
  row_sums_free(j.sums);
  free(j.source_row.data);
  free(j.copy_row.data);
  paimon_text_free(&j.room.json);
  return status;
}
