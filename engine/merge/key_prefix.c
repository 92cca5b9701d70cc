#include "engine/merge/key_prefix.h"

enum { PREFIX_BITS = 128 };

/* The bits that a value needs. A string fills the rest of the prefix and may go on beyond it. */
static size_t bits_of(paimon_layout layout) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    return PREFIX_BITS + 1;
  }
  return pm_layout_is_real(layout) ? 64 : 8 * pm_layout_width(layout);
}

bool pm_key_prefix_is_exact(const paimon_type *key) {
  size_t bits = 0;
  for (size_t i = 0; i < key->field_count; i++) {
    bits += bits_of(key->fields[i].type->layout);
  }
  return bits <= PREFIX_BITS;
}

/* Maps a value to a number that orders the same way, and uses only its top bits_of() bits. */
static pm_uint128 top_bits(const paimon_vector *column, size_t row) {
  if (column->layout == PAIMON_LAYOUT_BYTES) {
    const pm_slice value = pm_vector_bytes(column, row);
    uint8_t head[16] = {0};
    pm_copy(head, value.data, PM_MIN(value.size, sizeof head));
    return (pm_uint128)pm_load_be64(head) << 64 | pm_load_be64(head + 8);
  }
  if (pm_layout_is_real(column->layout)) {
    const double value = pm_vector_real(column, row);
    const uint64_t bits = pm_load_le64(&value);
    return (pm_uint128)(isnan(value) ? UINT64_MAX : bits >> 63 ? ~bits : bits | 1ULL << 63) << 64;
  }
  return (pm_uint128)pm_vector_integer(column, row) << (PREFIX_BITS - bits_of(column->layout)) ^
         (pm_uint128)1 << (PREFIX_BITS - 1);
}

/* Puts a column's bits into the prefixes, after the `used` bits of earlier columns. */
static void add_column(pm_keyed *out, const paimon_vector *column, size_t used) {
  const size_t length = column->length;
  const void *values = column->values;
  const bool in_high = used < 64;
  /* Fast paths for integers that lie within one half of the prefix, with no 128-bit shifts. */
  if (column->layout == PAIMON_LAYOUT_INT64 && used == 64) {
    for (size_t i = 0; i < length; i++) {
      out[i].low = ((const uint64_t *)values)[i] ^ 1ULL << 63;
    }
  } else if (column->layout == PAIMON_LAYOUT_INT32 && used % 64 <= 32) {
    for (size_t i = 0; i < length; i++) {
      *(in_high ? &out[i].high : &out[i].low) |=
          (uint64_t)(((const uint32_t *)values)[i] ^ 1U << 31) << (32 - used % 64);
    }
  } else {
    for (size_t i = 0; i < length; i++) {
      const pm_uint128 bits = top_bits(column, i) >> used;
      out[i].high |= (uint64_t)(bits >> 64);
      out[i].low |= (uint64_t)bits;
    }
  }
}

/* NULL sorts first, so its row's prefix keeps only the `used` bits of the earlier columns. */
static void apply_nulls(pm_keyed *out, const paimon_vector *column, size_t used) {
  const pm_uint128 kept = ~(~(pm_uint128)0 >> used);
  for (size_t i = 0; i < column->length; i++) {
    if (pm_vector_is_null(column, i)) {
      out[i].high &= (uint64_t)(kept >> 64);
      out[i].low &= (uint64_t)kept;
    }
  }
}

bool pm_key_prefixes(pm_keyed *out, const paimon_vector *batch, const size_t *positions,
                     size_t position_count, uint32_t source) {
  const size_t length = batch->length;
  const paimon_vector *first = position_count > 0 ? batch->children[positions[0]] : NULL;
  /* A leading BIGINT, the most common key, is stored by the loop that initialises `out`. */
  const uint64_t *leading =
      first != NULL && first->layout == PAIMON_LAYOUT_INT64 ? first->values : NULL;
  for (size_t i = 0; i < length; i++) {
    out[i] = (pm_keyed){leading != NULL ? leading[i] ^ 1ULL << 63 : 0, 0, {source, (uint32_t)i}};
  }
  for (size_t k = leading != NULL, used = 64 * k; k < position_count && used < PREFIX_BITS; k++) {
    add_column(out, batch->children[positions[k]], used);
    used += bits_of(batch->children[positions[k]]->layout);
  }
  size_t used = 0;
  bool has_nulls = false;
  for (size_t k = 0; k < position_count; k++) {
    const paimon_vector *column = batch->children[positions[k]];
    if (column->validity != NULL && used < PREFIX_BITS) {
      apply_nulls(out, column, used);
      has_nulls = true;
    }
    used += bits_of(column->layout);
  }
  return used <= PREFIX_BITS && !has_nulls;
}
