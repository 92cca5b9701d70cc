/* Expires snapshots. Unlike Java, we delete the snapshot files before the files that they refer to,
 * so every snapshot that exists can be read, and a crash leaves only unreferenced files.
 *
 * `thorough` is set for paimon_table_expire. The expiry after a commit must be cheap: it looks at
 * tags and consumers only if a snapshot is due, and does not read all the snapshots that remain. */
#include "engine/upkeep/clean/expire.h"

#include <inttypes.h>

#include "engine/meta/history/commit_users.h"
#include "engine/upkeep/clean/known_tags.h"
#include "engine/upkeep/clean/references.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/write_builder.h"

typedef struct retention {
  int64_t min;
  int64_t max;
  int64_t millis;
  int64_t limit;
  bool by_count; /* Whether the caller gave the number of snapshots to keep. */
} retention;

/* What expires: the snapshots from `first` to just before `end`, some tags, and some consumers (the
 * saved positions of streaming readers). */
typedef struct expiry {
  int64_t first;
  int64_t end;
  pm_buffer ids; /* Of int64_t: the ids in that range that exist. */
  const pm_snapshot *latest;
  pm_names tags;
  pm_names consumers;
} expiry;

/* We delete a changelog together with its snapshot, so refuse options that keep it longer. */
static paimon_status check_options(const pm_options *options, retention r, paimon_error *err) {
  retention log = r;
  PM_TRY(pm_opt_number(&log.min, options, PM_OPT_CHANGELOG_NUM_RETAINED_MIN, err));
  PM_TRY(pm_opt_number(&log.max, options, PM_OPT_CHANGELOG_NUM_RETAINED_MAX, err));
  PM_TRY(pm_opt_number(&log.millis, options, PM_OPT_CHANGELOG_TIME_RETAINED, err));
  if (log.min > r.min) {
    return pm_opt_refuse(options, PM_OPT_CHANGELOG_NUM_RETAINED_MIN, err);
  }
  if (log.max > r.max) {
    return pm_opt_refuse(options, PM_OPT_CHANGELOG_NUM_RETAINED_MAX, err);
  }
  if (log.millis > r.millis) {
    return pm_opt_refuse(options, PM_OPT_CHANGELOG_TIME_RETAINED, err);
  }
  return pm_options_allow(options, PM_EXPIRING, err);
}

static paimon_status read_retention(retention *out, const pm_options *options, int64_t keep,
                                    paimon_error *err) {
  *out = (retention){0};
  PM_TRY(pm_opt_number(&out->min, options, PM_OPT_SNAPSHOT_NUM_RETAINED_MIN, err));
  PM_TRY(pm_opt_number(&out->max, options, PM_OPT_SNAPSHOT_NUM_RETAINED_MAX, err));
  PM_TRY(pm_opt_number(&out->millis, options, PM_OPT_SNAPSHOT_TIME_RETAINED, err));
  PM_TRY(pm_opt_number(&out->limit, options, PM_OPT_SNAPSHOT_EXPIRE_LIMIT, err));
  PM_TRY(check_options(options, *out, err));
  if (keep != 0) {
    *out = (retention){.min = keep, .max = keep, .limit = INT64_MAX, .by_count = true};
    return keep > 0 ? check_options(options, *out, err)
                    : pm_invalid(err, "at least one snapshot must stay");
  }
  if (out->min < 1 || out->max < out->min || out->limit < 0 || out->millis < 0) {
    return pm_invalid(err,
                      "'snapshot.num-retained.min' must be from 1 to 'snapshot.num-retained.max', "
                      "and 'snapshot.expire.limit' not negative");
  }
  return PAIMON_OK;
}

/* Finds the oldest snapshot's id. Lists the folder only if the hint file EARLIEST is wrong. */
static paimon_status find_earliest(int64_t *out, pm_sweep *sweep, paimon_error *err) {
  PM_TRY(pm_sweep_read_hint(out, sweep, sweep->branch, "EARLIEST", err));
  const bool hinted =
      *out > 0 && pm_snapshot_path_is(PM_PATH_FILE, &sweep->arena, sweep->branch, *out) &&
      (*out == 1 || pm_snapshot_path_is(PM_PATH_ABSENT, &sweep->arena, sweep->branch, *out - 1));
  if (!hinted) {
    pm_ids ids;
    PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "snapshot", err));
    *out = ids.count > 0 ? ids.items[0] : 0;
  }
  return PAIMON_OK;
}

/* Loads the snapshot after `id`. Ids can have gaps, as when Java fast-forwards to a branch. A
 * concurrent expiry is not mistaken for a gap, because it would have deleted `id` first. */
static paimon_status load_successor(pm_snapshot **out, pm_sweep *sweep, int64_t id,
                                    paimon_error *err) {
  const paimon_status status = pm_branch_snapshot(out, sweep->branch, id + 1, err);
  if (status != PAIMON_NOT_FOUND) {
    return status;
  }
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "snapshot", err));
  for (size_t i = 1; i < ids.count; i++) {
    if (ids.items[i - 1] <= id && id < ids.items[i]) {
      return pm_branch_snapshot(out, sweep->branch, ids.items[i], err);
    }
  }
  return status;
}

static paimon_status choose_range(expiry *e, pm_sweep *sweep, retention r, paimon_error *err) {
  const int64_t latest = e->latest->id;
  PM_TRY(find_earliest(&e->first, sweep, err));
  e->end = e->first;
  if (e->first < 1 || latest - e->first < r.min) {
    return PAIMON_OK;
  }
  const int64_t bound = e->first + PM_MIN(latest - e->first + 1 - r.min, r.limit);
  const int64_t old = pm_now_millis() - r.millis;
  /* A snapshot's age counts from its successor's commit: until then, new reads still used it. */
  for (e->end = PM_MIN(bound, PM_MAX(e->first, latest - r.max + 1)); e->end < bound;) {
    pm_snapshot *next;
    PM_TRY(load_successor(&next, sweep, e->end, err));
    const bool young = next->time_millis >= old;
    e->end = young ? e->end : next->id;
    pm_release(next);
    if (young) {
      break;
    }
  }
  return PAIMON_OK;
}

static paimon_status choose(expiry *e, pm_sweep *sweep, retention r, bool thorough,
                            paimon_error *err) {
  /* After a commit, do no I/O if the table has too few snapshots for any to expire. */
  if (thorough || e->latest->id > r.min) {
    PM_TRY(choose_range(e, sweep, r, err));
  }
  if (!thorough && e->end == e->first) {
    return PAIMON_OK;
  }
  int64_t needed;
  PM_TRY(pm_find_expired_consumers(&e->consumers, &needed, sweep, err));
  e->end = PM_MAX(e->first, PM_MIN(e->end, needed));
  /* Keep the snapshots from which other programs' streaming jobs would resume. If the caller gave a
   * number of snapshots to keep, ignore jobs that have stopped, so that a user can abandon one. */
  PM_TRY(pm_owners_oldest_needed(&needed, sweep->store, e->latest, r.by_count, err));
  e->end = PM_MAX(e->first, PM_MIN(e->end, needed));
  return pm_find_expired_tags(&e->tags, sweep, err);
}

static paimon_status add_tag_candidates(pm_sweep *sweep, const char *name, paimon_error *err) {
  pm_snapshot *tag;
  PM_TRY(pm_branch_tag(&tag, sweep->branch, name, err));
  const paimon_status status =
      pm_add_candidates_of(sweep, tag, PM_FILES_METADATA | PM_FILES_LIVE, err);
  pm_release(tag);
  return pm_within(status, err, "tag '%s'", name);
}

/* Adds candidates for deletion from one snapshot, from `e->first` to `e->end`. The data files that
 * it removed are candidates, since all snapshots before it expire. So is its own metadata, unless
 * it is `e->end`: that snapshot stays, and its files are marked as needed. */
static paimon_status visit_snapshot(pm_commit_users *users, pm_sweep *sweep, const expiry *e,
                                    const pm_snapshot *snapshot, paimon_error *err) {
  if (snapshot->id > e->first) {
    PM_TRY(pm_add_candidates_of(sweep, snapshot, PM_FILES_DELETED, err));
  }
  if (snapshot->id < e->end) {
    PM_TRY(pm_commit_users_add(users, snapshot, err));
    return pm_add_candidates_of(sweep, snapshot, PM_FILES_METADATA | PM_FILES_CHANGELOG, err);
  }
  return pm_keep_files(sweep, snapshot, PM_FILES_METADATA | PM_FILES_LIVE, err);
}

/* Visits the range and fills `e->ids`. If `e->end` lies in a gap, moves it to the next snapshot. */
static paimon_status visit_range(pm_commit_users *users, pm_sweep *sweep, expiry *e,
                                 paimon_error *err) {
  for (int64_t id = e->first - 1; id < e->end;) {
    pm_snapshot *snapshot;
    PM_TRY(pm_upkeep_step(&sweep->how, "reading snapshots", (size_t)(id + 1 - e->first),
                          (size_t)(e->end - e->first + 1), err));
    PM_TRY(load_successor(&snapshot, sweep, id, err));
    id = snapshot->id;
    e->end = PM_MAX(e->end, id);
    if (id < e->end) {
      pm_buffer_append(&e->ids, &id, sizeof id);
    }
    const paimon_status status = visit_snapshot(users, sweep, e, snapshot, err);
    pm_release(snapshot);
    PM_TRY(status);
  }
  return pm_buffer_check(&e->ids, err);
}

static paimon_status plan(pm_commit_users *users, pm_sweep *sweep, expiry *e, bool thorough,
                          paimon_error *err) {
  PM_TRY(pm_commit_users_load(users, sweep->branch, e->first, err));
  PM_TRY(visit_range(users, sweep, e, err));
  if (e->tags.count > 0) {
    PM_TRY(pm_branch_check_in_step(sweep->branch, err));
  }
  for (size_t i = 0; i < e->tags.count; i++) {
    PM_TRY(add_tag_candidates(sweep, e->tags.items[i], err));
  }
  /* The expiry after a commit does not read the snapshots after `e->end`, since a file that is gone
   * by then never returns. The latest snapshot's files are marked only as a safeguard. */
  PM_TRY(pm_keep_files(sweep, e->latest, PM_FILES_METADATA | PM_FILES_LIVE, err));
  return pm_keep_referenced(
      sweep,
      (pm_keep_scope){.first_snapshot = thorough || e->tags.count > 0 ? e->end : INT64_MAX,
                      .except_tags = e->tags},
      err);
}

static paimon_status remove_range(pm_commit_users *users, pm_sweep *sweep, const expiry *e,
                                  paimon_error *err) {
  const char *records = pm_arena_format(&sweep->arena, "%s/expired", sweep->branch->path);
  PM_ALLOCATED(records);
  PM_TRY(pm_sweep_check_folder(sweep, records, err));
  if (!sweep->how.dry_run) {
    PM_TRY(pm_commit_users_save(users, sweep->branch, e->end, err));
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(e->ids, int64_t); i++) {
    const int64_t id = PM_ITEMS(e->ids, int64_t)[i];
    PM_TRY(pm_sweep_remove(sweep, pm_snapshot_path(&sweep->arena, sweep->branch, id), err));
  }
  PM_TRY(pm_sweep_write_hint(sweep, "EARLIEST", e->end, err));
  PM_TRY(pm_sweep_remove_named(sweep, "tag", e->tags, err));
  /* Mark the files of tags made while we worked. A tag's creator checks afterwards that its
   * snapshot exists. We have just deleted the snapshots, so that check fails or we see the tag. */
  const pm_names gone = sweep->how.dry_run ? e->tags : (pm_names){0};
  PM_TRY(pm_keep_referenced(
      sweep, (pm_keep_scope){.first_snapshot = INT64_MAX, .except_tags = gone, .is_repeat = true},
      err));
  return pm_remove_candidates(sweep, err);
}

static paimon_status expire(pm_sweep *sweep, int64_t keep, bool thorough, paimon_error *err) {
  retention r;
  pm_snapshot *latest;
  PM_TRY(read_retention(&r, &sweep->store->options, keep, err));
  PM_TRY(pm_branch_latest_snapshot(&latest, sweep->branch, err));
  expiry e = {.latest = latest};
  pm_commit_users users = {0};
  paimon_status status = PAIMON_OK;
  if (latest != NULL) {
    PM_STEP(choose(&e, sweep, r, thorough, err));
    PM_STEP(pm_sweep_remove_named(sweep, "consumer", e.consumers, err));
  }
  if (latest != NULL && (e.end > e.first || e.tags.count > 0)) {
    PM_STEP(plan(&users, sweep, &e, thorough, err));
    PM_STEP(remove_range(&users, sweep, &e, err));
  }
  pm_json_add_integer(sweep->report, "snapshots", (int64_t)PM_ITEM_COUNT(e.ids, int64_t));
  pm_json_add_integer(sweep->report, "earliest", e.end);

done:
  pm_buffer_release(&e.ids);
  pm_commit_users_release(&users);
  pm_release(latest);
  return status;
}

paimon_status paimon_table_expire(paimon_text *report, const paimon_table *table, int64_t keep,
                                  const paimon_upkeep *how, paimon_error *err) {
  pm_sweep sweep;
  PM_TRY(pm_sweep_begin(&sweep, "expire snapshots of", table, how, err));
  return pm_sweep_end(report, &sweep, expire(&sweep, keep, true, err), err);
}

/* Whether the store has the latest schema. A schema holds the table's options, so a newer one may
 * ask to keep more snapshots, and the caller must then open the table again. */
static bool schema_is_current(pm_sweep *sweep) {
  const pm_fs *fs = sweep->branch->fs;
  const char *next = pm_arena_format(&sweep->arena, "%s/schema/schema-%" PRIu64,
                                     sweep->branch->path, (uint64_t)sweep->store->schema->id + 1);
  pm_path_info info;
  paimon_error ignored;
  return next != NULL && fs->stat(&info, fs, next, &ignored) == PAIMON_OK &&
         info.kind == PM_PATH_ABSENT;
}

void pm_expire_after_commit(const pm_store *store) {
  pm_sweep sweep;
  pm_store *current = NULL;
  paimon_error ignored;
  pm_sweep_init(&sweep, store, NULL);
  paimon_status status = PAIMON_OK;
  if (!schema_is_current(&sweep)) {
    PM_STEP(pm_store_open(&current, store->context, store->branch.fs, store->path,
                          &store->overrides, &ignored));
    sweep.store = current;
  }
  if (!pm_store_is_write_only(sweep.store)) {
    PM_STEP(pm_options_allow(&sweep.store->options, PM_UPKEEP, &ignored));
    pm_known_tags_take(&sweep);
    status = expire(&sweep, 0, false, &ignored);
    pm_known_tags_give_up(&sweep, status == PAIMON_OK); /* A failure may leave a tag half read. */
  }

done:
  pm_sweep_end(NULL, &sweep, status, &ignored);
  pm_release(current);
}
