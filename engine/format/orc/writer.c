/* Writes an ORC file with Java Paimon's layout. A stripe is collected in memory, compressed as it
 * grows, and written once it reaches the stripe size. */
#include "engine/base/limits.h"
#include "engine/format/orc/proto.h"
#include "engine/format/orc/reader.h"
#include "engine/format/orc/write_schema.h"
#include "engine/format/sink_buffer.h"

enum {
  STRIPE_SIZE = 64 << 20,
  LARGEST_STRIPE = 1 << 30,
  CHUNK_SIZE = 256 << 10,
  LARGEST_CHUNK = (1 << 23) - 1,
  STRIDE = 10000,
  SMALLEST_SETTING = 1000,
  /* The calendar that Java Paimon declares. With another, its reader would shift early dates. */
  JULIAN_GREGORIAN = 1,
};

typedef struct orc_writer {
  pm_sink_buffer output;
  pm_orc_compressor compressor;
  unsigned compression;
  int64_t stripe_size;
  int64_t stride;
  pm_orc_column_writer *columns;
  size_t column_count;
  int64_t stripe_rows;
  int64_t file_rows;
  pm_buffer message;
  pm_buffer stripes;           /* The footer's list of stripes, already encoded. */
  pm_buffer stripe_statistics; /* The metadata section. */
} orc_writer;

/* ---- Settings ---- */

static paimon_status choose_compression(orc_writer *writer, const char *name, paimon_error *err) {
  static const char *const names[] = {
      [PM_ORC_NONE] = "none", [PM_ORC_ZLIB] = "zlib", [PM_ORC_SNAPPY] = "snappy",
      [PM_ORC_LZO] = "lzo",   [PM_ORC_LZ4] = "lz4",   [PM_ORC_ZSTD] = "zstd"};
  for (unsigned kind = 0; kind < PM_COUNT(names); kind++) {
    if (pm_same_word(pm_slice_of(name), names[kind])) {
      writer->compression = kind;
      writer->compressor.codec = pm_orc_codec(kind);
      return PAIMON_OK;
    }
  }
  return pm_unsupported(
      err, "ORC has no compression '%s': use none, zlib, snappy, lzo, lz4 or zstd", name);
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return PM_MIN(PM_MAX(value, low), high);
}

/* Where two options govern one setting, the one that is read last here wins, as in Java. */
static paimon_status read_settings(orc_writer *writer, const pm_target *target, paimon_error *err) {
  const pm_options *options = target->options;
  int64_t level;
  int64_t chunk_size = CHUNK_SIZE;
  int64_t stripe_size = STRIPE_SIZE;
  int64_t stride = STRIDE;
  PM_TRY(pm_opt_number(&level, options, PM_OPT_FILE_COMPRESSION_ZSTD_LEVEL, err));
  PM_TRY(pm_opt_number(&level, options, PM_OPT_ORC_COMPRESSION_ZSTD_LEVEL, err));
  PM_TRY(pm_opt_number(&chunk_size, options, PM_OPT_ORC_COMPRESS_SIZE, err));
  PM_TRY(pm_opt_number(&stripe_size, options, PM_OPT_ORC_STRIPE_SIZE, err));
  PM_TRY(pm_opt_number(&stripe_size, options, PM_OPT_FILE_BLOCK_SIZE, err));
  PM_TRY(pm_opt_number(&stride, options, PM_OPT_ORC_ROW_INDEX_STRIDE, err));
  const char *compression = pm_opt_given(options, PM_OPT_ORC_COMPRESS);
  PM_TRY(choose_compression(writer, compression != NULL ? compression : target->compression, err));
  writer->compressor.level =
      writer->compression == PM_ORC_ZSTD ? (int)clamp(level, INT32_MIN, INT32_MAX) : 0;
  writer->compressor.chunk_size = (size_t)clamp(chunk_size, SMALLEST_SETTING, LARGEST_CHUNK);
  writer->stripe_size = clamp(stripe_size, SMALLEST_SETTING, LARGEST_STRIPE);
  writer->stride = stride <= 0 ? STRIDE : clamp(stride, SMALLEST_SETTING, INT32_MAX);
  return PAIMON_OK;
}

/* ---- Output ---- */

static uint64_t position(const orc_writer *writer) {
  return pm_sink_buffer_offset(&writer->output);
}

/* Compresses `message` into the file, sets `*size` to its stored size, and empties it. */
static paimon_status put_section(uint64_t *size, orc_writer *writer, pm_buffer *message,
                                 paimon_error *err) {
  const uint64_t start = position(writer);
  PM_TRY(pm_buffer_check(message, err));
  if (message->size > PM_MAX_METADATA_BYTES) {
    return pm_unsupported(err, "ORC metadata would exceed %zu bytes", PM_MAX_METADATA_BYTES);
  }
  PM_TRY(
      pm_orc_compress(&writer->output.pending, &writer->compressor, pm_buffer_slice(message), err));
  message->size = 0;
  *size = position(writer) - start;
  return PAIMON_OK;
}

/* ---- Stripes ---- */

static void list_stream(pm_buffer *layout, pm_orc_stream_kind kind, size_t id, uint64_t size) {
  const size_t begun = pm_proto_begin(layout, PM_ORC_LAYOUT_STREAMS);
  pm_proto_put_integer(layout, PM_ORC_STREAM_KIND, kind);
  pm_proto_put_integer(layout, PM_ORC_STREAM_COLUMN, id);
  pm_proto_put_integer(layout, PM_ORC_STREAM_SIZE, size);
  pm_proto_end(layout, begun);
}

static paimon_status put_index(orc_writer *writer, size_t id, pm_buffer *layout,
                               paimon_error *err) {
  const pm_orc_column_writer *column = &writer->columns[id];
  pm_buffer *out = &writer->message;
  pm_input pages = pm_input_of(pm_buffer_slice(&column->page_statistics));
  pm_proto_field statistics;
  for (size_t page = 0; pm_proto_next(&statistics, &pages); page++) {
    const size_t entry = pm_proto_begin(out, PM_ORC_ITEMS);
    const size_t positions = pm_proto_begin(out, PM_ORC_ENTRY_POSITIONS);
    for (size_t slot = 0; slot < PM_ORC_INDEXED_SLOTS; slot++) {
      pm_orc_encoder_put_positions(out, &column->streams[slot], &writer->compressor, page);
    }
    pm_proto_end(out, positions);
    pm_proto_put_bytes(out, PM_ORC_ENTRY_STATISTICS, statistics.bytes);
    pm_proto_end(out, entry);
  }
  uint64_t size;
  PM_TRY(put_section(&size, writer, out, err));
  list_stream(layout, PM_ORC_ROW_INDEX, id, size);
  return PAIMON_OK;
}

static paimon_status put_streams(orc_writer *writer, size_t id, pm_buffer *layout,
                                 paimon_error *err) {
  for (size_t slot = 0; slot < PM_ORC_SLOTS; slot++) {
    const pm_orc_encoder *stream = &writer->columns[id].streams[slot];
    if (stream->coding != PM_ORC_UNUSED) {
      list_stream(layout, stream->kind, id, stream->stored.size);
      PM_TRY(pm_sink_buffer_put(&writer->output, pm_buffer_slice(&stream->stored), err));
    }
  }
  return PAIMON_OK;
}

static void list_encoding(pm_buffer *layout, const pm_orc_column_writer *column) {
  /* Readers refuse a column that declares RLE v2 but has no integer stream. */
  const bool has_integers = column->streams[PM_ORC_DATA_SLOT].coding >= PM_ORC_UNSIGNED_RUNS ||
                            column->streams[PM_ORC_SECOND_SLOT].coding != PM_ORC_UNUSED;
  const size_t begun = pm_proto_begin(layout, PM_ORC_LAYOUT_ENCODINGS);
  pm_proto_put_integer(
      layout, PM_ORC_ENCODING_KIND,
      (has_integers ? PM_ORC_RUNS_V2 : 0) | (column->has_dictionary ? PM_ORC_DICTIONARY : 0));
  if (column->has_dictionary) {
    pm_proto_put_integer(layout, PM_ORC_ENCODING_DICTIONARY_SIZE, column->dictionary.count);
  }
  pm_proto_end(layout, begun);
}

/* Writes the indexes, the data and the stripe's footer, which it builds in the empty `layout`. */
static paimon_status put_stripe(orc_writer *writer, pm_buffer *layout, paimon_error *err) {
  const uint64_t start = position(writer);
  for (size_t id = 0; id < writer->column_count; id++) {
    PM_TRY(pm_orc_column_end_stripe(&writer->columns[id], err));
    PM_TRY(put_index(writer, id, layout, err));
  }
  const uint64_t data_start = position(writer);
  for (size_t id = 0; id < writer->column_count; id++) {
    PM_TRY(put_streams(writer, id, layout, err));
  }
  const uint64_t data_end = position(writer);
  for (size_t id = 0; id < writer->column_count; id++) {
    list_encoding(layout, &writer->columns[id]);
  }
  pm_proto_put_bytes(layout, PM_ORC_LAYOUT_ZONE, pm_slice_of("UTC"));
  uint64_t footer_size;
  PM_TRY(put_section(&footer_size, writer, layout, err));
  pm_buffer *list = &writer->stripes;
  const size_t begun = pm_proto_begin(list, PM_ORC_FOOTER_STRIPES);
  pm_proto_put_integer(list, PM_ORC_STRIPE_OFFSET, start);
  pm_proto_put_integer(list, PM_ORC_STRIPE_INDEX_SIZE, data_start - start);
  pm_proto_put_integer(list, PM_ORC_STRIPE_DATA_SIZE, data_end - data_start);
  pm_proto_put_integer(list, PM_ORC_STRIPE_FOOTER_SIZE, footer_size);
  pm_proto_put_integer(list, PM_ORC_STRIPE_ROWS, (uint64_t)writer->stripe_rows);
  pm_proto_end(list, begun);
  return pm_buffer_check(list, err);
}

static paimon_status end_page(orc_writer *writer, paimon_error *err) {
  for (size_t id = 0; id < writer->column_count; id++) {
    PM_TRY(pm_orc_column_end_page(&writer->columns[id], err));
  }
  return PAIMON_OK;
}

static paimon_status end_stripe(orc_writer *writer, paimon_error *err) {
  if (writer->stripe_rows % writer->stride != 0) {
    PM_TRY(end_page(writer, err));
  }
  pm_buffer layout = {0};
  const paimon_status status = put_stripe(writer, &layout, err);
  pm_buffer_release(&layout);
  PM_TRY(status);
  const size_t begun = pm_proto_begin(&writer->stripe_statistics, PM_ORC_ITEMS);
  for (size_t id = 0; id < writer->column_count; id++) {
    pm_orc_column_writer *column = &writer->columns[id];
    pm_orc_statistics_put(&writer->stripe_statistics, PM_ORC_ITEMS, &column->stripe, column->kind,
                          column->type);
    PM_TRY(pm_orc_statistics_fold(&column->file, &column->stripe, column->type->layout, err));
    pm_orc_column_clear_stripe(column);
  }
  pm_proto_end(&writer->stripe_statistics, begun);
  writer->file_rows += writer->stripe_rows;
  writer->stripe_rows = 0;
  return PAIMON_OK;
}

static size_t stripe_memory(const orc_writer *writer, size_t *compressed) {
  size_t size = 0;
  *compressed = 0;
  for (size_t id = 0; id < writer->column_count; id++) {
    size_t part;
    size += pm_orc_column_memory(&writer->columns[id], &part);
    *compressed += part;
  }
  return size;
}

/* ---- The file ---- */

static paimon_status put_footer(uint64_t *size, orc_writer *writer, uint64_t content_size,
                                paimon_error *err) {
  pm_buffer *out = &writer->message;
  pm_proto_put_integer(out, PM_ORC_FOOTER_HEADER_SIZE, strlen(PM_ORC_MAGIC));
  pm_proto_put_integer(out, PM_ORC_FOOTER_CONTENT_SIZE, content_size);
  pm_buffer_append(out, writer->stripes.data, writer->stripes.size);
  for (size_t id = 0; id < writer->column_count; id++) {
    pm_orc_put_type(out, &writer->columns[id], id);
  }
  pm_proto_put_integer(out, PM_ORC_FOOTER_ROWS, (uint64_t)writer->file_rows);
  for (size_t id = 0; id < writer->column_count; id++) {
    const pm_orc_column_writer *column = &writer->columns[id];
    pm_orc_statistics_put(out, PM_ORC_FOOTER_STATISTICS, &column->file, column->kind, column->type);
  }
  pm_proto_put_integer(out, PM_ORC_FOOTER_STRIDE, (uint64_t)writer->stride);
  pm_proto_put_integer(out, PM_ORC_FOOTER_WRITER, PM_ORC_OUR_WRITER);
  pm_proto_put_integer(out, PM_ORC_FOOTER_CALENDAR, JULIAN_GREGORIAN);
  pm_proto_put_bytes(out, PM_ORC_FOOTER_SOFTWARE, pm_slice_of("libpaimonlite " PAIMON_VERSION));
  return put_section(size, writer, out, err);
}

static paimon_status writer_finish(pm_file_writer *handle, paimon_error *err) {
  static const uint8_t version[] = {0, 12};
  orc_writer *writer = (orc_writer *)handle;
  if (writer->stripe_rows > 0) {
    PM_TRY(end_stripe(writer, err));
  }
  const uint64_t content_size = position(writer);
  uint64_t metadata_size;
  uint64_t footer_size;
  PM_TRY(put_section(&metadata_size, writer, &writer->stripe_statistics, err));
  PM_TRY(put_footer(&footer_size, writer, content_size, err));
  pm_buffer *out = &writer->output.pending;
  const size_t start = out->size;
  pm_proto_put_integer(out, PM_ORC_SCRIPT_FOOTER_SIZE, footer_size);
  pm_proto_put_integer(out, PM_ORC_SCRIPT_COMPRESSION, writer->compression);
  pm_proto_put_integer(out, PM_ORC_SCRIPT_CHUNK_SIZE, writer->compressor.chunk_size);
  pm_proto_put_bytes(out, PM_ORC_SCRIPT_VERSION, (pm_slice){version, sizeof version});
  pm_proto_put_integer(out, PM_ORC_SCRIPT_METADATA_SIZE, metadata_size);
  pm_proto_put_integer(out, PM_ORC_SCRIPT_WRITER_VERSION, PM_ORC_UTC_STATISTICS);
  pm_proto_put_bytes(out, PM_ORC_SCRIPT_MAGIC, pm_slice_of(PM_ORC_MAGIC));
  pm_buffer_byte(out, (uint8_t)(out->size - start));
  return pm_sink_buffer_flush(&writer->output, err);
}

static paimon_status writer_write(pm_file_writer *handle, const paimon_vector *batch,
                                  paimon_error *err) {
  orc_writer *writer = (orc_writer *)handle;
  uint32_t rows[PM_ORC_BLOCK];
  for (size_t start = 0, count; start < batch->length; start += count) {
    const size_t page_room = (size_t)(writer->stride - writer->stripe_rows % writer->stride);
    count = PM_MIN(PM_MIN(batch->length - start, page_room), PM_COUNT(rows));
    for (size_t i = 0; i < count; i++) {
      rows[i] = (uint32_t)(start + i);
    }
    for (size_t id = 0; writer->stripe_rows == 0 && id < writer->column_count; id++) {
      pm_orc_column_start_stripe(&writer->columns[id]);
    }
    PM_TRY(pm_orc_column_write(writer->columns, batch, rows, count, err));
    writer->stripe_rows += (int64_t)count;
    if (count == page_room) {
      PM_TRY(end_page(writer, err));
    }
    size_t compressed;
    if (stripe_memory(writer, &compressed) >= (size_t)writer->stripe_size ||
        writer->stripe_rows >= INT32_MAX) {
      PM_TRY(end_stripe(writer, err));
    }
  }
  return PAIMON_OK;
}

/* The estimate assumes that the bytes that are not compressed yet will shrink by half. */
static uint64_t writer_size(const pm_file_writer *handle) {
  const orc_writer *writer = (const orc_writer *)handle;
  size_t compressed;
  const size_t memory = stripe_memory(writer, &compressed);
  return position(writer) + compressed +
         (memory - compressed) / (writer->compression == PM_ORC_NONE ? 1 : 2);
}

static void writer_free(pm_file_writer *handle) {
  orc_writer *writer = (orc_writer *)handle;
  if (writer == NULL) {
    return;
  }
  for (size_t id = 0; id < writer->column_count; id++) {
    pm_orc_column_clear_stripe(&writer->columns[id]);
    pm_orc_statistics_release(&writer->columns[id].file);
  }
  free(writer->columns);
  pm_codec_state_release(&writer->compressor.state);
  pm_buffer_release(&writer->output.pending);
  pm_buffer_release(&writer->message);
  pm_buffer_release(&writer->stripes);
  pm_buffer_release(&writer->stripe_statistics);
  free(writer);
}

static paimon_status prepare(orc_writer *writer, const pm_target *target, paimon_error *err) {
  writer->output.sink = target->sink;
  PM_TRY(read_settings(writer, target, err));
  PM_TRY(pm_orc_columns_new(&writer->columns, target->columns, &writer->compressor, err));
  writer->column_count = writer->columns[0].span;
  pm_buffer_text(&writer->output.pending, PM_ORC_MAGIC);
  return pm_buffer_check(&writer->output.pending, err);
}

static paimon_status writer_open(pm_file_writer **out, const pm_target *target, paimon_error *err) {
  orc_writer *writer = calloc(1, sizeof *writer);
  PM_ALLOCATED(*out = (pm_file_writer *)writer);
  const paimon_status status = prepare(writer, target, err);
  if (status != PAIMON_OK) {
    writer_free(*out);
    *out = NULL;
  }
  return status;
}

const pm_format_writer pm_orc_writer = {
    .block_size_option = &(const pm_option_id){PM_OPT_ORC_STRIPE_SIZE},
    .open = writer_open,
    .write = writer_write,
    .size = writer_size,
    .finish = writer_finish,
    .free = writer_free,
};
