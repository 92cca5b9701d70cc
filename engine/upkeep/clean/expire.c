/* Unlike Java, we remove the snapshot files first. A snapshot that is listed can then always be
 * read, and a crash leaves only orphans. */
#include "engine/upkeep/clean/expire.h"

#include <inttypes.h>

#include "engine/base/unique.h"
#include "engine/meta/history/commit_users.h"
#include "engine/upkeep/clean/references.h"
#include "engine/upkeep/clean/time_limits.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/write_builder.h"

typedef struct retention {
  int64_t min;
  int64_t max;
  int64_t millis;
  int64_t limit;
  bool by_count; /* The caller has said how many snapshots stay. */
} retention;

/* What goes: the snapshots from `first` up to, but without, `end`, and some tags and consumers. */
typedef struct expiry {
  int64_t first;
  int64_t end;
  pm_buffer ids; /* Of int64_t: those in the range that exist, once it is planned. */
  const pm_snapshot *latest;
  pm_names tags;
  pm_names consumers;
} expiry;

static paimon_status refuse_unhonoured(const pm_options *options, retention r, paimon_error *err) {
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
  PM_TRY(refuse_unhonoured(options, *out, err));
  if (keep != 0) {
    *out = (retention){.min = keep, .max = keep, .limit = INT64_MAX, .by_count = true};
    return keep > 0 ? refuse_unhonoured(options, *out, err)
                    : pm_invalid(err, "at least one snapshot must stay");
  }
  if (out->min < 1 || out->max < out->min || out->limit < 0 || out->millis < 0) {
    return pm_invalid(err,
                      "'snapshot.num-retained.min' must be from 1 to 'snapshot.num-retained.max', "
                      "and 'snapshot.expire.limit' not negative");
  }
  return PAIMON_OK;
}

static paimon_status list_earliest(int64_t *out, pm_sweep *sweep, paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "snapshot", err));
  *out = ids.count > 0 ? ids.items[0] : 0;
  return PAIMON_OK;
}

/* False if it cannot be told. */
static bool snapshot_is(pm_sweep *sweep, int64_t id, pm_path_kind kind) {
  const pm_fs *fs = sweep->branch->fs;
  const char *path = pm_sweep_snapshot_path(sweep, sweep->branch, id);
  pm_path_info info;
  paimon_error ignored;
  return path != NULL && fs->stat(&info, fs, path, &ignored) == PAIMON_OK && info.kind == kind;
}

/* The hint spares every commit a listing. */
static paimon_status find_earliest(int64_t *out, pm_sweep *sweep, paimon_error *err) {
  PM_TRY(pm_sweep_read_hint(out, sweep, sweep->branch, "EARLIEST", err));
  const bool hinted = *out > 0 && snapshot_is(sweep, *out, PM_PATH_FILE) &&
                      (*out == 1 || snapshot_is(sweep, *out - 1, PM_PATH_ABSENT));
  return hinted ? PAIMON_OK : list_earliest(out, sweep, err);
}

/* The snapshot that follows `id`. Java's fast-forward can leave a gap in the ids. Another expiry
 * leaves none: it would have removed `id` first. */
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
  /* A snapshot is in use until its successor appears, so that is the age that counts. */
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
  /* A commit with no snapshot to expire lists nothing, and on a young table reads nothing. */
  if (thorough || e->latest->id > r.min) {
    PM_TRY(choose_range(e, sweep, r, err));
  }
  if (!thorough && e->end == e->first) {
    return PAIMON_OK;
  }
  int64_t needed;
  PM_TRY(pm_find_aged_consumers(&e->consumers, &needed, sweep, err));
  e->end = PM_MAX(e->first, PM_MIN(e->end, needed));
  /* Giving a count is how a user lets go of a streaming job that has stopped for good. */
  PM_TRY(pm_owners_oldest_needed(&needed, sweep->store, e->latest, r.by_count, err));
  e->end = PM_MAX(e->first, PM_MIN(e->end, needed));
  return pm_find_aged_tags(&e->tags, sweep, err);
}

static paimon_status offer_tag(pm_sweep *sweep, const char *name, paimon_error *err) {
  pm_snapshot *tag;
  PM_TRY(pm_branch_tag(&tag, sweep->branch, name, err));
  const paimon_status status = pm_offer_files(sweep, tag, PM_FILES_METADATA | PM_FILES_LIVE, err);
  pm_release(tag);
  return pm_within(status, err, "tag '%s'", name);
}

/* Offers what one snapshot of the range lets go; the one at its end is the first to stay. */
static paimon_status survey(pm_commit_users *users, pm_sweep *sweep, const expiry *e,
                            const pm_snapshot *snapshot, paimon_error *err) {
  if (snapshot->id > e->first) {
    PM_TRY(pm_offer_files(sweep, snapshot, PM_FILES_DELETED, err));
  }
  if (snapshot->id < e->end) {
    PM_TRY(pm_commit_users_add(users, snapshot, err));
    return pm_offer_files(sweep, snapshot, PM_FILES_METADATA | PM_FILES_CHANGELOG, err);
  }
  return pm_keep_files(sweep, snapshot, PM_FILES_METADATA | PM_FILES_LIVE, err);
}

/* Fills `e->ids`, and moves an end that lies in a gap on to the next snapshot. */
static paimon_status survey_range(pm_commit_users *users, pm_sweep *sweep, expiry *e,
                                  paimon_error *err) {
  for (int64_t id = e->first - 1; id < e->end;) {
    pm_snapshot *snapshot;
    PM_TRY(pm_upkeep_step(&sweep->how, "reading snapshots", (size_t)(id + 1 - e->first),
                          (size_t)(e->end - e->first + 1), err));
    PM_TRY(load_successor(&snapshot, sweep, id, err));
    id = snapshot->id;
    e->end = PM_MAX(e->end, id);
    pm_buffer_append(&e->ids, &id, id < e->end ? sizeof id : 0);
    const paimon_status status = survey(users, sweep, e, snapshot, err);
    pm_release(snapshot);
    PM_TRY(status);
  }
  return pm_buffer_check(&e->ids, err);
}

static paimon_status plan(pm_commit_users *users, pm_sweep *sweep, expiry *e, bool thorough,
                          paimon_error *err) {
  PM_TRY(pm_commit_users_load(users, sweep->branch, e->first, err));
  PM_TRY(survey_range(users, sweep, e, err));
  PM_TRY(e->tags.count > 0 ? pm_branch_check_in_step(sweep->branch, err) : PAIMON_OK);
  for (size_t i = 0; i < e->tags.count; i++) {
    PM_TRY(offer_tag(sweep, e->tags.items[i], err));
  }
  /* A commit cannot afford to read every snapshot that stays, and need not: a file that is in
   * neither the first of them nor a tag cannot come back. The latest is kept as a second guard. */
  PM_TRY(pm_keep_files(sweep, e->latest, PM_FILES_METADATA | PM_FILES_LIVE, err));
  return pm_keep_held(sweep,
                      (pm_holders){.own_from = thorough || e->tags.count > 0 ? e->end : INT64_MAX,
                                   .but_tags = e->tags},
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
    PM_TRY(pm_sweep_remove(sweep, pm_sweep_snapshot_path(sweep, sweep->branch, id), err));
  }
  PM_TRY(pm_sweep_write_hint(sweep, "EARLIEST", e->end, err));
  PM_TRY(pm_sweep_remove_named(sweep, "tag", e->tags, err));
  /* Whoever makes a tag looks for its snapshot afterwards, so either they fail or we see it now. */
  const pm_names gone = sweep->how.dry_run ? e->tags : (pm_names){0};
  PM_TRY(pm_keep_held(sweep, (pm_holders){.own_from = INT64_MAX, .but_tags = gone}, err));
  return pm_sweep_remove_candidates(sweep, err);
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
  pm_buffer_format(&sweep->report, "\"snapshots\":%zu,\"earliest\":%" PRId64 ",",
                   PM_ITEM_COUNT(e.ids, int64_t), e.end);

done:
  pm_buffer_release(&e.ids);
  pm_commit_users_release(&users);
  pm_release(latest);
  return status;
}

paimon_status paimon_table_expire(paimon_text *report, const paimon_table *table, int64_t keep,
                                  const paimon_upkeep *how, paimon_error *err) {
  pm_sweep sweep;
  paimon_status status = pm_sweep_begin(&sweep, table, how, err);
  status = status != PAIMON_OK ? status : expire(&sweep, keep, true, err);
  return pm_sweep_end(report, &sweep, "expire snapshots of", status, err);
}

/* A long-lived writer must not expire by a retention that has been raised since it was opened. */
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
    PM_STEP(pm_sweep_check_options(&sweep, &ignored));
    PM_STEP(expire(&sweep, 0, false, &ignored));
  }

done:
  pm_sweep_end(NULL, &sweep, "expire snapshots of", status, &ignored);
  pm_release(current);
}
