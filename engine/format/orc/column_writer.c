#include "engine/format/orc/column_writer.h"

#include "engine/data/text/calendar.h"
#include "engine/data/text/parse.h"

static void use_stream(pm_orc_column_writer *column, size_t slot, pm_orc_stream_kind kind,
                       pm_orc_coding coding) {
  column->streams[slot].kind = kind;
  column->streams[slot].coding = coding;
}

static void use_value_streams(pm_orc_column_writer *column) {
  const pm_orc_value_streams streams = pm_orc_streams_of(column->kind, column->has_dictionary);
  use_stream(column, PM_ORC_DATA_SLOT, streams.data_kind, streams.data);
  use_stream(column, PM_ORC_SECOND_SLOT, streams.second_kind, streams.second);
}

/* ---- Numbers ---- */

#define GATHER(type)                           \
  for (size_t i = 0; i < count; i++) {         \
    out[i] = PM_VALUES(vector, type)[rows[i]]; \
  }

static void gather_integers(int64_t *out, const paimon_vector *vector, const uint32_t *rows,
                            size_t count) {
  if (vector->layout == PAIMON_LAYOUT_INT8) {
    GATHER(int8_t)
  } else if (vector->layout == PAIMON_LAYOUT_INT16) {
    GATHER(int16_t)
  } else if (vector->layout == PAIMON_LAYOUT_INT32) {
    GATHER(int32_t)
  } else {
    GATHER(int64_t)
  }
}

static paimon_status note_range(pm_orc_column_writer *column, pm_int128 low, pm_int128 high,
                                paimon_error *err) {
  return pm_orc_statistics_widen(&column->page, column->type->layout, (pm_value){.integer = low},
                                 (pm_value){.integer = high}, err);
}

static paimon_status write_integers(pm_orc_column_writer *column, const paimon_vector *vector,
                                    const uint32_t *rows, size_t count, paimon_error *err) {
  pm_orc_encoder *data = &column->streams[PM_ORC_DATA_SLOT];
  int64_t values[PM_ORC_BLOCK];
  gather_integers(values, vector, rows, count);
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  pm_int128 sum = 0;
  for (size_t i = 0; column->kind == PM_ORC_BOOLEAN && i < count; i++) {
    values[i] = values[i] != 0;
  }
  for (size_t i = 0; i < count; i++) {
    low = PM_MIN(low, values[i]);
    high = PM_MAX(high, values[i]);
    sum += values[i];
  }
  column->page.sum += sum;
  if (data->coding == PM_ORC_SIGNED_RUNS) {
    pm_orc_put_integers(data, values, count);
  } else {
    uint8_t *bytes = pm_buffer_extend(&data->waiting, count);
    PM_ALLOCATED(bytes);
    for (size_t i = 0; i < count; i++) {
      bytes[i] = (uint8_t)values[i];
    }
  }
  return note_range(column, low, high, err);
}

static paimon_status write_reals(pm_orc_column_writer *column, const paimon_vector *vector,
                                 const uint32_t *rows, size_t count, paimon_error *err) {
  const size_t width = pm_layout_width(vector->layout);
  uint8_t *to = pm_buffer_extend(&column->streams[PM_ORC_DATA_SLOT].plain, count * width);
  PM_ALLOCATED(to);
  pm_value low = {.real = pm_vector_real(vector, rows[0])};
  pm_value high = low;
  double sum = 0;
  for (size_t i = 0; i < count; i++, to += width) {
    if (width == sizeof(float)) {
      memcpy(to, PM_VALUES(vector, float) + rows[i], sizeof(float));
    } else {
      memcpy(to, PM_VALUES(vector, double) + rows[i], sizeof(double));
    }
    const double value = pm_vector_real(vector, rows[i]);
    low.real = pm_real_compare(value, low.real) < 0 ? value : low.real;
    high.real = pm_real_compare(value, high.real) > 0 ? value : high.real;
    sum += value;
  }
  column->page.real_sum += sum;
  return pm_orc_statistics_widen(&column->page, vector->layout, low, high, err);
}

static paimon_status write_decimals(pm_orc_column_writer *column, const paimon_vector *vector,
                                    const uint32_t *rows, size_t count, paimon_error *err) {
  enum { LONGEST_VARINT = 19 };
  pm_buffer *data = &column->streams[PM_ORC_DATA_SLOT].plain;
  uint8_t *to = pm_buffer_extend(data, count * LONGEST_VARINT);
  PM_ALLOCATED(to);
  int64_t scales[PM_ORC_BLOCK];
  pm_int128 low = PM_INT128_MAX;
  pm_int128 high = PM_INT128_MIN;
  for (size_t i = 0; i < count; i++) {
    const pm_int128 value = pm_vector_integer(vector, rows[i]);
    pm_uint128 rest = (pm_uint128)value << 1 ^ (pm_uint128)(value >> 127);
    for (; rest >= 0x80; rest >>= 7) {
      *to++ = (uint8_t)(rest | 0x80);
    }
    *to++ = (uint8_t)rest;
    scales[i] = column->type->scale;
    low = PM_MIN(low, value);
    high = PM_MAX(high, value);
  }
  data->size = (size_t)(to - data->data);
  pm_orc_put_integers(&column->streams[PM_ORC_SECOND_SLOT], scales, count);
  return note_range(column, low, high, err);
}

/* ---- Timestamps ---- */

/* Encodes nanoseconds as ORC does: drops 2 to 8 trailing decimal zeros, and keeps their number
 * minus 1 in the low three bits. */
static int64_t pack_nanos(int64_t nanos) {
  if (nanos == 0 || nanos % 100 != 0) {
    return nanos * 8;
  }
  int64_t zeros = 1;
  for (nanos /= 100; nanos % 10 == 0 && zeros < 7; nanos /= 10) {
    zeros++;
  }
  return nanos * 8 + zeros;
}

/* Splits a timestamp into ORC's seconds and nanoseconds. Readers subtract a second from a time
 * before 1970 whose fraction is at least a millisecond, so we add one. That fails for the last
 * second of 1969, which becomes 0 and no longer looks early. We store it as 0 and a negative
 * fraction, which Java reads correctly only if it is whole milliseconds. */
static paimon_status pack_timestamp(int64_t *seconds, int64_t *nanos, pm_int128 value, int64_t unit,
                                    paimon_error *err) {
  pm_int128 second = pm_floor_divide(value, PM_NANOS_PER_SECOND / unit);
  if (second <= INT64_MIN / 1000 || second >= INT64_MAX / 1000) {
    return pm_invalid(err, "a timestamp is beyond the range of ORC");
  }
  int64_t fraction = (int64_t)(value - second * (PM_NANOS_PER_SECOND / unit)) * unit;
  if (second < 0 && fraction >= PM_NANOS_PER_MILLI && ++second == 0) {
    if (fraction % PM_NANOS_PER_MILLI != 0) {
      return pm_unsupported(err,
                            "ORC cannot hold a time in the second 1969-12-31 23:59:59 that is "
                            "finer than a millisecond");
    }
    fraction -= PM_NANOS_PER_SECOND;
  }
  *seconds = (int64_t)second - PM_ORC_EPOCH;
  *nanos = pack_nanos(fraction);
  return PAIMON_OK;
}

static paimon_status write_timestamps(pm_orc_column_writer *column, const paimon_vector *vector,
                                      const uint32_t *rows, size_t count, paimon_error *err) {
  int64_t seconds[PM_ORC_BLOCK];
  int64_t nanos[PM_ORC_BLOCK];
  pm_int128 low = PM_INT128_MAX;
  pm_int128 high = PM_INT128_MIN;
  for (size_t i = 0; i < count; i++) {
    const pm_int128 value = pm_vector_integer(vector, rows[i]);
    PM_TRY(pack_timestamp(&seconds[i], &nanos[i], value, pm_type_unit_nanos(column->type), err));
    low = PM_MIN(low, value);
    high = PM_MAX(high, value);
  }
  pm_orc_put_integers(&column->streams[PM_ORC_DATA_SLOT], seconds, count);
  pm_orc_put_integers(&column->streams[PM_ORC_SECOND_SLOT], nanos, count);
  return note_range(column, low, high, err);
}

/* ---- Strings ---- */

static paimon_status put_indexed(pm_orc_column_writer *column, pm_slice value, paimon_error *err) {
  uint32_t number;
  if (!pm_dictionary_encode_string(&number, &column->dictionary, value)) {
    return column->dictionary.failed ? pm_no_memory(err)
                                     : pm_unsupported(err, "an ORC dictionary would exceed 2 GiB");
  }
  pm_orc_put_integers(&column->streams[PM_ORC_DATA_SLOT], &(int64_t){number}, 1);
  return PAIMON_OK;
}

static pm_slice dictionary_string(const pm_orc_column_writer *column, size_t number) {
  const pm_slice entry = pm_dictionary_entry(&column->dictionary, number);
  return (pm_slice){entry.data + sizeof(uint32_t), entry.size - sizeof(uint32_t)};
}

static paimon_status put_string(pm_orc_encoder *bytes, pm_orc_encoder *lengths,
                                pm_orc_compressor *compressor, pm_slice value, paimon_error *err) {
  pm_buffer_append(&bytes->plain, value.data, value.size);
  pm_orc_put_integers(lengths, &(int64_t){(int64_t)value.size}, 1);
  return bytes->plain.size < compressor->chunk_size ? PAIMON_OK
                                                    : pm_orc_encoder_drain(bytes, compressor, err);
}

static paimon_status put_direct(pm_orc_column_writer *column, pm_slice value, paimon_error *err) {
  return put_string(&column->streams[PM_ORC_DATA_SLOT], &column->streams[PM_ORC_SECOND_SLOT],
                    column->compressor, value, err);
}

/* Drops the dictionary if over 80% of the first page's strings are distinct, and writes them
 * directly instead. That is possible because their indexes are still unencoded, in `waiting`. */
static paimon_status decide_encoding(pm_orc_column_writer *column, paimon_error *err) {
  pm_orc_encoder *data = &column->streams[PM_ORC_DATA_SLOT];
  const size_t count = PM_ITEM_COUNT(data->waiting, int64_t);
  column->undecided = false;
  PM_TRY(pm_buffer_check(&data->waiting, err));
  if (count > 0 && (size_t)column->dictionary.count * 5 <= count * 4) {
    return PAIMON_OK;
  }
  pm_buffer indexes = data->waiting;
  data->waiting = (pm_buffer){0};
  column->has_dictionary = false;
  use_value_streams(column);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = put_direct(column, dictionary_string(column, PM_ITEMS(indexes, uint64_t)[i]), err);
  }
  pm_buffer_release(&indexes);
  pm_dictionary_truncate(&column->dictionary, 0);
  return status;
}

/* Cuts a string to its declared length, and pads a char(n) to it, as ORC's readers expect. */
static paimon_status fit_length(pm_slice *value, pm_orc_column_writer *column, paimon_error *err) {
  const size_t length = (size_t)column->type->precision;
  size_t characters = length;
  if (column->kind == PM_ORC_CHAR || value->size > length) {
    value->size = pm_utf8_take(*value, &characters);
  }
  if (column->kind == PM_ORC_CHAR && characters < length) {
    column->padded.size = 0;
    uint8_t *padded = pm_buffer_extend(&column->padded, value->size + length - characters);
    PM_ALLOCATED(padded);
    pm_copy(padded, value->data, value->size);
    memset(padded + value->size, ' ', length - characters);
    *value = pm_buffer_slice(&column->padded);
  }
  return PAIMON_OK;
}

static bool is_within_bounds(const pm_orc_statistics *page, pm_slice value) {
  return page->bounded && pm_slice_compare(value, page->bounds[0].bytes) >= 0 &&
         pm_slice_compare(value, page->bounds[1].bytes) <= 0;
}

static paimon_status write_strings(pm_orc_column_writer *column, const paimon_vector *vector,
                                   const uint32_t *rows, size_t count, paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    pm_value value = {.bytes = pm_vector_bytes(vector, rows[i])};
    if (column->kind == PM_ORC_CHAR || column->kind == PM_ORC_VARCHAR) {
      PM_TRY(fit_length(&value.bytes, column, err));
    }
    if (column->kind != PM_ORC_BINARY && !is_within_bounds(&column->page, value.bytes)) {
      PM_TRY(pm_orc_statistics_widen(&column->page, PAIMON_LAYOUT_BYTES, value, value, err));
    }
    column->page.sum += value.bytes.size;
    if (column->has_dictionary) {
      PM_TRY(put_indexed(column, value.bytes, err));
    } else {
      PM_TRY(put_direct(column, value.bytes, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status write_dictionary(pm_orc_column_writer *column, paimon_error *err) {
  use_stream(column, PM_ORC_ENTRIES_SLOT, PM_ORC_DICTIONARY_DATA, PM_ORC_RAW);
  use_stream(column, PM_ORC_ENTRY_LENGTHS_SLOT, PM_ORC_LENGTH, PM_ORC_UNSIGNED_RUNS);
  for (size_t i = 0; i < column->dictionary.count; i++) {
    PM_TRY(put_string(&column->streams[PM_ORC_ENTRIES_SLOT],
                      &column->streams[PM_ORC_ENTRY_LENGTHS_SLOT], column->compressor,
                      dictionary_string(column, i), err));
  }
  return PAIMON_OK;
}

/* ---- Nested values ---- */

static paimon_status write_children(pm_orc_column_writer *column, const paimon_vector *vector,
                                    const uint32_t *rows, size_t count, paimon_error *err) {
  pm_orc_column_writer *child = column + 1;
  for (size_t i = 0; i < column->type->field_count; i++, child += child->span) {
    const paimon_status status = pm_orc_column_write(child, vector->children[i], rows, count, err);
    if (status != PAIMON_OK) {
      return pm_within(status, err, "column '%s'", child->name);
    }
  }
  return PAIMON_OK;
}

static paimon_status write_lists(pm_orc_column_writer *column, const paimon_vector *vector,
                                 const uint32_t *rows, size_t count, paimon_error *err) {
  uint32_t items[PM_ORC_BLOCK];
  size_t item_count = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t start = pm_vector_offset(vector, rows[i]);
    const size_t end = pm_vector_offset(vector, rows[i] + 1);
    pm_orc_put_integers(&column->streams[PM_ORC_DATA_SLOT], &(int64_t){(int64_t)(end - start)}, 1);
    for (size_t item = start; item < end; item++) {
      items[item_count++] = (uint32_t)item;
      if (item_count == PM_ORC_BLOCK) {
        PM_TRY(write_children(column, vector, items, item_count, err));
        item_count = 0;
      }
    }
  }
  return item_count == 0 ? PAIMON_OK : write_children(column, vector, items, item_count, err);
}

/* ---- Rows, pages and stripes ---- */

/* Writes the listed rows. There is at least one, and none is NULL. */
typedef paimon_status (*value_writer)(pm_orc_column_writer *column, const paimon_vector *vector,
                                      const uint32_t *rows, size_t count, paimon_error *err);

static const value_writer value_writers[PM_ORC_UNKNOWN_KIND] = {
    [PM_ORC_BOOLEAN] = write_integers,   [PM_ORC_BYTE] = write_integers,
    [PM_ORC_SHORT] = write_integers,     [PM_ORC_INT] = write_integers,
    [PM_ORC_LONG] = write_integers,      [PM_ORC_DATE] = write_integers,
    [PM_ORC_FLOAT] = write_reals,        [PM_ORC_DOUBLE] = write_reals,
    [PM_ORC_STRING] = write_strings,     [PM_ORC_VARCHAR] = write_strings,
    [PM_ORC_CHAR] = write_strings,       [PM_ORC_BINARY] = write_strings,
    [PM_ORC_DECIMAL] = write_decimals,   [PM_ORC_TIMESTAMP] = write_timestamps,
    [PM_ORC_INSTANT] = write_timestamps, [PM_ORC_LIST] = write_lists,
    [PM_ORC_MAP] = write_lists,          [PM_ORC_STRUCT] = write_children};

paimon_status pm_orc_column_write(pm_orc_column_writer *column, const paimon_vector *vector,
                                  const uint32_t *rows, size_t count, paimon_error *err) {
  uint8_t *present = pm_buffer_extend(&column->streams[PM_ORC_PRESENT_SLOT].waiting, count);
  PM_ALLOCATED(present);
  uint32_t kept[PM_ORC_BLOCK];
  size_t values = 0;
  if (vector->validity == NULL) {
    memset(present, 1, count);
    values = count;
  } else {
    for (size_t i = 0; i < count; i++) {
      present[i] = pm_bit(vector->validity, rows[i]);
      kept[values] = rows[i];
      values += present[i];
    }
    rows = kept;
  }
  column->page.values += values;
  column->page.has_null |= values < count;
  if (values > 0) {
    PM_TRY(value_writers[column->kind](column, vector, rows, values, err));
  }
  for (size_t slot = 0; slot < (column->undecided ? 1 : PM_ORC_INDEXED_SLOTS); slot++) {
    PM_TRY(pm_orc_encoder_drain(&column->streams[slot], column->compressor, err));
  }
  return PAIMON_OK;
}

void pm_orc_column_start_stripe(pm_orc_column_writer *column) {
  column->has_dictionary = column->undecided = pm_type_is_string(column->type);
  /* Ask for a small hash table, because its memory counts toward the stripe size limit. */
  column->dictionary =
      (pm_dictionary){.max_bytes = INT32_MAX, .max_count = SIZE_MAX, .compact = true};
  use_stream(column, PM_ORC_PRESENT_SLOT, PM_ORC_PRESENT, PM_ORC_BIT_RUNS);
  use_value_streams(column);
}

paimon_status pm_orc_column_end_page(pm_orc_column_writer *column, paimon_error *err) {
  if (column->undecided) {
    PM_TRY(decide_encoding(column, err));
  }
  for (size_t slot = 0; slot < PM_ORC_INDEXED_SLOTS; slot++) {
    if (column->streams[slot].coding != PM_ORC_UNUSED) {
      PM_TRY(pm_orc_encoder_mark(&column->streams[slot], column->compressor, err));
    }
  }
  pm_orc_statistics_put(&column->page_statistics, PM_ORC_ENTRY_STATISTICS, &column->page,
                        column->kind, column->type);
  PM_TRY(pm_buffer_check(&column->page_statistics, err));
  return pm_orc_statistics_fold(&column->stripe, &column->page, column->type->layout, err);
}

paimon_status pm_orc_column_end_stripe(pm_orc_column_writer *column, paimon_error *err) {
  if (!column->stripe.has_null) {
    pm_orc_encoder_release(&column->streams[PM_ORC_PRESENT_SLOT]);
  }
  if (column->has_dictionary) {
    PM_TRY(write_dictionary(column, err));
  }
  for (size_t slot = 0; slot < PM_ORC_SLOTS; slot++) {
    PM_TRY(pm_orc_encoder_finish(&column->streams[slot], column->compressor, err));
  }
  return PAIMON_OK;
}

size_t pm_orc_column_memory(const pm_orc_column_writer *column, size_t *compressed) {
  const pm_dictionary *dictionary = &column->dictionary;
  size_t size = column->page_statistics.size + dictionary->bytes.size +
                dictionary->slot_count * sizeof *dictionary->slots;
  *compressed = 0;
  for (size_t slot = 0; slot < PM_ORC_INDEXED_SLOTS; slot++) {
    const pm_orc_encoder *stream = &column->streams[slot];
    size += stream->waiting.size + stream->plain.size + stream->marks.size;
    *compressed += stream->stored.size;
  }
  return size + *compressed;
}

void pm_orc_column_clear_stripe(pm_orc_column_writer *column) {
  for (size_t slot = 0; slot < PM_ORC_SLOTS; slot++) {
    pm_orc_encoder_release(&column->streams[slot]);
  }
  pm_dictionary_truncate(&column->dictionary, 0);
  pm_buffer_release(&column->page_statistics);
  pm_buffer_release(&column->padded);
  pm_orc_statistics_release(&column->page);
  pm_orc_statistics_release(&column->stripe);
}
