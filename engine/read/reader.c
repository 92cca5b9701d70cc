/* Turns the batches that a reader's pipeline decodes into those that the caller asked for: the
 * table's columns, filtered, limited and sized. */
#include "engine/read/reader.h"

#include "engine/base/limits.h"

/* Gives all the rows of a system table, with one more column that numbers them and serves as the
 * locator. */
static paimon_status read_metadata(paimon_vector **out, const paimon_table *table,
                                   paimon_error *err) {
  const size_t width = table->type->field_count;
  paimon_vector *rows;
  paimon_status status;
  PM_TRY(pm_vector_of_type(&rows, table->type, 0, err));
  PM_STEP(pm_system_table_fill(rows, table->system, table->store, err));
  PM_STEP(pm_batch_new(out, width + 1, rows->length, err));
  PM_STEP(pm_vector_of_type(&(*out)->children[width], &pm_type_bigint, rows->length, err));
  for (size_t i = 0; i < rows->length; i++) {
    PM_STEP(pm_vector_append((*out)->children[width], (pm_value){.integer = i}, err));
  }
  for (size_t i = 0; i < width; i++) {
    (*out)->children[i] = pm_retain(rows->children[i]);
  }

done:
  pm_release(rows);
  return status;
}

/* Replaces the nested columns of `batch`, which is not yet shared, with their wanted parts. */
static paimon_status select_parts(paimon_vector *batch, const pm_projection *projection,
                                  paimon_error *err) {
  for (size_t i = 0; projection->parts != NULL && i < batch->child_count; i++) {
    paimon_vector *whole = batch->children[i];
    const paimon_status status =
        pm_select(&batch->children[i], whole, projection->parts[projection->columns[i]], err);
    pm_release(whole);
    PM_TRY(pm_within(status, err, "column '%s'", projection->type->fields[i].name));
  }
  return PAIMON_OK;
}

/* Gives the projected columns of the rows of `raw` that pass the late filter, which may be none.
 * Several threads may call it at once. */
static paimon_status shape(paimon_vector **out, const paimon_reader *r, const paimon_vector *raw,
                           paimon_error *err) {
  paimon_vector *shaped;
  paimon_status status;
  PM_TRY(pm_batch_new(&shaped, r->column_count, raw->length, err));
  for (size_t i = 0; i < r->column_count; i++) {
    PM_STEP(pm_table_present(&shaped->children[i], r->table, r->columns[i],
                             raw->children[r->positions[i]], err));
  }
  PM_STEP(pm_read_finish(out, &r->late, shaped, NULL, err));
  PM_STEP(pm_release_if_failed(out, select_parts(*out, r->projection, err)));

done:
  pm_release(shaped);
  return status;
}

/* Gives the next batch with the projected columns. It may be empty, and is NULL at the end. */
static paimon_status next_projected(paimon_vector **out, paimon_reader *r, paimon_error *err) {
  paimon_vector *raw = NULL;
  paimon_status status = PAIMON_OK;
  if (r->pipeline != NULL) {
    PM_STEP(pm_pipeline_next(&raw, r->pipeline, err));
  } else if (r->split < r->split_count) {
    r->split++;
    PM_STEP(read_metadata(&raw, r->table, err));
  }
  if (raw != NULL) {
    PM_STEP(shape(out, r, raw, err));
  }

done:
  pm_release(raw);
  return status;
}

paimon_status pm_reader_next_shaped(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  paimon_reader *r = (paimon_reader *)stream;
  paimon_vector *batch = NULL;
  *out = NULL;
  if (r->rows_left == 0) {
    return PAIMON_OK;
  }
  do {
    pm_release(batch);
    batch = NULL;
    PM_TRY(next_projected(&batch, r, err));
  } while (batch != NULL && batch->length == 0);
  if (batch == NULL || (int64_t)batch->length < r->rows_left) {
    r->rows_left -= batch == NULL ? 0 : (int64_t)batch->length;
    *out = batch;
    return PAIMON_OK;
  }
  const paimon_status status = pm_vector_slice(out, batch, 0, (size_t)r->rows_left, err);
  pm_release(batch);
  r->rows_left = 0;
  pm_pipeline_free(r->pipeline);
  r->pipeline = NULL;
  return status;
}

static paimon_status refill(pm_feed *feed, paimon_error *err) {
  if (pm_feed_left(feed) == 0 && feed->stream != NULL) {
    return pm_feed_advance(feed, err);
  }
  return PAIMON_OK;
}

/* Appends rows of `feed` until `joined` has `rows` of them or about `memory` bytes. */
static paimon_status join(paimon_vector *joined, pm_feed *feed, size_t rows, size_t memory,
                          paimon_error *err) {
  /* Whatever size the caller asks for, a batch stays well within what a vector can hold. */
  const size_t most_bytes = PM_MIN(memory, PM_MAX_BLOCK_BYTES);
  rows = PM_MIN(rows, PM_MAX_VALUES / 2);
  while (pm_feed_left(feed) > 0) {
    const size_t count = PM_MIN(pm_feed_left(feed), rows - joined->length);
    PM_TRY(pm_vector_append_range(joined, feed->batch, feed->used, count, err));
    feed->used += count;
    if (joined->length == rows || pm_vector_size(joined) >= most_bytes) {
      break;
    }
    PM_TRY(refill(feed, err));
  }
  return PAIMON_OK;
}

/* Gives the next batch, with as many rows as the paimon_batch_sizer or else the option
 * read.batch-size asks for. If neither is set, batches keep their size. */
static paimon_status next_sized(paimon_vector **out, paimon_reader *r, paimon_error *err) {
  pm_feed *feed = &r->output;
  const size_t sized = r->sizer == NULL ? 0 : (size_t)paimon_batch_sizer_get(r->sizer);
  const size_t wanted = sized != 0 ? sized : r->usual_batch_rows;
  *out = NULL;
  PM_TRY(refill(feed, err));
  const size_t left = pm_feed_left(feed);
  if (left == 0) {
    return PAIMON_OK;
  }
  if (wanted > left) {
    PM_TRY(pm_vector_like(out, feed->batch, 0, err));
    const size_t memory = (size_t)r->table->store->context->memory;
    return pm_release_if_failed(out, join(*out, feed, wanted, memory, err));
  }
  const size_t count = wanted == 0 ? left : wanted;
  if (count == feed->batch->length) {
    *out = feed->batch;
    feed->batch = NULL;
    return PAIMON_OK;
  }
  feed->used += count;
  return pm_vector_slice(out, feed->batch, feed->used - count, count, err);
}

const paimon_type *paimon_reader_type(const paimon_reader *reader) {
  return reader->projection->type;
}

paimon_status paimon_reader_next_batch(paimon_vector **out, paimon_reader *reader,
                                       paimon_error *err) {
  *out = NULL;
  if (reader->failure.status == PAIMON_OK) {
    const paimon_status status = next_sized(out, reader, err);
    if (status == PAIMON_OK) {
      pm_count(reader->counters, PAIMON_ROWS_RETURNED, *out == NULL ? 0 : (int64_t)(*out)->length);
      return PAIMON_OK;
    }
    pm_store_explain_absence(reader->table->store, status, err);
    reader->failure = *err;
  }
  *err = reader->failure;
  return err->status;
}

paimon_status paimon_reader_next(struct ArrowArray *out, paimon_reader *reader, paimon_error *err) {
  paimon_vector *batch;
  *out = (struct ArrowArray){0};
  PM_TRY(paimon_reader_next_batch(&batch, reader, err));
  if (batch == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = paimon_vector_export(out, batch, paimon_reader_type(reader), err);
  pm_release(batch);
  if (status != PAIMON_OK) {
    reader->failure = *err;
  }
  return status;
}

/* ---- Draining ---- */

typedef struct drain {
  const paimon_reader *reader;
  const pm_batch_sink *sink;
} drain;

static paimon_status hand_on(const drain *d, const paimon_vector *batch, size_t slot,
                             uint64_t position, paimon_error *err) {
  pm_count(d->reader->counters, PAIMON_ROWS_RETURNED, (int64_t)batch->length);
  return batch->length == 0 ? PAIMON_OK
                            : d->sink->take(d->sink->context, batch, slot, position, err);
}

static paimon_status shape_and_hand_on(void *context, const paimon_vector *raw, size_t slot,
                                       uint64_t position, paimon_error *err) {
  const drain *d = context;
  paimon_vector *batch;
  PM_TRY(shape(&batch, d->reader, raw, err));
  const paimon_status status = hand_on(d, batch, slot, position, err);
  pm_release(batch);
  return status;
}

static paimon_status drain_in_order(const drain *d, paimon_reader *r, paimon_error *err) {
  for (uint64_t position = 0;;) {
    paimon_vector *batch;
    PM_TRY(pm_reader_next_shaped(&batch, &r->shaped, err));
    if (batch == NULL) {
      return PAIMON_OK;
    }
    const paimon_status status = hand_on(d, batch, 0, position, err);
    position += batch->length;
    pm_release(batch);
    PM_TRY(status);
  }
}

paimon_status pm_reader_drain(paimon_reader *reader, const pm_batch_sink *sink, paimon_error *err) {
  enum { LONG_READ_ROWS = 1 << 16 };
  drain d = {reader, sink};
  paimon_status status;
  /* A limit keeps the first rows, so it needs them in order. */
  if (reader->pipeline == NULL || reader->rows_left < INT64_MAX) {
    status = drain_in_order(&d, reader, err);
  } else {
    const pm_batch_sink shaping = {shape_and_hand_on, &d, sink->slots};
    pm_reader_share_evenly(reader, sink->slots);
    status =
        pm_pipeline_drain(reader->pipeline, &shaping, reader->rows_to_come >= LONG_READ_ROWS, err);
  }
  return pm_store_explain_absence(reader->table->store, status, err);
}
