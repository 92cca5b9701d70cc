/* Runs rounds of compaction, each from the latest snapshot to a commit of its own. */
#include "engine/upkeep/compact.h"

#include <time.h>

#include "engine/base/unique.h"
#include "engine/paimon_write.h"
#include "engine/read/table.h"
#include "engine/upkeep/job.h"
#include "engine/write/commit.h"

/* A conflict means that another compaction got through, so each try has less to do. */
enum { TRIES = 20, PAUSE_MICROS = 2000 };

typedef struct request {
  const pm_store *store;
  paimon_upkeep how;
  bool full;
  bool moves_postponed;
  bool everywhere;
  pm_partitions partitions; /* Unless `everywhere`, those to look at, */
  pm_map buckets;           /* and the buckets in them. */
  pm_buffer scratch;
  const char *user;
  int64_t identifier;
  int64_t published; /* The last snapshot, or 0. */
} request;

/* ---- Finding the files ---- */

static paimon_status find_files(pm_live *live, request *r, const pm_store *store,
                                paimon_error *err) {
  if (r->everywhere) {
    return pm_live_add_snapshot(live, store, store->snapshot, NULL, err);
  }
  PM_TRY(pm_live_add_partitions(live, store, store->snapshot, &r->partitions, err));
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  size_t kept = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    PM_TRY(pm_bucket_name(&r->scratch, files[i].entry->partition, files[i].entry->bucket, err));
    files[kept] = files[i];
    kept += pm_map_get(&r->buckets, pm_buffer_slice(&r->scratch)) != PM_ABSENT;
  }
  live->files.size = kept * sizeof *files;
  return PAIMON_OK;
}

static int by_bucket(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  int order = pm_slice_compare(a->entry->partition, b->entry->partition);
  order = order != 0 ? order : PM_ORDER(a->entry->bucket, b->entry->bucket);
  return order != 0 ? order : PM_ORDER(a->ordinal, b->ordinal);
}

/* The files at the front of `files` that share the first one's bucket, or only its partition. */
static pm_run leading(pm_run files, bool whole_partition) {
  const pm_entry *first = files.files->entry;
  size_t count = 1;
  while (count < files.count &&
         (whole_partition || files.files[count].entry->bucket == first->bucket) &&
         pm_slice_compare(files.files[count].entry->partition, first->partition) == 0) {
    count++;
  }
  return (pm_run){files.files, count};
}

/* ---- One round ---- */

static size_t rows_of(pm_run files) {
  size_t rows = 0;
  for (size_t i = 0; i < files.count; i++) {
    rows += (size_t)files.files[i].entry->file.rows;
  }
  return rows;
}

static paimon_status compact_files(pm_compaction *job, const request *r, pm_run files,
                                   paimon_error *err) {
  job->total = rows_of(files);
  while (files.count > 0) {
    const bool waiting = files.files->entry->bucket == PM_BUCKET_POSTPONE;
    const pm_run part = leading(files, waiting && r->moves_postponed);
    pm_arena arena = {0};
    paimon_status status = PAIMON_OK;
    job->done = job->part_end;
    job->part_end += rows_of(part);
    PM_TRY(pm_compaction_step(job, 0, err));
    if (!pm_store_has_key(job->store)) {
      status = pm_compact_append_bucket(job, &arena, part, err);
    } else if (!waiting) {
      status = pm_compact_keyed_bucket(job, &arena, part, err);
    } else if (r->moves_postponed) {
      status = pm_compact_postponed(job, &arena, part, err);
    }
    pm_arena_release(&arena);
    PM_TRY(status);
    files = (pm_run){files.files + part.count, files.count - part.count};
  }
  return PAIMON_OK;
}

static paimon_status make_changes(pm_compaction *job, pm_live *live, request *r,
                                  paimon_error *err) {
  const pm_store *store = job->store;
  PM_TRY(pm_store_check_writable(store, err));
  PM_TRY(pm_compact_policy_read(&job->policy, store, err));
  PM_TRY(find_files(live, r, store, err));
  PM_TRY(pm_live_find_deletions(live, 0, store, store->snapshot, err));
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  const size_t count = pm_live_count(live);
  if (count > 0) {
    qsort(files, count, sizeof *files, by_bucket);
  }
  return compact_files(job, r, (pm_run){files, count}, err);
}

/* Whether the store's snapshot has expired, as it can once others have committed. */
static bool is_overtaken(const pm_store *store) {
  pm_snapshot *present = NULL;
  paimon_error ignored;
  const bool gone = store->snapshot != NULL &&
                    pm_branch_snapshot(&present, &store->branch, store->snapshot->id, &ignored) ==
                        PAIMON_NOT_FOUND;
  pm_release(present);
  return gone;
}

static paimon_status run_round(bool *unfinished, request *r, paimon_error *err) {
  pm_store *store;
  PM_TRY(pm_store_open(&store, r->store->context, r->store->branch.fs, r->store->path,
                       &r->store->overrides, err));
  pm_compaction job = {.store = store, .how = r->how, .full = r->full};
  pm_live live = {0};
  pm_commit_outcome outcome = {0};
  /* Neither the commit nor the removal of unused files may be cut short. */
  const pm_interrupt interrupt = pm_upkeep_interrupt(&job.how);
  const pm_interrupt *outer = pm_io_watch(&interrupt);
  paimon_status status = make_changes(&job, &live, r, err);
  pm_io_watch(outer);
  if (status == PAIMON_NOT_FOUND && is_overtaken(store)) {
    status = err->status = PAIMON_CONFLICT;
  }
  if (status == PAIMON_OK && !pm_changes_are_empty(&job.changes)) {
    /* A user and identifier must stand for one compaction only. */
    const pm_commit_request commit = {.store = store,
                                      .changes = &job.changes,
                                      .kind = PM_COMMIT_COMPACT,
                                      .user = r->published == 0 ? r->user : NULL,
                                      .identifier = r->identifier};
    status = pm_commit(&outcome, &commit, err);
    r->published = PM_MAX(r->published, outcome.snapshot_id);
  }
  if (status != PAIMON_OK && !outcome.keep_files) {
    pm_changes_discard(&job.changes, store);
  }
  *unfinished = job.unfinished;
  pm_changes_release(&job.changes);
  pm_live_release(&live);
  pm_release(store);
  return status;
}

static paimon_status run(request *r, paimon_error *err) {
  int conflicts = 0;
  for (bool unfinished = true; unfinished;) {
    const paimon_status status = run_round(&unfinished, r, err);
    if (status == PAIMON_CONFLICT && ++conflicts < TRIES) {
      const long micros = (long)(pm_random() % ((uint64_t)conflicts * PAUSE_MICROS));
      nanosleep(&(struct timespec){.tv_nsec = micros * 1000}, NULL);
      unfinished = true;
    } else if (status != PAIMON_OK) {
      return pm_within(status, err, "compacting '%s'", r->store->path);
    } else {
      r->moves_postponed = false; /* What comes later waits for the next call. */
    }
  }
  return PAIMON_OK;
}

/* ---- After a commit ---- */

/* As in Java's Flink sink: a batch commit ends its job, and so is always a due one. A stream's full
 * compaction also owes the buckets that its earlier commits wrote. */
static paimon_status decide_full(request *r, paimon_error *err) {
  const pm_options *options = &r->store->options;
  int64_t period = -1;
  PM_TRY(pm_opt_number(&period, options, PM_OPT_FULL_COMPACTION_DELTA_COMMITS, err));
  if (period >= 0 || pm_opt_is(options, PM_OPT_CHANGELOG_PRODUCER, "full-compaction")) {
    period = PM_MAX(period, 1);
  }
  const bool batch = r->identifier == PAIMON_BATCH_IDENTIFIER;
  r->full = period > 0 && (batch || r->identifier % period == 0);
  r->everywhere = r->full && !batch && period > 1;
  return PAIMON_OK;
}

static paimon_status choose_buckets(request *r, const pm_changes *committed, paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(committed->added, pm_entry); i++) {
    const pm_entry *entry = &PM_ITEMS(committed->added, pm_entry)[i];
    if (entry->bucket != PM_BUCKET_POSTPONE) {
      PM_TRY(pm_partitions_add(&r->partitions, entry->partition, err));
      PM_TRY(pm_bucket_name(&r->scratch, entry->partition, entry->bucket, err));
      PM_TRY(pm_map_put(&r->buckets, pm_buffer_slice(&r->scratch), 0, err));
    }
  }
  return decide_full(r, err);
}

paimon_status pm_compact_after_commit(const pm_store *store, const pm_changes *committed,
                                      const char *user, int64_t identifier, pm_interrupt interrupt,
                                      paimon_error *err) {
  request r = {.store = store, .user = user, .identifier = identifier};
  paimon_status status = choose_buckets(&r, committed, err);
  if (!r.full && !store->settings.needs_lookup) {
    r.how = (paimon_upkeep){.interrupted = interrupt.interrupted, .context = interrupt.context};
  }
  if (status == PAIMON_OK && (r.buckets.count > 0 || r.everywhere)) {
    status = run(&r, err);
  }
  pm_partitions_release(&r.partitions);
  pm_map_release(&r.buckets);
  pm_buffer_release(&r.scratch);
  return status;
}

paimon_status paimon_table_compact(int64_t *snapshot_id, const paimon_table *table,
                                   const paimon_upkeep *how, paimon_error *err) {
  *snapshot_id = 0;
  PM_TRY(paimon_table_check_writable(table, err));
  PM_TRY(pm_within(pm_options_allow(&table->store->options, PM_COMPACTING, err), err,
                   "compacting '%s'", table->store->path));
  request r = {.store = table->store,
               .full = true,
               .moves_postponed = true,
               .everywhere = true,
               .identifier = PAIMON_BATCH_IDENTIFIER};
  PM_TRY(pm_upkeep_accept(&r.how, how, err));
  if (r.how.dry_run) {
    return pm_unsupported(err, "a compaction has no dry run");
  }
  const paimon_status status = run(&r, err);
  *snapshot_id = r.published;
  return status;
}
