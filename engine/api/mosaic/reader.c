/* Implements the public reader of Mosaic files, which gives Arrow batches. */
#include "engine/api/mosaic/common.h"
#include "engine/base/limits.h"
#include "engine/data/arrow/arrow.h"
#include "engine/format/mosaic/cursor.h"
#include "engine/format/mosaic/parallel.h"

/* The columns that a batch has, in the caller's order. */
typedef struct projection {
  pm_arena arena;
  const uint32_t *columns;
  size_t count;
} projection;

/* The projected columns of one Mosaic bucket (columns stored together), decoded by one thread. */
typedef struct task {
  pm_mosaic_bucket *bucket;
  const uint64_t *members; /* Its columns, each as (file column << 32 | position in the batch). */
  size_t member_count;
} task;

/* The state of the row group that is being read. It is all zeros if there is none. */
typedef struct scan {
  pm_arena arena;
  size_t group;
  size_t row;
  const paimon_type *type;
  pm_mosaic_cursor *cursors; /* One for each column of the batch. */
  task *tasks;
  size_t task_count;
  size_t bytes; /* An estimate of the bytes to decode, which decides the number of threads. */
  paimon_vector *batch;
} scan;

struct paimon_mosaic_reader {
  pm_file file;
  paimon_mosaic_read_callback callback;
  void *context;
  const pm_mosaic_footer *footer;
  paimon_mosaic_groups groups;
  uint32_t threads;
  projection projection;
  scan scan;
  pm_mosaic_scratch scratches[PM_MOSAIC_MAX_THREADS];
};

static paimon_status call_back(pm_file *file, void *to, uint64_t offset, size_t size,
                               paimon_error *err) {
  const paimon_mosaic_reader *reader = (const paimon_mosaic_reader *)file;
  return pm_mosaic_callback_status(reader->callback(reader->context, to, offset, size), "read",
                                   err);
}

paimon_status paimon_mosaic_reader_open(paimon_mosaic_reader **out,
                                        paimon_mosaic_read_callback callback, void *context,
                                        uint64_t size, paimon_error *err) {
  *out = NULL;
  paimon_mosaic_reader *reader = calloc(1, sizeof *reader);
  PM_ALLOCATED(reader);
  reader->file.size = size;
  reader->file.read = call_back;
  reader->callback = callback;
  reader->context = context;
  pm_footer *footer;
  const paimon_status status = pm_mosaic_read_footer(&footer, &reader->file, NULL, err);
  if (status != PAIMON_OK) {
    free(reader);
    return status;
  }
  reader->footer = (const pm_mosaic_footer *)footer;
  const pm_mosaic_schema *schema = &reader->footer->schema;
  reader->groups = (paimon_mosaic_groups){schema, reader->footer->groups, footer->group_count};
  reader->projection = (projection){.columns = schema->original, .count = schema->column_count};
  for (size_t i = 0; i < PM_MOSAIC_MAX_THREADS; i++) {
    reader->scratches[i].for_arrow = true;
  }
  *out = reader;
  return PAIMON_OK;
}

void paimon_mosaic_reader_set_threads(paimon_mosaic_reader *reader, uint32_t threads) {
  reader->threads = threads;
}

const paimon_mosaic_groups *paimon_mosaic_reader_groups(const paimon_mosaic_reader *reader) {
  return &reader->groups;
}

static void end_scan(paimon_mosaic_reader *reader) {
  scan *open = &reader->scan;
  for (size_t i = 0; open->cursors != NULL && i < reader->projection.count; i++) {
    pm_mosaic_cursor_release(&open->cursors[i]);
  }
  for (size_t i = 0; i < open->task_count; i++) {
    pm_mosaic_bucket_free(open->tasks[i].bucket);
  }
  pm_arena_release(&open->arena);
  *open = (scan){0};
}

void paimon_mosaic_reader_free(paimon_mosaic_reader *reader) {
  if (reader != NULL) {
    end_scan(reader);
    for (size_t i = 0; i < PM_MOSAIC_MAX_THREADS; i++) {
      pm_mosaic_scratch_release(&reader->scratches[i]);
    }
    pm_arena_release(&reader->projection.arena);
    pm_release(reader->footer);
    free(reader);
  }
}

/* ---- Columns ---- */

static paimon_status find_columns(projection *out, const pm_mosaic_schema *schema,
                                  const char *const *names, paimon_error *err) {
  if (out->count > PM_MAX_VALUES) {
    return pm_invalid(err, "a projection of %zu columns is too wide", out->count);
  }
  uint32_t *columns = PM_NEW(&out->arena, uint32_t, out->count);
  PM_ALLOCATED(out->columns = columns);
  for (size_t i = 0; i < out->count; i++) {
    const size_t column = pm_mosaic_find(schema, names[i]);
    if (column == PM_ABSENT) {
      return pm_fail(err, PAIMON_NOT_FOUND, "the Mosaic file has no column '%s'", names[i]);
    }
    columns[i] = (uint32_t)column;
  }
  return PAIMON_OK;
}

paimon_status paimon_mosaic_reader_project(paimon_mosaic_reader *reader, const char *const *columns,
                                           size_t count, paimon_error *err) {
  projection chosen = {.count = count};
  const paimon_status status = find_columns(&chosen, &reader->footer->schema, columns, err);
  if (status != PAIMON_OK) {
    pm_arena_release(&chosen.arena);
    return status;
  }
  end_scan(reader);
  pm_arena_release(&reader->projection.arena);
  reader->projection = chosen;
  return PAIMON_OK;
}

static paimon_status batch_type(const paimon_type **out, pm_arena *arena,
                                const paimon_mosaic_reader *reader, paimon_error *err) {
  const pm_mosaic_schema *schema = &reader->footer->schema;
  pm_field *fields = PM_NEW(arena, pm_field, reader->projection.count);
  PM_ALLOCATED(fields);
  for (size_t i = 0; i < reader->projection.count; i++) {
    const size_t column = reader->projection.columns[i];
    fields[i].name = pm_mosaic_name(schema, column);
    fields[i].type = schema->columns[column].type->type;
  }
  PM_ALLOCATED(*out = pm_type_with_nullable(
                   arena, pm_type_row(arena, fields, reader->projection.count), false));
  return PAIMON_OK;
}

/* Puts the file's time zones and nested field names into `field`; a paimon_type has neither. */
static paimon_status relabel(struct ArrowSchema *field, const char *name,
                             const pm_mosaic_type *stored, paimon_error *err) {
  const paimon_type *type = stored->type;
  if (type->kind == PAIMON_TIMESTAMP_LTZ || name != field->name) {
    PM_TRY(pm_arrow_relabel(field, name, type->kind == PAIMON_MAP ? NULL : stored->label, err));
  }
  if (type->kind == PAIMON_MAP) {
    field = field->children[0];
    PM_TRY(pm_arrow_relabel(field, stored->label, NULL, err));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    PM_TRY(relabel(field->children[i], stored->child_names[i], stored->children[i], err));
  }
  return PAIMON_OK;
}

paimon_status paimon_mosaic_reader_schema(struct ArrowSchema *out,
                                          const paimon_mosaic_reader *reader, paimon_error *err) {
  *out = (struct ArrowSchema){0};
  pm_arena arena = {0};
  const paimon_type *type;
  paimon_status status;
  PM_STEP(batch_type(&type, &arena, reader, err));
  PM_STEP(paimon_type_export(out, type, err));
  for (size_t i = 0; i < type->field_count; i++) {
    const pm_mosaic_column *column = &reader->footer->schema.columns[reader->projection.columns[i]];
    PM_STEP(relabel(out->children[i], out->children[i]->name, column->type, err));
  }

done:
  if (status != PAIMON_OK && out->release != NULL) {
    out->release(out);
  }
  pm_arena_release(&arena);
  return status;
}

/* ---- Rows ---- */

static int compare_members(const void *a, const void *b) {
  return PM_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Makes a task for each bucket. A task decodes its columns in the file's order, because a string
 * column's end, and so the next one's start, is found only by going through it. */
static paimon_status plan_tasks(paimon_mosaic_reader *reader, paimon_error *err) {
  const pm_mosaic_schema *schema = &reader->footer->schema;
  const size_t count = reader->projection.count;
  scan *open = &reader->scan;
  uint64_t *members = PM_NEW(&open->arena, uint64_t, count);
  PM_ALLOCATED(members);
  PM_ALLOCATED(open->tasks = PM_NEW(&open->arena, task, PM_MIN(count, schema->bucket_count)));
  PM_ALLOCATED(open->cursors = PM_NEW(&open->arena, pm_mosaic_cursor, count));
  for (size_t i = 0; i < count; i++) {
    members[i] = (uint64_t)reader->projection.columns[i] << 32 | i;
  }
  qsort(members, count, sizeof *members, compare_members);
  task *last = NULL;
  for (size_t i = 0; i < count; i++) {
    const size_t column = members[i] >> 32;
    if (last == NULL || column >= last->bucket->first_column + last->bucket->column_count) {
      last = &open->tasks[open->task_count++];
      last->members = &members[i];
      PM_TRY(pm_mosaic_bucket_new(&last->bucket, reader->footer, open->group,
                                  pm_mosaic_bucket_of(schema, column), err));
    }
    last->member_count++;
    PM_TRY(pm_mosaic_cursor_init(&open->cursors[(uint32_t)members[i]], &open->arena, last->bucket,
                                 column, schema->columns[column].type->type, err));
  }
  return PAIMON_OK;
}

static paimon_status start_scan(paimon_mosaic_reader *reader, size_t group, paimon_error *err) {
  enum { USUAL_RATIO = 4 };
  scan *open = &reader->scan;
  end_scan(reader);
  open->group = group;
  PM_TRY(batch_type(&open->type, &open->arena, reader, err));
  PM_TRY(plan_tasks(reader, err));
  for (size_t i = 0; i < open->task_count; i++) {
    PM_TRY(pm_mosaic_bucket_fetch(open->tasks[i].bucket, &reader->file, NULL, err));
    open->bytes += open->tasks[i].bucket->stored.size * USUAL_RATIO;
  }
  return PAIMON_OK;
}

static paimon_status run_task(void *context, size_t number, size_t worker, paimon_error *err) {
  paimon_mosaic_reader *reader = context;
  const scan *open = &reader->scan;
  task *own = &open->tasks[number];
  const bool last = open->row + open->batch->length == reader->footer->groups[open->group].rows;
  for (size_t i = 0; i < own->member_count; i++) {
    const size_t position = (uint32_t)own->members[i];
    const paimon_status status =
        pm_mosaic_cursor_read(&open->batch->children[position], &open->cursors[position], open->row,
                              open->batch->length, &reader->scratches[worker], err);
    if (status != PAIMON_OK) {
      return pm_within(status, err, "column '%s'", open->type->fields[position].name);
    }
    if (last) {
      pm_mosaic_cursor_release(&open->cursors[position]);
    }
  }
  if (last) { /* Free the bucket now, so that the next task reuses memory that is still hot. */
    pm_mosaic_bucket_free(own->bucket);
    own->bucket = NULL;
  }
  return PAIMON_OK;
}

paimon_status paimon_mosaic_reader_read(struct ArrowArray *out, paimon_mosaic_reader *reader,
                                        size_t group, size_t start, size_t count,
                                        paimon_error *err) {
  *out = (struct ArrowArray){0};
  const size_t rows = group < reader->groups.count ? reader->groups.items[group].rows : 0;
  if (group >= reader->groups.count || start > rows || count > rows - start) {
    return pm_invalid(err, "row group %zu has no %zu rows from row %zu", group, count, start);
  }
  if (count > PM_MAX_VALUES) {
    return pm_invalid(err, "at most %zu rows can be read at once", PM_MAX_VALUES);
  }
  scan *open = &reader->scan;
  paimon_vector *batch = NULL;
  paimon_status status;
  if (open->type == NULL || open->group != group || open->row > start) {
    PM_STEP(start_scan(reader, group, err));
  }
  PM_STEP(pm_batch_new(&batch, reader->projection.count, count, err));
  open->batch = batch;
  open->row = start;
  PM_STEP(pm_mosaic_run(run_task, reader, open->task_count, open->bytes,
                        pm_mosaic_threads(reader->threads), err));
  open->row += count;
  /* Lower the estimate of work: later calls find the buckets already decompressed. */
  open->bytes = count * reader->projection.count * sizeof(uint64_t);
  PM_STEP(paimon_vector_export(out, batch, open->type, err));

done:
  pm_release(batch);
  if (status != PAIMON_OK || open->row == rows) {
    end_scan(reader);
  }
  return pm_within(status, err, "row group %zu", group);
}
