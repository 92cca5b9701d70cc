#include "engine/format/mosaic/file_writer.h"

#include "engine/base/limits.h"

enum { USUAL_BUCKETS = 100, USUAL_VALUE_BYTES = 8 };

paimon_mosaic_options paimon_mosaic_default_options(void) {
  return (paimon_mosaic_options){.compression = PAIMON_MOSAIC_ZSTD,
                                 .zstd_level = 1,
                                 .row_group_bytes = 256 << 20,
                                 .dictionary_bytes = 32 << 10,
                                 .dictionary_entries = 255,
                                 .page_threshold_bytes = 32 << 10};
}

paimon_status pm_mosaic_file_start(pm_mosaic_file_writer *writer, pm_sink *sink,
                                   const paimon_type *row, const struct ArrowSchema *arrow,
                                   const paimon_mosaic_options *options, paimon_error *err) {
  const bool zstd = options->compression == PAIMON_MOSAIC_ZSTD;
  if (!zstd && options->compression != PAIMON_MOSAIC_UNCOMPRESSED) {
    return pm_invalid(err, "Mosaic has no compression %d", (int)options->compression);
  }
  writer->output.sink = sink;
  writer->threads = pm_mosaic_threads(options->threads);
  writer->group_limit = options->row_group_bytes;
  writer->ratio = zstd ? 0.3 : 1;
  for (size_t i = 0; i < writer->threads; i++) {
    writer->packers[i] =
        (pm_mosaic_packer){.codec = zstd ? PM_CODEC_ZSTD : PM_CODEC_NONE,
                           .level = options->zstd_level,
                           .page_threshold = options->page_threshold_bytes,
                           .encoder = {PM_MIN((size_t)options->dictionary_entries, PM_MAX_VALUES),
                                       options->dictionary_bytes}};
  }
  pm_mosaic_schema *schema = &writer->schema;
  PM_TRY(pm_mosaic_schema_make(
      schema, row, arrow, options->bucket_count > 0 ? options->bucket_count : USUAL_BUCKETS, err));
  PM_TRY(pm_mosaic_collector_init(&writer->collector, schema, options->statistics_columns,
                                  options->statistics_column_count, err));
  PM_ALLOCATED(writer->columns = PM_NEW(&schema->arena, const paimon_vector *, row->field_count));
  PM_ALLOCATED(writer->buckets =
                   PM_NEW(&schema->arena, pm_mosaic_bucket_writer, schema->bucket_count));
  for (size_t i = 0; i < schema->bucket_count; i++) {
    PM_TRY(pm_mosaic_bucket_start_writing(&writer->buckets[i], schema, i, err));
  }
  return PAIMON_OK;
}

void pm_mosaic_file_release(pm_mosaic_file_writer *writer) {
  for (size_t i = 0; writer->buckets != NULL && i < writer->schema.bucket_count; i++) {
    pm_mosaic_bucket_reset(&writer->buckets[i]);
  }
  for (size_t i = 0; i < writer->threads; i++) {
    pm_mosaic_packer_release(&writer->packers[i]);
  }
  pm_mosaic_collector_release(&writer->collector);
  pm_mosaic_schema_release(&writer->schema);
  pm_buffer_release(&writer->output.pending);
  pm_buffer_release(&writer->index);
}

static paimon_status finish_bucket(void *context, size_t bucket, size_t worker, paimon_error *err) {
  pm_mosaic_file_writer *writer = context;
  return pm_mosaic_bucket_finish(&writer->buckets[bucket], &writer->packers[worker], err);
}

static paimon_status end_group(pm_mosaic_file_writer *writer, paimon_error *err) {
  if (writer->rows == 0) {
    return PAIMON_OK;
  }
  const size_t bucket_count = writer->schema.bucket_count;
  const uint64_t start = pm_sink_buffer_offset(&writer->output);
  pm_buffer *index = &writer->index;
  PM_TRY(
      pm_mosaic_run(finish_bucket, writer, bucket_count, writer->buffered, writer->threads, err));
  pm_buffer_varint(index, writer->rows);
  pm_buffer_varint(index, bucket_count);
  for (size_t i = 0; i < bucket_count; i++) {
    pm_mosaic_bucket_writer *bucket = &writer->buckets[i];
    uint8_t offset[sizeof(uint64_t)];
    pm_store_be64(offset, pm_sink_buffer_offset(&writer->output));
    pm_buffer_varint(index, i);
    pm_buffer_append(index, offset, sizeof offset);
    pm_buffer_varint(index, bucket->stored.size);
    pm_buffer_varint(index, bucket->unpacked_size);
    PM_TRY(pm_sink_buffer_put(&writer->output, pm_buffer_slice(&bucket->stored), err));
    pm_mosaic_bucket_reset(bucket);
  }
  writer->ratio = PM_MIN(
      (double)(pm_sink_buffer_offset(&writer->output) - start) / (double)writer->buffered, 1);
  writer->rows = writer->buffered = 0;
  writer->group_count++;
  return pm_mosaic_collector_write(index, &writer->collector, err);
}

static paimon_status append_bucket(void *context, size_t bucket, size_t worker, paimon_error *err) {
  (void)worker;
  pm_mosaic_file_writer *writer = context;
  return pm_mosaic_bucket_append(&writer->buckets[bucket], writer->columns, err);
}

paimon_status pm_mosaic_file_append(pm_mosaic_file_writer *writer, const paimon_vector *batch,
                                    paimon_error *err) {
  const pm_mosaic_schema *schema = &writer->schema;
  if (batch->length == 0) {
    return PAIMON_OK;
  }
  if (writer->rows + batch->length > PM_MAX_VALUES) {
    PM_TRY(end_group(writer, err));
  }
  for (size_t i = 0; i < schema->column_count; i++) {
    writer->columns[schema->original[i]] = batch->children[i];
  }
  PM_TRY(pm_mosaic_run(append_bucket, writer, schema->bucket_count,
                       batch->length * schema->column_count * USUAL_VALUE_BYTES, writer->threads,
                       err));
  PM_TRY(pm_mosaic_collector_add(&writer->collector, writer->columns, err));
  writer->rows += batch->length;
  writer->buffered = 0;
  for (size_t i = 0; i < schema->bucket_count; i++) {
    writer->buffered += pm_mosaic_bucket_size(&writer->buckets[i]);
  }
  return writer->buffered >= writer->group_limit ? end_group(writer, err) : PAIMON_OK;
}

uint64_t pm_mosaic_file_size(const pm_mosaic_file_writer *writer) {
  return pm_sink_buffer_offset(&writer->output) + writer->index.size + PM_MOSAIC_TRAILER_SIZE +
         (uint64_t)((double)writer->buffered * writer->ratio);
}

static paimon_status make_schema_block(pm_buffer *out, pm_mosaic_file_writer *writer, bool pairs,
                                       paimon_error *err) {
  pm_mosaic_packer *packer = &writer->packers[0];
  packer->block.size = 0;
  PM_TRY(pm_mosaic_schema_write(&packer->block, &writer->schema, pairs, err));
  PM_ALLOCATED(pm_buffer_extend(out, sizeof(uint32_t)));
  pm_store_be32(out->data, (uint32_t)packer->block.size);
  return pm_compress(out, &packer->state, packer->codec, packer->level,
                     pm_buffer_slice(&packer->block), err);
}

/* Writes the schema. It tries column names with and without byte-pair encoding (see names.h), and
 * keeps the form that is smaller after compression. */
static paimon_status emit_schema(pm_mosaic_file_writer *writer, paimon_error *err) {
  pm_buffer plain = {0};
  pm_buffer paired = {0};
  paimon_status status;
  PM_STEP(make_schema_block(&plain, writer, false, err));
  PM_STEP(make_schema_block(&paired, writer, true, err));
  PM_STEP(pm_sink_buffer_put(&writer->output,
                             pm_buffer_slice(paired.size < plain.size ? &paired : &plain), err));

done:
  pm_buffer_release(&plain);
  pm_buffer_release(&paired);
  return status;
}

paimon_status pm_mosaic_file_finish(pm_mosaic_file_writer *writer, paimon_error *err) {
  uint8_t trailer[PM_MOSAIC_TRAILER_SIZE] = {0};
  PM_TRY(end_group(writer, err));
  pm_store_be64(trailer + 8, pm_sink_buffer_offset(&writer->output));
  PM_TRY(emit_schema(writer, err));
  pm_store_be64(trailer, pm_sink_buffer_offset(&writer->output));
  PM_TRY(pm_sink_buffer_put(&writer->output, pm_buffer_slice(&writer->index), err));
  pm_store_be32(trailer + 16, (uint32_t)writer->schema.bucket_count);
  pm_store_be32(trailer + 20, (uint32_t)writer->group_count);
  trailer[24] = writer->packers[0].codec == PM_CODEC_ZSTD;
  trailer[25] = PM_MOSAIC_VERSION;
  memcpy(trailer + 28, PM_MOSAIC_MAGIC, sizeof trailer - 28);
  PM_TRY(pm_sink_buffer_put(&writer->output, (pm_slice){trailer, sizeof trailer}, err));
  return pm_sink_buffer_flush(&writer->output, err);
}
