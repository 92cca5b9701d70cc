/* Brings a replica's rows up to date. A ledger first learns what may differ, from the files that
 * changed or else from all rows. Only then is the replica written: deletions first, so that they
 * make room in the user's unique indexes, and no row that is right already. */
#include "ext/functions/progress.h"
#include "ext/sync/diff_table.h"
#include "ext/sync/replica.h"
#include "paimonlite/sys/bookmark.h"
#include "paimonlite/sys/rows.h"

enum {
  KEYS_PER_LOOKUP = 1 << 17,
  ROWS_PER_REPORT = 64,
  CHANGE_COLUMNS = 2, /* Before the table's own in a difference; the last of them is the kind. */
};

enum { INSERT, SCAN, DELETE_BY_ROWID, FIND, UPDATE, DELETE_BY_KEY, STATEMENTS };

typedef struct job {
  const replica *replica;
  sqlite3_stmt *statements[STATEMENTS];
  diff_table *diff_table;
  int64_t changed;
  bool has_surplus; /* Whether a count in the ledger has gone down. */

  /* The row of the source that is being visited. */
  column_values *values;
  size_t row;
  record lake;
  size_t key_size;
  int sign; /* -1 for a record that the source has lost, else 1. */
  cell_room room;

  record local;
  paimon_builder **keys; /* For each key column, the values that wait to be looked up. */

  progress_bar bar;
  const char *stage;
  size_t done;
  size_t total; /* An estimate, where rows are merged or deleted. */
  paimon_error *err;
} job;

typedef paimon_status (*visitor)(job *j);

static packed lake_key(const job *j) {
  return (packed){j->lake.data, j->key_size};
}

static void begin_stage(job *j, const char *stage, int64_t rows) {
  j->stage = stage;
  j->done = 0;
  j->total = rows > 0 ? (size_t)rows : 0;
}

static void advance(job *j) {
  if (j->done++ % ROWS_PER_REPORT == 0 && j->replica->connection->progress) {
    progress_show(&j->bar, j->stage, j->done, j->total);
  }
}

/* ---- Reading the source ---- */

typedef struct reading {
  const paimon_table *table; /* The source, or a difference of it. */
  size_t count;              /* The first so many of the replica's columns. */
  const paimon_predicate *filter;
  const char *stage; /* NULL if it is part of another. */
  paimon_read_builder *builder;
  paimon_scan *scan;
  paimon_reader *reader;
} reading;

static paimon_status plan_reading(reading *g, const job *j) {
  const replica *r = j->replica;
  const size_t offset = g->table == r->source ? 0 : CHANGE_COLUMNS;
  paimon_error *err = j->err;
  TRY(paimon_read_builder_new(&g->builder, g->table, err));
  size_t *positions = calloc(g->count + 1, sizeof *positions);
  ALLOCATED(positions);
  for (size_t c = 0; c < g->count; c++) {
    positions[c] = r->columns[c].position + offset;
  }
  positions[g->count] = CHANGE_COLUMNS - 1;
  const paimon_status status =
      paimon_read_builder_set_projection(g->builder, positions, g->count + (offset > 0), err);
  free(positions);
  TRY(status);
  paimon_read_builder_set_filter(g->builder, g->filter);
  paimon_read_builder_set_interrupt(g->builder, connection_interrupted, r->connection);
  TRY(r->shard_count == 0
          ? PAIMON_OK
          : paimon_read_builder_set_shard(g->builder, r->shard, r->shard_count, err));
  return paimon_scan_plan(&g->scan, g->builder, err);
}

static int64_t planned_rows(const reading *g) {
  const paimon_split *const *splits;
  int64_t rows = 0;
  for (size_t i = paimon_scan_splits(g->scan, &splits); i > 0; i--) {
    rows += paimon_split_stored_rows(splits[i - 1]);
  }
  return rows;
}

static void end_reading(reading *g, const job *j) {
  scan_stats *stats = &j->replica->connection->stats;
  paimon_reader_free(g->reader);
  paimon_scan_free(g->scan);
  stats->scans++;
  for (int i = 0; g->builder != NULL && i < PAIMON_COUNTER_COUNT; i++) {
    stats->counters[i] += paimon_read_builder_counter(g->builder, (paimon_counter)i);
  }
  paimon_read_builder_free(g->builder);
}

/* No column may lose digits before the point. A key may lose none at all, or two rows could have
 * the same one. */
static paimon_status refuse_rounded(const job *j, size_t column, const cell *value) {
  char near[32];
  sqlite3_snprintf(sizeof near, near, "%!.15g", value->real);
  return fail(j->err, PAIMON_INVALID,
              "column '%s' holds a decimal near %s with more digits than a number in '%s' would "
              "keep; open the source with decimals=text",
              j->replica->columns[column].name, near, j->replica->name);
}

/* A visitor may start another read, so each read has `values` of its own. */
static paimon_status visit_batch(job *j, const reading *g, const paimon_vector *batch,
                                 column_values *values, visitor visit) {
  const replica *r = j->replica;
  const paimon_type *type = paimon_reader_type(g->reader);
  const size_t width = paimon_type_field_count(type);
  for (size_t c = 0; c < width; c++) {
    const paimon_vector *vector = paimon_vector_child(batch, c);
    values[c] = (column_values){.vector = vector,
                                .type = paimon_type_field_type(type, c),
                                .shown = c < g->count ? r->columns[c].shown : FORM_STRING,
                                .view = paimon_vector_view(vector)};
  }
  const size_t length = paimon_vector_view(batch).length;
  for (size_t row = 0; row < length; row++) {
    j->values = values;
    j->row = row;
    j->lake.size = 0;
    j->sign = 1;
    for (size_t c = 0; c < width; c++) {
      cell value;
      j->room.finds_every_loss = c < r->key_count;
      TRY(cell_read(&value, &values[c], row, &j->room, j->err));
      if (value.type == SQLITE_FLOAT && value.loss != LOSES_NOTHING) {
        return refuse_rounded(j, c, &value);
      }
      if (c == g->count) {
        j->sign = *(const char *)value.bytes == '-' ? -1 : 1;
      } else {
        TRY(record_append(&j->lake, &value, j->err));
        j->key_size = c < r->key_count ? j->lake.size : j->key_size;
      }
    }
    if (g->stage != NULL) {
      advance(j);
    }
    TRY(visit(j));
  }
  return PAIMON_OK;
}

static paimon_status visit_planned(job *j, reading *g, visitor visit) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(g->scan, &splits);
  paimon_error *err = j->err;
  if (g->stage != NULL) {
    begin_stage(j, g->stage, planned_rows(g));
  }
  TRY(paimon_reader_open(&g->reader, g->builder, splits, count, err));
  column_values *values = calloc(g->count + 1, sizeof *values);
  ALLOCATED(values);
  paimon_vector *batch;
  paimon_status status;
  while ((status = paimon_reader_next_batch(&batch, g->reader, err)) == PAIMON_OK &&
         batch != NULL) {
    status = visit_batch(j, g, batch, values, visit);
    paimon_vector_free(batch);
    if (status != PAIMON_OK) {
      break;
    }
  }
  free(values);
  return status;
}

static paimon_status visit_source(job *j, const char *stage, size_t count,
                                  const paimon_predicate *filter, visitor visit) {
  reading g = {.table = j->replica->source, .count = count, .filter = filter, .stage = stage};
  paimon_status status = plan_reading(&g, j);
  status = status != PAIMON_OK ? status : visit_planned(j, &g, visit);
  end_reading(&g, j);
  return status;
}

/* ---- Writing the replica ---- */

/* `format` takes a column's name and its parameter, or only the first of them. */
static void list(sqlite3_str *sql, const replica *r, size_t from, size_t to, const char *format,
                 const char *separator) {
  for (size_t c = from; c < to; c++) {
    sqlite3_str_appendall(sql, c == from ? "" : separator);
    sqlite3_str_appendf(sql, format, r->columns[c].name, (int)c + 1);
  }
}

static void spell(sqlite3_str *sql, const replica *r, int statement) {
  const size_t compared = statement == SCAN && r->key_count > 0 ? r->key_count : r->count;
  if (statement == FIND || statement == SCAN) {
    sqlite3_str_appendall(sql, "SELECT ");
    list(sql, r, 0, compared, "l.\"%w\"", ", ");
    sqlite3_str_appendall(sql, r->key_count == 0 ? ", _rowid_ FROM" : " FROM");
  } else {
    sqlite3_str_appendall(sql, statement == INSERT   ? "INSERT INTO"
                               : statement == UPDATE ? "UPDATE"
                                                     : "DELETE FROM");
  }
  sqlite3_str_appendf(sql, " \"%w\".\"%w\" AS l ", r->schema, r->name);
  if (statement == INSERT) {
    sqlite3_str_appendall(sql, "(");
    list(sql, r, 0, r->count, "\"%w\"", ", ");
    sqlite3_str_appendall(sql, ") VALUES (");
    list(sql, r, 0, r->count, "%.0s?%d", ", ");
    sqlite3_str_appendall(sql, ")");
  } else if (statement == DELETE_BY_ROWID) {
    sqlite3_str_appendall(sql, "WHERE _rowid_ = ?1");
  } else if (statement != SCAN) {
    sqlite3_str_appendall(sql, statement == UPDATE ? "SET " : "");
    list(sql, r, r->key_count, statement == UPDATE ? r->count : 0, "\"%w\" = ?%d", ", ");
    sqlite3_str_appendall(sql, " WHERE ");
    for (size_t k = 0; k < r->key_count; k++) {
      const bool is_text_decimal = r->columns[k].shown == FORM_EXACT_DECIMAL;
      sqlite3_str_appendf(sql, "%sl.\"%w\" = ?%d%s", k == 0 ? "" : " AND ", r->columns[k].name,
                          (int)k + 1, is_text_decimal ? "" : " COLLATE BINARY");
    }
  }
}

/* The statement, prepared on first use, with the first `count` of `values` bound. */
static paimon_status ready(sqlite3_stmt **out, job *j, int statement, packed values, size_t count) {
  sqlite3 *db = j->replica->db;
  paimon_error *err = j->err;
  if (j->statements[statement] == NULL) {
    sqlite3_str *text = sqlite3_str_new(db);
    spell(text, j->replica, statement);
    char *sql = sqlite3_str_finish(text);
    ALLOCATED(sql);
    const paimon_status status = host_prepare(&j->statements[statement], db, err, "%s", sql);
    sqlite3_free(sql);
    TRY(status);
  }
  *out = j->statements[statement];
  return host_status(db, packed_bind(*out, values, count), err);
}

static paimon_status change(job *j, int statement, packed values, size_t count) {
  sqlite3_stmt *prepared;
  TRY(ready(&prepared, j, statement, values, count));
  sqlite3_step(prepared);
  TRY(host_status(j->replica->db, sqlite3_reset(prepared), j->err));
  j->changed += sqlite3_changes(j->replica->db);
  return PAIMON_OK;
}

/* Not an UPSERT, which would fire the BEFORE INSERT triggers of every row. */
static paimon_status put_row(job *j, packed row) {
  const replica *r = j->replica;
  sqlite3_stmt *find;
  TRY(ready(&find, j, FIND, row, r->key_count));
  const bool exists = sqlite3_step(find) == SQLITE_ROW;
  TRY(exists ? record_of_row(&j->local, find, r->count, j->err) : PAIMON_OK);
  TRY(host_status(r->db, sqlite3_reset(find), j->err));
  const bool same =
      exists && j->local.size == row.size && memcmp(j->local.data, row.data, row.size) == 0;
  return same ? PAIMON_OK : change(j, exists ? UPDATE : INSERT, row, r->count);
}

static paimon_status insert_lake_row(job *j) {
  return change(j, INSERT, record_bytes(&j->lake), j->replica->count);
}

static paimon_status put_lake_row(job *j) {
  return put_row(j, record_bytes(&j->lake));
}

/* Visits the key of each row of the replica, or without a key its values, in `local`. */
static paimon_status visit_local(job *j, visitor visit) {
  const replica *r = j->replica;
  sqlite3_stmt *scan;
  TRY(ready(&scan, j, SCAN, (packed){0}, 0));
  begin_stage(j, "reading the copy", paimon_table_stored_rows(r->source));
  while (sqlite3_step(scan) == SQLITE_ROW) {
    advance(j);
    TRY(record_of_row(&j->local, scan, r->key_count > 0 ? r->key_count : r->count, j->err));
    TRY(visit(j));
  }
  return host_status(r->db, sqlite3_reset(scan), j->err);
}

static void begin_settling(job *j, const char *stage) {
  begin_stage(j, stage, (int64_t)diff_table_size(j->diff_table));
}

static paimon_status count_lake_row(job *j) {
  j->has_surplus |= j->sign < 0;
  return diff_table_add(j->diff_table, record_bytes(&j->lake), j->sign, j->err);
}

/* ---- Without a key: the ledger counts how many copies of each row the replica lacks ---- */

static paimon_status count_local_row(job *j) {
  j->has_surplus = true;
  return diff_table_add(j->diff_table, record_bytes(&j->local), -1, j->err);
}

static paimon_status delete_if_surplus(job *j) {
  int64_t lacking;
  TRY(diff_table_count(&lacking, j->diff_table, record_bytes(&j->local), j->err));
  if (lacking >= 0) {
    return PAIMON_OK;
  }
  TRY(diff_table_add(j->diff_table, record_bytes(&j->local), 1, j->err));
  const cell rowid = {.type = SQLITE_INTEGER,
                      .integer = sqlite3_column_int64(j->statements[SCAN], (int)j->replica->count)};
  j->local.size = 0;
  TRY(record_append(&j->local, &rowid, j->err));
  return change(j, DELETE_BY_ROWID, record_bytes(&j->local), 1);
}

static paimon_status settle_counts(job *j) {
  diff_table_entry entry;
  bool must_delete = false;
  for (bool more = j->has_surplus; more; more = entry.key.data != NULL) {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    must_delete |= entry.count < 0;
  }
  TRY(must_delete ? visit_local(j, delete_if_surplus) : PAIMON_OK);
  begin_settling(j, "applying changes");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    advance(j);
    for (int64_t i = 0; i < entry.count; i++) {
      TRY(change(j, INSERT, entry.key, j->replica->count));
    }
  } while (entry.key.data != NULL);
  return PAIMON_OK;
}

/* ---- With a key: the ledger has each key that may differ, with its row if it still has one ----
 */

static paimon_status any_of(paimon_predicate **out, const job *j, size_t k) {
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

static paimon_status attach_lake_row(job *j) {
  return diff_table_attach(j->diff_table, lake_key(j), record_bytes(&j->lake), j->err);
}

/* One IN list for each key column finds the waiting keys, and others that the ledger ignores. */
static paimon_status look_up(job *j) {
  const replica *r = j->replica;
  paimon_error *err = j->err;
  paimon_predicate **parts = calloc(r->key_count + 1, sizeof *parts);
  ALLOCATED(parts);
  paimon_predicate **all = &parts[r->key_count];
  paimon_status status = PAIMON_OK;
  for (size_t k = 0; status == PAIMON_OK && k < r->key_count; k++) {
    status = any_of(&parts[k], j, k);
  }
  status = status != PAIMON_OK ? status : paimon_predicate_and(all, parts, r->key_count, err);
  status = status != PAIMON_OK ? status : visit_source(j, NULL, r->count, *all, attach_lake_row);
  for (size_t k = 0; k <= r->key_count; k++) {
    paimon_predicate_free(parts[k]);
  }
  free(parts);
  return status;
}

static paimon_status note_key(job *j) {
  const size_t known = diff_table_size(j->diff_table);
  TRY(diff_table_add(j->diff_table, lake_key(j), 1, j->err));
  for (size_t k = 0; k < j->replica->key_count && diff_table_size(j->diff_table) > known; k++) {
    TRY(paimon_builder_append_row(j->keys[k], j->values[k].vector, j->row, j->err));
  }
  return paimon_builder_length(j->keys[0]) < KEYS_PER_LOOKUP ? PAIMON_OK : look_up(j);
}

static paimon_status note_keys(job *j, reading *g) {
  const replica *r = j->replica;
  paimon_error *err = j->err;
  ALLOCATED(j->keys = calloc(r->key_count, sizeof *j->keys));
  for (size_t k = 0; k < r->key_count; k++) {
    const paimon_type *type =
        paimon_type_field_type(paimon_table_type(r->source), r->columns[k].position);
    TRY(paimon_builder_new(&j->keys[k], type, err));
  }
  TRY(visit_planned(j, g, note_key));
  return paimon_builder_length(j->keys[0]) == 0 ? PAIMON_OK : look_up(j);
}

static paimon_status settle_keys(job *j) {
  diff_table_entry entry;
  begin_settling(j, "deleting rows");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    advance(j);
    if (entry.key.data != NULL && entry.row.data == NULL) {
      TRY(change(j, DELETE_BY_KEY, entry.key, j->replica->key_count));
    }
  } while (entry.key.data != NULL);
  begin_settling(j, "applying changes");
  do {
    TRY(diff_table_next(&entry, j->diff_table, j->err));
    advance(j);
    TRY(entry.row.data == NULL ? PAIMON_OK : put_row(j, entry.row));
  } while (entry.key.data != NULL);
  return PAIMON_OK;
}

static paimon_status delete_if_unknown(job *j) {
  int64_t count;
  TRY(diff_table_count(&count, j->diff_table, record_bytes(&j->local), j->err));
  return count > 0 ? PAIMON_OK
                   : change(j, DELETE_BY_KEY, record_bytes(&j->local), j->replica->key_count);
}

/* ---- Choosing the way ---- */

static paimon_status compare_all(job *j) {
  const replica *r = j->replica;
  diff_table_free(j->diff_table);
  TRY(diff_table_new(&j->diff_table, j->err));
  if (r->key_count == 0) {
    TRY(visit_source(j, "reading rows", r->count, NULL, count_lake_row));
    TRY(visit_local(j, count_local_row));
    return settle_counts(j);
  }
  TRY(visit_source(j, "reading keys", r->key_count, NULL, count_lake_row));
  TRY(visit_local(j, delete_if_unknown));
  return visit_source(j, "comparing rows", r->count, NULL, put_lake_row);
}

/* Fills the ledger, unless so much has changed that comparing all rows is cheaper. */
static paimon_status note_difference(bool *noted, job *j, reading *g) {
  TRY(plan_reading(g, j));
  const int64_t rows = planned_rows(g);
  if (j->replica->key_count > 0 && rows > KEYS_PER_LOOKUP &&
      rows > paimon_table_stored_rows(j->replica->source) / 2) {
    return PAIMON_OK;
  }
  TRY(diff_table_new(&j->diff_table, j->err));
  TRY(j->replica->key_count > 0 ? note_keys(j, g) : visit_planned(j, g, count_lake_row));
  *noted = true;
  return PAIMON_OK;
}

static paimon_status run(job *j) {
  const replica *r = j->replica;
  if (r->is_empty) {
    return visit_source(j, "copying rows", r->count, NULL, insert_lake_row);
  }
  const size_t *key;
  paimon_table *difference = NULL;
  if (!r->must_compare && r->key_count == paimon_table_key(r->source, PAIMON_PRIMARY_KEY, &key)) {
    TRY(paimon_table_difference(&difference, r->source, &r->stored, j->err));
  }
  bool noted = false;
  if (difference != NULL) {
    reading g = {.table = difference,
                 .count = r->key_count > 0 ? r->key_count : r->count,
                 .stage = "reading changes"};
    const paimon_status status = note_difference(&noted, j, &g);
    end_reading(&g, j);
    paimon_table_free(difference);
    /* Expiry removes a snapshot's files before the snapshot itself. */
    TRY(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  }
  if (!noted) {
    return compare_all(j);
  }
  return r->key_count > 0 ? settle_keys(j) : settle_counts(j);
}

paimon_status replica_apply(int64_t *changed, const replica *r, paimon_error *err) {
  for (size_t c = 0; r->key_count == 0 && c < r->count; c++) {
    if (sqlite3_stricmp(r->columns[c].name, "_rowid_") == 0) {
      return fail(err, PAIMON_UNSUPPORTED,
                  "a table with no key cannot be synced with a column named _rowid_");
    }
  }
  job j = {.replica = r, .err = err};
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
  free(j.lake.data);
  free(j.local.data);
  paimon_text_free(&j.room.json);
  return status;
}
