/* The values that ORC does not give back as they were written. It pads and trims a CHAR, and cuts
 * a VARCHAR to its length. Java passes dates and timestamps through the writer's time zone, and
 * through a calendar that is Julian before 1583. */
#include "engine/data/text/calendar.h"
#include "engine/format/orc/reader.h"

static bool is_bounded_varchar(const paimon_type *type) {
  return type->kind == PAIMON_VARCHAR && type->precision != PM_UNBOUNDED;
}

static bool may_change(const paimon_type *type) {
  return type->kind == PAIMON_CHAR || is_bounded_varchar(type) || pm_type_is_timestamp(type);
}

static bool keeps_values(const pm_leaf *leaf, const paimon_type *type) {
  if (!is_bounded_varchar(type)) {
    return type->kind != PAIMON_CHAR && type->kind != PAIMON_TIMESTAMP_LTZ;
  }
  /* A text that is shorter than the limit cannot have been cut from a longer one. */
  bool kept = pm_leaf_is_points(leaf);
  for (size_t i = 0; kept && i < leaf->interval_count; i++) {
    kept = leaf->intervals[i].low.bytes.size < (size_t)type->precision;
  }
  return kept;
}

/* Java copies a manifest's bounds from the ORC footer, where a CHAR is padded, an early date is
 * Julian and a timestamp may be off by a time zone. Drop the first two, and widen the third. */
static void widen_bounds(pm_bounds *bounds, const paimon_type *type) {
  enum { FIRST_GREGORIAN_DAY = -141000 };
  const bool timed = pm_type_is_timestamp(type);
  const pm_int128 day = timed ? PM_NANOS_PER_DAY / pm_type_unit_nanos(type) : 1;
  const bool dated = timed || type->kind == PAIMON_DATE;
  if (type->kind == PAIMON_CHAR ||
      (dated && (bounds->min.null || bounds->min.integer < FIRST_GREGORIAN_DAY * day))) {
    bounds->min = bounds->max = PM_NULL_VALUE;
  } else if (timed) {
    bounds->min.integer -= day;
    bounds->max.integer += day;
  }
}

const pm_value_changes pm_orc_changes = {may_change, keeps_values, widen_bounds};
