#include "engine/format/orc/write_runs.h"

#include "engine/format/orc/spec.h"

enum {
  /* A series is values that differ by a fixed step. A shorter one is not worth a run's header. */
  SHORTEST_SERIES = 16,
  LONGEST_SHORT_REPEAT = 10,
  SHORTEST_BYTE_RUN = 3,
  LONGEST_BYTE_RUN = 130,
  MOST_BYTE_LITERALS = 128,
};

/* ---- Integer RLE v2 ---- */

static unsigned bits_of(uint64_t value) {
  return 64 - (unsigned)__builtin_clzll(value | 1);
}

/* The bits to store `largest` in: 1, 2, 4 or whole bytes, since unaligned values compress badly. */
static unsigned aligned_width(uint64_t largest) {
  const unsigned bits = bits_of(largest);
  return bits <= 2 ? bits : bits <= 4 ? 4 : (bits + 7) / 8 * 8;
}

static uint64_t stored_form(int64_t value, bool is_signed) {
  return is_signed ? pm_zigzag_encode(value) : (uint64_t)value;
}

static void put_header(pm_buffer *out, unsigned form, unsigned code, size_t count) {
  pm_buffer_byte(out, (uint8_t)(form << 6 | code << 1 | (count - 1) >> 8));
  pm_buffer_byte(out, (uint8_t)(count - 1));
}

/* Packs values high bit first. `width` must come from aligned_width. */
static void put_packed(pm_buffer *out, const uint64_t *values, size_t count, unsigned width) {
  uint8_t *to = pm_buffer_extend(out, (count * width + 7) / 8 + sizeof(uint64_t));
  if (to == NULL) {
    return;
  }
  out->size -= sizeof(uint64_t);
  for (size_t i = 0; width >= 8 && i < count; i++) {
    pm_store_be64(to + i * (width / 8), values[i] << (64 - width));
  }
  for (size_t i = 0; width < 8 && i < count; to += sizeof(uint64_t)) {
    uint64_t word = 0;
    for (unsigned room = 64; room > 0 && i < count; i++) {
      room -= width;
      word |= values[i] << room;
    }
    pm_store_be64(to, word);
  }
}

static void put_delta_head(pm_buffer *out, const int64_t *values, size_t count, unsigned code,
                           bool is_signed) {
  put_header(out, PM_ORC_DELTA, code, count);
  pm_buffer_varint(out, stored_form(values[0], is_signed));
  pm_buffer_varint(out, pm_zigzag_encode(values[1] - values[0]));
}

/* Writes values as offsets from `base`, in a PATCHED_BASE run. Readers demand at least one patch
 * (extra high bits for an outlier), so we add one that changes nothing. */
static void put_above_base(pm_buffer *out, const int64_t *values, size_t count, int64_t base,
                           unsigned width) {
  uint64_t packed[PM_ORC_MAX_RUN];
  const uint64_t magnitude = (uint64_t)(base < 0 ? -base : base);
  const unsigned base_size = bits_of(magnitude) / 8 + 1;
  const uint64_t stored_base = magnitude | (uint64_t)(base < 0) << (8 * base_size - 1);
  put_header(out, PM_ORC_PATCHED_BASE, pm_orc_width_code(width), count);
  pm_buffer_byte(out, (uint8_t)((base_size - 1) << 5));
  pm_buffer_byte(out, 1);
  put_packed(out, &stored_base, 1, 8 * base_size);
  for (size_t i = 0; i < count; i++) {
    packed[i] = (uint64_t)(values[i] - base);
  }
  put_packed(out, packed, count, width);
  pm_buffer_byte(out, 0);
}

static bool is_moderate(int64_t value) {
  return value > INT64_MIN / 4 && value < INT64_MAX / 4;
}

/* For a DELTA run: stores the absolute differences between neighbours, from the second difference
 * on, and returns the bits that they need. Returns 64 if the values both rise and fall. */
static unsigned find_steps(uint64_t *out, const int64_t *values, size_t count) {
  const bool falling = values[1] < values[0];
  /* Use at least 2 bits: in a DELTA run, the code for 1 bit means that all steps are equal. */
  uint64_t all_bits = 2;
  for (size_t i = 2; i < count && all_bits >> 63 == 0; i++) {
    out[i - 2] = (uint64_t)(falling ? values[i - 1] - values[i] : values[i] - values[i - 1]);
    all_bits |= out[i - 2];
  }
  return aligned_width(all_bits);
}

/* Writes up to 512 values as a DELTA, PATCHED_BASE or DIRECT run, whichever is narrowest. */
static void put_literals(pm_buffer *out, const int64_t *values, size_t count, bool is_signed) {
  uint64_t packed[PM_ORC_MAX_RUN];
  int64_t low = values[0];
  int64_t high = values[0];
  for (size_t i = 1; i < count; i++) {
    low = PM_MIN(low, values[i]);
    high = PM_MAX(high, values[i]);
  }
  const unsigned width = aligned_width(stored_form(low, is_signed) | stored_form(high, is_signed));
  if (count > LONGEST_SHORT_REPEAT && is_moderate(low) && is_moderate(high)) {
    const unsigned range_width = aligned_width((uint64_t)(high - low));
    const unsigned step_width = find_steps(packed, values, count);
    if (step_width < width && step_width <= range_width) {
      put_delta_head(out, values, count, pm_orc_width_code(step_width), is_signed);
      put_packed(out, packed, count - 2, step_width);
      return;
    }
    /* Use a base only above 8 bits. Each run has its own, so equal values compress worse. */
    if (range_width < width && width > 8) {
      put_above_base(out, values, count, low, range_width);
      return;
    }
  }
  for (size_t i = 0; i < count; i++) {
    packed[i] = stored_form(values[i], is_signed);
  }
  put_header(out, PM_ORC_DIRECT, pm_orc_width_code(width), count);
  put_packed(out, packed, count, width);
}

/* How many of the values, from the first on, rise or fall by one fixed step. */
static size_t series_length(const int64_t *values, size_t count) {
  int64_t step;
  int64_t next;
  if (count < 2 || __builtin_sub_overflow(values[1], values[0], &step)) {
    return 1;
  }
  size_t length = 2;
  while (length < count && !__builtin_add_overflow(values[length - 1], step, &next) &&
         next == values[length]) {
    length++;
  }
  return length;
}

/* Returns the start of the first series of SHORTEST_SERIES values or more, or else `count`. Such a
 * series covers an aligned block of PROBE values, so only those blocks are checked at first. */
static size_t find_series(const int64_t *values, size_t count) {
  enum { PROBE = SHORTEST_SERIES / 2 };
  for (size_t at = 0; at + PROBE <= count; at += PROBE) {
    if (series_length(values + at, PROBE) == PROBE) {
      size_t start = at;
      while (start > 0 && at - start < PROBE && series_length(values + start - 1, 3) == 3) {
        start--;
      }
      if (series_length(values + start, PM_MIN(count - start, (size_t)SHORTEST_SERIES)) ==
          SHORTEST_SERIES) {
        return start;
      }
    }
  }
  return count;
}

void pm_orc_put_integer_runs(pm_buffer *out, const int64_t *values, size_t count, bool is_signed) {
  for (size_t length; count > 0; values += length, count -= length) {
    const size_t most = PM_MIN(count, (size_t)PM_ORC_MAX_RUN);
    length = find_series(values, most);
    if (length > 0) {
      put_literals(out, values, length, is_signed);
    } else {
      length = series_length(values, most);
      put_delta_head(out, values, length, 0, is_signed);
    }
  }
}

/* ---- Byte runs ---- */

static size_t repeat_length(const uint8_t *bytes, size_t count) {
  size_t length = 1;
  while (length < count && bytes[length] == bytes[0]) {
    length++;
  }
  return length;
}

void pm_orc_put_byte_runs(pm_buffer *out, const uint8_t *bytes, size_t count) {
  for (size_t length; count > 0; bytes += length, count -= length) {
    length = repeat_length(bytes, PM_MIN(count, (size_t)LONGEST_BYTE_RUN));
    if (length >= SHORTEST_BYTE_RUN) {
      pm_buffer_byte(out, (uint8_t)(length - SHORTEST_BYTE_RUN));
      pm_buffer_byte(out, bytes[0]);
      continue;
    }
    while (length < PM_MIN(count, (size_t)MOST_BYTE_LITERALS) &&
           repeat_length(bytes + length, PM_MIN(count - length, (size_t)SHORTEST_BYTE_RUN)) <
               SHORTEST_BYTE_RUN) {
      length++;
    }
    pm_buffer_byte(out, (uint8_t)(256 - length));
    pm_buffer_append(out, bytes, length);
  }
}

void pm_orc_put_bit_runs(pm_buffer *out, pm_buffer *waiting) {
  const size_t whole = waiting->size / 8;
  for (size_t i = 0; i < whole; i++) {
    /* The product gathers the low bits of eight bytes in its top byte, the first one highest. */
    waiting->data[i] =
        (uint8_t)((pm_load_le64(waiting->data + 8 * i) * UINT64_C(0x8040201008040201)) >> 56);
  }
  pm_orc_put_byte_runs(out, waiting->data, whole);
  waiting->size %= 8;
  memmove(waiting->data, waiting->data + 8 * whole, waiting->size);
}
