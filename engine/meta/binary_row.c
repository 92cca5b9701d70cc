#include "engine/meta/binary_row.h"

enum { SLOT = 8, KIND_BITS = 8, INLINE_MARK = 0x80, NANOS_PER_MILLI = 1000000 };

static size_t header_size(size_t fields) {
  return (fields + 63 + KIND_BITS) / 64 * 8;
}

static bool is_fine_timestamp(const paimon_type *type) {
  return pm_type_is_timestamp(type) && type->precision > 3;
}

static bool is_wide_decimal(const paimon_type *type) {
  return type->kind == PAIMON_DECIMAL && type->layout == PAIMON_LAYOUT_INT128;
}

size_t pm_row_field_count(pm_slice row) {
  return row.size < PM_ROW_PREFIX ? 0 : pm_load_be32(row.data);
}

static bool variable_part(pm_slice *out, pm_slice body, uint64_t slot, size_t size) {
  const size_t offset = slot >> 32;
  if (offset > body.size || size > body.size - offset) {
    return false;
  }
  *out = (pm_slice){body.data + offset, size};
  return true;
}

static bool points_behind(uint64_t slot, size_t fields) {
  return slot >> 32 >= header_size(fields) + fields * SLOT && (slot >> 32) % SLOT == 0;
}

static bool get_fine_timestamp(pm_value *out, pm_slice body, uint64_t slot,
                               const paimon_type *type) {
  pm_slice millis;
  if (!variable_part(&millis, body, slot, SLOT) || (uint32_t)slot >= NANOS_PER_MILLI) {
    return false;
  }
  const pm_int128 nanos =
      (pm_int128)(int64_t)pm_load_le64(millis.data) * NANOS_PER_MILLI + (uint32_t)slot;
  out->integer = pm_floor_divide(nanos, pm_type_unit_nanos(type));
  return true;
}

bool pm_row_get(pm_value *out, pm_slice row, size_t index, const paimon_type *type) {
  const size_t fields = pm_row_field_count(row);
  if (index >= fields || header_size(fields) + fields * SLOT > row.size - PM_ROW_PREFIX) {
    return false;
  }
  const pm_slice body = {row.data + PM_ROW_PREFIX, row.size - PM_ROW_PREFIX};
  const uint8_t *place = body.data + header_size(fields) + index * SLOT;
  const uint64_t slot = pm_load_le64(place);
  *out = (pm_value){.null = pm_bit(body.data, index + KIND_BITS)};
  if (out->null || pm_type_is_nested(type)) {
    return out->null;
  }
  /* A timestamp finer than milliseconds or a wide decimal lies after the slots. Checking its offset
   * rejects pypaimon's short form (binary_row.h), whose slot holds the value itself. */
  if (is_fine_timestamp(type)) {
    return points_behind(slot, fields) && get_fine_timestamp(out, body, slot, type);
  }
  if (is_wide_decimal(type)) {
    pm_slice digits;
    return points_behind(slot, fields) && variable_part(&digits, body, slot, (uint32_t)slot) &&
           pm_load_be_signed(&out->integer, digits);
  }
  if (type->layout == PAIMON_LAYOUT_BYTES && place[7] >= INLINE_MARK) {
    out->bytes = (pm_slice){place, (size_t)place[7] - INLINE_MARK};
    return out->bytes.size < SLOT;
  }
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    return variable_part(&out->bytes, body, slot, (uint32_t)slot);
  }
  if (type->layout == PAIMON_LAYOUT_FLOAT) {
    float narrow;
    memcpy(&narrow, place, sizeof narrow);
    out->real = narrow;
  } else if (type->layout == PAIMON_LAYOUT_DOUBLE) {
    memcpy(&out->real, place, sizeof out->real);
  } else {
    const size_t unused = 64 - 8 * pm_layout_width(type->layout);
    out->integer = (int64_t)(slot << unused) >> unused;
  }
  return true;
}

bool pm_row_get_either(pm_value *out, pm_slice row, size_t index, const paimon_type *type) {
  /* A timestamp in the short form came from Python, so it must be in the years 1 to 9999. */
  const int64_t first_millis = -62135596800000;
  const int64_t end_millis = 253402300800000;
  if (pm_row_get(out, row, index, type)) {
    return true;
  }
  if (!pm_type_has_short_form(type) || !pm_row_get(out, row, index, &pm_type_bigint)) {
    return false;
  }
  if (is_wide_decimal(type)) {
    return true;
  }
  const bool in_range = out->integer >= first_millis && out->integer < end_millis;
  out->integer *= NANOS_PER_MILLI / pm_type_unit_nanos(type);
  return in_range;
}

bool pm_type_has_short_form(const paimon_type *type) {
  return is_fine_timestamp(type) || is_wide_decimal(type);
}

bool pm_row_has_short_form(pm_slice row, const paimon_type *columns) {
  for (size_t i = 0; i < columns->field_count; i++) {
    const paimon_type *type = columns->fields[i].type;
    pm_value value;
    if (pm_type_has_short_form(type) && !pm_row_get(&value, row, i, type) &&
        pm_row_get_either(&value, row, i, type)) {
      return true;
    }
  }
  return false;
}

paimon_status pm_row_decode(pm_value *out, pm_slice row, const paimon_type *columns,
                            paimon_error *err) {
  for (size_t i = 0; i < columns->field_count; i++) {
    if (!pm_row_get(&out[i], row, i, columns->fields[i].type)) {
      return pm_corrupt(err, "a manifest holds a malformed value of '%s'", columns->fields[i].name);
    }
  }
  return PAIMON_OK;
}

/* Appends `size` bytes, zero-padded to `room`, and returns the slot that points at them. */
static uint64_t put_variable(pm_buffer *out, size_t body, const void *data, size_t size,
                             size_t room, uint32_t low_half) {
  const uint64_t offset = out->size - body;
  pm_buffer_append(out, data, size);
  pm_buffer_zeros(out, room - size);
  return offset << 32 | low_half;
}

static uint64_t encode_slot(pm_buffer *out, size_t body, const paimon_type *type,
                            const pm_value *value) {
  uint64_t slot = 0;
  if (is_fine_timestamp(type)) {
    const pm_int128 nanos = value->null ? 0 : value->integer * pm_type_unit_nanos(type);
    const int64_t millis = (int64_t)pm_floor_divide(nanos, NANOS_PER_MILLI);
    return put_variable(out, body, &millis, SLOT, SLOT,
                        (uint32_t)(nanos - (pm_int128)millis * NANOS_PER_MILLI));
  }
  if (is_wide_decimal(type)) {
    uint8_t digits[16];
    const size_t size = value->null ? 0 : pm_store_be_signed(digits, value->integer);
    return put_variable(out, body, digits, size, sizeof digits, (uint32_t)size);
  }
  if (value->null) {
    return 0;
  }
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    const size_t size = value->bytes.size;
    if (size >= SLOT) {
      return put_variable(out, body, value->bytes.data, size, (size + 7) / 8 * 8, (uint32_t)size);
    }
    pm_copy(&slot, value->bytes.data, size);
    return slot | (uint64_t)(INLINE_MARK | size) << 56;
  }
  if (type->layout == PAIMON_LAYOUT_FLOAT) {
    const float narrow = (float)value->real;
    memcpy(&slot, &narrow, sizeof narrow);
    return slot;
  }
  memcpy(&slot, &value->integer, sizeof slot); /* A double shares these bytes of the union. */
  return slot & (UINT64_MAX >> (64 - 8 * pm_layout_width(type->layout)));
}

void pm_row_encode(pm_buffer *out, const paimon_type *columns, const pm_value *values) {
  const size_t fields = columns->field_count;
  const size_t body = out->size + PM_ROW_PREFIX;
  pm_buffer_zeros(out, PM_ROW_PREFIX + header_size(fields) + fields * SLOT);
  if (out->failed) {
    return;
  }
  pm_store_be32(out->data + body - PM_ROW_PREFIX, (uint32_t)fields);
  for (size_t i = 0; i < fields; i++) {
    const uint64_t slot = encode_slot(out, body, columns->fields[i].type, &values[i]);
    pm_store_le64(out->data + body + header_size(fields) + i * SLOT, slot);
    if (values[i].null) {
      pm_bit_set(out->data + body, i + KIND_BITS);
    }
  }
}

static uint32_t rotate(uint32_t value, int bits) {
  return value << bits | value >> (32 - bits);
}

/* Murmur3 x86 32-bit with seed 42. A row is whole words, so there is no tail. */
int32_t pm_row_hash(pm_slice row) {
  uint32_t hash = 42;
  for (size_t i = PM_ROW_PREFIX; i + 4 <= row.size; i += 4) {
    hash ^= rotate(pm_load_le32(row.data + i) * 0xCC9E2D51U, 15) * 0x1B873593U;
    hash = rotate(hash, 13) * 5 + 0xE6546B64U;
  }
  hash ^= (uint32_t)(row.size - PM_ROW_PREFIX);
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return (int32_t)(hash ^ hash >> 16);
}
