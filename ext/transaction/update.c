/* xUpdate, which applies one row of an INSERT, UPDATE or DELETE. */
#include "ext/module.h"
#include "ext/transaction/writer.h"
#include "ext/values/rounding.h"
#include "paimonlite/sys/rows.h"
#include "paimonlite/sys/text.h"

enum { SHOWN_BYTES = 60, BATCH_ROWS = 2048, BATCH_BYTES = 256 << 10 };

typedef struct change {
  table *table;
  writer *writer;
  int mode;               /* The conflict clause: SQLITE_IGNORE, SQLITE_REPLACE and so on. */
  sqlite3_value **values; /* The new values of the declared columns, and then of the hidden ones. */
  int constraint; /* SQLite's result code if one of the row's values is refused; otherwise 0. */
  paimon_error error;
} change;

static paimon_status find_writer(table *t, paimon_error *err) {
  if (t->writer != NULL && t->writer_epoch == t->connection->transaction.epoch) {
    return PAIMON_OK;
  }
  writer *w;
  t->writer = NULL;
  TRY(writer_get(&w, t, err));
  free(t->sources);
  ALLOCATED(t->sources = calloc(w->width + t->column_count, sizeof *t->sources));
  size_t *positions = t->sources + w->width;
  TRY(table_map_columns(positions, t, w->base, false, err));
  memset(t->sources, 0xFF, w->width * sizeof *t->sources);
  for (size_t column = 0; column < t->column_count; column++) {
    t->sources[positions[column]] = column;
  }
  t->writer = w;
  t->writer_epoch = t->connection->transaction.epoch;
  return PAIMON_OK;
}

/* Appends the value as a shortened SQL literal. Text that is not UTF-8 is shown as a blob. */
static void spell(sqlite3_str *text, const cell *value, sqlite3_value *given) {
  if (value->type != SQLITE_TEXT && value->type != SQLITE_BLOB) {
    sqlite3_str_appendf(text, "%s",
                        value->type == SQLITE_NULL ? "NULL" : (char *)sqlite3_value_text(given));
    return;
  }
  const uint8_t *bytes = value->bytes;
  size_t size = MIN(value->size, SHOWN_BYTES);
  if (value->type == SQLITE_TEXT && paimon_is_utf8(bytes, value->size)) {
    while (size > 0 && size < value->size && (bytes[size] & 0xC0) == 0x80) {
      size--;
    }
    sqlite3_str_appendf(text, "'%.*q", (int)size, bytes);
  } else {
    sqlite3_str_appendall(text, "x'");
    for (size_t i = 0; i < size; i++) {
      sqlite3_str_appendf(text, "%02X", bytes[i]);
    }
  }
  sqlite3_str_appendall(text, size < value->size ? "...'" : "'");
}

/* Adds the column and the value to the error, which so far says only why it was refused. */
static paimon_status explain_refusal(change *ch, size_t position, sqlite3_value *given) {
  const paimon_error reason = ch->error;
  const cell value = given == NULL ? (cell){.type = SQLITE_NULL} : cell_of_value(given);
  sqlite3_str *text = sqlite3_str_new(NULL);
  spell(text, &value, given);
  char *spelled = sqlite3_str_finish(text);
  /* OR IGNORE should skip only rows whose key exists. Given a constraint error, SQLite would also
   * silently drop a row with a bad value, so we return SQLITE_MISMATCH instead. */
  ch->constraint = ch->mode == SQLITE_IGNORE   ? SQLITE_MISMATCH
                   : value.type == SQLITE_NULL ? SQLITE_CONSTRAINT_NOTNULL
                                               : SQLITE_CONSTRAINT_DATATYPE;
  describe_failure(&ch->error, PAIMON_INVALID, "column '%s' of '%s' cannot take %s: %s",
                   paimon_type_field_name(paimon_table_type(ch->writer->base), position),
                   ch->table->name, spelled != NULL ? spelled : "the value", reason.message);
  sqlite3_free(spelled);
  return PAIMON_INVALID;
}

static inline __attribute__((always_inline)) paimon_status append(table *t, size_t position,
                                                                  sqlite3_value *value,
                                                                  paimon_error *err) {
  writer *w = t->writer;
  paimon_builder *builder = w->builders[position];
  const int type = value == NULL ? SQLITE_NULL : sqlite3_value_type(value);
  if (type == SQLITE_NULL) {
    return paimon_builder_append_null(builder, err);
  }
  if (type == SQLITE_BLOB) {
    const cell blob = cell_of_value(value);
    ALLOCATED(blob.bytes);
    w->batched_bytes += blob.size;
    return paimon_builder_append_bytes(builder, blob.bytes, blob.size, err);
  }
  /* A string column converts a number to text, as a TEXT column of SQLite does. */
  if (type == SQLITE_TEXT || w->forms[position] == FORM_STRING) {
    const char *text = (const char *)sqlite3_value_text(value);
    ALLOCATED(text);
    const size_t size = (size_t)sqlite3_value_bytes(value);
    w->batched_bytes += size;
    return paimon_builder_append_text(builder, text, size, err);
  }
  if (type == SQLITE_INTEGER) {
    return paimon_builder_append_int64(builder, sqlite3_value_int64(value), err);
  }
  TRY(paimon_builder_append_double(builder, sqlite3_value_double(value), err));
  return form_is_decimal(w->forms[position])
             ? rounding_check_stored(t,
                                     paimon_type_field_type(paimon_table_type(w->base), position),
                                     builder, value, err)
             : PAIMON_OK;
}

/* Makes `value` the only row in its column's builder. A null pointer stands for NULL. */
static paimon_status put(change *ch, size_t position, sqlite3_value *value) {
  writer *w = ch->writer;
  paimon_builder_truncate(w->builders[position], 0);
  const paimon_status status = append(ch->table, position, value, &ch->error);
  w->columns[position] = paimon_builder_vector(w->builders[position]);
  return status == PAIMON_INVALID ? explain_refusal(ch, position, value) : status;
}

static paimon_status put_in_batch(change *ch) {
  writer *w = ch->writer;
  const size_t *sources = ch->table->sources;
  if (w->batched == 0) {
    writer_truncate(w, 0);
  }
  for (size_t i = 0; i < w->width; i++) {
    sqlite3_value *value = sources[i] == ABSENT ? NULL : ch->values[sources[i]];
    const paimon_status status = append(ch->table, i, value, &ch->error);
    if (status != PAIMON_OK) {
      writer_truncate(w, w->batched);
      return status == PAIMON_INVALID ? explain_refusal(ch, i, value) : status;
    }
  }
  return ++w->batched < BATCH_ROWS && w->batched_bytes < BATCH_BYTES ? PAIMON_OK
                                                                     : writer_flush(w, &ch->error);
}

static paimon_status refuse_rowid(change *ch) {
  return fail(&ch->error, PAIMON_INVALID,
              "the rowid and the hidden columns of '%s' cannot be given a value", ch->table->name);
}

/* Whether the statement's conflict clause forbids replacing a row that has the same key. */
static bool keeps_existing_rows(const change *ch) {
  const size_t *key;
  return ch->mode == SQLITE_IGNORE ||
         ((ch->mode == SQLITE_FAIL || ch->mode == SQLITE_ROLLBACK) &&
          paimon_table_key(ch->writer->base, PAIMON_PRIMARY_KEY, &key) > 0);
}

static paimon_status insert(change *ch, sqlite3_value *rowid) {
  const table *t = ch->table;
  writer *w = ch->writer;
  if (sqlite3_value_type(rowid) != SQLITE_NULL ||
      sqlite3_value_type(ch->values[t->column_count]) != SQLITE_NULL ||
      sqlite3_value_type(ch->values[t->version_column]) != SQLITE_NULL) {
    return refuse_rowid(ch);
  }
  /* If a cursor is open on the table, as in INSERT INTO t SELECT ... FROM t, the row may depend on
   * rows that were read. The commit must then detect conflicting writes by others. */
  if (t->cursor_count > 0) {
    paimon_write_depend_on_snapshot(w->write);
  }
  /* A batched row reaches the engine later, when it is too late to fail its statement. So we batch
   * only if the engine accepts every row, or if the statement is the whole transaction, in which
   * case an error from xSync still fails it. */
  if (!keeps_existing_rows(ch) &&
      (w->may_batch || (ch->mode != SQLITE_FAIL && sqlite3_get_autocommit(t->connection->db)))) {
    return put_in_batch(ch);
  }
  TRY(writer_flush(w, &ch->error));
  for (size_t i = 0; i < w->width; i++) {
    TRY(put(ch, i, t->sources[i] == ABSENT ? NULL : ch->values[t->sources[i]]));
  }
  bool exists = false;
  if (keeps_existing_rows(ch)) {
    TRY(paimon_write_contains(&exists, w->write, w->columns, 0, &ch->error));
  }
  if (!exists) {
    return paimon_write_row(w->write, w->columns, 0, &ch->error);
  }
  return ch->mode == SQLITE_IGNORE
             ? PAIMON_EXISTS
             : fail(&ch->error, PAIMON_EXISTS,
                    "UNIQUE constraint failed: a row with this primary key exists in '%s'",
                    t->name);
}

/* Finds the version of the table in which the statement's scan found `rowid`. */
static paimon_status locate(const paimon_table **view, change *ch, int64_t rowid) {
  if (rowid < 0) {
    return fail(&ch->error, PAIMON_INVALID,
                "cannot change '%s' as of a version: the past is read-only", ch->table->name);
  }
  for (const pin *p = ch->table->connection->pins; p != NULL; p = p->next) {
    if (p->serial == ch->table->rowid_pin) {
      *view = p->opened;
      return PAIMON_OK;
    }
  }
  return fail(&ch->error, PAIMON_INVALID, "'%s' was changed by another statement during this one",
              ch->table->name);
}

static bool same_cell(const cell *a, const cell *b) {
  if (a->type != b->type || a->type == SQLITE_NULL) {
    return a->type == b->type;
  }
  if (a->type == SQLITE_INTEGER || a->type == SQLITE_FLOAT) {
    return a->integer == b->integer; /* For reals, this compares the bits. */
  }
  return a->size == b->size && (a->size == 0 || memcmp(a->bytes, b->bytes, a->size) == 0);
}

/* Whether `value` is just what a query shows for that column of the stored row. */
static paimon_status equals_stored(bool *out, change *ch, const paimon_vector *batch, size_t row,
                                   size_t position, sqlite3_value *value) {
  paimon_error *err = &ch->error;
  column_values stored = {.vector = paimon_vector_child(batch, position)};
  stored.type = paimon_type_field_type(paimon_table_type(ch->writer->base), position);
  stored.shown = form_of(stored.type, ch->table->args.exact_decimals);
  stored.view = paimon_vector_view(stored.vector);
  const cell given = cell_of_value(value);
  ALLOCATED(given.bytes);
  cell old;
  TRY(cell_read(&old, &stored, row, &ch->writer->room, err));
  *out = same_cell(&old, &given);
  return PAIMON_OK;
}

static bool keeps_version(sqlite3_value *hidden, const paimon_table *view) {
  return sqlite3_value_nochange(hidden) ||
         (sqlite3_value_type(hidden) == SQLITE_INTEGER &&
          sqlite3_value_int64(hidden) == paimon_table_snapshot_id(view));
}

static paimon_status update(change *ch, sqlite3_value *old_rowid, sqlite3_value *new_rowid) {
  const table *t = ch->table;
  writer *w = ch->writer;
  const int64_t rowid = sqlite3_value_int64(old_rowid);
  const paimon_table *view;
  TRY(locate(&view, ch, rowid));
  /* Before SQLite 3.43, UPDATE ... FROM does not mark unchanged columns with
   * sqlite3_value_nochange, not even hidden ones. It passes back what xColumn gave, which may be
   * rounded. So we then compare each value with the stored row, and keep the stored value if they
   * match. */
  const bool marked = sqlite3_value_nochange(ch->values[t->version_column]);
  if (sqlite3_value_type(new_rowid) != SQLITE_INTEGER || sqlite3_value_int64(new_rowid) != rowid ||
      !keeps_version(ch->values[t->column_count], view) ||
      !keeps_version(ch->values[t->version_column], view)) {
    return refuse_rowid(ch);
  }
  const paimon_vector *batch = NULL;
  size_t row = 0;
  if (!marked) {
    TRY(paimon_write_fetch(&batch, &row, w->write, view, rowid, &ch->error));
  }
  for (size_t i = 0; i < w->width; i++) {
    sqlite3_value *value = t->sources[i] == ABSENT ? NULL : ch->values[t->sources[i]];
    bool keeps = value == NULL || sqlite3_value_nochange(value);
    if (!keeps && !marked) {
      TRY(equals_stored(&keeps, ch, batch, row, i, value));
    }
    w->columns[i] = NULL;
    if (!keeps) {
      TRY(put(ch, i, value));
    }
  }
  return paimon_write_update(w->write, view, rowid, w->columns, 0, ch->mode == SQLITE_REPLACE,
                             &ch->error);
}

static paimon_status apply(change *ch, int argc, sqlite3_value **argv) {
  TRY(find_writer(ch->table, &ch->error));
  ch->writer = ch->table->writer;
  TRY(writer_touch(ch->writer, &ch->error));
  if (ch->writer->first_row_depth == NOT_YET) {
    ch->writer->first_row_depth = ch->table->connection->transaction.depth;
  }
  ch->values = argc > 1 ? argv + 2 : NULL;
  if (argc > 1 && sqlite3_value_type(argv[0]) == SQLITE_NULL) {
    return insert(ch, argv[1]);
  }
  TRY(writer_flush(ch->writer, &ch->error));
  if (argc == 1) {
    const paimon_table *view;
    TRY(locate(&view, ch, sqlite3_value_int64(argv[0])));
    return paimon_write_delete(ch->writer->write, view, sqlite3_value_int64(argv[0]), &ch->error);
  }
  return update(ch, argv[0], argv[1]);
}

int update_row(sqlite3_vtab *vtab, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
  /* Set the members one by one. An initialiser would clear the error's kilobyte for every row. */
  change ch;
  ch.table = (table *)vtab;
  ch.mode = sqlite3_vtab_on_conflict(ch.table->connection->db);
  ch.constraint = 0;
  /* A row has no rowid until it is read, so last_insert_rowid() stays as it is. */
  *rowid = sqlite3_last_insert_rowid(ch.table->connection->db);
  const paimon_status status = apply(&ch, argc, argv);
  if (status == PAIMON_EXISTS && ch.mode == SQLITE_IGNORE) {
    return SQLITE_CONSTRAINT_PRIMARYKEY;
  }
  if (status != PAIMON_OK) {
    /* Drop the cache that learn_stored_numbers keeps of this statement. It lasts until SQLite's
     * count of changes rises, which a failure prevents, so the next statement could get it. */
    ch.table->numbers_of.statement = NULL;
  }
  const int code = report_to_table(vtab, status, &ch.error);
  return status == PAIMON_EXISTS ? SQLITE_CONSTRAINT_PRIMARYKEY
         : ch.constraint != 0    ? ch.constraint
                                 : code;
}
