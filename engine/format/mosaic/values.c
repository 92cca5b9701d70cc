#include "engine/format/mosaic/values.h"

#include "engine/base/os/system.h"
#include "engine/data/kernels/kernels.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/parse.h"
#include "engine/format/decoding.h"
#include "engine/format/mosaic/footer.h"

enum { SHORT_LENGTH = 0x80 };

static paimon_status cut_short(paimon_error *err) {
  return pm_corrupt(err, "its values are cut short");
}

static paimon_status too_large(paimon_error *err) {
  return pm_unsupported(err, "one batch of its strings would exceed 2 GiB");
}

/* Reads the length at `*at` and moves past it. Returns SIZE_MAX if the value overruns `bytes`. */
static inline size_t read_length(pm_slice bytes, size_t *at) {
  size_t size = bytes.data[*at]; /* At the end of `bytes`, this reads their padding. */
  if (__builtin_expect(size < SHORT_LENGTH, 1)) {
    return ++*at + size <= bytes.size ? size : SIZE_MAX;
  }
  pm_input in = {bytes.data + *at, bytes.size - *at, false};
  size = pm_input_varint(&in);
  *at = bytes.size - in.left;
  return !in.failed && size <= in.left ? size : SIZE_MAX;
}

size_t pm_mosaic_skip_sized(pm_slice bytes, size_t *count) {
  size_t end = 0;
  size_t left = *count;
  for (size_t at = 0, size; left > 0 && (size = read_length(bytes, &at)) != SIZE_MAX; left--) {
    end = at += size;
  }
  *count = left;
  return end;
}

/* Always copies at least 32 bytes, so both buffers must be padded. */
static inline void copy_padded(uint8_t *to, const uint8_t *from, size_t size) {
  memcpy(to, from, 32);
  if (__builtin_expect(size > 32, 0)) {
    memcpy(to + 32, from + 32, size - 32);
  }
}

/* The first pass finds the offsets and the total size, and the second copies the bytes. */
PM_ALSO_COMPILE_FOR("avx2")
static paimon_status decode_strings(paimon_vector *out, pm_slice *bytes, size_t count,
                                    paimon_error *err) {
  const pm_slice from = *bytes;
  uint32_t *offsets = out->values;
  size_t at = 0;
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t size = read_length(from, &at);
    if (size == SIZE_MAX) {
      return cut_short(err);
    }
    at += size;
    offsets[i + 1] = (uint32_t)(total += size);
  }
  if (total > INT32_MAX) {
    return too_large(err);
  }
  uint8_t *to = pm_buffer_extend(&out->bytes, total);
  PM_ALLOCATED(to);
  if (at == total + count) {
    for (size_t i = 0; i < count; i++) {
      copy_padded(to + offsets[i], from.data + offsets[i] + i + 1, offsets[i + 1] - offsets[i]);
    }
  } else {
    for (size_t i = 0, next = 0; i < count; i++) {
      const size_t size = read_length(from, &next);
      copy_padded(to + offsets[i], from.data + next, size);
      next += size;
    }
  }
  *bytes = (pm_slice){from.data + at, from.size - at};
  return PAIMON_OK;
}

static paimon_status decode_wide_decimals(pm_int128 *to, pm_slice *bytes, size_t count,
                                          paimon_error *err) {
  pm_input in = pm_input_of(*bytes);
  for (size_t i = 0; i < count && !in.failed; i++) {
    if (!pm_load_be_signed(&to[i], pm_input_bytes(&in, pm_input_varint(&in)))) {
      return pm_corrupt(err, "a decimal has more than 128 bits");
    }
  }
  *bytes = (pm_slice){in.next, in.left};
  return in.failed ? cut_short(err) : PAIMON_OK;
}

static paimon_status decode_nanos(pm_int128 *to, const uint8_t *from, size_t count,
                                  paimon_error *err) {
  for (size_t i = 0; i < count; i++, from += PM_MOSAIC_NANOS_WIDTH) {
    const uint32_t nanos = pm_load_be32(from + sizeof(int64_t));
    if (nanos >= PM_NANOS_PER_MILLI) {
      return pm_corrupt(err, "a timestamp has %u nanoseconds in a millisecond", nanos);
    }
    to[i] = (pm_int128)(int64_t)pm_load_be64(from) * PM_NANOS_PER_MILLI + nanos;
  }
  return PAIMON_OK;
}

#define SWAP_ALL(bits)                                                   \
  for (size_t i = 0; i < count; i++) {                                   \
    ((uint##bits##_t *)to)[i] = pm_load_be##bits(from + i * (bits) / 8); \
  }

PM_ALSO_COMPILE_FOR("avx2")
static void decode_fixed(void *restrict to, const uint8_t *restrict from, size_t width,
                         bool boolean, size_t count) {
  if (width == 8) {
    SWAP_ALL(64)
  } else if (width == 4) {
    SWAP_ALL(32)
  } else if (width == 2) {
    SWAP_ALL(16)
  } else if (boolean) {
    for (size_t i = 0; i < count; i++) {
      ((uint8_t *)to)[i] = from[i] != 0;
    }
  } else {
    pm_copy(to, from, count);
  }
}

paimon_status pm_mosaic_decode_plain(paimon_vector *out, const paimon_type *type, pm_slice *bytes,
                                     size_t count, paimon_error *err) {
  const size_t width = pm_mosaic_width(type);
  out->length = count;
  if (width == 0) {
    return type->layout == PAIMON_LAYOUT_BYTES
               ? decode_strings(out, bytes, count, err)
               : decode_wide_decimals(out->values, bytes, count, err);
  }
  if (count > bytes->size / width) {
    return cut_short(err);
  }
  const uint8_t *from = bytes->data;
  *bytes = (pm_slice){from + count * width, bytes->size - count * width};
  if (width == PM_MOSAIC_NANOS_WIDTH) {
    return decode_nanos(out->values, from, count, err);
  }
  decode_fixed(out->values, from, width, type->kind == PAIMON_BOOLEAN, count);
  return PAIMON_OK;
}

PM_ALSO_COMPILE_FOR("avx2")
static bool unpack(uint32_t *restrict out, const uint8_t *restrict packed, size_t first,
                   size_t count, size_t entry_count) {
  const unsigned bits = pm_mosaic_index_bits(entry_count);
  const uint32_t mask = (uint32_t)(((uint64_t)1 << bits) - 1);
  size_t i = 0;
  size_t at = first * bits;
  /* For up to 8 bits each: load eight indexes at once, and unpack four from each 32-bit half. */
  for (; bits <= 8 && at % 8 + 8 * bits <= 64 && i + 8 <= count; i += 8, at += 8 * bits) {
    const uint64_t word = pm_load_le64(packed + at / 8) >> at % 8;
    const uint32_t low = (uint32_t)word;
    const uint32_t high = (uint32_t)(word >> 4 * bits);
    typedef uint32_t lanes __attribute__((vector_size(32)));
    const lanes halves = {low, low, low, low, high, high, high, high};
    const lanes indexes = (halves >> (lanes){0, 1, 2, 3, 0, 1, 2, 3} * bits) & mask;
    memcpy(out + i, &indexes, sizeof indexes);
  }
  for (; i < count; i++, at += bits) {
    out[i] = (uint32_t)(pm_load_le64(packed + at / 8) >> at % 8) & mask;
  }
  uint32_t highest = 0;
  for (i = 0; i < count; i++) {
    highest = PM_MAX(highest, out[i]);
  }
  return highest < entry_count;
}

bool pm_mosaic_unpack(uint32_t *restrict out, const uint8_t *restrict packed, size_t first,
                      size_t count, size_t entry_count) {
  return unpack(out, packed, first, count, entry_count);
}

PM_ALSO_COMPILE_FOR("avx2")
static paimon_status gather_strings(paimon_vector *out, const paimon_vector *entries,
                                    const uint32_t *indexes, size_t count, paimon_error *err) {
  const uint32_t *starts = entries->values;
  const uint8_t *from = entries->bytes.data;
  uint32_t *offsets = out->values;
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += starts[indexes[i] + 1] - starts[indexes[i]];
    offsets[i + 1] = (uint32_t)total;
  }
  if (total > INT32_MAX) {
    return too_large(err);
  }
  uint8_t *to = pm_buffer_extend(&out->bytes, total);
  PM_ALLOCATED(to);
  for (size_t i = 0; i < count; i++) {
    copy_padded(to + offsets[i], from + starts[indexes[i]], offsets[i + 1] - offsets[i]);
  }
  out->length = count;
  return PAIMON_OK;
}

paimon_status pm_mosaic_gather(paimon_vector *out, const paimon_vector *entries,
                               const uint32_t *indexes, size_t count, paimon_error *err) {
  return out->layout == PAIMON_LAYOUT_BYTES
             ? gather_strings(out, entries, indexes, count, err)
             : pm_vector_append_rows(out, entries, indexes, count, err);
}

paimon_status pm_mosaic_spread(paimon_vector *vector, const uint8_t *nulls, size_t first,
                               size_t rows, paimon_error *err) {
  PM_TRY(pm_vector_need_validity(vector, err));
  uint8_t *validity = vector->validity;
  nulls += first / 8;
  for (size_t i = 0; i < (rows + 7) / 8; i++) {
    validity[i] = (uint8_t) ~(pm_load_le16(nulls + i) >> first % 8);
  }
  validity[rows / 8] |= (uint8_t)(0xFF << rows % 8);
  if (vector->layout == PAIMON_LAYOUT_BYTES && vector->dictionary == NULL) {
    pm_spread_offsets(vector->values, vector->length, validity, rows);
  } else {
    pm_spread_in_place(vector->values, pm_layout_width(vector->layout), vector->length, validity,
                       rows);
  }
  vector->length = rows;
  return PAIMON_OK;
}

paimon_status pm_mosaic_check_text(const paimon_vector *vector, paimon_error *err) {
  const pm_slice text = pm_buffer_slice(&vector->bytes);
  if (pm_is_ascii(text)) {
    return PAIMON_OK;
  }
  bool valid = pm_utf8_valid_prefix(text) == text.size;
  for (size_t i = 0; valid && i < vector->length; i++) {
    const size_t start = pm_vector_offset(vector, i);
    valid = start == text.size || (text.data[start] & 0xC0) != 0x80;
  }
  return valid ? PAIMON_OK : pm_corrupt(err, "a string is not UTF-8");
}
