#include "engine/format/dictionary.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 64, FEW_ENTRIES = 4096, FEW_SLOTS = 4096 };

static inline uint64_t mix(uint64_t word) {
  const pm_uint128 product =
      (pm_uint128)(word ^ UINT64_C(0x2D358DCCAA6C78A5)) * UINT64_C(0x9E3779B97F4A7C15);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The last 1 to 8 bytes of a value. Buffers are padded, so a whole word can be loaded. */
static inline uint64_t load_tail(const uint8_t *from, size_t size) {
  return pm_load_le64(from) << (64 - 8 * size);
}

static inline size_t hash_of(const uint8_t *value, size_t size) {
  uint64_t hash = 0;
  for (; size > 8; value += 8, size -= 8) {
    hash = mix(hash ^ pm_load_le64(value));
  }
  return (size_t)(mix(hash ^ load_tail(value, size)) >> 16);
}

/* Compares a value of `size` bytes with an entry. Strings start with their length, so a shorter
 * entry differs in the first word, and the loop never reads past that entry's padding. */
static inline bool same(const uint8_t *a, const uint8_t *b, size_t size) {
  for (; size > 8; a += 8, b += 8, size -= 8) {
    if (pm_load_le64(a) != pm_load_le64(b)) {
      return false;
    }
  }
  return load_tail(a, size) == load_tail(b, size);
}

static bool grow_slots(pm_dictionary *dictionary) {
  const size_t factor = dictionary->compact ? 2 : 4;
  const size_t count = PM_MAX(factor * dictionary->slot_count, (size_t)FIRST_SLOTS);
  uint32_t *slots = calloc(count, sizeof *slots);
  if (slots == NULL) {
    dictionary->failed = true;
    return false;
  }
  for (uint32_t number = 0; number < dictionary->count; number++) {
    const pm_slice entry = pm_dictionary_entry(dictionary, number);
    size_t at = hash_of(entry.data, entry.size) & (count - 1);
    while (slots[at] != 0) {
      at = (at + 1) & (count - 1);
    }
    slots[at] = number + 1;
  }
  free(dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_count = count;
  return true;
}

static bool add_entry(pm_dictionary *dictionary, uint32_t *free_slot, pm_slice value) {
  const uint32_t start = (uint32_t)dictionary->bytes.size;
  if (start + value.size > PM_MIN(dictionary->max_bytes, (size_t)UINT32_MAX) ||
      dictionary->count == dictionary->max_count) {
    return false;
  }
  if (!pm_buffer_reserve(&dictionary->bytes, value.size) ||
      !pm_buffer_reserve(&dictionary->starts, sizeof start)) {
    dictionary->failed = true;
    return false;
  }
  /* A value from pm_dictionary_encode_string is already at the end of `bytes`. */
  if (value.data != dictionary->bytes.data + start) {
    memcpy(dictionary->bytes.data + start, value.data, value.size);
  }
  dictionary->bytes.size += value.size;
  pm_buffer_append(&dictionary->starts, &start, sizeof start);
  *free_slot = ++dictionary->count;
  /* Collisions cost mispredicted branches, so a small table is kept mostly empty. */
  const size_t slots_per_entry = dictionary->count < FEW_ENTRIES && !dictionary->compact ? 8 : 2;
  return slots_per_entry * dictionary->count < dictionary->slot_count || grow_slots(dictionary);
}

static inline size_t size_of(const uint8_t *value, size_t width) {
  if (width == PM_LENGTH_LE32) {
    return sizeof(uint32_t) + pm_load_le32(value);
  }
  if (width != PM_LENGTH_VARINT) {
    return width;
  }
  if (value[0] < 0x80) {
    return 1 + (size_t)value[0];
  }
  pm_input in = pm_input_of((pm_slice){value, PM_PADDING});
  const size_t length = pm_input_varint(&in);
  return (size_t)(in.next - value) + length;
}

/* The body of pm_dictionary_encode. It is inlined so that each common width gets its own code. */
static inline __attribute__((always_inline)) bool encode(uint32_t *numbers,
                                                         pm_dictionary *dictionary,
                                                         const uint8_t *next, size_t width,
                                                         size_t count) {
  const bool fixed = width != PM_LENGTH_LE32 && width != PM_LENGTH_VARINT;
  if (dictionary->slots == NULL && !grow_slots(dictionary)) {
    return false;
  }
  for (size_t i = 0; i < count; i++) {
    const size_t size = size_of(next, width);
    for (size_t at = hash_of(next, size);; at++) {
      uint32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
      if (*slot == 0) {
        numbers[i] = dictionary->count;
        if (!add_entry(dictionary, slot, (pm_slice){next, size})) {
          return false;
        }
        break;
      }
      const uint32_t number = *slot - 1;
      const size_t start = fixed ? number * width : PM_ITEMS(dictionary->starts, uint32_t)[number];
      if (same(next, dictionary->bytes.data + start, size)) {
        numbers[i] = number;
        break;
      }
    }
    next += size;
  }
  return true;
}

bool pm_dictionary_encode(uint32_t *numbers, pm_dictionary *dictionary, const uint8_t *values,
                          size_t width, size_t count) {
  switch (width) {
    case PM_LENGTH_LE32:
      return encode(numbers, dictionary, values, PM_LENGTH_LE32, count);
    case PM_LENGTH_VARINT:
      return encode(numbers, dictionary, values, PM_LENGTH_VARINT, count);
    case 4:
      return encode(numbers, dictionary, values, 4, count);
    case 8:
      return encode(numbers, dictionary, values, 8, count);
    default:
      return encode(numbers, dictionary, values, width, count);
  }
}

bool pm_dictionary_encode_string(uint32_t *number, pm_dictionary *dictionary, pm_slice string) {
  /* Stage the string after the last entry: there it has padding, and if new needs no copying. */
  if (!pm_buffer_reserve(&dictionary->bytes, sizeof(uint32_t) + string.size)) {
    dictionary->failed = true;
    return false;
  }
  uint8_t *value = dictionary->bytes.data + dictionary->bytes.size;
  pm_store_le32(value, (uint32_t)string.size);
  pm_copy(value + sizeof(uint32_t), string.data, string.size);
  return encode(number, dictionary, value, PM_LENGTH_LE32, 1);
}

void pm_dictionary_clear(pm_dictionary *dictionary) {
  if (dictionary->slots == NULL || dictionary->slot_count > FEW_SLOTS) {
    pm_dictionary_truncate(dictionary, 0);
    return;
  }
  memset(dictionary->slots, 0, dictionary->slot_count * sizeof *dictionary->slots);
  dictionary->bytes.size = dictionary->starts.size = 0;
  dictionary->count = 0;
}

void pm_dictionary_truncate(pm_dictionary *dictionary, uint32_t count) {
  if (count == 0) {
    pm_buffer_release(&dictionary->bytes);
  } else if (count < dictionary->count) {
    dictionary->bytes.size = PM_ITEMS(dictionary->starts, uint32_t)[count];
  }
  dictionary->count = count;
  pm_buffer_release(&dictionary->starts);
  free(dictionary->slots);
  dictionary->slots = NULL;
  dictionary->slot_count = 0;
}
