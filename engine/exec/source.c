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

paimon_status pm_push_table(const pm_exec *exec, paimon_read_builder *builder,
                            const paimon_scan *scan, const paimon_source_column *columns,
                            size_t count, pm_operator *next, paimon_error *err) {
  size_t *projection = calloc(2 * count + 1, sizeof *projection);
  PM_ALLOCATED(projection);
  size_t *children = projection + count;
  const size_t listed = list_columns(projection, children, columns, count);
  table_source source = {exec, columns, count, children, next};
  const paimon_split *const *splits;
  const size_t split_count = paimon_scan_splits(scan, &splits);
  const pm_interrupt own_interrupt = builder->interrupt;
  const pm_interrupt *before = pm_io_watch(&exec->interrupt);
  paimon_reader *reader = NULL;
  paimon_status status;
  builder->interrupt = exec->interrupt;
  PM_STEP(paimon_read_builder_set_projection(builder, projection, listed, err));
  PM_STEP(paimon_reader_open(&reader, builder, splits, split_count, err));
  PM_STEP(pm_reader_drain(reader, &(pm_batch_sink){push_batch, &source, exec->slots}, err));

done:
  paimon_reader_free(reader);
  builder->interrupt = own_interrupt;
  pm_io_watch(before);
  free(projection);
  return status;
}
