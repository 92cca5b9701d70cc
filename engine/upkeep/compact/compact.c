#include "engine/upkeep/compact/compact.h"

#include "engine/base/os/system.h"
#include "engine/base/unique.h"
#include "engine/read/table.h"
#include "engine/scan/placement.h"
#include "engine/write/commit/latest.h"
#include "engine/write/commit/owner_rules.h"
#include "paimonlite/paimon_write.h"

/* How often a round is tried if it conflicts. A conflict means that another compaction succeeded,
 * so each try has less to do. A round that makes committed rows visible gets many more tries. */
enum { TRIES = 20, TRIES_TO_REVEAL = 1000, PAUSE_MICROS = 2000 };

struct pm_round {
  pm_compact_request *request;
  pm_store *store;
  pm_compaction job;
  pm_live live;
  pm_staged *staged; /* NULL if there is nothing to commit. */
  bool keep_files;
};

/* ---- Finding the files ---- */

static int by_bucket(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  int order = pm_slice_compare(a->entry->partition, b->entry->partition);
  order = order != 0 ? order : PM_ORDER(a->entry->bucket, b->entry->bucket);
  return order != 0 ? order : PM_ORDER(a->ordinal, b->ordinal);
}

static bool is_in_level_zero(const pm_entry *entry) {
  return entry->file.level == 0 && entry->bucket != PM_BUCKET_POSTPONE;
}

static paimon_status is_in_scope(bool *out, const pm_compact_request *r, pm_run bucket,
                                 paimon_error *err) {
  const pm_entry *first = bucket.files->entry;
  pm_buffer name = {0};
  *out = r->scope == PM_ALL_BUCKETS;
  if (r->scope != PM_CHOSEN_BUCKETS) {
    for (size_t i = 0; !*out && i < bucket.count; i++) {
      *out = is_in_level_zero(bucket.files[i].entry);
    }
    return PAIMON_OK;
  }
  const paimon_status status = pm_bucket_name(&name, first->partition, first->bucket, err);
  *out = status == PAIMON_OK && pm_map_get(&r->buckets, pm_buffer_slice(&name)) != PM_ABSENT;
  pm_buffer_release(&name);
  return status;
}

static paimon_status find_files(pm_live *live, const pm_compact_request *r, const pm_store *store,
                                paimon_error *err) {
  PM_TRY(r->scope == PM_CHOSEN_BUCKETS
             ? pm_live_add_partitions(live, store, store->snapshot, &r->partitions, err)
             : pm_live_add_snapshot(live, store, store->snapshot, NULL, err));
  const pm_entry *misplaced;
  PM_TRY(pm_find_misplaced(&misplaced, store, live, err));
  if (misplaced != NULL) {
    return pm_refuse_misplaced(store, misplaced, err);
  }
  /* In a table that `pm_lifts_all_at_once`, the commit that we follow has left level 0 already.
   * Leave any files that are there now to the writer that committed them, which will lift them. */
  const bool skips_level_zero =
      r->scope != PM_BUCKETS_WITH_LEVEL_ZERO && r->after != NULL && pm_lifts_all_at_once(store);
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  const size_t count = pm_live_count(live);
  size_t kept = 0;
  if (count > 0) {
    qsort(files, count, sizeof *files, by_bucket);
  }
  for (size_t i = 0; i < count;) {
    const pm_run bucket = pm_leading_files((pm_run){files + i, count - i}, false);
    bool wanted;
    PM_TRY(is_in_scope(&wanted, r, bucket, err));
    for (const size_t end = i + bucket.count; i < end; i++) {
      if (wanted && !(skips_level_zero && is_in_level_zero(files[i].entry))) {
        files[kept++] = files[i];
      }
    }
  }
  live->files.size = kept * sizeof *files;
  return pm_live_find_deletions(live, 0, store, store->snapshot, err);
}

/* ---- One round ---- */

/* Limits the compaction after a commit, if another program's streaming job writes to the table.
 * That job would fail if it compacted the same files, so we do only what makes our rows visible. */
static paimon_status yield_to_owner(bool *skips, pm_round *round, paimon_error *err) {
  const pm_store *store = round->store;
  pm_owners owners = {0};
  *skips = false;
  if (round->request->after == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_owners_update(&owners, &store->branch, store->snapshot, 0, err));
  if (pm_owner_count(&owners) > 0) {
    *skips =
        round->request->scope != PM_BUCKETS_WITH_LEVEL_ZERO || !store->settings.hides_level_zero;
    round->job.extent = PM_EXTENT_LEVEL_ZERO;
  }
  pm_owners_release(&owners);
  return PAIMON_OK;
}

static paimon_status make_changes(pm_round *round, paimon_error *err) {
  const pm_store *store = round->store;
  pm_compaction *job = &round->job;
  bool skips;
  PM_TRY(pm_store_check_writable(store, err));
  PM_TRY(yield_to_owner(&skips, round, err));
  if (skips) {
    return PAIMON_OK;
  }
  PM_TRY(pm_compact_policy_read(&job->policy, store, err));
  PM_TRY(find_files(&round->live, round->request, store, err));
  const pm_run all = pm_run_of(&round->live.files);
  if (pm_lifts_all_at_once(store)) {
    job->prepares_lift = true;
    PM_TRY(pm_compact_buckets(job, all, round->request->moves_postponed, err));
    job->prepares_lift = false;
  }
  return job->unfinished ? PAIMON_OK
                         : pm_compact_buckets(job, all, round->request->moves_postponed, err);
}

static paimon_status stage_round(pm_round *round, const pm_snapshot *base, paimon_error *err) {
  pm_compact_request *r = round->request;
  const pm_store *own = r->store;
  PM_TRY(base != NULL ? pm_store_derive(&round->store, own, base, err)
                      : pm_store_open(&round->store, own->context, own->branch.fs, own->path,
                                      &own->overrides, err));
  round->job = (pm_compaction){.store = round->store, .how = r->how, .extent = r->extent};
  /* Only make_changes can be interrupted, and not the commit or the removal of unused files. */
  const pm_interrupt interrupt = pm_upkeep_interrupt(&round->job.how);
  const pm_interrupt *outer = pm_io_watch(&interrupt);
  const paimon_status status = make_changes(round, err);
  pm_io_watch(outer);
  /* Another writer has committed meanwhile, and has expired files that this round was reading. */
  if (pm_was_overtaken(status, &own->branch, round->store->snapshot)) {
    return err->status = PAIMON_CONFLICT;
  }
  if (status != PAIMON_OK || pm_changes_are_empty(&round->job.changes)) {
    return status;
  }
  const pm_commit_request *after = r->after;
  pm_commit_request commit = {.store = round->store,
                              .changes = &round->job.changes,
                              .kind = PM_COMMIT_COMPACT,
                              .identifier = PAIMON_BATCH_IDENTIFIER,
                              .base = base};
  if (after != NULL) {
    /* Only the first round uses the commit's user, as a user may compact once per identifier. */
    commit.user = r->published == 0 ? after->user : NULL;
    commit.identifier = after->identifier;
    commit.operation = after->operation;
    commit.follows_commit = true;
    commit.completes_commit = r->scope == PM_BUCKETS_WITH_LEVEL_ZERO;
  }
  return pm_commit_stage(&round->staged, &commit, err);
}

paimon_status pm_round_stage(pm_round **out, pm_compact_request *request, const pm_snapshot *base,
                             paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  (*out)->request = request;
  const paimon_status status = stage_round(*out, base, err);
  if (status != PAIMON_OK) {
    pm_round_free(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pm_round_publish(bool *unfinished, pm_round *round, paimon_error *err) {
  pm_compact_request *r = round->request;
  pm_commit_outcome outcome = {0};
  const paimon_status status =
      round->staged == NULL ? PAIMON_OK : pm_commit_publish(&outcome, round->staged, err);
  round->keep_files = outcome.keep_files;
  r->published = PM_MAX(r->published, outcome.snapshot_id);
  r->left_due |= round->job.left_due;
  *unfinished = round->job.unfinished;
  return status;
}

void pm_round_free(pm_round *round) {
  if (round != NULL) {
    pm_staged_free(round->staged);
    if (round->store != NULL && !round->keep_files) {
      pm_changes_discard(&round->job.changes, round->store);
    }
    pm_changes_release(&round->job.changes);
    pm_live_release(&round->live);
    pm_release(round->store);
    free(round);
  }
}

/* ---- All rounds ---- */

paimon_status pm_compact(pm_compact_request *request, paimon_error *err) {
  const int tries = request->scope == PM_BUCKETS_WITH_LEVEL_ZERO ? TRIES_TO_REVEAL : TRIES;
  int conflicts = 0;
  for (bool unfinished = true; unfinished;) {
    pm_round *round;
    paimon_status status = pm_round_stage(&round, request, NULL, err);
    if (status == PAIMON_OK) {
      status = pm_round_publish(&unfinished, round, err);
    }
    pm_round_free(round);
    if (status == PAIMON_CONFLICT && ++conflicts < tries) {
      const uint64_t longest = (uint64_t)PM_MIN(conflicts, TRIES) * PAUSE_MICROS;
      pm_sleep_micros((int64_t)(pm_random() % longest));
      unfinished = true;
    } else if (status != PAIMON_OK) {
      return pm_within(status, err, "compacting '%s'", request->store->path);
    } else {
      /* Rows that reach the postpone bucket after the first round are left for the next call. */
      request->moves_postponed = false;
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_table_compact(int64_t *snapshot_id, const paimon_table *table,
                                   const paimon_upkeep *how, paimon_error *err) {
  *snapshot_id = 0;
  PM_TRY(paimon_table_check_writable(table, err));
  PM_TRY(pm_within(pm_options_allow(&table->store->options, PM_COMPACTING, err), err,
                   "compacting '%s'", table->store->path));
  PM_TRY(pm_within(pm_store_permits(table->store, PM_ACTION_COMPACT, err), err, "compacting '%s'",
                   table->store->path));
  pm_compact_request r = {.store = table->store,
                          .extent = PM_EXTENT_FULL,
                          .scope = PM_ALL_BUCKETS,
                          .moves_postponed = true};
  PM_TRY(pm_upkeep_accept(&r.how, how, err));
  if (r.how.dry_run) {
    return pm_unsupported(err, "a compaction has no dry run");
  }
  const paimon_status status = pm_compact(&r, err);
  *snapshot_id = r.published;
  return status;
}
