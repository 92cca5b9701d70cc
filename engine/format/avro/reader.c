/* Defines Avro's pm_format, and reads groups of blocks. Avro stores whole rows, so the first
 * request for a range of rows decodes all wanted columns, and later requests share the result. */
#include <inttypes.h>

#include "engine/format/avro/plan.h"
#include "engine/format/avro/prefilter.h"

/* Array items such as nulls take no bytes, so a tiny block could claim billions. These cap them. */
enum { EMPTY_VALUES_PER_BLOCK = 4096, EMPTY_VALUES_PER_BYTE = 64 };

typedef struct group_reader {
  const pm_source *source;
  const pm_avro_footer *footer;
  size_t group;
  const pm_avro_block *first;
  const pm_avro_block *last;
  pm_arena arena;
  pm_avro_step plan;
  pm_buffer stored; /* The group's compressed bytes, read on first use. */
  pm_codec_state codec;

  const pm_avro_block *block; /* The block that holds `row`. */
  int64_t block_start;
  int64_t row;
  bool unpacked; /* Whether `rows` holds that block, with `decoder` at `row`. */
  pm_buffer rows;
  pm_avro_decoder decoder;

  paimon_vector *batch;
  int64_t batch_start;
} group_reader;

static paimon_status describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                              paimon_error *err) {
  return pm_avro_describe(out, arena, ((const pm_avro_footer *)footer)->record, err);
}

static void rewind_group(group_reader *reader) {
  reader->block = reader->first;
  reader->row = reader->block_start = reader->footer->base.group_starts[reader->group];
  reader->unpacked = false;
}

static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  group_reader *reader = calloc(1, sizeof *reader);
  PM_ALLOCATED(*out = (pm_group_reader *)reader);
  const pm_avro_footer *footer = (const pm_avro_footer *)source->footer;
  const size_t *firsts = PM_ITEMS(footer->group_blocks, size_t);
  reader->source = source;
  reader->footer = footer;
  reader->group = group;
  reader->first = PM_ITEMS(footer->blocks, pm_avro_block) + firsts[group];
  reader->last = PM_ITEMS(footer->blocks, pm_avro_block) + firsts[group + 1] - 1;
  rewind_group(reader);
  return PAIMON_OK;
}

static void close_group(pm_group_reader *handle) {
  group_reader *reader = (group_reader *)handle;
  if (reader != NULL) {
    pm_release(reader->batch);
    pm_arena_release(&reader->arena);
    pm_buffer_release(&reader->stored);
    pm_buffer_release(&reader->rows);
    pm_codec_state_release(&reader->codec);
    free(reader);
  }
}

static paimon_status load_group(group_reader *reader, paimon_error *err) {
  const pm_source *source = reader->source;
  const uint64_t size = reader->last->offset + reader->last->size - reader->first->offset;
  PM_TRY(pm_avro_plan(&reader->plan, &reader->arena, reader->footer->record, source->columns, err));
  pm_count(source->counters, PAIMON_BYTES_READ, (int64_t)size);
  return pm_file_read_buffer(&reader->stored, source->file, reader->first->offset, size, err);
}

static int64_t block_end(const group_reader *reader) {
  return reader->block_start + reader->block->rows;
}

static paimon_status enter_block(group_reader *reader, int64_t row, paimon_error *err) {
  while (row >= block_end(reader)) {
    reader->row = reader->block_start = block_end(reader);
    reader->block++;
    reader->unpacked = false;
  }
  if (!reader->unpacked) {
    const pm_slice stored = {reader->stored.data + (reader->block->offset - reader->first->offset),
                             reader->block->size};
    PM_TRY(pm_avro_unpack(&reader->rows, &reader->codec, reader->footer->codec, stored, err));
    reader->decoder.in = pm_input_of(pm_buffer_slice(&reader->rows));
    reader->decoder.empty_budget =
        EMPTY_VALUES_PER_BLOCK + reader->rows.size * EMPTY_VALUES_PER_BYTE;
    reader->unpacked = true;
    pm_count(reader->source->counters, PAIMON_PAGES_READ, 1);
  }
  return PAIMON_OK;
}

/* Appends to `batch` the rows from `start` on, up to `end` or the end of their block. */
static paimon_status decode_block(paimon_vector *batch, group_reader *reader, int64_t start,
                                  int64_t end, paimon_error *err) {
  PM_TRY(enter_block(reader, start, err));
  const int64_t branch = reader->footer->record_branch;
  pm_input *in = &reader->decoder.in;
  reader->decoder.err = err;
  for (; reader->row < start && !in->failed; reader->row++) {
    pm_avro_skip(in, reader->footer->schema);
  }
  for (end = PM_MIN(end, block_end(reader)); reader->row < end && !in->failed; reader->row++) {
    if (branch >= 0 && pm_input_zigzag(in) != branch && !in->failed) {
      return pm_corrupt(err, "row %" PRId64 " is null", reader->row);
    }
    PM_TRY(pm_avro_decode_row(batch, &reader->decoder, &reader->plan));
  }
  if (in->failed) {
    return pm_corrupt(err, "row %" PRId64 " is malformed or cut short", reader->row - 1);
  }
  if (reader->row == block_end(reader) && in->left > 0) {
    return pm_corrupt(err, "%zu bytes follow the last row", in->left);
  }
  return PAIMON_OK;
}

static paimon_status decode_window(group_reader *reader, const pm_window *window,
                                   paimon_error *err) {
  pm_release(reader->batch);
  reader->batch = NULL;
  if (reader->stored.size == 0) {
    PM_TRY(load_group(reader, err));
  }
  if (window->start < reader->row) {
    rewind_group(reader);
  }
  paimon_vector *batch;
  paimon_status status = pm_vector_of_type(&batch, reader->source->columns, window->count, err);
  size_t unmeasured = 0; /* The bytes of the blocks since the window's limit was last checked. */
  while (status == PAIMON_OK && batch->length < window->count) {
    status = decode_block(batch, reader, window->start + (int64_t)batch->length,
                          window->start + (int64_t)window->count, err);
    status = pm_within(status, err, "Avro block at byte %" PRIu64, reader->block->offset);
    unmeasured += reader->rows.size;
    if (status == PAIMON_OK && window->limit != NULL && unmeasured > window->limit->bytes / 8) {
      status = pm_size_limit_check_vector(window->limit, batch, err);
      unmeasured = 0;
    }
  }
  if (status != PAIMON_OK) {
    pm_release(batch);
    rewind_group(reader);
    return status;
  }
  reader->batch = batch;
  reader->batch_start = window->start;
  return PAIMON_OK;
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *handle, size_t column,
                                 const pm_window *window, paimon_error *err) {
  group_reader *reader = (group_reader *)handle;
  *out = NULL;
  if (reader->batch == NULL || reader->batch_start != window->start ||
      reader->batch->length != window->count) {
    PM_TRY(decode_window(reader, window, err));
  }
  return pm_window_take(out, reader->batch->children[column], window, err);
}

typedef struct prefiltering {
  const pm_row_prefilter *prefilter;
  pm_avro_route route;
  pm_buffer *numbers;
  paimon_vector *batch; /* The rows that have passed since the last visit, or NULL. */
} prefiltering;

/* Filters the rows of the current block, and decodes those that pass. A row that the prefilter
 * cannot parse is decoded too, so that the decoder reports any damage. */
static paimon_status prefilter_block(prefiltering *s, group_reader *reader, paimon_error *err) {
  PM_TRY(enter_block(reader, reader->row, err));
  for (const int64_t end = block_end(reader); reader->row < end;) {
    pm_input rest = reader->decoder.in;
    pm_slice value;
    bool wanted = true;
    if (pm_avro_route_follow(&value, &rest, &s->route) &&
        (reader->row + 1 < end || rest.left == 0)) {
      PM_TRY(s->prefilter->test(&wanted, value, s->prefilter->context, err));
    }
    if (wanted) {
      pm_buffer_append(s->numbers, &reader->row, sizeof reader->row);
      PM_TRY(decode_block(s->batch, reader, reader->row, reader->row + 1, err));
    } else {
      reader->decoder.in = rest;
      reader->row++;
    }
  }
  return pm_buffer_check(s->numbers, err);
}

static paimon_status prefilter_group(prefiltering *s, const pm_source *source, size_t group,
                                     pm_batch_visitor visit, void *context, paimon_error *err) {
  enum { FULL_BATCH = 2048 };
  const int64_t end = source->footer->group_starts[group + 1];
  pm_group_reader *handle;
  PM_TRY(open_group(&handle, source, group, err));
  group_reader *reader = (group_reader *)handle;
  paimon_status status;
  PM_STEP(load_group(reader, err));
  while (reader->row < end) {
    if (s->batch == NULL) {
      PM_STEP(pm_vector_of_type(&s->batch, source->columns, 0, err));
    }
    status = prefilter_block(s, reader, err);
    PM_STEP(pm_within(status, err, "Avro block at byte %" PRIu64, reader->block->offset));
    if (s->batch->length >= FULL_BATCH || (reader->row == end && s->batch->length > 0)) {
      PM_STEP(visit(s->batch, context, err));
      pm_release(s->batch);
      s->batch = NULL;
    }
  }

done:
  close_group(handle);
  return status;
}

static paimon_status visit_prefiltered(const pm_source *source, const pm_row_prefilter *prefilter,
                                       pm_buffer *numbers, pm_batch_visitor visit, void *context,
                                       paimon_error *err) {
  prefiltering s = {.prefilter = prefilter, .numbers = numbers};
  pm_avro_route_init(&s.route, (const pm_avro_footer *)source->footer, prefilter->field);
  paimon_status status = PAIMON_OK;
  for (size_t group = 0; status == PAIMON_OK && group < source->footer->group_count; group++) {
    status = prefilter_group(&s, source, group, visit, context, err);
  }
  pm_release(s.batch);
  return status;
}

static void locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                   const pm_ranges *rows) {
  (void)column, (void)rows;
  const pm_avro_footer *footer = (const pm_avro_footer *)source->footer;
  const size_t *firsts = PM_ITEMS(footer->group_blocks, size_t) + group;
  const pm_avro_block *first = PM_ITEMS(footer->blocks, pm_avro_block) + firsts[0];
  const pm_avro_block *last = PM_ITEMS(footer->blocks, pm_avro_block) + firsts[1] - 1;
  pm_spans_add(spans, first->offset, last->offset + last->size - first->offset);
}

const pm_format pm_avro_format = {
    .name = "avro",
    .title = "Avro",
    .holds = PM_HOLDS_ROWS,
    .footer_reads_whole_file = true,
    .writer = &pm_avro_writer,
    .head = PM_AVRO_MAGIC,
    .read_footer = pm_avro_read_footer,
    .describe = describe,
    .open_group = open_group,
    .read_column = read_column,
    .close_group = close_group,
    .visit_prefiltered = visit_prefiltered,
    .locate = locate,
};
