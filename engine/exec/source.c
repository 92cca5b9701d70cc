/* Pushes the rows of a table into a pipeline. collect.c has the other kind of source. */
#include "engine/exec/source.h"

#include "engine/read/read_builder.h"
#include "engine/read/reader.h"

typedef struct table_source {
  const pm_exec *exec;
  const paimon_source_column *columns;
  size_t column_count;
  const size_t *children; /* For each column: its place in the reader's batches, or PM_ABSENT. */
  pm_operator *next;
} table_source;

static paimon_status number_rows(paimon_vector **out, uint64_t first, size_t count,
                                 paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, count, err));
  int64_t *numbers = (*out)->values;
  for (size_t i = 0; i < count; i++) {
    numbers[i] = (int64_t)(first + i);
  }
  (*out)->length = count;
  return PAIMON_OK;
}

/* Pushes `count` rows of `batch` from `start` on. The sender's sequence is their first position. */
static paimon_status push_rows(const table_source *s, const paimon_vector *batch, size_t start,
                               size_t count, pm_sender sender, paimon_error *err) {
  paimon_vector *frame;
  paimon_status status;
  PM_TRY(pm_batch_new(&frame, s->exec->width, count, err));
  for (size_t i = 0; i < s->column_count; i++) {
    paimon_vector **column = &frame->children[s->columns[i].variable];
    PM_STEP(s->children[i] == PM_ABSENT
                ? number_rows(column, sender.sequence, count, err)
                : pm_vector_slice(column, batch->children[s->children[i]], start, count, err));
  }
  PM_STEP(s->next->push(s->next, frame, sender, err));

done:
  pm_release(frame);
  return status;
}

static paimon_status push_batch(void *context, const paimon_vector *batch, size_t slot,
                                uint64_t position, paimon_error *err) {
  for (size_t start = 0; start < batch->length; start += PM_FRAME_ROWS) {
    const size_t count = PM_MIN(batch->length - start, (size_t)PM_FRAME_ROWS);
    PM_TRY(push_rows(context, batch, start, count, (pm_sender){slot, position + start}, err));
  }
  return PAIMON_OK;
}

/* Lists each of the table's wanted columns once in `projection`, and returns their number. */
static size_t list_columns(size_t *projection, size_t *children,
                           const paimon_source_column *columns, size_t count) {
  size_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    size_t child = 0;
    while (child < listed && projection[child] != columns[i].position) {
      child++;
    }
    children[i] = columns[i].position == PAIMON_READ_ORDER ? PM_ABSENT : child;
    if (children[i] == listed) {
      projection[listed++] = columns[i].position;
    }
  }
  return listed;
}

struct pm_table_cursor {
  table_source source;
  paimon_reader *reader;
  uint64_t position;
  size_t projection[]; /* The source's `children` follow it. */
};

paimon_status pm_table_cursor_open(pm_table_cursor **out, const pm_exec *exec,
                                   paimon_read_builder *builder, const paimon_scan *scan,
                                   const paimon_source_column *columns, size_t count,
                                   pm_operator *next, paimon_error *err) {
  pm_table_cursor *c = *out = calloc(1, sizeof *c + 2 * count * sizeof *c->projection);
  PM_ALLOCATED(c);
  size_t *children = c->projection + count;
  const size_t listed = list_columns(c->projection, children, columns, count);
  c->source = (table_source){exec, columns, count, children, next};
  const paimon_split *const *splits;
  const size_t split_count = paimon_scan_splits(scan, &splits);
  PM_TRY(paimon_read_builder_set_projection(builder, c->projection, listed, err));
  const pm_interrupt own_interrupt = builder->interrupt;
  const pm_interrupt *before = pm_io_watch(&exec->interrupt);
  builder->interrupt = exec->interrupt;
  const paimon_status status = paimon_reader_open(&c->reader, builder, splits, split_count, err);
  builder->interrupt = own_interrupt;
  pm_io_watch(before);
  return status;
}

paimon_status pm_table_cursor_push(bool *has_pushed, pm_table_cursor *cursor, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(paimon_reader_next_batch(&batch, cursor->reader, err));
  *has_pushed = batch != NULL;
  if (batch == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = push_batch(&cursor->source, batch, 0, cursor->position, err);
  cursor->position += batch->length;
  pm_release(batch);
  return status;
}

void pm_table_cursor_free(pm_table_cursor *cursor) {
  if (cursor != NULL) {
    paimon_reader_free(cursor->reader);
    free(cursor);
  }
}

paimon_status pm_push_table(const pm_exec *exec, paimon_read_builder *builder,
                            const paimon_scan *scan, const paimon_source_column *columns,
                            size_t count, pm_operator *next, paimon_error *err) {
  const pm_interrupt *before = pm_io_watch(&exec->interrupt);
  pm_table_cursor *c;
  paimon_status status;
  PM_STEP(pm_table_cursor_open(&c, exec, builder, scan, columns, count, next, err));
  PM_STEP(pm_reader_drain(c->reader, &(pm_batch_sink){push_batch, &c->source, exec->slots}, err));

done:
  pm_table_cursor_free(c);
  pm_io_watch(before);
  return status;
}
