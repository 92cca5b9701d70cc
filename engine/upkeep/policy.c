#include "engine/data/calendar.h"
#include "engine/data/java_parse.h"
#include "engine/meta/wall_clock.h"
#include "engine/upkeep/job.h"

static paimon_status read_ratio(double *out, const pm_options *options, const char *key,
                                paimon_error *err) {
  const char *text = pm_option(options, key);
  pm_value value = {.real = *out};
  if (text != NULL &&
      !(pm_java_parse(&value, &pm_type_double, pm_slice_of(text)) && value.real >= 0)) {
    return pm_invalid(err, "option '%s' must be a ratio, not '%s'", key, text);
  }
  *out = value.real;
  return PAIMON_OK;
}

/* The options that depend on the time of day. */
static paimon_status read_clock(pm_compact_policy *out, const pm_options *options,
                                paimon_error *err) {
  int64_t start = -1;
  int64_t end = -1;
  int64_t ratio = 0;
  int64_t interval = -1;
  PM_TRY(pm_option_integer(&start, options, "compaction.offpeak.start.hour", err));
  PM_TRY(pm_option_integer(&end, options, "compaction.offpeak.end.hour", err));
  PM_TRY(pm_option_integer(&ratio, options, "compaction.offpeak-ratio", err));
  PM_TRY(pm_option_millis(&interval, options, "compaction.optimization-interval", err));
  if (start < 0 && interval < 0) {
    return PAIMON_OK;
  }
  const int64_t now = pm_wall_clock_millis();
  const int64_t hour = now % PM_MILLIS_PER_DAY / 3600000;
  if (interval >= 0) {
    out->full_if_made_before = PM_MAX(now - interval, 0);
  }
  const bool begun = hour >= start;
  const bool ended = hour >= end;
  if (start >= 0 && end >= 0 && (start <= end ? begun && !ended : begun || !ended)) {
    out->size_ratio_percent = (int64_t)(int32_t)out->size_ratio_percent + (int32_t)ratio;
  }
  return PAIMON_OK;
}

paimon_status pm_compact_policy_read(pm_compact_policy *out, const pm_store *store,
                                     paimon_error *err) {
  const pm_options *options = &store->options;
  *out = (pm_compact_policy){.run_trigger = 5,
                             .amplification_percent = 200,
                             .size_ratio_percent = 1,
                             .full_below_size = -1,
                             .full_above_increment = -1,
                             .full_if_made_before = -1,
                             .target_file_size = pm_store_has_key(store) ? 128 << 20 : 256 << 20,
                             .min_file_count = 5,
                             .delete_ratio = 0.2};
  const struct {
    const char *key;
    int64_t *value;
    paimon_status (*read)(int64_t *, const pm_options *, const char *, paimon_error *);
  } numbers[] = {
      {"num-sorted-run.compaction-trigger", &out->run_trigger, pm_option_integer},
      {"compaction.max-size-amplification-percent", &out->amplification_percent, pm_option_integer},
      {"compaction.size-ratio", &out->size_ratio_percent, pm_option_integer},
      {"compaction.min.file-num", &out->min_file_count, pm_option_integer},
      {"compaction.total-size-threshold", &out->full_below_size, pm_option_bytes},
      {"compaction.incremental-size-threshold", &out->full_above_increment, pm_option_bytes},
      {"target-file-size", &out->target_file_size, pm_option_bytes}};
  for (size_t i = 0; i < PM_COUNT(numbers); i++) {
    PM_TRY(numbers[i].read(numbers[i].value, options, numbers[i].key, err));
  }
  double small_ratio = 0.7;
  PM_TRY(read_ratio(&small_ratio, options, "compaction.small-file-ratio", err));
  PM_TRY(read_ratio(&out->delete_ratio, options, "compaction.delete-ratio-threshold", err));
  PM_TRY(pm_option_flag(&out->lifts_level_zero, options, "compaction.force-up-level-0", err));
  PM_TRY(pm_option_flag(&out->rewrites_all, options, "compaction.force-rewrite-all-files", err));
  out->small_file_size = (int64_t)PM_MIN((double)out->target_file_size * small_ratio, 0x1p62);
  out->run_trigger = PM_MAX(out->run_trigger, 1);
  out->lifts_level_zero |= store->settings.needs_lookup;
  return read_clock(out, options, err);
}
