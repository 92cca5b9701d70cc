#include "engine/upkeep/compact/follow_up.h"

#include "engine/upkeep/compact/compact.h"
#include "engine/write/commit/latest.h"
#include "engine/write/commit/owner_rules.h"
#include "engine/write/write_builder.h"

struct pm_follow_up {
  pm_compact_request request;
  pm_buffer scratch;
  pm_round *prepared; /* The staged round that moves the new rows out of level 0, or NULL. */
  bool rows_hidden;
};

static bool lifts_with_commits(const pm_store *store) {
  return pm_lifts_all_at_once(store) && store->settings.buckets != PM_BUCKET_POSTPONE &&
         !pm_store_is_write_only(store);
}

/* ---- Making rows visible ---- */

static paimon_status prepare_lift(pm_follow_up *f, const pm_snapshot *first, paimon_error *err) {
  const pm_store *store = f->request.store;
  /* If another writer has changed the schema, compact after publishing, with the new schema. */
  if (first->schema_id != store->schema->id) {
    return PAIMON_OK;
  }
  const paimon_status status = pm_round_stage(&f->prepared, &f->request, first, err);
  /* If another writer has committed meanwhile, pm_follow_up_reveal compacts later instead. */
  const bool overtaken =
      status == PAIMON_CONFLICT ||
      pm_was_overtaken(status, &store->branch, &(pm_snapshot){.id = first->id - 1});
  return overtaken ? PAIMON_OK : pm_within(status, err, "cannot commit to '%s'", store->path);
}

paimon_status pm_follow_up_stage(pm_follow_up **out, const pm_commit_request *request,
                                 const pm_staged *staged, paimon_error *err) {
  pm_follow_up *f = *out = calloc(1, sizeof *f);
  PM_ALLOCATED(f);
  f->request = (pm_compact_request){.store = request->store,
                                    .extent = PM_EXTENT_QUICK,
                                    .scope = PM_BUCKETS_WITH_LEVEL_ZERO,
                                    .after = request};
  f->rows_hidden = lifts_with_commits(request->store) && request->changes->added.size > 0;
  if (!f->rows_hidden) {
    return PAIMON_OK;
  }
  pm_snapshot *first;
  paimon_status status = pm_staged_snapshot(&first, staged, err);
  if (status == PAIMON_OK) {
    status = prepare_lift(f, first, err);
    pm_release(first);
  }
  if (status != PAIMON_OK) {
    pm_follow_up_free(f);
    *out = NULL;
  }
  return status;
}

void pm_follow_up_publish(pm_follow_up *follow_up, bool as_staged) {
  bool unfinished;
  paimon_error ignored; /* After a failure, pm_follow_up_reveal tries again. */
  if (follow_up->prepared != NULL && as_staged &&
      pm_round_publish(&unfinished, follow_up->prepared, &ignored) == PAIMON_OK) {
    follow_up->rows_hidden = unfinished;
  }
  pm_round_free(follow_up->prepared);
  follow_up->prepared = NULL;
}

/* With `bucket=-2`, new rows are hidden until a compaction moves them into real buckets. An
 * overwrite would then leave readers with no rows at all, so we run that compaction at once. */
static paimon_status move_overwriting_rows(const pm_commit_request *commit, paimon_error *err) {
  const pm_store *store = commit->store;
  if (commit->kind != PM_COMMIT_OVERWRITE || commit->changes->added.size == 0 ||
      store->settings.buckets != PM_BUCKET_POSTPONE || pm_store_is_write_only(store)) {
    return PAIMON_OK;
  }
  pm_compact_request request = {
      .store = store, .extent = PM_EXTENT_DUE, .scope = PM_ALL_BUCKETS, .moves_postponed = true};
  return pm_compact(&request, err);
}

paimon_status pm_follow_up_reveal(pm_follow_up *follow_up, paimon_error *err) {
  PM_TRY(move_overwriting_rows(follow_up->request.after, err));
  if (follow_up->rows_hidden) {
    PM_TRY(pm_compact(&follow_up->request, err));
  }
  follow_up->rows_hidden = false;
  return PAIMON_OK;
}

paimon_status pm_reveal_latest(const pm_store *store, paimon_error *err) {
  pm_compact_request request = {
      .store = store, .extent = PM_EXTENT_LEVEL_ZERO, .scope = PM_BUCKETS_WITH_LEVEL_ZERO};
  return lifts_with_commits(store) ? pm_compact(&request, err) : PAIMON_OK;
}

paimon_status paimon_table_reveal_rows(bool *outdated, const paimon_table *table,
                                       paimon_error *err) {
  const pm_store *store = table->store;
  *outdated = false;
  PM_TRY(paimon_table_check_writable(table, err));
  if (!lifts_with_commits(store) || !store->settings.hides_level_zero) {
    return PAIMON_OK;
  }
  pm_live live = {0};
  const paimon_status status = pm_live_add_snapshot(&live, store, store->snapshot, NULL, err);
  for (size_t i = 0; i < pm_live_count(&live); i++) {
    *outdated |= pm_entry_is_hidden(store, PM_ITEMS(live.files, pm_live_file)[i].entry);
  }
  pm_live_release(&live);
  const bool overtaken = pm_was_overtaken(status, &store->branch, store->snapshot);
  *outdated |= overtaken;
  if (status != PAIMON_OK && !overtaken) {
    return status;
  }
  if (!*outdated) {
    return PAIMON_OK;
  }
  /* Fail if a streaming job is running, because the hidden rows must be left for it to compact. */
  PM_TRY(pm_store_permits_for_now(store, PM_ACTION_INSERT, err));
  return pm_reveal_latest(store, err);
}

/* ---- Compacting what is due ---- */

/* Decides whether a full compaction is due, as Java's Flink sink does. With
 * `full-compaction.delta-commits` = N, it is due at every batch commit and every Nth streaming one.
 * The latter compacts all buckets, since the N - 1 commits before it may have written to any. */
static paimon_status choose_extent(pm_compact_request *r, paimon_error *err) {
  const pm_options *options = &r->store->options;
  const int64_t identifier = r->after->identifier;
  int64_t period = -1;
  PM_TRY(pm_opt_number(&period, options, PM_OPT_FULL_COMPACTION_DELTA_COMMITS, err));
  if (period >= 0 || pm_opt_is(options, PM_OPT_CHANGELOG_PRODUCER, "full-compaction")) {
    period = PM_MAX(period, 1);
  }
  const bool batch = identifier == PAIMON_BATCH_IDENTIFIER;
  const bool full = period > 0 && (batch || identifier % period == 0);
  r->extent = full ? PM_EXTENT_FULL : PM_EXTENT_DUE;
  r->scope = full && !batch && period > 1 ? PM_ALL_BUCKETS : PM_CHOSEN_BUCKETS;
  return PAIMON_OK;
}

paimon_status pm_follow_up_compact(pm_follow_up *follow_up, pm_interrupt interrupt,
                                   paimon_error *err) {
  pm_compact_request *r = &follow_up->request;
  const pm_store *store = r->store;
  const pm_buffer *added = &r->after->changes->added;
  if (pm_store_is_write_only(store)) {
    return PAIMON_OK;
  }
  PM_TRY(choose_extent(r, err));
  if (r->extent != PM_EXTENT_FULL && lifts_with_commits(store) && !r->left_due) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(*added, pm_entry); i++) {
    const pm_entry *entry = PM_ITEMS(*added, pm_entry) + i;
    if (entry->bucket != PM_BUCKET_POSTPONE) {
      PM_TRY(pm_partitions_add(&r->partitions, entry->partition, err));
      PM_TRY(pm_bucket_name(&follow_up->scratch, entry->partition, entry->bucket, err));
      PM_TRY(pm_map_put(&r->buckets, pm_buffer_slice(&follow_up->scratch), 0, err));
    }
  }
  if (r->extent != PM_EXTENT_FULL && (!store->settings.needs_lookup || lifts_with_commits(store))) {
    r->how = (paimon_upkeep){.interrupted = interrupt.interrupted, .context = interrupt.context};
  }
  return r->buckets.count > 0 || r->scope == PM_ALL_BUCKETS ? pm_compact(r, err) : PAIMON_OK;
}

void pm_follow_up_free(pm_follow_up *follow_up) {
  if (follow_up != NULL) {
    pm_round_free(follow_up->prepared);
    pm_partitions_release(&follow_up->request.partitions);
    pm_map_release(&follow_up->request.buckets);
    pm_buffer_release(&follow_up->scratch);
    free(follow_up);
  }
}
