#include "engine/exec/join/key_words.h"

#include <xxhash.h>

#include "engine/base/os/system.h"
#include "engine/base/unique.h"

/* The packed word of a row with a key outside its range. Packed words are all below 2^63. */
#define NO_WORD UINT64_MAX

uint64_t pm_hash_of_bytes(pm_slice bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void widen_range(int64_t *least, int64_t *most, const paimon_vector *column) {
  const int64_t *values = column->values;
  int64_t low = *least;
  int64_t high = *most;
  if (column->validity == NULL) {
    for (size_t row = 0; row < column->length; row++) {
      low = PM_MIN(low, values[row]);
      high = PM_MAX(high, values[row]);
    }
  } else {
    for (size_t row = 0; row < column->length; row++) {
      if (pm_bit(column->validity, row)) {
        low = PM_MIN(low, values[row]);
        high = PM_MAX(high, values[row]);
      }
    }
  }
  *least = low;
  *most = high;
}

bool pm_key_range_of(pm_key_range *out, pm_frames frames, size_t variable) {
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  for (size_t f = 0; f < frames.count; f++) {
    widen_range(&least, &most, frames.items[f]->children[variable]);
  }
  *out = least > most ? (pm_key_range){0} : (pm_key_range){least, (uint64_t)most - (uint64_t)least};
  return least <= most;
}

paimon_status pm_key_coding_init(pm_key_coding *out, pm_arena *arena, pm_frames frames,
                                 pm_variables keys, paimon_error *err) {
  *out = (pm_key_coding){.words.span = UINT64_MAX, .seed = pm_random()};
  for (size_t k = 0; k < keys.count; k++) {
    if (frames.items[0]->children[keys.items[k]]->layout != PAIMON_LAYOUT_INT64) {
      return PAIMON_OK;
    }
  }
  PM_ALLOCATED(out->ranges = PM_NEW(arena, pm_key_range, keys.count));
  pm_uint128 combinations = 1;
  for (size_t k = 0; k < keys.count; k++) {
    pm_key_range_of(&out->ranges[k], frames, keys.items[k]);
    combinations *= (pm_uint128)out->ranges[k].span + 1;
    if (keys.count > 1 && combinations > INT64_MAX) {
      return PAIMON_OK;
    }
  }
  out->is_exact = true;
  out->words = keys.count == 1 ? out->ranges[0] : (pm_key_range){0, (uint64_t)combinations - 1};
  return PAIMON_OK;
}

/* Appends one more digit to each word, in a number system whose base is the size of `range`. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void pack(uint64_t *restrict words, const paimon_vector *column, pm_key_range range) {
  const uint64_t *restrict values = column->values;
  const size_t length = column->length;
  for (size_t row = 0; row < length; row++) {
    const uint64_t digit = values[row] - (uint64_t)range.least;
    const bool fits = (digit <= range.span) & (words[row] != NO_WORD);
    words[row] = fits ? words[row] * (range.span + 1) + digit : NO_WORD;
  }
}

static void hash_bytes(uint64_t *words, const paimon_vector *column, uint64_t seed) {
  enum { FEW_ENTRIES = 1024 };
  const paimon_vector *dictionary = column->dictionary;
  if (dictionary == NULL || dictionary->length > PM_MIN(column->length, (size_t)FEW_ENTRIES)) {
    for (size_t row = 0; row < column->length; row++) {
      words[row] = pm_hash_mix(words[row], pm_hash_of_bytes(pm_vector_bytes(column, row), seed));
    }
    return;
  }
  uint64_t hashes[FEW_ENTRIES] = {0};
  for (size_t entry = 0; entry < dictionary->length; entry++) {
    hashes[entry] = pm_hash_of_bytes(pm_vector_bytes(dictionary, entry), seed);
  }
  for (size_t row = 0; row < column->length; row++) {
    words[row] = pm_hash_mix(words[row], hashes[PM_VALUES(column, uint32_t)[row]]);
  }
}

static void hash_numbers(uint64_t *words, const paimon_vector *column, uint64_t seed) {
  /* The real -0.0 must hash as 0.0 does. */
  const uint64_t like_zero = column->layout == PAIMON_LAYOUT_DOUBLE ? UINT64_C(1) << 63 : 0;
  const uint8_t *values = column->values;
  for (size_t row = 0; row < column->length; row++) {
    const uint64_t bits = pm_load_le64(values + row * sizeof bits);
    words[row] = pm_hash_mix(words[row] ^ seed, bits == like_zero ? 0 : bits);
  }
}

const uint64_t *pm_key_words(uint64_t *scratch, const pm_key_coding *coding,
                             const paimon_vector *frame, pm_variables keys) {
  if (coding->is_exact && keys.count == 1) {
    return frame->children[keys.items[0]]->values;
  }
  memset(scratch, 0, frame->length * sizeof *scratch);
  for (size_t k = 0; k < keys.count; k++) {
    const paimon_vector *column = frame->children[keys.items[k]];
    if (coding->is_exact) {
      pack(scratch, column, coding->ranges[k]);
    } else if (column->layout == PAIMON_LAYOUT_BYTES) {
      hash_bytes(scratch, column, coding->seed);
    } else {
      hash_numbers(scratch, column, coding->seed);
    }
  }
  return scratch;
}

bool pm_clear_null_keys(uint32_t *numbers, const paimon_vector *frame, pm_variables keys) {
  bool all_valid = true;
  for (size_t k = 0; k < keys.count; k++) {
    const uint8_t *validity = frame->children[keys.items[k]]->validity;
    for (size_t row = 0; validity != NULL && row < frame->length; row++) {
      const bool is_valid = pm_bit(validity, row);
      numbers[row] *= is_valid;
      all_valid &= is_valid;
    }
  }
  return !all_valid;
}

bool pm_keys_are_equal(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row) {
  switch (a->layout) {
    case PAIMON_LAYOUT_BYTES:
      return pm_slice_equal(pm_vector_bytes(a, a_row), pm_vector_bytes(b, b_row));
    case PAIMON_LAYOUT_DOUBLE:
      return PM_VALUES(a, double)[a_row] == PM_VALUES(b, double)[b_row];
    default:
      return PM_VALUES(a, int64_t)[a_row] == PM_VALUES(b, int64_t)[b_row];
  }
}
