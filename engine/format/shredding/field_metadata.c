#include "engine/format/shredding/field_metadata.h"

/* The field numbers (slots) that we read from the FlatBuffers tables of an Arrow schema. */
enum { MESSAGE_HEADER = 2, SCHEMA_FIELDS = 1, FIELD_NAME = 0, FIELD_METADATA = 6, KEY = 0, VALUE };

static int base64_digit(uint8_t byte) {
  if (byte >= 'A' && byte <= 'Z') {
    return byte - 'A';
  }
  if (byte >= 'a' && byte <= 'z') {
    return byte - 'a' + 26;
  }
  return byte >= '0' && byte <= '9' ? byte - '0' + 52 : byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

static size_t decode_base64(uint8_t *to, pm_slice text) {
  uint32_t bits = 0;
  size_t size = 0;
  for (size_t i = 0; i < text.size && base64_digit(text.data[i]) >= 0; i++) {
    bits = bits << 6 | (uint32_t)base64_digit(text.data[i]);
    if (i % 4 != 0) {
      to[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
    }
  }
  return size;
}

/* The functions below take offsets into the message. The offset 0 stands for anything absent or out
 * of bounds, and a read outside the message gives 0. */
static size_t load(pm_slice message, size_t at, size_t width) {
  size_t value = 0;
  if (at < message.size && width <= message.size - at) {
    memcpy(&value, message.data + at, width);
  }
  return value;
}

static size_t follow(pm_slice message, size_t at) {
  const size_t distance = load(message, at, 4);
  return distance == 0 || at + distance >= message.size ? 0 : at + distance;
}

/* The offset of the object that a slot of a FlatBuffers table refers to. */
static size_t member(pm_slice message, size_t table, size_t slot) {
  const size_t directory = table - (size_t)(int32_t)load(message, table, 4);
  const size_t entry = 4 + 2 * slot;
  if (table == 0 || entry >= load(message, directory, 2)) {
    return 0;
  }
  const size_t offset = load(message, directory + entry, 2);
  return offset == 0 ? 0 : follow(message, table + offset);
}

/* The length of a string or a vector whose items take `width` bytes, or 0 if they do not fit. */
static size_t count_of(pm_slice message, size_t vector, size_t width) {
  const size_t count = vector == 0 ? 0 : load(message, vector, 4);
  return vector + 4 + count * width <= message.size ? count : 0;
}

static pm_slice string_of(pm_slice message, size_t table, size_t slot) {
  const size_t string = member(message, table, slot);
  const size_t size = count_of(message, string, 1);
  return (pm_slice){size == 0 ? message.data : message.data + string + 4, size};
}

static size_t find_field(pm_slice message, const char *column) {
  const size_t schema = member(message, follow(message, 0), MESSAGE_HEADER);
  const size_t fields = member(message, schema, SCHEMA_FIELDS);
  for (size_t i = 0; i < count_of(message, fields, 4); i++) {
    const size_t field = follow(message, fields + 4 + 4 * i);
    if (pm_slice_is(string_of(message, field, FIELD_NAME), column)) {
      return field;
    }
  }
  return 0;
}

paimon_status pm_field_metadata_read(pm_field_metadata *out, pm_arena *arena, pm_slice encoded,
                                     const char *column, paimon_error *err) {
  uint8_t *bytes = PM_NEW(arena, uint8_t, encoded.size);
  PM_ALLOCATED(bytes);
  pm_input in = pm_input_of((pm_slice){bytes, decode_base64(bytes, encoded)});
  /* The message starts with its size. In all but the oldest files, a marker comes before that. */
  if (pm_input_le32(&in) == UINT32_MAX) {
    pm_input_le32(&in);
  }
  out->message = (pm_slice){in.next, in.left};
  out->pairs = member(out->message, find_field(out->message, column), FIELD_METADATA);
  return PAIMON_OK;
}

pm_slice pm_field_metadata_get(const pm_field_metadata *metadata, const char *key) {
  const pm_slice message = metadata->message;
  for (size_t i = 0; i < count_of(message, metadata->pairs, 4); i++) {
    const size_t pair = follow(message, metadata->pairs + 4 + 4 * i);
    if (pm_slice_is(string_of(message, pair, KEY), key)) {
      return string_of(message, pair, VALUE);
    }
  }
  return (pm_slice){0};
}
