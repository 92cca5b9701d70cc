/* Writes Avro files, manifests among them, with the schema that Java Paimon would give them. */
#include "engine/format/avro/container.h"
#include "engine/format/sink_buffer.h"
#include "paimonlite/sys/os.h"

enum {
  BLOCK_BYTES = 128 << 10,
  /* The most bytes that a union's branch takes together with a number, a decimal or a length. */
  MAX_SCALAR_BYTES = 24,
};

typedef struct avro_writer {
  pm_target target;
  pm_codec codec;
  int level;
  pm_codec_state state;
  uint8_t sync[PM_AVRO_SYNC_SIZE];
  pm_buffer rows; /* The encoded rows of the current block. */
  int64_t row_count;
  pm_buffer stored;
  pm_sink_buffer output;
  double ratio; /* The last block's stored size divided by its encoded size. */
} avro_writer;

static void put_long(pm_buffer *out, int64_t value) {
  pm_buffer_varint(out, pm_zigzag_encode(value));
}

static void put_bytes(pm_buffer *out, pm_slice bytes) {
  put_long(out, (int64_t)bytes.size);
  pm_buffer_append(out, bytes.data, bytes.size);
}

/* Appends a number to a buffer that is known to have MAX_SCALAR_BYTES of room. */
static inline void store_long(pm_buffer *out, int64_t value) {
  uint8_t *to = out->data + out->size;
  uint64_t bits = pm_zigzag_encode(value);
  for (; bits >= 0x80; bits >>= 7) {
    *to++ = (uint8_t)(bits | 0x80);
  }
  *to++ = (uint8_t)bits;
  out->size = (size_t)(to - out->data);
}

static inline void encode_scalar(pm_buffer *out, const paimon_type *type,
                                 const paimon_vector *vector, size_t row) {
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    const pm_slice bytes = pm_vector_bytes(vector, row);
    store_long(out, (int64_t)bytes.size);
    pm_buffer_append(out, bytes.data, bytes.size);
  } else if (type->layout == PAIMON_LAYOUT_FLOAT) {
    pm_buffer_append(out, PM_VALUES(vector, float) + row, sizeof(float));
  } else if (type->layout == PAIMON_LAYOUT_DOUBLE) {
    pm_buffer_append(out, PM_VALUES(vector, double) + row, sizeof(double));
  } else if (type->kind == PAIMON_DECIMAL) {
    const size_t size =
        pm_store_be_signed(out->data + out->size + 1, pm_vector_integer(vector, row));
    store_long(out, (int64_t)size);
    out->size += size;
  } else if (type->kind == PAIMON_BOOLEAN) {
    pm_buffer_byte(out, PM_VALUES(vector, int8_t)[row] != 0);
  } else {
    store_long(out, (int64_t)pm_vector_integer(vector, row));
  }
}

static paimon_status encode_list(pm_buffer *out, const paimon_type *type,
                                 const paimon_vector *vector, size_t row, paimon_error *err);

/* Encodes a record, an array's item or a map's entry. */
static paimon_status encode_children(pm_buffer *out, const paimon_type *parent,
                                     const paimon_vector *vector, size_t row, paimon_error *err) {
  for (size_t i = 0; i < parent->field_count; i++) {
    const paimon_type *type = parent->fields[i].type;
    const paimon_vector *child = vector->children[i];
    const bool null = pm_vector_is_null(child, row);
    if (!pm_buffer_reserve(out, MAX_SCALAR_BYTES)) {
      return pm_no_memory(err);
    }
    if (pm_avro_stores_union(parent, i)) {
      store_long(out, !null);
    } else if (null) {
      return pm_invalid(err, "'%s' cannot be NULL in an Avro file", parent->fields[i].name);
    }
    if (null) {
      continue;
    }
    if (type->layout == PAIMON_LAYOUT_LIST) {
      PM_TRY(encode_list(out, type, child, row, err));
    } else if (type->layout == PAIMON_LAYOUT_ROW) {
      PM_TRY(encode_children(out, type, child, row, err));
    } else {
      encode_scalar(out, type, child, row);
    }
  }
  return PAIMON_OK;
}

static paimon_status encode_list(pm_buffer *out, const paimon_type *type,
                                 const paimon_vector *vector, size_t row, paimon_error *err) {
  const size_t start = pm_vector_offset(vector, row);
  const size_t end = pm_vector_offset(vector, row + 1);
  if (end > start) {
    put_long(out, (int64_t)(end - start));
  }
  for (size_t item = start; item < end; item++) {
    PM_TRY(encode_children(out, type, vector, item, err));
  }
  put_long(out, 0);
  return PAIMON_OK;
}

static paimon_status end_block(avro_writer *writer, paimon_error *err) {
  PM_TRY(pm_buffer_check(&writer->rows, err));
  writer->stored.size = 0;
  PM_TRY(pm_avro_pack(&writer->stored, &writer->state, writer->codec, writer->level,
                      pm_buffer_slice(&writer->rows), err));
  put_long(&writer->output.pending, writer->row_count);
  put_long(&writer->output.pending, (int64_t)writer->stored.size);
  PM_TRY(pm_sink_buffer_put(&writer->output, pm_buffer_slice(&writer->stored), err));
  pm_buffer_append(&writer->output.pending, writer->sync, sizeof writer->sync);
  writer->ratio = (double)writer->stored.size / (double)(writer->rows.size + 1);
  writer->rows.size = 0;
  writer->row_count = 0;
  return PAIMON_OK;
}

static paimon_status write_batch(pm_file_writer *handle, const paimon_vector *batch,
                                 paimon_error *err) {
  avro_writer *writer = (avro_writer *)handle;
  for (size_t row = 0; row < batch->length; row++) {
    PM_TRY(encode_children(&writer->rows, writer->target.columns, batch, row, err));
    writer->row_count++;
    if (writer->rows.size >= BLOCK_BYTES) {
      PM_TRY(end_block(writer, err));
    }
  }
  return PAIMON_OK;
}

static uint64_t estimate_size(const pm_file_writer *handle) {
  const avro_writer *writer = (const avro_writer *)handle;
  return pm_sink_buffer_offset(&writer->output) +
         (uint64_t)((double)writer->rows.size * writer->ratio);
}

static paimon_status finish(pm_file_writer *handle, paimon_error *err) {
  avro_writer *writer = (avro_writer *)handle;
  if (writer->row_count > 0) {
    PM_TRY(end_block(writer, err));
  }
  return pm_sink_buffer_flush(&writer->output, err);
}

static void free_writer(pm_file_writer *handle) {
  avro_writer *writer = (avro_writer *)handle;
  if (writer != NULL) {
    pm_codec_state_release(&writer->state);
    pm_buffer_release(&writer->rows);
    pm_buffer_release(&writer->stored);
    pm_buffer_release(&writer->output.pending);
    free(writer);
  }
}

/* Sets the codec and its level, and `*name` to what the header calls it. */
static paimon_status choose_codec(const char **name, avro_writer *writer, paimon_error *err) {
  const pm_target *target = &writer->target;
  if ((*name = pm_opt_given(target->options, PM_OPT_AVRO_CODEC)) != NULL) {
    return pm_avro_codec_named(&writer->codec, pm_slice_of(*name), err);
  }
  *name = target->compression;
  if (pm_same_word(pm_slice_of(*name), "zstd")) {
    int64_t level;
    PM_TRY(pm_opt_number(&level, target->options, PM_OPT_FILE_COMPRESSION_ZSTD_LEVEL, err));
    writer->level = (int)PM_MAX(PM_MIN(level, INT16_MAX), INT16_MIN);
    *name = "zstandard";
  } else if (pm_same_word(pm_slice_of(*name), "none")) {
    *name = "null";
  }
  return pm_avro_codec_named(&writer->codec, pm_slice_of(*name), err);
}

static paimon_status write_header(avro_writer *writer, paimon_error *err) {
  const char *codec_name;
  PM_TRY(choose_codec(&codec_name, writer, err));
  PM_TRY(pm_avro_schema_print(&writer->stored, writer->target.columns, err));
  PM_TRY(paimon_os_random_bytes(writer->sync, sizeof writer->sync, err));
  pm_buffer *out = &writer->output.pending;
  pm_buffer_text(out, PM_AVRO_MAGIC);
  put_long(out, 2);
  put_bytes(out, pm_slice_of("avro.schema"));
  put_bytes(out, pm_buffer_slice(&writer->stored));
  put_bytes(out, pm_slice_of("avro.codec"));
  put_bytes(out, pm_slice_of(codec_name));
  put_long(out, 0);
  return pm_buffer_push(out, writer->sync, sizeof writer->sync, err);
}

static paimon_status open_writer(pm_file_writer **out, const pm_target *target, paimon_error *err) {
  *out = NULL;
  avro_writer *writer = calloc(1, sizeof *writer);
  PM_ALLOCATED(writer);
  writer->target = *target;
  writer->output.sink = target->sink;
  writer->ratio = 1;
  const paimon_status status = write_header(writer, err);
  if (status == PAIMON_OK) {
    *out = (pm_file_writer *)writer;
  } else {
    free_writer((pm_file_writer *)writer);
  }
  return status;
}

const pm_format_writer pm_avro_writer = {
    .open = open_writer,
    .write = write_batch,
    .size = estimate_size,
    .finish = finish,
    .free = free_writer,
};
