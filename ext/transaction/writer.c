#include "ext/transaction/writer.h"

#include "ext/statement/bytecode.h"
#include "ext/transaction/read_sets.h"
#include "paimonlite/sys/rows.h"

paimon_status writer_find(writer **out, connection *c, pin *pinned, paimon_error *err) {
  *out = NULL;
  if (c->transaction.writers == NULL) {
    return PAIMON_OK;
  }
  const char *directory;
  TRY(pin_directory(&directory, pinned, err));
  for (writer *w = c->transaction.writers; directory != NULL && w != NULL; w = w->next) {
    if (strcmp(w->directory, directory) == 0) {
      *out = w;
    }
  }
  return PAIMON_OK;
}

static paimon_status start(writer *w, pin *pinned, paimon_error *err) {
  const char *directory;
  TRY(pin_directory(&directory, pinned, err));
  ALLOCATED(w->directory = sqlite3_mprintf("%s", directory));
  ALLOCATED(w->options = sqlite3_mprintf("%s", pin_options(pinned)));
  TRY(paimon_write_builder_new_batch(&w->builder, pinned->opened, err));
  w->base = pinned->opened;
  TRY(paimon_write_new(&w->write, w->builder, err));
  TRY(paimon_write_takes_any_row(&w->may_batch, w->write, err));
  const paimon_type *row = paimon_table_type(w->base);
  const size_t width = paimon_type_field_count(row);
  ALLOCATED(w->builders = calloc(width, sizeof(paimon_builder *)));
  ALLOCATED(w->columns = calloc(width, sizeof(paimon_vector *)));
  ALLOCATED(w->forms = calloc(width, sizeof *w->forms));
  for (; w->width < width; w->width++) {
    const paimon_type *type = paimon_type_field_type(row, w->width);
    w->forms[w->width] = form_of(type, false);
    TRY(paimon_builder_new(&w->builders[w->width], type, err));
  }
  return PAIMON_OK;
}

/* Some tables show new rows only after a compaction, and another program may have stopped before
 * running it. This runs it. If our transaction has not read the table yet, `*pinned` moves to the
 * new snapshot. Otherwise it stays, and our commit fails if it conflicts with those rows. */
static paimon_status pin_with_hidden_rows(pin **pinned, table *t, paimon_error *err) {
  bool outdated;
  TRY(paimon_table_reveal_rows(&outdated, (*pinned)->opened, err));
  if (!outdated || (*pinned)->states != NULL || (*pinned)->had_reader) {
    return PAIMON_OK;
  }
  (*pinned)->retired = true;
  return pin_get_committed(pinned, t, NULL, err);
}

paimon_status writer_get(writer **out, table *t, paimon_error *err) {
  connection *c = t->connection;
  pin *pinned;
  TRY(table_check_writable(t, err));
  TRY(pin_get_committed(&pinned, t, NULL, err));
  TRY(paimon_table_check_writable(pinned->opened, err));
  TRY(writer_find(out, c, pinned, err));
  if (*out != NULL) {
    return strcmp((*out)->options, pin_options(pinned)) == 0
               ? PAIMON_OK
               : fail(err, PAIMON_INVALID,
                      "this transaction has written to '%s' with other options than those of '%s'",
                      (*out)->directory, t->name);
  }
  TRY(pin_with_hidden_rows(&pinned, t, err));
  writer *w = calloc(1, sizeof *w);
  ALLOCATED(w);
  w->connection = c;
  w->depth = c->transaction.depth;
  w->overwrite_depth = w->first_row_depth = NOT_YET;
  writer **link = &c->transaction.writers;
  while (*link != NULL) {
    link = &(*link)->next;
  }
  *link = w;
  const paimon_status status = start(w, pinned, err);
  if (status != PAIMON_OK) {
    writer_free(w);
    return status;
  }
  *out = w;
  return PAIMON_OK;
}

paimon_status writer_refuse_hidden_rows(table *t, paimon_error *err) {
  sqlite3 *db = t->connection->db;
  sqlite3_stmt *running = t->joined ? host_next_writing(db, NULL) : NULL;
  writer *w;
  /* If the table cannot be written to, xUpdate will report that. */
  if (running == NULL || writer_get(&w, t, err) != PAIMON_OK) {
    return PAIMON_OK;
  }
  const paimon_status status = paimon_write_check_editable(w->write, err);
  for (; status != PAIMON_OK && running != NULL; running = host_next_writing(db, running)) {
    if (bytecode_may_edit(running, &t->base, t->schema, t->name)) {
      return status;
    }
  }
  return PAIMON_OK;
}

bool writer_shows_old_rows(const writer *w) {
  const int statement_depth = w->connection->transaction.statement_depth;
  return w->overwrite_depth != NOT_YET && statement_depth > 0 &&
         w->first_row_depth >= statement_depth;
}

static void retire_view(writer *w) {
  if (w->view != NULL) {
    w->view->retired = true;
    w->view = NULL;
  }
}

void writer_detach(writer *w) {
  transaction *x = &w->connection->transaction;
  for (writer **link = &x->writers; *link != NULL; link = &(*link)->next) {
    if (*link == w) {
      *link = w->next;
      break;
    }
  }
  x->epoch++;
  retire_view(w);
}

void writer_free(writer *w) {
  writer_detach(w);
  paimon_commit_free(w->commit);
  if (w->message != NULL) {
    paimon_commit_abort(&w->message, 1);
    paimon_commit_message_free(w->message);
  }
  paimon_write_free(w->write);
  paimon_write_builder_free(w->builder);
  for (size_t i = 0; i < w->width; i++) {
    paimon_builder_free(w->builders[i]);
  }
  free(w->builders);
  free(w->columns);
  free(w->forms);
  paimon_text_free(&w->room.json);
  sqlite3_free(w->identity.user);
  sqlite3_free(w->options);
  sqlite3_free(w->directory);
  free(w);
}

void writer_truncate(writer *w, size_t count) {
  for (size_t i = 0; i < w->width; i++) {
    paimon_builder_truncate(w->builders[i], count);
  }
  w->batched = count;
}

paimon_status writer_flush(writer *w, paimon_error *err) {
  if (w->batched == 0) {
    return PAIMON_OK;
  }
  paimon_vector *batch;
  paimon_status status = paimon_builder_finish_batch(&batch, w->builders, w->width, err);
  if (status == PAIMON_OK) {
    status = paimon_write_batch(w->write, batch, NULL, PAIMON_ANY_BUCKET, err);
    paimon_vector_free(batch);
  }
  w->batched = w->batched_bytes = 0;
  if (status != PAIMON_OK) {
    w->connection->transaction.fatal_error = *err;
  }
  return status;
}

paimon_status writer_touch(writer *w, paimon_error *err) {
  transaction *x = &w->connection->transaction;
  if (w->read_count != x->read_count) {
    TRY(read_sets_precede_write(x, w->directory, err));
    w->read_count = x->read_count;
  }
  for (size_t mark; w->depth + w->marks < x->depth; w->marks++) {
    TRY(writer_flush(w, err));
    TRY(paimon_write_mark(&mark, w->write, err));
  }
  w->changed_since_view = true;
  return PAIMON_OK;
}

paimon_status writer_rollback(writer *w, int savepoint, paimon_error *err) {
  if (savepoint < w->identity.depth) {
    sqlite3_free(w->identity.user);
    w->identity = (identity){0};
  }
  if (savepoint < w->overwrite_depth) {
    w->overwrite_depth = NOT_YET;
  }
  if (savepoint < w->first_row_depth) {
    w->first_row_depth = NOT_YET;
  }
  const int mark = savepoint - w->depth;
  if (mark >= w->marks) {
    return PAIMON_OK;
  }
  retire_view(w);
  writer_truncate(w, 0); /* writer_touch flushes at each savepoint, so all of these are later. */
  w->marks = mark + 1;
  return paimon_write_rollback(w->write, (size_t)mark, err);
}

void writer_release(writer *w, int savepoint) {
  const int mark = MAX(savepoint - w->depth, 0);
  if (mark < w->marks) {
    paimon_write_release(w->write, (size_t)mark);
    w->marks = mark;
  }
  w->depth = MIN(w->depth, savepoint);
  w->identity.depth = MIN(w->identity.depth, savepoint);
  w->overwrite_depth = MIN(w->overwrite_depth, savepoint);
  w->first_row_depth = MIN(w->first_row_depth, savepoint);
}

static paimon_status new_commit(writer *w, paimon_error *err) {
  if (w->identity.user == NULL) {
    return paimon_commit_new(&w->commit, w->builder, err);
  }
  paimon_write_builder *stream;
  TRY(paimon_write_builder_new_stream(&stream, w->base, w->identity.user, err));
  const paimon_status status = paimon_commit_new(&w->commit, stream, err);
  paimon_write_builder_free(stream);
  return status;
}

paimon_status writer_stage(writer *w, paimon_error *err) {
  if (w->identity.was_committed) {
    return PAIMON_OK;
  }
  TRY(writer_flush(w, err));
  TRY(paimon_write_prepare_commit(&w->message, w->write, err));
  if (paimon_commit_message_is_empty(w->message)) {
    return PAIMON_OK;
  }
  TRY(new_commit(w, err));
  transaction *x = &w->connection->transaction;
  /* An overwrite with no rows is a write too, and may depend on a query that found none. */
  if (w->first_row_depth == NOT_YET) {
    TRY(read_sets_precede_write(x, w->directory, err));
  }
  TRY(read_sets_guard_commit(x, w->directory, w->commit, err));
  paimon_commit_set_interrupt(w->commit, connection_interrupted, w->connection);
  const int64_t identifier =
      w->identity.user != NULL ? w->identity.identifier : PAIMON_BATCH_IDENTIFIER;
  return paimon_commit_stage(w->commit, identifier, &w->message, 1, err);
}

paimon_status writer_publish(bool *published, writer *w, paimon_error *err) {
  if (w->commit == NULL) {
    return PAIMON_OK;
  }
  TRY(paimon_commit_publish_snapshot(w->commit, err));
  *published |= paimon_commit_snapshot_id(w->commit) != 0;
  return PAIMON_OK;
}

void writer_run_upkeep(writer *w) {
  if (w->commit == NULL) {
    return;
  }
  paimon_commit_run_upkeep(w->commit);
  const paimon_error *compaction = paimon_commit_compaction_error(w->commit);
  if (compaction != NULL) {
    sqlite3_log(SQLITE_WARNING, "paimon: committed to '%s', but could not compact it: %s",
                w->directory, compaction->message);
  }
}
