#include "engine/write/commit/read_set.h"

#include <inttypes.h>

#include "engine/read/read_builder.h"
#include "engine/scan/bucket_filter.h"
#include "engine/scan/file_set.h"
#include "engine/scan/plan.h"
#include "engine/scan/statistics.h"
#include "engine/write/commit/attempt.h"

/* After this many filtered reads, a transaction counts as having read the whole table. */
enum { MOST_FILTERS = 1024 };

typedef struct recorded_read {
  const pm_store *store;      /* The table at the snapshot that was read. */
  const pm_predicate *filter; /* True for every record that could change the result. */
  pm_bucket_filter buckets;
} recorded_read;

struct paimon_read_set {
  pm_arena arena;
  pm_held stores;
  pm_buffer reads; /* Of recorded_read. */
};

/* ---- Recording ---- */

paimon_status paimon_read_set_new(paimon_read_set **out, paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  return PAIMON_OK;
}

void paimon_read_set_free(paimon_read_set *set) {
  if (set != NULL) {
    pm_buffer_release(&set->reads);
    pm_held_release(&set->stores);
    pm_arena_release(&set->arena);
    free(set);
  }
}

size_t paimon_read_set_count(const paimon_read_set *set) {
  return PM_ITEM_COUNT(set->reads, recorded_read);
}

/* Gives the set's store for the snapshot and schema of `store`, and makes it on first use. Unlike
 * `store`, it never includes uncommitted rows. */
static paimon_status share_store(const pm_store **out, paimon_read_set *set, const pm_store *store,
                                 paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(set->stores.objects, void *); i++) {
    *out = PM_ITEMS(set->stores.objects, const pm_store *)[i];
    if ((*out)->snapshot == store->snapshot && (*out)->schema == store->schema) {
      return PAIMON_OK;
    }
  }
  pm_store *derived;
  PM_TRY(pm_store_derive(&derived, store, store->snapshot, err));
  *out = derived;
  return pm_hold(&set->stores, derived, err);
}

static bool has_read_all(const paimon_read_set *set, const pm_store *store) {
  for (size_t i = paimon_read_set_count(set); i-- > 0;) {
    const recorded_read *read = PM_ITEMS(set->reads, recorded_read) + i;
    if (read->store == store && read->filter == NULL) {
      return true;
    }
  }
  return false;
}

/* Copies the read's filter. In a primary-key table only its conditions on the key and the partition
 * are kept, because a new record can replace a matching row whatever its other values are. */
static paimon_status copy_filter(const pm_predicate **out, pm_arena *arena,
                                 const paimon_read_builder *builder, paimon_error *err) {
  const pm_store *store = builder->table->store;
  const size_t width = store->schema->row->field_count;
  pm_arena scratch = {0};
  pm_scan_request request;
  paimon_status status;
  PM_STEP(pm_builder_request(&request, &scratch, builder, err));
  size_t *columns = PM_NEW(&scratch, size_t, width);
  PM_STEP(columns == NULL ? pm_no_memory(err) : PAIMON_OK);
  for (size_t c = 0; c < width; c++) {
    columns[c] = !pm_store_has_key(store) || pm_is_key_column(store->schema, c) ? c : PM_ABSENT;
  }
  PM_STEP(pm_predicate_remap(out, &scratch, request.filter, columns, err));
  PM_STEP(pm_predicate_copy(out, arena, *out, err));

done:
  pm_arena_release(&scratch);
  return status;
}

paimon_status paimon_read_set_add(paimon_read_set *set, const paimon_read_builder *builder,
                                  paimon_error *err) {
  const paimon_table *table = builder->table;
  recorded_read read = {0};
  if (table->store->in_the_past || table->store->listing != NULL ||
      table->view == PM_VIEW_METADATA || table->view == PM_VIEW_CHANGES) {
    return PAIMON_OK;
  }
  PM_TRY(share_store(&read.store, set, table->store, err));
  if (has_read_all(set, read.store)) {
    return PAIMON_OK;
  }
  if (paimon_read_set_count(set) < MOST_FILTERS) {
    PM_TRY(copy_filter(&read.filter, &set->arena, builder, err));
    PM_TRY(pm_bucket_filter_init(&read.buckets, &set->arena, read.store, read.filter, err));
  }
  return pm_buffer_push(&set->reads, &read, sizeof read, err);
}

/* ---- Checking ---- */

/* Selects from `reads` those that were made at the snapshot of `store`. */
typedef struct snapshot_reads {
  pm_reads reads;
  const pm_store *store;
} snapshot_reads;

/* Sets `*found` if the entry's file may hold a record that would change one of the reads. */
static paimon_status test_entry(bool *found, const snapshot_reads *r, const pm_entry *entry,
                                paimon_error *err) {
  for (size_t i = 0; !*found && i < r->reads.count; i++) {
    const recorded_read *read = PM_ITEMS(r->reads.set->reads, recorded_read) + i;
    bool matches = read->store == r->store && !pm_predicate_is_false(read->filter) &&
                   pm_partition_may_match(r->store->schema, entry->partition, read->filter);
    if (matches && entry->bucket != PM_BUCKET_POSTPONE) {
      PM_TRY(pm_bucket_filter_test(&matches, &read->buckets, r->store, entry, err));
    }
    if (matches) {
      PM_TRY(pm_file_may_match(found, r->store, entry, read->filter, err));
    }
  }
  return PAIMON_OK;
}

/* Fails if a read missed rows that were already committed, but hidden until a compaction. */
static paimon_status check_none_hidden(const snapshot_reads *r, paimon_error *err) {
  const pm_store *store = r->store;
  if (!store->settings.hides_level_zero && store->settings.buckets != PM_BUCKET_POSTPONE) {
    return PAIMON_OK;
  }
  pm_live live = {0};
  bool found = false;
  paimon_status status = pm_live_add_snapshot(&live, store, store->snapshot, NULL, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_live_count(&live); i++) {
    const pm_entry *entry = PM_ITEMS(live.files, pm_live_file)[i].entry;
    if (pm_entry_is_hidden(store, entry)) {
      status = test_entry(&found, r, entry, err);
    }
  }
  pm_live_release(&live);
  return status == PAIMON_OK && found
             ? pm_refuse_hidden_rows(store, "a write that follows a read", err)
             : status;
}

typedef struct delta_test {
  const snapshot_reads *reads;
  bool found;
} delta_test;

static paimon_status test_delta_entry(const pm_entry *entry, void *context, paimon_error *err) {
  delta_test *test = context;
  return test_entry(&test->found, test->reads, entry, err);
}

/* Calls test_entry for each file whose deletion vector has grown between the two snapshots. */
static paimon_status test_vectors(bool *found, const snapshot_reads *r, const pm_snapshot *before,
                                  const pm_snapshot *snapshot, paimon_error *err) {
  const pm_file_set part = {.kind = PM_SET_GONE, .snapshot = snapshot, .before = before};
  pm_live live = {0};
  paimon_status status = pm_file_set_list(&live, &part, r->store, NULL, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_live_count(&live); i++) {
    const pm_live_file *file = PM_ITEMS(live.files, pm_live_file) + i;
    /* A deletion vector also moves to a new index file when another in its bucket changes. Vectors
     * only grow, so if the old and the new have the same count, no more rows were deleted. */
    const bool only_moved = file->only_range != NULL && file->deletion_range != NULL &&
                            file->only_range->cardinality >= 0 &&
                            file->only_range->cardinality == file->deletion_range->cardinality;
    if (!only_moved) {
      status = test_entry(found, r, file->entry, err);
    }
  }
  pm_live_release(&live);
  return status;
}

/* Fails if `snapshot`, whose predecessor is `before`, may have changed one of the reads. */
static paimon_status check_commit(const snapshot_reads *r, const pm_snapshot *before,
                                  const pm_snapshot *snapshot, paimon_error *err) {
  if (pm_snapshot_changes_no_rows(snapshot)) {
    return PAIMON_OK;
  }
  delta_test test = {.reads = r};
  PM_TRY(pm_delta_visit(r->store, snapshot, test_delta_entry, &test, err));
  /* An APPEND to a primary-key table needs no test of its deletion vectors: it changes rows only by
   * adding records, which were tested above. */
  const bool may_mask = !pm_store_has_key(r->store) || strcmp(snapshot->commit_kind, "APPEND") != 0;
  if (!test.found && before != NULL && r->store->settings.deletion_vectors && may_mask &&
      !pm_snapshots_share_indexes(before, snapshot)) {
    PM_TRY(test_vectors(&test.found, r, before, snapshot, err));
  }
  return test.found
             ? pm_conflict(err, "snapshot %" PRId64 " changed what this transaction has read",
                           snapshot->id)
             : PAIMON_OK;
}

/* Fails if a rollback removed the snapshot that was read, even if a new one has taken its id. */
static paimon_status check_not_rolled_back(const pm_store *store, int64_t latest_id,
                                           paimon_error *err) {
  const pm_snapshot *seen = store->snapshot;
  pm_snapshot *present = NULL;
  if (seen == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = pm_branch_snapshot(&present, &store->branch, seen->id, err);
  const bool undone = latest_id < seen->id ||
                      (status == PAIMON_OK && strcmp(present->delta.name, seen->delta.name) != 0);
  pm_release(present);
  if (undone) {
    return pm_conflict(err, "snapshot %" PRId64 " has been rolled back", seen->id);
  }
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

static paimon_status check_since(const snapshot_reads *r, int64_t latest_id, paimon_error *err) {
  pm_snapshot *before = pm_retain(r->store->snapshot);
  paimon_status status;
  PM_STEP(check_not_rolled_back(r->store, latest_id, err));
  PM_STEP(check_none_hidden(r, err));
  for (int64_t id = pm_store_snapshot_id(r->store) + 1; id <= latest_id; id++) {
    pm_snapshot *snapshot;
    PM_STEP(pm_branch_snapshot(&snapshot, &r->store->branch, id, err));
    status = check_commit(r, before, snapshot, err);
    pm_release(before);
    before = snapshot;
    PM_STEP(status);
  }

done:
  pm_release(before);
  return status == PAIMON_NOT_FOUND && latest_id > pm_store_snapshot_id(r->store)
             ? pm_conflict(err, "snapshots have expired since this transaction read the table")
             : status;
}

static bool uses_store(pm_reads reads, const pm_store *store) {
  for (size_t i = 0; i < reads.count; i++) {
    if (PM_ITEMS(reads.set->reads, recorded_read)[i].store == store) {
      return true;
    }
  }
  return false;
}

paimon_status pm_reads_check(pm_reads reads, const pm_snapshot *latest, paimon_error *err) {
  for (size_t i = 0; reads.count > 0 && i < PM_ITEM_COUNT(reads.set->stores.objects, void *); i++) {
    const snapshot_reads r = {reads, PM_ITEMS(reads.set->stores.objects, const pm_store *)[i]};
    if (uses_store(reads, r.store)) {
      PM_TRY(check_since(&r, latest == NULL ? 0 : latest->id, err));
    }
  }
  return PAIMON_OK;
}
