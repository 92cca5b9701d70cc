#include "engine/scan/startup.h"

#include <inttypes.h>

#include "engine/meta/history/travel.h"
#include "engine/scan/incremental.h"
#include "paimonlite/paimon_write.h"

/* ---- From the options ---- */

/* The values of scan.mode that a stream accepts. */
static const struct mode_name {
  const char *word;
  paimon_startup mode;
} mode_names[] = {{"latest-full", PAIMON_START_LATEST_FULL},
                  {"full", PAIMON_START_LATEST_FULL},
                  {"latest", PAIMON_START_LATEST},
                  {"compacted-full", PAIMON_START_COMPACTED_FULL},
                  {"from-snapshot", PAIMON_START_FROM_SNAPSHOT},
                  {"from-snapshot-full", PAIMON_START_FROM_SNAPSHOT_FULL},
                  {"from-timestamp", PAIMON_START_FROM_TIMESTAMP}};

static const struct mode_name *named_mode(const pm_options *options) {
  for (size_t i = 0; i < PM_COUNT(mode_names); i++) {
    if (pm_opt_is(options, PM_OPT_SCAN_MODE, mode_names[i].word)) {
      return &mode_names[i];
    }
  }
  return NULL;
}

/* Whether the mode, which may be NULL, looks for another snapshot than the latest. */
static bool chooses_snapshot(const struct mode_name *named) {
  return named != NULL && named->mode != PAIMON_START_LATEST_FULL &&
         named->mode != PAIMON_START_LATEST;
}

static paimon_status read_options(pm_startup *out, const pm_options *options, paimon_error *err) {
  static const pm_option_id batch_only[] = {PM_OPT_SCAN_TAG_NAME, PM_OPT_SCAN_WATERMARK,
                                            PM_OPT_SCAN_VERSION};
  for (size_t i = 0; i < PM_COUNT(batch_only); i++) {
    if (pm_opt_given(options, batch_only[i]) != NULL) {
      return pm_invalid(err, "a stream cannot start at option '%s'; give '%s'",
                        pm_opt_key(batch_only[i]), pm_opt_key(PM_OPT_SCAN_SNAPSHOT_ID));
    }
  }
  const char *time = pm_opt_given(options, PM_OPT_SCAN_TIMESTAMP_MILLIS);
  time = time != NULL ? time : pm_opt_given(options, PM_OPT_SCAN_TIMESTAMP);
  const bool has_id = pm_opt_given(options, PM_OPT_SCAN_SNAPSHOT_ID) != NULL;
  const struct mode_name *named = named_mode(options);
  if (named == NULL && !pm_opt_is_default(options, PM_OPT_SCAN_MODE)) {
    return pm_invalid(err, "a stream cannot start in scan.mode=%s",
                      pm_opt_text(options, PM_OPT_SCAN_MODE));
  }
  *out = (pm_startup){.skips_expired = true};
  out->mode = named != NULL  ? named->mode
              : time != NULL ? PAIMON_START_FROM_TIMESTAMP
              : has_id       ? PAIMON_START_FROM_SNAPSHOT
                             : PAIMON_START_LATEST_FULL;
  const bool needs_id =
      out->mode == PAIMON_START_FROM_SNAPSHOT || out->mode == PAIMON_START_FROM_SNAPSHOT_FULL;
  const bool needs_time = out->mode == PAIMON_START_FROM_TIMESTAMP;
  if (has_id != needs_id || (time != NULL) != needs_time) {
    return pm_invalid(err, "scan.mode=%s takes %s", pm_opt_text(options, PM_OPT_SCAN_MODE),
                      needs_id     ? "scan.snapshot-id, and no time"
                      : needs_time ? "scan.timestamp or scan.timestamp-millis, and no snapshot"
                                   : "neither a snapshot nor a time");
  }
  return needs_time ? pm_travel_parse_time(&out->start, time, err)
                    : pm_opt_number(&out->start, options, PM_OPT_SCAN_SNAPSHOT_ID, err);
}

paimon_status pm_startup_complete(pm_startup *startup, const pm_store *store, paimon_error *err) {
  const paimon_startup mode = startup->mode;
  if ((unsigned)mode > PAIMON_START_FROM_TIMESTAMP ||
      (startup->start < 1 &&
       (mode == PAIMON_START_FROM_SNAPSHOT || mode == PAIMON_START_FROM_SNAPSHOT_FULL))) {
    return pm_invalid(err, "a stream cannot start in mode %d at %" PRId64, (int)mode,
                      startup->start);
  }
  return mode == PAIMON_START_LATEST_FULL ? read_options(startup, &store->options, err) : PAIMON_OK;
}

paimon_status pm_startup_check_batch(const pm_store *store, paimon_error *err) {
  if (pm_opt_is(&store->options, PM_OPT_SCAN_MODE, "incremental") && !pm_is_incremental(store)) {
    return pm_invalid(err, "scan.mode=incremental takes incremental-between");
  }
  const struct mode_name *named = named_mode(&store->options);
  if (!chooses_snapshot(named)) {
    return PAIMON_OK;
  }
  if (named->mode == PAIMON_START_COMPACTED_FULL) {
    return pm_unsupported(err, "scan.mode=%s is supported only in a stream scan", named->word);
  }
  const pm_option_id partner =
      named->mode == PAIMON_START_FROM_TIMESTAMP ? PM_OPT_SCAN_TIMESTAMP : PM_OPT_SCAN_SNAPSHOT_ID;
  return store->in_the_past
             ? PAIMON_OK
             : pm_invalid(err, "scan.mode=%s takes %s", named->word, pm_opt_key(partner));
}

paimon_status pm_startup_of_query(int64_t *first, pm_arena *arena, const pm_store *store,
                                  paimon_error *err) {
  *first = 0;
  if (pm_travel_names_a_start(&store->options)) {
    pm_startup startup = {0};
    PM_TRY(read_options(&startup, &store->options, err));
    return pm_startup_find(first, arena, &startup, store, err);
  }
  const struct mode_name *named = named_mode(&store->options);
  if (chooses_snapshot(named)) {
    return pm_unsupported(err,
                          "scan.mode=%s is supported only in a stream scan; to query $changes, "
                          "open it with another scan.mode",
                          named->word);
  }
  if (store->in_the_past) {
    return PAIMON_OK;
  }
  pm_snapshot *chosen;
  PM_TRY(pm_travel(&chosen, &store->branch, &store->options, err));
  const bool is_new = chosen != NULL;
  pm_release(chosen);
  return is_new ? pm_fail(err, PAIMON_NOT_FOUND,
                          "'%s' was opened before it had the snapshot that its options choose; "
                          "open it again",
                          store->path)
                : PAIMON_OK;
}

/* ---- Finding the snapshot ---- */

/* Sets `*id` to the last snapshot in `ids` that is a full compaction, if any. As in Java, a
 * compaction counts as full if a batch job made it, or if its commit identifier (the writer's own
 * counter) is a multiple of `full-compaction.delta-commits`. */
static paimon_status find_compaction(int64_t *id, const pm_store *store, pm_ids ids,
                                     paimon_error *err) {
  int64_t every = 1;
  PM_TRY(pm_opt_number(&every, &store->options, PM_OPT_FULL_COMPACTION_DELTA_COMMITS, err));
  for (bool found = false; !found && ids.count > 0; ids.count--) {
    pm_snapshot *snapshot;
    PM_TRY(pm_travel_to_id(&snapshot, &store->branch, ids.items[ids.count - 1], err));
    found = strcmp(snapshot->commit_kind, "COMPACT") == 0 &&
            (snapshot->commit_identifier == PAIMON_BATCH_IDENTIFIER ||
             snapshot->commit_identifier % PM_MAX(every, 1) == 0);
    *id = found ? snapshot->id : *id;
    pm_release(snapshot);
  }
  return PAIMON_OK;
}

/* A changelog can be kept after its snapshot has expired. This moves `*id` back over such
 * changelogs, as long as their ids are at least `least_id` and their times at least
 * `least_time`. */
static paimon_status include_changelogs(int64_t *id, const pm_branch *branch, int64_t least_id,
                                        int64_t least_time, paimon_error *err) {
  while (*id > PM_MAX(least_id, 1)) {
    pm_snapshot *changelog;
    const paimon_status status = pm_branch_changelog(&changelog, branch, *id - 1, err);
    if (status != PAIMON_OK) {
      return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
    }
    const bool too_old = changelog->time_millis < least_time;
    pm_release(changelog);
    if (too_old) {
      break;
    }
    --*id;
  }
  return PAIMON_OK;
}

static paimon_status find_time(int64_t *out, const pm_branch *branch, int64_t earliest,
                               int64_t millis, paimon_error *err) {
  pm_snapshot *before;
  PM_TRY(pm_travel_to_time(&before, branch, PM_MAX(millis, 0) - 1, err));
  if (before == NULL) {
    *out = earliest;
    return include_changelogs(out, branch, 1, millis, err);
  }
  *out = before->id + 1;
  pm_release(before);
  return PAIMON_OK;
}

paimon_status pm_startup_find(int64_t *out, pm_arena *arena, const pm_startup *startup,
                              const pm_store *store, paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, arena, &store->branch, "snapshot", err));
  *out = ids.count == 0 ? 0 : ids.items[ids.count - 1];
  if (ids.count == 0) {
    return PAIMON_OK;
  }
  switch (startup->mode) {
    case PAIMON_START_COMPACTED_FULL:
      return find_compaction(out, store, ids, err);
    case PAIMON_START_FROM_SNAPSHOT_FULL:
      *out = PM_MAX(startup->start, ids.items[0]);
      return PAIMON_OK;
    case PAIMON_START_FROM_SNAPSHOT:
      *out = startup->skips_expired ? PM_MAX(startup->start, ids.items[0]) : startup->start;
      return include_changelogs(out, &store->branch, startup->start, INT64_MIN, err);
    case PAIMON_START_FROM_TIMESTAMP:
      return find_time(out, &store->branch, ids.items[0], startup->start, err);
    default:
      return PAIMON_OK;
  }
}
