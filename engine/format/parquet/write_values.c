#include "engine/format/parquet/write_values.h"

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
    /* The nanoseconds are never negative, which is the form that every reader takes. */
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
  const uint8_t *end = to + groups * bits;
  uint64_t pending = 0;
  unsigned filled = 0;
  for (size_t i = 0; i < count; i++) {
    pending |= (uint64_t)numbers[i] << filled;
    filled += bits;
    pm_store_le64(to, pending);
    to += filled / 8;
    pending >>= filled & ~7U;
    filled %= 8;
  }
  to += filled > 0;
  memset(to, 0, (size_t)(end - to));
}

void pm_pq_put_runs(pm_buffer *out, const uint32_t *numbers, size_t count, unsigned bits) {
  size_t packed_from = 0;
  /* Only the last packed run may be padded, so a repeated one can start every eighth number. */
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

/* ---- Dictionaries ---- */

typedef struct pq_dictionary_slot {
  uint32_t hash;
  uint32_t entry; /* The index plus one; 0 if the slot is free. */
} slot;

static inline uint64_t mix(uint64_t word) {
  const pm_uint128 product =
      (pm_uint128)(word ^ UINT64_C(0x2D358DCCAA6C78A5)) * UINT64_C(0x9E3779B97F4A7C15);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The last 1 to 8 bytes of a value. Buffers are padded, so a whole word can be loaded. */
static inline uint64_t load_tail(const uint8_t *from, size_t size) {
  return pm_load_le64(from) << (64 - 8 * size);
}

static inline uint32_t hash_of(const uint8_t *value, size_t size) {
  uint64_t hash = 0;
  for (; size > 8; value += 8, size -= 8) {
    hash = mix(hash ^ pm_load_le64(value));
  }
  return (uint32_t)(mix(hash ^ load_tail(value, size)) >> 16);
}

/* Strings of other lengths differ in their first word, so neither is read past its padding. */
static inline bool same(const uint8_t *a, const uint8_t *b, size_t size) {
  for (; size > 8; a += 8, b += 8, size -= 8) {
    if (pm_load_le64(a) != pm_load_le64(b)) {
      return false;
    }
  }
  return load_tail(a, size) == load_tail(b, size);
}

static bool grow_slots(pq_dictionary *dictionary) {
  const size_t count = dictionary->slot_count == 0 ? 32 : 4 * dictionary->slot_count;
  slot *slots = calloc(count, sizeof *slots);
  if (slots == NULL) {
    return false;
  }
  for (size_t i = 0; i < dictionary->slot_count; i++) {
    const slot old = dictionary->slots[i];
    size_t at = old.hash & (count - 1);
    while (old.entry != 0 && slots[at].entry != 0) {
      at = (at + 1) & (count - 1);
    }
    slots[at] = old.entry != 0 ? old : slots[at];
  }
  free(dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_count = count;
  return true;
}

static bool add_entry(pq_dictionary *dictionary, slot *free_slot, uint32_t hash, pm_slice value,
                      size_t limit) {
  const uint32_t start = (uint32_t)dictionary->plain.size;
  if (start + value.size > limit || !pm_buffer_reserve(&dictionary->plain, value.size) ||
      !pm_buffer_reserve(&dictionary->starts, sizeof start)) {
    return false;
  }
  pm_buffer_append(&dictionary->plain, value.data, value.size);
  pm_buffer_append(&dictionary->starts, &start, sizeof start);
  *free_slot = (slot){hash, ++dictionary->count};
  /* Collisions cost mispredicted branches, so small tables are kept sparse. */
  const size_t spread = dictionary->count < 4096 ? 8 : 2;
  return spread * dictionary->count <= dictionary->slot_count || grow_slots(dictionary);
}

static inline __attribute__((always_inline)) bool encode(uint32_t *indexes,
                                                         pq_dictionary *dictionary,
                                                         const uint8_t *next, size_t width,
                                                         size_t count, size_t limit) {
  for (size_t i = 0; i < count; i++) {
    const size_t size = width != 0 ? width : 4 + (size_t)pm_load_le32(next);
    const uint32_t hash = hash_of(next, size);
    for (size_t at = hash;; at++) {
      slot *found = &dictionary->slots[at & (dictionary->slot_count - 1)];
      if (found->entry == 0) {
        indexes[i] = dictionary->count;
        if (!add_entry(dictionary, found, hash, (pm_slice){next, size}, limit)) {
          return false;
        }
        break;
      }
      const uint32_t index = found->entry - 1;
      const size_t start =
          width != 0 ? index * width : PM_ITEMS(dictionary->starts, uint32_t)[index];
      if (found->hash == hash && same(next, dictionary->plain.data + start, size)) {
        indexes[i] = index;
        break;
      }
    }
    next += size;
  }
  return true;
}

bool pm_pq_dictionary_encode(uint32_t *indexes, pq_dictionary *dictionary, const uint8_t *plain,
                             size_t width, size_t count, size_t limit) {
  if (dictionary->slots == NULL && !grow_slots(dictionary)) {
    return false;
  }
  switch (width) {
    case 0:
      return encode(indexes, dictionary, plain, 0, count, limit);
    case 4:
      return encode(indexes, dictionary, plain, 4, count, limit);
    case 8:
      return encode(indexes, dictionary, plain, 8, count, limit);
    default:
      return encode(indexes, dictionary, plain, width, count, limit);
  }
}

size_t pm_pq_dictionary_used(pm_buffer *out, const pq_dictionary *dictionary,
                             const uint32_t *indexes, size_t count) {
  bool used[PQ_FEW_ENTRIES] = {0};
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    used[indexes[i]] = true;
  }
  out->size = 0;
  for (size_t entry = 0; entry < dictionary->count; entry++) {
    const uint8_t *value = dictionary->plain.data + PM_ITEMS(dictionary->starts, uint32_t)[entry];
    if (used[entry]) {
      pm_buffer_append(out, value, 4 + (size_t)pm_load_le32(value));
      found++;
    }
  }
  return found;
}

void pm_pq_dictionary_truncate(pq_dictionary *dictionary, uint32_t count) {
  if (count == 0) {
    pm_buffer_release(&dictionary->plain);
  } else if (count < dictionary->count) {
    dictionary->plain.size = PM_ITEMS(dictionary->starts, uint32_t)[count];
  }
  dictionary->count = count;
  pm_buffer_release(&dictionary->starts);
  free(dictionary->slots);
  dictionary->slots = NULL;
  dictionary->slot_count = 0;
}

void pm_pq_dictionary_release(pq_dictionary *dictionary) {
  pm_pq_dictionary_truncate(dictionary, 0);
}
