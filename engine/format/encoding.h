/* Small steps of encoding that the writers of several formats share. */
#pragma once

#include "engine/base/buffer.h"

/* Packs `count` numbers, low bit first; `bits` is the width of each. If `map` is not NULL, map[n]
 * is packed in place of n. It stores whole words, so it may overwrite 8 bytes after the result. */
static inline void pm_pack_bits(uint8_t *to, const uint32_t *numbers, const uint32_t *map,
                                size_t count, unsigned bits) {
  uint64_t pending = 0;
  unsigned filled = 0;
  for (size_t i = 0; i < count; i++) {
    pending |= (uint64_t)(map != NULL ? map[numbers[i]] : numbers[i]) << filled;
    filled += bits;
    pm_store_le64(to, pending);
    to += filled / 8;
    pending >>= filled & ~7U;
    filled %= 8;
  }
}

/* Returns the length, at most `limit`, to which a string may be cut in min/max statistics. That
 * prefix is a lower bound. With `is_upper`, adding 1 to its last byte makes it an upper bound. Text
 * stays well-formed UTF-8. Returns 0 if the string has to be stored whole. */
static inline size_t pm_bound_prefix(pm_slice bound, size_t limit, bool is_text, bool is_upper) {
  for (size_t size = bound.size > limit ? limit : 0; size > 0; size--) {
    const uint8_t last = bound.data[size - 1];
    const bool splits_character = is_text && (bound.data[size] & 0xC0) == 0x80;
    const bool can_raise = is_text ? last != 0x7F && last < 0xBF : last != 0xFF;
    if (!splits_character && (can_raise || !is_upper)) {
      return size;
    }
  }
  return 0;
}

/* The field id that Java Paimon gives to a list's element, or a map's key or value. `named_id` is
 * the id of the enclosing column or ROW field. `depth` is 1 directly inside it, 2 below that. */
static inline int32_t pm_nested_field_id(int32_t named_id, uint32_t depth, bool is_key) {
  const uint32_t base = INT32_MAX / 4;
  const uint32_t distance = (uint32_t)named_id * 1024 + depth;
  return (int32_t)(is_key ? base - distance : base + distance);
}
