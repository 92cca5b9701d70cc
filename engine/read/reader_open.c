/* Opens a reader: works out what to read from files, and starts a pipeline on the streams of its
 * splits. */
#include "engine/read/file/read_ahead.h"
#include "engine/read/order/ordered.h"
#include "engine/read/read_builder.h"
#include "engine/read/reader.h"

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
  /* pm_stamp_stream appends the snapshot id to the output slots, so its PM_ABSENT becomes that. */
  for (size_t i = 0; i < r->column_count; i++) {
    r->positions[i] = PM_MIN(r->positions[i], read->output_count);
  }
}

static paimon_status want_parts(pm_read *read, paimon_reader *r, paimon_error *err) {
  const size_t width = read->store->schema->row->field_count;
  if (r->projection->parts == NULL) {
    return PAIMON_OK;
  }
  const pm_selection **parts = PM_NEW(&r->arena, const pm_selection *, width);
  PM_ALLOCATED(read->parts = parts);
  for (size_t c = 0; c < r->table->type->field_count; c++) {
    if (pm_table_column_is_plain(r->table, c) && r->table->slots[c] < width) {
      parts[r->table->slots[c]] = r->projection->parts[c];
    }
  }
  return PAIMON_OK;
}

static branch_read *branch_of(const paimon_reader *r, const pm_store *store) {
  branch_read *branch = r->branches;
  while (branch != NULL && branch->read.store != store) {
    branch = branch->next;
  }
  return branch;
}

static paimon_status add_branch(paimon_reader *r, const paimon_read_builder *builder,
                                const pm_store *store, const pm_predicate *filter,
                                const bool *tested, paimon_error *err) {
  if (branch_of(r, store) != NULL) {
    return PAIMON_OK;
  }
  const paimon_table *table = r->table;
  branch_read *branch = PM_NEW(&r->arena, branch_read, 1);
  PM_ALLOCATED(branch);
  branch->next = r->branches;
  r->branches = branch;
  pm_read *read = &branch->read;
  PM_TRY(pm_read_init(read, &r->arena, store, r->counters, err));
  read->exact_kinds = table->view == PM_VIEW_AUDIT_LOG || table->view == PM_VIEW_BINLOG ||
                      table->view == PM_VIEW_CHANGES;
  read->may_exceed_filter =
      builder->switches[PAIMON_EXACT_FILTER] == 0 && builder->limit < 0 && builder->order == NULL;
  read->tuning = pm_builder_tuning(builder);
  pm_order_add_slots(builder->order, read);
  PM_TRY(want_parts(read, r, err));
  add_outputs(r, read);
  size_t *moved = PM_NEW(&r->arena, size_t, table->type->field_count);
  PM_ALLOCATED(moved);
  for (size_t c = 0; c < table->type->field_count; c++) {
    moved[c] = tested[c] && pm_table_column_is_plain(table, c) ? pm_read_add(read, table->slots[c])
                                                               : PM_ABSENT;
  }
  PM_TRY(pm_predicate_remap(&read->filter, &r->arena, filter, moved, err));
  if (builder->locators != NULL) {
    const pm_leaf chosen = {.column = pm_read_add(read, PAIMON_ROW_LOCATOR),
                            .layout = PAIMON_LAYOUT_INT64,
                            .intervals = builder->locators,
                            .interval_count = builder->locator_count};
    PM_TRY(pm_read_narrow(read, &r->arena, &chosen, err));
  }
  if (r->prefetcher == NULL && store->branch.fs->remote) {
    PM_TRY(pm_prefetcher_new(&r->prefetcher, pm_read_limits(store->context, &read->tuning), err));
    PM_TRY(pm_hold(&r->held, r->prefetcher, err));
  }
  read->prefetcher = r->prefetcher;
  return pm_section_reader_init(&branch->sections, &r->arena, read, err);
}

/* If the filter is on a column that is computed after the files are read, such as the row kind as
 * text, the whole filter is applied again to the finished columns. */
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
    if (tested[c]) {
      r->column_count++;
    }
  }
  return pm_predicate_remap(&r->late.filter, &r->arena, filter, moved, err);
}

static paimon_status project(paimon_reader *r, const paimon_read_builder *builder,
                             paimon_error *err) {
  r->projection = builder->projections[pm_builder_way(builder)];
  PM_TRY(pm_hold(&r->held, pm_retain(r->projection), err));
  const size_t count = r->projection->type->field_count;
  const size_t width = r->table->type->field_count;
  PM_ALLOCATED(r->columns = PM_NEW(&r->arena, size_t, count + width + 1));
  PM_ALLOCATED(r->positions = PM_NEW(&r->arena, size_t, count + width));
  pm_copy(r->columns, r->projection->columns, count * sizeof *r->columns);
  r->column_count = r->late.output_count = count;
  return PAIMON_OK;
}

static paimon_status keep_splits(paimon_reader *r, const paimon_read_builder *builder,
                                 const paimon_split *const *splits, size_t count,
                                 paimon_error *err) {
  PM_ALLOCATED(r->splits = pm_arena_copy(&r->arena, splits, count * sizeof *splits));
  r->split_count = count;
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_builder_admits(builder, splits[i], err));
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

void pm_reader_share_evenly(paimon_reader *reader, size_t threads) {
  reader->sharing_threads = threads;
  for (size_t i = 0; i < reader->split_count; i++) {
    for (size_t s = 0; s < reader->splits[i]->section_count; s++) {
      reader->rows_to_come += pm_section_likely_rows(&reader->splits[i]->sections[s]);
    }
  }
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
  r->current = &branch_of(r, split->store)->sections;
  r->current->section = &split->sections[r->section++];
  if (r->sharing_threads > 0) {
    r->rows_to_come -= pm_section_likely_rows(r->current->section);
    r->current->sharing_threads = r->sharing_threads;
    r->current->rows_after = r->rows_to_come;
  }
  if (r->section == split->section_count) {
    r->split++;
    r->section = 0;
  }
  r->stamp = split->stamp;
  return next_of_section(out, r, err);
}

static paimon_status start_pipeline(paimon_reader *r, const paimon_read_builder *builder,
                                    paimon_error *err) {
  pm_ordered *ordered = NULL;
  if (builder->order != NULL && r->split_count > 0) {
    const pm_read **reads = PM_NEW(&r->arena, const pm_read *, r->split_count);
    PM_ALLOCATED(reads);
    for (size_t i = 0; i < r->split_count; i++) {
      reads[i] = &branch_of(r, r->splits[i]->store)->read;
    }
    PM_TRY(pm_hold(&r->held, pm_retain(builder->order), err));
    PM_TRY(pm_ordered_new(&ordered, &r->arena, builder, r->splits, reads, r->split_count, err));
  }
  return pm_pipeline_new(&r->pipeline, r->table->store->context, &r->branches->read.tuning,
                         r->prefetcher, ordered != NULL ? pm_ordered_next : next_stream,
                         ordered != NULL ? (void *)ordered : r, builder->interrupt, err);
}

/* Reads the option read.batch-size. Its default is tuned for Java's decoders, so if it is not set,
 * batches keep the size in which they are decoded. */
static paimon_status read_batch_size(paimon_reader *r, paimon_error *err) {
  const pm_options *options = &r->table->store->options;
  if (pm_opt_given(options, PM_OPT_READ_BATCH_SIZE) == NULL) {
    return PAIMON_OK;
  }
  int64_t rows;
  PM_TRY(pm_opt_number(&rows, options, PM_OPT_READ_BATCH_SIZE, err));
  r->usual_batch_rows = (size_t)rows;
  return rows > 0 ? PAIMON_OK
                  : pm_invalid(err, "option '%s' must be at least 1",
                               pm_opt_key(PM_OPT_READ_BATCH_SIZE));
}

static paimon_status init(paimon_reader *r, const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = r->table;
  const pm_predicate *filter;
  PM_TRY(pm_hold(&r->held, pm_retain(table), err));
  PM_TRY(pm_hold(&r->held, pm_retain(builder->filter), err));
  PM_TRY(pm_hold(&r->held, pm_retain(builder->tally), err));
  PM_TRY(pm_hold(&r->held, r->sizer = pm_retain(builder->sizer), err));
  PM_TRY(read_batch_size(r, err));
  r->counters = &builder->tally->counters;
  r->rows_left = builder->limit < 0 ? INT64_MAX : builder->limit;
  bool *tested = PM_NEW(&r->arena, bool, table->type->field_count);
  PM_ALLOCATED(tested);
  PM_TRY(pm_builder_filter(&filter, &r->arena, builder, err));
  pm_predicate_columns(filter, tested);
  PM_TRY(project(r, builder, err));
  PM_TRY(plan_late_filter(r, filter, tested, err));
  if (table->view == PM_VIEW_METADATA) {
    for (size_t i = 0; i < r->column_count; i++) {
      r->positions[i] = PM_MIN(r->columns[i], table->type->field_count);
    }
    return PAIMON_OK;
  }
  PM_TRY(add_branch(r, builder, table->store, filter, tested, err));
  for (size_t i = 0; i < r->split_count; i++) {
    PM_TRY(add_branch(r, builder, r->splits[i]->store, filter, tested, err));
  }
  return start_pipeline(r, builder, err);
}

/* A split with uncommitted changes ("real-time") may have only one reader. This marks all those of
 * the reader as taken, or none on failure. */
static paimon_status take_realtime(const paimon_reader *r, paimon_error *err) {
  for (size_t i = 0; i < r->split_count; i++) {
    paimon_split *split = (paimon_split *)r->splits[i];
    if (split->is_realtime && atomic_exchange(&split->taken, true)) {
      while (i > 0) {
        ((paimon_split *)r->splits[--i])->taken = false;
      }
      return pm_invalid(err, "a real-time split serves one reader, and this one has had it");
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_reader_open(paimon_reader **out, const paimon_read_builder *builder,
                                 const paimon_split *const *splits, size_t count,
                                 paimon_error *err) {
  *out = NULL;
  paimon_reader *r = calloc(1, sizeof *r);
  PM_ALLOCATED(r);
  r->shaped = (pm_stream){.next = pm_reader_next_shaped, .free = pm_stream_free_nothing};
  r->output.stream = &r->shaped;
  r->table = builder->table;
  paimon_status status;
  PM_STEP(keep_splits(r, builder, splits, count, err));
  PM_STEP(init(r, builder, err));
  PM_STEP(take_realtime(r, err));
  *out = r;
  r = NULL;

done:
  paimon_reader_free(r);
  return status;
}

void paimon_reader_free(paimon_reader *reader) {
  if (reader != NULL) {
    pm_feed_release(&reader->output);
    pm_pipeline_free(reader->pipeline);
    for (branch_read *branch = reader->branches; branch != NULL; branch = branch->next) {
      pm_section_reader_release(&branch->sections);
    }
    pm_held_release(&reader->held);
    pm_arena_release(&reader->arena);
    free(reader);
  }
}
