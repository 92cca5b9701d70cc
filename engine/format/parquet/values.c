#include "engine/format/parquet/values.h"

#include "engine/base/limits.h"
#include "engine/data/kernels/kernels.h"

static paimon_status malformed(const pq_values *values, paimon_error *err) {
  return pm_corrupt(err, "a page does not hold its %zu values", values->count);
}

/* Replaces the BYTES vector in `*out` with one of the wanted type, or with NULL after a failure. */
static paimon_status finish_bytes(paimon_vector **out, const pq_values *values,
                                  paimon_status status, paimon_error *err) {
  paimon_vector *bytes = *out;
  *out = NULL;
  if (status == PAIMON_OK) {
    status = pm_pq_convert_bytes(out, values->conversion, bytes, err);
  }
  pm_release(bytes);
  return status;
}

/* ---- Dictionary indexes ---- */

static paimon_status open_indexes(pq_runs *out, const pq_values *values, paimon_error *err) {
  const pm_slice bytes = values->bytes;
  if (bytes.size == 0 || bytes.data[0] > 32) {
    return malformed(values, err);
  }
  *out = pq_runs_of((pm_slice){bytes.data + 1, bytes.size - 1}, bytes.data[0]);
  return PAIMON_OK;
}

/* Decodes `count` dictionary indexes into `to`: the next ones, or those at `positions` if given. */
static paimon_status look_up(paimon_vector *to, const pq_values *values, pq_runs *runs,
                             const uint32_t *positions, size_t count, paimon_error *err) {
  enum { STEP = 2016 }; /* Four of Java's longest runs (504 indexes), which fit the L1 cache. */
  uint32_t scratch[STEP + 8];
  const pm_kernels *kernels = pm_best_kernels();
  const paimon_vector *dictionary = values->dictionary;
  const size_t width = pm_layout_width(to->layout);
  for (size_t done = 0; done < count; done += STEP) {
    const size_t taken = PM_MIN(count - done, (size_t)STEP);
    uint32_t *indexes = to->dictionary != NULL ? PM_VALUES(to, uint32_t) + done : scratch;
    if (positions != NULL ? !pm_pq_runs_pick(indexes, runs, positions + done, taken)
                          : !pm_pq_runs_read(indexes, runs, taken)) {
      return malformed(values, err);
    }
    if (kernels->largest(indexes, taken) >= dictionary->length) {
      return pm_corrupt(err, "an index lies beyond a dictionary of %zu values", dictionary->length);
    }
    if (to->dictionary == NULL) {
      pm_gather_values((uint8_t *)to->values + done * width, dictionary->values, width, indexes,
                       taken);
    }
  }
  to->length = count;
  return PAIMON_OK;
}

static paimon_status decode_indexes(paimon_vector **out, const pq_values *values, pq_runs *runs,
                                    const uint32_t *positions, size_t count, paimon_error *err) {
  const paimon_vector *dictionary = values->dictionary;
  if (dictionary->layout == PAIMON_LAYOUT_BYTES) {
    PM_TRY(pm_vector_with_dictionary(out, dictionary, count, err));
  } else {
    PM_TRY(pm_vector_new(out, dictionary->layout, 0, count, err));
  }
  return pm_release_if_failed(out, look_up(*out, values, runs, positions, count, err));
}

/* ---- Fixed widths ---- */

static paimon_status decode_plain_fixed(paimon_vector **out, const pq_values *values,
                                        paimon_error *err) {
  const pq_conversion *conversion = values->conversion;
  const size_t width = (size_t)conversion->node->width;
  if (values->bytes.size / width < values->count) {
    return malformed(values, err);
  }
  if (pm_pq_is_identity(conversion) && (uintptr_t)values->bytes.data % width == 0) {
    return pm_vector_borrow(out, conversion->layout, values->bytes.data, values->count,
                            values->owner, err);
  }
  return pm_pq_convert_fixed(out, conversion, values->bytes.data, values->count, err);
}

static bool plain_booleans(uint8_t *to, const pq_values *values) {
  if (values->bytes.size < (values->count + 7) / 8) {
    return false;
  }
  for (size_t i = 0; i < values->count; i++) {
    to[i] = pm_bit(values->bytes.data, i);
  }
  return true;
}

static bool run_booleans(uint8_t *to, const pq_values *values) {
  pm_input in = pm_input_of(values->bytes);
  pq_runs runs = pq_runs_of(pm_input_bytes(&in, pm_input_le32(&in)), 1);
  return pm_pq_runs_read_bytes(to, &runs, values->count, 1);
}

static bool delta_integers(uint8_t *to, const pq_values *values) {
  pm_input in = pm_input_of(values->bytes);
  return pm_pq_delta_read(to, (size_t)values->conversion->node->width, &in, values->count);
}

static inline void interleave(uint8_t *restrict to, const uint8_t *restrict from, size_t width,
                              size_t count) {
  for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
    for (size_t stream = 0; stream < width; stream++) {
      to[i * width + stream] = from[stream * count + i];
    }
  }
}

static bool split_streams(uint8_t *to, const pq_values *values) {
  const size_t width = (size_t)values->conversion->node->width;
  if (values->bytes.size != width * values->count) {
    return false;
  }
  /* A constant width lets the compiler use vector instructions. */
  if (width == 4) {
    interleave(to, values->bytes.data, 4, values->count);
  } else if (width == 8) {
    interleave(to, values->bytes.data, 8, values->count);
  } else {
    interleave(to, values->bytes.data, width, values->count);
  }
  return true;
}

static paimon_status decode_through(paimon_vector **out, const pq_values *values,
                                    bool (*to_plain)(uint8_t *to, const pq_values *values),
                                    paimon_error *err) {
  const pq_conversion *conversion = values->conversion;
  if (pm_pq_is_identity(conversion)) {
    PM_TRY(pm_vector_new(out, conversion->layout, 0, values->count, err));
    (*out)->length = values->count;
    return pm_release_if_failed(
        out, to_plain((*out)->values, values) ? PAIMON_OK : malformed(values, err));
  }
  const size_t size = (size_t)conversion->node->width * values->count;
  PM_TRY(pm_check_size("a decoded page", size, PM_MAX_BLOCK_BYTES, err));
  uint8_t *plain = malloc(size);
  PM_ALLOCATED(plain);
  const paimon_status status = to_plain(plain, values)
                                   ? pm_pq_convert_fixed(out, conversion, plain, values->count, err)
                                   : malformed(values, err);
  free(plain);
  return status;
}

/* ---- Byte arrays ---- */

/* Copies in blocks of PM_PADDING bytes, so it may go up to a block too far. No overlap allowed. */
static inline void copy_padded(uint8_t *to, const uint8_t *from, size_t size) {
  size_t done = 0;
  do {
    memcpy(to + done, from + done, PM_PADDING);
    done += PM_PADDING;
  } while (done < size);
}

static paimon_status plain_strings(paimon_vector *to, const pq_values *values, paimon_error *err) {
  const size_t count = values->count;
  if (values->bytes.size / 4 < count) {
    return malformed(values, err);
  }
  const size_t room = values->bytes.size - 4 * count;
  if (!pm_buffer_reserve(&to->bytes, room)) {
    return pm_no_memory(err);
  }
  const uint8_t *next = values->bytes.data;
  uint8_t *bytes = to->bytes.data;
  int32_t *offsets = to->values;
  size_t used = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t size = pm_load_le32(next);
    if (size > room - used) {
      return malformed(values, err);
    }
    copy_padded(bytes + used, next + 4, size);
    next += 4 + size;
    used += size;
    offsets[i + 1] = (int32_t)used;
  }
  to->bytes.size = used;
  return PAIMON_OK;
}

/* Reads delta-encoded string lengths as the offsets of `to`, and gives the strings' bytes. */
static bool delta_lengths(paimon_vector *to, pm_slice *bytes, pm_input *in, size_t count) {
  int32_t *offsets = to->values;
  if (!pm_pq_delta_read(offsets + 1, 4, in, count)) {
    return false;
  }
  uint64_t total = 0;
  for (size_t i = 1; i <= count; i++) {
    total += (uint32_t)offsets[i];
    offsets[i] = (int32_t)total;
  }
  *bytes = pm_input_bytes(in, total);
  return !in->failed;
}

static paimon_status delta_length_strings(paimon_vector *to, const pq_values *values,
                                          paimon_error *err) {
  pm_input in = pm_input_of(values->bytes);
  pm_slice bytes;
  if (!delta_lengths(to, &bytes, &in, values->count)) {
    return malformed(values, err);
  }
  return pm_buffer_push(&to->bytes, bytes.data, bytes.size, err);
}

static paimon_status join_prefixes(paimon_vector *to, const pq_values *values, uint32_t *prefixes,
                                   paimon_error *err) {
  pm_input in = pm_input_of(values->bytes);
  pm_slice suffixes;
  if (!pm_pq_delta_read(prefixes, 4, &in, values->count) ||
      !delta_lengths(to, &suffixes, &in, values->count)) {
    return malformed(values, err);
  }
  int32_t *offsets = to->values;
  const size_t width = (size_t)values->conversion->node->width;
  uint64_t total = (uint64_t)offsets[values->count];
  for (size_t i = 0; i < values->count; i++) {
    total += prefixes[i];
  }
  PM_TRY(pm_check_size("a decoded page", total, PM_MAX_BLOCK_BYTES, err));
  size_t suffix_start = 0;
  size_t previous = 0;
  for (size_t i = 0; i < values->count; i++) {
    const size_t suffix = (size_t)offsets[i + 1] - suffix_start;
    const size_t size = prefixes[i] + suffix;
    if (prefixes[i] > previous || (width != 0 && size != width)) {
      return malformed(values, err);
    }
    uint8_t *value = pm_buffer_extend(&to->bytes, size);
    if (value == NULL) {
      return pm_no_memory_for(err, "a decoded page", total);
    }
    memcpy(value, value - previous, prefixes[i]);
    copy_padded(value + prefixes[i], suffixes.data + suffix_start, suffix);
    offsets[i + 1] = (int32_t)to->bytes.size;
    suffix_start += suffix;
    previous = size;
  }
  return PAIMON_OK;
}

static paimon_status delta_strings(paimon_vector *to, const pq_values *values, paimon_error *err) {
  uint32_t *prefixes = malloc(values->count * sizeof *prefixes);
  PM_ALLOCATED(prefixes);
  const paimon_status status = join_prefixes(to, values, prefixes, err);
  free(prefixes);
  return status;
}

static paimon_status decode_strings(paimon_vector **out, const pq_values *values,
                                    paimon_status (*fill)(paimon_vector *to,
                                                          const pq_values *values,
                                                          paimon_error *err),
                                    paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, values->count, err));
  (*out)->length = values->count;
  return finish_bytes(out, values, fill(*out, values, err), err);
}

paimon_status pm_pq_values_decode(paimon_vector **out, const pq_values *values, paimon_error *err) {
  const pq_physical physical = values->conversion->node->physical;
  const int32_t encoding = values->encoding;
  *out = NULL;
  if (values->count == 0) {
    return pm_vector_new(out, values->conversion->layout, 0, 0, err);
  }
  if (pq_uses_dictionary(encoding)) {
    pq_runs runs;
    PM_TRY(open_indexes(&runs, values, err));
    return decode_indexes(out, values, &runs, NULL, values->count, err);
  }
  if (encoding == PQ_PLAIN) {
    return physical == PQ_BOOLEAN      ? decode_through(out, values, plain_booleans, err)
           : physical == PQ_BYTE_ARRAY ? decode_strings(out, values, plain_strings, err)
                                       : decode_plain_fixed(out, values, err);
  }
  if (encoding == PQ_RLE && physical == PQ_BOOLEAN) {
    return decode_through(out, values, run_booleans, err);
  }
  if (encoding == PQ_DELTA_BINARY_PACKED && (physical == PQ_INT32 || physical == PQ_INT64)) {
    return decode_through(out, values, delta_integers, err);
  }
  if (encoding == PQ_BYTE_STREAM_SPLIT && physical != PQ_BOOLEAN && physical != PQ_BYTE_ARRAY) {
    return decode_through(out, values, split_streams, err);
  }
  if (encoding == PQ_DELTA_LENGTH_BYTE_ARRAY && physical == PQ_BYTE_ARRAY) {
    return decode_strings(out, values, delta_length_strings, err);
  }
  if (encoding == PQ_DELTA_BYTE_ARRAY &&
      (physical == PQ_BYTE_ARRAY || physical == PQ_FIXED_BYTES)) {
    return decode_strings(out, values, delta_strings, err);
  }
  return pm_unsupported(err, "Parquet encoding %d is not supported for this type", encoding);
}

/* ---- Decoding single values ---- */

bool pm_pq_values_can_pick(const pq_values *values) {
  return pq_uses_dictionary(values->encoding) ||
         (values->encoding == PQ_PLAIN && values->conversion->node->physical != PQ_BOOLEAN);
}

static paimon_status pick_fixed(paimon_vector **out, const pq_values *values,
                                const uint32_t *positions, size_t count, paimon_error *err) {
  const size_t width = (size_t)values->conversion->node->width;
  if (values->bytes.size / width <= positions[count - 1]) {
    return malformed(values, err);
  }
  if (pm_pq_is_identity(values->conversion) && (uintptr_t)values->bytes.data % width == 0) {
    PM_TRY(pm_vector_new(out, values->conversion->layout, 0, count, err));
    pm_gather_values((*out)->values, values->bytes.data, width, positions, count);
    (*out)->length = count;
    return PAIMON_OK;
  }
  uint8_t *plain = malloc(count * width + PM_PADDING);
  PM_ALLOCATED(plain);
  for (size_t i = 0; i < count; i++) {
    memcpy(plain + i * width, values->bytes.data + positions[i] * width, width);
  }
  const paimon_status status = pm_pq_convert_fixed(out, values->conversion, plain, count, err);
  free(plain);
  return status;
}

static paimon_status pick_strings(paimon_vector *to, pq_values *values, const uint32_t *positions,
                                  size_t count, paimon_error *err) {
  pm_input in = values->strings_passed == 0 ? pm_input_of(values->bytes) : values->strings;
  size_t passed = values->strings_passed;
  for (size_t i = 0; i < count; i++) {
    pm_slice value = {0};
    for (; passed <= positions[i]; passed++) {
      value = pm_input_bytes(&in, pm_input_le32(&in));
    }
    if (in.failed) {
      return malformed(values, err);
    }
    PM_TRY(pm_vector_append_bytes(to, value, err));
  }
  values->strings = in;
  values->strings_passed = passed;
  return PAIMON_OK;
}

paimon_status pm_pq_values_pick(paimon_vector **out, pq_values *values, const uint32_t *positions,
                                size_t count, paimon_error *err) {
  *out = NULL;
  if (count == 0) {
    return pm_vector_new(out, values->conversion->layout, 0, 0, err);
  }
  if (values->encoding == PQ_PLAIN && values->conversion->node->physical != PQ_BYTE_ARRAY) {
    return pick_fixed(out, values, positions, count, err);
  }
  if (values->encoding == PQ_PLAIN) {
    PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, count, err));
    return finish_bytes(out, values, pick_strings(*out, values, positions, count, err), err);
  }
  if (values->runs.in.next == NULL) {
    PM_TRY(open_indexes(&values->runs, values, err));
  }
  return decode_indexes(out, values, &values->runs, positions, count, err);
}

/* ---- NULLs ---- */

static paimon_status spread_into(paimon_vector *to, const paimon_vector *dense,
                                 const uint8_t *validity, size_t count, paimon_error *err) {
  PM_TRY(pm_vector_need_validity(to, err));
  pm_bits_copy(to->validity, 0, validity, 0, count);
  to->length = count;
  if (to->layout != PAIMON_LAYOUT_BYTES || to->dictionary != NULL) {
    pm_best_kernels()->expand(to->values, dense->values, pm_layout_width(to->layout), validity,
                              count);
    return PAIMON_OK;
  }
  const int32_t *from = dense->values;
  for (size_t i = 0, next = 0; i < count; i++) {
    next += pm_bit(validity, i);
    PM_VALUES(to, int32_t)[i + 1] = from[next] - from[0];
  }
  return pm_buffer_push(&to->bytes, dense->bytes.data + from[0],
                        (size_t)(from[dense->length] - from[0]), err);
}

paimon_status pm_pq_spread(paimon_vector **out, const paimon_vector *dense, const uint8_t *validity,
                           size_t count, paimon_error *err) {
  if (dense->length == count) {
    *out = pm_retain(dense);
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_like(out, dense, count, err));
  return pm_release_if_failed(out, spread_into(*out, dense, validity, count, err));
}
