/* Reads a table's compaction options into a pm_compact_policy. */
#include "engine/base/os/system.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/java_parse.h"
#include "engine/upkeep/compact/job.h"

static paimon_status read_ratio(double *out, const pm_options *options, pm_option_id id,
                                paimon_error *err) {
  const char *text = pm_opt_text(options, id);
  pm_value value;
  if (!(pm_java_parse(&value, &pm_type_double, pm_slice_of(text)) && value.real >= 0)) {
    return pm_invalid(err, "option '%s' must be a ratio, not '%s'", pm_opt_key(id), text);
  }
  *out = value.real;
  return PAIMON_OK;
}

/* Applies the options that depend on the current time. */
static paimon_status read_clock(pm_compact_policy *out, const pm_options *options,
                                paimon_error *err) {
  int64_t start;
  int64_t end;
  int64_t ratio;
  int64_t interval = -1;
  PM_TRY(pm_opt_number(&start, options, PM_OPT_COMPACTION_OFFPEAK_START_HOUR, err));
  PM_TRY(pm_opt_number(&end, options, PM_OPT_COMPACTION_OFFPEAK_END_HOUR, err));
  PM_TRY(pm_opt_number(&ratio, options, PM_OPT_COMPACTION_OFFPEAK_RATIO, err));
  PM_TRY(pm_opt_number(&interval, options, PM_OPT_COMPACTION_OPTIMIZATION_INTERVAL, err));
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
  *out = (pm_compact_policy){.full_below_size = -1,
                             .full_above_increment = -1,
                             .full_if_made_before = -1,
                             .target_file_size = pm_store_has_key(store) ? 128 << 20 : 256 << 20};
  const struct {
    pm_option_id id;
    int64_t *value;
  } numbers[] = {{PM_OPT_NUM_SORTED_RUN_COMPACTION_TRIGGER, &out->run_trigger},
                 {PM_OPT_COMPACTION_MAX_SIZE_AMPLIFICATION_PERCENT, &out->amplification_percent},
                 {PM_OPT_COMPACTION_SIZE_RATIO, &out->size_ratio_percent},
                 {PM_OPT_COMPACTION_MIN_FILE_NUM, &out->min_file_count},
                 {PM_OPT_COMPACTION_TOTAL_SIZE_THRESHOLD, &out->full_below_size},
                 {PM_OPT_COMPACTION_INCREMENTAL_SIZE_THRESHOLD, &out->full_above_increment},
                 {PM_OPT_TARGET_FILE_SIZE, &out->target_file_size}};
  for (size_t i = 0; i < PM_COUNT(numbers); i++) {
    PM_TRY(pm_opt_number(numbers[i].value, options, numbers[i].id, err));
  }
  double small_ratio;
  PM_TRY(read_ratio(&small_ratio, options, PM_OPT_COMPACTION_SMALL_FILE_RATIO, err));
  PM_TRY(read_ratio(&out->delete_ratio, options, PM_OPT_COMPACTION_DELETE_RATIO_THRESHOLD, err));
  PM_TRY(pm_opt_flag(&out->lifts_level_zero, options, PM_OPT_COMPACTION_FORCE_UP_LEVEL_0, err));
  PM_TRY(pm_opt_flag(&out->rewrites_all, options, PM_OPT_COMPACTION_FORCE_REWRITE_ALL_FILES, err));
  out->small_file_size = (int64_t)PM_MIN((double)out->target_file_size * small_ratio, 0x1p62);
  out->run_trigger = PM_MAX(out->run_trigger, 1);
  out->lifts_level_zero |= store->settings.needs_lookup;
  return read_clock(out, options, err);
}
