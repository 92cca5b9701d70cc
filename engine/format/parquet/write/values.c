#include "engine/format/parquet/write/values.h"

#include "engine/format/encoding.h"

/* ---- Plain values ---- */

static void put_strings(pm_buffer *out, const paimon_vector *from, size_t start, size_t count) {
  enum { SHORT = 32 };
  size_t total = 4 * count;
  for (size_t i = 0; i < count; i++) {
    total += pm_vector_bytes(from, start + i).size;
  }
  uint8_t *to = pm_buffer_extend(out, total);
  if (to == NULL) {
    return;
  }
  const paimon_vector *entries = from->dictionary != NULL ? from->dictionary : from;
  const uint8_t *end = entries->bytes.data + pm_vector_offset(entries, entries->length);
  for (size_t i = 0; i < count; i++) {
    const pm_slice value = pm_vector_bytes(from, start + i);
    pm_store_le32(to, (uint32_t)value.size);
    if (value.size <= SHORT && end - value.data >= SHORT) {
      memcpy(to + 4, value.data, SHORT);
    } else {
      pm_copy(to + 4, value.data, value.size);
    }
    to += 4 + value.size;
  }
}

static void store_wide(uint8_t *to, const pq_node *leaf, pm_int128 value) {
  if (leaf->physical == PQ_INT96) {
    /* Round the day down, so that the nanoseconds are not negative. Every reader accepts that. */
    const pm_int128 day = pm_floor_divide(value, PQ_NANOS_PER_DAY);
    pm_store_le64(to, (uint64_t)((pm_uint128)value - (pm_uint128)day * PQ_NANOS_PER_DAY));
    pm_store_le32(to + 8, (uint32_t)(day + PQ_JULIAN_DAY_OF_1970));
    return;
  }
  const pm_uint128 high_first = (pm_uint128)value << (128 - 8 * leaf->width);
  pm_store_be64(to, (uint64_t)(high_first >> 64));
  pm_store_be64(to + 8, (uint64_t)high_first);
}

#define TO_INT32(type)                                              \
  for (size_t i = 0; i < count; i++) {                              \
    pm_store_le32(to + 4 * i, (uint32_t)((const type *)values)[i]); \
  }

void pm_pq_put_plain(pm_buffer *out, const pq_node *leaf, const paimon_vector *from, size_t start,
                     size_t count) {
  if (leaf->physical == PQ_BYTE_ARRAY) {
    put_strings(out, from, start, count);
    return;
  }
  const size_t width = (size_t)leaf->width;
  const void *values = (const uint8_t *)from->values + start * pm_layout_width(from->layout);
  uint8_t *to = pm_buffer_extend(out, count * width);
  if (to == NULL) {
    return;
  }
  if (from->layout == PAIMON_LAYOUT_INT128) {
    for (size_t i = 0; i < count; i++) {
      store_wide(to + i * width, leaf, ((const pm_int128 *)values)[i]);
    }
  } else if (width == pm_layout_width(from->layout)) {
    pm_copy(to, values, count * width);
  } else if (from->layout == PAIMON_LAYOUT_INT8) {
    TO_INT32(int8_t)
  } else if (from->layout == PAIMON_LAYOUT_INT16) {
    TO_INT32(int16_t)
  } else {
    TO_INT32(int64_t)
  }
}

/* ---- Runs ---- */

void pm_pq_put_repeat(pm_buffer *out, uint32_t number, size_t count, unsigned bits) {
  pm_buffer_varint(out, (uint64_t)count << 1);
  pm_buffer_append(out, &number, (bits + 7) / 8);
}

static void put_packed(pm_buffer *out, const uint32_t *numbers, size_t count, unsigned bits) {
  const size_t groups = (count + 7) / 8;
  if (count == 0) {
    return;
  }
  pm_buffer_varint(out, (uint64_t)groups << 1 | 1);
  uint8_t *to = pm_buffer_extend(out, groups * bits);
  if (to == NULL) {
    return;
  }
  pm_pack_bits(to, numbers, NULL, count, bits);
  const size_t used = (count * bits + 7) / 8;
  memset(to + used, 0, groups * bits - used);
}

void pm_pq_put_runs(pm_buffer *out, const uint32_t *numbers, size_t count, unsigned bits) {
  size_t packed_from = 0;
  /* A bit-packed run before a repeat must hold a multiple of 8 numbers, so step by 8. */
  for (size_t at = 0; at + 8 <= count;) {
    uint32_t differences = 0;
    for (size_t i = 0; i < 8; i++) {
      differences |= numbers[at + i] ^ numbers[at];
    }
    size_t end = at + 8;
    if (differences == 0) {
      while (end < count && numbers[end] == numbers[at]) {
        end++;
      }
      put_packed(out, numbers + packed_from, at - packed_from, bits);
      pm_pq_put_repeat(out, numbers[at], end - at, bits);
      packed_from = end;
    }
    at = end;
  }
  put_packed(out, numbers + packed_from, count - packed_from, bits);
}
