/* Writes a Parquet file. A row group is held in memory, compressed, until it is complete. Its page
 * indexes follow it in the file. */
#include "engine/base/limits.h"
#include "engine/format/parquet/reader.h"
#include "engine/format/parquet/write/levels.h"
#include "engine/format/parquet/write/options.h"
#include "engine/format/sink_buffer.h"

/* Java's Parquet readers ignore string statistics unless `created_by` has this form. */
#define CREATED_BY "sqlite-paimon version " PAIMON_VERSION " (build paimonlite)"

struct pm_file_writer {
  pm_target target;
  pm_bounds_listener listener;
  pq_schema_plan schema;
  pq_group_limits limits;
  pq_columns_writer columns;
  size_t chunk_count;
  /* The row group being filled. */
  size_t group_rows;
  size_t finished_size;
  size_t pending_size;

  pm_buffer groups; /* RowGroup structs, as items of a Thrift list. */
  size_t group_count;
  int64_t rows;
  pm_sink_buffer output;
};

static paimon_status emit(pm_file_writer *writer, const pm_buffer *bytes, paimon_error *err) {
  PM_TRY(pm_buffer_check(bytes, err));
  return pm_sink_buffer_put(&writer->output, pm_buffer_slice(bytes), err);
}

static int64_t offset_of(const pm_file_writer *writer) {
  return (int64_t)pm_sink_buffer_offset(&writer->output);
}

static void writer_free(pm_file_writer *writer) {
  if (writer == NULL) {
    return;
  }
  for (size_t i = 0; i < writer->chunk_count; i++) {
    pm_pq_chunk_reset(&writer->columns.chunks[i]);
  }
  free(writer->columns.chunks);
  pm_pq_schema_plan_release(&writer->schema);
  for (size_t slot = 0; slot < PM_WRITER_SLOTS; slot++) {
    pm_pq_writing_release(&writer->columns.writing[slot]);
  }
  pm_buffer_release(&writer->groups);
  pm_buffer_release(&writer->output.pending);
  free(writer);
}

static paimon_status prepare(pm_file_writer *writer, paimon_error *err) {
  PM_TRY(pm_pq_schema_plan(&writer->schema, writer->target.columns, err));
  PM_TRY(pm_pq_file_options(&writer->limits, writer->columns.writing, writer->target.options, err));
  for (size_t slot = 1; slot < PM_WRITER_SLOTS; slot++) {
    writer->columns.writing[slot] = writer->columns.writing[0];
  }
  const paimon_type *row = writer->columns.type = writer->target.columns;
  size_t *firsts = writer->columns.first_chunks =
      PM_NEW(&writer->schema.arena, size_t, row->field_count);
  PM_ALLOCATED(firsts);
  for (size_t i = 1; i < row->field_count; i++) {
    firsts[i] = firsts[i - 1] + pm_pq_leaf_count(row->fields[i - 1].type);
  }
  const pq_leaf_plan *leaves = PM_ITEMS(writer->schema.leaves, pq_leaf_plan);
  const size_t count = PM_ITEM_COUNT(writer->schema.leaves, pq_leaf_plan);
  PM_ALLOCATED(writer->columns.chunks = calloc(count, sizeof *writer->columns.chunks));
  writer->chunk_count = count;
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_pq_column_options(&writer->columns.chunks[i].settings, &leaves[i], &writer->target,
                                err));
  }
  pm_buffer_text(&writer->output.pending, PQ_MAGIC);
  return pm_buffer_check(&writer->output.pending, err);
}

static paimon_status writer_open(pm_file_writer **out, const pm_target *target, paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  (*out)->target = *target;
  (*out)->output.sink = target->sink;
  const paimon_status status = prepare(*out, err);
  if (status != PAIMON_OK) {
    writer_free(*out);
    *out = NULL;
  }
  return status;
}

static void writer_use_pool(pm_file_writer *writer, pm_pool *pool) {
  writer->columns.pool = pool;
}

static void writer_report_string_bounds(pm_file_writer *writer, pm_bounds_listener listener) {
  writer->listener = listener;
}

static paimon_status report_bounds(const pm_file_writer *writer, size_t leaf_index,
                                   paimon_error *err) {
  const pq_leaf_plan *leaf = writer->columns.chunks[leaf_index].settings.leaf;
  const pq_statistics *found = &writer->columns.chunks[leaf_index].statistics;
  if (writer->listener.report == NULL || leaf->depth > 1 || leaf->node.physical != PQ_BYTE_ARRAY ||
      !found->has_bounds) {
    return PAIMON_OK;
  }
  PM_TRY(pm_buffer_check(&found->bounds[0], err));
  PM_TRY(pm_buffer_check(&found->bounds[1], err));
  const pm_slice bounds[] = {pm_buffer_slice(&found->bounds[0]),
                             pm_buffer_slice(&found->bounds[1])};
  const size_t column = pm_type_find_name(writer->target.columns, leaf->dotted_path, leaf_index);
  return writer->listener.report(writer->listener.context, column, bounds, err);
}

static paimon_status end_group(pm_file_writer *writer, paimon_error *err) {
  const int64_t start = offset_of(writer);
  int64_t stored_size = 0;
  int64_t plain_size = 0;
  for (size_t i = 0; i < writer->chunk_count; i++) {
    PM_TRY(pm_pq_chunk_finish(&writer->columns.chunks[i], writer->columns.writing, err));
    PM_TRY(report_bounds(writer, i, err));
    stored_size += (int64_t)pm_pq_chunk_finished_size(&writer->columns.chunks[i]);
    plain_size += writer->columns.chunks[i].plain_size;
  }
  pm_buffer indexes = {0};
  paimon_status status;
  pm_thrift_output group = {&writer->groups, 0};
  pm_thrift_put_list(&group, 1, PM_THRIFT_STRUCT, writer->chunk_count);
  for (size_t i = 0; i < writer->chunk_count; i++) {
    pq_chunk_writer *chunk = &writer->columns.chunks[i];
    pm_pq_chunk_describe(&writer->groups, &indexes, chunk, offset_of(writer), start + stored_size);
    PM_STEP(emit(writer, &chunk->dictionary_page, err));
    PM_STEP(emit(writer, &chunk->pages, err));
    pm_pq_chunk_reset(chunk);
  }
  pm_thrift_put_i64(&group, 2, plain_size);
  pm_thrift_put_i64(&group, 3, (int64_t)writer->group_rows);
  pm_thrift_put_i64(&group, 5, start);
  pm_thrift_put_i64(&group, 6, stored_size);
  pm_thrift_end(&group);
  writer->rows += (int64_t)writer->group_rows;
  writer->group_count++;
  writer->group_rows = writer->finished_size = writer->pending_size = 0;
  status = emit(writer, &indexes, err);

done:
  pm_buffer_release(&indexes);
  return status;
}

/* How many rows to add before checking the group's size again: half of those likely to fit. */
static size_t next_step(const pm_file_writer *writer) {
  enum { FEWEST = 100, MOST = 8192 };
  const size_t held = writer->finished_size + writer->pending_size;
  const size_t fitting =
      writer->group_rows == 0 ? 0 : (writer->limits.bytes - held) / (held / writer->group_rows + 1);
  const size_t step = PM_MAX(PM_MIN(fitting / 2, (size_t)MOST), (size_t)FEWEST);
  return PM_MIN(step, writer->limits.rows - writer->group_rows);
}

static paimon_status writer_write(pm_file_writer *writer, const paimon_vector *batch,
                                  paimon_error *err) {
  for (size_t done = 0; done < batch->length;) {
    const size_t step = next_step(writer);
    const size_t count = PM_MIN(batch->length - done, step);
    PM_TRY(pm_pq_add_rows(&writer->columns, batch, done, count, err));
    done += count;
    writer->group_rows += count;
    writer->finished_size = writer->pending_size = 0;
    for (size_t i = 0; i < writer->chunk_count; i++) {
      writer->finished_size += pm_pq_chunk_finished_size(&writer->columns.chunks[i]);
      writer->pending_size += pm_pq_chunk_pending_size(&writer->columns.chunks[i]);
    }
    if (writer->group_rows == writer->limits.rows ||
        writer->finished_size + writer->pending_size >= writer->limits.bytes) {
      PM_TRY(end_group(writer, err));
    }
  }
  return PAIMON_OK;
}

static uint64_t writer_size(const pm_file_writer *writer) {
  return (uint64_t)offset_of(writer) + writer->groups.size + writer->finished_size +
         writer->pending_size / 2;
}

static void put_footer(pm_buffer *out, const pm_file_writer *writer) {
  pm_thrift_output footer = {out, 0};
  pm_thrift_put_i32(&footer, 1, 1);
  pm_thrift_put_items(&footer, 2, PM_THRIFT_STRUCT, writer->schema.element_count,
                      &writer->schema.elements);
  pm_thrift_put_i64(&footer, 3, writer->rows);
  pm_thrift_put_items(&footer, 4, PM_THRIFT_STRUCT, writer->group_count, &writer->groups);
  pm_thrift_put_bytes(&footer, 6, pm_slice_of(CREATED_BY));
  /* This list declares that every column's bounds follow the order of its type. */
  pm_thrift_put_list(&footer, 7, PM_THRIFT_STRUCT, writer->chunk_count);
  for (size_t i = 0; i < writer->chunk_count; i++) {
    pm_thrift_output order = {out, 0};
    pm_thrift_put_empty(&order, 1);
    pm_thrift_end(&order);
  }
  pm_thrift_end(&footer);
}

static paimon_status writer_finish(pm_file_writer *writer, paimon_error *err) {
  if (writer->group_rows > 0) {
    PM_TRY(end_group(writer, err));
  }
  pm_buffer *out = &writer->output.pending;
  const size_t start = out->size;
  put_footer(out, writer);
  if (out->size - start > PM_MAX_METADATA_BYTES) {
    return pm_unsupported(err, "the Parquet footer would take %zu bytes; raise file.block-size",
                          out->size - start);
  }
  const uint32_t size = (uint32_t)(out->size - start);
  pm_buffer_append(out, &size, sizeof size);
  pm_buffer_text(out, PQ_MAGIC);
  pm_buffer_release(&writer->groups);
  return pm_sink_buffer_flush(&writer->output, err);
}

const pm_format_writer pm_parquet_writer = {
    .block_size_option = &(const pm_option_id){PM_OPT_PARQUET_BLOCK_SIZE},
    .open = writer_open,
    .write = writer_write,
    .size = writer_size,
    .finish = writer_finish,
    .free = writer_free,
    .report_string_bounds = writer_report_string_bounds,
    .use_pool = writer_use_pool,
};
