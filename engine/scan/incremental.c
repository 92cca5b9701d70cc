#include "engine/scan/incremental.h"

#include <inttypes.h>

#include "engine/meta/history/generations.h"
#include "engine/meta/history/travel.h"

static const pm_option_id by_version = PM_OPT_INCREMENTAL_BETWEEN;
static const pm_option_id by_time = PM_OPT_INCREMENTAL_BETWEEN_TIMESTAMP;
static const pm_option_id mode_option = PM_OPT_INCREMENTAL_BETWEEN_SCAN_MODE;

/* The snapshots after `ids[0]`, up to `ids[1]`. */
typedef struct period {
  int64_t ids[2];
  /* The two snapshots. Those of tags are loaded at once, and others when needed. */
  pm_snapshot *ends[2];
  bool is_diff;
} period;

bool pm_is_incremental(const pm_store *store) {
  return pm_opt_given(&store->options, by_version) != NULL ||
         pm_opt_given(&store->options, by_time) != NULL;
}

static paimon_status between_versions(period *p, const pm_store *store, const pm_names *ends,
                                      paimon_error *err) {
  for (size_t i = 0; i < 2; i++) {
    const paimon_status status = pm_branch_tag(&p->ends[i], &store->branch, ends->items[i], err);
    if (status != PAIMON_OK && status != PAIMON_NOT_FOUND) {
      return status;
    }
  }
  const bool tags = p->ends[0] != NULL && p->ends[1] != NULL;
  for (size_t i = 0; i < 2; i++) {
    if (tags) {
      p->ids[i] = p->ends[i]->id;
      continue;
    }
    pm_release(p->ends[i]);
    p->ends[i] = NULL;
    if (!pm_parse_int64(&p->ids[i], pm_slice_of(ends->items[i]))) {
      return pm_invalid(err, "option '%s' needs two tags or two snapshot ids",
                        pm_opt_key(by_version));
    }
  }
  bool follow_snapshots;
  PM_TRY(pm_opt_flag(&follow_snapshots, &store->options, PM_OPT_INCREMENTAL_BETWEEN_TAG_TO_SNAPSHOT,
                     err));
  p->is_diff |= tags && !follow_snapshots;
  return PAIMON_OK;
}

static paimon_status between_times(period *p, const pm_store *store, const pm_names *ends,
                                   pm_arena *arena, paimon_error *err) {
  pm_ids ids;
  int64_t millis[2];
  PM_TRY(pm_branch_ids(&ids, arena, &store->branch, "snapshot", err));
  for (size_t i = 0; i < 2; i++) {
    PM_TRY(pm_travel_parse_time(&millis[i], ends->items[i], err));
    pm_snapshot *snapshot;
    PM_TRY(pm_travel_to_time(&snapshot, &store->branch, millis[i], err));
    if (snapshot != NULL) {
      p->ids[i] = snapshot->id;
    } else if (ids.count > 0) {
      /* The time is before the earliest snapshot. A comparison of two states (`is_diff`) starts
       * from that snapshot. A read of records starts just before it, to include its records. */
      p->ids[i] = p->is_diff ? ids.items[0] : ids.items[0] - 1;
    }
    pm_release(snapshot);
  }
  return millis[0] <= millis[1]
             ? PAIMON_OK
             : pm_invalid(err, "option '%s' ends before it starts", pm_opt_key(by_time));
}

static paimon_status find_period(period *p, const pm_store *store, pm_arena *arena,
                                 paimon_error *err) {
  const pm_option_id id = pm_opt_given(&store->options, by_version) != NULL ? by_version : by_time;
  const char *key = pm_opt_key(id);
  pm_names ends;
  PM_TRY(pm_names_split(&ends, arena, pm_opt_given(&store->options, id), err));
  if (ends.count != 2 || store->in_the_past) {
    return pm_invalid(err, "option '%s' takes 'start,end', and no other choice of snapshot", key);
  }
  p->is_diff = pm_opt_is(&store->options, mode_option, "diff");
  PM_TRY(id == by_version ? between_versions(p, store, &ends, err)
                          : between_times(p, store, &ends, arena, err));
  return p->ids[0] <= p->ids[1] ? PAIMON_OK
                                : pm_invalid(err, "option '%s' ends before it starts", key);
}

/* Fails if the snapshot is from before a REPLACE TABLE. The snapshot that begins the replacement is
 * allowed, since it has no files that could be misread with the new schema. */
static paimon_status check_generation(const pm_store *store, const pm_snapshot *snapshot,
                                      paimon_error *err) {
  return pm_snapshot_begins_replace(snapshot) ? PAIMON_OK
                                              : pm_store_check_generation(store, snapshot, err);
}

static paimon_status add_records(pm_live *live, const period *p, const pm_store *store,
                                 const pm_live_filter *filter, paimon_error *err) {
  const pm_options *options = &store->options;
  const bool automatic = pm_opt_is(options, mode_option, "auto");
  const bool changelog = automatic ? !pm_opt_is(options, PM_OPT_CHANGELOG_PRODUCER, "none")
                                   : pm_opt_is(options, mode_option, "changelog");
  if (!automatic && !changelog && !pm_opt_is(options, mode_option, "delta")) {
    return pm_invalid(err, "option '%s' must be auto, delta, changelog or diff",
                      pm_opt_key(mode_option));
  }
  for (int64_t id = p->ids[0]; id < p->ids[1]; id++) {
    pm_snapshot *snapshot;
    PM_TRY(pm_travel_to_id(&snapshot, &store->branch, id + 1, err));
    const bool wanted = changelog ? strcmp(snapshot->commit_kind, "OVERWRITE") != 0
                                  : strcmp(snapshot->commit_kind, "APPEND") == 0;
    paimon_status status = check_generation(store, snapshot, err);
    if (status == PAIMON_OK && wanted) {
      status = pm_live_add_lists(live, store, changelog ? &snapshot->changelog : &snapshot->delta,
                                 1, filter, err);
    }
    pm_release(snapshot);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

/* Two states are compared bucket by bucket and file by file, so they need the same number of
 * buckets and whole rows in each file. */
static paimon_status check_comparable(const period *p, const pm_store *store, paimon_error *err) {
  if (store->settings.data_evolution) {
    return pm_unsupported(
        err, "the difference between two states is not supported with data-evolution.enabled");
  }
  int64_t buckets[2];
  for (size_t i = 0; i < 2; i++) {
    const pm_schema *schema;
    PM_TRY(pm_store_schema(&schema, store, p->ends[i]->schema_id, err));
    PM_TRY(pm_opt_number(&buckets[i], &schema->options, PM_OPT_BUCKET, err));
  }
  return buckets[0] == buckets[1] ? PAIMON_OK
                                  : pm_unsupported(err,
                                                   "the difference between states of %" PRId64
                                                   " and %" PRId64 " buckets is not supported",
                                                   buckets[0], buckets[1]);
}

static paimon_status add_states(pm_live *live, size_t *before_count, period *p,
                                const pm_store *store, const pm_live_filter *filter,
                                paimon_error *err) {
  for (size_t i = 0; i < 2; i++) {
    if (p->ends[i] == NULL) {
      PM_TRY(pm_travel_to_id(&p->ends[i], &store->branch, p->ids[i], err));
    }
    PM_TRY(check_generation(store, p->ends[i], err));
    *before_count = pm_live_count(live);
    PM_TRY(pm_live_add_state(live, store, p->ends[i], filter, err));
  }
  PM_TRY(check_comparable(p, store, err));
  return pm_live_drop_common(live, before_count, false, err);
}

paimon_status pm_incremental_files(pm_live *live, bool *is_diff, size_t *before_count,
                                   const pm_store *store, const pm_live_filter *filter,
                                   paimon_error *err) {
  period p = {0};
  pm_arena arena = {0};
  *before_count = 0;
  paimon_status status = find_period(&p, store, &arena, err);
  *is_diff = p.is_diff;
  if (status == PAIMON_OK && p.ids[0] < p.ids[1]) {
    status = p.is_diff ? add_states(live, before_count, &p, store, filter, err)
                       : add_records(live, &p, store, filter, err);
  }
  pm_release(p.ends[0]);
  pm_release(p.ends[1]);
  pm_arena_release(&arena);
  return status;
}
