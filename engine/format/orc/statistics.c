#include "engine/format/orc/statistics.h"

#include "engine/data/text/calendar.h"
#include "engine/data/text/text.h"
#include "engine/format/encoding.h"
#include "engine/format/orc/proto.h"

/* A minimum or maximum that is longer than this is stored as a shortened bound. */
enum { LONGEST_STRING = 1024 };

paimon_status pm_orc_statistics_widen(pm_orc_statistics *statistics, paimon_layout layout,
                                      pm_value low, pm_value high, paimon_error *err) {
  for (size_t end = 0; end < 2; end++) {
    const pm_value *value = end == 0 ? &low : &high;
    pm_value *bound = &statistics->bounds[end];
    if (statistics->bounded) {
      const int order = pm_value_compare(layout, value, bound);
      if (end == 0 ? order >= 0 : order <= 0) {
        continue;
      }
    }
    *bound = *value;
    if (layout == PAIMON_LAYOUT_BYTES) {
      pm_buffer *copy = &statistics->bytes[end];
      copy->size = 0;
      pm_buffer_append(copy, value->bytes.data, value->bytes.size);
      bound->bytes = pm_buffer_slice(copy);
      PM_TRY(pm_buffer_check(copy, err));
    }
  }
  statistics->bounded = true;
  return PAIMON_OK;
}

paimon_status pm_orc_statistics_fold(pm_orc_statistics *whole, pm_orc_statistics *part,
                                     paimon_layout layout, paimon_error *err) {
  whole->values += part->values;
  whole->has_null |= part->has_null;
  whole->sum += part->sum;
  whole->real_sum += part->real_sum;
  if (part->bounded) {
    PM_TRY(pm_orc_statistics_widen(whole, layout, part->bounds[0], part->bounds[1], err));
  }
  pm_orc_statistics_release(part);
  return PAIMON_OK;
}

void pm_orc_statistics_release(pm_orc_statistics *statistics) {
  pm_buffer_release(&statistics->bytes[0]);
  pm_buffer_release(&statistics->bytes[1]);
  *statistics = (pm_orc_statistics){0};
}

/* Leaves the field out if the value does not fit 64 bits, as ORC requires for a sum. */
static void put_signed(pm_buffer *out, unsigned number, pm_int128 value) {
  if (value == (int64_t)value) {
    pm_proto_put_integer(out, number, pm_zigzag_encode((int64_t)value));
  }
}

static void put_string_bound(pm_buffer *out, unsigned end, pm_slice text) {
  const bool is_upper = end == PM_ORC_MAX;
  const size_t size = pm_bound_prefix(text, LONGEST_STRING, true, is_upper);
  if (size == 0) {
    pm_proto_put_bytes(out, end, text);
    return;
  }
  const size_t begun = pm_proto_begin(out, is_upper ? PM_ORC_UPPER_BOUND : PM_ORC_LOWER_BOUND);
  pm_buffer_append(out, text.data, size - 1);
  pm_buffer_byte(out, is_upper ? text.data[size - 1] + 1 : text.data[size - 1]);
  pm_proto_end(out, begun);
}

static void put_bound(pm_buffer *out, unsigned end, const pm_value *bound,
                      const paimon_type *type) {
  if (pm_layout_is_real(type->layout)) {
    pm_proto_put_double(out, end, bound->real);
  } else if (type->layout == PAIMON_LAYOUT_BYTES) {
    put_string_bound(out, end, bound->bytes);
  } else if (type->kind == PAIMON_DECIMAL) {
    const size_t begun = pm_proto_begin(out, end);
    pm_decimal_print(out, bound->integer, type->scale);
    pm_proto_end(out, begun);
  } else if (pm_type_is_timestamp(type)) {
    /* We omit the optional nanoseconds, so readers take a bound to cover its whole millisecond. */
    put_signed(out, end == PM_ORC_MIN ? PM_ORC_MIN_UTC : PM_ORC_MAX_UTC,
               pm_floor_divide(bound->integer, PM_NANOS_PER_MILLI / pm_type_unit_nanos(type)));
  } else {
    put_signed(out, end, bound->integer);
  }
}

static void put_of_type(pm_buffer *out, unsigned number, const pm_orc_statistics *statistics,
                        const paimon_type *type) {
  const size_t begun = pm_proto_begin(out, number);
  if (number == PM_ORC_STATS_BOOLEAN) {
    const size_t packed = pm_proto_begin(out, PM_ORC_TRUE_COUNT);
    pm_buffer_varint(out, (uint64_t)statistics->sum);
    pm_proto_end(out, packed);
  } else if (statistics->bounded) {
    put_bound(out, PM_ORC_MIN, &statistics->bounds[0], type);
    put_bound(out, PM_ORC_MAX, &statistics->bounds[1], type);
  }
  if (number == PM_ORC_STATS_DOUBLE) {
    pm_proto_put_double(out, PM_ORC_SUM, statistics->real_sum);
  } else if (number == PM_ORC_STATS_INTEGER || number == PM_ORC_STATS_STRING) {
    put_signed(out, PM_ORC_SUM, statistics->sum);
  } else if (number == PM_ORC_STATS_BINARY) {
    put_signed(out, PM_ORC_BINARY_SUM, statistics->sum);
  }
  pm_proto_end(out, begun);
}

void pm_orc_statistics_put(pm_buffer *out, unsigned number, const pm_orc_statistics *statistics,
                           pm_orc_kind kind, const paimon_type *type) {
  static const uint8_t fields[PM_ORC_UNKNOWN_KIND] = {
      [PM_ORC_BOOLEAN] = PM_ORC_STATS_BOOLEAN,  [PM_ORC_BYTE] = PM_ORC_STATS_INTEGER,
      [PM_ORC_SHORT] = PM_ORC_STATS_INTEGER,    [PM_ORC_INT] = PM_ORC_STATS_INTEGER,
      [PM_ORC_LONG] = PM_ORC_STATS_INTEGER,     [PM_ORC_FLOAT] = PM_ORC_STATS_DOUBLE,
      [PM_ORC_DOUBLE] = PM_ORC_STATS_DOUBLE,    [PM_ORC_STRING] = PM_ORC_STATS_STRING,
      [PM_ORC_VARCHAR] = PM_ORC_STATS_STRING,   [PM_ORC_CHAR] = PM_ORC_STATS_STRING,
      [PM_ORC_BINARY] = PM_ORC_STATS_BINARY,    [PM_ORC_DECIMAL] = PM_ORC_STATS_DECIMAL,
      [PM_ORC_DATE] = PM_ORC_STATS_DATE,        [PM_ORC_TIMESTAMP] = PM_ORC_STATS_TIMESTAMP,
      [PM_ORC_INSTANT] = PM_ORC_STATS_TIMESTAMP};
  const size_t begun = pm_proto_begin(out, number);
  pm_proto_put_integer(out, PM_ORC_STATS_VALUES, statistics->values);
  if (fields[kind] != 0) {
    put_of_type(out, fields[kind], statistics, type);
  }
  pm_proto_put_integer(out, PM_ORC_STATS_HAS_NULL, statistics->has_null);
  pm_proto_end(out, begun);
}
