/* The public reader: feeds the sections of its splits to a pipeline, and shapes what comes out into
 * the table's columns. */
#include "engine/read/builder.h"
#include "engine/read/pipeline.h"
#include "engine/read/section_reader.h"
#include "engine/read/stamp_stream.h"

/* The reading of one store; a table with a fallback branch has two. */
typedef struct branch_read {
  pm_read read;
  pm_section_reader sections;
} branch_read;

struct paimon_reader {
  pm_arena arena;
  pm_held held;
  const paimon_table *table;
  pm_counters *counters;
  const paimon_type *type;

  /* The projection, then any columns that only `late` tests; and where raw batches have each. */
  size_t *columns;
  size_t *positions;
  size_t column_count;
  /* What is left to do on batches of `columns`. It has a filter where streams cannot apply it. */
  pm_read late;

  branch_read branches[2];
  const paimon_split **splits;
  size_t split_count;
  size_t split; /* The next section to read. */
  size_t section;
  pm_section_reader *current;
  pm_stamp stamp; /* Of the split that `current` is in. */

  pm_pipeline *pipeline; /* NULL for metadata. */
  paimon_error failure;
};

static size_t slot_of(const paimon_table *table, size_t column) {
  return column == PAIMON_ROW_LOCATOR ? column : table->slots[column];
}

static void add_outputs(paimon_reader *r, pm_read *read) {
  if (r->table->view == PM_VIEW_CHANGES) {
    pm_read_add(read, PM_SLOT_KIND);
  }
  for (size_t i = 0; i < r->column_count; i++) {
    const size_t slot = slot_of(r->table, r->columns[i]);
    r->positions[i] = slot == PM_SLOT_SNAPSHOT ? PM_ABSENT : pm_read_add(read, slot);
  }
  read->output_count = read->slot_count;
  for (size_t i = 0; i < r->column_count; i++) {
    r->positions[i] = PM_MIN(r->positions[i], read->output_count);
  }
}

static paimon_status init_branch(branch_read *branch, paimon_reader *r, const pm_store *store,
                                 const pm_predicate *filter, const bool *tested,
                                 paimon_error *err) {
  const paimon_table *table = r->table;
  pm_read *read = &branch->read;
  PM_TRY(pm_read_init(read, &r->arena, store, r->counters, err));
  read->exact_kinds = table->view == PM_VIEW_AUDIT_LOG || table->view == PM_VIEW_BINLOG ||
                      table->view == PM_VIEW_CHANGES;
  add_outputs(r, read);
  size_t *moved = PM_NEW(&r->arena, size_t, table->type->field_count);
  PM_ALLOCATED(moved);
  for (size_t c = 0; c < table->type->field_count; c++) {
    moved[c] = tested[c] && pm_table_column_is_plain(table, c) ? pm_read_add(read, table->slots[c])
                                                               : PM_ABSENT;
  }
  PM_TRY(pm_predicate_remap(&read->filter, &r->arena, filter, moved, err));
  return pm_section_reader_init(&branch->sections, &r->arena, read, err);
}

/* If the filter tests a column that streams do not have as such, applies all of it afterwards. */
static paimon_status plan_late_filter(paimon_reader *r, const pm_predicate *filter,
                                      const bool *tested, paimon_error *err) {
  const size_t width = r->table->type->field_count;
  bool needed = pm_predicate_is_false(filter);
  for (size_t c = 0; c < width; c++) {
    needed |= tested[c] && !pm_table_column_is_plain(r->table, c);
  }
  if (!needed) {
    return PAIMON_OK;
  }
  size_t *moved = PM_NEW(&r->arena, size_t, width);
  PM_ALLOCATED(moved);
  for (size_t c = 0; c < width; c++) {
    moved[c] = r->column_count;
    r->columns[r->column_count] = c;
    r->column_count += tested[c];
  }
  return pm_predicate_remap(&r->late.filter, &r->arena, filter, moved, err);
}

static paimon_status project(paimon_reader *r, const paimon_read_builder *builder,
                             paimon_error *err) {
  static const pm_field locator = {.name = "_LOCATOR", .type = &pm_type_bigint, .id = -1};
  const paimon_type *row = r->table->type;
  const size_t count = PM_ITEM_COUNT(builder->projection, size_t);
  pm_field *fields = PM_NEW(&r->arena, pm_field, count);
  PM_ALLOCATED(fields);
  PM_ALLOCATED(r->columns = PM_NEW(&r->arena, size_t, count + row->field_count + 1));
  PM_ALLOCATED(r->positions = PM_NEW(&r->arena, size_t, count + row->field_count));
  for (size_t i = 0; i < count; i++) {
    r->columns[i] = PM_ITEMS(builder->projection, size_t)[i];
    fields[i] = r->columns[i] == PAIMON_ROW_LOCATOR ? locator : row->fields[r->columns[i]];
  }
  r->column_count = r->late.output_count = count;
  PM_ALLOCATED(r->type = pm_type_row(&r->arena, fields, count));
  return PAIMON_OK;
}

static paimon_status keep_splits(paimon_reader *r, const paimon_split *const *splits, size_t count,
                                 paimon_error *err) {
  PM_ALLOCATED(r->splits = pm_arena_copy(&r->arena, splits, count * sizeof *splits));
  r->split_count = count;
  for (size_t i = 0; i < count; i++) {
    if (splits[i]->store != r->table->store && splits[i]->store != r->table->fallback) {
      return pm_invalid(err, "a split comes from another paimon_table");
    }
    if (i == 0 || splits[i]->scan != splits[i - 1]->scan) {
      PM_TRY(pm_hold(&r->held, pm_retain(splits[i]->scan), err));
    }
  }
  return PAIMON_OK;
}

static paimon_status next_of_section(pm_stream **out, paimon_reader *r, paimon_error *err) {
  PM_TRY(pm_section_reader_next(out, r->current, err));
  return *out != NULL && r->table->view == PM_VIEW_CHANGES
             ? pm_stamp_stream(out, r->current->read, r->stamp, err)
             : PAIMON_OK;
}

static paimon_status next_stream(pm_stream **out, void *context, paimon_error *err) {
  paimon_reader *r = context;
  *out = NULL;
  if (r->current != NULL) {
    PM_TRY(next_of_section(out, r, err));
  }
  if (*out != NULL || r->split == r->split_count) {
    return PAIMON_OK;
  }
  const paimon_split *split = r->splits[r->split];
  r->current = &r->branches[split->store != r->table->store].sections;
  r->current->section = &split->sections[r->section++];
  if (r->section == split->section_count) {
    r->split++;
    r->section = 0;
  }
  r->stamp = split->stamp;
  return next_of_section(out, r, err);
}

static paimon_status init(paimon_reader *r, const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = r->table;
  const pm_predicate *filter = builder->filter == NULL ? NULL : builder->filter->root;
  PM_TRY(pm_hold(&r->held, pm_retain(table), err));
  PM_TRY(pm_hold(&r->held, pm_retain(builder->filter), err));
  PM_TRY(pm_hold(&r->held, pm_retain(builder->tally), err));
  r->counters = &builder->tally->counters;
  bool *tested = PM_NEW(&r->arena, bool, table->type->field_count);
  PM_ALLOCATED(tested);
  PM_TRY(pm_filter_check(filter, table->type, err));
  pm_predicate_columns(filter, tested);
  PM_TRY(project(r, builder, err));
  PM_TRY(plan_late_filter(r, filter, tested, err));
  if (table->view == PM_VIEW_METADATA) {
    for (size_t i = 0; i < r->column_count; i++) {
      r->positions[i] = PM_MIN(r->columns[i], table->type->field_count);
    }
    return PAIMON_OK;
  }
  PM_TRY(init_branch(&r->branches[0], r, table->store, filter, tested, err));
  if (table->fallback != NULL) {
    PM_TRY(init_branch(&r->branches[1], r, table->fallback, filter, tested, err));
  }
  return pm_pipeline_new(&r->pipeline, table->store->context, next_stream, r, builder->interrupt,
                         err);
}

paimon_status paimon_reader_open(paimon_reader **out, const paimon_read_builder *builder,
                                 const paimon_split *const *splits, size_t count,
                                 paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  (*out)->table = builder->table;
  paimon_status status = keep_splits(*out, splits, count, err);
  if (status == PAIMON_OK) {
    status = init(*out, builder, err);
  }
  if (status != PAIMON_OK) {
    paimon_reader_free(*out);
    *out = NULL;
  }
  return status;
}

void paimon_reader_free(paimon_reader *reader) {
  if (reader != NULL) {
    pm_pipeline_free(reader->pipeline);
    for (size_t i = 0; i < PM_COUNT(reader->branches); i++) {
      pm_section_reader_release(&reader->branches[i].sections);
    }
    pm_held_release(&reader->held);
    pm_arena_release(&reader->arena);
    free(reader);
  }
}

const paimon_type *paimon_reader_type(const paimon_reader *reader) {
  return reader->type;
}

/* A system table's rows, with their numbers in one more column to serve as locators. */
static paimon_status read_metadata(paimon_vector **out, const paimon_table *table,
                                   paimon_error *err) {
  const size_t width = table->type->field_count;
  paimon_vector *rows;
  paimon_status status;
  PM_TRY(pm_vector_of_type(&rows, table->type, 0, err));
  PM_STEP(table->system->fill(rows, table->store, err));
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

/* The next batch in the projected columns, which may be empty; NULL at the end. */
static paimon_status next_shaped(paimon_vector **out, paimon_reader *r, paimon_error *err) {
  paimon_vector *raw = NULL;
  paimon_vector *shaped = NULL;
  paimon_status status = PAIMON_OK;
  if (r->pipeline != NULL) {
    PM_STEP(pm_pipeline_next(&raw, r->pipeline, err));
  } else if (r->split < r->split_count) {
    r->split++;
    PM_STEP(read_metadata(&raw, r->table, err));
  }
  if (raw != NULL) {
    PM_STEP(pm_batch_new(&shaped, r->column_count, raw->length, err));
    for (size_t i = 0; i < r->column_count; i++) {
      PM_STEP(pm_table_present(&shaped->children[i], r->table, r->columns[i],
                               raw->children[r->positions[i]], err));
    }
    PM_STEP(pm_read_finish(out, &r->late, shaped, NULL, err));
  }

done:
  pm_release(shaped);
  pm_release(raw);
  return status;
}

paimon_status paimon_reader_next_batch(paimon_vector **out, paimon_reader *reader,
                                       paimon_error *err) {
  *out = NULL;
  paimon_status status = reader->failure.status;
  while (status == PAIMON_OK && (status = next_shaped(out, reader, err)) == PAIMON_OK) {
    if (*out == NULL || (*out)->length > 0) {
      pm_count(reader->counters, PAIMON_ROWS_RETURNED, *out == NULL ? 0 : (int64_t)(*out)->length);
      return PAIMON_OK;
    }
    pm_release(*out);
    *out = NULL;
  }
  if (reader->failure.status == PAIMON_OK) {
    pm_store_explain_absence(reader->table->store, status, err);
    reader->failure = *err;
  }
  *err = reader->failure;
  return status;
}

paimon_status paimon_reader_next(struct ArrowArray *out, paimon_reader *reader, paimon_error *err) {
  paimon_vector *batch;
  *out = (struct ArrowArray){0};
  PM_TRY(paimon_reader_next_batch(&batch, reader, err));
  const paimon_status status =
      batch == NULL ? PAIMON_OK : paimon_vector_export(out, batch, reader->type, err);
  pm_release(batch);
  if (status != PAIMON_OK) {
    reader->failure = *err;
  }
  return status;
}
