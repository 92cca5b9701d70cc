#include "engine/scan/fallback.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/meta/history/travel.h"

static const char *branch_option(const pm_store *store, pm_option_id id) {
  const char *name = pm_opt_given(&store->options, id);
  return name != NULL && pm_trim(pm_slice_of(name)).size > 0 ? name : NULL;
}

/* Compares two types but not their field ids, since each branch assigns its own. */
static bool same_shape(const paimon_type *a, const paimon_type *b) {
  bool same = a->kind == b->kind && a->precision == b->precision && a->scale == b->scale &&
              a->field_count == b->field_count;
  for (size_t i = 0; same && i < a->field_count; i++) {
    same = strcmp(a->fields[i].name, b->fields[i].name) == 0 &&
           same_shape(a->fields[i].type, b->fields[i].type);
  }
  return same;
}

bool pm_fallback_suits(const pm_store *store, const pm_store *other) {
  return same_shape(store->schema->row, other->schema->row) &&
         same_shape(store->schema->partition_row, other->schema->partition_row);
}

/* Prints the id of the snapshot that `branch` had at the time of the store's snapshot. */
static paimon_status matching_id(char *out, size_t size, const pm_store *store,
                                 const pm_branch *branch, paimon_error *err) {
  pm_snapshot *snapshot;
  PM_TRY(pm_travel_to_time(&snapshot, branch, store->snapshot->time_millis, err));
  snprintf(out, size, "%" PRId64, snapshot != NULL ? snapshot->id : 1);
  pm_release(snapshot);
  return PAIMON_OK;
}

static paimon_status open_branch(pm_store **out, pm_arena *arena, const pm_store *store,
                                 const char *name, paimon_error *err) {
  char id[24];
  /* The other branch gets this store's scan.partitions, in place of any that it has stored. */
  const char *partitions = pm_opt_given(&store->options, PM_OPT_SCAN_PARTITIONS);
  const paimon_option changes[] = {
      {pm_opt_key(PM_OPT_BRANCH), name},
      {pm_opt_key(PM_OPT_SCAN_PARTITIONS), partitions != NULL ? partitions : ""},
      {pm_opt_key(PM_OPT_BUCKET), NULL},
      {pm_opt_key(PM_OPT_SCAN_SNAPSHOT_ID), id}};
  const bool by_id = pm_opt_given(&store->overrides, PM_OPT_SCAN_SNAPSHOT_ID) != NULL;
  pm_branch branch;
  pm_ids schemas;
  PM_TRY(pm_branch_init(&branch, arena, store->branch.fs, store->context, store->path, name, err));
  PM_TRY(pm_branch_ids(&schemas, arena, &branch, "schema", err));
  if (schemas.count == 0 || strcmp(branch.name, store->branch.name) == 0) {
    return PAIMON_OK; /* Java ignores a deleted branch too. */
  }
  if (by_id) {
    PM_TRY(matching_id(id, sizeof id, store, &branch, err));
  }
  pm_options overrides;
  PM_TRY(pm_options_merge(&overrides, arena, &store->overrides,
                          &(pm_options){changes, by_id ? 4 : 3}, err));
  PM_TRY(pm_store_open(out, store->context, branch.fs, store->path, &overrides, err));
  if (!pm_fallback_suits(store, *out)) {
    pm_release(*out);
    *out = NULL;
    return pm_invalid(err, "'%s' falls back on its branch '%s', which has other columns",
                      store->path, name);
  }
  return PAIMON_OK;
}

const char *pm_fallback_name(const pm_store *store) {
  const char *name = branch_option(store, PM_OPT_SCAN_FALLBACK_BRANCH);
  return name != NULL ? name : branch_option(store, PM_OPT_SCAN_PRIMARY_BRANCH);
}

paimon_status pm_fallback_open(pm_store **out, const pm_store *store, paimon_error *err) {
  const char *name = pm_fallback_name(store);
  *out = NULL;
  if (name == NULL) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  const paimon_status status = open_branch(out, &arena, store, name, err);
  pm_arena_release(&arena);
  return status;
}

bool pm_fallback_comes_first(const pm_store *store) {
  return branch_option(store, PM_OPT_SCAN_FALLBACK_BRANCH) == NULL;
}

paimon_status pm_fallback_plan(paimon_scan *scan, const pm_scan_request *request,
                               const pm_store *other, paimon_error *err) {
  pm_scan_request first = *request;
  pm_scan_request second = *request;
  (pm_fallback_comes_first(request->store) ? &first : &second)->store = other;
  pm_live all = {0};
  pm_map taken = {0};
  paimon_status status;
  /* A branch has a partition if it has any file there, even one that the filter rules out. */
  PM_STEP(pm_live_add_snapshot(&all, first.store, first.store->snapshot, NULL, err));
  for (size_t i = 0; i < pm_live_count(&all); i++) {
    PM_STEP(pm_map_put(&taken, PM_ITEMS(all.files, pm_live_file)[i].entry->partition, 0, err));
  }
  PM_STEP(pm_scan_add(scan, &first, NULL, err));
  PM_STEP(pm_scan_add(scan, &second, &taken, err));

done:
  pm_map_release(&taken);
  pm_live_release(&all);
  return status;
}
