/* Rules out rows of an ORC file by the statistics of its stripes and its row indexes. Writers have
 * stored wrong statistics in many ways. A bound that we cannot trust is unknown. */
#include "engine/format/orc/reader.h"

#include "engine/base/os/system.h"
#include "engine/data/text/decimal.h"
#include "engine/format/orc/proto.h"
#include "engine/format/orc/schema.h"
#include "engine/format/orc/stripe.h"
#include "engine/io/zone.h"

typedef struct pruning {
  const pm_source *source;
  const pm_orc_footer *footer;
  size_t stripe;
  pm_orc_input input;
  pm_slice stripe_statistics;
  pm_orc_layout *layout; /* The stripe's footer. It is loaded only if the stripe may match. */
} pruning;

/* ---- Reading a bound: field `number` of the statistics message for one type ---- */

static pm_value integer_bound(pm_slice statistics, uint64_t number) {
  pm_proto_field field;
  return pm_proto_find(&field, statistics, number, PM_PROTO_VARINT)
             ? (pm_value){.integer = pm_zigzag_decode(field.value)}
             : PM_NULL_VALUE;
}

static pm_value real_bound(pm_slice statistics, uint64_t number) {
  pm_proto_field field;
  pm_value bound = {.null = !pm_proto_find(&field, statistics, number, PM_PROTO_FIXED64)};
  memcpy(&bound.real, &field.value, sizeof bound.real);
  return bound;
}

/* A bound with a NUL or with U+FFFD is not trusted. The C++ writer stops comparing at a NUL, and
 * Java's puts U+FFFD in place of bytes that are not UTF-8. */
static pm_value string_bound(pm_slice statistics, uint64_t number) {
  pm_proto_field field;
  if (!pm_proto_find(&field, statistics, number, PM_PROTO_BYTES) ||
      memchr(field.bytes.data, 0, field.bytes.size) != NULL ||
      pm_memmem(field.bytes.data, field.bytes.size, "\xEF\xBF\xBD", 3) != NULL) {
    return PM_NULL_VALUE;
  }
  return (pm_value){.bytes = field.bytes};
}

/* Parses digits with an optional sign and point. Any other spelling gives an unknown bound. */
static pm_value decimal_bound(pm_slice statistics, uint64_t number, const paimon_type *wanted) {
  const pm_slice text = pm_proto_bytes(statistics, number);
  const bool negative = text.size > 0 && text.data[0] == '-';
  pm_int128 value = 0;
  size_t point = text.size - 1;
  bool has_digit = false;
  for (size_t i = negative; i < text.size; i++) {
    const uint8_t byte = text.data[i];
    if (byte == '.' && point == text.size - 1) {
      point = i;
    } else if (byte >= '0' && byte <= '9' && value < PM_INT128_MAX / 10) {
      value = value * 10 + (byte - '0');
      has_digit = true;
    } else {
      return PM_NULL_VALUE;
    }
  }
  const size_t scale = text.size - 1 - point;
  if (!has_digit || scale > PM_MAX_DIGITS ||
      !pm_decimal_rescale(&value, value, (int32_t)scale, wanted)) {
    return PM_NULL_VALUE;
  }
  return (pm_value){.integer = negative ? -value : value};
}

static pm_value timestamp_bound(pm_slice statistics, uint64_t number, int64_t slack_millis,
                                const paimon_type *wanted) {
  pm_value bound = integer_bound(statistics, number);
  if (!bound.null) {
    bound.integer = (bound.integer + slack_millis) * (1000000 / pm_type_unit_nanos(wanted));
  }
  return bound;
}

/* Returns the milliseconds by which to widen timestamp bounds. Writers round the bounds to
 * milliseconds, a time in the last second of 1969 may be read a second late, and programs may
 * disagree on a time zone's rules. */
static int64_t timestamp_slack(const pruning *state, const pm_orc_type *stored) {
  enum { IN_UTC = 2000, IN_ANY_ZONE = 2 * 86400000 };
  const bool utc = stored->kind == PM_ORC_INSTANT ||
                   (state->layout != NULL && pm_zone_is_utc(state->layout->zone));
  return utc ? IN_UTC : IN_ANY_ZONE;
}

static void set_boolean_bounds(pm_bounds *bounds, pm_slice statistics) {
  pm_proto_field values;
  uint64_t trues;
  if (pm_proto_find(&values, statistics, PM_ORC_STATS_VALUES, PM_PROTO_VARINT) &&
      pm_proto_integers(&trues, 1, pm_proto_bytes(statistics, PM_ORC_STATS_BOOLEAN),
                        PM_ORC_TRUE_COUNT) == 1 &&
      trues <= values.value) {
    bounds->min = (pm_value){.integer = trues == values.value};
    bounds->max = (pm_value){.integer = trues > 0};
  }
}

static pm_value find_bound(const pruning *state, const pm_orc_type *stored,
                           const paimon_type *wanted, pm_slice statistics, unsigned end) {
  const pm_orc_footer *footer = state->footer;
  const bool java = footer->writer == PM_ORC_JAVA_WRITER;
  switch (stored->kind) {
    case PM_ORC_BYTE:
    case PM_ORC_SHORT:
    case PM_ORC_INT:
    case PM_ORC_LONG:
      return integer_bound(pm_proto_bytes(statistics, PM_ORC_STATS_INTEGER), end);
    case PM_ORC_DATE:
      return integer_bound(pm_proto_bytes(statistics, PM_ORC_STATS_DATE), end);
    case PM_ORC_FLOAT:
    case PM_ORC_DOUBLE: {
      /* A NaN among the values can make the bounds wrong. We detect it by the sum being NaN. */
      const pm_slice reals = pm_proto_bytes(statistics, PM_ORC_STATS_DOUBLE);
      const pm_value sum = real_bound(reals, PM_ORC_SUM);
      const bool rounded = stored->kind == PM_ORC_DOUBLE && wanted->layout == PAIMON_LAYOUT_FLOAT;
      pm_value bound =
          sum.null || isnan(sum.real) || rounded ? PM_NULL_VALUE : real_bound(reals, end);
      /* Some writers compute the bounds of a FLOAT as doubles, before they round the values. */
      bound.real = stored->kind == PM_ORC_FLOAT ? (float)bound.real : bound.real;
      return bound;
    }
    case PM_ORC_STRING:
    case PM_ORC_VARCHAR:
      return footer->writer_version < PM_ORC_SOUND_STRINGS
                 ? PM_NULL_VALUE
                 : string_bound(pm_proto_bytes(statistics, PM_ORC_STATS_STRING), end);
    case PM_ORC_DECIMAL:
      return java && footer->writer_version < PM_ORC_SOUND_DECIMALS
                 ? PM_NULL_VALUE
                 : decimal_bound(pm_proto_bytes(statistics, PM_ORC_STATS_DECIMAL), end, wanted);
    case PM_ORC_TIMESTAMP:
    case PM_ORC_INSTANT: {
      const int64_t slack = timestamp_slack(state, stored);
      return timestamp_bound(pm_proto_bytes(statistics, PM_ORC_STATS_TIMESTAMP),
                             end == PM_ORC_MIN ? PM_ORC_MIN_UTC : PM_ORC_MAX_UTC,
                             end == PM_ORC_MIN ? -slack : slack, wanted);
    }
    default:
      /* Binary columns have no bounds, and the bounds of a char(n) are padded. */
      return PM_NULL_VALUE;
  }
}

/* Whether `leaf` may hold for one of the `rows` that `statistics` describe. */
static bool may_match(const pruning *state, const pm_leaf *leaf, size_t id, pm_slice statistics,
                      int64_t rows) {
  const pm_orc_type *stored = &state->footer->types[id];
  const paimon_type *wanted = state->source->columns->fields[leaf->column].type;
  if (!pm_orc_is_readable(stored, wanted)) {
    return true;
  }
  pm_proto_field values;
  pm_proto_field has_null;
  pm_bounds bounds = PM_UNKNOWN_BOUNDS;
  if (pm_proto_find(&values, statistics, PM_ORC_STATS_VALUES, PM_PROTO_VARINT)) {
    const bool told = pm_proto_find(&has_null, statistics, PM_ORC_STATS_HAS_NULL, PM_PROTO_VARINT);
    bounds.may_have_null = values.value != (uint64_t)rows;
    bounds.may_have_value = values.value > 0 || !told;
    if (values.value > (uint64_t)rows || (told && (has_null.value != 0) != bounds.may_have_null)) {
      return true;
    }
  }
  /* Read the bounds even if the count says all NULL: bounds would show that count to be wrong. */
  if (values.value > 0 && stored->kind == PM_ORC_BOOLEAN) {
    set_boolean_bounds(&bounds, statistics);
  } else if (values.value > 0 || !bounds.may_have_value) {
    bounds.min = find_bound(state, stored, wanted, statistics, PM_ORC_MIN);
    bounds.max = find_bound(state, stored, wanted, statistics, PM_ORC_MAX);
  }
  return pm_leaf_may_match(leaf, &bounds);
}

/* ---- Stripes and pages ---- */

static size_t column_of(const pruning *state, const pm_leaf *leaf) {
  return pm_orc_find_field(state->footer, state->footer->types,
                           state->source->columns->fields[leaf->column].name, leaf->column);
}

static bool stripe_may_match(const pm_leaf *leaf, void *context) {
  const pruning *state = context;
  const size_t id = column_of(state, leaf);
  pm_input in = pm_input_of(state->stripe_statistics);
  size_t column = 0;
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number == PM_ORC_ITEMS && column++ == id) {
      return may_match(state, leaf, id, field.bytes,
                       pm_orc_stripe_rows(state->footer, state->stripe));
    }
  }
  return true;
}

static paimon_status matching_pages(pm_ranges *out, const pm_leaf *leaf, void *context,
                                    paimon_error *err) {
  pruning *state = context;
  const pm_orc_footer *footer = state->footer;
  const int64_t *starts = footer->base.group_starts + state->stripe;
  const size_t id = column_of(state, leaf);
  pm_orc_items *index = NULL;
  if (id != PM_ABSENT) {
    PM_TRY(pm_orc_items_load(&index, &state->input,
                             state->layout->columns[id].streams[PM_ORC_ROW_INDEX],
                             pm_orc_page_count(footer, state->stripe), err));
  }
  if (index == NULL) {
    pm_ranges_add(out, starts[0], starts[1]);
  }
  for (size_t page = 0; index != NULL && page < index->count; page++) {
    const int64_t start = starts[0] + (int64_t)page * footer->stride;
    const int64_t end = PM_MIN(start + footer->stride, starts[1]);
    const pm_slice statistics = pm_proto_bytes(index->items[page], PM_ORC_ENTRY_STATISTICS);
    if (may_match(state, leaf, id, statistics, end - start)) {
      pm_ranges_add(out, start, end);
    }
  }
  pm_release(index);
  return PAIMON_OK;
}

static int64_t pages_touched(const pruning *state, const pm_ranges *rows) {
  const int64_t first_row = state->footer->base.group_starts[state->stripe];
  const int64_t stride = state->footer->stride;
  int64_t count = 0;
  int64_t next_page = 0;
  for (size_t i = 0; i < pm_ranges_count(rows); i++) {
    const pm_range range = pm_ranges_at(rows, i);
    const int64_t end_page = (range.end - first_row + stride - 1) / stride;
    count += end_page - PM_MAX((range.start - first_row) / stride, next_page);
    next_page = end_page;
  }
  return count;
}

static paimon_status prune_pages(pm_ranges *rows, pruning *state, const pm_predicate *predicate,
                                 paimon_error *err) {
  PM_TRY(pm_orc_layout_load(&state->layout, &state->input, state->footer, state->stripe, err));
  const int64_t before = pages_touched(state, rows);
  PM_TRY(pm_predicate_narrow(rows, predicate, matching_pages, state, err));
  pm_count(state->source->counters, PAIMON_PAGES_SKIPPED, before - pages_touched(state, rows));
  return PAIMON_OK;
}

paimon_status pm_orc_prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err) {
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  pruning state = {source, footer, group, pm_orc_input_of(source), {NULL, 0}, NULL};
  pm_orc_items *stripes = NULL;
  paimon_status status;
  PM_STEP(pm_orc_items_load(&stripes, &state.input, footer->stripe_statistics,
                            footer->base.group_count, err));
  if (stripes != NULL) {
    state.stripe_statistics = stripes->items[group];
  }
  if (!pm_predicate_may_match(predicate, stripe_may_match, &state)) {
    pm_ranges_release(rows);
  } else if (footer->stride > 0) {
    status = prune_pages(rows, &state, predicate, err);
  }

done:
  pm_release(stripes);
  pm_release(state.layout);
  pm_codec_state_release(&state.input.codec_state);
  return pm_within(status, err, "stripe %zu", group);
}
