/* Decodes an ORC column's streams into vectors. The streams hold no NULLs; column.c adds those. */
#include "engine/format/orc/column.h"

#include "engine/base/limits.h"
#include "engine/base/os/system.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/decimal.h"

/* Returns room for `count` integers, valid until the next call, or NULL if memory runs out. */
static int64_t *scratch(pm_orc_reading *reading, size_t count) {
  return pm_buffer_reserve(&reading->scratch, count * sizeof(int64_t))
             ? PM_ITEMS(reading->scratch, int64_t)
             : NULL;
}

static paimon_status out_of_range(paimon_error *err) {
  return pm_corrupt(err, "a value is out of its type's range");
}

/* ---- Numbers ---- */

/* Narrows 64-bit integers. `excess` stays 0 as long as every value fits. */
#define NARROW(type, bits)                                                 \
  for (size_t i = 0; i < count; i++) {                                     \
    ((type *)to)[i] = (type)from[i];                                       \
    excess |= ((uint64_t)from[i] + ((uint64_t)1 << ((bits)-1))) >> (bits); \
  }

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static bool narrow(void *restrict to, paimon_layout layout, const int64_t *restrict from,
                   size_t count) {
  uint64_t excess = 0;
  if (layout == PAIMON_LAYOUT_INT8) {
    NARROW(int8_t, 8)
  } else if (layout == PAIMON_LAYOUT_INT16) {
    NARROW(int16_t, 16)
  } else {
    NARROW(int32_t, 32)
  }
  return excess == 0;
}

static paimon_status read_integers(paimon_vector *out, pm_orc_column *column, size_t count,
                                   paimon_error *err) {
  const bool bytes = column->data.coding == PM_ORC_BYTE_RUNS;
  if (bytes && out->layout == PAIMON_LAYOUT_INT8) {
    return pm_orc_read_bytes(out->values, &column->data, count, err);
  }
  int64_t *wide =
      out->layout == PAIMON_LAYOUT_INT64 ? out->values : scratch(column->reading, count);
  PM_ALLOCATED(wide);
  if (bytes) {
    PM_TRY(pm_orc_read_bytes((uint8_t *)wide, &column->data, count, err));
    for (size_t i = count; i-- > 0;) {
      wide[i] = ((const signed char *)wide)[i];
    }
  } else {
    PM_TRY(pm_orc_read_integers(wide, &column->data, count, err));
  }
  return wide == out->values || narrow(out->values, out->layout, wide, count) ? PAIMON_OK
                                                                              : out_of_range(err);
}

static paimon_status read_booleans(paimon_vector *out, pm_orc_column *column, size_t count,
                                   paimon_error *err) {
  uint8_t *bits = (uint8_t *)scratch(column->reading, count / 64 + 1);
  PM_ALLOCATED(bits);
  PM_TRY(pm_orc_read_bits(bits, &column->data, count, err));
  for (size_t i = 0; i < count; i += 8) {
    /* Spread 8 bits over 8 bytes: byte k keeps bit k, and adding 0x7F moves it to bit 7. */
    const uint64_t kept = bits[i / 8] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
    pm_store_le64(PM_VALUES(out, uint8_t) + i,
                  (kept + UINT64_C(0x7F7F7F7F7F7F7F7F)) >> 7 & UINT64_C(0x0101010101010101));
  }
  return PAIMON_OK;
}

static paimon_status read_reals(paimon_vector *out, pm_orc_column *column, size_t count,
                                paimon_error *err) {
  const size_t width = column->stored->kind == PM_ORC_FLOAT ? sizeof(float) : sizeof(double);
  void *stored =
      width == pm_layout_width(out->layout) ? out->values : (void *)scratch(column->reading, count);
  PM_ALLOCATED(stored);
  PM_TRY(pm_orc_stream_read(stored, &column->data.stream, count * width, err));
  for (size_t i = 0; stored != out->values && i < count; i++) {
    if (width == sizeof(float)) {
      PM_VALUES(out, double)[i] = ((const float *)stored)[i];
    } else {
      PM_VALUES(out, float)[i] = (float)((const double *)stored)[i];
    }
  }
  return PAIMON_OK;
}

/* ---- Decimals: each has its own scale, since Java drops trailing zeros. ---- */

static bool store_decimal(paimon_vector *out, size_t row, pm_int128 value, int64_t scale,
                          const paimon_type *type) {
  if (scale != type->scale && (scale < 0 || scale > PM_MAX_DIGITS ||
                               !pm_decimal_rescale(&value, value, (int32_t)scale, type))) {
    return false;
  }
  if (out->layout == PAIMON_LAYOUT_INT128) {
    PM_VALUES(out, pm_int128)[row] = value;
    return true;
  }
  PM_VALUES(out, int64_t)[row] = (int64_t)value;
  return value == (int64_t)value;
}

/* Converts decimals to the scale `to`, and returns how many are done. It stops at the first one
 * that a 64-bit multiplication cannot convert. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static size_t scale_up(int64_t *restrict out, const int64_t *values, const int64_t *scales,
                       size_t count, int32_t to) {
  /* Fast path, which the compiler vectorizes. Nearly always the values fit 32 bits, and need
   * multiplying by at most 1000. */
  uint64_t unusual = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t missing = (uint64_t)to - (uint64_t)scales[i];
    const uint64_t value = (uint64_t)values[i];
    const uint64_t once = value + (value * 9 & (0 - (missing & 1)));
    unusual |= missing >> 2 | (value + 0x80000000U) >> 32;
    out[i] = (int64_t)(once + (once * 99 & (0 - (missing >> 1 & 1))));
  }
  if (unusual == 0) {
    return count;
  }
  for (size_t i = 0; i < count; i++) {
    const uint64_t missing = (uint64_t)to - (uint64_t)scales[i];
    if (missing > 18 ||
        __builtin_mul_overflow(values[i], (int64_t)pm_powers_of_ten[missing], &out[i])) {
      return i;
    }
  }
  return count;
}

static paimon_status read_decimals(paimon_vector *out, pm_orc_column *column, size_t count,
                                   paimon_error *err) {
  int64_t *scales = scratch(column->reading, 2 * count);
  PM_ALLOCATED(scales);
  int64_t *values = scales + count;
  PM_TRY(pm_orc_read_integers(scales, &column->second, count, err));
  bool fits = true;
  for (size_t row = 0, found; fits && row < count;) {
    PM_TRY(pm_orc_read_short_varints(values + row, &found, &column->data.stream, count - row, err));
    const size_t end = row + found;
    if (out->layout == PAIMON_LAYOUT_INT64) {
      row += scale_up(PM_VALUES(out, int64_t) + row, values + row, scales + row, found,
                      column->wanted->scale);
    }
    for (; fits && row < end; row++) {
      fits = store_decimal(out, row, values[row], scales[row], column->wanted);
    }
    if (fits && row < count) {
      pm_int128 value;
      PM_TRY(pm_orc_read_long_varint(&value, &column->data.stream, err));
      fits = store_decimal(out, row, value, scales[row], column->wanted);
      row++;
    }
  }
  return fits ? PAIMON_OK : out_of_range(err);
}

/* ---- Timestamps ---- */

/* This limit is far beyond any calendar, and keeps the sums below from overflowing. */
#define MAX_SECONDS ((int64_t)1 << 60)

/* ORC's epoch, the start of 2015 in the writer's time zone, as seconds since 1970 UTC. */
static int64_t writer_epoch(const pm_zone *zone) {
  if (zone == NULL) {
    return PM_ORC_EPOCH;
  }
  return PM_ORC_EPOCH -
         pm_zone_at(zone, PM_ORC_EPOCH - pm_zone_at(zone, PM_ORC_EPOCH).offset).offset;
}

/* Converts to seconds since 1970 and non-negative nanoseconds. False if a value is invalid. */
static bool unpack_instants(int64_t *seconds, int64_t *nanos, size_t count, int64_t epoch) {
  /* The low three bits count the trailing zeros that were dropped. */
  static const int64_t factors[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  for (size_t i = 0; i < count; i++) {
    int64_t fraction;
    if (__builtin_mul_overflow(nanos[i] >> 3, factors[nanos[i] & 7], &fraction) ||
        fraction <= -PM_NANOS_PER_SECOND || fraction >= PM_NANOS_PER_SECOND ||
        seconds[i] < -MAX_SECONDS || seconds[i] > MAX_SECONDS) {
      return false;
    }
    /* Java rounds the seconds of a time before 1970 toward zero if its fraction is a millisecond or
     * more. Arrow always does so, and stores a negative fraction. This undoes both. */
    const int64_t second = seconds[i] + epoch;
    seconds[i] = second - ((second < 0 && fraction > 999999) || fraction < 0);
    nanos[i] = fraction < 0 ? fraction + PM_NANOS_PER_SECOND : fraction;
  }
  return true;
}

static void to_wall_clock(int64_t *seconds, size_t count, const pm_orc_reading *reading) {
  pm_zone_span span = {0};
  for (size_t i = 0; i < count; i++) {
    if (seconds[i] < span.start || seconds[i] >= span.end) {
      span = reading->zone_like_java ? pm_zone_at_like_java(reading->zone, seconds[i])
                                     : pm_zone_at(reading->zone, seconds[i]);
    }
    seconds[i] += span.offset;
  }
}

static inline bool join_timestamps(int64_t *out, const int64_t *seconds, const int64_t *nanos,
                                   size_t count, uint32_t unit) {
  bool fits = true;
  for (size_t i = 0; i < count; i++) {
    const pm_int128 value =
        (pm_int128)seconds[i] * (PM_NANOS_PER_SECOND / unit) + (uint32_t)nanos[i] / unit;
    out[i] = (int64_t)value;
    fits &= value == out[i];
  }
  return fits;
}

static paimon_status read_timestamps(paimon_vector *out, pm_orc_column *column, size_t count,
                                     paimon_error *err) {
  const pm_zone *zone = column->stored->kind == PM_ORC_TIMESTAMP ? column->reading->zone : NULL;
  int64_t *seconds = scratch(column->reading, 2 * count);
  PM_ALLOCATED(seconds);
  int64_t *nanos = seconds + count;
  PM_TRY(pm_orc_read_integers(seconds, &column->data, count, err));
  PM_TRY(pm_orc_read_integers(nanos, &column->second, count, err));
  if (!unpack_instants(seconds, nanos, count, writer_epoch(zone))) {
    return out_of_range(err);
  }
  if (zone != NULL) {
    to_wall_clock(seconds, count, column->reading);
  }
  if (out->layout == PAIMON_LAYOUT_INT128) {
    for (size_t i = 0; i < count; i++) {
      PM_VALUES(out, pm_int128)[i] = (pm_int128)seconds[i] * PM_NANOS_PER_SECOND + nanos[i];
    }
    return PAIMON_OK;
  }
  /* The unit is a constant in each call, so that the compiler avoids a division instruction. */
  const bool fits = pm_type_unit_nanos(column->wanted) == 1000
                        ? join_timestamps(out->values, seconds, nanos, count, 1000)
                        : join_timestamps(out->values, seconds, nanos, count, 1000000);
  return fits ? PAIMON_OK : out_of_range(err);
}

/* ---- Strings ---- */

paimon_status pm_orc_read_offsets(int32_t *offsets, pm_orc_reading *reading,
                                  pm_orc_decoder *lengths, size_t count, size_t item_size,
                                  paimon_error *err) {
  int64_t *sizes = scratch(reading, count);
  PM_ALLOCATED(sizes);
  PM_TRY(pm_orc_read_integers(sizes, lengths, count, err));
  uint64_t end = (uint64_t)offsets[0];
  uint64_t all_bits = 0;
  for (size_t i = 0; i < count; i++) {
    all_bits |= (uint64_t)sizes[i];
    end += (uint64_t)sizes[i];
    offsets[i + 1] = (int32_t)end;
  }
  if (all_bits > INT32_MAX) {
    return pm_corrupt(err, "a length is out of range");
  }
  PM_TRY(pm_size_limit_check(reading->limit, end * item_size, err));
  return end <= INT32_MAX
             ? PAIMON_OK
             : pm_unsupported(err, "one batch of a column would exceed 2 GiB or 2^31 values");
}

static paimon_status append_strings(paimon_vector *out, pm_orc_reading *reading,
                                    pm_orc_stream *bytes, pm_orc_decoder *lengths, size_t count,
                                    paimon_error *err) {
  PM_TRY(pm_vector_reserve(out, count, err));
  int32_t *offsets = PM_VALUES(out, int32_t) + out->length;
  PM_TRY(pm_orc_read_offsets(offsets, reading, lengths, count, 1, err));
  out->length += count;
  const size_t size = (size_t)(offsets[count] - offsets[0]);
  for (size_t i = 0; size > PM_MAX_BLOCK_BYTES && i < count; i++) {
    PM_TRY(
        pm_check_size("a value", (size_t)(offsets[i + 1] - offsets[i]), PM_MAX_BLOCK_BYTES, err));
  }
  const paimon_status status = pm_orc_stream_append(&out->bytes, bytes, size, err);
  return out->bytes.failed ? pm_no_memory_for(err, "values", size) : status;
}

/* Whether to trim strings. Java pads a CHAR(n) on writing, and drops trailing spaces on reading. */
static bool drops_padding(const pm_orc_column *column) {
  return column->stored->kind == PM_ORC_CHAR && column->wanted->kind == PAIMON_CHAR;
}

static void drop_padding(paimon_vector *strings) {
  int32_t *offsets = strings->values;
  uint8_t *bytes = strings->bytes.data;
  int32_t start = 0;
  for (size_t i = 0; i < strings->length; i++) {
    const int32_t padded_end = offsets[i + 1];
    int32_t end = padded_end;
    while (end > start && bytes[end - 1] == ' ') {
      end--;
    }
    memmove(bytes + offsets[i], bytes + start, (size_t)(end - start));
    offsets[i + 1] = offsets[i] + (end - start);
    start = padded_end;
  }
  strings->bytes.size = pm_vector_offset(strings, strings->length);
}

static paimon_status decode_dictionary(pm_orc_column *column, paimon_error *err) {
  enum { BLOCK = 8192 };
  pm_orc_input *input = &column->reading->input;
  const pm_orc_column_layout *layout = column->layout;
  pm_orc_stream bytes = pm_orc_stream_of(input, layout->streams[PM_ORC_DICTIONARY_DATA]);
  pm_orc_decoder lengths = {.stream = pm_orc_stream_of(input, layout->streams[PM_ORC_LENGTH]),
                            .coding = PM_ORC_UNSIGNED_RUNS,
                            .version2 = column->data.version2};
  pm_size_limit *limit = column->reading->limit;
  column->reading->limit = NULL; /* A shorter window would need the same dictionary. */
  paimon_status status = pm_vector_new(&column->dictionary, PAIMON_LAYOUT_BYTES, 0, 0, err);
  for (uint64_t done = 0; status == PAIMON_OK && done < layout->dictionary_size; done += BLOCK) {
    status = append_strings(column->dictionary, column->reading, &bytes, &lengths,
                            PM_MIN(layout->dictionary_size - done, (uint64_t)BLOCK), err);
  }
  column->reading->limit = limit;
  if (status == PAIMON_OK && drops_padding(column)) {
    drop_padding(column->dictionary);
  }
  pm_orc_stream_release(&bytes);
  pm_orc_stream_release(&lengths.stream);
  return status;
}

static paimon_status load_dictionary(pm_orc_column *column, paimon_error *err) {
  const pm_orc_input *input = &column->reading->input;
  const pm_orc_extent lengths = column->layout->streams[PM_ORC_LENGTH];
  if (column->layout->dictionary_size == 0 || column->layout->dictionary_size > PM_MAX_VALUES ||
      lengths.size == 0) {
    return pm_corrupt(err, "its dictionary is missing or too large");
  }
  const pm_cache_key key =
      pm_cache_key_of(input->file, PM_CACHED_DICTIONARY, lengths.offset, drops_padding(column));
  column->dictionary = pm_cache_get(input->cache, key);
  if (column->dictionary == NULL) {
    PM_TRY(decode_dictionary(column, err));
    pm_cache_put(input->cache, key, column->dictionary, pm_vector_size(column->dictionary));
  }
  return PAIMON_OK;
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static paimon_status read_indexes(paimon_vector **out, pm_orc_column *column, size_t count,
                                  size_t capacity, paimon_error *err) {
  if (column->dictionary == NULL) {
    PM_TRY(load_dictionary(column, err));
  }
  PM_TRY(pm_vector_with_dictionary(out, column->dictionary, capacity, err));
  int64_t *wide = scratch(column->reading, count);
  PM_ALLOCATED(wide);
  PM_TRY(pm_orc_read_integers(wide, &column->data, count, err));
  uint32_t *indexes = (*out)->values;
  const uint64_t last = column->dictionary->length - 1;
  uint64_t negative = 0;
  for (size_t i = 0; i < count; i++) {
    indexes[i] = (uint32_t)wide[i];
    negative |= (uint64_t)wide[i] | (last - (uint64_t)wide[i]);
  }
  (*out)->length = count;
  return negative >> 63 ? pm_corrupt(err, "an index lies outside its dictionary") : PAIMON_OK;
}

static paimon_status read_fixed(paimon_vector *out, pm_orc_column *column, size_t count,
                                paimon_error *err) {
  out->length = count;
  switch (column->stored->kind) {
    case PM_ORC_BOOLEAN:
      return read_booleans(out, column, count, err);
    case PM_ORC_FLOAT:
    case PM_ORC_DOUBLE:
      return read_reals(out, column, count, err);
    case PM_ORC_DECIMAL:
      return read_decimals(out, column, count, err);
    case PM_ORC_TIMESTAMP:
    case PM_ORC_INSTANT:
      return read_timestamps(out, column, count, err);
    default:
      return read_integers(out, column, count, err);
  }
}

paimon_status pm_orc_read_scalars(paimon_vector **out, pm_orc_column *column, size_t count,
                                  size_t capacity, paimon_error *err) {
  /* With no values to read, skip the dictionary. It may be empty, which a vector does not allow. */
  if ((column->layout->encoding & PM_ORC_DICTIONARY) && count > 0) {
    return read_indexes(out, column, count, capacity, err);
  }
  PM_TRY(pm_vector_new(out, column->wanted->layout, 0, capacity, err));
  if (column->wanted->layout != PAIMON_LAYOUT_BYTES) {
    return read_fixed(*out, column, count, err);
  }
  PM_TRY(append_strings(*out, column->reading, &column->data.stream, &column->second, count, err));
  if (drops_padding(column)) {
    drop_padding(*out);
  }
  return PAIMON_OK;
}
