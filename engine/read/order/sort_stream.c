/* A run is stored as a series of blocks, so that a merge holds only one block of each run. If there
 * are more than FAN_IN runs, neighbouring ones are first merged into longer runs, in as many passes
 * as it takes. Merging only neighbours keeps equal rows in their order. */
#include "engine/read/order/sort_stream.h"

#include "engine/base/os/system.h"
#include "engine/merge/key_sort.h"
#include "engine/read/order/order.h"

enum {
  BATCH_ROWS = 4096,
  FAN_IN = 16,
  LEAST_BYTES = 64 << 10,
  MOST_BYTES = 1 << 30, /* A column's offsets have 31 bits. */
};

/* A stream of one spilled run: the sort's blocks from `next` up to `end`. */
typedef struct run_stream {
  pm_stream stream;
  const pm_sorter *sort;
  size_t next;
  size_t end;
} run_stream;

struct pm_sorter {
  pm_stream stream;
  pm_sort_rules rules;
  pm_sort_space space;
  paimon_reservation memory;
  pm_stream *input; /* NULL once it has ended, or if the caller adds the rows. */
  size_t width;     /* The number of columns. */

  /* The rows in memory, or NULL. Once they are sorted, `sorted` has their numbers in order. */
  paimon_vector *rows;
  uint32_t *sorted;
  size_t taken;    /* How many of `sorted` have been used. */
  size_t kept;     /* How many `rows` the last call of cut() kept, in sorted order; 0 before any. */
  bool has_halved; /* Whether rows were dropped because of `expected_rows`. */

  /* The runs in the spill file. */
  pm_buffer blocks;   /* Of pm_spilled. */
  pm_buffer run_ends; /* Of size_t: for each run, the position in `blocks` after its last one. */
  size_t block_rows;
  size_t next_run; /* The first run that has not been merged. */
  size_t pass_end; /* The runs from here on are results of the current pass. */
  pm_key_merge *merge;
  bool is_last_merge;
  run_stream merged_runs[FAN_IN];
};

/* ---- Rows in memory ---- */

static int break_tie(uint32_t a, uint32_t b, const void *context) {
  const pm_sorter *s = context;
  const int order = s->rules.order.compare(s->rows, a, s->rows, b, s->rules.order.context);
  return order != 0 ? order : PM_ORDER(a, b);
}

static void refine_prefixes(pm_keyed *items, size_t count, const void *context) {
  const pm_sorter *s = context;
  s->rules.refine(items, count, s->rows, s->rules.order.context);
}

static paimon_status sort_rows(pm_sorter *s, paimon_error *err) {
  const size_t count = s->rows->length;
  PM_ALLOCATED(s->sorted = malloc(count * sizeof *s->sorted));
  pm_keyed *items = malloc(2 * count * sizeof *items);
  PM_ALLOCATED(items);
  pm_advise_huge_pages(items, 2 * count * sizeof *items);
  s->rules.order.prefixes(items, s->rows, 0, s->rules.order.context);
  pm_sort_refining(items, count, break_tie, s->rules.refine != NULL ? refine_prefixes : NULL, s);
  for (size_t i = 0; i < count; i++) {
    s->sorted[i] = items[i].place.row;
  }
  free(items);
  return PAIMON_OK;
}

/* Gives up to `most` of the next sorted rows, and frees the rows in memory after the last one. */
static paimon_status take_sorted(paimon_vector **out, pm_sorter *s, size_t most,
                                 paimon_error *err) {
  const size_t count = PM_MIN(s->rows->length - s->taken, most);
  PM_TRY(pm_vector_take(out, s->rows, s->sorted + s->taken, count, err));
  s->taken += count;
  if (s->taken == s->rows->length) {
    pm_release(s->rows);
    free(s->sorted);
    s->rows = NULL;
    s->sorted = NULL;
    s->taken = 0;
  }
  return PAIMON_OK;
}

/* Drops all but the first `count` of the rows in memory. */
static paimon_status cut(pm_sorter *s, size_t count, paimon_error *err) {
  paimon_vector *first_rows;
  PM_TRY(sort_rows(s, err));
  s->kept = count;
  PM_TRY(pm_vector_take(&first_rows, s->rows, s->sorted, s->kept, err));
  pm_release(s->rows);
  free(s->sorted);
  s->rows = first_rows;
  s->sorted = NULL;
  return PAIMON_OK;
}

/* Adds the rows of `batch` that come before the last row that the cut has kept. */
static paimon_status add_before_cut(pm_sorter *s, const paimon_vector *batch, paimon_error *err) {
  uint32_t *wanted = malloc(batch->length * sizeof *wanted);
  PM_ALLOCATED(wanted);
  size_t count = 0;
  for (uint32_t row = 0; row < batch->length; row++) {
    if (s->rules.order.compare(batch, row, s->rows, s->kept - 1, s->rules.order.context) < 0) {
      wanted[count++] = row;
    }
  }
  const paimon_status status =
      count > 0 ? pm_vector_append_rows(s->rows, batch, wanted, count, err) : PAIMON_OK;
  free(wanted);
  return status;
}

/* ---- Writing runs ---- */

/* The memory that the sort gets even if other reads and writes have taken the whole budget. */
static size_t least_bytes(const pm_sorter *s) {
  return PM_MAX(s->space.most_bytes / 8, (size_t)LEAST_BYTES);
}

/* Appends the rows of `batch` to the run that is being written, and releases the batch. */
static paimon_status write_blocks(pm_sorter *s, paimon_vector *batch, paimon_error *err) {
  paimon_status status = PAIMON_OK;
  for (size_t start = 0; start < batch->length; start += s->block_rows) {
    pm_spilled block;
    const size_t count = PM_MIN(batch->length - start, s->block_rows);
    PM_STEP(pm_spill_rows(&block, s->space.file, batch, start, count, err));
    PM_STEP(pm_buffer_push(&s->blocks, &block, sizeof block, err));
  }

done:
  pm_release(batch);
  return status;
}

static paimon_status end_run(pm_sorter *s, paimon_error *err) {
  const size_t end = PM_ITEM_COUNT(s->blocks, pm_spilled);
  return pm_buffer_push(&s->run_ends, &end, sizeof end, err);
}

static paimon_status spill(pm_sorter *s, paimon_error *err) {
  const size_t block_bytes = least_bytes(s) / FAN_IN;
  const size_t row_bytes = pm_vector_size(s->rows) / s->rows->length + 1;
  s->block_rows = PM_MIN(block_bytes / row_bytes + 1, (size_t)BATCH_ROWS);
  s->kept = 0;
  PM_TRY(sort_rows(s, err));
  while (s->rows != NULL) {
    paimon_vector *batch;
    PM_TRY(take_sorted(&batch, s, s->block_rows, err));
    PM_TRY(write_blocks(s, batch, err));
  }
  paimon_reservation_resize(&s->memory, least_bytes(s), least_bytes(s)); /* Enough for a merge. */
  return end_run(s, err);
}

paimon_status pm_sorter_add(pm_sorter *sorter, const paimon_vector *batch, paimon_error *err) {
  pm_sorter *s = sorter;
  if (s->rows == NULL) {
    PM_TRY(pm_vector_like(&s->rows, batch, batch->length, err));
    s->width = batch->child_count;
  }
  PM_TRY(s->kept > 0 ? add_before_cut(s, batch, err)
                     : pm_vector_append_range(s->rows, batch, 0, batch->length, err));
  if (s->rows->length / 2 >= s->rules.limit) {
    PM_TRY(cut(s, s->rules.limit, err));
  }
  const size_t size = pm_vector_size(s->rows) + s->rows->length * PM_SORT_ROW_BYTES;
  const size_t wanted = PM_MIN(size, s->space.most_bytes);
  if (paimon_reservation_resize(&s->memory, least_bytes(s), wanted) >= size) {
    return PAIMON_OK;
  }
  /* A sort that drops rows which may yet be wanted never spills, and the other way round. */
  const size_t half = (s->rows->length + 1) / 2;
  if (s->has_halved || (s->run_ends.size == 0 && s->space.expected_rows <= half)) {
    s->has_halved = true;
    *s->space.was_cut = true;
    return cut(s, half, err);
  }
  return spill(s, err);
}

const paimon_vector *pm_sorter_cutoff(size_t *row, const pm_sorter *sorter) {
  *row = sorter->kept - 1;
  return sorter->kept > 0 ? sorter->rows : NULL;
}

paimon_status pm_sorter_end(pm_sorter *sorter, paimon_error *err) {
  if (sorter->rows == NULL) {
    return PAIMON_OK;
  }
  return sorter->run_ends.size > 0 ? spill(sorter, err) : sort_rows(sorter, err);
}

static paimon_status read_input(pm_sorter *s, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(s->input->next(&batch, s->input, err));
  if (batch != NULL) {
    const paimon_status status = batch->length > 0 ? pm_sorter_add(s, batch, err) : PAIMON_OK;
    pm_release(batch);
    return status;
  }
  pm_stream_free(s->input);
  s->input = NULL;
  return pm_sorter_end(s, err);
}

/* ---- Merging runs ---- */

static paimon_status run_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  run_stream *run = (run_stream *)stream;
  const pm_sorter *s = run->sort;
  *out = NULL;
  if (run->next == run->end) {
    return PAIMON_OK;
  }
  return pm_spill_take_rows(out, s->space.file, PM_ITEMS(s->blocks, pm_spilled)[run->next++], err);
}

static paimon_status start_merge(pm_sorter *s, paimon_error *err) {
  const size_t *ends = PM_ITEMS(s->run_ends, size_t);
  if (s->next_run == s->pass_end) {
    s->pass_end = PM_ITEM_COUNT(s->run_ends, size_t);
    s->is_last_merge = s->pass_end - s->next_run <= FAN_IN;
  }
  PM_TRY(pm_key_merge_in_order(&s->merge, s->rules.order, FAN_IN, err));
  for (size_t i = 0; i < FAN_IN && s->next_run < s->pass_end; i++, s->next_run++) {
    s->merged_runs[i] = (run_stream){.stream = {.next = run_next, .free = pm_stream_free_nothing},
                                     .sort = s,
                                     .next = s->next_run == 0 ? 0 : ends[s->next_run - 1],
                                     .end = ends[s->next_run]};
    pm_key_merge_add(s->merge, &s->merged_runs[i].stream);
  }
  return PAIMON_OK;
}

/* Merges one more batch into a longer run. */
static paimon_status merge_to_file(pm_sorter *s, paimon_error *err) {
  paimon_vector *batch;
  PM_TRY(pm_merged_batch(&batch, NULL, s->merge, s->width, err));
  if (batch != NULL) {
    return write_blocks(s, batch, err);
  }
  pm_key_merge_free(s->merge);
  s->merge = NULL;
  return end_run(s, err);
}

static paimon_status sort_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  pm_sorter *s = (pm_sorter *)stream;
  *out = NULL;
  if (s->input != NULL) {
    PM_TRY(read_input(s, err));
  } else if (s->run_ends.size == 0) {
    return s->rows != NULL ? take_sorted(out, s, BATCH_ROWS, err) : PAIMON_OK;
  } else if (s->merge == NULL) {
    PM_TRY(start_merge(s, err));
  } else if (s->is_last_merge) {
    return pm_merged_batch(out, NULL, s->merge, s->width, err);
  } else {
    PM_TRY(merge_to_file(s, err));
  }
  return pm_batch_new(out, 0, 0, err);
}

static void sort_free(pm_stream *stream) {
  pm_sorter *s = (pm_sorter *)stream;
  pm_stream_free(s->input);
  pm_key_merge_free(s->merge);
  pm_release(s->rows);
  free(s->sorted);
  pm_buffer_release(&s->blocks);
  pm_buffer_release(&s->run_ends);
  paimon_reservation_release(&s->memory);
  free(s);
}

paimon_status pm_sorter_new(pm_sorter **out, pm_sort_rules rules, pm_sort_space space,
                            paimon_error *err) {
  PM_ALLOCATED(*out = malloc(sizeof **out));
  space.most_bytes = PM_MIN(PM_MAX(space.most_bytes, (size_t)LEAST_BYTES), (size_t)MOST_BYTES);
  **out = (pm_sorter){.stream = {.next = sort_next, .free = sort_free},
                      .rules = rules,
                      .space = space,
                      .memory = paimon_reservation_of(space.budget)};
  return PAIMON_OK;
}

pm_stream *pm_sorter_stream(pm_sorter *sorter) {
  return &sorter->stream;
}

paimon_status pm_sort_stream(pm_stream **stream, pm_merge_order order, pm_sort_space space,
                             paimon_error *err) {
  pm_sorter *s;
  const pm_sort_rules rules = {.order = order, .limit = SIZE_MAX};
  const paimon_status status = pm_sorter_new(&s, rules, space, err);
  if (status == PAIMON_OK) {
    s->input = *stream;
    *stream = &s->stream;
  }
  return pm_stream_opened(stream, status);
}
