/* Reads Paimon's .blob files, which hold one column: a BLOB, or an ARRAY or MAP of them.
 *
 * A file has a record for each row, an index of their lengths, the size of that index and a
 * version. A record is a magic number, a payload, the record's length and a CRC-32 of all that. An
 * index is a list of zigzag varints, each the difference from the length before it. */
#include "engine/format/format.h"

#include <inttypes.h>

#include "engine/base/limits.h"
#include "engine/io/codec/crc32.h"

enum {
  VERSION = 1,
  TRAILER_BYTES = 5,
  RECORD_MAGIC = 0x584E11CF,
  ARRAY_MAGIC = 0x41424342,
  MAP_MAGIC = 0x4D424342,
  FRAME_BYTES = 16,
  NULL_LENGTH = -1,
  PLACEHOLDER_LENGTH = -2,
  /* The format has no row groups. We cut groups of about this size, to keep batches small. */
  GROUP_BYTES = 8 << 20,
};

typedef struct blob_footer {
  pm_footer footer;
  pm_buffer groups;       /* int64_t: the first row of each group, then the row count. */
  pm_buffer offsets;      /* uint64_t: where each row's record starts, then where the last ends. */
  pm_buffer placeholders; /* A byte for each row: whether its value is in an older file. */
} blob_footer;

typedef struct blob_reader {
  const pm_source *source;
  pm_buffer records;
} blob_reader;

static int64_t next_length(pm_input *index, int64_t previous) {
  return (int64_t)((uint64_t)previous + (uint64_t)pm_input_zigzag(index));
}

static void clear_footer(void *self) {
  blob_footer *blob = self;
  pm_buffer_release(&blob->groups);
  pm_buffer_release(&blob->offsets);
  pm_buffer_release(&blob->placeholders);
}

static paimon_status parse_index(blob_footer *blob, pm_input index, uint64_t data_size,
                                 paimon_error *err) {
  uint64_t offset = 0;
  uint64_t group_offset = 0;
  int64_t row = 0;
  for (int64_t length = 0; index.left > 0; row++) {
    length = next_length(&index, length);
    const bool absent = length == NULL_LENGTH || length == PLACEHOLDER_LENGTH;
    const uint64_t size = absent ? 0 : (uint64_t)length;
    if (index.failed || size > data_size - offset || (!absent && size < FRAME_BYTES)) {
      return pm_corrupt(err, "the length of blob %" PRId64 " is impossible", row);
    }
    if (row == 0 || offset + size - group_offset > GROUP_BYTES) {
      pm_buffer_append(&blob->groups, &row, sizeof row);
      group_offset = offset;
    }
    pm_buffer_append(&blob->offsets, &offset, sizeof offset);
    pm_buffer_byte(&blob->placeholders, length == PLACEHOLDER_LENGTH);
    offset += size;
  }
  if (offset != data_size) {
    return pm_corrupt(err, "the index of blobs does not cover the file");
  }
  pm_buffer_append(&blob->groups, &row, sizeof row);
  pm_buffer_append(&blob->offsets, &offset, sizeof offset);
  if (blob->groups.failed || blob->offsets.failed || blob->placeholders.failed) {
    return pm_no_memory(err);
  }
  blob->footer.size =
      sizeof *blob + blob->groups.capacity + blob->offsets.capacity + blob->placeholders.capacity;
  blob->footer.group_count = PM_ITEM_COUNT(blob->groups, int64_t) - 1;
  blob->footer.group_starts = PM_ITEMS(blob->groups, int64_t);
  return PAIMON_OK;
}

static paimon_status read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                 paimon_error *err) {
  (void)cache;
  *out = NULL;
  uint8_t trailer[TRAILER_BYTES];
  if (file->size < TRAILER_BYTES) {
    return pm_corrupt(err, "too short for a blob file");
  }
  const uint64_t index_end = file->size - TRAILER_BYTES;
  PM_TRY(pm_file_read(file, trailer, index_end, sizeof trailer, err));
  const uint64_t index_size = pm_load_le32(trailer);
  if (index_size > index_end || index_size > PM_MAX_VALUES) {
    return pm_corrupt(err, "not a blob file, or cut short");
  }
  if (trailer[4] != VERSION) {
    return pm_unsupported(err, "version %d of the blob format is not supported", trailer[4]);
  }
  blob_footer *blob = pm_object_new(sizeof *blob, clear_footer);
  PM_ALLOCATED(blob);
  pm_buffer index = {0};
  paimon_status status;
  PM_STEP(pm_file_read_buffer(&index, file, index_end - index_size, index_size, err));
  PM_STEP(parse_index(blob, pm_input_of(pm_buffer_slice(&index)), index_end - index_size, err));
  *out = pm_retain(blob);
done:
  pm_buffer_release(&index);
  pm_release(blob);
  return status;
}

static bool is_placeholder(const pm_footer *footer, int64_t row) {
  return ((const blob_footer *)footer)->placeholders.data[row];
}

/* Appends `count` elements, keys or values from `data`. `index` lists their lengths. */
static paimon_status append_items(paimon_vector *items, pm_input *data, pm_input index,
                                  size_t count, paimon_error *err) {
  const size_t width = pm_layout_is_integer(items->layout) ? pm_layout_width(items->layout) : 0;
  int64_t length = 0;
  for (size_t i = 0; i < count; i++) {
    length = next_length(&index, length);
    pm_value value = {.null = length == NULL_LENGTH};
    value.bytes = pm_input_bytes(data, value.null ? 0 : (uint64_t)length);
    if (index.failed || data->failed || (width > 0 && !value.null && value.bytes.size != width)) {
      return pm_corrupt(err, "the length of item %zu is impossible", i);
    }
    if (width > 0 && !value.null) {
      pm_int128 integer = 0;
      memcpy(&integer, value.bytes.data, width);
      value.integer = integer;
    }
    PM_TRY(pm_vector_append(items, value, err));
  }
  return index.left == 0 ? PAIMON_OK : pm_corrupt(err, "it lists more items than it has");
}

/* Appends an array or a map. Its payload is a header, the bytes of the elements (or of the keys,
 * then the values), an index of lengths for each of those, and the sizes of the indexes. */
static paimon_status append_collection(paimon_vector *vector, pm_slice payload, paimon_error *err) {
  const size_t children = vector->child_count;
  pm_input in = pm_input_of(payload);
  const uint32_t magic = pm_input_le32(&in);
  const uint8_t version = pm_input_byte(&in);
  const uint32_t count = pm_input_le32(&in);
  pm_input body = pm_input_of(pm_input_bytes(&in, (uint64_t)in.left - 4 * children));
  uint64_t sizes[2] = {pm_input_le32(&in)};
  sizes[1] = children == 2 ? pm_input_le32(&in) : 0;
  pm_input data = pm_input_of(pm_input_bytes(&body, body.left - sizes[0] - sizes[1]));
  if (in.failed || body.failed || magic != (children == 2 ? MAP_MAGIC : ARRAY_MAGIC)) {
    return pm_corrupt(err, "not %s of blobs", children == 2 ? "a map" : "an array");
  }
  if (version != VERSION) {
    return pm_unsupported(err, "version %d of blob collections is not supported", version);
  }
  for (size_t i = 0; i < children; i++) {
    const pm_input index = pm_input_of(pm_input_bytes(&body, sizes[i]));
    PM_TRY(append_items(vector->children[i], &data, index, count, err));
  }
  if (data.left > 0) {
    return pm_corrupt(err, "it has bytes that belong to no item");
  }
  return pm_vector_end_row(vector, err);
}

static paimon_status append_record(paimon_vector *vector, pm_slice record, paimon_error *err) {
  if (record.size == 0) {
    return pm_vector_append_nulls(vector, 1, err);
  }
  const uint8_t *end = record.data + record.size;
  if (pm_load_le32(record.data) != RECORD_MAGIC || pm_load_le64(end - 12) != record.size) {
    return pm_corrupt(err, "no record lies where the index says");
  }
  if (pm_crc32((pm_slice){record.data, record.size - 4}) != pm_load_le32(end - 4)) {
    return pm_corrupt(err, "its checksum does not match");
  }
  const pm_slice payload = {record.data + 4, record.size - FRAME_BYTES};
  return vector->layout == PAIMON_LAYOUT_BYTES ? pm_vector_append_bytes(vector, payload, err)
                                               : append_collection(vector, payload, err);
}

/* Appends the rows from `start` up to `end`, with one read from the file. */
static paimon_status append_rows(paimon_vector *vector, blob_reader *reader, int64_t start,
                                 int64_t end, paimon_error *err) {
  const pm_source *source = reader->source;
  const uint64_t *offsets = PM_ITEMS(((const blob_footer *)source->footer)->offsets, uint64_t);
  const uint64_t size = offsets[end] - offsets[start];
  PM_TRY(pm_check_size("a blob", size, PM_MAX_BLOCK_BYTES, err));
  PM_TRY(pm_file_read_buffer(&reader->records, source->file, offsets[start], size, err));
  pm_count(source->counters, PAIMON_BYTES_READ, (int64_t)size);
  pm_input in = pm_input_of(pm_buffer_slice(&reader->records));
  for (int64_t row = start; row < end; row++) {
    const pm_slice record = pm_input_bytes(&in, offsets[row + 1] - offsets[row]);
    PM_TRY(pm_within(append_record(vector, record, err), err, "blob %" PRId64, row));
  }
  return PAIMON_OK;
}

static bool is_bytes(const paimon_type *type) {
  return type->layout == PAIMON_LAYOUT_BYTES;
}

static bool can_hold(const paimon_type *type) {
  const pm_field *fields = type->fields;
  if (type->kind == PAIMON_MAP) {
    return (is_bytes(fields[0].type) || pm_type_is_integer(fields[0].type)) &&
           is_bytes(fields[1].type);
  }
  return is_bytes(type->kind == PAIMON_ARRAY ? fields[0].type : type);
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *group, size_t column,
                                 const pm_window *window, paimon_error *err) {
  blob_reader *reader = (blob_reader *)group;
  const pm_field *field = &reader->source->columns->fields[column];
  const uint32_t *picks = window->picks;
  const size_t count = pm_window_wanted(window);
  *out = NULL;
  if (!can_hold(field->type)) {
    return pm_unsupported(err, "a blob file cannot hold the type of column '%s'", field->name);
  }
  const blob_footer *footer = (const blob_footer *)reader->source->footer;
  const uint64_t *offsets = PM_ITEMS(footer->offsets, uint64_t);
  uint64_t size = 0;
  paimon_status status = pm_vector_of_type(out, field->type, count, err);
  for (size_t i = 0, end; status == PAIMON_OK && i < count; i = end) {
    end = picks != NULL ? i + 1 : count;
    while (end < count && picks[end] == picks[end - 1] + 1) {
      end++;
    }
    const int64_t start = window->start + (picks != NULL ? picks[i] : 0);
    const int64_t stop = start + (int64_t)(end - i);
    size += offsets[stop] - offsets[start];
    status = pm_size_limit_check(window->limit, size, err);
    if (status == PAIMON_OK) {
      status = append_rows(*out, reader, start, stop, err);
    }
  }
  return pm_release_if_failed(out, status);
}

static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  (void)group;
  blob_reader *reader = calloc(1, sizeof *reader);
  *out = (pm_group_reader *)reader;
  PM_ALLOCATED(reader);
  reader->source = source;
  return PAIMON_OK;
}

static void close_group(pm_group_reader *group) {
  blob_reader *reader = (blob_reader *)group;
  if (reader != NULL) {
    pm_buffer_release(&reader->records);
    free(reader);
  }
}

static paimon_status describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                              paimon_error *err) {
  (void)arena;
  (void)footer;
  *out = NULL;
  return pm_unsupported(err, "a blob file has no schema, and can be read only through its table");
}

const pm_format pm_blob_format = {
    .name = "blob",
    .title = "BLOB",
    .holds = PM_HOLDS_BLOBS,
    .seeks = true,
    .read_footer = read_footer,
    .describe = describe,
    .open_group = open_group,
    .read_column = read_column,
    .close_group = close_group,
    .is_placeholder = is_placeholder,
};
